"""The comparison of two fitted models on a held-out set."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

from .._decision.diagnostics import Diagnostic, warn_of_unsafe
from .._decision.options import UNCHANGED, Options, Rope, check_rope_metrics, either
from .._decision.pair import Pair
from .._decision.slices import Slice, decide_posteriors, slice_labels, slice_segments
from .._decision.ttest import TTestResult, Verdict
from .._report.blocks import Block
from .._report.plots.slices import overview
from .._utils.labels import Label
from .._utils.validation import Alternative, check_choice
from .._version import versions as current_versions
from . import wording
from .diagnostics import diagnose
from .evidence import HoldoutEvidence
from .layout import Segment

if TYPE_CHECKING:
    from matplotlib.figure import Figure


@dataclass(frozen=True, kw_only=True)
class Origin:
    """What was compared, and with which versions. Only estimators have descriptions."""

    names: tuple[str, str]
    shown_names: tuple[str, ...]
    descriptions: tuple[str, ...] = ()  # in words
    recipes: tuple[str, ...] = ()
    versions: dict[str, str] = field(default_factory=current_versions)


@dataclass(frozen=True, repr=False)
class HoldoutComparison(Pair):
    """Whether fitted model A is better than B on held-out rows, and by enough to matter.

    ``print`` it, or end a notebook cell with it, for the report. It holds none of the rows.

    Attributes
    ----------
    names : tuple of str
        The names of A and B.
    metric : str
        The main metric, which gives the verdict.
    verdict : {"a_better", "b_better", "equivalent", "inconclusive"}
        The verdict of `ttest`. Gate a release on `a_not_worse` instead.
    a_not_worse, b_not_worse : bool
        The gate: whether the model is shown not to trail by more than the ROPE, on the
        main metric and on every metric of a `rope` dict, and no segment shows it worse.
    ttest : TTestResult
        The test of the main metric.
    ttests : dict of {metric: TTestResult}
        That of every metric.
    per_label : dict of {label: Slice}
        Each true label's F1, with no ROPE. Empty unless single predicted labels are known.
    segments : dict of {segment: Slice}
        The main metric in each segment. Missing values form the segment None, and values
        that are not numbers or strings, such as dates and ranges, are keyed by their text.
    n_rows : int
        The rows with a positive weight.
    n_groups : int or None
        Their groups, if any were given.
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

    names: tuple[str, str]
    metric: str
    verdict: Verdict
    a_not_worse: bool = field(init=False)
    b_not_worse: bool = field(init=False)
    ttest: TTestResult
    ttests: dict[str, TTestResult]
    per_label: dict[Label, Slice]
    segments: dict[Segment, Slice]
    n_rows: int
    n_groups: int | None
    diagnostics: tuple[Diagnostic, ...]
    evidence: HoldoutEvidence = field(compare=False, repr=False)
    origin: Origin = field(compare=False, repr=False)
    options: Options = field(repr=False)

    def retest(
        self,
        *,
        metric: str = UNCHANGED,
        rope: Rope = UNCHANGED,
        relative_rope: bool = UNCHANGED,
        confidence_level: float = UNCHANGED,
        alternative: Alternative = UNCHANGED,
    ) -> HoldoutComparison:
        """Ask another question of the same rows.

        `metric` makes another scored metric the main one, for the segments too. The other
        options are those of :func:`compare_predictions`, and stay as they are if left out.
        A `rope` replaces the whole of the old one, and so sets which metrics the gate guards;
        a float belongs to the main metric after the change. Left out, each metric keeps its own.
        """
        metric = check_choice("metric", either(metric, self.metric), list(self.ttests))
        options = self.options.changed(
            main=self.metric,
            rope=rope,
            relative_rope=relative_rope,
            confidence_level=confidence_level,
            alternative=alternative,
        )
        result = compare_held_out(self.evidence, self.origin, metric, options)
        warn_of_unsafe(result.diagnostics, known=self.diagnostics)
        return result

    def methods(self) -> str:
        """Return a paragraph for a paper: what was tested and how, with versions and citations."""
        return wording.methods(self)

    def plot(self) -> Figure:
        """Draw the posterior, the ROPE curves, and any segments and labels."""
        return overview(self)

    def _blocks(self) -> list[Block]:
        return wording.blocks(self)

    def _metrics(self) -> dict[str, Any]:
        verdicts = list(self._segment_verdicts().values())
        counts = {f"n_segments_{key}": verdicts.count(key) for key in ("a_better", "b_better")}
        return super()._metrics() | counts

    def _provenance(self) -> dict[str, Any]:
        return {
            "n_rows": self.n_rows,
            "n_groups": self.n_groups,
            "seed": self.evidence.seed,
            "versions": self.origin.versions,
        }

    def _segment_verdicts(self) -> Mapping[Any, str]:
        return {name: part.verdict for name, part in self.segments.items()}

    def _shown_names(self) -> tuple[str, ...]:
        return self.origin.shown_names

    def _scorer_names(self) -> Mapping[str, str]:
        found = self.evidence.metrics.items()
        return {metric: known.scorer_name for metric, known in found if known.scorer_name}

    def __repr__(self) -> str:
        return (
            f"HoldoutComparison(names={self.names}, metric={self.metric!r}, "
            f"verdict={self.verdict!r})"
        )


def compare_held_out(
    evidence: HoldoutEvidence, origin: Origin, metric: str, options: Options
) -> HoldoutComparison:
    check_rope_metrics(options, evidence.metrics)
    names, ttests = origin.names, {}
    for key in dict.fromkeys([metric, *evidence.metrics]):
        found = evidence.metrics[key]
        (ttests[key],) = decide_posteriors(
            [found.whole], found.method, metric=key, main=metric, options=options, names=names
        )
    segments = slice_segments(evidence, metric, options, names)
    guarded = {key: test for key, test in ttests.items() if key in options.guarded(metric)}
    return HoldoutComparison(
        names=names,
        metric=metric,
        verdict=ttests[metric].verdict,
        ttest=ttests[metric],
        ttests=ttests,
        per_label=slice_labels(evidence, options, names),
        segments=segments,
        n_rows=evidence.sample.n_rows,
        n_groups=evidence.sample.n_groups,
        diagnostics=diagnose(
            evidence, guarded=guarded, segments=segments, names=origin.shown_names
        ),
        evidence=evidence,
        origin=origin,
        options=options,
    )
