"""A report's summary, its methods paragraph, and its advice to the author."""

import math

import coursekit
from coursekit.core.families import Family
from coursekit.report import plan, rivals, worth
from coursekit.report.checks import AGREEMENT, ONE_VALUE, Check
from coursekit.report.describers.base import InPractice, Unknown
from coursekit.report.findings import Findings, Result
from coursekit.report.request import Rule
from coursekit.report.words import MISSING, capitalised, listed, paragraph, percent, sentence
from coursekit.validate import Claim, Unanswerable, counted

BREAK = "\n\n"
SILENT = "Every outcome was the same, so the data say nothing: what follows is the prior."
NO_OUTCOMES = (
    "There are no outcomes yet, so this report describes the priors only. It does not say how "
    "often they would lead to a false claim, or miss a true one."
)


def _status(checks: list[Check], name: str) -> str:
    return next((check.status for check in checks if check.name == name), "")


# The summary.


def plain(found: Findings, checks: list[Check]) -> str:
    account, warnings = found.account, [check.warning for check in checks]
    if found.protocol:
        asked, rates = plan.summary(found, found.protocol)
        parts = [paragraph(asked, _about_the_rule(found)), paragraph(rates, *warnings)]
    elif found.observed:
        answer = paragraph(*_finding(found), _about_the_rule(found), _cause(found), *warnings)
        others = paragraph(*_other_priors(found), _tipping_point(found))
        if _status(checks, ONE_VALUE) == "Failed":
            others = f"What follows still assumes that it is the same in all. {others}"
        parts = [answer, others]
    else:
        parts = [paragraph(*_expectation(found), _about_the_rule(found), NO_OUTCOMES, *warnings)]
    nothing, (lower, upper) = found.study.quantity.no_effect, found.study.prior.support()
    cautions = found.study.cautions()
    if nothing is not None and not lower < nothing < upper:
        cautions.append("The prior allows one direction only, so that is assumed, not found.")
    if account.chosen == "after":
        cautions.append(_timing(found))
    return BREAK.join(filter(None, [*parts, paragraph(*cautions, sentence(account.limitations))]))


def _finding(found: Findings) -> list[str]:
    study, main, rule = found.study, found.main, found.rule
    practice = InPractice() if study.silent else study.in_practice()
    about = capitalised(study.main.title if practice.opening else study.measure.about)
    units = f" (units {MISSING})" if _lacks_units(found) else ""
    lower, upper = found.number(main.interval[0]), found.amount(main.interval[1])
    parts = [
        SILENT if study.silent else practice.opening,
        f"{about}{study.adjustment} is estimated at {found.amount(main.median)}{units}, with a 95% "
        f"chance of lying between {lower} and {upper}"
        f"{'; 1 would mean no difference' if study.quantity.no_effect == 1 else ''}.",
    ]
    if rule:
        verdict = "clears" if rule.meets(main.chance) else "falls short of"
        parts.append(
            f"The chance that it is {found.beyond()} is {rule.percent(main.chance)}, which "
            f"{verdict} the {rule.criterion} required."
        )
        others = zip(rule.thresholds[1:], main.chances[1:], strict=True)
        if chances := [f"{rule.percent(p)} for {found.beyond(limit)}" for limit, p in others]:
            parts.append(f"It is {listed(chances)}.")
        parts += [_sampling_error(found, rule), _other_way(found, rule)]
    parts.append(practice.illustration)
    # A pull that takes the estimate out of its own middle half is worth a reader's notice.
    low, high = study.belief.interval(0.5)
    alone = found.reference.estimate if found.reference else main.median
    if not low <= alone <= high and not (study.quantity.log_axis and alone in (0, math.inf)):
        parts.append(f"With no priors, {study.main.title} is estimated at {found.amount(alone)}.")
    return parts


def _lacks_units(found: Findings) -> bool:
    measure = found.study.measure
    return measure.quantity.kind in ("difference", "mean", "slope") and not measure.units


