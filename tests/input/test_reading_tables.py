"""Every door reads a table by its arguments, and checks it by its values."""

import io

import numpy as np
import pandas as pd
import polars as pl
import pytest
from pytest import approx
from sklearn.metrics import make_scorer, mean_squared_error
from sklearn.model_selection import GridSearchCV
from sklearn.tree import DecisionTreeRegressor

from sklcompare import (
    ComparisonWarning,
    Runs,
    baycomp,
    compare_datasets,
    compare_per_example,
    compare_scores,
    compare_search,
    correlated_ttest,
    load,
    rank_per_example,
    rank_predictions,
    refit_simplest,
)
from tests.helpers import TARGET, X, codes, words
from tests.input.tables import suspicion

pytestmark = pytest.mark.filterwarnings("ignore::sklcompare.ComparisonWarning")


def scores(n_rows=40, digits=3):
    """Two models on named rows, where "a" is ahead by 0.05."""
    rng = np.random.default_rng(0)
    values = rng.normal(0.7, 0.05, (n_rows, 1)) + rng.normal([0.05, 0], 0.02, (n_rows, 2))
    index = pd.Index([f"item {n:04}" for n in range(n_rows)], name="item")
    return pd.DataFrame(values.round(digits), index, ["a", "b"])


def with_row(table, label, values):
    return pd.concat([table, pd.DataFrame([values], pd.Index([label], name="item"), table.columns)])


def long(table, score="score", **columns):
    return table.reset_index().melt("item", var_name="model", value_name=score).assign(**columns)


def by_name(function, unit, **fixed):
    def door(table, score="score", **options):
        return function(table, model="model", score=score, **{unit: "item"} | fixed | options)

    return door


RATIO = {"test_train_ratio": 0.25}
LONG_DOORS = {
    "folds": by_name(compare_scores, "split", **RATIO),
    "examples": by_name(rank_per_example, "example"),
    "data sets": by_name(compare_datasets, "dataset"),
}
WIDE_DOORS = {
    "folds": lambda t, **options: compare_scores(t, **RATIO | options),
    "examples": rank_per_example,
    "data sets": compare_datasets,
    "pair": lambda t, **options: compare_per_example(t["a"], t["b"], **options),
}
DOORS = WIDE_DOORS | {
    f"long {name}": lambda t, door=door, **options: door(long(t), **options)
    for name, door in LONG_DOORS.items()
}


def answer(result):
    return result.ttest if hasattr(result, "ttest") else result.rows


# Summary rows


@pytest.mark.parametrize("door", DOORS)
@pytest.mark.parametrize("n_rows", [5, 40, 1500])
@pytest.mark.parametrize(
    ("label", "statistic"),
    [("Macro avg", "mean"), ("Grand Total", "sum"), ("Summary", "mean"), ("Sum", "sum")],
)
def test_a_summary_row_is_left_out_and_reported(door, n_rows, label, statistic):
    table = scores(n_rows)
    result = DOORS[door](with_row(table, label, table.agg(statistic).round(3).to_numpy()))
    assert answer(result) == answer(DOORS[door](table))
    assert result.withheld == ()
    assert f"{label!r} was left out" in words(result)


@pytest.mark.parametrize("door", DOORS)
def test_rows_from_a_table_that_was_rounded_afterwards(door):
    table = scores(digits=12)
    described = table.agg(["count", "mean", "std", "sem", "var", "min", "median", "max", "sum"])
    result = DOORS[door](pd.concat([table, described]).rename_axis("item").round(4))
    assert answer(result) == answer(DOORS[door](table.round(4)))


@pytest.mark.parametrize("door", DOORS)
def test_a_row_that_is_only_named_as_a_summary_is_kept_and_in_doubt(door):
    table = scores(12)
    named = table.rename({"item 0011": "overall"})
    assert "('overall')" in suspicion(DOORS[door](named))
    assert answer(DOORS[door](named, accept=["suspect_name"])) == answer(DOORS[door](table))


