"""Whole calls on a held-out set, against scoring each model once, and against scipy."""

import tracemalloc
from functools import partial

import numpy as np
import pandas as pd
from scipy.special import expit, softmax
from scipy.stats import bootstrap
from sklearn.metrics import accuracy_score, f1_score, roc_auc_score

from sklcompare import compare_per_example, compare_predictions, rank_per_example, rank_predictions

from .fscore import groups_of_ten, labelled, weights
from .measuring import Row, best_times, cost, speedup

N_RESAMPLES, N_TIMED = 9999, 100


def scored(n_rows, n_models=2):
    """Return binary labels, and the models' probabilities with an AUC near 0.76."""
    rng = np.random.default_rng(0)
    truth = (rng.random(n_rows) < 0.3).astype(int)
    return truth, *expit(truth - 1 + rng.normal(size=(n_models, n_rows)))


def three_columns(n_rows):
    rng = np.random.default_rng(0)
    truth = rng.integers(3, size=n_rows)
    return truth, *softmax(np.eye(3)[truth] + rng.normal(size=(2, n_rows, 3)), axis=2)


def measured(n_rows):
    rng = np.random.default_rng(0)
    truth = rng.normal(10, 1, n_rows)
    return truth, *(truth + rng.normal(size=(2, n_rows)))


def held_out():
    for n_labels, target in [(10, 0.25), (30_000, 5)]:
        data = labelled(10**6, n_labels)
        ours = partial(compare_predictions, *data, scoring="f1_macro")
        theirs = partial(f1_score, *data[:2], average="macro")
        np.testing.assert_allclose(ours().ttest.mean_a, theirs())
        work = f"Macro F1, 1,000,000 rows, {n_labels:,} classes"
        yield cost(work, *best_times(ours, theirs, rounds=5), "`f1_score`", target)

    data = scored(10**6)
    theirs = partial(roc_auc_score, *data[:2])

    def with_own_scores():
        return compare_predictions(*data, scoring="roc_auc").model_scores

    np.testing.assert_allclose(with_own_scores()["A"]["roc_auc"].value, theirs())
    times = best_times(with_own_scores, theirs, rounds=5)
    yield cost(
        "ROC AUC with own scores, 1,000,000 rows", *times, "`roc_auc_score` of one model", 0.5
    )
    yield against_scipy(scored(10**5))
    yield one_model_by_segment(*labelled(10**5, 2)[:2])


def one_model_by_segment(truth, predicted):
    segments = np.random.default_rng(3).integers(10, size=len(truth))

    def ours():
        return rank_predictions(truth, {"A": predicted}, segments=segments).to_frame("segments")

    first = segments == 0
    np.testing.assert_allclose(ours().score[0], accuracy_score(truth[first], predicted[first]))
    times = best_times(ours, partial(accuracy_score, truth, predicted))
    return cost(
        "One model's accuracy in ten segments, 100,000 rows", *times, "`accuracy_score`", 10
    )


def against_scipy(data):
    def difference(truth, a, b):
        return roc_auc_score(truth, a) - roc_auc_score(truth, b)

    errors = []

    def theirs():
        options = {"paired": True, "vectorized": False, "method": "percentile", "batch": 10}
        rng = np.random.default_rng(0)
        result = bootstrap(data, difference, n_resamples=N_TIMED, random_state=rng, **options)
        errors.append(result.standard_error)

    ours = partial(compare_predictions, *data, scoring="roc_auc")
    (seconds,), (baseline,) = best_times(ours), best_times(theirs, rounds=2)
    np.testing.assert_allclose(ours().ttest.scale, errors[0], rtol=0.3)
    name = f"`scipy.stats.bootstrap`, scaled from {N_TIMED} to {N_RESAMPLES:,} resamples"
    return speedup("ROC AUC, 100,000 rows", seconds, baseline * N_RESAMPLES / N_TIMED, name, 20_000)


