"""Labels, segments, the gate and time order."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pytest import approx
from scipy.signal import lfilter
from scipy.stats import t as student
from sklearn.metrics import jaccard_score

from sklcompare import ComparisonWarning, compare_per_example, compare_predictions
from sklcompare._metrics import units
from tests.helpers import words

from . import reference
from .reference import summary

quiet = pytest.mark.filterwarnings("ignore::sklcompare.ComparisonWarning")
MAE = "neg_mean_absolute_error"


def labelled(n_rows, n_labels=3, seed=0):
    rng = np.random.default_rng(seed)
    y = rng.integers(n_labels, size=n_rows)
    guesses = rng.integers(n_labels, size=(2, n_rows))
    return y, *np.where(rng.random((2, n_rows)) < [[0.7], [0.5]], y, guesses)


@quiet
@settings(max_examples=40)
@given(st.integers(0, 10**6), st.booleans(), st.booleans(), st.booleans(), st.integers(3, 9))
def test_a_label_is_tested_as_binary_f1(seed, grouped, weighted, time_ordered, n_labels):
    rng = np.random.default_rng(seed)
    y, a, b = labelled(70, n_labels, seed)
    a[:20], b[35:] = y[:20], np.where(y[35:] == 0, 11, b[35:])  # runs in time, and a stray label
    options = {
        "groups": rng.integers(40, size=70) if grouped else None,
        "sample_weight": rng.uniform(0.2, 3, 70) if weighted else None,
        "time_ordered": time_ordered,
    }
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(units, "BATCH_ROWS", 32)
        per_label = compare_predictions(y, a, b, scoring="accuracy", rope=0.1, **options).per_label
    assert list(per_label) == sorted(set(y))
    for label, part in per_label.items():
        assert part.n_rows == np.sum(y == label)
        rows = y == label, a == label, b == label
        if part.ttest is None:
            with pytest.raises(ValueError, match="undefined"):
                compare_predictions(*rows, scoring="f1", **options)
            continue
        binary = compare_predictions(*rows, scoring="f1", **options)
        unit = pd.factorize(options["groups"])[0] if grouped else np.arange(70)
        if time_ordered:
            unit = unit * binary.evidence.metrics["f1"].whole.n_blocks // (unit.max() + 1)
        df = min(binary.ttest.df, len(set(unit[y == label])) - 1)
        assert summary(part.ttest) == approx((*summary(binary.ttest)[:3], df))
        assert part.ttest.rope == 0


def test_a_label_of_one_row_is_not_scored():
    y, a, b = labelled(40)
    y[0] = 5
    part = compare_predictions(y, a, b).per_label[5]
    assert (part.n_rows, part.ttest, part.adjusted_pvalue) == (1, None, 1)
    assert part.verdict == "inconclusive"


@quiet
@pytest.mark.parametrize(
    "metric", ["f1_macro", "matthews_corrcoef", reference.resampled(jaccard_score, average="macro")]
)
@pytest.mark.parametrize("time_ordered", [False, True])
def test_a_segment_is_tested_on_its_own_rows_and_labels(metric, time_ordered):
    y, a, b = labelled(160)
    rng = np.random.default_rng(1)
    segments = np.where(y == 2, "all", rng.choice(["all", "no twos"], 160))
    rows = {"groups": rng.integers(90, size=160), "sample_weight": rng.uniform(1, 2, 160)}
    options = {"scoring": metric, "rope": 0.1, "relative_rope": True, "time_ordered": time_ordered}
    options |= {"n_resamples": 5, "random_state": 0}
    result = compare_predictions(y, a, b, segments=segments, **rows, **options)
    for name, part in result.segments.items():
        own = segments == name
        own_rows = {key: values[own] for key, values in rows.items()}
        alone = compare_predictions(y[own], a[own], b[own], **own_rows, **options)
        assert part.n_rows == own.sum()
        assert summary(part.ttest) == approx(summary(alone.ttest))
        assert part.ttest.rope == approx(0.1 * alone.ttest.mean_b)


def test_a_segment_of_a_loss_borrows_its_floor_from_the_whole_set():
    y, a, b = np.random.default_rng(0).normal(size=(3, 30))
    result = compare_predictions(y, a, b, scoring=MAE, segments=np.arange(30) < 8)
    u = reference.influences(reference.metric_of(MAE, y), y[:8], a[:8], b[:8])
    delta = 3 * np.sqrt(30 * result.ttest.scale**2) / 8
    assert summary(result.segments[True].ttest)[2:] == approx(reference.scale_and_df(u, delta))


def test_adjusted_pvalues_are_holms_and_decide_the_winners():
    gaps = np.repeat([0.9, -0.62, 0.1, 0.0], [40, 40, 40, 1])
    noise = np.resize([-1.2, 1.2], 121)
    segments = np.repeat(["up", "down", "flat", "lone"], [40, 40, 40, 1])
    result = compare_per_example(5 + gaps + noise, np.full(121, 5.0), segments=segments, rope=0.1)
    tests = [result.segments[name].ttest for name in ("up", "down", "flat")]
    raw = [2 * student.sf((abs(x.mean_difference) - 0.1) / x.scale, x.df) for x in tests]
    found = [result.segments[name].adjusted_pvalue for name in ("up", "down", "flat", "lone")]
    assert found == approx([3 * raw[0], 2 * raw[1], min(raw[2], 1), 1])
    assert raw[1] < 0.05 < 2 * raw[1]
    assert (tests[1].verdict, result.segments["down"].verdict) == ("b_better", "inconclusive")
    assert result.segments["up"].verdict == "a_better"
    assert (result.a_not_worse, result.b_not_worse) == (False, False)
    assert result.retest(confidence_level=0.9).segments["down"].verdict == "b_better"


@pytest.mark.parametrize("greater_is_better", [True, False])
def test_a_segment_shown_worse_closes_the_gate(greater_is_better):
    better, worse = np.repeat([[1, 0, 1], [0, 1, 1]], [200, 15, 100], axis=1)
    a, b = (better, worse) if greater_is_better else (worse, better)
    segments = np.repeat(["en", "de", "fr"], [200, 15, 100])
    result = compare_per_example(a, b, segments=segments, greater_is_better=greater_is_better)
    assert (result.verdict, result.ttest.a_not_worse, result.a_not_worse) == (
        "a_better",
        True,
        False,
    )
    assert result.segments["de"].verdict == "b_better"
    assert compare_per_example(a, b, greater_is_better=greater_is_better).a_not_worse
    swapped = compare_per_example(b, a, segments=segments, greater_is_better=greater_is_better)
    assert (swapped.ttest.b_not_worse, swapped.b_not_worse) == (True, False)
    assert swapped.decision.gates[1].segments == (("score", "de"),)
    assert "is worse than B in the segment 'de'" in words(result)


def test_the_counts_of_segments_are_from_the_side_of_a():
    gaps = np.repeat([2, 2, 2, -2, 0, 0], 40) + np.resize([-1, 1], 240)
    result = compare_per_example(gaps, 0 * gaps, segments=np.arange(240) // 40)
    assert "worse in 1 of 6 segments, shown not worse in 3 and undecided in 2" in words(result)
    logged = result.to_metrics()
    assert (logged["n_segments_a_better"], logged["n_segments_b_better"]) == (3, 1)


@pytest.mark.parametrize(("alternative", "tail"), [("greater", student.sf), ("less", student.cdf)])
def test_slices_follow_the_alternative_and_the_level(alternative, tail):
    options = {"alternative": alternative, "confidence_level": 0.8}
    result = compare_predictions(*labelled(200), segments=np.arange(200) % 2, **options)
    for part in [*result.per_label.values(), *result.segments.values()]:
        test = part.ttest
        posterior = test.df, test.mean_difference, test.scale
        assert test.pvalue == approx(tail(test.mean_difference / test.scale, test.df))
        assert (test.low, test.high) == approx(student.interval(0.8, *posterior))


def test_only_none_in_a_rope_dict_exempts_a_metric_and_retest_moves_the_segments():
    rng = np.random.default_rng(0)
    y = rng.random(2000) < 0.3
    good = 1 / (1 + np.exp(1.3 - y - rng.normal(size=2000)))
    rows = y, np.sqrt(good), good  # the same ranking, badly calibrated
    options = {"scoring": ["roc_auc", "neg_log_loss"], "segments": np.arange(2000) % 2}
    unguarded = compare_predictions(*rows, rope={"roc_auc": 0.01, "neg_log_loss": None}, **options)
    guarded = compare_predictions(*rows, rope={"roc_auc": 0.01, "neg_log_loss": 0.01}, **options)
    assert unguarded.verdict == guarded.verdict == "equivalent"
    assert (unguarded.a_not_worse, guarded.a_not_worse, guarded.b_not_worse) == (True, False, True)
    assert unguarded.retest(confidence_level=0.9).a_not_worse
    assert not unguarded.retest(rope={"roc_auc": 0.01}).a_not_worse
    assert unguarded.retest(rope={"roc_auc": 0.01, "neg_log_loss": 0.01}) == guarded

    moved = unguarded.retest(metric="neg_log_loss", rope=0.02, alternative="less")
    options["scoring"] = "neg_log_loss"
    direct = compare_predictions(*rows, rope=0.02, alternative="less", **options)
    assert (moved.ttest, moved.segments) == (direct.ttest, direct.segments)


@pytest.mark.parametrize(
    ("metric", "defined"),
    {
        "accuracy": {0, 1},
        "f1_micro": {0, 1},
        "neg_log_loss": {0, 1},
        "recall": {1},
        "precision": set(),
        "f1": set(),
        "f1_macro": set(),
        "balanced_accuracy": set(),
        "matthews_corrcoef": set(),
        "roc_auc": set(),
        "average_precision": set(),
        "jaccard": set(),
    }.items(),
)
def test_what_is_defined_in_a_segment_of_one_label(metric, defined):
    y, *predicted = labelled(80, 2)
    a, b = ({"predict": labels, "predict_proba": 0.2 + 0.6 * labels} for labels in predicted)
    options = {"n_resamples": 2, "random_state": 0, "accept": ["unscored_segments"]}
    result = compare_predictions(y, a, b, scoring=metric, segments=y, **options)
    assert {name for name, part in result.segments.items() if part.ttest is not None} == defined


@pytest.mark.parametrize(
    ("values", "names"),
    [
        (["b", None, "a"], ["a", "b", None]),
        (pd.Series(["b", None, "a"], dtype="string"), ["a", "b", None]),
        (pd.Series([10, None, 2], dtype="Int64"), [2, 10, None]),
        (pd.Categorical(["b", None, "a"]), ["a", "b", None]),
        ([0.5, np.nan, 0.25], [0.25, 0.5, None]),
        (pd.to_datetime(["2024-02-01", None, "2024-01-01"]), ["2024-01-01", "2024-02-01", None]),
        (pd.cut([15, 99, 7], [5.5, 10.5, 20.5]), ["(5.5, 10.5]", "(10.5, 20.5]", None]),
    ],
)
def test_segments_are_sorted_and_missing_values_form_one(values, names):
    segments = pd.Series(values).repeat([4, 3, 2]).reset_index(drop=True)
    result = compare_per_example([1, 0, 1] * 3, [0, 0, 1] * 3, segments=segments)
    assert {name: part.n_rows for name, part in result.segments.items()} == dict(
        zip(names, [2, 4, 3], strict=True)
    )
    assert list(result.segments) == names


def wandering(n_rows, autocorrelation):
    return lfilter([1], [1, -autocorrelation], np.random.default_rng(1).normal(size=n_rows))


@pytest.mark.parametrize(
    ("n_rows", "autocorrelation"), [(2, 0), (40, -0.5), (100, 0.5), (100, 0.95), (400, 0.5)]
)
def test_time_order_deletes_blocks(n_rows, autocorrelation):
    gaps = wandering(n_rows, autocorrelation)
    centred = gaps - gaps.mean()
    r = max(0, centred[1:] @ centred[:-1] / (centred @ centred))
    n_blocks = min(n_rows, np.clip(int(n_rows * (1 - r) / (1 + r) / 5), 3, 10))
    blocks = np.arange(n_rows) * n_blocks // n_rows

    def mean(_, scores, sample_weight):
        return scores.mean()

    u = reference.influences(mean, gaps, gaps, 0 * gaps, blocks)
    result = compare_per_example(gaps, 0 * gaps, time_ordered=True)
    assert summary(result.ttest)[2:] == approx(reference.scale_and_df(u, 0))
    assert ("few_blocks" in [found.code for found in result.diagnostics]) == (n_blocks < 10)


def test_groups_follow_each_other_in_order_of_appearance():
    gaps = wandering(60, 0.7)
    days = np.random.default_rng(0).permutation(60)  # names that say nothing of the order
    by_store = compare_per_example(
        np.r_[gaps + 1, gaps - 1], np.zeros(120), groups=np.r_[days, days], time_ordered=True
    )
    daily = compare_per_example(gaps, np.zeros(60), time_ordered=True)
    assert summary(by_store.ttest) == approx(summary(daily.ttest))


def test_dates_as_groups_must_first_appear_in_order():
    days = np.tile(pd.date_range("2024", periods=60), 2)
    scores = pd.Series(wandering(120, 0.5), days)
    compare_per_example(scores, np.zeros(120), groups=days, time_ordered=True)
    shuffled = scores.sample(frac=1, random_state=0)
    with pytest.warns(ComparisonWarning, match="sort the rows by date"):
        compare_per_example(
            shuffled.to_numpy(), np.zeros(120), groups=shuffled.index, time_ordered=True
        )


@pytest.mark.parametrize("scoring", [MAE, "neg_median_absolute_error"])
def test_dates_show_serial_dependence(scoring):
    dates = pd.date_range("2024", periods=200)
    options = {"scoring": scoring, "n_resamples": 5, "accept": ["no_better_than_constant"]}
    rows = pd.Series(wandering(200, 0.9), dates), np.ones(200), -np.ones(200)
    assert "serial_dependence" in [
        x.code for x in compare_predictions(*rows, **options).diagnostics
    ]
    with pytest.warns(ComparisonWarning, match=r"sort the rows by date. \[serial_dependence\]$"):
        compare_predictions(rows[0].sample(frac=1), *rows[1:], time_ordered=True, **options)
    compare_predictions(*rows, time_ordered=True, **options)
    compare_predictions(pd.Series(wandering(200, 0), dates), *rows[1:], **options)
