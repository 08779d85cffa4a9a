"""A test of the treated arm's rate minus the control arm's, from a count in each."""

import math
from bisect import bisect_left
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from numbers import Real

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy import special
from scipy.special import ndtri

from coursekit import progress, validate
from coursekit.core.discrete import Discrete
from coursekit.core.distribution import Distribution
from coursekit.core.quadrature import NODES
from coursekit.core.quantity import Quantity
from coursekit.studies.designs.plan import (
    Baselines,
    Demands,
    DesignPrior,
    Given,
    Plan,
    Truth,
    Worst,
)
from coursekit.studies.designs.posteriors import BLOCK, Arm, Posteriors, PriorNodes, blocks, fitted
from coursekit.studies.risk_difference import ARMS, Difference, by_arm
from coursekit.validate import Array, Unanswerable, show

MOST_TRIALS = 1_000_000  # in an arm
BY_ARM = 'Give {"treated": ..., "control": ...}'


@dataclass(frozen=True)
class TwoRatesPlan(Plan):
    """A "below" claim is worked as an "above" one, by counting failures in place of successes."""

    prior: Difference
    quantity = Quantity("risk difference")

    def __post_init__(self) -> None:
        if max(self.trials) > MOST_TRIALS:
            raise ValueError(
                f"An arm has {max(self.trials):,} trials, and the limit is {MOST_TRIALS:,}. At "
                "that size the difference is Normal: give one prior for it, with sd=."
            )
        treated, control = self.prior.treated, self.prior.control
        tiny = np.array([1e-250])
        with np.errstate(all="ignore"):
            spikes = np.array([[p._cdf(tiny), p._sf(1 - tiny, tiny)] for p in (treated, control)])
        if self.threshold == 0 and treated != control and spikes.prod(axis=0).max() > 1e-6:
            raise Unanswerable(
                f"{treated} and {control} both hold rates too near 0 or 1 to be told apart. Use "
                "shapes of 0.05 or more, such as Beta(0.5, 0.5), or the same prior in each arm."
            )

    @property
    def control_prior(self) -> Distribution:
        return self.prior.control

    # The boundary.

    def _needed_for(self, first: int, last: int) -> Array:
        n, m = self.trials
        arms = fitted(Arm(self.prior.treated, n, self.threshold), Arm(self.prior.control, m))
        if self.claim == "below":
            arms = [nodes.mirrored() for nodes in arms]
        return fewest_needed(arms, self.trials, self.alpha, first, last)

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

    def mark_near(self, baseline: float) -> tuple[int, int]:
        """The boundary's treated and control counts, where the second is nearest this rate."""
        boundary = self.boundary.dropna()
        control = boundary.index[np.abs(boundary.index - self.trials[1] * baseline).argmin()]
        return boundary[control], control

    def what_passes(self) -> str:
        (n, m), (k, j) = self.trials, self.mark_near(self.control_prior.median())
        return (
            f"{k:,} or {self.side} successes in {n:,} treated, if there are {j:,} in {m:,} controls"
        )


def _belief(arm: str, given: object) -> Distribution:
    """An arm's design prior, which may be one rate."""
    if isinstance(given, Real):
        return Discrete([validate.probability(f"The {arm} rate", given)])
    return Quantity("proportion").checked_prior(given, f"The {arm} arm's design prior")


@lru_cache(maxsize=4)
def _log_binomials(trials: int) -> Array:
    log_factorials = special.gammaln(np.arange(1, trials + 2))
    return log_factorials[-1] - log_factorials - log_factorials[::-1]


def likely_counts(trials: int, rates: Array) -> tuple[Array, Array]:
    """For each rate, a row of counts and a row of their chances. The rest hold under 1e-11."""
    reach = math.ceil(7.2 * math.sqrt(trials * (rates * (1 - rates)).max())) + 18
    width = min(2 * reach + 1, trials + 1)
    firsts = (np.round(trials * rates).astype(int) - reach).clip(0, trials + 1 - width)
    counts = firsts[:, None] + np.arange(width)
    log_rate, log_complement = (np.log(np.maximum(x, 1e-300))[:, None] for x in (rates, 1 - rates))
    logs = _log_binomials(trials)[counts] + counts * log_rate + (trials - counts) * log_complement
    chances = np.exp(logs)
    return counts, chances / chances.sum(axis=1, keepdims=True)


def predicted_counts(trials: int, belief: Distribution) -> Array:
    """The chance of every count from 0 to ``trials``, averaged over a belief about the rate."""
    if isinstance(belief, Discrete):
        counts, chances = likely_counts(trials, belief.values.clip(0, 1))
        weighted = chances * belief.probabilities[:, None]
        return np.bincount(counts.ravel(), weighted.ravel(), trials + 1)
    (nodes,) = fitted(Arm(belief, trials))
    logs = np.concatenate([nodes.after(counts, trials).log_areas for counts in blocks(0, trials)])
    chances = np.exp(logs + _log_binomials(trials))
    return chances / chances.sum()


def _tail_probabilities(control: Posteriors, treated: slice, below: Array) -> Array:
    """The chance that the treated arm falls short: control counts by treated counts."""
    masses = control.masses()
    offset = (treated.start - control.panels.start) * NODES.size
    start, stop = np.clip([offset, offset + below.shape[1]], 0, masses.shape[1])
    shared = masses[:, start:stop] @ below[:, start - offset : stop - offset].T
    return shared + masses[:, stop:].sum(axis=1, keepdims=True)


def fewest_needed(
    arms: list[PriorNodes], trials: tuple[int, ...], alpha: float, first: int, last: int
) -> Array:
    """For each control count from first to last, the fewest treated successes that pass.

    It is one more than the treated arm's trials where none does.
    """
    treated, control = arms

    @lru_cache(maxsize=4)
    def cumulative(low: int, high: int) -> tuple[slice, Array]:
        block = treated.after(np.arange(low, min(high, trials[0]) + 1), trials[0])
        return block.panels, block.below()

    def passes(rows: Posteriors, low: int, high: int) -> Array:
        return _tail_probabilities(rows, *cumulative(low, high)) < alpha

    top = control.after(np.array([first]), trials[1])
    marks = range(0, trials[0] + 1, BLOCK // 4)
    at = marks[bisect_left(marks[1:], True, key=lambda k: passes(top, k, k).item())]
    found = []
    for counts in blocks(first, last):
        progress.step()
        rows, failing = control.after(counts, trials[1]), np.full(counts.size, at)
        while True:
            table = passes(rows, at, at + BLOCK - 1)
            failing += (~table).sum(axis=1)
            if table[-1, -1] or at + BLOCK > trials[0]:
                break
            at += BLOCK
        found.append(failing)
    return np.concatenate(found)
