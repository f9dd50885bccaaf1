"""What deleting each unit does to a difference, and the Student's t that follows.

A closed form, from `labels`, `means` or `ranking`, returns `Deletions`. `influence_of` summarises
them, and `scale_and_df` gives the t, which `held_out` completes. The formulas and the symbols u and
δ are those of "The jackknife" in docs/methods.md. The arithmetic and the checks that the closed
forms share are here too.
"""

import math
from collections.abc import Callable, Iterable, Sequence
from functools import reduce
from typing import NamedTuple, TypeAlias

import numpy as np
from scipy.special import chdtri, stdtrit

from .._typing import Array
from .corrected import deviation
from .estimate import Estimate
from .units import Rows, Undefined, Units

# A difference or a spread under this share of the scores is taken for rounding.
ROUNDING = 16 * float(np.finfo(float).eps)
# What a subtraction leaves of a total is taken for 0 if it is under this share of the total.
NOTHING_LEFT = 1e-12
# Rows in order of time form from 3 to 10 blocks, each worth at least 5 independent units where
# there are enough. These are judgements; docs/trust.md has the error rates that they give.
MIN_BLOCKS, MAX_BLOCKS = 3, 10
UNITS_PER_BLOCK = 5
# With runs, each variance is also tried at the size that it would have if its estimate had fallen
# at this quantile. It was chosen by simulation; docs/trust.md has the error rates that it gives.
UNLUCKY_QUANTILE = 0.25


class Pool(NamedTuple):
    """Rows with the same truth and predictions, which form a cell and are worked out once."""

    row_cells: Array  # (n_rows,): the cell of each row
    cells: Array  # (n_cells,): those that occur, rising
    copies: Array  # (n_cells,): the rows in each
    truth: Array  # (n_cells,): the code of each one's true label

    def for_rows(self, values: Array) -> Array:
        """Expand a value for each cell to a value for each row."""
        table = np.zeros(self.cells[-1] + 1)
        table[self.cells] = values
        return table.take(self.row_cells)


class Deletions(NamedTuple):
    """Each run's score, and what deleting each unit adds to A's mean minus B's."""

    scores: Array
    changes: Array  # (n_units,), or (n_cells,) with a pool
    delta: float = 0.0  # the effect of one more disagreement, if the metric has such a step
    pool: Pool | None = None

    @property
    def of_units(self) -> Array:
        return self.pool.for_rows(self.changes) if self.pool else self.changes


Floats: TypeAlias = float | Array  # one, or one for each label
# A metric's jackknife, computed without scoring the rows again for each deleted unit.
ClosedForm: TypeAlias = Callable[[Rows, Units], Deletions]


class Influence(NamedTuple):
    """A summary of the units' influences u, for one metric or as arrays over the labels."""

    standard_error: Floats  # √Σu² (Efron and Stein 1981)
    effective_n: Floats  # (Σu²)² / Σu⁴, the units that carry it (Satterthwaite 1946)
    largest: float = 0.0  # the greatest |u|


def influence_of(deletions: Deletions, n_units: int) -> Influence:
    """Return the jackknife's standard error, and how many units in effect carry it.

    A spread that rounding could explain counts as none.
    """
    copies = deletions.pool.copies if deletions.pool else None
    centred = deletions.changes - np.average(deletions.changes, weights=copies)
    largest, size = max(centred.max(), -centred.min()), abs(deletions.scores).max()
    if not np.isfinite(largest + 2 * size):
        raise Undefined("the values are too large for floating point; rescale them")
    if largest == 0:
        return Influence(0.0, n_units)
    centred /= largest  # so that fourth powers stay in range
    squares = np.square(centred, out=centred)
    counted = squares if copies is None else squares * copies
    second, fourth = counted.sum(), np.einsum("i,i", counted, squares)
    spread = largest * np.sqrt(second * (n_units - 1) / n_units)
    if spread <= ROUNDING * size:
        return Influence(0.0, n_units)
    return Influence(spread, second**2 / fourth, spread / np.sqrt(second))


def scale_and_df(influence: Influence, delta: Floats, n_units: Floats) -> tuple[Array, Array]:
    """Return the scale and Satterthwaite's degrees of freedom, with one disagreement each way.

    These are √V and df of "The jackknife" in docs/methods.md. Without δ, two models that happen to
    differ on no row would be called equivalent with certainty.
    """
    scale = np.hypot(influence.standard_error, np.sqrt(2) * delta)
    share = ratio(influence.standard_error, scale) ** 2
    # This is 2V² / (Σu⁴ + 2δ⁴), written in shares of V so that no fourth power overflows.
    df = 2 / (share**2 / influence.effective_n + (1 - share) ** 2 / 2)
    return scale, np.where(scale > 0, np.minimum(df, n_units - 1), n_units - 1)


def as_estimate(score_a: Array, score_b: Array, scale: Array, df: Array) -> Estimate:
    """Return pairs of scores, with the jackknife's scales and df, in the form that is tested."""
    return Estimate(
        mean_a=score_a,
        mean_b=score_b,
        difference=difference_of(score_a, score_b),
        scale=scale,
        df=df,
        method="jackknife",
    )


def half_width_at_95(scale: Floats, df: Floats) -> Array:
    """Return half the 95% interval, by which two estimates of one noise are compared."""
    return np.asarray(scale * stdtrit(df, 0.975))


