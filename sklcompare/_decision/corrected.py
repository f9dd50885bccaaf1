"""The corrected t-test's estimate of a difference between cross-validation scores."""

import math

import numpy as np

from .._utils.validation import Array
from .ttest import Estimate

# Scores closer than this, relative to their size, differ by rounding alone.
ROUNDING = 1e-13


def corrected(
    scores_a: Array, scores_b: Array, *, n_folds: int | None, test_train_ratio: float, rope: float
) -> Estimate:
    """Estimate A minus B from checked scores. `scores_b` may hold a row for each rival."""
    rivals, n_splits = np.atleast_2d(scores_b), len(scores_a)
    with np.errstate(over="ignore", invalid="ignore"):  # `decide` refuses what overflowed
        mean, spread = mean_and_deviation(scores_a, rivals, rope)
        return Estimate(
            mean_a=float(scores_a.mean(dtype=np.float64)),
            mean_b=rivals.mean(axis=1, dtype=np.float64),
            difference=mean,
            scale=spread * math.sqrt(1 / n_splits + test_train_ratio),
            df=n_splits - 1,
            method="corrected",
            n_splits=n_splits,
            n_folds=n_folds,
            test_train_ratio=test_train_ratio,
        )


def mean_and_deviation(a: Array, b: Array, rope: float = 0.0) -> tuple[Array, Array]:
    """Summarise a - b along the last axis, so that rounding never passes for evidence."""
    rounding = max(ROUNDING, *(2 * float(np.finfo(x.dtype).eps) for x in (a, b)))
    differences = np.subtract(a, b, dtype=np.float64)
    slack = rounding * np.maximum(abs(a), abs(b), dtype=np.float64)
    # One constant explains every split if it lies between these two.
    low, high = (differences - slack).max(axis=-1), (differences + slack).min(axis=-1)

    mean = differences.mean(axis=-1)
    for bound in (rope, -rope, 0.0):
        mean = np.where((low <= bound) & (bound <= high), bound, mean)
    # Squares of very large or very small scores would leave the range of a float.
    unit = np.maximum(abs(differences).max(axis=-1), np.finfo(float).tiny)
    spread = unit * (differences / unit[..., np.newaxis]).std(axis=-1, ddof=1)
    return mean, np.where(low <= high, 0.0, spread)


def root_mean_square(values: Array) -> Array:
    """Along the last axis, and without squaring, which could overflow."""
    result: Array = np.hypot.reduce(values, axis=-1) / math.sqrt(values.shape[-1])
    return result


def deviation(scores: Array) -> Array:
    """Return each row's standard deviation, as 0 where it is only rounding."""
    return mean_and_deviation(scores, np.zeros(1))[1]
