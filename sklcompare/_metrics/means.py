"""The closed forms of metrics that are means over the rows, or functions of such means.

`table` assigns them to scikit-learn's names, and `mean_score` serves per-example scores. Only that
one and `Share` have a δ; see the table under "The jackknife" in docs/methods.md.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np
from scipy.special import xlogy

from .._typing import Array
from .jackknife import NOTHING_LEFT, ClosedForm, Deletions, difference_of, ratio, share_of_one_row
from .units import Rows, Undefined, Units

# With fewer rows that differ, their largest gap says little of how large the next could be. The
# number is a judgement.
MIN_DIFFERING = 10


@dataclass(frozen=True)
class Loss:
    """The closed form of minus a mean loss.

    `of_rows(truth, output)` gives each row's loss, or one for each of several outputs.
    """

    of_rows: Callable[[Array, Array], Array]

    def values(self, truth: Array, output: Array) -> Array:
        """Return the score of each row alone."""
        return -_mean_of_columns(self.of_rows(truth, output))

    def __call__(self, rows: Rows, units: Units) -> Deletions:
        return of_means(rows, units, partial(self.values, rows.truth))


@dataclass(frozen=True)
class Share:
    """The closed form of a mean of scores from 0 to 1, or with a `sign` of -1 of minus such losses.

    Its δ is one more row that goes from the worst score to the best.
    """

    of_rows: Callable[[Array, Array], Array]
    sign: int = 1
    is_by_label: bool = False  # whether it scores each label of a row, so that δ is just one label

    def values(self, truth: Array, output: Array) -> Array:
        """Return the score of each row alone."""
        return self.sign * _mean_of_columns(self.of_rows(truth, output).astype(float))

    def __call__(self, rows: Rows, units: Units) -> Deletions:
        delta = _one_more_row(units) / (rows.truth[0].size if self.is_by_label else 1)
        return of_means(rows, units, partial(self.values, rows.truth))._replace(delta=delta)


@dataclass(frozen=True)
class Root:
    """The closed form of minus the root of a mean loss. Several outputs have a root each."""

    of_rows: Callable[[Array, Array], Array]

    def __call__(self, rows: Rows, units: Units) -> Deletions:
        if rows.truth.ndim == 2:
            return _over_outputs(self, rows, units)

        def score_and_changes(predicted: Array) -> tuple[float, Array]:
            squares = self.of_rows(rows.truth, predicted)
            mean, changes = _mean(squares, units), _changes(squares, units)
            # Rounding must not leave a negative mean where one unit holds all the error.
            changes = np.where(mean + changes <= NOTHING_LEFT * mean, -mean, changes)
            # The difference of two roots, in a form that does not cancel.
            return -np.sqrt(mean), -ratio(changes, np.sqrt(mean + changes) + np.sqrt(mean))

        return Deletions(*rows.difference(score_and_changes))

    def by_squares(self, rows: Rows, units: Units) -> Deletions:
        """Return one model's score, with the deletions of its mean loss in the units of the root.

        The ends of RMSE's interval are then the roots of the ends of MSE's.
        """
        if rows.truth.ndim == 2:
            return _over_outputs(self.by_squares, rows, units)
        squares = Loss(self.of_rows)(rows._replace(memo=None), units)
        roots = np.sqrt(-squares.scores)
        return Deletions(-roots, ratio(squares.changes, 2 * roots.mean()))


def _over_outputs(closed_form: ClosedForm, rows: Rows, units: Units) -> Deletions:
    """Return the deletions of the mean of a metric over the columns of several outputs."""
    n_outputs = rows.truth.shape[1]
    scores, changes = np.zeros(len(rows.outputs)), np.zeros(units.count)
    for column in range(n_outputs):
        one = closed_form(rows.map(partial(_column, column), _column(column, rows.truth)), units)
        scores += one.scores
        changes += one.changes
    return Deletions(scores / n_outputs, changes / n_outputs)


def _column(column: int, values: Array) -> Array:
    return values[:, column]


def _mean_of_columns(values: Array) -> Array:
    # Along a short axis, einsum is several times as fast as `mean`.
    return values if values.ndim == 1 else np.einsum("ij->i", values) / values.shape[1]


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


def squared_log_error(truth: Array, predicted: Array) -> Array:
    return squared_error(np.log1p(truth, dtype=float), np.log1p(predicted, dtype=float))


def has_logs(truth: Array, predicted: Array) -> bool:
    """Tell whether `squared_log_error` is defined."""
    return bool(min(truth.min(), predicted.min()) > -1)


def pinball_loss(truth: Array, predicted: Array, alpha: float) -> Array:
    shortfalls = np.subtract(truth, predicted, dtype=float)
    losses: Array = np.maximum(alpha * shortfalls, (alpha - 1) * shortfalls)
    return losses


def deviance(truth: Array, predicted: Array, power: float) -> Array:
    """Return each row's Tweedie deviance, which is Poisson's at a power of 1 and gamma's at 2."""
    y, mean = truth.astype(float, copy=False), predicted.astype(float, copy=False)
    if power == 0:
        return squared_error(y, mean)
    if power == 1:
        halves = xlogy(y, y / mean) - y + mean
    elif power == 2:
        halves = np.log(mean / y) + y / mean - 1
    else:
        of_truth = np.maximum(y, 0) ** (2 - power) / ((1 - power) * (2 - power))
        halves = of_truth + mean ** (1 - power) * (mean / (2 - power) - y / (1 - power))
    return np.asarray(2 * halves)


def has_deviance(truth: Array, predicted: Array, power: float) -> bool:
    """Tell whether `deviance` is defined."""
    is_possible = power < 1 or (truth.min() > 0 if power >= 2 else truth.min() >= 0)
    return bool(is_possible and (power == 0 or predicted.min() > 0))


def is_all_right(truth: Array, predicted: Array) -> Array:
    """Flag the rows whose label is predicted rightly or, of multilabel data, all of them."""
    return np.asarray((truth == predicted).reshape(len(truth), -1).all(axis=1))


def is_any_wrong(truth: Array, predicted: Array) -> Array:
    return ~is_all_right(truth, predicted)


def is_in_top(columns: Array, scores: Array, k: int) -> Array:
    """Flag the rows whose true label is among the `k` that score highest.

    `columns` holds each true label's column. As in scikit-learn, the later column wins a tie.
    """
    own = scores[np.arange(len(columns)), columns][:, np.newaxis]
    is_later = np.arange(scores.shape[1]) > columns[:, np.newaxis]
    is_ahead = (scores > own) | ((scores == own) & is_later)
    return np.asarray(np.count_nonzero(is_ahead, axis=1) < k)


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


def r2(rows: Rows, units: Units) -> Deletions:
    """Return the deletions of R². A deletion changes both the error and the target's variance."""
    if rows.truth.ndim == 2:
        return _over_outputs(r2, rows, units)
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
    # One model alone has a step only if its scores are shares.
    step = _step(rows) if rows.b else all(x.min() >= 0 and x.max() <= 1 for x in rows.a)
    return of_means(rows, units)._replace(delta=step * _one_more_row(units))


def _one_more_row(units: Units) -> float:
    """Return the share of a mean that one more row would hold: 1 / (n + 1) without weights."""
    one_row = share_of_one_row(np.ones(units.n_rows, bool), units)
    return one_row / (1 + one_row)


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
