"""What every family of regression gives: a likelihood for its effect, and a fit with no priors."""

from abc import abstractmethod
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

import numpy as np
import scipy
from numpy.typing import ArrayLike
from scipy.special import fdtrc, ndtri

from coursekit import validate
from coursekit.core.discrete import Discrete
from coursekit.core.distribution import Distribution, UpdateResult
from coursekit.core.evidence import Evidence
from coursekit.core.likelihoods import Estimate
from coursekit.core.numerical import Factors, Numerical
from coursekit.core.quadrature import Spline, log_sum
from coursekit.core.quantity import Quantity
from coursekit.studies.regression import columns
from coursekit.validate import Array, show

NEGLIGIBLE = 1e-9  # the share of a posterior that may lie beyond the outermost knots
QUANTILES = np.array([0.025, 0.16, 0.5, 0.84, 0.975])


class Transform(NamedTuple):
    """The coordinate in which a likelihood is smooth.

    It is the log of a ratio. For an SD it is ``asinh(sd / unit)``: like the SD itself below
    ``unit``, where the likelihood is level, and like its log above.
    """

    unit: float | None = None

    def forward(self, x: ArrayLike) -> Array:
        if self.unit is None:
            return np.log(np.maximum(x, 1e-300))
        return np.arcsinh(np.divide(x, self.unit))

    def back(self, z: Array) -> Array:
        z = np.minimum(np.maximum(z, -700), 700)
        return np.exp(z) if self.unit is None else self.unit * np.sinh(z)


def log_masses(prior: Distribution, edges: Array) -> Array:
    """The prior's log probability below the first edge, between each pair, and above the last."""
    with np.errstate(all="ignore"):
        below, above = prior._cdf(edges), prior._sf(edges, 1 - edges)
        between = np.where(below[1:] < 0.5, below[1:] - below[:-1], above[:-1] - above[1:])
        masses = np.concatenate([below[:1], between, above[-1:]])
        if masses.min() > 1e-12 or isinstance(prior, Discrete):
            return np.log(masses.clip(0))
        # Far out in a tail, only the density still has its digits.
        x = np.concatenate([edges[:1], (edges[1:] + edges[:-1]) / 2, edges[-1:]])
        widths = np.diff(edges)[np.arange(-1, len(edges)).clip(0, len(edges) - 2)]
        rough = np.fmax(prior._log_density(x, 1 - x) + np.log(widths), -np.inf)
        rough[[0, -1]] = np.where(np.isin(x[[0, -1]], prior.support()), -np.inf, rough[[0, -1]])
        return np.where(masses > 1e-12, np.log(masses), np.minimum(rough, np.log(1e-12)))


class LikelihoodSpline(Spline):
    """A quintic spline through a log likelihood, with what is known of its errors.

    ``table`` has a row for each knot: the log likelihood, then anything else that was measured.
    """

    def __init__(self, knots: Array, table: Array) -> None:
        super().__init__(knots, scipy.interpolate.make_interp_spline(knots, table[:, 0], k=5))
        self.table = table

    def bins(self) -> tuple[Array, Array]:
        """The edges and middles of narrow bins, sixteen between each pair of knots."""
        places = np.arange(len(self.knots))
        edges = np.interp(np.arange(16 * places[-1] + 1) / 16, places, self.knots)
        return edges, (edges[1:] + edges[:-1]) / 2

    def shifts(self, prior: Distribution, power: float, back: Callable[[Array], Array]) -> Array:
        """How far errors in the log likelihood would move the posterior's quantiles, in SDs.

        There is a row for each of ``QUANTILES``. The first column is for the error of
        interpolation, taken to be a cubic spline's departure from the quintic. The others are for
        the table's other columns.

        If the log likelihood is out by a small ``e(z)``, the probability below a quantile is out
        by the covariance of ``e`` with being below it. Dividing by the standard Normal's density
        at that quantile turns the probability into SDs.
        """
        edges, z = self.bins()
        errors, logs = scipy.interpolate.make_interp_spline(self.knots, self.table)(z), self(z)
        errors[:, 0] -= logs
        logs = power * logs + log_masses(prior, back(edges))[1:-1]
        shares = np.exp(logs - log_sum(logs))
        below = np.clip(QUANTILES[:, None] - (np.cumsum(shares) - shares), 0, shares)
        density = np.exp(-(ndtri(QUANTILES) ** 2) / 2) / np.sqrt(2 * np.pi)
        return power * (below - np.outer(QUANTILES, shares)) @ errors / density[:, None]


