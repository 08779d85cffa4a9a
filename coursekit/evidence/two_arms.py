"""Two arms' counts, with a prior on their ratio and another on the control arm."""

import math
from dataclasses import dataclass, replace
from functools import cached_property, partial

import numpy as np

from coursekit import validate
from coursekit.distributions.adapter import Prior, continuous
from coursekit.distributions.base import Distribution, LogDensity
from coursekit.distributions.families import LogNormal
from coursekit.distributions.grid import Axis, Grid
from coursekit.evidence.averaged import Averaged
from coursekit.evidence.base import Markers
from coursekit.evidence.counts import Count, Successes, Z
from coursekit.evidence.model import Model, Summaries
from coursekit.evidence.quantities import Multiplier
from coursekit.evidence.quantity import Price, Unknown
from coursekit.evidence.study import SIMULATIONS, Prediction, Reference, Surprise
from coursekit.evidence.words import UNBOUNDED_RATIO, Words, independent_in_each_arm
from coursekit.validate import Array, Unanswerable, show

MOST_LOPSIDED = 60  # the baseline's SD, over its SD at any one ratio


def _on_link(arm: Count, belief: Distribution) -> tuple[float, float]:
    """A belief about an arm's rate as a centre and an SD, on the logit or log scale."""
    low, middle, high = arm.quantity.link.forward(belief.ppf([0.158655, 0.5, 0.841345]))
    return float(middle), float(high - low) / 2


