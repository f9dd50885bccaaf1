"""The closed forms of metrics that are means over the rows, or functions of such means.

`table` assigns them to scikit-learn's names, and `mean_score` serves per-example scores. Only that
one has a δ; see the table under "The jackknife" in docs/methods.md.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from .._typing import Array
from .jackknife import NOTHING_LEFT, Deletions, difference_of, ratio, share_of_one_row
from .units import Rows, Undefined, Units

# With fewer rows that differ, their largest gap says little of how large the next could be. The
# number is a judgement.
MIN_DIFFERING = 10


@dataclass(frozen=True)
class Loss:
    """The closed form of minus a mean loss. `of_rows(truth, output)` gives each row's loss."""

    of_rows: Callable[[Array, Array], Array]

    def __call__(self, rows: Rows, units: Units) -> Deletions:
        return of_means(rows, units, lambda output: -self.of_rows(rows.truth, output))


def absolute_error(truth: Array, predicted: Array) -> Array:
    errors: Array = abs(np.subtract(truth, predicted, dtype=float))
    return errors


def squared_error(truth: Array, predicted: Array) -> Array:
    return absolute_error(truth, predicted) ** 2


def percentage_error(truth: Array, predicted: Array) -> Array:
    """Return each row's error as a share of the truth, whose size is floored as in scikit-learn."""
    sizes = np.maximum(abs(truth), np.finfo(float).eps, dtype=float)
    errors: Array = absolute_error(truth, predicted) / sizes
    return errors


def brier_loss(columns: Array, probabilities: Array) -> Array:
    """Return each row's Brier loss. `columns` holds the column of each row's true label."""
    errors = probabilities.astype(float)
    errors[np.arange(len(columns)), columns] -= 1
    losses: Array = np.einsum("ij,ij->i", errors, errors)
    # scikit-learn halves the score of two classes.
    return losses / 2 if probabilities.shape[1] == 2 else losses


def log_loss(columns: Array, probabilities: Array, eps: float) -> Array:
    chances = probabilities[np.arange(len(columns)), columns].astype(float)
    losses: Array = -np.log(np.clip(chances, eps, 1 - eps))
    return losses


def neg_log_loss(rows: Rows, units: Units, among: Sequence[Array] = ()) -> Deletions:
    """Return the deletions of minus the log loss. The truth holds the column of each row's label.

    `among` holds the outputs of all the models that these are ranked with, so that a model has the
    same score in every pair.
    """
    # Clipped apart, the same predictions would score differently in float32 and float64.
    eps = max(float(np.finfo(output.dtype).eps) for output in [*rows.outputs, *among])
    return Loss(partial(log_loss, eps=eps))(rows, units)


def neg_root_mean_squared_error(rows: Rows, units: Units) -> Deletions:
    def score_and_changes(predicted: Array) -> tuple[float, Array]:
        squares = squared_error(rows.truth, predicted)
        mean, changes = _mean(squares, units), _changes(squares, units)
        # Rounding must not leave a negative mean where one unit holds all the error.
        changes = np.where(mean + changes <= NOTHING_LEFT * mean, -mean, changes)
        # The difference of two roots, in a form that does not cancel.
        return -np.sqrt(mean), -ratio(changes, np.sqrt(mean + changes) + np.sqrt(mean))

    return Deletions(*rows.difference(score_and_changes))


def neg_root_by_squares(rows: Rows, units: Units) -> Deletions:
    """Return minus one model's RMSE, with the deletions of its MSE in the units of the root.

    The ends of RMSE's interval are then the roots of the ends of MSE's.
    """
    squares = Loss(squared_error)(rows._replace(memo=None), units)
    roots = np.sqrt(-squares.scores)
    return Deletions(-roots, ratio(squares.changes, 2 * roots.mean()))


def r2(rows: Rows, units: Units) -> Deletions:
    """Return the deletions of R². A deletion changes both the error and the target's variance."""
    truth = rows.truth.astype(float, copy=False)
    if truth.min() == truth.max():
        raise Undefined("the target is constant")
    centred = truth - _mean(truth, units)
    variance = _mean(centred**2, units)
    # The second term allows for the shift of the target's mean.
    variance_changes = _changes(centred**2, units) - _changes(centred, units) ** 2
    if (variance + variance_changes).min() <= NOTHING_LEFT * variance < np.inf:
        raise Undefined("the target is constant but for one row or group")
    errors = Loss(squared_error)(rows, units)
    # The difference in R² is the difference in minus the MSE, over the variance.
    lead = errors.scores @ rows.shares / variance
    changes = (errors.changes - lead * variance_changes) / (variance + variance_changes)
    return Deletions(1 + errors.scores / variance, changes)


def mean_score(rows: Rows, units: Units) -> Deletions:
    """Return the deletions of a mean score. The outputs are the scores of single examples."""
    one_row = share_of_one_row(np.ones(units.n_rows, bool), units)
    # One model alone has a step only if its scores are shares.
    step = _step(rows) if rows.b else all(x.min() >= 0 and x.max() <= 1 for x in rows.a)
    return of_means(rows, units)._replace(delta=step * one_row / (1 + one_row))


def _step(rows: Rows) -> float:
    """Return how far apart the scores of one more example could be, or 0 if no example ties.

    Where most examples tie, the few that differ may understate the noise. This step over n + 1 is
    the δ that allows for it.
    """
    if all(((scores == 0) | (scores == 1)).all() for scores in rows.outputs):
        return 1.0
    a, b = (np.mean(runs, axis=0, dtype=float) for runs in (rows.a, rows.b))
    n_differing = np.count_nonzero(difference_of(a, b) if len(rows.outputs) > 2 else a != b)
    if n_differing == len(a):
        return 0.0
    if n_differing < MIN_DIFFERING:
        return float(max(a.max(), b.max(), 0) - min(a.min(), b.min(), 0))
    return float(abs(a - b).max())


def of_means(
    rows: Rows, units: Units, of_rows: Callable[[Array], Array] | None = None
) -> Deletions:
    """Return the deletions of a weighted mean over the rows, with no δ.

    `of_rows` turns a run's output into a new array of each row's value. By default the outputs are
    those values.
    """

    def mean_and_values(output: Array) -> tuple[float, Array]:
        values = of_rows(output) if of_rows else output.astype(float)
        return _mean(values, units), values

    # A mean is linear, so the deletions are worked out once, on the rows' differences.
    scores, gaps = rows.difference(mean_and_values)
    return Deletions(scores, _changes(gaps, units))


def _mean(values: Array, units: Units) -> float:
    return float(units.weigh(values).sum() / units.sizes.sum())


def _changes(values: Array, units: Units) -> Array:
    """Return what deleting each unit adds to the mean."""
    changes: Array = units.sum(_mean(values, units) - values) / (units.sizes.sum() - units.sizes)
    return changes
