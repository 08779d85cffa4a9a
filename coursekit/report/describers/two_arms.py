"""Two arms' counts, compared by their ratio or by their difference."""

import math
from collections.abc import Mapping
from dataclasses import replace
from functools import cached_property
from typing import Any, Self

import numpy as np
import scipy

from coursekit.core.distribution import Distribution
from coursekit.core.families import Beta, LogNormal, Normal
from coursekit.core.likelihoods import Successes
from coursekit.report.code import Reading, Summaries
from coursekit.report.describers.base import (
    Conflict,
    Describer,
    InPractice,
    Reference,
    Unit,
    Unknown,
    absolute_risk,
    counted_rate,
)
from coursekit.report.describers.summaries import AwaitedDescriber, reading
from coursekit.report.words import Words, measure
from coursekit.studies.risk_difference import ARMS, Difference, SeparateArms, arm_priors
from coursekit.studies.two_arms import Count, TwoArms, WithoutBaseline, size
from coursekit.validate import to_precision

UNBOUNDED = (
    "The data alone set no limit to the ratio on one side or both, as when an arm has no events. "
    "There, the end of its interval comes from the priors."
)


def _counts(treated: Count, control: Count, words: Words) -> str:
    family = "binomial" if isinstance(treated, Successes) else "Poisson"
    return (
        f"For {words.the_outcome}, the counts were {counted_rate(treated, words)} "
        f"{words.treated_arm} and {counted_rate(control, words._replace(rows=''))} "
        f"{words.control_arm}. They were modelled as independent and {family}"
    )


class TwoArmsDescriber(Describer):
    study: TwoArms

    @property
    def coded(self) -> str:  # type: ignore[override]
        flat = f"a near copy of its model, with a wide prior on the baseline log {self.study.kind}"
        return flat if self.study.baseline is None else super().coded

    @cached_property
    def table(self) -> WithoutBaseline:
        return WithoutBaseline(self.study.treated, self.study.control, self.study._link)

    @property
    def silent(self) -> bool:
        return self.study.baseline is None and self.table.silent

    @cached_property
    def unknowns(self) -> list[Unknown]:
        control, baseline = self.study.control, self.study.baseline
        if baseline is None:
            return [self.main]
        rate = measure(control.quantity, Words(outcome=self.words.outcome, units=self.words.units))
        rate = rate._replace(about=f"{rate.about} {self.words.control_arm}")
        names, title = {"baseline": "control arm's rate"}, "the control arm's rate"
        return [self.main, Unknown(title, "baseline", baseline, rate, names, ("control",), control)]

    def with_priors(self, priors: Mapping[str, Any]) -> Self:
        if "baseline" not in priors:
            return super().with_priors(priors)
        arms = {"treated": self.study.treated, "control": self.study.control}
        study = TwoArms(**arms, baseline=priors["baseline"], kind=self.study.kind)
        return replace(self, study=study)

    @cached_property
    def _baseline(self) -> Distribution:
        return self.study._nuisance("baseline", self.prior)

    def posteriors(self) -> dict[str, Distribution]:
        return super().posteriors() | ({"baseline": self._baseline} if self.study.baseline else {})

    def conflicts(self) -> dict[str, Conflict]:
        found = super().conflicts()
        found[self.main.name] = found[self.main.name]._replace(could_fail=not self.silent)
        return found

    def unit(self) -> Unit | None:
        if self.silent or not isinstance(self.study.control, Successes):
            return super().unit()
        total = size(self.study.treated) + size(self.study.control)
        _, se = self.table.wald(0 if self.table.cells.all() else 0.5)
        return Unit(se * math.sqrt(total), total, self.words.observations)

    def describe(self) -> str:
        counts = _counts(self.study.treated, self.study.control, self.words)
        if self.study.baseline is not None:
            return f"{counts}, with priors for the {self.quantity.kind} and the control arm's rate."
        if self.study.kind == "risk":
            return f"{counts}. The overall log risk was integrated out under a flat prior."
        return f"{counts}. The {self.quantity.kind}'s likelihood was conditional on their total."

    def in_practice(self) -> InPractice:
        sizes = size(self.study.treated), size(self.study.control)
        treated, control = self.table.cells[:, 0] / sizes
        if self.study.baseline is not None:
            return absolute_risk(self, max(self._baseline.median(), 1e-12), (treated, control))
        if not self.table.cells[1].all():
            return InPractice()
        return absolute_risk(self, control, (treated, control))

    def cautions(self) -> list[str]:
        # A risk ratio is bounded by the events alone, and an odds ratio by all four cells.
        cells = self.table.cells[:, 0] if self.study.kind == "risk" else self.table.cells
        return [] if self.silent or cells.all() else [UNBOUNDED]

    def model(self) -> Summaries:
        study, odds = self.study, self.study.kind == "odds"
        # With no baseline, a sampler needs a proper prior. These are as good as flat.
        priors = {"ratio": self.prior, "baseline": study.baseline or Beta(0.001, 1)}
        rates = "baseline * ratio", "baseline"
        if study.baseline is not None and odds:
            rates = "baseline * ratio / (1 - baseline + baseline * ratio)", "baseline"
        elif study.baseline is None and study.kind != "risk":
            rate = "1 / (1 + exp(-({})))" if odds else "exp({})"
            rates = rate.format("level + log(ratio) / 2"), rate.format("level - log(ratio) / 2")
            priors = {"ratio": self.prior, "level": Normal(0, 30)}
        readings = [reading(study.treated, rates[0]), reading(study.control, rates[1])]
        return Summaries(priors, readings)

    def reference(self) -> Reference | None:
        cells = self.table.cells
        if cells.all():
            estimate, se = self.table.wald(0)
            limits = LogNormal(estimate, se).interval()
            return Reference("Wald interval", math.exp(estimate), *limits)
        if self.table.silent or self.study.kind == "risk":
            return None
        if self.study.kind == "odds":
            exact = scipy.stats.contingency.odds_ratio(cells)
            return Reference("exact interval", exact.statistic, *exact.confidence_interval())
        # Given their total, the events fall between the arms as a binomial.
        share = Beta(1, cells.sum()).ppf(0.975)
        odds, exposures = share / (1 - share), size(self.study.control) / size(self.study.treated)
        if cells[0, 0] == 0:
            return Reference("exact interval", 0, 0, odds * exposures)
        return Reference("exact interval", math.inf, exposures / odds, math.inf)


