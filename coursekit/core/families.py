"""The named distributions.

The commonest have their formulas written out, since ``scipy.stats`` takes longer to import than
most of this package's answers take to compute.
"""

import math
from abc import abstractmethod
from dataclasses import KW_ONLY, Field, dataclass, field, fields
from functools import cache
from typing import Any, ClassVar

import numpy as np
import scipy
from scipy import special

from coursekit import validate
from coursekit.core.distribution import Distribution, elementwise
from coursekit.core.quadrature import LINE, POSITIVE, UNIT, Link
from coursekit.validate import Array, show

BOUNDS = ("lower", "upper")


@cache
def parameter_names(family: type["Family"]) -> tuple[str, ...]:
    """Kept, because a fit makes many members of one family."""
    return tuple(each.name for each in fields(family))


@cache
def family_link(family: type["Family"]) -> Link:
    """The values that a family's members allow, as one of them shows."""
    return family._link or Link(*family(**dict.fromkeys(parameter_names(family), 1)).support())


class Family(Distribution):
    """A named distribution. A new one is a frozen dataclass of its parameters.

    It must give ``_logpdf``, ``_cdf`` and ``_ppf``. Its support is ``_ppf`` at 0 and 1, and its
    mean, variance and entropy are found by quadrature unless it gives those too. Every parameter
    must be positive except ``mu`` or ``loc``, and the bounds ``lower`` and ``upper``.
    """

    __dataclass_fields__: ClassVar[dict[str, Field[Any]]]
    _link: ClassVar[Link | None] = None  # the values that its members allow, if that is fixed

    @classmethod
    def _guess(cls, centre: float, spread: float, tail: float) -> tuple[float, ...]:
        """The parameters of a member with roughly this centre and spread on the link scale.

        A fit searches over these three, which is equally well conditioned in any units. ``tail``
        matters only to a family with a third parameter, and starts at 0.
        """
        names = [name for name in parameter_names(cls) if name not in BOUNDS]
        if family_link(cls) == LINE or "mu" in names:
            usual = {"mu": centre, "loc": centre, "nu": 5 * math.exp(tail)}
            return tuple(usual.get(name, spread) for name in names)
        usual = {"scale": math.exp(centre), "sigma": math.exp(centre), "rate": math.exp(-centre)}
        return tuple(usual.get(name, 1 / spread) for name in names)

    def __post_init__(self) -> None:
        for name, value in self._parameters().items():
            check = validate.finite if name in ("mu", "loc", *BOUNDS) else validate.positive
            if name not in BOUNDS or value not in (-math.inf, math.inf):
                object.__setattr__(self, name, check(f"{type(self).__name__}'s {name}", value))

    def _parameters(self) -> dict[str, float]:
        """Each parameter's value, by name."""
        return {name: getattr(self, name) for name in parameter_names(type(self))}

    def support(self) -> tuple[float, float]:
        lower, upper = self._link or elementwise(self._ppf, np.array([0.0, 1.0])).tolist()
        return lower, upper

    def entropy(self) -> float:
        """How spread out the distribution is, in nats: minus the mean of its log density."""
        integral = self._integral
        return float(-integral.weights @ self._logpdf(integral.nodes, integral.complements))

    def _label(self) -> str:
        return repr(self)

    def __repr__(self) -> str:
        shown = []
        for each in fields(self):
            value = getattr(self, each.name)
            if value != each.default:
                shown.append(f"{each.name}={show(value)}" if each.kw_only else show(value))
        return f"{type(self).__name__}({', '.join(shown)})"


LOG_ROOT_TAU = math.log(math.tau) / 2


def normal_logpdf(x: Array | float, mu: Array | float, sigma: Array | float) -> Array:
    logs = np.subtract(x, mu) * (math.sqrt(0.5) / sigma)
    logs *= -logs  # In place: tables of these are most of a regression's work.
    logs -= np.log(sigma) + LOG_ROOT_TAU
    return logs


