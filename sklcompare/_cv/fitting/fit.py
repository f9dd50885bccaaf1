"""The unit of work: one model, fitted and scored on one split.

The `Runner` calls `fit_and_score`, often in another process, with the shared `Workload` and one
`Task`. Only a `Fit` comes back: scores, outputs and times, and never the fitted model. A
model's outputs on the test rows are remembered, so that several metrics and segments need not each
predict again.
"""

import time
from collections.abc import Callable, Mapping
from contextlib import suppress
from copy import deepcopy
from dataclasses import dataclass, field
from functools import partial
from typing import Any, NamedTuple

import joblib
import numpy as np
from sklearn.base import clone
from sklearn.utils import get_tags

from ..._input.frames import count_rows, has_index, take, take_params
from ..._input.isolation import copy_of_rows
from ..._input.labels import Encoded, encode_labels
from ..._input.scorers import is_sklearn_scorer
from ..._input.segments import Segments
from ..._input.thresholds import Cut
from ..._input.validation import as_plain_array
from ..._metrics.stand_ins import RememberingEstimator, ReplayingEstimator, read_scores, score_rows
from ..._typing import Array, Label
from ..._warnings import collected_warnings
from ...exceptions import notify
from ..splits import unpack
from .outputs import AT_THRESHOLD, CutEstimator, Cutter, keep_outputs, methods_to_keep
from .routing import Routes, calls_score
from .seeding import fit_seeded
from .segments import score_segments
from .stages import Sharing
from .substitutes import SegmentLabels

# The test rows whose outputs the cache keeps, to tell later whether the model has changed. The
# number is a judgement.
N_OUTPUT_ROWS = 100
# Stands for predictions or outputs that are not kept.
NOTHING = np.empty(0)


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Workload:
    """What all the fits share, as one object that a cluster is sent once."""

    X: Any
    y: Any  # as the user gave it, or None
    names: tuple[str, ...]
    estimators: tuple[Any, ...]
    scorers: dict[str, Any]
    routes: Routes
    classification: bool
    segments: Segments | None = None
    segment_labels: SegmentLabels | None = None
    # The shape of one row of the target, or None if no predictions are to be kept.
    prediction_shape: tuple[int, ...] | None = None
    labels: tuple[Label, ...] = ()  # sorted, where a classifier's probabilities can be kept
    n_unasked: int = 0  # which outputs beside `predict` are kept, as `methods_to_keep` reads it
    cutters: Mapping[int, Cutter] = field(default_factory=dict)  # of the models with a threshold
    # These two serve racing searches. The first is their return_train_score.
    scores_training_rows: bool = False
    # The metrics that do not decide the race. One that fails scores NaN, and the fit stands.
    optional_metrics: frozenset[str] = frozenset()


@dataclass(frozen=True, eq=False, kw_only=True)
class Task:
    """One fit to be run: a model, by its position in the workload, on one split.

    Tasks are compared and hashed by identity, so that they can be the keys of a dict.
    """

    model: int
    split: int
    train: Array  # both sides are packed, as in Splits
    test: Array
    seed: int
    # A search's candidate: what is set on the model, and a name that no other candidate has.
    settings: Mapping[str, Any] = field(default_factory=dict)
    label: str = ""


class Fit(NamedTuple):
    """What is kept of one fit. It is small enough to send between processes and to cache."""

    scores: dict[str, float]
    predictions: Encoded | Array  # at any threshold; empty unless like the target, and wanted
    seconds: float
    score_seconds: float
    train_scores: dict[str, float]
    outputs: Array  # by which the cache tells that a model has changed
    segment_scores: Mapping[str, Array] = {}  # each (n_segments,), NaN where it is undefined
    n_columns: int | None = None  # of several numbers a row for one target, such as quantiles
    # By method, the outputs on the test rows, where `predict` knows of no threshold.
    kept: dict[str, Encoded | Array] = {}  # noqa: RUF012 (a named tuple takes no factory)
    cut: Cut | None = None
    warning: str = ""  # the first one, if any
    write_error: str = ""  # why the cache could not keep it


class Failure(NamedTuple):
    """Stands for a fit that raised."""

    error: str  # its type and message


