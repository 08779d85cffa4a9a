"""What a report says of a plan: its boundary, its error rates, and their checks."""

from collections.abc import Iterator, Mapping
from contextlib import suppress
from numbers import Real
from typing import cast

import numpy as np
import pandas as pd

from coursekit.core.priors import as_distribution
from coursekit.report import figures, worth
from coursekit.report.checks import Check
from coursekit.report.describers.designs import USUAL_POWER, PlanDescriber
from coursekit.report.findings import Findings, Result
from coursekit.report.formats import Block, Heading, Table
from coursekit.report.words import MISSING, capitalised, listed, paragraph, percent, stated
from coursekit.studies.designs.plan import Plan, Worst
from coursekit.studies.risk_difference import ARMS
from coursekit.validate import Unanswerable

MOST_ROWS = 9  # in the table of a two-arm boundary


def _under(result: Result) -> PlanDescriber:
    """The same plan, analysed with this result's priors."""
    return cast(PlanDescriber, result.study)


def _foregone(plan: Plan) -> str:
    if not plan.can_fail:
        return "cannot fail"
    return "" if plan.can_pass else "cannot pass"


def _baseline(worst: Worst) -> str:
    """Where false acceptance is worst, to the precision that a broad peak deserves."""
    assert worst.baseline is not None
    return "0%" if worst.baseline < 1e-3 else stated(float(f"{worst.baseline:.2g}"))


def _truth(protocol: PlanDescriber) -> str:
    (value, baseline), words = protocol.truth, protocol.words
    if baseline is None:
        return f"the true value is {protocol.measure.exactly(float(value))}"
    treated, control = stated(float(baseline + value)), stated(float(baseline))
    return f"the true rates are {treated} {words.treated_arm} and {control} {words.control_arm}"


def _over(protocol: PlanDescriber) -> str:
    """The control rates that are checked, if there is a control arm."""
    if protocol.baselines is None:
        return ""
    if protocol.aims.baselines is None:
        return " over all control rates"
    return " over control rates from {} to {}".format(*map(stated, protocol.baselines))


def methods(protocol: PlanDescriber) -> str:
    def label(belief: object) -> str:
        if isinstance(belief, Real):
            return f"a rate of {stated(float(belief))}"
        return as_distribution(belief)._label()

    given = protocol.aims.design_prior
    false = percent(protocol.worst.chance, protocol.limit) + _over(protocol)
    text = f"Power is {percent(protocol.power, USUAL_POWER)} if {_truth(protocol)}."
    text += f" False acceptance (one-sided type I error) is at most {false}."
    if isinstance(given, Mapping):
        arms = " and ".join(f"{label(given[arm])} in the {arm} arm" for arm in ARMS)
        return f"{text} The design prior for assurance was {arms}."
    return text if given is None else f"{text} The design prior for assurance was {label(given)}."


def summary(found: Findings, protocol: PlanDescriber) -> list[str]:
    """For a funder: what is planned, what passing means, and whether the study is big enough."""
    plan = protocol.plan
    borrowers = listed([unknown.title for unknown in worth.borrowers(protocol)])
    asked = paragraph(
        protocol.outline(),
        f"The prior for {borrowers} borrows from earlier data." if borrowers else "",
        f"The study passes if it leaves a chance of more than {stated(plan.certainty)} that "
        f"{protocol.measure.about} is {found.beyond()}.",
    )
    if _foregone(plan):
        why = "every possible result passes" if plan.can_pass else "no possible result is enough"
        return [f"This plan {_foregone(plan)}: {why}, so running it would decide nothing.", asked]
    usual, most = stated(1 - plan.certainty), stated(protocol.limit)
    limit = f"A vague prior would give about {usual}, and the limit set for this plan is {most}."
    mistakes = paragraph(_false_acceptance(found, protocol), limit, _other_priors(found, protocol))
    return [
        f"{asked} That takes {protocol.what_passes()}.",
        paragraph(_power(found, protocol), _assurance(protocol), mistakes),
    ]


