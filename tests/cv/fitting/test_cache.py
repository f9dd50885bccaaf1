import importlib
import os
import subprocess
import sys
from functools import partial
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
from sklearn.preprocessing import FunctionTransformer

from sklcompare import compare_estimators
from sklcompare._cv.fitting import cache, code
from tests import helpers
from tests.helpers import BAYES, TREE, Logged, X, calls, wait_for, y

compare = partial(helpers.compare, ttest_method="corrected")  # which fits the main splits alone
CHECK = 1  # the fit that a run repeats before it reuses a model's others


def entries(folder):
    return [path for path in folder.glob("**/sklcompare/*/*") if not path.suffix]


@pytest.fixture
def cached(tmp_path):
    """Run with a cache; return the result and how many fits of the logged model it took."""

    def run(**options):
        before = len(calls(tmp_path))
        model = Logged(tmp_path, var_smoothing=options.pop("var_smoothing", 1e-9))
        result = compare(model, **{"memory": tmp_path / "cache", "n_repeats": 1} | options)
        return result, len(calls(tmp_path)) - before

    return run


def test_a_rerun_fits_one_split(cached, tmp_path, capfd):
    first, n_fits = cached(n_jobs=2)
    assert n_fits == 5
    assert cached() == cached(memory=joblib.Memory(f"{tmp_path}/cache")) == (first, CHECK)
    assert cached(memory=None) == (first, 5)
    assert cached(rope=0.1, names=("x", "y"))[1] == CHECK
    assert cached(ttest_method="auto")[1] == CHECK + 60  # the halves are kept too
    assert cached(ttest_method="half_sample")[1] == CHECK + 40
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
    options = {"n_repeats": 1, "ttest_method": "corrected", "random_state": 0}
    compare_estimators(models, X, y, memory=tmp_path / "cache", **options)
    assert len(calls(tmp_path)) == 5 + CHECK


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
    assert entries(tmp_path)


def test_another_scikit_learn_refits(cached, monkeypatch):
    cached()
    monkeypatch.setattr(sklearn, "__version__", "99.0")
    assert cached()[1] == 5


def test_truncated_entries_are_recomputed(cached, tmp_path):
    first, _ = cached()
    for path in entries(tmp_path):
        path.write_bytes(path.read_bytes()[:40])
    assert cached() == (first, 5)
    assert cached() == (first, CHECK)


def test_the_seed_alone_changes_the_key(cached):
    same_splits = {"cv": KFold(), "n_repeats": None}
    assert [cached(random_state=seed, **same_splits)[1] for seed in (0, 1, 0)] == [5, 5, CHECK]


def test_no_flipped_bit_changes_the_result(cached, tmp_path):
    options = {"cv": KFold(2), "n_repeats": None, "n_resamples": 1}
    first, _ = cached(**options)
    rng = np.random.default_rng(0)
    for _ in range(15):
        flipped = entries(tmp_path)
        for path in flipped:
            content = bytearray(path.read_bytes())
            content[rng.integers(len(content))] ^= 1 << rng.integers(8)
            path.write_bytes(content)
        again, _ = cached(**options)
        assert (len(flipped), again) == (4, first)
        np.testing.assert_array_equal(again.record.predictions, first.record.predictions)
    assert cached(**options) == (first, CHECK)


def test_mapped_arrays_have_the_same_keys(cached, tmp_path):
    # Workers are handed large arrays as memory maps, and with this limit all arrays.
    with joblib.parallel_config(max_nbytes=0):
        first, _ = cached(n_jobs=2)
    np.save(tmp_path / "X.npy", X)
    mapped = np.load(tmp_path / "X.npy", mmap_mode="r")
    assert joblib.hash(mapped) != joblib.hash(X)
    assert cached() == cached(X=mapped) == (first, CHECK)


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
    with pytest.warns(UserWarning, match=cause) as caught:
        assert cached(**change)[1] == 5
    assert [warning.category for warning in caught] == [UserWarning]


def test_a_killed_run_resumes(tmp_path):
    folder, cache = str(tmp_path), str(tmp_path / "cache")
    script = f"from tests.helpers import *; compare(Logged({folder!r}, 0.2), memory={cache!r})"
    child = subprocess.Popen([sys.executable, "-c", script], cwd=Path(__file__).parents[3])
    wait_for(lambda: len(calls(tmp_path)) >= 4)
    child.kill()
    child.wait()
    assert len(calls(tmp_path)) < 10
    resumed = compare(Logged(folder, 0.2), memory=cache)
    assert len(calls(tmp_path)) - CHECK in (10, 11)  # at most the interrupted fit is done twice
    unbroken = compare(BAYES, names=resumed.names)
    assert resumed == unbroken


class ReadsEnvironment(Logged):
    def fit(self, X, y):
        super().fit(X, y)
        self.var_ *= float(os.environ["SPREAD"])
        return self


