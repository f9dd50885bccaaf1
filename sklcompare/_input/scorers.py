"""Scorers: reading the `scoring` argument, and what each scorer asks of a model.

Cross-validation reads `scoring` with `check_metrics`, and held-out sets with `read_metrics`, which
builds on it. `_metrics.probes` then tries the scorers, and adapts them with the `with_` functions
here. Those return copies, so the user's own scorers never change.

Scorers have no public way to tell what they need, so this file alone reads their private
attributes.
"""

import difflib
import inspect
from collections.abc import Callable, Mapping, Set
from copy import copy, deepcopy
from dataclasses import dataclass, field, replace
from functools import partial, update_wrapper
from typing import Any, Literal, NamedTuple, TypeAlias

import numpy as np
from sklearn.metrics import (
    check_scoring,
    class_likelihood_ratios,
    get_scorer,
    get_scorer_names,
    make_scorer,
    max_error,
)
from sklearn.utils.metadata_routing import get_routing_for_object
from sklearn.utils.multiclass import type_of_target

from .._text import listed
from .._typing import Label
from . import clinical
from .metric_names import Call, name_of_call

PREDICTION_METHODS = ("predict", "predict_proba", "predict_log_proba", "decision_function")

UNNAMED = "score"  # the name of a metric that was given none
# The names that scikit-learn's scorers of likelihood ratios, and their functions, go by.
LIKELIHOOD_RATIOS = (
    "positive_likelihood_ratio",
    "negative_likelihood_ratio",  # the function of the next
    "neg_negative_likelihood_ratio",
)

TargetKind: TypeAlias = Literal["labels", "numbers"]
Scorer: TypeAlias = Callable[..., Any]  # of (estimator, X, y)

# The class is private, so it is taken from an instance.
_SKLEARN_SCORER = type(get_scorer("accuracy"))


def check_metrics(scoring: Any, classification: bool) -> dict[str, Any]:
    """Return {metric: scorer name or callable}, the main metric first.

    `scoring` may be a scorer's name, a callable, a list of names or a dict of named scorers. A lone
    callable gets the name `UNNAMED`. `classification` decides only what None stands for.
    """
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
    for scorer in metrics.values():
        _check_is_known(scorer)
    return metrics


def scorer_names() -> list[str]:
    """Return the names that `scoring` takes: scikit-learn's, and the four clinical ones."""
    return [*get_scorer_names(), *clinical.CLINICAL_SCORERS]


def as_scorer(scoring: Any) -> Any:
    """Return a new scorer for one of `scorer_names`, and anything else as it is."""
    if not isinstance(scoring, str) or scoring not in scorer_names():
        return scoring
    return deepcopy(clinical.CLINICAL_SCORERS.get(scoring)) or get_scorer(scoring)


def _check_is_known(scorer: Any) -> None:
    """Refuse a name that is none of `scorer_names`, and suggest the closest."""
    known = scorer_names()
    if not callable(scorer) and scorer not in known:
        close = difflib.get_close_matches(str(scorer).lower(), known, 1)
        raise ValueError(
            f"scoring holds the unknown metric {scorer!r}. "
            + (f"Did you mean {close[0]!r}? " if close else "")
            + "The names are those of sklearn.metrics.get_scorer_names(), with "
            + f"{listed(list(clinical.CLINICAL_SCORERS))}."
        )


def usual_metric(target: Any, *, classification: bool) -> str | None:
    """Return the default metric of a task, or None if it cannot score this target."""
    if target.ndim > 2 or target.dtype.names:  # such as survival times with their events
        return None
    if not classification:
        return "r2"
    is_scored = target.ndim == 1 or type_of_target(target) == "multilabel-indicator"
    return "accuracy" if is_scored else None


def make_scorers(metrics: Mapping[str, Any]) -> dict[str, Any]:
    """Turn the result of `check_metrics` into a callable scorer for each metric."""
    return {metric: check_scoring(scoring=as_scorer(x)) for metric, x in metrics.items()}


def entry_of(scorer: Scorer, key: Any, estimator: Any, *data: Any, **params: Any) -> Any:
    """Call a scorer that may return a dict of scores, and return one of them."""
    scores = scorer(estimator, *data, **params)
    return scores[key] if isinstance(scores, Mapping) else scores


