"""The rule, on scores that are given."""

import statistics

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pytest import approx
from scipy import stats

from sklcompare._search.race import run_race

FOUR = np.array(
    [
        [0.90, 0.88, 0.91, 0.89, 0.90, 0.92],
        [0.89, 0.89, 0.90, 0.91, 0.91, 0.91],
        [0.80, 0.79, 0.80, 0.80, 0.79, 0.82],
        [0.88, 0.86, 0.88, 0.87, 0.88, 0.89],
    ]
)


def race(scores, tolerance=0.0):
    """Return the splits run, the final means, and the batches of (candidate, split)."""
    batches = []

    def evaluate(rows, splits, n_to_come):
        batches.append(list(zip(rows.tolist(), splits.tolist(), strict=True)))
        assert n_to_come >= len(rows)
        return scores[rows, splits]

    _, n_run, means = run_race(evaluate, *scores.shape, tolerance)
    return n_run.tolist(), means, batches


@pytest.mark.parametrize(
    ("tolerance", "n_run", "winner"), [(0, [6, 6, 2, 3], 1), (0.03, [6, 3, 2, 2], 0)]
)
def test_a_race_worked_out_by_hand(tolerance, n_run, winner):
    found, means, _ = race(FOUR, tolerance)
    assert (found, means.argmax()) == (n_run, winner)
    assert means[2] == approx(0.9 - 0.095)  # the first candidate dropped it


def test_splits_go_out_together_where_nothing_is_decided():
    assert [len(batch) for batch in race(FOUR, 0.03)[2]] == [8, 2, 3]


def slow_race(scores, tolerance):
    n_splits, survivors = scores.shape[1], list(range(len(scores)))
    n_run = [n_splits] * len(scores)
    for n in range(2, n_splits):
        leader = max(survivors, key=lambda row: sum(scores[row, :n]))
        gaps = {row: (scores[leader, :n] - scores[row, :n]).tolist() for row in survivors}
        del gaps[leader]
        for row, gap in gaps.items():
            typical = statistics.median(map(statistics.variance, gaps.values()))
            variance = (2 * typical + (n - 1) * statistics.variance(gap)) / (n + 1)
            margin = stats.t.ppf(0.99, n + 1) * (variance * (1 / n - 1 / n_splits)) ** 0.5
            if statistics.mean(gap) + tolerance > margin:
                survivors.remove(row)
                n_run[row] = n
    return n_run


@pytest.mark.parametrize("tolerance", [0, 0.5])
def test_it_agrees_with_the_formula_written_out(tolerance):
    for rng in map(np.random.default_rng, range(5)):
        scores = rng.normal(rng.normal(0, 1, (8, 1)), rng.uniform(0.2, 2, (8, 1)), (8, 10))
        assert race(scores, tolerance)[0] == slow_race(scores, tolerance)


def test_those_that_a_failed_leader_dropped_come_back():
    scores = np.vstack([FOUR, [0.99, 0.98, 0.99, 0.99, np.nan, 0.99]])
    n_run, means, _ = race(scores)
    assert (n_run[:2], np.nanargmax(means)) == ([6, 6], 1)
    np.testing.assert_allclose(means, [*race(FOUR)[1], np.nan])


def test_a_winner_that_collapses_late_must_face_those_it_dropped():
    scores = np.array([[0.9], [0.8], [0.1]]) + np.random.default_rng(0).normal(0, 0.002, (3, 10))
    assert race(scores)[0] == [10, 2, 2]
    scores[0, 7] = -2
    n_run, means, _ = race(scores)
    assert (n_run, means.argmax()) == ([10, 10, 2], 1)
    assert means[1] == scores[1].mean()


def test_a_spread_that_is_only_rounding_drops_nobody():
    assert race(FOUR[0] - np.array([[0], [0], [0.1], [0.3]]))[0] == [6] * 4


@settings(deadline=None, derandomize=True, max_examples=100)
@given(st.integers(0, 2**32), st.integers(1, 9), st.integers(1, 9), st.sampled_from([0, 0.3]))
def test_invariants(seed, n_candidates, n_splits, tolerance):
    rng = np.random.default_rng(seed)
    scores = rng.normal(rng.normal(0, 2, (n_candidates, 1)), 1, (n_candidates, n_splits)).round()
    scores[rng.random(scores.shape) < 0.05] = np.nan
    n_run, means, batches = race(scores, tolerance)
    pairs = sorted(pair for batch in batches for pair in batch)
    assert pairs == [(row, split) for row, n in enumerate(n_run) for split in range(n)]
    failed = [np.isnan(row[:n]).any() for row, n in zip(scores, n_run, strict=True)]
    assert np.isnan(means).tolist() == failed
    if not np.isnan(scores).any(axis=1).all():
        finished = np.equal(n_run, n_splits)
        assert np.nanmax(means) == np.nanmax(scores[finished].mean(axis=1))
