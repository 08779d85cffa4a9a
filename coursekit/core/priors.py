"""What can be given as a prior: one of our distributions, one of SciPy's, or a mixture of any."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Protocol, TypeGuard

import numpy as np
import scipy
from numpy.typing import ArrayLike

from coursekit import validate
from coursekit.core import families
from coursekit.core.discrete import Discrete, update_weights
from coursekit.core.distribution import Distribution, Likelihood, Seed, UpdateResult
from coursekit.validate import Array, Unanswerable, show

NEWER_NAMES = {"sf": "ccdf", "ppf": "icdf", "var": "variance"}  # of a frozen one's methods


@dataclass(frozen=True, repr=False)
class FromSciPy(families.ViaSciPy):
    """One of SciPy's, of either kind, that no family of ours matches."""

    name: str
    scipy: Any

    def _scipy(self, method: str, *values: Array) -> Any:
        name = method if _is_frozen(self.scipy) else NEWER_NAMES.get(method, method)
        return getattr(self.scipy, name)(*values)

    def support(self) -> tuple[float, float]:
        lower, upper = self.scipy.support()
        return float(lower), float(upper)

    def _update(self, evidence: Likelihood, power: float) -> UpdateResult:
        result = super()._update(evidence, power)
        if -746 < self.logpdf(result.posterior.median()) < -690:
            raise Unanswerable(
                f"{evidence} lies so far into the tail of {self} that SciPy's density underflows. "
                "Check the units, or use one of coursekit's families."
            )
        return result

    def _label(self) -> str:
        return f"SciPy's {self.name}"

    def __repr__(self) -> str:
        return self.name


class SciPyDistribution(Protocol):
    """A frozen one, such as ``stats.norm(0, 1)``, or a newer one, such as ``stats.Normal()``."""

    def support(self) -> Any: ...
    def cdf(self, x: Any, /) -> Any: ...


Prior = Distribution | SciPyDistribution


def _is_frozen(value: object) -> bool:
    return hasattr(value, "dist") and hasattr(value, "kwds")


def is_distribution(value: object) -> TypeGuard[Prior]:
    """Whether ``as_distribution`` knows this kind of object. A family's class is not one."""
    if isinstance(value, type):
        return False
    is_newer = hasattr(value, "icdf") and hasattr(value, "ccdf")
    return isinstance(value, Distribution) or _is_frozen(value) or is_newer


def as_distribution(prior: Any, name: str = "The prior") -> Distribution:
    """One of our distributions, in one of our own families wherever SciPy's has a match."""
    if isinstance(prior, Distribution):
        return prior
    if not is_distribution(prior):
        raise TypeError(
            f"{name} must be a distribution, such as ck.Normal(0, 1) or SciPy's "
            f"stats.norm(0, 1), not {prior!r}."
        )
    if np.ndim(prior.support()[0]) or np.isnan(prior.support()).any():
        raise ValueError(
            f"{name} is SciPy's {_called(prior)}. Give each parameter one valid value."
        )
    return _from_frozen(prior) if _is_frozen(prior) else _from_newer(prior)


def _called(prior: Any) -> str:
    return f"{prior.dist.name} with {prior.args} {prior.kwds}" if _is_frozen(prior) else str(prior)


def _from_frozen(prior: Any) -> Distribution:
    if hasattr(prior, "pmf"):
        return _discrete(prior, prior.dist.name, getattr(prior.dist, "xk", None))
    lower, upper = map(float, prior.support())
    names = prior.dist.shapes.split(", ") if prior.dist.shapes else []
    given = dict(zip([*names, "loc", "scale"], prior.args, strict=False)) | prior.kwds
    loc, scale = given.get("loc", 0), given.get("scale", 1)
    match prior.dist.name, lower, upper:
        case "norm", _, _:
            return families.Normal(loc, scale)
        case "t" | "cauchy", _, _:
            return families.StudentT(given.get("df", 1), loc, scale)
        case "laplace", _, _:
            return families.Laplace(loc, scale=scale)
        case "halfnorm", 0, _:
            return families.HalfNormal(scale)
        case "lognorm", 0, _:
            return families.LogNormal(math.log(scale), given["s"])
        case ("beta", _, _) | ("uniform", 0, 1):
            return families.Beta(given.get("a", 1), given.get("b", 1), lower=lower, upper=upper)
        case "arcsine", 0, 1:
            return families.Beta(0.5, 0.5)
        case "gamma" | "expon", 0, _:
            return families.Gamma(given.get("a", 1), rate=1 / scale)
    named = [f"{name}={show(value)}" for name, value in prior.kwds.items()]
    call = f"{prior.dist.name}({', '.join([*map(show, prior.args), *named])})"
    return FromSciPy(call, prior)


def _from_newer(prior: Any) -> Distribution:
    lower, upper = map(float, prior.support())
    if isinstance(prior, scipy.stats.Mixture):
        return Mixture(prior.components, prior.weights)
    if isinstance(prior, scipy.stats.Normal):
        return families.Normal(float(prior.mu), float(prior.sigma))
    if isinstance(prior, scipy.stats.Uniform):
        return _from_frozen(scipy.stats.uniform(lower, upper - lower))
    if hasattr(prior, "pmf") and prior.pmf(prior.median()) > 0:
        return _discrete(prior, str(prior), None)
    return FromSciPy(str(prior), prior)


def _discrete(prior: Any, name: str, listed: Any) -> Discrete:
    """Every value whose probability floating point can hold, so that data can reach the tails."""
    values = prior.median() + np.arange(-100_000, 100_001) if listed is None else listed
    chances = prior.pmf(values)
    if abs(chances.sum() - 1) > 1e-9:
        raise ValueError(f"SciPy's {name} is too spread out. Use a continuous prior.")
    return Discrete(values[chances > 0], chances[chances > 0])


