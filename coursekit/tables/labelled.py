"""Read SPSS, Stata and SAS files, which declare their own types, labels and missing values."""

import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from functools import partial
from pathlib import Path

import pandas as pd
import pyreadstat

from coursekit.tables import limits
from coursekit.tables.cells import Missing, as_text
from coursekit.tables.names import name_columns, text_columns
from coursekit.tables.values import number_column

READERS = {
    ".sav": "read_sav",
    ".zsav": "read_sav",
    ".dta": "read_dta",
    ".sas7bdat": "read_sas7bdat",
    ".xpt": "read_xport",
}
NO_ANSWER = re.compile(
    r"missing|refus|declin|(don.?t|do not|doesn.?t) know|no (answer|response|data)|unknown|skipped"
    r"|not (applicable|answered|asked|available|known|recorded|stated)|prefer not|dk$",
    re.IGNORECASE,
)
Labels = Mapping[float | str, str]


def read_labelled(
    path: Path,
    text: Iterable[str] | bool,
    missing: Missing,
    names: Sequence[str] | None,
    encoding: str | None,
    labels: bool,
) -> pd.DataFrame:
    read = partial(getattr(pyreadstat, READERS[path.suffix.lower()]), path, encoding=encoding)
    try:
        _, about = read(metadataonly=True)
        cells = (about.number_rows or 0) * about.number_columns
        limits.refuse_over(limits.MAX_SHEET_CELLS, cells, "the file holds", "cells")
        data, about = read()
        value_labels = about.variable_value_labels | _catalogue(path, about.variable_to_label)
    except (pyreadstat.ReadstatError, pyreadstat.PyreadstatError, UnicodeError) as error:
        raise ValueError(
            f"this is not a readable {path.suffix} file ({error}). Save it again, or export it "
            "as CSV."
        ) from None
    if data.empty:
        raise ValueError("the file is empty.")
    chosen = name_columns(list(data), names)
    verbatim = text_columns(text, chosen)
    columns = {}
    for stored, name in zip(data, chosen, strict=True):
        # A Stata column of whole numbers with gaps arrives as objects.
        cells = data[stored].infer_objects()
        if about.readstat_variable_types[stored] == "float" and cells.dtype == float:
            # Stata's usual type has single precision, in which 3.1 is 3.0999999.
            cells = cells.astype("float32").astype(str).astype(float)
        if name in verbatim:
            columns[name] = _words(cells, {""})
        else:
            columns[name] = _column(cells, value_labels.get(stored, {}), missing, labels)
    return pd.DataFrame(columns)


def _catalogue(path: Path, formats: Mapping[str, str]) -> dict[str, Labels]:
    """SAS keeps value labels in a second file, named after the data or called formats."""
    beside = [path.with_suffix(".sas7bcat"), path.with_name("formats.sas7bcat")]
    found = [file for file in beside if file.exists()]
    if path.suffix.lower() != ".sas7bdat" or not found:
        return {}
    labels: dict = pyreadstat.read_sas7bcat(found[0])[1].value_labels
    return {name: labels[key] for name, key in formats.items() if key in labels}


def _words(cells: pd.Series, gaps: set[str]) -> pd.Series:
    words = {
        cell: as_text(cell).strip().removesuffix(" 00:00:00") for cell in cells.dropna().unique()
    }
    return cells.map({cell: word for cell, word in words.items() if word not in gaps})


def _column(cells: pd.Series, labels: Labels, missing: Missing, use_labels: bool) -> pd.Series:
    labels = {code: label.strip() for code, label in labels.items() if label.strip()}
    cells = cells.mask(cells.isin([code for code in labels if labels[code] in missing.words]))
    if not pd.api.types.is_numeric_dtype(cells):
        words = _words(cells, missing.words)
        return _factor(words, labels) if labels and use_labels else words
    numbers = pd.Series(number_column(cells.to_numpy(float), missing))
    if not labels:
        return numbers
    no_answer = {code for code, label in labels.items() if NO_ANSWER.match(label)}
    answers = numbers[~numbers.isin(no_answer)].dropna()
    # A scale may be labelled "Never", "1", "2", "Always".
    named = [code for code, label in labels.items() if label != as_text(code)]
    if use_labels and len(answers) and answers.isin(named).all():
        return _factor(numbers, labels)
    is_code = numbers.isin(no_answer) & ~numbers.between(answers.min(), answers.max())
    return pd.Series(number_column(numbers.mask(is_code).to_numpy(float), missing))


def _factor(cells: pd.Series, labels: Labels) -> pd.Series:
    """Levels in the order of their codes. Codes that share a label stay apart."""
    codes = sorted(cells.dropna().unique())
    names = {code: labels.get(code, as_text(code)) for code in codes}
    uses = Counter(names.values())
    levels = {c: name if uses[name] == 1 else f"{name} ({as_text(c)})" for c, name in names.items()}
    return pd.Series(pd.Categorical(cells.map(levels), categories=list(levels.values())))
