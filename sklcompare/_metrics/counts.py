"""Predicted labels as counts for each label, and what each unit adds to them.

The closed forms in `labels` are functions of these counts. A unit changes the counts of only a few
labels, so those are listed sparsely, and no array of units by labels is ever made.
"""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from .._typing import Array
from .jackknife import Pool, left_of
from .units import Rows, Units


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


class Tally:
    """Each run's counts for each label, from rows that hold label codes.

    Without groups or weights, rows with the same truth and predictions have the same effect. They
    are then pooled, and `rows` and `units` hold one row of each kind. Pooling loses the order of
    the rows, so a caller that needs it passes ``may_pool=False``.
    """

    def __init__(self, rows: Rows, units: Units, *, may_pool: bool = True) -> None:
        columns = [rows.truth, *rows.outputs]
        n_codes = int(max(column.max() for column in columns)) + 1
        self.n_labels = n_codes + 1  # a spare, so that every label has another to be taken for
        self.pool: Pool | None = None
        is_plain = units.codes is None and units.weights is None
        # Pooling pays only where the possible combinations are no more than the rows.
        if may_pool and is_plain and max(n_codes, 2) ** len(columns) <= units.n_rows:
            rows, self.pool = _pool_alike(rows, n_codes)
            units = Units(len(rows.truth))
        self.rows, self.units = rows, units

        weights = self.pool.copies if self.pool else units.weights
        self.true = true = self._count(rows.truth, weights)
        self.totals = [self._of_model(predicted, true, weights) for predicted in rows.outputs]
        # These two give each label's root-mean-square weight, which the added row of δ takes.
        self.n_rows = true if units.weights is None else self._count(rows.truth, None)
        self.squared_weight = (
            true if units.weights is None else self._count(rows.truth, units.weights**2)
        )

    def _count(self, labels: Array, weights: Array | None) -> Array:
        return np.bincount(labels, weights, self.n_labels).astype(float, copy=False)

    def _of_model(self, predicted: Array, true: Array, weights: Array | None) -> LabelTotals:
        is_hit = predicted == self.rows.truth
        hits = self._count(predicted, is_hit if weights is None else weights * is_hit)
        return LabelTotals(hits, self._count(predicted, weights), true)

    def average(self) -> LabelTotals:
        """Return the counts of a model halfway between A and B."""
        shares = np.abs(self.rows.shares)
        hits, predicted, _ = np.einsum("r,rcl->cl", shares / shares.sum(), self.totals)
        return LabelTotals(hits, predicted, self.true)

    def count_holders(self) -> Array:
        """Return the number of units that hold each label."""
        if self.units.codes is None:
            return self.n_rows
        pairs = np.sort(self.units.codes.astype(np.int64) * self.n_labels + self.rows.truth)
        distinct = pairs[np.diff(pairs, prepend=-1) > 0]
        return self._count(distinct % self.n_labels, None)

    def touches(self) -> Iterator[Touches]:
        """Yield what the units add to the counts, a batch of units at a time."""
        codes, weights = self.units.codes, self.units.weights
        for batch, members in self.units.batches():
            rows = self.rows.take(members)
            # A row touches its true label, and any other that is predicted for it.
            columns = [rows.truth, *rows.outputs]
            touched, labels = [np.arange(len(rows.truth))], [rows.truth]
            for place, column in enumerate(columns[1:], 1):
                is_new = np.all([column != earlier for earlier in columns[:place]], axis=0)
                touched.append(np.flatnonzero(is_new))
                labels.append(column[touched[-1]])
            row, label = np.concatenate(touched), np.concatenate(labels, dtype=np.intp)
            is_true, *are_predicted = (column.take(row) == label for column in columns)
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
            true, predicted, hits = amounts[0], amounts[1 : len(columns)], amounts[len(columns) :]
            removed = [LabelTotals(*own, true) for own in zip(hits, predicted, strict=True)]
            yield Touches(batch, unit, label, removed)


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
