"""The closed forms of the metrics of predicted labels, and the test of each label's F1.

Each metric is a function of a few sums over the labels, so deleting a unit changes only the terms
of the labels that it touches. `counts` supplies the counts, and `table` assigns the metrics to
scikit-learn's names. `label_estimates` gives a held-out comparison its `per_label`, and the
F-score test shares its closed forms. See "The jackknife" in docs/methods.md.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Annotated, Literal, NamedTuple, TypeAlias

import numpy as np

from .._storage.codecs import Numbers
from .._typing import Array
from .counts import CodeTally, IndicatorTally, LabelTotals, Tally, Touches
from .jackknife import (
    Deletions,
    Influence,
    count_blocks,
    deviation_of,
    half_width_at_95,
    left_of,
    ratio,
    require_two_units,
    scale_and_df,
    with_runs,
)
from .units import Rows, Undefined, Units

LabelAverage: TypeAlias = Literal["binary", "macro", "micro", "weighted"]
# A metric of one label against the rest, elementwise on the counts.
OfLabel: TypeAlias = Callable[[LabelTotals], Array]

NEGATIVE, POSITIVE = 0, 1  # the codes of the labels, for a binary metric


def precision(counts: LabelTotals) -> Array:
    return ratio(counts.hits, counts.predicted)


def recall(counts: LabelTotals) -> Array:
    return ratio(counts.hits, counts.true)


def f1(counts: LabelTotals) -> Array:
    return ratio(2 * counts.hits, counts.predicted + counts.true)


def fbeta(counts: LabelTotals, beta: float) -> Array:
    square = float(beta) ** 2
    return ratio((1 + square) * counts.hits, counts.predicted + square * counts.true)


def jaccard(counts: LabelTotals) -> Array:
    return ratio(counts.hits, counts.predicted + counts.true - counts.hits)


def of_label_sets(truth: Array, predicted: Array, of_label: OfLabel) -> Array:
    """Return each row's score among its own labels, as ``average="samples"`` has it."""
    flags = truth & predicted, predicted, truth
    return of_label(LabelTotals(*(np.count_nonzero(x, axis=1) for x in flags)))


class LabelMetric(ABC):
    """A closed form for a metric that is a function of sums over the labels.

    A subclass gives each label's `terms`, and the `score` that follows from their sums. The
    deletions and δ are derived from those two. The rows hold label codes or, of multilabel
    data, a flag for each label.
    """

    @abstractmethod
    def terms(self, counts: LabelTotals, is_scored: Array) -> Sequence[Array]:
        """Return each label's term of each sum."""

    @abstractmethod
    def score(self, *sums: Array) -> Array:
        """Return the metric from the sums of `terms`, elementwise if they are arrays."""

    def scored_labels(self, tally: Tally) -> Array:
        """Flag the labels that an average runs over, or raise where it is undefined."""
        if np.count_nonzero(tally.holders >= 2) < 2:
            unit = "rows" if tally.units.codes is None else "groups or blocks of time"
            raise Undefined(f"it takes two true labels that each occur in two {unit}")
        return tally.true > 0

    def __call__(self, rows: Rows, units: Units) -> Deletions:
        if rows.truth.ndim == 2:
            is_labelled = np.asarray(rows.truth.any(axis=1))
            require_two_units("any label", units.count_holding(is_labelled), units)
            # The columns are the same for every model, so all of them count, as in scikit-learn.
            return self.deletions(IndicatorTally(rows, units), np.ones(rows.truth.shape[1], bool))
        tally = CodeTally(rows, units)
        return self.deletions(tally, self.scored_labels(tally))

    def deletions(self, tally: Tally, is_scored: Array) -> Deletions:
        """Return the scores over the flagged labels, and the effect of deleting each unit."""
        runs = [_Sums(self, totals, is_scored) for totals in tally.totals]
        changes = np.zeros(tally.units.count)
        for touches in tally.touches():
            for sums, removed, share in zip(runs, touches.removed, tally.rows.shares, strict=True):
                changes[touches.batch] += share * sums.change(touches, removed)
        delta = _Sums(self, tally.average(), is_scored).one_disagreement(tally)
        return Deletions(np.array([sums.score for sums in runs]), changes, delta, tally.pool)


