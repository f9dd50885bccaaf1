"""The metrics of a held-out comparison, and what each asks of a model."""

import inspect
from dataclasses import dataclass
from typing import Any, Literal, TypeAlias

from sklearn.metrics import get_scorer

from ..._labels import Label
from ..scoring import check_metrics, is_sklearn_scorer

Target: TypeAlias = Literal["labels", "numbers"]


@dataclass(frozen=True, kw_only=True)
class Metric:
    name: str
    scorer_name: str | None  # scikit-learn's, unless it comes from make_scorer
    scorer: Any
    methods: tuple[str, ...]  # the prediction methods that it can use, the best first
    target: Target | None  # None for a user's own function of `predict`
    default_positive: Label | None  # the label that it scores for want of being told


def read_metrics(scoring: Any, classification: bool) -> list[Metric]:
    """Return the metrics, the main one first. `classification` decides only the default."""
    return [_describe(*item) for item in check_metrics(scoring, classification).items()]


def _describe(name: str, given: Any) -> Metric:
    scorer = get_scorer(given) if isinstance(given, str) else given
    if not is_sklearn_scorer(scorer):
        raise TypeError(
            f"scoring holds the bare function {getattr(given, '__name__', given)!r}, which does "
            "not say whether higher is better, nor what it takes. Wrap a function of (y_true, "
            "y_pred) in sklearn.metrics.make_scorer, with greater_is_better=False for a loss."
        )
    # Scorers have no public way to tell any of this.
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
    return Metric(
        name=name,
        scorer_name=given if isinstance(given, str) else None,
        scorer=scorer,
        methods=methods,
        target=target,
        default_positive=parameters["pos_label"].default if uses_default else None,
    )
