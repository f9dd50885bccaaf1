"""Results as input, and the reports and files against the result's numbers."""

import itertools
import json
import re
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from pytest import approx
from sklearn.datasets import make_regression
from sklearn.linear_model import Ridge
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from calibration.datasets import normal, run_scenario
from sklcompare import (
    ComparisonWarning,
    CriticalDifferenceDisplay,
    compare_datasets,
    compare_estimators,
    compare_predictions,
    compare_scores,
    load,
    rank_predictions,
)

from ..helpers import as_printed, codes, tables, words

LONG_NAMES = ["HistGradientBoostingClassifier", "SVC(kernel='rbf', C=10)", "$k$-NN", "W" * 60]


def headline(result):
    return str(result).partition("\n")[0]


def folds_around(table):
    rng = np.random.default_rng(0)
    return {
        dataset: pd.DataFrame(rng.normal(row, 0.02, (10, len(row))), columns=table.columns)
        for dataset, row in table.iterrows()
    }


def boards(table, **options):
    return {key: compare_scores(x, n_folds=10, **options) for key, x in folds_around(table).items()}


def many_models(n_models, n_datasets=40):
    rng = np.random.default_rng(n_models)
    spreads = rng.uniform(0.01, 0.04, n_models)
    scores = rng.normal(np.linspace(0.75, 0.7, n_models), spreads, (n_datasets, n_models))
    names = [f"{LONG_NAMES[model % 4]} {model}" for model in range(n_models)]
    return compare_datasets(pd.DataFrame(scores, columns=names))


@pytest.mark.parametrize("greater", [True, False])
def test_results_bring_their_means_deviations_and_direction(table, greater):
    folds, results = folds_around(table), boards(table, greater_is_better=greater)
    means = pd.DataFrame({key: scores.mean() for key, scores in folds.items()}).T
    result = compare_datasets(results)
    np.testing.assert_allclose(result.to_frame(), means)
    assert (result.rows[-1 if greater else 0].name, result.names) == ("poor", tuple(table))
    for dataset, cells in tables(result)[2].items():
        for name, cell in cells.items():
            mean, deviation = map(as_printed, cell.split(" ± "))
            assert (folds[dataset][name].mean(), folds[dataset][name].std()) == (mean, deviation)

    pairs = {key: board.compare("best", "poor") for key, board in results.items()}
    pairs["task a"] = means.loc["task a", ["poor", "best"]].to_dict()
    assert compare_datasets(pairs).compare("best", "poor").wins == (12 if greater else 0)
    with pytest.raises(ValueError, match="would reverse these results"):
        compare_datasets(results, greater_is_better=not greater)


def test_held_out_comparisons():
    rng, results, expected = np.random.default_rng(0), {}, []
    for dataset in range(7):
        y = rng.integers(2, size=200)
        a, b = (np.where(rng.random(200) < error, 1 - y, y) for error in (0.1, 0.3))
        results[dataset] = compare_predictions(y, a, b, names=("new", "old"))
        expected.append([np.mean(a == y), np.mean(b == y)])
    result = compare_datasets(results)
    np.testing.assert_allclose(result.scores, expected)
    assert headline(result).startswith("Choose new: it is the leader on accuracy")
    assert "±" not in result.to_html()


def test_results_must_be_alike(table):
    results, other = boards(table), folds_around(table)["task a"]
    losses = compare_scores(other, n_folds=10, greater_is_better=False)
    with pytest.raises(ValueError, match=r"one metric.*lower is better\) on 'odd'"):
        compare_datasets(results | {"odd": losses})
    fewer = results | {"odd": compare_scores(other[["best", "poor"]], n_folds=10)}
    with pytest.raises(ValueError, match="'odd' lacks 'close'"):
        compare_datasets(fewer)
    assert np.isnan(compare_datasets(fewer, missing="worst").scores[-1, 2])


