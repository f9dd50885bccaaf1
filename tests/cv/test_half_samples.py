from functools import partial

import numpy as np
import pytest
from pytest import approx
from scipy import stats
from sklearn import config_context
from sklearn.dummy import DummyClassifier
from sklearn.linear_model import Ridge
from sklearn.metrics import get_scorer
from sklearn.model_selection import KFold
from sklearn.neighbors import KNeighborsClassifier
from sklearn.tree import ExtraTreeClassifier

from sklcompare import compare_estimators
from tests.cv.reference import checked_posterior
from tests.helpers import (
    BAYES,
    GROUPS,
    TARGET,
    TREE,
    X3,
    Logged,
    NeverFitted,
    X,
    calls,
    compare,
    quietly,
    words,
    y,
    y3,
)

HALVES = {"cv": 3, "n_repeats": 3, "ttest_method": "half_sample"}


slow_posterior = partial(checked_posterior, k=3, n_halvings=10)


def posterior(test):
    return test.mean_difference, test.scale, test.df


@pytest.mark.parametrize("groups", [None, GROUPS])
def test_every_metric_equals_the_slow_version(groups):
    result = compare(groups=groups, scoring=["accuracy", "roc_auc"], rope=0.01, **HALVES)
    n_units = 120 if groups is None else 60
    for metric, test in result.ttests.items():
        expected = slow_posterior(
            result.record, (BAYES, TREE), X, y, n_units=n_units, scoring=metric
        )
        centre, scale, df = expected
        assert posterior(test) == approx(expected)
        assert (test.low, test.high) == approx(stats.t.interval(0.95, df, centre, scale))
        assert (test.method, test.borderline, test.n_splits) == ("half_sample", False, 9)
    assert "3 repeats of 3 folds" in words(result)
    assert "checked on halves of the data, which took 120 more fits" in words(result)
    for fact in (
        "Nadeau and Bengio",
        "10 times",
        "3-fold cross-validation inside each",
        "empirical",
    ):
        assert fact in result.methods()


def test_weights_reach_the_halves():
    with config_context(enable_metadata_routing=True):
        models = [Ridge(alpha).set_fit_request(sample_weight=True) for alpha in (1, 30)]
        options = {
            "scoring": get_scorer("r2").set_score_request(sample_weight=True),
            "params": {"sample_weight": 1 + np.arange(120) % 5},
        }
        result = compare(*models, X, TARGET, **options, **HALVES)
        expected = slow_posterior(result.record, models, X, TARGET, n_units=120, **options)
    assert posterior(result.ttest) == approx(expected)


@pytest.mark.parametrize(
    "groups",
    [None, GROUPS, np.maximum(np.arange(120) // 4, 24)],
    ids=["rows", "groups", "lopsided"],
)
def test_halves_are_disjoint_balanced_and_keep_groups_whole(groups):
    with quietly():
        record = compare(DummyClassifier(), TREE, groups=groups, **HALVES).record
    splits, units = list(record.halves.splits), np.arange(120) if groups is None else groups
    dealings = set()
    for start in range(0, 60, 6):
        halves = []
        for folds in (splits[start : start + 3], splits[start + 3 : start + 6]):
            halves.append(sorted(np.concatenate([test for _, test in folds])))
            for train, test in folds:
                assert len(test)
                assert sorted([*train, *test]) == halves[-1]
                assert not set(units[train]) & set(units[test])
        assert sorted(halves[0] + halves[1]) == list(range(120))
        assert not set(units[halves[0]]) & set(units[halves[1]])
        if groups is None:
            assert abs(np.bincount(y[halves[0]]) - np.bincount(y[halves[1]])).max() <= 1
        dealings.add(tuple(halves[0]))
    assert len(splits) == 60
    assert len(dealings) == 10 or len(set(units)) == 6


def test_the_main_fits_are_the_same_and_retest_switches():
    pair = ExtraTreeClassifier(), BAYES
    plain = compare(*pair, cv=3, n_repeats=3, ttest_method="corrected")
    confirmed = compare(*pair, n_jobs=2, **HALVES)
    np.testing.assert_equal(plain.record.scores, confirmed.record.scores)
    assert confirmed.ttest.high > plain.ttest.high
    assert confirmed == compare(*pair, **HALVES)
    back = confirmed.retest(ttest_method="corrected")
    assert (back.ttests, back.fscore_test) == (plain.ttests, plain.fscore_test)
    assert back.retest(ttest_method="half_sample").ttests == confirmed.retest(rope=0.0).ttests
    with pytest.raises(ValueError, match="holds no full set of half-samples"):
        plain.retest(ttest_method="half_sample")


def test_confirming_a_finished_run_fits_only_the_halves(tmp_path, capsys):
    compare(Logged(tmp_path), cv=3, n_repeats=3, memory=tmp_path / "cache")
    compare(Logged(tmp_path), memory=tmp_path / "cache", verbose=1, **HALVES)
    assert len(calls(tmp_path)) == 9 + 1 + 60  # one checks the cache
    assert "138/138" in capsys.readouterr().err


def test_halves_that_show_no_variance_leave_the_corrected_scale():
    def right_on_all_rows_only(model, X, y):
        return model.score(X, y) if len(y) == 40 else 0.5

    result = compare(scoring=right_on_all_rows_only, **HALVES)
    plain = result.retest(ttest_method="corrected")
    assert result.ttest.scale == approx(plain.ttest.scale)
    close_call = plain.retest(rope=1.1 * max(-plain.ttest.low, plain.ttest.high))
    assert "retest(ttest_method='auto') checks it, with no further fit" in words(close_call)


@pytest.mark.parametrize("options", [{"cv": KFold(3)}, {"cv": 3, "n_repeats": 1}])
def test_it_runs_wherever_the_check_does(options):
    assert compare(ttest_method="half_sample", **options).ttest.method == "half_sample"


def test_a_leaderboard():
    models = {"tree": TREE, "bayes": BAYES, "knn": KNeighborsClassifier()}
    board = compare_estimators(models, X3, y3, random_state=0, **HALVES)
    assert {row.ttest.method for row in board.rows} == {"half_sample"}
    leader, last = board.leader, board.rows[-1]
    pair = models[leader.name], models[last.name]
    centre, scale, df = slow_posterior(board.record, pair, X3, y3, n_units=150)
    assert last.adjusted_pvalue == approx(min(1, 4 * stats.t.cdf(0, df, centre, scale)))
    assert board.compare(leader, last, adjust=False).ttest == last.ttest
    plain = compare_estimators(
        models, X3, y3, random_state=0, **HALVES | {"ttest_method": "corrected"}
    )
    assert board.retest(ttest_method="corrected").rows == plain.rows


def test_a_failure_on_half_the_rows_says_so():
    with pytest.raises(ValueError, match="n_neighbors") as caught:
        compare(KNeighborsClassifier(70), **HALVES)
    assert "half of the rows" in caught.value.__notes__[-1]


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"cv": 2}, "needs 3 folds or more"),
        ({"cv": list(KFold().split(X)), "n_repeats": None}, "a number or a random splitter"),
        ({"groups": np.arange(120) % 5}, "6 groups or more"),
        ({"y": np.where(np.arange(120) < 5, 2, y)}, "6 rows or more of each label"),
        ({"adaptive_repeats": True}, "cannot be combined"),
        ({"ttest_method": "halves"}, "ttest_method must be one of"),
    ],
)
def test_too_little_is_refused_before_any_fit(change, cause):
    with pytest.raises(ValueError, match=cause):
        compare(NeverFitted(), **HALVES | change)
