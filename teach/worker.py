"""The process in which students' code runs. It is never told the secret or the solutions.

It imports the heavy packages once. Then, for each scratch folder named on its input, it starts a
child that confines itself and runs the job in that folder. Only the child reads the job, so no
student's code is left in memory for the next one to find.
"""

import _thread
import contextlib
import importlib
import json
import multiprocessing
import os
import signal
import sys
import tempfile
import threading
import time
from pathlib import Path

import numpy as np
from IPython.core.interactiveshell import InteractiveShell
from traitlets.config import Config

import coursekit
from teach.confinement import confine
from teach.job import CELLS_OF_TIME, REPORT, Job, Limits, Run
from teach.scratch import is_overfull
from teach.serialise import serialise

SETUP_SECONDS = 120
MAX_ERRORS = 20
PRELOADED = ["scipy.stats", "pandas", "matplotlib.pyplot", "nono_py", "pyseccomp"]


class Shell(InteractiveShell):
    """A notebook's Python, in which %matplotlib, %pip and !commands do nothing."""

    def enable_matplotlib(self, gui: str | None = None) -> tuple[None, str]:
        return None, "agg"

    def system(self, cmd: str) -> None:
        pass

    def getoutput(self, cmd: str, split: bool = True, depth: int = 0) -> list[str]:
        return []

    def showtraceback(self, *_: object, **__: object) -> None:
        pass


def serve(start_method: str) -> None:
    _preload()
    context = multiprocessing.get_context(start_method)
    for line in sys.stdin:
        folder, seconds, disk = json.loads(line)
        child = context.Process(target=_work, args=(Path(folder),))  # type: ignore[attr-defined]
        child.start()
        try:
            ending = _wait(child, Path(folder), seconds, disk * 10**6)
        finally:
            child.kill()
            child.join()
        print(ending, flush=True)


def _preload() -> None:
    with contextlib.redirect_stdout(sys.stderr):  # Standard output is for replies.
        for name in PRELOADED:
            with contextlib.suppress(ImportError, RuntimeError):  # The child reports what it lacks.
                importlib.import_module(name)
        for name in dir(coursekit):
            getattr(coursekit, name)
        _shell()


def _shell() -> InteractiveShell:
    return Shell.instance(config=Config({"HistoryManager": {"enabled": False}}))


def _wait(child: multiprocessing.Process, scratch: Path, seconds: int, disk: int) -> str:
    """Code can ignore an interruption, so the last word on limits is had from outside."""
    deadline, begun = time.monotonic() + SETUP_SECONDS, False
    while child.is_alive():
        if not begun and (scratch / REPORT).exists():
            deadline, begun = time.monotonic() + (CELLS_OF_TIME + 1) * seconds, True
        if time.monotonic() > deadline:
            return "timed out"
        if is_overfull(scratch, child.pid, disk):
            return "out of disk"
        time.sleep(0.02)
    if is_overfull(scratch, None, disk):
        return "out of disk"
    return "ok" if child.exitcode == 0 else "crashed"


def _work(scratch: Path) -> None:
    _preload()  # Nothing is left to do in a forked child.
    job, run = Job.load(scratch), Run()
    _set_up_process(scratch, job.limits)
    try:
        if job.limits.confined:
            confine(scratch)
    except (ImportError, OSError, RuntimeError, ValueError) as error:
        Run(errors=[("", str(error))], status="crashed").save(scratch)
        return
    for source in job.given:
        if not _run_cell(source, run) and run.status == "ok":
            run.status = "crashed"
    run.save(scratch)
    deadline = time.monotonic() + CELLS_OF_TIME * job.limits.seconds
    for source in job.code:
        if time.monotonic() > deadline:
            run.status = "timed out"
            break
        alarm = threading.Timer(job.limits.seconds, _interrupt)
        alarm.start()
        _run_cell(source, run)
        alarm.cancel()
        run.answers = {name: serialise(_shell().user_ns.get(name)) for name in job.names}
        run.save(scratch)
    run.finished = True
    run.save(scratch)
    os._exit(0)  # Without waiting for any thread that the student left running.


def _set_up_process(scratch: Path, limits: Limits) -> None:
    os.chdir(scratch)
    os.environ.update(dict.fromkeys(["HOME", "USERPROFILE", "TMPDIR", "TEMP"], str(scratch)))
    tempfile.tempdir = None
    np.random.seed()  # Or every child of one worker would draw the same numbers.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    nowhere = os.open(os.devnull, os.O_RDWR)
    for stream in range(3):
        os.dup2(nowhere, stream)
    if sys.platform == "linux":
        import resource

        resource.setrlimit(resource.RLIMIT_AS, (limits.memory * 10**6,) * 2)
        resource.setrlimit(resource.RLIMIT_FSIZE, (limits.disk * 10**6,) * 2)
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))


def _run_cell(source: str, run: Run) -> bool:
    result = _shell().run_cell(source)
    error = result.error_before_exec or result.error_in_exec
    if error is None:
        return True
    message = f"{type(error).__name__}: {error}"
    if isinstance(error, KeyboardInterrupt):
        run.status, message = "timed out", "It ran past the time limit."
    elif isinstance(error, MemoryError):
        run.status = "out of memory"
    run.errors = [*run.errors, (source[:2000], message[:500])][:MAX_ERRORS]
    return False


def _interrupt() -> None:
    if sys.platform == "win32":
        _thread.interrupt_main()
    else:
        os.kill(os.getpid(), signal.SIGINT)