def _other_way(found: Findings, rule: Rule) -> str:
    study, nothing = found.study, found.study.quantity.no_effect
    if nothing is None or rule.meets(found.main.chance) or study.silent:
        return ""
    other: Claim = "below" if rule.claim == "above" else "above"
    chance = study.belief._chance(other, nothing)
    if chance <= max(rule.certainty, 0.95):
        return ""
    lowest = min(result.study.belief._chance(other, nothing) for result in found.results)
    harm = " If the claim was of a benefit, this is evidence of harm." * study.words.randomised
    return (
        f"The evidence points the other way: the chance that it is {other} {nothing} is "
        f"{percent(chance)}, and at its lowest under any prior tried, {percent(lowest)}."
        f"{harm}"
    )


def _sampling_error(found: Findings, rule: Rule) -> str:
    def close(result: Result) -> bool:
        return abs(result.chance - rule.certainty) < 2 * found.monte_carlo_error(result)

    error, text = found.monte_carlo_error(found.main), ""
    if error >= 0.0005:
        text = f"That chance has a Monte Carlo error of {100 * error:.1f} percentage points."
    if close(found.main):
        return paragraph(text, "More draws could reverse the decision.")
    if names := [f'"{result.name}"' for result in found.results if close(result)]:
        return paragraph(text, f"More draws could change the decision under {listed(names)}.")
    return text


def _cause(found: Findings) -> str:
    if found.study.quantity.no_effect is None or found.study.words.randomised:
        return ""
    return "This is an association, and may not be causal."


def _about_the_rule(found: Findings) -> str:
    rule, parts = found.rule, []
    if rule is None:
        return ""
    if rule.holds_at(found.study.quantity.no_effect):
        parts.append(
            "This is a claim of non-inferiority: it would be true of a treatment that made no "
            "difference, so it does not show a benefit."
        )
    names = {"claim": f'direction ("{rule.claim}")', "certainty": f"{rule.criterion} required"}
    if defaults := [names[name] for name in rule.by_default]:
        verb = "are the software's defaults" if len(defaults) > 1 else "is the software's default"
        parts.append(f"The {' and the '.join(defaults)} {verb}, not the author's choice.")
    return paragraph(*parts)


def _expectation(found: Findings) -> list[str]:
    parts = [f"The prior is {found.study.measure.sure(*found.main.interval)}."]
    if rule := found.rule:
        parts.append(
            f"It gives a value {found.beyond()} a chance of {rule.percent(found.main.chance)}, and "
            f"that must be over {rule.criterion} once the data are in."
        )
    return parts


def _other_priors(found: Findings) -> list[str]:
    main, rule, others = found.main, found.rule, found.results[1:]
    tried = (
        f"the {len(others)} other choices of prior" if len(others) > 1 else "the one other prior"
    )
    decision = "The decision"
    if rule and len(rule.thresholds) > 1:
        decision += f" on a value {found.beyond()}"
    if not others:
        parts = []
    elif rule is None:
        medians, ends = [r.median for r in others], [end for r in others for end in r.interval]
        moved = " to ".join(dict.fromkeys([found.number(min(medians)), found.number(max(medians))]))
        measure, reach = found.study.measure, found.span(min(ends), max(ends))
        told = (
            f"the estimate is {measure.with_units(moved)}, and the 95% intervals all lie within "
            f"{measure.with_units(reach)}"
        )
        if (moved, reach) == (found.number(main.median), found.span(*main.interval)):
            told = "the estimate is the same and no 95% interval is wider, to this precision"
        parts = [f"Under {tried} tried, {told}."]
    elif dissenters := found.dissenters:
        which = "; ".join(f"{_lower(r.name)} ({rule.percent(r.chance)})" for r in dissenters)
        before = found.study.measure.span(*found.study.prior.interval())
        other = "missed" if rule.meets(main.chance) else "met"
        under = f"{len(dissenters)} of {tried}" if len(others) > 1 else tried
        parts = [
            f"{decision} depends on the prior, whose own 95% range is {before}. The criterion is "
            f"{other} under {under} tried: {which}."
        ]
    else:
        parts = [f"{decision} is the same under {tried} tried."]
        if not rule.meets(main.chance):
            highest = rule.percent(max(result.chance for result in others))
            opposed = found.sceptic and found.enthusiast
            both = " (they include a sceptic's and an enthusiast's)" if opposed else ""
            parts.append(f"The most favourable of them{both} gives a chance of {highest}.")
    if rule and (sceptic := found.sceptic) and any(rule.meets(r.chance) for r in found.results):
        verb = "would convince" if rule.meets(sceptic.chance) else "would not convince"
        parts.append(f"The study {verb} {found.sceptic_in_words}.")
    if found.refusals:
        names = "; ".join(map(_lower, found.refusals))
        parts.append(f"These could not be worked out, and might give another answer: {names}.")
    return parts


