"""The closed forms of metrics of scores: the area under the ROC curve, and average precision.

Each sorts a run's scores once, and finds the effect of deleting every unit from cumulative sums.
`table` assigns them to scikit-learn's names, and their δ is in the table under "The jackknife" in
docs/methods.md. Signed weights are the rows' weights, negated for the negative rows, so that one
array carries both the labels and the weights through a sort.
"""

from itertools import pairwise
from typing import NamedTuple, Self

import numpy as np

from .._typing import Array
from .jackknife import (
    Deletions,
    left_of,
    ratio,
    require_two_units,
    share_of_one_row,
    weight_without_each,
)
from .units import Rows, Undefined, Units, runs_of_ties, sort_by_code, sort_scores

# The δ of AUC, in rows of the rarer class: the effect of one that moves halfway up the others. A
# fifth of a row is too little: it opens the gate for a model that ranks a few positives last.
AUC_STEP = 0.5
# The δ of average precision, in positive rows. It was tuned by simulation.
PRECISION_STEP = 0.5
# With groups or weights, an exact deletion for average precision takes a pass over the curve for
# each unit. With more units than this, the deletions are linearised. It is a judgement of cost.
MAX_EXACT_UNITS = 200


class Ranked(NamedTuple):
    """Rows in the rising order of their scores."""

    order: Array
    is_tied: Array  # whether each ties with the next
    signed: Array  # their signed weights

    @classmethod
    def of(cls, scores: Array, signed_weights: Array) -> Self:
        order, is_tied = sort_scores(scores)
        return cls(order, is_tied, signed_weights.take(order))


def roc_auc(rows: Rows, units: Units) -> Deletions:
    """Return the deletions of the AUC. The truth flags the positive rows; outputs are scores.

    The AUC is the share of the pairs of a positive and a negative row that are in the right order.
    Deleting a unit removes the pairs that it is part of, from both the count and the total.
    """
    is_positive = rows.truth
    n_positive, pairs_left = weight_without_each(is_positive, "the positive label", units)
    n_negative, negatives_left = weight_without_each(~is_positive, "the negative label", units)
    n_pairs = n_positive * n_negative
    pairs_left *= negatives_left

    signed_weights = units.sign(is_positive)
    won, changes = rows.difference(lambda x: pairs_won(Ranked.of(x, signed_weights), units))
    lead = won @ rows.shares
    # In place, since fresh memory for a million rows costs more than the arithmetic.
    np.subtract(lead, changes, out=changes)
    changes /= pairs_left
    changes -= lead / n_pairs
    one_row = max(share_of_one_row(flags, units) for flags in (is_positive, ~is_positive))
    return Deletions(won / n_pairs, changes, AUC_STEP * one_row)


def roc_auc_ovr(rows: Rows, units: Units, *, is_weighted: bool = False) -> Deletions:
    """Return the deletions of the mean AUC of each true label against the rest.

    The outputs have shape (n_rows, n_classes), and the truth holds the column of each row's label.
    With `is_weighted`, each label counts by its share of the rows, which a deletion changes too.
    """

    def of_column(column: int) -> Deletions:
        return roc_auc(rows.map(lambda output: output[:, column], rows.truth == column), units)

    if rows.a[0].shape[1] == 2:
        return of_column(1)
    columns = np.flatnonzero(np.bincount(rows.truth)).tolist()
    if len(columns) < 2:
        raise Undefined("every row holds the same label")
    scores, changes, delta = np.zeros(len(rows.outputs)), np.zeros(units.count), 0.0
    total = float(units.sizes.sum()) if is_weighted else len(columns)
    total_left = total - units.sizes if is_weighted else total
    for column in columns:
        is_label = rows.truth == column
        require_two_units("one of the labels", units.count_holding(is_label), units)
        one = of_column(column)
        size, left = weight_without_each(is_label, "a label", units) if is_weighted else (1, 1)
        share, share_left = size / total, left / total_left
        scores += share * one.scores
        changes += share_left * one.changes + (share_left - share) * (one.scores @ rows.shares)
        delta = max(delta, share * one.delta)
    return Deletions(scores, changes, delta)


