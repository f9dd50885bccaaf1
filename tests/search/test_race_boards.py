"""A race's leaderboard, its pick of the simplest, and the score to expect of it."""

import pickle
from dataclasses import astuple

import numpy as np
import pandas as pd
import pytest
from pytest import approx
from scipy import stats
from sklearn import model_selection as ms
from sklearn.base import BaseEstimator, clone
from sklearn.exceptions import FitFailedWarning, NotFittedError
from sklearn.metrics import f1_score

from sklcompare import (
    ComparisonWarning,
    RacingGridSearchCV,
    RacingRandomSearchCV,
    compare_scores,
    compare_search,
    load,
    refit_simplest,
)
from sklcompare._metrics.winner import by_leaving_folds_out
from sklcompare._search.picking import keeping_good_enough
from tests.helpers import GROUPS, TREE, NeverFitted, X, words, y

CV = ms.RepeatedKFold(n_splits=3, n_repeats=2, random_state=0)
ROWS = np.arange(60.0)[:, np.newaxis]
TESTS = [test.tolist() for _, test in CV.split(ROWS)]
# The plain race drops size 1, which trails the leader steadily, by far less than 0.02.
SCORES = {
    0: [0.70, 0.69, 0.72, 0.70, 0.68, 0.71],
    1: [0.895, 0.874, 0.906, 0.885, 0.894, 0.916],
    2: [0.90, 0.88, 0.91, 0.89, 0.90, 0.92],
    3: [0.904, 0.876, 0.912, 0.884, 0.902, 0.918],
    4: [0.95, 0.95, 0.95, 0.95, 0.95, None],
}
DEPTHS = {"max_depth": [1, 2, 3, None]}


class Scripted(BaseEstimator):
    def __init__(self, size=0):
        self.size = size

    def fit(self, X):
        return self

    def score(self, X):
        return float(SCORES[self.size][TESTS.index(X[:, 0].tolist())])


def raced(sizes=(0, 1, 2, 3), **options):
    return RacingGridSearchCV(Scripted(), {"size": list(sizes)}, cv=CV, **options).fit(ROWS)


def test_a_race_makes_the_full_searchs_pick():
    rule = refit_simplest("size", rope=0.02, n_folds=3)
    full = ms.GridSearchCV(Scripted(), {"size": [0, 1, 2, 3]}, cv=CV, refit=rule).fit(ROWS)
    race = pickle.loads(pickle.dumps(raced(refit=refit_simplest("size", rope=0.02))))
    assert race.best_index_ == full.best_index_ == race.best_estimator_.size == 1
    assert (race.best_params_, race.race_.winner) == ({"size": 1}, 2)
    assert race.best_score_ == approx(np.mean(SCORES[1]))
    assert race.race_.n_splits_run.tolist() == [2, 6, 6, 6]
    assert "good enough is size=1, with a mean of 0.895" in words(race.race_)
    assert compare_search(race, rope=0.02).pick("size").index == 1


def test_a_steady_candidate_gets_more_of_the_rope_than_a_noisy_one():
    deviations = np.array([0, 0.004, 0.02])
    half_widths = stats.t.ppf(0.975, 24) * deviations * np.sqrt(1 / 25 + 1 / 4)
    found = keeping_good_enough(0.01, 25, 1 / 4)(deviations**2)
    assert found == approx([-0.01, half_widths[1] - 0.01, 0])


def test_a_tolerance_that_is_given_replaces_the_rules():
    def n_run(**options):
        return raced(**options).race_.n_splits_run.tolist()

    assert n_run()[1] < n_run(tolerance=-0.01)[1] == 6
    assert n_run(refit=refit_simplest("size", rope=0.02), tolerance=0) == n_run()
    assert n_run(refit=refit_simplest("size", rope=0)) == n_run()
    assert n_run(refit=refit_simplest("size", rope={"score": 0.02}))[1] == 6


@pytest.mark.parametrize("kind", [RacingGridSearchCV, RacingRandomSearchCV])
def test_it_races_on_the_rules_metric(kind):
    rule = refit_simplest("max_depth", rope=0.1, metric="f1")
    sizes = {"n_iter": 4} if kind is RacingRandomSearchCV else {}
    race = clone(kind(TREE, DEPTHS, scoring=["recall", "f1"], refit=rule, cv=CV, **sizes)).fit(X, y)
    assert race.race_.metric == compare_search(race).metric == "f1"
    assert race.score(X, y) == f1_score(y, race.predict(X))


@pytest.mark.parametrize(
    ("rule", "options", "message"),
    [
        ({"by": "depth"}, {}, "one of 'size'"),
        ({"n_folds": 25}, {}, "contradicts"),
        ({"metric": "f1"}, {"scoring": "accuracy"}, "metric"),
        ({}, {"scoring": ["f1", "accuracy"]}, "metric of refit_simplest"),
        ({"rope": {"f1": 0.1}}, {"scoring": "accuracy"}, "key of rope"),
        ({}, {"cv": ms.ShuffleSplit(1)}, "No test can use"),
    ],
)
def test_a_bad_rule_is_refused_before_any_fit(rule, options, message):
    class Sized(NeverFitted):
        def __init__(self, size=0):
            self.size = size

    refit = refit_simplest(**{"by": "size", "rope": 0.01} | rule)
    with pytest.raises(ValueError, match=message):
        RacingGridSearchCV(Sized(), {"size": [1, 2]}, refit=refit, **options).fit(X, y)


