"""From a stated belief to a distribution, by searching a family's members."""

import math
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import is_dataclass
from functools import lru_cache, partial
from itertools import product
from typing import Generic, Literal, TypeVar, get_args

import numpy as np
import scipy
from scipy.special import ndtri

from coursekit import validate
from coursekit.core.families import (
    BOUNDS,
    Beta,
    Family,
    Gamma,
    LogNormal,
    Normal,
    family_link,
    parameter_names,
)
from coursekit.core.quadrature import LINE, Link
from coursekit.validate import Array, show

# A member is found by its offsets from a first guess: the shift of its centre, in spreads; the log
# of the stretch of its spread; and, with a third parameter, a change in its tails.
STARTS = [(shift, stretch) for stretch in (0, 1, -1, -2, 3) for shift in (1, -1, 3, -3)]
FAR = 12  # the largest stretch
REMOTE = [100, 3.5, 4]  # offsets that few sound fits need
STRETCHES = np.linspace(-10, 5, 61)  # scanned when the mode is fixed
STEP = 1e-8  # for gradients

Member = TypeVar("Member", bound=Family)


class FamilySearch(Generic[Member]):
    """A family's members, addressed by offsets from a first guess that fits some quantiles."""

    def __init__(
        self, family: type[Member], fixed: dict[str, float], q: Array, values: Array
    ) -> None:
        if not (isinstance(family, type) and issubclass(family, Family) and is_dataclass(family)):
            raise TypeError(
                f"The family is {family!r}. Give one such as ck.Beta, with no brackets."
            )
        self.family: type[Member] = family
        self.name, self.fixed, self.link = family.__name__, fixed, family_link(family)
        if self.link != LINE:
            self.link = Link(
                fixed.get("lower", self.link.lower), fixed.get("upper", self.link.upper)
            )
        link, names = self.link, parameter_names(family)
        for name in fixed:
            validate.one_of(f"{family.__name__} parameter", name, names)
        self.names = [name for name in names if name not in BOUNDS]
        self.free = [name for name in self.names if name not in fixed]
        if not self.free:
            raise ValueError(f"Every parameter is fixed by {fixed}. Leave at least one to fit.")
        # The first guess is the Normal, on the link scale, that has the outermost quantiles.
        inside = (values > link.lower) & (values < link.upper)
        z = link.forward(values[inside]).tolist() or [0.0]
        scores = ndtri(q[inside]).tolist() or [float(ndtri(q[0]))]
        if len(scores) > 1 and min(scores) == max(scores):
            raise ValueError("There is almost no probability between those values. State more.")
        self.spread = (max(z) - min(z)) / (max(scores) - min(scores)) if len(z) > 1 else 1.0
        if len(z) == 1 and link == LINE:
            self.spread = abs(z[0] - fixed.get("mu", 0)) or 1.0
        if "lower" not in names and len(self.names) > 1:
            self.spread = fixed.get("sigma", fixed.get("scale", self.spread))
        self.wanted = list(zip(q[inside], values[inside], strict=True))
        self.centre = (sum(z) - self.spread * sum(scores)) / len(z)
        self.first = self.member([0, 0])
        self.size = 2 if self.member([0, 0, 1]) == self.first else 3  # how many offsets
        self.support = self.first.support()
        outside = values[(values < self.support[0]) | (values > self.support[1])]
        if outside.size:
            remedy = "give other bounds as lower= and upper=" if "lower" in names else ""
            raise ValueError(
                f"A {family.__name__} lies between {show(self.support[0])} and "
                f"{show(self.support[1])}, so it cannot reach {show(outside[0])}. Check the units, "
                f"or {remedy or 'choose another family'}."
            )

    def at(self, centre: float, spread: float, tail: float = 0) -> Member:
        """The member with roughly this centre and spread on the link scale."""
        values = self.family._guess(centre, spread, tail)
        return self.family(**dict(zip(self.names, values, strict=True)) | self.fixed)

    def member(self, offsets: Iterable[float]) -> Member:
        shift, stretch, tail = [*offsets, 0][:3]
        # An optimiser that is chasing the impossible wanders anywhere. NaN gives the lower limit.
        z = self.centre + min(1e4, max(-1e4, shift)) * self.spread
        if self.link != LINE:
            z = min(200, max(-200, z))
        spread = self.spread * math.exp(min(FAR, max(-FAR, stretch)))
        return self.at(z, spread, min(12, max(-4, tail)))

    def ran_off(self, offsets: Array, q: Array) -> bool:
        """Whether a fit went far from the first guess, to where going on changes almost nothing.

        The family then comes nearest to the belief in a limit that it does not include.
        """
        if (np.abs(offsets) < REMOTE[: self.size]).all():
            return False
        values = self.member(offsets).ppf(q)
        steps = 1e-4 * np.diag([max(abs(offsets[0]), 1), 1, 1][: self.size])
        changes = [(self.member(offsets + step).cdf(values) - q) / 1e-4 for step in steps]
        rank = np.linalg.matrix_rank(np.array(changes) / np.minimum(q, 1 - q), tol=0.01)
        return bool(rank < len(self.free))

    def starts(self) -> Iterator[Array]:
        """The first guess, then others. A fixed parameter can put the answer far from it."""
        yield np.zeros(self.size)
        steps = np.linspace(-FAR, FAR, 49)
        for axis, (q, value) in product(np.eye(self.size)[: 2 * bool(self.fixed)], self.wanted[:3]):

            def excess(step: float, axis: Array = axis, q: float = q, x: float = value) -> float:
                return self.member(axis * step).cdf(x) - q

            for at in np.flatnonzero(np.diff([excess(step) > 0 for step in steps]))[:2]:
                yield axis * scipy.optimize.brentq(excess, *steps[at : at + 2])
        for start in STARTS:
            yield np.array([*start, 0.0][: self.size])

    def refuse_free_tails(self, statement: str) -> None:
        """For statements that can settle a centre and a spread, but no third parameter."""
        if self.size == 3:
            first, other = self.first._parameters(), self.member([0, 0, 1])._parameters()
            name = next(name for name in self.free if first[name] != other[name])
            raise ValueError(
                f"{statement} cannot settle a {self.name}'s tails. Fix them, as with "
                f"{name}={show(first[name])}."
            )


