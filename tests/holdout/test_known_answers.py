"""Values that were worked out apart from sklcompare, and published ones."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from pytest import approx
from scipy.stats import binomtest, ttest_rel

from sklcompare import compare_per_example, compare_predictions
from sklcompare._metrics.ranking import roc_auc
from sklcompare._metrics.units import Rows, Units

TRUTH = [0, 0, 0, 0, 1, 1, 1, 1]
SCORES = [1, 2, 3, 5, 4, 6, 7, 8]


AT_CHANCE = {"accept": ["no_better_than_constant"]}


def posterior(result):
    return result.ttest.mean_difference, result.ttest.scale, result.ttest.df


def close_to(difference, scale, df):
    return approx(difference, abs=5e-7), approx(scale, abs=5e-7), approx(df, abs=5e-4)


def right_on(both, only_a, only_b, neither):
    a, b = np.repeat([[1, 1, 0, 0], [1, 0, 1, 0]], [both, only_a, only_b, neither], axis=1)
    y = np.arange(len(a)) % 2
    return y, np.where(a, y, 1 - y), np.where(b, y, 1 - y)


def test_accuracy():
    y, a, b = right_on(59, 6, 16, 80)
    expected = close_to(-0.062112, 0.030102, 49.657)
    assert posterior(compare_predictions(y, a, b, **AT_CHANCE)) == expected
    assert posterior(compare_per_example(a == y, b == y)) == expected


def test_two_perfect_models_leave_an_interval():
    for rows in (right_on(100, 0, 0, 0), np.ones((3, 100))):
        result = compare_predictions(*rows)
        assert posterior(result) == close_to(0, 0.014002, 4)
        assert (result.ttest.pvalue, result.verdict) == (1, "inconclusive")


@pytest.mark.parametrize(("n_wrong", "pvalue"), [(5, 0.073598), (6, 0.044195)])
def test_a_winner_takes_as_many_rows_as_in_the_exact_mcnemar_test(n_wrong, pvalue):
    result = compare_predictions(*right_on(100 - n_wrong, n_wrong, 0, 0))
    assert result.ttest.pvalue == approx(pvalue, abs=5e-7)
    assert (result.verdict == "a_better") == (binomtest(0, n_wrong).pvalue < 0.05)


def test_f1_on_yehs_counts():
    cells = [[1, 1, 1, 1, 0, 0, 0], [1, 1, 0, 0, 1, 1, 0], [1, 0, 1, 0, 1, 0, 1]]
    result = compare_predictions(
        *np.repeat(cells, [19, 28, 6, 50, 5, 43, 9], axis=1), scoring="f1", **AT_CHANCE
    )
    assert posterior(result) == close_to(0.122635, 0.057346, 91.873)
    assert posterior(result.per_label[1]) == close_to(0.122635, 0.057346, 91.873)


def test_auc_keeps_its_sign_and_is_never_flipped():
    result = compare_predictions(TRUTH, SCORES, [1, 4, 5, 7, 2, 3, 6, 8], scoring="roc_auc")
    assert posterior(result) == close_to(0.375, 0.282597, 7)
    result = compare_predictions(TRUTH, SCORES, [8, 7, 6, 4, 5, 3, 2, 1], scoring="roc_auc")
    assert posterior(result) == close_to(0.875, 0.260208, 7)
    assert result.ttest.mean_b == 0.0625


def test_auc_with_one_positive_row_is_an_error():
    with pytest.raises(ValueError, match=r"roc_auc is undefined.*only one row holds the positive"):
        compare_predictions([0] * 7 + [1], SCORES, SCORES[::-1], scoring="roc_auc")


def test_squared_error_gives_the_paired_t_test():
    a, b = np.array([[0, 1, 2, 3, 4, 5], [0, 2, 3, 3, 5, 6]])
    result = compare_predictions([0] * 6, a, b, scoring="neg_mean_squared_error")
    assert posterior(result) == close_to(4.666667, 1.873796, 5)
    assert result.ttest.pvalue == approx(0.055128, abs=5e-7)
    assert result.ttest.pvalue == approx(ttest_rel(a**2, b**2).pvalue)


def test_the_data_of_delong_and_others():
    path = Path(__file__).parents[3] / "shared" / "cases" / "delong1988.csv"
    if not path.is_file():
        pytest.skip("The published data lives outside the repository, in ../shared/cases.")
    table = pd.read_csv(path)
    y, a, b = (table[column].to_numpy() for column in ("y", "albumin", "kg_score"))
    result = compare_predictions(y, a, b, scoring="roc_auc")
    assert (result.ttest.mean_a, result.ttest.mean_b) == approx((0.736559, 0.725806), abs=5e-7)
    assert posterior(result) == close_to(0.010753, 0.114188, 15.305)

    changes = roc_auc(Rows(y == 1, [a], [b]), Units(len(y))).changes
    class_sizes = np.bincount(y)[y]
    delong_error = np.sqrt(np.sum(changes**2 * (class_sizes - 1) / class_sizes))
    assert result.ttest.mean_difference / delong_error == approx(0.112778, abs=5e-7)
