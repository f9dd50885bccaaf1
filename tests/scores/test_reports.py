"""What reports, frames and plots show of each model's own score."""

import json

import matplotlib.pyplot as plt
import numpy as np
import pytest
from pytest import approx
from sklearn.base import clone
from sklearn.linear_model import LogisticRegression

import sklcompare as skc
from sklcompare import LeaderboardDisplay

from ..helpers import BAYES, X, all_tables, as_printed, codes, compare, tables, words, y
from .reference import negated, numbers

SCORING = {"accuracy": "accuracy", "roc_auc": "ROC AUC", "neg_log_loss": "log loss"}
MODELS = {"bayes": BAYES, "linear": LogisticRegression()}
FITTED = {name: clone(model).fit(X[::2], y[::2]) for name, model in MODELS.items()}
HELD_OUT = X[1::2], y[1::2]


def shown(result, name, metric):
    found = numbers(result, name, metric)
    return list(negated(found) if metric.startswith("neg_") else found)


def printed(cell):
    return [as_printed(word.strip("()")) for word in cell.split() if word != "to"]


@pytest.fixture(params=["cross-validated", "held out"])
def pair(request):
    options = {"scoring": list(SCORING), "names": tuple(MODELS), "confidence_level": 0.9}
    if request.param == "held out":
        return skc.compare_fitted(*FITTED.values(), *HELD_OUT, **options)
    return compare(*MODELS.values(), **options)


def test_a_pair_shows_both_intervals_on_every_metric(pair):
    lines = [x.split("interval")[1] for x in str(pair).splitlines() if "its 90% interval" in x]
    frame, flat = pair.to_frame("scores"), pair.to_metrics()
    assert list(frame) == ["model", "metric", "score", "low", "high"]
    for name, side, line in zip(pair.names, "ab", lines, strict=True):
        assert [end for x in SCORING for end in shown(pair, name, x)[1:]] == printed(line)
        for metric in SCORING:
            value, low, high = numbers(pair, name, metric)
            assert [name, metric, value, low, high] in frame.to_numpy().tolist()
            assert [flat[f"{metric}_{end}_{side}"] for end in ("low", "high")] == [low, high]
            as_json = json.loads(json.dumps(pair.to_dict()))["model_scores"][name][metric]
            assert as_json == {"value": value, "low": low, "high": high}
    assert pair.to_latex("scores").count(r"its 90\% interval") == 2
    assert words(pair).count("do not mean a tie") == 1
    assert "own 90% interval" in pair.methods()


def test_a_board_shows_every_metric_and_each_segment():
    segments = np.arange(60) % 2
    board = skc.rank_fitted(FITTED, *HELD_OUT, scoring=list(SCORING), segments=segments)
    ranking, others, _, by_segment, *_ = all_tables(board)
    frame = board.to_frame("segments").set_index(["model", "metric", "segment"])
    for name in MODELS:
        assert shown(board, name, "accuracy")[1:] == printed(ranking[name]["95% interval"])
        for metric in list(SCORING)[1:]:
            assert shown(board, name, metric) == printed(others[name][SCORING[metric]])
            assert others[name][SCORING[metric]] in board.to_latex("scores")
        in_segment = frame.loc[(name, "accuracy", 1), ["score", "low", "high"]]
        assert list(in_segment) == printed(by_segment["1"][name])
    low = numbers(board, metric="neg_log_loss")[1]
    assert board.to_metrics()["leader_neg_log_loss_low"] == low


@pytest.mark.parametrize(
    "door",
    [
        lambda **more: skc.rank_fitted([FITTED["bayes"]], *HELD_OUT, **more),
        lambda **more: skc.compare_estimators([BAYES], X, y, **more),
        lambda **more: skc.rank_predictions(
            y[1::2], {"GaussianNB": FITTED["bayes"].predict_proba(X[1::2])}, **more
        ),
    ],
)
def test_a_board_of_one_reports_its_scores_and_no_leader(door, tmp_path):
    board = door(scoring=["neg_log_loss", "roc_auc"], baseline=0)
    value, low, high = shown(board, "GaussianNB", "neg_log_loss")
    name, verb, score, *rest = str(board).splitlines()[0].rstrip(").").split()
    assert (name, verb) == ("GaussianNB", "scores")
    assert [value, low, high] == list(map(as_printed, (score, rest[-3], rest[-1])))
    assert list(tables(board)[0]) == ["log loss", "ROC AUC"]
    for text in (str(board), board.to_html(), board.to_latex(), board.to_markdown()):
        assert not any(word in text.lower() for word in ("leader", "contender", "differ", "tie"))
    assert (board.withheld, dict(board.comparisons)) == ((), {})
    assert "identical_predictions" not in codes(board)
    assert board.expected_score == board.model_scores["GaussianNB"]["neg_log_loss"]
    assert len(board.plot().axes) == 1
    board.save(tmp_path / "one.npz")
    assert str(skc.load(tmp_path / "one.npz").retest(metric="roc_auc")) == str(
        board.retest(metric="roc_auc")
    )


def test_one_model_is_still_checked_but_makes_no_benchmark():
    with pytest.warns(skc.ComparisonWarning, match="worse_than_chance"):
        skc.rank_predictions(y, {"only": np.where(np.arange(len(y)) % 10, 1 - y, y)})
    constant = skc.rank_predictions(y, {"only": np.zeros_like(y)})
    assert [x.code for x in constant.diagnostics] == ["no_better_than_constant"]
    assert not constant.withheld
    with pytest.raises(ValueError, match="at least two models"):
        skc.compare_datasets({"first": constant, "second": constant})
    with pytest.raises(ValueError, match="at least one model"):
        skc.rank_fitted([], X, y)


@pytest.mark.parametrize("by_hand", [False, True])
def test_the_plot_has_scores_and_gaps_on_axes_of_their_own(by_hand):
    board = skc.rank_fitted(FITTED, *HELD_OUT, scoring="neg_log_loss")
    figure = plt.figure()
    ax = figure.add_axes((0.1, 0.2, 0.8, 0.6)) if by_hand else figure.add_subplot(2, 1, 1)
    room = ax.get_position()
    display = LeaderboardDisplay.from_result(board, ax=ax)
    left, right = display.ax_.get_position(), display.gap_ax_.get_position()
    assert [left.x0, right.x1, right.y0] == approx([room.x0, room.x1, room.y0])
    assert left.x1 < right.x0
    for row, bar, marker in zip(board.rows, display.bars_, display.markers_, strict=True):
        assert [*marker.get_xdata(), *bar.get_xdata()] == shown(board, row.name, board.metric)
    test = board.rows[1].ttest
    assert list(display.gap_bars_[1].get_xdata()) == approx([test.low, test.high])
    assert "log loss" in display.ax_.get_xlabel()
    assert "Gap" in display.gap_ax_.get_xlabel()
    plt.close(figure)
