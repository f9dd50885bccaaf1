"""Dates are read as instants, and ids as ids, however a file has spelled them."""

from datetime import datetime, timedelta, timezone

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from scipy.signal import lfilter
from scipy.stats import rankdata
from sklearn.dummy import DummyRegressor
from sklearn.linear_model import Ridge
from sklearn.model_selection import TimeSeriesSplit
from sklearn.neighbors import KNeighborsRegressor

import sklcompare as skc
from sklcompare._cv.backtests import read_times
from sklcompare._input.dates import guess_ranks, read_dates
from sklcompare._input.frames import check_same_order
from sklcompare._input.labels import encode_groups

RNG = np.random.default_rng(0)
N = 240
DAYS = pd.date_range("2024-01-01", periods=N)
HOURS = pd.date_range("2024-03-28", periods=N, freq="h")
WALK = RNG.normal(size=N).cumsum()
X = pd.DataFrame({"step": np.arange(N), "noise": RNG.normal(size=N)})
MODELS = KNeighborsRegressor(2), Ridge()


def in_zone(hours):
    return timezone(timedelta(hours=float(hours)))


OFFSETS = [
    hour.tz_localize("UTC").tz_convert(in_zone(ahead))
    for hour, ahead in zip(HOURS, RNG.choice([-8, -3.5, 0, 5.75], N), strict=True)
]
SPELLINGS = {
    "offsets": [x.isoformat() for x in OFFSETS],
    "offsets without a colon": [x.strftime("%Y-%m-%d %H:%M:%S %z") for x in OFFSETS],
    "separators": [x.isoformat(sep="T "[RNG.integers(2)]) for x in HOURS],
    "slashes": list(HOURS.strftime("%Y/%m/%d %H:%M")),
    "Z": list(HOURS.strftime("%Y-%m-%dT%H:%M:%S.000000000Z")),
    "UTC": list(HOURS.strftime("%Y-%m-%d %H:%M:%S UTC")),
}


@pytest.mark.parametrize("texts", SPELLINGS.values(), ids=SPELLINGS)
@pytest.mark.parametrize(
    "hold", [list, np.array, pd.Series, pd.Index, pd.Categorical, pl.Series, pa.array]
)
def test_text_is_ordered_as_its_instants(texts, hold):
    rows = np.random.default_rng(1).integers(N, size=500)
    found = read_times(hold([texts[row] for row in rows]), len(rows))
    np.testing.assert_array_equal(found.ranks, rankdata(rows, "dense") - 1)
    np.testing.assert_array_equal(found.instants[found.ranks], HOURS[rows])


ZONED = HOURS.tz_localize("UTC").tz_convert("Europe/Paris")  # whose clocks change on the fourth day
HELD = {
    "zoned": ZONED,
    "zoned series": pd.Series(ZONED),
    "zoned categories": pd.Series(ZONED, dtype="category"),
    "arrow in pandas": pd.Series(ZONED).convert_dtypes(dtype_backend="pyarrow"),
    "polars": pl.Series(pd.Series(ZONED)),
    "objects": [x.to_pydatetime() for x in OFFSETS],
    "periods": HOURS.to_period("h"),
    "a list of periods": list(HOURS.to_period("h")),
    "a frame": HOURS.to_frame(),
}


@pytest.mark.parametrize("times", HELD.values(), ids=HELD)
def test_dates_are_read_from_any_container(times):
    found = read_times(times, N)
    np.testing.assert_array_equal(found.ranks, np.arange(N))
    np.testing.assert_array_equal(found.instants, HOURS)


def test_one_instant_in_several_spellings_is_one_time():
    texts = ["2024-02", "2024/02/01", "2024-02-01T01+01", "2024-01-31 19:00-05:00", "2024-01"]
    assert read_dates(texts).ranks.tolist() == [1, 1, 1, 1, 0]
    with pytest.raises(ValueError, match="one value only"):
        read_times(texts[:4], 4)


@pytest.mark.parametrize(
    "text",
    ["2024-20", "1001-02", "2024-02-30", "2024-01-31-05", "2024-01-31 01:00 PM", "31/01/2024", ""],
)
def test_other_text_gives_no_order_of_time(text):
    for times in (["2024-01-01", text], [text, "2024-01-01"]):
        with pytest.raises(ValueError, match=r"would be a guess.*real dates"):
            read_times(times, 2)


@pytest.mark.parametrize("form", ["%d/%m/%Y %H:%M", "%m/%d/%Y %I:%M:%S %p", "%d.%m.%Y %H:%M"])
def test_local_text_is_guessed_in_the_order_of_its_instants(form):
    times = pd.date_range("2023-12-20", periods=N, freq="7h")[
        np.random.default_rng(2).permutation(N)
    ]
    np.testing.assert_array_equal(guess_ranks(times.strftime(form)), rankdata(times) - 1)


