"""Every cell, caption and sentence answers to the result's own numbers."""

import dataclasses
import re

import numpy as np
import pytest
from sklearn.dummy import DummyClassifier, DummyRegressor
from sklearn.linear_model import Ridge
from sklearn.neighbors import KNeighborsClassifier

import sklcompare as skc
from sklcompare._cv.leaderboard import rank_fits
from tests.helpers import BAYES, GROUPS, TARGET, TREE, X3, as_printed, compare, tables, words, y3

RNG = np.random.default_rng(0)
SCORES = {
    name: RNG.normal(mean, 0.01, 15)
    for name, mean in {"cat": 0.7, "ant": 0.8, "dog": 0.77, "bee": 0.798}.items()
}


@pytest.fixture(scope="module")
def result():
    return compare(
        BAYES,
        TREE,
        X3,
        y3,
        names=("new", "old"),
        scoring=["accuracy", "f1_macro", "roc_auc_ovr"],
        rope={"accuracy": 0.03, "f1_macro": 0.3},
        confidence_level=0.8,
        alternative="less",
        fscore_beta=2,
        fscore_average="weighted",
        n_resamples=499,
    )


def test_the_table_of_metrics(result):
    table = tables(result)[0]
    titles = "accuracy", "macro F1", "one-vs-rest ROC AUC"
    for metric, (key, test) in zip(titles, result.ttests.items(), strict=True):
        assert test.pvalue == as_printed(table["p vs 0"][metric])
        assert test.mean_difference == as_printed(table["difference"][metric])
        for name, mean in zip(test.names, (test.mean_a, test.mean_b), strict=True):
            printed_mean, _, deviation = table[name][metric].split()
            assert mean == as_printed(printed_mean)
            scores = result.record.scores[key][test.names.index(name)]
            assert scores.std(ddof=1) == as_printed(deviation)
        ends = table["80% interval"][metric].split(" to ")
        assert test.interval(0.8) == tuple(map(as_printed, ends))
        otherwise = "good enough" if test.a_not_worse else "undecided"
        named = {"a_better": "better", "b_better": "worse", "inconclusive": otherwise}
        assert table["answer"][metric] == named.get(test.verdict, test.verdict)
    assert len({test.verdict for test in result.ttests.values()}) == 3
    assert "Differences are new minus old" in words(result)
    posterior = re.search(
        r"\(one-sided, for new worse\)\. On accuracy, the probability that new is better by more "
        r"than 0.03 is (\S+); for old it is (\S+), and for equivalence (\S+)\.",
        words(result),
    )
    test = result.ttest
    expected = test.prob_a_better, test.prob_b_better, test.prob_equivalent
    assert expected == tuple(map(as_printed, posterior.groups()))


def test_the_table_of_labels(result):
    table, test = tables(result)[1], result.fscore_test
    rows = {str(label): row for label, row in test.per_label.items()}
    rows["weighted average"] = test.overall
    assert list(table) == list(rows)
    for label, row in rows.items():
        headings = "new", "old", "difference", "p vs 0", "adjusted p vs 0"
        printed = [table[label][key] for key in headings]
        assert dataclasses.astuple(row)[:5] == tuple(map(as_printed, printed))
        assert table[label]["method"].startswith(row.method)
    assert [int(table[label]["rows"]) for label in "012"] == np.bincount(y3).tolist()
    assert "Unlike one-vs-rest ROC AUC, it uses the predicted labels" in words(result)
    assert "Per-label F2" in words(result)
    assert "Permutation test (less)" in words(result)


def test_the_methods_follow_the_options(result):
    text = result.methods()
    for fact in (
        "central 80% interval",
        "one-sided, for new scoring lower",
        "ratio of 0.25",
        "macro F1 was 0.3",
        "F2 of 3 labels, with its weighted average",
        "499 random swaps",
        "swaps rows",
    ):
        assert fact in text


def test_fit_times_belong_to_their_models():
    models = {"a": BAYES, "b": KNeighborsClassifier(), "c": DummyClassifier()}
    board = skc.compare_estimators(models, X3, y3, n_repeats=2, random_state=0)
    board.record.fit_times[:] = [[1], [2], [3]]
    assert [row.name for row in board.rows] == ["b", "a", "c"]
    board = rank_fits(board.evidence, board.options)
    assert [row.fit_time for row in board.rows] == [2, 1, 3]
    assert [row["fit time"] for row in tables(board)[0].values()] == ["2 s", "1 s", "3 s"]
    assert "Mean fit time: c 3 s, a 1 s." in words(board.compare("c", "a"))


