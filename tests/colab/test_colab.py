"""The package installs and runs on Colab's versions, and on the oldest that it allows.

Set COLAB_LESSONS to a pattern, such as "*", to run more lessons than the first.
"""

import json
import os
import shutil
import subprocess
from pathlib import Path

import pytest
from nbclient import NotebookClient
from nbformat.v4 import new_code_cell

from _ext import download
from _ext.lesson import ROOT, Lesson, lesson_paths
from coursekit.notebook.explorable import WIDGET_TYPE

pytestmark = pytest.mark.xdist_group("colab")

LESSONS = [path for path in lesson_paths() if path.match(os.environ.get("COLAB_LESSONS", "01-*"))]
MOVE_THE_SLIDERS = """
import ipywidgets
assert ipywidgets.__version__.startswith("7.")
boxes = [w for w in ipywidgets.Widget.widgets.values() if isinstance(w, ipywidgets.VBox)]
assert boxes
for box in boxes:
    controls = [child for child in box.children if hasattr(child, "options")]
    reset, figure, sentence = box.children[len(controls) :][:3]
    first = figure.value
    for control in controls:
        control.index = 0 if control.index else len(control.options) - 1
    assert figure.value != first and "<svg" in figure.value, sentence.value
    reset.click()
    assert figure.value == first
"""
SAVE_A_REPORT = """
import warnings
from pathlib import Path

import coursekit as ck

ck.load("sleep_restriction").assign(town="Málaga").to_csv("mine.csv", encoding="cp1252")
with warnings.catch_warnings():
    warnings.filterwarnings("ignore", "mine.csv does not record its encoding")
    table = ck.read_table("mine.csv")
assert set(table["town"]) == {"Málaga"}
study = ck.Regression(
    table, outcome="reaction", predictor="nights",
    effect=ck.Normal(0, 10), intercept=ck.Normal(300, 50), sigma=ck.LogNormal(3.4, 0.5),
)
report = ck.justify(study, threshold=7, units="ms")
report.save("report.docx")
report.save("report.html")
assert "<img" in Path("report.html").read_text(encoding="utf-8")
"""
NOT_ON_COLAB = {"coursekit", "arviz-stats", "pyreadstat", "python-calamine", "python-docx"}


def uv(*arguments):
    path = os.environ.get("UV") or shutil.which("uv") or pytest.skip("Use `python run.py test`.")
    return subprocess.check_output([path, "--quiet", *arguments], text=True)


def versions(python):
    listed = json.loads(uv("pip", "list", "--format=json", "-p", python))
    return {package["name"]: package["version"] for package in listed}


def save_a_report(python, folder):
    """Run away from the repository, so that only the installed package can be found."""
    run = [python, "-I", "-c", SAVE_A_REPORT]
    done = subprocess.run(run, cwd=folder, capture_output=True, text=True)
    assert done.returncode == 0 and "Warning" not in done.stderr, done.stderr


@pytest.fixture(scope="module")
def python(tmp_path_factory):
    """An environment like Colab's, after the notebook's install line."""
    folder = tmp_path_factory.mktemp("colab")
    python = folder / "bin" / "python"
    uv("venv", "-p", ">=3.11,<3.14", folder)  # Colab has 3.13, the last with wheels of its NumPy.
    uv("pip", "install", "-p", python, "-r", Path(__file__).with_name("pins.txt"))
    before = versions(python)
    uv("pip", "install", "-p", python, ROOT)
    changed = {name for name, version in versions(python).items() if before.get(name) != version}
    assert changed == NOT_ON_COLAB | {"chardet"}  # read_table needs a later chardet.
    return python


@pytest.fixture(scope="module")
def kernels(python, tmp_path_factory):
    """A folder in which Jupyter finds the kernel "colab"."""
    folder = tmp_path_factory.mktemp("jupyter")
    spec = {
        "argv": [str(python), "-m", "ipykernel", "-f", "{connection_file}"],
        "language": "python",
    }
    (folder / "kernels" / "colab").mkdir(parents=True)
    (folder / "kernels" / "colab" / "kernel.json").write_text(json.dumps(spec))
    return folder


@pytest.mark.parametrize("path", LESSONS, ids=lambda path: path.stem)
def test_a_download_runs_with_live_sliders_and_checks(kernels, path, tmp_path, monkeypatch):
    monkeypatch.setenv("JUPYTER_PATH", str(kernels))
    notebook = download.notebook(Lesson(path), path.name, None)
    notebook.cells.append(new_code_cell(MOVE_THE_SLIDERS))
    NotebookClient(notebook, kernel_name="colab").execute(cwd=tmp_path)
    outputs = [out.get("data", {}) for cell in notebook.cells for out in cell.get("outputs", [])]
    sliders = [data for data in outputs if WIDGET_TYPE in data]
    assert sliders and all("<svg" in data["text/html"] for data in sliders)
    verdicts = [data for data in outputs if "Not answered yet" in data.get("text/plain", "")]
    assert len(verdicts) == sum("ck.check(" in cell.source for cell in Lesson(path).code_cells)
    printed = [out.get("text", "") for cell in notebook.cells for out in cell.get("outputs", [])]
    assert [text for text in printed if "Warning" in text] == []


def test_a_report_is_saved_on_colab(python, tmp_path):
    save_a_report(python, tmp_path)


def test_a_report_is_saved_with_the_oldest_versions_allowed(tmp_path):
    python = tmp_path / "venv" / "bin" / "python"
    uv("venv", "-p", ">=3.11,<3.13", tmp_path / "venv")  # They have no wheels for a later Python.
    uv("pip", "install", "-p", python, "--resolution=lowest-direct", "-r", ROOT / "pyproject.toml")
    uv("pip", "install", "-p", python, ROOT)
    save_a_report(python, tmp_path)
