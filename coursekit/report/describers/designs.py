"""A study that is planned and not yet run: the values at which it is judged, and how it fares."""

import math
from abc import abstractmethod
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy.special import ndtri

from coursekit import validate
from coursekit.report.code import Reading, Summaries
from coursekit.report.describers.base import Describer, Unit, is_beyond
from coursekit.report.describers.two_arms import ArmPriorsDescriber
from coursekit.studies.designs.normal import NormalPlan
from coursekit.studies.designs.plan import Baselines, DesignPrior, Given, Plan, Truth, Worst
from coursekit.studies.designs.two_rates import TwoRatesPlan
from coursekit.studies.risk_difference import ARMS, Difference
from coursekit.validate import Array, show, to_precision

USUAL_POWER = 0.8
LEEWAY = 2  # by default, false acceptance may be this many times 1 - certainty


class Aims(NamedTuple):
    """What the author told ``justify`` about a plan. Whatever they left out is None."""

    power_at: Given | None = None
    design_prior: DesignPrior | None = None
    false_acceptance: float | None = None
    baselines: Baselines | None = None


def _checked_power_at(plan: Plan, given: Given) -> Truth:
    truth = plan.checked_truth(given, "power_at")
    if truth.value.ndim:
        raise TypeError(f"power_at is {given!s}. Give one true value.")
    value = float(f"{truth.value:.12g}")
    if not is_beyond(value, plan.claim, plan.threshold):
        raise ValueError(
            f"power_at makes the {plan.quantity.kind} {show(value)}, where the claim is false. "
            f"Power is the chance of passing when it is {plan.claim} {show(plan.threshold)}."
        )
    return truth


@dataclass
class PlanDescriber(Describer):
    """``study`` is always the author's plan, so every prior is judged at the same true values."""

    study: Plan
    aims: Aims = Aims()
    evidence = None
    method = "Power and false acceptance were computed by enumeration or numerical integration"

    # Where it is judged.

    @property
    def usual_limit(self) -> float:
        return min(round(LEEWAY * (1 - self.study.certainty), 12), 1)

    @property
    def limit(self) -> float:
        """The most false acceptance that passes the check."""
        if self.aims.false_acceptance is None:
            return self.usual_limit
        return validate.probability("false_acceptance", self.aims.false_acceptance, ends=False)

    @property
    def baselines(self) -> Baselines | None:
        return self.study.checked_baselines(self.aims.baselines)

    @cached_property
    def baseline(self) -> Array | None:
        """The control arm's rate for the power: the author's, or else its prior's median."""
        if self.aims.power_at is not None:
            return self.truth.baseline
        if self.study.control_prior is None or self.baselines is None:
            return None
        return np.array(float(f"{self.study.control_prior.median():.2g}")).clip(*self.baselines)

    def values(self, leads: Array) -> Array:
        """The possible values that are about so many SEs past the threshold, for the claim."""
        assert self.estimate is not None
        plan, quantity, se = self.study, self.quantity, self.estimate[1]
        steps = leads if plan.claim == "above" else -leads
        if quantity.log_axis:
            return plan.threshold * np.exp((steps * se).clip(-50, 50))
        ends = quantity.link if self.baseline is None else (-self.baseline, 1 - self.baseline)
        return (plan.threshold + steps * se).clip(*ends)

    @cached_property
    def truth(self) -> Truth:
        """Where the power is worked out."""
        if self.aims.power_at is not None:
            return _checked_power_at(self.study, self.aims.power_at)
        # If the priors are weak, this gives the usual power.
        lead = ndtri(self.study.certainty) + ndtri(USUAL_POWER)
        value = float(self.values(np.array(max(lead, 1))))
        gap = abs(value - self.study.threshold) or 1
        short = round(value, 1 - math.floor(math.log10(gap)))
        # Rounding must not make it a value that the quantity cannot take.
        least, most = np.sort(self.values(np.array([-np.inf, np.inf])))
        return Truth(np.array(short if least <= short <= most else value), self.baseline)

    # How it fares.

    @cached_property
    def plan(self) -> Plan:
        """The plan, analysed with this describer's prior."""
        same = self.prior is self.study.prior
        return self.study if same else replace(self.study, prior=self.prior)

    def chances(self, values: Array) -> Array:
        return self.plan.pass_probability(Truth(values, self.baseline))

    @cached_property
    def power(self) -> float:
        return float(self.plan.pass_probability(self.truth))

    @cached_property
    def worst(self) -> Worst:
        """The worst false acceptance, over the control rates that are checked."""
        return self.plan.worst(self.baselines)

    @cached_property
    def worst_anywhere(self) -> Worst:
        """The worst false acceptance at any baseline, whatever range the author gave."""
        return self.worst if self.aims.baselines is None else self.plan.worst(None)

    def drifted(self, difference: float, rates: Array) -> tuple[Array, Array]:
        """Those control rates at which this difference is possible, and the chance of passing."""
        rates = rates[(rates + difference >= 0) & (rates + difference <= 1)]
        truth = Truth(np.array(difference), rates)
        return rates, self.plan.pass_probability(truth) if rates.size else rates

    @cached_property
    def control_rates(self) -> Array:
        """The expected one, odds up to four times off, the author's limits and the worst one."""
        assert self.baseline is not None
        odds = self.baseline / (1 - self.baseline + 1e-9) * np.array([1 / 4, 1 / 2, 2, 4])
        rates = [self.baseline, *(self.aims.baselines or ())]
        for rate in np.array([self.worst_anywhere.baseline, *odds / (1 + odds)]):
            if not np.isclose(np.array(rates), rate, rtol=0.1).any():
                rates.append(float(f"{rate:.2g}"))
        return np.unique(np.array(rates).round(6))

    # What to say of it.

    @abstractmethod
    def outline(self) -> str:
        """How large the study is, for a funder."""

    @abstractmethod
    def what_passes(self) -> str:
        """The boundary, in the author's terms."""


