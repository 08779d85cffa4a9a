"""A prior's effective sample size: what it is worth, in observations.

Two definitions rest on curvature, minus the second derivative of a log density. Derivatives are
taken in ``z``, the prior's own link scale, where no step can cross a bound. If ``g`` is the log
density of the quantity on the scale ``s`` that is wanted, the chain rule gives

    -g_ss * (ds/dz)**2 = g_z * (log ds/dz)_z - g_zz

and ``_by_differences`` and ``_from_series`` return this product.
"""

from collections.abc import Callable
from contextlib import suppress
from typing import Literal, NamedTuple, get_args

import numpy as np
from numpy.polynomial import chebyshev

from coursekit import validate
from coursekit.core.distribution import Distribution
from coursekit.core.families import Beta, GammaShaped, Normal
from coursekit.core.numerical import Numerical
from coursekit.core.priors import Prior, as_distribution, continuous
from coursekit.core.quadrature import (
    DEGREE,
    LINE,
    NODES,
    POSITIVE,
    TO_SERIES,
    UNIT,
    WEIGHTS,
    Integral,
    Link,
)
from coursekit.validate import Array, Unanswerable, show

Observed = Literal["mean", "proportion", "rate", "precision"]
Method = Literal["moment", "morita", "elir"]
LinkName = Literal["logit", "log"]


class Observation(NamedTuple):
    """A kind of observation: its conjugate family, and what one of it says about the quantity."""

    family: type[Distribution]
    link: Link
    scale: LinkName  # the one that it allows as scale=
    log_variance: Callable[[Array, Array], Array]  # log of 1 / Fisher information, from x and 1 - x

    def variance(self, x: float) -> float:
        return float(np.exp(self.log_variance(np.array(x), np.array(1 - x))))

    def is_conjugate(self, prior: Distribution) -> bool:
        return isinstance(prior, self.family) and prior.support() == self.link


KINDS: dict[Observed, Observation] = {
    "proportion": Observation(
        Beta, UNIT, "logit", lambda x, one_minus_x: np.log(x) + np.log(one_minus_x)
    ),
    "rate": Observation(GammaShaped, POSITIVE, "log", lambda x, one_minus_x: np.log(x)),
    "precision": Observation(
        GammaShaped, POSITIVE, "log", lambda x, one_minus_x: 2 * np.log(x * 2**0.5)
    ),
    "mean": Observation(Normal, LINE, "log", lambda x, one_minus_x: 0 * x),
}


def prior_sample_size(
    prior: Prior,
    *,
    method: Method | None = None,
    sd: float | None = None,
    of: Observed | None = None,
    scale: LinkName | None = None,
) -> float:
    """The number of observations that carry as much information as the prior.

    Write ``v(x)`` for one observation's variance (the reciprocal of its Fisher information):
    ``x * (1 - x)`` for a proportion, ``x`` for a rate, ``2 * x**2`` for a precision and ``sd**2``
    for a mean. Write ``c(x)`` for the prior's curvature, minus the second derivative of its log
    density. There are three definitions.

    ``"moment"``
        The worth of the conjugate prior with the same mean and variance: ``v(mean) / variance``,
        less 1 for a proportion.
    ``"morita"``
        The number of observations that bring a vague baseline's expected curvature up to
        ``c(mode)`` (Morita, Thall and Müller 2008,
        https://doi.org/10.1111/j.1541-0420.2007.00888.x). They take it at the mean; this takes it
        at the mode, as RBesT does. The baseline is worth a hundredth as much as the prior (for a
        mean) or as one event (otherwise).
    ``"elir"``
        The expected local information ratio: the mean of ``c(x) * v(x)`` over the prior
        (Neuenschwander, Weber, Schmidli and O'Hagan 2020, https://doi.org/10.1111/biom.13252).
        Only this one is expected to grow by exactly n after n observations.

    Args:
        prior: The prior whose worth is wanted.
        method: The definitions can disagree widely, so a prior that is not conjugate must name one.
        sd: For a mean, the SD of one observation. For a difference between two equal arms, give
            twice the outcome's SD; the answer is then the number in both arms together.
        of: ``"proportion"``, which is assumed for a prior between 0 and 1; a Poisson ``"rate"``,
            whose worth is in units of exposure; or a Normal ``"precision"`` with known mean.
        scale: ELIR depends on the scale on which ``c`` and ``v`` are taken, which by default is
            the quantity's own. Give ``"logit"`` for a proportion or ``"log"`` for a rate or a
            precision, where every Beta or Gamma has its usual worth. With ``sd``, ``"log"`` gives
            a ratio's worth by any method, and ``sd`` is then on the log scale.

    Raises:
        ValueError: By moments, if the prior has no variance. By the other two, if its density has
            a corner, if it curves upwards so that the answer is negative, or if a bound other
            than the quantity's own cuts it off at over 5% of its peak's height. By ELIR, if the
            integral diverges. The message names a method that does answer, if any does.

    >>> ck.prior_sample_size(ck.Beta(10, 10))
    20.0
    >>> robust = ck.Mixture([ck.Normal(4, 3), ck.Normal(0, 12)], weights=[0.8, 0.2])
    >>> round(ck.prior_sample_size(robust, method="elir", sd=12), 1)
    10.4
    >>> hedged = ck.Mixture([ck.Beta(1, 9), ck.Beta(1, 1)], weights=[0.5, 0.5])
    >>> round(ck.prior_sample_size(hedged, method="elir", scale="logit"), 1)
    4.3
    """
    belief = as_distribution(prior)
    of = _kind(belief, sd, of)
    if method is not None:
        validate.one_of("method", method, get_args(Method))
    if scale is not None:
        _check_scale(scale, method, of)
    if scale is not None and of == "mean":
        belief, scale = belief.log(), None
    if method is None and not KINDS[of].is_conjugate(belief):
        raise ValueError(
            f"{belief} is not conjugate for a {of}, so the definitions of its worth differ. "
            'Name one: method="moment", "morita" or "elir".'
        )
    unit = validate.positive("sd", sd) ** 2 if of == "mean" else 1
    try:
        size = unit * _size(belief, of, method or "moment", scale)
    except Unanswerable as problem:
        raise Unanswerable(f"{problem} {_remedy(belief, of, scale)}") from None
    return float(f"{size:.14g}")


