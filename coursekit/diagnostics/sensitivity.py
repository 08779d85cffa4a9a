"""How much the answer depends on the prior."""

import math
from collections.abc import Callable, Mapping, Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np
import pandas as pd
import scipy

from coursekit import progress, validate
from coursekit.distributions.adapter import Prior
from coursekit.distributions.base import Distribution
from coursekit.evidence.base import Evidence
from coursekit.evidence.quantity import Quantity
from coursekit.evidence.updating import as_evidence, checked, update
from coursekit.validate import Claim, Unanswerable, show


def thresholds(given: float | Sequence[float], quantity: Quantity) -> list[float]:
    """One threshold or several, each checked."""
    values = validate.numbers("threshold", given).ravel()
    if not values.size:
        raise ValueError("threshold is empty. Give a number, or a list of them.")
    return list(dict.fromkeys(quantity.checked_threshold(value) for value in values.tolist()))


def _if_finite(moment: Callable[[], float]) -> float:
    try:
        return moment()
    except Unanswerable:
        return math.nan


def _posterior(name: str, prior: Distribution, evidence: Evidence) -> Distribution:
    try:
        return evidence.weigh(prior).posterior
    except ValueError as error:
        kind = Unanswerable if isinstance(error, Unanswerable) else ValueError
        raise kind(f"There is no answer under the prior {name!r}. {error}") from None


@progress.shown("Comparing the priors")
def compare(
    priors: Mapping[str, Prior],
    evidence: Evidence,
    *,
    threshold: float | Sequence[float],
    claim: Claim = "above",
    mass: float = 0.95,
) -> pd.DataFrame:
    """A row for each prior: the posterior's summary, and the claim's probability.

    Returns:
        ``mean`` and ``sd`` (NaN if the tails are too heavy), and for a ratio ``median`` too.
        ``lower`` and ``upper`` hold the middle ``mass`` of the posterior. ``p_before`` and
        ``p_after`` are the prior and posterior probabilities of being ``"above"`` (or ``"below"``)
        the threshold. With a list of thresholds, a column for each, such as ``"below 0.9"``, takes
        their place and holds the posterior probability.

    Raises:
        ValueError: If any one prior cannot be updated. The message names it, and says why.

    >>> study = ck.Estimate(4.9, se=0.84)
    >>> ck.compare({"cautious": ck.Normal(0, 3)}, study, threshold=3).round(2)
                     prior  mean    sd  lower  upper  p_before  p_after
    cautious  Normal(0, 3)  4.54  0.81   2.96   6.13      0.16     0.97
    """
    if not isinstance(priors, Mapping) or not priors:
        raise TypeError(f'Name each prior, as in {{"wide": ck.Normal(0, 10)}}; got {priors!r}.')
    quantity, rows = as_evidence(evidence).quantity, []
    limits, mass = thresholds(threshold, quantity), validate.probability("mass", mass, ends=False)
    for name, given in priors.items():
        prior = checked(given, evidence, f"The prior {name!r}")
        posterior = _posterior(name, prior, evidence)
        row: dict[str, str | float] = {"prior": str(prior)}
        if quantity.log_axis:
            row["median"] = posterior.median()
        row["mean"], row["sd"] = _if_finite(posterior.mean), _if_finite(posterior.std)
        row["lower"], row["upper"] = posterior.interval(mass)
        if np.ndim(threshold):
            row |= {f"{claim} {show(limit)}": posterior.chance(claim, limit) for limit in limits}
        else:
            row["p_before"] = prior.chance(claim, limits[0])
            row["p_after"] = posterior.chance(claim, limits[0])
        rows.append(list(row.values()))
    return pd.DataFrame(rows, index=list(priors), columns=list(row))


class Scan(NamedTuple):
    """Where a function changes sign, and the range over which it could be worked out."""

    crossings: list[float]
    low: float
    high: float


def scan(excess: Callable[[float], float], low: float, high: float) -> Scan:
    """Look at 25 settings, then between any two that may hide a pair of crossings."""
    values, refusal = {}, None
    for setting in (np.geomspace if low > 0 else np.linspace)(low, high, 25).tolist():
        try:
            values[setting] = excess(setting)
        except Unanswerable as error:
            refusal = error
    if refusal and len(values) < 2:
        raise refusal
    values |= _turning_points(excess, values)
    settings, found = sorted(values), []
    for a, b in pairwise(settings):
        if (values[a] > 0) != (values[b] > 0):
            found.append(scipy.optimize.brentq(excess, a, b, xtol=(b - a) * 1e-9))
    return Scan(found, settings[0], settings[-1])


def _turning_points(
    excess: Callable[[float], float], values: dict[float, float]
) -> dict[float, float]:
    """Where the function turns back just short of zero, it may have crossed and recrossed."""
    settings, heights, found = list(values), np.array(list(values.values())), {}
    for at in range(1, len(settings) - 1):
        side = np.sign(heights[at])
        before, here, after = side * heights[at - 1 : at + 2]
        if here < min(before, after) and max(before, after) > 2 * here:
            ends = settings[at - 1], settings[at + 1]
            turn = scipy.optimize.fminbound(
                lambda x, side=side: side * excess(x), *ends, xtol=(ends[1] - ends[0]) * 1e-4
            )
            found[turn] = excess(turn)
    return found


@progress.shown("Seeking the tipping point")
def tipping_point(
    prior_at: Callable[[float], Prior],
    evidence: Evidence,
    *,
    between: tuple[float, float],
    threshold: float,
    certainty: float,
    claim: Claim = "above",
) -> float:
    """The setting of a prior at which the claim's posterior probability crosses ``certainty``.

    Args:
        prior_at: A function from the setting, such as an SD, to a prior.
        evidence: The data.
        between: The lowest and highest settings to try.
        threshold: The claim is that the quantity is beyond this.
        certainty: The probability that the claim must exceed.
        claim: ``"above"`` or ``"below"``.

    Raises:
        ValueError: If it crosses never or more than once. The message says what happens instead.

    >>> sd = ck.tipping_point(lambda sd: ck.Normal(0, sd), ck.Estimate(4.9, se=0.84),
    ...                       between=(0.1, 10), threshold=3, certainty=0.9)
    >>> round(sd, 2)
    1.73
    """
    low, high = sorted(validate.finite("between", end) for end in between)
    certainty = validate.probability("certainty", certainty, ends=False)
    threshold = as_evidence(evidence).quantity.checked_threshold(threshold)

    def chance(setting: float) -> float:
        return update(prior_at(setting), evidence).chance(claim, threshold)

    found, first, last = scan(lambda setting: chance(setting) - certainty, low, high)
    if not found:
        advice = "Report that, or widen `between`."
        if (first, last) != (low, high):
            advice = "The evidence cannot answer for settings beyond those. Refit the model there."
        raise ValueError(
            f"The decision does not change between {show(first)} and {show(last)}: the claim's "
            f"probability goes from {chance(first):.3f} to {chance(last):.3f} without crossing "
            f"{show(certainty)}. {advice}"
        )
    if len(found) > 1:
        places = " and ".join(map(show, found))
        raise ValueError(f"The decision changes at {places}. Narrow `between` to hold just one.")
    return found[0]