class FixedMode(Generic[Member]):
    """The members of a family that have one mode, found with no formula for it.

    For each spread, the centre is moved until the density is level at the mode. That leaves one
    unknown, the log of the spread, which is scanned.
    """

    def __init__(self, search: FamilySearch[Member], mode: float, values: Array) -> None:
        self.search, self.mode = search, validate.finite("mode", mode)
        search.refuse_free_tails("A mode")
        if len(search.free) < 2:
            raise ValueError(
                f"This {search.name} has only {search.free[0]} to fit, which cannot meet both a "
                "mode and a probability. Leave out mode=, or use a family with two free parameters."
            )
        lower, upper = search.support
        if not lower < mode < upper:
            raise ValueError(
                f"mode is {show(mode)}. Give one strictly between {show(lower)} and {show(upper)}. "
                "For a peak at a bound, fix a parameter instead: alpha=1 or beta=1 for a Beta, "
                "shape=1 for a Gamma."
            )
        reach = np.abs(values - mode).max() or abs(mode) or 1.0
        self._around = mode + min(reach, mode - lower, upper - mode) * np.array([-1, 1]) * 1e-5
        self._spread = reach if search.link == LINE else 1.0
        self._scanned = [self.member(stretch) for stretch in STRETCHES]

    def member(self, stretch: float) -> Member:
        middle = float(self.search.link.forward(self.mode))
        spread = self._spread * math.exp(stretch)
        reach = spread if self.search.link == LINE else min(50 * spread, 100)

        def slope(shift: float) -> float:
            member = self.search.at(middle + shift * reach, spread)
            before, after = member._logpdf(self._around, 1 - self._around)
            return after - before

        if slope(0) == 0:
            shift = 0.0
        elif slope(-1) * slope(1) < 0:
            shift = scipy.optimize.brentq(slope, -1, 1, xtol=1e-13)
        else:  # None is level there, so take the nearest, which `peaks` will reject.
            shift = 1.0 if slope(0) < 0 else -1.0
        return self.search.at(middle + shift * reach, spread)

    def peaks(self, member: Member) -> bool:
        """Whether the mode is this member's peak, rather than a trough or a slope."""
        low, high = member.interval(0.5)
        return abs(member.mode() - self.mode) < 1e-4 * (high - low)

    def _roots(self, excess: Callable[[Member], float]) -> list[float]:
        def at(stretch: float) -> float:
            return excess(self.member(stretch))

        scan = np.array([excess(member) for member in self._scanned])
        crossed = (scan[:-1] > 0) != (scan[1:] > 0)
        real = np.abs(np.diff(scan)) > 1e-9  # not rounding error about zero
        starts = np.flatnonzero(crossed & real)
        return [scipy.optimize.brentq(at, *STRETCHES[start : start + 2]) for start in starts]

    def holding(self, low: float, high: float, mass: float) -> list[Member]:
        """Every member with this probability between two values, from the narrowest up."""
        roots = self._roots(partial(_surplus, low, high, mass))
        return [member for member in map(self.member, roots) if self.peaks(member)]

    def nearest(self, q: Array, values: Array) -> Member | None:
        """The least-squares fit, or None if that is at an extreme or has no peak at the mode."""

        def cost(member: Member) -> float:
            return np.sum((member.cdf(values) - q) ** 2)

        # The best can lie in a dip too narrow for the scan, but near one that meets a quantile.
        tried = dict(zip(STRETCHES, self._scanned, strict=True))
        for chance, value in zip(q, values, strict=True):
            for root in self._roots(partial(_surplus, -math.inf, value, chance)):
                tried[round(root, 7)] = self.member(root)
        stretches = sorted(tried)
        best = int(np.argmin([cost(tried[stretch]) for stretch in stretches]))
        if best in (0, len(stretches) - 1):
            return None
        around = stretches[best - 1], stretches[best + 1]
        refined = scipy.optimize.fminbound(lambda x: cost(self.member(x)), *around, xtol=1e-9)
        member = min(tried[stretches[best]], self.member(refined), key=cost)
        return member if self.peaks(member) else None