class ViaSciPy(Distribution):
    """A distribution whose formulas are left to SciPy, at a tenth of a millisecond a call."""

    @abstractmethod
    def _scipy(self, method: str, *values: Array) -> Any:
        """Call the method that has this name in SciPy's frozen distributions."""

    def _logpdf(self, x: Array, one_minus_x: Array) -> Array:
        return self._scipy("logpdf", x)

    def _cdf(self, x: Array) -> Array:
        return self._scipy("cdf", x)

    def _sf(self, x: Array, one_minus_x: Array) -> Array:
        return self._scipy("sf", x)

    def _ppf(self, q: Array) -> Array:
        return self._scipy("ppf", q)

    def _moment(self, name: str, value: float) -> float:
        if not math.isfinite(value):
            raise self._no_moment(name)
        return float(value)

    def mean(self) -> float:
        return self._moment("mean", self._scipy("mean"))

    def var(self) -> float:
        return self._moment("variance", self._scipy("var"))

    def entropy(self) -> float:
        return float(self._scipy("entropy"))


class Symmetric(Family):
    """A family that mirrors itself about ``mu``."""

    _link = LINE
    mu: float

    def mean(self) -> float:
        return self.mu

    def mode(self) -> float:
        return self.mu


@dataclass(frozen=True, repr=False)
class Normal(Symmetric):
    """The bell curve with mean ``mu`` and standard deviation (not variance) ``sigma``.

    >>> round(ck.Normal(0, 3).sf(3), 3)
    0.159
    """

    mu: float
    sigma: float

    def exp(self) -> Distribution:
        ratio = LogNormal(self.mu, self.sigma)
        if self._recipe is None:
            return ratio
        details = f"{self._recipe.details}, on the log scale"
        return ratio._made_by(self._recipe._replace(details=details))

    def _logpdf(self, x: Array, one_minus_x: Array) -> Array:
        return normal_logpdf(x, self.mu, self.sigma)

    def _cdf(self, x: Array) -> Array:
        return special.ndtr((x - self.mu) / self.sigma)

    def _sf(self, x: Array, one_minus_x: Array) -> Array:
        return special.ndtr((self.mu - x) / self.sigma)

    def _ppf(self, q: Array) -> Array:
        return self.mu + self.sigma * special.ndtri(q)

    def var(self) -> float:
        return self.sigma**2

    def entropy(self) -> float:
        return math.log(self.sigma) + LOG_ROOT_TAU + 0.5


@dataclass(frozen=True, repr=False)
class StudentT(ViaSciPy, Symmetric):
    """A bell curve with heavy tails. ``sigma`` is a scale, not the SD; ``nu=1`` is the Cauchy.

    >>> round(ck.StudentT(3, 0, 1).std(), 3)
    1.732
    """

    nu: float
    mu: float
    sigma: float

    def _scipy(self, method: str, *values: Array) -> Any:
        return getattr(scipy.stats.t, method)(*values, self.nu, self.mu, self.sigma)


@dataclass(frozen=True, repr=False)
class Laplace(ViaSciPy, Symmetric):
    """A peak with exponential tails: the prior behind the lasso.

    >>> round(ck.Laplace(0, scale=1).std(), 3)
    1.414
    """

    mu: float
    _: KW_ONLY
    scale: float

    def _scipy(self, method: str, *values: Array) -> Any:
        return getattr(scipy.stats.laplace, method)(*values, self.mu, self.scale)

    def _logpdf(self, x: Array, one_minus_x: Array) -> Array:  # SciPy's underflows.
        return -np.abs(x - self.mu) / self.scale - math.log(2 * self.scale)


@dataclass(frozen=True, repr=False)
class HalfNormal(Family):
    """The positive half of ``Normal(0, sigma)``.

    >>> round(ck.HalfNormal(10).median(), 2)
    6.74
    """

    sigma: float
    _link = POSITIVE

    def _logpdf(self, x: Array, one_minus_x: Array) -> Array:
        return normal_logpdf(x, 0, self.sigma) + math.log(2)

    def _cdf(self, x: Array) -> Array:
        return special.erf(np.maximum(x, 0) / self.sigma / math.sqrt(2))

    def _sf(self, x: Array, one_minus_x: Array) -> Array:
        return special.erfc(np.maximum(x, 0) / self.sigma / math.sqrt(2))

    def _ppf(self, q: Array) -> Array:
        return self.sigma * math.sqrt(2) * special.erfinv(q)

    def mean(self) -> float:
        return self.sigma * math.sqrt(2 / math.pi)

    def var(self) -> float:
        return self.sigma**2 * (1 - 2 / math.pi)

    def entropy(self) -> float:
        return math.log(self.sigma / 2) + LOG_ROOT_TAU + 0.5


