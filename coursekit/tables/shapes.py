"""However long a column of numbers is, its cells have only a few shapes."""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

Positions = NDArray[np.intp]

# Cells are compared eight bytes at a time, as integers. Row n of KEEP masks all but n bytes.
LONGEST_COMPARED = 24
KEEP = 255 * np.tri(LONGEST_COMPARED + 1, LONGEST_COMPARED, -1, np.uint8)
GOLDEN = np.uint64(0x9E3779B97F4A7C15)  # 2**64 divided by the golden ratio.


def shape(cell: str) -> str:
    """A cell with each digit written as 1, except a 0 that starts a run: 0.25 and 407.03 become
    0.11 and 111.01."""
    return _shaped(np.frombuffer(cell.encode(), np.uint8)).decode()


def distinct_shapes(
    rows: bytes, separator: str, width: int, places: list[int]
) -> Iterator[tuple[int, bytes]]:
    """Each shape that is found at one of these places, with the place."""
    characters = np.frombuffer(b"\n" + rows, np.uint8)
    # The newline in front moves each separator to where the next cell starts in ``rows``.
    edges = np.flatnonzero((characters == ord(separator)) | (characters == ord("\n")))
    starts = edges[:-1].reshape(-1, width).take(places, axis=1)
    lengths = (np.diff(edges) - 1).reshape(-1, width).take(places, axis=1)
    shaped = _shaped(characters[1:])
    new = _without_repeats(shaped, starts, lengths)
    spans = zip(starts.take(new).tolist(), lengths.take(new).tolist(), strict=True)
    shapes = [shaped[start : start + length] for start, length in spans]
    return zip(np.take(places, new % len(places)).tolist(), shapes, strict=True)


def _shaped(characters: NDArray[np.uint8]) -> bytes:
    value = characters - np.uint8(ord("0"))
    digit = value < 10
    leading_zero = value == 0
    leading_zero[1:] &= ~digit[:-1]
    return (characters - value * digit + (digit & ~leading_zero)).tobytes()


def _without_repeats(data: bytes, starts: Positions, lengths: Positions) -> Positions:
    """At least one example of each cell in each column, and every cell too long to compare.

    Cells are numbered along the rows, as in ``starts.ravel()``.
    """
    size = min(8 * (lengths.max() // 8 + 1), LONGEST_COMPARED)
    # Item i is the bytes from i onwards, without a copy of them.
    windows = np.ndarray(len(data), f"V{size}", data + bytes(size), strides=1)
    cells = windows[starts.ravel()].view(np.uint64).reshape(starts.size, -1)
    cells &= KEEP[:, :size].view(np.uint64).take(lengths.ravel(), axis=0, mode="clip")
    # Like cells share a slot only if they share a column. The last to arrive is the slot's example.
    slots = (_hashed(cells).reshape(starts.shape) + np.arange(starts.shape[1])).ravel()
    numbers = np.arange(starts.size)
    examples = np.empty(slots.max() + 1, np.intp)
    examples[slots] = numbers
    example = examples.take(slots)
    kept = (example == numbers) | (lengths.ravel() >= size)
    for part in (cells != cells.take(example, axis=0)).T:
        kept |= part
    return np.flatnonzero(kept)


def _hashed(cells: NDArray[np.uint64]) -> Positions:
    """A number below 65,536 for each row, by Fibonacci hashing."""
    mixed = cells[:, 0] * GOLDEN
    for part in cells.T[1:]:
        mixed = (mixed + part) * GOLDEN
    return (mixed >> np.uint64(48)).view(np.intp)