def _surplus(low: float, high: float, mass: float, member: Family) -> float:
    return np.ptp(member.cdf([low, high])) - mass


def maximum_entropy(search: FamilySearch[Member], ends: Array, mass: float) -> Member:
    """A local search from several starts, for the widest member with ``mass`` between the ends."""
    search.refuse_free_tails("An interval")
    wanted = float(ndtri(mass))

    @lru_cache(maxsize=8)
    def measure(shift: float, stretch: float) -> tuple[float, float]:
        """Minus the entropy, and the surplus of mass on a scale that is nearly linear."""
        member = search.member((shift, stretch))
        below, up_to = member._cdf(ends).tolist()
        held = min(max(up_to - below, 1e-300), 1 - 1e-16)
        return -member.entropy(), float(ndtri(held)) - wanted

    def slope(which: int, x: Array) -> Array:
        """One measure's gradient. SciPy's own differencing costs more than the search."""
        shift, stretch = x.tolist()
        here = measure(shift, stretch)[which]
        across, up = measure(shift + STEP, stretch)[which], measure(shift, stretch + STEP)[which]
        return np.array([(across - here) / STEP, (up - here) / STEP])

    def widest(start: Array, kind: str) -> "scipy.optimize.OptimizeResult":
        holds = {"type": kind, "fun": lambda x: measure(*x.tolist())[1], "jac": partial(slope, 1)}
        return scipy.optimize.minimize(
            lambda x: measure(*x.tolist())[0],
            start,
            jac=partial(slope, 0),
            method="SLSQP",
            constraints=holds,
            tol=1e-10,
        )

    with np.errstate(all="ignore"):
        found = []
        for kind, start in ((kind, start) for kind in ("ineq", "eq") for start in search.starts()):
            fit = widest(start, kind)
            if abs(measure(*fit.x.tolist())[1]) < 1e-7:
                found.append(fit)
                # With little mass inside, the rest can go to either side: try them all.
                if fit.success and mass >= 0.8 and len(search.free) > 1:
                    break
        if found:
            return _bounded(search, min(found, key=lambda fit: fit.fun).x, mass)
        fits = [
            scipy.optimize.minimize(lambda x: abs(measure(*x)[1]), start, method="Nelder-Mead")
            for start in search.starts()
        ]
    nearest = search.member(min(fits, key=lambda fit: fit.fun).x)
    raise ValueError(
        f"No {search.name} puts {show(mass)} between {show(ends[0])} and "
        f"{show(ends[1])}. The nearest is {nearest}, which puts {np.ptp(nearest.cdf(ends)):.3f} "
        "there. Choose another family, or fix fewer parameters."
    )


