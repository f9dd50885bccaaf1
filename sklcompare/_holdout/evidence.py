"""Held-out rows reduced to the posteriors that any later question needs."""

import math
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from itertools import pairwise
from typing import Literal, NamedTuple, TypeAlias

import numpy as np

from .._utils.labels import Label
from .._utils.metrics import UNNAMED
from .._utils.scorers import HeldOutMetric
from .._utils.validation import Array, Seed, check_int, check_n_jobs, draw_seed
from .checks import Findings, find
from .layout import DateOrder, Layout, Segment
from .metrics.bootstrap import Bootstrap, disagreements
from .metrics.closed_forms import CLOSED_FORMS
from .metrics.jackknife import ClosedForm, HoldoutEstimate, jackknife
from .metrics.labels import LabelEstimates, label_posteriors
from .metrics.means import mean_score
from .metrics.units import Rows, Undefined, Units, sort_by_code
from .paired import PairedOutputs

HoldoutMethod: TypeAlias = Literal["jackknife", "bootstrap"]


class Resampling(NamedTuple):
    n_resamples: int
    seed: int
    n_jobs: int | None


def check_resampling(n_resamples: int, n_jobs: int | None, random_state: Seed) -> Resampling:
    return Resampling(
        check_int("n_resamples", n_resamples, 2), draw_seed(random_state), check_n_jobs(n_jobs)
    )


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
    dates: DateOrder
    segments: tuple[Segment, ...]
    segment_rows: tuple[int, ...]


@dataclass(frozen=True, kw_only=True)
class HoldoutEvidence:
    sample: Sample
    metrics: dict[str, MetricEvidence]
    findings: Findings
    labels: tuple[Label, ...] = ()  # the true ones, sorted, where predicted labels are known
    label_posteriors: LabelEstimates | None = None
    support: dict[Label, int] = field(default_factory=dict)  # where only their scores are known
    pos_label: Label | None = None
    n_resamples: int | None = None  # if any metric took the bootstrap
    seed: int | None = None
    is_per_example: bool = False


def weigh_outputs(
    pair: PairedOutputs, resampling: Resampling, *, default_scoring: bool
) -> HoldoutEvidence:
    split = _Split(pair.truth.layout)
    # Every input is checked before any metric, which may be slow, is worked out.
    plans = {metric.name: _plan(pair, metric, resampling) for metric in pair.metrics}
    identical = not any(disagreements(rows).any() for rows, _ in plans.values())
    findings = find(pair, identical=identical, default_scoring=default_scoring)
    metrics = {
        metric.name: split.weigh(metric.name, *plans[metric.name], metric)
        for metric in pair.metrics
    }
    labels, posteriors = _of_labels(pair, split)
    is_resampled = any(found.method == "bootstrap" for found in metrics.values())
    return HoldoutEvidence(
        sample=split.sample(),
        metrics=metrics,
        findings=findings,
        labels=labels,
        label_posteriors=posteriors,
        support={} if labels else _support(pair),
        pos_label=pair.truth.pos_label,
        n_resamples=resampling.n_resamples if is_resampled else None,
        seed=resampling.seed if is_resampled else None,
    )


def weigh_examples(scores_a: Array, scores_b: Array, layout: Layout) -> HoldoutEvidence:
    split, rows = _Split(layout), Rows(np.zeros(len(scores_a), bool), scores_a, scores_b)
    return HoldoutEvidence(
        metrics={UNNAMED: split.weigh("The mean score", rows, mean_score, None)},
        sample=split.sample(),
        findings=Findings(identical=np.array_equal(scores_a, scores_b)),
        is_per_example=True,
    )


def _plan(
    pair: PairedOutputs, metric: HeldOutMetric, resampling: Resampling
) -> tuple[Rows, ClosedForm | Bootstrap]:
    name = metric.scorer_name
    if name in CLOSED_FORMS and not pair.is_multioutput:
        takes, closed_form = CLOSED_FORMS[name]
        # scikit-learn averages the precision of several classes, which has no closed form here.
        if name != "average_precision" or len(pair.truth.labels.values) <= 2:
            return Rows(*getattr(pair, takes)(metric)), closed_form
    rows, scorer_a, scorer_b = pair.for_scorer(metric)
    return Rows(*rows), Bootstrap(scorer_a, scorer_b, **resampling._asdict())


def _of_labels(
    pair: PairedOutputs, split: "_Split"
) -> tuple[tuple[Label, ...], LabelEstimates | None]:
    if pair.is_multioutput or not pair.predicts_labels:
        return (), None
    labels = pair.truth.labels.values
    order = np.array(sorted(range(len(labels)), key=labels.__getitem__))
    posteriors = label_posteriors(
        Rows(*pair.label_codes), split.units.rescaled(), split.layout.time_ordered
    ).take(order)
    for column in posteriors:
        column.flags.writeable = False
    return tuple(sorted(labels)), posteriors


def _support(pair: PairedOutputs) -> dict[Label, int]:
    if pair.is_multioutput or not any(metric.target == "labels" for metric in pair.metrics):
        return {}
    labels = pair.truth.labels
    return dict(sorted(zip(labels.values, np.bincount(labels.codes).tolist(), strict=True)))


class _Split:
    """The units of all the rows, and the rows of each segment."""

    def __init__(self, layout: Layout) -> None:
        self.layout = layout
        in_sequence = layout.time_ordered or layout.dates == "sorted"
        self.units = Units(layout.n_rows, layout.groups, layout.weights, in_sequence)
        self.segments: list[Array] = []
        if layout.segments:
            order, bounds = sort_by_code(layout.segments.codes)
            self.segments = [order[start:stop] for start, stop in pairwise(bounds.tolist())]

    def sample(self) -> Sample:
        layout = self.layout
        return Sample(
            n_rows=layout.n_rows,
            n_groups=None if layout.groups is None else self.units.count,
            n_effective=self.units.effective_count,
            is_weighted=layout.weights is not None,
            time_ordered=layout.time_ordered,
            dates=layout.dates,
            segments=layout.segments.values if layout.segments else (),
            segment_rows=tuple(map(len, self.segments)),
        )

    def weigh(
        self, name: str, rows: Rows, method: ClosedForm | Bootstrap, metric: HeldOutMetric | None
    ) -> MetricEvidence:
        estimate: Callable[..., HoldoutEstimate] = partial(
            method if isinstance(method, Bootstrap) else partial(jackknife, method),
            time_ordered=self.layout.time_ordered,
        )
        try:
            whole = estimate(rows, self.units)
        except Undefined as error:
            raise ValueError(f"{name} is undefined here: {error}.") from error.__cause__
        estimate = partial(estimate, unit_deviation=whole.scale * math.sqrt(self.units.count))

        def of_segment(members: Array) -> HoldoutEstimate | None:
            with suppress(Undefined):
                return estimate(rows.take(members), self.units.take(members))
            return None

        return MetricEvidence(
            method="bootstrap" if isinstance(method, Bootstrap) else "jackknife",
            scorer_name=metric.scorer_name if metric else None,
            uses_predict=metric is not None and "predict" in metric.methods,
            whole=whole,
            segments=tuple(map(of_segment, self.segments)),
        )
