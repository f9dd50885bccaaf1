"""The imports follow the tree that docs/contributing.md lays out."""

import ast
from importlib.util import resolve_name
from pathlib import Path

import pytest

PACKAGE = Path(__file__).parents[1] / "sklcompare"
BASE = {"_utils", "_version", "exceptions"}
SHARED = BASE | {"_storage", "_decision", "_report"}
FEATURES = {"_cv", "_search", "_holdout", "_datasets", "_fscore", "baycomp"}
MAY_IMPORT = {
    **dict.fromkeys([*sorted(BASE), "_storage"], BASE),
    **dict.fromkeys(["_decision", "_report", *sorted(FEATURES)], SHARED),
    "_cv": SHARED | {"_fscore"},
    "_search": SHARED | {"_cv"},
    "_load": SHARED | FEATURES,
    "__init__": SHARED | FEATURES | {"_load"},
}


def imported_places(source, package):
    """Return the top-level places that a module imports anywhere: late and for annotations too."""
    names = []
    for node in ast.walk(ast.parse(source)):
        if isinstance(node, ast.ImportFrom):
            module = resolve_name("." * node.level + (node.module or ""), package)
            names += [f"{module}.{alias.name}" for alias in node.names]
        elif isinstance(node, ast.Import):
            names += [alias.name for alias in node.names]
    return {name.split(".")[1] for name in names if name.startswith("sklcompare.")}


def test_late_imports_and_annotations_are_seen():
    source = "if TYPE_CHECKING:\n from .._cv import a\ndef f():\n import sklcompare._search.b"
    assert imported_places(source, "sklcompare._report") == {"_cv", "_search"}


@pytest.mark.parametrize("place", MAY_IMPORT)
def test_imports_only_go_down(place):
    for path in PACKAGE.rglob("*.py"):
        parts = path.relative_to(PACKAGE.parent).with_suffix("").parts
        assert parts[1] in MAY_IMPORT
        if parts[1] == place:
            found = imported_places(path.read_bytes(), ".".join(parts[:-1]))
            assert found - MAY_IMPORT[place] <= {place}, path
