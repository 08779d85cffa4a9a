"""Turn a table's cells into columns of numbers and of words."""

from statistics import mode

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from coursekit.tables.cells import PLAIN, Missing
from coursekit.tables.grid import STORED, Grid
from coursekit.tables.marks import find_marks

Floats = NDArray[np.float64]


def type_columns(
    body: Grid, names: dict[int, str], verbatim: set[str], missing: Missing, decimal: str | None
) -> pd.DataFrame:
    free = {place: name for place, name in names.items() if name not in verbatim}
    marks, gaps = find_marks(body, free, missing, decimal)
    usual = mode(marks.values()) if marks else "."
    as_text = [place for place in names if marks.get(place) != usual]
    columns = {place: np.empty(len(body), float if place in marks else object) for place in names}
    start = 0
    for block in body.columns(list(names), as_text, gaps, usual):
        rows = slice(start, start + len(block))
        for place, name in names.items():
            cells = block[place].to_numpy()
            if place in marks:
                columns[place][rows] = _numbers(body, cells, gaps, marks[place])
            else:
                blanks = {""} if name in verbatim else missing.words
                columns[place][rows] = _words(body, cells, blanks)
        start = rows.stop
    typed = {
        name: number_column(columns.pop(p), missing) if p in marks else columns.pop(p)
        for p, name in names.items()
    }
    return pd.DataFrame(typed, copy=False)


def number_column(values: Floats, missing: Missing) -> Floats | NDArray[np.int64]:
    """Integers, if all are whole and none is missing."""
    if missing.numbers:
        values = np.where(np.isin(values, missing.numbers), np.nan, values)
    whole = np.array_equal(values, np.rint(values)) and np.all(np.abs(values) < 1e15)
    return values.astype(np.int64) if whole else values


def _numbers(body: Grid, cells: NDArray, gaps: set[str], mark: str) -> Floats:
    """pandas converts the digits. What it left as text, such as 1 204, is first spelled plainly."""
    if cells.dtype != object:
        return cells

    codes, distinct = pd.factorize(cells)
    typed = [cell for cell in distinct if not cell.startswith(STORED)]
    spelled = {
        cell: "" if text in gaps else text.translate(PLAIN[mark])
        for cell, text in zip(typed, body.text(typed), strict=True)
    }
    plain = [spelled.get(cell, cell[1:]) for cell in distinct]
    # The code of a missing cell is -1, which picks the blank at the end.
    return np.asarray(pd.to_numeric(np.array([*plain, ""], object)), float)[codes]


def _words(body: Grid, cells: NDArray, gaps: set[str]) -> NDArray[np.object_]:
    raw = list(dict.fromkeys(cells.tolist()))
    typed = body.text(raw)
    if typed == raw and gaps.isdisjoint(typed):
        return cells
    words = {cell: None if word in gaps else word for cell, word in zip(raw, typed, strict=True)}
    return np.array([words[cell] for cell in cells.tolist()], object)
