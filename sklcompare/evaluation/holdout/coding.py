"""Whether a model's outputs would suit the true labels clearly better in another order.

A calibrated model's covariances with the labels form a positive semi-definite matrix, and no
other pairing of rows and columns gives that a larger trace.
"""

import math
from collections.abc import Callable

import numpy as np
from scipy.optimize import linear_sum_assignment

from ..._validation import Array

MIN_ERRORS = 3  # standard errors, for two labels
MAX_LABELS = 200  # the search takes their cube


@np.errstate(over="ignore", invalid="ignore")
def are_scores_mismatched(truth: Array, scores: Array) -> bool:
    """`truth` holds each row's own column among the `scores`."""
    n_rows, n_labels = scores.shape
    if n_labels > MAX_LABELS:
        return False
    sums = np.column_stack([np.bincount(truth, column, n_labels) for column in scores.T])
    return _is_mismatched(truth, sums, lambda columns: scores[np.arange(n_rows), columns])


def are_labels_mismatched(truth: Array, predicted: Array, n_labels: int) -> bool:
    """Both hold codes. Predictions from `n_labels` on are stray."""
    if n_labels > MAX_LABELS:
        return False
    width = n_labels + 1
    cells = truth * np.uint16(width) + np.minimum(predicted, n_labels)
    sums = np.bincount(cells, minlength=n_labels * width).reshape(n_labels, width)
    return _is_mismatched(truth, sums[:, :-1], lambda labels: predicted == labels, sums.sum(axis=1))


def _is_mismatched(
    truth: Array, sums: Array, output_for: Callable[[Array], Array], support: Array | None = None
) -> bool:
    """`sums` holds each label's output, added up over the rows of each true label."""
    n_labels, means = len(sums), sums.sum(axis=0) / len(truth)
    if n_labels < 2 or not np.isfinite(means).all():
        return False
    support = np.bincount(truth, minlength=n_labels) if support is None else support
    _, best = linear_sum_assignment(sums - np.outer(support, means), maximize=True)
    # A model that favours rare labels is calibrated for labels of equal size instead.
    by_label = sums / np.maximum(support, 1)[:, np.newaxis]
    if by_label[:, best].trace() <= by_label.trace():
        return False
    other = best[truth]
    gains = (output_for(other) - means[other]) - (output_for(truth) - means[truth])
    # The best of all the other orders gains something by chance, so more labels take more.
    needed = MIN_ERRORS**2 + 2 * math.log(math.factorial(n_labels) - 1)
    is_rounding = abs(gains).max() <= 1e-9 * abs(means).max()
    return bool(gains.sum() > math.sqrt(needed * (gains @ gains)) and not is_rounding)
