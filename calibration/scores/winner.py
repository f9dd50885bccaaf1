"""What the leader is expected to score, against what the model that leads really scores.

Optimism is the mean excess over that, in standard deviations of one model's score.
"""

import zlib
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from scipy.stats import norm
from sklearn.model_selection import RepeatedStratifiedKFold

from sklcompare import compare_scores, rank_predictions

from .. import worlds
from ..cv import learners, quick
from ..outcomes import EVERY_CODE
from ..tables import tally

N_DATA_SETS = 400


def held_out(rng, handicaps, n_rows=500):
    """Draw accuracies from 0.8 down, where the models share a third of their answers' noise."""
    y = rng.integers(2, size=n_rows)
    noise = rng.normal(size=n_rows) + np.sqrt(2) * rng.normal(size=(len(handicaps), n_rows))
    accuracies = 0.8 - 0.06 * handicaps
    is_right = noise / np.sqrt(3) < norm.ppf(accuracies)[:, np.newaxis]
    predictions = dict(enumerate(np.where(is_right, y, 1 - y)))
    return rank_predictions(y, predictions, accept=EVERY_CODE), accuracies


def cross_validated(rng, handicaps, n_rows=200, n_repeats=5):
    """Rank nearest centroids by their fold scores, as a search's are. Each has its own features."""
    blocks, y, _ = worlds.classes(rng, n_rows, n_blocks=len(handicaps))
    spreads = 1 + 0.5 * handicaps
    blocks += np.sqrt(spreads**2 - 1)[:, np.newaxis, np.newaxis] * rng.normal(size=blocks.shape)
    cv = RepeatedStratifiedKFold(n_repeats=n_repeats, random_state=int(rng.integers(2**31)))
    test = np.array([np.isin(np.arange(n_rows), rows) for _, rows in cv.split(y, y)])
    scores = [quick.accuracy(y, learners.centroid(X, y, ~test), test) for X in blocks]
    board = compare_scores(dict(enumerate(scores)), n_folds=5, accept=EVERY_CODE)
    return board, np.array([true_accuracy(spread, 0.8 * n_rows) for spread in spreads])


def true_accuracy(spread, n_training):
    """Return the nearest centroid's expected accuracy, to first order in 1 over `n_training`."""
    distance = 1.5 / spread
    return norm.cdf(
        distance / 2 / np.sqrt(1 + 4 * worlds.N_INFORMATIVE / (n_training * distance**2))
    )


def cross_validated_once(rng, handicaps):
    return cross_validated(rng, handicaps, n_repeats=1)


class Scenario(NamedTuple):
    title: str
    world: Callable
    handicaps: np.ndarray  # of each candidate, from 0 for the best to 1


SCENARIOS = [
    Scenario(f"{setting}, {n} {kind}", world, np.linspace(0, worst, n))
    for setting, world in [
        ("Held out", held_out),
        ("5 repeats of 5 folds", cross_validated),
        ("5 folds", cross_validated_once),
    ]
    for kind, worst in [("equal", 0), ("spread", 1)]
    for n in (2, 10, 100)
]


def run(scenario, count=N_DATA_SETS):
    rng = np.random.default_rng(zlib.crc32(scenario.title.encode()))
    flags, excess, firsts = [], [], []
    for _ in range(count):
        board, truths = scenario.world(rng, scenario.handicaps)
        truth, own = truths[board.leader.index], board.model_scores[board.leader.name][board.metric]
        scores = {"coverage": board.expected_score, "own_coverage": own}
        flags.append({key: score.low <= truth <= score.high for key, score in scores.items()})
        excess.append([score.value - truth for score in scores.values()])
        firsts.append(board.model_scores["0"][board.metric].value)
    optimism, own_optimism = (np.mean(excess, axis=0) / np.std(firsts)).tolist()
    return tally(flags) | {"optimism": optimism, "own_optimism": own_optimism}
