"""Reasons to doubt a result, each in one sentence that says what to do."""

import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from .._text import counted, listed, number, percent, shown
from .._validation import Array
from ..evaluation.record import CVRecord
from ..exceptions import warn
from ..stats import wording
from ..stats.fscore import FScoreTestResult
from ..stats.predictions import Predictions
from ..stats.ttest import TTestResult
from .baselines import constant_score
from .out_of_fold import class_predictions, count_labels

UNSAFE = {
    "imbalanced_accuracy",
    "duplicate_rows",
    "few_groups",
    "groups_not_routed",
    "frozen_step",
    "time_ordered",
    "constant_difference",
}
MIN_GROUPS = 20  # the calibration study finds excess false alarms at 10, and not at 20
MIN_SPLITS = 10
# With n rows of a label all in one model's favour, the merged two-sided p is 4 / 2**n.
MIN_LABEL_ROWS = 7
MIN_PREDICTED_ROWS = 30


@dataclass(frozen=True)
class Diagnostic:
    """A reason to doubt a result. Those that make it unsafe are also a ComparisonWarning.

    Attributes
    ----------
    code : str
        A stable name for programs, such as ``"few_splits"``.
    message : str
        One sentence: what was found, and what to do.

    Examples
    --------
    >>> from sklcompare import compare_scores
    >>> board = compare_scores({"a": [0.8, 0.9, 0.7], "b": [0.7, 0.6, 0.7]}, n_folds=3)
    >>> [diagnostic.code for diagnostic in board.diagnostics]
    ['few_splits']
    """

    code: str
    message: str

    @property
    def _unsafe(self) -> bool:
        return self.code in UNSAFE


def diagnose(
    record: CVRecord,
    metric: str,
    ttests: Sequence[TTestResult],
    fscore_test: FScoreTestResult | None = None,
    picked_from: int = 0,
) -> tuple[Diagnostic, ...]:
    """Return the diagnostics, unsafe ones first. `ttests` are those of the main metric."""
    findings = [
        *_of_data(record),
        *_of_splits(record, record.scores[metric].shape[1]),
        *_of_models(record),
        *_of_scores(record, metric, ttests),
        *_of_selection(record, picked_from),
    ]
    if predictions := class_predictions(record):
        findings += _of_labels(predictions, record._design.n_folds)
        if fscore_test:
            findings += _of_fscores(predictions, ttests[0], fscore_test, metric)
    return tuple(sorted(findings, key=lambda diagnostic: not diagnostic._unsafe))


def warn_of_unsafe(diagnostics: Iterable[Diagnostic], known: Iterable[Diagnostic] = ()) -> None:
    for diagnostic in diagnostics:
        if diagnostic._unsafe and diagnostic not in known:
            warn(f"{diagnostic.message} [{diagnostic.code}]")


def _of_data(record: CVRecord) -> Iterator[Diagnostic]:
    design = record._design
    if design.majority_share > 0.8:
        yield Diagnostic(
            "imbalanced_accuracy",
            f"One label holds {percent(design.majority_share)} of the rows, so accuracy can hide "
            "large differences on the others; set scoring, say to 'f1_macro' or "
            "'balanced_accuracy'.",
        )
    if design.leaked_share:
        yield Diagnostic(
            "duplicate_rows",
            f"About {design.leaked_share:.0%} of the test rows have an identical row of X in "
            "training, which rewards memorising; drop the copies, or pass groups that keep them "
            "together.",
        )
    if design.n_groups and design.n_groups < MIN_GROUPS:
        yield Diagnostic(
            "few_groups",
            f"With only {design.n_groups} groups, equally good models are called different too "
            "often; collect more groups, or demand more with confidence_level=0.99.",
        )


def _of_splits(record: CVRecord, n_splits: int) -> Iterator[Diagnostic]:
    design, splits = record._design, record.splits
    if design.time_ordered:
        yield Diagnostic(
            "time_ordered",
            "The splits train on the past only, which the test's correction was not derived for; "
            "read the probabilities as rough, and confirm on a later period.",
        )
    if n_splits < MIN_SPLITS:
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
    if splits and class_predictions(record) and (share := splits.tested().mean()) < 0.5:
        yield Diagnostic(
            "partial_repeats",
            f"Each repeat tests only {percent(share)} of the rows, so the F-score test is weak; "
            "repeated folds test them all.",
        )


def _of_models(record: CVRecord) -> Iterator[Diagnostic]:
    if record._design.frozen_search_step:
        yield _frozen_step("the search")
    if not (record._run and record.splits):
        return
    models = dict(zip(record.names, record._run.models, strict=True))
    if names := [name for name, model in models.items() if model.tunes_across_groups]:
        yield Diagnostic(
            "groups_not_routed",
            f"Inside {listed(names)}, a nested cross-validation splits the groups, which favours "
            "settings that memorise them; give it cv=GroupKFold() and turn on metadata routing.",
        )
    if names := [name for name, model in models.items() if model.has_frozen_step]:
        yield _frozen_step(listed(names))
    if warned := [(name, model) for name, model in models.items() if model.n_warned]:
        counts = [
            f"{shown(name, 60)} warned in {model.n_warned} of {len(record.splits)} fits"
            for name, model in warned
        ]
        first = shown(warned[0][1].first_warning.rstrip(".:"), 160)
        yield Diagnostic(
            "fit_warnings",
            f"{listed(counts)} ({first}); fix the cause, or a model may not be at its best.",
        )
    predicted = record._run.predictions
    values = predicted if isinstance(predicted, np.ndarray) else predicted.codes
    if all(np.array_equal(values[0], other) for other in values[1:]):
        yield Diagnostic(
            "identical_predictions",
            "The models never disagree on any prediction; check that they differ as you intended.",
        )


