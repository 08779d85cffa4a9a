"""Read SPSS, Stata and SAS files, which declare their own types, labels and missing values."""

import json
import warnings
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from datetime import time
from functools import partial
from pathlib import Path

import pandas as pd
import pyreadstat

from coursekit.studies.tables import limits
from coursekit.studies.tables.cells import Missing, as_text, non_answers, number_column
from coursekit.studies.tables.layout import name_columns, text_columns

READERS = {
    ".sav": "read_sav",
    ".zsav": "read_sav",
    ".dta": "read_dta",
    ".sas7bdat": "read_sas7bdat",
    ".xpt": "read_xport",
}
CodeLabels = Mapping[float | str, str]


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
        chosen = name_columns(about.column_names, names)
        verbatim = text_columns(text, chosen)
        titles = dict(zip(about.column_names, chosen, strict=True))
        data = _with_dates(read, titles, verbatim)
        if path.suffix.lower() != ".dta":  # Stata has times of day, but no durations.
            data = _with_durations(read, data)
        value_labels = about.variable_value_labels | _catalogue(path, about.variable_to_label)
    except (pyreadstat.ReadstatError, pyreadstat.PyreadstatError, UnicodeError) as error:
        raise ValueError(
            f"this is not a readable {path.suffix} file ({error}). Save it again, or export it "
            "as CSV."
        ) from None
    if data.empty:
        raise ValueError("the file is empty.")
    columns, carried = {}, {}
    for stored, name in titles.items():
        # A Stata column of whole numbers with gaps arrives as objects.
        cells = data[stored].infer_objects()
        if about.readstat_variable_types[stored] == "float" and cells.dtype == float:
            # Stata's usual type has single precision, in which 3.1 is 3.0999999.
            cells = cells.astype("float32").astype(str).astype(float)
        meanings = {c: s.strip() for c, s in value_labels.get(stored, {}).items() if s.strip()}
        column = _words(cells, set()) if name in verbatim else _column(cells, meanings, missing)
        if labels and name not in verbatim and _is_factor(column, meanings):
            column = _factor(column, meanings)
            meanings = {level: level for level in column.cat.categories}
        present = set(map(as_text, column.unique())) if meanings else set()
        columns[name] = column
        carried[name] = {
            as_text(c): label for c, label in meanings.items() if as_text(c) in present
        }
    # Said now, because a merge drops the labels and a sum of columns hides the codes.
    if doubts := [f"{n} {found}" for n in carried if (found := non_answers(carried[n]))]:
        warnings.warn(
            f"{path.name} has {len(doubts)} column(s) with values that may not be answers, such "
            f"as {'; '.join(doubts[:5])}. They were kept. If they are missing, name their labels "
            "in missing=, or blank them before any merge or arithmetic.",
            stacklevel=4,
        )
    table = pd.DataFrame(columns)
    # One string, because pandas makes a deep copy of attrs at every operation.
    table.attrs["value_labels"] = json.dumps(carried)
    return table


def _with_dates(read: Callable, titles: Mapping[str, str], verbatim: set[str]) -> pd.DataFrame:
    try:
        return read()[0]
    except OverflowError:
        data = read(disable_datetime_conversion=True)[0]
    for stored, name in titles.items():
        try:
            data[stored] = read(usecols=[stored])[0][stored]
        except OverflowError:
            if name not in verbatim:
                raise ValueError(
                    f"column {name!r} has a date outside the years 1 to 9999. Correct it, or give "
                    f"text={[*sorted(verbatim), name]} to keep the numbers that the file stores."
                ) from None
    return data


def _with_durations(read: Callable, data: pd.DataFrame) -> pd.DataFrame:
    """pyreadstat makes a duration a time of day, so that 25 hours would be one o'clock."""
    timed = [name for name in data if isinstance(next(iter(data[name].dropna()), None), time)]
    if timed:
        for name, seconds in read(usecols=timed, disable_datetime_conversion=True)[0].items():
            data[name] = seconds.map(_duration, na_action="ignore")
    return data


def _duration(seconds: float) -> str:
    minutes, rest = divmod(round(abs(seconds), 6), 60)
    text = f"{'-' * (seconds < 0)}{minutes // 60:02.0f}:{minutes % 60:02.0f}:{rest:09.6f}"
    return text.rstrip("0").rstrip(".")


def _catalogue(path: Path, formats: Mapping[str, str]) -> dict[str, CodeLabels]:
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
    return cells.map({cell: word for cell, word in words.items() if word and word not in gaps})


def _column(cells: pd.Series, labels: CodeLabels, missing: Missing) -> pd.Series:
    # These files declare what is missing, so a text file's usual spellings do not apply.
    named = missing.named
    cells = cells.mask(cells.isin([code for code in labels if labels[code] in named]))
    if not pd.api.types.is_numeric_dtype(cells):
        return _words(cells, named)
    return pd.Series(number_column(cells.to_numpy(float), missing))


def _is_factor(column: pd.Series, labels: CodeLabels) -> bool:
    if not pd.api.types.is_numeric_dtype(column):
        return bool(labels)
    # A scale may be labelled "Never", "1", "2", "Always".
    named = [code for code, label in labels.items() if label != as_text(code)]
    return bool(column.notna().any() and column.dropna().isin(named).all())


def _factor(cells: pd.Series, labels: CodeLabels) -> pd.Series:
    """Levels in the order of their codes. Codes that share a label stay apart."""
    codes = sorted(cells.dropna().unique())
    names = {code: labels.get(code, as_text(code)) for code in codes}
    uses = Counter(names.values())
    levels = {c: name if uses[name] == 1 else f"{name} ({as_text(c)})" for c, name in names.items()}
    return pd.Series(pd.Categorical(cells.map(levels), categories=list(levels.values())))
