"""Open a submitted notebook, and take from it the code that the student wrote."""

import ast
import json
import re
from dataclasses import dataclass
from typing import NamedTuple

from coursekit.notebook.handin import label_of
from teach.handout import EARLIER_CHECK, EARLIER_TEXT, make_cells
from teach.paper import Paper
from teach.source import Assignment

IMPORT = re.compile(r"^(?:from \S+ import \([^)]*\)|(?:import|from) .*)", re.MULTILINE)
FENCE = re.compile(r"^```.*", re.MULTILINE)


class Cell(NamedTuple):
    label: str
    is_code: bool
    source: str

    @property
    def given(self) -> bool:
        return self.label.startswith("given-")

    @property
    def prompts(self) -> str:
        """The written question that this cell asks, if any."""
        return self.label.partition("-for-")[2] if self.given else ""


@dataclass(frozen=True)
class Supplied:
    """What was in a student's handout before they began."""

    code_lines: set[str]
    text_cells: list[Cell]


def read_cells(data: bytes) -> list[Cell] | None:
    """None if the file is not a notebook."""
    try:
        return [_cell(cell) for cell in json.loads(data)["cells"]]
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
        return None


def _cell(cell: dict) -> Cell:
    # JSON can hold half of a surrogate pair, which no file can be written with.
    source = "".join(cell["source"]).encode(errors="replace").decode()
    return Cell(label_of(cell) or str(cell.get("id", "")), cell["cell_type"] == "code", source)


def supplied_to(paper: Paper, kinds: dict[str, str]) -> Supplied:
    cells = [_cell(cell) for cell in make_cells(paper, kinds)]
    cells.append(Cell("", False, EARLIER_TEXT))
    cells.append(
        Cell("", True, EARLIER_CHECK.format(names=" ".join(paper.assignment.answer_names)))
    )
    code_lines = {line for cell in cells if cell.is_code for line in cell.source.splitlines()}
    return Supplied(code_lines, [cell for cell in cells if not cell.is_code])


def own_code(
    cells: list[Cell], supplied: Supplied, assignment: Assignment
) -> tuple[list[str], list[str]]:
    """The code to run, and a note on each answer that was left in a text cell."""
    written = {question.id for question in assignment.written}
    cells = [cell for cell in cells if cell.label not in written]
    ours = supplied.code_lines.union(*(cell.source.splitlines() for cell in supplied.text_cells))

    def added(cell: Cell) -> str:
        return "\n".join(line for line in cell.source.splitlines() if line not in ours)

    in_code = "\n".join(added(cell) for cell in cells if cell.is_code and not cell.given)
    unanswered = [name for name in assignment.answer_names if not _assigns(in_code, name)]
    code, notes = [], []
    for cell in cells:
        if cell.given and cell.is_code:
            code += [new for new in IMPORT.findall(cell.source) if new not in supplied.code_lines]
        elif cell.is_code:
            code.append(cell.source)
        elif names := [name for name in unanswered if _assigns(added(cell), name)]:
            source = FENCE.sub("", cell.source)
            runs = not cell.given and _is_python(source)
            if runs:
                code.append(source)
            outcome = "It was run as code" if runs else "It is not Python, so it was not run"
            notes.append(f"A text cell holds the answer for {', '.join(names)}. {outcome}.")
    return code, notes


def _assigns(source: str, name: str) -> bool:
    """Whether a line gives this name something other than the handout's three dots."""
    return bool(
        re.search(rf"(?m)^[\w, \t]{{0,200}}\b{name}\b[\w, ]{{0,200}}=(?!=| *\.\.\.)", source)
    )


def _is_python(source: str) -> bool:
    try:
        ast.parse(source)
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return False
    return True
