import io
import pickle

import numpy as np
import pandas as pd
import polars as pl
import pytest
from pytest import approx
from sklearn import model_selection as ms
from sklearn.cluster import KMeans
from sklearn.datasets import load_iris, make_classification, make_moons
from sklearn.experimental import enable_halving_search_cv  # noqa: F401
from sklearn.frozen import FrozenEstimator
from sklearn.metrics import (
    adjusted_rand_score,
    f1_score,
    make_scorer,
    mean_squared_error,
    zero_one_loss,
)
from sklearn.neighbors import KNeighborsRegressor
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

from sklcompare import ComparisonWarning, compare_search, load, refit_simplest
from sklcompare._search.candidates import read_candidates
from tests.helpers import BAYES, GROUPS, TREE, X, codes, quietly, y

pytestmark = pytest.mark.filterwarnings(
    "ignore::sklearn.exceptions.FitFailedWarning", "ignore:One or more of the"
)
IRIS = load_iris(return_X_y=True)


def searched(depths=(1, 2, None), data=(X, y), groups=None, **options):
    search = ms.GridSearchCV(TREE, {"max_depth": list(depths), "min_samples_leaf": [1]}, **options)
    return search.fit(*data, groups=groups)


def through_csv(search):
    return pd.read_csv(io.StringIO(pd.DataFrame(search.cv_results_).to_csv()))


def test_scikit_learns_published_example():
    grid = [{"kernel": ["linear"]}, {"kernel": ["poly"], "degree": [2, 3]}, {"kernel": ["rbf"]}]
    cv = ms.RepeatedStratifiedKFold(n_splits=10, n_repeats=10, random_state=0)
    search = ms.GridSearchCV(SVC(random_state=0), grid, scoring="roc_auc", cv=cv)
    search.fit(*make_moons(100, noise=0.352, random_state=1))
    board = compare_search(search, rope=0.01, ttest_method="corrected")
    test = (
        board.compare("kernel=rbf", "kernel=linear", adjust=False)
        .retest(alternative="greater")
        .ttest
    )
    assert (board.leader.index, board.metric) == (search.best_index_, "roc_auc")
    assert (test.statistic, test.pvalue) == approx((0.750, 0.227), abs=5e-4)
    assert test.interval() == approx((-0.016445, 0.036445), abs=5e-7)
    probabilities = test.prob_a_better, test.prob_equivalent, test.prob_b_better
    assert probabilities == approx((0.500, 0.432, 0.068), abs=5e-4)


@pytest.mark.parametrize("error_score", [np.nan, 0, 5])
def test_a_failed_candidate_is_excluded(error_score):
    search = searched([-1, 2], IRIS, error_score=error_score, refit=False)
    for board in (compare_search(search), compare_search(through_csv(search), n_folds=5)):
        assert [row.name for row in board.rows] == ["max_depth=2"]
        assert list(board.excluded) == [0]
        assert "fail" in board.excluded[0]
        assert "only model" in str(board)


@pytest.mark.parametrize(
    ("cv", "without_x", "with_x"),
    [
        (ms.ShuffleSplit(10, test_size=0.25), 1 / 3, 38 / 112),
        (ms.ShuffleSplit(10, test_size=0.2, train_size=0.4), 1 / 2, 1 / 2),
        (ms.ShuffleSplit(10, test_size=50), None, 1 / 2),
        (ms.RepeatedKFold(n_splits=3, n_repeats=4), 1 / 2, 1 / 2),
        (4, 1 / 3, 1 / 3),
        (list(ms.KFold(3, shuffle=True, random_state=0).split(IRIS[0])), 1 / 2, 1 / 2),
        (ms.TimeSeriesSplit(2), None, 2 / 3),
    ],
)
def test_the_ratio_is_known_or_asked_for(cv, without_x, with_x):
    search = searched([1, 2, 3], IRIS, cv=cv)
    with quietly():
        assert compare_search(search, *IRIS).record.test_train_ratio == approx(with_x)
        if without_x:
            assert compare_search(search).record.test_train_ratio == approx(without_x)
        else:
            with pytest.raises(ValueError, match=r"Pass the X, y .* or test_train_ratio"):
                compare_search(search)


def test_groups_give_the_real_splits():
    search = searched(cv=ms.GroupShuffleSplit(10, test_size=15), groups=GROUPS)
    assert compare_search(search, X, y, groups=GROUPS).record.test_train_ratio == approx(1 / 3)


