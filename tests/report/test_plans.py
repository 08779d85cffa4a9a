"""A protocol's report states its error rates, and fails a plan that passes false claims."""

from dataclasses import replace
from html import unescape

import numpy as np
import pytest
from scipy import stats

import coursekit as ck

FLAT = ck.Beta(1, 1)
ROBUST = ck.Mixture([ck.Beta(11, 32), FLAT], weights=[0.8, 0.2])
TRIAL = ck.Design(
    {"treated": FLAT, "control": ROBUST},
    trials={"treated": 24, "control": 6},
    threshold=0,
    certainty=0.95,
)
COIN = ck.Design(FLAT, trials=30, threshold=0.8, certainty=0.95)
READING = ck.Design(ck.Normal(4, 3), trials=261, sd=13.8, threshold=3, certainty=0.9)
HOPEFUL = ck.Design(
    ck.Mixture([ck.LogNormal(0.5, 0.22), ck.LogNormal(0, 2)], [0.8, 0.2]),
    trials=300,
    log_sd=5,
    threshold=1,
    certainty=0.975,
)


def status(report, name="False acceptance"):
    return report.checks.set_index("Check").Status[name]


def shown(report, section):
    return unescape(report.section(section)._repr_html_())


def test_a_hopeful_prior_fails_and_the_summary_says_the_number():
    report, false = ck.justify(HOPEFUL), HOPEFUL.false_acceptance()
    assert 0.15 < false < 0.25
    assert status(report) == "Failed" and status(report, "Question left open") == "Passed"
    assert f"(false acceptance) is at most {false:.0%}" in report.plain
    assert "above the default limit of 5%" in report.plain
    assert "not worked out" not in report.plain + report.methods


def test_a_robust_prior_from_the_gum_trials_fails():
    trials = ck.load("nicotine_gum")
    quit_ = trials[["quit_gum", "quit_control"]].to_numpy(float)
    smoked = trials[["given_gum", "controls"]].to_numpy(float) - quit_
    logs, variances = np.log(quit_ / smoked) @ [1, -1], (1 / quit_ + 1 / smoked).sum(axis=1)
    old = [ck.Estimate(log, se=v**0.5) for log, v in zip(logs, variances, strict=True)]
    borrowed = ck.meta_analytic_prior(old, mean=ck.Normal(0, 1), between_sd=ck.HalfNormal(0.5))
    robust = ck.Mixture([borrowed.exp(), ck.LogNormal(0, 2)], [0.8, 0.2])
    report = ck.justify(replace(HOPEFUL, prior=robust))
    assert status(report) == "Failed" and "is at most 18%" in report.plain


def test_the_calibrated_plan_passes_the_limit_that_it_was_calibrated_to():
    plan = replace(HOPEFUL, certainty=HOPEFUL.certainty_for(0.025))
    report = ck.justify(plan, false_acceptance=0.025)
    assert status(report) == "Passed" and "The author allows 2.5%" in report.checks.Finding[0]
    assert status(ck.justify(plan, false_acceptance=0.02)) == "Failed"


def test_a_lenient_limit_is_set_beside_the_default():
    report = ck.justify(HOPEFUL, false_acceptance=0.3)
    assert "The author allows 30%, more than twice the 2.5%" in report.checks.Finding[0]


def test_it_states_the_values_that_the_author_gave():
    report = ck.justify(COIN, power_at=0.95, design_prior=ck.Beta(96, 6))
    assert status(report) == "Passed" and "a count of 28 or more" in report.plain
    assert f"(false acceptance) is at most {stats.binom.sf(27, 30, 0.8):.1%}" in report.plain
    assert f"{stats.binom.sf(27, 30, 0.95):.0%} of passing (its power)" in report.plain
    assert f"{stats.betabinom.sf(27, 30, 96, 6):.0%} (assurance)" in report.plain
    assert "Beta(96, 6)" in report.methods and "only an example" not in report.plain


@pytest.mark.parametrize("plan", [COIN, READING, HOPEFUL, replace(TRIAL, claim="below")])
def test_defaults_are_marked_and_every_kind_is_written_in_full(plan, tmp_path):
    report = ck.justify(plan)
    assert "only an example" in report.plain and status(report, "Power") == "Not run"
    text = report.save(tmp_path / "plan.md").read_text()
    assert "Figure 1" in text and "assurance" not in text


def test_two_arms_are_judged_at_the_worst_baseline():
    report = ck.justify(TRIAL, power_at={"treated": 0.6, "control": 0.25})
    assert status(report) == "Failed"
    assert "at most 26% over all control rates" in report.plain and "about 57%" in report.plain
    assert "82% of passing (its power)" in report.plain
    section = shown(report, "plan")
    assert "True control rate" in section and "21 or more" in section and "1.9%" in section


