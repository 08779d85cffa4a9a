"""Hand notebooks' code to the workers, and bring back the answers."""

import contextlib
import json
import os
import shutil
import signal
import subprocess
import sys
import tempfile
import threading
from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from queue import SimpleQueue

import matplotlib

from teach.job import Job, Run
from teach.scratch import remove

# Forking saves the imports. It is unsafe on macOS, and Windows has none.
START_METHOD = "fork" if sys.platform == "linux" else "spawn"


class Workers:
    """As a context, so that Ctrl-C or an error leaves no process and no scratch folder."""

    def __init__(self, count: int) -> None:
        self._folder = tempfile.TemporaryDirectory(prefix="teach-", ignore_cleanup_errors=True)
        self._threads = ThreadPoolExecutor(count)
        self._lock, self._closed = threading.Lock(), False
        self._all = [_start(Path(self._folder.name)) for _ in range(count)]
        self._idle: SimpleQueue[subprocess.Popen[str]] = SimpleQueue()
        for worker in self._all:
            self._idle.put(worker)

    def __enter__(self) -> "Workers":
        return self

    def __exit__(self, *_: object) -> None:
        self._threads.shutdown(wait=False, cancel_futures=True)
        with self._lock:
            self._closed = True
        for worker in self._all:
            _stop(worker)
        self._threads.shutdown()
        for worker in self._all:
            worker.communicate()
        self._folder.cleanup()

    def run(self, jobs: Iterable[Job]) -> Iterator[Run]:
        return self._threads.map(self._run, jobs)

    def _run(self, job: Job) -> Run:
        scratch, worker = Path(tempfile.mkdtemp(dir=self._folder.name)), self._idle.get()
        try:
            job.save(scratch)
            request = json.dumps([str(scratch), job.limits.seconds, job.limits.disk])
            if not (ending := _ask(worker, request)):
                worker = self._replace(worker)
            run = Run.load(scratch)
        finally:
            remove(scratch)
            self._idle.put(worker)
        if ending == "out of disk":
            run.status = ending
        elif run.status == "ok" and not run.finished:
            run.status = "timed out" if ending == "timed out" else "crashed"
        return run

    def _replace(self, worker: subprocess.Popen[str]) -> subprocess.Popen[str]:
        """One that has died, perhaps because a notebook left the computer short of memory."""
        _stop(worker)
        with self._lock:
            if not self._closed:
                worker = _start(Path(self._folder.name))
                self._all.append(worker)
        return worker


def _start(home: Path) -> subprocess.Popen[str]:
    # Building matplotlib's font list afresh would take seconds.
    for fonts in Path(matplotlib.get_cachedir()).glob("fontlist-*.json"):
        shutil.copy(fonts, home)
    # None of the instructor's variables, bar the one that Windows cannot start Python without.
    environment = {
        **{name: os.environ[name] for name in ["SYSTEMROOT"] if name in os.environ},
        **dict.fromkeys(["HOME", "USERPROFILE", "MPLCONFIGDIR"], str(home)),
        **dict.fromkeys(["OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MALLOC_ARENA_MAX"], "1"),
        "MPLBACKEND": "agg",
        "PATH": os.defpath,
        "PYTHONPATH": str(Path(__file__).parent.parent),
        "PYTHONUTF8": "1",
    }
    return subprocess.Popen(
        # Not with -m: IPython takes over __main__, where a spawned child would look for its work.
        [sys.executable, "-c", f"import teach.worker; teach.worker.serve({START_METHOD!r})"],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        cwd=home,
        env=environment,
        text=True,
        start_new_session=True,
    )


def _ask(worker: subprocess.Popen[str], request: str) -> str:
    """How the job ended, or nothing if the worker has died."""
    assert worker.stdin and worker.stdout
    with contextlib.suppress(BrokenPipeError):
        print(request, file=worker.stdin, flush=True)
    return worker.stdout.readline().strip()


def _stop(worker: subprocess.Popen[str]) -> None:
    if sys.platform == "win32":
        subprocess.run(["taskkill", "/F", "/T", "/PID", str(worker.pid)], capture_output=True)
    else:
        with contextlib.suppress(ProcessLookupError, PermissionError):
            os.killpg(worker.pid, signal.SIGKILL)
