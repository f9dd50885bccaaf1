"""What a cross-validation leaves behind: its scores, and what is known of how they came about.

An `Experiment` fills a whole `CVRecord`, while `compare_scores` and `compare_search` fill in what
they know. `CVEvidence`, the checks and the reports read it. These dataclasses are saved as they
stand, so their field names and annotations are part of the file format. An ``Annotated`` size such
as "models" must agree wherever it appears, and `_is_consistent` makes the further checks on a
loaded file.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Annotated, Any, Literal, Self, TypeAlias

import numpy as np

from .._decision.catalogue import Findings
from .._fscore.permutation import FScoreOptions
from .._fscore.predictions import Predictions
from .._fscore.result import FScoreTestResult, compare_fscores
from .._input.dates import Timeline
from .._input.labels import Encoded
from .._input.segments import Segment, Segments
from .._input.thresholds import CUT_METHODS, Cut
from .._metrics.time_blocks import MAX_BLOCKS
from .._storage.codecs import Numbers, Size
from .._storage.layout import Count, Length, Positive
from .._typing import Array, Label
from .._version import versions as current_versions
from .backtests import Windows, measure_windows, order_windows, trains_on_past
from .search_notes import SearchNotes
from .splits import Splits

# The most probabilities and decision scores that a run keeps, which take 400 MB. A judgement.
MAX_KEPT_NUMBERS = 50_000_000

FoldScores: TypeAlias = Annotated[Array, Numbers("f", "models", "splits")]
# NaN stands where the metric is undefined.
SegmentScores: TypeAlias = Annotated[Array, Numbers("f", "models", "segments", "splits")]
# One model's outputs by method, shaped (n_rounds, n_rows, ...), as `outputs.py` gathers them.
KeptOutputs: TypeAlias = dict[str, Encoded | Annotated[Array, Numbers("f", ...)]]
# Whether the outputs beside `predict` were kept, or why not. "never" is for an older file.
Keeping: TypeAlias = Literal["kept", "declined", "too_many", "never"]


@dataclass(frozen=True, kw_only=True)
class Design:
    """How the data were split, as far as the tests and the reports need to know."""

    n_rows: Annotated[int, Size("rows")] | None = None
    n_folds: Count | None = None  # per repeat; None unless the splits are known to be folds
    description: str = ""  # how the splits were drawn, in the words of the report
    n_dropped_repeats: int = 0  # which copied the splits of earlier ones
    time_ordered: bool = False  # whether every split trains on the past only
    time_order: tuple[int, ...] = ()  # the positions of such splits in time order, if known
    max_blocks: Count = MAX_BLOCKS  # fewer where their test windows overlap
    n_groups: int | None = None
    is_search: bool = False  # whether the models are the candidates of a search
    halving: bool = False  # whether they are those of one round of successive halving
    why_no_half_samples: str = ""  # what the check on half-samples needs and does not have
    n_planned_repeats: int | None = None  # where the run was free to stop sooner
    windows: Windows | None = None  # of a backtest, if its splits are known


@dataclass(frozen=True, kw_only=True)
class ModelNotes:
    """What the reports and the diagnostics need of an estimator, which is itself not kept."""

    shown_name: str  # in reports, where two models of one class are named by what differs
    description: str  # in words
    recipe: str  # the estimator's repr
    was_fitted: bool  # before it was given to us
    n_warned: int  # the fits on the main splits that raised a warning
    first_warning: str
    has_frozen_step: bool
    tunes_across_groups: bool  # whether a cross-validation inside it ignores the groups
    cut: Cut | None = None  # its threshold, if it has one


@dataclass(frozen=True, eq=False, kw_only=True)
class Halves:
    """Cross-validations inside disjoint halves of the data, two for each halving.

    Each half is one repeat of `splits`. The scores serve "The check" in docs/methods.md.
    """

    splits: Splits
    # Shaped as a record's, with NaN for the splits that a model was not fitted on.
    scores: dict[str, Annotated[Array, Numbers("f", "models", "half splits")]]
    segment_scores: dict[str, Annotated[Array, Numbers("f", "models", "segments", "half splits")]]
    errors: dict[str, str] = field(default_factory=dict)  # by name, of the models that failed
    # Each model's, by halving. They are empty if it was not fitted, and older files have none.
    outputs: tuple[KeptOutputs, ...] = ()

    @property
    def n_halvings(self) -> int:
        return self.splits.n_repeats // 2

    def _is_consistent(self) -> bool:
        n_splits = {scores.shape[1] for scores in self.scores.values()}
        return n_splits == {len(self.splits)} and len(self.splits) % (2 * self.n_halvings) == 0


@dataclass(frozen=True, eq=False, kw_only=True)
class CVRun:
    """What only sklcompare's own cross-validation can know."""

    # None unless it holds labels or numbers.
    y: Encoded | Annotated[Array, Numbers("f", ...)] | None
    # Shaped (n_models, n_repeats, *y.shape); None if they are unlike y.
    predictions: Encoded | Annotated[Array, Numbers("f", ...)] | None
    groups: Encoded | None
    weights: dict[str, Annotated[Array, Numbers("f", "rows")]]  # of the metrics that were weighted
    models: Annotated[tuple[ModelNotes, ...], Length("models")]
    pos_label: Any
    seed: int
    # Each model's, by repeat. They hold "predict" only if `predictions` are cut at a threshold.
    outputs: tuple[KeptOutputs, ...] = ()
    keeping: Keeping = "never"
    offered_weights: Annotated[Array, Numbers("f", "rows")] | None = None  # to any new metric
    segments: Segments | None = None
    # Checksums of `index`, by which a loaded result can still tell rows in another order.
    index_checksums: tuple[int, int] | None = None
    # pandas' index of X. It is no argument of the constructor, and so no file holds it.
    index: Any = field(default=None, init=False)

    def changed(self, **changes: Any) -> Self:
        """Return a copy with other fields, which unlike that of ``replace`` keeps the `index`."""
        index = changes.pop("index", self.index)
        run = replace(self, **changes)
        vars(run).update(index=index)
        return run

    def outputs_of(self, model: int, *, is_cut: bool = True) -> KeptOutputs:
        """Return a model's outputs. "predict" is at its threshold, unless `is_cut` is false."""
        kept, stored = self.outputs[model] if self.outputs else {}, self.predictions
        if stored is None:
            return dict(kept)
        own = stored[model] if isinstance(stored, np.ndarray) else _of_models(stored, model)
        return kept | {"predict": own} if is_cut else {"predict": own} | kept

    def holds(self, outputs: Sequence[KeptOutputs], n_rounds: int) -> bool:
        """Tell whether the models' outputs have the shapes that this target gives them."""
        y = self.y
        if len(outputs) not in (0, len(self.models)) or y is None:
            return not any(outputs)
        shape = n_rounds, *y.shape

        def is_sound(method: str, output: Encoded | Array) -> bool:
            if not isinstance(y, Encoded):
                return isinstance(output, np.ndarray) and output.shape == shape
            if isinstance(output, Encoded):
                has_labels = output.values[: len(y.values)] == y.values
                return method not in CUT_METHODS and output.shape == shape and has_labels
            is_flat = len(y.shape) > 1 or (method == "decision_function" and len(y.values) == 2)
            expected = shape if is_flat else (*shape, len(y.values))
            return method != "predict" and output.shape == expected

        return all(is_sound(*item) for kept in outputs for item in kept.items())

    def fits(self, splits: Splits) -> bool:
        """Tell whether the arrays have the rows and the repeats of these splits, as a file must."""
        y, predicted = self.y, self.predictions
        if self.groups and self.groups.shape != (splits.n_rows,):
            return False
        if self.segments and {x.shape for x in self.segments.columns} != {(splits.n_rows,)}:
            return False
        if not self.holds(self.outputs, splits.n_repeats):
            return False
        if y is None:
            return predicted is None
        labels = [x for part in (y, predicted) if isinstance(part, Encoded) for x in part.values]
        shape = len(self.models), splits.n_repeats, *y.shape
        return (
            y.shape[0] == splits.n_rows
            and (predicted is None or (type(predicted), predicted.shape) == (type(y), shape))
            and all(isinstance(label, Label) for label in labels)
        )


