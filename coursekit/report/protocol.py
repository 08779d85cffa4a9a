"""The numbers in a plan's report: the values at which it is judged, and its error rates there."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy.special import ndtri

from coursekit import validate
from coursekit.report.describers.base import Describer
from coursekit.report.describers.designs import PlanDescriber
from coursekit.studies.designs.plan import Baselines, DesignPrior, Given, Plan, Truth, Worst
from coursekit.validate import Array, show

USUAL_POWER = 0.8
LEEWAY = 2  # by default, false acceptance may be this many times 1 - certainty


class Aims(NamedTuple):
    """What the author told ``justify`` about a plan. Whatever they left out is None."""

    power_at: Given | None
    design_prior: DesignPrior | None
    false_acceptance: float | None
    baselines: Baselines | None


class ErrorRates(NamedTuple):
    plan: Plan
    worst: Worst
    power: float


def protocol(study: Describer, aims: Aims) -> "Protocol | None":
    if isinstance(study, PlanDescriber):
        return Protocol(study, aims)
    if given := [name for name, aim in aims._asdict().items() if aim is not None]:
        raise TypeError(f"{given[0]} is only for a ck.Design. Leave it out, or give a design.")
    return None


@dataclass
class Protocol:
    study: PlanDescriber
    aims: Aims

    @property
    def plan(self) -> Plan:
        return self.study.study

    @cached_property
    def usual_limit(self) -> float:
        return min(round(LEEWAY * (1 - self.plan.certainty), 12), 1)

    @cached_property
    def limit(self) -> float:
        """The most false acceptance that passes the check."""
        if self.aims.false_acceptance is None:
            return self.usual_limit
        return validate.probability("false_acceptance", self.aims.false_acceptance, ends=False)

    @cached_property
    def baselines(self) -> Baselines | None:
        return self.plan.checked_baselines(self.aims.baselines)

    # The true values.

    @cached_property
    def _power_at(self) -> Truth | None:
        if self.aims.power_at is None:
            return None
        plan, truth = self.plan, self.plan.checked_truth(self.aims.power_at, "power_at")
        if truth.value.ndim:
            raise TypeError(f"power_at is {self.aims.power_at}. Give one true value.")
        value = float(f"{truth.value:.12g}")
        claim_holds = value > plan.threshold if plan.claim == "above" else value < plan.threshold
        if not claim_holds:
            raise ValueError(
                f"power_at makes the {plan.quantity.kind} {show(value)}, where the claim is false. "
                f"Power is the chance of passing when it is {plan.claim} {show(plan.threshold)}."
            )
        return truth

    @cached_property
    def baseline(self) -> Array | None:
        """The control arm's rate for the power: the author's, or else its prior's median."""
        if self._power_at is not None:
            return self._power_at.baseline
        if self.plan.control_prior is None or self.baselines is None:
            return None
        return np.array(float(f"{self.plan.control_prior.median():.2g}")).clip(*self.baselines)

    def values(self, leads: Array) -> Array:
        """The possible values that are about so many SEs past the threshold, for the claim."""
        assert self.study.estimate is not None
        plan, quantity, se = self.plan, self.plan.quantity, self.study.estimate[1]
        steps = leads if plan.claim == "above" else -leads
        if quantity.log_axis:
            return plan.threshold * np.exp((steps * se).clip(-50, 50))
        ends = quantity.link if self.baseline is None else (-self.baseline, 1 - self.baseline)
        return (plan.threshold + steps * se).clip(*ends)

    def chances(self, values: Array) -> Array:
        return self.plan.pass_probability(Truth(values, self.baseline))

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

    @cached_property
    def truth(self) -> Truth:
        """Where the power is worked out."""
        if self._power_at is not None:
            return self._power_at
        lead = ndtri(self.plan.certainty) + ndtri(
            USUAL_POWER
        )  # the usual power, if priors are weak
        value = float(self.values(np.array(max(lead, 1))))
        gap = abs(value - self.plan.threshold) or 1
        short = round(value, 1 - math.floor(math.log10(gap)))
        # Rounding must not make it a value that the quantity cannot take.
        least, most = np.sort(self.values(np.array([-np.inf, np.inf])))
        return Truth(np.array(short if least <= short <= most else value), self.baseline)

    # The error rates.

    def under(self, study: Describer) -> ErrorRates:
        """The error rates of the same plan, if it were analysed with other priors."""
        assert isinstance(study, PlanDescriber)
        plan = study.plan(self.truth)
        power = float(plan.pass_probability(self.truth))
        if type(plan) is type(self.plan) or self.baselines is None:
            return ErrorRates(plan, plan.worst(self.baselines), power)
        # A Normal approximation holds at one control rate, so each rate has its own.
        truths = (Truth(np.array(plan.threshold), x) for x in np.linspace(*self.baselines, 21))
        worsts = (study.plan(truth).worst(None) for truth in truths)
        return ErrorRates(plan, max(worsts, key=lambda worst: worst.chance), power)

    @cached_property
    def main(self) -> ErrorRates:
        return self.under(self.study)

    @cached_property
    def worst_anywhere(self) -> Worst:
        """The worst false acceptance at any baseline, whatever range the author gave."""
        return self.main.worst if self.aims.baselines is None else self.plan.worst(None)
