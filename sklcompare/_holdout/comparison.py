"""The comparison of two fitted models on a held-out set.

The `compare_` functions end in `compare_two`, and a leaderboard builds its pairs with
`from_evidence`. `_decision` judges the evidence, and most methods come from `_results.pair`. This
module adds the test of each label.
"""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import partial
from typing import TYPE_CHECKING, ClassVar, Self

from .._decision.diagnostics import warn_of_unsafe
from .._decision.options import Options
from .._decision.pair import judge_pair
from .._decision.slices import Slice, adjusted_slices, withhold_slices
from .._decision.ttest import Criterion, decide
from .._metrics.confusion import Confusion
from .._metrics.jackknife import as_estimate
from .._report.blocks import Block
from .._results.pair import Pair
from .._results.plots.slices import overview
from .._typing import Label
from . import checks, wording
from .evidence import HoldoutEvidence
from .scored import ScoredRows

if TYPE_CHECKING:
    from matplotlib.figure import Figure


@dataclass(frozen=True, repr=False, kw_only=True)
class HoldoutComparison(Pair):
    """Whether fitted model A is better than B on held-out rows, and by enough to matter.

    :func:`compare_fitted`, :func:`compare_predictions` and :func:`compare_per_example` return one.
    ``print`` it, or end a notebook cell with it, for the report. It holds none of the rows.

    Attributes
    ----------
    names : tuple of str
        The names of A and B.
    metric : str
        The main metric, which gives the verdict.
    verdict : {"a_better", "b_better", "equivalent", "inconclusive"}
        Where the main metric's interval lies: beyond the region of practical equivalence (ROPE)
        on one side, inside it, or across an edge. Gate a release on `a_not_worse` instead.
    a_not_worse, b_not_worse : bool
        The gate of each model. It is open if the model is shown not to trail by more than the
        ROPE on the main metric and on any other that has a margin, if no scored metric shows it
        worse, on all the rows or in a segment, and if nothing is withheld. Only None in a `rope`
        dict exempts a metric.
    withheld : tuple of str
        The codes of the unsafe diagnostics that were not accepted. If there are any, every
        verdict is "inconclusive" and every gate closed.
    ttest : TTestResult
        The test of the main metric: both scores, and the interval and p-value of A minus B.
    ttests : dict of {metric: TTestResult}
        The test of every metric, on all the rows.
    per_label : dict of {label: Slice}
        The test of each true label's F1, with no ROPE; the gate does not read it. It is empty
        unless the models' predicted labels are known, one for each row.
    segments : dict of {segment: Slice}
        The main metric's test in each segment. Missing values form the segment None, and values
        that are not numbers or strings, such as dates and ranges, are keyed by their text.
    n_rows : int
        The number of rows or examples, not counting those of weight 0.
    n_groups : int or None
        The number of their groups, or None if no groups were given.
    diagnostics : tuple of Diagnostic
        Reasons to doubt the result. A clean comparison has none.

    See Also
    --------
    compare_fitted, compare_predictions, compare_per_example : Make one.
    Comparison : The same for recipes, by cross-validation.

    Examples
    --------
    >>> from sklcompare import compare_predictions
    >>> truth = [1] * 50 + [0] * 50
    >>> new, old = [1] * 45 + [0] * 55, [1] * 30 + [0] * 70
    >>> result = compare_predictions(truth, new, old, scoring=["f1", "precision"])
    >>> result.verdict, result.a_not_worse, result.per_label[1].verdict
    ('a_better', True, 'a_better')
    >>> result.retest(metric="precision", rope=0.2).verdict
    'equivalent'
    """

    per_label: dict[Label, Slice]
    n_rows: int = field(init=False)
    n_groups: int | None = field(init=False)
    evidence: HoldoutEvidence = field(compare=False, repr=False)
    _kind: ClassVar[str] = "holdout"

    @classmethod
    def from_evidence(cls, evidence: HoldoutEvidence, metric: str, options: Options) -> Self:
        """Compare the evidence's two models.

        :meta private:
        """
        answer = judge_pair(evidence, metric, options, partial(checks.of_pair, evidence))
        per_label = _test_labels(evidence, options)
        return cls(
            metric=metric,
            options=options,
            evidence=evidence,
            per_label=withhold_slices(per_label) if answer.decision.withheld else per_label,
            **answer._asdict(),
        )

    def _ask(self, evidence: HoldoutEvidence, metric: str, options: Options) -> Self:
        return self.from_evidence(evidence, metric, options)

    def __post_init__(self) -> None:
        super().__post_init__()
        sample = self.evidence.sample
        vars(self).update(n_rows=sample.n_rows, n_groups=sample.n_groups)

    @property
    def label_slices(self) -> Mapping[Label, Slice]:
        """:meta private:"""
        return self.per_label

    def methods(self) -> str:
        """Return a paragraph for a paper: what was tested and how, with versions and citations.

        Returns
        -------
        str
            Plain text that names the rows, the metrics, and how the variance was estimated.
        """
        return wording.methods(self)

    def plot(self) -> Figure:
        """Draw an overview of the comparison. It needs matplotlib.

        The first panel is the main metric's posterior. The second shows how the answer depends on
        the ROPE or, with several metrics, each one's interval. Any segments and labels follow.

        Returns
        -------
        matplotlib.figure.Figure
            A new figure that holds the panels.
        """
        return overview(self)

    def _confusion(self) -> Confusion:
        return self.evidence.confusion()

    def _blocks(self) -> list[Block]:
        return wording.blocks(self)


def _test_labels(evidence: HoldoutEvidence, options: Options) -> dict[Label, Slice]:
    """Test each label's F1, with no ROPE."""
    if not (estimates := evidence.label_estimates):
        return {}
    defined = estimates.take(estimates.is_defined)
    estimate = as_estimate(defined.score_a, defined.score_b, defined.scale, defined.df)
    criterion = Criterion(
        confidence_level=options.confidence_level, alternative=options.alternative
    )
    tests = decide(estimate, criterion, [(evidence.names[0], evidence.names[1])] * len(defined.df))
    slices = adjusted_slices(tests, estimates.is_defined.tolist(), estimates.n_rows.tolist())
    return dict(zip(evidence.labels, slices, strict=True))


def compare_two(scored: ScoredRows, options: Options) -> HoldoutComparison:
    """Compare the two systems on the first metric, and warn if the answer is withheld."""
    result = HoldoutComparison.from_evidence(scored.pair(0, 1), next(iter(scored.metrics)), options)
    warn_of_unsafe(result.diagnostics, known=options.accept)
    return result
