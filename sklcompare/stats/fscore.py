"""The F-score permutation test: its front door and its results."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from typing import TYPE_CHECKING, Any, Literal

import numpy as np
from numpy.typing import ArrayLike

from .._labels import Label, check_labels_occur, encode_groups
from .._optional import require
from .._validation import (
    Alternative,
    Array,
    Average,
    Seed,
    check_flag,
    check_n_jobs,
    check_names,
    check_same_order,
    check_weights,
    draw_seed,
)
from ..exceptions import warn
from . import wording
from .adjust import holm, merge_repeats
from .permutation import FScoreOptions, Method, check_fscore_options, occurring, permutation_test
from .predictions import Predictions, read_predictions

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True, repr=False)
class FScoreDifference:
    """Two models' F-scores, on one label or averaged, and the test of their difference.

    Attributes
    ----------
    score_a, score_b, difference : float
        The scores, and A's minus B's. With repeats, their means.
    pvalue : float
        The share of swaps with a difference at least as extreme.
    adjusted_pvalue : float
        Holm's adjustment across the labels. For an average, equal to `pvalue`.
    method : {"exact", "sample"}
        Whether the p-value counts every swap or a random sample of them.

    Examples
    --------
    >>> from sklcompare import fscore_permutation_test
    >>> fscore_permutation_test([1, 1, 0], [1, 1, 0], [0, 0, 0]).per_label[1]
    FScoreDifference(score_a=1, score_b=0, pvalue=0.5, method='exact')
    """

    score_a: float
    score_b: float
    difference: float
    pvalue: float
    adjusted_pvalue: float
    method: Literal["exact", "sample"]

    def __repr__(self) -> str:
        return (
            f"FScoreDifference(score_a={self.score_a:.4g}, score_b={self.score_b:.4g}, "
            f"pvalue={self.pvalue:.3g}, method={self.method!r})"
        )


@dataclass(frozen=True, repr=False)
class FScoreTestResult:
    """The result of :func:`fscore_permutation_test`. ``print`` it for the table.

    Attributes
    ----------
    per_label : dict of {label: FScoreDifference}
        Each label's test, in the order of `labels`.
    overall : FScoreDifference or None
        The test of the average; None with ``average=None``.
    pvalues, adjusted_pvalues : dict of {label: float}
        Each label's p-value, raw and after Holm's adjustment.
    names, beta, average, alternative, n_repeats, n_resamples
        The options of the test.

    Examples
    --------
    >>> from sklcompare import fscore_permutation_test
    >>> result = fscore_permutation_test([1, 1, 0], [1, 1, 0], [0, 0, 0])
    >>> result.pvalues, result.overall.difference
    ({0: 0.5, 1: 0.5}, 0.75)
    """

    per_label: dict[Label, FScoreDifference]
    overall: FScoreDifference | None
    pvalues: dict[Label, float]
    adjusted_pvalues: dict[Label, float]
    names: tuple[str, str]
    beta: float
    average: Average
    alternative: Alternative
    n_repeats: int
    n_resamples: int

    def to_frame(self) -> pd.DataFrame:
        """Return a pandas data frame with a row for each label."""
        pandas = require("pandas")
        index = pandas.Index(list(self.per_label), name="label")
        return pandas.DataFrame(map(asdict, self.per_label.values()), index=index)

    def __repr__(self) -> str:
        return (
            f"FScoreTestResult(names={self.names}, n_labels={len(self.per_label)}, "
            f"overall={self.overall})"
        )

    def __str__(self) -> str:
        return wording.fscore_text(self)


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
    method: Method = "auto",
    n_resamples: int = 9999,
    n_jobs: int | None = None,
    random_state: Seed = None,
    names: Sequence[str] = ("A", "B"),
) -> FScoreTestResult:
    """Test whether two models' F-scores differ, for each label and on average.

    If the models are interchangeable, swapping their predictions on any row changes
    nothing. The p-value is the share of such swaps whose difference in F-score is at
    least as extreme as the observed one (Yeh 2000).

    Parameters
    ----------
    y_true : array-like of shape (n_rows,) or (n_rows, n_labels)
        Ints, strings or bools; or multilabel indicators, dense or sparse.
    pred_a, pred_b : array-like, shaped like `y_true`
        The predicted labels. A row masked in either is skipped for both.
    beta : float, default=1.0
        The weight of recall: 0 tests precision, and ``inf`` recall.
    labels : array-like, optional
        The labels to test and to average over; by default all, sorted. With indicators,
        column numbers.
    average : {"macro", "micro", "weighted"} or None, default="macro"
        How `overall` averages the labels, as in scikit-learn.
    alternative : {"two-sided", "greater", "less"}, default="two-sided"
        What is tested about A's score minus B's.
    groups : array-like of shape (n_rows,), optional
        Rows of one group, such as a patient or a document, swap together.
    sample_weight : array-like of shape (n_rows,), optional
        Importances, not counts: a weighted row swaps whole.
    out_of_fold : bool, default=False
        Set it for predictions from cross-validation, on which the plain test is not
        valid. They may then have a first axis of repeats. Each repeat is tested alone,
        and the p-value is twice the mean of theirs.
    method : {"auto", "exact", "sample"}, default="auto"
        "auto" is exact wherever that is cheap; "exact" raises where it is impossible.
    n_resamples : int, default=9999
        The number of random swaps, where they are sampled.
    n_jobs : int, optional
        Workers for the sampling. The result does not depend on it.
    random_state : int, RandomState or Generator, optional
        Seeds the sampling.
    names : pair of str, default=("A", "B")
        What the printout calls the models.

    Returns
    -------
    FScoreTestResult

    Notes
    -----
    "Interchangeable" is more than "equal in score". Models that score the same but
    predict a label at very different rates are called different too often.

    Examples
    --------
    >>> from sklcompare import fscore_permutation_test
    >>> truth = ["spam"] * 10 + ["ham"] * 10
    >>> new = ["spam"] * 9 + ["ham"] * 11
    >>> old = ["spam"] * 3 + ["ham"] * 17
    >>> fscore_permutation_test(truth, new, old).pvalues
    {'ham': 0.03125, 'spam': 0.03125}
    """
    options = check_fscore_options(beta, labels, average, alternative, n_resamples, method)
    out_of_fold = check_flag("out_of_fold", out_of_fold)
    check_same_order(
        y_true=y_true, pred_a=pred_a, pred_b=pred_b, groups=groups, sample_weight=sample_weight
    )
    predictions = read_predictions(y_true, pred_a, pred_b, out_of_fold, options.labels or ())
    n_rows = predictions.truth.shape[0]
    result = compare_fscores(
        predictions,
        options,
        groups=None if groups is None else encode_groups(groups, n_rows).codes,
        weights=None if sample_weight is None else check_weights(sample_weight, n_rows),
        out_of_fold=out_of_fold,
        names=check_names(names),
        seed=draw_seed(random_state),
        n_jobs=check_n_jobs(n_jobs),
    )
    if out_of_fold and result.n_repeats == 1:
        warn(
            "One repeat of cross-validation is weak evidence: the p-values depend on how the "
            "folds fell. Stack several repeats along a first axis, or use ModelComparator."
        )
    return result


def compare_fscores(
    predictions: Predictions,
    options: FScoreOptions,
    *,
    groups: Array | None,
    weights: Array | None,
    out_of_fold: bool,
    names: tuple[str, str],
    seed: int,
    n_jobs: int | None,
) -> FScoreTestResult:
    """Test checked predictions repeat by repeat, and merge the repeats."""
    repeats = [predictions.rows(repeat) for repeat in range(len(predictions.tested))]
    counts = [rows.counts() for rows in repeats]
    present = np.any([occurring(c) for c in counts], axis=0) | predictions.multilabel
    code_of = {predictions.labels[code]: code for code in np.flatnonzero(present).tolist()}
    check_labels_occur("labels", options.labels or (), code_of)
    wanted = [code_of[label] for label in options.labels or sorted(code_of)]
    codes = np.sort(wanted)
    if groups is not None and int(groups.max()) + 1 == len(groups):
        groups = None  # every row is a group of its own

    outcomes = []
    for repeat, tested in enumerate(predictions.tested):
        group, weight = (x if x is None or tested is None else x[tested] for x in (groups, weights))
        outcomes.append(
            permutation_test(
                repeats[repeat],
                counts[repeat],
                codes,
                group,
                weight,
                options,
                (seed, repeat),
                n_jobs,
            )
        )
    scores_a, scores_b, by_repeat, exact = np.array(outcomes).swapaxes(0, 1)
    pvalues = merge_repeats(by_repeat) if out_of_fold else by_repeat[0]
    adjusted = np.concatenate([holm(pvalues[: len(codes)]), pvalues[len(codes) :]])
    columns = scores_a.mean(axis=0), scores_b.mean(axis=0), pvalues, adjusted, exact.all(axis=0)
    rows = [
        FScoreDifference(a, b, a - b, p, adjusted_p, "exact" if is_exact else "sample")
        for a, b, p, adjusted_p, is_exact in np.transpose(columns).tolist()
    ]
    per_label = {
        predictions.labels[code]: rows[position]
        for code, position in zip(wanted, np.searchsorted(codes, wanted), strict=True)
    }
    return FScoreTestResult(
        per_label=per_label,
        overall=rows[-1] if options.average else None,
        pvalues={label: row.pvalue for label, row in per_label.items()},
        adjusted_pvalues={label: row.adjusted_pvalue for label, row in per_label.items()},
        names=names,
        beta=options.beta,
        average=options.average,
        alternative=options.alternative,
        n_repeats=len(repeats),
        n_resamples=options.n_resamples,
    )
