"""Predicted labels as counts for each label, and what each unit adds to them."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from ..._utils.validation import Array
from .jackknife import left_of
from .units import Rows, Units


class LabelTotals(NamedTuple):
    """One model's weight of true positives, of predictions and of true rows."""

    hits: Array
    predicted: Array
    true: Array

    def at(self, labels: Array) -> LabelTotals:
        return LabelTotals(*(count.take(labels) for count in self))

    def less(self, removed: LabelTotals) -> LabelTotals:
        return LabelTotals(*map(left_of, self, removed))


class Touches(NamedTuple):
    """A run of units, with an entry for each label that a unit holds or is predicted to."""

    run: slice
    unit: Array  # counted from the start of the run
    label: Array
    a: LabelTotals
    b: LabelTotals


class Tally:
    """Both models' counts, from rows of label codes."""

    def __init__(self, rows: Rows, units: Units) -> None:
        n_codes = int(max(column.max() for column in rows)) + 1
        self.n_labels = n_codes + 1  # a spare, so that every label has another to be taken for
        self.copies: Array | None = None
        is_plain = units.codes is None and units.weights is None and not units.in_sequence
        if is_plain and n_codes**3 <= units.n_rows:
            rows, self.copies = _pool_alike(rows, n_codes)
            units = Units(len(self.copies))
        self.rows, self.units = rows, units

        weights = units.weights if self.copies is None else self.copies
        true = self._count(rows.truth, weights)
        self.a, self.b = (self._of_model(pred, true, weights) for pred in (rows.a, rows.b))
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
        return LabelTotals(*((a + b) / 2 for a, b in zip(self.a, self.b, strict=True)))

    def count_holders(self) -> Array:
        """Return the number of units that hold each label."""
        if self.units.codes is None:
            return self.n_rows
        pairs = np.sort(self.units.codes.astype(np.int64) * self.n_labels + self.rows.truth)
        distinct = pairs[np.diff(pairs, prepend=-1) > 0]
        return self._count(distinct % self.n_labels, None)

    def touches(self) -> Iterator[Touches]:
        codes, weights = self.units.codes, self.units.weights
        for run, members in self.units.batches():
            truth, a, b = self.rows.take(members)
            # A row touches its true label, and any other that A or B predicts.
            by_a, by_b = np.flatnonzero(a != truth), np.flatnonzero((b != truth) & (b != a))
            row = np.concatenate([np.arange(len(truth)), by_a, by_b])
            label = np.concatenate([truth, a[by_a], b[by_b]], dtype=np.intp)
            is_true, in_a, in_b = (column.take(row) == label for column in (truth, a, b))
            amounts = [is_true, in_a, in_b, in_a & is_true, in_b & is_true]
            if weights is not None:
                weight = weights[members].take(row)
                amounts = [weight * amount for amount in amounts]
            unit = row
            if codes is not None:
                unit = codes[members].take(row).astype(np.int64) - run.start
                pairs, pair = np.unique(unit * self.n_labels + label, return_inverse=True)
                unit, label = np.divmod(pairs, self.n_labels)
                amounts = [np.bincount(pair, amount) for amount in amounts]
            true, predicted_a, predicted_b, hits_a, hits_b = amounts
            of_a, of_b = (
                LabelTotals(hits_a, predicted_a, true),
                LabelTotals(hits_b, predicted_b, true),
            )
            yield Touches(run, unit, label, of_a, of_b)


def _pool_alike(rows: Rows, n_codes: int) -> tuple[Rows, Array]:
    """Return each combination of truth and predictions that occurs, and how often."""
    base = np.min_scalar_type(n_codes**3).type(n_codes)
    copies = np.bincount((rows.truth * base + rows.a) * base + rows.b)
    cells = np.flatnonzero(copies)
    return Rows(*np.unravel_index(cells, (n_codes,) * 3)), copies[cells]
