"""What every distribution can do, and the hooks that a new kind fills in."""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable
from contextlib import suppress
from copy import copy
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple, Protocol, Self

import numpy as np
import scipy
from numpy.typing import ArrayLike

from coursekit import validate
from coursekit.core.quadrature import Integral, distinct
from coursekit.validate import Array, Claim, Unanswerable, show

Seed = int | np.random.Generator | None


def elementwise(function: Callable[[Array], Array], values: Array) -> Any:
    """Run a formula on a flat array, and answer in the shape that the caller used."""
    with np.errstate(all="ignore"):
        result = function(values.ravel()).reshape(values.shape)
    return result if values.ndim else float(result)


class UpdateResult(NamedTuple):
    """The result of Bayes' rule."""

    posterior: "Distribution"
    log_marginal_likelihood: float


class Likelihood(Protocol):
    """What a distribution needs of evidence. ``Evidence`` documents each member."""

    @property
    def _support(self) -> tuple[float, float]: ...
    def _loglik(self, x: Array, one_minus_x: Array) -> Array: ...
    def _breakpoints(self) -> Array: ...
    def _pooled(self, other: "Likelihood") -> "Likelihood | None": ...
    @property
    def _nuisances(self) -> tuple[str, ...]: ...
    def _nuisance(self, name: str, prior: "Distribution") -> "Distribution": ...
    def _logged(self) -> "Likelihood | None": ...
    def _in_full(self) -> "Likelihood": ...
    def _update_density(self, prior: "Distribution", power: float) -> UpdateResult: ...


class Recipe(NamedTuple):
    """How a prior was made from old data, in enough detail to make it again."""

    name: str  # such as "a meta-analytic prior from 4 studies"
    details: str
    studies: tuple[Likelihood, ...]
    arguments: dict[str, Any]