def test_warnings_about_the_scores_are_passed_on(table):
    def doubted(n_datasets, code):
        results = boards(table)
        for key in table.index[:n_datasets]:
            decision = replace(results[key].decision, withheld=(code,))
            results[key] = replace(results[key], decision=decision)
        return compare_datasets(results)

    with pytest.warns(ComparisonWarning, match=r"of 6 data sets.*\[reversed_scorer\]"):
        assert headline(doubted(6, "reversed_scorer")).startswith("No verdict")
    assert codes(doubted(5, "reversed_scorer")) == ["reversed_scorer"]
    assert codes(doubted(12, "few_groups")) == []


def test_a_negated_loss_reads_as_the_loss(tmp_path):
    models = [make_pipeline(StandardScaler(), Ridge(30)), Ridge(0.1)]
    options = {"cv": 3, "n_repeats": 1, "random_state": 0}
    data = {seed: make_regression(40, 3, noise=5, random_state=seed) for seed in range(6)}
    results = {
        seed: compare_estimators(models, X, y, scoring="neg_mean_absolute_error", **options)
        for seed, (X, y) in data.items()
    }
    result = compare_datasets(results, relative=True)
    ranks, against, _ = tables(result)
    assert (result.metric, result.leader.name) == ("neg_mean_absolute_error", result.names[1])
    assert [row.mean_score for row in result.rows] == [
        as_printed(f"-{cells['mean MAE']}") for cells in ranks.values()
    ]
    (cells,) = against.values()
    assert np.expm1(result.compare(*result.rows).difference) == as_printed(cells["lead"])
    assert "A lower MAE counts as better" in result.to_markdown()
    assert list(ranks) == list(tables(results[0])[0])  # under the names that the boards show

    other = compare_estimators(models, *data[0], scoring="r2", **options)
    with pytest.raises(ValueError, match=r"one metric.*'r2'"):
        compare_datasets(results | {"odd": other})
    result.save(tmp_path / "benchmark.npz")
    assert str(load(tmp_path / "benchmark.npz")) == str(result)


@pytest.mark.parametrize("greater", [True, False])
def test_the_tables_hold_the_results_numbers(table, greater):
    sign = 1 if greater else -1
    result = compare_datasets(
        sign * table, rope=0.02, greater_is_better=greater, confidence_level=0.9
    )
    ranks, against, scores = tables(result)
    assert [(name, cells["standing"]) for name, cells in ranks.items()] == [
        ("best", "leader"), ("close", "good enough"), ("poor", "worse"),
    ]  # fmt: skip
    for row in result.rows:
        assert row.mean_rank == as_printed(ranks[row.name]["mean rank"])
        assert sign * table[row.name].mean() == as_printed(ranks[row.name]["mean score"])
    for row in result.rows[1:]:
        test, cells = result.compare("best", row), against[row.name]
        counts = [int(cells[key]) for key in ("wins", "ties", "losses")]
        assert counts == [sum(np.sign(table.best - table[row.name]) == s) for s in (1, 0, -1)]
        assert sign * test.difference == as_printed(cells["lead"])
        assert max(sign * test.low, sign * test.high) == as_printed(cells["at most"])
        assert row.adjusted_pvalue == as_printed(cells["adjusted p vs margin"])
        (printed,) = re.findall(r"minus \w+ +(.*)", str(test))
        numbers = test.wins, test.ties, test.losses, test.difference, test.low, test.high
        assert [*numbers, test.pvalue, test.adjusted_pvalue] == [
            as_printed(cell) for cell in printed.replace(" to ", " ").split()
        ]
    pd.testing.assert_frame_equal(
        pd.DataFrame(scores).T.astype(float)[list(table)], sign * table, check_names=False
    )
    bold = map(float, re.findall(r"\*\*(-?[\d.]+)\*\*", result.to_markdown()))
    best = [x for _, row in table.iterrows() for x in row if x == row.max()]
    assert list(bold) == [sign * score for score in best]
    assert f"statistic {result.friedman.statistic:.2f}" in result.to_markdown()


