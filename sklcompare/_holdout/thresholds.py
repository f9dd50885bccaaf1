"""Predicted labels that come from cutting a model's scores at a threshold.

`inputs` asks a model for the outputs of `metrics_when_cut`, and `with_cut` then files the labels as
its ``predict``. So the metrics, the tests of each label and the checks all see the same labels.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from .._input.labels import label_array
from .._input.scorers import HeldOutMetric
from .._input.thresholds import (
    CUT_METHODS,
    Cut,
    Threshold,
    check_one_scale,
    check_two_labels,
    cut,
    method_to_cut,
)
from .._typing import Array
from .outputs import Outputs, read_array
from .truth import Truth, read_class_columns


def check_can_cut(metrics: Sequence[HeldOutMetric], truth: Truth) -> None:
    """Refuse a threshold where the metrics or the truth would not follow it."""
    for metric in metrics:
        if metric.target == "numbers":
            raise ValueError(
                f"threshold needs two labels, but {metric.name} is a metric of a regression. Leave "
                "out threshold, or set scoring to a metric of labels, such as 'sensitivity'."
            )
        if metric.takes_model:
            raise ValueError(
                f"threshold cannot reach {metric.name}, which asks the model itself. Wrap a "
                "function of (y_true, y_pred) in sklearn.metrics.make_scorer, or the model in "
                "FixedThresholdClassifier."
            )
    check_two_labels(truth.labels.values if truth.array.ndim == 1 else None, truth.name)
    truth.positive_label("threshold cuts the scores of one label")


def metrics_when_cut(
    metrics: Sequence[HeldOutMetric], methods: Sequence[str]
) -> list[HeldOutMetric]:
    """Return what is asked of a model that is cut: `methods` in place of its own labels."""
    of_scores = [metric for metric in metrics if "predict" not in metric.methods]
    return [*of_scores, replace(metrics[0], name="threshold", methods=tuple(methods))]


def are_probabilities(model: Outputs, method: str, scores: Array) -> bool:
    """Tell whether scores are probabilities. Those of a bare array are, if they lie in 0 to 1."""
    if method == "predict_proba":
        return True
    return method in model.assumed and bool(scores.min() >= 0 and scores.max() <= 1)


def with_cut(model: Outputs, threshold: float | None, truth: Truth) -> Outputs:
    """Return a model's outputs with the labels that a threshold gives, if it has one."""
    if threshold is None:
        return model
    method = method_to_cut(model.argument, list(model.by_method))
    columns = read_class_columns(model, method, truth)
    labels = sorted({*truth.labels.values, *columns.classes})
    check_two_labels(labels, f"{truth.name} with the classes of {model.argument}")
    positive = truth.positive_label("threshold cuts the scores of one label")
    scores = columns.of(positive)
    if read_array(model.name(method), model.by_method[method]).dtype == np.float16:
        scores = scores.astype(np.float16)  # which the columns hold in a longer float
    of_probabilities = are_probabilities(model, method, scores)
    if method in model.assumed and not of_probabilities and 0 < threshold < 1:
        raise ValueError(
            f"threshold={threshold:g} looks like a probability, but {model.name(method)} runs from "
            f"{scores.min():.10g} to {scores.max():.10g}. Convert logits or percentages or, to cut "
            "these scores as they are, pass them as {'decision_function': ...}."
        )
    flags, n_tied = cut(model.argument, scores, threshold, CUT_METHODS[not of_probabilities])

    # Predictions are for all the rows given. Those that weigh nothing are never read.
    codes = np.zeros(truth.array.shape[0], np.uint8)
    codes[slice(None) if truth.layout.kept is None else truth.layout.kept] = flags
    negative = next((label for label in labels if label != positive), positive)
    return replace(
        model,
        by_method=model.by_method | {"predict": label_array([negative, positive]).take(codes)},
        cut=Cut(threshold=threshold, of_probabilities=of_probabilities, n_tied=float(n_tied)),
    )


def check_scales(threshold: Threshold, models: Sequence[Outputs]) -> None:
    check_one_scale(threshold, {x.argument: x.cut.of_probabilities for x in models if x.cut})


def cut_of_system(runs: Sequence[Outputs]) -> Cut | None:
    """Return the cut of one system's runs, with their mean number of ties."""
    cuts = [run.cut for run in runs if run.cut]
    if len({found.of_probabilities for found in cuts}) > 1:
        raise ValueError(
            f"threshold would cut probabilities in some runs and decision scores in others, of "
            f"{runs[0].argument} and those after it. Give every run the same kind of output."
        )
    return replace(cuts[0], n_tied=float(np.mean([x.n_tied for x in cuts]))) if cuts else None
