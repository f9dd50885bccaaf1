"""The metrics of a held-out comparison, and what each asks of a model.

Scorers have no public way to tell that, so this file alone reads their private attributes.
"""

import inspect
from dataclasses import dataclass
from typing import Any, Literal, TypeAlias

from sklearn.metrics import get_scorer

from ..._labels import Label
from ..._metrics import UNNAMED
from ..scoring import check_metrics, is_sklearn_scorer

Target: TypeAlias = Literal["labels", "numbers"]


@dataclass(frozen=True, kw_only=True)
class HeldOutMetric:
    name: str
    scorer_name: str | None  # scikit-learn's, unless it comes from make_scorer
    scorer: Any
    methods: tuple[str, ...]  # the prediction methods that it can use, the best first
    target: Target | None  # None for a user's own function of `predict`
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
    target: Target | None = None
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
