"""Yes/no outcomes and counts: against dense grids, and as people use and misuse them."""

import pickle

import numpy as np
import pandas as pd
import pytest
from pytest import approx
from scipy import optimize, special, stats

import coursekit as ck
from benchmarks import regression_tables
from coursekit.studies.regression import glm_slices
from coursekit.validate import Unanswerable
from tests.regression import oracles
from tests.regression.oracles import assert_close, middles

RATIO, HALF = ck.LogNormal(0, 1), ck.HalfNormal(1)
COUNT = {"family": "count", "overdispersion": HALF}
SITES = {"cluster": "site", "cluster_sd": HALF}


def fit(table, **changes):
    usual = {"family": "binary", "outcome": "y", "treatment": "arm", "effect": RATIO}
    return ck.Regression(table, **usual | {"intercept": ck.LogNormal(0, 2)} | changes)


def sites(events, size):
    """Sites of one size with these numbers of events. The first half are treated."""
    site = np.arange(len(events)).repeat(size)
    y = np.concatenate([np.arange(size) < count for count in events])
    return pd.DataFrame({"site": site, "arm": 1 * (site < len(events) / 2), "y": 1 * y})


def simulated(family, rows=40, clusters=8):
    rng = np.random.default_rng(4)
    site, x = np.arange(rows) % clusters, rng.normal(size=rows).round(0)
    table = pd.DataFrame({"site": site, "arm": site % 2, "x": x, "weeks": 1 + np.arange(rows) % 3})
    line = 0.5 * table.arm + 0.6 * x + rng.normal(0, 0.6, clusters)[site]
    if family == "binary":
        return table.assign(y=1 * (rng.logistic(line) > 0))
    return table.assign(y=rng.poisson(table.weeks * np.exp(line) * rng.gamma(3, 1 / 3, rows)))


YES_NO, COUNTS = simulated("binary"), simulated("count")
ADJUSTED = {"covariates": {"x": RATIO}}


@pytest.mark.parametrize(
    "table, changes, reach",
    [
        (YES_NO, {}, 5),
        (YES_NO, {"effect": ck.Gamma(2, rate=1)}, 5),
        (YES_NO, {"effect": ck.Mixture([ck.LogNormal(0, 0.3), ck.LogNormal(1, 1)], [0.7, 0.3])}, 5),
        (YES_NO.assign(y=YES_NO.y * (1 - YES_NO.arm)), {"effect": ck.LogNormal(0, 2.5)}, 13),
        (YES_NO.assign(y=1 * (YES_NO.x > 0)), {"covariates": {"x": ck.LogNormal(0, 4)}}, 20),
        (YES_NO.assign(y=0), {}, 11),
    ],
    ids=["plain", "gamma", "mixture", "no treated events", "separated", "no events"],
)
def test_a_logistic_regression_equals_a_dense_grid(table, changes, reach):
    study = fit(table, **ADJUSTED | changes)
    axes = dict.fromkeys(study.priors, middles(-reach, reach, 110))
    assert_close(study, oracles.independent_rows(table[["y", "arm", "x"]], study.priors, axes))


def test_arms_that_separate_perfectly_take_a_heavy_tailed_prior():
    table = sites([10, 0], 10)
    study = fit(table, effect=ck.StudentT(5, 0, 1).exp())
    axes = {"intercept": middles(-10, 10, 200), "arm": middles(-5, 150, 1500)}
    assert_close(study, oracles.independent_rows(table[["y", "arm"]], study.priors, axes))


