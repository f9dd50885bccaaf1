"""Every closed form against really deleting each unit, scored by scikit-learn."""

from itertools import pairwise

import numpy as np
import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st
from pytest import approx

from sklcompare import compare_per_example, compare_predictions
from sklcompare._input.scorers import name_of
from sklcompare._metrics import table, units
from sklcompare._metrics.units import sort_scores

from . import reference
from .reference import CLINICAL, FAMILIES, LABEL_METRICS, LOSSES, summary
from .test_scorers_of_sklearn import CASES

pytestmark = pytest.mark.filterwarnings("ignore::sklcompare.ComparisonWarning")

RANKINGS = ["roc_auc", "average_precision"]
OF_PROBABILITIES = ["roc_auc_ovr", "neg_log_loss", "neg_brier_score"]
METRICS = [*LABEL_METRICS, *FAMILIES, *CLINICAL, *RANKINGS, *OF_PROBABILITIES, *LOSSES, "r2"]
LAYOUTS = [(False, False), (True, False), (False, True), (True, True)]


def draw_rows(metric, rng, n_rows):
    """Return small inputs that are full of ties, with stray labels where they can occur."""
    if metric in LOSSES or metric == "r2":
        y = rng.permutation(n_rows) // 2 + 0.5
        return y, *(y + rng.integers(-2, 3, (2, n_rows)))
    n_labels = 2 if metric in [*FAMILIES, *CLINICAL, *RANKINGS] else 3
    y = rng.permutation(
        np.r_[np.arange(2 * n_labels) % n_labels, rng.integers(n_labels, size=n_rows)][:n_rows]
    )
    if metric in RANKINGS:
        return y, *(y + rng.integers(4, size=(2, n_rows))).astype(float)
    if metric in OF_PROBABILITIES:
        counts = rng.integers(3, size=(2, n_rows, 3)) + np.eye(3)[rng.integers(3, size=n_rows)]
        return y, *(counts / counts.sum(axis=2, keepdims=True))
    guesses = rng.integers(n_labels + 2 * (metric not in CLINICAL), size=(2, n_rows))
    return y, *np.where(rng.random((2, n_rows)) < 0.5, y, guesses)


def draw_layout(rng, n_rows, grouped, weighted):
    groups = rng.permutation(n_rows) % 4 if grouped else None
    return groups, rng.choice([0.25, 1, 1.5, 4], n_rows) if weighted else None


def holds_each_label_twice(y, groups):
    return groups is None or all(len(set(groups[y == label])) >= 2 for label in set(y))


def check(metric, y, a, b, groups, weights):
    result = compare_predictions(y, a, b, scoring=metric, groups=groups, sample_weight=weights)
    expected = reference.posterior(metric, y, a, b, groups, weights)
    assert result.ttest.method == "jackknife"
    assert summary(result.ttest) == approx(expected, rel=1e-9, abs=1e-12)
    assert result.ttest.mean_difference == approx(expected[0] - expected[1], abs=1e-12)


def test_every_closed_form_is_tested():
    tested = {*METRICS, *(name_of(case.scorer).partition("(")[0] for case in CASES.values())}
    assert tested == {name for name, x in table.METRICS.items() if x.closed_form or x.of_columns}


@pytest.mark.parametrize("metric", METRICS)
@settings(max_examples=5)
@given(seed=st.integers(0, 10**6), layout=st.sampled_from(LAYOUTS[::-1]))
def test_a_closed_form_equals_real_deletion(metric, seed, layout):
    rng = np.random.default_rng(seed)
    n_rows = 14 if layout[0] else 8
    y, a, b = draw_rows(metric, rng, n_rows)
    groups, weights = draw_layout(rng, n_rows, *layout)
    assume(y.dtype.kind == "f" or holds_each_label_twice(y, groups))
    check(metric, y, a, b, groups, weights)


@pytest.mark.parametrize("metric", ["f1_macro", "matthews_corrcoef", *RANKINGS, "r2"])
@pytest.mark.parametrize("layout", LAYOUTS)
def test_each_layout_in_several_batches(metric, layout, monkeypatch):
    monkeypatch.setattr(units, "BATCH_ROWS", 5)
    rng = np.random.default_rng(1)
    n_rows = 24 if layout[0] else 12
    check(metric, *draw_rows(metric, rng, n_rows), *draw_layout(rng, n_rows, *layout))


@pytest.mark.parametrize("metric", ["f1", "precision_weighted", "matthews_corrcoef"])
def test_rows_that_are_pooled_into_cells(metric):
    y, a, b = np.random.default_rng(0).integers(2, size=(3, 16))
    check(metric, y, a, b, None, None)


@pytest.mark.parametrize("metric", ["f1_macro", "balanced_accuracy", "recall_weighted"])
def test_a_label_of_one_row_stays_in_the_average_when_deleted(metric):
    y, a, b = np.array([[0, 0, 0, 1, 1, 2], [0, 1, 0, 1, 1, 2], [0, 0, 2, 1, 0, 1]])
    check(metric, y, a, b, None, np.array([0.1, 0.2, 0.3, 0.7, 0.1, 0.3]))


def test_a_model_that_always_predicts_one_label_has_no_correlation():
    y, a = np.array([[0, 1, 0, 1, 1, 0, 1], [0, 1, 1, 1, 1, 1, 1]])
    check("matthews_corrcoef", y, a, np.ones(7, int), None, np.linspace(0.1, 0.7, 7))


