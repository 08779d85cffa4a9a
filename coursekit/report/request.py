"""What the author asked and said, checked. Whatever they left out is marked, never made up."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, fields, replace
from typing import Any, Literal, NamedTuple

from coursekit import validate
from coursekit.core.diagnostics import thresholds
from coursekit.core.distribution import Distribution
from coursekit.core.evidence import Evidence
from coursekit.core.families import Beta
from coursekit.core.priors import as_distribution
from coursekit.core.quantity import Quantity
from coursekit.report.describers import describer
from coursekit.report.describers.base import Describer, Unknown, is_beyond
from coursekit.report.describers.designs import Aims, PlanDescriber
from coursekit.report.words import MISSING, Words, percent, stated
from coursekit.studies.designs.design import Design
from coursekit.studies.designs.plan import Plan
from coursekit.studies.draws import quantity_of
from coursekit.studies.regression import columns
from coursekit.studies.regression.regression import Regression
from coursekit.studies.risk_difference import Difference, SeparateArms, arm_priors, by_arm
from coursekit.validate import Claim, show

USUAL_CERTAINTY = 0.9
Timing = Literal["before", "after"]
Scale = tuple[float, float] | Literal["proportion", "rate", "ratio"]
Thresholds = float | Sequence[float]


def text(name: str, given: object) -> str:
    """The author's text, or nothing."""
    if not isinstance(given, str | None):
        raise TypeError(f"{name} is {given!r}. Give it as text, in quotation marks.")
    return (given or "").strip()


# The study and its priors.


def study(given: Any, prior: Any, scale: Scale | None, words: Words) -> Describer:
    if isinstance(given, Regression | Design) != (prior is None):
        raise TypeError("Give prior=, unless the study is one that holds its own priors.")
    if isinstance(scale, str):
        validate.one_of("scale", scale, ["proportion", "rate", "ratio"])
    elif scale is not None:
        words = words._replace(scale=validate.limits(scale))
    if isinstance(given, Regression):
        prior = given.priors[given.treatment]
    elif isinstance(given, Design):
        given, prior = given.plan, given.plan.prior
    elif isinstance(given, Mapping):
        given = SeparateArms(*by_arm("The study", given))
    elif given is None:
        given = _awaited(prior, scale, words)
    elif not isinstance(given, Evidence):
        raise TypeError(
            f"The study is a {type(given).__name__}. Give a Regression, evidence such as an "
            'Estimate or a Ratio, or {"treated": Successes, "control": Successes}.'
        )
    quantity = given if isinstance(given, Quantity) else given.quantity
    subject = describer(given, checked_prior(quantity, prior, "The prior"), words)
    if words.scale in [(0, 1), (0, math.inf)]:  # These only repeat a rate's own limits.
        words = words._replace(scale=None)
    for name in ("scale", "outcome_sd", "labels", "model"):
        if getattr(words, name) and name not in subject.options:
            raise TypeError(f"{name}= means nothing for this kind of study. Leave it out.")
    return subject


def _awaited(prior: Any, scale: Scale | None, words: Words) -> Quantity:
    """What a prior with no study is about."""
    if isinstance(prior, Mapping):
        return Quantity("risk difference")
    if isinstance(scale, str):
        return Quantity(scale)
    belief = as_distribution(prior)
    for old in belief._old_studies():
        if isinstance(old, Evidence):
            return old.quantity
    betas = all(isinstance(part, Beta) for part in belief._parts())
    return Quantity() if scale or (words.units and not betas) else quantity_of(belief)


def checked_prior(quantity: Quantity, prior: Any, name: str) -> Distribution:
    # A prior that allows negative values cannot be an arm's, so it is for the difference itself.
    if quantity.kind == "risk difference" and (
        isinstance(prior, Mapping | Difference) or as_distribution(prior, name).support()[0] >= 0
    ):
        return arm_priors(prior, name)
    return quantity.checked_prior(prior, name)


