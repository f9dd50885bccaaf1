"""Simulated held-out sets. Each returns the truth, A's output and B's, and any groups.

With `unequal` false the two models are equally good in the population; otherwise A is better.
"""

import warnings
from functools import cache
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.optimize import brentq
from scipy.special import expit, ndtr, ndtri, softmax
from sklearn.datasets import load_digits
from sklearn.ensemble import RandomForestClassifier
from sklearn.exceptions import ConvergenceWarning
from sklearn.neural_network import MLPClassifier

from ..worlds import autoregression, predictions_at

N_SEEDS = 200


class Sample(NamedTuple):
    y: np.ndarray | None  # None where the outputs are per-example scores
    a: np.ndarray  # shaped (n_rows,), (n_rows, n_columns) or (n_runs, n_rows)
    b: np.ndarray
    groups: np.ndarray | None = None

    @property
    def has_runs(self):
        return self.a.ndim == 2 and len(self.a) != len(self.y)


def _edge(n_rows, unequal, size=6):
    """Return a handicap for B that shrinks with the rows, to keep the power off 0 and 1."""
    return size / np.sqrt(n_rows) if unequal else 0.0


def scores(rng, unequal, n_rows, n_positive=None, size=3):
    """Two correlated normal scores, each with an AUC near 0.88 unless handicapped."""
    y = rng.random(n_rows) < 0.5 if n_positive is None else np.arange(n_rows) < n_positive
    noise = (rng.normal(size=n_rows) + rng.normal(size=(2, n_rows))) / np.sqrt(2)
    gap = _edge(n_positive or n_rows / 2, unequal, size)
    return Sample(y, 1.7 * y + noise[0], (1.7 - gap) * y + noise[1])


def labels(rng, unequal, n_rows, n_positive=None):
    y, a, b, _ = scores(rng, unequal, n_rows, n_positive, size=5)
    threshold = 0.85 if n_positive is None else 1.8
    return Sample(y, a > threshold, b > threshold)


def probabilities(rng, unequal, n_rows):
    y, a, b, _ = scores(rng, unequal, n_rows)
    return Sample(y, expit(1.7 * (a - 0.85)), expit(1.7 * (b - 0.85)))


def few_disagreements(rng, unequal, n_rows):
    """The models differ on 2% of the rows."""
    y, draw = rng.random(n_rows) < 0.3, rng.random(n_rows)
    cut = 0.001 if unequal else 0.01
    both_wrong = draw > 0.9
    return Sample(
        y, y ^ (both_wrong | (draw < cut)), y ^ (both_wrong | (draw >= cut) & (draw < 0.02))
    )


def opposite_errors(rng, unequal, n_rows):
    y = rng.random(n_rows) < 0.1
    a = predictions_at(rng, y, 0.9, 0.28 if unequal else 0.2)
    return Sample(y, a, predictions_at(rng, y, 0.2, 0.9))


def five_classes(rng, unequal, n_rows):
    y = rng.choice(5, n_rows, p=[0.4, 0.3, 0.15, 0.1, 0.05])
    is_wrong = rng.random((2, n_rows)) < [[0.25], [0.25 + _edge(n_rows, unequal, 1.5)]]
    return Sample(y, *np.where(is_wrong, rng.integers(5, size=(2, n_rows)), y))


def five_columns(rng, unequal, n_rows):
    """Probabilities of five classes, from noise that the models partly share."""
    y = rng.choice(5, n_rows, p=[0.35, 0.25, 0.2, 0.1, 0.1])
    noise = (rng.normal(size=(n_rows, 5)) + rng.normal(size=(2, n_rows, 5))) / np.sqrt(2)
    skills = np.reshape([1.5, 1.5 - _edge(n_rows, unequal, 5)], (2, 1, 1))
    return Sample(y, *softmax(skills * np.eye(5)[y] + noise, axis=2))


def label_sets(rng, unequal, n_rows):
    """Ten labels, of 40% down to 3% of the rows. A row that is hard for a model is so in all."""
    y = rng.random((n_rows, 10)) < np.geomspace(0.4, 0.03, 10)
    skills = np.reshape([2.5, 2.5 - _edge(n_rows, unequal, 5)], (2, 1, 1))
    chances = expit(skills + rng.normal(size=(2, n_rows, 1)))
    return Sample(y, *(y ^ (rng.random((2, *y.shape)) > chances)))


