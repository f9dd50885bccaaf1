"""Signs that rows are not independent: dates, repeated ids, and targets that follow them.

Cross-validation uses these to warn of folds that part related rows, and held-out sets to put their
rows in the order of time. Dates and ids alone prove nothing, so `follows_time` and `follows_ids`
ask whether the target really depends on them.
"""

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

# A target follows time or ids only if the correlation is both large and far beyond chance. All the
# thresholds here are judgements.
MIN_CORRELATION = 0.25  # of neighbours in time, or within an id
MIN_STANDARD_ERRORS = 4  # by which an autocorrelation must exceed 0
MAX_INTRACLASS_PVALUE = 0.001  # of the F-test that the ids' means differ

# Dates form several series if they rise so many times, since fewer may rise by chance, and so many
# times as often as they fall.
MIN_PANEL_STEPS = 30
MIN_RISES_PER_FALL = 3

# A column with gaps holds dates if one of its first entries is a date, and this share is present.
N_FIRST_ENTRIES = 9
MIN_KNOWN_SHARE = 0.5


class Dates(NamedTuple):
    """The order in time of the rows, and where it was found."""

    source: str  # for messages, such as "the column 'day'"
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
        return bool(
            (steps > 0).sum() >= max(MIN_PANEL_STEPS, MIN_RISES_PER_FALL * (steps < 0).sum())
        )


def is_date(value: Any) -> bool:
    """Tell whether a value is a date, a pandas period, or text such as "2024-01-31"."""
    if isinstance(value, str):
        return ISO_DATE.fullmatch(value) is not None
    return isinstance(value, date | np.datetime64) or hasattr(value, "to_timestamp")  # a period


def date_ranks(values: Any) -> Array | None:
    """Return each entry's rank among the distinct dates.

    The result is None unless every entry is a date, and at least two of them differ.
    """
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
    """Return the dates that order the rows, or None if there seem to be none.

    Any level of the inputs' indexes may hold them. A column of `features` counts only if it is in
    order, as one series or as several: any other may hold any date, such as that of a birth.
    """
    for name, level in (item for data in inputs for item in index_levels(data)):
        if (ranks := _ranks_across_gaps(level)) is not None:
            return Dates("the index" if name is None else f"the index {quoted(name)}", ranks)
    columns = list(date_columns(features))
    in_order = [dates for dates in columns if dates.are_sorted]
    return next(iter(in_order or [dates for dates in columns if dates.are_in_series]), None)


def date_columns(features: Any) -> Iterator[Dates]:
    """Yield each column of dates in a frame; none if two of its columns share a name."""
    names = column_names(features) or []
    for name in names if len(set(names)) == len(names) else ():
        if (ranks := _ranks_across_gaps(features[name])) is not None:
            yield Dates(f"the column {quoted(name)}", ranks)


def _ranks_across_gaps(values: Any) -> Array | None:
    """Return `date_ranks`, after giving each row without a date the date before it.

    A few missing dates must not hide the others.
    """
    if (ranks := date_ranks(values)) is not None or not any(
        map(is_date, np.asarray(values[:N_FIRST_ENTRIES]))
    ):
        return ranks
    array = np.asarray(values)
    is_known = ~flag_missing(array)
    if is_known.all() or is_known.mean() < MIN_KNOWN_SHARE:
        return None
    latest = np.maximum.accumulate(np.where(is_known, np.arange(len(array)), is_known.argmax()))
    return date_ranks(array[latest])


def find_ids(*inputs: Any) -> Iterator[tuple[str, Array]]:
    """Yield the name and the codes of each named index level that repeats, and is no date.

    The codes have shape (n_rows,). Rows whose id is missing share one code, and a level with only
    one value is skipped.
    """
    levels = {name: x for data in inputs for name, x in index_levels(data) if name is not None}
    for name, level in levels.items():
        if level.is_unique or is_date(next((x for x in level if not is_missing(x)), None)):
            continue
        codes, distinct = level.factorize(use_na_sentinel=False)
        if len(distinct) > 1:
            yield str(name), codes


def _columns_of(target: Encoded | Array) -> Iterator[Any]:
    """Yield each output of the target as a sparse matrix with a row for each row of the data.

    Class labels become their indicators, and numbers one centred column, so that one formula serves
    both. Numbers are scaled to at most 1, which keeps their squares within a float's range.
    """
    values = target.codes if isinstance(target, Encoded) else target
    rows = np.arange(len(values))
    for column in values.reshape(len(values), -1).T:
        if isinstance(target, Encoded):
            yield sparse.csr_array((np.ones(len(rows)), (rows, column)))
        else:
            centred = column - column.mean(dtype=np.float64)
            yield sparse.csr_array((centred / (abs(centred).max() or 1))[:, np.newaxis])


def _means_by(codes: Array, matrix: Any) -> Any:
    """Return the mean of a sparse matrix's rows for each code, shaped (n_codes, n_columns)."""
    shares = 1 / np.bincount(codes)[codes]
    return sparse.csr_array((shares, (codes, np.arange(len(codes))))) @ matrix


def follows_time(target: Encoded | Array, dates: Dates, groups: Array | None) -> bool:
    """Tell whether the mean targets of neighbouring dates, which folds may part, are alike.

    The measure is their lag-1 autocorrelation, pooled over the indicators of class labels. One
    output of several is enough. `groups` holds each row's group code.
    """
    # The earlier date of each pair of neighbours.
    earlier = np.arange(dates.ranks.max())
    if groups is not None:
        # Folds keep a group whole, so only neighbours in different groups count. A date stands in
        # the lowest group that it has.
        first_group = np.full(len(earlier) + 1, groups.max())
        np.minimum.at(first_group, dates.ranks, groups)
        earlier = np.flatnonzero(first_group[1:] != first_group[:-1])
    if not len(earlier):
        return False
    # Without dependence, the autocorrelation of n pairs has a standard error of about 1/sqrt(n).
    threshold = max(MIN_CORRELATION, MIN_STANDARD_ERRORS / math.sqrt(len(earlier)))
    for matrix in _columns_of(target):
        means = _means_by(dates.ranks, matrix)
        # Subtracting this from mean products centres them, and leaves the matrix sparse.
        by_chance = float(np.square(means.mean(axis=0)).sum())
        covariance = (means[earlier] * means[earlier + 1]).sum() / len(earlier) - by_chance
        variance = (means * means).sum() / means.shape[0] - by_chance
        # The lower bound rules out a target that is constant but for rounding.
        if covariance > threshold * variance > 1e-12:
            return True
    return False


def follows_ids(target: Encoded | Array, codes: Array) -> bool:
    """Tell whether rows that share an id have clearly similar targets.

    The measure is the intraclass correlation (Shrout and Fleiss 1979), from a one-way analysis of
    variance. `codes` holds each row's id.
    """
    sizes = np.bincount(codes)
    n_rows, n_ids = len(codes), len(sizes)
    # The size that stands for all the ids where they have unequal numbers of rows.
    typical_size = (n_rows - sizes @ sizes / n_rows) / (n_ids - 1)
    for matrix in _columns_of(target):
        means = _means_by(codes, matrix)
        explained = float((means * means).sum(axis=1) @ sizes)
        # The mean squares between the ids and within them.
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
