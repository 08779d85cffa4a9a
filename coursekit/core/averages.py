"""Probabilities that average over a belief."""

from collections.abc import Callable

import numpy as np

from coursekit import validate
from coursekit.core.discrete import Discrete
from coursekit.core.distribution import Distribution
from coursekit.core.priors import Prior, as_distribution
from coursekit.core.quadrature import Integral
from coursekit.validate import Array, Claim, Unanswerable


def average(
    belief: Distribution, chance: Callable[[Array, Array], Array], breakpoints: Array
) -> float:
    """The mean of a probability that depends on the quantity, accurate even when it is tiny.

    ``chance`` takes ``x`` and ``1 - x``, and the breakpoints mark where it changes.
    """
    if isinstance(belief, Discrete):
        return min(float(belief.probabilities @ chance(belief.values, 1 - belief.values)), 1.0)
    if belief.effective_draws < np.inf:
        # Draws give a CDF that is all small steps, so they are averaged over directly.
        x = belief.ppf((np.arange(4000) + 0.5) / 4000)
        return float(chance(x, 1 - x).mean())

    def with_floor(floor: float) -> float:
        product = Integral(
            lambda x, one_minus_x: (
                belief._log_density(x, one_minus_x) + np.log(chance(x, one_minus_x) + floor)
            ),
            belief.support(),
            np.concatenate([belief._breakpoints(), breakpoints]),
        )
        mean = float(np.exp(product.log_area)) - floor
        return min(mean, 1.0) if mean > 1e-9 * floor else 0.0

    try:
        return with_floor(1e-200)  # which spares the quadrature a cliff where the chance underflows
    except Unanswerable:
        # A tiny chance that was itself found by quadrature is mostly rounding. This floor hides
        # that, and still leaves the mean right to 1e-12.
        return with_floor(1e-3)


def probability_greater(treated: Prior, control: Prior, by: float = 0) -> float:
    """The probability that one quantity exceeds another, independent one by more than ``by``.

    It is the integral of ``treated.sf(x + by) * control.pdf(x)``, found by quadrature.

    >>> round(ck.probability_greater(ck.Beta(15, 10), ck.Beta(2, 6)), 3)
    0.967
    """
    first, second = as_distribution(treated, "treated"), as_distribution(control, "control")
    by = validate.finite("by", by)
    shifted = first._breakpoints_and_bounds() - by
    return average(second, lambda x, one_minus_x: first._sf(x + by, one_minus_x - by), shifted)


def tail_area(prior: Distribution, confidence: Distribution | None, side: Claim) -> float:
    """The probability that a draw from the prior lies on this side of one from ``confidence``.

    The average is over the second, which is well behaved, where a prior may have most of its
    probability beyond floating point's reach.
    """
    if confidence is None:
        return 1.0
    if isinstance(prior, Discrete) or prior.effective_draws < np.inf:  # It is a list of values.
        prior, confidence, side = confidence, prior, "below" if side == "above" else "above"
    if side == "above":
        return probability_greater(prior, confidence)
    return average(confidence, lambda x, _: prior._cdf(x), prior._breakpoints_and_bounds())
