"""Average precision, from tail sums over the ranking."""

from itertools import pairwise

import numpy as np

from ..._validation import Array
from .jackknife import Deletions, left_of, ratio, share_of_one_row, weight_without_each
from .sorting import runs_of_ties, sort_by_code, sort_scores
from .units import Rows, Undefined, Units

STEP = 0.5  # one more disagreement, in positive rows; tuned by simulation
MAX_EXACT_UNITS = 200  # with groups or weights; each unit takes a pass over the curve


def average_precision(rows: Rows, units: Units) -> Deletions:
    """The truth flags the positive rows, and the outputs are their scores."""
    is_positive = rows.truth
    total, left = weight_without_each(is_positive, "the positive label", units)
    if is_positive.all():
        raise Undefined("every row holds the positive label")

    signed_weights = units.sign(is_positive)
    area_a, without_a = _Curve(rows.a, signed_weights, units).areas()
    area_b, without_b = _Curve(rows.b, signed_weights, units).areas()
    changes = (without_a - without_b) / left - (area_a - area_b) / total
    delta = STEP * share_of_one_row(is_positive, units)
    return Deletions(area_a / total, area_b / total, changes, delta)


class _Curve:
    """A precision-recall curve, with a step at each score of a positive row, highest first."""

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
        """Return the sum of precisions over the positive weight, and that without each unit."""
        units = self.units
        is_plain = units.codes is None and units.weights is None
        if not is_plain and units.count <= MAX_EXACT_UNITS:
            return self.area, self._areas_one_by_one()
        losses = np.empty(units.n_rows)
        losses[self.order] = self._losses_of_rows()
        return self.area, self.area - units.pool(losses)

    def _losses_of_rows(self) -> Array:
        """Exact for rows of equal weight, and linear in the weight of others."""
        typical = self.weights.mean()
        retrieved_without = np.maximum(self.retrieved - typical, self.retrieved / 2)
        rise = (1 - self.precision) / retrieved_without
        of_positive = self.precision - typical * rise + self._from_each_step(rise)
        of_negative = self._from_each_step(-self.precision / retrieved_without)
        both = np.concatenate([of_negative, of_positive])
        losses: Array = self.weights * both.take(self.step + self.n_steps * self.positive)
        return losses

    def _from_each_step(self, values: Array) -> Array:
        return np.cumsum((self.gained * values)[::-1])[::-1]

    def _areas_one_by_one(self) -> Array:
        codes = self.order if self.units.codes is None else self.units.codes[self.order]
        by_unit, bounds = sort_by_code(codes)
        areas = []
        for start, stop in pairwise(bounds.tolist()):
            gained, found, retrieved = self._count(by_unit[start:stop])
            precision = ratio(self.found - found, left_of(self.retrieved, retrieved))
            areas.append(((self.gained - gained) * precision).sum())
        return np.array(areas)