def _bounded(search: FamilySearch[Member], offsets: Array, mass: float) -> Member:
    """The member, unless the search only stopped because it could go no further."""
    member = search.member(offsets)
    if math.isinf(search.support[1] - search.support[0]) and (
        member.entropy() > search.first.entropy() + 40
    ):
        raise ValueError(
            f"With only {show(mass)} in the interval, a {search.name} can be spread "
            "out almost without limit. State an interval that you are surer of."
        )
    if search.ran_off(offsets, np.array([0.1, 0.5, 0.9])):
        raise ValueError(
            f"The widest {search.name} with {show(mass)} in the interval runs off to infinity: "
            f"the search stopped at {member}. Use ck.Beta between two bounds, or ck.Gamma above 0."
        )
    return member


IntervalMethod = Literal["equal_tails", "maxent"]
ALTERNATIVES: list[type[Family]] = [Beta, Normal, Gamma, LogNormal]  # tried when a fit fails


def from_quantiles(
    family: type[Member],
    quantiles: Mapping[float, float],
    /,
    *,
    mode: float | None = None,
    **fixed: float,
) -> Member:
    """The member of a family with these quantiles, given as ``{probability: value}``.

    With just enough statements for the free parameters, they are met exactly. With more, the fit
    has the least sum of ``(cdf(value) - probability) ** 2``, so read the result back.

    Args:
        family: Such as ``ck.Beta``, or a family of your own.
        quantiles: The probability of being below each value.
        mode: The most likely value. It is met exactly, and counts as one statement.
        fixed: Parameters to leave alone, such as ``nu=3``, and any bounds, ``lower`` and ``upper``.

    Raises:
        ValueError: If the statements are too few to settle the parameters, if just enough are
            given and no member meets them, or if the fit improves without end as a parameter
            runs off to infinity. The message names a family that does better, if there is one.

    >>> ck.from_quantiles(ck.Gamma, {0.1: 30, 0.8: 90})
    Gamma(4.345, rate=0.06594)
    >>> ck.from_quantiles(ck.StudentT, {0.25: -2, 0.75: 2}, nu=3, mu=0)
    StudentT(3, 0, 2.615)
    >>> ck.from_quantiles(ck.Beta, {0.25: 20, 0.75: 40}, lower=10, upper=70)
    Beta(1.298, 2.451, lower=10, upper=70)
    >>> ck.from_quantiles(ck.Beta, {0.95: 0.5}, mode=0.3)
    Beta(6.281, 13.32)
    """
    if not isinstance(quantiles, Mapping) or not quantiles:
        raise TypeError(f"Give quantiles as {{probability: value}}, not {quantiles!r}.")
    pairs = [
        (
            validate.probability("A quantile's probability", q, ends=False),
            validate.finite("A value", x),
        )
        for q, x in quantiles.items()
    ]
    q, values = np.array(sorted(pairs)).T
    if (np.diff(values) <= 0).any():
        raise ValueError(f"In {dict(quantiles)}, make the values rise with the probabilities.")
    search = FamilySearch(family, fixed, q, values)
    if mode is not None:
        with np.errstate(all="ignore"):
            return _quantiles_and_mode(FixedMode(search, mode, values), q, values)
    return _fit(search, q, values, exactly=len(q) <= len(search.free))


