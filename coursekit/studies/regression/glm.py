"""The likelihood of yes/no outcomes or counts, and the maximum-likelihood fit.

Both families have one form. With ``z`` the log odds, a row's log likelihood is
``y z - m log(1 + exp(z))``, where ``m`` is 1. For a negative binomial of size
``r = overdispersion ** -2``, ``z`` is the log of the mean over ``r``, ``m`` is ``y + r``, and a
term in ``y`` and ``r`` alone is added. Rows that share a ``z`` add up their ``y`` and their ``m``.

A *point* holds every unknown: the log of each coefficient's ratio, then each transformed SD.
Every function takes many points at once, a row for each.
"""

from collections.abc import Callable
from copy import copy
from functools import cached_property
from typing import NamedTuple

import numpy as np
import scipy
from scipy import special
from scipy.special import ndtri, stdtrit

from coursekit import progress
from coursekit.core.families import LOG_ROOT_TAU
from coursekit.core.quadrature import hermite, log_sum
from coursekit.studies.regression.columns import Indices
from coursekit.studies.regression.likelihood import Conventional, RatioEstimate, Transform
from coursekit.validate import Array

MOST_LOG_ODDS = 350  # for a row, and for a cluster, so that the product of their odds is finite


class RowLikelihood(NamedTuple):
    """The rows' likelihood at some points, before the clusters' intercepts are added."""

    odds: Array  # exp(z)
    m: Array
    constant: Array  # the sum of y z, and the terms that are free of z


class Expansion(NamedTuple):
    """The log posterior near some points, to second order in the free coefficients."""

    points: Array
    height: Array
    slope: Array
    curvature: Array  # minus the second derivatives
    intercepts: Array  # each cluster's likeliest

    def rows(self, which: Indices | list[int]) -> "Expansion":
        return Expansion(*(part[which] for part in self))

    @property
    def log_volume(self) -> Array:
        """What Laplace's method adds to the height, for the log of the area (less a constant)."""
        return -np.linalg.slogdet(self.curvature)[1] / 2


def _logistic(odds: Array) -> tuple[Array, Array]:
    """The chance, and its slope in the log odds."""
    against = 1 / (1 + odds)
    chance = odds * against
    return chance, np.multiply(chance, against, out=against)


