"""How many test rows have a copy among the training rows.

`checks.of_data` calls `of_leaks` for the diagnostic ``duplicate_rows``. Copies of a row on both
sides of a split reward a model for memorising. Only the splits tell where the copies fall, so
groups that part them are no cure. `_input.copies` finds the identical rows.
"""

from typing import Any

import numpy as np

from .._decision.catalogue import Findings
from .._input.copies import N_SAMPLED, find_twins, share_target
from .._typing import Array
from .splits import Splits

# The share of the test rows that must have a twin in training. A judgement: fewer change little.
MIN_LEAKED_SHARE = 0.1
# Twins count only if they are this many times as common as independent columns make them. A
# judgement.
BEYOND_CHANCE = 5


def of_leaks(X: Any, target: Array | None, splits: Splits) -> Findings:
    """Find that many test rows have a twin in training, beyond what chance explains."""
    if not (twins := find_twins(X, MIN_LEAKED_SHARE)):
        return {}
    codes = twins.codes
    # A column that seems to number the rows may be a real feature, such as a time. The target then
    # tells the twins apart too.
    if twins.row_numbers and (target is None or not share_target(codes, target)):
        return {}
    # Take evenly spaced splits, enough of them to hold about N_SAMPLED test rows.
    n_test = splits.n_rows * splits.test_train_ratio / (1 + splits.test_train_ratio)
    sample = splits[:: max(1, int(len(splits) * n_test / N_SAMPLED))]
    has_twin = [
        np.bincount(codes[train], minlength=len(codes))[codes[test]] for train, test in sample
    ]
    is_leaked = np.concatenate(has_twin) > 0
    share = float(is_leaked.mean())
    # A row has up to n_rows others to match, so that times the chance bounds its share by luck.
    if share < MIN_LEAKED_SHARE or share < BEYOND_CHANCE * splits.n_rows * twins.match_chance():
        return {}
    # Twins in a crowded corner of the data do not help to reach the floor.
    tested = np.concatenate([test for _, test in sample])
    if (is_leaked & ~twins.are_crowded()[tested]).mean() < MIN_LEAKED_SHARE:
        return {}
    return {"duplicate_rows": {"share": share, "has_row_numbers": bool(twins.row_numbers)}}
