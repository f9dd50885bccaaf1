"""The first line, the gate and borderline calls, on scores with a known posterior."""

import itertools
import re

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats
from sklearn import config_context
from sklearn.compose import make_column_transformer
from sklearn.dummy import DummyClassifier
from sklearn.feature_selection import SelectKBest
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import get_scorer
from sklearn.model_selection import RepeatedKFold
from sklearn.naive_bayes import GaussianNB
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import sklcompare as skc
from tests.helpers import BAYES, TREE, X, all_tables, as_printed, codes, compare, tables, words, y

# Each repeat has another order, since copies of one would be dropped.
NOISE = np.concatenate([np.roll([-1, -0.5, 0, 0.5, 1], repeat) for repeat in range(5)])
NOISE = 0.01 * NOISE / NOISE.std(ddof=1) / np.sqrt(1 / 25 + 1 / 4)  # a posterior scale of 0.01


def searched(scores, params, **options):
    """Rank {metric: each candidate's fold scores}."""
    columns = {
        f"split{split}_test_{metric}": column
        for metric, rows in scores.items()
        for split, column in enumerate(np.transpose(rows))
    }
    results = columns | {"params": params}
    return skc.compare_search(results, metric=next(iter(scores)), n_folds=5, **options)


def pair(rope, **differences):
    scores = {key: [0.5 + lead + NOISE, np.full(25, 0.5)] for key, lead in differences.items()}
    params = [{"m": "new"}, {"m": "old"}]
    return searched(scores, params, rope=rope, ttest_method="corrected").compare(0, 1)


BOTH = {"auc": 0.05, "gain": 0.05}


@pytest.mark.parametrize(
    ("rope", "auc", "gain", "flags", "opening"),
    [
        (BOTH, 0, 0, (True, True), "Choose either"),
        (BOTH, 0, -0.2, (False, True), "Hold m=new back: it is worse than m=old on gain. Its o"),
        (BOTH, 0, -0.05, (False, True), "Undecided: m=new may be worse than m=old on gain. Its o"),
        (BOTH, 0, 0.2, (True, False), "Choose m=new: it is equivalent to m=old on auc, to within"),
        (BOTH, 0, 0.05, (True, False), "m=new is good enough: it is equivalent to m=old on auc"),
        (BOTH, 0.2, -0.2, (False, False), "Hold m=new back: it is worse than m=old on gain. Its o"),
        ({"gain": 0}, -0.2, 0.2, (False, False), "Hold m=new back: it is worse than m=old on auc"),
        ({"auc": 0.05, "gain": 0}, 0, 0, (False, False), "Undecided: m=new may be worse than"),
        ({"auc": 0.05, "gain": None}, 0.2, -0.2, (True, False), "Choose m=new"),
        ({"auc": 0.05}, 0.2, -0.2, (False, False), "Hold m=new back: it is worse than m=old on g"),
        (0.05, 0.2, -0.2, (False, False), "Hold m=new back: it is worse than m=old on gain"),
    ],
)
def test_the_gate_guards_the_users_metrics(rope, auc, gain, flags, opening):
    result = pair(rope, auc=auc, gain=gain)
    for asked in (result, result.retest(confidence_level=0.96)):
        assert (asked.a_not_worse, asked.b_not_worse) == flags
        assert words(asked).startswith(opening)
    assert f"m=new {'passes' if flags[0] else 'does not pass'} the gate" in words(result)
    closing = [metric for metric, row in all_tables(result)[0].items() if row["passes"] == "no"]
    assert closing == ([] if flags[0] else ["auc" if auc < 0 else "gain"])
    assert not re.search(r"ROPE|rope|_|\w\(", str(result).partition("\n\n")[0])


def test_a_retests_own_dict_guards_nothing_more():
    result = pair(0.05, auc=-0.04, gain=0.2).retest(metric="gain")
    assert result.a_not_worse
    assert not result.retest(rope={"auc": 0.05}).a_not_worse
    assert result.retest(rope={"auc": 0.05}).retest(rope={"auc": None}).a_not_worse
    assert "Note that it is worse on auc." in words(result.retest(rope={"auc": None}))


