"""Error rates on held-out sets, through the public API. A rate is kept as [count, data sets]."""

import zlib

import numpy as np
from sklearn import metrics

import sklcompare
from sklcompare import compare_per_example, compare_predictions

from ..outcomes import EVERY_CODE, among_segments, has_winner, is_contender, would_be_withheld
from ..tables import tally
from .scenarios import F2, KAPPA, MEDIAN_ERROR, MSE, PINBALL, median_error

N_DATA_SETS = 2000

# The true difference is that of all the data sets pooled, by scikit-learn's metrics.
METRICS = {
    None: lambda _, scores: scores.mean(),
    "accuracy": lambda y, labels: np.mean(y == labels),
    "f1": metrics.f1_score,
    "f1_macro": lambda *rows: metrics.f1_score(*rows, average="macro"),
    "roc_auc": metrics.roc_auc_score,
    "average_precision": metrics.average_precision_score,
    "neg_log_loss": lambda *rows: -metrics.log_loss(*rows),
    "r2": metrics.r2_score,
    MSE: lambda *rows: -metrics.mean_squared_error(*rows),
    MEDIAN_ERROR: lambda *rows: -median_error(*rows),
    F2: lambda *rows: metrics.fbeta_score(*rows, beta=2),
    "jaccard_macro": lambda *rows: metrics.jaccard_score(*rows, average="macro"),
    KAPPA: metrics.cohen_kappa_score,
    "roc_auc_ovr_weighted": lambda *rows: metrics.roc_auc_score(
        *rows, multi_class="ovr", average="weighted"
    ),
    "top_k_accuracy": metrics.top_k_accuracy_score,
    "f1_micro": lambda *rows: metrics.f1_score(*rows, average="micro"),
    "f1_samples": lambda *rows: metrics.f1_score(*rows, average="samples", zero_division=0),
    "neg_root_mean_squared_log_error": lambda *rows: -metrics.root_mean_squared_log_error(*rows),
    "neg_mean_poisson_deviance": lambda *rows: -metrics.mean_poisson_deviance(*rows),
    PINBALL: lambda *rows: -metrics.mean_pinball_loss(*rows, alpha=0.9),
}


def draw(scenario, count, **settings):
    # A title ends in its options, and those that differ only there get the same data.
    name = scenario.title.partition(", `")[0]
    rng = np.random.default_rng([zlib.crc32(name.encode()), *settings.values()])
    return [scenario.world(rng, **settings) for _ in range(count)]


def compare(scenario, sample, seed, rope=0.0):
    y, a, b, groups = sample
    if sample.has_runs:
        a, b = sklcompare.Runs(list(a)), sklcompare.Runs(list(b))
    options = {"groups": groups, "rope": rope, "accept": EVERY_CODE, **scenario.options}
    if y is None:
        return compare_per_example(a, b, **options)
    return compare_predictions(y, a, b, scoring=scenario.scoring, random_state=seed, **options)


def true_difference(scenario, samples):
    """Pool the data sets; or, since a system's score is the mean of its runs', average them."""
    metric = METRICS[scenario.scoring]
    if samples[0].has_runs:
        scores = [
            [np.mean([metric(y, run) for run in runs]) for runs in (a, b)] for y, a, b, _ in samples
        ]
        return float(np.subtract(*np.mean(scores, axis=0)))
    y, a, b = (np.concatenate([np.atleast_1d(x[part]) for x in samples]) for part in range(3))
    return float(metric(y, a) - metric(y, b))


def run_pairs(scenario, count=N_DATA_SETS):
    """The gate errs if it passes B, which truly trails by exactly the ROPE."""
    flags = []
    for seed, sample in enumerate(draw(scenario, count, unequal=False)):
        result = compare(scenario, sample, seed)
        flags.append({"false_alarm": has_winner(result), "withheld": would_be_withheld(result)})
        if sample.has_runs:
            alone = compare(scenario, sample._replace(a=sample.a[0], b=sample.b[0]), seed)
            flags.append({"one_run_false_alarm": has_winner(alone)})
    samples = draw(scenario, count, unequal=True)
    truth = true_difference(scenario, samples)
    for seed, sample in enumerate(samples):
        result = compare(scenario, sample, seed, rope=truth)
        flags.append(
            {
                "coverage": result.ttest.low <= truth <= result.ttest.high,
                "gate_error": result.b_not_worse,
                "power": result.ttest.low > 0,
            }
        )
    return tally(flags)


def run_segments(scenario, count=N_DATA_SETS):
    flags = []
    for seed, sample in enumerate(draw(scenario, count, unequal=False)):
        result = compare(scenario, sample, seed)
        flags.append(among_segments(result) | {"withheld": would_be_withheld(result)})
    return tally(flags)


def run_board(scenario, count=N_DATA_SETS):
    """Among equals the first system is a best one."""
    flags = []
    for y, scores in draw(scenario, count):
        outputs = scores > 0 if scenario.scoring == "accuracy" else scores
        systems = dict(zip("ABCDEFGHIJ", outputs, strict=True))
        board = sklcompare.rank_predictions(y, systems, scoring=scenario.scoring, accept=EVERY_CODE)
        flags.append({"best_kept": is_contender(board, "A"), "withheld": would_be_withheld(board)})
    return tally(flags)
