"""One parameter's likelihood in a GLM, with every other integrated out and the error measured.

A *slice* fixes the parameter at one value. Within it:

1. Each cluster's intercept is integrated by quadrature (``glm``).
2. Coefficients with Normal priors are integrated by Laplace's method.
3. Unknowns with other priors are integrated over a ``TensorGrid``.
4. Importance sampling, on fixed Sobol points, corrects Laplace's method.

A ``LazySpline`` joins the slices. ``SlicedLikelihood.covering`` measures how far the remaining
errors could move the posterior, and works harder until they could not move it much.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache, partial, reduce
from itertools import product
from typing import NamedTuple

import numpy as np
import scipy
from numpy.polynomial import chebyshev
from scipy import special

from coursekit.core.distribution import Distribution
from coursekit.core.quadrature import Spline, log_sum
from coursekit.studies.regression.columns import Indices
from coursekit.studies.regression.glm import GLM, Expansion
from coursekit.studies.regression.likelihood import LazySpline, Transform, log_masses
from coursekit.validate import Array, Unanswerable

LEFT_OUT = 3e-4  # the share of the posterior that may lie beyond either end of an axis
ROUGHNESS = 0.01  # the size allowed to the last Chebyshev term; the error is much smaller
MOST_NODES = 25  # on an axis; if that is too few, the roughness is counted as an error


class Interpolation(NamedTuple):
    """Matrices between Chebyshev nodes and the middles of equal bins."""

    to_last_term: Array
    to_bins: Array
    to_nearest_node: Array


@lru_cache
def _interpolation(count: int, bins: int) -> Interpolation:
    nodes, middles = chebyshev.chebpts1(count), (2 * np.arange(bins) + 1) / bins - 1
    to_series = np.linalg.inv(chebyshev.chebvander(nodes, count - 1))
    to_bins = chebyshev.chebvander(middles, count - 1) @ to_series
    nearest = np.abs(middles[:, None] - nodes).argmin(axis=1)
    return Interpolation(to_series[-1], to_bins, np.eye(count)[nearest].T)


@dataclass(frozen=True)
class ChebyshevAxis:
    """The range over which one unknown is integrated."""

    index: int  # its place in a point
    prior: Distribution
    scale: Transform
    low: float
    high: float
    count: int = 7

    @staticmethod
    def first(index: int, prior: Distribution, scale: Transform) -> "ChebyshevAxis":
        """The prior's range, without the far reaches of a heavy tail."""
        low, middle, high = scale.forward(prior.ppf([1e-5, 0.5, 1 - 1e-5]))
        low, high = max(low, middle - 6), min(high, middle + (2 if scale.unit else 6))
        return ChebyshevAxis(index, prior, scale, low - 1e-6, high + 1e-6)

    @cached_property
    def nodes(self) -> Array:
        return self.low + (self.high - self.low) * (chebyshev.chebpts1(self.count) + 1) / 2

    @cached_property
    def edges(self) -> Array:
        return np.linspace(self.low, self.high, 201 if self.scale.unit is None else 65)

    @cached_property
    def middles(self) -> Array:
        return (self.edges[1:] + self.edges[:-1]) / 2

    @cached_property
    def log_masses(self) -> Array:
        return log_masses(self.prior, self.scale.back(self.edges))

    @property
    def matrices(self) -> Interpolation:
        return _interpolation(self.count, len(self.middles))

    def improved(self, shares: Array, roughness: float) -> "ChebyshevAxis":
        """Move it, narrow it or add nodes, given each bin's posterior share. Or keep it."""
        below = _cut_off(shares, self.log_masses)
        above = _cut_off(shares[::-1], self.log_masses[::-1])
        # The spare bins save refitting it at the next slice.
        spare = [
            max(int(np.append(each > LEFT_OUT / 20, True).argmax()) - 3, 0)
            for each in (below, above)
        ]
        low, high, width = self.edges[spare[0]], self.edges[-1 - spare[1]], self.high - self.low
        left, right = below[0] > LEFT_OUT, above[0] > LEFT_OUT
        if left or right:
            more = max(high - low, width * 2 / 3) / 2
            low = low - more if left else low
            high = high + min(more, 1.5 if self.scale.unit else np.inf) if right else high
            return replace(self, low=max(low, 0) if self.scale.unit else low, high=high)
        rough = roughness > ROUGHNESS
        if high - low < (0.8 if rough else 0.5) * width and width > 1e-4:
            return replace(self, low=low, high=high)
        if rough and self.count < MOST_NODES:
            return replace(self, count=min(self.count + (2 if self.count < 13 else 4), MOST_NODES))
        return self


