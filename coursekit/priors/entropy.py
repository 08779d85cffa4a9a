"""The most spread-out member of a family that puts some probability in an interval."""

import math
from functools import lru_cache, partial

import numpy as np
import scipy
from scipy.special import ndtri

from coursekit.priors.search import Member, Search
from coursekit.validate import Array, show

STEP = 1e-8


def maximum_entropy(search: Search[Member], ends: Array, mass: float) -> Member:
    """A local search from several starts, for the widest member with ``mass`` between the ends."""
    search.refuse_free_tails("An interval")

    wanted = float(ndtri(mass))

    @lru_cache(maxsize=8)
    def measure(shift: float, stretch: float) -> tuple[float, float]:
        """Minus the entropy, and the surplus of mass on a scale that is nearly linear."""
        member = search.member((shift, stretch))
        below, up_to = member.below(ends).tolist()
        held = min(max(up_to - below, 1e-300), 1 - 1e-16)
        return -member.entropy(), float(ndtri(held)) - wanted

    def slope(which: int, x: Array) -> Array:
        """One measure's gradient. SciPy's own differencing costs more than the search."""
        shift, stretch = x.tolist()
        here = measure(shift, stretch)[which]
        across, up = measure(shift + STEP, stretch)[which], measure(shift, stretch + STEP)[which]
        return np.array([(across - here) / STEP, (up - here) / STEP])

    def widest(start: Array, kind: str) -> "scipy.optimize.OptimizeResult":
        holds = {
            "type": kind,
            "fun": lambda x: measure(*x.tolist())[1],
            "jac": partial(slope, 1),
        }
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


def _bounded(search: Search[Member], offsets: Array, mass: float) -> Member:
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