@pytest.mark.parametrize("form", ["%d/%m/%Y", "%m/%d/%Y"])
def test_of_two_readings_the_guess_is_that_which_is_in_order(form):
    times = [datetime(2024, month, day) for month in (1, 2, 3) for day in (1, 5, 9)]
    assert guess_ranks([x.strftime(form) for x in times]).tolist() == list(range(9))


@pytest.mark.parametrize("texts", [["1.2.10", "1.3.0"], ["13/13/2024", "01/01/2024"]])
def test_versions_and_ids_are_not_guessed_to_be_dates(texts):
    assert guess_ranks(texts) is None


def backtest(features=X, times=None, **sizes):
    comparator = skc.ModelComparator(*MODELS, cv=TimeSeriesSplit(**sizes), random_state=0)
    return comparator.fit(features, WALK, times=times).result_


@pytest.mark.parametrize("spelling", ["offsets", "separators"])
def test_a_backtest_on_text_is_that_on_its_instants(spelling):
    result = backtest(times=SPELLINGS[spelling])
    np.testing.assert_equal(list(result.record.splits), list(TimeSeriesSplit().split(X)))
    assert result.ttest == backtest(times=HOURS).ttest


@pytest.mark.parametrize(
    ("rows", "sentence"),
    [
        ({"times": HOURS}, "28 distinct times and spans 28 hours; together they span 5.8 days."),
        ({"times": DAYS}, "28 distinct times and spans 28 days; together they span 140 days."),
        ({"features": X.set_index(DAYS)}, "28 distinct times and spans 28 days;"),
        # 28 working days take in five or six weekends.
        (
            {"times": pd.bdate_range("2024", periods=N)},
            "28 distinct times and spans 38 to 40 days;",
        ),
        ({"times": np.datetime64("2000-01") + np.arange(N)}, "28 distinct times and spans 85"),
        ({"times": np.arange(N)}, "28 distinct times."),
        ({}, "28 rows."),
    ],
)
def test_a_report_gives_the_span_of_the_windows(rows, sentence, tmp_path):
    backtest(**rows, test_size=28).save(tmp_path / "result")
    result = skc.load(tmp_path / "result")
    for text in (" ".join(str(result).split()), result.methods()):
        assert f"Each test window holds {sentence}" in text


def test_a_board_gives_the_span_of_its_windows_and_shuffled_folds_have_none():
    cv = TimeSeriesSplit(8, test_size=12, gap=3)
    board = skc.compare_estimators(MODELS, X, WALK, cv=cv, times=HOURS)
    assert "spans 12 hours; together they span 4 days." in " ".join(str(board).split())
    assert "window" not in str(skc.compare_estimators(MODELS, X, WALK, n_repeats=1))


def shuffled(features, target):
    comparator = skc.ModelComparator(*MODELS, n_repeats=1, ttest_method="corrected", random_state=0)
    return comparator.fit(features, target).result_


@pytest.mark.parametrize("form", ["%Y/%m/%d", "%d/%m/%Y", "%m/%d/%Y", "%Y-%m-%d %H:%M CET"])
def test_shuffled_folds_on_dates_as_text_are_withheld(form):
    texts = DAYS.strftime(form)
    with pytest.warns(skc.ComparisonWarning, match="shuffled_time"):
        assert shuffled(X.set_index(texts), WALK).withheld == ("shuffled_time",)
    with pytest.raises(ValueError, match="shuffled_time"):
        skc.RacingGridSearchCV(Ridge(), {"alpha": [1, 2]}).fit(X.set_index(texts), WALK)


@pytest.mark.parametrize("suffixes", [range(20, 60), range(1, 13)])
def test_ids_that_are_written_like_months_are_ids(suffixes):
    patient, rng = np.arange(N) // 6, np.random.default_rng(3)
    ids = [f"{1001 + x}-{suffixes[x % len(suffixes)]:02}" for x in patient]
    index, effect = pd.Index(ids, name="patient"), rng.normal(size=40)[patient]
    with pytest.warns(skc.ComparisonWarning, match="repeated_ids"):
        assert shuffled(X.set_index(index), effect).withheld == ("repeated_ids",)
    scores = [pd.Series(x + rng.normal(size=N), index) for x in (effect, 0)]
    with pytest.warns(skc.ComparisonWarning, match="repeated_ids"):
        assert skc.compare_per_example(*scores).withheld == ("repeated_ids",)