def fit_and_score(
    work: Workload, task: Task, sharing: Sharing | None = None, *, with_outputs: bool = False
) -> Fit:
    """Run one task, and keep its first warning. An error gains a note of the model and split.

    `with_outputs` asks for the outputs that the cache compares.
    """
    try:
        with collected_warnings() as caught:
            if sharing:
                sharing.caught = caught
            fit = _run(work, task, sharing, with_outputs)
    except Exception as error:
        name = task.label or work.names[task.model]
        error.add_note(f"This happened to model {name!r} on split {task.split}.")
        if isinstance(error, TypeError) and len(work.names) > 1 and work.routes.fit[task.model]:
            error.add_note(
                "A fit parameter goes to every model, unless its name starts with estimator_a__ or "
                "estimator_b__, or in compare_estimators with estimator_<model>__."
            )
        raise
    return fit._replace(warning=caught[0] if caught else "")


class OnSplit:
    """One model on one split: the rows that it is given, and its scores on them.

    Every call gets its own slice of the data, since a model may change its input in place.
    """

    def __init__(self, work: Workload, estimator: Any, train: Array) -> None:
        self.work, self.estimator, self.train = work, estimator, train
        self.is_pairwise = get_tags(estimator).input_tags.pairwise
        # Quicker stand-ins for the model, each for one array of rows, by that array's identity.
        self.shortcuts: dict[int, Any] = {}

    def features(self, rows: Array) -> Any:
        part = copy_of_rows(self.work.X, rows)
        if self.is_pairwise:  # a kernel's columns are the training rows
            return part.iloc[:, self.train] if has_index(part) else part[:, self.train]
        return part

    def target(self, rows: Array) -> tuple[Any, ...]:
        return () if self.work.y is None else (copy_of_rows(self.work.y, rows),)

    def data(self, rows: Array) -> tuple[Any, ...]:
        """Return the positional arguments of ``fit`` or of a scorer: X, and y if there is one."""
        return self.features(rows), *self.target(rows)

    def fit_params(self, model: int) -> dict[str, Any]:
        """Return the keyword arguments of one model's ``fit``."""
        n_rows = count_rows(self.work.X) or 0
        # A parameter with an entry for each row, such as weights, is cut to the training rows.
        return {
            name: take(value, self.train) if count_rows(value) == n_rows else own_copy(value)
            for name, value in self.work.routes.fit[model].items()
        }

    def remembering(self, rows: Array) -> RememberingEstimator:
        """Return a stand-in for the model that computes each kind of output on these rows once."""
        if id(rows) not in self.shortcuts:
            return RememberingEstimator(self.estimator, partial(self.features, rows))
        index = _index_of(self.work.X, rows)
        return RememberingEstimator(self.shortcuts[id(rows)], lambda: index)

    def score_on(self, metric: str, rows: Array, output: Callable[[str], Any]) -> dict[str, float]:
        """Return one scorer's scores on some rows, by name, since it may return several.

        `output` takes the name of a prediction method, and gives what that returns on these rows.
        scikit-learn's scorers are answered from it. Any other callable gets the model itself,
        unless there are segments.
        """
        work, scored = self.work, self.estimator
        scorer = work.scorers[metric]
        shortcut = self.shortcuts.get(id(rows)) if calls_score(scorer) else None
        # scikit-learn's own scorers only hand X on to the model, whose outputs are made already.
        is_replayed = is_sklearn_scorer(scorer) and type(scorer).__module__.startswith("sklearn.")
        X = None if is_replayed or shortcut is not None else self.features(rows)
        if is_sklearn_scorer(scorer):
            scored = ReplayingEstimator(
                scored, lambda method, _: output(method), classifies=work.classification
            )
        elif shortcut is not None:
            scored = shortcut
        elif work.segments:
            # A plain function may ask about other rows, or change these in place.
            fingerprint = joblib.hash(X)

            def recall(method: str, asked: Any) -> Any:
                return output(method) if asked is X and joblib.hash(X) == fingerprint else None

            scored = ReplayingEstimator(scored, recall)
        params = take_params(work.routes.score[metric], rows, count_rows(work.X) or 0)
        result = score_rows(scorer, rows, scored, X, *self.target(rows), **params)
        return read_scores(metric, result)

    def score(self, rows: Array, remembering: Any) -> dict[str, float]:
        """Return every metric's score on the rows that `remembering` was made for."""
        scores: dict[str, float] = {}
        for metric in self.work.scorers:
            try:
                scores |= self.score_on(metric, rows, lambda name: getattr(remembering, name)(None))
            except Exception as error:
                if metric not in self.work.optional_metrics:
                    raise
                notify(f"Scoring {metric!r} failed: {error}")
                scores[metric] = np.nan
        return scores


def clone_for(work: Workload, task: Task) -> Any:
    """Return a clone of a task's model, with a candidate's settings."""
    estimator = clone(work.estimators[task.model], safe=False)
    if not task.settings:
        return estimator
    # A candidate's values may be estimators, which its fits must not share.
    return estimator.set_params(**clone(dict(task.settings), safe=False))


