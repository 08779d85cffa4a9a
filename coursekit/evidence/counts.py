"""One arm's count: of successes in trials, or of events over an exposure."""

import math
from abc import abstractmethod
from dataclasses import dataclass, field
from typing import ClassVar, Self

import numpy as np
import scipy
from scipy import special

from coursekit import validate
from coursekit.distributions.base import Distribution, Likelihood
from coursekit.distributions.bounded import Beta
from coursekit.distributions.families import Gamma, GammaShaped
from coursekit.evidence.base import Evidence, Markers
from coursekit.evidence.curves import BinomialCurve, Curve, PoissonCurve
from coursekit.evidence.model import Model, Reading
from coursekit.evidence.quantities import Proportion, Rate, RatioKind
from coursekit.evidence.quantity import Price
from coursekit.evidence.study import SIMULATIONS, Prediction, Reference, Surprise
from coursekit.evidence.words import Words
from coursekit.numerics.link import UNIT
from coursekit.validate import Array, show

Z = 1.959963984540054  # the middle 95% of a Normal lies within this many SDs


class Count(Evidence):
    """What the two kinds share, and what ``TwoArms`` asks of an arm.

    Attributes:
        family: The count's distribution, by name.
        ratio_kind: What is compared when two arms are: their odds, or their rates.
        treated_rate: A treated arm's rate, as a formula in the control arm's and their ratio.
    """

    family: ClassVar[str]
    ratio_kind: ClassVar[RatioKind]
    treated_rate: ClassVar[str]

    @property
    @abstractmethod
    def cells(self) -> Array:
        """The counts whose reciprocals add up to the variance of its log odds or log rate."""

    @abstractmethod
    def fraction(self, extra: float) -> tuple[float, float]:
        """The top and bottom of its odds or rate, with ``extra`` added to each cell."""

    @abstractmethod
    def exact_ratio(self, control: Self) -> tuple[float, float, float]:
        """Its ratio to a control arm, and exact 95% limits, when one of their cells is empty."""

    @abstractmethod
    def simulated(self, rates: Array, rng: np.random.Generator) -> Array:
        """The rate that a study of this size might observe, at each true rate."""

    @abstractmethod
    def gap_units(self, words: Words) -> str:
        """The units of the difference between two arms' rates."""

    @abstractmethod
    def what_is_counted(self, words: Words) -> str:
        """The things that the model treats as independent."""

    @abstractmethod
    def reading(self, rate: str) -> Reading:
        """The count for the code writers, given a formula for its rate."""

    def landmarks(self) -> Array:
        return self.normalised().landmarks()

    def describe(self, words: Words) -> str:
        return f"The count, {self.summary()}, is modelled as {self.family}."

    def model(self, prior: Distribution) -> Model:
        return self.quantity.model(prior, [self.reading("rate")])


@dataclass(frozen=True, repr=False)
class Successes(Count):
    """Successes in independent trials that share one chance of success: a binomial likelihood.

    >>> ck.Successes(3, trials=12).normalised()
    Beta(4, 10)
    """

    successes: int
    trials: int
    quantity = Proportion()
    family = "binomial"
    ratio_kind = "odds"
    treated_rate = "baseline * ratio / (1 - baseline + baseline * ratio)"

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

    def log_chance(self, x: Array, rest: Array) -> Array:
        k, m = self.successes, self.failures
        log_orders = -math.log(self.trials + 1) - special.betaln(k + 1, m + 1)
        return special.xlogy(k, x) + special.xlogy(m, rest) + log_orders

    def normalised(self) -> Distribution:
        return Beta(self.successes + 1, self.failures + 1)

    def conjugate(self, prior: Distribution, power: float) -> Distribution | None:
        if not isinstance(prior, Beta) or prior.support() != UNIT:
            return None
        return Beta(prior.alpha + power * self.successes, prior.beta + power * self.failures)

    def pooled(self, other: Likelihood) -> Evidence | None:
        if not isinstance(other, Successes):
            return None
        return Successes(self.successes + other.successes, self.trials + other.trials)

    def curve(self) -> Curve:
        return BinomialCurve.of(self.successes, self.trials)

    def tail_markers(self) -> Markers:
        k, m = self.successes, self.failures
        return Beta(k + 1, m) if m else None, Beta(k, m + 1) if k else None

    def no_worse_than_flat(self, prior: Distribution) -> bool:
        """Whether the prior predicted this count as well as one that makes all counts alike."""
        return self.weigh(prior).log_chance + math.log(self.trials + 1) > -1e-6

    def surprise(self, prior: Distribution) -> Surprise:
        # An extreme count has a small tail even under a flat prior, which no count contradicts.
        excuse = "the prior predicted the count at least as well as a flat one"
        extremes = [Successes(0, self.trials), Successes(self.trials, self.trials)]
        could_fail = any(
            min(data.tails(prior)) < 0.025 and not data.no_worse_than_flat(prior)
            for data in extremes
        )
        tail = super().surprise(prior).tail
        return Surprise(tail, excuse if self.no_worse_than_flat(prior) else "", could_fail)

    @property
    def size(self) -> float:
        return self.trials

    def filled_in(self, words: Words) -> Words:
        validate.count("trials", self.trials, least=1)
        return words

    def summary(self) -> str:
        return f"{self.successes:,} in {self.trials:,}"

    def simulated(self, rates: Array, rng: np.random.Generator) -> Array:
        return rng.binomial(self.trials, rates.clip(0, 1)) / self.trials

    def predict(self, prior: Distribution, words: Words, rng: np.random.Generator) -> Prediction:
        observed = self.simulated(prior.rvs(10 * SIMULATIONS, rng), rng)
        return Prediction(100 * observed, "the observed rate (per cent)", (0, 100))

    def prices(self, prior: Distribution, words: Words) -> list[Price]:
        against = f", against {self.trials:,} in the study"
        return [price._replace(remark=against) for price in super().prices(prior, words)]

    def reference(self) -> Reference:
        k, n = self.successes, self.trials
        centre = (k + Z**2 / 2) / (n + Z**2)
        half = Z * math.sqrt(k * (n - k) / n + Z**2 / 4) / (n + Z**2)
        return Reference("Wilson interval", k / n, max(centre - half, 0), min(centre + half, 1))

    def cautions(self, words: Words) -> list[str]:
        return [f"The {words.observations} are treated as independent, with one rate for all."]

    def reading(self, rate: str) -> Reading:
        return Reading("binomial", rate, self.successes, self.trials)

    @property
    def cells(self) -> Array:
        return np.array([self.successes, self.failures])

    def fraction(self, extra: float) -> tuple[float, float]:
        return self.successes + extra, self.failures + extra

    def exact_ratio(self, control: Self) -> tuple[float, float, float]:
        exact = scipy.stats.contingency.odds_ratio([self.cells, control.cells])
        return exact.statistic, *exact.confidence_interval()

    def gap_units(self, words: Words) -> str:
        return "percentage points"

    def what_is_counted(self, words: Words) -> str:
        return words.observations

    def __repr__(self) -> str:
        return f"Successes({self.successes}, trials={self.trials})"


