"""Studies whose reports once misled, and the opposition that every report must face."""

import re

import numpy as np
import pandas as pd
import pytest
from pytest import approx
from scipy import optimize, special, stats

import coursekit as ck
from tests.report.test_claims import SAME, finding, status, words
from tests.report.test_snapshots import history

S, FLAT, Z = ck.Successes, ck.Beta(1, 1), stats.norm.ppf(0.95)
RATES = np.linspace(0, 1, 20_001)[1:-1]


def chances(report):
    return {result.name: result.chance for result in report._found.results}


def conjugate(centre, sd, estimate, se):
    precision = sd**-2 + se**-2
    return stats.norm((centre / sd**2 + estimate / se**2) / precision, precision**-0.5)


def numbers(pattern, text):
    return [float(x.replace("−", "-").replace(",", "")) for x in re.search(pattern, text).groups()]


def tipping_range(report):
    return numbers(r"lay between (\S+) and (\S+?)\.? ", report.plain)


def linear(table, **changes):
    usual = {"outcome": "y", "treatment": "arm", "effect": ck.Normal(0, 5)}
    priors = {"intercept": ck.Normal(50, 10), "sigma": ck.HalfNormal(10)}
    return ck.Regression(table, **usual | priors | changes)


# The sceptic, the enthusiast and the tipping point.


def test_a_weak_study_does_not_convince_the_usual_sceptic():
    rule = {"threshold": 1, "claim": "below", "certainty": 0.95, "hoped_for": 0.5}
    report = ck.justify(ck.Ratio(0.1, interval=(0.02, 0.5)), prior=ck.LogNormal(0, 2), **rule)
    for name, centre in {"Sceptic": 0, "Enthusiast": np.log(0.5)}.items():
        exact = conjugate(centre, np.log(2) / Z, np.log(0.1), np.log(5) / 1.959964)
        assert chances(report)[name] == approx(exact.cdf(0), abs=0.001)
    assert "sceptic (90%)" in report.plain and "would not convince a sceptic" in report.plain
    assert "5% chance to a value of 0.5 or less" in report.plain


def test_the_sceptic_of_non_inferiority_expects_the_margin():
    rule = {"threshold": -2, "non_inferiority": True, "hoped_for": 0}
    report = ck.justify(ck.Estimate(0.5, se=1), prior=ck.Normal(0, 5), **rule)
    assert chances(report)["Sceptic"] == approx(conjugate(-2, 2 / Z, 0.5, 1).sf(-2), abs=0.001)
    assert "prior is centred on −2" in report.plain and "does not show a benefit" in report.plain


def test_the_sceptic_of_two_rates_has_a_prior_on_their_difference():
    arms = {"treated": S(13, 163), "control": S(23, 148)}
    report = ck.justify(arms, prior=FLAT, threshold=0, claim="below", hoped_for=-0.08)
    gap, share = (np.arange(-1000, 1000)[:, None] + 0.5) / 2000, (np.arange(1000) + 0.5) / 1000
    control = np.maximum(-gap, 0) + (1 - abs(gap)) * share
    likelihood = (stats.binom.pmf(13, 163, control + gap) * stats.binom.pmf(23, 148, control)).sum(
        1
    )
    for name, centre in {"Sceptic": 0, "Enthusiast": -0.08}.items():
        posterior = likelihood * stats.norm.pdf(gap[:, 0], centre, 0.08 / Z)
        assert chances(report)[name] == approx(posterior[:1000].sum() / posterior.sum(), abs=0.001)
    own = ck.TruncatedNormal(-0.08, 0.08 / Z, lower=-1, upper=1)
    report = ck.justify(arms, prior=own, threshold=0, claim="below")
    assert chances(report)["Main prior"] == approx(
        posterior[:1000].sum() / posterior.sum(), abs=1e-4
    )
    assert "Given their difference" in words(report)


def test_a_sceptic_who_is_cut_off_at_a_bound_is_described_truly():
    sd = 0.15 / Z
    tail = stats.truncnorm.sf(0.95, -0.8 / sd, 0.2 / sd, 0.8, sd)
    plain = ck.justify(S(28, 30), prior=FLAT, threshold=0.8, hoped_for=0.95).plain
    assert f"gives a {tail:.0%} chance to a value of 95% or more" in plain and tail < 0.04


def test_an_authors_own_sceptic_is_not_repeated():
    others = {"Wary": ck.Normal(0, 5 / Z)}
    rule = {"threshold": 0, "hoped_for": 5, "alternatives": others}
    report = ck.justify(ck.Estimate(4, se=1), prior=ck.Normal(0, 10), **rule)
    assert "Sceptic" not in chances(report) and "Wary (the sceptic's)" in words(report)


