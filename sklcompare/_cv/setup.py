"""The user's estimators, data and parameters, checked before anything is fitted."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse
from sklearn.base import BaseEstimator, clone
from sklearn.exceptions import NotFittedError
from sklearn.frozen import FrozenEstimator
from sklearn.multioutput import ClassifierChain, RegressorChain
from sklearn.preprocessing import TargetEncoder
from sklearn.utils import get_tags, indexable
from sklearn.utils.metadata_routing import get_routing_for_object
from sklearn.utils.validation import check_is_fitted

from .._utils.estimators import check_estimators, parts
from .._utils.frames import check_same_order, count_rows, labelled_like
from .._utils.labels import Encoded, Label, encode_groups, encode_labels
from .._utils.probes import Probe
from .._utils.scorers import check_metrics, make_scorers
from .._utils.segments import read_segments, segment_inputs
from .._utils.validation import (
    Array,
    as_array,
    check_finite,
    check_length,
    check_weights,
    flatten_column,
)
from .backtests import read_times
from .fitting.fit import Workload
from .fitting.routing import route
from .splits import is_number_of_folds

MAX_SPARSE_CELLS = 10**8


@dataclass(frozen=True, eq=False, kw_only=True)
class Setup:
    work: Workload
    y: Encoded | Array
    groups: Encoded | None
    times: Array | None  # each row's place among the distinct times
    split_params: dict[str, Any]  # for a splitter, with any groups
    metrics: dict[str, Any]  # scorer names or callables, the main metric first
    probe: Probe
    pos_label: Label | None
    is_default_metric: bool
    weights: dict[str, Array]  # of the metrics that are weighted
    tunes_across_groups: list[bool]

    @property
    def scorer_names(self) -> dict[str, str]:
        return {metric: name for metric, name in self.metrics.items() if isinstance(name, str)}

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
    times: Any = None,
    segments: Any = None,
    pos_label: Any = None,
) -> Setup:
    classification = check_estimators(estimators)
    metrics = check_metrics(scoring, classification)
    if pos_label is not None and not classification:
        raise ValueError(f"pos_label={pos_label!r} needs classifiers, and these are regressors.")

    check_same_order(X=X, y=y, groups=groups, times=times, **segment_inputs(segments), **params)
    if times is not None and groups is not None:
        raise ValueError(
            "times and groups cannot be combined: a backtest trains on the past of every series. "
            "Leave groups out; pass the series of a panel as segments, for a test of each."
        )
    given_y = y
    y, recorded = read_target(y, classification)
    was_column = y.ndim == 1 and np.ndim(given_y) == 2
    X = _check_features(X, len(y), estimators)
    encoded = None if groups is None else encode_groups(groups, len(y))
    params = {name: _sliceable(name, value, len(y)) for name, value in params.items()}

    models, scorers = tuple(estimators.values()), make_scorers(metrics)
    group_ids = encoded.decode() if encoded else None
    routes = route(models, scorers, scoring is None, cv, group_ids, params)
    probe = Probe(y, classification=classification, X=X, params=routes.score)
    return Setup(
        work=Workload(
            X=X,
            y=y,
            names=tuple(estimators),
            estimators=models,
            scorers=probe.prepare(scorers, pos_label),
            routes=routes,
            classification=classification,
            segments=None if segments is None else read_segments(segments, len(y)),
            column_takers=frozenset(
                number for number, model in enumerate(models) if was_column and _needs_2d_y(model)
            ),
        ),
        y=recorded,
        groups=encoded,
        times=None if times is None else read_times(times, len(y)),
        split_params=routes.split | ({"groups": group_ids} if encoded else {}),
        metrics=metrics,
        probe=probe,
        pos_label=pos_label.item() if isinstance(pos_label, np.generic) else pos_label,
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


def _needs_2d_y(estimator: BaseEstimator) -> bool:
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


class Target(NamedTuple):
    for_fitting: Any  # clean values, in the kind of container the estimators were promised
    for_record: Encoded | Array


def read_target(y: Any, classification: bool) -> Target:
    if y is None:
        raise ValueError("The comparison requires y to be passed, but the target y is None.")
    if sparse.issparse(y) and math.prod(y.shape) > MAX_SPARSE_CELLS:
        raise ValueError(
            f"y is sparse with shape {y.shape}, and the record keeps it and every prediction "
            f"dense, which is done for up to {MAX_SPARSE_CELLS:,} cells. Use fewer labels; or pass "
            "cross_validate's scores to compare_scores, or sparse predictions to "
            "fscore_permutation_test."
        )
    array = flatten_column(as_array("y", y.toarray() if sparse.issparse(y) else y))
    if array.ndim > 2:
        raise ValueError(f"y must have one or two dimensions; got shape {array.shape}.")
    recorded: Encoded | Array
    if classification:
        recorded = encode_labels("y", array)
        if len(recorded.values) < 2:
            raise ValueError(
                f"y holds one class only ({recorded.values[0]!r}); classifiers need at least two."
            )
        clean = array if array.dtype.kind in "biuU" else recorded.decode()
    else:
        recorded = check_finite("y", array).copy()
        clean = array if array.dtype.kind in "iuf" else recorded
    # Scorers and estimators may rely on the index and the names.
    return Target(labelled_like(y, clean), recorded)


def has_frozen_step(estimator: Any) -> bool:
    return any(isinstance(part, FrozenEstimator) for part in parts(estimator))


def is_fitted(estimator: BaseEstimator) -> bool:
    """Tell whether an estimator has learned something that cloning discards."""

    def passes_as_fitted(model: Any) -> bool:
        try:
            check_is_fitted(model)
        except (NotFittedError, TypeError):
            return False
        return True

    # A stateless or frozen estimator passes whether or not it was fitted.
    return passes_as_fitted(estimator) and not passes_as_fitted(clone(estimator))


def tunes_across_groups(name: str, estimator: BaseEstimator, fit_params: Mapping[str, Any]) -> bool:
    """Tell whether a nested cross-validation ignores the groups; refuse one that lacks them."""
    nested = [
        part.cv
        for part in parts(estimator)
        if hasattr(part, "get_params")
        and not isinstance(part, FrozenEstimator | TargetEncoder)
        and not (isinstance(part, ClassifierChain | RegressorChain) and part.cv is None)
        and not isinstance(part.get_params(deep=False).get("cv", ""), str)
        and not _keeps_groups_whole(part, fit_params)
    ]
    if any(map(wants_groups, nested)) and not any(key.endswith("groups") for key in fit_params):
        raise ValueError(
            f"{name} holds a splitter that needs the groups, which reach it only with "
            "sklearn.set_config(enable_metadata_routing=True), and only through estimators that "
            "pass groups on, as searches do."
        )
    return not all(map(wants_groups, nested))


def _keeps_groups_whole(search: Any, fit_params: Mapping[str, Any]) -> bool:
    """A racing search deals whole groups into its number of folds, once they reach it."""
    is_ours = type(search).__module__.startswith("sklcompare.")
    return is_ours and is_number_of_folds(search.cv) and "groups" in fit_params


def wants_groups(cv: Any) -> bool:
    return bool(get_routing_for_object(cv).consumes("split", ["groups"]))
