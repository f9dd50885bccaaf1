"""Every cell, caption and sentence answers to the result's own numbers."""

import dataclasses

import numpy as np
import pytest
from sklearn.dummy import DummyClassifier
from sklearn.neighbors import KNeighborsClassifier

import sklcompare as skc
from tests.helpers import BAYES, TREE, X3, as_printed, compare, tables, words, y3

RNG = np.random.default_rng(0)
SCORES = {
    name: RNG.normal(mean, 0.01, 15)
    for name, mean in {"cat": 0.7, "ant": 0.8, "dog": 0.77, "bee": 0.798}.items()
}


def caption(table, start):
    (found,) = [row for name, row in table.items() if name.startswith(start)]
    return found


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
    for metric, test in result.ttests.items():
        expected = {
            "difference": test.mean_difference,
            "P(new better": test.prob_a_better,
            "P(old better": test.prob_b_better,
            "p-value (less)": test.pvalue,
        }
        for start, value in expected.items():
            assert value == as_printed(caption(table, start)[metric]), start
        for name, mean in zip(test.names, (test.mean_a, test.mean_b), strict=True):
            assert mean == as_printed(table[name][metric].split()[0])
        ends = table["80% interval"][metric].split(" to ")
        assert test.interval(0.8) == tuple(map(as_printed, ends))
        if test.rope:
            assert test.rope == as_printed(table["ROPE"][metric])
            assert test.prob_equivalent == as_printed(table["P(equivalent)"][metric])
        named = {"a_better": "new better", "b_better": "old better"}
        assert table["verdict"][metric] == named.get(test.verdict, test.verdict)
    assert len({test.verdict for test in result.ttests.values()}) == 3
    assert "Differences are new minus old" in words(result)


def test_the_table_of_labels(result):
    table, test = tables(result)[1], result.fscore_test
    rows = {str(label): row for label, row in test.per_label.items()}
    rows["weighted average"] = test.overall
    assert list(table) == list(rows)
    for label, row in rows.items():
        printed = [table[label][key] for key in ("new", "old", "difference", "p", "adjusted p")]
        assert dataclasses.astuple(row)[:5] == tuple(map(as_printed, printed))
        assert table[label]["method"].startswith(row.method)
    assert "Per-label F2" in words(result)
    assert "Permutation test (less)" in words(result)


def test_the_methods_follow_the_options(result):
    text = result.methods()
    for fact in (
        "central 80% interval",
        "one-sided, for new scoring lower",
        "ratio of 0.25",
        "f1_macro was 0.3",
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
    assert [row["fit time"] for row in tables(board)[0].values()] == ["2 s", "1 s", "3 s"]
    assert "Mean fit time: c 3 s, a 1 s." in words(board.compare("c", "a"))


@pytest.mark.parametrize("greater_is_better", [True, False])
def test_the_table_of_a_board(greater_is_better):
    scores = {name: values if greater_is_better else 1 - values for name, values in SCORES.items()}
    board = skc.compare_scores(
        scores, n_folds=5, rope=0.002, confidence_level=0.9, greater_is_better=greater_is_better
    )
    (table,) = tables(board)
    assert list(table) == [row.name for row in board.rows]
    assert [row["contender"] for row in table.values()] == ["leader", "yes", "no", "no"]
    assert [row.contender for row in board.rows] == [True, True, False, False]
    for row in board.rows[1:]:
        cells = table[row.name]
        assert scores[row.name].mean() == as_printed(cells["score"].split()[0])
        assert abs(row.mean_score - board.leader.mean_score) == as_printed(cells["behind by"])
        assert row.adjusted_pvalue == as_printed(cells["adjusted p"])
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
    for text, name in zip((left, right), "BA" if greater_is_better else "AB", strict=True):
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
