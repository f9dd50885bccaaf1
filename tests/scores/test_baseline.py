"""Leaderboards with a baseline, on every door."""

import pickle
import re

import numpy as np
import pytest
from pytest import approx
from scipy.stats import t as student
from sklearn.dummy import DummyClassifier
from sklearn.model_selection import GridSearchCV

import sklcompare as skc
from sklcompare import LeaderboardDisplay, rank_per_example

from ..helpers import BAYES, TREE, NeverFitted, X, all_tables, as_printed, compare, words, y

RNG = np.random.default_rng(0)
SHIFTS = {"wide": 0.5, "same": 0.0, "full": 0.0, "no dates": -0.5, "no text": -1.0}
SCORES = {name: 10 + shift + RNG.normal(size=300) for name, shift in SHIFTS.items()}
MODELS = {"bayes": BAYES, "tree": TREE, "dummy": DummyClassifier()}
FITTED = {name: type(x)(**x.get_params()).fit(X[::2], y[::2]) for name, x in MODELS.items()}
TEST = X[1::2], y[1::2]

DOORS = {
    "estimators": lambda **more: skc.compare_estimators(
        MODELS, X, y, n_repeats=1, random_state=0, **more
    ),
    "scores": lambda **more: skc.compare_scores(
        {name: x[:10] for name, x in SCORES.items()}, n_folds=5, **more
    ),
    "search": lambda **more: skc.compare_search(
        GridSearchCV(TREE, {"max_depth": [1, 2, 3]}).fit(X, y), **more
    ),
    "fitted": lambda **more: skc.rank_fitted(FITTED, *TEST, **more),
    "predictions": lambda **more: skc.rank_predictions(
        TEST[1], {name: model.predict(TEST[0]) for name, model in FITTED.items()}, **more
    ),
    "examples": lambda **more: rank_per_example(SCORES, **more),
}


@pytest.mark.parametrize("door", DOORS.values(), ids=DOORS)
def test_every_door_takes_a_baseline(door, tmp_path):
    plain, board = door(), door(baseline=1)
    (name,) = (row.name for row in board.rows if row.index == 1)
    assert (plain.baseline, plain.comparisons) == (None, {})
    assert (board.baseline, board.rows) == (name, plain.rows)
    assert list(board.comparisons) == [row.name for row in board.rows if row.name != name]
    assert all(pair == plain.compare(other, name) for other, pair in board.comparisons.items())
    board.save(tmp_path / "board.npz")
    for same in [
        door(baseline=name),
        plain.retest(baseline=next(row for row in plain.rows if row.index == 1)),
        skc.load(tmp_path / "board.npz"),
        pickle.loads(pickle.dumps(board)),
    ]:
        assert same == board != plain
        assert same.comparisons == board.comparisons
    assert board.retest(rope=0.02).baseline == name
    assert board.retest(baseline=None) == plain
    assert words(board).startswith(f"Against {name}")


def test_the_report_of_an_ablation():
    board = rank_per_example(SCORES, baseline="full", confidence_level=0.9)
    assert words(board).startswith("Against full: wide is better; no text and no dates are worse.")
    frame, table = board.to_frame("baseline").set_index("model"), all_tables(board)[0]
    for name, cells in table.items():
        gaps = SCORES[name] - SCORES["full"]
        half_width = student.ppf(1 - 0.1 / 8, frame.df[name]) * gaps.std(ddof=1) / np.sqrt(300)
        ends = [gaps.mean() - half_width, gaps.mean() + half_width]
        assert [frame.low[name], frame.high[name]] == approx(ends)
        assert gaps.mean() == as_printed(cells["difference"])
        assert ends == list(map(as_printed, cells["97.5% interval"].split(" to ")))
        assert (cells["passes gate"] == "yes") == frame.a_not_worse[name] == (ends[0] > 0)
    assert list(table) == list(frame.index) == list(board.to_dict()["comparisons"])
    assert board.to_latex("baseline").count(r"\begin{table}") == 1
    assert "Against full" in board.to_latex("baseline")
    assert "Against full" not in board.to_latex("scores")
    assert "4 comparisons (Bonferroni)" in board.methods()
    counts = [board.to_metrics()[f"baseline_n_{key}"] for key in ("better", "worse", "not_worse")]
    assert counts == [1, 2, 1]


def test_a_better_model_that_a_segment_holds_back_is_not_called_better():
    segments = np.where(np.arange(300) < 40, "north", "south")
    lopsided = SCORES["full"] + np.where(segments == "north", -2, 1) + RNG.normal(0, 0.3, 300)
    scores = {"new": lopsided, "full": SCORES["full"], "no text": SCORES["no text"]}
    board = rank_per_example(scores, segments=segments, baseline="full")
    assert board.comparisons["new"].verdict == "a_better"
    headline = str(board).splitlines()[0]
    assert "new is better" not in headline
    assert "held back by another metric or a segment" in headline
    found = re.search(r"new is worse in the segment 'north': (\S+) against (\S+)\.", words(board))
    assert (lopsided[:40].mean(), scores["full"][:40].mean()) == tuple(
        map(as_printed, found.groups())
    )
    assert not board.to_frame("baseline").a_not_worse.any()


def test_comparisons_are_made_when_read_and_a_far_baseline_is_still_shown():
    scores = {n: 0.9 - 0.001 * n + RNG.normal(0, 0.0005, 10) for n in range(40)}
    board = skc.compare_scores(scores, n_folds=5, baseline="39")
    assert "0" in board.comparisons
    assert "39" not in board.comparisons
    assert not any(pair is not None for pair in board.comparisons._pairs.values())
    assert board.comparisons["0"] is board.comparisons["0"]
    display = LeaderboardDisplay.from_result(board)
    assert [x.get_text() for x in display.gap_ax_.get_yticklabels()][-1] == "39"
    assert "Left out: 20 rows" in words(board)


def test_a_large_ablation_shows_the_changes_that_cost_most():
    costs = {f"without {n}": 0.0 if n < 22 else n / 20 for n in range(26)} | {"full": 0.0}
    scores = {name: 10 - cost + RNG.normal(size=200) for name, cost in costs.items()}
    board = rank_per_example(scores, baseline="full", segments=np.arange(200) % 2)
    against, _, _, by_segment = all_tables(board)
    assert len(against) == 19
    assert {name for name, cost in costs.items() if cost} <= set(against)
    assert set(by_segment) == {"full", *against}


def test_the_plot_leads_with_the_differences():
    board = rank_per_example(SCORES, baseline="full", rope=0.1)
    display = LeaderboardDisplay.from_result(board)
    assert display.gap_ax_.get_position().x0 < display.ax_.get_position().x0
    for row, bar in zip(board.rows, display.gap_bars_, strict=True):
        test = None if row.name == "full" else board.comparisons[row.name].ttest
        assert list(bar.get_xdata()) == approx([0, 0] if test is None else [test.low, test.high])


def test_slips_are_refused_before_any_fit():
    models = {"a": NeverFitted(), "b": NeverFitted()}
    with pytest.raises(ValueError, match="No row has the name or index 'c'"):
        skc.compare_estimators(models, X, y, baseline="c")
    with pytest.raises(TypeError, match="baseline takes a row, or its name or index"):
        skc.compare_estimators(models, X, y, baseline=models["a"])
    with pytest.raises(TypeError, match="baseline only for a leaderboard"):
        compare().retest(baseline=0)
    for method in (rank_per_example(SCORES).to_frame, rank_per_example(SCORES).to_latex):
        with pytest.raises(ValueError, match=r"retest\(baseline="):
            method("baseline")