@pytest.mark.parametrize(
    ("models", "options", "expected"),
    [
        (["poor", "best"], {}, "poor is worse (95% confidence)."),
        (["poor", "best"], {"greater_is_better": False}, "Choose poor: it is the leader"),
        (["poor", "best"], {"rope": 0.02, "relative": True}, "poor is worse by more than 2%"),
        (["poor", "best", "close"], {}, "Prefer best for now: it is the leader"),
        (["poor", "best", "close"], {"rope": 0.02}, "Choose best, or one that is good enough"),
    ],
)
def test_the_headline(table, models, options, expected):
    result = compare_datasets(table[models], **options)
    assert expected in headline(result)
    assert "typical data set" in result.to_markdown()


@pytest.mark.parametrize(
    ("a", "b", "rope", "expected"),
    [
        ("poor", "best", 0, "Choose best: it is better than poor"),
        ("best", "close", 0, "Add data sets: these cannot tell whether best or close"),
        ("best", "close", 0.02, "Choose either: best and close are equivalent, to within 0.02"),
        ("close", "best", 0.007, "Prefer best: it is at most 0.0050 worse than close"),
        ("poor", "best", 0.065, "Prefer best: it is better than poor, though perhaps by less than"),
    ],
)
def test_a_pair_in_words(table, a, b, rope, expected):
    for sign in (1, -1):
        test = compare_datasets(sign * table, rope=rope, greater_is_better=sign > 0).compare(a, b)
        assert headline(test).startswith(expected)
        assert expected in test._repr_html_()


def test_the_diagram_and_its_note_follow_the_level(table):
    # Twelve wins of twelve give p = 2 / 2**12, and Holm triples it.
    for level, groups in [(0.99, [("best", "close")]), (0.9995, [("best", "close", "poor")])]:
        result = compare_datasets(table, confidence_level=level)
        assert CriticalDifferenceDisplay.from_result(result).groups_ == groups
        assert "not the same as the contenders" not in words(result)
    assert "not the same as the contenders" in words(compare_datasets(table, rope=0.1))


def test_contenders_are_called_safe_only_if_shown_not_to_trail(table):
    assert "may trail by up to" in words(compare_datasets(table, rope=0.007))
    assert "may trail by up to" not in words(compare_datasets(table, rope=0.02))


def test_methods_say_what_was_done(table):
    plain = compare_datasets(table).methods()
    assert "on 12 data sets by their scores (higher is better)" in plain
    assert "exact p-values, adjusted over all 3 pairs" in plain
    assert "multiplied it by 2 x 2 to allow for that choice" in plain
    assert "unless the product is under 0.05" in plain
    assert not re.search("margin|missing|ratio", plain)
    gappy = table[["best", "poor"]].replace(0.72, np.nan)
    options = {"rope": 0.05, "relative": True, "greater_is_better": False, "confidence_level": 0.9}
    other = compare_datasets(gappy, missing="worst", **options).methods()
    for phrase in ("lower is", "1 missing score", "log ratios", "2017) of 5%", "90%", "under 0.1"):
        assert phrase in other
    assert not re.search("Friedman|Holm", other)
    dropped = compare_datasets(gappy, missing="drop")
    assert "left out 1 data set" in dropped.methods()


def test_long_reports_are_cut_but_not_in_latex_or_the_frame():
    result = many_models(33, 60)
    ranks, _, *scores = tables(result)
    assert (len(ranks), sum(len(part["0"]) for part in scores), len(scores[0])) == (30, 30, 20)
    assert "best 30 of 33 models" in result.to_markdown()
    last_rows = re.findall(r"\n59 & .*", result.to_latex())
    assert sum(row.count("&") for row in last_rows) == 30
    assert result.to_frame().shape == (60, 33)
    assert (result.to_latex() + result.to_markdown() + str(result)).isascii()


def test_data_for_programs(table):
    result = compare_datasets(table.replace(0.72, np.nan), missing="worst", rope=0.01)
    found = json.loads(json.dumps(result.to_dict(), allow_nan=False))
    assert found["rows"] == [vars(row) for row in result.rows]
    assert (found["scores"][1], found["rope"], found["n_datasets"]) == (
        [0.667, None, 0.74],
        0.01,
        12,
    )
    metrics = result.to_metrics()
    assert metrics["model_poor_mean_rank"] == result.rows[-1].mean_rank
    assert metrics["friedman_pvalue"] == result.friedman.pvalue
    assert metrics["model_poor_adjusted_pvalue"] == result.rows[-1].adjusted_pvalue
    assert "model_best_mean_score" not in metrics
    assert compare_datasets(result.to_frame(), missing="worst", rope=0.01) == result


