"""What is known of how a set of fold scores came about."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from .._labels import Encoded
from .._validation import Array
from .duplicates import leaked_share
from .splits import Splits

# A smaller share of test rows with a twin in training is not worth a warning.
LEAK_FLOOR = 0.1


@dataclass(frozen=True, kw_only=True)
class Design:
    n_rows: int | None = None
    n_folds: int | None = None
    description: str = ""
    n_dropped_repeats: int = 0
    time_ordered: bool = False
    n_groups: int | None = None
    leaked_share: float = 0.0  # of test rows with a twin among the training rows
    majority_share: float = 0.0  # of the commonest label, where accuracy was never chosen
    halving: bool = False
    adaptive_search: bool = False  # its candidates were chosen by the scores of earlier ones
    frozen_search_step: bool = False
    shuffled_time: bool = False
    reversed_metrics: tuple[str, ...] = ()  # whose scorers rate perfect predictions worst
    unchecked_metrics: tuple[str, ...] = ()  # that may have no meaning on one-row test folds
    allows_halves: bool = False  # whether asking for half-samples is all that it would take
    n_planned_repeats: int | None = None  # where the run was free to stop sooner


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
