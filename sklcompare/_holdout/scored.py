"""Any number of systems' outputs on held-out rows, from which any two can be compared."""

from __future__ import annotations

import math
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import accumulate, pairwise
from typing import TYPE_CHECKING, Any

import numpy as np
from scipy import sparse

from .._decision.corrected import deviation
from .._decision.diagnostics import Case, Findings
from .._decision.ttest import Estimate, Question
from .._utils.dependence import Dates, date_ranks, find_dates, find_ids
from .._utils.frames import count_rows, take
from .._utils.labels import Label
from .._utils.metrics import UNNAMED
from .._utils.scorers import HeldOutMetric
from .._utils.validation import LARGEST_SCORE, Array
from . import checks, wording
from .checks import Signs
from .evidence import (
    HoldoutEvidence,
    HoldoutMethod,
    MetricEvidence,
    OnHeldOutRows,
    Origin,
    Sample,
    stacked,
)
from .held_out_set import HeldOutSet
from .inputs import alike_if_rounded
from .layout import Layout
from .metrics.bootstrap import Bootstrap, Resampled, Resampling, as_numbers
from .metrics.closed_forms import CLOSED_FORMS
from .metrics.estimate import (
    HoldoutEstimate,
    Order,
    bootstrap,
    jackknife,
    periods_of,
    stand_in_runs,
)
from .metrics.jackknife import ClosedForm, check_units
from .metrics.labels import LabelEstimates, label_estimates
from .metrics.means import mean_score, neg_log_loss
from .metrics.units import Memo, Rows, Undefined, Units, consecutive

if TYPE_CHECKING:
    from .._decision.leaderboard import Leaderboard
    from .._report.leaderboard import SettingText

N_PROBED = 20  # pairs of neighbouring rows of X, before all are compared


@dataclass(frozen=True, kw_only=True)
class MetricRows:
    """What one metric takes. It holds no scorer, so that a file can hold all of it."""

    scorer_name: str | None = None
    uses_predict: bool = False
    truth: Array  # floats for a regression, and else codes
    outputs: tuple[Array, ...]  # of each run; for the bootstrap, one number a row
    # For the bootstrap: how wrong each run is on each row, and the draws on all the rows and then
    # in each segment.
    misfits: tuple[Array, ...] = ()
    resampled: tuple[Resampled | None, ...] = ()

    @property
    def closed_form(self) -> ClosedForm:
        if self.scorer_name == "neg_log_loss":
            return partial(neg_log_loss, among=self.outputs)
        return CLOSED_FORMS[self.scorer_name][1] if self.scorer_name else mean_score


