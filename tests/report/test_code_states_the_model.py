"""The generated code has the study's likelihood: its family, link, spread, offset and groups."""

import re

import numpy as np
import pandas as pd
import pytest
from pytest import approx
from scipy import special, stats

import coursekit as ck
from coursekit.report.code import Reading, Summaries, brms, pymc
from tests.report.readers import ROWS_FILE, PyMC, brms_priors, flat, stan_density
from tests.report.studies import ARMS, district

RATIO, BASELINE = 1.7, 0.2
ODDS = RATIO * BASELINE / (1 - BASELINE)
RATES = {"treated": ck.Events(19, exposure=80), "control": ck.Events(12, exposure=110)}
# A study, its prior, the unknowns' values, and each reading with the law that it then has.
READINGS = {
    "estimate": (
        ck.Estimate(4.7, se=0.86),
        ck.Normal(0, 3),
        {"effect": 2},
        [(4.7, stats.norm(2, 0.86))],
    ),
    "ratio": (
        ck.Ratio(2, interval=(1, 4)),
        ck.LogNormal(0, 1),
        {"ratio": RATIO},
        [(np.log(2), stats.norm(np.log(RATIO), np.log(2) / 1.959964))],
    ),
    "successes": (ck.Successes(4, 9), ck.Beta(1, 2), {"rate": 0.3}, [(4, stats.binom(9, 0.3))]),
    "events": (
        ck.Events(3, exposure=94.3),
        ck.Gamma(2, rate=50),
        {"rate": 0.02},
        [(3, stats.poisson(0.02 * 94.3))],
    ),
    "odds ratio": (
        ck.TwoArms(**ARMS, baseline=ck.Beta(1, 1)),
        ck.LogNormal(0, 1),
        {"ratio": RATIO, "baseline": BASELINE},
        [(14, stats.binom(23, ODDS / (1 + ODDS))), (1, stats.binom(6, BASELINE))],
    ),
    "risk ratio": (
        ck.TwoArms(**ARMS, baseline=ck.Beta(1, 1), kind="risk"),
        ck.LogNormal(0, 1),
        {"ratio": RATIO, "baseline": BASELINE},
        [(14, stats.binom(23, RATIO * BASELINE)), (1, stats.binom(6, BASELINE))],
    ),
    "risks with no baseline": (
        ck.TwoArms(**ARMS, kind="risk"),
        ck.LogNormal(0, 1),
        {"ratio": RATIO, "baseline": BASELINE},
        [(14, stats.binom(23, RATIO * BASELINE)), (1, stats.binom(6, BASELINE))],
    ),
    "mean": (
        ck.Estimate(47, se=2, kind="mean"),
        ck.Normal(50, 9),
        {"mean": 45},
        [(47, stats.norm(45, 2))],
    ),
    "odds with no baseline": (
        ck.TwoArms(**ARMS),
        ck.LogNormal(0, 1),
        {"ratio": 4, "level": 0},
        [(14, stats.binom(23, 2 / 3)), (1, stats.binom(6, 1 / 3))],
    ),
    "rates with no baseline": (
        ck.TwoArms(**RATES),
        ck.LogNormal(0, 1),
        {"ratio": 4, "level": np.log(0.1)},
        [(19, stats.poisson(80 * 0.2)), (12, stats.poisson(110 * 0.05))],
    ),
    "rate ratio": (
        ck.TwoArms(**RATES, baseline=ck.Gamma(2, rate=10)),
        ck.LogNormal(0, 1),
        {"ratio": RATIO, "baseline": BASELINE},
        [(19, stats.poisson(80 * RATIO * BASELINE)), (12, stats.poisson(110 * BASELINE))],
    ),
}


def report_on(study, prior):
    return ck.justify(study, prior=prior, threshold=prior.median())


def moments(laws):
    return approx(np.ravel([(law.mean(), law.var()) for law in laws]))


