"""Meta-analytic priors, against dense grids and other tools."""

import pickle
from dataclasses import dataclass
from functools import partial, reduce

import numpy as np
import pytest
from pytest import approx
from scipy import stats
from scipy.integrate import cumulative_simpson, simpson
from scipy.special import expit, logsumexp, softmax

import coursekit as ck
from coursekit.core.random_effects import _peaks
from tests import other_tools as tools
from tests.summaries import assert_summary, moments, on_grid


def log_likelihood(study, z):
    """On the logit or log scale, from SciPy alone."""
    if isinstance(study, ck.Successes):
        return stats.binom.logpmf(study.successes, study.trials, expit(z))
    if isinstance(study, ck.Events):
        return stats.poisson.logpmf(study.events, study.exposure * np.exp(z))
    if isinstance(study, ck.Ratio):
        se = np.log(study.interval[1] / study.interval[0]) / 2 / 1.959964
        return stats.norm.logpdf(np.log(study.estimate), z, se)
    (k, n), (j, m) = ((arm.successes, arm.trials) for arm in (study.treated, study.control))
    counts = np.arange(k + j + 1)  # Two arms, given their total.
    tables = stats.hypergeom.logpmf(counts, n + m, n, k + j) + np.outer(z, counts)
    return tables[:, k] - logsumexp(tables, axis=1)


def blurred(heights, sd):
    reach = int(7 * sd) + 1
    kernel = softmax(-((np.arange(-reach, reach + 1) / sd) ** 2) / 2)
    return np.convolve(np.pad(heights, reach, mode="edge"), kernel, mode="valid")


def dense_grid(studies, mean, between, reach):
    """Each unknown's values and weights, by blurring whole likelihoods on an even grid."""
    z, step = np.linspace(-reach, reach, 3001, retstep=True)
    taus = (np.arange(60) + 0.5) * between / 10
    heights = np.exp(np.maximum([log_likelihood(study, z) for study in studies], -80))
    means, nexts, firsts = [], [], []
    for tau in taus:
        blur = partial(blurred, sd=tau / step)
        first, *others = map(blur, heights)
        rest = stats.norm.pdf(z, *mean) * stats.norm.pdf(tau, 0, between) * np.prod(others, axis=0)
        means.append(rest * first)
        nexts.append(blur(rest * first))
        firsts.append(blur(rest) * heights[0])
    return {
        "next": (z, np.sum(nexts, axis=0)),
        "mean": (z, np.sum(means, axis=0)),
        "study 1": (z, np.sum(firsts, axis=0)),
        "between_sd": (taus, np.sum(means, axis=1)),
    }


def successes(*pairs):
    return [ck.Successes(*pair) for pair in pairs]


def events(*pairs):
    return [ck.Events(count, exposure=exposure) for count, exposure in pairs]


def trials(*rows):
    return [
        ck.TwoArms(treated=ck.Successes(a, m), control=ck.Successes(b, n)) for a, m, b, n in rows
    ]


RATIOS = [
    ck.Ratio(0.75, interval=(0.55, 1.02)),
    ck.Ratio(0.5, interval=(0.25, 1)),
    ck.Ratio(1.1, interval=(0.9, 1.34)),
]
NEW = ck.Successes(6, 12)


