"""Doubts about out-of-fold class predictions, and about their F-score test."""

from collections.abc import Iterator

import numpy as np

from ..._text import listed, percent, shown
from ...evaluation.record import CVRecord, shown_names
from ...report import fscore
from ...stats.decision import TTestResult
from ...stats.fscore import FScoreTestResult
from ..out_of_fold import class_predictions
from .base import Diagnostic

# With n rows of a label all in one model's favour, the merged two-sided p is 4 / 2**n.
MIN_LABEL_ROWS = 7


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
        yield Diagnostic("stray_labels", fscore.stray_labels(test, argument="fscore_labels"))
    if test.uneven_labels:
        yield Diagnostic(
            "different_operating_points",
            f"{fscore.uneven_rates(test, (name_a, name_b))}; go by the verdict, or match their "
            "thresholds.",
        )
    overall = test.overall
    if overall and overall.pvalue < 1 - ttest.confidence_level:
        ahead, opposite = (name_a, "b_better") if overall.difference > 0 else (name_b, "a_better")
        if ttest.verdict in ("equivalent", opposite):
            yield Diagnostic(
                "tests_disagree",
                f"{shown(ahead)} is significantly ahead on {test.average} "
                f"{fscore.score_name(test.beta)} although the verdict on {shown(metric)} says "
                "otherwise, because the two measure different things; decide which metric "
                "matters, and make it the main one.",
            )
