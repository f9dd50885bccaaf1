"""One model's score on some rows, from its outputs, by a closed form and with no scorer's call.

`as_taken` puts the outputs in the form that a metric takes, once. `closed_score` then scores any of
the rows, such as a fold or a segment, and declines wherever scikit-learn's scorer would warn, raise
or count otherwise. The caller then asks the scorer, so both ways give one answer.
"""

from collections.abc import Mapping
from contextlib import suppress
from typing import NamedTuple, TypeAlias

import numpy as np

from .._input.labels import Encoded
from .._typing import Array, Label
from .labels import Accuracy
from .table import Metric
from .units import Rows, Undefined, Units

# One model's outputs, by the name of the method. Labels from `predict` share the codes of the
# truth. The other methods have a last axis of the sorted true labels, with NaN for one that the fit
# never saw, except that the decision scores of two labels are just the second label's.
Outputs: TypeAlias = Mapping[str, Encoded | Array]


class Taken(NamedTuple):
    """The truth and one model's output, in the form that a closed form takes."""

    truth: Array
    output: Array
    n_labels: int = 0  # of the truth, which is 0 for numbers and for multilabel data

    def take(self, rows: Array) -> "Taken":
        return Taken(self.truth.take(rows, axis=0), self.output.take(rows, axis=0), self.n_labels)


def scores_of_label(output: Array, column: int, *, is_flat: bool) -> Array:
    """Return one label's probabilities or decision scores. `column` is its sorted position.

    `is_flat` tells the decision scores of two labels. A label that a fit never saw scores 0.
    """
    if is_flat:
        return output if column else -output
    scores = output[..., column]
    return np.where(np.isnan(scores), 0, scores)


def as_taken(
    known: Metric, y: Encoded | Array, outputs: Outputs, pos_label: Label | None
) -> Taken | None:
    """Return what a metric's closed form takes, or None if it has none or these do not suit it.

    The outputs have an entry for each row of `y`.
    """
    predicted = outputs.get("predict")
    if not known.form_for(y.codes if isinstance(y, Encoded) else y):
        return None
    if not isinstance(y, Encoded):
        is_numeric = known.takes == "numbers" and isinstance(predicted, np.ndarray)
        return Taken(y, np.asarray(predicted)) if is_numeric else None
    if known.takes == "labels" and isinstance(predicted, Encoded):
        if len(y.shape) == 1:
            return Taken(y.codes, predicted.codes, len(y.values))
        if {*y.values, *predicted.values} == {0, 1} == set(y.values):
            return Taken(y.codes == (one := y.values.index(1)), predicted.codes == one)
    return None if len(y.shape) > 1 else _of_one_label_a_row(known, y, outputs, pos_label)


def _of_one_label_a_row(
    known: Metric, y: Encoded, outputs: Outputs, pos_label: Label | None
) -> Taken | None:
    """Return `as_taken` for a metric of scores or probabilities, or of one label among two."""
    labels, predicted = sorted(y.values), outputs.get("predict")
    if known.takes == "probabilities" and "predict_proba" in outputs:
        return Taken(y.codes_in(labels), np.asarray(outputs["predict_proba"]), len(labels))
    method = next((x for x in known.methods if x in outputs), None)
    if known.takes == "scores" and method and len(labels) > 2:
        return Taken(y.codes_in(labels), np.asarray(outputs[method]), len(labels))
    if len(labels) != 2:
        return None
    positive = next(x for x in (known.pos_label, pos_label, 1) if x is not None)
    if known.takes == "binary_labels" and isinstance(predicted, Encoded):
        if positive not in labels or len(predicted.values) > 2:
            return None
        code = y.values.index(positive)
        return Taken((y.codes == code).view(np.uint8), (predicted.codes == code).view(np.uint8), 2)
    if known.takes == "binary_scores" and method:
        positive = positive if positive in labels else labels[-1]
        output = np.asarray(outputs[method])
        scores = scores_of_label(output, labels.index(positive), is_flat=output.ndim == 1)
        return Taken(y.codes == y.values.index(positive), scores, 2)
    return None


def closed_score(known: Metric, taken: Taken, weights: Array | None = None) -> float | None:
    """Return the score on the rows of `taken`, or None where only the scorer can tell."""
    closed_form = known.form_for(taken.truth)
    assert closed_form
    if weights is not None and not weights.all():
        taken, weights = taken.take(np.flatnonzero(weights)), weights[weights > 0]
    if len(taken.truth) < 2 or not _is_plain(known, taken):
        return None
    units = Units(len(taken.truth), None, weights).rescaled()
    with suppress(Undefined), np.errstate(all="ignore"):
        score = float(closed_form(Rows(taken.truth, [taken.output]), units).scores[0])
        return score if np.isfinite(score) else None
    return None


def _is_plain(known: Metric, taken: Taken) -> bool:
    """Tell whether these rows are clear of the cases for which scikit-learn has special rules."""

    def holds_each_label(codes: Array) -> bool:
        counts = np.bincount(codes)
        return len(counts) == taken.n_labels and bool(counts.all())

    if not is_in_domain(known, taken):
        return False
    if known.takes == "numbers" or isinstance(known.form_for(taken.truth), Accuracy):
        return True
    if taken.truth.ndim == 2:  # scikit-learn warns of a label, or a row, that has none
        return all(x.any(axis).all() for x in (taken.truth, taken.output) for axis in (0, 1))
    takes_labels = known.takes in ("labels", "binary_labels")
    return holds_each_label(taken.truth) and (not takes_labels or holds_each_label(taken.output))


def is_in_domain(known: Metric, taken: Taken) -> bool:
    """Tell whether an output is one on which a closed form and its scorer agree."""
    if known.takes in ("scores", "probabilities") and np.isnan(taken.output[0]).any():
        return False  # the fit never saw one of the labels
    if known.takes == "probabilities" and taken.output.dtype != np.float64:
        return False  # scikit-learn adds them up in their own precision
    return known.admits(taken.truth, taken.output)
