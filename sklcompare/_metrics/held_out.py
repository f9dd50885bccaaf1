"""The Student's t of one difference on held-out rows: the noise of rows, order and runs.

`_holdout.scored` calls `jackknife` for a metric with a closed form, and `bootstrap` for any other.
Each measures the noise of the units, widens it if neighbouring rows turn out to be dependent, and
adds the noise of the training runs. The formulas are those of "The jackknife", "The bootstrap",
"Rows in order" and "Runs" in docs/methods.md. Given rows with no B, each estimates A alone.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, Literal, NamedTuple, TypeAlias

import numpy as np

from .._storage.layout import Finite, NotNegative, Positive
from .._typing import Array
from .bootstrap import Resampled, as_numbers
from .corrected import deviation
from .jackknife import (
    MAX_BLOCKS,
    ROUNDING,
    ClosedForm,
    Deletions,
    Influence,
    autocorrelation_of,
    check_units,
    count_blocks,
    deviation_of,
    difference_of,
    half_width_at_95,
    influence_of,
    mean_of,
    ratio,
    scale_and_df,
    with_runs,
)
from .means import of_means
from .ranking import average_precision
from .units import RowCodes, Rows, Undefined, Units, consecutive, sum_by_code

# What widened an interval: rows that share a date or an id, or blocks of correlated neighbours.
Widening: TypeAlias = Literal["dates", "blocks", "ids"]

# A small segment may lack the rare rows that carry a loss. So its δ is the effect of one unit that
# lies this many standard deviations out, as the whole set measures them. The number is a judgement;
# docs/trust.md has the error rates of segments.
SEGMENT_DEVIATIONS = 3
# An order that was not declared leads to blocks only if the lag-1 autocorrelation is above this
# value, and this many standard errors above 0. Both are judgements.
MIN_AUTOCORRELATION, MIN_STANDARD_ERRORS = 0.05, 2.5
# Changes stay centred within segments only if there are at least this many blocks for each segment.
# It is a judgement.
BLOCKS_PER_SEGMENT = 3
# They are centred within the sets of labels of multilabel data only if a set has this many rows on
# average, since centring a row on itself would hide any dependence. It is a judgement.
ROWS_PER_LABEL_SET = 10
# Values lie on a straight line if their steps vary by at most this share of the largest step.
# It is a judgement, which leaves room for rounding.
STRAIGHT_TOLERANCE = 1e-3
# Repeated ids matter if grouping by them raises the variance by this factor, which widens an
# interval by a fifth. Fewer ids than this are too few to serve as units. Both are judgements.
MIN_DESIGN_EFFECT, MIN_IDS = 1.44, 20


@dataclass(frozen=True, kw_only=True)
class HoldoutEstimate:
    """Two scores, the Student's t of their difference, and signs of how far to trust it.

    A score is the mean over a system's runs. The fields from `n_blocks` on are for `_holdout`,
    whose diagnostics read them, and whose reports describe the method by them.

    Of A alone, B's score is 0, and the scale leaves out δ, which `own_score` adds in its own way.
    """

    score_a: Finite
    score_b: Finite
    difference: Finite
    scale: NotNegative
    df: Positive
    rows_scale: NotNegative = 0.0  # the scale without the noise of the runs
    deviations: tuple[Finite, Finite]  # the standard deviation of each system's runs
    n_blocks: int | None = None  # the blocks of time that served as units, if any did
    widened_by: Widening | None = None  # what the order showed, though none was declared
    autocorrelation: float = 0.0  # of neighbouring units, if that led to blocks
    design_effects: tuple[float, ...] = ()  # the factor on the variance if each id were a group
    effective_n: float | None = None  # for a metric with no δ, the units that carry its variance
    n_disagreeing: int | None = None  # for the bootstrap, the units on which the models differ
    # Of A alone: the metric's δ, and the greatest influence of one unit.
    delta: NotNegative = 0.0
    largest_influence: NotNegative = 0.0

    @property
    def is_resampled(self) -> bool:
        """Whether it comes from the bootstrap, which alone counts disagreements."""
        return self.n_disagreeing is not None


class Noise(NamedTuple):
    """The fields of a `HoldoutEstimate` that depend on what the units are."""

    scale: float
    df: float
    largest_influence: float = 0.0


class Order(NamedTuple):
    """What may tie the rows together, other than their groups. Arrays hold a code for each row."""

    time_ordered: bool | None  # as declared; None means that dependence is looked for
    dates: RowCodes | None = None  # rising with time
    segments: RowCodes | None = None  # the combination of segments, over all their columns
    ids: tuple[RowCodes, ...] = ()  # of each index level or key that repeats

    def take(self, rows: Array) -> Order:
        """Return the order of a segment's rows. Ids are dropped, being checked on the whole set."""
        dates, segments = (None if x is None else x[rows] for x in (self.dates, self.segments))
        return Order(self.time_ordered, dates, segments)


