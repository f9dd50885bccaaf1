"""Scores of labels where many rows lie near the threshold, which hang on the training sample.

So two truths differ here: the score of the model that is fitted on the sample, and the recipe's
mean over all samples.
"""

import zlib
from functools import partial
from typing import NamedTuple

import numpy as np
from scipy.special import expit
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import accuracy_score, f1_score, recall_score

from sklcompare import ModelComparator

from ..outcomes import EVERY_CODE, has_winner
from ..tables import tally
from ..worlds import OnBlock

N_DATA_SETS, N_TRUE_FITS, N_FRESH = 200, 400, 50_000
EFFECTS = np.array([0.3, 0.5, 1, 0.7])
WEAK, MIDDLING, STRONG = 0.25, 0.5, 1.0
RARE, EVEN = -1.3, -0.2  # intercepts, with which about 22% and 45% of the rows are positive
METRICS = {
    "specificity": partial(recall_score, pos_label=0),
    "accuracy": accuracy_score,
    "f1": f1_score,
}


class Scenario(NamedTuple):
    title: str
    size: int
    strength: float
    metric: str = "specificity"
    intercept: float = RARE
    threshold: float | None = 0.2  # None leaves the labels to `predict`
    same_share: bool = False  # whether all samples hold the same share of positives
    # A threshold for B at which the recipes' mean scores are equal, solved for on 1,500 samples.
    equal_at: float | None = None


SCENARIOS = [
    Scenario("Specificity at 0.2, weak features", 400, WEAK),
    Scenario("Specificity at 0.2, weak features, 2,500 rows", 2500, WEAK),
    Scenario("Specificity at 0.2, weak features, same share", 400, WEAK, same_share=True),
    Scenario("Specificity at 0.2, strong features", 400, STRONG),
    Scenario("Accuracy at 0.2, weak features", 400, WEAK, "accuracy"),
    Scenario("Accuracy, weak features", 400, WEAK, "accuracy", EVEN, None),
    Scenario("F1, weak features", 400, WEAK, "f1", EVEN, None),
    Scenario("F1, middling features, 1,500 rows", 1500, MIDDLING, "f1", EVEN, None),
    Scenario("Specificity at 0.2, weak features, equal recipes", 400, WEAK, equal_at=0.2124),
    Scenario("F1, weak features, equal recipes", 400, WEAK, "f1", EVEN, None, equal_at=0.4624),
]


class WeakerHalf(OnBlock):
    def predict_proba(self, X):
        return self.fitted_.predict_proba(self.columns(X))


def models():
    return LogisticRegression(), WeakerHalf(LogisticRegression(), 0)


def draw(rng, size, scenario, share=None):
    """Draw `size` rows, with exactly this `share` of positives if one is given."""
    if share is not None:
        X, y = draw(rng, 4 * size, scenario)
        n_positive = round(share * size)
        rows = np.r_[np.flatnonzero(y)[:n_positive], np.flatnonzero(1 - y)[: size - n_positive]]
        rng.shuffle(rows)
        return X[rows], y[rows]
    X = rng.normal(size=(size, len(EFFECTS)))
    chances = expit(scenario.intercept + scenario.strength * X @ EFFECTS)
    return X, (rng.random(size) < chances).astype(int)


def run(scenario, count=N_DATA_SETS):
    rng = np.random.default_rng(zlib.crc32(scenario.title.encode()))
    metric, threshold = scenario.metric, scenario.threshold
    cut_of_a = threshold or 0.5
    cuts = {"A": cut_of_a, "B": scenario.equal_at or cut_of_a}
    fresh, labels = draw(rng, N_FRESH, scenario)
    share = labels.mean() if scenario.same_share else None

    def truths(X, y):
        """Return A's score and its lead over B, once both are fitted on these rows."""
        a, b = (
            METRICS[metric](labels, model.fit(X, y).predict_proba(fresh)[:, 1] >= cut)
            for model, cut in zip(models(), cuts.values(), strict=True)
        )
        return a, a - b

    samples = (draw(rng, round(0.8 * scenario.size), scenario, share) for _ in range(N_TRUE_FITS))
    of_recipe, flags = np.mean([truths(*sample) for sample in samples], axis=0), []
    wrong_verdict = "b_better" if of_recipe[1] > 0 else "a_better"
    given = cuts if scenario.equal_at else threshold
    options = {"scoring": metric, "threshold": given, "accept": EVERY_CODE}
    for seed in range(count):
        X, y = draw(rng, scenario.size, scenario, share)
        comparator = ModelComparator(*models(), names=("A", "B"), random_state=seed, **options)
        result = comparator.fit(X, y).result_
        intervals = {"own": result.model_scores["A"][metric], "difference": result.ttest}
        covered = {
            f"{name}_{kind}": interval.low <= truth <= interval.high
            for kind, values in (("fitted", truths(X, y)), ("recipe", of_recipe))
            for (name, interval), truth in zip(intervals.items(), values, strict=True)
        }
        if scenario.equal_at:
            flags.append(covered | {"false_alarm": has_winner(result)})
        else:
            flags.append(covered | {"wrong_winner": result.verdict == wrong_verdict})
    return tally(flags)
