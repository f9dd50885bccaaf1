"""baycomp's tests on many data sets, against baycomp itself and against a slow sampler."""

import baycomp as real
import numpy as np
import pandas as pd
import pytest
from pytest import approx

from sklcompare import baycomp
from sklcompare.baycomp._hierarchical import Prior, sample_population
from tests.datasets import reference

X, Y = np.random.default_rng(0).normal([[80], [80.6]], 1.5, (2, 23))
SEEDED = {"nsamples": 1500, "random_state": 7}  # more draws than one batch holds


@pytest.mark.parametrize("test", ["SignTest", "SignedRankTest"])
@pytest.mark.parametrize("rope", [0, 1, 0.3])
@pytest.mark.parametrize("decimals", [0, 1, 12])  # rounding puts pairs on the edges
def test_seeded_samples_equal_baycomps(test, rope, decimals):
    x, y = X.round(decimals), Y.round(decimals)
    ours, theirs = getattr(baycomp, test), getattr(real, test)
    for options in (SEEDED, SEEDED | {"prior": 2.5, "nsamples": 50}):
        expected = theirs(x, y, rope, **options)
        found = ours(list(x), pd.Series(y), rope, **options)
        np.testing.assert_allclose(found.sample, expected.sample, atol=1e-12, rtol=0)
        assert found.probs() == approx(expected.probs(), abs=1e-12)
    assert ours.probs(x, y, rope, **options) == approx(theirs.probs(x, y, rope, **options))


@pytest.mark.parametrize("rope", [0, 1])
def test_two_on_multiple_on_published_scores(benavoli, rope):
    x, y = benavoli[0].groupby("dataset")[["nbc", "aode"]].mean().to_numpy().T
    expected = real.two_on_multiple(x, y, rope, **SEEDED)
    assert baycomp.two_on_multiple(x, y, rope, **SEEDED) == approx(expected, abs=1e-12)


def test_the_sign_tests_prior_may_lie_anywhere():
    expected = real.SignTest.sample(X, Y, 1, prior=(9.0, real.SignTest.LEFT), **SEEDED)
    for prior in [(9.0, baycomp.SignTest.LEFT), (baycomp.SignTest.LEFT, 9.0)]:
        np.testing.assert_allclose(
            baycomp.SignTest.sample(X, Y, 1, prior=prior, **SEEDED), expected
        )


@pytest.mark.parametrize("test", [baycomp.SignTest, baycomp.SignedRankTest])
@pytest.mark.parametrize("y", [[0.3] * 20, [0.1 + 0.2] * 20])
def test_identical_scores_favour_neither(test, y):
    assert test.probs([0.3] * 20, y, **SEEDED) == (0.5, 0.5)
    assert test.probs([0.3] * 20, y, 0.01, **SEEDED) == (0, 1, 0)


def test_plots_give_each_name_its_probability():
    def texts(figure):
        return [text.get_text().replace("\n", " = ") for text in figure.axes[0].texts]

    names = "nb", "$aode$"
    (left, rope, right), simplex = baycomp.two_on_multiple(
        X, Y, 1, names=names, plot=True, **SEEDED
    )
    assert texts(simplex) == [
        f"p(nb) = {left:.3f}",
        f"p(rope) = {rope:.3f}",
        f"p($aode$) = {right:.3f}",
    ]
    density = simplex.axes[0].collections[0]
    sample = baycomp.SignedRankTest.sample(X, Y, 1, **SEEDED).mean(axis=0)
    centre = np.average(density.get_offsets(), axis=0, weights=density.get_array().data)
    assert centre == approx([sample[2] + sample[1] / 2, sample[1] * 0.866], abs=0.01)

    left, right = baycomp.SignedRankTest.probs(X, Y, **SEEDED)
    for figure in (
        baycomp.SignedRankTest.plot(X, Y, 0, names=names, **SEEDED),
        baycomp.SignedRankTest.plot_histogram(X, Y, names=names, **SEEDED),
        baycomp.SignedRankTest(X, Y, names=names, **SEEDED).plot(),
    ):
        assert texts(figure) == [f"p(nb) = {left:.3f}", f"p($aode$) = {right:.3f}"]
        assert sum(bar.get_height() for bar in figure.axes[0].patches[25:]) == approx(1500 * right)
    assert len(texts(baycomp.SignTest.plot_simplex(X, Y, 0, **SEEDED))) == 3


def test_the_hierarchical_test_agrees_with_stan(benavoli):
    folds = [benavoli[0][name].to_numpy().reshape(53, 100) for name in ("nbc", "aode")]
    x, y = (np.vstack([scores, scores[5]]) for scores in folds)
    probs = baycomp.two_on_multiple(x, y, rope=1, runs=10, random_state=0)
    assert probs == approx((0, 0.312, 0.688), abs=0.006)
    population = sample_population(
        y - x,
        slack=np.full(54, 1e-11),
        correlation=0.1,
        rope=1,
        prior=Prior(alpha=(1, 2), beta=(0.01, 0.1), upper_sigma=1000),
        n_draws=50_000,
        rng=np.random.default_rng(0),
    )
    assert np.quantile(population.location, [0.025, 0.975]) == approx([0.39, 1.68], abs=0.02)


