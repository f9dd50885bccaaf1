"""Telling, from accuracies on folds alone, a model that gives one answer for every row.

Stratified folds hold the same shares of the labels to within a row. So a constant's accuracies lie
within one row of each other, while a real model's scatter. `Leaderboard.pick` uses this, since a
search keeps no predictions. Under other splits it finds nothing.
"""

import math
from fractions import Fraction

import numpy as np

from .._typing import Array

MAX_FOLD_ROWS = 10**6  # beyond this, a float no longer tells the fraction that it stands for
MAX_MODELS_READ = 20  # their accuracies are enough to tell a fold's size
# The least variance of a real model's number of hits in a fold. With less, its accuracies may
# well lie within one row too.
MIN_VARIANCE = 2


def smallest_fold(accuracies: Array) -> int | None:
    """Return the rows of the smallest fold, or None if these scores are no accuracies.

    `accuracies` is (n_models, n_splits). A fold's size is taken to be the least that makes all its
    accuracies whole counts.
    """
    sizes = []
    for column in accuracies[:MAX_MODELS_READ].T.tolist():
        fractions = [Fraction(score).limit_denominator(MAX_FOLD_ROWS) for score in column]
        if not all(0 <= x <= 1 for x in column) or list(map(float, fractions)) != column:
            return None
        sizes.append(math.lcm(*(fraction.denominator for fraction in fractions)))
    # Folds differ by a row at most, and a fraction may have been cut to lower terms.
    return max(sizes) - 1 if max(sizes) <= MAX_FOLD_ROWS else None


def seems_constant(accuracies: Array, n_rows: int) -> bool:
    """Tell whether one model's accuracies, on folds of at least `n_rows`, are a constant's."""
    share = accuracies.mean()
    is_telling = n_rows * share * (1 - share) >= MIN_VARIANCE
    return bool(is_telling and np.ptp(accuracies) * n_rows <= 1 + 1e-9)
