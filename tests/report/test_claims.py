"""What a report may claim: docs/reports.md lists the rules."""

import re

import numpy as np
import pandas as pd
import pytest

import coursekit as ck
from coursekit.report.formats import Figure, Table
from tests.report.studies import district

SAME = "Same decision under other priors"
ARMS = {"treated": ck.Successes(45, 300), "control": ck.Successes(40, 300)}
OLD = [ck.Successes(23, 107), ck.Successes(12, 44), ck.Successes(19, 51), ck.Successes(9, 39)]
HISTORY = ck.meta_analytic_prior(OLD, mean=ck.Normal(0, 2), between_sd=ck.HalfNormal(1))
ROBUST = ck.Mixture([HISTORY, ck.Beta(1, 1)], [0.8, 0.2])
EFFECTS = [ck.Estimate(y, se=se) for y, se in [(0.5, 0.1), (0.6, 0.15), (0.45, 0.2), (0.55, 0.1)]]
FAVOURABLE = ck.meta_analytic_prior(EFFECTS, mean=ck.Normal(0, 2), between_sd=ck.HalfNormal(0.3))
SAMPLED = ck.Draws(ck.Normal(4.66, 0.9).rvs((4, 1000), 1), prior=ck.Normal(0, 10))


def status(report, check):
    return report.checks.set_index("Check").Status[check]


def finding(report, check):
    return report.checks.set_index("Check").Finding[check]


def words(report):
    parts = []
    for block in report._blocks:
        if isinstance(block, Table):
            parts += [block.caption, *(cell for row in [block.header, *block.rows] for cell in row)]
        else:
            parts.append(block.caption if isinstance(block, Figure) else block.text)
    return "\n".join(parts)


def random_request(rng):
    """A study of any kind, with a prior, a rival and a rule."""
    n, claim = int(rng.integers(20, 400)), str(rng.choice(["above", "below"]))
    k, j = rng.binomial(n, rng.uniform(0.05, 0.6, 2))
    betas = [ck.Beta(*rng.uniform(0.5, 20, 2)) for _ in range(2)]
    normals = [ck.Normal(rng.normal(0, 0.3), rng.uniform(0.1, 2)) for _ in range(2)]
    ratios, shift = [normal.exp() for normal in normals], rng.normal(0, 0.2)
    pair = {"treated": ck.Successes(k, n), "control": ck.Successes(j, n)}
    y, se = rng.normal(0, 0.4), rng.uniform(0.05, 0.4)
    study, (prior, other), threshold, nothing = [
        (ck.Estimate(y, se=se), normals, shift, 0),
        (ck.Ratio(np.exp(y), interval=np.exp([y - 2 * se, y + 2 * se])), ratios, np.exp(shift), 1),
        (ck.TwoArms(**pair), ratios, np.exp(shift), 1),
        (pair, betas, shift / 3, 0),
        (pair["treated"], betas, rng.uniform(0.02, 0.7), None),
        (
            ck.Events(k, exposure=n),
            [ck.Gamma(2, rate=4), ck.Gamma(9, rate=9)],
            rng.uniform(0.02, 0.7),
            None,
        ),
    ][rng.integers(6)]
    lenient = nothing is not None and (threshold < nothing) == (claim == "above")
    rule = {"threshold": threshold, "claim": claim, "non_inferiority": bool(lenient)}
    return study, {"prior": prior, **rule}, other


@pytest.mark.parametrize("seed", range(20))
def test_the_opposition_cannot_be_switched_off(seed):
    study, request, other = random_request(np.random.default_rng(seed))
    alone, joined = (ck.justify(study, **request, alternatives=a) for a in ({}, {"Vague": other}))
    tried = [{result.study.prior._label() for result in r._found.results} for r in (alone, joined)]
    assert tried[0] <= tried[1]
    assert status(alone, SAME) == "Passed" or status(joined, SAME) == "Depends on the prior"
    assert "sceptic" not in (alone.plain + alone.methods).lower()


def test_a_wider_alternative_does_not_hide_the_dissent():
    request = {"prior": ck.Normal(0, 0.355), "threshold": 0, "claim": "below", "certainty": 0.94}
    wider = {"Wider": ck.Normal(0, 0.5)}
    report = ck.justify(ck.Estimate(-0.2877, se=0.1576), **request, alternatives=wider)
    assert status(report, SAME) == "Depends on the prior"
    assert "depends on the prior" in report.plain
    assert "failed" not in report.plain and "caution" not in report.plain


