"""Any number of systems' outputs on held-out rows, from which any two can be compared.

`scoring` builds a `ScoredRows` for every held-out question. It holds only arrays and plain values,
with no model or scorer, so a leaderboard can keep it and save it. It picks out the rows and runs of
each contrast, and leaves the statistics to `_metrics.held_out`.

Systems are numbered as in `origin.names`. Whatever has an entry for each run lists the first
system's runs, then the second's, and so on. A `segment` is a position in `members`, or None for all
the rows.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import accumulate, pairwise
from typing import Annotated, TypeVar, cast

import numpy as np

from .._decision.catalogue import Findings
from .._input.scorers import UNNAMED
from .._metrics.bootstrap import Resampled
from .._metrics.curves import Curves
from .._metrics.estimate import Estimate
from .._metrics.evidence import Contrast
from .._metrics.held_out import (
    HoldoutEstimate,
    Noise,
    Order,
    Widening,
    bootstrap,
    disagreements,
    estimate_of,
    jackknife,
    periods_of,
)
from .._metrics.jackknife import (
    ClosedForm,
    check_units,
    deviation_of,
    mean_of,
    ratio,
    share_of_one_row,
)
from .._metrics.labels import LabelEstimates, label_estimates
from .._metrics.means import Root, mean_score, neg_log_loss
from .._metrics.ranking import roc_auc
from .._metrics.substitutes import AUC, ERROR_RATE, commonest_label
from .._metrics.table import known_of, range_of
from .._metrics.units import Memo, Rows, Undefined, Units
from .._metrics.winner import by_adding_noise, condensed
from .._storage.codecs import Numbers
from .._storage.layout import Length
from .._typing import Array, Label
from . import checks
from .checks import Signs
from .curves import CurveRows
from .evidence import (
    WHY_NO_CURVES,
    HoldoutEvidence,
    HoldoutMethod,
    MetricEvidence,
    OnHeldOutRows,
    OwnEstimate,
)

T = TypeVar("T")


@dataclass(frozen=True, kw_only=True)
class MetricRows:
    """The truth and every run's output, in the form that one metric takes.

    It holds no scorer, so that a file can hold all of it. A metric with a closed form is found
    again by `scorer_name`. For any other, the bootstrap has been drawn already, and is in
    `resampled`. With neither, the outputs are per-example scores.
    """

    scorer_name: str | None = None
    uses_predict: bool = False  # rather than scores or probabilities
    # Floats for a regression, and else codes. A closed form of several columns keeps them all.
    truth: Annotated[Array, Numbers("biuf", "rows", ...)]
    # Of each run. For the bootstrap, each is one number a row.
    outputs: Annotated[tuple[Annotated[Array, Numbers("biuf", "rows", ...)], ...], Length("runs")]
    # For the bootstrap: how wrong each run is on each row, and the draws on all the rows and then
    # in each segment.
    misfits: tuple[Annotated[Array, Numbers("biuf", "rows")], ...] = ()
    resampled: tuple[Resampled | None, ...] = ()

    @property
    def method(self) -> HoldoutMethod:
        return "bootstrap" if self.resampled else "jackknife"

    def resampled_in(self, segment: int | None) -> Resampled:
        """Return the bootstrap of a segment, or of all the rows; raise if it could not be drawn."""
        if found := self.resampled[0 if segment is None else segment + 1]:
            return found
        raise Undefined("the scorer failed")

    @property
    def closed_form(self) -> ClosedForm:
        """The metric's jackknife, which for per-example scores is that of a mean."""
        if self.scorer_name == "neg_log_loss":
            # All the runs are clipped alike, so that a model has one score in every pair.
            return partial(neg_log_loss, among=self.outputs)
        return known_of(self.scorer_name).form_for(self.truth) or mean_score

    @property
    def closed_form_alone(self) -> ClosedForm:
        """The jackknife of one model's own score."""
        closed_form = self.closed_form
        return closed_form.by_squares if isinstance(closed_form, Root) else closed_form

    def _is_consistent(self) -> bool:
        if self.truth.ndim > 1 and {x.shape for x in self.outputs} != {self.truth.shape}:
            return False
        if self.resampled:
            return len(self.misfits) == len(self.outputs)
        return self.scorer_name is None or bool(known_of(self.scorer_name).form_for(self.truth))


