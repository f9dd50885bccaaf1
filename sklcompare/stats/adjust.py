"""P-values that allow for several tests."""

import numpy as np

from .._validation import Array
from .decision import TTestResult


def holm(pvalues: Array) -> Array:
    """Adjust by Holm's step-down method, which is valid under any dependence."""
    order = np.argsort(pvalues, kind="stable")
    adjusted = np.empty_like(pvalues)
    adjusted[order] = np.maximum.accumulate(pvalues[order] * np.arange(len(order), 0, -1))
    capped: Array = np.minimum(adjusted, 1.0)
    return capped


def merge_repeats(pvalues: Array) -> Array:
    """Merge along the first axis: twice the mean is valid under any dependence."""
    merged: Array = np.minimum(2 * pvalues.mean(axis=0), 1.0)
    return merged


def adjust_for_leader(test: TTestResult, n_models: int) -> float:
    """Test that B trails A, which was picked as the best-looking of `n_models`."""
    return min(1.0, 2 * (n_models - 1) * (test.prob_equivalent + test.prob_b_better))
