"""The studies' shortcuts change no result, and small versions of them show what they measure."""

import re
from contextlib import nullcontext
from functools import partial

import numpy as np
import pytest
from pytest import approx
from sklearn.base import clone, is_classifier

from calibration import cv, datasets, fscore, holdout, keeping, racing, scores, tables, worlds
from calibration.cv import learners, quick, study


@pytest.mark.parametrize(
    ("learner", "world"),
    [
        (learners.CENTROID, worlds.classes),
        (learners.CENTROID, partial(worlds.classes, shares=[0.2] * 5)),
        (learners.SELECTION, partial(worlds.classes, n_features=100)),
        (learners.ONE_NN, worlds.classes),
        (learners.FIVE_NN, worlds.classes),
        (learners.STUMP, worlds.classes),
        (learners.SHALLOW_TREE, worlds.classes),
        (learners.BOOSTING, worlds.classes),
        (learners.NAIVE_BAYES, worlds.skewed_classes),
        (learners.LOGISTIC, partial(worlds.real, name="breast_cancer")),
        (learners.RIDGE, worlds.regression),
        (learners.HEAVY_RIDGE, worlds.regression),
        (learners.ONE_NN_REGRESSION, worlds.regression),
        (learners.FORTY_NN_REGRESSION, worlds.regression),
    ],
)
def test_a_quick_learner_predicts_as_scikit_learns(learner, world):
    rng = np.random.default_rng(0)
    (X, _), y, _ = world(rng, 200)
    train = rng.random((4, 200)) < 0.8
    outputs = learner.fit_all(X, y, train)
    expected = [clone(learner.twin).fit(X[rows], y[rows]).predict(X) for rows in train]
    if is_classifier(learner.twin):
        outputs = quick.labels(outputs)
    assert outputs == approx(np.array(expected))


@pytest.mark.parametrize(
    "name",
    ["stump-f1", "selection-auc", "neighbour-groups", "heavy-ridge", "wide-ridge", "rolling-7"],
)
def test_the_quick_route_gives_what_the_comparator_gives(name):
    scenario = cv.SCENARIOS[name][1]
    fast = study.compare(scenario, (0,), noise=1.25)
    real = study.compare(scenario, (0,), noise=1.25, fitting=lambda _: nullcontext())
    assert fast.record.scores[fast.metric] == approx(real.record.scores[fast.metric])
    assert fast.ttest.scale == approx(real.ttest.scale)


def test_the_check_holds_the_level_that_stumps_break():
    rates = study.among_equals(cv.SCENARIOS["stump-f1"][1], 100)
    assert rates["false_alarm"][0] <= 9 < rates["corrected_false_alarm"][0]


def test_blocks_hold_the_level_that_overlapping_windows_break():
    rates = study.among_equals(cv.SCENARIOS["rolling-2"][1], 40)
    assert rates["false_alarm"][0] <= 5 < 12 <= rates["corrected_false_alarm"][0]


def held_out(words, count):
    (run, scenario), *_ = (found for found in holdout.SCENARIOS.values() if words in found[1].title)
    return {rate: hits for rate, (hits, _) in run(scenario, count).items()}


def test_the_gate_holds_on_mostly_tied_grades():
    assert held_out("94% tied", 100)["gate_error"] <= 3


def test_looking_at_the_order_cures_most_false_alarms():
    assert held_out("0.9, 300 rows", 50)["false_alarm"] <= 8
    assert held_out("0.9, 300 rows, `time_ordered=False", 50)["false_alarm"] >= 25


def test_small_segments_of_per_example_losses_seldom_close_the_gate():
    counts = held_out("per example, segments of 20", 30)
    assert max(counts["closed_to_a"], counts["closed_to_b"]) <= 2


def test_runs_hold_the_level_that_single_runs_break():
    counts = held_out("5 and 5 runs", 60)
    assert counts["false_alarm"] <= 5 < counts["one_run_false_alarm"]


def test_stacking_the_repeats_breaks_the_fscore_test():
    flags = [fscore.among_equals("neighbour", number) for number in range(20)]
    assert sum(x["false_alarm"] for x in flags) <= 2 < sum(x["stacked"] for x in flags)


def own_score_scenario(listed, title):
    return next(scenario for scenario in listed if scenario.title == title)


def test_an_own_interval_covers_but_for_heavy_tails():
    def n_covered(title):
        scenario = own_score_scenario(scores.held_out.SCENARIOS, title)
        return scores.held_out.run(scenario, 100, [30])["30"][0]

    light, heavy = n_covered("RMSE"), n_covered("RMSE, log-normal errors")
    assert light >= 90 > 70 >= heavy


def test_the_expected_score_takes_away_the_winners_luck():
    rates = scores.winner.run(own_score_scenario(scores.winner.SCENARIOS, "Held out, 10 equal"), 60)
    assert abs(rates["optimism"]) < 0.5 < 1 < rates["own_optimism"]


def test_no_two_scenarios_share_a_file():
    assert len(scores.RUNS) == sum(len(listed) for _, listed, _ in scores.PAGES.values())
    assert len(holdout.SCENARIOS) == sum(len(listed) for listed, _ in holdout.PAGES.values())
    assert len(cv.SCENARIOS) == len({name for named, _ in cv.PAGES.values() for name in named})


def test_the_manuals_tables_are_those_of_the_kept_results(monkeypatch, tmp_path):
    committed, page = keeping.PAGE.read_text(encoding="utf-8"), tmp_path / "trust.md"
    emptied = re.sub(r"(<!-- table: \w+ -->).*?(?=<!-- end)", r"\1", committed, flags=re.DOTALL)
    assert len(emptied) < len(committed) / 2
    page.write_text(emptied, encoding="utf-8")
    monkeypatch.setattr(keeping, "PAGE", page)
    for module in (cv, datasets, fscore, holdout, racing, scores):
        module.main(())
    assert page.read_text(encoding="utf-8") == committed, "Run `make calibration`."


def test_a_rate_is_bold_where_chance_cannot_explain_its_miss():
    # Of 1,000 draws at 5%, 64 or more come 2.8% of the time, and 65 or more 2.1%.
    columns = {"wrong": tables.false_alarms("Wrong"), "right": tables.coverages("Right")}
    results = [{"title": "x", "wrong": [n, 1000], "right": [1000 - n, 1000]} for n in (0, 64, 65)]
    assert tables.table(results, columns).splitlines()[2:] == [
        "| x | 0.0 | 100.0 |",
        "| x | 6.4 | 93.6 |",
        "| x | **6.5** | **93.5** |",
    ]
