"""The user's X, y and fit parameters: checked once, and sliced by position."""

import math
from collections.abc import Mapping
from typing import Any, NamedTuple

from scipy import sparse

from .._labels import Encoded, encode_labels, warn_of_near_misses
from .._validation import Array, as_array, check_finite, flatten_column

MAX_SPARSE_CELLS = 10**8


class Target(NamedTuple):
    for_fitting: Any  # clean values, in the kind of container the estimators were promised
    for_record: Encoded | Array


def read_target(y: Any, classification: bool) -> Target:
    if y is None:
        raise ValueError("The comparison requires y to be passed, but the target y is None.")
    if sparse.issparse(y) and math.prod(y.shape) > MAX_SPARSE_CELLS:
        raise ValueError(
            f"y is sparse with shape {y.shape}, and the record keeps it and every prediction "
            f"dense, which is done for up to {MAX_SPARSE_CELLS:,} cells. Use fewer labels; or pass "
            "cross_validate's scores to compare_scores, or sparse predictions to "
            "fscore_permutation_test."
        )
    array = flatten_column(as_array("y", y.toarray() if sparse.issparse(y) else y))
    if array.ndim > 2:
        raise ValueError(f"y must have one or two dimensions; got shape {array.shape}.")
    recorded: Encoded | Array
    if classification:
        recorded = encode_labels("y", array)
        if len(recorded.values) < 2:
            raise ValueError(
                f"y holds one class only ({recorded.values[0]!r}); classifiers need at least two."
            )
        warn_of_near_misses("y", recorded.values)
        clean = array if array.dtype.kind in "biuU" else recorded.decode()
    else:
        recorded = check_finite("y", array).copy()
        clean = array if array.dtype.kind in "iuf" else recorded
    if hasattr(y, "iloc") and y.ndim == clean.ndim:
        # Scorers and estimators may rely on the index and the names.
        naming = {"name": y.name} if y.ndim == 1 else {"columns": y.columns}
        dtype = object if clean.dtype.kind == "U" else None
        clean = type(y)(clean, index=y.index, dtype=dtype, **naming)
    return Target(clean, recorded)


def count_rows(data: Any) -> int | None:
    """Return the length of anything that has rows, else None."""
    if hasattr(data, "shape"):
        return int(data.shape[0]) if data.shape else None
    if hasattr(data, "__len__") and not isinstance(data, str | bytes | Mapping):
        return len(data)
    return None


def take(data: Any, rows: Array) -> Any:
    if hasattr(data, "iloc"):
        return data.iloc[rows]
    # Only Arrow's take picks rows: that of arrays and tensors picks single numbers.
    if hasattr(data, "take") and (hasattr(data, "num_rows") or not hasattr(data, "shape")):
        return data.take(rows)
    if hasattr(data, "shape"):
        return data[rows]
    return [data[row] for row in rows.tolist()]


def take_params(params: Mapping[str, Any], rows: Array, n_rows: int) -> dict[str, Any]:
    """Slice the parameters that hold one entry a row, and pass the others on whole."""
    return {
        name: take(value, rows) if count_rows(value) == n_rows else value
        for name, value in params.items()
    }
