from fractions import Fraction
from itertools import product

import numpy as np
import pytest
from pytest import approx
from scipy import sparse

from sklcompare import fscore_permutation_test
from tests.helpers import noisy_copies

# The last row is of a label of its own.
TRUTH = np.array([1, 1, 1, 1, 1, 1, 0, 0, 1, 2])
A = np.array([1, 1, 1, 1, 1, 0, 0, 1, 1, 2])
B = np.array([0, 0, 0, 0, 0, 1, 1, 0, 1, 2])
LIGHT = [1, 1, 1, 2, 1, 9, 1, 3, 2]


def enumerated(weights):
    """The two-sided p of label 1's F1, in exact fractions."""

    def f1(predicted):
        held = [(w, t == 1, p == 1) for w, t, p in zip(weights, TRUTH, predicted, strict=True)]
        hits = sum(w for w, true, said in held if true and said)
        return Fraction(2 * hits, sum(w * (int(true) + int(said)) for w, true, said in held))

    swaps = list(product([False, True], repeat=len(TRUTH)))
    gaps = [abs(f1(np.where(swap, B, A)) - f1(np.where(swap, A, B))) for swap in swaps]
    return sum(gap >= gaps[0] for gap in gaps) / len(gaps)


@pytest.mark.parametrize(
    "hold", [np.asarray, lambda x: np.eye(3)[x], lambda x: sparse.csr_array(np.eye(3)[x])]
)
@pytest.mark.parametrize("heavy", [1, 10**9, 10**14, 10**18, 10**200])
def test_a_heavy_row_of_an_untested_label_changes_nothing(heavy, hold):
    weights = [*LIGHT, heavy]
    result = fscore_permutation_test(*map(hold, (TRUTH, A, B)), labels=[1], sample_weight=weights)
    assert result.pvalues[1] == approx(enumerated(weights))


def test_a_heavy_row_that_drowns_a_tested_label_is_refused():
    with pytest.raises(ValueError, match=r"sample_weight ranges from 1 to 1e\+18"):
        fscore_permutation_test(TRUTH, A, B, sample_weight=[*LIGHT, 1e18])


@pytest.mark.parametrize("beta", [0, 1, np.inf])
def test_decay_weights_give_the_answer_of_the_rows_that_still_count(beta):
    truth = np.arange(5000) % 3
    inputs = np.array([truth, *noisy_copies(truth, 3, [0.2, 0.3])])
    weights = 0.99 ** np.arange(5000)
    whole, recent = (
        fscore_permutation_test(
            *inputs[:, :n], sample_weight=weights[:n], beta=beta, random_state=0
        )
        for n in (5000, 1500)
    )
    assert whole.overall.difference == approx(recent.overall.difference, abs=1e-5)
    assert whole.pvalues == approx(recent.pvalues, abs=0.03)
