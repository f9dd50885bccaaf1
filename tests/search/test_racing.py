"""The racing searches, against scikit-learn's on the same splits."""

import pickle
import warnings

import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure
from scipy import sparse
from scipy.stats import loguniform
from sklearn import config_context
from sklearn import model_selection as ms
from sklearn.base import clone, is_classifier
from sklearn.exceptions import FitFailedWarning
from sklearn.linear_model import Ridge
from sklearn.metrics import get_scorer, make_scorer, mean_squared_error, zero_one_loss
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KernelDensity, KNeighborsClassifier
from sklearn.pipeline import Pipeline
from sklearn.svm import SVC
from sklearn.tree import DecisionTreeClassifier
from sklearn.utils.estimator_checks import check_estimator

from sklcompare import RaceDisplay, RacingGridSearchCV, RacingRandomSearchCV
from tests.helpers import BAYES, GROUPS, TARGET, TREE, Logged, NeverFitted, X, calls, compare, y

CV = ms.RepeatedKFold(n_splits=3, n_repeats=2, random_state=0)
NEIGHBOURS, GRID = KNeighborsClassifier(), {"n_neighbors": [1, 3, 5, 75, 80]}
ALPHAS = {"alpha": [0.1, 1, 1000]}
WEIGHTS = np.arange(len(y)) % 5 + 1.0


def raced(estimator=NEIGHBOURS, grid=GRID, X=X, y=y, params=None, **options):
    return RacingGridSearchCV(estimator, grid, **{"cv": CV} | options).fit(X, y, **params or {})


def assert_like_grid_search(estimator, grid, X=X, y=y, params=None, **options):
    race = raced(estimator, grid, X, y, params, **options)
    full = ms.GridSearchCV(estimator, grid, **{"cv": CV} | options).fit(X, y, **params or {})
    ours, theirs = race.cv_results_, full.cv_results_
    assert list(ours) == [*theirs, "n_splits_run"]
    for heading, column in theirs.items():
        if heading.startswith("split"):
            was_run = int(heading[5:].partition("_")[0]) < ours["n_splits_run"]
            np.testing.assert_array_equal(ours[heading], np.where(was_run, column, np.nan))
        elif heading.startswith("param_"):
            assert ours[heading].tolist() == column.tolist()
        elif heading.startswith(("mean_t", "std_t")):
            survived = ours["n_splits_run"] == race.n_splits_
            np.testing.assert_allclose(ours[heading][survived], column[survived])
    for name in ("best_index_", "best_score_", "best_params_", "n_splits_", "multimetric_"):
        assert getattr(race, name) == getattr(full, name)
    assert race.score(X, y) == full.score(X, y)
    return race


STEPS = [{"model": [BAYES]}, {"model": [TREE], "model__max_depth": [1, None]}]
CASES = {
    "train scores": (NEIGHBOURS, GRID, {"return_train_score": True}),
    "several metrics": (NEIGHBOURS, GRID, {"scoring": ["f1", "roc_auc"], "refit": "roc_auc"}),
    "a function of several": (
        NEIGHBOURS,
        GRID,
        {"scoring": lambda m, X, y: {"rows": len(y), "right": m.score(X, y)}, "refit": "right"},
    ),
    "text labels in a frame": (
        NEIGHBOURS,
        GRID,
        {"X": pd.DataFrame(X).add_prefix("x"), "y": pd.Series(y).map({0: "no", 1: "yes"})},
    ),
    "lists": (NEIGHBOURS, GRID, {"X": X.tolist(), "y": y.tolist()}),
    "sparse": (Ridge(), ALPHAS, {"X": sparse.coo_array(X), "y": TARGET}),
    "two targets": (Ridge(), ALPHAS, {"y": np.c_[TARGET, y]}),
    "no target": (KernelDensity(), {"bandwidth": [0.1, 1, 10]}, {"y": None}),
    "a kernel": (SVC(kernel="precomputed"), {"C": [1e-4, 1]}, {"X": X @ X.T}),
    "steps": (Pipeline([("model", BAYES)]), STEPS, {}),
    "groups": (NEIGHBOURS, GRID, {"cv": ms.GroupKFold(), "params": {"groups": GROUPS}}),
    "time": (Ridge(), ALPHAS, {"y": TARGET, "cv": ms.TimeSeriesSplit()}),
    "one split": (NEIGHBOURS, GRID, {"cv": ms.PredefinedSplit(np.where(GROUPS % 4, -1, 0))}),
    "masks": (NEIGHBOURS, GRID, {"cv": [(n != GROUPS % 3, n == GROUPS % 3) for n in range(3)]}),
    "one candidate": (BAYES, {}, {}),
    "identical candidates": (NEIGHBOURS, {"leaf_size": [10, 20, 30]}, {}),
}


