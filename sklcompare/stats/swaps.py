"""The units that can be swapped, pooled into cells of equal effect."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from .._validation import Array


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
