"""The usual kinds of evidence: a count, an estimate, and a published ratio."""

import math
from dataclasses import KW_ONLY, dataclass, field
from functools import cached_property
from typing import Literal, get_args

import numpy as np
from scipy import special

from coursekit import validate
from coursekit.core.distribution import Distribution, Likelihood
from coursekit.core.evidence import ConfidenceDistributions, Evidence, ViaLogarithm
from coursekit.core.families import Beta, Gamma, GammaShaped, Normal, normal_logpdf
from coursekit.core.quadrature import UNIT
from coursekit.core.quantity import Quantity, RatioKind
from coursekit.core.random_effects import CountCurve, Curve, NormalCurve
from coursekit.validate import Array, show


class Conjugate(Evidence):
    """Evidence whose normalised likelihood is one of the named families."""

    def _breakpoints(self) -> Array:
        return self.normalised()._breakpoints()


@dataclass(frozen=True, repr=False)
class Successes(Conjugate):
    """Successes in independent trials that share one chance of success: a binomial likelihood.

    >>> ck.Successes(3, trials=12).normalised()
    Beta(4, 10)
    """

    successes: int
    trials: int
    quantity = Quantity("proportion")

    def __post_init__(self) -> None:
        successes = validate.count("successes", self.successes)
        validate.store(self, successes=successes, trials=validate.count("trials", self.trials))
        if self.successes > self.trials:
            raise ValueError(
                f"{self.successes} successes in {self.trials} trials is more successes than "
                "trials. Give the successes first, then all the trials."
            )

    @property
    def failures(self) -> int:
        return self.trials - self.successes

    def _loglik(self, x: Array, one_minus_x: Array) -> Array:
        k, m = self.successes, self.failures
        log_binomial = -math.log(self.trials + 1) - special.betaln(k + 1, m + 1)
        with np.errstate(all="ignore"):  # xlogy takes several times as long.
            terms = (n * np.log(p) for n, p in [(k, x), (m, one_minus_x)] if n)
            return sum(terms, np.full(x.shape, log_binomial))

    def normalised(self) -> Distribution:
        return Beta(self.successes + 1, self.failures + 1)

    def _conjugate(self, prior: Distribution, power: float) -> Distribution | None:
        if not isinstance(prior, Beta) or prior.support() != UNIT:
            return None
        return Beta(prior.alpha + power * self.successes, prior.beta + power * self.failures)

    def _pooled(self, other: Likelihood) -> Evidence | None:
        if not isinstance(other, Successes):
            return None
        return Successes(self.successes + other.successes, self.trials + other.trials)

    def _curve(self) -> Curve:
        return CountCurve.binomial(self.successes, self.trials)

    def _confidence_distributions(self) -> ConfidenceDistributions:
        k, m = self.successes, self.failures
        return Beta(k + 1, m) if m else None, Beta(k, m + 1) if k else None

    def _summary(self) -> str:
        return f"{self.successes:,} in {self.trials:,}"

    def __repr__(self) -> str:
        return f"Successes({self.successes}, trials={self.trials})"


@dataclass(frozen=True, repr=False)
class Events(Conjugate):
    """A Poisson count over some exposure. The quantity is the rate per unit of exposure.

    >>> ck.update(ck.Gamma(2, rate=10), ck.Events(5, exposure=94.3))
    Gamma(7, rate=104.3)
    """

    events: int
    exposure: float = field(kw_only=True)
    quantity = Quantity("rate")

    def __post_init__(self) -> None:
        events = validate.count("events", self.events)
        validate.store(self, events=events, exposure=validate.positive("exposure", self.exposure))

    def _loglik(self, x: Array, one_minus_x: Array) -> Array:
        expected = x * self.exposure
        return special.xlogy(self.events, expected) - expected - math.lgamma(self.events + 1)

    def normalised(self) -> Distribution:
        return Gamma(self.events + 1, rate=self.exposure)

    def _conjugate(self, prior: Distribution, power: float) -> Distribution | None:
        if not isinstance(prior, GammaShaped):
            return None
        return Gamma(prior.shape + power * self.events, rate=prior.rate + power * self.exposure)

    def _pooled(self, other: Likelihood) -> Evidence | None:
        if not isinstance(other, Events):
            return None
        return Events(self.events + other.events, exposure=self.exposure + other.exposure)

    def _curve(self) -> Curve:
        return CountCurve.poisson(self.events, self.exposure)

    def _confidence_distributions(self) -> ConfidenceDistributions:
        return self.normalised(), Gamma(self.events, rate=self.exposure) if self.events else None

    def _summary(self) -> str:
        return f"{self.events:,} in an exposure of {show(self.exposure)}"

    def __repr__(self) -> str:
        return f"Events({self.events}, exposure={show(self.exposure)})"


