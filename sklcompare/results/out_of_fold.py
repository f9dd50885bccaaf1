"""A record's class predictions, as the F-score test and the diagnostics read them."""

import numpy as np

from .._labels import Encoded
from .._validation import Array
from ..evaluation.record import CVRecord
from ..stats.predictions import Predictions


def class_predictions(record: CVRecord) -> Predictions | None:
    """Return the first and the last model's predictions, if they are labels or indicators."""
    run, splits = record._run, record.splits
    if not (run and splits and isinstance(run.y, Encoded) and isinstance(run.predictions, Encoded)):
        return None
    labels, truth, predicted = run.predictions.values, run.y.codes, run.predictions.codes
    tested = [None if rows.all() else rows for rows in splits.tested()]
    if truth.ndim == 1:
        return Predictions(labels, truth, list(predicted[0]), list(predicted[-1]), tested)
    if set(labels) != {0, 1}:
        return None  # several multiclass outputs have no F-score
    one = labels.index(1)
    a, b = (list(repeats == one) for repeats in (predicted[0], predicted[-1]))
    return Predictions(range(truth.shape[1]), truth == one, a, b, tested)


def count_labels(values: Array, n_labels: int) -> Array:
    """Count the rows of each label, in codes or in indicators."""
    return np.bincount(values, minlength=n_labels) if values.ndim == 1 else values.sum(axis=0)
