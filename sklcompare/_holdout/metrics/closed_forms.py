"""The scorer names whose jackknife needs no deleting, and the rows that each takes."""

from typing import Literal, TypeAlias

from . import labels, means, ranking
from .jackknife import ClosedForm
from .ranking import average_precision

Takes: TypeAlias = Literal["labels", "binary_labels", "binary_scores", "probabilities", "numbers"]

CLOSED_FORMS: dict[str, tuple[Takes, ClosedForm]] = {
    "accuracy": ("labels", labels.Accuracy()),
    "balanced_accuracy": ("labels", labels.Averaged(labels.recall, "macro")),
    "matthews_corrcoef": ("labels", labels.Matthews()),
    "roc_auc": ("binary_scores", ranking.roc_auc),
    "roc_auc_ovr": ("probabilities", ranking.roc_auc_ovr),
    "average_precision": ("binary_scores", average_precision),
    "neg_log_loss": ("probabilities", means.neg_log_loss),
    "neg_brier_score": ("probabilities", means.Loss(means.brier_loss)),
    "neg_mean_absolute_error": ("numbers", means.Loss(means.absolute_error)),
    "neg_mean_squared_error": ("numbers", means.Loss(means.squared_error)),
    "neg_root_mean_squared_error": ("numbers", means.neg_root_mean_squared_error),
    "neg_mean_absolute_percentage_error": ("numbers", means.Loss(means.percentage_error)),
    "r2": ("numbers", means.r2),
}
for name, of_label in {
    "precision": labels.precision,
    "recall": labels.recall,
    "f1": labels.f1,
}.items():
    CLOSED_FORMS |= {
        name: ("binary_labels", labels.Averaged(of_label, "binary")),
        f"{name}_macro": ("labels", labels.Averaged(of_label, "macro")),
        f"{name}_weighted": ("labels", labels.Averaged(of_label, "weighted")),
        f"{name}_micro": CLOSED_FORMS["accuracy"],
    }
