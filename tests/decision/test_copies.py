"""Rows that are copies withhold the answer at every door, and rows that only look so do not."""

import tracemalloc

import numpy as np
import pandas as pd
import polars as pl
import pytest
from scipy import sparse
from sklearn.base import clone
from sklearn.datasets import load_iris, make_classification
from sklearn.dummy import DummyClassifier
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.model_selection import KFold, cross_val_predict
from sklearn.neighbors import KNeighborsClassifier
from sklearn.tree import DecisionTreeClassifier

import sklcompare as skc
from tests.helpers import BAYES, TREE, codes, compare, words

pytestmark = pytest.mark.filterwarnings("ignore::sklcompare.ComparisonWarning")

R = np.random.default_rng
COPIES = ("duplicate_rows",)
X, y = make_classification(600, 6, n_informative=4, weights=[0.7], flip_y=0.2, random_state=0)
MODELS = [clone(model).fit(X[300:], y[300:]) for model in (BAYES, TREE)]
X, y = X[:300], y[:300]
THRICE = R(0).permutation(np.tile(np.arange(300), 3))
OVERSAMPLED = R(0).permutation(np.r_[np.arange(300), R(0).choice(np.flatnonzero(y), 120)])


def table(truth, seed=0, n_labels=2):
    """Return two equally good models' predictions, each wrong on about a fifth of the rows."""
    a, b = (truth + (R(seed).random((2, len(truth))) < 0.2)) % n_labels
    return pd.DataFrame({"y": truth, "a": a, "b": b})


def every_door(frame, hold=lambda column: column, **options):
    truth, a, b = (hold(frame[name]) for name in "yab")
    hits = {"A": hold(frame.a == frame.y), "B": hold(frame.b == frame.y)}
    return [
        skc.compare_predictions(truth, a, b, scoring="accuracy", **options),
        skc.rank_predictions(truth, {"A": a, "B": b}, scoring="accuracy", **options),
        skc.compare_per_example(*hits.values(), **options),
        skc.rank_per_example(hits, **options),
    ]


def withheld(results):
    return {result.withheld for result in results}


@pytest.mark.parametrize(
    "truth", [y, np.tile([0, 1], 200), np.sort(y)], ids=["mixed", "alternating", "sorted"]
)
def test_a_frame_that_was_joined_to_itself(truth):
    joined = pd.concat([table(truth)] * 5)
    for frame in (joined, joined.sample(frac=1, random_state=0)):
        results = every_door(frame)
        assert withheld(results) == {COPIES}
        assert "About 80% of the rows" in words(results[0])
        assert withheld(every_door(frame, groups=frame.index)) == {()}


def test_copies_are_found_without_an_index_and_in_one_level_of_it():
    frame = pd.concat([table(y)] * 2, keys=["first", "second"])
    assert withheld(every_door(frame, np.asarray)) == {COPIES}
    assert withheld(every_door(frame.sample(frac=1, random_state=0))) == {COPIES}
    assert withheld(every_door(frame, sample_weight=np.arange(600) < 300)) == {()}


@pytest.mark.parametrize(("n_rows", "n_copied", "found"), [(80, 20, 1), (81, 20, 0), (40, 19, 0)])
def test_it_takes_a_fifth_of_the_rows_and_twenty_originals(n_rows, n_copied, found):
    frame = pd.DataFrame(R(0).normal(size=(n_rows, 3)), columns=[*"yab"])
    frame = pd.concat([frame, frame[:n_copied]])
    result = skc.compare_predictions(frame.y, frame.y + frame.a, frame.y + frame.b)
    assert result.withheld == COPIES * found


def test_oversampling_with_the_index_kept():
    assert withheld(every_door(table(y).iloc[OVERSAMPLED])) == {COPIES}


def numbered(rows):
    return np.column_stack([rows, np.arange(len(rows))])


@pytest.mark.parametrize("scoring", ["accuracy", "roc_auc"])
def test_oversampling_shows_in_the_features(scoring):
    rows = X[OVERSAMPLED], y[OVERSAMPLED]
    assert skc.compare_fitted(*MODELS, *rows, scoring=scoring).withheld == COPIES
    assert skc.rank_fitted(MODELS, *rows, scoring=scoring).withheld == COPIES
    assert skc.compare_fitted(*MODELS, *rows, scoring=scoring, groups=OVERSAMPLED).withheld == ()
    ridges = [Ridge(alpha).fit(numbered(X), y) for alpha in (1, 99)]
    assert skc.compare_fitted(*ridges, numbered(rows[0]), rows[1]).withheld == COPIES


@pytest.mark.parametrize("is_grouped", [False, True])
@pytest.mark.parametrize("rows", [(X, y), load_iris(return_X_y=True)], ids=["mixed", "sorted"])
def test_the_stacked_repeats_of_a_cross_validation(rows, is_grouped):
    splitters = [KFold(shuffle=True, random_state=seed) for seed in range(10)]
    a, b = (
        np.concatenate([cross_val_predict(model, *rows, cv=cv) for cv in splitters])
        for model in (BAYES, TREE)
    )
    groups = np.repeat(np.arange(10), len(rows[1])) if is_grouped else None
    result = skc.compare_predictions(np.tile(rows[1], 10), a, b, groups=groups)
    assert result.withheld == COPIES
    assert all(word in result.diagnostics[0].message for word in ("groups", "ModelComparator"))


