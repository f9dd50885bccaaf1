"""The true targets of the held-out rows, read as labels or as numbers when a metric asks."""

from functools import cached_property
from typing import Any

import numpy as np
from scipy import sparse

from ..._labels import Encoded, Label, check_label_list, encode_labels, warn_of_near_misses
from ..._text import listed
from ..._validation import Array, check_finite, check_length
from .layout import Layout
from .outputs import read_array


class Truth:
    def __init__(self, name: str, array: Any, layout: Layout, pos_label: Any) -> None:
        self.name, self.array, self.layout = name, array, layout
        given = check_label_list("pos_label", None if pos_label is None else [pos_label])
        self.pos_label = given[0] if given else None

    @cached_property
    def _of_all_rows(self) -> Encoded:
        encoded = encode_labels(self.name, self.array)
        warn_of_near_misses(self.name, encoded.values)
        if self.pos_label is not None:
            self._check_pos_label(self.pos_label, encoded.values)
        return encoded

    @cached_property
    def labels(self) -> Encoded:
        return self.layout.keep_encoded(self._of_all_rows)

    @property
    def all_labels(self) -> tuple[Label, ...]:
        """The sorted labels, with those of rows that weigh nothing."""
        return tuple(sorted(self._of_all_rows.values))

    @cached_property
    def numbers(self) -> Array:
        kept: Array = self.layout.keep(check_finite(self.name, self.array))
        return kept

    def is_label(self, label: Label) -> Array:
        return flag_label(self.labels, label)

    def default_positive(self) -> Label | None:
        labels = set(self.labels.values)
        if self.pos_label is None and (labels <= {0, 1} or labels <= {-1, 1}):
            return next((label for label in labels if label == 1), 1)
        return self.pos_label

    def positive_label(self, reason: str) -> Label:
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
        array = read_array(name, values)
        check_length(name, array.shape[0], self.name, self.array.shape[0])
        if same_shape and array.shape != self.array.shape:
            advice = (
                " If these are probabilities, use a metric that takes them, such as neg_log_loss."
            )
            raise ValueError(
                f"{name} has shape {array.shape}, where the metric needs predictions shaped like "
                f"{self.name}, {self.array.shape}.{advice if self.array.ndim == 1 else ''}"
            )
        return array.toarray() if sparse.issparse(array) and self.array.ndim == 1 else array

    def _check_pos_label(self, pos_label: Label, labels: tuple[Label, ...]) -> None:
        # A set with one true label may lack the positive one.
        is_same_type = isinstance(pos_label, str) == isinstance(labels[0], str)
        if pos_label not in labels and (len(labels) > 1 or not is_same_type):
            raise ValueError(
                f"pos_label={pos_label!r} occurs nowhere in {self.name}, whose labels are "
                f"{listed(list(map(repr, sorted(labels))))}."
            )


def flag_label(encoded: Encoded, label: Label) -> Array:
    if label not in encoded.values:
        return np.zeros(len(encoded.codes), bool)
    flags: Array = encoded.codes == encoded.values.index(label)
    return flags


def has_fractions(array: Any) -> bool:
    """Tell whether an unchecked array holds any number that is not whole."""
    entries = array.data if sparse.issparse(array) else array
    if entries.dtype.kind == "O":
        entries = np.array([value for value in entries.flat if isinstance(value, float)])
    return entries.dtype.kind == "f" and bool((np.floor(entries) < entries).any())
