"""`Comparison`, the result for two models that were cross-validated on the same splits.

`ModelComparator.fit` and a leaderboard's `compare` build one from `CVEvidence`. Most of its methods
come from `Pair` in `_results`; this module adds the record and the F-score test.
"""

from __future__ import annotations

from dataclasses import dataclass, field
from functools import partial
from typing import TYPE_CHECKING, Any, ClassVar, Self

from .._decision.options import Options
from .._decision.pair import judge_pair
from .._fscore.result import FScoreTestResult
from .._metrics.confusion import Confusion
from .._report.blocks import Block
from .._results.pair import Pair
from . import checks, frames, wording
from .evidence import CVEvidence
from .plots import overview
from .record import CVRecord
from .rescoring import rescore

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.figure import Figure


@dataclass(frozen=True, repr=False, kw_only=True)
class Comparison(Pair):
    """Whether model A is better than model B, and by enough to matter.

    ``print`` it, or end a notebook cell with it, for the report.

    Attributes
    ----------
    names : tuple of str
        The names of A and B.
    metric : str
        The main metric, which gives the verdict.
    verdict : {"a_better", "b_better", "equivalent", "inconclusive"}
        The verdict of `ttest`. Gate a release on `a_not_worse` instead.
    a_not_worse, b_not_worse : bool
        The gate of each model. It is open if the model is shown not to trail by more than the
        ROPE on the main metric and on any other that has a margin, if no scored metric shows it
        worse, on all the rows or in a segment, and if nothing is withheld. Only None in a `rope`
        dict exempts a metric.
    withheld : tuple of str
        The codes of the unsafe diagnostics that were not accepted. If there are any, every
        verdict is "inconclusive" and every gate closed.
    ttest : TTestResult
        The t-test of the main metric.
    ttests : dict of {metric: TTestResult}
        The t-test of every scored metric, the main one included.
    segments : dict of {segment: Slice}
        The test of the main metric in each segment. It is empty if no segments were given.
    fscore_test : FScoreTestResult or None
        The permutation test of the out-of-fold class predictions, where there are any.
    diagnostics : tuple of Diagnostic
        Reasons to doubt the result. A clean comparison has none.
    record : CVRecord
        The splits, the scores and the models' outputs.

    See Also
    --------
    ModelComparator : Makes one.
    HoldoutComparison : The same for fitted models on a held-out set.

    Examples
    --------
    >>> from sklearn.datasets import load_wine
    >>> from sklearn.naive_bayes import GaussianNB
    >>> from sklearn.neighbors import KNeighborsClassifier
    >>> from sklcompare import ModelComparator
    >>> comparator = ModelComparator(GaussianNB(), KNeighborsClassifier(), random_state=0)
    >>> result = comparator.fit(*load_wine(return_X_y=True)).result_
    >>> result.verdict, result.retest(rope=0.45).verdict
    ('a_better', 'equivalent')
    """

    fscore_test: FScoreTestResult | None = field(init=False)
    record: CVRecord = field(init=False, compare=False, repr=False)
    evidence: CVEvidence = field(compare=False, repr=False)

    _kind: ClassVar[str] = "comparison"

    @classmethod
    def from_evidence(cls, evidence: CVEvidence, metric: str, options: Options) -> Self:
        """Compare the evidence's two models.

        :meta private:
        """
        evidence = evidence.with_fscore_test(metric, options.alternative)
        answer = judge_pair(evidence, metric, options, partial(checks.findings_for, evidence))
        return cls(metric=metric, options=options, evidence=evidence, **answer._asdict())

    def _ask(self, evidence: CVEvidence, metric: str, options: Options) -> Self:
        """Answer the question of a `retest`, from the same fits."""
        return self.from_evidence(evidence, metric, options)

    def __post_init__(self) -> None:
        super().__post_init__()
        # The dataclass is frozen, so its derived fields are written to the instance's dict.
        vars(self).update(fscore_test=self.evidence.fscore_test, record=self.evidence.record)

    def methods(self) -> str:
        """Return a paragraph for a paper: what was run, with seeds, versions and citations.

        Returns
        -------
        str
            Plain text on the splits, the metrics, the tests and the rule of decision.
        """
        return wording.methods(self)

    def plot(self) -> Figure:
        """Draw all the plots of the comparison in one figure. It needs matplotlib.

        They are the posterior of the difference, the ROPE curves (or, with several metrics, each
        metric's interval), any segments, the scores on each split, and any F-score test.

        Returns
        -------
        matplotlib Figure
            A new figure, with two plots to a row.
        """
        return overview(self)

    def _blocks(self) -> list[Block]:
        return wording.blocks(self)

    def _rescored(self, **changes: Any) -> CVEvidence:
        return rescore(self.evidence, **changes)

    def _confusion(self) -> Confusion:
        return frames.confusion_of(self.record, self.metric)

    def _folds_frame(self) -> pd.DataFrame:
        return frames.folds_frame(self.record, self._names_in_order)

    def _rows_frame(self) -> pd.DataFrame:
        return frames.rows_frame(self.record, self.metric)

    def _labels_frame(self) -> pd.DataFrame:
        return (
            self.fscore_test.to_frame() if self.fscore_test is not None else super()._labels_frame()
        )
