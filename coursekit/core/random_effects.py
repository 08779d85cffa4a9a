"""What studies say about their common mean, at each value of the between-study SD.

Study i has a true value z_i, drawn from Normal(mu, tau), and a likelihood L_i(z_i). The mean has
the prior Normal(m, s). At one tau, the posterior of mu is proportional to

    f(mu) = Normal(mu | m, s) * product of M_i(mu)
    M_i(mu) = integral of L_i(z) * Normal(z | mu, tau) over z

and the area under f is the likelihood of that tau. If every L_i is a Normal curve, so is f (Röver
2020, https://doi.org/10.18637/jss.v093.i06). Otherwise each M_i is integrated on nodes that are
centred on its integrand's peak and scaled to its width (Liu and Pierce 1994,
https://doi.org/10.1093/biomet/81.3.624), and f is kept as a Normal curve times a correction:

    f(mu) = area * Normal(mu | centre, sd) * C((mu - centre) / sd)

The next study's value is x = mu + Normal(0, tau). Let h = hypot(sd, tau) and u = (x - centre) / h.
Two Normal curves in mu multiply to a third, which gives

    p(x) = area * Normal(x | centre, h) * mean of C(t),    with t ~ Normal(u sd / h, tau / h)

So that density has the same form, with a smoother correction. Neither integral grows harder
as tau shrinks to zero, where a fixed grid for z would fail.
"""

import math
from abc import ABC, abstractmethod
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass, fields
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np
import scipy
from scipy.special import expit

from coursekit.core.families import Normal, normal_logpdf
from coursekit.core.quadrature import Link, hermite, log_sum, stretched
from coursekit.validate import Array, Unanswerable

FEW = 5  # a count below this makes a likelihood skewed
STACK, BATCH = 12, 10_000  # studies and values at a time: larger arrays outgrow the cache


@dataclass(frozen=True)
class Curve(ABC):
    """A study's log likelihood on the scale where studies are pooled, from ``Evidence._curve``.

    ``centre`` and ``se`` describe a Normal curve that is roughly like it. Curves of one class can
    be stacked, after which their arrays have a row for each study on the last axis but one.
    """

    centre: Array
    se: Array

    @classmethod
    def stacked(cls, curves: Sequence[Self]) -> Self:
        columns = ([getattr(curve, field.name) for curve in curves] for field in fields(cls))
        return cls(*(np.reshape(column, (len(curves), -1)) for column in columns))

    @property
    def skewed(self) -> bool:
        """Whether one study's is so unlike a Normal curve that integrals need many nodes."""
        return True

    @abstractmethod
    def loglik(self, z: Array) -> Array:
        """The log likelihood, give or take a constant."""

    def slopes(self, z: Array) -> tuple[Array, Array]:
        """The log likelihood's slope, and minus its second derivative."""
        step = self.se / 100
        before, here, after = self.loglik(np.array([z - step, z, z + step]))
        slope, bend = (after - before) / (2 * step), (2 * here - before - after) / step**2
        # Where the curve straightens out, the bend of a parabola through its peak is a safer guide.
        chord = np.abs(slope) / np.maximum(np.abs(z - self.centre), self.se)
        return slope, np.fmax(bend, chord)


@dataclass(frozen=True)
class NormalCurve(Curve):
    def loglik(self, z: Array) -> Array:
        return -(((z - self.centre) / self.se) ** 2) / 2


@dataclass(frozen=True)
class CountCurve(Curve):
    """A binomial likelihood, in which each trial's logit is ``z + offset``."""

    successes: Array
    trials: Array
    offset: Array

    @staticmethod
    def binomial(successes: float, trials: float, offset: float = 0) -> "CountCurve":
        yes, no = successes + 0.5, trials - successes + 0.5
        centre, se = math.log(yes / no) - offset, math.sqrt(1 / yes + 1 / no)
        return CountCurve(*np.array([centre, se, successes, trials, offset], dtype=float))

    @staticmethod
    def poisson(events: float, exposure: float) -> "CountCurve":
        """The binomial's limit, which floating point cannot tell from this many trials."""
        trials = 1e30
        return CountCurve.binomial(events, trials, offset=math.log(exposure / trials))

    @property
    def skewed(self) -> bool:
        return min(self.successes.item(), (self.trials - self.successes).item()) < FEW

    def loglik(self, z: Array) -> Array:
        logit = z + self.offset
        # Past 40, e^logit + 1 is e^logit. np.logaddexp takes several times as long.
        softplus = np.maximum(np.log1p(np.exp(logit.clip(-700, 40))), logit)
        return self.successes * (logit - (self.centre + self.offset)) - self.trials * softplus

    def slopes(self, z: Array) -> tuple[Array, Array]:
        chance = expit(z + self.offset)
        expected = self.trials * chance
        return self.successes - expected, expected * (1 - chance)


