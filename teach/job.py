"""The two files in a scratch folder: the code that goes in, and the answers that come out."""

import json
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

JOB, REPORT = ".job.json", ".report.json"
CELLS_OF_TIME = 4  # A notebook may last this many times the limit for a cell.
MAX_REPORT_BYTES = 5_000_000


@dataclass(frozen=True)
class Limits:
    seconds: int = 30  # for a cell
    memory: int = 2000  # MB
    disk: int = 200  # MB
    confined: bool = True


@dataclass(frozen=True)
class Job:
    given: list[str]
    code: list[str]
    names: list[str]
    limits: Limits

    def save(self, scratch: Path) -> None:
        (scratch / JOB).write_text(json.dumps(asdict(self)), encoding="ascii")

    @classmethod
    def load(cls, scratch: Path) -> "Job":
        saved = json.loads((scratch / JOB).read_bytes())
        return cls(saved["given"], saved["code"], saved["names"], Limits(**saved["limits"]))


@dataclass
class Run:
    answers: dict[str, Any] = field(default_factory=dict)
    errors: list[tuple[str, str]] = field(default_factory=list)
    status: str = "ok"
    finished: bool = False

    def save(self, scratch: Path) -> None:
        report = [self.answers, self.errors, self.status, self.finished]
        draft = scratch / f"{REPORT}.part"
        draft.write_text(json.dumps(report), encoding="ascii")
        draft.replace(scratch / REPORT)

    @classmethod
    def load(cls, scratch: Path) -> "Run":
        """The student's code could have left anything here, such as a link to another file."""
        path = scratch / REPORT
        try:
            if path.is_symlink() or not path.is_file() or path.stat().st_size > MAX_REPORT_BYTES:
                return cls()
            answers, errors, status, finished = json.loads(path.read_bytes())
            status = status if status in ("ok", "timed out", "out of memory") else "crashed"
            errors = [(str(source), str(message)) for source, message in errors]
            return cls(dict(answers), errors, status, bool(finished))
        except (OSError, ValueError, TypeError, RecursionError):
            return cls()
