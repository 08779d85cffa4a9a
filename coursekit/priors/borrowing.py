"""Old data at a discount: the power prior."""

from functools import partial

import numpy as np

from coursekit import progress, validate
from coursekit.distributions.adapter import Prior, continuous, is_distribution
from coursekit.distributions.base import Distribution, LogDensity, Recipe
from coursekit.distributions.grid import Axis, Grid
from coursekit.distributions.marginal import Joint, Marginal
from coursekit.evidence.base import Evidence
from coursekit.evidence.updating import checked
from coursekit.numerics.link import Link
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
        prior = old.weigh(start, fixed).posterior
        name, discount = "a power prior", f"of {show(fixed)}"
    details = f"that updates {start.describe()} with {old.summary()}, at a weight {discount}"
    return prior.made_by(Recipe(name, details, (*start.old_studies(), old)))


class Discounted(Joint):
    """The power prior at each weight, scaled to have area 1."""

    def __init__(self, initial: Distribution, old: Evidence) -> None:
        self._initial, self._old = initial, old
        self._log_areas: dict[Grid, Array] = {}

    def given(self, grid: Grid) -> LogDensity:
        (powers,) = grid.values
        if grid not in self._log_areas:
            weighed = (self._old.weigh(self._initial, power) for power in powers)
            self._log_areas[grid] = np.array([each.log_chance for each in weighed])
        return partial(self._log_cells, powers, self._log_areas[grid])

    def _log_cells(self, powers: Array, log_areas: Array, x: Array, rest: Array) -> Array:
        discounted = np.outer(self._old.log_chance(x, rest), powers) - log_areas
        return self._initial.log_density(x, rest)[:, None] + discounted


def _normalised(initial: Distribution, old: Evidence, weight: Distribution) -> Distribution:
    link = Link(*weight.support())
    if link.lower < 0 or link.upper > 1:
        raise ValueError(f"The weight is {weight}. Use a distribution between 0 and 1, as a Beta.")
    low, high = link.forward(weight.interval(0.68))
    axis = Axis.near("weight", weight, weight.median(), (high - low) / 2, below=28)
    pooled = old.weigh(initial).posterior
    marks = np.concatenate([initial.landmarks(), pooled.landmarks()])
    return Marginal(Discounted(initial, old), Grid((axis,)), pooled.support(), marks)
