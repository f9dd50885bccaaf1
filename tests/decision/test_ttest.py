import numpy as np
import pandas as pd
import polars as pl
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st
from pytest import approx
from scipy import stats

from sklcompare import ComparisonWarning, correlated_ttest

A = [0.82, 0.85, 0.81, 0.86, 0.83, 0.84]
B = [0.80, 0.82, 0.81, 0.82, 0.82, 0.81]
SCORES = st.lists(st.integers(500, 600).map(lambda n: n / 1000), min_size=6, max_size=6)
ROPES = st.sampled_from([0, 0.0051, 0.0503, 0.2])


def probabilities(test):
    return test.prob_a_better, test.prob_equivalent, test.prob_b_better


def test_known_answer():
    test = correlated_ttest(A, B, n_folds=3)
    assert (test.statistic, test.prob_a_better) == approx((1.80278, 0.934356), abs=5e-6)
    assert "2 repeats of 3 folds" in str(test)
    assert "1 repeat of 6 folds" in str(correlated_ttest(A, B, n_folds=6))


@pytest.mark.parametrize(
    ("alternative", "p"), [("greater", 0.065644), ("less", 0.934356), ("two-sided", 0.131288)]
)
def test_alternative_changes_only_the_pvalue(alternative, p):
    test = correlated_ttest(A, B, n_folds=3, alternative=alternative)
    assert (test.pvalue, test.prob_a_better) == approx((p, 0.934356), abs=1e-6)
    assert test.verdict == "inconclusive"


def test_random_splits_are_not_folds():
    test = correlated_ttest(A, B, test_train_ratio=30 / 70)
    assert test.prob_a_better == approx(0.942651, abs=1e-6)
    assert test.n_folds is None


def test_the_text_follows_the_rope():
    test = correlated_ttest([0.6, 0.9, 0.7], [0.61, 0.95, 0.65], n_folds=3, rope=0.4)
    assert test.verdict == "equivalent"
    assert "equivalent" in str(test).splitlines()[0]


def test_the_text_follows_the_names():
    test = correlated_ttest(B, A, n_folds=3, names=("b", "a"))
    assert test.prob_b_better == approx(0.934356, abs=1e-6)
    assert "that a is better is 93%" in " ".join(str(test).split())


@pytest.mark.parametrize("alternative", ["two-sided", "greater", "less"])
def test_rounding_is_no_evidence(alternative):
    test = correlated_ttest([0.3] * 3, [0.1 + 0.2] * 3, n_folds=3, alternative=alternative)
    assert (*probabilities(test), test.statistic, test.pvalue) == (0, 1, 0, 0, 1)


def test_single_precision_rounding_is_no_evidence():
    assert correlated_ttest(np.float32(A), A, n_folds=3).pvalue == 1


def test_constant_difference_warns():
    with pytest.warns(ComparisonWarning, match="on every split") as caught:
        test = correlated_ttest([0.9, 0.8, 0.7], [0.8, 0.7, 0.6], n_folds=3)
    assert (test.statistic, test.scale, probabilities(test)) == (np.inf, 0, (1, 0, 0))
    assert caught[0].filename == __file__


def test_published_pvalues(benavoli):
    scores, published = benavoli
    assert len(published) == 53
    for name, expected in published.itertuples(index=False):
        rows = scores[scores.dataset == name]
        found = correlated_ttest(rows.nbc, rows.aode, n_folds=10).pvalue
        if (rows.nbc == rows.aode).all():
            assert found == 1
        else:
            assert found == approx(expected, abs=5.01e-4), name


@given(SCORES, SCORES, ROPES, st.sampled_from([0.5, 0.95]))
def test_everything_follows_from_scipys_t(a, b, rope, level):
    d = np.subtract(a, b)
    assume(d.std() > 1e-9)
    posterior = stats.t(5, d.mean(), np.sqrt(d.var(ddof=1) * (1 / 6 + 1 / 2)))
    test = correlated_ttest(a, b, n_folds=3, rope=rope, confidence_level=level)
    inside = posterior.cdf(rope) - posterior.cdf(-rope)
    assert probabilities(test) == approx((posterior.sf(rope), inside, posterior.cdf(-rope)))
    low, high = posterior.interval(level)
    assert test.interval() == approx((low, high))
    assert (test.a_not_worse, test.b_not_worse) == (low >= -rope, high <= rope)
    assert (test.verdict == "a_better") == (low > rope)
    assert (test.verdict == "b_better") == (high < -rope)
    assert (test.verdict == "equivalent") == (-rope <= low and high <= rope)


