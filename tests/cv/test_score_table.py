"""compare_scores on tables as people have them."""

import io
import re

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from sklearn.model_selection import cross_validate

from sklcompare import ComparisonWarning, compare_scores, correlated_ttest
from tests.helpers import BAYES, X, y
from tests.input.tables import LONG, SUMMED_UP, WIDE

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
        (WIDE.T, "does not divide the 3 scores.*every row is a split"),
        (read_back(WIDE.set_axis(FOLDS).T), "found 'knn'.*a row for each split"),
        (WIDE.T.rename_axis("folds:").reset_index(), "found 'knn'.*a row for each split"),
        (LONG, "'fold', 'model' and 'auc'.*model=..., split=..., score="),
        (pl.from_pandas(LONG), "long table"),
        (pa.table(LONG), "long table"),
        (LONG.drop(columns="fold"), "long table"),
        ({"a": RESULT, "b": RESULT}, r"scores\['a'\] must be a list.*\['test_score'\]"),
        (read_back(SUMMED_UP), "found 'Mean'.*in the index"),
        (read_back(WIDE.set_axis(FOLDS)), "found 'Fold 1'.*in the index"),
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


@pytest.mark.parametrize(
    ("table", "cause"),
    [
        (WIDE.set_axis(FOLDS).T, "named like folds.*'Fold 1'"),
        (WIDE.T, "named like folds.*'0', '1'"),
        (WIDE.set_axis(FOLDS).T.to_dict("list"), "named like folds"),
        (LONG.set_index("model"), "as if they were the models"),
        (LONG.set_index("model").rename_axis(None), "ids, folds or seeds.*'fold'"),
        (LONG.set_index("model").drop(columns="fold").assign(f1=0.5), "as if they were the models"),
        (LONG.assign(model=LONG["model"].factorize()[0]), "'fold' and 'model'"),
        (RESULT, "metrics or times.*'fit_time'"),
        (pd.DataFrame(RESULT), "metrics or times"),
        ({key: RESULT[key] for key in ("test_accuracy", "test_f1")}, "metrics or times"),
        (WIDE.set_axis(["Accuracy", "AUC", "Prec."], axis=1), "metrics or times"),
        (WIDE.assign(seconds=WIDE["svm"] * 1.5), r"metrics or times.*\('seconds'\)"),
        (WIDE.assign(**{"Fit time (s)": 0.9}), "metrics or times"),
        (CARET, "metrics or times.*'glm_Accuracy', 'glm_Sens'"),
        (CARET.to_dict("list"), "metrics or times"),
        (CARET.rename(columns=lambda name: name.replace("_", "~")), "metrics or times"),
        (CARET.rename(columns=lambda name: f"{name[4:]}.{name[:3]}"), "metrics or times"),
        (CARET.set_axis(pd.MultiIndex.from_product([["a", "b"], ["F1", "time"]]), axis=1), "F1"),
        (CARET.iloc[:, :2], "metrics or times"),
        (read_back(SUMMED_UP, index=False), "too exactly for chance"),
        (read_back(WIDE), "ids, folds or seeds.*'Unnamed: 0'"),
        (WIDE.assign(repeat=[0] * 5 + [1] * 5), "ids, folds or seeds.*'repeat'"),
        (WIDE.assign(random_seed=42), "ids, folds or seeds"),
        ((100 * WIDE).assign(nr=range(75, 85)), "ids, folds or seeds.*'nr'"),
    ],
)
def test_what_names_put_in_doubt_is_withheld_until_accepted(table, cause):
    with pytest.warns(ComparisonWarning) as caught:
        board = compare_scores(table, test_train_ratio=0.25)
    assert re.search(f"{cause}.*suspect_name", " ".join(str(x.message) for x in caught))
    assert board.contenders == board.rows
    assert board.retest(accept=board.withheld).withheld == ()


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
        (LONG.astype({"fold": str}).replace({"9": "Mean"}), NAMES, "suspect_name"),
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


@pytest.mark.parametrize("indexed", [False, True])
def test_the_folds_per_repeat_must_be_those_of_the_labels(indexed):
    index = pd.MultiIndex.from_product([range(4), range(5)], names=["repeat", "fold"])
    wide = pd.DataFrame(np.random.default_rng(0).normal(0.8, 0.03, (20, 2)), index, ["a", "b"])

    def rank(table, **design):
        if indexed:
            return compare_scores(table, **design)
        keys = list(table.index.names)
        long = table.reset_index().melt(keys)
        return compare_scores(long, model="variable", split=keys, score="value", **design)

    counted_on = wide.set_axis(
        pd.MultiIndex.from_arrays([index.codes[0], range(20)], names=index.names)
    )
    unnamed = wide.rename_axis(["r", "k"])
    for table, n_folds in [(wide, 20), (wide, 10), (wide, 4), (counted_on, 20), (unnamed, 20)]:
        with pytest.raises(ValueError, match=f"n_folds={n_folds} .* repeats of (4 or )?5"):
            rank(table, n_folds=n_folds)
    for table in (wide, counted_on, unnamed):
        assert rank(table, n_folds=5) == compare_scores(wide.to_dict("list"), n_folds=5)
    assert rank(wide, test_train_ratio=1 / 19).leader.ttest.n_splits == 20
    with pytest.raises(ValueError, match="repeats of 5"):
        correlated_ttest(wide["a"], wide["b"], n_folds=20)


def test_a_bare_test_withholds_them_until_accepted():
    new, old = WIDE["knn"].rename("loss_new"), WIDE["svm"].rename("loss_old") + 0.1
    for scores, names, code in [
        ((new, old), "AB", "looks_like_loss"),
        ((list(new), list(old)), ("MAE a", "MAE b"), "looks_like_loss"),
        ((WIDE["knn"], 100 * WIDE["svm"]), "AB", "other_scale"),
    ]:
        with pytest.warns(ComparisonWarning, match=code):
            test = correlated_ttest(*scores, n_folds=5, names=tuple(names))
        assert (test.verdict, test.a_not_worse, test.b_not_worse) == ("inconclusive", False, False)
        assert str(test).startswith("No verdict")
        accepted = correlated_ttest(*scores, n_folds=5, names=tuple(names), accept=[code])
        assert accepted.verdict == "b_better"
    assert correlated_ttest(new, old, n_folds=5, greater_is_better=False).verdict == "a_better"
    names = "focal loss", "error-correcting codes"
    assert correlated_ttest(list(new), list(old), n_folds=5, names=names).verdict == "b_better"
