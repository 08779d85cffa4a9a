"""What a report asks about a study, and the answers that hold for any evidence."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, ClassVar, Literal, NamedTuple, Self

import numpy as np
import scipy

from coursekit.core.distribution import Distribution
from coursekit.core.evidence import Evidence, two_sided
from coursekit.core.likelihoods import Events, Successes
from coursekit.core.quantity import Quantity
from coursekit.report.code import Summaries
from coursekit.report.words import PER_UNIT, Measure, Words, capitalised, measure
from coursekit.studies.regression.regression import Regression
from coursekit.validate import Array, Claim, show, to_precision

NAMES = {"proportion": "rate", "risk difference": "difference", "amount": "value"}
Role = Literal["main", "arm", "baseline", "intercept", "covariate", "sd"]


class Unknown(NamedTuple):
    """One prior, and the parameters that share it."""

    title: str  # in a sentence, such as "the SD between clinics"
    role: Role
    prior: Distribution
    measure: Measure
    parameters: Mapping[str, str]  # each one's name in the model, and in a table
    aliases: tuple[str, ...] = ()  # other names under which the author may give its reason
    data: Evidence | None = None  # what the study says of it alone

    @property
    def name(self) -> str:
        return next(iter(self.parameters))

    @property
    def units(self) -> str:
        """For a heading. A covariate's name does not say that its parameter is a ratio."""
        if self.role == "covariate" and self.measure.quantity.log_axis:
            return self.measure.quantity.kind + " per unit" * (PER_UNIT in self.measure.about)
        return self.measure.units_in_full


class Conflict(NamedTuple):
    """How one prior fared against the data."""

    p_value: float  # prior predictive, and two-sided
    excuse: str = ""  # why a small one would be no disagreement, starting "the prior ..."
    could_fail: bool = True
    exact: bool = True  # An approximate tail area can raise a question, but cannot fail a check.


class Impossible(NamedTuple):
    """How much of what is predicted lies off the scale."""

    limits: tuple[float, float] | None  # None if the author gave no scale
    before: float = 0
    after: float = 0


class Reference(NamedTuple):
    """The estimate with no priors, and its 95% confidence limits."""

    method: str
    estimate: float
    lower: float
    upper: float


class Unit(NamedTuple):
    """One observation, for saying how many a prior is worth."""

    sd: float
    in_study: float  # how many the study has, or 0 if that is not known
    name: str  # blank if the whole study is the unit


class InPractice(NamedTuple):
    """The finding in people, if the quantity is not in their terms."""

    opening: str = ""
    illustration: str = ""  # follows the quantity's estimate


def centre_and_spread(belief: Distribution, quantity: Quantity) -> tuple[float, float]:
    """Like a mean and an SD (for a ratio, its logarithm's), but blind to the tails."""
    belief = belief.log() if quantity.log_axis else belief
    low, middle, high = belief.ppf([0.25, 0.5, 0.75])
    spread = float(high - low) / 1.3489795003921634  # A Normal's quartiles are this many SDs apart.
    # A discrete belief can have both quartiles on one value.
    return float(middle), spread or belief.std() or 1.0


def conflict(prior: Distribution, data: Evidence) -> Conflict:
    p_value = two_sided(data._tail_areas(prior))
    if not isinstance(data, Successes):
        return Conflict(p_value, exact=data._has_exact_tails)

    # An extreme count has a small tail even under a flat prior, which no count contradicts.
    def worse_than_flat(count: Successes) -> bool:
        return count._update(prior).log_marginal_likelihood + math.log(count.trials + 1) < -1e-6

    extremes = Successes(0, data.trials), Successes(data.trials, data.trials)
    could_fail = any(min(k._tail_areas(prior)) < 0.025 and worse_than_flat(k) for k in extremes)
    excuse = "the prior predicted the count at least as well as a flat one"
    return Conflict(p_value, "" if worse_than_flat(data) else excuse, could_fail)


