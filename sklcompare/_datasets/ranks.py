"""Ranks that ignore rounding, and the tests on them: Friedman's, Nemenyi's and Wilcoxon's.

Everything here works on plain arrays, for `pairs`, `benchmark` and `diagram`. Each value comes with
a tolerance within which it ties, so that 0.7 - 0.6 ranks level with 0.4 - 0.3. The definitions are
the table under "Many data sets" in docs/methods.md.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache, lru_cache
from typing import NamedTuple

import numpy as np
from scipy.special import ndtr, ndtri
from scipy.stats import friedmanchisquare, studentized_range

from .._typing import Array

# Beyond so many differences the signed-rank statistic is taken as normal, since its exact
# distribution takes time that grows as their cube. A judgement.
MAX_EXACT = 200

# These set only the speed of `_walsh_average`, and are judgements. A pivot comes from a sample of
# so many averages, at a quantile so far from the one sought.
PIVOT_SAMPLE = 5000
PIVOT_OFFSET = 0.01
# The search lists the averages that remain once they are down to so many for each difference, plus
# a fixed number.
LISTED_PER_DIFFERENCE, LISTED_ANYWAY = 4, 2000


@dataclass(frozen=True)
class FriedmanResult:
    """Friedman's test that all models rank alike, corrected for ties."""

    statistic: float
    pvalue: float


def doubled_midranks(ordered: Array, tolerances: Array) -> Array:
    """Return twice the midranks of rows that are sorted in ascending order.

    Doubling makes the mean rank of a tie a whole number. A value ties with all that lie within its
    own entry of `tolerances`.
    """
    size = ordered.shape[1]
    ties_up_to = np.maximum.accumulate(ordered + tolerances, axis=1)
    ties_down_to = np.minimum.accumulate((ordered - tolerances)[:, ::-1], axis=1)[:, ::-1]
    apart = (ties_up_to[:, :-1] < ordered[:, 1:]) & (ordered[:, :-1] < ties_down_to[:, 1:])

    # Twice a midrank is the first place of its run of ties plus the last.
    places = np.arange(1, size + 1)
    first, last = np.ones(ordered.shape, int), np.full(ordered.shape, size)
    first[:, 1:] = np.maximum.accumulate(np.where(apart, places[1:], 1), axis=1)
    last[:, :-1] = np.minimum.accumulate(np.where(apart, places[:-1], size)[:, ::-1], 1)[:, ::-1]
    doubled: Array = first + last
    return doubled


def rank_models(gains: Array, tolerances: Array) -> Array:
    """Rank each row from 1, for its highest value, with the mean rank for those that tie."""
    order = np.argsort(-gains, axis=1)
    ordered, ordered_tolerances = (
        np.take_along_axis(x, order, axis=1) for x in (-gains, tolerances)
    )
    ranks = np.empty(gains.shape)
    np.put_along_axis(ranks, order, doubled_midranks(ordered, ordered_tolerances) / 2, axis=1)
    return ranks


def friedman_test(ranks: Array) -> FriedmanResult | None:
    """Test ranks of shape (n_datasets, n_models); return None for only two models."""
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
    """Find each maximal run of two or more neighbours among which no pair differs.

    `differs` is a square matrix of flags, with the models in the order of their mean ranks. The
    runs are the diagram's bars.
    """
    runs, stop = [], 0
    for start in range(len(differs)):
        earlier_stop, stop = stop, max(stop, start + 1)
        while stop < len(differs) and not differs[start:stop, stop].any():
            stop += 1
        if stop > max(earlier_stop, start + 1):
            runs.append(range(start, stop))
    return runs


def pairs_outside(runs: Sequence[range], differs: Array) -> list[tuple[int, int]]:
    """Find the pairs that do not differ, and yet share no run: the diagram's dashed links."""
    left_over = np.triu(~differs, 1)
    for run in runs:
        left_over[run.start : run.stop, run.start : run.stop] = False
    return [(first, second) for first, second in np.argwhere(left_over).tolist()]


class Tails(NamedTuple):
    """The one-sided p-values of differences lying above 0, and below it."""

    above: Array
    below: Array

    @property
    def two_sided(self) -> Array:
        pvalues: Array = np.minimum(2 * np.minimum(self.above, self.below), 1.0)
        return pvalues


