"""Held-out rows reduced to the estimates that any later question about two systems needs."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Literal, TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from .._decision.diagnostics import Case, Findings
from .._decision.evidence import Evidence, Segment
from .._decision.options import Options
from .._decision.pair import compare_pair
from .._decision.slices import Slice, adjusted_slices, withhold_slices
from .._decision.ttest import Estimate, Question, decide, t_quantile
from .._storage.codecs import Fields
from .._utils.labels import Label
from .._utils.validation import Array
from .._version import versions as current_versions
from . import checks
from .comparison import HoldoutComparison
from .metrics.estimate import HoldoutEstimate
from .metrics.jackknife import difference_of, with_runs
from .metrics.labels import LabelEstimates

HoldoutMethod: TypeAlias = Literal["jackknife", "bootstrap"]


@dataclass(frozen=True, kw_only=True)
class MetricEvidence:
    method: HoldoutMethod
    scorer_name: str | None
    uses_predict: bool
    whole: HoldoutEstimate
    segments: tuple[HoldoutEstimate | None, ...]  # None where the metric is undefined


@dataclass(frozen=True, kw_only=True)
class Sample:
    """How the rows were laid out."""

    n_rows: int
    n_groups: int | None
    n_effective: float  # as many equal groups, or else rows, would tell as much
    is_weighted: bool
    time_ordered: bool
    dates: Literal["sorted", "unsorted"] | None
    ids: dict[str, int]  # the distinct values of each index level that repeats
    segments: tuple[Segment, ...]
    segment_rows: tuple[int, ...]


@dataclass(frozen=True, kw_only=True)
class Origin:
    """What was compared, and with which versions. Only estimators have descriptions."""

    names: tuple[str, ...]
    shown_names: tuple[str, ...]
    n_runs: tuple[int, ...]
    descriptions: tuple[str, ...] = ()  # in words
    recipes: tuple[str, ...] = ()
    n_missing: tuple[int, ...] = ()  # the scores that were filled in
    versions: dict[str, str] = field(default_factory=current_versions)

    def with_missing(self, of_runs: ArrayLike) -> Origin:
        starts = np.cumsum([0, *self.n_runs[:-1]])
        return replace(self, n_missing=tuple(np.add.reduceat(of_runs, starts).tolist()))

    def select(self, a: int, b: int) -> Origin:
        fields = vars(self).items()
        pairs: dict[str, Any] = {key: (x[a], x[b]) for key, x in fields if x and key != "versions"}
        return replace(self, **pairs)


@dataclass(eq=False, kw_only=True)
class OnHeldOutRows(Evidence):
    """What the evidence of a pair shares with that of a leaderboard."""

    origin: Origin
    sample: Sample
    metrics: Mapping[str, Any] = field()  # each value has a scorer_name
    findings: Findings  # in the rows
    support: dict[Label, int] = field(default_factory=dict)  # where only scores of labels are known
    pos_label: Label | None = None
    n_resamples: int | None = None  # if any metric took the bootstrap
    seed: int | None = None
    is_per_example: bool = False

    def __post_init__(self) -> None:
        self.names, self.shown_names = self.origin.names, self.origin.shown_names
        self.scorer_names = {key: x.scorer_name for key, x in self.metrics.items() if x.scorer_name}
        self.segments = dict(zip(self.sample.segments, self.sample.segment_rows, strict=True))
        self.n_rows = self.sample.n_rows

    def provenance(self) -> dict[str, Any]:
        return {
            "n_rows": self.sample.n_rows,
            "n_groups": self.sample.n_groups,
            "seed": self.seed,
            "versions": self.origin.versions,
        }

    def schemas(self) -> Mapping[str, Fields]:
        from .schema import KINDS  # which builds this class

        return KINDS


@dataclass(eq=False, kw_only=True)
class HoldoutEvidence(OnHeldOutRows):
    """The estimates of two systems' differences, which need the rows no more."""

    metrics: dict[str, MetricEvidence] = field()
    labels: tuple[Label, ...] = ()  # the true ones, sorted, where predicted labels are known
    label_estimates: LabelEstimates | None = None

    def scores(self, metric: str, *, by_segment: bool = False) -> Array:
        found = self.metrics[metric]
        if by_segment:
            return np.array(
                [(x.score_a, x.score_b) if x else (np.nan,) * 2 for x in found.segments]
            )
        return np.array([found.whole.score_a, found.whole.score_b])

    def estimate(
        self,
        metric: str,
        question: Question,
        model: int,
        rivals: Sequence[int],
        segments: Sequence[int] | None = None,
    ) -> Estimate:
        found, parts = self.metrics[metric], [self.metrics[metric].whole]
        if segments is not None:
            parts = [part for segment in segments if (part := found.segments[segment])]
        return stacked(parts, found.method)

    def deviations(self, metric: str) -> Array | None:
        has_runs = min(self.origin.n_runs) > 1
        return np.array(self.metrics[metric].whole.deviations) if has_runs else None

    def least_half_width(self, metric: str, level: float) -> float:
        scale, df = with_runs(0.0, 1.0, self.metrics[metric].whole.deviations, self.origin.n_runs)
        return float(scale * t_quantile(float(df), level))

    def findings_for(self, case: Case) -> Findings:
        return checks.of_pair(self, case)

    def compare(self, metric: str, options: Options) -> HoldoutComparison:
        fields, per_label = compare_pair(self, metric, options), self._slice_labels(options)
        if fields["decision"].withheld:
            per_label = withhold_slices(per_label)
        return HoldoutComparison(**fields, per_label=per_label)

    def _slice_labels(self, options: Options) -> dict[Label, Slice]:
        if not (estimates := self.label_estimates):
            return {}
        defined = estimates.take(estimates.is_defined)
        estimate = Estimate(
            mean_a=defined.score_a,
            mean_b=defined.score_b,
            difference=difference_of(defined.score_a, defined.score_b),
            scale=defined.scale,
            df=defined.df,
            method="jackknife",
        )
        question = Question(
            confidence_level=options.confidence_level, alternative=options.alternative
        )
        tests = decide(estimate, question, [(self.names[0], self.names[1])] * len(defined.df))
        slices = adjusted_slices(tests, estimates.is_defined.tolist(), estimates.n_rows.tolist())
        return dict(zip(self.labels, slices, strict=True))


def stacked(parts: Sequence[HoldoutEstimate], method: HoldoutMethod) -> Estimate:
    return Estimate(
        mean_a=np.array([part.score_a for part in parts]),
        mean_b=np.array([part.score_b for part in parts]),
        difference=np.array([part.difference for part in parts]),
        scale=np.array([part.scale for part in parts]),
        df=np.array([part.df for part in parts]),
        method=method,
    )
