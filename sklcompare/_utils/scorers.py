"""Scorers: what each asks of a model, and stand-ins that give them outputs made once.

Scorers have no public way to tell what they need, so this file alone reads their private
attributes.
"""

import difflib
import inspect
import math
import numbers
from collections.abc import Callable, Mapping, Set
from copy import deepcopy
from dataclasses import dataclass
from functools import wraps
from typing import Any, Literal, TypeAlias

import numpy as np
from sklearn.metrics import check_scoring, get_scorer, get_scorer_names
from sklearn.utils import ClassifierTags, RegressorTags, Tags, TargetTags, get_tags

from .labels import Label
from .metrics import UNNAMED
from .validation import Array

PREDICTION_METHODS = ("predict", "predict_proba", "predict_log_proba", "decision_function")

TargetKind: TypeAlias = Literal["labels", "numbers"]


def check_metrics(scoring: Any, classification: bool) -> dict[str, Any]:
    """Return {metric: scorer name or callable}, the main metric first."""
    if scoring is None:
        scoring = "accuracy" if classification else "r2"
    if isinstance(scoring, Set):
        raise TypeError(
            "scoring is a set, which has no first metric to give the verdict. Pass a list."
        )
    if isinstance(scoring, str):
        scoring = [scoring]
    if callable(scoring):
        metrics = {UNNAMED: scoring}
    elif isinstance(scoring, Mapping):
        metrics = dict(scoring)
    elif isinstance(scoring, list | tuple) and all(isinstance(name, str) for name in scoring):
        metrics = {name: name for name in scoring}
        if len(metrics) < len(scoring):
            raise ValueError(f"scoring lists a metric twice: {scoring}.")
    else:
        raise TypeError(
            "scoring must be a scorer's name, a callable, a list of names or a dict of "
            f"named scorers; got {scoring!r}."
        )
    if not metrics or not all(isinstance(metric, str) for metric in metrics):
        raise ValueError(f"scoring must hold at least one metric, named by a string: {scoring}.")
    known = get_scorer_names()
    for scorer in metrics.values():
        if not callable(scorer) and scorer not in known:
            close = difflib.get_close_matches(str(scorer), known, 1)
            raise ValueError(
                f"scoring holds the unknown metric {scorer!r}. "
                + (f"Did you mean {close[0]!r}? " if close else "")
                + "sklearn.metrics.get_scorer_names() lists them all."
            )
    return metrics


def make_scorers(metrics: Mapping[str, Any]) -> dict[str, Any]:
    return {metric: check_scoring(scoring=scorer) for metric, scorer in metrics.items()}


def is_sklearn_scorer(scorer: Any) -> bool:
    return isinstance(scorer, type(get_scorer("accuracy")))


class RememberingEstimator:
    """Stands in for a fitted estimator, and computes each raw output on the test rows once.

    scikit-learn's own cache holds outputs after `pos_label` has been applied, and so hands
    one scorer the column of another.
    """

    def __init__(self, estimator: Any, test_rows: Callable[[], Any]) -> None:
        self._estimator, self._test_rows = estimator, test_rows
        self._outputs: dict[str, Any] = {}

    @property  # type: ignore[misc]
    def __class__(self) -> Any:
        return type(self._estimator)  # so that scikit-learn's errors name the user's model

    def __sklearn_tags__(self) -> Any:
        return get_tags(self._estimator)

    def __getattr__(self, name: str) -> Any:
        attribute = getattr(self._estimator, name)
        return self._remembering(name, attribute) if name in PREDICTION_METHODS else attribute

    def _remembering(self, name: str, method: Callable[[Any], Any]) -> Callable[[Any], Any]:
        @wraps(method)
        def remembered(_: Any) -> Any:
            if name not in self._outputs:
                self._outputs[name] = method(self._test_rows())
            # A scorer may change its input in place.
            return deepcopy(self._outputs[name])

        return remembered