@given(st.integers(-99, 99), st.sampled_from([0, 0.02, 0.05]), st.sampled_from([0.8, 0.95]))
def test_borderline_is_whether_three_times_the_variance_changes_the_answer(lead, rope, level):
    def run(spread):
        options = {"n_folds": 5, "rope": rope, "confidence_level": level}
        return skc.correlated_ttest(lead / 1000 + spread * NOISE, 0 * NOISE, **options)

    test, wary = run(1), run(np.sqrt(3))
    answers = [(x.verdict, x.a_not_worse, x.b_not_worse) for x in (test, wary)]
    assert test.borderline == (answers[0] != answers[1]) == ("borderline call" in words(test))


def test_every_format_of_a_borderline_call_tells_how_to_confirm_it():
    result = pair(0.0, auc=0.03)
    assert (result.verdict, result.ttest.borderline) == ("a_better", True)
    for text in (str(result), result.to_html(), result.to_markdown()):
        assert text.partition("Next steps in Python")[0].count("borderline call") == 1
        assert "compare_estimators can check it" in " ".join(text.split())
    assert result.to_latex().count("borderline call") == 1
    assert "borderline" not in words(pair(0.0, auc=0.04))
    assert "The gate on gain is a borderline call" in words(pair(BOTH, auc=0.2, gain=-0.02))
    assert "borderline" not in words(pair(BOTH, auc=0.2, gain=0.08))


def board_of(gaps, **options):
    scores = {str(gap): 0.9 - gap + (gap > 0) * NOISE for gap in [0, *gaps]}
    return skc.compare_scores(scores, n_folds=5, ttest_method="corrected", **options)


def test_a_borderline_gate_is_judged_at_the_results_level():
    for level in (0.8, 0.99):
        edge = 0.01 * np.sqrt(3) * stats.t.ppf((1 + level) / 2, 24) - 0.05
        for step, is_borderline in ((-0.001, True), (0.001, False)):
            result = pair(BOTH, auc=0.2, gain=edge + step).retest(confidence_level=level)
            assert ("The gate on gain is a borderline call" in words(result)) == is_borderline


def test_a_borderline_lead():
    edge = 0.01 * np.sqrt(3) * stats.t.isf(0.05 / 4, 24)
    assert "The lead is a borderline call" in words(board_of([0.99 * edge, 0.5]))
    clear = words(board_of([1.01 * edge, 0.5]))
    assert clear.startswith("Choose 0: it is the leader, and both other models are worse (95% conf")
    assert "borderline" not in clear


def test_a_contender_is_not_called_as_good():
    board = board_of([0.001, 0.04, 0.2], rope=0.03)
    shown = [row["standing"] for row in tables(board)[0].values()]
    assert shown == ["leader", "good enough", "undecided", "worse"]
    assert "1 is good enough, 1 is undecided and 1 is worse" in words(board)
    display = skc.LeaderboardDisplay.from_result(board)
    sides = [np.sign(bar.get_xdata() - (0.9 - 0.03)).tolist() for bar in display.bars_]
    assert sides == [[1, 1], [1, 1], [-1, 1], [-1, -1]]
    assert len({(x.get_marker(), x.get_fillstyle()) for x in display.markers_}) == 4
    worst = words(board).split("may trail by up to ")[1].split(". ")[0]
    assert 0.04 + 0.01 * stats.t.ppf(0.975, 24) == as_printed(worst)
    counts = {key: count for key, count in board.to_metrics().items() if key.startswith("n_")}
    assert counts == {
        "n_models": 4,
        "n_contenders": 3,
        "n_not_trailing": 2,
        "n_excluded": 0,
        "n_unsafe": 0,
        "n_withheld": 0,
    }


