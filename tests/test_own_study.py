"""Every tab of lesson 16, pasted over its one cell, ends in a saved report."""

import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from _ext.lesson import Lesson

PATH = Path(__file__).parents[1] / "lessons" / "reporting" / "16-your-own-study.md"
TEXT = PATH.read_text(encoding="utf-8")
TABS = dict(re.findall(r"\{tab-item\} (.*?)\n.*?```python\n(.*?)```", TEXT, re.DOTALL))
SETUP, EXAMPLE, *REST = (cell.source for cell in Lesson(PATH).code_cells)
SHARED = [cell for cell in REST if re.search(r"\b(study|report)\b", cell)]
QUESTIONS = {
    "Measurements": "is above 3 points",
    "Yes or no": "is below 0.9 is",
    "Counts": "is below 0.9 is",
    "A slope": "score per unit increase in pretest is estimated",
    "One number": "The rate of the outcome is estimated",
    "Two totals": "is above 1.05 is",
    "A published estimate": "is below −1.0 days",
    "A published ratio": "is below 1 is",
    "A sampler's draws": "is above 3 points",
    "No data yet": "is above 1.0 points",
}


@pytest.fixture
def folder(tmp_path, monkeypatch):
    """A reader's folder, with simulated data."""
    monkeypatch.chdir(tmp_path)
    rng, rows = np.random.default_rng(1), 120
    table = pd.DataFrame({"arm": ["tutoring", "usual"] * 60, "pretest": rng.normal(50, 8, rows)})
    table["score"] = 20 + 0.7 * table.pretest + rng.normal(0, 7, rows)
    table["relapsed"] = rng.choice(["yes", "no"], rows, p=[0.3, 0.7])
    table["weeks"] = rng.integers(5, 30, rows)
    table["absences"] = rng.poisson(table.weeks * rng.gamma(3, 0.1, rows))
    table.to_csv("my_study.csv", index=False)
    pd.DataFrame({"effect": rng.normal(4, 1, 4000)}).to_csv("my_draws.csv", index=False)
    return tmp_path


def run(*cells):
    space = {}
    for cell in cells:
        exec(cell.replace("ck.use_style()", ""), space)
    return space


@pytest.mark.parametrize("tab", TABS)
def test_a_tab_ends_in_a_report(tab, folder):
    named = [cell.replace('save_as = ""', 'save_as = "mine"') for cell in SHARED]
    report = run(SETUP, TABS[tab], *named)["report"]
    assert QUESTIONS[tab] in report.plain and "Failed" not in set(report.checks.Status)
    assert (folder / "mine.docx").exists()
    assert not re.search("STAR|pupils|classes", report.plain + report.methods)


def test_the_example_saves_nothing(folder):
    run(SETUP, EXAMPLE, *SHARED)
    assert sorted(path.suffix for path in folder.iterdir()) == [".csv", ".csv"]


@pytest.mark.parametrize("request_", [{"by": -5}, {}, {"by": 1, "by_percent": 1}])
def test_an_amount_has_no_sign(request_):
    with pytest.raises(ValueError, match="no minus sign"):
        run(SETUP)["worthwhile"]({}, better="lower", **request_)


@pytest.mark.parametrize(
    "tab, right, wrong",
    [("Measurements", "by=3", "by_percent=10"), ("Yes or no", "by_percent=10", "by=5")],
)
def test_an_amount_on_the_wrong_scale_is_refused(tab, right, wrong, folder):
    with pytest.raises(ValueError, match=f"Give {right.split('=')[0]}="):
        run(SETUP, TABS[tab].replace(right, wrong))


def test_saving_takes_the_study_that_was_pasted_last(folder):
    save = SHARED[-1].replace('save_as = ""', 'save_as = "mine"')
    run(SETUP, TABS["A published estimate"], *SHARED, TABS["A published ratio"], save)
    assert "hazard ratio" in (folder / "mine.html").read_text(encoding="utf-8")
