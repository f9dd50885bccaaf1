"""The truth and the models or their predictions, checked against each other.

`compare` calls `read_given` for predictions, and `metrics_of_fitted` and `read_fitted` for models.
The result is a `HeldOutSet`, for `scoring`. Where the user named no metric, this module also
refuses data for which accuracy would be a misleading guess.
"""

import math
from collections.abc import Mapping
from typing import Any

import numpy as np

from .._input.default_scoring import default_scoring
from .._input.feature_names import check_one_order
from .._input.frames import check_same_order, count_rows, refuse_lazy
from .._input.labels import FEW_LABELS, check_label_list, has_fractions
from .._input.scorers import PREDICTION_METHODS, HeldOutMetric, read_metrics, usual_metric
from .._input.tables import check_same_columns
from .._input.thresholds import CUT_METHODS, check_in_range, method_to_cut
from .._input.validation import check_length
from .._typing import Array
from .held_out_set import HeldOutSet
from .layout import RowOptions, read_layout
from .outputs import (
    Outputs,
    fitted_outputs,
    given_outputs,
    kind_of_fitted,
    methods_to_call,
    read_array,
)
from .thresholds import check_can_cut, metrics_when_cut, with_cut
from .truth import Truth

# Whole numbers may be classes or counts, and wrong predictions of counts lie near the truth. The
# constants of that test are judgements. It needs this many misses, and reads at most this many.
MIN_MISSES, MAX_MISSES = 10, 10_000
# Near misses lie under this share of their distance from an unrelated row's truth, and are nearer
# by this many standard errors.
NEAR_MISS_SHARE, NEAR_MISS_STANDARD_ERRORS = 0.7, 3


def read_given(
    y_true: Any,
    predictions: Mapping[str, Any],
    per_row: RowOptions,
    *,
    scoring: Any,
    pos_label: Any,
    classes: Any,
    thresholds: Mapping[str, float] | None = None,
) -> HeldOutSet:
    """Read any number of models' predictions, keyed by what messages should call them.

    `thresholds` has the same keys, for the models that are cut.
    """
    thresholds = thresholds or {}
    refuse_lazy(y_true=y_true, **predictions)
    array = read_array("y_true", y_true)
    is_continuous = scoring is None and has_fractions(array)
    metrics = read_metrics(scoring, classification=not is_continuous)
    classes = check_label_list("classes", classes)
    # One score a row is read as a decision score, which asks least of it; its range tells later.
    when_cut, models = metrics_when_cut(metrics, CUT_METHODS[::-1]), []
    for name, given in predictions.items():
        if (
            name in thresholds
            and isinstance(given, Mapping)
            and given.keys() <= set(PREDICTION_METHODS)
        ):
            method_to_cut(name, list(given))
        models.append(
            given_outputs(name, given, when_cut if name in thresholds else metrics, classes)
        )
    inputs = {"y_true": y_true}
    for model in models:
        inputs |= model.by_name()
    if array.ndim == 2:
        check_same_columns(inputs.values())
    truth = Truth("y_true", array, read_layout(array.shape[0], inputs, per_row), pos_label)
    if (scoring is None or metrics[0].target == "labels") and has_fractions(array):
        _refuse_truth_last(array, models[-1])
    if thresholds:
        check_can_cut(metrics, truth)
    models = [with_cut(model, thresholds.get(model.argument), truth) for model in models]
    held_out = HeldOutSet(truth, models, metrics)
    _check_default_metric(held_out)
    return held_out


def _refuse_truth_last(first: Any, last: Outputs) -> None:
    """Refuse arguments that look swapped: fractions as the truth, and 0 and 1 as the last model."""
    if not last.assumed or first.ndim > 1:
        return
    ((method, given),) = last.by_method.items()
    values = read_array(last.name(method), given)
    if values.ndim == 1 and values.dtype.kind in "biuf" and set(np.unique(values)) == {0, 1}:
        raise ValueError(
            f"y_true holds fractions and {last.argument} only 0 and 1, as if the truth came last. "
            "Pass it first; if this is a regression, set scoring, such as 'r2'."
        )


