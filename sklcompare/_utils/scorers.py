"""Scorers: what each asks of a model, and stand-ins that give them outputs made once.

Scorers have no public way to tell what they need, so this file alone reads their private
attributes.
"""

import difflib
import inspect
import math
import numbers
from collections.abc import Callable, Mapping, Set
from copy import copy, deepcopy
from dataclasses import dataclass, field, replace
from functools import partial, update_wrapper, wraps
from typing import Any, Literal, NamedTuple, TypeAlias

import numpy as np
from sklearn.metrics import (
    accuracy_score,
    check_scoring,
    class_likelihood_ratios,
    get_scorer,
    get_scorer_names,
    make_scorer,
    max_error,
    r2_score,
)
from sklearn.utils import ClassifierTags, RegressorTags, Tags, TargetTags, get_tags
from sklearn.utils.multiclass import type_of_target

from .frames import check_same_order, has_index, take
from .labels import Label
from .metrics import LIKELIHOOD_RATIOS, UNNAMED
from .validation import Array, flatten_column

PREDICTION_METHODS = ("predict", "predict_proba", "predict_log_proba", "decision_function")

TargetKind: TypeAlias = Literal["labels", "numbers"]
Scorer: TypeAlias = Callable[..., Any]  # of (estimator, X, y)

_SKLEARN_SCORER = type(get_scorer("accuracy"))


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


def usual_metric(target: Any, *, classification: bool) -> str | None:
    """Return the default metric of a task, or None if it cannot score this target."""
    if target.ndim > 2 or target.dtype.names:  # such as survival times with their events
        return None
    if not classification:
        return "r2"
    is_scored = target.ndim == 1 or type_of_target(target) == "multilabel-indicator"
    return "accuracy" if is_scored else None


def make_scorers(metrics: Mapping[str, Any]) -> dict[str, Any]:
    return {metric: check_scoring(scoring=scorer) for metric, scorer in metrics.items()}


def is_sklearn_scorer(scorer: Any) -> bool:
    return isinstance(scorer, _SKLEARN_SCORER)


class ScorerParts(NamedTuple):
    function: Callable[..., Any]  # inside make_scorer and any partial
    keywords: dict[str, Any]  # those that make_scorer and the partials hold for it
    parameters: Mapping[str, inspect.Parameter]
    methods: tuple[str, ...]  # the prediction methods that it can use; none for a plain function

    @property
    def module(self) -> str:
        return getattr(self.function, "__module__", None) or ""

    @property
    def is_from_sklearn(self) -> bool:
        return bool(self.methods) and self.module.startswith("sklearn.")

    def accepts(self, keyword: str) -> bool:
        kinds = [parameter.kind for parameter in self.parameters.values()]
        return keyword in self.parameters or inspect.Parameter.VAR_KEYWORD in kinds


def parts_of(scorer: Any) -> ScorerParts:
    function, keywords, methods = scorer, {}, ()
    if is_sklearn_scorer(scorer):
        function, keywords, methods = scorer._score_func, scorer._kwargs, scorer._response_method
    while isinstance(function, partial):
        keywords = function.keywords | keywords
        function = function.func
    parameters = inspect.signature(function).parameters
    return ScorerParts(
        function, keywords, parameters, (methods,) if isinstance(methods, str) else tuple(methods)
    )


@dataclass(frozen=True)
class Handling:
    """What a scorer needs beyond its rows of X and y, as a `Probe` found out."""

    row_keywords: Mapping[str, Any] = field(default_factory=dict)  # that have a value for each row
    # Set only where the scorer would otherwise fail, or pair the wrong rows.
    takes_array: bool = False  # y as a flat array, in place of the user's container
    prediction_ndim: int | None = None  # 1 for flat predictions, and 2 for a column


def handling_of(scorer: Any) -> Handling:
    return getattr(scorer, "sklcompare_handling", Handling())


def with_keywords(scorer: Any, **keywords: Any) -> Any:
    """Return a copy of a scorer that gives its function these keywords."""
    if is_sklearn_scorer(scorer):
        changed = copy(scorer)
        changed._kwargs = scorer._kwargs | keywords
        return changed
    changed = partial(scorer, **keywords)
    vars(changed)["sklcompare_handling"] = handling_of(scorer)
    return changed


def with_handling(scorer: Any, **changes: Any) -> Any:
    """Return a copy of a scorer that `score_rows` handles so. It is still a scorer of its kind."""
    changed = with_keywords(scorer)
    changed.sklcompare_handling = replace(handling_of(scorer), **changes)
    return changed


def score_rows(scorer: Scorer, rows: Array, model: Any, X: Any, *y: Any, **params: Any) -> Any:
    """Call a prepared scorer on some rows, whose positions in all the data are `rows`."""
    handling = handling_of(scorer)
    if keywords := {key: take(x, rows) for key, x in handling.row_keywords.items()}:
        scorer = with_keywords(scorer, **keywords)
    if handling.takes_array:
        y = (flatten_column(np.asarray(*y)),)
    if handling.prediction_ndim:
        model = _ReshapingEstimator(model, handling.prediction_ndim)
    return scorer(model, X, *y, **params)


