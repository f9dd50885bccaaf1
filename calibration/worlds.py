"""Data sets with several blocks of features, drawn independently from one distribution.

A model that sees one block is then exactly as good as its twin that sees another. Each function
returns the blocks, shaped (n_blocks, n_rows, n_features), the target, and keywords for `fit`.
"""

from functools import cache

import numpy as np
from scipy.signal import lfilter
from sklearn import datasets
from sklearn.base import BaseEstimator, clone
from sklearn.preprocessing import scale
from sklearn.utils import get_tags

N_INFORMATIVE = 5
NOISE = 1.25  # added to B's block for power; the features' own spread is about 1


class OnBlock(BaseEstimator):
    """A learner that sees one block of the columns. A pipeline would double the run time."""

    def __init__(self, learner, block, n_blocks=2):
        self.learner = learner
        self.block = block
        self.n_blocks = n_blocks

    def columns(self, X):
        return np.hsplit(X, self.n_blocks)[self.block]

    def fit(self, X, y):
        self.fitted_ = clone(self.learner).fit(self.columns(X), y)
        self.classes_ = getattr(self.fitted_, "classes_", None)
        return self

    def predict(self, X):
        return self.fitted_.predict(self.columns(X))

    def decision_function(self, X):
        return self.fitted_.decision_function(self.columns(X))

    def __sklearn_tags__(self):
        return get_tags(self.learner)


def classes(rng, n_rows, shares=(0.5, 0.5), n_features=N_INFORMATIVE, distance=1.5, n_blocks=2):
    """Draw normal clouds whose centres all lie `distance` apart."""
    y = rng.choice(len(shares), n_rows, p=shares)
    centres = np.zeros((len(shares), n_features))
    if len(shares) == 2:
        centres[1, :N_INFORMATIVE] = distance / np.sqrt(N_INFORMATIVE)
    else:
        np.fill_diagonal(centres, distance / np.sqrt(2))
    return centres[y] + rng.normal(size=(n_blocks, n_rows, n_features)), y, {}


def grouped(rng, n_groups):
    """Draw groups of 5 to 25 rows. Each shifts each class's cloud, in each block separately."""
    groups = np.repeat(np.arange(n_groups), rng.integers(5, 26, n_groups))
    blocks, y, _ = classes(rng, len(groups), distance=2)
    effects = rng.normal(size=(2, n_groups, 2, N_INFORMATIVE))
    return (blocks + effects[:, groups, y]) / np.sqrt(2), y, {"groups": groups}


def nearly_identical(rng, n_rows):
    """Draw blocks that differ only by a little noise of their own."""
    blocks, y, _ = classes(rng, n_rows)
    return blocks[0] + 0.1 * rng.normal(size=blocks.shape), y, {}


def uneven_spread(rng, n_rows, spread):
    """Draw one block for both. A wider class 1 favours neighbours over a straight boundary."""
    blocks, y, _ = classes(rng, n_rows)
    centres = y[:, np.newaxis] * 1.5 / np.sqrt(N_INFORMATIVE)
    block = centres + (blocks[0] - centres) * np.where(y, spread, 1)[:, np.newaxis]
    return np.array([block, block]), y, {}


def regression(rng, n_rows, n_blocks=2):
    y = rng.normal(size=n_rows)
    return 0.5 * y[:, np.newaxis] + rng.normal(size=(n_blocks, n_rows, N_INFORMATIVE)), y, {}


def skewed_classes(rng, n_rows):
    """Draw log-normal features, as amounts and counts are, for a rarer class 1."""
    blocks, y, _ = classes(rng, n_rows, shares=(0.7, 0.3))
    return np.exp(blocks), y, {}


def wide_regression(rng, n_rows, n_features=25):
    """Draw a target with heavy tails, and features of which most are noise."""
    y = rng.standard_t(3, n_rows)
    blocks = rng.normal(size=(2, n_rows, n_features))
    blocks[..., :N_INFORMATIVE] += 0.5 * y[:, np.newaxis]
    return blocks, y, {}


def autoregression(rng, correlation, n_times, *shape):
    """Draw series of variance 1 along the first axis, with this autocorrelation at lag 1."""
    shocks = rng.normal(size=(n_times, *shape))
    shocks[1:] *= np.sqrt(1 - correlation**2)
    return lfilter([1], [1, -correlation], shocks, axis=0)


def series(rng, n_rows, correlation):
    """Draw `regression` in time: the target and each feature's noise are autocorrelated."""
    y = autoregression(rng, correlation, n_rows)
    noise = autoregression(rng, correlation, n_rows, 2, N_INFORMATIVE).swapaxes(0, 1)
    return 0.5 * y[:, np.newaxis] + noise, y, {}


def dated_series(rng, n_rows, correlation):
    blocks, y, _ = series(rng, n_rows, correlation)
    return blocks, y, {"times": np.arange(n_rows)}


def dated_classes(rng, n_rows, correlation):
    blocks, y, keywords = dated_series(rng, n_rows, correlation)
    return blocks, (y > 0).astype(int), keywords


def panel(rng, n_rows, correlation, n_series=10):
    """Stack several series, half of whose variance is one series that they all share."""
    n_times = n_rows // n_series
    shared_blocks, shared_y, _ = series(rng, n_times, correlation)
    own = [series(rng, n_times, correlation) for _ in range(n_series)]
    blocks = np.concatenate([shared_blocks + blocks for blocks, _, _ in own], axis=1)
    y = np.concatenate([shared_y + y for _, y, _ in own])
    return blocks / np.sqrt(2), y / np.sqrt(2), {"times": np.tile(np.arange(n_times), n_series)}


def real(rng, n_rows, name):
    """Draw each block with replacement from a whole data set's rows of the right label."""
    X, labels = _load(name)
    y = rng.choice(labels, n_rows)
    rows = np.empty((2, n_rows), int)
    for label in np.unique(y):
        rows[:, y == label] = rng.choice(np.flatnonzero(labels == label), (2, sum(y == label)))
    return X[rows], y, {}


@cache
def _load(name):
    X, y = getattr(datasets, f"load_{name}")(return_X_y=True)
    return scale(X), y


def predictions_at(rng, y, precision, recall):
    """Draw predictions with this precision and recall, where a tenth of the rows is positive."""
    false_positive_rate = recall * (1 - precision) / precision / 9
    return rng.random(len(y)) < np.where(y, recall, false_positive_rate)
