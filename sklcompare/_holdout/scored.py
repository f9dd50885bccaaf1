"""Any number of systems' outputs on held-out rows, from which any two can be compared."""

from __future__ import annotations

import copy
import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import accumulate, pairwise
from typing import TYPE_CHECKING, Any, TypeVar

import numpy as np
from scipy import sparse

from .._decision.diagnostics import Case, Findings, warn_of_unsafe
from .._decision.leaderboard import Leaderboard, rank
from .._decision.options import Options
from .._decision.ttest import Estimate, Question
from .._utils.dependence import Dates, date_ranks, find_dates, find_ids
from .._utils.frames import count_rows, take
from .._utils.labels import Label
from .._utils.metrics import UNNAMED
from .._utils.scorers import HeldOutMetric
from .._utils.validation import LARGEST_SCORE, Array
from . import checks, wording
from .checks import Signs
from .comparison import HoldoutComparison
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
from .layout import Layout
from .metrics.bootstrap import Bootstrap, Resampled, Resampling, as_numbers
from .metrics.closed_forms import CLOSED_FORMS
from .metrics.estimate import (
    HoldoutEstimate,
    Order,
    Widening,
    bootstrap,
    disagreements,
    estimate_of,
    jackknife,
    periods_of,
    stand_in_runs,
)
from .metrics.jackknife import ClosedForm, check_units, deviation_of, mean_of
from .metrics.labels import LabelEstimates, label_estimates
from .metrics.means import mean_score, neg_log_loss
from .metrics.units import Memo, Rows, Undefined, Units, consecutive

if TYPE_CHECKING:
    from .._report.leaderboard import SettingText

