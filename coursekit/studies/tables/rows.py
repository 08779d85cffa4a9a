"""From a text file or a workbook to rows of cells."""

import csv
import re
import warnings
import zipfile
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from functools import lru_cache
from itertools import islice
from pathlib import Path
from typing import Any

import chardet
from python_calamine import CalamineError, CalamineWorkbook, SheetVisibleEnum

from coursekit import progress
from coursekit.studies.tables import limits
from coursekit.studies.tables.cells import StoredNumber

Row = tuple[str, ...]
Rows = dict[int, Row]  # Those that hold anything, under the numbers that a spreadsheet shows.

ENCODINGS = ["ascii", "utf-8", "utf-16", "utf-16-le", "utf-16-be"]
ENCODINGS += ["cp1250", "cp1251", "cp1252", "cp1254"]
# The same bytes spell Muñoz and Muńoz, and the French à is also a Russian word.
PRIOR_ODDS = {"cp1254": 0.8, "cp1250": 0.4, "cp1251": 0.1}  # Against Windows-1252.
NOISE = 0.02  # The lead that one accent can give by chance, as when 1º is taken for 1ş.
ACCENTED_WORD = re.compile(rb"[A-Za-z]{0,12}+[\x80-\xff][A-Za-z\x80-\xff]*")
# In order of preference: a comma is the likeliest of these to occur inside a cell.
SEPARATORS = "\t;|,"
QUOTED_CELL = re.compile(rf'"(?<![^\n {SEPARATORS}]")(?:[^"]++|"")*+"(?= *[\n{SEPARATORS}])')


def read_text(
    path: Path, separator: str | None, encoding: str | None, multiline: bool
) -> tuple[Rows, str]:
    """The rows, and the separator that cut them."""
    data = path.read_bytes()
    chosen = encoding or find_encoding(data)
    text = decode(data, chosen)
    _refuse_other_formats(text)
    if not encoding and chosen.startswith("cp"):
        accents = " ".join(sorted(letter for letter in set(text) if not letter.isascii()))
        warnings.warn(
            f"{path.name} does not record its encoding. It was read as {chosen}, and so holds "
            f"these characters: {accents}. If they are right, pass encoding={chosen!r} to say so. "
            "If not, pass another, such as cp1252 (Western), cp1250 (Central European), cp1251 "
            "(Cyrillic), cp1254 (Turkish) or mac_roman, or save the file as CSV UTF-8.",
            stacklevel=4,
        )
    separator = separator or _find_separator(text)
    rows = text_rows(text, separator)
    _refuse_stray_quotes(text, separator, multiline)
    return rows, separator


def _refuse_other_formats(text: str) -> None:
    if "\0" in text:
        raise ValueError(
            "this is neither text nor an .xlsx workbook. Save it as CSV or .xlsx, or if it is "
            'text, name its encoding, as in encoding="utf-32".'
        )
    if "SPSS PORT FILE" in text[:200]:
        raise ValueError(
            "this is an SPSS portable file. Save it as .sav, or open it with pyreadstat.read_por."
        )
    if "\n#" in text.partition("\nlp__,")[2]:
        raise ValueError(
            "this is CmdStan's output, which holds one chain and may hold its warm-up. Read every "
            "chain's file with cmdstanpy.from_csv, or in R with cmdstanr::read_cmdstan_csv."
        )


def find_encoding(data: bytes) -> str:
    # chardet scores only 16 KB, so it is shown the accents. UTF-16, with its zeros, stays whole.
    words = dict.fromkeys(word[0] for word in islice(ACCENTED_WORD.finditer(data), 1000))
    shown = data if b"\0" in data else b" %b " % b" ".join(words)
    found = chardet.detect_all(
        shown, ignore_threshold=True, include_encodings=ENCODINGS, compat_names=False
    )
    # No encoding means that it is not text, as the caller will find.
    scores = {one["encoding"] or "latin-1": one["confidence"] for one in found}
    scores.setdefault("cp1252", 0)  # chardet leaves it out for a lone symbol, such as ¥.
    accents = max(1, len(re.findall(rb"[\x80-\xff]", b"".join(words))))
    for name in scores.keys() & PRIOR_ODDS:
        scores[name] = scores[name] * PRIOR_ODDS[name] - NOISE / accents
    return max(scores, key=scores.__getitem__)


def decode(data: bytes, encoding: str) -> str:
    """The text, with a newline alone between lines, and without DOS's end-of-file mark."""
    try:
        text = data.decode(encoding)
    except LookupError:
        raise ValueError(f"there is no encoding called {encoding!r}.") from None
    except UnicodeDecodeError as error:
        near = data[max(error.start - 20, 0) : error.end + 20].decode("ascii", "replace")
        raise ValueError(
            f"the text near {near!r} is not in the same encoding as the rest, or is not "
            f"{encoding}. Retype it, name the right encoding, or save the file as CSV UTF-8."
        ) from None
    return text.removeprefix("\ufeff").replace("\r\n", "\n").replace("\r", "\n").rstrip("\x1a\n")


def _find_separator(text: str) -> str:
    """The one that cuts most of the opening rows into the same number of cells."""
    lines = QUOTED_CELL.sub("cell", text[:100_000] + "\n").split("\n")[:200]

    def regular_rows(separator: str) -> int:
        widths = Counter(line.count(separator) + 1 for line in lines if line.strip(separator + " "))
        width, count = max(widths.items(), key=lambda item: item[::-1], default=(1, 0))
        # With one column nothing separates, and the comma is kept for its quoting and decimals.
        return count if width > 1 else int(separator == ",")

    return max(SEPARATORS, key=regular_rows)