def continuous(prior: Prior, name: str = "The prior") -> Distribution:
    """As :func:`as_distribution`, for the places that need a density."""
    distribution = as_distribution(prior, name)
    if isinstance(distribution, Discrete):
        raise TypeError(f"{name} is {distribution}, which has no density. Use a continuous one.")
    return distribution


def spread(prior: Prior, name: str) -> Distribution:
    """A prior for a standard deviation."""
    distribution = continuous(prior, name)
    if distribution.support()[0] < 0:
        raise ValueError(
            f"{name} is {distribution}, which allows a negative SD. "
            "Use a positive distribution, such as HalfNormal."
        )
    return distribution


@dataclass(frozen=True, init=False, repr=False, eq=False)
class Mixture(Distribution):
    """A belief that is one of several. An update changes each of them, and their weights.

    Attributes:
        components (tuple): The continuous distributions that it is made of, in the order given.
        weights (array): The probability of each. They add up to 1.

    >>> robust = ck.Mixture([ck.Beta(96, 6), ck.Beta(1, 1)], weights=[0.8, 0.2])
    >>> ck.update(robust, ck.Successes(5, trials=5))
    Mixture([Beta(101, 6), Beta(6, 1)], weights=[0.9469, 0.05311])
    """

    components: tuple[Distribution, ...]
    weights: Array

    def __init__(self, components: Sequence[Prior], weights: ArrayLike) -> None:
        parts = tuple(continuous(part, "A mixture's component") for part in components)
        shares = validate.shares("weights", weights, len(parts))
        validate.store(self, components=parts, weights=shares)

    @property
    def _present(self) -> list[tuple[float, Distribution]]:
        return [pair for pair in zip(self.weights, self.components, strict=True) if pair[0] > 0]

    def _logpdf(self, x: Array, one_minus_x: Array) -> Array:
        logs = [
            np.log(weight) + part._log_density(x, one_minus_x) for weight, part in self._present
        ]
        return np.logaddexp.reduce(logs)

    def _cdf(self, x: Array) -> Array:
        return np.minimum(sum(weight * part._cdf(x) for weight, part in self._present), 1)

    def _sf(self, x: Array, one_minus_x: Array) -> Array:
        return np.minimum(
            sum(weight * part._sf(x, one_minus_x) for weight, part in self._present), 1
        )

    def _ppf(self, q: Array) -> Array:
        ends = np.array([part._ppf(q) for _, part in self._present])
        return np.array(list(map(self._quantile, q, ends.min(axis=0), ends.max(axis=0))))

    def _quantile(self, q: float, low: float, high: float) -> float:
        def excess(x: float) -> float:
            return self._cdf(np.array([x]))[0] - q

        if excess(low) >= 0 or excess(high) <= 0:
            return min(low, high, key=lambda x: abs(excess(x)))
        return scipy.optimize.brentq(excess, low, high, xtol=1e-300, rtol=1e-13, maxiter=2000)

    def rvs(self, size: int | tuple[int, ...] = (), random_state: Seed = None) -> Array:
        rng = np.random.default_rng(random_state)
        chosen = np.asarray(rng.choice(len(self.weights), size=size, p=self.weights))
        draws = np.empty(chosen.shape)
        for index, part in enumerate(self.components):
            draws[chosen == index] = part.rvs(int((chosen == index).sum()), rng)
        return draws[()]

    def support(self) -> tuple[float, float]:
        lowers, uppers = zip(*(part.support() for _, part in self._present), strict=True)
        return min(lowers), max(uppers)

    def mean(self) -> float:
        return float(sum(weight * part.mean() for weight, part in self._present))

    def var(self) -> float:
        mean = self.mean()
        return float(sum(w * (part.var() + (part.mean() - mean) ** 2) for w, part in self._present))

    def _breakpoints(self) -> Array:
        marks = [part._breakpoints_and_bounds() for _, part in self._present]
        return np.unique(np.concatenate(marks))

    @property
    def _inner(self) -> list[Distribution]:
        return [part for _, part in self._present]

    def _parts(self) -> list[Distribution]:
        return [inner for part in self._inner for inner in part._parts()]

    @property
    def _on_log_scale(self) -> bool:
        return all(part._on_log_scale for part in self.components)

    def exp(self) -> "Mixture":
        return Mixture([part.exp() for part in self.components], self.weights)

    def log(self) -> "Mixture":
        return Mixture([part.log() for part in self.components], self.weights)

    def _update(self, evidence: Likelihood, power: float) -> UpdateResult:
        parts, logs = zip(*(part._update(evidence, power) for part in self.components), strict=True)
        weights, log_marginal = update_weights(self.weights, np.array(logs), self, evidence)
        return UpdateResult(Mixture(parts, weights), log_marginal)

    def marginal(self, name: str) -> Distribution:
        raise ValueError(
            f"A mixture has no {name!r} of its own. Ask the part that has one, as in "
            f".components[0].marginal({name!r}), whose answer holds if that part is the true one."
        )

    def _label(self) -> str:
        pairs = zip(self.weights, self.components, strict=True)
        return "a mixture of " + " and ".join(f"{p._label()} (weight {w:.4g})" for w, p in pairs)

    def describe(self) -> str:
        made = [part.describe() for part in self._parts() if part._old_studies()]
        if self._recipe or not made:
            return super().describe()
        return f"{self._label()}. Its borrowed part is {'; another is '.join(made)}"

    def __repr__(self) -> str:
        parts = ", ".join(map(str, self.components))
        return f"Mixture([{parts}], weights=[{', '.join(map(show, self.weights))}])"
