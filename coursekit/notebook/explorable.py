"""A figure and a sentence that follow sliders: in Jupyter as widgets, and in the book as HTML."""

import gzip
import json
from collections.abc import Callable, Iterable, Mapping, Sequence
from html import escape
from itertools import product
from math import prod
from numbers import Real
from typing import TypeGuard

import ipywidgets as widgets
import numpy as np

from coursekit.notebook import book
from coursekit.notebook.axis import number
from coursekit.notebook.panel import Panel
from coursekit.notebook.svg import stylesheet

MOST_STATES = 2000
MOST_KILOBYTES = 200
WIDGET_TYPE = "application/vnd.jupyter.widget-view+json"
_NO_WIDGETS = (
    "<p><i>To get this figure's sliders, save the notebook, reload the browser's page, and run the "
    "cell again. If they still do not show, install ipywidgets where Jupyter is installed.</i></p>"
)


class Slider:
    """The values that one argument of an explorable can take.

    Args:
        values: Numbers, in the slider's order, or names, which are shown as buttons.
        label: What the reader sees. By default, the argument's name.
        start: The value shown first. By default, the first.

    >>> ck.Slider([1, 2, 3, 5], "Prior SD (points)", start=3).texts
    ['1', '2', '3', '5']
    """

    def __init__(self, values: Iterable[object], label: str | None = None, *, start: object = None):
        if isinstance(values, str) or not isinstance(values, Iterable):
            raise TypeError(f"A slider needs a list or a range of values, not {values!r}.")
        self.values = [_plain(value) for value in values]
        self.texts = [_text(value) for value in self.values]
        self.label = label
        self.is_named = not any(map(_is_number, self.values))
        if len(self.texts) < 2 or len(set(self.texts)) < len(self.texts):
            raise ValueError(f"A slider needs two or more values, all different, not {self.texts}.")
        if start is not None and _text(_plain(start)) not in self.texts:
            raise ValueError(f"start={start!r} is not among the slider's values, {self.texts}.")
        self.start = 0 if start is None else self.texts.index(_text(_plain(start)))


class Explorable:
    """What :func:`explore` returns. A state is a position on each slider, counted from 0."""

    def __init__(
        self, function: Callable[..., object], sliders: Mapping[str, Slider | Iterable[object]]
    ) -> None:
        self.function = function
        self.sliders = {
            name: s if isinstance(s, Slider) else Slider(s) for name, s in sliders.items()
        }
        self.labels = [s.label or name.replace("_", " ") for name, s in self.sliders.items()]
        self.start = tuple(slider.start for slider in self.sliders.values())
        # Drawn now, because Jupyter does not fail a cell for an error during display.
        self.first = self.draw(self.start)
        self.page = page(self) if book.is_being_built() else None

    def states(self) -> Iterable[tuple[int, ...]]:
        return product(*(range(len(slider.values)) for slider in self.sliders.values()))

    def settings(self, state: Sequence[int]) -> dict[str, object]:
        positions = zip(self.sliders.items(), state, strict=True)
        return {name: slider.values[index] for (name, slider), index in positions}

    def controls(self, sliders: Sequence[widgets.Widget]) -> list[widgets.Widget]:
        """Any more widgets, to go below the sentence."""
        return []

    def draw(self, state: Sequence[int]) -> tuple[list[str], str]:
        """The figure's fragments of HTML, and the sentence, in one state."""
        arguments = self.settings(state)
        try:
            panels, sentence = _unpack(self.function(**arguments))
            return [piece for panel in panels for piece in panel.fragments()], sentence
        except Exception as error:
            settings = ", ".join(f"{name}={value!r}" for name, value in arguments.items())
            error.add_note(f"The sliders were at {settings}.")
            raise

    def _repr_mimebundle_(self, **options: object) -> dict[str, object]:
        fragments, sentence = self.first
        if self.page:
            return {"text/plain": sentence, "text/html": self.page}
        # Written out because ipywidgets 7, which Colab has, offers no method that returns it.
        view = {"version_major": 2, "version_minor": 0, "model_id": widget(self).model_id}
        still = stylesheet() + _figure(fragments) + _sentence(sentence) + _NO_WIDGETS
        return {"text/plain": sentence, "text/html": still, WIDGET_TYPE: view}


def explore(function: Callable[..., object], /, **sliders: Slider | Iterable[object]) -> Explorable:
    """Put sliders on a function. They work in Jupyter, and in the built book with no kernel.

    Args:
        function: Takes the sliders' values by name. Returns one or two :class:`Panel` objects,
            then a sentence that states the result.
        **sliders: For each argument, a sequence of values or a :class:`Slider`.

    >>> def precision(flips):
    ...     panel = ck.Panel(xlabel="Flips", ylabel="Standard error")
    ...     panel.bar([flips], [0.5 / flips**0.5])
    ...     return panel, f"The standard error is {0.5 / flips**0.5:.2f}."
    >>> explorable = ck.explore(precision, flips=[4, 25, 100])
    """
    if not sliders:
        raise TypeError("explore needs at least one slider, as in explore(function, n=[1, 2, 4]).")
    return Explorable(function, sliders)


def _plain(value: object) -> object:
    """A Python value, without the rounding error that np.arange leaves in 0.30000000000000004."""
    value = value.item() if isinstance(value, np.generic) else value
    if not isinstance(value, float):
        return value
    if not np.isfinite(value):
        raise ValueError(f"A slider's values must be finite, not {value}.")
    return float(f"{round(value, 14):.12g}") + 0


def _is_number(value: object) -> TypeGuard[float]:
    return isinstance(value, Real) and not isinstance(value, bool)