def test_results_read_back_from_csv_sorted_and_filtered():
    search = searched([1, 2, None, 4], cv=ms.RepeatedKFold(n_splits=4, n_repeats=3, random_state=0))
    expected = compare_search(search)
    frame = through_csv(search).sort_values("mean_test_score").sort_index(axis=1)
    for held in (frame, pl.from_pandas(frame), search.cv_results_):
        board = compare_search(held, n_folds=4)
        assert {row.name: (row.params, approx(row.adjusted_pvalue)) for row in board.rows} == {
            row.name: (row.params, row.adjusted_pvalue) for row in expected.rows
        }
    kept = compare_search(through_csv(search)[1:], n_folds=4)
    assert kept.record.names == ("max_depth=2", "max_depth=None", "max_depth=4")
    assert kept.record.scores["score"] == approx(expected.record.scores["accuracy"][1:])


def test_params_text_is_never_run(tmp_path):
    frame = through_csv(searched())
    frame.loc[0, "params"] = f"{{'max_depth': open({str(tmp_path / 'ran')!r}, 'w')}}"
    assert compare_search(frame, n_folds=5).record.names[0].startswith("max_depth=open(")
    assert not list(tmp_path.iterdir())


def test_names_are_brief_and_unique():
    grid = {"model": [BAYES, TREE, TREE], "verbose": [False]}
    search = ms.GridSearchCV(Pipeline([("model", BAYES)]), grid).fit(X, y)
    tree = "model=DecisionTreeClassifier(random_state=0)"
    for board in (compare_search(search), compare_search(through_csv(search), n_folds=5)):
        assert board.record.names == ("model=GaussianNB()", f"{tree} #1", f"{tree} #2")
        assert board.compare(1, 2).ttest.pvalue == 1


def test_numpy_values_of_a_randomised_search_survive_csv():
    grid = {"var_smoothing": np.logspace(-3, 2, 6)}
    search = ms.RandomizedSearchCV(BAYES, grid, n_iter=4, random_state=0).fit(X, y)
    board = compare_search(through_csv(search), n_folds=5)
    assert board.leader.params == search.best_params_


@pytest.mark.parametrize("refit", ["f1", False, lambda results: 0])
def test_several_metrics(refit):
    search = searched(scoring=["accuracy", "f1"], refit=refit)
    board = compare_search(search, metric="accuracy")
    assert board.leader.mean_score == approx(search.cv_results_["mean_test_accuracy"].max())
    assert list(board.compare(0, 1).ttests) == ["accuracy", "f1"]
    if refit == "f1":
        assert compare_search(search).metric == "f1"
    else:
        with pytest.raises(ValueError, match="Pass the one to rank by as metric"):
            compare_search(search)


@pytest.mark.parametrize("halving", [ms.HalvingGridSearchCV, ms.HalvingRandomSearchCV])
@pytest.mark.parametrize("n_depths", [4, 6])
def test_halving_compares_within_the_last_round_of_two(halving, n_depths):
    grid = {"max_depth": list(range(1, n_depths + 1))}
    search = halving(TREE, grid, factor=2, min_resources=30, random_state=0).fit(X, y)
    board = compare_search(search)
    rounds = np.repeat(range(search.n_iterations_), search.n_candidates_)
    last = np.flatnonzero(np.bincount(rounds) > 1)[-1]
    assert {row.index for row in board.rows} == set(np.flatnonzero(rounds == last))
    assert set(board.excluded) == set(np.flatnonzero(rounds != last))
    assert board.leader.params == search.best_params_
    assert "selected_on_same_data" in codes(board)


def test_the_last_round_of_halving_alone_is_refused():
    grid = {"max_depth": list(range(1, 10))}
    search = ms.HalvingGridSearchCV(TREE, grid, cv=3, min_resources=12, random_state=0).fit(X, y)
    assert search.n_candidates_ == [9, 3, 1]
    board = compare_search(search)
    assert (len(board.rows), len(board.excluded)) == (3, 10)
    # From scikit-learn 1.10, this row is all that cv_results_ holds.
    frame = through_csv(search)
    assert len(frame) == (1 if hasattr(search, "all_cv_results_") else 13)
    with pytest.raises(ValueError, match="all_cv_results_"):
        compare_search(frame[-1:], n_folds=3)


@pytest.mark.parametrize("scoring", [None, make_scorer(adjusted_rand_score)])
def test_a_clustering_search_with_text_labels(scoring):
    labels, cv = np.array(["a", "b", "c"])[IRIS[1]], ms.KFold(5, shuffle=True, random_state=0)
    search = ms.GridSearchCV(KMeans(random_state=0), {"n_clusters": [2, 3]}, scoring=scoring, cv=cv)
    board = compare_search(search.fit(IRIS[0], labels), IRIS[0], labels)
    assert board.leader.params == search.best_params_


