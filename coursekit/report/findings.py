"""The numbers in a report: the answer under each prior."""

from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from coursekit.core.distribution import Distribution
from coursekit.report import rivals
from coursekit.report.describers.base import Conflict, Describer
from coursekit.report.describers.designs import PlanDescriber
from coursekit.report.request import Account, Rule
from coursekit.studies.draws import Reweighted
from coursekit.studies.risk_difference import Difference
from coursekit.validate import Unanswerable

QUANTILES = [0.025, 0.5, 0.975]


class Result(NamedTuple):
    """One set of priors' answer: the posterior's summary or, before the outcomes, the prior's."""

    name: str
    label: str
    study: Describer
    chances: list[float]  # of the claim, at each threshold
    median: float
    interval: tuple[float, float]

    @property
    def chance(self) -> float:
        return self.chances[0]


@dataclass
class Findings:
    study: Describer
    account: Account
    rule: Rule | None  # None if the report only estimates
    alternatives: dict[str, Distribution]
    hope: tuple[float, float] | None  # what a sceptic expects, and what an enthusiast does

    def __post_init__(self) -> None:
        study = self.study
        self.protocol = study if isinstance(study, PlanDescriber) else None
        self.observed = study.evidence is not None
        self.reference = study.reference() if self.observed else None
        self.conflicts: dict[str, Conflict] = {}  # empty if no evidence can show them
        if self.observed:
            with suppress(Unanswerable):
                self.conflicts = study.conflicts()

        self.main = self._result("Main prior", study.prior._label(), study)
        self.results = [self.main]  # then the author's alternatives', then the automatic rivals'
        self.refusals: dict[str, str] = {}  # why the evidence cannot answer, by rival
        self.opposition = rivals.opposition(study.quantity, *self.hope) if self.hope else {}
        for name, label, priors in rivals.to_try(study, self.alternatives, self.opposition):
            try:
                self.results.append(self._result(name, label, study.with_priors(priors)))
            except Unanswerable as refusal:
                self.refusals[name] = str(refusal)
        self.sceptic, self.enthusiast = self._answer_of("Sceptic"), self._answer_of("Enthusiast")

    def _answer_of(self, opponent: str) -> Result | None:
        """It may be under one of the author's own priors."""
        prior = self.opposition.get(opponent)
        return next((r for r in self.results if prior and rivals.alike(prior, r.study.prior)), None)

    @cached_property
    def posteriors(self) -> dict[str, Distribution]:
        try:
            return self.study.posteriors() if self.observed else {}
        except Unanswerable:
            return {self.study.main.name: self.study.belief}

    def _result(self, name: str, label: str, study: Describer) -> Result:
        lower, median, upper = study.belief.ppf(QUANTILES)
        rule, belief = self.rule, study.belief
        chances = [belief._chance(rule.claim, limit) for limit in rule.thresholds] if rule else []
        return Result(name, label, study, chances, median, (lower, upper))

    @property
    def sceptic_in_words(self) -> str:
        assert self.hope is not None
        null, hoped_for = map(self.study.measure.exactly, self.hope)
        expected = "no effect" if self.hope[0] == self.study.quantity.no_effect else null
        side = "more" if self.hope[1] > self.hope[0] else "less"
        arms = ", says nothing of either arm's rate," * isinstance(self.study.prior, Difference)
        tail = self.opposition["Sceptic"].sf(self.hope[1])  # It is 5%, unless a bound cuts it off.
        doubt = f"gives a {min(tail, 1 - tail):.0%} chance to a value of {hoped_for} or {side}"
        return f"a sceptic whose prior is centred on {expected}{arms} and {doubt}"

    @property
    def dissenters(self) -> list[Result]:
        rule = self.rule
        assert rule is not None
        return [r for r in self.results if rule.meets(r.chance) != rule.meets(self.main.chance)]

    def monte_carlo_error(self, result: Result) -> float:
        """The standard error of the claim's probability, which is 0 unless it was sampled."""
        belief = result.study.belief
        if self.rule is None or not isinstance(belief, Reweighted):
            return 0
        return belief._error_at(self.rule.threshold)

    # Numbers as the reader sees them.

    @cached_property
    def _body(self) -> tuple[float, float]:
        """The range that sets the precision. A robust prior's far tails must not coarsen it."""
        median, (lower, upper) = self.main.median, self.main.interval
        inner = median + 3 * (np.array(self.study.belief.interval(0.5)) - median)
        return max(inner[0], lower), min(inner[1], upper)

    def number(self, value: float) -> str:
        return self.study.measure.number(value, self._body)

    def amount(self, value: float) -> str:
        return self.study.measure.with_units(self.number(value))

    def span(self, lower: float, upper: float) -> str:
        return f"{self.number(lower)} to {self.number(upper)}"

    def beyond(self, threshold: float | None = None) -> str:
        assert self.rule is not None
        limit = self.rule.threshold if threshold is None else threshold
        return f"{self.rule.claim} {self.study.measure.exactly(limit)}"
