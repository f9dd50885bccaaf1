"""The racing search against the grid search that it replaces."""

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.datasets import load_digits
from sklearn.model_selection import GridSearchCV, RepeatedStratifiedKFold
from sklearn.svm import SVC
from sklearn.tree import DecisionTreeClassifier

from sklcompare import RacingGridSearchCV, compare_search
from sklcompare._search.race import run_race

from .measuring import best_times, cost


def racing():
    X, y = load_digits(return_X_y=True)
    grid = {"C": np.logspace(-2, 3, 6), "gamma": np.logspace(-6, -1, 6)}
    cv = RepeatedStratifiedKFold(n_splits=5, n_repeats=5, random_state=0)
    race, full = (kind(SVC(), grid, cv=cv, n_jobs=2) for kind in (RacingGridSearchCV, GridSearchCV))
    GridSearchCV(SVC(), {}, n_jobs=2).fit(X, y)  # starts the workers
    times = best_times(lambda: race.fit(X, y), lambda: full.fit(X, y), rounds=1)
    assert race.best_params_ == full.best_params_
    yield cost("Racing 36 SVCs on digits, `n_jobs=2`", *times, "`GridSearchCV`, same splits", 0.4)
    yield from two_searches()


def two_searches():
    X, y = load_digits(return_X_y=True)
    searches = [
        GridSearchCV(SVC(), {"C": np.logspace(-1, 2, 4), "gamma": np.logspace(-5, -2, 4)}),
        GridSearchCV(DecisionTreeClassifier(random_state=0), {"max_depth": range(4, 20)}),
    ]
    (fitting,) = best_times(lambda: [search.fit(X, y) for search in searches], rounds=1)
    (joining,) = best_times(lambda: compare_search(searches, X, y))
    yield cost("One board of two searches of 16 candidates", joining, fitting, "the searches", 0.1)


class Free(BaseEstimator):
    """Learns nothing, and scores its quality plus noise that depends on the test rows."""

    def __init__(self, quality=0.0):
        self.quality = quality

    def fit(self, X):
        return self

    def score(self, X):
        return self.quality + 0.1 * np.sin(1e6 * self.quality * X.sum())


def racing_rule():
    X = np.random.default_rng(0).random((100, 1))
    search = RacingGridSearchCV(Free(), {"quality": np.linspace(0, 1, 5000)}, random_state=0)
    (whole,) = best_times(lambda: search.fit(X), rounds=1)
    scores = search.race_.scores
    (rule,) = best_times(lambda: run_race(lambda *cells: scores[cells[:2]], *scores.shape, 0.0))
    yield cost("The rule, racing 5,000 free candidates", rule, whole, "the whole search", 0.1)
