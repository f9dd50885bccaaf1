"""Our seeds and our slices of the data leave a model what it is."""

import pickle
from copy import deepcopy

import numpy as np
import pandas as pd
import pytest
from pytest import approx
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin, clone
from sklearn.datasets import make_friedman1
from sklearn.ensemble import BaggingRegressor
from sklearn.model_selection import GridSearchCV, KFold, cross_val_score
from sklearn.multioutput import MultiOutputRegressor
from sklearn.naive_bayes import GaussianNB
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.tree import DecisionTreeRegressor

from sklcompare import RacingGridSearchCV, compare_estimators
from sklcompare._cv.fitting.seeding import fit_seeded
from tests import helpers
from tests.helpers import compare, quietly

X, y = make_friedman1(200, random_state=0)
TREE = DecisionTreeRegressor(splitter="random")


class Averaged(RegressorMixin, BaseEstimator):
    def __init__(self, estimator=None, n=10, how="clone", random_state=0):
        self.estimator, self.n, self.how, self.random_state = estimator, n, how, random_state

    def fit(self, X, y):
        self.members_, rng = [], np.random.default_rng(self.random_state)
        for _ in range(self.n):
            member = deepcopy(self.estimator) if self.how == "deepcopy" else None
            if self.how == "own seed":
                member = clone(TREE).set_params(random_state=self.random_state)
            elif self.how == "worker":
                member = pickle.loads(pickle.dumps(self.estimator))
            elif member is None:
                member = clone(self.estimator)
            rows = rng.integers(len(y), size=len(y)) if self.how == "bag" else slice(None)
            self.members_.append(member.fit(X[rows], y[rows]))
        return self

    def predict(self, X):
        return np.mean([member.predict(X) for member in self.members_], axis=0)


def fitted(model, seed=7, y=y):
    return fit_seeded(lambda: clone(model), seed, lambda: ((X, y), {}))[0]


def n_distinct(wrapper):
    return len({member.predict(1 - X).tobytes() for member in wrapper.members_})


def test_an_average_of_ten_random_trees_beats_one():
    result = compare(TREE, Averaged(TREE), X, y, n_repeats=5)
    assert result.verdict == "b_better"
    # Unseeded, cross_val_score gives the ten 0.73, and one tree 0.40.
    assert result.ttest.mean_b == approx(0.73, abs=0.04)


def test_the_seed_still_decides_everything():
    options = {"X": X, "y": y, "cv": 3, "n_repeats": 1, "ttest_method": "corrected"}
    first, again = (compare(TREE, Averaged(TREE), n_jobs=n, **options) for n in (1, 2))
    assert first == again


@pytest.mark.parametrize(
    "wrapper",
    [
        Averaged(TREE, n=2),
        Averaged(TREE, how="deepcopy"),
        Averaged(TREE, how="worker"),
        Averaged(how="own seed", random_state=None),
        Averaged(make_pipeline(StandardScaler(), TREE)),
    ],
)
def test_the_members_differ_however_they_are_made(wrapper):
    assert n_distinct(fitted(wrapper)) == wrapper.n
    assert TREE.random_state is None


def test_bagged_members_get_seeds_of_their_own():
    assert len({x.random_state for x in fitted(Averaged(TREE, how="bag")).members_}) == 10


def test_a_wrapper_is_found_inside_scikit_learns():
    model = GridSearchCV(make_pipeline(StandardScaler(), Averaged(TREE)), {}, cv=2)
    assert n_distinct(fitted(model).best_estimator_[-1]) == 10


def test_a_race_scores_and_refits_distinct_members():
    race = RacingGridSearchCV(Averaged(TREE), {"n": [1, 10]}, n_repeats=1, random_state=0).fit(X, y)
    assert race.best_params_ == {"n": 10}
    assert n_distinct(race.best_estimator_) == 10
    assert b"sklcompare" not in pickle.dumps(race.best_estimator_)


@pytest.mark.parametrize(
    ("model", "seeded", "target"),
    [
        (Averaged(TREE, n=1), ["estimator"], y),
        (Averaged(TREE, n=2, how="bag"), ["estimator"], y),
        (Averaged(clone(TREE).set_params(random_state=3), random_state=None), [""], y),
        (BaggingRegressor(TREE), ["", "estimator"], y),
        (MultiOutputRegressor(TREE), ["estimator"], np.column_stack([y] * 3)),
    ],
)
def test_other_models_get_the_plain_seed(model, seeded, target):
    by_hand = clone(model).set_params(**{f"{x}__random_state".lstrip("_"): 7 for x in seeded})
    found = fitted(model, y=target).predict(1 - X)
    np.testing.assert_array_equal(found, by_hand.fit(X, target).predict(1 - X))


class Helper:
    """It can be fitted, but is no estimator, so it has no settings to compare."""

    def __init__(self, random_state):
        self.random_state = random_state

    def fit(self, X, y):
        return self


class Helped(RegressorMixin, BaseEstimator):
    def __init__(self, random_state=None):
        self.random_state = random_state

    def fit(self, X, y):
        self.helpers_ = [Helper(self.random_state).fit(X, y) for _ in range(3)]
        return self


def test_parts_that_are_no_estimators_get_the_plain_seed():
    assert [x.random_state for x in fitted(Helped(), seed=7).helpers_] == [7, 7, 7]


class Pops(ClassifierMixin, BaseEstimator):
    """Takes a dict for each row, and empties it."""

    def fit(self, X, y):
        self.model_ = GaussianNB().fit([row.pop("values") for row in X], y)
        self.classes_ = self.model_.classes_
        return self

    def predict(self, X):
        return self.model_.predict([row.pop("values") for row in X])


@pytest.mark.parametrize("hold", [list, np.array])
def test_rows_that_are_dicts_are_not_shared_between_fits(hold):
    rows, cv = hold([{"values": row} for row in helpers.X]), KFold(3)
    with quietly():
        board = compare_estimators({"a": Pops(), "b": Pops()}, rows, helpers.y, cv=cv)
    expected = cross_val_score(GaussianNB(), helpers.X, helpers.y, cv=cv)
    np.testing.assert_array_equal(board.record.scores["accuracy"], [expected] * 2)
    assert all(rows)


@pytest.mark.parametrize("hold", [np.array, pd.DataFrame])
@pytest.mark.parametrize("cv", [3, [(np.arange(200), np.arange(200))]])
def test_a_race_leaves_x_as_it_was(hold, cv):
    data, model = hold(X.copy()), make_pipeline(StandardScaler(copy=False), TREE)
    with quietly():
        race = RacingGridSearchCV(model, {}, cv=cv, random_state=0).fit(data, y)
    np.testing.assert_array_equal(data, X)
    assert race.best_estimator_[0].mean_ == approx(X.mean(axis=0))
