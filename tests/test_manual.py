"""The manual shows what the code does, and reads on a repository's web view."""

import re
import runpy
from pathlib import Path

import pytest

from sklcompare._decision.catalogue import CATALOGUE

ROOT = Path(__file__).parents[1]
DOCS = ROOT / "docs"
STALE = "Run `python docs/generate.py`, and check the text around what changes."


@pytest.fixture(scope="module")
def generate():
    return runpy.run_path(str(DOCS / "generate.py"))


def test_the_tutorial_shows_what_it_prints_and_draws(generate, tmp_path):
    assert generate["tutorial"](tmp_path) == generate["read"]("tutorial.md"), STALE
    drawn, checked_in = ({x.name for x in path.glob("tutorial_*.png")} for path in (tmp_path, DOCS))
    assert drawn == checked_in != set()


def test_the_tutorials_text_quotes_only_scores_that_it_shows(generate):
    parts = generate["read"]("tutorial.md").split("```")
    quoted, shown = (set(re.findall(r"\d\.\d{2,}", "".join(parts[at::2]))) for at in (0, 1))
    assert quoted <= shown


def test_the_diagnostics_are_those_of_the_catalogue(generate):
    assert generate["diagnostics"]() == generate["read"]("diagnostics.md"), STALE
    assert all(entry.cause for entry in CATALOGUE.values() if entry.unsafe_if)


def test_no_page_needs_sphinx_to_include_its_content():
    for page in DOCS.glob("*.md"):
        assert not re.search(r"\{(literal)?include\}", page.read_text(encoding="utf-8")), page


def test_the_headings_that_the_source_cites_exist():
    for path in (ROOT / "sklcompare").rglob("*.py"):
        text = re.sub(r"\s*\n\s*#?\s*", " ", path.read_text(encoding="utf-8"))
        for heading, page in re.findall(r'"([A-Z][^"]*)" in docs/(\w+\.md)', text):
            assert f"# {heading}\n" in (DOCS / page).read_text(encoding="utf-8"), path
