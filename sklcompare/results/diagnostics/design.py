"""Doubts about a cross-validation's data, its splits, and how its models were picked."""

from collections.abc import Iterator

from ..._text import counted, listed
from ...evaluation.design import Design
from .base import Diagnostic
from .shared import MIN_GROUPS, imbalanced_accuracy

MIN_SPLITS = 10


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
