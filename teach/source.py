"""Read an assignment's MyST source, and refuse one that could leak or could not be marked."""

import ast
import re
from dataclasses import dataclass
from pathlib import Path

import jupytext
from nbformat import NotebookNode

from teach import TeachError


def region(name: str) -> str:
    return rf"[#= ]*BEGIN {name}[= ]*\n(.*?)\n[#= ]*END {name}[= ]*"


CODE = re.compile(rf"(.*?){region('SOLUTION')}\s*{region('HIDDEN TESTS')}", re.DOTALL)
WRITTEN = re.compile(region("MARK SCHEME"), re.DOTALL)
MARKER = re.compile(r"(BEGIN|END)\s+(SOLUTION|HIDDEN\s+TEST|MARK\s+SCHEME)", re.IGNORECASE)
# How other tools say, in a tag, a directive or a comment, that a cell is not for students.
PRIVATE_TAG = re.compile(
    r"sol(ution|n)|answer|rubric|scheme|test|hid|remove|private|secret|instr|teach"
)
PRIVATE_TEXT = re.compile(
    r"^[`:]{3,}\{solution.*|^:class:.*solution.*|# *(SOLUTION|HIDDEN)\b.*", re.MULTILINE
)
SAFE_NAME = re.compile(r"[A-Za-z0-9][\w-]{0,49}", re.ASCII)
RESERVED = {"id", "name", "total", "out_of", "status", "to_mark", "notes", "numbers", "ready"}


@dataclass(frozen=True)
class CodeQuestion:
    id: str
    starter: str
    solution: str
    tests: str
    names: list[str]


@dataclass(frozen=True)
class WrittenQuestion:
    id: str
    points: float
    prompt: str
    rubric: str


@dataclass(frozen=True)
class Assignment:
    path: Path
    cells: list[NotebookNode]
    numbers: NotebookNode
    questions: dict[str, CodeQuestion | WrittenQuestion]

    @property
    def name(self) -> str:
        return self.path.stem

    @property
    def code(self) -> list[CodeQuestion]:
        return [q for q in self.questions.values() if isinstance(q, CodeQuestion)]

    @property
    def written(self) -> list[WrittenQuestion]:
        return [q for q in self.questions.values() if isinstance(q, WrittenQuestion)]

    @property
    def introduction(self) -> str:
        before = self.cells[: self.cells.index(self.numbers)]
        return "\n\n".join(cell.source for cell in before if is_supplied(cell, "markdown"))

    def asked(self, label: str) -> str:
        """What the handout shows between this question's answer and the last, or the numbers."""
        shown: list[str] = []
        for cell in self.cells:
            if cell.metadata.get("question") == label:
                break
            if cell is self.numbers or "question" in cell.metadata:
                shown = []
            elif is_supplied(cell, "markdown"):
                shown.append(cell.source)
            elif is_supplied(cell, "code"):
                shown.append(f"```\n{cell.source}\n```")
        return "\n\n".join(shown)

    @property
    def answer_names(self) -> list[str]:
        return [name for question in self.code for name in question.names]


def load_assignment(folder: Path, name: str) -> Assignment:
    path = folder / f"{name}.md"
    if not SAFE_NAME.fullmatch(name) or not path.is_file():
        known = sorted(file.stem for file in folder.glob("*.md") if file.stem != "README")
        raise TeachError(
            f"there is no assignment {name!r} in {folder}. It has: {', '.join(known) or 'none'}. "
            "A name is made of letters, digits, - and _."
        )
    try:
        return _parse(path, jupytext.read(path, fmt="md:myst").cells)
    except (ValueError, SyntaxError) as error:
        raise TeachError(f"{path}: {error}") from None


