"""Every assignment, for several students: what it gives away, and what earns its marks."""

import json
import os
import re
from dataclasses import replace
from decimal import ROUND_HALF_UP, Context
from functools import cache
from numbers import Real
from pathlib import Path

import nbformat
import numpy as np
import pytest
from scipy import stats

import coursekit as ck
from coursekit.core.families import Family
from teach.handout import make_notebook
from teach.job import Job, Limits
from teach.notebooks import own_code, read_cells, read_essays, supplied_to
from teach.pages import markdown, write_pages
from teach.paper import answer_kinds, set_paper
from teach.results import Result
from teach.roster import Student
from teach.secret import Secret
from teach.serialise import serialise
from teach.source import load_assignment, refuse_private_cells
from tests.teach.course import ROOT

FOLDER = ROOT / "assignments"
NAMES = sorted(path.stem for path in FOLDER.glob("*.md") if path.stem != "README")
SECRET = Secret(Path(), b"5ec2e7" * 10)
STUDENTS = int(os.environ.get("TEACH_STUDENTS", 12))
COUNTS = ["pooled_misses", "needed"]
every_assignment = pytest.mark.parametrize("name", NAMES)


@cache
def papers(name):
    assignment = load_assignment(FOLDER, name)
    return [set_paper(assignment, Student(f"{number:03}"), SECRET) for number in range(5)]


@cache
def kinds(name):
    return answer_kinds(papers(name)[0].assignment, papers(name)[0].mark({}))


def notebook_for(paper, solutions):
    return make_notebook(paper, kinds(paper.assignment.name), solutions)


def answers_from(paper, solutions):
    """Run All, which must get to the end even of a blank handout."""
    scope = {}
    for cell in notebook_for(paper, solutions).cells:
        if cell.cell_type == "code":
            exec(cell.source, scope)
    return {name: serialise(scope[name]) for name in paper.assignment.answer_names}


def share_earned(paper, answers):
    parts = [part for question in paper.mark(answers).values() for part in question]
    return sum(part.earned for part in parts) / sum(part.points for part in parts)


@every_assignment
def test_a_blank_handout_runs_and_earns_nothing(name):
    paper = papers(name)[0]
    parts = [p for question in paper.mark(answers_from(paper, False)).values() for p in question]
    assert {part.earned for part in parts} == {0}
    assert all(part.expected and "nan" not in part.expected for part in parts)
    assert sum(p.points for p in parts) + sum(q.points for q in paper.assignment.written) == 30
    assert [part.name for part in parts] == paper.assignment.answer_names


@every_assignment
def test_a_classmates_answers_earn_few_marks(name):
    first, *others = papers(name)
    answers = answers_from(first, True)
    assert share_earned(first, answers) == 1
    assert sum(share_earned(paper, answers) for paper in others) / len(others) < 0.25


@every_assignment
def test_a_handout_gives_nothing_away(name):
    paper = papers(name)[0]
    refuse_private_cells(paper.assignment)
    notebook = notebook_for(paper, False)
    nbformat.validate(notebook)
    text = nbformat.writes(notebook) + "\n".join(cell.source for cell in notebook.cells)
    private = [q.solution + "\n" + q.tests for q in paper.assignment.code]
    private += [q.rubric for q in paper.assignment.written]
    lines = {line.strip() for line in "\n".join(private).splitlines() if len(line.strip()) > 20}
    assert not [line for line in lines if line in text]
    assert not re.search(r"{{\w|BEGIN|mark\.\w|\brng\.(integers|uniform|choice)|5ec2e7", text)


def earned(name, **answers):
    parts = papers(name)[0].mark({key: serialise(value) for key, value in answers.items()})
    return {part.name: part for question in parts.values() for part in question}


def test_any_family_that_meets_the_belief_is_accepted():
    numbers = papers("scale")[0].numbers
    low, high = numbers["gain_low"], numbers["gain_high"]
    prior = stats.t(3, (low + high) / 2, (high - low) / 2 / stats.t(3).ppf(0.95))
    parts = earned("scale", gain_prior=prior, chance_worthwhile=prior.sf(numbers["worthwhile"]))
    assert (parts["gain_prior"].earned, parts["chance_worthwhile"].earned) == (4, 2)