@np.errstate(over="ignore", invalid="ignore")  # influence_of refuses what overflowed
def jackknife(
    closed_form: ClosedForm,
    rows: Rows,
    units: Units,
    order: Order,
    unit_deviation: float = 0.0,
) -> HoldoutEstimate:
    """Estimate A minus B by the jackknife, from a metric's closed form.

    Parameters
    ----------
    closed_form : callable
        Gives the runs' scores, and the effect of deleting each unit.
    rows : Rows
        The truth and both systems' outputs, in the form that `closed_form` takes.
    units : Units
        The rows' groups and weights.
    order : Order
        What else may tie the rows together.
    unit_deviation : float, default=0.0
        In a segment, the standard deviation of one unit: the whole set's scale times the root of
        its number of units. It gives a δ to a metric that has none.

    Raises
    ------
    Undefined
        If the metric has no value, or no measurable spread, on these rows.
    """
    units = units.rescaled()
    check_units(units)
    deletions = closed_form(rows, units)
    rows = rows._replace(memo=None)  # which holds for these units alone
    influence = influence_of(deletions, units.count)
    delta = deletions.delta or _segment_delta(unit_deviation, units)

    # Average precision rests on a few top rows, however many there are.
    are_alike = units.weights is None and closed_form is not average_precision

    def student(influence: Influence, n_units: int) -> Noise:
        """Return the scale and degrees of freedom for `n_units` units, with this metric's δ."""
        scale, df = map(float, scale_and_df(influence, delta, n_units))
        if rows.b:
            return Noise(scale, df)
        df = n_units - 1 if are_alike and n_units == units.n_rows else df
        return Noise(float(influence.standard_error), df, float(influence.largest))

    a, b = np.split(deletions.scores, [len(rows.a)])
    found = replace(
        estimate_of(a, b, student(influence, units.count)),
        effective_n=None if deletions.delta else float(influence.effective_n),
        delta=0.0 if rows.b else float(delta),
    )
    if order.time_ordered:
        # A declared order always gives blocks, and whole blocks are then deleted.
        changes = deletions.of_units
        autocorrelation = autocorrelation_of(changes - changes.mean())
        n_blocks = int(count_blocks(units.count, autocorrelation * bool(influence.standard_error)))
        blocked = influence_of(closed_form(rows, units.in_blocks(n_blocks)), n_blocks)
        found = _with_noise(found, student(blocked, n_blocks), n_blocks=n_blocks)
    if influence.standard_error:
        clusters = _Clusters(partial(closed_form, rows), deletions, units, student)
        found = clusters.allow_for(order, found, rows)
    return _with_runs(found, rows)


