"""Simulated held-out sets. Each returns the truth, A's output and B's, and any groups.

With `unequal` false the two models are equally good in the population; otherwise A is better.
"""

from typing import NamedTuple

import numpy as np
from scipy.optimize import brentq
from scipy.signal import lfilter
from scipy.special import expit

from .worlds import predictions_at


class Sample(NamedTuple):
    y: np.ndarray | None  # None where the outputs are per-example scores
    a: np.ndarray
    b: np.ndarray
    groups: np.ndarray | None = None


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


def forecasts(rng, unequal, n_rows, autocorrelation):
    """Squared errors whose difference has the given autocorrelation at lag 1."""
    shocks = rng.normal(size=n_rows + 200) * np.sqrt(1 - autocorrelation**2)
    y = lfilter([1], [1, -autocorrelation], shocks)[200:]
    n_independent = n_rows * (1 - autocorrelation) / (1 + autocorrelation)
    biases = 1, -1 - _edge(n_independent, unequal, 5)
    return Sample(y, *(np.full(n_rows, float(bias)) for bias in biases))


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
