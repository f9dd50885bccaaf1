"""The unit of work: one model, fitted and scored on one split."""

import time
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse
from sklearn.utils import get_tags

from ..._utils.estimators import seeded_clone
from ..._utils.frames import take, take_params
from ..._utils.labels import Encoded, encode_labels
from ..._utils.scorers import RememberingEstimator, is_sklearn_scorer, read_scores
from ..._utils.validation import Array
from ..._utils.warnings import collected_warnings
from ..splits import unpack
from .routing import Routes


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Workload:
    """What all the fits share, as one object that a cluster is sent once."""

    X: Any
    y: Any
    names: tuple[str, ...]
    estimators: tuple[Any, ...]
    scorers: dict[str, Any]
    routes: Routes
    classification: bool
    column_takers: frozenset[int] = frozenset()  # the models that need y with shape (n, 1)


@dataclass(frozen=True, eq=False, kw_only=True)
class Task:
    model: int
    split: int
    train: Array  # packed
    test: Array
    seed: int


class Fit(NamedTuple):
    scores: dict[str, float]
    predictions: Encoded | Array
    seconds: float
    warning: str  # the first one, if any


def fit_and_score(work: Workload, task: Task) -> Fit:
    try:
        with collected_warnings() as caught:
            scores, predictions, seconds = _run(work, task)
    except Exception as error:
        error.add_note(f"This happened to model {work.names[task.model]!r} on split {task.split}.")
        raise
    return Fit(scores, predictions, seconds, caught[0] if caught else "")


def _run(work: Workload, task: Task) -> tuple[dict[str, float], Encoded | Array, float]:
    train, test, n_rows = unpack(task.train), unpack(task.test), len(work.y)
    estimator = seeded_clone(work.estimators[task.model], task.seed)
    pairwise = get_tags(estimator).input_tags.pairwise

    def features(rows: Array) -> Any:
        part = take(work.X, rows)
        if pairwise:  # a kernel's columns are the training rows
            return part.iloc[:, train] if hasattr(part, "iloc") else part[:, train]
        return part

    y = np.asarray(work.y)[:, np.newaxis] if task.model in work.column_takers else work.y
    fit_params = take_params(work.routes.fit[task.model], train, n_rows)
    training = features(train), take(y, train)
    start = time.perf_counter()
    estimator.fit(*training, **fit_params)
    seconds = time.perf_counter() - start
    del training

    y_test = take(y, test)
    # Every call gets its own slice, since a model may change its input in place.
    remembering = RememberingEstimator(estimator, lambda: features(test))
    scores: dict[str, float] = {}
    for metric, scorer in work.scorers.items():
        scored = remembering if is_sklearn_scorer(scorer) else estimator
        params = take_params(work.routes.score[metric], test, n_rows)
        scores |= read_scores(metric, scorer(scored, features(test), y_test, **params))
    raw = remembering.predict(None)
    predictions = np.asarray(raw.toarray() if sparse.issparse(raw) else raw)
    predictions = predictions.reshape(len(test), *work.y.shape[1:])
    if work.classification:
        return scores, encode_labels("The prediction", predictions), seconds
    return scores, predictions.astype(np.float64), seconds