class OneArmPlanDescriber(PlanDescriber):
    @cached_property
    def estimate(self) -> tuple[float, float]:
        rate = self.study.threshold
        return rate, (rate * (1 - rate) / self.study.trials[0]) ** 0.5

    def outline(self) -> str:
        return f"The plan is for one group of {self.study.trials[0]:,} {self.words.observations}."

    def describe(self) -> str:
        return (
            f"The count of {self.words.the_outcome} in {self.study.trials[0]:,} independent "
            f"{self.words.observations} will be modelled as binomial."
        )

    def what_passes(self) -> str:
        return f"a count of {self.study.boundary:,} or {self.study.side}"

    def model(self) -> Summaries:
        readings = [Reading("binomial", "rate", None, self.study.trials[0])]
        return Summaries({"rate": self.prior}, readings)


class TwoRatesPlanDescriber(ArmPriorsDescriber, PlanDescriber):
    study: TwoRatesPlan
    method = (
        "Power and false acceptance were computed by enumeration, except that any rival prior on "
        "the difference itself (such as a sceptic's) used a Normal approximation"
    )

    def _se(self, rates: list[float]) -> float:
        pairs = zip(np.clip(rates, 0.01, 0.99), self.study.trials, strict=True)
        return float(sum(rate * (1 - rate) / trials for rate, trials in pairs) ** 0.5)

    @cached_property
    def estimate(self) -> tuple[float, float]:
        return self.study.threshold, self._se([self.study.control_prior.median()] * 2)

    def _approximated(self, gap: float, control: float) -> NormalPlan:
        """A prior on the difference itself needs the Normal approximation, at some true rates."""
        plan, se = self.study, self._se([control + gap, control])
        return NormalPlan(self.prior, (1,), plan.threshold, plan.certainty, plan.claim, se, False)

    @cached_property
    def plan(self) -> Plan:
        if isinstance(self.prior, Difference):
            return super().plan
        return self._approximated(float(self.truth.value), float(self.baseline or 0))

    @cached_property
    def worst(self) -> Worst:
        if isinstance(self.prior, Difference):
            return super().worst
        rates = np.linspace(*self.study.checked_baselines(self.aims.baselines), 21)
        worsts = (self._approximated(self.study.threshold, rate).worst(None) for rate in rates)
        return max(worsts, key=lambda worst: worst.chance)

    @property
    def _arms(self) -> str:
        (treated, control), words = self.study.trials, self.words
        first = f"{treated:,} {words.observations} {words.treated_arm}"
        return f"{first} and {control:,} {words.control_arm}"

    def outline(self) -> str:
        return f"The plan is for {self._arms}."

    def describe(self) -> str:
        return (
            f"The counts of {self.words.the_outcome} in {self._arms} will be modelled as "
            "independent binomial counts, with a separate prior for each arm's rate."
        )

    def what_passes(self) -> str:
        (n, m), (k, j) = self.study.trials, self.study.mark_near(float(self.baseline or 0))
        return (
            f"a count of {k:,} or {self.study.side} among the {n:,} {self.words.treated_arm}, if "
            f"it is {j:,} among the other {m:,}"
        )

    def readings(self) -> list[Reading]:
        pairs = zip(ARMS, self.study.trials, strict=True)
        return [Reading("binomial", arm, None, trials) for arm, trials in pairs]


class EstimatePlanDescriber(PlanDescriber):
    study: NormalPlan
    options = ("scale", "outcome_sd")

    @cached_property
    def estimate(self) -> tuple[float, float]:
        return self.study._origin, self.study._se

    def unit(self) -> Unit:
        return Unit(self.study.sd, self.study.trials[0], self.words.observations)

    def outline(self) -> str:
        plan, given = self.study, self.words.outcome_sd
        size = f"The plan is for {plan.trials[0]:,} {self.words.observations}"
        if plan.is_ratio:
            return f"{size} in all."
        spread = (
            f"{self.words.the_outcome} has an SD of {self.measure.exactly(given or plan.sd / 2)}"
        )
        if given is None:
            return f"{size}. Its precision is that of two equal arms in which {spread}."
        arms = " in two equal arms" if np.isclose(2 * given, plan.sd) else ""
        return f"{size}{arms}, and assumes that {spread}."

    def describe(self) -> str:
        plan, log = self.study, "the logarithm of " if self.study.is_ratio else ""
        return (
            f"With {plan.trials[0]:,} {self.words.observations}, the estimate of {log}"
            f"{self.measure.about} will be taken as Normal and unbiased, with a standard error of "
            f"{plan._se:.3g} ({show(float(f'{plan.sd:.4g}'))} divided by the square root of "
            f"{plan.trials[0]:,})."
        )

    def what_passes(self) -> str:
        plan, edge = self.study, self.study.boundary
        assert edge is not None
        # Rounding it must not move it by more than a hundredth of a standard error.
        edge_text = to_precision(edge, plan._se / 5 * (edge if plan.is_ratio else 1))
        return f"an estimate {plan.claim} {self.measure.with_units(edge_text)}"

    def model(self) -> Summaries:
        name, mean = ("ratio", "log(ratio)") if self.study.is_ratio else ("effect", "effect")
        return Summaries({name: self.prior}, [Reading("normal", mean, None, self.study._se)])