@dataclass(eq=False, kw_only=True)
class ScoredRows(OnHeldOutRows):
    """The evidence of a leaderboard. A pair keeps only what `pair` makes of it."""

    metrics: dict[str, MetricRows] = field()
    units: Units
    order: Order
    members: tuple[Array, ...]  # the rows of each segment
    signs: tuple[Signs, ...] = ()  # of each run
    labels: tuple[Label, ...] = ()  # the true ones, by their codes
    predicted: MetricRows | None = None  # macro F1's rows, where predicted labels are known

    def __post_init__(self) -> None:
        super().__post_init__()
        bounds = pairwise([0, *accumulate(self.origin.n_runs)])
        self._runs = [slice(*ends) for ends in bounds]
        self._estimates: dict[tuple[str, int, int], HoldoutEstimate] = {}
        self._scores: dict[tuple[str, int | None], Array] = {}

    def _rows(self, found: MetricRows, outputs: Sequence[Array], a: int, b: int) -> Rows:
        rows = Rows(found.truth, outputs[self._runs[a]], outputs[self._runs[b]])
        if self.is_per_example and len(rows.outputs) == 2:
            return Rows(found.truth, *([x] for x in alike_if_rounded(*rows.outputs)))
        return rows

    def _estimate(
        self,
        found: MetricRows,
        a: int,
        b: int,
        segment: int | None = None,
        whole_scale: float = 0.0,
        memo: Memo | None = None,
    ) -> HoldoutEstimate:
        rows, units, order = self._rows(found, found.outputs, a, b), self.units, self.order
        members: Array | slice = slice(None)
        if segment is not None:
            members = self.members[segment]
            rows, units, order = rows.take(members), units.take(members), order.take(members)
        unit_deviation = whole_scale * math.sqrt(self.units.count)
        if not found.resampled:
            return jackknife(
                found.closed_form, rows._replace(memo=memo), units, order, unit_deviation
            )
        if not (of_all := found.resampled[0 if segment is None else segment + 1]):
            raise Undefined("the scorer failed")
        runs = np.r_[self._runs[a], self._runs[b]]
        resampled = Resampled(of_all.scores[runs], of_all.draws[runs], of_all.effective_n)
        misfits = self._rows(found, found.misfits, a, b).take(members)
        unit_deviation *= found.truth.dtype.kind == "f"  # only a regression has rare huge losses
        return bootstrap(resampled, misfits, rows, units, order, unit_deviation)

    def whole(self, metric: str, a: int, b: int, memo: Memo | None = None) -> HoldoutEstimate:
        if (metric, a, b) not in self._estimates:
            estimate = partial(self._estimate, self.metrics[metric], a, b, memo=memo)
            self._estimates[metric, a, b] = _or_refuse(metric, estimate)
        return self._estimates[metric, a, b]

    def _in_segment(self, metric: str, a: int, b: int, segment: int) -> HoldoutEstimate | None:
        whole_scale = self.whole(metric, a, b).rows_scale
        with suppress(Undefined):
            return self._estimate(self.metrics[metric], a, b, segment, whole_scale)
        return None

    def macro_f1(self, a: int, b: int) -> HoldoutEstimate | None:
        with suppress(Undefined):
            return self._estimate(self.predicted, a, b) if self.predicted else None
        return None

    @np.errstate(over="ignore", invalid="ignore")  # the test refuses what overflowed
    def _run_scores(self, found: MetricRows, segment: int | None = None) -> Array:
        if found.resampled:
            resampled = found.resampled[0 if segment is None else segment + 1]
            return resampled.scores if resampled else np.full(len(found.outputs), np.nan)
        units, members = self.units, slice(None) if segment is None else self.members[segment]
        units = (units if isinstance(members, slice) else units.take(members)).rescaled()
        check_units(units)
        each = (Rows(found.truth, [output]).take(members) for output in found.outputs)
        return np.concatenate([found.closed_form(rows, units).scores for rows in each])

    def run_scores(self, metric: str, segment: int | None = None) -> list[Array]:
        """Return the scores of each system's runs, with NaN in a segment that has none."""
        if (metric, segment) not in self._scores:
            score = partial(self._run_scores, self.metrics[metric], segment)
            scores = np.full(self._runs[-1].stop, np.nan)
            with suppress(Undefined):
                scores = _or_refuse(metric, score) if segment is None else score()
            self._scores[metric, segment] = scores
        return [self._scores[metric, segment][runs] for runs in self._runs]

    def scores(self, metric: str, *, by_segment: bool = False) -> Array:
        places = range(len(self.members)) if by_segment else [None]
        means = [[math.fsum(x) / len(x) for x in self.run_scores(metric, at)] for at in places]
        return np.array(means if by_segment else means[0])

    def best_by_macro_f1(self) -> int:
        scores = self._run_scores(self.predicted) if self.predicted else np.zeros(0)
        return int(np.argmax([scores[runs].mean() for runs in self._runs]))

    def deviations(self, metric: str) -> Array | None:
        if min(self.origin.n_runs) == 1:
            return None
        return np.array([deviation(runs) for runs in self.run_scores(metric)])

    def estimate(
        self,
        metric: str,
        question: Question,
        model: int,
        rivals: Sequence[int],
        segments: Sequence[int] | None = None,
    ) -> Estimate:
        segment = segments[0] if segments else None
        scores = [math.fsum(runs) / len(runs) + 0.0 for runs in self.run_scores(metric, segment)]

        df = self.units.count - 1.0
        # Per-example scores are cheap, and A's depend on the rival where one is the other rounded.
        memo: Memo | None = None if self.is_per_example else {}

        def against(rival: int) -> HoldoutEstimate:
            if rival != model and segment is None:
                return self.whole(metric, model, rival, memo)
            if rival != model and segment is not None:
                found = self._in_segment(metric, model, rival, segment)
                if found and not checks.has_few_disagreements(found):
                    return found
            # What cannot be tested in a segment cannot be ruled out there.
            a, b, scale = scores[model], scores[rival], LARGEST_SCORE / 100 * (rival != model)
            return HoldoutEstimate(
                score_a=a, score_b=b, difference=a - b, scale=scale, df=df, rows_scale=scale
            )

        return stacked(list(map(against, rivals)), self.method(metric))

    def method(self, metric: str) -> HoldoutMethod:
        return "bootstrap" if self.metrics[metric].resampled else "jackknife"

    def findings_for(self, case: Case) -> Findings:
        return checks.of_ranking(self, case)

    def findings_of(self, systems: Sequence[int]) -> Findings:
        """Return what the outputs of these systems give reason to doubt."""
        findings = self.findings.copy()
        outputs = (
            [output for system in systems for output in found.outputs[self._runs[system]]]
            if len(systems) > 2
            else self._rows(found, found.outputs, *systems).outputs
            for found in self.metrics.values()
        )
        if all(np.array_equal(first, other) for first, *others in outputs for other in others):
            findings["identical_predictions"] = {}
        signs = [self.signs[self._runs[system]] for system in systems]
        if constant := findings.get("no_better_than_constant"):
            has_signal = any(run.has_signal for runs in signs for run in runs)
            findings["no_better_than_constant"] = constant | {"has_signal": has_signal}
        return findings | (checks.of_signs(signs, self.metrics) if self.signs else {})

    def select(self, a: int, b: int) -> HoldoutEvidence:
        pair = self.pair(a, b)
        pair.findings["selected_on_same_data"] = {"by": "leaderboard", "n_models": len(self.names)}
        return pair

    def pair(self, a: int, b: int) -> HoldoutEvidence:
        metrics = {
            name: MetricEvidence(
                method=self.method(name),
                scorer_name=found.scorer_name,
                uses_predict=found.uses_predict,
                whole=self.whole(name, a, b),
                segments=tuple(self._in_segment(name, a, b, x) for x in range(len(self.members))),
            )
            for name, found in self.metrics.items()
        }
        findings = self.findings_of([a, b])
        if "imbalanced_accuracy" in findings and (f1 := self.macro_f1(a, b)):
            estimate = {"f1": (f1.difference, f1.scale, f1.df)}
            findings["imbalanced_accuracy"] = findings["imbalanced_accuracy"] | estimate
        shared = {name: getattr(self, name) for name in OnHeldOutRows.__dataclass_fields__}
        shared.update(origin=self.origin.select(a, b), findings=findings, metrics=metrics)
        widenings = {found.whole.widened_by for found in metrics.values()}
        return HoldoutEvidence(
            **shared,
            labels=tuple(sorted(self.labels)),
            label_estimates=self._of_labels(a, b, widenings),
        )

    def _of_labels(self, a: int, b: int, widenings: set[Any]) -> LabelEstimates | None:
        if not self.predicted:
            return None
        rows, units = self._rows(self.predicted, self.predicted.outputs, a, b), self.units
        found = label_estimates(rows, units.rescaled(), bool(self.order.time_ordered))
        if widenings != {None}:  # what ties the rows together does so for each label too
            if self.order.dates is not None:
                dated, periods = periods_of(units, self.order.dates)
                units = replace(
                    units, codes=periods if dated.codes is None else periods[dated.codes]
                )
            found = found.or_wider(label_estimates(rows, units.rescaled(), "blocks" in widenings))
        found = found.take(np.array(sorted(range(len(self.labels)), key=self.labels.__getitem__)))
        for column in found:
            column.flags.writeable = False
        return found

    def describe(self, board: Leaderboard) -> SettingText:
        return wording.ranking_text(board, self)


