"""The held-out scenarios, by the table of the manual that each goes into."""

import re
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial

import numpy as np
from sklearn.metrics import make_scorer

from . import holdout_worlds as worlds

N_SEGMENTS = 20


@dataclass(frozen=True)
class Scenario:
    title: str
    scoring: object  # None for per-example scores
    world: Callable
    options: dict = field(default_factory=dict)
    percentile: bool = False  # whether the percentile bootstrap runs beside it

    @property
    def name(self):
        words = self.title.lower().replace("²", "2").replace(",000", "000")
        return "-".join(re.findall(r"[a-z0-9.]+", words))


def scenario(title, scoring, world, *, options=None, percentile=False, **settings):
    return Scenario(title, scoring, partial(world, **settings), options or {}, percentile)


def median_error(y, predicted):
    return np.median(abs(y - predicted))


def in_time(autocorrelation, n_rows, time_ordered=True):
    return scenario(
        f"MSE, autocorrelation {autocorrelation}, {n_rows:,} rows, `{time_ordered=}`",
        MSE,
        worlds.forecasts,
        options={"time_ordered": time_ordered},
        n_rows=n_rows,
        autocorrelation=autocorrelation,
    )


def in_groups(n_groups):
    title = f"Accuracy, {n_groups} unequal groups"
    return scenario(title, "accuracy", worlds.grouped, n_groups=n_groups)


def in_segments(title, scoring, world, size):
    options = {"segments": np.arange(N_SEGMENTS * size) % N_SEGMENTS}
    title = f"{title}, segments of {size} rows"
    return scenario(title, scoring, world, options=options, n_rows=N_SEGMENTS * size)


MSE = "neg_mean_squared_error"
ORDINARY = [
    *(
        scenario(f"Accuracy, {n:,} rows", "accuracy", worlds.labels, percentile=n < 99, n_rows=n)
        for n in (50, 200, 2000)
    ),
    *(
        scenario(
            f"{title}, 200 rows, about 4 disagreements",
            metric,
            worlds.few_disagreements,
            percentile=True,
            n_rows=200,
        )
        for title, metric in [("Accuracy", "accuracy"), ("F1", "f1")]
    ),
    *(
        scenario(
            f"{title}, {n} positives in 300 rows",
            metric,
            world,
            percentile=(metric, n) == ("f1", 10),
            n_rows=300,
            n_positive=n,
        )
        for title, metric, world in [
            ("F1", "f1", worlds.labels),
            ("AUC", "roc_auc", worlds.scores),
            ("Average precision", "average_precision", worlds.scores),
        ]
        for n in (10, 30)
    ),
    scenario(
        "F1, opposite precision and recall, 2,000 rows", "f1", worlds.opposite_errors, n_rows=2000
    ),
    scenario("Macro F1, 5 classes, 200 rows", "f1_macro", worlds.five_classes, n_rows=200),
    scenario("Matthews, 5 classes, 200 rows", "matthews_corrcoef", worlds.five_classes, n_rows=200),
    *(scenario(f"AUC, {n:,} rows", "roc_auc", worlds.scores, n_rows=n) for n in (50, 2000)),
    scenario("Log loss, 200 rows", "neg_log_loss", worlds.probabilities, n_rows=200),
    scenario("MSE, 50 rows", MSE, worlds.numbers, percentile=True, n_rows=50),
    scenario("R², 200 rows", "r2", worlds.numbers, n_rows=200),
    scenario(
        "MAE, heavy tails, 200 rows",
        "neg_mean_absolute_error",
        worlds.numbers,
        n_rows=200,
        tail_df=3,
    ),
    in_groups(100),
    *(in_time(autocorrelation, 1000) for autocorrelation in (0.5, 0.9)),
    *(scenario(f"Grades 1 to 5, {n} examples", None, worlds.grades, n_rows=n) for n in (50, 200)),
    scenario(
        "Grades, 94% tied, 100 examples",
        None,
        worlds.grades,
        percentile=True,
        n_rows=100,
        share_differing=0.08,
    ),
    scenario(
        "Median error, 100 rows, by 99 resamples",
        make_scorer(median_error, greater_is_better=False),
        worlds.numbers,
        options={"n_resamples": 99},
        n_rows=100,
    ),
]
HARD = [
    in_groups(10),
    in_groups(30),
    in_time(0.5, 100),
    in_time(0.9, 100),
    in_time(0.9, 100, time_ordered=False),
    scenario("MSE, heavy tails, 200 rows", MSE, worlds.numbers, n_rows=200, tail_df=3),
    scenario(
        "AUC, 3% of 50 positives ranked last",
        "roc_auc",
        worlds.confidently_wrong,
        n_rows=300,
        n_positive=50,
    ),
    scenario(
        "MSE, 1 huge error in 200 rows", MSE, worlds.rare_huge_errors, percentile=True, n_rows=200
    ),
]
SEGMENTED = [
    in_segments(*kind, size)
    for kind in [
        ("Accuracy", "accuracy", worlds.labels),
        ("MSE", MSE, worlds.numbers),
        ("Log loss of rare events", "neg_log_loss", worlds.rare_events),
        ("The same losses, per example", None, worlds.rare_event_losses),
    ]
    for size in (20, 200)
]
