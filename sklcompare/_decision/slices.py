"""The tests of segments and of labels, adjusted for their number.

`pair.py` makes the slices of segments, and a held-out comparison those of labels. See "Segments" in
docs/decision.md.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import TypeVar

import numpy as np

from .._storage.layout import Probability
from ..exceptions import NeitherTrueNorFalse
from .adjustments import holm
from .ttest import TTestResult, Verdict, withhold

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


def withhold_slices(slices: Mapping[Key, Slice]) -> dict[Key, Slice]:
    """Return the slices with their numbers, and with every verdict inconclusive."""
    return {
        key: replace(
            part, ttest=None if part.ttest is None else withhold(part.ttest), verdict="inconclusive"
        )
        for key, part in slices.items()
    }
