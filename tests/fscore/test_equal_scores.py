"""Where the models predict a label at uneven rates, the test is of equal scores."""

import math
from pathlib import Path

import numpy as np
import pytest
from pytest import approx
from scipy import sparse
from sklearn.datasets import make_classification
from sklearn.linear_model import LogisticRegression

from sklcompare import ModelComparator, load
from sklcompare import fscore_permutation_test as run
from sklcompare._fscore import equal_scores
from sklcompare._fscore.permutation import FScoreOptions
from sklcompare._fscore.predictions import read_predictions
from sklcompare._fscore.wording import jackknife_method
from sklcompare._metrics import counts
from tests.fscore.reference import YEH, jackknife_pvalues


def rows_of(result):
    return [*result.per_label.values(), result.overall]


def words(result):
    return " ".join(str(result).split())


def uneven_problem(multilabel, n_rows=80, seed=0):
    """Return three labels, of which A predicts the last far more often than B does."""
    rng = np.random.default_rng(seed)
    if multilabel:
        truth = rng.random((n_rows, 3)) < 0.3
        a, b = truth ^ (rng.random((2, n_rows, 3)) < 0.15)
        a[:, 2] |= rng.random(n_rows) < 0.5
        b[:, 2] &= rng.random(n_rows) < 0.5
        truth[-1] = a[-1] = b[-1] = False  # a row that touches no label
        return truth, a, b
    truth = rng.choice(3, n_rows, p=[0.5, 0.3, 0.2])
    a, b = np.where(rng.random((2, n_rows)) < 0.8, truth, rng.integers(3, size=(2, n_rows)))
    a[rng.random(n_rows) < 0.4] = 2
    b[(b == 2) & (rng.random(n_rows) < 0.5)] = 0
    return truth, a, b


def jackknife_alone(truth, a, b, *, labels, groups=None, sample_weight=None, **options):
    predictions = read_predictions(truth, a, b, False, ())
    codes = np.array([predictions.labels.index(label) for label in labels])
    return equal_scores.jackknife_pvalues(
        predictions,
        0,
        labels=codes,
        groups=groups,
        weights=None if sample_weight is None else sample_weight.astype(float),
        options=FScoreOptions(**options),
    )


def test_yehs_counts():
    result = run(*YEH, alternative="greater")
    assert result.uneven_labels == {1: (95, 39)}
    assert result.pvalues[1] == approx(0.017564, abs=1e-6)
    assert result.pvalues[0] == result.per_label[0].permutation_pvalue
    assert result.adjusted_pvalues[1] == 2 * result.pvalues[1]
    assert "pvalue=0.0176, permutation_pvalue=0.0148" in repr(result.per_label[1])
    assert run(*YEH, alternative="greater", labels=[1]).overall.pvalue == result.pvalues[1]


@pytest.mark.parametrize(("high", "low"), [(0.9, 0.2), (0.95, 0.11)])
def test_mirrored_precision_and_recall_are_seldom_called_different(high, low):
    rng, pvalues = np.random.default_rng(0), []
    for _ in range(600):
        y = rng.random(1000) < 0.1
        a, b = (
            rng.random(1000) < np.where(y, recall, recall * (1 / precision - 1) / 9)
            for precision, recall in [(high, low), (low, high)]
        )
        row = run(y, a, b, labels=[True], average=None).per_label[True]
        pvalues.append((row.pvalue, row.permutation_pvalue))
    false_alarms, of_swaps = np.mean(np.array(pvalues) < 0.05, axis=0)
    assert false_alarms <= 0.065
    assert of_swaps > 0.1


@pytest.mark.parametrize("multilabel", [False, True])
@pytest.mark.parametrize("average", ["macro", "micro", "weighted"])
@pytest.mark.parametrize(
    ("beta", "alternative", "labels", "grouped", "weighted"),
    [
        (1, "two-sided", [0, 1, 2], False, False),
        (0, "less", [1, 2], True, False),
        (2, "greater", [0, 2], False, True),
        (math.inf, "two-sided", [1, 2], False, False),
        (0.5, "two-sided", [0, 1, 2], True, True),
    ],
)
def test_the_jackknife_equals_real_deletion(
    multilabel, average, beta, alternative, labels, grouped, weighted
):
    data, rng = uneven_problem(multilabel), np.random.default_rng(1)
    groups = rng.permutation(80) % 16
    options = {"beta": beta, "average": average, "alternative": alternative, "labels": labels}
    options["groups"] = groups if grouped else None
    # One group has no weight at all.
    options["sample_weight"] = rng.integers(5, size=80) * (groups != 3) if weighted else None
    expected = jackknife_pvalues(*data, **options)
    assert jackknife_alone(*data, **options) == approx(expected, rel=1e-8)

    result = run(*data, n_resamples=199, random_state=0, **options)
    assert 2 in result.uneven_labels
    for label, row, p in zip([*labels, None], rows_of(result), expected, strict=True):
        is_held = label is None or label in result.uneven_labels
        assert row.pvalue == approx(max(row.permutation_pvalue, p * is_held), rel=1e-8)