@dataclass(frozen=True, repr=False)
class LogNormal(Family):
    """A positive quantity whose logarithm is ``Normal(mu, sigma)``: the usual prior for a ratio.

    >>> ck.LogNormal(0, 0.5).median()
    1.0
    """

    mu: float
    sigma: float
    _link, _on_log_scale = POSITIVE, True

    def log(self) -> Distribution:
        return Normal(self.mu, self.sigma)

    def _logpdf(self, x: Array, one_minus_x: Array) -> Array:
        return np.where(x > 0, normal_logpdf(np.log(x), self.mu, self.sigma) - np.log(x), -np.inf)

    def _cdf(self, x: Array) -> Array:
        return special.ndtr((np.log(np.maximum(x, 0)) - self.mu) / self.sigma)

    def _sf(self, x: Array, one_minus_x: Array) -> Array:
        return special.ndtr((self.mu - np.log(np.maximum(x, 0))) / self.sigma)

    def _ppf(self, q: Array) -> Array:
        return np.exp(self.mu + self.sigma * special.ndtri(q))

    def mean(self) -> float:
        return math.exp(self.mu + self.sigma**2 / 2)

    def var(self) -> float:
        return math.expm1(self.sigma**2) * self.mean() ** 2

    def entropy(self) -> float:
        return self.mu + math.log(self.sigma) + LOG_ROOT_TAU + 0.5


class GammaShaped(Family):
    """The formulas that the Gamma shares with the Exponential, whose shape is 1."""

    _link = POSITIVE
    shape = 1.0
    rate: float

    def _logpdf(self, x: Array, one_minus_x: Array) -> Array:
        scaled, log_area = x * self.rate, special.gammaln(self.shape) - math.log(self.rate)
        return special.xlogy(self.shape - 1, scaled) - scaled - log_area

    def _cdf(self, x: Array) -> Array:
        return special.gammainc(self.shape, np.maximum(x, 0) * self.rate)

    def _sf(self, x: Array, one_minus_x: Array) -> Array:
        return special.gammaincc(self.shape, np.maximum(x, 0) * self.rate)

    def _ppf(self, q: Array) -> Array:
        return special.gammaincinv(self.shape, q) / self.rate

    def mean(self) -> float:
        return self.shape / self.rate

    def var(self) -> float:
        return self.shape / self.rate**2

    def entropy(self) -> float:
        shape, log_area = self.shape, math.lgamma(self.shape) - math.log(self.rate)
        return shape + log_area + (1 - shape) * float(special.psi(shape))


@dataclass(frozen=True, repr=False)
class Gamma(GammaShaped):
    """A positive quantity with mean ``shape / rate``. SciPy's ``scale`` is ``1 / rate``.

    >>> ck.Gamma(20, rate=4).mean()
    5.0
    """

    shape: float = field()
    _: KW_ONLY
    rate: float

    @classmethod
    def _guess(cls, centre: float, spread: float, tail: float) -> tuple[float, ...]:
        # Its logarithm has a variance of about 1 / shape + 1 / (2 shape^2), and a mean of about
        # log(shape^2 / (shape + 0.5) / rate).
        shape = (1 + math.sqrt(1 + 2 * spread**2)) / (2 * spread**2)
        return shape, shape**2 / (shape + 0.5) * math.exp(-centre)


@dataclass(frozen=True, repr=False, kw_only=True)
class Exponential(GammaShaped):
    """A positive quantity with mean ``1 / rate``, most likely near zero.

    >>> round(ck.Exponential(rate=1).sf(5), 3)
    0.007
    """

    rate: float


