"""The true targets, as labels or as numbers, and the columns of scores that belong to them.

`inputs` makes the `Truth`, and `held_out_set` calls `read_class_columns` for each output of scores
or probabilities. A column that is matched to the wrong label would reverse a verdict, so what
cannot be matched is refused.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from scipy import sparse

from .._input.labels import (
    Encoded,
    check_label_list,
    check_pos_label,
    encode_labels,
    is_one_positive,
    join_labels,
)
from .._input.tables import column_names
from .._input.validation import check_finite, check_length, float_or_nan
from .._text import counted, listed
from .._typing import Array, Label
from .layout import Layout
from .outputs import Outputs, read_array

# How far a row of probabilities may be from adding up to 1, since a file may have rounded them. It
# is a judgement.
SUM_TOLERANCE = 0.05


class Truth:
    """The target, read as labels or as numbers only when a metric asks for either.

    `array` holds every row, and `labels` and `numbers` those that the layout keeps. `name` is the
    argument that messages blame.
    """

    def __init__(self, name: str, array: Any, layout: Layout, pos_label: Any) -> None:
        self.name, self.array, self.layout = name, array, layout
        given = check_label_list("pos_label", None if pos_label is None else [pos_label])
        self.pos_label = given[0] if given else None

    @cached_property
    def labels_of_all_rows(self) -> Encoded:
        encoded = encode_labels(self.name, self.array)
        check_pos_label(self.pos_label, self.name, encoded.values)
        return encoded

    @cached_property
    def labels(self) -> Encoded:
        return self.layout.keep_encoded(self.labels_of_all_rows)

    @property
    def all_labels(self) -> tuple[Label, ...]:
        """The sorted labels, with those of rows that weigh nothing."""
        return tuple(sorted(self.labels_of_all_rows.values))

    @cached_property
    def numbers(self) -> Array:
        kept: Array = self.layout.keep(check_finite(self.name, self.array))
        return kept

    def is_label(self, label: Label) -> Array:
        return flag_label(self.labels, label)

    def default_positive(self) -> Label | None:
        """Return any `pos_label` given, else 1 for the labels 0/1, -1/1 or bools, else None."""
        labels = set(self.labels.values)
        if self.pos_label is None and is_one_positive(labels):
            # The truth's own value keeps its type, such as True.
            return next((label for label in labels if label == 1), 1)
        return self.pos_label

    def positive_label(self, reason: str) -> Label:
        """Return the positive label, or ask for one in an error that opens with `reason`."""
        positive = self.default_positive()
        if positive is None:
            labels = sorted(self.labels.values)
            raise ValueError(
                f"{reason}, and {self.name} holds {listed(list(map(repr, labels)))}. Say which is "
                f"the positive one, such as pos_label={labels[-1]!r}."
            )
        return positive

    def require_binary(self, metric: str, instead: str) -> None:
        if (n_labels := len(self.labels.values)) > 2:
            raise ValueError(
                f"{metric} is a metric of two classes, but {self.name} holds {n_labels:,} labels. "
                f"Use {instead}, or compare {self.name} == label for one of them."
            )

    def read_output(self, name: str, values: Any, *, same_shape: bool) -> Any:
        """Read an output as an array, and check that it has a row for each of the truth's."""
        array = read_array(name, values)
        check_length(name, array.shape[0], self.name, self.array.shape[0])
        if same_shape:
            self.check_shape(name, array)
        return array.toarray() if sparse.issparse(array) and self.array.ndim == 1 else array

    def check_shape(self, name: str, array: Any) -> None:
        if array.shape != self.array.shape:
            advice = (
                " If these are probabilities, use a metric that takes them, such as neg_log_loss, "
                "or make labels of them with threshold."
            )
            raise ValueError(
                f"{name} has shape {array.shape}, where the metric needs predictions shaped like "
                f"{self.name}, {self.array.shape}.{advice if self.array.ndim == 1 else ''}"
            )