@pytest.mark.parametrize(
    "table, prior",
    [
        (COUNTS, HALF),
        (COUNTS, stats.uniform(0, 0.5)),
        (COUNTS.assign(y=COUNTS.y * COUNTS.arm), HALF),
    ],
    ids=["plain", "bounded", "no control events"],
)
def test_a_count_regression_equals_a_dense_grid(table, prior):
    study = fit(table, **COUNT | {"overdispersion": prior, "exposure": "weeks"})
    axes = {"intercept": middles(-3.5, 2, 70), "arm": middles(-2, 8, 100)}
    axes["overdispersion"] = middles(0, min(prior.support()[1], 3), 80)
    expected = oracles.independent_rows(table[["y", "arm", "weeks"]], study.priors, axes)
    assert_close(study, expected)


@pytest.mark.parametrize(
    "table, prior, widest, reach",
    [
        (sites([3, 9, 5, 12, 2, 7, 4, 4], 15), HALF, 4, 4),
        (sites([20, 31, 15, 17], 50), ck.HalfNormal(2), 9, 8),
        (sites([0, 2, 2, 1, 2] * 8 + [0, 0, 2, 1, 0] * 8, 2), ck.HalfNormal(2), 9, 5),
        (sites([10, 0, 10, 0, 0, 0, 10, 0], 10), ck.HalfNormal(3), 18, 9),
    ],
    ids=["eight", "four", "pairs", "all or none"],
)
def test_clusters_equal_a_dense_grid(table, prior, widest, reach):
    study = fit(table, cluster="site", cluster_sd=prior)
    axes = {"intercept": middles(-reach, reach, 200), "arm": middles(-5, 5, 120)}
    axes["cluster_sd"] = middles(0, widest, 120)
    assert_close(study, oracles.whole_clusters(table, study.priors, axes, step=0.08))


def test_clustered_counts_equal_a_dense_grid():
    study = fit(COUNTS, **COUNT, **SITES)
    axes = {"intercept": middles(-1.5, 3.5, 70), "arm": middles(-3, 4, 60)}
    axes |= {"overdispersion": middles(0, 2.4, 36), "cluster_sd": middles(0, 3, 50)}
    assert_close(study, oracles.whole_clusters(COUNTS, study.priors, axes, reach=8))


def test_with_no_covariates_it_is_two_arms():
    # These priors make the control arm's log odds Normal(0, 20), nearly independent of the effect.
    study = fit(sites([27, 52], 300), intercept=ck.LogNormal(0, 20))
    arms = ck.TwoArms(
        treated=ck.Successes(27, 300), control=ck.Successes(52, 300), baseline=ck.Beta(0.01, 0.01)
    )
    assert study.posterior("arm").interval() == approx(ck.update(RATIO, arms).interval(), rel=1e-3)


def test_what_cannot_be_corrected_is_refused(monkeypatch):
    table, arguments = regression_tables.simulated("binary", 100, covariates=20)
    monkeypatch.setattr(glm_slices, "MOST_WORK", 1)
    with pytest.raises(Unanswerable, match="could be out by .* fewer covariates"):
        ck.Regression(table, **arguments).posterior("x0")
    assert fit(table, covariates={"x0": RATIO}).posterior("x0").median() > 0


def test_evidence_serves_a_posterior_that_later_data_drag_far_away():
    evidence, far = fit(sites([90, 100], 300)).evidence(), ck.Ratio(60, interval=(50, 72))
    for prior in (RATIO, ck.StudentT(3, 0, 1).exp()):
        first, second = (
            ck.update(ck.update(prior, a), b) for a, b in [(evidence, far), (far, evidence)]
        )
        assert np.log(first.interval()) == approx(np.log(second.interval()), abs=0.002)


def test_evidence_can_be_discounted():
    evidence = fit(sites([90, 100], 300)).evidence()
    half = ck.power_prior(ck.LogNormal(0, 10), evidence, weight=0.5)
    assert half.log().std() == approx(evidence.se * np.sqrt(2), rel=0.01)
    chosen = ck.power_prior(ck.LogNormal(0, 10), evidence, weight=ck.Beta(500, 500))
    assert chosen.interval() == approx(half.interval(), rel=0.005)