@pytest.mark.parametrize(
    "study, prior, threshold, claim, wanted",
    [
        (ck.Estimate(-2.9, se=2), ck.Normal(0, 10), 5, "below", -5),
        (ck.Estimate(2.9, se=2), ck.Normal(0, 10), -5, "above", 5),
        (ck.Ratio(0.9, interval=(0.7, 1.16)), ck.LogNormal(0, 1), 1.25, "below", 0.8),
    ],
)
def test_a_threshold_of_the_wrong_sign_is_refused_with_the_right_one(
    study, prior, threshold, claim, wanted
):
    with pytest.raises(ValueError, match="non_inferiority=True") as error:
        ck.justify(study, prior=prior, threshold=threshold, claim=claim)
    advice = eval(f"dict({re.search(r'give (threshold=.*?claim=.*?)[.] ', str(error.value))[1]})")
    assert advice == {"threshold": wanted, "claim": claim}
    chance = ck.update(prior, study)._chance(claim, wanted)
    assert f"is {chance:.0%}, which falls short" in ck.justify(study, prior=prior, **advice).plain


def test_non_inferiority_is_not_claimed_for_a_superiority_threshold():
    with pytest.raises(ValueError, match="harmful side"):
        ck.justify(ck.Estimate(1, se=1), prior=ck.Normal(0, 3), threshold=2, non_inferiority=True)


@pytest.mark.parametrize(
    "study, options, why",
    [
        (ck.Estimate(1, se=1), {"prior": ck.Normal(1, 1), "chosen": "after"}, "chosen after"),
        (OLD[0], {"prior": ROBUST, "chosen": "before"}, "very same data"),
        (ck.Successes(3, 40), {"prior": ck.Beta(1, 1), "chosen": "before"}, "too wide"),
    ],
)
def test_a_check_that_could_not_fail_is_not_a_pass(study, options, why):
    report = ck.justify(study, threshold=0.3, **options)
    assert status(report, "Agreement with the data") == "Not a test"
    assert why in finding(report, "Agreement with the data")
    assert "Passed" not in list(report.checks.Status[report.checks.Check.str.contains("Agree")])


def test_a_prior_chosen_afterwards_can_still_fail():
    report = ck.justify(ck.Estimate(9, se=1), prior=ck.Normal(0, 1), threshold=1, chosen="after")
    assert status(report, "Agreement with the data") == "Failed"


def test_a_report_on_the_prior_alone_admits_that_it_has_no_error_rates():
    prior = ck.Mixture([FAVOURABLE, ck.Normal(0, 2)], [0.8, 0.2])
    report = ck.justify(prior=prior, threshold=0, certainty=0.975, units="on the log odds scale")
    assert "does not say how often they would lead to a false claim" in report.plain
    assert f"gives {prior.sf(0):.0%} to a value above 0" in words(report)
    (half,) = [r.study.prior for r in report._found.results if r.name.startswith("Half")]
    assert np.ptp(half.interval(0.5)) < np.ptp(FAVOURABLE.interval(0.5))


def test_a_robust_prior_for_a_rate_is_a_rates():
    report = ck.justify(prior=ROBUST, threshold=0.3)
    assert "a value above 30%" in report.plain
    assert {result.study.prior.support() for result in report._found.results} == {(0, 1)}


def test_a_borrowed_prior_can_be_made_again_from_the_report():
    report = ck.justify(ck.Successes(9, 20), prior=ROBUST, threshold=0.3)
    for part in ["23 in 107", "9 in 39", "Normal(0, 2)", "HalfNormal(1)", "logit", "weight 0.8"]:
        assert part in report.methods
    assert "The first reflects its narrow peak" in words(report)
    discounted = ck.power_prior(ck.Beta(1, 1), ck.Successes(95, 100), weight=0.2)
    text = ck.justify(ck.Successes(4, 5), prior=discounted, threshold=0.95).methods
    assert (
        "Beta(20, 2): a power prior that updates Beta(1, 1) with 95 in 100, at a weight of 0.2"
        in text
    )


def test_a_default_is_marked_and_a_choice_is_not():
    arms = {"treated": ck.Successes(27, 295), "control": ck.Successes(52, 307)}
    request = {"prior": ck.LogNormal(0, 0.35), "threshold": 1, "claim": "below"}
    bare = ck.justify(ck.TwoArms(**arms), **request)
    assert "The 90% required is the software's default" in bare.plain
    assert "conditional on their total" in bare.methods
    full = ck.justify(ck.TwoArms(**arms, baseline=ck.Beta(1, 1)), **request, certainty=0.9)
    assert "default" not in words(full)