def many_systems():
    truth, *chances = scored(10**5, 40)
    many, few = (
        partial(rank_predictions, truth, dict(enumerate(chances[:count])), scoring="roc_auc")
        for count in (40, 4)
    )

    def theirs():
        return [roc_auc_score(truth, each) for each in chances]

    np.testing.assert_allclose(many().leader.mean_score, max(theirs()))
    seconds, of_few, baseline = best_times(many, few, theirs)
    work = "Ranking 40 models by ROC AUC, 100,000 rows"
    yield cost(work, seconds, baseline, "`roc_auc_score` of each", 1.2)
    yield cost(work, seconds, of_few, "4 models", 12)
    yield Row("Its peak memory, against 4 models'", "", "", peak(many) / peak(few), "<=", 12)

    rng = np.random.default_rng(0)
    keys = [f"system {n}" for n in range(50)], [f"question {n}" for n in range(20_000)]
    grades = pd.MultiIndex.from_product(keys, names=["system", "question"]).to_frame(index=False)
    grades = grades.assign(correct=rng.integers(2, size=len(grades))).sample(frac=1, random_state=0)
    ours = partial(rank_per_example, grades, model="system", example="question", score="correct")
    pivot = partial(grades.pivot_table, index="question", columns="system", values="correct")
    np.testing.assert_allclose(ours().leader.mean_score, pivot().mean().max())
    work = "A long table of 50 systems and 20,000 questions"
    yield cost(work, *best_times(ours, pivot), "pandas' `pivot_table`", 5)


def peak(call):
    """Return the most memory that a call takes, in MB."""
    tracemalloc.start()
    call()
    _, most = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    return most / 1e6


# One of each closed form; the other averages and losses share these paths.
INPUTS = {
    "accuracy": partial(labelled, n_labels=10),
    "f1": partial(labelled, n_labels=2),
    "f1_macro": partial(labelled, n_labels=10),
    "matthews_corrcoef": partial(labelled, n_labels=10),
    "roc_auc": scored,
    "roc_auc_ovr": three_columns,
    "average_precision": scored,
    "neg_log_loss": scored,
    "neg_brier_score": three_columns,
    "neg_mean_absolute_error": measured,
    "neg_root_mean_squared_error": measured,
    "r2": measured,
    "per-example scores": measured,
}
OPTIONS = {
    "plain": lambda n: {},
    "groups and weights": lambda n: {"groups": groups_of_ten(n), "sample_weight": weights(n)},
    "weights": lambda n: {"sample_weight": weights(n)},
    "time order": lambda n: {"time_ordered": True},
    "1,000 segments": lambda n: {"segments": np.random.default_rng(3).integers(1000, size=n)},
}


def _call(metric, data, options):
    if metric == "per-example scores":
        return partial(compare_per_example, *data[1:], **options)
    return partial(compare_predictions, *data, scoring=metric, **options)


def held_out_scaling():
    """For each kind of input, the closed forms that scale worst and take most memory."""
    many_labels = {"f1_macro": partial(labelled, n_labels=3000)}
    cases = [(f"every closed form, {kind}", INPUTS, make) for kind, make in OPTIONS.items()]
    cases += [
        (f"3,000 labels, {kind}", many_labels, OPTIONS[kind])
        for kind in ("plain", "groups and weights")
    ]
    for work, inputs, options in cases:
        times, peaks = {}, {}
        for metric, make in inputs.items():
            large, small = (_call(metric, make(n), options(n)) for n in (10**6, 10**5))
            times[metric] = best_times(large, small, rounds=4, seconds=0)
            peaks[metric] = peak(large)
        slowest = max(times, key=lambda metric: times[metric][0] / times[metric][1])
        yield cost(
            f"1,000,000 rows, {work}: at worst `{slowest}`", *times[slowest], "100,000 rows", 15
        )
        largest = max(peaks, key=peaks.get)
        work = f"Peak memory beyond the inputs: at worst `{largest}`"
        yield Row(work, "", "", peaks[largest], "<=", 300, " MB")
