"""The report's figures."""

import math
import warnings
from contextlib import suppress
from io import BytesIO
from textwrap import fill
from typing import Any, cast

import matplotlib as mpl
import matplotlib.figure
import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator, PercentFormatter
from numpy.typing import ArrayLike
from PIL import Image

from coursekit.core.distribution import Distribution
from coursekit.notebook.plots import plot_density, smooth, use_ratio_axis
from coursekit.notebook.style import PALETTE, STYLE, look
from coursekit.report.describers.designs import PlanDescriber
from coursekit.report.describers.regression import RegressionDescriber
from coursekit.report.findings import Findings
from coursekit.report.formats import Figure
from coursekit.report.words import Measure, capitalised, listed, stated
from coursekit.validate import Array, Unanswerable

DRAWABLE_RATIOS = 1e-100, 1e100  # A log axis has no place for 0 or infinity.
styled = mpl.rc_context(STYLE | {"text.parse_math": False})  # An author's "$" starts no formula.


def _panels(height: float, rows: int = 1, columns: int = 1) -> list[Axes]:
    return list(mpl.figure.Figure(figsize=(6, height)).subplots(rows, columns, squeeze=False).flat)


def _finished(ax: Axes, caption: str) -> Figure:
    """The whole figure that holds this panel, with one legend above it all."""
    figure, named = cast(mpl.figure.Figure, ax.figure), {}
    for panel in figure.axes:
        for line, label in zip(*panel.get_legend_handles_labels(), strict=True):
            named[label.split(" (")[0]] = line
        if legend := panel.get_legend():
            legend.remove()
    figure.legend(named.values(), named, loc="outside upper center", ncols=4, columnspacing=1)
    with warnings.catch_warnings():
        # The caption carries any script that matplotlib's font lacks.
        warnings.filterwarnings("ignore", "Glyph")
        figure.savefig(file := BytesIO(), format="png", dpi=140, facecolor="white")
    # These figures have few colours, and a palette makes them a third of the size.
    Image.open(file).convert("RGB").quantize(256).save(small := BytesIO(), "png")
    return Figure(small.getvalue(), caption)


def _label(text: str, width: int) -> str:
    return fill(capitalised(text), width, max_lines=4, placeholder="…")


def _axis(measure: Measure, ax: Axes, values: ArrayLike, label: str) -> Array:
    """Fit the axis to these values, label it in the reader's units, and give points across it."""
    ratio = measure.quantity.log_axis
    places = np.log(np.clip(values, *DRAWABLE_RATIOS)) if ratio else np.asarray(values)
    if ratio:
        use_ratio_axis(ax)
    elif measure.factor != 1:
        ax.xaxis.set_major_formatter(lambda x, _: f"{100 * x:g}".replace("-", "−"))
    margin = 0.04 * np.ptp(places)
    points = np.linspace(places.min() - margin, places.max() + margin, 200)
    points = np.exp(points) if ratio else points
    units = f" ({measure.units_in_full})" if measure.units else ""
    if ratio and len(ax.figure.axes) == 1:
        units += ", on a log scale"
    width = 55 if len(ax.figure.axes) == 1 else 18
    ax.set(xlim=points[[0, -1]], xlabel=_label(label + units, width))
    return points


def _in_view(measure: Measure, focus: Distribution, others: list[Distribution]) -> Array:
    """The focus must be legible, so a far wider curve runs off the edges."""
    ratio = measure.quantity.log_axis
    values = np.array([focus.interval(0.99), *(curve.interval(0.95) for curve in others)])
    places = np.log(values.clip(*DRAWABLE_RATIOS)) if ratio else values
    low, high = places[0]
    places = places.clip(2 * low - high, 2 * high - low).ravel()
    return np.exp(places) if ratio else places


@styled
def update(found: Findings) -> Figure:
    """The prior, the evidence and the posterior together."""
    study, rule, measure = found.study, found.rule, found.study.measure
    curves = {"prior": study.prior}
    if study.evidence and not study.silent:
        with suppress(Unanswerable):
            curves["evidence"] = study.evidence.normalised()
        curves["posterior"] = study.belief
    view = _in_view(measure, study.belief, list(curves.values()))
    if rule or study.quantity.no_effect is not None:
        view = np.r_[view, study.prior.median(), rule.thresholds[:1] if rule else []]
    shading: dict[str, Any] = {"threshold": rule.threshold, "claim": rule.claim} if rule else {}

    (ax,) = _panels(3.1)
    _axis(measure, ax, view, study.main.title if study.quantity.kind == "slope" else measure.about)
    ratio = study.quantity.log_axis
    for role, curve in curves.items():
        options = shading if role == list(curves)[-1] else {}
        plot_density(curve, ax, role=role, label=role.title(), ratio=ratio, **options)
    ax.set(yticks=[], ylabel=ax.get_ylabel().removesuffix(" of the logarithm"))

    has_others = len(study.unknowns) > 1 or "model" in study.options
    meanings = {
        "prior": "the belief before the data",
        "evidence": "what the data say" + ", given the other parameters' priors" * has_others,
        "posterior": "the belief after them",
    }
    caption = listed([f"{meanings[role]} ({role})" for role in curves])
    shaded = f" The part {found.beyond()} is shaded." if rule else ""
    return _finished(ax, f"{capitalised(caption)}.{shaded}")