def text_rows(text: str, separator: str) -> Rows:
    if len(separator) != 1:
        raise ValueError(f"separator must be one plain character, not {separator!r}.")
    limits.refuse_over(limits.MAX_ROWS, text.count("\n") + 1, "the file holds", "lines")
    csv.field_size_limit(limits.MAX_FILE_MB * 10**6)
    # With the cache, cells that are alike share their memory.
    return _numbered(_reader(text.split("\n"), separator), lru_cache(10_000)(str.strip))


def _reader(lines: Iterable[str], separator: str, strict: bool = False) -> Iterator[list[str]]:
    ended = ((line.rstrip() if separator == " " else line) + "\n" for line in lines)
    return csv.reader(ended, delimiter=separator, skipinitialspace=True, strict=strict)


def _numbered(rows: Iterable[Iterable[Any]], spell: Callable[[Any], str]) -> Rows:
    numbered = {}
    for number, row in enumerate(rows, 1):
        progress.step()
        if any(cells := tuple(map(spell, row))):
            numbered[number] = cells
    return numbered


def _refuse_stray_quotes(text: str, separator: str, multiline: bool) -> None:
    """A quotation mark that was typed by mistake makes one cell of the rows after it."""
    lines, start = text.split("\n") if '"' in text else [], 0
    for number, row in enumerate(_reader(lines, separator), 1):
        breaks = "".join(row).count("\n")
        if breaks and not _is_well_quoted(lines[start : start + breaks + 1], separator):
            raise ValueError(
                f'row {number} opens a quotation mark (") that is never closed. '
                "Delete it or close it in the file."
            )
        if breaks and not multiline and _holds_rows(row, separator):
            raise ValueError(
                f'row {number} opens a quotation mark (") that takes in what look like other '
                "rows. Delete it in the file, or pass multiline=True if they are one cell."
            )
        start += breaks + 1


def _is_well_quoted(lines: list[str], separator: str) -> bool:
    unpadded = (re.sub(f'" +(?={re.escape(separator)}|$)', '"', line) for line in lines)
    try:
        list(_reader(unpadded, separator, strict=True))
    except csv.Error:
        return False
    return True


def _holds_rows(row: list[str], separator: str) -> bool:
    """Whether each line of some cell would be as wide as this row, if it were not quoted."""
    for place, cell in enumerate(row):
        if "\n" not in cell:
            continue
        counts = [line.count(separator) for line in re.split("\n+", cell)]
        counts[0] += place
        counts[-1] += len(row) - 1 - place
        if len(row) > 1 and set(counts) == {len(row) - 1}:
            return True
    return False


def is_workbook(path: Path) -> bool:
    return path.suffix.lower() in (".xlsx", ".xlsm") or zipfile.is_zipfile(path)


def read_workbook(path: Path, sheet: str | None) -> Rows:
    with open_workbook(path) as book:
        if sheet is not None and sheet not in book.sheet_names:
            raise ValueError(f"there is no sheet {sheet!r}. The sheets are {book.sheet_names}.")
        names = visible_sheets(book) if sheet is None else [sheet]
        if len(names) > 1:
            heights = {n: book.get_sheet_by_name(n, load_merged_cells=False).height for n in names}
            names = [name for name in names if heights[name]]
        if len(names) > 1:
            best = max(names, key=heights.__getitem__)
            raise ValueError(f"the sheets {names} all hold data. Choose one, as in sheet={best!r}.")
        return sheet_rows(book, (names or book.sheet_names)[0], fill_merged=True)


@contextmanager
def open_workbook(path: Path) -> Iterator[CalamineWorkbook]:
    try:
        _refuse_large_workbook(path)
        with CalamineWorkbook.from_path(path) as book:
            yield book
    except (CalamineError, zipfile.BadZipFile) as error:
        raise ValueError(
            f"this is not a readable .xlsx workbook ({error}). Remove any password, "
            "and save it again as .xlsx or CSV."
        ) from None


def _refuse_large_workbook(path: Path) -> None:
    with zipfile.ZipFile(path) as archive:
        parts = archive.infolist()
        unpacked = sum(part.file_size for part in parts) / 1e6
        limits.refuse_over(limits.MAX_UNPACKED_MB, unpacked, "it unpacks to", "MB")
        for part in parts:
            if "worksheets/" in part.filename:
                _refuse_far_cell(archive.read(part))


def _refuse_far_cell(xml: bytes) -> None:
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


def visible_sheets(book: CalamineWorkbook) -> list[str]:
    return [s.name for s in book.sheets_metadata if s.visible == SheetVisibleEnum.Visible]


def sheet_rows(book: CalamineWorkbook, name: str, fill_merged: bool) -> Rows:
    """With ``fill_merged``, a cell merged down several rows, such as a school, is in each."""
    sheet = book.get_sheet_by_name(name, load_merged_cells=True)
    rows = sheet.to_python(skip_empty_area=False)
    for (top, left), (bottom, right) in (fill_merged and sheet.merged_cell_ranges) or ():
        for row in rows[top + 1 : bottom + 1]:
            if left == right < len(row):
                row[left] = rows[top][left]
    return _numbered(rows, lru_cache(10_000, typed=True)(_sheet_cell))


def _sheet_cell(value: object) -> str:
    if isinstance(value, bool):
        return str(value).upper()
    if isinstance(value, int | float):
        return StoredNumber(repr(value).removesuffix(".0"))
    if isinstance(value, str):
        return re.sub("\r\n?", "\n", value).strip()
    return str(value).removesuffix(" 00:00:00")
