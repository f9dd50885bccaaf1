"""The tables of folds, rows and confusion counts, and the rows that leave a comparison open."""

import warnings
from statistics import mode

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn import metrics
from sklearn.linear_model import GammaRegressor, LinearRegression, LogisticRegression, Ridge
from sklearn.model_selection import KFold, cross_val_predict, cross_val_score
from sklearn.neighbors import KNeighborsClassifier, KNeighborsRegressor

from sklcompare import compare_estimators, compare_predictions, compare_scores, load

from ..helpers import BAYES, TARGET, TREE, X3, X, codes, compare, words, y, y3

FOLDS, TEXT = KFold(3, shuffle=True, random_state=0), np.array(["z", "b", "m"])[y3]


def test_the_folds_are_those_of_cross_val_score():
    board = compare_estimators(
        {"tree": TREE, "bayes": BAYES}, X, y, scoring=["f1", "recall"], n_repeats=2, random_state=0
    )
    table = board.to_frame("folds")
    assert list(table) == ["model", "repeat", "fold", "metric", "score"]
    assert len(table) == 2 * 10 * 2
    part = table.query("model == 'tree' and metric == 'recall'")
    assert list(zip(part.repeat, part.fold, strict=True)) == [divmod(n, 5) for n in range(10)]
    splits = list(board.record.splits)
    assert_allclose(part.score, cross_val_score(TREE, X, y, cv=splits, scoring="recall"))
    bare = compare_scores({"a": [1, 2, 3, 5], "b": [0, 2, 1, 1]}, n_folds=2).to_frame("folds")
    assert bare.iloc[3].tolist() == ["a", 1, 1, "score", 5]


def test_the_rows_have_the_commonest_label_and_the_index(tmp_path):
    frame = pd.DataFrame(X3, index=[f"secret{n}" for n in range(len(X3))])
    result = compare(X=frame, y=TEXT, n_repeats=4)
    table, predicted = result.retest(scoring="f1_macro").to_frame("rows"), result.record.predictions
    assert list(table) == ["true", "predicted_a", "predicted_b", "loss_a", "loss_b", "difference"]
    assert table.index.equals(frame.index)
    assert_array_equal(table.true, TEXT)
    assert table.predicted_b.tolist() == list(map(mode, predicted[1].T.tolist()))
    errors = (predicted.data != TEXT).mean(axis=1)
    assert_allclose(table.iloc[:, 3:].T, [*errors, errors[0] - errors[1]])
    result.save(tmp_path / "file.npz")
    assert b"secret" not in np.load(tmp_path / "file.npz")["header"].tobytes()
    assert load(tmp_path / "file.npz").to_frame("rows").equals(table.reset_index(drop=True))


@pytest.mark.parametrize(
    ("scoring", "loss"),
    [
        ("r2", metrics.mean_squared_error),
        ("neg_mean_absolute_error", metrics.mean_absolute_error),
        ("neg_mean_absolute_percentage_error", metrics.mean_absolute_percentage_error),
        ("neg_mean_squared_log_error", metrics.mean_squared_log_error),
        ("neg_mean_poisson_deviance", metrics.mean_poisson_deviance),
        ("neg_mean_gamma_deviance", metrics.mean_gamma_deviance),
    ],
)
def test_the_loss_of_a_number(scoring, loss):
    target, model = np.exp(TARGET / 10), KNeighborsRegressor()
    table = compare(model, GammaRegressor(), y=target, cv=FOLDS, scoring=scoring).to_frame("rows")
    predicted = cross_val_predict(model, X, target, cv=FOLDS)
    assert_allclose(table.predicted_a, predicted)
    assert_allclose(table.loss_a, list(map(loss, target[:, None], predicted[:, None])))


def test_the_loss_of_probabilities():
    result = compare(BAYES, LogisticRegression(), cv=FOLDS, scoring="neg_log_loss")
    chances = cross_val_predict(BAYES, X, y, cv=FOLDS, method="predict_proba")[range(len(y)), y]
    assert_allclose(result.to_frame("rows").loss_a, -np.log(chances), atol=1e-12)
    brier = result.retest(scoring="neg_brier_score").to_frame("rows")
    assert_allclose(brier.loss_a, (1 - chances) ** 2, atol=1e-12)


