"""Small models that ask of their data what those of other packages do."""

import numpy as np
import pandas as pd
from scipy.stats import kendalltau
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin, clone
from sklearn.linear_model import Ridge
from sklearn.metrics import make_scorer, recall_score

from tests.helpers import TARGET

LEVELS = np.array([0.1, 0.5, 0.9])
GRADES = pd.Series(pd.qcut(TARGET, 3, labels=["low", "mid", "high"]))
EVENTS = np.rec.fromarrays([np.arange(120) % 5 > 0, np.exp(TARGET / 9)], names="event,time")
EVENTS = np.asarray(EVENTS)


def column_loss(true, predicted):
    return abs(true - predicted.reshape(-1, 1)).mean()


def pinball(true, predicted):
    gaps = np.column_stack([np.ravel(true) - predicted[:, level] for level in range(3)])
    return np.maximum(LEVELS * gaps, (LEVELS - 1) * gaps).mean()


class Quantiles(RegressorMixin, BaseEstimator):
    """Predicts three quantiles of one target, as a booster can."""

    def __init__(self, alpha=1.0):
        self.alpha = alpha

    def fit(self, X, y):
        self.centre_ = Ridge(self.alpha).fit(X, y)
        self.offsets_ = np.quantile(y - self.centre_.predict(X), LEVELS)
        return self

    def predict(self, X):
        return self.centre_.predict(X)[:, np.newaxis] + self.offsets_


class Ordinal(ClassifierMixin, BaseEstimator):
    """Reads the order of the labels from a categorical target."""

    def fit(self, X, y):
        self.classes_ = np.asarray(y.cat.categories)
        self.ranks_ = Ridge().fit(X, y.cat.codes)
        return self

    def predict(self, X):
        return self.classes_[self.ranks_.predict(X).round().clip(0, 2).astype(int)]


class Untagged(BaseEstimator):
    """A model whose tags name no task, as when its mixin comes after BaseEstimator."""

    def __init__(self, model):
        self.model = model

    def fit(self, X, y):
        self.model_ = clone(self.model).fit(X, y)
        return self

    @property
    def classes_(self):
        return self.model_.classes_

    def predict(self, X):
        return self.model_.predict(X)

    def predict_proba(self, X):
        return self.model_.predict_proba(X)

    def score(self, X, y):
        return self.model_.score(X, y)


class Hazards(BaseEstimator):
    """A survival model: its target is structured, and it predicts a risk."""

    def __init__(self, n_features=6):
        self.n_features = n_features

    def fit(self, X, y):
        seen = y["event"]
        self.model_ = Ridge().fit(X[seen, : self.n_features], -np.log(y["time"][seen]))
        return self

    def predict(self, X):
        return self.model_.predict(X[:, : self.n_features])

    def score(self, X, y):
        seen = y["event"]
        return kendalltau(-y["time"][seen], self.predict(X)[seen]).statistic


def recall_less_false_alarms(true, predicted):
    return recall_score(true, predicted) - np.sum((true == 0) & (predicted == 1)) / len(true)


def accuracy_less_size(model, X, y):
    return np.mean(model.predict(X) == y) - np.sum(y == 1) / 1000 - model.n_features_in_ / 1000


def log_likelihood(model, X, y):
    return np.mean(np.maximum(model.predict_log_proba(X)[np.arange(len(y)), y], -9))


# Right on flat arrays. On a column, some or all of each is wrong, with no error.
MISREADING_SCORERS = [make_scorer(recall_less_false_alarms), accuracy_less_size, log_likelihood]
