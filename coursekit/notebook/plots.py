"""The course's plots. Each takes and returns a matplotlib ``Axes`` or a ``Panel``."""

from collections import Counter
from collections.abc import Iterable
from weakref import WeakKeyDictionary

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import Locator
from numpy.typing import ArrayLike, NDArray

from coursekit import validate
from coursekit.core.discrete import Discrete
from coursekit.core.distribution import Distribution
from coursekit.core.evidence import Evidence, update
from coursekit.core.priors import Prior, as_distribution
from coursekit.notebook.axis import log_ticks, number
from coursekit.notebook.panel import Panel
from coursekit.notebook.style import DASHES, PALETTE, Look, look
from coursekit.validate import Claim

Canvas = Axes | Panel

# What each Axes already shows, so that a second curve differs and a threshold is drawn once.
_drawn: WeakKeyDictionary[Canvas, Counter[str | float]] = WeakKeyDictionary()


def plot_density(
    distribution: Prior,
    ax: Canvas | None = None,
    *,
    role: str = "prior",
    label: str | None = None,
    threshold: float | None = None,
    claim: Claim = "above",
    peak: bool = False,
    ratio: bool = False,
    **line_kwargs: object,
) -> Canvas:
    """Draw a distribution as a curve, or as bars if it is discrete.

    To choose the range, set ``xlim`` first. Further curves of the same role get their own colour
    and dashes.

    Args:
        distribution: What to draw.
        ax: An ``Axes`` or a ``Panel``; a new figure if omitted.
        role: Whose :func:`look` to use.
        label: Its name in the legend.
        threshold: Draw a line here, and shade the tail beyond it.
        claim: Shade the tail ``"above"`` or ``"below"`` the threshold.
        peak: Scale the curve so that its highest point is 1.
        ratio: Use a log axis, and draw the density of the logarithm, so that halving and doubling
            look alike and an area is still a probability.
        **line_kwargs: Overrides for the look, such as ``color="C1"``.
    """
    validate.claim(claim)
    if threshold is not None:
        validate.finite("threshold", threshold)
    belief = as_distribution(distribution, "What to draw")
    ax = _axes(ax)
    limits = None if ax.get_autoscalex_on() else ax.get_xlim()
    if ratio:
        _require_positive(belief, [*(limits or ()), 1 if threshold is None else threshold])
        use_ratio_axis(ax)
    style = _style(ax, role, line_kwargs)
    if isinstance(belief, Discrete):
        x, y, name = belief.values, belief.probabilities, "Probability"
        top = y.max()
    elif ratio:
        logarithm, cut = belief.log(), None if threshold is None else np.log(threshold)
        z, y = curve(logarithm, None if limits is None else np.log(limits), cut)
        x, name = np.where(z == cut, threshold or 1, np.exp(z)), "Density of the logarithm"
        top = highest(logarithm, y) if peak else 1
    else:
        x, y = curve(belief, limits, threshold, logarithmic=ax.get_xscale() == "log")
        name, top = "Density", highest(belief, y) if peak else 1
    if peak:
        y, name = y / top, "Relative height"
    if isinstance(belief, Discrete):
        _draw_bars(ax, x, y, _tail(x, threshold, claim, inclusive=False), label, style, ratio)
    else:
        _draw_curve(ax, x, y, _tail(x, threshold, claim, inclusive=True), label, style)
    if threshold is not None:
        _mark_threshold(ax, threshold)
    return _finish(ax, name, legend=label is not None or threshold is not None)


def plot_update(
    prior: Prior,
    evidence: Evidence,
    ax: Canvas | None = None,
    *,
    threshold: float | None = None,
    claim: Claim = "above",
) -> Canvas:
    """Draw a prior, the evidence and their posterior, shaded beyond any threshold.

    The evidence is its likelihood, scaled to enclose an area of 1 like the other two. A ratio is
    drawn on a log axis, as by ``plot_density(..., ratio=True)``.
    """
    posterior = update(prior, evidence)
    likelihood, ratio = evidence.normalised(), evidence.quantity.log_axis
    belief = as_distribution(prior)
    ax = plot_density(belief, ax, label="Prior", ratio=ratio)
    if isinstance(belief, Discrete):
        logs = np.asarray(evidence.log_likelihood(belief.values))
        heights = np.exp(logs - logs.max())
        ax.plot(belief.values, heights / heights.sum(), label="Evidence", **look("evidence"))
    else:
        plot_density(likelihood, ax, role="evidence", label="Evidence", ratio=ratio)
    return plot_density(
        posterior,
        ax,
        role="posterior",
        label="Posterior",
        threshold=threshold,
        claim=claim,
        ratio=ratio,
    )