def _text(value: object) -> str:
    return number(float(value)) if _is_number(value) else str(value)


def _unpack(result: object) -> tuple[list[Panel], str]:
    match result:
        case (Panel() as only, str(sentence)):
            return [only], sentence
        case (Panel() as first, Panel() as second, str(sentence)):
            return [first, second], sentence
    raise TypeError(
        "An explorable's function must return one or two Panels and then a sentence, "
        f"as in `return panel, 'The mean is 3.'`. It returned {result!r}."
    )


def widget(explorable: Explorable) -> widgets.VBox:
    """Sliders, a reset button, the figure and its sentence."""
    sliders = list(map(_slider_widget, explorable.sliders.values(), explorable.labels))
    figure, sentence = widgets.HTML(), widgets.HTML()

    def show(fragments: list[str], text: str) -> None:
        figure.value, sentence.value = _figure(fragments), _sentence(text)

    def redraw(change: object) -> None:
        try:
            show(*explorable.draw([slider.index for slider in sliders]))
        except Exception as error:  # Jupyter would hide it in its log and leave a stale figure.
            show([], " ".join([f"{type(error).__name__}: {error}", *error.__notes__]))

    def restart(button: widgets.Button) -> None:
        for slider, index in zip(sliders, explorable.start, strict=True):
            slider.index = index

    for slider in sliders:
        slider.observe(redraw, "index")
    reset = widgets.Button(description="Reset")
    reset.on_click(restart)
    show(*explorable.first)
    styles = widgets.HTML(stylesheet(), layout={"display": "none"})
    return widgets.VBox([*sliders, reset, figure, sentence, *explorable.controls(sliders), styles])


def _figure(fragments: list[str]) -> str:
    return f'<div class="ck-figure">{"".join(fragments)}</div>'


def _sentence(text: str) -> str:
    return f'<div role="status" class="ck-sentence">{escape(text)}</div>'


def _slider_widget(slider: Slider, label: str) -> widgets.SelectionSlider | widgets.ToggleButtons:
    control = widgets.ToggleButtons if slider.is_named else widgets.SelectionSlider
    buttons = {"button_width": "auto"} if slider.is_named else {}
    return control(
        options=slider.texts,
        index=slider.start,
        description=label,
        style={"description_width": "initial"} | buttons,
        layout={"width": "auto", "max_width": "46rem"},
    )


def page(explorable: Explorable) -> str:
    """The sliders and the first state, which shows without a script, followed by all states."""
    fragments, sentence = explorable.first
    controls = "".join(
        _buttons(slider, label, name) if slider.is_named else _slider(slider, label)
        for (name, slider), label in zip(explorable.sliders.items(), explorable.labels, strict=True)
    )
    return (
        '<div class="ck-explorable"><form class="ck-controls" autocomplete="off">'
        f'{controls}<button type="reset" disabled>Reset</button></form>'
        f'{_figure(fragments)}<p class="ck-sentence" role="status">{escape(sentence)}</p>'
        f'<script type="application/json">{_states(explorable)}</script></div>'
    )


def require_few_states(explorable: Explorable) -> None:
    """Refuse an explorable that would take too long to precompute."""
    sizes = {name: len(slider.values) for name, slider in explorable.sliders.items()}
    if prod(sizes.values()) > MOST_STATES:
        factors = " × ".join(f"{size} of {name}" for name, size in sizes.items())
        raise ValueError(
            f"This explorable has {prod(sizes.values()):,} states ({factors}), and the book allows "
            f"{MOST_STATES:,}. Give a slider fewer values, such as [1, 2, 5, 10, 20, 50], "
            "or drop a slider."
        )


def _slider(slider: Slider, label: str) -> str:
    text = escape(slider.texts[slider.start])
    return (
        f'<label class="ck-slider"><span>{escape(label)}</span><span class="ck-track">'
        f'<input type="range" min="0" max="{len(slider.texts) - 1}" value="{slider.start}" '
        f'aria-valuetext="{text}" disabled></span><b aria-hidden="true">{text}</b></label>'
    )


def _buttons(slider: Slider, label: str, name: str) -> str:
    buttons = "".join(
        f'<label><input type="radio" name="ck-{escape(name)}" value="{index}" disabled'
        f"{' checked' if index == slider.start else ''}>{escape(text)}</label>"
        for index, text in enumerate(slider.texts)
    )
    return f'<fieldset class="ck-choice"><legend>{escape(label)}</legend>{buttons}</fieldset>'


def _states(explorable: Explorable) -> str:
    """JSON in which a state lists its pieces by number, sentence first; each is stored once."""
    require_few_states(explorable)
    texts = [slider.texts for slider in explorable.sliders.values()]
    pieces: dict[str, int] = {}
    states = []
    for state in explorable.states():
        fragments, sentence = explorable.draw(state)
        states.append([pieces.setdefault(piece, len(pieces)) for piece in (sentence, *fragments)])
    content = {"texts": texts, "pieces": list(pieces), "states": states}
    data = json.dumps(content, separators=(",", ":"), ensure_ascii=False)
    kilobytes = len(gzip.compress(data.encode(), compresslevel=6)) // 1000
    if kilobytes > MOST_KILOBYTES:
        raise ValueError(
            f"This explorable's {len(states):,} states weigh {kilobytes} KB gzipped, and the book "
            f"allows {MOST_KILOBYTES}. Give a slider fewer values, or draw fewer curves. "
            "Fixed axis limits also help, because states can then share a curve."
        )
    return data.replace("<", "\\u003c")  # No text can then close the script element.