@dataclass(frozen=True, repr=False)
class Beta(Family):
    """A proportion, as if from ``alpha`` successes and ``beta`` failures.

    With ``lower`` and ``upper``, the same shape is stretched to lie between those bounds.

    >>> ck.Beta(10, 10).mean()
    0.5
    >>> ck.Beta(1, 2, lower=10, upper=70).mean()
    30.0
    """

    alpha: float
    beta: float
    _: KW_ONLY
    lower: float = 0.0
    upper: float = 1.0
    _link = UNIT

    def __post_init__(self) -> None:
        super().__post_init__()
        if not 0 < self._width < math.inf:
            raise ValueError(
                f"Beta's bounds are {show(self.lower)} and {show(self.upper)}. "
                "Give two finite numbers, with lower below upper."
            )

    @classmethod
    def _guess(cls, centre: float, spread: float, tail: float) -> tuple[float, ...]:
        return spread**-2 / special.expit(-centre), spread**-2 / special.expit(centre)

    def support(self) -> tuple[float, float]:
        return self.lower, self.upper

    @property
    def _width(self) -> float:
        return self.upper - self.lower

    def _shares(self, x: Array, one_minus_x: Array) -> tuple[Array, Array]:
        """How far ``x`` is from each bound, as shares of the width."""
        gap = one_minus_x if self.upper == 1 else self.upper - x
        return (x - self.lower) / self._width, gap / self._width

    def _logpdf(self, x: Array, one_minus_x: Array) -> Array:
        a, b, (share, other) = self.alpha, self.beta, self._shares(x, one_minus_x)
        log_area = special.betaln(a, b) + math.log(self._width)
        # For a rare event, `other` has lost the digits that tell it from 1.
        far = np.where(share < 1e-3, special.xlog1py(b - 1, -share), special.xlogy(b - 1, other))
        return special.xlogy(a - 1, share) + far - log_area

    def _cdf(self, x: Array) -> Array:
        return special.betainc(self.alpha, self.beta, ((x - self.lower) / self._width).clip(0, 1))

    def _sf(self, x: Array, one_minus_x: Array) -> Array:
        share, other = self._shares(x, one_minus_x)
        chances = special.betainc(self.beta, self.alpha, other.clip(0, 1))
        # Very near the lower bound, `other` has lost the digits that tell it from 1.
        near = share < 1e-4
        chances[near] = special.betaincc(self.alpha, self.beta, share[near].clip(0, 1))
        return chances

    def _ppf(self, q: Array) -> Array:
        return self.lower + self._width * special.betaincinv(self.alpha, self.beta, q)

    def mean(self) -> float:
        return self.lower + self._width * self.alpha / (self.alpha + self.beta)

    def var(self) -> float:
        total = self.alpha + self.beta
        return self._width**2 * self.alpha * self.beta / total**2 / (total + 1)

    def entropy(self) -> float:
        a, b, psi = self.alpha, self.beta, special.psi
        spread = (a + b - 2) * psi(a + b) - (a - 1) * psi(a) - (b - 1) * psi(b)
        return float(special.betaln(a, b) + spread + math.log(self._width))


@dataclass(frozen=True, repr=False)
class TruncatedNormal(ViaSciPy, Family):
    """``Normal(mu, sigma)`` cut to its bounds, so ``mu`` and ``sigma`` are not its mean and SD.

    >>> round(ck.TruncatedNormal(0.95, 0.10, lower=0, upper=1).mean(), 3)
    0.899
    """

    mu: float
    sigma: float
    _: KW_ONLY
    lower: float = -math.inf
    upper: float = math.inf
    _link = LINE

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.lower >= self.upper or self.support() == (-math.inf, math.inf):
            raise ValueError(
                f"TruncatedNormal's bounds are {self.lower} and {self.upper}. "
                "Give lower=, upper= or both, with lower below upper."
            )

    def support(self) -> tuple[float, float]:
        return self.lower, self.upper

    def _scipy(self, method: str, *values: Array) -> Any:
        low, high = ((bound - self.mu) / self.sigma for bound in self.support())
        return getattr(scipy.stats.truncnorm, method)(*values, low, high, self.mu, self.sigma)

    # The moments are left to quadrature: the textbook formulas cancel to noise when the bounds
    # are far from mu, or close together.
    mean, var = Family.mean, Family.var

    def entropy(self) -> float:  # SciPy's is NaN with only one bound.
        x = np.array([self.lower, self.upper, self.mode()])
        z, logs = ((x - self.mu) / self.sigma).clip(-1e9, 1e9), self.logpdf(x)
        low, high = self.sigma * z[:2] * np.exp(logs[:2])
        return float((1 + low - high - z[2] ** 2) / 2 - logs[2])

    def mode(self) -> float:
        return min(max(self.mu, self.lower), self.upper)
