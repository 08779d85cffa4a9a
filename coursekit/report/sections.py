"""A report's sections, each as a list of blocks."""

import platform
from collections.abc import Iterator
from importlib.metadata import version

import coursekit
from coursekit.core.distribution import Distribution
from coursekit.report import figures, plan, prose, worth
from coursekit.report.checks import Check, least_p_value, p_value
from coursekit.report.describers.base import Unknown
from coursekit.report.describers.regression import RegressionDescriber
from coursekit.report.findings import QUANTILES, Findings, Result
from coursekit.report.formats import Block, Heading, Paragraph, Table
from coursekit.report.words import MISSING, Measure, capitalised, paragraph, percent, sentence

REFERENCES = {
    "Box 1980": "doi:10.2307/2982063",
    "Spiegelhalter, Freedman and Parmar (1994)": "doi:10.2307/2983527",
    "Matthews 2001": "doi:10.1177/009286150103500442",
    "Held 2019": "arXiv:1803.10052",
}


def summary(found: Findings, plain: str) -> Iterator[Block]:
    yield Heading("Summary")
    yield from map(Paragraph, plain.split(prose.BREAK))
    yield figures.passing(found.protocol) if found.protocol else figures.update(found)


def data(found: Findings) -> Iterator[Block]:
    """Empty unless the study came as a table: a few numbers are all in the methods."""
    if isinstance(found.study, RegressionDescriber):
        first, *others = found.study.variables()
        header = list(map(capitalised, first))
        rows = [[capitalised(name), *cells] for name, *cells in others]
        yield Heading("The data")
        yield Table(f"What {'was' if found.observed else 'will be'} analysed.", header, rows)


def priors(found: Findings) -> Iterator[Block]:
    study, account = found.study, found.account

    def row(unknown: Unknown) -> list[str]:
        reason = account.reasons[unknown.name]
        why = f"{reason.why}\nSource: {reason.source}"
        if reason.why == reason.source == MISSING:
            why = MISSING
        name = capitalised(unknown.title.removeprefix("the "))
        return [f"{name}\n{unknown.prior._label()}", _says(unknown), why, reason.questionable_if]

    yield Heading("The priors")
    header = ["Prior", "What it says", "Reason", "Questionable if"]
    yield Table(
        "The author's priors, and the reasons for them.", header, list(map(row, study.unknowns))
    )
    if sizes := paragraph(*(worth.worth(study, unknown) for unknown in study.unknowns)):
        yield Paragraph(sizes)
    if worth.borrowers(study):
        case = sentence(account.comparability or MISSING)
        why = f"Why the earlier studies (listed in the methods) are like this one: {case}"
        yield Paragraph(paragraph(why, *map(worth.between_studies, worth.borrowers(study))))
    if found.observed and len(study.unknowns) > 1:
        yield _parameters(found)
    if len(study.unknowns) > 1 or found.protocol:
        yield figures.parameters(found)


def _says(unknown: Unknown) -> str:
    """Its range, and which way it leans. One with a narrow peak and wide tails needs both told."""
    prior, measure, nothing = unknown.prior, unknown.measure, unknown.measure.quantity.no_effect
    values = prior.ppf([0.025, 0.25, 0.75, 0.975])
    text = f"{measure.sure(values[0], values[3])}"
    far_low, low, high, far_high = measure.quantity.link.forward(values)
    if far_high - far_low > 5 * (high - low) > 0:  # For a Normal it is 2.9 times.
        text += f", with half its weight from {measure.span(values[1], values[2])}"
    if unknown.role == "main" and nothing is not None:
        above, below = prior.sf(nothing), prior._strictly_below(nothing)
        if abs(above - below) > 0.02:
            side = "above" if above > below else "below"
            text += f". It gives {percent(max(above, below))} to a value {side} {nothing}"
    return f"{text}."


def _median_and_interval(belief: Distribution | None, measure: Measure) -> str:
    if belief is None:
        return "Not worked out"
    lower, median, upper = belief.ppf(QUANTILES)
    low, middle, high = (measure.number(x, (lower, upper)) for x in (lower, median, upper))
    return f"{middle} ({low} to {high})"


