"""Tables as people hold them give the clean result, or a message that names the cause."""

import io
import re

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

from sklcompare import ComparisonWarning, compare_datasets
from tests.helpers import quietly


def reread(text, **options):
    return pd.read_csv(io.StringIO(text), **options)


def with_row(table, label, values):
    return pd.concat([table, pd.DataFrame([values], index=pd.Index([label], name="dataset"))])


def long(table):
    return table.reset_index().melt("dataset", var_name="model", value_name="auc")


def numbered(table):
    return table.set_axis(range(3), axis=1)


def with_folds(table):
    return pd.concat([table.reset_index().assign(fold=fold) for fold in range(3)])


SAME = {
    "a column of names": lambda t: t.reset_index(),
    "names last": lambda t: t.reset_index()[[*t, "dataset"]],
    "categorical names": lambda t: t.reset_index().astype({"dataset": "category"}),
    "nullable": lambda t: t.reset_index().convert_dtypes(),
    "arrow-backed": lambda t: t.reset_index().convert_dtypes(dtype_backend="pyarrow"),
    "objects": lambda t: t.astype(object),
    "polars": lambda t: pl.from_pandas(t.reset_index()),
    "arrow": lambda t: pa.Table.from_pandas(t.reset_index()),
    "dicts": lambda t: t.to_dict("index"),
    "series": lambda t: dict(t.iterrows()),
    "no heading over the names": lambda t: reread(t.rename_axis(None).to_csv()),
    "blank rows and columns": lambda t: reread(t.to_csv().replace("\n", ",,\n") + ",,,,,\n" * 2),
    "blank rows under an index": lambda t: reread(t.to_csv() + ",,,\n" * 2, index_col=0),
}


@pytest.mark.parametrize("form", SAME)
def test_the_same_table_in_another_form(table, form):
    result = compare_datasets(SAME[form](table))
    assert result == compare_datasets(table)
    assert (result.datasets, result.names) == (tuple(table.index), tuple(table))
    np.testing.assert_array_equal(result.scores, table)


REFUSED = {
    "a missing score": (lambda t: t.mask(t == 0.72), "'best' on 'task b'.*missing='worst'"),
    "a null": (lambda t: pl.from_pandas(t.mask(t == 0.72).reset_index()), "'best' on 'task b'"),
    "pandas' NA": (lambda t: t.mask(t == 0.72).convert_dtypes(), "'best' on 'task b'"),
    "an absent model": (lambda t: t.to_dict("index") | {"z": {"best": 1}}, "'z' lacks 'poor'"),
    "an empty model": (lambda t: t.assign(new=np.nan), "no score at all for 'new'"),
    "infinity": (lambda t: t.replace(0.72, np.inf), "'best' on 'task b' is inf"),
    "a repeated data set": (lambda t: t.iloc[[0, 1, 2, 1]], "'task b' 2 times"),
    "one with a space": (lambda t: with_row(t, "task b ", t.iloc[1]), "'task b' 2 times"),
    "every one repeated": (lambda t: pd.concat([t, t]).reset_index(), "'task a' 2 times"),
    "a repeated model": (lambda t: t[["best", "poor", "best"]], "'best' twice"),
    "folds of each data set": (with_folds, "'task a' 3 times.*long table"),
    "an unnamed mean": (lambda t: with_row(t, None, t.mean()).reset_index(), "Row 12.*no data"),
    "mean ± sd": (lambda t: t.map("{} ± 0.02".format), "'0.86 ± 0.02'"),
    "mean (sd)": (lambda t: t.map("{}(0.02)".format).reset_index(), r"'0.86\(0.02\)'"),
    "that, in a dict": (lambda t: t.map("{} ± 0.02".format).to_dict("index"), "'0.86 ± 0.02'"),
    "per cent signs": (lambda t: t.map("{:.0%}".format), "'86%'"),
    "numbers as text": (lambda t: t.astype(str), "text, such as '0.86'"),
    "a failure's mark": (lambda t: reread(t.to_csv().replace("0.99", "OOM")), "'best'.*'OOM'"),
    "semicolons": (lambda t: reread(t.to_csv(sep=";", decimal=",")), "sep=';'"),
    "decimal commas": (lambda t: reread(t.to_csv(decimal=",")), "decimal=','"),
    "a title": (lambda t: reread("Results,,,\n" + t.to_csv()), "skiprows"),
    "two text columns": (
        lambda t: t.reset_index().assign(kind=["a", "b"] * 6),
        "'kind'.*found 'a'",
    ),
    "fold scores in a dict": (
        lambda t: {k: {"a": [1, 2], "b": [2, 3]} for k in "xy"},
        "one number",
    ),
    "one data set": (lambda t: t[:1], "two data sets; got 1.*compare_estimators"),
    "none": (lambda t: t[:0], "two data sets; got 0"),
    "one model": (lambda t: t[["best"]].reset_index(), "two models; got 1"),
    "too many models": (lambda t: pd.DataFrame(np.ones((2, 501))), "limits are 500 models"),
    "too many data sets": (lambda t: pd.DataFrame(np.ones((100_001, 2))), "100,000 data sets"),
}


