"""compare_search on the results of other tools, and on files as people save them."""

import io
from types import SimpleNamespace

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from pytest import approx

from sklcompare import compare_search
from tests.helpers import codes

RMSE = np.random.default_rng(0).normal([[0.77], [0.36], [0.5]], 0.02, (3, 5)).round(4)


def results(scores=RMSE, metric="rmse", ranks=(3, 1, 2)):
    columns = {f"split{n}_test_{metric}": column for n, column in enumerate(scores.T)}
    frame = pd.DataFrame({"params": [f"{{'k': {k}, 'bias': True}}" for k in (1, 2, 3)]} | columns)
    return frame.assign(**{f"rank_test_{metric}": ranks}) if ranks else frame


def board_of(table, **options):
    return compare_search(table, n_folds=5, **options)


def read(text):
    return pd.read_csv(io.StringIO(text))


@pytest.mark.parametrize(
    ("ranks", "given", "leader"),
    [
        ((3, 1, 2), None, "k=2"),
        ((3, 1, 2), False, "k=2"),
        ((30, 11, "-"), None, "k=2"),
        ((1, 3, 2), None, "k=1"),
        ((1, 3, 2), True, "k=1"),
        ((1, 3, 2), False, "k=2"),
        ((1, 1, 1), None, "k=1"),
        (None, None, "k=1"),
        (None, False, "k=2"),
    ],
)
def test_the_direction_is_given_or_read_from_the_ranks(ranks, given, leader):
    board = board_of(results(ranks=ranks), greater_is_better=given, accept=["looks_like_loss"])
    assert [row.name for row in board.contenders] == [leader]
    # The metric is RMSE, on which only the user can vouch for the highest.
    assert ("looks_like_loss" in codes(board)) == (leader == "k=1" and given is None)
    assert board.compare(leader, "k=3").verdict == "a_better"


def test_higher_is_better_is_refused_against_lowest_first_ranks():
    with pytest.raises(ValueError, match="put the lowest 'rmse' first"):
        board_of(results(), greater_is_better=True)


@pytest.mark.parametrize("metric", ["rmse", "r2"])
def test_each_metric_has_its_own_direction(metric):
    table = results().merge(results(1 - RMSE, "r2"), on="params")
    tests = board_of(table, metric=metric).compare("k=2", "k=1").ttests
    assert {key: test.verdict for key, test in tests.items()} == dict.fromkeys(tests, "a_better")
    assert set(tests) == {"rmse", "r2"}


def test_rounded_splits_do_not_turn_the_direction():
    table = results(np.array([[0.8] * 4 + [0.7], [0.7] + [0.8] * 3 + [0.71], [0.8] * 5]), "score")
    table = table[:2].assign(rank_test_score=[2, 1], mean_test_score=[0.771, 0.772])
    assert board_of(table).leader.ttest.greater_is_better


def test_a_loss_of_zero_throughout_may_be_a_failure():
    with pytest.raises(ValueError, match="either perfect or failed"):
        board_of(results(RMSE * [[1], [0], [1]]))


CSV = results().assign(mean_fit_time=0.1234567, mean_score_time=0.01).to_csv(index=False)


@pytest.mark.parametrize(
    "table",
    [
        read(CSV + ",,,,,,,,\n" * 2),
        pl.read_csv(io.StringIO(CSV + ",,,,,,,,\n")),
        read(CSV.replace("0.1234567", "2 min", 1)),
        read(CSV.replace(",split", ", split")),
        pa.table(read(CSV)),
    ],
    ids=["empty rows", "null rows", "text time", "spaces", "arrow"],
)
def test_untidy_tables_give_the_clean_result(table):
    assert board_of(table) == board_of(results())


def test_a_row_with_parameters_and_no_scores_is_a_failure_and_positions_stay():
    header, rows = CSV.split("\n", 1)
    board = board_of(read(f"{header}\n,,,,,,,,\n{{'k': 9}},,,,,,,,\n{rows}"))
    assert (list(board.excluded), board.leader.index) == ([1], 3)


def test_rows_without_parameters_are_numbered():
    board = board_of(results().drop(columns="params"))
    assert board.record.names == ("candidate 0", "candidate 1", "candidate 2")
    board = board_of(results().assign(params=["{}", "{'k': <object>}", "{'k': 3}"]))
    assert board.record.names == ("defaults", "candidate 1", "k=3")


LONG = pd.DataFrame({"model": np.repeat([*"abc"], 5), "fold": [*range(5)] * 3, "rmse": RMSE.flat})


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (results().to_csv(sep="\t"), r"tabs.*sep='\\t'"),
        (results().to_csv(sep=";", decimal=","), "semicolons.*sep=';'"),
        (results().to_csv(decimal=","), "decimal=','"),
        ("Search of May,,,,,,,,\n" + CSV, "skiprows"),
        (CSV.upper(), "'SPLIT0_TEST_RMSE' where"),
        (CSV + "{'k': 4},0.5,ERROR,0.5,0.5,0.5,,,\n", "split1_test_rmse .* found 'ERROR'"),
        (LONG.to_csv(), "give compare_scores its model=, split= and score="),
        ("trial,lr,loss\n0,0.1,0.5\n1,0.1,0.4\n2,0.3,0.6\n", "each trial, run the best few"),
    ],
    ids=["tabs", "semicolons", "decimals", "title", "renamed", "text", "long", "trials"],
)
def test_the_cause_is_named(text, cause):
    with pytest.raises(ValueError, match=cause):
        board_of(read(text))


STATES = ["COMPLETE", "COMPLETE", "PRUNED"]
SPLITS = {f"split{n}_test_score": (1 - column).tolist() for n, column in enumerate(RMSE.T)}


class Optuna:
    """As a fitted OptunaSearchCV, whose cv_results_ holds neither parameters nor ranks."""

    def __init__(self):
        self.cv, self.scoring, self.error_score, self.cv_results_ = 5, "r2", np.nan, SPLITS
        self.trials_ = [
            SimpleNamespace(params={"k": k}, state=SimpleNamespace(name=state))
            for k, state in enumerate(STATES, start=1)
        ]


TRIALS = pd.DataFrame(SPLITS).add_prefix("user_attrs_").assign(params_k=[1, 2, 3], state=STATES)


@pytest.mark.parametrize("search", [Optuna(), TRIALS])
def test_optuna(search):
    board = board_of(search)
    assert [(row.name, row.params) for row in board.rows] == [("k=2", {"k": 2}), ("k=1", {"k": 1})]
    assert board.leader.mean_score == approx(1 - RMSE[1].mean())
    assert board.excluded == {2: "stopped early, by pruning"}
    assert "selected_on_same_data" in codes(board)
