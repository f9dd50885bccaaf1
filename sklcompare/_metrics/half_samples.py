"""The check: the corrected test's variance, raised by what halves of the data show.

The corrected test assumes how strongly splits are correlated, and unstable models break that
assumption. Disjoint halves of the data are independent, so they show the real noise. Nothing here
knows the ROPE or the confidence level, which therefore never change an interval's scale.

`_cv` fits the halves, and passes their scores here with the estimate from `corrected`. The formulas
and their symbols are those of "The check" in docs/methods.md. A halving is one random division of
the data into two halves, each of which is then cross-validated.
"""

import math
from dataclasses import replace

import numpy as np

from .._input.validation import LARGEST_SCORE
from .._typing import Array
from .corrected import CAUTIOUS_VARIANCE, ROUNDING
from .estimate import Estimate, TTestMethod

# The halvings of the data on which each method measures the variance; chosen by simulation.
N_HALVINGS: dict[TTestMethod, int] = {"checked": 6, "half_sample": 10}
# With fewer halvings than this, the measured variance is too noisy to use.
MIN_HALVINGS = N_HALVINGS["checked"]

# The constants below were chosen by simulation; docs/trust.md has the error rates that they give.

# The factor on the halves' variance, Vh.
INFLATION = 1.9
# The weight, for each fold, of G: the variance from one halving to the next.
ACROSS_WEIGHT = 1 / 25
# With many folds, the weight of the squared gap between the main and the halves' mean difference.
LUCK_WEIGHT = 1 / 4
# A difference is overwhelming if its squared t statistic is at least this times the folds.
OVERWHELMING = 12
# The most folds that are run inside a half.
MAX_HALF_FOLDS = 10


def equivalent_folds(n_folds: int | None, test_train_ratio: float) -> int:
    """Return k: the number of folds or, for random splits, of folds with as large a test set."""
    return n_folds or max(2, round(1 + 1 / test_train_ratio))


def is_overwhelming(difference: float | Array, scale: float | Array, n_folds: int) -> Array:
    """Flag the differences that are so far beyond their corrected scale as to need no halves."""
    return np.greater_equal(np.abs(difference), math.sqrt(OVERWHELMING * n_folds) * scale)


def widen(corrected: Estimate) -> Estimate:
    """Return the estimate to use without halves, whose variance allows for unstable models."""
    return replace(
        corrected, scale=math.sqrt(CAUTIOUS_VARIANCE) * corrected.scale, method="widened"
    )


@np.errstate(all="ignore")  # what is undefined or overflows becomes NaN, and is then widened
def check_on_halves(
    corrected: Estimate, main: Array, halves: Array, *, n_units: int | Array, always: bool
) -> Estimate:
    """Check each of `n` corrected estimates on its halves, or else widen it.

    Parameters
    ----------
    corrected : Estimate
        The corrected test's, with `n` entries.
    main : ndarray of shape (n, n_splits)
        The differences of the scores on the main splits, with NaN for a split that has none.
    halves : ndarray of shape (n, n_halvings, 2, n_half_folds)
        The same on the folds inside each half.
    n_units : int or ndarray of shape (n,)
        The number of groups, or else of rows.
    always : bool
        Whether to use the halves for an overwhelming difference too, as "half_sample" does.
    """
    n_folds = equivalent_folds(corrected.n_folds, corrected.test_train_ratio)
    # In units of the scores' own size no square overflows, and rounding is told from spread.
    size = np.fmax(np.abs(corrected.mean_a), np.abs(corrected.mean_b)) + corrected.scale
    size = np.maximum(size, np.finfo(float).tiny)
    main, halves = main / size.reshape(-1, 1), halves / size.reshape(-1, 1, 1, 1)
    # A halving counts only if both of its halves have scores on two folds or more.
    is_whole = (np.isfinite(halves).sum(axis=3) >= 2).all(axis=2)
    halves[~is_whole] = np.nan

    corrected_variance = np.square(corrected.scale / size)
    first, second = np.moveaxis(_mean(halves), 2, 0)
    # H. Twice the data halves the variance that shows between two halves (Nadeau and Bengio 2003).
    between = _mean(np.square(first - second)) / 4
    # G. The more that a new dealing of the same rows changes, the less stable are the models.
    across = _variance((first + second) / 2)
    measured = between + min(n_folds, MAX_HALF_FOLDS) * ACROSS_WEIGHT * across
    measured = np.where(
        measured <= ROUNDING**2, 0, measured * _noise_ratio(main, halves, corrected)
    )
    # The halves can raise the corrected variance, but never lower it.
    variance = np.maximum(corrected_variance, INFLATION * measured - corrected_variance)
    if n_folds > MAX_HALF_FOLDS:
        # Such training sets are nearly the same, so one lucky fit of an unstable model may stand
        # behind every fold. The halves' own mean difference then disagrees with the main one.
        variance += LUCK_WEIGHT * np.square(corrected.difference / size - _mean(first + second) / 2)
    scale = size * np.sqrt(variance)

    is_checked = (is_whole.sum(axis=1) >= MIN_HALVINGS) & (scale < LARGEST_SCORE)
    if not always:
        is_checked &= ~is_overwhelming(corrected.difference, corrected.scale, n_folds)
    widened = widen(corrected)
    method: TTestMethod = "half_sample" if always else "checked"
    # However many splits there are, the degrees of freedom stay under those of the units.
    df = 1 / (1 / corrected.df + 1 / np.maximum(n_units - 1, 1))
    return replace(
        corrected,
        scale=np.where(is_checked, scale, widened.scale),
        df=np.where(is_checked, df, widened.df),
        method=np.where(is_checked, method, widened.method),
    )


def _noise_ratio(main: Array, halves: Array, corrected: Estimate) -> Array:
    """Return W / Wh: how much noisier the main folds are than the halves lead one to expect.

    Both are variances of a mean over the folds that cover the data once. The result has shape (n,),
    and is 1 where either shows no spread.
    """
    n_folds = equivalent_folds(corrected.n_folds, corrected.test_train_ratio)
    in_halves = _mean(_variance(halves).reshape(len(main), -1)) / (2 * halves.shape[-1])
    if corrected.n_folds:
        in_main = _mean(_variance(main.reshape(len(main), -1, n_folds))) / n_folds
    else:
        # Random splits form no repeats, so the variance is taken over them all.
        in_main = _variance(main) * (1 / n_folds + 1 / main.shape[1])
    has_spread = (in_main > ROUNDING**2) & (in_halves > ROUNDING**2)
    return np.where(has_spread, in_main / in_halves, 1)


def _mean(values: Array) -> Array:
    """Average the last axis, skipping NaN. NumPy's own would warn where nothing is left."""
    mean: Array = np.nansum(values, axis=-1) / np.count_nonzero(~np.isnan(values), axis=-1)
    return mean


def _variance(values: Array) -> Array:
    """Return the sample variance of the last axis, skipping NaN; NaN where under two are left."""
    squares = np.nansum(np.square(values - _mean(values)[..., np.newaxis]), axis=-1)
    variance: Array = squares / np.maximum(np.count_nonzero(~np.isnan(values), axis=-1) - 1, 0)
    return variance