def test_a_prior_that_allows_impossible_values_earns_half():
    numbers = papers("scale")[0].numbers
    prior = ck.from_quantiles(ck.Normal, {0.1: numbers["finish_low"], 0.75: numbers["finish_high"]})
    part = earned("scale", finish_prior=prior)["finish_prior"]
    assert part.earned == 2
    assert "impossible values" in part.feedback


def rounded(value, figures=2):
    """As a person rounds, with a half going up."""
    if isinstance(value, Family):
        return replace(
            value, **{k: rounded(v, figures) for k, v in vars(value).items() if k[0] != "_"}
        )
    if isinstance(value, Real) and not isinstance(value, bool):
        return float(Context(figures, ROUND_HALF_UP).create_decimal(f"{value:.12g}"))
    return value


def lost(paper, answers):
    marked = paper.mark({name: serialise(value) for name, value in answers.items()})
    parts = [part for question in marked.values() for part in question if part.name in answers]
    return [(paper.student.id, p.name, p.answer) for p in parts if p.earned < p.points]


@every_assignment
def test_every_answer_may_be_rounded_to_two_figures_or_three(name):
    assignment = papers(name)[0].assignment
    for number in range(STUDENTS):
        paper, scope = set_paper(assignment, Student(str(number)), SECRET), {}
        exec("\n".join(paper.given_code() + [q.solution for q in assignment.code]), scope)
        figures = 2 if number % 4 else 3
        answers = {n: rounded(scope[n], figures) for n in assignment.answer_names}
        assert not lost(paper, answers | {n: scope[n] for n in COUNTS if n in answers})


def in_scipy(low, high):
    spread = np.log(high / low) / 3.29
    return stats.lognorm(rounded(spread), scale=rounded(np.sqrt(low * high)))


def inverse_gamma(low, high):
    fit = ck.from_interval(ck.Gamma, 1 / high, 1 / low, mass=0.9)
    return stats.invgamma(rounded(fit.shape), scale=rounded(fit.rate))


def gamma(low, high):
    return rounded(ck.from_interval(ck.Gamma, low, high, mass=0.9))


def gamma_by_scale(low, high):
    fit = ck.from_interval(ck.Gamma, low, high, mass=0.9)
    return stats.gamma(rounded(fit.shape), scale=rounded(1 / fit.rate))


@pytest.mark.parametrize("fit", [in_scipy, inverse_gamma, gamma, gamma_by_scale])
def test_a_rounded_prior_need_not_be_of_the_solutions_family(fit):
    for paper in papers("checks"):
        prior = fit(paper.numbers["sigma_low"], paper.numbers["sigma_high"])
        assert not lost(paper, {"sigma_prior": prior})


@pytest.mark.parametrize("mass", [0.8, 0.95])
def test_rounding_does_not_rescue_a_prior_that_was_wrong(mass):
    for paper in papers("checks"):
        low, high = paper.numbers["sigma_low"], paper.numbers["sigma_high"]
        prior = rounded(ck.from_interval(ck.LogNormal, low, high, mass=mass))
        assert lost(paper, {"sigma_prior": prior})


@pytest.mark.parametrize("name", ["checks", "richer-models"])
def test_a_simulation_with_another_seed_may_be_rounded(name):
    assignment = papers(name)[0].assignment
    questions = [q for q in assignment.code if "simulated=True" in q.tests]
    code = "\n".join(question.solution for question in questions)
    assert "default_rng(1), 400_000" in code
    for number in range(STUDENTS):
        paper, scope = set_paper(assignment, Student(str(number)), SECRET), {}
        own = code.replace("default_rng(1), 400_000", f"default_rng({number + 2}), 100_000")
        exec("\n".join([*paper.given_code(), own]), scope)
        assert not lost(paper, {n: rounded(scope[n]) for q in questions for n in q.names})


@every_assignment
def test_feedback_shows_every_question_with_the_students_numbers(name, tmp_path):
    paper = papers(name)[0]
    written = {question.id: "Words." for question in paper.assignment.written}
    write_pages(tmp_path, [Result(paper, "ok", parts=paper.mark({}), written=written)], 30)
    page = next(tmp_path.glob("feedback/*")).read_text(encoding="utf-8")
    cells = [c for c in notebook_for(paper, False).cells[2:-2] if c.cell_type == "markdown"]
    for cell in (cell for cell in cells if cell.id.startswith("given-")):
        assert markdown(re.sub(r"(?m)^#+ .*", "", cell.source)) in page
    assert len(re.findall(r"<h2>Question \d\. ", page)) == len(paper.assignment.questions)
    assert "{{" not in page


