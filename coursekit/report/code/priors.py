"""Any prior as other software can state it: a mixture of named families, changed in variable.

Where that cannot be exact, the mixture is fitted to the prior's CDF.
"""

import math
from dataclasses import fields, replace
from functools import cache
from typing import NamedTuple, cast

import numpy as np
import scipy
from scipy import special

from coursekit.core.discrete import Discrete
from coursekit.core.distribution import Distribution, Exponentiated, Logged
from coursekit.core.families import (
    BOUNDS,
    Beta,
    Exponential,
    Family,
    Gamma,
    HalfNormal,
    Laplace,
    LogNormal,
    Normal,
    StudentT,
    TruncatedNormal,
    family_link,
)
from coursekit.core.priors import FromSciPy, Mixture
from coursekit.core.quadrature import LINE, POSITIVE, UNIT, Link
from coursekit.report.code.text import code_number
from coursekit.validate import Array

LARGEST_SMOOTHED_STEP = 0.02
MOST_PARTS = 6
FAMILIES: dict[tuple[float, float], tuple[type[Family], ...]] = {
    LINE: (Normal, StudentT),
    POSITIVE: (Gamma, LogNormal),
    UNIT: (Beta,),
}
# The fit is made at these quantiles, out to 1 in 10,000. A miss counts in units of the root of
# q(1 - q), so that the tails, which decide what happens in a conflict, are fitted too.
LEVELS = np.union1d(special.expit(np.linspace(-9.2, 9.2, 41)), np.linspace(0.025, 0.975, 39))
UNITS = np.sqrt(LEVELS * (1 - LEVELS))
CLOSE_ENOUGH = 0.002  # which is 0.001 at the median, and a fifth of a tail of 1 in 10,000
CHECKED_LEVELS = np.union1d(LEVELS, np.linspace(0.0005, 0.9995, 1000))

# PyMC's, then Stan's. Stan's leave out the bounds, which belong to the parameter.
SPELLINGS: dict[type, tuple[str, str]] = {
    Normal: ("Normal(mu={mu}, sigma={sigma})", "normal({mu}, {sigma})"),
    StudentT: ("StudentT(nu={nu}, mu={mu}, sigma={sigma})", "student_t({nu}, {mu}, {sigma})"),
    Laplace: ("Laplace(mu={mu}, b={scale})", "double_exponential({mu}, {scale})"),
    HalfNormal: ("HalfNormal(sigma={sigma})", "normal(0, {sigma})"),
    LogNormal: ("LogNormal(mu={mu}, sigma={sigma})", "lognormal({mu}, {sigma})"),
    Gamma: ("Gamma(alpha={shape}, beta={rate})", "gamma({shape}, {rate})"),
    Exponential: ("Exponential(lam={rate})", "exponential({rate})"),
    Beta: ("Beta(alpha={alpha}, beta={beta})", "beta({alpha}, {beta})"),
    TruncatedNormal: (
        "TruncatedNormal(mu={mu}, sigma={sigma}, lower={lower}, upper={upper})",
        "normal({mu}, {sigma})",
    ),
}


class Part(NamedTuple):
    """One part of a mixture, with its spelling in each language."""

    weight: float
    source: Distribution
    pymc: str
    stan: str


def _named(weight: float, prior: Distribution) -> Part | None:
    """A distribution as a part, if PyMC and Stan have a name for it."""
    lower, upper = prior.support()
    if isinstance(prior, FromSciPy) and prior.name.startswith("uniform("):
        low, high = code_number(lower), code_number(upper)
        return Part(weight, prior, f"Uniform(lower={low}, upper={high})", f"uniform({low}, {high})")
    if isinstance(prior, FromSciPy) and prior.name.startswith("halfcauchy(") and lower == 0:
        width = code_number(prior.median())
        return Part(weight, prior, f"HalfCauchy(beta={width})", f"cauchy(0, {width})")
    if type(prior) not in SPELLINGS or (isinstance(prior, Beta) and (lower, upper) != (0, 1)):
        return None
    values = {
        name: code_number(value) if math.isfinite(value) else "None"
        for name, value in cast(Family, prior)._parameters().items()
    }
    return Part(weight, prior, *(template.format(**values) for template in SPELLINGS[type(prior)]))