@dataclass(frozen=True, init=False, repr=False, eq=False)
class TwoArms(Averaged):
    """A two-arm trial or A/B test, as evidence about the ratio of treated to control.

    For ``Successes`` that is an odds ratio, and for ``Events`` a rate ratio. The likelihood is
    ``P(control | b) * P(treated | b, ratio)``, averaged over the control arm's true rate ``b``.
    After ``update``, ``posterior.marginal("baseline")`` is the belief about ``b``, in the latest
    trial if there were several.

    Args:
        treated: The treated arm's ``Successes`` or ``Events``.
        control: The control arm's, of the same kind.
        baseline: Any continuous prior for the control arm's rate, such as a robust meta-analytic
            one. If omitted it is the quantity's vague prior, and a report says so.

    >>> arms = ck.TwoArms(treated=ck.Successes(27, 295), control=ck.Successes(52, 307))
    >>> round(ck.update(ck.LogNormal(0, 0.35), arms).median(), 3)
    0.618
    """

    treated: Count
    control: Count
    baseline: Distribution
    chosen: bool  # whether the author gave the baseline

    def __init__(self, *, treated: Count, control: Count, baseline: Prior | None = None) -> None:
        if not isinstance(treated, Count) or type(treated) is not type(control):
            raise TypeError(
                f"The arms are {treated!r} and {control!r}. Give two ck.Successes or two ck.Events."
            )
        if not treated.size or not control.size:
            raise ValueError(f"The arms are {treated} and {control}. Each needs at least 1 trial.")
        if baseline is None:
            belief = control.quantity.vague([treated.normalised(), control.normalised()])
        else:
            belief = control.quantity.checked_prior(continuous(baseline, "baseline"), "baseline")
        chosen = baseline is not None
        validate.store(self, treated=treated, control=control, baseline=belief, chosen=chosen)
        validate.store(self, grid=self._first_grid())

    @cached_property
    def _control_belief(self) -> Distribution:
        return self.control.weigh(self.baseline).posterior

    @cached_property
    def quantity(self) -> Multiplier:
        return Multiplier(self.control.ratio_kind, max(self._control_belief.median(), 1e-12))

    @cached_property
    def _spreads(self) -> tuple[float, float]:
        """How well the baseline is known from the control arm, and then at any one ratio."""
        spread = min(_on_link(self.control, self._control_belief)[1], 3)
        treated = _on_link(self.treated, self.treated.normalised())[1]
        return spread, (spread**-2 + treated**-2) ** -0.5

    def _first_grid(self) -> Grid:
        # A large treated arm ties the baseline to the ratio along a narrow ridge, which the nodes
        # of both must resolve wherever it runs.
        spread, ridge = self._spreads
        if spread > MOST_LOPSIDED * ridge:
            raise Unanswerable(
                f"{self.treated} says thousands of times more than {self.control}. Swap the arms, "
                "so that the baseline is the large arm's rate, and invert the prior and threshold."
            )
        axis = Axis.near("baseline", self.baseline, self.quantity.baseline or 0, spread, 28)
        return Grid((replace(axis, count=math.ceil(70 * spread / ridge)),))

    def given(self, grid: Grid) -> LogDensity:
        (axis,) = grid.axes
        rates, rests = axis.nodes.values, axis.nodes.rests
        with np.errstate(all="ignore"):
            levels = self.control.quantity.link.forward(rates, rests)
            return partial(self._log_cells, levels, self.control.log_chance(rates, rests))

    def _log_cells(self, levels: Array, log_control: Array, x: Array, rest: Array) -> Array:
        moved = (np.log(x)[:, None] + levels).clip(-700, 700)
        rates, rests, _ = self.treated.quantity.link.back(moved)
        return self.treated.log_chance(rates, rests) + log_control

    @property
    def _cells(self) -> Array:
        return np.r_[self.treated.cells, self.control.cells]

    def _rough(self, extra: float) -> tuple[float, float]:
        """The log ratio and its standard error, with ``extra`` added to every count."""
        treated, over = self.treated.fraction(extra)
        control, under = self.control.fraction(extra)
        estimate = math.log(treated / over * under / control)
        return estimate, math.sqrt((1 / (self._cells + extra)).sum())

    def landmarks(self) -> Array:
        estimate, se = self._rough(0.5)
        spread, ridge = self._spreads
        count = max(6, math.ceil(spread / ridge))
        return np.exp(estimate + se * np.linspace(-5, 5, count))

    @cached_property
    def _flat(self) -> Distribution:
        # With no events in an arm, the likelihood levels off and has no area of its own.
        return self.joined(LogNormal(self._rough(0.5)[0], 10))

    @property
    def size(self) -> float:
        """The information about the log ratio if the arms are alike, which no empty cell upsets."""
        pooled = self.treated.cells + self.control.cells + 0.5
        share = self.treated.size / (self.treated.size + self.control.size)
        return float(share * (1 - share) / (1 / pooled).sum())

    def tail_markers(self) -> Markers:
        """From the arms' own markers, so that the baseline's prior plays no part."""

        def ratio(top: Distribution | None, bottom: Distribution | None) -> Distribution | None:
            if top is None or bottom is None:
                return None
            (a, a_sd), (b, b_sd) = _on_link(self.treated, top), _on_link(self.control, bottom)
            return LogNormal(a - b, math.hypot(a_sd, b_sd))

        treated, control = self.treated.tail_markers(), self.control.tail_markers()
        return ratio(treated[0], control[1]), ratio(treated[1], control[0])

    def surprises(self, prior: Distribution) -> dict[str, Surprise]:
        control = self.control.surprise(self.baseline)
        if not self.chosen:
            control = Surprise(control.tail, "the prior is merely vague", could_fail=False)
        return super().surprises(prior) | {"baseline": control}

    def unknowns(self, prior: Distribution, words: Words) -> list[Unknown]:
        rate, about = self.control.quantity, f"the control arm's rate of {words.the_outcome}"
        units = rate.units(words._replace(units=words.units or "per unit of exposure"))
        row = Unknown("baseline", self.baseline, about, units, rate, ("control",), not self.chosen)
        return [*super().unknowns(prior, words), row]

    def summary(self) -> str:
        return f"{self.treated.summary()} against {self.control.summary()}"

    def describe(self, words: Words) -> str:
        return (
            f"The counts, {self.treated.summary()} with treatment and {self.control.summary()} "
            f"without, are modelled as {self.control.family}. The unknowns are the "
            f"{self.quantity.name} and the control arm's rate (the baseline), which is integrated "
            "out."
        )

    def predict(
        self, prior: Distribution, words: Words, rng: np.random.Generator
    ) -> Prediction | None:
        if not self.chosen:
            return None  # It would show only that the default baseline is vague.
        link, count = self.control.quantity.link, 10 * SIMULATIONS
        rates = self.baseline.rvs(count, rng)
        with np.errstate(all="ignore"):
            moved = link.forward(rates) + np.log(prior.rvs(count, rng))
            treated = self.treated.simulated(link.back(moved.clip(-700, 700))[0], rng)
        gaps = self.control.quantity.factor * (treated - self.control.simulated(rates, rng))
        units = self.control.gap_units(words)
        return Prediction(gaps, f"the observed gap, treated minus control ({units})")

    def prices(self, prior: Distribution, words: Words) -> list[Price]:
        prices = super().prices(prior, words)
        if isinstance(self.control, Successes):
            total = self.treated.size + self.control.size
            sd, against = (total / self.size) ** 0.5, f", against {total:,.0f} in the study"
            prices = [Price(prior.log(), "mean", sd, words.observations, against)]
        if self.chosen:
            (price,) = self.control.prices(self.baseline, words)
            against = f", against {show(self.control.size)} in the control arm"
            prices.append(price._replace(remark=against, whose="The baseline's prior"))
        return prices

    def unborrowed(self) -> "TwoArms | None":
        if not self.chosen:
            return None
        plain = TwoArms(treated=self.treated, control=self.control)
        return None if plain.baseline == self.baseline else plain

    def in_practice(self, belief: Distribution, words: Words) -> str:
        # A prior that holds the ratio back moves the baseline too, towards the treated arm.
        at_median = self.at(belief.median())
        baseline = max(at_median.marginal("baseline").median(), 1e-12)
        return replace(self.quantity, baseline=baseline).in_practice(belief, words)

    def includes(self, data: object) -> bool:
        return data in (self, self.treated, self.control)

    def reference(self) -> Reference | None:
        if self._cells.all():
            estimate, se = self._rough(0)
            return Reference("Wald interval", *np.exp(estimate + Z * se * np.array([0, -1, 1])))
        if not (self.treated.cells + self.control.cells).all():
            return None
        return Reference("exact interval", *self.treated.exact_ratio(self.control))

    def cautions(self, words: Words) -> list[str]:
        independent = independent_in_each_arm(self.control.what_is_counted(words))
        return [independent] if self._cells.all() else [independent, UNBOUNDED_RATIO]

    def model(self, prior: Distribution) -> Model:
        treated, control = self.treated, self.control
        readings = [treated.reading(treated.treated_rate), control.reading("baseline")]
        return Summaries({"ratio": prior, "baseline": self.baseline}, readings)

    def __repr__(self) -> str:
        return f"TwoArms(treated={self.treated}, control={self.control}, baseline={self.baseline})"
