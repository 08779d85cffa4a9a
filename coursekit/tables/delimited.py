"""From a text file, such as a CSV, to a grid."""

import codecs
import io
import re
from collections import Counter
from pathlib import Path

import chardet
import numpy as np

from coursekit.tables import limits
from coursekit.tables.grid import BLOCK_BYTES, Grid
from coursekit.tables.quoting import refuse_swallowed_rows, unquote

ENCODINGS = ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "cp1252"]
# In order of preference: a comma is the likeliest of these to occur inside a cell.
SEPARATORS = "\t;|,"
QUOTED_CELL = re.compile(rf'"(?<![^\n {SEPARATORS}]")(?:[^"]++|"")*+"(?= *[\n{SEPARATORS}])')


def read_delimited(
    path: Path, separator: str | None, encoding: str | None, multiline: bool
) -> Grid:
    data = _as_utf8(path.read_bytes(), encoding)
    if not data.endswith(b"\n"):
        data += b"\n"
    if len(data) > limits.MAX_ROWS:
        rows = int(np.count_nonzero(np.frombuffer(data, np.uint8) == ord("\n")))
        limits.refuse_over(limits.MAX_ROWS, rows, "the file holds", "lines")
    separator = separator or _find_separator(data[:100_000].decode(errors="ignore"))
    if len(separator.encode()) != 1:
        raise ValueError(f"separator must be one plain character, not {separator!r}.")
    if b'"' in data:
        data = unquote(data, separator)
    if separator == " ":
        data = re.sub(rb"(?m)^ +| +$| +(?= )", b"", data)
    grid = Grid(data, separator)
    if not multiline:
        refuse_swallowed_rows(grid)
    return grid


def _as_utf8(data: bytes, encoding: str | None) -> bytes:
    """The text in UTF-8, with a newline alone at the end of each line."""
    encoding = encoding or _find_encoding(data)
    if encoding and (encoding != "utf-8" or b"\r" in data):
        text, recoded = io.TextIOWrapper(io.BytesIO(data), encoding), io.BytesIO()
        while block := text.read(BLOCK_BYTES):
            recoded.write(block.encode())
        data = recoded.getvalue()
    if encoding is None or b"\0" in data:
        raise ValueError(
            "this is neither text nor an .xlsx workbook. Save it as CSV or .xlsx, or if it is "
            'text, name its encoding, as in encoding="utf-32".'
        )
    return data.removeprefix(codecs.BOM_UTF8)


def _find_encoding(data: bytes) -> str | None:
    """From the opening bytes and the first accents, which may come late."""
    starts = range(0, len(data), BLOCK_BYTES)
    start = next((at for at in starts if not data[at : at + BLOCK_BYTES].isascii()), 0)
    sample = data[: min(start, 100)] + data[start : start + 3 * BLOCK_BYTES]
    found = chardet.detect(sample, max_bytes=2 * BLOCK_BYTES, include_encodings=ENCODINGS)
    return found["encoding"]


def _find_separator(opening: str) -> str:
    # Whatever the separator, nothing inside a quoted cell counts.
    lines = QUOTED_CELL.sub("cell", opening).split("\n")[:200]
    return max(SEPARATORS, key=lambda separator: _regular_rows(lines, separator))


def _regular_rows(lines: list[str], separator: str) -> int:
    """How many of the opening rows this separator cuts into the same number of cells."""
    widths = Counter(line.count(separator) + 1 for line in lines if line.strip(separator + " "))
    width, count = max(widths.items(), key=lambda item: item[::-1], default=(1, 0))
    # With one column nothing separates, and the comma is kept for its quoting and its decimals.
    return count if width > 1 else int(separator == ",")
