"""Mark a class."""

import json
from collections import Counter
from pathlib import Path

from teach import TeachError, written
from teach.attempts import check_sandbox, mark_class
from teach.confinement import readable
from teach.files import write_atomically
from teach.gradebook import choose_column, write_grades, write_import
from teach.inbox import read_files
from teach.job import Limits
from teach.pages import write_pages
from teach.paper import answer_kinds, set_paper
from teach.platforms import PLAIN
from teach.results import Result
from teach.roster import Roster
from teach.running import Workers
from teach.secret import Secret
from teach.source import Assignment
from teach.submissions import (
    OTHER_SECRET,
    WHOSE_SHEET,
    Submission,
    as_released,
    ask_whose,
    match_files,
    read_whose,
)

MARKS_FORMAT = 1


def grade(
    assignment: Assignment,
    roster: Roster,
    secret: Secret,
    sources: list[Path],
    marks: Path,
    limits: Limits,
    jobs: int,
    column_title: str | None = None,
    column_points: float | None = None,
) -> None:
    if any(marks.resolve().is_relative_to(source.resolve()) for source in sources):
        raise TeachError("--to must be outside --from, so that the submissions stay as they are.")
    if limits.confined:
        _refuse_readable([assignment.path, secret.path, marks, *sources])
    _check_label(marks, assignment)
    with Workers(jobs) as workers:  # First, so that they start while the files are read.
        files = read_files(sources)
        roster = as_released(roster, files, secret, assignment.name)
        papers = [set_paper(assignment, student, secret) for student in roster.students]
        submissions = match_files(files, papers, read_whose(marks, roster.students))
        _require_some(submissions, secret)
        blank = papers[0].mark({})
        out_of = sum(part.points for parts in blank.values() for part in parts)
        out_of += sum(question.points for question in assignment.written)
        column = choose_column(roster, assignment.name, column_title, column_points, out_of)
        ids = {student.id for student in roster.students}
        written.WrittenSheet(marks / written.SHEET, assignment, ids)  # Refuses before the wait.
        check_sandbox(papers[0], workers, limits)
        results = mark_class(papers, answer_kinds(assignment, blank), submissions, workers, limits)

    write_atomically(marks / "marks.json", _label(assignment).encode() + b"\n")
    sheet = written.WrittenSheet(marks / written.SHEET, assignment, ids)
    sheet.merge(results)
    ask_whose(marks, submissions)
    write_grades(marks, results, out_of)
    write_pages(marks, results, out_of)
    _summarise(results, submissions, sheet.ignored, marks)
    if roster.platform is not PLAIN:
        print(write_import(marks, roster, column, results, out_of))
    _say_what_is_left(results, submissions, marks)


def _refuse_readable(private: list[Path]) -> None:
    for folder in readable():
        if inside := [path for path in private if path.resolve().is_relative_to(folder.resolve())]:
            raise TeachError(f"move {inside[0]} out of {folder}, which students' code can read.")


def _require_some(submissions: list[Submission], secret: Secret) -> None:
    """When no handout matches, the fault is in the command and not in the class."""
    if any(s.status in ("ok", "waiting") for s in submissions):
        return
    stale = [s for s in submissions if s.status == "other release"]
    foreign = [s for s in submissions if s.status == "wrong notebook" and not s.dispute]
    if stale or len(foreign) > 1 or not any(s.student for s in submissions):
        first = (stale or foreign or submissions)[0]
        message = f"nothing was marked. {first.note}"
        if first.problem == OTHER_SECRET:
            message += f" This one is {secret.path}: name the right one with --secret FILE."
        raise TeachError(message)


def _label(assignment: Assignment) -> str:
    return json.dumps({"format": MARKS_FORMAT, "assignment": assignment.name})


def _check_label(marks: Path, assignment: Assignment) -> None:
    path, label = marks / "marks.json", _label(assignment)
    # An empty file is what a failed first write could leave in version 0.1.0.
    if not path.exists() or not path.stat().st_size:
        if (marks / "grades.csv").exists():
            raise TeachError(f"{marks} holds a grades.csv from elsewhere. Choose another folder.")
        return
    try:
        found = json.loads(path.read_bytes())
    except ValueError:
        raise TeachError(f"{path} is damaged. It should hold {label}") from None
    if found != json.loads(label):
        raise TeachError(
            f"{marks} holds other marks: {found}, where these are {label}. "
            f"Choose another folder, such as --to {marks / assignment.name}"
        )


def _summarise(
    results: list[Result], submissions: list[Submission], ignored: list[str], marks: Path
) -> None:
    for result in results:
        if result.status != "ok" or result.all_notes:
            print(f"{result.paper.student.id}: {result.status}.", *result.all_notes)
    for line in [f"Matched to nobody: {s.note}" for s in submissions if not s.student] + ignored:
        print(line)
    counts = Counter(result.status for result in results).most_common()
    print(", ".join(f"{count} {status}" for status, count in counts) + ".")
    print(f"Wrote {marks / 'grades.csv'} and a page for each student in {marks / 'feedback'}.")


def _say_what_is_left(results: list[Result], submissions: list[Submission], marks: Path) -> None:
    if waiting := sum(s.status == "waiting" for s in submissions):
        print(
            f"Files waiting for you: {waiting}. Enter the id of whoever handed each one in, in "
            f"{marks / WHOSE_SHEET}, or add the platform's names and usernames to the roster. "
            "Then run this command again."
        )
    if borrowed := sum(s.is_anothers for s in submissions):
        print(
            f"Handouts that were made for someone else: {borrowed}. To mark one on the numbers "
            f"that it has, put yes under accept in {marks / WHOSE_SHEET}, and run this again."
        )
    if to_mark := sum(result.to_mark for result in results):
        print(
            f"Written answers to mark: {to_mark}. Read {marks / 'written.html'}, enter marks in "
            f"{marks / written.SHEET}, then run this command again."
        )
