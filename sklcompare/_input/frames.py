"""Rows in any container: how they are counted and taken, and what a pandas index says of them.

Models and scorers get the user's data in the container that it came in, so fitting and scoring take
their rows through `take`. Rows are always paired by position, and `check_same_order` refuses inputs
whose indexes contradict that. pandas is optional, and is never imported here.
"""

import sys
import zlib
from collections.abc import Hashable, Mapping
from contextlib import suppress
from types import ModuleType
from typing import Any

import numpy as np
from sklearn.utils import _safe_indexing  # public in spite of its name

from .._typing import Array


def has_index(data: Any) -> bool:
    """Tell a pandas frame or Series, the only containers whose rows have labels."""
    return hasattr(data, "iloc")


def refuse_lazy(**inputs: Any) -> None:
    """Refuse a polars LazyFrame, which is a query and has no rows until it is run.

    Running it here would not do: two queries need not return their rows in the same order.
    """
    for name, value in inputs.items():
        if type(value).__name__ == "LazyFrame":
            raise TypeError(f"{name} is a LazyFrame, which holds no rows yet. Call its .collect().")


def count_rows(data: Any) -> int | None:
    """Return the length of anything that has rows, and else None.

    Strings and dicts have a length but no rows. A class or a module may have an attribute `shape`
    that is no shape at all.
    """
    if isinstance(data, type | ModuleType):
        return None
    if hasattr(data, "shape"):
        return int(data.shape[0]) if data.shape else None
    if hasattr(data, "__len__") and not isinstance(data, str | bytes | Mapping):
        return len(data)
    return None


def take(data: Any, rows: Array) -> Any:
    """Return some rows by position, in the same kind of container."""
    if type(data).__module__.startswith("pyarrow"):  # which scikit-learn 1.6 cannot index
        return data.take(rows)
    if type(data) is np.ndarray and data.flags.c_contiguous and rows.dtype.kind == "i":
        return data.take(rows, axis=0)  # the same as indexing gives, in a fraction of the time
    return _safe_indexing(data, rows)


def take_params(params: Mapping[str, Any], rows: Array, n_rows: int) -> dict[str, Any]:
    """Slice the parameters that hold one entry a row, and pass the others on whole.

    `n_rows` is the length of all the data. Length is the only sign, so any parameter that is just
    as long is sliced.
    """
    return {
        name: take(value, rows) if count_rows(value) == n_rows else value
        for name, value in params.items()
    }


def place_in_memory(data: Any) -> Hashable:
    """Return what two containers share only if they are one, or views of the same values.

    A frame gives a new object each time that it is asked for a column, but the same memory.
    """
    dtype = getattr(data, "dtype", None)
    is_numeric = isinstance(dtype, np.dtype) or getattr(dtype, "is_numeric", bool)()
    if is_numeric and hasattr(data, "__array__"):
        array = np.asarray(data)
        # A conversion that copies has an address of no meaning, which the next one may reuse.
        if np.may_share_memory(array, np.asarray(data)):
            return array.ctypes.data, array.shape, array.strides, array.dtype.str
    return id(data)


def labelled_like(given: Any, values: Array) -> Any:
    """Give clean values the index and the names of the pandas input that they were read from."""
    if not has_index(given) or given.ndim != values.ndim:
        return values
    naming = {"name": given.name} if given.ndim == 1 else {"columns": given.columns}
    dtype = object if values.dtype.kind in "UO" else None
    return type(given)(values, index=given.index, dtype=dtype, **naming)


def unboxed(given: Any, values: Array) -> Any:
    """Return a target as it was given, unless it holds numbers or flags as Python objects.

    scikit-learn refuses those, so the clean `values` then stand in, in the same shape.
    """
    dtypes = np.ravel(getattr(given, "dtypes", getattr(given, "dtype", "object")))
    if values.dtype.kind in "UO" or any(str(dtype) != "object" for dtype in dtypes):
        return given
    return labelled_like(given, values.reshape(np.shape(given)))


