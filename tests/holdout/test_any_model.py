"""Fitted models are scored as their scorer would score them, on the user's own target."""

import numpy as np
import pandas as pd
import polars as pl
import pytest
from pytest import approx
from sklearn import config_context
from sklearn.compose import make_column_transformer
from sklearn.datasets import make_friedman1
from sklearn.dummy import DummyClassifier
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.metrics import get_scorer, make_scorer
from sklearn.model_selection import GridSearchCV
from sklearn.multioutput import MultiOutputClassifier
from sklearn.naive_bayes import GaussianNB
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.tree import DecisionTreeClassifier

from sklcompare import ComparisonWarning, compare_fitted, compare_predictions, load, rank_fitted
from tests.helpers import TARGET, X3, X, y, y3
from tests.stand_ins import (
    EVENTS,
    GRADES,
    MISREADING_SCORERS,
    Hazards,
    Ordinal,
    Quantiles,
    column_loss,
    pinball,
)

QUICK = {"n_resamples": 50, "random_state": 0}


def compared_as_by_the_scorer(a, b, X, y, scoring=None):
    """Fit on the even rows, and compare on the odd ones."""
    models = [model.fit(X[::2], y[::2]) for model in (a, b)]
    result = compare_fitted(*models, X[1::2], y[1::2], scoring=scoring, **QUICK)
    score = scoring or (lambda model, X, y: model.score(X, y))
    expected = [score(model, X[1::2], y[1::2]) for model in models]
    assert [result.ttest.mean_a, result.ttest.mean_b] == approx(expected)
    return result


def test_a_loss_that_needs_a_column_gets_one():
    features, target = make_friedman1(400, random_state=0)
    column, scoring = target[:, np.newaxis], make_scorer(column_loss, greater_is_better=False)
    result = compared_as_by_the_scorer(a := Ridge(100), b := Ridge(), features, column, scoring)
    assert (result.verdict, result.a_not_worse) == ("b_better", False)
    predictions = (model.predict(features[1::2]) for model in (a, b))
    given = compare_predictions(column[1::2], *predictions, scoring=scoring, **QUICK)
    assert given.ttest.interval() == approx(result.ttest.interval())


@pytest.mark.parametrize("hold", [np.array, pd.DataFrame, pl.DataFrame, np.ndarray.tolist])
def test_a_loss_that_would_broadcast_against_a_column_pairs_the_rows(hold):
    scoring = make_scorer(lambda true, predicted: -np.mean(np.abs(true - predicted)))
    predictions = TARGET + X[:, 0], TARGET + X[:, 1]
    result = compare_predictions(
        hold(TARGET[:, np.newaxis]), *predictions, scoring=scoring, **QUICK
    )
    assert result.ttest.mean_a == approx(-abs(X[:, 0]).mean())


@pytest.mark.parametrize("hold", [np.array, pd.DataFrame])
@pytest.mark.parametrize("scorer", MISREADING_SCORERS)
def test_a_scorer_that_partly_misreads_or_cannot_be_tried_scores_as_on_arrays(scorer, hold):
    models = [GaussianNB(var_smoothing=x).fit(X[::2], y[::2]) for x in (1e-9, 1)]
    flat, column = (
        compare_fitted(*models, X, target, scoring=scorer, accept=["few_disagreements"], **QUICK)
        for target in (y, hold(y[:, np.newaxis]))
    )
    assert column.ttest.mean_a == approx(scorer(models[0], X, y))
    assert column.ttest.interval() == approx(flat.ttest.interval())


@pytest.mark.parametrize("hold", [np.array, lambda y: y[:, np.newaxis], pd.Series])
def test_quantiles(hold, tmp_path):
    class OfAnyShape(Quantiles):
        def fit(self, X, y):
            return super().fit(X, np.ravel(y))

    scoring, models = make_scorer(pinball, greater_is_better=False), (OfAnyShape(), OfAnyShape(1e4))
    result = compared_as_by_the_scorer(*models, X, hold(TARGET), scoring)
    assert (result.verdict, result.diagnostics) == ("a_better", ())
    board = rank_fitted(models, X[1::2], hold(TARGET)[1::2], scoring=scoring, **QUICK)
    board.save(tmp_path / "board")
    assert load(tmp_path / "board").compare(0, 1).ttest == result.ttest
    given = (model.predict(X[1::2]) for model in models)
    same = compare_predictions(TARGET[1::2], *given, scoring=scoring, **QUICK)
    assert same.ttest.interval() == approx(result.ttest.interval())


def test_quantiles_with_a_loss_that_was_not_negated_or_with_a_metric_of_one_number():
    models = Quantiles(1e4), Quantiles()
    with pytest.warns(ComparisonWarning, match="reversed_scorer"):
        assert compared_as_by_the_scorer(*models, X, TARGET, make_scorer(pinball)).withheld
    with pytest.raises(ValueError, match=r"has shape \(120, 3\)"):
        compare_fitted(*models, X, TARGET, scoring="r2")


def test_a_scorer_reads_the_order_of_the_categories():
    def grades_off(true, predicted):
        ranks = pd.Categorical(predicted, true.cat.categories).codes
        return -abs(true.cat.codes - ranks).mean()

    result = compared_as_by_the_scorer(
        Ordinal(), DummyClassifier(), X, GRADES, make_scorer(grades_off)
    )
    assert result.verdict == "a_better"


def test_a_scorer_reads_a_polars_frame_by_name():
    scoring = make_scorer(lambda true, predicted: -abs(true["a"] - predicted[:, 0]).mean())
    target = pl.DataFrame({"a": TARGET, "b": X[:, 0]})
    assert compared_as_by_the_scorer(Ridge(), Ridge(1e3), X, target, scoring).verdict == "a_better"


def test_survival_models_are_judged_by_their_own_score():
    assert compared_as_by_the_scorer(Hazards(6), Hazards(1), X, EVENTS).verdict == "a_better"


def test_several_outputs_of_three_labels():
    models = map(MultiOutputClassifier, (GaussianNB(), DummyClassifier()))
    target = np.c_[y3, (y3 + 1) % 3]
    assert compared_as_by_the_scorer(*models, X3, target).verdict == "a_better"


def test_fitted_searches_are_scored_by_their_own_metric():
    tree = DecisionTreeClassifier(random_state=0)
    searches = (GridSearchCV(tree, {"max_depth": [depth]}, scoring="roc_auc") for depth in (2, 4))
    assert compared_as_by_the_scorer(*searches, X, y).metric == "roc_auc"


def test_the_bootstraps_workers_get_the_callers_configuration():
    def on_a_copy(model, X, y):
        return get_scorer("accuracy")(model, X.copy(), y)

    frame = pd.DataFrame(X, columns=list("abcdef"))
    with config_context(transform_output="pandas"):
        models = [
            make_pipeline(
                StandardScaler(),
                make_column_transformer(("passthrough", names)),
                LogisticRegression(),
            ).fit(frame, y)
            for names in (list("abcdef"), ["a"])
        ]
        serial, parallel = (
            compare_fitted(*models, frame, y, scoring=on_a_copy, n_jobs=n, **QUICK) for n in (1, 2)
        )
    assert serial.ttest == parallel.ttest