def from_interval(
    family: type[Member],
    low: float,
    high: float,
    /,
    *,
    mass: float,
    method: IntervalMethod = "equal_tails",
    mode: float | None = None,
    **fixed: float,
) -> Member:
    """The member of a family that puts ``mass`` between ``low`` and ``high``.

    Many members do, so ``method`` or ``mode`` chooses among them.

    Args:
        family: Such as ``ck.Beta``, or a family of your own.
        low: The interval's lower end.
        high: Its upper end.
        mass: The probability between them.
        method: ``"equal_tails"`` splits the remainder evenly; if one end is a bound of the family,
            the other tail takes it all. ``"maxent"`` takes the member with the greatest entropy.
        mode: The most likely value. It decides how the remainder is split, so ``method`` then
            plays no part.
        fixed: Parameters to leave alone, such as ``nu=3``, and any bounds, ``lower`` and ``upper``.

    Raises:
        ValueError: If no member meets the statement, or if one can be spread out without limit.

    >>> ck.from_interval(ck.Beta, 0.1, 0.4, mass=0.9)
    Beta(4.775, 15.56)
    >>> ck.from_interval(ck.Beta, 0.1, 0.4, mass=0.9, method="maxent")
    Beta(5.244, 15.51)
    >>> ck.from_interval(ck.Beta, 0.1, 0.4, mass=0.9, mode=0.3)
    Beta(13.55, 30.28)
    """
    ends = np.array([validate.finite("The low end", low), validate.finite("The high end", high)])
    mass = validate.probability("mass", mass, ends=False)
    validate.one_of("method", method, get_args(IntervalMethod))
    if low >= high:
        raise ValueError(
            f"The interval runs from {show(low)} to {show(high)}. Put the lower first."
        )
    q = np.array([1 - mass, 1 + mass]) / 2
    # Equal tails around little mass are a poor guide to where the widest member lies.
    guide = np.array([min(q[0], 0.1), max(q[1], 0.9)]) if method == "maxent" else q
    search = FamilySearch(family, fixed, guide, ends)
    inside = ends != search.support
    if not inside.any():
        raise ValueError(f"Every such {search.name} lies wholly in that interval. Narrow it.")
    if mode is not None:
        with np.errstate(all="ignore"):
            return _interval_and_mode(FixedMode(search, mode, ends), ends, mass)
    if method == "maxent":
        return maximum_entropy(search, ends, mass)
    if not inside.all():
        q = np.array([1 - mass, mass])
    elif len(search.free) == 1:
        maximum_entropy(search, ends, mass)  # Says so if no member holds that mass at all.
    return _fit(search, q[inside], ends[inside], exactly=True)


def _least_squares(
    search: FamilySearch[Member], q: Array, values: Array, exactly: bool
) -> "scipy.optimize.OptimizeResult":
    # Tail probabilities that must be met exactly are matched in proportion to their size.
    scale = np.minimum(q, 1 - q) if exactly else np.ones_like(q)

    def errors(offsets: Array) -> Array:
        return (search.member(offsets).cdf(values) - q) / scale

    fits = []
    for start in search.starts():
        fits.append(scipy.optimize.least_squares(errors, start, xtol=1e-13, ftol=1e-13, gtol=1e-13))
        agreed = len(fits) > 2 and np.ptp([fit.cost for fit in fits]) < 1e-9
        if fits[-1].cost < 1e-14 or (agreed and search.free == search.names):
            break
    return min(fits, key=lambda fit: fit.cost)


