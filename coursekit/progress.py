"""Shows that work is going on, once a call has taken a second.

A public function is wrapped in ``shown``, and the loops beneath it call ``step``. The methods stop
when they are accurate enough, so the number of steps is not known beforehand.
"""

import os
import time
from collections.abc import Generator, Iterator
from contextlib import contextmanager
from contextvars import ContextVar

DELAY = 1.0  # seconds
SILENCE = "TQDM_DISABLE"  # tqdm's own switch, which its notebook bar ignores

_current = ContextVar[Iterator[None] | None]("counter", default=None)


def _counter(label: str, start: float) -> Generator[None]:
    """Yields at each step: in silence at first, and then with a bar, which closing it clears."""
    steps = 1
    while time.monotonic() - start <= DELAY or os.environ.get(SILENCE):
        yield
        steps += 1
    from tqdm.auto import tqdm  # In a notebook it makes a widget, so quick calls avoid it.

    with tqdm(
        desc=label,
        initial=steps,
        bar_format="{desc}: step {n:,}",
        miniters=1,
        leave=False,
        disable=None,  # Logs and pipes get nothing.
    ) as bar:
        while True:
            yield
            bar.update()


@contextmanager
def shown(label: str) -> Iterator[None]:
    """Count the steps under this label, unless they are part of a larger job."""
    if _current.get():
        yield
        return
    counter = _counter(label, time.monotonic())
    token = _current.set(counter)
    try:
        yield
    finally:
        _current.reset(token)
        counter.close()


def step() -> None:
    if counter := _current.get():
        next(counter, None)