@pytest.mark.parametrize(
    "truths",
    [(y, y[::-1]), (np.sort(y),) * 2, (np.tile([0, 1], 150),) * 2, (np.arange(300) == 7,) * 2],
    ids=["different", "both sorted", "both alternating", "one rare row"],
)
def test_two_different_frames_that_were_joined_get_their_answer(truths):
    frame = pd.concat([table(truth * 1, seed) for seed, truth in enumerate(truths)])
    assert not any("duplicate_rows" in codes(result) for result in every_door(frame))


@pytest.mark.parametrize("run", [1, 4])
def test_labels_that_cycle_through_many_classes_get_their_answer(run):
    truth = np.tile(np.repeat(R(0).permutation(50), run), 20)
    frame = table(truth, n_labels=50)
    frame.loc[truth < 10, "b"] = 11  # some classes are hard in every cycle
    assert skc.compare_predictions(*frame.T.to_numpy(), scoring="accuracy").verdict == "a_better"


def test_doses_that_cycle_get_their_answer():
    doses = np.tile(np.linspace(0, 1, 25), 8)
    a, b = doses + R(0).normal(size=(2, 200)) * [[0.1], [0.2]]
    assert skc.compare_predictions(doses, a, b).verdict == "a_better"


def test_a_patients_rows_may_share_a_diagnosis():
    frame = table(np.repeat(y, 3)).set_axis(pd.Index(np.arange(900) // 3, name="patient"))
    assert withheld(every_door(frame)) == {()}


@pytest.mark.parametrize("noise", [0, 1])
@pytest.mark.parametrize("has_ids", [False, True])
def test_natural_twins_of_a_few_discrete_columns_get_their_answer(noise, has_ids):
    rows = R(0).integers(4, size=(2000, 4))
    labels = rows.sum(axis=1) + noise * R(1).normal(size=2000) > 6
    rows = numbered(rows) if has_ids else rows
    models = LogisticRegression(max_iter=999), DecisionTreeClassifier(max_depth=2)
    assert compare(*models, rows, labels).verdict == "a_better"
    fitted = [model.fit(rows[::2], labels[::2]) for model in models]
    assert skc.compare_fitted(*fitted, rows[1::2], labels[1::2]).verdict == "a_better"


def test_answers_to_a_survey_that_go_together_are_no_copies():
    leaning = R(0).normal(size=(2000, 1))
    answers = (3 * leaning + R(1).normal(size=(2000, 14)) > 0) * 1
    total = answers @ R(2).random(14)
    ridges = [Ridge(alpha).fit(answers[:999], total[:999]) for alpha in (1, 99)]
    assert skc.compare_fitted(*ridges, answers[999:], total[999:]).verdict == "a_better"


def test_groups_that_part_the_copies_are_no_cure():
    models = KNeighborsClassifier(1), KNeighborsClassifier(45)
    assert compare(*models, X[THRICE], y[THRICE], np.arange(900) % 30).withheld == COPIES
    assert compare(*models, X[THRICE], y[THRICE], THRICE).withheld == ()


@pytest.mark.parametrize(
    "hold", [np.asarray, np.fliplr, pd.DataFrame, pl.DataFrame, sparse.csr_array, np.ndarray.tolist]
)
def test_a_column_of_row_numbers_hides_no_copies(hold):
    result = compare(TREE, DummyClassifier(), hold(numbered(X[THRICE])), y[THRICE])
    assert "duplicate_rows" in result.withheld
    assert "a column that numbers the rows" in words(result)
    # With other targets, they are several cases that share their features.
    result = compare(TREE, DummyClassifier(), hold(numbered(X[THRICE])), np.tile(y, 3))
    assert "duplicate_rows" not in codes(result)


@pytest.mark.parametrize("kind", [pl.String, pl.Categorical])
@pytest.mark.parametrize("is_frame", [True, False])
def test_one_long_text_in_polars_pads_no_other(kind, is_frame):
    texts = [f"this is text {row}" for row in range(999)] + ["word " * 10_000]
    column, labels = pl.Series("text", texts * 2, kind), np.tile(R(0).integers(2, size=1000), 2)
    tracemalloc.start()
    try:
        result = compare(
            *[DummyClassifier()] * 2, column.to_frame() if is_frame else column, labels
        )
        _, peak = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    assert "duplicate_rows" in result.withheld
    assert peak < 4 * 2000 * 50_000 / 10  # a tenth of the padded array


class OnDevice:
    """Rows that models can read and numpy cannot, as on a GPU."""

    def __init__(self, n_rows):
        self.shape = (n_rows, 3)

    def __len__(self):
        return self.shape[0]

    def __getitem__(self, key):
        return OnDevice(len(key[0] if isinstance(key, tuple) else key))

    def __array__(self, dtype=None, copy=None):
        raise TypeError("It is on a device.")


def test_a_search_for_copies_that_cannot_run_says_so():
    models = [DummyClassifier(strategy="uniform", random_state=seed) for seed in (0, 1)]
    fitted = [clone(model).fit(X, y) for model in models]
    for result in (
        compare(*models, OnDevice(300), y),
        skc.compare_fitted(*fitted, OnDevice(300), y),
    ):
        (found,) = [x for x in result.diagnostics if x.code == "unchecked_copies"]
        assert "(TypeError: It is on a device)" in found.message
        assert not found.unsafe
