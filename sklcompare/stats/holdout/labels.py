"""Metrics of predicted labels.

Each is a function of a few sums over the labels, so deleting a unit changes only the terms of
the labels that it touches.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np

from ..._validation import Array
from .counts import Counts, Tally, Touches
from .jackknife import Deletions, left_of, ratio, require_two_units
from .units import Rows, Undefined, Units

POSITIVE = 1  # the code of the positive label, for a binary metric


def precision(counts: Counts) -> Array:
    return ratio(counts.hits, counts.predicted)


def recall(counts: Counts) -> Array:
    return ratio(counts.hits, counts.true)


def f1(counts: Counts) -> Array:
    return ratio(2 * counts.hits, counts.predicted + counts.true)


class LabelMetric(ABC):
    @abstractmethod
    def terms(self, counts: Counts, is_scored: Array) -> Sequence[Array]:
        """Return each label's term of each sum."""

    @abstractmethod
    def score(self, *sums: Array) -> Array: ...

    def scored_labels(self, tally: Tally) -> Array:
        """Flag the labels that an average runs over, or raise where it is undefined."""
        if np.count_nonzero(tally.count_holders() >= 2) < 2:
            unit = "rows" if tally.units.codes is None else "groups or blocks of time"
            raise Undefined(f"it takes two true labels that each occur in two {unit}")
        return tally.a.true > 0

    def __call__(self, rows: Rows, units: Units) -> Deletions:
        tally = Tally(rows, units)
        is_scored = self.scored_labels(tally)
        a, b = _Sums(self, tally.a, is_scored), _Sums(self, tally.b, is_scored)
        changes = np.empty(tally.units.count)
        for touches in tally.touches():
            changes[touches.run] = a.change(touches, touches.a) - b.change(touches, touches.b)
        delta = _Sums(self, tally.average(), is_scored).one_disagreement(tally)
        return Deletions(a.score, b.score, changes, delta, tally.copies)


class Accuracy(LabelMetric):
    def terms(self, counts: Counts, is_scored: Array) -> Sequence[Array]:
        return counts.hits, counts.true

    def score(self, *sums: Array) -> Array:
        return ratio(*sums)

    def scored_labels(self, tally: Tally) -> Array:
        return tally.a.true > 0


@dataclass(frozen=True)
class Averaged(LabelMetric):
    of_label: Callable[[Counts], Array]
    average: Literal["binary", "macro", "weighted"]

    def terms(self, counts: Counts, is_scored: Array) -> Sequence[Array]:
        importance = counts.true if self.average == "weighted" else is_scored
        return importance * self.of_label(counts), importance

    def score(self, *sums: Array) -> Array:
        return ratio(*sums)

    def scored_labels(self, tally: Tally) -> Array:
        if self.average != "binary":
            return super().scored_labels(tally)
        holders = tally.count_holders()
        require_two_units("the positive label", holders[POSITIVE], tally.units)
        if np.count_nonzero(holders) < 2 and self.of_label is not recall:
            raise Undefined("every row holds the positive label")
        is_positive: Array = np.arange(tally.n_labels) == POSITIVE
        return is_positive


class Matthews(LabelMetric):
    def terms(self, counts: Counts, is_scored: Array) -> Sequence[Array]:
        hits, predicted, true = counts
        return hits, true, predicted * true, predicted**2, true**2

    def score(self, *sums: Array) -> Array:
        hits, total, crossed, predicted_squares, true_squares = sums
        variances = left_of(total**2, predicted_squares) * left_of(total**2, true_squares)
        return ratio(hits * total - crossed, np.sqrt(variances))


class _Sums:
    """A metric's sums for one table of counts, and its score once a few counts are altered."""

    def __init__(self, metric: LabelMetric, counts: Counts, is_scored: Array) -> None:
        self.metric, self.counts, self.is_scored = metric, counts, is_scored.astype(float)
        self.terms = metric.terms(counts, self.is_scored)
        self.totals = [term.sum() for term in self.terms]
        self.score = float(metric.score(*self.totals))

    def change(self, touches: Touches, removed: Counts) -> Array:
        """Return what deleting each unit of a run adds to the score."""
        gains = self._gains(touches.label, self.counts.at(touches.label).less(removed))
        return self._score_with([np.bincount(touches.unit, gain) for gain in gains]) - self.score

    def one_disagreement(self, tally: Tally) -> float:
        """Return the most that it matters whether one more row is predicted rightly."""
        labels = np.flatnonzero(self.counts.true)
        own = self.counts.at(labels)
        spare = tally.n_labels - 1
        commonest, second = np.append(labels[np.lexsort(own)[::-1]], spare)[:2]
        rivals = np.full(len(labels), commonest)
        rivals[labels == commonest] = second
        rival = self.counts.at(rivals)
        weight = np.sqrt(tally.squared_weight[labels] / tally.n_rows[labels])

        found = self._gains(labels, Counts(*(count + weight for count in own)))
        missed = self._gains(labels, own._replace(true=own.true + weight))
        mistaken = self._gains(rivals, rival._replace(predicted=rival.predicted + weight))
        wrong = list(map(np.add, missed, mistaken))
        return float(abs(self._score_with(found) - self._score_with(wrong)).max())

    def _gains(self, labels: Array, altered: Counts) -> list[Array]:
        terms = self.metric.terms(altered, self.is_scored.take(labels))
        return [new - old.take(labels) for new, old in zip(terms, self.terms, strict=True)]

    def _score_with(self, gains: Sequence[Array]) -> Array:
        return self.metric.score(*map(np.add, self.totals, gains))
