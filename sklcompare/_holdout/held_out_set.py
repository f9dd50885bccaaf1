"""The truth and any number of models' outputs, as each metric takes them.

`inputs` builds a `HeldOutSet`, in which each run counts as a model. `scoring` asks it for each
metric's arrays, through `closed_rows` or `for_scorer`, and `checks` looks in it for mix-ups. It
also decides whether the rows hold labels, numbers, free text or something that only the user's own
scorer can read.
"""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from typing import Any, TypeAlias, TypeVar

import numpy as np
from scipy import sparse
from sklearn.utils import indexable

from .._input.frames import labelled_like, unboxed
from .._input.labels import (
    FEW_LABELS,
    MAX_PADDED_TEXT,
    Encoded,
    encode,
    encode_labels,
    has_fractions,
    join_labels,
    label_array,
    seem_labels,
)
from .._input.scorers import LIKELIHOOD_RATIOS, HeldOutMetric, TargetKind, parts_of, weighted_scorer
from .._input.validation import check_finite
from .._metrics.bootstrap import OutputScorer
from .._metrics.confusion import count_confusion
from .._metrics.probes import Probe
from .._typing import Array, Label
from .log_probabilities import as_probabilities, read_log_columns
from .outputs import Outputs, read_array
from .truth import (
    Columns,
    Truth,
    check_probabilities,
    read_class_columns,
)

# type_of_target takes two classes for a binary problem, whose scorers pick one column.
MULTILABEL_CLASSES = np.arange(3)
# Texts with at least this many words on average are taken for sentences. It is a judgement.
MIN_WORDS = 3

TO_CUT = "make labels of them with threshold, such as threshold=0.5"

# The truth, followed by one output for each model, on the kept rows.
TruthAndOutputs: TypeAlias = tuple[Any, ...]
T = TypeVar("T")


