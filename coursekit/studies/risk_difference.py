"""Two arms' successes, with a prior on each arm's rate. The claim is about their difference."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import TypeVar

import numpy as np
import scipy

from coursekit.core.averages import probability_greater
from coursekit.core.distribution import Distribution, Likelihood, UpdateResult
from coursekit.core.evidence import Evidence
from coursekit.core.likelihoods import Successes
from coursekit.core.priors import Prior, continuous
from coursekit.core.quadrature import Integral
from coursekit.core.quantity import Quantity
from coursekit.studies.two_arms import over_proportions
from coursekit.validate import Array

ARMS = ("treated", "control")
Item = TypeVar("Item")
ArmPriors = Mapping[str, Prior]


def by_arm(name: str, given: Mapping[str, Item]) -> tuple[Item, Item]:
    """The treated arm's entry, then the control arm's."""
    if set(given) != set(ARMS):
        raise ValueError(f'{name} has the keys {list(given)}. Use "treated" and "control".')
    return given["treated"], given["control"]


@dataclass(frozen=True, repr=False)
class Difference(Distribution):
    """One quantity minus an independent other."""

    treated: Distribution
    control: Distribution

    def arms(self) -> dict[str, Distribution]:
        return {"treated": self.treated, "control": self.control}

    def support(self) -> tuple[float, float]:
        (a, b), (c, d) = self.treated.support(), self.control.support()
        return a - d, b - c

    @cached_property
    def _narrower(self) -> tuple[Integral, Distribution, int]:
        """The narrower arm's nodes, the other arm, and the sign that leads to it."""
        if self.control.var() <= self.treated.var():
            return self.control._integral, self.treated, 1
        return self.treated._integral, self.control, -1

    def _logpdf(self, x: Array, one_minus_x: Array) -> Array:
        """Good enough to draw. Probabilities come from ``_sf``, which is exact."""
        table, other, sign = self._narrower
        heights = other.pdf(table.nodes + sign * x[:, None])
        return np.log(np.nan_to_num(heights, posinf=0) @ table.weights)

    def _sf(self, x: Array, one_minus_x: Array) -> Array:
        return np.array([probability_greater(self.treated, self.control, by) for by in x])

    def _cdf(self, x: Array) -> Array:
        return 1 - self._sf(x, 1 - x)

    def _ppf(self, q: Array) -> Array:
        return np.array([self._one_quantile(each) for each in q])

    def _one_quantile(self, q: float) -> float:
        reach = self.std() / math.sqrt(min(q, 1 - q))  # Chebyshev's inequality brackets the answer.
        ends = self.mean() - reach, self.mean() + reach
        return scipy.optimize.brentq(lambda x: self.cdf(x) - q, *ends, xtol=reach * 1e-7)

    def _breakpoints(self) -> Array:
        return (self.mean() + self.std() * np.array([-3, -1, 0, 1, 3])).clip(*self.support())

    def mean(self) -> float:
        return self.treated.mean() - self.control.mean()

    def var(self) -> float:
        return self.treated.var() + self.control.var()

    def _update(self, evidence: Likelihood, power: float) -> UpdateResult:
        if not isinstance(evidence, SeparateArms):
            return super()._update(evidence, power)
        treated = self.treated._update(evidence.treated, power)
        control = self.control._update(evidence.control, power)
        posterior = Difference(treated.posterior, control.posterior)
        return UpdateResult(
            posterior, treated.log_marginal_likelihood + control.log_marginal_likelihood
        )

    def _label(self) -> str:
        if self.treated == self.control:
            return f"{self.treated._label()} in each arm"
        return f"treated arm: {self.treated._label()}; control arm: {self.control._label()}"

    def __repr__(self) -> str:
        return f"Difference({self.treated}, {self.control})"


def arm_priors(prior: Prior | ArmPriors, name: str = "The prior") -> Difference:
    """From one prior for each arm's rate, or one for both."""
    if isinstance(prior, Difference):
        return prior
    pair = by_arm(name, prior) if isinstance(prior, Mapping) else (prior, prior)
    return Difference(*(Successes.quantity.checked_prior(continuous(p, name), name) for p in pair))


@dataclass(frozen=True)
class SeparateArms(Evidence):
    """What ``justify`` makes of ``{"treated": Successes, "control": Successes}``."""

    treated: Successes
    control: Successes
    quantity = Quantity("risk difference")

    def __post_init__(self) -> None:
        for arm, count in zip(ARMS, (self.treated, self.control), strict=True):
            if not (isinstance(count, Successes) and count.trials):
                raise TypeError(
                    f"The {arm} arm is {count!r}. Give ck.Successes, with some trials. For counts "
                    "of events, use ck.TwoArms."
                )

    def normalised(self) -> Distribution:
        return Difference(self.treated.normalised(), self.control.normalised())

    def _loglik(self, x: Array, one_minus_x: Array) -> Array:
        """For a prior on the difference itself: the smaller rate is spread over what is left."""
        gap = np.abs(x)[:, None]
        low, high = np.maximum([-x, x], 0)[..., None]

        def log_f(share: Array, one_minus_share: Array) -> Array:
            rate, spare = (1 - gap) * share, (1 - gap) * one_minus_share
            treated = self.treated._loglik(rate + high, spare + low)
            return treated + self.control._loglik(rate + low, spare + high)

        return over_proportions(log_f, x.size)

    def _breakpoints(self) -> Array:
        return self.normalised()._breakpoints()

    def _summary(self) -> str:
        return f"{self.treated._summary()} treated and {self.control._summary()} control"
