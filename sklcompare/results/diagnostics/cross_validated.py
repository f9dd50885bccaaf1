"""All the doubts about a cross-validation, with those about its scores."""

import math
from collections.abc import Iterator, Sequence

from ..._metrics import METRICS, constant_score
from ..._text import number, shown
from ...evaluation.record import CVRecord, count_splits, shown_names
from ...stats.decision import TTestResult
from ...stats.fscore import FScoreTestResult
from ..options import Options
from .base import Diagnostic, unsafe_first
from .design import of_data, of_selection, of_splits
from .labels import of_fscores, of_labels
from .models import of_models
from .shared import constant_difference, reversed_scorers


def diagnose(
    record: CVRecord,
    metric: str,
    options: Options,
    *,
    ttests: Sequence[TTestResult],
    fscore_test: FScoreTestResult | None = None,
    picked_from: int = 0,
) -> tuple[Diagnostic, ...]:
    """`ttests` are those of the main metric."""
    design = record.design
    reversed_metrics = [key for key in design.reversed_metrics if key not in options.losses]
    return unsafe_first(
        [
            *reversed_scorers(reversed_metrics, options.guarded(metric)),
            *_of_direction(record, metric, options),
            *of_data(design),
            *of_splits(design, count_splits(record)),
            *of_models(record),
            *_of_scores(record, metric, ttests),
            *of_selection(design, picked_from),
            *of_labels(record),
            *(of_fscores(record, fscore_test, ttests[0], metric) if fscore_test else ()),
        ]
    )


def _of_direction(record: CVRecord, metric: str, options: Options) -> Iterator[Diagnostic]:
    known = METRICS.get(metric) if metric in options.losses else None
    # A column named neg_ that holds positive values has had its sign flipped back.
    if known and not (known.loss and record.scores[metric].max() > 0):
        yield Diagnostic(
            "reversed_scorer",
            f"Lower is taken as better, but on scikit-learn's {metric} higher is better, so the "
            "worse model wins; leave greater_is_better out.",
            unsafe=True,
        )


def _of_scores(
    record: CVRecord, metric: str, ttests: Sequence[TTestResult]
) -> Iterator[Diagnostic]:
    if constant := next((test for test in ttests if math.isinf(test.statistic)), None):
        names = [shown_names(record)[record.names.index(name)] for name in constant.names]
        yield constant_difference(constant, names)
    run = record.run
    if not run or metric in run.weights:
        return
    baseline = constant_score(run.scorer_names.get(metric, ""), run.y)
    if baseline is None:
        return
    scores = record.scores[metric]
    errors = scores.std(axis=1, ddof=1) * math.sqrt(1 / scores.shape[1] + record.test_train_ratio)
    if (scores.mean(axis=1) - 2 * errors).max() < baseline + 1e-12:
        yield Diagnostic(
            "no_better_than_constant",
            f"{'Neither' if len(scores) == 2 else 'No'} model clearly beats a constant answer, "
            f"whose {shown(run.scorer_names[metric])} is {number(baseline)}; check the features "
            "and the target before choosing between them.",
        )
