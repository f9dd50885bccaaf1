"""A report, and the message of a failed gate, show the numbers that decided the answer."""

import re

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from sklearn import config_context
from sklearn.compose import TransformedTargetRegressor, make_column_transformer
from sklearn.linear_model import Ridge
from sklearn.metrics import recall_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MinMaxScaler, StandardScaler

import sklcompare as skc
from sklcompare._text import short_names
from tests.helpers import BAYES, TARGET, TREE, X, all_tables, as_printed, compare, quietly, words, y

RNG = np.random.default_rng(0)
TRUTH = RNG.integers(2, size=1200)
REGION = RNG.choice(["east", "north", "south", "west"], size=1200)
OLD = np.where(RNG.random(1200) < 0.7, TRUTH, 1 - TRUTH)
# It is right nearly everywhere, but misses most of the north's positives.
NEW = np.where((REGION == "north") & (RNG.random(1200) < 0.65), 0, TRUTH)


def message_of(result):
    with pytest.raises(AssertionError) as caught:
        result.assert_not_worse()
    return str(caught.value)


@pytest.fixture(scope="module")
def lost_in_the_north():
    return skc.compare_predictions(
        TRUTH,
        NEW,
        OLD,
        names=("new", "old"),
        scoring=["precision", "recall", "f1_macro"],
        rope={"precision": 0.01, "recall": 0.02, "f1_macro": None},
        segments=REGION,
    )


def test_a_report_leads_with_the_segment_and_the_metric_that_failed(lost_in_the_north):
    result, north = lost_in_the_north, REGION == "north"
    assert str(result).splitlines()[1].startswith("In the segment 'north', new is between")
    gate, segments, *_ = all_tables(result)
    assert list(gate) == ["recall in north", "precision", "recall", "macro F1"]
    assert [row["passes"] for row in gate.values()] == ["no", "yes", "yes", "unchecked"]
    for row in gate["recall in north"], segments["north"]:
        assert recall_score(TRUTH[north], NEW[north]) == as_printed(row["new"])
        assert recall_score(TRUTH[north], OLD[north]) == as_printed(row["old"])
        assert row["answer"] == "worse"
    assert "adjusted p vs margin" in segments["north"]
    assert "On recall, new is shown worse in 1 of 4 segments" in words(result)
    assert "Per-segment precision" not in words(result)
    assert "<summary>Per-segment precision" in result.to_markdown()
    assert "Difference in recall" in result.to_html()
    assert "recall" in skc.SliceDisplay.from_result(result).ax_.get_xlabel()
    assert "precision" in skc.SliceDisplay.from_result(result, metric="precision").ax_.get_xlabel()


def test_the_message_of_a_failed_gate_stands_alone(lost_in_the_north):
    first, reason, last = message_of(lost_in_the_north).splitlines()
    assert first == "new does not pass the gate against old."
    assert last == "Unchecked, and only reported: macro F1."
    numbers = re.fullmatch(
        r"- new is worse on recall in the segment 'north' \((\d+) rows\): (\S+) against (\S+)\. "
        r"The difference is (\S+) to (\S+) \(95% interval\), with a margin of 0.02\.",
        reason,
    ).groups()
    north = REGION == "north"
    test = lost_in_the_north.retest(metric="recall").segments["north"].ttest
    scores = (recall_score(TRUTH[north], x[north]) for x in (NEW, OLD))
    assert (north.sum(), *scores, test.low, test.high) == tuple(map(as_printed, numbers))


@pytest.mark.parametrize(
    ("gap", "outcome"), [(-0.05, "passing"), (0.1, "showing that it is worse")]
)
def test_too_few_rows_are_told_from_worse_and_counted(gap, outcome):
    noise = stats.zscore(np.random.default_rng(1).normal(size=200), ddof=1)
    losses = 9 + gap + noise, np.full(200, 9.0)
    message = message_of(skc.compare_per_example(*losses, greater_is_better=False, rope=0.03))
    assert "Too few rows to tell: A may be more than 0.03 worse" in message
    assert "where lower is better" in message
    assert message.endswith(f"{outcome}.")
    rows = int(re.search(r"about ([\d,]+) rows in all", message)[1].replace(",", ""))
    textbook = (stats.norm.ppf([0.975, 0.8]).sum() / (gap - 0.03)) ** 2
    assert rows == pytest.approx(textbook, rel=0.1)


