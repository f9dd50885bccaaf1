"""What the data, splits, models and scores of a cross-validation give reason to doubt."""

import math
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from .._decision.diagnostics import (
    MIN_GROUPS,
    Diagnostic,
    constant_difference,
    identical_predictions,
    imbalanced_accuracy,
    reversed_scorers,
    unsafe_first,
)
from .._decision.options import Options
from .._decision.ttest import TTestResult
from .._fscore import wording
from .._fscore.result import FScoreTestResult
from .._report.ttest import loss_name
from .._utils.frames import has_sorted_dates
from .._utils.labels import Encoded
from .._utils.metrics import METRICS, constant_score
from .._utils.text import counted, listed, number, percent, shown
from .._utils.validation import Array
from .duplicates import leaked_share
from .estimates import EarlyStop
from .record import CVRecord, Design, class_predictions, count_splits, shown_names
from .setup import Setup
from .splits import Splits

# A smaller share of test rows with a twin in training is not worth a warning.
LEAK_FLOOR = 0.1

# A clear autocorrelation is at least this, and this many standard errors above 0.
MIN_AUTOCORRELATION, MIN_ERRORS = 0.25, 4

MAX_SPREAD_RATIO = 20  # of two models' ranges of scores

MIN_SPLITS = 10

# With n rows of a label all in one model's favour, the merged two-sided p is 4 / 2**n.
MIN_LABEL_ROWS = 7


def survey(splits: Splits, X: Any, groups: Encoded | None, default_classes: Array | None) -> Design:
    """`default_classes` holds the label codes, if accuracy is the metric only by default."""
    return Design(
        n_rows=splits.n_rows,
        n_folds=splits.n_folds,
        description=splits.description,
        n_dropped_repeats=splits.n_dropped_repeats,
        time_ordered=all(train.max() < test.min() for train, test in splits),
        n_groups=len(groups.values) if groups else None,
        leaked_share=0.0 if groups or X is None else leaked_share(X, splits, LEAK_FLOOR),
        majority_share=(
            0.0
            if default_classes is None
            else float(np.bincount(default_classes).max() / len(default_classes))
        ),
    )


def is_time_series(setup: Setup) -> bool:
    """Tell whether the rows are dated, and neighbours that folds may part have similar targets."""
    if not has_sorted_dates(setup.work.X, setup.work.y):
        return False
    values = setup.y.codes if isinstance(setup.y, Encoded) else setup.y
    units = setup.groups.codes if setup.groups else np.arange(len(values))
    before = np.flatnonzero(units[1:] != units[:-1])
    if not len(before):
        return False
    likeness = _agreement if isinstance(setup.y, Encoded) else _correlation
    threshold = max(MIN_AUTOCORRELATION, MIN_ERRORS / math.sqrt(len(before)))
    return any(likeness(column, before) > threshold for column in values.reshape(len(values), -1).T)


def _correlation(values: Array, before: Array) -> float:
    centred = values - values.mean(dtype=np.float64)
    return float(np.mean(centred[before] * centred[before + 1]) / (centred.var() or 1))


def _agreement(codes: Array, before: Array) -> float:
    """Return Cohen's kappa of neighbours, which for two labels is their correlation."""
    shares = np.bincount(codes) / len(codes)
    by_chance = shares @ shares
    return float((np.mean(codes[before] == codes[before + 1]) - by_chance) / (1 - by_chance or 1))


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


def of_data(design: Design) -> Iterator[Diagnostic]:
    yield from imbalanced_accuracy(design.majority_share)
    if design.leaked_share:
        yield Diagnostic(
            "duplicate_rows",
            f"About {design.leaked_share:.0%} of the test rows have an identical row of X in "
            "training, which rewards memorising; drop the copies, or pass groups that keep them "
            "together.",
            unsafe=True,
        )
    if design.n_groups and design.n_groups < MIN_GROUPS:
        yield Diagnostic(
            "few_groups",
            f"With only {design.n_groups} groups, equally good models are called different too "
            "often; collect more groups, or demand more with confidence_level=0.99.",
            unsafe=True,
        )
    if design.shuffled_time:
        yield Diagnostic(
            "shuffled_time",
            "The rows are in date order and neighbours have similar targets, so shuffled folds "
            "let a model read the future; pass cv=TimeSeriesSplit(), or any splitter if you mean "
            "to shuffle.",
            unsafe=True,
        )


def of_splits(design: Design, n_splits: int) -> Iterator[Diagnostic]:
    if design.time_ordered:
        yield Diagnostic(
            "time_ordered",
            "The splits train on the past only, which the test's correction was not derived for; "
            "read the probabilities as rough, and confirm on a later period.",
            unsafe=True,
        )
    if design.unchecked_metrics:
        yield Diagnostic(
            "single_row_folds",
            f"Each split tests one row, and whether {listed(design.unchecked_metrics)} is a mean "
            "over rows cannot be checked, though only then does it keep its meaning; use a few "
            "folds, or a scorer from make_scorer.",
            unsafe=True,
        )
    n_planned = (design.n_planned_repeats or 0) * (design.n_folds or 0)
    if n_planned <= n_splits < MIN_SPLITS:
        example = "" if design.time_ordered else ", such as 5 repeats of 5 folds,"
        yield Diagnostic(
            "few_splits",
            f"There are only {n_splits} splits; more of them{example} would narrow the interval.",
        )
    if design.n_dropped_repeats:
        yield Diagnostic(
            "repeated_folds",
            f"Dropped {counted(design.n_dropped_repeats, 'repeat')} with the same folds as an "
            "earlier one, which would have counted the same evidence twice; use splits that "
            "differ from repeat to repeat.",
        )


