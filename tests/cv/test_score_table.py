"""compare_scores on tables as people have them."""

import io

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from sklearn.model_selection import cross_validate

from sklcompare import ComparisonWarning, compare_scores, correlated_ttest
from tests.helpers import BAYES, X, y
from tests.input.test_tables import LONG, SUMMED_UP, WIDE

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


NAMES = {"model": "model", "split": "fold", "score": "auc"}
REPEATED = LONG.assign(repeat=LONG["fold"] // 5, fold=LONG["fold"] % 5)


@pytest.mark.parametrize("hold", [pd.DataFrame, pl.from_pandas, pa.table])
def test_a_long_table_in_any_order_is_the_wide_one(hold):
    expected = compare_scores(WIDE, n_folds=5)
    assert compare_scores(hold(LONG.sample(frac=1, random_state=0)), n_folds=5, **NAMES) == expected
    names = NAMES | {"split": ["repeat", "fold"]}
    assert compare_scores(hold(REPEATED[::-1]), n_folds=5, **names) == expected


@pytest.mark.parametrize(
    ("table", "cause"),
    [
        (REPEATED, r"'knn' has 2 rows for the split 0.*split=\['repeat', 'fold'\]"),
        (LONG.drop(index=[12, 13]), r"'svm' lacks 2 \(2, 3\)"),
        (LONG.astype({"fold": str}).replace({"9": "Std"}), "sum up the others"),
    ],
)
def test_a_long_table_needs_one_score_for_each_model_and_split(table, cause):
    with pytest.raises(ValueError, match=cause):
        compare_scores(table, n_folds=5, **NAMES)


@pytest.mark.parametrize(
    ("table", "names", "code"),
    [
        (WIDE.add_suffix("_RMSE"), {}, "looks_like_loss"),
        (WIDE.rank(axis=1), {}, "looks_like_loss"),
        (LONG.rename(columns={"auc": "rmse"}), NAMES | {"score": "rmse"}, "looks_like_loss"),
        (WIDE.assign(svm=100 * WIDE["svm"]), {}, "other_scale"),
        (WIDE.assign(seconds=WIDE["svm"] * 1.5), {}, "other_scale"),
    ],
)
def test_losses_and_other_scales_withhold_the_answer(table, names, code):
    with pytest.warns(ComparisonWarning, match=code):
        board = compare_scores(table, n_folds=5, **names)
    assert (board.withheld, board.contenders) == ((code,), board.rows)
    assert board.retest(accept=[code]).withheld == ()
    if code == "looks_like_loss":
        for direction in (True, False):
            assert not compare_scores(
                table, n_folds=5, greater_is_better=direction, **names
            ).withheld


def test_a_bare_test_refuses_them():
    new, old = WIDE["knn"].rename("loss_new"), WIDE["svm"].rename("loss_old") + 0.1
    with pytest.raises(ValueError, match="greater_is_better=False"):
        correlated_ttest(new, old, n_folds=5)
    with pytest.raises(ValueError, match="looks_like_loss"):
        correlated_ttest(list(new), list(old), n_folds=5, names=("MAE a", "MAE b"))
    with pytest.raises(ValueError, match="'B' seem to be on another scale"):
        correlated_ttest(WIDE["knn"], 100 * WIDE["svm"], n_folds=5)
    assert correlated_ttest(new, old, n_folds=5, greater_is_better=False).verdict == "a_better"
    names = "focal loss", "error-correcting codes"
    assert correlated_ttest(list(new), list(old), n_folds=5, names=names).verdict == "b_better"