@dataclass(frozen=True)
class TabulatedCurve(Curve):
    """Any likelihood with one peak, as a spline through ``logs`` at ``origin + unit * TABLE.t``."""

    origin: Array
    unit: Array
    logs: Array

    @staticmethod
    def of(
        loglik: Callable[[Array, Array], Array | float], link: Link, breakpoints: Array
    ) -> "TabulatedCurve":
        low, high = link.forward(breakpoints[[0, -1]])
        origin, se = (low + high) / 2, (high - low) / 8
        unit = min(se, link.reach / 20 / TABLE.end)
        z = origin + unit * TABLE.t
        with np.errstate(all="ignore"):
            logs = np.asarray(loglik(*link.back(z)[:2]))
        logs, peak = logs - logs.max(), logs.argmax()
        outwards = np.diff(np.maximum(logs, -20)) * np.where(z[:-1] < z[peak], -1, 1)
        if not (np.isfinite(logs).all() and outwards.max() < 1e-3):
            raise Unanswerable(
                "A study's likelihood has two peaks, or rules out some values, so it cannot be "
                "pooled with others. Summarise it as a ck.Estimate or a ck.Ratio."
            )
        # The knots within a fall of 2 span four standard errors.
        se = np.clip(np.ptp(z[logs > -2]) / 4, se / 8, 2 * se)
        return TabulatedCurve(np.clip(z[peak], low, high), se, origin, np.array(unit), logs)

    @cached_property
    def _splines(self) -> "Splines":
        return Splines(TABLE, self.logs.T)

    def loglik(self, z: Array) -> Array:
        return self._splines((z - self.origin) / self.unit, np.arange(len(self.logs))[:, None])


DEGREE = 5  # of the splines
ASINH_SCALE = 100.0  # They follow arcsinh(log / ASINH_SCALE), so that a cliff does not ripple.


class Knots:
    """Knots ``t`` from ``-end`` to ``end``, evenly spaced in ``arcsinh(t / bend)``.

    A spline's coefficients are linear in its values, so the matrix that gives them is found once.
    """

    def __init__(self, end: float, bend: float, count: int) -> None:
        self.end, self.bend, self.count = end, bend, count
        self.t, self.log_steps = stretched(-end, end, bend, count)
        self.log_normal_weights = (self.log_steps + normal_logpdf(self.t, 0, 1))[:, None]

    def place(self, t: Array) -> Array:
        """The splines' own variable, which is 1 at the first knot, 2 at the next, and so on."""
        step = 2 * np.arcsinh(self.end / self.bend) / (self.count - 1)
        return np.arcsinh(t / self.bend) / step + (self.count + 1) / 2

    def _basis(self, degree: int) -> "scipy.interpolate.BSpline":
        places = np.arange(1, self.count + 1)
        return scipy.interpolate.make_interp_spline(places, np.eye(self.count), degree)

    @cached_property
    def to_pieces(self) -> Array:
        """By power, piece and knot. The first and last pieces are straight, and have no end."""
        spline, starts = self._basis(DEGREE), np.arange(self.count + 1).clip(1)
        pieces = np.array([spline(starts, n) / math.factorial(n) for n in range(DEGREE + 1)])
        pieces[2:, [0, -1]] = 0
        pieces[0, 0] -= pieces[1, 0]
        return pieces

    @cached_property
    def to_errors(self) -> Array:
        """By piece and knot: how far a spline of higher degree would differ, half way along."""
        middles = np.arange(1.5, self.count)
        return self._basis(DEGREE)(middles) - self._basis(DEGREE + 2)(middles)


