"""Nodes for integrating out a few nuisance parameters, such as a standard deviation."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property, partial, reduce
from typing import NamedTuple

import numpy as np
import scipy

from coursekit import progress
from coursekit.distributions.base import Distribution
from coursekit.distributions.numerical import Numerical
from coursekit.numerics.link import Link
from coursekit.numerics.quadrature import log_sum, stretched
from coursekit.validate import Array, Unanswerable


class Tolerance(NamedTuple):
    ripple: float = 4e-3  # explained in Axis.suits
    edge: float = 1e-11  # the largest share that an outermost node may hold


@dataclass(frozen=True)
class Axis:
    """One parameter's nodes, on its log or logit scale: dense at the centre, sparse far away."""

    name: str
    prior: Distribution
    centre: float
    bend: float
    low: float
    high: float
    count: int = 41
    tolerance: Tolerance = Tolerance()

    @staticmethod
    def near(name: str, prior: Distribution, guess: float, spread: float, below: float) -> "Axis":
        """A first attempt, centred on a guess at the parameter and at its SD on the link scale."""
        link = Link(*prior.support())
        centre = float(link.forward(guess if link.lower < guess < link.upper else prior.median()))
        above = 6 if np.isinf(link.upper) else 26
        return Axis(name, prior, centre, 2 * spread, centre - below, centre + above)

    @cached_property
    def nodes(self) -> "Nodes":
        ends = self.low - self.centre, self.high - self.centre
        offsets, log_steps = stretched(*ends, self.bend, self.count)
        z = self.centre + offsets
        x, rest, log_slope = Link(*self.prior.support()).back(z)
        with np.errstate(all="ignore"):
            log_weights = log_steps + log_slope + self.prior.log_density(x, rest)
        return Nodes(z, x, rest, log_steps, log_weights)

    def suits(self, shares: Array) -> Array:
        """Whether the nodes resolve these posterior shares, and hold their tails, by row.

        By Poisson's summation formula, the trapezoid rule's error with step h is about twice the
        integrand's Fourier transform at frequency 2 pi / h (Trefethen and Weideman 2014, SIAM
        Review 56, 385-458). The shares cannot show that frequency, but they do show a third of
        it: ``ripple``, which is the error of keeping only every third node. A smooth integrand's
        transform falls at least exponentially, so at three times the frequency it is at most
        about ``ripple ** 3``. A ripple under 0.004 thus leaves an error under 1e-7.
        """
        ripple = np.abs(shares @ np.exp(2j * np.pi / 3 * np.arange(self.count)))
        unseen = shares[..., [0, -1, *self._beside_spikes]].max(axis=-1)
        return (ripple < self.tolerance.ripple) & (unseen <= self.tolerance.edge)

    @cached_property
    def _beside_spikes(self) -> list[int]:
        """The nodes next to a part of a mixture prior that could fall between them."""
        link, (z, _, _, log_steps, _) = Link(*self.prior.support()), self.nodes
        found = []
        parts = self.prior.parts()
        for part in parts if len(parts) > 1 else []:
            low, middle, high = link.forward(part.ppf([0.16, 0.5, 0.84]))
            nearest = int(np.abs(z - middle).argmin())
            if np.exp(log_steps[nearest]) > (high - low) / 2:
                found.append(nearest)
        return found

    def improved(self, shares: Array) -> "Axis":
        if self.suits(shares):
            return self
        z, reach, edge = self.nodes.z, self.high - self.low, self.tolerance.edge
        if max(shares[0], shares[-1]) > edge:
            low = self.low - reach if shares[0] > edge else self.low
            high = self.high + reach / 2 if shares[-1] > edge else self.high
            return replace(self, low=max(low, -700), high=min(high, 300), count=self.count + 6)
        centre = float(shares @ z)
        spread = max(np.sqrt(shares @ (z - centre) ** 2), np.exp(shares @ self.nodes.log_steps) / 6)
        return replace(self, centre=centre, bend=1.5 * float(spread), count=int(self.count * 1.25))

    def following(self, log_shares: Array) -> "Axis":
        """As ``improved``, for a posterior that moves. It drops the nodes that it can spare.

        So the count grows only when the nodes are in the right place and still too few.
        """
        shares = np.exp(log_shares)
        if self.suits(shares):
            return self
        z, (centre, spread) = self.nodes.z, self._centre_and_spread(log_shares)
        first, last = np.flatnonzero(shares > self.tolerance.edge / 10)[[0, -1]]
        reach = max((z[last] - z[first]) / 2, 1)
        low = min(z[first - 1] if first > 0 else z[0] - reach, centre - 9 * spread)
        high = max(z[last + 1] if last < self.count - 1 else z[-1] + reach, centre + 9 * spread)
        if first > 0 and last < self.count - 1 and spread > 0.5:
            low, high = z[first - 1], z[last + 1]
        in_place = abs(centre - self.centre) < spread and 1.2 < self.bend / spread < 3
        count = self.count + self.count // 4 if in_place else self.count
        low, high = max(low, -700), min(high, 300)
        return replace(self, centre=centre, bend=2 * spread, low=low, high=high, count=count)

    def _centre_and_spread(self, log_shares: Array) -> tuple[float, float]:
        z, shares, top = self.nodes.z, np.exp(log_shares), int(log_shares.argmax())
        centre, step = float(shares @ z), float(np.exp(shares @ self.nodes.log_steps))
        spread = float(np.sqrt(shares @ (z - centre) ** 2))
        if spread < step / 2 and 0 < top < self.count - 1:
            # A peak between two nodes shows in the parabola through the three highest.
            near = slice(top - 1, top + 2)
            slopes = np.diff((log_shares - self.nodes.log_steps)[near]) / np.diff(z[near])
            bend = 2 * (slopes[0] - slopes[1]) / (z[top + 1] - z[top - 1])
            if 0 < bend < np.inf:
                peak = (z[top - 1] + z[top]) / 2 + slopes[0] / bend
                return float(np.clip(peak, z[top - 1], z[top + 1])), max(bend**-0.5, step / 30)
        return centre, max(spread, step / 4)

    def posterior(self, log_shares: Array) -> Numerical:
        """A smooth distribution through the nodes' posterior shares."""
        first, last = np.flatnonzero(log_shares > -30)[[0, -1]]
        z, heights = self.nodes.z[first : last + 1], (log_shares - self.nodes.log_steps)
        spline = scipy.interpolate.make_interp_spline(z, heights[first : last + 1], k=5)
        slopes = np.abs(np.diff(spline(z)) / np.diff(z))
        link = Link(*self.prior.support())
        return Numerical(partial(_through, spline, z, slopes, link), link, link.back(z[::4])[0])


