"""Numbers, caveats and sentences that a reviewer would query."""

import re

import numpy as np
import pandas as pd
import pytest
from pytest import approx
from scipy import special, stats

import coursekit as ck
from tests.report.studies import LEARNERS, district
from tests.report.test_claims import ROBUST, SAME, status, words

NEUTRAL = ck.LogNormal(0, 1)


def whole(report):
    return report._repr_html_()


def risks(report):
    """The chance without treatment, with it, and the second's limits."""
    plain = report.plain
    without = re.search(r"(?:turn a rate of|if it is) (\S+) in 100 ", plain)
    with_it = re.search(r"(?:in 100 into|is about) (\S+) .*?range (\S+) to (\S+)\)", plain)
    return [float(number) for number in (without[1], *with_it.groups())]


def arms(treated, control, **options):
    return ck.TwoArms(treated=ck.Successes(*treated), control=ck.Successes(*control), **options)


def test_a_firm_baseline_cannot_carry_a_claim_past_every_rival():
    rule = {"prior": NEUTRAL, "threshold": 1, "certainty": 0.95}
    report = ck.justify(arms((16, 40), (4, 12), baseline=ck.Beta(30, 170)), **rule)
    assert "which clears" in report.plain
    assert status(report, SAME) == "Depends on the prior"
    assert "no prior for the control arm's rate (" in report.plain
    assert "No prior for" not in whole(ck.justify(arms((16, 40), (4, 12)), **rule))


def test_two_arms_give_absolute_risks_from_the_joint_posterior():
    logs, rates = np.linspace(-5, 6, 800)[:, None], np.linspace(1e-4, 0.4, 2000)
    treated = special.expit(special.logit(rates) + logs)
    joint = stats.norm.pdf(logs) * stats.binom.pmf(6, 40, treated) * (1 - rates) ** 40
    baseline = np.interp(0.5, joint.sum(0).cumsum() / joint.sum(), rates)
    report = ck.justify(arms((6, 40), (0, 40), baseline=ck.Beta(1, 1)), prior=NEUTRAL, threshold=1)
    without, with_it, *_ = risks(report)
    assert without == approx(100 * baseline, abs=0.1)
    assert with_it == approx(100 * np.average(treated, weights=joint), abs=1)
    assert "set no limit to the ratio" in report.plain


@pytest.mark.parametrize(
    "prior",
    [
        ck.Mixture([ck.LogNormal(0.5, 0.2), NEUTRAL], [0.8, 0.2]),
        ck.Discrete([0.5, 1, 2.25, 4], [0.25] * 4),
        ck.power_prior(NEUTRAL, ck.Ratio(2, interval=(1, 4)), weight=ck.Beta(1, 1)),
        ck.update(NEUTRAL, arms((5, 100), (3, 100))),
        ck.update(NEUTRAL, ck.Draws(NEUTRAL.rvs(4000, 1), prior=NEUTRAL)),
    ],
    ids=["mixture", "discrete", "power", "posterior", "draws"],
)
def test_any_prior_gives_this_studys_absolute_risk(prior):
    report = ck.justify(arms((240, 400), (160, 400)), prior=prior, threshold=1)
    assert risks(report)[:2] == approx([40, 60], abs=2)


@pytest.mark.parametrize(
    "unlike",
    [{"cluster": "person", "cluster_sd": ck.HalfNormal(3)}, {"covariates": {"frailty": NEUTRAL}}],
)
def test_an_adjusted_odds_ratio_gives_the_arms_own_risks(unlike):
    rng, person = np.random.default_rng(1), np.repeat(np.arange(60), 10)
    frailty, arm = rng.normal(0, 2.5, 60)[person], np.arange(600) % 2
    ill = rng.binomial(1, special.expit(frailty + 2 * arm - 1))
    table = pd.DataFrame({"person": person, "frailty": frailty, "arm": arm, "ill": ill})
    study = ck.Regression(
        table,
        family="binary",
        outcome="ill",
        treatment="arm",
        effect=ck.LogNormal(0, 3),
        intercept=ck.LogNormal(0, 2),
        **unlike,
    )
    seen = 100 * table.groupby("arm").ill.mean()
    assert risks(ck.justify(study, threshold=1))[:2] == approx(list(seen), abs=3)


def test_with_no_outcomes_the_report_is_in_the_future_tense():
    report = ck.justify(district(outcome=None), threshold=1)
    assert "will be fitted to 261" in report.methods
    assert "What will be analysed" in whole(report)


def test_an_old_studys_baseline_is_not_taken_for_the_new_ones():
    old = [arms((5, 50), (9, 50)), arms((20, 50), (30, 50))]
    prior = ck.meta_analytic_prior(old, mean=NEUTRAL, between_sd=ck.HalfNormal(0.5))
    plain = ck.justify(prior=prior, threshold=1, claim="below").plain
    assert "odds ratio" in plain
    assert "in 100" not in plain


def test_a_wide_meta_analytic_prior_on_a_rate_is_priced():
    old = [ck.Events(12, exposure=20), ck.Events(40, exposure=31), ck.Events(5, exposure=18)]
    prior = ck.meta_analytic_prior(old, mean=ck.LogNormal(0, 2), between_sd=ck.HalfNormal(1))
    logs = np.linspace(-9, 9, 3001)
    density = prior.log().pdf(logs)
    curvature = -np.gradient(np.gradient(np.log(density), logs), logs)
    elir = np.trapezoid(density * curvature / np.exp(logs), logs)
    text = words(ck.justify(ck.Events(56, exposure=50.7), prior=prior, threshold=1.5))
    told = re.search(r"worth about (\S+) units of exposure by [a-z -]*\(ELIR\)", text)
    assert float(told[1]) == approx(elir, abs=0.1)


