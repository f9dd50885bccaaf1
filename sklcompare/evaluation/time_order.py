"""Signs that the rows are a time series."""

import math
from typing import Any

import numpy as np

from .._labels import Encoded
from .._validation import Array
from .setup import Setup

# A clear autocorrelation is at least this, and this many standard errors above 0.
MIN_AUTOCORRELATION, MIN_ERRORS = 0.25, 4


def has_sorted_dates(*inputs: Any) -> bool:
    """Tell whether a pandas input is indexed by dates or periods, in either order."""
    indexes = [value.index for value in inputs if hasattr(value, "iloc")]
    levels = (index.get_level_values(n) for index in indexes for n in range(index.nlevels))
    return any(
        (level.dtype.kind == "M" or level.inferred_type in ("date", "datetime", "period"))
        and level.is_monotonic_increasing != level.is_monotonic_decreasing
        for level in levels
    )


def is_time_series(setup: Setup) -> bool:
    """Tell whether the rows are dated, and neighbours that folds may part have similar targets."""
    if not has_sorted_dates(setup.work.X, setup.work.y):
        return False
    values = setup.y.codes if isinstance(setup.y, Encoded) else setup.y
    units = setup.groups.codes if setup.groups else np.arange(len(values))
    before = np.flatnonzero(units[1:] != units[:-1])
    if not len(before):
        return False
    likeness = _agreement if isinstance(setup.y, Encoded) else _correlation
    threshold = max(MIN_AUTOCORRELATION, MIN_ERRORS / math.sqrt(len(before)))
    return any(likeness(column, before) > threshold for column in values.reshape(len(values), -1).T)


def _correlation(values: Array, before: Array) -> float:
    centred = values - values.mean(dtype=np.float64)
    return float(np.mean(centred[before] * centred[before + 1]) / (centred.var() or 1))


def _agreement(codes: Array, before: Array) -> float:
    """Return Cohen's kappa of neighbours, which for two labels is their correlation."""
    shares = np.bincount(codes) / len(codes)
    by_chance = shares @ shares
    return float((np.mean(codes[before] == codes[before + 1]) - by_chance) / (1 - by_chance or 1))
