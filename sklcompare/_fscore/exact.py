"""Exact p-values at any size, where only two counts move.

For one label, a swap changes how many of the disputed true rows and how many of the
disputed false rows go to A. The two are independent Binomial(n, 1/2), and the difference
of F-scores rises with the first and falls with the second.

`permutation` takes these routes where there are no groups or weights: they are the first three
cases under "The F-score permutation test" in docs/methods.md. Each returns an upper tail.
"""

import math
from collections.abc import Callable
from functools import lru_cache
from typing import TypeAlias

import numpy as np

from .._typing import Array
from .counts import Counts, FScores, fscore

# Given the test that each entry belongs to, returns difference(true to A, false to A).
Differences: TypeAlias = Callable[[Array], Callable[[Array, Array], Array]]

MAX_UNROUNDED_TRIALS = 52  # up to so many, a float's mantissa holds every binomial mass exactly
# Hoeffding's bound on the mass beyond t from the middle is exp(-2t²/n). At t² = 374n that is under
# 1e-324, which a float cannot hold.
HOEFFDING_FACTOR = 374


def label_tails(counts: Counts, beta: float, thresholds: Array) -> Array:
    """Return, for each label, the share of swaps with a difference of at least its threshold."""
    n_true, n_false = _disputed(counts)
    return _upper_tails(_label_differences(counts, beta), n_true, n_false, thresholds)


def two_class_tail(counts: Counts, scores: FScores, threshold: Array) -> Array:
    """Return the upper tail of the macro or weighted average of two classes.

    A disputed row that is a true positive of one class for A is a false positive of the other class
    for B. So the first class's two counts settle both scores.
    """
    n_true, n_false = _disputed(counts)
    first, second = map(_label_differences(counts, scores.beta), np.arange(2)[:, np.newaxis])
    weights = scores.label_weights()

    def average(true: Array, false: Array) -> Array:
        other = second(n_false[0] - false, n_true[0] - true)
        difference: Array = weights[0] * first(true, false) + weights[1] * other
        return difference

    return _upper_tails(lambda _: average, n_true[:1], n_false[:1], threshold)


def accuracy_tail(counts: Counts, threshold: Array) -> Array:
    """Return the upper tail of the micro average of all classes, which is McNemar's exact test."""
    n_true = _disputed(counts)[0].sum()
    true_to_a, masses = _fair_binomial(int(n_true))
    extreme = (2 * true_to_a - n_true) / counts.support.sum() >= threshold
    return np.array([masses[extreme].sum()])


def tabulate_differences(counts: Counts, scores: FScores) -> tuple[Array, Array, Array]:
    """Return what each label adds to the average's difference, for every outcome of its swaps.

    The table is flat. Where `true` and `false` of a label's disputed positives go to A, its entry
    is at ``start + stride * true + false``; the starts and the strides are returned too.
    """
    n_true, n_false = _disputed(counts)
    strides, sizes = n_false + 1, table_sizes(counts)
    starts = np.cumsum(sizes) - sizes
    labels = np.repeat(np.arange(len(n_true)), sizes)
    true, false = np.divmod(np.arange(len(labels)) - starts[labels], strides[labels])
    differences = _label_differences(counts, scores.beta)(labels)(true, false)
    return scores.label_weights()[labels] * differences, starts, strides


def table_sizes(counts: Counts) -> Array:
    """Count the outcomes that each label's score can tell apart."""
    sizes: Array = (_disputed(counts) + 1).prod(axis=0)
    return sizes


def _disputed(counts: Counts) -> Array:
    """Count the true and the false positives that only one model has, shaped (2, n_labels)."""
    disputed: Array = counts.a + counts.b - 2 * counts.shared
    return disputed.astype(np.int64)


def _label_differences(counts: Counts, beta: float) -> Differences:
    """Return A's F-score less B's, as a function of the disputed positives that go to A."""
    # A model has at least the shared positives, and at most those of either model.
    constants = np.vstack(
        [counts.support, counts.shared, counts.a + counts.b - counts.shared], dtype=float
    )

    def for_labels(labels: Array) -> Callable[[Array, Array], Array]:
        support, least_true, least_false, most_true, most_false = constants.take(labels, axis=1)
        return lambda true, false: (
            fscore(least_true + true, least_false + false, support, beta)
            - fscore(most_true - true, most_false - false, support, beta)
        )

    return for_labels


def _upper_tails(
    differences: Differences, n_true: Array, n_false: Array, thresholds: Array
) -> Array:
    """Return P(difference >= threshold) for several tests side by side.

    Each is the sum, over the values of `true`, of P(true) * P(false is small enough). The values of
    all tests lie end to end in flat arrays, and `test` says which test each belongs to.
    """
    true_values, true_masses = zip(*map(_fair_binomial, n_true.tolist()), strict=True)
    false_values, false_masses = zip(*map(_fair_binomial, n_false.tolist()), strict=True)
    test = np.repeat(np.arange(len(n_true)), [len(values) for values in true_values])
    true, threshold, difference = np.concatenate(true_values), thresholds[test], differences(test)
    sizes = np.array([len(values) for values in false_values])
    lowest = np.array([values[0] for values in false_values])[test]
    highest = lowest + sizes[test] - 1

    # Bisect, one bit at a time, for the last value of `false` that is still extreme.
    last = lowest - 1
    for bit in reversed(range(int(sizes.max()).bit_length())):
        trial = np.minimum(last + 2**bit, highest)
        last = np.where(difference(true, trial) >= threshold, trial, last)

    # Each distribution function gets a leading 0, for the case where no value is extreme.
    cdfs = np.concatenate([part for masses in false_masses for part in ([0], masses.cumsum())])
    starts = np.cumsum(sizes + 1) - (sizes + 1)
    false_cdf = cdfs[starts[test] + (last - lowest + 1).astype(np.intp)]
    return np.bincount(test, np.concatenate(true_masses) * false_cdf)


@lru_cache(maxsize=64)
def _fair_binomial(n: int) -> tuple[Array, Array]:
    """Return the values of Binomial(n, 1/2) whose mass a float can hold, and those masses."""
    if n <= MAX_UNROUNDED_TRIALS:
        # Exact in floating point, so that a p-value of 1/4 is 0.25.
        return np.arange(n + 1.0), np.array([math.comb(n, k) / 2**n for k in range(n + 1)])
    half_width = math.isqrt(HOEFFDING_FACTOR * n) + 1
    upper = np.arange((n + 1) // 2, min(n, n // 2 + half_width) + 1.0)
    # Ratios of neighbours keep their relative precision far into the tail.
    half = np.cumprod(np.concatenate([[1.0], (n - upper[:-1]) / upper[1:]]))
    masses = np.concatenate([half[::-1], half[1 - n % 2 :]])
    return np.arange(n - upper[-1], upper[-1] + 1), masses / masses.sum()


def fair_binomial_masses(n: int) -> Array:
    """Return the masses of Binomial(n, 1/2) at 0 to n."""
    values, masses = _fair_binomial(n)
    return np.pad(masses, int(values[0]))
