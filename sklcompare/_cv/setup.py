"""The user's estimators, data and parameters, checked before anything is fitted.

`prepare` is the first step of a cross-validation. It returns a `Setup`, from which an `Experiment`
draws the splits and plans the fits. The functions at the end inspect estimators for what the
diagnostics report: earlier fitting, frozen steps, and nested splits that ignore the groups.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from sklearn import get_config
from sklearn.base import BaseEstimator, clone
from sklearn.exceptions import NotFittedError
from sklearn.frozen import FrozenEstimator
from sklearn.multioutput import ClassifierChain, RegressorChain
from sklearn.preprocessing import TargetEncoder
from sklearn.utils import get_tags, indexable
from sklearn.utils.metadata_routing import get_routing_for_object
from sklearn.utils.validation import check_is_fitted

from .._input.dates import Timeline
from .._input.estimators import final_step, has_method, is_search, parts
from .._input.frames import check_same_order, count_rows, has_index, refuse_lazy
from .._input.labels import Encoded, column_labels, encode_groups
from .._input.scorers import check_metrics, make_scorers, names_of
from .._input.segments import read_segments, segment_inputs, select_segments
from .._input.thresholds import (
    CUT_METHODS,
    Threshold,
    check_in_range,
    check_one_scale,
    method_to_cut,
)
from .._input.validation import check_length, check_weights
from .._metrics.probes import Probe
from .._typing import Array, Label
from .backtests import read_times, refuse_times_with_groups
from .fitting.fit import Workload
from .fitting.outputs import Cutter
from .fitting.routing import part_by_model, route
from .fitting.substitutes import find_segment_labels
from .outputs import labels_of_outputs, read_cutters
from .splits import is_number_of_folds
from .target import read_task


@dataclass(frozen=True, eq=False, kw_only=True)
class Setup:
    """The checked inputs of a cross-validation.

    `work` is all that the fits need, and is sent to the workers. The rest stays with the caller,
    for the splits, the diagnostics and the record.
    """

    work: Workload
    n_rows: int
    y: Encoded | Array | None  # our own copy, where the models predict labels or numbers
    groups: Encoded | None
    times: Timeline | None
    split_params: dict[str, Any]  # for a splitter, with any groups
    metrics: dict[str, Any]  # scorer names or callables, the main metric first
    probe: Probe | None  # tries scorers on made-up predictions; None where `y` is None
    pos_label: Label | None
    is_default_metric: bool  # whether accuracy or R² is used because nothing else was named
    weights: dict[str, Array]  # of the metrics that are weighted
    offered_weights: Array | None  # those that a metric would get if it were asked for later
    index: Any  # pandas' index of the rows, or None
    tunes_across_groups: list[bool]  # for each model, whether its nested splits ignore the groups

    @property
    def scorer_names(self) -> dict[str, str]:
        """The name that each metric goes by, if it is one of scikit-learn's."""
        return names_of(self.metrics)

    @property
    def scorers_to_probe(self) -> dict[str, Any]:
        """Each metric's scorer, or its name in scikit-learn, which tells more with no probing."""
        return self.work.scorers | {key: x for key, x in self.metrics.items() if isinstance(x, str)}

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
    threshold: Threshold = None,
    keys: Sequence[str] = (),
) -> Setup:
    """Check the user's inputs, and return them in the form that an `Experiment` takes.

    `keys` stand for the models in fit parameters named ``estimator_<key>__*``. By default the
    models' names do; `ModelComparator` passes "a" and "b".
    """
    refuse_lazy(X=X, y=y)
    target, chosen = read_task(estimators, y, scoring)
    if isinstance(target.values, Encoded):
        target = target._replace(values=replace(target.values, columns=column_labels(y)))
    classification = isinstance(target.values, Encoded)
    metrics = check_metrics(chosen, classification)
    if pos_label is not None and not classification:
        raise ValueError(f"pos_label={pos_label!r} needs classifiers, and these models are none.")

    segments = select_segments(segments, X, count_rows(X) or 0)
    # Rows are paired by position, so pandas inputs whose indexes are in different orders would be
    # mismatched silently.
    check_same_order(X=X, y=y, groups=groups, times=times, **segment_inputs(segments), **params)
    if times is not None:
        refuse_times_with_groups(groups)
    X = _check_features(X, target.y, estimators)
    n_rows = count_rows(X) or 0
    encoded = None if groups is None else encode_groups(groups, n_rows)
    params = {name: _sliceable(name, value, n_rows) for name, value in params.items()}

    models, scorers = tuple(estimators.values()), make_scorers(metrics)
    group_ids = encoded.decode() if encoded else None
    params, own_params = part_by_model(params, keys or list(estimators), models)
    routes = route(models, scorers, scoring is None, cv, group_ids, params, own_params)
    probe = None
    if target.values is not None:
        probe = Probe(target.y, classification=classification, X=X, params=routes.score)
    in_segments = None if segments is None else read_segments(segments, n_rows)
    # The probe gives scorers the positive label, and adapts those that misread the target.
    scorers = probe.prepare(scorers, pos_label) if probe else scorers
    pos_label = pos_label.item() if isinstance(pos_label, np.generic) else pos_label
    cutters = read_cutters(threshold, list(estimators), target.values, pos_label)
    to_cut = {x.name: _method_to_cut(models[model], x) for model, x in cutters.items()}
    check_one_scale(threshold, {name: x == "predict_proba" for name, x in to_cut.items() if x})
    weights = {
        metric: check_weights(routed["sample_weight"], n_rows)
        for metric, routed in routes.score.items()
        if routed.get("sample_weight") is not None
    }
    offered = next(iter(weights.values()), None)
    if offered is None and not get_config()["enable_metadata_routing"]:
        offered = params["sample_weight"] if count_rows(params.get("sample_weight")) else None
    return Setup(
        work=Workload(
            X=X,
            y=target.y,
            names=tuple(estimators),
            estimators=models,
            scorers=scorers,
            routes=routes,
            classification=classification,
            segments=in_segments,
            segment_labels=find_segment_labels(target.values, in_segments),
            prediction_shape=None if target.values is None else target.values.shape[1:],
            labels=labels_of_outputs(target.values),
            cutters=cutters,
        ),
        n_rows=n_rows,
        y=target.values,
        groups=encoded,
        times=None if times is None else read_times(times, n_rows),
        split_params=routes.split | ({"groups": group_ids} if encoded else {}),
        metrics=metrics,
        probe=probe,
        pos_label=pos_label,
        is_default_metric=chosen is None,
        weights=weights,
        offered_weights=offered,
        index=X.index if has_index(X) else None,
        tunes_across_groups=[
            groups is not None and tunes_across_groups(name, model, fit_params)
            for (name, model), fit_params in zip(estimators.items(), routes.fit, strict=True)
        ],
    )


