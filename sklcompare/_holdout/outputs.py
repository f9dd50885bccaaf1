"""What each model said of the held-out rows: given as it is, or asked of a fitted estimator.

`inputs` makes one `Outputs` for each run, with `given_outputs` or `fitted_outputs`. Each output is
filed under the name of the prediction method that it stands for, so that later code treats
predictions and models alike. `truth` and `held_out_set` check the values.
"""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
from scipy import sparse
from sklearn.exceptions import NotFittedError
from sklearn.model_selection import FixedThresholdClassifier
from sklearn.utils import get_tags
from sklearn.utils.validation import check_is_fitted

from .._input.feature_names import copy_in_order, fitted_order
from .._input.isolation import copy_of
from .._input.labels import check_label_list
from .._input.scorers import PREDICTION_METHODS, HeldOutMetric, TargetKind
from .._input.thresholds import Cut
from .._input.validation import as_array, flatten_column
from .._metrics.stand_ins import predict_in_order
from .._text import listed
from .._typing import Label
from .._warnings import collected_warnings


@dataclass(frozen=True, kw_only=True)
class Outputs:
    """One model's outputs, still unchecked."""

    argument: str  # what messages call the model; no two have the same
    by_method: dict[str, Any]
    classes: tuple[Label, ...] | None
    assumed: frozenset[str] = frozenset()  # methods that only the metrics say an output is of
    read_from: str | None = None  # the method that messages name, where its output was converted
    estimator: Any = None
    column_order: list[int] | None = None  # of X for the estimator, if it was fitted on another
    returned: dict[str, Any] = field(default_factory=dict)  # by the estimator's methods
    cut: Cut | None = None  # where a threshold made its "predict"

    @property
    def is_fitted(self) -> bool:
        return self.estimator is not None

    @property
    def has_own_classes(self) -> bool:
        """Whether an estimator's classes_ leave no doubt which label each score belongs to."""
        return self.is_fitted and self.classes is not None

    @property
    def given(self) -> list[Any]:
        """The arrays that the user passed as this model's predictions."""
        made = "predict" if self.cut else None
        return [] if self.is_fitted else [x for key, x in self.by_method.items() if key != made]

    def call(self, method: str, X: Any) -> Any:
        """Return the estimator's output on the held-out rows, which it is asked for once.

        It gets a copy of X, which lasts no longer than the call.
        """
        if method not in self.returned:
            predict, name = getattr(self.estimator, method), f"{self.argument}.{method}(X)"
            output = predict_in_order(predict, copy_in_order(X, self.column_order), name)
            # The output may be a view of that copy, or a buffer that the next call reuses.
            self.returned[method] = copy_of(output)
        return self.returned[method]

    def method_for(self, metric: HeldOutMetric) -> str:
        """Return the method whose output a metric gets: the best that it can use of those here."""
        return next(method for method in metric.methods if method in self.by_method)

    def name(self, method: str) -> str:
        """Return what messages call an output, such as ``pred_a`` or ``estimator_a.predict(X)``."""
        method = self.read_from or method
        if self.is_fitted:
            return f"{self.argument}.{'predict' if method in self.assumed else method}(X)"
        return self.argument if self.assumed else f"{self.argument}[{method!r}]"

    def by_name(self) -> dict[str, Any]:
        return {self.name(method): values for method, values in self.by_method.items()}


def read_array(name: str, values: Any) -> Any:
    """Read one or two dimensions, dense or sparse, and take a single column as one."""
    if sparse.issparse(values) and values.shape[1:] not in ((), (1,)):
        return sparse.csr_array(values)
    array = flatten_column(as_array(name, values.toarray() if sparse.issparse(values) else values))
    if array.ndim > 2:
        raise ValueError(f"{name} must have one or two dimensions; got shape {array.shape}.")
    return array


def given_outputs(
    argument: str, given: Any, metrics: Sequence[HeldOutMetric], classes: tuple[Label, ...] | None
) -> Outputs:
    """Read one run's predictions: a bare array, or a dict by the names of prediction methods."""
    if callable(getattr(given, "predict", None)):
        raise TypeError(
            f"{argument} is a model; pass its predictions, or use compare_fitted or rank_fitted."
        )
    if not isinstance(given, Mapping):
        method = _method_of_bare(argument, given, metrics)
        return Outputs(
            argument=argument,
            by_method={method: given},
            classes=classes,
            assumed=frozenset([method]),
        )
    if unknown := [key for key in given if key not in PREDICTION_METHODS]:
        raise ValueError(
            f"{argument} has the key {unknown[0]!r}, but a dict of predictions takes only "
            f"{listed(list(map(repr, PREDICTION_METHODS)))}. For many models, use rank_predictions."
        )
    for metric in metrics:
        if not given.keys() & metric.methods:
            or_cut = "cut its probabilities with threshold, " * ("predict" in metric.methods)
            raise ValueError(
                f"{metric.name} needs {' or '.join(map(repr, metric.methods))}, which {argument} "
                f"lacks. Add it, {or_cut}or choose another metric with scoring."
            )
    return Outputs(argument=argument, by_method=dict(given), classes=classes)


