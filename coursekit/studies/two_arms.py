"""Two arms' counts, as evidence about their ratio."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property, partial

import numpy as np
from scipy.special import gammaln, log_expit, ndtr, softmax

from coursekit import validate
from coursekit.core.averages import average
from coursekit.core.distribution import Distribution, UpdateResult
from coursekit.core.evidence import Evidence, ViaLogarithm
from coursekit.core.families import Beta, Gamma, LogNormal
from coursekit.core.likelihoods import Events, Successes
from coursekit.core.numerical import Axis, Marginal, Tolerance
from coursekit.core.priors import Prior, continuous
from coursekit.core.quadrature import POSITIVE, UNIT, Link, log_sum, stretched
from coursekit.core.quantity import Quantity, RatioKind
from coursekit.validate import Array, Unanswerable

Count = Successes | Events
TERMS = 81  # of the sum over tables. They span at least ten SDs on each side of the largest.
LARGEST_IMBALANCE = 60  # the baseline's SD, over its SD at any one ratio
FLAT = 1e-9  # A Beta or Gamma with this shape is flat on the logit or log scale.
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
    def _logarithm(self) -> "WithoutBaseline | Integrated":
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


def size(arm: Count) -> float:
    return arm.trials if isinstance(arm, Successes) else arm.exposure


def link_sd(link: Link, belief: Distribution) -> float:
    """The spread of a belief about an arm's rate, on the logit or log scale."""
    return float(np.ptp(link.forward(belief.interval(0.6827)))) / 2


@dataclass(frozen=True)
class WithoutBaseline(Evidence):
    """A likelihood that favours neither arm, and is flat if there are no events.

    For odds and rates it is the chance that the events fell between the arms as they did, given
    their total. Risks have no such likelihood, so the control arm's log risk is averaged over.
    """

    treated: Count
    control: Count
    link: Link  # of each arm's rate: the logit for an odds ratio, and otherwise the log
    _nuisances = ("baseline",)

    @property
    def cells(self) -> Array:
        """A row for each arm: its events and, if they are counted, its non-events."""
        arms = self.treated, self.control
        return np.array(
            [[a.successes, a.failures] if isinstance(a, Successes) else [a.events] for a in arms]
        )

    def wald(self, extra: float) -> tuple[float, float]:
        """The log ratio and its standard error, with ``extra`` added to every count."""
        cells = self.cells + extra
        events, totals = cells[:, 0], cells.sum(axis=1)
        if self.link == UNIT:
            rates, variances = events / cells[:, 1], 1 / cells
        elif isinstance(self.control, Successes):
            rates, variances = events / totals, 1 / events - 1 / totals
        else:
            rates, variances = events / [size(self.treated), size(self.control)], 1 / events
        return math.log(rates[0] / rates[1]), math.sqrt(variances.sum())

    @property
    def silent(self) -> bool:
        """Whether the counts say nothing of the ratio, as when neither arm has an event."""
        totals = self.cells.sum(axis=0)
        return not (totals.all() if self.link == UNIT else totals[0])

    def _loglik(self, x: Array, one_minus_x: Array) -> Array:
        x = x.clip(-600, 600)
        if isinstance(self.treated, Successes) and isinstance(self.control, Successes):
            if self.link == UNIT:
                return _noncentral_hypergeometric(self.treated, self.control, x)
            return 0 * x if self.silent else _risk_ratio(self.treated, self.control, x)
        (k,), (j,) = self.cells
        logit = x + math.log(size(self.treated) / size(self.control))
        log_binomial = gammaln(k + j + 1) - gammaln(k + 1) - gammaln(j + 1)
        return k * log_expit(logit) + j * log_expit(-logit) + log_binomial

    def _breakpoints(self) -> Array:
        estimate, se = self.wald(0.5)
        return estimate + se * np.linspace(-5, 5, 6)

    def _nuisance(self, name: str, prior: Distribution) -> Distribution:
        """From nearly the same likelihood, with a flat prior on the control's logit or log."""
        if self.silent:
            raise Unanswerable("Every outcome is the same, so give a baseline= to estimate it.")
        flat: Distribution = Gamma(FLAT, rate=FLAT * size(self.control))
        if isinstance(self.control, Successes):
            flat = Beta(FLAT, FLAT if self.link == UNIT else 1)
        return Integrated(self.treated, self.control, flat, self.link)._nuisance(name, prior)


