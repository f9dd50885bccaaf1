"""ModelComparator and leaderboards against the scikit-learn calls that they replace."""

import pickle
import tempfile
import tracemalloc
from collections import Counter
from functools import partial

import numpy as np
import pandas as pd
import polars as pl
from sklearn.datasets import load_breast_cancer, load_digits, make_classification
from sklearn.dummy import DummyClassifier
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import log_loss, roc_auc_score
from sklearn.model_selection import cross_val_predict, cross_validate
from sklearn.naive_bayes import GaussianNB
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.tree import DecisionTreeClassifier

from sklcompare import ModelComparator, compare_fitted, compare_search

from .measuring import Row, best_times, cost, duration, median_times, speedup

MODELS = (
    RandomForestClassifier(random_state=0),
    make_pipeline(StandardScaler(), LogisticRegression()),
)
DUMMIES = DummyClassifier(), DummyClassifier(strategy="stratified", random_state=0)


def compare(models, X, y, **options):
    return ModelComparator(*models, random_state=0, **options).fit(X, y).result_


def validate(models, X, y, cv):
    return [cross_validate(model, X, y, cv=cv)["test_score"] for model in models]


def peak_memory(function):
    tracemalloc.start()
    function()
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    return peak


def with_halves(record):
    """Return all the splits that a record was fitted on, and its accuracies on them."""
    scores = np.hstack([record.scores["accuracy"], record.halves.scores["accuracy"]])
    return [*record.splits, *record.halves.splits], scores


def forest():
    X, y = load_breast_cancer(return_X_y=True)
    quick = partial(compare, MODELS, X, y, ttest_method="corrected")
    one, two = (partial(quick, n_jobs=n_jobs) for n_jobs in (1, 2))
    result = one()
    splits = list(result.record.splits)

    def predict():
        repeats = [splits[start : start + 5] for start in range(0, 25, 5)]
        return [[cross_val_predict(model, X, y, cv=cv) for cv in repeats] for model in MODELS]

    scores = partial(validate, MODELS, X, y, splits)
    np.testing.assert_array_equal(result.record.scores["accuracy"], scores())
    np.testing.assert_array_equal(result.record.predictions, predict())
    assert two() == result
    serial, parallel, scoring, predicting = best_times(one, two, scores, predict)
    work = 'Forest against logistic regression, `"corrected"`'
    yield cost(work, *median_times(one, scores), "two `cross_validate`", 1.1)
    yield cost(work, serial, scoring + predicting, "those and `cross_val_predict`", 0.6)
    yield speedup("The same, `n_jobs=2`", parallel, serial, "`n_jobs=1`", 1.7)

    with tempfile.TemporaryDirectory() as folder:
        cached = partial(quick, memory=folder)
        (first,) = best_times(cached, rounds=1, seconds=0)
        assert cached() == result
        yield cost("The same, fully cached", best_times(cached)[0], first, "first run", 0.1)


def fewer_and_more_fits():
    X, y = load_digits(return_X_y=True)
    models = MODELS[0], GaussianNB()
    adaptive = partial(compare, models, X, y, adaptive_repeats=True)
    halves = partial(compare, models, X, y, ttest_method="half_sample")
    confirmed = halves()
    splits, scores = with_halves(confirmed.record)
    assert adaptive().verdict == confirmed.retest(ttest_method="corrected").verdict
    main, everything = (partial(validate, models, X, y, cv) for cv in (splits[:25], splits))
    np.testing.assert_array_equal(scores, everything())
    work = "Forest against naive Bayes, `adaptive_repeats=True`"
    unchecked, by_default, full = best_times(
        partial(adaptive, ttest_method="corrected"), adaptive, main
    )
    yield cost(f'{work}, `"corrected"`', unchecked, full, "two `cross_validate`, 5 x 5 folds", 0.3)
    yield cost(work, by_default, full, "the same", 0.5)  # it goes on until no halves are needed
    times = best_times(halves, everything)
    yield cost("The same with half-samples", *times, "`cross_validate` on their splits", 1.1)


