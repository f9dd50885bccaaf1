"""What the leader is expected to score."""

from fractions import Fraction

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from pytest import approx
from scipy.stats import norm
from sklearn.experimental import enable_halving_search_cv  # noqa: F401
from sklearn.metrics import make_scorer
from sklearn.model_selection import HalvingGridSearchCV, TimeSeriesSplit

import sklcompare as skc
from sklcompare import Runs, compare_scores, rank_per_example

from ..helpers import BAYES, TREE, X, as_printed, quietly, words, y
from .reference import numbers, of_share


def test_known_answer():
    board = compare_scores({"a": [0.9, 0.7, 0.8], "b": [0.7, 0.8, 0.8]}, n_folds=3)
    expected = board.expected_score
    assert expected.value == approx(0.733333, abs=1e-6)
    assert expected.low == approx(of_share(11 / 15, 0.01 * (1 / 3 + 1 / 2), 0, 2)[1])
    assert expected.high == numbers(board)[2]


@given(arrays(int, (3, 2, 4), elements=st.integers(5, 9)), st.booleans())
def test_each_fold_scores_the_pick_of_the_others(tenths, is_gain):
    best, picks = max if is_gain else min, []
    for repeat in tenths.transpose(1, 0, 2).tolist():
        for fold in range(4):
            others = [sum(scores) - scores[fold] for scores in repeat]
            tied = [x[fold] for x, sum_ in zip(repeat, others, strict=True) if sum_ == best(others)]
            picks.append(Fraction(sum(tied), 10 * len(tied)))
    scores = dict(enumerate(tenths.reshape(3, -1) / 10))
    with quietly():
        board = compare_scores(scores, n_folds=4, greater_is_better=is_gain)
    if board.withheld or board.record.design.n_dropped_repeats:
        return
    honest = (min if is_gain else max)(float(sum(picks) / 8), board.leader.mean_score)
    assert board.expected_score.value == approx(honest)


def equal_pair(n_rows):
    """Return two models' scores with the same mean, and the standard error of their difference."""
    rng = np.random.default_rng(0)
    scores = 3 * rng.normal(size=n_rows) + rng.normal(size=(2, n_rows))
    scores += 20 - scores.mean(axis=1, keepdims=True)
    return scores, np.subtract(*scores).std(ddof=1) / np.sqrt(n_rows)


@pytest.mark.parametrize("n_rows", [300, 50_000])
@pytest.mark.parametrize("is_gain", [True, False])
def test_a_held_out_tie_is_flattered_by_the_mean_of_the_larger_noise(n_rows, is_gain):
    scores, error = equal_pair(n_rows)
    board = rank_per_example(dict(enumerate(scores)), greater_is_better=is_gain)
    optimism = (20 - board.expected_score.value) * (1 if is_gain else -1)
    assert optimism == approx(error * norm.pdf(0), rel=0.15)
    _, low, high = numbers(board)
    assert (board.expected_score.high == high, board.expected_score.low == low) == (
        is_gain,
        not is_gain,
    )


def test_the_bootstrap_and_the_runs_give_their_own_covariance():
    scores, error = equal_pair(300)
    mean = make_scorer(lambda y, predicted: np.mean(predicted - y))
    with quietly():
        options = {"scoring": mean, "random_state": 0, "accept": ["reversed_scorer"]}
        board = skc.rank_predictions(np.linspace(0, 1e-9, 300), dict(enumerate(scores)), **options)
    assert 20 - board.expected_score.value == approx(error * norm.pdf(0), rel=0.2)
    runs = {name: Runs([x - 1, x, x + 1]) for name, x in enumerate(scores)}
    with_runs = np.sqrt(error**2 + 2 / 3)
    optimism = 20 - rank_per_example(runs).expected_score.value
    assert optimism == approx(with_runs * norm.pdf(0), rel=0.15)


def test_a_clear_leader_keeps_its_score_and_the_order_of_models_changes_nothing():
    scores, _ = equal_pair(300)
    board = rank_per_example({"a": scores[0] + 5, "b": scores[1]})
    assert board.expected_score.value == approx(25)
    forwards, backwards = (rank_per_example({x: scores[x] for x in o}) for o in [(0, 1), (1, 0)])
    assert forwards.expected_score == backwards.expected_score


@pytest.mark.parametrize("sign", [1, -1])
def test_the_report_gives_both_scores(sign):
    rng = np.random.default_rng(0)
    predictions = dict(enumerate(rng.normal(size=(30, 200))))
    scoring = "r2" if sign > 0 else "neg_mean_absolute_error"
    truth = rng.normal(0, 3, 200)
    board = skc.rank_predictions(
        truth, {n: truth + x for n, x in predictions.items()}, scoring=scoring
    )
    text, expected = words(board).partition("Expect about ")[2].split(), board.expected_score
    found = [as_printed(text[place].strip("(),")) for place in (0, 1, 3, 6)]
    ends = sorted([sign * expected.low, sign * expected.high])
    assert [sign * expected.value, *ends, sign * board.leader.mean_score] == found
    assert f"picked for being {'highest' if sign > 0 else 'lowest'}" in words(board)
    assert board.to_metrics()["expected_low"] == board.to_dict()["expected_score"]["low"]


def test_there_is_none_where_the_luck_cannot_be_measured():
    halving = HalvingGridSearchCV(TREE, {"max_depth": [1, 2, 3, 4, 5, 6]}, random_state=0)
    scores = {"a": [0.9, 0.7, 0.8], "b": [0.7, 0.8, 0.8]}
    for board, cause in [
        (skc.compare_search(halving.fit(X, y)), "chose its candidates"),
        (compare_scores(scores, test_train_ratio=0.25), "not folds"),
        (skc.compare_estimators([BAYES, TREE], X, y, cv=TimeSeriesSplit()), "backtest"),
    ]:
        assert board.expected_score is None
        assert cause in words(board).partition("flatters it")[2]
        assert "Nested cross-validation" in words(board)
        assert "expected_score" not in board.to_metrics()
