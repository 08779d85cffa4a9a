"""From an Excel workbook to a grid."""

import re
import zipfile
from collections.abc import Iterable
from datetime import datetime
from pathlib import Path

from python_calamine import CalamineError, CalamineSheet, CalamineWorkbook, SheetVisibleEnum

from coursekit import progress
from coursekit.tables import limits
from coursekit.tables.grid import INNER_BREAK, INNER_SEPARATOR, STORED, Grid


def read_workbook(path: Path, sheet: str | None) -> Grid:
    try:
        _check_workbook_size(path)
        with CalamineWorkbook.from_path(path) as workbook:
            chosen = _load(workbook, _choose_sheet(workbook, sheet))
            rows = chosen.to_python(skip_empty_area=False)
    except (CalamineError, zipfile.BadZipFile) as error:
        raise ValueError(
            f"this is not a readable .xlsx workbook ({error}). Remove any password, "
            "and save it again as .xlsx or CSV."
        ) from None
    # A cell merged down several rows, such as a school beside its pupils, belongs to each.
    for (top, left), (bottom, right) in chosen.merged_cell_ranges or ():
        for row in rows[top + 1 : bottom + 1]:
            if left == right < len(row):
                row[left] = rows[top][left]
    return Grid(b"".join(map(_line, rows)), "\t")


def _check_workbook_size(path: Path) -> None:
    with zipfile.ZipFile(path) as archive:
        parts = archive.infolist()
        unpacked = sum(part.file_size for part in parts) / 1e6
        limits.refuse_over(limits.MAX_UNPACKED_MB, unpacked, "it unpacks to", "MB")
        for part in parts:
            if "worksheets/" in part.filename:
                _check_extent(archive.read(part))


def _check_extent(xml: bytes) -> None:
    """Calamine allocates the whole rectangle, so one far-off cell could exhaust memory."""
    letters, rows = set(), 0
    for cell in re.finditer(rb'c r="([A-Z]+)(\d+)"[^>/]*>', xml):
        letters.add(cell[1])
        rows = int(cell[2])
    last = max(letters, key=lambda column: (len(column), column), default=b"")
    columns = sum((letter - 64) * 26**place for place, letter in enumerate(reversed(last)))
    if rows * columns > limits.MAX_SHEET_CELLS:
        raise ValueError(
            f"a sheet reaches row {rows:,} and column {last.decode()}, and the limit is "
            f"{limits.MAX_SHEET_CELLS:,} cells. Delete stray cells far from the table."
        )


def _choose_sheet(workbook: CalamineWorkbook, sheet: str | None) -> str:
    if sheet in workbook.sheet_names:
        return str(sheet)
    if sheet is not None:
        raise ValueError(f"there is no sheet {sheet!r}. The sheets are {workbook.sheet_names}.")
    names = [s.name for s in workbook.sheets_metadata if s.visible == SheetVisibleEnum.Visible]
    if len(names) > 1:
        names = [name for name in names if _load(workbook, name).height]
    if len(names) > 1:
        longest = max(names, key=lambda name: _load(workbook, name).height)
        raise ValueError(f"the sheets {names} all hold data. Choose one, as in sheet={longest!r}.")
    return (names or workbook.sheet_names)[0]


def _load(workbook: CalamineWorkbook, name: str) -> CalamineSheet:
    return workbook.get_sheet_by_name(name, load_merged_cells=True)


def _line(row: Iterable[object]) -> bytes:
    progress.step()
    return ("\t".join(map(_cell, row)) + "\n").encode()


def _cell(value: object) -> str:
    if isinstance(value, bool):
        return str(value).upper()
    if isinstance(value, int | float):
        return f"{STORED}{value!r}"
    if isinstance(value, datetime):
        return str(value).removesuffix(" 00:00:00")
    text = str(value).replace("\r\n", "\n").replace("\r", "\n")
    return text.replace("\t", INNER_SEPARATOR).replace("\n", INNER_BREAK)