def signed_rank_tails(differences: Array, tolerances: Array) -> Tails:
    """Return the one-sided p-values of Wilcoxon's signed-rank test of each row.

    Both arrays have shape (n_tests, n_datasets). A difference within its tolerance of 0 is a zero,
    which is ranked and then dropped (Pratt 1959). NaN is left out altogether.
    """
    left_out = np.isnan(differences)
    unsigned = left_out | (abs(differences) <= tolerances)
    # What is left out sorts after the infinities, so that it moves no rank.
    sizes = np.where(unsigned, 0.0, np.minimum(abs(differences), np.finfo(float).max / 2))
    sizes[left_out] = np.inf
    order = np.argsort(sizes, axis=1)
    sizes, tolerances, signs = (
        np.take_along_axis(x, order, axis=1)
        for x in (sizes, np.where(unsigned, 0.0, tolerances), np.where(unsigned, 0.0, differences))
    )
    ranks = doubled_midranks(sizes, tolerances) * (signs != 0)
    total, positive = ranks.sum(axis=1), (ranks * (signs > 0)).sum(axis=1)

    # Every row gets the normal approximation first. Doubling the ranks doubles the continuity
    # correction too.
    deviation = np.sqrt(np.square(ranks, dtype=float).sum(axis=1)) / 2
    with np.errstate(divide="ignore"):
        above = ndtr((total / 2 - positive + 1) / deviation)
        below = ndtr((positive - total / 2 + 1) / deviation)
    # Short rows then get exact p-values. The null is symmetric, so its lower half gives both tails.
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
    # counts[t] is the number of subsets of the ranks so far that add up to t.
    counts = np.zeros(sum(ranks) // 2 + 1)
    counts[0], n_sums = 1, 1
    for rank in ranks:
        n_sums = min(n_sums + rank, len(counts))
        if rank < n_sums:
            counts[rank:n_sums] += counts[: n_sums - rank]
    return np.cumsum(counts / 2.0 ** len(ranks))


def hodges_lehmann(differences: Array, confidence_level: float) -> tuple[float, float, float]:
    """Return the median of the Walsh averages, and the two that end its interval.

    The Walsh averages are those of all pairs of differences, each also paired with itself. A
    difference is infinite against a missing score. With too few differences for the level, the
    interval is infinite.
    """
    if not (n := len(differences)):
        return 0.0, -math.inf, math.inf
    # A finite stand-in makes opposite infinities average to 0. With a finite difference it averages
    # at least 3.5 times the largest, which `average` tells from any real value.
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
    """Return how far in from each end of the sorted Walsh averages the interval's ends lie.

    That is the number of values t whose P(T <= t), without ties, is under `tail`.
    """
    if n <= MAX_EXACT:
        return int(np.count_nonzero(_null_distribution(tuple(range(1, n + 1))) < tail))
    deviation = math.sqrt(n * (n + 1) * (2 * n + 1) / 24)
    return max(math.ceil(n * (n + 1) / 4 - 0.5 + deviation * float(ndtri(tail))), 0)


def _walsh_average(ordered: Array, place: int) -> float:
    """Return the Walsh average at `place`, from 0, in their sorted order.

    There are too many to list on a large table. But the averages of one value with its partners
    rise as `ordered` does, so a binary search counts those under a pivot. Each round keeps the side
    that holds `place`, as quickselect does.
    """
    rows = np.arange(len(ordered))
    # The partners of each i that remain in question run from its start to its stop.
    starts, stops = rows, np.full(len(ordered), len(ordered))
    low, high = ordered[0], ordered[-1]
    while (stops - starts).sum() > LISTED_PER_DIFFERENCE * len(ordered) + LISTED_ANYWAY:
        middle = _pivot(ordered, starts, stops, place)
        if not low < middle < high:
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


def _pivot(ordered: Array, starts: Array, stops: Array, place: int) -> float:
    """Find an average just beside the one sought, from a sample (Floyd and Rivest 1975).

    It lies towards the middle, so that a cut there discards the larger side.
    """
    ends = (stops - starts).cumsum()
    picks = np.linspace(0, ends[-1] - 1, min(len(ordered), PIVOT_SAMPLE)).astype(np.int64)
    rows = np.searchsorted(ends, picks, "right")
    sums = ordered[rows] + ordered[stops[rows] - (ends[rows] - picks)]
    share = place / ends[-1]
    return float(np.quantile(sums, share + (PIVOT_OFFSET if share < 0.5 else -PIVOT_OFFSET))) / 2
