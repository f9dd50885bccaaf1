"""The checks that make sense in more than one setting."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from .._report.ttest import loss_name
from .._utils.labels import similar_spellings
from .._utils.validation import Array
from .diagnostics import Findings

MIN_SIGNAL = 2  # standard errors above chance


def of_spellings(values: Mapping[str, Sequence[Any]]) -> Findings:
    """`values` holds the distinct values of each argument."""
    for argument, distinct in values.items():
        if spellings := similar_spellings(distinct):
            return {"similar_spellings": {"argument": argument, "spellings": spellings}}
    return {}


def of_groups(n_groups: int | None, n_effective: float) -> Findings:
    return {"few_groups": {"n_groups": n_groups, "n_effective": n_effective}} if n_groups else {}


def of_balance(classes: Array, weights: Array | None = None) -> Findings:
    """For label codes whose accuracy is the metric only by default."""
    support = np.bincount(classes, weights)
    return {"imbalanced_accuracy": {"share": float(support.max() / support.sum())}}


def of_constant(scorer: str, score: float | None, *, has_signal: bool) -> Findings:
    """For models that do not beat the best constant answer, whose `score` may be unknown."""
    values: dict[str, Any] = {"has_signal": has_signal}
    if score is not None:
        loss = loss_name(scorer)
        values |= {"title": loss or scorer, "score": -score if loss else score}
    return {"no_better_than_constant": values}


def labels_show_signal(truth: Array, predicted: Array) -> bool:
    """Tell whether balanced accuracy is above chance. Both hold codes."""
    support = np.bincount(truth)
    hits = np.bincount(truth, truth == predicted)
    shares = np.bincount(predicted, minlength=len(support))[: len(support)] / len(truth)
    is_true = support > 0
    support, hits, shares = support[is_true], hits[is_true], shares[is_true]
    # By chance, each label's recall is a binomial share of how often it is predicted.
    standard_error = math.sqrt((shares * (1 - shares) / support).sum())
    return bool((hits / support - shares).sum() > MIN_SIGNAL * standard_error + 1e-12)


@np.errstate(over="ignore", invalid="ignore")
def numbers_show_signal(truth: Array, predicted: Array) -> bool:
    """Tell whether the correlation is above chance. Of flags and ranks, that tests the AUC."""
    first, second = (x - x.mean(dtype=np.float64) for x in (truth, predicted))
    first, second = (x / (abs(x).max() or 1) for x in (first, second))
    standard_error = math.sqrt((first @ first) * (second @ second) / max(len(first) - 1, 1))
    return bool(first @ second > MIN_SIGNAL * standard_error)