def renumbered(data: Any) -> Any:
    """Return pandas data under an index of 0, 1, 2 and so on, and anything else as it is."""
    return data.reset_index(drop=True) if has_index(data) else data


def check_same_order(**inputs: Any) -> None:
    """Refuse pandas inputs that would pair up differently by position and by index.

    Inputs of different lengths are left to the caller, who knows which must have the same.
    """
    refuse_lazy(**inputs)
    # Most inputs share one index, so only those that differ are compared, each with every other.
    distinct: dict[str, Any] = {}
    for name, value in inputs.items():
        if not has_index(value) or any(map(value.index.equals, distinct.values())):
            continue
        for earlier_name, earlier in distinct.items():
            if len(earlier) == len(value.index):
                _check_pairing(f"{earlier_name} and {name}", earlier, value.index)
        distinct[name] = value.index


def _check_pairing(names: str, first: Any, second: Any) -> None:
    """Refuse two indexes of one length if an id that both hold stands at different positions."""
    if first.nlevels != second.nlevels:
        return
    first, second = _read_like(first, second), _read_like(second, first)
    are_shared = first.isin(second), second.isin(first)
    # Row numbers may overlap real ids by chance. They count only if the other is a shuffle of them.
    if (_is_default(first) or _is_default(second)) and not np.all(are_shared):
        return
    # Codes can be compared where the ids cannot, as with missing values or unlike types.
    first_codes, second_codes = np.split(first.append(second).factorize()[0], 2)
    if not np.any(are_shared, where=first_codes != second_codes):
        return
    if np.all(are_shared):
        raise ValueError(
            f"{names} hold the same index values in different orders, so it is ambiguous which "
            "rows belong together. Align them with .loc or .reindex, or pass .to_numpy() to pair "
            "them by position."
        )
    raise ValueError(
        f"{names} have the same ids at different positions, and some ids that the other lacks. "
        "Pair them with a.align(b, join='inner', axis=0), or pass .to_numpy() to pair them by "
        "position."
    )


def _read_like(index: Any, other: Any) -> Any:
    """Return an index with its text read as numbers or dates, at each level where `other` has such.

    A file or a JSON object turns the id 7 into "7", and it is still the same id. Text that spells
    no such values stays as it is.
    """
    if index.nlevels > 1:
        levels = ([x.get_level_values(n) for x in (index, other)] for n in range(index.nlevels))
        return type(index).from_arrays([_read_like(*pair) for pair in levels])
    own, wanted = (getattr(x, "categories", x) for x in (index, other))
    if own.dtype.kind != "O" or not any(isinstance(id_, str) for id_ in own.dropna()[:1]):
        return index
    if (dtype := wanted.infer_objects().dtype).kind not in "iufM":
        return index
    # Whole numbers beside a missing one become floats, and are then written as "7.0".
    for attempt in (dtype,) if dtype.kind == "M" else (dtype, float):
        with suppress(TypeError, ValueError, OverflowError):
            return index.astype(object).astype(attempt)
    return index


def checksums_of(index: Any) -> tuple[int, int]:
    """Return two numbers for a pandas index: the first depends on its order, the second not."""
    hashes = sys.modules["pandas"].util.hash_pandas_object(index, categorize=False).to_numpy()
    return zlib.crc32(hashes.tobytes()), int(hashes.sum()) % 2**32


def _is_default(index: Any) -> bool:
    """Tell whether an index is only pandas' own row numbers, which are no ids."""
    return index.dtype.kind in "iu" and np.array_equal(index, np.arange(len(index)))


def row_labels(data: Any) -> list[Any]:
    """Return the index of a pandas frame or Series; nothing else has row labels."""
    return list(data.index) if has_index(data) else []


def index_levels(data: Any) -> list[tuple[Any, Any]]:
    """Return the name, or None, and the values of each level of a pandas index."""
    if not has_index(data):
        return []
    index = data.index
    return [(name, index.get_level_values(level)) for level, name in enumerate(index.names)]
