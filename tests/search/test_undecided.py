"""The report on an undecided search, whose call is run here as it is printed."""

import numpy as np
import pytest
from sklearn import model_selection as ms
from sklearn.metrics import fbeta_score, make_scorer
from sklearn.neighbors import KernelDensity

from sklcompare import RacingGridSearchCV, compare_estimators, compare_search
from tests.helpers import BAYES, GROUPS, TREE, X, words, y

GRID = {"max_depth": [3, 4]}
F2 = make_scorer(fbeta_score, beta=2)
TIMES = np.random.default_rng(0).permutation(len(y))


def follow(board, search=None, y=y):
    (call,) = [x for x in str(board).split("\n\n") if x.startswith("compare_estimators(")]
    names = {"board": board, "search": search, "X": X, "y": y, "groups": GROUPS, "times": TIMES}
    settled = eval(call, names | {"compare_estimators": compare_estimators})
    assert {row.name for row in settled.rows} == {row.name for row in board.contenders}
    return settled


def two_metrics(model, X, y):
    return {"first": model.predict(X).mean(), "hits": model.score(X, y)}


@pytest.mark.parametrize(
    ("options", "question", "metrics"),
    [
        ({}, {}, ["accuracy"]),
        ({"scoring": "roc_auc"}, {"rope": 0.002, "relative_rope": True}, ["roc_auc"]),
        ({"scoring": ["f1", "recall"], "refit": "recall"}, {"rope": 0.001}, ["recall", "f1"]),
        (
            {"scoring": {"f2": F2, " it's" * 30: "accuracy", "f1": "f1"}, "refit": False},
            {"metric": "f1", "rope": {"f2": 0.1, " it's" * 30: None}, "confidence_level": 0.99},
            ["f1", "f2", " it's" * 30],
        ),
        ({"scoring": two_metrics, "refit": "hits"}, {"rope": 0.001}, ["first", "hits"]),
    ],
)
def test_the_call_asks_the_boards_question(options, question, metrics):
    search = ms.GridSearchCV(TREE, GRID, **options).fit(X, y)
    board = compare_search(search, **question)
    settled = follow(board, search)
    assert (settled.metric, list(settled.record.scores)) == (board.metric, metrics)
    assert settled.leader.ttest.n_splits == 25
    for name in ("relative_rope", "confidence_level", "reported"):
        assert getattr(settled.options, name) == getattr(board.options, name)
    for metric in metrics:
        ours, theirs = (x.options.ropes(x.metric).get(metric, 0) for x in (settled, board))
        assert ours == theirs


@pytest.mark.parametrize("cv", [ms.GroupKFold(4), ms.TimeSeriesSplit(4)])
def test_a_splitter_of_groups_or_time_is_kept(cv):
    groups = GROUPS if isinstance(cv, ms.GroupKFold) else None
    search = ms.GridSearchCV(TREE, GRID, cv=cv, scoring=F2).fit(X, y, groups=groups)
    board = compare_search(search, None if groups is not None else X)
    record = follow(board, search).record
    np.testing.assert_array_equal(record.groups, groups)
    (scores,) = record.scores.values()
    np.testing.assert_allclose(scores.mean(axis=1), [row.mean_score for row in board.rows])


def test_a_races_groups_and_times_are_passed():
    race = RacingGridSearchCV(TREE, GRID, cv=3, tolerance=-1, random_state=0)
    grouped = follow(compare_search(race.fit(X, y, groups=GROUPS)), race)
    np.testing.assert_array_equal(grouped.record.groups, GROUPS)
    splits = follow(compare_search(race.fit(X, y, times=TIMES)), race).record.splits
    assert [TIMES[train].max() < TIMES[test].min() for train, test in splits] == [True] * 3


def test_a_models_own_score_is_kept():
    search = ms.GridSearchCV(KernelDensity(), {"bandwidth": [0.7, 0.72]}).fit(X)
    assert follow(compare_search(search), search, y=None).leader.mean_score < -100


def test_several_searches_are_followed_up_together():
    searches = [ms.GridSearchCV(x, {}, scoring=F2).fit(X, y) for x in (TREE, BAYES)]
    board = compare_search(searches, X, y)
    assert "search is the first of the searches" in words(board)
    assert len(follow(board, searches[0]).rows) == 2


def test_the_report_says_why_and_warns_of_flattery():
    search = ms.GridSearchCV(TREE, GRID).fit(X, y)
    assert "Why undecided? 5 splits measure the gaps too roughly. And with no margin" in words(
        compare_search(search)
    )
    with_rope = words(compare_search(search, rope=0.001))
    assert "no margin" not in with_rope
    assert "flatters them against a model that was not tuned" in with_rope
    assert "Why undecided" not in words(compare_search(search, rope=0.2))
    from_table = words(compare_search(search.cv_results_, n_folds=5))
    assert "each contender's params" in from_table
    assert "row.estimator" not in from_table
