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
    assert "Choose LogisticRegression: it is better than DecisionTreeClassifier" in comparison
    assert "standing" in board
    assert sum("image/png" in data for data in shown) == 1
    printed = "".join(output.get("text", "") for output in outputs)
    assert re.search(r"100%.* (\d+)/\1 ", printed)
    assert "Warning" not in printed


def test_a_plot_on_a_cells_last_line_draws_once():
    cells = ["from tests.helpers import compare; result = compare()", "result.plot()", "_"]
    notebook = nbformat.v4.new_notebook(cells=list(map(nbformat.v4.new_code_cell, cells)))
    for cell in nbclient.execute(notebook, cwd=ROOT).cells[1:]:
        assert sum("image/png" in output.get("data", {}) for output in cell.outputs) == 1


def test_the_readme_shows_what_its_snippet_prints():
    readme = (ROOT / "README.md").read_text(encoding="utf-8")
    snippet, output = re.findall(r"```(?:python|text)\n(.*?)```", readme, re.DOTALL)[:2]
    no_extras = "import sys; assert not {'matplotlib', 'tqdm'} & sys.modules.keys()"
    printed = subprocess.check_output([sys.executable, "-c", snippet + no_extras], text=True)
    # The forest's scores depend on scikit-learn's version.
    words = [re.findall("[A-Za-z]+", text.splitlines()[0]) for text in (printed, output)]
    assert words[0] == words[1]
