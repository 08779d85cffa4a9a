"""What data say about one quantity, and Bayes' rule."""

import math
from abc import ABC, abstractmethod
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from coursekit import progress, validate
from coursekit.core.averages import tail_area
from coursekit.core.distribution import Distribution, Likelihood, UpdateResult, elementwise
from coursekit.core.numerical import Factors, Numerical, update_at
from coursekit.core.priors import Prior, as_distribution
from coursekit.core.quantity import Quantity
from coursekit.core.random_effects import Curve, TabulatedCurve
from coursekit.validate import Array

ConfidenceDistributions = tuple[Distribution | None, Distribution | None]


class Evidence(ABC):
    """A likelihood for one quantity.

    A new kind needs only ``_loglik`` and ``_breakpoints``, and ``quantity`` unless it is about a
    difference. Then every function takes it. The architecture page has an example.
    """

    _model = "a likelihood of the author's own"  # its name, for a methods section
    _nuisances: tuple[str, ...] = ()  # the unknowns that it averages over

    # For users.

    def log_likelihood(self, x: ArrayLike) -> float | Array:
        """The log probability (or density) of the data, if the quantity is ``x``.

        A value that the quantity cannot take is an error.
        """
        values = validate.numbers("x", x)
        inside = (values >= self._support[0]) & (values <= self._support[1]) & np.isfinite(values)
        if not inside.all():
            wrong = values[~inside].flat[0]
            raise ValueError(f"x is {wrong}. For {self}, give values within {self._support}.")
        return elementwise(lambda x: self._loglik(x, 1 - x), values)

    def normalised(self) -> Distribution:
        """The likelihood scaled to have area 1, which is how it is drawn beside a prior.

        It is the posterior under a flat prior: for a ratio, one that is flat on the log scale.
        """
        return self._under_flat_prior(on_link_scale=self.quantity.log_axis)

    # Hooks.

    @abstractmethod
    def _loglik(self, x: Array, one_minus_x: Array) -> Array:
        """``log_likelihood``, for a flat array and unchecked. ``one_minus_x`` is ``1 - x``."""

    @abstractmethod
    def _breakpoints(self) -> Array:
        """A few sorted values around the likelihood's peak. They need only be roughly right."""

    @property
    def quantity(self) -> Quantity:
        """What the data are about, which decides the priors that suit them."""
        return Quantity()

    def _conjugate(self, prior: Distribution, power: float) -> Distribution | None:
        """The posterior, with the likelihood raised to ``power``, if it has a closed form."""
        return None

    def _pooled(self, other: Likelihood) -> "Evidence | None":
        """One piece of evidence whose likelihood is proportional to the two multiplied, if any."""
        return None

    def _nuisance(self, name: str, prior: Distribution) -> Distribution:
        """The posterior of one of ``_nuisances``, under this prior for the quantity."""
        raise NotImplementedError

    def _logged(self) -> "Evidence | None":
        """The same evidence about the logarithm, if the quantity is a ratio."""
        return OfLogarithm(self) if self.quantity.log_axis else None

    def _in_full(self) -> "Evidence":
        """The likelihood everywhere, if this one was worked out only where one prior needed it."""
        return self

    def _confidence_distributions(self) -> ConfidenceDistributions:
        """Two distributions that turn the data's tail areas into functions of the quantity.

        The first's ``sf(x)`` is the chance of data this low or lower when the quantity is ``x``.
        The second's ``cdf(x)`` is the chance of data this high or higher. None means certain.
        The default is the likelihood, normalised on the link scale. It is exact where the quantity
        merely shifts or rescales the data, and otherwise approximate.
        """
        both = self._under_flat_prior(on_link_scale=True)
        return both, both

    def _curve(self) -> Curve:
        """The log likelihood on the quantity's link scale, for a meta-analysis."""
        return TabulatedCurve.of(self._loglik, self.quantity.link, self._breakpoints())

    def _summary(self) -> str:
        """The data in a few words, for a list of studies."""
        return str(self)

    def _update(self, prior: Distribution, power: float = 1) -> UpdateResult:
        """Bayes' rule, for a checked prior."""
        return prior._update(self, power) if power else UpdateResult(prior, 0.0)

    def _update_density(self, prior: Distribution, power: float) -> UpdateResult:
        """Bayes' rule, for a prior that asks to be treated as a plain density."""
        posterior = self._conjugate(prior, power)
        if posterior is not None:
            x = np.array([min(posterior.mean(), math.nextafter(posterior.support()[1], 0))])
            return update_at(x, 1 - x, prior, self, power, posterior)
        data = Factors(((self, power),))
        support = data.narrowed(prior.support())
        product = Numerical(prior._log_density, support, prior._breakpoints(), data=data)
        return UpdateResult(product, product._integral.log_area)

    # What follows from the hooks.

    @property
    def _support(self) -> tuple[float, float]:
        return self.quantity.link.lower, self.quantity.link.upper

    def _under_flat_prior(self, on_link_scale: bool) -> Distribution:
        link = self.quantity.link

        def log_height(x: Array, one_minus_x: Array) -> Array:
            log_slope = link.back(link.forward(x, one_minus_x))[2] if on_link_scale else 0
            return self._loglik(x, one_minus_x) - log_slope

        return Numerical(log_height, link, self._breakpoints())

    @property
    def _has_exact_tails(self) -> bool:
        """A kind that gives its own ``_confidence_distributions`` is taken to give exact ones."""
        return type(self)._confidence_distributions is not Evidence._confidence_distributions

    def _tail_areas(self, prior: Distribution) -> tuple[float, float]:
        """The prior predictive chance of data at least this low, and at least this high."""
        low, high = self._confidence_distributions()
        return tail_area(prior, low, "below"), tail_area(prior, high, "above")


