"""Slips that would give a confident wrong answer, on each door that they can reach."""

import numpy as np
import pandas as pd
import polars as pl
import pytest
from sklearn import config_context
from sklearn.dummy import DummyClassifier
from sklearn.linear_model import Ridge
from sklearn.model_selection import GridSearchCV, TimeSeriesSplit
from sklearn.neighbors import KNeighborsRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer

from sklcompare import (
    RacingGridSearchCV,
    compare_fitted,
    compare_per_example,
    compare_predictions,
    compare_scores,
    compare_search,
    correlated_ttest,
    refit_simplest,
)
from tests.helpers import BAYES, GROUPS, TARGET, TREE, X, codes, compare, quietly, words, y

WALK = pd.DataFrame({"date": pd.date_range("2020", periods=120), "x": np.arange(120.0)})
WALK["level"] = np.random.default_rng(0).normal(size=120).cumsum() + WALK["x"] / 5
NEAR, LINE = (
    make_pipeline(FunctionTransformer(lambda X: np.asarray(X[["x"]])), model)
    for model in (KNeighborsRegressor(2), Ridge())
)
FAST = {"ttest_method": "corrected"}


@pytest.fixture(autouse=True)
def no_warnings():
    with quietly():
        yield


def race(table, **options):
    grid = {"kneighborsregressor__n_neighbors": [1, 5]}
    return RacingGridSearchCV(NEAR, grid, **options).fit(table, table["level"])


def test_an_error_rate_from_the_models_own_score():
    def error(model, X, y):
        return 1 - model.score(X, y)

    assert "reversed_scorer" in compare(DummyClassifier(), BAYES, scoring=error, **FAST).withheld
    assert (
        "reversed_scorer" in compare(Ridge(), Ridge(9), X, TARGET, scoring=error, **FAST).withheld
    )
    models = (model.fit(X, y) for model in (DummyClassifier(), type(BAYES)()))
    assert "reversed_scorer" in compare_fitted(*models, X, y, scoring=error, n_resamples=9).withheld


@pytest.mark.parametrize("row", [0, 5])
@pytest.mark.parametrize("hold", [lambda x: x, lambda x: x.set_index("date"), pl.from_pandas])
def test_a_missing_date_hides_no_others(hold, row):
    table = hold(WALK.assign(date=WALK["date"].mask(WALK.index == row)))
    assert "shuffled_time" in compare(NEAR, LINE, table, table["level"], **FAST).withheld


def test_a_panel_sorted_by_series_is_dated_and_birthdays_are_not():
    panel = pd.concat([WALK.assign(x=WALK["x"] + series / 3) for series in range(3)])
    assert "shuffled_time" in compare(NEAR, LINE, panel, panel["level"], **FAST).withheld
    people = WALK.sample(frac=1, random_state=0)
    assert compare(NEAR, LINE, people, people["level"], **FAST).withheld == ()


def test_a_backtest_of_shuffled_rows():
    shuffled, cv = WALK.sample(frac=1, random_state=0), TimeSeriesSplit()
    assert compare(NEAR, LINE, shuffled, shuffled["level"], cv=cv).withheld == ("time_ordered",)
    for table in (shuffled, shuffled.set_index("date")):
        with pytest.raises(ValueError, match="Pass the dates as times="):
            race(table, cv=cv)
    unrelated = WALK.assign(date=shuffled["date"].to_numpy())
    assert "time_ordered" not in compare(NEAR, LINE, unrelated, WALK["level"], cv=cv).withheld
    assert race(WALK, cv=cv).n_splits_ == 5


def test_a_race_on_repeated_ids():
    visits = WALK.drop(columns="date").set_index(pd.Index(GROUPS // 2, name="patient"))
    with pytest.raises(ValueError, match="'patient' are alike"):
        race(visits)


def test_a_race_needs_refit_to_name_a_listed_metric():
    with pytest.raises(ValueError, match="refit must name"):
        RacingGridSearchCV(TREE, {"max_depth": [1, 2]}, scoring=["f1"]).fit(X, y)


def test_a_nested_race_that_gets_the_groups_keeps_them_whole():
    tuned = RacingGridSearchCV(TREE, {"max_depth": [1, 2]}, cv=2, n_repeats=1)
    options = {"groups": GROUPS, "cv": 2, "n_repeats": 1, **FAST}
    assert "groups_not_routed" in codes(compare(tuned, BAYES, **options))
    with config_context(enable_metadata_routing=True):
        assert "groups_not_routed" not in codes(compare(tuned, BAYES, **options))


def test_a_rope_in_per_cent_on_bare_fractions():
    worse, better = np.random.default_rng(0).uniform([[0.5], [0.8]], [[0.6], [0.9]], (2, 10))
    assert compare_per_example(worse, better, rope=1).withheld == ("wide_rope",)
    assert compare_per_example(100 * worse, 100 * better, rope=1).verdict == "b_better"
    assert compare_scores({"a": worse, "b": better}, n_folds=5, rope=1).withheld == ("wide_rope",)
    assert not correlated_ttest(worse, better, n_folds=5, rope=1).a_not_worse
    assert correlated_ttest(worse, better, n_folds=5, rope=1, accept=["wide_rope"]).a_not_worse
    refit = refit_simplest("max_depth", rope=1, n_folds=5)
    with pytest.raises(ValueError, match=r"For 1%, pass 0\.01"):
        GridSearchCV(TREE, {"max_depth": [1, 3]}, refit=refit).fit(X, y)


def results(metric, **params):
    scores = np.random.default_rng(0).normal(0.8, 0.001, (5, 3))
    columns = {f"split{n}_test_{metric}": column for n, column in enumerate(scores)}
    return columns | {f"param_{name}": values for name, values in params.items()}


def test_saved_results_whose_metric_is_named_as_a_loss():
    assert compare_search(results("mse"), n_folds=5).withheld == ("looks_like_loss",)
    assert compare_search(results("mse"), n_folds=5, greater_is_better=False).withheld == ()


def test_a_cap_of_minus_one_is_no_cap():
    table = results("score", tree__max_depth=[4, -1, 2], shift=[4, -1, 2])
    board = compare_search(table, n_folds=5, rope=0.1)
    assert [board.pick(by).index for by in ("tree__max_depth", "max_depth", "shift")] == [2, 2, 1]
    with pytest.raises(ValueError, match="by must be"):
        board.pick(["max_depth"])


def test_a_gate_does_not_open_if_no_segment_was_scored():
    params = {"times": np.arange(120) // 4, "segments": np.arange(120) % 4}
    options = {"params": params, "cv": TimeSeriesSplit(10, test_size=1), "rope": 0.4}
    models = Ridge(), Ridge(1e4)
    assert compare(*models, X, TARGET, **options).withheld == ("unscored_segments",)
    assert compare(*models, X, TARGET, scoring="neg_mean_absolute_error", **options).a_not_worse
    held_out = compare_predictions(y, y + X[:, 0] / 9, X[:, 0], scoring="roc_auc", segments=y)
    assert held_out.withheld == ("unscored_segments",)


def test_weighted_fits_and_names_of_columns_are_named():
    result = compare(params={"sample_weight": 1 + y}, **FAST)
    assert "with weighted fits" in result.methods()
    assert "weighted fits" not in compare(**FAST).methods() + words(result)
    with pytest.raises(ValueError, match=r"X\[\['job', 'home'\]\]"):
        compare(params={"segments": ["job", "home"]})
