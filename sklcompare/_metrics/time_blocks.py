"""The variance of a backtest, from the means of blocks of neighbouring folds.

Neighbouring folds of a backtest are correlated in time, which the corrected test does not allow
for. `_cv.evidence` therefore has its scale replaced here. The formulas are those of "Backtests" in
docs/methods.md.
"""

import math
from dataclasses import replace

import numpy as np

from .._typing import Array
from .corrected import summarise
from .estimate import Estimate

# The bounds on the number of blocks. They are empirical; docs/trust.md has the error rates.
MIN_BLOCKS, MAX_BLOCKS = 5, 10
# The factor on the variance, since neighbouring blocks still share training rows. It is empirical.
INFLATION = 1.5


def from_time_blocks(
    corrected: Estimate, scores: Array, rivals: Array, max_blocks: int
) -> Estimate:
    """Take the variance from the means of blocks of neighbouring folds (batch means).

    `scores` has shape (n_folds,) and `rivals` (n_rivals, n_folds), both in time order.
    """
    n_folds = len(scores)
    with np.errstate(all="ignore"):  # `decide` refuses what overflowed
        centred = np.subtract(scores, rivals, dtype=np.float64)
        centred -= centred.mean(axis=1, keepdims=True)
        centred /= abs(centred).max(axis=1, keepdims=True)
        lag_one = (centred[:, 1:] * centred[:, :-1]).sum(axis=1) / np.square(centred).sum(axis=1)
        r = np.fmax(lag_one, 0)
        # Half the effective sample size of a first-order autoregression.
        wanted = np.clip(np.floor(n_folds * (1 - r) / (1 + r) / 2), MIN_BLOCKS, MAX_BLOCKS)
        n_blocks = np.minimum(wanted, min(n_folds, max_blocks)).astype(int)

        scale = np.empty(len(rivals))
        for count in np.unique(n_blocks).tolist():
            rows = n_blocks == count
            ours, theirs = (
                np.stack([block.mean(axis=-1) for block in np.array_split(x, count, axis=-1)], -1)
                for x in (scores, rivals[rows])
            )
            scale[rows] = summarise(ours, theirs).deviation * math.sqrt(INFLATION / count)
    # Blocks of folds that differ can tie by chance, which is no certainty.
    scale = np.where(scale > 0, scale, corrected.scale)
    return replace(corrected, scale=scale, df=n_blocks - 1, method="blocks")
