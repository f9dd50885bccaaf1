"""Many systems on one held-out set."""

import json
from dataclasses import replace

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from pytest import approx
from scipy.special import expit
from sklearn.datasets import load_wine
from sklearn.metrics import f1_score, jaccard_score, make_scorer, roc_auc_score, zero_one_loss
from sklearn.tree import DecisionTreeClassifier

from sklcompare import (
    ComparisonWarning,
    Runs,
    compare_datasets,
    compare_estimators,
    compare_fitted,
    compare_per_example,
    compare_predictions,
    load,
    rank_fitted,
    rank_per_example,
    rank_predictions,
)
from tests.helpers import quietly
from tests.holdout.reference import resampled
from tests.input.tables import suspicion

N = 240
RNG = np.random.default_rng(0)
Y = RNG.integers(2, size=N)
CHANCES = {
    name: expit(skill * (2 * Y - 1) + RNG.normal(size=N))
    for name, skill in {"fair": 0.9, "poor": 0.3, "best": 1.1, "close": 1.0}.items()
}
LABELS = {name: (chances > 0.5).astype(int) for name, chances in CHANCES.items()}
NUMBERS = {name: 5 * Y + chances for name, chances in CHANCES.items()}
SEGMENTS = pd.DataFrame({"site": RNG.choice(["x", "y"], N), "night": RNG.random(N) < 0.4})
FEW = {"n_resamples": 6, "random_state": 0}
NAMED = {"model": "system", "example": "question", "score": "grade"}
LAYOUTS = [
    {"segments": SEGMENTS, "rope": 0.01},
    {"groups": np.arange(N) // 3, "sample_weight": np.arange(N) % 4, "confidence_level": 0.9},
    {"time_ordered": True},
]


def reloaded(board, tmp_path):
    board.save(tmp_path / "board.npz")
    loaded = load(tmp_path / "board.npz")
    assert loaded == board
    assert str(loaded) == str(board)
    return loaded


def check_pair(board, alone, tmp_path):
    for source in (board, reloaded(board, tmp_path)):
        picked = source.compare(*alone.names, adjust=False)
        own = tuple(x for x in picked.diagnostics if x.code != "selected_on_same_data")
        assert len(own) == len(picked.diagnostics) - 1
        assert replace(picked, diagnostics=own, options=alone.options) == alone


def exact_matches(truth, predicted, sample_weight=None):
    return np.average(np.asarray(truth) == predicted, weights=sample_weight)


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize(
    ("y", "outputs", "scoring"),
    [
        (Y, LABELS, ["f1_macro", "matthews_corrcoef"]),
        (Y, CHANCES, ["roc_auc", "neg_log_loss", "average_precision"]),
        (5 * Y + 0.5, NUMBERS, ["r2", "neg_median_absolute_error"]),
        (np.c_[Y, 1 - Y], {k: np.c_[x, x[::-1]] for k, x in LABELS.items()}, "accuracy"),
        (Y.astype(str), {k: x.astype(str) for k, x in LABELS.items()}, make_scorer(exact_matches)),
    ],
)
def test_a_boards_pair_is_the_pairs_own_comparison(y, outputs, scoring, layout, tmp_path):
    options = {"scoring": scoring, **layout, **FEW}
    board = rank_predictions(y, outputs, **options)
    alone = compare_predictions(
        y, outputs["poor"], outputs["fair"], names=("poor", "fair"), **options
    )
    check_pair(board, alone, tmp_path)
    assert board.record is None


def test_fitted_models_with_a_plain_function(tmp_path):
    X, y = load_wine(return_X_y=True)
    trees = [
        DecisionTreeClassifier(max_depth=n, random_state=0).fit(X[::2], y[::2]) for n in (1, 2, 5)
    ]

    def scoring(model, X, y):
        return np.mean(X[:, 0] * (model.predict(X) == y))

    options = {"scoring": scoring, "accept": ["few_disagreements"], **FEW}
    board = rank_fitted(trees, X[1::2], y[1::2], **options)
    assert {row.index: row.mean_score for row in board.rows} == approx(
        {index: scoring(tree, X[1::2], y[1::2]) for index, tree in enumerate(trees)}
    )
    assert "max_depth=5" in str(board)
    names = [row.name for row in sorted(board.rows, key=lambda row: row.index)]
    alone = compare_fitted(trees[2], trees[0], X[1::2], y[1::2], names=names[::-2], **options)
    assert reloaded(board, tmp_path).compare(2, 0, adjust=False).ttest == alone.ttest


def test_contenders_are_those_that_the_leader_does_not_clearly_beat():
    board = rank_predictions(Y, pd.DataFrame(CHANCES), scoring=["roc_auc", "neg_brier_score"])
    scores = {name: roc_auc_score(Y, x) for name, x in CHANCES.items()}
    assert {row.name: row.mean_score for row in board.rows} == approx(scores)
    assert [row.name for row in board.rows] == sorted(scores, key=scores.get, reverse=True)
    for row in board.rows[1:]:
        pair = CHANCES[board.leader.name], CHANCES[row.name]
        pvalue = compare_predictions(Y, *pair, scoring="roc_auc").ttest.pvalue
        assert row.adjusted_pvalue == approx(min(1, 3 * pvalue))
        assert row.contender == (3 * pvalue >= 0.05)
    assert not board.rows[-1].contender
    again = board.retest(metric="neg_brier_score", rope=0.02)
    direct = rank_predictions(
        Y, dict(reversed(CHANCES.items())), scoring="neg_brier_score", rope=0.02
    )
    assert [(x.name, x.ttest) for x in again.rows] == [(x.name, x.ttest) for x in direct.rows]


def test_every_report_and_the_benchmark_of_boards():
    board = rank_predictions(Y, LABELS, scoring="f1", segments=SEGMENTS)
    for (column, value), names in board.segments.items():
        rows = SEGMENTS[column] == value
        assert names[0] == max(LABELS, key=lambda name: f1_score(Y[rows], LABELS[name][rows]))
    for text in (str(board), board.to_html(), board.to_markdown(), board.to_latex()):
        assert "240 held-out rows" in text
        assert "site" in text
    assert "4 models by F1" in board.methods()
    assert json.loads(json.dumps(board.to_dict()))["n_rows"] == N
    assert list(board.to_frame()["name"]) == [row.name for row in board.rows]
    assert board.plot().axes
    boards = {n: rank_predictions(Y[n::3], pd.DataFrame(LABELS)[n::3]) for n in range(3)}
    assert compare_datasets(boards).rows[-1].name == "poor"


def test_a_segment_that_cannot_be_tested_rules_nobody_out():
    segments = np.where(np.arange(N) < 14, "few", np.where(Y, "ones", "zeros"))
    board = rank_predictions(Y, LABELS, scoring=resampled(jaccard_score), segments=segments, **FEW)
    assert (len(board.segments["few"]), board.segments["ones"]) == (4, ())


def test_a_board_keeps_its_own_copy():
    scores = {name: x.copy() for name, x in CHANCES.items()}
    board = rank_per_example(scores)
    scores["poor"][:] = 9
    assert board.compare("poor", "fair").ttest.mean_a == approx(CHANCES["poor"].mean())


def test_log_loss_clips_every_model_alike():
    sure = {
        "a": np.r_[1 - Y[0], Y[1:]] * 1.0,
        "b": CHANCES["best"].astype("f4"),
        "c": CHANCES["fair"],
    }
    board = rank_predictions(Y, sure, scoring="neg_log_loss")
    assert len({row.ttest.mean_a for row in board.rows}) == 1


@pytest.mark.parametrize(
    ("code", "y", "outputs", "options"),
    [
        ("reversed_scorer", Y, LABELS, {"scoring": make_scorer(zero_one_loss), **FEW}),
        ("worse_than_chance", Y, CHANCES | {"poor": 1 - CHANCES["best"]}, {"scoring": "roc_auc"}),
        ("stray_labels", Y + 1, {k: x + (k != "poor") for k, x in LABELS.items()}, {}),
        ("few_groups", Y, LABELS, {"groups": np.arange(N) % 4}),
        (
            "few_disagreements",
            Y,
            {"a": Y, "b": np.r_[1 - Y[:3], Y[3:]]},
            {"scoring": resampled(jaccard_score), **FEW},
        ),
        ("no_better_than_constant", np.roll(Y, 7), LABELS, {"rope": 0.2}),
        ("wide_rope", Y, LABELS, {"rope": 2}),
    ],
)
def test_what_withholds_a_pair_withholds_a_board(code, y, outputs, options, tmp_path):
    with pytest.warns(ComparisonWarning, match=code):
        board = reloaded(rank_predictions(y, outputs, **options), tmp_path)
    assert board.withheld == (code,)
    assert board.contenders == board.rows
    assert not board.retest(accept=[code]).withheld


def test_a_pair_is_not_blamed_for_a_third_models_fault():
    with pytest.warns(ComparisonWarning):
        board = rank_predictions(Y, CHANCES | {"wrong": 1 - CHANCES["best"]}, scoring="roc_auc")
    assert board.compare("best", "poor").verdict == "a_better"
    assert board.compare("best", "wrong").withheld == ("worse_than_chance",)


@pytest.fixture
def grades():
    wide = pd.DataFrame(CHANCES).join(SEGMENTS).assign(question=range(N), page=np.arange(N) // 2)
    return wide.melt([*SEGMENTS, "question", "page"], var_name="system", value_name="grade")


@pytest.mark.parametrize("container", [pd.DataFrame, pl.DataFrame, pa.table])
def test_a_long_table_in_any_order_is_the_wide_one(grades, container, tmp_path):
    shuffled = container(grades.sample(frac=1, random_state=0).to_dict("list"))
    board = rank_per_example(shuffled, **NAMED, groups="page", segments=["site", "night"])
    options = {"groups": np.arange(N) // 2, "segments": SEGMENTS}
    wide = rank_per_example(CHANCES, **options)
    assert [row.ttest for row in board.rows] == [row.ttest for row in wide.rows]
    assert board.segments == wide.segments
    pair = CHANCES["poor"], CHANCES["best"]
    check_pair(board, compare_per_example(*pair, names=("poor", "best"), **options), tmp_path)


def test_missing_answers_are_refused_or_filled_and_counted(grades):
    long = grades.drop(grades.index[grades["system"] == "best"][:7])
    wide = long.pivot(index="question", columns="system", values="grade")
    for table, names in [(long, NAMED), (wide, {})]:
        with pytest.raises(ValueError, match=r"'best'\]? lacks 7.*missing=0"):
            rank_per_example(table, **names)
        board = rank_per_example(table, **names, missing=-1)
        best = next(row for row in board.rows if row.name == "best")
        assert best.mean_score == approx((CHANCES["best"][7:].sum() - 7) / N)
        assert "scored as -1: 7 of best" in str(board)
        assert "scored as -1: 7 of best" in str(board.compare("poor", "best"))


def test_a_column_of_runs(grades):
    grades = grades.assign(seed=grades["system"].isin(["poor", "close"]))
    grades["system"] = np.where(grades["system"].isin(["poor", "fair"]), "old", "new")
    new, old = (Runs([CHANCES[x], CHANCES[y]]) for x, y in [("best", "close"), ("fair", "poor")])
    board = rank_per_example(grades, **NAMED, run="seed")
    assert (
        board.compare("new", "old").ttest
        == compare_per_example(new, old, names=("new", "old")).ttest
    )
    assert "new has 2 runs" in str(board)


def test_tables_that_would_be_misread(grades):
    with pytest.raises(ValueError, match=r"rank_per_example\(table, model=\.\.\., example="):
        rank_per_example(grades)
    with pytest.raises(TypeError, match="groups takes the name of a column"):
        rank_per_example(grades, **NAMED, groups=grades["page"])
    with pytest.raises(ValueError, match="at least one model"):
        rank_predictions(Y, {})
    with pytest.raises(ValueError, match="missing must be"):
        rank_per_example(CHANCES, missing=np.nan)
    with quietly():
        assert "('id')" in suspicion(rank_per_example(CHANCES | {"id": np.arange(N)}))
    with pytest.warns(ComparisonWarning, match="looks_like_loss"):
        rank_per_example(grades.rename(columns={"grade": "loss"}), **NAMED | {"score": "loss"})
    losses = {f"{name}_rmse": x for name, x in CHANCES.items()}
    assert rank_per_example(losses, greater_is_better=False).leader.name == min(
        losses, key=lambda name: losses[name].mean()
    )


def test_folds_samples_and_seeds_are_no_examples(grades):
    seeded = pd.concat([grades.assign(seed=seed) for seed in (1, 2)])
    with quietly():
        assert "without run= ('seed')" in suspicion(rank_per_example(seeded, **NAMED))
        for column, example in [("sample", ["question", "sample"]), ("fold", "fold")]:
            table = seeded.rename(columns={"seed": column})
            board = rank_per_example(table, **NAMED | {"example": example})
            assert f"as independent ({column!r})" in suspicion(board)
        assert "('fold')" in suspicion(rank_per_example(CHANCES | {"fold": np.arange(N) % 5}))


def test_dates_among_the_columns_that_name_an_example():
    index = pd.MultiIndex.from_product([range(12), pd.date_range("2024", periods=20)])
    shocks = np.tile(np.random.default_rng(0).normal(size=20), 12)
    wide = pd.DataFrame({"a": CHANCES["best"] + shocks, "b": CHANCES["poor"]}, index)
    long = wide.rename_axis(["store", "day"]).reset_index().melt(["store", "day"])
    board = rank_per_example(long, model="variable", example=["store", "day"], score="value")
    assert board.rows == rank_per_example(wide).rows
    assert board.rows[1].ttest.df <= 19


def test_the_order_of_tied_models_changes_nothing():
    tied = {"b": Y, "a": Y[::-1], "c": Y * (np.arange(N) > 30)}
    one, other = (rank_per_example(dict(order(tied.items()))) for order in (list, reversed))
    assert [(x.name, x.contender) for x in one.rows] == [(x.name, x.contender) for x in other.rows]


def test_a_default_accuracy_where_macro_f1_is_undefined():
    y = np.r_[1, np.zeros(99, int)]
    assert rank_predictions(y, {"a": y, "b": np.r_[y[:70], [1] * 30]}).leader.name == "a"


def test_fitted_models_under_cross_validation_are_sent_here():
    X, y = load_wine(return_X_y=True)
    trees = [DecisionTreeClassifier(max_depth=depth).fit(X, y) for depth in (1, 2, 3)]
    with pytest.warns(ComparisonWarning, match="with rank_fitted"):
        compare_estimators(trees, X, y, n_repeats=1, ttest_method="corrected")
