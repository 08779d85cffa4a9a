"""The report is right, honest, and keeps the author's text as text."""

import re
from html import unescape
from pathlib import Path

import docx
import numpy as np
import pytest
from markdown_it import MarkdownIt
from pytest import approx
from scipy import stats

import coursekit as ck
from coursekit.report.formats import lines
from coursekit.report.words import MISSING, percent
from tests.report.studies import ARMS, HOSTILE, LEARNERS, SUMMARIES, district, untidy
from tests.report.test_claims import words


def statuses(report):
    return dict(zip(report.checks.Check, report.checks.Status, strict=True))


def test_the_numbers_are_the_models():
    study = district()
    report, posterior = (
        ck.justify(study, threshold=3, units="points"),
        study.posterior("intervention"),
    )
    x = np.column_stack([np.ones(261), LEARNERS[["intervention", "baseline_score", "ses_index"]]])
    slopes, squares, *_ = np.linalg.lstsq(x, LEARNERS.endline_score)
    se = np.sqrt(squares[0] / 257 * np.linalg.inv(x.T @ x)[1, 1])
    tip = ck.tipping_point(
        lambda sd: ck.Normal(0, sd), study.evidence(), between=(1, 9), threshold=3, certainty=0.9
    )
    for phrase in [
        f"estimated at {posterior.median():.1f} points",
        "lying between {:.1f} and {:.1f} points".format(*posterior.interval()),
        f"above 3 points is {posterior.sf(3):.0%}, which clears",
        "{:.1f} to {:.1f}\nn/a".format(*stats.t.interval(0.95, 257, slopes[1], se)),
        f"worth about {261 * se**2 / 100:.0f} observations",
        f"lay between −{1.96 * tip:.1f} and {1.96 * tip:.1f} points",
    ]:
        assert phrase in words(report)
    assert report.checks.Status.tolist() == ["Passed"] * 4
    assert "failed" not in report.plain


@pytest.mark.parametrize(
    "changes, options, check, plainly",
    [
        ({"intercept": ck.Normal(60, 40)}, {}, "Possible outcomes", "impossible results"),
        ({"effect": ck.Normal(5, 1)}, {}, "Question left open", "settle the question"),
        (
            {"sigma": ck.Exponential(rate=1)},
            {},
            "Agreement with the data",
            "prior for the residual SD",
        ),
    ],
)
def test_a_failed_check_is_failed_in_both_paragraphs(changes, options, check, plainly):
    report = ck.justify(district(**changes), threshold=3, **options)
    assert statuses(report)[check] == "Failed"
    assert f"These checks failed: {check.lower()}" in report.methods
    assert plainly in report.plain


def test_nothing_is_invented():
    bare = ck.justify(ck.Estimate(2, se=1), prior=ck.Normal(0, 3), threshold=0)
    assert f"before the outcomes were seen: {MISSING}" in bare.methods
    assert MISSING in bare.section("priors")._repr_html_()
    assert "a reason for difference" in bare.advice[0]
    assert statuses(bare)["Possible outcomes"] == "Not run"
    full = ck.justify(
        ck.Estimate(2, se=1),
        prior=ck.Normal(0, 3),
        threshold=0,
        reasons=ck.Reason("a", "b", "c"),
        units="days",
        scale=(0, 30),
        outcome_sd=6,
        rows="participants",
        chosen="after",
        revisions="None.",
    )
    assert MISSING not in full._repr_html_()
    assert "after the outcomes" in full.plain and "about 16 participants" in words(full)


@pytest.mark.parametrize(
    "study, options",
    [
        (district(outcome=None, cluster="school_id", cluster_sd=ck.HalfNormal(3)), {}),
        (None, {"prior": ck.Normal(0, 3), "scale": (0, 100)}),
        (None, {"prior": ck.Beta(2, 3), "scale": "proportion"}),
        (None, {"prior": SUMMARIES["two arms"][1]}),
    ],
)
def test_the_prior_only_half(study, options):
    report = ck.justify(study, threshold=0.5, **options)
    assert set(report.checks.Status) == {"Passed"} and "Agreement" not in str(report.checks)
    assert "priors only" in report.plain and "posterior median" not in report._repr_html_()
    assert f"before the outcomes were seen: {MISSING}" in report.methods
    assert "observed" not in report.pymc and 'sample_prior = "only"' in report.brms


