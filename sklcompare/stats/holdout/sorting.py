"""Orders of rows. Sorting keys that carry their row's number is much faster than argsort."""

import numpy as np

from ..._validation import Array


def sort_by_code(codes: Array) -> tuple[Array, Array]:
    """Return the rows in a stable order of their codes, and the bounds of each code in it."""
    order, sorted_codes = _sort_high_bits(codes.astype(np.int64) << len(codes).bit_length())
    return order, np.append(0, np.cumsum(np.bincount(sorted_codes)))


def sort_scores(scores: Array) -> tuple[Array, Array]:
    """Return the rising order of finite scores, and whether each in it ties with the next."""
    keys = np.add(scores, 0.0, dtype=np.float64).view(np.int64)  # adding turns -0.0 into 0.0
    # The bits of a negative float fall as it rises.
    if keys.min() < 0:
        keys ^= (keys >> 63) & np.iinfo(np.int64).max
    order, high_bits = _sort_high_bits(keys)

    # Scores that differ only in their low bits are still out of order.
    is_tied = high_bits[1:] == high_bits[:-1]
    close = np.flatnonzero(np.append(is_tied, False) | np.append(False, is_tied))
    values = scores.take(order.take(close))
    if (values[1:] < values[:-1]).any():
        rising = np.argsort(values)
        order[close], values = order[close[rising]], values[rising]
    is_tied[close[:-1]] = values[1:] == values[:-1]
    return order, is_tied


def runs_of_ties(is_tied: Array) -> tuple[Array, Array]:
    """Return where each run of equal scores starts, and its length."""
    bounds = np.flatnonzero(np.concatenate([[True], ~is_tied, [True]]))
    return bounds[:-1], np.diff(bounds)


def _sort_high_bits(keys: Array) -> tuple[Array, Array]:
    """Overwrite the keys' low bits with the row numbers; return the order and the high bits."""
    n_low = len(keys).bit_length()
    keys &= -1 << n_low
    keys |= np.arange(len(keys))
    keys.sort()
    order = keys & ((1 << n_low) - 1)
    keys >>= n_low
    return order, keys
