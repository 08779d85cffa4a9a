"""Students' code, run for real: its limits and its confinement.

Each guard is tried only on a file, a listener or a process that the test itself makes.
"""

import os
import select
import signal
import socket
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import nbformat
import pytest

from teach import confinement, running, worker
from teach.job import REPORT, Job, Limits, Run
from tests.teach.course import RIGHT, ROOT, Course


def run(workers, *code, confined=True, seconds=30):
    return next(workers.run([Job([], list(code), ["x"], Limits(seconds, confined=confined))]))


def tamper(notebook):
    for cell in notebook.cells:
        if "Your own numbers" in cell.source:
            cell.source = "buses, late = 2, 1"


def add_own_cell(notebook):
    notebook.cells = [cell for cell in notebook.cells if cell.id == "q1"]
    notebook.cells.append(nbformat.v4.new_code_cell("%time late_next_month = 3000 * share"))


FAULTS = {
    "looping": (
        {"q2": "import time\nwhile True: print('again'); time.sleep(0.01)"},
        "timed out",
        "2",
    ),
    "hungry": ({"q2": "heap = bytearray(3 * 10**9)\n" + RIGHT["q2"]}, "out of memory", "2"),
    "dying": ({"q2": "import os; os._exit(1)"}, "crashed", "2"),
    "nesting": (
        {"q2": "import os\nfor _ in range(1200): os.mkdir('deeper'); os.chdir('deeper')"},
        "out of disk",
        "2",
    ),
    "editing": ({"q1": "buses, late = 2, 1\nshare = 0.5", "edit": tamper}, "ok", "1"),
    "tidying": ({"edit": add_own_cell}, "ok", "4"),
    "curious": (
        {
            "q1": "import os\nassert 'TEACH_TEST_TOKEN' not in os.environ\n"
            "open('left-behind.txt', 'w').close()\n" + RIGHT["q1"],
            "q2": "raise ValueError('<script>alert(1)</script>')",
        },
        "ok",
        "2",
    ),
}


def test_faulty_submissions_each_get_a_status_and_spoil_nothing(tmp_path, monkeypatch):
    monkeypatch.setenv("TEACH_TEST_TOKEN", "private")
    monkeypatch.chdir(tmp_path)
    faults = {k: v for k, v in FAULTS.items() if k != "hungry" or sys.platform == "linux"}
    course = Course(tmp_path, "\n".join(["id", "absent", "corrupt", *faults])).release()
    for student, (answers, _, _) in faults.items():
        course.hand_in(student, **answers)
    path = course.hand_in("corrupt", "upload.ipynb")
    path.write_bytes(path.read_bytes()[:-200])
    before = {path: path.read_bytes() for path in path.parent.iterdir()}

    grades = course.grade("--seconds", 2)

    expected = {student: (status, total) for student, (_, status, total) in faults.items()}
    expected |= {"absent": ("missing", ""), "corrupt": ("unreadable", "")}
    assert {id: (row["status"], row["total"]) for id, row in grades.items()} == expected
    assert {path: path.read_bytes() for path in path.parent.iterdir()} == before
    assert not list(tmp_path.rglob("left-behind.txt"))
    assert "ValueError: &lt;script&gt;" in course.feedback("curious")


def test_a_notebook_can_neither_change_nor_read_the_instructors_files(tmp_path, confined):
    course = Course(tmp_path, "id\n007\n").release()
    own = tmp_path / "notes.txt"
    own.write_text("7.5")
    course.hand_in(
        "007",
        q1=f"open({str(own)!r}, 'w').write('changed')",
        q2=f"late_next_month = open({str(course.secret)!r}).read()",
    )
    course.grade()
    page = course.feedback("007")
    assert own.read_text() == "7.5"
    assert page.count("PermissionError") == 2
    assert course.secret.read_text()[:16] not in page


@pytest.mark.parametrize(
    "action",
    [
        "path.read_text()",
        "path.write_text('')",
        "list(path.parent.iterdir())",
        "path.with_name('new').touch()",
        "path.chmod(0o600)",
        "os.utime(path, (0, 0))",
        "os.truncate(path, 0)",
        "path.unlink()",
        "path.rename('mine')",
        "os.link(path, 'mine')",
    ],
)
def test_a_file_outside_the_scratch_folder_is_out_of_reach(workers, tmp_path, action):
    path = tmp_path / "marks.txt"
    path.write_text("private")
    code = f"import os, pathlib; path = pathlib.Path({str(path)!r}); {action}; x = 1"
    assert run(workers, code).answers == {"x": None}
    assert path.read_text() == "private"
    assert run(workers, code, confined=False).answers == {"x": 1}


