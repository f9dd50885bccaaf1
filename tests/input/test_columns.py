"""Columns are known by their names: as segments, and as the labels of a multilabel target."""

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from sklearn.metrics import f1_score
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.tree import DecisionTreeClassifier

import sklcompare as skc
from sklcompare._input.segments import read_segments

RNG = np.random.default_rng(0)
N = 200
Y = RNG.integers(2, size=N)
X = pd.DataFrame(
    {"x": Y + RNG.normal(size=N), "region": np.arange(N) % 3, "plan": RNG.integers(2, size=N)}
)
MODELS = GaussianNB(), DecisionTreeClassifier(max_depth=2, random_state=0)
QUICK = {"n_repeats": 1, "ttest_method": "corrected", "random_state": 0}


def fitted(X):
    return [type(model)(**model.get_params()).fit(X, Y) for model in MODELS]


DOORS = {
    "ModelComparator": lambda X, **x: skc.ModelComparator(*MODELS, **QUICK).fit(X, Y, **x).result_,
    "compare_estimators": lambda X, **x: skc.compare_estimators(MODELS, X, Y, **QUICK, **x),
    "compare_fitted": lambda X, **x: skc.compare_fitted(*fitted(X), X, Y, **x),
    "rank_fitted": lambda X, **x: skc.rank_fitted(fitted(X), X, Y, **x),
}


@pytest.mark.parametrize("door", DOORS.values(), ids=DOORS)
@pytest.mark.parametrize("names", ["region", ["plan"], ["region", "plan"], X.columns[1:]])
@pytest.mark.parametrize("frame", [X, pl.DataFrame(X)], ids=["pandas", "polars"])
def test_segments_may_name_columns_of_x(door, names, frame):
    found, expected = door(frame, segments=names), door(X, segments=X[names])
    assert list(found.segments) == list(expected.segments) != []
    assert found.to_dict()["segments"] == expected.to_dict()["segments"]


@pytest.mark.parametrize("door", DOORS.values(), ids=DOORS)
def test_names_that_x_lacks_are_refused(door):
    for names in ("Region", ["plan", "Region"]):
        with pytest.raises(ValueError, match=r"'Region', which is no column of X.*'region'"):
            door(X, segments=names)
    with pytest.raises(ValueError, match="is given X, as a data frame"):
        door(X.to_numpy(), segments="region")


def test_values_of_the_wrong_length_are_no_names_of_numbered_columns():
    with pytest.raises(ValueError, match="must have the same length"):
        DOORS["compare_fitted"](pd.DataFrame(X.to_numpy()), segments=Y[1:])


@pytest.mark.parametrize("door", DOORS.values(), ids=DOORS)
@pytest.mark.parametrize("argument", ["groups", "segments"])
def test_a_lazy_frame_is_refused_by_the_name_of_its_argument(door, argument):
    with pytest.raises(TypeError, match=rf"{argument} is a LazyFrame.*collect"):
        door(X, **{argument: pl.LazyFrame(X[["region"]])})


def test_lazy_features_are_refused():
    lazy = pl.LazyFrame(X)
    for door in (
        lambda: DOORS["ModelComparator"](lazy, segments="region"),
        lambda: skc.compare_fitted(*fitted(X), lazy, Y),
        lambda: skc.RacingGridSearchCV(MODELS[1], {"max_depth": [1, 2]}).fit(lazy, Y),
    ):
        with pytest.raises(TypeError, match=r"X is a LazyFrame.*collect"):
            door()


def test_a_value_for_each_row_is_no_name_even_if_a_column_has_it():
    values = ["region", "plan"] * (N // 2)
    assert list(DOORS["compare_fitted"](X, segments=values).segments) == ["plan", "region"]


@pytest.mark.parametrize("door", DOORS.values(), ids=DOORS)
def test_a_rounded_measurement_is_refused_as_segments(door):
    with pytest.raises(ValueError, match=r"60 different numbers.*qcut"):
        door(X, segments=np.arange(N) % 60 / 10)


def test_codes_of_many_rows_and_rare_categories_are_segments():
    assert len(read_segments(np.arange(600) % 60, 600).names) == 60
    assert len(read_segments((np.arange(N) % 60).astype(str), N).names) == 60


TAGS = {"sport": Y, "art": X["plan"].to_numpy(), "news": (X["region"] == 0).to_numpy(int)}
TRUTH = np.column_stack(list(TAGS.values()))
A, B = (TRUTH ^ (RNG.random(TRUTH.shape) < share) for share in (0.1, 0.2))


@pytest.mark.parametrize("frame", [pd.DataFrame, pl.DataFrame, pa.table])
def test_a_multilabel_frame_names_its_labels(frame):
    test = skc.fscore_permutation_test(frame(TAGS), A, B, random_state=0)
    assert list(test.per_label) == list(TAGS)
    scores = [row.score_a for row in test.per_label.values()]
    assert scores == pytest.approx(f1_score(TRUTH, A, average=None))
    chosen = skc.fscore_permutation_test(frame(TAGS), A, B, labels=["news"])
    assert chosen.overall.score_b == pytest.approx(f1_score(TAGS["news"], B[:, 2]))


@pytest.mark.parametrize(
    ("names", "labels"),
    [([7, 3, 5], [7, 3, 5]), (["a", 1, 2.5], ["a", "1", "2.5"]), (["a", "a", "b"], [0, 1, 2])],
)
def test_odd_names_of_columns(names, labels):
    test = skc.fscore_permutation_test(pd.DataFrame(TRUTH, columns=names), A, B, n_resamples=9)
    assert list(test.per_label) == labels


def test_a_cross_validation_keeps_the_names_of_labels(tmp_path):
    models = KNeighborsClassifier(), MODELS[1]
    board = skc.compare_estimators(models, X, pd.DataFrame(TAGS), n_resamples=9, **QUICK)
    board.save(tmp_path / "board")
    result = skc.load(tmp_path / "board").compare(*(row.name for row in board.rows))
    scores = f1_score(TRUTH, result.record.predictions[0, 0], average=None)
    found = {label: row.score_a for label, row in result.fscore_test.per_label.items()}
    assert found == pytest.approx(dict(zip(TAGS, scores, strict=True)))
    assert all(name in str(result) for name in TAGS)


def test_fscore_labels_name_the_columns_of_a_frame():
    def fit(labels):
        models = KNeighborsClassifier(), MODELS[1]
        comparator = skc.ModelComparator(*models, fscore_labels=labels, n_resamples=9, **QUICK)
        return comparator.fit(X, pd.DataFrame(TAGS)).result_

    assert list(fit(["news", "sport"]).fscore_test.per_label) == ["news", "sport"]
    with pytest.raises(ValueError, match=r"fscore_labels holds 0.*'art'"):
        fit([0])
