"""Read a CSV, TSV, Excel, SPSS, Stata or SAS file as people really save them."""

from collections.abc import Iterable, Sequence
from pathlib import Path

import pandas as pd

from coursekit import progress
from coursekit.studies.tables import limits
from coursekit.studies.tables.cells import OTHER_MARK, Missing, type_columns
from coursekit.studies.tables.labelled import READERS, read_labelled
from coursekit.studies.tables.layout import find_table, name_columns, refuse_spaced, text_columns
from coursekit.studies.tables.rows import is_workbook, read_text, read_workbook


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
        encoding: the text's encoding, such as ``"cp1257"``, if accents come out wrong.
        multiline: accept a quoted cell of several lines, even if they look like rows.
        labels: ``False`` keeps the codes of an SPSS, Stata or SAS file in place of their labels.
    """
    path = Path(path).expanduser()
    if not path.is_file():
        raise FileNotFoundError(
            f"There is no file {path.name!r} in the folder {path.parent.resolve()}. "
            "Put it there, or give its whole path."
        )
    codes = Missing(missing)
    try:
        limits.refuse_over(limits.MAX_FILE_MB, path.stat().st_size / 1e6, "the file holds", "MB")
        if decimal not in (None, *OTHER_MARK):
            raise ValueError(f'decimal must be "." or ",", not {decimal!r}.')
        if path.suffix.lower() in READERS:
            _refuse_unused(path, sheet=sheet, header=header, first_row=first_row, last_row=last_row)
            return read_labelled(path, text, codes, names, encoding, labels)
        if is_workbook(path):
            rows, cut_at = read_workbook(path, sheet), ""
        else:
            _refuse_unused(path, sheet=sheet)
            rows, cut_at = read_text(path, separator, encoding, multiline)
        titles, cells = find_table(rows, header, first_row, last_row, names is not None, pad, codes)
        del rows  # The columns are a second copy.
        if separator is None and cut_at == "," and len(titles) == 1:
            refuse_spaced(titles[0], cells[0])
        chosen = name_columns(titles, names)
        columns = dict(zip(chosen, cells, strict=True))
        return type_columns(columns, text_columns(text, chosen), codes, decimal, cut_at)
    except ValueError as error:
        raise ValueError(f"{path.name}: {error}") from None


def _refuse_unused(path: Path, **arguments: object) -> None:
    if given := [f"{name}=" for name, value in arguments.items() if value is not None]:
        raise ValueError(f"{given[0]} does not apply to a {path.suffix} file. Leave it out.")
