"""The confusion counts of any number of models, for cross-validation and held-out sets alike."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from .._typing import Array, Label

# The table has a line for every pair of labels and every model. The limit is a judgement.
MAX_CONFUSION_LABELS = 200


class Confusion(NamedTuple):
    """How many rows of each true label each model gave each label."""

    labels: Sequence[Label]
    counts: dict[str, Array]  # by the model's name, shaped (n_true, n_predicted)


def count_confusion(
    truth: Array, runs: Iterable[tuple[Array, Array | None]], n_labels: int
) -> Array:
    """Return one model's counts, shaped (n_true, n_predicted), as the mean over its runs.

    `truth` holds label codes. A run, or a repeat, is a pair: its predicted codes, and the rows'
    weights or None.
    """
    if n_labels > MAX_CONFUSION_LABELS:
        raise ValueError(
            f"The confusion table is made for up to {MAX_CONFUSION_LABELS} labels, and there are "
            f"{n_labels:,}. A pair's to_frame('labels') has a line for each label."
        )
    starts = truth.astype(np.uint16) * np.uint16(n_labels)  # which holds the limit's square
    tables = [np.bincount(starts + codes, weights, n_labels**2) for codes, weights in runs]
    return np.asarray(np.mean(tables, axis=0).reshape(n_labels, n_labels))