class ArmPriorsDescriber(Describer):
    """Any study with a prior for each arm's rate."""

    @property
    def counts(self) -> tuple[Successes | None, ...]:
        return None, None

    @cached_property
    def unknowns(self) -> list[Unknown]:
        rate = measure(Successes.quantity, Words(outcome=self.words.outcome))
        places, found = (self.words.treated_arm, self.words.control_arm), []
        for arm, place, count in zip(ARMS, places, self.counts, strict=True):
            prior, title = arm_priors(self.prior).arms()[arm], f"{arm} arm's rate"
            within = rate._replace(about=f"{rate.about} {place}")
            found.append(Unknown(f"the {title}", "arm", prior, within, {arm: title}, (), count))
        return found

    def with_priors(self, priors: Mapping[str, Any]) -> Self:
        if self.main.name in priors:
            return super().with_priors(priors)
        return replace(self, prior=arm_priors(arm_priors(self.prior).arms() | dict(priors)))

    def readings(self) -> list[Reading]:
        pairs = zip(ARMS, self.counts, strict=True)
        return [reading(count, arm) for arm, count in pairs if count]

    def model(self) -> Summaries:
        priors = arm_priors(self.prior).arms()
        return Summaries(priors, self.readings(), {"difference": "treated - control"})


class AwaitedArmsDescriber(ArmPriorsDescriber, AwaitedDescriber):
    """Two arms' priors, with no study yet."""


class DifferenceDescriber(Describer):
    """Two arms' successes, with a prior on their difference itself."""

    study: SeparateArms

    @property
    def counts(self) -> tuple[Successes, Successes]:
        return self.study.treated, self.study.control

    @cached_property
    def estimate(self) -> tuple[float, float]:
        return self.study.normalised().mean(), self.study.normalised().std()

    def describe(self) -> str:
        counts = _counts(*self.counts, self.words)
        return f"{counts}. Given their difference, the rates had a flat prior."

    def reference(self) -> Reference:
        tests = (scipy.stats.binomtest(arm.successes, arm.trials) for arm in self.counts)
        (p, p_low, p_high), (q, q_low, q_high) = np.array(
            [[test.statistic, *test.proportion_ci(method="wilson")] for test in tests]
        )
        down, up = math.hypot(p - p_low, q_high - q), math.hypot(p_high - p, q - q_low)
        return Reference("Newcombe interval", p - q, p - q - down, p - q + up)


class SeparateArmsDescriber(DifferenceDescriber, ArmPriorsDescriber):
    def posteriors(self) -> dict[str, Distribution]:
        assert isinstance(self.belief, Difference)
        return self.belief.arms()

    def describe(self) -> str:
        return f"{_counts(*self.counts, self.words)}, with a separate prior for each arm's rate."

    def in_practice(self) -> InPractice:
        words, like = self.words, 200 * self.belief.std()
        treated, control = (
            to_precision(100 * arm.median(), like) for arm in self.posteriors().values()
        )
        return InPractice(
            f"The chance of {words.the_outcome} is about {treated} in 100 {words.treated_arm}, and "
            f"{control} in 100 {words.control_arm}."
        )
