"""Write the parts of the manual that come from running the code.

`python docs/generate.py` renews the tutorial's outputs and pictures, and the tables of diagnostics.
They are checked in, so that the pages read on a repository's web view. The tests and the build
fail if their text is stale.
"""

import io
import re
from contextlib import chdir, redirect_stdout
from pathlib import Path
from tempfile import TemporaryDirectory

import matplotlib.pyplot as plt

from sklcompare._decision.catalogue import CATALOGUE

DOCS = Path(__file__).resolve().parent
# A block of code, followed by any block for what it prints, and any picture of what it draws.
STEP = re.compile(
    r"```python\n(?P<code>.*?)```\n"
    r"(?:\n```text\n(?P<output>.*?)```\n)?"
    r"(?P<picture>\n!\[[^\]]*\]\((?P<file>[^)]+)\)\n)?",
    re.DOTALL,
)
FIT_TIMES = re.compile(r"Mean fit time: .*")  # the one line that differs from run to run


def read(page):
    return (DOCS / page).read_text(encoding="utf-8")


def tutorial(pictures):
    """Run the tutorial, draw into the folder `pictures`, and return the page with its outputs."""
    names, pictures = {}, Path(pictures).resolve()

    def run(step):
        with redirect_stdout(io.StringIO()) as printed:
            exec(step["code"], names)
        output, shown = re.sub(" +\n", "\n", printed.getvalue()), step["output"] or ""
        if FIT_TIMES.sub("", output) == FIT_TIMES.sub("", shown):
            output = shown
        if step["file"]:
            plt.savefig(pictures / step["file"], dpi=110, bbox_inches="tight")
        plt.close("all")
        block = f"\n```text\n{output}```\n" if output else ""
        return f"```python\n{step['code']}```\n{block}{step['picture'] or ''}"

    plt.switch_backend("agg")
    with TemporaryDirectory() as folder, chdir(folder):  # for the files that the tutorial writes
        return STEP.sub(run, read("tutorial.md"))


def diagnostics():
    """Return the page of diagnostics, with its two tables written from the catalogue."""
    tables = {
        "unsafe": ["| Code | What was found | Withholds the answer |", "|---|---|---|"],
        "notes": ["| Code | What was found |", "|---|---|"],
    }
    for code, entry in sorted(CATALOGUE.items()):
        row = f"| `{code}` | {entry.meaning} |"
        if entry.cause:
            when = f"If {entry.unsafe_if}" if entry.unsafe_if else "Always"
            tables["unsafe"].append(f"{row} {when} |")
        else:
            tables["notes"].append(row)

    def fill(place):
        return "\n".join([place[1], "", *tables[place[2]], "", "<!-- end -->"])

    markers = re.compile(r"(<!-- table: (\w+) -->).*?<!-- end -->", re.DOTALL)
    return markers.sub(fill, read("diagnostics.md"))


def pages(pictures):
    return {"tutorial.md": tutorial(pictures), "diagnostics.md": diagnostics()}


if __name__ == "__main__":
    for page, text in pages(DOCS).items():
        (DOCS / page).write_text(text, encoding="utf-8")
