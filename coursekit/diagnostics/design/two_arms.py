"""A test of the treated arm's rate minus the control arm's, from a count in each."""

import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from numbers import Real

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy.special import ndtri

from coursekit import progress, validate
from coursekit.diagnostics.design.binomial import likely_counts, predicted_counts
from coursekit.diagnostics.design.one_arm import what_succeeds
from coursekit.diagnostics.design.posteriors import Arm, fitted
from coursekit.diagnostics.design.table import fewest_needed
from coursekit.distributions.adapter import as_distribution
from coursekit.distributions.base import Distribution
from coursekit.distributions.discrete import Discrete
from coursekit.evidence.model import Reading
from coursekit.evidence.plan import Baselines, Demands, DesignPrior, Given, Plan, Truth, Worst
from coursekit.evidence.quantities import Proportion
from coursekit.evidence.separate_arms import ARMS, RiskDifference, by_arm
from coursekit.evidence.words import Words, independent_in_each_arm
from coursekit.validate import Array, Unanswerable, show

MOST_TRIALS = 1_000_000  # in an arm
BY_ARM = 'Give {"treated": ..., "control": ...}'


@dataclass(frozen=True)
class TwoRates(Plan):
    """A "below" claim is worked as an "above" one, by counting failures in place of successes."""

    def __post_init__(self) -> None:
        if max(self.trials) > MOST_TRIALS:
            raise ValueError(
                f"An arm has {max(self.trials):,} trials, and the limit is {MOST_TRIALS:,}. At "
                "that size the difference is Normal: give one prior for it, with sd=."
            )
        treated, control = self._priors
        tiny = np.array([1e-250])
        with np.errstate(all="ignore"):
            spikes = np.array([[p.below(tiny), p.above(1 - tiny, tiny)] for p in self._priors])
        if self.threshold == 0 and treated != control and spikes.prod(axis=0).max() > 1e-6:
            raise Unanswerable(
                f"{treated} and {control} both hold rates too near 0 or 1 to be told apart. Use "
                "shapes of 0.05 or more, such as Beta(0.5, 0.5), or the same prior in each arm."
            )

    @property
    def stated_prior(self) -> dict[str, Distribution]:
        return RiskDifference().checked_prior(self.prior).arms()

    @property
    def _priors(self) -> tuple[Distribution, Distribution]:
        return by_arm("The prior", self.stated_prior)

    @property
    def control_prior(self) -> Distribution:
        return self._priors[1]

    @cached_property
    def quantity(self) -> RiskDifference:
        return RiskDifference(self.control_prior.median(), self.trials[0] / self.size)

    @property
    def size(self) -> int:
        return sum(self.trials)

    # The boundary.

    def _needed_for(self, first: int, last: int) -> Array:
        (treated, control), (n, m) = self._priors, self.trials
        _, arms = fitted(Arm(treated, n, self.threshold), Arm(control, m))
        if self.claim == "below":
            arms = [nodes.mirrored() for nodes in arms]
        return fewest_needed(arms, self.trials, self.doubt_allowed, first, last)

    @cached_property
    def _needed(self) -> Array:
        return self._needed_for(0, self.trials[1])

    @property
    def boundary(self) -> pd.Series:
        needed, index = self._needed, pd.RangeIndex(self.trials[1] + 1, name="control successes")
        name = "fewest treated successes that pass"
        if self.claim == "below":
            needed, name = self.trials[0] - needed[::-1], "most treated successes that pass"
        counts = pd.Series(needed, index, "Int64", name)
        return counts.where(counts.between(0, self.trials[0]))

    @property
    def can_pass(self) -> bool:
        return bool(self._needed_for(0, 0)[0] <= self.trials[0])

    @property
    def can_fail(self) -> bool:
        return bool(self._needed_for(self.trials[1], self.trials[1])[0] > 0)

    # The chance of passing.

    def checked_truth(self, given: Given, name: str) -> Truth:
        if not isinstance(given, Mapping):
            raise TypeError(f"{name} is {given!r}, but the design has two arms. {BY_ARM}.")
        pairs = zip(ARMS, by_arm(name, given), strict=True)
        treated, control = (validate.probabilities(f"The {arm} rate", x) for arm, x in pairs)
        try:
            treated, control = np.broadcast_arrays(treated, control)
        except ValueError:
            raise ValueError(
                f"There are {treated.size} treated rates and {control.size} control rates. Give "
                "as many of each, or one rate for an arm."
            ) from None
        return Truth(treated - control, control)

    def _chances(self, difference: Array, baseline: Array, whole: bool = True) -> Array:
        """For flat arrays. Unless ``whole``, only the part of the boundary in reach is found."""
        progress.step()
        rates = np.array([baseline + difference, baseline]).clip(0, 1)
        treated, control = rates if self.claim == "above" else 1 - rates
        counts, chances = likely_counts(self.trials[1], control)
        if whole:
            needed = self._needed[counts]
        else:
            needed = self._needed_for(counts.min(), counts.max())[counts - counts.min()]
        hits, hit_chances = likely_counts(self.trials[0], treated)
        at_least = np.pad(hit_chances[:, ::-1].cumsum(axis=1)[:, ::-1], [(0, 0), (0, 1)])
        places = (needed - hits[:, :1]).clip(0, hits.shape[1])
        return (chances * np.take_along_axis(at_least, places, axis=1)).sum(axis=1).clip(max=1)

    def pass_probability(self, truth: Truth) -> Array:
        assert truth.baseline is not None
        difference, baseline = np.broadcast_arrays(truth.value, truth.baseline)
        chances = np.empty(baseline.size)
        for at in range(0, baseline.size, 256):  # bounds the memory, however many rates
            some = slice(at, at + 256)
            chances[some] = self._chances(difference.flat[some], baseline.flat[some])
        return chances.reshape(baseline.shape)

    def assurance(self, design_prior: DesignPrior) -> float:
        if not isinstance(design_prior, Mapping):
            raise TypeError(
                f"The design prior is {design_prior}, but the design has two arms. {BY_ARM}, "
                "with a belief or a number for each arm's rate."
            )
        beliefs = map(_belief, ARMS, by_arm("The design prior", design_prior))
        treated, control = map(predicted_counts, self.trials, beliefs)
        if self.claim == "below":
            treated, control = treated[::-1], control[::-1]
        at_least = np.r_[treated[::-1].cumsum()[::-1], 0]
        return min(float(control @ at_least[self._needed]), 1.0)

    # False acceptance.

    def checked_baselines(self, given: ArrayLike | None) -> Baselines:
        least, most = max(0.0, -self.threshold), min(1.0, 1 - self.threshold)
        if given is None:
            return least, most
        ends = validate.probabilities("The baseline", given)
        if ends.shape != (2,) or ends[0] > ends[1]:
            raise ValueError(f"baselines is {given}. Give the (lowest, highest) control rates.")
        outside = ends[(ends < least - 1e-12) | (ends > most + 1e-12)]
        if outside.size:
            raise ValueError(
                f"With a control rate of {show(outside[0])}, the difference cannot be "
                f"{show(self.threshold)}. Give baselines from {show(least)} to {show(most)}."
            )
        return float(ends[0]), float(ends[1])

    def worst(self, baselines: Baselines | None) -> Worst:
        low, high = baselines or self.checked_baselines(None)

        def rates(angles: Array) -> Array:
            return low + (high - low) * np.sin(angles.clip(0, math.pi / 2)) ** 2

        def curve(angles: Array) -> Array:
            return self.pass_probability(Truth(np.array(self.threshold), rates(angles)))

        # Steps of half a standard error at most, then a closer look at the highest peaks.
        count = 40 + math.ceil(2 * math.pi * math.sqrt(max(self.trials)))
        angles, step = np.linspace(0, math.pi / 2, count, retstep=True)
        chances = np.r_[-1, curve(angles), -1]
        peaks = np.flatnonzero((chances[1:-1] >= chances[:-2]) & (chances[1:-1] >= chances[2:]))
        best = angles[peaks[np.argsort(-chances[peaks + 1], kind="stable")[:4]]]
        for reach in step / 5.0 ** np.arange(4):
            near = best[:, None] + reach * np.linspace(-1, 1, 11)
            chances = curve(near)
            best = near[np.arange(len(near)), chances.argmax(axis=1)]
        return Worst(float(chances.max()), float(rates(near.flat[chances.argmax()])))

    # The size.

    def room(self, truth: Truth, target: float) -> tuple[float, float]:
        """The chance of passing, and by what share the size can grow before that may cross target.

        With whole counts, the chance zigzags about its trend as the size grows. A "tooth" is one
        zigzag. Its height and the trend's slope are both overestimated, on the probit scale.
        """
        assert truth.baseline is not None
        chance = self._chances(truth.value.ravel(), truth.baseline.ravel(), whole=False).item()
        rates, trials = np.r_[truth.baseline + truth.value, truth.baseline], np.array(self.trials)
        variances = rates * (1 - rates) / trials
        se = math.sqrt((variances + 0.25 / trials**2).sum())
        z, wanted = ndtri(np.clip([chance, target], 1e-10, 1 - 1e-10))
        # A tooth is one count in the larger arm, or in the smaller unless the larger's noise
        # blurs those together.
        sharpness = math.exp(-2 * variances[trials.argmax()] * trials.min() ** 2)
        tooth = (1 / trials.max() + sharpness / trials.min()) / se
        slope = 1 + abs(z) / 2 + abs(float(truth.value) - self.threshold) / se
        return chance, max(abs(z - wanted) - tooth, 0) / slope

    def verdicts(self, demands: Demands) -> Iterator[tuple[int, bool]]:
        size, limit, danger = 1, demands.false_acceptance, None
        while max(self.sized(size)) <= MOST_TRIALS:
            plan = replace(self, trials=self.sized(size))
            enough, room = True, math.inf
            if danger is not None:
                # Where false acceptance was worst before is the quickest place to find it too high.
                false, room = plan.room(danger, limit)
                enough = false <= limit
            if enough:
                power, spare = plan.room(demands.truth, demands.power)
                enough = power >= demands.power and plan.can_pass and plan.can_fail
                room = min(room, spare) if enough else spare
            if enough and limit < 1:
                false, baseline = plan.worst(demands.baselines)
                enough, danger = false <= limit, Truth(np.array(self.threshold), np.array(baseline))
                room = min(room, plan.room(danger, limit)[1])
            yield size, enough
            size += max(1, size // 500, int(size * min(room, 0.25)))

    # In words.

    def what_passes(self, words: Words) -> str:
        (n, m), boundary = self.trials, self.boundary.dropna()
        usual = boundary.index[np.abs(boundary.index - m * self.quantity.pooled).argmin()]
        side = "more" if self.claim == "above" else "fewer"
        return (
            f"{boundary[usual]:,} or {side} successes in {n:,} treated, if there are {usual:,} in "
            f"{m:,} controls"
        )

    def describe(self, words: Words) -> str:
        return (
            f"The plan is for {self.trials[0]:,} treated and {self.trials[1]:,} control "
            f"{words.observations}. The counts will be modelled as binomial, with a separate prior "
            f"for each arm.{what_succeeds(words)}"
        )

    def cautions(self, words: Words) -> list[str]:
        return [independent_in_each_arm(words.observations)]

    def readings(self) -> list[Reading]:
        return [Reading("binomial", arm, None, n) for arm, n in zip(ARMS, self.trials, strict=True)]


def _belief(arm: str, given: object) -> Distribution:
    """An arm's design prior, which may be one rate."""
    if isinstance(given, Real):
        return Discrete([validate.probability(f"The {arm} rate", given)])
    name = f"The {arm} arm's design prior"
    return Proportion().checked_prior(as_distribution(given, name), name)
