"""The last cell of a handout: what is blank or of the wrong kind. It knows no right answer."""

import json
import math
import os
from collections.abc import Iterator, Mapping
from pathlib import Path

import numpy as np

from coursekit.core.priors import is_distribution

BLANK = "YOUR ANSWER HERE"
KINDS = {
    "number": "a single number",
    "probability": "a single number between 0 and 1",
    "distribution": "a distribution, such as ck.Normal(0, 1)",
    "word": "a word in quotation marks",
    "true or false": "True or False",
}


def before_you_hand_in(scope: Mapping[str, object], stamp: str, /, **kinds: str) -> None:
    """Print every answer that could not be marked as it stands.

    Args:
        scope: The notebook's variables.
        stamp: The handout's stamp, by which its saved file is found.
        kinds: For each answer, a key of ``KINDS``, or ``"written"``.
    """
    faults = [
        f"{name} {fault}"
        for name, kind in kinds.items()
        if kind != "written" and (fault := _fault(scope.get(name, ...), kind))
    ]
    if written := [name for name, kind in kinds.items() if kind == "written"]:
        faults += _written_faults(written, _find_saved(scope, stamp))
    if faults:
        print("Not ready yet:", *faults, sep="\n- ")
    else:
        print("Every answer is there and of the right kind. This does not say that it is correct.")


def plain(value: object) -> object:
    """A float, a word, True or False, or a short list, out of whatever array holds it; or None."""
    try:
        array = np.asarray(value).squeeze()
        if value is not None and array.size <= 100:
            return (array if array.dtype.kind in "Ub" else array.astype(float)).tolist()
    except (TypeError, ValueError, OverflowError):
        pass
    return None


def _fault(value: object, kind: str) -> str:
    if value is ...:
        return "is blank, or its cell has not run to the end."
    if value is None:
        return "is None. Did you assign print(...)? That shows a value but does not keep it."
    found, instead = _recognise(value)
    if found == kind or (found, kind) == ("probability", "number"):
        return ""
    return f"should be {KINDS[kind]}, but {instead}"


def _recognise(value: object) -> tuple[str | None, str]:
    """Which of ``KINDS`` an answer is, if any, and what to say if another was wanted."""
    if is_distribution(value):
        return "distribution", "it is a distribution."
    match plain(value):
        case bool():
            return "true or false", f"it is of type {type(value).__name__}."
        case str():
            return "word", "it is text. Leave out the quotation marks."
        case float(number):
            kind = "probability" if 0 <= number <= 1 else "number"
            return kind if math.isfinite(number) else None, f"it is {number:.4g}."
        case _ if isinstance(value, tuple):
            return None, "it is several values. Write a decimal with a point, and no commas."
        case list(values):
            return None, f"it holds {len(values)} values."
    if callable(value):
        return None, "it is a function. Are its brackets missing?"
    return None, f"it is of type {type(value).__name__}."


def _find_saved(scope: Mapping[str, object], stamp: str) -> Path | None:
    """Code cannot see text cells, so they are read from the file that Jupyter or VS Code saved."""
    named = Path(str(scope.get("__vsc_ipynb_file__") or os.environ.get("JPY_SESSION_NAME", "")))
    newest = sorted(Path().glob("*.ipynb"), key=lambda path: path.lstat().st_mtime, reverse=True)
    for path in [named, Path(named.name), *newest]:
        if path.is_file() and stamp.encode() in path.read_bytes():
            return path
    return None


def _written_faults(questions: list[str], saved: Path | None) -> Iterator[str]:
    try:
        answered = _answered(json.loads(saved.read_bytes())["cells"]) if saved else None
    except (ValueError, LookupError):
        answered = None
    for question in questions:
        if answered is None or question not in answered:
            yield f"{question}, a written answer, could not be checked from here. Look at it."
        elif not answered[question]:
            yield (
                f"{question}, a written answer, is blank in {saved and saved.name}. "
                "If you have written it, save the notebook and run this cell again."
            )


def _answered(cells: list[dict]) -> dict[str, bool]:
    """For each question, whether its cell or one that the student added after it has words."""
    answered: dict[str, bool] = {}
    question = ""
    for cell in cells:
        if label := label_of(cell):
            question = label.partition("-for-")[2] or label
        words = "" if label.startswith("given-") else "".join(cell["source"]).replace(BLANK, "")
        answered[question] = answered.get(question, False) or bool(words.strip())
    return answered


def label_of(cell: Mapping) -> str:
    """What the handout called this cell. Those of version 0.1.0 kept it under nbgrader's name."""
    metadata = cell.get("metadata", {})
    label = metadata.get("teach", {}).get("label") or metadata.get("nbgrader", {}).get("grade_id")
    return str(label or "")
