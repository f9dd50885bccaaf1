"""The tests of segments and of labels, adjusted for their number.

`pair.py` and `ranking.py` read the tests of segments, and a held-out comparison makes those of
labels. See "Segments" in docs/decision.md.
"""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple, TypeVar

import numpy as np

from .._input.segments import Segment
from .._metrics.evidence import Contrast, Evidence
from .._storage.layout import Probability
from .._text import listed, quoted
from ..exceptions import NeitherTrueNorFalse
from .adjustments import holm
from .catalogue import Findings
from .options import Options
from .ttest import TTestResult, Verdict, decide, ttests_of, withhold

Key = TypeVar("Key")


@dataclass(frozen=True, repr=False)
class Slice(NeitherTrueNorFalse):
    """The comparison within one segment of the rows, or on one label's F1.

    Attributes
    ----------
    n_rows : int
        The number of rows in the segment, or of those that hold the label.
    ttest : TTestResult or None
        The test of this slice alone, unadjusted; None where the metric is undefined.
    adjusted_pvalue : float
        Holm's adjustment, over the defined slices, of twice the probability that the
        model ahead is not better by more than the ROPE. It is 1 for the other slices.
    verdict : {"a_better", "b_better", "equivalent", "inconclusive"}
        The verdict of `ttest`, except that a winner also needs `adjusted_pvalue` under
        ``1 - confidence_level``. It is "inconclusive" where there is no test.

    See Also
    --------
    Comparison, HoldoutComparison : Hold them.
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
    adjusted_pvalue: Probability
    verdict: Verdict

    def __repr__(self) -> str:
        return (
            f"Slice(n_rows={self.n_rows}, verdict={self.verdict!r}, "
            f"adjusted_pvalue={self.adjusted_pvalue:.3g})"
        )


def adjusted_slices(
    tests: Sequence[TTestResult], is_defined: Sequence[bool], n_rows: Sequence[int]
) -> list[Slice]:
    """Return a `Slice` for each segment or label, with Holm's adjustment over those with a test.

    `is_defined` and `n_rows` have an entry for every slice, and `tests` only for the defined ones.
    """
    # One minus the larger probability of a win, in a form that keeps a tiny one precise.
    no_win = [test.prob_equivalent + min(test.prob_a_better, test.prob_b_better) for test in tests]
    adjusted = holm(np.minimum(2 * np.array(no_win), 1.0)).tolist()
    remaining = zip(tests, adjusted, strict=True)
    slices = []
    for count, has_test in zip(n_rows, is_defined, strict=True):
        test, pvalue = next(remaining) if has_test else (None, 1.0)
        verdict: Verdict = "inconclusive"
        if test is not None and (
            test.verdict == "equivalent" or pvalue < 1 - test.confidence_level
        ):
            verdict = test.verdict
        slices.append(Slice(count, test, pvalue, verdict))
    return slices


class SegmentTests(NamedTuple):
    """One metric's tests within the segments."""

    slices: dict[Segment, Slice]
    # Of the segments that it cannot score: the substitute metric's name, and the test on that.
    substitutes: dict[Segment, tuple[str, Slice]]


def judge_segments(evidence: Evidence, metric: str, *, main: str, options: Options) -> SegmentTests:
    """Test a pair in each segment. A relative ROPE is a share of the segment's own baseline."""
    scores = evidence.scores(metric, by_segment=True)
    is_defined = np.isfinite(scores[:, 0] + scores[:, 1])
    contrasts = [Contrast(0, 1, segment) for segment in np.flatnonzero(is_defined).tolist()]
    criterion = options.criterion(metric, main=main, baseline=scores[is_defined, 1])
    tests = ttests_of(evidence, metric, contrasts, criterion)

    names, titles = list(evidence.segments), {}
    for segment in np.flatnonzero(~is_defined).tolist():
        if substitute := evidence.substitute(metric, segment):
            titles[names[segment]], estimate = substitute
            criterion = options.criterion(metric, main=main, baseline=estimate.mean_b)
            tests += decide(estimate, replace(criterion, greater_is_better=True), [("A", "B")])
    # The substitutes' tests join Holm's family, after the segments' own.
    slices = adjusted_slices(
        tests,
        [*is_defined.tolist(), *[True] * len(titles)],
        [*evidence.segments.values(), *map(evidence.segments.__getitem__, titles)],
    )
    substitutes = zip(titles.items(), slices[len(names) :], strict=True)
    return SegmentTests(
        dict(zip(names, slices, strict=False)),
        {name: (title, part) for (name, title), part in substitutes},
    )


def lost_by_substitute(by_metric: Iterable[SegmentTests], against: Verdict) -> dict[Segment, str]:
    """Return the unscored segments whose verdict is `against` a model, with their substitutes."""
    return {
        name: title
        for tests in by_metric
        for name, (title, part) in tests.substitutes.items()
        if part.verdict == against
    }


def of_lost_segments(lost: Mapping[Segment, str], model: int) -> Findings:
    """Return the finding that substitute metrics show a model worse in the `lost` segments."""
    names, title = list(map(quoted, lost)), listed(list(dict.fromkeys(lost.values())))
    return {"unscored_segments": {"segments": names, "worse": [model], "substitute": title}}


def withhold_slices(slices: Mapping[Key, Slice]) -> dict[Key, Slice]:
    """Return the slices with their numbers, and with every verdict inconclusive."""
    return {
        key: replace(
            part, ttest=None if part.ttest is None else withhold(part.ttest), verdict="inconclusive"
        )
        for key, part in slices.items()
    }
