import io
import re

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

from sklcompare import correlated_ttest
from sklcompare._input.tables import (
    are_folds,
    check_fold_scores,
    find_loss,
    find_other_scale,
    read_columns,
    refuse_long_table,
    refuse_total_row,
)
from sklcompare._input.validation import check_weights

RNG = np.random.default_rng(0)
WIDE = pd.DataFrame(RNG.normal(0.8, 0.03, (10, 3)).round(4), columns=["knn", "svm", "tree"])
LONG = WIDE.rename_axis("fold").reset_index().melt("fold", var_name="model", value_name="auc")
SUMMED_UP = pd.concat([WIDE, pd.DataFrame({"Mean": WIDE.mean(), "Std": WIDE.std()}).T.round(4)])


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
    assert are_folds(labels) is expected


@pytest.mark.parametrize(
    "table",
    [
        LONG,
        LONG.set_index("model"),
        LONG.set_index("model").rename_axis(None),
        LONG.set_index(["model", "fold"]),
        LONG.drop(columns="fold"),
        LONG.assign(model=LONG["model"].factorize()[0]),
        pl.from_pandas(LONG),
        pa.table(LONG),
        LONG.assign(seconds=1.5, family=LONG["model"].str[0])[["seconds", "family", *LONG]],
        LONG.assign(repeat=LONG["fold"] // 5, fold=LONG["fold"] % 5)[["repeat", *LONG]],
    ],
)
def test_a_long_table_is_refused_with_the_arguments_that_read_it(table):
    with pytest.raises(ValueError, match=r"\(table, model=..., split=..., score=...\).*'auc'"):
        refuse_long_table("scores", table)


@pytest.mark.parametrize(
    "index", [range(10), [0, 1, 2, 3, 4] * 2, [f"Fold {n % 5}" for n in range(10)], [*"abcde"] * 2]
)
def test_a_wide_table_is_not_long(index):
    assert refuse_long_table("scores", WIDE.set_axis(list(index))) is None


@pytest.mark.parametrize("design", [{"n_folds": 10}, {"n_folds": 12}, {"test_train_ratio": 0.1}])
def test_summary_rows_are_named(design):
    with pytest.raises(ValueError, match=r"scores_a has rows .* 'Mean' and 'Std'"):
        correlated_ttest(SUMMED_UP["knn"], SUMMED_UP["svm"], **design)


def test_summary_rows_without_their_labels_are_recognised():
    with pytest.raises(ValueError, match="last two values of knn are the mean"):
        check_fold_scores(SUMMED_UP.to_dict("list"))


def test_rows_labelled_as_folds_are_scores():
    named = WIDE.set_axis([f"Fold {n}" for n in range(1, 11)])
    result = correlated_ttest(named["knn"], named["svm"], n_folds=10)
    assert result == correlated_ttest(WIDE["knn"], WIDE["svm"], n_folds=10)


def test_the_rows_of_the_data_may_have_any_name():
    assert check_weights(pd.Series([1, 2], ["Ada", "Max"]), 2).tolist() == [1, 2]


@pytest.mark.parametrize("n_queries", [5, 5000])
def test_a_last_row_of_totals_is_refused(n_queries):
    scores = pd.Series(0.5, [*map(str, range(n_queries)), "all"])
    with pytest.raises(ValueError, match="sum up the others, labelled 'all'"):
        refuse_total_row("scores_a", scores)
    assert refuse_total_row("scores_a", scores[:-1]) is None
    assert refuse_total_row("scores_a", scores.rename({"all": "max"})) is None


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
    assert find_loss(names, WIDE.to_numpy()) == loss
    assert find_loss(names, -WIDE.to_numpy()) is None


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
    assert find_loss("abc", np.array(rows, dtype=float)) == loss


@pytest.mark.parametrize(
    ("table", "greater_is_better", "odd"),
    [
        (WIDE.assign(svm=WIDE["svm"] * 100), True, ["svm"]),
        (WIDE.assign(svm=WIDE["svm"] * 100), False, ["svm"]),
        ((WIDE * 100).assign(svm=WIDE["svm"]), True, ["svm"]),
        (WIDE[["knn", "svm"]] * [1, 100], True, ["svm"]),
        (WIDE.assign(dummy=0.01, a=50.0, b=80.0), True, ["a", "b"]),
        (WIDE.assign(time=0.3), True, ["time"]),
        (WIDE.assign(**{"Fit time (s)": 0.9}), False, ["Fit time (s)"]),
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
        (WIDE[["knn", "svm"]] * [1, 1000], True, []),
    ],
)
def test_columns_on_another_scale(table, greater_is_better, odd):
    found = find_other_scale(list(table), table.to_numpy(), greater_is_better=greater_is_better)
    assert found == odd
