"""The other priors that a report tries, and the belief at which the decision tips."""

import math
from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import scipy
from scipy.special import ndtri

from coursekit.core.borrowing import meta_analytic_prior, power_prior
from coursekit.core.distribution import Distribution
from coursekit.core.families import (
    Beta,
    Exponential,
    Gamma,
    HalfNormal,
    LogNormal,
    Normal,
    StudentT,
    TruncatedNormal,
)
from coursekit.core.likelihoods import Estimate
from coursekit.core.priors import Mixture
from coursekit.core.quadrature import LINE
from coursekit.core.quantity import Quantity
from coursekit.report.describers.base import Describer, centre_and_spread
from coursekit.report.request import Rule
from coursekit.studies.draws import Draws
from coursekit.studies.risk_difference import Difference, arm_priors

WIDTHS = {"a third as wide": 1 / 3, "three times as wide": 3}


class Rival(NamedTuple):
    name: str
    label: str  # the prior that differs from the author's, in a few words
    priors: Mapping[str, Distribution | None]  # by parameter


def _short(value: float, like: float | None = None) -> float:
    """To three figures, or to the third figure of ``like``."""
    return round(value, 2 - math.floor(math.log10(abs(like or value) or 1))) + 0.0


def place(value: float, quantity: Quantity) -> float:
    """Where a value lies on the scale on which rivals are Normal."""
    return math.log(value) if quantity.log_axis else value


def normal(quantity: Quantity, centre: float, sd: float) -> Distribution:
    """A Normal prior: for a ratio on the log scale, and for a bounded quantity cut off."""
    if quantity.log_axis:
        return LogNormal(centre, sd)
    if quantity.link == LINE:
        return Normal(centre, sd)
    return TruncatedNormal(centre, sd, lower=quantity.link.lower, upper=quantity.link.upper)


def _neat(quantity: Quantity, centre: float, sd: float) -> Distribution:
    return normal(quantity, _short(centre, sd), _short(sd))


def opposition(quantity: Quantity, null: float, hoped_for: float) -> dict[str, Distribution]:
    """A sceptic and an enthusiast, each centred on one value and giving 5% to passing the other.

    See Spiegelhalter, Freedman and Parmar (1994), https://doi.org/10.2307/2983527.
    """
    doubt, hope = place(null, quantity), place(hoped_for, quantity)
    sd = abs(hope - doubt) / ndtri(0.95)
    return {"Sceptic": _neat(quantity, doubt, sd), "Enthusiast": _neat(quantity, hope, sd)}


def to_try(
    study: Describer, alternatives: dict[str, Distribution], opponents: dict[str, Distribution]
) -> Iterator[Rival]:
    """The author's alternatives, then each automatic rival that repeats none of their priors."""
    # The automatic rivals do not depend on the author's, so no alternative can displace one.
    named = list(alternatives.items())
    for name, prior in (opponents | _for_the_quantity(study)).items():
        if not any(alike(prior, other) for other in [study.prior, *(p for _, p in named)]):
            taken = name.casefold() in map(str.casefold, alternatives)
            named.append((f"{name} (automatic)" if taken else name, prior))
    for name, prior in named:
        yield Rival(name, _label(prior, study), {study.main.name: prior})
    yield from _for_the_rest(study)


def _label(prior: Distribution, study: Describer) -> str:
    in_points = study.quantity.kind == "risk difference"
    if in_points and isinstance(prior, TruncatedNormal) and prior.support() == (-1, 1):
        return f"Normal({100 * prior.mu:.3g}, {100 * prior.sigma:.3g}) {study.measure.units}"
    return prior._label()


def alike(one: Distribution, other: Distribution) -> bool:
    """Whether two priors differ by no more than rounding."""
    if isinstance(one, Difference) or isinstance(other, Difference):
        return one == other
    if one._on_log_scale and other.support()[0] >= 0:
        one, other = one.log(), other.log()
    first, second = (prior.ppf([0.005, 0.25, 0.75, 0.995]) for prior in (one, other))
    return bool(np.abs(first - second).max() < 0.005 * np.ptp(first))


