"""Find the table among the rows: its header, its body and its columns."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import islice, pairwise, zip_longest

import numpy as np

from coursekit.tables.cells import NUMBER, PLAIN, Missing, is_number
from coursekit.tables.grid import Grid

Rows = dict[int, list[str]]

OPENING_ROWS = 100
SUMMARY = re.compile(
    r"(grand |sub)?(totals?|sum|mean|average|totale|totaal|totalt|gesamt|summe|summa|somme|suma"
    r"|mittelwert|durchschnitt|moyenne|promedio|gemiddelde|razem|итого|合計|合计)\b.{0,20}",
    re.IGNORECASE,
)
DASHES = re.compile(r"[-=_:–—]+")


@dataclass(frozen=True)
class Table:
    """Rows of data, all of one width, and the title of the column at each place."""

    body: Grid
    titles: dict[int, str]


def find_table(
    grid: Grid,
    header: int | None,
    first_row: int | None,
    last_row: int | None,
    named: bool,
    pad: bool,
    missing: Missing,
) -> Table:
    last = len(grid) if last_row is None else min(last_row, len(grid))
    blank = _blank_rows(grid)

    def filled(numbers: Iterable[int], limit: int = OPENING_ROWS) -> Rows:
        rows = ((number, grid.row(number)) for number in numbers if number not in blank)
        return dict(islice(((number, row) for number, row in rows if any(row)), limit))

    if not (opening := filled(range(1, last + 1))):
        raise ValueError("the file is empty.")
    top = _find_header(opening) if header is None else header
    if top and not (0 < top <= last and any(grid.row(top))):
        raise ValueError(f"header={top} is not a row with names in it. Rows count from 1.")
    first = max(_end_of_header(filled(range(top + 1, last + 1), 3), top) + 1, first_row or 0)
    if not (head := filled(range(first, last + 1), 20)):
        raise ValueError(f"there are no data below the column names in row {top}.")
    titles = grid.row(top) if top else [""] * len(next(iter(head.values())))
    if last_row is None:
        _refuse_footer(grid, filled(range(last, first - 1, -1), 6), titles, first)
    changed = _even_out(grid, range(first, last + 1), blank, titles, pad)
    body = grid.part(first, last, changed)
    unnamed = body.shapes([place for place, title in enumerate(titles) if not title])
    empty = {place for place, cells in unnamed.items() if not any(cells)}
    kept = {place: title for place, title in enumerate(titles) if place not in empty}
    if header is None and not named:
        _refuse_doubtful_header(list(kept.values()), top)
    if first_row is None:
        _refuse_descriptions(head, missing)
    return Table(body, {p: " ".join(t.split()) or f"column {p + 1}" for p, t in kept.items()})


def _blank_rows(grid: Grid) -> set[int]:
    """Rows that hold nothing, or only a ruled line."""
    space = f" \t\u00a0{re.escape(grid.separator)}"
    blank = re.compile(rf"[{space}]*+\n|(?=[-=_:+|{space}]*+\n).*(---|===|___)".encode())
    starts = grid.ends[:-1]
    lasts = np.maximum(grid.ends[1:] - 2, starts)
    # Most rows are ruled out by their first or last byte.
    possible = np.frombuffer(f"\n \t\u00a0-=_:+|{grid.separator}".encode(), np.uint8)
    outer = np.frombuffer(grid.data, np.uint8)[np.stack([starts, lasts])]
    rows = np.flatnonzero(np.isin(outer, possible).all(axis=0))
    return {
        row + 1
        for row, start in zip(rows.tolist(), starts[rows].tolist(), strict=True)
        if blank.match(grid.data, start)
    }


def _count(cells: list[str]) -> int:
    return len(cells) - cells.count("")


def _find_header(rows: Rows) -> int:
    """The first row that fills most of the table's width. Titles above it fill less."""
    counts = {number: _count(row) for number, row in rows.items()}
    typical = sorted(counts.values())[len(counts) * 3 // 4]
    return next(
        number
        for number, count in counts.items()
        # R and pandas leave the first name blank, above their row numbers.
        if count > typical / 2 or (len(rows[number]) == 2 and rows[number][0] == "")
    )


def _end_of_header(below: Rows, top: int) -> int:
    """Dashes may underline the names. Qualtrics adds its questions, then a row of ImportIds."""
    for number, row in below.items():
        if any(cell.startswith('{"ImportId"') for cell in row):
            return number
        if number == top + 1 and len(row) > 1 and all(map(DASHES.fullmatch, filter(None, row))):
            return number
    return top


def _refuse_doubtful_header(titles: list[str], top: int) -> None:
    if sum(map(is_number, titles)) * 2 >= len(titles):
        raise ValueError(
            f"row {top} holds numbers where column names should be. Pass header={top} if they are "
            "the names, or header=0 if the file has none. If it is one column with decimal commas, "
            'pass separator=";".'
        )
    if "" in titles[1:]:
        before = titles[titles.index("", 1) - 1]
        raise ValueError(
            f"row {top} has no name for the column after {before!r}. If the names are in another "
            f"row, give it, as in header={top + 1}. To go on with this one, pass header={top}."
        )


def _refuse_descriptions(head: Rows, missing: Missing) -> None:
    """Rows of units or of survey questions would turn every number column into text."""
    gaps = missing.among_numbers
    columns = []
    for column in zip_longest(*head.values(), fillvalue=""):
        if _ends_in_numbers([cell for cell in column if cell not in gaps]):
            if is_number(column[0]):
                return  # The first row is data.
            columns.append(column)
    words: dict[int, str] = {}
    for number, *cells in zip(head, *columns, strict=True):
        if any(map(is_number, cells)):
            break
        if said := [cell for cell in cells if cell not in gaps]:
            words[number] = said[0]
    if not words:
        return
    first, last = min(words), max(words)
    title = f"header={last} if it holds the names, " if len(head[first]) == 1 else ""
    raise ValueError(
        f"row {first} has words ({words[first]!r}) above columns of numbers. Pass {title}"
        f"first_row={last + 1} if the data start there, or first_row={min(head)} if it is data."
    )


def _ends_in_numbers(cells: list[str]) -> bool:
    """Whether a column is mostly numbers, once up to five opening words are set aside."""
    start = next((i for i, cell in enumerate(cells[:6]) if is_number(cell)), len(cells))
    return sum(map(is_number, cells[start:])) * 2 > len(cells[start:])


def _refuse_footer(grid: Grid, tail: Rows, titles: list[str], first: int) -> None:
    """A total or a note read as one more participant would bias the analysis unseen."""
    for previous, number in pairwise(sorted(tail)):
        row = tail[number]
        place, label = next((place, cell) for place, cell in enumerate(row) if cell)
        note = number > previous + 1 and _count(row) == 1 < _count(titles) and " " in label
        others = (grid.row(n) for n in range(first, max(tail) + 1) if n != number)
        labelled = (note or SUMMARY.fullmatch(label)) and not any(
            other[place : place + 1] == [label] for other in others
        )
        if labelled or (number == max(tail) and _adds_up(grid, first, number)):
            raise ValueError(
                f"row {number} ({label!r}) looks like a total or a note. Pass last_row={previous} "
                f"to stop before it, or last_row={max(tail)} if it is data."
            )


def _adds_up(grid: Grid, first: int, last: int) -> bool:
    """Whether each number in the last row is the sum of three or more different ones above it."""
    totals = {place: cell for place, cell in enumerate(grid.row(last)) if is_number(cell)}
    # Where the first cell is a number, the row is more likely a participant than a total.
    if not totals or 0 in totals:
        return False
    for place, total in totals.items():
        above = (grid.row(number)[place : place + 1] for number in range(first, last))
        values = (_roughly(cells[0]) for cells in above if cells and is_number(cells[0]))
        left, seen = _roughly(total), set()
        for value in values:
            left -= value
            seen.add(value)
            if left < -1e-6 or value < 0:
                return False
        if left > 1e-6 or len(seen - {0}) < 3:
            return False
    return True


def _roughly(number: str) -> float:
    """A number's value before the file's decimal mark is known, taking a point if it can be."""
    return float(number.translate(PLAIN["." if NUMBER["."].fullmatch(number) else ","]))


def _even_out(grid: Grid, rows: range, blank: set[int], titles: list[str], pad: bool) -> Rows:
    """The cells to put in place of each row that is blank, or not as wide as the header."""
    width = len(titles)
    needed = max((i for i, title in enumerate(titles, 1) if title), default=width)
    changed: Rows = {number: [] for number in blank if number in rows}
    for number in (np.flatnonzero(grid.widths() != width) + 1).tolist():
        if number not in rows or number in blank:
            continue
        row = grid.raw(number)
        if any(grid.text(row[width:])):
            raise ValueError(
                f"row {number} has {len(row)} cells, but there are {width} column names. "
                "Put quotation marks round any cell that contains the separator. If this row "
                f"holds the names, pass header={number}. If {grid.separator!r} is not the "
                "separator, pass the right one as separator=."
            )
        if len(row) < needed and not pad:
            raise ValueError(
                f"row {number} has only {len(row)} of {needed} cells. Pass pad=True if the last "
                f"ones are simply missing, or last_row={number - 1} if the data end before it."
            )
        changed[number] = row[:width] + [""] * (width - len(row))
    return changed


def refuse_spaced(table: Table) -> None:
    """Columns lined up with spaces would be read as one column of text."""
    if len(table.titles) > 1 or table.body.separator != ",":
        return
    (place, title), *_ = table.titles.items()
    rows = [table.body.row(n + 1)[place].split() for n in range(min(len(table.body), 20))]
    if " " in title and all(
        len(row) == len(title.split()) and any(map(is_number, row)) for row in rows
    ):
        raise ValueError(
            'spaces seem to separate the columns. Pass separator=" " if they do, '
            'or separator="," if there is only one column.'
        )