def _lower(name: str) -> str:
    """A rival's name within a sentence."""
    keep = name.startswith("Jeffreys") or name[1:2].isupper()
    return name if keep else name[:1].lower() + name[1:]


def _what_tips(found: Findings) -> Rule | None:
    """The author's rule or, with none, that the 95% interval leaves out no effect, if it does."""
    nothing, (lower, upper) = found.study.quantity.no_effect, found.main.interval
    if not found.observed or found.study.silent:
        return None
    if found.rule is None and nothing is not None and not lower <= nothing <= upper:
        return Rule("above" if lower > nothing else "below", [nothing], 0.975)
    return found.rule


def _tipping_point(found: Findings) -> str:
    if (rule := _what_tips(found)) is None:
        return ""
    study, convinced = found.study, f"have a 95% interval wholly {rule.claim} {rule.threshold}"
    if found.rule:
        convinced = f"accept that it is {found.beyond()}"
    try:
        prior, is_doubter = rivals.tipping_point(study, rule)
    except Unanswerable:
        return "No tipping point could be worked out."
    if prior is None and is_doubter:
        return f"No tipping point was found: even a very firm doubter would {convinced}."
    if prior is None:
        return "No tipping point was found among priors about as precise as this study."
    between = study.measure._replace(units=study.measure.units_in_full).span(
        *prior.interval(), "and"
    )
    belief = f"95% sure, before the study, that {study.main.title} lay between {between}"
    if is_doubter:
        return (
            f"The tipping point is a doubter who was {belief}. A firmer doubter, with a narrower "
            f"range around the same centre, would not {convinced}."
        )
    return (
        f"Among priors about as precise as this study, the tipping point is that of someone who "
        f"was {belief}. They would only just {convinced}."
    )


# The methods.


def methods(found: Findings, checks: list[Check]) -> str:
    study, account, rule = found.study, found.account, found.rule
    priors = "; ".join(f"for {_for(each)}, {each.prior.describe()}" for each in study.unknowns)
    priors, checked = f"The priors were: {priors}.", "Each prior was"
    if len(study.unknowns) == 1:
        checked = f"The prior for {study.main.title} was"
        priors = f"{checked} {study.prior.describe()}."
    decision = ""
    if rule:
        once = ", at a single final analysis" if found.protocol else ""
        # Which arm is compared with which must be said once.
        what = study.main.title if study.measure.about in study.describe() else study.measure.about
        decision = (
            f"The claim that {what} is {found.beyond()} is accepted if its posterior probability "
            f"exceeds {rule.criterion}{once}."
        )
    closed = {all(isinstance(x, Family) for x in r.study.belief._parts()) for r in found.results}
    ways = ["in closed form" if each else "by numerical integration" for each in sorted(closed)]
    revised = f"Revisions: {account.revisions}" if account.revisions else ""
    failed = [check.name.lower() for check in checks if check.status == "Failed"]
    return paragraph(
        study.describe(),
        priors,
        _notation(priors),
        _timing(found),
        "No prior was revised." if account.revisions.rstrip(".") == "None" else sentence(revised),
        decision,
        plan.methods(found.protocol) if found.protocol else "",
        "Estimates are posterior medians, with equal-tailed 95% intervals." * found.observed,
        f"{checked} checked by a two-sided prior predictive p-value (after Box 1980)."
        * (_status(checks, AGREEMENT) in ("Passed", "Failed")),
        f"These checks failed: {listed(failed)}." if failed else "",
        "Clusters' own estimates were pooled by DerSimonian and Laird's method, with Hartung and "
        "Knapp's interval." * (_status(checks, ONE_VALUE) == "Failed"),
        _sensitivity_methods(found),
        f"{study.method.format(' or '.join(ways))}, with coursekit {coursekit.__version__}."
        * bool(found.observed or found.protocol),
    )


