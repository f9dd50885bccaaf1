"""The corrected t-test's estimate of a difference between cross-validation scores.

The formula is that of "The correlated t-test" in docs/methods.md. `_cv` and `baycomp` start from
this estimate, and `half_samples` or `time_blocks` may then replace its scale. The module also holds
the summaries that keep rounding errors from counting as spread.
"""

import math
from typing import NamedTuple

import numpy as np

from .._typing import Array
from .estimate import Estimate

# Scores closer than this, relative to their size, differ by rounding alone.
ROUNDING = 1e-13

# Unstable learners make the corrected test's variance too small by up to about this factor. It is
# the 3 of the widened variance under "The check" in docs/methods.md, and is empirical.
CAUTIOUS_VARIANCE = 3


def corrected(
    scores_a: Array, scores_b: Array, *, n_folds: int | None, test_train_ratio: float
) -> Estimate:
    """Estimate A minus B by the corrected t-test (Nadeau and Bengio 2003).

    `scores_a` has shape (n_splits,), and `scores_b` that or (n_rivals, n_splits). Both have been
    checked. The estimate has an entry for each rival.
    """
    rivals, n_splits = np.atleast_2d(scores_b), len(scores_a)
    with np.errstate(over="ignore", invalid="ignore"):  # `decide` refuses what overflowed
        mean, spread, constant_from, constant_to = summarise(scores_a, rivals)
        return Estimate(
            mean_a=float(scores_a.mean(dtype=np.float64)),
            mean_b=rivals.mean(axis=1, dtype=np.float64),
            difference=mean,
            # The ratio allows for the training rows that splits share, so no repeat shrinks it.
            scale=spread * math.sqrt(1 / n_splits + test_train_ratio),
            df=n_splits - 1,
            method="corrected",
            constant_from=constant_from,
            constant_to=constant_to,
            n_splits=n_splits,
            n_folds=n_folds,
            test_train_ratio=test_train_ratio,
        )


class Summary(NamedTuple):
    """The differences of two models' scores, in brief."""

    mean: Array
    deviation: Array
    # The constants that would explain every difference, up to rounding. Mostly there are none.
    constant_from: Array
    constant_to: Array


def summarise(a: Array, b: Array) -> Summary:
    """Summarise a - b along the last axis, so that rounding never passes for evidence."""
    rounding = max(ROUNDING, *(2 * float(np.finfo(x.dtype).eps) for x in (a, b)))
    differences = np.subtract(a, b, dtype=np.float64)
    slack = rounding * np.maximum(abs(a), abs(b), dtype=np.float64)
    # One constant explains every split if it lies between these two.
    low, high = (differences - slack).max(axis=-1), (differences + slack).min(axis=-1)

    mean = np.where((low <= 0) & (high >= 0), 0.0, differences.mean(axis=-1))
    # Squares of very large or very small scores would leave the range of a float.
    unit = np.maximum(abs(differences).max(axis=-1), np.finfo(float).tiny)
    spread = unit * (differences / unit[..., np.newaxis]).std(axis=-1, ddof=1)
    return Summary(mean, np.where(low <= high, 0.0, spread), low, high)


def root_mean_square(values: Array) -> Array:
    """Return the root mean square of the last axis, without squaring, which could overflow."""
    result: Array = np.hypot.reduce(values, axis=-1) / math.sqrt(values.shape[-1])
    return result


def deviation(scores: Array) -> Array:
    """Return each row's standard deviation, as 0 where it is only rounding."""
    return summarise(scores, np.zeros(1)).deviation
