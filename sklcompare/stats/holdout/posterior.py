"""One metric's posterior by the jackknife, on all the rows or on a segment."""

from dataclasses import dataclass

import numpy as np

from .jackknife import (
    ClosedForm,
    autocorrelation_of,
    count_blocks,
    difference_of,
    influence_of,
    scale_and_df,
)
from .units import Rows, Undefined, Units

SEGMENT_DEVIATIONS = 3


@dataclass(frozen=True)
class Posterior:
    """Two scores, the Student's t of their difference, and signs of how far to trust it."""

    score_a: float
    score_b: float
    difference: float
    scale: float
    df: float
    n_blocks: int | None  # of time
    autocorrelation: float  # of neighbouring units; 0 unless their sequence matters
    n_carrying: float | None = None  # for a metric with no δ, the units that carry its variance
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
) -> Posterior:
    units = units.rescaled()
    check_units(units)
    deletions = closed_form(rows, units)
    influence = influence_of(deletions, units.count)
    delta = deletions.delta or segment_delta(unit_deviation, units)
    n_carrying = None if deletions.delta else float(influence.n_carrying)
    is_measured = units.in_sequence and influence.spread > 0
    autocorrelation = autocorrelation_of(deletions.changes) if is_measured else 0.0

    n_blocks = int(count_blocks(units.count, autocorrelation)) if time_ordered else None
    if n_blocks:
        units = units.in_blocks(n_blocks)
        influence = influence_of(closed_form(rows, units), n_blocks)
    scale, df = scale_and_df(influence, delta, units.count)
    return Posterior(
        score_a=float(deletions.score_a) + 0.0,  # never -0.0
        score_b=float(deletions.score_b) + 0.0,
        difference=float(difference_of(deletions.score_a, deletions.score_b)),
        scale=float(scale),
        df=float(df),
        n_blocks=n_blocks,
        autocorrelation=autocorrelation,
        n_carrying=n_carrying,
    )