def plot_draws(
    draws: ArrayLike,
    ax: Canvas | None = None,
    *,
    limits: tuple[float, float] | None = None,
    show: int = 50,
    role: str = "prior",
) -> Canvas:
    """Overlay the spread of outcomes in simulated studies, a smooth curve for each.

    Args:
        draws: Simulated outcomes, a row for each study.
        ax: An ``Axes`` or a ``Panel``; a new figure if omitted.
        limits: The lowest and highest possible outcomes, marked with lines.
        show: How many studies to draw.
        role: Whose colour to use: ``"posterior"`` for posterior predictive draws.
    """
    studies = np.asarray(draws, dtype=float)
    if studies.ndim != 2 or studies.shape[1] < 2 or not studies.size:
        raise ValueError(
            f"draws needs a row of outcomes for each study, not shape {studies.shape}."
        )
    if not np.isfinite(studies).all():
        raise ValueError("draws contains NaN or infinity. Check the priors that produced it.")
    if show < 1:
        raise ValueError(f"show must be at least 1, not {show}.")
    ax, studies = _axes(ax), studies[:show]
    label: str | None = f"{len(studies)} simulated {'study' if len(studies) == 1 else 'studies'}"
    alpha = max(0.85, len(studies) ** -0.5)  # Any fainter, and a lone curve is lost on a dark page.
    for study in studies:
        ax.plot(*smooth(study), color=look(role)["color"], linewidth=1.3, alpha=alpha, label=label)
        label = None
    for limit, name in zip(limits or (), ("Limits of the scale", None), strict=False):
        ax.axvline(limit, label=name, **look("threshold"))
    return _finish(ax, "Density", legend=True)


def _axes(ax: Canvas | None) -> Canvas:
    if ax is not None:
        return ax
    import matplotlib.pyplot as plt  # Slow to import, and a Panel does without it.

    return plt.subplots()[1]


class _RatioTicks(Locator):
    """Found when the figure is drawn, since each new curve can widen the axis."""

    def __call__(self) -> list[float]:
        assert self.axis is not None
        return log_ticks(*sorted(self.axis.get_view_interval()))


def _require_positive(belief: Distribution, marks: list[float]) -> None:
    if belief.support()[0] < 0 or belief.cdf(0) > 0:
        raise ValueError(f"{belief} allows 0 or less, so it cannot be drawn as a ratio.")
    if min(marks) <= 0:
        raise ValueError(
            f"A ratio is drawn on a log axis, which cannot show {min(marks):g}. "
            "Keep xlim and the threshold above 0, as in xlim=(0.25, 4)."
        )


def use_ratio_axis(ax: Canvas) -> None:
    """Make the x axis logarithmic, with ticks such as 0.5, 1 and 2."""
    if ax.get_xscale() == "log":
        return  # Setting it again would undo any ticks of the caller's.
    ax.set(xscale="log")
    if isinstance(ax, Axes):
        ax.xaxis.set_major_locator(_RatioTicks())
        ax.xaxis.set_major_formatter(lambda tick, _: number(tick))
        ax.set_xticks([], minor=True)


def _tail(x: NDArray, threshold: float | None, claim: Claim, *, inclusive: bool) -> NDArray:
    """Which points to shade. A curve's shading reaches the threshold; a bar on it is left out."""
    if threshold is None:
        return np.zeros(len(x), bool)
    beyond = x > threshold if claim == "above" else x < threshold
    return beyond | (x == threshold) if inclusive else beyond & ~np.isclose(x, threshold, atol=0)


def _style(ax: Canvas, role: str, overrides: Look) -> Look:
    """The role's look. A repeated role takes the next colour, and each colour its own dashes."""
    style = look(role)
    drawn = _drawn.setdefault(ax, Counter())
    cycle = [f"C{index}" for index in range(len(PALETTE))]
    repeat = cycle[drawn[role] % len(cycle)] if drawn[role] else None
    colour = overrides.get("color", repeat)
    if isinstance(colour, str) and colour in cycle:
        style |= {"color": colour, "linestyle": DASHES[cycle.index(colour)]}
    drawn[role] += 1
    aliases = {"ls": "linestyle", "lw": "linewidth", "c": "color"}
    return style | {aliases.get(key, key): value for key, value in overrides.items()}


def _mark_threshold(ax: Canvas, threshold: float) -> None:
    if not _drawn[ax][threshold]:
        ax.axvline(threshold, label=f"Threshold ({threshold:.3g})", **look("threshold"))
    _drawn[ax][threshold] += 1


def _draw_curve(
    ax: Canvas, x: NDArray, y: NDArray, tail: NDArray, label: str | None, style: Look
) -> None:
    ax.plot(x, y, label=label, **style)
    if tail.any():
        ax.fill_between(x[tail], y[tail], color=style["color"], alpha=0.22, linewidth=0)


