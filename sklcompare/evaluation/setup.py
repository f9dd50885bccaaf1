"""The user's estimators, data and parameters, checked before anything is fitted."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.utils import get_tags, indexable

from .._labels import Encoded, encode_groups
from .._validation import Array, check_length, check_same_order, check_weights
from .data import count_rows, read_target
from .estimators import check_estimators, parts
from .fitting import Workload
from .hazards import tunes_across_groups
from .routing import route
from .scoring import check_metrics, make_scorers


@dataclass(frozen=True, eq=False, kw_only=True)
class Setup:
    work: Workload
    y: Encoded | Array
    groups: Encoded | None
    split_params: dict[str, Any]  # for a splitter, with any groups
    metrics: dict[str, Any]  # scorer names or callables, the main metric first
    is_default_metric: bool
    weights: dict[str, Array]  # of the metrics that are weighted
    tunes_across_groups: list[bool]

    @property
    def classes(self) -> Array | None:
        """The label codes, where each row has one label."""
        return self.y.codes if isinstance(self.y, Encoded) and self.y.codes.ndim == 1 else None


def prepare(
    estimators: Mapping[str, Any],
    X: Any,
    y: Any,
    *,
    groups: Any,
    params: Mapping[str, Any],
    scoring: Any,
    cv: Any,
) -> Setup:
    classification = check_estimators(estimators)
    metrics = check_metrics(scoring, classification)

    check_same_order(X=X, y=y, groups=groups, **params)
    given_y = y
    y, recorded = read_target(y, classification)
    was_column = y.ndim == 1 and np.ndim(given_y) == 2
    X = _check_features(X, len(y), estimators)
    encoded = None if groups is None else encode_groups(groups, len(y))
    params = {name: _sliceable(name, value, len(y)) for name, value in params.items()}

    models, scorers = tuple(estimators.values()), make_scorers(metrics)
    group_ids = encoded.decode() if encoded else None
    routes = route(models, scorers, scoring is None, cv, group_ids, params)
    return Setup(
        work=Workload(
            X=X,
            y=y,
            names=tuple(estimators),
            estimators=models,
            scorers=scorers,
            routes=routes,
            classification=classification,
            column_takers=frozenset(
                number for number, model in enumerate(models) if was_column and _needs_2d_y(model)
            ),
        ),
        y=recorded,
        groups=encoded,
        split_params=routes.split | ({"groups": group_ids} if encoded else {}),
        metrics=metrics,
        is_default_metric=scoring is None,
        weights={
            metric: check_weights(routed["sample_weight"], len(y))
            for metric, routed in routes.score.items()
            if routed.get("sample_weight") is not None
        },
        tunes_across_groups=[
            groups is not None and tunes_across_groups(name, model, fit_params)
            for (name, model), fit_params in zip(estimators.items(), routes.fit, strict=True)
        ],
    )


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


def _needs_2d_y(estimator: Any) -> bool:
    """Tell the multi-task models from the rest, many of which warn of a column."""
    inner = (part for part in parts(estimator) if isinstance(part, BaseEstimator))
    return not all(get_tags(part).target_tags.single_output for part in inner)


def _sliceable(name: str, value: Any, n_rows: int) -> Any:
    length = count_rows(value)
    # Others, such as eval_sample_weight, may belong to rows of their own.
    must_fit_rows = name.rpartition("__")[2] == "sample_weight" and length is not None
    if must_fit_rows or (name.endswith("sample_weight") and length == n_rows):
        return check_weights(value, n_rows)
    return indexable(value)[0] if length == n_rows else value