def alternatives(quantity: Quantity, given: Mapping[str, Any] | None) -> dict[str, Distribution]:
    if not isinstance(given, Mapping | None):
        raise TypeError(f"alternatives is {given!r}. Give {{name: prior}} for each.")
    return {
        str(name): checked_prior(quantity, prior, f"The alternative {name!r}")
        for name, prior in (given or {}).items()
    }


# The claim.


class Rule(NamedTuple):
    """The claim is accepted if it is more probable than ``certainty``, at the first threshold."""

    claim: Claim
    thresholds: list[float]
    certainty: float
    by_default: tuple[str, ...] = ()  # which of "claim" and "certainty" the author left out

    @property
    def threshold(self) -> float:
        return self.thresholds[0]

    @property
    def criterion(self) -> str:
        return stated(self.certainty)

    def meets(self, probability: float) -> bool:
        return probability > self.certainty

    def percent(self, probability: float) -> str:
        return percent(probability, near=self.certainty)

    def holds_at(self, value: float | None) -> bool:
        return is_beyond(value, self.claim, self.threshold)

    def null(self, quantity: Quantity) -> float:
        """What a doubter expects: no effect, unless there is no such value or it would pass."""
        nothing = quantity.no_effect
        return self.threshold if nothing is None or self.holds_at(nothing) else nothing


def rule(
    subject: Describer,
    threshold: Thresholds | None,
    claim: Claim | None,
    certainty: float | None,
    non_inferiority: bool,
) -> Rule | None:
    """None if the report only estimates."""
    quantity, plan = subject.quantity, subject.study
    if isinstance(plan, Plan):
        _require_the_plans(plan, threshold=threshold, claim=claim, certainty=certainty)
        threshold, claim, certainty = plan.threshold, plan.claim, plan.certainty
    if threshold is None:
        if claim or certainty or non_inferiority:
            raise TypeError(
                "A claim needs threshold=. To estimate only, leave out claim= and certainty=."
            )
        return None
    needed = USUAL_CERTAINTY if certainty is None else certainty
    found = Rule(
        validate.claim(claim or "above"),
        thresholds(threshold, quantity),
        validate.probability("certainty", needed, ends=False),
        tuple(
            name for name, given in [("claim", claim), ("certainty", certainty)] if given is None
        ),
    )
    for limit in found.thresholds:
        _require_possible(subject, "threshold", limit)
    lenient = [x for x in found.thresholds if is_beyond(quantity.no_effect, found.claim, x)]
    if lenient and not non_inferiority:
        raise _wrong_sign(quantity, found.claim, lenient[0])
    if non_inferiority and not lenient:
        raise ValueError(
            f"non_inferiority is true, but being {found.claim} {show(found.threshold)} is not a "
            "claim to be no worse. Put the threshold on the harmful side of no effect, or leave "
            "the option out."
        )
    return found


def _require_the_plans(plan: Plan, **given: Any) -> None:
    for name, value in given.items():
        if value is not None and value not in (own := getattr(plan, name), [own]):
            raise ValueError(
                f"{name} is {value!r}, but the plan's is {own!r}. Leave it out, or change it in "
                "ck.Design."
            )


def _require_possible(subject: Describer, name: str, value: float) -> None:
    lower, upper = subject.possible
    if not lower < value < upper:
        raise ValueError(
            f"{name} is {show(value)}, but {subject.measure.about} lies strictly between "
            f"{show(lower)} and {show(upper)}. Check its units."
        )