@pytest.mark.parametrize("route", SUMMARIES)
def test_summary_routes(route, tmp_path):
    study, prior, threshold = SUMMARIES[route]
    if route == "two arms":
        chance = ck.probability_greater(*(ck.update(prior[arm], study[arm]) for arm in study))
    else:
        chance = ck.update(prior, study).sf(threshold)
    report = ck.justify(study, prior=prior, threshold=threshold)
    assert f"is {percent(chance)}, which" in report.plain
    page = report.save(tmp_path / "r.html").read_text(encoding="utf-8")
    assert page.count("data:image/png") == (2 if route == "two arms" else 1)


def test_two_arm_intervals():
    found = ck.justify(ARMS, prior=ck.Beta(1, 1), threshold=0)._found
    rng = np.random.default_rng(1)
    draws = rng.beta(15, 10, 10**6) - rng.beta(2, 6, 10**6)
    assert [found.main.median, *found.main.interval] == approx(
        np.quantile(draws, [0.5, 0.025, 0.975]), abs=0.002
    )


def test_a_probability_never_rounds_across_its_limit():
    assert [percent(p, near=0.9) for p in (0.8996, 0.9, 0.63, 0.9999)][::2] == ["89.96%", "63%"]
    assert percent(1.0) == "more than 99.9%"


@pytest.fixture(scope="module")
def hostile():
    texts = dict.fromkeys(
        ["title", "treatment", "outcome", "units", "revisions", "limitations"], HOSTILE
    )
    reasons = {"effect": ck.Reason(HOSTILE, HOSTILE, HOSTILE), HOSTILE: "- 1. ---"}
    others = {HOSTILE: ck.Normal(0, 5)}
    return ck.justify(untidy()[1], threshold=3, reasons=reasons, alternatives=others, **texts)


pytestmark = pytest.mark.filterwarnings("error")


def test_text_stays_text_in_html_and_markdown(hostile, tmp_path):
    page = hostile.save(tmp_path / "r.html").read_text(encoding="utf-8")
    source = hostile.save(tmp_path / "my report.md").read_text(encoding="utf-8")
    rendered = MarkdownIt("commonmark").enable("table").render(source)
    for html in (page, rendered):
        assert not any(tag in html for tag in ("<script", "<em>", "<a ", "<li>", "<hr"))
        assert html.count("<h1") == 1 and html.count("<table") == 5 and "<pre" not in html
        text = unescape(html.replace("<span>$</span>", "$"))
        assert text.count("<br>".join(lines(HOSTILE))) >= 8
    assert len(list(tmp_path.glob("my report-figure-*.png"))) == 3


def test_text_stays_text_in_word(hostile, tmp_path):
    word = docx.Document(hostile.save(tmp_path / "r.docx"))
    assert word.paragraphs[0].text == "\n".join(lines(HOSTILE))
    assert word.tables[1].cell(1, 3).text == "\n".join(lines(HOSTILE))


def test_rows_left_out_and_a_one_sided_prior_are_admitted(hostile):
    _, study = untidy()
    assert sum(map(int, re.findall(r"(\d+) where", hostile.methods))) == 261 - study.rows
    assert "one direction only" in hostile.plain


def test_saving_keeps_an_edited_file(hostile, tmp_path):
    (tmp_path / "r.html").write_text("my edits")
    hostile.save(tmp_path / "r.html")
    hostile.save(tmp_path / "r.html")
    assert sorted(path.name for path in tmp_path.iterdir()) == [
        "r-brms.R",
        "r-pymc.py",
        "r.html",
        "r.old1.html",
    ]
    assert (tmp_path / "r.old1.html").read_text() == "my edits"


@pytest.mark.parametrize(
    "study, options, message",
    [
        (district(), {"reasons": {"sigam": "x"}}, "Did you mean 'sigma'"),
        (district(), {"prior": ck.Normal(0, 1)}, "holds its own"),
        (district(), {"scale": (0, 90)}, "off its scale"),
        (district(), {"chosen": "first"}, "'before', 'after'"),
        (ARMS, {"prior": ck.Beta(1, 1)}, "5% is 0.05"),
        ({"a": 1}, {"prior": ck.Beta(1, 1)}, '"treated" and "control"'),
        (LEARNERS, {"prior": ck.Normal(0, 1)}, "Give a Regression"),
    ],
)
def test_bad_requests_are_named(study, options, message):
    with pytest.raises((ValueError, TypeError), match=message):
        ck.justify(study, threshold=3, **options)


