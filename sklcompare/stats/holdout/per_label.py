"""The F1 of every label against the rest, all in one pass."""

from typing import NamedTuple

import numpy as np

from ..._validation import Array
from .counts import Counts, Tally
from .jackknife import Influence, count_blocks, ratio, scale_and_df
from .labels import f1
from .units import Rows, Units


class LabelPosteriors(NamedTuple):
    """Arrays with an entry for each label code."""

    n_rows: Array
    is_defined: Array
    score_a: Array
    score_b: Array
    scale: Array
    df: Array

    def take(self, labels: Array) -> "LabelPosteriors":
        return LabelPosteriors(*(column[labels] for column in self))


def label_posteriors(rows: Rows, units: Units, time_ordered: bool) -> LabelPosteriors:
    changes = _Changes(rows, units)
    posteriors = changes.posteriors()
    if time_ordered:
        n_blocks = count_blocks(units.count, changes.autocorrelations())
        del changes
        for count in np.unique(n_blocks[posteriors.is_defined]).tolist():
            in_blocks = _Changes(rows, units.in_blocks(count)).posteriors()
            for column, blocked in zip(posteriors, in_blocks, strict=True):
                np.copyto(column, blocked, where=n_blocks == count)
    return posteriors


class _Changes:
    """What deleting a unit adds to a label's difference, for the labels that it touches."""

    def __init__(self, rows: Rows, units: Units) -> None:
        self.tally = tally = Tally(rows, units)
        self.n_units = units.count
        self.score_a, self.score_b = f1(tally.a), f1(tally.b)
        difference = self.score_a - self.score_b
        self.runs = []
        for run, unit, label, of_a, of_b in tally.touches():
            without = f1(tally.a.at(label).less(of_a)) - f1(tally.b.at(label).less(of_b))
            self.runs.append((run.start + unit, label, without - difference.take(label)))
        self.mean, self.second, self.fourth = self._moments()

    def _moments(self) -> tuple[Array, Array, Array]:
        """Return each label's mean change, and its sums of centred squares and fourth powers."""
        copies, sums = self.tally.copies, np.zeros((4, self.tally.n_labels))
        for unit, label, change in self.runs:
            power = 1.0 if copies is None else copies.take(unit)
            for total in sums:
                power = power * change
                total += np.bincount(label, power, len(total))
        # Centring afterwards is safe, since the changes nearly cancel.
        first, second, third, fourth = sums
        mean = first / self.n_units
        fourth = fourth - 4 * mean * third + 6 * mean**2 * second - 3 * mean**3 * first
        return mean, np.maximum(second - mean * first, 0), fourth

    def posteriors(self) -> LabelPosteriors:
        n_units, holders = self.n_units, self.tally.count_holders()
        influence = Influence(
            spread=np.sqrt(self.second * (n_units - 1) / n_units),
            n_carrying=np.clip(ratio(self.second**2, self.fourth), 1, n_units),
        )
        scale, df = scale_and_df(influence, self._one_disagreement(), holders)
        return LabelPosteriors(
            n_rows=self.tally.n_rows.astype(np.int64),
            is_defined=(holders >= 2) & (np.count_nonzero(holders) >= 2),
            score_a=self.score_a,
            score_b=self.score_b,
            scale=scale,
            df=df,
        )

    def _one_disagreement(self) -> Array:
        hits, predicted, true = counts = self.tally.average()
        squares, n_rows = self.tally.squared_weight, self.tally.n_rows
        own = np.sqrt(ratio(squares, n_rows))
        other = np.sqrt(ratio(squares.sum() - squares, n_rows.sum() - n_rows))
        found = f1(Counts(hits + own, predicted + own, true + own))
        missed = f1(Counts(hits, predicted, true + own))
        false_alarm = f1(Counts(hits, predicted + other, true))
        delta: Array = np.maximum(found - missed, f1(counts) - false_alarm)
        return delta

    def autocorrelations(self) -> Array:
        n_units, n_labels = self.n_units, self.tally.n_labels
        places = np.concatenate([label * n_units + unit for unit, label, _ in self.runs])
        order = np.argsort(places)
        change = np.concatenate([change for _, _, change in self.runs])[order]
        label, unit = np.divmod(places[order], n_units)
        is_next = (np.diff(unit) == 1) & (np.diff(label) == 0)
        products = np.bincount(label[1:], change[1:] * change[:-1] * is_next, n_labels)
        ends = np.bincount(label, change * ((unit == 0) | (unit == n_units - 1)), n_labels)
        covariance = products + self.mean * ends - (n_units + 1) * self.mean**2
        return np.clip(ratio(covariance, self.second), 0, 1)
