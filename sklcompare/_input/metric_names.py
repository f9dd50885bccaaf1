"""The name of the metric that a scorer computes, where it calls a function of scikit-learn's.

All that is known of a metric, its closed form included, is found by its name, and a file holds only
that. So ``make_scorer(f1_score, average="macro")`` is named ``f1_macro``. Keywords that no name
spells follow in brackets, as in ``fbeta_macro(beta=2)``. A scorer with any other keyword, or with
the opposite sign, has no name, and nothing is assumed of it.
"""

import inspect
import json
import math
import re
from collections.abc import Callable, Mapping
from contextlib import suppress
from functools import cache
from typing import Any, NamedTuple

import numpy as np
from sklearn import metrics

from . import clinical

PREDICT, PROBABILITIES = ("predict",), ("predict_proba",)
SCORES = ("decision_function", "predict_proba")  # of which scikit-learn takes the first it finds


class Call(NamedTuple):
    """How the scorer of a name calls its function. A name that starts with neg_ negates it."""

    function: Callable[..., Any]
    methods: tuple[str, ...] = PREDICT
    keywords: Mapping[str, Any] = {}  # those that differ from the function's defaults


CALLS = {
    **{
        name: Call(getattr(metrics, f"{name}_score"))
        for name in ("accuracy", "balanced_accuracy", "cohen_kappa", "r2", "explained_variance")
    },
    "matthews_corrcoef": Call(metrics.matthews_corrcoef),
    **{name: Call(getattr(clinical, name)) for name in clinical.CLINICAL_SCORERS},
    **{
        f"{family}_{average}" if average else family: Call(
            getattr(metrics, f"{family}_score"), PREDICT, {"average": average} if average else {}
        )
        for family in ("precision", "recall", "f1", "fbeta", "jaccard")
        for average in ("", "macro", "micro", "weighted", "samples")
    },
    "roc_auc": Call(metrics.roc_auc_score, SCORES),
    **{
        f"roc_auc_{pairing}{suffix}": Call(
            metrics.roc_auc_score, PROBABILITIES, {"multi_class": pairing} | average
        )
        for pairing in ("ovr", "ovo")
        for suffix, average in [("", {}), ("_weighted", {"average": "weighted"})]
    },
    "average_precision": Call(metrics.average_precision_score, SCORES),
    "top_k_accuracy": Call(metrics.top_k_accuracy_score, SCORES),
    "neg_log_loss": Call(metrics.log_loss, PROBABILITIES),
    "neg_brier_score": Call(metrics.brier_score_loss, PROBABILITIES),
    **{
        f"neg_{loss}": Call(getattr(metrics, loss))
        for loss in (
            *("zero_one_loss", "hamming_loss", "mean_pinball_loss", "median_absolute_error"),
            *("mean_absolute_error", "mean_absolute_percentage_error"),
            *("mean_squared_error", "root_mean_squared_error"),
            *("mean_squared_log_error", "root_mean_squared_log_error"),
            *("mean_poisson_deviance", "mean_gamma_deviance", "mean_tweedie_deviance"),
        )
    },
}


def _is_number(value: Any) -> bool:
    return type(value) in (int, float) and abs(value) < math.inf


# The keywords that may follow a name, each with a test of the values that its closed form takes.
KEYWORDS: dict[str, Callable[[Any], bool]] = {
    "alpha": lambda alpha: _is_number(alpha) and 0 <= alpha <= 1,
    "beta": lambda beta: _is_number(beta) and 0 <= beta * beta * beta < math.inf,
    "k": lambda k: type(k) is int and k >= 1,
    "power": lambda power: _is_number(power) and not 0 < power < 1,
    "pos_label": lambda label: isinstance(label, int | str) or _is_number(label),
    "response_method": lambda methods: (
        isinstance(methods, list) and all(x in SCORES for x in methods)
    ),
}
_KEYWORD = re.compile(r'(\w+)=("(?:[^"\\]|\\.)*"|\[.*\]|[\w.+-]+)')  # whose value is in JSON


def name_of_call(call: Call, *, is_negated: bool) -> str | None:
    """Return the name of the metric that a call computes, or None if it has none."""
    names = [name for name, known in CALLS.items() if known.function is call.function]
    keywords = _keywords_that_matter(call) if names else None
    if keywords is None or names[0].startswith("neg_") != is_negated:
        return None
    free = {key: keywords.pop(key) for key in KEYWORDS if key in keywords}
    name = next((name for name in names if CALLS[name].keywords == keywords), None)
    if name is None or (name.startswith("fbeta") and "beta" not in free):
        return None
    if call.methods != CALLS[name].methods:
        if CALLS[name].methods != SCORES:
            return None
        free["response_method"] = list(call.methods)
    if not all(KEYWORDS[key](value) for key, value in free.items()):
        return None
    spelled = ", ".join(f"{key}={json.dumps(value)}" for key, value in free.items())
    return f"{name}({spelled})" if free else name


def _keywords_that_matter(call: Call) -> dict[str, Any] | None:
    """Return the keywords that may change a score, or None unless all are plain values."""
    given = {key: x.item() if isinstance(x, np.generic) else x for key, x in call.keywords.items()}
    if not all(x is None or isinstance(x, int | float | str) for x in given.values()):
        return None
    defaults = _defaults_of(call.function)
    if "zero_division" in defaults and given.get("zero_division") == 0:
        del given["zero_division"]  # the default scores 0 too, and only adds a warning
    if defaults.get("average") == "binary" != given.get("average", "binary"):
        given.pop("pos_label", None)  # an average scores every label
    # A scorer's own label stays even if it is the default, since the call may name another.
    return {
        key: value
        for key, value in given.items()
        if value != defaults.get(key, ...) or (key == "pos_label" and value is not None)
    }


@cache
def _defaults_of(function: Callable[..., Any]) -> dict[str, Any]:
    return {key: x.default for key, x in inspect.signature(function).parameters.items()}


def split_name(name: str) -> tuple[str, dict[str, Any]]:
    """Return a name without its keywords, and those. Any other text comes back whole."""
    base, _, spelled = name.partition("(")
    with suppress(ValueError):
        keywords = {key: json.loads(value) for key, value in _KEYWORD.findall(spelled)}
        if keywords and all(key in KEYWORDS and KEYWORDS[key](x) for key, x in keywords.items()):
            return base, keywords
    return name, {}


def scorer_of(name: str) -> Any:
    """Return a scorer of the metric that `name_of_call` named so; any other name as it is."""
    base, keywords = split_name(name)
    if base not in CALLS:
        return name
    return metrics.make_scorer(
        CALLS[base].function,
        greater_is_better=not base.startswith("neg_"),
        **{"response_method": CALLS[base].methods, **CALLS[base].keywords, **keywords},
    )
