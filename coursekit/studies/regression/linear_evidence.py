"""The evidence of a regression with Normal errors, on a grid of its SDs that is fitted to them."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property, partial, reduce
from typing import NamedTuple

import numpy as np
import scipy

from coursekit.core.averages import tail_area
from coursekit.core.discrete import Discrete
from coursekit.core.distribution import Distribution
from coursekit.core.families import StudentT, normal_logpdf
from coursekit.core.numerical import Axis, Numerical, Tolerance, averaged, refusal
from coursekit.core.quadrature import Link, Spline, log_sum
from coursekit.core.quantity import Quantity
from coursekit.studies.regression.likelihood import (
    Conventional,
    LazySpline,
    LocalLikelihood,
    Parameters,
    RegressionEvidence,
    Tails,
)
from coursekit.studies.regression.linear import (
    REML,
    CoefficientPosterior,
    SufficientStatistics,
    sd_tails,
)
from coursekit.validate import Array

# For one, two and three SDs: the nodes to start each with, and the tolerance.
USUAL = [(49, Tolerance()), (27, Tolerance(0.02, 1e-8)), (19, Tolerance(0.1, 1e-6))]
MOST_NODES = 250_000


@dataclass(frozen=True)
class Grid:
    """Every combination of the axes' nodes, flattened."""

    axes: tuple[Axis, ...]

    @cached_property
    def values(self) -> list[Array]:
        mesh = np.meshgrid(*(axis.nodes.values for axis in self.axes), indexing="ij")
        return [values.ravel() for values in mesh]

    @cached_property
    def log_weights(self) -> Array:
        return reduce(np.add.outer, (axis.nodes.log_weights for axis in self.axes)).ravel()

    def margins(self, log_shares: Array) -> list[Array]:
        """Each axis's log shares, summed over the others'. For one row of shares or many."""
        table = log_shares - log_sum(log_shares)[..., None]
        if len(self.axes) == 1:
            return [table]
        rows, margins = table.shape[:-1], []
        for axis in self.axes:
            table = table.reshape(*rows, axis.count, -1)
            margins.append(log_sum(table, -1))
            table = log_sum(table, -2)
        return margins

    def suits(self, log_shares: Array) -> Array:
        pairs = zip(self.axes, self.margins(log_shares), strict=True)
        return np.all([axis.suits(np.exp(margin)) for axis, margin in pairs], axis=0)


@dataclass(frozen=True)
class GridPosterior:
    """The effect's posterior at each node of a grid, if its prior is flat."""

    grid: Grid
    log_likelihood: Array
    means: Array
    sds: Array

    @cached_property
    def log_shares(self) -> Array:
        return self.log_likelihood + self.grid.log_weights

    def at(self, effects: Array) -> Array:
        """The log likelihood times the nodes' prior weights, with a row for each effect."""
        return normal_logpdf(effects[..., None], self.means, self.sds) + self.log_shares


Shares = Callable[[GridPosterior], Array]


