"""The named distributions on the whole line, and on its positive half.

Formulas come from ``scipy.special``: a frozen ``scipy.stats`` object takes longer to make than
most of this package's answers take to compute.
"""

import math
from abc import abstractmethod
from dataclasses import KW_ONLY, dataclass, field

import numpy as np
from scipy import special

from coursekit.distributions.base import Distribution, Spelling
from coursekit.distributions.family import Family
from coursekit.numerics.link import POSITIVE
from coursekit.validate import Array

LOG_ROOT_TAU = math.log(math.tau) / 2


def normal_logpdf(x: Array | float, mu: Array | float, sigma: Array | float) -> Array:
    logs = np.subtract(x, mu) * (math.sqrt(0.5) / sigma)
    logs *= -logs  # In place: tables of these are most of a regression's work.
    logs -= np.log(sigma) + LOG_ROOT_TAU
    return logs


class Symmetric(Family):
    """A family that mirrors itself about ``mu``."""

    mu: float

    def above(self, x: Array, rest: Array) -> Array:
        return self.below_offset(self.mu - x)

    def below(self, x: Array) -> Array:
        return self.below_offset(x - self.mu)

    @abstractmethod
    def below_offset(self, offset: Array) -> Array:
        """The probability of ``mu + offset`` or less."""

    def mean(self) -> float:
        return self.mu

    def mode(self) -> float:
        return self.mu


class Positive(Family):
    """A family that allows no negative value."""

    link = POSITIVE


@dataclass(frozen=True, repr=False)
class Normal(Symmetric):
    """The bell curve with mean ``mu`` and standard deviation (not variance) ``sigma``.

    >>> round(ck.Normal(0, 3).sf(3), 3)
    0.159
    """

    mu: float
    sigma: float
    spellings = Spelling("Normal(mu={mu}, sigma={sigma})", "normal({mu}, {sigma})")

    def exp(self) -> Distribution:
        ratio = LogNormal(self.mu, self.sigma)
        if self.recipe is None:
            return ratio
        return ratio.made_by(
            self.recipe._replace(details=f"{self.recipe.details}, on the log scale")
        )

    def log_formula(self, x: Array, rest: Array) -> Array:
        return normal_logpdf(x, self.mu, self.sigma)

    def below_offset(self, offset: Array) -> Array:
        return special.ndtr(offset / self.sigma)

    def quantile(self, q: Array) -> Array:
        return self.mu + self.sigma * special.ndtri(q)

    def var(self) -> float:
        return self.sigma**2

    def entropy(self) -> float:
        return math.log(self.sigma) + LOG_ROOT_TAU + 0.5


@dataclass(frozen=True, repr=False)
class StudentT(Symmetric):
    """A bell curve with heavy tails. ``sigma`` is a scale, not the SD; ``nu=1`` is the Cauchy.

    >>> round(ck.StudentT(3, 0, 1).std(), 3)
    1.732
    """

    nu: float
    mu: float
    sigma: float
    spellings = Spelling(
        "StudentT(nu={nu}, mu={mu}, sigma={sigma})", "student_t({nu}, {mu}, {sigma})"
    )

    @staticmethod
    def guess(centre: float, spread: float, tail: float) -> tuple[float, ...]:
        return 5 * math.exp(tail), centre, spread

    @property
    def _log_area(self) -> float:
        return math.log(self.sigma * math.sqrt(self.nu)) + special.betaln(self.nu / 2, 0.5)

    def log_formula(self, x: Array, rest: Array) -> Array:
        squares = ((x - self.mu) / self.sigma) ** 2
        return -(self.nu + 1) / 2 * np.log1p(squares / self.nu) - self._log_area

    def below_offset(self, offset: Array) -> Array:
        return special.stdtr(self.nu, offset / self.sigma)

    def quantile(self, q: Array) -> Array:
        return self.mu + self.sigma * np.where(q == 0.5, 0, special.stdtrit(self.nu, q))

    def mean(self) -> float:
        if self.nu <= 1:
            raise self.no_moment("mean")
        return self.mu

    def var(self) -> float:
        if self.nu <= 2:
            raise self.no_moment("variance")
        return self.sigma**2 * self.nu / (self.nu - 2)

    def entropy(self) -> float:
        half = (self.nu + 1) / 2
        return float(half * (special.psi(half) - special.psi(self.nu / 2)) + self._log_area)