def flag_label(encoded: Encoded, label: Label) -> Array:
    if label not in encoded.values:
        return np.zeros(len(encoded.codes), bool)
    flags: Array = encoded.codes == encoded.values.index(label)
    return flags


@dataclass(frozen=True)
class Columns:
    """One run's scores or probabilities on the kept rows, with a labelled column for each class."""

    name: str  # of the argument
    classes: tuple[Label, ...]
    values: Array
    are_probabilities: bool

    def of(self, label: Label) -> Array:
        if label not in self.classes:
            raise ValueError(
                f"{self.name} has no score for the label {label!r}; its classes are "
                f"{listed(list(map(repr, self.classes)))}."
            )
        return np.ascontiguousarray(self.values[:, self.classes.index(label)])

    def arranged(self, classes: tuple[Label, ...]) -> Array:
        """Return a column for each of `classes`. One that the model never saw has probability 0."""
        if classes == self.classes:
            return self.values
        arranged = np.zeros((len(self.values), len(classes)), self.values.dtype, order="F")
        for position, label in enumerate(classes):
            if label in self.classes or not self.are_probabilities:
                arranged[:, position] = self.of(label)
        return arranged


def read_class_columns(outputs: Outputs, method: str, truth: Truth) -> Columns:
    """Check one output of scores or probabilities, and find the label of each column.

    One score for each row becomes two columns, of which the other class gets 1 - p, or minus the
    score. A model that knows only one class keeps one column.
    """
    name, given = outputs.name(method), outputs.by_method[method]
    array = truth.read_output(name, given, same_shape=False)
    if method in outputs.assumed and array.ndim == 1:
        _refuse_labels(name, array, method, outputs, truth)
    values = check_finite(name, array)
    if values.dtype == np.float16:  # in which 1 - p is coarse, and log loss clips at 0.001
        values = values.astype(np.float32)
    are_probabilities = method == "predict_proba"
    if are_probabilities:
        check_probabilities(name, values)

    if values.ndim == 2:
        classes = _name_columns(name, given, outputs, truth)
    elif outputs.has_own_classes and outputs.classes and len(outputs.classes) == 1:
        classes, values = outputs.classes, values[:, np.newaxis]
    else:
        classes = _pair_of_classes(name, outputs, truth)
        values = np.array([1 - values if are_probabilities else -values, values]).T
    _check_classes(name, classes, values.shape[1], outputs, truth)
    if are_probabilities and array.ndim == 2:
        _check_sums(name, values)
    elif array.shape[1:] == (2,):
        raise ValueError(
            f"{name} has two columns, but with two classes it must have one score for each row."
        )
    return Columns(name, classes, truth.layout.keep(values), are_probabilities)


def check_probabilities(name: str, values: Array) -> None:
    if values.min() < 0 or values.max() > 1:
        raise ValueError(
            f"{name} must hold probabilities, from 0 to 1, but runs from {values.min():.10g} to "
            f"{values.max():.10g}. Convert logits or percentages, or use a metric of ranking, "
            "such as roc_auc."
        )


def _check_sums(name: str, probabilities: Array) -> None:
    sums = np.einsum("ij->i", probabilities)
    row = int(np.argmax(abs(sums - 1)))
    if abs(sums[row] - 1) > SUM_TOLERANCE:
        raise ValueError(
            f"{name} must hold probabilities that add up to 1, but the row at position {row} adds "
            f"up to {sums[row]:.3g}. Give every class a column."
        )


def _refuse_labels(name: str, array: Array, method: str, outputs: Outputs, truth: Truth) -> None:
    """Refuse a bare array that holds only true labels, where the metric needs scores."""
    if isinstance(array[0], float | np.floating) and truth.array.dtype.kind != "f":
        return  # a tree's probabilities may all be 0.0 or 1.0
    labels = set(truth.labels.values)
    if all(value in labels for value in array.flat):
        advice = f" If they are meant as scores, pass {{{method!r}: {name}}}."
        raise ValueError(
            f"{name} holds predicted labels, where the metric needs probabilities or scores. Pass "
            "those, or use a metric of labels, such as f1, with no threshold."
            f"{'' if outputs.is_fitted else advice}"
        )


