"""How near a student's number is to the right one, and if it is not, why."""

import math
from dataclasses import dataclass

from coursekit.notebook.answers import is_rounded

CLOSE = 3  # A near miss is within this many tolerances.
ROUNDING = (
    "This is a rounding slip. Keep two or more significant figures, and round to the nearest."
)


@dataclass(frozen=True)
class Number:
    value: float
    within: float | None
    may_round: bool

    def matches(self, target: float) -> bool:
        return abs(self.value - target) <= self._tolerance(target) + 1e-12 or self._rounds(target)

    def diagnose(
        self, right: float, slips: dict[float, str], mistakes: dict[float, str]
    ) -> tuple[float, str]:
        """The share of the marks that a wrong answer earns, and its cause if that can be told."""
        known = [(wrong, 0.5, why) for wrong, why in slips.items()]
        known += [(wrong, 0.0, why) for wrong, why in mistakes.items()]
        known.sort(key=lambda entry: abs(self.value - entry[0]))
        share, why = next(
            ((s, why) for wrong, s, why in known if self._resembles(wrong) or self._rounds(wrong)),
            (0.0, ""),
        )
        if not why:
            if self._resembles(right, CLOSE):
                share, why = 0.5, "Close: check for rounding along the way, or too few draws."
            if self._is_rounded_badly(right):
                why = ROUNDING
        percent = 100 * right
        in_percent = math.isclose(self.value, percent, rel_tol=0.01) or self._rounds(percent)
        if not share and 0 < right < 1 and in_percent:
            return 0.5, "That is a percentage, and the question asks for a proportion."
        return share, why

    def _tolerance(self, target: float) -> float:
        return 0.01 * abs(target) if self.within is None else self.within

    def _rounds(self, target: float) -> bool:
        return self.may_round and math.isfinite(target) and is_rounded(self.value, float(target))

    def _resembles(self, target: float, stretch: float = 1) -> bool:
        # An absolute tolerance alone would make every tiny number look like every other.
        allowed = min(stretch * self._tolerance(target), 0.1 * abs(target) or math.inf)
        return abs(self.value - target) <= allowed

    def _is_rounded_badly(self, right: float) -> bool:
        """Whether it is the right number to one figure, or to two but rounded the wrong way."""
        if not self.may_round or not right or not math.isfinite(right):
            return False
        step = 10.0 ** (math.floor(math.log10(abs(right))) - 1)
        cuts = [
            float(f"{right:.1g}"),
            math.floor(right / step) * step,
            math.ceil(right / step) * step,
        ]
        return any(math.isclose(self.value, cut) for cut in cuts)
