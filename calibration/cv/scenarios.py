"""The cross-validation scenarios, by the table of the manual that each goes into."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import partial

import numpy as np
from sklearn.model_selection import LeaveOneGroupOut, LeaveOneOut, ShuffleSplit

from .. import worlds
from ..worlds import classes, grouped, regression
from . import learners
from .learners import CENTROID, HEAVY_RIDGE, ONE_NN, RIDGE, SELECTION, STUMP, Learner

MSE, MAE = "neg_mean_squared_error", "neg_mean_absolute_error"


@dataclass(frozen=True)
class Scenario:
    title: str
    learner: Learner
    world: Callable = classes  # of a generator and a size
    size: int = 200  # rows, or groups
    scoring: str | None = None
    options: dict = field(default_factory=dict)  # of the comparator
    rival: Learner | None = None  # B's learner, where it is another; the world is then tuned
    in_full: bool = True  # whether 3 folds, 10 folds and half-samples are tried too

    def but(self, difference, *, options=None, **changes):
        title = f"{self.title}, {difference}"
        return replace(self, title=title, options=self.options | (options or {}), **changes)


WIDE, UNEVEN = partial(classes, n_features=100), partial(classes, shares=(0.7, 0.3))
RARE = partial(classes, shares=(0.9, 0.1), distance=2)
FIVE_CLASSES = partial(classes, shares=[0.2] * 5, distance=2.5)
CANCER = partial(worlds.real, name="breast_cancer")

STABLE = {
    "centroid": Scenario("Nearest centroid", CENTROID),
    "centroid-50": Scenario("Centroid, 50 rows", CENTROID, size=50, in_full=False),
    "classes": Scenario("Centroid, 5 classes", CENTROID, FIVE_CLASSES, in_full=False),
    "twins": Scenario(
        "Nearly identical centroids", CENTROID, worlds.nearly_identical, in_full=False
    ),
    "different": Scenario(
        "Centroid against an equal 5-NN",
        CENTROID,
        worlds.uneven_spread,
        rival=learners.FIVE_NN,
        in_full=False,
    ),
    "ridge": Scenario("Ridge", RIDGE, regression),
    "cancer": Scenario("Logistic, breast cancer", learners.LOGISTIC, CANCER, in_full=False),
    "rare": Scenario(
        "Logistic, F1, 10% of 300 rows positive", learners.LOGISTIC, RARE, 300, "f1", in_full=False
    ),
}
UNSTABLE = {
    "stump": Scenario("Stump", STUMP),
    "stump-f1": Scenario("Stump, F1", STUMP, UNEVEN, scoring="f1"),
    "shallow-f1": Scenario("Depth-2 tree, F1", learners.SHALLOW_TREE, UNEVEN, scoring="f1"),
    "selection": Scenario("5 of 100 features, 100 rows", SELECTION, WIDE, 100, in_full=False),
    "selection-auc": Scenario("5 of 100 features, 100 rows, AUC", SELECTION, WIDE, 100, "roc_auc"),
    "neighbour": Scenario("1-NN", ONE_NN),
    "heavy-ridge": Scenario("Ridge, `alpha=1000`", HEAVY_RIDGE, regression),
    "forty-neighbours": Scenario("40-NN regression", learners.FORTY_NN_REGRESSION, regression),
    "neighbour-groups": Scenario("1-NN, 30 groups", ONE_NN, grouped, 30, in_full=False),
    **{
        f"groups-{n}": Scenario(f"Centroid, {n} groups", CENTROID, grouped, n, in_full=n == 15)
        for n in (10, 15, 30)
    },
}
# The rule and its constants were fixed before these were tried.
UNSEEN = {
    "boosting": Scenario("Gradient boosting, 20 stumps", learners.BOOSTING),
    "bayes": Scenario(
        "Naive Bayes, skewed features, F1", learners.NAIVE_BAYES, worlds.skewed_classes, 200, "f1"
    ),
    "wide-ridge": Scenario(
        "Ridge, 25 features, 120 rows, heavy tails, MAE", RIDGE, worlds.wide_regression, 120, MAE
    ),
}
FOLDS = STABLE | UNSTABLE | UNSEEN
CENTROIDS, STUMPS, STUMPS_F1 = FOLDS["centroid"], FOLDS["stump"], FOLDS["stump-f1"]
HEAVY_RIDGES = FOLDS["heavy-ridge"]


def _designs(key, title, bases, **changes):
    return {f"{base}-{key}": FOLDS[base].but(title, **changes) for base in bases}


THREE = "centroid", "stump-f1", "heavy-ridge"
ONE_OUT = {"size": 100, "options": {"cv": LeaveOneOut()}}
FOLDS |= _designs("once", "one repeat", THREE, options={"n_repeats": 1})
FOLDS |= _designs("800", "800 rows", ["stump-f1"], size=800, in_full=False)
OTHER_SPLITS = {
    **_designs("adaptive", "`adaptive_repeats`", THREE[:2], options={"adaptive_repeats": True}),
    **_designs("two", "2 folds", THREE[:2], options={"cv": 2}),
    **_designs(
        "shuffle", "25 shuffle splits", THREE[:2], options={"cv": ShuffleSplit(25, test_size=0.2)}
    ),
    **_designs("one-out", "leave-one-out, 100 rows", ("centroid", "stump", "neighbour"), **ONE_OUT),
    **_designs("one-out", "MSE, leave-one-out, 100 rows", ["heavy-ridge"], scoring=MSE, **ONE_OUT),
    **_designs("one-out", "leave-one-group-out", ["groups-15"], options={"cv": LeaveOneGroupOut()}),
}


def _rolling(title, learner, step, correlation=0.9):
    cv = [(np.arange(t), np.arange(t, t + 28)) for t in range(488, 573, step)]
    world = partial(worlds.series, correlation=correlation)
    return Scenario(f"{title}, 28-row windows every {step}", learner, world, 600, MSE, {"cv": cv})


def _chained(title, learner, n_folds, world=worlds.dated_series, correlation=0.9, scoring=MSE):
    world = partial(world, correlation=correlation)
    return Scenario(f"{title}, {n_folds} folds", learner, world, 600, scoring, {"cv": n_folds})


BACKTESTS = {
    **{f"rolling-{step}": _rolling("Ridge", RIDGE, step) for step in (28, 7, 2)},
    "rolling-independent": _rolling("Ridge, no autocorrelation", RIDGE, 2, correlation=0),
    "rolling-neighbour": _rolling("1-NN", learners.ONE_NN_REGRESSION, 7),
    **{f"chained-{n}": _chained("Ridge", RIDGE, n) for n in (5, 50)},
    "chained-r2": _chained("Ridge, R²", RIDGE, 5, scoring=None),
    "chained-panel": _chained("Ridge, a panel of 10 series", RIDGE, 5, worlds.panel),
    "chained-slow": _chained("Ridge, autocorrelation 0.99", RIDGE, 20, correlation=0.99),
    "chained-heavy": _chained("Ridge, `alpha=1000`", HEAVY_RIDGE, 10),
    "chained-neighbour": _chained("1-NN", learners.ONE_NN_REGRESSION, 10),
    "chained-stump": _chained("Stump", STUMP, 10, worlds.dated_classes, scoring=None),
}


def segmented(rng, n_rows, world, n_segments):
    """Cut the rows by a noisy copy of the target, so that the segments' targets differ."""
    blocks, y, _ = world(rng, n_rows)
    ranks = (y / y.std() + rng.normal(size=n_rows)).argsort().argsort()
    return blocks, y, {"segments": ranks * n_segments // n_rows}


SEGMENTS = {
    f"{name}-segments-{n}": base.but(
        f"{n} segments", world=partial(segmented, world=base.world, n_segments=n), size=600
    )
    for name, base in {
        "centroid": CENTROIDS,
        "stump": STUMPS,
        "heavy-ridge": HEAVY_RIDGES.but("MSE", scoring=MSE),
    }.items()
    for n in (4, 12)
}
BOARDS = {
    f"{name}-board-{n}": FOLDS[name].but(
        f"{n} models", world=partial(FOLDS[name].world, n_blocks=n)
    )
    for name, n in [
        ("centroid", 5),
        ("stump", 5),
        ("stump-f1", 5),
        ("heavy-ridge", 5),
        ("stump", 10),
    ]
}
FAR_APART = {
    f"{name}-far": FOLDS[name].but(f"{size} rows", size=size)
    for name, size in [
        ("centroid", 600),
        ("ridge", 200),
        ("heavy-ridge", 600),
        ("forty-neighbours", 200),
        ("stump-f1", 600),
        ("neighbour", 600),
    ]
}
PLANS = {f"{name}-plan": FOLDS[name] for name in ("centroid", "ridge", "stump")}