@dataclass(frozen=True, eq=False, repr=False)
class CVRecord:
    """The splits, scores and out-of-fold predictions of any number of models.

    It holds neither ``X`` nor a fitted estimator. In a record built from scores alone,
    what is unknown is None. The properties `y`, `groups`, `sample_weight`, `predictions` and
    `outputs` give the rows' data. A result of cross-validation holds its record as ``record``.

    Attributes
    ----------
    names : tuple of str
        The models, in the order of every first axis below.
    scores : dict of {metric: ndarray of shape (n_models, n_splits)}
        Each model's score on each split, with scikit-learn's sign, so a ``neg_`` loss is negative.
    test_train_ratio : float
        The mean number of test rows over the mean number of training rows.
    splits : sequence of (train, test), or None
        The row positions of each split. It can be passed as ``cv`` to use the same splits again.
    fit_times : ndarray of shape (n_models, n_splits), or None
        How long each fit took, in seconds, without its scoring.

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> from sklearn.naive_bayes import GaussianNB
    >>> from sklearn.tree import DecisionTreeClassifier
    >>> from sklcompare import ModelComparator
    >>> comparator = ModelComparator(GaussianNB(), DecisionTreeClassifier(), random_state=0)
    >>> record = comparator.fit(*load_iris(return_X_y=True)).result_.record
    >>> record.scores["accuracy"].shape, record.predictions.shape
    ((2, 25), (2, 5, 150))
    """

    names: Annotated[tuple[str, ...], Length("models")]
    scores: dict[str, FoldScores]
    test_train_ratio: Positive
    splits: Splits | None = None
    fit_times: FoldScores | None = None
    # The rest serves the package's own reports and files, and may change in any release.
    design: Design = field(default_factory=Design, repr=False)
    # The name of scikit-learn's scorer, for each metric that was given by such a name.
    scorer_names: dict[str, str] = field(default_factory=dict, repr=False)
    # What the checks found in the data, the splits and the scorers, which cannot be seen again.
    findings: Findings = field(default_factory=dict, repr=False)
    run: CVRun | None = field(default=None, repr=False)
    halves: Halves | None = field(default=None, repr=False)
    segments: dict[Segment, int] = field(default_factory=dict, repr=False)  # the rows of each
    segment_scores: dict[str, SegmentScores] = field(default_factory=dict, repr=False)
    versions: dict[str, str] = field(default_factory=current_versions, repr=False)
    search: SearchNotes | None = field(default=None, repr=False)

    @property
    def y(self) -> Array | None:
        """The target, as an array of shape (n_rows,) or (n_rows, n_outputs).

        One with a single column is kept flat. It is None unless it holds labels or numbers that the
        models predict, and in a record of scores alone.
        """
        return _decode(self.run.y) if self.run and self.run.y is not None else None

    @property
    def groups(self) -> Array | None:
        """Each row's group, as an array of shape (n_rows,), or None if no groups are known."""
        return self.run.groups.decode() if self.run and self.run.groups else None

    @property
    def sample_weight(self) -> Array | None:
        """The rows' weights in the first metric, of shape (n_rows,), or None if it has none.

        Weights that reached only the models' ``fit`` are not kept.
        """
        return self.run.weights.get(next(iter(self.scores))) if self.run else None

    @property
    def predictions(self) -> np.ma.MaskedArray[Any, Any] | None:
        """The out-of-fold predictions, as a masked array of shape (n_models, n_repeats, ...).

        The last axes are those of `y`, with its labels and its order of rows. A row is masked where
        a repeat did not test it. The array is decoded anew on each access. The labels are those at
        the ``threshold``, if one was given.

        It is None in a record of scores alone, and where some model's predictions are unlike `y`,
        as several quantiles are.
        """
        if self.run is None or self.run.predictions is None or self.splits is None:
            return None
        values = _decode(self.run.predictions)
        untested = np.expand_dims(~self.splits.tested(), tuple(range(2, values.ndim - 1)))
        return np.ma.MaskedArray(values, np.broadcast_to(untested, values.shape).copy())

    @property
    def outputs(self) -> dict[str, np.ma.MaskedArray[Any, Any]]:
        """What each prediction method gave out of fold, as masked arrays by the method's name.

        "predict" is shaped like `predictions`, and knows of no threshold. "predict_proba" and
        "decision_function" have one more axis, of the sorted labels, unless the target is
        multilabel. The decision score of the first of two labels is minus that of the second.

        An entry is masked where a repeat did not test the row, where the model lacks the method,
        and where the training rows lacked the label. A method that no model kept has no key, so a
        record of scores alone has none. The arrays are made anew on each access.
        """
        run, splits = self.run, self.splits
        if run is None or splits is None or run.y is None:
            return {}
        by_model = [run.outputs_of(model, is_cut=False) for model in range(len(self.names))]
        found, tested = {}, splits.tested()
        for method in dict.fromkeys(method for kept in by_model for method in kept):
            parts = {model: _decode(x[method]) for model, x in enumerate(by_model) if method in x}
            if method != "predict" and next(iter(parts.values())).ndim == tested.ndim:
                parts = {model: np.stack([-x, x], axis=-1) for model, x in parts.items()}
            shape = len(by_model), *next(iter(parts.values())).shape
            values, mask = np.zeros(shape, np.result_type(*parts.values())), np.ones(shape, bool)
            for model, part in parts.items():
                values[model], mask[model, tested] = part, False
            if method != "predict":
                mask |= np.isnan(values)
            found[method] = np.ma.MaskedArray(values, mask)
        return found

    def _is_consistent(self) -> bool:
        """Tell whether the parts of a loaded record agree on the splits, metrics and segments."""
        if not self.scores:
            return False
        n_splits, run, splits = count_splits(self), self.run, self.splits
        if run and not (splits and len(splits) == n_splits and run.fits(splits)):
            return False
        if run and self.halves and not run.holds(self.halves.outputs, self.halves.n_halvings):
            return False
        if run and run.segments and run.segments.names != tuple(self.segments):
            return False
        by_segment = {metric: scores.shape[1] for metric, scores in self.segment_scores.items()}
        return (
            (run is None) == (splits is None)
            and n_splits % (self.design.n_folds or 1) == 0
            and sorted(self.design.time_order) in ([], list(range(n_splits)))
            and set(by_segment.values()) <= {len(self.segments)}
            and (not self.segments or by_segment.keys() >= self.scores.keys())
            and (not self.halves or self.halves.scores.keys() == self.scores.keys())
            and (not self.halves or self.halves.segment_scores.keys() == by_segment.keys())
        )

    def __repr__(self) -> str:
        n_models, n_splits = len(self.names), count_splits(self)
        return f"CVRecord(n_models={n_models}, n_splits={n_splits}, metrics={list(self.scores)})"


