"""Learners that fit all splits at once, since scikit-learn's overhead would take hours.

Each takes X, y and training masks shaped (n_splits, n_rows), and returns an output for every
split and row: a prediction, or for two classes a margin that is positive for class 1.
"""

from collections.abc import Callable
from functools import lru_cache, partial
from typing import NamedTuple

import numpy as np
from scipy.spatial.distance import cdist
from scipy.special import expit, logit
from sklearn.base import BaseEstimator
from sklearn.ensemble import GradientBoostingClassifier
from sklearn.feature_selection import SelectKBest
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier, KNeighborsRegressor, NearestCentroid
from sklearn.pipeline import make_pipeline
from sklearn.tree import DecisionTreeClassifier


class Learner(NamedTuple):
    fit_all: Callable
    twin: BaseEstimator  # what it stands for


class Centroid(NearestCentroid):
    """Ranks rows by plain distances, as it labels them; scikit-learn's scales the features."""

    def decision_function(self, X):
        return np.subtract(*cdist(self.centroids_, X, "sqeuclidean"))


def _class_means(X, y, train):
    members = [train * (y == label) for label in range(y.max() + 1)]
    return np.array([rows @ X / np.maximum(rows.sum(axis=1, keepdims=True), 1) for rows in members])


def centroid(X, y, train, used=1):
    means = _class_means(X, y, train) * used
    closeness = means @ X.T - (means**2).sum(axis=2, keepdims=True) / 2
    return closeness[1] - closeness[0] if len(means) == 2 else closeness.argmax(axis=0)


def selection(X, y, train, n_kept=5):
    """Fit the nearest centroid on the features with the largest F statistics."""
    zero, one = _class_means(X, y, train)
    n_rows = train.sum(axis=1, keepdims=True)
    variance = train @ X**2 / n_rows - (train @ X / n_rows) ** 2
    merit = (one - zero) ** 2 / variance
    return centroid(X, y, train, used=merit >= np.sort(merit, axis=1)[:, [-n_kept]])


@lru_cache(maxsize=2)  # the check asks again, for A and for B
def _nearest(data, n_rows):
    X = np.frombuffer(data).reshape(n_rows, -1)
    return np.argsort(cdist(X, X, "sqeuclidean"), axis=1)


def neighbours_mean(X, y, train, k):
    nearest = _nearest(X.tobytes(), len(X))
    totals, n_found = np.zeros(train.shape), np.zeros(train.shape, np.int16)
    for rank in nearest.T:
        counts = train[:, rank] & (n_found < k)
        totals += counts * y[rank]
        n_found += counts
        if n_found.min() == k:
            break
    return totals / k


def neighbours_vote(X, y, train, k):
    return neighbours_mean(X, y, train, k) - 0.5


def _is_left(values, below, train):
    """Cut halfway between the value `below` and that of the next training row."""
    above = np.where(train & (values > below), values, np.inf).min(axis=1, keepdims=True)
    return values <= (below + above) / 2


def tree(X, y, train, depth):
    """Cut where the Gini impurity is least."""
    if depth == 0:
        return (train @ y / np.maximum(train.sum(axis=1), 1))[:, np.newaxis] - 0.5
    order, splits = np.argsort(X.T, axis=1), np.arange(len(train))
    used = train[:, order]  # (n_splits, n_features, n_rows), each feature sorted
    n_left = used.cumsum(axis=2, dtype=np.int32)
    ones_left = (used & (y[order] == 1)).cumsum(axis=2, dtype=np.int32)
    n_right, ones_right = n_left[..., -1:] - n_left, ones_left[..., -1:] - ones_left
    purity = ones_left**2 / np.maximum(n_left, 1) + ones_right**2 / np.maximum(n_right, 1)
    purity[~used | (n_right == 0)] = -1
    feature, place = np.unravel_index(purity.reshape(len(train), -1).argmax(axis=1), order.shape)
    values = X.T[feature]
    below = values[splits, order[feature, place], np.newaxis]
    is_leaf = train.sum(axis=1, keepdims=True) < 2
    is_left = is_leaf | _is_left(values, below, train)
    left, right = (tree(X, y, train & side, depth - 1) for side in (is_left, ~is_left))
    return np.where(is_left, left, right)


