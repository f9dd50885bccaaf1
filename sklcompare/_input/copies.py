"""Rows of X that are identical, and whether they are copies or only match by chance.

Cross-validation looks for copies on both sides of a split, and a held-out set for copies among its
own rows. Both start from `find_twins`. Rows of a few coarse columns also match by chance, which
does no harm, so `Twins` helps to tell the two apart. Rows are compared by 64-bit hashes, whose
arithmetic is meant to wrap around.
"""

import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import sparse

from .._typing import Array
from .frames import has_index
from .tables import column_names
from .validation import to_numpy

# About 2**64 over the golden ratio. Multiplying by an odd number modulo 2**64 loses no bits.
ODD_MULTIPLIER = np.uint64(0x9E3779B97F4A7C15)
# Copies have the same target, but for this share of them. It was set on 81 real tables.
MAX_DISSENT = 0.02
# The limits below are all judgements.
# About how many rows are looked at to estimate a share, which bounds the cost on large data.
N_SAMPLED = 1000
# A column is coarse if it has at most this many distinct values; only so many of them are tried.
MAX_COARSE_VALUES, MAX_COARSE_COLUMNS = 100, 100
# A column of strings is prose if its first texts have so many words on average.
N_TEXTS_SAMPLED, MIN_WORDS_OF_PROSE = 100, 3
# It may still name categories if it has this few distinct values, or this many rows for each.
MAX_CATEGORIES, MIN_ROWS_PER_CATEGORY = 50, 5


