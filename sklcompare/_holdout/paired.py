"""Any scorer, called on prepared outputs."""

import math
import numbers
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, TypeAlias

import numpy as np
from scipy import sparse

from .._utils.labels import Encoded, Label, encode_labels, join_labels
from .._utils.scorers import HeldOutMetric, StandIn, TargetKind
from .._utils.validation import Array, check_finite
from .._utils.warnings import collected_warnings
from .outputs import Outputs
from .truth import (
    Columns,
    Truth,
    check_probabilities,
    flag_label,
    has_fractions,
    read_class_columns,
)

# type_of_target takes two classes for a binary problem, whose scorers pick one column.
MULTILABEL_CLASSES = np.arange(3)

Triple: TypeAlias = tuple[Any, Any, Any]  # the truth, A's output and B's

LIKELIHOOD_RATIOS = ("positive_likelihood_ratio", "neg_negative_likelihood_ratio")
FEW_LABELS = 20


@dataclass(frozen=True)
class OutputScorer:
    """Scores what one model's `method` returned. `classes` is None for a regressor."""

    metric: HeldOutMetric
    method: str
    classes: Array | None

    @property
    def is_classification(self) -> bool:
        return self.classes is not None

    def score(self, truth: Any, output: Any, weights: Array | None) -> float:
        model = StandIn({self.method: output}, self.classes)
        weighted = {} if weights is None else {"sample_weight": weights.copy()}
        # Resamples often lack a label, and would each warn of it.
        with collected_warnings(filters=[]):
            score = self.metric.scorer(model, None, truth.copy(), **weighted)
        if np.size(score) != 1 or not isinstance(score := np.asarray(score).item(), numbers.Real):
            raise TypeError(
                f"The scorer for {self.metric.name!r} must return a number; got {score!r}."
            )
        return float(score)

    def misfit(self, truth: Any, output: Any) -> Array:
        """Return a rough measure of how wrong each row is."""
        if self.classes is None or truth.ndim == 2:
            misfits = abs(output.astype(float) - truth.astype(float))
        elif self.method == "predict":
            misfits = (output != truth).astype(float)
        elif output.ndim == 2:
            misfits = -output[np.arange(len(truth)), np.searchsorted(self.classes, truth)]
        else:
            misfits = np.where(truth == self.classes[1], -output, output)
        return np.asarray(misfits.sum(axis=1) if misfits.ndim == 2 else misfits)


