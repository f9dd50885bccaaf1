"""Signs that rows are not independent: dates, repeated ids, and targets that follow them."""

import math
import re
from collections.abc import Iterator
from datetime import date
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse
from scipy.special import fdtrc

from .._text import quoted
from .._typing import Array
from .frames import index_levels
from .labels import Encoded, encode
from .tables import column_names
from .validation import flag_missing, is_missing

ISO_DATE = re.compile(r"\d{4}-\d\d(-\d\d([ T]\d\d:.*)?)?")
MIN_CORRELATION = 0.25  # of neighbours in time, or within an id
MIN_STANDARD_ERRORS = 4  # of an autocorrelation
MAX_INTRACLASS_PVALUE = 0.001
MIN_PANEL_STEPS = 30  # fewer may rise by chance


class Dates(NamedTuple):
    source: str  # in words
    ranks: Array  # (n_rows,): each row's place among the distinct dates

    @property
    def are_sorted(self) -> bool:
        """Whether they rise or fall from row to row."""
        steps = np.diff(self.ranks)
        return bool(steps.min() >= 0 or steps.max() <= 0)

    @property
    def are_in_series(self) -> bool:
        """Whether they rise and start again, as in a table sorted by series and then by date."""
        steps = np.diff(self.ranks)
        return bool((steps > 0).sum() >= max(MIN_PANEL_STEPS, 3 * (steps < 0).sum()))


def is_date(value: Any) -> bool:
    if isinstance(value, str):
        return ISO_DATE.fullmatch(value) is not None
    return isinstance(value, date | np.datetime64) or hasattr(value, "to_timestamp")  # a period


def date_ranks(values: Any) -> Array | None:
    """Return each entry's place among the distinct values, if they are several dates."""
    if not len(values) or not is_date(np.asarray(values[:1])[0]):
        return None
    if hasattr(values, "factorize"):  # pandas does this without an object for each date
        codes, distinct = values.factorize()
        distinct = np.asarray(distinct)
    else:
        try:
            encoded = encode("dates", np.asarray(values))
        except (TypeError, ValueError):  # some are missing, or of another kind
            return None
        codes, distinct = encoded.codes, np.array(encoded.values)
    if codes.min() < 0 or len(distinct) < 2:
        return None
    if distinct.dtype.kind != "M" and not all(map(is_date, distinct)):
        return None
    ranks: Array = np.argsort(np.argsort(distinct, kind="stable"))[codes]
    return ranks


def find_dates(*inputs: Any, features: Any = None) -> Dates | None:
    """Look in every level of the inputs' indexes, and then for an ordered column of `features`.

    Any other column may hold any date, such as that of a birth.
    """
    for name, level in (item for data in inputs for item in index_levels(data)):
        if (ranks := _ranks_across_gaps(level)) is not None:
            return Dates("the index" if name is None else f"the index {quoted(name)}", ranks)
    columns = list(date_columns(features))
    in_order = [dates for dates in columns if dates.are_sorted]
    return next(iter(in_order or [dates for dates in columns if dates.are_in_series]), None)


def date_columns(features: Any) -> Iterator[Dates]:
    names = column_names(features) or []
    for name in names if len(set(names)) == len(names) else ():
        if (ranks := _ranks_across_gaps(features[name])) is not None:
            yield Dates(f"the column {quoted(name)}", ranks)


def _ranks_across_gaps(values: Any) -> Array | None:
    """A few missing dates must not hide the others, so such a row takes the date before it."""
    if (ranks := date_ranks(values)) is not None or not any(map(is_date, np.asarray(values[:9]))):
        return ranks
    array = np.asarray(values)
    is_known = ~flag_missing(array)
    if is_known.all() or is_known.mean() < 0.5:
        return None
    latest = np.maximum.accumulate(np.where(is_known, np.arange(len(array)), is_known.argmax()))
    return date_ranks(array[latest])


def find_ids(*inputs: Any) -> Iterator[tuple[str, Array]]:
    """Yield the name and the codes of each named index level that repeats, and is no date."""
    levels = {name: x for data in inputs for name, x in index_levels(data) if name is not None}
    for name, level in levels.items():
        if level.is_unique or is_date(next((x for x in level if not is_missing(x)), None)):
            continue
        codes, distinct = level.factorize(use_na_sentinel=False)
        if len(distinct) > 1:
            yield str(name), codes


def _columns_of(target: Encoded | Array) -> Iterator[Any]:
    """Yield each output as a matrix: a number as one column, and labels as their indicators."""
    values = target.codes if isinstance(target, Encoded) else target
    rows = np.arange(len(values))
    for column in values.reshape(len(values), -1).T:
        if isinstance(target, Encoded):
            yield sparse.csr_array((np.ones(len(rows)), (rows, column)))
        else:
            centred = column - column.mean(dtype=np.float64)
            yield sparse.csr_array((centred / (abs(centred).max() or 1))[:, np.newaxis])


def _means_by(codes: Array, matrix: Any) -> Any:
    shares = 1 / np.bincount(codes)[codes]
    return sparse.csr_array((shares, (codes, np.arange(len(codes))))) @ matrix


def follows_time(target: Encoded | Array, dates: Dates, groups: Array | None) -> bool:
    """Tell whether the mean targets of neighbouring dates, which folds may part, are alike."""
    earlier = np.arange(dates.ranks.max())
    if groups is not None:
        first_group = np.full(len(earlier) + 1, groups.max())
        np.minimum.at(first_group, dates.ranks, groups)
        earlier = np.flatnonzero(first_group[1:] != first_group[:-1])
    if not len(earlier):
        return False
    threshold = max(MIN_CORRELATION, MIN_STANDARD_ERRORS / math.sqrt(len(earlier)))
    for matrix in _columns_of(target):
        means = _means_by(dates.ranks, matrix)
        by_chance = float(np.square(means.mean(axis=0)).sum())
        covariance = (means[earlier] * means[earlier + 1]).sum() / len(earlier) - by_chance
        variance = (means * means).sum() / means.shape[0] - by_chance
        if covariance > threshold * variance > 1e-12:
            return True
    return False


def follows_ids(target: Encoded | Array, codes: Array) -> bool:
    """Tell whether the target's intraclass correlation (Shrout and Fleiss 1979) is clear."""
    sizes = np.bincount(codes)
    n_rows, n_ids = len(codes), len(sizes)
    typical_size = (n_rows - sizes @ sizes / n_rows) / (n_ids - 1)
    for matrix in _columns_of(target):
        means = _means_by(codes, matrix)
        explained = float((means * means).sum(axis=1) @ sizes)
        between = (explained - n_rows * np.square(matrix.mean(axis=0)).sum()) / (n_ids - 1)
        within = max((matrix * matrix).sum() - explained, 1e-12) / (n_rows - n_ids)
        correlation = (between - within) / (between + (typical_size - 1) * within)
        pvalue = fdtrc(n_ids - 1, n_rows - n_ids, max(between, 0) / within)
        if correlation > MIN_CORRELATION and pvalue < MAX_INTRACLASS_PVALUE:
            return True
    return False


def effective_count(sizes: Array) -> float:
    """Return how many equal units would tell as much as units of these sizes (Kish 1965)."""
    shares = sizes / sizes.max()
    return float(shares.sum() ** 2 / np.square(shares).sum())