def over_proportions(log_f: Callable[[Array, Array], Array], count: int) -> Array:
    """The logs of ``count`` integrals over 0 to 1, each with one peak.

    ``log_f`` takes proportions and 1 minus them, with a row for each integral.
    """

    def on_logit(z: Array) -> Array:
        p, one_minus_p, log_slope = UNIT.back(z)
        return log_f(p, one_minus_p) + log_slope

    peak, step = np.zeros((count, 1)), 4.0
    for _ in range(7):  # Each round looks five times more closely.
        z = peak + step * np.arange(-7, 8)
        logs = on_logit(z)
        peak, step = np.take_along_axis(z, logs.argmax(axis=1, keepdims=True), 1), step / 5
        if np.ptp(logs, axis=1).max() < 4:  # The steps were well within every peak's width.
            break
    bend = on_logit(peak + np.array([-0.01, 0, 0.01])) @ [-1e4, 2e4, -1e4]
    sd = np.fmax(bend, 0.25)[:, None] ** -0.5
    offsets, log_steps = stretched(-35, 35, 3, 81)
    return log_sum(on_logit(peak + sd * offsets) + log_steps + np.log(sd))


def _risk_ratio(treated: Successes, control: Successes, log_ratio: Array) -> Array:
    """The average is over the larger of the two risks, which can be anything up to 1."""
    shares = np.exp(np.minimum([log_ratio, -log_ratio], 0))[..., None]

    def log_f(risk: Array, one_minus_risk: Array) -> Array:
        arms = zip((treated, control), shares, strict=True)
        logs = (arm._loglik(s * risk, 1 - s + s * one_minus_risk) for arm, s in arms)
        return sum(logs) - np.log(risk)

    return over_proportions(log_f, log_ratio.size)


def _noncentral_hypergeometric(treated: Successes, control: Successes, log_ratio: Array) -> Array:
    """Fisher's. SciPy's underflows wherever a prior is far from a large study."""
    n, m, total = treated.trials, control.trials, treated.successes + control.successes

    def cells(count: Array) -> Array:
        return np.array([count, n - count, total - count, m - total + count])

    lowest, highest = max(0, total - m), min(n, total)
    counts = np.arange(lowest, min(lowest + TERMS, highest + 1))[None]
    stride = np.ones(1)
    if highest - lowest >= TERMS:
        # A wide sum needs only every few terms. Powers of two keep them the same terms.
        mode = _expected_count(n, m, total, np.exp(log_ratio.clip(-30, 30)))
        sd = (1 / (cells(mode) + 1)).sum(axis=0) ** -0.5
        stride = 2 ** np.floor(np.log2(sd / 2)).clip(0)
        first = np.round(mode / stride) - TERMS // 2
        counts = stride[:, None] * (first[:, None] + np.arange(TERMS))
    seen = np.array(treated.successes)
    log_binomial = gammaln(cells(seen) + 1).sum() - gammaln(cells(counts) + 1).sum(axis=0)
    return -log_sum(log_binomial + (counts - seen) * log_ratio[:, None]) - np.log(stride)


def _expected_count(n: float, m: float, total: float, ratio: Array) -> Array:
    """The treated count at which a table with these margins has this odds ratio."""
    a, b, c = 1 - ratio, m - total + ratio * (n + total), ratio * n * total
    root = np.sqrt(np.maximum(b**2 + 4 * a * c, 0))
    with np.errstate(all="ignore"):  # Each form of the root keeps its digits on one side.
        return np.where(b > 0, 2 * c / (b + root), (root - b) / (2 * a))


