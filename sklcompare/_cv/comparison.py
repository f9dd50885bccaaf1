"""The comparison of two models by cross-validation."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any

from numpy.typing import ArrayLike

from .._decision.diagnostics import Diagnostic, warn_of_unsafe
from .._decision.options import UNCHANGED, Options, Rope, check_rope_metrics, either
from .._decision.pair import Pair
from .._decision.ttest import TTestResult, Verdict
from .._fscore.permutation import check_fscore_options
from .._fscore.result import FScoreTestResult, compare_fscores
from .._report.blocks import Block
from .._utils.validation import Alternative, Average, check_choice
from . import wording
from .checks import diagnose
from .estimates import (
    CVMethod,
    CVTests,
    check_fscore_labels,
    check_ttest_method,
    provenance,
    rope_of,
    ttests_against,
)
from .plots import overview
from .record import CVRecord, class_predictions, shown_names

if TYPE_CHECKING:
    from matplotlib.figure import Figure


@dataclass(frozen=True, repr=False)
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
    ttest : TTestResult
        The t-test of the main metric.
    ttests : dict of {metric: TTestResult}
        That of every metric.
    fscore_test : FScoreTestResult or None
        The permutation test of the out-of-fold class predictions, where there are any.
    diagnostics : tuple of Diagnostic
        Reasons to doubt the result. A clean comparison has none.
    record : CVRecord
        The splits, scores and predictions.
    a_not_worse, b_not_worse : bool
        The gate: whether the model is shown not to trail by more than the ROPE, on the
        main metric and on every metric of a `rope` dict.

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
    record: CVRecord = field(compare=False, repr=False)
    options: Options = field(repr=False)
    tests: CVTests = field(repr=False)
    picked_from: int = field(repr=False)  # the size of the pair's leaderboard, or 0
    a_not_worse: bool = field(init=False)
    b_not_worse: bool = field(init=False)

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
        ttest_method: CVMethod = UNCHANGED,
    ) -> Comparison:
        """Ask another question of the same record, without fitting anything.

        `metric` makes another scored metric the main one. The other options are those of
        :class:`ModelComparator`, and stay as they are if left out.
        A `rope` replaces the whole of the old one, and so sets which metrics the gate guards;
        a float belongs to the main metric after the change. Left out, each metric keeps its own.
        `ttest_method` can be "half_sample" only if the run fitted the half-samples.
        """
        old, record, run = self.tests, self.record, self.record.run
        metric = check_choice("metric", either(metric, self.metric), list(self.ttests))
        options = self.options.changed(
            main=self.metric,
            rope=rope,
            relative_rope=relative_rope,
            confidence_level=confidence_level,
            alternative=alternative,
        )
        tests = replace(
            old,
            ttest_method=check_ttest_method(either(ttest_method, old.ttest_method), record),
            fscore=check_fscore_options(
                beta=either(fscore_beta, old.fscore.beta),
                labels=either(fscore_labels, old.fscore.labels),
                average=either(fscore_average, old.fscore.average),
                alternative=options.alternative,
                n_resamples=either(n_resamples, old.fscore.n_resamples),
                prefix="fscore_",
            ),
        )
        check_fscore_labels(tests.fscore, run.y if run else None, record.splits)
        same_weights = metric == self.metric or not (run and run.weights)
        reused = self.fscore_test if same_weights and tests.fscore == old.fscore else None
        result = compare_pair(
            record, metric, options, tests, picked_from=self.picked_from, fscore_test=reused
        )
        warn_of_unsafe(result.diagnostics, known=self.diagnostics)
        return result

    def methods(self) -> str:
        """Return a paragraph for a paper: what was run, with seeds, versions and citations."""
        return wording.methods(self)

    def plot(self) -> Figure:
        """Draw the posterior, the ROPE curves, the fold scores and the F-scores."""
        return overview(self)

    def _blocks(self) -> list[Block]:
        return wording.blocks(self)

    def _provenance(self) -> dict[str, Any]:
        return provenance(self.record)

    def _shown_names(self) -> tuple[str, ...]:
        return shown_names(self.record)

    def _scorer_names(self) -> Mapping[str, str]:
        return self.record.run.scorer_names if self.record.run else {}

    def __repr__(self) -> str:
        return f"Comparison(names={self.names}, metric={self.metric!r}, verdict={self.verdict!r})"


def compare_pair(
    record: CVRecord,
    metric: str,
    options: Options,
    tests: CVTests,
    *,
    picked_from: int = 0,
    fscore_test: FScoreTestResult | None = None,
) -> Comparison:
    """Test the two models of a record. A given `fscore_test` is reused."""
    check_rope_metrics(options, record.scores)
    name_a, name_b = record.names
    ttests = {}
    for key in dict.fromkeys([metric, *record.scores]):
        rope = rope_of(record.scores[key][1], key, main=metric, options=options)
        (ttests[key],) = ttests_against(
            record, key, model=0, rivals=[1], rope=rope, options=options, method=tests.ttest_method
        )
    run = record.run
    if run and not fscore_test and (predictions := class_predictions(record)):
        fscore_test = compare_fscores(
            predictions,
            tests.fscore,
            groups=run.groups.codes if run.groups else None,
            weights=run.weights.get(metric),
            out_of_fold=True,
            names=(name_a, name_b),
            seed=run.seed,
            n_jobs=tests.n_jobs,
        )
    return Comparison(
        names=(name_a, name_b),
        metric=metric,
        verdict=ttests[metric].verdict,
        ttest=ttests[metric],
        ttests=ttests,
        fscore_test=fscore_test,
        diagnostics=diagnose(
            record,
            metric,
            options,
            ttests=[ttests[metric]],
            fscore_test=fscore_test,
            picked_from=picked_from,
        ),
        record=record,
        options=options,
        tests=tests,
        picked_from=picked_from,
    )