def test_a_maximised_loss_can_be_ranked_the_right_way():
    scoring = make_scorer(zero_one_loss)
    search = searched([1, 3], IRIS, scoring=scoring)
    assert search.best_params_["max_depth"] == 1
    assert compare_search(search, greater_is_better=False).leader.name == "max_depth=3"


def test_the_simplest_must_be_shown_not_to_trail():
    noise = np.array([0.1, -0.1, 0.05, -0.05, 0])
    scores = np.array([0.709 + noise, 0.767 + noise / 100, 0.768 - noise / 100])
    results = {f"split{n}_test_score": column for n, column in enumerate(scores.T)}
    results["params"] = [{"max_depth": depth} for depth in (1, 2, 3)]
    assert len(compare_search(results, n_folds=5, rope=0.01).contenders) == 3
    assert refit_simplest("max_depth", rope=0.01, n_folds=5)(results) == 1
    assert refit_simplest("max_depth", rope=0, n_folds=5)(results) == 2


def close_results(**columns):
    """Three candidates within 0.002 of each other, the best last, after one that failed."""
    noise = np.random.default_rng(0).normal(0, 1e-4, (4, 5))
    scores = np.array([[np.nan], [0.8], [0.801], [0.802]]) + noise
    return {f"split{n}_test_score": column for n, column in enumerate(scores.T)} | columns


@pytest.mark.parametrize(
    ("by", "depths", "index"),
    [
        ("depth", [1, 3, 2, 4], 2),
        ("depth", [1, None, 9, np.inf], 2),
        ("depth", [1, 2, 2, 3], 2),  # ties go to the better score
        ("fit_time", [1, 3, 2, 4], 1),
        (lambda row: -row.params["depth"], [9, 5, 2, 4], 1),
    ],
)
def test_what_counts_as_simplest(by, depths, index):
    results = close_results(params=[{"depth": x} for x in depths], mean_fit_time=[0, 1, 3, 2])
    assert refit_simplest(by, rope=0.01, n_folds=5)(results) == index


def test_nothing_is_picked_from_a_withheld_board():
    results = close_results(params=[{"depth": x} for x in range(4)])
    with quietly(), pytest.raises(ValueError, match=r"No row.* refit_simplest\(accept="):
        refit_simplest("depth", rope=1, n_folds=5, metric="accuracy")(
            {key.replace("score", "accuracy"): column for key, column in results.items()}
        )
    assert refit_simplest("depth", rope=1, n_folds=5, accept=["wide_rope"])(results) == 1


@pytest.mark.parametrize("bad", [{"by": 3}, {"rope": -1}, {"n_folds": 1}, {"accept": ["nothing"]}])
def test_a_bad_refit_rule_is_refused_before_the_search(bad):
    with pytest.raises((TypeError, ValueError), match=next(iter(bad))):
        refit_simplest(**{"by": "depth", "rope": 0.01, "n_folds": 5} | bad)


def test_a_search_with_the_refit_rule_pickles_and_keeps_its_fit_times(tmp_path):
    rule = refit_simplest("max_depth", rope=0.15, n_folds=5, metric="f1_macro")
    search = searched([3, 2, 1], IRIS, scoring=["accuracy", "f1_macro"], refit=rule)
    assert pickle.loads(pickle.dumps(search)).best_estimator_.max_depth == 2
    board = compare_search(search, metric="accuracy")
    board.save(tmp_path / "board.npz")
    for again in (board, board.retest(rope=0.1), load(tmp_path / "board.npz")):
        times = {row.index: row.fit_time for row in again.rows}
        assert times == dict(enumerate(search.cv_results_["mean_fit_time"]))
    assert compare_search(close_results(), n_folds=5).leader.fit_time is None


@pytest.mark.filterwarnings("ignore:Scoring failed")
def test_a_failure_scored_as_no_loss_never_leads():
    options = {"scoring": "neg_mean_squared_error", "error_score": 0, "refit": False}
    search = ms.GridSearchCV(KNeighborsRegressor(), {"n_neighbors": [5, 999]}, **options).fit(X, y)
    assert list(compare_search(search).excluded) == [1]
    with pytest.raises(ValueError, match="either perfect or failed"):
        compare_search(through_csv(search), n_folds=5)


