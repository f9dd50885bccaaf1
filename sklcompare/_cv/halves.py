"""The splits of the check: folds inside disjoint halves, stratified and grouped as the main ones.

A halving deals the data into two halves, and each half gets a cross-validation of its own. An
`Experiment` fits them, and `_metrics.half_samples` turns their scores into a variance. See "The
check" in docs/methods.md.
"""

from typing import Any

import numpy as np
from sklearn.model_selection import PredefinedSplit

from .._metrics.half_samples import MAX_HALF_FOLDS, equivalent_folds
from .._typing import Array
from .setup import Setup
from .splits import Splits, deal_groups, deal_rows, is_from_sklearn, is_number_of_folds

# The fewest folds with which the check is run, in the main splits and inside a half. With fewer,
# the interval is widened instead, as "The check" in docs/methods.md states.
MIN_FOLDS = 3


def draw_halves(setup: Setup, main: Splits, *, n_halvings: int, seed: int) -> Splits:
    """Return the splits of `n_halvings` halvings. Each half counts as one repeat.

    With one seed, more halvings begin with the same splits as fewer, so a cache reuses their fits.
    """
    n_rows, n_folds = main.n_rows, folds_in_half(main, setup)
    classes = np.zeros(n_rows, np.uint8) if setup.classes is None else setup.classes
    groups = setup.groups.codes if setup.groups else None
    rng, packed = np.random.default_rng(seed), []
    for _ in range(n_halvings):
        side = _deal(classes, groups, np.ones(n_rows, bool), 2, rng)
        if groups is not None:
            side = _with_enough_groups(side, groups, n_folds)
        for half in (side == 0, side == 1):
            folds = _deal(classes, groups, half, n_folds, rng)
            for fold in range(n_folds):
                packed.append((np.packbits(half & (folds != fold)), np.packbits(folds == fold)))
    return Splits(
        n_rows=n_rows,
        packed=tuple(packed),
        repeat_of=tuple(split // n_folds for split in range(len(packed))),
        # A repeat covers only half of the rows, so these are not folds of the whole data.
        n_folds=None,
        test_train_ratio=1 / (n_folds - 1),
        kept=tuple(range(len(packed))),
        n_dropped_repeats=0,
        description="inside disjoint halves",
    )


def halving_of(splits: Splits) -> list[int]:
    """Return the halving of each of the splits that `draw_halves` drew."""
    return [half // 2 for half in splits.repeat_of]


def _deal(
    classes: Array, groups: Array | None, rows: Array, n_parts: int, rng: np.random.Generator
) -> Array:
    """Deal the rows that the mask `rows` flags into parts, stratified and with groups whole.

    Return each row's part, with -1 for those that are not flagged.
    """
    parts, rows = np.full(len(rows), -1, np.int8), np.flatnonzero(rows)
    if groups is None:
        parts[rows] = deal_rows(classes[rows], n_parts, rng)
    else:
        # `deal_groups` needs codes without gaps, and a half may lack some groups or classes.
        classes, groups = (np.unique_inverse(x[rows]).inverse_indices for x in (classes, groups))
        parts[rows] = deal_groups(classes, groups, n_parts, rng)
    return parts


def _with_enough_groups(side: Array, groups: Array, n_folds: int) -> Array:
    """Return each row's half, after moving groups so that each half has one for every fold.

    The halves balance rows, so the half with a huge group may have too few groups. It then takes
    the smallest ones of the other half.
    """
    sizes = np.bincount(groups)
    side_of_group = np.empty(len(sizes), int)
    side_of_group[groups] = side
    counts = np.bincount(side_of_group, minlength=2)
    others = np.flatnonzero(side_of_group != counts.argmin())
    moved = others[np.argsort(sizes[others], kind="stable")][: max(n_folds - counts.min(), 0)]
    side_of_group[moved] = counts.argmin()
    return side_of_group[groups]


def folds_in_half(main: Splits, setup: Setup) -> int:
    """Return how many folds each half holds: k' under "The check" in docs/methods.md."""
    n_units = len(setup.groups.values) if setup.groups else main.n_rows
    rarest = n_units if setup.classes is None else int(np.bincount(setup.classes).min())
    n_folds = equivalent_folds(main.n_folds, main.test_train_ratio)
    return min(n_folds, MAX_HALF_FOLDS, n_units // 2, rarest // 2)


def why_no_half_samples(cv: Any, main: Splits, setup: Setup) -> str:
    """Return what the check needs and does not get, or an empty string if it can run.

    Reports and errors put the phrase after the word "needs".
    """
    # Halves are dealt at random, which would ignore whatever structure other splits respect.
    is_random = is_number_of_folds(cv) or (is_from_sklearn(cv) and type(cv) is not PredefinedSplit)
    if not is_random:
        return "cv to be a number or a random splitter of scikit-learn's; a backtest needs times="
    if "groups" in setup.split_params and not setup.groups:  # routed under another name
        return "the splitter's groups to be passed as groups="
    if equivalent_folds(main.n_folds, main.test_train_ratio) < MIN_FOLDS:
        return f"{MIN_FOLDS} folds or more"
    if folds_in_half(main, setup) >= MIN_FOLDS:
        return ""
    if setup.groups and len(setup.groups.values) < 2 * MIN_FOLDS:
        return f"{2 * MIN_FOLDS} groups or more"
    return f"{2 * MIN_FOLDS} rows or more{'' if setup.classes is None else ' of each label'}"