@pytest.mark.filterwarnings("ignore::sklcompare.ComparisonWarning")
@given(SCORES, SCORES, ROPES)
def test_swapping_or_a_loss_mirrors(a, b, rope):
    test = correlated_ttest(a, b, n_folds=3, rope=rope)
    swapped = correlated_ttest(b, a, n_folds=3, rope=rope)
    loss = correlated_ttest(a, b, n_folds=3, rope=rope, greater_is_better=False)
    assert probabilities(swapped) == probabilities(loss) == probabilities(test)[::-1]
    assert swapped.verdict == loss.verdict
    assert -swapped.mean_difference == loss.mean_difference == test.mean_difference
    assert swapped.pvalue == loss.pvalue == test.pvalue


def test_tiny_tails_keep_their_precision():
    a = 0.9 + np.random.default_rng(0).normal(0, 0.001, 50)
    test = correlated_ttest(a, np.full(50, 0.5), n_folds=5)
    assert 0 < test.prob_b_better < 1e-80
    assert test.prob_b_better == approx(stats.t.sf(test.statistic, 49), rel=1e-9, abs=0)


@pytest.mark.parametrize("unit", [1e-200, 1e200])
def test_units_do_not_matter(unit):
    test = correlated_ttest(np.multiply(A, unit), np.multiply(B, unit), n_folds=3)
    assert test.statistic == approx(1.80278, abs=5e-6)


def test_sample_follows_the_posterior():
    test = correlated_ttest(A, B, n_folds=3)
    draws = test.sample(5000, random_state=0)
    assert stats.kstest(draws, stats.t(5, test.mean_difference, test.scale).cdf).pvalue > 0.01
    np.testing.assert_array_equal(draws, test.sample(5000, random_state=0))


@pytest.mark.parametrize(
    "held",
    [
        tuple(A),
        np.c_[A],
        pl.Series(A),
        pd.Series(A, index=[5, 2, 9, 1, 0, 3]),
        *(pd.Series(A, dtype=dtype) for dtype in ("Float64", "double[pyarrow]", object)),
    ],
)
def test_scores_as_people_hold_them(held):
    assert correlated_ttest(held, B, n_folds=3) == correlated_ttest(A, B, n_folds=3)


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"n_folds": None}, "exactly one of n_folds"),
        ({"test_train_ratio": 0.5}, "exactly one of n_folds"),
        ({"n_folds": 4}, "does not divide"),
        ({"n_folds": 1}, "at least 2"),
        ({"n_folds": None, "test_train_ratio": 0}, "positive"),
        ({"scores_a": A[:3]}, "same length"),
        ({"scores_a": []}, "empty"),
        ({"scores_a": [1.0], "scores_b": [2.0]}, "at least two splits"),
        ({"scores_a": [*A[:4], np.nan, None]}, "2 missing .* position 4"),
        ({"scores_a": pd.array([*A[:5], None], "Float64")}, "1 missing"),
        ({"scores_a": [*A[:5], np.inf]}, "infinite"),
        ({"scores_a": list("abcdef")}, "real numbers"),
        ({"scores_a": np.reshape(A, (2, 3))}, "one-dimensional"),
        ({"scores_a": pd.Series(A), "scores_b": pd.Series(B)[::-1]}, "different orders"),
        ({"rope": -0.1}, "not negative"),
        ({"confidence_level": 95}, "between 0 and 1"),
        ({"alternative": "bigger"}, "alternative must be one of"),
        ({"names": "AB"}, "pair"),
        ({"names": ("x", "x")}, "different names"),
        ({"greater_is_better": "no"}, "True or False"),
    ],
)
def test_bad_input(change, cause):
    with pytest.raises((ValueError, TypeError), match=cause):
        correlated_ttest(**{"scores_a": A, "scores_b": B, "n_folds": 3} | change)
