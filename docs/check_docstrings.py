"""Validate every public docstring with numpydoc, as `help()` shows it. `make lint` runs this."""

import dataclasses
import inspect
import re
import sys

from numpydoc.docscrape import NumpyDocString
from numpydoc.validate import validate

import sklcompare
from sklcompare import baycomp

# The summary stands on the first line, as in SciPy. Longer text, links and examples are optional
# to numpydoc here; `own_faults` asks for the examples that matter.
OPTIONAL = {"GL01", "ES01", "SA01", "EX01"}
SENDS_ELSEWHERE = re.compile(r"^\s*(As in|As for|Likewise)\b|%\(\w+\)s", re.MULTILINE)


def public_objects():
    """Yield the dotted name of each function, class, method and property, with the object."""
    for module in (sklcompare, baycomp):
        for name in module.__all__:
            if not callable(value := getattr(module, name)):
                continue
            yield f"{module.__name__}.{name}", value
            for member, inner in inspect.getmembers(value) if inspect.isclass(value) else ():
                code = getattr(inner, "fget", None) or getattr(
                    inner, "func", inner
                )  # of a property
                is_ours = inspect.isroutine(code) and "sklcompare" in (
                    getattr(code, "__module__", None) or ""
                )
                is_private = member[0] == "_" or ":meta private:" in (inspect.getdoc(code) or "")
                if is_ours and not is_private:
                    yield f"{module.__name__}.{name}.{member}", inner


def own_faults(name, value):
    """Yield what numpydoc does not look for."""
    text = inspect.getdoc(value) or ""
    sections = NumpyDocString(text)
    if SENDS_ELSEWHERE.search(text):
        yield "It sends the reader elsewhere, or has a placeholder that was not filled."
    is_method = name.removeprefix("sklcompare.").removeprefix("baycomp.").count(".")
    if not (is_method or sections["Examples"]):
        yield "It has no example."
    described = {x.strip() for entry in sections["Attributes"] for x in entry.name.split(",")}
    yield from (f"{x.name} is not described." for x in sections["Attributes"] if not x.desc)
    for field in dataclasses.fields(value) if dataclasses.is_dataclass(value) else ():
        if field.repr and field.name not in described:
            yield f"The attribute {field.name} is missing."


def faults(name, value):
    # Users are given results and Displays, and never construct them.
    ignored = OPTIONAL | ({"PR01"} if dataclasses.is_dataclass(value) else set())
    yield from (text for code, text in validate(name)["errors"] if code not in ignored)
    yield from own_faults(name, value)


found = [f"{name}: {text}" for name, value in public_objects() for text in faults(name, value)]
sys.exit("\n".join(found) or None)