def test_saving(table, tmp_path):
    scores = table.astype("float32").replace(np.float32(0.72), np.nan)
    scores.index = [(letter, n) for letter in "abc" for n in range(4)]
    options = {"rope": 0.03, "relative": True, "greater_is_better": False, "confidence_level": 0.9}
    result = compare_datasets(scores, missing="worst", **options)
    result.save(tmp_path / "benchmark.npz")
    loaded = load(tmp_path / "benchmark.npz")
    assert (loaded, loaded.to_dict(), loaded.to_html()) == (
        result,
        result.to_dict(),
        result.to_html(),
    )
    assert loaded.against("best") == result.against("best")
    assert not loaded.scores.flags.writeable
    assert not result.scores.flags.writeable
    scores.iloc[0, 0] = 5
    assert result.scores[0, 0] == approx(0.86)


def test_unknown_models(table):
    result = compare_datasets(table)
    with pytest.raises(ValueError, match=r"'bets'.*'poor', 'best' and 'close'"):
        result.against("bets")
    with pytest.raises(ValueError, match="two different"):
        result.compare("best", result.leader)
    with pytest.raises(TypeError, match="a Benchmark"):
        CriticalDifferenceDisplay.from_result(table)
    with pytest.raises(ValueError, match="test must be"):
        CriticalDifferenceDisplay.from_result(result, test="holm")


@pytest.mark.parametrize(
    ("n_models", "test"), [(2, "wilcoxon"), (5, "nemenyi"), (12, "wilcoxon"), (30, "wilcoxon")]
)
def test_the_diagram_fits_a_column_and_draws_what_it_lists(n_models, test):
    result = many_models(n_models)
    display = CriticalDifferenceDisplay.from_result(result, test=test, lw=2)
    figure = display.figure_
    figure.draw_without_rendering()
    boxes = [text.get_window_extent() for text in display.ax_.texts]
    assert figure.get_figwidth() <= 3.5
    assert all(figure.bbox.contains(*box.min) and figure.bbox.contains(*box.max) for box in boxes)
    assert not any(a.overlaps(b) for a, b in itertools.combinations(boxes, 2))

    places = {}
    for row, line, text in zip(result.rows, display.lines_, display.texts_, strict=True):
        assert line.get_xdata()[0] == approx(row.mean_rank)
        assert text.get_text().replace("\n", " ").endswith(f"{row.name[-1]} ({row.mean_rank:.2f})")
        places[row.name] = line.get_xdata()[2]
    for group, bar in zip(display.groups_, display.bars_, strict=True):
        start, stop = bar.get_xdata()
        assert tuple(name for name, x in places.items() if start <= x <= stop) == group
        assert bar.get_linewidth() == 2
    ends = [(line.get_xdata()[0], x) for line in display.dashes_ for x in line.get_xdata()[1:]]
    assert ends == [(places[a], places[b]) for a, b in display.links_]
    if test == "nemenyi":
        for a, b in itertools.combinations(result.rows, 2):
            is_joined = any({a.name, b.name} <= set(group) for group in display.groups_)
            assert is_joined == (b.mean_rank - a.mean_rank <= result.critical_difference)
        assert f"CD = {result.critical_difference:.2f}" in [x.get_text() for x in display.ax_.texts]


def test_a_small_calibration_study():
    rates = run_scenario("quick", normal, 10, 2, n_tables=90)
    assert rates["any_difference"][0] <= 8
    assert rates["best_kept"][0] >= 84
    assert rates["power"][0] > 0


def test_the_report_warns_how_far_a_contender_may_trail(table):
    result = compare_datasets(
        table.assign(erratic=table.best + np.resize([0.05, -0.06, -0.01], 12))
    )
    ends = [result.compare(result.leader, row).high for row in result.contenders[1:]]
    assert len(set(ends)) == 2
    assert max(ends) == as_printed(re.search(r"trail by up to ([\d.]*\d)", result.to_markdown())[1])


