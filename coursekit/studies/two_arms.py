"""Two arms' counts, as evidence about their ratio."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.special import ndtr, softmax

from coursekit import validate
from coursekit.core.averages import average
from coursekit.core.distribution import Distribution
from coursekit.core.evidence import ViaLogarithm
from coursekit.core.families import LogNormal
from coursekit.core.likelihoods import Successes
from coursekit.core.priors import Prior, continuous
from coursekit.core.quadrature import POSITIVE, UNIT, Link
from coursekit.core.quantity import Quantity, RatioKind
from coursekit.studies.log_ratio import Count, Integrated, WithoutBaseline, link_sd, size
from coursekit.validate import Array

SCORES = np.linspace(-7, 7, 43)  # Normal scores, at which a rate is averaged over


@dataclass(frozen=True, init=False, repr=False, eq=False)
class TwoArms(ViaLogarithm):
    """A two-arm trial or A/B test, as evidence about the ratio of treated to control.

    With no ``baseline``, the likelihood favours neither arm, and is flat if there are no events.
    For odds and rates it is the exact conditional one: the chance that the events fell between the
    arms as they did, given their total. For risks, the control arm's log risk has a flat prior.

    With a ``baseline`` it is ``P(control | b) * P(treated | b, ratio)``, averaged over the control
    arm's true rate ``b``. After ``update``, ``posterior.marginal("baseline")`` is the belief about
    ``b``, in the latest trial if there were several.

    Args:
        treated: The treated arm's ``Successes`` or ``Events``.
        control: The control arm's, of the same kind.
        kind: For ``Successes``, the ratio of their ``"odds"`` (the default), or of their
            ``"risk"``, which is an A/B test's lift. For ``Events`` it is ``"rate"``.
        baseline: Any continuous prior for the control arm's rate, such as a robust meta-analytic
            one. With few events even ``Beta(1, 1)`` is informative: it is one more for that arm.

    >>> arms = ck.TwoArms(treated=ck.Successes(27, 295), control=ck.Successes(52, 307))
    >>> round(ck.update(ck.LogNormal(0, 0.35), arms).median(), 3)
    0.626
    """

    treated: Count
    control: Count
    baseline: Distribution | None
    kind: RatioKind
    _has_exact_tails = True
    _nuisances = ("baseline",)

    def __init__(
        self,
        *,
        treated: Count,
        control: Count,
        baseline: Prior | None = None,
        kind: RatioKind | None = None,
    ) -> None:
        if not isinstance(treated, Count) or type(treated) is not type(control):
            raise TypeError(
                f"The arms are {treated!r} and {control!r}. Give two ck.Successes or two ck.Events."
            )
        if not size(treated) or not size(control):
            raise ValueError(f"The arms are {treated} and {control}. Each needs at least 1 trial.")
        if baseline is not None:
            baseline = control.quantity.checked_prior(continuous(baseline, "baseline"), "baseline")
        kinds = ["odds", "risk"] if isinstance(control, Successes) else ["rate"]
        ratio = validate.one_of("kind of ratio for these arms", kind or kinds[0], kinds)
        validate.store(self, treated=treated, control=control, baseline=baseline, kind=ratio)

    @property
    def quantity(self) -> Quantity:
        return Quantity(f"{self.kind} ratio")

    @property
    def _link(self) -> Link:
        return UNIT if self.kind == "odds" else POSITIVE

    @cached_property
    def _logarithm(self) -> WithoutBaseline | Integrated:
        if self.baseline is None:
            return WithoutBaseline(self.treated, self.control, self._link)
        return Integrated(self.treated, self.control, self.baseline, self._link)

    def _nuisance(self, name: str, prior: Distribution) -> Distribution:
        return self._logarithm._nuisance(name, continuous(prior).log())

    def normalised(self) -> Distribution:
        # With no events in an arm, the likelihood levels off and has no area of its own.
        return self._update(LogNormal(self._logarithm._breakpoints().mean(), 10)).posterior

    def _tail_areas(self, prior: Distribution) -> tuple[float, float]:
        """By melding the arms' own tail areas, so that the baseline's prior plays no part.

        With no effect they are Fisher's exact test (Fay, Proschan and Brittain 2015,
        https://doi.org/10.1111/biom.12231).
        """
        treated = self.treated._confidence_distributions()
        control = self.control._confidence_distributions()
        logs, marks = prior.log(), self._logarithm._breakpoints()

        def tail(high: Distribution | None, low: Distribution | None, sign: int) -> float:
            if high is None or low is None:
                return 1.0
            return average(logs, lambda z, _: self._exceeds(high, low, sign * z), marks)

        return tail(treated[0], control[1], 1), tail(control[0], treated[1], -1)

    def _exceeds(self, high: Distribution, low: Distribution, gaps: Array) -> Array:
        """The chance that one rate exceeds another by each gap, on the logit or log scale."""
        link, weights = self._link, softmax(-(SCORES**2) / 2)
        # The sum is over the narrower of the two.
        if link_sd(link, low) < link_sd(link, high):
            levels = link.forward(low.ppf(ndtr(SCORES))) + gaps[:, None]
            return high.sf(link.back(levels.clip(-700, 700))[0]) @ weights
        levels = link.forward(high.ppf(ndtr(SCORES))) - gaps[:, None]
        return low.cdf(link.back(levels.clip(-700, 700))[0]) @ weights

    def _summary(self) -> str:
        return f"{self.treated._summary()} against {self.control._summary()}"

    def __repr__(self) -> str:
        baseline = "" if self.baseline is None else f", baseline={self.baseline}"
        kind = ", kind='risk'" if self.kind == "risk" else ""
        return f"TwoArms(treated={self.treated}, control={self.control}{baseline}{kind})"
