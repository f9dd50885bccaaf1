"""What `help()` and a type checker see of the public names."""

import inspect
import re
import subprocess
import sys

import pytest

import sklcompare
from sklcompare import baycomp, compare_fitted


def public_functions():
    for module in (sklcompare, baycomp):
        for name in module.__all__:
            value = getattr(module, name)
            members = inspect.getmembers(value) if inspect.isclass(value) else [("", value)]
            for member, function in members:
                is_ours = "sklcompare" in (getattr(function, "__module__", None) or "")
                is_function = inspect.isfunction(function) or inspect.ismethod(function)
                if is_function and is_ours and re.match("[^_]|__init__|$", member):
                    yield pytest.param(function, id=f"{name}.{member}")


@pytest.mark.parametrize("function", list(public_functions()))
def test_a_signature_is_readable_and_tells_what_it_returns(function):
    signature = inspect.signature(function)
    assert "numpy._typing" not in str(signature)
    assert str(signature.return_annotation).removeprefix("typing.") != "Any"


@pytest.mark.parametrize(
    "kind", [sklcompare.Comparison, sklcompare.Leaderboard, sklcompare.Benchmark]
)
def test_retest_names_its_keywords(kind):
    _, *parameters = inspect.signature(kind.retest).parameters.values()
    assert {parameter.kind for parameter in parameters} == {inspect.Parameter.KEYWORD_ONLY}


def test_shared_parameters_are_described_in_place():
    assert "    The region of practical equivalence (ROPE)" in inspect.getdoc(compare_fitted)


def test_it_imports_without_docstrings():
    subprocess.run([sys.executable, "-OO", "-c", "import sklcompare.baycomp"], check=True)
