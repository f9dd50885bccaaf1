"""What is known of the metrics that scikit-learn's scorer names stand for.

`METRICS` is the one table of them. `_holdout` reads a metric's closed form there, the diagnostics
what a constant answer scores, and the reports how to name a loss. A metric that is not listed still
works: nothing is assumed of it, and on held-out rows it takes the bootstrap.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any, Literal, TypeAlias

import numpy as np

from .._input.labels import Encoded
from .._typing import Array
from . import labels, means, ranking
from .counts import LabelTotals
from .jackknife import ClosedForm
from .own_score import ScoreRange

# The form in which a closed form takes the truth and each model's output.
Takes: TypeAlias = Literal["labels", "binary_labels", "binary_scores", "probabilities", "numbers"]


@dataclass(frozen=True, kw_only=True)
class Metric:
    """What is known of one scorer name. The defaults claim nothing."""

    # Its jackknife without deleting any row, and what that takes. Others take the bootstrap.
    closed_form: ClosedForm | None = None
    takes: Takes = "labels"
    score_range: ScoreRange = "unknown"  # which decides the rule for one model's interval
    row_mean: bool = False  # whether it is the mean of its scores on single rows
    uses_predict: bool = True  # rather than scores or probabilities
    is_macro: bool = False  # whether a rare label has as much say in it as any other
    loss: str = ""  # the usual name of the loss that it negates
    max_difference: float | None = None  # of two scores, where a report may cut an interval there
    # What the best constant answer scores: from all the labels' shares, from the positive label's
    # share, or from a numeric target. `chance` is for a score that depends on none of them.
    on_labels: Callable[[Array], float] | None = None
    on_positives: Callable[[float], float] | None = None
    on_numbers: Callable[[Array], float] | None = None
    chance: float | None = None

    @property
    def takes_ranks(self) -> bool:
        """Whether it is the area under a curve of two labels."""
        return self.takes == "binary_scores"


def _f1_if_always(share: Any) -> Any:
    """Return the F1 of always predicting a label that holds this share of the rows."""
    return 2 * share / (1 + share)


def _share(**known: Any) -> Metric:
    """Describe a metric that runs from 0 to 1."""
    return Metric(score_range="share", max_difference=1.0, **known)


def _loss(name: str, score_range: ScoreRange = "loss", **known: Any) -> Metric:
    """Describe a metric that is minus the loss of this name."""
    return Metric(loss=name, score_range=score_range, **known)


def _averaged(
    of_label: Callable[[LabelTotals], Array],
    average: labels.LabelAverage,
    label: int = labels.POSITIVE,
    **known: Any,
) -> Metric:
    """Describe one label's precision, recall or F1, or their average over the labels."""
    return _share(
        closed_form=labels.Averaged(of_label, average, label),
        takes="binary_labels" if average == "binary" else "labels",
        is_macro=average == "macro",
        **known,
    )


def _mean_error(loss: str, of_rows: Callable[[Array, Array], Array], **known: Any) -> Metric:
    """Describe a regression's loss that is a mean over the rows."""
    return _loss(loss, closed_form=means.Loss(of_rows), takes="numbers", row_mean=True, **known)


_ACCURACY = _share(closed_form=labels.Accuracy(), row_mean=True)
_AUC = _share(uses_predict=False, chance=0.5)