def _or_refuse(metric: str, work: Callable[[], Any]) -> Any:
    try:
        return work()
    except Undefined as error:
        name = "The mean score" if metric == UNNAMED else metric
        raise ValueError(f"{name} is undefined here: {error}.") from error.__cause__


def score_examples(
    scores: Sequence[Array], layout: Layout, origin: Origin, findings: Findings
) -> ScoredRows:
    """`scores` holds those of each run."""
    metric = MetricRows(truth=np.zeros(layout.n_rows, bool), outputs=tuple(scores))
    return ScoredRows(
        **_laid_out(layout),
        origin=origin,
        metrics={UNNAMED: metric},
        findings=checks.of_layout(layout) | findings,
        is_per_example=True,
    )


def score_outputs(held_out: HeldOutSet, origin: Origin, resampling: Resampling) -> ScoredRows:
    """The models of `held_out` are the runs."""
    truth, layout = held_out.truth, held_out.truth.layout
    laid_out = _laid_out(layout)
    # Every input is checked before any bootstrap, which may be slow, is drawn.
    plans = {x.name: _plan(held_out, x, resampling, laid_out) for x in held_out.metrics}
    signs = checks.signs_of(held_out)
    metrics = {name: _or_refuse(name, plan) for name, plan in plans.items()}

    predicted, support = None, {}
    is_single = not (held_out.is_multioutput or held_out.is_text)
    if is_single and held_out.predicts_labels:
        codes, *outputs = held_out.label_codes
        predicted = MetricRows(scorer_name="f1_macro", truth=codes, outputs=tuple(outputs))
    elif is_single and any(metric.target == "labels" for metric in held_out.metrics):
        counts = np.bincount(truth.labels.codes).tolist()
        support = dict(sorted(zip(truth.labels.values, counts, strict=True)))
    order, main = laid_out["order"], next(iter(metrics.values()))
    if order.time_ordered is order.dates is None and _is_built_from_counts(layout, main.truth):
        laid_out["order"] = order._replace(time_ordered=False)
    is_resampled = any(found.resampled for found in metrics.values())
    return ScoredRows(
        **laid_out,
        origin=origin,
        metrics=metrics,
        findings=checks.of_layout(layout) | checks.of_truth(held_out),
        signs=signs,
        labels=truth.labels.values if predicted else (),
        predicted=predicted,
        support=support,
        pos_label=truth.pos_label,
        n_resamples=resampling.n_resamples if is_resampled else None,
        seed=resampling.seed if is_resampled else None,
    )


