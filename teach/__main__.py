"""The command line."""

import argparse
import math
import os
import sys
from pathlib import Path

from teach import TeachError
from teach.job import Limits

ASSIGNMENTS = Path(__file__).parent.parent / "assignments"
DEFAULT = "(default: %(default)s)"


def positive(text: str) -> int:
    if int(text) < 1:
        raise ValueError(text)
    return int(text)


def points(text: str) -> float:
    if not 0 < float(text) < math.inf:
        raise ValueError(text)
    return float(text)


def parser() -> argparse.ArgumentParser:
    shared = argparse.ArgumentParser(add_help=False)
    add = shared.add_argument
    add("name", help="the assignment, such as scale")
    add("--roster", type=Path, required=True, help="the class list, as CSV or .xlsx")
    add("--to", type=Path, required=True, metavar="FOLDER", help="where to write")
    add("--source", type=Path, default=ASSIGNMENTS, metavar="FOLDER", help="your own assignments")
    add("--secret", type=Path, metavar="FILE", help="default: ~/.priors-course/secret")
    add("--sheet", metavar="NAME", help="the roster's tab, if it has several")
    add("--encoding", metavar="NAME", help="the roster's, such as cp1257, if names are garbled")

    main = argparse.ArgumentParser(prog="python -m teach", description="Set and mark assignments.")
    commands = main.add_subparsers(dest="command", required=True)
    add = commands.add_parser("release", parents=[shared], help="make the handouts").add_argument
    add("--solutions", action="store_true", help="make each student's worked solution instead")
    add = commands.add_parser("grade", parents=[shared], help="mark the submissions").add_argument
    add(
        "--from",
        dest="sources",
        type=Path,
        action="append",
        required=True,
        metavar="ZIP_OR_FOLDER",
        help="the submissions; repeat it to add more",
    )
    add("--column", metavar="TITLE", help="the platform's column (default: the assignment's)")
    add("--out-of", type=points, metavar="POINTS", help="that column's maximum on the platform")
    add("--trust-submissions", action="store_true", help="run the code unconfined, as yourself")
    add("--seconds", type=positive, default=Limits.seconds, help=f"time limit for a cell {DEFAULT}")
    add("--memory", type=positive, default=Limits.memory, help=f"MB for a notebook {DEFAULT}")
    add("--disk", type=positive, default=Limits.disk, help=f"MB for its files {DEFAULT}")
    add("--jobs", type=positive, default=min(4, os.cpu_count() or 1), help="notebooks run at once")
    return main


def main(arguments: list[str] | None = None) -> None:
    options = parser().parse_args(arguments)
    try:
        run(options)
    except KeyboardInterrupt:
        print(
            "\nStopped. No file is half written, so the command can be run again.", file=sys.stderr
        )
        sys.exit(130)
    except PermissionError as error:
        sys.exit(f"Error: {error}. If the file is open in Excel, close it and try again.")
    except (TeachError, OSError) as error:
        sys.exit(f"Error: {error}")


def run(options: argparse.Namespace) -> None:
    # Imported late, so that --help and a mistyped option answer at once.
    from teach.grade import grade
    from teach.release import release
    from teach.roster import read_roster
    from teach.secret import load_secret
    from teach.source import load_assignment

    assignment = load_assignment(options.source, options.name)
    roster = read_roster(options.roster, options.sheet, options.encoding)
    secret = load_secret(options.secret, create=options.command == "release")
    if options.command == "release":
        release(assignment, roster.students, secret, options.to, options.solutions)
    else:
        confined = not options.trust_submissions
        limits = Limits(options.seconds, options.memory, options.disk, confined)
        grade(
            assignment,
            roster,
            secret,
            sources=options.sources,
            marks=options.to,
            limits=limits,
            jobs=options.jobs,
            column_title=options.column,
            column_points=options.out_of,
        )


if __name__ == "__main__":
    sys.stdout.reconfigure(errors="replace")  # type: ignore[union-attr]  # For any name.
    main()
