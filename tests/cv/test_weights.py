"""With routing off, weights reach the scores as well as the fits, as in GridSearchCV."""

import numpy as np
import pytest
from pytest import approx
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import accuracy_score, f1_score, make_scorer
from sklearn.model_selection import KFold
from sklearn.multioutput import MultiOutputClassifier
from sklearn.pipeline import Pipeline

from sklcompare import ModelComparator, compare_estimators
from tests.helpers import compare, words

X = np.random.default_rng(0).normal(size=(300, 1))
y = 1 * (X[:, 0] + np.random.default_rng(1).normal(size=300) > 1)
WEIGHTS = np.where(y, 10, 1)
UNDOING, PLAIN = LogisticRegression(class_weight={0: 10, 1: 1}), LogisticRegression()


def first_fold(model, record, target=y):
    """Return the truth, the predictions and the weights of the first test fold."""
    train, test = record.splits[0]
    fitted = model.fit(X[train], target[train], sample_weight=WEIGHTS[train])
    return target[test], fitted.predict(X[test]), WEIGHTS[test]


def test_the_model_that_follows_the_weights_wins():
    params = {"sample_weight": WEIGHTS}
    result = compare(UNDOING, PLAIN, X, y, params=params, n_repeats=5)
    truth, predicted, weights = first_fold(LogisticRegression(), result.record)
    assert result.verdict == "b_better"
    assert result.record.scores["accuracy"][1, 0] == approx(
        accuracy_score(truth, predicted, sample_weight=weights)
    )
    by_repeat = [
        f1_score(y, labels, sample_weight=WEIGHTS) for labels in result.record.predictions[1]
    ]
    assert result.fscore_test.per_label[1].score_b == approx(np.mean(by_repeat))
    assert "Rows are weighted by sample_weight in accuracy" in words(result)
    board = compare_estimators({"a": UNDOING, "b": PLAIN}, X, y, params=params, n_repeats=1)
    assert board.leader.name == "b"


@pytest.mark.parametrize("name", ["model__sample_weight", "estimator_b__sample_weight"])
def test_the_weights_of_one_step_or_model_weigh_its_fit_alone(name):
    a, b = (Pipeline([("model", model)]) for model in (UNDOING, PLAIN))
    result = compare(a, b, X, y, params={name: WEIGHTS}, ttest_method="corrected")
    truth, predicted, _ = first_fold(LogisticRegression(), result.record)
    assert result.record.scores["accuracy"][1, 0] == approx(accuracy_score(truth, predicted))
    assert result.record.sample_weight is None


def test_a_scorer_that_takes_no_weights_warns():
    scoring = {"f1": "f1", "hits": make_scorer(lambda true, predicted: np.mean(true == predicted))}
    with pytest.warns(UserWarning, match="'hits' does not support sample_weight"):
        result = compare(UNDOING, PLAIN, X, y, scoring=scoring, params={"sample_weight": WEIGHTS})
    truth, predicted, weights = first_fold(LogisticRegression(), result.record)
    assert [scores[1, 0] for scores in result.record.scores.values()] == approx(
        [f1_score(truth, predicted, sample_weight=weights), accuracy_score(truth, predicted)]
    )
    assert "Rows are weighted by sample_weight in F1." in words(result)


def test_an_own_score_method_that_takes_no_weights_warns():
    target, model = np.c_[y, np.arange(300) % 3], MultiOutputClassifier(PLAIN)
    with pytest.warns(UserWarning, match="does not support sample_weight"):
        compare(
            model, model, X, target, params={"sample_weight": WEIGHTS}, ttest_method="corrected"
        )


def test_a_split_with_no_weight_is_refused_by_its_cause():
    comparator = ModelComparator(UNDOING, PLAIN, cv=KFold(5))
    with pytest.raises(ValueError, match="sample_weight is 0 on every test row of 2 splits"):
        comparator.fit(X, y, sample_weight=WEIGHTS * (np.arange(300) >= 120))