@pytest.mark.parametrize("slip", REFUSED)
def test_refusals_name_the_cause(table, slip):
    spoil, cause = REFUSED[slip]
    with pytest.raises(ValueError, match=cause):
        compare_datasets(spoil(table))


SUSPECT = {
    "rows of folds": (lambda t: t.set_axis([f"Fold {n}" for n in range(12)]), "as independent"),
    "an index of folds": (lambda t: t.set_axis(range(12)).rename_axis("fold"), "as independent"),
    "columns of folds": (lambda t: t.set_axis(["split0", "split1", "split2"], axis=1), "folds"),
    "those, indexed": (
        lambda t: with_folds(t).set_index(["dataset", "fold"]),
        "as independent.*'fold'",
    ),
    "wins": (lambda t: with_row(t, "# wins", t.count()), "summaries.*'# wins'"),
    "a column of means": (lambda t: t.assign(Mean=t.mean(axis=1).round(3)), "summary.*'Mean'"),
    "a column of maxima": (lambda t: t.assign(max=t.max(axis=1)), "summary.*'max'"),
    "deviations": (lambda t: t.assign(best_std=t.best / 40), "deviation.*'best_std'"),
    "task ids": (lambda t: t.assign(task=range(31, 43)), "ids.*'task'"),
    "ids among per cents": (lambda t: (100 * t).assign(task=range(60, 72)), "ids.*'task'"),
    "sizes": (lambda t: t.assign(classes=[2.0, 2, 3] * 4), "ids.*'classes'"),
    "a saved index": (lambda t: reread((100 * t).reset_index().to_csv()), "ids.*'Unnamed: 0'"),
    "metrics": (lambda t: t.set_axis(["accuracy", "F1", "roc_auc"], axis=1), "metrics"),
    "a model's metrics": (
        lambda t: t.assign(d=0.5).set_axis(["a AUC", "a F1", "b AUC", "b F1"], axis=1),
        "metrics",
    ),
    "numbered folds": (lambda t: numbered(t).rename_axis("folds:").reset_index(), "like folds"),
    "those, as the index": (lambda t: numbered(t).rename_axis("Folds"), "like folds"),
    "those, from a pivot": (lambda t: numbered(t).rename_axis(columns="seed"), "like folds"),
    "standard errors": (lambda t: t.assign(**{"best (SE)": t.best / 40}), "deviation"),
    "models as rows": (lambda t: t.T.rename_axis("Method").reset_index(), "the models.*'Method'"),
    "a time": (lambda t: t.assign(time=t.poor - 0.1), "times.*'time'"),
}


@pytest.mark.parametrize("slip", SUSPECT)
def test_what_names_put_in_doubt_is_withheld_until_accepted(table, slip):
    spoil, cause = SUSPECT[slip]
    with quietly():
        result = compare_datasets(spoil(table))
    assert "suspect_name" in result.withheld
    assert re.search(cause, result.diagnostics[0].message)
    assert result.retest(accept=result.withheld).withheld == ()