def test_no_two_rows_of_a_wide_grid_look_alike():
    keys = [f"model__a_rather_long_parameter_{letter}" for letter in "abcdefghi"]
    params = [dict(zip(keys, v, strict=True)) for v in itertools.product([0.5, 2], repeat=9)]
    # The best rows differ only in the parameters of the middle.
    means = [-sum(list(p.values())[n] for n in (0, 1, 7, 8)) for p in params]
    noise = np.random.default_rng(0).normal(0, 0.01, (512, 10))
    board = searched({"score": np.add(noise.T, means).T}, params)
    rows, display = list(tables(board)[0]), skc.LeaderboardDisplay.from_result(board)
    ticks = [text.get_text() for text in display.ax_.get_yticklabels()]
    assert len(set(rows)) == len(set(ticks)) == 20
    for row, label, tick in zip(board.rows, rows, ticks, strict=False):
        assert label.split()[0] == f"[{row.index}]"
        assert label.count("=") == 5
        assert tick.split() == label.split()
        assert label in str(board)
    whole = ", ".join(f"{key}={value}" for key, value in board.leader.params.items())
    assert whole in words(board)
    first, second = list(tables(board.compare(*board.rows[:2]))[0])[:2]
    assert first != second
    assert "..." not in first + second


def test_reasons_for_leaving_out_count_candidates():
    failures = [n for n in range(1, 7) for _ in range(10 - n)]
    scores = [0.8 + NOISE, *(np.where(np.arange(25) < n, np.nan, 0.5) for n in failures)]
    board = searched({"score": scores}, [{"n": n} for n in range(len(scores))])
    assert "on 4 of 25 splits and 9 more." in words(board)


class Ageing(GaussianNB):
    def __init__(self, old="deprecated"):
        super().__init__()
        self.old = old


@pytest.mark.parametrize(
    ("a", "b", "shown"),
    [
        (
            make_pipeline(StandardScaler(), LogisticRegression()),
            make_pipeline(LogisticRegression()),
            ["StandardScaler + LogisticRegression", "LogisticRegression"],
        ),
        (
            LogisticRegression(max_iter=500),
            LogisticRegression(),
            ["LogisticRegression(max_iter=500)", "LogisticRegression(max_iter=100)"],
        ),
        (Ageing(old=2), Ageing(), ["Ageing(old=2)", "Ageing"]),
        (
            make_pipeline(SelectKBest(k=2), BAYES),
            make_pipeline(SelectKBest(k=5), BAYES),
            ["SelectKBest(k=2) + GaussianNB", "SelectKBest(k=5) + GaussianNB"],
        ),
        (
            make_pipeline(make_column_transformer(("passthrough", [0, 1])), BAYES),
            make_pipeline(make_column_transformer(("passthrough", [2]), ("drop", [3])), BAYES),
            [f"ColumnTransformer(columns={x}) + GaussianNB" for x in ([0, 1], [2])],
        ),
        (BAYES, BAYES, ["GaussianNB (1)", "GaussianNB (2)"]),
    ],
)
def test_default_names_show_what_differs(a, b, shown):
    result = compare(a, b)
    assert [name[-3:] for name in result.names] == ["(1)", "(2)"]
    is_long = len(shown[0]) > 40
    assert list(tables(result)[0])[:3:2] == (["A", "B"] if is_long else shown)
    if is_long:
        assert f"A is {shown[0]}. B is {shown[1]}." in words(result)
        shown = [f"{name}: {x}" for name, x in zip(result.names, shown, strict=True)]
    board = skc.compare_estimators([a, b, TREE], X, y, n_repeats=2, random_state=0)
    assert set(tables(board)[0]) == {*shown, "DecisionTreeClassifier"}
    assert list(tables(compare(a, b, names=("x", "y")))[0])[:3:2] == ["x", "y"]


def test_the_segment_of_missing_values_is_not_the_one_named_none():
    segments, new = ["None"] * 200 + [None] * 20, [1] * 200 + [0] * 20
    result = skc.compare_per_example(new, [1, 0] * 100 + [1] * 20, segments=segments)
    assert words(result).startswith("Hold A back: it is worse than B in the segment of missing")
    assert [part["n_rows"] for part in result.to_dict()["segments"].values()] == [200, 20]


