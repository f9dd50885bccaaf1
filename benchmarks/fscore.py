"""The F-score permutation test against the textbook loop, scipy and f1_score."""

import tracemalloc
from functools import partial

import numpy as np
from scipy import sparse
from sklearn.metrics import f1_score

from sklcompare import fscore_permutation_test

from .baselines import N_RESAMPLES, scipy_test, scipy_time, textbook_loop
from .measuring import Row, best_times, cost, speedup

ours = partial(fscore_permutation_test, random_state=0)


def labelled(n_rows, n_labels):
    """Return the truth and two models that get 80% of the rows right, independently."""
    rng = np.random.default_rng(0)
    truth = rng.integers(n_labels, size=n_rows)
    errors = rng.integers(1, n_labels, (2, n_rows)) * (rng.random((2, n_rows)) < 0.2)
    return truth, *((truth + errors) % n_labels)


def multilabel(n_rows, n_labels=20):
    rng = np.random.default_rng(0)
    truth = rng.random((n_rows, n_labels)) < 0.3
    return truth, *(truth ^ (rng.random((2, n_rows, n_labels)) < 0.2))


def groups_of_ten(n_rows):
    return np.random.default_rng(1).permutation(n_rows) // 10


def weights(n_rows):
    return np.random.default_rng(2).uniform(0.5, 2, n_rows)


def check_pvalues(found, sampled, n_resamples):
    error = np.sqrt(found * (1 - found) / n_resamples)
    assert (abs(found - sampled) <= 4.5 * error + 2 / n_resamples).all(), (found, sampled)


def check_against_scipy(data, n_resamples=500):
    result = ours(*data)
    rows = [*result.per_label.values(), result.overall]
    differences, pvalues = scipy_test(*data, n_resamples, batch=125)
    np.testing.assert_allclose([abs(row.difference) for row in rows], differences, atol=1e-12)
    check_pvalues(np.array([row.pvalue for row in rows]), pvalues, n_resamples)


def check_scores(data, **options):
    weighted = options.get("sample_weight")
    expected = f1_score(*data[:2], average="macro", sample_weight=weighted)
    np.testing.assert_allclose(ours(*data, **options).overall.score_a, expected)


def time_ours(data, **options):
    return best_times(lambda: ours(*data, **options))[0]


def binary():
    data = labelled(1000, 2)
    check_against_scipy(data, N_RESAMPLES)
    check_pvalues(np.array([*ours(*data).pvalues.values()]), textbook_loop(*data, 500), 500)
    (loop,) = best_times(lambda: textbook_loop(*data, 500))
    seconds = time_ours(data)
    yield speedup("1,000 rows, binary", seconds, 20 * loop, "textbook loop", 20_000)
    yield speedup("1,000 rows, binary", seconds, scipy_time(data), "scipy", 200)

    numbers = labelled(10**6, 2)
    texts = [np.array(["negative", "positive"])[values] for values in numbers]
    for kind, data in [("ints", numbers), ("strings", texts)]:
        check_scores(data)
        times = best_times(partial(ours, *data), partial(f1_score, *data[:2], average="macro"))
        yield cost(f"1,000,000 rows, binary, {kind}", *times, "f1_score", 0.25)


def multiclass():
    data = labelled(100_000, 10)
    check_against_scipy(data)
    baseline = scipy_time(data)
    yield speedup("100,000 rows, 10 classes", time_ours(data), baseline, "scipy", 2000)
    for work, options in [
        ("The same in 10,000 groups", {"groups": groups_of_ten(100_000)}),
        ("The same, weighted", {"sample_weight": weights(100_000)}),
    ]:
        check_scores(data, **options)
        yield speedup(work, time_ours(data, **options), baseline, "scipy", 500)


def many_classes():
    data = labelled(50_000, 100)
    check_against_scipy(data)
    yield speedup("50,000 rows, 100 classes", time_ours(data), scipy_time(data), "scipy", 150)
    two, one = (partial(ours, *data, n_resamples=99_999, n_jobs=n_jobs) for n_jobs in (2, 1))
    assert two() == one()
    times = best_times(two, one, rounds=5)
    yield speedup("The same, 99,999 resamples, `n_jobs=2`", *times, "`n_jobs=1`", 1.5)


def indicators():
    data = multilabel(100_000)
    check_against_scipy(data)
    yield speedup("100,000 x 20 multilabel", time_ours(data), scipy_time(data), "scipy", 50)


PATHS = {
    "binary": lambda n: (labelled(n, 2), {}),
    "10 classes": lambda n: (labelled(n, 10), {}),
    "3,000 classes": lambda n: (labelled(n, 3000), {}),
    "groups of ten": lambda n: (labelled(n, 10), {"groups": groups_of_ten(n)}),
    "weights": lambda n: (labelled(n, 10), {"sample_weight": weights(n)}),
    "groups and weights": lambda n: (
        labelled(n, 10),
        {"groups": groups_of_ten(n), "sample_weight": weights(n)},
    ),
    "multilabel": lambda n: (multilabel(n), {}),
    "sparse multilabel": lambda n: ([sparse.csr_array(x) for x in multilabel(n)], {}),
}


def scaling():
    for path, make in PATHS.items():
        (data, options), (few, fewer_options) = make(10**6), make(10**5)
        large, small = partial(ours, *data, **options), partial(ours, *few, **fewer_options)
        times = best_times(large, small, rounds=2)
        yield cost(f"1,000,000 rows: {path}", *times, "100,000 rows", 15)
        tracemalloc.start()
        large()
        megabytes = tracemalloc.get_traced_memory()[1] / 1e6
        tracemalloc.stop()
        yield Row("Its peak memory beyond the inputs", "", "", megabytes, "<=", 300, " MB")
