"""Distributions that are known only through a function proportional to their density.

``Numerical`` normalises one by quadrature. ``Marginal`` first integrates out a nuisance parameter,
such as a standard deviation, on the grid that an ``Axis`` holds.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import NamedTuple

import numpy as np
import scipy
from scipy.special import softmax

from coursekit import progress, validate
from coursekit.core.distribution import Distribution, Likelihood, UpdateResult
from coursekit.core.quadrature import Integral, Link, LogDensity, Spline, log_sum, stretched
from coursekit.validate import Array, Unanswerable


class Factors(NamedTuple):
    """Likelihoods, each with the power that it is raised to."""

    pairs: tuple[tuple[Likelihood, float], ...] = ()

    def including(self, evidence: Likelihood, power: float) -> "Factors":
        """These and one more. Like data are pooled, so that 1,000 flips cost what one does."""
        # New data can move the posterior anywhere, so the earlier likelihoods are needed in full.
        pairs = tuple((earlier._in_full(), its_power) for earlier, its_power in self.pairs)
        for index, (earlier, its_power) in enumerate(pairs):
            if its_power == power and (both := earlier._pooled(evidence)) is not None:
                return Factors((*pairs[:index], (both, power), *pairs[index + 1 :]))
        return Factors((*pairs, (evidence, power)))

    def _loglik(self, x: Array, one_minus_x: Array) -> Array | float:
        return sum(power * evidence._loglik(x, one_minus_x) for evidence, power in self.pairs)

    def _breakpoints(self) -> Array:
        # The newest few are enough: the quadrature searches for the peak from there.
        return np.concatenate([[], *(evidence._breakpoints() for evidence, _ in self.pairs[-4:])])

    def narrowed(self, support: tuple[float, float]) -> tuple[float, float]:
        """The part of a support that all the likelihoods allow."""
        lowers, uppers = zip(
            support, *(evidence._support for evidence, _ in self.pairs), strict=True
        )
        return max(lowers), min(uppers)


NO_DATA = Factors()


def update_at(
    x: Array,
    one_minus_x: Array,
    prior: Distribution,
    evidence: Likelihood,
    power: float,
    posterior: Distribution,
) -> UpdateResult:
    """Bayes' rule, rearranged at any one point, gives its own denominator."""
    with np.errstate(all="ignore"):
        joint = prior._logpdf(x, one_minus_x) + power * evidence._loglik(x, one_minus_x)
        return UpdateResult(posterior, float((joint - posterior._logpdf(x, one_minus_x))[0]))


class Numerical(Distribution):
    """``exp(log_f)`` times any likelihoods in ``data``, normalised by quadrature.

    To be pickled, ``log_f`` must be a method or a ``partial``, not a closure.
    """

    def __init__(
        self,
        log_f: LogDensity,
        support: tuple[float, float],
        breakpoints: Array,
        data: Factors = NO_DATA,
        tolerance: float = Integral.TOLERANCE,
    ) -> None:
        self._log_f, self._first_breakpoints, self._data = log_f, breakpoints, data
        breakpoints = np.concatenate([breakpoints, data._breakpoints()])
        self._integral = Integral(self._log_height, support, breakpoints, tolerance=tolerance)

    def support(self) -> tuple[float, float]:
        return self._integral.link.lower, self._integral.link.upper

    def _log_height(self, x: Array, one_minus_x: Array) -> Array:
        return self._log_f(x, one_minus_x) + self._data._loglik(x, one_minus_x)

    def _logpdf(self, x: Array, one_minus_x: Array) -> Array:
        return np.fmax(self._log_height(x, one_minus_x) - self._integral.log_area, -np.inf)

    def _refitted(self, data: Factors) -> "Numerical":
        """The same starting density, times these likelihoods instead."""
        return Numerical(self._log_f, data.narrowed(self.support()), self._first_breakpoints, data)

    def marginal(self, name: str) -> Distribution:
        # Several studies can each have a baseline. The one that is meant is the latest's.
        pairs = self._data.pairs
        for index, (evidence, power) in reversed(list(enumerate(pairs))):
            if power == 1 and name in evidence._nuisances:
                others = self._refitted(Factors(pairs[:index] + pairs[index + 1 :]))
                return evidence._nuisance(name, others)
        return self._own_marginal(name)

    def _own_marginal(self, name: str) -> Distribution:
        """Of an unknown that belongs to the prior, not to the data."""
        return super().marginal(name)

    def _update(self, evidence: Likelihood, power: float) -> UpdateResult:
        # Starting again from the first prior keeps a long run of updates from nesting.
        posterior = self._refitted(self._data.including(evidence, power))
        integral = posterior._integral
        best = [integral.weights.argmax()]
        at = integral.nodes[best], integral.complements[best]
        return update_at(*at, self, evidence, power, posterior)

    def _cdf(self, x: Array) -> Array:
        return self._integral.cdf(x)

    def _sf(self, x: Array, one_minus_x: Array) -> Array:
        return self._integral.sf(x, one_minus_x)

    def _ppf(self, q: Array) -> Array:
        return self._integral.ppf(q)

    def _breakpoints(self) -> Array:
        return self._integral.edges()