@dataclass(frozen=True, eq=False)
class HeldOutSet:
    """The truth, the models' outputs and the metrics of one call.

    Each output is read and checked once, when a metric first needs it. The sets that `select` makes
    share that cache.
    """

    truth: Truth
    models: Sequence[Outputs]
    metrics: Sequence[HeldOutMetric]
    kind: TargetKind | None = None  # of what the estimators predict, if they all say
    _read: dict[Hashable, Any] = field(default_factory=dict)

    def select(self, models: Iterable[int]) -> HeldOutSet:
        """Return some of the models, such as a pair, as if only they had been given."""
        return replace(self, models=[self.models[number] for number in models])

    def _once(self, key: Hashable, read: Callable[[], T]) -> T:
        if key not in self._read:
            self._read[key] = read()
        found: T = self._read[key]
        return found

    def _of_each(self, what: str, read: Callable[[Outputs], T]) -> list[T]:
        """Return `read(model)` for each model, cached under the name `what`."""
        return [self._once((model.argument, what), partial(read, model)) for model in self.models]

    @property
    def is_multioutput(self) -> bool:
        return bool(self.truth.array.ndim == 2)

    @property
    def is_plain(self) -> bool:
        """Whether each row has one label or number, true and predicted, as most checks need."""
        return not (self.is_multioutput or self.is_for_own_scorers or self.is_text)

    @cached_property
    def is_for_own_scorers(self) -> bool:
        """Whether only the user's scorers can read the rows: of quantiles, say, or of survival."""
        if any(metric.target for metric in self.metrics if "predict" in metric.methods):
            return False
        if self.truth.array.dtype.names:
            return True
        if not all("predict" in model.by_method for model in self.models):
            return False
        return any(array.shape != self.truth.array.shape for array in self._unchecked)

    @cached_property
    def is_text(self) -> bool:
        """Whether the rows hold free text, such as translations, rather than labels."""
        array = self.truth.array
        if self.is_multioutput or not isinstance(array[0], str) or self.kind:
            return False
        others = [metric for metric in self.metrics if metric.scorer_name != "accuracy"]
        if any(metric.target for metric in others):
            return False
        texts = set(self._true_texts.values)
        if not others and len(texts) <= FEW_LABELS:
            return False
        if len(texts) > len(array) / 2:
            return True
        # Under another coding, labels too are all stray, but no more numerous than the true ones.
        are_sentences = np.mean([len(text.split()) for text in texts]) >= MIN_WORDS
        n_strays = max(len(set(predicted.values) - texts) for predicted in self._predicted_texts)
        return n_strays > max(FEW_LABELS, 0 if are_sentences else 2 * len(texts))

    @cached_property
    def predicts_labels(self) -> bool:
        """Whether every model's `predict` is known, and holds labels."""
        if not all("predict" in model.by_method for model in self.models):
            return False
        if self.is_for_own_scorers or self.is_text:
            return False
        targets = {metric.target for metric in self.metrics if "predict" in metric.methods}
        if "labels" in targets or self.kind:
            return "labels" in targets or self.kind == "labels"
        if "numbers" in targets:
            return False
        if any(map(has_fractions, self._unchecked)):
            return False
        return any(metric.target == "labels" for metric in self.metrics) or self._seem_labels

    @property
    def _seem_labels(self) -> bool:
        if self.kind or self.truth.array.dtype.names:
            return self.kind == "labels"
        return seem_labels(self.truth.layout.keep(self.truth.array))

    @property
    def _unchecked(self) -> list[Any]:
        """Each model's `predict` as an array of all the rows given, whatever its other axes."""

        def read(model: Outputs) -> Any:
            name, output = model.name("predict"), model.by_method["predict"]
            return self.truth.read_output(name, output, same_shape=False)

        return self._of_each("array", read)

    @cached_property
    def predicted(self) -> list[Any]:
        """Each model's `predict` on all the rows given, shaped like the truth."""
        for model, array in zip(self.models, self._unchecked, strict=True):
            self.truth.check_shape(model.name("predict"), array)
        return self._unchecked

    def _of_predicted(self, what: str, read: Callable[[str, Any], T]) -> list[T]:
        """Return `read(name, predictions)` for each model, cached under the name `what`."""
        arrays = dict(zip((model.argument for model in self.models), self.predicted, strict=True))
        return self._of_each(
            what, lambda model: read(model.name("predict"), arrays[model.argument])
        )

    @property
    def _true_texts(self) -> Encoded:
        return self._once("texts", lambda: encode(self.truth.name, self.truth.array))

    @property
    def _predicted_texts(self) -> list[Encoded]:
        return self._of_predicted("texts", encode)

    @property
    def predicted_labels(self) -> list[Encoded]:
        def read(name: str, array: Array) -> Encoded:
            return self.truth.layout.keep_encoded(encode_labels(name, array, if_fractions=TO_CUT))

        return self._of_predicted("labels", read)

    @cached_property
    def known_labels(self) -> tuple[Label, ...]:
        """The true labels, then those that are only predicted."""
        predicted = (label for encoded in self.predicted_labels for label in encoded.values)
        return join_labels(self.truth.labels.values, predicted)

    @cached_property
    def label_codes(self) -> TruthAndOutputs:
        """The true labels and then each model's predicted ones, as positions in `known_labels`."""
        predicted = (encoded.codes_in(self.known_labels) for encoded in self.predicted_labels)
        return self.truth.labels.codes, *predicted

    def confusion(self, run: int, weights: Array | None = None) -> Array:
        """Return a run's weight of rows by true and predicted label, of `known_labels`."""
        truth, *predicted = self.label_codes
        count = partial(count_confusion, truth, [(predicted[run], weights)], len(self.known_labels))
        return self._once(("confusion", run, self.known_labels, weights is None), count)

    def numbers(self) -> TruthAndOutputs:
        """Return the truth and each model's predictions as finite numbers."""
        keep = self.truth.layout.keep
        predicted = self._of_predicted("numbers", lambda name, x: keep(check_finite(name, x)))
        return self.truth.numbers, *predicted

    def columns(self, metric: HeldOutMetric) -> list[Columns]:
        """Return each model's scores or probabilities for a metric, with their labels."""
        return [self.columns_of(model, model.method_for(metric)) for model in self.models]

    def columns_of(self, model: Outputs, method: str) -> Columns:
        reader = read_log_columns if method == "predict_log_proba" else read_class_columns
        return self._once((model.argument, method), partial(reader, model, method, self.truth))

    def arranged(self, metric: HeldOutMetric) -> tuple[tuple[Label, ...], list[Array]]:
        """Return all the true and modelled classes, sorted, and each model's columns for them."""
        models = self.columns(metric)
        classes = tuple(sorted(set(self.truth.labels.values).union(*(x.classes for x in models))))
        return classes, [columns.arranged(classes) for columns in models]

    def matrices(self, methods: Sequence[str]) -> list[Any]:
        """Return each model's output, where the truth has several columns."""
        named = {}
        for model, method in zip(self.models, methods, strict=True):
            name = model.name(method)
            named[name] = self.truth.read_output(name, model.by_method[method], same_shape=True)
        stay_sparse = set(methods) == {"predict"} and any(map(sparse.issparse, named.values()))
        matrices = []
        for (name, given), method in zip(named.items(), methods, strict=True):
            if method == "predict_log_proba":  # which may be minus infinity
                as_probabilities(name, given)
                matrix = given
            else:
                matrix = check_matrix(name, given, stay_sparse)
            if method == "predict_proba":
                check_probabilities(name, matrix)
            matrices.append(self.truth.layout.keep(matrix))
        return matrices

    def for_scorer(self, metric: HeldOutMetric) -> tuple[TruthAndOutputs, list[OutputScorer]]:
        """Return what the bootstrap takes: the rows, and a scorer for each model.

        The rows are the kept rows' positions, in place of the truth, and then each model's output.
        """
        methods = [model.method_for(metric) for model in self.models]
        outputs, truth, classes = self._scorer_rows(metric, methods)
        shared = self._once(
            ("scorer", metric.name, classes is None, sparse.issparse(truth)),
            lambda: self._prepare(metric, truth, classes),
        )
        layout = self.truth.layout
        positions = layout.keep(np.arange(truth.shape[0]))
        scorers = [replace(shared, method=method, classes=classes) for method in methods]
        if metric.takes_model:

            def record(model: Outputs) -> OutputScorer:
                predicted = read_array(model.name("predict"), model.by_method["predict"])
                return shared.recorded(model, predicted, positions, layout.weights)

            scorers = self._of_each(f"scorer of {metric.name}", record)
            outputs = [layout.keep(scorer.finest_output()) for scorer in scorers]
        if not parts_of(metric.scorer).is_from_sklearn:
            check = partial(scorers[0].check_follows_rows, positions, outputs[0], layout.weights)
            self._once(("follows rows", metric.name), check)
        return (positions, *outputs), scorers

    def _scorer_rows(
        self, metric: HeldOutMetric, methods: Sequence[str]
    ) -> tuple[Sequence[Any], Any, Array | None]:
        """Return each model's output, the truth of all the rows given, and any classes."""
        truth, keep = self.truth, self.truth.layout.keep
        if self.is_text:
            predicted = [keep(encoded.decode()) for encoded in self._predicted_texts]
            return predicted, self._true_texts.decode(), None
        takes_labels = metric.target == "labels" or (not metric.target and self.predicts_labels)
        if truth.array.dtype.names:
            return list(map(keep, self._unchecked)), truth.array, None
        if metric.takes_model or (self.is_for_own_scorers and "predict" in methods):
            takes_labels = self._seem_labels and (metric.takes_model or self.kind == "labels")
            outputs = list(map(keep, self._unchecked))
        elif self.is_multioutput:
            outputs = self.matrices(methods)
        elif not takes_labels:
            outputs = list(self.numbers()[1:])
        elif "predict" in methods:
            outputs = self._labels_for_scorer(metric)
        else:
            labels, outputs = self.arranged(metric)
            outputs = [
                output[:, 1] if method == "decision_function" and len(labels) == 2 else output
                for method, output in zip(methods, outputs, strict=True)
            ]
            return outputs, truth.labels_of_all_rows.decode(), label_array(labels)
        if self.is_multioutput:
            matrix = check_matrix(truth.name, truth.array, sparse.issparse(outputs[0]))
            return outputs, matrix, MULTILABEL_CLASSES if takes_labels else None
        if not takes_labels:
            return outputs, check_finite(truth.name, truth.array), None
        return outputs, truth.labels_of_all_rows.decode(), label_array(sorted(truth.labels.values))

    def _labels_for_scorer(self, metric: HeldOutMetric) -> list[Array]:
        """Return each model's predicted labels themselves, rather than their codes."""
        if not metric.scorer_name and any(map(has_fractions, self.predicted)):
            raise ValueError(
                f"The scorer of {metric.name!r} takes predicted labels, but the predictions "
                "hold fractions. For a metric of probabilities or scores, give make_scorer "
                f"response_method='predict_proba' or 'decision_function'. Or else {TO_CUT}."
            )
        if metric.scorer_name in LIKELIHOOD_RATIOS and len(self.truth.labels.values) == 2:
            self.truth.positive_label(f"{metric.name} scores one label")
        labels = list(self.known_labels)
        if parts_of(metric.scorer).is_from_sklearn:
            # It would pad every row to the longest answer, though a stray one is only a miss.
            for code in range(len(self.truth.labels.values), len(labels)):
                if len(text := str(labels[code])) > MAX_PADDED_TEXT:
                    labels[code] = f"{text[:20]}... ({code})"
        return list(map(label_array(labels).take, self.label_codes[1:]))

    def _prepare(self, metric: HeldOutMetric, truth: Any, classes: Array | None) -> OutputScorer:
        """Probe a metric's scorer, and return the `OutputScorer` that all the models start from."""
        layout = self.truth.layout
        scorer = metric.scorer if layout.weights is None else weighted_scorer(metric)
        X = indexable(layout.inputs["X"])[0] if metric.takes_model else None
        y, is_reversed, is_unchecked = truth, False, False
        if not parts_of(scorer).is_from_sklearn:
            y = self._as_given(truth)
        if not truth.dtype.names:  # a probe makes up labels or numbers
            probe = Probe(
                y,
                classification=classes is not None or self.is_text,
                X=X,
                rows=layout.kept,
                n_columns=self._n_columns,
            )
            scorer = probe.prepare({metric.name: scorer}, self.truth.pos_label)[metric.name]
            if metric.scorer_name is None:
                is_reversed = bool(probe.reversed_metrics({metric.name: scorer}))
                is_unchecked = bool(probe.unchecked_metrics({metric.name: scorer}))
        return OutputScorer(
            name=metric.name,
            scorer=scorer,
            is_reversed=is_reversed,
            is_unchecked=is_unchecked,
            truth=truth,
            y=y,
            classes=classes,
            X=X,
        )

    def _as_given(self, truth: Any) -> Any:
        """Return the target in the user's own container, shape and dtype, for their own scorer."""
        given = self.truth.layout.inputs[self.truth.name]
        if sparse.issparse(truth) or sparse.issparse(given):
            return truth
        # A list holds nothing that an array lacks. Dates, as labels, are predicted as text.
        if not hasattr(given, "shape") or self.truth.array.dtype.kind in "mM":
            return labelled_like(given, truth.reshape(np.shape(given)))
        return unboxed(given, truth)

    @property
    def _n_columns(self) -> int | None:
        """The numbers that a model predicts for each value of the target, if they are several."""
        if self.is_multioutput or not self.is_for_own_scorers:
            return None
        return next((array.shape[1] for array in self._unchecked if array.ndim == 2), None)

    def own_scorers(self) -> list[OutputScorer]:
        """Return the scorers of the user's own metrics, with what probes found of them."""
        own = [metric for metric in self.metrics if metric.scorer_name is None]
        return [self.for_scorer(metric)[1][0] for metric in own]


def check_matrix(name: str, matrix: Any, as_sparse: bool) -> Any:
    """Refuse a matrix with missing or infinite values, and return it sparse or dense."""
    if sparse.issparse(matrix):
        check_finite(name, matrix.data)
        return matrix if as_sparse else matrix.toarray()
    if matrix.dtype.kind not in "biu":
        matrix = check_finite(name, matrix)
    return sparse.csr_array(matrix) if as_sparse else matrix
