"""A test from an estimate with a Normal error: of a difference, or of a ratio's logarithm."""

import math
from bisect import bisect_left
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache, cached_property

import numpy as np
import scipy
from scipy.special import ndtr, ndtri

from coursekit.core.distribution import Distribution
from coursekit.core.likelihoods import Estimate
from coursekit.core.quantity import Quantity
from coursekit.studies.designs.plan import Demands, DesignPrior, Plan, Truth
from coursekit.studies.designs.posteriors import posterior
from coursekit.validate import Array, to_precision

FURTHEST = 4.0**8  # a boundary more standard errors than this from the threshold is out of reach


@dataclass(frozen=True)
class NormalPlan(Plan):
    """A result is worked as its z-score: how many SEs it is past the threshold, for the claim."""

    sd: float
    is_ratio: bool

    @property
    def quantity(self) -> Quantity:
        return Quantity("ratio" if self.is_ratio else "difference")

    @property
    def _se(self) -> float:
        return self.sd / math.sqrt(self.trials[0])

    @property
    def _sign(self) -> int:
        return 1 if self.claim == "above" else -1

    @cached_property
    def _origin(self) -> float:
        return math.log(self.threshold) if self.is_ratio else self.threshold

    @cached_property
    def _prior(self) -> Distribution:
        return self.prior.log() if self.is_ratio else self.prior

    def _estimate(self, z: float, se: float) -> Estimate:
        return Estimate(self._origin + self._sign * z * se, se=se)

    def _z(self, value: Array, se: float) -> Array:
        return self._sign * (self.quantity.link.forward(value) - self._origin) / se

    def _excess(self, z: float, se: float) -> float:
        """Above zero if this result passes. On the probit scale it is nearly a straight line."""
        chance = posterior(self._prior, self._estimate(z, se))._chance(self.claim, self._origin)
        return ndtri(min(max(chance, 1e-300), 1 - 1e-16)) - ndtri(self.certainty)

    @cached_property
    def _critical_z(self) -> float:
        """Infinite if the prior leaves no room on one side of the threshold."""
        lower, upper = self.prior.support()
        chance = self.prior._chance(self.claim, self.threshold)
        # A lump of probability on the threshold itself counts against the claim.
        if not lower < self.threshold < upper and not 1e-12 < chance < 1 - 1e-12:
            return -math.inf if chance > 0.5 else math.inf
        near = 0.0
        step = -4.0 if self._excess(near, self._se) > 0 else 4.0
        while self._excess(step, self._se) * step < 0:
            if abs(step) >= FURTHEST:
                return math.copysign(math.inf, step)
            near, step = step, 4 * step
        return scipy.optimize.brentq(self._excess, near, step, args=(self._se,), xtol=1e-9)

    @property
    def boundary(self) -> float | None:
        if not self.can_pass:
            return None
        edge = np.array(self._origin + self._sign * self._critical_z * self._se)
        with np.errstate(over="ignore"):
            return float(self.quantity.link.back(edge)[0])

    @property
    def can_pass(self) -> bool:
        return self._critical_z < math.inf

    @property
    def can_fail(self) -> bool:
        return self._critical_z > -math.inf

    def pass_probability(self, truth: Truth) -> Array:
        return ndtr(self._z(truth.value, self._se) - self._critical_z)

    def assurance(self, design_prior: DesignPrior) -> float:
        belief = self.quantity.checked_prior(design_prior, "The design prior")
        if math.isinf(self._critical_z):
            return float(self.can_pass)
        edge = self._estimate(self._critical_z, self._se)
        under, over = edge._tail_areas(belief.log() if self.is_ratio else belief)
        return over if self.claim == "above" else under

    def verdicts(self, demands: Demands) -> Iterator[tuple[int, bool]]:
        def passes(z: float, se: float) -> bool:
            return z > 0 if math.isinf(z) else self._excess(z, se) > 0

        @cache
        def met(trials: int) -> tuple[bool, bool]:
            # Each demand says that one particular result must pass, or must fail.
            se = self.sd / math.sqrt(trials)
            z = float(self._z(demands.truth.value, se)) - ndtri(demands.power)
            return passes(z, se), not passes(-ndtri(demands.false_acceptance), se)

        foregone, trials = math.isinf(self._critical_z), 1
        while True:
            yield trials, not foregone and all(met(trials))
            ahead = range(trials + 1, math.ceil(1.25 * trials) + 1)
            if foregone or met(ahead[-1]) == met(trials):
                trials = ahead[-1]
            else:
                now = met(trials)
                trials = ahead[bisect_left(ahead, True, key=lambda n: met(n) != now)]

    def what_passes(self) -> str:
        assert self.boundary is not None
        # Rounding it must not move it by more than a hundredth of a standard error.
        like = self._se / 5 * (self.boundary if self.is_ratio else 1)
        name = "ratio" if self.is_ratio else "effect"
        return f"an estimated {name} {self.claim} {to_precision(self.boundary, like)}"
