"""A test of one rate, from a count of successes."""

from bisect import bisect_left
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import count

import numpy as np
from scipy.special import betainc, betaincc

from coursekit import validate
from coursekit.core.likelihoods import Successes
from coursekit.core.quantity import Quantity
from coursekit.studies.designs.plan import Demands, DesignPrior, Plan, Truth
from coursekit.studies.designs.posteriors import posterior
from coursekit.validate import Array


@dataclass(frozen=True)
class OneArmPlan(Plan):
    """Both claims are worked in "misses": the trials whose result counts against the claim."""

    quantity = Quantity("proportion")

    def _result(self, misses: int, trials: int) -> Successes:
        return Successes(trials - misses if self.claim == "above" else misses, trials)

    def _passes(self, misses: int, trials: int) -> bool:
        return self.is_met_by(posterior(self.prior, self._result(misses, trials)))

    @cached_property
    def _misses_allowed(self) -> int:
        results = range(self.trials[0] + 1)
        return bisect_left(results, True, key=lambda k: not self._passes(k, self.trials[0])) - 1

    def _chance(self, allowed: int, trials: int, rate: Array) -> Array:
        if not 0 <= allowed < trials:
            return np.full_like(rate, allowed >= 0)
        if self.claim == "above":
            return betainc(trials - allowed, allowed + 1, rate)
        return betaincc(allowed + 1, trials - allowed, rate)

    @property
    def boundary(self) -> int | None:
        return (
            self._result(self._misses_allowed, self.trials[0]).successes if self.can_pass else None
        )

    @property
    def can_pass(self) -> bool:
        return self._misses_allowed >= 0

    @property
    def can_fail(self) -> bool:
        return self._misses_allowed < self.trials[0]

    def pass_probability(self, truth: Truth) -> Array:
        return self._chance(self._misses_allowed, self.trials[0], truth.value)

    def assurance(self, design_prior: DesignPrior) -> float:
        belief = self.quantity.checked_prior(design_prior, "The design prior")
        if not self.can_pass:
            return 0.0
        or_fewer, or_more = self._result(self._misses_allowed, self.trials[0])._tail_areas(belief)
        return or_more if self.claim == "above" else or_fewer

    def verdicts(self, demands: Demands) -> Iterator[tuple[int, bool]]:
        rates = np.array([demands.truth.value, self.threshold])
        allowed = 0 if self.is_met_by(self.prior) else -1  # -1 if no result passes
        for trials in count(1):
            # One more trial allows either the same number of misses or one more.
            if self._passes(allowed + 1, trials):
                allowed += 1
            power, false = self._chance(allowed, trials, rates)
            enough = power >= demands.power and false <= demands.false_acceptance
            yield trials, enough and 0 <= allowed < trials

    def what_passes(self) -> str:
        trials = validate.counted(self.trials[0], "trial")
        return f"{self.boundary} or {self.side} successes in {trials}"
