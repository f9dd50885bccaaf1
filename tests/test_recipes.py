"""The manual's recipes, run as they stand."""

import json
import re
from pathlib import Path
from unittest.mock import Mock

import numpy as np
import pytest
from sklearn.dummy import DummyClassifier
from sklearn.linear_model import Ridge
from sklearn.naive_bayes import GaussianNB

from sklcompare import compare_fitted
from tests.helpers import TARGET, X, compare, y

DOCS = Path(__file__).parents[1] / "docs"


def run(page, heading, **names):
    section = (DOCS / page).read_text(encoding="utf-8").partition(f"\n## {heading}\n")[2]
    exec(re.search(r"```python\n(.*?)```", section, re.DOTALL)[1], names)
    return names


@pytest.mark.parametrize(
    "heading",
    [
        "Two feature sets",
        "Fit parameters for one model only",
        "A cost for each customer",
        "A metric of a whole corpus",
        "Forecasts",
    ],
)
def test_the_recipe_finds_the_better_model(heading):
    assert run("recipes.md", heading)["result"].verdict == "a_better"


class LikeXGBoost(GaussianNB):
    def fit(self, X, y, eval_set, verbose=True):
        assert not verbose
        self.seen_ = np.vstack([X, eval_set[0][0]])
        return super().fit(X, y)


class LikeLightGBM(Ridge):
    def fit(self, X, y, eval_X, eval_y):
        self.seen_ = np.vstack([X, eval_X])
        return super().fit(X, y)


@pytest.mark.parametrize(
    ("booster", "target", "metric"), [(LikeXGBoost(), y, "roc_auc"), (LikeLightGBM(), TARGET, "r2")]
)
def test_early_stopping_sees_no_test_row(booster, target, metric):
    def test_rows_seen(model, X, y):
        return np.isin(X[:, 0], model.booster_.seen_[:, 0]).sum()

    model = run("recipes.md", "Boosting with early stopping")["EarlyStopped"](booster)
    result = compare(model, model, X, target, scoring={"main": metric, "seen": test_rows_seen})
    assert result.ttest.mean_a > 0.7
    assert not result.record.scores["seen"].any()


def test_trackers_get_plain_data():
    recipe, result, tracker = run("recipes.md", "Logging to a tracker"), compare(), Mock()
    recipe["log_to_mlflow"](result, tracker)
    recipe["log_to_wandb"](result, tracker)
    for call in (tracker.log_metrics, tracker.log):
        assert call.call_args.args[0]["accuracy_low"] == result.ttest.low
    assert json.loads(json.dumps(tracker.log_dict.call_args.args[0]))["verdict"] == result.verdict


def test_the_manuals_gate_fails_a_worse_model():
    good, bad = GaussianNB().fit(X, y), DummyClassifier(strategy="constant", constant=0).fit(X, y)
    names = {"compare_fitted": compare_fitted, "X_test": X, "y_test": y}
    run("decision.md", "The gate", new=good, old=bad, **names)
    with pytest.raises(AssertionError, match="DummyClassifier does not pass the gate"):
        run("decision.md", "The gate", new=bad, old=good, **names)
