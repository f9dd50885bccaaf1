"""Rows are paired, and containers read, alike at every front door."""

import tracemalloc

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse
from sklearn.naive_bayes import GaussianNB
from sklearn.tree import DecisionTreeClassifier

import sklcompare as skc
from sklcompare._input.frames import check_same_order, take
from sklcompare._input.segments import read_segments
from sklcompare._input.validation import as_array

RNG = np.random.default_rng(0)
Y = pd.Series(np.arange(61) % 2)
X = pd.DataFrame(Y.to_numpy()[:, np.newaxis] + RNG.normal(size=(61, 2)))
MODELS = GaussianNB().fit(X, Y), DecisionTreeClassifier(max_depth=1, random_state=0).fit(X, Y)
RECIPES = GaussianNB(), DecisionTreeClassifier()
A, B = (pd.Series(model.predict(X)) for model in MODELS)
IDS = pd.Series(np.arange(61) // 2)
ONES = pd.Series(np.ones(61))

# Each takes a function that drops a row from most inputs, and one that drops it from the last.
DOORS = {
    "predictions": lambda f, g: skc.compare_predictions(f(Y), f(A), g(B)),
    "a dict": lambda f, g: skc.compare_predictions(f(Y), f(A), {"predict": g(B)}),
    "groups": lambda f, g: skc.compare_predictions(f(Y), f(A), f(B), groups=g(IDS)),
    "weights": lambda f, g: skc.compare_predictions(f(Y), f(A), f(B), sample_weight=g(ONES)),
    "segments": lambda f, g: skc.compare_per_example(f(A), f(B), segments=g(Y)),
    "examples": lambda f, g: skc.compare_per_example(f(A), g(B)),
    "fitted": lambda f, g: skc.compare_fitted(*MODELS, g(X), f(Y)),
    "recipes": lambda f, g: skc.ModelComparator(*RECIPES, n_repeats=2).fit(g(X), f(Y)),
    "fit parameters": lambda f, g: skc.ModelComparator(*RECIPES, n_repeats=2).fit(
        f(X), f(Y), sample_weight=g(ONES)
    ),
    "F-score": lambda f, g: skc.fscore_permutation_test(f(Y), f(A), g(B)),
    "folds": lambda f, g: skc.correlated_ttest(f(X[0]), g(X[1]), n_folds=10),
}


@pytest.mark.parametrize("door", DOORS.values(), ids=DOORS)
def test_rows_that_have_slipped_are_refused_and_a_default_index_is_not(door):
    with pytest.raises(ValueError, match="same ids at different positions"):
        door(lambda x: x.drop(3), lambda x: x.drop(50))
    door(lambda x: x.drop(3), lambda x: x.drop(3).reset_index(drop=True))


@given(*[st.lists(st.integers(0, 5), min_size=4, max_size=4)] * 2, st.sampled_from([0, 1, 2]))
def test_the_pairing_rule(first, second, kind):
    def series(ids):
        index = [ids, [f"q{id_}" for id_ in ids], pd.MultiIndex.from_arrays([ids, [0] * 4])][kind]
        return pd.Series(range(4), index)

    has_moved = any(a != b and a in second for a, b in zip(first, second, strict=True))
    has_moved |= any(a != b and b in first for a, b in zip(first, second, strict=True))
    is_default = kind == 0 and [0, 1, 2, 3] in (first, second)
    if has_moved and (set(first) == set(second) or not is_default):
        with pytest.raises(ValueError, match="a and b"):
            check_same_order(a=series(first), b=series(second))
    else:
        check_same_order(a=series(first), b=series(second))


@pytest.mark.parametrize(
    "other",
    [
        pd.date_range("2020", periods=3, tz="UTC"),
        pd.CategoricalIndex(["x", "y", "z"]),
        pd.Index([True, False, True]),
        pd.interval_range(0, 3),
        pd.Index([7, None, 9], dtype="Int64"),
    ],
)
def test_unrelated_indexes_pair_by_position(other):
    check_same_order(a=pd.Series(range(3), [5, 3, 4]), b=pd.Series(range(3), other))


class Sorting(GaussianNB):
    def predict(self, X):
        X = X.sort_values(0)
        return pd.Series(super().predict(X), X.index)


def test_a_model_that_reorders_its_rows_is_refused():
    cause = r"X and .*predict\(X\) hold the same index values"
    with pytest.raises(ValueError, match=cause):
        skc.compare_fitted(Sorting().fit(X, Y), MODELS[1], X, Y.to_numpy())
    with pytest.raises(ValueError, match=cause):
        skc.ModelComparator(Sorting(), RECIPES[1]).fit(X, Y)


@pytest.mark.parametrize("hold", [list, np.array, pd.Series, pl.Series, pa.array])
def test_rows_are_taken_in_their_own_container(hold):
    taken = take(hold([5, 6, 7]), np.array([2, 2, 0]))
    assert (type(taken), np.asarray(taken).tolist()) == (type(hold([5])), [7, 7, 5])


def test_sparse_rows_are_taken():
    assert take(sparse.csr_array(np.eye(2)), np.array([1])).toarray().tolist() == [[0, 1]]


WITH_NULLS = ["a", None, "b", "a", None, "b"]
CATEGORICAL = pa.chunked_array([WITH_NULLS[:3], WITH_NULLS[3:]]).dictionary_encode()


@pytest.mark.parametrize(
    "column",
    [
        CATEGORICAL,
        CATEGORICAL.combine_chunks(),
        pd.Series(pd.arrays.ArrowExtensionArray(CATEGORICAL)),
        pl.Series(WITH_NULLS, dtype=pl.Categorical),
    ],
)
def test_nulls_of_a_categorical_stay_missing(column):
    segments = read_segments(column, 6)
    assert segments.names == ("a", "b", None)
    assert [rows.tolist() for rows in segments.members()] == [[0, 3], [2, 5], [1, 4]]
    for door in (skc.compare_predictions, skc.fscore_permutation_test):
        with pytest.raises(ValueError, match="y_true has 2 missing values"):
            door(column, ["a"] * 6, ["b"] * 6)
    with pytest.raises(ValueError, match="groups has 2 missing values"):
        skc.ModelComparator(*RECIPES).fit(X[:6], Y[:6], groups=column)


def test_nulls_stay_missing_in_an_arrow_table():
    assert as_array("y", pa.table({"y": CATEGORICAL}))[:, 0].tolist() == WITH_NULLS


@pytest.mark.parametrize(
    "hold",
    [
        lambda ids: pd.Series(ids, dtype="Int64"),
        lambda ids: pd.array(ids, dtype="Int64"),
        lambda ids: pd.Series(ids, dtype="int64[pyarrow]"),
        lambda ids: pd.Series(ids, dtype="Int64").astype("category"),
        lambda ids: [np.nan if id_ is None else id_ for id_ in ids],
        pl.Series,
        pa.array,
    ],
)
def test_long_ids_stay_apart_beside_a_missing_one(hold):
    ids = [2**60, 2**60 + 1, None]
    assert read_segments(hold(ids * 2), 6).names == tuple(ids)


@pytest.mark.parametrize("frame", [dict, pd.DataFrame, pl.DataFrame, pa.table])
def test_several_segment_columns(frame):
    segments = read_segments(frame({"plan": ["b", "a", "b", None], "old": [1, 1, 0, 0]}), 4)
    assert segments.names == (("plan", "a"), ("plan", "b"), ("plan", None), ("old", 0), ("old", 1))
    assert [x.tolist() for x in segments.members()] == [[1], [0, 2], [3], [2, 3], [0, 1]]
    some = segments.members(np.array([2, 0]))
    assert [x.tolist() for x in some] == [[], [0, 1], [], [0], [1]]


@pytest.mark.parametrize(
    ("segments", "cause"),
    [
        ([None] * 61, "segments is missing on every row"),
        ({"plan": Y, "region": Y * np.nan}, r"segments\['region'\] is missing on every row"),
        ({"plan": Y, "region": Y[::-1]}, r"segments\['region'\] hold the same index values"),
        ({"plan": Y, "region": Y[1:]}, "same length"),
        ({}, "from 1 to 1,000"),
    ],
)
def test_segments_that_cannot_be_read(segments, cause):
    with pytest.raises(ValueError, match=cause):
        skc.compare_per_example(A, B, segments=segments)


@pytest.mark.parametrize("hold", [list, pd.Series, pl.Series, pa.array])
@pytest.mark.parametrize(
    "door",
    [
        skc.compare_predictions,
        lambda *rows: skc.compare_predictions(*rows, scoring="jaccard_micro", n_resamples=2),
        skc.fscore_permutation_test,
    ],
    ids=["closed form", "bootstrap", "F-score"],
)
@pytest.mark.filterwarnings("ignore::sklcompare.ComparisonWarning")
def test_one_long_answer_does_not_widen_the_others(hold, door):
    truth = ["yes", "no"] * 150
    rows = hold(truth), hold(["z" * 20_000, *truth[1:]]), hold(truth)
    tracemalloc.start()
    try:
        door(*rows)
        _, peak = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    assert peak < 10e6  # one padded array would take 24 MB
