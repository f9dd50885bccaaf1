"""One model's scores in many segments at once, from sums over each segment's rows.

Cross-validation scores every segment after every fit, and a scorer's call for each would cost far
more than the fit. `segment_scores` declines a segment wherever scikit-learn has a rule of its own,
as `closed_scores` does, and the caller then asks the scorer.
"""

from collections.abc import Sequence
from functools import partial

import numpy as np

from .._typing import Array
from . import means, ranking
from .closed_scores import Taken, closed_score, is_in_domain
from .counts import LabelTotals
from .jackknife import ROUNDING
from .labels import Accuracy, Averaged, LabelMetric
from .table import Metric
from .units import Units


@np.errstate(all="ignore")  # what is not finite is declined
def segment_scores(
    known: Metric, taken: Taken, members: Sequence[Array], weights: Array | None, *, warns: bool
) -> tuple[Array, Array]:
    """Return each segment's score, and flags of those for which only the scorer can tell.

    `members` holds each segment's rows, and none is empty. A score that is NaN, and not flagged,
    is undefined: the segment holds one label, and the scorer would warn. `warns` tells whether it
    does so of a division by zero.
    """
    if not is_in_domain(known, taken):
        return np.full(len(members), np.nan), np.ones(len(members), bool)
    rows, sizes = np.concatenate(members), list(map(len, members))
    codes = np.repeat(np.arange(len(members)), sizes)
    units = Units(len(rows), codes, None if weights is None else weights[rows]).rescaled()
    joined, closed_form = taken.take(rows), known.form_for(taken.truth)
    truth, output, _ = joined
    if closed_form is means.neg_log_loss:
        closed_form = means.Loss(partial(means.log_loss, eps=float(np.finfo(float).eps)))

    is_known = _holds_enough_labels(known, joined, units)
    if known.takes_ranks:
        is_auc = closed_form is ranking.roc_auc
        within = ranking.roc_auc_within if is_auc else ranking.average_precision_within
        scores = within(truth, output, units)
        is_known[:] = True
    elif isinstance(closed_form, LabelMetric):
        totals = _totals(joined, units)
        is_scored = _scored_labels(known, totals) if truth.ndim == 1 else totals.true >= 0
        scores = closed_form.score(*(x.sum(axis=1) for x in closed_form.terms(totals, is_scored)))
        if (
            warns
            and truth.ndim == 1
            and isinstance(closed_form, Averaged)
            and not known.skips_strays
        ):
            would_warn = (is_scored & _divides_by_zero(closed_form, totals)).any(axis=1)
            scores[~is_known & would_warn] = np.nan
            is_known[:] = True
    elif isinstance(closed_form, means.Loss | means.Share):
        scores = _means(closed_form.values(truth, output), units)
    elif isinstance(closed_form, means.Root):
        scores = -np.sqrt(_means(closed_form.of_rows(truth, output), units))
    elif closed_form is means.r2:
        scores = _r2(truth, output, units)
    else:
        each = (
            closed_score(known, taken.take(x), None if weights is None else weights[x])
            for x in members
        )
        scores = np.array(list(each), float)
    scores = scores.reshape(len(members), -1).mean(axis=1)  # over any several outputs
    # NaN from the counts or the ranks means undefined. From any other, the scorer may know better.
    is_known &= np.isfinite(scores) | known.takes_ranks | isinstance(closed_form, LabelMetric)
    if units.weights is not None:  # scikit-learn counts the label of a row that weighs nothing
        is_known &= units.pool(units.weights <= 0) == 0
    return np.where(is_known, scores, np.nan), ~is_known


def _sums(values: Array, units: Units) -> Array:
    """Add up each column's weighted values in each segment, whose rows lie together."""
    assert units.codes is not None
    starts = units.codes.searchsorted(np.arange(units.count))
    return np.add.reduceat(units.weigh(values.T).T, starts, dtype=float)


def _means(values: Array, units: Units) -> Array:
    return np.asarray((_sums(values, units).T / units.sizes).T)


def _r2(truth: Array, predicted: Array, units: Units) -> Array:
    """Return each segment's R², with NaN where only rounding makes its target vary."""
    assert units.codes is not None
    centres = _means(truth, units)
    variances = _means((truth - centres[units.codes]) ** 2, units)
    scores = 1 - _means(means.squared_error(truth, predicted), units) / variances
    return np.where(np.sqrt(variances) > units.n_rows * ROUNDING * abs(centres), scores, np.nan)


def _by_label(labels: Array, weights: Array | None, units: Units, n_labels: int) -> Array:
    """Add up the weights by segment and label, into shape (n_segments, n_labels)."""
    assert units.codes is not None
    counts = np.bincount(units.codes * n_labels + labels, weights, units.count * n_labels)
    return counts.reshape(units.count, n_labels).astype(float, copy=False)


def _totals(taken: Taken, units: Units) -> LabelTotals:
    """Return the counts of each label in each segment."""
    truth, predicted, n_labels = taken
    if truth.ndim == 2:
        return LabelTotals(*(_sums(x, units) for x in (truth & predicted, predicted, truth)))
    count = partial(_by_label, units=units, n_labels=max(n_labels, int(predicted.max()) + 1))
    hits = count(truth, units.weigh(truth == predicted))
    return LabelTotals(hits, count(predicted, units.weights), count(truth, units.weights))


def _scored_labels(known: Metric, totals: LabelTotals) -> Array:
    """Flag the labels that scikit-learn would score in each segment, of one label a row."""
    if isinstance(metric := known.closed_form, Averaged) and metric.average == "binary":
        return np.broadcast_to(np.arange(2) == metric.label, totals.true.shape)
    return np.asarray((totals.true if known.skips_strays else totals.true + totals.predicted) > 0)


def _divides_by_zero(metric: Averaged, totals: LabelTotals) -> Array:
    """Flag the labels, in each segment, whose score has a denominator of 0."""
    # With some hits made up, only such a denominator leaves a score of 0.
    made_up = totals._replace(hits=(totals.predicted + totals.true) / 2)
    return np.asarray(metric.of_label(made_up) == 0)


def _holds_enough_labels(known: Metric, taken: Taken, units: Units) -> Array:
    """Flag the segments with the true labels that a scorer needs, to neither warn nor raise."""
    if known.takes == "numbers" or isinstance(known.form_for(taken.truth), Accuracy):
        return np.ones(units.count, bool)
    if taken.truth.ndim == 2:
        shares = _means(taken.truth.mean(axis=1), units)
        return np.asarray((shares > 0) & (shares < 1 - units.n_rows * ROUNDING))
    n_held = np.count_nonzero(_by_label(taken.truth, None, units, taken.n_labels), axis=1)
    # A scorer of several columns tells their labels by the true ones.
    return np.asarray(n_held >= (taken.n_labels if taken.output.ndim == 2 else 2))
