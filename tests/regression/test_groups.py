"""Normal outcomes in nested groups, in tiny groups, and under priors in the wrong units."""

import pickle

import numpy as np
import pandas as pd
import pytest
from pytest import approx
from scipy import special, stats

import coursekit as ck
from tests.regression import oracles
from tests.regression.oracles import assert_close, middles

NESTED = {"cluster": ["school", "room"], "cluster_sd": [ck.HalfNormal(3), ck.HalfNormal(2)]}


def fit(table, **changes):
    usual = {"outcome": "y", "treatment": "arm", "effect": ck.Normal(0, 5)}
    usual |= {"intercept": ck.Normal(10, 5), "sigma": ck.HalfNormal(3)}
    return ck.Regression(table, **usual | changes)


def pupils(schools=6, rooms=4, size=3, seed=1):
    """Simulated. Each school numbers its rooms from 1, and treats the odd ones."""
    rng = np.random.default_rng(seed)
    school, room, _ = (axis.ravel() for axis in np.indices((schools, rooms, size)))
    y = 10 + rng.normal(0, 2, schools)[school] + rng.normal(0, 1.5, (schools, rooms))[school, room]
    x = rng.normal(size=len(y))
    y += 1 - room % 2 + rng.normal(size=len(y))
    return pd.DataFrame({"school": school, "room": room + 1, "arm": 1 - room % 2, "x": x, "y": y})


def brute_force(table, study, sds, groups):
    """From the outcomes' whole covariance matrix, at every combination of the SDs."""
    priors, names = study.priors, [name for name in study.priors if name not in sds]
    x = np.column_stack([np.ones(len(table)), table[names[1:]] - table[names[1:]].mean()])
    mu, sd = np.array([[priors[name].mu, priors[name].sigma] for name in names]).T
    gain, (sigmas, *others) = x * sd**2, sds.values()
    logs, means, variances = [], [], []
    for at in np.ndindex(*map(len, others)):
        shared = [
            axis[i] ** 2 * np.equal.outer(g, g)
            for axis, i, g in zip(others, at, groups, strict=True)
        ]
        sizes, turn = np.linalg.eigh(gain @ x.T + sum(shared))
        v, g, r = sizes.clip(0) + sigmas[:, None] ** 2, turn.T @ gain, turn.T @ (table.y - x @ mu)
        logs.append(-(np.log(v) + r**2 / v).sum(axis=1) / 2)
        means.append(mu + (r / v) @ g)
        variances.append(sd**2 - (1 / v) @ g**2)
    logs = np.transpose(logs).reshape([len(axis) for axis in sds.values()])
    for (name, axis), shaped in zip(sds.items(), np.ix_(*sds.values()), strict=True):
        logs += priors[name].logpdf(axis).reshape(shaped.shape)
    found, weights = oracles.summaries(logs, sds), special.softmax(logs.ravel())
    kept = weights > 1e-8
    means, variances = (
        np.swapaxes(each, 0, 1).reshape(-1, len(names))[kept] for each in (means, variances)
    )
    for name, mean, variance in zip(names, means.T, variances.T, strict=True):
        centre = weights[kept] @ mean
        spread = np.sqrt(weights[kept] @ (variance + (mean - centre) ** 2))
        values = centre + spread * np.linspace(-3.5, 3.5, 57)
        below = special.ndtr((values[:, None] - mean) / np.sqrt(variance)) @ weights[kept]
        found[name] = np.interp(special.ndtri(oracles.LEVELS), special.ndtri(below), values), spread
    return found


def test_nested_groups_equal_brute_force():
    table = pupils(5, 3, 3).drop([0, 1, 7, 20, 21, 22, 40])
    study = fit(table, covariates={"x": ck.Normal(0, 1)}, **NESTED)
    sds = {"sigma": middles(0.3, 2.2, 50), "cluster_sd[school]": middles(0, 11, 44)}
    sds["cluster_sd[room]"] = middles(0, 5, 36)
    groups = [table.school.to_numpy(), (10 * table.school + table.room).to_numpy()]
    assert_close(study, brute_force(table, study, sds, groups), within=0.01)


def test_repeated_labels_are_different_classes():
    table = pupils()
    named = table.assign(room=table.school.astype(str) + "/" + table.room.astype(str))
    first, second = (fit(each, **NESTED) for each in (table, named.sample(frac=1, random_state=1)))
    assert first.sample.clusters.max() + 1 == 24
    assert first.posterior("arm").interval() == approx(second.posterior("arm").interval())