def of_selection(design: Design, picked_from: int) -> Iterator[Diagnostic]:
    if design.halving:
        yield Diagnostic(
            "selected_on_same_data",
            "Halving kept these candidates for scoring well on the same data, so the best one "
            "may be gone and the probabilities are too sure; confirm on fresh data.",
        )
    elif design.adaptive_search:
        yield Diagnostic(
            "selected_on_same_data",
            "The search chose its candidates by earlier scores on the same data, so the "
            "probabilities are too sure; confirm on fresh data.",
        )
    elif picked_from > 2:
        yield Diagnostic(
            "selected_on_same_data",
            f"This pair comes from a leaderboard of {picked_from:,}, and if it was picked for its "
            "scores the difference is flattered; go by the board's adjusted p, or confirm on "
            "fresh data.",
        )


def of_models(record: CVRecord) -> Iterator[Diagnostic]:
    if record.design.frozen_search_step:
        yield _frozen_step("the search")
    if not (record.run and record.splits):
        return
    models = record.run.models
    if names := [model.shown_name for model in models if model.was_fitted]:
        yield Diagnostic(
            "already_fitted",
            f"{listed(names)} came fitted, but cross-validation refits copies, so all that was "
            "learned is discarded; compare fitted models with compare_fitted, or clone them to "
            "compare the recipes.",
            unsafe=len(names) == len(models),
        )
    if names := [model.shown_name for model in models if model.tunes_across_groups]:
        yield Diagnostic(
            "groups_not_routed",
            f"Inside {listed(names)}, a nested cross-validation splits the groups, which favours "
            "settings that memorise them; give it cv=GroupKFold() and turn on metadata routing.",
            unsafe=True,
        )
    if names := [model.shown_name for model in models if model.has_frozen_step]:
        yield _frozen_step(listed(names))
    if warned := [model for model in models if model.n_warned]:
        counts = [
            f"{shown(model.shown_name, 60)} warned in {model.n_warned} of {len(record.splits)} fits"
            for model in warned
        ]
        first = shown(warned[0].first_warning.rstrip(".:"), 160)
        yield Diagnostic(
            "fit_warnings",
            f"{listed(counts)} ({first}); fix the cause, or a model may not be at its best.",
        )
    predicted = record.run.predictions
    values = predicted if isinstance(predicted, np.ndarray) else predicted.codes
    if all(np.array_equal(values[0], other) for other in values[1:]):
        yield identical_predictions()


def _frozen_step(where: str) -> Diagnostic:
    return Diagnostic(
        "frozen_step",
        f"A frozen step inside {where} is never refitted, so it may have seen the test rows; "
        "unfreeze it, unless it was fitted on other data.",
        unsafe=True,
    )


def of_labels(record: CVRecord) -> Iterator[Diagnostic]:
    predictions, n_folds = class_predictions(record), record.design.n_folds
    if not (predictions and record.splits):
        return
    if (share := record.splits.tested().mean()) < 0.5:
        yield Diagnostic(
            "partial_repeats",
            f"Each repeat tests only {percent(share)} of the rows, so the F-score test is weak; "
            "repeated folds test them all.",
        )
    # Leave-one-out has more folds than any label has rows, to no harm.
    enough = max(MIN_LABEL_ROWS, n_folds if n_folds and n_folds <= 20 else 0)
    truth = predictions.truth
    support = truth.sum(axis=0) if predictions.multilabel else np.bincount(truth)
    rare = sorted(predictions.labels[code] for code in np.flatnonzero(support < enough).tolist())
    if labels := list(map(repr, rare)):
        subject = ("Label {} has" if len(labels) == 1 else "Labels {} have").format(listed(labels))
        yield Diagnostic(
            "rare_label",
            f"{subject} fewer than {enough} rows, too few to reach every fold or to test "
            "which model finds more of them; collect more, or merge rare labels.",
        )


def of_fscores(
    record: CVRecord, test: FScoreTestResult, ttest: TTestResult, metric: str
) -> Iterator[Diagnostic]:
    name_a, name_b = shown_names(record)
    if test.stray_labels:
        yield Diagnostic("stray_labels", wording.stray_labels(test, argument="fscore_labels"))
    if test.uneven_labels:
        yield Diagnostic(
            "different_operating_points",
            f"{wording.uneven_rates(test, (name_a, name_b))}; go by the verdict, or match their "
            "thresholds.",
        )
    overall = test.overall
    if overall and overall.pvalue < 1 - ttest.confidence_level:
        ahead, opposite = (name_a, "b_better") if overall.difference > 0 else (name_b, "a_better")
        if ttest.verdict in ("equivalent", opposite):
            yield Diagnostic(
                "tests_disagree",
                f"{shown(ahead)} is significantly ahead on {test.average} "
                f"{wording.score_name(test.beta)} although the verdict on {shown(metric)} says "
                "otherwise, because the two measure different things; decide which metric "
                "matters, and make it the main one.",
            )