def _decode(values: Encoded | Array) -> Array:
    """Return stored labels or numbers as a new array, which the user is free to change."""
    return values.decode() if isinstance(values, Encoded) else values.copy()


def _of_models(predictions: Encoded, models: int | list[int]) -> Encoded:
    return replace(predictions, codes=predictions.codes[models])


def shown_names(record: CVRecord) -> tuple[str, ...]:
    return tuple(model.shown_name for model in record.run.models) if record.run else record.names


def why_not_kept(record: CVRecord) -> str:
    """Say why a record holds no probabilities or decision scores, and how to keep them.

    It is empty if they were kept, as far as the models gave them.
    """
    if not record.run:
        return (
            "This result was made from scores alone, as a search's is, and holds no predictions. "
            "Give the models to compare_estimators, which keeps them."
        )
    again = "Run the comparison again"
    return {
        "kept": "",
        "declined": f"The run had keep_probabilities=False. {again} without that.",
        "too_many": (
            f"The run kept only predict, since the other outputs exceed {MAX_KEPT_NUMBERS:,} "
            f"numbers. {again} with this metric or threshold, or with fewer models or repeats."
        ),
        "never": f"An earlier release saved this result, and kept only predict. {again}.",
    }[record.run.keeping]


def count_splits(record: CVRecord) -> int:
    return int(next(iter(record.scores.values())).shape[1])