def test_an_effect_with_a_few_values_gives_the_same_other_posteriors():
    values = np.exp(np.linspace(-4, 4, 81))
    stepped = ck.Discrete(values, special.softmax(stats.norm.logpdf(np.log(values))))
    first, second = (fit(YES_NO, **ADJUSTED, effect=p).posterior("x") for p in (RATIO, stepped))
    assert first.interval() == approx(second.interval(), rel=0.005)


@pytest.mark.parametrize("table, changes", [(YES_NO, {}), (COUNTS, COUNT | {"exposure": "weeks"})])
def test_replicates_have_the_posteriors_mean_and_spread(table, changes):
    study, rng = fit(table, **changes), np.random.default_rng(1)
    copies = study.replicate(20_000, seed=1)[:, table.arm == 1].sum(axis=1)
    a, b, spread = np.ix_(middles(-3, 3, 90), middles(-3, 4, 90), middles(0, 2.5, 40))
    logs = stats.norm.logpdf(a, 0, 2) + stats.norm.logpdf(b) + stats.norm.logpdf(spread)

    def outcome(row, a, b, spread):
        line = a + b * (row.arm - 0.5)
        if not changes:
            return stats.bernoulli(special.expit(line))
        return stats.nbinom(spread**-2, 1 / (1 + row.weeks * np.exp(line) * spread**2))

    for row in table.itertuples():
        logs = logs + outcome(row, a, b, spread).logpmf(row.y)
    cells = np.unravel_index(
        rng.choice(logs.size, 20_000, p=special.softmax(logs.ravel())), logs.shape
    )
    draws = [axis.ravel()[cell] for axis, cell in zip((a, b, spread), cells, strict=True)]
    treated = table[table.arm == 1].itertuples()
    expected = sum(outcome(row, *draws).rvs(random_state=rng) for row in treated)
    assert copies.mean() == approx(expected.mean(), abs=0.04 * expected.std())
    assert copies.std() == approx(expected.std(), rel=0.05)


def test_replicates_keep_each_clusters_own_rate():
    events = np.array([12, 45, 30, 58, 22, 49, 8, 35, 20, 47, 14, 44])
    copies = fit(sites(events, 100), **SITES).replicate(500, seed=1).reshape(500, 12, 100)
    totals = copies.sum(axis=2)
    assert totals.mean(axis=0) == approx(events, abs=2.5)
    # Half the variance is the new outcomes', and nearly half is doubt about the cluster's rate.
    assert totals.var(axis=0).mean() == approx(
        1.94 * np.mean(events * (1 - events / 100)), rel=0.06
    )


def test_simulated_counts_have_the_stated_variance():
    nearly = {"effect": ck.LogNormal(0, 1e-6), "intercept": ck.LogNormal(np.log(4), 1e-6)}
    changes = {"overdispersion": ck.LogNormal(np.log(0.5), 1e-6), "exposure": "weeks"}
    plan = fit(COUNTS, outcome=None, **COUNT | nearly | changes)
    draws, mean = plan.simulate(20_000, seed=1, rows=[0, 2]), np.array([4, 12])
    assert draws.mean(axis=0) == approx(mean, rel=0.02)
    assert draws.var(axis=0) == approx(mean + (0.5 * mean) ** 2, rel=0.05)


def test_the_conventional_odds_ratio_is_woolfs():
    found = fit(sites([27, 52], 300)).conventional()
    ratio, se = 27 / 273 * 248 / 52, np.sqrt(1 / 27 + 1 / 273 + 1 / 52 + 1 / 248)
    assert found.effect == approx((ratio, se), rel=1e-3)
    assert found.interval() == approx(ratio * np.exp([-1.96 * se, 1.96 * se]), rel=2e-3)


