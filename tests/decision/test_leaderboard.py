import numpy as np
import pandas as pd
import polars as pl
import pytest
from scipy import stats
from sklearn.neighbors import KNeighborsClassifier

from sklcompare import compare_estimators, compare_scores
from tests.helpers import BAYES, TREE, Logged, X, calls, codes, compare, quietly, y

MEANS = {"c": 0.7, "a": 0.8, "d": 0.785, "b": 0.798}
RNG = np.random.default_rng(0)
SCORES = {name: RNG.normal(mean, 0.01, 25) for name, mean in MEANS.items()}


@pytest.mark.parametrize(("method", "factor"), [("corrected", 1), ("auto", 3)])
@pytest.mark.parametrize("rope", [0, 0.01])
def test_adjusted_pvalues_follow_the_formula(rope, method, factor):
    board = compare_scores(SCORES, n_folds=5, rope=rope, ttest_method=method)
    assert [row.name for row in board.rows] == sorted(SCORES, key=lambda n: -SCORES[n].mean())
    assert board.leader.adjusted_pvalue == 1
    for row in board.rows[1:]:
        d = SCORES[board.leader.name] - SCORES[row.name]
        scale = d.std(ddof=1) * np.sqrt(factor * (1 / 25 + 1 / 4))
        not_behind = stats.t.cdf(rope, 24, d.mean(), scale)
        assert row.adjusted_pvalue == pytest.approx(min(1, 6 * not_behind), rel=1e-6, abs=0)
        assert row.contender == (row.adjusted_pvalue >= 0.05) == (row in board.contenders)
        assert list(SCORES)[row.index] == row.name


def test_the_contenders_hold_an_equally_good_model_and_drop_a_worse_one():
    rng, kept, dropped = np.random.default_rng(0), 0, 0
    for _ in range(500):
        # Scores of one model correlate by 1/5, as five folds make them; splits vary for all.
        noise = np.sqrt(0.2) * rng.normal(size=(21, 1)) + np.sqrt(0.8) * rng.normal(size=(21, 25))
        scores = 0.8 + 0.02 * noise + rng.normal(0, 0.03, 25)
        scores[20] -= 0.08
        board = compare_scores(dict(enumerate(scores)), n_folds=5, ttest_method="corrected")
        contenders = {row.index for row in board.contenders}
        kept, dropped = kept + (0 in contenders), dropped + (20 not in contenders)
    assert kept >= 0.95 * 500
    assert dropped >= 0.95 * 500


def test_identical_scores_tie():
    board = compare_scores({1: SCORES["a"], 2: SCORES["a"]}, n_folds=5)
    assert [(row.name, row.adjusted_pvalue) for row in board.contenders] == [("1", 1), ("2", 1)]


def test_a_loss_ranks_the_other_way():
    losses = {name: -scores for name, scores in SCORES.items()}
    board = compare_scores(losses, n_folds=5, greater_is_better=False)
    expected = compare_scores(SCORES, n_folds=5)
    assert [r.adjusted_pvalue for r in board.rows] == [r.adjusted_pvalue for r in expected.rows]
    assert board.compare("a", "c").verdict == "a_better"


def test_a_relative_rope_is_the_leaders_on_the_board_and_the_baselines_in_a_pair():
    board = compare_scores(SCORES, n_folds=5, rope=0.01, relative_rope=True)
    assert board.rows[-1].ttest.rope == pytest.approx(0.01 * board.leader.mean_score)
    assert board.compare("d", "c").ttest.rope == pytest.approx(0.01 * SCORES["c"].mean())


def test_a_number_that_is_one_rows_name_and_anothers_index_is_refused():
    board = compare_scores(dict(zip([1, 2, 10, 20], SCORES.values(), strict=False)), n_folds=5)
    with pytest.raises(ValueError, match="name of one row and the index of another"):
        board.compare(1, 2)
    assert board.compare("1", "2").names == ("1", "2")
    assert board.compare(20, 10).names == ("20", "10")


@pytest.mark.parametrize("frame", [pd.DataFrame, pl.DataFrame])
def test_frames(frame):
    assert compare_scores(frame(SCORES), n_folds=5) == compare_scores(SCORES, n_folds=5)


