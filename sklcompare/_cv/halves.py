"""Folds inside disjoint halves of the data, stratified and grouped like the main folds."""

from typing import Any

import numpy as np

from .._utils.labels import Encoded
from .._utils.text import counted
from .._utils.validation import Array
from .setup import Setup
from .splits import Splits, deal_groups, deal_rows, is_number_of_folds

N_DEALINGS = 10
MIN_FOLDS, MIN_REPEATS, MIN_ROWS = 3, 3, 50


def draw_halves(cv: Any, main: Splits, setup: Setup, seed: int) -> Splits:
    """Return splits in which each half counts as one repeat."""
    if lack := lack_for_halves(cv, main, setup):
        raise ValueError(f"ttest_method='half_sample' needs {lack}.")
    n_folds, rng = main.n_folds or 0, np.random.default_rng(seed)
    classes = np.zeros(main.n_rows, np.uint8) if setup.classes is None else setup.classes
    groups = setup.groups.codes if setup.groups else None
    packed = []
    for _ in range(N_DEALINGS):
        side = _deal(classes, groups, np.ones(main.n_rows, bool), 2, rng)
        if groups is not None:
            side = _with_enough_groups(side, groups, n_folds)
        for half in (side == 0, side == 1):
            folds = _deal(classes, groups, half, n_folds, rng)
            for fold in range(n_folds):
                packed.append((np.packbits(half & (folds != fold)), np.packbits(folds == fold)))
    return Splits(
        n_rows=main.n_rows,
        packed=tuple(packed),
        repeat_of=tuple(split // n_folds for split in range(len(packed))),
        n_folds=None,
        test_train_ratio=1 / (n_folds - 1),
        kept=tuple(range(len(packed))),
        n_dropped_repeats=0,
        description="inside disjoint halves",
    )


def _deal(
    classes: Array, groups: Array | None, rows: Array, n_parts: int, rng: np.random.Generator
) -> Array:
    """Return the part of each flagged row, and -1 for the others."""
    parts = np.full(len(rows), -1)
    if groups is None:
        parts[rows] = deal_rows(classes[rows], n_parts, rng)
    else:
        classes, groups = (np.unique_inverse(x[rows]).inverse_indices for x in (classes, groups))
        parts[rows] = deal_groups(classes, groups, n_parts, rng)
    return parts


def _with_enough_groups(side: Array, groups: Array, n_folds: int) -> Array:
    """Halves balance rows, so beside a huge group one may need the other's smallest ones."""
    sizes = np.bincount(groups)
    side_of_group = np.empty(len(sizes), int)
    side_of_group[groups] = side
    counts = np.bincount(side_of_group, minlength=2)
    others = np.flatnonzero(side_of_group != counts.argmin())
    moved = others[np.argsort(sizes[others], kind="stable")][: max(n_folds - counts.min(), 0)]
    side_of_group[moved] = counts.argmin()
    return side_of_group[groups]


def lack_for_halves(cv: Any, main: Splits, setup: Setup) -> str:
    """Return what half-samples need and do not get, or nothing."""
    n_folds = main.n_folds or 0
    if not is_number_of_folds(cv) or n_folds < MIN_FOLDS:
        found = f"cv={cv}" if is_number_of_folds(cv) else f"a {type(cv).__name__}"
        return f"cv to be a number of folds, {MIN_FOLDS} or more; got {found}"
    enough = f"to fill {n_folds} folds in each half"
    if setup.groups and len(setup.groups.values) < 2 * n_folds:
        return f"{2 * n_folds} groups, {enough}; got {counted(len(setup.groups.values), 'group')}"
    if not setup.groups and main.n_rows < (least := max(MIN_ROWS, 2 * n_folds)):
        return f"at least {least} rows; got {counted(main.n_rows, 'row')}"
    if isinstance(setup.y, Encoded) and setup.classes is not None:
        sizes = np.bincount(setup.classes)
        if sizes.min() < 2 * n_folds:
            rarest = f"{sizes.min()} of {setup.y.values[sizes.argmin()]!r}"
            return f"{2 * n_folds} rows of each label, {enough}; got {rarest}"
    if main.n_repeats < MIN_REPEATS:
        return (
            f"n_repeats of {MIN_REPEATS} or more; got {counted(main.n_repeats, 'distinct repeat')}"
        )
    return ""