def test_rmse_when_one_row_holds_all_of_the_error():
    y = np.array([0.1, 0.2, 0.3, 0.4, 0.7])
    check("neg_root_mean_squared_error", y, y + [0, 0, 0.3, 0, 0], y + 0.1, None, None)  # noqa: RUF005


@given(st.lists(st.floats(allow_nan=False, allow_infinity=False), min_size=1), st.randoms())
def test_scores_are_sorted_down_to_their_last_bit(values, random):
    values += [*np.nextafter(values, 0), *values[::2], 0.0, -0.0]
    random.shuffle(values)
    order, is_tied = sort_scores(np.array(values))
    assert sorted(order) == list(range(len(values)))
    assert [values[row] for row in order] == sorted(values)
    assert is_tied.tolist() == [low == high for low, high in pairwise(sorted(values))]


def test_equal_weights_leave_average_precision_exact():
    y, a, b = draw_rows("average_precision", np.random.default_rng(0), 300)
    rows = y, a + np.linspace(0, 1, 300), b
    plain, weighted = (
        compare_predictions(*rows, scoring="average_precision", sample_weight=weights).ttest
        for weights in (None, np.full(300, 0.3))
    )
    assert summary(weighted) == approx(summary(plain))


def test_linearised_average_precision_is_close_to_real_deletion():
    rng = np.random.default_rng(0)
    y = (rng.random(630) < 0.3).astype(int)
    a, b = y + rng.normal(size=(2, 630)).round(1)
    groups, weights = np.arange(630) // 3, rng.uniform(0.5, 2, 630)
    test = compare_predictions(
        y, a, b, scoring="average_precision", groups=groups, sample_weight=weights
    ).ttest
    expected = reference.posterior("average_precision", y, a, b, groups, weights)
    assert summary(test)[:2] == approx(expected[:2])
    assert test.scale == approx(expected[2], rel=0.03)


@pytest.mark.parametrize("metric", METRICS)
def test_swapping_the_models_mirrors_everything(metric):
    rng = np.random.default_rng(2)
    y, a, b = draw_rows(metric, rng, 90)
    options = {"scoring": metric, "rope": 0.02, "segments": np.arange(90) % 2}
    options["sample_weight"] = rng.uniform(0.5, 2, 90)
    one, other = compare_predictions(y, a, b, **options), compare_predictions(y, b, a, **options)
    assert (one.a_not_worse, one.b_not_worse) == (other.b_not_worse, other.a_not_worse)

    def tests(result):
        parts = [*result.segments.values(), *result.per_label.values()]
        return [result.ttest, *(part.ttest for part in parts)]

    for test, mirror in zip(tests(one), tests(other), strict=True):
        assert (test.low, test.df, test.prob_a_better, test.mean_a) == approx(
            (-mirror.high, mirror.df, mirror.prob_b_better, mirror.mean_b)
        )


@pytest.mark.parametrize("metric", ["f1_macro", "roc_auc", "average_precision", "r2"])
def test_weights_of_zero_drop_rows_and_their_unit_does_not_matter(metric):
    rng = np.random.default_rng(3)
    y, a, b = draw_rows(metric, rng, 60)
    groups, weights = np.arange(60) // 2, rng.uniform(0.5, 2, 60)
    weights[:9] = 0
    y[0] = 7  # a label that weighs nothing is no label
    kept = compare_predictions(
        y[9:], a[9:], b[9:], scoring=metric, groups=groups[9:], sample_weight=weights[9:]
    )
    for unit in (1e-200, 1, 1e200):
        whole = compare_predictions(
            y, a, b, scoring=metric, groups=groups, sample_weight=weights * unit
        )
        assert summary(whole.ttest) == approx(summary(kept.ttest))
        assert (whole.n_rows, whole.n_groups, list(whole.per_label)) == (
            51,
            26,
            list(kept.per_label),
        )


@pytest.mark.parametrize(
    ("a", "b", "step"),
    [
        ([1, 0, 1, 1], [0, 1, 0, 0], 1),
        ([0.5, 0.2, 0.9, 0.4], [0.4, 0.3, 0.5, 0.1], 0),
        ([4, 5, 3, 3], [4, 4, 3, 2], 5),
        ([-4, -5, -3, 2], [-4, -4, -3, 2], 7),
        ([3, 5, *[4] * 9], [3, 3, *[3] * 9], 2),
        ([3, 5, *[4] * 8], [3, 3, *[3] * 8], 5),
    ],
)
@pytest.mark.parametrize("weighted", [False, True])
def test_per_example_scores_and_their_step(a, b, step, weighted):
    a, b = np.array(a), np.array(b)
    weights = np.linspace(1, 3, len(a)) if weighted else np.ones(len(a))

    def mean(_, scores, sample_weight):
        return np.average(scores, weights=sample_weight)

    u = reference.influences(mean, a, a, b, weights=weights)
    one_row = reference.rms(weights)
    expected = reference.scale_and_df(u, step * one_row / (weights.sum() + one_row))
    test = compare_per_example(a, b, sample_weight=weights if weighted else None).ttest
    assert summary(test) == approx((mean(0, a, weights), mean(0, b, weights), *expected))


@pytest.mark.parametrize("unit", [1e-150, 1e150])
def test_the_unit_of_the_scores_does_not_matter(unit):
    a, b = np.random.default_rng(0).normal(size=(2, 30))
    plain, scaled = compare_per_example(a, b).ttest, compare_per_example(a * unit, b * unit).ttest
    assert (scaled.pvalue, scaled.df) == approx((plain.pvalue, plain.df))