@pytest.mark.parametrize("rule", [{}, {"threshold": 1, "claim": "below", "certainty": 0.975}])
def test_the_doubters_tipping_point_is_matthews_limit(rule):
    study = ck.Ratio(0.48**0.5 * 0.5, interval=(0.15, 0.8))
    low, high = np.log(study.interval)
    limit = np.exp((high - low) ** 2 / (4 * np.sqrt(low * high)))
    report = ck.justify(study, prior=ck.LogNormal(0, 1), **rule)
    assert tipping_range(report) == approx([1 / limit, limit], rel=0.02)


def test_a_doubters_tipping_point_uses_the_studys_own_likelihood():
    def excess(sd):
        posterior = stats.norm.pdf(RATES, 0.1, sd) * stats.binom.pmf(7, 20, RATES)
        return posterior[RATES > 0.1].sum() / posterior.sum() - 0.95

    sd = optimize.brentq(excess, 0.005, 1)
    exact = stats.truncnorm(-0.1 / sd, 0.9 / sd, 0.1, sd).interval(0.95)
    plain = ck.justify(S(7, 20), prior=FLAT, threshold=0.1, certainty=0.95).plain
    assert numbers(r"lay between (\S+)% and (\S+)%", plain) == approx(
        100 * np.array(exact), abs=0.1
    )


def test_a_missed_claim_says_who_would_be_convinced():
    report = ck.justify(ck.Estimate(1, se=2), prior=ck.Normal(0, 5), threshold=0, certainty=0.95)
    centre = optimize.brentq(lambda centre: conjugate(centre, 2, 1, 2).sf(0) - 0.95, 0, 20)
    assert tipping_range(report) == approx(stats.norm(centre, 2).interval(0.95), abs=0.05)
    assert "only just accept" in report.plain


def test_harm_is_called_harm():
    study, rule = ck.Estimate(-5, se=1), {"prior": ck.Normal(0, 5), "threshold": 0}
    assert "this is evidence of harm" in ck.justify(study, **rule, randomised=True).plain
    plain = ck.justify(study, **rule).plain
    assert "points the other way" in plain and "harm" not in plain


def test_with_no_threshold_nothing_is_decided():
    report = ck.justify(S(109, 332), prior=ck.Beta(3, 7))
    told = numbers(r"estimated at (\S+)%.*? between (\S+) and (\S+)%", report.plain)
    assert told == approx(100 * stats.beta(112, 230).ppf([0.5, 0.025, 0.975]), abs=0.05)
    assert not re.search("claim|criterion|decision|required", words(report), re.IGNORECASE)


# Every prior is varied.


def six_sites():
    rng, site = np.random.default_rng(1), np.repeat(np.arange(6), 40)
    noise = stats.zscore(rng.normal(size=(6, 40)), axis=1).ravel()
    y = np.array([53, 57, 52, 50, 51, 48])[site] + 6 * noise
    return pd.DataFrame({"site": site, "arm": 1 * (site < 3), "y": y})


def test_a_decision_that_rests_on_the_sd_between_sites_says_so():
    table = six_sites()
    study = linear(table, cluster="site", cluster_sd=ck.HalfNormal(1))
    report = ck.justify(study, threshold=0, certainty=0.975)
    # The design is balanced, so the sites' means part into a contrast, a level and what is left.
    means = table.groupby("site").y.mean().to_numpy().reshape(2, 3)
    gap, left = -np.diff(means.mean(1))[0], 3 * means.var(1).sum()
    sigma, tau = np.linspace(4, 9, 200)[:, None], (np.arange(1500) + 0.5) / 100
    variance = tau**2 + sigma**2 / 40
    log = (
        -234 * np.log(sigma) - 240 * 36 / 2 / sigma**2 - 2 * np.log(variance) - left / 2 / variance
    )
    log += stats.norm.logpdf(gap, 0, np.sqrt(25 + variance * 2 / 3))
    log += stats.norm.logpdf(means.mean(), 50, np.sqrt(100 + variance / 6))
    above = conjugate(0, 5, gap, np.sqrt(variance * 2 / 3)).sf(0)
    for name, (within, between) in {
        "Main prior": (10, 1),
        "Prior for the SD between sites three times as wide": (10, 3),
        "Prior for the SD between sites a third as wide": (10, 1 / 3),
        "Prior for the residual SD three times as wide": (30, 1),
        "Prior for the residual SD a third as wide": (10 / 3, 1),
    }.items():
        weights = special.softmax(log - (sigma / within) ** 2 / 2 - (tau / between) ** 2 / 2)
        assert chances(report)[name] == approx((weights * above).sum(), abs=2e-4)
    assert status(report, SAME) == "Depends on the prior"
    assert "SD between sites three times as wide (96%)" in report.plain