@pytest.mark.parametrize(
    "old, new, mean, between, reach",
    [
        (successes((95, 100)), NEW, (0, 2), 0.5, 20),
        (successes((0, 20), (0, 35), (0, 8)), NEW, (0, 2), 1, 30),
        (successes((0, 200)), NEW, (0, 10), 0.5, 60),
        (successes((0, 50), (12, 40), (1, 300)), NEW, (0, 2), 1, 30),
        (successes((5, 10), (6, 400), (80, 90)), NEW, (0, 2), 1, 30),
        (successes((5, 500)), NEW, (0, 10), 1, 35),
        (successes((0, 20), (23, 107), (4, 44), (19, 51), (9, 39)), NEW, (0, 2), 1, 20),
        (events((0, 30), (12, 95.5), (3, 41)), *events((9, 20)), (-2, 2), 0.5, 20),
        (events((0, 3), (0, 9)), *events((0, 20)), (0, 3), 0.5, 25),
        (events((50, 300), (120, 950), (33, 100)), *events((2, 20)), (0, 3), 0.5, 10),
        (RATIOS, ck.Ratio(2, interval=(1, 4)), (0, 1), 0.5, 10),
        (trials((0, 30, 4, 31), (27, 295, 52, 307)), *trials((9, 50, 7, 50)), (0, 1), 0.5, 12),
        (RATIOS + trials((3, 40, 9, 40)), RATIOS[0], (0, 1), 0.5, 10),
    ],
    ids=range(13),
)
def test_meta_analysis_against_a_dense_grid(old, new, mean, between, reach):
    proportions = isinstance(new, ck.Successes)
    family, back = (ck.Normal, expit) if proportions else (ck.LogNormal, np.exp)
    prior = ck.meta_analytic_prior(old, mean=family(*mean), between_sd=ck.HalfNormal(between))
    before = dense_grid(old, mean, between, reach)
    after = dense_grid([*old, new], mean, between, reach)
    z, weights = before["next"]
    after["next"] = z, weights * np.exp(log_likelihood(new, z))
    for belief, unknowns in [(prior, before), (ck.update(prior, new), after)]:
        taus, weights = unknowns.pop("between_sd")
        assert belief.marginal("between_sd").mean() == approx(on_grid(taus, weights)[0], rel=2e-3)
        for name, (z, weights) in unknowns.items():
            ours = belief if name == "next" else belief.marginal(name)
            values = z if proportions and name == "mean" else back(z)
            below = cumulative_simpson(weights, initial=0) / simpson(weights)
            assert ours.cdf(values) == approx(below, abs=2e-4), name
            if proportions:
                assert moments(ours) == approx(on_grid(values, weights), rel=1e-3, abs=1e-7), name


def test_a_new_study_far_from_old_ones_that_must_be_alike():
    old, new = successes((20, 100), (25, 100), (18, 100)), ck.Successes(900, 1000)
    prior = ck.meta_analytic_prior(old, mean=ck.Normal(0, 2), between_sd=ck.HalfNormal(1e-5))
    z = np.linspace(-1, 3, 4001)
    logs = stats.norm.logpdf(z, 0, 2) + sum(log_likelihood(study, z) for study in [*old, new])
    assert moments(ck.update(prior, new)) == approx(on_grid(expit(z), softmax(logs)), rel=1e-4)


def test_data_that_come_in_parts_are_one_new_study():
    prior = ck.meta_analytic_prior(RATIOS, mean=ck.LogNormal(0, 1), between_sd=ck.HalfNormal(0.5))
    half, whole = ck.Ratio(2, interval=(0.5, 8)), ck.Ratio(2, interval=(1, 4))
    in_parts = reduce(ck.update, [half] * 4, prior)
    for name in ("mean", "study 2", "between_sd"):
        expected = ck.update(prior, whole).marginal(name).interval()
        assert in_parts.marginal(name).interval() == approx(expected, rel=1e-4)


@pytest.mark.parametrize(
    "old, mean",
    [
        (successes((0, 20), (9, 39)), ck.Normal(0, 2)),
        (events((0, 30), (12, 95)), ck.LogNormal(0, 2)),
        (RATIOS + trials((3, 40, 9, 40)), ck.LogNormal(0, 1)),
    ],
    ids=range(3),
)
def test_everything_pickles_and_the_prior_keeps_its_recipe(old, mean):
    prior = ck.meta_analytic_prior(old, mean=mean, between_sd=ck.HalfNormal(0.5))
    posterior = ck.update(prior, old[0])
    for belief in (prior, posterior, *map(posterior.marginal, ["mean", "between_sd", "study 1"])):
        assert pickle.loads(pickle.dumps(belief)).interval() == belief.interval()
    again = pickle.loads(pickle.dumps(prior))
    assert ck.update(again, old[0]).median() == approx(posterior.median())
    assert list(prior._recipe.studies) == old
    for words in (str(mean), "HalfNormal(0.5)", old[0]._summary(), "Normal on the log"):
        assert words in again.describe()
    assert prior._on_log_scale == posterior._on_log_scale == isinstance(old[0], ck.Ratio)


