"""Known answers, and what the test does with repeats and labels."""

import math

import numpy as np
import pytest
from pytest import approx
from scipy import sparse
from sklearn.metrics import precision_recall_fscore_support

from sklcompare import ComparisonWarning
from sklcompare import fscore_permutation_test as run
from tests.fscore.reference import YEH
from tests.helpers import noisy_copies

TRUTH = np.random.default_rng(0).integers(3, size=90)
A, B = noisy_copies(TRUTH, 3, [0.1, 0.4], seed=1)


@pytest.mark.parametrize(
    ("data", "greater", "two_sided"),
    [
        (("110", "110", "000"), 1 / 4, 1 / 2),
        (("11100000", "11111110", "10010001"), 17 / 64, 17 / 32),
    ],
)
def test_ties_count(data, greater, two_sided):
    data = [list(map(int, digits)) for digits in data]
    assert run(*data, alternative="greater").pvalues[1] == greater
    assert run(*data).pvalues[1] == two_sided


@pytest.mark.parametrize("method", ["auto", "exact", "sample"])
@pytest.mark.parametrize("alternative", ["two-sided", "greater", "less"])
def test_identical_predictions(method, alternative):
    result = run(TRUTH, A, A, method=method, alternative=alternative)
    assert {*result.pvalues.values(), result.overall.pvalue} == {1}


def test_a_sampled_p_is_never_zero():
    truth = np.repeat([1, 0], 25)
    row = run(truth, truth, 1 - truth, method="sample", n_resamples=99, random_state=0).per_label[1]
    assert (row.score_b, row.pvalue, row.method) == (0, 0.01, "sample")


def test_both_models_average_over_the_same_labels():
    overall = run([0, 0, 1, 1], [0, 2, 1, 1], [0, 0, 1, 1]).overall
    assert (overall.score_a, overall.score_b) == approx((5 / 9, 2 / 3))


@pytest.mark.parametrize(
    ("beta", "alternative", "p"),
    [(1, "greater", 0.0147756858), (math.inf, "greater", 0.0000975628), (0, "less", 0.0199942896)],
)
def test_yehs_counts(beta, alternative, p):
    row = run(*YEH, beta=beta, alternative=alternative).per_label[1]
    assert (row.permutation_pvalue, row.method) == (approx(p, abs=1e-10), "exact")


@pytest.mark.parametrize("average", ["macro", "micro", "weighted"])
@pytest.mark.parametrize("beta", [0, 0.5, 1, 3, math.inf])
@pytest.mark.parametrize("weights", [None, np.random.default_rng(0).random(90)])
@pytest.mark.parametrize("multilabel", [False, True])
def test_scores_equal_scikit_learns(average, beta, weights, multilabel):
    data = [np.eye(3, dtype=int)[x] | np.eye(3, dtype=int)[x[::-1]] for x in (TRUTH, A, B)]
    truth, a, b = data if multilabel else (TRUTH, A, B)
    options = {"beta": beta, "labels": [2, 0], "sample_weight": weights}
    result = run(truth, a, b, average=average, n_resamples=9, **options)
    each = precision_recall_fscore_support(truth, a, average=None, **options)[2]
    overall = precision_recall_fscore_support(truth, b, average=average, **options)[2]
    assert list(result.per_label) == [2, 0]
    assert [row.score_a for row in result.per_label.values()] == approx(each)
    assert result.overall.score_b == approx(overall)


def test_holm_across_labels():
    result = run(TRUTH, A, B, random_state=0)
    first, second, third = sorted(result.pvalues, key=result.pvalues.get)
    p, adjusted = result.pvalues, result.adjusted_pvalues
    assert adjusted[first] == 3 * p[first]
    assert adjusted[second] == max(3 * p[first], 2 * p[second])
    assert adjusted[third] == max(adjusted[second], p[third])
    assert result.overall.adjusted_pvalue == result.overall.pvalue


def test_repeats_merge_as_twice_the_mean():
    a, b = noisy_copies(TRUTH, 3, [0.1] * 3, 1), noisy_copies(TRUTH, 3, [0.3] * 3, 2)
    alone = [run(TRUTH, *pair, average=None) for pair in zip(a, b, strict=True)]
    merged = run(TRUTH, np.array(a), b, average=None, out_of_fold=True)
    assert (merged.n_repeats, merged.overall) == (3, None)
    for label, row in merged.per_label.items():
        assert row.pvalue == approx(min(1, 2 * np.mean([r.pvalues[label] for r in alone])))
        assert row.score_a == approx(np.mean([r.per_label[label].score_a for r in alone]))


def test_one_repeat_gets_the_same_rule_and_a_warning():
    with pytest.warns(ComparisonWarning, match="weak evidence"):
        result = run(TRUTH, A, B, out_of_fold=True)
    assert result.pvalues[0] == 2 * run(TRUTH, A, B).pvalues[0]


def test_a_row_masked_in_either_is_skipped_for_both():
    rows, groups, weights = np.arange(90), np.arange(90) // 10, np.arange(90) % 3 + 1
    a = np.ma.masked_where(rows < 10, np.where(rows < 10, 99, A))
    b = np.ma.masked_where(rows >= 80, B)
    expected = run(
        *(x[10:80] for x in (TRUTH, A, B)), groups=groups[10:80], sample_weight=weights[10:80]
    )
    assert run(TRUTH, a, b, groups=groups, sample_weight=weights) == expected


def test_a_rows_labels_swap_together():
    truth = np.ones((3, 4), int)
    for held in (np.asarray, sparse.csr_matrix, sparse.coo_array):
        assert run(held(truth), held(truth), held(0 * truth)).overall.pvalue == 2 / 2**3


def test_text_and_frame():
    result = run(TRUTH, A, B, names=("new", "old"), alternative="greater", beta=0)
    assert "new and old have the same precision" in str(result)
    assert "new has a higher precision than old" in str(result)
    assert result.to_frame()["pvalue"].to_dict() == result.pvalues
    assert len(repr(result)) < 200


def test_the_global_random_state_is_left_alone():
    before = np.random.get_state()  # noqa: NPY002
    run(TRUTH, A, B, method="sample")
    np.testing.assert_equal(np.random.get_state(), before)  # noqa: NPY002