@pytest.mark.parametrize("groups", [None, np.arange(80) % 16])
def test_sparse_rows_and_small_batches_change_nothing(groups, monkeypatch):
    truth, a, b = uneven_problem(multilabel=True)
    options = {"labels": [0, 1, 2], "groups": groups, "sample_weight": np.arange(80) % 4}
    expected = jackknife_alone(truth, a, b, **options)
    monkeypatch.setattr(counts, "BATCH_ROWS", 2)
    for held in [
        (truth, a, b),
        map(sparse.csr_array, (truth, a, b)),
        (truth, sparse.csr_matrix(a), b),
    ]:
        assert jackknife_alone(*held, **options) == approx(expected)


def test_one_group_may_hold_all_that_a_model_predicts():
    truth, a, b = uneven_problem(multilabel=True)
    groups, weights = np.arange(80) % 4, np.arange(80) % 7 + 1
    b &= (groups == 0)[:, np.newaxis]
    options = {"labels": [0, 1, 2], "beta": 0, "average": "micro", "alternative": "two-sided"}
    expected = jackknife_pvalues(truth, a, b, groups=groups, sample_weight=weights, **options)
    # Sums of these weights are rounded, so deleting the group need not leave exactly 0.
    for unit in np.random.default_rng(0).random(10):
        found = jackknife_alone(truth, a, b, groups=groups, sample_weight=unit * weights, **options)
        assert found == approx(expected)


def test_the_larger_is_taken_in_each_repeat():
    rng = np.random.default_rng(0)
    y = np.arange(600) < 60
    a = rng.random((6, 600)) < np.where(y, 0.2, 0.002)
    b = np.ma.masked_array(rng.random((6, 600)) < np.where(y, 0.9, 0.2), rng.random((6, 600)) < 0.1)
    alone = [run(y, *pair).per_label[True] for pair in zip(a, b, strict=True)]
    merged = run(y, a, b, out_of_fold=True).per_label[True]
    assert merged.pvalue == approx(2 * np.mean([row.pvalue for row in alone]))
    assert merged.permutation_pvalue == approx(2 * np.mean([x.permutation_pvalue for x in alone]))
    assert merged.permutation_pvalue < merged.pvalue < 1


def test_a_cross_validation_is_tested_alike(tmp_path):
    X, y = make_classification(400, n_features=5, weights=[0.85], class_sep=0.6, random_state=0)
    models = (LogisticRegression(class_weight={1: weight}) for weight in (1, 20))
    options = {"n_repeats": 2, "ttest_method": "corrected", "random_state": 0}
    result = ModelComparator(*models, scoring="f1", fscore_beta=0.5, **options).fit(X, y).result_
    test = result.fscore_test
    assert rows_of(test) == rows_of(run(y, *result.record.predictions, beta=0.5, out_of_fold=True))
    assert test.pvalues[1] > test.per_label[1].permutation_pvalue
    assert "a jackknife t-test of equal scores" in result.methods()
    result.save(tmp_path / "result.npz")
    assert load(tmp_path / "result.npz").fscore_test == test


@pytest.mark.parametrize(
    "options",
    [
        {"groups": np.zeros(160)},
        {"groups": np.where(YEH[0], 0, np.arange(160)), "labels": [1]},
        {"sample_weight": YEH[0]},
    ],
    ids=["one group", "one group holds the label", "every row holds it"],
)
def test_without_a_jackknife_the_permutations_p_stands(options):
    result = run(*YEH, **options)
    assert all(row.pvalue == row.permutation_pvalue for row in rows_of(result))
    assert "come from swapping alone" in words(result)
    assert not jackknife_method(result)


def test_a_label_may_be_absent_from_a_repeat():
    truth, a, b = YEH
    stray = np.where(np.arange(160) == 0, 7, a)
    result = run(truth, [a, stray], [b, b], out_of_fold=True)
    assert (result.pvalues[7], result.jackknifed) == (1, True)


def test_even_rates_are_left_to_the_permutation():
    truth = np.arange(200) < 40
    result = run(truth, truth, np.arange(200) < 80)
    assert all(row.pvalue == row.permutation_pvalue for row in rows_of(result))
    assert "jackknife" not in words(result)


def test_the_report_says_which_p_is_given():
    result = run(*YEH, alternative="greater")
    assert "0.018 0.035 jackknife" in words(result)
    assert "For the label 1, that is the jackknife's." in words(result)
    assert "For 1 label that" in jackknife_method(result)
    # The other tail is the permutation's, in which ties count.
    assert "For the label 1, that is the permutation's." in words(run(*YEH, alternative="less"))


def test_an_older_file_keeps_its_pvalues_and_says_that_they_are_the_swaps():
    test = load(Path(__file__).parents[1] / "storage/saved/v3_withheld.npz").fscore_test
    assert all(row.permutation_pvalue == row.pvalue for row in rows_of(test))
    assert "come from swapping alone" in words(test)
