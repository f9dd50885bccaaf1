"""The tests over many data sets, against baycomp and against their own size."""

from functools import partial

import baycomp as real
import numpy as np
import pandas as pd

from sklcompare import baycomp, compare_datasets

from .measuring import best_times, cost, speedup


def bayesian():
    rng = np.random.default_rng(0)
    x = rng.uniform(60, 95, (53, 1)) + rng.normal(0, 2, (53, 100))
    y = x + rng.standard_t(3, (53, 1)) + 1 + rng.normal(0, 2, (53, 100))
    means = x.mean(axis=1), y.mean(axis=1)
    ours, theirs = (
        partial(module.SignedRankTest.probs, *means, rope=1, random_state=0)
        for module in (baycomp, real)
    )
    np.testing.assert_allclose(ours(), theirs(), atol=1e-12)
    hierarchical = partial(baycomp.HierarchicalTest.probs, x, y, rope=1, runs=10, random_state=0)
    fast, slow, whole = best_times(ours, theirs, hierarchical)
    yield speedup("Bayesian signed-rank, 53 data sets", fast, slow, "baycomp", 10)
    yield cost("Hierarchical, 53 data sets x 100 scores", whole, slow, "baycomp's signed-rank", 1.0)


def many_datasets():
    def scores(n_datasets):
        rng = np.random.default_rng(0)
        noise = rng.normal(np.linspace(0, 0.02, 20), 0.02, (n_datasets, 20))
        return pd.DataFrame(rng.uniform(0.6, 0.9, (n_datasets, 1)) + noise)

    def report(frame):
        return str(compare_datasets(frame))

    frames = scores(100), scores(1000)
    for work, function in [("`compare_datasets`", compare_datasets), ("With its report", report)]:
        small, large = best_times(*(partial(function, frame) for frame in frames))
        yield cost(f"{work}, 20 models on 1,000 data sets", large, small, "100 data sets", 15)

    frame = scores(100_000).iloc[:, :10]
    benchmark = compare_datasets(frame)
    printing, comparing = best_times(partial(str, benchmark), partial(compare_datasets, frame))
    yield cost("Printing 10 models on 100,000 data sets", printing, comparing, "comparing them", 2)
