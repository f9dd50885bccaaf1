"""What the report on two cross-validated models says."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from .._metrics import METRICS
from .._text import Table, counted, listed
from ..stats.decision import cautious
from ..stats.fscore import FScoreTestResult
from ..stats.gate import gates
from ..stats.ttest import deviation
from . import cross_validation, fscore, pair
from .blocks import Block, Paragraph
from .common import remarks

if TYPE_CHECKING:
    from ..results.comparison import Comparison


def blocks(result: Comparison) -> list[Block]:
    record = result.record
    readings = {metric: result.reading(metric) for metric in result.ttests}
    found = [
        *pair.opening(result, n_rows=record.design.n_rows),
        *_borderline(result),
        pair.posterior(result),
        pair.metrics_table(
            result,
            title=cross_validation.title(record, result.ttest),
            deviations=[deviation(record.scores[metric]).tolist() for metric in result.ttests],
            notes=[
                *cross_validation.variance_note(result.tests.ttest_method, _fallbacks(result)),
                *cross_validation.weights_note(record, readings),
            ],
        ),
    ]
    if result.fscore_test:
        found.append(_fscore_table(result, result.fscore_test))
    if record.fit_times is not None:
        means = zip(result.reading().names, np.mean(record.fit_times, axis=1), strict=True)
        each = ", ".join(f"{name} {cross_validation.duration(seconds)}" for name, seconds in means)
        found.append(Paragraph(" ".join([f"Mean fit time: {each}.", *_early_stop(result)])))
    return [
        *found,
        *remarks(result.diagnostics, unsafe=False),
        cross_validation.folded(record, methods(result)),
    ]


def _borderline(result: Comparison) -> list[Block]:
    record, method = result.record, result.tests.ttest_method
    if result.ttest.borderline:
        return [cross_validation.borderline(record, "This", method=method)]
    wary = {metric: cautious(test) for metric, test in result.ttests.items()}
    wary_gates = gates(wary, result.options.guarded(result.metric), {})
    for gate, wary_gate in zip(result.gates(), wary_gates, strict=True):
        if gate.is_open and not wary_gate.is_open:
            titles = listed([result.reading(metric).metric for metric in wary_gate.metrics])
            return [cross_validation.borderline(record, f"The gate on {titles}", method=method)]
    return []


def _fallbacks(result: Comparison) -> list[str]:
    asked = result.tests.ttest_method
    return [result.reading(key).metric for key, x in result.ttests.items() if x.method != asked]


def _early_stop(result: Comparison) -> list[str]:
    splits, n_planned = result.record.splits, result.record.design.n_planned_repeats
    if not (splits and splits.n_folds and n_planned):
        return []
    if splits.n_repeats == n_planned:
        return [f"The run was free to stop early, but took all {counted(n_planned, 'repeat')}."]
    per_repeat = len(result.names) * splits.n_folds
    return [
        f"The run stopped after {splits.n_repeats} of {n_planned} repeats, once its first "
        f"question was settled, which saved {per_repeat * (n_planned - splits.n_repeats)} "
        f"of {per_repeat * n_planned} fits."
    ]


def _fscore_table(result: Comparison, test: FScoreTestResult) -> Table:
    scorers = result.record.run.scorer_names if result.record.run else {}
    free_of_thresholds = [
        result.reading(metric).metric
        for metric in result.ttests
        if (known := METRICS.get(scorers.get(metric, ""))) and not known.uses_predict
    ]
    notes = []
    if result.record.run and result.metric in result.record.run.weights:
        notes.append("Scores are weighted by sample_weight.")
    if free_of_thresholds:
        notes.append(f"Unlike {listed(free_of_thresholds)}, it uses the labels from predict.")
    return fscore.table(test, names=result.reading().test.names, notes=notes)


def methods(result: Comparison) -> str:
    record, reading = result.record, result.reading()
    readings = {metric: result.reading(metric) for metric in result.ttests}
    half_samples = result.tests.ttest_method == "half_sample"
    sentences = [
        cross_validation.evaluation(" and ".join(reading.names), record, readings),
        *_early_stop(result),
        cross_validation.test_method(result.ttest, half_samples=half_samples),
        *cross_validation.fallback_note(_fallbacks(result)),
        *pair.decision_method(result),
    ]
    if result.picked_from > 2:
        sentences.append(
            f"The pair was taken from {result.picked_from:,} models, with no adjustment for that."
        )
    if result.fscore_test and record.run:
        sentences.append(
            _fscore_method(
                result.fscore_test,
                name_a=reading.names[0],
                weighted=result.metric in record.run.weights,
                grouped=bool(record.run.groups),
            )
        )
    return " ".join([*sentences, *cross_validation.provenance(record)])


def _fscore_method(test: FScoreTestResult, *, name_a: str, weighted: bool, grouped: bool) -> str:
    ways = {row.method for row in [*test.per_label.values(), *filter(None, [test.overall])]}
    way = f"from {test.n_resamples:,} random swaps"
    if "exact" in ways:
        way = f"exact where cheap and otherwise {way}" if "sample" in ways else "exact"
    score = f"weighted {fscore.score_name(test.beta)}" if weighted else fscore.score_name(test.beta)
    average = f", with its {test.average} average," if test.average else ""
    swaps = "that swaps rows (Yeh 2000)"
    if grouped:
        swaps = "that swaps whole groups, where that of Yeh (2000) swaps rows"
    return (
        f"The {score} of {counted(len(test.per_label), 'label')}{average} was compared on the "
        f"out-of-fold predictions with a paired permutation test {swaps}; p-values are "
        f"{pair.sides(test.alternative, name_a)}, and {way}. Each repeat was tested alone, and "
        "we report twice the mean p-value (Rüschendorf 1982; Vovk and Wang 2020), adjusted "
        "across labels by Holm's method (Holm 1979)."
    )