@pytest.mark.skipif(not hasattr(stats, "Normal"), reason="new in SciPy 1.15")
def test_scipys_newer_distributions_are_priors():
    numbers = papers("scale")[0].numbers
    low, high = numbers["gain_low"], numbers["gain_high"]
    prior = stats.Normal(mu=(low + high) / 2, sigma=(high - low) / 3.29)
    parts = earned("scale", gain_prior=prior, chance_worthwhile=prior.ccdf(numbers["worthwhile"]))
    assert (parts["gain_prior"].earned, parts["chance_worthwhile"].earned) == (4, 2)


@pytest.mark.parametrize("sd", [0.01, 1000])
def test_an_absurd_width_earns_nothing(sd):
    assert earned("reporting", effect_prior=ck.Normal(0, sd))["effect_prior"].earned == 0
    chair = ck.Normal(papers("starting-positions")[0].numbers["claim"], 100 * sd)
    assert earned("starting-positions", chair=chair)["chair"].earned == 0


@pytest.mark.parametrize("sigma", [ck.HalfNormal(0.4), ck.Exponential(rate=8), ck.HalfNormal(50)])
def test_the_capstone_follows_a_wrong_prior_on_sigma(sigma):
    paper, scope = papers("reporting")[0], {}
    exec("\n".join(paper.given_code()), scope)
    effect = ck.Normal(0, 0.8 * scope["worthwhile"])  # Sound, and far from the solution's.
    gain = scope["make_study"](effect, sigma).posterior("visited")
    answers = {"gain_mean": gain.mean(), "gain_chance": gain.sf(scope["worthwhile"])}
    parts = earned("reporting", effect_prior=effect, sigma_prior=sigma, **answers)
    for name in answers:
        assert parts[name].earned == 1
        assert parts[name].feedback.endswith("an earlier error in sigma_prior.")


@pytest.mark.parametrize("effect", [ck.Normal(0, 1000), stats.cauchy(0, 0.25), stats.t(3, 0, 8)])
@pytest.mark.parametrize("student", range(3))
def test_the_capstone_follows_a_vague_prior_on_the_gain(effect, student):
    paper, scope = papers("reporting")[student], {}
    exec("\n".join(paper.given_code()), scope)
    sigma = ck.from_interval(ck.Gamma, scope["sigma_low"], scope["sigma_high"], mass=0.9)
    mean = scope["make_study"](effect, sigma).posterior("visited").mean()
    answers = {"effect_prior": effect, "sigma_prior": sigma, "gain_mean": mean}
    part = paper.mark({name: serialise(value) for name, value in answers.items()})["q2"][0]
    assert part.earned == 1
    assert part.feedback.endswith("an earlier error in effect_prior.")


def test_the_centre_of_a_prior_does_not_pass_as_its_quartile():
    numbers = papers("scale")[0].numbers
    prior = ck.from_quantiles(ck.Beta, {0.1: numbers["finish_low"], 0.75: numbers["finish_high"]})
    for answer, points in [(prior.ppf(0.25), 1), (prior.mean(), 0)]:
        parts = earned("scale", finish_prior=prior, finish_floor=answer)
        assert parts["finish_floor"].earned == points


def test_the_checks_need_the_error_term_and_name_a_fixed_sigma():
    n = papers("checks")[0].numbers
    rate, gap = n["sigma_rate"], n["gap"]
    apart = stats.expon(scale=1 / rate).expect(lambda sd: 2 * stats.norm.sf(gap / sd / 2**0.5))
    assert earned("checks", draft_apart=apart)["draft_apart"].earned == 2
    fixed = np.linalg.norm([n["intercept_sd"], 15 * n["slope_sd"], 1 / rate])
    parts = earned("checks", draft_apart=0, centred_sd=fixed, surprise=0)
    assert [parts[name].earned for name in ("draft_apart", "centred_sd", "surprise")] == [0, 1.5, 0]
    assert "error is missing" in parts["draft_apart"].feedback
    assert "holds sigma at its prior mean" in parts["centred_sd"].feedback
    assert parts["surprise"].feedback.startswith("Before the trial")