@dataclass
class Describer:
    """Speaks for a study of one quantity, under one set of priors, in the author's terms.

    Attributes:
        options: Which of ``justify``'s arguments for some studies only mean something for this.
        coded: What the generated code is for.
    """

    study: Any
    prior: Distribution  # for the quantity
    words: Words
    options: ClassVar[tuple[str, ...]] = ()
    coded = "its model"
    interval = "exact interval"  # the conventional one's name
    method = "Posteriors were computed {}"  # in closed form, or by numerical integration

    # What it is.

    @property
    def quantity(self) -> Quantity:
        return self.study.quantity

    @cached_property
    def measure(self) -> Measure:
        return measure(self.quantity, self.words)

    @property
    def evidence(self) -> Evidence | None:
        """The quantity's likelihood, or None before the outcomes exist."""
        return self.study

    @property
    def main(self) -> Unknown:
        name = NAMES.get(self.quantity.kind, self.quantity.kind)
        if self.quantity.kind == "difference" and self.words.randomised:
            name = "effect"
        aliases = "effect", self.quantity.kind
        return Unknown(
            f"the {name}", "main", self.prior, self.measure, {name: name}, aliases, self.evidence
        )

    @cached_property
    def unknowns(self) -> list[Unknown]:
        """Every prior in the model."""
        return [self.main]

    def with_priors(self, priors: Mapping[str, Any]) -> Self:
        """The same study with other priors, by the names of their parameters."""
        return replace(self, prior=priors[self.main.name])

    def model(self) -> Summaries | Regression | None:
        """The model for the code writers, if it can be written down."""
        return None

    # What it found.

    @property
    def silent(self) -> bool:
        """Whether the data say nothing of the quantity."""
        return False

    @cached_property
    def belief(self) -> Distribution:
        """The quantity's posterior or, before the outcomes, its prior."""
        return self.evidence._update(self.prior).posterior if self.evidence else self.prior

    def posteriors(self) -> dict[str, Distribution]:
        """Every parameter's, by name."""
        return {self.main.name: self.belief}

    @cached_property
    def estimate(self) -> tuple[float, float] | None:
        """The data's own centre and standard error: for a ratio, its logarithm's."""
        if self.evidence is None:
            return None
        return centre_and_spread(self.evidence.normalised(), self.quantity)

    def reference(self) -> Reference | None:
        """The conventional answer, if there is one."""
        if not self.study._has_exact_tails:
            return None
        (low, high), (least, most) = self.study._confidence_distributions(), self.quantity.link
        ends = high.ppf(0.025) if high else least, low.ppf(0.975) if low else most
        estimate = getattr(self.study, "estimate", None)
        if estimate is None:
            estimate = self.study.normalised().mode()
        return Reference(self.interval, estimate, *ends)

    def conflicts(self) -> dict[str, Conflict]:
        """How each of ``unknowns`` fared against the data, by name."""
        return {each.name: conflict(each.prior, each.data) for each in self.unknowns if each.data}

    def impossible(self) -> Impossible | None:
        """None if the model cannot leave the outcome's scale."""
        if self.quantity.kind not in ("difference", "mean") or "scale" not in self.options:
            return None
        if self.words.scale is None:
            return Impossible(None)
        lower, upper = self.possible
        return Impossible((lower, upper), self.prior._strictly_below(lower) + self.prior.sf(upper))

    @property
    def possible(self) -> tuple[float, float]:
        """The values that the quantity can take. No difference exceeds the scale's width."""
        if self.words.scale is None or self.quantity.kind not in ("difference", "mean"):
            return self.quantity.link.lower, self.quantity.link.upper
        lower, upper = self.words.scale
        return (lower, upper) if self.quantity.kind == "mean" else (lower - upper, upper - lower)

    def unit(self) -> Unit | None:
        """In what to count the worth of a prior on a difference, a mean or a ratio."""
        if sd := self.words.outcome_sd:
            if self.quantity.kind == "mean":
                return Unit(sd, 0, self.words.observations)
            return Unit(2 * sd, 0, f"{self.words.observations} in two equal arms")
        return Unit(self.estimate[1], 1, "") if self.estimate and not self.silent else None

    # What to say of it.

    def describe(self) -> str:
        """The data and the model, for a methods section."""
        return (
            f"{capitalised(self.measure.about)} was estimated from {self.study._summary()}, with "
            f"{self.study._model}."
        )

    @property
    def adjustment(self) -> str:
        """What the estimate is adjusted for, as a clause."""
        return ""

    def in_practice(self) -> InPractice:
        return InPractice()

    def cautions(self) -> list[str]:
        """What every reader must be told."""
        return []

    def advice(self) -> list[str]:
        """What the author should look at."""
        return []