def _for_the_quantity(study: Describer) -> dict[str, Distribution]:
    """A prior that says next to nothing, and some that a colleague might have chosen."""
    quantity, prior = study.quantity, study.prior
    flat = {"Flat": Beta(1, 1), "Jeffreys": Beta(0.5, 0.5)}
    if quantity.kind == "proportion":
        return dict(flat)
    if isinstance(prior, Difference):
        return {name: arm_priors(each) for name, each in flat.items()}
    centre, spread = centre_and_spread(prior, quantity)
    seen, se = study.estimate or (centre, spread / 4)
    if quantity.kind == "rate":
        return {"Vague": Gamma(0.5, rate=float(f"{0.01 / max(prior.ppf(0.9), seen + se):.1g}"))}
    middle = centre if quantity.no_effect is None else place(quantity.no_effect, quantity)
    # The study's own precision is counted, so that a narrow prior cannot narrow the vague one.
    reach = float(f"{10 * max(abs(centre - middle), abs(seen - middle), spread, 4 * se):.1g}")
    found: dict[str, Distribution] = {"Flat": Beta(1, 1, lower=-1, upper=1)}
    if unbounded := quantity.log_axis or quantity.link == LINE:
        # Much wider than a factor of e^10 would only put a ratio beyond floating point's reach.
        found = {"Vague": _neat(quantity, middle, min(reach, 10) if quantity.log_axis else reach)}
    found["Half as wide"] = _neat(quantity, centre, spread / 2)
    if abs(centre - middle) > spread / 20:
        found["Centred on no effect"] = _neat(quantity, middle, spread)
    if unbounded:
        heavy = StudentT(3, _short(centre, spread), _short(spread))
        found["Heavy tails"] = heavy.exp() if quantity.log_axis else heavy
    return found


def _for_the_rest(study: Describer) -> Iterator[Rival]:
    """Changes to each other prior, and to whatever governs how much a prior borrows."""
    for unknown in study.unknowns:
        name = unknown.name
        if unknown.role == "baseline":
            yield Rival(f"No prior for {unknown.title}", "", {name: None})
        for change, label, prior in _reweighted(unknown.prior):
            whose = f", for {unknown.title}" if len(study.unknowns) > 1 else ""
            yield Rival(f"{change}{whose}", label, {name: prior})
        for change, factor in WIDTHS.items():
            if unknown.role == "sd" or (unknown.role == "intercept" and factor > 1):
                prior = widened(unknown.prior, factor)
                yield Rival(f"Prior for {unknown.title} {change}", str(prior), {name: prior})
    if covariates := [each for each in study.unknowns if each.role == "covariate"]:
        for change, factor in WIDTHS.items():
            priors = {
                p: widened(each.prior, factor) for each in covariates for p in each.parameters
            }
            yield Rival(f"Covariates' priors {change}", "", priors)


def widened(prior: Distribution, factor: float) -> Distribution:
    """A prior that peaks at 0 is rescaled. Any other keeps its centre."""
    if isinstance(prior, Normal | LogNormal | HalfNormal):
        return replace(prior, sigma=_short(prior.sigma * factor))
    if isinstance(prior, Exponential):
        return Exponential(rate=_short(prior.rate / factor))
    if prior.support()[0] == 0 and prior.pdf(prior.ppf(0.01)) >= prior.pdf(prior.median()):
        return HalfNormal(_short(factor * prior.median() / ndtri(0.75)))
    centre, spread = centre_and_spread(prior, Quantity("amount"))
    return _neat(Quantity("amount"), centre, spread * factor)