def counts(rng, unequal, n_rows):
    """Poisson counts, and predictions of their mean with a log-normal error."""
    means = rng.lognormal(1, 0.7, n_rows)
    errors = rng.normal(size=(2, n_rows)) * [[0.3], [0.3 + _edge(n_rows, unequal, 2)]]
    return Sample(rng.poisson(means).astype(float), *(means * np.exp(errors)))


def three_outputs(rng, unequal, n_rows):
    y, a, b, _ = numbers(rng, unequal, 3 * n_rows)
    return Sample(*(values.reshape(n_rows, 3) * [1, 2, 4] for values in (y, a, b)))


def confidently_wrong(rng, unequal, n_rows, n_positive):
    """The models rank nearly alike, but one puts 3% of the positive rows last."""
    y, common, _, _ = scores(rng, False, n_rows, n_positive)
    outputs = common + 0.1 * rng.normal(size=(2, n_rows))
    is_lost = y & (rng.random((2, n_rows)) < [[0 if unequal else 0.03], [0.03]])
    return Sample(y, *np.where(is_lost, -9.0, outputs))


def numbers(rng, unequal, n_rows, tail_df=None):
    def draw(*shape):
        return rng.standard_t(tail_df, shape) if tail_df else rng.normal(size=shape)

    signal = 2 * rng.normal(size=n_rows)
    errors = draw(2, n_rows) * [[1], [1 + _edge(n_rows, unequal, 4)]]
    return Sample(signal + draw(n_rows), *(signal + errors))


def rare_huge_errors(rng, unequal, n_rows):
    """One row in 200 is 15 standard deviations out."""
    y, a, b, _ = numbers(rng, False, n_rows)
    is_huge = rng.random((2, n_rows)) < [[0 if unequal else 0.005], [0.005]]
    return Sample(y, *(np.array([a, b]) + 21 * is_huge))


def grouped(rng, unequal, n_groups):
    """Log-normal group sizes, and a skill that varies from group to group for each model."""
    sizes = np.ceil(rng.lognormal(2, 1, n_groups)).astype(int)
    groups = np.repeat(np.arange(n_groups), sizes)
    skill = 1.5 + 0.7 * rng.normal(size=(2, n_groups)) - [[0], [_edge(n_groups, unequal, 4)]]
    y = rng.random(len(groups)) < 0.5
    return Sample(y, *(y ^ (rng.random((2, len(y))) > expit(skill[:, groups]))), groups)


def _biased_forecasts(y, unequal, n_independent):
    """One forecast is too high and one too low, so their squared errors differ by 4 y."""
    biases = 1, -1 - _edge(n_independent, unequal, 5)
    return Sample(y, *(np.full(len(y), float(bias)) for bias in biases))


def forecasts(rng, unequal, n_rows, autocorrelation):
    """Squared errors whose difference has the given autocorrelation at lag 1."""
    n_independent = n_rows * (1 - autocorrelation) / (1 + autocorrelation)
    return _biased_forecasts(autoregression(rng, autocorrelation, n_rows), unequal, n_independent)


def streaks(rng, unequal, n_rows, autocorrelation):
    """Each model's mistakes come in streaks of its own."""
    y = rng.random(n_rows) < 0.5
    strain = autoregression(rng, autocorrelation, n_rows, 2)
    strain[:, 1] += _edge(n_rows, unequal, 12)
    return Sample(y, *(y ^ (strain.T > 0.8)))


def stores(rng, unequal, *, has_dates, by_store, n_days=50, n_stores=20):
    """A shock that all stores share on a day is a third of the variance."""
    y = (rng.normal(size=(n_days, 1)) + np.sqrt(2) * rng.normal(size=(n_days, n_stores))) / 3**0.5
    days = np.indices(y.shape)[0].astype("datetime64[D]")
    order = "F" if by_store else "C"
    sample = _biased_forecasts(y.ravel(order), unequal, 3 * n_days)
    return sample._replace(y=pd.Series(sample.y, days.ravel(order))) if has_dates else sample


