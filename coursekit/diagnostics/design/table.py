"""Which pairs of counts pass, found by following the boundary through the table of them."""

from bisect import bisect_left
from functools import lru_cache

import numpy as np

from coursekit import progress
from coursekit.diagnostics.design.posteriors import BLOCK, Block, Nodes, blocks
from coursekit.numerics.quadrature import NODES
from coursekit.validate import Array


def _doubts(control: Block, treated: slice, below: Array) -> Array:
    """The chance that the treated arm falls short: control counts by treated counts."""
    masses = control.masses()
    offset = (treated.start - control.panels.start) * NODES.size
    start, stop = np.clip([offset, offset + below.shape[1]], 0, masses.shape[1])
    shared = masses[:, start:stop] @ below[:, start - offset : stop - offset].T
    return shared + masses[:, stop:].sum(axis=1, keepdims=True)


def fewest_needed(
    arms: list[Nodes], trials: tuple[int, ...], doubt_allowed: float, first: int, last: int
) -> Array:
    """For each control count from first to last, the fewest treated successes that pass.

    It is one more than the treated arm's trials where none does.
    """
    treated, control = arms

    @lru_cache(maxsize=4)
    def cumulative(low: int, high: int) -> tuple[slice, Array]:
        block = treated.after(np.arange(low, min(high, trials[0]) + 1), trials[0])
        return block.panels, block.below()

    def passes(rows: Block, low: int, high: int) -> Array:
        return _doubts(rows, *cumulative(low, high)) < doubt_allowed

    top = control.after(np.array([first]), trials[1])
    marks = range(0, trials[0] + 1, BLOCK // 4)
    at = marks[bisect_left(marks[1:], True, key=lambda k: passes(top, k, k).item())]
    found = []
    for counts in blocks(first, last):
        progress.step()
        rows, failing = control.after(counts, trials[1]), np.full(counts.size, at)
        while True:
            table = passes(rows, at, at + BLOCK - 1)
            failing += (~table).sum(axis=1)
            if table[-1, -1] or at + BLOCK > trials[0]:
                break
            at += BLOCK
        found.append(failing)
    return np.concatenate(found)