class Accuracy(LabelMetric):
    def terms(self, counts: LabelTotals, is_scored: Array) -> Sequence[Array]:
        return counts.hits, counts.true

    def score(self, *sums: Array) -> Array:
        return ratio(*sums)

    def scored_labels(self, tally: Tally) -> Array:
        return tally.true > 0


@dataclass(frozen=True)
class Averaged(LabelMetric):
    """One label's precision, recall, F-score or Jaccard index, or an average of it over the labels.

    As a closed form it averages over the true labels only, so one model's stray predictions never
    change another's score.
    """

    of_label: OfLabel
    average: LabelAverage
    label: int = POSITIVE  # the one that a binary metric scores

    def terms(self, counts: LabelTotals, is_scored: Array) -> Sequence[Array]:
        if self.average == "micro":
            return [is_scored * count for count in counts]
        importance = is_scored * counts.true if self.average == "weighted" else is_scored
        return importance * self.of_label(counts), importance

    def score(self, *sums: Array) -> Array:
        return self.of_label(LabelTotals(*sums)) if self.average == "micro" else ratio(*sums)

    def scored_labels(self, tally: Tally) -> Array:
        if self.average == "micro":  # in which a stray label is a false alarm like any other
            return np.ones(tally.n_labels, bool)
        if self.average != "binary":
            return super().scored_labels(tally)
        holders = tally.holders
        name = "the positive label" if self.label == POSITIVE else "the negative label"
        require_two_units(name, holders[self.label], tally.units)
        if np.count_nonzero(holders) < 2 and self.of_label is not recall:
            raise Undefined(f"every row holds {name}")
        is_scored: Array = np.arange(tally.n_labels) == self.label
        return is_scored


class Matthews(LabelMetric):
    """The Matthews correlation of any number of labels, or 0 where either side is constant."""

    def terms(self, counts: LabelTotals, is_scored: Array) -> Sequence[Array]:
        hits, predicted, true = counts
        return hits, true, predicted * true, predicted**2, true**2

    def score(self, *sums: Array) -> Array:
        hits, total, crossed, predicted_squares, true_squares = sums
        variances = left_of(total**2, predicted_squares) * left_of(total**2, true_squares)
        return ratio(hits * total - crossed, np.sqrt(variances))


class Kappa(LabelMetric):
    """Cohen's kappa, with every disagreement counting alike."""

    def terms(self, counts: LabelTotals, is_scored: Array) -> Sequence[Array]:
        return counts.hits, counts.true, counts.predicted * counts.true

    def score(self, *sums: Array) -> Array:
        hits, total, crossed = sums
        return ratio(hits * total - crossed, left_of(total**2, crossed))


