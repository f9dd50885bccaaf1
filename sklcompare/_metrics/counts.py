"""Predicted labels as counts for each label, and what each unit adds to them.

The closed forms in `labels` are functions of these counts. A unit changes the counts of only a few
labels, so those are listed sparsely, and no array of units by labels is ever made.
"""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Iterator
from functools import cached_property, reduce
from operator import add
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from .._typing import Array
from .jackknife import Pool, left_of, ratio
from .units import BATCH_ROWS, Rows, Units


class LabelTotals(NamedTuple):
    """One model's weight of true positives, of predictions and of true rows, for each label."""

    hits: Array
    predicted: Array
    true: Array

    def at(self, labels: Array) -> LabelTotals:
        return LabelTotals(*(count.take(labels) for count in self))

    def less(self, removed: LabelTotals) -> LabelTotals:
        return LabelTotals(*map(left_of, self, removed))


class Touches(NamedTuple):
    """What deleting each unit of a batch takes from the counts.

    A unit touches a label if that is true or predicted on one of its rows. The arrays have an entry
    for each such pair of a unit and a label.
    """

    batch: slice
    unit: Array  # counted from the start of the batch
    label: Array
    removed: list[LabelTotals]  # for each output


class Entries(NamedTuple):
    """The pairs of a row and a label that is true or predicted on it."""

    row: Array
    label: Array
    flags: list[Array]  # whether the truth holds the label, and then whether each output does


class Tally(ABC):
    """Each run's counts for each label. A subclass reads one form of rows."""

    pool: Pool | None = None

    def __init__(self, rows: Rows, units: Units, n_labels: int) -> None:
        self.rows, self.units, self.n_labels = rows, units, n_labels
        weights = self.pool.copies if self.pool else units.weights
        self.n_units = len(self.pool.row_cells) if self.pool else units.count  # before any pooling
        self.true = true = self._count(rows.truth, weights)
        self.totals = [
            LabelTotals(self._count_hits(output, weights), self._count(output, weights), true)
            for output in rows.outputs
        ]
        self.n_rows = true if units.weights is None else self._count(rows.truth, None)
        self.n_other_rows = (self.n_units if self.pool else units.n_rows) - self.n_rows

    @abstractmethod
    def _count(self, output: Any, weights: Array | None) -> Array:
        """Return each label's weight of rows in the truth, or in an output."""

    @abstractmethod
    def _count_hits(self, output: Any, weights: Array | None) -> Array:
        """Return each label's weight of true positives."""

    @abstractmethod
    def _entries(self, rows: Rows) -> Entries:
        """List the labels that each of these rows touches."""

    @abstractmethod
    def _true_entries(self) -> tuple[Array | slice, Array]:
        """Return the row and the label of each entry of the truth."""

    def _batch_size(self) -> int:
        return BATCH_ROWS

    def average(self) -> LabelTotals:
        """Return the counts of a model halfway between A and B."""
        shares = np.abs(self.rows.shares)
        hits, predicted, _ = np.einsum("r,rcl->cl", shares / shares.sum(), self.totals)
        return LabelTotals(hits, predicted, self.true)

    @cached_property
    def holders(self) -> Array:
        """The number of units that hold each label."""
        if self.units.codes is None:
            return self.n_rows
        row, label = self._true_entries()
        pairs = np.sort(self.units.codes[row].astype(np.int64) * self.n_labels + label)
        distinct = pairs[np.diff(pairs, prepend=-1) > 0]
        return np.bincount(distinct % self.n_labels, minlength=self.n_labels).astype(float)

    @cached_property
    def row_weights(self) -> tuple[Array, Array]:
        """The root-mean-square weight of each label's rows, and of all the others.

        The row that δ adds has this weight.
        """
        own, other = self.n_rows, self.n_other_rows
        if self.units.weights is not None:
            squares = self.units.weights**2
            own = self._count(self.rows.truth, squares)
            other = left_of(squares.sum(), own)
        return np.sqrt(ratio(own, self.n_rows)), np.sqrt(ratio(other, self.n_other_rows))

    def with_one_more_row(self) -> tuple[LabelTotals, LabelTotals, LabelTotals]:
        """Return the average counts if each label had one more hit, miss or false alarm."""
        hits, predicted, true = self.average()
        own, other = self.row_weights
        return (
            LabelTotals(hits + own, predicted + own, true + own),
            LabelTotals(hits, predicted, true + own),
            LabelTotals(hits, predicted + other, true),
        )

    def touches(self) -> Iterator[Touches]:
        """Yield what the units add to the counts, a batch of units at a time."""
        codes, weights, n_outputs = self.units.codes, self.units.weights, len(self.totals)
        for batch, members in self.units.batches(self._batch_size()):
            row, label, (is_true, *are_predicted) = self._entries(self.rows.take(members))
            amounts = [is_true, *are_predicted, *(flags & is_true for flags in are_predicted)]
            if weights is not None:
                weight = weights[members].take(row)
                amounts = [weight * amount for amount in amounts]
            unit = row
            if codes is not None:
                # Add up the entries of a group's rows that touch the same label.
                unit = codes[members].take(row).astype(np.int64) - batch.start
                pairs, pair = np.unique(unit * self.n_labels + label, return_inverse=True)
                unit, label = np.divmod(pairs, self.n_labels)
                amounts = [np.bincount(pair, amount) for amount in amounts]
            true, predicted, hits = amounts[0], amounts[1:-n_outputs], amounts[-n_outputs:]
            removed = [LabelTotals(*own, true) for own in zip(hits, predicted, strict=True)]
            yield Touches(batch, unit, label, removed)


