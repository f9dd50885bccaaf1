"""Held-out rows reduced to the estimates that any later question needs."""

import math
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from typing import Any, Literal, NamedTuple, TypeAlias

import numpy as np

from .._decision.diagnostics import Case, Findings
from .._decision.evidence import Evidence, Segment
from .._decision.options import Options
from .._decision.pair import compare_pair
from .._decision.slices import Slice, adjusted_slices, withhold_slices
from .._decision.ttest import Estimate, Question, decide
from .._storage.codecs import Fields
from .._utils.labels import Label
from .._utils.metrics import UNNAMED
from .._utils.scorers import HeldOutMetric
from .._utils.validation import Array, Seed, check_int, check_n_jobs, draw_seed
from .._version import versions as current_versions
from . import checks
from .checks import Ids
from .comparison import HoldoutComparison
from .held_out_set import HeldOutSet
from .layout import DateOrder, Layout
from .metrics.bootstrap import Bootstrap, disagreements
from .metrics.closed_forms import CLOSED_FORMS
from .metrics.jackknife import ClosedForm, HoldoutEstimate, difference_of, jackknife
from .metrics.labels import LabelEstimates, label_estimates
from .metrics.means import mean_score
from .metrics.units import Rows, Undefined, Units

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
class Origin:
    """What was compared, and with which versions. Only estimators have descriptions."""

    names: tuple[str, str]
    shown_names: tuple[str, ...]
    descriptions: tuple[str, ...] = ()  # in words
    recipes: tuple[str, ...] = ()
    versions: dict[str, str] = field(default_factory=current_versions)


@dataclass(eq=False, kw_only=True)
class HoldoutEvidence(Evidence):
    """The estimates of two models' differences, which need the rows no more."""

    origin: Origin
    sample: Sample
    metrics: dict[str, MetricEvidence] = field()
    findings: Findings  # in the rows
    labels: tuple[Label, ...] = ()  # the true ones, sorted, where predicted labels are known
    label_estimates: LabelEstimates | None = None
    support: dict[Label, int] = field(default_factory=dict)  # where only their scores are known
    pos_label: Label | None = None
    n_resamples: int | None = None  # if any metric took the bootstrap
    seed: int | None = None
    is_per_example: bool = False

    def __post_init__(self) -> None:
        self.names, self.shown_names = self.origin.names, self.origin.shown_names
        self.scorer_names = {key: x.scorer_name for key, x in self.metrics.items() if x.scorer_name}
        self.segments = dict(zip(self.sample.segments, self.sample.segment_rows, strict=True))
        self.n_rows = self.sample.n_rows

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
        return Estimate(
            mean_a=np.array([part.score_a for part in parts]),
            mean_b=np.array([part.score_b for part in parts]),
            difference=np.array([part.difference for part in parts]),
            scale=np.array([part.scale for part in parts]),
            df=np.array([part.df for part in parts]),
            method=found.method,
        )

    def findings_for(self, case: Case) -> Findings:
        return checks.findings_for(self, case)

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
        tests = decide(estimate, question, [self.origin.names] * len(defined.df))
        slices = adjusted_slices(tests, estimates.is_defined.tolist(), estimates.n_rows.tolist())
        return dict(zip(self.labels, slices, strict=True))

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


def evidence_of_outputs(
    pair: HeldOutSet, origin: Origin, resampling: Resampling, *, ids: Ids, default_scoring: bool
) -> HoldoutEvidence:
    split = _Split(pair.truth.layout)
    # Every input is checked before any metric, which may be slow, is worked out.
    plans = {metric.name: _plan(pair, metric, resampling) for metric in pair.metrics}
    identical = not any(disagreements(rows).any() for rows, _ in plans.values())
    findings = checks.of_outputs(pair, identical=identical)
    metrics = {
        metric.name: split.estimate(metric.name, *plans[metric.name], metric)
        for metric in pair.metrics
    }
    main = pair.metrics[0]
    findings |= checks.of_rows(
        split.layout,
        ids,
        partial(_estimator(plans[main.name][1], split.layout), plans[main.name][0]),
        metrics[main.name].whole,
    )
    findings |= checks.of_signal(pair, metrics[main.name].whole)
    if default_scoring and pair.predicts_labels and not pair.is_multioutput:
        findings |= checks.of_balance(Rows(*pair.label_codes), split.units, split.layout)
    labels, estimates = _of_labels(pair, split)
    is_resampled = any(found.method == "bootstrap" for found in metrics.values())
    return HoldoutEvidence(
        origin=origin,
        sample=split.sample(),
        metrics=metrics,
        findings=findings,
        labels=labels,
        label_estimates=estimates,
        support={} if labels else _support(pair),
        pos_label=pair.truth.pos_label,
        n_resamples=resampling.n_resamples if is_resampled else None,
        seed=resampling.seed if is_resampled else None,
    )


