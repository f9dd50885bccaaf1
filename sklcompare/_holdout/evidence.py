"""Held-out rows reduced to the estimates that any later question about two systems needs.

`ScoredRows.pair` builds a `HoldoutEvidence`, and a `HoldoutComparison` keeps and saves it. An
estimate depends on neither the ROPE nor the level, so ``retest`` needs no rows. The fields of these
dataclasses are the layout of a saved file.
"""

from __future__ import annotations

from abc import abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Annotated, Any, Literal, TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from .._decision.catalogue import Findings
from .._input.segments import Segment
from .._input.thresholds import Cut
from .._metrics.confusion import MAX_CONFUSION_LABELS, Confusion
from .._metrics.curves import Curves
from .._metrics.estimate import Estimate, t_quantile
from .._metrics.evidence import Contrast, Evidence
from .._metrics.held_out import HoldoutEstimate
from .._metrics.jackknife import with_runs
from .._metrics.labels import LabelEstimates
from .._metrics.own_score import ScoreEstimate, ScoreRange
from .._metrics.units import Undefined
from .._storage.codecs import Numbers
from .._storage.layout import Count, Finite, Length, NotNegative
from .._typing import Array, Label
from .._version import versions as current_versions

HoldoutMethod: TypeAlias = Literal["jackknife", "bootstrap"]

WHY_NO_CURVES = (
    "This result keeps no scores or probabilities of two labels. Compare again with a metric of "
    "those, such as 'roc_auc', or with a threshold."
)


@dataclass(frozen=True, kw_only=True)
class OwnEstimate:
    """One model's estimate alone, with what else the rule for its interval needs."""

    estimate: HoldoutEstimate
    score_range: ScoreRange
    one_row: NotNegative  # the share of the evidence that one more row would hold
    extremes: tuple[Finite, Finite]  # of its scores on single examples, or on resamples

    def as_score(self, scorer: str | None) -> ScoreEstimate:
        found = self.estimate
        # Even where no row shows it, one more could be a confident mistake.
        least_step = self.one_row if scorer == "neg_log_loss" else 0.0
        return ScoreEstimate(
            value=found.score_a,
            error=found.scale,
            df=found.df,
            step=found.delta or self.one_row,
            loss_step=max(found.largest_influence, least_step),
            least=self.extremes[0],
            greatest=self.extremes[1],
            score_range=self.score_range,
            widened_by=found.widened_by or "",
        )


@dataclass(frozen=True, kw_only=True)
class MetricEvidence:
    """One metric's estimates of A minus B, on all the rows and in each segment."""

    method: HoldoutMethod
    scorer_name: str | None
    uses_predict: bool
    whole: HoldoutEstimate
    # None where the metric is undefined.
    segments: Annotated[tuple[HoldoutEstimate | None, ...], Length("segments")]
    # By the position of such a segment: the name of a substitute metric, and the estimate on it.
    substitutes: dict[int, tuple[str, HoldoutEstimate]] = field(default_factory=dict)
    own: tuple[OwnEstimate, OwnEstimate] | None = None  # of A and of B; None in older files


@dataclass(frozen=True, kw_only=True)
class Sample:
    """How many rows there were, and how they were grouped, weighted, ordered and segmented."""

    n_rows: Count
    n_groups: int | None
    n_effective: Finite  # as many equal groups, or else rows, would tell as much
    is_weighted: bool
    time_ordered: bool
    dates: Literal["sorted", "unsorted"] | None  # None if no dates were found, or looked for
    ids: dict[str, int]  # the distinct values of each index level that repeats
    segments: Annotated[tuple[Segment, ...], Length("segments")]
    segment_rows: Annotated[tuple[int, ...], Length("segments")]


@dataclass(frozen=True, kw_only=True)
class Origin:
    """What was compared, and with which versions. Only estimators have descriptions."""

    names: Annotated[tuple[str, ...], Length("models")]
    shown_names: Annotated[tuple[str, ...], Length("models")]
    n_runs: Annotated[tuple[Count, ...], Length("models")]
    descriptions: tuple[str, ...] = ()  # in words
    recipes: tuple[str, ...] = ()  # each estimator as it prints itself
    n_missing: tuple[int, ...] = ()  # the scores that were filled in
    fills: tuple[float, ...] = ()  # the score that those were given, by model
    cuts: tuple[Cut | None, ...] = ()  # where a threshold made the labels
    versions: dict[str, str] = field(default_factory=current_versions)

    def with_missing(self, of_runs: ArrayLike) -> Origin:
        """Record each system's number of filled-in scores, from the number of each run."""
        starts = np.cumsum([0, *self.n_runs[:-1]])
        return replace(self, n_missing=tuple(np.add.reduceat(of_runs, starts).tolist()))

    def select(self, a: int, b: int) -> Origin:
        """Return the origin of just these two systems, in this order."""
        fields = vars(self).items()
        pairs: dict[str, Any] = {key: (x[a], x[b]) for key, x in fields if x and key != "versions"}
        return replace(self, **pairs)


