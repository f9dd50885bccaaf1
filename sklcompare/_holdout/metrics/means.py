"""Metrics that are means over the rows, or functions of such means."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from ..._utils.validation import Array
from .jackknife import NOTHING_LEFT, Deletions, ratio, share_of_one_row
from .units import Rows, Undefined, Units

# With fewer rows that differ, their largest gap says little of how large the next could be.
MIN_DIFFERING = 10


@dataclass(frozen=True)
class Loss:
    """Minus the mean of a loss."""

    of_rows: Callable[[Array, Array], Array]

    def __call__(self, rows: Rows, units: Units) -> Deletions:
        a, b = self.of_rows(rows.truth, rows.a), self.of_rows(rows.truth, rows.b)
        return _of_means(-a, -b, units)


def absolute_error(truth: Array, predicted: Array) -> Array:
    errors: Array = abs(np.subtract(truth, predicted, dtype=float))
    return errors


def squared_error(truth: Array, predicted: Array) -> Array:
    return absolute_error(truth, predicted) ** 2


def percentage_error(truth: Array, predicted: Array) -> Array:
    sizes = np.maximum(abs(truth), np.finfo(float).eps, dtype=float)
    errors: Array = absolute_error(truth, predicted) / sizes
    return errors


def brier_loss(columns: Array, probabilities: Array) -> Array:
    errors = probabilities.astype(float)
    errors[np.arange(len(columns)), columns] -= 1
    losses: Array = np.einsum("ij,ij->i", errors, errors)
    return losses / 2 if probabilities.shape[1] == 2 else losses


def neg_log_loss(rows: Rows, units: Units) -> Deletions:
    """The truth holds each row's column among the probabilities."""
    # Clipped apart, the same predictions would score differently in float32 and float64.
    eps = max(float(np.finfo(output.dtype).eps) for output in (rows.a, rows.b))
    every_row = np.arange(units.n_rows)
    a, b = (
        np.log(np.clip(output[every_row, rows.truth].astype(float), eps, 1 - eps))
        for output in (rows.a, rows.b)
    )
    return _of_means(a, b, units)


def neg_root_mean_squared_error(rows: Rows, units: Units) -> Deletions:
    def root_and_changes(predicted: Array) -> tuple[float, Array]:
        squares = squared_error(rows.truth, predicted)
        mean, changes = _mean(squares, units), _changes(squares, units)
        changes = np.where(mean + changes <= NOTHING_LEFT * mean, -mean, changes)
        # The difference of two roots, in a form that does not cancel.
        return np.sqrt(mean), ratio(changes, np.sqrt(mean + changes) + np.sqrt(mean))

    (root_a, changes_a), (root_b, changes_b) = root_and_changes(rows.a), root_and_changes(rows.b)
    return Deletions(-root_a, -root_b, changes_b - changes_a, delta=0.0)


def r2(rows: Rows, units: Units) -> Deletions:
    truth = rows.truth.astype(float, copy=False)
    if truth.min() == truth.max():
        raise Undefined("the target is constant")
    centred = truth - _mean(truth, units)
    variance = _mean(centred**2, units)
    variance_changes = _changes(centred**2, units) - _changes(centred, units) ** 2
    if (variance + variance_changes).min() <= NOTHING_LEFT * variance < np.inf:
        raise Undefined("the target is constant but for one row or group")
    errors = Loss(squared_error)(rows, units)
    score_a, score_b = 1 + errors.score_a / variance, 1 + errors.score_b / variance
    lead = (errors.score_a - errors.score_b) / variance
    changes = (errors.changes - lead * variance_changes) / (variance + variance_changes)
    return Deletions(score_a, score_b, changes, delta=0.0)


def mean_score(rows: Rows, units: Units) -> Deletions:
    """The outputs are the scores of single examples."""
    a, b = rows.a.astype(float, copy=False), rows.b.astype(float, copy=False)
    one_row = share_of_one_row(np.ones(units.n_rows, bool), units)
    return _of_means(a, b, units)._replace(delta=_step(a, b) * one_row / (1 + one_row))


def _step(a: Array, b: Array) -> float:
    """Return how far apart the scores of one more example could be, if scores can tie."""
    if all(((scores == 0) | (scores == 1)).all() for scores in (a, b)):
        return 1.0
    n_differing = np.count_nonzero(a != b)
    if n_differing == len(a):
        return 0.0
    if n_differing < MIN_DIFFERING:
        return float(max(a.max(), b.max(), 0) - min(a.min(), b.min(), 0))
    return float(abs(a - b).max())


def _of_means(a: Array, b: Array, units: Units) -> Deletions:
    return Deletions(_mean(a, units), _mean(b, units), _changes(a - b, units), delta=0.0)


def _mean(values: Array, units: Units) -> float:
    return float(units.weigh(values).sum() / units.sizes.sum())


def _changes(values: Array, units: Units) -> Array:
    """Return what deleting each unit adds to the mean."""
    changes: Array = units.sum(_mean(values, units) - values) / (units.sizes.sum() - units.sizes)
    return changes