def _run(work: Workload, task: Task, sharing: Sharing | None, with_outputs: bool) -> Fit:
    """Fit a seeded clone of the model on the training rows, and score it on the test rows."""
    train, test = unpack(task.train), unpack(task.test)
    split = OnSplit(work, clone_for(work, task), train)
    # Cloning a pipeline can take as long as its last step's fit, so the first clone is used too.
    unused = [split.estimator]
    estimator, seconds = fit_seeded(
        lambda: unused.pop() if unused else clone_for(work, task),
        task.seed,
        lambda: (split.data(train), split.fit_params(task.model)),
        partial(sharing.fit, split, split.fit_params(task.model)) if sharing else None,
    )
    if sharing:
        for side, rows in (("train", train), ("test", test)):
            features = partial(copy_of_rows, work.X, rows)
            if (shortcut := sharing.shortcut(estimator, side, features)) is not None:
                split.shortcuts[id(rows)] = shortcut
    clock = sharing.clock if sharing else time.perf_counter
    split.estimator, fitted = estimator, clock()

    uncut = split.remembering(test)
    remembering: Any = uncut
    if cutter := work.cutters.get(task.model):
        split.estimator, remembering = CutEstimator(estimator, cutter), CutEstimator(uncut, cutter)
        split.shortcuts = {key: CutEstimator(x, cutter) for key, x in split.shortcuts.items()}
    scores = split.score(test, remembering)
    scored = clock()
    train_scores = {}
    if work.scores_training_rows:
        train_scores = split.score(train, split.remembering(train))
    predicted: Array = NOTHING
    if work.prediction_shape is not None and hasattr(estimator, "predict"):
        predicted = as_plain_array(uncut.predict(None))
    has_columns = work.prediction_shape == () and predicted.ndim == 2
    predictions, cut = _predictions_to_keep(work, predicted, len(test)), None
    kept = {"predict": predictions}
    if cutter:
        labels, cut = cutter.predict(uncut, None)
        kept[AT_THRESHOLD] = predictions = _predictions_to_keep(work, labels, len(test))
    segment_scores = score_segments(work, test, remembering, split.score_on, list(scores))
    methods = methods_to_keep(estimator, work.scorers.values(), work.n_unasked)
    kept |= keep_outputs(uncut, methods, work.labels, (len(test), *(work.prediction_shape or ())))
    return Fit(
        scores=scores,
        predictions=predictions,
        kept=kept,
        cut=cut,
        n_columns=predicted.shape[1] if has_columns else None,
        seconds=seconds,
        score_seconds=scored - fitted,
        train_scores=train_scores,
        outputs=_outputs(estimator, split.features(test[:N_OUTPUT_ROWS]))
        if with_outputs
        else NOTHING,
        segment_scores=segment_scores,
    )


def _index_of(X: Any, rows: Array) -> Any:
    """Return as little of some rows as tells their order, or None if they have no index."""
    return (X.iloc[:, :0] if X.ndim == 2 else X).take(rows) if has_index(X) else None


def own_copy(value: Any) -> Any:
    """Copy a fit parameter that may hold state, such as a callback, but share any data in it."""
    if type(value) in (list, tuple):
        return type(value)(map(own_copy, value))
    if type(value) is dict:
        return {key: own_copy(item) for key, item in value.items()}
    if hasattr(value, "shape"):
        return value
    try:
        return deepcopy(value)
    except (TypeError, ValueError):  # it holds a lock, an open file or a pointer
        return value


def _predictions_to_keep(work: Workload, predicted: Array, n_rows: int) -> Encoded | Array:
    """Return predictions as the record holds them, or nothing if they are unlike the target.

    Quantiles, say, or the scores of a ranker, are for the user's scorer alone.
    """
    if work.prediction_shape is None or predicted.shape != (n_rows, *work.prediction_shape):
        return NOTHING
    try:
        if work.classification:
            return encode_labels("The prediction", predicted)
        return predicted.astype(np.float64)
    except (TypeError, ValueError):
        return NOTHING


def _outputs(estimator: Any, X: Any) -> Array:
    """Return the finest numbers that a model gives, since an edit often leaves labels alone."""
    for method in ("predict_proba", "decision_function", "predict"):
        # No scorer asked for this, so a method that is missing or fails must not end the run.
        with suppress(Exception), collected_warnings(filters=[]):
            output = getattr(estimator, method)(X)
            return np.asarray(np.hstack(output) if isinstance(output, list) else output, float)
    return NOTHING
