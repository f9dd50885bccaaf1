"""Signs that rows are not independent: dates, repeated ids, and targets that follow them.

Cross-validation uses these to warn of folds that part related rows, and held-out sets to put their
rows in the order of time. Dates and ids alone prove nothing, so `follows_time` and `follows_ids`
ask whether the target really depends on them.
"""

import math
from collections.abc import Iterator, Mapping, Sequence
from itertools import repeat
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse
from scipy.special import fdtrc

from .._text import quoted
from .._typing import Array
from .dates import PARSE_DATES, guess_ranks, looks_like_date, read_dates
from .frames import index_levels
from .labels import Encoded
from .tables import column_names
from .validation import flag_missing, to_numpy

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
    instants: Array | None = None  # those dates in rising order, unless they were only guessed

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


def date_ranks(values: Any) -> Array | None:
    """Return each entry's rank among the distinct dates, read or guessed.

    The result is None unless every entry is a date, and at least two of them differ.
    """
    ranks = found.ranks if (found := read_dates(values)) else guess_ranks(values)
    return ranks if ranks is not None and ranks.any() else None


def find_dates(*inputs: Any, features: Any = None) -> Dates | None:
    """Return the dates that order the rows, or None if there seem to be none.

    Any level of the inputs' indexes may hold them. A column of `features` counts only if it is in
    order, as one series or as several: any other may hold any date, such as that of a birth. Text
    such as "31/01/2024" counts if there are no other dates, in the order of `guess_ranks`.
    """
    guessed = None
    for dates in _candidate_dates(inputs, features):
        if dates.instants is not None:
            return dates
        guessed = guessed or dates
    return guessed


def _candidate_dates(inputs: Sequence[Any], features: Any) -> Iterator[Dates]:
    """Yield the dates of the indexes, then sorted columns, then those sorted series by series."""
    for name, level in (item for data in inputs for item in index_levels(data)):
        if dates := _dates_in(_index_called(name), level):
            yield dates
    columns = list(date_columns(features))
    yield from (dates for dates in columns if dates.are_sorted)
    yield from (dates for dates in columns if dates.are_in_series)


def date_columns(features: Any) -> Iterator[Dates]:
    """Yield each column of dates in a frame; none if two of its columns share a name."""
    names = column_names(features) or []
    if len(set(names)) < len(names):
        return
    # Taking a column out is slow, and there may be thousands, so the types are asked first.
    for name, dtype in zip(names, getattr(features, "dtypes", repeat(None)), strict=False):
        is_numeric = getattr(dtype, "kind", "O") in "biuf" or getattr(dtype, "is_numeric", bool)()
        if not is_numeric and (dates := _dates_in(f"the column {quoted(name)}", features[name])):
            yield dates


def _index_called(name: Any) -> str:
    return "the index" if name is None else f"the index {quoted(name)}"


def _dates_in(source: str, values: Any) -> Dates | None:
    """Return a column's dates, read or guessed, if at least two differ.

    A few missing dates must not hide the others, so a row without one takes the date before it.
    """
    if not any(map(looks_like_date, to_numpy(values[:N_FIRST_ENTRIES]))):
        return None
    if found := read_dates(values):
        return Dates(source, *found) if found.ranks.any() else None
    if (ranks := guess_ranks(values)) is not None:
        return Dates(source, ranks) if ranks.any() else None
    array = to_numpy(values)
    is_known = ~flag_missing(array)
    if is_known.all() or is_known.mean() < MIN_KNOWN_SHARE:
        return None
    latest = np.maximum.accumulate(np.where(is_known, np.arange(len(array)), is_known.argmax()))
    return _dates_in(source, array[latest])


def refuse_unsorted_text(*inputs: Any, groups: Sequence[Any] = ()) -> None:
    """Refuse rows that are said to be in time order, if text such as "31/01/2024" belies that.

    Sorting on such text, as a pivot does, leaves the rows so. `groups` holds any groups' ids in
    order of appearance; they then take the place of the rows and their indexes.
    """
    levels = {_index_called(name): x for data in inputs for name, x in index_levels(data)}
    columns = {"groups": groups} if groups else levels
    for source, values in columns.items():
        if (ranks := guess_ranks(values)) is None or not ranks.any():
            continue
        # Beside real dates, the text is of something else, such as a birth.
        if not Dates(source, ranks).are_sorted and not any(map(read_dates, columns.values())):
            raise ValueError(
                f"time_ordered=True needs the order of time, but {source} holds text such as "
                f"{quoted(values[0])} that is not in that order. {PARSE_DATES} Then sort by them."
            )


def refuse_text_keys(keys: Mapping[Any, Sequence[Any]], groups: Sequence[Any]) -> None:
    """Refuse to take the order of time from a long table whose examples are named by text.

    Such a table has often been sorted on that text, which puts "q10" before "q2" and 1 February
    before 2 January. `keys` holds the columns that name the examples, and `groups` any group of
    each. Beside dates, or groups that are numbers, other text may name a series.
    """
    columns = {f"the column {quoted(heading)}": values for heading, values in keys.items()}
    has_time = any(map(read_dates, [*columns.values(), groups]))
    has_time |= len(groups) > 0 and not isinstance(groups[0], str)
    for source, values in (columns | {"groups": groups}).items():
        is_unordered = source in columns and not has_time and isinstance(values[0], str)
        if is_unordered or guess_ranks(values) is not None:
            raise ValueError(
                f"time_ordered=True needs the order of time, but {source} holds text such as "
                f"{quoted(values[0])}, whose order would be a guess. {PARSE_DATES} If it holds no "
                "dates, number the examples in the order of time, or give groups a column of dates."
            )


def find_ids(*inputs: Any) -> Iterator[tuple[str, Array]]:
    """Yield the name and the codes of each named index level that repeats, and is no date.

    The codes have shape (n_rows,). Rows whose id is missing share one code, and a level with only
    one value is skipped.
    """
    levels = {name: x for data in inputs for name, x in index_levels(data) if name is not None}
    for name, level in levels.items():
        if level.is_unique:
            continue
        codes, distinct = level.factorize(use_na_sentinel=False)
        if len(distinct) > 1 and not read_dates(distinct.dropna()):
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
