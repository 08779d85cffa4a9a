"""What a study that is not yet run will do. Each kind of endpoint has a subclass."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from coursekit.core.distribution import Distribution
from coursekit.core.priors import Prior
from coursekit.core.quantity import Quantity
from coursekit.validate import Array, Claim

Baselines = tuple[float, float]  # the lowest and highest rates to consider in the control arm
Given = ArrayLike | Mapping[str, ArrayLike]  # the truth, as a user writes it
DesignPrior = Prior | Mapping[str, Prior | float]


class Truth(NamedTuple):
    """True values of the quantity and, for two arms, of the control arm's rate."""

    value: Array
    baseline: Array | None = None


class Worst(NamedTuple):
    """What ``Design.worst_false_acceptance`` returns.

    Attributes:
        chance: The highest chance of passing when the claim is false.
        baseline: The control arm's true rate at which that happens, or None without two arms.
    """

    chance: float
    baseline: float | None = None


class Demands(NamedTuple):
    """What a study's size must achieve."""

    truth: Truth
    power: float
    false_acceptance: float
    baselines: Baselines | None


@dataclass(frozen=True)
class Plan(ABC):
    """A prior, a size and a rule, all checked. ``replace`` gives the plan with one changed.

    Whatever the prior, a more favourable result makes the claim more probable. So the results
    that pass lie beyond one boundary, and false acceptance is worst at the threshold itself.
    """

    prior: Distribution
    trials: tuple[int, ...]  # in each arm, the treated one first
    threshold: float
    certainty: float
    claim: Claim

    @property
    @abstractmethod
    def quantity(self) -> Quantity:
        """What kind of thing the claim is about."""

    @property
    @abstractmethod
    def boundary(self) -> "float | pd.Series | None":
        """The least favourable result that passes, or the edge of those that do."""

    @property
    @abstractmethod
    def can_pass(self) -> bool:
        """Whether any result passes."""

    @property
    @abstractmethod
    def can_fail(self) -> bool:
        """Whether any result fails."""

    def checked_truth(self, given: Given, name: str) -> Truth:
        """The user's true values, or an error if they must be on the wrong scale."""
        if isinstance(given, Mapping):
            raise TypeError(
                f"{name} is given by arm, but this design is about one quantity. "
                "Give its true value."
            )
        return Truth(self.quantity.checked_values(name, given))

    @abstractmethod
    def pass_probability(self, truth: Truth) -> Array:
        """The chance of passing, in the shape of the truth."""

    @abstractmethod
    def assurance(self, design_prior: DesignPrior) -> float:
        """The chance of passing, averaged over a belief that is not yet checked."""

    @abstractmethod
    def verdicts(self, demands: Demands) -> Iterator[tuple[int, bool]]:
        """Ever larger sizes, and whether each suffices. One left out is like the one before."""

    @property
    def control_prior(self) -> Distribution | None:
        """The prior for the control arm's rate, if there is one."""
        return None

    def sized(self, size: int) -> tuple[int, ...]:
        """The trials in each arm, if the smallest has this many and the shares are kept."""
        return tuple(round(size * trials / min(self.trials)) for trials in self.trials)

    def checked_baselines(self, given: ArrayLike | None) -> Baselines | None:
        """The range of control rates to consider, or None if there is no control arm."""
        if given is not None:
            raise TypeError("Only a design with two arms has a baseline rate. Leave it out.")
        return None

    def worst(self, baselines: Baselines | None) -> Worst:
        """The highest chance of passing when the claim is false."""
        return Worst(float(self.pass_probability(Truth(np.array(self.threshold)))))

    @property
    def alpha(self) -> float:
        """A result passes if it leaves less probability than this against the claim."""
        # An exact tie must fail, whichever way its last digit is rounded.
        return (1 - self.certainty) * (1 - 1e-9)

    @property
    def side(self) -> str:
        return "more" if self.claim == "above" else "fewer"

    def is_met_by(self, belief: Distribution) -> bool:
        return 1 - belief._chance(self.claim, self.threshold) < self.alpha

    @abstractmethod
    def what_passes(self) -> str:
        """The boundary as a phrase, such as "28 or more successes in 30 trials"."""
