"""Shuffled folds that keep classes balanced and groups whole."""

from collections.abc import Iterator

import numpy as np
from scipy import sparse

from .._labels import code_type
from .._validation import Array


def repeated_folds(
    n_rows: int,
    n_folds: int,
    n_repeats: int,
    classes: Array | None,
    groups: Array | None,
    seed: int,
) -> Iterator[tuple[Array, Array]]:
    """Yield (train, test) masks. `classes` and `groups` are codes, where there are any."""
    if groups is not None and n_folds > int(groups.max()) + 1:
        raise ValueError(
            f"cv={n_folds} needs at least {n_folds} groups; there are {int(groups.max()) + 1}."
        )
    if n_folds > n_rows:
        raise ValueError(f"cv={n_folds} needs at least {n_folds} rows; got n_samples={n_rows}.")
    if classes is None:
        classes = np.zeros(n_rows, np.uint8)
    elif np.bincount(classes).max() < n_folds:
        raise ValueError(
            f"Every class in y has fewer rows than the {n_folds} folds. Was a column of ids or "
            "measurements passed as labels? If not, lower cv."
        )
    rng = np.random.default_rng(seed)
    for _ in range(n_repeats):
        if groups is None:
            folds = deal_rows(classes, n_folds, rng)
        else:
            folds = deal_groups(classes, groups, n_folds, rng)
        for fold in range(n_folds):
            yield folds != fold, folds == fold


def deal_rows(classes: Array, n_folds: int, rng: np.random.Generator) -> Array:
    """Shuffle the rows, sort them by class, and deal them out like cards."""
    shuffled = rng.permutation(len(classes))
    folds = np.empty(len(classes), code_type(n_folds))
    folds[shuffled[np.argsort(classes[shuffled], kind="stable")]] = np.arange(len(folds)) % n_folds
    return folds


def deal_groups(classes: Array, groups: Array, n_folds: int, rng: np.random.Generator) -> Array:
    """Give each group, in random order, to the fold that most lacks what it holds.

    StratifiedGroupKFold takes groups by size and shuffles only ties, so that its repeats
    are often one partition.
    """
    # Thousands of groups are dealt in random hands, which bounds the loop below.
    hand_of_group = rng.permutation(int(groups.max()) + 1) % max(500, 20 * n_folds)
    hands = hand_of_group[groups]
    contents = sparse.coo_array((np.ones(len(hands)), (hands, classes))).toarray()
    # Each hand's share of every class, and of all rows, which counts as much as they do.
    shares = np.column_stack(
        [
            contents / contents.sum(axis=0),
            contents.sum(axis=1) / len(hands) * contents.shape[1] ** 0.5,
        ]
    )
    held = np.zeros((n_folds, shares.shape[1]))
    fold_of_hand = np.empty(len(shares), code_type(n_folds))
    for hand, share in enumerate(shares):
        # The squared imbalance grows least where the overlap is least; an empty fold has none.
        fold_of_hand[hand] = fold = np.argmin(held @ share)
        held[fold] += share
    folds: Array = fold_of_hand[hands]
    return folds
