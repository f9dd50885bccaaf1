"""Imports run one way, as docs/contributing.md lays out."""

import ast
from graphlib import CycleError, TopologicalSorter
from importlib.util import resolve_name
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
# A place imports only from the lines below its own. Those of the last line may use each other.
LAYERS = [
    ["__init__"],
    ["_load"],
    ["_search"],
    ["_cv"],
    ["_holdout", "_datasets", "_fscore", "baycomp"],
    ["_results"],
    ["_decision"],
    ["_metrics"],
    ["_input"],
    ["_report", "_storage"],
    ["_docstrings", "_text", "_typing", "_version", "_warnings", "exceptions"],
]
DEPTH = {place: depth for depth, places in enumerate(LAYERS) for place in places}
SOURCES = {
    ".".join(path.relative_to(ROOT).with_suffix("").parts): path.read_bytes()
    for path in (ROOT / "sklcompare").rglob("*.py")
}


def imports_of(module, source, *, at_run_time):
    """Return the package's modules that one imports, late imports included."""
    names, waiting = [], [ast.parse(source)]
    while waiting:
        node = waiting.pop()
        if isinstance(node, ast.ImportFrom):
            origin = resolve_name("." * node.level + (node.module or ""), module.rpartition(".")[0])
            names += [(f"{origin}.{alias.name}", origin) for alias in node.names]
        elif isinstance(node, ast.Import):
            names += [(alias.name,) for alias in node.names]
        elif at_run_time and isinstance(node, ast.If) and ast.unparse(node.test) == "TYPE_CHECKING":
            waiting += node.orelse
        else:
            waiting += ast.iter_child_nodes(node)
    # What is imported is a module, or else a name inside the one that it comes from.
    choices = ([x for name in each for x in (name, f"{name}.__init__")] for each in names)
    return {next((x for x in each if x in SOURCES), None) for each in choices} - {None}


def order_of_imports(sources):
    graph = {name: imports_of(name, source, at_run_time=True) for name, source in sources.items()}
    return list(TopologicalSorter(graph).static_order())


def test_late_imports_are_seen_and_annotations_are_told_apart():
    source = "if TYPE_CHECKING:\n from .._cv import splits\ndef f():\n from .._load import load"
    late, for_annotations = "sklcompare._load", "sklcompare._cv.splits"
    assert imports_of("sklcompare._report.html", source, at_run_time=True) == {late}
    assert imports_of("sklcompare._report.html", source, at_run_time=False) == {
        late,
        for_annotations,
    }


@pytest.mark.parametrize("module", sorted(SOURCES))
def test_packages_import_only_downwards_even_for_annotations(module):
    own = module.split(".")[1]
    places = {x.split(".")[1] for x in imports_of(module, SOURCES[module], at_run_time=False)}
    least_depth = min(DEPTH[own] + 1, len(LAYERS) - 1)
    assert {place for place in places - {own} if DEPTH[place] < least_depth} == set()


def test_no_modules_import_each_other():
    assert len(order_of_imports(SOURCES)) == len(SOURCES)


def test_a_circle_through_a_late_import_would_be_found():
    circle = {"sklcompare._cv.splits": "def f():\n from . import record"}
    with pytest.raises(CycleError):
        order_of_imports(SOURCES | circle)