@pytest.mark.parametrize(
    "kind, treated",
    [("odds", 0.2 / 0.6 / (1 + 0.2 / 0.6)), ("risk", 0.2), ("hazard", 1 - 0.6**0.5)],
)
def test_a_ratio_comes_with_its_absolute_risk(kind, treated):
    study = ck.Ratio(0.5, interval=(0.25, 1), kind=kind, baseline=0.4)
    report = ck.justify(
        study, prior=ck.LogNormal(np.log(0.5), 1), threshold=[1, 0.8], claim="below"
    )
    assert f"about {100 * treated:.0f} in 100 in the treated arm" in report.plain
    assert "if it is 40 in 100 in the control arm" in report.plain
    assert "Chance below 0.8" in words(report) and "units" not in words(report)


def test_draws_admit_their_limits():
    report = ck.justify(
        SAMPLED, prior=ck.Normal(0, 10), threshold=1, alternatives={"Firm": ck.Normal(0, 0.2)}
    )
    assert status(report, SAME) == "Not run" and "might give another answer: firm" in report.plain
    assert "Refit the model" in " ".join(report.advice)
    assert "not checked or varied" in report.plain
    assert "R-hat 1.00" in report.methods and "independent of the model's others" in report.methods


def test_rows_are_not_called_people_unless_the_author_says_so():
    rng, people = np.random.default_rng(1), np.repeat(np.arange(16), 20)
    table = pd.DataFrame(
        {"participant": people, "intervention": people % 2, "site": people % 5 + 1}
    )
    table["endline_score"] = rng.normal(60, 8, 320)
    groups = {"cluster": "participant", "cluster_sd": ck.HalfNormal(5)}
    study = district(table, covariates={"site": ck.Normal(0, 1)}, **groups)
    report = ck.justify(study, threshold=3)
    assert "320 observations from 16 participants" in report.methods
    assert "1, 2, 3, 4 and 5, and is used as a slope" in " ".join(report.advice)
    assert "320 trials from 16 participants" in ck.justify(study, rows="trials").methods


def test_a_factor_with_many_levels_has_one_prior():
    rng = np.random.default_rng(1)
    table = pd.DataFrame({"school": [f"s{k}" for k in np.arange(790) % 79]})
    table = table.assign(intervention=np.arange(790) % 2, endline_score=rng.normal(60, 8, 790))
    report = ck.justify(district(table, covariates={"school": ck.Normal(0, 4)}), threshold=3)
    assert words(report).count("s42") == 1 and "s42" not in report.plain + report.methods


KINDS = {
    "estimate": (ck.Estimate(1 / 3, se=1 / 7), FAVOURABLE, 0),
    "ratio": (ck.Ratio(0.75, interval=(0.55, 1.02)), ck.StudentT(1, 0, 0.3).exp(), 1),
    "rate": (ck.Successes(9, 20), ck.update(ROBUST, ck.Successes(2, 9)), 0.3),
    "arms": (
        ck.TwoArms(treated=ck.Successes(14, 23), control=ck.Successes(1, 6), baseline=ROBUST),
        ck.LogNormal(0, 1),
        1,
    ),
    "no events": (
        ck.TwoArms(treated=ck.Successes(0, 23), control=ck.Successes(0, 6)),
        ck.LogNormal(0, 1),
        1,
    ),
    "separated": (
        ck.TwoArms(treated=ck.Successes(9, 9), control=ck.Successes(0, 9)),
        ck.StudentT(1, 0, 2.5).exp(),
        1,
    ),
    "separate arms": (ARMS, {"treated": ck.Beta(1, 1), "control": ROBUST}, 0),
    "draws": (SAMPLED, ck.Mixture([ck.Normal(4, 2), ck.Normal(0, 9)], [0.5, 0.5]), 3),
    "table": (ck.Estimate(2, se=1), ck.Discrete([0, 2], [0.9, 0.1]), 0.3),
    "evidence": (district().evidence(), ck.Normal(0, 3), 3),
}


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("kind", KINDS)
def test_no_repr_and_no_long_number_reaches_the_prose(kind):
    study, prior, threshold = KINDS[kind]
    text = words(ck.justify(study, prior=prior, threshold=threshold, units="on the log scale"))
    text = re.sub(r"doi:\S+", "doi", text)
    assert not re.findall(
        r"\d{8}|Distribution\(|Mixture\(|Discrete\(|np\.|\bnan\b|\binf\b|in on |  ", text
    )
