"""Wilcoxon's signed-rank test with Pratt's zeros, and the Hodges-Lehmann estimate."""

import math
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from scipy.special import ndtr, ndtri

from .._validation import Array
from .ranks import doubled_midranks

MAX_EXACT = 200  # differences; beyond them the null is taken as normal


class Tails(NamedTuple):
    """The one-sided p-values of differences lying above 0, and below it."""

    above: Array
    below: Array

    @property
    def two_sided(self) -> Array:
        pvalues: Array = np.minimum(2 * np.minimum(self.above, self.below), 1.0)
        return pvalues


def signed_rank_tails(differences: Array, slack: Array) -> Tails:
    """Test each row. A difference is known to within its `slack`, and NaN is left out."""
    left_out = np.isnan(differences)
    unsigned = left_out | (abs(differences) <= slack)
    # What is left out sorts after the infinities, so that it moves no rank.
    sizes = np.where(unsigned, 0.0, np.minimum(abs(differences), np.finfo(float).max / 2))
    sizes[left_out] = np.inf
    order = np.argsort(sizes, axis=1)
    sizes, slack, signs = (
        np.take_along_axis(x, order, axis=1)
        for x in (sizes, np.where(unsigned, 0.0, slack), np.where(unsigned, 0.0, differences))
    )
    ranks = doubled_midranks(sizes, slack) * (signs != 0)
    total, positive = ranks.sum(axis=1), (ranks * (signs > 0)).sum(axis=1)

    # Doubling the ranks doubles the continuity correction too.
    deviation = np.sqrt(np.square(ranks, dtype=float).sum(axis=1)) / 2
    with np.errstate(divide="ignore"):
        above = ndtr((total / 2 - positive + 1) / deviation)
        below = ndtr((positive - total / 2 + 1) / deviation)
    for row in np.flatnonzero(np.count_nonzero(~left_out, axis=1) <= MAX_EXACT):
        lower_half = _null_distribution(tuple(ranks[row, ranks[row] > 0].tolist()))
        negative = total[row] - positive[row]
        smaller = min(positive[row], negative)
        near, far = lower_half[smaller], 1 - (lower_half[smaller - 1] if smaller else 0.0)
        above[row], below[row] = (near, far) if smaller == negative else (far, near)
    return Tails(above=above, below=below)


@lru_cache(maxsize=64)
def _null_distribution(ranks: tuple[int, ...]) -> Array:
    """Return P(T <= t) up to the middle, where T adds each rank with a chance of a half."""
    counts = np.zeros(sum(ranks) // 2 + 1)
    counts[0], reach = 1, 1
    for rank in ranks:
        reach = min(reach + rank, len(counts))
        if rank < reach:
            counts[rank:reach] += counts[: reach - rank]
    return np.cumsum(counts / 2.0 ** len(ranks))


def hodges_lehmann(differences: Array, confidence_level: float) -> tuple[float, float, float]:
    """Return the median of the Walsh averages, and the two that end its interval."""
    if not (n := len(differences)):
        return 0.0, -math.inf, math.inf
    # A finite stand-in makes opposite infinities average to 0.
    largest = float(abs(differences[np.isfinite(differences)]).max(initial=0.0)) or 1.0
    ordered = np.sort(np.clip(differences, -8 * largest, 8 * largest))

    def average(place: int) -> float:
        value = _walsh_average(ordered, place)
        return value if abs(value) <= 2 * largest else math.copysign(math.inf, value)

    n_averages = n * (n + 1) // 2
    median = (average((n_averages - 1) // 2) + average(n_averages // 2)) / 2
    if not (depth := _interval_depth(n, tail=(1 - confidence_level) / 2)):
        return median, -math.inf, math.inf
    return median, average(depth - 1), average(n_averages - depth)


def _interval_depth(n: int, tail: float) -> int:
    """Count the values t whose P(T <= t), without ties, is under `tail`."""
    if n <= MAX_EXACT:
        return int(np.count_nonzero(_null_distribution(tuple(range(1, n + 1))) < tail))
    deviation = math.sqrt(n * (n + 1) * (2 * n + 1) / 24)
    return max(math.ceil(n * (n + 1) / 4 - 0.5 + deviation * float(ndtri(tail))), 0)


def _walsh_average(ordered: Array, place: int) -> float:
    """Select one of the sorted averages of all pairs i <= j, without listing them all."""
    rows = np.arange(len(ordered))
    # The partners of each i that remain in question run from its start to its stop.
    starts, stops = rows, np.full(len(ordered), len(ordered))
    low, high = ordered[0], ordered[-1]
    while (stops - starts).sum() > 4 * len(ordered) + 2000:
        middle = (low + high) / 2
        if not low < middle < high:  # all that remain are equal
            row = np.argmax(stops > starts)
            return float(ordered[row] + ordered[starts[row]]) / 2
        cuts = np.searchsorted(ordered, 2 * middle - ordered, "right").clip(starts, stops)
        if (n_below := (cuts - starts).sum()) > place:
            stops, high = cuts, middle
        else:
            starts, low, place = cuts, middle, place - n_below
        # Closing in on what remains ends the search at once among ties.
        alive = np.flatnonzero(stops > starts)
        low = max(low, (ordered[alive] + ordered[starts[alive]]).min() / 2)
        high = min(high, (ordered[alive] + ordered[stops[alive] - 1]).max() / 2)
    lengths = stops - starts
    partners = np.arange(lengths.sum()) + np.repeat(stops - lengths.cumsum(), lengths)
    return float(np.partition(np.repeat(ordered, lengths) + ordered[partners], place)[place]) / 2
