import inspect

import baycomp as real
import numpy as np
import pytest
from matplotlib.figure import Figure

from sklcompare import baycomp

X, Y = np.random.default_rng(0).normal([[0.8], [0.81]], 0.02, (2, 30))


def close(expected):
    return pytest.approx(expected, abs=1e-12, rel=0)


@pytest.mark.parametrize("rope", [0, 0.005, 0.1])
@pytest.mark.parametrize("runs", [1, 3, 10])
def test_agrees_with_baycomp(rope, runs):
    expected = real.two_on_single(X, Y, rope, runs)
    ours, theirs = (module.CorrelatedTTest for module in (baycomp, real))
    assert baycomp.two_on_single(X, Y, rope, runs) == close(expected)
    assert ours.probs(X, Y, rope, runs) == ours(X, Y, rope, runs).probs() == close(expected)
    assert ours.compute_statistics(X, Y, runs) == close(theirs.compute_statistics(X, Y, runs))
    for name in ("mean", "var", "df", "rope", "meanx", "meany", "nsamples"):
        value = getattr(theirs(X, Y, rope, runs), name)
        assert getattr(ours(X, Y, rope, runs), name) == close(value)


def test_agrees_on_published_scores(benavoli):
    for _, rows in benavoli[0].groupby("dataset"):
        x, y = rows.nbc.to_numpy(), rows.aode.to_numpy()
        for rope in (0, 1):
            assert baycomp.two_on_single(x, y, rope, 10) == close(
                real.two_on_single(x, y, rope, 10)
            )


def test_identical_scores():
    assert baycomp.two_on_single(X, X) == (0.5, 0.5)
    assert baycomp.two_on_single(X, X, rope=0.01) == (0, 1, 0)


def test_the_sample_is_of_y_minus_x_and_drawn_once():
    posterior = baycomp.CorrelatedTTest(X, Y + 1, nsamples=500)
    assert posterior.sample is posterior.sample
    for sample in (posterior.sample, baycomp.CorrelatedTTest.sample(X, Y + 1, nsamples=500)):
        assert sample.shape == (500,)
        assert sample.mean() == pytest.approx(1, abs=0.1)


def test_the_plot_gives_each_name_its_probability():
    probs, figure = baycomp.two_on_single(X, Y, 0.005, names=("nb", "aode"), plot=True)
    legend = [text.get_text() for text in figure.axes[0].get_legend().texts]
    assert legend[0] == f"nb better by over 0.005: {probs[0]:.1%}"
    assert legend[2].startswith("aode better")
    assert isinstance(baycomp.CorrelatedTTest.plot(X, Y), Figure)


@pytest.mark.parametrize(
    ("x", "runs", "cause"), [(X, 30, "two folds"), (X, 7, "divide"), (X * np.nan, 1, "missing")]
)
def test_bad_input(x, runs, cause):
    with pytest.raises(ValueError, match=cause):
        baycomp.two_on_single(x, Y, runs=runs)


@pytest.mark.parametrize(
    ("name", "value"),
    [("rope", 0.1), ("rope", 0), ("mean", -0.02), ("var", 1e-3), ("var", 0), ("df", 2.5)],
)
def test_changing_the_posterior_changes_its_probabilities(name, value):
    ours, theirs = (module.CorrelatedTTest(X, Y, 0.005) for module in (baycomp, real))
    before = ours.probs()
    for posterior in (ours, theirs):
        setattr(posterior, name, value)
    assert ours.probs() == close(theirs.probs())
    assert ours.probs() != before


def test_the_plot_and_the_sample_follow_changes_too():
    posterior = baycomp.single.Posterior(0.0, 1e-4, 9)
    posterior.mean, posterior.rope, posterior.names, posterior.nsamples = 5, 4, ("nb", "aode"), 70
    legend = [text.get_text() for text in posterior.plot().axes[0].get_legend().texts]
    assert legend[2] == "aode better by over 4: >99.9%"
    assert posterior.sample == pytest.approx(np.full(70, 5), abs=1)
    posterior.rope = -1
    with pytest.raises(ValueError, match="rope"):
        posterior.probs()


def test_whole_floats_count():
    assert baycomp.two_on_single(X, Y, runs=2.0) == close(real.two_on_single(X, Y, runs=2.0))
    with pytest.raises(TypeError, match="runs"):
        baycomp.two_on_single(X, Y, runs=1.5)


@pytest.mark.parametrize("unit", [1e-200, 1e200])
def test_the_unit_of_the_scores_does_not_matter(unit):
    assert baycomp.two_on_single(unit * X, unit * Y) == close(real.two_on_single(X, Y))


def parameters(function):
    return [(p.name, p.kind, p.default) for p in inspect.signature(function).parameters.values()]


@pytest.mark.parametrize("module", ["single", "multiple"])
def test_every_name_and_signature_is_baycomps(module):
    ours, theirs = getattr(baycomp, module), getattr(real, module)
    for name in [*theirs.__all__, "Posterior"]:
        mine, original = getattr(ours, name), getattr(theirs, name)
        assert name == "Posterior" or getattr(baycomp, name) is mine
        assert parameters(mine) == parameters(original)
        for method in [key for key in dir(original) if not key.startswith("_")]:
            found, expected = getattr(mine, method), getattr(original, method)
            # Ours gives `names` a default here, as everywhere else.
            if callable(expected) and (name, method) != ("Posterior", "plot_histogram"):
                assert parameters(found) == parameters(expected)