def test_leave_one_out_goes_by_the_scorer_not_its_key():
    options = {"data": (X[:8], y[:8]), "cv": ms.LeaveOneOut(), "refit": False}
    search = searched(
        scoring={"F": make_scorer(f1_score, zero_division=0), "f1": "f1_micro"}, **options
    )
    assert compare_search(search, metric="f1").leader.ttest.n_folds == 8
    with pytest.raises(ValueError, match="one row"):
        compare_search(search, metric="F")


def test_a_perfect_candidate_with_rounded_times_is_no_failure():
    frame = through_csv(searched([1, 2], (np.c_[y], y))).assign(mean_score_time=0.001).round(2)
    assert compare_search(frame, n_folds=5).excluded == {}


def test_an_unseeded_splitters_scores_are_all_kept():
    groups = np.arange(len(y)) % 4
    search = searched(cv=ms.GroupShuffleSplit(12, test_size=2), groups=groups)
    with quietly():
        assert compare_search(search, X, y, groups=groups).leader.ttest.df == 11


def test_a_frozen_candidate_is_flagged():
    grid = {"scale": [FrozenEstimator(StandardScaler().fit(X)), StandardScaler()]}
    search = ms.GridSearchCV(Pipeline([("scale", None), ("model", BAYES)]), grid).fit(X, y)
    with pytest.warns(ComparisonWarning, match="frozen_step"):
        compare_search(search)


SEARCH = searched(cv=ms.RepeatedKFold(n_splits=5, n_repeats=2))
FRAME = pd.DataFrame(SEARCH.cv_results_)


@pytest.mark.parametrize(
    ("search", "options", "cause"),
    [
        (ms.GridSearchCV(TREE, {}), {}, "fitted"),
        ("results.csv", {}, "must be a fitted search"),
        (SEARCH, {"n_folds": 10}, "contradicts"),
        (SEARCH, {"metric": "f1"}, "metric must be one of"),
        (FRAME, {}, "Pass n_folds"),
        (searched(cv=ms.KFold().split(X)), {"X": X}, "Pass n_folds"),
        (FRAME.drop(columns="split3_test_score"), {"n_folds": 5}, "lacks the column split3"),
        (FRAME[["params", "mean_test_score"]], {"n_folds": 5}, "means alone"),
        (FRAME.assign(split0_test_score=np.nan), {"n_folds": 5}, "No candidate has usable"),
    ],
)
def test_bad_input(search, options, cause):
    with pytest.raises((ValueError, TypeError), match=cause):
        compare_search(search, **options)


@pytest.mark.parametrize(
    "second",
    [SEARCH, [SEARCH], SEARCH.cv_results_, FRAME, 0.01, np.float64(0.01), "f1", y, X[:, 1:], [0.1]],
    ids=lambda second: type(second).__name__,
)
def test_what_cannot_be_the_searchs_data_is_refused(second):
    with pytest.raises((TypeError, ValueError), match=r"^X "):
        compare_search(SEARCH, second)


@pytest.mark.parametrize("second", [FRAME, 0.01], ids=["results", "number"])
def test_saved_results_refuse_it_too(second):
    with pytest.raises(TypeError, match=r"^X "):
        compare_search(FRAME, second, n_folds=5)


@pytest.mark.parametrize("given", [X.tolist(), pd.DataFrame(X).rename(columns={0: "fit"})])
def test_the_searchs_data_may_come_in_another_container(given):
    assert compare_search(SEARCH, given, y).leader.index == SEARCH.best_index_


def test_a_true_zero_is_no_failure():
    data = make_classification(300, weights=[0.93], class_sep=0.7, random_state=0)
    search = searched([1, 3, 8], data, scoring="f1", cv=10, error_score=0)
    assert any(
        search.cv_results_[f"split{n}_test_score"][search.best_index_] == 0 for n in range(10)
    )
    board = compare_search(search)
    assert (board.leader.index, board.excluded) == (search.best_index_, {})


def test_leave_one_out_with_an_error_score_of_zero():
    search = searched([-1, 1, 3], (X[:30], y[:30]), cv=ms.LeaveOneOut(), error_score=0)
    board = compare_search(search)
    assert (board.leader.index, list(board.excluded)) == (search.best_index_, [0])