class GridSearch:
    """A linear model with its priors, and the search for nodes. ``near`` has other priors."""

    def __init__(
        self,
        sums: SufficientStatistics,
        centres: Array,
        precisions: Array,
        priors: dict[str, Distribution],
        near: "GridSearch | None",
    ) -> None:
        self.sums, self.centres, self.precisions = sums, centres, precisions
        self._spreads = (2 * np.array(sums.counts)) ** -0.5  # of each SD's log, at the least
        count, tolerance = USUAL[sums.levels]
        axes = []
        for (name, prior), guess, spread in zip(
            priors.items(), sums.rough_sds(), self._spreads, strict=True
        ):
            bounded = np.isfinite(prior.support()[1]) or prior.support()[0] > 0
            pinned = name == "sigma" and sums.within_df >= 8 and not bounded
            below = 4 if pinned else 3 - np.log(tolerance.edge)
            axis = Axis.near(name, prior, guess, spread, below)
            if not bounded:
                low = axis.centre - 20 * spread if pinned and spread < 0.15 else axis.low
                axis = replace(axis, low=low, high=axis.centre + min(30 * spread, 6))
            if pinned and not sums.levels:
                # Nodes are cheap here, and even ones also suit effects that are far from the best.
                axis = replace(axis, bend=8 * spread)
            axes.append(replace(axis, count=count, tolerance=tolerance))
        self._first = Grid(tuple(axes))
        start = self._start(near) if near and not self.conflicted else None
        self.base: GridPosterior = self.suited(lambda table: table.log_shares, start)

    def _start(self, near: "GridSearch") -> GridPosterior | None:
        """The other search's nodes. If only the SDs' priors differ, so do only their weights."""
        pairs = list(zip(near.base.grid.axes, self._first.axes, strict=True))
        if any(old.prior.support() != new.prior.support() for old, new in pairs):
            return None
        grid = Grid(tuple(replace(old, prior=new.prior) for old, new in pairs))
        if (self.precisions == near.precisions).all() and (self.centres == near.centres).all():
            return replace(near.base, grid=grid)
        return self.table(grid)

    @np.errstate(all="ignore")
    def given(self, grid: Grid, index: int) -> CoefficientPosterior:
        sds = np.column_stack(grid.values)
        return self.sums.conditional(self.centres, self.precisions, sds, index)

    def table(self, grid: Grid) -> GridPosterior:
        logs, means, covariances = self.given(grid, 1)
        return GridPosterior(grid, logs, means[:, 1].copy(), np.sqrt(np.abs(covariances[:, 1, 0])))

    def suited(self, shares: Shares, start: GridPosterior | None = None) -> GridPosterior:
        """A table that suits the posterior whose log shares are given, or a refusal."""
        if not self.conflicted:
            return self._followed(shares, start or self.table(self._first))
        peaks = self._peaks(shares(self._survey))
        return self._followed(shares, self.table(self._spanning(peaks)))

    def _followed(self, shares: Shares, table: GridPosterior) -> GridPosterior:
        for _ in range(60):
            with np.errstate(all="ignore"):
                margins = table.grid.margins(np.fmax(shares(table), -np.inf))
                if not np.isfinite(margins[0].max()):
                    break
                pairs = zip(table.grid.axes, margins, strict=True)
                axes = tuple(_following(axis, margin) for axis, margin in pairs)
            if all(new is old for new, old in zip(axes, table.grid.axes, strict=True)):
                return table
            if np.prod([axis.count for axis in axes]) > MOST_NODES:
                break
            table = self.table(Grid(axes))
        raise refusal(*table.grid.axes)

    # A prior that is far from the data, as one in the wrong units is, leaves two explanations:
    # that its coefficient is far out in the prior's tail, or that an SD is huge. Each is a peak.

    @cached_property
    def conflicted(self) -> bool:
        """Whether the coefficients' priors miss the data by enough to raise a second peak."""
        noise = self.sums.spread**2 * np.diag(np.linalg.inv(self.sums.gram))
        gaps = self.centres - self.sums.least_squares
        widening = np.eye(len(gaps)) + self.precisions * noise
        misfit = gaps @ np.linalg.solve(widening, self.precisions @ gaps)
        return bool(misfit > 1.5 * len(gaps) + 20)

    @cached_property
    def _survey(self) -> GridPosterior:
        """Even nodes, from the SDs that the data suggest to those that would excuse the priors."""
        gaps = np.where(self.precisions.diagonal() > 0, self.centres - self.sums.least_squares, 0)
        largest = 20 * np.sqrt(gaps @ self.sums.gram @ gaps / self.sums.rows)
        axes, count = [], [150, 40, 20][self.sums.levels]
        for axis in self._first.axes:
            top = float(Link(*axis.prior.support()).forward(largest))
            high = np.clip(top, axis.centre + 3, axis.centre + 40)
            axes.append(replace(axis, bend=1e3, low=axis.centre - 2, high=high, count=count))
        return self.table(Grid(tuple(axes)))

    def _peaks(self, log_shares: Array) -> tuple[int, ...]:
        """The survey's nodes that top their neighbours, and may be near a peak that matters."""
        axes = self._survey.grid.axes
        logs = np.fmax(log_shares, -np.inf).reshape([axis.count for axis in axes])
        steps = np.array([(axis.high - axis.low) / axis.count for axis in axes])
        unseen = ((steps / self._spreads) ** 2).sum() / 4  # a peak's height above the nearest node
        tops = logs == scipy.ndimage.maximum_filter(logs, size=3, mode="nearest")
        return tuple(np.flatnonzero(tops & (logs >= logs.max() - 25 - unseen)))

    def _spanning(self, peaks: tuple[int, ...]) -> Grid:
        """A first grid that is dense at all of these nodes of the survey, and between them."""
        survey = self._survey.grid.axes
        places, axes = np.unravel_index(peaks, [axis.count for axis in survey]), []
        for at, axis in enumerate(self._first.axes):
            z = survey[at].nodes.z[places[at]]
            low, high = z.min() - (axis.centre - axis.low), z.max() + (axis.high - axis.centre)
            count = axis.count + int(2.5 * np.ptp(z) / self._spreads[at])
            middle, bend = (z.min() + z.max()) / 2, axis.bend + np.ptp(z)
            axes.append(replace(axis, centre=middle, bend=bend, low=low, high=high, count=count))
        if np.prod([axis.count for axis in axes]) > MOST_NODES:
            raise refusal(*self._first.axes)
        return Grid(tuple(axes))


