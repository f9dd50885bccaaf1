"""Pickles that never leave the process: to tell two objects equal, and to copy one exactly."""

import hashlib
import inspect
import io
import pickle
from contextlib import suppress
from types import SimpleNamespace
from typing import Any

import numpy as np
from numpy.lib.array_utils import byte_bounds

from ..._typing import Array


def fingerprint(value: Any) -> bytes | None:
    """Return what only equal objects share, or None if a value cannot be pickled."""
    digest = hashlib.sha256()
    with suppress(Exception):  # an object's own pickling may raise anything
        _CodeByIdentity(SimpleNamespace(write=digest.update), protocol=5).dump(value)
        return digest.digest()
    return None


class _CodeByIdentity(pickle.Pickler):
    """Names classes and functions by their address, so that lambdas and local ones will do."""

    def reducer_override(self, value: Any) -> Any:
        is_code = inspect.isfunction(value) or inspect.isclass(value)
        return (id, (id(value),)) if is_code else NotImplemented


def snapshot(value: Any) -> bytes | None:
    """Return a pickle of some data, or None if it cannot be pickled.

    Its copies lie in memory as the data does. Those of a ``copy`` method may not, and a model's
    sums would then be rounded in another order.
    """
    file = io.BytesIO()
    with suppress(Exception):
        _WithStrides(file, protocol=5).dump(value)
        return file.getvalue()
    return None


class _WithStrides(pickle.Pickler):
    """Keeps the gaps in a view of an array, which a pickle would close."""

    def reducer_override(self, value: Any) -> Any:
        if type(value) is not np.ndarray or value.flags.forc or value.dtype.hasobject:
            return NotImplemented
        low, high = byte_bounds(value)
        return _spread, (value.copy(), high - low, value.ctypes.data - low, value.strides)


def _spread(values: Array, n_bytes: int, offset: int, strides: tuple[int, ...]) -> Array:
    view: Array = np.ndarray(values.shape, values.dtype, np.empty(n_bytes, "u1"), offset, strides)
    view[...] = values
    return view
