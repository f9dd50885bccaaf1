import shutil
import subprocess
import sys
import threading
import types
from pathlib import Path

import joblib
import numpy as np
import pytest
import sklearn
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import get_scorer
from sklearn.model_selection import KFold
from sklearn.naive_bayes import GaussianNB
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


def test_the_bar_counts_each_kept_fit_once(cached, capsys):
    cached()
    for n_repeats, n_fits in ((1, 10), (2, 20)):
        cached(verbose=1, n_repeats=n_repeats)
        printed = capsys.readouterr().err
        assert f" 10/{n_fits} " in printed
        assert f" {n_fits}/{n_fits} " in printed.rpartition("\r")[2]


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


def test_weights_that_reach_only_the_scorer_change_the_key(tmp_path):
    with sklearn.config_context(enable_metadata_routing=True):
        models = [GaussianNB(var_smoothing=x).set_fit_request(sample_weight=False) for x in (0, 1)]
        scoring = get_scorer("accuracy").set_score_request(sample_weight=True)
        for period in (2, 7):
            options = {"scoring": scoring, "params": {"sample_weight": np.arange(120) % period + 1}}
            assert compare(*models, memory=tmp_path, **options) == compare(*models, **options)
    assert list(tmp_path.rglob("output.pkl"))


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


def test_the_seed_alone_changes_the_key(cached):
    same_splits = {"cv": KFold(), "n_repeats": None}
    assert [cached(random_state=seed, **same_splits)[1] for seed in (0, 1, 0)] == [5, 5, 0]


def test_no_flipped_bit_changes_the_result(cached, tmp_path):
    options = {"cv": KFold(2), "n_repeats": None, "n_resamples": 1}
    first, _ = cached(**options)
    rng = np.random.default_rng(0)
    for _ in range(15):
        flipped = list(tmp_path.rglob("output.pkl"))
        for path in flipped:
            content = bytearray(path.read_bytes())
            content[rng.integers(len(content))] ^= 1 << rng.integers(8)
            path.write_bytes(content)
        again, _ = cached(**options)
        assert (len(flipped), again) == (4, first)
        np.testing.assert_array_equal(again.record.predictions, first.record.predictions)
    assert cached(**options) == (first, 0)


@pytest.mark.parametrize("name", ["func_code.py", "metadata.json"])
def test_damage_to_joblibs_own_files_is_survived(name, cached, tmp_path):
    first, _ = cached()
    shutil.copytree(tmp_path / "cache", tmp_path / "copy")
    for path in (tmp_path / "copy").rglob(name):
        path.write_bytes(b"\xff" + path.read_bytes())
    assert cached(memory=tmp_path / "copy")[0] == first
    assert cached(memory=tmp_path / "copy") == (first, 0)


def test_mapped_arrays_have_the_same_keys(cached, tmp_path):
    # Workers are handed large arrays as memory maps, and with this limit all arrays.
    with joblib.parallel_config(max_nbytes=0):
        first, _ = cached(n_jobs=2)
    np.save(tmp_path / "X.npy", X)
    mapped = np.load(tmp_path / "X.npy", mmap_mode="r")
    assert joblib.hash(mapped) != joblib.hash(X)
    assert cached() == cached(X=mapped) == (first, 0)


class Locked(Logged):
    lock = threading.Lock()


def test_a_model_that_cannot_be_accounted_for_is_fitted_again(tmp_path):
    folders = [tmp_path / "locked", tmp_path / "plain"]
    for folder in folders:
        folder.mkdir()
    for _ in range(2):
        with pytest.warns(UserWarning, match="involve Locked, .* type lock") as caught:
            compare(Locked(folders[0]), Logged(folders[1]), memory=tmp_path / "cache")
        assert [warning.category for warning in caught] == [UserWarning]
    assert [len(calls(folder)) for folder in folders] == [20, 10]


def test_a_memory_without_a_location_keeps_nothing(cached):
    assert [cached(memory=joblib.Memory())[1] for _ in range(2)] == [5, 5]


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
    child = subprocess.Popen([sys.executable, "-c", script], cwd=Path(__file__).parents[3])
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