def with_scores_of(scorer: Any, label: Label, *, as_flags: bool) -> Any:
    """Return a scorer whose function, which lacks `pos_label`, gets the scores of `label`.

    With `as_flags`, it also gets 1 for that label and 0 for the other, true or predicted.
    """
    changed = with_keywords(scorer, pos_label=label)
    takes_labels = "predict" in parts_of(scorer).methods
    changed._score_func = _WithoutPosLabel(scorer._score_func, as_flags, takes_labels)
    return changed


class _WithoutPosLabel:
    """scikit-learn picks the column by the keyword `pos_label`, and then passes it on."""

    def __init__(self, function: Callable[..., Any], as_flags: bool, takes_labels: bool) -> None:
        update_wrapper(self, function, updated=())
        self.function, self.as_flags, self.takes_labels = function, as_flags, takes_labels

    def __call__(self, y_true: Any, output: Any, *, pos_label: Label, **keywords: Any) -> Any:
        if self.as_flags:
            y_true = (np.asarray(y_true) == pos_label).astype(int)
            if self.takes_labels:
                output = (np.asarray(output) == pos_label).astype(int)
        return self.function(y_true, output, **keywords)


def predict_in_order(method: Callable[[Any], Any], X: Any, name: str) -> Any:
    """Call a prediction method, and refuse an output that says its rows are in another order."""
    rows = X.copy(deep=False) if has_index(X) else None  # a model may sort X in place
    output = method(X)
    check_same_order(X=rows, **{name: output})
    return output


class _Proxy:
    """Stands in for a fitted estimator, and leaves its prediction methods to `_predict`."""

    def __init__(self, estimator: Any) -> None:
        self._estimator = estimator

    @property  # type: ignore[misc]
    def __class__(self) -> Any:
        return type(self._estimator)  # so that scikit-learn's errors name the user's model

    def __sklearn_tags__(self) -> Any:
        return get_tags(self._estimator)

    def __getitem__(self, step: Any) -> Any:
        return self._estimator[step]

    def __getattr__(self, name: str) -> Any:
        attribute = getattr(self._estimator, name)
        if name not in PREDICTION_METHODS:
            return attribute

        @wraps(attribute)
        def method(X: Any, *args: Any, **keywords: Any) -> Any:
            return attribute(X, *args, **keywords) if args or keywords else self._predict(name, X)

        return method

    def _predict(self, method: str, X: Any) -> Any:
        raise NotImplementedError


class RememberingEstimator(_Proxy):
    """Computes each raw output on the test rows once, whatever rows it is asked about.

    scikit-learn's own cache holds outputs after `pos_label` has been applied, and so hands
    one scorer the column of another.
    """

    def __init__(self, estimator: Any, test_rows: Callable[[], Any]) -> None:
        super().__init__(estimator)
        self._test_rows = test_rows
        self._outputs: dict[str, Any] = {}

    def _predict(self, method: str, X: Any) -> Any:
        if method not in self._outputs:
            predict = getattr(self._estimator, method)
            self._outputs[method] = predict_in_order(predict, self._test_rows(), f"{method}(X)")
        return deepcopy(self._outputs[method])  # a scorer may change its input in place


class ReplayingEstimator(_Proxy):
    """Lets `recall(method, X)` answer for an estimator, which is asked where that gives None.

    With `classifies`, it passes for a classifier exactly if it has ``classes_``, whatever its tags
    say. scikit-learn's scorers need those of a classifier, and pick a label's column by them.
    """

    def __init__(
        self, estimator: Any, recall: Callable[[str, Any], Any], *, classifies: bool = False
    ) -> None:
        super().__init__(estimator)
        self._recall, self._classifies = recall, classifies

    def __sklearn_tags__(self) -> Any:
        tags = get_tags(self._estimator)
        if not self._classifies:
            return tags
        has_classes = hasattr(self._estimator, "classes_")
        return replace(tags, estimator_type="classifier" if has_classes else None)

    def _predict(self, method: str, X: Any) -> Any:
        output = self._recall(method, X)
        if output is None:
            return predict_in_order(getattr(self._estimator, method), X, f"{method}(X)")
        return output


class _ReshapingEstimator(_Proxy):
    """Predicts one value a row either flat or as a column, whichever the estimator gives."""

    def __init__(self, estimator: Any, ndim: int) -> None:
        super().__init__(estimator)
        self._ndim = ndim

    def _predict(self, method: str, X: Any) -> Any:
        output = getattr(self._estimator, method)(X)
        if method != "predict" or np.ndim(output) == self._ndim:
            return output
        if np.shape(output)[1:] not in ((), (1,)):
            return output
        return np.asarray(output).reshape(-1 if self._ndim == 1 else (-1, 1))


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

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        metric = r2_score if self.classes_ is None else accuracy_score
        return float(metric(y, self.outputs["predict"], sample_weight=sample_weight))

    def __sklearn_tags__(self) -> Any:
        target = TargetTags(required=True)
        if self.classes_ is None:
            return Tags("regressor", target, regressor_tags=RegressorTags())
        return Tags("classifier", target, classifier_tags=ClassifierTags())