def _method_to_cut(estimator: Any, cutter: Cutter) -> str | None:
    """Check a threshold before the fits. Return None if the model shows its methods only later."""
    methods = [x for x in CUT_METHODS if hasattr(estimator, x)]
    if not methods and any(has_method(estimator, x) for x in CUT_METHODS):
        return None
    method = method_to_cut(cutter.name, methods)
    check_in_range(cutter.name, cutter.threshold, method)
    return method


def _check_features(X: Any, y: Any, estimators: Mapping[str, Any]) -> Any:
    """Return `X` in a form that can be cut by rows, after checking its length and shape."""
    if count_rows(X) is None and not hasattr(X, "__array__"):
        raise TypeError(
            f"X must be an array, a data frame, a sparse matrix or a list; got {type(X).__name__}."
        )
    (X,) = indexable(X)
    n_rows = count_rows(X) or 0
    if y is not None:
        check_length("y", count_rows(y) or 0, "X", n_rows)
    for name, estimator in estimators.items():
        is_square = getattr(X, "shape", None) == (n_rows, n_rows)
        if get_tags(estimator).input_tags.pairwise and not is_square:
            raise ValueError(f"{name} takes a precomputed kernel, so X must be a square array.")
    return X


def _sliceable(name: str, value: Any, n_rows: int) -> Any:
    """Return a fit parameter in a form that can be cut by rows, if it has an entry for each."""
    length = count_rows(value)
    # sample_weight must match the rows. A name that merely ends so, such as eval_sample_weight,
    # may belong to other rows.
    must_fit_rows = name.rpartition("__")[2] == "sample_weight" and length is not None
    if must_fit_rows or (name.endswith("sample_weight") and length == n_rows):
        return check_weights(value, n_rows)
    return indexable(value)[0] if length == n_rows else value


def has_frozen_step(estimator: Any) -> bool:
    """Tell whether any part of a model is frozen, and so may have seen the test rows."""
    return any(isinstance(part, FrozenEstimator) for part in parts(estimator))


def is_fitted(estimator: BaseEstimator) -> bool:
    """Tell whether an estimator has learned something that cloning discards, to the user's loss."""
    if is_search(final_step(estimator)):
        return False  # to run it again in each split is the nested answer that is wanted

    def passes_as_fitted(model: Any) -> bool:
        try:
            check_is_fitted(model)
        except (NotFittedError, TypeError):
            return False
        return True

    # A stateless or frozen estimator passes whether or not it was fitted.
    return passes_as_fitted(estimator) and not passes_as_fitted(clone(estimator))


def tunes_across_groups(name: str, estimator: BaseEstimator, fit_params: Mapping[str, Any]) -> bool:
    """Tell whether a cross-validation inside a model ignores the groups.

    Such a model is tuned with rows of one group on both sides of its inner splits. A nested
    splitter that needs the groups and would not get them is refused, since it would fail in the
    first fit.
    """
    # The `cv` of each part that draws splits. A part with no `cv`, or with a text such as "prefit",
    # draws none, and neither does a frozen part or a chain with cv=None.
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
    """Tell whether a part is a racing search that gets the groups, and draws its own folds.

    Such a search keeps groups whole even though its `cv` is only a number.
    """
    is_ours = type(search).__module__.startswith("sklcompare.")
    return is_ours and is_number_of_folds(search.cv) and "groups" in fit_params


def wants_groups(cv: Any) -> bool:
    """Tell whether a splitter uses groups, as ``GroupKFold`` does."""
    return bool(get_routing_for_object(cv).consumes("split", ["groups"]))