def counted_rate(count: Successes | Events, words: Words) -> str:
    if isinstance(count, Successes):
        return f"{count.successes:,} of {count.trials:,} {words.rows}".strip()
    return f"{count.events:,} in an exposure of {show(count.exposure)}"


def absolute_risk(
    study: Describer, baseline: float, seen: tuple[float, float] | None = None, spread: float = 0
) -> InPractice:
    """A ratio, as the treated arm's risk or rate if the control arm's is ``baseline``.

    ``seen`` is each arm's observed one, if ``baseline`` comes from the same data. ``spread`` is the
    SD of the log odds within an arm, if an odds ratio compares only those who are alike.
    """
    words, kind, ratios = study.words, study.quantity.kind, study.belief.ppf([0.025, 0.5, 0.975])
    treated = baseline * ratios
    if kind == "odds ratio":
        treated = _average_risks(ratios, baseline, spread)
    elif kind == "hazard ratio":
        treated = 1 - (1 - baseline) ** ratios
    per = 10 ** max(2, -math.floor(math.log10(baseline)))
    noun, units = "chance", f"in {per:,}"
    like = min(2 * (treated[2] - treated[0]) or baseline, baseline)
    if kind == "rate ratio":  # These are not whole people, so each keeps two figures.
        per, noun, units = 1, "rate", words.units or "per unit of exposure"
        like = min(like, treated[1] or like)
    elif treated[2] > 1:
        return InPractice()  # Near 100%, the control arm's risk cannot be held fixed.
    values = baseline, *treated, *(seen or ())
    before, low, after, high, *observed = (to_precision(per * x, per * like) for x in values)
    if observed:
        return InPractice(
            f"The observed rate of {words.the_outcome} was {observed[0]} {units} "
            f"{words.treated_arm}, and {observed[1]} {units} {words.control_arm}.",
            f"As an illustration, and not an estimate for either arm, this {kind} would turn a "
            f"rate of {before} {units} into {after} (95% range {low} to {high}).",
        )
    steady = " and the hazards are proportional" * (kind == "hazard ratio")
    return InPractice(
        f"The {noun} of {words.the_outcome} is about {after} {units} {words.treated_arm} (95% "
        f"range {low} to {high}), if it is {before} {units} {words.control_arm}{steady}."
    )


def _average_risks(ratios: Array, baseline: float, spread: float) -> Array:
    """A group's risk once each member's odds are multiplied, if their log odds are Normal."""
    offsets = spread * scipy.special.ndtri(np.linspace(0.0005, 0.9995, 1000))

    def risk(centre: float) -> float:
        return float(scipy.special.expit(centre + offsets).mean())

    reach = 750 + offsets[-1]
    centre = scipy.optimize.brentq(lambda centre: risk(centre) - baseline, -reach, reach)
    return np.array([risk(centre + math.log(max(ratio, 1e-300))) for ratio in ratios])


def is_beyond(value: float | None, claim: Claim, threshold: float) -> bool:
    return value is not None and (value > threshold if claim == "above" else value < threshold)