def _kind(prior: Distribution, sd: float | None, of: Observed | None) -> Observed:
    lower, upper = prior.support()
    if of is None and sd is None and (lower < 0 or upper > 1):
        raise ValueError(
            f"What {prior} is worth depends on what is observed. For a mean, give sd=, the SD of "
            'one observation. For a ratio, give scale="log" and that SD on the log scale. For a '
            'Poisson rate or a Normal precision, give of="rate" or of="precision".'
        )
    of = validate.one_of("kind of quantity", of or ("proportion" if sd is None else "mean"), KINDS)
    if (of == "mean") != (sd is not None):
        raise ValueError(f"sd is {sd} for a {of}. Give sd= for a mean, and only for a mean.")
    if lower < KINDS[of].link.lower or upper > KINDS[of].link.upper:
        raise ValueError(f"{prior} allows values that no {of} can take. Use a prior that does not.")
    return of


def _check_scale(scale: LinkName, method: Method | None, of: Observed) -> None:
    if validate.one_of("scale", scale, get_args(LinkName)) != KINDS[of].scale:
        remedy = "Leave out scale=" if of == "mean" else f'Give scale="{KINDS[of].scale}"'
        raise ValueError(f"A {of} is not priced on the {scale} scale. {remedy}.")
    if of != "mean" and method in ("moment", "morita"):
        raise ValueError(
            f'Only ELIR is taken on the {scale} scale. Give method="elir", or leave out scale=.'
        )


def _size(prior: Distribution, of: Observed, method: Method, scale: LinkName | None) -> float:
    # On the logit or log scale, a conjugate prior's c(x) * v(x) averages to its usual worth.
    if method == "moment" or (scale and KINDS[of].is_conjugate(prior)):
        return _moment(prior, of)
    with np.errstate(all="ignore"):
        _refuse_truncation(continuous(prior), KINDS[of].link)
        if method == "morita":
            size = _morita(prior, of)
        else:
            size = _elir(prior, KINDS[of], KINDS[of].link if scale else LINE)
    if np.isnan(size):
        raise Unanswerable(f"By the {method} method, the worth of {prior} diverges in the tails.")
    if size < 0:
        raise Unanswerable(
            f"By the {method} method, the worth of {prior} is negative, which means nothing: its "
            "log density curves upwards, not down."
        )
    return size


def _remedy(prior: Distribution, of: Observed, scale: LinkName | None) -> str:
    """The first other call that does answer."""
    natural, plain = KINDS[of].scale, ", without scale=" if scale else ""
    calls: list[tuple[Method, LinkName | None, str]] = [
        ("elir", None, "") if of == "mean" else ("elir", natural, f' with scale="{natural}"'),
        ("moment", None, plain),
        ("morita", None, plain),
    ]
    for method, other_scale, words in calls:
        with suppress(ValueError, TypeError):
            if _size(prior, of, method, other_scale) > 0:
                return f'For its worth, use method="{method}"{words}.'
    return "No method can price it, so describe it by its median() and interval()."