def _plan(
    held_out: HeldOutSet, metric: HeldOutMetric, resampling: Resampling, laid_out: Mapping[str, Any]
) -> Callable[[], MetricRows]:
    """Read what a metric takes, and return the rest of the work."""
    name = metric.scorer_name
    build = partial(MetricRows, scorer_name=name, uses_predict="predict" in metric.methods)
    is_closed = name in CLOSED_FORMS and not held_out.is_multioutput
    if is_closed and name == "average_precision":  # of several classes, it has no closed form here
        is_closed = len(held_out.truth.labels.values) <= 2
    if name and is_closed:
        truth, *outputs = getattr(held_out, CLOSED_FORMS[name][0])(metric)
        return partial(build, truth=truth, outputs=tuple(outputs))

    (positions, *outputs), scorers = held_out.for_scorer(metric)
    draw = Bootstrap(scorers, resampling, bool(laid_out["order"].time_ordered))
    rows, units = Rows(positions, outputs), laid_out["units"]

    def in_segment(members: Array) -> Resampled | None:
        with suppress(Undefined):
            return draw(rows.take(members), units.take(members), may_fail=True)
        return None

    def resample() -> MetricRows:
        resampled = draw(rows, units), *map(in_segment, laid_out["members"])
        truth = as_numbers(scorers[0].truth[positions]).astype(float)
        if scorers[0].is_classification:
            truth = np.unique(truth, return_inverse=True)[1]
        misfits = (x.misfit(positions, output) for x, output in zip(scorers, outputs, strict=True))
        return build(
            truth=truth,
            outputs=tuple(map(as_numbers, outputs)),
            misfits=tuple(np.nan_to_num(x, posinf=0, neginf=0) for x in misfits),
            resampled=resampled,
        )

    return resample


