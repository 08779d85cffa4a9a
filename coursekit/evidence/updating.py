"""Bayes' rule."""

from coursekit import progress
from coursekit.distributions.adapter import Prior, as_distribution
from coursekit.distributions.base import Distribution
from coursekit.evidence.base import Evidence


@progress.shown("Updating")
def update(prior: Prior, evidence: Evidence) -> Distribution:
    """The posterior: what someone with this prior believes after this evidence.

    Its density is the prior's times the likelihood, divided by the area under that product. It is
    found in closed form for a conjugate pair, and by quadrature otherwise.

    Raises:
        ValueError: If the prior allows values that the quantity cannot take, if it rules out the
            data, or if the product cannot be integrated accurately.

    >>> ck.update(ck.Beta(10, 10), ck.Successes(3, trials=12))
    Beta(13, 19)
    """
    belief = checked(prior, evidence)
    return evidence.weigh(belief).posterior


def as_evidence(evidence: object, name: str = "The evidence") -> Evidence:
    if not isinstance(evidence, Evidence):
        raise TypeError(
            f"{name} must be Successes, Events, Estimate, Ratio, TwoArms, Draws or a regression's "
            f"evidence(), not {evidence!r}."
        )
    return evidence


def checked(prior: Prior, evidence: Evidence, name: str = "The prior") -> Distribution:
    """The prior as one of ours, if it and the evidence are about the same kind of quantity."""
    belief = as_distribution(prior, name)
    return as_evidence(evidence).quantity.checked_prior(belief, name)
