"""Rows in order, where nobody said that they are."""

import numpy as np
import pandas as pd
import pytest
from pytest import approx
from scipy.optimize import brentq
from scipy.signal import lfilter
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import mean_absolute_error

from sklcompare import compare_fitted, compare_per_example, compare_predictions

from . import reference

MAE = "neg_mean_absolute_error"
OWN_MAE = reference.resampled(mean_absolute_error)


def wandering(n_rows, correlation, seed=0):
    return lfilter([1], [1, -correlation], np.random.default_rng(seed).normal(size=n_rows))


def noise(result):
    return result.ttest.scale, result.ttest.df


def codes(result):
    return [found.code for found in result.diagnostics]


def is_untouched(compare, *rows, **options):
    looked, plain = (compare(*rows, **options, time_ordered=x) for x in (None, False))
    return noise(looked) == noise(plain) and "serial_dependence" not in codes(looked)


def forecasts(correlation, n_rows=400):
    y = np.random.default_rng(5).normal(0, 20, n_rows)
    return y, *(y + wandering(n_rows, correlation, seed) for seed in (1, 2))


def test_errors_that_come_in_runs_are_tested_by_their_blocks():
    gaps = wandering(400, 0.7)
    result = compare_per_example(gaps, np.zeros(400))
    means = gaps.reshape(10, 40).mean(axis=1)
    assert noise(result) == approx(reference.scale_and_df((means - means.mean()) / 90**0.5, 0))
    assert codes(result) == ["serial_dependence"]
    assert not result.withheld
    assert "10 blocks" in result.methods()
    assert "time_ordered=False" in str(result)
    plain = compare_per_example(gaps, np.zeros(400), time_ordered=False)
    assert plain.ttest.scale == approx(gaps.std(ddof=1) / 20)


def test_a_bootstrap_is_widened_like_the_closed_form():
    rows = forecasts(0.9)
    closed = compare_predictions(*rows, scoring=MAE)
    own = compare_predictions(*rows, scoring=OWN_MAE, n_resamples=200, random_state=0)
    assert noise(own) == approx(noise(closed), rel=0.1)
    plain = compare_predictions(*rows, scoring=MAE, time_ordered=False)
    assert closed.ttest.scale > 2 * plain.ttest.scale


def test_independent_rows_are_left_alone_with_or_without_dates():
    y, a, b = forecasts(0)
    for truth in (y, pd.Series(y, pd.date_range("2024", periods=400))):
        assert is_untouched(compare_predictions, truth, a, b, scoring=MAE)


@pytest.mark.parametrize("spell", [pd.Index, pd.DatetimeIndex.to_period, lambda x: x.astype(str)])
def test_dates_of_any_level_put_shuffled_rows_back_in_order(spell):
    gaps, dates = wandering(300, 0.8), spell(pd.date_range("2024", periods=300))
    scores = pd.Series(gaps, pd.MultiIndex.from_arrays([np.arange(300), dates]))
    shuffled = compare_per_example(scores.sample(frac=1, random_state=0), np.zeros(300))
    assert noise(shuffled) == approx(noise(compare_per_example(gaps, np.zeros(300))))
    assert "serial_dependence" in codes(shuffled)


@pytest.mark.parametrize("by_store", [False, True])
def test_shocks_that_a_days_stores_share(by_store):
    rng = np.random.default_rng(0)
    index = pd.MultiIndex.from_product([range(25), pd.date_range("2024", periods=60)])
    gaps = pd.Series((rng.normal(size=60) + rng.normal(size=(25, 60))).ravel(), index)
    groups = index.codes[0] if by_store else None
    result = compare_per_example(gaps, 0 * gaps, groups=groups)
    by_day = compare_per_example(gaps, 0 * gaps, groups=index.codes[1], time_ordered=False)
    assert noise(result) == approx(noise(by_day))
    assert "share a date" in str(result)


