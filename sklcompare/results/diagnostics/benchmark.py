"""Reasons to doubt a ranking over many data sets."""

import math
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np

from ..._text import counted, listed, shown
from ..._validation import Array
from ...evaluation.dataset_scores import DatasetScores
from ...stats.pairs import Pairs
from .base import Diagnostic, unsafe_first

MAX_SCALE_RATIO = 100
# These doubt the width of one data set's interval, which a ranking does not use.
OF_NOISE_ALONE = {
    "constant_difference",
    "few_disagreements",
    "few_groups",
    "serial_dependence",
    "time_ordered",
}


def diagnose(
    table: DatasetScores, pairs: Pairs, *, order: Array, doubts: Mapping[str, list[Any]]
) -> tuple[Diagnostic, ...]:
    """`order` holds the models, the leader first."""
    found = (
        *_dropped(table),
        *_inherited(doubts, len(table.datasets) + len(table.dropped)),
        *_leader_beaten(table, pairs, order),
        *_too_few(table, pairs.options.confidence_level),
        *(() if pairs.options.relative else _mixed_scales(table)),
    )
    return unsafe_first(found)


def _dropped(table: DatasetScores) -> Iterator[Diagnostic]:
    if table.dropped:
        yield Diagnostic(
            "dropped_datasets",
            f"Leaving out {counted(len(table.dropped), 'data set')} with a missing score "
            f"({listed(table.dropped)}) flatters a model that fails where it would do badly; "
            "missing='worst' counts a failure against it.",
            unsafe=True,
        )


def _inherited(doubts: Mapping[str, list[Any]], n_datasets: int) -> Iterator[Diagnostic]:
    """Pass on the results' own warnings under their codes, which the user may have accepted."""
    for code, datasets in doubts.items():
        if code not in OF_NOISE_ALONE:
            yield Diagnostic(
                code,
                f"The scores of {counted(len(datasets), 'data set')} ({listed(datasets)}) come "
                f"from results with the warning {code}; read it before you rely on the ranking.",
                unsafe=2 * len(datasets) >= n_datasets,  # then it is the typical data set's
            )


def _leader_beaten(table: DatasetScores, pairs: Pairs, order: Array) -> Iterator[Diagnostic]:
    if winners := [table.labels[model] for model in pairs.beating(order[0], order[1:])]:
        yield Diagnostic(
            "leader_beaten",
            f"{shown(table.labels[order[0]])} has the best mean rank, but loses to "
            f"{listed(winners)} in a test that also weighs the size of each win; look at the "
            "scores before you choose.",
        )


def _too_few(table: DatasetScores, confidence_level: float) -> Iterator[Diagnostic]:
    n_datasets, n_models = table.scores.shape
    n_pairs = math.comb(n_models, 2)
    n_needed = math.floor(math.log2(n_pairs / (1 - confidence_level))) + 2
    if n_datasets < n_needed:
        among = f" among all {n_pairs:,} pairs" if n_pairs > 1 else ""
        yield Diagnostic(
            "too_few_datasets",
            f"On {n_datasets} data sets no difference{among} can be significant, even for a "
            f"model that wins every time; that takes at least {n_needed}.",
        )


def _mixed_scales(table: DatasetScores) -> Iterator[Diagnostic]:
    sizes = np.nan_to_num(abs(table.scores)).max(axis=1)
    small, large = np.where(sizes > 0, sizes, np.inf).argmin(), sizes.argmax()
    if sizes[large] > MAX_SCALE_RATIO * sizes[small]:
        yield Diagnostic(
            "mixed_scales",
            f"Scores reach {sizes[large]:.3g} on {shown(table.datasets[large])} but only "
            f"{sizes[small]:.3g} on {shown(table.datasets[small])}, so the data sets on a large "
            "scale count for more and no one ROPE fits all; relative=True compares ratios.",
        )