def test_a_range_of_baselines_cannot_hide_the_worst():
    report = ck.justify(TRIAL, baselines=(0.15, 0.3))
    assert status(report) == "Passed"
    assert "Outside that range it reaches 26%" in report.plain
    assert "over control rates from 15% to 30%" in report.checks.Finding[0]


def test_each_rival_has_its_own_error_rates(tmp_path):
    rival = ck.Normal(0, 2)
    report = ck.justify(READING, power_at=5, alternatives={"Wary": rival})
    lines = report.save(tmp_path / "plan.md").read_text().splitlines()
    row, other = next(line for line in lines if "Wary" in line), replace(READING, prior=rival)
    rates = f"{other.false_acceptance():.1%} | {other.pass_probability(5):.0%}"
    assert row.endswith(f"{rates} |")
    assert any(line.startswith("| Sceptic") for line in lines)


@pytest.mark.parametrize("prior, what", [(ck.Beta(96, 6), "fail"), (FLAT, "pass")])
def test_a_foregone_result_is_said_first(prior, what):
    report = ck.justify(replace(COIN, prior=prior, trials=5))
    assert report.plain.startswith(f"This plan cannot {what}")
    assert status(report, "Either result possible") == "Failed"
    assert "These checks failed: either result possible" in report.methods
    assert "<img" in shown(report, "summary")


def test_a_limit_that_nothing_could_exceed_is_no_test():
    assert status(ck.justify(replace(COIN, certainty=0.5))) == "Not a test"


def test_the_rule_may_be_repeated_and_the_guard_applies():
    assert (
        ck.justify(COIN, threshold=0.8, claim="above", certainty=0.95).plain
        == ck.justify(COIN).plain
    )
    lenient = replace(READING, threshold=-1)
    with pytest.raises(ValueError, match="non_inferiority=True"):
        ck.justify(lenient)
    assert "claim of non-inferiority" in ck.justify(lenient, non_inferiority=True).plain


@pytest.mark.parametrize(
    "study, options, message",
    [
        (COIN, {"threshold": 0.7}, "threshold is 0.7, but the plan's is 0.8"),
        (COIN, {"threshold": [0.8, 0.9]}, "but the plan's is 0.8"),
        (COIN, {"claim": "below"}, "the plan's is 'above'"),
        (COIN, {"certainty": 0.9}, "the plan's is 0.95"),
        (COIN, {"prior": FLAT}, "holds its own"),
        (COIN, {"power_at": 0.7}, "where the claim is false"),
        (COIN, {"power_at": 95}, "power_at is 95"),
        (COIN, {"false_acceptance": 5}, "0.9 for 90%"),
        (COIN, {"baselines": (0.1, 0.3)}, "two arms"),
        (TRIAL, {"power_at": 0.3}, "has two arms"),
        (None, {"prior": FLAT, "threshold": 0.5, "power_at": 0.7}, "only for a ck.Design"),
        (ck.Successes(3, 9), {"prior": FLAT, "certainty": 0.9}, "needs threshold="),
    ],
)
def test_bad_input_is_named(study, options, message):
    with pytest.raises((ValueError, TypeError), match=message):
        ck.justify(study, **options)


def test_a_rival_for_the_difference_has_its_worst_false_acceptance_over_the_range():
    design = ck.Design(
        ck.Beta(1, 1), trials={"treated": 300, "control": 200}, threshold=0, certainty=0.975
    )
    aims = {"power_at": {"treated": 0.28, "control": 0.17}, "baselines": (0.1, 0.3)}
    found = ck.justify(design, **aims)._found
    rate, sd = np.linspace(0.1, 0.3, 101), 0.11 / stats.norm.ppf(0.95)
    se = np.sqrt(rate * (1 - rate) * (1 / 300 + 1 / 200))
    for result, centre in zip(found.results[1:3], (0, 0.11), strict=True):
        needed = stats.norm.ppf(0.975) * np.hypot(1, se / sd) - centre * se / sd**2
        worst = result.study.worst.chance
        assert worst == pytest.approx(stats.norm.sf(needed).max(), abs=2e-4)


def test_the_summary_names_borrowing_and_any_prior_that_breaks_the_limit():
    def summary(limit):
        control = ck.power_prior(ck.Beta(1, 1), ck.Successes(30, 150), weight=0.2)
        priors = {"treated": ck.Beta(1, 1), "control": control}
        trials = {"treated": 100, "control": 100}
        design = ck.Design(priors, trials=trials, threshold=0, certainty=0.975)
        return ck.justify(design, baselines=(0.15, 0.3), false_acceptance=limit).plain

    assert "The prior for the control arm's rate borrows from earlier data." in summary(0.08)
    assert "8%. That limit is exceeded under 1 of the" in summary(0.08)
    assert "is exceeded" not in summary(0.5)
