"""Checking a learner's answer to an exercise, in a notebook or in the built book.

The book's script finds the nearest of some targets, and gives its reply if it is near enough. An
answer's distance from a target is the largest of ``|slopes @ (answer - values)| / scales``.
"""

import dataclasses
import re
from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass
from html import escape
from typing import Any, Literal

import numpy as np
from IPython.display import publish_display_data
from numpy.typing import NDArray

from coursekit.core.discrete import Discrete
from coursekit.core.families import Family
from coursekit.core.priors import as_distribution, is_distribution
from coursekit.notebook import book
from coursekit.notebook.style import PALETTE

_HEADINGS = {
    "right": ("✓ Right.", PALETTE[3]),
    "wrong": ("✗ Not yet.", PALETTE[4]),
    "unanswered": ("Not answered yet.", PALETTE[5]),
}
_QUANTILES = np.array([0.05, 0.25, 0.5, 0.75, 0.95])
MIME_TYPE = "application/vnd.coursekit.answer-box+json"
MOST_BOXES = 6
_EXACTLY = 1e-15  # A scale so small that only the number itself is near.

Mistakes = Mapping[Any, str]  # A Mapping of floats would not pass for a Mapping of objects.


@dataclass(frozen=True, repr=False)
class Verdict:
    """What :func:`check` made of an answer. True only if the answer is right."""

    status: Literal["right", "wrong", "unanswered"]
    message: str = ""

    def __bool__(self) -> bool:
        return self.status == "right"

    def __repr__(self) -> str:
        return f"{_HEADINGS[self.status][0]} {self.message}".strip()

    def html(self) -> str:
        message = re.sub(r"`([^`]+)`", r"<code>\1</code>", escape(self.message))
        return f"<b>{_HEADINGS[self.status][0]}</b> {message}".strip()

    def _repr_html_(self) -> str:
        colour = _HEADINGS[self.status][1]
        style = f"border-left:4px solid {colour};background:{colour}1a;padding:.5em .8em"
        return f'<div role="status" style="{style}">{self.html()}</div>'


UNANSWERED = Verdict("unanswered", "Replace the ... above, run that cell, then run this one.")
Json = dict[str, object]


class Judge(ABC):
    """Whatever decides an exercise."""

    @abstractmethod
    def judge(self, answer: object) -> Verdict: ...

    @abstractmethod
    def describe(self) -> Json:
        """What the book's script needs to give the same verdicts."""


class Key(Judge):
    """What an exercise accepts, and what it says to anything else."""

    def __init__(
        self, expected: object, hint: str, mistakes: Mistakes, tolerance: float | None
    ) -> None:
        self.kind = kind_of(expected)
        if self.kind is None or _has_nan(expected):
            raise ValueError(f"check cannot compare answers with {expected!r}.")
        self.expected = expected
        self.otherwise = Verdict("wrong", f"Hint: {hint}" if hint else "")
        self.known = [(expected, Verdict("right"))]
        self.known += [(wrong, Verdict("wrong", why)) for wrong, why in mistakes.items()]
        self.roundings: list[float] = []
        if tolerance is None:
            whole = self.kind != "a distribution" and np.asarray(expected).dtype.kind in "iu"
            tolerance = 1e-6 if whole else 0.01
            self.roundings = [number for number in _roundings(expected) if number not in mistakes]
        self.allowed = tolerance

    def judge(self, answer: object) -> Verdict:
        if is_blank(answer):
            return UNANSWERED
        hint = self.otherwise.message
        if kind_of(answer) != self.kind:
            return Verdict(
                "wrong", f"The answer should be {self.kind}, not {_name(answer)}. {hint}"
            )
        if _has_nan(answer):
            return Verdict("wrong", f"Your answer contains NaN (not a number). {hint}")
        if answer in self.roundings:
            return Verdict("right")
        # The nearest wins, so that a known mistake is caught even inside the tolerance.
        errors = [(_error(answer, target), verdict) for target, verdict in self.known]
        error, verdict = min(errors, key=lambda pair: pair[0])
        return verdict if error <= self.allowed else self.otherwise

    def describe(self) -> Json:
        """The boxes and targets for a page. No boxes means that the answer cannot be typed."""
        boxes = _boxes(self.expected)
        if not 0 < len(boxes) <= MOST_BOXES:
            return {"boxes": []}
        known = [pair for pair in self.known if _is_like(pair[0], self.expected)]
        targets = [_target(value) | _reply(verdict) for value, verdict in known]
        for rounded in dict.fromkeys(self.roundings):
            exactly = _linear(np.array([rounded]), np.eye(1), np.array([_EXACTLY]))
            targets.insert(0, targets[0] | exactly)
        return {
            "boxes": boxes,
            "family": type(self.expected).__name__ if isinstance(self.expected, Family) else "",
            "tolerance": self.allowed,
            "targets": targets,
            "otherwise": _reply(self.otherwise),
        }