class Tolerance(NamedTuple):
    """What an ``Axis`` must achieve."""

    aliasing: float = 4e-3  # explained in Axis.suits
    edge: float = 1e-11  # the largest share that an outermost node may hold
    panel: float = Integral.TOLERANCE  # for a density that was averaged over these nodes


@dataclass(frozen=True)
class Axis:
    """One parameter's nodes, on its log or logit scale: dense at the centre, sparse far away."""

    name: str
    prior: Distribution
    centre: float
    bend: float  # how far from the centre the nodes stay evenly spaced
    low: float
    high: float
    count: int = 41
    tolerance: Tolerance = Tolerance()

    @staticmethod
    def near(name: str, prior: Distribution, guess: float, spread: float, below: float) -> "Axis":
        """A first attempt, from a guess at the parameter and at its SD on the link scale."""
        link = Link(*prior.support())
        centre = float(link.forward(guess if link.lower < guess < link.upper else prior.median()))
        above = 6 if np.isinf(link.upper) else 26
        return Axis(name, prior, centre, 2 * spread, centre - below, centre + above)

    @cached_property
    def nodes(self) -> "AxisNodes":
        ends = self.low - self.centre, self.high - self.centre
        offsets, log_steps = stretched(*ends, self.bend, self.count)
        z = self.centre + offsets
        x, one_minus_x, log_slope = Link(*self.prior.support()).back(z)
        with np.errstate(all="ignore"):
            log_weights = log_steps + log_slope + self.prior._log_density(x, one_minus_x)
        return AxisNodes(z, x, one_minus_x, log_steps, log_weights)

    def suits(self, shares: Array) -> Array:
        """Whether the nodes resolve these posterior shares, and hold their tails, by row.

        By Poisson's summation formula, the trapezoid rule's error with step h is about twice the
        integrand's Fourier transform at frequency 2 pi / h (Trefethen and Weideman 2014, SIAM
        Review 56, 385-458). The shares cannot show that frequency, but they do show a third of
        it: ``aliasing``, which is the error of keeping only every third node. A smooth integrand's
        transform falls at least exponentially, so at three times the frequency it is at most
        about ``aliasing ** 3``. Aliasing under 0.004 thus leaves an error under 1e-7.
        """
        aliasing = np.abs(shares @ np.exp(2j * np.pi / 3 * np.arange(self.count)))
        unseen = shares[..., [0, -1, *self._beside_spikes]].max(axis=-1)
        return (aliasing < self.tolerance.aliasing) & (unseen <= self.tolerance.edge)

    @cached_property
    def _beside_spikes(self) -> list[int]:
        """The nodes next to a part of a mixture prior that could fall between them."""
        link, (z, _, _, log_steps, _) = Link(*self.prior.support()), self.nodes
        found = []
        parts = self.prior._parts()
        for part in parts if len(parts) > 1 else []:
            low, middle, high = link.forward(part.ppf([0.16, 0.5, 0.84]))
            nearest = int(np.abs(z - middle).argmin())
            if np.exp(log_steps[nearest]) > (high - low) / 2:
                found.append(nearest)
        return found

    def improved(self, shares: Array) -> "Axis":
        """Longer if a tail runs off the end, or else denser and centred on these shares."""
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

    def settled(self, log_shares: Callable[["Axis"], Array]) -> "Axis":
        """Improve the nodes until they suit the posterior that is computed on them, or refuse."""
        axis = self
        for _ in range(30):
            progress.step()
            with np.errstate(all="ignore"):
                better = axis.improved(softmax(log_shares(axis)))
            if better is axis:
                return axis
            if (axis := better).count > 1500:
                break
        raise refusal(self)

    def posterior(self, log_shares: Array) -> Numerical:
        """A smooth distribution through the nodes' posterior shares."""
        first, last = np.flatnonzero(log_shares > -30)[[0, -1]]
        z, heights = self.nodes.z[first : last + 1], (log_shares - self.nodes.log_steps)
        spline = Spline(z, scipy.interpolate.make_interp_spline(z, heights[first : last + 1], k=5))
        # The chords, since a quintic's own slope at its ends can have either sign.
        spline.falls = np.abs(np.diff(spline(z)) / np.diff(z))[[0, -1]]
        link = Link(*self.prior.support())
        return Numerical(partial(link.log_density, spline), link, link.back(z[::4])[0])