def test_the_covariates_priors_are_varied_together():
    rng, arm = np.random.default_rng(2), np.arange(40) % 2
    x = np.column_stack([np.ones(40), arm, arm + rng.normal(size=40), arm + rng.normal(size=40)])
    y = x @ [50, 1, 1, 1] + rng.normal(0, 2, 40)
    table = pd.DataFrame({"arm": arm, "a": x[:, 2], "b": x[:, 3], "y": y})
    covariates = {"a": ck.Normal(0, 0.3), "b": ck.Normal(0, 0.6)}
    study = linear(table, covariates=covariates, sigma=ck.LogNormal(np.log(2), 0.001))
    found = chances(ck.justify(study, threshold=1))
    x[:, 1:] -= x[:, 1:].mean(0)
    for name, factor in {"a third as wide": 1 / 3, "three times as wide": 3}.items():
        prior = np.diag(np.array([10, 5, 0.3 * factor, 0.6 * factor]) ** -2)
        covariance = np.linalg.inv(prior + x.T @ x / 4)
        exact = stats.norm((covariance @ x.T @ (y - 50) / 4)[1], covariance[1, 1] ** 0.5).sf(1)
        assert found[f"Covariates' priors {name}"] == approx(exact, abs=1e-3)


def test_a_baseline_is_taken_away():
    study = ck.TwoArms(treated=S(16, 40), control=S(4, 12), baseline=ck.Beta(30, 170))
    logs = (np.arange(-300, 300) + 0.5) / 50
    posterior = stats.norm.pdf(logs) * stats.nchypergeom_fisher.pmf(16, 52, 40, 20, np.exp(logs))
    found = chances(ck.justify(study, prior=ck.LogNormal(0, 1), threshold=1))
    exact = posterior[300:].sum() / posterior.sum()
    assert found["No prior for the control arm's rate"] == approx(exact, abs=1e-3)


def above(density, count, threshold):
    posterior = density * stats.binom.pmf(count.successes, count.trials, RATES)
    return approx(posterior[threshold < RATES].sum() / posterior.sum(), abs=1e-3)


def test_a_mixtures_weight_and_a_power_are_varied():
    prior = ck.Mixture([ck.power_prior(FLAT, S(20, 100), weight=0.3), FLAT], [0.8, 0.2])
    found = chances(ck.justify(S(9, 20), prior=prior, threshold=0.3))
    for name, (weight, power) in {
        "Mixture weight 0.4 in place of 0.8": (0.4, 0.3),
        "Mixture weight 0.9 in place of 0.8": (0.9, 0.3),
        "Earlier data at a weight of 0.1": (0.8, 0.1),
        "Earlier data at a weight of 0.9": (0.8, 0.9),
    }.items():
        density = weight * stats.beta.pdf(RATES, 1 + 20 * power, 1 + 80 * power) + 1 - weight
        assert found[name] == above(density, S(9, 20), 0.3)


def test_the_sd_between_studies_is_varied():
    old = {"Leeds": ck.Estimate(0.5, se=0.1), "Oslo": ck.Estimate(0.7, se=0.2)}
    prior = ck.meta_analytic_prior(old, mean=ck.Normal(0, 2), between_sd=ck.HalfNormal(0.3))
    report = ck.justify(ck.Estimate(0, se=0.25), prior=prior, threshold=0.2)
    mean, tau = np.linspace(-6, 6, 1500)[:, None], (np.arange(500) + 0.5) / 125
    joint = stats.norm.pdf(mean, 0, 2)
    for y, se in [(0.5, 0.1), (0.7, 0.2), (0, 0.25)]:
        joint = joint * stats.norm.pdf(y, mean, np.hypot(tau, se))
    for name, scale in {"more": 0.1, "less": 0.9}.items():
        weights = joint * stats.norm.pdf(tau, 0, scale)
        exact = np.average(conjugate(mean, tau, 0, 0.25).sf(0.2), weights=weights)
        assert chances(report)[f"Earlier studies taken as {name} alike"] == approx(exact, abs=1e-3)
    assert re.search(r"Leeds\W+0\.5.*Oslo\W+0\.7", report.methods)