def test_methods_name_the_columns_of_a_feature_set():
    subset = make_pipeline(make_column_transformer((StandardScaler(), [0, 4])), TREE)
    expected = "ColumnTransformer with columns=[0, 4] (built on StandardScaler), then"
    assert expected in compare(BAYES, subset).methods()


@pytest.mark.parametrize(
    ("options", "way"),
    [
        ({"n_repeats": 1}, "; a new run with the default ttest_method='auto' checks it"),
        (
            {"cv": RepeatedKFold(n_repeats=2)},
            "; a new run with the default ttest_method='auto' checks it",
        ),
        ({"cv": 2, "n_repeats": 5}, "; the check needs 3 folds or more"),
    ],
)
def test_the_way_to_confirm_names_what_else_it_takes(options, way):
    result = compare(ttest_method="corrected", **options)
    close_call = result.retest(rope=1.1 * max(-result.ttest.low, result.ttest.high))
    assert way in words(close_call)


def test_a_model_that_blew_up_is_named_and_costs_no_other_row_its_digits():
    scores = {"a": 0.7 + NOISE, "b": 0.69 - NOISE, "wild": -(10.0 ** np.arange(25))}
    board = skc.compare_scores(scores, n_folds=5)
    assert [x.message[:25] for x in board.diagnostics] == ["The scores of wild trail "]
    assert tables(board)[0]["b"]["score"].startswith("0.690 ")
    for pair in (("a", "wild"), ("wild", "a")):
        assert "erratic_scores" in codes(board.compare(*pair))
    losses = {name: -values for name, values in scores.items()}
    assert codes(skc.compare_scores(losses, n_folds=5, greater_is_better=False)) == codes(board)
    assert not codes(skc.compare_scores(scores | {"wild": -50 + 30 * NOISE}, n_folds=5))


def test_weighted_scores_say_so():
    weights = {"sample_weight": np.arange(len(y)) % 3 + 1}
    with config_context(enable_metadata_routing=True):
        scoring = {"hits": get_scorer("accuracy").set_score_request(sample_weight=True)}
        models = [LogisticRegression(C=C).set_fit_request(sample_weight=False) for C in (1, 0.01)]
        result = compare(*models, scoring=scoring, params=weights)
        board = skc.compare_estimators(models, X, y, scoring=scoring, params=weights)
    assert words(result).count("weighted by sample_weight") == 2
    assert "weighted by sample_weight in hits" in words(board)
    assert words(compare(params=weights)).count("weighted by sample_weight") == 2
    for_fits = {f"estimator_{side}__sample_weight": weights["sample_weight"] for side in "ab"}
    assert "weighted" not in words(compare(params=for_fits))


@pytest.mark.parametrize(("share", "is_borderline"), [(0.99, True), (1.01, False)])
def test_a_borderline_lead_follows_a_losss_direction(share, is_borderline):
    gap = share * 0.01 * np.sqrt(3) * stats.t.isf(0.05 / 2, 24)
    losses = {"low": np.full(25, 0.1), "high": 0.1 + gap + NOISE}
    board = skc.compare_scores(losses, n_folds=5, greater_is_better=False, ttest_method="corrected")
    assert ("The lead is a borderline call" in words(board)) == is_borderline


def test_a_leaderboards_retest_warns_of_what_is_newly_unsafe():
    with pytest.warns(skc.ComparisonWarning, match="low_confidence"):
        board_of([0.1]).retest(confidence_level=0.05)


def test_an_unsafe_board_that_also_has_a_note_advises_no_choice():
    with pytest.warns(skc.ComparisonWarning):
        board = skc.compare_estimators(
            [BAYES, DummyClassifier()], np.r_[X, X], np.r_[y, y], n_repeats=1, random_state=0
        )
    assert [found.unsafe for found in board.diagnostics] == [True, False]
    assert "Choose" not in words(board)
