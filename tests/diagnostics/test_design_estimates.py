"""Designs for a difference and for a ratio, against formulas and dense grids."""

from dataclasses import replace

import numpy as np
import pytest
from pytest import approx
from scipy import optimize, stats

import coursekit as ck

READING = ck.Design(ck.Normal(4, 3), trials=261, sd=13.8, threshold=3, certainty=0.9)
HAZARD = ck.Design(
    ck.LogNormal(-0.2, 0.3), trials=300, log_sd=2, threshold=1, claim="below", certainty=0.975
)


def normal_boundary(mean, sd, se, threshold, z):
    precision = sd**-2 + se**-2
    return (precision * threshold + z * precision**0.5 - mean / sd**2) * se**2


def test_a_normal_prior_follows_the_formulas():
    se = 13.8 / 261**0.5
    edge = normal_boundary(4, 3, se, 3, stats.norm.ppf(0.9))
    assert READING.boundary == approx(edge)
    assert READING.pass_probability([3, 5]) == approx(stats.norm.sf(edge, [3, 5], se))
    assert READING.false_acceptance() == approx(stats.norm.sf(edge, 3, se))
    assert READING.assurance(ck.Normal(5, 2)) == approx(stats.norm.sf(edge, 5, np.hypot(2, se)))
    assert str(READING) == "The test passes with an estimated effect above 4.06."


def test_a_ratio_is_stated_as_a_ratio_throughout():
    se = 2 / 300**0.5
    edge = normal_boundary(-0.2, 0.3, se, 0, stats.norm.ppf(0.025))
    assert HAZARD.boundary == approx(np.exp(edge))
    assert HAZARD.pass_probability(0.7) == approx(stats.norm.cdf(edge, np.log(0.7), se))
    assurance = stats.norm.cdf(edge, -0.3, np.hypot(0.1, se))
    assert HAZARD.assurance(ck.LogNormal(-0.3, 0.1)) == approx(assurance)


@pytest.mark.parametrize("claim", ["above", "below"])
@pytest.mark.parametrize(
    "prior, density",
    [
        (ck.StudentT(3, 0.5, 0.1), stats.t(3, 0.5, 0.1).pdf),
        (
            ck.Mixture([ck.Normal(0.5, 0.15), ck.Normal(0, 2)], [0.8, 0.2]),
            lambda x: 0.8 * stats.norm.pdf(x, 0.5, 0.15) + 0.2 * stats.norm.pdf(x, 0, 2),
        ),
    ],
)
def test_any_prior_agrees_with_a_dense_grid(prior, density, claim):
    x, se = np.arange(-8, 8, 0.0005) + 0.00025, 5 / 300**0.5

    def excess(estimate):
        weights = density(x) * stats.norm.pdf(estimate, x, se)
        return weights[(x > 0) == (claim == "above")].sum() / weights.sum() - 0.975

    edge = optimize.brentq(excess, -3, 3)
    plan = ck.Design(prior.exp(), trials=300, log_sd=5, threshold=1, certainty=0.975, claim=claim)
    assert np.log(plan.boundary) == approx(edge, abs=1e-5)
    above = stats.norm.sf(edge, x, se) @ density(x) * 0.0005
    assert plan.assurance(plan.prior) == approx(above if claim == "above" else 1 - above, abs=1e-4)


@pytest.mark.parametrize(
    "mean, sd, truth, limit",
    [(4, 3, 5, 1), (4, 3, 7, 0.107), (0, 1, 6, 1), (6, 2, 6, 1), (6, 2, 6, 0.2)],
)
def test_the_smallest_size_is_the_first_of_all_that_suffice(mean, sd, truth, limit):
    se = 13.8 / np.sqrt(np.arange(1, 20_000))
    edge = normal_boundary(mean, sd, se, 3, stats.norm.ppf(0.9))
    enough = (stats.norm.sf(edge, truth, se) >= 0.8) & (stats.norm.sf(edge, 3, se) <= limit)
    plan = replace(READING, prior=ck.Normal(mean, sd))
    first, lasting = (
        plan.smallest_trials(truth=truth, power=0.8, false_acceptance=limit, lasting=b)
        for b in (False, True)
    )
    assert first == enough.argmax() + 1
    assert lasting == next(n for n in range(1, 9000) if enough[n - 1 : 2 * n + 20].all())


@pytest.mark.parametrize(
    "plan", [READING, HAZARD, ck.Design(ck.Beta(9, 2), trials=40, threshold=0.7, certainty=0.9)]
)
def test_the_certainty_is_the_lowest_that_meets_the_error_rate(plan):
    certainty = plan.certainty_for(0.02)
    met, missed = (replace(plan, certainty=c) for c in (certainty, 1 - 1.011 * (1 - certainty)))
    assert met.false_acceptance() <= 0.02 < missed.false_acceptance()


def test_a_one_sided_prior_decides_in_advance():
    plan = replace(READING, prior=ck.HalfNormal(3), threshold=0)
    assert "cannot fail" in str(plan) and plan.pass_probability(-50) == 1
    assert "cannot pass" in str(replace(plan, claim="below"))
    with pytest.raises(ValueError, match="No test of up to"):
        plan.smallest_trials(truth=3, power=0.8)


def test_the_advice_for_a_logarithm_leads_to_the_same_design():
    with pytest.raises(ValueError, match=r"write LogNormal\(-0.2, 0.3\)") as error:
        replace(HAZARD, prior=ck.Normal(-0.2, 0.3))
    advised = eval("ck." + str(error.value).rpartition("write ")[2].rstrip("."))
    assert replace(HAZARD, prior=advised).boundary == HAZARD.boundary


@pytest.mark.parametrize(
    "call, message",
    [
        (lambda: replace(HAZARD, threshold=0), "give threshold=1"),
        (lambda: replace(HAZARD, sd=2), "not both"),
        (lambda: replace(HAZARD, sd=2, log_sd=None), "give log_sd= instead"),
        (lambda: replace(HAZARD, log_sd=-2), "log_sd is -2"),
        (lambda: replace(READING, sd=None), "give sd="),
        (lambda: replace(READING, trials={"treated": 9, "control": 9}), "both arms together"),
        (lambda: HAZARD.pass_probability(-0.3), "If that is a logarithm, give rate=0.7408"),
        (lambda: HAZARD.assurance(ck.Normal(-0.3, 0.1)), "LogNormal"),
        (lambda: READING.pass_probability({"treated": 5, "control": 0}), "one quantity"),
        (lambda: READING.false_acceptance(0.3), "two arms"),
        (lambda: READING.successes_needed, "Use its boundary"),
        (lambda: READING.smallest_trials(power=0.8), "rate= or truth="),
        (lambda: READING.smallest_trials(truth=5, power=80), "0.9 for 90%"),
        (lambda: READING.smallest_trials(truth=[5, 6], power=0.8), "one true value"),
    ],
)
def test_bad_input_is_named(call, message):
    with pytest.raises((ValueError, TypeError), match=message):
        call()
