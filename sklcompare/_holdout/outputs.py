"""What each model said of the held-out rows: given as it is, or asked of a fitted estimator."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import sparse
from sklearn.base import is_classifier, is_regressor
from sklearn.exceptions import NotFittedError
from sklearn.utils.validation import check_is_fitted

from .._utils.labels import Label, check_label_list
from .._utils.scorers import HeldOutMetric
from .._utils.text import listed
from .._utils.validation import as_array, flatten_column

METHODS = ("predict", "predict_proba", "decision_function")


@dataclass(frozen=True, kw_only=True)
class Outputs:
    """One model's outputs, still unchecked."""

    argument: str
    by_method: dict[str, Any]
    classes: tuple[Label, ...] | None
    is_fitted: bool = False  # whether they come from an estimator, and so follow its classes
    is_bare: bool = False  # whether only the metrics say what they are

    def method_for(self, metric: HeldOutMetric) -> str:
        return next(method for method in metric.methods if method in self.by_method)

    def name(self, method: str) -> str:
        if self.is_fitted:
            return f"{self.argument}.{method}(X)"
        return self.argument if self.is_bare else f"{self.argument}[{method!r}]"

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
    if callable(getattr(given, "predict", None)):
        raise TypeError(f"{argument} is a model; pass its predictions, or use compare_fitted.")
    if not isinstance(given, Mapping):
        method = _method_of_bare(argument, given, metrics)
        return Outputs(argument=argument, by_method={method: given}, classes=classes, is_bare=True)
    if unknown := [key for key in given if key not in METHODS]:
        raise ValueError(
            f"{argument} has the key {unknown[0]!r}, but a dict of predictions takes only "
            f"{listed(list(map(repr, METHODS)))}."
        )
    for metric in metrics:
        if not given.keys() & metric.methods:
            raise ValueError(
                f"{metric.name} needs {' or '.join(map(repr, metric.methods))}, which {argument} "
                "lacks. Add it, or choose another metric with scoring."
            )
    return Outputs(argument=argument, by_method=dict(given), classes=classes)


def _method_of_bare(argument: str, given: Any, metrics: Sequence[HeldOutMetric]) -> str:
    shared = [method for method in metrics[0].methods if all(method in m.methods for m in metrics)]
    if not shared:
        wanted = ", ".join(f"{key!r}: ..." for key in dict.fromkeys(m.methods[-1] for m in metrics))
        raise ValueError(
            f"{listed([metric.name for metric in metrics])} take different kinds of prediction, "
            f"and nothing is ever thresholded. Pass {argument} as a dict: {{{wanted}}}."
        )
    if len(shared) > 1 and "predict_proba" in shared:
        shape = read_array(argument, given).shape
        if shape[1:] == (2,):  # a decision function of two classes has one column
            return "predict_proba"
    return shared[0]


def are_classifiers(estimators: Mapping[str, Any]) -> bool:
    """Refuse what is not a pair of fitted models of one kind, and tell which kind."""
    by_kind = {_is_fitted_classifier(name, model): name for name, model in estimators.items()}
    if len(by_kind) > 1:
        raise ValueError(
            f"{by_kind[True]} is a classifier and {by_kind[False]} is a regressor. Compare models "
            "of one kind, or pass what each predicts to compare_predictions."
        )
    return True in by_kind


def _is_fitted_classifier(name: str, estimator: Any) -> bool:
    if isinstance(estimator, type):
        raise TypeError(f"{name} is the class {estimator.__name__}; pass a fitted instance.")
    if hasattr(estimator, "__sklearn_tags__") and hasattr(estimator, "fit"):
        try:
            check_is_fitted(estimator)
        except NotFittedError as error:
            raise NotFittedError(
                f"{name} is not fitted, and compare_fitted never fits. Fit it on other rows, or "
                "compare recipes by cross-validation with ModelComparator."
            ) from error
        if not (is_classifier(estimator) or is_regressor(estimator)):
            raise ValueError(
                f"{name} is neither a classifier nor a regressor by its tags. Pass what it "
                "predicts to compare_predictions."
            )
        return bool(is_classifier(estimator))
    if not any(hasattr(estimator, method) for method in METHODS):
        raise TypeError(
            f"{name} must be a fitted model with predict; got {type(estimator).__name__}. For "
            "predictions, use compare_predictions."
        )
    return any(hasattr(estimator, sign) for sign in ("classes_", "predict_proba"))


def methods_to_call(argument: str, estimator: Any, metrics: Sequence[HeldOutMetric]) -> list[str]:
    methods = []
    for metric in metrics:
        offered = [method for method in metric.methods if hasattr(estimator, method)]
        if not offered:
            raise ValueError(
                f"{metric.name} needs {' or '.join(metric.methods)}, which {argument} "
                f"({type(estimator).__name__}) lacks. Choose another metric with scoring."
            )
        methods.append(offered[0])
    return list(dict.fromkeys(methods))


def fitted_outputs(
    argument: str, estimator: Any, methods: Sequence[str], X: Any, is_multioutput: bool
) -> Outputs:
    by_method = {method: getattr(estimator, method)(X) for method in methods}
    classes = None
    if is_multioutput:
        if isinstance(by_label := by_method.get("predict_proba"), list):
            by_method["predict_proba"] = np.column_stack(list(map(_chance_of_one, by_label)))
    elif set(methods) != {"predict"}:
        if not hasattr(estimator, "classes_"):
            raise ValueError(
                f"{argument} has no classes_ to say which label each score belongs to. Pass what "
                "it predicts to compare_predictions."
            )
        classes = check_label_list(f"{argument}.classes_", estimator.classes_)
    return Outputs(argument=argument, by_method=by_method, classes=classes, is_fitted=True)


def _chance_of_one(probabilities: Any) -> Any:
    if probabilities.shape[1] != 2:
        raise ValueError(
            "With several outputs, probabilities need two classes in each; one output has "
            f"{probabilities.shape[1]}. Compare a metric of predict, or each output alone."
        )
    return probabilities[:, 1]
