"""A written justification of a study's priors."""

from collections.abc import Mapping
from typing import get_args

from coursekit import progress, validate
from coursekit.core.evidence import Evidence
from coursekit.core.likelihoods import Successes
from coursekit.core.priors import Prior
from coursekit.report import request
from coursekit.report.describers.designs import Aims, PlanDescriber
from coursekit.report.findings import Findings
from coursekit.report.report import Report
from coursekit.report.request import Account, Reason, Reasons, Timing, text
from coursekit.report.words import MISSING, Words
from coursekit.studies.designs.design import Design
from coursekit.studies.designs.plan import Baselines, DesignPrior, Given
from coursekit.studies.regression.regression import Regression
from coursekit.studies.risk_difference import ArmPriors
from coursekit.validate import Claim

__all__ = ["Reason", "Report", "justify"]


@progress.shown("Checking the priors")
def justify(
    study: Evidence | Regression | Design | Mapping[str, Successes] | None = None,
    *,
    threshold: request.Thresholds | None = None,
    claim: Claim | None = None,
    certainty: float | None = None,
    non_inferiority: bool = False,
    hoped_for: float | None = None,
    prior: Prior | ArmPriors | None = None,
    reasons: Reasons = None,
    alternatives: Mapping[str, Prior | ArmPriors] | None = None,
    power_at: Given | None = None,
    design_prior: DesignPrior | None = None,
    false_acceptance: float | None = None,
    baselines: Baselines | None = None,
    randomised: bool = False,
    treatment: str | None = None,
    control: str | None = None,
    predictor: str | None = None,
    outcome: str | None = None,
    units: str | None = None,
    rows: str | None = None,
    labels: Mapping[str, str] | None = None,
    scale: request.Scale | None = None,
    outcome_sd: float | None = None,
    model: str | None = None,
    comparability: str | None = None,
    chosen: Timing | None = None,
    revisions: str | None = None,
    limitations: str | None = None,
    title: str = "Justification of the priors",
) -> Report:
    """Check a study's priors, and write the account that a reviewer or a funder needs.

    Every number is computed, and a failed check is reported as failed. Whatever only you can
    say, and have not, is marked "[Not supplied]".

    Args:
        study: Any evidence, such as an ``Estimate``, a ``Ratio``, ``TwoArms`` or ``Draws``; a
            ``Regression``; or ``{"treated": Successes, "control": Successes}``, for the difference
            in their rates. Before the outcomes exist, give a ``Regression`` without them, or
            nothing, for the prior-only half. A ``Design`` gives a protocol's report, with its
            error rates; it brings its own prior, threshold, claim and certainty.
        threshold: The claim is that the quantity is beyond this. Give a rate as 0 to 1, and a
            ratio as a ratio. With a list, the first decides and the rest are tabulated. Leave it
            out for a report that only estimates.
        claim: ``"above"`` (the default) or ``"below"``.
        certainty: The probability that the claim must exceed: 0.9 by default.
        non_inferiority: Pass True for a claim that the treatment is *not much worse*, which would
            hold even if it did nothing.
        hoped_for: The value that the study was designed to find. It adds a sceptic and an
            enthusiast to the priors that are tried. A ``Design`` takes it from ``power_at``.
        prior: The prior, unless the study holds its own. For the difference in two rates, one for
            both arms, ``{"treated": ..., "control": ...}``, or one from -1 to 1 for the difference.
        reasons: Text or a ``Reason`` for each prior, by name. A lone prior needs no name.
        alternatives: Other priors for the quantity, by name. Whatever you give, the report varies
            every prior in the model.
        power_at: For a ``Design``, the true value at which to state its power, written as for
            ``pass_probability``.
        design_prior: For a ``Design``, the belief over which to work out its ``assurance``.
        false_acceptance: For a ``Design``, the most that passes the check: by default, twice
            ``1 - certainty``.
        baselines: For a two-arm ``Design``, the lowest and highest control rates at which to
            check that. By default all are checked, and the worst of all is always reported.
        randomised: Whether the arms were chosen at random. Only then is a gap called an effect.
        treatment: What was tried, in words, such as ``"small classes"``.
        control: What it was compared with, such as ``"placebo"``.
        predictor: For a slope or a correlation, the other variable, such as ``"age in years"``.
        outcome: What was measured, in words.
        units: Its units, such as ``"points"``. Proportions are always shown per cent.
        rows: What the observations are, in the plural, such as ``"pupils"``.
        labels: For a ``Regression``, ``{column: words}``.
        scale: The lowest and highest possible outcomes, with ``math.inf`` for no limit. With no
            study, ``"proportion"``, ``"rate"`` or ``"ratio"`` says what the prior is about.
        outcome_sd: With an ``Estimate``, lets the prior's worth be given in observations.
        model: For ``Draws``, your account of the model, its other priors and the sampler.
        comparability: If a prior borrows, your case that the earlier studies are like this one.
        chosen: ``"before"`` or ``"after"`` the outcomes were seen.
        revisions: What was changed in the priors, when and why; or "None."
        limitations: Anything else that a reader must know. It ends the summary.
        title: The report's title.

    Raises:
        ValueError: If no effect at all would meet the claim, unless ``non_inferiority`` is true.
            That usually means that the threshold has the wrong sign.

    >>> report = ck.justify(
    ...     ck.Estimate(4.73, se=0.86), prior=ck.Normal(0, 3), threshold=3,
    ...     outcome="a simulated test score", units="points", scale=(0, 100),
    ...     reasons="Most programmes like this one do little.", chosen="before",
    ... )
    >>> report.plain.split(". ")[1]
    'The chance that it is above 3 points is 95%, which clears the 90% required'
    """
    if not isinstance(labels, Mapping | None):
        raise TypeError(f"labels is {labels!r}. Give {{column: words}} for each.")
    if not isinstance(randomised, bool):
        raise TypeError(f"randomised is {randomised!r}. Give True or False.")
    words = Words(
        text("treatment", treatment),
        text("control", control),
        text("predictor", predictor),
        text("outcome", outcome),
        text("units", units),
        text("rows", rows),
        text("model", model),
        {column: text("A label", label) for column, label in (labels or {}).items()},
        randomised,
        outcome_sd=None if outcome_sd is None else validate.positive("outcome_sd", outcome_sd),
    )
    subject = request.study(study, prior, scale, words)
    rule = request.rule(subject, threshold, claim, certainty, non_inferiority)
    subject = request.with_aims(subject, Aims(power_at, design_prior, false_acceptance, baselines))
    if isinstance(subject, PlanDescriber) and power_at is not None and hoped_for is None:
        hoped_for = float(subject.truth.value)
    account = Account(
        text("title", title) or MISSING,
        request.reasons_for(subject.unknowns, reasons),
        validate.one_of("chosen=", chosen, get_args(Timing)) if chosen else None,
        text("revisions", revisions),
        text("comparability", comparability),
        text("limitations", limitations),
    )
    others = request.alternatives(subject.quantity, alternatives)
    return Report(Findings(subject, account, rule, others, request.hope(subject, rule, hoped_for)))
