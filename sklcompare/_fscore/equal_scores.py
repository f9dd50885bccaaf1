"""The jackknife's test that two models' F-scores are equal, on one repeat's predictions.

Swapping assumes that the models are interchangeable, which is more than that they score the same.
`result.compare_fscores` calls `jackknife_pvalues` where they plainly are not. The jackknife is that
of a held-out set, from `_metrics`. See "The F-score permutation test" in docs/methods.md.
"""

from functools import partial

import numpy as np

from .._decision.ttest import Criterion, decide
from .._metrics.counts import CodeTally, IndicatorTally, LabelTotals, Tally
from .._metrics.jackknife import (
    as_estimate,
    check_units,
    influence_of,
    left_of,
    scale_and_df,
)
from .._metrics.labels import Averaged, estimates_of_labels
from .._metrics.units import Rows, Undefined, Units, consecutive
from .._typing import Array
from .counts import fscore
from .permutation import FScoreOptions
from .predictions import Predictions


def jackknife_pvalues(
    predictions: Predictions,
    repeat: int,
    *,
    labels: Array,
    groups: Array | None,
    weights: Array | None,
    options: FScoreOptions,
) -> Array:
    """Return a p-value for each of the `labels`, then one for any average; NaN where undefined.

    `labels` holds codes. `groups` and `weights` have an entry for each row that the repeat tested.
    """
    pvalues = np.full(len(labels) + bool(options.average), np.nan)
    try:
        tally = _tally(predictions, repeat, groups, weights)
    except Undefined:
        return pvalues
    of_label = partial(_fscore_of, beta=options.beta)
    each = estimates_of_labels(tally, of_label).take(labels)
    is_defined = each.is_defined
    tests = np.column_stack([each.score_a, each.score_b, each.scale, each.df])
    if options.average:
        overall = tests[0]  # the average of one label is that label
        if len(labels) > 1:
            is_scored = np.isin(np.arange(tally.n_labels), labels)
            deletions = Averaged(of_label, options.average).deletions(tally, is_scored)
            influence = influence_of(deletions, tally.n_units)
            overall = np.r_[
                deletions.scores, scale_and_df(influence, deletions.delta, tally.n_units)
            ]
        tests, is_defined = np.vstack([tests, overall]), np.append(is_defined, is_defined.any())

    estimate = as_estimate(*tests[is_defined].T)
    names = [("A", "B")] * np.count_nonzero(is_defined)
    decided = decide(estimate, Criterion(alternative=options.alternative), names)
    pvalues[is_defined] = [test.pvalue for test in decided]
    return pvalues


def _tally(
    predictions: Predictions, repeat: int, groups: Array | None, weights: Array | None
) -> Tally:
    """Count the tested rows that have any weight. Raise `Undefined` if they can show no noise."""
    truth, a, b = predictions.of_repeat(repeat)
    rows = Rows(truth, [a], [b])
    if weights is not None and not weights.all():
        kept = np.flatnonzero(weights)
        rows, weights = rows.take(kept), weights[kept]
        groups = None if groups is None else groups[kept]
    # A group whose rows were all left out is no unit.
    codes = None if groups is None else consecutive(groups)
    units = Units(rows.truth.shape[0], codes, weights).rescaled()
    check_units(units)
    if predictions.multilabel:
        return IndicatorTally(rows, units)
    return CodeTally(rows, units, n_codes=len(predictions.labels))


def _fscore_of(counts: LabelTotals, beta: float) -> Array:
    return fscore(counts.hits, left_of(counts.predicted, counts.hits), counts.true, beta)