def test_a_withheld_pick_leaves_the_winner():
    race = RacingGridSearchCV(TREE, DEPTHS, cv=CV, refit=refit_simplest("max_depth", rope=1))
    with pytest.warns(ComparisonWarning, match=r"No simpler.*refit_simplest\(accept="):
        race.fit(X, y)
    assert race.best_index_ == race.race_.winner != 0


def test_a_full_search_without_n_folds_keeps_its_fits():
    results = {f"split{n}_test_score": [SCORES[1][n], SCORES[2][n]] for n in range(6)}
    results["params"] = [{"size": 1}, {"size": 2}]
    # The gap's interval ends at 0.0069 for 3 folds, and at 0.0075 for 2.
    assert refit_simplest("size", rope=0.0072, n_folds=3)(results) == 0
    with pytest.warns(UserWarning, match="Give refit_simplest n_folds"):
        assert [refit_simplest("size", rope=x)(results) for x in (0.0072, 0.008)] == [1, 0]


def test_the_board_ranks_the_survivors_on_the_races_own_design(tmp_path):
    race = raced()
    board = compare_search(race)
    plain = compare_scores({2: SCORES[2], 3: SCORES[3]}, n_folds=3, ttest_method="corrected")
    assert board.rows[1].ttest.scale == approx(plain.rows[1].ttest.scale)
    assert list(board.excluded) == [0, 1]
    assert "not run in full" in board.excluded[0]
    assert "dropped 2 candidates" in words(board)
    assert "the best model is among" not in words(board)
    board.save(tmp_path / "board")
    from_table = compare_search(pd.DataFrame(race.cv_results_), n_folds=3)
    for each in (board, load(tmp_path / "board"), from_table):
        assert each.compare(2, 3).ttest.confidence_level == approx(1 - 0.05 / 3)
        assert each.expected_score.value == race.expected_score_.value


def test_five_repeats_are_not_read_as_25_folds():
    race = RacingGridSearchCV(TREE, DEPTHS, random_state=0).fit(X, y)
    assert compare_search(race).leader.ttest.test_train_ratio == 1 / 4
    for wrong, message in [
        ({"n_folds": 25}, "contradicts"),
        ({"X": X[:50]}, "50 rows"),
        ({"groups": GROUPS}, "without groups"),
    ]:
        with pytest.raises(ValueError, match=message):
            compare_search(race, **wrong)


def test_a_candidate_that_fails_on_the_last_split_is_not_ranked():
    with pytest.warns(FitFailedWarning):
        race = raced((2, 3, 4), error_score=0.9, tolerance=-1)
    assert compare_search(race).excluded == {2: "failed, and left the race"}


def test_what_a_race_found_and_accepted_reaches_its_board():
    twice = np.vstack([X, X]), np.tile(y, 2)
    race = RacingGridSearchCV(TREE, DEPTHS, cv=CV)
    with pytest.warns(ComparisonWarning):
        assert compare_search(race.fit(*twice)).withheld == ("duplicate_rows",)
    assert race.expected_score_ is None
    assert not compare_search(race.set_params(accept=["duplicate_rows"]).fit(*twice)).withheld


def test_the_pick_on_other_folds_allows_for_those_not_run():
    # Centred on the first two: (.1, -.05, .01), (-.1, .05, -.01) and (.05, .1, not run). The picks
    # are the third, the first, and then the first again, since the third did not run that fold.
    scores = np.array([[0.9, 0.5, 0.71], [0.7, 0.6, 0.69], [0.85, 0.65, np.nan]])
    assert by_leaving_folds_out(scores[:, np.newaxis]) == approx((0.85 + 0.5 + 0.71) / 3)
    # A model that ran one fold of a repeat has no other on which to be picked.
    scores[2, 1] = np.nan
    assert by_leaving_folds_out(scores[:, np.newaxis]) == approx((0.7 + 0.5 + 0.71) / 3)


def test_a_lone_survivor_still_allows_for_the_dropped():
    race = raced((2, 3), tolerance=0.1)
    assert race.race_.n_splits_run.tolist() == [6, 2]
    # The second would have been picked on the first fold, for the second, where it scores 0.876.
    expected = (sum(SCORES[2]) - 0.88 + 0.876) / 6
    assert race.expected_score_.value == approx(expected)
    assert "Expect about" in words(compare_search(race))


def test_a_simpler_pick_is_shifted_by_the_leaders_optimism():
    race = raced(refit=refit_simplest("size", rope=0.02))
    board = compare_search(race)
    optimism = np.mean(SCORES[2]) - board.expected_score.value
    own = board.model_scores["size=1"]["score"]
    assert optimism > 0.001
    assert astuple(race.expected_score_) == approx(np.array(astuple(own)) - optimism)


@pytest.mark.parametrize("cv", [ms.TimeSeriesSplit(), ms.ShuffleSplit(4), ms.ShuffleSplit(1)])
def test_without_folds_no_score_is_expected(cv):
    race = RacingGridSearchCV(TREE, DEPTHS, cv=cv, random_state=0)
    with pytest.raises(NotFittedError):
        _ = race.expected_score_
    assert race.fit(X, y).expected_score_ is None


def test_a_race_that_keeps_its_leader_expects_what_its_board_does():
    race = raced()
    assert race.expected_score_ == compare_search(race).expected_score