def grades(rng, unequal, n_rows, share_differing=1.0):
    """Grades from 1 to 5. On the rows that cannot differ, B gets A's grade."""
    quality = 3.5 + 0.8 * rng.normal(size=n_rows) + 0.7 * rng.normal(size=(2, n_rows))
    quality[1] -= _edge(n_rows * share_differing, unequal, 3)
    a, b = np.clip(np.round(quality), 1, 5)
    return Sample(None, a, np.where(rng.random(n_rows) < share_differing, b, a))


def _expected_loss(probability, rate=0.05):
    return -rate * np.log(probability) - (1 - rate) * np.log1p(-probability)


TOO_LOW = 0.02
TOO_HIGH = brentq(lambda p: _expected_loss(p) - _expected_loss(TOO_LOW), 0.05, 0.5)


def rare_events(rng, unequal, n_rows):
    """Events at 5%. A's probability is too high and B's too low, for the same log loss."""
    return Sample(rng.random(n_rows) < 0.05, np.full(n_rows, TOO_HIGH), np.full(n_rows, TOO_LOW))


def rare_event_losses(rng, unequal, n_rows):
    """The log of the probability that each model gave to what happened."""
    y, a, b, _ = rare_events(rng, unequal, n_rows)
    return Sample(None, np.log(np.where(y, a, 1 - a)), np.log(np.where(y, b, 1 - b)))


def runs(rng, unequal, n_runs, spreads=(0.15, 0.15), failures=0.0, n_rows=1000, as_labels=True):
    """Scores whose noise is the row's, the system's and the run's, and a skill for each run.

    With `failures`, that share of B's runs is far worse, and the others make up for it.
    """
    y, common = rng.random(n_rows) < 0.5, rng.normal(size=n_rows)
    outputs = []
    for count, spread, handicap, share in zip(
        n_runs, spreads, (0, 0.4 * unequal), (0, failures), strict=True
    ):
        noise = (common + rng.normal(size=n_rows) + rng.normal(size=(count, n_rows))) / np.sqrt(3)
        skills = 1.7 - handicap + spread * rng.normal(size=(count, 1))
        if share:
            # Accuracy is Φ(skill / 2): mix a coin's with a better one, to the same mean.
            better = 2 * ndtri((ndtr(skills / 2) - share / 2) / (1 - share))
            skills = np.where(rng.random((count, 1)) < share, 0, better)
        outputs.append(skills * (y - 0.5) + noise)
    return Sample(y, *(output > 0 if as_labels else output for output in outputs))


@cache
def _trained(kind, n_training_rows):
    """Train on digits with each seed. Return the other digits, and each seed's predictions."""
    X, y = load_digits(return_X_y=True)
    order = np.random.default_rng(0).permutation(len(y))
    train, test, X = order[:n_training_rows], order[400:], X / 16
    model = {
        "forest": RandomForestClassifier(10),
        "network": MLPClassifier(16, learning_rate_init=0.01, max_iter=20),
    }[kind]
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        fitted = (model.set_params(random_state=n).fit(X[train], y[train]) for n in range(N_SEEDS))
        return y[test], np.array([each.predict(X[test]) for each in fitted])


def trained_runs(rng, unequal, kind, n_runs, n_rows=1000):
    """Two sets of seeds of one model; or else B was trained on fewer rows."""
    (y, a), (_, b) = _trained(kind, 400), _trained(kind, 250 if unequal else 400)
    seeds, rows = rng.permutation(N_SEEDS), rng.integers(len(y), size=n_rows)
    return Sample(y[rows], a[seeds[: n_runs[0]]][:, rows], b[seeds[-n_runs[1] :]][:, rows])


def equal_systems(rng, n_rows, share_positive=0.5, n_copies=0, n_systems=10):
    """Return the truth and each system's scores. The last `n_copies` are nearly the same."""
    y, own = rng.random(n_rows) < share_positive, rng.normal(size=(n_systems, n_rows))
    if n_copies:
        own[-n_copies:] = (rng.normal(size=n_rows) + 0.2 * own[-n_copies:]) / np.hypot(1, 0.2)
    return y, 1.7 * (y - 0.5) + (rng.normal(size=n_rows) + own) / np.sqrt(2)
