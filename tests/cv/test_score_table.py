"""compare_scores on tables as people have them."""

import io

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from sklearn.model_selection import cross_validate

from sklcompare import compare_scores
from tests.helpers import BAYES, X, y
from tests.utils.test_tables import LONG, SUMMED_UP, WIDE

FOLDS = [f"Fold {number}" for number in range(1, 11)]
CARET = WIDE.assign(last=0.9).set_axis(
    ["glm_Accuracy", "glm_Sens", "knn_Accuracy", "knn_Sens"], axis=1
)
RESULT = cross_validate(BAYES, X, y, cv=10, scoring=["accuracy", "f1"])


def read_back(table, **options):
    return pd.read_csv(io.StringIO(table.to_csv(**options)))


@pytest.mark.parametrize(
    "table",
    [
        pa.table(WIDE),
        WIDE.convert_dtypes(),
        pd.read_csv(io.StringIO(WIDE.to_csv(index=False).replace("\n", ",\n"))),
        WIDE.set_axis(FOLDS),
        WIDE.set_axis([*"abcde"] * 2),
        WIDE.set_axis(pd.MultiIndex.from_product([["first", "second"], FOLDS[:5]])),
    ],
)
def test_a_column_for_each_model_is_read(table):
    assert compare_scores(table, n_folds=5) == compare_scores(WIDE.to_dict("list"), n_folds=5)


@pytest.mark.parametrize(
    "names",
    [
        ["Mean", "Median", "Std"],
        ["5-fold stack", "10-fold stack", "svm"],
        ["run1", "run2", "run3"],
        ["test_a", "test_b", "model"],
        [0, 1, 2],
        ["glm_Accuracy", "knn_Accuracy", "svm_Accuracy"],
        ["net_mse", "net_mae", "net_log_loss"],
        ["svm_f1", "svm_accuracy", "tree"],
    ],
)
def test_models_may_have_such_names(names):
    board = compare_scores(WIDE.set_axis(names, axis=1), n_folds=5)
    assert board.leader.name == str(names[WIDE.mean().argmax()])


@pytest.mark.parametrize("name", ["pruned tree", "5-fold stack"])
def test_a_perfect_model_does_not_number_the_splits(name):
    assert compare_scores(WIDE.assign(**{name: 1.0}), n_folds=5).leader.name == name


@pytest.mark.parametrize(
    ("table", "cause"),
    [
        (WIDE.set_axis(FOLDS).T, r"scores\.T"),
        (WIDE.T, r"scores\.T"),
        (read_back(WIDE.set_axis(FOLDS).T), r"scores\.T"),
        (WIDE.set_axis(FOLDS).T.to_dict("list"), "seem to be folds"),
        (LONG, "model=..., split=..., score=.*'fold', 'model' and 'auc'"),
        (LONG.set_index("model"), "long table.*'model', 'fold' and 'auc'"),
        (LONG.set_index("model").drop(columns="fold").assign(f1=0.5), "long table"),
        (pl.from_pandas(LONG), "long table"),
        (RESULT, "one entry for each model"),
        (pd.DataFrame(RESULT), "one entry for each model"),
        ({key: RESULT[key] for key in ("test_accuracy", "test_f1")}, "one entry for each model"),
        ({"a": RESULT, "b": RESULT}, r"scores\['a'\] is a whole result"),
        (WIDE.set_axis(["Accuracy", "AUC", "Prec."], axis=1), "seem to be metrics"),
        (CARET, r"several metrics \(accuracy and sens\)"),
        (CARET.to_dict("list"), "several metrics"),
        (CARET.rename(columns=lambda name: name.replace("_", "~")), "several metrics"),
        (CARET.rename(columns=lambda name: f"{name[4:]}.{name[:3]}"), "several metrics"),
        (CARET.set_axis(pd.MultiIndex.from_product([["a", "b"], ["F1", "time"]]), axis=1), "f1"),
        (CARET.iloc[:, :2], "several metrics"),
        (WIDE.T.rename_axis("folds:").reset_index(), "seem to be folds"),
        (SUMMED_UP, "'Mean' and 'Std'"),
        (read_back(SUMMED_UP), "'Mean' and 'Std'"),
        (dict(SUMMED_UP.items()), "'Mean' and 'Std'"),
        (read_back(SUMMED_UP, index=False), "last two values"),
        (read_back(WIDE), "number the splits"),
        (WIDE.assign(repeat=[0] * 5 + [1] * 5), "number the splits"),
        (WIDE.assign(random_seed=42), "number the splits"),
        (read_back(WIDE.set_axis(FOLDS)), "label the splits"),
        (pd.read_csv(io.StringIO("Results,,\n" + WIDE.to_csv(index=False))), "skiprows"),
        (pd.read_csv(io.StringIO("sep=,\n" + WIDE.to_csv(index=False))), "skiprows"),
        (read_back(WIDE, sep=";"), "sep=';'"),
        (read_back(WIDE, decimal=",", index=False), "decimal=','"),
        (read_back(WIDE.assign(svm=[*WIDE["svm"][:9], "timeout"]), index=False), "'timeout'"),
        ({"params": [{}, {}], "split0_test_score": [0.5, 0.6]}, "compare_search"),
    ],
)
def test_other_layouts_are_refused_with_the_way_out(table, cause):
    with pytest.raises((ValueError, TypeError), match=f"(?i){cause}"):
        compare_scores(table, n_folds=5)


def test_any_two_entries_must_be_in_one_order():
    scores = {"a": np.asarray(WIDE["knn"]), "b": WIDE["svm"], "c": WIDE["tree"][::-1]}
    with pytest.raises(ValueError, match=r"scores\['b'\] and scores\['c'\] hold the same index"):
        compare_scores(scores, n_folds=5)