def select_models(record: CVRecord, models: Sequence[int]) -> CVRecord:
    """Return the record of some models alone, given by position, in the order given."""
    models, run = list(models), record.run

    def select(scores: dict[str, Array]) -> dict[str, Array]:
        return {metric: values[models] for metric, values in scores.items()}

    def each(items: tuple[Any, ...]) -> tuple[Any, ...]:
        return tuple(items[model] for model in models) if items else ()

    if halves := record.halves:
        halves = replace(
            halves,
            scores=select(halves.scores),
            segment_scores=select(halves.segment_scores),
            outputs=each(halves.outputs),
        )
    if run:
        stored = run.predictions
        if stored is not None:
            stored = _of_models(stored, models) if isinstance(stored, Encoded) else stored[models]
        run = run.changed(models=each(run.models), predictions=stored, outputs=each(run.outputs))
    return replace(
        record,
        names=tuple(record.names[model] for model in models),
        scores=select(record.scores),
        segment_scores=select(record.segment_scores),
        fit_times=None if record.fit_times is None else record.fit_times[models],
        run=run,
        halves=halves,
    )


def class_predictions(record: CVRecord) -> Predictions | None:
    """Return the first and the last model's predictions, in the form of the F-score test.

    It is None unless they are single labels, or the 0/1 indicators of a multilabel target.
    """
    run, splits = record.run, record.splits
    if not (run and splits and isinstance(run.y, Encoded) and isinstance(run.predictions, Encoded)):
        return None
    labels, truth, predicted = run.predictions.values, run.y.codes, run.predictions.codes
    tested = [None if rows.all() else rows for rows in splits.tested()]
    if truth.ndim == 1:
        return Predictions(labels, truth, list(predicted[0]), list(predicted[-1]), tested)
    if set(labels) != {0, 1}:
        return None  # several multiclass outputs have no F-score
    one = labels.index(1)
    a, b = (list(repeats == one) for repeats in (predicted[0], predicted[-1]))
    return Predictions(run.y.columns or range(truth.shape[1]), truth == one, a, b, tested)


