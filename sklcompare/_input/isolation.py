"""Copies of the user's data, for code that may write into them.

A transformer with ``copy=False`` overwrites its input, and any model or scorer may. The next model
would then be scored on what it left. So each call gets data of its own, in the user's container.

pandas' copy-on-write is no protection, since scikit-learn makes a frame's array writable again.
"""

from itertools import chain
from typing import Any

import numpy as np

from .._typing import Array
from .frames import has_index, take

# Nothing can be written into these, so a container that holds no others needs no look inside.
IMMUTABLE = frozenset(
    {str, bytes, int, float, bool, type(None), *np.sctypeDict.values()} - {np.void}
)


def copy_of(data: Any) -> Any:
    """Return data that can be changed without changing `data`.

    What has no way to copy itself, such as an Arrow table or a booster's own matrix, is returned as
    it is. So is a file that is mapped read-only, which may not fit in memory.
    """
    if type(data) in IMMUTABLE or (isinstance(data, np.memmap) and not data.flags.writeable):
        return data
    if type(data) is dict:
        return {key: copy_of(value) for key, value in data.items()}
    if type(data) in (list, tuple):
        return _with_own_items(data[:])
    if isinstance(data, np.ndarray):
        return _with_own_items(data.copy(order="K"))
    # pandas and SciPy call it `copy`, and polars and PyTorch `clone`. On what has no shape, such
    # as a path, those names may mean anything.
    for name in ("copy", "clone") if hasattr(data, "shape") else ():
        if hasattr(data, name):
            return getattr(data, name)()
    return data


def copy_of_rows(data: Any, rows: Array) -> Any:
    """Return some rows by position, which can be changed without changing `data`."""
    if has_index(data) and len(rows) == len(data) and np.array_equal(rows, np.arange(len(rows))):
        return copy_of(data)  # pandas would give a view of the same values
    return _with_own_items(take(data, rows))


def _with_own_items(container: Any) -> Any:
    """Copy the items of a new list or array of objects, such as a dict for each row."""
    if type(container) in (list, tuple) and not (kinds := set(map(type, container))) <= IMMUTABLE:
        # A table as a list of lists is common, and needs no call of ours for each row.
        is_table = kinds == {list} and IMMUTABLE.issuperset(map(type, chain(*container)))
        return type(container)(map(list if is_table else copy_of, container))
    is_boxed = isinstance(container, np.ndarray) and container.dtype.kind == "O"
    if is_boxed and not IMMUTABLE.issuperset(map(type, container.flat)):
        np.frompyfunc(copy_of, 1, 1)(container, out=container)
    return container
