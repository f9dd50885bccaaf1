"""Signs that rows are not independent: dates, repeated ids, and targets that follow them."""

import math
import re
from collections.abc import Iterator
from datetime import date
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse
from scipy.special import fdtrc

from .frames import index_levels
from .labels import Encoded, encode
from .tables import column_names
from .text import quoted
from .validation import Array, is_missing

ISO_DATE = re.compile(r"\d{4}-\d\d(-\d\d([ T]\d\d:.*)?)?")
MIN_CORRELATION = 0.25  # of neighbours in time, or within an id
MIN_STANDARD_ERRORS = 4  # of an autocorrelation
MAX_INTRACLASS_PVALUE = 0.001


class Dates(NamedTuple):
    source: str  # in words
    ranks: Array  # (n_rows,): each row's place among the distinct dates

    @property
    def are_sorted(self) -> bool:
        """Whether they rise or fall from row to row."""
        steps = np.diff(self.ranks)
        return bool(steps.min() >= 0 or steps.max() <= 0)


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
    """Look in every level of the inputs' indexes, and then for a sorted column of `features`.

    An unsorted column may be any date, such as that of a birth.
    """
    for name, level in (item for data in inputs for item in index_levels(data)):
        if (ranks := date_ranks(level)) is not None:
            return Dates("the index" if name is None else f"the index {quoted(name)}", ranks)
    names = column_names(features) or []
    for name in names if len(set(names)) == len(names) else ():
        ranks = date_ranks(features[name])
        if ranks is not None and (dates := Dates(f"the column {quoted(name)}", ranks)).are_sorted:
            return dates
    return None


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
