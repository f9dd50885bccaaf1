"""From the rows that have been read to `ScoredRows`: what each metric takes, and the layout.

`compare` calls `score_outputs`, and `per_example` calls `score_examples`. This is the last step
that has the scorers, the models and the user's own containers. So it is where the bootstrap is
drawn, and where the rows are looked at for dates, ids and mix-ups.
"""

from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from itertools import accumulate, pairwise
from typing import Any

import numpy as np
from scipy import sparse

from .._decision.catalogue import Findings
from .._input.dependence import Dates, date_ranks, find_dates, find_ids
from .._input.frames import count_rows, take
from .._input.scorers import UNNAMED, HeldOutMetric
from .._input.validation import to_numpy
from .._metrics.bootstrap import Bootstrap, Resampled, Resampling, as_numbers
from .._metrics.confusion import MAX_CONFUSION_LABELS
from .._metrics.held_out import Order, copies_lie_together
from .._metrics.units import Rows, Undefined, Units, consecutive
from .._typing import Array
from . import checks, duplicates
from .closed_rows import for_closed_form
from .curves import read_curve_rows
from .evidence import Counts, Origin, Sample
from .held_out_set import HeldOutSet
from .layout import Layout
from .scored import MetricRows, ScoredRows, or_refuse
from .thresholds import cut_of_system

# The pairs of neighbouring rows of X that are tried for copies, before all are compared. Where half
# of the rows are copies, about one time in a million will none of these be.
N_PROBED = 20


def score_examples(
    scores: Sequence[Array],
    layout: Layout,
    origin: Origin,
    findings: Findings,
    dates: Array | None = None,
    ids: Mapping[str, Array] | None = None,
    given: Sequence[Any] = (),
) -> ScoredRows:
    """Return the evidence of per-example scores, whose one metric is their mean.

    `scores` holds those of each run, on the kept rows. `dates` and `ids` are the codes of any that
    no index shows, such as a long table's keys. `given` holds each run's scores as the user did.
    """
    # There is no truth, so a constant takes its place.
    metric = MetricRows(truth=np.zeros(layout.n_rows, bool), outputs=tuple(scores))
    return ScoredRows(
        **_laid_out(layout, dates, ids),
        origin=origin,
        metrics={UNNAMED: metric},
        findings=checks.of_layout(layout) | duplicates.of_examples(scores, layout) | findings,
        signs=checks.with_sources((), [[scores] for scores in given]),
        is_per_example=True,
    )


def score_outputs(held_out: HeldOutSet, origin: Origin, resampling: Resampling) -> ScoredRows:
    """Return the evidence of predictions, with a bootstrap for each metric that needs one.

    The models of `held_out` are the runs, which `origin` divides among the systems.
    """
    truth, layout = held_out.truth, held_out.truth.layout
    laid_out = _laid_out(layout)
    # Every input is checked before any bootstrap, which may be slow, is drawn.
    plans = {x.name: _plan(held_out, x, resampling, laid_out) for x in held_out.metrics}
    systems = [range(*ends) for ends in pairwise([0, *accumulate(origin.n_runs)])]
    cuts = tuple(cut_of_system([held_out.models[run] for run in runs]) for runs in systems)
    # One array at two thresholds is two ways to predict, and no slip.
    are_cut_alike = len({cut and cut.threshold for cut in cuts}) == 1
    given = [x.given if are_cut_alike or not x.cut else [] for x in held_out.models]
    signs = checks.with_sources(checks.signs_of(held_out), given)
    metrics = {name: or_refuse(name, plan) for name, plan in plans.items()}

    # Predicted labels are kept whatever the metrics are, for the tests of each label's F1. Without
    # them, the report can only count the true labels.
    predicted, support = None, {}
    if held_out.is_plain and held_out.predicts_labels:
        codes, *outputs = held_out.label_codes
        predicted = MetricRows(scorer_name="f1_macro", truth=codes, outputs=tuple(outputs))
    elif held_out.is_plain and any(metric.target == "labels" for metric in held_out.metrics):
        counts = truth.labels.counts.tolist()
        support = dict(sorted(zip(truth.labels.values, counts, strict=True)))
    order, main = laid_out["order"], next(iter(metrics.values()))
    true_rows, *output_rows = main.truth, *main.outputs
    if true_rows.ndim == 2:  # the checks below take one number a row
        true_rows = _one_a_row(true_rows, is_classification=true_rows.dtype == bool)
        output_rows = list(map(as_numbers, output_rows))
    has_no_order = order.time_ordered is None and order.dates is None
    if has_no_order and _is_built_from_counts(layout, true_rows):
        # Copies that lie together would look like dependence in time.
        laid_out["order"] = order._replace(time_ordered=False)
    findings = checks.of_layout(layout) | checks.of_truth(held_out)
    findings |= duplicates.of_outputs(held_out, true_rows, output_rows)
    is_resampled = any(found.resampled for found in metrics.values())
    return ScoredRows(
        **laid_out,
        origin=replace(origin, cuts=cuts) if any(cuts) else origin,
        metrics=metrics,
        findings=findings,
        signs=signs,
        labels=truth.labels.values if predicted else (),
        predicted=predicted,
        support=support,
        counts=_counts(held_out, systems) if predicted else None,
        curve_rows=read_curve_rows(held_out, metrics),
        pos_label=truth.pos_label,
        cut_label=truth.default_positive() if any(cuts) else None,
        n_resamples=resampling.n_resamples if is_resampled else None,
        seed=resampling.seed if is_resampled else None,
    )


