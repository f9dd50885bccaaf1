"""The noise of each model's own score under cross-validation.

`CVEvidence` calls this, and `_metrics.own_score` makes the intervals. Fold scores alone can look
steady by luck, so where the out-of-fold outputs are known, their jackknife sets a floor. The
formulas are those of "A model's own score" in docs/methods.md.
"""

from collections.abc import Iterator
from contextlib import suppress

import numpy as np

from .._input.labels import Encoded
from .._metrics.closed_scores import Taken, as_taken
from .._metrics.corrected import corrected, deviation
from .._metrics.jackknife import Deletions, check_units, influence_of
from .._metrics.own_score import ScoreEstimate
from .._metrics.table import Metric, known_of, range_of
from .._metrics.time_blocks import from_time_blocks
from .._metrics.units import Rows, Undefined, Units
from .._typing import Array
from .outputs import in_round
from .record import CVRecord, CVRun

# The variance of the repeats' means shows how much a score depends on the rows that a model was
# trained on. With k folds it counts k(k - 1)/10 times, since more folds train on more alike rows,
# and a repeat averages more of them. That factor and its bounds, which are those of 5 and of 10
# folds, are empirical; docs/trust.md has the coverage.
MIN_REPEATS_FACTOR, MAX_REPEATS_FACTOR = 2, 9


@np.errstate(over="ignore", invalid="ignore")  # a search's candidate may lack a metric
def estimate_own_scores(
    record: CVRecord, metric: str, means: Array, segment: int | None = None
) -> ScoreEstimate:
    """Estimate each model's score, on all the rows or in a segment. `means` holds those scores."""
    scores, n_rows = record.scores[metric], record.design.n_rows
    if segment is not None:
        scores = record.segment_scores[metric][:, segment]
        n_rows = list(record.segments.values())[segment]
    run, scorer = record.run, record.scorer_names.get(metric, metric)
    error, df, of_training = _from_folds(record, scores, is_segment=segment is not None)
    step = one_row = np.full(len(means), 1 / (n_rows + 1) if n_rows else 0.0)
    if segment is None and (of_rows := _from_rows(record, metric)) is not None:
        floor, own_step = of_rows
        error = error if record.design.time_ordered else np.maximum(error, floor)
        step = np.where(own_step > 0, own_step, one_row)
    n_labels = len(run.y.values) if run and isinstance(run.y, Encoded) else None
    return ScoreEstimate(
        value=means,
        error=np.hypot(error, of_training),
        df=df,
        step=step,
        # What one more row could cost is known only for the losses of probabilities.
        loss_step=one_row * (known_of(scorer).takes == "probabilities"),
        least=np.fmin.reduce(scores, axis=1),
        greatest=np.fmax.reduce(scores, axis=1),
        score_range=range_of(scorer, n_labels),
    )


def _from_folds(record: CVRecord, scores: Array, *, is_segment: bool) -> tuple[Array, Array, Array]:
    """Return each model's standard error and df, and the further error that its repeats show.

    In a segment, only the splits that score every model count.
    """
    design, n_splits = record.design, scores.shape[1]
    is_used = np.asarray(~np.isnan(scores).any(axis=0)) if is_segment else np.ones(n_splits, bool)
    order = np.array(design.time_order or range(n_splits))
    used = scores[:, order[is_used[order]]]
    # A model's score is its difference from one that scores 0.
    zeros = np.zeros(used.shape[1])
    found = corrected(zeros, used, n_folds=design.n_folds, test_train_ratio=record.test_train_ratio)
    of_training = np.zeros(len(scores))
    if design.time_ordered:
        found = from_time_blocks(found, zeros, used, design.max_blocks)
    elif design.n_folds and n_splits > design.n_folds:
        is_used = is_used.reshape(-1, design.n_folds)
        sums = scores.reshape(len(scores), *is_used.shape).sum(axis=2, where=is_used, dtype=float)
        # A segment's scores in different repeats are comparable only if both have some.
        if np.count_nonzero(counts := is_used.sum(axis=1)) > 1:
            k = design.n_folds
            factor = np.clip(k * (k - 1) / 10, MIN_REPEATS_FACTOR, MAX_REPEATS_FACTOR)
            of_training = np.sqrt(factor) * deviation(sums[:, counts > 0] / counts[counts > 0])
    return np.asarray(found.scale), np.asarray(found.df), of_training


def _from_rows(record: CVRecord, metric: str) -> tuple[Array, Array] | None:
    """Return each model's jackknife standard error and δ, as means over the repeats.

    Each repeat's out-of-fold outputs are taken as a held-out set. It is None without rows or a
    closed form.
    """
    run, splits, known = record.run, record.splits, known_of(record.scorer_names.get(metric))
    if not (run and splits and run.y is not None):
        return None
    if not (closed_form := known.form_for(run.y.codes if isinstance(run.y, Encoded) else run.y)):
        return None
    weights = run.weights.get(metric)
    units = Units(splits.n_rows, run.groups.codes if run.groups else None, weights)
    tested = splits.tested() if weights is None else splits.tested() & (weights > 0)
    n_tested = np.count_nonzero(tested.any(axis=0))
    found = []
    for repeat, rows in enumerate(map(np.flatnonzero, tested)):
        forms = [_taken(run, known, model, repeat) for model in range(len(record.names))]
        if any(form is None for form in forms):
            return None
        kept = slice(None) if len(rows) == splits.n_rows else rows
        with suppress(Undefined):  # as where a repeat tests one row of a label
            check_units(own_units := (units if isinstance(kept, slice) else units.take(rows)))
            each = (
                closed_form(Rows(truth, [output]).take(kept), own_units.rescaled())
                for truth, output, _ in filter(None, forms)
            )
            # A repeat that tests only some of the rows has more noise than all of them have.
            found.append(
                np.array(list(_variances_and_steps(each, own_units))) * len(rows) / n_tested
            )
    if not found:
        return None
    variance, step = np.mean(found, axis=0).T
    return np.sqrt(variance), step


def _variances_and_steps(each: Iterator[Deletions], units: Units) -> Iterator[tuple[float, float]]:
    for deletions in each:
        yield float(influence_of(deletions, units.count).standard_error) ** 2, deletions.delta


def _taken(run: CVRun, known: Metric, model: int, repeat: int) -> Taken | None:
    """Return one model's outputs in a repeat as a closed form takes them, if they were kept."""
    if run.y is None:
        return None
    outputs = in_round(run.outputs_of(model), repeat)
    if known.takes == "binary_scores" and outputs.keys() <= {"predict"}:
        # No scores were kept. Constant ones show no noise, but δ follows from the truth alone.
        outputs[known.methods[0]] = np.zeros(run.y.shape[0])
    taken = as_taken(known, run.y, outputs, run.pos_label)
    if taken and known.takes == "probabilities":  # a label that a fit never saw has no chance
        return taken._replace(output=np.nan_to_num(taken.output))
    if taken and known.takes == "scores":  # and ranks last
        return taken._replace(output=np.nan_to_num(taken.output, nan=-np.inf))
    return taken
