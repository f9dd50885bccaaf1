"""Every fitted model gets X as the user gave it, with the columns in its own order."""

import tracemalloc
from copy import deepcopy
from functools import partial

import numpy as np
import pandas as pd
import pytest
from pytest import approx
from scipy import sparse
from sklearn.base import BaseEstimator, ClassifierMixin, clone
from sklearn.compose import make_column_transformer
from sklearn.datasets import make_classification
from sklearn.frozen import FrozenEstimator
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import accuracy_score, log_loss
from sklearn.model_selection import FixedThresholdClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from sklcompare import Runs, compare_fitted, rank_fitted
from tests.helpers import quietly

X, y = make_classification(200, 4, n_redundant=0, class_sep=2, shift=3, scale=9, random_state=0)
NAMES = ["net worth", "age", "height", "debt"]
FRAME = pd.DataFrame(X, columns=NAMES)
SHUFFLED = ["debt", "net worth", "height", "age"]
QUICK = {"n_resamples": 20, "random_state": 0}


def frame_of(kind):
    if kind == "pandas":
        return FRAME.copy()
    columns = {name: FRAME[name].to_numpy().copy() for name in NAMES}
    module = pytest.importorskip(kind)
    return module.table(columns) if kind == "pyarrow" else module.DataFrame(columns)


def scaled(data, *, copy):
    steps = StandardScaler(copy=copy, with_mean=not sparse.issparse(data)), LogisticRegression()
    return make_pipeline(*steps).fit(deepcopy(data), y)


def by_methods(model, X, y):
    return accuracy_score(y, model.predict(X)) - log_loss(y, model.predict_proba(X))


def by_score(model, X, y):
    return model.score(X, y)


def by_some_rows(model, X, y):
    part = deepcopy(X)
    return accuracy_score(y, model.predict(part)) - log_loss(y, model.predict_proba(part))


def scores_of(result):
    return [result.ttest.mean_a, result.ttest.mean_b]


@pytest.mark.parametrize("scoring", ["accuracy", by_methods, by_score, by_some_rows])
@pytest.mark.parametrize("hold", [np.array, np.asfortranarray, pd.DataFrame, sparse.csr_array])
def test_a_model_that_writes_into_x_harms_nobody(hold, scoring):
    data = hold(X.copy())
    writes, careful = scaled(data, copy=False), scaled(data, copy=True)
    options = {"scoring": {"main": scoring, "side": "neg_log_loss"}, **QUICK}
    with quietly():
        found = compare_fitted(writes, careful, data, y, **options)
        twin = compare_fitted(scaled(data, copy=True), careful, data, y, **options)
    np.testing.assert_array_equal(data.toarray() if sparse.issparse(data) else data, X)
    expected = careful.score(data, y) if scoring == "accuracy" else scoring(careful, data, y)
    assert scores_of(found) == approx([expected] * 2)
    assert found.ttest == twin.ttest


def test_every_run_on_a_board_sees_the_same_rows():
    data, careful = X.copy(), scaled(X, copy=True)
    models = {"runs": Runs([scaled(X, copy=False) for _ in range(3)]), "careful": careful}
    with quietly():
        board = rank_fitted(models, data, y, scoring="neg_log_loss")
    assert [row.mean_score for row in board.rows] == approx(
        [-log_loss(y, careful.predict_proba(X))] * 2
    )
    np.testing.assert_array_equal(data, X)


class Pops:
    def predict(self, rows):
        return [row.pop("label") for row in rows]


@pytest.mark.parametrize("hold", [list, tuple, np.array])
def test_rows_that_are_dicts_are_copied_too(hold):
    rows = hold([{"label": label} for label in y])
    with quietly():
        assert scores_of(compare_fitted(Pops(), Pops(), rows, y)) == [1, 1]
    assert [row["label"] for row in rows] == list(y)


class FirstColumn:
    def predict(self, X):
        self.is_mapped = isinstance(X, np.memmap) and X.filename is not None
        return np.asarray(X)[:, 0]  # a view, which keeps all of X alive


@pytest.mark.parametrize("hold", [np.asarray, pd.DataFrame])
def test_one_copy_of_x_is_held_at_a_time(hold):
    values = np.random.default_rng(0).normal(size=(2000, 1000))
    data, models = hold(values), [FirstColumn() for _ in range(5)]
    tracemalloc.start()
    try:
        with quietly():
            rank_fitted(models, data, values[:, :2].sum(axis=1))
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert 1 <= peak / values.nbytes < 1.5


def test_a_file_mapped_read_only_is_not_copied(tmp_path):
    np.save(tmp_path / "X.npy", X)
    a, b = FirstColumn(), FirstColumn()
    with quietly():
        compare_fitted(a, b, np.load(tmp_path / "X.npy", mmap_mode="r"), X[:, :2].sum(axis=1))
    assert a.is_mapped


