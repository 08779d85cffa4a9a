"""Rows of cells, held as one run of bytes: a Python object for each cell would be far larger."""

import csv
import io
import re
from collections.abc import Iterable, Iterator, Mapping

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from coursekit import progress
from coursekit.tables.shapes import distinct_shapes

# Unicode sets these characters aside for a program's own use. Two stand in for a separator and a
# line break inside a cell. The third marks a number that a workbook stored as a number.
INNER_SEPARATOR, INNER_BREAK, STORED = "\ufdd0", "\ufdd1", "\ufdd2"
BLOCK_BYTES = 250_000  # Few enough to stay in the processor's cache.
BLOCK_CELLS = 200_000
FEWEST_ROWS = 200  # in a block, since each block takes some time for each column


class Grid:
    """UTF-8 text with no quoting, in which a newline ends each row.

    Rows count from 1, and row n is ``data[ends[n - 1] : ends[n]]``.
    """

    def __init__(self, data: bytes, separator: str, ends: NDArray[np.intp] | None = None) -> None:
        self.data, self.separator = data, separator
        self.ends = _line_ends(data) if ends is None else ends

    def __len__(self) -> int:
        return len(self.ends) - 1

    def widths(self) -> NDArray[np.intp]:
        characters, counts = np.frombuffer(self.data, np.uint8), []
        for ends in self._small_blocks():
            separators = characters[ends[0] : ends[-1]] == ord(self.separator)
            counts.append(np.add.reduceat(separators, ends[:-1] - ends[0], dtype=np.int32))
        return np.concatenate(counts, dtype=np.intp) + 1

    def raw(self, number: int) -> list[str]:
        line = self.data[self.ends[number - 1] : self.ends[number] - 1]
        return line.decode().split(self.separator)

    def row(self, number: int) -> list[str]:
        return self.text(self.raw(number))

    def text(self, cells: list[str]) -> list[str]:
        """Cells as they were typed, without outer spaces."""
        joined = re.sub(f"{STORED}([^\0]+)", lambda n: f"{float(n[1]):.15g}", "\0".join(cells))
        joined = joined.replace(INNER_SEPARATOR, self.separator).replace(INNER_BREAK, "\n")
        return list(map(str.strip, joined.split("\0"))) if cells else []

    def part(self, first: int, last: int, changed: Mapping[int, list[str]]) -> "Grid":
        """These rows, with some of them replaced. A row replaced by no cells is left out."""
        if not changed:
            return Grid(self.data, self.separator, self.ends[first - 1 : last + 1])
        data, start, kept = memoryview(self.data), self.ends[first - 1], io.BytesIO()
        for number in sorted(changed):
            kept.write(data[start : self.ends[number - 1]])
            if changed[number]:
                kept.write(self.separator.join(changed[number]).encode() + b"\n")
            start = self.ends[number]
        kept.write(data[start : self.ends[last]])
        return Grid(kept.getvalue(), self.separator)

    def shapes(self, places: list[int]) -> dict[int, set[str]]:
        """The distinct shapes in each of these columns."""
        width, pairs = len(self.raw(1)), set[tuple[int, bytes]]()
        for ends in self._small_blocks() if places else ():
            block = self.data[ends[0] : ends[-1]]
            pairs.update(distinct_shapes(block, self.separator, width, places))
        found: dict[int, list[str]] = {place: [] for place in places}
        for place, shape in pairs:
            # A stored number has no spelling to judge, so it stands as one that any mark can read.
            found[place].append("1" if shape.startswith(STORED.encode()) else shape.decode())
        return {place: set(self.text(cells)) for place, cells in found.items()}

    def columns(
        self, places: list[int], as_text: list[int], gaps: Iterable[str], decimal: str
    ) -> Iterator[pd.DataFrame]:
        """These columns, some rows at a time. Digits become numbers except in ``as_text``."""
        width = len(self.raw(1))
        # Each block takes some time for each column, so a wide table is not cut too fine.
        for ends in self._blocks(max(BLOCK_CELLS // width, 2000)):
            yield pd.read_csv(  # type: ignore[call-overload]
                io.BytesIO(self.data[ends[0] : ends[-1]]),
                sep=self.separator,
                names=range(width),
                usecols=places,
                quoting=csv.QUOTE_NONE,
                skip_blank_lines=False,
                low_memory=False,
                dtype=dict.fromkeys(as_text, object),
                na_values={place: list(gaps) for place in places if place not in as_text},
                keep_default_na=False,
                decimal=decimal,
            )

    def _small_blocks(self) -> Iterator[NDArray[np.intp]]:
        return self._blocks(max(len(self) * BLOCK_BYTES // len(self.data), FEWEST_ROWS))

    def _blocks(self, rows: int) -> Iterator[NDArray[np.intp]]:
        """The ``ends`` of this many rows at a time."""
        for first in range(0, len(self), rows):
            progress.step()
            yield self.ends[first : first + rows + 1]


def _line_ends(data: bytes) -> NDArray[np.intp]:
    characters = np.frombuffer(data, np.uint8)
    found = [
        np.flatnonzero(characters[start : start + BLOCK_BYTES] == ord("\n")) + start + 1
        for start in range(0, len(data), BLOCK_BYTES)
    ]
    return np.concatenate([[0], *found])
