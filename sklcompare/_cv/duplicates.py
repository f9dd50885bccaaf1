"""How many test rows have an identical twin among the training rows.

`checks.of_data` calls `leaked_share` for the diagnostic ``duplicate_rows``. Copies of a row on both
sides of a split reward a model for memorising. But rows of a few coarse columns also match by
chance, which does no harm, so most of this module tells the two apart. Rows are compared by 64-bit
hashes, whose arithmetic is meant to wrap around.
"""

import math
from collections.abc import Iterator
from typing import Any

import numpy as np
from scipy import sparse

from .._input.frames import has_index
from .._input.tables import column_names
from .._typing import Array
from .splits import Splits

# About 2**64 over the golden ratio. Multiplying by an odd number modulo 2**64 loses no bits.
ODD_MULTIPLIER = np.uint64(0x9E3779B97F4A7C15)
# The limits below are all judgements.
# Twins count only if they are this many times as common as independent columns make them.
BEYOND_CHANCE = 5
# About how many rows are looked at to estimate a share, which bounds the cost on large data.
N_SAMPLED = 1000
# A column is coarse if it has at most this many distinct values; only so many of them are tried.
MAX_COARSE_VALUES, MAX_COARSE_COLUMNS = 100, 100
# A column of strings is prose if its first texts have so many words on average.
N_TEXTS_SAMPLED, MIN_WORDS_OF_PROSE = 100, 3
# It may still name categories if it has this few distinct values, or this many rows for each.
MAX_CATEGORIES, MIN_ROWS_PER_CATEGORY = 50, 5


def leaked_share(X: Any, splits: Splits, floor: float) -> float:
    """Return the share of test rows with a twin, or 0 if under `floor` or down to chance."""
    try:
        return _leaked_share(X, splits, floor)
    except Exception:  # noqa: BLE001
        # X is whatever the estimators take, such as a tensor on a GPU, and a diagnostic that
        # cannot read it must not stop the run.
        return 0.0


def _leaked_share(X: Any, splits: Splits, floor: float) -> float:
    hashes = _hash_sparse(X) if sparse.issparse(X) else _hash_dense(X, floor)
    if hashes is None:
        return 0.0
    # Take evenly spaced splits, enough of them to hold about N_SAMPLED test rows.
    n_test = splits.n_rows * splits.test_train_ratio / (1 + splits.test_train_ratio)
    sample = splits[:: max(1, int(len(splits) * n_test / N_SAMPLED))]
    codes = np.unique(hashes, return_inverse=True)[1]
    has_twin = [
        np.bincount(codes[train], minlength=len(codes))[codes[test]] for train, test in sample
    ]
    is_leaked = np.concatenate(has_twin) > 0
    share = float(is_leaked.mean())
    # A row has up to n_rows others to match, so that times the chance bounds its share by luck.
    if share < floor or share < BEYOND_CHANCE * splits.n_rows * _match_chance(X):
        return 0.0
    # Twins in a crowded corner of the data do not help to reach the floor.
    if not sparse.issparse(X):
        tested = np.concatenate([test for _, test in sample])
        is_leaked &= ~_has_near_twin(X, codes)[codes[tested]]
    return share if is_leaked.mean() >= floor else 0.0


def _has_near_twin(X: Any, codes: Array) -> Array:
    """Flag the distinct rows that differ from another in one coarse column alone.

    Where columns go together, as a survey's or a grading's do, rows crowd into a few corners.
    Twins there are different cases that happen to match, and not copies.
    """
    rows = np.unique(codes, return_index=True)[1]
    whole = np.zeros(len(rows), np.uint64)
    coarse: list[Array] = []
    for number, column in enumerate(_columns(X), start=1):
        hashes = _mix(_mix(_mix(_bits(column[rows])) + np.uint64(number)))
        whole += hashes
        if len(coarse) < MAX_COARSE_COLUMNS and len(np.unique(hashes)) <= MAX_COARSE_VALUES:
            coarse.append(hashes)
    flags = np.zeros(len(rows), bool)
    for hashes in coarse:
        # A row's hash is the sum of its columns', so subtracting one leaves that of the others.
        _, inverse, counts = np.unique(whole - hashes, return_inverse=True, return_counts=True)
        flags |= counts[inverse] > 1
    return flags


def _hash_dense(X: Any, floor: float) -> Array | None:
    """Return each row's hash, or None once it is clear that under `floor` of them have a twin."""
    hashes = np.zeros(len(X), np.uint64)
    for number, column in enumerate(_columns(X), start=1):
        hashes = _mix(hashes) + _bits(column)
        # Most data tell their rows apart within a column or two, which ends the search. That is
        # tried after 1, 2, 4, ... columns. Two equal neighbours stand for at most two twins.
        if number.bit_count() == 1:
            ordered = np.sort(hashes)
            if 2 * np.mean(ordered[1:] == ordered[:-1]) < floor:
                return None
    return hashes


def _hash_sparse(X: Any) -> Array:
    """Return each row's hash: the sum of those of its entries, whose order does not matter."""
    X = X.tocsr()
    entries = _mix(_mix(_mix(_bits(X.data)) + X.indices.astype(np.uint64) + np.uint64(1)))
    # A zero that is stored must count as one that is not.
    entries[X.data == 0] = 0
    sums = np.concatenate([np.zeros(1, np.uint64), np.cumsum(entries)])
    hashes: Array = np.diff(sums[X.indptr])
    return hashes


def _match_chance(X: Any) -> float:
    """Return the chance that two rows are the same, if the features are independent.

    It is the product, over the features, of the sum of the squared shares of their values.
    """
    if sparse.issparse(X):
        # Leaving out the emptiest columns can only raise the chance.
        rows = X.tocsr()[:: X.shape[0] // N_SAMPLED + 1]
        fullest = np.argsort(-np.bincount(rows.indices), kind="stable")[: 2 * N_SAMPLED]
        X = rows[:, np.sort(fullest)].toarray() if rows.nnz else np.zeros((1, 1))
    features: list[Array] = []
    for column in _columns(X):
        if _is_free_text(column, alone=len(getattr(X, "shape", [0])) == 1):
            return 0.0
        bits = _bits(column[:: len(column) // N_SAMPLED + 1])
        # Neighbours that are never both set are one feature, one-hot encoded.
        if features and not np.logical_and(features[-1], bits).any():
            features[-1] = _mix(features[-1]) + bits
        else:
            features.append(bits)
    shares = (np.unique_counts(bits).counts / len(bits) for bits in features)
    return math.prod(float(share @ share) for share in shares)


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
        return (column for name in names for column in _columns(np.asarray(X[name])))
    if hasattr(X, "shape"):
        return iter(np.asarray(X).reshape(len(X), -1).T)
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
