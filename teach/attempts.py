"""Mark every notebook, and make one result for each student out of however many are theirs."""

import contextlib
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace

from tqdm import tqdm

from teach import TeachError
from teach.job import Job, Limits
from teach.notebooks import own_code, read_essays, supplied_to
from teach.paper import Paper
from teach.results import Result
from teach.roster import Student
from teach.running import Workers
from teach.submissions import Submission

NO_CONFINEMENT = """\
students' code cannot be confined on this computer, so none of it was run. The cause: {cause}.
Mark on macOS, or on Linux 5.13 or later with Landlock and libseccomp. On Windows, install WSL 2 \
(wsl --install) and run the same command there. A Linux container with a recent kernel also serves.
If you trust every notebook with all of your files, add --trust-submissions."""


def check_sandbox(paper: Paper, workers: Workers, limits: Limits) -> None:
    """Run the solution as a student's code is run, so that our fault never costs their marks."""
    solution = [question.solution for question in paper.assignment.code]
    unhurried = replace(limits, seconds=max(Limits.seconds, limits.seconds))
    (run,) = workers.run([_job(paper, solution, unhurried)])
    if run.status == "ok" and not run.errors:
        return
    source, cause = run.errors[0] if run.errors else (None, run.status)
    if source == "":  # It failed before any cell, in confining itself.
        raise TeachError(NO_CONFINEMENT.format(cause=cause.rstrip(".")))
    raise TeachError(
        f"the solution itself fails when it is run as a student's code is: {cause}. Nothing was "
        "marked. That code has only --memory megabytes, and can read no file of yours."
    )


def mark_class(
    papers: list[Paper],
    kinds: dict[str, str],
    submissions: list[Submission],
    workers: Workers,
    limits: Limits,
) -> list[Result]:
    paper_of = {paper.student: paper for paper in papers}
    attempts: dict[Student, dict[str, Result]] = defaultdict(dict)
    refused: dict[Student | None, list[Submission]] = defaultdict(list)
    jobs, pending = [], []

    @contextlib.contextmanager
    def only_this_file(submission: Submission) -> Iterator[None]:
        try:
            yield
        except Exception as error:
            problem = f"could not be marked: {type(error).__name__}: {error!s:.300}"
            failed = replace(submission, status="not marked", problem=problem)
            refused[submission.student].append(failed)

    for submission in submissions:
        if submission.student and submission.status == "ok":
            owner = submission.dispute.owner if submission.dispute else submission.student
            with only_this_file(submission):
                job, result = _prepare(paper_of[owner], kinds, submission, limits)
                jobs.append(job)
                pending.append((submission, result))
        else:
            refused[submission.student].append(submission)
    runs = tqdm(workers.run(jobs), "Marking", len(jobs), unit=" notebooks", disable=None)
    for (submission, result), run in zip(pending, runs, strict=True):
        with only_this_file(submission):
            result.status, result.errors = run.status, run.errors
            result.parts = result.paper.mark(run.answers)
            attempts[result.paper.student][submission.file.path] = result
    return [_settle(paper, attempts[paper.student], refused[paper.student]) for paper in papers]


def _job(paper: Paper, code: list[str], limits: Limits) -> Job:
    return Job(paper.given_code(), code, paper.assignment.answer_names, limits)


def _prepare(
    paper: Paper, kinds: dict[str, str], submission: Submission, limits: Limits
) -> tuple[Job, Result]:
    cells, supplied = submission.file.cells or [], supplied_to(paper, kinds)
    code, remarks = own_code(cells, supplied, paper.assignment)
    essays = read_essays(cells, supplied, paper.assignment)
    result = Result(
        paper, "ok", remarks=remarks, written=essays.answers, elsewhere=essays.elsewhere
    )
    if submission.student and submission.student != paper.student:
        result.paper = replace(paper, student=submission.student)
        result.notes.append(f"Accepted on the numbers of {paper.student.id}.")
        result.remarks.append("The handout was made for someone else, so its numbers were used.")
    return _job(paper, code, limits), result


def _settle(paper: Paper, attempts: dict[str, Result], refused: list[Submission]) -> Result:
    # The first gives the status: a file that is waiting if there is one, an unreadable one last.
    refused = sorted(refused, key=lambda s: (s.status != "waiting", s.status == "unreadable"))
    if not attempts:
        return Result(paper, refused[0].status if refused else "missing", [s.note for s in refused])
    # The best counts, so that a copy handed in by someone else cannot lower the owner's mark.
    best = max(attempts, key=lambda path: attempts[path].total or 0)
    result = attempts[best]
    result.notes += [s.note for s in refused if s.status != "unreadable"] + result.remarks
    if len(attempts) > 1:
        others = ", ".join(path for path in attempts if path != best)
        result.notes.append(f"Marked {best} ({result.status}) and set aside {others}.")
        result.status = "duplicate"
    result.elsewhere = _every_version({path: a.elsewhere for path, a in attempts.items()})
    for question in result.written:
        versions = {path: attempt.written[question] for path, attempt in attempts.items()}
        answer = result.written[question] = _every_version(versions)
        if answer not in versions.values():
            result.notes.append(f"The copies differ in {question}: written.html shows each.")
    return result


def _every_version(texts: dict[str, str]) -> str:
    """Only the instructor can tell a draft from a final answer."""
    paths = {text: path for path, text in texts.items() if text}
    if len(paths) < 2:
        return "".join(paths)
    return "\n\n".join(f"[In {path}]\n{text}" for text, path in paths.items())