def test_the_elir_from_the_stored_series_is_that_from_differences():
    old = successes((0, 20), (23, 107), (4, 44), (19, 51), (9, 39), (39, 139))
    prior = ck.meta_analytic_prior(old, mean=ck.Normal(0, 2), between_sd=ck.HalfNormal(0.5))
    z, weights = dense_grid(old, (0, 2), 0.5, 12)["next"]
    z, weights = z[weights > 1e-14 * weights.max()], weights[weights > 1e-14 * weights.max()]
    bend = -np.gradient(np.gradient(np.log(weights), z), z)
    expected = np.average(bend / expit(z) / expit(-z), weights=weights)
    for form in (prior, ck.Mixture([prior], [1])):
        for scale in (None, "logit"):
            size = ck.prior_sample_size(form, method="elir", scale=scale)
            assert size == approx(expected, rel=3e-4)


def test_tails_too_heavy_for_so_few_studies_are_refused_and_lighter_ones_answer():
    with pytest.raises(ValueError, match="lighter tails"):
        ck.meta_analytic_prior([NEW], mean=ck.Normal(0, 2), between_sd=stats.halfcauchy())
    prior = ck.meta_analytic_prior([NEW], mean=ck.Normal(0, 2), between_sd=ck.HalfNormal(1))
    z, weights = dense_grid([NEW], (0, 2), 1, 25)["next"]
    assert moments(prior) == approx(on_grid(expit(z), weights), rel=1e-4)


def test_a_huge_prior_on_the_mean_of_no_events_is_refused_and_a_narrower_one_answers():
    old = successes((0, 20), (0, 20))
    prior = partial(ck.meta_analytic_prior, between_sd=ck.HalfNormal(1))
    with pytest.raises(ValueError, match="narrower priors, such as an SD of 2"):
        prior(old, mean=ck.Normal(0, 100))
    z, weights = dense_grid(old, (0, 2), 1, 25)["next"]
    assert moments(prior(old, mean=ck.Normal(0, 2))) == approx(on_grid(expit(z), weights), rel=1e-4)
    # One event is enough to tame the tail.
    old.append(ck.Successes(1, 20))
    z, weights = dense_grid(old, (0, 100), 1, 25)["next"]
    expected = on_grid(expit(z), weights)
    assert moments(prior(old, mean=ck.Normal(0, 100))) == approx(expected, rel=1e-4)


def test_a_conflict_that_between_sd_cannot_explain_is_refused_and_a_wider_one_answers():
    old, new = [ck.Successes(2 * 10**5, 10**6)] * 3, ck.Successes(9 * 10**5, 10**6)
    prior = partial(ck.meta_analytic_prior, old, mean=ck.Normal(0, 2))
    with pytest.raises(ValueError, match="widen its prior"):
        ck.update(prior(between_sd=ck.HalfNormal(1e-8)), new)
    posterior = ck.update(prior(between_sd=ck.HalfNormal(1)), new)
    assert moments(posterior) == approx([0.9, 0.0003], rel=1e-4)


@dataclass(frozen=True)
class Unsigned(ck.Evidence):
    """A reading of an effect's size, but not its sign."""

    size_seen: float

    def _loglik(self, x, rest):
        return np.logaddexp(-((x - self.size_seen) ** 2) / 2, -((x + self.size_seen) ** 2) / 2)

    def _breakpoints(self):
        return np.array([-1, 1]) * (self.size_seen + 3)


def test_a_new_kind_of_evidence_is_pooled_if_it_has_one_peak():
    pooled = partial(ck.meta_analytic_prior, mean=ck.Normal(0, 5), between_sd=ck.HalfNormal(1))
    other = ck.Estimate(2, se=0.5)
    expected = pooled([ck.Estimate(0, se=1), other]).interval()
    assert pooled([Unsigned(0), other]).interval() == approx(expected, rel=1e-5)
    with pytest.raises(ValueError, match="two peaks"):
        pooled([Unsigned(3), other])


