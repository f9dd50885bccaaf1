"""compare_datasets on simulated tables: ``python -m calibration.datasets`` runs it alone."""

import itertools
import json
import warnings
import zlib
from functools import partial
from pathlib import Path

import numpy as np

from sklcompare import compare_datasets

from .tables import table

HERE = Path(__file__).parent
KEPT = HERE / "results" / "datasets.json"
N_MODELS = 5
LEAD = 0.01  # of the first model in the runs for power; the noise has about this spread
COLUMNS = {
    "any_difference": "Any false winner",
    "best_kept": "Best kept",
    "coverage": "Coverage",
    "power": "Power",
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
SCENARIOS = [
    *(
        (f"{title}, {n} data sets", world, n, decimals)
        for title, world, decimals in [
            ("Normal", normal, 12),
            ("Two decimals", normal, 2),
            ("Heavy tails", heavy_tails, 12),
            ("Unequal spreads", unequal_spreads, 12),
        ]
        for n in (10, 30)
    ),
    ("Equal means, one model skewed, 30 data sets", one_skewed, 30, 12),
    ("Equal means, one model skewed, 100 data sets", one_skewed, 100, 12),
    ("10 data sets in 3 variants each", related, 30, 12),
    ('Failures with `missing="drop"`, 30 data sets', failing, 30, 12),
]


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


def main(rerun=True):
    """Run the study, unless its kept results will do, and rewrite the manual's table."""
    if rerun or not KEPT.exists():
        KEPT.write_text(json.dumps([run_scenario(*scenario) for scenario in SCENARIOS]) + "\n")
    page = HERE.parent / "docs" / "tables" / "datasets.md"
    page.write_text(table(json.loads(KEPT.read_text()), COLUMNS), encoding="utf-8")


if __name__ == "__main__":
    main()
