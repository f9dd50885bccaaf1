"""One fitted model's interval, against scikit-learn's score on a million rows of the same world."""

import zlib
from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np
from scipy.special import expit, logit
from scipy.stats import binomtest, norm
from sklearn import metrics

from sklcompare import rank_per_example, rank_predictions

from ..outcomes import EVERY_CODE
from ..tables import tally
from ..worlds import autoregression

SIZES, N_DATA_SETS, N_TRUE_ROWS = (30, 100, 200, 500, 2000), 1000, 10**6
MAE, RMSE = "neg_mean_absolute_error", "neg_root_mean_squared_error"

METRICS = {
    None: lambda _, grades, sample_weight: np.average(grades, weights=sample_weight),
    "accuracy": metrics.accuracy_score,
    "f1": metrics.f1_score,
    "matthews_corrcoef": metrics.matthews_corrcoef,
    "roc_auc": metrics.roc_auc_score,
    "average_precision": metrics.average_precision_score,
    "neg_log_loss": metrics.log_loss,
    "neg_brier_score": metrics.brier_score_loss,
    MAE: metrics.mean_absolute_error,
    RMSE: metrics.root_mean_squared_error,
    "r2": metrics.r2_score,
}

# A world returns the truth, the model's output, and options for the call.


def rows_apart(rng, n_rows):
    return rng.normal(size=n_rows), {}


def rows_weighted(rng, n_rows):
    return rng.normal(size=n_rows), {"sample_weight": rng.lognormal(size=n_rows)}