@dataclass(frozen=True, kw_only=True)
class HeldOutMetric:
    name: str
    scorer_name: str | None  # scikit-learn's, unless the scorer is the user's own
    scorer: Scorer
    methods: tuple[str, ...]  # the prediction methods that it can use, the best first
    target: TargetKind | None  # None for a user's own function of `predict` or of a model
    is_default: bool = False  # whether the user chose no metric

    @property
    def takes_model(self) -> bool:
        """Whether it is a plain ``scorer(estimator, X, y)``."""
        return not is_sklearn_scorer(self.scorer)


def read_metrics(
    scoring: Any, classification: bool, *, has_models: bool = False
) -> list[HeldOutMetric]:
    """Return the metrics, the main one first. `classification` decides only the default."""
    if isinstance(scoring, list | tuple) and any(map(callable, scoring)):
        names = [_function_name(given) if callable(given) else given for given in scoring]
        if len(set(names)) < len(names):
            raise ValueError(f"scoring holds {names}; give them different names in a dict.")
        scoring = dict(zip(names, scoring, strict=True))
    metrics = []
    for name, given in check_metrics(scoring, classification).items():
        scorer = get_scorer(given) if isinstance(given, str) else given
        parts = parts_of(scorer)
        if not parts.methods:
            _check_plain_function(scorer, has_models)
        metrics.append(
            HeldOutMetric(
                name=name,
                scorer_name=given if isinstance(given, str) else None,
                scorer=scorer,
                methods=parts.methods or ("predict",),
                target=target_of(parts),
                is_default=scoring is None,
            )
        )
    return metrics


def weighted_scorer(metric: HeldOutMetric) -> Any:
    """Return a scorer that takes positive weights, which some of scikit-learn's names do not."""
    parts = parts_of(metric.scorer)
    if parts.keywords.get("sample_weight") is not None:
        raise ValueError(
            f"{metric.name} holds its own sample_weight, which the call's would replace. Give "
            "the weights once."
        )
    if parts.accepts("sample_weight"):
        return metric.scorer
    if metric.scorer_name == "neg_max_error":
        return make_scorer(lambda y, predicted, sample_weight=None: -max_error(y, predicted))
    if metric.scorer_name in LIKELIHOOD_RATIOS:
        is_positive = metric.scorer_name == "positive_likelihood_ratio"
        return make_scorer(
            _likelihood_ratio, greater_is_better=is_positive, of_positives=is_positive
        )
    raise ValueError(
        f"{metric.name} cannot weight its rows: its function has no sample_weight parameter. "
        "Leave out sample_weight, or choose another metric."
    )


def _likelihood_ratio(
    y: Any, predicted: Any, *, of_positives: bool, pos_label: Label = 1, sample_weight: Any = None
) -> float:
    if len(np.unique(y)) > 2:
        raise ValueError("A likelihood ratio needs two classes.")
    positive, negative = class_likelihood_ratios(
        y == pos_label, predicted == pos_label, sample_weight=sample_weight
    )
    return float(positive if of_positives else negative)


def _function_name(scorer: Scorer) -> str:
    return getattr(parts_of(scorer).function, "__name__", UNNAMED)


def _check_plain_function(function: Scorer, has_models: bool) -> None:
    parameters = inspect.signature(function).parameters.values()
    positional = [p.name for p in parameters if p.kind <= p.POSITIONAL_OR_KEYWORD]
    takes_any = any(p.kind == p.VAR_POSITIONAL for p in parameters)
    takes_model = takes_any or (len(positional) >= 3 and not positional[0].startswith("y"))
    if not takes_model:
        raise TypeError(
            f"scoring holds the bare function {_function_name(function)!r}, which does not say "
            "whether higher is better, nor what it takes. Wrap a function of (y_true, y_pred) in "
            "sklearn.metrics.make_scorer, with greater_is_better=False for a loss."
        )
    if not has_models:
        raise TypeError(
            f"scoring holds {_function_name(function)!r}, a function of (estimator, X, y), which "
            "needs the models. Pass them to compare_fitted, or wrap a function of (y_true, "
            "y_pred) in sklearn.metrics.make_scorer."
        )


def target_of(parts: ScorerParts) -> TargetKind | None:
    """Tell what kind of target a scorer takes, where that shows."""
    if parts.methods and "predict" not in parts.methods:
        return "labels"  # only labels have probabilities and scores, whatever measures them
    if parts.is_from_sklearn:
        return "numbers" if parts.module.endswith("._regression") else "labels"
    return None
