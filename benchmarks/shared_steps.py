"""Pipelines that begin with the same steps, against scikit-learn's separate fits."""

from functools import partial

import numpy as np
import pandas as pd
from sklearn.base import clone
from sklearn.compose import make_column_transformer
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler

from sklcompare import RacingGridSearchCV, compare_estimators

from .comparator import compare, peak_memory, validate
from .measuring import Row, cost, median_times

GRID = {"model__C": np.logspace(-3, 1, 12).tolist()}


def table(n_rows=5000):
    rng = np.random.default_rng(0)
    numbers, codes = rng.normal(size=(n_rows, 9)), rng.integers(6, size=(n_rows, 4))
    y = numbers[:, :3].sum(axis=1) + (codes[:, 0] > 2) + 2 * rng.normal(size=n_rows) > 0
    numbers[rng.random(numbers.shape) < 0.05] = np.nan
    numbers = pd.DataFrame(numbers).add_prefix("number ")
    kinds = pd.DataFrame(np.array(list("abcdef"))[codes]).add_prefix("kind ")
    steps = make_column_transformer(
        (make_pipeline(SimpleImputer(strategy="median"), StandardScaler()), list(numbers)),
        (OneHotEncoder(handle_unknown="ignore"), list(kinds)),
    )
    return Pipeline([("prepare", steps), ("model", LogisticRegression())]), numbers.join(kinds), y


def texts(n_rows=3000):
    rng = np.random.default_rng(0)
    y = rng.integers(2, size=n_rows)
    words = rng.zipf(1.2, (n_rows, 100)) % 10_000
    words += y[:, np.newaxis] * (rng.random(words.shape) < 0.2)
    X = [" ".join(f"word{word}" for word in row) for row in words.tolist()]
    return Pipeline([("prepare", TfidfVectorizer()), ("model", LogisticRegression())]), X, y


def candidates(pipeline):
    return {f"C={C:.3g}": clone(pipeline).set_params(model__C=C) for C in GRID["model__C"]}


def _rows(name, pipeline, X, y, rounds):
    models = candidates(pipeline)
    pair = list(models.values())[7:9]
    one, two = (partial(compare, pair, X, y, ttest_method="corrected", n_jobs=n) for n in (1, 2))
    result = one()
    splits = list(result.record.splits)
    separate = partial(validate, pair, X, y, splits)
    np.testing.assert_array_equal(result.record.scores["accuracy"], separate())
    assert two() == result
    work = f'Two models on {name}, `"corrected"`'
    yield cost(work, *median_times(one, separate, rounds), "two `cross_validate`", 0.7)
    yield cost("The same, `n_jobs=2`", *median_times(two, one, rounds), "`n_jobs=1`", 0.6)

    board = partial(compare_estimators, models, X, y, ttest_method="corrected", random_state=0)
    times = median_times(board, partial(validate, models.values(), X, y, splits), rounds // 3)
    yield cost("`compare_estimators` of 12 such models", *times, "12 `cross_validate`", 0.33)

    race = partial(RacingGridSearchCV(pipeline, GRID, random_state=0).fit, X, y)
    grid = partial(GridSearchCV(pipeline, GRID, cv=5).fit, X, y)
    assert race().n_splits_ == 25
    times = median_times(race, grid, rounds)
    yield cost("A race of those 12 on 25 splits", *times, "`GridSearchCV`", 0.9)
    ours, theirs = map(peak_memory, (race, grid))
    baseline = f"`GridSearchCV`: {theirs / 1e6:.3g} MB"
    yield Row("Its peak memory", f"{ours / 1e6:.3g} MB", baseline, ours / theirs, "<=", 1.5)


def shared_on_a_table():
    yield from _rows("a mixed table", *table(), rounds=9)


def shared_on_texts():
    yield from _rows("TF-IDF", *texts(), rounds=3)
