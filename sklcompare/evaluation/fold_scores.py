"""Fold scores that the user brings, and what they say of the splits behind them."""

import math
from collections.abc import Mapping
from typing import Any

import numpy as np

from .._tables import refuse_summary_rows, row_labels
from .._validation import (
    Array,
    check_int,
    check_length,
    check_numbers,
    check_real,
    check_same_order,
)
from ..exceptions import warn

MAX_LIKELY_REPEATS = 200
PER_EXAMPLE = "For scores on single examples of a held-out set, use compare_per_example."


def check_design(
    n_splits: int, n_folds: int | None, test_train_ratio: float | None
) -> tuple[int | None, float]:
    """Return the folds per repeat, if known, and the test-to-train ratio."""
    if n_splits < 2:
        raise ValueError(f"The test needs scores from at least two splits; got {n_splits}.")
    if (n_folds is None) == (test_train_ratio is None):
        raise ValueError(
            "Give exactly one of n_folds (the folds per repeat: 5 for five repeats of five "
            "folds) and test_train_ratio (test rows over training rows, for other splits). "
            f"{PER_EXAMPLE}"
        )
    if n_folds is None:
        ratio = check_real("test_train_ratio", test_train_ratio)
        if not 0 < ratio < math.inf:
            raise ValueError(f"test_train_ratio must be positive and finite; got {ratio}.")
        return None, ratio
    n_folds = check_int("n_folds", n_folds, 2)
    if n_splits % n_folds:
        raise ValueError(
            f"n_folds={n_folds} does not divide the {n_splits} scores into whole repeats. "
            "It counts the folds per repeat; for other splits, give test_train_ratio."
        )
    if (n_repeats := n_splits // n_folds) > MAX_LIKELY_REPEATS:
        warn(
            f"n_folds={n_folds} reads the {n_splits:,} scores as {n_repeats:,} repeats of "
            f"cross-validation. {PER_EXAMPLE} If they are folds, pass "
            f"test_train_ratio=1/{n_folds - 1} instead. [many_repeats]"
        )
    return n_folds, 1 / (n_folds - 1)


def _check_scores(name: str, values: Any) -> Array:
    """Read one model's scores on the splits."""
    refuse_summary_rows(name, row_labels(values))
    return check_numbers(name, values)


def check_fold_scores(inputs: Mapping[str, Any]) -> list[Array]:
    """Read several models' scores on the same splits."""
    scores = {name: _check_scores(name, values) for name, values in inputs.items()}
    first = next(iter(scores))
    for name, values in scores.items():
        check_length(name, len(values), first, len(scores[first]))
    check_same_order(**inputs)
    if all(map(_ends_in_mean_and_deviation, scores.values())):
        raise ValueError(
            f"The last two values of {first} are the mean and the standard deviation of those "
            "before them, and would be tested as if they were scores. Drop them for every model."
        )
    return list(scores.values())


def _ends_in_mean_and_deviation(values: Array) -> bool:
    """Recognise summary rows that have lost their labels."""
    if len(values) < 5 or not values.any():
        return False
    *scores, mean, deviation = values / abs(values).max()
    spreads = np.array([np.std(scores), np.std(scores, ddof=1)])
    slack = 0.02 * spreads[0]  # for the rounding of a printed table
    return bool(abs(mean - np.mean(scores)) < slack and abs(deviation - spreads).min() < slack)
