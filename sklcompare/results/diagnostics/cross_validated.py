"""All the doubts about a cross-validation, with those about its scores."""

import math
from collections.abc import Iterator, Sequence

import numpy as np

from ..._metrics import METRICS, constant_score
from ..._text import listed, number, shown
from ...evaluation.record import CVRecord, count_splits, shown_names
from ...report.reading import loss_name
from ...stats.decision import TTestResult
from ...stats.fscore import FScoreTestResult
from ..cross_validated import EarlyStop
from ..options import Options
from .base import Diagnostic, unsafe_first
from .design import of_data, of_selection, of_splits
from .labels import of_fscores, of_labels
from .models import of_models
from .shared import constant_difference, reversed_scorers

MAX_SPREAD_RATIO = 20  # of two models' ranges of scores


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
            *_of_erratic_models(record, metric, ttests),
            *_of_early_stop(record, metric, options),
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
        scorer = run.scorer_names[metric]
        title, value = (loss, -baseline) if (loss := loss_name(scorer)) else (scorer, baseline)
        yield Diagnostic(
            "no_better_than_constant",
            f"{'Neither' if len(scores) == 2 else 'No'} model clearly beats a constant answer, "
            f"whose {shown(title)} is {number(value)}; check the features and the target before "
            "choosing between them.",
        )


def _of_erratic_models(
    record: CVRecord, metric: str, ttests: Sequence[TTestResult]
) -> Iterator[Diagnostic]:
    """Name the models that always lose, and that only their own wild scores keep in the running."""
    places = {name: place for place, name in enumerate(record.names)}
    pairs = np.reshape([places[name] for test in ttests for name in test.names], (-1, 2))
    scores = record.scores[metric] if ttests[0].greater_is_better else -record.scores[metric]
    worst, best = scores.min(axis=1), scores.max(axis=1)
    spreads, names, erratic = best - worst, shown_names(record), []
    for steady, wild in (pairs.T, pairs.T[::-1]):
        is_wild = (spreads[wild] > MAX_SPREAD_RATIO * spreads[steady]) & (spreads[steady] > 0)
        for place in np.flatnonzero(is_wild & (best[wild] < worst[steady])).tolist():
            test = ttests[place]
            # On a leaderboard it takes more than the pair's verdict to rule a model out.
            if len(places) * test.pvalue > 1 - test.confidence_level:
                erratic.append(names[wild[place]])
    if erratic:
        yield Diagnostic(
            "erratic_scores",
            f"The scores of {listed(erratic)} trail on every split, but vary so wildly that the "
            "test can hardly rule them out; look for fits that diverge, as on unscaled features.",
        )


def _of_early_stop(record: CVRecord, metric: str, options: Options) -> Iterator[Diagnostic]:
    n_folds, n_planned = record.design.n_folds, record.design.n_planned_repeats
    if not (n_folds and n_planned and count_splits(record) < n_folds * n_planned):
        return
    is_settled = EarlyStop(options=options, n_folds=n_folds, n_planned=n_planned)
    if not is_settled({metric: record.scores[metric]} | record.scores):
        yield Diagnostic(
            "stopped_early",
            "The run stopped for another question, and the repeats that it skipped could change "
            "this answer; run it again with these options, or without adaptive_repeats.",
        )