class Splines:
    """One through each column of ``logs``. SciPy's would read them all at the same points."""

    def __init__(self, knots: Knots, logs: Array) -> None:
        self.knots, self.logs = knots, logs
        self._transformed = np.arcsinh(logs / ASINH_SCALE)
        self._powers = (knots.to_pieces @ self._transformed).reshape(DEGREE + 1, -1)[::-1]
        self._highest = logs.max(axis=0)

    def __call__(self, t: Array, column: Array) -> Array:
        """Each point on its own column's spline, by Horner's rule."""
        place = self.knots.place(t)
        piece = np.floor(place).clip(0, self.knots.count)
        at, distance = (piece * self.logs.shape[1] + column).astype(np.intp), place - piece
        logs = self._powers[0].take(at, mode="clip")
        for coefficients in self._powers[1:]:
            logs *= distance
            logs += coefficients.take(at, mode="clip")
        # A peak can lie between knots, but a spline must not go on rising beyond them.
        return np.minimum(ASINH_SCALE * np.sinh(logs.clip(-300, 300)), self._highest[column] + 1)

    def errors(self) -> Array:
        """Roughly, by piece and column."""
        return ASINH_SCALE * np.abs(self.knots.to_errors @ self._transformed)


TABLE = Knots(60, 3, 101)  # for a study's likelihood, in standard errors
TOLERANCE = 1e-4  # the share of probability that the splines may misplace


class Resolution(NamedTuple):
    """Knots for the mean, in its SDs, and nodes for a usual and a skewed study's own value."""

    knots: Knots
    usual: tuple[Array, Array]  # nodes, in SDs from the peak, and their log weights
    skewed: tuple[Array, Array]


# Ever finer. The first that leaves little enough error is used.
RESOLUTIONS = (
    Resolution(Knots(8.5, 3, 15), hermite(9), stretched(-30, 30, 2, 41)),
    Resolution(Knots(40, 2, 45), hermite(15), stretched(-30, 30, 2, 61)),
    Resolution(Knots(60, 1, 135), hermite(25), stretched(-60, 60, 2, 201)),
)


def _misplaced(correction: Splines) -> Array:
    """The share of each density that its spline may misplace: all, if the knots miss a tail."""
    knots = correction.knots
    shares = np.exp(correction.logs + knots.log_normal_weights)
    misplaced = (correction.errors() * (shares[1:] + shares[:-1]) / 2).sum(axis=0)
    return np.where(shares[[0, -1]].max(axis=0) < 1e-9, np.fmin(misplaced, 1), 1)


class Conditionals(NamedTuple):
    """A density for each between-study SD: a Normal curve, times a correction if it needs one."""

    centre: Array
    sd: Array
    log_area: Array
    correction: Splines | None = None  # log C
    misplaced: Array | None = None
    resolution: int = 0  # its place in RESOLUTIONS

    def log_densities(self, z: Array) -> Array:
        """A row for each value, and a column for each between-study SD."""
        logs = normal_logpdf(z[:, None], self.centre, self.sd) + self.log_area
        if self.correction is not None:
            logs += self.correction((z[:, None] - self.centre) / self.sd, np.arange(self.sd.size))
        return logs

    def suits(self, z: Array, log_cells: Array) -> bool:
        """Whether it is accurate where a posterior lies, given that posterior's cells."""
        if self.correction is None or self.misplaced is None:
            return True
        beyond = np.abs(z[:, None] - self.centre) > self.correction.knots.end * self.sd
        shares = np.exp(np.maximum(log_cells, -100))
        return bool(shares[beyond].sum() < 1e-6 and shares.sum(axis=0) @ self.misplaced < TOLERANCE)

    def convolved(self, tau: Array) -> "Conditionals":
        """The same for the mean plus Normal noise: the value in a new study."""
        sd = np.hypot(self.sd, tau)
        if self.correction is None:
            return self._replace(sd=sd)
        knots = self.correction.knots
        t = knots.t[:, None]
        means = t[:, None] * (tau / sd) + t * (self.sd / sd)
        logs = self.correction(means, np.arange(tau.size)) + knots.log_normal_weights[:, None]
        return self._replace(sd=sd, correction=Splines(knots, log_sum(logs, 0)))


