"""Whose each file is. The stamp says whom it was made for, and the path who handed it in."""

from collections import defaultdict
from dataclasses import dataclass, replace
from pathlib import Path, PurePosixPath

from teach import TeachError
from teach.inbox import MAX_BYTES, File
from teach.notebooks import MAX_LINES
from teach.paper import Paper
from teach.roster import ALIAS_COLUMNS, Roster, Student
from teach.secret import Secret
from teach.senders import Directory, Sender
from teach.stamp import FORMAT, Stamp, student_token
from teach.workbook import EditableSheet

OTHER_SECRET = "was made with a different course secret"
OTHER_NUMBERS = "was made with different numbers: the numbers cell or NumPy has changed since"
OTHER_FORMAT = f"is not in handout format {FORMAT}: mark it with the version that made it"
OTHER_ID = "was made for an id that is not on the roster"
UNREADABLE = (
    f"is not a notebook, is damaged or is over {MAX_BYTES // 10**6} MB or {MAX_LINES:,} lines"
)
ZIPPED = "is a zip file. If it is a platform's download, give it to --from. Otherwise unzip it"
WHOSE_SHEET = "whose.xlsx"
WHOSE_COLUMNS = ["id", "file", "sender", "handout_of", "handout_name"]


@dataclass(frozen=True)
class Dispute:
    """A sound handout, under a path that does not name its owner."""

    sender: str
    owner: Student


@dataclass(frozen=True)
class Ruling:
    """What the instructor has said about a file."""

    sender: Student | None = None
    accepted: bool = False  # To be marked for its sender, on the numbers of its owner.


@dataclass(frozen=True)
class Submission:
    file: File
    student: Student | None  # For a file that is waiting, the owner of the handout.
    status: str = "ok"
    problem: str = ""
    dispute: Dispute | None = None

    @property
    def is_anothers(self) -> bool:
        return self.status == "wrong notebook" and self.dispute is not None

    @property
    def note(self) -> str:
        return f"{self.file.path} {self.problem}."


def as_released(roster: Roster, files: list[File], secret: Secret, assignment: str) -> Roster:
    """The roster, under whichever of each student's ids the handouts were made for.

    They may have been released from one class list and be marked from another.
    """
    tokens = {stamp.student for file in files for stamp in file.stamps}
    choices = [[student.id for student in roster.students]]
    for column in sorted(ALIAS_COLUMNS & roster.students[0].row.keys()):
        ids = [student.row[column].removeprefix("#") or student.id for student in roster.students]
        if len(set(ids)) == len(ids):
            choices.append(ids)

    def found(ids: list[str]) -> int:
        return sum(student_token(secret, assignment, one) in tokens for one in ids)

    return roster.known_as(max(choices, key=found))


def match_files(
    files: list[File], papers: list[Paper], rulings: dict[str, Ruling]
) -> list[Submission]:
    directory = Directory([paper.student for paper in papers], papers[0].assignment.name)
    by_token = {paper.stamp.student: paper for paper in papers}
    shared = _shared_folders(files)
    submissions = []
    for file in files:
        owners = [by_token[stamp.student] for stamp in file.stamps if stamp.student in by_token]
        sender = directory.sender(file.path, owners[0].student if owners else None, shared)
        ruling = rulings.get(file.path.strip(), Ruling())
        if ruling.sender:
            sender = Sender(ruling.sender.id, ruling.sender)
        # A cell pasted from a classmate's notebook can bring a second stamp with it.
        own = [paper for paper in owners if sender and paper.student == sender.student]
        submission = _judge(file, next(iter(own + owners), None), sender, papers[0].stamp)
        if ruling.accepted and submission.is_anothers:
            submission = replace(submission, status="ok", problem="")
        submissions.append(submission)
    return submissions


def _shared_folders(files: list[File]) -> set[str]:
    """Those that hold the handouts of everyone, or of too many students to be one person's."""
    held: dict[str, list[str]] = defaultdict(list)
    for file in files:
        for folder in PurePosixPath(file.path).parents:
            held[str(folder)] += [stamp.student for stamp in file.stamps[:1]]
    total = len(held["."])
    return {
        name for name, owners in held.items() if len(set(owners)) > 2 or len(owners) == total > 1
    }


def _judge(file: File, paper: Paper | None, sender: Sender | None, usual: Stamp) -> Submission:
    owner = paper.student if paper else None
    student = sender.student if sender else owner
    if file.cells is None:
        problem = ZIPPED if file.path.lower().endswith(".zip") else UNREADABLE
        return Submission(file, student, "unreadable", problem)
    expected = paper.stamp if paper else usual
    stamp = next((s for s in file.stamps if not paper or s.student == expected.student), None)
    if stamp is None or stamp.assignment != expected.assignment:
        problem = f"is not a handout of {expected.assignment}"
        return Submission(file, student, "wrong notebook", problem)
    if problem := _mismatch(stamp, expected):
        return Submission(file, student, "other release", problem)
    if owner is None:
        return Submission(file, student, "wrong notebook", OTHER_ID)
    if sender is None or student == owner:
        return Submission(file, owner)
    dispute = Dispute(sender.name, owner)
    if student is None:
        problem = f"comes from {sender.name!r}, whom the roster does not identify"
        return Submission(file, owner, "waiting", problem, dispute)
    return Submission(file, student, "wrong notebook", f"is the handout of {owner.id}", dispute)


def _mismatch(found: Stamp, expected: Stamp) -> str:
    if found.format != FORMAT:
        return OTHER_FORMAT
    if found.course != expected.course:
        return OTHER_SECRET
    return OTHER_NUMBERS if found.student == expected.student and found != expected else ""


def _open_whose(marks: Path) -> EditableSheet:
    table = EditableSheet.open(marks / WHOSE_SHEET, WHOSE_COLUMNS)
    table.add_column("accept")  # A sheet from version 0.2.1 has none.
    return table


def read_whose(marks: Path, students: list[Student]) -> dict[str, Ruling]:
    table = _open_whose(marks)
    by_id = {student.id.casefold(): student for student in students}
    rulings = {}
    for row in table.rows:
        typed, accept = table.text(row, "id"), table.text(row, "accept").casefold()
        if typed and typed.casefold() not in by_id:
            raise TeachError(
                f"{table.path}, row {row}: {typed} is not an id on the roster. Correct it, or "
                "clear the cell if that student has left."
            )
        if accept not in ("yes", "no", ""):
            raise TeachError(f"{table.path}, row {row}: under accept, put yes, no or nothing.")
        if typed or accept:
            rulings[table.text(row, "file")] = Ruling(by_id.get(typed.casefold()), accept == "yes")
    return rulings


def ask_whose(marks: Path, submissions: list[Submission]) -> None:
    """Add a row for each such file that has none yet."""
    table = _open_whose(marks)
    asked = {table.text(row, "file") for row in table.rows}
    for submission in submissions:
        path, dispute = submission.file.path, submission.dispute
        if dispute and path.strip() not in asked:
            cells = ["", path, dispute.sender, dispute.owner.id, dispute.owner.name]
            table.append(dict(zip(WHOSE_COLUMNS, cells, strict=True)))
    if table.changed and table.rows:
        table.back_up()
        table.save()