@dataclass(frozen=True)
class Twins:
    """Which rows of X are identical, leaving aside any column that only numbers the rows."""

    X: Any
    codes: Array  # (n_rows,): equal for identical rows, and counted from 0
    row_numbers: frozenset[int]  # the positions of the columns that were left aside

    def _features(self) -> Iterator[Array]:
        return (x for place, x in enumerate(_columns(self.X)) if place not in self.row_numbers)

    def match_chance(self) -> float:
        """Return the chance that two rows are the same, if the features are independent.

        It is the product, over the features, of the sum of the squared shares of their values.
        """
        columns = _fullest_columns(self.X) if sparse.issparse(self.X) else self._features()
        features: list[Array] = []
        for column in columns:
            if _is_free_text(column, alone=len(getattr(self.X, "shape", [0])) == 1):
                return 0.0
            bits = _bits(column[:: len(column) // N_SAMPLED + 1])
            # Neighbours that are never both set are one feature, one-hot encoded.
            if features and not np.logical_and(features[-1], bits).any():
                features[-1] = _mix(features[-1]) + bits
            else:
                features.append(bits)
        shares = (np.unique_counts(bits).counts / len(bits) for bits in features)
        return math.prod(float(share @ share) for share in shares)

    def are_crowded(self) -> Array:
        """Flag the rows that differ from another in one coarse column alone.

        Where columns go together, as a survey's or a grading's do, rows crowd into a few corners.
        Twins there are different cases that happen to match, and not copies.
        """
        rows = first_rows(self.codes)
        whole = np.zeros(len(rows), np.uint64)
        coarse: list[Array] = []
        for number, column in enumerate(() if sparse.issparse(self.X) else self._features(), 1):
            hashes = _mix(_mix(_mix(_bits(column[rows])) + np.uint64(number)))
            whole += hashes
            if len(coarse) < MAX_COARSE_COLUMNS and len(np.unique(hashes)) <= MAX_COARSE_VALUES:
                coarse.append(hashes)
        flags = np.zeros(len(rows), bool)
        for hashes in coarse:
            # A row's hash is the sum of its columns', so subtracting one leaves that of the others.
            _, inverse, counts = np.unique(whole - hashes, return_inverse=True, return_counts=True)
            flags |= counts[inverse] > 1
        of_rows: Array = flags[self.codes]
        return of_rows


def find_twins(X: Any, floor: float) -> Twins | None:
    """Find the identical rows, or return None once it is clear that under `floor` have a twin.

    X is whatever the models take, so reading it may raise anything.
    """
    if sparse.issparse(X):
        X, row_numbers = _without_row_numbers(X.tocsr())
        hashes: Array | None = _hash_sparse(X)
    else:
        hashes, row_numbers = _hash_dense(X, floor)
    if hashes is None or _most_twinned(hashes) < floor:
        return None
    return Twins(X, np.unique(hashes, return_inverse=True)[1], frozenset(row_numbers))


def first_rows(codes: Array) -> Array:
    """Return the first row that has each code. Every code up to the largest must occur."""
    rows = np.full(codes.max() + 1, len(codes))
    np.minimum.at(rows, codes, np.arange(len(codes)))
    return rows


def share_target(codes: Array, target: Array) -> bool:
    """Tell whether rows with the same code have the same target, as copies do and twins seldom."""
    firsts = first_rows(codes)
    differs = (target != target[firsts[codes]]).reshape(len(codes), -1).any(axis=1)
    return bool(differs.sum() <= MAX_DISSENT * (len(codes) - len(firsts)))


def hash_rows(columns: Iterable[Array]) -> Array:
    """Return a number for each row of some columns, which is the same for equal rows."""
    hashes, *others = map(_bits, columns)
    for bits in others:
        hashes = _mix(hashes) + bits
    return hashes


def _most_twinned(hashes: Array) -> float:
    """Bound the share of rows with a twin: two equal neighbours stand for at most two."""
    ordered = np.sort(hashes)
    return 2 * np.count_nonzero(ordered[1:] == ordered[:-1]) / len(hashes)


def _numbers_rows(column: Array) -> bool:
    """Tell whether a column holds whole numbers that all differ, as row numbers and ids do."""
    # The first rows rule out nearly every other column, and save sorting it.
    for values in (column[:N_SAMPLED], column):
        if values.dtype.kind == "O" and all(isinstance(x, int | float) for x in values):
            values = values.astype(float)
        is_whole = values.dtype.kind in "iu" or (
            values.dtype.kind == "f" and (np.floor(values) == values).all()
        )
        if not is_whole or _most_twinned(values):
            return False
    return True


def _hash_dense(X: Any, floor: float) -> tuple[Array | None, list[int]]:
    """Return each row's hash, and the columns of row numbers, which it leaves out.

    The hashes are None if no column is left, or once under `floor` of the rows can have a twin.
    """
    hashes, row_numbers = None, []
    for place, column in enumerate(_columns(X)):
        if _numbers_rows(column):
            row_numbers.append(place)
            continue
        hashes = _bits(column) if hashes is None else _mix(hashes) + _bits(column)
        # Most data tell their rows apart within a column or two, which ends the search. That is
        # tried after 1, 2, 4, ... columns.
        if (place + 1 - len(row_numbers)).bit_count() == 1 and _most_twinned(hashes) < floor:
            return None, row_numbers
    return hashes, row_numbers


def _without_row_numbers(X: Any) -> tuple[Any, list[int]]:
    """Return a CSR matrix without its columns of row numbers, and their positions."""
    # Such a column holds at most one zero.
    full = np.flatnonzero(np.bincount(X.indices) >= X.shape[0] - 1)
    columns = zip(full.tolist(), X[:, full].toarray().T if len(full) else (), strict=True)
    found = [place for place, column in columns if _numbers_rows(column)]
    return (X[:, np.delete(np.arange(X.shape[1]), found)] if found else X), found


def _hash_sparse(X: Any) -> Array:
    """Return each row's hash: the sum of those of its entries, whose order does not matter."""
    entries = _mix(_mix(_mix(_bits(X.data)) + X.indices.astype(np.uint64) + np.uint64(1)))
    # A zero that is stored must count as one that is not.
    entries[X.data == 0] = 0
    sums = np.concatenate([np.zeros(1, np.uint64), np.cumsum(entries)])
    hashes: Array = np.diff(sums[X.indptr])
    return hashes


def _fullest_columns(X: Any) -> Iterator[Array]:
    """Yield a sample of a CSR matrix. Leaving out its emptiest columns only raises a chance."""
    rows = X[:: X.shape[0] // N_SAMPLED + 1]
    fullest = np.argsort(-np.bincount(rows.indices), kind="stable")[: 2 * N_SAMPLED]
    return _columns(rows[:, np.sort(fullest)].toarray() if rows.nnz else np.zeros((1, 1)))


def _is_free_text(column: Array, alone: bool) -> bool:
    """Tell texts, which never match by chance, from the names of categories, which do.

    `alone` says that the column is the whole of X, as a list of documents is.
    """
    if not isinstance(column[0], str):
        return False
    is_prose = (
        alone
        or np.mean([len(str(text).split()) for text in column[:N_TEXTS_SAMPLED]])
        >= MIN_WORDS_OF_PROSE
    )
    return bool(
        is_prose and len(set(column)) > max(MAX_CATEGORIES, len(column) / MIN_ROWS_PER_CATEGORY)
    )


def _columns(X: Any) -> Iterator[Array]:
    """Yield the features of any dense container, each as a flat array.

    Rows that are not sequences of one length, such as texts, make a single column of objects.
    """
    if has_index(X) and X.ndim == 2:
        return (column.to_numpy() for _, column in X.items())
    if names := column_names(X):
        # A polars column of arrays or structs holds several features.
        return (column for name in names for column in _columns(to_numpy(X[name])))
    if hasattr(X, "shape"):
        return iter(to_numpy(X).reshape(len(X), -1).T)
    if all(isinstance(row, list | tuple) and len(row) == len(X[0]) for row in X):
        return (np.fromiter(column, object) for column in zip(*X, strict=True))
    return iter([np.fromiter(X, object)])


def _bits(column: Array) -> Array:
    """Return a 64-bit integer for each value, which is the same for equal values."""
    if column.dtype.kind == "f":
        bits: Array = np.add(column, 0.0, dtype=np.float64).view(np.uint64)  # -0.0 becomes 0.0
        return bits
    if column.dtype.kind in "biumM":
        return column.astype(np.int64).view(np.uint64)
    # Text serves for NaN, which differs from itself, and for dicts, which have no hash.
    texts = (x.tobytes() if isinstance(x, np.ndarray) else str(x) for x in column.tolist())
    return np.fromiter(map(hash, texts), np.int64).view(np.uint64)


def _mix(bits: Array) -> Array:
    """Scramble 64-bit integers one to one, so that sums of different values rarely collide."""
    mixed: Array = (bits ^ (bits >> np.uint64(32))) * ODD_MULTIPLIER
    return mixed