class PairedOutputs:
    """Each output is checked once, when a metric first needs it."""

    def __init__(
        self,
        truth: Truth,
        models: tuple[Outputs, Outputs],
        metrics: Sequence[HeldOutMetric],
        kind: TargetKind | None,
    ) -> None:
        self.truth, self.models, self.metrics, self._kind = truth, models, metrics, kind
        self.is_multioutput = bool(truth.array.ndim == 2)
        self._columns_read: dict[str, Columns] = {}

    @cached_property
    def predicts_labels(self) -> bool:
        """Whether both models' `predict` is known, and holds labels rather than numbers."""
        if not all("predict" in model.by_method for model in self.models):
            return False
        targets = {metric.target for metric in self.metrics if "predict" in metric.methods}
        if "labels" in targets or self._kind:
            return "labels" in targets or self._kind == "labels"
        if "numbers" in targets or any(map(has_fractions, [self.truth.array, *self.predicted])):
            return False
        if any(metric.target == "labels" for metric in self.metrics):
            return True
        if self.is_multioutput:
            return bool(self.truth.array.min() >= 0 and self.truth.array.max() <= 1)
        # A user's own metric of whole numbers: counts take many values, and labels few.
        labels = self.truth.labels.values
        few = max(FEW_LABELS, math.sqrt(self.truth.layout.n_rows))
        return isinstance(labels[0], str) or len(labels) <= few

    @cached_property
    def predicted(self) -> list[Any]:
        return [
            self.truth.read_output(
                model.name("predict"), model.by_method["predict"], same_shape=True
            )
            for model in self.models
        ]

    @cached_property
    def predicted_labels(self) -> list[Encoded]:
        return [
            self.truth.layout.keep_encoded(encode_labels(model.name("predict"), array))
            for model, array in zip(self.models, self.predicted, strict=True)
        ]

    @cached_property
    def known_labels(self) -> tuple[Label, ...]:
        """The true labels, then those that are only predicted."""
        a, b = self.predicted_labels
        return join_labels(self.truth.labels.values, a.values + b.values)

    @cached_property
    def label_codes(self) -> Triple:
        """Positions among `known_labels`."""
        known, (a, b) = self.known_labels, self.predicted_labels
        return self.truth.labels.codes, a.codes_in(known), b.codes_in(known)

    def labels(self, metric: HeldOutMetric) -> Triple:
        return self.label_codes

    def binary_labels(self, metric: HeldOutMetric) -> Triple:
        """1 for the positive label, and 0 for any other."""
        self.truth.require_binary(metric.name, f"{metric.scorer_name}_macro")
        known = self.known_labels
        positive = self.truth.positive_label(f"{metric.name} scores one label")
        truth, a, b = (flag_label(Encoded(known, codes), positive) for codes in self.label_codes)
        return truth.view(np.uint8), a.view(np.uint8), b.view(np.uint8)

    def numbers(self, metric: HeldOutMetric) -> Triple:
        a, b = (
            self.truth.layout.keep(check_finite(model.name("predict"), array))
            for model, array in zip(self.models, self.predicted, strict=True)
        )
        return self.truth.numbers, *alike_if_rounded(a, b)

    def binary_scores(self, metric: HeldOutMetric) -> Triple:
        """Flags of the positive rows, and the scores of that label."""
        self.truth.require_binary(metric.name, "roc_auc_ovr")
        a, b = self.columns(metric)
        positive = self.truth.default_positive()
        if metric.scorer_name == "roc_auc" and len({*a.classes, *b.classes}) == 2:
            positive = max(a.classes) if positive is None else positive  # either gives one AUC
        else:
            positive = self.truth.positive_label(f"{metric.name} scores one label")
        return self.truth.is_label(positive), *alike_if_rounded(a.of(positive), b.of(positive))

    def probabilities(self, metric: HeldOutMetric) -> Triple:
        """Each row's column, and both models' columns for the same classes."""
        classes, a, b = self._arranged(metric)
        return self.truth.labels.codes_in(classes), a, b

    def columns(self, metric: HeldOutMetric) -> list[Columns]:
        columns = []
        for model in self.models:
            method = model.method_for(metric)
            if (name := model.name(method)) not in self._columns_read:
                self._columns_read[name] = read_class_columns(model, method, self.truth)
            columns.append(self._columns_read[name])
        return columns

    def _arranged(self, metric: HeldOutMetric) -> tuple[tuple[Label, ...], Array, Array]:
        a, b = self.columns(metric)
        classes = tuple(sorted({*self.truth.labels.values, *a.classes, *b.classes}))
        return classes, *alike_if_rounded(a.arranged(classes), b.arranged(classes))

    def for_scorer(self, metric: HeldOutMetric) -> tuple[Triple, OutputScorer, OutputScorer]:
        """Return the rows as a scorer takes them, and what scores each model's."""
        methods = [model.method_for(metric) for model in self.models]
        takes_labels = metric.target == "labels" or (not metric.target and self.predicts_labels)
        classes: Array | None
        if self.is_multioutput:
            rows = self._matrices(methods)
            classes = MULTILABEL_CLASSES if takes_labels else None
        elif not takes_labels:
            rows, classes = self.numbers(metric), None
        elif "predict" in methods:
            if not metric.scorer_name and any(map(has_fractions, self.predicted)):
                raise ValueError(
                    f"The scorer of {metric.name!r} takes predicted labels, but the predictions "
                    "hold fractions. For a metric of probabilities or scores, give make_scorer "
                    "response_method='predict_proba' or 'decision_function'."
                )
            self._check_positive_label(metric)
            truth, a, b = map(np.array(self.known_labels).take, self.label_codes)
            rows, classes = (truth, a, b), np.array(sorted(self.truth.labels.values))
        else:
            labels, *outputs = self._arranged(metric)
            a, b = (
                output[:, 1] if method == "decision_function" and len(labels) == 2 else output
                for method, output in zip(methods, outputs, strict=True)
            )
            rows, classes = (self.truth.labels.decode(), a, b), np.array(labels)
        scorer_a, scorer_b = (OutputScorer(metric, method, classes) for method in methods)
        return rows, scorer_a, scorer_b

    def _check_positive_label(self, metric: HeldOutMetric) -> None:
        """Refuse a scorer that would score another label than the user's."""
        labels = self.truth.labels.values
        own: Label | None
        wanted: Label | None
        if metric.scorer_name in LIKELIHOOD_RATIOS:
            own, wanted = max(labels), self.truth.positive_label(f"{metric.name} scores one label")
        else:
            own, wanted = metric.default_positive, self.truth.pos_label
        if (
            own is not None
            and len(labels) == 2
            and (own not in labels or wanted not in (None, own))
        ):
            raise ValueError(
                f"{metric.name} takes {own!r} for the positive label, and cannot be given "
                "pos_label from here. Pass make_scorer(function, pos_label=...) as scoring, or "
                "compare y == label."
            )

    def _matrices(self, methods: Sequence[str]) -> Triple:
        named = {self.truth.name: self.truth.array}
        for model, method in zip(self.models, methods, strict=True):
            name = model.name(method)
            named[name] = self.truth.read_output(name, model.by_method[method], same_shape=True)
        stay_sparse = methods == ["predict"] * 2 and any(map(sparse.issparse, named.values()))
        matrices = []
        for (name, matrix), method in zip(named.items(), ["", *methods], strict=True):
            if sparse.issparse(matrix):
                check_finite(name, matrix.data)
                matrix = matrix if stay_sparse else matrix.toarray()
            elif matrix.dtype.kind not in "biu":
                matrix = check_finite(name, matrix)
            if method == "predict_proba":
                check_probabilities(name, matrix)
            matrices.append(
                self.truth.layout.keep(sparse.csr_array(matrix) if stay_sparse else matrix)
            )
        truth, a, b = matrices
        return truth, a, b


def alike_if_rounded(a: Array, b: Array) -> tuple[Array, Array]:
    """Take outputs for the same if one is just the other in a shorter float."""
    if a.dtype == b.dtype:
        return a, b
    coarse, fine = sorted((a, b), key=lambda values: values.itemsize)
    with np.errstate(over="ignore"):
        columns_match = (coarse == fine.astype(coarse.dtype)).all(axis=0)
    # Of two probabilities, one is what the other leaves of 1, and so is rounded otherwise.
    is_rounded = columns_match.any() if a.shape[1:] == (2,) else columns_match.all()
    return (coarse, coarse) if is_rounded else (a, b)
