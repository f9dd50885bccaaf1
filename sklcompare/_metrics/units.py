"""Held-out rows, the independent units that they form, and fast ways to sort them.

Every closed form and the bootstrap take the same two values: `Rows`, which holds the truth and the
outputs, and `Units`, which holds the groups and weights. A unit is what the jackknife deletes and
the bootstrap draws. A system is one of the models compared, and has one output for each of its
training runs.
"""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise
from typing import Annotated, NamedTuple, TypeAlias

import numpy as np

from .._input.dependence import effective_count
from .._input.frames import place_in_memory
from .._input.labels import encode
from .._storage.codecs import Numbers, Size
from .._typing import Array

BATCH_ROWS = 2**15  # few enough for a batch's arrays to stay in the processor's cache
# Codes that range over more than this many times their number are renumbered by sorting, since a
# table of them would be mostly empty. It is a judgement, and changes no result.
MAX_CODE_SPREAD = 4


# By where a run's output lies in memory: its score, and the array that came with it.
Memo: TypeAlias = dict[Hashable, tuple[float, Array]]

RowCodes: TypeAlias = Annotated[Array, Numbers("iu", "rows")]


class Undefined(ValueError):
    """The metric has no value, or no measurable spread, on these rows. The text says why."""


class Rows(NamedTuple):
    """The truth, and the output of each run of A and of B, with one entry for each row."""

    truth: Array
    a: Sequence[Array]
    b: Sequence[Array] = ()  # none, to score A alone
    memo: Memo | None = None  # what `difference` found for A's runs, to serve them again

    @property
    def outputs(self) -> list[Array]:
        return [*self.a, *self.b]

    @property
    def shares(self) -> list[float]:
        """What each output counts for, in the mean of A's runs minus that of B's."""
        return [1 / len(self.a) for _ in self.a] + [-1 / len(self.b) for _ in self.b]

    def map(self, function: Callable[[Array], Array], truth: Array | None = None) -> Rows:
        """Apply `function` to every output, and replace the truth if another is given."""
        a, b = (list(map(function, runs)) for runs in (self.a, self.b))
        return Rows(self.truth if truth is None else truth, a, b)

    def take(self, rows: Array | slice) -> Rows:
        return self.map(lambda output: output[rows], self.truth[rows])

    def difference(self, of_output: Callable[[Array], tuple[float, Array]]) -> tuple[Array, Array]:
        """Return each run's score, and the mean array of A's runs minus that of B's.

        `of_output` returns a run's score and an array, such as each row's loss. Those arrays are
        overwritten, since fresh memory costs more than the arithmetic.
        """
        scores, total = [], None
        for run, (output, share) in enumerate(zip(self.outputs, self.shares, strict=True)):
            if self.memo is None:
                score, values = of_output(output)
            else:
                place = place_in_memory(output)
                score, values = self.memo.get(place) or of_output(output)
                if run < len(self.a) or place in self.memo:
                    self.memo[place], values = (score, values), values.copy()
            scores.append(score)
            if share != 1:
                values *= share
            total = values if total is None else np.add(total, values, out=total)
        return np.array(scores), np.asarray(total)


