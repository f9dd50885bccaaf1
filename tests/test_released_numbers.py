"""Seeded comparisons keep their numbers from release to release.

released_numbers.json holds what version 0.1.0 gave. Never regenerate it.
"""

import json
from functools import partial
from pathlib import Path

import numpy as np
import pytest
from sklearn import config_context
from sklearn.linear_model import Ridge
from sklearn.metrics import accuracy_score, make_scorer
from sklearn.model_selection import GridSearchCV, RepeatedKFold, ShuffleSplit
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier, KNeighborsRegressor
from sklearn.tree import ExtraTreeClassifier

from sklcompare import compare_estimators, compare_search
from tests import helpers
from tests.helpers import BAYES, GROUPS, TARGET, X3, X, assert_holds, y, y3

NEIGHBOURS = KNeighborsClassifier()
compare = partial(helpers.compare, ttest_method="corrected")  # the default of that release


def weighted():
    with config_context(enable_metadata_routing=True):
        models = [GaussianNB(var_smoothing=v).set_fit_request(sample_weight=True) for v in (0, 1)]
        scorer = make_scorer(accuracy_score).set_score_request(sample_weight=True)
        params = {"sample_weight": 1 + np.arange(len(y3)) % 7}
        return compare(*models, X3, y3, params=params, scoring=scorer, rope=0.01)


def searched():
    cv = RepeatedKFold(n_splits=4, n_repeats=3, random_state=0)
    search = GridSearchCV(NEIGHBOURS, {"n_neighbors": [1, 7, 61]}, cv=cv).fit(X, y)
    return compare_search(search, rope=0.01, confidence_level=0.9)


RUNS = {
    "groups": lambda: compare(BAYES, NEIGHBOURS, groups=GROUPS, scoring=["roc_auc", "f1"]),
    "weights": weighted,
    "regression": lambda: compare(
        Ridge(), KNeighborsRegressor(), X, TARGET, rope=0.1, relative_rope=True
    ),
    "multilabel": lambda: compare(NEIGHBOURS, KNeighborsClassifier(1), X, np.c_[y, TARGET > 0]),
    "unseeded parts": lambda: compare(
        ExtraTreeClassifier(), BAYES, X3, y3, cv=ShuffleSplit(6, test_size=0.5), random_state=3
    ),
    "estimators": lambda: compare_estimators(
        [BAYES, NEIGHBOURS], X3, y3, random_state=1, ttest_method="corrected"
    ),
    "search": searched,
}


@pytest.mark.parametrize("name", RUNS)
def test_the_numbers_stay(name):
    released = json.loads(Path(__file__).with_name("released_numbers.json").read_text())
    assert_holds(RUNS[name]().to_dict(), released[name], rel=1e-9)