def mean_of(runs: Array) -> float:
    """Return the mean of the runs' scores, which does not depend on their order."""
    # The sum is exact, and adding 0.0 turns -0.0 into 0.0.
    return math.fsum(runs) / len(runs) + 0.0


def deviation_of(runs: Array) -> Array:
    """Return the standard deviation along the first axis, which is 0 for a single run."""
    return deviation(runs.T) if len(runs) > 1 else np.zeros(runs.shape[1:])


def with_runs(
    scale: Floats, df: Floats, deviations: Iterable[Floats], n_runs: Iterable[int]
) -> tuple[Array, Array]:
    """Add the noise of each system's mean over its runs (Welch 1947; Satterthwaite 1946).

    `deviations` and `n_runs` have an entry for each system. See "Runs" in docs/methods.md.
    """
    errors, dfs = [scale], [df]
    for spread, count in zip(deviations, n_runs, strict=True):
        if count > 1:
            errors.append(spread / math.sqrt(count))
            dfs.append(count - 1)
    if len(errors) == 1:
        return np.asarray(scale), np.asarray(df)
    scale = reduce(np.hypot, errors)
    shares = [ratio(error, scale) ** 2 for error in errors]
    # Two runs that agree by luck give a small variance, and so lose their say in the degrees of
    # freedom just when it is needed. Each variance is therefore also taken at an upper bound.
    bounds = [
        share * ratio(f, chdtri(f, 1 - UNLUCKY_QUANTILE))
        for share, f in zip(shares, dfs, strict=True)
    ]
    least = np.minimum(_satterthwaite(shares, dfs), _satterthwaite(bounds, dfs))
    return np.asarray(scale), np.where(scale > 0, least, df)


def _satterthwaite(variances: Sequence[Array], dfs: Sequence[Floats]) -> Array:
    """Return the degrees of freedom of a sum of variances, from those of each."""
    parts = (ratio(variance**2, df) for variance, df in zip(variances, dfs, strict=True))
    return ratio(sum(variances) ** 2, sum(parts))


def autocorrelation_of(values: Array) -> float:
    """Return the autocorrelation at lag 1 of values whose mean is 0, or 0 if it is negative."""
    # Rescale only where the squares leave the range of a float, since it takes another pass.
    if not 1e-200 < (squares := np.einsum("i,i", values, values)) < np.inf:
        values = ratio(values, abs(values).max())
        squares = values @ values
    return max(0.0, float(ratio(np.einsum("i,i", values[1:], values[:-1]), squares)))


def count_blocks(n_units: int, autocorrelation: Floats) -> Array:
    """Return how many blocks are long enough to be nearly independent.

    See "Rows in order" in docs/methods.md.
    """
    # The effective sample size of a first-order autoregression.
    independent = n_units * (1 - autocorrelation) / (1 + autocorrelation)
    wanted = np.clip(np.floor(independent / UNITS_PER_BLOCK), MIN_BLOCKS, MAX_BLOCKS)
    n_blocks: Array = np.minimum(wanted, n_units).astype(int)
    return n_blocks


def difference_of(score_a: Floats, score_b: Floats) -> Array:
    """Return A minus B, as 0 where only rounding tells the scores apart."""
    difference, size = np.subtract(score_a, score_b), np.maximum(np.abs(score_a), np.abs(score_b))
    return np.where(np.abs(difference) <= ROUNDING * size, 0.0, difference)


def left_of(total: Floats, removed: Floats) -> Array:
    """Subtract, and take what only rounding leaves of the total for 0."""
    left = np.subtract(total, removed)
    return np.where(left > NOTHING_LEFT * total, left, 0.0)


def ratio(numerator: Floats, denominator: Floats) -> Array:
    """Divide by what is not negative, with 0 for a division by 0."""
    quotient: Array = numerator / np.where(denominator > 0, denominator, np.inf)
    return quotient


def share_of_one_row(flagged: Array, units: Units) -> float:
    """Return the share of the flagged rows' weight that one typical row holds.

    That is 1 over their number or, with weights, their root mean square over their sum.
    """
    if units.weights is None:
        return 1 / int(np.count_nonzero(flagged))
    weights = units.weights[flagged]
    shares = weights / weights.sum()
    return float(np.sqrt(np.square(shares).mean()))


def weight_without_each(flagged: Array, what: str, units: Units) -> tuple[float, Array]:
    """Return the weight of a class that a metric needs, and what each deletion leaves of it."""
    weights = units.sum(flagged)
    n_holding = int(np.count_nonzero(weights))
    require_two_units(what, n_holding, units)
    total = float(n_holding if weights.dtype == bool else weights.sum())  # which is slow on flags
    if not left_of(total, weights.max()):
        raise Undefined(f"one row or group holds nearly all the weight of {what}")
    return total, total - weights


def require_two_units(what: str, n_holding: int, units: Units) -> None:
    """Raise `Undefined` unless two units hold `what`, so that no deletion removes all of it."""
    if n_holding < 2:
        unit = "row" if units.codes is None else "group or block of time"
        found = "no row" if n_holding == 0 else f"only one {unit}"
        raise Undefined(f"{found} holds {what}, and it takes two")


def check_units(units: Units) -> None:
    """Raise `Undefined` if there is, in effect, only one unit, which can show no noise."""
    unit = "row" if units.codes is None else "group"
    if units.count < 2:
        raise Undefined(f"there is only one {unit}, and it takes two to see any noise")
    if units.weights is not None and units.effective_count < 1 + 1e-9:
        raise Undefined(f"one {unit} holds nearly all the weight")
