"""A study that comes as one count, estimate or set of draws, or that is still to come."""

import math
from functools import cached_property

from coursekit import validate
from coursekit.core.likelihoods import Estimate, Events, Ratio, Successes
from coursekit.core.quantity import Quantity
from coursekit.report.code import Reading, Summaries
from coursekit.report.describers.base import (
    Describer,
    InPractice,
    Reference,
    absolute_risk,
    centre_and_spread,
    counted_rate,
)
from coursekit.report.words import MISSING, sentence
from coursekit.studies.draws import Draws
from coursekit.validate import show


def reading(count: Successes | Events, rate: str) -> Reading:
    """A count for the code writers, given a formula for its rate."""
    if isinstance(count, Successes):
        return Reading("binomial", rate, count.successes, count.trials)
    return Reading("poisson", rate, count.events, count.exposure)


class CountDescriber(Describer):
    study: Successes | Events

    def describe(self) -> str:
        family = "Poisson"
        if isinstance(self.study, Successes):
            family = "binomial"
            validate.count("trials", self.study.trials, least=1)
        return (
            f"For {self.words.the_outcome}, the count was {counted_rate(self.study, self.words)}. "
            f"It was modelled as {family}, which assumes independence and one rate throughout."
        )

    def model(self) -> Summaries:
        return Summaries({"rate": self.prior}, [reading(self.study, "rate")])


class EstimateDescriber(Describer):
    study: Estimate
    interval = "Normal interval"
    options = ("scale", "outcome_sd")

    def describe(self) -> str:
        if not self.possible[0] <= self.study.estimate <= self.possible[1]:
            raise ValueError(
                f"{self.study} is impossible on the scale {self.words.scale}. Check the units."
            )
        se = self.study.se
        estimate, error = (validate.to_precision(x, se / 10) for x in (self.study.estimate, se))
        if float(f"{se:.4g}") == se:
            estimate, error = show(self.study.estimate).replace("-", "−"), show(se)
        return (
            f"The estimate of {self.measure.about}, {self.measure.with_units(estimate)}, was given "
            f"a Normal likelihood, with its standard error of {error} taken as known."
        )

    def model(self) -> Summaries:
        name = "effect" if self.study.kind == "difference" else self.study.kind
        readings = [Reading("normal", name, self.study.estimate, self.study.se)]
        return Summaries({name: self.prior}, readings)


class RatioDescriber(Describer):
    study: Ratio

    def describe(self) -> str:
        given = self.study.estimate, *self.study.interval
        estimate, lower, upper = (show(float(f"{x:.3g}")) for x in given)
        return (
            f"The estimate of {self.measure.about} was {estimate} "
            f"({show(100 * self.study.confidence)}% confidence interval {lower} to {upper}). Its "
            "logarithm was given a Normal likelihood, with the standard error that the interval "
            f"implies ({self.study._logarithm.se:.3g})."
        )

    def in_practice(self) -> InPractice:
        return absolute_risk(self, self.study.baseline) if self.study.baseline else InPractice()

    def cautions(self) -> list[str]:
        most = 1 / (self.study.baseline or 1)
        if self.study.kind != "risk" or most == 1 or self.belief.ppf(0.975) <= most:
            return []
        return [
            f"At this baseline a ratio above {most:.3g} is impossible, yet the model allows it."
        ]

    def reference(self) -> Reference:
        if self.study.confidence == 0.95:
            return Reference("as supplied", self.study.estimate, *self.study.interval)
        return Reference("at 95%", self.study.estimate, *self.study.normalised().interval())

    def model(self) -> Summaries:
        log = self.study._logarithm
        readings = [Reading("normal", "log(ratio)", log.estimate, log.se)]
        return Summaries({"ratio": self.prior}, readings)


class DrawsDescriber(Describer):
    study: Draws
    options = ("model",)
    method = (
        "Posteriors under other priors were computed by importance reweighting of the draws "
        "(taking this prior to be independent of the model's others), and a tipping point "
        "by a Normal approximation"
    )

    @cached_property
    def estimate(self) -> tuple[float, float]:
        """The sampler's prior is taken out as if it and the draws were Normal."""
        after, sd = centre_and_spread(self.study._fitted, self.quantity)
        before, prior_sd = centre_and_spread(self.study._prior, self.quantity)
        share = min((sd / prior_sd) ** 2, 0.9)
        return (after - share * before) / (1 - share), sd / math.sqrt(1 - share)

    def describe(self) -> str:
        draws = self.study
        account = sentence(self.words.model) or f"The model and its other priors: {MISSING}."
        under = f", under the prior {draws._prior.describe()}" * (draws._prior != self.prior)
        chains = f" in {len(draws._chains)} chains" if len(draws._chains) > 1 else ""
        return (
            f"{account} Sampling gave {draws._values.size:,} draws of {self.measure.about}{chains} "
            f"(R-hat {draws.r_hat:.3f}, effective sample size {draws._effective:,.0f}){under}."
        )

    def cautions(self) -> list[str]:
        return ["The model's other priors are not checked or varied here."]

    def advice(self) -> list[str]:
        return [] if self.words.model else ["Give model=, your account of it and its other priors."]


class AwaitedDescriber(Describer):
    """Nothing is known of the study yet but its quantity."""

    study: Quantity
    options = ("scale", "outcome_sd")
    evidence = None

    @property
    def quantity(self) -> Quantity:
        return self.study

    def describe(self) -> str:
        return f"The analysis will estimate {self.measure.about}."

    def model(self) -> Summaries:
        name = "effect" if self.quantity.kind == "difference" else self.main.name.split()[-1]
        return Summaries({name: self.prior}, [])
