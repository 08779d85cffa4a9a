"""``Design``: what users ask of a planned study, whatever its endpoint."""

from bisect import bisect_left
from collections.abc import Mapping
from dataclasses import KW_ONLY, dataclass, replace
from functools import cached_property
from typing import overload

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from coursekit import progress, validate
from coursekit.core.priors import Prior
from coursekit.core.quantity import Quantity
from coursekit.studies.designs.normal import NormalPlan
from coursekit.studies.designs.one_arm import OneArmPlan
from coursekit.studies.designs.plan import (
    Baselines,
    Demands,
    DesignPrior,
    Given,
    Plan,
    Truth,
    Worst,
)
from coursekit.studies.designs.two_rates import BY_ARM, TwoRatesPlan
from coursekit.studies.risk_difference import ARMS, ArmPriors, Difference, arm_priors, by_arm
from coursekit.validate import Array, Claim, show

# Every certainty whose distance from 1 has three figures, from 0.001 to 0.99999999.
CERTAINTIES = [
    round(1 - n / 10**places, places) for places in range(3, 11) for n in range(999, 99, -1)
]


@dataclass(frozen=True, repr=False)
class Design:
    """A planned study that passes if P(quantity is ``claim`` the ``threshold``) > ``certainty``.

    Printing a design says what it takes to pass, and ``justify`` writes its protocol's report.
    Every answer comes from enumeration or quadrature, not from simulation. There are four kinds:

    - **One arm** of yes/no outcomes. The quantity is its rate.
    - **Two arms** of them, with ``trials={"treated": ..., "control": ...}``. The quantity is the
      treated rate minus the control rate.
    - **A difference**, with ``sd``. Its estimate is Normal, with an SE of ``sd / sqrt(trials)``.
    - **A ratio**, with ``log_sd``. The estimate's logarithm is Normal in the same way. Priors,
      thresholds and true values are all stated as ratios.

    Args:
        prior: The prior that the analysis will use. For two arms, one for both or one for each.
        trials: The number of observations: by arm for two rates, and otherwise in all.
        threshold: The claim is that the quantity is beyond this. Give rates as 0 to 1.
        certainty: The posterior probability that the claim must exceed.
        claim: ``"above"`` or ``"below"``.
        sd: The SE times ``sqrt(trials)``. For two equal arms it is twice the outcome's SD.
        log_sd: The same for a ratio's logarithm. For an odds ratio from two equal arms with a
            rate near ``p`` it is ``2 / sqrt(p * (1 - p))``. For a hazard ratio it is 2, if
            ``trials`` counts events.

    Raises:
        ValueError: If the prior or the threshold is on the wrong scale, or an arm is missing.

    >>> plan = ck.Design(ck.Beta(1, 1), trials=30, threshold=0.8, certainty=0.95)
    >>> plan
    The test passes with 28 or more successes in 30 trials.
    >>> round(plan.pass_probability(0.95), 3), round(plan.assurance(ck.Beta(96, 6)), 3)
    (0.812, 0.734)
    >>> robust = ck.Mixture([ck.Beta(11, 32), ck.Beta(1, 1)], weights=[0.8, 0.2])
    >>> trial = ck.Design(
    ...     {"treated": ck.Beta(1, 1), "control": robust},
    ...     trials={"treated": 24, "control": 6}, threshold=0, certainty=0.95,
    ... )
    >>> round(trial.pass_probability({"treated": 0.6, "control": 0.25}), 3)
    0.817
    """

    prior: Prior | ArmPriors
    _: KW_ONLY
    trials: int | Mapping[str, int]
    threshold: float
    certainty: float
    claim: Claim = "above"
    sd: float | None = None
    log_sd: float | None = None

    def __post_init__(self) -> None:
        prior = self.plan.prior
        stated = prior.arms() if isinstance(prior, Difference) else prior
        validate.store(self, prior=stated, trials=self._by_arm(self.plan.trials))

    @cached_property
    def plan(self) -> Plan:
        certainty = validate.probability("certainty", self.certainty, ends=False)
        rule = certainty, validate.claim(self.claim)
        if self.sd is not None or self.log_sd is not None:
            return _normal(self, *rule)
        if isinstance(self.trials, Mapping | tuple | list) or isinstance(self.prior, Mapping):
            return _two_rates(self, *rule)
        return _one_arm(self, *rule)

    def _by_arm(self, trials: tuple[int, ...]) -> int | dict[str, int]:
        return dict(zip(ARMS, trials, strict=True)) if len(trials) > 1 else trials[0]

    # What passes.

    @property
    @progress.shown("Working out the design")
    def boundary(self) -> "float | pd.Series | None":
        """The edge of the results that pass. It is None, or missing, where no result does.

        For one arm it is the fewest successes that pass an "above" test, or the most that pass a
        "below" one. For two arms it is a table of the same for the treated arm, at each count in
        the control arm. For a difference or a ratio it is the estimate that must be beaten.
        """
        return self.plan.boundary

    @property
    def successes_needed(self) -> "float | pd.Series | None":
        """``boundary``, for yes/no outcomes. It is an error for a difference or a ratio."""
        if isinstance(self.plan, NormalPlan):
            raise TypeError("This design counts no successes. Use its boundary.")
        return self.boundary

    @property
    def can_pass(self) -> bool:
        """Whether any result passes."""
        return self.plan.can_pass

    @property
    def can_fail(self) -> bool:
        """Whether any result fails."""
        return self.plan.can_fail

    @property
    def met_before_data(self) -> bool:
        """Whether the prior alone already meets the criterion."""
        return self.plan.is_met_by(self.plan.prior)

    # How often.

    @overload
    def pass_probability(self, rate: float) -> float: ...
    @overload
    def pass_probability(self, rate: Given) -> float | Array: ...
    @progress.shown("Working out the design")
    def pass_probability(self, rate: Given) -> float | Array:
        """The chance of passing, given the truth. Where the claim is true, this is the power.

        It is the total probability of the results that pass.

        Args:
            rate: The true rate, difference or ratio, or an array of them. For two arms,
                ``{"treated": ..., "control": ...}``, with a rate or an array for each.

        Raises:
            ValueError: If a rate is outside 0 to 1, or a ratio is not above 0.
        """
        return _as_given(self.plan.pass_probability(self.plan.checked_truth(rate, "rate")))

    @progress.shown("Working out the design")
    def false_acceptance(self, baseline: ArrayLike | None = None) -> float | Array:
        """The chance of passing if the truth is on the threshold, so that the claim is just false.

        Args:
            baseline: For two arms, the control arm's true rate, or an array of them for the curve
                as it drifts. If it is left out, the answer is the worst at any rate.

        >>> plan = ck.Design(ck.Normal(4, 3), trials=261, sd=13.8, threshold=3, certainty=0.9)
        >>> round(plan.false_acceptance(), 3)
        0.108
        """
        if baseline is None:
            return self.worst_false_acceptance().chance
        rates = validate.numbers("baseline", baseline)
        self.plan.checked_baselines((rates.min(), rates.max()))
        return _as_given(self.plan.pass_probability(Truth(np.array(self.threshold), rates)))

    @progress.shown("Working out the design")
    def worst_false_acceptance(self, baselines: Baselines | None = None) -> Worst:
        """The highest chance of passing when the claim is false, and where it comes.

        Args:
            baselines: For two arms, the lowest and highest control rates to consider. By default,
                all are.

        Returns:
            That ``chance``, and the control arm's rate there as ``baseline`` (None for one arm).
        """
        return self.plan.worst(self.plan.checked_baselines(baselines))

    @progress.shown("Working out the design")
    def assurance(self, design_prior: DesignPrior) -> float:
        """The chance of passing, averaged over what ``design_prior`` believes about the truth.

        It is the integral of ``pass_probability(x) * design_prior.pdf(x)``, so it counts false
        passes too. See O'Hagan, Stevens and Campbell (2005), https://doi.org/10.1002/pst.175.

        Args:
            design_prior: A belief about the quantity. For two arms, an independent belief (or one
                rate) for each: ``{"treated": ..., "control": ...}``.
        """
        return self.plan.assurance(design_prior)

    # What would be enough.

    @progress.shown("Working out the design")
    def certainty_for(self, false_acceptance: float, baselines: Baselines | None = None) -> float:
        """The lowest certainty at which the worst false acceptance is no more than this.

        Args:
            false_acceptance: The most acceptable chance of passing when the claim is false.
            baselines: For two arms, the lowest and highest control rates to consider.

        Returns:
            A certainty that is short enough for a protocol. It is rounded up, so that its distance
            from 1 has three figures.

        Raises:
            ValueError: If only a test that cannot pass would do, or none would.

        >>> plan = ck.Design(ck.Normal(4, 3), trials=261, sd=13.8, threshold=3, certainty=0.9)
        >>> plan.certainty_for(0.05)
        0.9529
        """
        limit = validate.probability("false_acceptance", false_acceptance, ends=False)
        between = self.plan.checked_baselines(baselines)

        def enough(certainty: float) -> bool:
            return replace(self.plan, certainty=certainty).worst(between).chance <= limit

        found = CERTAINTIES[bisect_left(CERTAINTIES, True, key=enough) :]
        if not found or not replace(self.plan, certainty=found[0]).can_pass:
            raise ValueError(
                f"No certainty keeps false acceptance to {show(limit)} and leaves a test that can "
                "pass. Plan more trials, use a weaker prior, or allow more false acceptance."
            )
        return found[0]

    @progress.shown("Trying sizes")
    def smallest_trials(
        self,
        *,
        rate: Given | None = None,
        truth: Given | None = None,
        power: float,
        false_acceptance: float = 1,
        baselines: Baselines | None = None,
        lasting: bool = False,
        up_to: int | None = None,
    ) -> int | dict[str, int]:
        """The fewest trials with which the test can fail, yet passes with chance ``power``.

        Args:
            rate: The true rate at which the test should pass. For two arms, one for each.
            truth: Another name for ``rate``, which reads better for a difference or a ratio.
            power: The least acceptable chance of passing there.
            false_acceptance: The most acceptable chance of passing at the threshold itself.
            baselines: For two arms, the lowest and highest control rates at which that must hold.
            lasting: For counts the power is saw-toothed, so one more trial can lose it. If true,
                find the first number from which every larger one suffices too, checked to twice
                that number plus 20.
            up_to: Where to give up: by default 5,000 for one arm, and otherwise 200,000. For two
                arms it applies to the smaller.

        Returns:
            A value for ``trials``. Two arms keep the shares that they have in this design, and
            beyond 1,000 in the smaller arm, sizes are tried in steps of up to 0.2%.

        Raises:
            ValueError: If no size meets the demands.

        >>> flat = ck.Beta(1, 1)
        >>> plan = ck.Design(flat, trials=1, threshold=0.01, certainty=0.8, claim="below")
        >>> plan.smallest_trials(rate=0, power=1)
        160
        """
        plan, given = self.plan, truth if rate is None else rate
        if given is None or (rate is not None and truth is not None):
            raise TypeError("Give the true value at which to have that power, as rate= or truth=.")
        demands = Demands(
            plan.checked_truth(given, "truth" if rate is None else "rate"),
            validate.probability("power", power),
            validate.probability("false_acceptance", false_acceptance),
            plan.checked_baselines(baselines),
        )
        if demands.truth.value.ndim:
            raise TypeError(f"The truth is {given}. Give one true value, not a list of them.")
        usual = 5000 if isinstance(plan, OneArmPlan) else 200_000
        most = validate.count("up_to", usual if up_to is None else up_to)
        if size := _first_sufficient(plan, demands, lasting, most):
            return self._by_arm(plan.sized(size))
        name = plan.quantity.kind
        raise ValueError(
            f"No test of up to {most} trials passes with chance {show(power)} when the {name} is "
            f"{show(float(f'{demands.truth.value:.8g}'))} and meets the other demands. Ask for "
            f"less, choose a true {name} further {self.claim} {show(self.threshold)}, or raise "
            "up_to."
        )

    def __repr__(self) -> str:
        trials = validate.counted(sum(self.plan.trials), "trial")
        if not self.can_fail:
            return f"The test cannot fail: every result of {trials} passes."
        if not self.can_pass:
            return f"The test cannot pass: no result of {trials} is enough."
        lines = [f"The test passes with {self.plan.what_passes()}."]
        if isinstance(self.plan, TwoRatesPlan):
            lines.append("Its boundary has the mark for every count in the control arm.")
        if self.met_before_data:
            lines.append("The prior meets the criterion before any data.")
        return "\n".join(lines)


