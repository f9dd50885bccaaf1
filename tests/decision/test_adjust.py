import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from pytest import approx

from sklcompare import fscore_permutation_test
from sklcompare._decision.adjustments import holm
from tests.helpers import noisy_copies, y3


@given(st.lists(st.integers(1, 100).map(lambda n: n / 400), min_size=1, max_size=6))
def test_holm_is_the_least_level_at_which_stepping_down_rejects(pvalues):
    def rejects(pvalue, level):
        steps = enumerate(sorted(pvalues))
        return all(p * (len(pvalues) - rank) <= level for rank, p in steps if p <= pvalue)

    for pvalue, adjusted in zip(pvalues, holm(np.array(pvalues)), strict=True):
        assert adjusted == 1 or rejects(pvalue, adjusted + 1e-9)
        assert not rejects(pvalue, adjusted - 1e-9)


def test_a_merged_pvalue_is_exact_only_if_every_repeat_is():
    far_a, far_b = noisy_copies(y3, 3, [0.3, 0.4])
    near = np.where(np.arange(len(y3)) < 3, (y3 + 1) % 3, y3)
    options = {"out_of_fold": True, "random_state": 0}
    few = fscore_permutation_test(y3, [y3, y3], [near, near], **options).overall
    mixed = fscore_permutation_test(y3, [y3, far_a], [near, far_b], **options).overall
    assert (few.method, few.pvalue, mixed.method) == ("exact", approx(0.5), "sample")
