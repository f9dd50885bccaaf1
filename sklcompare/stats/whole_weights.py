"""Row weights as whole numbers, held as floats, whose sums are all exact.

Otherwise a count that should be 0 after a swap could be 1e-17, and its precision 1.
"""

import numpy as np

from .._validation import Array
from .counts import IndicatorRows, LabelRows, denominator

# The share of an F-score's denominator that rounding may change.
TOLERANCE = 1e-4


def whole_weights(
    weights: Array, rows: LabelRows | IndicatorRows, labels: Array, beta: float
) -> Array:
    """Rescale and round the weights, if the F-scores of `labels` can bear that."""
    exact, whole = _rescale(weights)
    if _rounding_matters(exact, whole, rows, labels, beta):
        # Heavy rows of other labels use up the digits, and change none of these scores.
        exact, whole = _rescale(weights * rows.involve(labels))
        if _rounding_matters(exact, whole, rows, labels, beta):
            raise ValueError(
                f"sample_weight ranges from {weights[weights > 0].min():.3g} to "
                f"{weights.max():.3g}, and the rows of one label weigh too little beside the "
                "others for the F-score test to add them up. Clip the weights, or leave that "
                "label out of the tested labels."
            )
    reduced: Array = whole / np.gcd.reduce(whole)
    return reduced


def _rescale(weights: Array) -> tuple[Array, Array]:
    """Return the weights with a sum of about 2**50, as they are and rounded."""
    weights = weights / weights.max()
    exact = np.ldexp(weights, 50 - np.frexp(weights.sum())[1])
    return exact, np.maximum(np.rint(exact), weights > 0).astype(np.int64)


def _rounding_matters(
    exact: Array, whole: Array, rows: LabelRows | IndicatorRows, labels: Array, beta: float
) -> bool:
    if not ((whole > 0) & (whole < 1 / TOLERANCE)).any():
        return False
    counts, errors = (rows.counts(x).select(labels) for x in (exact, abs(whole - exact)))
    totals, changes = (
        np.array([denominator(true, false, c.support, beta) for true, false in (c.a, c.b)])
        for c in (counts, errors)
    )
    # A label that is never true scores 0 under any weights.
    return bool(((changes > TOLERANCE * totals + 1e-300) & (counts.support > 0)).any())
