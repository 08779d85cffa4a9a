"""What a table's values mean, and what a report says of them."""

import html
import re

import numpy as np
import pandas as pd
import pytest
from pytest import approx
from scipy import stats

import coursekit as ck
from tests.regression import test_groups, test_ratios
from tests.regression.test_regression import LEARNERS, fit, moments


def read(study, **options):
    page = ck.justify(study, chosen="before", **options)._repr_html_()
    return " ".join(html.unescape(re.sub("<[^>]*>", " ", page)).split())


def coded(column, code, count=6):
    return LEARNERS.assign(**{column: LEARNERS[column].mask(LEARNERS.index < count, code)})


@pytest.mark.parametrize("column", ["baseline_score", "endline_score", "ses_index"])
@pytest.mark.parametrize("code", [-99, -9, 999, 9999, -88])
def test_a_code_for_missing_is_refused_and_either_remedy_works(column, code):
    data, names = coded(column, code), {}
    with pytest.raises(ValueError, match=f"'{column}' has 6 value.* of {code},") as error:
        fit(data)
    blank, real = re.search(
        r"first: (.*)\. If they are real, give (.*)\.", str(error.value)
    ).groups()
    exec(real, names)
    kept, shifted = fit(data, genuine=names["genuine"]), fit(coded(column, code + 1e-6))
    assert moments(kept) == approx(moments(shifted), rel=1e-4)
    exec(blank)
    assert moments(fit(data)) == approx(moments(fit(LEARNERS[6:])))


@pytest.mark.parametrize(
    "values, refused",
    [
        ([1, 2, 3, 4, 5] * 50 + [9] * 11, True),
        ([0, 1] * 130 + [99], True),
        ([*range(20, 80)] * 4 + [-99] * 11 + [999] * 10, True),
        ([*range(18, 60)] * 6 + [98] + [99] * 8, True),
        ([*range(13, 100)] * 3, False),
        ([*range(-9, 20)] * 9, False),
        ([-1, 0, 1] * 87, False),
        ([0, 1, 2, 3, 4] * 52 + [9], False),
    ],
)
def test_only_codes_far_outside_their_column_are_suspected(values, refused):
    data, covariates = LEARNERS.assign(extra=values), {"extra": ck.Normal(0, 1)}
    if refused:
        with pytest.raises(ValueError, match="a usual code for missing"):
            fit(data, covariates=covariates)
    else:
        assert fit(data, covariates=covariates).rows == 261


def test_a_site_coded_one_to_five_is_a_factor_or_is_said_to_be_a_slope():
    site, covariates = 1 + np.arange(261) % 5, {"site": ck.Normal(0, 5)}
    factor = fit(LEARNERS.assign(site=pd.Categorical(site)), covariates=covariates)
    assert [name for name in factor.priors if "site" in name] == [f"site[{n}]" for n in range(2, 6)]
    assert "slope" not in read(factor, threshold=0).split("Software")[0]
    slope = read(fit(LEARNERS.assign(site=site), covariates=covariates), threshold=0)
    assert "site takes the values 1, 2, 3, 4 and 5, and is used as a slope" in slope


def test_repeated_measurements_are_not_called_people():
    person, rng = np.arange(320) // 20, np.random.default_rng(1)
    table = pd.DataFrame({"participant": person, "arm": person % 2, "y": rng.normal(10, 2, 320)})
    study = test_groups.fit(table, cluster="participant", cluster_sd=ck.HalfNormal(2))
    text = read(study, threshold=0)
    assert "320 observations from 16 participants" in text
    assert not re.search("160 participants|taught|pupil|school", text)


@pytest.mark.parametrize(
    "prior, agrees",
    [
        (ck.HalfNormal(5000), True),
        (stats.halfcauchy(scale=5000), True),
        (ck.LogNormal(5, 0.5), False),
        (stats.uniform(20, 100), False),
        (ck.HalfNormal(1), False),
    ],
)
def test_a_merely_wide_prior_on_an_sd_is_no_disagreement(prior, agrees):
    study = fit(sigma=prior)
    assert study.conflicts()["sigma"] < 0.005
    assert ("data disagree" not in read(study, threshold=0)) == agrees


