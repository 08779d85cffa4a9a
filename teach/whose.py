"""The sheet in which the instructor says who handed in a file whose sender is in doubt."""

from pathlib import Path

from teach import TeachError
from teach.roster import Student
from teach.submissions import Submission
from teach.workbook import Table

SHEET = "whose.xlsx"
COLUMNS = ["id", "file", "sender", "handout_of", "handout_name"]


def read_whose(marks: Path, students: list[Student]) -> dict[str, Student]:
    table = Table.open(marks / SHEET, COLUMNS)
    by_id = {student.id.casefold(): student for student in students}
    settled = {}
    for row in table.rows:
        if typed := table.text(row, "id"):
            if typed.casefold() not in by_id:
                raise TeachError(
                    f"{table.path}, row {row}: {typed} is not an id on the roster. Correct it, or "
                    "clear the cell if that student has left."
                )
            settled[table.text(row, "file")] = by_id[typed.casefold()]
    return settled


def ask_whose(marks: Path, submissions: list[Submission]) -> None:
    table = Table.open(marks / SHEET, COLUMNS)
    asked = {table.text(row, "file") for row in table.rows}
    for submission in submissions:
        path, dispute = submission.file.path, submission.dispute
        if dispute and path.strip() not in asked:
            cells = ["", path, dispute.sender, dispute.owner.id, dispute.owner.name]
            table.append(dict(zip(COLUMNS, cells, strict=True)))
    if table.changed:
        table.save()