def test_the_conventional_fit_of_clustered_counts_is_maximum_likelihood():
    z, weights = np.polynomial.hermite_e.hermegauss(60)

    def deviance(x):
        line = np.add.outer(x[3] * z, (x[0] + x[1] * (COUNTS.arm - 0.5)).to_numpy())
        logs = stats.nbinom.logpmf(COUNTS.y, x[2] ** -2, 1 / (1 + np.exp(line) * x[2] ** 2))
        return -np.log(weights @ np.exp(logs.reshape(60, 5, 8).sum(axis=1))).sum()

    best = optimize.minimize(deviance, [1, 0, 0.5, 0.5]).x
    found = fit(COUNTS, **COUNT, **SITES).conventional()
    ours = np.log(found.effect.estimate), found.overdispersion, found.cluster_sd
    assert ours == approx(np.abs(best[1:]), abs=0.01)
    step = np.array([0, 0.01, 0, 0])
    bend = (deviance(best + step) + deviance(best - step) - 2 * deviance(best)) / 0.01**2
    assert found.effect.se == approx(bend**-0.5, rel=0.02)
    assert found.df == 6


def test_an_arm_with_no_events_gets_a_one_sided_conventional_interval():
    found = fit(sites([0, 6], 20)).conventional()
    lower, upper = found.interval()
    assert (found.effect.estimate, lower) == (0, 0)
    control = middles(0, 1, 20_000)
    treated = special.expit(special.logit(control) + np.log(upper))
    profile = (stats.binom.logpmf(0, 20, treated) + stats.binom.logpmf(6, 20, control)).max()
    assert 2 * (stats.binom.logpmf(6, 20, 0.3) - profile) == approx(3.841, abs=0.02)
    separated = fit(YES_NO.assign(y=1 * (YES_NO.x > 0)), **ADJUSTED).conventional()
    assert np.isnan(separated.effect.estimate) and separated.interval() == (0, np.inf)


@pytest.mark.parametrize(
    "name, changes",
    [
        ("arm", {"effect": ck.LogNormal(-2, 0.2)}),
        ("x", {"covariates": {"x": ck.LogNormal(-0.5, 0.1)}}),
        ("intercept", {"intercept": ck.LogNormal(-3, 0.3)}),
        ("overdispersion", {"overdispersion": ck.HalfNormal(0.05)}),
        ("cluster_sd", {"cluster_sd": ck.HalfNormal(0.03)}),
    ],
)
def test_conflicts_find_the_prior_at_fault(name, changes):
    usual = COUNT | SITES | ADJUSTED | {"exposure": "weeks"}
    found = fit(simulated("count", 400, 40), **usual | changes).conflicts()
    assert min(found, key=found.get) == name and found[name] < 0.002


@pytest.mark.parametrize(
    "y, changes",
    [
        (YES_NO.y == 1, {}),
        (YES_NO.y.astype(float), {"event": 1}),
        (YES_NO.y.map({1: "1_yes", 0: "0_no"}), {"event": "1_YES"}),
        (YES_NO.y.map({1: "Died ", 0: "lived"}).astype("category"), {"event": "died"}),
        (1 - YES_NO.y, {"event": 0}),
        (2 - YES_NO.y, {"event": 1}),
    ],
)
def test_spellings_of_the_event_give_the_same_answer(y, changes):
    found = fit(YES_NO.assign(y=y), **changes).posterior("arm")
    assert found.interval() == approx(fit(YES_NO).posterior("arm").interval())


def changed(table, column, value):
    return table.assign(**{column: table[column].mask(table.index == 6, value)})