@dataclass(frozen=True, repr=False)
class Laplace(Symmetric):
    """A peak with exponential tails: the prior behind the lasso.

    >>> round(ck.Laplace(0, scale=1).std(), 3)
    1.414
    """

    mu: float
    _: KW_ONLY
    scale: float
    spellings = Spelling("Laplace(mu={mu}, b={scale})", "double_exponential({mu}, {scale})")

    def log_formula(self, x: Array, rest: Array) -> Array:
        return -np.abs(x - self.mu) / self.scale - math.log(2 * self.scale)

    def below_offset(self, offset: Array) -> Array:
        tail = np.exp(-np.abs(offset) / self.scale) / 2
        return np.where(offset < 0, tail, 1 - tail)

    def quantile(self, q: Array) -> Array:
        return self.mu + self.scale * np.where(q < 0.5, np.log(2 * q), -np.log(2 - 2 * q))

    def var(self) -> float:
        return 2 * self.scale**2

    def entropy(self) -> float:
        return 1 + math.log(2 * self.scale)


@dataclass(frozen=True, repr=False)
class HalfNormal(Positive):
    """The positive half of ``Normal(0, sigma)``.

    >>> round(ck.HalfNormal(10).median(), 2)
    6.74
    """

    sigma: float
    spellings = Spelling("HalfNormal(sigma={sigma})", "normal(0, {sigma})")

    @staticmethod
    def guess(centre: float, spread: float, tail: float) -> tuple[float, ...]:
        return (math.exp(centre),)

    def log_formula(self, x: Array, rest: Array) -> Array:
        return normal_logpdf(x, 0, self.sigma) + math.log(2)

    def below(self, x: Array) -> Array:
        return special.erf(np.maximum(x, 0) / self.sigma / math.sqrt(2))

    def above(self, x: Array, rest: Array) -> Array:
        return special.erfc(np.maximum(x, 0) / self.sigma / math.sqrt(2))

    def quantile(self, q: Array) -> Array:
        return self.sigma * math.sqrt(2) * special.erfinv(q)

    def mean(self) -> float:
        return self.sigma * math.sqrt(2 / math.pi)

    def var(self) -> float:
        return self.sigma**2 * (1 - 2 / math.pi)

    def entropy(self) -> float:
        return math.log(self.sigma / 2) + LOG_ROOT_TAU + 0.5


@dataclass(frozen=True, repr=False)
class LogNormal(Positive):
    """A positive quantity whose logarithm is ``Normal(mu, sigma)``: the usual prior for a ratio.

    >>> ck.LogNormal(0, 0.5).median()
    1.0
    """

    mu: float
    sigma: float
    spellings = Spelling("LogNormal(mu={mu}, sigma={sigma})", "lognormal({mu}, {sigma})")

    @property
    def on_log_scale(self) -> bool:
        return True

    def log(self) -> Distribution:
        return Normal(self.mu, self.sigma)

    def log_formula(self, x: Array, rest: Array) -> Array:
        return np.where(x > 0, normal_logpdf(np.log(x), self.mu, self.sigma) - np.log(x), -np.inf)

    def below(self, x: Array) -> Array:
        return special.ndtr((np.log(np.maximum(x, 0)) - self.mu) / self.sigma)

    def above(self, x: Array, rest: Array) -> Array:
        return special.ndtr((self.mu - np.log(np.maximum(x, 0))) / self.sigma)

    def quantile(self, q: Array) -> Array:
        return np.exp(self.mu + self.sigma * special.ndtri(q))

    def mean(self) -> float:
        return math.exp(self.mu + self.sigma**2 / 2)

    def var(self) -> float:
        return math.expm1(self.sigma**2) * self.mean() ** 2

    def entropy(self) -> float:
        return self.mu + math.log(self.sigma) + LOG_ROOT_TAU + 0.5


class GammaShaped(Positive):
    """The formulas that the Gamma shares with the Exponential, whose shape is 1."""

    shape = 1.0
    rate: float

    def log_formula(self, x: Array, rest: Array) -> Array:
        scaled, log_area = x * self.rate, special.gammaln(self.shape) - math.log(self.rate)
        return special.xlogy(self.shape - 1, scaled) - scaled - log_area

    def below(self, x: Array) -> Array:
        return special.gammainc(self.shape, np.maximum(x, 0) * self.rate)

    def above(self, x: Array, rest: Array) -> Array:
        return special.gammaincc(self.shape, np.maximum(x, 0) * self.rate)

    def quantile(self, q: Array) -> Array:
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
    spellings = Spelling("Gamma(alpha={shape}, beta={rate})", "gamma({shape}, {rate})")

    @staticmethod
    def guess(centre: float, spread: float, tail: float) -> tuple[float, ...]:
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
    spellings = Spelling("Exponential(lam={rate})", "exponential({rate})")

    @staticmethod
    def guess(centre: float, spread: float, tail: float) -> tuple[float, ...]:
        return (math.exp(-centre),)
