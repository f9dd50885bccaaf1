"""Diagnostics that more than one kind of comparison can have."""

from collections.abc import Collection, Iterator, Sequence

from ..._text import listed, percent, shown
from ...stats.decision import TTestResult
from .base import Diagnostic

MAX_MAJORITY = 0.8
MIN_GROUPS = 20  # the calibration study finds excess false alarms at 10, and not at 20


def imbalanced_accuracy(majority_share: float) -> Iterator[Diagnostic]:
    if majority_share > MAX_MAJORITY:
        yield Diagnostic(
            "imbalanced_accuracy",
            f"One label holds {percent(majority_share)} of the rows, so accuracy can hide "
            "large differences on the others; set scoring, say to 'f1_macro' or "
            "'balanced_accuracy'.",
            unsafe=True,
        )


def constant_difference(test: TTestResult, names: Sequence[str]) -> Diagnostic:
    where, check = ("split", "splits") if test.n_splits else ("row or group", "rows")
    return Diagnostic(
        "constant_difference",
        f"{listed(names)} differ by {abs(test.mean_difference):.4g} on every {where}, so the "
        f"test sees no noise and claims a certainty that it cannot have; check that the {check} "
        "differ, and use more rows or a finer metric.",
        unsafe=True,
    )


def identical_predictions() -> Diagnostic:
    return Diagnostic(
        "identical_predictions",
        "The models never disagree on any prediction; check that they differ as you intended.",
    )


def reversed_scorers(metrics: Sequence[str], guarded: Collection[str]) -> Iterator[Diagnostic]:
    for metric in metrics:
        yield Diagnostic(
            "reversed_scorer",
            f"The scorer of {shown(metric)!r} rates perfect predictions worst, so the worse model "
            "wins on it; for a loss, give make_scorer greater_is_better=False.",
            unsafe=metric in guarded,
        )