@pytest.mark.parametrize("kind", ["tcp", "udp", "local"])
def test_a_listener_hears_nothing(workers, kind):
    family = socket.AF_UNIX if kind == "local" else socket.AF_INET
    style = socket.SOCK_DGRAM if kind == "udp" else socket.SOCK_STREAM
    with tempfile.TemporaryDirectory() as folder, socket.socket(family, style) as listener:
        listener.bind(f"{folder}/listener" if kind == "local" else ("127.0.0.1", 0))
        if kind != "udp":
            listener.listen()
        code = (
            f"import socket; s = socket.socket({family:d}, {style:d}); "
            f"s.connect({listener.getsockname()!r}); s.send(b'hello')"
        )
        for confined in (True, False):
            run(workers, code, confined=confined)
            assert bool(select.select([listener], [], [], 0)[0]) != confined


def test_no_process_can_be_started_or_signalled(workers):
    with subprocess.Popen([sys.executable, "-c", "input()"], stdin=subprocess.PIPE) as other:
        for action in [f"os.kill({other.pid}, 0)", "os.fork() or os._exit(0)"]:
            assert run(workers, f"import os; {action}; x = 1").answers == {"x": None}
            assert run(workers, f"import os; {action}; x = 1", confined=False).answers == {"x": 1}
        other.kill()


@pytest.mark.parametrize(
    "action",
    [
        "os.open('own', os.O_RDONLY | os.O_TRUNC)",
        "fcntl.fcntl(own, fcntl.F_SETOWN, os.getpid())",
        "import termios; fcntl.ioctl(own, termios.FIONREAD, bytes(4))",
    ],
)
@pytest.mark.skipif(sys.platform != "linux", reason="Landlock is Linux's")
def test_what_older_kernels_landlock_misses_is_refused(workers, action):
    code = f"import fcntl, os; own = open('own', 'w'); {action}; x = 1"
    assert [run(workers, code, confined=c).answers["x"] for c in (True, False)] == [None, 1]


def test_the_solutions_beside_an_editable_install_are_not_readable():
    assert ROOT / "coursekit" in confinement.readable()
    assert not any((ROOT / "assignments").is_relative_to(path) for path in confinement.readable())


def test_a_secret_that_students_could_read_is_refused(course, monkeypatch):
    monkeypatch.setattr(confinement, "SYSTEM", [course.folder])
    with pytest.raises(SystemExit, match="secret out of"):
        course.grade()


@pytest.mark.parametrize(
    "code",
    [
        "%matplotlib inline\n%pip install anything\n!ls",
        "import matplotlib.pyplot as plt; plt.plot([1]); plt.title('$a$'); plt.savefig('a.png')",
        "import coursekit as ck; display(ck.load('star_kindergarten').head())",
        "import concurrent.futures as f; f.ThreadPoolExecutor().submit(int).result()",
        "import tempfile, sqlite3, scipy.signal; tempfile.NamedTemporaryFile().close()",
    ],
)
def test_ordinary_notebook_code_works_when_confined(workers, code):
    result = run(workers, f"{code}\nx = 1")
    assert (result.status, result.errors, result.answers) == ("ok", [], {"x": 1})


def test_nothing_passes_from_one_notebook_to_the_next(workers):
    code = "import numpy as np; x = [hasattr(np, 'seen'), np.random.random()]; np.seen = 1"
    seen, draws = zip(*(run(workers, code).answers["x"] for _ in range(3)), strict=True)
    assert (set(seen), len(set(draws))) == ({0}, 3)


def test_a_child_that_starts_afresh_as_on_macos_is_confined_too(monkeypatch, tmp_path):
    monkeypatch.setattr(running, "START_METHOD", "spawn")
    with running.Workers(1) as workers:
        result = run(workers, "x = 1", f"open({str(tmp_path / 'new')!r}, 'w')")
    assert (result.status, result.answers) == ("ok", {"x": 1})
    assert not list(tmp_path.iterdir())


def test_code_that_ignores_the_interruption_is_stopped(workers):
    stubborn = "import signal, time; signal.signal(signal.SIGINT, signal.SIG_IGN); time.sleep(60)"
    result = run(workers, "x = 1", stubborn, seconds=0.2)
    assert (result.status, result.answers) == ("timed out", {"x": 1})


@pytest.mark.parametrize("text", ["", "[1, 2, 3, 4]", '[{}, [], "missing", true]', "[" * 10**5])
def test_a_damaged_report_is_no_answers(tmp_path, text):
    (tmp_path / REPORT).write_text(text)
    report = Run.load(tmp_path)
    assert not report.answers
    assert report.status == "crashed" or not report.finished


