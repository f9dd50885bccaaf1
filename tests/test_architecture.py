"""Data flows one way, as docs/contributing.md lays out."""

import ast
from importlib.util import resolve_name
from pathlib import Path

import pytest

PACKAGE = Path(__file__).parents[1] / "sklcompare"
FRONT_DOORS = {"__init__", "baycomp"} | {
    f"_{name}" for name in ("comparator", "search", "ttest", "fscore", "holdout", "datasets")
}
MAY_IMPORT = {
    "front": {"storage", "results", "report", "evaluation", "stats"},
    "storage": {"results", "report", "evaluation", "stats"},
    "results": {"report", "evaluation", "stats"},
    "report": {"stats"},
    "evaluation": set(),
    "stats": set(),
    "base": set(),
}
LATE_IMPORTERS = {"__str__", "_repr_html_", "save"}
MODULES = {
    ".".join(path.relative_to(PACKAGE.parent).with_suffix("").parts): ast.parse(path.read_bytes())
    for path in sorted(PACKAGE.rglob("*.py"))
}


def layer(module):
    place = module.split(".")[1]
    return "front" if place in FRONT_DOORS else place if place in MAY_IMPORT else "base"


def imports(node, package):
    """Yield what a module imports, but for annotations and for printing or saving."""
    if isinstance(node, ast.ImportFrom):
        source = resolve_name("." * node.level + (node.module or ""), package)
        yield from (f"{source}.{alias.name}" for alias in node.names)
    elif isinstance(node, ast.Import):
        yield from (alias.name for alias in node.names)
    for child in ast.iter_child_nodes(node):
        is_annotation = isinstance(child, ast.If) and ast.unparse(child.test) == "TYPE_CHECKING"
        if not is_annotation and getattr(child, "name", "") not in LATE_IMPORTERS:
            yield from imports(child, package)


def test_imports_only_go_down():
    edges = {
        (module, name)
        for module, tree in MODULES.items()
        for name in imports(tree, module.rpartition(".")[0])
        if name.startswith("sklcompare.")
    }
    assert ("sklcompare._ttest", "sklcompare.stats.decision.decide") in edges
    assert not {
        (module, name)
        for module, name in edges
        if layer(name) not in {*MAY_IMPORT[layer(module)], layer(module), "base"}
    }


def nodes(places):
    return [x for name, tree in MODULES.items() if layer(name) in places for x in ast.walk(tree)]


def defined(places):
    return {
        getattr(node, "name", None) or getattr(node, "attr", None) or getattr(node, "id", None)
        for node in nodes(places)
        if isinstance(node, ast.FunctionDef) or isinstance(getattr(node, "ctx", None), ast.Store)
    }


@pytest.mark.parametrize("place", MAY_IMPORT)
def test_no_package_reads_anothers_underscored_fields(place):
    read = {node.attr for node in nodes([place]) if isinstance(node, ast.Attribute)}
    foreign = read & defined(MAY_IMPORT) - defined([place])
    assert {name for name in foreign if name.startswith("_") and not name.endswith("__")} == set()