@dataclass(frozen=True, repr=False)
class Estimate(Conjugate):
    """An estimate with a Normal sampling error, whose standard error is taken as known.

    ``kind`` says what it is of: a ``"difference"``, paired or not; a ``"mean"``; or a ``"slope"``.

    >>> ck.update(ck.Normal(1.5, 0.4), ck.Estimate(6.1, se=0.4))
    Normal(3.8, 0.2828)
    """

    estimate: float
    _: KW_ONLY
    se: float
    kind: Literal["difference", "mean", "slope"] = "difference"

    def __post_init__(self) -> None:
        estimate = validate.finite("estimate", self.estimate)
        validate.store(self, estimate=estimate, se=validate.positive("se", self.se))
        validate.one_of("kind of estimate", self.kind, ["difference", "mean", "slope"])

    @property
    def quantity(self) -> Quantity:
        return Quantity(self.kind)

    def _loglik(self, x: Array, one_minus_x: Array) -> Array:
        return normal_logpdf(self.estimate, x, self.se)

    def normalised(self) -> Distribution:
        return Normal(self.estimate, self.se)

    def _confidence_distributions(self) -> ConfidenceDistributions:
        return self.normalised(), self.normalised()

    def _conjugate(self, prior: Distribution, power: float) -> Normal | None:
        return self._combined(prior.mu, prior.sigma, power) if isinstance(prior, Normal) else None

    def _combined(self, mean: float, sd: float, power: float = 1) -> Normal:
        """The average of this and another Normal, each weighted by its precision."""
        odds = power * (sd / self.se) ** 2
        return Normal((mean + odds * self.estimate) / (1 + odds), sd / math.sqrt(1 + odds))

    def _pooled(self, other: Likelihood) -> Evidence | None:
        if not isinstance(other, Estimate):
            return None
        both = self._combined(other.estimate, other.se)
        return Estimate(both.mu, se=both.sigma)

    def _curve(self) -> Curve:
        return NormalCurve(np.array(self.estimate), np.array(self.se))

    def _summary(self) -> str:
        return f"{show(self.estimate)} (SE {show(self.se)})"

    def __repr__(self) -> str:
        kind = "" if self.kind == "difference" else f", kind={self.kind!r}"
        return f"Estimate({show(self.estimate)}, se={show(self.se)}{kind})"


def _rounding(value: float) -> float:
    """How far a published figure's logarithm may be from the unrounded one's."""
    places = len(f"{value:.6f}".rstrip("0").partition(".")[2])
    return 0.5 * 10.0 ** -max(places, 1) / value


