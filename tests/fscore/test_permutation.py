"""Every way to a p-value, against the slow reference."""

import math
import tracemalloc
from fractions import Fraction

import joblib
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from scipy import sparse, stats

from sklcompare import fscore_permutation_test as run
from sklcompare._fscore import permutation, resampling
from tests.fscore.reference import enumerated_pvalues, sampled_pvalues
from tests.helpers import noisy_copies


def rows_of(result):
    return [*result.per_label.values(), result.overall]


def pvalues(result):
    return np.array([row.pvalue for row in rows_of(result)])


def assert_within_sampling_error(found, expected, n_resamples):
    error = np.sqrt(expected * (1 - expected) / n_resamples)
    np.testing.assert_array_less(abs(found - expected), 4.5 * error + 2 / n_resamples)


@st.composite
def problems(draw):
    n_rows, n_labels = draw(st.integers(1, 7)), draw(st.integers(2, 3))
    if draw(st.booleans()):
        data = draw(
            arrays(int, (3, n_rows, n_labels), elements=st.integers(0, 1), fill=st.nothing())
        )
        present = list(range(n_labels))
    else:
        labels = st.integers(0, n_labels - 1)
        data = draw(arrays(int, (3, n_rows), elements=labels, fill=st.nothing()))
        present = np.unique(data).tolist()

    def column(values):
        return st.none() | st.lists(st.sampled_from(values), min_size=n_rows, max_size=n_rows)

    return data, {
        "labels": draw(
            st.just(present) | st.lists(st.sampled_from(present), min_size=1, unique=True)
        ),
        "beta": draw(st.sampled_from([0, 0.5, 1, 2, math.inf])),
        "average": draw(st.sampled_from(["macro", "micro", "weighted"])),
        "alternative": draw(st.sampled_from(["two-sided", "greater", "less"])),
        "groups": draw(column([0, 1, 2, 3])),
        "sample_weight": draw(column([1, 0, 0.25, 3, 7]).filter(lambda w: w is None or any(w))),
    }


@settings(max_examples=400)
@given(problems())
def test_exact_equals_enumeration_and_sampled_is_near(problem):
    data, options = problem
    expected = enumerated_pvalues(*data, **options)
    exact = run(*data, method="exact", **options)
    np.testing.assert_allclose(pvalues(exact), expected, rtol=1e-12)
    assert run(*data, **options) == exact
    sampled = run(*data, method="sample", n_resamples=2001, random_state=0, **options)
    assert_within_sampling_error(pvalues(sampled), expected, 2001)


@given(problems(), st.sampled_from(["exact", "sample"]))
def test_swapping_the_models_mirrors(problem, method):
    (truth, a, b), options = problem
    options |= {"method": method, "n_resamples": 99, "random_state": 0, "alternative": "two-sided"}
    forth, back = run(truth, a, b, **options), run(truth, b, a, **options)
    np.testing.assert_allclose(pvalues(forth), pvalues(back), rtol=1e-12)
    assert forth.overall.difference == -back.overall.difference


def labelled(n_rows, n_labels):
    truth = np.random.default_rng(0).permutation(n_rows) % n_labels
    return truth, *noisy_copies(truth, n_labels, [0.4, 0.41], seed=1)


def indicators(n_rows, n_labels, error_rate):
    rng = np.random.default_rng(0)
    truth = rng.random((n_rows, n_labels)) < 0.3
    return truth, *(truth ^ (rng.random((2, n_rows, n_labels)) < error_rate))