class LazySpline:
    """A log likelihood on knots that spread out from a centre, each worked out when first needed.

    Knot ``k`` is at ``centre + 2 * spread * sinh(k * step)``. It starts with those for which
    ``k * step`` is within ``first`` of 0, and goes no further than ``reach`` from the centre.
    ``work`` is given new knots in order, moving away from the centre, and returns their rows of
    the spline's table. ``back`` turns a knot into the value that priors are stated for.
    """

    def __init__(
        self,
        work: Callable[[Array], Array],
        back: Callable[[Array], Array],
        centre: float,
        spread: float,
        step: float,
        first: float,
        reach: float,
    ) -> None:
        self._work, self._back = work, back
        self.centre, self.spread, self._step = centre, spread, step
        self._first = round(first / step)
        self._last = int(np.ceil(np.arcsinh(reach / (2 * spread)) / step))
        self._rows: dict[int, Array] = {}
        self._splines: dict[tuple[int, int], LikelihoodSpline] = {}

    def _knots(self, numbers: ArrayLike) -> Array:
        return self.centre + 2 * self.spread * np.sinh(np.multiply(numbers, self._step))

    def _table(self, low: int, high: int) -> Array:
        numbers = [k for k in (*range(high + 1), *range(-1, low - 1, -1)) if k not in self._rows]
        if numbers:
            self._rows.update(zip(numbers, self._work(self._knots(numbers)), strict=True))
        return np.array([self._rows[k] for k in range(low, high + 1)])

    def _spline(self, low: int, high: int) -> LikelihoodSpline:
        if (low, high) not in self._splines:
            knots = self._knots(np.arange(low, high + 1))
            self._splines[low, high] = LikelihoodSpline(knots, self._table(low, high))
        return self._splines[low, high]

    def out_to(self, distance: float) -> LikelihoodSpline:
        """The spline that reaches at least this far on both sides of the centre."""
        last = int(np.ceil(np.arcsinh(distance / (2 * self.spread)) / self._step))
        return self._spline(-max(last, self._first), max(last, self._first))

    def covering(self, prior: Distribution, power: float = 1) -> LikelihoodSpline:
        """The spline that holds this prior's posterior.

        Beyond a knot on the likelihood's flank, the posterior has at most the prior's probability
        there times the likelihood at the knot. Knots are added until that is negligible.
        """
        low, high, more = -self._first, self._first, max(round(0.5 / self._step), 1)
        while True:
            logs = power * self._table(low, high)[:, 0]
            shares = log_masses(prior, self._back(self._knots(np.arange(low, high + 1))))
            inside = (shares[1:-1] + np.minimum(logs[1:], logs[:-1])).max()
            left, right = shares[[0, -1]] + logs[[0, -1]] > inside + np.log(NEGLIGIBLE)
            left, right = left and low > -self._last, right and high < self._last
            if not (left or right):
                return self._spline(low, high)
            low, high = low - (more if left else 0), high + (more if right else 0)


class RatioEstimate(NamedTuple):
    """A ratio's maximum-likelihood estimate, and the standard error of its log.

    Where the likelihood has no peak, as when an arm has no events, ``se`` is infinite and the
    estimate is 0 or infinite. It is NaN for an effect whose direction the data do not show.
    """

    estimate: float
    se: float


@dataclass(frozen=True)
class Conventional:
    """What ``Regression.conventional`` returns: the same model, fitted with no priors.

    Attributes:
        method: How it was fitted, in a few words.
        coefficients (dict): Each one's ``estimate`` and ``se``, by the name that ``posterior``
            takes.
        sds: Each SD's estimate, likewise.
        df: The effect's degrees of freedom.
    """

    method: str
    coefficients: Mapping[str, Estimate | RatioEstimate]
    sds: dict[str, float]
    df: float
    limits: Callable[[float], tuple[float, float]] = field(repr=False)

    @property
    def effect(self) -> Estimate | RatioEstimate:
        """The treatment's ``estimate`` and ``se``. For a ratio, ``se`` is that of its log."""
        return list(self.coefficients.values())[1]

    @property
    def sigma(self) -> float:
        """The residual SD, or 0 if the outcomes are not Normal."""
        return self.sds.get("sigma", 0.0)

    @property
    def overdispersion(self) -> float:
        """The overdispersion, or 0 if the outcomes are not counts."""
        return self.sds.get("overdispersion", 0.0)

    @property
    def cluster_sd(self) -> float | list[float]:
        """The clusters' SD, or 0 with none. For nested groups, a list in ``cluster``'s order."""
        found = [sd for name, sd in self.sds.items() if name.startswith("cluster_sd")]
        return found if len(found) > 1 else sum(found, 0.0)

    def interval(self, confidence: float = 0.95) -> tuple[float, float]:
        """The effect's confidence interval."""
        return self.limits(validate.probability("confidence", confidence))


Tails = tuple[float, float]  # the prior predictive chances of data this low, and this high


def blocks(precisions: Array) -> list[list[int]]:
    """The coefficients under each Normal prior: one, or all of a factor's exchangeable levels."""
    rows = dict.fromkeys(tuple(np.flatnonzero(row).tolist()) for row in precisions)
    return [list(row) for row in rows if row]


