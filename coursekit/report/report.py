"""A finished report: its parts, their order, and saving it."""

from collections.abc import Iterator
from functools import cached_property
from itertools import count
from pathlib import Path
from typing import Literal, get_args

import pandas as pd

from coursekit import progress, validate
from coursekit.report import plan, prose, sections
from coursekit.report.account import Account
from coursekit.report.checks import checks, sensitivity
from coursekit.report.code import for_brms, for_pymc
from coursekit.report.findings import Findings
from coursekit.report.formats import as_html, as_markdown
from coursekit.report.formats.document import Block, Heading

Section = Literal["summary", "plan", "data", "checks", "priors", "sensitivity", "methods", "code"]


class Excerpt:
    """Some of a report, for showing in a notebook."""

    def __init__(self, blocks: list[Block]) -> None:
        self._blocks = blocks

    def _repr_html_(self) -> str:
        return as_html.fragment(self._blocks, demote=1)


class Report:
    """What ``justify`` returns. It shows in a notebook, and ``save`` writes it to a file.

    Attributes:
        plain: The plain-language account.
        methods: The account for a methods section.
        checks: A table of the checks, with each one's finding. Its status is "Passed", "Failed",
            "Not run", "Not a test" (it could not have failed) or "Depends on the prior".
    """

    def __init__(self, found: Findings, account: Account) -> None:
        self._found, self._account, self._checks = found, account, checks(found)
        if found.protocol:
            self._checks = plan.checks(found.protocol) + self._checks
        if found.study.observed:
            self._checks.append(sensitivity(found))
        self.plain = prose.plain(found, self._checks, account)
        self.methods = prose.methods(found, self._checks, account)
        rows = [(check.name, check.status, check.finding) for check in self._checks]
        self.checks = pd.DataFrame(rows, columns=["Check", "Status", "Finding"])

    @cached_property
    def pymc(self) -> str:
        """The same model as PyMC code."""
        return for_pymc.program(self._found.study.model(self._found.prior))

    @cached_property
    def brms(self) -> str:
        """The same model as brms code."""
        return for_brms.program(self._found.study.model(self._found.prior))

    def _section(self, name: Section) -> Iterator[Block]:
        found, account = self._found, self._account
        writers = {
            "summary": lambda: sections.summary(found, self.plain, account),
            "plan": lambda: plan.section(found),
            "data": lambda: sections.data(found),
            "checks": lambda: sections.checks(found, self._checks),
            "priors": lambda: sections.priors(found, account),
            "sensitivity": lambda: sections.sensitivity(found),
            "methods": lambda: sections.methods(self.methods),
            "code": lambda: sections.code(found, self.pymc, self.brms),
        }
        return writers[validate.one_of("section", name, writers)]()

    @cached_property
    @progress.shown("Writing the report")
    def _blocks(self) -> list[Block]:
        parts = (block for name in get_args(Section) for block in self._section(name))
        return [Heading(self._account.title, 1), *parts]

    @progress.shown("Writing the report")
    def section(self, name: Section) -> Excerpt:
        """One section of the report, to show in a notebook.

        ``name`` is "summary", "plan", "data", "checks", "priors", "sensitivity", "methods" or
        "code".
        """
        return Excerpt(list(self._section(name))[1:])

    def save(self, path: str | Path) -> Path:
        """Write the report as ``.html``, ``.docx`` or ``.md`` (with its figures alongside).

        A file that is already there may have been edited, so it is kept as ``name.old1.docx``.
        """
        path, title = Path(path).expanduser(), self._account.title
        ending = validate.one_of("report format", path.suffix.lower(), [".html", ".docx", ".md"])
        if ending == ".md":
            files = dict(as_markdown.files(self._blocks, path.stem))
        elif ending == ".html":
            files = {ending: as_html.page(self._blocks, title)}
        else:
            from coursekit.report.formats import as_word  # python-docx is slow to import.

            files = {ending: as_word.document(self._blocks, title)}
        path.parent.mkdir(parents=True, exist_ok=True)
        for end, content in files.items():
            _write(path if end == ending else path.with_name(path.stem + end), content)
        return path

    def _repr_html_(self) -> str:
        return as_html.fragment(self._blocks, demote=1)

    def __repr__(self) -> str:
        return f"{self._account.title}\n\n{self.plain}"


def _write(path: Path, content: bytes) -> None:
    if path.is_file() and path.read_bytes() != content:
        spare = (path.with_suffix(f".old{number}{path.suffix}") for number in count(1))
        path.rename(next(name for name in spare if not name.exists()))
    path.write_bytes(content)
