"""What kind of thing is unknown: the values that it can take, and the one that means no effect."""

import math
from dataclasses import dataclass
from typing import Literal

from numpy.typing import ArrayLike

from coursekit import validate
from coursekit.core.distribution import Distribution
from coursekit.core.families import Normal
from coursekit.core.priors import as_distribution
from coursekit.core.quadrature import LINE, POSITIVE, UNIT, Link
from coursekit.validate import Array, show

RatioKind = Literal["odds", "risk", "rate", "hazard"]
RATIOS = ["ratio", "odds ratio", "risk ratio", "rate ratio", "hazard ratio"]
# For each kind: the values that it can take, and its value when there is no effect.
QUANTITIES: dict[str, tuple[Link, float | None]] = {
    "difference": (LINE, 0),
    "slope": (LINE, 0),
    "mean": (LINE, None),
    **dict.fromkeys(["risk difference", "correlation"], (Link(-1.0, 1.0), 0)),
    "proportion": (UNIT, None),
    "rate": (POSITIVE, None),
    "amount": (POSITIVE, None),
    **dict.fromkeys(RATIOS, (POSITIVE, 1)),
}


@dataclass(frozen=True)
class Quantity:
    """What a piece of evidence is about.

    Args:
        kind: A ``"difference"``, ``"slope"``, ``"mean"``, ``"correlation"``, ``"proportion"`` or
            ``"risk difference"``; a ``"rate"`` per unit of exposure; a positive ``"amount"``; or a
            ``"ratio"``, ``"odds ratio"``, ``"risk ratio"``, ``"rate ratio"`` or ``"hazard ratio"``.

    >>> ck.Quantity("odds ratio").no_effect
    1
    """

    kind: str = "difference"

    def __post_init__(self) -> None:
        validate.one_of("kind of quantity", self.kind, QUANTITIES)

    @property
    def link(self) -> Link:
        return QUANTITIES[self.kind][0]

    @property
    def no_effect(self) -> float | None:
        """Its value when two arms are alike, or None if it compares nothing."""
        return QUANTITIES[self.kind][1]

    @property
    def log_axis(self) -> bool:
        return self.kind in [*RATIOS, "amount"]

    def checked_prior(self, prior: object, name: str = "The prior") -> Distribution:
        """The prior as one of ours, or an error if it allows values that mean nothing."""
        belief = as_distribution(prior, name)
        (lower, upper), (least, most) = self.link, belief.support()
        # Even a narrow Normal is refused, since Normal(0.3, 0.04) may be meant for a logarithm.
        if self.kind in RATIOS and least < 0:
            raise ValueError(
                f"{name} is {belief}, which allows a negative {self.kind}. {_as_a_ratio(belief)}"
            )
        if least < lower or most > upper:
            outside = belief._strictly_below(lower) + belief.sf(upper)
            if outside > 1e-9:
                raise ValueError(
                    f"{name} is {belief}, which gives probability {outside:.2g} to values that no "
                    f"{self.kind} can take. Use a prior that stays between {show(lower)} and "
                    f"{show(upper)}, such as a Beta or a TruncatedNormal with those bounds, or a "
                    "Gamma for a rate."
                )
        return belief

    def checked_values(self, name: str, given: ArrayLike) -> Array:
        """Values of the quantity, or an error if any must be on the wrong scale."""
        (lower, upper), values = self.link, validate.numbers(name, given)
        if self.kind in RATIOS and (values <= 0).any():
            raise ValueError(
                f"{name} is {show(values.min())}, but a ratio is above 0, and no effect is 1. "
                f"If that is a logarithm, give {name}={show(math.exp(values.min()))}."
            )
        outside = values[(values < lower) | (values > upper)]
        if outside.size:
            raise ValueError(
                f"{name} is {show(outside[0])}, but the {self.kind} lies between {show(lower)} "
                f"and {show(upper)}. Check its units{': 5% is 0.05' if upper == 1 else ''}."
            )
        return values

    def checked_threshold(self, threshold: float) -> float:
        return float(self.checked_values("threshold", validate.finite("threshold", threshold)))


def _as_a_ratio(belief: Distribution) -> str:
    advice = f"If it is a belief about the ratio's logarithm, write {belief.exp()}."
    if isinstance(belief, Normal) and belief.mu > 0:
        about = f"LogNormal({math.log(belief.mu):.3g}, {belief.sigma / belief.mu:.3g})"
        advice += f" If it means a ratio near {show(belief.mu)}, write {about}."
    return advice