def _as_given(chances: Array) -> float | Array:
    return chances if np.ndim(chances) else float(chances)


def _first_sufficient(plan: Plan, demands: Demands, lasting: bool, up_to: int) -> int | None:
    first = None
    for size, enough in plan.verdicts(demands):
        progress.step()
        if first and size > 2 * first + 20:
            return first
        first = (first or size) if enough else None
        if (first or size) > up_to:
            break
        if first and not lasting:
            return first
    return None


def _one_arm(design: Design, certainty: float, claim: Claim) -> Plan:
    trials = validate.count("trials", design.trials, least=1)
    try:
        prior = Quantity("proportion").checked_prior(design.prior)
    except ValueError as error:
        hint = "If it is about a difference, give sd=; if a ratio, give log_sd=."
        raise ValueError(f"{error} {hint}") from None
    threshold = validate.probability("threshold", design.threshold, ends=False)
    return OneArmPlan(prior, (trials,), threshold, certainty, claim)


def _two_rates(design: Design, certainty: float, claim: Claim) -> Plan:
    given, size, threshold = design.prior, design.trials, design.threshold
    if not isinstance(size, Mapping):
        raise TypeError(
            f"trials is {size!r}, but two arms need a size each, by name. {BY_ARM}. Interim looks "
            "are not supported: a design has one analysis, at the end."
        )
    sizes = zip(ARMS, by_arm("trials", size), strict=True)
    trials = tuple(validate.count(f"The {arm} arm's size", n, least=1) for arm, n in sizes)
    try:
        prior = arm_priors(given)
    except ValueError as error:
        if isinstance(given, Mapping):
            raise
        hint = "If it is about the effect, give the trials in all, with sd= or log_sd=."
        raise ValueError(f"{error} {hint}") from None
    if not -1 < validate.finite("threshold", threshold) < 1:
        raise ValueError(
            f"threshold is {show(threshold)}, but the treated rate minus the control rate "
            "lies strictly between -1 and 1. No difference is 0, and 5 percentage points is 0.05."
        )
    return TwoRatesPlan(prior, trials, float(threshold), certainty, claim)