def _parse(path: Path, cells: list[NotebookNode]) -> Assignment:
    numbers = [cell for cell in cells if "numbers" in cell.metadata.get("tags", [])]
    if len(numbers) != 1:
        raise ValueError("exactly one code cell must have `:tags: [numbers]`.")
    questions: dict[str, CodeQuestion | WrittenQuestion] = {}
    for previous, cell in zip(cells[:1] + cells, cells, strict=False):
        label = cell.metadata.get("question")
        if label is None:
            if marker := MARKER.search(cell.source):
                raise ValueError(f"a cell holds {marker[0]} but has no `question` name.")
        elif not isinstance(label, str) or not SAFE_NAME.fullmatch(label):
            raise ValueError(f"call the question {label!r} something like q1.")
        elif label in questions or label in RESERVED:
            raise ValueError(f"the question name {label!r} is already taken.")
        elif cell.cell_type == "code":
            questions[label] = _code_question(label, cell.source)
        else:
            questions[label] = _written_question(label, cell, previous.source)
    if not questions:
        raise ValueError("no cell has a `question` name, so there is nothing to mark.")
    return Assignment(path, cells, numbers[0], questions)


def _code_question(label: str, source: str) -> CodeQuestion:
    match = CODE.fullmatch(source.strip())
    if not match:
        raise ValueError(
            f"question {label} must end with ### BEGIN SOLUTION, ### END SOLUTION, "
            "### BEGIN HIDDEN TESTS and ### END HIDDEN TESTS, in that order."
        )
    starter, solution, tests = match.groups()
    names = [name for node in ast.parse(solution).body for name in public_names(node)]
    return CodeQuestion(label, starter, starter + solution, tests, list(dict.fromkeys(names)))


def _written_question(label: str, cell: NotebookNode, prompt: str) -> WrittenQuestion:
    match = WRITTEN.fullmatch(cell.source.strip())
    points = cell.metadata.get("points")
    if not match or not isinstance(points, int | float) or points <= 0:
        raise ValueError(
            f"question {label} needs `points`, and only a rubric between "
            "=== BEGIN MARK SCHEME === and === END MARK SCHEME ===, followed by +++."
        )
    return WrittenQuestion(label, points, prompt, match[1])


def refuse_private_cells(assignment: Assignment) -> None:
    """Only a question's marked regions are taken out, so any other way of hiding would leak."""
    for cell in assignment.cells:
        question = assignment.questions.get(cell.metadata.get("question"))
        if isinstance(question, WrittenQuestion) or cell is assignment.numbers:
            continue
        shown = question.starter if question else cell.source
        signs = [match[0] for match in PRIVATE_TEXT.finditer(shown)]
        if question:
            signs += [match[0] for match in MARKER.finditer(shown)]
        else:
            signs += [word for word in _labels(cell.metadata) if PRIVATE_TAG.search(word.lower())]
        if signs:
            raise TeachError(
                f"the cell that begins {shown.strip()[:40]!r} is marked {signs[0]!r}, but it "
                "would be in every handout. Move it between BEGIN SOLUTION and END SOLUTION in a "
                "cell with a `question` name. If students should see it, remove that mark."
            )


def _labels(metadata: object) -> list[str]:
    """Every word of a cell's options, bar those that are switched off."""
    if isinstance(metadata, dict):
        return [word for k, v in metadata.items() if v for word in [str(k), *_labels(v)]]
    if isinstance(metadata, list):
        return [word for item in metadata for word in _labels(item)]
    return [str(metadata)]


def is_working(cell: NotebookNode) -> bool:
    """Whether a cell is the student's to use as they like."""
    return "working" in cell.metadata.get("tags", [])


def is_supplied(cell: NotebookNode, kind: str) -> bool:
    """Whether a cell is of this kind, and is neither an answer's nor for the student's working."""
    return cell.cell_type == kind and "question" not in cell.metadata and not is_working(cell)


def public_names(statement: ast.stmt) -> list[str]:
    """The names a statement assigns. One that starts with an underscore is the author's own."""
    targets = statement.targets if isinstance(statement, ast.Assign) else []
    return [
        node.id
        for target in targets
        for node in ast.walk(target)
        if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store) and node.id[0] != "_"
    ]
