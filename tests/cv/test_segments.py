"""Segments of a cross-validation, and the options of its scorers."""

import numpy as np
import pandas as pd
import pytest
from pytest import approx
from sklearn.dummy import DummyClassifier
from sklearn.linear_model import Ridge
from sklearn.metrics import (
    f1_score,
    get_scorer,
    make_scorer,
    mean_absolute_error,
    recall_score,
    roc_auc_score,
)
from sklearn.model_selection import LeavePOut, RepeatedKFold, cross_validate
from sklearn.multioutput import MultiOutputClassifier
from sklearn.naive_bayes import GaussianNB

from sklcompare import (
    ComparisonWarning,
    ModelComparator,
    SliceDisplay,
    compare_estimators,
    correlated_ttest,
    load,
)
from tests.helpers import (
    BAYES,
    TARGET,
    TREE,
    Logged,
    NeverFitted,
    X,
    calls,
    compare,
    tables,
    words,
    y,
)

REGIONS = np.array(["north", "south", "west"] * 40)
PLAIN = {"cv": 3, "n_repeats": 2, "ttest_method": "corrected"}


def by_segment(*args, segments=REGIONS, **options):
    return compare(*args, params={"segments": segments}, **PLAIN | options)


def auc(model, X, y):
    return roc_auc_score(y, model.predict_proba(X)[:, 1])


@pytest.mark.parametrize("scoring", ["roc_auc", auc])
def test_a_segment_is_the_test_of_its_own_rows_and_costs_no_prediction(scoring, tmp_path):
    result = by_segment(Logged(tmp_path), scoring=scoring)
    assert [len(calls(tmp_path, x)) for x in ("fit", "predict", "predict_proba")] == [6, 6, 6]
    assert result.ttest == compare(Logged(tmp_path), scoring=scoring, **PLAIN).ttest
    for name, part in result.segments.items():
        cv = [(train, test[REGIONS[test] == name]) for train, test in result.record.splits]
        a, b = (cross_validate(m, X, y, cv=cv, scoring=auc)["test_score"] for m in (BAYES, TREE))
        expected, test = correlated_ttest(a, b, n_folds=3), part.ttest
        assert (test.mean_a, test.low, test.high) == approx((a.mean(), expected.low, expected.high))
        assert part.n_rows == 40


@pytest.mark.parametrize(
    ("models", "target", "scoring"),
    [((BAYES, TREE), y, "accuracy"), ((Ridge(), Ridge(300)), TARGET, "neg_mean_absolute_error")],
)
def test_segments_add_no_call_of_a_scorer_with_a_closed_form(models, target, scoring, monkeypatch):
    kind, seen = type(get_scorer(scoring)), []
    score = kind.__call__
    monkeypatch.setattr(kind, "__call__", lambda *args: seen.append(args) or score(*args))
    compare(*models, y=target, scoring=scoring, **PLAIN)
    without = len(seen)
    by_segment(*models, y=target, scoring=scoring)
    assert len(seen) - without == without > 0


def test_splits_without_a_score_are_left_out():
    splits = compare(cv=5, n_repeats=1, ttest_method="corrected").record.splits
    folds = [test for _, test in splits]
    segments = np.full(120, "rest", object)
    for name, n_folds in ("four", 4), ("three", 3):
        for fold in folds[:n_folds]:
            free = fold[segments[fold] == "rest"]
            segments[[*free[y[free] == 1][:3], *free[y[free] == 0][:1]]] = name
    segments[np.flatnonzero((segments == "rest") & (y == 0))[::2]] = "negatives"
    result = by_segment(segments=segments, scoring="recall", cv=5, n_repeats=1)
    unscored = [name for name, x in result.segments.items() if x.ttest is None]
    assert unscored == ["negatives", "three"]
    cv = [(train, test[segments[test] == "four"]) for train, test in splits[:4]]
    expected = cross_validate(BAYES, X, y, cv=cv, scoring="recall")["test_score"]
    test = result.segments["four"].ttest
    assert (test.mean_a, test.df) == approx((expected.mean(), 3))
    assert "Not scored" in words(result)


class WrongOnFlagged(GaussianNB):
    def predict(self, X):
        return np.where(X[:, -1] > 0, 1 - super().predict(X), super().predict(X))


def test_a_losing_segment_closes_the_gate_in_every_form(tmp_path):
    is_flagged = np.arange(120) % 6 == 0
    data = np.column_stack([y + 0.1 * X[:, 0], is_flagged])
    columns = pd.DataFrame({"region": REGIONS, "flag": is_flagged})
    options = {"rope": 0.45, "cv": 3, "n_repeats": 2}
    assert compare(WrongOnFlagged(), BAYES, data, **options).a_not_worse
    result = compare(WrongOnFlagged(), BAYES, data, params={"segments": columns}, **options)
    assert not result.a_not_worse
    assert [key for key, x in result.segments.items() if x.verdict == "b_better"] == [
        ("flag", True)
    ]
    assert tables(result)[0]["flag: True"]["rows"] == "20"
    assert len(result.to_frame("segments")) == len(SliceDisplay.from_result(result).slices) == 5
    assert len(result.plot().axes) == 5
    result.save(tmp_path / "result")
    assert load(tmp_path / "result").retest().segments == result.segments

    models = {"wrong": WrongOnFlagged(), "right": BAYES}
    board = compare_estimators(models, data, y, segments=columns, random_state=0, **options)
    assert board.segments["flag", True] == ("right",)
    assert set(board.segments["flag", False]) == set(models)
    assert board.compare("wrong", "right").segments["flag", True].verdict == "b_better"