def test_rows_sorted_on_local_text_are_in_no_order_of_time():
    gaps = lfilter([1], [1, -0.9], np.random.default_rng(4).normal(size=N))
    table = pd.DataFrame({"a": gaps, "b": 0.0}, DAYS.strftime("%d/%m/%Y"))
    expected = skc.rank_per_example(table.set_index(DAYS), time_ordered=True)
    assert skc.rank_per_example(table, time_ordered=True).rows == expected.rows

    table = table.sort_index()
    with pytest.raises(ValueError, match=r"the index holds text .* real dates"):
        skc.rank_per_example(table, time_ordered=True)
    with pytest.raises(ValueError, match=r"groups holds text .* real dates"):
        skc.compare_per_example(*table.to_numpy().T, groups=table.index, time_ordered=True)
    with pytest.warns(skc.ComparisonWarning, match="time_ordered"):
        assert backtest(X.set_index(table.index)).withheld == ("time_ordered",)


def test_dependence_is_found_in_the_order_of_local_text():
    gaps = lfilter([1], [1, -0.5], np.random.default_rng(5).normal(size=N))
    table = pd.DataFrame({"a": gaps, "b": 0.0, "day": DAYS, "text": DAYS.strftime("%d/%m/%Y")})
    table = table.sort_values("text")

    def intervals(day):
        long = table.melt(day, ["a", "b"], "model", "score")
        boards = (
            skc.rank_per_example(long, model="model", example=day, score="score"),
            skc.rank_per_example(table.set_index(day)[["a", "b"]]),
            skc.rank_per_example(table[["a", "b"]], groups=table[day]),
        )
        return [board.rows[1].ttest.scale for board in boards]

    assert intervals("text") == pytest.approx(intervals("day"))
    assert min(intervals("text")) > 1.3 * gaps.std() / N**0.5


def test_real_dates_come_before_text_that_is_only_guessed():
    births = DAYS.strftime("%d/%m/%Y").sort_values()
    features = X.set_index([births, DAYS])
    assert not backtest(features).withheld
    scores = pd.DataFrame({"a": WALK, "b": 0.0})
    expected = skc.rank_per_example(scores, time_ordered=True).rows
    assert (
        skc.rank_per_example(scores.set_index(features.index), time_ordered=True).rows == expected
    )


NUMBERS = pd.Index([5, 30, 200, 1000])
IDS = {
    "row numbers": (pd.RangeIndex(12), pd.RangeIndex(12).astype(str)),
    "numbers": (NUMBERS, NUMBERS.astype(str)),
    "nullable": (NUMBERS.astype("Int64"), NUMBERS.astype(str)),
    "objects": (NUMBERS.astype(object), NUMBERS.astype(str).astype(object)),
    "categories": (pd.CategoricalIndex(NUMBERS), pd.CategoricalIndex(NUMBERS.astype(str))),
    "written as floats": (NUMBERS, NUMBERS.astype(float).astype(str)),
    "padded": (NUMBERS, NUMBERS.map("{:05}".format)),
    "dates": (DAYS, DAYS.astype(str)),
    "zoned dates": (ZONED, ZONED.astype(str)),
    "levels": tuple(pd.MultiIndex.from_product([["x"], x]) for x in (NUMBERS, NUMBERS.astype(str))),
}


@pytest.mark.parametrize(("ids", "texts"), IDS.values(), ids=IDS)
def test_ids_as_text_are_the_same_ids(ids, texts):
    a, b = pd.Series(0, ids), pd.Series(0, texts)
    check_same_order(a=a, b=b)
    for first, second in [(a, b[::-1]), (b[::-1], a)]:
        with pytest.raises(ValueError, match="same index values in different orders"):
            check_same_order(a=first, b=second)


def test_ids_in_the_order_of_their_text_are_refused_at_each_door():
    truth, labels = pd.Series(WALK), pd.Series(np.median(WALK) < WALK)
    models = [model.fit(X, WALK) for model in (Ridge(), DummyRegressor())]

    def as_text(data):
        return data.rename(index=str).sort_index()

    for door in (
        lambda: skc.compare_predictions(labels, labels.copy(), as_text(labels)),
        lambda: skc.fscore_permutation_test(labels, labels, as_text(labels)),
        lambda: skc.rank_per_example({"a": truth + 1, "b": as_text(truth)}),
        lambda: skc.compare_fitted(*models, X, as_text(truth)),
        lambda: skc.compare_estimators(MODELS, X, as_text(truth)),
        lambda: skc.correlated_ttest(truth + 1, as_text(truth), n_folds=10),
    ):
        with pytest.raises(ValueError, match="same index values in different orders"):
            door()


@pytest.mark.parametrize("container", [pd.Series, pd.Index])
def test_groups_with_a_time_zone_keep_their_dates_in_order_of_appearance(container):
    days = pd.date_range("2024-03-30", periods=3, tz="Europe/Paris")
    groups = encode_groups(container(days[[2, 0, 2, 1]]), 4)
    assert list(map(str, groups.values)) == list(map(str, days[[2, 0, 1]]))
    assert groups.codes.tolist() == [0, 1, 0, 2]
    with pytest.raises(ValueError, match="missing"):
        encode_groups(container(days.insert(1, pd.NaT)), 4)