@np.errstate(over="ignore", invalid="ignore")
def bootstrap(
    resampled: Resampled,
    misfits: Rows,
    rows: Rows,
    units: Units,
    order: Order,
    unit_deviation: float = 0.0,
) -> HoldoutEstimate:
    """Estimate A minus B from a paired bootstrap that has already been drawn.

    Parameters
    ----------
    resampled : Resampled
        The scores and draws of A's runs and then B's, on these rows.
    misfits : Rows
        How wrong each run is on each row, by a rough measure. It shows dependence between rows.
    rows : Rows
        The truth and each run's output, as one number for each row.
    units : Units
        The rows' groups and weights.
    order : Order
        What else may tie the rows together.
    unit_deviation : float, default=0.0
        In a segment of a regression, the standard deviation of one unit, which gives the δ.

    Raises
    ------
    Undefined
        If the scorer failed for one of the runs, or on nearly every draw.
    """
    scores, draws, effective_n = resampled
    differences = np.einsum("r,rd->d", rows.shares, draws)
    differences = differences[np.isfinite(differences)]
    if np.isnan(scores).any() or len(differences) < 2:
        raise Undefined("the scorer failed")
    # The bootstrap's variance is too small by (k - 1) / k with k units.
    scale = float(deviation(differences)) * math.sqrt(effective_n / (effective_n - 1))
    scale *= scale > ROUNDING * abs(scores).max()
    df = min(effective_n, draws.shape[1]) - 1
    delta = _segment_delta(unit_deviation, units)
    # `scale_and_df` counts two degrees of freedom for each effective unit.
    noise = scale_and_df(Influence(scale, df / 2), delta, df + 1) if delta else (scale, df)
    found = replace(
        estimate_of(scores[: len(rows.a)], scores[len(rows.a) :], Noise(*map(float, noise))),
        n_blocks=min(MAX_BLOCKS, units.count) if order.time_ordered else None,
        n_disagreeing=units.count_holding(disagreements(rows)) if rows.b else units.count,
    )

    # The scorer's own influences are unknown. So the scale grows by the factor by which clustering
    # raises the standard error of the mean misfit.
    units = units.rescaled()
    deletions = of_means(misfits, units)
    plain = influence_of(deletions, units.count)
    if plain.standard_error:

        def student(influence: Influence, n_units: int) -> Noise:
            error = scale * influence.standard_error / plain.standard_error
            found = scale_and_df(Influence(error, influence.effective_n), delta, n_units)
            largest = 0.0 if rows.b else scale * influence.largest / plain.standard_error
            return Noise(*map(float, (*found, largest)))

        found = replace(found, largest_influence=student(plain, units.count).largest_influence)
        clusters = _Clusters(partial(of_means, misfits), deletions, units, student)
        found = clusters.allow_for(order._replace(ids=()) if found.n_blocks else order, found, rows)
    return _with_runs(found, rows)


def disagreements(rows: Rows) -> Array:
    """Flag the rows on which the systems' runs do not all say the same."""
    first, *others = rows.outputs
    differs = np.any([first != other for other in others], axis=0)
    return np.asarray(differs.any(axis=1) if differs.ndim > 1 else differs)


def _segment_delta(unit_deviation: float, units: Units) -> float:
    """Return a segment's δ: the effect on a mean of one more unit that lies far out."""
    return SEGMENT_DEVIATIONS * unit_deviation / units.count


def estimate_of(a: Array, b: Array, noise: Noise) -> HoldoutEstimate:
    """Return an estimate with this noise, to which that of the runs is not yet added.

    `a` and `b` hold the scores of each system's runs. `b` is empty for A alone.
    """
    b = b if len(b) else np.zeros(1)
    return HoldoutEstimate(
        score_a=mean_of(a),
        score_b=mean_of(b),
        difference=float(difference_of(mean_of(a), mean_of(b))),
        deviations=(float(deviation_of(a)), float(deviation_of(b))),
        **noise._asdict(),
    )


def _with_runs(found: HoldoutEstimate, rows: Rows) -> HoldoutEstimate:
    """Add the noise of the runs, and keep the scale without it as `rows_scale`."""
    scale, df = with_runs(found.scale, found.df, found.deviations, (len(rows.a), len(rows.b)))
    return replace(found, scale=float(scale), df=float(df), rows_scale=found.scale)


def _with_noise(found: HoldoutEstimate, noise: Noise, **how: Any) -> HoldoutEstimate:
    """Replace an estimate's noise. `how` sets the fields that say where it came from."""
    return replace(found, **noise._asdict(), **how)