@dataclass(frozen=True)
class Integrated(Evidence):
    """The chance of both counts, averaged over a prior for the control arm's rate."""

    treated: Count
    control: Count
    baseline: Distribution
    link: Link  # of each arm's rate: the logit for an odds ratio, and otherwise the log
    _nuisances = ("baseline",)

    @cached_property
    def _control_rate(self) -> Distribution:
        """What is known of the baseline from its own arm, which is only used to place nodes."""
        belief = self.control._update(self.baseline).posterior
        at_a_bound = not 1e-300 < belief.median() < belief.support()[1]
        return self.control.normalised() if at_a_bound else belief

    @cached_property
    def _first_axis(self) -> Axis:
        belief = self._control_rate
        spread = min(link_sd(self.control.quantity.link, belief), 3)
        return Axis.near("baseline", self.baseline, max(belief.median(), 1e-12), spread, 28)

    @cached_property
    def _imbalance(self) -> float:
        """How much better the baseline is known at any one ratio than from its own arm alone."""
        spread = min(link_sd(self.link, self._control_rate), 3)
        return math.hypot(1, spread / link_sd(self.link, self.treated.normalised()))

    @cached_property
    def _axis(self) -> Axis:
        # A large treated arm ties the baseline to the ratio along a narrow ridge, which the nodes
        # of both must resolve wherever it runs.
        if self._imbalance > LARGEST_IMBALANCE:
            raise Unanswerable(
                f"{self.treated} says thousands of times more than {self.control}. Swap the arms, "
                "so that the baseline is the large arm's rate, and invert the prior and threshold."
            )
        # A risk's likelihood ends at 1: with a corner if few trials failed, or a cliff if none did.
        failures = math.inf if self.link == UNIT else getattr(self.treated, "failures", math.inf)
        if failures == 0:
            raise Unanswerable(
                f"Every trial in {self.treated} succeeded, so a risk ratio cannot be averaged over "
                'a baseline accurately. Leave out baseline=, or give kind="odds".'
            )
        count = math.ceil(max(70 * self._imbalance, 250 * (failures < 3)))
        # Each node leaves a tiny corner of its own in the ratio's density, not worth resolving.
        tolerance = Tolerance(panel=1e-5) if failures < 20 else Tolerance()
        return replace(self._first_axis, count=count, tolerance=tolerance)

    def _breakpoints(self) -> Array:
        estimate, se = WithoutBaseline(self.treated, self.control, self.link).wald(0.5)
        return estimate + se * np.linspace(-5, 5, max(6, math.ceil(self._imbalance)))

    def _log_cells(self, axis: Axis, x: Array) -> Array:
        """The log likelihood, with a row for each log ratio and a column for each baseline."""
        rates = axis.nodes.values, axis.nodes.complements
        with np.errstate(all="ignore"):
            moved = (x.clip(-600, 600)[:, None] + self.link.forward(*rates)).clip(-700, 700)
            treated = self.treated._loglik(*self.link.back(moved)[:2])  # NaN for a risk over 1
            return np.fmax(treated, -1e250) + self.control._loglik(*rates)

    def _log_shares_at(self, log_ratio: float, axis: Axis) -> Array:
        return self._log_cells(axis, np.array([log_ratio]))[0] + axis.nodes.log_weights

    def _loglik(self, x: Array, one_minus_x: Array) -> Array:
        # Where the baseline lies depends on the ratio. So each value waits for nodes that suit it,
        # and the nodes are moved to the first value that is still waiting.
        axis, logs = self._axis, np.empty(x.shape)
        low, high = self._breakpoints()[[0, -1]]
        far = (x <= low - 50) | (x >= high + 50)  # These only probe a tail, so any nodes will do.
        logs[far] = log_sum(self._log_cells(axis, x[far]) + axis.nodes.log_weights)
        waiting = np.flatnonzero(~far)
        waiting = waiting[x[waiting].argsort()]
        while waiting.size:
            batch = waiting[:500]
            cells = self._log_cells(axis, x[batch]) + axis.nodes.log_weights
            done = axis.suits(softmax(cells, axis=1))
            logs[batch[done]] = log_sum(cells[done])
            waiting = np.r_[batch[~done], waiting[500:]]
            if not done.all():
                log_shares = partial(self._log_shares_at, x[waiting[0]])
                axis = self._first_axis.settled(log_shares)
                logs[waiting[0]], waiting = log_sum(log_shares(axis)), waiting[1:]
        return logs

    def _log_joint(self, prior: Distribution, axis: Axis, x: Array, one_minus_x: Array) -> Array:
        return self._log_cells(axis, x) + prior._log_density(x, one_minus_x)[:, None]

    def _update_density(self, prior: Distribution, power: float) -> UpdateResult:
        if power != 1:
            return super()._update_density(prior, power)
        breakpoints = np.concatenate([prior._breakpoints(), self._breakpoints()])
        joint = partial(self._log_joint, prior)
        posterior = Marginal(joint, self._axis, prior.support(), breakpoints)
        return UpdateResult(posterior, posterior._integral.log_area)

    def _nuisance(self, name: str, prior: Distribution) -> Distribution:
        return self._update_density(prior, 1).posterior.marginal(name)