def test_a_prior_on_an_odds_ratio_is_priced_in_patients():
    # At a rate of a half, n patients give the log odds ratio a variance of 16 / n.
    study = arms((500, 1000), (500, 1000))
    report = ck.justify(study, prior=ck.LogNormal(0, 0.5), threshold=1, rows="patients")
    assert "worth about 64 patients, against 2,000 in the study" in words(report)


def test_the_monte_carlo_error_is_the_spread_between_runs():
    def run(seed):
        return ck.Draws(ck.Normal(-1, 0.33).rvs(4000, seed), prior=ck.Normal(0, 2.5))

    prior = ck.Normal(0, 0.45)
    runs = [ck.update(prior, run(seed)) for seed in range(150)]
    spread = np.std([posterior.cdf(-0.35) for posterior in runs])
    assert np.mean([posterior._error_at(-0.35) for posterior in runs]) == approx(spread, rel=0.15)
    plain = ck.justify(run(0), prior=prior, threshold=-0.35, claim="below").plain
    assert f"Monte Carlo error of {100 * runs[0]._error_at(-0.35):.1f} percentage" in plain


def test_draws_of_a_logarithm_are_led_to_the_ratio():
    logs, advice = ck.Normal(1.5, 0.15).rvs(4000, 1), r"np.exp\(draws\) and prior=LogNormal\(0, 5\)"
    with pytest.raises(ValueError, match=advice):
        ck.Draws(logs, prior=ck.Normal(0, 5), quantity="odds ratio")
    with pytest.raises(ValueError, match=advice):
        ck.update(ck.LogNormal(0, 2), ck.Draws(logs, prior=ck.Normal(0, 5)))
    ratio = ck.update(ck.LogNormal(0, 2), ck.Draws(np.exp(logs), prior=ck.LogNormal(0, 5)))
    assert ratio.median() == approx(np.exp(1.5), rel=0.02)
    difference = ck.Draws(logs, prior=ck.Normal(0, 5), quantity="difference")
    assert ck.update(ck.LogNormal(0, 2), difference).median() == approx(1.5, rel=0.02)


def test_a_threshold_in_points_of_risk_is_told_what_a_ratio_is():
    with pytest.raises(ValueError, match=r"no effect is 1, and a drop of 20% is 0\.8"):
        ck.justify(arms((16, 40), (4, 12)), prior=NEUTRAL, threshold=0.05)


def test_only_a_randomised_study_has_an_effect():
    seen, trial = (ck.justify(district(), randomised=each).plain for each in (False, True))
    assert "may not be causal" in seen and "effect" not in seen
    assert "causal" not in trial and "The effect of" in trial


def test_one_unit_reads_as_english():
    report = ck.justify(ck.Estimate(3, se=1), prior=ck.Normal(0, 3), threshold=1, units="points")
    plan = ck.Design(ck.Normal(0, 3), trials=100, sd=10, threshold=1, certainty=0.9)
    for page in map(whole, [report, ck.justify(plan, units="points")]):
        assert "above 1.0 points" in page
        assert " 1 points" not in page


def test_a_columns_name_is_not_made_into_a_noun():
    table = LEARNERS.assign(schoolid=LEARNERS.school_id, years=2, days=LEARNERS.index % 4)
    grouped = district(table, cluster="schoolid", cluster_sd=ck.HalfNormal(5))
    assert "values of schoolid" in ck.justify(grouped, threshold=3).methods
    counts = ck.Regression(
        table,
        family="count",
        outcome="days",
        exposure="years",
        treatment="intervention",
        effect=NEUTRAL,
        intercept=NEUTRAL,
        overdispersion=ck.HalfNormal(1),
    )
    page = whole(ck.justify(counts, threshold=1))
    assert "per unit of years" in page
    assert "from 0 to 3" in page


def test_a_borrowed_priors_recipe_follows_the_list_of_priors():
    study = arms((38, 55), (17, 52), baseline=ROBUST)
    report = ck.justify(study, prior=NEUTRAL, threshold=[1, 2])
    assert "for the control arm's rate, a mix" in report.methods
    assert "It is 98% for above 2" in report.plain
    assert "1 would mean no difference" in report.plain


def test_a_rival_within_monte_carlo_error_of_the_criterion_is_named():
    draws = ck.Draws(ck.Normal(-1, 0.33).rvs(4000, 1), prior=ck.Normal(0, 2.5))
    edge = ck.update(ck.Normal(0, 0.35), draws).cdf(-0.2) - 0.001

    def plain(certainty):
        rule = {"threshold": -0.2, "claim": "below", "certainty": certainty}
        return ck.justify(draws, prior=ck.Normal(0, 0.7), **rule).plain

    assert 'change the decision under "Half as wide"' in plain(edge)
    assert "More draws" not in plain(0.6)


def test_a_rival_with_no_answer_is_owned_up_to_even_when_another_dissents():
    draws = ck.Draws(ck.Normal(-1, 0.33).rvs(4000, 1), prior=ck.Normal(0, 2.5))
    rule = {"threshold": -0.4, "claim": "below", "alternatives": {"Far": ck.Normal(3, 0.1)}}
    report = ck.justify(draws, prior=ck.Normal(0, 0.8), **rule)
    assert status(report, SAME) == "Depends on the prior"
    assert "might give another answer: far" in report.plain
