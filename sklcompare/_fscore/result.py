"""The F-score test's results, and `compare_fscores`, which merges the repeats into one.

Both `fscore_permutation_test` and cross-validation call it with checked predictions. The result
goes to the user, or into a `Comparison` and its file.
"""

from __future__ import annotations

import math
from dataclasses import asdict, dataclass
from typing import TYPE_CHECKING, Literal

import numpy as np

from .._decision.adjustments import holm, merge_repeats
from .._input.labels import check_labels_occur
from .._report import html, text
from .._report.extras import require
from .._storage.layout import Finite, Probability
from .._typing import Alternative, Array, Average, Label
from ..exceptions import NeitherTrueNorFalse
from . import wording
from .counts import Counts
from .equal_scores import jackknife_pvalues
from .permutation import FScoreOptions, Outcome, occurring, permutation_test
from .predictions import Predictions

if TYPE_CHECKING:
    import pandas as pd


# A label is uneven if one model predicts it over so many times as often as the other, and on at
# least so many rows. The models are then not interchangeable, even if their scores are equal, so
# the jackknife is asked too: see "The F-score test" in docs/trust.md. Both numbers are judgements.
UNEVEN_RATIO = 2
MIN_PREDICTED_ROWS = 30


@dataclass(frozen=True, repr=False)
class FScoreDifference(NeitherTrueNorFalse):
    """Two models' F-scores, on one label or averaged, and the test of their difference.

    An :class:`FScoreTestResult` holds one for each label, and one for any average.

    Attributes
    ----------
    score_a, score_b : float
        The F-scores of A and of B. With repeats, they are the means over those.
    difference : float
        A's score minus B's.
    pvalue : float
        The p-value of equal scores. It is `permutation_pvalue`, except for a label in the test's
        ``uneven_labels`` and then for the average. There it is the larger of the permutation's and
        the jackknife's, in each repeat.
    adjusted_pvalue : float
        The p-value after Holm's adjustment across the labels. For an average, it equals `pvalue`.
    method : {"exact", "sample"}
        Whether the permutation test counts every swap or a random sample of them.
    permutation_pvalue : float
        The share of swaps with a difference at least as extreme (Yeh 2000). For out-of-fold
        predictions, both p-values are twice the mean of the repeats', and at most 1.

    Examples
    --------
    >>> from sklcompare import fscore_permutation_test
    >>> fscore_permutation_test([1, 1, 0], [1, 1, 0], [0, 0, 0]).per_label[1]
    FScoreDifference(score_a=1, score_b=0, pvalue=0.5, method='exact')
    """

    score_a: Finite
    score_b: Finite
    difference: Finite
    pvalue: Probability
    adjusted_pvalue: Probability
    method: Literal["exact", "sample"]
    permutation_pvalue: Probability = math.nan

    def __post_init__(self) -> None:
        # A file that lacks the field holds the permutation's p-value as `pvalue`.
        if math.isnan(self.permutation_pvalue):
            vars(self).update(permutation_pvalue=self.pvalue)

    def __repr__(self) -> str:
        pvalues = f"pvalue={self.pvalue:.3g}"
        if self.pvalue != self.permutation_pvalue:
            pvalues += f", permutation_pvalue={self.permutation_pvalue:.3g}"
        return (
            f"FScoreDifference(score_a={self.score_a:.4g}, score_b={self.score_b:.4g}, "
            f"{pvalues}, method={self.method!r})"
        )


