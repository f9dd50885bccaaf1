import os
import subprocess
import sys
import types
from pathlib import Path

import numpy as np
import pytest
from sklearn.base import clone
from sklearn.metrics import get_scorer
from sklearn.utils import all_estimators

from sklcompare._cv.fitting.fingerprint import Unaccountable, fingerprint

HEADER = """
import dataclasses, enum, functools, logging, re, threading, typing
import numpy as np, scipy.special
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.tree import DecisionTreeClassifier, ExtraTreeClassifier
from sklearn.utils.metaestimators import available_if

class Base(TransformerMixin, BaseEstimator):
    def __init__(self, option=None):
        self.option = option

def bare(function):
    def wrapper(*arguments):
        return function(*arguments)
    return wrapper
"""
MODEL = "class Model(Base):\n "
# Each source has a gap, followed by what fills it before and after the edit.
EDITS = {
    "class as attribute": (MODEL + "kind = %s", "DecisionTreeClassifier", "ExtraTreeClassifier"),
    "own class as attribute": ("class Part:\n def f(self): return %s\n" + MODEL + "k = Part", 1, 2),
    "bare decorator": (MODEL + "@bare\n def fit(self, X): return %s", 1, 2),
    "library decorator": (MODEL + "@available_if(bool)\n def f(self): return %s", 1, 2),
    "wrapped transform": (MODEL + "def transform(self, X): return X * %s", 1, 2),
    "cached_property": (MODEL + "@functools.cached_property\n def k(self): return %s", 1, 2),
    "property": (MODEL + "k = property(None, lambda self, value: %s)", 1, 2),
    "classmethod": (MODEL + "k = classmethod(lambda cls: %s)", 1, 2),
    "partialmethod": (MODEL + "k = functools.partialmethod(Base.set_params, option=%s)", 1, 2),
    "nested class": (MODEL + "class Config:\n  depth = %s", 1, 2),
    "dunder": (MODEL + "__depth__ = %s", 1, 2),
    "base class": ("class Mid(Base):\n k = %s\nclass Model(Mid): pass", 1, 2),
    "dataclass": ("@dataclasses.dataclass\nclass C:\n k: int\n" + MODEL + "c = C(%s)", 1, 2),
    "default factory": (
        "@dataclasses.dataclass\nclass C:\n"
        " k: list = dataclasses.field(default_factory=lambda: %s)\n" + MODEL + "c = C",
        [1],
        [2],
    ),
    "enum": ("class E(enum.Enum):\n A = %s\n" + MODEL + "e = E.A", 1, 2),
    "named tuple": ("class N(typing.NamedTuple):\n k: int = %s\n" + MODEL + "n = N", 1, 2),
    "lru_cache": ("@functools.lru_cache\ndef f(): return %s\noption = f\n" + MODEL + "pass", 1, 2),
    "partial": ("option = functools.partial(np.round, decimals=%s)\n" + MODEL + "pass", 1, 2),
    "default": (MODEL + "def f(self, agg=np.%s): pass", "mean", "median"),
    "ufunc": (MODEL + "def f(self, *, link=scipy.special.%s): pass", "expit", "logit"),
    "pattern": (MODEL + "log = logging.getLogger('m'); p = re.compile('%s')", "a", "b"),
    "set": (MODEL + "names = {'a', 'b', 'c', %s}", "'d'", "'e'"),
    "type of number": (MODEL + "k = %s", 1, 1.0),
    "array": (MODEL + "k = np.arange(6).reshape(%s, -1)", 2, 3),
    "mask": (MODEL + "k = np.ma.array([1, 2], mask=[0, %s])", 0, 1),
    "helper": ("def g(n): return n and g(n - %s)\n" + MODEL + "def f(self): return g(9)", 1, 2),
    "constant": ("K = %s\n" + MODEL + "def f(self): return [K for _ in 'ab']", 1, 2),
    "global list": ("K = ['a', %s]\n" + MODEL + "def f(self, X): X[K] = 0", 1, 2),
    "global dict": ("K = {'C': %s}\n" + MODEL + "def f(self): return dict(**K)", 1, 2),
    "global array": ("K = np.arange(%s)\n" + MODEL + "def f(self): return K.sum()", 1, 2),
    "global estimator": ("K = Base(%s)\n" + MODEL + "def f(self): return K.option", 1, 2),
    "helper of a module": (
        "import edited\ndef g(): return %s\n" + MODEL + "def f(self): return edited.g()",
        1,
        2,
    ),
}


def define(source):
    module = sys.modules["edited"] = types.ModuleType("edited")
    try:
        exec(HEADER + source, vars(module))
        return fingerprint(module.Model(vars(module).get("option")))
    finally:
        del sys.modules["edited"]


@pytest.mark.parametrize(("source", "old", "new"), EDITS.values(), ids=EDITS)
def test_an_edit_changes_it_and_a_comment_does_not(source, old, new):
    assert define(source % (old,)) == define("# moved\n\n" + source % (old,))
    assert define(source % (old,)) != define(source % (new,))


def test_it_is_the_same_in_another_process():
    script = f"from {__name__} import *; print(*(define(s % (x,)) for s, x, _ in EDITS.values()))"
    printed = subprocess.check_output(
        [sys.executable, "-c", script],
        cwd=Path(__file__).parents[3],
        env=os.environ | {"PYTHONHASHSEED": "1"},
        text=True,
    )
    assert printed.split() == [define(source % (old,)) for source, old, _ in EDITS.values()]


def test_logs_and_counters_are_no_part_of_a_model():
    source = "LOG, N = %s\n" + MODEL + "def fit(self):\n  global N\n  N += 1\n  LOG.append(N)"
    assert define(source % "[], 0") == define(source % "[1], 1")
    source = "CALLS = {'fit': %s}\n" + MODEL + "def fit(self): CALLS['fit'] += 1"
    assert define(source % 0) == define(source % 1)


@pytest.mark.parametrize(
    ("attribute", "named"),
    [("threading.Lock()", "lock"), ("(n for n in 'ab')", "generator"), ("edited", "module edited")],
)
def test_what_cannot_be_taken_apart_is_named(attribute, named):
    with pytest.raises(Unaccountable, match=named):
        define(f"import edited\n{MODEL}held = {attribute}")


@pytest.mark.filterwarnings("ignore::FutureWarning")
def test_all_of_scikit_learn_is_accounted_for():
    values = [get_scorer("f1_macro"), get_scorer("f1_micro")]
    for _, cls in all_estimators():
        try:
            values.append(clone(cls()))
        except TypeError:  # it needs arguments
            values.append(cls)
    assert len(set(map(fingerprint, values))) == len(values)


def test_a_mapped_array_is_the_same_array(tmp_path):
    np.save(tmp_path / "a.npy", np.arange(5))
    assert fingerprint(np.load(tmp_path / "a.npy", mmap_mode="r")) == fingerprint(np.arange(5))
