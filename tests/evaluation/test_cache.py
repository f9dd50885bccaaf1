import subprocess
import sys
import types
from pathlib import Path

import joblib
import numpy as np
import pytest
import sklearn
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import KFold
from sklearn.pipeline import make_pipeline

from sklcompare import ComparisonWarning, compare_estimators
from tests.helpers import BAYES, TREE, Logged, X, calls, compare, wait_for, y


@pytest.fixture
def cached(tmp_path):
    """Run with a cache; return the result and how many fits of the logged model it took."""

    def run(**options):
        before = len(calls(tmp_path))
        model = Logged(tmp_path, var_smoothing=options.pop("var_smoothing", 1e-9))
        result = compare(model, **{"memory": tmp_path / "cache", "n_repeats": 1} | options)
        return result, len(calls(tmp_path)) - before

    return run


def test_a_rerun_fits_nothing(cached, tmp_path, capfd):
    first, n_fits = cached(n_jobs=2)
    assert n_fits == 5
    assert cached() == cached(memory=joblib.Memory(f"{tmp_path}/cache")) == (first, 0)
    assert cached(memory=None) == (first, 5)
    assert cached(rope=0.1, names=("x", "y"))[1] == 0
    assert capfd.readouterr() == ("", "")


def test_a_new_rival_reuses_the_baseline(cached, tmp_path):
    cached()
    models = [LogisticRegression(), TREE, Logged(tmp_path)]
    compare_estimators(models, X, y, n_repeats=1, memory=tmp_path / "cache", random_state=0)
    assert len(calls(tmp_path)) == 5


@pytest.mark.parametrize(
    "change",
    [
        {"X": np.where(X[7, 3] == X, 0, X)},
        {"y": 1 - y},
        {"var_smoothing": 0.5},
        {"params": {"sample_weight": np.arange(len(y))}},
        {"cv": KFold(), "n_repeats": None},
        {"scoring": "f1"},
        {"random_state": 1},
    ],
    ids=lambda change: next(iter(change)),
)
def test_a_change_never_gets_a_stale_answer(cached, change):
    cached()
    assert cached(**change) == (cached(memory=None, **change)[0], 5)


def test_another_scikit_learn_refits(cached, monkeypatch):
    cached()
    monkeypatch.setattr(sklearn, "__version__", "99.0")
    assert cached()[1] == 5


def test_an_edited_class_refits(cached, monkeypatch):
    def predict(self, X):
        return np.zeros(len(X), int)

    first, _ = cached()
    monkeypatch.setattr(Logged, "predict", predict)
    second, n_fits = cached()
    assert n_fits == 5
    assert second.ttest.mean_a < first.ttest.mean_a


def test_truncated_entries_are_recomputed(cached, tmp_path):
    first, _ = cached()
    for path in tmp_path.rglob("output.pkl"):
        path.write_bytes(path.read_bytes()[:40])
    assert cached() == (first, 5)
    assert cached() == (first, 0)


class CountsHashes(list):
    hashes = 0

    def __reduce__(self):
        CountsHashes.hashes += 1
        return list, (list(self),)


def test_the_data_is_hashed_once(cached):
    cached(X=CountsHashes(X.tolist()))
    assert CountsHashes.hashes == 1


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"random_state": None}, "fixed random_state"),
        ({"scoring": lambda model, X, y: model.score(X, y)}, "cannot be hashed"),
    ],
)
def test_what_cannot_be_reused_is_explained(cached, change, cause):
    with pytest.warns(ComparisonWarning, match=cause):
        assert cached(**change)[1] == 5


def test_a_killed_run_resumes(tmp_path):
    folder, cache = str(tmp_path), str(tmp_path / "cache")
    script = f"from tests.helpers import *; compare(Logged({folder!r}, 0.2), memory={cache!r})"
    child = subprocess.Popen([sys.executable, "-c", script], cwd=Path(__file__).parents[2])
    wait_for(lambda: len(calls(tmp_path)) >= 4)
    child.kill()
    child.wait()
    assert len(calls(tmp_path)) < 10
    resumed = compare(Logged(folder, 0.2), memory=cache)
    assert len(calls(tmp_path)) in (10, 11)  # at most the interrupted fit is done twice
    unbroken = compare(BAYES, names=resumed.names)
    assert resumed == unbroken


EDITABLE = """
from functools import wraps
from sklearn.base import BaseEstimator, TransformerMixin

def decorated(function):
    return wraps(function)(lambda self, X: function(self, X))

class Pick(TransformerMixin, BaseEstimator):
    COLUMNS = {{"all": [0, {}]}}

    def fit(self, X, y):
        return self

    @decorated
    def transform(self, X, more=(1, {})):
        return X[:, [*self.COLUMNS["all"], *more, {}]]
"""


@pytest.mark.parametrize("edit", [(5, 3, 4), (2, 5, 4), (2, 3, 5)])
def test_edited_attributes_defaults_and_decorated_methods_refit(edit, tmp_path, monkeypatch):
    def fits_after(columns):
        module = types.ModuleType("editable")
        monkeypatch.setitem(sys.modules, "editable", module)
        exec(EDITABLE.format(*columns), vars(module))
        compare(make_pipeline(module.Pick(), Logged(tmp_path)), memory=tmp_path / "cache")
        return len(calls(tmp_path))

    assert [fits_after(columns) for columns in [(2, 3, 4), (2, 3, 4), edit]] == [10, 10, 20]