def the_check():
    X, y = load_digits(return_X_y=True)
    clear = partial(compare, (MODELS[0], GaussianNB()), X, y)
    record = clear().record
    assert record.halves is None
    plain = partial(validate, (MODELS[0], GaussianNB()), X, y, list(record.splits))
    yield cost(
        "An overwhelming difference", *median_times(clear, plain), "two `cross_validate`", 1.05
    )

    X, y = load_breast_cancer(return_X_y=True)
    close = partial(compare, MODELS, X, y)
    splits, scores = with_halves(close().record)
    everything, main = (partial(validate, MODELS, X, y, cv) for cv in (splits, splits[:25]))
    np.testing.assert_array_equal(scores, everything())
    times = median_times(close, everything, rounds=5)
    yield cost("A checked interval", *times, "`cross_validate` on its splits", 1.1)
    # On so few rows a forest's time hardly depends on them, so each half-size fit costs in full.
    yield cost("The same, on 569 rows", *best_times(close, main), "two `cross_validate`", 3.5)

    X, y = make_classification(20_000, 20, n_informative=10, flip_y=0.2, random_state=0)
    trees = [DecisionTreeClassifier(max_depth=depth, random_state=0) for depth in (5, 6)]
    close = partial(compare, trees, X, y)
    result = close()
    assert result.ttest.method == "checked"
    times = median_times(
        close, partial(validate, trees, X, y, list(result.record.splits)), rounds=5
    )
    yield cost("The same, of two trees on 20,000 rows", *times, "two `cross_validate`", 2.4)


