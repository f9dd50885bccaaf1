"""Whether a row of scores is the mean, the sum or the like of other rows, to its printed digits.

`reading` asks this of the rows whose names say so, and of a table's last row. Arrays have a column
for each model, and NaN where a score is missing.
"""

import math
from collections.abc import Callable, Collection, Mapping

import numpy as np

from .._typing import Array

# The limits below are judgements.
# However coarsely a row was printed, it must lie within this share of the others' standard
# deviation from their statistic. Otherwise any whole number would pass for the mean of 0s and 1s.
MAX_GAP = 0.25
# Numbers that agree to this share of their size are equal. It allows for single precision.
ROUNDING = 1e-6
# A row with no telling name is too near the others' mean if a real one is so less often than this.
# The bound is loose: of simulated tables with 5 to 40 rows, under 0.1% were flagged.
MAX_CHANCE = 3e-3

# What each key of `words.SUMMARIES` may have been computed as.
STATISTICS: dict[str, Callable[[np.ma.MaskedArray], list[Array]]] = {
    "total": lambda x: [x.mean(axis=0), x.sum(axis=0)],
    "median": lambda x: [np.nanmedian(x.filled(np.nan), axis=0)] if x.count(axis=0).all() else [],
    "deviation": lambda x: [x.std(axis=0, ddof=d) / n for d in (0, 1) for n in (1, len(x) ** 0.5)],
    "variance": lambda x: [x.var(axis=0, ddof=d) for d in (0, 1)],
    "min": lambda x: [x.min(axis=0)],
    "max": lambda x: [x.max(axis=0)],
    "count": lambda x: [x.count(axis=0)],
    "tally": lambda x: [],
}


def find_summaries(named: Mapping[int, Collection[str]], scores: Array) -> list[int]:
    """Return the rows that are what their names say. `named` has those statistics, by row."""
    return [
        row
        for row, statistics in named.items()
        # Another of the named rows may be a real one, and so be part of this summary.
        if any(
            _is_summary(scores[row], np.delete(scores, x, 0), statistics) for x in ([*named], row)
        )
    ]


@np.errstate(all="ignore")
def _is_summary(row: Array, others: Array, statistics: Collection[str]) -> bool:
    """Tell whether a row is one of these statistics of the others, for every model."""
    is_known = np.isfinite(row)
    if len(others) < 2 or not is_known.any():
        return False
    row, others = row[is_known], others if is_known.all() else others[:, is_known]
    masked = np.ma.masked_invalid(others, copy=False)
    values = [value for statistic in statistics for value in STATISTICS[statistic](masked)]
    gaps = [np.ma.filled(abs(row - value) - ROUNDING * abs(row), np.inf).max() for value in values]
    # The others were rounded too, and in a sum their errors add up.
    is_sum = abs(row).max() > abs(masked).max()
    return bool(
        (gap := min(gaps, default=np.inf)) <= _last_digit(row) * len(others) ** (is_sum / 2)
        and gap <= MAX_GAP * masked.std(axis=0).max()
        # Where scores take few values, an ordinary row may be their maximum or their median.
        and np.count_nonzero((others == row).all(axis=1)) <= 1
    )


@np.errstate(all="ignore")
def ends_in_summary(scores: Array) -> bool:
    """Tell whether the last row is a summary too exactly for chance, whatever it is called."""
    if len(scores) < 4:
        return False
    row, others = scores[-1], scores[:-1]
    if not _is_summary(row, others, ["total"]):
        last_two = (others[-1], "total"), (row, "deviation")
        return len(scores) > 4 and all(_is_summary(x, others[:-1], [key]) for x, key in last_two)
    if np.nanmax(abs(row)) > 2 * np.nanmax(abs(others)):  # a sum, which no real row comes near
        return True
    # Models' scores rise and fall together, so each after the first is judged by its difference
    # from the one before. A normal variable lies within d of its mean with a chance under d / sd.
    spreads = np.ma.masked_invalid(np.diff(others, axis=1, prepend=0)).std(axis=0).filled(0)
    return math.prod(np.minimum(_last_digit(row) / spreads, 1)) < MAX_CHANCE


def _last_digit(row: Array) -> float:
    """Return the value of the last decimal place that a row was printed to."""
    row = row[np.isfinite(row)]
    places = (n for n in range(12) if np.allclose(row, row.round(n), rtol=ROUNDING / 10, atol=0))
    return 10.0 ** -next(places, 12)
