"""Priors from old data: the power prior, and the meta-analytic predictive prior."""

from collections.abc import Iterable, Mapping
from dataclasses import replace

import numpy as np

from coursekit import progress, validate
from coursekit.core.distribution import Distribution, Recipe
from coursekit.core.evidence import Evidence, checked
from coursekit.core.families import LogNormal, Normal
from coursekit.core.numerical import NO_DATA, Axis, Factors, Marginal, Tolerance
from coursekit.core.priors import Prior, as_distribution, continuous, is_distribution, spread
from coursekit.core.quadrature import LINE, POSITIVE, UNIT, Link
from coursekit.core.quantity import RATIOS
from coursekit.core.random_effects import Conditionals, Curve, RandomEffects, TabulatedCurve
from coursekit.validate import Array, show


@progress.shown("Discounting the old data")
def power_prior(initial: Prior, old: Evidence, *, weight: float | Prior) -> Distribution:
    """A prior that counts each old observation as ``weight`` of a new one.

    Its density is proportional to ``initial(x) * likelihood(x) ** weight`` (Ibrahim and Chen 2000,
    https://doi.org/10.1214/ss/1009212673). A weight of 0 ignores the old data and 1 pools them.

    Give a distribution between 0 and 1 for the normalised power prior (Duan, Ye and Smith 2006,
    https://doi.org/10.1002/env.752). Each weight's density is then scaled to have area 1 before
    they are averaged, and new data help to choose the weight: after ``update``,
    ``posterior.marginal("weight")`` shows what they chose.

    >>> old = ck.Successes(95, trials=100)
    >>> ck.power_prior(ck.Beta(1, 1), old, weight=0.2)
    Beta(20, 2)
    >>> prior = ck.power_prior(ck.Beta(1, 1), old, weight=ck.Beta(1, 1))
    >>> round(ck.update(prior, ck.Successes(0, trials=5)).marginal("weight").mean(), 3)
    0.018
    """
    start = checked(initial, old)
    if is_distribution(weight):
        belief = continuous(weight, "The weight")
        prior = _normalised(continuous(start), old, belief)
        name, discount = "a normalised power prior", f"whose own prior is {belief.describe()}"
    else:
        fixed = validate.probability("weight", weight)
        prior = old._update(start, fixed).posterior
        name, discount = "a power prior", f"of {show(fixed)}"
    details = f"that updates {start.describe()} with {old._summary()}, at a weight {discount}"
    arguments = {"initial": start, "old": old, "weight": weight}
    return prior._made_by(Recipe(name, details, (*start._old_studies(), old), arguments))


class PowerPriorDensity:
    """The power prior at each weight, scaled to have area 1."""

    def __init__(self, initial: Distribution, old: Evidence) -> None:
        self._initial, self._old = initial, old
        self._log_areas: dict[Axis, Array] = {}

    def __call__(self, axis: Axis, x: Array, one_minus_x: Array) -> Array:
        powers = axis.nodes.values
        if axis not in self._log_areas:
            results = (self._old._update(self._initial, power) for power in powers)
            self._log_areas[axis] = np.array([each.log_marginal_likelihood for each in results])
        discounted = np.outer(self._old._loglik(x, one_minus_x), powers) - self._log_areas[axis]
        return self._initial._log_density(x, one_minus_x)[:, None] + discounted


def _normalised(initial: Distribution, old: Evidence, weight: Distribution) -> Distribution:
    link = Link(*weight.support())
    if link.lower < 0 or link.upper > 1:
        raise ValueError(f"The weight is {weight}. Use a distribution between 0 and 1, as a Beta.")
    low, high = link.forward(weight.interval(0.68))
    axis = Axis.near("weight", weight, weight.median(), (high - low) / 2, below=28)
    pooled = old._update(initial).posterior
    marks = np.concatenate([initial._breakpoints(), pooled._breakpoints()])
    return Marginal(PowerPriorDensity(initial, old), axis, pooled.support(), marks)


class PooledDensity:
    """The studies' mean or, if ``predictive``, a new study's value, at each between-study SD.

    ``link`` leads from its scale to the one on which the studies are pooled. ``coarsest`` is the
    first of ``RESOLUTIONS`` to try.
    """

    def __init__(self, model: RandomEffects, link: Link, predictive: bool, coarsest: int = 0):
        self.model, self.link, self.predictive, self.coarsest = model, link, predictive, coarsest
        self._known: dict[Axis, Conditionals] = {}

    def conditionals(self, axis: Axis) -> Conditionals:
        if axis not in self._known:
            tau = axis.nodes.values
            means = self.model.conditionals(tau, axis.nodes.log_weights, self.coarsest)
            self._known[axis] = means.convolved(tau) if self.predictive else means
        return self._known[axis]

    def __call__(self, axis: Axis, x: Array, one_minus_x: Array) -> Array:
        return self.link.log_density(self.conditionals(axis).log_densities, x, one_minus_x)

    def breakpoints(self, axis: Axis) -> Array:
        conditionals = self.conditionals(axis)
        best = (conditionals.log_area + axis.nodes.log_weights).argmax()
        steps = np.array([-18, -6, -2, -0.7, 0, 0.7, 2, 6, 18])
        return self.link.back(conditionals.centre[best] + conditionals.sd[best] * steps)[0]