def _method_of_bare(argument: str, given: Any, metrics: Sequence[HeldOutMetric]) -> str:
    """Return the method that a bare array is taken to come from: one that every metric can use."""
    shared = [method for method in metrics[0].methods if all(method in m.methods for m in metrics)]
    if not shared:
        wanted = ", ".join(f"{key!r}: ..." for key in dict.fromkeys(m.methods[-1] for m in metrics))
        takes_labels = any("predict" in x.methods and x.target != "numbers" for x in metrics)
        or_cut = " Or pass probabilities, and a threshold to make labels of them." * takes_labels
        raise ValueError(
            f"{listed([metric.name for metric in metrics])} take different kinds of prediction. "
            f"Pass {argument} as a dict: {{{wanted}}}.{or_cut}"
        )
    if len(shared) > 1 and "predict_proba" in shared:
        shape = read_array(argument, given).shape
        if shape[1:] == (2,):  # a decision function of two classes has one column
            return "predict_proba"
    return shared[0]


def kind_of_fitted(name: str, estimator: Any) -> TargetKind | None:
    """Refuse what is no fitted model; tell what it predicts, or None if it does not say."""
    if isinstance(estimator, type):
        raise TypeError(f"{name} is the class {estimator.__name__}; pass a fitted instance.")
    if not (hasattr(estimator, "__sklearn_tags__") and hasattr(estimator, "fit")):
        if not any(hasattr(estimator, method) for method in PREDICTION_METHODS):
            raise TypeError(
                f"{name} must be a fitted model with predict; got {type(estimator).__name__}. For "
                "predictions, use compare_predictions."
            )
        return "labels" if _classes_of(estimator) is not None else None
    try:
        check_is_fitted(_fitted_part(estimator))
    except NotFittedError as error:
        raise NotFittedError(
            f"{name} is not fitted, and nothing is fitted here. Fit it on other rows, or "
            "compare recipes by cross-validation with ModelComparator."
        ) from error
    kinds: dict[str | None, TargetKind | None]
    kinds = {"classifier": "labels", "regressor": "numbers", None: None}
    if (estimator_type := get_tags(estimator).estimator_type) not in kinds:
        raise ValueError(
            f"{name} is neither a classifier nor a regressor by its tags. Pass what it "
            "predicts to compare_predictions."
        )
    return kinds[estimator_type]


def _fitted_part(estimator: Any) -> Any:
    """Return the estimator that must have been fitted, which is nearly always the one given.

    A fixed threshold has nothing to learn, and predicts without ``fit`` around a fitted model.
    """
    if isinstance(estimator, FixedThresholdClassifier) and not hasattr(estimator, "estimator_"):
        return estimator.estimator
    return estimator


def _classes_of(estimator: Any) -> Any:
    classes = getattr(_fitted_part(estimator), "classes_", None)
    return classes if classes is not None and len(classes) else None  # a regressor's may be empty


def methods_to_call(
    argument: str, estimator: Any, kind: TargetKind | None, metrics: Sequence[HeldOutMetric]
) -> list[str]:
    """Return the method for each metric. Unless it is a classifier's, predict may give scores."""
    methods = []
    for metric in metrics:
        wanted = metric.methods if kind == "labels" else (*metric.methods, "predict")
        offered = [method for method in wanted if hasattr(estimator, method)]
        if not offered:
            raise ValueError(
                f"{metric.name} needs {' or '.join(metric.methods)}, which {argument} "
                f"({type(estimator).__name__}) lacks. Choose another metric with scoring."
            )
        methods.append(offered[0])
    return methods


def fitted_outputs(
    argument: str,
    estimator: Any,
    metrics: Sequence[HeldOutMetric],
    methods: Sequence[str],
    X: Any,
    is_multioutput: bool,
) -> Outputs:
    """Ask an estimator for its outputs, calling each method once. `methods` has one a metric."""
    model = Outputs(
        argument=argument,
        by_method={},
        classes=None,
        estimator=estimator,
        column_order=fitted_order(argument, estimator, X),
    )
    by_method, assumed = {}, set()
    for metric, method in zip(metrics, methods, strict=True):
        output = model.call(method, X)
        # A model that is no classifier may give scores or probabilities from `predict`.
        if method not in metric.methods:
            method = _method_of_bare(f"{argument}.predict(X)", output, [metric])
            assumed.add(method)
        by_method[method] = output
    classes = None
    if is_multioutput:
        for method in ("predict_proba", "predict_log_proba"):
            if isinstance(by_label := by_method.get(method), list):
                by_method[method] = np.column_stack(list(map(_chance_of_one, by_label)))
    elif set(by_method) != {"predict"}:
        classes = check_label_list(f"{argument}.classes_", _classes_of(estimator))
    if "decision_function" in by_method and len(classes or ()) == 2:
        # The curves show probabilities where there are any. No metric needs them, so they may fail.
        with suppress(Exception), collected_warnings(filters=[]):
            by_method["predict_proba"] = model.call("predict_proba", X)
    return replace(model, by_method=by_method, classes=classes, assumed=frozenset(assumed))


def _chance_of_one(probabilities: Any) -> Any:
    """Return the second class's column, from one output of a multilabel ``predict_proba``."""
    if probabilities.shape[1] != 2:
        raise ValueError(
            "With several outputs, probabilities need two classes in each; one output has "
            f"{probabilities.shape[1]}. Compare a metric of predict, or each output alone."
        )
    return probabilities[:, 1]