def _through(
    spline: Callable[[Array], Array], z: Array, slopes: Array, link: Link, x: Array, rest: Array
) -> Array:
    """A log density that follows a spline on the link scale, and falls straight beyond its ends."""
    at = link.forward(x, rest)
    beyond = slopes[0] * np.maximum(z[0] - at, 0) + slopes[-1] * np.maximum(at - z[-1], 0)
    return spline(at.clip(z[0], z[-1])) - beyond - link.back(at)[2]


class Nodes(NamedTuple):
    z: Array
    values: Array
    rests: Array
    log_steps: Array
    log_weights: Array  # the prior's share of each node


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

    def settled(self, log_shares: Callable[["Grid"], Array]) -> "Grid":
        """Improve the grid until it suits the posterior that is computed on it, or refuse."""
        grid = self
        for _ in range(30):
            progress.step()
            with np.errstate(all="ignore"):
                margins = grid.margins(log_shares(grid))
            pairs = zip(grid.axes, margins, strict=True)
            better = Grid(tuple(axis.improved(np.exp(margin)) for axis, margin in pairs))
            if all(new is old for new, old in zip(better.axes, grid.axes, strict=True)):
                return grid
            grid = better
            if np.prod([axis.count for axis in grid.axes]) > 1500 * 30 ** (len(grid.axes) - 1):
                break
        raise self.refusal()

    def refusal(self) -> Unanswerable:
        names = " and ".join(f"{axis.name} ~ {axis.prior}" for axis in self.axes)
        return Unanswerable(
            f"Could not average accurately over {names}. Check that the priors and the data are "
            "in the same units, and use priors with lighter tails."
        )