class Booster(ClassifierMixin, BaseEstimator):
    """Like LightGBM, it notes the columns' names without spaces, and reads them by position."""

    def __init__(self, attribute="feature_names_in_"):
        self.attribute = attribute

    def fit(self, X, y):
        names = getattr(X, "columns", [f"Column_{n}" for n in range(X.shape[1])])
        names = [name.replace(" ", "_") for name in names]
        setattr(self, self.attribute, names.copy if self.attribute == "feature_name" else names)
        self.model_ = LogisticRegression().fit(np.asarray(X), y)
        self.classes_ = self.model_.classes_
        return self

    def predict(self, X):
        return self.model_.predict(np.asarray(X))

    def predict_proba(self, X):
        return self.model_.predict_proba(np.asarray(X))


IN_ORDER = Booster().fit(FRAME, y)
ACCURACY = IN_ORDER.score(FRAME, y)


@pytest.mark.parametrize("kind", ["pandas", "polars", "pyarrow"])
@pytest.mark.parametrize(
    "attribute", ["feature_names_in_", "feature_name_", "feature_name", "feature_names_"]
)
def test_a_model_gets_the_columns_in_its_own_order(attribute, kind):
    other = Booster(attribute).fit(FRAME[SHUFFLED], y)
    assert other.score(FRAME, y) < ACCURACY - 0.2
    with quietly():
        assert scores_of(compare_fitted(IN_ORDER, other, frame_of(kind), y)) == [ACCURACY] * 2


@pytest.mark.parametrize(
    "wrap", [FrozenEstimator, FixedThresholdClassifier, partial(make_pipeline, "passthrough")]
)
def test_the_order_is_found_inside_wrappers(wrap):
    model = wrap(Booster().fit(FRAME[SHUFFLED], y))
    with quietly():
        board = rank_fitted({"a": Runs([IN_ORDER, deepcopy(IN_ORDER)]), "b": model}, FRAME, y)
    assert [row.mean_score for row in board.rows] == approx([ACCURACY] * 2)


@pytest.mark.parametrize("order", [SHUFFLED, NAMES[::-1]])
def test_reordered_columns_are_a_copy_too(order):
    data, model = frame_of("pandas"), scaled(FRAME[order].copy(), copy=False)
    with quietly():
        result = compare_fitted(model, IN_ORDER, data, y)
    assert scores_of(result) == [scaled(X, copy=True).score(X, y), ACCURACY]
    np.testing.assert_array_equal(data, X)


def test_a_plain_scorer_gets_the_right_score_or_an_error():
    other = Booster().fit(FRAME[SHUFFLED], y)
    with quietly():
        result = compare_fitted(IN_ORDER, other, FRAME, y, scoring=by_methods, **QUICK)
    assert scores_of(result) == approx([by_methods(IN_ORDER, FRAME, y)] * 2, rel=1e-4)
    for scorer in (by_score, by_some_rows):
        with pytest.raises(ValueError, match=r"estimator_b .* another order, 'debt', 'net worth'"):
            compare_fitted(IN_ORDER, other, FRAME, y, scoring=scorer, **QUICK)


def test_a_model_that_picks_by_name_takes_any_frame_that_has_its_columns():
    model = make_pipeline(make_column_transformer((StandardScaler(), NAMES[:3])), Booster())
    model.fit(FRAME[SHUFFLED], y)
    for data in (FRAME, FRAME.rename(columns={"debt": "id"}), FRAME[NAMES[:3]]):
        with quietly():
            result = compare_fitted(model, deepcopy(model), data, y, scoring=by_score, **QUICK)
        assert scores_of(result) == [model.score(FRAME, y)] * 2


def test_another_column_in_place_of_one_is_refused():
    with pytest.raises(ValueError, match=r"estimator_a .* X has 'income' in place of 'debt'"):
        compare_fitted(IN_ORDER, deepcopy(IN_ORDER), FRAME.rename(columns={"debt": "income"}), y)


def test_two_orders_need_a_frame():
    with pytest.raises(ValueError, match=r"another order: 'debt', 'net_worth'.* data frame"):
        compare_fitted(IN_ORDER, clone(IN_ORDER).fit(FRAME[SHUFFLED], y), X, y)


@pytest.mark.parametrize("data", [X, FRAME])
def test_made_up_names_are_no_error(data):
    with quietly():
        assert scores_of(compare_fitted(IN_ORDER, Booster().fit(X, y), data, y)) == [ACCURACY] * 2


def test_rows_that_are_lists_are_copied_and_paths_are_not():
    class File:
        def copy(self, target):
            raise AssertionError

    class Takes:
        def predict(self, rows):
            return [row.pop() for row in rows]

    for rows in ([[0.5, label] for label in y], [[File(), label] for label in y]):
        with quietly():
            assert scores_of(compare_fitted(Takes(), Takes(), rows, y)) == [1, 1]
