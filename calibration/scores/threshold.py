"""Specificity at a threshold, which hangs on the training sample far more than most scores do.

So two truths differ here: the score of the model that is fitted on the sample, and the recipe's
mean over all samples.
"""

import zlib
from typing import NamedTuple

import numpy as np
from scipy.special import expit
from sklearn.linear_model import LogisticRegression

from sklcompare import ModelComparator

from ..outcomes import EVERY_CODE
from ..tables import tally
from ..worlds import OnBlock

N_DATA_SETS, N_TRUE_FITS, N_FRESH, THRESHOLD = 200, 400, 50_000, 0.2
INTERCEPT, EFFECTS = -1.3, np.array([0.3, 0.5, 1, 0.7])  # about 22% of the rows are positive


class Scenario(NamedTuple):
    title: str
    size: int
    strength: float


SCENARIOS = [
    Scenario("Weak features, 400 rows", 400, 0.25),
    Scenario("Weak features, 2,500 rows", 2500, 0.25),
    Scenario("Strong features, 400 rows", 400, 1.0),
]


class WeakerHalf(OnBlock):
    def predict_proba(self, X):
        return self.fitted_.predict_proba(self.columns(X))


def models():
    return LogisticRegression(), WeakerHalf(LogisticRegression(), 0)


def draw(rng, size, strength):
    X = rng.normal(size=(size, len(EFFECTS)))
    return X, (rng.random(size) < expit(INTERCEPT + strength * X @ EFFECTS)).astype(int)


def run(scenario, count=N_DATA_SETS):
    title, size, strength = scenario
    rng = np.random.default_rng(zlib.crc32(title.encode()))
    fresh, labels = draw(rng, N_FRESH, strength)
    negatives = fresh[labels == 0]

    def truths(X, y):
        """Return A's specificity and its lead over B, once both are fitted on these rows."""
        a, b = (np.mean(x.fit(X, y).predict_proba(negatives)[:, 1] < THRESHOLD) for x in models())
        return a, a - b

    samples = (draw(rng, round(0.8 * size), strength) for _ in range(N_TRUE_FITS))
    of_recipe, flags = np.mean([truths(*sample) for sample in samples], axis=0), []
    options = {"scoring": "specificity", "threshold": THRESHOLD, "accept": EVERY_CODE}
    for seed in range(count):
        X, y = draw(rng, size, strength)
        comparator = ModelComparator(*models(), names=("A", "B"), random_state=seed, **options)
        result = comparator.fit(X, y).result_
        intervals = {"own": result.model_scores["A"]["specificity"], "difference": result.ttest}
        flags.append(
            {
                f"{name}_{kind}": interval.low <= truth <= interval.high
                for kind, values in (("fitted", truths(X, y)), ("recipe", of_recipe))
                for (name, interval), truth in zip(intervals.items(), values, strict=True)
            }
        )
    return tally(flags)
