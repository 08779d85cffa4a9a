"""How many observations each prior is worth, and what became of any that were borrowed."""

from typing import NamedTuple

import numpy as np
from scipy.special import softmax

from coursekit.core.borrowing import SCALES
from coursekit.core.distribution import Distribution
from coursekit.core.likelihoods import Events, Successes
from coursekit.core.priors import Mixture
from coursekit.core.sample_size import KINDS, Method, prior_sample_size
from coursekit.report.describers.base import Describer, Unit, Unknown, conflict
from coursekit.report.words import paragraph, percent
from coursekit.studies.two_arms import size


def _unit(study: Describer, unknown: Unknown) -> Unit | None:
    count = size(unknown.data) if isinstance(unknown.data, Successes | Events) else 0
    match unknown.measure.quantity.kind:
        case "proportion":
            return Unit(0, count, study.words.observations)
        case "rate":
            return Unit(0, count, "units of exposure")
        case "correlation":
            return None
    return study.unit() if unknown.role == "main" else None


def _size(
    belief: Distribution, unknown: Unknown, unit: Unit, method: Method | None
) -> float | None:
    quantity = unknown.measure.quantity
    tries = [{"of": "mean", "sd": unit.sd}]
    if not unit.sd:  # On a rate's own scale, a wide prior's tails can make ELIR diverge.
        tries = [{"of": quantity.kind}, {"of": quantity.kind, "scale": KINDS[quantity.kind].scale}]  # type: ignore[index]
    for options in tries:
        try:
            logged = belief.log() if quantity.log_axis else belief
            # A flat prior between bounds has no curvature, but is not worth nothing.
            return prior_sample_size(logged, method=method, **options) or None  # type: ignore[arg-type]
        except (ValueError, TypeError):
            continue
    return None


def _about(count: float, unit: Unit) -> str:
    if not unit.name:
        share = f"about {count:,.1f} times" if count > 1 else "under 1%"
        return (
            f"{f'about {count:.0%}' if 0.01 <= count <= 1 else share} as much as the study's data"
        )
    if unit.name == "units of exposure":
        return f"about {float(f'{count:.2g}'):,g} {unit.name}"
    return f"about {round(count):,} {unit.name}" if count >= 1.5 else "at most one observation"


def worth(study: Describer, unknown: Unknown) -> str:
    """A prior's effective sample size, if one is defined."""
    if (unit := _unit(study, unknown)) is None:
        return ""
    start = f"The prior for {unknown.title} is worth"
    against = f", against {unit.in_study:,.10g} in the study" if unit.name and unit.in_study else ""
    if conjugate := _size(unknown.prior, unknown, unit, None):
        return f"{start} {_about(conjugate, unit)}{against}."
    methods: dict[Method, str] = {
        "elir": "by the expected local-information ratio (ELIR)",
        "moment": "by matching its variance",
    }
    sizes = {by: _size(unknown.prior, unknown, unit, method) for method, by in methods.items()}
    told = [f"{_about(count, unit)} {by}" for by, count in sizes.items() if count]
    elir, moment = sizes.values()
    peaked = " The first reflects its narrow peak, and the second its wide tails."
    note = peaked if elir and moment and elir > 2 * moment else ""
    return f"{start} {', and '.join(told)}{against}.{note}" if told else ""


def between_studies(unknown: Unknown) -> str:
    """How much the studies behind a meta-analytic prior differ."""
    for part in unknown.prior._parts():
        if part._recipe and "between_sd" in part._recipe.arguments:
            low, middle, high = part.marginal("between_sd").ppf([0.025, 0.5, 0.975])
            scale = SCALES[part._recipe.arguments["studies"][0].quantity.link]
            interval = f"95% interval {low:.2g} to {high:.2g}"
            return f"The SD between those studies is estimated at {middle:.2g} ({interval}){scale}."
    return ""


class Borrowed(NamedTuple):
    """What the new data made of the old."""

    contradicted: bool
    p_value: float
    outcome: str  # the weight before and after, and what was borrowed in the end


def borrowers(study: Describer) -> list[Unknown]:
    return [unknown for unknown in study.unknowns if unknown.prior._old_studies()]


def borrowed(study: Describer, unknown: Unknown) -> Borrowed:
    prior, data, weight, fell = unknown.prior, unknown.data, "", False
    assert data is not None
    old, posterior = prior, data._update(prior).posterior
    if isinstance(prior, Mixture) and not prior._recipe:
        is_old = np.array([bool(part._old_studies()) for part in prior.components])
        before, after = prior.weights[is_old].sum(), _weights(study, unknown, prior)[is_old].sum()
        old = Mixture(np.array(prior.components)[is_old].tolist(), prior.weights[is_old] / before)
        weight = f"The weight on the earlier data went from {percent(before)} to {percent(after)}."
        fell = after < before / 2
    elif prior._recipe and isinstance(given := prior._recipe.arguments.get("weight"), Distribution):
        before, after = given.mean(), posterior.marginal("weight").mean()
        weight = f"The mean weight on the earlier data went from {before:.2g} to {after:.2g}."
        fell = after < before / 2
    gained, unit = "", _unit(study, unknown)
    if unit and unit.in_study and (total := _size(posterior, unknown, unit, "moment")):
        alone = _size(data.normalised(), unknown, unit, "moment") or unit.in_study
        gained = "In the end, borrowing added no precision."
        if total > 1.005 * alone:
            gained = (
                f"In the end, borrowing added {_about(total - alone, unit)}, by matching variances."
            )
    p_value = conflict(old, data).p_value
    return Borrowed(fell or p_value < 0.05, p_value, paragraph(weight, gained))


def _weights(study: Describer, unknown: Unknown, prior: Mixture) -> np.ndarray:
    """A mixture's posterior weights, from how well the whole model predicts with each part."""
    logs = []
    for part in prior.components:
        other = study.with_priors({unknown.name: part})
        assert other.evidence is not None
        logs.append(other.evidence._update(other.prior).log_marginal_likelihood)
    with np.errstate(divide="ignore"):
        return softmax(np.log(prior.weights) + logs)
