"""The comparison of two models."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

from numpy.typing import ArrayLike

from .._validation import Alternative, Average, check_choice
from ..evaluation.record import CVRecord
from ..report import contents, data, displays, methods
from ..report.blocks import Block
from ..stats.fscore import FScoreTestResult, compare_fscores
from ..stats.permutation import check_fscore_options
from ..stats.ttest import TTestResult, Verdict, ttests_against
from .base import Result
from .diagnostics import Diagnostic, diagnose, warn_of_unsafe
from .options import Options, Rope, check_fscore_labels, check_options, check_rope_metrics
from .out_of_fold import class_predictions

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.figure import Figure


class _Unchanged:
    def __repr__(self) -> str:
        return "<unchanged>"


UNCHANGED: Any = _Unchanged()


@dataclass(frozen=True, repr=False)
class Comparison(Result):
    """Whether model A is better than model B, and by enough to matter.

    ``print`` it, or end a notebook cell with it, for the report.

    Attributes
    ----------
    names : tuple of str
        The names of A and B.
    metric : str
        The main metric, which gives the verdict.
    verdict : {"a_better", "b_better", "equivalent", "inconclusive"}
        The verdict of `ttest`. Gate a release on ``ttest.a_not_worse`` instead.
    ttest : TTestResult
        The correlated t-test of the main metric.
    ttests : dict of {metric: TTestResult}
        That of every metric.
    fscore_test : FScoreTestResult or None
        The permutation test of the out-of-fold class predictions, where there are any.
    diagnostics : tuple of Diagnostic
        Reasons to doubt the result. A clean comparison has none.
    record : CVRecord
        The splits, scores and predictions.

    Examples
    --------
    >>> from sklearn.datasets import load_wine
    >>> from sklearn.naive_bayes import GaussianNB
    >>> from sklearn.neighbors import KNeighborsClassifier
    >>> from sklcompare import ModelComparator
    >>> comparator = ModelComparator(GaussianNB(), KNeighborsClassifier(), random_state=0)
    >>> result = comparator.fit(*load_wine(return_X_y=True)).result_
    >>> result.verdict, result.retest(rope=0.5).verdict
    ('a_better', 'equivalent')
    """

    names: tuple[str, str]
    metric: str
    verdict: Verdict
    ttest: TTestResult
    ttests: dict[str, TTestResult]
    fscore_test: FScoreTestResult | None
    diagnostics: tuple[Diagnostic, ...]
    record: CVRecord = field(compare=False)
    _options: Options
    _picked_from: int  # the size of the leaderboard that the pair comes from, or 0

    def retest(
        self,
        *,
        metric: str = UNCHANGED,
        rope: Rope = UNCHANGED,
        relative_rope: bool = UNCHANGED,
        confidence_level: float = UNCHANGED,
        alternative: Alternative = UNCHANGED,
        fscore_beta: float = UNCHANGED,
        fscore_labels: ArrayLike | None = UNCHANGED,
        fscore_average: Average = UNCHANGED,
        n_resamples: int = UNCHANGED,
    ) -> Comparison:
        """Ask another question of the same record, without fitting anything.

        `metric` makes another scored metric the main one. The other options are those of
        :class:`ModelComparator`, and stay as they are if left out. A float `rope` belongs
        to the main metric after the change; left out, each metric keeps its own.
        """

        def either(new: Any, old: Any) -> Any:
            return old if new is UNCHANGED else new

        old, run = self._options, self.record._run
        metric = check_choice("metric", either(metric, self.metric), list(self.ttests))
        options = check_options(
            either(rope, old.ropes(self.metric)),
            either(relative_rope, old.relative_rope),
            either(confidence_level, old.confidence_level),
            fscore=check_fscore_options(
                either(fscore_beta, old.fscore.beta),
                either(fscore_labels, old.fscore.labels),
                either(fscore_average, old.fscore.average),
                either(alternative, old.fscore.alternative),
                either(n_resamples, old.fscore.n_resamples),
                prefix="fscore_",
            ),
            greater_is_better=old.greater_is_better,
            n_jobs=old.n_jobs,
        )
        check_fscore_labels(options, run.y if run else None, self.record.splits)
        same_weights = metric == self.metric or not (run and run.weights)
        reused = self.fscore_test if same_weights and options.fscore == old.fscore else None
        result = compare_pair(self.record, metric, options, self._picked_from, reused)
        warn_of_unsafe(result.diagnostics, known=self.diagnostics)
        return result

    def to_frame(self) -> pd.DataFrame:
        """Return a pandas data frame with the t-test of each metric as a row."""
        return data.comparison_frame(self)

    def methods(self) -> str:
        """Return a paragraph for a paper: what was run, with seeds, versions and citations."""
        return methods.of_comparison(self)

    def plot(self) -> Figure:
        """Draw the posterior, the ROPE curves, the fold scores and the F-scores."""
        return displays.overview(self)

    def _blocks(self) -> list[Block]:
        return contents.of_comparison(self)

    def __repr__(self) -> str:
        return f"Comparison(names={self.names}, metric={self.metric!r}, verdict={self.verdict!r})"


def compare_pair(
    record: CVRecord,
    metric: str,
    options: Options,
    picked_from: int = 0,
    fscore_test: FScoreTestResult | None = None,
) -> Comparison:
    """Test the two models of a record. A given `fscore_test` is reused."""
    check_rope_metrics(options, record.scores)
    name_a, name_b = record.names
    ttests = {}
    for key in dict.fromkeys([metric, *record.scores]):
        scores = record.scores[key]
        (ttests[key],) = ttests_against(
            scores[0],
            scores[1:],
            name_a,
            [name_b],
            n_folds=record._design.n_folds,
            test_train_ratio=record.test_train_ratio,
            rope=options.absolute_rope(key, metric, scores[1]),
            alternative=options.fscore.alternative,
            greater_is_better=options.greater_is_better,
            confidence_level=options.confidence_level,
        )
    run = record._run
    if run and not fscore_test and (predictions := class_predictions(record)):
        fscore_test = compare_fscores(
            predictions,
            options.fscore,
            groups=run.groups.codes if run.groups else None,
            weights=run.weights.get(metric),
            out_of_fold=True,
            names=(name_a, name_b),
            seed=run.seed,
            n_jobs=options.n_jobs,
        )
    return Comparison(
        names=(name_a, name_b),
        metric=metric,
        verdict=ttests[metric].verdict,
        ttest=ttests[metric],
        ttests=ttests,
        fscore_test=fscore_test,
        diagnostics=diagnose(record, metric, [ttests[metric]], fscore_test, picked_from),
        record=record,
        _options=options,
        _picked_from=picked_from,
    )
