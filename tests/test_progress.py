"""Long calls show that they are working, and short ones show nothing."""

import io
import sys
import time

import numpy as np
import pytest

import coursekit as ck
from coursekit import progress

FLAT = ck.Beta(1, 1)


class Terminal(io.StringIO):
    def isatty(self):
        return True


@pytest.fixture
def shown(monkeypatch):
    def shown(call, delay=-1, screen=Terminal):
        monkeypatch.setattr(progress, "DELAY", delay)
        monkeypatch.setattr(sys, "stderr", screen())
        call()
        return sys.stderr.getvalue()

    monkeypatch.delenv(progress.SILENCE, raising=False)
    return shown


def regression(family):
    table = ck.load("education_intervention").eval("passed = endline_score >= 70")
    if family == "binary":
        priors = {"effect": ck.LogNormal(0, 1), "intercept": ck.LogNormal(0, 1)}
        return ck.Regression(
            table, family=family, outcome="passed", treatment="intervention", **priors
        )
    priors = {"effect": ck.Normal(0, 9), "intercept": ck.Normal(60, 15), "sigma": ck.HalfNormal(9)}
    return ck.Regression(table, outcome="endline_score", treatment="intervention", **priors)


def design():
    trials = {"treated": 30, "control": 30}
    return ck.Design(FLAT, trials=trials, threshold=0, certainty=0.9)


def report():
    return ck.justify(regression("binary"), threshold=1)


CALLS = [
    ("Fitting the regression", lambda: regression("normal").evidence()),
    ("Fitting the regression", lambda: regression("binary").conventional()),
    ("Fitting the regression", lambda: regression("binary").replicate(5)),
    ("Working out the design", lambda: design().certainty_for(0.05)),
    (
        "Trying sizes",
        lambda: design().smallest_trials(rate={"treated": 0.6, "control": 0.2}, power=0.8),
    ),
    ("Discounting the old data", lambda: ck.power_prior(FLAT, ck.Successes(3, 9), weight=FLAT)),
    ("Checking the priors", report),
]


@pytest.mark.parametrize(("label", "call"), CALLS)
def test_a_long_call_says_what_it_is_doing_and_then_clears_the_line(shown, label, call):
    *lines, cleared = shown(call).strip("\r").split("\r")
    assert lines[0] == f"{label}: step 1"
    assert all(line.startswith(label) for line in lines)
    assert cleared.isspace()


def test_reading_a_file_shows_progress(shown, tmp_path):
    np.savetxt(tmp_path / "study.csv", [1, 2, 3], header="score", comments="")
    assert "Reading the file" in shown(lambda: ck.read_table(tmp_path / "study.csv"))


def test_the_count_goes_on(shown):
    @progress.shown("Working")
    def work():
        for _ in range(3):
            progress.step()
            time.sleep(0.15)  # tqdm redraws ten times a second at most.

    assert "Working: step 3" in shown(work)


def test_a_short_call_shows_nothing(shown):
    assert shown(report, delay=1e6) == ""


def test_a_log_file_gets_nothing(shown):
    assert shown(report, screen=io.StringIO) == ""


def test_it_can_be_switched_off(shown, monkeypatch):
    monkeypatch.setenv("TQDM_DISABLE", "1")
    assert shown(report) == ""


def test_an_error_leaves_no_job_behind(shown):
    with pytest.raises(ValueError, match="No test"):
        shown(lambda: design().smallest_trials(rate={"treated": 0, "control": 1}, power=1, up_to=3))
    assert shown(report).startswith("\rChecking the priors")