def folds(means, deviation, n=10):
    noise = np.random.default_rng(len(means)).normal(size=(len(means), n))
    noise = (noise - noise.mean(axis=1, keepdims=True)) / noise.std(axis=1, ddof=1, keepdims=True)
    return np.array(means)[:, None] + np.reshape(deviation, (-1, 1)) * noise


ROPE = 0.5
NARROW = {"lower_alpha": 2, "upper_alpha": 3, "lower_beta": 1, "upper_beta": 2, "upper_sigma": 0.6}
# The differences; those that the model should see instead; and the options.
CASES = {
    "one data set": (folds([1.0], 1), None, {}),
    "two": (folds([0.5, 1.5], [1, 0.5]), None, {}),
    "identical ones": (np.repeat(folds([0.6], 1), 4, axis=0), None, {}),
    "three folds": (folds([0, 1, 2, 1, 0.5], 1, n=3), None, {}),
    "repeats": (folds([0.2, 0.9, 0.7, 0.4], 1, n=12), None, {"runs": 4}),
    "no variance": (
        folds([0.7, 0.7, 0.3], [0, 0, 1]),
        folds([0.7, 0.7, 0.3], [ROPE / 3**0.5, ROPE / 3**0.5, 1]),
        {},
    ),
    "other priors": (folds([-1, 0.5, 1, 3], 1), None, NARROW),
}


@pytest.mark.parametrize("case", CASES)
def test_the_hierarchical_test_agrees_with_a_slow_sampler(case):
    differences, stand_in, options = CASES[case]
    x = np.full(differences.shape, 70.0)
    ours = baycomp.HierarchicalTest(
        x, x + differences, ROPE, nsamples=5000, random_state=0, **options
    )

    modelled = differences if stand_in is None else stand_in
    between = modelled.mean(axis=1).std()
    spread = between if between > 1e-9 else modelled.std(axis=1, ddof=1).mean()
    draws = reference.hierarchical_draws(
        modelled,
        correlation=options.get("runs", 1) / differences.shape[1],
        bound=abs(differences).max(),
        largest_scale=options.get("upper_sigma", 1000) * spread,
        alpha=(options.get("lower_alpha", 1), options.get("upper_alpha", 2)),
        beta=(options.get("lower_beta", 0.01), options.get("upper_beta", 0.1)),
    )
    expected = reference.region_masses(*draws, ROPE)
    assert ours.sample.shape == (20_000, 3)
    assert ours.sample.mean(axis=0) == approx(expected.mean(axis=0), abs=0.012)
    assert ours.sample.std(axis=0) == approx(expected.std(axis=0), abs=0.012)
    assert ours.probs() == approx(np.bincount(expected.argmax(axis=1)) / len(expected), abs=0.02)


def test_the_hierarchical_test_on_constant_differences():
    x, options = 70 + folds([0] * 8, 1), {"nsamples": 500, "random_state": 0}
    assert baycomp.HierarchicalTest.probs(x, x, 0.5, **options) == approx((0, 1, 0), abs=0.01)
    assert baycomp.HierarchicalTest.probs(x, x + 3, 0.5, **options) == approx((0, 0, 1), abs=0.01)
    with pytest.raises(ValueError, match="Give a rope"):
        baycomp.HierarchicalTest.probs(x, x + 3, **options)
    # Without a ROPE, the smallest variance stands in.
    found, expected = (
        baycomp.HierarchicalTest.probs(x[:3], x[:3] + folds([0.3, 0.1, 0], [s, 0.4, 2]), **options)
        for s in (0, 0.4)
    )
    assert found == approx(expected, abs=0.005)


@pytest.mark.parametrize("unit", [1e-170, 1e170])
def test_the_unit_of_the_scores_does_not_matter(unit):
    y, options = folds([0.5, 1.5, 0.1], 1), {"nsamples": 100, "random_state": 0}
    found, expected = (
        baycomp.HierarchicalTest.sample(0 * y, u * y, u / 2, **options) for u in (unit, 1)
    )
    assert found == approx(expected, abs=1e-6)


GRID = np.arange(24.0).reshape(4, 6) ** 2


@pytest.mark.parametrize(
    ("x", "y", "options", "cause"),
    [
        (X * np.nan, Y, {}, "x has 23 missing"),
        (X, Y[1:], {}, "one shape"),
        (X, Y, {"rope": -1}, "rope"),
        (X, Y, {"prior": 0}, "prior"),
        (X, Y, {"nsamples": 0}, "nsamples"),
        (pd.Series(X), pd.Series(Y)[::-1], {}, "different orders"),
        (GRID[:, :2], GRID[:, 2:4], {}, "three scores"),
        (GRID, 2 * GRID, {"runs": 6}, "two folds"),
        (GRID, 2 * GRID, {"lower_beta": 1}, "lower_beta must not exceed"),
        (GRID, X, {}, "a row of fold scores"),
    ],
)
def test_bad_input(x, y, options, cause):
    with pytest.raises(ValueError, match=cause):
        baycomp.two_on_multiple(x, y, **options)
