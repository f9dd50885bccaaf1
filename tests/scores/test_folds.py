"""A recipe's own interval under cross-validation, against the manual's formulas."""

from pathlib import Path

import numpy as np
import pytest
from pytest import approx
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.model_selection import GridSearchCV, KFold, ShuffleSplit, TimeSeriesSplit

import sklcompare as skc
from sklcompare import compare_estimators, compare_scores, compare_search

from ..helpers import BAYES, TARGET, TREE, Logged, X, calls, compare, quietly, words, y
from .reference import negated, numbers, of_anything, of_loss, of_share

FOLDS = np.array([0.8, 0.9, 0.7, 0.9, 0.9, 0.75])
SAVED = Path(__file__).parents[1] / "storage" / "saved"


def variance_of(scores, n_folds, of_rows=0.0):
    by_repeat = scores.reshape(-1, n_folds).mean(axis=1)
    corrected = scores.var(ddof=1) * (1 / len(scores) + 1 / (n_folds - 1))
    return max(corrected, of_rows) + (2 * by_repeat.var(ddof=1) if len(by_repeat) > 1 else 0)


def test_known_answers():
    board = compare_scores({"only": FOLDS}, n_folds=3)
    assert numbers(board) == approx((0.825, 0.517191, 0.963972), abs=1e-6)
    results = {f"split{n}_test_score": [score] for n, score in enumerate(FOLDS)}
    search = GridSearchCV(
        BAYES,
        {},
        cv=[*KFold(3).split(X[:60]), *KFold(3, shuffle=True, random_state=0).split(X[:60])],
    )
    search.cv_results_ = results | {"params": [{}]}
    assert numbers(compare_search(search)) == approx((0.825, 0.528932, 0.961205), abs=1e-6)


def test_bare_scores_take_the_rule_that_their_values_allow():
    def found(scores, **options):
        return numbers(compare_scores({"only": scores}, n_folds=3, **options))

    per_cent, variance = 100 * FOLDS, variance_of(100 * FOLDS, 3)
    assert found(per_cent) == approx(of_anything(82.5, variance, 0, 5))
    assert found(per_cent - 80) == approx(of_anything(2.5, variance, 0, 5))
    assert found(per_cent, greater_is_better=False) == approx(of_loss(82.5, variance, 0, 5))
    assert found(-per_cent) == approx(negated(of_loss(82.5, variance, 0, 5)))
    assert np.isnan(found(np.full(6, 0.9))[1:]).all()
    assert "no noise" in words(compare_scores({"only": np.full(6, 0.9)}, n_folds=3))


@pytest.mark.parametrize(("n_folds", "factor"), [(2, 2), (5, 2), (8, 5.6), (10, 9), (20, 9)])
def test_the_repeats_count_for_more_with_more_folds(n_folds, factor):
    scores = np.random.default_rng(0).uniform(0.7, 0.9, (3, n_folds))
    variance = scores.var(ddof=1) * (1 / scores.size + 1 / (n_folds - 1))
    variance += factor * scores.mean(axis=1).var(ddof=1)
    board = compare_scores({"only": scores.ravel()}, n_folds=n_folds)
    assert numbers(board) == approx(of_share(scores.mean(), variance, 0, scores.size - 1))


def test_random_splits_have_no_repeats():
    board = compare_scores({"only": FOLDS}, test_train_ratio=0.3, confidence_level=0.9)
    assert numbers(board) == approx(of_share(0.825, FOLDS.var(ddof=1) * (1 / 6 + 0.3), 0, 5, 0.9))


@pytest.mark.parametrize("n_repeats", [1, 3])
def test_the_rows_set_a_floor_under_the_folds(n_repeats):
    result, n, floors = compare(n_repeats=n_repeats, random_state=9), len(y), []
    record = result.record
    for name, scores, predicted in zip(
        result.names, record.scores["accuracy"], record.predictions, strict=True
    ):
        of_rows = (np.asarray(predicted) == y).var(axis=1, ddof=1).mean() / n
        variance = variance_of(scores, 5, of_rows)
        floors.append(variance > variance_of(scores, 5))
        expected = of_share(scores.mean(), variance, 1 / (n + 1), len(scores) - 1)
        assert numbers(result, name) == approx(expected)
    assert any(floors) or n_repeats > 1


