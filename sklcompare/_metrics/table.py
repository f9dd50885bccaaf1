"""What is known of the metrics that scikit-learn's scorer names stand for.

`METRICS` is the one table of them. `_holdout` reads a metric's closed form there, the diagnostics
what a constant answer scores, and the reports how to name a loss. A metric that is not listed still
works: nothing is assumed of it, and on held-out rows it takes the bootstrap. A scorer that was not
given by name has one from `_input.metric_names`, which may hold keywords; `known_of` reads those.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import lru_cache, partial
from typing import Any, Literal, TypeAlias

import numpy as np

from .._input.labels import Encoded
from .._input.metric_names import SCORES, split_name
from .._input.scorers import UNNAMED
from .._typing import Array, Label
from . import labels, means, ranking
from .jackknife import ClosedForm
from .own_score import ScoreRange

# The form in which a closed form takes the truth and each model's output.
Takes: TypeAlias = Literal[
    "labels", "binary_labels", "binary_scores", "scores", "probabilities", "numbers"
]


@dataclass(frozen=True, kw_only=True)
class Metric:
    """What is known of one scorer name. The defaults claim nothing."""

    # Its jackknife without deleting any row, and what that takes. Others take the bootstrap.
    closed_form: ClosedForm | None = None
    of_columns: ClosedForm | None = None  # the same for multilabel data, or for several outputs
    takes: Takes = "labels"
    # Whether a truth and an output, in that form, are within the closed form's domain.
    admits: Callable[[Array, Array], bool] = lambda truth, output: True
    pos_label: Label | None = None  # where the scorer holds its own
    # What a metric of scores asks a model for. Decision scores never round to a tie at 0 or 1.
    methods: tuple[str, ...] = SCORES
    score_range: ScoreRange = "unknown"  # which decides the rule for one model's interval
    row_mean: bool = False  # whether it is the mean of its scores on single rows
    uses_predict: bool = True  # rather than scores or probabilities
    is_macro: bool = False  # whether a rare label has as much say in it as any other
    skips_strays: bool = False  # whether the scorer too averages over the true labels only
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

    def form_for(self, truth: Array) -> ClosedForm | None:
        """Return the closed form for a truth of this shape, if there is one."""
        return self.of_columns if truth.ndim == 2 else self.closed_form


def _f1_if_always(share: Any) -> Any:
    """Return the F1 of always predicting a label that holds this share of the rows."""
    return 2 * share / (1 + share)


def _share(**known: Any) -> Metric:
    """Describe a metric that runs from 0 to 1."""
    return Metric(score_range="share", max_difference=1.0, **known)


def _loss(name: str, score_range: ScoreRange = "loss", **known: Any) -> Metric:
    """Describe a metric that is minus the loss of this name."""
    return Metric(loss=name, score_range=score_range, **known)


def _of_one_label(of_label: labels.OfLabel, label: int = labels.POSITIVE, **known: Any) -> Metric:
    """Describe one label's precision, recall or the like."""
    closed_form = labels.Averaged(of_label, "binary", label)
    return _share(closed_form=closed_form, takes="binary_labels", **known)


def _averages(family: str, of_label: labels.OfLabel) -> dict[str, Metric]:
    """Describe a metric of one label, and each of its averages, by their names."""
    macro, micro, weighted = (
        labels.Averaged(of_label, average) for average in ("macro", "micro", "weighted")
    )
    of_sets = means.Share(partial(labels.of_label_sets, of_label=of_label))
    return {
        family: _of_one_label(of_label),
        f"{family}_macro": _share(closed_form=macro, of_columns=macro, is_macro=True),
        # With one label a row, each miss is also a false alarm, which leaves the accuracy.
        f"{family}_micro": _share(closed_form=micro, of_columns=micro)
        if of_label is labels.jaccard
        else replace(_ACCURACY, of_columns=micro),
        f"{family}_weighted": _share(
            closed_form=weighted, of_columns=weighted, row_mean=of_label is labels.recall
        ),
        f"{family}_samples": _share(of_columns=of_sets, row_mean=True),
    }


def _error_rate(loss: str, closed_form: means.Share) -> Metric:
    """Describe a loss that is a share of wrong labels."""
    known = _loss(loss, "share", row_mean=True, max_difference=1.0)
    return replace(known, closed_form=closed_form, of_columns=closed_form)


def _mean_error(loss: str, of_rows: Callable[[Array, Array], Array], **known: Any) -> Metric:
    """Describe a regression's loss that is a mean over the rows, and over any several outputs."""
    form = means.Loss(of_rows)
    return _loss(loss, closed_form=form, of_columns=form, takes="numbers", row_mean=True, **known)


def _root_error(loss: str, of_rows: Callable[[Array, Array], Array], **known: Any) -> Metric:
    """Describe a regression's loss that is the root of a mean over the rows."""
    form = means.Root(of_rows)
    return _loss(loss, "root_of_loss", closed_form=form, of_columns=form, takes="numbers", **known)


def _deviance(loss: str, power: float) -> Metric:
    """Describe a Tweedie deviance, which scikit-learn defines for one output only."""
    known = _mean_error(loss, partial(means.deviance, power=power))
    return replace(known, of_columns=None, admits=partial(means.has_deviance, power=power))


def _with_parameters(
    beta: float = 1, k: int = 2, alpha: float = 0.5, power: float = 0
) -> dict[str, Metric]:
    """Describe the metrics whose functions have a parameter, at these values."""
    return {
        **_averages("fbeta", partial(labels.fbeta, beta=beta)),
        "top_k_accuracy": _share(
            closed_form=means.Share(partial(means.is_in_top, k=k)),
            takes="scores",
            # Of two labels, scikit-learn cuts the one score at a threshold that it guesses.
            admits=lambda _, scores: scores.shape[1] > 2,
            row_mean=True,
            uses_predict=False,
        ),
        "neg_mean_pinball_loss": _mean_error(
            "pinball loss", partial(means.pinball_loss, alpha=alpha)
        ),
        "neg_mean_tweedie_deviance": _deviance("Tweedie deviance", power),
    }


