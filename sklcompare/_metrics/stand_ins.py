"""Calling a scorer on outputs that were made once, through stand-ins for the model.

A scorer takes a model and asks it for predictions. To score segments, resamples and several metrics
without predicting again, it is handed an object that answers from stored outputs: a `StandIn` where
there is no model, or a proxy around a fitted one. The fits of `_cv`, the bootstrap and the probes
all call their scorers through `score_rows`.
"""

import math
import numbers
from collections.abc import Callable, Mapping
from contextlib import suppress
from copy import deepcopy
from dataclasses import replace
from functools import partial, wraps
from typing import Any

import numpy as np
from sklearn.metrics import accuracy_score, r2_score
from sklearn.utils import ClassifierTags, RegressorTags, Tags, TargetTags, get_tags

from .._input.frames import check_same_order, has_index, take
from .._input.isolation import copy_of
from .._input.scorers import PREDICTION_METHODS, UNNAMED, Scorer, handling_of, with_keywords
from .._input.validation import flatten_column
from .._typing import Array


def score_rows(scorer: Scorer, rows: Array, model: Any, X: Any, *y: Any, **params: Any) -> Any:
    """Call a prepared scorer on some rows, whose positions in all the data are `rows`.

    `X`, `y` and `params` are already cut to those rows. This applies what a `Probe` found that the
    scorer needs: its own keywords cut likewise, a flat target, or predictions of another shape.
    """
    handling = handling_of(scorer)
    if keywords := {key: take(x, rows) for key, x in handling.row_keywords.items()}:
        scorer = with_keywords(scorer, **keywords)
    if handling.is_untried:
        return _score_untried(partial(scorer, **params), model, X, *y)
    if handling.takes_array:
        y = (flatten_column(np.asarray(*y)),)
    if handling.prediction_ndim:
        model = _ReshapingEstimator(model, handling.prediction_ndim)
    return scorer(model, X, *y, **params)


def _score_untried(scorer: Scorer, model: Any, X: Any, y: Any) -> Any:
    """Score a target that is a list or a column, in a form that pairs its rows with predictions.

    A scorer that is at home with a column gives one score for flat predictions and for a column
    of them. Any other gets flat arrays, unless it fails on those.
    """

    def attempt(estimator: Any, target: Any) -> Any:
        with suppress(Exception):  # the last call below shows the user any error that matters
            return scorer(estimator, deepcopy(X), deepcopy(target))  # which it may change in place
        return None

    if np.ndim(y) == 2:
        flat, column = (attempt(_ReshapingEstimator(model, ndim), y) for ndim in (1, 2))
        if flat is not None and flat == column:
            return flat
    on_arrays = attempt(_ReshapingEstimator(model, 1), flatten_column(np.asarray(y)))
    return scorer(model, X, y) if on_arrays is None else on_arrays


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
        """Answer a call of a prediction method that has no argument but `X`."""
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
        if output is None:  # the scorer may use X again, so the model gets a copy
            return predict_in_order(getattr(self._estimator, method), copy_of(X), f"{method}(X)")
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
    """A model that returns fixed outputs, whatever rows it is asked about.

    Call a scorer as ``scorer(StandIn(outputs, classes), None, y)``. `outputs` maps the names of
    prediction methods to what they return. `classes` holds the sorted labels, and is None for a
    regressor.
    """

    def __init__(self, outputs: Mapping[str, Any], classes: Array | None) -> None:
        self.outputs, self.classes_ = outputs, classes

    def __getattr__(self, name: str) -> Callable[[Any], Any]:
        # `vars` avoids endless recursion while a copy has no attributes yet.
        if name not in vars(self).get("outputs", ()):
            raise AttributeError(name)

        def method(_: Any) -> Any:
            return deepcopy(self.outputs[name])  # a scorer may change its input in place

        method.__name__ = name  # by which scikit-learn tells what the output means
        return method

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """Return accuracy or R², for a scorer that calls the model's own ``score``."""
        metric = r2_score if self.classes_ is None else accuracy_score
        return float(metric(y, self.outputs["predict"], sample_weight=sample_weight))

    def __sklearn_tags__(self) -> Any:
        target = TargetTags(required=True)
        if self.classes_ is None:
            return Tags("regressor", target, regressor_tags=RegressorTags())
        return Tags("classifier", target, classifier_tags=ClassifierTags())
