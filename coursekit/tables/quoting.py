"""Quotation marks in a text file."""

import io
import re

import numpy as np

from coursekit.tables.grid import BLOCK_BYTES, INNER_BREAK, INNER_SEPARATOR, Grid


def unquote(data: bytes, separator: str) -> bytes:
    """Take the quotation marks off cells, and put stand-ins for what they protected."""
    # A mark opens a cell if only spaces precede it there. Seeking the mark first is far quicker.
    opens = "|".join(rf'(?<=[\n{re.escape(separator)}] {{{n}}}")' for n in range(40))
    quoted = re.compile(rf'"(?:{opens})([^"]*+(?:""[^"]*+)*+)"?'.encode())
    plain, start, size = io.BytesIO(), 0, BLOCK_BYTES
    while start < len(data):
        end = data.find(b"\n", start + size) + 1 or len(data)
        block = b"\n" + data[start:end]
        if _protects_nothing(block, separator):
            plain.write(block.translate(None, b'"')[1:])
            start = end
            continue
        # Text outside and inside quotation marks, by turns.
        pieces = quoted.split(block)
        if not pieces[-1] and end < len(data):  # The block ends inside a cell.
            size *= 2
            continue
        inside = b"\0".join(pieces[1::2])
        if b"\n" in inside:
            _refuse_stray_quote(pieces, separator, plain)
        inside = inside.replace(b'""', b'"').replace(b"\n", INNER_BREAK.encode())
        if len(pieces) > 1:
            pieces[1::2] = inside.replace(separator.encode(), INNER_SEPARATOR.encode()).split(b"\0")
        plain.write(b"".join(pieces)[1:])
        start = end
    return plain.getvalue()


def _protects_nothing(block: bytes, separator: str) -> bool:
    """Whether each pair of marks is round a whole cell that would be the same without them."""
    characters = np.frombuffer(block, np.uint8)
    edge = (characters == ord(separator)) | (characters == ord("\n"))
    mark = characters == ord('"')
    opening = np.count_nonzero(edge[:-1] & mark[1:])
    closing = np.count_nonzero(mark[:-1] & edge[1:])
    if not 2 * opening == 2 * closing == np.count_nonzero(mark):
        return False
    # With all else taken out, two marks are side by side only if they are in one cell.
    rest = bytes(set(range(256)) - set(f'"\n{separator}'.encode()))
    return block.translate(None, rest).count(b'""') == opening


def _refuse_stray_quote(pieces: list[bytes], separator: str, earlier: io.BytesIO) -> None:
    """A cell of several lines must end where its quotation does."""
    cell_ends = re.compile(rf" *[\n{re.escape(separator)}]".encode())
    for i in range(1, len(pieces), 2):
        if b"\n" in pieces[i] and not cell_ends.match(pieces[i + 1]):
            row = b"".join([earlier.getvalue(), *pieces[:i:2]]).count(b"\n")
            raise ValueError(
                f'row {row} opens a quotation mark (") that is never closed. '
                "Delete it or close it in the file."
            )


def refuse_swallowed_rows(grid: Grid) -> None:
    """Two stray quotation marks in one column make one valid cell of the rows between them."""
    if INNER_BREAK.encode()[:1] not in grid.data:
        return
    breaks = [found.start() for found in re.finditer(INNER_BREAK.encode(), grid.data)]
    for number in np.unique(np.searchsorted(grid.ends, breaks, side="right")):
        cells = grid.raw(number)
        for place, cell in enumerate(cells):
            lines = (INNER_SEPARATOR * place + cell).split(INNER_BREAK)
            lines[-1] += INNER_SEPARATOR * (len(cells) - place - 1)
            widths = {line.count(INNER_SEPARATOR) + 1 for line in lines if line}
            if len(lines) > 1 and len(cells) > 1 and widths == {len(cells)}:
                raise ValueError(
                    f'row {number} opens a quotation mark (") that takes in what look like other '
                    "rows. Delete it in the file, or pass multiline=True if they are one cell."
                )
