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
from typing import NamedTuple, cast

import numpy as np
import scipy
from scipy import special
from scipy.special import ndtri, stdtrit

from coursekit import progress
from coursekit.core.families import LOG_ROOT_TAU
from coursekit.core.quadrature import hermite, stretched
from coursekit.studies.regression.columns import Indices
from coursekit.studies.regression.likelihood import Conventional, RatioEstimate, Transform
from coursekit.validate import Array

MANY_NODES = 15  # enough for a cluster of any shape
MOST_LOG_ODDS = 350  # for a row, and for a cluster, so that the product of their odds is finite


class RowLikelihood(NamedTuple):
    """The rows' likelihood at some points, before the clusters' intercepts are added."""

    odds: Array  # exp(z)
    m: Array
    constant: Array  # the sum of y z, and the terms that are free of z


class Intercepts(NamedTuple):
    """The clusters' intercepts at some points. The last two have a layer for each node."""

    modes: Array
    values: Array
    shares: Array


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

    def _nodes(
        self, terms: RowLikelihood, tau: Array, modes: Array, sd: Array, count: int
    ) -> tuple[Array, Array]:
        """Adaptive Gauss-Hermite nodes for each cluster's intercept, and their log weights.

        If a cluster's outcomes are all alike, its posterior is a wide Normal curve that is cut off
        where they would stop being so. Given enough nodes, a trapezoid rule that is dense at that
        edge is a hundred times as accurate.
        """
        x, log_weights = (each[:, None, None] for each in hermite(count))
        nodes, log_weights = modes + sd * x, log_weights + np.log(sd)
        if count < MANY_NODES or sd.max() < 1:
            return nodes, log_weights
        edges = np.where(self._events, modes, -np.log(self._totals(terms.m * terms.odds)))
        if self.log_exposure is None:
            full = self._events == self._totals(self.trials)
            edges = np.where(full, np.log(self._totals(terms.m / terms.odds)), edges)
        offsets, logs = stretched(modes - edges - 5 * tau, modes - edges + 5 * tau, 2.5, count)
        cut_off = (sd > 1) & (np.abs(edges - modes) < 4 * tau)
        return np.where(cut_off, edges + offsets, nodes), np.where(cut_off, logs, log_weights)

    def _integrated(
        self, points: Array, start: Array, nodes: int
    ) -> tuple[Array, RowLikelihood, Intercepts | None]:
        """The log posterior with the clusters' intercepts integrated out, and what went into it."""
        progress.step()
        terms = self._terms(points)
        if not self.sizes.size:
            return terms.constant - np.vecdot(terms.m, np.log1p(terms.odds)), terms, None
        tau = self.sd(points, -1)
        modes, sd = self._conditional_modes(terms, tau, start)
        values, log_weights = self._nodes(terms, tau, modes, sd, nodes)
        odds = self._odds(terms, values)
        rows = np.log1p(odds)
        rows *= terms.m
        logs = self._events * np.minimum(values, MOST_LOG_ODDS) - self._totals(rows)
        logs += log_weights - (values / tau) ** 2 / 2
        top = logs.max(axis=0)
        shares = np.exp(logs - top)
        area = shares.sum(axis=0)
        height = (top + np.log(area / tau) - LOG_ROOT_TAU).sum(axis=1) + terms.constant
        return height, terms._replace(odds=odds), Intercepts(modes, values, shares / area)

    def _in_batches(
        self, work: Callable[..., tuple[Array, ...]], depth: int, *arrays: Array
    ) -> list[Array]:
        """Do the work a few points at a time, which bounds the memory and suits the cache."""
        step = 100_000 // (len(self.outcomes) * depth) + 1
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
        """The height with its derivatives.

        A row has residual ``e`` and weight ``w``. The slope is ``X'e`` and the curvature ``X'WX``,
        and the priors add to both.

        With clusters, ``e`` and ``w`` are averaged over the nodes. Moving all of a cluster's rows
        is the same as moving the centre of its intercept's prior. So in the direction of its mean
        row, the slope is ``E(u) / tau^2`` and the curvature ``(1 - var(u) / tau^2) / tau^2``, which
        need far fewer nodes. In other directions the curvature is approximate.
        """
        height, terms, intercepts = self._integrated(points, start, nodes)
        chance, spread = _logistic(terms.odds)
        if intercepts:
            by_row = self._by_row(intercepts.shares)
            chance, spread = (np.einsum("npr,npr->pr", by_row, x) for x in (chance, spread))
        residuals, weights = self.outcomes - terms.m * chance, terms.m * spread
        pull = (self.centres - points[:, : self.width]) @ self.precisions
        columns = self._columns[free]
        weighted = columns * weights[:, None, :]
        slope = residuals @ columns.T + pull[:, free]
        curvature = weighted @ columns.T + self.precisions[free][:, free]
        if not intercepts:
            return Expansion(points, height, slope, curvature, start)
        modes, u, shares = intercepts
        precision, weight = self.sd(points, -1) ** -2, self._totals(weights) + 1e-200
        means, mean_u = self._totals(weighted) / weight[:, None, :], (shares * u).sum(axis=0)
        # The two forms of the slope are mixed by the shrinkage, as the nodes' own movement is.
        shrinkage = weight / (weight + precision)
        change = shrinkage * (mean_u * precision - self._totals(residuals))
        slope += np.vecdot(means, change[:, None, :])
        kept = precision * (1 - precision * (shares * (u - mean_u) ** 2).sum(axis=0))
        absorbed = weight - kept.clip(shrinkage * precision / 20, weight)
        curvature -= (means * absorbed[:, None, :]) @ means.mT
        return Expansion(points, height, slope, curvature, modes)

    def peaks(
        self, points: Array, intercepts: Array, free: Indices, nodes: int, enough: float = 0.01
    ) -> Expansion:
        """From each point, climb over the free coefficients by Newton's method.

        The last step is taken on trust, if it gains less than ``enough`` and moves no row far.
        """

        def climb(points: Array, intercepts: Array) -> Expansion:
            here = self.local(points.copy(), intercepts, free, nodes)
            stride = np.ones(len(points))
            for _ in range(100):
                step = np.linalg.solve(here.curvature, here.slope[..., None])[..., 0]
                gain = np.vecdot(step, here.slope) / 2
                moves = np.abs(step @ self._columns[free])
                near = (gain < enough) & (moves.max(axis=1) < 0.1)
                rows = np.flatnonzero(~near & (gain * stride > 2e-5))
                if not rows.size:
                    here.points[:, free] += step * near[:, None]
                    return here._replace(height=here.height + gain * near)
                trial = here.points[rows]
                # Where the likelihood is nearly flat, a full step can be absurdly long.
                longest = moves[rows].mean(axis=1)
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
        """The clusters' intercepts, each drawn from among its nodes by their shares."""

        def work(points: Array, start: Array) -> tuple[Array]:
            _, values, shares = cast(Intercepts, self._integrated(points, start, MANY_NODES)[2])
            chosen = (shares.cumsum(axis=0)[:-1] < rng.random(start.shape)).sum(axis=0)
            return (np.take_along_axis(values, chosen[None], axis=0)[0],)

        return self._in_batches(work, MANY_NODES, points, start)[0]