@pytest.mark.parametrize(("estimator", "grid", "options"), CASES.values(), ids=CASES)
def test_it_gives_what_a_grid_search_gives(estimator, grid, options):
    assert_like_grid_search(estimator, grid, **options)


def test_it_saves_fits_and_the_dropped_rank_last():
    results = raced().cv_results_
    assert results["n_splits_run"][-1] < 6
    assert results["rank_test_score"][-1] > 3
    assert (results["mean_fit_time"] > 0).all()
    assert (results["mean_score_time"] > 0).all()
    assert raced(tolerance=0.2).cv_results_["n_splits_run"].sum() < results["n_splits_run"].sum()


def test_weights_reach_the_fits_and_the_scores():
    params = {"sample_weight": WEIGHTS}
    # Routing spells out what a search does by itself only from scikit-learn 1.7.
    with config_context(enable_metadata_routing=True):
        model = Ridge().set_fit_request(sample_weight=True).set_score_request(sample_weight=True)
        expected = ms.cross_val_score(model, X, TARGET, cv=CV, params=params)
    np.testing.assert_allclose(raced(Ridge(), {}, X, TARGET, params).race_.scores[0], expected)


def test_routed_weights_reach_only_who_asks():
    with config_context(enable_metadata_routing=True):
        scoring = {
            name: get_scorer("r2").set_score_request(sample_weight=name == "weighted")
            for name in ("weighted", "plain")
        }
        model, params = Ridge().set_fit_request(sample_weight=False), {"sample_weight": WEIGHTS}
        options = {"scoring": scoring, "refit": "weighted"}
        assert_like_grid_search(model, ALPHAS, X, TARGET, params, **options)


def test_a_number_of_folds_gives_the_comparators_splits_and_seeds():
    tree = DecisionTreeClassifier(max_features=1)
    for groups in (None, GROUPS):
        race = raced(tree, {}, params={"groups": groups}, cv=3, n_repeats=2, random_state=0)
        scores = compare(tree, groups=groups, cv=3, n_repeats=2, ttest_method="corrected").record
        np.testing.assert_array_equal(race.race_.scores[0], scores.scores["accuracy"][0])
    assert raced(BAYES, {}, cv=None).n_splits_ == 25


def test_one_seed_decides_everything_for_any_n_jobs():
    tree, grid = DecisionTreeClassifier(max_features=1), {"max_depth": [1, 2, 5]}
    one, two = (raced(tree, grid, cv=2, random_state=3, n_jobs=n_jobs) for n_jobs in (1, 2))
    np.testing.assert_array_equal(one.race_.scores, two.race_.scores)
    np.testing.assert_array_equal(one.predict_proba(X), two.predict_proba(X))


def test_a_random_search_draws_scikit_learns_candidates():
    options = {"n_iter": 4, "cv": CV, "random_state": 1}
    race, full = (
        search(Ridge(), {"alpha": loguniform(1, 1e4)}, **options).fit(X, TARGET)
        for search in (RacingRandomSearchCV, ms.RandomizedSearchCV)
    )
    assert race.cv_results_["params"] == full.cv_results_["params"]
    assert (race.best_index_, race.best_score_) == (full.best_index_, full.best_score_)


