"""The tests of segments and of labels, adjusted for their number."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from .._holdout.evidence import HoldoutEvidence, HoldoutMethod
from .._holdout.layout import Segment
from .._holdout.metrics.jackknife import HoldoutEstimate, difference_of
from .._utils.labels import Label
from .options import Options
from .ttest import Estimate, Question, TTestResult, Verdict, decide, holm


@dataclass(frozen=True, repr=False)
class Slice:
    """The comparison within one segment of a held-out set, or on one label's F1.

    Attributes
    ----------
    n_rows : int
        The rows of the segment, or those that hold the label.
    ttest : TTestResult or None
        The test of this slice alone, unadjusted; None where the metric is undefined.
    adjusted_pvalue : float
        Holm's adjustment, over the defined slices, of twice the probability that the
        model ahead is not better by more than the ROPE. It is 1 for the other slices.
    verdict : {"a_better", "b_better", "equivalent", "inconclusive"}
        That of `ttest`, but a winner also needs `adjusted_pvalue` under
        ``1 - confidence_level``.

    See Also
    --------
    HoldoutComparison : Holds them, in `segments` and `per_label`.
    SliceDisplay : Draws them.

    Examples
    --------
    >>> from sklcompare import compare_per_example
    >>> new, old = [1] * 20 + [0] * 10, [0] * 20 + [1] * 10
    >>> result = compare_per_example(new, old, segments=["en"] * 20 + ["de"] * 10)
    >>> result.segments["de"]
    Slice(n_rows=10, verdict='b_better', adjusted_pvalue=0.00147)
    """

    n_rows: int
    ttest: TTestResult | None
    adjusted_pvalue: float
    verdict: Verdict

    def __repr__(self) -> str:
        return (
            f"Slice(n_rows={self.n_rows}, verdict={self.verdict!r}, "
            f"adjusted_pvalue={self.adjusted_pvalue:.3g})"
        )


def decide_posteriors(
    posteriors: Sequence[HoldoutEstimate],
    method: HoldoutMethod,
    *,
    metric: str,
    main: str,
    options: Options,
    names: tuple[str, str],
) -> list[TTestResult]:
    """A relative ROPE is a share of each posterior's own baseline."""
    estimate = Estimate(
        mean_a=np.array([posterior.score_a for posterior in posteriors]),
        mean_b=np.array([posterior.score_b for posterior in posteriors]),
        difference=np.array([posterior.difference for posterior in posteriors]),
        scale=np.array([posterior.scale for posterior in posteriors]),
        df=np.array([posterior.df for posterior in posteriors]),
        method=method,
    )
    rope = options.absolute_rope(metric, main=main, baseline=estimate.mean_b)
    return decide(estimate, options.question(metric, rope), [names] * len(posteriors))


def slice_segments(
    evidence: HoldoutEvidence, metric: str, options: Options, names: tuple[str, str]
) -> dict[Segment, Slice]:
    found, sample = evidence.metrics[metric], evidence.sample
    if not sample.segments:
        return {}
    defined = [posterior for posterior in found.segments if posterior]
    tests = decide_posteriors(
        defined, found.method, metric=metric, main=metric, options=options, names=names
    )
    slices = _adjusted(tests, list(map(bool, found.segments)), sample.segment_rows)
    return dict(zip(sample.segments, slices, strict=True))


def slice_labels(
    evidence: HoldoutEvidence, options: Options, names: tuple[str, str]
) -> dict[Label, Slice]:
    if not (posteriors := evidence.label_posteriors):
        return {}
    defined = posteriors.take(posteriors.is_defined)
    estimate = Estimate(
        mean_a=defined.score_a,
        mean_b=defined.score_b,
        difference=difference_of(defined.score_a, defined.score_b),
        scale=defined.scale,
        df=defined.df,
        method="jackknife",
    )
    question = Question(confidence_level=options.confidence_level, alternative=options.alternative)
    tests = decide(estimate, question, [names] * len(defined.df))
    slices = _adjusted(tests, posteriors.is_defined.tolist(), posteriors.n_rows.tolist())
    return dict(zip(evidence.labels, slices, strict=True))


def _adjusted(
    tests: Sequence[TTestResult], is_defined: Sequence[bool], n_rows: Sequence[int]
) -> list[Slice]:
    """`tests` are those of the defined slices."""
    # One minus the larger probability of a win, in a form that keeps a tiny one precise.
    doubts = [test.prob_equivalent + min(test.prob_a_better, test.prob_b_better) for test in tests]
    adjusted = holm(np.minimum(2 * np.array(doubts), 1.0)).tolist()
    remaining = zip(tests, adjusted, strict=True)
    slices = []
    for count, has_test in zip(n_rows, is_defined, strict=True):
        test, pvalue = next(remaining) if has_test else (None, 1.0)
        verdict: Verdict = "inconclusive"
        if test and (test.verdict == "equivalent" or pvalue < 1 - test.confidence_level):
            verdict = test.verdict
        slices.append(Slice(count, test, pvalue, verdict))
    return slices