def test_a_mean_on_the_wrong_scale_is_given_its_right_form():
    between = ck.HalfNormal(1e-4)
    with pytest.raises(TypeError, match=r"write LogNormal\(0, 0.355\)"):
        ck.meta_analytic_prior(RATIOS[:1], mean=ck.Normal(0, 0.355), between_sd=between)
    prior = ck.meta_analytic_prior(RATIOS[:1], mean=ck.LogNormal(0, 0.355), between_sd=between)
    assert prior.marginal("mean").cdf(1) == approx(0.952, abs=5e-4)
    with pytest.raises(TypeError, match="a Normal prior on the logit scale"):
        ck.meta_analytic_prior([NEW], mean=ck.Beta(1, 1), between_sd=between)
    prior = ck.meta_analytic_prior([NEW], mean=ck.Normal(0, 1000), between_sd=between)
    assert prior.interval() == approx(stats.beta.interval(0.95, 6, 6), rel=1e-4)


@pytest.mark.parametrize(
    "studies",
    [
        [NEW, *events((3, 10))],
        [RATIOS[0], ck.Estimate(1, se=1)],
        [ck.Ratio(2, interval=(1, 4), kind="hazard"), *trials((3, 40, 9, 40))],
    ],
)
def test_studies_of_different_things_are_refused(studies):
    with pytest.raises(ValueError, match="different things"):
        ck.meta_analytic_prior(studies, mean=ck.LogNormal(0, 1), between_sd=ck.HalfNormal(1))


def test_correlations_are_sent_to_fishers_z():
    studies = [ck.Correlation(0.3, pairs=30)]
    with pytest.raises(ValueError, match="atanh"):
        ck.meta_analytic_prior(studies, mean=ck.Normal(0, 1), between_sd=ck.HalfNormal(1))


def test_the_new_trials_baseline_has_a_posterior():
    prior = ck.meta_analytic_prior(RATIOS, mean=ck.LogNormal(0, 1), between_sd=ck.HalfNormal(0.5))
    new = ck.TwoArms(treated=ck.Successes(9, 50), control=NEW, baseline=ck.Beta(1, 1))
    z, weights = dense_grid(RATIOS, (0, 1), 0.5, 10)["next"]
    rates = (np.arange(400) + 0.5) / 400
    treated = stats.binom.pmf(9, 50, expit(stats.logistic.ppf(rates)[:, None] + z)) @ weights
    expected = on_grid(rates, treated * stats.binom.pmf(6, 12, rates))
    assert moments(ck.update(prior, new).marginal("baseline")) == approx(expected, rel=1e-4)


def test_a_peak_is_found_beside_a_likelihood_that_levels_off():
    (study,) = trials((0, 200, 5, 200))
    curve = study._curve()
    offsets, _ = _peaks(curve.stacked([curve]), np.array([6.8]), np.array([12.8]), within=0.03)
    z = np.linspace(-15, 15, 3001)
    best = z[(log_likelihood(study, z) + stats.norm.logpdf(z, 6.8, 12.8)).argmax()]
    assert 6.8 + 12.8 * offsets.item() == approx(best, abs=0.02)


@pytest.mark.parametrize("name", ["study 0", "study 4", "tau"])
def test_an_unknown_that_is_not_there_is_refused(name):
    prior = ck.meta_analytic_prior(RATIOS, mean=ck.LogNormal(0, 1), between_sd=ck.HalfNormal(1))
    with pytest.raises(ValueError, match="'between_sd', 'study 1', 'study 2', 'study 3'"):
        prior.marginal(name)