T = TypeVar("T")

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
    def method(self) -> HoldoutMethod:
        return "bootstrap" if self.resampled else "jackknife"

    def resampled_in(self, segment: int | None) -> Resampled:
        if found := self.resampled[0 if segment is None else segment + 1]:
            return found
        raise Undefined("the scorer failed")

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
        self._scores: dict[tuple[str, int | None], list[Array]] = {}

    def _rows(self, found: MetricRows, a: int, b: int) -> Rows:
        of_a, of_b = found.outputs[self._runs[a]], found.outputs[self._runs[b]]
        if self.is_per_example and len(of_a) == len(of_b) == 1:
            of_a, of_b = ((scores,) for scores in _alike_if_rounded(of_a[0], of_b[0]))
        return Rows(found.truth, of_a, of_b)

    def _part(self, segment: int | None) -> tuple[Array | slice, Units, Order]:
        """Return the rows of a segment, or all of them, and how they hang together."""
        if segment is None:
            return slice(None), self.units, self.order
        members = self.members[segment]
        return members, self.units.take(members), self.order.take(members)

    def _estimate(
        self,
        found: MetricRows,
        a: int,
        b: int,
        segment: int | None = None,
        *,
        unit_deviation: float = 0.0,
        memo: Memo | None = None,
    ) -> HoldoutEstimate:
        members, units, order = self._part(segment)
        rows = self._rows(found, a, b).take(members)._replace(memo=memo)
        if not found.resampled:
            return jackknife(found.closed_form, rows, units, order, unit_deviation)
        scores, draws, effective_n = found.resampled_in(segment)
        runs = np.r_[self._runs[a], self._runs[b]]
        resampled = Resampled(scores[runs], draws[runs], effective_n)
        misfits = self._rows(replace(found, outputs=found.misfits), a, b).take(members)
        unit_deviation *= found.truth.dtype.kind == "f"  # only a regression has rare huge losses
        return bootstrap(resampled, misfits, rows, units, order, unit_deviation)

    def whole(self, metric: str, a: int, b: int, memo: Memo | None = None) -> HoldoutEstimate:
        if (metric, a, b) not in self._estimates:
            estimate = partial(self._estimate, self.metrics[metric], a, b, memo=memo)
            self._estimates[metric, a, b] = _or_refuse(metric, estimate)
        return self._estimates[metric, a, b]

    def _in_segment(self, metric: str, a: int, b: int, segment: int) -> HoldoutEstimate | None:
        of_unit = self.whole(metric, a, b).rows_scale * math.sqrt(self.units.count)
        with suppress(Undefined):
            return self._estimate(self.metrics[metric], a, b, segment, unit_deviation=of_unit)
        return None

    def against_best_f1(self, models: Iterable[int]) -> dict[int, HoldoutEstimate]:
        """Estimate by how much these models trail the best one on macro F1, if that is defined."""
        with suppress(Undefined):
            if found := self.predicted:
                best = int(np.argmax([runs.mean() for runs in self._run_scores(found)]))
                return {x: self._estimate(found, best, x) for x in models if x != best}
        return {}

    @np.errstate(over="ignore", invalid="ignore")  # the test refuses what overflowed
    def _run_scores(self, found: MetricRows, segment: int | None = None) -> list[Array]:
        """Return the scores of each system's runs."""
        if found.resampled:
            scores = found.resampled_in(segment).scores
        else:
            members, units, _ = self._part(segment)
            check_units(units := units.rescaled())
            each = (Rows(found.truth, [output]).take(members) for output in found.outputs)
            scores = np.concatenate([found.closed_form(rows, units).scores for rows in each])
        return [scores[runs] for runs in self._runs]

    def run_scores(self, metric: str, segment: int | None = None) -> list[Array]:
        """Do so once, with NaN in a segment where the metric is undefined."""
        if (metric, segment) not in self._scores:
            score = partial(self._run_scores, self.metrics[metric], segment)
            try:
                scores = _or_refuse(metric, score) if segment is None else score()
            except Undefined:
                scores = [np.array([np.nan])] * len(self.names)
            self._scores[metric, segment] = scores
        return self._scores[metric, segment]

    def scores(self, metric: str, *, by_segment: bool = False) -> Array:
        places = range(len(self.members)) if by_segment else [None]
        means = [list(map(mean_of, self.run_scores(metric, place))) for place in places]
        return np.array(means if by_segment else means[0])

    def deviations(self, metric: str) -> Array | None:
        has_runs = min(self.origin.n_runs) > 1
        return np.array(list(map(deviation_of, self.run_scores(metric)))) if has_runs else None

    def estimate(
        self,
        metric: str,
        question: Question,
        model: int,
        rivals: Sequence[int],
        segments: Sequence[int] | None = None,
    ) -> Estimate:
        segment = segments[0] if segments else None
        scores = self.run_scores(metric, segment)
        # Per-example scores are cheap, and A's depend on the rival where one is the other rounded.
        memo: Memo | None = None if self.is_per_example else {}

        def against(rival: int) -> HoldoutEstimate:
            if rival == model:
                return estimate_of(scores[model], scores[model], 0.0, self.units.count - 1)
            if segment is None:
                return self.whole(metric, model, rival, memo)
            found = self._in_segment(metric, model, rival, segment)
            if found and not checks.has_few_disagreements(found):
                return found
            # What cannot be tested in a segment cannot be ruled out there.
            return estimate_of(scores[model], scores[rival], LARGEST_SCORE / 100, 1)

        return stacked(list(map(against, rivals)), self.metrics[metric].method)

    def findings_for(self, case: Case) -> Findings:
        return checks.of_ranking(self, case)

    def findings_of(self, systems: Sequence[int]) -> Findings:
        """Return what the outputs of these systems give reason to doubt."""
        findings = self.findings.copy()
        pairs = (self._rows(x, *pair) for x in self.metrics.values() for pair in pairwise(systems))
        if not any(disagreements(rows).any() for rows in pairs):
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
                method=found.method,
                scorer_name=found.scorer_name,
                uses_predict=found.uses_predict,
                whole=self.whole(name, a, b),
                segments=tuple(self._in_segment(name, a, b, x) for x in range(len(self.members))),
            )
            for name, found in self.metrics.items()
        }
        findings = self.findings_of([a, b])
        if (balance := findings.get("imbalanced_accuracy")) and self.predicted:
            with suppress(Undefined):
                f1 = self._estimate(self.predicted, a, b)
                findings["imbalanced_accuracy"] = balance | {"f1": (f1.difference, f1.scale, f1.df)}
        shared = {name: getattr(self, name) for name in OnHeldOutRows.__dataclass_fields__}
        shared.update(origin=self.origin.select(a, b), findings=findings, metrics=metrics)
        widenings = {found.whole.widened_by for found in metrics.values()}
        return HoldoutEvidence(
            **shared,
            labels=tuple(sorted(self.labels)),
            label_estimates=self._of_labels(a, b, widenings),
        )

    def _of_labels(self, a: int, b: int, widenings: set[Widening | None]) -> LabelEstimates | None:
        if not self.predicted:
            return None
        rows, units = self._rows(self.predicted, a, b), self.units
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

    def compare_first_two(self, options: Options) -> HoldoutComparison:
        result = self.pair(0, 1).compare(next(iter(self.metrics)), options)
        warn_of_unsafe(result.diagnostics, known=options.accept)
        return result

    def rank_all(self, options: Options) -> Leaderboard:
        # The board outlives this call, and the user may overwrite the arrays that it would share.
        scored = copy.deepcopy(self)
        # Ties go to the first name, so that the order of the models changes no contender.
        favoured = (-np.argsort(np.argsort(self.names))).tolist()
        board = rank(scored, next(iter(self.metrics)), options, favoured=favoured)
        warn_of_unsafe(board.diagnostics, known=options.accept)
        return board

    def describe(self, board: Leaderboard) -> SettingText:
        return wording.ranking_text(board, self)