class CodeTally(Tally):
    """The counts of rows that hold one label each, as a code below `n_codes`.

    Without groups or weights, rows with the same truth and predictions have the same effect. They
    are then pooled, and `rows` and `units` hold one row of each kind. Pooling loses the order of
    the rows, so a caller that needs it passes ``may_pool=False``.
    """

    def __init__(
        self, rows: Rows, units: Units, *, n_codes: int | None = None, may_pool: bool = True
    ) -> None:
        columns = [rows.truth, *rows.outputs]
        n_codes = n_codes or int(max(column.max() for column in columns)) + 1
        is_plain = units.codes is None and units.weights is None
        # Pooling pays only where the possible combinations are no more than the rows.
        if may_pool and is_plain and max(n_codes, 2) ** len(columns) <= units.n_rows:
            rows, self.pool = _pool_alike(rows, n_codes)
            units = Units(len(rows.truth))
        # One label is spare, so that every label has another to be taken for.
        super().__init__(rows, units, n_codes + 1)

    def _count(self, output: Array, weights: Array | None) -> Array:
        return np.bincount(output, weights, self.n_labels).astype(float, copy=False)

    def _count_hits(self, output: Array, weights: Array | None) -> Array:
        is_hit = output == self.rows.truth
        return self._count(output, is_hit if weights is None else weights * is_hit)

    def _entries(self, rows: Rows) -> Entries:
        # A row touches its true label, and any other that is predicted for it.
        columns = [rows.truth, *rows.outputs]
        touched, labels = [np.arange(len(rows.truth))], [rows.truth]
        for place, column in enumerate(columns[1:], 1):
            is_new = np.all([column != earlier for earlier in columns[:place]], axis=0)
            touched.append(np.flatnonzero(is_new))
            labels.append(column[touched[-1]])
        row, label = np.concatenate(touched), np.concatenate(labels, dtype=np.intp)
        return Entries(row, label, [column.take(row) == label for column in columns])

    def _true_entries(self) -> tuple[Array | slice, Array]:
        return slice(None), self.rows.truth


class IndicatorTally(Tally):
    """The counts of rows that hold any number of labels, as dense or sparse booleans."""

    def __init__(self, rows: Rows, units: Units) -> None:
        if any(map(sparse.issparse, [rows.truth, *rows.outputs])):
            rows = rows.map(sparse.csr_array, sparse.csr_array(rows.truth))
        super().__init__(rows, units, rows.truth.shape[1])

    def _count(self, output: Any, weights: Array | None) -> Array:
        weights = np.ones(self.units.n_rows) if weights is None else weights
        # Unlike @, einsum makes no copy of a whole dense matrix in floats.
        counts: Array = (
            weights @ output if sparse.issparse(output) else np.einsum("r,rl->l", weights, output)
        )
        return counts

    def _count_hits(self, output: Any, weights: Array | None) -> Array:
        return self._count(output * self.rows.truth, weights)

    def _entries(self, rows: Rows) -> Entries:
        matrices = [rows.truth, *rows.outputs]
        # Each matrix sets a bit of its own, so that one search finds the entries of them all.
        bit = np.min_scalar_type(2 ** len(matrices)).type
        bits: Any = reduce(add, (x * bit(2**place) for place, x in enumerate(matrices)))
        if sparse.issparse(bits):
            found = bits.tocoo()
            row, label, bits = found.row, found.col, found.data
        else:
            places = np.flatnonzero(bits > 0)
            (row, label), bits = np.divmod(places, self.n_labels), bits.take(places)
        return Entries(row, label, [bits & 2**place > 0 for place in range(len(matrices))])

    def _true_entries(self) -> tuple[Array | slice, Array]:
        row, label = self.rows.truth.nonzero()
        return row, label

    def _batch_size(self) -> int:
        # A batch has about as many entries as one of codes has rows.
        n_entries = max(matrix.size for matrix in [self.rows.truth, *self.rows.outputs])
        return max(1, BATCH_ROWS * self.units.n_rows // max(n_entries, 1))


def _pool_alike(rows: Rows, n_codes: int) -> tuple[Rows, Pool]:
    """Return one row for each combination of truth and predictions that occurs, and their pool."""
    shape = (n_codes,) * (1 + len(rows.outputs))
    # A row's cell is the number whose digits, in base `n_codes`, are its codes.
    base, row_cells = np.min_scalar_type(n_codes ** len(shape)).type(n_codes), rows.truth
    for output in rows.outputs:
        row_cells = row_cells * base + output
    row_cells = row_cells.astype(np.intp)
    copies = np.bincount(row_cells)
    cells = np.flatnonzero(copies)
    truth, *outputs = np.unravel_index(cells, shape)
    pooled = Rows(truth, outputs[: len(rows.a)], outputs[len(rows.a) :])
    return pooled, Pool(row_cells, cells, copies[cells], truth)
