"""Two models' predictions, checked and encoded for the F-score test.

`fscore_permutation_test` reads the user's arrays with `read_predictions`, while cross-validation
builds `Predictions` from its own record. Both pass them to `result.compare_fscores`.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import sparse

from .._input.frames import check_same_order, has_index
from .._input.labels import column_labels, encode_labels, join_labels, warn_of_near_misses
from .._input.tables import check_same_columns
from .._input.validation import as_array, check_finite, flatten_column
from .._typing import Array, Label
from .counts import IndicatorRows, LabelRows

# More labels than this are taken for ids or measurements that were passed by mistake. A judgement.
MAX_LABELS = 30_000


@dataclass(frozen=True)
class Predictions:
    """The truth, and both models' predictions in each repeat.

    Each array holds codes into `labels`, of shape (n_rows,), or boolean indicators of shape
    (n_rows, n_labels), which may be sparse. The labels that the truth holds have the first codes.
    """

    labels: Sequence[Label]
    truth: Any
    a: Sequence[Any]  # one entry for each repeat
    b: Sequence[Any]
    tested: Sequence[Array | None]  # each repeat's rows as a mask, or None for all

    @property
    def multilabel(self) -> bool:
        return bool(self.truth.ndim == 2)

    def of_repeat(self, repeat: int) -> tuple[Any, Any, Any]:
        """Return the truth and the predictions of A and B, on the rows that one repeat tested."""
        tested = self.tested[repeat]
        truth, a, b = (
            x if tested is None else x[tested] for x in (self.truth, self.a[repeat], self.b[repeat])
        )
        return truth, a, b

    def rows(self, repeat: int) -> LabelRows | IndicatorRows:
        """Return the rows that one repeat tested, ready to be counted."""
        kind = IndicatorRows if self.multilabel else LabelRows
        return kind(*self.of_repeat(repeat), len(self.labels))


def check_label_count(n_labels: int) -> None:
    if n_labels > MAX_LABELS:
        raise ValueError(
            f"There are {n_labels:,} different labels, and the F-score test takes at most "
            f"{MAX_LABELS:,}. Was a column of ids or measurements passed as labels?"
        )


def read_predictions(
    y_true: Any, pred_a: Any, pred_b: Any, out_of_fold: bool, intended: Sequence[Label]
) -> Predictions:
    """Check the user's labels or indicators, and encode them all alike.

    `intended` holds the labels that the user listed. Two that are spelled nearly alike count as
    different classes, without complaint, if both are listed.
    """
    truth: Any = y_true if sparse.issparse(y_true) else as_array("y_true", y_true)
    if truth.shape[1:] == (1,):
        truth = flatten_column(truth.toarray() if sparse.issparse(truth) else truth)
    if truth.ndim > 2 or 0 in truth.shape:
        raise ValueError(f"y_true must hold labels or 2-D indicators; got shape {truth.shape}.")
    a = _read_repeats("pred_a", pred_a, truth.shape, out_of_fold)
    b = _read_repeats("pred_b", pred_b, truth.shape, out_of_fold)
    if len(a) != len(b):
        raise ValueError(f"pred_a holds {len(a)} repeats, but pred_b holds {len(b)}.")
    parts = {"y_true": y_true}
    for name, values, repeats in (("pred_a", pred_a, a), ("pred_b", pred_b, b)):
        parts |= _labelled_parts(name, values, len(repeats), truth.shape)
    check_same_order(**parts)
    tested = [_tested_rows(*repeat) for repeat in zip(a, b, strict=True)]
    named = [
        (name, _fill_untested(values, rows))
        for name, repeats in (("pred_a", a), ("pred_b", b))
        for values, rows in zip(repeats, tested, strict=True)
    ]

    labels: Sequence[Label]
    if truth.ndim == 2:
        check_same_columns(parts.values())
        labels = column_labels(y_true) or range(truth.shape[1])
        truth, *repeats = (_indicators(*item) for item in [("y_true", truth), *named])
    else:
        true = encode_labels("y_true", truth)
        encoded = [encode_labels(*item) for item in named]
        predicted = (label for repeat in encoded for label in repeat.values)
        advice = "Clean them, or list both in labels if they are different classes."
        labels = join_labels(true.values, predicted, intended, advice)
        if not intended:
            warn_of_near_misses("y_true", true.values)
            warn_of_near_misses("pred_a or pred_b", labels[len(true.values) :])
        truth, *repeats = (e.codes_in(labels) for e in [true, *encoded])
    check_label_count(len(labels))
    return Predictions(labels, truth, repeats[: len(a)], repeats[len(a) :], tested)


def _read_repeats(name: str, values: Any, shape: tuple[int, ...], out_of_fold: bool) -> list[Any]:
    """Return one array of the truth's shape for each repeat, keeping any masks."""

    def read(part: Any) -> Any:
        return part if np.ma.isMaskedArray(part) or sparse.issparse(part) else as_array(name, part)

    def fits(part: Any) -> bool:
        return part.shape in (shape, (*shape, 1))

    is_list = isinstance(values, list | tuple) and len(values) > 0
    # A list of repeats is read part by part, since converting it whole would lose the masks.
    if out_of_fold and is_list and np.shape(values[0])[: len(shape)] == shape != (1,):
        repeats = [read(part) for part in values]
    elif fits(array := read(values)) or array.ndim <= len(shape) or sparse.issparse(array):
        repeats = [array]
    elif out_of_fold:
        repeats = list(array)
    else:
        raise ValueError(
            f"{name} has shape {array.shape}, but y_true has shape {shape}. For repeats of "
            "cross-validation, pass out_of_fold=True; for probabilities, pass labels instead."
        )
    for part in repeats:
        if not fits(part):
            found = part.shape if len(repeats) == 1 else (len(repeats), *part.shape)
            advice = " Repeats go along the first axis." if out_of_fold else ""
            raise ValueError(
                f"y_true and {name} must have the same length and shape; got {shape} and "
                f"{found}.{advice}"
            )
    return [part.reshape(shape) for part in repeats]


