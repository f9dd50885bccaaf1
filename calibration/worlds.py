"""Data sets with two blocks of features, drawn independently from one distribution.

A model that sees the first block is then exactly as good as its twin that sees the second.
Each function returns the blocks, shaped (2, n_rows, n_features), the target and any groups.
"""

from functools import cache

import numpy as np
from sklearn import datasets
from sklearn.preprocessing import scale

N_INFORMATIVE = 5


def classes(rng, n_rows, shares=(0.5, 0.5), n_features=N_INFORMATIVE, distance=1.5):
    """Draw normal clouds whose centres all lie `distance` apart."""
    y = rng.choice(len(shares), n_rows, p=shares)
    centres = np.zeros((len(shares), n_features))
    if len(shares) == 2:
        centres[1, :N_INFORMATIVE] = distance / np.sqrt(N_INFORMATIVE)
    else:
        np.fill_diagonal(centres, distance / np.sqrt(2))
    return centres[y] + rng.normal(size=(2, n_rows, n_features)), y, None


def grouped(rng, n_groups):
    """Draw groups of 5 to 25 rows. Each shifts each class's cloud, in each block separately."""
    groups = np.repeat(np.arange(n_groups), rng.integers(5, 26, n_groups))
    blocks, y, _ = classes(rng, len(groups), distance=2)
    effects = rng.normal(size=(2, n_groups, 2, N_INFORMATIVE))
    return (blocks + effects[:, groups, y]) / np.sqrt(2), y, groups


def regression(rng, n_rows):
    y = rng.normal(size=n_rows)
    return 0.5 * y[:, np.newaxis] + rng.normal(size=(2, n_rows, N_INFORMATIVE)), y, None


def real(rng, n_rows, name):
    """Draw each block with replacement from a whole data set's rows of the right label."""
    X, labels = _load(name)
    y = rng.choice(labels, n_rows)
    rows = np.empty((2, n_rows), int)
    for label in np.unique(y):
        rows[:, y == label] = rng.choice(np.flatnonzero(labels == label), (2, sum(y == label)))
    return X[rows], y, None


@cache
def _load(name):
    X, y = getattr(datasets, f"load_{name}")(return_X_y=True)
    return scale(X), y


def predictions_at(rng, y, precision, recall):
    """Draw predictions with this precision and recall, where a tenth of the rows is positive."""
    false_positive_rate = recall * (1 - precision) / precision / 9
    return rng.random(len(y)) < np.where(y, recall, false_positive_rate)