class GLM:
    """A generalised linear model, with Normal priors on its coefficients.

    ``log_exposure`` is given for counts, and is None for yes/no outcomes. ``precisions`` is a
    matrix, in which a coefficient with no Normal prior has 0. Clusters are numbered from 0.
    """

    def __init__(
        self,
        design: Array,
        outcomes: Array,
        log_exposure: Array | None,
        clusters: Indices | None,
        centres: Array,
        precisions: Array,
    ) -> None:
        self.rows, self.spreads = len(outcomes), np.sqrt((design**2).mean(axis=0))
        # Rows with the same cluster, exposure and predictors become one, sorted by cluster.
        keys = [np.zeros(self.rows) if key is None else key for key in (clusters, log_exposure)]
        table = np.column_stack([*keys, design])
        order = np.lexsort(table.T[::-1])
        starts = np.flatnonzero(np.r_[True, np.diff(table[order], axis=0).any(axis=1)])
        kept, self.trials = order[starts], np.diff(starts, append=self.rows).astype(float)
        self.design, self.outcomes = design[kept], np.add.reduceat(outcomes[order], starts)
        self._columns = np.ascontiguousarray(self.design.T)
        self.log_exposure = None if log_exposure is None else log_exposure[kept]
        self.centres, self.precisions = centres, precisions
        self.width = design.shape[1]
        self.unit = 1 / np.ptp(design[:, 1])  # an effect that spans one log unit in all
        self.sizes = np.zeros(0, dtype=int) if clusters is None else np.bincount(clusters[kept])
        self._starts = np.cumsum(self.sizes) - self.sizes
        self._events = self._totals(self.outcomes)
        # Each SD's unit is about the smallest value that these data could tell from zero.
        self.scales = [Transform()] * self.width
        if log_exposure is not None:
            self._counts, self._repeats = np.unique(outcomes, return_counts=True)
            self.scales.append(Transform(unit=(1 + outcomes.max()) ** -0.5))
        if clusters is not None:
            information = self._totals(self.trials / 4 if log_exposure is None else self.outcomes)
            self.scales.append(Transform(unit=(1 + information.max()) ** -0.5))

    def with_priors(self, centres: Array, precisions: Array) -> "GLM":
        other = copy(self)
        other.centres, other.precisions = centres, precisions
        return other

    def times_normal(self, index: int, centre: float, precision: float) -> "GLM":
        """Give a coefficient a Normal prior or, with a negative precision, divide its own out."""
        centres, precisions = self.centres.copy(), self.precisions.copy()
        centres[index] = centre
        precisions[index, index] += precision
        return self.with_priors(centres, precisions)

    def free(self, fixed: list[int]) -> Indices:
        """The coefficients that are not among these."""
        return np.array([at for at in range(self.width) if at not in fixed], dtype=np.intp)

    def _totals(self, rows: Array) -> Array:
        return np.add.reduceat(rows, self._starts, axis=-1)

    def _by_row(self, clusters: Array) -> Array:
        return clusters.repeat(self.sizes, axis=-1)

    def sd(self, points: Array, index: int) -> Array:
        """One of the SDs, as a column. The floor keeps its reciprocal finite."""
        return np.maximum(np.abs(self.scales[index].back(points[:, index])), 1e-6)[:, None]

    def _terms(self, points: Array) -> RowLikelihood:
        coefficients = points[:, : self.width]
        z, m = coefficients @ self._columns, self.trials
        gaps = coefficients - self.centres
        constant = -np.vecdot(gaps @ self.precisions, gaps) / 2
        if self.log_exposure is not None:
            size = self.sd(points, self.width) ** -2
            # betaln keeps its digits when the size is huge, but it is slow, and sizes recur.
            sizes, which = np.unique(size[:, 0], return_inverse=True)
            r = sizes[:, None]
            orders = special.betaln(self._counts + 1, r) + np.log(self._counts + r)
            constant -= (orders @ self._repeats)[which]
            z += self.log_exposure - np.log(size)
            m = self.outcomes + self.trials * size
        z.clip(-MOST_LOG_ODDS, MOST_LOG_ODDS, out=z)
        return RowLikelihood(np.exp(z), m, constant + z @ self.outcomes)

    def _odds(self, terms: RowLikelihood, intercepts: Array) -> Array:
        """The rows' odds in clusters with these intercepts. It takes one exponential a cluster."""
        odds = self._by_row(np.exp(np.minimum(intercepts, MOST_LOG_ODDS)))
        return np.multiply(odds, terms.odds, out=odds)

    def _conditional_modes(
        self, terms: RowLikelihood, tau: Array, start: Array
    ) -> tuple[Array, Array]:
        """Each cluster's likeliest intercept, and the SD of the Normal curve that fits there.

        Newton's step ``d`` is cut to ``log(1 + |d|)``, which cannot overshoot, because the third
        derivative of this likelihood is never larger than the second.
        """
        intercepts, precision = start, tau**-2
        for _ in range(200):
            chance, spread = _logistic(self._odds(terms, intercepts))
            slope = self._events - self._totals(terms.m * chance) - intercepts * precision
            variance = 1 / (self._totals(terms.m * spread) + precision)
            step = variance * slope
            intercepts = intercepts + np.copysign(np.log1p(np.abs(step)), step)
            # What is left is about the step's square, which must be small beside the SD too.
            if np.abs(step).max() < 0.1 and (np.square(step**2) / variance).max() < 0.01:
                break
        return intercepts, np.sqrt(variance)

    def _at_intercepts(
        self, terms: RowLikelihood, tau: Array, intercepts: Array
    ) -> tuple[Array, Array]:
        """The rows' odds, and what each cluster's intercept adds to the log posterior."""
        odds = self._odds(terms, intercepts)
        rows = np.log1p(odds)
        rows *= terms.m
        logs = self._events * np.minimum(intercepts, MOST_LOG_ODDS) - self._totals(rows)
        return odds, logs - (intercepts / tau) ** 2 / 2

    def _integrated(
        self, points: Array, start: Array, nodes: int
    ) -> tuple[Array, RowLikelihood, Array, Array]:
        """Integrate out each cluster's intercept, by adaptive Gauss-Hermite quadrature.

        Returns the log posterior; the rows' terms at each node; each node's share of each
        cluster; and the likeliest intercepts. Without clusters there is one node.
        """
        progress.step()
        terms = self._terms(points)
        if not self.sizes.size:
            height = terms.constant - np.vecdot(terms.m, np.log1p(terms.odds))
            return height, terms, np.ones(1), start
        tau, (x, log_weights) = self.sd(points, -1), hermite(nodes)
        intercepts, sd = self._conditional_modes(terms, tau, start)
        odds, logs = self._at_intercepts(terms, tau, intercepts + sd * x[:, None, None])
        logs += log_weights[:, None, None] - LOG_ROOT_TAU
        top = logs.max(axis=0)
        shares = np.exp(logs - top)
        area = shares.sum(axis=0)
        height = (top + np.log(area * sd / tau)).sum(axis=1) + terms.constant
        return height, terms._replace(odds=odds), shares / area, intercepts

    def _in_batches(
        self, work: Callable[..., tuple[Array, ...]], depth: int, *arrays: Array
    ) -> list[Array]:
        """Do the work a few points at a time, which bounds the memory and suits the cache."""
        step = 60_000 // (len(self.outcomes) * depth) + 1
        if step >= len(arrays[0]):
            return list(work(*arrays))
        starts = range(0, len(arrays[0]), step)
        parts = [work(*(array[at : at + step] for array in arrays)) for at in starts]
        return [np.concatenate(part) for part in zip(*parts, strict=True)]

    def heights(self, points: Array, intercepts: Array, nodes: int) -> Array:
        """The log likelihood plus the coefficients' log priors. ``intercepts`` is a first guess."""

        def work(points: Array, intercepts: Array) -> tuple[Array]:
            return self._integrated(points, intercepts, nodes)[:1]

        return self._in_batches(work, nodes if self.sizes.size else 1, points, intercepts)[0]

    def local(self, points: Array, start: Array, free: Indices, nodes: int) -> Expansion:
        """The height with its derivatives. With clusters the curvature is approximate.

        Averaged over the nodes, a row has residual ``e`` and weight ``w``. The slope is ``X'e``.
        The curvature is ``X'WX``, less what each cluster's intercept absorbs,
        ``(X'w)(X'w)' / (sum(w) + 1 / tau^2)``. The priors add to both.
        """
        height, terms, shares, intercepts = self._integrated(points, start, nodes)
        chance, spread = _logistic(terms.odds)
        if self.sizes.size:
            shares = self._by_row(shares)
            chance, spread = (np.einsum("npr,npr->pr", shares, x) for x in (chance, spread))
        columns, weights = self._columns[free], terms.m * spread
        pull = (self.centres - points[:, : self.width]) @ self.precisions
        slope = (self.outcomes - terms.m * chance) @ columns.T + pull[:, free]
        weighted = columns * weights[:, None, :]
        curvature = weighted @ columns.T + self.precisions[free][:, free]
        if self.sizes.size:
            totals = self._totals(weighted)
            whole = self._totals(weights) + self.sd(points, -1) ** -2
            curvature -= (totals / whole[:, None, :]) @ totals.transpose(0, 2, 1)
        return Expansion(points, height, slope, curvature, intercepts)

    def peaks(
        self, points: Array, intercepts: Array, free: Indices, nodes: int, enough: float = 0.01
    ) -> Expansion:
        """From each point, climb over the free coefficients by Newton's method.

        A step that would gain less than ``enough`` is the last, and is taken on trust.
        """

        def climb(points: Array, intercepts: Array) -> Expansion:
            here = self.local(points.copy(), intercepts, free, nodes)
            stride = np.ones(len(points))
            for _ in range(100):
                step = np.linalg.solve(here.curvature, here.slope[..., None])[..., 0]
                gain = np.vecdot(step, here.slope) / 2
                rows = np.flatnonzero(gain * stride > enough)
                if not rows.size:
                    near = gain <= enough
                    here.points[:, free] += step * near[:, None]
                    return here._replace(height=here.height + gain * near)
                trial = here.points[rows]
                # Where the likelihood is nearly flat, a full step can be absurdly long.
                longest = np.abs(step[rows] @ self._columns[free]).mean(axis=1)
                trial[:, free] += step[rows] * (stride[rows] / np.maximum(longest / 5, 1))[:, None]
                there = self.local(trial, here.intercepts[rows], free, nodes)
                better = there.height > here.height[rows]
                for old, new in zip(here, there, strict=True):
                    old[rows[better]] = new[better]
                stride[rows] = np.where(better, np.minimum(2 * stride[rows], 1), stride[rows] / 8)
            return here

        depth = nodes if self.sizes.size else 1
        return Expansion(*self._in_batches(climb, max(depth, len(free) // 4), points, intercepts))

    def draw_intercepts(self, points: Array, start: Array, rng: np.random.Generator) -> Array:
        """The clusters' intercepts, each drawn from a fine grid that is shifted at random."""

        def work(points: Array, start: Array) -> tuple[Array]:
            terms, tau = self._terms(points), self.sd(points, -1)
            likeliest, sd = self._conditional_modes(terms, tau, start)
            grid = likeliest + sd * (np.arange(-7, 7)[:, None, None] + rng.random(sd.shape))
            logs = self._at_intercepts(terms, tau, grid)[1]
            chosen = (logs + rng.gumbel(size=logs.shape)).argmax(axis=0)
            return (np.take_along_axis(grid, chosen[None], axis=0)[0],)

        return self._in_batches(work, 14, points, start)[0]


# Each coefficient is held by a prior this wide, in log units for an SD of its predictor. It moves
# no finite estimate, and stops an infinite one where floating point can still follow.
RIDGE_SD = 1e4
UNSETTLED = "the outcome varies too little within clusters for maximum likelihood to be accurate"


def conventional(glm: GLM, start: Expansion, names: list[str]) -> Conventional:
    """The fit with as many quadrature nodes as it needs, or NaN if no number is enough."""
    last = None
    for nodes in 15, 31, 63, 127:
        fit = MaximumLikelihood(glm, start, nodes)
        finer = fit.glm.heights(fit.peak.points, fit.peak.intercepts, min(2 * nodes + 1, 150))
        effect = np.array([fit.logs[1], fit.ses[1]])
        steady = last is not None and (abs(effect - last) < 0.01 * fit.ses[1]).all()
        if steady or abs(finer - fit.peak.height)[0] < 0.002:
            return fit.named(names)
        last = effect
    coefficients = dict.fromkeys(names[: glm.width], RatioEstimate(np.nan, np.nan))
    sds = dict.fromkeys(names[glm.width :], np.nan)
    return Conventional(UNSETTLED, coefficients, sds, fit.df, _no_limits)


def _no_limits(confidence: float) -> tuple[float, float]:
    return 0.0, np.inf


class MaximumLikelihood:
    """The peak of the likelihood, with the clusters' intercepts integrated out."""

    def __init__(self, glm: GLM, start: Expansion, nodes: int) -> None:
        self.nodes = nodes  # for each cluster's intercept
        self.glm = glm.with_priors(np.zeros(glm.width), np.diag(glm.spreads / RIDGE_SD) ** 2)
        self._ends = -25 * glm.unit, 25 * glm.unit  # of the search for the effect's limits
        self.peak = self._highest(start, [])
        self.logs = self.peak.points[0, : glm.width]
        self.ses = self._standard_errors()
        self.unbounded = self.ses * self.glm.spreads > 20

    def _highest(self, start: Expansion, fixed: list[int]) -> Expansion:
        """The peak over the SDs, and over every coefficient that is not fixed."""
        glm, free = self.glm, self.glm.free(fixed)
        start = glm.peaks(start.points, start.intercepts, free, self.nodes, 2e-5)

        def at(sds: Array) -> Expansion:
            point = np.concatenate([start.points[0, : glm.width], np.abs(sds)])
            return glm.peaks(point[None], start.intercepts, free, self.nodes, 2e-5)

        guess = start.points[0, glm.width :]
        if not guess.size:
            return start
        tops = [scale.forward(30) for scale in glm.scales[glm.width :]]
        simplex = guess + 0.5 * np.eye(len(guess) + 1, len(guess))
        best = scipy.optimize.minimize(
            lambda sds: -at(sds).height[0],
            guess,
            method="Nelder-Mead",
            bounds=[(-1, top) for top in np.maximum(tops, guess + 1)],
            options={"xatol": 2e-3, "fatol": 1e-3, "initial_simplex": simplex},
        )
        return at(best.x)

    def _standard_errors(self) -> Array:
        """From the curvature. With clusters that is approximate, so the slope is differenced."""
        glm, (curvature,) = self.glm, self.peak.curvature
        if glm.sizes.size and np.diag(np.linalg.inv(curvature)) @ glm.spreads**2 < 400:
            steps = 0.05 * np.diag(curvature) ** -0.5
            slopes = []
            for index, step in enumerate(steps):
                points, *_, intercepts = self.peak.rows([0, 0])
                points[:, index] += [-step, step]
                before, after = glm.local(points, intercepts, glm.free([]), self.nodes).slope
                slopes.append((before - after) / (2 * step))
            exact = (np.array(slopes) + np.array(slopes).T) / 2
            curvature = exact if np.linalg.eigvalsh(exact)[0] > 0 else curvature
        return np.sqrt(np.diag(np.linalg.inv(curvature)))

    def _deviance(self, effect: float) -> float:
        # The arms' centring is undone, so that the climb starts with one arm where it was.
        starts = self.peak.rows([0, 0])
        starts.points[:, 1] = effect
        starts.points[:, 0] -= (effect - self.logs[1]) * np.quantile(self.glm.design[:, 1], [0, 1])
        start = starts.rows(
            [self.glm.heights(starts.points, starts.intercepts, self.nodes).argmax().item()]
        )
        return float(2 * (self.peak.height[0] - self._highest(start, [1]).height[0]))

    def _profile_limit(self, end: float, cut: float) -> float:
        """Where the deviance reaches ``cut``, going from the estimate towards ``end``."""
        start = float(np.clip(self.logs[1], -abs(end), abs(end)))
        if start == end or self._deviance(end) < cut:
            return np.copysign(np.inf, end)
        if self._deviance(start) >= cut:
            return start  # The whole interval lies further out than is worth searching.
        return scipy.optimize.brentq(lambda b: self._deviance(b) - cut, start, end, xtol=1e-3)

    @cached_property
    def df(self) -> float:
        """If whole clusters were assigned, they are what the effect's precision rests on."""
        glm = self.glm
        if not glm.sizes.size:
            return np.inf
        first = glm.design[np.cumsum(glm.sizes) - glm.sizes].repeat(glm.sizes, axis=0)
        constant = (glm.design == first).all(axis=0)
        return max(len(glm.sizes) - constant.sum(), 1) if constant[1] else np.inf

    @cached_property
    def undetermined(self) -> bool:
        """Whether the effect is infinite along with a covariate's, or could be anything.

        In the first case a profile likelihood would claim far more than so few events can show.
        """
        if not self.unbounded[1]:
            return False
        return self.unbounded[2:].any() or max(map(self._deviance, self._ends)) < 0.01

    def interval(self, confidence: float) -> tuple[float, float]:
        """Wald's interval or, if the estimate is not finite, the profile likelihood's."""
        chance = (1 + confidence) / 2
        z = ndtri(chance) if np.isinf(self.df) else stdtrit(self.df, chance)
        ends = [self.logs[1] - z * self.ses[1], self.logs[1] + z * self.ses[1]]
        if self.undetermined:
            ends = [-np.inf, np.inf]
        elif self.unbounded[1]:
            ends = [self._profile_limit(end, z**2) for end in self._ends]
        return float(np.exp(ends[0])), float(np.exp(ends[1]))

    def named(self, names: list[str]) -> Conventional:
        glm = self.glm
        with np.errstate(over="ignore"):
            ratios = np.exp(np.where(self.unbounded, np.copysign(np.inf, self.logs), self.logs))
        method = "mixed model, maximum likelihood" if glm.sizes.size else "maximum likelihood"
        if self.unbounded[1]:
            method = "profile likelihood"
        if self.undetermined:
            ratios[1] = np.nan
        ses = np.where(self.unbounded, np.inf, self.ses)
        estimates = map(RatioEstimate, ratios.tolist(), ses.tolist())
        sds = {
            names[index]: float(glm.sd(self.peak.points, index)[0, 0])
            for index in range(glm.width, len(names))
        }
        coefficients = dict(zip(names[: glm.width], estimates, strict=True))
        return Conventional(method, coefficients, sds, float(self.df), self.interval)