@pytest.mark.parametrize("door", DOORS)
@pytest.mark.parametrize("statistic", ["mean", "sum"])
def test_a_last_row_that_is_too_exact_for_chance_is_in_doubt(door, statistic):
    table = scores(digits=4)
    result = DOORS[door](with_row(table, "Gesamt", table.agg(statistic).round(4).to_numpy()))
    assert "too exactly for chance ('Gesamt')" in suspicion(result)


def test_a_middling_last_row_is_not():
    table = pd.DataFrame({"a": [0.7, 0.9, 0.7, 0.9, 0.8], "b": [0.5, 0.7, 0.7, 0.5, 0.6]})
    assert "suspect_name" not in codes(compare_scores(table, n_folds=5))


def test_real_rows_may_be_named_like_summaries():
    table = scores(11).sort_values("a")
    middle = table.index[5]
    table.loc[middle] = table.drop(middle).median()
    assert len(compare_datasets(table.rename({middle: "count"})).datasets) == 11
    assert compare_datasets(table.rename({middle: "count"})).withheld == ()
    real = table.rename({table.index[0]: "ALL"})
    result = compare_datasets(with_row(real, "Mean", real.mean().to_numpy()))
    assert (result.datasets, "('ALL')" in suspicion(result)) == (tuple(real.index), True)
    # Words as examples, on which both models are right.
    right = (scores(500) > 0.6).astype(int).rename({"item 0001": "all", "item 0002": "max"})
    board = rank_per_example(right)
    assert (board.evidence.n_rows, "suspect_name" in codes(board)) == (500, False)


