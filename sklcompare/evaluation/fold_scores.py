"""What the user says of the splits behind fold scores."""

import math

from .._validation import check_int, check_real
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