@pytest.mark.parametrize(
    "lengthen",
    [
        long,
        lambda t: long(t).set_index(["dataset", "model"]),
        lambda t: long(t).set_index("dataset"),
        lambda t: with_folds(t).melt(["dataset", "fold"], var_name="model"),
        lambda t: long(t.set_axis(pd.Index(range(31, 43), name="dataset"))).sample(
            frac=1, random_state=0
        ),
    ],
)
def test_a_long_table_is_read_by_name_only(table, lengthen):
    scores = lengthen(table)
    layouts = r"'model'.*\(table, model=..., dataset=..., score=...\)"
    with pytest.raises(ValueError, match=layouts if scores.shape[1] > 1 else "two models; got 1"):
        compare_datasets(scores)
    result = compare_datasets(scores, model="model", dataset="dataset", score=scores.columns[-1])
    ranks = [
        [(row.name, row.mean_rank) for row in x.rows] for x in (result, compare_datasets(table))
    ]
    assert ranks[0] == ranks[1]


NAMES = {"model": "model", "dataset": "dataset", "score": "auc"}


@pytest.mark.parametrize("hold", [pd.DataFrame, pl.from_pandas, pa.table])
def test_repeated_rows_are_averaged_and_show_their_deviation(table, hold):
    result = compare_datasets(hold(pd.concat([long(table + x) for x in (-0.01, 0, 0.01)])), **NAMES)
    np.testing.assert_allclose(result.to_frame()[list(table)], table)
    assert "0.910 +/- 0.010" in str(result)


def test_a_failed_fold_makes_its_data_set_missing(table):
    scores = pd.concat([long(table), long(table.mask(table == 0.72))])
    with pytest.raises(ValueError, match=r"'best' lacks 1 \('task b'\).*missing='worst'"):
        compare_datasets(scores, **NAMES)
    result = compare_datasets(scores, missing="worst", **NAMES)
    assert result.rows == compare_datasets(table.mask(table == 0.72), missing="worst").rows


def test_folds_are_no_data_sets_by_name_either(table):
    scores = long(table).rename(columns={"dataset": "fold"})
    with pytest.warns(ComparisonWarning, match="as independent"):
        assert compare_datasets(scores, **NAMES | {"dataset": "fold"}).withheld == ("suspect_name",)


def test_series_of_float32_tie_as_their_frame_does():
    rows = [[0.7, 0.6], [0.9, 0.8], [0.3, 0.4], [0.6, 0.4], [0.85, 0.65], [0.5, 0.45]]
    frame = pd.DataFrame(rows, columns=["a", "b"], dtype="float32")
    assert compare_datasets(dict(frame.iterrows())).compare("a", "b").pvalue == 10 / 64


def anonymous(table):
    return table.set_axis(list("ABCDEFGHIJKL")).rename_axis(None)


WITHHELD = {
    "one in per cent": (lambda t: t.assign(poor=100 * t.poor), "other_scale", "'poor'"),
    "one in fractions": (lambda t: (100 * t).assign(good=t.good), "other_scale", "'good'"),
    "to_dict": (lambda t: t.to_dict(), "looks_transposed", "task a, task b"),
    "that, by the scores": (lambda t: anonymous(t).to_dict(), "looks_transposed", "A, B, C"),
    "that, unnamed": (lambda t: t.reset_index(drop=True).to_dict(), "looks_transposed", "0, 1"),
    "models as rows": (lambda t: anonymous(t).T, "looks_transposed", "poor, good and close"),
    "those, by name": (
        lambda t: anonymous(t)[:3].set_axis(["SVC", "RandomForest", "kNN"], axis=1).T,
        "looks_transposed",
        "SVC, RandomForest and kNN",
    ),
    "losses": (lambda t: t.add_prefix("mae "), "looks_like_loss", "'mae'"),
    "ranks": (lambda t: t.rank(axis=1, ascending=False), "looks_like_loss", "ranking"),
}


@pytest.mark.parametrize("form", WITHHELD)
def test_what_only_the_user_can_know_withholds_the_answer(table, form):
    spoil, code, named = WITHHELD[form]
    table = table.rename(columns={"best": "good"})  # a row "best" may be a summary
    with pytest.warns(ComparisonWarning, match=named):
        assert compare_datasets(spoil(table)).withheld == (code,)
    assert compare_datasets(spoil(table), accept=[code]).withheld == ()


