"""A panel as HTML. Only the plot area is SVG, so its text stays legible at any width."""

from dataclasses import dataclass
from functools import cache
from html import escape
from pathlib import Path

import numpy as np
from matplotlib.colors import to_hex
from matplotlib.path import Path as Polyline
from matplotlib.typing import ColorType
from numpy.typing import NDArray

from coursekit.notebook.axis import PanelAxis
from coursekit.notebook.style import PALETTE

# The plot area's own units: fine enough that whole numbers draw a smooth curve.
WIDTH, HEIGHT = 3000, 1500

LineStyle = str | tuple[float, tuple[float, ...]]

_DASHES = {"-": (), "--": (3.7, 1.6), ":": (1, 1.65), "-.": (6.4, 1.6, 1, 1.6)}
_DASH_NAMES = {"solid": "-", "dashed": "--", "dotted": ":", "dashdot": "-."}


@dataclass
class Mark:
    """A line, an area or dots. Where ``x`` or ``y`` is None, it spans the panel that way."""

    kind: str
    x: NDArray | None
    y: NDArray | None
    paint: str
    label: str | None


def colour(name: ColorType) -> str:
    """Any matplotlib colour as CSS. Black follows the text, so that it shows on a dark page."""
    if isinstance(name, str) and name[:1] == "C" and name[1:].isdigit():
        return PALETTE[int(name[1:]) % len(PALETTE)]
    code = to_hex(name)
    return "currentColor" if code == "#000000" else code


def paint(kind: str, color: ColorType, alpha: float, linewidth: float, linestyle: LineStyle) -> str:
    """The SVG attributes that give a mark its look."""
    opacity = "" if alpha == 1 else f' opacity="{alpha:.3g}"'
    if kind == "area":
        return f'fill="{colour(color)}"{opacity}'
    stroke = f'fill="none" stroke="{colour(color)}" stroke-width="{linewidth:.3g}"{opacity}'
    if kind == "dots":
        return f'{stroke} stroke-linecap="round"'
    dashes = " ".join(f"{length * linewidth:.3g}" for length in _dashes(linestyle))
    return f'{stroke} stroke-dasharray="{dashes}"' if dashes else stroke


def _path(mark: Mark, x: PanelAxis, y: PanelAxis) -> str:
    span = np.array([0, 1, 1, 0] if mark.kind == "area" else [0, 1])
    across = span if mark.x is None else x.place(mark.x)
    up = span if mark.y is None else y.place(mark.y)
    points = np.column_stack([across * WIDTH, (1 - up) * HEIGHT]).clip(-1e6, 1e6)
    if mark.kind == "dots":
        steps = "".join(f"M{x} {y}h.1" for x, y in points.round().astype(int).tolist())
    else:
        corners = _simplified(points).round().astype(int)
        shifts = np.diff(corners, axis=0)
        moves = " ".join(map(str, shifts[shifts.any(axis=1)].ravel().tolist())).replace(" -", "-")
        steps = f"M{corners[0, 0]} {corners[0, 1]}l{moves or '0 0'}"
    return f'<path d="{steps}" {mark.paint}/>'


def swatch(mark: Mark) -> str:
    """A sample of a mark, for the legend."""
    steps = {"line": "M0 6h28", "area": "M4 0h20v12H4z", "dots": "M14 6h.1"}[mark.kind]
    return f'<svg viewBox="0 0 28 12" aria-hidden="true"><path d="{steps}" {mark.paint}/></svg>'


def _dashes(linestyle: LineStyle) -> tuple[float, ...]:
    if isinstance(linestyle, tuple):
        return linestyle[1]
    style = _DASH_NAMES.get(linestyle, linestyle)
    if style not in _DASHES:
        raise ValueError(f"linestyle must be one of {', '.join(_DASHES)}, not {linestyle!r}.")
    return _DASHES[style]


def _simplified(points: NDArray) -> NDArray:
    """Drop the points that nobody could see, because a page holds every state's curves."""
    line = Polyline(points)
    line.simplify_threshold = 0.8
    return np.asarray(line.cleaned(simplify=True).vertices)[:-1]  # The last only says "stop".


STYLESHEET = Path(__file__).with_name("explorable.css")


@cache
def stylesheet() -> str:
    """The styles, for a notebook, which has no other way to load them."""
    return f"<style>{STYLESHEET.read_text(encoding='utf-8')}</style>"


def panel(x: PanelAxis, y: PanelAxis, marks: list[Mark], title: str, description: str) -> list[str]:
    """The pieces of HTML that, joined, draw a panel."""
    x_ticks, y_ticks = x.labelled_ticks(), y.labelled_ticks()
    for axis, ticks in ((x, x_ticks), (y, y_ticks)):
        if ticks and not (axis.label or axis.categories or axis.ticklabels is not None):
            raise ValueError(
                f"The {axis.name} axis has no label. Say what it shows, and in what units: "
                f'Panel({axis.name}label="...").'
            )
    return [
        f'<div class="ck-panel" role="img" aria-label="{escape(description)}">',
        f'<div class="ck-title">{escape(title)}</div>{_legend(marks)}',
        f'<div class="ck-ylabel">{escape(y.label)}</div>{_y_ticks(y_ticks)}',
        f'<div class="ck-plot"><svg viewBox="0 0 {WIDTH} {HEIGHT}" preserveAspectRatio="none">',
        *(_path(mark, x, y) for mark in marks),
        "</svg></div>",
        f'{_x_ticks(x_ticks)}<div class="ck-xlabel">{escape(x.label)}</div></div>',
    ]


def _legend(marks: list[Mark]) -> str:
    keys = (f"<span>{swatch(mark)}{escape(mark.label)}</span>" for mark in marks if mark.label)
    return f'<div class="ck-legend">{"".join(keys)}</div>'


def _x_ticks(ticks: list[tuple[float, str]]) -> str:
    spans = (f'<span style="left:{at:.1%}">{escape(text)}</span>' for at, text in ticks)
    names = " ck-names" if any(" " in text for _, text in ticks) else ""
    return f'<div class="ck-xticks{names}" style="--ticks:{len(ticks)}">{"".join(spans)}</div>'


def _y_ticks(ticks: list[tuple[float, str]]) -> str:
    # At least four characters wide, so that the plot keeps still as the ticks change.
    width = max([4, *(len(text) for _, text in ticks)])
    spans = (f'<span style="bottom:{at:.1%}">{escape(text)}</span>' for at, text in ticks)
    return f'<div class="ck-yticks" style="--letters:{width}">{"".join(spans)}</div>'