def test_segments_are_checked_on_their_own_rows():
    plain, result = by_segment(), by_segment(ttest_method="auto")
    for name, part in result.segments.items():
        assert (part.ttest.method, part.ttest.df) == ("checked", approx(1 / (1 / 5 + 1 / 39)))
        assert part.ttest.scale >= plain.segments[name].ttest.scale * (1 - 1e-12)
    unchecked = plain.retest(ttest_method="auto").segments.values()
    assert {part.ttest.method for part in unchecked} == {"widened"}


def test_the_series_of_a_backtest_get_blocks():
    comparator = ModelComparator(Ridge(), Ridge(30), scoring="neg_mean_absolute_error")
    result = comparator.fit(X, TARGET, times=np.arange(120) // 3, segments=REGIONS).result_
    assert {(x.ttest.method, x.ttest.df) for x in result.segments.values()} == {("blocks", 4)}


def test_several_targets():
    models, labels = [MultiOutputClassifier(m) for m in (BAYES, TREE)], np.c_[y, X[:, 0] > 0]
    result = by_segment(*models, X, labels, scoring="roc_auc", segments=["all"] * 120)
    assert result.segments["all"].ttest == result.ttest


def test_a_misspelled_segment_withholds_the_answer():
    with pytest.warns(ComparisonWarning, match="similar_spellings"):
        assert by_segment(segments={"region": ["north", "North"] * 60}).withheld


@pytest.mark.parametrize("metric", [f1_score, recall_score])
def test_pos_label(metric):
    labels, name = np.where(y, "stay", "churn"), metric.__name__.removesuffix("_score")
    result = compare(y=labels, scoring=name, pos_label="churn", **PLAIN)
    scorer, cv = make_scorer(metric, pos_label="churn"), list(result.record.splits)
    expected = cross_validate(BAYES, X, labels, cv=cv, scoring=scorer)["test_score"]
    assert result.record.scores[name][0] == approx(expected)
    assert "The positive label was 'churn'" in result.methods()
    options = {"scoring": name, "pos_label": "churn", "random_state": 0}
    board = compare_estimators([BAYES, TREE], X, labels, **options, **PLAIN)
    assert board.record.scores[name][0] == approx(expected)


def test_the_constant_answer_follows_pos_label():
    dummies = DummyClassifier(strategy="stratified"), DummyClassifier(strategy="uniform")
    result = compare(*dummies, y=1 * (np.arange(120) < 40), scoring="f1", pos_label=0, **PLAIN)
    assert "whose f1 is 0.8" in words(result)


def test_a_keyword_with_a_value_for_each_row_follows_them():
    def cost(truth, predicted, amount):
        return mean_absolute_error(truth, predicted, sample_weight=amount)

    amounts = 1.0 + np.arange(120)
    scoring = make_scorer(cost, greater_is_better=False, amount=amounts)
    result = by_segment(Ridge(), Ridge(30), X, TARGET, scoring=scoring)
    costs = []
    for train, test in result.record.splits:
        rows, model = test[REGIONS[test] == "west"], Ridge().fit(X[train], TARGET[train])
        costs.append(cost(TARGET[rows], model.predict(X[rows]), amounts[rows]))
    assert result.segments["west"].ttest.mean_a == approx(-np.mean(costs))


def test_a_plain_function_is_probed_with_X():
    def loss(model, X, y):
        return np.mean((1 + abs(X[:, 0])) * (model.predict(X) != y))

    with pytest.warns(ComparisonWarning, match="reversed_scorer"):
        assert compare(scoring=loss, **PLAIN).withheld == ("reversed_scorer",)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"y": np.where(y, "yes", "no"), "scoring": "f1"}, "pos_label='yes'"),
        ({"scoring": "f1", "pos_label": "yes"}, "pos_label"),
        ({"params": {"segments": REGIONS[1:]}}, "same length"),
        ({"n_repeats": 10**9}, "n_repeats must be from 1 to 20,000"),
        ({"cv": RepeatedKFold(n_repeats=10**9)}, "limit is 100,000"),
        ({"cv": LeavePOut(10)}, "limit is 100,000"),
    ],
)
def test_refused_before_any_fit(options, cause):
    with pytest.raises(ValueError, match=cause):
        compare(NeverFitted(), **options)
