"""Shows that work is going on, once a call has taken a second.

A public function is wrapped in ``shown``, and the loops beneath it call ``step``. The methods stop
when they are accurate enough, so the number of steps is not known beforehand.
"""

import os
import time
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import TYPE_CHECKING, NoReturn

if TYPE_CHECKING:
    from tqdm.auto import tqdm

DELAY = 1.0  # seconds
SILENCE = "TQDM_DISABLE"  # tqdm's own switch, which its notebook bar ignores


class _Work:
    def __init__(self, label: str) -> None:
        self.label, self.start, self.steps = label, time.monotonic(), 0
        self.bar: tqdm[NoReturn] | None = None

    def step(self) -> None:
        self.steps += 1
        if self.bar is not None:
            self.bar.update()
        elif time.monotonic() - self.start > DELAY and not os.environ.get(SILENCE):
            from tqdm.auto import tqdm  # In a notebook it makes a widget, so quick calls avoid it.

            self.bar = tqdm(
                desc=self.label,
                initial=self.steps,
                bar_format="{desc}: step {n:,}",
                miniters=1,
                leave=False,
                disable=None,  # Logs and pipes get nothing.
            )


_current = ContextVar[_Work | None]("work", default=None)


@contextmanager
def shown(label: str) -> Iterator[None]:
    """Count the steps under this label, unless they are part of a larger job."""
    if _current.get():
        yield
        return
    work = _Work(label)
    token = _current.set(work)
    try:
        yield
    finally:
        _current.reset(token)
        if work.bar is not None:
            work.bar.close()


def step() -> None:
    if work := _current.get():
        work.step()