def _cut_off(shares: Array, log_masses: Array) -> Array:
    """How much of the posterior could be lost by starting the axis at each bin.

    Below a bin, the likelihood is taken to stay as high as it is there.
    """
    own, before = log_masses[1:-1], np.logaddexp.accumulate(log_masses[:-2])
    allowed = own > -np.inf
    lost = shares * np.exp(np.minimum(before - np.where(allowed, own, np.inf), 500))
    lost[: allowed.argmax()] = lost[allowed.argmax()] if before[0] > -np.inf else 0
    return np.maximum(lost, np.append(0, np.cumsum(shares)[:-1]))


def _along(matrices: list[Array], table: Array) -> Array:
    """Multiply each dimension of the table by its own matrix."""
    for matrix in matrices:
        table = (matrix @ table.reshape(matrix.shape[1], -1)).T
    return table.reshape([len(matrix) for matrix in matrices])


class TensorGrid:
    """The integral over some axes, from the log likelihood at every combination of their nodes.

    The likelihood is costly but smooth, and a prior is cheap but may have edges and spikes. So the
    log likelihood is interpolated to many narrow bins, and weighted by each one's prior mass.
    """

    def __init__(self, axes: list[ChebyshevAxis], logs: Array) -> None:
        self.axes, self._logs = axes, logs.reshape([axis.count for axis in axes])
        fine = _along([axis.matrices.to_bins for axis in axes], self._logs)
        joint = fine + reduce(np.add.outer, [axis.log_masses[1:-1] for axis in axes], np.zeros(()))
        top = joint.max()
        heights = np.exp(np.maximum(joint - top, -600))
        self.log_area = float(top + np.log(heights.sum()))
        self.bin_shares = heights / heights.sum()
        self.node_shares = _along([axis.matrices.to_nearest_node for axis in axes], self.bin_shares)

    @cached_property
    def roughness(self) -> list[float]:
        """The size of each axis's last Chebyshev term, averaged over the other axes."""
        sizes = []
        for at, axis in enumerate(self.axes):
            last_term = self._logs.swapaxes(at, -1) @ axis.matrices.to_last_term
            shares = self.node_shares.swapaxes(at, -1).sum(axis=-1)
            sizes.append(float((np.abs(last_term) * shares).sum()))
        return sizes

    def improved(self) -> list[ChebyshevAxis]:
        better = []
        for at, axis in enumerate(self.axes):
            others = tuple(other for other in range(len(self.axes)) if other != at)
            better.append(axis.improved(self.bin_shares.sum(axis=others), self.roughness[at]))
        return better


FEWEST_NODES, FEWEST_POINTS = 3, 64
GROUPS = 8  # independent sets of Sobol points, whose disagreement measures their error
TOLERANCE = 0.02  # for the three errors together, in SDs of the posterior
MOST_WORK = 100_000_000  # rows times points times nodes, in one slice
TOO_FEW_EVENTS = (
    "there are too few events for so many coefficients with such wide priors. Use fewer "
    "covariates, or priors that rule out absurd ratios"
)


class Effort(NamedTuple):
    nodes: int  # for each cluster's intercept
    points: int = FEWEST_POINTS  # for importance sampling
    step: float = 0.5  # between slices


class Proposal(NamedTuple):
    """Points from a Student t, in units of the Laplace approximation's SDs."""

    places: Array  # between 0 and 1, to deal the points out among a grid's nodes
    offsets: Array
    log_density: Array

    def adapted(self, log_weights: Array) -> "Proposal":
        """Moved and stretched towards the posterior, as far as the weights can be trusted."""
        weights = np.exp(log_weights - log_sum(log_weights))
        effective, width = 1 / (weights @ weights), self.offsets.shape[1]
        centred = self.offsets - self.offsets.mean(axis=0)
        shift = weights @ centred
        now = centred.T @ centred / len(centred)
        wanted = 1.2 * (weights * (centred - shift).T) @ (centred - shift)
        trust = effective / (effective + width**2 + 10)
        root = np.linalg.cholesky(now + trust * (wanted - now))
        stretch = root @ np.linalg.inv(np.linalg.cholesky(now))
        shift *= effective / (effective + width)
        offsets = self.offsets - centred + shift + centred @ stretch.T
        return Proposal(self.places, offsets, self.log_density - np.linalg.slogdet(stretch)[1])