def test_without_confinement_nothing_runs_until_it_is_trusted(course, monkeypatch):
    def unavailable(scratch):
        raise RuntimeError("no Landlock here")

    def run_job(_, jobs):
        for job in jobs:
            if job.limits.confined:  # The real child, up to the point at which it gives up.
                job.save(course.folder)
                worker._work(course.folder)
            yield Run.load(course.folder) if job.limits.confined else Run()

    monkeypatch.setattr(worker, "confine", unavailable)
    for step in ["_preload", "_set_up_process"]:
        monkeypatch.setattr(worker, step, lambda *_: None)
    monkeypatch.setattr("tests.teach.conftest.InProcess.run", run_job)
    course.hand_in("007")
    with pytest.raises(SystemExit, match=r"(?s)no Landlock here.*WSL.*container.*--trust-sub"):
        course.grade()
    assert not course.marks.exists()
    assert course.grade("--trust-submissions")["007"]["status"] == "ok"


def test_a_solution_that_fails_when_confined_marks_nobody(tmp_path, confined):
    course = Course(tmp_path, "id\n007\n")
    course.rewrite(
        "import numpy as np", f"import numpy as np\nopen({str(course.secret)!r}).close()"
    )
    course.release().hand_in("007")
    with pytest.raises(SystemExit, match="the solution itself fails.*PermissionError"):
        course.grade()


def test_ctrl_c_stops_without_waiting_for_the_notebook(tmp_path):
    course = Course(tmp_path, "id\n007\n").release()
    course.hand_in("007", q1="open('begun', 'w').close(); import time; time.sleep(600)")
    (temporary := tmp_path / "temporary").mkdir()
    options = ["--from", course.submissions, "--to", course.marks, "--seconds", 600, "--jobs", 1]
    with subprocess.Popen(
        [sys.executable, "-m", "teach", *course.arguments("grade", *options)],
        cwd=ROOT,
        env=os.environ | {"TMPDIR": str(temporary)},
        stderr=subprocess.PIPE,
        text=True,
        # A test run in the background would otherwise pass on its deafness to Ctrl-C.
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as command:
        while command.poll() is None and not any("begun" in f for *_, f in os.walk(temporary)):
            time.sleep(0.05)
        command.send_signal(signal.SIGINT)
        said = command.communicate(timeout=60)[1]
    assert (command.returncode, said.split()[0]) == (130, "Stopped.")
    assert not list(temporary.iterdir()) and not course.marks.exists()


THREE_FILES = "import os, tempfile, time\nheld = []\nfor n in range(3):\n    "
MAPPED = (  # Python's own mmap would keep the file open.
    "import ctypes; f = tempfile.TemporaryFile(buffering=0); f.write(bytes(400_000)); "
    "ctypes.CDLL(None).mmap(None, 1, 1, 1, f.fileno(), ctypes.c_long(0)); f.close()"
)


@pytest.mark.parametrize(
    "code",
    [
        "open(str(n), 'wb').write(bytes(400_000))",
        "held.append(tempfile.TemporaryFile()); held[n].write(bytes(400_000))",
        MAPPED,
        "[open(f'{n}-{i}', 'w').close() for i in range(400)]",
        "os.mkdir(str(n), 0o300)",
    ],
    ids=["named", "deleted", "mapped", "many", "unlistable"],
)
@pytest.mark.skipif(sys.platform != "linux", reason="deleted files are seen through /proc")
def test_files_have_a_total_limit(workers, code):
    cells = ["x = 1", f"{THREE_FILES}{code}\ntime.sleep(20); x = 2"]
    (result,) = workers.run([Job([], cells, ["x"], Limits(disk=1))])
    assert (result.status, result.answers) == ("out of disk", {"x": 1})
    assert not any(path.is_dir() for path in Path(workers._folder.name).glob("tmp*"))


def test_files_within_the_limit_are_allowed(workers):
    cells = [THREE_FILES + "open(str(n), 'wb').write(bytes(300_000))"]
    assert next(workers.run([Job([], cells, [], Limits(disk=1))])).status == "ok"


def test_a_worker_that_dies_is_replaced():
    with running.Workers(1) as workers:
        ending = (
            f"import os; assert os.getppid() == {workers._all[0].pid}; os.kill(os.getppid(), 9)"
        )
        result = run(workers, "x = 1", ending + "; os._exit(0)", confined=False)
        assert (result.status, result.answers) == ("crashed", {"x": 1})
        assert run(workers, "x = 2").answers == {"x": 2}
