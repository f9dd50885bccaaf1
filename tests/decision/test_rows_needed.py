import math

import numpy as np
import pytest
from scipy import stats

from sklcompare import compare_per_example, compare_scores
from tests.helpers import as_printed, compare, words

RESULT = compare(rope=0.02, confidence_level=0.9, ttest_method="corrected")
Z = stats.norm.ppf(0.95)
HALF_WIDTH = (RESULT.ttest.high - RESULT.ttest.low) / 2


def chance(n_rows, difference, low=-np.inf, high=np.inf):
    """How often a normal interval on so many rows lies between `low` and `high`."""
    error = HALF_WIDTH / Z * math.sqrt(120 / n_rows)
    estimate = stats.norm(difference, error)
    return estimate.cdf(high - Z * error) - estimate.cdf(low + Z * error)


@pytest.mark.parametrize("power", [0.6, 0.8, 0.95])
@pytest.mark.parametrize(
    ("difference", "outcome", "region"),
    [
        (0.04, "verdict", {"low": 0.02}),
        (-0.03, "verdict", {"high": -0.02}),
        (0, "verdict", {"low": -0.02, "high": 0.02}),
        (-0.015, "verdict", {"low": -0.02, "high": 0.02}),
        (-0.01, "a_not_worse", {"low": -0.02}),
        (0.03, "a_not_worse", {"low": -0.02}),
    ],
)
def test_it_is_the_fewest_rows_with_that_power(difference, outcome, region, power):
    n_rows = RESULT.rows_needed(difference, outcome=outcome, power=power)
    assert chance(n_rows - 1, difference, **region) < power <= chance(n_rows, difference, **region)


@pytest.mark.parametrize(("method", "n_halvings"), [("auto", 6), ("half_sample", 10)])
@pytest.mark.parametrize(("difference", "edges"), [(0.05, [0.03]), (0.005, [0.015, 0.025])])
def test_a_plan_allows_for_the_noise_in_a_scale_from_halves(method, n_halvings, difference, edges):
    result = compare(rope=0.02, confidence_level=0.9, ttest_method=method)
    rng = np.random.default_rng(0)
    measured = (result.ttest.high - result.ttest.low) / 2 / Z
    true_errors = measured / np.sqrt(rng.chisquare(n_halvings, 10**6) / n_halvings)
    errors = true_errors * math.sqrt(120 / result.rows_needed(difference))
    n_missed = sum(stats.norm.sf(edge / errors - Z).mean() for edge in edges)
    assert 1 - n_missed == pytest.approx(0.8, abs=0.002)


def test_where_lower_is_better_a_negative_difference_favours_a():
    a, b = np.random.default_rng(0).normal(size=(2, 100))
    gains = compare_per_example(a, b, rope=0.02)
    losses = compare_per_example(-a, -b, rope=0.02, greater_is_better=False)
    assert losses.rows_needed(-0.05, outcome="a_not_worse") == gains.rows_needed(0.09) > 100
    with pytest.raises(ValueError, match="a negative difference favours A"):
        losses.rows_needed(0.05, outcome="a_not_worse")


def test_no_answer_is_under_the_present_rows():
    assert RESULT.rows_needed(0.9) == RESULT.retest(rope=0.49).rows_needed(0) == 120


def test_the_report_gives_what_these_rows_would_find():
    assert RESULT.verdict == "inconclusive"
    found = words(RESULT).split("120 rows have an 80% chance of detecting a true difference of ")[1]
    found = found.split()[0].rstrip(".")
    assert 0.02 + (1 + stats.norm.ppf(0.8) / Z) * HALF_WIDTH == as_printed(found)
    assert "rows_needed(difference)" in words(RESULT)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ({"difference": 0.02}, "No number of rows"),
        ({"difference": -0.03, "outcome": "a_not_worse"}, "No number of rows"),
        ({"difference": np.nan}, "finite"),
        ({"difference": 0.1, "power": 80}, "between 0 and 1"),
        ({"difference": 0.1, "outcome": "gate"}, "outcome must be one of"),
    ],
)
def test_what_is_out_of_reach_is_refused(arguments, cause):
    with pytest.raises(ValueError, match=cause):
        RESULT.rows_needed(**arguments)


def test_scores_alone_know_no_rows():
    pair = compare_scores({"a": [1, 3, 2], "b": [2, 1, 2]}, n_folds=3).compare("a", "b")
    assert "rows_needed" not in words(pair)
    with pytest.raises(ValueError, match=r"number of rows .* is unknown"):
        pair.rows_needed(1)