class Distribution(ABC):
    """What we believe about one quantity.

    Its methods have SciPy's names. Those that take a value take an array too.

    >>> round(ck.Normal(4, 3).sf(3), 3)
    0.631
    """

    _recipe: Recipe | None = None

    # For users.

    def logpdf(self, x: ArrayLike) -> Any:
        """The log of the density at ``x``."""
        return elementwise(lambda x: self._log_density(x, 1 - x), validate.numbers("x", x))

    def pdf(self, x: ArrayLike) -> Any:
        """The density at ``x``, which is 0 outside the support."""
        return elementwise(lambda x: np.exp(self._log_density(x, 1 - x)), validate.numbers("x", x))

    def cdf(self, x: ArrayLike) -> Any:
        """The probability of ``x`` or less."""
        return elementwise(self._cdf, validate.numbers("x", x))

    def sf(self, x: ArrayLike) -> Any:
        """The probability of more than ``x``."""
        return elementwise(lambda x: self._sf(x, 1 - x), validate.numbers("x", x))

    def ppf(self, q: ArrayLike) -> Any:
        """The value with probability ``q`` below it. ``q`` outside 0 to 1 is an error."""
        lower, upper = self.support()

        def quantile(q: Array) -> Array:
            inner = self._ppf(np.where((q == 0) | (q == 1), 0.5, q))
            return np.where(q == 0, lower, np.where(q == 1, upper, np.clip(inner, lower, upper)))

        return elementwise(quantile, validate.probabilities("q", q))

    def rvs(self, size: int | tuple[int, ...] = (), random_state: Seed = None) -> Array:
        """Random draws. Give ``random_state`` a number to get the same ones every time."""
        return self.ppf(np.random.default_rng(random_state).random(size))

    def mean(self) -> float:
        """The mean. It is an error if the tails are too heavy for there to be one."""
        return self._moment_by_quadrature("mean", lambda x, weights: weights * x)

    def var(self) -> float:
        """The variance. It is an error if the tails are too heavy for there to be one."""
        return self._moment_by_quadrature(
            "variance", lambda x, w: (w**0.5 * (x - self.mean())) ** 2
        )

    def std(self) -> float:
        """The standard deviation: the root of ``var``."""
        return math.sqrt(self.var())

    def median(self) -> float:
        """The value with half the probability on each side."""
        return self.ppf(0.5)

    def mode(self) -> float:
        """The most likely value: the highest peak of the density.

        A density can soar beside a bound while holding almost no probability there, as that of
        0.9 Beta(30, 70) + 0.1 Beta(0.5, 0.5) does. So the 5% of probability nearest to a bound
        holds the mode only if the density climbs all the way there from the highest of the rest.
        """
        quantiles = self.ppf(np.linspace(0, 1, 201))
        grid = distinct(np.r_[quantiles, self._breakpoints()])
        logs = self.logpdf(grid)
        low, high = np.where(np.isfinite(self.support()), quantiles[[10, -11]], self.support())
        best = int(np.where((grid >= low) & (grid <= high), logs, -np.inf).argmax())
        while best > 0 and logs[best - 1] >= logs[best]:
            best -= 1
        while best < len(grid) - 1 and logs[best + 1] > logs[best]:
            best += 1
        left, right = grid[max(best - 1, 0)], grid[min(best + 1, len(grid) - 1)]
        # Searching over a fraction of the gap keeps the precision free of the units.
        step = scipy.optimize.fminbound(
            lambda step: -self.logpdf(left + step * (right - left)), 0, 1, xtol=1e-9
        )
        return float(max(grid[best], left + step * (right - left), key=self.logpdf))

    def interval(self, confidence: float = 0.95) -> tuple[float, float]:
        """The middle interval: it holds ``confidence`` and leaves equal tails."""
        tail = (1 - validate.probability("confidence", confidence)) / 2
        lower, upper = self.ppf([tail, 1 - tail])
        return float(lower), float(upper)

    def support(self) -> tuple[float, float]:
        """The lowest and highest values allowed."""
        return -math.inf, math.inf

    def exp(self) -> "Distribution":
        """This belief about a logarithm, as a belief about the ratio itself.

        >>> ck.Normal(0, 0.35).exp()
        LogNormal(0, 0.35)
        >>> ck.StudentT(3, 0, 0.35).exp().median()
        1.0
        """
        return Exponentiated(self)

    def log(self) -> "Distribution":
        """This belief about a positive quantity, as one about its logarithm: undoes ``exp``."""
        return Logged(self)

    def marginal(self, name: str) -> "Distribution":
        """The distribution of an unknown that was averaged over, given all the data so far.

        A meta-analytic prior has ``"mean"``, ``"between_sd"``, ``"study 1"``, ``"study 2"`` and so
        on. A normalised power prior has ``"weight"``. So do their posteriors. A posterior from
        ``TwoArms`` has ``"baseline"``, and one from a regression has its other parameters. Any
        other name is an error.
        """
        raise ValueError(f"{self} does not average over any other unknown, so it has no {name!r}.")

    def describe(self) -> str:
        """The distribution in words, with the old data and the settings that made it, if any.

        >>> ck.power_prior(ck.Beta(1, 1), ck.Successes(95, 100), weight=0.2).describe()
        'Beta(20, 2): a power prior that updates Beta(1, 1) with 95 in 100, at a weight of 0.2'
        """
        if self._recipe is None:
            return self._label()
        named = "" if self._label() == self._recipe.name else f"{self._label()}: "
        return f"{named}{self._recipe.name} {self._recipe.details}"

    @property
    def effective_draws(self) -> float:
        """How many independent draws a posterior from ``Draws`` is worth. Otherwise, infinity."""
        return min((inner.effective_draws for inner in self._inner), default=math.inf)

    # Hooks. They take flat arrays and validate nothing. 1 - x is carried apart because a rate near
    # 1 has too few digits left.

    @abstractmethod
    def _logpdf(self, x: Array, one_minus_x: Array) -> Array:
        """The log density, which need be right only inside the support."""

    @abstractmethod
    def _cdf(self, x: Array) -> Array:
        """``cdf``, for any ``x``."""

    @abstractmethod
    def _ppf(self, q: Array) -> Array:
        """``ppf``, for ``q`` strictly between 0 and 1."""

    def _sf(self, x: Array, one_minus_x: Array) -> Array:
        """``sf``. Override it to keep the digits of a small upper tail."""
        return 1 - self._cdf(x)

    def _strictly_below(self, x: float) -> float:
        """The probability of less than ``x``."""
        return self.cdf(x)

    def _log_density(self, x: Array, one_minus_x: Array) -> Array:
        """``logpdf``, for any ``x``."""
        lower, upper = self.support()
        inside = (x >= lower) & (x <= upper) & np.isfinite(x)
        return np.where(inside, self._logpdf(x, one_minus_x), -np.inf)

    def _update(self, evidence: Likelihood, power: float) -> UpdateResult:
        """Bayes' rule, with the likelihood raised to ``power``.

        Override it if the posterior should keep some structure, as a mixture keeps its parts.
        """
        return evidence._update_density(self, power)

    def _breakpoints(self) -> Array:
        """A few sorted values that mark where the probability is, for integrals and plots."""
        return self.ppf([0.001, 0.1, 0.5, 0.9, 0.999])

    @property
    def _inner(self) -> list["Distribution"]:
        """The distributions that it mixes or transforms."""
        return []

    def _parts(self) -> list["Distribution"]:
        """A mixture's components, or else the distribution itself."""
        return [self]

    def _label(self) -> str:
        """A few words for a table or a sentence."""
        if self._recipe is not None:
            return self._recipe.name
        lower, middle, upper = (show(float(f"{x:.4g}")) for x in self.ppf([0.025, 0.5, 0.975]))
        return f"a distribution with median {middle} and middle 95% from {lower} to {upper}"

    @property
    def _on_log_scale(self) -> bool:
        """Whether it was stated through a logarithm, as a belief about a ratio is."""
        return False

    @property
    def _trusted_depth(self) -> float:
        """How far below its peak the log density is still accurate."""
        return min((inner._trusted_depth for inner in self._inner), default=math.inf)

    # Shared by the package.

    @cached_property
    def _integral(self) -> Integral:
        return Integral(self._log_density, self.support(), self._breakpoints())

    def _moment_by_quadrature(self, name: str, terms: Callable[[Array, Array], Array]) -> float:
        """A sum over the nodes, refused if it rests on the outermost sliver of probability."""
        with suppress(Unanswerable):
            weights = self._integral.weights
            below, each = weights.cumsum(), terms(self._integral.nodes, weights)
            sliver, sizes = (below < 1e-10) | (below > below[-1] - 1e-10), np.abs(each)
            if sizes[sliver].sum() <= 0.01 * sizes.sum() < np.inf:
                return float(each.sum())
        raise self._no_moment(name)

    def _made_by(self, recipe: Recipe) -> Self:
        """An equal distribution that remembers its recipe."""
        remembering = copy(self)
        validate.store(remembering, _recipe=recipe)
        return remembering

    def _old_studies(self) -> list[Likelihood]:
        """The data that went into this prior."""
        inherited = [study for inner in self._inner for study in inner._old_studies()]
        return list(self._recipe.studies) if self._recipe else inherited

    def _breakpoints_and_bounds(self) -> Array:
        """Where the probability is, and where the density may jump."""
        marks = np.array([*self._breakpoints(), *self.support()])
        return marks[np.isfinite(marks)]

    def _chance(self, claim: Claim, threshold: float) -> float:
        """The probability of being strictly above, or strictly below, the threshold."""
        threshold = validate.finite("threshold", threshold)
        if validate.claim(claim) == "above":
            return self.sf(threshold)
        return self._strictly_below(threshold)

    def _no_moment(self, moment: str) -> ValueError:
        return Unanswerable(
            f"{self} has tails too heavy to give a {moment}. Use its median() and interval()."
        )

    def __repr__(self) -> str:
        lower, middle, upper = map(show, self.ppf([0.025, 0.5, 0.975]))
        made = f": {self.describe()}" if self._recipe else ""
        return f"Distribution(median {middle}, middle 95% from {lower} to {upper}){made}"

    def __str__(self) -> str:
        return self._label() if self._recipe else repr(self)