def _first_axis(model: RandomEffects, between_sd: Distribution) -> Axis:
    """Nodes placed by the Normal approximation, which is cheap."""
    first = Axis.near("between_sd", between_sd, between_sd.median(), 0.5, below=28)
    # With a margin, since the studies are integrated again each time that their nodes are moved.
    strict = replace(first, tolerance=Tolerance(aliasing=1.5e-3)).settled(
        lambda axis: model.normal_approximation(axis.nodes.values).log_area + axis.nodes.log_weights
    )
    return replace(strict, tolerance=first.tolerance)


class MetaAnalytic(Marginal):
    """A meta-analytic prior, or its posterior after the new study's ``data``."""

    _joint: PooledDensity

    def __init__(
        self,
        joint: PooledDensity,
        axis: Axis,
        studies: tuple[Evidence, ...],
        data: Factors = NO_DATA,
    ) -> None:
        self._studies = studies
        super().__init__(joint, axis, data.narrowed(joint.link), joint.breakpoints(axis), data)

    @property
    def _on_log_scale(self) -> bool:
        return self._studies[0].quantity.log_axis

    def _refitted(self, data: Factors) -> "MetaAnalytic":
        fit = MetaAnalytic(self._joint, self._axis, self._studies, data)
        conditionals, link = self._joint.conditionals(fit._axis), self._joint.link
        if conditionals.suits(link.forward(fit._values), fit._log_cells):
            return fit
        # The data have pulled the belief to where the prior was known only roughly.
        finer = PooledDensity(
            self._joint.model, link, self._joint.predictive, conditionals.resolution + 1
        )
        return MetaAnalytic(finer, fit._axis, self._studies)._refitted(data)

    def _own_marginal(self, name: str) -> Distribution:
        numbered = [f"study {index + 1}" for index in range(len(self._studies))]
        validate.one_of("unknown", name, ["mean", "between_sd", *numbered])
        if name == "between_sd":
            return super()._own_marginal(name)
        model, link, between_sd = self._joint.model, self._joint.link, self._axis.prior
        curves = [*model.curves, *self._new_curves()]
        if name == "mean":
            model = RandomEffects(curves, model.mean)
            joint = PooledDensity(model, link if link == POSITIVE else LINE, predictive=False)
            return MetaAnalytic(joint, _first_axis(model, between_sd), self._studies)
        # The studies are exchangeable, so any one of them can be treated as the new study, with
        # a prior from all the others (Schmidli and others 2014, https://doi.org/10.1111/biom.12242).
        index = numbered.index(name)
        others = RandomEffects(curves[:index] + curves[index + 1 :], model.mean)
        prior = MetaAnalytic(
            PooledDensity(others, link, predictive=True), self._axis, self._studies
        )
        return prior._refitted(NO_DATA.including(self._studies[index], 1))

    def _new_curves(self) -> list[Curve]:
        """All the data since the prior was made, which are about one new study."""
        if not self._data.pairs:
            return []
        (evidence, power), *more = self._data.pairs
        whole = power == 1 and not more
        if whole and isinstance(evidence, Evidence) and evidence._support == self._joint.link:
            return [evidence._curve()]
        marks = np.sort(self._data._breakpoints())
        return [TabulatedCurve.of(self._data._loglik, self._joint.link, marks)]


SCALES = {LINE: "", UNIT: " on the logit scale", POSITIVE: " on the log scale"}


@progress.shown("Pooling the studies")
def meta_analytic_prior(
    studies: Iterable[Evidence] | Mapping[str, Evidence], *, mean: Prior, between_sd: Prior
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
        studies: Evidence about one kind of quantity, a piece for each study, or ``{name: piece}``.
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
    old = _checked_studies(studies.values() if isinstance(studies, Mapping) else studies)
    summaries = [study._summary() for study in old]
    if isinstance(studies, Mapping):
        summaries = [f"{name}: {each}" for name, each in zip(studies, summaries, strict=True)]
    link = old[0].quantity.link
    centre, between = as_distribution(mean, "mean"), spread(between_sd, "between_sd")
    model = RandomEffects([study._curve() for study in old], _on_pooling_scale(centre, link))
    prior = MetaAnalytic(
        PooledDensity(model, link, predictive=True), _first_axis(model, between), old
    )
    details = (
        f"({'; '.join(summaries)}), as a prediction for a new one. Their true values are Normal"
        f"{SCALES[link]}, with the prior {centre} for their "
        f"{'geometric mean' if link == POSITIVE else 'mean'} and {between.describe()} for their SD"
    )
    arguments = {"studies": old, "mean": centre, "between_sd": between}
    name = f"a meta-analytic prior from {validate.counted(len(old), 'study')}"
    return prior._made_by(Recipe(name, details, old, arguments))


def _checked_studies(studies: Iterable[Evidence]) -> tuple[Evidence, ...]:
    old = tuple(studies) if isinstance(studies, Iterable) else ()
    if not old or not all(isinstance(study, Evidence) for study in old):
        raise TypeError(
            f"studies is {studies!r}. Give a list of Successes, Events, Estimate, Ratio or TwoArms."
        )
    kinds = {study.quantity.kind for study in old}
    if kinds & set(RATIOS[1:]):
        kinds -= {"ratio"}  # A ratio whose kind was not stated can go with any other.
    if len(kinds) > 1:
        named = " and ".join(sorted({f"{type(s).__name__} ({s.quantity.kind})" for s in old}))
        raise ValueError(f"The studies measure different things: {named}. Pool one kind at a time.")
    if old[0].quantity.link not in SCALES:
        raise ValueError(
            f"A {kinds.pop()} cannot be pooled as it is. Give each study as a ck.Estimate. For a "
            "correlation, that is Fisher's math.atanh(r), with se=(pairs - 3) ** -0.5."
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
