"""The adjustments of p-values, for questions that are made of several tests.

Segments, labels, repeats, leaderboards and benchmarks all take theirs from here.
"""

import numpy as np

from .._typing import Array


def holm(pvalues: Array) -> Array:
    """Adjust by Holm's step-down method, which is valid under any dependence."""
    order = np.argsort(pvalues, kind="stable")
    adjusted = np.empty_like(pvalues)
    # The smallest of m is multiplied by m, the next by m - 1, and none may fall below the last.
    adjusted[order] = np.maximum.accumulate(pvalues[order] * np.arange(len(order), 0, -1))
    capped: Array = np.minimum(adjusted, 1.0)
    return capped


def merge_repeats(pvalues: Array) -> Array:
    """Merge the repeats' p-values, which lie along the first axis.

    Twice their mean is valid under any dependence; see "The F-score permutation test" in
    docs/methods.md.
    """
    merged: Array = np.minimum(2 * pvalues.mean(axis=0), 1.0)
    return merged


def find_contenders(
    not_trailing: Array, *, n_models: int, confidence_level: float
) -> tuple[Array, Array]:
    """Return the rivals' adjusted p-values, and flag those that cannot be ruled out as the best.

    `not_trailing` holds each one's one-sided p-value of trailing the leader by over the ROPE.
    The leader was picked for looking best, so Bonferroni's factor counts every rival, twice.
    See "Contenders" in docs/methods.md.
    """
    pvalues = np.minimum(2 * (n_models - 1) * not_trailing, 1.0)
    return pvalues, pvalues >= 1 - confidence_level


def level_among(n_rivals: int, confidence_level: float) -> float:
    """Return the level that each of so many intervals needs for all to hold, after Bonferroni."""
    return confidence_level if n_rivals <= 1 else 1 - (1 - confidence_level) / n_rivals
