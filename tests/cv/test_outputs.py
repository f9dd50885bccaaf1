"""What a cross-validation keeps of its models' outputs."""

import warnings
from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import log_loss, make_scorer, roc_auc_score
from sklearn.model_selection import KFold, ShuffleSplit, cross_val_predict
from sklearn.naive_bayes import GaussianNB
from sklearn.svm import LinearSVC

from sklcompare import load
from sklcompare._cv import outputs
from sklcompare._cv.own_scores import _from_rows

from ..helpers import BAYES, TREE, X3, Logged, X, calls, codes, compare, quietly, y, y3

FOLDS = KFold(3, shuffle=True, random_state=0)


@pytest.mark.parametrize(("features", "target"), [(X, y), (X3, np.array(["z", "b", "m"])[y3])])
def test_the_outputs_are_those_of_cross_val_predict(features, target):
    models = BAYES, LinearSVC()
    kept = compare(*models, features, target, cv=FOLDS).record.outputs
    assert set(kept) == {"predict", "predict_proba", "decision_function"}
    for model, method in enumerate(["predict_proba", "decision_function"]):
        expected = cross_val_predict(models[model], features, target, cv=FOLDS, method=method)
        expected = expected if expected.ndim == 2 else np.column_stack([-expected, expected])
        assert_array_equal(kept[method][model, 0].filled(np.nan), expected)
        assert kept[method].mask[1 - model].all()
    assert_array_equal(kept["predict"][0, 0], cross_val_predict(BAYES, features, target, cv=FOLDS))


def test_untested_rows_and_unseen_labels_are_masked():
    rare = np.where(np.arange(len(y)) == 0, -1, y)
    with quietly():
        record = compare(
            TREE, TREE, y=rare, cv=ShuffleSplit(4, test_size=0.5, random_state=1)
        ).record
    expected = np.ones((4, len(y), 3), bool)
    for repeat, (train, test) in enumerate(record.splits):
        expected[repeat, test] = [0 not in train, False, False]
    assert 0 < sum(0 in train for train, _ in record.splits) < 4
    assert_array_equal(record.outputs["predict_proba"].mask[0], expected)


def test_what_a_scorer_asked_for_is_kept():
    scorer = make_scorer(
        lambda truth, logs: -log_loss(truth, np.exp(logs)), response_method=["predict_log_proba"]
    )
    with quietly():
        result = compare(BAYES, LogisticRegression(), X3, y3, cv=FOLDS, scoring=scorer)
        again = result.retest(scoring=scorer)
    assert_allclose(again.record.scores["score"], result.record.scores["score"])


def test_declining_spares_the_calls(tmp_path):
    result = compare(Logged(str(tmp_path)), keep_probabilities=False)
    assert list(result.record.outputs) == ["predict"]
    assert not calls(tmp_path, "predict_proba")


class Fragile(GaussianNB):
    def predict_proba(self, X):
        warnings.warn("unheard", stacklevel=1)
        if self.var_smoothing > 1e-9:
            raise RuntimeError
        return super().predict_proba(X)


def test_a_method_that_nothing_asked_for_fails_and_warns_unheard():
    result = compare(Fragile(), Fragile(var_smoothing=0.5))
    assert "fit_warnings" not in codes(result)
    assert result.record.outputs["predict_proba"].mask.mean(axis=(1, 2, 3)).tolist() == [0, 1]


@pytest.mark.parametrize(("per_row", "n_methods"), [(5, 3), (4.9, 2), (4, 2), (3.9, 1)])
def test_the_limit_counts_models_repeats_and_halvings(per_row, n_methods, monkeypatch):
    monkeypatch.setattr(outputs, "MAX_KEPT_NUMBERS", per_row * len(y) * (1 + 6))
    result = compare(BAYES, LogisticRegression(), cv=FOLDS)
    assert (
        list(result.record.outputs) == ["predict", "predict_proba", "decision_function"][:n_methods]
    )
    if n_methods == 1:
        with pytest.raises(ValueError, match="exceed 50,000,000 numbers"):
            result.retest(scoring="roc_auc")


def test_the_cache_holds_the_outputs_and_tells_thresholds_apart(tmp_path):
    log = tmp_path / "log"
    log.mkdir()
    options = {"a": Logged(str(log)), "cv": FOLDS, "memory": tmp_path}
    compare(keep_probabilities=False, **options)
    first, n_fits = compare(**options), len(calls(log))
    assert compare(**options).retest(scoring="roc_auc") == first.retest(scoring="roc_auc")
    assert len(calls(log)) == n_fits + 1
    cut = compare(threshold=0.9, **options)
    assert_array_equal(cut.record.predictions, first.retest(threshold=0.9).record.predictions)


def test_a_file_whose_outputs_do_not_fit_is_refused(tmp_path):
    result = compare(cv=FOLDS)
    run = result.record.run
    short = ({"predict_proba": run.outputs[0]["predict_proba"][:, 1:]}, {})
    record = replace(result.record, run=run.changed(outputs=short))
    replace(result, evidence=replace(result.evidence, record=record)).save(tmp_path / "file.npz")
    with pytest.raises(ValueError, match="damaged"):
        load(tmp_path / "file.npz")


@pytest.mark.parametrize("metric", ["roc_auc", "neg_log_loss"])
def test_the_floor_of_an_own_score_is_the_jackknife_of_the_probabilities(metric):
    record = compare(BAYES, LogisticRegression(), cv=FOLDS, scoring=metric).record
    chances = cross_val_predict(BAYES, X, y, cv=FOLDS, method="predict_proba")[:, 1]
    function = roc_auc_score if metric == "roc_auc" else log_loss
    without = [function(np.delete(y, row), np.delete(chances, row)) for row in range(len(y))]
    assert_allclose(_from_rows(record, metric)[0][0], np.std(without) * np.sqrt(len(y) - 1))