class MarginalLikelihood:
    """The effect's log likelihood, on grids that follow the SDs as the effect moves away."""

    def __init__(self, search: GridSearch, centre: float) -> None:
        self._search, self._centre = search, centre
        self._table = search.base

    def __call__(self, effects: Array) -> Array:
        logs, waiting = np.empty((len(effects), 1)), np.abs(effects - self._centre).argsort()
        while waiting.size:
            if not self._search.conflicted:
                batch = waiting[: max(100_000 // len(self._table.means), 4)]
                with np.errstate(all="ignore"):
                    cells = self._table.at(effects[batch])
                    done = self._table.grid.suits(cells)
                logs[batch[done], 0] = log_sum(cells[done])
                waiting = np.concatenate([batch[~done], waiting[len(batch) :]])
                if done[0]:
                    continue
            shares = partial(GridPosterior.at, effects=effects[waiting[0]])
            self._table = self._search.suited(shares, self._table)
            logs[waiting[0]], waiting = log_sum(shares(self._table)), waiting[1:]
        return logs


def _following(axis: Axis, log_shares: Array) -> Axis:
    """As ``Axis.improved``, for a posterior that moves. It drops the nodes that it can spare.

    So the count grows only when the nodes are in the right place and still too few.
    """
    shares = np.exp(log_shares)
    if axis.suits(shares):
        return axis
    z, step = axis.nodes.z, float(np.exp(shares @ axis.nodes.log_steps))
    centre = float(shares @ z)
    spread = max(float(np.sqrt(shares @ (z - centre) ** 2)), step / 4)
    first, last = np.flatnonzero(shares > axis.tolerance.edge / 10)[[0, -1]]
    reach = max((z[last] - z[first]) / 2, 1)
    low = min(z[first - 1] if first > 0 else z[0] - 5 * reach, centre - 9 * spread)
    high = max(z[last + 1] if last < axis.count - 1 else z[-1] + reach, centre + 9 * spread)
    if first > 0 and last < axis.count - 1 and spread > 0.5:
        low, high = z[first - 1], z[last + 1]
    in_place = abs(centre - axis.centre) < spread and 1.2 < axis.bend / spread < 3
    held = max(shares[0], shares[-1]) <= axis.tolerance.edge
    count = axis.count + axis.count // 4 if in_place and held else axis.count
    low, high = max(low, -700), min(high, 300)
    return replace(axis, centre=centre, bend=2 * spread, low=low, high=high, count=count)


STEPS = 0.2, 0.1, 0.05, 0.025  # between knots; each is tried if the last was too coarse
TOLERANCE = 0.005  # in SDs of the posterior


class LinearEvidence(RegressionEvidence):
    """Given the SDs the effect's likelihood is a Normal curve, and a grid averages over them."""

    def __init__(
        self,
        sums: SufficientStatistics,
        names: list[str],
        centres: Array,
        precisions: Array,
        sd_priors: list[Distribution],
        quantity: Quantity,
        similar: "LinearEvidence | None",
    ) -> None:
        self._quantity = quantity
        self.sums, self.names, self.rows, self._sd_priors = sums, names, sums.rows, sd_priors
        priors = dict(zip(names[len(centres) :], sd_priors, strict=True))
        near = similar._search if similar else None
        self._search: GridSearch = GridSearch(sums, centres, precisions, priors, near)
        base = self._search.base
        best = base.log_shares.argmax()
        self._centre, self._se = float(base.means[best]), float(base.sds[best])
        # The knots must resolve the narrowest of the curves that matter.
        self._narrowest = float(base.sds[base.log_shares > base.log_shares[best] - 7].min())
        self._curves: dict[float, LazySpline] = {}
        self._joint: tuple[Distribution, JointPosterior] | None = None

    def _lazy_spline(self, step: float) -> LazySpline:
        likelihood = MarginalLikelihood(self._search, self._centre)
        return LazySpline(
            likelihood, np.asarray, self._centre, self._narrowest, step, 2.2, 1e12 * self._se
        )

    def covering(self, prior: Distribution, power: float) -> Spline:
        for step in STEPS:
            if step not in self._curves:
                self._curves[step] = self._lazy_spline(step)
            spline = self._curves[step].covering(prior, power)
            # With one SD and one peak the likelihood is like a t curve. One step is ample.
            simple = not self.sums.levels and not self._search.conflicted
            if simple or np.abs(spline.shifts(prior, power, np.asarray)).max() < TOLERANCE:
                return spline
        raise refusal(*self._search.base.grid.axes)

    @cached_property
    def everywhere(self) -> Spline:
        return self._lazy_spline(0.25).out_to(1e4 * self._se)

    def _breakpoints(self) -> Array:
        return self._centre + self._se * np.array([-8, -4, -1.3, 1.3, 4, 8])

    def normalised(self) -> Distribution:
        nearly_flat = StudentT(1, self._centre, 1e3 * self._se)
        local = LocalLikelihood(self, self.covering(nearly_flat, 1))
        return Numerical(local._loglik, self._support, self._breakpoints())

    def _cells(self, effect: Distribution) -> "JointPosterior":
        """The joint posterior of the effect and the SDs. The latest is kept."""
        if self._joint is None or self._joint[0] is not effect:
            local = LocalLikelihood(self, self.covering(effect, 1))
            if isinstance(effect, Discrete):
                posterior = self._update(effect).posterior
                assert isinstance(posterior, Discrete)
                values, weights = posterior.values, posterior.probabilities
            else:
                integral = local._update_density(effect, 1).posterior._integral
                values, weights = integral.nodes, integral.weights
            values, weights = values[weights > 1e-12], weights[weights > 1e-12]
            log_priors = np.log(weights) - local._loglik(values, values)

            def logs(table: GridPosterior) -> Array:
                return table.at(values) + log_priors[:, None]

            table = self._search.suited(lambda table: log_sum(logs(table), 0), self._search.base)
            self._joint = effect, JointPosterior(values, table, logs(table))
        return self._joint[1]

    def other(self, index: int, effect: Distribution) -> Distribution:
        cells, width = self._cells(effect), len(self.sums.gram)
        return cells.coefficient(self._search, index) if index < width else cells.sd(index - width)

    def draw(self, effect: Distribution, draws: int, rng: np.random.Generator) -> Parameters:
        return self._cells(effect).draw(self._search, draws, rng)

    @cached_property
    def _fit(self) -> REML:
        return REML(self.sums)

    @cached_property
    def conventional(self) -> Conventional:
        return self._fit.named(self.names)

    def all_tails(self, effect: Distribution) -> list[Tails]:
        fit, sums = self._fit, self.sums
        tails = fit.coefficient_tails(self._search.centres, self._search.precisions)
        tails[1] = tail_area(effect, fit.effect, "below"), tail_area(effect, fit.effect, "above")
        sigma = (1.0, 1.0)  # With no spare rows in any cluster, nothing measures it alone.
        if sums.within_df:
            sigma = sd_tails(self._sd_priors[0], sums.within_sd**2, sums.within_df, np.zeros(1))
        tails.append(sigma)
        mixing = fit.mixing()
        for level in range(1, sums.levels + 1):
            variance, df = (mixing @ fit.sds**2)[level], fit.level_dfs[level]
            noises = self._noises((mixing - np.eye(len(mixing)))[level])
            tails.append(sd_tails(self._sd_priors[level], variance, df, noises))
        return tails

    def _noises(self, weights: Array) -> Array:
        """Eight equally likely values of a weighted sum of the SDs' squares."""
        base = self._search.base
        noises = weights @ np.square(base.grid.values)
        order = noises.argsort()
        below = np.cumsum(np.exp(base.log_shares - log_sum(base.log_shares))[order])
        return noises[order][np.searchsorted(below, (np.arange(8) + 0.5) / 8)]


def _normals(means: Array, sds: Array, x: Array, one_minus_x: Array) -> Array:
    return normal_logpdf(x[:, None], means, sds)


class JointPosterior(NamedTuple):
    """A table of log weights, with a cell for each value of the effect and each node of the SDs."""

    effects: Array
    table: GridPosterior
    logs: Array

    @property
    def weights(self) -> Array:
        return np.exp(self.logs - log_sum(self.logs.ravel()))

    def sd(self, index: int) -> Distribution:
        grid = self.table.grid
        return grid.axes[index].posterior(grid.margins(log_sum(self.logs, 0))[index])

    def coefficient(self, search: GridSearch, index: int) -> Numerical:
        """One coefficient's posterior: a Normal curve for each cell, with similar curves merged.

        Given the SDs, and with a flat prior on the effect ``b``, it and this coefficient ``c`` are
        jointly Normal. The effect's real prior reweighs values of ``b``, but cannot change ``c`` at
        a given ``b``. That is the usual regression of one Normal on another: with ``slope = cov(c,
        b) / var(b)``, its mean is ``mean(c) + slope * (b - mean(b))`` and its variance is ``var(c)
        - slope * cov(c, b)``. The posterior is those curves, weighted as the cells are.

        There can be a million of them. Those whose variances agree to 5%, and whose means agree to
        an eighth of an SD, become one curve with the same weight, mean and variance. So the
        posterior's mean and variance are untouched.
        """
        weights, given = self.weights, search.given(self.table.grid, index)
        row, node = np.nonzero(weights > 1e-14)
        weights = weights[row, node]
        slope = given.covariances[node, 1, 0] / self.table.sds[node] ** 2
        means = given.means[node, index] + slope * (self.effects[row] - given.means[node, 1])
        variances = given.covariances[node, index, 0] - slope * given.covariances[node, 1, 0]
        centre = weights @ means
        means -= centre

        band = np.round(np.log(variances) * 20)
        place = np.round(means * 8 / np.exp(band / 40))
        bins = np.unique(place * 100_000 + band, return_inverse=True)[1]
        weight = np.bincount(bins, weights)
        mean = np.bincount(bins, weights * means) / weight
        sd = np.sqrt(np.bincount(bins, weights * (variances + (means - mean[bins]) ** 2)) / weight)

        log_f = partial(averaged, partial(_normals, centre + mean, sd), np.log(weight))
        spread = np.sqrt(weight @ (mean**2 + sd**2))
        return Numerical(log_f, (-np.inf, np.inf), centre + spread * np.array([-4, -1, 1, 4]))

    def draw(self, search: GridSearch, draws: int, rng: np.random.Generator) -> Parameters:
        """Draw a cell, then the coefficients given the cell, then the groups' intercepts."""
        weights, sums = self.weights, search.sums
        row, node = np.unravel_index(
            rng.choice(weights.size, draws, p=weights.ravel()), weights.shape
        )
        sds = np.column_stack(self.table.grid.values)[node]
        coefficients = np.empty((draws, len(search.centres)))
        for each in np.unique(node):
            these = np.flatnonzero(node == each)
            _, (mean,), (covariance,) = sums.solve(
                search.centres, search.precisions, sds[these[:1]]
            )
            root = np.linalg.cholesky((covariance + covariance.T) / 2)  # Rounding makes it lean.
            free = mean + rng.standard_normal((len(these), len(mean))) @ root.T
            # Moving a free draw along the regression line conditions it on the chosen effect.
            gap = self.effects[row[these]] - free[:, 1]
            coefficients[these] = free + np.outer(gap, covariance[1] / covariance[1, 1])
        intercepts = _intercepts(sums, coefficients, sds, rng) if sums.levels else None
        return Parameters(coefficients, sds[:, 0], intercepts)


def _intercepts(
    sums: SufficientStatistics, coefficients: Array, sds: Array, rng: np.random.Generator
) -> Array:
    """Each group's mean residual, shrunk towards zero, with noise. The outer groups' go first."""

    def shrunk(residuals: Array, noise: Array, variance: Array) -> Array:
        trust = variance / (variance + noise)
        return rng.normal(trust * residuals, np.sqrt(trust * noise))

    fitted = (coefficients - sums.least_squares) @ sums.cluster_means[:, :-1].T
    residuals, noise = sums.cluster_means[:, -1] - fitted, sds[:, :1] ** 2 / sums.sizes
    inner, outer = sds[:, -1:] ** 2, np.zeros(1)
    if sums.levels == 2:
        weight = np.add.reduceat(1 / (noise + inner), sums.starts, axis=1)
        means = np.add.reduceat(residuals / (noise + inner), sums.starts, axis=1) / weight
        outer = shrunk(means, 1 / weight, sds[:, 1:2] ** 2)[:, sums.outer]
    return outer + shrunk(residuals - outer, noise, inner)
