"""Read a CSV, TSV, Excel, SPSS, Stata or SAS file as people really save them."""

import zipfile
from collections.abc import Iterable, Sequence
from pathlib import Path

import pandas as pd

from coursekit import progress
from coursekit.tables import limits
from coursekit.tables.cells import OTHER_MARK, Missing
from coursekit.tables.delimited import read_delimited
from coursekit.tables.labelled import READERS, read_labelled
from coursekit.tables.layout import find_table, refuse_spaced
from coursekit.tables.names import name_columns, text_columns
from coursekit.tables.values import type_columns
from coursekit.tables.workbook import read_workbook


@progress.shown("Reading the file")
def read_table(
    path: str | Path,
    *,
    text: Iterable[str] | bool = (),
    missing: Iterable[str | float] = (),
    decimal: str | None = None,
    sheet: str | None = None,
    header: int | None = None,
    first_row: int | None = None,
    last_row: int | None = None,
    names: Sequence[str] | None = None,
    pad: bool = False,
    separator: str | None = None,
    encoding: str | None = None,
    multiline: bool = False,
    labels: bool = True,
) -> pd.DataFrame:
    """Read a CSV, TSV, .xlsx, SPSS, Stata or SAS file of up to 150 MB into a DataFrame.

    Most files need only the path. Where a file can be read in two ways, the error names the
    argument that settles it. Rows are numbered from 1, as a spreadsheet shows them.
    A column whose values all have labels becomes a Categorical of those labels.

    Args:
        text: columns to keep exactly as typed, such as ``["id"]``; ``True`` for all of them.
        missing: further codes for a missing value, such as ``[-99, "absent"]``.
        decimal: the decimal mark, ``"."`` or ``","``.
        sheet: the name of the worksheet.
        header: the row that holds the column names; 0 if there is none.
        first_row: the first row of data, when units or descriptions come before it.
        last_row: the last row of data, when totals or notes follow it.
        names: column names to use in place of the file's.
        pad: treat the cells that a short row lacks as missing.
        separator: the character between cells.
        encoding: for text that is not UTF-8, UTF-16 or Windows-1252, such as ``"cp1250"``.
        multiline: accept a quoted cell of several lines, even if they look like rows.
        labels: ``False`` keeps the codes of an SPSS, Stata or SAS file in place of their labels.
    """
    path = Path(path).expanduser()
    codes = Missing.including(missing)
    try:
        limits.refuse_over(limits.MAX_FILE_MB, path.stat().st_size / 1e6, "the file holds", "MB")
        if decimal not in (None, *OTHER_MARK):
            raise ValueError(f'decimal must be "." or ",", not {decimal!r}.')
        if path.suffix.lower() in READERS:
            _refuse_unused(path, sheet=sheet, header=header, first_row=first_row, last_row=last_row)
            return read_labelled(path, text, codes, names, encoding, labels)
        if path.suffix.lower() in (".xlsx", ".xlsm") or zipfile.is_zipfile(path):
            grid = read_workbook(path, sheet)
        else:
            _refuse_unused(path, sheet=sheet)
            grid = read_delimited(path, separator, encoding, multiline)
        table = find_table(grid, header, first_row, last_row, names is not None, pad, codes)
        del grid  # The table may be a second copy of a large file.
        if separator is None:
            refuse_spaced(table)
        chosen = name_columns(list(table.titles.values()), names)
        places = dict(zip(table.titles, chosen, strict=True))
        return type_columns(table.body, places, text_columns(text, chosen), codes, decimal)
    except UnicodeDecodeError as error:
        near = error.object[max(error.start - 20, 0) : error.end + 20].decode("ascii", "replace")
        raise ValueError(
            f"{path.name}: the text near {near!r} is not in the same encoding as the rest, or as "
            'encoding= names. Retype it, or name the right one, as in encoding="cp1250".'
        ) from None
    except ValueError as error:
        raise ValueError(f"{path.name}: {error}") from None


def _refuse_unused(path: Path, **arguments: object) -> None:
    if given := [f"{name}=" for name, value in arguments.items() if value is not None]:
        raise ValueError(f"{given[0]} does not apply to a {path.suffix} file. Leave it out.")