def is_sklearn_scorer(scorer: Any) -> bool:
    """Tell whether a scorer came from `make_scorer` or `get_scorer`, whatever its function."""
    return isinstance(scorer, _SKLEARN_SCORER)


class ScorerParts(NamedTuple):
    """The function inside a scorer, and how the scorer calls it."""

    function: Callable[..., Any]  # inside make_scorer and any partial
    keywords: dict[str, Any]  # those that make_scorer and the partials hold for it
    parameters: Mapping[str, inspect.Parameter]
    methods: tuple[str, ...]  # the prediction methods that it can use; none for a plain function

    @property
    def module(self) -> str:
        return getattr(self.function, "__module__", None) or ""

    @property
    def is_from_sklearn(self) -> bool:
        """Whether it is a scikit-learn scorer around a function of scikit-learn's, or like one."""
        return bool(self.methods) and self.module.startswith(("sklearn.", clinical.__name__))

    def accepts(self, keyword: str) -> bool:
        """Tell whether the function takes a keyword, by name or through ``**kwargs``."""
        kinds = [parameter.kind for parameter in self.parameters.values()]
        return keyword in self.parameters or inspect.Parameter.VAR_KEYWORD in kinds


def parts_of(scorer: Any) -> ScorerParts:
    """Take apart a scikit-learn scorer or a plain function, unwrapping any partials."""
    function, keywords, methods = scorer, {}, ()
    if is_sklearn_scorer(scorer):
        function, keywords, methods = scorer._score_func, scorer._kwargs, scorer._response_method
    while isinstance(function, partial):
        # The outer keywords win, as they do in a call.
        keywords = function.keywords | keywords
        function = function.func
    parameters = inspect.signature(function).parameters
    return ScorerParts(
        function, keywords, parameters, (methods,) if isinstance(methods, str) else tuple(methods)
    )


def name_of(scorer: Any) -> str | None:
    """Return the name of the metric that a scorer computes, as `metric_names` has it, or None."""
    if isinstance(scorer, str):
        return scorer
    if type(scorer) is not _SKLEARN_SCORER:  # a subclass may score otherwise
        return None
    function, keywords, parameters, methods = parts_of(scorer)
    if isinstance(function, _WithoutPosLabel) and function.as_flags:
        function = function.function
    elif not keywords.keys() <= parameters.keys():
        return None
    name = name_of_call(Call(function, methods, keywords), is_negated=scorer._sign < 0)
    # Routing may bring keywords that the scorer does not hold.
    requests = get_routing_for_object(scorer).score.requests if name else {}
    return None if any(x for key, x in requests.items() if key != "sample_weight") else name


def names_of(metrics: Mapping[str, Any]) -> dict[str, str]:
    """Return `name_of` each metric's scorer, for those that have one."""
    return {metric: name for metric, scorer in metrics.items() if (name := name_of(scorer))}


@dataclass(frozen=True)
class Handling:
    """What a scorer needs beyond its rows of X and y, as a `Probe` found out."""

    row_keywords: Mapping[str, Any] = field(default_factory=dict)  # that have a value for each row
    # Set only where the scorer would otherwise fail, or pair the wrong rows.
    takes_array: bool = False  # y as a flat array, in place of the user's container
    prediction_ndim: int | None = None  # 1 for flat predictions, and 2 for a column
    # Whether y is a list or a column, and the scorer could not be tried without a fitted model.
    is_untried: bool = False


def handling_of(scorer: Any) -> Handling:
    """Return what `with_handling` attached to a scorer, or else the handling that does nothing."""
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
    """Return a copy of a scorer, with these fields of its `Handling` changed.

    The copy is still a scorer of its kind. `_metrics.stand_ins.score_rows` obeys the handling.
    """
    # With no keywords, this only makes the copy.
    changed = with_keywords(scorer)
    changed.sklcompare_handling = replace(handling_of(scorer), **changes)
    return changed


def with_scores_of(scorer: Any, label: Label, *, as_flags: bool) -> Any:
    """Return a scorer whose function, which lacks `pos_label`, gets the scores of `label`.

    With `as_flags`, it also gets 1 for that label and 0 for the other, true or predicted.
    """
    changed = with_keywords(scorer, pos_label=label)
    takes_labels = "predict" in parts_of(scorer).methods
    changed._score_func = _WithoutPosLabel(scorer._score_func, as_flags, takes_labels)
    return changed


