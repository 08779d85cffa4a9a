"""A study that is planned and not yet run."""

from abc import abstractmethod
from dataclasses import replace
from functools import cached_property

import numpy as np

from coursekit.report.code import Reading, Summaries
from coursekit.report.describers.base import Describer, Unit
from coursekit.report.describers.two_arms import ArmPriorsDescriber
from coursekit.studies.designs.normal import NormalPlan
from coursekit.studies.designs.plan import Plan, Truth
from coursekit.studies.designs.two_rates import TwoRatesPlan
from coursekit.studies.risk_difference import ARMS, Difference
from coursekit.validate import show, to_precision


class PlanDescriber(Describer):
    study: Plan
    evidence = None
    method = "Power and false acceptance were computed by enumeration or numerical integration"

    def plan(self, truth: Truth) -> Plan:
        """The plan, analysed with this describer's prior. ``truth`` is where its power is found."""
        same = self.prior is self.study.prior
        return self.study if same else replace(self.study, prior=self.prior)

    @abstractmethod
    def outline(self) -> str:
        """How large the study is, for a funder."""

    @abstractmethod
    def what_passes(self, truth: Truth) -> str:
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

    def what_passes(self, truth: Truth) -> str:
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

    def plan(self, truth: Truth) -> Plan:
        if isinstance(self.prior, Difference):
            return super().plan(truth)
        # A prior on the difference itself needs the Normal approximation.
        plan, control = self.study, float(truth.baseline or 0)
        se = self._se([control + float(truth.value), control])
        return NormalPlan(self.prior, (1,), plan.threshold, plan.certainty, plan.claim, se, False)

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

    def what_passes(self, truth: Truth) -> str:
        (n, m), (k, j) = self.study.trials, self.study.mark_near(float(truth.baseline or 0))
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

    def what_passes(self, truth: Truth) -> str:
        plan, edge = self.study, self.study.boundary
        assert edge is not None
        # Rounding it must not move it by more than a hundredth of a standard error.
        edge_text = to_precision(edge, plan._se / 5 * (edge if plan.is_ratio else 1))
        return f"an estimate {plan.claim} {self.measure.with_units(edge_text)}"

    def model(self) -> Summaries:
        name, mean = ("ratio", "log(ratio)") if self.study.is_ratio else ("effect", "effect")
        return Summaries({name: self.prior}, [Reading("normal", mean, None, self.study._se)])
