import io
import re

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

from sklcompare import correlated_ttest
from sklcompare._input.reading import Reading
from sklcompare._input.tables import read_columns
from sklcompare._input.validation import check_numbers, check_weights
from sklcompare._input.words import folds_among
from tests.input.tables import WIDE


@pytest.mark.parametrize("hold", [dict, pd.DataFrame, pl.DataFrame, pa.table])
def test_columns_of_every_kind_of_table(hold):
    columns = read_columns("scores", hold({"b": [1, 2], "a": [3, 4]}))
    assert [(key, np.asarray(column).tolist()) for key, column in columns.items()] == [
        ("b", [1, 2]),
        ("a", [3, 4]),
    ]


@pytest.mark.parametrize("separator", ["\t", ";", "|"])
def test_the_separator_is_named(separator):
    table = pd.read_csv(io.StringIO(WIDE.to_csv(sep=separator)))
    with pytest.raises(ValueError, match=re.escape(f"sep={separator!r}")):
        read_columns("scores", table)


@pytest.mark.parametrize(
    ("labels", "expected"),
    [
        (["Fold 1", "Fold 2", "Mean"], True),
        (["split0", "split1"], True),
        (["split0_test_score", "split1_test_score"], True),
        (["Fold01.Rep1", "Fold02.Rep1"], True),
        (["5-fold stack", "10-fold stack"], False),
        (["resnet18", "resnet50"], False),
        (["fold 1", "svm", "tree"], False),
        (["run1", "run2"], False),
        (["split=2", "split=10"], False),
        ([0, 1, 2], False),
    ],
)
def test_labels_that_are_folds(labels, expected):
    assert bool(folds_among(labels)) is expected


def test_rows_labelled_as_folds_are_scores():
    named = WIDE.set_axis([f"Fold {n}" for n in range(1, 11)])
    result = correlated_ttest(named["knn"], named["svm"], n_folds=10)
    assert result == correlated_ttest(WIDE["knn"], WIDE["svm"], n_folds=10)


def test_the_rows_of_the_data_may_have_any_name():
    assert check_weights(pd.Series([1, 2], ["Ada", "Max"]), 2).tolist() == [1, 2]


def test_dates_are_no_numbers():
    with pytest.raises(ValueError, match="found dates"):
        check_numbers("ds", np.array(["2024-01-31"], "datetime64[ns]"))


def found(code, names, scores, greater_is_better=None):
    return Reading().findings(list(names), np.asarray(scores, float), greater_is_better).get(code)


@pytest.mark.parametrize(
    ("names", "loss"),
    [
        (["loss_new", "loss_old"], "loss"),
        (["good_RMSE", "bad_RMSE"], "rmse"),
        (["glm~logLoss", "knn~logLoss"], "loss"),
        (["errors (ours)", "baselineError"], "error"),
        (["mean_absolute_error"], "error"),
        (["test_neg_mean_absolute_error"], None),
        (["d2_log_loss_score a", "d2_log_loss_score b"], None),
        (["focal loss", "error-correcting codes"], None),
        (["focal loss", "log loss"], None),
        (["error-correcting codes", "dense error correcting codes"], None),
        (["net_mse", "net_mae"], None),
        (["glossy", "lossless"], None),
        (["loss_new", "baseline"], None),
    ],
)
def test_names_that_hold_one_loss(names, loss):
    scores = WIDE.to_numpy()[:, : len(names)]
    assert found("looks_like_loss", names, scores) == (loss and {"word": loss})
    assert found("looks_like_loss", names, -scores) is None


@pytest.mark.parametrize(
    ("rows", "loss"),
    [
        ([[1, 2, 3], [2, 1, 3]], "rank"),
        ([[1.5, 1.5, 3], [2, 1, 3]], "rank"),
        ([[1, 1, 3], [2, 1, np.nan]], "rank"),
        ([[1, 2, 3], [3, 3, 2]], None),
        ([[1, 1, 1], [1, 1, 1]], None),
    ],
)
def test_rows_that_are_rankings(rows, loss):
    assert found("looks_like_loss", "abc", rows) == (loss and {})


@pytest.mark.parametrize(
    ("table", "greater_is_better", "odd"),
    [
        (WIDE.assign(svm=WIDE["svm"] * 100), True, ["svm"]),
        (WIDE.assign(svm=WIDE["svm"] * 100), False, ["svm"]),
        ((WIDE * 100).assign(svm=WIDE["svm"]), True, ["svm"]),
        (WIDE[["knn", "svm"]] * [1, 100], True, ["svm"]),
        (WIDE.assign(dummy=0.01, a=50.0, b=80.0), True, ["a", "b"]),
        (WIDE.assign(cost=np.geomspace(1.5, 300, 10)), True, ["cost"]),
        ((WIDE * 100).assign(size=np.geomspace(1e3, 1e6, 10)), True, ["size"]),
        (-WIDE.assign(cost=-5.5), True, ["cost"]),
        (WIDE.assign(dummy=0.008), True, []),
        ((WIDE * 100).assign(dummy=10.0), True, []),
        (WIDE.assign(diverged=1e6), False, []),
        (-WIDE.assign(diverged=1e6), True, []),
        ((WIDE * 100).assign(exact=2.5), False, []),
        (WIDE.assign(diverged=-70.0), True, []),
        (-WIDE.assign(diverged=70.0), True, []),
        (WIDE.assign(sharpe=1.4), True, []),
        (WIDE[["knn", "svm"]] * [1, 1000], True, ["svm"]),
        (WIDE[["knn", "svm"]] * [1, 1000], False, []),
        (WIDE[["knn", "svm"]] * [0.4, 4], False, []),
        (WIDE[["knn", "svm"]] * [1, 4], True, []),
        (WIDE[["knn", "svm"]] * [0, 100], True, []),
    ],
)
def test_columns_on_another_scale(table, greater_is_better, odd):
    assert found("other_scale", table, table, greater_is_better) == (
        {"columns": odd} if odd else None
    )