_ACCURACY = _share(closed_form=labels.Accuracy(), row_mean=True)
_AUC = _share(uses_predict=False, chance=0.5)
_F1 = _averages("f1", labels.f1)

METRICS = {
    **_with_parameters(),
    # Of predicted labels
    "accuracy": replace(_ACCURACY, of_columns=means.Share(means.is_all_right), on_labels=np.max),
    "balanced_accuracy": _share(
        closed_form=labels.Averaged(labels.recall, "macro"),
        is_macro=True,
        skips_strays=True,
        on_labels=lambda shares: 1 / len(shares),
    ),
    **_averages("precision", labels.precision),
    **_averages("recall", labels.recall),
    **_averages("jaccard", labels.jaccard),
    "sensitivity": _of_one_label(labels.recall),
    "specificity": _of_one_label(labels.recall, labels.NEGATIVE),
    "ppv": _of_one_label(labels.precision),
    "npv": _of_one_label(labels.precision, labels.NEGATIVE),
    "f1": replace(_F1["f1"], on_positives=_f1_if_always),
    "f1_macro": replace(
        _F1["f1_macro"], on_labels=lambda shares: _f1_if_always(shares).max() / len(shares)
    ),
    "f1_weighted": replace(
        _F1["f1_weighted"], on_labels=lambda shares: (shares * _f1_if_always(shares)).max()
    ),
    "f1_micro": replace(_F1["f1_micro"], on_labels=np.max),
    "f1_samples": _F1["f1_samples"],
    "neg_zero_one_loss": _error_rate("error rate", means.Share(means.is_any_wrong, -1)),
    "neg_hamming_loss": _error_rate(
        "Hamming loss", means.Share(np.not_equal, -1, is_by_label=True)
    ),
    "cohen_kappa": Metric(
        closed_form=labels.Kappa(), score_range="correlation", max_difference=2.0, chance=0.0
    ),
    "matthews_corrcoef": Metric(
        closed_form=labels.Matthews(), score_range="correlation", max_difference=2.0, chance=0.0
    ),
    "neg_negative_likelihood_ratio": _loss("negative likelihood ratio"),
    # Of scores and probabilities
    "roc_auc": replace(_AUC, closed_form=ranking.roc_auc, takes="binary_scores"),
    "roc_auc_ovr": replace(_AUC, closed_form=ranking.roc_auc_ovr, takes="probabilities"),
    "roc_auc_ovr_weighted": replace(
        _AUC, closed_form=partial(ranking.roc_auc_ovr, is_weighted=True), takes="probabilities"
    ),
    **dict.fromkeys(["roc_auc_ovo", "roc_auc_ovo_weighted"], _AUC),
    "average_precision": _share(
        closed_form=ranking.average_precision,
        takes="binary_scores",
        uses_predict=False,
        on_positives=float,
    ),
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
    "r2": Metric(
        closed_form=means.r2,
        of_columns=means.r2,
        takes="numbers",
        score_range="explained",
        chance=0.0,
    ),
    "explained_variance": Metric(score_range="explained", chance=0.0),
    "neg_mean_absolute_error": _mean_error(
        "MAE", means.absolute_error, on_numbers=lambda y: -abs(y - np.median(y, axis=0)).mean()
    ),
    "neg_mean_squared_error": _mean_error(
        "MSE", means.squared_error, on_numbers=lambda y: -y.var(axis=0).mean()
    ),
    "neg_mean_absolute_percentage_error": _mean_error("MAPE", means.percentage_error),
    "neg_root_mean_squared_error": _root_error(
        "RMSE", means.squared_error, on_numbers=lambda y: -y.std(axis=0).mean()
    ),
    "neg_mean_squared_log_error": _mean_error(
        "MSLE", means.squared_log_error, admits=means.has_logs
    ),
    "neg_root_mean_squared_log_error": _root_error(
        "RMSLE", means.squared_log_error, admits=means.has_logs
    ),
    "neg_mean_poisson_deviance": _deviance("Poisson deviance", power=1),
    "neg_mean_gamma_deviance": _deviance("gamma deviance", power=2),
    "neg_median_absolute_error": _loss("median absolute error"),
    "neg_max_error": _loss("maximum error"),
}


@lru_cache
def known_of(scorer: str | None) -> Metric:
    """Return the table's entry, or one that claims nothing for any other scorer."""
    name, keywords = split_name(scorer or "")
    known = METRICS.get(name, Metric())
    if not keywords:
        return known
    pos_label, methods = keywords.pop("pos_label", None), keywords.pop("response_method", SCORES)
    known = _with_parameters(**keywords).get(name, known)
    # What a constant scores is worked out for the label 1.
    return replace(known, pos_label=pos_label, methods=tuple(methods), on_positives=None)


def range_of(scorer: str | None, n_labels: int | None) -> ScoreRange:
    """Return the range of a metric's scores. Brier's is from 0 to 1 for two labels only."""
    is_binary_brier = split_name(scorer or "")[0] == "neg_brier_score" and n_labels == 2
    return "share" if is_binary_brier else known_of(scorer).score_range


def is_at_most_one(scorer: str | None) -> bool:
    """Tell a metric that is scored out of 1, from a loss or one that is unknown."""
    return split_name(scorer or "")[0] in METRICS and not known_of(scorer).loss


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
    return (
        known.loss if scorer is None or metric in (scorer, UNNAMED) else metric.removeprefix("neg_")
    )
