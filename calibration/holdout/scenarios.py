"""The held-out scenarios, by the table of the manual that each goes into."""

import re
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial

import numpy as np
from sklearn.metrics import cohen_kappa_score, fbeta_score, make_scorer, mean_pinball_loss

from . import worlds

N_SEGMENTS = 20
MSE = "neg_mean_squared_error"


@dataclass(frozen=True)
class Scenario:
    title: str
    scoring: object  # None for per-example scores
    world: Callable
    options: dict = field(default_factory=dict)

    @property
    def name(self):
        words = self.title.lower().replace("²", "2").replace(",000", "000")
        return "-".join(re.findall(r"[a-z0-9.]+", words))


def scenario(title, scoring, world, *, options=None, **settings):
    return Scenario(title, scoring, partial(world, **settings), options or {})


def median_error(y, predicted):
    return np.median(abs(y - predicted))


def in_time(autocorrelation, n_rows, **options):
    title = f"Autocorrelation {autocorrelation}, {n_rows:,} rows"
    title += "".join(f", `{option}={value}`" for option, value in options.items())
    shape = {"n_rows": n_rows, "autocorrelation": autocorrelation}
    return scenario(title, MSE, worlds.forecasts, options=options, **shape)


def in_groups(n_groups):
    title = f"Accuracy, {n_groups} unequal groups"
    return scenario(title, "accuracy", worlds.grouped, n_groups=n_groups)


def in_segments(title, scoring, world, size):
    options = {"segments": np.arange(N_SEGMENTS * size) % N_SEGMENTS}
    title = f"{title}, segments of {size} rows"
    return scenario(title, scoring, world, options=options, n_rows=N_SEGMENTS * size)


def with_runs(n_a, n_b, difference="", scoring="accuracy", world=worlds.runs, **settings):
    title = f"{n_a} and {n_b} runs" + (f", {difference}" if difference else "")
    return scenario(title, scoring, world, n_runs=(n_a, n_b), **settings)