@styled
def parameters(found: Findings) -> Figure:
    """A panel for each prior, with its parameters' posteriors."""
    unknowns = found.study.unknowns
    columns = min(len(unknowns), 2 if len(unknowns) == 4 else 3)
    rows = math.ceil(len(unknowns) / columns)

    axes = _panels(0.5 + 1.6 * rows, rows, columns)
    for spare in axes[len(unknowns) :]:
        spare.remove()
    for unknown, ax in zip(unknowns, axes, strict=False):
        prior, measure = unknown.prior, unknown.measure
        after = [found.posteriors[name] for name in unknown.parameters if name in found.posteriors]
        view = np.concatenate([_in_view(measure, focus, [prior]) for focus in after or [prior]])
        title = unknown.title.removeprefix("the ") + ", each contrast" * (len(after) > 1)
        x = _axis(measure._replace(units=unknown.units, about=""), ax, view, title)
        for role, curve in [("prior", prior), *(("posterior", each) for each in after)]:
            heights = curve.pdf(x) * (x if measure.quantity.log_axis else 1)
            ax.plot(x, heights, label=role.title(), **look(role))
        ticks = [tick for tick in ax.get_xticks() if x[0] <= tick <= x[-1]]
        ax.set_xticks(ticks[:: math.ceil(len(ticks) / 4) or 1])
        ax.set(yticks=[], ylim=(0, None))

    caption = "Each parameter before and after the data. A wide prior runs off the edges."
    if any(len(unknown.parameters) > 1 for unknown in unknowns):
        caption += " A factor has a curve for each of its rows in the table."
    return _finished(axes[0], caption if found.observed else "The priors.")


@styled
def predictive(study: RegressionDescriber) -> Figure:
    """What the model predicts before and after the data, beside the outcomes themselves."""
    words, outcomes = study.words, study.study.sample.outcomes
    observed = None if outcomes is None else outcomes[study.simulated_rows]
    panels = {"Before the data": study.simulations}
    if observed is not None:
        panels["After the data"] = study.replicates
    binary = study.study.family.name == "binary"
    caption = f"Each thin curve is the spread of {words.the_outcome} in one simulated study."
    if study.study.family.name == "count":
        caption = (
            f"Each thin line is one simulated study: the share of {study.observations} whose count "
            f"of {words.the_outcome} is at most that shown."
        )
    if binary:
        caption = f"Each bar holds 95% of the simulated rates of {words.the_outcome} in one group."
    else:
        caption += " The most extreme values may lie beyond the axes."
    if len(study.simulated_rows) < study.study.rows:
        caption += f" The figure uses {len(study.simulated_rows)} of the rows, drawn at random."

    axes = _panels(3.1, 1, len(panels))
    for ax, (title, draws) in zip(axes, panels.items(), strict=True):
        if binary:
            _rates_by_group(study, draws, observed, ax)
        else:
            _spreads(study, draws[:30], observed, ax)
        ax.set_title(title, fontsize="medium")
    return _finished(axes[0], f"What the model predicts. {caption}")


def _density(values: Array) -> tuple[Array, Array]:
    """A spike, if every outcome is the same."""
    return smooth(values) if np.ptp(values) else (values[[0, 0]], np.arange(2.0))


def _cumulative(counts: Array) -> tuple[Array, Array]:
    """Steps, which unlike a smooth curve show the share of zeros."""
    values, repeats = np.unique(counts, return_counts=True)
    return values.repeat(2), np.r_[0, repeats.cumsum().repeat(2)[:-1]] / len(counts)