def _one_a_row(truth: Array, is_classification: bool) -> Array:
    """Return one number for each row of a truth: codes for labels, and else floats.

    Later code tells labels from a regression's target by that dtype.
    """
    numbers = as_numbers(truth).astype(float)
    return np.unique(numbers, return_inverse=True)[1] if is_classification else numbers


def _counts(held_out: HeldOutSet, systems: Sequence[range]) -> Counts | None:
    """Return the confusion counts of the systems, given by their runs, unless labels are many."""
    if len(held_out.known_labels) > MAX_CONFUSION_LABELS:
        return None
    weights = held_out.truth.layout.weights
    tables = [np.mean([held_out.confusion(x, weights) for x in runs], axis=0) for runs in systems]
    return Counts(labels=held_out.known_labels, tables=np.array(tables))


def _plan(
    held_out: HeldOutSet, metric: HeldOutMetric, resampling: Resampling, laid_out: Mapping[str, Any]
) -> Callable[[], MetricRows]:
    """Read and check what a metric takes, and return a function that builds its `MetricRows`.

    Any bootstrap is drawn only when that function is called.
    """
    name = metric.scorer_name
    build = partial(MetricRows, scorer_name=name, uses_predict="predict" in metric.methods)
    if closed := for_closed_form(held_out, metric):
        return partial(build, truth=closed[0], outputs=closed[1:])

    (positions, *outputs), scorers = held_out.for_scorer(metric)
    draw = Bootstrap(scorers, resampling, bool(laid_out["order"].time_ordered))
    rows, units = Rows(positions, outputs), laid_out["units"]

    def in_segment(members: Array) -> Resampled | None:
        with suppress(Undefined):
            return draw(rows.take(members), units.take(members), may_fail=True)
        return None

    def resample() -> MetricRows:
        resampled = draw(rows, units), *map(in_segment, laid_out["members"])
        truth = _one_a_row(scorers[0].truth[positions], scorers[0].is_classification)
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
    """Return the fields of `ScoredRows` that describe the rows: sample, units, order and members.

    `dates` and `keys` are the codes of any dates and ids that no index shows.
    """
    units, inputs = Units(layout.n_rows, layout.groups, layout.weights), layout.inputs
    members = tuple(layout.segments.members()) if layout.segments else ()
    # Each row's combination of segments, over all their columns.
    cells = None
    for column in layout.segments.columns if layout.segments else ():
        codes = column.codes.astype(np.intp)
        cells = codes if cells is None else consecutive(cells * len(column.values) + codes)
    # Ids matter only if no groups were given, and only if they are neither all alike nor unique.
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
    """Return each row's rank among any dates, and whether the rows or groups are in their order.

    Groups that are dates come first, then dates in the inputs, and then the `given` ranks.
    """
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
    """Tell whether X was expanded from counts: the copies of each row and label lie together."""
    X = layout.inputs.get("X")
    if not (n_given := count_rows(X)) or sparse.issparse(X) or layout.n_rows < 2:
        return False
    rows = layout.keep(np.arange(n_given))
    probed = np.random.default_rng(0).integers(len(rows) - 1, size=N_PROBED)
    with suppress(TypeError, ValueError):  # a model may take rows that cannot be compared
        first, second = (to_numpy(take(X, rows[probed + step])) for step in (0, 1))
        if any(map(np.array_equal, first, second)):
            table = to_numpy(take(X, rows)).reshape(len(rows), -1)
            return copies_lie_together(np.column_stack([table, truth]))
    return False