def normal_tails(gaps: Array, covariances: Array, df: float = 1e9) -> Array:
    """Both tails of Wald's test, along the first axis. Several gaps together can only be high."""
    count = gaps.shape[-1]
    squares = (gaps * np.linalg.solve(covariances, gaps[..., None])[..., 0]).sum(axis=-1)
    half = fdtrc(count, df, squares / count) / 2
    return np.where((count == 1) & (gaps[..., 0] < 0), [half, 1 - half], [1 - half, half])


class Parameters(NamedTuple):
    """Draws of the model's unknowns, one in each row."""

    coefficients: Array  # for ratios, their logs
    spread: Array | None  # sigma, or the overdispersion
    intercepts: Array | None  # of each innermost group, with its outer group's added in


class RegressionEvidence(Evidence):
    """What a study says about its effect, given its priors on everything else.

    The log likelihood is worked out at a few values, as far out as each prior needs, and is
    interpolated between them. So a second update costs almost nothing. ``log_likelihood`` leaves
    out a constant.

    Attributes:
        names: Every parameter: the intercept, the effect, the covariates, then the SDs.
    """

    names: list[str]
    rows: int
    _quantity: Quantity

    @property
    def quantity(self) -> Quantity:
        return self._quantity

    @cached_property
    def estimate(self) -> float:
        """The median of ``normalised()``."""
        return self.normalised().median()

    @cached_property
    def se(self) -> float:
        """Half the width of the middle 68% of ``normalised()``. For a ratio, of its log."""
        ends = self.quantity.link.forward(self.normalised().interval(0.682689492137))
        return float(np.ptp(ends) / 2)

    @abstractmethod
    def covering(self, prior: Distribution, power: float) -> Spline:
        """The log likelihood, accurate wherever this prior's posterior lies. Or a refusal."""

    @property
    @abstractmethod
    def everywhere(self) -> Spline:
        """The log likelihood over a very wide range, for when the prior is not known."""

    @abstractmethod
    def other(self, index: int, effect: Distribution) -> Distribution:
        """Another parameter's posterior, given the effect's prior."""

    @abstractmethod
    def draw(self, effect: Distribution, draws: int, rng: np.random.Generator) -> Parameters:
        """Draws from the whole posterior, given the effect's prior."""

    @property
    @abstractmethod
    def conventional(self) -> Conventional:
        """The same model with no priors."""

    @abstractmethod
    def all_tails(self, effect: Distribution) -> list[Tails]:
        """How each parameter's prior fared against the data."""

    def posterior(self, name: str, effect: Distribution) -> Distribution:
        index = self.names.index(columns.match(self.names, name, "parameter"))
        return self._update(effect).posterior if index == 1 else self.other(index, effect)

    def _loglik(self, x: Array, one_minus_x: Array) -> Array:
        return self.everywhere(self.quantity.link.forward(x))

    def _update(self, prior: Distribution, power: float = 1) -> UpdateResult:
        if not power:
            return UpdateResult(prior, 0.0)
        return prior._update(LocalLikelihood(self, self.covering(prior, power)), power)

    def _summary(self) -> str:
        return f"a regression on {self.rows:,} rows"

    def __repr__(self) -> str:
        se = "se of its log" if self.quantity.log_axis else "se"
        return f"Evidence(about {show(self.estimate)}, {se}={show(self.se)}, {self.rows} rows)"


class LocalLikelihood(Evidence):
    """The stretch of a regression's likelihood that one prior needs."""

    def __init__(self, whole: RegressionEvidence, spline: Spline) -> None:
        self.whole, self._spline = whole, spline

    @property
    def quantity(self) -> Quantity:
        return self.whole.quantity

    def _loglik(self, x: Array, one_minus_x: Array) -> Array:
        return self._spline(self.quantity.link.forward(x))

    def _breakpoints(self) -> Array:
        return self.whole._breakpoints()

    def _in_full(self) -> Evidence:
        return self.whole

    def _update_density(self, prior: Distribution, power: float) -> UpdateResult:
        if power != 1:
            return super()._update_density(prior, power)
        posterior = EffectPosterior(prior, self)
        return UpdateResult(posterior, posterior._integral.log_area)

    def __repr__(self) -> str:
        return repr(self.whole)


class EffectPosterior(Numerical):
    """The effect's posterior, whose ``marginal`` gives the other parameters'."""

    def __init__(self, prior: Distribution, local: LocalLikelihood) -> None:
        self._prior, self._evidence = prior, local.whole
        data = Factors(((local, 1),))
        super().__init__(prior._log_density, prior.support(), prior._breakpoints(), data=data)

    def marginal(self, name: str) -> Distribution:
        return self._evidence.posterior(name, self._prior)