def _power(found: Findings, protocol: PlanDescriber) -> str:
    power = protocol.power
    chance = percent(power, near=USUAL_POWER if protocol.aims.power_at is not None else None)
    text = f"If {_truth(protocol)}, it has a chance of {chance} of passing (its power)"
    if protocol.aims.power_at is None:
        return f"{text}. That value is only an example. The one that it should detect: {MISSING}."
    enough = "big enough" if power >= USUAL_POWER else "too small"
    text += f", so by the usual standard of {USUAL_POWER:.0%} it is {enough}."
    if (sceptic := found.sceptic) and sceptic is not found.main:
        convinced = f"about {percent(_under(sceptic).power)}"
        text += f" The chance would be {convinced} if it had to convince {found.sceptic_in_words}."
    if protocol.aims.baselines is not None:
        rates = np.linspace(*protocol.aims.baselines, 21)
        rates, powers = protocol.drifted(float(protocol.truth.value), rates)
        if rates.size and powers.min() < power - 0.05:
            text += (
                f" The power falls from {chance} to {percent(powers.min())} if the control rate "
                f"is {percent(rates[powers.argmin()])} and the true difference is unchanged."
            )
    return text


def _false_acceptance(found: Findings, protocol: PlanDescriber) -> str:
    worst, anywhere = protocol.worst, protocol.worst_anywhere
    text = (
        f"If {found.study.main.title} is not in truth {found.beyond()}, the chance of passing by "
        f"mistake (false acceptance) is at most {percent(worst.chance, near=protocol.limit)}"
    )
    if worst.baseline is None:
        return f"{text}."
    text += f"{_over(protocol)}, and is highest at a control rate of about {_baseline(worst)}."
    # The author may choose the range that is checked, but cannot hide what lies beyond it.
    if anywhere.chance > worst.chance + 0.001:
        text += (
            f" Outside that range it reaches {percent(anywhere.chance)}, at {_baseline(anywhere)}."
        )
    return text


def _other_priors(found: Findings, protocol: PlanDescriber) -> str:
    """Whether false acceptance would fail, under other priors, a check that it passes."""
    over, hope = [], found.study.measure.exactly(float(protocol.truth.value))
    for result in found.results:
        enthusiast = f" for an enthusiast who already expects {hope}"
        whose = enthusiast if result.name == "Enthusiast" else f' under "{result.name}"'
        with suppress(Unanswerable):
            if (chance := _under(result).worst.chance) > protocol.limit:
                over.append((chance, percent(chance, near=protocol.limit) + whose))
    if not over or protocol.worst.chance > protocol.limit:
        return ""
    return (
        f"That limit is exceeded under {len(over)} of the {len(found.results) - 1} priors tried "
        f"only for comparison: {', and '.join(text for _, text in sorted(over))}."
    )


def _assurance(protocol: PlanDescriber) -> str:
    if protocol.aims.design_prior is None:
        return ""
    chance = percent(protocol.plan.assurance(protocol.aims.design_prior))
    return (
        "Averaged over the true values that the author thinks plausible, its chance of passing is "
        f"{chance} (assurance)."
    )


def checks(protocol: PlanDescriber) -> list[Check]:
    if foregone := _foregone(protocol.plan):
        return [Check("Either result possible", "Failed", f"The plan {foregone}.")]
    power = Check("Power", "Not run", f"The value that the study should detect: {MISSING}.")
    if protocol.aims.power_at is not None:
        chance = protocol.power
        finding = (
            f"It is {percent(chance, USUAL_POWER)} if {_truth(protocol)}. The check asks for "
            f"{USUAL_POWER:.0%} there."
        )
        power = Check("Power", "Passed" if chance >= USUAL_POWER else "Failed", finding)
    return [_false_acceptance_check(protocol), power]


