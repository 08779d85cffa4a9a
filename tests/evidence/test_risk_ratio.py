"""Two arms compared by their risks, against a grid over both arms' log risks."""

import numpy as np
import pytest
from pytest import approx
from scipy import stats

import coursekit as ck

S, Q = ck.Successes, [0.025, 0.5, 0.975]
COUNTS = [((27, 295), (52, 307)), ((0, 40), (6, 30)), ((19, 20), (14, 20)), ((20, 20), (9, 9))]


def arms(treated, control, **options):
    return ck.TwoArms(treated=S(*treated), control=S(*control), kind="risk", **options)


@pytest.mark.parametrize(
    "treated, control, baseline",
    [(*each, None) for each in COUNTS] + [(*each, (3, 5)) for each in COUNTS[:3]],
)
def test_the_posterior_equals_a_grid(treated, control, baseline):
    logs = -(np.arange(1600) + 0.5) / 200
    risks, gaps = np.exp(logs), (np.arange(3199) - 1599) / 200
    first, second = (stats.binom.pmf(*arm, risks) for arm in (treated, control))
    if baseline:
        second *= stats.beta.pdf(risks, *baseline) * risks
    weights = np.convolve(first[::-1], second) * stats.norm.pdf(gaps, 0.1, 0.7)
    exact = np.interp(Q, (weights.cumsum() - weights / 2) / weights.sum(), gaps)
    study = arms(treated, control, baseline=baseline and ck.Beta(*baseline))
    assert np.log(ck.update(ck.LogNormal(0.1, 0.7), study).ppf(Q)) == approx(exact, abs=1e-3)


@pytest.mark.parametrize("treated, control", [((996, 1000), (30, 40)), ((499, 500), (45, 50))])
def test_a_large_treated_arm_with_few_failures(treated, control):
    gaps = np.linspace(-0.3, 1.2, 3001)
    risks = stats.beta.ppf(
        (np.arange(2000) + 0.5) / 2000, treated[0] + 1, treated[1] - treated[0] + 1
    )
    baselines = risks * np.exp(-gaps[:, None])
    heights = stats.beta.pdf(baselines, control[0] + 1, control[1] - control[0] + 1).mean(axis=1)
    heights *= np.exp(-gaps) * stats.norm.pdf(gaps, 0, 0.5)
    exact = (heights.cumsum() - heights / 2) / heights.sum()
    posterior = ck.update(ck.LogNormal(0, 0.5), arms(treated, control, baseline=ck.Beta(1, 1)))
    assert posterior.cdf(np.exp(gaps)) == approx(exact, abs=1e-4)


@pytest.mark.parametrize("treated, control", [*COUNTS, ((0, 50), (0, 9))])
def test_swapping_the_arms_inverts_the_ratio(treated, control):
    one, other = (ck.update(ck.LogNormal(0, 1), arms(*[treated, control][::s])) for s in (1, -1))
    assert one.ppf(Q) == approx(1 / other.ppf(Q)[::-1], rel=1e-5)


def test_the_conventional_interval_is_katzs():
    found = ck.justify(arms(*COUNTS[0]), prior=ck.LogNormal(0, 1))._found.reference
    exact = stats.contingency.relative_risk(27, 295, 52, 307)
    assert found[1:] == approx([exact.relative_risk, *exact.confidence_interval()])


def test_a_baseline_is_refused_if_every_treated_trial_succeeded():
    with pytest.raises(ValueError, match="Leave out baseline="):
        ck.update(ck.LogNormal(0, 1), arms(*COUNTS[3], baseline=ck.Beta(3, 5)))