@pytest.mark.parametrize("kind", READINGS)
def test_readings_in_pymc(kind):
    study, prior, point, readings = READINGS[kind]
    values, laws = zip(*readings, strict=True)
    run = PyMC(report_on(study, prior).pymc, point=point)
    assert list(run.observed.values()) == approx(list(values))
    assert np.ravel([run.laws[name].stats() for name in run.observed]) == moments(laws)


@pytest.mark.parametrize("kind", READINGS)
def test_readings_in_brms(kind):
    study, prior, point, readings = READINGS[kind]
    values, laws = zip(*readings, strict=True)
    code = flat(report_on(study, prior).brms)
    d = eval(re.search(r"d <- data.frame(.*)", code).expand(r"dict\1"), {"c": lambda *x: np.r_[x]})
    left, right = re.search(r"bf\((.*?) ~ (.*?), ", code).groups()
    mu = eval(right, {"log": np.log, "exp": np.exp, **d, **point})
    law = {
        ("y | se(se)", "gaussian()"): lambda: stats.norm(mu, d["se"]),
        ("y | trials(n)", 'binomial("identity")'): lambda: stats.binom(d["n"], mu),
        ("y", 'poisson("identity")'): lambda: stats.poisson(mu),
    }[left, re.search(r"family = (.*?\))", code)[1]]()
    assert np.ravel(d["y"]) == approx(values) and "sample_prior" not in code
    assert np.transpose(law.stats()).ravel() == moments(laws)


def test_separate_arms_have_their_own_priors_and_a_difference():
    priors = {"treated": ck.Beta(2, 1), "control": ck.Beta(11, 32)}
    report = ck.justify(ARMS, prior=priors, threshold=0)
    run = PyMC(report.pymc, point={"treated": 0.7, "control": 0.2})
    assert run.values["difference"] == approx(0.5) and run.laws["control"].args == (11, 32)
    assert [run.laws[name].args for name in run.observed] == [(23, 0.7), (6, 0.2)]
    assert "difference = b_treated_Intercept - b_control_Intercept" in report.brms
    assert brms_priors(report.brms)['nlpar = "control", lb = 0, ub = 1'] == "beta(11, 32)"


@pytest.mark.parametrize("readings", [[], [Reading("binomial", "rate", None, 24)]])
def test_before_the_data_only_the_priors_are_sampled(readings):
    model = Summaries({"rate": ck.Beta(2, 3)}, readings)
    run, code = PyMC(pymc(model, ROWS_FILE), name="__main__"), brms(model, ROWS_FILE)
    assert not run.observed and run.calls == [("prior", "the model")]
    assert len(run.laws) == 1 + len(readings)
    assert 'sample_prior = "only"' in code and "~ rate, rate ~ 1" in flat(code)


@pytest.mark.parametrize("given", [None, district(outcome=None)])
def test_a_report_on_priors_alone_observes_nothing(given):
    prior = {} if given else {"prior": ck.Normal(0, 3)}
    report = ck.justify(given, threshold=0.5, **prior)
    assert not PyMC(report.pymc, given).observed
    assert 'sample_prior = "only"' in report.brms


def test_importing_the_pymc_code_builds_the_model_and_samples_nothing():
    code = report_on(ck.Estimate(1, se=1), ck.Normal(0, 1)).pymc
    assert PyMC(code).space["model"] == "the model" and not PyMC(code).calls
    assert PyMC(code, name="__main__").calls == [("posterior", "the model")]


def test_an_unknown_model_gets_only_a_comment():
    for write in (pymc, brms):
        assert re.fullmatch("# No code is given: .*", write(None, ROWS_FILE))