def test_the_report_says_when_the_diagram_and_the_contenders_differ(table):
    for rope, expected in [(0, False), (0.07, True)]:
        report = compare_datasets(table, rope=rope).to_markdown()
        assert ("not the same as the contenders" in report) == expected


def test_a_pair_shows_a_negated_loss_as_the_loss():
    def result(seed):
        truth, errors = np.random.default_rng(seed).normal(size=(2, 40))
        predictions = truth + errors, truth + 3 * errors
        return compare_predictions(truth, *predictions, scoring="neg_mean_absolute_error")

    benchmark = compare_datasets({seed: result(seed) for seed in range(8)})
    for test in (benchmark.compare("A", "B"), benchmark.against("A")["B"]):
        printed = re.search(r"A minus B +8 +0 +0 +(\S+) +(\S+) to (\S+)", str(test)).groups()
        assert (-test.difference, -test.high, -test.low) == tuple(map(as_printed, printed))
        assert test.verdict == "a_better"
        assert "Lower MAE is better" in str(test)


@pytest.mark.parametrize(("rope", "standing"), [(0, "undecided"), (0.02, "good enough")])
def test_the_headline_and_the_table_give_one_answer(table, rope, standing):
    result = compare_datasets(table.assign(erratic=table.best + [0.1, -0.11] * 6), rope=rope)
    opening = " ".join(str(result).partition("\n\n")[0].split())
    assert tables(result)[0]["close"]["standing"] == standing
    assert re.search(rf"close [^.]*{standing}", opening)
    assert not re.search(r"ROPE|_|\w\(", opening)


def test_a_win_among_ties_says_what_it_is_made_of():
    result = compare_datasets(pd.DataFrame({"a": [0.9] * 20 + [0.8] * 80, "b": 0.8}))
    for shown in (result, result.compare("a", "b")):
        assert "a has 20 wins, 80 ties and no loss" in " ".join(str(shown).split())


def test_against_prints_as_a_table(table):
    tests = compare_datasets(table).against("poor")
    assert isinstance(tests, dict)
    for name, test in tests.items():
        (line,) = re.findall(rf"\n  {name} +(.*) worse", str(tests))
        numbers = test.wins, test.ties, test.losses, test.difference, test.low, test.high
        printed = line.replace(" to ", " ").split()
        assert [*numbers, test.adjusted_pvalue] == list(map(as_printed, printed))
    assert "<table" in tests._repr_html_()


@pytest.mark.parametrize(
    ("part", "n_rows", "cell"),
    [("scores", 12, r"\textbf{0.910}"), ("ranks", 3, "leader"), ("pairs", 3, "close minus poor")],
)
def test_one_table_alone_for_a_paper(table, part, n_rows, cell):
    latex = compare_datasets(table).to_latex(part, label="tab:x")
    assert re.fullmatch(r"(?s)\\begin\{table\}.*\\end\{table\}\n", latex)
    assert (latex.count(r"\caption"), latex.count(r"\label{tab:x}")) == (1, 1)
    assert latex.partition(r"\midrule")[2].count("\\\\\n") == n_rows
    assert cell in latex


def test_the_table_of_pairs_adjusts_for_all_of_them(table):
    result = compare_datasets(table)
    (line,) = re.findall(r"close minus poor & (.*) \\\\", result.to_latex("pairs"))
    assert result.compare("close", "poor").adjusted_pvalue == as_printed(line.split(" & ")[-1])
    with pytest.raises(ValueError, match="'scores', 'ranks', 'pairs'"):
        result.to_latex("wins")
    with pytest.raises(ValueError, match="label"):
        result.to_latex(label="a}b")


def test_long_names_wrap_whole_and_a_long_table_keeps_its_number():
    names = [f"MiddlePhalanxOutlineAgeGroupExtended{n}" for n in range(128)]
    scores = pd.DataFrame(np.random.default_rng(0).random((128, 8)).round(4), names)
    latex = compare_datasets(scores).to_latex("scores", label="tab:x")
    assert r"MiddlePhalanxOutline" in latex
    assert all(name in latex.replace("\\\\", "") for name in names)
    assert "p{" not in latex  # a word in a paragraph column runs over the next one
    assert latex.count(r"\caption") - latex.count(r"\addtocounter{table}{-1}") == 1