def test_a_far_new_study_moves_the_between_study_sd():
    studies = [ck.Estimate(0, se=1)]
    prior = ck.meta_analytic_prior(studies, mean=ck.Normal(0, 1), between_sd=ck.HalfNormal(1))
    posterior = ck.update(prior, ck.Estimate(400, se=1))
    tau = np.linspace(0, 60, 6001)
    centre, variance = 0, 1 / (1 + 1 / (1 + tau**2)) + tau**2
    logs = stats.norm.logpdf(tau) + stats.norm.logpdf(0, 0, np.sqrt(2 + tau**2))
    weights = softmax(logs + stats.norm.logpdf(400, centre, np.sqrt(variance + 1)))
    assert posterior.mean() == approx(weights @ (400 * variance / (variance + 1)), rel=1e-7)
    assert moments(posterior.marginal("between_sd")) == approx(on_grid(tau, weights), rel=1e-4)


def test_billions_of_trials_can_be_borrowed():
    old = [ck.Successes(k, 10**9) for k in (200_000_000, 250_000_000, 300_000_000)]
    logits = [ck.Estimate(np.log(s.successes / s.failures), se=7e-5) for s in old]
    rate, logit = (
        ck.meta_analytic_prior(each, mean=ck.Normal(0, 2), between_sd=ck.HalfNormal(1))
        for each in (old, logits)
    )
    assert rate.interval() == approx(expit(logit.interval()), rel=1e-5)
    prior = ck.power_prior(ck.Beta(1, 1), old[0], weight=ck.Beta(1, 1))
    a = np.exp(np.linspace(-45, 0, 20_001))
    alpha, beta = 1 + a * old[0].successes, 1 + a * old[0].failures
    weights = softmax(stats.betabinom.logpmf(60, 100, alpha, beta) + np.log(a))
    posterior = ck.update(prior, ck.Successes(60, 100))
    assert posterior.mean() == approx(weights @ ((alpha + 60) / (alpha + beta + 100)), rel=1e-4)


def test_billions_of_events_can_be_borrowed():
    old = events((2 * 10**9, 1e4), (3 * 10**9, 1e4), (10**9, 4e3))
    logs = [ck.Estimate(np.log(s.events / s.exposure), se=s.events**-0.5) for s in old]
    rate = ck.meta_analytic_prior(old, mean=ck.LogNormal(10, 3), between_sd=ck.HalfNormal(1))
    log = ck.meta_analytic_prior(logs, mean=ck.Normal(10, 3), between_sd=ck.HalfNormal(1))
    assert rate.interval() == approx(np.exp(log.interval()), rel=1e-5)


def test_a_spike_in_the_prior_on_an_sd_is_seen():
    y, se, tau = np.array([1, 2, -1]), np.array([0.5, 0.3, 1]), np.arange(0.0002, 7, 0.0004)
    spiked = ck.Mixture([ck.HalfNormal(1), ck.LogNormal(-2, 0.02)], [0.2, 0.8])
    studies = [ck.Estimate(a, se=b) for a, b in zip(y, se, strict=True)]
    prior = ck.meta_analytic_prior(studies, mean=ck.Normal(0, 2), between_sd=spiked)
    v = se**2 + tau[:, None] ** 2
    precision = (1 / v).sum(axis=1) + 1 / 4
    centre = (y / v).sum(axis=1) / precision
    logs = -((y**2 / v + np.log(v)).sum(axis=1) - centre**2 * precision + np.log(precision)) / 2
    chances = stats.norm.sf(2, centre, np.sqrt(1 / precision + tau**2))
    assert prior.sf(2) == approx(softmax(logs + spiked.logpdf(tau)) @ chances, rel=1e-5)


@pytest.mark.parametrize("studies, mean, between_sd, summaries, sd, sizes", tools.META_ANALYSES)
def test_meta_analytic_priors(studies, mean, between_sd, summaries, sd, sizes):
    prior = ck.meta_analytic_prior(studies, mean=mean, between_sd=between_sd)
    for name, summary in summaries.items():
        assert_summary(prior if name == "next" else prior.marginal(name), *summary)
    for method, (size, slack) in sizes.items():
        assert ck.prior_sample_size(prior, method=method, sd=sd) == approx(size, rel=slack)
