"""What one fit keeps of a classifier's probabilities and decision scores, and their threshold.

The arrays are laid out as `_metrics.closed_scores.Outputs` describes.
"""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from typing import Any, NamedTuple

import numpy as np
from sklearn.metrics import accuracy_score

from ..._input.labels import label_array
from ..._input.scorers import Scorer, parts_of
from ..._input.thresholds import CUT_METHODS, Cut, cut, method_to_cut
from ..._metrics.closed_scores import scores_of_label
from ..._metrics.stand_ins import ReplayingEstimator
from ..._typing import Array, Label
from ..._warnings import collected_warnings

# Among a fit's outputs, its labels at the threshold. They serve where no probabilities are kept.
AT_THRESHOLD = "predict at the threshold"


def methods_to_keep(estimator: Any, scorers: Iterable[Scorer], n_unasked: int) -> list[str]:
    """Return the methods, other than ``predict``, whose outputs a fit keeps.

    They are the first `n_unasked` of `CUT_METHODS` that the model has, and those that its scorers
    ask for. With `n_unasked` at 0, there are none at all.
    """

    def first(count: int, methods: Sequence[str]) -> list[str]:
        return [method for method in methods if hasattr(estimator, method)][:count]

    if not n_unasked:
        return []
    asked = (method for scorer in scorers for method in first(1, parts_of(scorer).methods))
    return [x for x in dict.fromkeys([*first(n_unasked, CUT_METHODS), *asked]) if x != "predict"]


def keep_outputs(
    model: Any, methods: Iterable[str], labels: Sequence[Label], shape: tuple[int, ...]
) -> dict[str, Array]:
    """Return what these methods give on the test rows, whose target has this `shape`.

    `model` remembers its outputs. A method that fails is left out, and its warnings go unheard:
    had a scorer asked for it, the user would have been told already.
    """
    kept = {}
    for method in methods:
        with suppress(Exception), collected_warnings(filters=[]):
            kept[method] = _laid_out(model, method, getattr(model, method)(None), labels, shape)
    return kept


def _laid_out(
    model: Any, method: str, given: Any, labels: Sequence[Label], shape: tuple[int, ...]
) -> Array:
    """Return a method's output with a column for each of the sorted `labels`, or else raise.

    The labels of a multilabel target are its columns.
    """
    if isinstance(given, list) and len(shape) == 2:  # an array for each column of the target
        given = np.column_stack([np.asarray(part)[:, -1] for part in given])
    output: Array = np.asarray(given)
    output = output if output.dtype.kind == "f" else output.astype(np.float64)
    classes = np.asarray(getattr(model, "classes_", labels)).tolist() if len(shape) == 1 else []
    is_flat = method == "decision_function" and len(classes) == len(labels) == 2
    expected = shape if is_flat or len(shape) == 2 else (*shape, len(classes))
    if output.shape != expected or np.isnan(output).any():
        raise ValueError(f"{method} must return numbers in the shape {expected}.")
    if len(shape) == 2 or classes == list(labels):
        return output
    if is_flat:
        return -output if labels.index(classes[0]) else output
    columns = np.full((*shape, len(labels)), np.nan, output.dtype)
    columns[:, [labels.index(label) for label in classes]] = output
    return columns


class Cutter(NamedTuple):
    """One model's threshold, on a target of two labels."""

    name: str
    threshold: float
    labels: tuple[Label, ...]  # sorted
    positive: Label

    def flags(self, method: str, output: Array, *, is_flat: bool) -> tuple[Array, Cut]:
        """Flag the rows that are predicted positive, from an output as it is kept."""
        scores = scores_of_label(output, self.labels.index(self.positive), is_flat=is_flat)
        flags, n_tied = cut(self.name, scores, self.threshold, method)
        of_probabilities = method == "predict_proba"
        return flags, Cut(
            threshold=self.threshold, of_probabilities=of_probabilities, n_tied=n_tied
        )

    def predict(self, model: Any, X: Any) -> tuple[Array, Cut]:
        """Return a fitted model's labels at the threshold."""
        method = method_to_cut(self.name, [x for x in CUT_METHODS if hasattr(model, x)])
        output = getattr(model, method)(X)
        output = _laid_out(model, method, output, self.labels, (len(output),))
        flags, found = self.flags(method, output, is_flat=output.ndim == 1)
        positive_last = sorted(self.labels, key=lambda label: label == self.positive)
        return label_array(positive_last).take(flags.view(np.uint8)), found


class CutEstimator(ReplayingEstimator):
    """Stands in for a fitted classifier, and predicts and scores at a threshold."""

    def __init__(self, estimator: Any, cutter: Cutter) -> None:
        def answer(method: str, X: Any) -> Any:
            if method == "predict":
                return cutter.predict(estimator, X)[0]
            return getattr(estimator, method)(X)

        super().__init__(estimator, answer)

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """Return the accuracy, as scikit-learn's ``FixedThresholdClassifier`` does."""
        return float(accuracy_score(y, self.predict(X), sample_weight=sample_weight))
