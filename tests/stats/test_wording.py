import re

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from sklcompare import correlated_ttest

NOISE = np.tile([-1, -0.5, 0, 0.5, 1], 5)
NOISE = NOISE / NOISE.std(ddof=1) / np.sqrt(1 / 25 + 1 / 4)


def text(difference, scale, **options):
    """Print a test whose posterior has this location and scale."""
    b = np.full(25, 0.5)
    test = correlated_ttest(b + difference + scale * NOISE, b, n_folds=5, **options)
    return " ".join(str(test).split())


@pytest.mark.parametrize(
    ("difference", "options", "opening"),
    [
        (0.05, {}, "A is better than B (probability >99.9%)"),
        (-0.05, {"rope": 0.01}, "B is better than A by more than 0.01"),
        (0.05, {"greater_is_better": False}, "B is better than A"),
        (0.001, {"rope": 0.05}, "A and B are practically equivalent"),
        (0.001, {}, "Inconclusive: the data cannot tell whether A or B is better."),
        (0.03, {"rope": 0.02}, "Inconclusive: A is better than B, but perhaps by less than"),
    ],
)
def test_the_first_sentence_follows_the_numbers(difference, options, opening):
    assert text(difference, 0.01, **options).startswith(opening)


def test_an_inconclusive_verdict_says_what_is_known():
    assert "A is between 0.012 worse and 0.029 better than B" in text(0.0085, 0.01)
    assert "B is between 0.012 worse and 0.029 better than A" in text(-0.0085, 0.01)
    assert "takes more data" in text(0.0085, 0.01)


def test_a_high_probability_without_a_verdict_is_explained():
    assert "A is better is 96%, but a verdict takes 97.5%" in text(0.0185, 0.01)
    assert "More repeats might settle it" in text(0.0195, 0.01)


@given(st.floats(-1, 1), st.floats(1e-6, 0.1), st.sampled_from([0, 0.01, 2]))
def test_nothing_is_rounded_to_certainty(difference, scale, rope):
    printed = text(difference, scale, rope=rope)
    assert not re.search(r"(?<![\d.])(100|0)(\.0)?%|\(two-sided\) 0\.000|no difference", printed)