@dataclass(frozen=True, repr=False)
class FScoreTestResult(NeitherTrueNorFalse):
    """The permutation tests of two models' F-scores, for each label and on average.

    :func:`fscore_permutation_test` returns one, and a :class:`Comparison` of classifiers holds one
    as ``fscore_test``. ``print`` it for the table.

    Attributes
    ----------
    per_label : dict of {label: FScoreDifference}
        Each label's test, in the order of `labels`, or else sorted. Multilabel data keep the order
        of their columns, whose labels are a data frame's names for them, or else their numbers.
    overall : FScoreDifference or None
        The test of the average; None with ``average=None``.
    pvalues, adjusted_pvalues : dict of {label: float}
        Each label's p-value, raw and after Holm's adjustment.
    names : tuple of str
        The names of A and B.
    beta : float
        The weight of recall in the F-score: 0 is precision, 1 is F1, and ``inf`` is recall.
    average : {"macro", "micro", "weighted"} or None
        How `overall` averages the labels.
    alternative : {"two-sided", "greater", "less"}
        What the p-values test about A's score minus B's.
    n_repeats : int
        The number of repeats of cross-validation that were merged, or else 1.
    n_resamples : int
        The number of random swaps in each repeat, where a p-value is sampled.
    support : dict of {label: float}
        The number of rows that truly have each label, unweighted. With repeats, it is their mean.
    stray_labels : tuple
        The labels that are predicted but never true. They score 0, and so lower a macro average. It
        is empty if `labels` was given, and for multilabel data.
    uneven_labels : dict of {label: (float, float)}
        The labels that one model predicts over twice as often as the other, and on at least 30
        rows, with the counts of A and of B. Swapping finds differences too often there, so their
        p-values, and the average's, are the larger of the permutation's and the jackknife's.
    jackknifed : bool
        Whether any p-value was held to the jackknife's in that way. It is False if no label is
        uneven, or if too few rows or groups hold the labels for a jackknife.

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
    support: dict[Label, float]
    stray_labels: tuple[Label, ...]
    uneven_labels: dict[Label, tuple[float, float]]
    jackknifed: bool = False

    def to_frame(self) -> pd.DataFrame:
        """Return the labels' tests as a table. This needs pandas.

        Returns
        -------
        pandas.DataFrame
            A row for each label, and a column for each attribute of :class:`FScoreDifference`. The
            average is not included.
        """
        pandas = require("pandas")
        index = pandas.Index(list(self.per_label), name="label")
        return pandas.DataFrame(map(asdict, self.per_label.values()), index=index)

    def _is_consistent(self) -> bool:
        # A file of format 1 holds no support.
        return bool(self.per_label) and (
            not self.support or self.support.keys() == self.per_label.keys()
        )

    def __repr__(self) -> str:
        return (
            f"FScoreTestResult(names={self.names}, n_labels={len(self.per_label)}, "
            f"overall={self.overall})"
        )

    def __str__(self) -> str:
        return text.render(wording.blocks(self))

    def _repr_html_(self) -> str:
        return html.render(wording.blocks(self))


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
    """Test checked predictions repeat by repeat, and merge the repeats.

    `groups` holds codes and `weights` numbers, for every row, tested or not. Without `out_of_fold`
    there is one repeat. The rule for merging is at the end of
    "The F-score permutation test" in docs/methods.md.
    """
    repeats = [predictions.rows(repeat) for repeat in range(len(predictions.tested))]
    counts = [rows.counts() for rows in repeats]
    # Every repeat is scored on the same labels. A column of indicators counts even if it is empty.
    present = np.any([occurring(c) for c in counts], axis=0) | predictions.multilabel
    code_of = {predictions.labels[code]: code for code in np.flatnonzero(present).tolist()}
    check_labels_occur("labels", options.labels or (), code_of)
    in_order = list(code_of) if predictions.multilabel else sorted(code_of)
    wanted = [code_of[label] for label in options.labels or in_order]
    # The test runs in the order of the codes, so that the order of `labels` changes no p-value.
    codes = np.sort(wanted)
    if groups is not None and int(groups.max()) + 1 == len(groups):
        groups = None  # every row is a group of its own

    uneven = _uneven(counts, wanted)
    # The jackknife's p-values have a row for each repeat, and stay NaN where there are none.
    is_uneven = np.append(np.isin(codes, list(uneven)), [True] if options.average else [])
    of_jackknife = np.full((len(repeats), len(is_uneven)), np.nan)
    outcomes = []
    for repeat, tested in enumerate(predictions.tested):
        group, weight = (x if x is None or tested is None else x[tested] for x in (groups, weights))
        outcomes.append(
            permutation_test(
                repeats[repeat],
                counts[repeat],
                labels=codes,
                groups=group,
                weights=weight,
                options=options,
                seed=(seed, repeat),
                n_jobs=n_jobs,
            )
        )
        if uneven:
            found = jackknife_pvalues(
                predictions, repeat, labels=codes, groups=group, weights=weight, options=options
            )
            of_jackknife[repeat] = np.where(is_uneven, found, np.nan)
    rows = _merge(outcomes, of_jackknife, n_labels=len(codes), out_of_fold=out_of_fold)
    per_label = {
        predictions.labels[code]: rows[position]
        for code, position in zip(wanted, np.searchsorted(codes, wanted), strict=True)
    }
    support = np.mean([c.support for c in counts], axis=0)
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
        support=dict(zip(per_label, support[wanted].tolist(), strict=True)),
        stray_labels=() if options.labels else _stray_labels(predictions, wanted),
        uneven_labels={predictions.labels[code]: pair for code, pair in uneven.items()},
        jackknifed=not np.isnan(of_jackknife).all(),
    )


def _merge(
    outcomes: list[Outcome], of_jackknife: Array, *, n_labels: int, out_of_fold: bool
) -> list[FScoreDifference]:
    """Merge the repeats into a test for each label, and then one for any average."""
    # Each has a row for each repeat.
    scores_a, scores_b, of_swaps, exact = np.array(outcomes).swapaxes(0, 1)
    pvalues, permutation_pvalues = (
        merge_repeats(by_repeat) if out_of_fold else by_repeat[0]
        for by_repeat in (np.fmax(of_swaps, of_jackknife), of_swaps)
    )
    of_labels, of_average = np.split(pvalues, [n_labels])
    adjusted = np.concatenate([holm(of_labels), of_average])
    columns = scores_a.mean(axis=0), scores_b.mean(axis=0), pvalues, adjusted, permutation_pvalues
    return [
        FScoreDifference(a, b, a - b, p, adjusted_p, "exact" if is_exact else "sample", swapped_p)
        for a, b, p, adjusted_p, swapped_p, is_exact in np.transpose(
            [*columns, exact.all(axis=0)]
        ).tolist()
    ]


def _stray_labels(predictions: Predictions, codes: list[int]) -> tuple[Label, ...]:
    """Return the tested labels that the truth never holds."""
    if predictions.multilabel:
        return ()
    n_true = int(predictions.truth.max()) + 1  # true labels have the first codes
    return tuple(predictions.labels[code] for code in codes if code >= n_true)


def _uneven(counts: list[Counts], codes: list[int]) -> dict[int, tuple[float, float]]:
    """Map each uneven label's code to the mean rows that A and B predict, the widest gap first."""
    a, b = np.mean([(c.a.sum(axis=0), c.b.sum(axis=0)) for c in counts], axis=0)[:, codes]
    most, least = np.maximum(a, b), np.minimum(a, b)
    uneven = np.flatnonzero((most > UNEVEN_RATIO * least) & (most >= MIN_PREDICTED_ROWS))
    by_gap = uneven[np.argsort((least - most)[uneven], kind="stable")].tolist()
    return {codes[place]: (float(a[place]), float(b[place])) for place in by_gap}
