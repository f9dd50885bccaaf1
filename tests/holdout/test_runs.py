"""Systems that were trained several times."""

import numpy as np
import pandas as pd
import pytest
from pytest import approx
from scipy import stats
from sklearn.datasets import load_wine
from sklearn.metrics import make_scorer
from sklearn.tree import ExtraTreeClassifier

from sklcompare import (
    Runs,
    compare_fitted,
    compare_per_example,
    compare_predictions,
    load,
    rank_fitted,
    rank_predictions,
)

from . import reference
from .test_closed_forms import METRICS, draw_rows

pytestmark = pytest.mark.filterwarnings("ignore::sklcompare.ComparisonWarning")

NEW = [[0.9, 0.7, 0.6, 0.8], [0.8, 0.5, 0.7, 0.6], [1, 0.9, 0.65, 0.85]]
OLD = [[0.6, 0.65, 0.3, 0.7], [0.5, 0.35, 0.4, 0.6]]


def welch(scale, df, *systems):
    parts = [(scale**2, df)] + [(np.var(x, ddof=1) / len(x), len(x) - 1) for x in systems if x[1:]]
    variances, dfs = np.transpose(parts)
    bounds = variances * dfs / stats.chi2.ppf(0.25, dfs)
    return variances.sum() ** 0.5, min(
        v.sum() ** 2 / (v**2 / dfs).sum() for v in (variances, bounds)
    )


def noisy_labels(n_rows, *skills):
    rng = np.random.default_rng(0)
    y = rng.integers(3, size=n_rows)
    return y, *(np.where(rng.random(n_rows) < x, y, rng.integers(3, size=n_rows)) for x in skills)


@pytest.mark.parametrize("container", [list, np.array, lambda runs: pd.DataFrame(runs).T])
def test_the_known_answer(container, tmp_path):
    result = compare_per_example(Runs(container(NEW)), Runs(container(OLD)))
    test = result.ttest
    assert (test.mean_difference, test.scale, test.df) == approx((0.2375, 0.094373, 2.771171), 1e-5)
    result.save(tmp_path / "runs.npz")
    report = " ".join(str(load(tmp_path / "runs.npz")).split())
    assert "A has 3 runs (standard deviation 0.1) and B has 2 runs" in report
    assert "35% of the noise comes from the rows and 65% from the runs, so more runs" in report


@pytest.mark.parametrize("metric", METRICS)
def test_a_closed_form_equals_real_deletion_from_the_means(metric):
    rng = np.random.default_rng(4)
    y, first, second = draw_rows(metric, rng, 16)
    a, b = [first, np.roll(first, 1, axis=0)], [second]
    groups, weights = np.arange(16) % 5, rng.choice([0.5, 1, 2], 16)
    if y.dtype.kind != "f":
        groups[np.argsort(y, kind="stable")] = np.arange(16) % 5  # each label in several groups
    score = reference.metric_of(metric, y)
    u = np.mean([reference.influences(score, y, run, second, groups, weights) for run in a], axis=0)
    rows, pooled = np.tile(y, 2), (np.concatenate(a), np.concatenate(b * 2))
    if metric in [*reference.LABEL_METRICS, *reference.FAMILIES, *reference.CLINICAL]:
        # Each run's rows count for half, and the added row for a whole.
        delta = reference.delta_of_labels(score, rows, *pooled, np.tile(weights, 2), n_runs=2)
    else:
        delta = reference.delta_of(metric, y, first, second, weights)
    of_a, of_b = ([reference.quietly(score, y, x, weights) for x in runs] for runs in (a, b))
    options = {"scoring": metric, "groups": groups, "sample_weight": weights}
    test = compare_predictions(y, Runs(a), second, **options).ttest
    expected = np.mean(of_a), of_b[0], *welch(*reference.scale_and_df(u, delta), of_a)
    assert reference.summary(test) == approx(expected)


def test_labels_segments_and_the_bootstrap_agree_with_the_closed_form():
    y, *runs = noisy_labels(900, 0.8, 0.6, 0.7, 0.5, 0.6)
    a, b, segments = runs[:3], runs[3:], np.arange(900) % 2
    result = compare_predictions(y, Runs(a), Runs(b), segments=segments)

    def summary(change, **options):
        systems = (Runs([change(run) for run in runs]) for runs in (a, b))
        return reference.summary(compare_predictions(change(y), *systems, **options).ttest)

    assert reference.summary(result.segments[1].ttest) == approx(summary(lambda x: x[1::2]))
    of_label = summary(lambda x: x == 2, scoring="f1")
    assert reference.summary(result.per_label[2].ttest) == approx(of_label, rel=1e-3)
    own = make_scorer(lambda truth, predicted: np.mean(truth == predicted))
    resampled = summary(lambda x: x, scoring=own, n_resamples=100, random_state=0)
    assert resampled == approx(reference.summary(result.ttest), rel=0.07)
    backwards = compare_predictions(y, Runs(a[::-1]), Runs(b[::-1]))
    assert reference.summary(backwards.ttest) == approx(reference.summary(result.ttest))
    board = rank_predictions(y, {"A": Runs(a), "B": Runs(b), "C": runs[3]}, segments=segments)
    assert board.compare("A", "B").segments == result.segments