def test_the_row_options_lose_the_summary_row_too():
    table = scores()
    options = {"groups": np.arange(40) // 2, "segments": {"half": np.arange(40) % 2}}
    padded = {"groups": [*options["groups"], None], "segments": {"half": [0, 1] * 20 + [0]}}
    summed = with_row(table, "Total", table.sum().to_numpy())
    expected = compare_per_example(table["a"], table["b"], **options)
    result = compare_per_example(summed["a"], summed["b"], **padded)
    assert (result.ttest, result.segments) == (expected.ttest, expected.segments)


def test_a_summary_under_numbered_examples_with_topics_and_a_missing_answer():
    table = scores().set_axis(pd.Index(range(40), name="item"))
    table.iloc[3, 0] = np.nan
    summed = long(
        with_row(table, "Average", table.mean().to_numpy()), topic=([*"xy"] * 20 + [None]) * 2
    )
    board = LONG_DOORS["examples"](summed, missing=0, segments="topic")
    assert {row.name: row.mean_score for row in board.rows} == approx(dict(table.fillna(0).mean()))
    assert (len(board.segments), board.withheld) == (2, ())


def test_results_without_diagnostics_warn_of_such_rows():
    table = scores(10)
    summed, named = (
        with_row(table, "Mean", table.mean().to_numpy()),
        table.rename({"item 0009": "Mean"}),
    )
    for door in (
        lambda t: correlated_ttest(t["a"], t["b"], n_folds=10).pvalue,
        lambda t: baycomp.two_on_single(t["a"], t["b"]),
        lambda t: baycomp.two_on_multiple(t["a"], t["b"], 0.04, nsamples=99, random_state=0),
    ):
        with pytest.warns(UserWarning, match="'Mean' was left out"):
            assert door(summed) == door(table)
        with pytest.warns(ComparisonWarning, match="'Mean'.*suspect_name"):
            assert door(named) == door(table)
    assert correlated_ttest(named["a"], named["b"], n_folds=10).verdict == "inconclusive"
    accepted = correlated_ttest(named["a"], named["b"], n_folds=10, accept=["suspect_name"])
    assert accepted.verdict == "a_better"


def saved_search(**metrics):
    columns = {
        f"split{n}_test_{metric}": column
        for metric, values in metrics.items()
        for n, column in enumerate(values.T)
    }
    return pd.DataFrame({"params": [f"{{'k': {k}}}" for k in range(3)]} | columns)


GAINS = np.random.default_rng(0).normal([[0.6], [0.9], [0.7]], 0.02, (3, 5)).round(4)


def test_a_summary_row_under_saved_results():
    table = saved_search(score=GAINS)

    def board(row):
        text = f"{table.to_csv(index=False)}Total,{','.join(map(str, row))}\n"
        return compare_search(pd.read_csv(io.StringIO(text)), n_folds=5)

    summed = board(GAINS.sum(axis=0).round(4))
    assert (summed.rows, summed.excluded) == (compare_search(table, n_folds=5).rows, {})
    assert "'Total' was left out" in words(summed)
    assert "('Total')" in suspicion(board([0.5] * 5))


# Names of models, and the truth


@pytest.mark.parametrize("door", ["folds", "examples", "data sets", "long examples"])
def test_models_may_have_any_name(door):
    expected = [row.mean_score for row in DOORS[door](scores()).rows]
    for name in ("Seed", "random", "model", "y"):
        board = DOORS[door](scores().rename(columns={"a": name}))
        assert board.withheld == (("suspect_name",) if (name, door[-2]) == ("y", "e") else ())
        assert [row.mean_score for row in board.rows] == expected
    grades = (5 * scores()).round().rename(columns={"a": "random", "b": "model"})
    assert "suspect_name" not in codes(DOORS[door](grades))


def forecasts():
    rng = np.random.default_rng(0)
    table = pd.DataFrame({"unique_id": np.repeat(["s1", "s2"], 30), "y": rng.gamma(9, size=60)})
    table["ds"] = np.tile(pd.date_range("2024", periods=30, unit="ns"), 2)
    table["cutoff"] = table["ds"].min()
    return table.assign(good=table["y"] + rng.normal(0, 0.3, 60), high=table["y"] + 2)


def test_forecasts_are_no_scores():
    table = forecasts()
    for wide in (table, pl.from_pandas(table), table.assign(unique_id=1)):
        with pytest.raises(ValueError, match=r"rank_predictions\(y_true, predictions\)"):
            rank_per_example(wide)
    keys = ["unique_id", "ds"]
    as_long = {"model": "variable", "example": keys, "score": "value"}
    for board in (
        rank_per_example(table[["y", "good", "high"]]),
        rank_per_example(table, model="unique_id", example="ds", score="y"),
        rank_per_example(
            table, model="unique_id", example="ds", score="good", greater_is_better=True
        ),
        rank_per_example(table.melt([*keys, "cutoff"]), **as_long),
        rank_per_example(table.melt([*keys, "cutoff", "y"]), **as_long),
    ):
        assert "rank_predictions scores ('y')" in suspicion(board)
    errors = table.melt([*keys, "cutoff", "y"]).eval("value = abs(value - y)")
    board = rank_per_example(errors, **as_long, greater_is_better=False)
    assert (board.withheld, board.leader.name) == ((), "good")


def test_a_column_of_predictions_is_the_truth_by_its_name_and_its_values():
    table = forecasts()[["y", "good", "high"]].rename(columns={"y": "sales"})
    expected = rank_predictions(table["sales"], table[["good", "high"]])
    for truth, columns in [
        (table["sales"], table),
        (list(table["sales"]), pl.from_pandas(table).rename({"sales": "y"})),
    ]:
        board = rank_predictions(truth, columns)
        assert (board.rows, board.withheld) == (expected.rows, ())
        assert "was left out" in words(board)
    model = {"y": table["good"], "high": table["high"]}
    assert "differs from it" in suspicion(rank_predictions(table["sales"], model))
    assert rank_predictions(table["sales"], model, accept=["suspect_name"]).leader.name == "y"


def test_only_a_truth_of_one_column_lends_its_name_and_gaps_are_named():
    right = (scores() > 0.7).astype(int)
    models = {"a": right.to_numpy(), "b": right.to_numpy()[::-1]}
    assert "suspect_name" not in codes(rank_predictions(right, models, scoring="f1_macro"))
    texts = right.astype("string")
    with pytest.raises(ValueError, match=r"'label'.* missing"):
        rank_predictions(texts["a"], texts.assign(label=texts["a"].shift()))


# Direction

UNKNOWN = [
    *("cost", "latency_ms", "seconds", "wape", "nrmse", "rmsse", "pinball", "cross_entropy", "l2"),
    *("mlogloss", "ece", "fid", "MSELoss", "huber_loss", "negative_log_likelihood", "rmse"),
    *("error_free_rate", "brier_skill_score", "brier_score", "mean_absolute_error", "neg_log_loss"),
]
KNOWN = ["test_accuracy", "correct", "value", "AUC", "mean_test_f1_macro", "f1_score", "ndcg@10"]


def named_doors(name, **options):
    table = scores()
    series = {model: column.rename(name) for model, column in table.items()}
    frames = [column.to_frame() for column in series.values()]
    for door in LONG_DOORS.values():
        yield door(long(table, name), score=name, **options)
        yield door(long(table, metric=name), **options)
    yield LONG_DOORS["folds"](long(table, "value", variable=name), score="value", **options)
    yield compare_scores(series, **RATIO, **options)
    yield rank_per_example(series, **options)
    yield compare_per_example(*frames, **options)
    yield compare_per_example(Runs([series["a"]] * 2), pl.Series(name, table["b"]), **options)
    yield compare_datasets({key: row.rename(name) for key, row in table.iterrows()}, **options)


@pytest.mark.parametrize("name", UNKNOWN)
def test_a_direction_that_is_not_known_is_asked_for(name):
    for result in named_doors(name):
        assert result.withheld == ("looks_like_loss",)
        assert f"not known for {name!r}" in result.diagnostics[0].message
        assert "loss" not in words(result).replace(name, "").replace("looks_like_loss", "")[:250]
    a, b = (column.rename(name) for _, column in scores().items())
    assert correlated_ttest(a, b, **RATIO).verdict == "inconclusive"
    assert correlated_ttest(a, b, **RATIO, greater_is_better=False).verdict == "b_better"


@pytest.mark.parametrize(
    ("name", "is_higher"), [*((x, None) for x in KNOWN), ("cost", False), ("skill", True)]
)
def test_a_direction_that_is_known_or_given_is_answered_and_reported(name, is_higher):
    for result in named_doors(name, greater_is_better=is_higher):
        wins = (
            result.leader.name == "a" if hasattr(result, "rows") else result.verdict == "a_better"
        )
        assert (result.withheld, wins) == ((), is_higher is not False)
        assert f"A {'higher' if wins else 'lower'} score counts as better" in words(result)


def test_melted_losses_are_known_by_the_models_names():
    table = scores().add_prefix("mae_")
    assert LONG_DOORS["folds"](long(table)).withheld == ("looks_like_loss",)
    assert LONG_DOORS["folds"](long(table, "accuracy"), score="accuracy").withheld == ()


@pytest.mark.parametrize("name", ["rmse", "wape"])
def test_every_metric_of_saved_results_needs_a_direction(name, tmp_path):
    table = saved_search(r2=GAINS, **{name: 1 - GAINS})
    assert compare_search(table, metric="r2", n_folds=5).withheld == ("looks_like_loss",)
    board = compare_search(table, metric="r2", n_folds=5, rope={"r2": 0, name: None})
    board.save(tmp_path / "board.npz")
    for each in (board, load(tmp_path / "board.npz")):
        assert (each.withheld, each.leader.name) == ((), "k=1")
        assert each.retest(metric=name).withheld == ("looks_like_loss",)
    told = compare_search(table, metric=name, n_folds=5, greater_is_better=False)
    assert (told.withheld, told.leader.name) == ((), "k=1")
    assert f"A lower {name} counts as better" in words(told)
    negated = saved_search(r2=GAINS, **{name: GAINS - 1})
    board = compare_search(negated, metric="r2", n_folds=5).retest(metric=name)
    assert (board.withheld, board.leader.name) == ((), "k=1")


def test_a_refit_rule_takes_a_searchs_word_unless_the_metric_is_named_as_a_loss():
    def fit(name, scorer):
        refit = refit_simplest("max_depth", rope=0, n_folds=5, metric=name)
        tree, grid = DecisionTreeRegressor(random_state=0), {"max_depth": [1, 4]}
        return GridSearchCV(tree, grid, scoring={name: scorer}, refit=refit).fit(X, TARGET)

    assert fit("skill", "r2").best_params_ == {"max_depth": 4}
    with pytest.raises(ValueError, match="looks_like_loss"):
        fit("mse", make_scorer(mean_squared_error))


# Scale

SCALED = {
    "thirty": lambda t: t.assign(b=40 * t["b"]),
    "half": lambda t: t.assign(b=t["b"] * ([1, 100] * 20)),
}


@pytest.mark.parametrize("door", DOORS)
@pytest.mark.parametrize("form", SCALED)
def test_per_cents_beside_fractions(door, form):
    assert DOORS[door](SCALED[form](scores())).withheld == ("other_scale",)


def test_per_cents_beside_a_model_that_is_mostly_missing():
    table = scores().assign(b=lambda t: 85 * t["b"], c=[0.5] + [np.nan] * 39)
    assert compare_datasets(table, missing="worst").withheld == ("other_scale",)
    assert rank_per_example(table, missing=0).withheld == ("other_scale",)


@pytest.mark.parametrize("door", DOORS)
def test_losses_of_3_and_a_tenth_of_that_are_ordinary(door):
    assert DOORS[door](scores() * [0.4, 4.3], greater_is_better=False).withheld == ()


# Samples


def samples(n_samples=4):
    """Two equal systems, each right on half of its samples."""
    index = pd.MultiIndex.from_product(
        [["a", "b"], range(100), range(n_samples)], names=["model", "item", "sample"]
    )
    right = np.random.default_rng(0).integers(2, size=len(index))
    return index.to_frame(index=False).assign(score=right)


@pytest.mark.parametrize(
    ("door", "options"),
    [
        ("examples", {}),
        ("examples", {"missing": 0}),
        ("data sets", {}),
        ("data sets", {"missing": "worst"}),
    ],
)
def test_lost_samples_are_in_doubt_and_averaged_once_accepted(door, options, tmp_path):
    table = samples()
    is_lost = (table["model"] == "a") & (table["score"] == 0) & (table["sample"] > 0)
    table = table[~is_lost]
    LONG_DOORS[door](table, **options).save(tmp_path / "file.npz")
    result = load(tmp_path / "file.npz")
    assert result.withheld == ("unlike_samples",)
    assert "from 1 to 4, and 'a' has the fewest" in result.diagnostics[0].message
    accepted = result.retest(accept=["unlike_samples"])
    means = table.groupby(["model", "item"])["score"].mean().groupby("model").mean()
    assert {row.name: row.mean_score for row in accepted.rows} == approx(dict(means))
    assert "is the mean of 1 to 4 rows" in words(accepted)


def test_ids_that_start_again_in_each_task():
    tasks = [
        samples(1).query(f"item < {100 if n < 2 else 10}").assign(task=f"t{n}") for n in range(10)
    ]
    table = pd.concat(tasks).rename(columns={"item": "q"})
    table["score"] = np.random.default_rng(1).integers(2, size=len(table))
    board = rank_per_example(table, model="model", example="q", score="score")
    assert board.withheld == ("unlike_samples",)
    assert "pass example=['task', 'q']" in board.diagnostics[0].message
    board = rank_per_example(table, model="model", example=["task", "q"], score="score")
    assert (board.withheld, board.evidence.n_rows) == ((), 280)


def test_even_samples_are_reported_and_data_sets_may_differ_in_their_folds():
    table = samples()
    board = LONG_DOORS["examples"](table)
    assert codes(board) == []
    for result in (board, board.compare("a", "b")):
        assert "score on each example is the mean of 4 rows" in words(result)
    fewer = table.query("item < 50 or sample < 2")
    assert LONG_DOORS["data sets"](fewer).withheld == ()
    assert "'sample'" not in LONG_DOORS["examples"](fewer).diagnostics[0].message
    assert "is the mean of" not in words(DOORS["long examples"](scores()))