class _Sums:
    """A metric's sums for one table of counts, and its score once a few counts are altered."""

    def __init__(self, metric: LabelMetric, counts: LabelTotals, is_scored: Array) -> None:
        self.metric, self.counts, self.is_scored = metric, counts, is_scored.astype(float)
        self.terms = metric.terms(counts, self.is_scored)
        self.totals = [term.sum() for term in self.terms]
        self.score = float(metric.score(*self.totals))

    def change(self, touches: Touches, removed: LabelTotals) -> Array:
        """Return what deleting each unit of a batch adds to the score."""
        gains = self._gains(touches.label, self.counts.at(touches.label).less(removed))
        n_units = touches.batch.stop - touches.batch.start  # some may touch no label
        # A unit may hold the whole of a sum, and what rounding leaves of that must count as 0.
        left = (
            left_of(total, -np.bincount(touches.unit, gain, n_units))
            for total, gain in zip(self.totals, gains, strict=True)
        )
        return self.metric.score(*left) - self.score

    def one_disagreement(self, tally: Tally) -> float:
        """Return δ: the most that it matters whether one more row is predicted rightly.

        For each true label, one row is added and predicted either rightly or as the commonest other
        label that is scored. Of multilabel data, one label of the row is either right or wrong. δ
        is the largest gap between the two scores.
        """
        every = np.arange(tally.n_labels)
        found, missed, false_alarm = (self._gains(every, x) for x in tally.with_one_more_row())
        if isinstance(tally, CodeTally):
            missed = list(map(np.add, missed, self._gains_of_rivals(tally)))
            return float(abs(self._score_with(found) - self._score_with(missed)).max())
        gaps = (
            self._score_with(found) - self._score_with(missed),
            self.score - self._score_with(false_alarm),
        )
        return float(np.abs(gaps).max())

    def _gains_of_rivals(self, tally: Tally) -> list[Array]:
        """Return what each sum gains from the false alarm that a miss of each label brings."""
        labels = np.flatnonzero(self.counts.true * self.is_scored)
        spare = tally.n_labels - 1
        by_count = labels[np.lexsort(self.counts.at(labels))[::-1]]
        commonest, second = np.append(by_count, [spare, spare])[:2]
        rivals = np.where(np.arange(tally.n_labels) == commonest, second, commonest)
        rival, (weight, _) = self.counts.at(rivals), tally.row_weights
        return self._gains(rivals, rival._replace(predicted=rival.predicted + weight))

    def _gains(self, labels: Array, altered: LabelTotals) -> list[Array]:
        """Return what each sum gains, for each entry of `labels`, if its counts were `altered`."""
        terms = self.metric.terms(altered, self.is_scored.take(labels))
        return [new - old.take(labels) for new, old in zip(terms, self.terms, strict=True)]

    def _score_with(self, gains: Sequence[Array]) -> Array:
        return self.metric.score(*map(np.add, self.totals, gains))


ForEachLabel: TypeAlias = Annotated[Array, Numbers("f", "labels", writable=False)]


class LabelEstimates(NamedTuple):
    """Both systems' F-scores and the Student's t of the difference, with an entry for each label.

    The other arrays mean nothing where `is_defined` is false, as for a label in fewer than two
    units.
    """

    n_rows: Annotated[Array, Numbers("i", "labels", writable=False)]
    is_defined: Annotated[Array, Numbers("b", "labels", writable=False)]
    score_a: ForEachLabel
    score_b: ForEachLabel
    scale: ForEachLabel
    df: ForEachLabel

    def _is_consistent(self) -> bool:
        return bool(((self.df > 0) & (self.scale >= 0))[self.is_defined].all())

    def take(self, labels: Array) -> "LabelEstimates":
        return LabelEstimates(*(column[labels] for column in self))

    def or_wider(self, other: "LabelEstimates") -> "LabelEstimates":
        """Return, for each label, whichever of the two estimates has the wider interval."""
        is_wider = other.is_defined & (
            half_width_at_95(other.scale, other.df) > half_width_at_95(self.scale, self.df)
        )
        return LabelEstimates(*(np.where(is_wider, *x) for x in zip(other, self, strict=True)))


def label_estimates(rows: Rows, units: Units, time_ordered: bool) -> LabelEstimates:
    """Estimate the difference in each label's F1 against the rest, by the jackknife.

    With `time_ordered`, each label's own autocorrelation sets its number of blocks.
    """
    tally = CodeTally(rows, units, may_pool=not time_ordered)
    if not time_ordered:
        return estimates_of_labels(tally, f1)
    batches = list(_changes_of_labels(tally, f1))
    changes = _Changes(tally, f1, batches)
    estimates = changes.estimates()
    n_blocks = count_blocks(units.count, changes.autocorrelations(batches))
    # Free their arrays before more are made. Labels with as many blocks then share one pass.
    del batches
    for count in np.unique(n_blocks[estimates.is_defined]).tolist():
        in_blocks = estimates_of_labels(CodeTally(rows, units.in_blocks(count)), f1)
        for column, blocked in zip(estimates, in_blocks, strict=True):
            np.copyto(column, blocked, where=n_blocks == count)
    return estimates


def estimates_of_labels(tally: Tally, of_label: OfLabel) -> LabelEstimates:
    """Estimate the difference in each label's score, taking the units as independent."""
    return _Changes(tally, of_label, _changes_of_labels(tally, of_label)).estimates()


