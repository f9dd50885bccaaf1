"""Ranks that ignore rounding, and what the ranks of models over data sets say."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache

import numpy as np
from scipy.stats import friedmanchisquare, studentized_range

from .._validation import Array


@dataclass(frozen=True)
class FriedmanResult:
    """Friedman's test that all models rank alike, corrected for ties."""

    statistic: float
    pvalue: float


def doubled_midranks(ordered: Array, slack: Array) -> Array:
    """Return twice the ranks, which is whole, of rows that are sorted in ascending order.

    A value ties with all that lie within its own `slack` of it.
    """
    size = ordered.shape[1]
    reach_up = np.maximum.accumulate(ordered + slack, axis=1)
    reach_down = np.minimum.accumulate((ordered - slack)[:, ::-1], axis=1)[:, ::-1]
    apart = (reach_up[:, :-1] < ordered[:, 1:]) & (ordered[:, :-1] < reach_down[:, 1:])

    places = np.arange(1, size + 1)
    first, last = np.ones(ordered.shape, int), np.full(ordered.shape, size)
    first[:, 1:] = np.maximum.accumulate(np.where(apart, places[1:], 1), axis=1)
    last[:, :-1] = np.minimum.accumulate(np.where(apart, places[:-1], size)[:, ::-1], 1)[:, ::-1]
    doubled: Array = first + last
    return doubled


def rank_models(gains: Array, slack: Array) -> Array:
    """Rank each row from 1, for its highest value, with the mean rank for those that tie."""
    order = np.argsort(-gains, axis=1)
    ordered, ordered_slack = (np.take_along_axis(x, order, axis=1) for x in (-gains, slack))
    ranks = np.empty(gains.shape)
    np.put_along_axis(ranks, order, doubled_midranks(ordered, ordered_slack) / 2, axis=1)
    return ranks


def friedman_test(ranks: Array) -> FriedmanResult | None:
    if ranks.shape[1] < 3:
        return None
    if np.ptp(ranks.sum(axis=0)) == 0:  # scipy gives NaN where everything ties
        return FriedmanResult(statistic=0.0, pvalue=1.0)
    test = friedmanchisquare(*ranks.T)
    return FriedmanResult(statistic=float(test.statistic), pvalue=float(test.pvalue))


def nemenyi_difference(*, n_models: int, n_datasets: int, confidence_level: float) -> float:
    """Return the gap between two mean ranks beyond which Nemenyi's test separates them."""
    variance = n_models * (n_models + 1) / (12 * n_datasets)
    return _range_quantile(confidence_level, n_models) * math.sqrt(variance)


@cache
def _range_quantile(level: float, n_models: int) -> float:
    return float(studentized_range.ppf(level, n_models, math.inf))


def runs_without_difference(differs: Array) -> list[range]:
    """Find each maximal run of two or more neighbours among which no pair differs."""
    runs, stop = [], 0
    for start in range(len(differs)):
        earlier_stop, stop = stop, max(stop, start + 1)
        while stop < len(differs) and not differs[start:stop, stop].any():
            stop += 1
        if stop > max(earlier_stop, start + 1):
            runs.append(range(start, stop))
    return runs


def pairs_outside(runs: Sequence[range], differs: Array) -> list[tuple[int, int]]:
    """Find the pairs that do not differ, and yet share no run."""
    left_over = np.triu(~differs, 1)
    for run in runs:
        left_over[run.start : run.stop, run.start : run.stop] = False
    return [(first, second) for first, second in np.argwhere(left_over).tolist()]