def evidence_of_examples(
    scores_a: Array, scores_b: Array, layout: Layout, origin: Origin, *, ids: Ids
) -> HoldoutEvidence:
    split, rows = _Split(layout), Rows(np.zeros(len(scores_a), bool), scores_a, scores_b)
    metric = split.estimate("The mean score", rows, mean_score, None)
    findings = checks.of_rows(
        layout, ids, partial(_estimator(mean_score, layout), rows), metric.whole
    )
    if np.array_equal(scores_a, scores_b):
        findings["identical_predictions"] = {}
    return HoldoutEvidence(
        origin=origin,
        sample=split.sample(),
        metrics={UNNAMED: metric},
        findings=findings,
        is_per_example=True,
    )


def _estimator(method: ClosedForm | Bootstrap, layout: Layout) -> Callable[..., HoldoutEstimate]:
    """Return a function of the rows and their units."""
    function = method if isinstance(method, Bootstrap) else partial(jackknife, method)
    return partial(function, time_ordered=bool(layout.time_ordered))


def _plan(
    pair: HeldOutSet, metric: HeldOutMetric, resampling: Resampling
) -> tuple[Rows, ClosedForm | Bootstrap]:
    name = metric.scorer_name
    if name in CLOSED_FORMS and not pair.is_multioutput:
        takes, closed_form = CLOSED_FORMS[name]
        # scikit-learn averages the precision of several classes, which has no closed form here.
        if name != "average_precision" or len(pair.truth.labels.values) <= 2:
            return Rows(*getattr(pair, takes)(metric)), closed_form
    rows, (scorer_a, scorer_b) = pair.for_scorer(metric)
    return Rows(*rows), Bootstrap(scorer_a, scorer_b, **resampling._asdict())


def _of_labels(
    pair: HeldOutSet, split: "_Split"
) -> tuple[tuple[Label, ...], LabelEstimates | None]:
    if pair.is_multioutput or not pair.predicts_labels:
        return (), None
    labels = pair.truth.labels.values
    order = np.array(sorted(range(len(labels)), key=labels.__getitem__))
    posteriors = label_estimates(
        Rows(*pair.label_codes), split.units.rescaled(), bool(split.layout.time_ordered)
    ).take(order)
    for column in posteriors:
        column.flags.writeable = False
    return tuple(sorted(labels)), posteriors


def _support(pair: HeldOutSet) -> dict[Label, int]:
    if pair.is_multioutput or pair.is_text:
        return {}
    if not any(metric.target == "labels" for metric in pair.metrics):
        return {}
    labels = pair.truth.labels
    return dict(sorted(zip(labels.values, np.bincount(labels.codes).tolist(), strict=True)))


class _Split:
    """The units of all the rows, and the rows of each segment."""

    def __init__(self, layout: Layout) -> None:
        self.layout = layout
        in_sequence = layout.time_ordered or layout.dates == "sorted"
        self.units = Units(layout.n_rows, layout.groups, layout.weights, in_sequence)
        self.segments = layout.segments.members() if layout.segments else []

    def sample(self) -> Sample:
        layout = self.layout
        return Sample(
            n_rows=layout.n_rows,
            n_groups=None if layout.groups is None else self.units.count,
            n_effective=self.units.effective_count,
            is_weighted=layout.weights is not None,
            time_ordered=bool(layout.time_ordered),
            dates=layout.dates,
            segments=layout.segments.names if layout.segments else (),
            segment_rows=tuple(map(len, self.segments)),
        )

    def estimate(
        self, name: str, rows: Rows, method: ClosedForm | Bootstrap, metric: HeldOutMetric | None
    ) -> MetricEvidence:
        estimate = _estimator(method, self.layout)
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