MEDIAN_ERROR = make_scorer(median_error, greater_is_better=False)
KAPPA, F2 = make_scorer(cohen_kappa_score), make_scorer(fbeta_score, beta=2)
PINBALL = make_scorer(mean_pinball_loss, alpha=0.9, greater_is_better=False)
INDEPENDENT = [
    *(scenario(f"Accuracy, {n:,} rows", "accuracy", worlds.labels, n_rows=n) for n in (50, 2000)),
    scenario("Accuracy, about 4 disagreements", "accuracy", worlds.few_disagreements, n_rows=200),
    *map(in_groups, (10, 100)),
    scenario("F1, 10 of 300 rows positive", "f1", worlds.labels, n_rows=300, n_positive=10),
    scenario(
        "F1, opposite precision and recall, 2,000 rows", "f1", worlds.opposite_errors, n_rows=2000
    ),
    scenario("Macro F1, 5 classes", "f1_macro", worlds.five_classes, n_rows=200),
    *(scenario(f"AUC, {n:,} rows", "roc_auc", worlds.scores, n_rows=n) for n in (50, 2000)),
    *(
        scenario(
            f"{title}, {n} of 300 rows positive", metric, worlds.scores, n_rows=300, n_positive=n
        )
        for title, metric, n in [
            ("AUC", "roc_auc", 10),
            ("AUC", "roc_auc", 30),
            ("Average precision", "average_precision", 30),
        ]
    ),
    *(
        scenario(
            f"AUC, 3% of {n} positives ranked last",
            "roc_auc",
            worlds.confidently_wrong,
            n_rows=6 * n,
            n_positive=n,
        )
        for n in (50, 100)
    ),
    scenario("Log loss", "neg_log_loss", worlds.probabilities, n_rows=200),
    scenario("R²", "r2", worlds.numbers, n_rows=200),
    scenario("Grades 1 to 5, 50 examples", None, worlds.grades, n_rows=50),
    scenario(
        "Grades, 94% tied, 100 examples", None, worlds.grades, n_rows=100, share_differing=0.08
    ),
    scenario(
        "Median error, 100 rows, by 99 resamples",
        MEDIAN_ERROR,
        worlds.numbers,
        options={"n_resamples": 99},
        n_rows=100,
    ),
    scenario("MSE, 50 rows", MSE, worlds.numbers, n_rows=50),
    scenario("MSE, heavy tails", MSE, worlds.numbers, n_rows=200, tail_df=3),
    scenario("MSE, 1 huge error in 200 rows", MSE, worlds.rare_huge_errors, n_rows=200),
    scenario("F2, 10 of 300 rows positive", F2, worlds.labels, n_rows=300, n_positive=10),
    *(
        scenario(title, metric, world, n_rows=200)
        for title, metric, world in [
            ("Macro Jaccard, 5 classes", "jaccard_macro", worlds.five_classes),
            ("Kappa, 5 classes", KAPPA, worlds.five_classes),
            ("Weighted AUC, 5 classes", "roc_auc_ovr_weighted", worlds.five_columns),
            ("Top-2 accuracy, 5 classes", "top_k_accuracy", worlds.five_columns),
            ("Multilabel micro F1", "f1_micro", worlds.label_sets),
            ("Multilabel macro F1", "f1_macro", worlds.label_sets),
            ("Multilabel F1 of each row", "f1_samples", worlds.label_sets),
            ("RMSLE of counts", "neg_root_mean_squared_log_error", worlds.counts),
            ("Poisson deviance", "neg_mean_poisson_deviance", worlds.counts),
            ("Pinball loss at 0.9", PINBALL, worlds.numbers),
            ("MSE of 3 outputs", MSE, worlds.three_outputs),
        ]
    ),
]
IN_ORDER = [
    in_time(0, 300),
    in_time(0, 300, time_ordered=False),
    *(in_time(autocorrelation, 300) for autocorrelation in (0.15, 0.5, 0.7, 0.9)),
    in_time(0.9, 300, time_ordered=False),
    *(in_time(autocorrelation, 1000) for autocorrelation in (0.5, 0.9, 0.99)),
    *(in_time(autocorrelation, 100) for autocorrelation in (0.25, 0.5, 0.9)),
    in_time(0.25, 100, time_ordered=True),
    scenario(
        "Accuracy, mistakes in streaks, 300 rows",
        "accuracy",
        worlds.streaks,
        n_rows=300,
        autocorrelation=0.8,
    ),
    *(
        scenario(f"20 stores, {title}", MSE, worlds.stores, has_dates=has_dates, by_store=by_store)
        for title, has_dates, by_store in [
            ("date index, sorted by day", True, False),
            ("date index, sorted by store", True, True),
            ("no dates, sorted by day", False, False),
            ("no dates, sorted by store", False, True),
        ]
    ),
]
SEGMENTED = [
    in_segments(*kind, size)
    for kind in [
        ("Accuracy", "accuracy", worlds.labels),
        ("Log loss of rare events", "neg_log_loss", worlds.rare_events),
    ]
    for size in (20, 200)
] + [in_segments("The same losses, per example", None, worlds.rare_event_losses, 20)]
BOARDS = [
    scenario(f"10 systems, {title}, {rows}", metric, worlds.equal_systems, **settings)
    for title, metric in [("accuracy", "accuracy"), ("AUC", "roc_auc")]
    for rows, settings in [
        ("100 rows", {"n_rows": 100}),
        ("2,000 rows", {"n_rows": 2000}),
        ("500 rows, 5 near copies", {"n_rows": 500, "n_copies": 5}),
    ]
]
RUNS = [
    *(with_runs(n_a, n_b) for n_a, n_b in [(2, 2), (3, 3), (5, 5), (10, 10), (2, 10), (3, 5)]),
    with_runs(3, 3, "AUC", "roc_auc", as_labels=False),
    *(
        with_runs(n_a, n_b, f"trained {kind}s", world=worlds.trained_runs, kind=kind)
        for kind in ("forest", "network")
        for n_a, n_b in [(2, 2), (5, 5), (3, 10)]
    ),
    *(with_runs(n, 10, "the fewer far noisier", spreads=(0.5, 0.05)) for n in (2, 3, 5)),
    with_runs(5, 5, "one of B's in 5 fails", failures=0.2),
]