class Change(NamedTuple):
    """A quantity as a function of an inner one. Each formula has ``{}`` for its argument."""

    inner_name: str
    outward: str
    inward: str
    log_slope: str  # of ``inward``, with its sign; empty if it is constant


EXP = Change("log_{}", "exp({})", "log({})", " - log({})")
LOG = Change("exp_{}", "log({})", "exp({})", " + {}")


class Written(NamedTuple):
    """A mixture of one or more parts, and the changes that lead out from it to the quantity."""

    parts: list[Part]
    changes: tuple[Change, ...] = ()
    note: str = ""  # says how near it is, if it is not exact

    def through(self, change: Change) -> "Written":
        return self._replace(changes=(*self.changes, change))

    def inner_support(self) -> tuple[float, float]:
        lowers, uppers = zip(*(part.source.support() for part in self.parts), strict=True)
        return min(lowers), max(uppers)


def is_short_table(prior: Distribution) -> bool:
    """Whether a prior is on so few values that no smooth curve can stand in for it."""
    return isinstance(prior, Discrete) and prior.probabilities.max() > LARGEST_SMOOTHED_STEP


def _weighted(prior: Distribution, share: float = 1.0) -> list[tuple[float, Distribution]]:
    if not isinstance(prior, Mixture):
        return [(share, prior)]
    pairs = zip(prior.weights, prior.components, strict=True)
    return [pair for weight, part in pairs if weight for pair in _weighted(part, share * weight)]


def _is_exponential(prior: Distribution) -> bool:
    return all(isinstance(part, Exponentiated | LogNormal) for part in prior._parts())


def _exact(prior: Distribution) -> Written | None:
    pairs = _weighted(prior)
    parts = [part for pair in pairs if (part := _named(*pair))]
    if len(parts) == len(pairs):
        return Written(parts)
    betas = [each for _, each in pairs if isinstance(each, Beta)]
    if _is_exponential(prior):
        inner, change = prior.log(), EXP
    elif any(isinstance(each, Logged) for _, each in pairs):
        inner, change = prior.exp(), LOG
    elif len(betas) == len(pairs) and len({beta.support() for beta in betas}) == 1:
        inner = Mixture([Beta(beta.alpha, beta.beta) for beta in betas], [w for w, _ in pairs])
        change = _stretch(*prior.support())
    else:
        return None
    exact = _exact(inner)
    return exact.through(change) if exact else None


def _stretch(lower: float, upper: float) -> Change:
    start, width = code_number(lower), code_number(upper - lower)
    return Change("{}_share", f"{start} + {width} * {{}}", f"({{}} - {start}) / {width}", "")


def written(prior: Distribution) -> Written:
    """The prior exactly if that is possible, and otherwise with fitted parts."""
    if exact := _exact(prior):
        return exact
    if _is_exponential(prior):
        return written(prior.log()).through(EXP)
    pairs, replaced, gap = [], [], 0.0
    for weight, each in _weighted(prior):
        if not _named(weight, each):
            replaced.append(each._label())
            each, miss = fitted_mixture(each)
            gap += weight * miss
        pairs += _weighted(each, weight)
    # The margin covers rounding, and a peak between two of the values checked.
    note = (
        f"Approximate: a fitted mixture stands in for {' and '.join(replaced)}. The largest gap "
        f"between this prior's CDF and the report's is under {max(1.1 * gap, 1e-4):.2g}. "
        "It is fitted out to 1 in 10,000 in each tail, and can mislead if the data lie further out."
    )
    return Written([part for pair in pairs if (part := _named(*pair))], note=note)


def fitted_mixture(original: Distribution) -> tuple[Mixture, float]:
    """The shortest mixture that is close enough, or else the closest, and its CDF's largest gap."""
    best, least = None, math.inf
    values, support = original.ppf(LEVELS), Link(*original.support())
    families = FAMILIES.get(support, (TruncatedNormal,))
    searches = [MixtureFit(family, values, support) for family in families]
    for search in searches * MOST_PARTS:  # The families take turns to add a part.
        mixture = search.grown()
        miss = np.abs((mixture.cdf(values) - LEVELS) / UNITS).max()
        # Another part must earn its place.
        if miss < 0.9 * least or miss < CLOSE_ENOUGH:
            best, least = mixture, miss
        if least < CLOSE_ENOUGH:
            break
    assert best is not None
    return best, _largest_gap(best, original)


