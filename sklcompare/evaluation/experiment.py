"""The one evaluation path: check everything, fit every model on every split, record."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from sklearn.utils import get_tags, indexable

from .._labels import Encoded, code_type, encode_groups, join_labels
from .._text import one_line, shown
from .._validation import (
    Array,
    Seed,
    check_int,
    check_length,
    check_same_order,
    check_weights,
    draw_seed,
)
from .cache import open_cache
from .data import count_rows, read_target
from .design import survey
from .estimators import check_estimators
from .fitting import Fit, Task, Workload
from .hazards import has_frozen_step, tunes_across_groups
from .record import CVRecord, ModelNotes, Run
from .routing import route
from .running import run_tasks
from .scoring import check_metrics, make_scorers, refuse_for_single_rows
from .splits import draw_splits


class Experiment:
    """Building one refuses bad input and draws the splits; only `run` fits anything."""

    def __init__(
        self,
        estimators: Mapping[str, Any],
        X: Any,
        y: Any,
        groups: Any,
        params: Mapping[str, Any],
        scoring: Any,
        cv: Any,
        n_repeats: int | None,
        random_state: Seed,
    ) -> None:
        classification = check_estimators(estimators)
        self.metrics = check_metrics(scoring, classification)
        self.random_state, self.seed = random_state, draw_seed(random_state)

        check_same_order(X=X, y=y, groups=groups, **params)
        y, self.y = read_target(y, classification)
        X = _check_features(X, len(y), estimators)
        self.groups = None if groups is None else encode_groups(groups, len(y))
        params = {name: _sliceable(name, value, len(y)) for name, value in params.items()}

        models, scorers = tuple(estimators.values()), make_scorers(self.metrics)
        group_ids = self.groups.decode() if self.groups else None
        routes = route(models, scorers, scoring is None, cv, group_ids, params)
        self.work = Workload(X, y, tuple(estimators), models, scorers, routes, classification)
        self.weights = {
            metric: check_weights(routed["sample_weight"], len(y))
            for metric, routed in routes.score.items()
            if routed.get("sample_weight") is not None
        }
        self.tunes_across_groups = [
            groups is not None and tunes_across_groups(name, model, fit_params)
            for (name, model), fit_params in zip(estimators.items(), routes.fit, strict=True)
        ]
        classes = self.y.codes if isinstance(self.y, Encoded) and y.ndim == 1 else None
        self.splits = draw_splits(
            cv, n_repeats, len(y), X, y, classes, self.groups, routes.split, self._seeds(1)[0]
        )
        if all(len(test) == 1 for test in self.splits.tests()):
            refuse_for_single_rows(self.metrics.values())
        self.design = survey(self.splits, X, self.groups, classes if scoring is None else None)

    def _seeds(self, count: int) -> list[int]:
        # Shifted down to leave room for an estimator's several parts within 31 bits.
        seeds: list[int] = (np.random.SeedSequence(self.seed).generate_state(count) >> 2).tolist()
        return seeds

    def run(self, memory: Any, n_jobs: int | None, verbose: int) -> CVRecord:
        work, splits, n_models = self.work, self.splits, len(self.work.names)
        verbose = check_int("verbose", int(verbose) if isinstance(verbose, bool) else verbose, 0)
        seeds = self._seeds(len(splits) + 1)[1:]
        # Split by split, so that a model that cannot be fitted fails at the start.
        tasks = [
            Task(model, split, train, test, seeds[split])
            for split, (train, test) in enumerate(splits.packed)
            for model in range(n_models)
        ]
        done = run_tasks(work, tasks, open_cache(memory, work, self.random_state), n_jobs, verbose)
        fits = [done[model::n_models] for model in range(n_models)]
        if any(fit.scores.keys() != done[0].scores.keys() for fit in done):
            raise ValueError("scoring must return the same metrics for every model and split.")

        return CVRecord(
            names=work.names,
            scores={
                metric: np.array([[fit.scores[metric] for fit in row] for row in fits])
                for metric in done[0].scores
            },
            test_train_ratio=splits.test_train_ratio,
            splits=splits,
            fit_times=np.array([[fit.seconds for fit in row] for row in fits]),
            _design=self.design,
            _run=Run(
                y=self.y,
                predictions=self._gather_predictions(fits),
                groups=self.groups,
                weights=self._weights_by_metric(done[0]),
                scorer_names={k: name for k, name in self.metrics.items() if isinstance(name, str)},
                models=tuple(map(_notes, work.estimators, fits, self.tunes_across_groups)),
                seed=self.seed,
            ),
        )

    def _weights_by_metric(self, fit: Fit) -> dict[str, Array]:
        if self.weights and fit.scores.keys() != self.metrics.keys():
            # One weighted callable returned all the metrics.
            return dict.fromkeys(fit.scores, *self.weights.values())
        return self.weights

    def _gather_predictions(self, fits: list[list[Fit]]) -> Encoded | Array:
        labels = None
        if isinstance(self.y, Encoded):
            parts = (fit.predictions for row in fits for fit in row)
            predicted = (x for part in parts if isinstance(part, Encoded) for x in part.values)
            labels = join_labels(self.y.values, predicted)
        shape = len(fits), self.splits.n_repeats, *self.work.y.shape
        stored = np.zeros(shape, np.float64 if labels is None else code_type(len(labels)))
        for split, test in enumerate(self.splits.tests()):
            for model, row in enumerate(fits):
                part = row[split].predictions
                values = part.codes_in(labels or ()) if isinstance(part, Encoded) else part
                stored[model, self.splits.repeat_of[split]][test] = values
        return stored if labels is None else Encoded(labels, stored)


def _check_features(X: Any, n_rows: int, estimators: Mapping[str, Any]) -> Any:
    if count_rows(X) is None and not hasattr(X, "__array__"):
        raise TypeError(
            f"X must be an array, a data frame, a sparse matrix or a list; got {type(X).__name__}."
        )
    (X,) = indexable(X)
    check_length("y", n_rows, "X", count_rows(X) or 0)
    for name, estimator in estimators.items():
        is_square = getattr(X, "shape", None) == (n_rows, n_rows)
        if get_tags(estimator).input_tags.pairwise and not is_square:
            raise ValueError(f"{name} takes a precomputed kernel, so X must be a square array.")
    return X


def _sliceable(name: str, value: Any, n_rows: int) -> Any:
    if name.endswith("sample_weight") and count_rows(value) is not None:
        return check_weights(value, n_rows)
    return indexable(value)[0] if count_rows(value) == n_rows else value


def _notes(estimator: Any, fits: list[Fit], tunes_across_groups: bool) -> ModelNotes:
    warned = [fit.warning for fit in fits if fit.warning]
    return ModelNotes(
        recipe=shown(one_line(estimator), 700),
        n_warned=len(warned),
        first_warning=warned[0] if warned else "",
        has_frozen_step=has_frozen_step(estimator),
        tunes_across_groups=tunes_across_groups,
    )
