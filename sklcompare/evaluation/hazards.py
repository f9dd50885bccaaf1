"""Parts of an estimator through which test rows or their groups can leak into a fit."""

from collections.abc import Mapping
from typing import Any

from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.frozen import FrozenEstimator
from sklearn.multioutput import ClassifierChain, RegressorChain
from sklearn.preprocessing import TargetEncoder
from sklearn.utils.metadata_routing import get_routing_for_object
from sklearn.utils.validation import check_is_fitted

from .estimators import parts


def has_frozen_step(estimator: Any) -> bool:
    return any(isinstance(part, FrozenEstimator) for part in parts(estimator))


def is_fitted(estimator: Any) -> bool:
    """Tell whether an estimator has learned something that cloning discards."""

    def passes_as_fitted(model: Any) -> bool:
        try:
            check_is_fitted(model)
        except (NotFittedError, TypeError):
            return False
        return True

    # A stateless or frozen estimator passes whether or not it was fitted.
    return passes_as_fitted(estimator) and not passes_as_fitted(clone(estimator))


def tunes_across_groups(name: str, estimator: Any, fit_params: Mapping[str, Any]) -> bool:
    """Tell whether a nested cross-validation ignores the groups; refuse one that lacks them."""
    nested = [
        part.cv
        for part in parts(estimator)
        if hasattr(part, "get_params")
        and not isinstance(part, FrozenEstimator | TargetEncoder)
        and not (isinstance(part, ClassifierChain | RegressorChain) and part.cv is None)
        and not isinstance(part.get_params(deep=False).get("cv", ""), str)
    ]
    if any(map(wants_groups, nested)) and not any(key.endswith("groups") for key in fit_params):
        raise ValueError(
            f"{name} holds a splitter that needs the groups, which reach it only with "
            "sklearn.set_config(enable_metadata_routing=True), and only through estimators that "
            "pass groups on, as searches do."
        )
    return not all(map(wants_groups, nested))


def wants_groups(cv: Any) -> bool:
    return bool(get_routing_for_object(cv).consumes("split", ["groups"]))
