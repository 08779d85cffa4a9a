"""A prior for the next study, from several earlier ones."""

from collections.abc import Iterable

from coursekit import progress
from coursekit.distributions.adapter import Prior, as_distribution, spread
from coursekit.distributions.base import Distribution, Recipe
from coursekit.distributions.families import LogNormal, Normal
from coursekit.evidence.base import Evidence
from coursekit.evidence.words import counted
from coursekit.numerics.link import LINE, POSITIVE, UNIT, Link
from coursekit.priors.bells import Pool
from coursekit.priors.next_study import MetaAnalytic, NextStudy

SCALES = {LINE: "", UNIT: " on the logit scale", POSITIVE: " on the log scale"}


@progress.shown("Pooling the studies")
def meta_analytic_prior(
    studies: Iterable[Evidence], *, mean: Prior, between_sd: Prior
) -> Distribution:
    """What earlier studies predict for the *next* study, allowing for differences between them.

    Each study's true value is drawn from a Normal with an unknown mean and SD, and the result is
    the distribution of one more draw (Neuenschwander, Capkun-Niggli, Branson and Spiegelhalter
    2010, https://doi.org/10.1177/1740774509356002). Counts keep their exact likelihoods, so a
    count of zero needs no correction.

    ========================= ============ =================================== ==============
    Studies                   Result       ``mean``                            ``between_sd``
    ========================= ============ =================================== ==============
    ``Estimate``              A difference Normal                              Its own units
    ``Successes``             A proportion Normal, on the logit scale          Logit scale
    ``Events``                A rate       LogNormal, for the typical rate     Log scale
    ``Ratio`` and ``TwoArms`` A ratio      LogNormal, for the typical ratio    Log scale
    ========================= ============ =================================== ==============

    Args:
        studies: Evidence about one kind of quantity, a piece for each study.
        mean: The prior for the mean of the studies' true values.
        between_sd: Any positive prior for their SD.

    Returns:
        The prior. Its ``marginal("mean")`` and ``marginal("between_sd")`` are on the scales of
        their own priors. ``marginal("study 1")`` is the first study's true value, shrunk towards
        the others, on the scale of the result. After ``update``, all take in the new study too.

    Raises:
        ValueError: If the studies measure different things, or if ``between_sd`` has tails too
            heavy for so few studies.
        TypeError: If ``mean`` is not of the family in the table.

    >>> arms = [ck.Successes(23, 107), ck.Successes(12, 44), ck.Successes(19, 51)]
    >>> prior = ck.meta_analytic_prior(arms, mean=ck.Normal(0, 2), between_sd=ck.HalfNormal(1))
    >>> round(prior.mean(), 2), round(prior.marginal("between_sd").median(), 2)
    (0.3, 0.42)
    >>> round(19 / 51, 2), round(prior.marginal("study 3").median(), 2)
    (0.37, 0.33)
    """
    old = _checked_studies(studies)
    link = old[0].quantity.link
    centre, between = as_distribution(mean, "mean"), spread(between_sd, "between_sd")
    pool = Pool([study.curve() for study in old], _on_pooling_scale(centre, link))
    joint = NextStudy(pool, link)
    prior = MetaAnalytic(joint, joint.first_grid(between), old)
    details = (
        f"({'; '.join(study.summary() for study in old)}), whose true values are Normal"
        f"{SCALES[link]}, with the prior {centre} for their "
        f"{'geometric mean' if link == POSITIVE else 'mean'} and {between.describe()} for their SD"
    )
    name = f"a meta-analytic prior from {counted(len(old), 'study')}"
    return prior.made_by(Recipe(name, details, old))


def _checked_studies(studies: Iterable[Evidence]) -> tuple[Evidence, ...]:
    old = tuple(studies) if isinstance(studies, Iterable) else ()
    if not old or not all(isinstance(study, Evidence) for study in old):
        raise TypeError(
            f"studies is {studies!r}. Give a list of Successes, Events, Estimate, Ratio or TwoArms."
        )
    quantities = [study.quantity for study in old]
    # A ratio whose kind was not stated can go with any other.
    names = sorted({quantity.name for quantity in quantities} - {"ratio"})
    if len({type(quantity) for quantity in quantities}) > 1 or len(names) > 1:
        kinds = sorted({f"{type(each).__name__} ({each.quantity.name})" for each in old})
        raise ValueError(
            f"The studies measure different things: {' and '.join(kinds)}. Pool one kind at a time."
        )
    return old


def _on_pooling_scale(mean: Distribution, link: Link) -> Normal:
    if link == POSITIVE:
        if isinstance(mean, LogNormal):
            return Normal(mean.mu, mean.sigma)
        advice = "Give a LogNormal, wide if need be"
        if isinstance(mean, Normal):
            advice = f"If it is a belief about the logarithm, write {mean.exp()}"
        raise TypeError(f"mean is {mean}, but it is a ratio or a rate, so above zero. {advice}.")
    if not isinstance(mean, Normal):
        raise TypeError(
            f"mean is {mean}. Give the studies' mean a Normal prior{SCALES[link]}, wide if need be."
        )
    return mean