def _log(x: Array) -> Array:
    return np.log(np.maximum(x, 0))


@dataclass(frozen=True, repr=False)
class Exponentiated(Distribution):
    """The distribution of ``exp(z)``, when ``z`` has the distribution ``logarithm``."""

    logarithm: Distribution
    _on_log_scale = True

    @property
    def _inner(self) -> list[Distribution]:
        return [self.logarithm]

    def support(self) -> tuple[float, float]:
        lower, upper = np.exp(self.logarithm.support())
        return float(lower), float(upper)

    def _logpdf(self, x: Array, one_minus_x: Array) -> Array:
        z = _log(x)
        return np.where(x > 0, self.logarithm._log_density(z, 1 - z) - z, -np.inf)

    def _cdf(self, x: Array) -> Array:
        return self.logarithm._cdf(_log(x))

    def _sf(self, x: Array, one_minus_x: Array) -> Array:
        z = _log(x)
        return self.logarithm._sf(z, 1 - z)

    def _ppf(self, q: Array) -> Array:
        return np.exp(self.logarithm._ppf(q))

    def _breakpoints(self) -> Array:
        return np.exp(self.logarithm._breakpoints().clip(-600, 600))

    def log(self) -> Distribution:
        return self.logarithm

    def _update(self, evidence: Likelihood, power: float) -> UpdateResult:
        # A heavy tail holds ratios too extreme for floating point. Their logarithms are not.
        logged = evidence._logged()
        if logged is None:
            return super()._update(evidence, power)
        posterior, log_marginal = self.logarithm._update(logged, power)
        return UpdateResult(posterior.exp(), log_marginal)

    def marginal(self, name: str) -> Distribution:
        return self.logarithm.marginal(name)

    def _label(self) -> str:
        if repr(self).startswith("Distribution(") and not self.logarithm._recipe:
            return super()._label()
        return f"{self.logarithm._label()} on the log scale"

    def describe(self) -> str:
        if self.logarithm._recipe is None:
            return super().describe()
        return f"{self.logarithm.describe()}, all on the log scale"

    def __repr__(self) -> str:
        inner = str(self.logarithm)  # If that has no name, quantiles of the ratio say more.
        return super().__repr__() if inner.startswith("Distribution(") else f"{inner}.exp()"