def test_a_report_on_yes_no_outcomes_speaks_of_ratios_and_risks():
    table = test_ratios.sites([27, 52], 300).replace({"y": {1: "died", 0: "lived"}})
    study = test_ratios.fit(table, event="died")
    text = read(study, threshold=1, claim="below")
    ratio = study.posterior("arm").median()
    risk = 100 * ratio * 52 / (248 + ratio * 52)
    assert "logistic regression of y (died)" in text and f"estimated at {ratio:.2f}" in text
    assert "and 17 in 100 with arm = 0" in text
    assert float(re.search(r"in 100 into (\S+)", text)[1]) == approx(risk, abs=0.5)


def test_a_report_on_counts_gives_the_rate_and_its_exposure():
    table = test_ratios.COUNTS
    study = test_ratios.fit(table, **test_ratios.COUNT, exposure="weeks")
    control, text = table[table.arm == 0].sum(), read(study, threshold=1)
    assert f"and {control.y / control.weeks:.2f}"[:-1] in text and "weeks as the exposure" in text
    assert "negative binomial" in text and "the rate ratio for y" in text


def test_a_report_says_when_the_data_set_no_limit():
    text = read(test_ratios.fit(test_ratios.sites([0, 6], 20)), threshold=1, claim="below")
    assert "The data alone set no limit" in text and "profile likelihood" in text


def test_a_report_on_nested_groups_counts_both_levels():
    study = test_groups.fit(test_groups.pupils(), **test_groups.NESTED)
    text = read(study, threshold=0, rows="pupils", reasons={"cluster_sd": "Last year's records."})
    assert "72 pupils from 24 rooms from 6 schools" in text
    assert text.count("Last year's records.") >= 2


def precision(plan):
    return ck.justify(plan)._found.study.estimate[1] ** -2


def test_a_plan_is_priced_by_the_usual_formulas():
    table, odds = test_ratios.sites([0] * 10, 30), ck.LogNormal(np.log(1 / 4), 1)
    plan = test_ratios.fit(table, outcome=None, intercept=odds)
    assert precision(plan) == approx(300 / 4 * 0.2 * 0.8)
    assert "is worth about 25 observations" in read(plan, threshold=1)
    nested = test_groups.fit(
        test_groups.pupils().eval("arm = school % 2"), outcome=None, **test_groups.NESTED
    )
    sigma, school, room = (prior.median() for prior in list(nested.priors.values())[2:])
    assert 1 / precision(nested) == approx(4 / 6 * (school**2 + room**2 / 4 + sigma**2 / 12))


def test_rounding_does_not_hide_a_columns_range():
    rng = np.random.default_rng(1)
    table = pd.DataFrame({"arm": np.arange(60) % 2, "dose": 10_001 + np.arange(60) % 3})
    study = ck.Regression(
        table.assign(y=rng.normal(size=60)),
        outcome="y",
        treatment="arm",
        effect=ck.Normal(0, 1),
        covariates={"dose": ck.Normal(0, 1)},
        intercept=ck.Normal(0, 1),
        sigma=ck.HalfNormal(2),
    )
    page = ck.justify(study, threshold=0).section("data")._repr_html_()
    assert "from 10,001 to 10,003" in page


def test_lost_rows_are_given_to_their_own_arm():
    treated, control = (LEARNERS.index[LEARNERS.intervention == arm] for arm in (1, 0))
    gone = LEARNERS.index.isin([*treated[:7], *control[:2]])
    study = fit(LEARNERS.assign(endline_score=LEARNERS.endline_score.mask(gone)))
    assert "(7 with intervention = 1 and 2 with intervention = 0)" in read(study, threshold=0)
