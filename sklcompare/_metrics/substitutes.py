"""What a segment is tested on where its metric is undefined, as AUC is on rows of one label.

A model may be broken on just those rows, and the gate would never see it. So the rows of the
segment's commonest label are scored on a substitute. For a metric of scores, that is their AUC
against all the rows of the other labels. For any other, it is the share that is predicted rightly.
"Segments" in docs/decision.md has the rule.
"""

import numpy as np

from .._typing import Array

AUC, ERROR_RATE = "AUC", "error rate"  # what messages call the substitutes
# The fewest rows of one label that are tested. Five that all go one way have a chance of 1 in 32.
MIN_ROWS = 5


def commonest_label(codes: Array) -> int | None:
    """Return the code of a segment's commonest label, if it has enough rows to be tested."""
    counts = np.bincount(codes, minlength=1)
    return int(counts.argmax()) if counts.max() >= MIN_ROWS else None


def shares_outranked(scores: Array, others: Array) -> Array:
    """Return the share of the `others` that each score outranks, where a tie counts half.

    The mean of those shares is the AUC.
    """
    others = np.sort(others)
    n_below, n_up_to = others.searchsorted(scores, "left"), others.searchsorted(scores, "right")
    return np.asarray((n_below + n_up_to) / (2 * len(others)))
