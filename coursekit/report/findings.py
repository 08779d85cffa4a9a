"""The numbers in a report: the answer under each prior."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from coursekit.core.distribution import Distribution
from coursekit.core.families import TruncatedNormal
from coursekit.report import rivals
from coursekit.report.describers.base import Conflict, Describer, Reference
from coursekit.report.describers.designs import PlanDescriber
from coursekit.report.request import Account, Rule
from coursekit.report.rivals import Rival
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


class Refusal(NamedTuple):
    """A rival that the evidence cannot answer for."""

    name: str
    why: str


@dataclass
class Findings:
    study: Describer
    account: Account
    rule: Rule | None  # None if the report only estimates
    alternatives: dict[str, Distribution]
    hope: tuple[float, float] | None  # what a sceptic expects, and what an enthusiast does

    @property
    def protocol(self) -> PlanDescriber | None:
        return self.study if isinstance(self.study, PlanDescriber) else None

    @property
    def observed(self) -> bool:
        return self.study.evidence is not None

    @cached_property
    def reference(self) -> Reference | None:
        return self.study.reference() if self.observed else None

    @cached_property
    def conflicts(self) -> dict[str, Conflict]:
        """Empty before the outcomes, or if the evidence cannot show them."""
        try:
            return self.study.conflicts() if self.observed else {}
        except Unanswerable:
            return {}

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

    @cached_property
    def main(self) -> Result:
        return self._result("Main prior", self.study.prior._label(), self.study)

    @cached_property
    def opposition(self) -> dict[str, Distribution]:
        return rivals.sceptic_and_enthusiast(self.study.quantity, *self.hope) if self.hope else {}

    @cached_property
    def _others(self) -> list[Result | Refusal]:
        # The automatic rivals do not depend on the author's, so no alternative can displace one.
        study, named = self.study, list(self.alternatives.items())
        for name, prior in (self.opposition | rivals.for_the_quantity(study)).items():
            if not any(_alike(prior, other) for other in [study.prior, *(p for _, p in named)]):
                taken = name.casefold() in map(str.casefold, self.alternatives)
                named.append((f"{name} (automatic)" if taken else name, prior))
        tried = [
            Rival(name, _label(prior, study), {study.main.name: prior}) for name, prior in named
        ]
        answers: list[Result | Refusal] = []
        for name, label, priors in [*tried, *rivals.for_the_rest(study)]:
            try:
                answers.append(self._result(name, label, study.with_priors(priors)))
            except Unanswerable as refusal:
                answers.append(Refusal(name, str(refusal)))
        return answers

    @property
    def results(self) -> list[Result]:
        """The main prior's, then the author's alternatives', then the automatic rivals'."""
        return [self.main, *(other for other in self._others if isinstance(other, Result))]

    @property
    def refusals(self) -> list[Refusal]:
        return [other for other in self._others if isinstance(other, Refusal)]

    @cached_property
    def sceptic(self) -> Result | None:
        """The sceptic's answer, which may be under one of the author's own priors."""
        prior = self.opposition.get("Sceptic")
        return next((r for r in self.results if prior and _alike(prior, r.study.prior)), None)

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


def _label(prior: Distribution, study: Describer) -> str:
    if (
        isinstance(prior, TruncatedNormal)
        and prior.support() == (-1, 1)
        and study.measure.factor > 1
    ):
        return f"Normal({100 * prior.mu:.3g}, {100 * prior.sigma:.3g}) {study.measure.units}"
    return prior._label()


def _alike(one: Distribution, other: Distribution) -> bool:
    """Whether two priors differ by no more than rounding."""
    if isinstance(one, Difference) or isinstance(other, Difference):
        return one == other
    if one._on_log_scale and other.support()[0] >= 0:
        one, other = one.log(), other.log()
    first, second = (prior.ppf([0.005, 0.25, 0.75, 0.995]) for prior in (one, other))
    return bool(np.abs(first - second).max() < 0.005 * np.ptp(first))