def _labelled_parts(
    name: str, values: Any, n_repeats: int, shape: tuple[int, ...]
) -> dict[str, Any]:
    """Return the repeats as the user holds them, so that their own labels can be checked."""
    if isinstance(values, list | tuple) and len(values) == n_repeats:
        return {f"{name}[{repeat}]": part for repeat, part in enumerate(values)}
    if has_index(values) and values.shape == (n_repeats, *shape):
        return {f"{name}.iloc[0]": values.iloc[0]}  # the columns label the rows of every repeat
    return {name: values}


def _tested_rows(pred_a: Any, pred_b: Any) -> Array | None:
    """Flag the rows that are masked in neither model's predictions; None stands for all."""
    masked = np.ma.getmask(pred_a) | np.ma.getmask(pred_b)
    if not masked.any():
        return None
    tested: Array = ~masked.reshape(len(masked), -1).any(axis=1)
    if not tested.any():
        raise ValueError("In one repeat, every row is masked in pred_a or pred_b.")
    return tested


def _fill_untested(values: Any, tested: Array | None) -> Any:
    """Overwrite skipped rows, which may hold anything, with a row that is read."""
    if sparse.issparse(values):
        return values
    values = np.ma.getdata(values)
    if tested is None:
        return values
    return values[np.where(tested, np.arange(len(tested)), tested.argmax())]


def _indicators(name: str, matrix: Any) -> Any:
    """Return a dense or sparse matrix of 0 and 1 as booleans, and refuse any other value."""
    if sparse.issparse(matrix):
        matrix = sparse.csr_array(matrix)
        if not matrix.has_canonical_format:
            matrix = matrix.copy()  # summing works in place
            matrix.sum_duplicates()
    entries = matrix.data if sparse.issparse(matrix) else matrix
    if entries.dtype.kind not in "biu":
        entries = check_finite(name, entries)
    ones = entries == 1
    if np.count_nonzero(ones) != np.count_nonzero(entries):
        raise ValueError(
            f"{name} is two-dimensional, so it must hold multilabel indicators, 0 or 1; found "
            f"{entries[~ones & (entries != 0)][0]}. Threshold any probabilities first."
        )
    if sparse.issparse(matrix):
        return sparse.csr_array((ones, matrix.indices, matrix.indptr), matrix.shape)
    return ones