def _check_default_metric(held_out: HeldOutSet) -> None:
    """Refuse accuracy where only a truth without fractions suggested it."""
    metric, truth = held_out.metrics[0], held_out.truth
    if not metric.is_default or metric.target != "labels":
        return
    if any(map(has_fractions, held_out.predicted)):
        raise ValueError(
            f"{truth.name} holds no fractions but the predictions do, so the metric is in doubt. "
            "Set scoring: such as 'neg_mean_absolute_error' for a regression, or 'roc_auc' for "
            "probabilities. To make labels of probabilities, set a threshold."
        )
    if held_out.is_multioutput:
        return
    labels = truth.labels.values
    if len(labels) <= FEW_LABELS or isinstance(labels[0], str) or truth.array.dtype.kind in "mM":
        return
    true_codes, *predicted_codes = held_out.label_codes
    values = np.array(held_out.known_labels, float)
    for model, codes in zip(held_out.models, predicted_codes, strict=True):
        misses = np.flatnonzero(codes != true_codes)[:MAX_MISSES]
        if _are_near_misses(values[true_codes[misses]], values[codes[misses]]):
            raise ValueError(
                f"{truth.name} holds {len(labels):,} different whole numbers, and the misses of "
                f"{model.argument} lie near the truth, so they seem to be counts rather than "
                "classes. Set scoring: 'neg_mean_absolute_error', say, or 'accuracy' for classes."
            )


def _are_near_misses(truth: Array, predicted: Array) -> bool:
    """Tell whether wrong predictions lie much nearer their own truth than another row's."""
    if len(truth) < MIN_MISSES:
        return False
    own = abs(predicted - truth)
    unrelated = abs(predicted - np.random.default_rng(0).permutation(truth))
    gains = unrelated - own
    is_clear = gains.mean() > NEAR_MISS_STANDARD_ERRORS * gains.std() / math.sqrt(len(gains))
    return bool(is_clear and own.mean() < NEAR_MISS_SHARE * unrelated.mean())


def metrics_of_fitted(estimators: Mapping[str, Any], y: Any, scoring: Any) -> list[HeldOutMetric]:
    """Refuse what are not fitted models of one kind, and return the metrics to score them by."""
    refuse_lazy(y=y)
    by_kind = {kind_of_fitted(name, model): name for name, model in estimators.items()}
    classification = "labels" in by_kind
    if scoring is None:
        array = read_array("y", y)
        if by_kind.keys() == {None}:
            classification = not has_fractions(array)
        scoring = default_scoring(estimators, usual_metric(array, classification=classification))
    metrics = read_metrics(scoring, classification, has_models=True)
    if {"labels", "numbers"} <= by_kind.keys() and any("predict" in m.methods for m in metrics):
        raise ValueError(
            f"{by_kind['labels']} is a classifier and {by_kind['numbers']} is a regressor. Compare "
            "models of one kind, or pass what each predicts to compare_predictions."
        )
    return metrics


def read_fitted(
    estimators: Mapping[str, Any],
    X: Any,
    y: Any,
    per_row: RowOptions,
    *,
    metrics: list[HeldOutMetric],
    pos_label: Any,
    thresholds: Mapping[str, float],
) -> HeldOutSet:
    """Check all that can be checked before the models predict, which may be slow."""
    kinds = {name: kind_of_fitted(name, model) for name, model in estimators.items()}
    array = read_array("y", y)
    if (n_rows := count_rows(X)) is not None:
        check_length("X", n_rows, "y", array.shape[0])
    truth = Truth("y", array, read_layout(array.shape[0], {"y": y, "X": X}, per_row), pos_label)
    check_one_order(estimators, X)
    if thresholds:
        check_can_cut(metrics, truth)
    asked = dict.fromkeys(estimators, metrics)
    for name, threshold in thresholds.items():
        asked[name] = metrics_when_cut(metrics, CUT_METHODS)
        if kinds[name] == "labels":  # any other model may give its scores from predict
            offered = [method for method in CUT_METHODS if hasattr(estimators[name], method)]
            check_in_range(name, threshold, method_to_cut(name, offered))
    methods = {
        name: methods_to_call(name, model, kinds[name], asked[name])
        for name, model in estimators.items()
    }
    models = [
        fitted_outputs(name, model, asked[name], methods[name], X, is_multioutput=array.ndim == 2)
        for name, model in estimators.items()
    ]
    for model in models:
        check_same_order(y=y, **model.by_name())
    models = [with_cut(model, thresholds.get(model.argument), truth) for model in models]
    distinct = set(kinds.values())
    held_out = HeldOutSet(truth, models, metrics, distinct.pop() if len(distinct) == 1 else None)
    if not any(kinds.values()):
        _check_default_metric(held_out)
    return held_out