class AxisNodes(NamedTuple):
    z: Array
    values: Array
    complements: Array
    log_steps: Array
    log_weights: Array  # the prior's share of each node


def refusal(*axes: Axis) -> Unanswerable:
    names = " and ".join(f"{axis.name} ~ {axis.prior}" for axis in axes)
    return Unanswerable(
        f"Could not average accurately over {names}. Check that the priors and the data are "
        "in the same units, and use priors with lighter tails."
    )


def averaged(given: LogDensity, log_weights: Array, x: Array, one_minus_x: Array) -> Array:
    """The log of a weighted sum over the columns of ``given``."""
    step = 50_000 // log_weights.size + 1  # bounds the memory, however many values
    parts = [
        log_sum(given(x[at : at + step], one_minus_x[at : at + step]) + log_weights)
        for at in range(0, max(x.size, 1), step)
    ]
    return np.concatenate(parts)


class Marginal(Numerical):
    """The distribution of one quantity, averaged over a nuisance parameter.

    ``joint(axis, x, one_minus_x)`` is their log density, with a row for each value and a column for
    each node. It leaves out the nodes' own prior weights.
    """

    def __init__(
        self,
        joint: Callable[[Axis, Array, Array], Array],
        axis: Axis,
        support: tuple[float, float],
        breakpoints: Array,
        data: Factors = NO_DATA,
    ) -> None:
        def log_shares(axis: Axis) -> Array:
            """Fits the density on these nodes. The last fit, whose nodes suit it, is kept."""
            given, log_weights = partial(joint, axis), axis.nodes.log_weights
            log_f = partial(averaged, given, log_weights)
            Numerical.__init__(self, log_f, support, breakpoints, data, axis.tolerance.panel)
            integral = self._integral
            matter = integral.weights > 1e-18
            self._values, complements = integral.nodes[matter], integral.complements[matter]
            cells = np.fmax(given(self._values, complements), -np.inf) + log_weights
            self._log_cells = cells + (np.log(integral.weights[matter]) - log_sum(cells))[:, None]
            return log_sum(self._log_cells, 0)

        self._joint, self._axis = joint, axis.settled(log_shares)

    @property
    def _trusted_depth(self) -> float:
        # A far tail comes from huge values of an unbounded unknown, where the nodes are sparse.
        return 25 if np.isinf(self._axis.prior.support()[1]) else np.inf

    def _refitted(self, data: Factors) -> "Marginal":
        # New data also change what is known of the nuisance, so its nodes are placed again.
        support = data.narrowed(self.support())
        return Marginal(self._joint, self._axis, support, self._first_breakpoints, data)

    def _own_marginal(self, name: str) -> Distribution:
        validate.one_of("unknown", name, [self._axis.name])
        return self._axis.posterior(log_sum(self._log_cells, 0))
