import re

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from sklcompare import correlated_ttest

# Each repeat has another order, since copies of one would be dropped.
NOISE = np.concatenate([np.roll([-1, -0.5, 0, 0.5, 1], repeat) for repeat in range(5)])
NOISE = NOISE / NOISE.std(ddof=1) / np.sqrt(1 / 25 + 1 / 4)


def text(difference, scale, **options):
    """Print a test whose posterior has this location and scale."""
    b = np.full(25, 0.5)
    test = correlated_ttest(b + difference + scale * NOISE, b, n_folds=5, **options)
    return " ".join(str(test).split())


@pytest.mark.parametrize(
    ("difference", "options", "opening"),
    [
        (0.05, {}, "Choose A: it is better than B (probability >99.9%)"),
        (-0.05, {"rope": 0.01}, "Hold A back: it is worse than B by more than 0.01"),
        (0.05, {"greater_is_better": False}, "Hold A back: it is worse than B"),
        (0.001, {"rope": 0.05}, "Choose either: A is equivalent to B, to within 0.05"),
        (0.001, {}, "Undecided: A may be better or worse than B."),
        (
            0.03,
            {"rope": 0.02},
            "A is good enough: it is ahead of B, though perhaps by less than 0.02",
        ),
        (-0.03, {"rope": 0.02}, "Undecided: A is behind B, though perhaps by less than 0.02"),
        (0.0136, {"rope": 0.03}, "A is good enough: it is at most 0.007 worse than B, and may"),
        (-0.0136, {"rope": 0.01}, "Undecided: A is at most 0.007 better than B, and may be worse"),
        (0.0136, {"rope": 0.01, "greater_is_better": False}, "Undecided: A is at most 0.007 bet"),
    ],
)
def test_the_first_sentence_follows_the_numbers(difference, options, opening):
    printed = text(difference, 0.01, **options)
    assert printed.startswith(opening)
    assert re.search("answer (.*?) Differences", printed)[1] in opening.lower()
    assert f"A {'lower' if 'greater_is_better' in options else 'higher'} score counts as" in printed


def test_a_borderline_call_is_not_called_good_enough():
    assert text(0.0136, 0.01, rope=0.01).startswith("Borderline: A is at most 0.007 worse than B")


def test_an_inconclusive_verdict_says_what_is_known():
    assert "A is between 0.012 worse and 0.029 better than B" in text(0.0085, 0.01)
    assert "A is between 0.029 worse and 0.012 better than B" in text(-0.0085, 0.01)
    assert "More repeats" not in text(0.0085, 0.01)
    # rope + (1 + z(0.8) / z(0.975)) * t(0.975, 24) * scale
    assert "80% chance of detecting a true difference of 0.035" in text(0.0085, 0.01, rope=0.005)


def test_a_high_probability_without_a_verdict_is_explained():
    assert "A is better is 96%, but a verdict needs 97.5%" in text(0.0185, 0.01)
    assert "More repeats might settle it" in text(0.0195, 0.01)


@given(st.floats(-1, 1), st.floats(1e-6, 0.1), st.sampled_from([0, 0.01, 0.49]))
def test_nothing_is_rounded_to_certainty(difference, scale, rope):
    printed = text(difference, scale, rope=rope)
    assert not re.search(r"(?<![\d.])(100|0)(\.0)?%|p vs 0 0\.000|no difference", printed)
