"""The four clinical metrics by name, on the doors that call their scorers."""

import numpy as np
import pytest
from pytest import approx
from sklearn import config_context
from sklearn.datasets import make_classification
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import make_scorer, precision_score, recall_score
from sklearn.model_selection import GridSearchCV, StratifiedKFold, cross_validate
from sklearn.naive_bayes import GaussianNB

from sklcompare import (
    ModelComparator,
    RacingGridSearchCV,
    RacingRandomSearchCV,
    compare_predictions,
)

pytestmark = pytest.mark.filterwarnings("ignore::sklcompare.ComparisonWarning")

X, Y = make_classification(150, weights=[0.65], flip_y=0.15, random_state=0)
CV = StratifiedKFold(3, shuffle=True, random_state=0)
NAMES = ["sensitivity", "specificity", "ppv", "npv"]


def reference(positive, negative):
    return {
        "sensitivity": make_scorer(recall_score, pos_label=positive),
        "specificity": make_scorer(recall_score, pos_label=negative),
        "ppv": make_scorer(precision_score, pos_label=positive),
        "npv": make_scorer(precision_score, pos_label=negative),
    }


@pytest.mark.parametrize(("negative", "positive"), [(0, 1), ("well", "ill"), ("no", "yes"), (1, 0)])
def test_fold_scores_are_those_of_scikit_learn(negative, positive):
    y = np.where(Y == 1, positive, negative)
    pos_label = None if positive == 1 else positive
    models = LogisticRegression(), GaussianNB()
    result = ModelComparator(*models, scoring=NAMES, cv=CV, pos_label=pos_label).fit(X, y).result_
    expected = cross_validate(models[0], X, y, cv=CV, scoring=reference(positive, negative))
    for name in NAMES:
        assert result.record.scores[name][0] == approx(expected[f"test_{name}"])


def test_text_labels_need_the_positive_one():
    comparator = ModelComparator(LogisticRegression(), GaussianNB(), scoring="npv")
    with pytest.raises(ValueError, match="Say which is the positive one"):
        comparator.fit(X, np.where(Y, "ill", "well"))


def test_three_labels_are_refused():
    y = np.arange(150) % 3
    with pytest.raises(ValueError, match=r"specificity is a metric of two classes.*recall_macro"):
        compare_predictions(y, y, y[::-1], scoring="specificity")
    with pytest.raises(ValueError, match="specificity is a metric of two classes"):
        ModelComparator(LogisticRegression(), GaussianNB(), scoring="specificity").fit(X, y)


def test_capitals_are_pointed_to_the_name():
    with pytest.raises(ValueError, match="Did you mean 'ppv'"):
        compare_predictions(Y, Y, 1 - Y, scoring="PPV")


@pytest.mark.parametrize("routing", [False, True])
@pytest.mark.parametrize("race", [RacingGridSearchCV, RacingRandomSearchCV])
@pytest.mark.parametrize(("scoring", "refit"), [("npv", True), (["ppv", "npv"], "npv")])
def test_a_race_takes_the_names(race, scoring, refit, routing):
    grid, scorer = {"C": [0.01, 1]}, reference(1, 0)["npv"]
    expected = GridSearchCV(LogisticRegression(), grid, scoring=scorer, cv=CV).fit(X, Y)
    more = {"n_iter": 2} if race is RacingRandomSearchCV else {}
    with config_context(enable_metadata_routing=routing):
        search = race(LogisticRegression(), grid, scoring=scoring, refit=refit, cv=CV, **more)
        assert search.fit(X, Y).best_score_ == approx(expected.best_score_)
        assert search.score(X, Y) == approx(expected.score(X, Y))
