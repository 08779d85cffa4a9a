"""One student's version of an assignment: their numbers, and the answers that follow."""

import ast
import contextlib
import io
import json
import re
from dataclasses import dataclass
from typing import Any

import matplotlib
import numpy as np

from teach import TeachError
from teach.marking import Marker, Part
from teach.roster import Student
from teach.secret import Secret
from teach.serialise import serialise
from teach.source import Assignment, is_supplied, public_names
from teach.stamp import Stamp, make_stamp


@dataclass(frozen=True)
class Paper:
    assignment: Assignment
    student: Student
    numbers: dict[str, Any]
    stamp: Stamp

    def numbers_cell(self) -> str:
        """The numbers as literals, with the author's comments and none of the recipe."""
        source = self.assignment.numbers.source
        lines = [f"# Your own numbers. Leave this cell as it is.\n# {self.stamp}"]
        for statement in ast.parse(source).body:
            last_line = source.split("\n")[(statement.end_lineno or 1) - 1]
            comment = last_line.encode()[statement.end_col_offset :].decode()
            lines += [f"{n} = {self.numbers[n]!r}{comment}" for n in public_names(statement)]
        return "\n".join(lines)

    def fill(self, text: str) -> str:
        """Text with each {{name}} replaced by the student's number."""
        return re.sub(r"{{ *(\w+) *}}", lambda m: str(self.numbers.get(m[1], m[0])), text)

    def given_code(self) -> list[str]:
        """The cells that students run but do not write."""
        return [
            self.numbers_cell() if cell is self.assignment.numbers else cell.source
            for cell in self.assignment.cells
            if is_supplied(cell, "code")
        ]

    def mark(self, answers: dict[str, Any] | None) -> dict[str, list[Part]]:
        """Mark a student's answers, or with None the solution's own.

        The tests run here and not in the student's kernel, whose variables cannot be trusted.
        """
        matplotlib.use("agg")
        key: dict[str, Any] = {}
        for code in self.given_code():
            _run(code, key, f"{self.assignment.name}, a given cell", self.student)
        marker = key["mark"] = Marker(key, answers or {})
        parts: dict[str, list[Part]] = {}
        for question in self.assignment.code:
            where = f"{self.assignment.name}, question {question.id}"
            _run(question.solution, key, where, self.student)
            if answers is None:
                marker.answers |= {name: serialise(key[name]) for name in question.names}
            marker.parts = parts[question.id] = []
            _run(question.tests, key, where, self.student)
        return parts


def set_paper(assignment: Assignment, student: Student, secret: Secret) -> Paper:
    source = assignment.numbers.source
    scope: dict[str, Any] = {"rng": secret.rng(assignment.name, student.id), "np": np}
    _run(source, scope, f"{assignment.name}, the numbers cell", student)
    names = [name for statement in ast.parse(source).body for name in public_names(statement)]
    numbers = {name: _literal(name, scope[name]) for name in names}
    stamp = make_stamp(secret, assignment.name, student.id, numbers)
    return Paper(assignment, student, numbers, stamp)


def answer_kinds(assignment: Assignment, marked: dict[str, list[Part]]) -> dict[str, str]:
    """What kind of thing each answer should be, as the tests asked for it."""
    kinds = {part.name: part.kind for parts in marked.values() for part in parts}
    return kinds | {question.id: "written" for question in assignment.written}


def _literal(name: str, value: Any) -> Any:
    try:
        return json.loads(json.dumps(value, default=lambda x: x.tolist(), allow_nan=False))
    except (AttributeError, TypeError, ValueError):
        raise TeachError(f"{name} in the numbers cell must be a number, text or a list.") from None


def _run(code: str, scope: dict[str, Any], where: str, student: Student) -> None:
    try:
        with contextlib.redirect_stdout(io.StringIO()):
            exec(compile(code, where, "exec"), scope)
    except Exception as error:
        raise TeachError(f"{where} fails for student {student.id}: {error!r}") from error