def _moment(prior: Distribution, of: Observed) -> float:
    if isinstance(prior, Beta) and of == "proportion" and prior.support() == UNIT:
        return prior.alpha + prior.beta
    variance = prior.var()
    if variance == 0:
        raise ValueError(f"{prior} is certain, so no number of observations matches it.")
    size = KINDS[of].variance(prior.mean()) / variance
    return max(size - 1, 0) if of == "proportion" else size


def _morita(prior: Distribution, of: Observed) -> float:
    mode = prior.mode()
    lower, upper = prior.support()
    if mode in (lower, upper):
        mode = max(prior.ppf(0.001 if mode == lower else 0.999), lower + 1e-12)
    curvature = _curvature_at(prior, mode)
    if of == "mean":
        return curvature - 1 / (100 * prior.var())
    mean, one_minus_x = prior.mean(), 1 - mode
    if of == "proportion":
        baseline = (mode / 100 - 1) / mode**2 + (one_minus_x / 100 - 1) / one_minus_x**2
        return (curvature - baseline) / (mean / mode**2 + (1 - mean) / one_minus_x**2)
    shape = curvature * mode**2 + 1 - mode / mean / 100
    return shape / mean if of == "rate" else 2 * shape


def _elir(prior: Distribution, kind: Observation, scale: Link) -> float:
    """The mean of curvature times variance, both on this scale. NaN if it diverges."""
    # Near a bound, most of the answer can come from values that have almost no probability.
    depth = min(250 if prior.support()[0] == 0 == kind.link.lower else 40, prior._trusted_depth)
    is_fitted = isinstance(prior, Numerical) and depth <= 40
    if is_fitted:
        integral = prior._integral
    else:
        integral = Integral(prior._log_density, prior.support(), prior._breakpoints(), depth)
    panels, z = integral.panels, integral.panels.nodes.ravel()
    weights = np.outer(panels.half, WEIGHTS).ravel()
    x, one_minus_x, log_slope = integral.link.back(z)
    log_density = panels.logs.ravel() - integral.log_area
    log_variance = kind.log_variance(x, one_minus_x) - 2 * log_slope  # on the integral's scale, z
    multiplier = np.exp(log_density + log_variance)
    spare_depth = prior._trusted_depth - (log_density.max() - log_density)
    multiplier[~(multiplier > 0) | (spare_depth <= 0)] = 0

    def total(curvature: Array) -> float:
        """The integral, with its tails extrapolated. NaN if they do not die away."""
        terms = np.where(multiplier > 0, multiplier * curvature, 0)
        lost = np.isnan(terms)
        seen = (multiplier > 0) & ~lost
        if not seen.any():
            return 0.0
        if lost.any():
            # On a logit or log scale the curvature fades into rounding error towards a bound,
            # while its product with the variance levels off.
            ratios = np.interp(z, z[seen], (curvature * np.exp(log_variance))[seen])
            terms = np.where(lost, ratios * np.exp(log_density), terms)
        size = np.abs(terms) @ weights
        if abs(terms @ (weights * (spare_depth < 7))) > 0.01 * size:  # The untrusted tail matters.
            return np.nan
        if lost.any():
            last = z[seen][[0, 0, -1, -1]] + [0, 1, -1, 0]
            if np.isnan(_tails(np.interp(last, z, terms), last, size)):
                return np.nan
        ends = np.array([0, len(WEIGHTS) // 2, -1 - len(WEIGHTS) // 2, -1])
        return terms @ weights + _tails(terms[ends], z[ends], size)

    if is_fitted:  # Its density is slow to evaluate again, so try the series that it already has.
        fine, coarse, corners = _from_series(integral, scale)
        size = total(fine)
        if abs((fine - coarse) * multiplier @ weights) + corners @ multiplier < 1e-5 * abs(size):
            return size
    step = np.minimum(0.02 * np.repeat(panels.half, len(WEIGHTS)), integral.link.reach * 5e-5)
    low, median, high = prior.ppf([0.16, 0.5, 0.84])
    floor = 1e-6 * kind.variance(median) / (high - low) ** 2
    return _at_two_steps(prior, lambda k: total(_by_differences(prior, z, k * step, scale)), floor)


def _tails(terms: Array, z: Array, size: float) -> float:
    """The area of exponential tails through two points at each end. NaN if one does not decay."""
    area = 0.0
    for end, inner in [(0, 1), (3, 2)]:
        distance = abs(z[end] - z[inner])
        if abs(terms[end]) * distance > 1e-6 * size:
            fall = np.log(terms[inner] / terms[end])
            area += terms[end] * distance / fall if fall > 1e-3 else np.nan
    return area


FIRST, SECOND = np.array([[1, -8, 0, 8, -1], [-1, 16, -30, 16, -1]]) / 12
LARGEST_JUMP = 0.05  # of the peak's height. A Normal cut off there has lost 5% of its variance.


def _derivative(order: int, degree: int) -> Array:
    """The matrix that turns a panel's values into their series' derivative, at the same nodes."""
    return chebyshev.chebval(NODES, chebyshev.chebder(TO_SERIES[:, : degree + 1].T, order))


SLOPE, BEND, ROUGH_BEND = _derivative(1, DEGREE), _derivative(2, DEGREE), _derivative(2, DEGREE - 4)


def _log_stretch(scale: Link, x: Array, one_minus_x: Array) -> Array:
    """The log of ``dx/ds``, for the line, the log or the logit."""
    if scale == LINE:
        return np.zeros_like(x)
    return np.log(x) + (np.log(one_minus_x) if scale.upper == 1 else 0)


def _by_differences(
    prior: Distribution, z: Array, step: Array | float, scale: Link = LINE
) -> Array:
    """From five points around each ``z``.

    A curvature that is lost in rounding error is 0 on the quantity's own scale, where a density
    can be flat, and NaN on the others.
    """
    x, one_minus_x, log_slope = Link(*prior.support()).back(z + step * np.arange(-2, 3)[:, None])
    stretch = _log_stretch(scale, x, one_minus_x)
    logs = prior._log_density(x.ravel(), one_minus_x.ravel()).reshape(x.shape) + stretch
    curvature = (FIRST @ logs) * (FIRST @ (log_slope - stretch)) - SECOND @ logs
    rounding = 3e-14 * (1 + np.abs(logs[2]) + np.abs(stretch[2]))
    if scale == LINE:
        return np.where(np.abs(curvature) < rounding, 0, curvature) / step**2
    return np.where(np.abs(curvature) < 1e4 * rounding, np.nan, curvature) / step**2


def _from_series(integral: Integral, scale: Link) -> tuple[Array, Array, Array]:
    """At an integral's nodes, from the Chebyshev series that it holds, with no new evaluations.

    The other two arrays show how far to trust the first: the same from a shorter series, and the
    jump in slope from one panel to the next.
    """
    panels, half = integral.panels, integral.panels.half[:, None]
    x, one_minus_x, log_slope = integral.link.back(panels.nodes)
    change = log_slope - _log_stretch(scale, x, one_minus_x)
    logs = panels.logs - change
    slopes = logs @ SLOPE / half
    turn = slopes * (change @ SLOPE) / half
    corners = np.zeros_like(logs)
    corners[1:, 0] = np.abs(slopes[1:, 0] - slopes[:-1, -1])
    fine, coarse = turn - logs @ BEND / half**2, turn - logs @ ROUGH_BEND / half**2
    return fine.ravel(), coarse.ravel(), corners.ravel()


def _curvature_at(prior: Distribution, x: float) -> float:
    """The curvature at one value, on the quantity's own scale."""
    link = Link(*prior.support())
    z, widest = link.forward([x]), np.ptp(link.forward(prior._breakpoints()))
    # The longest step over which the log density bends only slightly.
    steps = min(widest, link.reach * 5e-5) / 2.0 ** np.arange(50)
    bent = np.abs(_by_differences(prior, z, steps[:-1])) * steps[:-1] ** 2 > 1e-3
    step = steps[np.flatnonzero(bent).max(initial=0) + 1]
    curvature = _at_two_steps(
        prior, lambda k: _by_differences(prior, z, k * step)[0], 1e-12 / step**2
    )
    return curvature / np.exp(2 * link.back(z)[2][0])


def _at_two_steps(prior: Distribution, measure: Callable[[float], float], floor: float) -> float:
    """A measure of curvature, refused if it depends on the step that it was taken with."""
    coarse, fine = measure(1), measure(0.5)
    if np.isnan(coarse + fine):
        return np.nan
    if not abs(coarse - fine) <= 1e-3 * abs(fine) + floor:
        raise Unanswerable(f"{prior} has a corner or a jump, where its curvature is undefined.")
    return fine if abs(fine) > floor else 0.0


def _refuse_truncation(prior: Distribution, allowed: Link) -> None:
    """Cutting a density off narrows it without bending it, so curvature misses what that adds."""
    bounds = {bound for part in prior._parts() for bound in part.support()}
    cuts = sorted(bound for bound in bounds if allowed.lower < bound < allowed.upper)
    if not cuts:
        return
    low, high = prior.interval(0.5)
    peak = prior.pdf(prior.ppf(np.linspace(0.05, 0.95, 19))).max()
    for cut in cuts:
        before, after = prior.pdf(cut + 1e-6 * (high - low) * np.array([-1, 1]))
        if abs(after - before) > LARGEST_JUMP * peak:
            raise Unanswerable(
                f"The bound at {show(cut)} cuts through the body of {prior}. Curvature cannot "
                "see what a bound rules out."
            )