@pytest.fixture(scope="module")
def withheld():
    with quietly():
        return skc.compare_predictions(TRUTH, NEW, OLD, rope=1, segments=REGION)


def test_no_message_advises_switching_a_check_off(withheld):
    assert "A rope of 1 means 100%" in message_of(withheld)
    assert "accept" not in message_of(withheld)


@pytest.mark.parametrize("display", [skc.PosteriorDisplay, skc.RopeDisplay])
def test_a_withheld_plot_names_no_winner(withheld, display):
    legend = display.from_result(withheld).ax_.get_legend()
    assert (legend.texts, legend.get_title().get_text()[:10]) == ([], "No verdict")


def test_a_page_keeps_python_out_of_its_main_text(withheld, lost_in_the_north):
    undecided = compare(BAYES, TREE, ttest_method="corrected")
    for result, advice in [(withheld, "retest(accept="), (undecided, "rows_needed(")]:
        main, _, hints = result.to_html().partition("Next steps in Python")
        assert advice in str(result)
        assert advice in hints
        assert advice not in main
        assert advice not in result.to_latex().replace("\\", "")
    assert "A rope of 1 means" in withheld.to_html().partition("<details>")[0]
    assert "The gate tells whether new can replace old" in words(lost_in_the_north)


@pytest.mark.parametrize("greater_is_better", [True, False])
def test_the_better_model_lies_to_the_right_in_every_plot(greater_is_better):
    good = 5 + np.random.default_rng(2).normal(0, 0.2, 200)
    bad = good + (-1 if greater_is_better else 1) + np.random.default_rng(3).normal(0, 0.2, 200)
    options = {"greater_is_better": greater_is_better, "segments": REGION[:200]}
    pair = skc.compare_per_example(good, bad, **options)
    board = skc.LeaderboardDisplay.from_result(
        skc.rank_per_example({"a": good, "b": bad}, **options)
    )
    gap = good.mean() - bad.mean()
    for ax, better, worse in [
        (skc.PosteriorDisplay.from_result(pair).ax_, gap, 0),
        (skc.SliceDisplay.from_result(pair).ax_, gap, 0),
        (board.ax_, good.mean(), bad.mean()),
        (board.gap_ax_, 0, -gap),
    ]:
        assert ax.transData.transform((better, 0))[0] > ax.transData.transform((worse, 0))[0]


def test_a_board_shows_every_model_in_every_segment():
    scores = {f"m{n}": RNG.random(1200) < 0.5 + n / 20 for n in range(5)}
    table = all_tables(skc.rank_per_example(scores, segments=REGION))[-1]
    for name, means in pd.DataFrame(scores).groupby(REGION).mean().items():
        assert tuple(means) == tuple(map(as_printed, table[name].values()))


def test_a_fitted_comparator_shows_its_report_in_a_notebook():
    comparator = skc.ModelComparator(BAYES, TREE, ttest_method="corrected", random_state=0)
    assert "the gate" not in comparator._repr_mimebundle_()["text/html"]
    assert "the gate" not in comparator._repr_html_()
    bundle = comparator.fit(X, y)._repr_mimebundle_()
    assert bundle["text/html"] == comparator.result_._repr_html_() == comparator._repr_html_()
    with config_context(display="text"):
        assert comparator._repr_mimebundle_() == {"text/plain": str(comparator.result_)}


def test_long_default_names_become_letters_with_a_key():
    a, b = (
        make_pipeline(make_column_transformer((scaler(), columns)), Ridge())
        for scaler, columns in [(StandardScaler, [0, 1, 2]), (MinMaxScaler, [0])]
    )
    result = compare(a, b, X, TARGET)
    assert result.names == ("Ridge (1)", "Ridge (2)")
    assert "Ridge" not in str(result).splitlines()[0]
    for text in words(result), result.methods(), result.to_latex("scores"):
        assert "A is StandardScaler + " in text
        assert "B is MinMaxScaler + " in text
    assert "x" * 60 in str(compare(a, b, X, TARGET, names=("x" * 60, "y"))).splitlines()[0]


def test_a_name_holds_the_model_that_predicts():
    a, b = (
        TransformedTargetRegressor(make_pipeline(scaler(), Ridge()))
        for scaler in (StandardScaler, MinMaxScaler)
    )
    assert "B is MinMaxScaler + TransformedTargetRegressor(Ridge)." in words(
        compare(a, b, X, TARGET)
    )


