"""A finished report: its parts, their order, and saving it."""

from collections.abc import Iterator
from functools import cached_property
from itertools import count
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Literal, get_args

import pandas as pd

from coursekit import progress, validate
from coursekit.report import code, formats, plan, prose, sections
from coursekit.report.checks import checks
from coursekit.report.findings import Findings
from coursekit.report.formats import Block, Heading, Paragraph
from coursekit.studies.regression.regression import Regression

Section = Literal["summary", "plan", "data", "priors", "checks", "sensitivity", "methods", "code"]


class Excerpt:
    """Some of a report, for showing in a notebook."""

    def __init__(self, blocks: list[Block]) -> None:
        self._blocks = blocks

    def _repr_html_(self) -> str:
        return formats.fragment(self._blocks, demote=1)


class Report:
    """What ``justify`` returns. It shows in a notebook, and ``save`` writes it to a file.

    Attributes:
        plain: The summary, in plain language.
        methods: A paragraph for a paper's methods section.
        checks: A table of the checks, with each one's finding. Its status is "Passed", "Failed",
            "Not run", "Not a test" (it could not have failed) or "Depends on the prior".
        advice: What the author should still supply or look at. It is shown in a notebook, and is
            not saved.
    """

    def __init__(self, found: Findings) -> None:
        self._found = found
        self._checks = (plan.checks(found.protocol) if found.protocol else []) + checks(found)
        self.methods = prose.methods(found, self._checks)
        self.plain = prose.plain(found, self._checks)
        self.advice = prose.advice(found)
        rows = [(check.name, check.status, check.finding) for check in self._checks]
        self.checks = pd.DataFrame(rows, columns=["Check", "Status", "Finding"])

    @cached_property
    def pymc(self) -> str:
        """The same model as PyMC code. A regression's reads the rows that ``save`` writes."""
        return code.pymc(self._found.study.model(), "report-rows.csv")

    @cached_property
    def brms(self) -> str:
        """The same model as brms code."""
        return code.brms(self._found.study.model(), "report-rows.csv")

    def _section(self, name: Section) -> Iterator[Block]:
        found = self._found
        writers = {
            "summary": lambda: sections.summary(found, self.plain),
            "plan": lambda: plan.section(found),
            "data": lambda: sections.data(found),
            "priors": lambda: sections.priors(found),
            "checks": lambda: sections.checks(found, self._checks),
            "sensitivity": lambda: sections.sensitivity(found),
            "methods": lambda: sections.methods(self.methods),
            "code": lambda: sections.code(found),
        }
        return writers[validate.one_of("section", name, writers)]()

    @cached_property
    @progress.shown("Writing the report")
    def _blocks(self) -> list[Block]:
        parts = [block for name in get_args(Section) for block in self._section(name)]
        return [Heading(self._found.account.title, 1), *formats.numbered(parts)]

    @progress.shown("Writing the report")
    def section(self, name: Section) -> Excerpt:
        """One section of the report, to show in a notebook.

        ``name`` is "summary", "plan", "data", "priors", "checks", "sensitivity", "methods" or
        "code".
        """
        return Excerpt([block for block in self._section(name) if not isinstance(block, Heading)])

    def save(self, path: str | Path, *, data: bool = False) -> Path:
        """Write the report as ``.html``, ``.docx`` or ``.md`` (with its figures alongside).

        The code goes beside it, as ``name-pymc.py`` and ``name-brms.R``. A file that is already
        there may have been edited, so it is kept as ``name.old1.docx``.

        Args:
            path: Where to write it.
            data: Whether to write a regression's rows too, as ``name-rows.csv``. The code needs
                them, but they may be private.
        """
        path, title = Path(path).expanduser(), self._found.account.title
        files: dict[str, bytes] = {}
        ending = validate.one_of("report format", path.suffix.lower(), [".html", ".docx", ".md"])
        if ending == ".md":
            report, files = formats.as_markdown(self._blocks, path.stem)
        elif ending == ".html":
            report = formats.as_html(self._blocks, title)
        else:
            from coursekit.report.docx_format import as_docx  # python-docx is slow to import.

            report = as_docx(self._blocks, title)
        if (model := self._found.study.model()) is not None:
            rows = f"{path.stem}-rows.csv"
            files[f"{path.stem}-pymc.py"] = code.pymc(model, rows).encode()
            files[f"{path.stem}-brms.R"] = code.brms(model, rows).encode()
            if isinstance(model, Regression):
                content = code.rows(model).to_csv(index=False).encode()
                if data:
                    files[rows] = content
                else:  # The new code must not read an earlier analysis's rows.
                    _set_aside(path.with_name(rows), content)
        _write(path.parent, files | {path.name: report})
        return path

    def _repr_html_(self) -> str:
        advice: list[Block] = [Heading("For the author (not saved)"), *map(Paragraph, self.advice)]
        return formats.fragment(self._blocks + advice * bool(self.advice), demote=1)

    def __repr__(self) -> str:
        return f"{self._found.account.title}\n\n{self.plain}"


def _write(folder: Path, files: dict[str, bytes]) -> None:
    """Every file is written whole before any takes its place."""
    folder.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(dir=folder) as drafts:
        for name, content in files.items():
            Path(drafts, name).write_bytes(content)
        for name, content in files.items():
            _set_aside(folder / name, content)
            Path(drafts, name).replace(folder / name)


def _set_aside(path: Path, content: bytes) -> None:
    """Rename a file that holds anything else."""
    if path.is_file() and path.read_bytes() != content:
        spare = (path.with_suffix(f".old{number}{path.suffix}") for number in count(1))
        path.rename(next(each for each in spare if not each.exists()))