@dataclass(frozen=True, eq=False, kw_only=True)
class Counts:
    """Each system's weight of rows by true and predicted label, as a mean over its runs."""

    labels: Annotated[tuple[Label, ...], Length("counted labels")]
    tables: Annotated[Array, Numbers("f", "models", "counted labels", "counted labels")]

    def select(self, a: int, b: int) -> Counts:
        """Return the counts of two systems, without the labels that only others predict."""
        tables = self.tables[[a, b]]
        kept = np.flatnonzero(tables.any(axis=(0, 1)) | tables.any(axis=(0, 2)))
        labels = tuple(self.labels[code] for code in kept)
        return Counts(labels=labels, tables=tables[:, kept][:, :, kept])


@dataclass(eq=False, kw_only=True)
class OnHeldOutRows(Evidence):
    """What the evidence of a pair shares with that of a leaderboard."""

    origin: Origin
    sample: Sample
    metrics: Mapping[str, Any] = field()  # each value has a scorer_name and a method
    findings: Findings  # in the rows
    support: dict[Label, int] = field(default_factory=dict)  # where only scores of labels are known
    pos_label: Label | None = None
    cut_label: Label | None = None  # the positive one, given or not, if there is a threshold
    n_resamples: int | None = None  # if any metric took the bootstrap
    seed: int | None = None
    is_per_example: bool = False
    counts: Counts | None = None  # where predicted labels are known, and few enough

    def __post_init__(self) -> None:
        # The attributes that `Evidence` promises all follow from the saved fields.
        self.names, self.shown_names = self.origin.names, self.origin.shown_names
        self.scorer_names = {key: x.scorer_name for key, x in self.metrics.items() if x.scorer_name}
        self.segments = dict(zip(self.sample.segments, self.sample.segment_rows, strict=True))
        self.n_rows, self.n_groups = self.sample.n_rows, self.sample.n_groups
        self.n_splits, self.versions = None, self.origin.versions

    @abstractmethod
    def own_estimates(self, metric: str, segment: int | None = None) -> Sequence[OwnEstimate]:
        """Return each model's estimate alone, or none where that is undefined or not kept."""

    def estimate_alone(self, metric: str, segment: int | None = None) -> ScoreEstimate:
        scorer = self.scorer_names.get(metric)
        if found := self.own_estimates(metric, segment):
            return ScoreEstimate.join([own.as_score(scorer) for own in found])
        if segment is None:
            return ScoreEstimate.without_noise(self.scores(metric))
        return ScoreEstimate.without_noise(self.scores(metric, by_segment=True)[segment])

    def confusion(self) -> Confusion:
        if self.counts is None:
            raise ValueError(
                "to_frame('confusion') needs one predicted label a row, of at most "
                f"{MAX_CONFUSION_LABELS} labels, and this result kept no such counts. Compare "
                "again with a metric of labels, or give probabilities a threshold."
            )
        return Confusion(self.counts.labels, dict(zip(self.names, self.counts.tables, strict=True)))

    def _stacked(self, metric: str, parts: Sequence[HoldoutEstimate]) -> Estimate:
        """Return the estimates of several contrasts as one."""
        estimate = Estimate(
            mean_a=np.array([part.score_a for part in parts]),
            mean_b=np.array([part.score_b for part in parts]),
            difference=np.array([part.difference for part in parts]),
            scale=np.array([part.scale for part in parts]),
            df=np.array([part.df for part in parts]),
            method=self.metrics[metric].method,
        )
        return self.with_least_scale(metric, estimate, self.sample.n_rows)


@dataclass(eq=False, kw_only=True)
class HoldoutEvidence(OnHeldOutRows):
    """The estimates of two systems' differences, which need the rows no more."""

    metrics: dict[str, MetricEvidence] = field()
    # The true labels, sorted, where predicted labels are known.
    labels: Annotated[tuple[Label, ...], Length("labels")] = ()
    label_estimates: LabelEstimates | None = None
    kept_curves: tuple[Curves | None, Curves | None] = (None, None)

    def curves(self, model: int) -> Curves:
        if found := self.kept_curves[model]:
            return found
        raise Undefined(WHY_NO_CURVES)

    def scores(self, metric: str, *, by_segment: bool = False) -> Array:
        found = self.metrics[metric]
        if by_segment:
            return np.array(
                [(x.score_a, x.score_b) if x else (np.nan,) * 2 for x in found.segments]
            )
        return np.array([found.whole.score_a, found.whole.score_b])

    def estimate(self, metric: str, contrasts: Sequence[Contrast]) -> Estimate:
        """Each contrast is A minus B, since nothing else is kept."""
        found = self.metrics[metric]
        parts = [found.whole if x.segment is None else found.segments[x.segment] for x in contrasts]
        return self._stacked(metric, [part for part in parts if part])

    def own_estimates(self, metric: str, segment: int | None = None) -> Sequence[OwnEstimate]:
        return self.metrics[metric].own or () if segment is None else ()

    def substitute(self, metric: str, segment: int) -> tuple[str, Estimate] | None:
        if not (found := self.metrics[metric].substitutes.get(segment)):
            return None
        return found[0], self._stacked(metric, [found[1]])

    def deviations(self, metric: str) -> Array | None:
        has_runs = min(self.origin.n_runs) > 1
        return np.array(self.metrics[metric].whole.deviations) if has_runs else None

    def least_half_width(self, metric: str, level: float) -> float:
        # Endless rows would leave only the noise of the runs.
        scale, df = with_runs(0.0, 1.0, self.metrics[metric].whole.deviations, self.origin.n_runs)
        return float(scale * t_quantile(float(df), level))
