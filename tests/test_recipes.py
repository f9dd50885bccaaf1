"""The manual's recipes, run as they stand."""

import json
import re
import warnings
from pathlib import Path
from unittest.mock import Mock

import numpy as np
import pytest
from sklearn.naive_bayes import GaussianNB

from sklcompare import ComparisonWarning
from tests.helpers import X, codes, compare, y

DOCS = Path(__file__).parents[1] / "docs"


def run(page, heading, **names):
    section = (DOCS / page).read_text(encoding="utf-8").partition(f"\n## {heading}\n")[2]
    exec(re.search(r"```python\n(.*?)```", section, re.DOTALL)[1], names)
    return names


@pytest.mark.parametrize(
    "heading", ["Two feature sets", "Fit parameters for one model only", "Forecasts"]
)
def test_the_recipe_finds_the_better_model(heading):
    assert run("recipes.md", heading)["result"].verdict == "a_better"


def test_early_stopping_sees_no_test_row():
    class Booster(GaussianNB):
        def fit(self, X, y, eval_set):
            self.seen_ = np.vstack([X, eval_set[0][0]])
            return super().fit(X, y)

    def test_rows_seen(model, X, y):
        return np.isin(X[:, 0], model.booster_.seen_[:, 0]).sum()

    model = run("recipes.md", "Boosting with early stopping")["EarlyStopped"](Booster())
    result = compare(model, model, scoring={"auc": "roc_auc", "seen": test_rows_seen})
    assert result.ttest.mean_a > 0.7
    assert not result.record.scores["seen"].any()


def test_trackers_get_plain_data():
    recipe, result, tracker = run("recipes.md", "Logging to a tracker"), compare(), Mock()
    recipe["log_to_mlflow"](result, tracker)
    recipe["log_to_wandb"](result, tracker)
    for call in (tracker.log_metrics, tracker.log):
        assert call.call_args.args[0]["accuracy_low"] == result.ttest.low
    assert json.loads(json.dumps(tracker.log_dict.call_args.args[0]))["verdict"] == result.verdict


def test_the_filter_accepts_one_code_only():
    with warnings.catch_warnings():
        run(
            "reading.md", "Gating a release", warnings=warnings, ComparisonWarning=ComparisonWarning
        )
        assert "few_groups" in codes(compare(groups=np.arange(120) // 12))
        with pytest.raises(ComparisonWarning, match="duplicate_rows"):
            compare(X=np.r_[X, X], y=np.r_[y, y])