RNG, SCHOOL, ROOM = np.random.default_rng(1), np.arange(36) // 12, np.arange(36) // 6
TABLE = pd.DataFrame(
    {
        "arm": RNG.integers(0, 2, 36),
        "age": RNG.uniform(3, 9, 36),
        "site": RNG.choice(list("abc"), 36),
        "school": np.array(list("ABC"))[SCHOOL],
        "room": ROOM % 2,
        "weeks": RNG.integers(1, 7, 36),
        "score": RNG.integers(0, 8, 36),
        "passed": RNG.choice(["yes", "no"], 36),
    }
)
POINT = {"intercept": 0.3, "effect": 0.7, "b_age": -0.2, "b_site[c]": 0.4, "b_site[a]": -0.9}
POINT |= {"sigma": 1.5, "overdispersion": 0.6, "cluster_sd": 0.8, "cluster_z": [1, -2, 0.5]}
POINT |= {"subcluster_sd": 0.1, "subcluster_z": [1, 2, 3, 4, 5, 6]}
PREDICTORS = np.array([TABLE.arm, TABLE.age, TABLE.site == "c", TABLE.site == "a"], dtype=float).T
LINE = 0.3 + (PREDICTORS - PREDICTORS.mean(axis=0)) @ [0.7, -0.2, 0.4, -0.9]
LINE += 0.8 * np.array([1, -2, 0.5])[SCHOOL]
NESTED_LINE = LINE + 0.1 * (ROOM + 1)


def regression(family, **changes):
    prior = ck.Normal if family == "normal" else ck.LogNormal
    usual = {
        "outcome": "score",
        "treatment": "arm",
        "effect": prior(0.1, 2),
        "covariates": {"age": prior(0.2, 3), "site": {"c": prior(0.3, 4), "a": prior(0.4, 5)}},
        "intercept": prior(-1, 6),
        "cluster": "school",
        "cluster_sd": ck.HalfNormal(8),
    }
    own = {
        "normal": {
            "sigma": ck.HalfNormal(7),
            "cluster": ["school", "room"],
            "cluster_sd": [ck.HalfNormal(8), ck.HalfNormal(9)],
        },
        "binary": {"outcome": "passed", "event": "yes"},
        "count": {"overdispersion": ck.HalfNormal(7), "exposure": "weeks"},
    }[family]
    return ck.Regression(TABLE, family=family, **usual | own | changes)


def in_pymc(study, point=POINT):
    return PyMC(pymc(study, ROWS_FILE), study, point)


@pytest.mark.parametrize("family", ["normal", "binary", "count"])
def test_rows_in_pymc(family):
    run = in_pymc(regression(family))
    chance, count = special.expit(LINE), TABLE.weeks.to_numpy() * np.exp(LINE)
    y, mean, variance = {
        "normal": (TABLE.score, NESTED_LINE, np.full(36, 1.5**2)),
        "binary": (TABLE.passed == "yes", chance, chance * (1 - chance)),
        "count": (TABLE.score, count, count + (0.6 * count) ** 2),
    }[family]
    assert list(run.observed["y"]) == list(y)
    assert run.laws["y"].mean() == approx(mean) and run.laws["y"].var() == approx(variance)
    spread = {
        "normal": {"sigma": (0, 7), "subcluster_sd": (0, 9), "subcluster_z": (0, 1)},
        "binary": {},
        "count": {"overdispersion": (0, 7)},
    }[family]
    assert {name: law.args for name, law in run.laws.items() if name != "y"} == spread | {
        "intercept": (-1, 6),
        "effect": (0.1, 2),
        "b_age": (0.2, 3),
        "b_site[c]": (0.3, 4),
        "b_site[a]": (0.4, 5),
        "cluster_sd": (0, 8),
        "cluster_z": (0, 1),
    }


GROUPS = "(1 | cluster) + (1 | subcluster)"
BRMS = {
    "normal": (
        f"bf(y ~ treated + x1 + x2 + x3 + {GROUPS})",
        "gaussian()",
        {
            'class = "sigma", lb = 0': "normal(0, 7)",
            'class = "sd", group = "subcluster", lb = 0': "normal(0, 9)",
        },
    ),
    "binary": ("bf(y ~ treated + x1 + x2 + x3 + (1 | cluster))", 'bernoulli("logit")', {}),
    "count": (
        "bf(y ~ treated + x1 + x2 + x3 + offset(log(exposure)) + (1 | cluster))"
        " + nlf(shape ~ 1 / overdispersion^2) + lf(overdispersion ~ 1)",
        'negbinomial("log", link_shape = "identity")',
        {'nlpar = "overdispersion", lb = 0': "normal(0, 7)"},
    ),
}