def roc_auc_within(is_positive: Array, scores: Array, units: Units) -> Array:
    """Return the AUC of each group's own rows, or NaN where they hold one label."""
    assert units.codes is not None
    order, is_tied, signed = Ranked.of(scores, units.sign(is_positive))
    won = _pairs_within(units.codes.take(order), signed, is_tied)
    n_pairs = units.sum(is_positive) * units.sum(~is_positive)
    return np.where(n_pairs > 0, ratio(won, n_pairs), np.nan)


def pairs_won(ranked: Ranked, units: Units) -> tuple[float, Array]:
    """Return the weight of the pairs in the right order, and how much of it each deletion loses."""
    order, is_tied, signed = ranked
    # A row's placement is the weight of the rightly ordered pairs that it is part of.
    placements = _pairs_below(signed, is_tied)
    won = float(placements.sum())
    # Read backwards and with the labels swapped, the negative rows win the same pairs.
    placements += _pairs_below(-signed[::-1], is_tied[::-1])[::-1]
    if units.codes is None:
        lost = np.empty(len(order))
        lost[order] = placements
        return won, lost
    codes = units.codes.take(order)
    # A pair within a group is in the placements of both its rows, and must go only once.
    return won, np.bincount(codes, placements) - _pairs_within(codes, signed, is_tied)


def _pairs_within(codes: Array, signed: Array, is_tied: Array) -> Array:
    """Return the weight of the rightly ordered pairs that lie within each group.

    The arguments are in the rising order of the scores.
    """
    by_group, bounds = sort_by_code(codes)
    if is_tied.any():
        ranks = np.cumsum(np.append(True, ~is_tied), dtype=np.uint32).take(by_group)
        is_tied = ranks[1:] == ranks[:-1]
        is_tied[bounds[1:-1] - 1] = False
    signed, starts = signed.take(by_group), bounds[:-1]
    positives = np.add.reduceat(np.maximum(signed, 0), starts, dtype=float)
    negatives = positives - np.add.reduceat(signed, starts, dtype=float)
    # One cumulative sum runs through all the groups, so its pairs across groups are taken off.
    with_earlier_groups = positives * (np.cumsum(negatives) - negatives)
    within: Array = np.add.reduceat(_pairs_below(signed, is_tied), starts) - with_earlier_groups
    return within


def _pairs_below(signed: Array, is_tied: Array) -> Array:
    """Return each sorted row's positive weight, times the negative weight before it.

    Rows that tie with it count half.
    """
    # Rows without weights are counted in integers, which add up several times as fast.
    pairs: Array = np.minimum(signed, 0).astype(np.int32 if signed.dtype.kind == "i" else float)
    if is_tied.any():
        starts, lengths = runs_of_ties(is_tied)
        of_runs = np.add.reduceat(pairs, starts)
        pairs = np.repeat(np.cumsum(of_runs) - of_runs / 2, lengths)
    else:
        np.cumsum(pairs, dtype=pairs.dtype, out=pairs)
    pairs *= signed
    np.negative(pairs, out=pairs)
    return np.maximum(pairs, 0, out=pairs)  # which drops the negative rows


def average_precision(rows: Rows, units: Units) -> Deletions:
    """Return the deletions of average precision.

    The truth flags the positive rows, and the outputs are their scores.
    """
    is_positive = rows.truth
    total, left = weight_without_each(is_positive, "the positive label", units)
    if is_positive.all():
        raise Undefined("every row holds the positive label")

    signed_weights = units.sign(is_positive)
    areas, without = rows.difference(lambda scores: _Curve(scores, signed_weights, units).areas())
    changes = without / left - areas @ rows.shares / total
    return Deletions(areas / total, changes, PRECISION_STEP * share_of_one_row(is_positive, units))


