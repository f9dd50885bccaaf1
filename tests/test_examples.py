"""The notebook and the README. `make examples` runs the scripts."""

import re
import subprocess
import sys
from pathlib import Path

import nbclient
import nbformat

ROOT = Path(__file__).parents[1]


def test_the_notebook_shows_progress_reports_and_a_figure():
    notebook = nbclient.execute(nbformat.read(ROOT / "examples" / "report.ipynb", as_version=4))
    outputs = [output for cell in notebook.cells for output in cell.get("outputs", [])]
    shown = [output.get("data", {}) for output in outputs]
    comparison, board = (data["text/html"] for data in shown if "text/html" in data)
    assert "LogisticRegression is better than DecisionTreeClassifier" in comparison
    assert "contender" in board
    assert sum("image/png" in data for data in shown) == 1
    printed = "".join(output.get("text", "") for output in outputs)
    assert "50/50" in printed
    assert "Warning" not in printed


def test_the_readme_shows_real_output_and_needs_no_extra():
    readme = (ROOT / "README.md").read_text(encoding="utf-8")
    snippet, output = re.findall(r"```(?:python|text)\n(.*?)```", readme, re.DOTALL)[:2]
    no_extras = "import sys; sys.modules.update(matplotlib=None, pandas=None, tqdm=None)\n"
    printed = subprocess.check_output([sys.executable, "-c", no_extras + snippet], text=True)
    # The last line holds the fit times.
    assert printed.splitlines()[:-1] == output.splitlines()[:-1]
