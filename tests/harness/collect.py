"""Turns a Markdown notebook into nbval's test items."""

import re
from collections import defaultdict

import pytest
from nbformat.v4 import new_code_cell
from nbval.plugin import IPyNbCell, IPyNbFile, find_metadata_tags

from _ext.lesson import ROOT, Lesson, blocks
from tests.harness.prose import alt_text

# Tracebacks are kept short so that a failure reads as its message. jsonschema is denied its
# optional checker of URLs, which would take each kernel over a second to import.
SET_UP = f"""\
import sys as _sys
_sys.path.append({str(ROOT)!r})
_sys.modules["rfc3987_syntax"] = None
from tests.harness import in_kernel as _harness
%xmode Plain
"""


class LessonCell(IPyNbCell):
    """A cell that also fails for what would spoil the built page."""

    def runtest(self):
        super().runtest()
        for output in self.test_outputs:
            if output.get("name") == "stderr":
                self.raise_cell_error(f"The cell printed a warning:\n{output.text}")
            drew = any(kind.startswith("image/") for kind in output.get("data", ()))
            if drew and self.name.startswith("Cell") and not alt_text(self.cell):
                self.raise_cell_error("The cell draws a figure but has no alt text.")

    def reportinfo(self):
        return self.path, 0, f"{self.path.name}::{self.name}"


class LessonFile(IPyNbFile):
    def collect(self):
        lesson = Lesson(self.path)
        self.nb = lesson.notebook
        self.add_marker(pytest.mark.xdist_group(self.path.stem))  # Its cells share a kernel.
        cells = [(f"Cell {n}", cell) for n, cell in enumerate(lesson.code_cells, start=1)]
        extras = afterwards(lesson, self.config.rootpath / "tests" / "figures")
        cells += [(name, new_code_cell(source)) for name, source in extras]
        for number, (name, cell) in enumerate(cells, start=1):
            options = defaultdict(bool, find_metadata_tags(cell.metadata))
            yield LessonCell.from_parent(
                self, name=name, cell_num=number, cell=cell, options=options
            )


def afterwards(lesson, figures):
    """The name and code of each cell that runs after the lesson's own."""
    yield "explorables", SET_UP + "_harness.try_explorables()"
    solved = list(solutions(lesson))
    for title, _, checks in solved:
        for check in checks:
            yield f"{title}: is needed", f"_harness.require_refusal({check!r}, globals())"
    for title, code, checks in solved:
        if code:
            yield title, code
        for check in checks:
            yield f"{title}: is accepted", f"_harness.require_acceptance({check!r}, globals())"
    paths = str(lesson.path), str(figures / f"{lesson.path.stem}.py")
    yield "figures", f"_harness.check_figures(*{paths!r}, globals())"


def solutions(lesson):
    """Each solution's title and code, with the check cells that came before it."""
    checks = []
    for cell in lesson.notebook.cells:
        if cell.cell_type == "code":
            checks += [cell.source] if "ck.check(" in cell.source else []
            continue
        for block in blocks(cell.source):
            if block.title.startswith("Solution"):
                code = re.findall(r"^```python\n(.*?)^```", block.body, re.MULTILINE | re.DOTALL)
                yield block.title, "\n".join(code), checks
                checks = []
    if checks:
        yield "A check with no solution after it", "", checks