def test_two_noisy_runs_against_ten_are_seldom_called_different():
    # Satterthwaite's degrees of freedom alone give 55 false alarms here.
    rng, false_alarms = np.random.default_rng(0), 0
    for _ in range(500):
        a = rng.normal(size=(2, 1)) + rng.normal(size=(2, 30)) / 10 + 1.5 * rng.normal(size=30)
        b = rng.normal(size=(10, 1)) / 10 + rng.normal(size=(10, 30)) / 10
        false_alarms += compare_per_example(Runs(a), Runs(b)).ttest.pvalue < 0.05
    assert false_alarms <= 0.075 * 500


def test_each_label_allows_for_few_runs():
    y, *runs = noisy_labels(60, 0.9, 0.5, 0.6, 0.7, 0.65)
    a, b = runs[:2], runs[2:]
    result = compare_predictions(y, Runs(a), Runs(b))
    for label, part in result.per_label.items():
        truth, *outputs = (1 * (x == label) for x in (y, *runs))
        score, ones = reference.metric_of("f1", truth), np.ones(60)
        u = [reference.influences(score, truth, x, 0 * x) for x in outputs]
        u = np.mean(u[:2], axis=0) - np.mean(u[2:], axis=0)
        # Six copies of the rows give A's two runs and B's three the same weight.
        pooled = np.concatenate(outputs[:2] * 3), np.concatenate(outputs[2:] * 2)
        delta = reference.delta_of_labels(score, np.tile(truth, 6), *pooled, np.tile(ones, 6), 6)
        scale, df = reference.scale_and_df(u, delta)
        scores = [score(truth, x) for x in outputs]
        expected = welch(scale, min(df, truth.sum() - 1), scores[:2], scores[2:])
        assert (part.ttest.scale, part.ttest.df) == approx(expected)


def test_a_single_run_adds_nothing():
    y, a, b = noisy_labels(200, 0.8, 0.6)
    plain = compare_predictions(y, a, b)
    assert compare_predictions(y, Runs([a]), b) == plain
    thrice = compare_predictions(y, Runs([a] * 3), b)
    assert reference.summary(thrice.ttest) == approx(reference.summary(plain.ttest))
    assert "Training B again" in " ".join(str(thrice).split())
    assert "training them again" in " ".join(str(plain).split())


def test_fitted_runs():
    X, y = load_wine(return_X_y=True)
    deep, flat = (
        [ExtraTreeClassifier(max_depth=n, random_state=x).fit(X[::2], y[::2]) for x in range(3)]
        for n in (9, 1)
    )
    X, y = X[1::2], y[1::2]
    given = compare_predictions(y, *(Runs([x.predict(X) for x in runs]) for runs in (deep, flat)))
    result = compare_fitted(Runs(deep), Runs(flat), X, y)
    assert reference.summary(result.ttest) == reference.summary(given.ttest)
    board = rank_fitted([Runs(flat), Runs(deep)], X, y)
    assert reference.summary(board.rows[1].ttest) == reference.summary(given.ttest)
    with pytest.raises(ValueError, match="one model twice"):
        Runs([deep[0], deep[0]])
    with pytest.raises(TypeError, match=r"estimator_a holds several models.*rank_fitted.*Runs"):
        compare_fitted(deep, flat, X, y)


def test_more_rows_do_not_shrink_the_noise_of_the_runs():
    rng = np.random.default_rng(0)
    shifts = np.linspace(-0.03, 0.03, 12)[:, np.newaxis]

    def compare(n_rows):
        rows = rng.normal(size=n_rows)
        return compare_per_example(Runs(shifts + rows / rows.std()), np.zeros(n_rows))

    small = compare(2000)
    needed = small.rows_needed(0.025)
    # With four chances in five, a true difference lies 2.8 standard errors out.
    test = compare(needed).ttest
    assert (test.high - test.mean_difference) * 2.8 / 1.96 == approx(0.025, rel=0.04)
    with pytest.raises(ValueError, match="Train more runs"):
        small.rows_needed(0.012)


def test_what_are_no_runs():
    for scores in (np.array(NEW), NEW, pd.DataFrame(NEW).T):
        with pytest.raises(ValueError, match=r"pass Runs\("):
            compare_per_example(scores, OLD[0])
    with pytest.raises(ValueError, match="Transpose"):
        Runs(np.array(NEW).T)
    for runs in ([], [0.91, 0.93]):
        with pytest.raises(ValueError, match="every example"):
            Runs(runs)
    with pytest.raises(ValueError, match=r"scores_b\.runs\[1\] must have the same length"):
        compare_per_example(NEW[0], Runs([OLD[0], OLD[1][:3]]))