def test_a_direction_answers_for_losses(table):
    scores = long(table).rename(columns={"auc": "test_error"})
    names = NAMES | {"score": "test_error"}
    with pytest.warns(ComparisonWarning, match="looks_like_loss"):
        compare_datasets(scores, **names)
    assert compare_datasets(scores, greater_is_better=False, **names).leader.name == "poor"
    assert compare_datasets(scores, greater_is_better=True, **names).leader.name == "best"


def test_many_models_on_few_data_sets_are_not_transposed(table, demsar):
    sizes = {f"llama {n}B": 0.1 * n + table.best[:3].to_numpy() / 50 for n in range(1, 9)}
    index = pd.Index(["ARC", "MMLU", "GSM8K"], name="benchmark")
    assert compare_datasets(pd.DataFrame(sizes, index)).withheld == ()
    # With no heading, these values are just those of eight data sets on their side.
    with pytest.warns(ComparisonWarning, match="looks_transposed"):
        compare_datasets(pd.DataFrame(sizes, list(index)))
    for start in range(12):
        assert compare_datasets(demsar[start : start + 3]).withheld == ()


QUIET = {
    "a perfect model": lambda t: t.assign(oracle=1),
    "one in per cent": lambda t: (100 * t).assign(oracle=100),
    "whole per cents": lambda t: (100 * t).round().astype(int),
    "one model's whole per cents": lambda t: (100 * t + 0.5).assign(best=(100 * t.best).round()),
    "imputers": lambda t: t.set_axis(["Mean", "Median", "5-fold stack"], axis=1),
    "a standardised model": lambda t: t.set_axis(["svm", "svm_std", "SE-Net"], axis=1),
    "errors of SE-ResNet": lambda t: (1 - t).assign(**{"SE-ResNet": 0.004, "ResNet+SE": 0.005}),
    "training objectives": lambda t: t.set_axis(["focal loss", "hinge loss", "log loss"], axis=1),
    "a dummy on 100 classes": lambda t: t.assign(dummy=0.01),
    "numbered models": numbered,
    "digits in names": lambda t: t.set_axis([f"{n}news" for n in range(12)]).reset_index(),
    "ids as text": lambda t: t.set_axis([str(31 + n) for n in range(12)]).reset_index(),
    "no names": lambda t: t.reset_index(drop=True),
    "two levels": lambda t: t.set_axis(pd.MultiIndex.from_product([list("abcd"), list("xyz")])),
    "dates": lambda t: t.set_axis(pd.date_range("2020", periods=12)),
}


@pytest.mark.parametrize("form", QUIET)
def test_right_tables_pass(table, form):
    result = compare_datasets(QUIET[form](table))
    assert (len(result.datasets), result.diagnostics) == (12, ())


@pytest.mark.parametrize(
    ("scores", "options", "error", "cause"),
    [
        (np.ones((9, 2)), {}, TypeError, "data frame"),
        ({"a": [0.8, 0.9], "b": [0.7, 0.6]}, {}, TypeError, "pandas.DataFrame"),
        (None, {"missing": "ignore"}, ValueError, "missing must be"),
        (None, {"rope": -1}, ValueError, "rope"),
        (None, {"relative": "yes"}, TypeError, "relative"),
        (None, {"greater_is_better": "False"}, TypeError, "greater_is_better"),
        (None, {"confidence_level": 95}, ValueError, "confidence_level"),
        (
            {1: {"a": 1, "b": 0}, 2: {"a": 1, "b": 2}},
            {"relative": True},
            ValueError,
            "'b' on 1 is 0",
        ),
        ({1: {"a": 1, "b": 2}, 2: {"a": -1, "b": 2}}, {"relative": True}, ValueError, "'a' on 2"),
        ({1: {"a": 1, "b": 2}, 2: {"a": 1}}, {"missing": "drop"}, ValueError, "leaves 1 data set"),
    ],
)
def test_bad_arguments(table, scores, options, error, cause):
    with pytest.raises(error, match=cause):
        compare_datasets(table if scores is None else scores, **options)
