"""The studies' shortcuts change no result, and small versions of them show what they measure."""

from contextlib import nullcontext
from dataclasses import replace
from functools import partial

import numpy as np
import pytest
from pytest import approx
from sklearn.base import clone, is_classifier

from calibration import cv, datasets, fscore, holdout, keeping, worlds
from calibration.cv import learners, quick, study


@pytest.mark.parametrize(
    ("learner", "world"),
    [
        (learners.CENTROID, worlds.classes),
        (learners.CENTROID, partial(worlds.classes, shares=[0.2] * 5)),
        (learners.SELECTION, partial(worlds.classes, n_features=100)),
        (learners.ONE_NN, worlds.classes),
        (learners.FIVE_NN, worlds.classes),
        (learners.STUMP, worlds.classes),
        (learners.SHALLOW_TREE, worlds.classes),
        (learners.LOGISTIC, partial(worlds.real, name="breast_cancer")),
        (learners.RIDGE, worlds.regression),
        (learners.HEAVY_RIDGE, worlds.regression),
        (learners.ONE_NN_REGRESSION, worlds.regression),
        (learners.FORTY_NN_REGRESSION, worlds.regression),
    ],
)
def test_a_quick_learner_predicts_as_scikit_learns(learner, world):
    rng = np.random.default_rng(0)
    (X, _), y, _ = world(rng, 200)
    train = rng.random((4, 200)) < 0.8
    outputs = learner.fit_all(X, y, train)
    expected = [clone(learner.twin).fit(X[rows], y[rows]).predict(X) for rows in train]
    if is_classifier(learner.twin):
        outputs = quick.labels(outputs)
    assert outputs == approx(np.array(expected))


@pytest.mark.parametrize(
    "name", ["stump-f1", "selection-auc", "neighbour-groups", "heavy-ridge", "rolling-7"]
)
def test_the_quick_route_gives_what_the_comparator_gives(name):
    scenario = cv.SCENARIOS[name][1]
    fast, _ = study.compare(scenario, (0,), noise=1.25)
    real, _ = study.compare(scenario, (0,), noise=1.25, fitting=lambda _: nullcontext([]))
    assert fast.record.scores[fast.metric] == approx(real.record.scores[fast.metric])
    assert fast.ttest.scale == approx(real.ttest.scale)