def _for(unknown: Unknown) -> str:
    gap = "the gap between any two levels of " if len(unknown.parameters) > 1 else ""
    return gap + unknown.title + f" ({unknown.units})" * (unknown.units not in ("", "%"))


def _timing(found: Findings) -> str:
    if (chosen := found.account.chosen) is None:
        return f"Whether the choice came before the outcomes were seen: {MISSING}."
    they = "The priors were" if len(found.study.unknowns) > 1 else "The prior was"
    outcomes = "the outcomes" if found.observed or chosen == "after" else "any outcomes"
    return f"{they} chosen {chosen} {outcomes} were seen."


def _notation(priors: str) -> str:
    notes = []
    if "Normal(" in priors.replace("LogNormal(", "").replace("HalfNormal(", ""):
        notes.append("a Normal is given by its mean and SD")
    if "LogNormal(" in priors:
        notes.append("a LogNormal is given by the mean and SD of the logarithm")
    return sentence(capitalised(", and ".join(notes)))


def _sensitivity_methods(found: Findings) -> str:
    if not (found.observed or found.protocol) or len(found.results) == 1:
        return ""
    choices = counted(len(found.results) - 1, "other choice")
    text = f"Sensitivity was assessed under {choices} of prior"
    if found.sceptic and found.enthusiast:
        text += ", with a sceptic and an enthusiast as in Spiegelhalter, Freedman and Parmar (1994)"
    if _what_tips(found):
        tips = "the criterion is just met" if found.rule else "the 95% interval reaches no effect"
        text += f", and by finding a prior under which {tips} (adapting Matthews 2001; Held 2019)"
    return f"{text}."


# For the author alone.


def advice(found: Findings) -> list[str]:
    study, account, gaps = found.study, found.account, []
    labels = {"why": "a reason", "source": "a source", "questionable_if": "a weak point"}
    for part, label in labels.items():
        names = [name for name, why in account.reasons.items() if getattr(why, part) == MISSING]
        if names:
            gaps.append(f"{label} for {listed(names)}")
    wanted = {
        "chosen=": account.chosen is None,
        "revisions=": not account.revisions,
        "units=": _lacks_units(found),
        "comparability=": worth.borrowers(study) and not account.comparability,
    }
    gaps += [name for name, lacking in wanted.items() if lacking]
    parts = [f"Still to supply: {'; '.join(gaps)}."] if gaps else []
    if found.observed and study.quantity.no_effect is not None and found.hope is None:
        parts.append(
            "Give hoped_for=, the value that the study was designed to find, to face a sceptic."
        )
    if found.protocol and found.protocol.aims.power_at is None:
        parts.append("Give power_at=, the true value that the study is meant to detect.")
    if found.observed and _cause(found) and not study.words.predictor:
        parts.append("If the arms were chosen at random, give randomised=True.")
    return parts + study.advice() + [f"{name}: {why}" for name, why in found.refusals.items()]