@dataclass(frozen=True)
class Units:
    """What is independent: rows, groups of rows, or blocks of time."""

    n_rows: Annotated[int, Size("rows")]
    codes: RowCodes | None = None  # numbered in order of appearance; None if each row is a unit
    weights: Annotated[Array, Numbers("f", "rows")] | None = None  # all positive

    @cached_property
    def count(self) -> int:
        return self.n_rows if self.codes is None else int(self.codes.max()) + 1

    @cached_property
    def sizes(self) -> Array:
        """Each unit's total weight."""
        return self.pool(np.ones(self.n_rows) if self.weights is None else self.weights)

    @cached_property
    def effective_count(self) -> float:
        """The number of equal units that would hold as much information."""
        if self.codes is None and self.weights is None:
            return float(self.n_rows)
        return effective_count(self.sizes)

    @cached_property
    def members(self) -> tuple[Array, Array]:
        """The rows sorted by unit, and the bounds of each unit among them."""
        return sort_by_code(np.arange(self.n_rows) if self.codes is None else self.codes)

    def weigh(self, values: Array) -> Array:
        return values if self.weights is None else values * self.weights

    def sign(self, is_positive: Array) -> Array:
        """Return the rows' weights, negated where they are not positive."""
        return self.weigh(2 * is_positive.astype(np.int8) - 1)

    def pool(self, values: Array) -> Array:
        """Add up the rows' values in each unit."""
        return values if self.codes is None else np.bincount(self.codes, values, self.count)

    def sum(self, values: Array) -> Array:
        """Add up the rows' weighted values in each unit."""
        return self.pool(self.weigh(values))

    def spread(self, values: Array) -> Array:
        """Share out each unit's value among its rows."""
        if self.codes is None:
            return values
        return self.weigh((values / self.sizes).take(self.codes))

    def count_holding(self, flagged: Array) -> int:
        return int(np.count_nonzero(self.pool(flagged)))

    def take(self, rows: Array) -> Units:
        """Return the units of the rows at these positions, numbered afresh."""
        codes = None if self.codes is None else encode("groups", self.codes[rows]).codes
        weights = None if self.weights is None else self.weights[rows]
        return replace(self, n_rows=len(rows), codes=codes, weights=weights)

    def in_blocks(self, n_blocks: int) -> Units:
        """Join neighbouring units into contiguous blocks."""
        positions = np.arange(self.n_rows) if self.codes is None else self.codes.astype(np.int64)
        return replace(self, codes=positions * n_blocks // self.count)

    def rescaled(self) -> Units:
        """Bring the weights near 1, by a power of two, so that their products stay in range."""
        if self.weights is None:
            return self
        _, exponent = np.frexp(self.weights.max())
        return replace(self, weights=np.ldexp(self.weights, -exponent))

    def batches(self, size: int = BATCH_ROWS) -> Iterator[tuple[slice, Array | slice]]:
        """Yield batches of about `size` rows: a slice of whole units, and their rows."""
        if self.codes is None:
            for start in range(0, self.n_rows, size):
                run = slice(start, min(start + size, self.n_rows))
                yield run, run
            return
        order, bounds = self.members
        starts = np.searchsorted(bounds, np.arange(0, self.n_rows, size))
        for first, stop in pairwise(np.union1d(starts, self.count).tolist()):
            yield slice(first, stop), order[bounds[first] : bounds[stop]]


def sum_by_code(codes: Array, values: Array | None, n_codes: int) -> Array:
    """Add up the values of each code or, with None, count its rows."""
    if n_codes != 2:
        return np.bincount(codes, values, n_codes)
    # For two codes, a product is several times as fast as counting.
    if values is None:
        second, total = np.count_nonzero(codes), len(codes)
    else:
        second, total = np.einsum("i,i", codes, values, dtype=float), values.sum(dtype=float)
    return np.array([total - second, second])


def consecutive(codes: Array) -> Array:
    """Renumber codes from 0 with no gaps, in the same order."""
    if codes.max() > MAX_CODE_SPREAD * len(codes):
        return np.unique(codes, return_inverse=True)[1]
    return (np.cumsum(np.bincount(codes) > 0) - 1).take(codes)


def sort_by_code(codes: Array) -> tuple[Array, Array]:
    """Return the rows in a stable order of their codes, and the bounds of each code in it."""
    order, sorted_codes = _sort_high_bits(codes.astype(np.int64) << len(codes).bit_length())
    return order, np.append(0, np.cumsum(np.bincount(sorted_codes)))


def sort_scores(scores: Array) -> tuple[Array, Array]:
    """Return the rising order of finite scores, and whether each in it ties with the next.

    The shapes are (n,) and (n - 1,). The scores' bits are sorted as integers that carry their row
    numbers, which is faster than ``argsort``.
    """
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
    """Sort integers by their high bits, and return the order and those bits, sorted.

    The low bits of `keys` are overwritten with the row numbers, so that a plain sort in place gives
    a stable order.
    """
    n_low = len(keys).bit_length()
    keys &= -1 << n_low
    keys |= np.arange(len(keys))
    keys.sort()
    order = keys & ((1 << n_low) - 1)
    keys >>= n_low
    return order, keys