def average_precision_within(is_positive: Array, scores: Array, units: Units) -> Array:
    """Return the average precision of each group's own rows, or NaN where none is positive."""
    assert units.codes is not None
    order = np.lexsort((-scores, units.codes))
    codes, scores = units.codes[order], scores[order]
    weights = units.weigh(np.ones(units.n_rows))[order]
    # A step is a run of rows of one group that tie.
    steps, _ = runs_of_ties((scores[1:] == scores[:-1]) & (codes[1:] == codes[:-1]))
    codes, gained = codes[steps], np.add.reduceat(weights * is_positive[order], steps)

    def so_far(values: Array) -> Array:
        """Add up the steps' values from the first step of each group."""
        sums = np.cumsum(values)
        return np.asarray(sums - (sums - values)[codes.searchsorted(codes)])

    precision = ratio(so_far(gained), so_far(np.add.reduceat(weights, steps)))
    totals = np.bincount(codes, gained)
    return np.where(totals > 0, ratio(np.bincount(codes, gained * precision), totals), np.nan)


class _Curve:
    """A precision-recall curve, with a step at each score of a positive row, highest first.

    At each step, `gained` is the positive weight that it adds, `found` the positive weight so far,
    and `retrieved` all the weight so far. `area` is not yet divided by the total positive weight.
    """

    def __init__(self, scores: Array, signed_weights: Array, units: Units) -> None:
        self.units = units
        self.order, is_tied = sort_scores(-scores)
        signed = signed_weights.take(self.order)
        self.positive, self.weights = signed > 0, abs(signed)
        starts, lengths = runs_of_ties(is_tied)
        is_step = np.logical_or.reduceat(self.positive, starts)
        # The step at which each sorted row is first retrieved. A last step takes the rest.
        self.step = np.repeat(np.cumsum(is_step) - is_step, lengths)
        self.n_steps = int(is_step.sum()) + 1
        self.gained, self.found, self.retrieved = self._count(slice(None))
        self.precision = self.found / self.retrieved
        self.area = float((self.gained * self.precision).sum())

    def _count(self, ranks: Array | slice) -> tuple[Array, Array, Array]:
        """Return some rows' positive weight at each step, and up to it, and all their weight."""
        step, weights = self.step[ranks], self.weights[ranks]
        gained = np.bincount(step, weights * self.positive[ranks], self.n_steps)
        return gained, np.cumsum(gained), np.cumsum(np.bincount(step, weights, self.n_steps))

    def areas(self) -> tuple[float, Array]:
        """Return the curve's area, and its area without each unit, of shape (n_units,)."""
        units = self.units
        is_plain = units.codes is None and units.weights is None
        if not is_plain and units.count <= MAX_EXACT_UNITS:
            return self.area, self._areas_one_by_one()
        losses = np.empty(units.n_rows)
        losses[self.order] = self._losses_of_rows()
        return self.area, self.area - units.pool(losses)

    def _losses_of_rows(self) -> Array:
        """Return the area that is lost by deleting each sorted row.

        It is exact for rows of equal weight, and linear in the weight of others.
        """
        typical = self.weights.mean()
        retrieved_without = np.maximum(self.retrieved - typical, self.retrieved / 2)
        # A deletion changes the precision at the row's own step and at every later one. A positive
        # row also takes its own term with it.
        rise = (1 - self.precision) / retrieved_without
        of_positive = self.precision - typical * rise + self._from_each_step(rise)
        of_negative = self._from_each_step(-self.precision / retrieved_without)
        both = np.concatenate([of_negative, of_positive])
        losses: Array = self.weights * both.take(self.step + self.n_steps * self.positive)
        return losses

    def _from_each_step(self, values: Array) -> Array:
        """Sum `values`, weighted by the positive weight gained, from each step to the last."""
        return np.cumsum((self.gained * values)[::-1])[::-1]

    def _areas_one_by_one(self) -> Array:
        """Return the exact area without each unit, by taking its counts off the curve."""
        codes = self.order if self.units.codes is None else self.units.codes[self.order]
        by_unit, bounds = sort_by_code(codes)
        areas = []
        for start, stop in pairwise(bounds.tolist()):
            gained, found, retrieved = self._count(by_unit[start:stop])
            precision = ratio(self.found - found, left_of(self.retrieved, retrieved))
            areas.append(((self.gained - gained) * precision).sum())
        return np.array(areas)