@pytest.mark.parametrize("assigned, df", [("room", 17), ("school", 4)])
def test_the_conventional_fit_of_a_balanced_design_is_its_analysis_of_variance(assigned, df):
    table = pupils()
    if assigned == "school":
        table["arm"] = table.school % 2
        means = table.groupby("school").y.mean()
        expected = stats.ttest_ind(means[1::2], means[::2]).confidence_interval()
    else:
        means = table.groupby(["school", "room"]).y.mean().to_numpy().reshape(6, 4)
        gap = means[:, ::2].mean() - means[:, 1::2].mean()
        left = means - means.mean(axis=1, keepdims=True) - gap * np.array([0.5, -0.5, 0.5, -0.5])
        expected = stats.t.interval(0.95, df, gap, np.sqrt((left**2).sum() / df / 6))
    found = fit(table, **NESTED).conventional()
    assert found.df == approx(df, rel=1e-3)
    assert found.interval() == approx(expected, rel=1e-3)


def test_nested_simulations_and_replicates_share_what_they_should():
    table = pupils()
    study = fit(table, **NESTED | {"intercept": ck.Normal(10, 1), "effect": ck.Normal(0, 0.001)})
    # The same room; another room; and a room with the same number in another school.
    shared = np.cov(study.simulate(40_000, seed=1, rows=[0, 1, 3, 12]).T)[0]
    assert shared == approx([1 + 9 + 4 + 9, 1 + 9 + 4, 1 + 9, 1], abs=0.5)
    rooms = study.replicate(2000, seed=1).reshape(2000, 24, 3).mean(axis=2)
    own, noise = table.y.to_numpy().reshape(24, 3).mean(axis=1), study.posterior("sigma").mean()
    assert rooms.mean(axis=0) == approx(own, abs=0.5)
    assert rooms.var(axis=0).mean() == approx(1.9 * noise**2 / 3, rel=0.1)


def crossed(kind):
    table = pupils(8, 4, 3)
    if kind == "a teacher in two schools":
        return table.assign(room=(10 * table.school + table.room).replace(11, 1))
    if kind == "one row in each cell":
        return table.iloc[::3]
    return table.assign(y=table.y + np.array([0, 9, 0, -9, 0])[table.room])


@pytest.mark.parametrize("kind", ["a teacher in two schools", "one row in each cell", "raters"])
def test_crossed_groups_are_refused_by_name(kind):
    with pytest.raises(ValueError, match="'school' and 'room' are crossed"):
        fit(crossed(kind), **NESTED)


def test_the_advice_for_labels_that_only_coincide_makes_them_nested():
    data = crossed("a teacher in two schools")
    with pytest.raises(ValueError, match="'1' appears in both '0' and '1'") as error:
        fit(data, **NESTED)
    exec(str(error.value).split("labels differ: ")[1].removesuffix("."))
    expected = fit(pupils(8, 4, 3), **NESTED).posterior("arm")
    assert fit(data, **NESTED).posterior("arm").interval() == approx(expected.interval())


def test_levels_in_the_wrong_order_or_given_twice_are_put_right():
    table = pupils().eval("room = 10 * school + room\ncopy = school")
    priors = NESTED["cluster_sd"]
    with pytest.raises(ValueError, match=r"cluster=\['school', 'room'\]"):
        fit(table, cluster=["room", "school"], cluster_sd=priors)
    assert fit(table, **NESTED).cluster == ["school", "room"]
    with pytest.raises(ValueError, match="cluster='school', with one prior"):
        fit(table, cluster=["school", "copy"], cluster_sd=priors)
    assert fit(table, cluster="school", cluster_sd=priors[0]).cluster == "school"
    with pytest.raises(ValueError, match="a prior for each"):
        fit(table, cluster=["school", "room"], cluster_sd=priors[0])


@pytest.mark.parametrize("covariates", [["x"], ["x", "z"]])
@pytest.mark.parametrize("seed", range(2))
def test_sixty_children_in_fifty_eight_families(covariates, seed):
    rng, home = np.random.default_rng(seed), np.r_[:58, 0, 1]
    table = pd.DataFrame(rng.normal(size=(60, 2)), columns=["x", "z"]).assign(
        home=home, arm=home % 2
    )
    table["y"] = 10 + table.x + rng.normal(size=58)[home] + rng.normal(size=60)
    slopes = dict.fromkeys(covariates, ck.Normal(0, 1))
    study = fit(table, covariates=slopes, cluster="home", cluster_sd=ck.HalfNormal(2))
    sds = {"sigma": middles(0, 2.5, 250), "cluster_sd": middles(0, 2.5, 80)}
    assert_close(study, brute_force(table, study, sds, [home]))
    assert min(study.conflicts().values()) > 0.01
    assert np.isfinite(study.replicate(50, seed=1)).all()


def weights():
    y = np.random.default_rng(1).normal(size=100)
    y = 3.4 + 0.5 * (y - y.mean()) / y.std()
    return pd.DataFrame({"y": y, "arm": np.arange(100) % 2, "ward": np.arange(100) % 10})


