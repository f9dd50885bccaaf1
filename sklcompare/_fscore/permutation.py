"""The permutation test of one repeat's predictions, and its options.

`result.compare_fscores` calls `permutation_test` for each repeat. A p-value comes from `exact`
where it has a closed form, and otherwise from `resampling`, by the table of cases under
"The F-score permutation test" in docs/methods.md.
"""

import math
from dataclasses import dataclass
from typing import Annotated, Any, Literal, NamedTuple, TypeAlias

import numpy as np

from .._input.labels import check_label_list
from .._input.validation import check_alternative, check_choice, check_int, check_real
from .._storage.layout import Count, Valid
from .._typing import Alternative, Array, Average, Label
from . import exact
from .counts import TIE, Counts, FScores, IndicatorRows, LabelRows, denominator
from .resampling import Judge, TableJudge, count_outcomes, enumerate_pvalues, sample_pvalues
from .swaps import Swaps, pool

PValueMethod: TypeAlias = Literal["auto", "exact", "sample"]

# These limits bound the running time and the memory, and are judgements.
MAX_RESAMPLES = 10**8
# Outcomes times labels that an enumeration may visit: unasked, and with method="exact".
CHEAP_ENUMERATION, MAX_ENUMERATION = 2**18, 2**26
# The terms of an average that may be worked out beforehand.
MAX_TABLE, MAX_TABLE_PER_LABEL = 2**21, 2**11

# Weights are rounded to whole numbers that add up to about 2**WEIGHT_BITS. That leaves a little
# room below 2**53, up to which a float holds every whole number.
WEIGHT_BITS = 50
# The share of an F-score's denominator that this rounding may change. A judgement.
WEIGHT_TOLERANCE = 1e-4
# A p-value within this of 1 is a sum of all the masses, short of 1 only by rounding.
PVALUE_ROUNDING = 1e-13


@dataclass(frozen=True)
class FScoreOptions:
    """The checked options of the test, which `fscore_permutation_test` describes."""

    beta: Annotated[float, Valid(lambda beta: beta >= 0)] = 1.0
    labels: tuple[Label, ...] | None = None
    average: Average = "macro"
    alternative: Alternative = "two-sided"
    n_resamples: Count = 9999
    method: PValueMethod = "auto"


def check_fscore_options(
    *,
    beta: Any,
    labels: Any,
    average: Any,
    alternative: Any,
    n_resamples: Any,
    method: Any = "auto",
    prefix: str = "",
) -> FScoreOptions:
    """Check the options of the test.

    Messages put `prefix` before `beta`, `labels` and `average`, since cross-validation calls them
    ``fscore_beta`` and so on.
    """
    beta = check_real(f"{prefix}beta", beta)
    if not beta >= 0:
        raise ValueError(f"{prefix}beta must be from 0 (precision) to inf (recall); got {beta}.")
    return FScoreOptions(
        beta,
        check_label_list(f"{prefix}labels", labels),
        check_choice(f"{prefix}average", average, ("macro", "micro", "weighted", None)),
        check_alternative(alternative),
        check_int("n_resamples", n_resamples, 1, MAX_RESAMPLES),
        check_choice("method", method, ("auto", "exact", "sample")),
    )


class Outcome(NamedTuple):
    """The test of one repeat. Each array has an entry for each label, then one for any average."""

    score_a: Array
    score_b: Array
    pvalues: Array
    exact: Array


def permutation_test(
    rows: LabelRows | IndicatorRows,
    counts: Counts,
    *,
    labels: Array,
    groups: Array | None,
    weights: Array | None,
    options: FScoreOptions,
    seed: tuple[int, int],
    n_jobs: int | None,
) -> Outcome:
    """Return both models' F-scores on one repeat, and the p-values of their differences.

    `labels` holds the codes to test, and `counts` the unweighted counts of all labels. `groups` and
    `weights` have an entry for each of the `rows`. `seed` is the test's seed and the repeat's
    number.
    """

    def scored(counts: Counts) -> tuple[Counts, FScores, Array]:
        counts = counts.select(labels)
        scores = FScores(counts.support, options.beta, options.average)
        return counts, scores, scores.of_both(counts)

    # The scores that are reported use the weights as given; the test uses them rounded.
    reported = None
    if weights is not None:
        if not weights.any():
            raise ValueError("sample_weight is zero on every row that a repeat tested.")
        reported = scored(rows.counts(weights / weights.max()))[2]
        weights = whole_weights(weights, rows, labels, options.beta)
        counts = rows.counts(weights)
    chosen, scores, both = scored(counts)
    # The swaps' differences are symmetric about 0, so every alternative is an upper tail.
    observed = both[0] - both[1]
    sides = {"greater": observed, "less": -observed, "two-sided": abs(observed)}
    thresholds = sides[options.alternative] - TIE
    two_sided = options.alternative == "two-sided"

    # NaN marks the p-values that have yet to be found.
    pvalues = np.full(len(observed), np.nan)
    unweighted = weights is None or weights.max() == 1
    if options.method != "sample" and groups is None and unweighted:
        classes = np.flatnonzero(occurring(counts)) if isinstance(rows, LabelRows) else None
        tails = _exact_tails(chosen, scores, thresholds, labels, classes)
        pvalues[: len(tails)] = tails * (2 if two_sided else 1)
    is_exact = ~np.isnan(pvalues)

    if not is_exact.all():
        swaps = _swaps(rows, labels, groups, weights)
        judge = Judge.build(scores, chosen, swaps, thresholds, two_sided)
        enumerated = _should_enumerate(swaps, len(labels), options)
        if not len(swaps.sizes):  # no swap changes anything
            rest = np.ones(len(observed))
        elif enumerated:
            rest = enumerate_pvalues(swaps, judge)
        else:
            if is_exact[:-1].all() and weights is None and _should_tabulate(chosen, options):
                judge = TableJudge.replacing(judge, chosen)
            rest = sample_pvalues(swaps, judge, options.n_resamples, seed, n_jobs)
        pvalues = np.where(is_exact, pvalues, rest)
        is_exact |= enumerated
    pvalues[pvalues > 1 - PVALUE_ROUNDING] = 1.0
    score_a, score_b = both if reported is None else reported
    # A tail that is too small for a float is still not 0.
    return Outcome(score_a, score_b, np.maximum(pvalues, math.ulp(0)), is_exact)