def _alike_if_rounded(a: Array, b: Array) -> tuple[Array, Array]:
    """Take two systems' scores for the same if one is just the other in a shorter float."""
    if a.dtype == b.dtype:
        return a, b
    coarse, fine = sorted((a, b), key=lambda values: values.itemsize)
    with np.errstate(over="ignore"):
        is_rounded = np.array_equal(coarse, fine.astype(coarse.dtype))
    return (fine, fine) if is_rounded else (a, b)


def _or_refuse(metric: str, work: Callable[[], T]) -> T:
    try:
        return work()
    except Undefined as error:
        name = "The mean score" if metric == UNNAMED else metric
        raise ValueError(f"{name} is undefined here: {error}.") from error.__cause__


def score_examples(
    scores: Sequence[Array],
    layout: Layout,
    origin: Origin,
    findings: Findings,
    dates: Array | None = None,
    ids: Mapping[str, Array] | None = None,
) -> ScoredRows:
    """`scores` holds those of each run. `dates` and `ids` are codes of any that no index shows."""
    metric = MetricRows(truth=np.zeros(layout.n_rows, bool), outputs=tuple(scores))
    return ScoredRows(
        **_laid_out(layout, dates, ids),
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
    if held_out.is_plain and held_out.predicts_labels:
        codes, *outputs = held_out.label_codes
        predicted = MetricRows(scorer_name="f1_macro", truth=codes, outputs=tuple(outputs))
    elif held_out.is_plain and any(metric.target == "labels" for metric in held_out.metrics):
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


def _laid_out(
    layout: Layout, dates: Array | None = None, keys: Mapping[str, Array] | None = None
) -> dict[str, Any]:
    """Return the fields of `ScoredRows` that tell how the rows hang together."""
    units, inputs = Units(layout.n_rows, layout.groups, layout.weights), layout.inputs
    members = tuple(layout.segments.members()) if layout.segments else ()
    cells = None
    for column in layout.segments.columns if layout.segments else ():
        codes = column.codes.astype(np.intp)
        cells = codes if cells is None else consecutive(cells * len(column.values) + codes)
    levels = [*find_ids(*inputs.values()), *(keys or {}).items()] if layout.groups is None else ()
    ids = {name: consecutive(layout.keep(codes)) for name, codes in levels}
    ids = {name: codes for name, codes in ids.items() if 0 < codes.max() < len(codes) - 1}
    dates, are_sorted = _find_dates(layout, dates)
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


def _find_dates(layout: Layout, given: Array | None) -> tuple[Array | None, bool]:
    """Return each row's date, and whether the rows, or else the groups, are in their order."""
    groups = layout.groups
    if layout.time_ordered is False:
        return None, True
    if groups is not None and (ranks := date_ranks(layout.group_ids)) is not None:
        return ranks[groups], Dates("", ranks).are_sorted
    found = find_dates(*layout.inputs.values(), features=layout.inputs.get("X"))
    if not found and given is None:
        return None, True
    ranks = layout.keep(found.ranks if found else given)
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