@dataclass(frozen=True, repr=False)
class Logged(Distribution):
    """The distribution of ``log(x)``, when ``x`` has the distribution ``positive``."""

    positive: Distribution

    @property
    def _inner(self) -> list[Distribution]:
        return [self.positive]

    def __post_init__(self) -> None:
        if self.positive.support()[0] < 0:
            raise ValueError(f"{self.positive} allows negative values, which have no logarithm.")

    def support(self) -> tuple[float, float]:
        lower, upper = self.positive.support()
        return math.log(lower) if lower else -math.inf, math.log(upper)

    def _logpdf(self, x: Array, one_minus_x: Array) -> Array:
        ratio = np.exp(x)
        return np.where(ratio > 0, self.positive._log_density(ratio, -np.expm1(x)) + x, -np.inf)

    def _cdf(self, x: Array) -> Array:
        return self.positive._cdf(np.exp(x))

    def _sf(self, x: Array, one_minus_x: Array) -> Array:
        return self.positive._sf(np.exp(x), -np.expm1(x))

    def _ppf(self, q: Array) -> Array:
        return _log(self.positive._ppf(q))

    def _breakpoints(self) -> Array:
        return np.log(np.maximum(self.positive._breakpoints(), 1e-300))

    def exp(self) -> Distribution:
        return self.positive

    def __repr__(self) -> str:
        return f"{self.positive}.log()"
