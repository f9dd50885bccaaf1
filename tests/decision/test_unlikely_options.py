"""A ROPE typed in per cent, and a significance level typed as the confidence, at every door."""

import pytest
from sklearn.linear_model import Ridge
from sklearn.model_selection import GridSearchCV

import sklcompare as skc
from tests.helpers import BAYES, TARGET, TREE, X, compare, noisy_copies, y

SCORES = {"a": [0.8, 0.9, 0.7], "b": [0.7, 0.6, 0.75]}
SEARCH = GridSearchCV(TREE, {"max_depth": [1, 3]}, scoring="f1").fit(X, y)
BOARD = skc.compare_estimators([BAYES, TREE], X, y, n_repeats=1, random_state=0)
GUESSES = noisy_copies(y, 2, [0.2, 0.3])
OF_KNOWN_METRICS = {
    "comparator": compare,
    "estimators": lambda **options: skc.compare_estimators([BAYES, TREE], X, y, **options),
    "search": lambda **options: skc.compare_search(SEARCH, **options),
    "predictions": lambda **options: skc.compare_predictions(y, *GUESSES, **options),
    "datasets": lambda **options: skc.compare_datasets({1: BOARD, 2: BOARD}, **options),
}
OF_BARE_SCORES = {
    "scores": lambda **options: skc.compare_scores(SCORES, n_folds=3, **options),
    "ttest": lambda **options: skc.correlated_ttest(*SCORES.values(), n_folds=3, **options),
    "examples": lambda **options: skc.compare_per_example(*GUESSES, **options),
}
DOORS = OF_KNOWN_METRICS | OF_BARE_SCORES


@pytest.mark.parametrize("door", OF_KNOWN_METRICS)
def test_a_rope_in_per_cent(door):
    with pytest.warns(skc.ComparisonWarning, match=r"For 1%, pass 0.01. \[wide_rope\]$"):
        DOORS[door](rope=1)
    DOORS[door](rope=0.49)


@pytest.mark.parametrize("door", sorted(DOORS.keys() - {"ttest"}))
def test_a_relative_rope_in_per_cent(door):
    with pytest.warns(skc.ComparisonWarning, match="For 2%, pass 0.02"):
        DOORS[door](rope=2, **{"relative" if door == "datasets" else "relative_rope": True})


@pytest.mark.parametrize("door", DOORS)
def test_a_significance_level_as_the_confidence(door):
    with pytest.warns(skc.ComparisonWarning, match=r"pass 0.95. \[low_confidence\]$"):
        DOORS[door](confidence_level=0.05)
    DOORS[door](confidence_level=0.5)


def test_a_wide_rope_is_right_for_a_loss_and_for_per_cents():
    in_percent = {f"split{n}_test_accuracy": [80 + n, 79 + 2 * n] for n in range(3)}
    results = [
        compare(Ridge(), Ridge(9), X, 9 * TARGET, scoring="neg_mean_absolute_error", rope=5),
        skc.compare_search(in_percent | {"params": [{}, {}]}, n_folds=3, rope=5).leader,
        skc.compare_per_example(*(100 * guesses for guesses in GUESSES), rope=5),
    ]
    assert [result.ttest.rope for result in results] == [5] * 3
