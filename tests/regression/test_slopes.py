"""A numeric predictor in place of a treatment."""

import numpy as np
import pandas as pd
import pytest
from pytest import approx
from scipy import special, stats

import coursekit as ck
from tests.report.readers import PyMC

RNG = np.random.default_rng(3)
X = RNG.normal(5, 2, 40)
LINE = 0.2 + 0.3 * (X - X.mean())
OUTCOMES = {
    "normal": RNG.normal(LINE),
    "binary": RNG.binomial(1, special.expit(LINE)),
    "count": RNG.poisson(np.exp(LINE)),
}
LAWS = {
    "normal": lambda line, sd: stats.norm(line, sd),
    "binary": lambda line, _: stats.bernoulli(special.expit(line)),
    "count": lambda line, sd: stats.nbinom(sd**-2, 1 / (1 + sd**2 * np.exp(line))),
}
pytestmark = pytest.mark.parametrize("family", OUTCOMES)


def fit(family, unit=1, origin=0):
    prior = ck.Normal if family == "normal" else ck.LogNormal
    spread = {"normal": "sigma", "count": "overdispersion"}.get(family)
    return ck.Regression(
        pd.DataFrame({"dose": origin + unit * X, "y": OUTCOMES[family]}),
        family=family,
        outcome="y",
        predictor="dose",
        effect=prior(0.1 / unit, 0.4 / abs(unit)),
        intercept=prior(0, 1),
        **({spread: ck.HalfNormal(1)} if spread else {}),
    )


def slope(study, family):
    posterior = study.posterior("dose")
    return posterior if family == "normal" else posterior.log()


def test_the_slope_equals_a_grid(family):
    a, b = np.linspace(-1.6, 2, 37)[:, None, None], np.linspace(-0.6, 1.3, 61)[:, None]
    sd = np.ones(1) if family == "binary" else (np.arange(40) + 0.5) / 20
    log = stats.norm.logpdf(a) + stats.norm.logpdf(b, 0.1, 0.4) + stats.norm.logpdf(sd)
    for x, y in zip(X - X.mean(), OUTCOMES[family], strict=True):
        law = LAWS[family](a + b * x, sd)
        log += law.logpdf(y) if family == "normal" else law.logpmf(y)
    weights, found = special.softmax(log).sum((0, 2)), slope(fit(family), family)
    mean = weights @ b[:, 0]
    assert found.mean() == approx(mean, abs=1e-3)
    assert found.std() == approx(np.sqrt(weights @ (b[:, 0] - mean) ** 2), rel=5e-3)


@pytest.mark.parametrize("unit, origin", [(1000, 0), (0.1, 2000), (-1, 0)])
def test_the_predictors_units_do_not_matter(family, unit, origin):
    usual, other = (slope(fit(family, *each), family) for each in [(), (unit, origin)])
    assert np.sort(unit * np.array(other.interval())) == approx(usual.interval(), abs=1e-3)


def test_the_report_and_its_code_state_a_slope(family):
    study = fit(family)
    report = ck.justify(study)
    assert "per unit increase in dose" in report.plain
    assert "arm" not in report.plain + report.methods
    run = PyMC(report.pymc, study, {"intercept": 0.2, "effect": 0.3})
    exact = LAWS[family](LINE, 0.5)
    assert np.array(run.laws["y"].stats()) == approx(np.array(exact.stats()))
    assert "normal(0.1, 0.4)" in report.brms