@pytest.mark.parametrize("error_score", [np.nan, 0])
def test_a_failed_candidate_leaves_and_never_wins(error_score):
    options = {"scoring": "neg_mean_squared_error", "error_score": error_score}
    with pytest.warns(FitFailedWarning, match="(?s)1 of 2 candidates failed.*alpha=-1: Invalid"):
        race = raced(Ridge(), {"alpha": [-1, 1]}, y=TARGET, **options)
    results = race.cv_results_
    assert (race.best_index_, results["rank_test_score"].tolist()) == (1, [2, 1])
    np.testing.assert_equal(results["split1_test_score"][0], error_score)
    assert np.isnan([results["split2_test_score"][0], results["mean_test_score"][0]]).all()
    assert "1 failed" in str(race.race_)


def test_failures_that_end_the_search():
    with pytest.raises(ValueError, match=r"(?s)Every candidate failed.*'alpha' parameter"):
        raced(Ridge(), {"alpha": [-1, -2]})
    with pytest.raises(ValueError, match="'alpha' parameter") as caught:
        raced(Ridge(), {"alpha": [1, -2]}, error_score="raise")
    assert "'alpha=-2' on split 0" in caught.value.__notes__[0]


def test_a_side_metric_that_fails_does_not_end_the_race():
    with pytest.warns(UserWarning, match="12 of 12 fits warned.*'neg_log_loss' failed"):
        race = raced(SVC(), {"C": [1, 1]}, scoring=["neg_log_loss", "f1"], refit="f1")
    assert np.isnan(race.cv_results_["mean_test_neg_log_loss"]).all()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"refit": len}, "function as refit"),
        ({"scoring": ["f1", "accuracy"]}, "refit must name"),
        (
            {"scoring": ["f1", "accuracy"], "refit": False, "error_score": "raise"},
            "refit must name",
        ),
        ({"scoring": "acuracy"}, "scoring"),
        ({"tolerance": np.nan}, "tolerance"),
        ({"n_repeats": 2}, "n_repeats applies only"),
        ({"cv": []}, "no splits"),
        ({"grid": []}, "no candidates"),
        ({"grid": {"smoothing": [1]}}, "^Invalid parameter 'smoothing'"),
        ({"y": y[1:]}, "inconsistent numbers"),
        ({"estimator": SVC(kernel="precomputed")}, "square"),
    ],
)
def test_bad_input_is_refused_before_any_fit(options, message):
    with pytest.raises((TypeError, ValueError), match=message) as caught:
        raced(**{"estimator": NeverFitted(), "grid": {}} | options)
    assert "before any fit" not in str(caught.value)


def test_rows_that_follow_time_are_not_shuffled_unasked():
    dated = pd.DataFrame(X, index=pd.date_range("2020", periods=len(X)))
    with pytest.raises(ValueError, match="times="):
        raced(Ridge(), ALPHAS, dated, np.cumsum(TARGET), cv=2)
    assert raced(Ridge(), ALPHAS, dated, np.cumsum(TARGET)).n_splits_ == 6
    assert raced(Ridge(), ALPHAS, dated, TARGET, cv=2).n_splits_ == 10


def test_it_clones_pickles_and_nests():
    race = raced(X=pd.DataFrame(X).add_prefix("x"), cv=3, n_repeats=1, random_state=0)
    assert is_classifier(race)
    assert not hasattr(race, "decision_function")
    assert (race.feature_names_in_[0], race.classes_.tolist()) == ("x0", [0, 1])
    assert str(pickle.loads(pickle.dumps(race)).race_) == str(race.race_)
    assert not hasattr(raced(refit=False), "predict")
    nested = clone(race).set_params(param_grid={"n_neighbors": [1, 5]})
    record = compare(nested, cv=2, n_repeats=1, ttest_method="corrected").record
    expected = ms.cross_val_score(nested, X, y, cv=list(record.splits))
    np.testing.assert_array_equal(record.scores["accuracy"][0], expected)


