"""The columns that a fitted model says it was fitted on, matched with those of X.

scikit-learn's models refuse columns in another order, but LightGBM's take them by position and say
nothing. So each model is given the columns in its own order, and what cannot be matched is refused.
"""

from collections.abc import Mapping
from typing import Any

from sklearn.compose import ColumnTransformer
from sklearn.frozen import FrozenEstimator
from sklearn.model_selection import FixedThresholdClassifier
from sklearn.pipeline import Pipeline
from sklearn.utils import _safe_indexing  # public in spite of its name

from .._text import listed
from .frames import has_index
from .isolation import copy_of
from .tables import column_names

# Where a model keeps the names: scikit-learn's way, LightGBM's two, and CatBoost's.
ATTRIBUTES = ("feature_names_in_", "feature_name_", "feature_name", "feature_names_")


def fitted_order(name: str, estimator: Any, X: Any) -> list[int] | None:
    """Return the position in X of each column of a model, or None if X needs no reordering.

    Columns of another number are left to the model, which either refuses them or picks its own. So
    are those of which it knows none, since a model that was fitted on an array makes up its names.
    """
    given, fitted = _names_of(X), _fitted_names(estimator)
    if not given or len(given) != len(fitted) or given == fitted:
        return None
    # LightGBM stores "a b" as "a_b". An exact match comes first.
    places = {column.replace(" ", "_"): place for place, column in enumerate(given)}
    places |= {column: place for place, column in enumerate(given)}
    order = [places[column] for column in fitted if column in places]
    if len(set(order)) == len(given):
        return None if order == sorted(order) else order
    # A ColumnTransformer needs no column that it drops. CatBoost checks the names itself, and other
    # models may use its attribute for the features that they have derived.
    first = _first_step(estimator)
    if not order or isinstance(first, ColumnTransformer) or hasattr(first, "feature_names_"):
        return None
    absent = [repr(column) for column in fitted if column not in places]
    unknown = [repr(given[place]) for place in sorted(set(range(len(given))) - set(order))]
    raise ValueError(
        f"{name} was fitted on other columns than those of X: X has {listed(unknown, 5)} in place "
        f"of {listed(absent, 5) if absent else 'a repeated name'}. Give X the names that the model "
        "was fitted on."
    )


def copy_in_order(X: Any, order: list[int] | None) -> Any:
    """Return a copy of X for one call, with its columns in any order that `fitted_order` gave."""
    if order is None:
        return copy_of(X)
    if hasattr(X, "num_columns"):  # an Arrow table, which scikit-learn 1.6 cannot index
        return X.select(order)
    reordered = _safe_indexing(X, order, axis=1)
    # pandas may give views of the same values.
    return copy_of(reordered) if has_index(X) else reordered


def check_one_order(estimators: Mapping[str, Any], X: Any) -> None:
    """Refuse models that were fitted on one set of columns in two orders, unless X names them."""
    if _names_of(X):
        return
    first_with: dict[frozenset[str], tuple[str, list[str]]] = {}
    for name, estimator in estimators.items():
        own = [column.replace(" ", "_") for column in _fitted_names(estimator)]
        other, others = first_with.setdefault(frozenset(own), (name, own))
        if own != others:
            raise ValueError(
                f"{other} was fitted on the columns {listed(list(map(repr, others)), 5)}, and "
                f"{name} on the same in another order: {listed(list(map(repr, own)), 5)}. X has no "
                "names, so it cannot suit both. Pass it as a data frame."
            )


def _names_of(X: Any) -> list[str]:
    """Return the names of a frame's columns as text, or nothing if X is no frame."""
    return [] if isinstance(X, Mapping) else list(map(str, column_names(X) or ()))


def _fitted_names(estimator: Any) -> list[str]:
    """Return the names of the columns that a model was fitted on, or nothing if it does not say."""
    for model in (estimator, _first_step(estimator)):
        for attribute in ATTRIBUTES:
            names: Any = getattr(model, attribute, None)
            names = names() if callable(names) else names
            if isinstance(names, list | tuple) or getattr(names, "ndim", None) == 1:
                return list(map(str, names))
    return []


def _first_step(estimator: Any) -> Any:
    """Return the fitted estimator that is the first to get X, inside scikit-learn's wrappers."""
    if isinstance(estimator, FrozenEstimator | FixedThresholdClassifier):
        return _first_step(vars(estimator).get("estimator_", estimator.estimator))
    if isinstance(estimator, Pipeline):
        steps = (step for _, step in estimator.steps if step not in (None, "passthrough"))
        return _first_step(next(steps, None))
    if "best_estimator_" in getattr(estimator, "__dict__", ()):
        return _first_step(estimator.best_estimator_)
    return estimator