def _fit(search: FamilySearch[Member], q: Array, values: Array, exactly: bool) -> Member:
    name, free = search.name, " and ".join(search.free)
    if len(q) < len(search.free):
        raise ValueError(
            f"{len(q)} quantile(s) cannot settle a {name}'s {free}. State another, give mode=, "
            f'fix one (as {search.free[0]}=...), or use from_interval\'s method="maxent".'
        )
    best = _least_squares(search, q, values, exactly)
    member = search.member(best.x)
    ran_off = search.ran_off(best.x, q)
    if ran_off or (exactly and np.abs(best.fun).max() > 1e-5):
        fault = f"The fit of a {name} runs off to infinity"
        raise ValueError(
            f"{fault if ran_off else f'No {name} has those quantiles'}. The nearest is {member}, "
            f"{_reached(member, q, values)}. {_advice(search, member, q, values)}"
        )
    if exactly and np.linalg.matrix_rank(best.jac, tol=1e-6) < len(search.free):
        raise ValueError(
            f"Many a {name} has those quantiles: they do not settle its {free}. "
            "State one further out in a tail, or fix a parameter."
        )
    return member


def _miss(member: Family, q: Array, values: Array) -> float:
    return float(np.abs(member.cdf(values) - q).max())


def _reached(member: Family, q: Array, values: Array) -> str:
    """The statement that a member misses by most."""
    worst = np.abs(member.cdf(values) - q).argmax()
    reached, said = f"{member.cdf(values[worst]):.3g}", f"{q[worst]:.3g}"
    if reached == said:
        return "which meets them"
    return f"which puts {reached} below {show(values[worst])}, not {said}"


def _advice(search: FamilySearch[Member], failed: Family, q: Array, values: Array) -> str:
    """Another family that has been tried and does as well or better, on the same range if any."""
    if len(q) < 2:
        return "Fix fewer parameters and state another quantile, or choose another family."
    bounds = {name: search.fixed[name] for name in BOUNDS if name in search.fixed}
    found = []
    for family in ALTERNATIVES:
        fixed = bounds if family is Beta else {}
        try:
            other = FamilySearch(family, fixed, q, values)
        except ValueError:  # It cannot reach the values.
            continue
        member = other.member(_least_squares(other, q, values, len(q) == 2).x)
        miss = _miss(member, q, values)
        if miss < _miss(failed, q, values) + 1e-3:
            advice = f"Fit ck.{other.name}{' with the same bounds' if fixed else ''} instead: "
            found.append((other.support != search.support, miss, advice, member))
    if not found:
        return "Check the statements. If they describe two humps, build a ck.Mixture."
    *_, advice, member = min(found, key=lambda each: each[:2])
    return f"{advice}it gives {member}, {_reached(member, q, values)}."


def _quantiles_and_mode(at_mode: FixedMode[Member], q: Array, values: Array) -> Member:
    name, mode = at_mode.search.name, show(at_mode.mode)
    if len(q) == 1:
        members = at_mode.holding(-np.inf, values[0], q[0])
    else:
        nearest = at_mode.nearest(q, values)
        members = [] if nearest is None else [nearest]
    if not members:
        raise ValueError(
            f"A peak at {mode} and those quantiles settle no {name}. Check that the mode lies "
            "where they put most of the probability, or leave out mode= and state two quantiles."
        )
    if len(members) > 1:
        raise ValueError(
            f"Both {members[0]} and {members[-1]} peak at {mode} and have that quantile. "
            "State one further out in a tail."
        )
    return members[0]


def _interval_and_mode(at_mode: FixedMode[Member], ends: Array, mass: float) -> Member:
    name, mode = at_mode.search.name, show(at_mode.mode)
    interval = f"between {show(ends[0])} and {show(ends[1])}"
    if not ends[0] <= at_mode.mode <= ends[1]:
        raise ValueError(f"mode is {mode}, which is not {interval}. Check the three values.")
    members = at_mode.holding(ends[0], ends[1], mass)
    if not members:
        raise ValueError(
            f"No {name} with a peak at {mode} puts {show(mass)} {interval}. Even a flat one may "
            "put more there. State a narrower interval, or leave out mode=."
        )
    return members[-1]