def _parameters(found: Findings) -> Table:
    rows = []
    for unknown in found.study.unknowns:
        p = "n/a"
        if conflict := found.conflicts.get(unknown.name):
            p = p_value(conflict.p_value, least_p_value(found)).removeprefix("= ")
        p += ", for all levels together" * (len(unknown.parameters) > 1)
        units = f" ({unknown.units})" if unknown.units else ""
        before = _median_and_interval(unknown.prior, unknown.measure)
        for name, title in unknown.parameters.items():
            after = _median_and_interval(found.posteriors.get(name), unknown.measure)
            rows.append([capitalised(title) + units, before, after, p])
    caption = (
        "Each parameter's median and 95% interval. The last column is a prior predictive p-value, "
        "which is small if the data conflict with that prior. It is not a test of no effect."
    )
    return Table(caption, ["Parameter", "Before the data", "After", "Agreement (p)"], rows)


def checks(found: Findings, done: list[Check]) -> Iterator[Block]:
    if done:
        yield Heading("Checks")
        rows = [[check.name, check.status, check.finding] for check in done]
        yield Table("The checks.", ["Check", "Status", "Finding"], rows)
    if isinstance(found.study, RegressionDescriber):
        yield figures.predictive(found.study)


def sensitivity(found: Findings) -> Iterator[Block]:
    if not (found.observed or found.protocol or found.alternatives):
        return
    yield Heading("Under other priors")
    yield plan.rivals(found, found.protocol) if found.protocol else _answers(found)
    for name, prior in found.alternatives.items():
        if prior._old_studies():
            yield Paragraph(f"{name} is {prior.describe()}.")


def _answers(found: Findings) -> Table:
    rule, study = found.rule, found.study
    header = ["Prior", "Estimate", "95% interval"]
    header += [f"Chance {found.beyond(limit)}" for limit in rule.thresholds] if rule else []
    if rule and found.observed:
        header.append("Criterion" + f" ({found.beyond()})" * (len(rule.thresholds) > 1))

    def first_cells(name: str, label: str, estimate: float, *ends: float) -> list[str]:
        return [f"{name}\n{label}", found.number(estimate), found.span(*ends)]

    def row(result: Result) -> list[str]:
        unnamed_sceptic = result is found.sceptic and "ceptic" not in result.name
        name = result.name + " (the sceptic's)" * unnamed_sceptic
        cells = first_cells(name, result.label, result.median, *result.interval)
        if rule:
            cells += map(rule.percent, result.chances)
        if rule and found.observed:
            cells.append("Met" if rule.meets(result.chance) else "Not met")
        return cells

    rows = list(map(row, found.results))
    if found.reference:
        cells = first_cells("Conventional analysis", *found.reference)
        rows.append(cells + ["n/a"] * (len(header) - len(cells)))
    units = f" ({study.measure.units_in_full})" if study.measure.units else ""
    when = "after the data" if found.observed else "before any data"
    caption = f"{capitalised(study.main.title)}{units} {when}, under each prior."
    if len(study.unknowns) > 1 and study.main in study.unknowns:
        caption += f" Each row changes the prior for {study.main.title}, unless it names another."
    if found.reference:
        caption += " The last row has no prior, and its interval is a confidence interval."
    if answered := found.alternatives.keys() - found.refusals:
        caption += f" The author chose the first {len(answered) + 1}."
    return Table(caption, header, rows)


def methods(text: str) -> Iterator[Block]:
    yield Heading("Methods")
    yield Paragraph(text)
    if cited := [f"{name}, {link}" for name, link in REFERENCES.items() if name in text]:
        yield Paragraph(f"References: {'; '.join(cited)}")


def code(found: Findings) -> Iterator[Block]:
    libraries = ", ".join(f"{name} {version(name)}" for name in ("numpy", "scipy", "pandas"))
    text = f"Python {platform.python_version()}, coursekit {coursekit.__version__}, {libraries}."
    if found.study.model() is not None:
        text += (
            f" The saved report comes with PyMC and brms code (not run) for {found.study.coded}."
        )
    yield Heading("Software")
    yield Paragraph(text)