def test_a_pair_from_the_board_is_a_full_comparison_with_no_further_fit(tmp_path):
    models = {"knn": KNeighborsClassifier(), "tree": TREE, "bayes": Logged(tmp_path)}
    options = {"n_repeats": 2, "rope": 0.01, "random_state": 0, "ttest_method": "corrected"}
    board = compare_estimators(models, X, y, **options)
    pair = board.compare("bayes", 1, adjust=False)
    assert len(calls(tmp_path)) == 10
    expected = compare(names=("bayes", "tree"), **options)
    assert (pair.ttests, pair.fscore_test) == (expected.ttests, expected.fscore_test)
    assert codes(pair) == ["selected_on_same_data"]


@pytest.mark.parametrize(
    ("scores", "cause"),
    [
        ({}, "at least one model"),
        ({1: SCORES["a"], "1": SCORES["b"]}, "twice"),
        (SCORES | {"e": [0.5] * 20}, "same length"),
        (SCORES | {"e": [np.nan] * 25}, r"scores\['e'\] has 25 missing"),
        (np.ones((2, 25)), "dict or a data frame"),
    ],
)
def test_bad_scores(scores, cause):
    with pytest.raises((ValueError, TypeError), match=cause):
        compare_scores(scores, n_folds=5)


@pytest.mark.parametrize(
    "column", [{"Unnamed: 0": range(25)}, {"trial": range(25)}, {"fold_id": np.arange(25) % 5}]
)
def test_a_column_that_numbers_the_splits_does_not_win(column):
    with quietly():
        assert "suspect_name" in compare_scores(pd.DataFrame(SCORES | column), n_folds=5).withheld


@pytest.mark.parametrize(("other", "cause"), [("z", "No row"), (1, "different"), (0.5, "name or")])
def test_bad_pairs(other, cause):
    with pytest.raises((ValueError, TypeError), match=cause):
        compare_scores(SCORES, n_folds=5).compare("a", other)


def test_the_level_decides_who_is_a_contender():
    pvalue = compare_scores(SCORES, n_folds=5).rows[2].adjusted_pvalue
    for alpha, kept in [(pvalue / 1.01, True), (pvalue * 1.01, False)]:
        board = compare_scores(SCORES, n_folds=5, confidence_level=1 - alpha)
        assert board.rows[2].contender == kept
        assert board.rows[2].ttest.confidence_level == 1 - alpha
        assert board.compare("a", "b", adjust=False).ttest.confidence_level == 1 - alpha
        assert board.compare("a", "b").ttest.confidence_level == pytest.approx(1 - alpha / 3)


def test_retest_keeps_every_option_that_it_is_not_given():
    options = {"rope": 0.01, "confidence_level": 0.8, "greater_is_better": False}
    pair = compare_scores(SCORES, n_folds=5, **options).compare("c", "a")
    assert pair.retest() == pair
    assert pair.retest(alternative="less").verdict == "a_better"


def test_retest_equals_a_fresh_board_and_fits_nothing(tmp_path):
    def board(model=BAYES, scoring=("accuracy", "neg_log_loss"), **options):
        models = {"knn": KNeighborsClassifier(), "tree": TREE, "bayes": model}
        return compare_estimators(
            models,
            X,
            y,
            scoring=scoring,
            n_repeats=2,
            random_state=0,
            ttest_method="corrected",
            **options,
        )

    first = board(Logged(tmp_path), rope=0.1, relative_rope=True)
    assert first.retest().rows == first.rows
    assert first.retest(rope=0.2).rows == board(rope=0.2, relative_rope=True).rows
    changes = {"rope": 0.05, "relative_rope": False, "confidence_level": 0.7}
    fresh = board(scoring=["neg_log_loss"], **changes)
    assert first.retest(metric="neg_log_loss", **changes).rows == fresh.rows
    assert len(calls(tmp_path)) == 10


def test_compare_takes_the_boards_own_rows():
    board = compare_scores(SCORES, n_folds=5)
    assert board.compare(board.rows[2], board.leader) == board.compare("d", board.leader.name)
    with pytest.raises(ValueError, match="another leaderboard"):
        board.compare("a", compare_scores({"x": [1, 2], "y": [2, 0]}, n_folds=2).leader)