def test_naming_the_studies_changes_no_number():
    old, priors = (
        [S(22, 200), S(30, 280)],
        {"mean": ck.Normal(0, 2), "between_sd": ck.HalfNormal(1)},
    )
    named = ck.meta_analytic_prior(dict(zip("ab", old, strict=True)), **priors)
    assert named.interval() == approx(ck.meta_analytic_prior(old, **priors).interval())


# Borrowing.


@pytest.mark.parametrize("events, verdict", [(11, "Passed"), (26, "Failed")])
def test_the_weight_on_history_is_given_before_and_after(events, verdict):
    prior = ck.Mixture([ck.power_prior(FLAT, S(44, 400), weight=0.5), FLAT], [0.8, 0.2])
    report = ck.justify(S(events, 100), prior=prior)
    old = 0.8 * stats.betabinom.pmf(events, 100, 23, 179)
    told = numbers(r"earlier data went from (\S+)% to (\S+)%", report.plain)
    assert told == approx([80, 100 * old / (old + 0.2 / 101)], abs=0.5)
    assert status(report, "Agreement with the borrowed data") == verdict


def test_a_power_that_is_learnt_is_given_before_and_after():
    prior = ck.power_prior(FLAT, S(44, 400), weight=FLAT)
    fits = stats.betabinom.pmf(30, 100, 1 + 44 * RATES, 1 + 356 * RATES)
    told = numbers(r"went from (\S+) to (\S+?)\. ", ck.justify(S(30, 100), prior=prior).plain)
    assert told == approx([0.5, np.average(RATES, weights=fits)], abs=0.005)


def test_contradicted_historical_controls_are_said_to_be():
    study = ck.TwoArms(treated=S(70, 300), control=S(90, 300), baseline=history())
    report = ck.justify(study, prior=ck.LogNormal(0, 0.7), threshold=1, claim="below")
    assert "disagrees with the earlier data on the control arm's rate" in report.plain
    assert numbers(r"went from 80% to (\S+)%", report.plain)[0] < 15
    assert "added no precision" in report.plain and "comparability=" in report.advice[0]


# It says only what the study is.


def test_clinics_that_plainly_disagree_are_said_to():
    rng, clinic, arm = np.random.default_rng(1), np.repeat(np.arange(4), 200), np.arange(800) % 2
    y = 50 + np.array([-0.1, -0.23, -0.36, -0.71])[clinic] * arm + rng.normal(0, 0.35, 800)
    table = pd.DataFrame({"clinic": clinic, "arm": arm, "y": y})
    study = linear(table, cluster="clinic", cluster_sd=ck.HalfNormal(1), sigma=ck.HalfNormal(1))
    report = ck.justify(study, threshold=-0.3, claim="below")
    # With equal precisions, a random-effects analysis is a t test of the clinics' own effects.
    own = table.groupby(["clinic", "arm"]).y.mean().unstack().diff(axis=1)[1]
    exact = stats.t.cdf(-0.3, 3, own.mean(), own.sem())
    assert numbers(r"a chance of about (\S+)%", report.plain) == approx([100 * exact], abs=1)
    assert status(report, "One effect in every cluster") == "Failed"
    assert "assumed to be the same in all" in report.methods


def test_a_floor_is_the_models_fault_and_not_the_priors():
    y = np.random.default_rng(1).gamma(1.5, 4, 200).round()
    priors = {"intercept": ck.Normal(6, 0.5), "sigma": ck.LogNormal(np.log(4.8), 0.1)}
    table = pd.DataFrame({"arm": np.arange(200) % 2, "y": y})
    report = ck.justify(linear(table, effect=ck.Normal(0, 1), scale=(0, 63), **priors))
    after = numbers(r"So are (\S+)% after", finding(report, "Possible outcomes"))
    assert after == approx([100 * stats.norm.cdf(0, y.mean(), y.std())], abs=1.5)
    assert "Failed" not in list(report.checks.Status) and "not to blame" in report.plain


def test_a_mean_has_no_arms_and_no_null():
    study, prior = ck.Estimate(2945, se=53, kind="mean"), ck.Normal(3200, 400)
    report = ck.justify(study, prior=prior, threshold=3000, claim="below", outcome="weight")
    assert chances(report)["Main prior"] == approx(conjugate(3200, 400, 2945, 53).cdf(3000))
    assert status(report, SAME) == "Passed"
    assert not re.search(r"effect|\barms?\b|treat|causal|difference", words(report))
    with pytest.raises(ValueError, match='kind="mean"'):
        ck.justify(ck.Estimate(2945, se=53), prior=prior, threshold=3000, claim="below")


