"""Splits over times, and the test of blocks."""

from datetime import date, timedelta

import numpy as np
import pandas as pd
import pytest
from pytest import approx
from sklearn import model_selection as ms
from sklearn.dummy import DummyRegressor
from sklearn.linear_model import Ridge

from sklcompare import (
    ComparisonWarning,
    ModelComparator,
    compare_estimators,
    compare_search,
    load,
)
from tests.helpers import TARGET, NeverFitted, X, codes, words, y

DAYS = np.random.default_rng(0).permutation(np.arange(120) // 3)
DATES = pd.Series(pd.Timestamp("2024-01-01") + pd.to_timedelta(DAYS, "D"))


def backtest(X=X, y=TARGET, times=None, groups=None, **options):
    comparator = ModelComparator(Ridge(), Ridge(30), random_state=0, **options)
    return comparator.fit(X, y, times=times, groups=groups).result_


def planted(differences, cv):
    """Give A these leads on the test windows, in time order."""
    rows = np.arange(120.0)[:, np.newaxis]
    leads = dict(zip(sorted(test[0] for _, test in cv), differences, strict=True))

    def score(model, X, y):
        return leads[int(X[0, 0])] if isinstance(model, Ridge) else 0.0

    comparator = ModelComparator(Ridge(), DummyRegressor(), cv=cv, scoring=score)
    return comparator.fit(rows, TARGET).result_.ttest


def test_the_known_answer():
    test = planted([0.03, 0.01, 0.04, 0.02, 0.05], list(ms.TimeSeriesSplit().split(X)))
    assert (test.scale, test.df, test.pvalue) == approx((0.008660, 4, 0.025721), abs=1e-6)
    assert (test.method, test.borderline) == ("blocks", False)


@pytest.mark.parametrize(
    ("trend", "window", "n_blocks"),
    [(0, 2, 10), (1, 2, 5), (0, 12, 2), (0, 6, 5)],
    ids=["independent", "correlated", "long overlap", "short overlap"],
)
def test_the_number_of_blocks_whatever_the_order_of_the_splits(trend, window, n_blocks):
    steps = np.arange(30)
    leads = (-1) ** steps * np.geomspace(0.01, 0.02, 30) + trend * steps / 100
    cv = [(np.arange(t), np.arange(t, t + window)) for t in range(40, 100, 2)]
    test = planted(leads, cv[::2] + cv[1::2])
    variance = 1.5 * leads.reshape(n_blocks, -1).mean(axis=1).var(ddof=1) / n_blocks
    assert (test.mean_difference, test.scale**2) == approx((leads.mean(), variance))
    assert test.df == n_blocks - 1


@pytest.mark.parametrize(
    "times",
    [
        DAYS,
        DAYS.astype(object),
        DATES.dt.tz_localize("Europe/Oslo"),
        DATES.dt.to_period("D"),
        DATES.astype(str).tolist(),
        DATES.astype("category"),
        [date(2024, 1, 1) + timedelta(int(day)) for day in DAYS],
    ],
)
def test_a_splitter_counts_times_in_any_form(times):
    result = backtest(times=times, cv=ms.TimeSeriesSplit(3, test_size=4, gap=2))
    for (train, test), start in zip(result.record.splits, (28, 32, 36), strict=True):
        assert train.tolist() == np.flatnonzero(start - 2 > DAYS).tolist()
        assert test.tolist() == np.flatnonzero(start // 4 == DAYS // 4).tolist()


def test_every_door_tests_blocks(tmp_path):
    result = backtest(times=DATES)
    assert result.ttest == backtest(times=DAYS, cv=ms.TimeSeriesSplit(5)).ttest
    assert (result.withheld, result.ttest.method) == ((), "blocks")
    assert "tested as 5 blocks of time" in words(result)
    assert "repeats" not in words(result)
    result.save(tmp_path / "result")
    assert load(tmp_path / "result").retest().ttests == result.ttests
    board = compare_estimators([Ridge(), Ridge(30)], X, TARGET, times=DATES)
    assert board.rows[1].ttest.scale == approx(result.ttest.scale)

    by_position = backtest(cv=ms.TimeSeriesSplit())
    search = ms.GridSearchCV(Ridge(), {"alpha": [1, 30]}, cv=ms.TimeSeriesSplit()).fit(X, TARGET)
    for board in (compare_search(search, X, TARGET), compare_search(search, test_train_ratio=0.3)):
        test = board.rows[1].ttest
        assert (test.scale, test.method) == (approx(by_position.ttest.scale), "blocks")
        assert (board.withheld, "time_ordered" in codes(board)) == ((), True)


def test_splits_made_by_the_dates_of_unsorted_rows_are_a_backtest():
    cv = [(np.flatnonzero(t > DAYS), np.flatnonzero(t // 4 == DAYS // 4)) for t in (28, 32, 36)]
    expected = backtest(times=DAYS, cv=ms.TimeSeriesSplit(3, test_size=4)).ttest
    assert backtest(pd.DataFrame(X, index=DATES), cv=cv).ttest.scale == approx(expected.scale)
    assert backtest(groups=DATES, cv=cv).ttest == expected


def test_the_corrected_test_is_withheld():
    with pytest.warns(ComparisonWarning, match="time_ordered"):
        result = backtest(times=DATES, ttest_method="corrected")
    assert (result.withheld, result.ttest.method) == (("time_ordered",), "corrected")
    assert result.retest(ttest_method="auto").ttest == backtest(times=DATES).ttest


@pytest.mark.parametrize("dates", [DATES, DATES.sort_values()[::-1]], ids=["shuffled", "falling"])
def test_dates_out_of_order_are_withheld(dates):
    frame = pd.DataFrame(X, index=dates)
    with pytest.warns(ComparisonWarning, match="out of order"):
        result = backtest(frame, cv=ms.TimeSeriesSplit())
    assert result.withheld == ("time_ordered",)
    assert "the past" not in words(result) + result.methods()
    assert not backtest(frame, times=frame.index).withheld


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"cv": ms.KFold()}, "trains on later times"),
        ({"cv": ms.GroupKFold()}, "trains on later times"),
        ({"cv": ms.TimeSeriesSplit(test_size=28)}, "splits the 40 distinct times"),
        ({"cv": list(ms.TimeSeriesSplit().split(X))}, "splits the 40 distinct times"),
        ({"cv": 40}, "needs 41 distinct times"),
        ({"n_repeats": 3}, "n_repeats cannot be combined"),
        ({"groups": DAYS}, "times and groups"),
        ({"adaptive_repeats": True}, "a backtest cannot have"),
        ({"ttest_method": "half_sample"}, "rows that can be shuffled"),
        ({"times": DATES.dt.strftime("%d/%m/%Y")}, "would be a guess"),
        ({"times": DATES.where(DAYS > 0)}, "missing on row"),
        ({"times": np.where(DAYS, DAYS, np.nan)}, "missing on row"),
        ({"times": DAYS[1:]}, "same length"),
        ({"times": 0 * DAYS}, "one value only"),
        ({"times": None, "groups": np.sort(DAYS), "cv": ms.TimeSeriesSplit()}, "as times="),
    ],
)
def test_refused_before_any_fit(change, cause):
    options = {"times": DAYS, "groups": None} | change
    rows = {name: options.pop(name) for name in ("times", "groups")}
    with pytest.raises(ValueError, match=cause):
        ModelComparator(NeverFitted(), NeverFitted(), **options).fit(X, y, **rows)