def test_groups_are_routed_into_a_nested_race():
    race = RacingGridSearchCV(BAYES, {}, cv=4)
    with config_context(enable_metadata_routing=True), pytest.raises(ValueError, match="4 groups"):
        ms.cross_validate(race, X, y, cv=ms.GroupKFold(2), params={"groups": GROUPS % 6})


def test_a_wider_grid_reuses_the_fits(tmp_path):
    def n_fits(values):
        options = {"memory": tmp_path / "cache", "random_state": 0, "refit": False}
        before = len(calls(tmp_path))
        race = raced(Logged(tmp_path), {"var_smoothing": values}, **options)
        assert race.race_.n_splits_run.tolist() == [6] * len(values)
        return len(calls(tmp_path)) - before

    assert [n_fits([1e-9, 1e-8]), n_fits([1e-7, 1e-9, 1e-8])] == [12, 6 + 2]


def test_it_says_and_shows_what_it_did(capsys):
    search = raced(verbose=1, scoring="accuracy")
    n_run, race = search.cv_results_["n_splits_run"], search.race_
    printed, bar = capsys.readouterr()
    assert f" {n_run.sum()}/{n_run.sum()} " in bar.rpartition("\r")[2]
    assert printed.startswith(f"Winner: n_neighbors={search.best_params_['n_neighbors']}, ")
    assert f"accuracy of {search.best_score_:.2f}"[:-1] in printed
    assert f"{sum(n_run == 6)} ran every split, {sum(n_run < 6)} dropped out" in printed
    assert f"{n_run.sum()} of 30 fits, which saved {1 - n_run.sum() / 30:.0%}" in printed

    x, gap = RaceDisplay.from_result(race, ax=Figure().add_subplot()).lines_[1].get_data()
    assert x[np.isfinite(gap)].tolist() == n_run[n_run < 6].tolist()
    last = race.scores[[-1, race.winner], : n_run[-1]].mean(axis=1)
    assert gap[np.isfinite(gap)][-1] == pytest.approx(last[0] - last[1])


def test_no_estimator_check_fails_that_a_grid_search_passes():
    def failures(search, **options):
        search = search(
            GaussianNB(), {"var_smoothing": [0.1]}, cv=2, error_score="raise", **options
        )
        with warnings.catch_warnings(action="ignore"):
            checks = check_estimator(search, on_fail=None)
        return {check["check_name"] for check in checks if check["status"] == "failed"}

    assert failures(RacingGridSearchCV, n_repeats=1) <= failures(ms.GridSearchCV)


@pytest.mark.parametrize(
    "scoring",
    [
        make_scorer(zero_one_loss),
        lambda model, X, y: zero_one_loss(y, model.predict(X)),
        lambda model, X, y: {"error": zero_one_loss(y, model.predict(X))},
        {"accuracy": "accuracy", "error": make_scorer(zero_one_loss)},
    ],
)
def test_a_race_on_a_loss_whose_sign_was_not_flipped_is_refused(scoring):
    refit = "error" if isinstance(scoring, dict) else True
    search = RacingGridSearchCV(
        NeverFitted(), {"var_smoothing": [1, 2]}, scoring=scoring, refit=refit
    )
    with pytest.raises(ValueError, match="worst candidate would win"):
        search.fit(X, y)


def test_a_race_of_regressors_takes_a_loss_only_with_its_sign_flipped():
    with pytest.raises(ValueError, match="greater_is_better=False"):
        raced(Ridge(), ALPHAS, y=TARGET, scoring=make_scorer(mean_squared_error))
    flipped = make_scorer(mean_squared_error, greater_is_better=False)
    assert raced(Ridge(), ALPHAS, y=TARGET, scoring=flipped).best_score_ < 0
