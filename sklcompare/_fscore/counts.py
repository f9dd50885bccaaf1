"""Predictions reduced to what an F-score depends on: true and false positives per label.

`Predictions.rows` makes a `LabelRows` or an `IndicatorRows` for each repeat. Both offer the same
three methods, so the rest of the test handles single-label and multilabel data alike.

A table of counts has shape (2, n_labels, ...): true positives, then false positives. Flattened, it
is one vector of 2 * n_labels *columns*. Throughout the package, `true` and `false` are short for
those two counts, and a row is *disputed* if the models' predictions differ on it.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from .._typing import Array, Average

# Differences of F-scores closer than this are ties that rounding has split.
TIE = 1e-12
# The entries of an indicator matrix that are worked on at once, to bound memory. A judgement.
CHUNK_ENTRIES = 2**19


class Counts(NamedTuple):
    """Each label's true rows, of shape (n_labels,), and three tables of counts."""

    support: Array
    a: Array
    b: Array
    shared: Array  # the positives that both models predict, which no swap moves

    def select(self, labels: Array) -> "Counts":
        """Keep the labels with these codes."""
        return Counts(*(table[..., labels] for table in self))


class LabelRows:
    """Rows with one label each, given as codes.

    `a` and `b` hold the column that each prediction adds to: the label's code if the prediction is
    right, and `n_labels` more if it is wrong.
    """

    def __init__(self, truth: Array, pred_a: Array, pred_b: Array, n_labels: int) -> None:
        self.truth, self.n_labels = truth, n_labels
        # A numpy scalar of the right size widens the small codes just enough not to overflow.
        offset = np.min_scalar_type(2 * n_labels).type(n_labels)
        self.a, self.b = (pred + offset * (pred != truth) for pred in (pred_a, pred_b))

    def counts(self, weights: Array | None = None) -> Counts:
        """Count the rows, or add up their weights."""
        width = 2 * self.n_labels
        # Sending the agreed rows to a second table counts them in the same pass.
        agreed = np.min_scalar_type(2 * width).type(width) * (self.a == self.b)
        only_a, shared = np.bincount(self.a + agreed, weights, 2 * width).reshape(2, 2, -1)
        return Counts(
            np.bincount(self.truth, weights, self.n_labels),
            only_a + shared,
            np.bincount(self.b, weights, width).reshape(2, -1),
            shared,
        )

    def involve(self, labels: Array) -> Array:
        """Flag the rows where the truth or either model holds one of these labels."""
        held = [self.truth, self.a % self.n_labels, self.b % self.n_labels]
        return np.asarray(np.isin(held, labels).any(axis=0))

    def effects(self) -> tuple[Array, sparse.csr_array]:
        """Return the disputed rows, and what each adds to A's columns less B's."""
        rows = np.flatnonzero(self.a != self.b)
        columns = np.column_stack([self.a[rows], self.b[rows]]).ravel().astype(np.int32)
        signs = np.tile(np.array([1, -1], np.int8), len(rows))
        starts = np.arange(0, len(signs) + 1, 2, dtype=np.int32)
        return rows, sparse.csr_array((signs, columns, starts), (len(rows), 2 * self.n_labels))


class IndicatorRows:
    """Rows with any number of labels, given as dense or sparse boolean indicators."""

    def __init__(self, truth: Any, pred_a: Any, pred_b: Any, n_labels: int) -> None:
        self.matrices, self.n_labels = (truth, pred_a, pred_b), n_labels

    def _chunks(self) -> Iterator[tuple[slice, Any, Any, Any]]:
        """Yield a slice of rows with its truth, and with the columns that A and B add to.

        The truth has `n_labels` columns, and the others twice as many. A slice is short enough to
        keep memory small.
        """
        n_rows = self.matrices[0].shape[0]
        step = max(1, CHUNK_ENTRIES * n_rows // max(1, *(matrix.size for matrix in self.matrices)))
        for start in range(0, n_rows, step):
            rows = slice(start, start + step)
            truth, a, b = (matrix[rows].astype(np.int8) for matrix in self.matrices)
            stack = np.hstack
            if any(map(sparse.issparse, self.matrices)):
                truth, a, b = map(sparse.csr_array, (truth, a, b))
                stack = sparse.hstack
            a, b = (stack([x * truth, x - x * truth]) for x in (a, b))
            yield rows, truth, a, b

    def counts(self, weights: Array | None = None) -> Counts:
        """Count the rows, or add up their weights."""
        weights = np.ones(self.matrices[0].shape[0]) if weights is None else weights
        totals = sum(
            np.concatenate([matrix.T @ weights[rows] for matrix in (truth, a, b, a * b)])
            for rows, truth, a, b in self._chunks()
        )
        support, tables = np.split(np.asarray(totals), [self.n_labels])
        return Counts(support, *tables.reshape(3, 2, -1))

    def involve(self, labels: Array) -> Array:
        """Flag the rows where the truth or either model holds one of these labels."""
        return np.asarray(sum(matrix[:, labels].sum(axis=1) for matrix in self.matrices)) > 0

    def effects(self) -> tuple[Array, sparse.csr_array]:
        """Return the rows, and what each adds to A's columns less B's."""
        chunks = [sparse.csr_array(a - b) for _, _, a, b in self._chunks()]
        return np.arange(self.matrices[0].shape[0]), sparse.vstack(chunks, format="csr")


@dataclass(frozen=True)
class FScores:
    """Turns tables of counts into F-scores: each label's, and then any average."""

    support: Array
    beta: float
    average: Average

    def of(self, tables: Array) -> Array:
        """Score tables shaped (2, n_labels, n_tables), giving a column for each table."""
        scores = fscore(tables[0], tables[1], self.support[:, np.newaxis], self.beta)
        if self.average is None:
            return scores
        if self.average == "micro":
            true, false = tables.sum(axis=1)
            overall = fscore(true, false, self.support.sum(), self.beta)
        else:
            overall = (self.label_weights()[:, np.newaxis] * scores).sum(axis=0)
        return np.vstack([scores, overall])

    def label_weights(self) -> Array:
        """Return each label's share in the macro or the weighted average."""
        by_support = self.average == "weighted" and self.support.any()
        weights = self.support if by_support else np.ones(len(self.support))
        shares: Array = weights / weights.sum()
        return shares

    def of_both(self, counts: Counts) -> Array:
        """Return the scores of A and of B, as two rows."""
        return self.of(np.stack([counts.a, counts.b], axis=-1)).T


def fscore(true: Array, false: Array, support: Array, beta: float) -> Array:
    """Compute F-beta from true and false positives, as 0 where it is 0/0."""
    scores: Array = true / denominator(true, false, support, beta)
    return scores


def denominator(true: Array, false: Array, support: Array, beta: float) -> Array:
    """Return what F-beta divides the true positives by."""
    # Weights that sum to 1 stay finite for any beta, from precision (0) to recall (inf).
    on_precision = 1 / (1 + beta * beta)
    on_recall = beta * beta * on_precision if beta < 1 else 1 - on_precision
    # The tiny term turns 0/0 into 0 and is lost in rounding everywhere else.
    totals: Array = (true + false) * on_precision + (on_recall * support + 1e-300)
    return totals