class MixtureFit:
    """Least squares over a table that has a row for each part.

    A row holds a log weight, a centre, a log spread and, for Student's t, a tail. They are on the
    family's link scale and relative to the original, so the units make no difference.
    """

    def __init__(self, family: type[Family], values: Array, support: Link) -> None:
        self.family, self.values = family, values
        self.columns = 4 if family is StudentT else 3
        self.table = np.empty((0, self.columns))
        self.bounds = support._asdict() if family is TruncatedNormal else {}
        self.reach = LINE if family_link(family) == LINE else (-300, 300)  # exp must not overflow
        linked = family_link(family).forward(values)
        low, self.centre, high = np.interp([0.16, 0.5, 0.84], LEVELS, linked)
        self.spread = (high - low) / 2 or 1.0
        self.places = (linked - self.centre) / self.spread
        # A numerical derivative moves one part at a time.
        self.cdf = cache(lambda *shape: self.part(*shape)._cdf(values))

    def part(self, place: float, log_spread: float, tail: float = 0) -> Family:
        centre = np.clip(self.centre + self.spread * place, *self.reach)
        guess = self.family._guess(centre, self.spread * math.exp(log_spread), tail)
        names = [field.name for field in fields(self.family)]
        return self.family(**dict(zip(names, guess, strict=False)), **self.bounds)

    def grown(self) -> Mixture:
        """A fit with one more part than the last, from which it starts."""
        start = self.extended(self.table) if self.table.size else np.zeros((1, self.columns))
        self.table = self.improved(start)
        parts = [_as_written(self.part(*row[1:])) for row in self.table]
        return Mixture(parts, special.softmax(self.table[:, 0]))

    def misses(self, flat: Array) -> Array:
        table = flat.reshape(-1, self.columns)
        weights = np.exp(table[:, 0])
        cdf = weights @ [self.cdf(*row[1:]) for row in table.tolist()] / weights.sum()
        # Without the last entry, the log weights could all drift together into their limit.
        return np.append((cdf - LEVELS) / UNITS, 1e-3 * np.log(weights.sum()))

    def improved(self, table: Array) -> Array:
        limits = np.tile([10, 1000, 9, 4][: self.columns], len(table))
        with np.errstate(all="ignore"):
            flat, *_ = scipy.optimize.leastsq(
                lambda flat: self.misses(flat.clip(-limits, limits)),
                table.ravel(),
                full_output=True,
                ftol=1e-4,
                maxfev=80 * table.size,
                factor=1,
                diag=np.ones(table.size),
            )
        return flat.clip(-limits, limits).reshape(table.shape)

    def extended(self, table: Array) -> Array:
        """The table with one more part, put where it helps most."""
        rows = [
            [table[:, 0].max() + weight, place, log_spread, 0][: self.columns]
            for place in self.places[4::7].clip(-900, 900)
            for log_spread in (-2.0, -0.7, 0.5, 1.7)
            for weight in (-6.0, -3.0)
        ]
        with np.errstate(all="ignore"):
            tables = [np.vstack([table, row]) for row in rows]
            return min(tables, key=lambda each: np.square(self.misses(each.ravel())).sum())


def _as_written(part: Family) -> Family:
    """With its parameters rounded as the code will round them, so that the gap counts that too."""
    free = {name: value for name, value in part._parameters().items() if name not in BOUNDS}
    return replace(part, **{name: float(code_number(value)) for name, value in free.items()})


def _largest_gap(mixture: Mixture, original: Distribution) -> float:
    if isinstance(original, Discrete):  # Look on both sides of each step.
        tops = original.probabilities.cumsum()
        values, levels = np.tile(original.values, 2), np.r_[tops, tops - original.probabilities]
    else:
        values, levels = original.ppf(CHECKED_LEVELS), CHECKED_LEVELS
    return float(np.abs(mixture.cdf(values) - levels).max())
