"""The checks on the priors. One that could not have failed is never called passed."""

from typing import Literal, NamedTuple

import numpy as np

from coursekit.report import worth
from coursekit.report.describers.base import Impossible, Unknown
from coursekit.report.describers.regression import RegressionDescriber
from coursekit.report.findings import Findings
from coursekit.report.request import Rule
from coursekit.report.words import MISSING, listed, paragraph, percent
from coursekit.studies.regression.heterogeneity import heterogeneity
from coursekit.validate import Unanswerable, show

MOST_IMPOSSIBLE = 0.05
FALSE_ALARMS = 0.05  # shared among all the priors, so that sound ones seldom raise any
PLAIN_DISAGREEMENT = 0.01  # the p-value below which groups plainly disagree
ONE_VALUE, AGREEMENT = "One effect in every cluster", "Agreement with the data"
Status = Literal["Passed", "Failed", "Not run", "Not a test", "Depends on the prior"]


class Check(NamedTuple):
    name: str
    status: Status
    finding: str
    warning: str = ""  # for the summary, if every reader must be told


def checks(found: Findings) -> list[Check]:
    study, done = found.study, []
    if impossible := study.impossible():
        done.append(_possible_outcomes(impossible))
    if found.rule:
        done.append(_question_left_open(found, found.rule))
    if found.observed:
        done.append(_agreement(found))
        done += [_borrowing(found, unknown) for unknown in worth.borrowers(study) if unknown.data]
    if isinstance(study, RegressionDescriber):
        done += _one_effect(found, study)
    if found.observed and found.rule:
        done.append(_same_decision(found, found.rule))
    return done


def _possible_outcomes(impossible: Impossible) -> Check:
    name, (limits, before, after) = "Possible outcomes", impossible
    if limits is None:
        return Check(name, "Not run", f"The lowest and highest possible outcomes: {MISSING}.")
    if np.isinf(limits).all():
        return Check(name, "Not a test", "No value is impossible on this scale.")
    told = percent(before, near=MOST_IMPOSSIBLE) if before else "none"
    ends = zip(("below", "above"), limits, strict=True)
    outside = " or ".join(f"{side} {show(end)}" for side, end in ends if np.isfinite(end))
    finding = f"Of the values that the priors predict, {told} are impossible ({outside})."
    if before <= MOST_IMPOSSIBLE:
        return Check(name, "Passed", f"{finding} The check allows {MOST_IMPOSSIBLE:.0%}.")
    if after > MOST_IMPOSSIBLE and before < 2 * after:
        finding += f" So are {percent(after)} after the data, so the fault is the model's."
        warning = (
            f"The model suits this outcome poorly: even once fitted, {percent(after)} of its "
            "predictions are off the scale. The priors are not to blame for that."
        )
        return Check(name, "Not a test", finding, warning)
    finding += f" The check allows {MOST_IMPOSSIBLE:.0%}."
    return Check(
        name, "Failed", finding, f"The priors predict impossible results {told} of the time."
    )


def _question_left_open(found: Findings, rule: Rule) -> Check:
    name, prior = "Question left open", found.study.prior
    chance, (lower, upper) = prior._chance(rule.claim, rule.threshold), prior.support()
    said = f"Before any data, the claim has a chance of {rule.percent(chance)}"
    settled = "The priors settle the question before any data are seen."
    if rule.threshold >= upper if rule.claim == "above" else rule.threshold <= lower:
        return Check(
            name, "Failed", "The priors rule the claim out, so no data could show it.", settled
        )
    if rule.meets(chance):
        return Check(name, "Failed", f"{said}, over the {rule.criterion} required.", settled)
    return Check(name, "Passed", f"{said}, short of the {rule.criterion} required.")


def least_p_value(found: Findings) -> float:
    """Below this, one prior's p-value counts as a disagreement."""
    return FALSE_ALARMS / max(sum(each.could_fail for each in found.conflicts.values()), 1)


def _untestable(found: Findings, unknown: Unknown) -> str:
    """Why agreeing with the data is no credit to this prior, if it is none."""
    own = [
        found.study.evidence,
        *(getattr(found.study.study, arm, None) for arm in ("treated", "control")),
    ]
    if found.account.chosen == "after":
        return "chosen after the outcomes were seen"
    if any(old in own for old in unknown.prior._old_studies()):
        return "built from a study with the very same data"
    if not found.conflicts[unknown.name].could_fail:
        return "too wide for any result to contradict"
    return ""