def asking_again():
    X, y = load_digits(return_X_y=True)
    forests = MODELS[0], RandomForestClassifier(max_depth=2, random_state=0)
    clear = partial(compare, forests, X, y)
    record = clear().record
    assert record.halves is None
    assert not record.outputs["predict_proba"].mask.any()
    times = median_times(clear, partial(validate, forests, X, y, list(record.splits)), rounds=5)
    work = "An overwhelming call on two forests, with the outputs kept"
    yield cost(work, *times, "two `cross_validate`", 1.1)

    X, y = make_classification(100_000, flip_y=0.2, random_state=0)
    result = compare((LogisticRegression(), GaussianNB()), X, y, ttest_method="corrected")
    record, scoring = result.record, ["roc_auc", "neg_log_loss"]
    folds = [
        (y[test], chances[split // 5, test, 1])
        for chances in record.outputs["predict_proba"].data
        for split, (_, test) in enumerate(record.splits)
    ]

    def score():
        return [[roc_auc_score(*fold) for fold in folds], [-log_loss(*fold) for fold in folds]]

    again = partial(result.retest, scoring=scoring)
    np.testing.assert_allclose([x.ravel() for x in again().record.scores.values()], score())
    work = "`retest` to AUC and log loss, 100,000 rows, 5 x 5 folds"
    yield cost(work, *best_times(again, score), "scikit-learn's metrics on those folds", 0.5)


class Counting(GaussianNB):
    calls = Counter()  # noqa: RUF012

    def fit(self, X, y):
        self.calls["fits"] += 1
        return super().fit(X, y)

    def predict(self, X):
        self.calls["predictions"] += 1
        return super().predict(X)

    def predict_proba(self, X):
        self.calls["predictions"] += 1
        return super().predict_proba(X)


def segments():
    X, y = load_breast_cancer(return_X_y=True)
    options = {"scoring": ["accuracy", "roc_auc"], "ttest_method": "corrected", "random_state": 0}
    comparator = ModelComparator(Counting(), MODELS[1], **options)

    def count_calls(segments):
        Counting.calls.clear()
        comparator.fit(X, y, segments=segments)
        return Counting.calls.copy()

    without, with_four = count_calls(None), count_calls(np.arange(len(y)) % 4)
    assert all(part.ttest is not None for part in comparator.result_.segments.values())
    for kind in ("fits", "predictions"):
        yield Row(
            f'More {kind} for 4 segments, `"corrected"`',
            "",
            "",
            with_four[kind] - without[kind],
            "<=",
            0,
            "",
        )
    Counting.calls.clear()
    segments = np.random.default_rng(0).integers(30, size=len(y))
    ModelComparator(Counting(), Counting(var_smoothing=0.01)).fit(X, y, segments=segments)
    yield Row("A pair's fits with 30 segments", "", "", Counting.calls["fits"], "<=", 170, "")


def _dummies_on(data, X, y, target, models=DUMMIES):
    splits, scores = with_halves(compare(models, X, y).record)
    everything = partial(validate, models, X, y, splits)
    np.testing.assert_array_equal(scores, everything())
    times = best_times(partial(compare, models, X, y), everything)
    return cost(f"Two dummies, {data}", *times, "`cross_validate` on their splits", target)


def dummies():
    rng = np.random.default_rng(0)
    X, y = rng.normal(size=(10**6, 1)), rng.integers(2, size=10**6)
    yield _dummies_on("1,000,000 rows", X, y, 1.0)
    size = len(pickle.dumps(compare(DUMMIES, X, y, keep_probabilities=False))) / 1e6
    yield Row("Its pickled result, `keep_probabilities=False`", "", "", size, "<=", 50, " MB")


def long_text():
    texts = {"text": ["x" * 20_000, *(f"text {n}" for n in range(19_999))]}
    y = np.random.default_rng(0).integers(2, size=20_000)
    frames = pl.DataFrame(texts), pd.DataFrame(texts)
    yield _dummies_on("polars, 20,000 texts, one of 20,000 characters", frames[0], y, 2)
    ours, theirs = (peak_memory(partial(compare, DUMMIES, X, y)) / 1e6 for X in frames)
    yield Row(
        "Its peak memory", f"{ours:.3g} MB", f"pandas: {theirs:.3g} MB", ours / theirs, "<=", 1.1
    )


def thousands_of_classes():
    # A stratified dummy is slow with many classes, and would hide the F-score test's time.
    models = DummyClassifier(), DummyClassifier(strategy="uniform", random_state=0)
    rows = np.arange(30_000)
    yield _dummies_on("30,000 rows of 3,000 classes", rows[:, np.newaxis], rows % 3000, 5, models)


def time_zones():
    rng = np.random.default_rng(0)
    X, y = rng.normal(size=(10**5, 1)), rng.integers(2, size=10**5)
    plain = pd.Series(pd.date_range("2020", periods=10**4, freq="h").repeat(10))
    zoned = plain.dt.tz_localize("UTC").dt.tz_convert("Europe/Paris")
    fit = ModelComparator(*DUMMIES, random_state=0).fit
    for name in ("groups", "times"):
        times = best_times(*(partial(fit, X, y, **{name: dates}) for dates in (zoned, plain)))
        yield cost(f"`{name}` with a time zone, 100,000 rows", *times, "without one", 1.5)


def wide_frame():
    rng = np.random.default_rng(0)
    X, y = pd.DataFrame(rng.normal(size=(200, 20_000))).add_prefix("x"), rng.integers(2, size=200)
    models = LogisticRegression().fit(X, y), GaussianNB().fit(X, y)
    times = best_times(
        partial(compare_fitted, *models, X, y), lambda: [model.score(X, y) for model in models]
    )
    yield cost("`compare_fitted` on a frame of 200 x 20,000", *times, "two `score` calls", 2)


def search_results(n_candidates):
    scores = np.random.default_rng(0).normal(0.8, 0.02, (50, n_candidates))
    results = {f"split{split}_test_score": column for split, column in enumerate(scores)}
    params = [{"C": 0.1 * (1 + n // 100), "depth": n % 100} for n in range(n_candidates)]
    board = compare_search(results | {"params": params}, n_folds=5)
    assert board.leader.index == scores.mean(axis=0).argmax()
    return results | {"params": params}


def leaderboard():
    calls = [partial(compare_search, search_results(n), n_folds=5) for n in (10**4, 10**5)]
    small, large = best_times(*calls)
    yield Row("10,000 candidates x 50 splits", duration(small), "", small, "<=", 1, " s")
    yield cost("100,000 candidates", large, small, "10,000", 20)
    yield cost("Their `to_dict`", best_times(calls[1]().to_dict)[0], large, "the comparison", 1.5)