def occurring(counts: Counts) -> Array:
    """Flag the labels that the truth or either model holds."""
    flags: Array = counts.support + (counts.a + counts.b).sum(axis=0) > 0
    return flags


def _exact_tails(
    counts: Counts, scores: FScores, thresholds: Array, labels: Array, classes: Array | None
) -> Array:
    """Return each label's upper tail, then the average's if it has a closed form.

    `classes` holds the codes that occur in single-label data, and is None for multilabel data.
    """
    tails = exact.label_tails(counts, scores.beta, thresholds[: len(labels)])
    if scores.average is None:
        return tails
    if len(labels) == 1:
        return np.tile(tails, 2)
    # The averages' closed forms hold only if every class that occurs is tested.
    if classes is None or not set(classes.tolist()) <= set(labels.tolist()):
        return tails
    if scores.average == "micro":
        return np.concatenate([tails, exact.accuracy_tail(counts, thresholds[-1:])])
    if len(labels) == 2:
        return np.concatenate([tails, exact.two_class_tail(counts, scores, thresholds[-1:])])
    return tails


def _swaps(
    rows: LabelRows | IndicatorRows, labels: Array, groups: Array | None, weights: Array | None
) -> Swaps:
    """Return the units whose swap changes a count of the tested labels, pooled into cells."""
    disputed, effects = rows.effects()
    if len(labels) < rows.n_labels:
        effects = effects[:, np.concatenate([labels, labels + rows.n_labels])]
    if weights is not None and weights.min() == weights.max():
        weights = None
    return pool(effects, *(x if x is None else x[disputed] for x in (groups, weights)))


def _should_enumerate(swaps: Swaps, n_labels: int, options: FScoreOptions) -> bool:
    """Tell whether to visit every outcome instead of sampling; refuse an impossible "exact"."""
    n_outcomes = count_outcomes(swaps)
    if options.method == "exact" and n_outcomes * n_labels > MAX_ENUMERATION:
        raise ValueError(
            f"method='exact' cannot be met: {swaps.sizes.sum():,} disputed rows or groups make "
            f"more than the {MAX_ENUMERATION // n_labels:,} outcomes that can be enumerated. "
            "Use method='auto'. Without groups or weights, each label's test is exact at any "
            "size, so average=None also works."
        )
    cheap = n_outcomes <= max(options.n_resamples, CHEAP_ENUMERATION // n_labels)
    return options.method == "exact" or (options.method == "auto" and cheap)


def _should_tabulate(counts: Counts, options: FScoreOptions) -> bool:
    """Tell whether the average is a sum over labels, and the table of its terms small."""
    sizes = exact.table_sizes(counts)
    is_small = sizes.sum() <= MAX_TABLE and sizes.mean() <= MAX_TABLE_PER_LABEL
    return options.average in ("macro", "weighted") and bool(is_small)


def whole_weights(
    weights: Array, rows: LabelRows | IndicatorRows, labels: Array, beta: float
) -> Array:
    """Return the weights as whole numbers in nearly the same proportions.

    Sums of whole numbers are exact in any order, so swaps that should tie do. Weights so uneven
    that rounding would change an F-score of the `labels` are refused.
    """
    exact, whole = _rescale(weights)
    if _rounding_matters(exact, whole, rows, labels, beta):
        # Heavy rows of other labels use up the digits, and change none of these scores.
        exact, whole = _rescale(weights * rows.involve(labels))
        if _rounding_matters(exact, whole, rows, labels, beta):
            raise ValueError(
                f"sample_weight ranges from {weights[weights > 0].min():.3g} to "
                f"{weights.max():.3g}, and the rows of one label weigh too little beside the "
                "others for the F-score test to add them up. Clip the weights, or leave that "
                "label out of the tested labels."
            )
    # Equal weights become 1, which lets the closed forms be used.
    reduced: Array = whole / np.gcd.reduce(whole)
    return reduced


def _rescale(weights: Array) -> tuple[Array, Array]:
    """Return the weights scaled to `WEIGHT_BITS`, unrounded and rounded; none is rounded to 0."""
    weights = weights / weights.max()
    exact = np.ldexp(weights, WEIGHT_BITS - np.frexp(weights.sum())[1])
    return exact, np.maximum(np.rint(exact), weights > 0).astype(np.int64)


def _rounding_matters(
    exact: Array, whole: Array, rows: LabelRows | IndicatorRows, labels: Array, beta: float
) -> bool:
    """Tell whether rounding could move an F-score's denominator by over `WEIGHT_TOLERANCE`."""
    # Rounding moves a weight by less than 1, so only small weights can matter.
    if not ((whole > 0) & (whole < 1 / WEIGHT_TOLERANCE)).any():
        return False
    counts, errors = (rows.counts(x).select(labels) for x in (exact, abs(whole - exact)))
    totals, changes = (
        np.array([denominator(true, false, c.support, beta) for true, false in (c.a, c.b)])
        for c in (counts, errors)
    )
    # A label that is never true scores 0 under any weights.
    return bool(((changes > WEIGHT_TOLERANCE * totals + 1e-300) & (counts.support > 0)).any())
