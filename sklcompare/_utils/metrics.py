"""What is known of the metrics that scikit-learn's scorer names stand for."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from .labels import Encoded
from .validation import Array

UNNAMED = "score"  # the name of a metric that was given none
LIKELIHOOD_RATIOS = (
    "positive_likelihood_ratio",
    "negative_likelihood_ratio",  # the function of the next
    "neg_negative_likelihood_ratio",
)


@dataclass(frozen=True, kw_only=True)
class Metric:
    row_mean: bool = False  # whether it is the mean of its scores on single rows
    uses_predict: bool = True  # rather than scores or probabilities
    loss: str = ""  # the usual name of the loss that it negates
    # What the best constant answer scores, from the labels' shares or from a numeric target.
    on_labels: Callable[[Array], float] | None = None
    on_positives: Callable[[float], float] | None = None
    on_numbers: Callable[[Array], float] | None = None
    chance: float | None = None


def _f1_if_always(share: Any) -> Any:
    return 2 * share / (1 + share)


_AUC = Metric(uses_predict=False, chance=0.5)
METRICS = {
    **{
        f"{family}{average}": Metric(row_mean=average == "_samples")
        for family in ("precision", "recall", "f1", "jaccard")
        for average in ("", "_macro", "_weighted", "_samples")
    },
    **dict.fromkeys(["precision_micro", "recall_micro", "recall_weighted"], Metric(row_mean=True)),
    **{f"roc_auc{way}": _AUC for way in ("", "_ovr", "_ovo", "_ovr_weighted", "_ovo_weighted")},
    **dict.fromkeys(["accuracy", "f1_micro"], Metric(row_mean=True, on_labels=np.max)),
    **dict.fromkeys(["r2", "explained_variance", "matthews_corrcoef"], Metric(chance=0.0)),
    "balanced_accuracy": Metric(on_labels=lambda shares: 1 / len(shares)),
    "f1": Metric(on_positives=_f1_if_always),
    "f1_macro": Metric(on_labels=lambda shares: _f1_if_always(shares).max() / len(shares)),
    "f1_weighted": Metric(on_labels=lambda shares: (shares * _f1_if_always(shares)).max()),
    "average_precision": Metric(uses_predict=False, on_positives=float),
    "top_k_accuracy": Metric(row_mean=True, uses_predict=False),
    **dict.fromkeys(["d2_brier_score", "d2_log_loss_score"], Metric(uses_predict=False)),
    "neg_log_loss": Metric(
        row_mean=True,
        uses_predict=False,
        loss="log loss",
        on_labels=lambda shares: float(shares @ np.log(shares)),
    ),
    "neg_brier_score": Metric(
        row_mean=True,
        uses_predict=False,
        loss="Brier score",
        # scikit-learn halves the score of two classes.
        on_labels=lambda shares: float(shares @ shares - 1) / (2 if len(shares) == 2 else 1),
    ),
    "neg_mean_absolute_error": Metric(
        row_mean=True, loss="MAE", on_numbers=lambda y: -abs(y - np.median(y, axis=0)).mean()
    ),
    "neg_mean_squared_error": Metric(
        row_mean=True, loss="MSE", on_numbers=lambda y: -y.var(axis=0).mean()
    ),
    "neg_root_mean_squared_error": Metric(loss="RMSE", on_numbers=lambda y: -y.std(axis=0).mean()),
    "neg_mean_absolute_percentage_error": Metric(row_mean=True, loss="MAPE"),
    "neg_mean_squared_log_error": Metric(row_mean=True, loss="MSLE"),
    "neg_root_mean_squared_log_error": Metric(loss="RMSLE"),
    "neg_mean_poisson_deviance": Metric(row_mean=True, loss="Poisson deviance"),
    "neg_mean_gamma_deviance": Metric(row_mean=True, loss="gamma deviance"),
    "neg_median_absolute_error": Metric(loss="median absolute error"),
    "neg_max_error": Metric(loss="maximum error"),
    "neg_negative_likelihood_ratio": Metric(loss="negative likelihood ratio"),
}


def is_at_most_one(scorer: str | None) -> bool:
    """Tell a metric that is scored out of 1, from a loss or one that is unknown."""
    return scorer in METRICS and not METRICS[scorer or ""].loss


@np.errstate(over="ignore")  # the test refuses such a target
def constant_score(scorer: str, y: Encoded | Array) -> float | None:
    """Return what the best constant answer scores, where that has a closed form."""
    metric = METRICS.get(scorer, Metric())
    if not isinstance(y, Encoded):
        return float(metric.on_numbers(y)) if metric.on_numbers else metric.chance
    if y.codes.ndim == 1:
        shares = np.bincount(y.codes) / len(y.codes)
        if metric.on_labels:
            return float(metric.on_labels(shares))
        if metric.on_positives and len(shares) == 2 and 1 in y.values:
            return float(metric.on_positives(shares[y.values.index(1)]))
    return metric.chance