# Arrays of (unit, label, change): what deleting the unit adds to the difference on that label.
Batch: TypeAlias = tuple[Array, Array, Array]


def _changes_of_labels(tally: Tally, of_label: OfLabel) -> Iterator[Batch]:
    """Yield the changes that each unit makes to the labels that it touches, a batch at a time."""
    runs = list(zip(tally.totals, map(of_label, tally.totals), tally.rows.shares, strict=True))
    for batch, unit, label, removed in tally.touches():
        change = np.zeros(len(label))
        for (totals, scores, share), own in zip(runs, removed, strict=True):
            change += share * (of_label(totals.at(label).less(own)) - scores.take(label))
        yield batch.start + unit, label, change


class _Changes:
    """The moments of each label's changes, and the estimates that follow from them.

    A pair of a unit and a label that no batch lists has a change of 0, which still counts in the
    moments and the autocorrelations.
    """

    def __init__(self, tally: Tally, of_label: OfLabel, batches: Iterable[Batch]) -> None:
        self.tally, self.of_label, self.n_units = tally, of_label, tally.n_units
        self.mean, self.second, self.fourth = self._moments(batches)

    def _moments(self, batches: Iterable[Batch]) -> tuple[Array, Array, Array]:
        """Return each label's mean change, and its sums of centred squares and fourth powers."""
        pool, sums = self.tally.pool, np.zeros((4, self.tally.n_labels))
        for unit, label, change in batches:
            power = pool.copies.take(unit) if pool else 1.0
            for total in sums:
                power = power * change
                total += np.bincount(label, power, len(total))
        # Centring afterwards is safe, since the changes nearly cancel.
        first, second, third, fourth = sums
        mean = first / self.n_units
        fourth = fourth - 4 * mean * third + 6 * mean**2 * second - 3 * mean**3 * first
        return mean, np.maximum(second - mean * first, 0), fourth

    def estimates(self) -> LabelEstimates:
        n_units, holders = self.n_units, self.tally.holders
        influence = Influence(
            standard_error=np.sqrt(self.second * (n_units - 1) / n_units),
            effective_n=np.clip(ratio(self.second**2, self.fourth), 1, n_units),
        )
        scores = np.array([self.of_label(totals) for totals in self.tally.totals])
        a, b = np.split(scores, [len(self.tally.rows.a)])
        # The degrees of freedom stay under the number of units that hold the label.
        scale, df = scale_and_df(influence, self._one_disagreement(), holders)
        scale, df = with_runs(scale, df, map(deviation_of, (a, b)), (len(a), len(b)))
        return LabelEstimates(
            n_rows=self.tally.n_rows.astype(np.int64),
            is_defined=(holders >= 2) & (self.tally.n_other_rows > 0),
            score_a=a.mean(axis=0),
            score_b=b.mean(axis=0),
            scale=scale,
            df=df,
        )

    def _one_disagreement(self) -> Array:
        """Return each label's δ: the larger effect on its score of one more miss or false alarm."""
        found, missed, false_alarm = map(self.of_label, self.tally.with_one_more_row())
        delta: Array = np.maximum(found - missed, self.of_label(self.tally.average()) - false_alarm)
        return delta

    def autocorrelations(self, batches: Sequence[Batch]) -> Array:
        """Return the lag-1 autocorrelation of each label's changes, or 0 if it is negative."""
        n_units, n_labels = self.n_units, self.tally.n_labels
        places = np.concatenate([label * n_units + unit for unit, label, _ in batches])
        order = np.argsort(places)
        change = np.concatenate([change for _, _, change in batches])[order]
        label, unit = np.divmod(places[order], n_units)
        is_next = (np.diff(unit) == 1) & (np.diff(label) == 0)
        products = np.bincount(label[1:], change[1:] * change[:-1] * is_next, n_labels)
        ends = np.bincount(label, change * ((unit == 0) | (unit == n_units - 1)), n_labels)
        # The sum of centred products, expanded so that the changes of 0 need not be listed.
        covariance = products + self.mean * ends - (n_units + 1) * self.mean**2
        return np.clip(ratio(covariance, self.second), 0, 1)
