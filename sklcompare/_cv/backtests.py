"""Backtests: splits that train on the past only.

Given ``times``, an `Experiment` draws its splits here, over the distinct times instead of the rows.
For any splits, `design_of` asks here whether they form a backtest, and in which order. The test
that joins them into blocks is in `_metrics.time_blocks`: "Backtests" in docs/methods.md.
"""

from collections.abc import Iterable
from typing import Any

import numpy as np
from sklearn.model_selection import TimeSeriesSplit

from .._input.dependence import date_ranks
from .._input.validation import as_vector, check_int, check_length, flag_missing
from .._metrics.time_blocks import MAX_BLOCKS
from .._text import quoted
from .._typing import Array
from .splits import DEFAULT_N_FOLDS, Pairs, Splits, collect_splits, is_number_of_folds, split_with


def read_times(times: Any, n_rows: int) -> Array:
    """Return each row's place among the distinct sorted times."""
    values = as_vector("times", times)
    check_length("times", len(values), "y", n_rows)
    if (ranks := date_ranks(values)) is not None:
        return ranks
    if (is_absent := flag_missing(values)).any():
        raise ValueError(f"times is missing on row {is_absent.argmax()}. Drop the undated rows.")
    if values.dtype.kind == "O":  # which may hold numbers
        values = np.array(values.tolist())
    if (values == values[0]).all():
        raise ValueError("times holds one value only, so no row is later than another.")
    if values.dtype.kind not in "iufm":
        first = quoted(str(values[0]))
        raise ValueError(
            f"times must hold dates or numbers; the order of values such as {first} "
            "would be a guess. Parse them first, as with pandas.to_datetime(..., format=...)."
        )
    return np.unique_inverse(values).inverse_indices


def refuse_times_with_groups(groups: Any) -> None:
    """Refuse groups beside times, since a backtest cannot keep a group on one side."""
    if groups is not None:
        raise ValueError(
            "times and groups cannot be combined: a backtest trains on the past of every series. "
            "Leave groups out; a comparison takes the series of a panel as segments, to test each."
        )


def draw_backtest(cv: Any, times: Array, *, n_repeats: int | None, seed: int) -> Splits:
    """Split the distinct times, and return the splits of their rows.

    `times` holds each row's place among the distinct times, from `read_times`. All the rows of one
    time thus stay on one side, and a splitter's sizes and gaps count times.
    """
    if n_repeats is not None:
        raise ValueError(
            "n_repeats cannot be combined with times: the past can be cut in one order only. For "
            "more test periods, raise cv."
        )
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


def order_windows(splits: Splits, times: Array) -> tuple[tuple[int, ...], int]:
    """Return the splits' positions in the order of their test windows, and the most blocks.

    Overlapping windows test the same rows, so they may be joined into fewer blocks: the second line
    of the formula under "Backtests" in docs/methods.md.
    """
    windows = [np.unique(times[test]) for test in splits.tests()]
    order = tuple(sorted(range(len(windows)), key=lambda split: windows[split].mean()))
    if splits.n_repeats == 1:  # no row is tested twice
        return order, MAX_BLOCKS
    n_tested, window = len(np.unique(np.concatenate(windows))), np.mean(list(map(len, windows)))
    return order, min(MAX_BLOCKS, max(2, int(n_tested // (2 * window))))