def _laid_out(layout: Layout) -> dict[str, Any]:
    """Return the fields of `ScoredRows` that tell how the rows hang together."""
    units, inputs = Units(layout.n_rows, layout.groups, layout.weights), layout.inputs
    members = tuple(layout.segments.members()) if layout.segments else ()
    cells = None
    for column in layout.segments.columns if layout.segments else ():
        codes = column.codes.astype(np.intp)
        cells = codes if cells is None else consecutive(cells * len(column.values) + codes)
    levels = find_ids(*inputs.values()) if layout.groups is None else ()
    ids = {name: consecutive(layout.keep(codes)) for name, codes in levels}
    ids = {name: codes for name, codes in ids.items() if 0 < codes.max() < len(codes) - 1}
    dates, are_sorted = _find_dates(layout)
    sample = Sample(
        n_rows=layout.n_rows,
        n_groups=None if layout.groups is None else units.count,
        n_effective=units.effective_count,
        is_weighted=layout.weights is not None,
        time_ordered=bool(layout.time_ordered),
        dates=None if dates is None else "sorted" if are_sorted else "unsorted",
        ids={name: int(codes.max()) + 1 for name, codes in ids.items()},
        segments=layout.segments.names if layout.segments else (),
        segment_rows=tuple(map(len, members)),
    )
    order = Order(layout.time_ordered, dates, cells, tuple(ids.values()))
    return {"sample": sample, "units": units, "order": order, "members": members}


def _find_dates(layout: Layout) -> tuple[Array | None, bool]:
    """Return each row's date, and whether the rows, or else the groups, are in their order."""
    groups = layout.groups
    if layout.time_ordered is False:
        return None, True
    if groups is not None and (ranks := date_ranks(layout.group_ids)) is not None:
        return ranks[groups], Dates("", ranks).are_sorted
    if not (found := find_dates(*layout.inputs.values(), features=layout.inputs.get("X"))):
        return None, True
    ranks = layout.keep(found.ranks)
    in_order = ranks if groups is None else ranks[np.unique(groups, return_index=True)[1]]
    return ranks, len(in_order) < 2 or Dates("", in_order).are_sorted


def _is_built_from_counts(layout: Layout, truth: Array) -> bool:
    """Tell whether each row of X stands, with its label, in one run of copies."""
    X = layout.inputs.get("X")
    if not (n_given := count_rows(X)) or sparse.issparse(X) or layout.n_rows < 2:
        return False
    rows = layout.keep(np.arange(n_given))
    probed = np.random.default_rng(0).integers(len(rows) - 1, size=N_PROBED)
    with suppress(TypeError, ValueError):  # a model may take rows that cannot be compared
        first, second = (np.asarray(take(X, rows[probed + step])) for step in (0, 1))
        if any(map(np.array_equal, first, second)):
            table = np.asarray(take(X, rows)).reshape(len(rows), -1)
            return stand_in_runs(np.column_stack([table, truth]))
    return False