@pytest.mark.filterwarnings("ignore:Scoring failed")
@pytest.mark.parametrize("is_negated", [True, False])
def test_a_failure_on_one_split_that_flatters_is_excluded(is_negated):
    rows = np.arange(len(y))
    cv = [(rows[:size], rows[size : size + 20]) for size in (10, 40, 60)]
    scoring = make_scorer(mean_squared_error, greater_is_better=not is_negated)
    options = {"scoring": scoring, "error_score": 0, "cv": cv}
    search = ms.GridSearchCV(KNeighborsRegressor(), {"n_neighbors": [5, 20]}, **options).fit(X, y)
    board = compare_search(search, greater_is_better=is_negated)
    assert board.excluded == {1: "gave the error_score of a failed fit (0) on 1 of 3 splits"}


@pytest.mark.filterwarnings("ignore:Scoring failed")
@pytest.mark.parametrize("error_score", [np.nan, 0])
@pytest.mark.parametrize("n_with_it", [1, 2])
def test_a_metric_that_some_candidates_lack_is_kept_for_the_others(error_score, n_with_it):
    def loss(model, X, y):
        if model.max_depth == 1:
            raise ValueError
        return model.score(X, y) - 1.5

    options = {"scoring": {"f1": "f1", "loss": loss}, "refit": "f1", "error_score": error_score}
    search = searched(range(1, n_with_it + 2), **options)
    scores = read_candidates(search, None, None).scores
    assert list(scores) == ["f1", "loss"][:n_with_it]
    if n_with_it == 2:
        expected = [np.nan, *search.cv_results_["mean_test_loss"][1:]]
        np.testing.assert_allclose(scores["loss"].mean(axis=1), expected)


def test_a_metric_that_is_missing_on_one_split_is_missing_on_all():
    table = pd.DataFrame(searched(scoring=["accuracy", "f1"], refit=False).cv_results_)
    table.loc[2, "split3_test_f1"] = np.nan
    scores = read_candidates(table, "accuracy", None).scores["f1"]
    assert np.isnan(scores).sum(axis=1).tolist() == [0, 0, 5]


@pytest.mark.parametrize(
    ("cv", "n_groups", "options"),
    [
        (ms.LeaveOneGroupOut(), 3, {}),
        (ms.LeaveOneGroupOut(), 4, {"X": X, "y": y}),
        (ms.LeavePGroupsOut(2), 5, {"test_train_ratio": 2 / 3}),
    ],
)
def test_the_splits_tell_that_there_are_few_groups(cv, n_groups, options):
    search = searched(cv=cv, groups=np.arange(len(y)) % n_groups)
    with pytest.warns(ComparisonWarning, match=f"only {n_groups} groups"):
        assert compare_search(search, **options).withheld == ("few_groups",)


def test_saved_results_read_the_groups_that_they_are_given():
    groups = np.arange(len(y)) % 3
    results = searched(cv=ms.LeaveOneGroupOut(), groups=groups).cv_results_
    with pytest.warns(ComparisonWarning, match="only 3 groups"):
        compare_search(results, groups=groups, n_folds=3)


def test_a_pair_is_widened_and_the_rows_keep_the_published_test():
    auto, published = (compare_search(SEARCH, ttest_method=x) for x in ("auto", "corrected"))
    assert [x.adjusted_pvalue for x in auto.rows] == [x.adjusted_pvalue for x in published.rows]
    widened, plain = (board.compare(0, 2).ttest for board in (auto, published))
    gaps = [np.subtract(*SEARCH.cv_results_[f"split{n}_test_score"][[0, 2]]) for n in range(10)]
    assert plain.scale**2 == approx(np.var(gaps, ddof=1) * (1 / 10 + 1 / 4))
    assert widened.scale**2 == approx(3 * plain.scale**2)
    with pytest.raises(ValueError, match="ttest_method must be one of"):
        compare_search(SEARCH, ttest_method="half_sample")


@pytest.mark.parametrize(
    ("name", "values", "simplest"),
    [
        ("ridge__alpha", [0.1, 10, 1], 10),
        ("min_samples_leaf", [1, 20, 5], 20),
        ("min_frequency", [None, 2, 5], 5),
        ("svc__C", [1, 0.1, 10], 0.1),
    ],
)
def test_more_of_a_regulariser_is_simpler(name, values, simplest):
    scores = np.random.default_rng(0).normal(0.8, 0.001, (5, 3))
    results = {f"split{n}_test_score": x for n, x in enumerate(scores)}
    results["params"] = [{name: value} for value in values]
    by = name.rpartition("__")[2]
    assert compare_search(results, n_folds=5, rope=0.05).pick(by).params == {name: simplest}
    assert values[refit_simplest(by, rope=0.05, n_folds=5)(results)] == simplest