def _wrong_sign(quantity: Quantity, claim: Claim, threshold: float) -> ValueError:
    mirrored = 1 / threshold if quantity.log_axis else -threshold
    change, other = ("drop", "above") if claim == "below" else ("rise", "below")
    opposite = "rise" if claim == "below" else "drop"
    hint = " For a ratio, no effect is 1, and a drop of 20% is 0.8." if quantity.log_axis else ""
    if quantity.kind == "difference":
        hint = ' If this is a mean and not a difference, give ck.Estimate kind="mean".'
    return ValueError(
        f"A treatment that does nothing would meet the claim that the {quantity.kind} is {claim} "
        f"{show(threshold)}. For a {change} of that size, give threshold={show(mirrored)}, "
        f'claim="{claim}". For a {opposite}, give threshold={show(threshold)}, claim="{other}". To '
        f"claim only that it is not much worse, add non_inferiority=True.{hint}"
    )


def hope(
    subject: Describer, rule: Rule | None, hoped_for: float | None
) -> tuple[float, float] | None:
    """What a sceptic expects, and what an enthusiast does."""
    if hoped_for is None:
        return None
    _require_possible(subject, "hoped_for", value := validate.finite("hoped_for", hoped_for))
    null = rule.null(subject.quantity) if rule else subject.quantity.no_effect
    if null is None:
        raise TypeError(
            f"A {subject.quantity.kind} has no 'no effect', so hoped_for= needs threshold=."
        )
    if value == null or (rule and not is_beyond(value, rule.claim, null)):
        side = rule.claim if rule else "other than"
        raise ValueError(
            f"hoped_for is {show(value)}, but it must be {side} {show(null)}: it is the value that "
            "the study was designed to find. Check it, and claim=."
        )
    return null, value


def with_aims(subject: Describer, given: Aims) -> Describer:
    """A plan, with what the author asks of it. No other study has aims."""
    if not isinstance(subject, PlanDescriber):
        if names := [name for name, aim in given._asdict().items() if aim is not None]:
            raise TypeError(f"{names[0]} is only for a ck.Design. Leave it out, or give a design.")
        return subject
    return replace(subject, aims=given)


# The author's account.


@dataclass(frozen=True)
class Reason:
    """Why a prior was chosen, where that knowledge came from, and what would put it in doubt.

    >>> ck.Reason("Gains over 20 points are unheard of on this test.").source
    '[Not supplied]'
    """

    why: str = ""
    source: str = ""
    questionable_if: str = ""

    def __post_init__(self) -> None:
        for field in fields(self):
            said = text(field.name, getattr(self, field.name))
            validate.store(self, **{field.name: said or MISSING})


Reasons = str | Reason | Mapping[str, str | Reason] | None


class Account(NamedTuple):
    title: str
    reasons: dict[str, Reason]
    chosen: Timing | None
    revisions: str
    comparability: str
    limitations: str


def reasons_for(unknowns: list[Unknown], given: Reasons) -> dict[str, Reason]:
    """A reason for every prior. An alias, such as a factor's column, stands for its priors."""
    names = [unknown.name for unknown in unknowns]
    if not isinstance(given, Mapping):
        if given is not None and len(names) > 1:
            raise TypeError(f"Give reasons as {{name: reason}}, with names from {names}.")
        given = {} if given is None else {names[0]: given}
    meant: dict[str, list[str]] = {}
    for unknown in unknowns:
        for alias in dict.fromkeys(unknown.aliases):
            meant.setdefault(alias, []).append(unknown.name)
    meant |= {parameter: [unknown.name] for unknown in unknowns for parameter in unknown.parameters}
    said: dict[str, list[Reason]] = {name: [] for name in names}
    for key, reason in given.items():
        for name in meant[columns.match(list(meant), key, "prior named")]:
            said[name].append(reason if isinstance(reason, Reason) else Reason(reason))
    return {name: _joined(reasons) for name, reasons in said.items()}


def _joined(reasons: list[Reason]) -> Reason:
    """Several reasons for one row of the table, with nothing lost."""
    parts = ([getattr(reason, field.name) for reason in reasons] for field in fields(Reason))
    return Reason(*("\n".join(dict.fromkeys(p for p in part if p != MISSING)) for part in parts))
