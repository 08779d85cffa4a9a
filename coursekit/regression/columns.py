"""Reading one column of a study's table as numbers or as labels."""

import re
from typing import NamedTuple, TypeVar

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from coursekit import validate
from coursekit.validate import Array, show

Indices = NDArray[np.intp]
Mask = NDArray[np.bool_]
Name = TypeVar("Name")
NINES = [99, 999, 9999, 99999, 999999]
MISSING_CODES = [-9, *NINES, *(-code for code in NINES)]
# These are also ordinary values, so they are suspected only when they recur.
RARER_CODES = [-1, -7, -8, 9, 77, 88, 97, 98, 777, 888, 997, 998, -77, -88, -97, -98, -888, -998]


def plain(label: object) -> str:
    """A label as it is shown: 2.0 is "2", True is "1", and outer spaces are gone."""
    if isinstance(label, bool | np.bool_ | float | np.floating) and float(label).is_integer():
        return str(int(label))
    text = re.sub(r"^(-?\d+)\.0+$", r"\1", str(label).strip())
    return {"true": "1", "false": "0"}.get(text.casefold(), text)


def match(names: list[Name], name: object, kind: str) -> Name:
    """The one of these names that is meant, whatever its case and outer spaces."""
    matches = [known for known in names if known == name] or [
        known for known in names if plain(known).casefold() == plain(name).casefold()
    ]
    if not matches:
        validate.one_of(kind, name, map(str, names))
    if len(matches) > 1:
        raise ValueError(f"The name {name!r} fits more than one {kind}: {matches}. Rename one.")
    return matches[0]


def find(table: pd.DataFrame, name: object) -> pd.Series:
    return table[match(table.columns.tolist(), name, "column")]


def is_categorical(column: pd.Series) -> bool:
    """Whether a column holds labels, rather than numbers with some text among them."""
    if isinstance(column.dtype, pd.CategoricalDtype):
        return True
    if column.dtype.kind in "biufmM":
        return False
    # Whatever starts like a number ("12,5", "40%", "7 kg") was meant as one.
    distinct = column.dropna().astype(str).value_counts()
    numeric = distinct.index.str.fullmatch(
        r"\s*[-+−<>$£€]?\s*\.?\d[\d.,\s]*(?:[eE]-?\d+|%| \w+)?\s*"
    )
    return bool(distinct[numeric].sum() < distinct.sum() / 2 and numeric.mean() <= 0.5)


def blank(column: pd.Series) -> Mask:
    """Which cells are empty."""
    if column.dtype.kind in "biufmM":
        return np.asarray(pd.isna(column.values))
    return Labels.of(column).codes < 0


def numbers(column: pd.Series) -> Array:
    """The values as floats, with NaN where they are missing."""
    if column.dtype.kind in "mM":
        raise ValueError(f"Column {column.name!r} holds dates or times. Turn them into numbers.")
    if column.dtype.kind in "biuf":
        values = np.asarray(column.values, dtype=float)
        wrong = np.isinf(values)
    else:
        values = pd.to_numeric(column.astype(object), errors="coerce").to_numpy(dtype=float)
        wrong = ~np.isfinite(values) & (Labels.of(column).codes >= 0)
    if wrong.any():
        row = int(wrong.argmax())
        raise ValueError(
            f"Column {column.name!r} should hold numbers, but {wrong.sum()} of its values do not, "
            f"such as {plain(column.iloc[row])!r} in data row {row + 1}. Correct them, or leave "
            "them blank if they are missing."
        )
    return values


def check_no_codes(name: str, values: Array, genuine: Array) -> None:
    """Refuse a usual code for "missing" that lies far outside the rest of its column.

    Far is over half the rest's range away. For -9, -99 and so on, any column that is otherwise
    never negative will do, if the gap is over an SD.
    """
    if not {values.min(), values.max()} & {*MISSING_CODES, *RARER_CODES}:
        return
    distinct, counts = np.unique(values, return_counts=True)
    usual = np.isin(distinct, MISSING_CODES)
    rarer = np.isin(distinct, RARER_CODES) & (counts >= 3)
    suspect = (usual | rarer) & ~np.isin(distinct, genuine)
    rest = distinct[~suspect]
    if not suspect.any() or len(rest) < 2:
        return
    for code, count in zip(distinct[suspect], counts[suspect], strict=True):
        gap = max(rest[0] - code, code - rest[-1])
        negative = code <= -9 and rest[0] >= 0 and gap > min(rest.std(), 90)
        if negative or gap > max(np.ptp(rest) / 2, 2.5):
            raise ValueError(
                f"Column {name!r} has {count} value(s) of {code:.0f}, a usual code for missing, "
                f"and the rest run from {show(rest[0])} to {show(rest[-1])}. If they are missing, "
                f"blank them first: data[{name!r}] = data[{name!r}].mask(data[{name!r}]"
                f".astype(float) == {code:.0f}). If they are real, give "
                f"genuine={{{name!r}: {code:.0f}}}."
            )


class Labels(NamedTuple):
    """A column of categories. Labels that differ only in case or outer spaces are the same."""

    column: str
    codes: Indices  # -1 where missing
    levels: list[str]
    spellings: list[list[object]]  # each level as it stands in the table

    @staticmethod
    def of(column: pd.Series) -> "Labels":
        codes, found = pd.factorize(column.to_numpy())
        folded = [plain(label).casefold() for label in found]
        place = {key: index for index, key in enumerate(sorted(set(folded) - {""}))}
        recode = np.array([*(place.get(key, -1) for key in folded), -1])
        spellings: list[list[object]] = [[] for _ in place]
        for label, code in zip(found.tolist(), recode, strict=False):
            if code >= 0:
                spellings[code].append(label)
        return Labels(str(column.name), recode[codes], [plain(s[0]) for s in spellings], spellings)

    def code(self, label: object) -> int:
        return self.levels.index(match(self.levels, plain(label), f"{self.column!r} value"))
