"""The checks that make sense in more than one setting.

A setting's own `checks.py` calls these. Each ``of_`` function returns findings as ``{code:
values}``, or an empty dict. Whether a finding is worth a sentence, and whether it is unsafe, is
left to its entry in `catalogue.py`.
"""

import math
from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from .._input.labels import similar_spellings
from .._metrics.estimate import t_quantile
from .._metrics.table import loss_name
from .._typing import Array
from .adjustments import level_among
from .catalogue import Case, Findings
from .ttest import is_constant

# The standard errors by which a model must beat chance to show a signal: the customary two.
MIN_SIGNAL = 2


class F1Gap(NamedTuple):
    """How far a model trails the best one on macro F1, as a Student's t."""

    difference: float
    scale: float
    df: float
    has_one_label: bool  # whether the model finds no label but one, as a constant answer does


def of_spellings(values: Mapping[str, Sequence[Any]]) -> Findings:
    """Find the first value that is spelled in two ways, among each argument's distinct `values`."""
    for argument, distinct in values.items():
        if spellings := similar_spellings(distinct):
            return {"similar_spellings": {"argument": argument, "spellings": spellings}}
    return {}


def of_groups(n_groups: int | None, n_effective: float) -> Findings:
    """Record how many groups there are, if any. The catalogue judges whether they are too few."""
    return {"few_groups": {"n_groups": n_groups, "n_effective": n_effective}} if n_groups else {}


def of_copies(search: Callable[[], Findings]) -> Findings:
    """Run a setting's search of X for copied rows, or find that it cannot be run."""
    try:
        return search()
    except Exception as error:  # noqa: BLE001
        # X is whatever the models take, such as a tensor on a GPU. That must not stop the run.
        return {"unchecked_copies": {"reason": f"{type(error).__name__}: {error}"}}


def of_balance(classes: Array, weights: Array | None = None) -> Findings:
    """Record the commonest label's share of the rows. `classes` holds the rows' label codes.

    This is for a comparison whose metric is accuracy only by default.
    """
    support = np.bincount(classes, weights)
    return {"imbalanced_accuracy": {"share": float(support.max() / support.sum())}}


def of_hidden_loss(
    findings: Findings, case: Case, f1_gaps: Callable[[], Mapping[int, F1Gap]]
) -> Findings:
    """Complete the finding of a default accuracy with the models that macro F1 shows to be worse.

    They are those shown to trail the best by more than the ROPE, or at all if they find one label
    only. `f1_gaps` returns the setting's own estimates, by model. It may be slow, so it is called
    only where it could withhold the answer.
    """
    if not (found := findings.get("imbalanced_accuracy")):
        return {}
    level = level_among(len(case.names) - 1, case.options.confidence_level)
    rope = next(iter(case.ttests[case.metric].values())).rope
    worse = [
        model
        for model, gap in (f1_gaps() if case.passing else {}).items()
        if gap.difference - t_quantile(gap.df, level) * gap.scale
        > (0 if gap.has_one_label else rope)
    ]
    return {"imbalanced_accuracy": {"share": found["share"], "worse": worse}}


def of_constant(
    scorer: str, constant: float | None, *, is_beaten: bool, has_signal: bool
) -> Findings:
    """Find that no model does better than the best constant answer, or than chance.

    `constant` is that answer's score, where it is known, and `is_beaten` whether some model beats
    it. `has_signal` tells whether any model's outputs follow the target at all.
    """
    if has_signal and (constant is None or is_beaten):
        return {}
    values: dict[str, Any] = {"has_signal": has_signal}
    if constant is not None:
        # Reports show a negated loss as the loss.
        loss = loss_name(scorer)
        values |= {"title": loss or scorer, "score": -constant if loss else constant}
    return {"no_better_than_constant": values}


def of_noise(case: Case, **values: Any) -> Findings:
    """Find the first difference that shows no noise. `values` are added to the finding."""
    for metric in case.read:
        for contrast, test in case.ttests.get(metric, {}).items():
            if is_constant(test):
                return {"constant_difference": {"metric": metric, "contrast": contrast, **values}}
    return {}


def labels_show_signal(truth: Array, predicted: Array) -> bool:
    """Tell whether balanced accuracy is above chance. Both arrays hold each row's label code."""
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
    """Tell whether the correlation of two columns is positive beyond chance.

    Given flags of a label and the ranks of its scores, this tests the AUC.
    """
    first, second = (x - x.mean(dtype=np.float64) for x in (truth, predicted))
    # Scaled to at most 1, so that the squares below cannot overflow.
    first, second = (x / (abs(x).max() or 1) for x in (first, second))
    # The standard deviation of their product over all the permutations of one column.
    standard_error = math.sqrt((first @ first) * (second @ second) / max(len(first) - 1, 1))
    return bool(first @ second > MIN_SIGNAL * standard_error)