# Each coefficient is held by a prior this wide, in log units for an SD of its predictor. It moves
# no finite estimate, and stops an infinite one where floating point can still follow.
RIDGE_SD = 1e4
NODES = 31  # for each cluster's intercept
LARGEST_SD = 30


class MaximumLikelihood:
    """The peak of the likelihood, with the clusters' intercepts integrated out."""

    def __init__(self, glm: GLM, start: Expansion) -> None:
        self.glm = glm.with_priors(np.zeros(glm.width), np.diag(glm.spreads / RIDGE_SD) ** 2)
        self._ends = -25 * glm.unit, 25 * glm.unit  # of the search for the effect's limits
        self.peak = self._highest(start, [])
        self.logs = self.peak.points[0, : glm.width]
        self.ses = self._standard_errors()
        self.unbounded = self.ses * self.glm.spreads > 20

    def _highest(self, start: Expansion, fixed: list[int]) -> Expansion:
        """The peak over the SDs, and over every coefficient that is not fixed."""
        glm, free = self.glm, self.glm.free(fixed)
        start = glm.peaks(start.points, start.intercepts, free, NODES, 2e-5)

        def at(sds: Array) -> Expansion:
            point = np.concatenate([start.points[0, : glm.width], np.abs(sds)])
            return glm.peaks(point[None], start.intercepts, free, NODES, 2e-5)

        guess = start.points[0, glm.width :]
        if not guess.size:
            return start
        tops = [scale.forward(LARGEST_SD) for scale in glm.scales[glm.width :]]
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
                before, after = glm.local(points, intercepts, glm.free([]), NODES).slope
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
            [self.glm.heights(starts.points, starts.intercepts, NODES).argmax().item()]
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
        """Whether the effect could be anything, or is infinite along with a covariate's.

        In the second case a profile likelihood would claim far more than so few events can show.
        """
        if self.glm.sizes.size and self.glm.sd(self.peak.points, -1).item() > 0.98 * LARGEST_SD:
            return True  # The outcome hardly varies within clusters, so their SD has no peak.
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
        ses = np.where(self.unbounded | np.isnan(ratios), np.inf, self.ses)
        estimates = map(RatioEstimate, ratios.tolist(), ses.tolist())
        sds = {
            names[index]: float(glm.sd(self.peak.points, index)[0, 0])
            for index in range(glm.width, len(names))
        }
        coefficients = dict(zip(names[: glm.width], estimates, strict=True))
        return Conventional(method, coefficients, sds, float(self.df), self.interval)
