"""A recipe's interval under cross-validation, against what it scores on fresh rows."""

import zlib
from contextlib import nullcontext
from dataclasses import replace
from functools import partial

import numpy as np
from sklearn.base import clone
from sklearn.ensemble import RandomForestClassifier
from sklearn.metrics import get_scorer

from sklcompare import compare_estimators, compare_scores

from .. import worlds
from ..cv import learners
from ..cv.quick import quick_fits
from ..cv.scenarios import FOLDS, MAE, MSE, Scenario
from ..outcomes import EVERY_CODE
from ..tables import tally

N_DATA_SETS, N_OF_FORESTS, N_TRUE_FITS, FRESH = 400, 200, 300, 10  # FRESH times the sample's size

FOREST = learners.Learner(None, RandomForestClassifier(20, random_state=0))  # fitted as it is
SCENARIOS = [
    *(FOLDS[name] for name in ("centroid", "centroid-50", "classes", "cancer", "rare", "ridge")),
    *(FOLDS[name] for name in ("stump", "stump-f1", "selection-auc", "neighbour")),
    *(FOLDS[name] for name in ("groups-10", "groups-30", "neighbour-groups")),
    Scenario(
        "Centroid, AUC, near perfect, 10% positive",
        learners.CENTROID,
        partial(worlds.classes, shares=(0.9, 0.1), distance=3.5),
        300,
        "roc_auc",
    ),
    Scenario("Ridge, MAE", learners.RIDGE, worlds.regression, scoring=MAE),
    Scenario("Ridge, MSE, heavy tails", learners.RIDGE, worlds.wide_regression, scoring=MSE),
    Scenario("Forest", FOREST),
]


def draw(scenario, rng, size):
    blocks, y, keywords = scenario.world(rng, size)
    return blocks[0], y, keywords


def true_score(scenario, rng, n_folds):
    """Return the mean score on fresh rows of models trained on as many as a split has."""
    scores = []
    for _ in range(N_TRUE_FITS):
        X, y, _ = draw(scenario, rng, round(scenario.size * (1 - 1 / n_folds)))
        model = clone(scenario.learner.twin).fit(X, y)
        X, y, _ = draw(scenario, rng, FRESH * scenario.size)
        scorer = get_scorer(scenario.scoring) if scenario.scoring else type(model).score
        scores.append(scorer(model, X, y))
    return np.mean(scores)


def board_of(scenario, rng):
    X, y, keywords = draw(scenario, rng, scenario.size)
    models = {"A": worlds.OnBlock(scenario.learner.twin, 0, 1)}
    options = scenario.options | {"scoring": scenario.scoring, "accept": EVERY_CODE}
    with quick_fits([scenario.learner]) if scenario.learner.fit_all else nullcontext():
        seed = int(rng.integers(2**31))
        return compare_estimators(models, X, y, random_state=seed, **keywords, **options)


def run(scenario, count=None, folds=(5, 3, 10)):
    rng, flags = np.random.default_rng(zlib.crc32(scenario.title.encode())), []
    count = count or (N_DATA_SETS if scenario.learner.fit_all else N_OF_FORESTS)
    for n_folds in folds:
        truth = true_score(scenario, rng, n_folds)
        designs = {f"folds_{n_folds}": {"cv": n_folds}}
        designs |= {"once": {"n_repeats": 1}} if n_folds == 5 else {}
        for key, options in designs.items():
            for _ in range(count):
                board = board_of(replace(scenario, options=options), rng)
                scores = {key: board.model_scores["A"][board.metric]}
                if key == "folds_5":
                    bare = {"A": board.record.scores[board.metric][0]}
                    alone = compare_scores(
                        bare, n_folds=5, greater_is_better=True, accept=EVERY_CODE
                    )
                    scores["scores_alone"] = alone.model_scores["A"]["score"]
                flags.append({name: x.low <= truth <= x.high for name, x in scores.items()})
    return tally(flags)