def _spreads(study: RegressionDescriber, draws: Array, observed: Array | None, ax: Axes) -> None:
    words, counts = study.words, study.study.family.name == "count"
    curve = _cumulative if counts else _density
    for index, simulated in enumerate(draws):
        label = None if index else "Simulated"
        ax.plot(*curve(simulated), color=look("prior")["color"], linewidth=0.7, label=label)
    if observed is not None:
        ax.plot(*curve(observed), color="black", linewidth=2, label="Observed")
    low, high = np.quantile(draws, [0.001, 0.99])
    if observed is not None:
        low, high = min(low, observed.min()), max(high, np.quantile(observed, 0.99))
    for limit in words.scale or ():
        if low < limit < high:
            ax.axvline(limit, label="Limit of the scale", **look("threshold"))
    ax.set(xlim=(low - 0.05 * (high - low or 1), high + 0.05 * (high - low or 1)))
    units = f" ({words.units})" if words.units and not counts else ""
    ax.set(xlabel=_label(words.the_outcome + units, 28), yticks=[])
    if counts:
        ax.set_yticks([0, 0.5, 1], ["0%", "50%", "100%"])
        ax.xaxis.set_major_locator(MaxNLocator(5, integer=True))


def _rates_by_group(
    study: RegressionDescriber, draws: Array, observed: Array | None, ax: Axes
) -> None:
    """Rows are put in groups, since the overall rate could not fail to fit."""
    design = study.study.sample.design()[study.simulated_rows]
    order, label = design[:, 1], f"Fifths, by {study.words.predictor}"
    if adjusted := observed is not None and design.shape[1] > 2:
        # Only the predictors' part: a cluster's own intercept would sort rows by their outcomes.
        order = design @ np.linalg.lstsq(design, study.replicates.mean(axis=0))[0]
        label = "Fifths, by fitted chance"
    groups = {str(at): rows for at, rows in enumerate(np.array_split(order.argsort(), 5), 1)}
    if not (adjusted or study.words.predictor):
        groups = {"Treated": np.flatnonzero(order > 0), "Control": np.flatnonzero(order < 0)}
        label = "Arm"
    rates = np.array([draws[:, rows].mean(axis=1) for rows in groups.values()])
    low, high = np.quantile(rates, [0.025, 0.975], axis=1)
    ax.vlines(list(groups), low, high, linewidth=6, color=look("prior")["color"], label="Simulated")
    if observed is not None:
        seen = [observed[rows].mean() for rows in groups.values()]
        ax.plot(seen, "o", color="black", label="Observed")
    ax.set(xlabel=_label(label, 28), xlim=(-0.5, len(groups) - 0.5))
    ax.yaxis.set_major_formatter(lambda y, _: f"{100 * y:g}%")


def _for_chances(height: float) -> Axes:
    (ax,) = _panels(height)
    ax.set(ylim=(-0.02, 1.05), ylabel="Chance of passing")
    ax.yaxis.set_major_formatter(PercentFormatter(1))
    return ax


@styled
def passing(protocol: PlanDescriber) -> Figure:
    plan, baseline, measure = protocol.plan, protocol.baseline, protocol.measure
    marked = np.array([plan.threshold, protocol.truth.value])
    # Show the whole of the curve's climb, wherever the prior has moved it to.
    wide = protocol.values(np.sinh(np.linspace(-4, 4, 161)))
    climbing = wide[np.abs(protocol.chances(wide) - 0.5) < 0.498]
    ends = np.r_[marked, climbing, protocol.values(np.array([-1.0, 1.0]))]
    false, power = protocol.chances(marked)

    ax = _for_chances(3.3)
    values = _axis(measure, ax, ends, measure.about).clip(ends.min(), ends.max())
    ax.plot(values, protocol.chances(values), **look("posterior"))
    ax.axvline(plan.threshold, label="Threshold", **look("threshold"))
    ax.plot(marked[0], false, "s", color=PALETTE[0], label="False acceptance")
    ax.plot(marked[1], power, "o", color=PALETTE[3], label="Power")
    given = "" if baseline is None else f", if the control rate is {stated(float(baseline))}"
    return _finished(ax, f"The chance of passing at each true value{given}.")


@styled
def drift(protocol: PlanDescriber) -> Figure:
    rates = np.linspace(protocol.control_rates[0], protocol.control_rates[-1], 120)
    gap, threshold = float(protocol.truth.value), protocol.plan.threshold
    ax = _for_chances(3.1)
    ax.plot(*protocol.drifted(gap, rates), label="Power", **look("posterior"))
    ax.plot(*protocol.drifted(threshold, rates), label="False acceptance", **look("prior"))
    ax.axhline(protocol.limit, label="Limit", **look("threshold"))
    if protocol.aims.baselines is not None:
        low, high = protocol.aims.baselines
        ax.axvspan(low, high, color=PALETTE[5], alpha=0.15, label="The author's range")
    ax.set(xlabel="True rate in the control arm")
    ax.xaxis.set_major_formatter(PercentFormatter(1, decimals=0))
    caption = "Power, and false acceptance with its limit, at each true rate in the control arm."
    return _finished(ax, caption)
