"""compare_datasets on simulated tables."""

import itertools
import warnings
import zlib
from functools import partial

import numpy as np

from sklcompare import baycomp, compare_datasets

from .keeping import kept_results, write_tables
from .tables import coverages, false_alarms, gate_errors, table

N_MODELS = 5
LEAD = 0.01  # of the first model in the runs for power; the noise has about this spread
COLUMNS = {
    "any_difference": false_alarms("Any false winner"),
    "best_kept": coverages("Best kept"),
    "coverage": coverages("Coverage"),
    "power": "Power",
}
EDGE_COLUMNS = {
    "bayesian": gate_errors("Signed-rank `probs` over 0.975"),
    "verdict": "`compare_datasets` winner",
}


def normal(rng, n):
    return rng.uniform(0.6, 0.9, (n, 1)) + rng.normal(0, 0.01, (n, N_MODELS))


def heavy_tails(rng, n):
    return rng.uniform(0.6, 0.9, (n, 1)) + 0.007 * rng.standard_t(2, (n, N_MODELS))


def unequal_spreads(rng, n):
    """Some models are erratic, and two are near copies."""
    noise = rng.normal(0, [0.01, 0.003, 0.01, 0.03, 0.002], (n, N_MODELS))
    noise[:, 4] += noise[:, 2]
    return rng.uniform(0.6, 0.9, (n, 1)) + noise


def one_skewed(rng, n):
    """The means are equal, but one model is mostly a little ahead and now and then far behind."""
    scores = normal(rng, n)
    scores[:, 1] += 0.02 * (1 - rng.exponential(size=n))
    return scores


def related(rng, n):
    """Each data set comes in three variants, on which the models do nearly the same."""
    return np.repeat(normal(rng, n // 3), 3, axis=0) + rng.normal(0, 0.003, (n, N_MODELS))


def failing(rng, n):
    """One model leaves no score on the fifth of the data sets where it does worst."""
    scores = normal(rng, n)
    scores[np.argsort(scores[:, 1] - scores.mean(axis=1))[: n // 5], 1] = np.nan
    return scores


# A title, the world, the number of data sets, and the decimals that scores are rounded to.
SCENARIOS = {
    **{
        f"{name}-{n}": (f"{title}, {n} data sets", world, n, decimals)
        for name, title, world, decimals in [
            ("normal", "Normal", normal, 12),
            ("rounded", "Two decimals", normal, 2),
            ("heavy", "Heavy tails", heavy_tails, 12),
            ("unequal", "Unequal spreads", unequal_spreads, 12),
        ]
        for n in (10, 30)
    },
    "skewed-30": ("Equal means, one model skewed, 30 data sets", one_skewed, 30, 12),
    "skewed-100": ("Equal means, one model skewed, 100 data sets", one_skewed, 100, 12),
    "related": ("10 data sets in 3 variants each", related, 30, 12),
    "dropped": ('Failures with `missing="drop"`, 30 data sets', failing, 30, 12),
}
EDGES = {"edge-30": 30, "edge-100": 100}


def benchmark(world, n, decimals, rng, lead=0.0):
    scores = (world(rng, n) + lead * np.eye(N_MODELS)[0]).round(decimals)
    rows = {
        row: dict(zip("ABCDE", cells, strict=True)) for row, cells in enumerate(scores.tolist())
    }
    with warnings.catch_warnings(action="ignore"):
        return compare_datasets(rows, missing="drop")


def among_equals(result):
    """Among equals A is a best model, and the hardest one to keep."""
    tests = [result.compare(a, b) for a, b in itertools.combinations("ABCDE", 2)]
    return {
        "any_difference": any(test.verdict.endswith("better") for test in tests),
        "best_kept": "A" in [row.name for row in result.contenders],
        "coverage": tests[0].low <= 0 <= tests[0].high,
    }


def run_scenario(title, world, n, decimals, n_tables=1500):
    draw = partial(benchmark, world, n, decimals, np.random.default_rng(zlib.crc32(title.encode())))
    flags = [among_equals(draw()) for _ in range(n_tables)]
    wins = [draw(LEAD).compare("A", "C").verdict == "a_better" for _ in range(n_tables // 3)]
    rates = {key: [sum(row[key] for row in flags), n_tables] for key in flags[0]}
    return {"title": title, **rates, "power": [sum(wins), len(wins)]}


def run_edge(n, n_tables=1000):
    """The true difference is exactly the ROPE, so no model is better by more than that."""
    rng, claims = np.random.default_rng(n), []
    for _ in range(n_tables):
        x, y = np.full(n, 80.5), 80.5 + rng.normal(1, 5, n)
        probs = baycomp.two_on_multiple(x, y, rope=1, nsamples=2000, random_state=rng)
        rows = {row: {"x": x[row], "y": y[row]} for row in range(n)}
        verdict = compare_datasets(rows, rope=1).compare("y", "x").verdict
        claims.append([probs[2] > 0.975, verdict == "a_better"])
    counts = np.sum(claims, axis=0).tolist()
    rates = {key: [count, n_tables] for key, count in zip(EDGE_COLUMNS, counts, strict=True)}
    return {"title": f"{n} data sets", **rates}


def run(name):
    return run_edge(EDGES[name]) if name in EDGES else run_scenario(*SCENARIOS[name])


def main(rerun):
    results = kept_results([*SCENARIOS, *EDGES], run, rerun=rerun, prefix="datasets-")
    write_tables(
        {"datasets": table(results, COLUMNS), "datasets_edge": table(results, EDGE_COLUMNS)}
    )
