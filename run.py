"""Installs what the course needs into .venv, at the locked versions, and runs one command.

python run.py book            build the book into _build/html
python run.py lab [LESSON]    open the lessons in JupyterLab
python run.py test [ARGS]     run the tests, passing any arguments to pytest
python run.py peers           sample the PyMC and Bambi code in reports and lessons (slow)
python run.py lint            check the code's style and types
"""

import os
import shutil
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parent
TOOLS = ROOT / ".tools"
LAB_SETTINGS = [
    f"--LabApp.app_settings_dir={ROOT / 'binder'}",
    f"--config={ROOT / 'binder' / 'jupyter_server_config.py'}",
]

# For each command: the dependency group that it needs, and what it runs.
COMMANDS = {
    "book": ("book", [["python", "-m", "_ext.build"]]),
    "lab": ("notebook", [["jupyter", "lab", *LAB_SETTINGS]]),
    "test": ("dev", [["pytest", "--numprocesses=auto", "--maxprocesses=4"]]),
    "peers": (
        "peers",
        [
            ["benchmarks/generated_code.py"],
            ["benchmarks/sampler_lesson.py"],
            ["benchmarks/lesson_priors.py"],
            ["benchmarks/spellings.py"],
        ],
    ),
    "lint": ("dev", [["ruff", "check"], ["ruff", "format", "--check"], ["mypy"]]),
}


def find_uv() -> str:
    """The uv on PATH, or else a private copy, installed with pip on first use."""
    folders = os.pathsep.join([*os.get_exec_path(), str(TOOLS / "bin"), str(TOOLS / "Scripts")])
    if not shutil.which("uv", path=folders):
        print(f"Installing uv, which installs everything else, into {TOOLS}", flush=True)
        pip = [sys.executable, "-m", "pip", "install", "--quiet", "--upgrade"]
        subprocess.run([*pip, "--target", str(TOOLS), "uv"])
    return shutil.which("uv", path=folders) or sys.exit(
        "pip could not install uv. Install it as https://docs.astral.sh/uv/ says, and try again."
    )


def main(arguments: list[str]) -> int:
    if not arguments or arguments[0] not in COMMANDS:
        print(__doc__)
        return 0 if arguments[:1] in (["-h"], ["--help"]) else 2
    group, steps = COMMANDS[arguments[0]]
    # The peers have an environment of their own, since they would hold back the course's lock.
    where = "--project=benchmarks/environment" if group == "peers" else "--frozen"
    uv_run = [find_uv(), "run", where, "--no-default-groups", "--group", group]
    if arguments[0] in ("book", "test"):  # Their dozens of kernels may not cache their imports.
        uv_run.append("--compile-bytecode")
    if arguments[0] == "test":  # Each core already has a worker.
        os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    for step in steps:
        if status := subprocess.run([*uv_run, *step, *arguments[1:]], cwd=ROOT).returncode:
            return status
    return 0


if __name__ == "__main__":
    try:
        sys.exit(main(sys.argv[1:]))
    except KeyboardInterrupt:
        sys.exit(130)