def rows_in_groups(rng, n_rows, spread=0.0):
    """Draw noise of which each group, of 10 rows on average, shares half the variance."""
    sizes = rng.lognormal(0, spread, n_rows // 10)
    groups = rng.choice(len(sizes), n_rows, p=sizes / sizes.sum())
    noise = (rng.normal(size=len(sizes))[groups] + rng.normal(size=n_rows)) / np.sqrt(2)
    return noise, {"groups": groups}


def rows_in_time(rng, n_rows):
    return autoregression(rng, 0.9, n_rows), {}


def chances(rng, n_rows, distance=1.5, share=0.5, rows=rows_apart):
    """Draw calibrated probabilities from two normal clouds that lie `distance` apart."""
    y, (noise, options) = (rng.random(n_rows) < share).astype(int), rows(rng, n_rows)
    signal = distance * (y - 0.5) + noise * (2 * y - 1)
    return y, expit(distance * signal + logit(share)), options


def labels(rng, n_rows, **settings):
    y, probabilities, options = chances(rng, n_rows, **settings)
    return y, (probabilities > 0.5).astype(int), options


def right_on(accuracy, **settings):
    return partial(labels, distance=2 * norm.ppf(accuracy) + 1e-6, **settings)


def measured(rng, n_rows, size=0.5, shape=None, rows=rows_apart):
    """Draw a normal target, and errors that are normal unless `shape` draws others."""
    y, (errors, options) = rng.normal(size=n_rows), rows(rng, n_rows)
    return y, y + size * (shape(rng, n_rows) if shape else errors), options


def graded(rng, n_rows):
    return None, rng.choice(5, n_rows, p=[0.02, 0.03, 0.1, 0.25, 0.6]) + 1.0, {}


class Scenario(NamedTuple):
    title: str
    scoring: str | None
    world: Callable
    least_rows: int = 30


RARE, NEAR_PERFECT = {"share": 0.05, "distance": 2.5}, {"distance": 4.5}
GROUPS, UNEQUAL = {"rows": rows_in_groups}, {"rows": partial(rows_in_groups, spread=1.0)}
STUDENT = {"shape": lambda rng, n_rows: rng.standard_t(3, n_rows)}
LOG_NORMAL = {"shape": lambda rng, n_rows: rng.lognormal(0, 1.5, n_rows)}

SCENARIOS = [
    *(Scenario(f"Accuracy {x}", "accuracy", right_on(x)) for x in (0.5, 0.75, 0.9, 0.99)),
    *(
        Scenario(f"{title}{case}", scoring, partial(world, **settings))
        for title, scoring, world in [
            ("F1", "f1", labels),
            ("AUC", "roc_auc", chances),
            ("Average precision", "average_precision", chances),
            ("Log loss", "neg_log_loss", chances),
        ]
        for case, settings in [("", {}), (", 5% positive", RARE), (", near perfect", NEAR_PERFECT)]
    ),
    Scenario("Brier score, 5% positive", "neg_brier_score", partial(chances, **RARE)),
    Scenario("MCC", "matthews_corrcoef", labels),
    Scenario("Grades from 1 to 5", None, graded),
    Scenario("MAE", MAE, measured),
    Scenario("RMSE", RMSE, measured),
    Scenario("R² 0.75", "r2", measured),
    Scenario("R² 0.99", "r2", partial(measured, size=0.1)),
    Scenario("Accuracy, unequal weights", "accuracy", right_on(0.85, rows=rows_weighted)),
    Scenario("Accuracy, groups of 10", "accuracy", right_on(0.85, **GROUPS), 100),
    Scenario("Accuracy, unequal groups", "accuracy", right_on(0.85, **UNEQUAL), 100),
    Scenario("F1, groups of 10", "f1", partial(labels, **GROUPS), 100),
    Scenario("AUC, groups of 10", "roc_auc", partial(chances, **GROUPS), 100),
    Scenario("Log loss, groups of 10", "neg_log_loss", partial(chances, **GROUPS), 100),
    Scenario("RMSE, unequal groups", RMSE, partial(measured, **UNEQUAL), 100),
    Scenario("MAE, errors in streaks", MAE, partial(measured, rows=rows_in_time), 100),
    Scenario("MAE, Student's t errors", MAE, partial(measured, **STUDENT)),
    Scenario("RMSE, Student's t errors", RMSE, partial(measured, **STUDENT)),
    Scenario("MAE, log-normal errors", MAE, partial(measured, **LOG_NORMAL)),
    Scenario("RMSE, log-normal errors", RMSE, partial(measured, **LOG_NORMAL)),
]


def true_score(scenario, rng):
    y, output, options = scenario.world(rng, N_TRUE_ROWS)
    score = METRICS[scenario.scoring](y, output, sample_weight=options.get("sample_weight"))
    return -score if str(scenario.scoring).startswith("neg_") else score


def score_of(scenario, rng, n_rows):
    """Return one data set's `Score`, drawing again where a label is too rare for the metric."""
    while True:
        y, output, options = scenario.world(rng, n_rows)
        options["accept"] = EVERY_CODE
        if y is None:
            return rank_per_example({"A": output}, **options).expected_score
        if y.dtype.kind == "f" or 2 <= y.sum() <= n_rows - 2:
            return rank_predictions(
                y, {"A": output}, scoring=scenario.scoring, **options
            ).expected_score


def width_over_wilsons(scores, n_rows):
    wilsons = [
        binomtest(round(x.value * n_rows), n_rows).proportion_ci(0.95, "wilson") for x in scores
    ]
    return np.mean(
        [(x.high - x.low) / np.ptp(ends) for x, ends in zip(scores, wilsons, strict=True)]
    )


def run(scenario, count=N_DATA_SETS, sizes=SIZES):
    """The width, of plain accuracies only, is the worst from 200 rows on."""
    rng = np.random.default_rng(zlib.crc32(scenario.title.encode()))
    truth, rates, widths = true_score(scenario, rng), {}, []
    for n_rows in (size for size in sizes if size >= scenario.least_rows):
        scores = [score_of(scenario, rng, n_rows) for _ in range(count)]
        rates |= tally([{str(n_rows): score.low <= truth <= score.high} for score in scores])
        if scenario.title.startswith("Accuracy 0") and n_rows >= 200:
            widths.append(float(width_over_wilsons(scores, n_rows)))
    return rates | ({"width": max(widths)} if widths else {})
