"""Adaptive Clenshaw-Curtis panels under a density that is known by its logarithm."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numpy.polynomial import chebyshev

from coursekit import progress
from coursekit.validate import Array, Unanswerable

DEGREE = 24
NODES = -np.cos(np.linspace(0, np.pi, DEGREE + 1))
TO_SERIES = np.linalg.inv(chebyshev.chebvander(NODES, DEGREE)).T
TO_AREA_SERIES = chebyshev.chebint(TO_SERIES, lbnd=-1, axis=1)
WEIGHTS = TO_AREA_SERIES.sum(axis=1)
TOLERANCE = 1e-10  # for each panel, as a share of the whole area
MOST_PANELS = 5000
WIDER = 3.0 ** np.arange(-1, 50)  # the panels in a tail, as multiples of the landmarks' span


class Panels(NamedTuple):
    left: Array
    half: Array  # half of each panel's width
    logs: Array  # the log density, a row of nodes to a panel

    @property
    def nodes(self) -> Array:
        return self.left[:, None] + self.half[:, None] * (NODES + 1)


def log_sum(logs: Array, axis: int = -1) -> Array:
    """``log(sum(exp(logs)))``, without the overhead of SciPy's, which dominates small arrays."""
    top = np.maximum(logs.max(axis=axis, keepdims=True), -1e300)
    # exp is many times slower where it underflows.
    terms = logs - top
    total = np.exp(np.maximum(terms, -700, out=terms), out=terms).sum(axis=axis)
    top = top.squeeze(axis)
    return np.where(top > -1e300, np.log(total) + top, -np.inf)


def distinct(marks: Array) -> Array:
    """Sorted finite values, without those that differ from a neighbour only by rounding."""
    marks = np.unique(marks[np.isfinite(marks)])
    rounding = 1e-12 * (np.abs(marks[1:]) + (marks[-1] - marks[0]) / 100)
    return marks[np.concatenate([[True], marks[1:] - marks[:-1] > rounding])]


def stretched(low: float, high: float, bend: float, count: int) -> tuple[Array, Array]:
    """Trapezoid nodes and log weights, evenly spaced within ``bend`` of 0 and sparser beyond."""
    u, step = np.linspace(np.arcsinh(low / bend), np.arcsinh(high / bend), count, retstep=True)
    return bend * np.sinh(u), np.log(bend * np.cosh(u) * step)


def fit(log_f: Callable[[Array], Array], landmarks: Array, reach: float, depth: float) -> Panels:
    """Start at the landmarks and split panels until each is accurate, or refuse."""
    progress.step()
    edges = _with_tails(log_f, distinct(landmarks), reach, depth)
    left, half = edges[:-1], np.diff(edges) / 2
    kept: Panels | None = None
    for _ in range(120):
        nodes = left[:, None] + half[:, None] * (NODES + 1)
        panels = Panels(left, half, log_f(nodes.ravel()).reshape(nodes.shape))
        if kept is not None:
            joined = [np.concatenate(pair) for pair in zip(kept, panels, strict=True)]
            order = joined[0].argsort()
            panels = Panels(*(part[order] for part in joined))
        rough = _rough(panels)
        if not rough.any():
            return panels
        if len(panels.left) > MOST_PANELS:
            break
        kept = Panels(*(part[~rough] for part in panels))
        half = np.repeat(panels.half[rough] / 3, 3)
        left = np.repeat(panels.left[rough], 3) + half * np.tile([0, 2, 4], rough.sum())
    raise Unanswerable(
        "The density is too narrow or too rough to integrate accurately. Check that the prior "
        "and the data are in the same units, or measure the quantity from a nearer origin."
    )


def _with_tails(log_f: Callable[[Array], Array], marks: Array, reach: float, depth: float) -> Array:
    """Add ever wider panels on both sides, until the density has fallen by ``exp(depth)``."""
    span = (marks[-1] - marks[0]) or 1.0
    steps = span * WIDER
    edges = np.concatenate([marks[0] - steps[::-1], marks, marks[-1] + steps])
    edges = np.unique(edges.clip(-reach, reach))
    gaps = np.concatenate([[np.inf], edges[1:] - edges[:-1], [np.inf]])
    masses = log_f(edges) + np.log(np.minimum(gaps[1:], gaps[:-1]))
    top = masses.max()
    if not max(masses[0], masses[-1]) < top - 16 < np.inf:
        raise Unanswerable(
            "The density cannot be integrated: too much of it lies in an extreme tail or in a "
            "spike. Use priors with lighter tails (on any SD too), and shapes further from zero."
        )
    matter = np.flatnonzero(masses > top - depth - 1e-9 * abs(top))
    return edges[max(matter[0] - 1, 0) : matter[-1] + 2]


def _rough(panels: Panels) -> Array:
    """Which panels are inaccurate, or may hide a peak between two of their nodes."""
    top = panels.logs.max()
    heights = np.exp(panels.logs - top)
    errors = np.abs(heights @ TO_SERIES[:, -3:]).sum(axis=1) * panels.half
    rough = ~(errors <= TOLERANCE * (heights @ WEIGHTS @ panels.half))
    # A peak too narrow to show in the density still shows in its logarithm.
    logs = panels.logs[:, :-1].ravel() - top
    before, after = logs[1:-1] - logs[:-2], logs[1:-1] - logs[2:]
    drop = np.maximum(before, after)
    hidden = (before >= 0) & (after >= 0) & (drop > 5) & (drop < np.inf) & (logs[1:-1] + drop > -30)
    peaks = np.flatnonzero(hidden)
    rough[peaks // DEGREE] = rough[(peaks + 1) // DEGREE] = True
    return rough