@dataclass(frozen=True)
class _Clusters:
    """What the noise would be if some units formed clusters: ids, dates or blocks of time.

    The effect of deleting a cluster is approximated by the sum of its units' effects, so the metric
    is not computed again for each way of clustering.
    """

    delete: Callable[[Units], Deletions]  # the closed form on these rows, for any other units
    deletions: Deletions  # of `units`
    units: Units
    student: Callable[[Influence, int], Noise]  # of so many units

    def allow_for(self, order: Order, found: HoldoutEstimate, rows: Rows) -> HoldoutEstimate:
        """Record the ids' design effects and, if no order was declared, take the widest interval.

        Ids never widen the interval of a difference. They lead to a diagnostic, which asks the user
        for `groups`. They may sway each model's own score and yet cancel in the difference, which
        then needs no such warning, so they do widen the interval of A alone.
        """
        by_ids = [self._noise(self.deletions.of_units, ids) for ids in order.ids]
        effects = tuple(
            (noise.scale / found.scale) ** 2 if found.scale else 1.0 for noise in by_ids
        )
        found = replace(found, design_effects=effects)
        others = list(self._in_order(order, found, rows)) if order.time_ordered is None else []
        others += [
            _with_noise(found, noise, widened_by="ids")
            for ids, noise, effect in zip(order.ids, by_ids, effects, strict=True)
            if not rows.b and effect > MIN_DESIGN_EFFECT and ids.max() + 1 >= MIN_IDS
        ]
        return max([found, *others], key=lambda x: float(half_width_at_95(x.scale, x.df)))

    def _noise(self, changes: Array, clusters: Array) -> Noise:
        """Return the scale and df with clusters for units. `clusters` has a code for each unit."""
        sums = np.bincount(clusters, changes)
        # Deleting a cluster leaves fewer rows than deleting a unit, and so moves a score further.
        further = (1 - 1 / len(changes)) / (1 - 1 / len(sums))
        influence = influence_of(Deletions(self.deletions.scores, sums * further), len(sums))
        return self.student(influence, len(sums))

    def _in_order(
        self, order: Order, found: HoldoutEstimate, rows: Rows
    ) -> Iterator[HoldoutEstimate]:
        """Yield the estimates by dates and by blocks, where the rows give reason for them."""
        units, deletions, periods = self.units, self.deletions, None
        if order.dates is not None:
            units, periods = periods_of(units, order.dates)
            # A period is a place in time. A single one shows nothing of dependence.
            if periods.max() == 0:
                return
            if units is not self.units:
                deletions = self.delete(units)
            # Where several units share a date, each date is tried as one unit.
            if periods.max() + 1 < units.count:
                by_date = self._noise(deletions.of_units, periods)
                yield _with_noise(found, by_date, widened_by="dates")

        # Tables are often sorted by label or segment, on which the difference may well depend.
        labels = _strata_of(rows.truth)
        centred = of_labels = _less_means(deletions, units, labels)
        if periods is None and order.segments is not None:
            cells = order.segments.astype(np.int64)
            if labels is not None:
                cells = cells * (int(labels.max()) + 1) + labels
            of_units = Deletions(deletions.scores, deletions.of_units)
            centred = _less_means(of_units, units, consecutive(cells))
        sequence = centred if periods is None else np.bincount(periods, centred)
        n_periods, autocorrelation = len(sequence), autocorrelation_of(sequence)
        if autocorrelation <= max(MIN_AUTOCORRELATION, MIN_STANDARD_ERRORS / math.sqrt(n_periods)):
            return
        if periods is None and _is_artificial_order(rows, deletions.of_units):
            return
        n_blocks = int(count_blocks(n_periods, autocorrelation))
        # Centring within segments as short as the blocks, such as months, would empty their sums.
        if order.segments is not None and np.ptp(order.segments) >= n_blocks // BLOCKS_PER_SEGMENT:
            centred = of_labels
        blocks = (np.arange(n_periods) if periods is None else periods) * n_blocks // n_periods
        how = {"widened_by": "blocks", "n_blocks": n_blocks, "autocorrelation": autocorrelation}
        yield _with_noise(found, self._noise(centred, blocks), **how)


def periods_of(units: Units, dates: Array) -> tuple[Units, Array]:
    """Return the units that can be put in order of time, and each one's place in that order.

    They are the groups, each at its first date, if no two groups share a date. Otherwise they are
    the rows. Places are numbered from 0 with no gaps, and rows of one date share theirs.
    """
    if units.codes is None:
        return units, consecutive(dates)
    group_of_date = np.zeros(dates.max() + 1, units.codes.dtype)
    group_of_date[dates] = units.codes
    if not np.array_equal(group_of_date[dates], units.codes):
        return replace(units, codes=None), consecutive(dates)
    first_dates = np.full(units.count, dates.max())
    np.minimum.at(first_dates, units.codes, dates)
    return units, consecutive(first_dates)


