"""What an author calls the parts of a study, and how numbers are written for a reader."""

import math
from collections.abc import Mapping
from typing import NamedTuple

from coursekit.core.quantity import RATIOS, Quantity
from coursekit.validate import show, to_precision

MISSING = "[Not supplied]"
PER_UNIT = "per unit increase in"


class Words(NamedTuple):
    """The author's own terms. Whatever they have not given is blank, or None."""

    treatment: str = ""
    control: str = ""
    predictor: str = ""
    outcome: str = ""
    units: str = ""
    rows: str = ""  # what one observation is, in the plural
    model: str = ""  # the author's account of a model that was fitted elsewhere
    labels: Mapping[str, str] = {}  # for a table's columns
    randomised: bool = False
    scale: tuple[float, float] | None = None  # the lowest and highest outcomes possible
    outcome_sd: float | None = None

    @property
    def the_outcome(self) -> str:
        return self.outcome or "the outcome"

    @property
    def observations(self) -> str:
        return self.rows or "observations"

    @property
    def treated_arm(self) -> str:
        return f"with {self.treatment}" if self.treatment else "in the treated arm"

    @property
    def control_arm(self) -> str:
        return f"with {self.control}" if self.control else "in the control arm"

    @property
    def comparison(self) -> str:
        if self.predictor:
            return f" {PER_UNIT} {self.predictor}"
        against = f" rather than {self.control}" if self.control else ""
        return f" with {self.treatment}{against}" if self.treatment else ""


class Measure(NamedTuple):
    """A quantity as the reader meets it."""

    quantity: Quantity
    about: str  # such as "the effect of tutoring on reading"
    units: str = ""

    @property
    def factor(self) -> int:
        return 100 if self.quantity.kind in ("proportion", "risk difference") else 1

    @property
    def units_in_full(self) -> str:
        """For a heading, where no phrase says that it is a slope."""
        return self.units + " per unit" * (PER_UNIT in self.about and bool(self.units))

    def number(self, value: float, interval: tuple[float, float]) -> str:
        """A value in the reader's units, to the precision that this interval deserves."""
        lower, upper = interval
        if not self.quantity.log_axis:
            like = (upper - lower) / 2
            if self.quantity.kind == "proportion":  # Near 0 or 1, a small gap matters.
                like = min(like, 2 * max(min(value, 1 - value), like / 100))
            return to_precision(value * self.factor, like * self.factor)
        if self.quantity.kind in RATIOS and (0 < value < 1e-4 or 1e4 < value < math.inf):
            return "<0.0001" if value < 1 else ">10,000"
        # Up to 10, an interval's numbers share their decimals, though each keeps two figures.
        share = min(math.log(upper / lower) / 2, 1) if lower > 0 else 1
        size = min(math.sqrt(lower * upper), 9) if value < 10 and lower > 0 else 2 * value
        return to_precision(value, min(size * share, value)) if value else "0"

    def with_units(self, number: str) -> str:
        return f"{number}%" if self.units == "%" else f"{number} {self.units}".strip()

    def span(self, lower: float, upper: float, joined: str = "to") -> str:
        low, high = (self.number(end, (lower, upper)) for end in (lower, upper))
        return f"{low}{'%' if self.units == '%' else ''} {joined} {self.with_units(high)}"

    def exactly(self, value: float) -> str:
        """A value that the author chose. Units are plural, so 1 is written as 1.0."""
        number = show(float(f"{value * self.factor:.6g}")).replace("-", "−")
        if number in ("1", "−1") and self.units and not self.units.startswith(("per ", "%")):
            number += ".0"
        return self._replace(units=self.units_in_full).with_units(number)

    def sure(self, lower: float, upper: float) -> str:
        verb = "are" if self.about.startswith("the odds of") else "is"
        return f"95% sure that {self.about} {verb} between {self.span(lower, upper, 'and')}"


def measure(quantity: Quantity, words: Words) -> Measure:
    """What a study is about. Only a randomised one has an effect."""
    outcome, comparison, units = words.the_outcome, words.comparison, words.units
    match quantity.kind:
        case "difference" if words.randomised and words.treatment:
            against = f", against {words.control}," if words.control else ""
            about = f"the effect of {words.treatment}{against} on {outcome}"
        case "difference":
            about = f"the difference in {outcome}{comparison}"
        case "slope":
            predictor = words.predictor or "the predictor"
            about = f"the average difference in {outcome} {PER_UNIT} {predictor}"
        case "mean":
            about = f"the mean of {outcome}{comparison}"
        case "correlation":
            pair = f" between {words.predictor or 'the predictor'} and {outcome}"
            about, units = f"the correlation{pair if words.outcome else ''}", ""
        case "proportion":
            about, units = f"the rate of {outcome}{comparison}", "%"
        case "risk difference":
            arms = comparison or " (treated minus control)"
            about, units = f"the difference in the rate of {outcome}{arms}", "percentage points"
        case "rate":
            about, units = f"the rate of {outcome}{comparison}", units or "per unit of exposure"
        case "amount":
            about = words.outcome or "the quantity"
        case ratio:
            about, units = f"the {ratio} for {outcome}{comparison}", ""
    return Measure(quantity, about, units)


def percent(probability: float, near: float | None = None) -> str:
    """A percentage that never rounds to certainty, nor onto the limit that it is judged by."""
    if near and near >= 0.999 and 0.999 < probability < 0.9999995:
        return f"{probability:.4%}"
    if not 0.001 <= probability <= 0.999:
        return "less than 0.1%" if probability < 0.5 else "more than 99.9%"
    digits = 0 if 0.095 < probability < 0.985 else 1

    def misleads(limit: float) -> bool:
        gap = round(100 * probability, digits) - 100 * limit
        return abs(gap) < 1e-9 or (gap > 0) != (probability > limit)

    while near and digits < 4 and abs(probability - near) > 1e-9 and misleads(near):
        digits += 1
    return f"{probability:.{digits}%}"


def stated(probability: float) -> str:
    """A probability that someone chose, as a percentage."""
    return f"{show(float(f'{100 * probability:.8g}'))}%"


def listed(items: list[str]) -> str:
    """``a, b and c``."""
    return " and ".join([", ".join(items[:-1]), items[-1]] if len(items) > 2 else items)


def capitalised(text: str) -> str:
    return text[:1].upper() + text[1:]


def sentence(text: str) -> str:
    return text if not text or text.endswith((".", "!", "?", '."')) else f"{text}."


def paragraph(*sentences: str) -> str:
    return " ".join(filter(None, sentences))
