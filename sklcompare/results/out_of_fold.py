"""A record's class predictions, as the F-score test and the diagnostics read them."""

from .._labels import Encoded
from ..evaluation.record import CVRecord
from ..stats.predictions import Predictions


def class_predictions(record: CVRecord) -> Predictions | None:
    """Return the first and the last model's predictions, if they are labels or indicators."""
    run, splits = record.run, record.splits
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
