"""What keeps a race from a wrong winner: backtests, refusals, warnings and comparable ranks."""

import numpy as np
import pandas as pd
import pytest
from scipy.stats import loguniform, rankdata
from sklearn import config_context
from sklearn import model_selection as ms
from sklearn.datasets import make_classification, make_friedman1
from sklearn.frozen import FrozenEstimator
from sklearn.linear_model import Ridge
from sklearn.metrics import make_scorer, mean_squared_error
from sklearn.neighbors import KNeighborsRegressor
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.tree import DecisionTreeClassifier

from sklcompare import ComparisonWarning, RacingGridSearchCV, RacingRandomSearchCV
from tests.helpers import BAYES, GROUPS, TARGET, NeverFitted, X, y

from .test_racing import ALPHAS, CV, NEIGHBOURS, WEIGHTS, assert_like_grid_search, raced

R = np.random.default_rng
MAE = "neg_mean_absolute_error"
# The feature tells nothing in the first 100 rows, so the early windows favour the wrong alpha.
LATE_X = R(0).normal(size=(440, 1))
LATE_Y = 2 * LATE_X[:, 0] * (np.arange(440) > 100) + R(9).normal(size=440)
LATE = Ridge(), {"alpha": [1, 1e5]}


def printed(search):
    return " ".join(str(search.race_).split())


def test_the_first_windows_of_a_backtest_drop_nobody():
    race = assert_like_grid_search(*LATE, LATE_X, LATE_Y, cv=ms.TimeSeriesSplit(10), scoring=MAE)
    assert race.best_params_ == {"alpha": 1}
    assert "backtest" in printed(race)


def test_the_model_that_learns_faster_does_not_win_a_backtest():
    grid = {"model": [Ridge(), KNeighborsRegressor(25)]}
    data = make_friedman1(1100, 5, noise=1, random_state=1)
    model, cv = Pipeline([("model", Ridge())]), ms.TimeSeriesSplit(15)
    assert assert_like_grid_search(model, grid, *data, cv=cv).best_index_ == 1


@pytest.mark.parametrize("window", [None, 40])
def test_a_backtest_is_known_whatever_the_order_of_its_rows(window):
    order = R(0).permutation(440)
    place, windows = np.argsort(order), ms.TimeSeriesSplit(10, max_train_size=window)
    cv = [(place[train], place[test]) for train, test in windows.split(order)]
    race = assert_like_grid_search(*LATE, LATE_X[order], LATE_Y[order], cv=cv, scoring=MAE)
    assert race.race_.n_splits_run.tolist() == [10, 10]


@pytest.mark.parametrize("cv", [ms.KFold(8), ms.ShuffleSplit(8, test_size=0.2, random_state=0)])
def test_other_splits_are_still_raced(cv):
    race = raced(Ridge(), ALPHAS, y=TARGET, cv=cv)
    assert race.race_.dropped[-1]
    assert "backtest" not in printed(race)


@pytest.mark.parametrize("cv", [10, ms.TimeSeriesSplit(10)])
def test_times_give_the_backtest_of_the_sorted_rows(cv):
    order = R(0).permutation(440)
    times = pd.date_range("2020", periods=440)[order]
    race = raced(*LATE, LATE_X[order], LATE_Y[order], {"times": times}, cv=cv, scoring=MAE)
    full = ms.GridSearchCV(*LATE, cv=ms.TimeSeriesSplit(10), scoring=MAE).fit(LATE_X, LATE_Y)
    for heading in ("split0_test_score", "mean_test_score"):
        np.testing.assert_allclose(race.cv_results_[heading], full.cv_results_[heading])
    assert "shuffled" not in printed(race)


class Timed(Ridge):
    def fit(self, X, y, times=None):
        assert len(times) == len(y)
        self.latest_ = max(times)
        return super().fit(X, y)


@pytest.mark.parametrize("is_routed", [False, True])
def test_an_estimator_that_takes_times_gets_them(is_routed):
    with config_context(enable_metadata_routing=is_routed):
        model = Timed().set_fit_request(times=True) if is_routed else Timed()
        options = {"cv": 3, "scoring": lambda model, X, y: model.latest_}
        race = raced(model, {}, LATE_X, LATE_Y, {"times": np.arange(440)}, **options)
    assert race.race_.scores.tolist() == [[109, 219, 329]]
    assert race.best_estimator_.latest_ == 439


@pytest.mark.parametrize("is_routed", [False, True])
def test_times_reach_a_nested_race(is_routed):
    race, params = RacingGridSearchCV(*LATE, cv=3), {"times": np.arange(440)}
    with config_context(enable_metadata_routing=is_routed):
        outer = ms.cross_validate(race, LATE_X, LATE_Y, cv=2, params=params, return_estimator=True)
    assert [inner.n_splits_ for inner in outer["estimator"]] == [3, 3]


@pytest.mark.parametrize(
    ("params", "options", "message"),
    [
        ({"groups": GROUPS}, {}, "times and groups"),
        ({}, {"n_repeats": 2}, "n_repeats cannot"),
        ({}, {"cv": ms.KFold()}, "trains on later times"),
        ({"times": [1, 2, 3]}, {}, "same length"),
        ({}, {"accept": ["nothing"]}, "no diagnostic's code"),
    ],
)
def test_bad_times_and_codes_are_refused_before_any_fit(params, options, message):
    params = {"times": np.arange(len(y))} | params
    with pytest.raises(ValueError, match=message):
        raced(NeverFitted(), {}, params=params, **{"cv": 3} | options)


