"""The variance of a cross-validated difference, measured on disjoint halves of the data."""

import math
from dataclasses import replace

import numpy as np

from .._validation import Array
from .decision import Estimate
from .ttest import mean_and_deviation, root_mean_square

INFLATION = 1.2  # empirical


def half_sample(
    corrected: Estimate, *, main: tuple[Array, Array], halves: tuple[Array, Array], n_units: int
) -> Estimate:
    """Replace the corrected test's scale, except where the halves show no variance.

    `main` and `halves` each hold A's scores, then a row of scores for each rival. Those of
    the halves run over the dealings, within that over the two halves, then over the folds.
    """
    n_folds = corrected.n_folds
    assert n_folds is not None

    def within(pair: tuple[Array, Array]) -> Array:
        """Return the pooled deviation of the differences within each run of folds."""
        a, b = (scores.reshape(*scores.shape[:-1], -1, n_folds) for scores in pair)
        return root_mean_square(mean_and_deviation(a, b)[1])

    half_a, half_b = (x.reshape(*x.shape[:-1], -1, 2, n_folds).mean(axis=-1) for x in halves)
    n_dealings = half_a.shape[-2]
    # Twice the data halves the variance that shows between the two halves.
    between = root_mean_square(mean_and_deviation(half_a, half_b)[1]) / math.sqrt(2)
    in_main, in_halves = within(main), within(halves) / math.sqrt(2)
    ratio = np.ones_like(between)
    np.divide(in_main, in_halves, out=ratio, where=(in_main > 0) & (in_halves > 0))
    scale = math.sqrt(INFLATION) * between * ratio
    return replace(
        corrected,
        scale=np.where(scale > 0, scale, corrected.scale),
        df=np.where(scale > 0, 1 / (1 / n_dealings + 1 / (n_units - 1)), corrected.df),
        method=np.where(scale > 0, "half_sample", "corrected"),
    )