def test_dashed_links_have_a_legend(demsar, table):
    for scores, has_links in [(demsar, True), (table, False)]:
        display = CriticalDifferenceDisplay.from_result(compare_datasets(scores))
        assert bool(display.links_) == has_links
        assert any("Dashed" in text.get_text() for text in display.ax_.texts) == has_links


def test_a_withheld_benchmark_says_yes_nowhere(table, tmp_path):
    with pytest.warns(ComparisonWarning, match="looks_like_loss"):
        made = compare_datasets(table.add_suffix("_RMSE"), rope=0.02)
    made.save(tmp_path / "benchmark.npz")
    for result in (made, load(tmp_path / "benchmark.npz")):
        tests = [result.compare("best_RMSE", "poor_RMSE"), *result.against("best_RMSE").values()]
        assert result.withheld == ("looks_like_loss",)
        assert result.contenders == result.rows
        assert {(x.verdict, x.a_not_worse, x.b_not_worse) for x in tests} == {
            ("inconclusive", False, False)
        }
        for shown in (result, tests[0], result.against("best_RMSE")):
            assert str(shown).startswith("No verdict:")
        assert {cells["standing"] for cells in tables(result)[0].values()} == {
            "leader",
            "undecided",
        }

        accepted = result.retest(accept=["looks_like_loss"])
        assert (
            accepted.rows
            == compare_datasets(result.to_frame(), rope=0.02, greater_is_better=True).rows
        )
        assert (accepted.withheld, codes(accepted)) == ((), codes(result))
        assert "[looks_like_loss]" in str(accepted)


def test_withheld_codes_are_inherited_and_accepted_ones_are_not(table):
    folds = folds_around(table.add_suffix("_loss"))
    with pytest.warns(ComparisonWarning):
        withheld = {name: compare_scores(scores, n_folds=5) for name, scores in folds.items()}
    accepted = {name: board.retest(accept=["looks_like_loss"]) for name, board in withheld.items()}
    assert compare_datasets(accepted).diagnostics == ()
    few, half = (dict(list(withheld.items())[:n]) for n in (5, 6))
    result = compare_datasets(accepted | few)
    assert (result.withheld, [found.code for found in result.diagnostics]) == (
        (),
        ["looks_like_loss"],
    )
    with pytest.warns(ComparisonWarning, match="6 data sets"):
        assert compare_datasets(accepted | half).withheld == ("looks_like_loss",)
    assert (
        compare_datasets(withheld, accept=["looks_like_loss"]).rows
        == compare_datasets(accepted).rows
    )


@pytest.mark.parametrize(("first", "advised"), [(0.5, True), (-0.5, False)])
def test_ratios_are_advised_only_where_they_can_be_taken(table, first, advised):
    scores = table.mul(np.geomspace(1, 1e4, 12), axis=0)
    scores.iloc[0, 0] = first
    (found,) = compare_datasets(scores).diagnostics
    assert (found.code, "relative=True" in found.message) == ("mixed_scales", advised)


def test_boards_of_held_out_sets(tmp_path):
    rng, ranked, errors = np.random.default_rng(0), {}, []
    for dataset in range(9):
        y = rng.normal(0, 3, 60)
        predictions = {name: rng.normal(y, noise) for name, noise in [("b", 2), ("a", 1), ("c", 3)]}
        ranked[dataset] = rank_predictions(y, predictions, scoring="neg_mean_absolute_error")
        errors.append([abs(values - y).mean() for values in predictions.values()])
    result = compare_datasets(ranked)
    assert ranked[0].record is None
    np.testing.assert_allclose(-result.to_frame()[["b", "a", "c"]], errors)
    assert headline(result).startswith("Choose a: it is the leader on MAE")
    result.save(tmp_path / "benchmark.npz")
    assert str(load(tmp_path / "benchmark.npz")) == str(result)
