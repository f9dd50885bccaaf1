"""Backtests: splits that train on the past only.

Given ``times``, an `Experiment` draws its splits here, over the distinct times instead of the rows.
For any splits, `design_of` asks here whether they form a backtest, and in which order. The test
that joins them into blocks is in `_metrics.time_blocks`: "Backtests" in docs/methods.md.
"""

from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np
from sklearn.model_selection import TimeSeriesSplit

from .._input.dates import PARSE_DATES, Timeline, read_dates
from .._input.frames import count_rows
from .._input.validation import as_vector, check_int, check_length, flag_missing
from .._metrics.time_blocks import MAX_BLOCKS
from .._text import quoted
from .._typing import Array
from .splits import DEFAULT_N_FOLDS, Pairs, Splits, collect_splits, is_number_of_folds, split_with


class Windows(NamedTuple):
    """The sizes of a backtest's test windows, for the report. Each pair is the least and most."""

    n_times: tuple[int, int]  # the distinct times in one window, or its rows if there are no times
    has_times: bool
    seconds: tuple[float, float] | None = None  # that one window spans, if the times are dates
    total_seconds: float | None = None  # from the start of the first to the end of the last


def read_times(times: Any, n_rows: int) -> Timeline:
    """Return each row's place among the distinct sorted times, which are dates or numbers."""
    # pandas keeps its own dates, since an array would hold an object for each one with a zone.
    is_pandas = hasattr(times, "factorize") and count_rows(times)
    values = times if is_pandas else as_vector("times", times)
    check_length("times", len(values), "y", n_rows)
    found = read_dates(values) or _read_numbers(as_vector("times", values))
    if not found.ranks.any():
        raise ValueError("times holds one value only, so no row is later than another.")
    return found


def _read_numbers(values: Array) -> Timeline:
    """Order times that are not all dates, or say what is wrong with them."""
    if (is_absent := flag_missing(values)).any():
        raise ValueError(f"times is missing on row {is_absent.argmax()}. Drop the undated rows.")
    if values.dtype.kind == "O":  # which may hold numbers
        values = np.array(values.tolist())
    if values.dtype.kind not in "iufm":
        first = quoted(str(values[0]))
        raise ValueError(
            f"times must hold only dates or only numbers; the order of values such as {first} "
            f"would be a guess. {PARSE_DATES}"
        )
    return Timeline(np.unique_inverse(values).inverse_indices)


def refuse_times_with_groups(groups: Any) -> None:
    """Refuse groups beside times, since a backtest cannot keep a group on one side."""
    if groups is not None:
        raise ValueError(
            "times and groups cannot be combined: a backtest trains on the past of every series. "
            "Leave groups out; to test each series, pass the series as segments."
        )


def draw_backtest(cv: Any, timeline: Timeline, *, n_repeats: int | None, seed: int) -> Splits:
    """Split the distinct times, and return the splits of their rows.

    All the rows of one time thus stay on one side, and a splitter's sizes and gaps count times.
    """
    if n_repeats is not None:
        raise ValueError(
            "n_repeats cannot be combined with times: the past can be cut in one order only. For "
            "more test periods, raise cv."
        )
    times = timeline.ranks
    n_times = int(times.max()) + 1
    if is_number_of_folds(cv):
        n_folds = check_int("cv", DEFAULT_N_FOLDS if cv is None else cv, 2)
        if n_folds >= n_times:
            raise ValueError(f"cv={n_folds} needs {n_folds + 1} distinct times; got {n_times}.")
        cv = TimeSeriesSplit(n_folds)
    steps = np.arange(n_times)

    def collect(pairs: Iterable[Any], origin: str) -> Splits:
        rows = ((_rows_at(train, times), _rows_at(test, times)) for train, test in pairs)
        return collect_splits(len(times), None, rows, f"{origin} over {n_times:,} distinct times")

    try:
        # The splitter sees one row for each time, with a dummy target, and each time as a group.
        splits = split_with(cv, steps[:, np.newaxis], 0 * steps, {"groups": steps}, seed, collect)
    except ValueError as error:
        raise ValueError(
            f"{error} With times, cv splits the {n_times:,} distinct times, and not the rows."
        ) from error
    for number, (train, test) in enumerate(splits):
        if times[train].max() > times[test].min():
            raise ValueError(
                f"Split {number} trains on later times than it tests on. With times, give cv a "
                "number of folds, or a splitter such as TimeSeriesSplit."
            )
    return splits


def _rows_at(steps: Any, times: Array) -> Array:
    """Flag the rows of some distinct times, which are given by position or as a mask."""
    is_chosen = np.zeros(times.max() + 1, bool)
    try:
        is_chosen[steps] = True
    except IndexError as error:
        raise ValueError(f"cv holds a split that does not fit the times: {error}.") from None
    flags: Array = is_chosen[times]
    return flags


def trains_on_past(splits: Pairs, times: Array) -> bool:
    """Tell whether no split trains on a row that is later than one of its test rows."""
    return all(times[train].max() <= times[test].min() for train, test in splits)


def order_windows(windows: list[Array], n_repeats: int) -> tuple[tuple[int, ...], int]:
    """Return the splits' positions in the order of their test windows, and the most blocks.

    `windows` holds the ranks of the times that each split tests. Overlapping windows test the same
    rows, so they may be joined into fewer blocks: the second line of the formula under "Backtests"
    in docs/methods.md.
    """
    order = tuple(sorted(range(len(windows)), key=lambda split: windows[split].mean()))
    if n_repeats == 1:  # no row is tested twice
        return order, MAX_BLOCKS
    n_tested, window = len(np.unique(np.concatenate(windows))), np.mean(list(map(len, windows)))
    return order, min(MAX_BLOCKS, max(2, int(n_tested // (2 * window))))


def measure_windows(windows: list[Array], timeline: Timeline | None) -> Windows:
    """Return the sizes of the test windows, each of which holds its times' ranks in rising order.

    A window's last time is taken to last for the usual step between two times, so that 28 hourly
    times span 28 hours.
    """
    sizes = list(map(len, windows))
    found = Windows((min(sizes), max(sizes)), has_times=timeline is not None)
    if timeline is None or timeline.instants is None:
        return found
    # Months and years have no fixed length, so they become days first.
    instants = timeline.instants + np.timedelta64(0, "D")
    seconds = (instants - instants[0]) / np.timedelta64(1, "s")
    starts = seconds[[window[0] for window in windows]]
    ends = seconds[[window[-1] for window in windows]] + np.median(np.diff(seconds))
    spans = (ends - starts).tolist()
    total = float(ends.max() - starts.min())
    return found._replace(seconds=(min(spans), max(spans)), total_seconds=total)
