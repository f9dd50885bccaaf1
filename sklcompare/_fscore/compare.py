"""`fscore_permutation_test`, the public entry to the F-score permutation test.

It checks and encodes the user's arguments, and leaves the test to `result.compare_fscores`.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from numpy.typing import ArrayLike

from .._input.frames import check_same_order
from .._input.labels import encode_groups, warn_of_near_misses
from .._input.validation import check_flag, check_n_jobs, check_names, check_weights, draw_seed
from .._typing import Alternative, Average, Seed
from ..exceptions import warn
from .permutation import PValueMethod, check_fscore_options
from .predictions import read_predictions
from .result import FScoreTestResult, compare_fscores


def fscore_permutation_test(
    y_true: Any,
    pred_a: Any,
    pred_b: Any,
    *,
    beta: float = 1.0,
    labels: ArrayLike | None = None,
    average: Average = "macro",
    alternative: Alternative = "two-sided",
    groups: ArrayLike | None = None,
    sample_weight: ArrayLike | None = None,
    out_of_fold: bool = False,
    method: PValueMethod = "auto",
    n_resamples: int = 9999,
    n_jobs: int | None = None,
    random_state: Seed = None,
    names: Sequence[str] = ("A", "B"),
) -> FScoreTestResult:
    """Test whether two models' F-scores differ, for each label and on average.

    If the models are interchangeable, swapping their predictions on any row changes nothing. The
    p-value is the share of such swaps whose difference in F-score is at least as extreme as the
    observed one (Yeh 2000). Where the models predict a label at very different rates, the
    jackknife's p-value is given if it is larger; see the Notes.

    Parameters
    ----------
    y_true : array-like of shape (n_rows,) or (n_rows, n_labels)
        The true labels, as ints, strings or bools; or multilabel indicators, dense or sparse.
    pred_a, pred_b : array-like, shaped like `y_true`
        The labels that A and B predict. A row masked in either is skipped for both.
    beta : float, default=1.0
        The weight of recall: 0 tests precision, 1 tests F1, and ``inf`` tests recall.
    labels : array-like, optional
        The labels to test and to average over; by default all, sorted. With indicators, these are
        the columns' names if `y_true` is a data frame, and else their numbers.
    average : {"macro", "micro", "weighted"} or None, default="macro"
        How the result's `overall` averages the labels: equally, by pooling their counts, or by
        their true rows. None tests no average.
    alternative : {"two-sided", "greater", "less"}, default="two-sided"
        What is tested about A's score minus B's: that it differs from 0, is above it, or is below
        it.
    groups : array-like of shape (n_rows,), optional
        Each row's group, such as a patient or a document. The rows of one group swap together.
    sample_weight : array-like of shape (n_rows,), optional
        Each row's weight in the scores. Weights are importances, not counts: a weighted row swaps
        whole.
    out_of_fold : bool, default=False
        Set it for predictions from cross-validation, on which the plain test is not valid. They may
        then have a first axis of repeats. Each repeat is tested alone, and the p-value is twice the
        mean of theirs.
    method : {"auto", "exact", "sample"}, default="auto"
        How the swaps are counted. "auto" is exact wherever that is cheap, and samples elsewhere.
        "exact" raises where there are too many swaps to count.
    n_resamples : int, default=9999
        The number of random swaps, where they are sampled.
    n_jobs : int, optional
        The number of workers for the sampling; -1 uses every core. The result does not depend on
        it.
    random_state : int, RandomState or Generator, optional
        Seeds the sampling. Exact p-values do not depend on it.
    names : pair of str, default=("A", "B")
        What the printout calls the models.

    Returns
    -------
    FScoreTestResult
        The scores and p-values of each label and of their average. ``print`` it for a table.

    Raises
    ------
    ValueError
        If the inputs differ in shape, hold missing values, or hold probabilities in place of
        labels; or if ``method="exact"`` cannot be met.

    See Also
    --------
    compare_predictions : An interval and a verdict for any metric, on a held-out set.

    Notes
    -----
    "Interchangeable" is more than "equal in score", and swapping alone would too often tell apart
    models that reach one score by opposite precision and recall. So where one model predicts a
    label over twice as often as the other, and on at least 30 rows, that label's p-value and the
    average's are the larger of the permutation's and the jackknife's, which tests only that the
    scores are equal. Each test's ``permutation_pvalue`` is always that of the swaps.

    References
    ----------
    A. Yeh, "More accurate tests for the statistical significance of result
    differences", 2000.

    Examples
    --------
    >>> from sklcompare import fscore_permutation_test
    >>> truth = ["spam"] * 10 + ["ham"] * 10
    >>> new = ["spam"] * 9 + ["ham"] * 11
    >>> old = ["spam"] * 3 + ["ham"] * 17
    >>> fscore_permutation_test(truth, new, old).pvalues
    {'ham': 0.03125, 'spam': 0.03125}
    """
    options = check_fscore_options(
        beta=beta,
        labels=labels,
        average=average,
        alternative=alternative,
        n_resamples=n_resamples,
        method=method,
    )
    out_of_fold = check_flag("out_of_fold", out_of_fold)
    check_same_order(
        y_true=y_true, pred_a=pred_a, pred_b=pred_b, groups=groups, sample_weight=sample_weight
    )
    predictions = read_predictions(y_true, pred_a, pred_b, out_of_fold, options.labels or ())
    n_rows = predictions.truth.shape[0]
    encoded = None if groups is None else encode_groups(groups, n_rows)
    warn_of_near_misses("groups", encoded.values if encoded else ())
    result = compare_fscores(
        predictions,
        options,
        groups=encoded.codes if encoded else None,
        weights=None if sample_weight is None else check_weights(sample_weight, n_rows),
        out_of_fold=out_of_fold,
        names=check_names(names),
        seed=draw_seed(random_state),
        n_jobs=check_n_jobs(n_jobs),
    )
    if out_of_fold and result.n_repeats == 1:
        warn(
            "One repeat of cross-validation is weak evidence: the p-values depend on how the "
            "folds fell. Stack several repeats along a first axis, or use ModelComparator. "
            "[one_repeat]"
        )
    return result