@pytest.mark.parametrize("limit", range(16, 60))
def test_no_name_is_cut_inside_a_value(limit):
    values = [("(1, 2)", "0.0001"), ("(1, 3)", "0.0001"), ("(1, 3)", "0.0005")]
    names = [f"vect__ngram_range={x}, classifier__alpha={y}, penalty=elasticnet" for x, y in values]
    for name, whole in zip(short_names(names, limit), values, strict=True):
        rest = re.sub(r" \(\d\)$", "", name).replace(whole[0], "").replace(whole[1], "")
        assert not re.search(r"[\d()]", rest), name


def grades_by_topic(rates):
    """Return each system's grades, with `rates` of them right in each topic, and the topics."""
    rng, n_topics = np.random.default_rng(0), len(next(iter(rates.values())))
    topics = np.repeat([f"topic {n}" for n in range(n_topics)], 200)
    return {name: rng.binomial(1, np.repeat(x, 200)) for name, x in rates.items()}, topics


def test_a_leader_that_is_worse_in_a_segment_is_not_recommended(tmp_path):
    rates = {"ours": [0.4, 0.95, 0.95, 0.95], "theirs": [0.7] * 4, "small": [0.5] * 4}
    grades, topics = grades_by_topic(rates)
    board = skc.rank_per_example(grades, segments=topics)
    assert str(board).splitlines()[0] == (
        "The segments disagree: ours is the leader, and both other models are worse (95% "
        "confidence). But theirs is better in the segment 'topic 0'."
    )
    board.save(tmp_path / "board.npz")
    assert str(skc.load(tmp_path / "board.npz")) == str(board)


def board_that_loses_recall_in_the_north(**options):
    """The new model is the more accurate everywhere, but misses most of the north's positives."""
    rng, region = np.random.default_rng(1), np.repeat(["east", "north", "south", "west"], 1000)
    truth = rng.binomial(1, 0.2, 4000)
    old = np.where(rng.random(4000) < 0.7, truth, 1 - truth)
    new = np.where((region == "north") & (rng.random(4000) < 0.65), 0, truth)
    in_north = [recall_score(truth[region == "north"], x[region == "north"]) for x in (new, old)]
    assert 0.3 < in_north[1] - in_north[0] < 0.45
    models, scoring = {"new": new, "old": old}, ["accuracy", "recall"]
    board = skc.rank_predictions(truth, models, scoring=scoring, segments=region, **options)
    return board, in_north


# A single margin belongs to the main metric, and excuses no loss of recall.
@pytest.mark.parametrize("rope", [0, 0.6, {"accuracy": 0, "recall": 0.1}])
def test_a_leader_that_loses_a_segment_on_another_metric_is_not_recommended(rope, tmp_path):
    board, in_north = board_that_loses_recall_in_the_north(rope=rope, accept=["wide_rope"])
    headline = str(board).splitlines()[0]
    assert headline.startswith("The segments disagree: new is the leader on accuracy")
    assert headline.endswith("But old is better on recall in the segment 'north'.")
    assert re.search(rf"north +1,000 +{in_north[0]:.3f} \(.*{in_north[1]:.3f} \(", str(board))
    board.save(tmp_path / "board.npz")
    assert str(skc.load(tmp_path / "board.npz")) == str(board)


@pytest.mark.parametrize("margin", [None, 0.6])
def test_a_leader_is_recommended_if_that_metric_is_only_reported_or_within_its_margin(margin):
    rope = {"accuracy": 0, "recall": margin}
    board, _ = board_that_loses_recall_in_the_north(rope=rope, accept=["wide_rope"])
    assert str(board).startswith("Choose new")


def test_a_leader_is_still_recommended_where_one_of_many_segments_is_unlucky():
    grades = {"ours": np.ones(4000), "theirs": np.ones(4000)}
    grades["ours"][:9] = grades["theirs"][100::10] = 0  # p is 0.004, and there are 40 segments
    board = skc.rank_per_example(grades, segments=np.arange(4000) // 100)
    assert board.segments[0] == ("theirs",)
    assert str(board).startswith("Choose ours")


def test_of_many_segments_a_report_keeps_those_in_which_the_winner_is_behind():
    grades, topics = grades_by_topic({"new": [0.9] * 29 + [0.45], "old": [0.5] * 30})
    result = skc.compare_per_example(grades["new"], grades["old"], segments=topics)
    assert result.segments["topic 29"].ttest.gain < 0
    assert result.a_not_worse
    assert "topic 29" in str(result)