def _draw_bars(
    ax: Canvas, x: NDArray, y: NDArray, tail: NDArray, label: str | None, style: Look, ratio: bool
) -> None:
    # Each later set of bars is narrower, so that it never hides the one behind.
    gap = np.diff(np.sort(np.log(x) if ratio else x)).min() if len(x) > 1 else 1
    width = np.full(len(x), gap * 0.8 * 0.55 ** _drawn[ax]["bars"])
    _drawn[ax]["bars"] += 1
    if ratio:  # Bars that look equally wide, and centred, on a log axis
        x, width = x * np.cosh(width / 2), 2 * x * np.sinh(width / 2)
    alpha = style.get("alpha", 0.45 if tail.any() else 0.75)
    ax.bar(x, y, width=width, color=style["color"], alpha=alpha, label=label)
    if tail.any():
        ax.bar(x[tail], y[tail], width=width[tail], color=style["color"])


def _finish(ax: Canvas, ylabel: str, *, legend: bool) -> Canvas:
    if not ax.get_ylabel():
        ax.set(ylabel=ylabel)
    if isinstance(ax, Axes):
        # The y axis starts at zero, but still grows for later curves.
        for line in ax.lines:
            line.sticky_edges.y.append(0)
        ax.update_datalim([(1, 0)], updatex=False)
        ax.margins(y=0.2 if legend else 0.05)  # Room for the legend above a peak.
        if legend:
            keys = ax.get_legend_handles_labels()
            ordered = sorted(zip(*keys, strict=True), key=lambda key: "Threshold (" in key[1])
            ax.legend(*zip(*ordered, strict=True))
    return ax


def _breakpoints(distribution: Distribution) -> NDArray:
    """Points that are close together wherever the density changes quickly."""
    marks = distribution._breakpoints()
    # Step beyond each, or the foot of a spike would slope away to the next point of the grid.
    gaps = np.minimum(np.diff(marks, prepend=-np.inf), np.diff(marks, append=np.inf))
    marks = np.unique([marks - 2 * gaps, marks, marks + 2 * gaps])
    steps = np.linspace(0, len(marks) - 1, 6 * len(marks) - 5)
    return np.interp(steps, np.arange(len(marks)), marks)


def _natural_range(distribution: Distribution) -> tuple[float, float]:
    """Nearly all the mass, but not so much of a heavy tail that the body becomes a spike."""
    tails = np.array([0.0003, 0.03, 0.25])
    (far_low, low, lower), (far_high, high, upper) = distribution.ppf(np.array([tails, 1 - tails]))
    reach = 6 * (upper - lower)
    low, high = max(far_low, min(low, lower - reach)), min(far_high, max(high, upper + reach))
    first, last = distribution.support()
    near = 0.25 * (high - low)
    return first if low - first < near else low, last if last - high < near else high


def curve(
    distribution: Distribution,
    limits: Iterable[float] | None,
    threshold: float | None,
    *,
    logarithmic: bool = False,
) -> tuple[NDArray, NDArray]:
    """Points on a density, between the limits or else over its natural range."""
    marks = [] if threshold is None else [threshold]
    ends = [*_natural_range(distribution), *marks] if limits is None else list(limits)
    low, high = min(ends), max(ends)
    if logarithmic and low <= 0:
        low = float(distribution.ppf(0.001))
    edges = np.array([edge for edge in distribution.support() if low <= edge <= high])
    even = np.geomspace(low, high, 241) if logarithmic else np.linspace(low, high, 241)
    # A point just outside each edge of the support makes a jump in the density vertical.
    outside = np.add.outer(edges, np.array([-1e-9, 1e-9]) * (high - low)).ravel()
    x = np.unique(np.concatenate([even, _breakpoints(distribution), marks, edges, outside]))
    x = x[(low <= x) & (x <= high) | (np.isin(x, outside) & (limits is None))]
    y = np.asarray(distribution.pdf(x), float)
    # A pole has no top to show, so stop just short of it.
    keep = np.ones(len(x), bool)
    for pole in x[np.isinf(y)]:
        keep &= abs(x - pole) > (high - low) / 300
    return x[keep], y[keep]


def highest(distribution: Distribution, drawn: NDArray) -> float:
    """The height of the peak, even when it lies out of view."""
    if np.isinf(distribution.pdf([e for e in distribution.support() if np.isfinite(e)])).any():
        return drawn.max() or 1.0
    return max(drawn.max(), distribution.pdf(_breakpoints(distribution)).max())


def smooth(values: NDArray) -> tuple[NDArray, NDArray]:
    """A kernel density estimate by Scott's rule. SciPy's is too slow to sit behind a slider."""
    width = values.std() * len(values) ** -0.2
    if width == 0:
        raise ValueError(
            f"Every outcome in one study is {values[0]:g}, so it has no curve to draw."
        )
    x = np.linspace(values.min() - 3 * width, values.max() + 3 * width, 80)
    kernels = np.exp(-0.5 * (np.subtract.outer(x, values) / width) ** 2)
    return x, kernels.mean(axis=1) / (width * np.sqrt(2 * np.pi))