METRICS = {
    # Of predicted labels
    "accuracy": replace(_ACCURACY, on_labels=np.max),
    "balanced_accuracy": _averaged(
        labels.recall, "macro", on_labels=lambda shares: 1 / len(shares)
    ),
    "precision": _averaged(labels.precision, "binary"),
    "precision_macro": _averaged(labels.precision, "macro"),
    "precision_weighted": _averaged(labels.precision, "weighted"),
    "precision_micro": _ACCURACY,
    "recall": _averaged(labels.recall, "binary"),
    "recall_macro": _averaged(labels.recall, "macro"),
    "recall_weighted": _averaged(labels.recall, "weighted", row_mean=True),
    "recall_micro": _ACCURACY,
    "sensitivity": _averaged(labels.recall, "binary"),
    "specificity": _averaged(labels.recall, "binary", labels.NEGATIVE),
    "ppv": _averaged(labels.precision, "binary"),
    "npv": _averaged(labels.precision, "binary", labels.NEGATIVE),
    "f1": _averaged(labels.f1, "binary", on_positives=_f1_if_always),
    "f1_macro": _averaged(
        labels.f1, "macro", on_labels=lambda shares: _f1_if_always(shares).max() / len(shares)
    ),
    "f1_weighted": _averaged(
        labels.f1, "weighted", on_labels=lambda shares: (shares * _f1_if_always(shares)).max()
    ),
    "f1_micro": replace(_ACCURACY, on_labels=np.max),
    **dict.fromkeys(["jaccard", "jaccard_macro", "jaccard_weighted"], _share()),
    **dict.fromkeys(
        ["precision_samples", "recall_samples", "f1_samples", "jaccard_samples"],
        _share(row_mean=True),
    ),
    "matthews_corrcoef": Metric(
        closed_form=labels.Matthews(), score_range="correlation", max_difference=2.0, chance=0.0
    ),
    "neg_negative_likelihood_ratio": _loss("negative likelihood ratio"),
    # Of scores and probabilities
    "roc_auc": replace(_AUC, closed_form=ranking.roc_auc, takes="binary_scores"),
    "roc_auc_ovr": replace(_AUC, closed_form=ranking.roc_auc_ovr, takes="probabilities"),
    **dict.fromkeys(["roc_auc_ovo", "roc_auc_ovr_weighted", "roc_auc_ovo_weighted"], _AUC),
    "average_precision": _share(
        closed_form=ranking.average_precision,
        takes="binary_scores",
        uses_predict=False,
        on_positives=float,
    ),
    "top_k_accuracy": _share(row_mean=True, uses_predict=False),
    **dict.fromkeys(
        ["d2_brier_score", "d2_log_loss_score"], Metric(score_range="explained", uses_predict=False)
    ),
    "neg_log_loss": _loss(
        "log loss",
        closed_form=means.neg_log_loss,
        takes="probabilities",
        row_mean=True,
        uses_predict=False,
        on_labels=lambda shares: float(shares @ np.log(shares)),
    ),
    "neg_brier_score": _loss(
        "Brier score",
        closed_form=means.Loss(means.brier_loss),
        takes="probabilities",
        row_mean=True,
        uses_predict=False,
        max_difference=2.0,
        # scikit-learn halves the score of two classes.
        on_labels=lambda shares: float(shares @ shares - 1) / (2 if len(shares) == 2 else 1),
    ),
    # Of a regression
    "r2": Metric(closed_form=means.r2, takes="numbers", score_range="explained", chance=0.0),
    "explained_variance": Metric(score_range="explained", chance=0.0),
    "neg_mean_absolute_error": _mean_error(
        "MAE", means.absolute_error, on_numbers=lambda y: -abs(y - np.median(y, axis=0)).mean()
    ),
    "neg_mean_squared_error": _mean_error(
        "MSE", means.squared_error, on_numbers=lambda y: -y.var(axis=0).mean()
    ),
    "neg_mean_absolute_percentage_error": _mean_error("MAPE", means.percentage_error),
    "neg_root_mean_squared_error": _loss(
        "RMSE",
        "root_of_loss",
        closed_form=means.neg_root_mean_squared_error,
        takes="numbers",
        on_numbers=lambda y: -y.std(axis=0).mean(),
    ),
    "neg_mean_squared_log_error": _loss("MSLE", row_mean=True),
    "neg_root_mean_squared_log_error": _loss("RMSLE", "root_of_loss"),
    "neg_mean_poisson_deviance": _loss("Poisson deviance", row_mean=True),
    "neg_mean_gamma_deviance": _loss("gamma deviance", row_mean=True),
    "neg_median_absolute_error": _loss("median absolute error"),
    "neg_max_error": _loss("maximum error"),
}


def known_of(scorer: str | None) -> Metric:
    """Return the table's entry, or one that claims nothing for any other scorer."""
    return METRICS.get(scorer or "", Metric())


def range_of(scorer: str | None, n_labels: int | None) -> ScoreRange:
    """Return the range of a metric's scores. Brier's is from 0 to 1 for two labels only."""
    is_binary_brier = scorer == "neg_brier_score" and n_labels == 2
    return "share" if is_binary_brier else known_of(scorer).score_range


def is_at_most_one(scorer: str | None) -> bool:
    """Tell a metric that is scored out of 1, from a loss or one that is unknown."""
    return scorer in METRICS and not METRICS[scorer or ""].loss


@np.errstate(over="ignore")  # the test refuses such a target
def constant_score(scorer: str, y: Encoded | Array) -> float | None:
    """Return what the best constant answer scores, or None where that is not known.

    `y` holds encoded labels for a classification, and numbers for a regression.
    """
    metric = known_of(scorer)
    if not isinstance(y, Encoded):
        return float(metric.on_numbers(y)) if metric.on_numbers else metric.chance
    if y.codes.ndim == 1:
        shares = y.counts / len(y.codes)
        if metric.on_labels:
            return float(metric.on_labels(shares))
        if metric.on_positives and len(shares) == 2 and 1 in y.values:
            return float(metric.on_positives(shares[y.values.index(1)]))
    return metric.chance


def loss_name(metric: str, scorer: str | None = None) -> str:
    """Return what to call a metric that is a known loss with its sign flipped, or nothing."""
    known = known_of(scorer or metric)
    if not known.loss:
        return ""
    return known.loss if scorer in (None, metric) else metric.removeprefix("neg_")
