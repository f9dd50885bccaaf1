"""Scores alone can show neither an unstable model nor the truth behind a pick."""

import numpy as np
import pytest
from pytest import approx
from scipy import stats
from sklearn.datasets import make_classification
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV

from sklcompare import compare_scores, compare_search, correlated_ttest, refit_simplest
from tests.helpers import codes, words

A, B = [0.85, 0.84, 0.85, 0.86, 0.87, 0.85], [0.80, 0.82, 0.81, 0.83, 0.81, 0.81]


def results_of(rows, params):
    columns = {f"split{n}_test_score": column for n, column in enumerate(np.transpose(rows))}
    return columns | {"params": params}


def from_scores(**options):
    return compare_scores({"a": A, "b": B}, n_folds=3, **options)


def from_search(**options):
    return compare_search(results_of([A, B], [{"C": 1}, {"C": 2}]), n_folds=3, **options)


@pytest.mark.parametrize("door", [from_scores, from_search])
def test_a_pair_is_widened_unless_the_published_test_is_asked_for(door):
    pair = door().compare(0, 1)
    assert (pair.ttest.scale, pair.ttest.method) == (approx(0.02), "widened")
    assert pair.verdict == "inconclusive"
    assert "compare_estimators can check it" in words(pair)
    for published in (
        door(ttest_method="corrected").compare(0, 1),
        pair.retest(ttest_method="corrected"),
    ):
        assert (published.ttest.scale, published.verdict) == (approx(0.02 / 3**0.5), "a_better")


def test_only_a_searchs_rows_keep_the_published_test():
    assert [door().rows[1].ttest.method for door in (from_scores, from_search)] == [
        "widened",
        "corrected",
    ]
    with pytest.raises(ValueError, match="ttest_method must be one of 'auto', 'corrected'"):
        from_scores(ttest_method="half_sample")


@pytest.mark.parametrize(("a", "b", "clear"), [(A, B, "Choose A"), (B, A, "Hold A back")])
def test_the_published_test_recommends_nothing_on_a_borderline_call(a, b, clear):
    assert str(correlated_ttest(a, b, n_folds=3)).startswith("Borderline: A is")
    far = np.add(a, 2 * (np.mean(a) - np.mean(b)))
    assert str(correlated_ttest(far, b, n_folds=3)).startswith(clear)


FIVE_A, FIVE_B = [0.82, 0.85, 0.81, 0.86, 0.83], [0.80, 0.82, 0.82, 0.82, 0.81]


@pytest.mark.parametrize("copy", [np.tile, np.repeat])
@pytest.mark.parametrize("design", [{"n_folds": 5}, {"test_train_ratio": 0.25}])
def test_repeats_of_one_fixed_splitter_count_once(copy, design):
    differences = np.subtract(FIVE_A, FIVE_B)
    statistic = differences.mean() / (differences.std(ddof=1) * (1 / 5 + 1 / 4) ** 0.5)
    a, b = copy(FIVE_A, 10), copy(FIVE_B, 10)
    with pytest.warns(UserWarning, match="Dropped 9 repeats"):
        test = correlated_ttest(a, b, **design)
    assert (test.n_splits, test.pvalue) == (5, approx(2 * stats.t.sf(statistic, 4)))
    board = compare_scores({"a": a, "b": b}, ttest_method="corrected", **design)
    assert board.rows[1].ttest.pvalue == approx(test.pvalue)
    assert "repeated_folds" in codes(board)


@pytest.mark.parametrize(
    "b", [[1.0] * 10, [1.0] * 5 + [0.9] * 5, [0.9, 1, 1, 1, 1, 1, 0.9, 1, 1, 1]]
)
def test_scores_that_merely_tie_are_kept(b):
    assert correlated_ttest([1.0] * 10, b, n_folds=5).n_splits == 10


X, y = make_classification(2000, weights=[0.95], class_sep=0.7, random_state=1)


@pytest.mark.parametrize("scoring", [None, "accuracy"])
def test_a_rope_that_a_constant_passes_leaves_the_leader(scoring):
    refit = refit_simplest("C", rope=0.03, n_folds=5)
    search = GridSearchCV(LogisticRegression(), {"C": [1e-4, 1]}, scoring=scoring, refit=refit)
    with pytest.warns(UserWarning, match=r"C=0.0001 seems to give one answer for every row"):
        search.fit(X, y)
    assert search.best_params_ == {"C": 1}
    assert not LogisticRegression(C=1e-4).fit(X, y).predict(X).any()


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    "simple",
    [
        np.array([180, 176, 183, 179, 181]) / 200,  # they scatter
        np.array([199, 199, 198, 199, 199]) / 200,  # too few mistakes to scatter
        0.9 + np.sqrt([2, 3, 5, 6, 7]) / 10**6,  # no accuracies
    ],
)
def test_a_real_model_is_not_taken_for_a_constant(simple):
    results = results_of([simple + np.array([1, 0, 1, 1, 0]) / 200, simple], [{"C": 9}, {"C": 1}])
    assert compare_search(results, n_folds=5, rope=0.03).pick("C").params == {"C": 1}


@pytest.mark.parametrize(
    ("name", "values", "least"),
    [
        ("max_features", [2, 5, 1.0], None),
        ("tree__min_samples_leaf", [5, 0.1, 20], None),
        ("max_features", [5, 2, None], 2),
        ("max_features", [1.0, 0.2, 0.5], 0.2),
        ("C", [10, 1, 0.1], 0.1),
    ],
)
def test_counts_and_shares_have_no_common_order(name, values, least):
    rows = np.random.default_rng(0).normal(0.8, 0.002, (3, 10))
    board = compare_search(results_of(rows, [{name: x} for x in values]), n_folds=5, rope=0.05)
    if least is None:
        with pytest.raises(ValueError, match=r"both counts, such as .*, and shares"):
            board.pick(name)
    else:
        assert board.pick(name).params == {name: least}
