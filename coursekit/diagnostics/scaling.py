"""Power-scaling: how far the posterior moves when the prior or the data count a little more."""

from typing import NamedTuple

import numpy as np
from scipy.special import rel_entr

from coursekit import progress
from coursekit.distributions.adapter import Prior, continuous
from coursekit.distributions.base import Distribution, LogDensity
from coursekit.distributions.numerical import Numerical
from coursekit.evidence.base import Evidence
from coursekit.evidence.updating import update
from coursekit.validate import Array


class PowerScaling(NamedTuple):
    """What ``power_scaling`` returns.

    Attributes:
        prior: How far the posterior moves when the prior counts slightly more or less.
        likelihood: The same for the likelihood.
    """

    prior: float
    likelihood: float

    @property
    def diagnosis(self) -> str:
        """The usual reading, which calls a sensitivity above 0.05 noticeable."""
        if self.prior <= 0.05:
            return "little sensitivity to the prior"
        if self.likelihood <= 0.05:
            return "strong prior or weak likelihood"
        return "possible prior-data conflict"


@progress.shown("Scaling the prior and the data")
def power_scaling(prior: Prior, evidence: Evidence) -> PowerScaling:
    """The power-scaling sensitivities of Kallioinen, Paananen, Bürkner and Vehtari (2024).

    Each is the cumulative Jensen-Shannon distance that the posterior moves, for each doubling of
    the power, measured at powers 0.99 and 1.01 by quadrature over the posterior's middle 99.999%
    (https://doi.org/10.1007/s11222-023-10366-5). A ratio is measured on the log scale, so that
    swapping the arms changes nothing.

    Returns:
        The ``prior`` and ``likelihood`` sensitivities, and their usual ``diagnosis``.

    >>> ck.power_scaling(ck.Normal(1.5, 0.4), ck.Estimate(6.1, se=0.4)).diagnosis
    'possible prior-data conflict'
    """
    belief = continuous(prior)
    posterior = update(belief, evidence)
    if evidence.quantity.log_axis:
        belief, posterior = belief.log(), posterior.log()
    # Both ends of each distance must come from one density, which for draws is a smoothed one.
    posterior = Numerical.of(posterior)

    def log_likelihood(x: Array, rest: Array) -> Array:
        return posterior.log_density(x, rest) - belief.log_density(x, rest)

    return PowerScaling(*(_shift(posterior, log) for log in (belief.log_density, log_likelihood)))


def _shift(posterior: Distribution, log_factor: LogDensity) -> float:
    # The distance depends on the range it covers. This is about the range of 200,000 draws.
    x = np.union1d(np.linspace(*posterior.interval(1 - 1e-5), 400), posterior.landmarks())
    x = x.clip(*posterior.interval(1 - 1e-5))

    def distance(p: Array, q: Array) -> float:
        middle = (p + q) / 2
        divergence = np.trapezoid(rel_entr(p, middle) + rel_entr(q, middle), x) / np.log(2)
        return float(np.sqrt(max(divergence, 0) / np.trapezoid(p + q, x)))

    def moved(extra: float) -> float:
        scaled = Numerical(
            lambda x, rest: posterior.log_density(x, rest) + extra * log_factor(x, rest),
            posterior.support(),
            posterior.landmarks(),
        )
        return max(
            distance(posterior.cdf(x), scaled.cdf(x)), distance(posterior.sf(x), scaled.sf(x))
        )

    return float((moved(-0.01) + moved(0.01)) / (2 * np.log2(1.01)))
