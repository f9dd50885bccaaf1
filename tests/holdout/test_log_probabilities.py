"""Scorers of ``predict_log_proba``, held to scikit-learn's own scores."""

import numpy as np
import pandas as pd
import pytest
from pytest import approx
from sklearn.dummy import DummyClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import make_scorer
from sklearn.naive_bayes import GaussianNB
from sklearn.tree import DecisionTreeClassifier

from sklcompare import RacingGridSearchCV, compare_fitted, compare_predictions, rank_fitted
from tests.helpers import X3, X, codes, compare, quietly, y, y3

pytestmark = pytest.mark.filterwarnings("ignore:divide by zero encountered in log")
QUICK = {"n_resamples": 30, "random_state": 0}
WORDS = np.array(["no", "yes"])[y]


def likelihood(true, logs, pos_label=1, floor=-np.inf):
    """The mean log-probability of the true label or, of two labels, on the positive rows."""
    true, logs = np.asarray(true), np.maximum(logs, floor)
    if true.ndim == 2:
        return logs[true == 1].mean()
    return (logs[true == pos_label] if logs.ndim == 1 else logs[range(len(true)), true]).mean()


def scorer_of(function=likelihood, **keywords):
    return make_scorer(function, response_method=["predict_log_proba"], **keywords)


def scores_of(result):
    return [result.ttest.mean_a, result.ttest.mean_b]


@pytest.mark.parametrize(
    ("X", "y", "keywords"),
    [(X, y, {}), (X, WORDS, {"pos_label": "no"}), (X, WORDS, {"pos_label": "yes"}), (X3, y3, {})],
)
def test_the_scores_are_scikit_learns(X, y, keywords):
    models, scorer = [LogisticRegression().fit(X, y), GaussianNB().fit(X, y)], scorer_of(**keywords)
    far = 40 * X  # where some probabilities round to 0, and their logarithms do not
    assert (models[1].predict_log_proba(far) < -800).any()
    for a, data in ((models[0], X), (GaussianNB(var_smoothing=0.5).fit(X, y), far)):
        expected = [scorer(model, data, y) for model in (a, models[1])]
        given = [{"predict_log_proba": m.predict_log_proba(data)} for m in (a, models[1])]
        with quietly():
            fitted = compare_fitted(a, models[1], data, y, scoring=scorer, **QUICK)
            predicted = compare_predictions(y, *given, scoring=scorer, **QUICK)
        assert scores_of(fitted) == scores_of(predicted) == approx(expected)


@pytest.mark.parametrize("target", [y, y3[:120], np.column_stack([y, X[:, 0] > 0])])
def test_a_probability_of_zero_is_left_to_the_scorer(target):
    trees = [DecisionTreeClassifier(max_depth=n, random_state=0) for n in (3, 9)]
    models, scorer = [tree.fit(X[::2], target[::2]) for tree in trees], scorer_of(floor=-20)
    with quietly():
        board = rank_fitted(dict(enumerate(models)), X, target, scoring=scorer, **QUICK)
    found = {row.name: row.mean_score for row in board.rows}
    assert found == approx({str(n): scorer(model, X, target) for n, model in enumerate(models)})


@pytest.mark.parametrize("hold", [lambda x: x[:, 1], lambda x: pd.DataFrame(x)[[1, 0]]])
def test_one_column_or_named_columns_will_do(hold):
    models, scorer = [LogisticRegression().fit(X, y), GaussianNB().fit(X, y)], scorer_of()
    given = [hold(model.predict_log_proba(X)) for model in models]
    with quietly():
        result = compare_predictions(y, *given, scoring=scorer, **QUICK)
    assert scores_of(result) == approx([scorer(model, X, y) for model in models])


def test_what_are_no_log_probabilities_is_refused():
    chances = LogisticRegression().fit(X, y).predict_proba(X)
    with pytest.raises(ValueError, match="pred_b must hold logarithms"):
        compare_predictions(y, np.log(chances), chances, scoring=scorer_of())
    halved = {"predict_log_proba": np.log(chances / 2)}
    with pytest.raises(ValueError, match=r"pred_b\['predict_log_proba'\] .* add up to 1"):
        compare_predictions(y, np.log(chances), halved, scoring=scorer_of())


@pytest.mark.parametrize(("X", "y"), [(X, y), (X3, y3)])
def test_a_loss_that_is_not_negated_is_caught_on_every_door(X, y):
    loss = scorer_of(lambda true, logs: -likelihood(true, logs))
    models = DummyClassifier().fit(X, y), LogisticRegression().fit(X, y)
    with quietly():
        results = [
            compare_fitted(*models, X, y, scoring=loss, **QUICK),
            compare(DummyClassifier(), LogisticRegression(), X, y, scoring=loss),
        ]
    for result in results:
        assert "reversed_scorer" in codes(result)
        assert (result.verdict, result.a_not_worse) == ("inconclusive", False)
    with pytest.raises(ValueError, match="reversed_scorer"):
        RacingGridSearchCV(LogisticRegression(), {}, scoring=loss).fit(X, y)