def _strata_of(truth: Array) -> Array | None:
    """Return the code of each row's label or set of labels; None for numbers, or for many sets."""
    if truth.dtype.kind == "f":
        return None
    if truth.ndim == 1:
        return truth
    sets, codes = np.unique(as_numbers(truth), return_inverse=True)
    return codes if len(sets) * ROWS_PER_LABEL_SET <= len(truth) else None


def _less_means(deletions: Deletions, units: Units, strata: Array | None) -> Array:
    """Return each unit's change, less the mean change of its rows' strata."""
    changes, pool = deletions.changes, deletions.pool
    if pool:  # whose strata are the true labels
        sums, sizes = (np.bincount(pool.truth, pool.copies * x) for x in (changes, 1))
        return pool.for_rows(changes - sums[pool.truth] / sizes[pool.truth])
    if strata is None or not strata.any():
        return np.asarray(changes - changes.mean())
    if units.codes is None and units.weights is None and strata.max() == 1:
        # For two strata of plain rows, arithmetic is faster than looking each row's mean up.
        first, second = ratio(sum_by_code(strata, changes, 2), sum_by_code(strata, None, 2))
        centred: Array = strata * (first - second)
        centred += changes
        centred -= first
        return centred
    strata = strata.astype(np.intp)
    means = np.bincount(strata, units.spread(changes)) / np.bincount(strata, units.weights)
    expected = units.sum(means.take(strata))
    return np.asarray(np.subtract(changes, expected, out=expected))


def _is_artificial_order(rows: Rows, changes: Array) -> bool:
    """Tell whether the rows were sorted or expanded from counts, and so are no time series.

    Sorting by the target, an output or the difference makes neighbours alike, although the rows are
    independent. So does writing out a confusion matrix cell by cell.
    """
    if rows.truth.ndim == 2 and rows.truth.dtype == bool:
        # A rare label's column may be sorted by chance, so each set of labels is taken as one.
        sets = np.unique(as_numbers(np.vstack([rows.truth, *rows.outputs])), return_inverse=True)[1]
        true_sets, *predicted = sets.reshape(-1, len(rows.truth))
        rows = Rows(true_sets, predicted)
    outputs = [column for x in rows.outputs for column in x.reshape(len(x), -1).T]
    gaps = [outputs[0].astype(float) - outputs[len(outputs) // 2]] if len(rows.outputs) == 2 else []
    truth = list(rows.truth.reshape(len(rows.truth), -1).T) if rows.truth.dtype.kind == "f" else []
    # A forecast that is a straight line in time rises from row to row, though nobody sorted it.
    curved = [x for x in [*outputs, *gaps] if not _is_straight(x)]
    if any(map(_is_sorted, [*truth, *curved, changes])):
        return True
    # Only whole numbers are taken to come from a table of counts.
    columns = [rows.truth, *outputs]
    if not all(x.dtype.kind != "f" or (np.floor(x) == x).all() for x in columns):
        return False
    table = np.column_stack(columns)
    are_labels = not truth and all(x.dtype.kind != "f" for x in outputs)
    # The counts may be of each combination of values, or only of which models are right.
    return copies_lie_together(table) or (are_labels and copies_lie_together(table == table[:, :1]))


def _is_sorted(values: Array) -> bool:
    """Tell whether the values only rise or only fall. Constant values do neither."""
    return bool((values[1:] > values[:-1]).any() != (values[1:] < values[:-1]).any())


def _is_straight(values: Array) -> bool:
    steps = np.diff(values.astype(float))
    return bool(np.ptp(steps) <= STRAIGHT_TOLERANCE * abs(steps).max())


def copies_lie_together(table: Array) -> bool:
    """Tell whether all the copies of each row lie together, and half of the rows are copies."""
    firsts = table[np.append(True, (table[1:] != table[:-1]).any(axis=1))]
    return 2 * len(firsts) <= len(table) and len(set(map(tuple, firsts.tolist()))) == len(firsts)
