"""The arguments of the three held-out comparisons, checked against each other."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from .._utils.frames import count_rows
from .._utils.labels import check_label_list
from .._utils.scorers import HeldOutMetric, TargetKind, read_metrics
from .._utils.tables import SPLIT_HEADING, are_folds, check_same_columns, refuse_summary_rows
from .._utils.text import listed
from .._utils.validation import Array, check_length, check_numbers
from .layout import Layout, RowOptions, read_layout
from .outputs import Outputs, fitted_outputs, given_outputs, methods_to_call, read_array
from .paired import PairedOutputs, alike_if_rounded
from .truth import Truth, has_fractions

MAX_FOLDS = 1000  # so that the labels of a million examples are not searched for folds


def read_given(
    y_true: Any,
    predictions: Mapping[str, Any],
    per_row: RowOptions,
    *,
    scoring: Any,
    pos_label: Any,
    classes: Any,
) -> PairedOutputs:
    array = read_array("y_true", y_true)
    is_continuous = scoring is None and has_fractions(array)
    metrics = read_metrics(scoring, classification=not is_continuous)
    classes = check_label_list("classes", classes)
    a, b = (given_outputs(name, given, metrics, classes) for name, given in predictions.items())
    inputs = {"y_true": y_true, **a.by_name(), **b.by_name()}
    if array.ndim == 2:
        check_same_columns(inputs.values())
    truth = Truth("y_true", array, read_layout(array.shape[0], inputs, per_row), pos_label)
    if (scoring is None or metrics[0].target == "labels") and has_fractions(array):
        _refuse_truth_last(array, b)
    pair = PairedOutputs(truth, (a, b), metrics, kind=None)
    if scoring is None and not is_continuous and any(map(has_fractions, pair.predicted)):
        raise ValueError(
            "y_true holds no fractions but the predictions do, so they could be probabilities or "
            "a regression. Set scoring, such as 'roc_auc', 'neg_log_loss' or "
            "'neg_mean_absolute_error'."
        )
    return pair


def _refuse_truth_last(first: Any, last: Outputs) -> None:
    if not last.is_bare or first.ndim > 1:
        return
    ((method, given),) = last.by_method.items()
    values = read_array(last.name(method), given)
    if values.ndim == 1 and values.dtype.kind in "biuf" and set(np.unique(values)) == {0, 1}:
        raise ValueError(
            f"y_true holds fractions and {last.argument} only 0 and 1, as if the truth came last. "
            "Pass it first; if this is a regression, set scoring, such as 'r2'."
        )


def read_fitted(
    estimators: Mapping[str, Any],
    X: Any,
    y: Any,
    per_row: RowOptions,
    *,
    metrics: list[HeldOutMetric],
    kind: TargetKind,
    pos_label: Any,
) -> PairedOutputs:
    """Check all that can be checked before the models predict, which may be slow."""
    methods = {name: methods_to_call(name, model, metrics) for name, model in estimators.items()}
    array = read_array("y", y)
    if (n_rows := count_rows(X)) is not None:
        check_length("X", n_rows, "y", array.shape[0])
    truth = Truth("y", array, read_layout(array.shape[0], {"y": y, "X": X}, per_row), pos_label)
    a, b = (
        fitted_outputs(name, model, methods[name], X, is_multioutput=array.ndim == 2)
        for name, model in estimators.items()
    )
    return PairedOutputs(truth, (a, b), metrics, kind=kind)


def read_examples(scores: Mapping[str, Any], per_row: RowOptions) -> tuple[Array, Array, Layout]:
    for name, values in scores.items():
        _refuse_folds(name, values)
    (name_a, a), (name_b, b) = ((name, check_numbers(name, x)) for name, x in scores.items())
    check_length(name_b, len(b), name_a, len(a))
    layout = read_layout(len(a), scores, per_row)
    _check_same_examples(scores)
    return *alike_if_rounded(layout.keep(a), layout.keep(b)), layout


def _refuse_folds(name: str, values: Any) -> None:
    if not hasattr(values, "iloc"):
        return
    index = values.index
    labels = list(index) if len(index) <= MAX_FOLDS else []
    is_named_split = all(SPLIT_HEADING.fullmatch(str(level)) for level in index.names)
    is_cross_validated = getattr(values, "name", None) == "test_score" and len(index) <= 100
    if index.is_unique and (is_named_split or is_cross_validated or are_folds(labels)):
        raise ValueError(
            f"{name} is labelled as the scores of folds. Folds share training rows, so this test "
            "would be far too sure of them; use correlated_ttest, with n_folds. If they are "
            "independent after all, pass .to_numpy()."
        )
    # "max" or "count" alone may well be the name of an example.
    if labels and str(labels[-1]).lower() in ("mean", "std", "average", "avg", "total", "overall"):
        refuse_summary_rows(name, labels[-2:])


def _check_same_examples(scores: Mapping[str, Any]) -> None:
    """Refuse ids that have slipped against each other, as when each side dropped its own NaN."""
    indexes = [values.index for values in scores.values() if hasattr(values, "iloc")]
    if len(indexes) < 2 or indexes[0].equals(indexes[1]):
        return
    first, second = (index.to_flat_index().astype(object) for index in indexes)
    if any(np.array_equal(index, np.arange(len(index))) for index in (first, second)):
        return  # pandas' default numbers are no ids
    if (first.isin(second) & (first.to_numpy() != second.to_numpy())).any():
        raise ValueError(
            f"{listed(list(scores))} have the same ids at different positions, and some ids that "
            "the other lacks. Pair them with a.align(b, join='inner'), or pass .to_numpy() to "
            "pair them by position."
        )
