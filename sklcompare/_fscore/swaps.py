"""The units that can be swapped, pooled into cells of equal effect, and their random swaps.

A *unit* is a row, or a whole group. Its *effect* is what it adds to A's counts less B's, in the
columns that `counts` describes. Units with the same effect form a *cell*, of which a draw needs
only the number that go to A: a Binomial(size, 1/2). So the cost follows the cells, not the rows.

`permutation` builds the cells with `pool`. To sample them, `resampling` has `plan_chunks` cut them
into *chunks*, each with the quickest way to draw cells of its size.
"""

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

# A chunk's draws should fit the processor's cache.
CHUNK_BYTES = 2**19
# Bytewise chunks are so quick that threads would queue for the GIL between short ones.
BYTEWISE_CHUNK_BYTES = 2**22
# The range of sums that a bytewise chunk aims for: a little under a byte's, since chunks vary.
BYTEWISE_SPAN = 200
# Chunks of that span must hold more units than this, since very short ones would cost more.
MIN_BYTEWISE_UNITS = 256
# The sizes of cell from which a draw counts the bits of 16-bit words, or of 64-bit words, or takes
# a binomial. These and the sizes above are judgements of speed. They leave the distribution of the
# draws alone, but change which draws a seed gives.
MIN_SHORT_WORDS, MIN_LONG_WORDS, MIN_BINOMIAL = 4, 33, 1500
# The bits of every byte, with shape (8, 256).
BYTE_BITS = np.unpackbits(np.arange(256, dtype=np.uint8)[np.newaxis], axis=0).astype(float)


@dataclass(frozen=True)
class Swaps:
    """Cells of units. Each unit adds its cell's effect, times any weight, to A or to B."""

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
    """Pool the rows, or their groups, into cells, and drop the units that change nothing.

    `effects` has shape (n_rows, 2 * n_labels). `groups` and `weights` hold one entry for each row.
    """
    weighted_groups = groups is not None and weights is not None
    if groups is not None:
        # A group's effect is the weighted sum of its rows' effects.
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


class Chunk(NamedTuple):
    """Some cells, and the function that draws how much of each goes to A."""

    effects: sparse.csc_array  # (2 * n_labels, n_cells)
    draw: Callable[[np.random.Generator, int], Array]

    def moved_to_a(self, rng: np.random.Generator, n_draws: int) -> Array:
        """Draw the summed effects that go to A, with shape (2 * n_labels, n_draws)."""
        amounts = self.draw(rng, n_draws).astype(self.effects.dtype, copy=False)
        moved: Array = self.effects @ amounts
        return moved


class BytewiseChunk(NamedTuple):
    """A chunk of single units whose sums span under 256.

    Each sum then fits a byte, so one 16-bit product serves two draws: one in each of its bytes.
    """

    effects: sparse.csc_array
    lowest: Array  # each column's least sum; counting up from it, no byte borrows from the next

    def moved_to_a(self, rng: np.random.Generator, n_draws: int) -> Array:
        bits = _bits(range(self.effects.shape[1]), rng, n_draws + n_draws % 2)
        pairs = self.effects @ bits.view(np.int16) - 0x0101 * self.lowest
        moved: Array = pairs.view(np.uint8)[:, :n_draws] + self.lowest
        return moved


Chunks: TypeAlias = list[Chunk | BytewiseChunk]


def plan_chunks(swaps: Swaps, n_draws: int) -> Chunks:
    """Share the cells out among the ways to draw them, in chunks sized for `n_draws` at a time.

    The units of small cells take a random bit each. With weights, the other cells take a random
    byte for every eight units. Without, they count the set bits of random words or, if they are
    large, draw a binomial.
    """
    chunks: Chunks = []

    def between(low: int, high: float) -> Swaps:
        return swaps.select((low <= swaps.sizes) & (swaps.sizes < high))

    def add(cells: Swaps, draw: Draw, arguments: Array, itemsize: int) -> None:
        chunks.extend(_cut(cells, draw, arguments, CHUNK_BYTES // (itemsize * n_draws)))

    single = (
        swaps if swaps.sizes.max() < MIN_SHORT_WORDS else between(1, MIN_SHORT_WORDS)
    ).unweighted()
    if single.sizes.max(initial=1) > 1:
        single = single.split(1)
    step = int(BYTEWISE_SPAN * len(single.sizes) / max(abs(single.effects).sum(axis=0).max(), 1))
    step = (
        min(step, BYTEWISE_CHUNK_BYTES // n_draws)
        if step > MIN_BYTEWISE_UNITS
        else CHUNK_BYTES // n_draws
    )
    chunks.extend(_cut(single, _bits, single.sizes, step))
    if swaps.weights is not None:
        octets = between(MIN_SHORT_WORDS, np.inf).split(8)
        weights = np.zeros((len(octets.sizes), 8))
        weights[np.arange(8) < octets.sizes[:, np.newaxis]] = octets.weights
        add(octets, _weight_sums, weights, 8)
        return chunks
    for low, high, word in (
        (MIN_SHORT_WORDS, MIN_LONG_WORDS, np.dtype(np.uint16)),
        (MIN_LONG_WORDS, MIN_BINOMIAL, np.dtype(np.uint64)),
    ):
        n_bits = 8 * word.itemsize
        words = between(low, high).split(n_bits)
        masks = np.right_shift(~word.type(0), (n_bits - words.sizes).astype(word))
        add(words, _popcounts, masks, word.itemsize)
    large = between(MIN_BINOMIAL, np.inf)
    add(large, _binomials, large.sizes, 8)
    return chunks


def _cut(cells: Swaps, draw: Draw, arguments: Array, step: int) -> Iterator[Chunk | BytewiseChunk]:
    """Cut cells into chunks of about `step`. `arguments` holds what `draw` takes for each cell."""
    # Every chunk writes all the columns, so many labels need longer chunks.
    step = max(step, 2 * cells.effects.shape[1])
    for start in range(0, len(cells.sizes), step):
        part = slice(start, start + step)
        effects = cells.effects[part]
        # The narrowest integers that cannot overflow move the most draws per instruction.
        largest_sum = int((cells.sizes[part].astype(float) @ abs(effects)).max())
        if draw is _bits and largest_sum < 256:
            lowest = effects.minimum(0).sum(axis=0).astype(np.int16)
            yield BytewiseChunk(effects.astype(np.int16).T, lowest[:, np.newaxis])
            continue
        narrow = cells.weights is None and largest_sum < 2**31
        dtype = np.min_scalar_type(-largest_sum - 1) if narrow else np.float64
        yield Chunk(effects.astype(dtype).T, partial(draw, arguments[part]))


def _random_words(rng: np.random.Generator, dtype: Any, *shape: int) -> Array:
    """Return unsigned integers of this type and shape, cut from the generator's raw 64 bits."""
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