@dataclass(eq=False, kw_only=True)
class ScoredRows(OnHeldOutRows):
    """The evidence of a leaderboard. A pair keeps only what `pair` makes of it.

    Estimates are computed when they are first asked for, and then cached.
    """

    metrics: dict[str, MetricRows] = field()
    units: Units
    order: Order
    # The rows of each segment.
    members: Annotated[tuple[Annotated[Array, Numbers("i", ...)], ...], Length("segments")]
    signs: tuple[Signs, ...] = ()  # of each run
    labels: tuple[Label, ...] = ()  # the true ones, by their codes
    predicted: MetricRows | None = None  # macro F1's rows, where predicted labels are known
    curve_rows: CurveRows | None = None  # where there are scores of two labels

    def __post_init__(self) -> None:
        super().__post_init__()
        # `_runs` holds each system's slice of the runs. Neither it nor the caches are saved.
        bounds = pairwise([0, *accumulate(self.origin.n_runs)])
        self._runs = [slice(*ends) for ends in bounds]
        self._estimates: dict[tuple[str, int, int], HoldoutEstimate] = {}
        self._in_segments: dict[tuple[str, Contrast], HoldoutEstimate | None] = {}
        self._alone: dict[tuple[str, int, int | None], HoldoutEstimate] = {}
        self._scores: dict[tuple[str, int | None], list[Array]] = {}
        self._curves: dict[int, Curves | None] = {}

    def _is_consistent(self) -> bool:
        n_runs, n_places = sum(self.origin.n_runs), 1 + len(self.members)
        return (
            {len(found.outputs) for found in self.metrics.values()} == {n_runs}
            and all(len(x.resampled) in (0, n_places) for x in self.metrics.values())
            and (not self.curve_rows or self.curve_rows.metric in (None, *self.metrics))
            and len(self.signs) in (0, n_runs)
            and all(rows.max() < self.units.n_rows for rows in self.members)
        )

    def _rows(self, found: MetricRows, a: int, b: int | None) -> Rows:
        """Return the truth, with the runs of the systems `a` and `b`, or of `a` alone."""
        if b is None:
            return Rows(found.truth, found.outputs[self._runs[a]])
        of_a, of_b = found.outputs[self._runs[a]], found.outputs[self._runs[b]]
        if self.is_per_example and len(of_a) == len(of_b) == 1:
            of_a, of_b = ((scores,) for scores in _alike_if_rounded(of_a[0], of_b[0]))
        return Rows(found.truth, of_a, of_b)

    def _part(self, segment: int | None) -> tuple[Array | slice, Units, Order]:
        """Return the positions, the units and the order of a segment's rows, or of all the rows."""
        if segment is None:
            return slice(None), self.units, self.order
        members = self.members[segment]
        return members, self.units.take(members), self.order.take(members)

    def _estimate(
        self,
        found: MetricRows,
        a: int,
        b: int | None,
        segment: int | None = None,
        *,
        unit_deviation: float = 0.0,
        memo: Memo | None = None,
    ) -> HoldoutEstimate:
        """Estimate `a` minus `b` by the metric's own method, uncached; it may raise `Undefined`.

        With None for `b` it estimates `a` alone. `unit_deviation` is the standard deviation of one
        unit in the whole set, for a segment's δ. `memo` keeps the work on `a` for later contrasts.
        """
        members, units, order = self._part(segment)
        rows = self._rows(found, a, b).take(members)._replace(memo=memo)
        if not found.resampled:
            closed_form = found.closed_form_alone if b is None else found.closed_form
            return jackknife(closed_form, rows, units, order, unit_deviation)
        scores, draws, effective_n = found.resampled_in(segment)
        runs = self._runs[a] if b is None else np.r_[self._runs[a], self._runs[b]]
        resampled = Resampled(scores[runs], draws[runs], effective_n)
        misfits = self._rows(replace(found, outputs=found.misfits), a, b).take(members)
        unit_deviation *= found.truth.dtype.kind == "f"  # only a regression has rare huge losses
        return bootstrap(resampled, misfits, rows, units, order, unit_deviation)

    def whole(self, metric: str, a: int, b: int, memo: Memo | None = None) -> HoldoutEstimate:
        """Estimate `a` minus `b` on all the rows, once. An undefined metric is a ValueError."""
        if (metric, a, b) not in self._estimates:
            estimate = partial(self._estimate, self.metrics[metric], a, b, memo=memo)
            self._estimates[metric, a, b] = or_refuse(metric, estimate)
        return self._estimates[metric, a, b]

    def alone(
        self, metric: str, model: int, segment: int | None = None, memo: Memo | None = None
    ) -> HoldoutEstimate:
        """Estimate one model's own score, once. It raises `Undefined` only in a segment."""
        if (key := (metric, model, segment)) not in self._alone:
            work = partial(self._estimate, self.metrics[metric], model, None, segment, memo=memo)
            self._alone[key] = or_refuse(metric, work) if segment is None else work()
        return self._alone[key]

    def _own(
        self, metric: str, model: int, segment: int | None = None, memo: Memo | None = None
    ) -> OwnEstimate:
        """Return `alone`, with what else the rule for its interval needs."""
        found, runs = self.metrics[metric], self._runs[model]
        estimate = self.alone(metric, model, segment, memo)
        members = slice(None) if segment is None else self.members[segment]
        values, size = [np.array(estimate.score_a)], 1 / self._share_of_one_row(members)
        if found.resampled:
            _, draws, size = found.resampled_in(segment)
            values.append(draws[runs][np.isfinite(draws[runs])])
        elif self.is_per_example:
            # A segment's scores may span less of the range than the whole set's.
            values += found.outputs[runs]
        n_columns = found.outputs[0].shape[1] if found.outputs[0].ndim > 1 else None
        return OwnEstimate(
            estimate=estimate,
            score_range=range_of(found.scorer_name, n_columns),
            one_row=1 / (size + 1),
            extremes=(float(min(map(np.min, values))), float(max(map(np.max, values)))),
        )

    def _share_of_one_row(self, members: Array | slice) -> float:
        """Return the share of these rows' weight that a typical one of them holds."""
        is_member = np.zeros(self.units.n_rows, bool)
        is_member[members] = True
        return share_of_one_row(is_member, self.units)

    def own_estimates(self, metric: str, segment: int | None = None) -> Sequence[OwnEstimate]:
        with suppress(Undefined):
            return [self._own(metric, model, segment) for model in range(len(self.names))]
        return ()

    def score_of_best(self, metric: str, *, greater_is_better: bool) -> float:
        found, units, sign = (
            self.metrics[metric],
            self.units.rescaled(),
            1 if greater_is_better else -1,
        )
        scores = sign * self.scores(metric)
        # In the order of the names, so that the order of the models changes no draw.
        models = np.argsort(self.names).tolist()
        if found.resampled:
            draws = np.array(
                [found.resampled_in(None).draws[self._runs[x]].mean(0) for x in models]
            )
            changes = list(draws[:, np.isfinite(draws).all(axis=0)])
            influences = condensed(changes, len(changes[0]))
        else:
            each = (found.closed_form_alone(self._rows(found, x, None), units) for x in models)
            influences = condensed((deletions.of_units for deletions in each), units.count)
        # One factor brings all the influences to the size of the noise that was measured, which
        # allows for any order of the rows too.
        own = [self.alone(metric, model) for model in models]
        sizes = np.hypot.reduce(influences, axis=1)
        influences *= ratio(sum(x.rows_scale for x in own), sizes.sum())
        of_runs = [x.deviations[0] for x in own] / np.sqrt(np.take(self.origin.n_runs, models))
        return sign * by_adding_noise(scores[models], influences, of_runs)

    def _in_segment(self, metric: str, contrast: Contrast) -> HoldoutEstimate | None:
        """Estimate a contrast in its segment, once; None where the metric is undefined."""
        if (key := (metric, contrast)) not in self._in_segments:
            whole = self.whole(metric, contrast.a, contrast.b)
            # This is √(G·V), for a segment's δ under "The jackknife" in docs/methods.md.
            of_unit = whole.rows_scale * math.sqrt(self.units.count)
            try:
                found = self._estimate(self.metrics[metric], *contrast, unit_deviation=of_unit)
            except Undefined:
                found = None
            self._in_segments[key] = found
        return self._in_segments[key]

    def gaps_to_best_f1(self, models: Iterable[int]) -> dict[int, tuple[float, float, float]]:
        """Return how far these models trail the best on macro F1, with the scale and the df.

        It serves the diagnostic "imbalanced_accuracy". The best model has no entry, and none has
        where macro F1 is unknown or undefined.
        """
        with suppress(Undefined):
            if found := self.predicted:
                best = int(np.argmax([runs.mean() for runs in self._run_scores(found)]))
                gaps = {model: self._estimate(found, best, model) for model in set(models) - {best}}
                return {model: (x.difference, x.scale, x.df) for model, x in sorted(gaps.items())}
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
        """Return the scores of each system's runs, computed once.

        Where the metric is undefined, they are NaN in a segment, and an error on all the rows.
        """
        if (metric, segment) not in self._scores:
            score = partial(self._run_scores, self.metrics[metric], segment)
            try:
                scores = or_refuse(metric, score) if segment is None else score()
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

    def can_rule_out(self, metric: str, contrast: Contrast) -> bool:
        found = self._in_segment(metric, contrast)
        return found is not None and not checks.has_few_disagreements(found)

    def estimate(self, metric: str, contrasts: Sequence[Contrast]) -> Estimate:
        # What is worked out for one model as A serves all of its rivals. Per-example scores are
        # cheap, and A's depend on the rival where one is the other rounded.
        memos: dict[int, Memo] = {}

        def estimate(contrast: Contrast) -> HoldoutEstimate | None:
            a, b, segment = contrast
            # A ranking also contrasts its leader with itself, which shows no noise.
            if a == b:
                scores = self.run_scores(metric, segment)[a]
                return estimate_of(scores, scores, Noise(0.0, self.units.count - 1.0))
            if segment is not None:
                return self._in_segment(metric, contrast)
            memo = None if self.is_per_example else memos.setdefault(a, {})
            return self.whole(metric, a, b, memo)

        return self._stacked(metric, [part for part in map(estimate, contrasts) if part])

    def _curves_of(self, model: int, memo: Memo | None = None) -> Curves | None:
        """Return a system's curves, if it has any, computed once."""
        if self.curve_rows and model not in self._curves:
            runs, units = self._runs[model], self.units.rescaled()
            self._curves[model] = self.curve_rows.curves(runs, self.metrics, units, memo)
        return self._curves.get(model)

    def curves(self, model: int) -> Curves:
        if found := self._curves_of(model):
            return found
        raise Undefined(WHY_NO_CURVES)

    def findings_of(self, systems: Sequence[int]) -> Findings:
        """Return the findings in the rows, with those in the outputs of just these systems.

        A pair from a leaderboard thus gets no diagnostic that only a third system earned.
        """
        findings = self.findings.copy()
        pairs = (self._rows(x, *pair) for x in self.metrics.values() for pair in pairwise(systems))
        if len(systems) > 1 and not any(disagreements(rows).any() for rows in pairs):
            findings["identical_predictions"] = {}
        signs = [self.signs[self._runs[system]] for system in systems]
        if constant := findings.get("no_better_than_constant"):
            has_signal = any(run.has_signal for runs in signs for run in runs)
            findings["no_better_than_constant"] = constant | {"has_signal": has_signal}
        return findings | (checks.of_signs(signs, self.metrics) if self.signs else {})

    def pair(self, a: int, b: int) -> HoldoutEvidence:
        """Estimate all that can later be asked of two systems, so that the rows can be dropped.

        That is every metric, on all the rows and in each segment, and each label's F1.
        """
        # The curves sort each run's scores, and leave in the memo what the AUC needs of that.
        area = self.curve_rows.metric if self.curve_rows else None
        memos: dict[str | None, Memo] = {}
        if area and self.metrics[area].closed_form is roc_auc:
            memos[area] = {}
        curves = self._curves_of(a, memos.get(area)), self._curves_of(b, memos.get(area))
        metrics = {name: self._of_metric(name, a, b, memos.pop(name, {})) for name in self.metrics}
        findings = self.findings_of([a, b])
        # Whether accuracy hides a loss depends on the question, which `retest` may change. So the
        # estimate on macro F1 is made now, while the rows are at hand.
        if (balance := findings.get("imbalanced_accuracy")) and self.predicted:
            with suppress(Undefined):
                f1 = self._estimate(self.predicted, a, b)
                findings["imbalanced_accuracy"] = balance | {"f1": (f1.difference, f1.scale, f1.df)}
        shared = {name: getattr(self, name) for name in OnHeldOutRows.__dataclass_fields__}
        shared.update(origin=self.origin.select(a, b), findings=findings, metrics=metrics)
        shared.update(counts=self.counts and self.counts.select(a, b))
        widenings = {found.whole.widened_by for found in metrics.values()}
        return HoldoutEvidence(
            **shared,
            labels=tuple(sorted(self.labels)),
            label_estimates=self._of_labels(a, b, widenings),
            kept_curves=curves,
        )

    def _of_metric(self, metric: str, a: int, b: int, known: Memo) -> MetricEvidence:
        """Return a pair's estimates of one metric, on all the rows and in each segment."""
        # What is worked out for each model alone serves their difference too. Per-example scores
        # are cheap, and depend on the rival where one is the other rounded.
        memo = None if self.is_per_example else known
        own = self._own(metric, a, memo=memo), self._own(metric, b, memo=memo)
        found, whole = self.metrics[metric], self.whole(metric, a, b, memo)
        segments = [self._in_segment(metric, Contrast(a, b, x)) for x in range(len(self.members))]
        substitutes = {}
        for segment in (place for place, estimate in enumerate(segments) if estimate is None):
            with suppress(Undefined):
                substitutes[segment] = self._substitute(found, a, b, self.members[segment])
        return MetricEvidence(
            method=found.method,
            scorer_name=found.scorer_name,
            uses_predict=found.uses_predict,
            whole=whole,
            segments=tuple(segments),
            substitutes=substitutes,
            own=own,
        )

    def _substitute(
        self, found: MetricRows, a: int, b: int, members: Array
    ) -> tuple[str, HoldoutEstimate]:
        """Estimate a pair on the rows of a segment's commonest label; see `substitutes.py`."""
        if found.resampled and self.predicted:  # the bootstrap keeps no outputs as they were
            found = self.predicted
        has_one_label_a_row = found.truth.ndim == 1 and found.truth.dtype.kind != "f"
        if found.resampled or not has_one_label_a_row or self.is_per_example:
            raise Undefined("there are no labels")
        if (label := commonest_label(found.truth[members])) is None:
            raise Undefined("no label has enough rows")
        is_label, rows = found.truth == label, self._rows(found, a, b)
        kept = members[is_label[members]]
        if found is self.predicted or found.uses_predict:
            title, closed_form = ERROR_RATE, cast(ClosedForm, mean_score)
            rows = rows.map(lambda predicted: 1.0 * (predicted == label))
        else:
            title, closed_form = AUC, roc_auc
            kept = np.union1d(kept, np.flatnonzero(~is_label))
            # One column of scores belongs to the label 1.
            rows = rows.map(lambda x: x[:, label] if x.ndim > 1 else x if label else -x, is_label)
        units, order = self.units.take(kept), self.order.take(kept)
        return title, jackknife(closed_form, rows.take(kept), units, order)

    def _of_labels(self, a: int, b: int, widenings: set[Widening | None]) -> LabelEstimates | None:
        """Estimate each true label's difference in F1, in sorted order; None without labels.

        `widenings` holds what widened each metric's interval, with None for nothing.
        """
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
        # The arrays become part of a frozen result.
        for column in found:
            column.flags.writeable = False
        return found


def _alike_if_rounded(a: Array, b: Array) -> tuple[Array, Array]:
    """Take two systems' scores for the same if one is just the other in a shorter float."""
    if a.dtype == b.dtype:
        return a, b
    coarse, fine = sorted((a, b), key=lambda values: values.itemsize)
    with np.errstate(over="ignore"):
        is_rounded = np.array_equal(coarse, fine.astype(coarse.dtype))
    return (fine, fine) if is_rounded else (a, b)


def or_refuse(metric: str, work: Callable[[], T]) -> T:
    """Return `work()`, and turn `Undefined` into an error for the user that names the metric."""
    try:
        return work()
    except Undefined as error:
        name = "The mean score" if metric == UNNAMED else metric
        raise ValueError(f"{name} is undefined here: {error}.") from error.__cause__