@pytest.mark.parametrize("greater_is_better", [True, False])
def test_the_table_of_a_board(greater_is_better):
    scores = {name: values if greater_is_better else 1 - values for name, values in SCORES.items()}
    options = {"rope": 0.002, "confidence_level": 0.9, "greater_is_better": greater_is_better}
    board = skc.compare_scores(scores, n_folds=5, ttest_method="corrected", **options)
    (table,) = tables(board)
    assert list(table) == [row.name for row in board.rows]
    assert [row["standing"] for row in table.values()] == ["leader", "undecided", "worse", "worse"]
    assert [row.contender for row in board.rows] == [True, True, False, False]
    for row in board.rows[1:]:
        cells = table[row.name]
        assert scores[row.name].mean() == as_printed(cells["score"].split()[0])
        assert abs(row.mean_score - board.leader.mean_score) == as_printed(cells["behind by"])
        assert row.adjusted_pvalue == as_printed(cells["adjusted p vs margin"])
        assert max(map(abs, row.ttest.interval(0.9))) == as_printed(cells["at worst"])
        assert scores[row.name].std(ddof=1) == as_printed(cells["score"].split()[2])
    assert words(board).startswith(f"Prefer {board.leader.name} for now")
    assert "90% confidence" in words(board)
    assert "3 repeats of 5 folds" in words(board)
    assert ("Lower is better" in words(board)) != greater_is_better
    assert "2 x 3" in board.methods()
    assert "under 0.1" in board.methods()
    frame = board.to_frame()
    assert frame["adjusted_pvalue"].tolist() == [row.adjusted_pvalue for row in board.rows]


@pytest.mark.parametrize("greater_is_better", [True, False])
def test_the_plots_follow_the_direction(greater_is_better):
    options = {"n_folds": 5, "rope": 0.002, "greater_is_better": greater_is_better}
    test = skc.correlated_ttest(SCORES["ant"], SCORES["bee"], **options)
    legend = skc.PosteriorDisplay.from_result(test).ax_.get_legend().texts
    left, _, right = (text.get_text() for text in legend[:3])
    for text, name in zip((left, right), "BA", strict=True):
        assert text.startswith(f"{name} better")
        chance = test.prob_a_better if name == "A" else test.prob_b_better
        assert chance == as_printed(text.split()[-1])
    lines = skc.RopeDisplay.from_result(test).ax_.lines[:3]
    at_rope = [np.interp(test.rope, *line.get_data()) for line in lines]
    expected = test.prob_a_better, test.prob_equivalent, test.prob_b_better
    assert at_rope == pytest.approx(expected, abs=1e-3)


@pytest.mark.parametrize(
    ("alternative", "claim"),
    [("greater", "A has a higher recall"), ("less", "A has a lower recall")],
)
def test_the_fscore_printout_states_its_alternative(alternative, claim):
    rows = [1, 1, 0], [1, 1, 0], [0, 0, 0]
    assert claim in words(skc.fscore_permutation_test(*rows, beta=np.inf, alternative=alternative))


def test_of_many_labels_the_clearest_are_shown():
    truth = np.arange(25).repeat(12)
    missed = np.where((truth >= 22) & (np.arange(300) % 12 > 0), 0, truth)
    test = skc.fscore_permutation_test(truth, truth, missed, average=None)
    display = skc.FScoreDisplay.from_result(test)
    labels = [int(text.get_text()) for text in display.ax_.get_yticklabels()]
    assert (len(labels), labels[:4]) == (20, [0, 22, 23, 24])
    beside = [text.get_text() for text in display.ax_.child_axes[0].get_yticklabels()]
    assert [test.adjusted_pvalues[label] for label in labels] == list(map(as_printed, beside))


@pytest.mark.parametrize("display", [skc.FoldScoresDisplay, skc.FScoreDisplay])
def test_a_legend_gives_each_model_its_own_marker(result, display):
    drawn = display.from_result(result)
    legend = drawn.ax_.get_legend()
    assert [text.get_text() for text in legend.texts] == ["new", "old"]
    assert [x.get_marker() for x in legend.legend_handles] == [x.get_marker() for x in drawn.lines_]


@pytest.mark.parametrize(
    ("scoring", "title"),
    [("neg_root_mean_squared_error", "RMSE"), ({"err": "neg_root_mean_squared_error"}, "err")],
)
def test_a_negated_loss_reads_as_the_loss(scoring, title):
    options = {"scoring": scoring, "rope": 0.02, "relative_rope": True, "alternative": "greater"}
    result = compare(Ridge(), DummyRegressor(), y=TARGET, names=("ridge", "mean"), **options)
    test, column = result.ttest, {key: row[title] for key, row in tables(result)[0].items()}
    assert test.mean_b < test.mean_a < 0
    assert -test.mean_a == as_printed(column["ridge"].split()[0])
    assert -test.mean_difference == as_printed(column["difference"])
    assert (-test.high, -test.low) == tuple(map(as_printed, column["95% interval"].split(" to ")))
    assert "(one-sided, for ridge better)" in words(result)
    assert test.pvalue == as_printed(column["p vs 0"])
    assert test.rope == as_printed(re.search(r"at most 2% \((.*?)\) worse", words(result))[1])
    assert words(result).startswith(f"Choose ridge: it is better than mean on {title} by more")
    assert "Lower is better" in words(result)
    assert "for ridge scoring lower" in result.methods()
    posterior = skc.PosteriorDisplay.from_result(result)
    assert tuple(posterior.interval_.get_xdata()) == (-test.high, -test.low)
    assert posterior.ax_.get_legend().texts[2].get_text().startswith("ridge better by over 2% (")
    drawn = skc.FoldScoresDisplay.from_result(result).lines_[0].get_ydata()
    np.testing.assert_array_equal(drawn, -result.record.scores[result.metric][0])


def test_the_report_gives_the_sizes_and_how_groups_swap():
    result = compare(groups=GROUPS)
    assert "over 2 repeats of 5 folds, on 120 rows in 60 groups" in words(result)
    assert "swaps whole groups, where that of Yeh (2000) swaps rows" in result.methods()