@dataclass(frozen=True, repr=False)
class Events(Count):
    """A Poisson count over some exposure. The quantity is the rate per unit of exposure.

    >>> ck.update(ck.Gamma(2, rate=10), ck.Events(5, exposure=94.3))
    Gamma(7, rate=104.3)
    """

    events: int
    exposure: float = field(kw_only=True)
    quantity = Rate()
    family = "Poisson"
    ratio_kind = "rate"
    treated_rate = "baseline * ratio"

    def __post_init__(self) -> None:
        events = validate.count("events", self.events)
        validate.store(self, events=events, exposure=validate.positive("exposure", self.exposure))

    def log_chance(self, x: Array, rest: Array) -> Array:
        expected = x * self.exposure
        return special.xlogy(self.events, expected) - expected - math.lgamma(self.events + 1)

    def normalised(self) -> Distribution:
        return Gamma(self.events + 1, rate=self.exposure)

    def conjugate(self, prior: Distribution, power: float) -> Distribution | None:
        if not isinstance(prior, GammaShaped):
            return None
        return Gamma(prior.shape + power * self.events, rate=prior.rate + power * self.exposure)

    def pooled(self, other: Likelihood) -> Evidence | None:
        if not isinstance(other, Events):
            return None
        return Events(self.events + other.events, exposure=self.exposure + other.exposure)

    def curve(self) -> Curve:
        return PoissonCurve.of(self.events, self.exposure)

    def tail_markers(self) -> Markers:
        return self.normalised(), Gamma(self.events, rate=self.exposure) if self.events else None

    @property
    def size(self) -> float:
        return self.exposure

    def summary(self) -> str:
        return f"{self.events:,} in an exposure of {show(self.exposure)}"

    def simulated(self, rates: Array, rng: np.random.Generator) -> Array:
        return rng.poisson((rates * self.exposure).clip(0, 1e15)) / self.exposure

    def predict(self, prior: Distribution, words: Words, rng: np.random.Generator) -> Prediction:
        observed = self.simulated(prior.rvs(10 * SIMULATIONS, rng), rng)
        return Prediction(observed, f"the observed rate ({self.gap_units(words)})", (0, math.inf))

    def prices(self, prior: Distribution, words: Words) -> list[Price]:
        against = f", against {show(self.exposure)} in the study"
        return [price._replace(remark=against) for price in super().prices(prior, words)]

    def reference(self) -> Reference:
        lower = Gamma(self.events, rate=self.exposure).ppf(0.025) if self.events else 0.0
        rate, upper = self.events / self.exposure, self.normalised().ppf(0.975)
        return Reference("exact Poisson interval", rate, lower, upper)

    def cautions(self, words: Words) -> list[str]:
        return ["Events are treated as independent, at a constant rate."]

    def reading(self, rate: str) -> Reading:
        return Reading("poisson", rate, self.events, self.exposure)

    @property
    def cells(self) -> Array:
        return np.array([self.events])

    def fraction(self, extra: float) -> tuple[float, float]:
        return self.events + extra, self.exposure

    def exact_ratio(self, control: Self) -> tuple[float, float, float]:
        # Given their total, the events fall between the arms as a binomial.
        share = Beta(1, self.events + control.events).ppf(0.975)
        odds, exposures = share / (1 - share), control.exposure / self.exposure
        if self.events == 0:
            return 0, 0, odds * exposures
        return math.inf, exposures / odds, math.inf

    def gap_units(self, words: Words) -> str:
        return words.units or "per unit of exposure"

    def what_is_counted(self, words: Words) -> str:
        return "events"

    def __repr__(self) -> str:
        return f"Events({self.events}, exposure={show(self.exposure)})"