@pytest.mark.parametrize("family", BRMS)
def test_rows_in_brms(family):
    formula, stated, spreads = BRMS[family]
    code = flat(brms(regression(family), ROWS_FILE))
    assert f"formula <- {formula}\n" in code and f"family = {stated}," in code
    assert brms_priors(code) == spreads | {
        'class = "Intercept"': "normal(-1, 6)",
        'coef = "treated"': "normal(0.1, 2)",
        'coef = "x1"': "normal(0.2, 3)",
        'coef = "x2"': "normal(0.3, 4)",
        'coef = "x3"': "normal(0.4, 5)",
        'class = "sd", group = "cluster", lb = 0': "normal(0, 8)",
    }


def test_any_prior_for_a_ratio_reaches_the_log_scale():
    study, x = regression("binary", effect=ck.Gamma(4, rate=3)), np.array([-1, 0.2, 0.9])
    run = in_pymc(study, POINT | {"exp_effect": np.exp(0.7)})
    assert run.laws["y"].mean() == approx(special.expit(LINE))
    assert run.laws["exp_effect"].mean() == approx(4 / 3)
    assert run.values["odds_ratio"] == approx(np.exp(0.7))
    code = brms(study, ROWS_FILE)
    density = stan_density(code, brms_priors(code)['coef = "treated"'])
    assert density(x) == approx(stats.loggamma.logpdf(x, 4, -np.log(3)))
    assert "stanvars = densities" in code and "normalize = FALSE" in code


def test_a_bounded_effect_keeps_its_bound_and_the_intercepts_meaning_in_brms():
    code = flat(brms(regression("normal", effect=ck.HalfNormal(3)), ROWS_FILE))
    assert "d$centred <- d$treated - mean(d$treated)\n" in code
    assert "bf(y ~ base + effect * centred, effect ~ 1, nl = TRUE)" in code
    assert f"lf(base ~ x1 + x2 + x3 + {GROUPS}, center = TRUE)" in code
    priors = brms_priors(code)
    assert priors['nlpar = "effect", lb = 0'] == "normal(0, 3)"
    assert priors['class = "Intercept", nlpar = "base"'] == "normal(-1, 6)"


def test_one_prior_for_a_factor_is_for_every_gap():
    study = regression("normal", covariates={"age": ck.Normal(0.2, 3), "site": ck.Normal(0, 4)})
    run = in_pymc(study, POINT | {"b_site": [-0.8, 0.1, 0.5]})
    assert run.laws["y"].mean() == approx(NESTED_LINE) and run.coords["x2"] == ["a", "b", "c"]
    assert 2 * run.laws["b_site"].var() == approx(4**2)
    code = brms(study, ROWS_FILE)
    assert "d$x2 <- factor(d$x2)\ncontrasts(d$x2) <- equal_gaps(nlevels(d$x2))" in code
    assert brms_priors(code)['coef = paste0("x2_", 2:3)'] == "normal(0, 4)"


@pytest.mark.parametrize("effect", [ck.Normal(0, 1), ck.HalfNormal(1)])
def test_a_first_predictor_that_is_numeric_is_not_called_treated(effect):
    study, dose = regression("normal", effect=effect), TABLE.weeks.to_numpy() / 4
    first, *others = study.sample.terms
    study.sample = study.sample._replace(
        terms=[first._replace(level=None, reference=None), *others],
        predictors=np.c_[dose, PREDICTORS[:, 1:]],
    )
    change = dose - TABLE.arm.to_numpy()
    assert in_pymc(study).laws["y"].mean() == approx(NESTED_LINE + 0.7 * (change - change.mean()))
    assert "treated" not in pymc(study, ROWS_FILE) + brms(study, ROWS_FILE)