def design_of(splits: Splits, groups: Encoded | None, timeline: Timeline | None = None) -> Design:
    """Describe a set of splits, and tell whether they form a backtest.

    Without a `timeline`, the rows are taken to be in time order.
    """
    design = Design(
        n_rows=splits.n_rows,
        n_folds=splits.n_folds,
        description=splits.description,
        n_dropped_repeats=splits.n_dropped_repeats,
        n_groups=len(groups.values) if groups else None,
    )
    times = np.arange(splits.n_rows) if timeline is None else timeline.ranks
    if not trains_on_past(splits, times):
        return design
    windows = [np.unique(times[test]) for test in splits.tests()]
    time_order, max_blocks = order_windows(windows, splits.n_repeats)
    return replace(
        design,
        time_ordered=True,
        time_order=time_order,
        max_blocks=max_blocks,
        windows=measure_windows(windows, timeline),
    )


def fscore_test(
    record: CVRecord, options: FScoreOptions, *, metric: str, n_jobs: int | None
) -> FScoreTestResult | None:
    """Test two models' out-of-fold labels, if there are any, under the weights of `metric`.

    See "The F-score permutation test" in docs/methods.md.
    """
    run, predictions = record.run, class_predictions(record)
    if not (run and predictions):
        return None
    return compare_fscores(
        predictions,
        options,
        groups=run.groups.codes if run.groups else None,
        weights=run.weights.get(metric),
        out_of_fold=True,
        names=(record.names[0], record.names[1]),
        seed=run.seed,
        n_jobs=n_jobs,
    )


def size_of_board(record: CVRecord) -> int:
    """Return the number of models among which a pair was picked, or 0 if it was not."""
    return int(record.findings.get("selected_on_same_data", {}).get("n_models", 0))


def with_whole_metrics(record: CVRecord) -> CVRecord:
    """Return a record without the metrics that some model lacks, as a search's candidate may."""
    whole = {metric: x for metric, x in record.scores.items() if np.isfinite(x).all()}
    return replace(record, scores=whole)