def _name_columns(name: str, given: Any, outputs: Outputs, truth: Truth) -> tuple[Label, ...]:
    """Return the label of each column: by a frame's headings if they are labels, else by place."""
    expected = outputs.classes or truth.all_labels
    headings = column_names(given)
    is_numbered = headings == list(range(len(expected)))  # as pandas numbers unnamed columns
    if headings is None or is_numbered:
        return expected
    # A file turns headings into text, and a column of floats turns the label 1 into 1.0.
    label_of = {str(label): label for label in expected}
    texts = list(map(str, headings))
    if not isinstance(expected[0], str):
        spelling = {float(label): str(label) for label in expected}
        numbers = (float_or_nan(1 * x if isinstance(x, np.bool_) else x) for x in headings)
        texts = [
            t if t in label_of else spelling.get(x, t) for t, x in zip(texts, numbers, strict=True)
        ]
    if sorted(texts) == sorted(label_of):
        # Headings "0", "1", ... in order may be mere positions, so known classes overrule them.
        is_renumbered = outputs.classes and texts == list(map(str, range(len(texts))))
        return expected if is_renumbered else tuple(label_of[text] for text in texts)
    if isinstance(expected[0], str) and not outputs.classes and label_of.keys() & texts:
        # A model may know more classes than the held-out rows hold.
        if label_of.keys() < set(texts) and len(set(texts)) == len(texts):
            return tuple(texts)
        raise ValueError(
            f"Only some columns of {name} are named after the labels: it has "
            f"{listed(list(map(repr, headings)))}, and {truth.name} "
            f"{listed(list(map(repr, expected)))}. Rename them, or pass classes."
        )
    return expected


def _pair_of_classes(name: str, outputs: Outputs, truth: Truth) -> tuple[Label, ...]:
    """Return the other class, and that which a single score belongs to."""
    known = outputs.classes or truth.labels.values
    if outputs.has_own_classes:
        return known
    if len(known) > 2:
        raise ValueError(
            f"{name} has one column, but there are {len(known):,} classes. Give each class a "
            "column, in the order of classes."
        )
    positive = truth.positive_label(f"{name} holds the scores of one label")
    others = [label for label in known if label != positive]
    # If every row is positive, the other column still needs a label.
    unseen = f"not {positive}" if isinstance(positive, str) else int(not positive)
    return *(others or [unseen]), positive


def _check_classes(
    name: str, classes: tuple[Label, ...], n_columns: int, outputs: Outputs, truth: Truth
) -> None:
    """Refuse classes that do not fit the columns, or that lack a true label.

    An estimator with its own ``classes_`` may lack some true labels, though not all of them.
    """
    if n_columns != len(classes):
        source = "classes" if outputs.classes else truth.name
        advice = "" if outputs.classes else " Name the columns with classes=model.classes_."
        if outputs.is_fitted and not outputs.classes:
            advice = " Give the model a classes_ attribute that names its columns."
        raise ValueError(
            f"{name} has {counted(n_columns, 'column')}, but {source} holds "
            f"{counted(len(classes), 'label')}: {listed(list(map(repr, classes)))}.{advice}"
        )
    # This is called for its error, where the two are labels of different kinds.
    join_labels(truth.labels.values, classes, classes)
    unknown = sorted(set(truth.labels.values) - set(classes))
    if unknown and (not outputs.has_own_classes or len(unknown) == len(truth.labels.values)):
        raise ValueError(
            f"{truth.name} holds {unknown[0]!r}, which is not among the classes of {name}: "
            f"{listed(list(map(repr, classes)))}."
        )
