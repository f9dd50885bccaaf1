"""The units that can be swapped, pooled into cells of equal effect, and their random swaps."""

import math
from collections.abc import Callable, Iterator, Sized
from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from scipy import sparse

from .._typing import Array

# Returns how much of each cell goes to A, shaped (n_cells, n_draws).
Draw: TypeAlias = Callable[[Array, np.random.Generator, int], Array]

# A block's draws should fit the processor's cache.
BLOCK_BYTES = 2**19
# Bytewise blocks are so quick that threads would queue for the GIL between short ones.
BYTEWISE_BLOCK_BYTES = 2**22
BYTE_BITS = np.unpackbits(np.arange(256, dtype=np.uint8)[np.newaxis], axis=0).astype(float)


@dataclass(frozen=True)
class Swaps:
    """Each unit adds its cell's effect, times any weight, to one model or to the other."""

    effects: sparse.csr_array  # (n_cells, 2 * n_labels), whole numbers
    sizes: Array  # the units in each cell
    weights: Array | None = None  # of the units, cell after cell

    def total(self) -> Array:
        """Return the sum of all units' effects."""
        amounts = self.sizes.astype(float)
        if self.weights is not None:
            amounts = np.add.reduceat(self.weights, np.cumsum(self.sizes) - self.sizes)
        total: Array = amounts @ self.effects
        return total

    def select(self, cells: Array) -> "Swaps":
        """Keep the cells of a boolean mask."""
        weights = None if self.weights is None else self.weights[np.repeat(cells, self.sizes)]
        return Swaps(self.effects[cells], self.sizes[cells], weights)

    def split(self, capacity: int) -> "Swaps":
        """Split the cells so that none holds more than `capacity` units."""
        n_parts = -(-self.sizes // capacity)
        sizes = np.full(n_parts.sum(), capacity)
        sizes[np.cumsum(n_parts) - 1] = self.sizes - capacity * (n_parts - 1)
        cells = np.repeat(np.arange(len(n_parts)), n_parts)
        return Swaps(self.effects[cells], sizes, self.weights)

    def unweighted(self) -> "Swaps":
        """Give each weighted unit a cell of its own, with the weight in its effect."""
        if self.weights is None:
            return self
        units = self.split(1)
        return Swaps(_scale_rows(units.effects, self.weights), units.sizes)


def pool(effects: sparse.csr_array, groups: Array | None, weights: Array | None) -> Swaps:
    """Turn rows' effects into cells. `groups` and `weights` hold one entry for each row."""
    weighted_groups = groups is not None and weights is not None
    if groups is not None:
        amounts = np.ones(len(groups), np.int32) if weights is None else weights
        starts = np.arange(len(groups) + 1, dtype=np.int32)
        shape = int(groups.max(initial=0)) + 1, len(groups)
        effects = sparse.csc_array((amounts, groups, starts), shape).tocsr() @ effects
        weights = None
    moves = np.diff(effects.indptr) > 0
    units = np.flatnonzero(moves if weights is None else moves & (weights > 0))

    # A random linear hash, wrapping at 64 bits: equal effects share a key, and opposite
    # effects have opposite keys. A million different effects collide once in 10**7 runs.
    salt = np.random.SFC64(0).random_raw(effects.shape[1]).view(np.int64)
    keys = (effects.astype(np.int64, copy=False) @ salt)[units]
    # A unit goes either way with equal chance, so its sign is free. Fixing it by the key
    # pools opposite effects, and makes every draw the same when A and B trade places.
    signs = np.where(keys < 0, -1, 1).astype(np.int8)
    if weighted_groups:
        # Sums of weights seldom repeat, and their many zero bits would weaken the hash.
        return Swaps(_scale_rows(effects[units], signs), np.ones(len(units), np.intp))
    order = np.argsort(abs(keys), kind=None if weights is None else "stable")
    cell_starts = np.flatnonzero(np.diff(abs(keys)[order], prepend=-1))
    first = order[cell_starts]
    return Swaps(
        _scale_rows(effects[units[first]], signs[first]),
        np.diff(cell_starts, append=len(order)),
        None if weights is None else weights[units[order]],
    )


def _scale_rows(matrix: sparse.csr_array, factors: Array) -> sparse.csr_array:
    data = matrix.data * np.repeat(factors, np.diff(matrix.indptr))
    return sparse.csr_array((data, matrix.indices, matrix.indptr), matrix.shape)


class Block(NamedTuple):
    effects: sparse.csc_array  # (2 * n_labels, n_cells)
    draw: Callable[[np.random.Generator, int], Array]

    def moved_to_a(self, rng: np.random.Generator, n_draws: int) -> Array:
        amounts = self.draw(rng, n_draws).astype(self.effects.dtype, copy=False)
        moved: Array = self.effects @ amounts
        return moved


class BytewiseBlock(NamedTuple):
    """Single units whose sums span under 256, so that one 16-bit product serves two draws."""

    effects: sparse.csc_array
    lowest: Array  # each column's least sum; counting up from it, no byte borrows from the next

    def moved_to_a(self, rng: np.random.Generator, n_draws: int) -> Array:
        bits = _bits(range(self.effects.shape[1]), rng, n_draws + n_draws % 2)
        pairs = self.effects @ bits.view(np.int16) - 0x0101 * self.lowest
        moved: Array = pairs.view(np.uint8)[:, :n_draws] + self.lowest
        return moved


Blocks: TypeAlias = list[Block | BytewiseBlock]


def plan_blocks(swaps: Swaps, n_draws: int) -> Blocks:
    """Share the cells out among the ways to draw them."""
    blocks: Blocks = []

    def between(low: int, high: float) -> Swaps:
        return swaps.select((low <= swaps.sizes) & (swaps.sizes < high))

    def add(cells: Swaps, draw: Draw, arguments: Array, itemsize: int) -> None:
        blocks.extend(_cut(cells, draw, arguments, BLOCK_BYTES // (itemsize * n_draws)))

    single = (swaps if swaps.sizes.max() < 4 else between(1, 4)).unweighted()
    if single.sizes.max(initial=1) > 1:
        single = single.split(1)
    # Aim a little under a byte, since blocks vary; very short blocks would cost more.
    step = int(200 * len(single.sizes) / max(abs(single.effects).sum(axis=0).max(), 1))
    step = min(step, BYTEWISE_BLOCK_BYTES // n_draws) if step > 256 else BLOCK_BYTES // n_draws
    blocks.extend(_cut(single, _bits, single.sizes, step))
    if swaps.weights is not None:
        octets = between(4, np.inf).split(8)
        weights = np.zeros((len(octets.sizes), 8))
        weights[np.arange(8) < octets.sizes[:, np.newaxis]] = octets.weights
        add(octets, _weight_sums, weights, 8)
        return blocks
    for low, high, word in ((4, 33, np.dtype(np.uint16)), (33, 1500, np.dtype(np.uint64))):
        n_bits = 8 * word.itemsize
        words = between(low, high).split(n_bits)
        masks = np.right_shift(~word.type(0), (n_bits - words.sizes).astype(word))
        add(words, _popcounts, masks, word.itemsize)
    large = between(1500, np.inf)
    add(large, _binomials, large.sizes, 8)
    return blocks


def _cut(cells: Swaps, draw: Draw, arguments: Array, step: int) -> Iterator[Block | BytewiseBlock]:
    # Every block writes all the columns, so many labels need longer blocks.
    step = max(step, 2 * cells.effects.shape[1])
    for start in range(0, len(cells.sizes), step):
        part = slice(start, start + step)
        effects = cells.effects[part]
        # The narrowest integers that cannot overflow move the most draws per instruction.
        reach = int((cells.sizes[part].astype(float) @ abs(effects)).max())
        if draw is _bits and reach < 256:
            lowest = effects.minimum(0).sum(axis=0).astype(np.int16)
            yield BytewiseBlock(effects.astype(np.int16).T, lowest[:, np.newaxis])
            continue
        narrow = cells.weights is None and reach < 2**31
        dtype = np.min_scalar_type(-reach - 1) if narrow else np.float64
        yield Block(effects.astype(dtype).T, partial(draw, arguments[part]))


def _random_words(rng: np.random.Generator, dtype: Any, *shape: int) -> Array:
    size = math.prod(shape)
    raw = rng.bit_generator.random_raw(-(-size * np.dtype(dtype).itemsize // 8))
    words: Array = raw.view(dtype)[:size].reshape(shape)
    return words


def _bits(units: Sized, rng: np.random.Generator, n_draws: int) -> Array:
    """Spend one random bit on each unit."""
    count = len(units) * n_draws
    bits = np.unpackbits(_random_words(rng, np.uint8, -(-count // 8)), count=count)
    return bits.view(np.int8).reshape(len(units), n_draws)


def _popcounts(masks: Array, rng: np.random.Generator, n_draws: int) -> Array:
    """Count the set bits of a random word: a binomial, at a fraction of the usual cost."""
    words = _random_words(rng, masks.dtype, len(masks), n_draws)
    words &= masks[:, np.newaxis]
    counts: Array = np.bitwise_count(words)
    return counts


def _binomials(sizes: Array, rng: np.random.Generator, n_draws: int) -> Array:
    return rng.binomial(sizes[:, np.newaxis], 0.5, (len(sizes), n_draws))


def _weight_sums(weights: Array, rng: np.random.Generator, n_draws: int) -> Array:
    """Let one random byte pick among the 256 sums that eight weights can make."""
    sums = weights @ BYTE_BITS
    starts = np.arange(0, sums.size, 256, dtype=np.min_scalar_type(sums.size))[:, np.newaxis]
    picks = starts + _random_words(rng, np.uint8, len(weights), n_draws)
    picked: Array = sums.take(picks, mode="wrap")  # the mode with the cheapest check
    return picked
