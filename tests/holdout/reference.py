"""The method as the manual states it, with real deletions and scikit-learn's metrics."""

import warnings
from functools import partial

import numpy as np
from sklearn import config_context, metrics

FAMILIES = {
    "precision": metrics.precision_score,
    "recall": metrics.recall_score,
    "f1": metrics.f1_score,
    "jaccard": metrics.jaccard_score,
}
# Each clinical metric's function, and the label that it scores.
CLINICAL = {
    "sensitivity": (metrics.recall_score, 1),
    "specificity": (metrics.recall_score, 0),
    "ppv": (metrics.precision_score, 1),
    "npv": (metrics.precision_score, 0),
}
LABEL_METRICS = [
    *("accuracy", "balanced_accuracy", "matthews_corrcoef"),
    *(family + average for family in FAMILIES for average in ("_macro", "_weighted", "_micro")),
]
LOSSES = {
    "neg_mean_absolute_error": metrics.mean_absolute_error,
    "neg_mean_squared_error": metrics.mean_squared_error,
    "neg_root_mean_squared_error": metrics.root_mean_squared_error,
    "neg_mean_absolute_percentage_error": metrics.mean_absolute_percentage_error,
}


def resampled(function, **keywords):
    """Return a scorer of the user's own that calls `function`, and so takes the bootstrap."""

    def own(y, output, sample_weight=None):
        return function(y, output, sample_weight=sample_weight, **keywords)

    return metrics.make_scorer(own, greater_is_better=not function.__name__.endswith("error"))


def metric_of(name, y):
    """Return f(y, output, sample_weight=), with the labels fixed as those of `y`."""
    labels = np.unique(y)
    family, _, average = name.partition("_")
    if name == "accuracy" or (average == "micro" and family != "jaccard"):
        return metrics.accuracy_score
    if name == "balanced_accuracy":
        family, average = "recall", "macro"
    if name in CLINICAL:
        function, label = CLINICAL[name]
        return partial(function, labels=[label], average="macro", zero_division=0)
    if name in FAMILIES:
        return partial(FAMILIES[name], labels=[1], average="macro", zero_division=0)
    if name == "jaccard_micro":  # which counts stray labels too
        return partial(metrics.jaccard_score, average="micro")
    if family in FAMILIES:
        return partial(FAMILIES[family], labels=labels, average=average, zero_division=0)
    if name in LOSSES:
        return lambda *data, **weights: -LOSSES[name](*data, **weights)
    return {
        "matthews_corrcoef": metrics.matthews_corrcoef,
        "r2": metrics.r2_score,
        "roc_auc": metrics.roc_auc_score,
        "roc_auc_ovr": partial(metrics.roc_auc_score, multi_class="ovr"),
        "average_precision": metrics.average_precision_score,
        "neg_log_loss": lambda *data, **more: -metrics.log_loss(*data, labels=labels, **more),
        "neg_brier_score": partial(_neg_brier, labels=labels),
    }[name]


def _neg_brier(y, probabilities, labels, sample_weight):
    # scikit-learn 1.6 has no Brier score of several classes, so add up those of each.
    losses = [
        metrics.mean_squared_error(y == label, column, sample_weight=sample_weight)
        for label, column in zip(labels, probabilities.T, strict=True)
    ]
    return -sum(losses) / (2 if len(labels) == 2 else 1)


def quietly(metric, y, output, weights):
    with warnings.catch_warnings(action="ignore"), config_context(skip_parameter_validation=True):
        return metric(y, output, sample_weight=weights)


def influences(metric, y, a, b, groups=None, weights=None):
    """Delete each unit, in order of appearance."""
    groups = np.arange(len(y)) if groups is None else groups
    weights = np.ones(len(y)) if weights is None else weights
    without = []
    for group in dict.fromkeys(groups.tolist()):
        kept = groups != group
        score_a, score_b = (quietly(metric, y[kept], x[kept], weights[kept]) for x in (a, b))
        without.append(score_a - score_b)
    return (np.mean(without) - np.array(without)) * np.sqrt(1 - 1 / len(without))


def scale_and_df(u, delta):
    variance = np.sum(u**2) + 2 * delta**2
    df = 2 * variance**2 / (np.sum(u**4) + 2 * delta**4) if variance else np.inf
    return np.sqrt(variance), min(len(u) - 1, df)


def rms(weights):
    return np.sqrt(np.mean(weights**2))


def delta_of_labels(metric, y, a, b, weights, n_runs=1):
    """Score both models' rows at half weight, with one more row that is right or wrong."""
    truth, predicted, halves = np.r_[y, y], np.r_[a, b], np.r_[weights, weights] / 2 / n_runs

    def commonness(label):
        is_true, is_predicted = truth == label, predicted == label
        return [halves[rows].sum() for rows in (is_true, is_predicted, is_true & is_predicted)]

    gaps = []
    for label in set(y.tolist()):
        rival = max(set(y.tolist()) - {label}, key=commonness, default=99)
        added = np.r_[halves, rms(weights[y == label])]
        right, wrong = (
            quietly(metric, np.r_[truth, label], np.r_[predicted, guess], added)
            for guess in (label, rival)
        )
        gaps.append(abs(right - wrong))
    return max(gaps)


def delta_of(name, y, a, b, weights):
    def one_row(rows):
        return rms(weights[rows]) / weights[rows].sum()

    def of_auc(label):
        return 0.5 * max(one_row(y == label), one_row(y != label))

    if name in [*FAMILIES, *CLINICAL, *LABEL_METRICS]:
        return delta_of_labels(metric_of(name, y), y, a, b, weights)
    if name == "roc_auc_ovr":
        return max(map(of_auc, set(y))) / len(set(y))
    if name == "roc_auc":
        return of_auc(1)
    return 0.5 * one_row(y == 1) if name == "average_precision" else 0.0


def posterior(name, y, a, b, groups=None, weights=None):
    """Return both scores, the scale and the degrees of freedom."""
    weights = np.ones(len(y)) if weights is None else weights
    metric = metric_of(name, y)
    u = influences(metric, y, a, b, groups, weights)
    scores = [quietly(metric, y, output, weights) for output in (a, b)]
    return *scores, *scale_and_df(u, delta_of(name, y, a, b, weights))


def summary(test):
    return test.mean_a, test.mean_b, test.scale, test.df