def test_groups_that_follow_each_other_segments_and_labels_are_widened_too():
    rng = np.random.default_rng(0)
    y = rng.integers(2, size=1200)
    a, b = (np.where(wandering(1200, 0.95, seed) > 1.5, 1 - y, y) for seed in (1, 2))
    for options in ({"segments": np.arange(1200) % 2}, {"groups": np.arange(1200) // 2}):
        looked, plain = (
            compare_predictions(y, a, b, **options, time_ordered=x) for x in (None, False)
        )
        for one, other in zip(
            *([x, *x.segments.values(), *x.per_label.values()] for x in (looked, plain)),
            strict=True,
        ):
            assert one.ttest.scale > 1.3 * other.ttest.scale


def test_months_as_segments_do_not_hide_the_order():
    scores = wandering(360, 0.9), np.zeros(360)
    by_month = compare_per_example(*scores, segments=np.arange(360) // 30)
    assert by_month.ttest.scale > 0.8 * compare_per_example(*scores).ttest.scale


@pytest.mark.parametrize("scoring", [MAE, OWN_MAE])
@pytest.mark.parametrize("key", ["truth", "output", "difference"])
def test_sorted_rows_say_nothing(key, scoring):
    rng = np.random.default_rng(0)
    y = rng.normal(size=300)
    a, b = y + rng.normal(0, 0.3, 300), y / 2
    order = np.argsort({"truth": -y, "output": a, "difference": abs(a - y) - abs(b - y)}[key])
    options = {"scoring": scoring, "n_resamples": 5, "random_state": 0}
    assert is_untouched(compare_predictions, y[order], a[order], b[order], **options)


def test_a_constant_or_a_trend_is_no_sorted_output():
    y = np.arange(300) + 5 * wandering(300, 0.9)
    for baseline in (np.arange(300) + 0.1, np.full(300, 150.5)):
        result = compare_predictions(y, y + 9 * wandering(300, 0.9, 1), baseline, scoring=MAE)
        assert "serial_dependence" in codes(result)


@pytest.mark.parametrize("weights", [None, np.tile([1.0, 2.0], 300)])
def test_rows_sorted_by_label_and_segment_say_nothing(weights):
    rng = np.random.default_rng(0)
    y, segments = np.tile(np.repeat([0, 1], 150), 2), np.repeat(["x", "y"], 300)
    skill = np.repeat([0.9, 0.55, 0.6, 0.95], 150)
    a, b = (np.where(rng.random(600) < chance, y, 1 - y) for chance in (skill, 1.5 - skill))
    assert is_untouched(compare_predictions, y, a, b, segments=segments, sample_weight=weights)
    assert is_untouched(compare_predictions, y[:300], a[:300], b[:300])
    assert not is_untouched(compare_predictions, y, a, b, sample_weight=weights)


def test_rows_built_from_counts_say_nothing():
    rng = np.random.default_rng(0)
    cells = np.array([(x, z, y) for x in rng.permutation(6) for z in (0, 1) for y in (1, 0)])
    table = np.repeat(cells, rng.integers(10, 40, 24) + 60 * (cells[:, 2] == (cells[:, 0] > 2)), 0)
    X, y = pd.DataFrame(table[:, :2]), table[:, 2]
    models = LogisticRegression().fit(X, y), LogisticRegression(C=1e-3).fit(X, y)
    assert is_untouched(compare_fitted, *models, X, y, scoring="neg_log_loss")
    chances = [model.predict_proba(X) for model in models]
    assert not is_untouched(compare_predictions, y, *chances, scoring="neg_log_loss")


@pytest.mark.parametrize(("correlation", "is_widened"), [(0.11, False), (0.14, True)])
def test_the_look_takes_two_and_a_half_standard_errors(correlation, is_widened):
    # Of 400 rows, that is 0.125. A slow wave adds to noise until the correlation is as wanted.
    noise, wave = np.random.default_rng(0).normal(size=400), np.sin(np.arange(400) / 30)

    def excess(size):
        centred = noise + size * wave - (noise + size * wave).mean()
        return centred[1:] @ centred[:-1] / (centred @ centred) - correlation

    result = compare_per_example(noise + brentq(excess, 0, 2) * wave, np.zeros(400))
    assert ("serial_dependence" in codes(result)) == is_widened
