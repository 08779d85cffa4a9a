"""Where a table can be read in two ways, Regression asks, and either answer works."""

import re

import numpy as np
import pandas as pd
import pyreadstat
import pytest
from pytest import approx

import coursekit as ck
from tests.regression import test_ratios
from tests.regression.test_regression import LEARNERS, fit, moments
from tests.regression.test_tables import read

pytestmark = pytest.mark.filterwarnings("ignore:.*may not be answers")
ROW = np.arange(60)
SURVEY = pd.DataFrame({"arm": ROW % 2, "y": 1 + ROW * 7 % 6, "weight": 99 - ROW % 17})
NORMAL = {"outcome": "y", "treatment": "arm", "covariates": {}}
SCALE = {1: "Awful", 2: "Bad", 3: "Poor", 4: "Fair", 5: "Good", 6: "Great", 8: "Don't know"}


def question(make, data, **given):
    with pytest.raises(ValueError) as error:
        make(data, **given)
    return str(error.value)


def follow(message, data, start="data["):
    space = {"data": data.copy()}
    exec(re.search(rf": ({re.escape(start)}.*?)(\. If|, or read|, with|\.$)", message)[1], space)
    return space["data"]


def genuine(message):
    return eval(re.search(r"genuine=(.*)\.$", message)[1])


@pytest.fixture
def survey(tmp_path):
    def survey(value_labels, code=8, /, **options):
        data, path = SURVEY.assign(y=SURVEY.y.mask(ROW < 5, code)), tmp_path / "survey.dta"
        pyreadstat.write_dta(data, path, variable_value_labels={"y": value_labels})
        return ck.read_table(path, **options)

    return survey


@pytest.mark.parametrize(
    "code, label",
    [(99, "DK/no reply"), (8, "8. Don’t know"), (7, "N/A"), (0, "Weiß nicht"), (98, "Ei tiedä")],
)
def test_a_labelled_non_answer_is_asked_about(survey, code, label):
    data = survey({code: label}, code)
    message = question(fit, data, **NORMAL, scale=(0, 100))
    blanked = follow(message, data)
    assert moments(fit(blanked, **NORMAL), "arm") == approx(
        moments(fit(SURVEY[5:], **NORMAL), "arm")
    )
    assert fit(data, **NORMAL, genuine=genuine(message)).rows == 60
    assert blanked.weight.equals(data.weight)
    for advice in re.findall(r"missing=(\[.*?\])", message):
        pd.testing.assert_frame_equal(survey({code: label}, code, missing=eval(advice)), blanked)


@pytest.mark.parametrize(
    "role",
    [
        {},
        {"outcome": "weight", "covariates": {"y": ck.Normal(0, 1)}},
        {"family": "count"},
        {"family": "count", "outcome": "weight", "exposure": "y"},
    ],
)
@pytest.mark.parametrize("options", [{"labels": False}, {"text": ["y"]}])
def test_it_is_asked_in_every_role(survey, role, options):
    make, given = (test_ratios.fit, test_ratios.COUNT) if "family" in role else (fit, NORMAL)
    assert "Don't know" in question(make, survey(SCALE, **options), **given | role)


@pytest.mark.parametrize(
    "change, name",
    [
        (lambda data: data[data.weight > 85].reset_index(drop=True).assign(other=1), "y"),
        (lambda data: data.rename(columns={"y": "score"}), "score"),
        (lambda data: data.assign(score=10 * data.y), "score"),
    ],
)
def test_labels_follow_their_column(survey, change, name):
    data = survey(SCALE, labels=False)
    message = question(fit, change(data), **NORMAL | {"outcome": name})
    assert "Don't know" in message
    assert fit(change(data), **NORMAL | {"outcome": name}, genuine=genuine(message))


def test_other_columns_raise_no_question(survey):
    data = survey({99: "Refused"}, 99).assign(noise=np.sin(ROW))
    assert fit(data, **NORMAL | {"outcome": "weight", "covariates": {"noise": ck.Normal(0, 1)}})
    assert fit(data[5:], **NORMAL).rows == 55


