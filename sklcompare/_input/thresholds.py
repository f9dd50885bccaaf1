"""The `threshold` argument: checking it, cutting a model's scores at it, and stating it.

Held-out sets and cross-validation both read the argument with `check_threshold`, turn each model's
scores into labels with `cut`, and keep a `Cut` of each model for their reports.
"""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np

from .._storage.layout import Finite, NotNegative
from .._text import listed, printable, quoted
from .._typing import Array, Label
from .validation import check_model_names, check_real

Threshold: TypeAlias = float | Mapping[Any, float] | None

# The outputs that can be cut, the preferred one first.
CUT_METHODS = ("predict_proba", "decision_function")
MAX_LISTED = 10  # the most models that a sentence names


@dataclass(frozen=True, kw_only=True)
class Cut:
    """Where one model's scores were cut. Its fields are saved."""

    threshold: Finite
    of_probabilities: bool  # rather than of decision scores
    n_tied: NotNegative  # the rows exactly on it, as a mean over any repeats or runs


def check_threshold(threshold: Threshold, names: Sequence[str]) -> tuple[float | None, ...]:
    """Return the threshold of each model in `names`, or None for one that keeps its `predict`."""
    if threshold is None:
        return (None,) * len(names)
    if not isinstance(threshold, Mapping):
        return (_check_number("threshold", threshold),) * len(names)
    given = dict(zip(check_model_names("threshold", threshold), threshold.values(), strict=True))
    if unknown := [name for name in given if name not in names]:
        raise ValueError(
            f"threshold has the key {quoted(unknown[0])}, which is no model's name. The models are "
            f"{listed(list(map(quoted, names)), MAX_LISTED)}."
        )
    return tuple(
        _check_number(f"threshold[{quoted(name)}]", given[name]) if name in given else None
        for name in names
    )


def _check_number(argument: str, value: Any) -> float:
    if np.ndim(value):
        raise TypeError(
            f"{argument} must be one number; got {quoted(value)}. For a threshold of each model, "
            "pass a dict by the models' names."
        )
    if not math.isfinite(number := check_real(argument, value)):
        raise ValueError(f"{argument} must be a finite number; got {value!r}.")
    return number


def check_two_labels(labels: Sequence[Label] | None, argument: str = "y") -> None:
    """Refuse a threshold for many labels, or for a target with no label a row, which is None."""
    if labels is None or len(labels) > 2:
        holds = "does not hold one label a row" if labels is None else f"holds {len(labels):,}"
        raise ValueError(f"threshold needs a target of two labels, and {argument} {holds}.")


def method_to_cut(name: str, methods: Sequence[str]) -> str:
    """Return which of the prediction `methods` that a model has is cut, or refuse the model."""
    for method in CUT_METHODS:
        if method in methods:
            return method
    raise ValueError(
        f"threshold needs predict_proba or decision_function, and {printable(name)} has neither. "
        "To cut only the other models, pass threshold as a dict by their names."
    )


def check_in_range(name: str, threshold: float, method: str) -> None:
    """Refuse a threshold that the probabilities of the model `name` could never straddle."""
    if method == "predict_proba" and not 0 <= threshold <= 1:
        raise ValueError(
            f"threshold must be from 0 to 1, since it cuts the probabilities of {printable(name)}; "
            f"got {threshold:g}."
        )


def check_one_scale(threshold: Threshold, of_probabilities: Mapping[str, bool]) -> None:
    """Refuse one number for several models, if only some of them give probabilities."""
    others = [name for name, is_probability in of_probabilities.items() if not is_probability]
    if not isinstance(threshold, Mapping) and 0 < len(others) < len(of_probabilities):
        raise ValueError(
            f"threshold={threshold:g} would cut the decision scores of {printable(others[0])} and "
            "the probabilities of another model, which are on different scales. Give it "
            "probabilities, as with CalibratedClassifierCV, or pass threshold as a dict by the "
            "models' names."
        )


def cut(name: str, scores: Array, threshold: float, method: str) -> tuple[Array, int]:
    """Flag the scores that reach a threshold, and count those that lie exactly on it.

    `scores` belong to the positive label, have any shape, and came from `method` of the model
    `name`. They are compared in their own precision: a float32 0.7 is a little under the float64
    0.7, and is positive at the threshold 0.7 all the same.
    """
    check_in_range(name, threshold, method)
    with np.errstate(over="ignore"):
        edge = scores.dtype.type(threshold) if scores.dtype.kind == "f" else threshold
    return scores >= edge, int(np.count_nonzero(scores == edge))


def describe_cuts(names: Sequence[str], cuts: Sequence[Cut | None], positive: Label) -> str:
    """Return the sentences in which a report states the thresholds, or nothing if there are none.

    `cuts` has an entry for each of `names`, which is None where the model kept its `predict`.
    """
    made = [(name, found) for name, found in zip(names, cuts, strict=False) if found]
    if not made:
        return ""
    by_rule: dict[str, list[str]] = {}
    for name, found in made:
        score = "probability" if found.of_probabilities else "decision score"
        by_rule.setdefault(f"{score} is at least {found.threshold:.10g}", []).append(name)
    is_shared = len(by_rule) == 1 and len(made) == len(names)
    rules = [
        f"its {rule}" if is_shared else f"its {rule} for {listed(models, MAX_LISTED)}"
        for rule, models in by_rule.items()
    ]
    sentences = [f"A row is predicted {quoted(positive)} if {', or '.join(rules)}."]
    if own := [name for name, found in zip(names, cuts, strict=True) if not found]:
        keep = "keeps its" if len(own) == 1 else "keep their"
        sentences.append(f"{listed(own, MAX_LISTED)} {keep} own predictions.")
    ties = [f"{_rows(found.n_tied)} for {name}" for name, found in made if found.n_tied]
    if ties:
        sentences.append(f"Rows exactly on the threshold: {listed(ties, MAX_LISTED)}.")
    else:
        sentences.append("No row lies exactly on the threshold.")
    return " ".join(sentences)


def _rows(count: float) -> str:
    """Format a mean number of rows, and never one above 0 as 0."""
    return f"{count:,.0f}" if count >= 10 else f"{count:.2g}"