def check(
    answer: object,
    expected: object,
    *,
    hint: str = "",
    mistakes: Mistakes | None = None,
    tolerance: float | None = None,
) -> Verdict:
    """Say whether an answer is right, and help if it is not. No answer makes it raise.

    Args:
        answer: The learner's answer. ``...`` means that there is none yet.
        expected: A number, a sequence of numbers, a distribution, a string, True or False; or a
            :class:`Choice`, which many answers satisfy.
        hint: Shown after a wrong answer.
        mistakes: Likely wrong answers (tuples, for sequences), each with its explanation.
        tolerance: The relative error allowed: by default 1% or rounding to two or more figures,
            or none if ``expected`` is of integer type. A distribution's quantiles are judged
            relative to its spread.

    >>> ck.check(0.242, 3 / 12.4, hint="Divide by the SD.")
    ✓ Right.
    >>> ck.check(9, 3, hint="Take the root.", mistakes={9: "That is the variance."})
    ✗ Not yet. That is the variance.
    >>> ck.check(..., 3, hint="Take the root.")
    Not answered yet. Replace the ... above, run that cell, then run this one.
    """
    key = (
        expected if isinstance(expected, Judge) else Key(expected, hint, mistakes or {}, tolerance)
    )
    if book.is_being_built():
        publish_display_data({MIME_TYPE: key.describe()})
    return key.judge(answer)


def _roundings(expected: object) -> list[float]:
    if not isinstance(expected, float):
        return []
    return [float(f"{expected:.{figures}g}") for figures in range(2, 7)]


def is_blank(answer: object) -> bool:
    return answer is ... or (isinstance(answer, list | tuple) and any(map(is_blank, answer)))


def _numbers(value: object) -> NDArray | None:
    try:
        array = np.asarray(value)
        return array.astype(float) if array.dtype.kind in "biufO" and value is not None else None
    except (TypeError, ValueError, OverflowError):
        return None


def _has_nan(value: object) -> bool:
    numbers = _numbers(value)
    return numbers is not None and bool(np.isnan(numbers).any())


def kind_of(value: object) -> str | None:
    """What sort of answer this is, in words; None if it cannot be compared."""
    if isinstance(value, type):
        return None
    if is_distribution(value):
        return "a distribution"
    if isinstance(value, str):
        return "text"
    if isinstance(value, bool | np.bool_):
        return "True or False"
    numbers = _numbers(value)
    if numbers is None:
        return None
    size = " by ".join(map(str, numbers.shape))
    return f"a sequence of {size} number{'' if size == '1' else 's'}" if size else "a number"


def _name(answer: object) -> str:
    if answer is None:
        return "None (is a return missing?)"
    if callable(answer) and not kind_of(answer):
        return "a function (are its brackets missing?)"
    return kind_of(answer) or f"this {type(answer).__name__}"


def _measure(value: object) -> tuple[NDArray, NDArray]:
    """The numbers by which answers are compared, and the scale of an error in each."""
    if is_distribution(value):
        quantiles = as_distribution(value).ppf(_QUANTILES)
        return quantiles, np.full(len(quantiles), np.ptp(quantiles))
    numbers = np.atleast_1d(np.asarray(value, float))
    return numbers, np.where(numbers == 0, 1e-3, abs(numbers))


def _error(answer: object, target: object) -> float:
    """The largest relative difference."""
    if kind_of(answer) != kind_of(target):
        return np.inf
    if isinstance(target, str):
        return 0 if str(answer).strip().casefold() == target.casefold() else np.inf
    if is_distribution(target):
        try:
            answer, target = as_distribution(answer), as_distribution(target)
        except ValueError:  # SciPy's, with an invalid parameter
            return np.inf
    if isinstance(target, Discrete):
        if not isinstance(answer, Discrete) or _error(answer.values, target.values) >= 1e-9:
            return np.inf
        return _error(answer.probabilities, target.probabilities)
    (got, _), (wanted, scales) = _measure(answer), _measure(target)
    with np.errstate(invalid="ignore", over="ignore"):
        errors = abs(got - wanted) / scales
    return float(np.where(got == wanted, 0, np.nan_to_num(errors, nan=np.inf)).max(initial=0))


def _boxes(expected: object) -> list[str]:
    """A label for each box. A lone number or word needs none of its own."""
    if _is_word(expected):
        return [""]
    if isinstance(expected, Family):
        return list(_parameters(expected))
    numbers = np.asarray(expected)
    if numbers.dtype.kind not in "iuf" or numbers.ndim > 1 or not np.isfinite(numbers).all():
        return []
    return [f"Number {n + 1}" for n in range(numbers.size)] if numbers.ndim else [""]


def _is_word(value: object) -> bool:
    return isinstance(value, str | bool | np.bool_)


def _is_like(mistake: object, expected: object) -> bool:
    """Whether a mistake can be typed into the boxes for the expected answer."""
    if isinstance(expected, Family) and type(mistake) is not type(expected):
        return False
    return _boxes(mistake) == _boxes(expected) and _is_word(mistake) == _is_word(expected)


def _parameters(family: Family) -> dict[str, float]:
    """Those that a reader would write, which leaves out a bound that has its usual value."""
    usual = {field.name: field.default for field in dataclasses.fields(family)}
    return {name: value for name, value in family._parameters().items() if value != usual[name]}


def _target(value: object) -> Json:
    if _is_word(value):
        return {"word": str(value).lower()}
    measures, scales = _measure(value)
    if not isinstance(value, Family):
        return _linear(measures, np.eye(len(measures)), scales)
    # A distribution is judged by its quantiles, which are close to linear within the tolerance.
    parameters, slopes = _parameters(value), []
    for name, number in parameters.items():
        step = 1e-5 * (abs(number) or scales[0])
        moved = dataclasses.replace(value, **{name: number + step})
        slopes.append((_measure(moved)[0] - measures) / step)
    return _linear(np.array(list(parameters.values())), np.transpose(slopes), scales)


def _linear(values: NDArray, slopes: NDArray, scales: NDArray) -> Json:
    return {"values": values.tolist(), "slopes": slopes.tolist(), "scales": scales.tolist()}


def _reply(verdict: Verdict) -> Json:
    return {"status": verdict.status, "reply": verdict.html()}
