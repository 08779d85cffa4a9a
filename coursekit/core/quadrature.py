"""Integrating a density that is known by its logarithm, on adaptive Clenshaw-Curtis panels.

A bounded quantity is first moved to the log or logit scale, where it has no edges.
"""

import math
from collections.abc import Callable
from functools import cache, cached_property
from typing import NamedTuple

import numpy as np
from numpy.polynomial import chebyshev
from numpy.typing import ArrayLike
from scipy.special import expit

from coursekit import progress
from coursekit.validate import Array, Unanswerable


class Link(NamedTuple):
    """A change of variable from ``x``, between the bounds, to ``z``, on the whole line."""

    lower: float
    upper: float

    @property
    def reach(self) -> float:
        """How far ``z`` can go before floating point gives out."""
        return 1e150 if self == LINE else 700.0

    def forward(self, x: ArrayLike, one_minus_x: Array | None = None) -> Array:
        """``z``: the logit between two bounds, the log of the distance from one, or else ``x``."""
        x = np.asarray(x, dtype=float)
        if self == LINE:
            return x.clip(-self.reach, self.reach)
        x, z = x.clip(self.lower, self.upper), np.zeros(x.shape)
        with np.errstate(divide="ignore"):
            if math.isfinite(self.lower):
                z = z + np.log(x - self.lower)
            if math.isfinite(self.upper):
                exact = one_minus_x if self.upper == 1 else None
                z = z - np.log(self.upper - x if exact is None else np.maximum(exact, 0))
        return z.clip(-self.reach, self.reach)

    def back(self, z: Array) -> tuple[Array, Array, Array]:
        """``x``, ``1 - x`` and the log of ``dx/dz``."""
        lower, upper = self
        if math.isfinite(lower) and math.isfinite(upper):
            width, below, above = upper - lower, expit(z), expit(-z)
            x = np.minimum(lower + width * below, upper)
            return x, 1 - upper + width * above, np.log(below * above) + math.log(width)
        if math.isfinite(lower):
            x, log_slope = lower + np.exp(z), z
        elif math.isfinite(upper):
            x, log_slope = upper - np.exp(-z), -z
        else:
            x, log_slope = z, np.zeros(np.shape(z))
        return x, 1 - x, log_slope

    def log_density(self, log_f: Callable[[Array], Array], x: Array, one_minus_x: Array) -> Array:
        """The log density of ``x``, from that of ``z``. Any columns of ``log_f`` are kept."""
        z = self.forward(x, one_minus_x)
        return (log_f(z).T - self.back(z)[2]).T


LINE, POSITIVE, UNIT = Link(-math.inf, math.inf), Link(0.0, math.inf), Link(0.0, 1.0)


DEGREE = 24
NODES = -np.cos(np.linspace(0, np.pi, DEGREE + 1))
TO_SERIES = np.linalg.inv(chebyshev.chebvander(NODES, DEGREE)).T
TO_AREA_SERIES = chebyshev.chebint(TO_SERIES, lbnd=-1, axis=1)
WEIGHTS = TO_AREA_SERIES.sum(axis=1)
MOST_PANELS = 5000
WIDER = 3.0 ** np.arange(-1, 50)  # the panels in a tail, as multiples of the breakpoints' span

LogDensity = Callable[[Array, Array], Array]  # of x and 1 - x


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


@cache
def hermite(count: int) -> tuple[Array, Array]:
    """Gauss-Hermite nodes, and log weights for an integrand that includes its Normal factor."""
    nodes, weights = np.polynomial.hermite_e.hermegauss(count)
    return nodes, np.log(weights) + nodes**2 / 2


class Spline:
    """A log density through some knots. Beyond them it falls in a straight line, or is level."""

    def __init__(self, knots: Array, inner: Callable[..., Array]) -> None:
        self.knots, self.inner = knots, inner
        self.falls = np.maximum(inner(knots[[0, -1]], 1) * [1, -1], 0)

    def __call__(self, z: Array) -> Array:
        inside = z.clip(self.knots[0], self.knots[-1])
        fall = np.where(z < inside, *self.falls)
        return self.inner(inside) - fall * np.minimum(np.abs(z - inside), 1e100)


def _fit(log_f: Callable[[Array], Array], edges: Array, tolerance: float) -> Panels:
    """Split the panels between these edges until each is accurate, or refuse."""
    progress.step()
    left, half = edges[:-1], np.diff(edges) / 2
    kept: Panels | None = None
    for _ in range(120):
        nodes = left[:, None] + half[:, None] * (NODES + 1)
        panels = Panels(left, half, log_f(nodes.ravel()).reshape(nodes.shape))
        if kept is not None:
            joined = [np.concatenate(pair) for pair in zip(kept, panels, strict=True)]
            order = joined[0].argsort()
            panels = Panels(*(part[order] for part in joined))
        rough = _rough(panels, tolerance)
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