def _false_acceptance_check(protocol: PlanDescriber) -> Check:
    name, worst, limit = "False acceptance", protocol.worst, protocol.limit
    doubt = f"the {stated(1 - protocol.plan.certainty)} that the certainty suggests"
    allowed = f"By default the check allows {stated(limit)}, twice {doubt}."
    if protocol.aims.false_acceptance is not None:
        lax = f", more than twice {doubt}" if limit > protocol.usual_limit else ""
        allowed = f"The author allows {stated(limit)}{lax}."
    finding = f"It reaches {percent(worst.chance, near=limit)}{_over(protocol)}. {allowed}"
    if limit >= 1:
        return Check(name, "Not a test", finding)
    if worst.chance > limit:
        whose = "default" if protocol.aims.false_acceptance is None else "author's"
        warning = f"False acceptance is above the {whose} limit of {stated(limit)}."
        return Check(name, "Failed", finding, warning)
    return Check(name, "Passed", finding)


def section(found: Findings) -> Iterator[Block]:
    """Empty unless the plan has two arms of yes/no outcomes: any other's is all in the summary."""
    protocol = found.protocol
    if protocol is None or protocol.baselines is None or _foregone(protocol.plan):
        return
    yield Heading("If the control arm's rate is not as expected")
    yield figures.drift(protocol)
    yield _drift_table(protocol)
    yield _boundary_table(protocol)


def _drift_table(protocol: PlanDescriber) -> Table:
    def chance(difference: float, rate: float) -> str:
        _, chances = protocol.drifted(difference, np.array([rate]))
        return percent(chances[0], near=protocol.limit) if chances.size else "n/a"

    threshold, gap = protocol.plan.threshold, float(protocol.truth.value)
    rows = [[stated(x), chance(threshold, x), chance(gap, x)] for x in protocol.control_rates]
    difference = protocol.measure.exactly(gap)
    caption = (
        f"False acceptance, and power for a difference of {difference}, at some control rates."
    )
    return Table(caption, ["True control rate", "False acceptance", "Power"], rows)


def _boundary_table(protocol: PlanDescriber) -> Table:
    plan, words = protocol.plan, protocol.words
    (treated, control), boundary = plan.trials, plan.boundary
    assert isinstance(boundary, pd.Series)
    counts, some = np.arange(control + 1), ""
    if counts.size > MOST_ROWS:
        low, *_, high = protocol.aims.baselines or protocol.control_rates
        rates = np.linspace(low, high, MOST_ROWS)
        counts, some = np.unique(np.round(control * rates).astype(int)), "some "

    def passing(mark: int) -> str:
        if pd.isna(mark):
            return "None passes"
        anything = mark == (0 if plan.side == "more" else treated)
        return "Any number" if anything else f"{mark:,} or {plan.side}"

    rows = [[f"{count:,}", passing(mark)] for count, mark in boundary[counts].items()]
    header = [f"Of {control:,} {words.control_arm}", f"Of {treated:,} {words.treated_arm}, to pass"]
    caption = f"The counts of {words.the_outcome} that pass, for {some}counts in the control arm."
    return Table(caption, header, rows)


def rivals(found: Findings, protocol: PlanDescriber) -> Table:
    def row(result: Result) -> list[str]:
        name, rival = f"{capitalised(result.name)}\n{result.label}", _under(result)
        try:
            plan, worst, power = rival.plan, rival.worst, rival.power
        except Unanswerable:
            return [name, "Not worked out", "Not worked out"]
        if type(plan) is not type(protocol.plan):
            name += " for the difference, and nothing known of either arm (a Normal approximation)"
        if _foregone(plan):
            return [name, _foregone(plan).capitalize(), "100%" if plan.can_pass else "0%"]
        return [name, percent(worst.chance, near=protocol.limit), percent(power)]

    caption = f"The plan under other priors: the worst false acceptance{_over(protocol)}, and the "
    caption += f"power if {_truth(protocol)}."
    return Table(caption, ["Prior", "False acceptance", "Power"], list(map(row, found.results)))
