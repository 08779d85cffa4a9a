"""A small figure that answers to matplotlib's method names and is quick enough for a slider."""

from collections.abc import Callable, Sequence
from typing import TypedDict, Unpack

import numpy as np
from matplotlib.typing import ColorType
from numpy.typing import ArrayLike, NDArray

from coursekit.notebook import svg as layout
from coursekit.notebook.axis import PanelAxis
from coursekit.notebook.svg import LineStyle, Mark, colour, paint

_AXIS_SETTINGS = ("label", "lim", "scale", "ticks", "ticklabels")
_SETTINGS = ("title", "alt", *(axis + setting for axis in "xy" for setting in _AXIS_SETTINGS))
_METHODS = "plot, fill_between, bar, scatter, axvline, axhline, axvspan, set, legend"


class Style(TypedDict, total=False):
    color: ColorType
    alpha: float
    linewidth: float
    linestyle: LineStyle
    label: str | None
    lw: float
    ls: LineStyle


class Panel:
    """A figure for an explorable, drawn as HTML and SVG.

    It has a few of the methods of matplotlib's ``Axes``. They accept ``color``, ``alpha``,
    ``linewidth``, ``linestyle`` and ``label``; anything with a label appears in the legend.
    Both axes need a label.

    Args:
        **settings: As for :meth:`set`.

    >>> panel = ck.Panel(xlabel="Flips", ylabel="Standard error", xscale="log")
    >>> panel.plot([1, 10, 100], [0.5, 0.16, 0.05], label="A fair coin")
    >>> panel
    <Panel: Standard error against Flips. Shows: A fair coin>
    """

    def __init__(self, **settings: object) -> None:
        self._x, self._y = PanelAxis("x"), PanelAxis("y")
        self._title = self._alt = ""
        self._marks: list[Mark] = []
        self._colours_used = 0
        self.set(**settings)

    def set(self, **settings: object) -> None:
        """Set ``title``, ``alt`` (a description for screen readers), or for either axis
        ``xlabel``, ``xlim``, ``xscale`` ("linear" or "log"), ``xticks`` and ``xticklabels``."""
        for name, value in settings.items():
            if name not in _SETTINGS:
                raise TypeError(f"A Panel has no setting {name!r}. It has {', '.join(_SETTINGS)}.")
            if name.endswith("scale") and value not in ("linear", "log"):
                raise ValueError(f"{name} must be 'linear' or 'log', not {value!r}.")
            if name in ("title", "alt"):
                setattr(self, f"_{name}", str(value))
            else:
                setattr(self._x if name[0] == "x" else self._y, name[1:], value)

    def plot(
        self, x: ArrayLike, y: ArrayLike, *, marker: str | None = None, **style: Unpack[Style]
    ) -> None:
        """Draw a line through the points, with a dot on each if ``marker="o"``."""
        if marker not in (None, "o", "."):
            raise ValueError(f"A Panel's only marker is 'o', not {marker!r}.")
        style["color"] = style.get("color") or self._next_colour()
        self._add("line", *self._points(x, y), **style)
        if marker:
            self.scatter(x, y, color=style["color"])

    def scatter(self, x: ArrayLike, y: ArrayLike, s: float = 50, **style: Unpack[Style]) -> None:
        """Draw a dot of area ``s`` at each point."""
        style["linewidth"] = 1.2 * s**0.5
        self._add("dots", *self._points(x, y), **style)

    def fill_between(
        self,
        x: ArrayLike,
        y1: ArrayLike,
        y2: ArrayLike = 0,
        *,
        where: ArrayLike = True,
        **style: Unpack[Style],
    ) -> None:
        """Shade between two curves, at the points that ``where`` selects."""
        across, top, bottom, chosen = np.broadcast_arrays(x, y1, y2, where)
        indices = np.flatnonzero(chosen)
        style["color"] = style.get("color") or self._next_colour()
        for run in np.split(indices, np.flatnonzero(np.diff(indices) > 1) + 1):
            outline = np.r_[across[run], across[run][::-1]], np.r_[top[run], bottom[run][::-1]]
            self._add("area", *self._points(*outline), **style)
            style["label"] = None

    def bar(
        self, x: ArrayLike, height: ArrayLike, width: ArrayLike = 0.8, **style: Unpack[Style]
    ) -> None:
        """Draw a bar at each ``x``, which may be numbers or names."""
        centres, heights = self._points(x, height)
        sides = centres[:, None] + np.outer(np.asarray(width), [-0.5, -0.5, 0.5, 0.5])
        outline = sides.ravel(), np.outer(heights, [0, 1, 1, 0]).ravel()
        self._add("area", *self._points(*outline), **style)

    def axvline(self, x: float, **style: Unpack[Style]) -> None:
        """Draw a vertical line across the panel."""
        self._add("line", self._x.take([x, x]), None, **style)

    def axhline(self, y: float, **style: Unpack[Style]) -> None:
        """Draw a horizontal line across the panel."""
        self._add("line", None, self._y.take([y, y]), **style)

    def axvspan(self, xmin: float, xmax: float, **style: Unpack[Style]) -> None:
        """Shade the panel's whole height between two values of x."""
        self._add("area", self._x.take([xmin, xmin, xmax, xmax]), None, **style)

    def legend(self, **placement: object) -> None:
        """Do nothing: the legend appears by itself, above the plot."""

    # What the plot_ functions ask of an Axes.

    def get_autoscalex_on(self) -> bool:
        return None in self._x.lim

    def get_xlim(self) -> tuple[float, float]:
        return self._x.limits()

    def get_xscale(self) -> str:
        return self._x.scale

    def get_ylabel(self) -> str:
        return self._y.label

    def fragments(self) -> list[str]:
        # Pieces of HTML, cut so that states which share a curve or an axis can store it once.
        description = self._alt or self._describe()
        return layout.panel(self._x, self._y, self._marks, self._title, description)

    def __getattr__(self, name: str) -> Callable[..., None]:
        setting = name.removeprefix("set_")
        if setting != name and setting in _SETTINGS:
            return lambda *value: self.set(**{setting: value if len(value) > 1 else value[0]})
        raise AttributeError(f"A Panel has no {name!r}. Its methods are {_METHODS}.")

    def __repr__(self) -> str:
        return f"<Panel: {self._describe()}>"

    def _repr_html_(self) -> str:
        return layout.stylesheet() + "".join(self.fragments())

    def _describe(self) -> str:
        axes = " against ".join(axis.label for axis in (self._y, self._x) if axis.label)
        labels = ", ".join(mark.label for mark in self._marks if mark.label)
        return ". ".join(filter(None, [self._title, axes, labels and f"Shows: {labels}"]))

    def _points(self, x: ArrayLike, y: ArrayLike) -> Sequence[NDArray]:
        across, up = self._x.take(x), self._y.take(y)
        if len(across) != len(up):
            raise ValueError(f"x has {len(across)} values but y has {len(up)}.")
        return across, up

    def _next_colour(self) -> str:
        self._colours_used += 1
        return colour(f"C{self._colours_used - 1}")

    def _add(self, kind: str, /, *points: NDArray | None, **style: Unpack[Style]) -> None:
        x, y = points
        color, label = style.pop("color", None), style.pop("label", None)
        look = paint(
            kind,
            self._next_colour() if color is None else color,
            style.pop("alpha", 1),
            style.pop("linewidth", style.pop("lw", 2.2)),
            style.pop("linestyle", style.pop("ls", "-")),
        )
        if style:
            raise TypeError(
                f"A Panel cannot draw with {', '.join(style)}. "
                "It knows color, alpha, linewidth, linestyle and label."
            )
        if x is None or len(x):
            self._marks.append(Mark(kind, x, y, look, None if label is None else str(label)))
