"""The scenarios: eight that strain the corrected test, four sound ones, and three others."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np
from scipy.signal import lfilter

from ..worlds import N_INFORMATIVE, classes, grouped, regression
from . import learners as fast


@dataclass(frozen=True)
class Scenario:
    title: str
    world: Callable  # of a generator and a size
    size: int  # rows, or groups
    learner: Callable
    metric: Callable = fast.accuracy
    rival: Callable | None = None  # B's learner, where it is another; the world is then tuned
    time_ordered: bool = False
    held_out: str = ""  # the metric, where the learner is a fixed model of a block


def nearly_identical(rng, n_rows):
    """Draw blocks that differ only by a little noise of their own."""
    blocks, y, _ = classes(rng, n_rows)
    return blocks[0] + 0.1 * rng.normal(size=blocks.shape), y, None


def uneven_spread(rng, n_rows, spread):
    """Draw one block for both. A wider class 1 favours neighbours over a straight boundary."""
    blocks, y, _ = classes(rng, n_rows)
    centres = y[:, np.newaxis] * 1.5 / np.sqrt(N_INFORMATIVE)
    block = centres + (blocks[0] - centres) * np.where(y, spread, 1)[:, np.newaxis]
    return np.array([block, block]), y, None


def autocorrelated(rng, n_rows, correlation=0.9):
    def series(*shape):
        shocks = rng.normal(size=(n_rows + 100, *shape)) * np.sqrt(1 - correlation**2)
        return lfilter([1], [1, -correlation], shocks, axis=0)[100:]

    y = series()
    return 0.5 * y[:, np.newaxis] + series(2, N_INFORMATIVE).swapaxes(0, 1), y, None


def fixed_scores(block):
    return block.sum(axis=1)


def fixed_labels(block):
    return (fixed_scores(block) > 0.75 * np.sqrt(N_INFORMATIVE)).astype(int)


WIDE, UNEVEN = partial(classes, n_features=100), partial(classes, shares=(0.7, 0.3))
SCENARIOS = {
    "stump": Scenario("Stump", classes, 200, fast.stump),
    "stump-f1": Scenario("Stump, F1, 30% positives", UNEVEN, 200, fast.stump, fast.f1),
    "selection": Scenario("5 of 100 features selected, 100 rows", WIDE, 100, fast.selection),
    "selection-auc": Scenario("The same, ROC AUC", WIDE, 100, fast.selection, fast.roc_auc),
    "neighbour": Scenario("1-NN", classes, 200, fast.neighbours),
    "neighbour-groups": Scenario("1-NN, 30 groups", grouped, 30, fast.neighbours),
    "groups-10": Scenario("Nearest centroid, 10 groups", grouped, 10, fast.centroid),
    "groups-30": Scenario("Nearest centroid, 30 groups", grouped, 30, fast.centroid),
    "centroid": Scenario("Nearest centroid", classes, 200, fast.centroid),
    "regression": Scenario("Ridge regression", regression, 200, fast.ridge, fast.r2),
    "different": Scenario(
        "Nearest centroid against an equal 5-NN",
        uneven_spread,
        200,
        fast.centroid,
        rival=partial(fast.neighbours, k=5),
    ),
    "twins": Scenario("Nearly identical centroids", nearly_identical, 200, fast.centroid),
    "time": Scenario(
        "Ridge, TimeSeriesSplit, autocorrelation 0.9",
        autocorrelated,
        500,
        fast.ridge,
        fast.r2,
        time_ordered=True,
    ),
    "held-out": Scenario("Held out, accuracy", classes, 200, fixed_labels, held_out="accuracy"),
    "held-out-auc": Scenario("Held out, ROC AUC", classes, 200, fixed_scores, held_out="roc_auc"),
}
