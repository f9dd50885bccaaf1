"""What reports call the metrics. The names of losses are in `_metrics/table.py`."""

from .._text import printable

AVERAGED = {"precision": "precision", "recall": "recall", "f1": "F1", "jaccard": "Jaccard index"}
AVERAGES = {"macro": "macro", "micro": "micro", "weighted": "weighted", "samples": "per-row"}
# By scorer name. Those that read well as they are, such as "accuracy", need no entry.
TITLES = {
    **AVERAGED,
    **{
        f"{metric}_{average}": f"{word} {title}"
        for metric, title in AVERAGED.items()
        for average, word in AVERAGES.items()
    },
    "balanced_accuracy": "balanced accuracy",
    "top_k_accuracy": "top-k accuracy",
    "ppv": "PPV",
    "npv": "NPV",
    "matthews_corrcoef": "Matthews correlation",
    "positive_likelihood_ratio": "positive likelihood ratio",
    "roc_auc": "ROC AUC",
    "roc_auc_ovr": "one-vs-rest ROC AUC",
    "roc_auc_ovo": "one-vs-one ROC AUC",
    "roc_auc_ovr_weighted": "weighted one-vs-rest ROC AUC",
    "roc_auc_ovo_weighted": "weighted one-vs-one ROC AUC",
    "average_precision": "average precision",
    "r2": "R-squared",
    "explained_variance": "explained variance",
    "d2_absolute_error_score": "D-squared of MAE",
    "d2_brier_score": "D-squared of Brier score",
    "d2_log_loss_score": "D-squared of log loss",
    "adjusted_mutual_info_score": "adjusted mutual information",
    "normalized_mutual_info_score": "normalised mutual information",
    "mutual_info_score": "mutual information",
    "adjusted_rand_score": "adjusted Rand index",
    "rand_score": "Rand index",
    "fowlkes_mallows_score": "Fowlkes-Mallows index",
    "completeness_score": "completeness",
    "homogeneity_score": "homogeneity",
    "v_measure_score": "V-measure",
}


def metric_title(metric: str, loss: str = "") -> str:
    """Return a metric's readable name or, if it is shown as the `loss` that it negates, that."""
    return printable(loss or TITLES.get(metric, metric))
