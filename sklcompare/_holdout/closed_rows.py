"""Whether a metric's closed form suits a held-out set, and the rows in the form that it takes.

`scoring` calls `for_closed_form` for each metric. Where that declines, the scorer itself is called,
and so gives its own answer by the bootstrap, or its own error.
"""

from typing import Any

import numpy as np
from scipy import sparse

from .._input.labels import Encoded
from .._input.metric_names import split_name
from .._input.scorers import HeldOutMetric
from .._metrics import means
from .._metrics.table import METRICS, Metric, known_of
from .._metrics.units import Rows, Undefined, Units
from .._typing import Array, Label
from .held_out_set import HeldOutSet, TruthAndOutputs, check_matrix
from .truth import Truth, flag_label

# A leaderboard keeps and saves dense arrays, so a sparse matrix that would take more bytes than
# this stays with the bootstrap. It is a judgement of memory.
MAX_DENSE_BYTES = 10**8


def for_closed_form(held_out: HeldOutSet, metric: HeldOutMetric) -> TruthAndOutputs | None:
    """Return the truth and then each model's output as the metric's closed form takes them.

    It is None if there is no closed form for these rows.
    """
    known = known_of(metric.scorer_name)
    if not known.form_for(held_out.truth.array):
        return None
    if held_out.is_multioutput:
        rows = _of_columns(held_out, known)
    elif _suits_labels(held_out.truth, metric, known):
        rows = _of_one_column(held_out, metric, known)
    else:
        return None
    return rows if rows and all(known.admits(rows[0], output) for output in rows[1:]) else None


def _suits_labels(truth: Truth, metric: HeldOutMetric, known: Metric) -> bool:
    """Tell whether a metric of two labels has them, with any that its scorer calls positive."""
    if known.pos_label is not None:
        labels = truth.labels.values
        is_agreed = truth.pos_label in (None, known.pos_label)
        return is_agreed and len(labels) == 2 and known.pos_label in labels
    # Of more labels, average precision has no closed form, and the others are errors. For a name,
    # ours tells which other name to use.
    is_left_to_scorer = metric.scorer_name == "average_precision" or not metric.is_named
    is_binary = known.takes in ("binary_labels", "binary_scores")
    return not (is_binary and is_left_to_scorer and len(truth.labels.values) > 2)


def _of_one_column(held_out: HeldOutSet, metric: HeldOutMetric, known: Metric) -> TruthAndOutputs:
    match known.takes:
        case "labels":
            return held_out.label_codes
        case "binary_labels":
            return _binary_labels(held_out, metric)
        case "binary_scores":
            return _binary_scores(held_out, metric)
        case "scores" | "probabilities":
            # The truth becomes the column of each row's label.
            classes, outputs = held_out.arranged(metric)
            return held_out.truth.labels.codes_in(classes), *outputs
        case "numbers":
            return held_out.numbers()


def _binary_labels(held_out: HeldOutSet, metric: HeldOutMetric) -> TruthAndOutputs:
    """Return the true and predicted labels as 1 for the positive label, and 0 for any other."""
    macro = f"{metric.scorer_name}_macro"
    held_out.truth.require_binary(metric.name, macro if macro in METRICS else "recall_macro")
    labels, positive = held_out.known_labels, _positive_label(held_out.truth, metric)
    flags = (flag_label(Encoded(labels, codes), positive) for codes in held_out.label_codes)
    return tuple(column.view(np.uint8) for column in flags)


def _binary_scores(held_out: HeldOutSet, metric: HeldOutMetric) -> TruthAndOutputs:
    """Return flags of the positive rows, and each model's scores of that label."""
    truth = held_out.truth
    truth.require_binary(metric.name, "roc_auc_ovr")
    models = held_out.columns(metric)
    classes = {label for columns in models for label in columns.classes}
    positive = truth.default_positive()
    if split_name(metric.scorer_name or "")[0] == "roc_auc" and len(classes) == 2:
        positive = max(classes) if positive is None else positive  # either gives one AUC
    else:
        positive = _positive_label(truth, metric)
    return truth.is_label(positive), *(columns.of(positive) for columns in models)


def _positive_label(truth: Truth, metric: HeldOutMetric) -> Label:
    """Return the scorer's own positive label, or else that of the call."""
    if (own := known_of(metric.scorer_name).pos_label) is not None:
        return own
    # Among labels such as 1 and 2, scikit-learn takes 1, and so do its scorers and Jaccard's here.
    takes_one = not metric.is_named or metric.scorer_name == "jaccard"
    if takes_one and truth.pos_label is None and 1 in truth.labels.values:
        return 1
    return truth.positive_label(f"{metric.name} scores one label")


def _of_columns(held_out: HeldOutSet, known: Metric) -> TruthAndOutputs | None:
    """Return several outputs as floats, or multilabel data as flags; None for any other labels."""
    truth, layout = held_out.truth, held_out.truth.layout
    outputs = held_out.matrices(["predict"] * len(held_out.models))
    matrix = check_matrix(truth.name, truth.array, sparse.issparse(truth.array))
    matrices = [layout.keep(matrix), *outputs]
    dtype = np.dtype(float if known.takes == "numbers" else bool)
    n_bytes = dtype.itemsize * matrices[0].shape[0] * matrices[0].shape[1]
    if any(map(sparse.issparse, matrices)) and n_bytes > MAX_DENSE_BYTES:
        return None
    if known.takes != "numbers" and not all(map(_holds_flags, matrices)):
        return None
    converted = (matrix.astype(dtype, copy=False) for matrix in matrices)
    rows = tuple(x.toarray() if sparse.issparse(x) else x for x in converted)
    units = Units(layout.n_rows, layout.groups, layout.weights)
    return None if known.of_columns is means.r2 and not _has_r2(rows[0], units) else rows


def _holds_flags(matrix: Any) -> bool:
    values = matrix.data if sparse.issparse(matrix) else matrix
    return bool(((values == 0) | (values == 1)).all())


@np.errstate(over="ignore", invalid="ignore", divide="ignore")
def _has_r2(truth: Array, units: Units) -> bool:
    """Tell whether every output varies. scikit-learn has a rule of its own for one that doesn't."""
    try:
        means.r2(Rows(truth, [truth]), units.rescaled())
    except Undefined:
        return False
    return True