@pytest.mark.parametrize(
    "scoring",
    ["top_k_accuracy", *(f"{x}_samples" for x in ("precision", "recall", "f1", "jaccard"))],
)
def test_other_means_over_rows_add_up_to_their_scores(scoring):
    target = y3 if scoring == "top_k_accuracy" else (X3[:, :4] > 0).astype(int)
    with warnings.catch_warnings(action="ignore"):  # of rows without a label
        result = compare(KNeighborsClassifier(), TREE, X3, target, cv=FOLDS, scoring=scoring)
    table = result.to_frame("rows")
    assert_allclose(1 - table[["loss_a", "loss_b"]].mean(), result.record.scores[scoring].mean(1))


def test_rows_that_a_backtest_never_tests_are_missing():
    result = compare(cv=3, params={"times": np.arange(len(y))})
    assert result.to_frame("rows").isna().sum().tolist() == [0, 30, 30, 30, 30, 30]
    assert result.to_frame("confusion").groupby("model")["count"].sum().tolist() == [90, 90]


def test_several_outputs_have_only_losses():
    target = np.column_stack([TARGET, X[:, 0] ** 2])
    table = compare(Ridge(), Ridge(99), y=target, cv=FOLDS).to_frame("rows")
    assert list(table) == ["loss_a", "loss_b", "difference"]
    errors = cross_val_predict(Ridge(), X, target, cv=FOLDS) - target
    assert_allclose(table.loss_a, (errors**2).mean(axis=1))


def test_the_confusion_is_weighted_and_a_mean_over_the_repeats():
    weights = np.random.default_rng(0).uniform(size=len(y3))
    result = compare(X=X3, y=TEXT, params={"sample_weight": weights})
    table = result.to_frame("confusion")
    assert list(table) == ["model", "true", "predicted", "count"]
    assert table.iloc[1, :3].tolist() == ["GaussianNB", "b", "m"]
    expected = [
        np.mean([metrics.confusion_matrix(TEXT, x, sample_weight=weights) for x in repeats], axis=0)
        for repeats in result.record.predictions.data
    ]
    assert_allclose(table["count"], np.ravel(expected))


def test_a_table_that_cannot_be_had_says_why():
    bare = compare_scores({"a": [1, 2, 3], "b": [0, 2, 1]}, n_folds=3)
    held_out = compare_predictions(y, y, np.maximum(y, X[:, 0] > 0))
    for result, which, message in [
        (bare, "rows", "for a pair"),
        (bare, "confusion", "scores alone"),
        (bare.compare("a", "b"), "rows", "scores alone"),
        (held_out, "folds", "needs a cross-validation"),
        (held_out, "rows", "keeps no rows"),
        (compare(Ridge(), Ridge(9), y=TARGET, cv=FOLDS), "confusion", "needs classifiers"),
    ]:
        with pytest.raises(ValueError, match=message):
            result.to_frame(which)


def test_the_rows_that_leave_a_comparison_open_are_named():
    rng = np.random.default_rng(0)
    features = rng.normal(size=(400, 2))
    target = features.sum(axis=1) + rng.normal(size=400)
    models, scoring = (KNeighborsRegressor(20), LinearRegression()), "neg_root_mean_squared_error"
    assert "few_rows_dominate" not in codes(compare(*models, features, target, scoring=scoring))
    features[7, 0], features[301, 1] = 40, 30  # where a line extrapolates
    result = compare(*models, features, target, cv=FOLDS, scoring=scoring)
    squares = (cross_val_predict(models[1], features, target, cv=FOLDS) - target) ** 2
    rows = np.argsort(-squares)[:2]
    assert (result.verdict, sorted(rows)) == ("inconclusive", [7, 301])
    share = squares[rows].sum() / squares.sum()
    expected = f"positions {rows[0]} and {rows[1]}, hold {share:.0%} of the squared error of Linear"
    assert expected in words(result)
    assert "retest(scoring='neg_mean_absolute_error')" in words(result)
    assert "few_rows_dominate" not in codes(result.retest(rope=100))  # which is settled