@pytest.mark.parametrize("name", ["y", "score"])
def test_a_factor_turned_into_numbers_is_asked_about(survey, name):
    data, given = survey(SCALE), NORMAL | {"outcome": name}
    message = question(fit, data.assign(**{name: data.y.cat.codes}), **given)
    blanked = follow(message, data).dropna()
    assert fit(blanked.assign(**{name: blanked.y.cat.codes}), **given).rows == 55
    good = data.assign(**{name: data.y == "Great"})
    assert "Don't know" in question(test_ratios.fit, good, outcome=name)


def test_dont_know_is_not_taken_for_no(survey):
    data = survey(SCALE).query("y in ['Great', \"Don't know\"]")
    assert "Don't know" in question(test_ratios.fit, data, event="Great")


GENE = np.array(["AA", "Aa", "aa", "untyped"])[np.arange(261) % 4]


def test_labels_that_differ_only_in_case_are_asked_about():
    data, given = LEARNERS.assign(gene=GENE), {"covariates": {"gene": ck.Normal(0, 9)}}
    message = question(fit, data, **given)
    apart = fit(data, **given, genuine=genuine(message))
    expected = fit(data.replace({"gene": {"AA": "1x", "Aa": "2x", "aa": "3x"}}), **given)
    assert moments(apart, "gene[aa]") == approx(moments(expected, "gene[3x]"))
    together = fit(follow(message, data), **given)
    assert [name for name in together.priors if "gene" in name] == ["gene[untyped]"]


def test_case_is_asked_about_in_clusters_arms_and_outcomes():
    ids = np.array([a + b for a in "aAbB" for b in "xXyY"])[np.arange(261) % 16]
    data, given = LEARNERS.assign(id=ids), {"cluster": "id", "cluster_sd": ck.HalfNormal(5)}
    assert "16 clusters" in str(fit(data, **given, genuine=genuine(question(fit, data, **given))))
    data, given = LEARNERS.assign(intervention=GENE), {"treated": "aa", "control": "AA"}
    assert fit(data, **given, genuine=genuine(question(fit, data, **given))).rows == 131
    data = test_ratios.YES_NO.replace({"y": {1: "R", 0: "r"}})
    real = genuine(question(test_ratios.fit, data, event="r"))
    assert list(test_ratios.fit(data, event="r", genuine=real).sample.outcomes) == list(
        data.y == "r"
    )


@pytest.mark.parametrize("pair", [["type Aa", "type aa"], ["AABB", "aabb"], ["kTxq", "KtXq"]])
def test_only_a_words_usual_capitals_are_merged(pair):
    data = LEARNERS.assign(gene=[*pair, "other"] * 87)
    assert "only in case" in question(fit, data, covariates={"gene": ck.Normal(0, 4)})


def test_a_word_in_two_cases_is_one_level_and_the_report_says_so():
    data = LEARNERS.assign(sex=["Male", "male", "Female"] * 87)
    text = read(fit(data, covariates={"sex": ck.Normal(0, 4)}), threshold=0)
    assert "In sex, 'Male' and 'male' were read as one." in text


@pytest.mark.parametrize("yes, no", [("Yes", None), (1, np.nan), ("x", " ")])
def test_blanks_that_may_mean_no_are_asked_about(yes, no):
    table = test_ratios.YES_NO
    data = table.assign(y=table.y.map({1: yes, 0: no}))
    message = question(test_ratios.fit, data, event=yes)
    study = test_ratios.fit(follow(message, data), event=yes)
    assert list(study.sample.outcomes) == list(table.y)
    assert test_ratios.fit(follow(message, data, "data ="), event=yes).rows == table.y.sum()


def test_blanks_that_may_mean_zero_are_asked_about():
    table = test_ratios.COUNTS
    data = table.assign(y=table.y.replace(0, np.nan))
    filled = follow(question(test_ratios.fit, data, **test_ratios.COUNT), data)
    assert list(test_ratios.fit(filled, **test_ratios.COUNT).sample.outcomes) == list(table.y)