def test_data_reuse_names_a_missing_start_and_gives_nothing_for_zero():
    n = papers("data-reuse")[0].numbers
    weight = n["allowance"] / n["old_samples"]
    hits = weight * n["old_detected"] + n["new_detected"]
    chance = stats.beta.sf(n["required"], hits, n["allowance"] + n["new_samples"] - hits)
    parts = earned("data-reuse", weight=weight, discounted_chance=chance, pooled_misses=0)
    assert (parts["discounted_chance"].earned, parts["pooled_misses"].earned) == (1.5, 0)
    assert "leaves out the Beta(1, 1)" in parts["discounted_chance"].feedback


def test_the_curators_batch_looks_fine_only_under_the_curators_prior():
    assignment = load_assignment(FOLDER, "sample-size")
    for number in range(500):
        n = set_paper(assignment, Student(str(number)), SECRET).numbers
        worth, weight = n["alpha"] + n["beta"], n["most_weight"]
        quiet = weight * n["alpha"] / worth + (1 - weight) * n["germinated"] / n["sown"]
        assert quiet < 0.75 < (n["alpha"] + n["germinated"]) / (worth + n["sown"])


@every_assignment
@pytest.mark.parametrize("merged", [False, True])
def test_written_answers_survive_a_converter(name, merged):
    paper = papers(name)[0]
    expected = {q.id: f"My view of {q.id}." for q in paper.assignment.written}
    for answers in expected, dict.fromkeys(expected, ""):
        cells = []
        for cell in notebook_for(paper, False).cells:
            source = answers.get(cell.id) or cell.source
            if merged and cells and cell.cell_type == cells[-1]["cell_type"] == "markdown":
                cells[-1]["source"] += "\n\n" + source
            else:
                cells.append({"cell_type": cell.cell_type, "source": source})
        cells = read_cells(json.dumps({"cells": cells}).encode())
        essays = read_essays(cells, supplied_to(paper, kinds(name)), paper.assignment)
        assert (essays.answers, essays.elsewhere) == (answers, "")


@every_assignment
@pytest.mark.parametrize("odd", [ck.Discrete([0.5]), stats.cauchy(0, 1e200), 1e300, -1, "text"])
def test_nonsense_everywhere_is_marked_and_earns_little(name, odd):
    paper = papers(name)[0]
    assert share_earned(paper, dict.fromkeys(paper.assignment.answer_names, serialise(odd))) < 0.2


@every_assignment
def test_a_solution_and_its_suggested_working_earn_full_marks_when_confined(name, workers):
    paper = papers(name)[0]
    notebook = notebook_for(paper, True)
    for cell in notebook.cells:
        if cell.source.startswith("# Your working") and "remove the #" in cell.source:
            cell.source = re.sub(r"(?m)^# (?!Your working)", "", cell.source)
    cells = read_cells(nbformat.writes(notebook).encode())
    code, notes = own_code(cells, supplied_to(paper, kinds(name)), paper.assignment)
    job = Job(paper.given_code(), code, paper.assignment.answer_names, Limits(seconds=60))
    (run,) = workers.run([job])
    assert (run.status, run.errors, notes, share_earned(paper, run.answers)) == ("ok", [], [], 1)


@every_assignment
def test_the_last_cell_names_every_blank_and_accepts_the_solution(name, capsys):
    paper = papers(name)[0]
    answers_from(paper, False)
    assert re.findall(r"(?m)^- (\w+)", capsys.readouterr().out) == list(kinds(name))
    answers_from(paper, True)  # With no saved file, it says that it cannot see the writing.
    named = re.findall(r"(?m)^- (\w+)", capsys.readouterr().out)
    assert named == [question.id for question in paper.assignment.written]


def test_the_right_answer_says_whose_prior_it_follows_from():
    part = earned("reporting", gain_mean=-5)["gain_mean"]
    assert part.expected.endswith("with the model answer's prior")
    part = earned("scale", finish_prior=ck.Beta(1, 1), finish_floor=0.9)["finish_floor"]
    assert re.fullmatch(r"0\.2[45]\d*, with your prior", part.expected)
