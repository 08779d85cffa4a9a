"""Time the confined marking of worked solutions: python benchmarks/marking.py [ASSIGNMENT]

Sixty, from a Canvas class list and zip, must take under a minute on two cores, and 600 no more
than ten times as long. For scale, ten are also run as nbgrader and nbclient run them: a fresh
Jupyter kernel each, unconfined, and with nothing marked.
"""

import csv
import os
import subprocess
import sys
import tempfile
import time
import zipfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import nbformat
from nbclient import NotebookClient

from teach.roster import Student

CORES = 2


def teach(*arguments: str | Path) -> float:
    start = time.perf_counter()
    command = [sys.executable, "-m", "teach", *map(str, arguments)]
    subprocess.run(command, check=True, cwd=Path(__file__).parent.parent, stdout=subprocess.DEVNULL)
    return time.perf_counter() - start


def processor_time() -> float:
    times = os.times()
    return times.children_user + times.children_system


def mark(name: str, students: int, folder: Path) -> float:
    roster, work, download = folder / "class.csv", folder / "work", folder / "submissions.zip"
    ids = range(1000, 1000 + students)
    rows = "".join(f'"Number{id}, Student",{id},A\n' for id in ids)
    roster.write_text("Student,ID,Section\n" + rows)
    shared: list[str | Path] = [name, "--roster", roster, "--secret", folder / "secret"]
    releasing = teach("release", *shared, "--to", work, "--solutions")
    with zipfile.ZipFile(download, "w") as archive:
        for id in ids:
            (solution,) = Student(str(id)).files(work, name, "-solution.ipynb")
            archive.write(solution, f"student_{id}_9{id}_work.ipynb")
    marks = folder / f"marks-{students}"
    before = processor_time()
    marking = teach("grade", *shared, "--from", download, "--to", marks, "--jobs", str(CORES))
    with (marks / "grades.csv").open(encoding="utf-8-sig") as file:
        outcomes = {(row["status"], row["total"]) for row in csv.DictReader(file)}
    print(
        f"{students} of {name}: released in {releasing:.0f} s and marked in {marking:.1f} s, "
        f"using {processor_time() - before:.1f} s of processor time, "
        f"at load {os.getloadavg()[0]:.1f}. Statuses and totals: {outcomes}"
    )
    if len(outcomes) > 1 or outcomes.pop()[0] != "ok":
        sys.exit("Every solution should earn the same marks.")
    return marking


def in_kernels(paths: list[Path]) -> float:
    start = time.perf_counter()
    with ThreadPoolExecutor(CORES) as pool:
        list(pool.map(lambda path: NotebookClient(nbformat.read(path, 4)).execute(), paths))
    return (time.perf_counter() - start) / len(paths)


def main(name: str = "reporting") -> None:
    with tempfile.TemporaryDirectory() as scratch:
        sixty = mark(name, 60, Path(scratch))
        each = in_kernels(sorted(Path(scratch, "work").iterdir())[:10])
        print(f"At nbclient's {each:.2f} s each, sixty take {60 * each / sixty:.1f} times as long.")
        many = mark(name, 600, Path(scratch))
    print(f"600 took {many / sixty:.1f} times as long as 60.")
    if sixty > 60 or many > 10 * sixty:
        sys.exit("Too slow.")


if __name__ == "__main__":
    main(*sys.argv[1:])
