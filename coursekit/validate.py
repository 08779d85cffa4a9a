"""Refusing impossible input, in words that name the value and what to do."""

import math
from collections.abc import Iterable, Sequence
from difflib import get_close_matches
from numbers import Real
from typing import Any, Literal, TypeVar, get_args

import numpy as np
from numpy.typing import ArrayLike, NDArray

Array = NDArray[Any]
Claim = Literal["above", "below"]
Choice = TypeVar("Choice", bound=str)


class Unanswerable(ValueError):
    """The question is sound, but the method cannot answer it accurately."""


def store(frozen: object, **values: object) -> None:
    """Set the fields of a frozen dataclass while it is being made."""
    for name, value in values.items():
        object.__setattr__(frozen, name, value)


def show(value: float) -> str:
    """A number as a person would write it: whole if it was typed, else four figures."""
    typed = float(f"{value:.8g}") == value
    if 1000 <= abs(value) < 1e15 and (not typed or value % 1 == 0):
        return f"{value:.0f}"
    return f"{value + 0:.{8 if typed else 4}g}"


def plural(noun: str) -> str:
    if noun.endswith("y") and not noun.endswith(("ay", "ey", "oy")):
        return f"{noun[:-1]}ies"
    return f"{noun}{'es' if noun.endswith(('s', 'x', 'ch', 'sh')) else 's'}"


def counted(count: float, noun: str) -> str:
    """``1 trial`` or ``2 trials``, from the singular of a regular noun."""
    return f"1 {noun}" if count == 1 else f"{count:,} {plural(noun)}"


def finite(name: str, value: object) -> float:
    if not isinstance(value, (float, int, Real)):  # Real alone is slow to check.
        raise TypeError(f"{name} must be a single number, not {value!r}.")
    if not math.isfinite(value):
        raise ValueError(f"{name} is {value}. Give a finite number; look for a missing value.")
    return float(value)


def positive(name: str, value: object) -> float:
    number = finite(name, value)
    if number <= 0:
        raise ValueError(f"{name} is {show(number)}. Give a number above zero.")
    return number


def count(name: str, value: Any, least: int = 0) -> int:
    if finite(name, value) < least or value % 1:
        raise ValueError(f"{name} is {show(value)}. Give a whole number, {least} or more.")
    return int(value)


def probability(name: str, value: object, *, ends: bool = True) -> float:
    number = finite(name, value)
    if not 0 <= number <= 1 or (not ends and number in (0, 1)):
        span = "from 0 to 1" if ends else "strictly between 0 and 1"
        raise ValueError(f"{name} is {show(number)}. Give a number {span}, such as 0.9 for 90%.")
    return number


def numbers(name: str, values: ArrayLike) -> Array:
    array = np.asarray(values, dtype=float)
    if np.isnan(array).any():
        raise ValueError(f"{name} includes NaN. Remove or replace the missing value.")
    return array


def probabilities(name: str, values: ArrayLike) -> Array:
    array = numbers(name, values)
    outside = array[(array < 0) | (array > 1)]
    if outside.size:
        probability(name, outside[0])
    return array


def shares(name: str, values: ArrayLike, length: int) -> Array:
    """Probabilities that add up to one, frozen so that their owner stays immutable."""
    array = probabilities(name, values)
    if array.shape != (length,):
        raise ValueError(f"There are {array.size} {name} for {length} items. Give one for each.")
    if abs(array.sum() - 1) > 1e-6:
        raise ValueError(f"The {name} add up to {show(array.sum())}. Make them add up to 1.")
    array = array / array.sum()
    array.flags.writeable = False
    return array


def one_of(name: str, value: object, choices: Iterable[Choice]) -> Choice:
    choices = list(choices)
    if value not in choices:
        near = get_close_matches(str(value), choices, n=1)
        guess = f" Did you mean {near[0]!r}?" if near else ""
        listed = ", ".join(map(repr, choices[:30])) + (", ..." if len(choices) > 30 else "")
        raise ValueError(f"There is no {name} {value!r}.{guess} Choose from {listed}.")
    return next(choice for choice in choices if choice == value)


def claim(value: object) -> Claim:
    return one_of("claim", value, get_args(Claim))


def limits(scale: Sequence[float]) -> tuple[float, float]:
    """An outcome's lowest and highest possible values."""
    ends = numbers("scale", scale)
    if ends.shape != (2,) or ends[0] >= ends[1]:
        raise ValueError(f"scale is {scale}. Give (lowest, highest), with math.inf for no limit.")
    return float(ends[0]), float(ends[1])


def to_precision(value: float, like: float) -> str:
    """A number, to the second figure of ``like``: the uncertainty that goes with it."""
    if math.isinf(value):
        return "infinity" if value > 0 else "minus infinity"
    digits = max(0, 1 - math.floor(math.log10(like))) if 0 < like < math.inf else 3
    if digits > 6 or abs(value) >= 1e12:
        figures = max(1, math.floor(math.log10(abs(value) / like)) + 1) if value and like else 1
        return f"{value:.{min(figures, 6)}e}".replace("-", "−")
    return f"{round(value, digits) + 0:,.{digits}f}".replace("-", "−")
