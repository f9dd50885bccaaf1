"""A small version of the study: the two tests hold their level where common practice does not."""

from dataclasses import replace
from functools import partial

import numpy as np
import pytest
from pytest import approx
from scipy.spatial.distance import cdist
from sklearn.feature_selection import SelectKBest
from sklearn.linear_model import Ridge
from sklearn.neighbors import KNeighborsClassifier, NearestCentroid
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer
from sklearn.tree import DecisionTreeClassifier

from calibration.confirming import trial
from calibration.confirming.scenarios import SCENARIOS
from calibration.confirming.study import draw
from calibration.confirming.trial import cross_validate
from calibration.study import run_null
from tests.helpers import compare


def test_equally_good_models_are_seldom_called_different():
    alarms = {test: count for test, (count, _) in run_null("neighbour", 80).items()}
    assert alarms["verdict"] <= 10
    assert alarms["fscore"] <= 10
    # Without the correction, or with stacked repeats, the two above would be these.
    assert alarms["plain_ttest"] >= 20
    assert alarms["stacked"] >= 20


def counterpart(name):
    return {
        "stump-f1": (DecisionTreeClassifier(max_depth=1, random_state=0), "f1"),
        "selection-auc": (make_pipeline(SelectKBest(k=5), Centroid()), "roc_auc"),
        "neighbour-groups": (KNeighborsClassifier(1), "accuracy"),
        "different": (NearestCentroid(), "accuracy"),
        "regression": (Ridge(), "r2"),
    }[name]


class Centroid(NearestCentroid):
    def decision_function(self, X):
        return np.subtract(*cdist(self.centroids_, X, "sqeuclidean"))


@pytest.mark.parametrize(
    "name", ["stump-f1", "selection-auc", "neighbour-groups", "different", "regression"]
)
def test_the_quick_learners_give_what_the_comparator_gives(name):
    scenario, (learner, scoring) = SCENARIOS[name], counterpart(name)
    if scenario.rival:
        scenario = replace(scenario, world=partial(scenario.world, spread=1.3))
    data, seed = draw(scenario, (0,))
    quick = cross_validate(scenario, data, n_folds=3, n_repeats=3, seed=seed, halves=True)
    blocks, y, groups = data
    width = blocks.shape[2]
    models = [
        make_pipeline(
            FunctionTransformer(lambda X, start=start: X[:, start : start + width]), model
        )
        for start, model in [
            (0, learner),
            (width, KNeighborsClassifier() if scenario.rival else learner),
        ]
    ]
    options = {"cv": 3, "n_repeats": 3, "ttest_method": "half_sample", "n_resamples": 1}
    result = compare(
        *models, np.hstack(blocks), y, groups, random_state=seed, scoring=scoring, **options
    )
    assert quick.scores["score"] == approx(result.record.scores[scoring])
    # Stumps on few rows tie between cuts, and break their ties otherwise.
    tolerance = 0.1 if name == "stump-f1" else 1e-6
    assert trial.compare(quick, method="half_sample").ttest.scale == approx(
        result.ttest.scale, rel=tolerance
    )