def test_the_printed_race_says_that_it_shuffled():
    assert "were shuffled" in printed(race := raced(cv=3))
    assert "times=" in printed(race)
    assert "shuffled" not in printed(raced(cv=ms.KFold()))


THRICE = {"X": np.repeat(X, 3, axis=0), "y": np.repeat(TARGET, 3)}
IDS = pd.Index(GROUPS, name="patient_id")
BY_ID = {"X": pd.DataFrame(X, index=IDS), "y": R(0).normal(size=len(y))[GROUPS] + TARGET / 100}
DATES = pd.date_range("2020", periods=len(y))
DATED = {"X": pd.DataFrame(X, index=DATES), "y": np.cumsum(TARGET)}
REFUSED = {
    "duplicate_rows": THRICE,
    "repeated_ids": BY_ID,
    "shuffled_time": DATED,
    "time_ordered": DATED | {"X": pd.DataFrame(X, index=DATES[::-1]), "cv": ms.TimeSeriesSplit()},
    "reversed_scorer": {"y": TARGET, "scoring": make_scorer(mean_squared_error)},
}


@pytest.mark.parametrize(("code", "options"), REFUSED.items(), ids=REFUSED)
def test_a_race_refuses_unless_the_code_is_accepted(code, options):
    options = {"cv": 2, "random_state": 0} | options
    with pytest.raises(ValueError, match=rf"accept=\['{code}'\]"):
        raced(Ridge(), ALPHAS, accept=["few_groups"], **options)
    assert raced(Ridge(), ALPHAS, accept=[code], **options).best_params_


NOISY = make_classification(300, 5, flip_y=0.3, random_state=0)


def test_copies_cannot_make_one_neighbour_win():
    data = NEIGHBOURS, {"n_neighbors": [1, 45]}, *(np.repeat(x, 3, axis=0) for x in NOISY)
    with pytest.raises(ValueError, match="duplicate_rows"):
        raced(*data, cv=None)
    groups = np.repeat(np.arange(300), 3)
    assert raced(*data, {"groups": groups}, cv=None, random_state=0).best_index_ == 1


FROZEN = Pipeline([("scale", StandardScaler()), ("model", BAYES)])
WARNED = {
    "duplicate_rows": THRICE,
    "repeated_ids": BY_ID,
    "few_groups": {"y": TARGET, "cv": 3, "params": {"groups": GROUPS % 3}},
    "frozen_step": {
        "estimator": FROZEN,
        "grid": {"scale": [FrozenEstimator(StandardScaler().fit(X))]},
    },
}


@pytest.mark.parametrize(("code", "options"), WARNED.items(), ids=WARNED)
def test_it_warns_of_the_rest(code, options):
    options = {"estimator": Ridge(), "grid": ALPHAS} | options
    with pytest.warns(ComparisonWarning, match=rf"\[{code}\]"):
        assert raced(**options).best_params_
    raced(accept=code, **options)  # a ComparisonWarning fails a test


def test_only_those_that_ran_every_split_are_ranked_on_another_metric():
    options = {"scoring": ["accuracy", "roc_auc"], "refit": "accuracy", "cv": CV}
    grid = {"n_neighbors": [1, 2, 13, 15, 17]}
    results = raced(NEIGHBOURS, grid, *NOISY, **options).cv_results_
    full = ms.GridSearchCV(NEIGHBOURS, grid, **options).fit(*NOISY).cv_results_
    survived = results["n_splits_run"] == 6
    assert 1 < survived.sum() < 5
    expected = np.full(5, survived.sum() + 1)
    expected[survived] = rankdata(-full["mean_test_roc_auc"][survived], method="min")
    assert results["rank_test_roc_auc"].tolist() == expected.tolist()
    assert np.isnan(results["mean_test_roc_auc"]).tolist() == (~survived).tolist()


@pytest.mark.parametrize("kind", [RacingGridSearchCV, RacingRandomSearchCV])
def test_numpys_global_seed_makes_a_race_repeatable(kind):
    def scores(seed):
        np.random.seed(seed)  # noqa: NPY002
        tree, grid = DecisionTreeClassifier(max_features=1), {"max_depth": range(1, 12)}
        return kind(tree, grid, cv=2, n_repeats=1).fit(X, y).race_.scores.tolist()

    assert scores(0) == scores(0) != scores(1)


def test_a_random_race_takes_a_generator():
    def drawn(seed):
        race = RacingRandomSearchCV(Ridge(), {"alpha": loguniform(1, 9)}, n_iter=2, cv=2)
        race.set_params(random_state=R(seed)).fit(X, TARGET)
        return race.cv_results_["params"], race.best_score_

    assert drawn(0) == drawn(0)
    assert drawn(0)[0] != drawn(1)[0]


def test_a_scorer_that_takes_no_weights_warns():
    options = {"scoring": lambda model, X, y: model.score(X, y), "cv": CV}
    with pytest.warns(UserWarning, match="does not support sample_weight"):
        race = raced(Ridge(), {}, y=TARGET, params={"sample_weight": WEIGHTS}, **options)
    expected = ms.cross_val_score(Ridge(), X, TARGET, params={"sample_weight": WEIGHTS}, **options)
    np.testing.assert_allclose(race.race_.scores[0], expected)


def test_the_plot_is_a_figure(tmp_path):
    raced().race_.plot().savefig(tmp_path / "race.png")
    assert (tmp_path / "race.png").read_bytes().startswith(b"\x89PNG")