def _normal(design: Design, certainty: float, claim: Claim) -> Plan:
    given, size, sd, log_sd = design.prior, design.trials, design.sd, design.log_sd
    if sd is not None and log_sd is not None:
        raise TypeError("Give sd= for a difference or log_sd= for a ratio, not both.")
    is_ratio = log_sd is not None
    name, quantity = ("log_sd", Quantity("ratio")) if is_ratio else ("sd", Quantity())
    if isinstance(size, list | tuple):
        raise TypeError(f"trials is {size!r}. Give one total. Interim looks are not supported.")
    if isinstance(size, Mapping) or isinstance(given, Mapping):
        raise TypeError(
            f"With {name}=, give one prior, for the {quantity.kind}, and the trials in both arms "
            f"together. For a prior on each arm's rate, leave {name} out."
        )
    prior = quantity.checked_prior(given)
    if prior._on_log_scale and not is_ratio:
        raise ValueError(
            f"The prior is {prior}, as for a ratio, but sd= is for a difference. For a ratio, give "
            "log_sd= instead. For a difference that must be positive, use a Gamma prior."
        )
    trials = validate.count("trials", size, least=1)
    threshold = quantity.checked_threshold(design.threshold)
    sd = validate.positive(name, log_sd if is_ratio else sd)
    return NormalPlan(prior, (trials,), threshold, certainty, claim, sd, is_ratio)
