"""From the effect of deleting each unit to a Student's t."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from ..._utils.validation import Array
from .units import Rows, Undefined, Units

ROUNDING = 16 * float(np.finfo(float).eps)  # of a score
NOTHING_LEFT = 1e-12  # of a total
MIN_BLOCKS, MAX_BLOCKS = 3, 10
UNITS_PER_BLOCK = 5

SEGMENT_DEVIATIONS = 3


class Deletions(NamedTuple):
    """Two scores, and what deleting each unit adds to their difference."""

    score_a: float
    score_b: float
    changes: Array
    delta: float  # the effect of one more disagreement; 0 for a metric that has no such step
    copies: Array | None = None  # the number of units behind each change, if they are pooled


ClosedForm: TypeAlias = Callable[[Rows, Units], Deletions]


class Influence(NamedTuple):
    """A summary of the units' influences u, for one metric or as arrays over the labels."""

    standard_error: float | Array  # √Σu² (Efron and Stein 1981)
    effective_n: float | Array  # (Σu²)² / Σu⁴, the units that carry it (Satterthwaite 1946)


def influence_of(deletions: Deletions, n_units: int) -> Influence:
    centred = deletions.changes - np.average(deletions.changes, weights=deletions.copies)
    largest = max(centred.max(), -centred.min())
    if not np.isfinite([largest, deletions.score_a - deletions.score_b]).all():
        raise Undefined("the values are too large for floating point; rescale them")
    if largest == 0:
        return Influence(0.0, n_units)
    centred /= largest  # so that fourth powers stay in range
    squares = np.square(centred, out=centred)
    counted = squares if deletions.copies is None else squares * deletions.copies
    second, fourth = counted.sum(), np.einsum("i,i", counted, squares)
    spread = largest * np.sqrt(second * (n_units - 1) / n_units)
    if spread <= rounding_of(deletions.score_a, deletions.score_b):
        return Influence(0.0, n_units)
    return Influence(spread, second**2 / fourth)


def scale_and_df(influence: Influence, delta: Any, n_units: Any) -> tuple[Array, Array]:
    """Add one disagreement each way, and take Satterthwaite's degrees of freedom."""
    scale = np.hypot(influence.standard_error, np.sqrt(2) * delta)
    share = ratio(influence.standard_error, scale) ** 2
    df = 2 / (share**2 / influence.effective_n + (1 - share) ** 2 / 2)
    return scale, np.where(scale > 0, np.minimum(df, n_units - 1), n_units - 1)


def autocorrelation_of(values: Array) -> float:
    """Return the autocorrelation at lag 1, or 0 if it is negative."""
    centred = values - values.mean()
    centred = ratio(centred, abs(centred).max())
    return max(0.0, float(ratio(centred[1:] @ centred[:-1], centred @ centred)))


def count_blocks(n_units: int, autocorrelation: Any) -> Array:
    """Return how many blocks are long enough to be nearly independent."""
    independent = n_units * (1 - autocorrelation) / (1 + autocorrelation)
    wanted = np.clip(np.floor(independent / UNITS_PER_BLOCK), MIN_BLOCKS, MAX_BLOCKS)
    n_blocks: Array = np.minimum(wanted, n_units).astype(int)
    return n_blocks


def rounding_of(score_a: Any, score_b: Any) -> Any:
    return ROUNDING * np.maximum(abs(score_a), abs(score_b))


def difference_of(score_a: Any, score_b: Any) -> Array:
    difference = score_a - score_b
    return np.where(abs(difference) <= rounding_of(score_a, score_b), 0.0, difference)


def left_of(total: Any, removed: Any) -> Array:
    """Subtract, and take what only rounding leaves of the total for 0."""
    left = total - removed
    return np.where(left > NOTHING_LEFT * total, left, 0.0)


def ratio(numerator: Any, denominator: Any) -> Array:
    """Divide by what is not negative, with 0 for a division by 0."""
    quotient: Array = numerator / np.where(denominator > 0, denominator, np.inf)
    return quotient


def share_of_one_row(flagged: Array, units: Units) -> float:
    """Return 1 over the flagged rows or, with weights, their root mean square over their sum."""
    if units.weights is None:
        return 1 / int(np.count_nonzero(flagged))
    weights = units.weights[flagged]
    shares = weights / weights.sum()
    return float(np.sqrt(np.square(shares).mean()))


def weight_without_each(flagged: Array, what: str, units: Units) -> tuple[float, Array]:
    """Return the weight of a class that a metric needs, and what each deletion leaves of it."""
    weights = units.sum(flagged)
    require_two_units(what, int(np.count_nonzero(weights > 0)), units)
    total = float(weights.sum())
    if not left_of(total, weights.max()):
        raise Undefined(f"one row or group holds nearly all the weight of {what}")
    return total, total - weights


def require_two_units(what: str, n_holding: int, units: Units) -> None:
    if n_holding < 2:
        unit = "row" if units.codes is None else "group or block of time"
        found = "no row" if n_holding == 0 else f"only one {unit}"
        raise Undefined(f"{found} holds {what}, and it takes two")


@dataclass(frozen=True)
class HoldoutEstimate:
    """Two scores, the Student's t of their difference, and signs of how far to trust it."""

    score_a: float
    score_b: float
    difference: float
    scale: float
    df: float
    n_blocks: int | None  # of time
    autocorrelation: float  # of neighbouring units; 0 unless their sequence matters
    effective_n: float | None = None  # for a metric with no δ, the units that carry its variance
    n_disagreeing: int | None = None  # for the bootstrap, the units on which the models differ


def check_units(units: Units) -> None:
    unit = "row" if units.codes is None else "group"
    if units.count < 2:
        raise Undefined(f"there is only one {unit}, and it takes two to see any noise")
    if units.weights is not None and units.effective_count < 1 + 1e-9:
        raise Undefined(f"one {unit} holds nearly all the weight")


def segment_delta(unit_deviation: float, units: Units) -> float:
    """Return the effect on a segment of one unit that lies far out, for the whole set.

    A small segment may lack the rare rows that carry a loss. `unit_deviation` is the whole
    set's scale times the root of its units.
    """
    return SEGMENT_DEVIATIONS * unit_deviation / units.count


@np.errstate(over="ignore", invalid="ignore")  # influence_of refuses what overflowed
def jackknife(
    closed_form: ClosedForm,
    rows: Rows,
    units: Units,
    *,
    time_ordered: bool,
    unit_deviation: float = 0.0,
) -> HoldoutEstimate:
    units = units.rescaled()
    check_units(units)
    deletions = closed_form(rows, units)
    influence = influence_of(deletions, units.count)
    delta = deletions.delta or segment_delta(unit_deviation, units)
    effective_n = None if deletions.delta else float(influence.effective_n)
    is_measured = units.in_sequence and influence.standard_error > 0
    autocorrelation = autocorrelation_of(deletions.changes) if is_measured else 0.0

    n_blocks = int(count_blocks(units.count, autocorrelation)) if time_ordered else None
    if n_blocks:
        units = units.in_blocks(n_blocks)
        influence = influence_of(closed_form(rows, units), n_blocks)
    scale, df = scale_and_df(influence, delta, units.count)
    return HoldoutEstimate(
        score_a=float(deletions.score_a) + 0.0,  # never -0.0
        score_b=float(deletions.score_b) + 0.0,
        difference=float(difference_of(deletions.score_a, deletions.score_b)),
        scale=float(scale),
        df=float(df),
        n_blocks=n_blocks,
        autocorrelation=autocorrelation,
        effective_n=effective_n,
    )