def _reweighted(prior: Distribution) -> Iterator[tuple[str, str, Distribution]]:
    """The prior with another mixture weight, between-study SD or power, named and labelled."""
    given = prior._recipe.arguments if prior._recipe else {}
    if "between_sd" in given:
        for (change, factor), more in zip(WIDTHS.items(), ("more", "less"), strict=True):
            sd = widened(given["between_sd"], factor)
            other = meta_analytic_prior(given["studies"], mean=given["mean"], between_sd=sd)
            label = f"between-study SD's prior {change}: {sd}"
            yield f"Earlier studies taken as {more} alike", label, other
    elif "weight" in given:
        weight, powers = given["weight"], {0.1, 1.0}
        if isinstance(weight, int | float):
            powers = {_short(weight / 3), min(_short(3 * weight), 1)} - {weight}
        for power in sorted(powers):
            other = power_prior(given["initial"], given["old"], weight=power)
            yield f"Earlier data at a weight of {power:g}", "", other
    elif isinstance(prior, Mixture) and 0 < (top := prior.weights.max()) < 1:
        index, parts = int(prior.weights.argmax()), list(prior.components)
        for weight in (_short(top / 2), _short((1 + top) / 2)):
            weights = prior.weights * (1 - weight) / (1 - top)
            weights[index] = weight
            name = f"Mixture weight {weight:g} in place of {top:.3g}"
            yield name, f"on {parts[index]._label()}", Mixture(parts, weights)
        for index, part in enumerate(parts):
            for name, label, other in _reweighted(part):
                mixed = Mixture([*parts[:index], other, *parts[index + 1 :]], prior.weights)
                yield name, label, mixed


class TippingPoint(NamedTuple):
    """A prior under which the claim has exactly the certainty required."""

    prior: Distribution | None  # None if there is no such prior
    is_doubter: bool  # whether it is centred against the claim; if not, it leans towards it


def tipping_point(study: Describer, rule: Rule) -> TippingPoint:
    """The analysis of credibility (Matthews 2001; Held 2019), with the study's own likelihood.

    If the data would convince someone with no opinion, it is how firm a doubter must be to resist
    them. If not, it is where a prior as precise as the data must be centred for the claim to pass.
    """
    assert study.evidence is not None
    assert study.estimate is not None
    quantity, (seen, se), evidence = study.quantity, study.estimate, study.evidence
    null, threshold = place(rule.null(quantity), quantity), place(rule.threshold, quantity)

    def excess(centre: float, sd: float) -> float:
        if isinstance(evidence, Draws):  # They seldom reach far enough to be reweighted.
            chance = Estimate(seen, se=se)._combined(centre, sd)._chance(rule.claim, threshold)
        else:
            posterior = evidence._update(normal(quantity, centre, sd)).posterior
            chance = posterior._chance(rule.claim, rule.threshold)
        return ndtri(np.clip(chance, 1e-15, 1 - 1e-15)) - ndtri(rule.certainty)

    widest = 30 * (se + abs(seen - null))
    widest = min(widest, 10) if quantity.log_axis else widest
    if excess(null, widest) > 0:
        log_sd = _root(
            lambda x: excess(null, math.exp(x)), math.log(widest / 1e5), math.log(widest)
        )
        return TippingPoint(
            None if log_sd is None else normal(quantity, null, math.exp(log_sd)), True
        )
    sd, sign = min(se, 1) if quantity.log_axis else se, 1 if rule.claim == "above" else -1
    guess = threshold + (threshold - seen) * (sd / se) ** 2 + sign * ndtri(rule.certainty) * sd
    for reach in (4 * sd, 30 * sd):  # The guess is poor if the likelihood is far from Normal.
        ends = np.array([guess - reach, guess + reach])
        ends = ends if quantity.log_axis else ends.clip(*quantity.link)
        if (centre := _root(lambda x: excess(x, sd), *ends)) is not None:
            break
    return TippingPoint(None if centre is None else normal(quantity, centre, sd), False)


def _root(f: Callable[[float], float], low: float, high: float) -> float | None:
    if f(low) * f(high) >= 0:
        return None
    return float(scipy.optimize.brentq(f, low, high, xtol=(high - low) * 1e-5))
