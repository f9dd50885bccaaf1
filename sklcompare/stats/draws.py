"""Random swaps, drawn in the cheapest exact way for each size of cell."""

import math
from collections.abc import Callable, Iterator, Sized
from functools import partial
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from scipy import sparse

from .._validation import Array
from .swaps import Swaps

# Returns how much of each cell goes to A, shaped (n_cells, n_draws).
Draw: TypeAlias = Callable[[Array, np.random.Generator, int], Array]

# A block's draws should fit the processor's cache.
BLOCK_BYTES = 2**19
# Bytewise blocks are so quick that threads would queue for the GIL between short ones.
BYTEWISE_BLOCK_BYTES = 2**22
BYTE_BITS = np.unpackbits(np.arange(256, dtype=np.uint8)[np.newaxis], axis=0).astype(float)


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
