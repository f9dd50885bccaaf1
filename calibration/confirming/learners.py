"""Learners that fit all splits at once, since scikit-learn's overhead would take hours.

Each takes X, y and training masks shaped (n_splits, n_rows), and returns an output for every
split and row: a prediction, or for two classes a margin that is positive for class 1.
"""

import numpy as np
from scipy.spatial.distance import cdist


def _class_means(X, y, train):
    members = [train * (y == label) for label in (0, 1)]
    return [rows @ X / np.maximum(rows.sum(axis=1, keepdims=True), 1) for rows in members]


def centroid(X, y, train, used=1):
    zero, one = _class_means(X, y, train)
    direction = (one - zero) * used
    return direction @ X.T - (direction * (one + zero) / 2).sum(axis=1, keepdims=True)


def selection(X, y, train, n_kept=5):
    """Fit the nearest centroid on the features with the largest F statistics."""
    zero, one = _class_means(X, y, train)
    n_rows = train.sum(axis=1, keepdims=True)
    variance = train @ X**2 / n_rows - (train @ X / n_rows) ** 2
    merit = (one - zero) ** 2 / variance
    return centroid(X, y, train, used=merit >= np.sort(merit, axis=1)[:, [-n_kept]])


def neighbours(X, y, train, k=1):
    nearest = np.argsort(cdist(X, X, "sqeuclidean"), axis=1)
    votes, n_found = np.zeros(train.shape, np.int16), np.zeros(train.shape, np.int16)
    for rank in nearest.T:
        counts = train[:, rank] & (n_found < k)
        votes += counts & (y[rank] == 1)
        n_found += counts
        if n_found.min() == k:
            break
    return votes - k / 2


def stump(X, y, train):
    """Cut where the Gini impurity is least, halfway between two training rows."""
    order, splits = np.argsort(X.T, axis=1), np.arange(len(train))
    used = train[:, order]  # (n_splits, n_features, n_rows), each feature sorted
    n_left, ones_left = used.cumsum(axis=2), (used & (y[order] == 1)).cumsum(axis=2)
    n_right, ones_right = n_left[..., -1:] - n_left, ones_left[..., -1:] - ones_left
    purity = ones_left**2 / np.maximum(n_left, 1) + ones_right**2 / np.maximum(n_right, 1)
    purity[~used | (n_right == 0)] = -1
    feature, place = np.unravel_index(purity.reshape(len(train), -1).argmax(axis=1), order.shape)
    best, values = (splits, feature, place), X.T[feature]
    below = values[splits, order[feature, place], np.newaxis]
    above = np.where(train & (values > below), values, np.inf).min(axis=1, keepdims=True)
    left, right = ones_left[best] / n_left[best], ones_right[best] / n_right[best]
    return np.where(values <= (below + above) / 2, left[:, np.newaxis], right[:, np.newaxis]) - 0.5


def ridge(X, y, train):
    X = np.column_stack([X, np.ones(len(X))])
    penalty = np.diag([1.0] * (X.shape[1] - 1) + [0.0])
    gram = (train @ (X[:, :, np.newaxis] * X[:, np.newaxis]).reshape(len(X), -1)).reshape(
        -1, *penalty.shape
    )
    return np.linalg.solve(gram + penalty, ((train * y) @ X)[..., np.newaxis])[..., 0] @ X.T


def accuracy(y, margins, test):
    return (((margins > 0) == y) & test).sum(axis=1) / test.sum(axis=1)


def f1(y, margins, test):
    predicted, true = (margins > 0) & test, (y == 1) & test
    sizes = predicted.sum(axis=1) + true.sum(axis=1)
    return 2 * (predicted & true).sum(axis=1) / np.maximum(sizes, 1)


def roc_auc(y, margins, test):
    """Take the margins to have no ties."""
    order = np.argsort(margins, axis=1)
    tested = np.take_along_axis(test, order, axis=1)
    ones, zeros = tested & (y[order] == 1), tested & (y[order] == 0)
    return (ones * zeros.cumsum(axis=1)).sum(axis=1) / (ones.sum(axis=1) * zeros.sum(axis=1))


def r2(y, predictions, test):
    centre = (test @ y / test.sum(axis=1))[:, np.newaxis]
    return 1 - (test * (y - predictions) ** 2).sum(axis=1) / (test * (y - centre) ** 2).sum(axis=1)
