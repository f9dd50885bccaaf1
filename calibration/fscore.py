"""The F-score test, on scikit-learn's own learners. A rate is kept as [count, data sets]."""

import warnings
import zlib
from functools import partial

import numpy as np
from sklearn import config_context
from sklearn.feature_selection import SelectKBest
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import ShuffleSplit
from sklearn.neighbors import KNeighborsClassifier, NearestCentroid
from sklearn.pipeline import make_pipeline
from sklearn.tree import DecisionTreeClassifier

from sklcompare import ModelComparator, fscore_permutation_test

from .keeping import kept_results, write_tables
from .tables import false_alarms, table, tally
from .worlds import NOISE, OnBlock, classes, grouped, predictions_at, real

LEVEL = 0.05
COLUMNS = {
    "false_alarm": false_alarms("False alarms"),
    "swaps": false_alarms("By swapping alone"),
    "stacked": false_alarms("With repeats stacked"),
    "power": "Power",
}
CENTROID, TREE, LOGISTIC = NearestCentroid(), DecisionTreeClassifier(), LogisticRegression()


def rows(n_rows, world=classes, **shape):
    return partial(world, n_rows=n_rows, **shape)


# A title, the world, the learner, and the comparator's options.
SCENARIOS = {
    "centroid": ("Nearest centroid", rows(200), CENTROID, {}),
    "neighbour": ("1-NN", rows(200), KNeighborsClassifier(1), {}),
    "tree": ("Tree", rows(200), TREE, {}),
    "stump": ("Stump", rows(200), DecisionTreeClassifier(max_depth=1), {}),
    "selection": (
        "5 of 100 features selected, 100 rows",
        rows(100, n_features=100),
        make_pipeline(SelectKBest(k=5), CENTROID),
        {},
    ),
    "rare": (
        "Logistic, 10% positives, 300 rows",
        rows(300, shares=(0.9, 0.1), distance=2),
        LOGISTIC,
        {},
    ),
    "classes": ("Centroid, 5 classes", rows(200, shares=[0.2] * 5, distance=2.5), CENTROID, {}),
    "groups-30": ("Centroid, 30 groups", partial(grouped, n_groups=30), CENTROID, {}),
    "digits": ("Tree, digits", rows(200, real, name="digits"), TREE, {}),
    "tree-1x5": ("Tree, one repeat", rows(200), TREE, {"n_repeats": 1}),
    "centroid-shuffle": (
        "Centroid, 25 shuffle splits",
        rows(200),
        CENTROID,
        {"cv": ShuffleSplit(25, test_size=0.2)},
    ),
}
# The rows, of which a tenth is positive, and A's precision and recall, which are B's in reverse.
MIRRORED = {
    "held-out": (2000, 0.9, 0.2),
    "held-out-1000": (1000, 0.9, 0.2),
    "held-out-1000-extreme": (1000, 0.95, 0.11),
    "held-out-200-extreme": (200, 0.95, 0.11),
}


def compare(name, number, noise):
    _, world, learner, options = SCENARIOS[name]
    rng = np.random.default_rng([zlib.crc32(name.encode()), number, noise > 0])
    blocks, y, keywords = world(rng)
    blocks[1] += noise * rng.normal(size=blocks[1].shape)
    models = (OnBlock(learner, block) for block in (0, 1))
    # The F-score test reads the main folds alone, so no check of the verdict need be fitted.
    comparator = ModelComparator(*models, ttest_method="corrected", random_state=rng, **options)
    with warnings.catch_warnings(action="ignore"), config_context(skip_parameter_validation=True):
        return comparator.fit(np.hstack(blocks), y, **keywords).result_


def among_equals(name, number):
    result = compare(name, number, noise=0)
    truth = np.tile(result.record.y, result.fscore_test.n_repeats)
    predictions = result.record.predictions.reshape(2, -1)
    stacked = fscore_permutation_test(truth, *predictions, random_state=number)
    return {
        "false_alarm": result.fscore_test.overall.pvalue < LEVEL,
        "stacked": stacked.overall.pvalue < LEVEL,
    }


def with_b_worse(name, number):
    overall = compare(name, number, NOISE).fscore_test.overall
    return {"power": overall.pvalue < LEVEL and overall.difference > 0}


def run_held_out(n_rows, high, low, n_data_sets=4000):
    """Test equal F1 scores that come from opposite precision and recall, with no folds."""
    rng, flags = np.random.default_rng(0), []
    for _ in range(n_data_sets):
        y = rng.random(n_rows) < 0.1
        pair = predictions_at(rng, y, high, low), predictions_at(rng, y, low, high)
        row = fscore_permutation_test(y, *pair).per_label[True]
        flags.append({"false_alarm": row.pvalue < LEVEL, "swaps": row.permutation_pvalue < LEVEL})
    title = f"Held out, {n_rows:,} rows, precision and recall {high}/{low} against {low}/{high}"
    return {"title": title, **tally(flags)}


def run(name, n_equal=1000, n_unequal=400):
    if name in MIRRORED:
        return run_held_out(*MIRRORED[name])
    flags = [among_equals(name, number) for number in range(n_equal)]
    flags += [with_b_worse(name, number) for number in range(n_unequal)]
    return {"title": SCENARIOS[name][0], **tally(flags)}


def main(rerun=()):
    results = kept_results([*SCENARIOS, *MIRRORED], run, rerun=rerun, prefix="fscore-")
    write_tables({"fscore": table(results, COLUMNS)})