def _rough(panels: Panels, tolerance: float) -> Array:
    """Which panels are inaccurate, or may hide a peak between two of their nodes."""
    top = panels.logs.max()
    heights = np.exp(panels.logs - top)
    errors = np.abs(heights @ TO_SERIES[:, -3:]).sum(axis=1) * panels.half
    rough = ~(errors <= tolerance * (heights @ WEIGHTS @ panels.half))
    # A peak too narrow to show in the density still shows in its logarithm.
    logs = panels.logs[:, :-1].ravel() - top
    before, after = logs[1:-1] - logs[:-2], logs[1:-1] - logs[2:]
    drop = np.maximum(before, after)
    hidden = (before >= 0) & (after >= 0) & (drop > 5) & (drop < np.inf) & (logs[1:-1] + drop > -30)
    peaks = np.flatnonzero(hidden)
    rough[peaks // DEGREE] = rough[(peaks + 1) // DEGREE] = True
    return rough


def _chebyshev(t: Array) -> Array:
    """The polynomials at points from -1 to 1."""
    return np.cos(np.arccos(t)[:, None] * np.arange(DEGREE + 2))


class Integral:
    """The area under ``exp(log_f)``, and the probabilities that it gives once divided by that.

    ``nodes`` and ``weights`` are a quadrature rule for averaging over that density.
    """

    TOLERANCE = 1e-10  # for each panel, as a share of the whole area

    def __init__(
        self,
        log_f: LogDensity,
        support: tuple[float, float],
        breakpoints: Array,
        depth: float = 40,
        tolerance: float = TOLERANCE,
    ) -> None:
        self.link = link = Link(*support)

        def on_link_scale(z: Array) -> Array:
            x, one_minus_x, log_slope = link.back(z)
            # Overflow far out in a tail gives NaN where the density is zero.
            return np.fmax(log_f(x, one_minus_x) + log_slope, -np.inf)

        z = link.forward(breakpoints)
        z = z[np.abs(z) < link.reach]
        with np.errstate(all="ignore"):
            start = distinct(z) if z.size else np.array([-1.0, 1.0])
            edges = _with_tails(on_link_scale, start, link.reach, depth)
            self.panels = panels = _fit(on_link_scale, edges, tolerance)
        top = panels.logs.max()
        heights = np.exp(panels.logs - top) * panels.half[:, None]
        area = (heights @ WEIGHTS).sum()
        self.log_area = float(top + np.log(area))
        self._heights = heights / area
        self._masses = self._heights @ WEIGHTS
        self._below = self._masses.cumsum() - self._masses
        self._areas = self._heights @ TO_AREA_SERIES
        self.nodes, self.complements, _ = link.back(panels.nodes.ravel())
        self.weights = (self._heights * WEIGHTS).ravel()

    def _locate(self, x: Array, one_minus_x: Array) -> tuple[Array, Array]:
        """Each value's panel, and the probability between that panel's left edge and the value."""
        z, (left, half, _) = self.link.forward(x, one_minus_x), self.panels
        panel = np.maximum(left.searchsorted(z, side="right") - 1, 0)
        t = ((z - left[panel]) / half[panel] - 1).clip(-1, 1)
        part = np.vecdot(_chebyshev(t), self._areas[panel]).clip(0, self._masses[panel])
        return panel, np.where(t <= -1, 0, np.where(t >= 1, self._masses[panel], part))

    def cdf(self, x: Array) -> Array:
        panel, part = self._locate(x, 1 - x)
        return np.where(x >= self.link.upper, 1, np.minimum(self._below[panel] + part, 1))

    def sf(self, x: Array, one_minus_x: Array) -> Array:
        panel, part = self._locate(x, one_minus_x)
        above = self._masses[::-1].cumsum()[::-1]
        return np.where(x <= self.link.lower, 1, (above[panel] - part).clip(0, 1))

    @cached_property
    def _node_cdf(self) -> Array:
        cdf = self._below[:, None] + self._areas @ _chebyshev(NODES).T
        return np.maximum.accumulate(cdf[:, :-1].ravel())

    def ppf(self, q: Array) -> Array:
        """Newton's method, kept between the two nodes that bracket the answer."""
        panel, node = np.divmod(np.maximum(self._node_cdf.searchsorted(q) - 1, 0), DEGREE)
        low, high = NODES[node], NODES[node + 1]
        areas, heights = self._areas[panel], (self._heights @ TO_SERIES)[panel]
        t, wanted = (low + high) / 2, q - self._below[panel]
        for _ in range(5):
            terms = _chebyshev(t)
            slope = np.maximum(np.vecdot(terms[:, :-1], heights), 1e-300)
            t = (t - (np.vecdot(terms, areas) - wanted) / slope).clip(low, high)
        return self.link.back(self.panels.left[panel] + self.panels.half[panel] * (t + 1))[0]

    def edges(self) -> Array:
        """Of the panels that hold any probability to speak of."""
        left, half, _ = (part[self._masses > 1e-4] for part in self.panels)
        # Neighbouring panels share an edge, but not to the last digit.
        apart = np.r_[left[1:] - left[:-1] > 2.5 * half[:-1], True]
        return self.link.back(np.union1d(left, (left + 2 * half)[apart]))[0]