class _WithoutPosLabel:
    """A metric's function, wrapped to take a `pos_label` that it does not pass on.

    scikit-learn picks the column of scores by the keyword `pos_label`, and then gives the same
    keyword to the function, which may not take it.
    """

    def __init__(self, function: Callable[..., Any], as_flags: bool, takes_labels: bool) -> None:
        update_wrapper(self, function, updated=())
        self.function, self.as_flags, self.takes_labels = function, as_flags, takes_labels

    def __call__(self, y_true: Any, output: Any, *, pos_label: Label, **keywords: Any) -> Any:
        if self.as_flags:
            y_true = (np.asarray(y_true) == pos_label).astype(int)
            if self.takes_labels:
                output = (np.asarray(output) == pos_label).astype(int)
        return self.function(y_true, output, **keywords)


@dataclass(frozen=True, kw_only=True)
class HeldOutMetric:
    """One metric of a held-out set: its scorer, and what that needs of the models and the truth."""

    name: str
    scorer_name: str | None  # from `name_of`; None if the scorer is the user's own
    is_named: bool  # whether it was given by that name, rather than as a scorer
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
    """Return the metrics of a held-out set, the main one first.

    `classification` decides only the default. `has_models` says whether the fitted models are at
    hand; with only their predictions, a plain ``scorer(estimator, X, y)`` is refused.
    """
    # A list may hold callables here, and each is named after its function.
    if isinstance(scoring, list | tuple) and any(map(callable, scoring)):
        names = [_function_name(given) if callable(given) else given for given in scoring]
        if len(set(names)) < len(names):
            raise ValueError(f"scoring holds {names}; give them different names in a dict.")
        scoring = dict(zip(names, scoring, strict=True))
    metrics = []
    for name, given in check_metrics(scoring, classification).items():
        scorer = as_scorer(given)
        parts = parts_of(scorer)
        if not parts.methods:
            _check_plain_function(scorer, has_models)
        metrics.append(
            HeldOutMetric(
                name=name,
                scorer_name=name_of(given),
                is_named=isinstance(given, str),
                scorer=scorer,
                methods=parts.methods or ("predict",),
                target=target_of(parts),
                is_default=scoring is None,
            )
        )
    return metrics


def weighted_scorer(metric: HeldOutMetric) -> Any:
    """Return a scorer of this metric that takes `sample_weight`, or refuse the metric.

    A few of scikit-learn's named scorers take no weights, and get a stand-in. The weights must be
    positive.
    """
    parts = parts_of(metric.scorer)
    if parts.keywords.get("sample_weight") is not None:
        raise ValueError(
            f"{metric.name} holds its own sample_weight, which the call's would replace. Give "
            "the weights once."
        )
    if parts.accepts("sample_weight"):
        return metric.scorer
    if metric.scorer_name == "neg_max_error":
        # Positive weights do not change which error is the largest.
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
    """Return the positive or the negative likelihood ratio, with `pos_label` as the positive."""
    if len(np.unique(y)) > 2:
        raise ValueError("A likelihood ratio needs two classes.")
    positive, negative = class_likelihood_ratios(
        y == pos_label, predicted == pos_label, sample_weight=sample_weight
    )
    return float(positive if of_positives else negative)


def _function_name(scorer: Scorer) -> str:
    return getattr(parts_of(scorer).function, "__name__", UNNAMED)


def _check_plain_function(function: Scorer, has_models: bool) -> None:
    """Refuse a function unless it is a ``scorer(estimator, X, y)`` and the models are at hand."""
    parameters = inspect.signature(function).parameters.values()
    positional = [p.name for p in parameters if p.kind <= p.POSITIONAL_OR_KEYWORD]
    takes_any = any(p.kind == p.VAR_POSITIONAL for p in parameters)
    # A metric such as f(y_true, y_pred, sample_weight) has three parameters too, so its first name
    # has to tell it apart.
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
    """Return the kind of target that a scorer takes, or None where that does not show.

    It shows in the prediction methods that the scorer asks for or, for a function of
    scikit-learn's, in the module that defines it.
    """
    if parts.methods and "predict" not in parts.methods:
        return "labels"  # only labels have probabilities and scores, whatever measures them
    if parts.is_from_sklearn:
        return "numbers" if parts.module.endswith("._regression") else "labels"
    return None