# Between them, these fill cells of every size that is drawn in its own way.
@pytest.mark.parametrize(
    "data",
    [
        labelled(7000, 2),
        labelled(3000, 3),
        labelled(1500, 30),
        indicators(1500, 12, 0.2),
        indicators(2500, 20, 0.4),
    ],
    ids=["binomials", "words", "short words", "bits", "dense bits"],
)
@pytest.mark.parametrize("grouped", [False, True])
@pytest.mark.parametrize("weighted", [False, True])
def test_sampling_at_size(data, grouped, weighted):
    rng, n_rows = np.random.default_rng(0), len(data[0])
    options = {
        "groups": rng.integers(n_rows // 4, size=n_rows) if grouped else None,
        "sample_weight": rng.exponential(size=n_rows) if weighted else None,
    }
    found = run(*data, method="sample", n_resamples=20_001, random_state=0, **options)
    assert_within_sampling_error(pvalues(found), sampled_pvalues(*data, 2000, **options), 1800)


def test_exact_tails_at_size():
    data = labelled(5000, 2)
    result = run(*data)
    assert {row.method for row in rows_of(result)} == {"exact"}
    assert_within_sampling_error(pvalues(result), sampled_pvalues(*data, 2000), 2000)


def test_micro_is_mcnemars_exact_test():
    truth, a, b = labelled(20_000, 7)
    wins, losses = sum((a == truth) & (b != truth)), sum((b == truth) & (a != truth))
    overall = run(truth, a, b, average="micro").overall
    assert overall.method == "exact"
    assert overall.pvalue == pytest.approx(stats.binomtest(wins, wins + losses).pvalue, rel=1e-9)


def test_tiny_pvalues_keep_their_precision():
    truth = np.ones(400, int)
    a = (np.arange(400) < 350).astype(int)
    expected = Fraction(sum(math.comb(400, k) for k in range(350, 401)), 2**400)
    found = run(truth, a, 1 - a, alternative="greater").pvalues[1]
    assert found == pytest.approx(float(expected), rel=1e-10, abs=0)
    assert found < 1e-50


def test_underflow_is_the_smallest_float():
    truth = np.arange(10_000) % 2
    assert run(truth, truth, 1 - truth).overall.pvalue == math.ulp(0)


def test_sparse_equals_dense():
    data = indicators(300, 5, 0.2)
    assert run(*map(sparse.csr_array, data), random_state=0) == run(*data, random_state=0)


def test_sparse_entries_are_summed_and_the_input_is_left_alone():
    # Row 0 holds its second label as two halves; row 1 stores a zero.
    parts = [0.5, 1, 0.5, 0, 1], [1, 0, 1, 0, 1], [0, 3, 5]
    messy, truth, other = sparse.csr_array(parts), np.ones((2, 2)), np.zeros((2, 2))
    assert run(truth, messy, other) == run(truth, [[1, 1], [0, 1]], other)
    assert (messy.data.tolist(), messy.indices.tolist(), messy.indptr.tolist()) == parts


def test_weights_are_not_counts():
    assert run([1, 1], [1, 1], [0, 0], sample_weight=[100, 200]).pvalues[1] == 0.5


def test_exact_refuses_what_it_cannot_enumerate():
    with pytest.raises(ValueError, match="method='exact' cannot be met"):
        run(*labelled(2000, 10), method="exact")


@pytest.mark.parametrize("backend", ["threading", "loky", "multiprocessing"])
def test_workers_do_not_change_the_numbers(backend, monkeypatch):
    monkeypatch.setattr(resampling, "MIN_PARALLEL_WORK", 0)
    data = labelled(600, 10)
    with joblib.parallel_config(backend=backend):
        parallel = run(*data, n_jobs=2, random_state=0)
    assert parallel == run(*data, n_jobs=1, random_state=0) != run(*data, random_state=1)


def test_small_work_starts_no_workers(monkeypatch):
    monkeypatch.setattr(resampling, "Parallel", None)
    assert run(*labelled(600, 5), n_jobs=2).overall.method == "sample"


def peak_bytes(*data, **options):
    tracemalloc.start()
    try:
        run(*data, **options)
        return tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()


def test_memory_does_not_grow_with_resamples():
    few, many = (peak_bytes(*labelled(600, 5), n_resamples=n) for n in (2000, 200_000))
    assert many < 1.2 * few


def test_many_labels_and_groups_need_no_dense_table():
    data, groups = labelled(200_000, 5000), np.arange(200_000) // 2
    assert peak_bytes(*data, groups=groups, n_resamples=20) < 5000 * 5000 * 4


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"average": "weighted", "beta": 2, "alternative": "less"},
        {"labels": [7, 2, 30], "alternative": "greater"},
    ],
)
@pytest.mark.parametrize("is_multilabel", [False, True])
def test_looking_the_terms_up_gives_the_pvalue_of_scoring_each_draw(
    options, is_multilabel, monkeypatch
):
    rng = np.random.default_rng(0)
    shape, n_values = ((150, 40), 2) if is_multilabel else ((900,), 40)
    truth = rng.integers(n_values, size=shape)
    a, b = np.where(rng.random((2, *shape)) < 0.6, truth, rng.integers(n_values, size=(2, *shape)))
    tables = []
    replacing = resampling.TableJudge.replacing
    monkeypatch.setattr(
        resampling.TableJudge, "replacing", lambda *x: tables.append(x) or replacing(*x)
    )
    looked_up = run(truth, a, b, random_state=0, **options)
    monkeypatch.setattr(permutation, "MAX_TABLE", 0)
    assert looked_up == run(truth, a, b, random_state=0, **options)
    assert len(tables) == 1
    assert 0.01 < looked_up.overall.pvalue < 0.99
