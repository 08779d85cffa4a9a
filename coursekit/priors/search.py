"""Moving through a family's members, in steps that mean the same in any units."""

import math
from collections.abc import Iterable, Iterator
from dataclasses import is_dataclass
from itertools import product
from typing import Generic, TypeVar

import numpy as np
import scipy
from scipy.special import ndtri

from coursekit import validate
from coursekit.distributions.family import BOUNDS, Family, parameter_names
from coursekit.numerics.link import LINE, Link
from coursekit.validate import Array, show

STARTS = [(shift, stretch) for stretch in (0, 1, -1, -2, 3) for shift in (1, -1, 3, -3)]
FAR = 12  # how many times the first guess's spread can be multiplied or divided by e
REMOTE = [100, 3.5, 4]  # offsets of the centre, the spread and the tail that few sound fits need


Member = TypeVar("Member", bound=Family)


def _within(x: float, low: float, high: float) -> float:
    """An optimiser that is chasing the impossible wanders anywhere. NaN counts as ``low``."""
    return high if x > high else x if x > low else low


class Search(Generic[Member]):
    """A family's members, addressed by offsets from a first guess that fits some quantiles."""

    def __init__(
        self, family: type[Member], fixed: dict[str, float], q: Array, values: Array
    ) -> None:
        if not (isinstance(family, type) and issubclass(family, Family) and is_dataclass(family)):
            raise TypeError(
                f"The family is {family!r}. Give one such as ck.Beta, with no brackets."
            )
        self.family: type[Member] = family
        self.name, self.fixed, self.link = family.__name__, fixed, family.link
        if self.link != LINE:
            self.link = Link(
                fixed.get("lower", self.link.lower), fixed.get("upper", self.link.upper)
            )
        link = self.link
        names = parameter_names(family)
        for name in fixed:
            validate.one_of(f"{family.__name__} parameter", name, names)
        self.names = [name for name in names if name not in BOUNDS]
        self.free = [name for name in self.names if name not in fixed]
        if not self.free:
            raise ValueError(f"Every parameter is fixed by {fixed}. Leave at least one to fit.")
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
        self.size = 2 if self.member([0, 0, 1]) == self.first else 3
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
        values = self.family.guess(centre, spread, tail)
        return self.family(**dict(zip(self.names, values, strict=True)) | self.fixed)

    def member(self, offsets: Iterable[float]) -> Member:
        shift, stretch, tail = [*offsets, 0][:3]
        z = self.centre + _within(shift, -1e4, 1e4) * self.spread
        if self.link != LINE:
            z = _within(z, -200, 200)
        spread = self.spread * math.exp(_within(stretch, -FAR, FAR))
        return self.at(z, spread, _within(tail, -4, 12))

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
            first, other = self.first.parameters(), self.member([0, 0, 1]).parameters()
            name = next(name for name in self.free if first[name] != other[name])
            raise ValueError(
                f"{statement} cannot settle a {self.name}'s tails. Fix them, as with "
                f"{name}={show(first[name])}."
            )