@pytest.mark.parametrize("spread", ["30", "1.001"], ids=["other labels", "the same labels"])
def test_a_change_that_no_key_can_see_is_caught(spread, tmp_path, monkeypatch):
    run = partial(compare, ReadsEnvironment(tmp_path), ttest_method="corrected")
    memory = tmp_path / "cache"
    monkeypatch.setenv("SPREAD", "1")
    old = run(memory=memory)
    monkeypatch.setenv("SPREAD", spread)
    with pytest.warns(UserWarning, match="of ReadsEnvironment: a new fit differs") as caught:
        new = run(memory=memory)
    assert [warning.category for warning in caught] == [UserWarning]
    assert len(calls(tmp_path)) == 10 + 10 + 1  # the last shows that it reproduces itself
    assert run(memory=memory) == new
    assert len(calls(tmp_path)) == 21 + CHECK
    assert new == run()
    assert np.array_equal(old.record.predictions, new.record.predictions) == (spread == "1.001")


def test_a_sound_fit_does_not_vouch_for_those_of_other_code(tmp_path, monkeypatch):
    folds, model = list(KFold(4).split(X)), ReadsEnvironment(tmp_path)
    for spread, cv in (("1", folds[:2]), ("30", [folds[2], folds[3]])):
        monkeypatch.setenv("SPREAD", spread)
        # The seeds of the first two splits are other than those of the last two.
        monkeypatch.setattr(cache.joblib, "hash", without_seed)
        compare(model, cv=cv, memory=tmp_path / "cache")
    with pytest.warns(UserWarning, match="a new fit differs"):
        mixed = compare(model, cv=folds[::-1], memory=tmp_path / "cache")
    assert mixed == compare(model, cv=folds[::-1])


def without_seed(value, hash=joblib.hash, **options):
    return hash(value[:2] if isinstance(value[-1], int) else value, **options)


class Unseeded(Logged):
    def fit(self, X, y):
        if len(calls(self.folder)) == int(os.environ.get("CRASH_AT", -1)):
            raise KeyboardInterrupt
        super().fit(X, y)
        self.theta_ += np.random.default_rng().normal(0, 0.01, self.theta_.shape)
        return self


def test_an_unseeded_model_is_reused_only_to_resume(tmp_path, monkeypatch):
    model, memory = Unseeded(tmp_path), tmp_path / "cache"
    monkeypatch.setenv("CRASH_AT", "6")
    with pytest.raises(KeyboardInterrupt):
        compare(model, memory=memory)
    monkeypatch.delenv("CRASH_AT")
    with pytest.warns(UserWarning, match="unfinished run is resumed. Seed"):
        compare(model, memory=memory)
    assert len(calls(tmp_path)) == 10 + 2
    for total in (23, 34):
        with pytest.warns(UserWarning, match="all are fitted again. Seed"):
            compare(model, memory=memory)
        assert len(calls(tmp_path)) == total


@pytest.fixture
def fits_with_helper(tmp_path, monkeypatch):
    """Write a module, use its function in a pipeline, and count the fits."""
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(sys, "dont_write_bytecode", True)

    def run(body):
        (tmp_path / "editable.py").write_text(f"def helper(X):\n    return {body}\n")
        importlib.invalidate_caches()
        sys.modules.pop("editable", None)
        step = FunctionTransformer(importlib.import_module("editable").helper)
        before = len(calls(tmp_path))
        compare(make_pipeline(step, Logged(tmp_path)), memory=tmp_path / "cache", n_repeats=1)
        return len(calls(tmp_path)) - before

    yield run
    del sys.modules["editable"]


def test_an_edit_that_leaves_the_outputs_alone_refits(fits_with_helper):
    assert [fits_with_helper(body) for body in ("X", "X", "X + 0")] == [5, CHECK, 5]


def test_a_new_release_of_a_package_without_a_version_refits(fits_with_helper, monkeypatch):
    monkeypatch.setattr(code, "_distributions", lambda: {"editable": ["editable-dist"]})
    for release, n_fits in (("1", 5), ("1", CHECK), ("2", 5)):
        monkeypatch.setattr(code.metadata, "version", {"editable-dist": release}.get)
        assert fits_with_helper("X") == n_fits


def test_a_model_that_cannot_be_hashed_leaves_the_others_cached(tmp_path):
    odd = make_pipeline(FunctionTransformer(lambda X: X), TREE)
    for _ in range(2):
        with pytest.warns(UserWarning, match="fits of DecisionTreeClassifier, because"):
            compare(odd, Logged(tmp_path), memory=tmp_path / "cache")
    assert len(calls(tmp_path)) == 10 + CHECK


@pytest.mark.parametrize("n_jobs", [1, 2])
def test_a_cache_that_cannot_be_written_says_so_once(n_jobs, tmp_path):
    (tmp_path / "file").touch()
    with pytest.warns(UserWarning, match="cannot be written.*Not a directory") as caught:
        result = compare(memory=tmp_path / "file", n_jobs=n_jobs)
    assert [warning.category for warning in caught] == [UserWarning]
    assert result == compare()


def test_joblib_can_clear_and_trim_it(cached, tmp_path):
    memory = joblib.Memory(str(tmp_path / "cache"), verbose=0)
    for empty in (lambda: memory.clear(warn=False), lambda: memory.reduce_size(bytes_limit=1)):
        assert cached(memory=memory)[1] == 5
        empty()
        assert not entries(tmp_path)