class ViaLogarithm(Evidence):
    """Evidence about a ratio that is worked out as evidence about its logarithm."""

    @property
    @abstractmethod
    def _logarithm(self) -> Evidence: ...

    def _logged(self) -> Evidence:
        return self._logarithm

    def _loglik(self, x: Array, one_minus_x: Array) -> Array:
        return self._logarithm._loglik(self.quantity.link.forward(x), one_minus_x)

    def _breakpoints(self) -> Array:
        return np.exp(self._logarithm._breakpoints())

    def _update_density(self, prior: Distribution, power: float) -> UpdateResult:
        posterior, log_marginal = self._logarithm._update_density(prior.log(), power)
        return UpdateResult(posterior.exp(), log_marginal)


@dataclass(frozen=True)
class OfLogarithm(Evidence):
    """The reverse of ``ViaLogarithm``: evidence about a ratio, put on the log scale."""

    ratio: Evidence

    def _loglik(self, x: Array, one_minus_x: Array) -> Array:
        ratios = np.exp(x.clip(-600, 600))  # Further out, it has vanished or levelled off.
        return self.ratio._loglik(ratios, 1 - ratios)

    def _breakpoints(self) -> Array:
        return np.log(self.ratio._breakpoints())

    def _in_full(self) -> Evidence:
        return OfLogarithm(self.ratio._in_full())


@progress.shown("Updating")
def update(prior: Prior, evidence: Evidence) -> Distribution:
    """The posterior: what someone with this prior believes after this evidence.

    Its density is the prior's times the likelihood, divided by the area under that product. It is
    found in closed form for a conjugate pair, and by quadrature otherwise.

    Raises:
        ValueError: If the prior allows values that the quantity cannot take, if it rules out the
            data, or if the product cannot be integrated accurately.

    >>> ck.update(ck.Beta(10, 10), ck.Successes(3, trials=12))
    Beta(13, 19)
    """
    belief = checked(prior, evidence)
    return evidence._update(belief).posterior


def as_evidence(evidence: object, name: str = "The evidence") -> Evidence:
    if not isinstance(evidence, Evidence):
        raise TypeError(
            f"{name} must be Successes, Events, Estimate, Ratio, TwoArms, Correlation, Draws or a "
            f"regression's evidence(), not {evidence!r}."
        )
    return evidence


def checked(prior: Prior, evidence: Evidence, name: str = "The prior") -> Distribution:
    """The prior as one of ours, if it and the evidence are about the same kind of quantity."""
    belief = as_distribution(prior, name)
    return as_evidence(evidence).quantity.checked_prior(belief, name)


def two_sided(tails: tuple[float, float]) -> float:
    """Twice the smaller of the chances of data this low and of data this high, and at most 1."""
    return min(2 * min(tails), 1.0)