GRAMS = {"intercept": ck.Normal(3400, 50), "effect": ck.Normal(0, 100), "sigma": ck.HalfNormal(500)}


def test_kilograms_against_grams_find_the_higher_peak():
    study = fit(weights(), **GRAMS)
    assert study.posterior("sigma").mean() == approx(2879, abs=3)
    assert study.posterior("arm").std() == approx(98.5, abs=0.1)
    assert study.conflicts()["intercept"] < 1e-10


def test_the_higher_peak_can_be_the_clusters():
    table = weights()
    study = fit(table, **GRAMS, cluster="ward", cluster_sd=ck.HalfNormal(500))
    sds = {"sigma": middles(0.3, 0.8, 50), "cluster_sd": middles(1000, 3500, 50)}
    assert_close(study, brute_force(table, study, sds, [table.ward.to_numpy()]))


@pytest.mark.parametrize("centre", [31, 32, 33])
def test_two_peaks_of_similar_height_are_both_kept(centre):
    table = weights()
    study = fit(table, intercept=ck.Normal(centre, 1), sigma=ck.HalfNormal(50))
    sigmas = middles(0, 50, 10_000)
    sigma, x = study.posterior("sigma"), np.column_stack([np.ones(100), table.arm - 0.5])
    sizes, turn = np.linalg.eigh(x * [1, 25] @ x.T)
    v, r = sizes + sigmas[:, None] ** 2, turn.T @ (table.y - centre)
    shares = special.softmax(-(np.log(v) + r**2 / v).sum(axis=1) / 2 - sigmas**2 / 5000)
    assert sigma.cdf(3) == approx(shares[sigmas < 3].sum(), rel=1e-3, abs=1e-7)


def test_a_fitted_study_and_its_posteriors_can_be_pickled():
    study = fit(pupils(), **NESTED)
    posteriors = [study.posterior(name) for name in ("arm", "intercept", "cluster_sd[room]")]
    study.conventional()
    again, copies = pickle.loads(pickle.dumps((study, posteriors)))
    assert [copy.interval() for copy in copies] == [each.interval() for each in posteriors]
    assert again.posterior("sigma").median() == study.posterior("sigma").median()


def test_evidence_serves_a_posterior_that_later_data_drag_far_away():
    evidence = fit(pupils(), cluster="school", cluster_sd=ck.HalfNormal(3)).evidence()
    prior, far = ck.Normal(0, 100), ck.Estimate(40, se=1)
    first, second = (
        ck.update(ck.update(prior, a), b) for a, b in [(evidence, far), (far, evidence)]
    )
    assert first.interval() == approx(second.interval(), abs=0.01 * second.std())


def test_nearly_identical_predictors_can_be_replicated():
    rng = np.random.default_rng(1)
    size, trends = rng.lognormal(16, 2, (400, 1)), rng.normal(0, 0.01, (400, 1)) * np.arange(8)
    years = size * (1 + trends + rng.normal(0, 5e-5, (400, 8)))
    table = pd.DataFrame(years).add_prefix("x").assign(school=np.arange(400) // 4)
    wide = ck.HalfNormal(1e9)
    study = ck.Regression(
        table,
        outcome="x7",
        predictor="x0",
        effect=ck.Normal(0, 1),
        covariates={f"x{k}": ck.Normal(0, 1) for k in range(1, 7)},
        intercept=ck.Normal(0, 1e9),
        sigma=wide,
        cluster="school",
        cluster_sd=wide,
    )
    gaps = study.replicate(200, seed=1) - study.sample.outcomes
    assert gaps.std() == approx(2**0.5 * study.posterior("sigma").median(), rel=0.15)


@pytest.mark.parametrize(
    ("name", "prior"),
    [
        ("cluster_sd", ck.HalfNormal(0.1)),
        ("cluster_sd", ck.LogNormal(3, 0.1)),
        ("sigma", ck.Beta(2, 2, lower=2, upper=4)),
        ("intercept", ck.Normal(10, 0.1)),
        ("intercept", ck.Normal(0, 5)),
        ("intercept", ck.Normal(100, 5)),
    ],
)
def test_a_refit_that_starts_from_another_equals_a_fresh_one(name, prior):
    table, groups = pupils().eval("arm = school % 2"), {"cluster": "school"}
    groups |= {"cluster_sd": ck.HalfNormal(3)}
    first = fit(table, **groups)
    before = first.posterior("arm").interval()
    fresh = fit(table, **groups | {name: prior}).posterior("arm").interval()
    assert fresh != approx(before, abs=0.002)
    refit = first._with_priors({name: prior}).posterior("arm").interval()
    assert refit == approx(fresh, abs=2e-4)