def _agreement(found: Findings) -> Check:
    name, least = AGREEMENT, least_p_value(found)
    unknowns = [unknown for unknown in found.study.unknowns if unknown.name in found.conflicts]
    if not unknowns:
        return Check(name, "Not run", "The evidence does not show enough of the likelihood.")

    def told(unknown: Unknown) -> str:
        return f"{unknown.title} (p {p_value(found.conflicts[unknown.name].p_value, least)})"

    limit = f"The check fails below {least:.2g}"
    limit += f" ({FALSE_ALARMS} shared among the priors)." if least < FALSE_ALARMS else "."
    low = [each for each in unknowns if found.conflicts[each.name].p_value < least]
    excused = [
        f"For {told(each)}, {why}." for each in low if (why := found.conflicts[each.name].excuse)
    ]
    if against := [each for each in low if not found.conflicts[each.name].excuse]:
        which, titles = listed(list(map(told, against))), listed([each.title for each in against])
        if not found.conflicts[against[0].name].exact:
            finding = (
                f"The data may disagree with the prior for {which}, but p is only approximate."
            )
            return Check(
                name, "Not run", finding, f"The data may disagree with the prior for {titles}."
            )
        finding = f"The data disagree with the prior for {which}. {limit}"
        return Check(name, "Failed", finding, f"The data disagree with the prior for {titles}.")
    tested = [each for each in unknowns if not _untestable(found, each)]
    why = " or ".join(sorted({_untestable(found, each) for each in unknowns} - {""}))
    if not tested:
        they = "the priors were" if len(unknowns) > 1 else "the prior was"
        return Check(name, "Not a test", f"Agreement shows nothing, since {they} {why}.")
    closest = min(tested, key=lambda each: (each in low, found.conflicts[each.name].p_value))
    finding = f"The smallest prior predictive p-value is for {told(closest)}."
    if len(tested) == 1:
        finding = f"The data do not contradict the prior for {told(closest)}."
    if untested := [each.title for each in unknowns if each not in tested]:
        excused.append(f"It is no test of the prior for {listed(untested)}, which was {why}.")
    return Check(name, "Passed", paragraph("" if closest in low else finding, limit, *excused))


def p_value(p: float, near: float = 0.05) -> str:
    figures = 2 if float(f"{p:.2g}") != float(f"{near:.2g}") else 4
    return "< 0.001" if p < min(0.001, near) else f"= {p:.{figures}g}"


def _borrowing(found: Findings, unknown: Unknown) -> Check:
    name, told = "Agreement with the borrowed data", f"the earlier data on {unknown.title}"
    try:
        result = worth.borrowed(found.study, unknown)
    except Unanswerable:
        return Check(name, "Not run", "The evidence does not show enough of the likelihood.")
    p = f"(p {p_value(result.p_value)})"
    if result.contradicted:
        warning = paragraph(f"This study disagrees with {told}.", result.outcome)
        return Check(name, "Failed", f"This study disagrees with {told} {p}.", warning)
    status: Status = "Not a test" if found.conflicts and _untestable(found, unknown) else "Passed"
    return Check(name, status, f"This study does not contradict {told} {p}.", result.outcome)


def _one_effect(found: Findings, study: RegressionDescriber) -> list[Check]:
    if (varying := heterogeneity(study.study)) is None:
        return []
    name, groups = ONE_VALUE, study.groups(study.study.levels[0])
    halves = "with a half added to each arm's total; " if study.quantity.log_axis else ""
    estimates = (
        f"The {len(varying.estimates)} {groups} with estimates of their own{study.adjustment}"
    )
    test = (
        f"({halves}Cochran's Q, p {p_value(varying.p_value, PLAIN_DISAGREEMENT)}). The check fails "
        f"below {PLAIN_DISAGREEMENT}."
    )
    if varying.p_value >= PLAIN_DISAGREEMENT:
        weak = "With few data in each, it can miss large differences."
        return [Check(name, "Passed", f"{estimates} do not plainly disagree {test} {weak}")]
    back = np.exp if study.quantity.log_axis else np.asarray
    ends = found.span(*back([varying.estimates.min(), varying.estimates.max()]))
    finding = f"{estimates} give {ends} {test}"
    average = varying.average.exp() if study.quantity.log_axis else varying.average
    warning = (
        f"But this assumes that {study.main.title} is the same in all the {groups}, which the data "
        "contradict. A conventional random-effects meta-analysis puts its average at "
        f"{found.amount(average.median())} (95% confidence interval "
        f"{found.span(*average.interval())})"
    )
    if rule := found.rule:
        chance = average._chance(rule.claim, rule.threshold)
        verdict = "over" if rule.meets(chance) else "short of"
        warning += (
            f". Under a flat prior, that gives the claim a chance of about {rule.percent(chance)}, "
            f"{verdict} the {rule.criterion} required"
        )
    return [Check(name, "Failed", finding, f"{warning}.")]


def _same_decision(found: Findings, rule: Rule) -> Check:
    """If other priors decide differently, that is a finding and not a fault."""
    name, chances = "Same decision under other priors", [r.chance for r in found.results]
    ends = " to ".join(dict.fromkeys(map(rule.percent, (min(chances), max(chances)))))
    finding = f"Across the priors that were tried, the claim's chance is {ends}."
    if found.dissenters:
        return Check(name, "Depends on the prior", finding)
    if found.refusals:
        return Check(name, "Not run", f"{finding} Others could not be worked out.")
    return Check(name, "Passed", finding)