def boosting(X, y, train, n_rounds, learning_rate):
    """Fit stumps to the gradient of the log loss, each leaf by one of Newton's steps."""
    order, splits = np.argsort(X.T, axis=1), np.arange(len(train))
    used = train[:, order]  # (n_splits, n_features, n_rows), each feature sorted
    n_train = train.sum(axis=1, keepdims=True)
    n_left = used.cumsum(axis=2)
    n_right = n_train[..., np.newaxis] - n_left
    # With centred residuals, a cut lowers the squared error by its left sum, squared, times this.
    weights = np.where(used & (n_right > 0), 1 / np.maximum(n_left * n_right, 1), 0)
    margins = logit(train @ y[:, np.newaxis] / n_train) + np.zeros(train.shape)
    for _ in range(n_rounds):
        chances = expit(margins)
        residuals, curvatures = train * (y - chances), train * chances * (1 - chances)
        centred = residuals - train * residuals.sum(axis=1, keepdims=True) / n_train
        gains = centred[:, order].cumsum(axis=2) ** 2 * weights
        feature, place = np.unravel_index(gains.reshape(len(train), -1).argmax(axis=1), order.shape)
        values = X.T[feature]
        is_left = _is_left(values, values[splits, order[feature, place], np.newaxis], train)
        for side in (is_left, ~is_left):
            step = (residuals * side).sum(axis=1) / (curvatures * side).sum(axis=1)
            margins += learning_rate * step[:, np.newaxis] * side
    return margins


def naive_bayes(X, y, train):
    likelihoods = []
    for label, means in enumerate(_class_means(X, y, train)):
        rows = train * (y == label)
        n_rows = rows.sum(axis=1, keepdims=True)
        variances = rows @ X**2 / n_rows - means**2
        distances = (1 / variances) @ X.T**2 - 2 * (means / variances) @ X.T
        constants = (means**2 / variances + np.log(variances)).sum(axis=1, keepdims=True)
        likelihoods.append(np.log(n_rows) - (distances + constants) / 2)
    return likelihoods[1] - likelihoods[0]


def _with_intercept(X, alpha):
    """Return the design matrix, and a penalty that spares its last column."""
    return np.column_stack([X, np.ones(len(X))]), np.diag([alpha] * X.shape[1] + [0.0])


def _gram(X, weights):
    return (X.T * weights[:, np.newaxis]) @ X


def ridge(X, y, train, alpha):
    X, penalty = _with_intercept(X, alpha)
    moments = ((train * y) @ X)[..., np.newaxis]
    return np.linalg.solve(_gram(X, train) + penalty, moments)[..., 0] @ X.T


def logistic(X, y, train):
    """Take Newton's steps until none matters."""
    X, penalty = _with_intercept(X, 1.0)
    coefficients, step = np.zeros((len(train), X.shape[1])), np.inf
    while np.max(np.abs(step)) > 1e-3:
        chances = expit(coefficients @ X.T)
        gradient = (train * (y - chances)) @ X - coefficients @ penalty
        hessian = _gram(X, train * chances * (1 - chances)) + penalty
        step = np.linalg.solve(hessian, gradient[..., np.newaxis])[..., 0]
        coefficients += step
    return coefficients @ X.T


CENTROID = Learner(centroid, Centroid())
SELECTION = Learner(selection, make_pipeline(SelectKBest(k=5), Centroid()))
ONE_NN = Learner(partial(neighbours_vote, k=1), KNeighborsClassifier(1))
FIVE_NN = Learner(partial(neighbours_vote, k=5), KNeighborsClassifier(5))
ONE_NN_REGRESSION = Learner(partial(neighbours_mean, k=1), KNeighborsRegressor(1))
FORTY_NN_REGRESSION = Learner(partial(neighbours_mean, k=40), KNeighborsRegressor(40))
STUMP = Learner(partial(tree, depth=1), DecisionTreeClassifier(max_depth=1))
SHALLOW_TREE = Learner(partial(tree, depth=2), DecisionTreeClassifier(max_depth=2))
BOOSTING = Learner(
    partial(boosting, n_rounds=20, learning_rate=0.3),
    GradientBoostingClassifier(n_estimators=20, learning_rate=0.3, max_depth=1),
)
NAIVE_BAYES = Learner(naive_bayes, GaussianNB(var_smoothing=0))
RIDGE = Learner(partial(ridge, alpha=1.0), Ridge())
HEAVY_RIDGE = Learner(partial(ridge, alpha=1000.0), Ridge(alpha=1000))
LOGISTIC = Learner(logistic, LogisticRegression(solver="newton-cholesky", tol=1e-8))