@pytest.mark.parametrize(
    "table, changes, message",
    [
        (changed(YES_NO, "y", 2), {}, "'y' holds '0', '1', '2'.* If one means missing"),
        (YES_NO.assign(y=YES_NO.y + 1), {}, "Say which is the event"),
        (YES_NO, {"event": "yes"}, "no 'y' value 'yes'"),
        (changed(COUNTS, "y", -1), COUNT, "'y' should hold counts.* -1 in data row 7"),
        (COUNTS.assign(y=COUNTS.y / COUNTS.weeks), COUNT, "If they are rates.* exposure="),
        (changed(COUNTS, "y", 999), COUNT, "'y' has 1 value.* of 999"),
        (changed(COUNTS, "weeks", 0), COUNT | {"exposure": "weeks"}, "'weeks' is the exposure.* 7"),
        (COUNTS, {"family": "count"}, "Give overdispersion="),
        (COUNTS, {"family": "poisson"}, "no family 'poisson'. For counts, give"),
        (YES_NO, {"family": "logistic"}, 'give family="binary"'),
        (COUNTS, {"family": "ordinal"}, "'ordinal'. Choose .* in PyMC or brms"),
        (COUNTS, {"family": "cox"}, "survival"),
        (YES_NO, {"sigma": HALF}, 'sigma= is for family="normal"'),
        (YES_NO, {"exposure": "weeks"}, 'exposure= is for family="count"'),
        (YES_NO, {"effect": ck.Normal(0, 0.7)}, r"write LogNormal\(0, 0.7\)"),
        (YES_NO, {"intercept": ck.Normal(-2, 1)}, r"write LogNormal\(-2, 1\)"),
        (YES_NO, {"covariates": {"x": ck.Gamma(2, rate=2)}}, "'x'.* must be a LogNormal"),
        (YES_NO, {"cluster": ["site", "weeks"], "cluster_sd": [HALF, HALF]}, "other families one"),
    ],
)
def test_bad_input_is_named(table, changes, message):
    with pytest.raises((ValueError, TypeError), match=message):
        fit(table, **changes)


@pytest.mark.parametrize(
    "table, column, wrong, changes",
    [
        (YES_NO, "y", 2, {}),
        (COUNTS, "y", -1, COUNT),
        (COUNTS, "weeks", 0, COUNT | {"exposure": "weeks"}),
    ],
)
def test_blanking_a_bad_value_as_advised_leaves_out_its_row(table, column, wrong, changes):
    with pytest.raises(ValueError, match="make it blank"):
        fit(changed(table, column, wrong), **changes)
    study = fit(changed(table, column, np.nan), **changes)
    assert study.left_out == {f"{column} is missing": 1}
    expected = fit(table.drop(6), **changes).posterior("arm")
    assert study.posterior("arm").interval() == approx(expected.interval())


def test_the_advice_for_a_yes_no_outcome_keeps_its_clusters():
    table = sites([12, 45, 30, 58, 22, 49, 8, 35, 20, 47, 14, 44], 100)
    given = {"outcome": "y", "treatment": "arm", "cluster": "site", "cluster_sd": HALF}
    normal = {"effect": ck.Normal(0, 0.2), "intercept": ck.Normal(0.4, 0.2), "sigma": HALF}
    with pytest.raises(ValueError, match='family="binary".* keep any cluster=') as error:
        ck.Regression(table, **given, **normal)
    priors = str(error.value).split("such as ")[1].replace(" and, with clusters", "")
    advised = eval(f"dict({priors.removesuffix('.')})")
    study = ck.Regression(table, family="binary", **given | advised)
    assert study.posterior("arm").sf(1) == approx(0.8, abs=0.05)
    axes = {"intercept": middles(-4, 3, 100), "arm": middles(-4, 4, 100)}
    axes["cluster_sd"] = middles(0, 3, 50)
    assert_close(study, oracles.whole_clusters(table, study.priors, axes, reach=8))


def test_a_fitted_study_and_its_posteriors_can_be_pickled():
    study = fit(COUNTS, **COUNT, **SITES)
    posteriors = [study.posterior(name) for name in ("arm", "cluster_sd")]
    interval = study.conventional().interval()
    again, copies = pickle.loads(pickle.dumps((study, posteriors)))
    assert [copy.interval() for copy in copies] == [each.interval() for each in posteriors]
    assert again.conventional().interval() == interval
    assert copies[0].marginal("cluster_sd").median() == posteriors[1].median()