def _frozen_step(where: str) -> Diagnostic:
    return Diagnostic(
        "frozen_step",
        f"A frozen step inside {where} is never refitted, so it may have seen the test rows; "
        "unfreeze it, unless it was fitted on other data.",
    )


def _of_scores(
    record: CVRecord, metric: str, ttests: Sequence[TTestResult]
) -> Iterator[Diagnostic]:
    if constant := next((test for test in ttests if math.isinf(test.statistic)), None):
        yield Diagnostic("constant_difference", wording.constant_difference(constant))
    run = record._run
    if not run or metric in run.weights:
        return
    baseline = constant_score(run.scorer_names.get(metric, ""), run.y)
    scores = record.scores[metric]
    errors = scores.std(axis=1, ddof=1) * math.sqrt(1 / scores.shape[1] + record.test_train_ratio)
    if baseline is not None and (scores.mean(axis=1) - 2 * errors).max() < baseline + 1e-12:
        yield Diagnostic(
            "no_better_than_constant",
            f"{'Neither' if len(scores) == 2 else 'No'} model clearly beats a constant answer, "
            f"which scores {number(baseline)} on {shown(metric)}; check the features and the "
            "target before choosing between them.",
        )


def _of_selection(record: CVRecord, picked_from: int) -> Iterator[Diagnostic]:
    if record._design.halving:
        yield Diagnostic(
            "selected_on_same_data",
            "Halving kept these candidates for scoring well on the same data, so the best one "
            "may be gone and the probabilities are too sure; confirm on fresh data.",
        )
    elif picked_from > 2:
        yield Diagnostic(
            "selected_on_same_data",
            f"This pair comes from a leaderboard of {picked_from:,}, and if it was picked for its "
            "scores the difference is flattered; go by the board's adjusted p, or confirm on "
            "fresh data.",
        )


def _of_labels(predictions: Predictions, n_folds: int | None) -> Iterator[Diagnostic]:
    # Leave-one-out has more folds than any label has rows, to no harm.
    enough = max(MIN_LABEL_ROWS, n_folds if n_folds and n_folds <= 20 else 0)
    support = count_labels(predictions.truth, len(predictions.labels))
    rare = np.flatnonzero((support < enough) & ((support > 0) | predictions.multilabel))
    if labels := [
        repr(label) for label in sorted(predictions.labels[code] for code in rare.tolist())
    ]:
        subject = ("Label {} has" if len(labels) == 1 else "Labels {} have").format(listed(labels))
        yield Diagnostic(
            "rare_label",
            f"{subject} fewer than {enough} rows, too few to reach every fold or to test "
            "which model finds more of them; collect more, or merge rare labels.",
        )


def _of_fscores(
    predictions: Predictions, ttest: TTestResult, fscore_test: FScoreTestResult, metric: str
) -> Iterator[Diagnostic]:
    rates = np.array([_mean_predicted(predictions, p) for p in (predictions.a, predictions.b)])
    most, least = rates.max(axis=0), rates.min(axis=0)
    is_tested = [label in fscore_test.per_label for label in predictions.labels]
    uneven = (most > 2 * least) & (most >= MIN_PREDICTED_ROWS) & is_tested
    if uneven.any():
        code = int(np.argmax(uneven * (most - least)))
        a, b = map(shown, ttest.names)
        yield Diagnostic(
            "different_operating_points",
            f"{a} predicts {shown(repr(predictions.labels[code]))} for {rates[0, code]:,.0f} rows "
            f"and {b} for {rates[1, code]:,.0f}, and at such different rates the F-score test "
            "finds differences too often; go by the verdict, or match their thresholds.",
        )
    overall = fscore_test.overall
    if overall and overall.pvalue < 1 - ttest.confidence_level:
        opposite = "b_better" if overall.difference > 0 else "a_better"
        if ttest.verdict in ("equivalent", opposite):
            yield Diagnostic(
                "tests_disagree",
                f"{shown(ttest.names[overall.difference < 0])} is significantly ahead on "
                f"{fscore_test.average} {wording.fscore_name(fscore_test.beta)} although the "
                f"verdict on {shown(metric)} says otherwise, because the two measure different "
                "things; decide which metric matters, and make it the main one.",
            )


def _mean_predicted(predictions: Predictions, repeats: Sequence[Array]) -> Array:
    counts = [
        count_labels(values if tested is None else values[tested], len(predictions.labels))
        for values, tested in zip(repeats, predictions.tested, strict=True)
    ]
    return np.asarray(np.mean(counts, axis=0))