def read_scores(metric: str, result: Any) -> dict[str, float]:
    """Check what a scorer returned: a number or, from a lone callable, a dict of them."""
    is_dict = metric == UNNAMED and isinstance(result, Mapping) and result
    scores = {}
    for name, value in (result if is_dict else {metric: result}).items():
        value = value.item() if np.size(value) == 1 and hasattr(value, "item") else value
        if not isinstance(value, numbers.Real):
            raise TypeError(f"The scorer for {name!r} must return a number; got {value!r}.")
        if not math.isfinite(value):
            raise ValueError(
                f"The {name!r} score is {'NaN' if value != value else value}. A test fold may be "
                "too small or lack a class: use fewer folds or another metric."
            )
        scores[str(name)] = float(value)
    return scores


class StandIn:
    """Call a scorer as ``scorer(StandIn(outputs, classes), None, y)``.

    `outputs` maps the names of prediction methods to what they return. `classes` holds the
    sorted labels, and is None for a regressor.
    """

    def __init__(self, outputs: Mapping[str, Any], classes: Array | None) -> None:
        self.outputs, self.classes_ = outputs, classes

    def __getattr__(self, name: str) -> Callable[[Any], Any]:
        if name not in vars(self).get("outputs", ()):
            raise AttributeError(name)

        def method(_: Any) -> Any:
            return deepcopy(self.outputs[name])  # a scorer may change its input in place

        method.__name__ = name  # by which scikit-learn tells what the output means
        return method

    def __sklearn_tags__(self) -> Any:
        target = TargetTags(required=True)
        if self.classes_ is None:
            return Tags("regressor", target, regressor_tags=RegressorTags())
        return Tags("classifier", target, classifier_tags=ClassifierTags())


@dataclass(frozen=True, kw_only=True)
class HeldOutMetric:
    name: str
    scorer_name: str | None  # scikit-learn's, unless it comes from make_scorer
    scorer: Any
    methods: tuple[str, ...]  # the prediction methods that it can use, the best first
    target: TargetKind | None  # None for a user's own function of `predict`
    default_positive: Label | None  # the label that it scores for want of being told


def read_metrics(scoring: Any, classification: bool) -> list[HeldOutMetric]:
    """Return the metrics, the main one first. `classification` decides only the default."""
    if isinstance(scoring, list | tuple) and any(map(callable, scoring)):
        names = [_function_name(given) if callable(given) else given for given in scoring]
        if len(set(names)) < len(names):
            raise ValueError(f"scoring holds {names}; give them different names in a dict.")
        scoring = dict(zip(names, scoring, strict=True))
    return [_describe(*item) for item in check_metrics(scoring, classification).items()]


def _function_name(given: Any) -> str:
    function = given._score_func if is_sklearn_scorer(given) else given
    return getattr(function, "__name__", UNNAMED)


def _describe(name: str, given: Any) -> HeldOutMetric:
    if not (isinstance(given, str) or is_sklearn_scorer(given)):
        raise TypeError(
            f"scoring holds the bare function {_function_name(given)!r}, which does not say "
            "whether higher is better, nor what it takes. Wrap a function of (y_true, y_pred) in "
            "sklearn.metrics.make_scorer, with greater_is_better=False for a loss."
        )
    scorer = get_scorer(given) if isinstance(given, str) else given
    function, options, methods = scorer._score_func, scorer._kwargs, scorer._response_method
    methods = (methods,) if isinstance(methods, str) else tuple(methods)

    module = getattr(function, "__module__", None) or ""
    target: TargetKind | None = None
    if "predict" not in methods or module.startswith("sklearn."):
        target = "numbers" if module.endswith("._regression") else "labels"
    parameters = inspect.signature(function).parameters
    uses_default = (
        module.startswith("sklearn.")
        and "pos_label" in parameters.keys() - options.keys()
        and options.get("average", "binary") == "binary"
    )
    return HeldOutMetric(
        name=name,
        scorer_name=given if isinstance(given, str) else None,
        scorer=scorer,
        methods=methods,
        target=target,
        default_positive=parameters["pos_label"].default if uses_default else None,
    )