def test_a_regressions_loss_with_groups_and_weights():
    groups, weights = np.arange(len(y)) // 3, 1.0 + np.arange(len(y)) % 4
    options = {"scoring": "neg_mean_absolute_error", "n_repeats": 2, "random_state": 0}
    board = compare_estimators(
        [Ridge()], X, TARGET, groups=groups, params={"sample_weight": weights}, **options
    )
    without = [
        [np.average(errors[groups != g], weights=weights[groups != g]) for g in range(40)]
        for errors in abs(np.asarray(board.record.predictions[0]) - TARGET)
    ]
    scores = -board.record.scores[board.metric][0]
    variance = variance_of(scores, 5, 39 * np.var(without, axis=1).mean())
    assert numbers(board) == approx(negated(of_loss(scores.mean(), variance, 0, 9)))


def test_a_perfect_auc_on_few_positives_is_not_certain():
    rare = (np.arange(200) < 10).astype(int)
    features = rare[:, np.newaxis] + np.random.default_rng(0).normal(0, 0.05, (200, 1))
    board = compare_estimators([LogisticRegression()], features, rare, scoring="roc_auc")
    assert numbers(board) == approx(of_share(1, 0, 0.5 / 10, 24))


def test_shuffled_splits_count_all_the_rows_that_they_tested():
    cv = ShuffleSplit(30, test_size=0.1, random_state=0)
    board = compare_estimators([BAYES], X, y, cv=cv)
    value, low, high = numbers(board)
    assert high - low < 1.5 * (2 * 1.96 * np.sqrt(value * (1 - value) / len(y)))


def test_a_backtest_takes_its_blocks():
    options = {"cv": TimeSeriesSplit(5), "scoring": "neg_mean_squared_error"}
    board = compare_estimators({"only": Ridge()}, X, TARGET, **options)
    losses = -board.record.scores[board.metric][0]
    expected = negated(of_loss(losses.mean(), 1.5 * losses.var(ddof=1) / 5, 0, 4))
    assert numbers(board) == approx(expected)


def test_segments_take_their_own_folds_and_rows():
    segments = np.arange(len(y)) % 2
    board = compare_estimators([BAYES, TREE], X, y, segments=segments, n_repeats=2, random_state=0)
    frame = board.to_frame("segments").set_index(["model", "segment"])
    is_right = np.asarray(board.record.predictions[0]) == y
    scores = np.array(
        [
            is_right[split // 5, test[segments[test] == 1]].mean()
            for split, (_, test) in enumerate(board.record.splits)
        ]
    )
    expected = of_share(scores.mean(), variance_of(scores, 5), 1 / 61, 9)
    assert tuple(frame.loc[("GaussianNB", 1), ["score", "low", "high"]]) == approx(expected)


def test_one_model_is_fitted_on_the_main_splits_alone(tmp_path):
    board = compare_estimators([Logged(tmp_path)], X, y, segments=np.arange(len(y)) % 2)
    assert len(calls(tmp_path)) == 25
    assert board.diagnostics == ()
    assert "leader" not in (words(board) + board.methods() + board.to_html()).lower()


def test_a_candidate_that_lacks_a_metric_has_no_score_on_it():
    results = {"params": [{"C": 1}, {"C": 2}, {"C": 3}]}
    for n, score in enumerate(FOLDS):
        results[f"split{n}_test_accuracy"] = [score, score - 0.01 * n, score - 0.02 * n]
        results[f"split{n}_test_roc_auc"] = [score, np.nan if n == 2 else score, 0.6 + 0.01 * n]
    board = compare_search(results, n_folds=3, metric="accuracy")
    assert np.isnan(numbers(board, "C=2", "roc_auc")).all()
    assert numbers(board, "C=1", "roc_auc") == numbers(board, "C=1")
    assert "not scored" in words(board)


@pytest.mark.parametrize("path", sorted(SAVED.glob("v[123]_*.npz")), ids=lambda path: path.stem)
def test_old_files_have_scores_and_whatever_ends_they_can_give(path):
    result = skc.load(path)
    if isinstance(result, skc.Benchmark):
        assert not hasattr(result, "model_scores")
        return
    is_board = isinstance(result, skc.Leaderboard)
    value, low, high = numbers(result)
    assert value == approx(result.leader.mean_score if is_board else result.ttest.mean_a)
    if isinstance(result, skc.HoldoutComparison):  # which kept no rows
        assert np.isnan([low, high]).all()
        assert "its 95% interval" not in words(result)
    else:
        assert low <= value <= high
    with quietly():
        assert len(result.to_frame("scores")) >= 2