@lru_cache(maxsize=8)
def sobol(width: int, points: int) -> Proposal:
    """``GROUPS`` scramblings of Sobol's sequence, each point followed by its mirror image."""
    engines = (scipy.stats.qmc.Sobol(width + 2, seed=seed) for seed in range(GROUPS))
    cube = np.concatenate([engine.random(points // GROUPS // 2) for engine in engines]) + 2.0**-32
    df = 6 + 2 * width
    offsets = special.ndtri(cube[:, 2:]) * np.sqrt(df / special.chdtri(df, cube[:, 1:2]))
    offsets = np.stack([offsets, -offsets], axis=1).reshape(points, width)
    # The density is as a multiple of the standard Normal's at its peak.
    peak = special.gammaln((df + width) / 2) - special.gammaln(df / 2) - width / 2 * np.log(df / 2)
    log_density = peak - (df + width) / 2 * np.log1p((offsets**2).sum(axis=1) / df)
    return Proposal(cube[:, 0].repeat(2), offsets, log_density)


class Slice(NamedTuple):
    grid: TensorGrid
    peaks: Expansion  # at each of the grid's nodes
    nodes: int  # for each cluster's intercept

    @property
    def best(self) -> int:
        return int(self.grid.node_shares.argmax())

    def quadrature_error(self, glm: GLM) -> float:
        """What twice the nodes would add to the log likelihood, at the peaks that matter."""
        if not glm.sizes.size:
            return 0
        shares = self.grid.node_shares.ravel()
        heavy = np.flatnonzero(shares > shares.max() / 50)
        points, height, *_, intercepts = self.peaks.rows(heavy)
        finer = glm.heights(points, intercepts, 2 * self.nodes + 1)
        return (finer - height) @ shares[heavy] / shares[heavy].sum()


def settle(
    glm: GLM, axes: list[ChebyshevAxis], points: Array, intercepts: Array, free: Indices, nodes: int
) -> Slice:
    """Fit the grid to the posterior, climbing at each node from the nearest of ``points``."""
    columns = [axis.index for axis in axes]
    for _ in range(40):
        corners = np.array(list(product(*(axis.nodes for axis in axes))))
        nearest = np.abs(corners[:, None] - points[:, columns]).sum(axis=2).argmin(axis=1)
        points = points[nearest]
        points[:, columns] = corners
        peaks = glm.peaks(points, intercepts[nearest], free, nodes)
        points, intercepts = peaks.points, peaks.intercepts
        grid = TensorGrid(axes, peaks.height + peaks.log_volume)
        axes = grid.improved()
        if all(new is old for new, old in zip(axes, grid.axes, strict=True)):
            return Slice(grid, peaks, nodes)
    priors = " and ".join(str(axis.prior) for axis in axes)
    raise Unanswerable(
        f"Could not average accurately over {priors}: these data leave room for enormous values. "
        "Use priors with lighter tails. On the log scale 1 is large, so HalfNormal(1) is wide."
    )


def importance_sample(
    glm: GLM, peaks: Expansion, which: Indices, free: Indices, proposal: Proposal, nodes: int
) -> tuple[Array, Array]:
    """Points scattered about the chosen peaks, and the log of their importance weights.

    The weights average 1 where Laplace's method is exact.
    """
    points, used = peaks.points[which], np.unique(which)
    offsets = np.empty_like(proposal.offsets)
    for each, root in zip(
        used, np.linalg.inv(np.linalg.cholesky(peaks.curvature[used])), strict=True
    ):
        offsets[which == each] = proposal.offsets[which == each] @ root
    points[:, free] += offsets
    heights = glm.heights(points, peaks.intercepts[which], nodes)
    return points, heights - peaks.height[which] - proposal.log_density


def overview(glm: GLM, priors: dict[int, Distribution], nodes: int, near: Slice | None) -> Slice:
    """The whole posterior, with nothing fixed. ``priors`` are those that are not Normal.

    ``near`` is a similar posterior to start from, if there is one.
    """
    axes = {at: ChebyshevAxis.first(at, prior, glm.scales[at]) for at, prior in priors.items()}
    if near is None:
        points, intercepts = np.zeros((1, len(glm.scales))), np.zeros((1, len(glm.sizes)))
        exposure = glm.rows if glm.log_exposure is None else glm.trials @ np.exp(glm.log_exposure)
        points[0, 0] = np.log((glm.outcomes.sum() + 0.5) / exposure)
        # One climb is cheaper than one at each node.
        points[0, list(axes)] = [(axis.low + axis.high) / 2 for axis in axes.values()]
        points, *_, intercepts = glm.peaks(points, intercepts, glm.free(list(priors)), nodes)
    else:
        points, *_, intercepts = near.peaks
        for old in near.grid.axes:
            # Too few nodes make a likelihood look rough, so then the count starts again.
            count = old.count if nodes == near.nodes else ChebyshevAxis.count
            axes[old.index] = replace(old, prior=priors[old.index], count=count)
    return settle(glm, list(axes.values()), points, intercepts, glm.free(list(priors)), nodes)


class Slicer:
    """Works out slices with so many nodes, starting each from its neighbours. It keeps them all."""

    def __init__(self, glm: GLM, index: int, whole: Slice) -> None:
        self.glm, self.index, self.whole, self.nodes = glm, index, whole, whole.nodes
        self._sides = [axis for axis in whole.grid.axes if axis.index != index]
        self._free = glm.free([index, *(axis.index for axis in self._sides)])
        self._slices: dict[float, Slice] = {}
        self._proposals: dict[int, Proposal] = {}
        self._rows: dict[tuple[int, float], Array] = {}

    def rows(self, points: int, values: Array) -> Array:
        """A row for each value: the log likelihood, the quadratures' error, each group's."""
        for value in values:
            if value not in self._slices:
                self._slices[value] = self._slice(value)
            if (points, value) not in self._rows:
                self._rows[points, value] = self._row(self._slices[value], points)
        return np.array([self._rows[points, value] for value in values])

    def _slice(self, value: float) -> Slice:
        nearest = sorted(self._slices, key=lambda z: abs(z - value))[:2]
        near = self._slices[nearest[0]] if nearest else self.whole
        axes = near.grid.axes if nearest else self._sides
        points, intercepts = near.peaks.points.copy(), near.peaks.intercepts
        if len(nearest) == 2:  # Each peak goes on in a straight line.
            further = self._slices[nearest[1]]
            ahead, behind = near.peaks, further.peaks
            if axes != further.grid.axes:
                ahead, behind = ahead.rows([near.best]), behind.rows([further.best])
            stride = (value - nearest[0]) / (nearest[0] - nearest[1])
            points[:, self._free] += stride * (ahead.points - behind.points)[:, self._free]
            intercepts = intercepts + stride * (ahead.intercepts - behind.intercepts)
        points[:, self.index] = value
        return settle(self.glm, axes, points, intercepts, self._free, self.nodes)

    def _log_weights(self, piece: Slice, proposal: Proposal) -> Array:
        which = np.searchsorted(np.cumsum(piece.grid.node_shares)[:-1], proposal.places)
        return importance_sample(self.glm, piece.peaks, which, self._free, proposal, self.nodes)[1]

    def _proposal(self, piece: Slice, points: int) -> Proposal:
        """One for every slice, so that their errors mostly cancel. It is fitted to the first."""
        if points not in self._proposals:
            proposal = sobol(len(self._free), points)
            for _ in range(3 if points > FEWEST_POINTS else 0):
                proposal = proposal.adapted(self._log_weights(piece, proposal))
            self._proposals[points] = proposal
        return self._proposals[points]

    def _row(self, piece: Slice, points: int) -> Array:
        log_weights = self._log_weights(piece, self._proposal(piece, points))
        correction = log_sum(log_weights) - np.log(points)
        groups = np.exp(log_weights - correction).reshape(GROUPS, -1).mean(axis=1) - 1
        grid, gap = piece.grid, piece.quadrature_error(self.glm)
        error = gap + max(sum(grid.roughness) - ROUGHNESS * len(grid.axes), 0)
        return np.array([grid.log_area + correction + gap, error, *groups])


class SlicedLikelihood:
    """The likelihood of the unknown at ``index``, at whatever effort a prior turns out to need.

    ``overviews`` gives, for a number of nodes, a rough posterior that shows where to begin.
    ``nodes`` is the fewest that are worth trying.
    """

    def __init__(self, glm: GLM, index: int, overviews: Callable[[int], Slice], nodes: int) -> None:
        self.glm, self.index, self.scale = glm, index, glm.scales[index]
        self._overviews, self.least = overviews, Effort(nodes)
        self._slicers: dict[int, Slicer] = {}
        self._curves: dict[Effort, LazySpline] = {}

    def _centre_and_spread(self, whole: Slice) -> tuple[float, float]:
        grid, peaks, _ = whole
        columns = [axis.index for axis in grid.axes]
        shares, values = grid.node_shares.ravel(), peaks.points[:, self.index]
        centre = shares @ values
        variance = shares @ (values - centre) ** 2
        if self.index not in columns:
            at = list(self.glm.free(columns)).index(self.index)
            variance = np.linalg.inv(peaks.curvature[whole.best])[at, at]
        widest = 0.4 if self.scale.unit else np.inf
        return float(centre), float(np.clip(np.sqrt(variance), 1e-9, widest))

    def curve(self, effort: Effort) -> LazySpline:
        if effort not in self._curves:
            nodes, points, step = effort
            whole = self._overviews(nodes)
            slicer = self._slicers.setdefault(nodes, Slicer(self.glm, self.index, whole))
            centre, spread = self._centre_and_spread(whole)
            # Beyond this the likelihood is nil, or has levelled off.
            reach = 10 if self.scale.unit else 200
            self._curves[effort] = LazySpline(
                partial(slicer.rows, points), self.scale.back, centre, spread, step, 1.5, reach
            )
        return self._curves[effort]

    def errors(self, effort: Effort, prior: Distribution, power: float) -> Array:
        """How far the posterior's quantiles could be out, in SDs, for each part of ``Effort``.

        For the points it is three standard errors, from the groups' disagreement. For the nodes it
        is what doubling them changed, which has also been corrected for. For the step it is twice
        what a cubic spline would change.
        """
        shifts = self.curve(effort).covering(prior, power).shifts(prior, power, self.scale.back)
        sampling = 3 * shifts[:, 2:].std(axis=1, ddof=1).max() / np.sqrt(GROUPS)
        errors = np.array([sampling, np.abs(shifts[:, 1]).max(), 2 * np.abs(shifts[:, 0]).max()])
        return 2 * errors if self.scale.unit else errors  # An SD's own scale stretches its tail.

    def effort_for(self, prior: Distribution, power: float = 1) -> Effort:
        """The least effort at which this prior's posterior is accurate, or a refusal."""
        effort = self.least
        while True:
            errors = self.errors(effort, prior, power)
            if errors.sum() <= TOLERANCE:
                return effort
            # Nodes come first, since too few of them can also show as the other errors.
            if not errors[1] < TOLERANCE / 2 or errors.argmax() == 1:
                effort = effort._replace(nodes=2 * effort.nodes + 1)
            elif errors.argmax() == 0:
                effort = effort._replace(points=4 * effort.points)
            else:
                effort = effort._replace(step=effort.step / 2)
            depth = len(self.glm.outcomes) * (effort.nodes if self.glm.sizes.size else 1)
            most = np.clip(MOST_WORK / depth, 256, 2**16)
            if effort.nodes > 100 or effort.step < 0.05 or effort.points > most:
                raise _too_rough(errors)

    def covering(self, prior: Distribution, power: float = 1) -> Spline:
        return self.curve(self.effort_for(prior, power)).covering(prior, power)


def _too_rough(errors: Array) -> Unanswerable:
    why = [
        TOO_FEW_EVENTS,
        "the clusters may differ enormously. Use a narrower prior for cluster_sd",
        "the likelihood has a sharp corner. Use priors that rule out absurd ratios",
    ][errors.argmax()]
    return Unanswerable(
        f"This posterior could be out by {errors.sum():.1%} of its SD, because {why}. Or fit the "
        "model in PyMC or brms, and bring its draws back with ck.Draws."
    )
