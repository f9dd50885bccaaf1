"""One scenario, run through the public API. A rate is kept as [count, data sets]."""

import warnings
import zlib

import numpy as np
from joblib import Parallel, delayed
from scipy.stats import ttest_rel
from sklearn import config_context
from sklearn.base import BaseEstimator, clone
from sklearn.utils import get_tags

from sklcompare import ComparisonWarning, ModelComparator, fscore_permutation_test

from .keeping import kept_results, write_tables
from .scenarios import SCENARIOS
from .tables import NULL, UNEQUAL, table
from .worlds import predictions_at

LEVEL = 0.05
NOISE = 1.25  # added to B's block for power; the features' own spread is about 1


class OnBlock(BaseEstimator):
    """A learner that sees one half of the columns. A pipeline would double the run time."""

    def __init__(self, learner, block):
        self.learner = learner
        self.block = block

    def fit(self, X, y):
        self.fitted_ = clone(self.learner).fit(np.hsplit(X, 2)[self.block], y)
        self.classes_ = getattr(self.fitted_, "classes_", None)
        return self

    def predict(self, X):
        return self.fitted_.predict(np.hsplit(X, 2)[self.block])

    def __sklearn_tags__(self):
        return get_tags(self.learner)


def compare(name, number, noise):
    scenario = SCENARIOS[name]
    rng = np.random.default_rng([zlib.crc32(name.encode()), number, noise > 0])
    blocks, y, groups = scenario.world(rng)
    blocks[1] += noise * rng.normal(size=blocks[1].shape)
    models = (OnBlock(scenario.learner, block) for block in (0, 1))
    comparator = ModelComparator(*models, random_state=rng, **scenario.options)
    with warnings.catch_warnings(action="ignore"), config_context(skip_parameter_validation=True):
        return comparator.fit(np.hstack(blocks), y, groups=groups).result_


def false_alarms(name, number):
    """Tell which tests call two equally good models different."""
    result = compare(name, number, noise=0)
    record = result.record
    alarms = {
        "verdict": result.verdict in ("a_better", "b_better"),
        "plain_ttest": ttest_rel(*record.scores[result.metric]).pvalue < LEVEL,
    }
    if result.fscore_test:
        truth = np.tile(record.y, result.fscore_test.n_repeats)
        stacked = fscore_permutation_test(
            truth, *record.predictions.reshape(2, -1), random_state=number
        )
        alarms["fscore"] = result.fscore_test.overall.pvalue < LEVEL
        alarms["stacked"] = stacked.overall.pvalue < LEVEL
    return alarms


def run_null(name, n_data_sets=1000, n_jobs=None):
    return _rates(Parallel(n_jobs)(delayed(false_alarms)(name, n) for n in range(n_data_sets)))


def run_unequal(name, n_data_sets=400, n_jobs=None):
    """Make B worse, and take the mean difference over all data sets as the true one."""
    results = Parallel(n_jobs)(delayed(compare)(name, n, NOISE) for n in range(n_data_sets))
    truth = float(np.mean([result.ttest.mean_difference for result in results]))

    def outcomes(result):
        low, high = result.ttest.interval()
        with warnings.catch_warnings(action="ignore", category=ComparisonWarning):
            with_rope = result.retest(rope=abs(truth) / 2)
        found = {
            "verdict_power": result.verdict == "a_better",
            "coverage": low <= truth <= high,
            "equivalent": with_rope.verdict == "equivalent",
        }
        if result.fscore_test:
            overall = result.fscore_test.overall
            found["fscore_power"] = overall.pvalue < LEVEL and overall.difference > 0
        return found

    return {"difference": round(truth, 4), **_rates(list(map(outcomes, results)))}


def run_held_out(n_data_sets=4000, n_rows=2000):
    """Test equal F1 scores that come from opposite precision and recall, with no folds."""
    rng, alarms = np.random.default_rng(0), []
    for _ in range(n_data_sets):
        y = rng.random(n_rows) < 0.1
        pair = predictions_at(rng, y, 0.9, 0.2), predictions_at(rng, y, 0.2, 0.9)
        alarms.append({"fscore": fscore_permutation_test(y, *pair).pvalues[True] < LEVEL})
    return _rates(alarms)


def _rates(flags):
    return {key: [sum(bool(row[key]) for row in flags), len(flags)] for key in flags[0]}


def run(name):
    if name == "held-out":
        return {"title": "Held out, precision and recall 0.9/0.2 against 0.2/0.9", **run_held_out()}
    rates = run_null(name, n_jobs=-1) | run_unequal(name, n_jobs=-1)
    return {"title": SCENARIOS[name].title, **rates}


def main(rerun=()):
    results = kept_results([*SCENARIOS, "held-out"], run, rerun=rerun)
    write_tables({"false_alarms": table(results, NULL), "power": table(results, UNEQUAL)})
