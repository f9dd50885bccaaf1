"""The target of a cross-validation, and the task that the models and the target make of it.

`prepare` calls `read_task`, and `compare_search` calls `read_target`. Models, scorers and splitters
get the user's own ``y``, cut by rows alone. The folds, the record and the diagnostics work on our
own copy of it, as label codes or as floats.
"""

import math
from collections.abc import Mapping
from typing import Any, NamedTuple

from scipy import sparse
from sklearn.utils import get_tags, indexable

from .._input.default_scoring import default_scoring, goals_of_searches, own_score
from .._input.estimators import check_estimators, has_method, parts, recipe, steps_of
from .._input.frames import unboxed
from .._input.labels import Encoded, encode_labels, has_fractions, seem_labels
from .._input.scorers import (
    PREDICTION_METHODS,
    Scorer,
    check_metrics,
    is_sklearn_scorer,
    make_scorers,
    parts_of,
    target_of,
    usual_metric,
)
from .._input.validation import as_array, check_finite, flatten_column
from .._typing import Array

# A sparse target is made dense, and so is every prediction of it. A larger one is refused, since it
# could exhaust the memory. The value is a judgement.
MAX_SPARSE_CELLS = 10**8


class Target(NamedTuple):
    """The target in two forms: as the models get it, and as label codes or floats."""

    y: Any  # for the models
    # None where they predict neither labels nor numbers, as for survival times or clusters.
    values: Encoded | Array | None


def read_task(estimators: Mapping[str, Any], y: Any, scoring: Any) -> tuple[Target, Any]:
    """Return the target, and the `scoring` to use: None stands for accuracy or R².

    The task comes from the estimators' tags. Where those name none, it is inferred from the scorers
    or from the target. Models that predict no target, such as clusterers, get `y` unread.
    """
    task = check_estimators(estimators)
    scorers = _scorers_named(estimators, scoring)
    _check_can_be_scored(estimators, scorers)
    is_supervised = task in ("classifier", "regressor") or (
        task is None and any(get_tags(x).target_tags.required for x in estimators.values())
    )
    if y is None and is_supervised:
        raise ValueError("The comparison requires y to be passed, but the target y is None.")
    may_predict_y = task is None and all(has_method(x, "predict") for x in estimators.values())

    # Accuracy or R² becomes the default only where there is no doubt of the task.
    usual, is_sure = None, False
    if y is None or not (is_supervised or may_predict_y):
        target = Target(indexable(y)[0], None)
    else:
        array = _read_array(y)
        task, is_sure = (task, True) if task else _task_of_target(estimators, array, scorers)
        target = read_target(y, array, classification=task == "classifier")
        usual = usual_metric(array, classification=task == "classifier") if is_sure else None
    if scoring is None:
        scoring = default_scoring(estimators, usual)
        if scoring is own_score and not is_sure:
            _check_same_score(estimators, scores_features=target.values is None)
    return target, scoring


def read_target(y: Any, array: Array | None = None, *, classification: bool) -> Target:
    """Check the target of classifiers or of regressors. `array` holds it, if it has been read."""
    array = _read_array(y) if array is None else array
    # Such a target, like the (event, time) records of survival models, is passed on unread.
    if array.ndim > 2 or array.dtype.names:
        return Target(indexable(y)[0], None)
    values: Encoded | Array
    if classification:
        values = encode_labels("y", array)
        if len(values.values) < 2:
            raise ValueError(
                f"y holds one class only ({values.values[0]!r}); classifiers need at least two."
            )
    else:
        values = check_finite("y", array).copy()
    if sparse.issparse(y):  # which cross_val_score refuses, as most models do
        y = array
    elif array.dtype.kind == "O":
        y = unboxed(y, values.decode() if isinstance(values, Encoded) else values)
    return Target(indexable(y)[0], values)


def _read_array(y: Any) -> Array:
    """Return the target as a dense array, flat where it has one column."""
    if sparse.issparse(y) and math.prod(y.shape) > MAX_SPARSE_CELLS:
        raise ValueError(
            f"y is sparse with shape {y.shape}, and the record keeps it and every prediction "
            f"dense, which is done for up to {MAX_SPARSE_CELLS:,} cells. Use fewer labels; or pass "
            "cross_validate's scores to compare_scores, or sparse predictions to "
            "fscore_permutation_test."
        )
    return flatten_column(as_array("y", y.toarray() if sparse.issparse(y) else y))


def _scorers_named(estimators: Mapping[str, Any], scoring: Any) -> list[Scorer]:
    """Return the scorers that the user named, in `scoring` or else in the searches."""
    if scoring is None:
        goals = goals_of_searches(estimators)
        metrics = {name: goal.scorer for name, goal in goals.items() if goal}
    else:
        metrics = check_metrics(scoring, classification=False)
    return list(make_scorers(metrics).values())


def _check_can_be_scored(estimators: Mapping[str, Any], scorers: list[Scorer]) -> None:
    """Refuse a model that offers nothing to score, such as a bare transformer."""
    if not all(map(is_sklearn_scorer, scorers)):
        return  # a plain function may ask anything of a model
    for name, estimator in estimators.items():
        if not any(has_method(estimator, method) for method in (*PREDICTION_METHODS, "score")):
            raise TypeError(
                f"{name} can neither predict nor score. A transformer belongs in a pipeline, "
                "before a classifier or a regressor."
            )


def _task_of_target(
    estimators: Mapping[str, Any], array: Array, scorers: list[Scorer]
) -> tuple[str, bool]:
    """Return the task of models whose tags name none, and whether there is no doubt of it.

    A scorer that needs labels or numbers decides first, and otherwise the target's values do.
    """
    for scorer in scorers:
        if kind := target_of(parts_of(scorer)):
            return "classifier" if kind == "labels" else "regressor", True
    if array.dtype.names:
        return "survival", True
    if has_fractions(array):
        return "regressor", True
    # Whole numbers may be counts or grades. Taken for numbers, labels lose only their own tests.
    inner = (x for x in parts(list(estimators.values())) if hasattr(x, "__sklearn_tags__"))
    holds_regressor = any(get_tags(part).estimator_type == "regressor" for part in inner)
    if isinstance(array.flat[0], str) or (seem_labels(array) and not holds_regressor):
        return "classifier", True
    return "regressor", False


def _check_same_score(estimators: Mapping[str, Any], *, scores_features: bool) -> None:
    """Refuse to compare the models' own scores, where those may measure different things.

    One class's score may be a total and another's a mean. And a score of the features alone, such
    as a likelihood, is in the units that the steps before the model leave them in.
    """
    steps = {name: steps_of(estimator) for name, estimator in estimators.items()}
    # Each dict keeps one model for each distinct key, so two entries name two models that differ.
    by_method = {
        getattr(type(x[-1]), "score", None) if x else None: name for name, x in steps.items()
    }
    by_units = {tuple(map(recipe, x[:-1])): name for name, x in steps.items()}
    if len(by_method) > 1:
        first, second, *_ = by_method.values()
        cause = "are not known to be classifiers or regressors, and their own score methods"
    elif scores_features and len(by_units) > 1:
        first, second, *_ = by_units.values()
        cause = "score the features after different steps, and so their own scores"
    else:
        return
    raise ValueError(
        f"{first} and {second} {cause} may measure different things. Name the metric with scoring; "
        "if the two do agree, pass scoring=lambda model, X, y=None: model.score(X, y)."
    )
