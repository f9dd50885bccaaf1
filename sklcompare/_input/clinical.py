"""Sensitivity, specificity and the predictive values, which scikit-learn has no names for.

Each is the recall or the precision of one of two labels. `scorers` makes them known by name.
"""

from typing import Any

import numpy as np
from sklearn.metrics import make_scorer, precision_score, recall_score

from .._typing import Array, Label


def sensitivity(y: Any, y_pred: Any, *, pos_label: Label = 1, sample_weight: Any = None) -> float:
    """Return the share of the positive rows that are predicted positive."""
    true, predicted = _are_positive("sensitivity", y, y_pred, pos_label)
    return float(recall_score(true, predicted, sample_weight=sample_weight))


def specificity(y: Any, y_pred: Any, *, pos_label: Label = 1, sample_weight: Any = None) -> float:
    """Return the share of the negative rows that are predicted negative."""
    true, predicted = _are_positive("specificity", y, y_pred, pos_label)
    return float(recall_score(~true, ~predicted, sample_weight=sample_weight))


def ppv(y: Any, y_pred: Any, *, pos_label: Label = 1, sample_weight: Any = None) -> float:
    """Return the positive predictive value: the share of positive predictions that are right."""
    true, predicted = _are_positive("ppv", y, y_pred, pos_label)
    return float(precision_score(true, predicted, sample_weight=sample_weight))


def npv(y: Any, y_pred: Any, *, pos_label: Label = 1, sample_weight: Any = None) -> float:
    """Return the negative predictive value: the share of negative predictions that are right."""
    true, predicted = _are_positive("npv", y, y_pred, pos_label)
    return float(precision_score(~true, ~predicted, sample_weight=sample_weight))


def _are_positive(metric: str, y: Any, y_pred: Any, pos_label: Label) -> tuple[Array, Array]:
    """Flag the rows that are positive, and those that are predicted so."""
    y, y_pred = np.asarray(y), np.asarray(y_pred)
    if y.size != len(y) or len(np.union1d(y, y_pred)) > 2:
        raise ValueError(
            f"{metric} is a metric of two classes, with one label a row. Use recall_macro or "
            "precision_macro, or compare y == label for one of the labels."
        )
    return y.ravel() == pos_label, y_pred.ravel() == pos_label


CLINICAL_METRICS = sensitivity, specificity, ppv, npv
CLINICAL_SCORERS = {metric.__name__: make_scorer(metric) for metric in CLINICAL_METRICS}
