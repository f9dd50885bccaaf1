"""The estimators under comparison: their kind, names, parts and seeds."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from sklearn.base import clone, is_classifier, is_regressor
from sklearn.frozen import FrozenEstimator
from sklearn.pipeline import Pipeline

from .._text import make_distinct


def check_estimators(estimators: Mapping[str, Any]) -> bool:
    """Refuse what cannot be compared, and tell whether these are classifiers."""
    for name, estimator in estimators.items():
        if isinstance(estimator, type):
            raise TypeError(f"{name} is a class; pass an instance instead: {estimator.__name__}().")
        if isinstance(estimator, FrozenEstimator):
            raise ValueError(
                f"{name} is a FrozenEstimator, which is never refitted and would be scored on "
                "its own training rows. For fitted models and a held-out set, use compare_fitted."
            )
        # Asked of the class, since a stack has no predict until it is fitted.
        if not all(hasattr(type(estimator), method) for method in ("get_params", "fit", "predict")):
            raise TypeError(
                f"{name} must be a scikit-learn estimator with fit and predict; "
                f"got {type(estimator).__name__}."
            )
        if not (is_classifier(estimator) or is_regressor(estimator)):
            raise ValueError(
                f"{name} is neither a classifier nor a regressor by its tags. If it is one, "
                "let it inherit from ClassifierMixin or RegressorMixin, before BaseEstimator."
            )
    by_kind = {is_classifier(estimator): name for name, estimator in estimators.items()}
    if len(by_kind) > 1:
        raise ValueError(
            f"{by_kind[True]} is a classifier and {by_kind[False]} is a regressor; "
            "compare models of one kind."
        )
    return True in by_kind


def default_names(estimators: Sequence[Any]) -> list[str]:
    finals = map(final_step, estimators)
    names = [(final if isinstance(final, type) else type(final)).__name__ for final in finals]
    return make_distinct(names, [f"({n + 1})" for n in range(len(names))])


def final_step(estimator: Any) -> Any:
    while isinstance(estimator, Pipeline) and estimator.steps:
        estimator = estimator.steps[-1][1]
    return estimator


def parts(value: Any) -> Iterator[Any]:
    """Yield every estimator and splitter inside a value, those in parameter grids too."""
    if isinstance(value, float | int | str):  # most are, and a large search holds many
        return
    children: Any = ()
    if isinstance(value, Mapping):
        children = value.values()
    elif isinstance(value, list | tuple):
        children = value
    elif isinstance(value, type):
        return
    elif hasattr(value, "get_params"):
        yield value
        if not isinstance(value, FrozenEstimator):
            children = value.get_params(deep=False).values()
    elif hasattr(value, "get_n_splits"):
        yield value
    for child in children:
        yield from parts(child)


def seeded_clone(estimator: Any, seed: int) -> Any:
    """Clone an estimator or splitter, and seed every part of it that has no seed.

    The k-th unseeded part of a class gets seed + k: the same forest is seeded alike in two
    different pipelines, and two forests in one ensemble differently.
    """
    copy = clone(estimator, safe=False)
    seen: Counter[type] = Counter()
    for part in parts(copy):
        if isinstance(part, FrozenEstimator):
            continue
        is_estimator = hasattr(part, "get_params")
        options = part.get_params(deep=False) if is_estimator else vars(part)
        if options.get("random_state", 0) is None:
            own_seed = seed + seen[type(part)]
            seen[type(part)] += 1
            if is_estimator:
                part.set_params(random_state=own_seed)
            else:
                part.random_state = own_seed
    return copy