@dataclass(frozen=True, repr=False)
class Ratio(ViaLogarithm):
    """A published odds, risk, rate or hazard ratio, with its confidence interval.

    The likelihood is Normal for the ratio's logarithm, with the standard error that the interval
    implies: ``log(upper / lower) / (2 * z)``, where ``z`` is 1.96 for 95% confidence. Priors,
    thresholds and posteriors are all stated as ratios.

    Args:
        estimate: The ratio.
        interval: Its lower and upper limits.
        confidence: The interval's level.
        kind: ``"odds"``, ``"risk"``, ``"rate"`` or ``"hazard"``, for a report's wording.
        baseline: The control arm's risk (for a rate ratio, its rate). With ``kind``, it lets a
            report say what the result means in absolute terms.

    Raises:
        ValueError: If the estimate is much nearer one limit than the other, on the log scale,
            than rounding can explain. Then a figure was mistyped, or this is not a ratio.

    >>> shock = ck.Ratio(0.75, interval=(0.55, 1.02))
    >>> round(ck.update(ck.LogNormal(0, 0.355), shock).cdf(1), 3)
    0.952
    """

    estimate: float
    _: KW_ONLY
    interval: tuple[float, float]
    confidence: float = 0.95
    kind: RatioKind | None = None
    baseline: float | None = None

    def __post_init__(self) -> None:
        ends = validate.numbers("interval", self.interval)
        if ends.shape != (2,):
            raise ValueError(f"interval is {self.interval}. Give (lower, upper).")
        lower, upper = (validate.finite("A limit of the interval", end) for end in ends)
        estimate = validate.finite("estimate", self.estimate)
        validate.store(self, estimate=estimate, interval=(lower, upper))
        validate.probability("confidence", self.confidence, ends=False)
        if min(estimate, lower) <= 0:
            raise ValueError(
                f"{self} is not above zero throughout, as a ratio must be. For logarithms, give "
                "math.exp of each. For a difference, use ck.Estimate. If a limit was rounded to 0 "
                "or an arm had no events, give the counts to ck.TwoArms."
            )
        if not lower < estimate < upper:
            raise ValueError(f"In {self}, the estimate is not between its limits, lower first.")
        self._check_balance()
        self._check_baseline()

    def _check_balance(self) -> None:
        lower, upper = self.interval
        down, up = math.log(self.estimate / lower), math.log(upper / self.estimate)
        rounding = _rounding(lower) + 2 * _rounding(self.estimate) + _rounding(upper)
        # Exact and profile intervals lean a little. This allows one side 1.5 times the other.
        if abs(up - down) > 0.2 * (up + down) + min(rounding, 0.2 * (up + down)):
            raise ValueError(
                f"The interval of {self} is too lopsided for a ratio's: its limits suggest an "
                f"estimate of {math.sqrt(lower * upper):.3g}. Check the three figures. For a "
                "difference, use ck.Estimate; with very few events, give the counts to ck.TwoArms."
            )

    def _check_baseline(self) -> None:
        if self.kind is not None:
            validate.one_of("kind of ratio", self.kind, get_args(RatioKind))
        if self.baseline is None:
            return
        if self.kind is None:
            raise ValueError('With baseline=, give kind="odds", "risk", "rate" or "hazard" too.')
        if self.kind == "rate":
            validate.positive("baseline", self.baseline)
        else:
            validate.probability("baseline", self.baseline, ends=False)
        if self.kind == "risk" and self.estimate * self.baseline > 1:
            raise ValueError(
                f"A risk ratio of {show(self.estimate)} is impossible at a baseline of "
                f"{show(self.baseline)}: the treated arm's risk would be over 1. Check that the "
                'baseline is the control arm\'s, and whether this is kind="odds".'
            )

    @property
    def quantity(self) -> Quantity:
        return Quantity(f"{self.kind} ratio" if self.kind else "ratio")

    @cached_property
    def _logarithm(self) -> Estimate:
        lower, upper = self.interval
        se = math.log(upper / lower) / (2 * special.ndtri((1 + self.confidence) / 2))
        return Estimate(math.log(self.estimate), se=se)

    def normalised(self) -> Distribution:
        return self._logarithm.normalised().exp()

    def _confidence_distributions(self) -> ConfidenceDistributions:
        return self.normalised(), self.normalised()

    def _curve(self) -> Curve:
        return self._logarithm._curve()

    def _summary(self) -> str:
        return f"{show(self.estimate)} ({show(self.interval[0])} to {show(self.interval[1])})"

    def __repr__(self) -> str:
        lower, upper = map(show, self.interval)
        level = "" if self.confidence == 0.95 else f", confidence={show(self.confidence)}"
        return f"Ratio({show(self.estimate)}, interval=({lower}, {upper}){level})"
