"""How many test rows have an identical twin among the training rows."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from scipy import sparse

from .._validation import Array
from .splits import Splits

ODD_MULTIPLIER = np.uint64(0x9E3779B97F4A7C15)
# Twins count only if they are this many times as common as independent columns make them.
BEYOND_CHANCE = 5
# Two-valued columns may be one-hot, and so tell each category's story up to twice.
ONE_HOT_POWER = 0.5


def leaked_share(X: Any, splits: Splits, floor: float) -> float:
    """Return the share of test rows with a twin, or 0 if under `floor` or down to chance."""
    hashes, match_chance = _hash_sparse(X) if sparse.issparse(X) else _hash_dense(X, floor)
    if hashes is None:
        return 0.0
    # Some thousand test rows are enough to tell.
    n_test = splits.n_rows * splits.test_train_ratio / (1 + splits.test_train_ratio)
    sample = splits[:: max(1, int(len(splits) * n_test / 1000))]
    codes = np.unique(hashes, return_inverse=True)[1]
    leaked = [
        np.bincount(codes[train], minlength=len(codes))[codes[test]] for train, test in sample
    ]
    share = float(np.mean(np.concatenate(leaked) > 0))
    return share if share >= max(floor, BEYOND_CHANCE * splits.n_rows * match_chance) else 0.0


def _hash_dense(X: Any, floor: float) -> tuple[Array | None, float]:
    """Return the rows' hashes, and the chance that two rows match if columns are independent."""
    hashes, match_chance = np.zeros(len(X), np.uint64), 1.0
    is_flat = len(getattr(X, "shape", [0])) == 1
    for number, column in enumerate(_columns(X), start=1):
        bits = _bits(column)
        hashes = _mix(hashes) + bits
        # Most data tell their rows apart within a column or two, which ends the search.
        if number.bit_count() == 1:
            ordered = np.sort(hashes)
            if 2 * np.mean(ordered[1:] == ordered[:-1]) < floor:
                return None, 0.0
        counts = np.unique_counts(bits[:: len(bits) // 1000 + 1]).counts
        # Varied texts never match by chance, as the categories in a column of codes do.
        is_text = isinstance(column[0], str) and (is_flat or _is_prose(column[:100]))
        if is_text and len(counts) > max(50, counts.sum() / 10):
            match_chance = 0.0
        match_chance *= _match_chance(counts) ** (ONE_HOT_POWER if len(counts) == 2 else 1)
    return hashes, match_chance


def _hash_sparse(X: Any) -> tuple[Array | None, float]:
    X = X.tocsr()
    entries = _mix(_mix(_mix(_bits(X.data)) + X.indices.astype(np.uint64) + np.uint64(1)))
    entries[X.data == 0] = 0
    sums = np.concatenate([np.zeros(1, np.uint64), np.cumsum(entries)])
    filled = np.bincount(X.indices, minlength=X.shape[1]) / X.shape[0]
    # Stored values match each other about as often as they do in a sample of them.
    alike = _match_chance(np.unique_counts(X.data[:: X.nnz // 1000 + 1]).counts)
    match_chance = float(np.prod((1 - filled) ** 2 + alike * filled**2))
    return np.diff(sums[X.indptr]), match_chance ** (ONE_HOT_POWER if alike == 1 else 1)


def _is_prose(texts: Array) -> bool:
    return bool(np.mean([len(str(text).split()) for text in texts]) >= 3)


def _match_chance(counts: Array) -> float:
    return float(np.sum((counts / max(counts.sum(), 1)) ** 2))


def _columns(X: Any) -> Iterator[Array]:
    if hasattr(X, "iloc") and X.ndim == 2:
        return (column.to_numpy() for _, column in X.items())
    if hasattr(X, "columns"):  # polars lists its columns' names, and Arrow the columns
        return (np.asarray(X[c] if isinstance(c, str) else c) for c in X.columns)
    if hasattr(X, "shape"):
        return iter(np.asarray(X).reshape(len(X), -1).T)
    if all(isinstance(row, list | tuple) and len(row) == len(X[0]) for row in X):
        return (np.fromiter(column, object) for column in zip(*X, strict=True))
    return iter([np.fromiter(X, object)])


def _bits(column: Array) -> Array:
    if column.dtype.kind == "f":
        bits: Array = np.add(column, 0.0, dtype=np.float64).view(np.uint64)  # -0.0 becomes 0.0
        return bits
    if column.dtype.kind in "biumM":
        return column.astype(np.int64).view(np.uint64)
    # Text serves for NaN, which differs from itself, and for dicts, which have no hash.
    texts = (x.tobytes() if isinstance(x, np.ndarray) else str(x) for x in column.tolist())
    return np.fromiter(map(hash, texts), np.int64).view(np.uint64)


def _mix(bits: Array) -> Array:
    mixed: Array = (bits ^ (bits >> np.uint64(32))) * ODD_MULTIPLIER
    return mixed