def test_tails_say_on_which_side_of_the_prior_the_data_lie():
    table = sites([10, 40], 100)
    low, high = fit(table, effect=ck.LogNormal(1, 0.2)).tails()["arm"]
    assert low < 0.001 and high > 0.999
    narrow = {"cluster": "site", "cluster_sd": ck.HalfNormal(0.03)}
    low, high = fit(sites([5, 45, 20, 8, 40, 25], 50), **narrow).tails()["cluster_sd"]
    assert high < 0.001 and low > 0.999


def subjects(sd, count=150):
    rng, site = np.random.default_rng(1), np.arange(count).repeat(6)
    line = site % 2 + rng.normal(0, sd, count)[site]
    return pd.DataFrame({"site": site, "arm": site % 2, "y": 1 * (rng.logistic(line) > 0)})


def test_few_nodes_suffice_when_subjects_hardly_vary():
    table = subjects(10, count=40)
    study = fit(table, cluster="site", cluster_sd=ck.HalfNormal(10))
    glm, z = study.evidence().glm, middles(-8, 8, 4000)
    point = np.array([[0.0, 1, glm.scales[-1].forward(10)]])
    each = table.groupby("site").agg({"arm": "first", "y": "sum"}).to_numpy().T[:, :, None]
    chance = special.expit(each[0] - 0.5 + 10 * z)
    likelihoods = (chance ** each[1] * (1 - chance) ** (6 - each[1])) @ stats.norm.pdf(z)
    expected = np.log(likelihoods * (z[1] - z[0])).sum()
    assert glm.heights(point, np.zeros((1, 40)), 15)[0] == approx(expected, abs=0.01)


def test_there_is_no_conventional_fit_if_no_subject_varies():
    table = subjects(5).assign(y=lambda t: t.groupby("site").y.transform("first"))
    study = fit(table, cluster="site", cluster_sd=ck.HalfNormal(5))
    assert np.isnan(study.conventional().effect.estimate)
    assert study.conventional().interval() == (0, np.inf)
    assert "no conventional estimate" in " ".join(ck.justify(study).advice)


@pytest.mark.parametrize("sd", [5, 17])
def test_the_conventional_fit_is_right_when_subjects_hardly_vary(sd):
    table = subjects(sd)
    study = fit(table, cluster="site", cluster_sd=ck.HalfNormal(5))
    found = study.conventional()
    patterns = table.groupby("site").agg({"arm": "first", "y": "sum"}).value_counts()
    (arm, events), z = np.array(patterns.index.tolist()).T[:, :, None], middles(-8, 8, 4000)

    def cost(point):
        chance = special.expit(point[0] + point[1] * arm + point[2] * z)
        return -patterns.to_numpy() @ np.log(stats.binom.pmf(events, 6, chance) @ stats.norm.pdf(z))

    best = optimize.minimize(cost, [0, 1, sd]).x
    steps = 0.01 * np.eye(3)
    curvature = [
        [
            cost(best + a + b) - cost(best + a - b) - cost(best - a + b) + cost(best - a - b)
            for a in steps
        ]
        for b in steps
    ]
    se = 0.02 * np.linalg.inv(curvature)[1, 1] ** 0.5
    assert found.effect.se == approx(se, rel=0.02)
    assert np.log(found.effect.estimate) == approx(best[1], abs=0.02 * se)


def test_a_factors_gap_keeps_its_prior_where_the_data_say_little():
    table = sites([0, 0, 0, 0], 3).assign(band=list("abc") * 4)
    rare = {"intercept": ck.LogNormal(-14, 0.1), "covariates": {"band": ck.LogNormal(0, 0.7)}}
    gap = fit(table, **rare).posterior("band[c]").log()
    assert [gap.mean(), gap.std()] == approx([0, 0.7], abs=0.007)