def test_a_flat_prior_is_not_said_to_conflict():
    rule = {"threshold": 0.1, "claim": "below"}
    flat, hopeful = (
        ck.justify(ck.Successes(0, 40), prior=p, **rule) for p in (ck.Beta(1, 1), ck.Beta(5, 5))
    )
    assert statuses(flat)["Agreement with the data"] == "Not a test"
    assert statuses(hopeful)["Agreement with the data"] == "Failed"


def test_some_other_prior_is_always_tried():
    flat = ck.Beta(1, 1)
    report = ck.justify(ck.Successes(5, 50), prior=flat, alternatives={"a": flat}, threshold=0.3)
    assert "Jeffreys" in report._repr_html_()


def test_a_claim_that_the_priors_rule_out_fails():
    apart = {"treated": stats.uniform(0, 0.3), "control": stats.uniform(0.5, 0.3)}
    assert statuses(ck.justify(prior=apart, threshold=0))["Question left open"] == "Failed"
    with pytest.raises(ValueError, match="threshold is 500"):
        ck.justify(prior=ck.Normal(0, 1), threshold=500, scale=(0, 100))


@pytest.mark.parametrize(
    "study, prior",
    [
        (ck.Events(5, exposure=10), ck.Gamma(0.001, rate=0.001)),
        (ck.Estimate(2, se=1), ck.Discrete([0, 2], [0.9, 0.1])),
    ],
)
def test_unusual_priors(study, prior):
    report = ck.justify(study, prior=prior, threshold=0.3)
    assert f"is {percent(ck.update(prior, study).sf(0.3), 0.9)}, which" in report.plain
    assert "0000000000" not in report.section("priors")._repr_html_()
    assert "<img" in report._repr_html_()


def test_the_rows_are_saved_only_when_asked_for(hostile, tmp_path):
    hostile.save(tmp_path / "r.html")
    assert not list(tmp_path.glob("*.csv"))
    hostile.save(tmp_path / "r.html", data=True)
    assert len((tmp_path / "r-rows.csv").read_text().splitlines()) == untidy()[1].rows + 1
    for name in ("r-pymc.py", "r-brms.R"):
        assert "r-rows.csv" in (tmp_path / name).read_text(encoding="utf-8")


def estimated(value):
    return ck.justify(ck.Estimate(value, se=1), prior=ck.Normal(0, 3))


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


def test_an_older_report_keeps_its_own_figures(tmp_path):
    estimated(1).save(tmp_path / "m.md")
    before = contents(tmp_path)
    estimated(5).save(tmp_path / "m.md")
    after = contents(tmp_path)
    (old,), (new,) = (
        re.findall(r"m-figure.*png", after[n].decode()) for n in ("m.old1.md", "m.md")
    )
    assert after[old] == before[old] != after[new]
    assert after["m-pymc.old1.py"] == before["m-pymc.py"]


def test_new_code_never_reads_an_earlier_reports_rows(tmp_path):
    ck.justify(district()).save(tmp_path / "r.html", data=True)
    rows = (tmp_path / "r-rows.csv").read_bytes()
    ck.justify(district(), threshold=3).save(tmp_path / "r.html")
    assert (tmp_path / "r-rows.csv").read_bytes() == rows
    ck.justify(district(LEARNERS.head(100))).save(tmp_path / "r.html")
    assert not (tmp_path / "r-rows.csv").exists()
    assert (tmp_path / "r-rows.old1.csv").read_bytes() == rows


def test_a_save_that_is_cut_short_changes_nothing(tmp_path, monkeypatch):
    estimated(1).save(tmp_path / "r.html")
    before, write = contents(tmp_path), Path.write_bytes

    def disk_full(path, content):
        write(path, content[:5000])
        if len(content) > 5000:
            raise OSError("No space left on device")

    monkeypatch.setattr(Path, "write_bytes", disk_full)
    with pytest.raises(OSError, match="No space"):
        estimated(5).save(tmp_path / "r.html")
    assert contents(tmp_path) == before


def test_advice_is_for_the_author_alone(tmp_path):
    report = estimated(1)
    assert "Still to supply" in report._repr_html_()
    assert "Still to supply" not in report.save(tmp_path / "r.html").read_text(encoding="utf-8")
