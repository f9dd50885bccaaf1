"""Error rates on held-out sets, through the public API. A rate is kept as [count, data sets]."""

import warnings
import zlib

import numpy as np
from sklearn import metrics

from sklcompare import ComparisonWarning, compare_per_example, compare_predictions
from sklcompare._decision.diagnostics import CAUSES

from .holdout_scenarios import HARD, MSE, ORDINARY, SEGMENTED, median_error
from .keeping import kept_results, write_tables
from .tables import table

N_DATA_SETS = 2000
SCENARIOS = {scenario.name: scenario for scenario in ORDINARY + HARD + SEGMENTED}

RATES = {
    "false_alarm": "False alarms",
    "coverage": "Coverage",
    "gate_error": "Gate's error",
    "power": "Power",
}
PERCENTILE = {
    "false_alarm": "False alarms",
    "percentile_false_alarm": "Percentile bootstrap's",
    "gate_error": "Gate's error",
    "percentile_gate_error": "Percentile bootstrap's",
}
SEGMENTS = {"any_segment": "Any segment differs", "gate_closed": "Gate closed, at worst"}

# The true difference is that of all the data sets pooled, by scikit-learn's metrics.
METRICS = {
    None: lambda _, scores: scores.mean(),
    "accuracy": metrics.accuracy_score,
    "f1": metrics.f1_score,
    "f1_macro": lambda *rows: metrics.f1_score(*rows, average="macro"),
    "matthews_corrcoef": metrics.matthews_corrcoef,
    "roc_auc": metrics.roc_auc_score,
    "average_precision": metrics.average_precision_score,
    "neg_log_loss": lambda *rows: -metrics.log_loss(*rows),
    "neg_mean_absolute_error": lambda *rows: -metrics.mean_absolute_error(*rows),
    MSE: lambda *rows: -metrics.mean_squared_error(*rows),
    "r2": metrics.r2_score,
}


def draw(scenario, unequal, n_data_sets):
    rng = np.random.default_rng([zlib.crc32(scenario.title.encode()), unequal])
    return [scenario.world(rng, unequal) for _ in range(n_data_sets)]


def compare(scenario, sample, seed, rope=0.0):
    y, a, b, groups = sample
    # The study is of the tests themselves, so nothing is withheld.
    options = {"groups": groups, "rope": rope, "accept": CAUSES, **scenario.options}
    with warnings.catch_warnings(action="ignore", category=ComparisonWarning):
        if y is None:
            return compare_per_example(a, b, **options)
        return compare_predictions(y, a, b, scoring=scenario.scoring, random_state=seed, **options)


def true_difference(scenario, samples):
    metric = METRICS.get(scenario.scoring, lambda *rows: -median_error(*rows))
    y, a, b = (np.hstack([sample[part] for sample in samples]) for part in range(3))
    return float(metric(y, a) - metric(y, b))


def percentile_interval(scoring, sample, seed, n_resamples=999):
    rows = np.random.default_rng(seed).integers(len(sample.a), size=(n_resamples, len(sample.a)))

    def score(output):
        y = sample.y
        if scoring == "f1":
            hits, both = (y & output)[rows].sum(axis=1), (1 * y + output)[rows].sum(axis=1)
            return 2 * hits / np.maximum(both, 1)
        if scoring is not None:
            output = y == output if scoring == "accuracy" else -((y - output) ** 2)
        return output[rows].mean(axis=1)

    return np.quantile(score(sample.a) - score(sample.b), [0.025, 0.975])


def run(scenario, n_data_sets=N_DATA_SETS):
    """The gate errs if it passes B, which truly trails by exactly the ROPE."""
    equal, unequal = (draw(scenario, flag, n_data_sets) for flag in (False, True))
    truth = true_difference(scenario, unequal)
    nulls = [compare(scenario, sample, seed) for seed, sample in enumerate(equal)]
    results = [compare(scenario, sample, seed, truth) for seed, sample in enumerate(unequal)]
    flags = {
        "false_alarm": [result.verdict in ("a_better", "b_better") for result in nulls],
        "coverage": [result.ttest.low <= truth <= result.ttest.high for result in results],
        "gate_error": [result.b_not_worse for result in results],
        "power": [result.ttest.low > 0 for result in results],
        "flagged": [bool(result.diagnostics) for result in results],
    }
    if scenario.percentile:
        nulls, intervals = (
            [percentile_interval(scenario.scoring, sample, seed) for seed, sample in enumerate(run)]
            for run in (equal, unequal)
        )
        flags["percentile_false_alarm"] = [not low <= 0 <= high for low, high in nulls]
        flags["percentile_gate_error"] = [high <= truth for _, high in intervals]
    return _rates(flags)


def run_segments(scenario, n_data_sets=N_DATA_SETS):
    samples = draw(scenario, False, n_data_sets)
    verdicts = [
        {part.verdict for part in compare(scenario, sample, seed).segments.values()}
        for seed, sample in enumerate(samples)
    ]
    closed = [[winner in found for found in verdicts] for winner in ("a_better", "b_better")]
    return _rates({"any_segment": np.any(closed, axis=0), "gate_closed": max(closed, key=sum)})


def _rates(flags):
    return {key: [int(np.sum(values)), len(values)] for key, values in flags.items()}


def _run_named(name):
    scenario = SCENARIOS[name]
    return {"title": scenario.title, **(run_segments if scenario in SEGMENTED else run)(scenario)}


def main(rerun=()):
    results = kept_results(SCENARIOS, _run_named, rerun=rerun, prefix="holdout-")

    def of(scenarios):
        titles = {scenario.title for scenario in scenarios}
        return [result for result in results if result["title"] in titles]

    beside_percentile = [scenario for scenario in ORDINARY + HARD if scenario.percentile]
    write_tables(
        {
            "held_out": table(of(ORDINARY), RATES),
            "held_out_hard": table(of(HARD), RATES | {"flagged": "With a diagnostic"}),
            "held_out_percentile": table(of(beside_percentile), PERCENTILE),
            "held_out_segments": table(of(SEGMENTED), SEGMENTS),
        }
    )