class RandomEffects:
    """The model: the studies' curves, and the prior for their mean."""

    def __init__(self, curves: Sequence[Curve], mean: Normal) -> None:
        self.curves, self.mean = curves, mean
        self._centres = np.array([curve.centre for curve in curves])
        self._ses = np.array([curve.se for curve in curves])
        alike = defaultdict(list)
        for curve in curves:
            alike[type(curve), curve.skewed].append(curve)
        self._stacks = [
            (kind.stacked(group[at : at + STACK]), skewed)
            for (kind, skewed), group in alike.items()
            for at in range(0, len(group), STACK)
        ]

    def normal_approximation(self, tau: Array) -> Conditionals:
        """As if every curve were Normal."""
        y, prior = self._centres, self.mean
        precisions = 1 / (self._ses**2 + tau[:, None] ** 2)
        precision = precisions.sum(axis=1) + prior.sigma**-2
        centre = prior.mu + precisions @ (y - prior.mu) / precision
        misfit = (precisions * (y - centre[:, None]) ** 2 - np.log(precisions)).sum(axis=1)
        misfit += ((centre - prior.mu) / prior.sigma) ** 2 + np.log(precision)
        return Conditionals(centre, precision**-0.5, -misfit / 2)

    def conditionals(self, tau: Array, log_weights: Array, coarsest: int) -> Conditionals:
        """With corrections. ``log_weights`` is the prior's share of each ``tau``."""
        rough = self.normal_approximation(tau)
        if all(isinstance(curve, NormalCurve) for curve in self.curves):
            return rough
        centre, sd = self._peak(rough.centre, tau)
        for resolution in range(coarsest, len(RESOLUTIONS)):
            knots, usual, skewed = RESOLUTIONS[resolution]
            mu = centre + sd * knots.t[:, None]
            logs = self.mean._logpdf(mu, mu) + np.log(sd)
            taus = np.tile(tau, knots.count)
            for stack, is_skewed in self._stacks:
                nodes = skewed if is_skewed else usual
                logs += _log_marginals(stack, mu.ravel(), taus, nodes).sum(axis=0).reshape(mu.shape)
            log_area = log_sum(logs + knots.log_steps[:, None], 0)
            correction = Splines(knots, logs - log_area - normal_logpdf(knots.t[:, None], 0, 1))
            misplaced, log_shares = _misplaced(correction), log_area + log_weights
            if np.exp(log_shares - log_sum(log_shares)) @ misplaced < TOLERANCE / 2:
                return Conditionals(centre, sd, log_area, correction, misplaced, resolution)
        raise Unanswerable(
            "The studies' mean cannot be integrated accurately. If studies disagree by far more "
            "than between_sd allows, widen its prior. If few events were seen, give mean and "
            "between_sd narrower priors, such as an SD of 2 and HalfNormal(1)."
        )

    def _peak(self, centre: Array, tau: Array) -> tuple[Array, Array]:
        """Roughly where ``f`` peaks, and its width there, by Newton's method."""
        for _ in range(200):
            slope = (self.mean.mu - centre) / self.mean.sigma**2
            precision = self.mean.sigma**-2
            for stack, _ in self._stacks:
                offsets, information = _peaks(stack, centre, tau, within=0.3)
                slope = slope + offsets.sum(axis=0) / tau
                precision = precision + (information / (1 + tau**2 * information)).sum(axis=0)
            sd, step = np.power(precision, -0.5), slope / precision
            centre = centre + step.clip(-1, 1)
            if np.abs(step / sd).max() < 0.5:
                break
        return centre, sd


def _peaks(stack: Curve, mu: Array, tau: Array, within: float) -> tuple[Array, Array]:
    """Each study's likeliest value, in between-study SDs from ``mu``, and its information there.

    Newton's method starts from the Normal approximation, and stops ``within`` so many widths.
    """
    variance = tau**2
    offsets = (stack.centre - mu) * tau / (variance + stack.se**2)
    last, limit = np.zeros_like(offsets), np.full_like(offsets, np.inf)
    for _ in range(100):
        slope, information = stack.slopes(mu + tau * offsets)
        curvature = 1 + variance * information
        step = (tau * slope - offsets) / curvature
        if (step * step * curvature).max() < within**2:
            break
        # Where a curve levels off, the steps could go back and forth for ever.
        limit = np.where(step * last < 0, np.abs(last) / 2, limit)
        last = step.clip(-limit, limit)
        offsets += last
    return offsets + step, information


def _log_marginals(stack: Curve, mu: Array, tau: Array, nodes: tuple[Array, Array]) -> Array:
    """``log M``, give or take a constant: a row for each study and a column for each pair."""
    peaks, information = _peaks(stack, mu, tau, within=0.03)
    widths = (1 + tau**2 * information) ** -0.5
    z, spread = mu + tau * peaks, tau * widths
    top, total = stack.loglik(z) - peaks**2 / 2, 0
    step = BATCH // z.size + 1
    for at in range(0, nodes[0].size, step):
        t, log_weights = (each[at : at + step, None, None] for each in nodes)
        logs = stack.loglik(z + spread * t) - (peaks + widths * t) ** 2 / 2 + (log_weights - top)
        total += np.exp(logs.clip(-700, 700)).sum(axis=0)
    return top + np.log(total * widths)