def test_a_slope_is_not_a_cause():
    study = ck.Estimate(4, se=1, kind="slope")
    plain = ck.justify(study, prior=ck.Normal(0, 5), outcome="weight", predictor="age").plain
    assert "difference in weight per unit increase in age" in plain and "may not be causal" in plain
    with pytest.raises(ValueError, match="mean"):
        ck.Estimate(4, se=1, kind="maen")


@pytest.mark.parametrize("kind, chance", [("odds", 87), ("risk", 49)])
def test_a_lift_is_a_risk_ratio(kind, chance):
    study = ck.TwoArms(treated=S(4200, 10_000), control=S(4000, 10_000), kind=kind)
    plain = ck.justify(study, prior=ck.LogNormal(0, 0.2), threshold=1.05).plain
    assert f"The {kind} ratio" in plain and f"above 1.05 is {chance}%" in plain


@pytest.mark.parametrize("truth, verdict", [(7, "big enough"), (1, "too small")])
def test_a_funder_is_told_what_is_planned_and_whether_it_is_enough(truth, verdict):
    plan = ck.Design(ck.Normal(0, 6), trials=160, sd=30, threshold=0, certainty=0.975)
    report = ck.justify(plan, power_at=truth, rows="pupils", units="points")
    se = 30 / 160**0.5
    edge = optimize.brentq(lambda y: conjugate(0, 6, y, se).sf(0) - 0.975, 0, 20)
    told = numbers(
        r"an estimate above (\S+) points(?s:.*?)chance of (\S+)% of passing", report.plain
    )
    assert told[0] == approx(edge, abs=0.03)
    assert told[1] == approx(100 * stats.norm.sf(edge, truth, se), abs=0.5)
    for phrase in ["160 pupils", "two equal arms", "SD of 15 points", verdict]:
        assert phrase in report.plain
    assert (status(report, "Power") == "Passed") == (verdict == "big enough")


def test_deaths_are_not_successes():
    plan = ck.Design(FLAT, trials=90, threshold=0.2, certainty=0.9, claim="below")
    for study, prior in [(plan, None), (S(3, 40), FLAT)]:
        assert "success" not in words(ck.justify(study, prior=prior, outcome="death")).lower()


def test_patients_measured_twice_are_counted_once():
    y = np.random.default_rng(1).normal(50, 3, 34)
    table = pd.DataFrame({"index": np.arange(34) // 2, "arm": np.arange(34) % 2, "y": y})
    study = linear(table, cluster="index", cluster_sd=ck.HalfNormal(3))
    assert "34 observations of 17 patients" in ck.justify(study, rows="patients").methods


# Awkward studies.


def test_a_count_of_nothing_but_zeros_can_be_drawn():
    table = pd.DataFrame({"arm": np.arange(20) % 2, "y": 0})
    priors = dict.fromkeys(["effect", "intercept"], ck.LogNormal(0, 1))
    study = linear(table, family="count", sigma=None, overdispersion=ck.HalfNormal(1), **priors)
    assert "on one side or both" in words(ck.justify(study, threshold=1))


def test_a_covariates_prior_can_borrow():
    old = ck.power_prior(ck.Normal(0, 10), ck.Estimate(-1, se=1), weight=0.5)
    report = ck.justify(linear(six_sites(), covariates={"site": old}), threshold=0)
    assert "Earlier data at a weight of 1, for site" in words(report)


def test_draws_that_cannot_test_the_borrowing_say_so():
    old = ck.power_prior(FLAT, S(20, 100), weight=1)
    report = ck.justify(ck.Draws(ck.Beta(23, 89).rvs((4, 500), 1), prior=old), prior=old)
    assert status(report, "Agreement with the borrowed data") == "Not run"


def test_a_tipping_point_is_found_far_from_a_lopsided_likelihood():
    study = ck.TwoArms(treated=S(0, 50), control=S(9, 50))
    report = ck.justify(study, prior=ck.LogNormal(0, 1), threshold=1)
    assert "only just accept" in report.plain


def test_a_prior_that_draws_cannot_answer_for_is_not_counted_as_tried():
    prior = ck.Normal(0, 1.5)
    draws = ck.Draws(ck.Normal(0, 1).rvs((4, 1000), 1), prior=prior)
    others = {"Far": ck.Normal(-20, 0.1), "Near": ck.Normal(0, 1.2)}
    text = words(ck.justify(draws, prior=prior, threshold=0, hoped_for=3, alternatives=others))
    assert "might give another answer: far; enthusiast." in text
    assert "The author chose the first 2." in text
    assert "an enthusiast" not in text
