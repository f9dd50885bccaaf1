"""One data set, on sklcompare's own splits and through its own tests, but with quick learners."""

import numpy as np
from sklearn.dummy import DummyClassifier, DummyRegressor
from sklearn.model_selection import TimeSeriesSplit

from sklcompare._cv.evidence import CVEvidence, CVTests
from sklcompare._cv.experiment import Experiment
from sklcompare._cv.record import CVRecord, Halves
from sklcompare._cv.setup import prepare
from sklcompare._decision.diagnostics import CAUSES
from sklcompare._decision.options import check_options

from . import learners


def cross_validate(scenario, data, *, n_folds, seed, n_repeats=5, halves=False):
    blocks, y, groups = data
    dummy = DummyRegressor() if scenario.metric is learners.r2 else DummyClassifier()
    cv = TimeSeriesSplit(n_folds) if scenario.time_ordered else n_folds
    setup = prepare(
        {"A": dummy, "B": dummy}, blocks[0], y, groups=groups, params={}, scoring=None, cv=cv
    )
    n_repeats = None if scenario.time_ordered else n_repeats
    method = "half_sample" if halves else "corrected"
    plan = Experiment(setup, cv=cv, n_repeats=n_repeats, ttest_method=method, random_state=seed)
    pair = scenario.learner, scenario.rival or scenario.learner

    def scores(splits):
        sides = np.array(splits.packed)
        train, test = np.unpackbits(sides, axis=2, count=len(y)).view(bool).swapaxes(0, 1)
        fits = zip(pair, blocks, strict=True)
        return {"score": np.array([scenario.metric(y, fit(X, y, train), test) for fit, X in fits])}

    ratio = plan.splits.test_train_ratio
    record = CVRecord(("A", "B"), scores(plan.splits), ratio, design=plan.design)
    return plan.add_halves(
        record, options(0.0), lambda splits, models: Halves(splits=splits, scores=scores(splits))
    )


def options(rope):
    return check_options(
        rope=rope, relative_rope=False, confidence_level=0.95, accept=tuple(CAUSES)
    )


def compare(record, rope=0.0, method="corrected"):
    return CVEvidence(record, CVTests(ttest_method=method)).compare("score", options(rope))
