"""The report against the result's numbers, the plots, and saved files."""

import json
import pickle
import runpy
from pathlib import Path

import numpy as np
import pytest
from pytest import approx
from sklearn.dummy import DummyRegressor
from sklearn.linear_model import Ridge
from sklearn.metrics import jaccard_score

from sklcompare import (
    PosteriorDisplay,
    RopeDisplay,
    SliceDisplay,
    compare_fitted,
    compare_per_example,
    compare_predictions,
    load,
)
from tests.helpers import as_printed, noisy_copies, tables, words

from .reference import resampled

EXAMPLES = Path(__file__).parents[2] / "examples"


@pytest.fixture(scope="module")
def labels():
    """The new model is better overall, and worse in "north"."""
    y = np.arange(900) % 3
    segments = np.repeat(["south", "north", "<b>$x$", None, "lone"], [700, 90, 79, 30, 1])
    new, old = noisy_copies(y, 3, [np.where(segments == "north", 0.6, 0.1), 0.25])
    return compare_predictions(
        y,
        new,
        old,
        scoring={
            "f1_macro": "f1_macro",
            "jaccard_macro": resampled(jaccard_score, average="macro"),
        },
        names=("new", "old"),
        rope=0.01,
        confidence_level=0.9,
        segments=segments,
        groups=np.arange(900) // 2,
        n_resamples=5,
        random_state=7,
    )


@pytest.fixture(scope="module")
def losses():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(400, 1))
    y = X[:, 0] + rng.normal(size=400)
    return compare_fitted(
        Ridge(alpha=2).fit(X, y),
        DummyRegressor().fit(X, y),
        X,
        y,
        scoring="neg_mean_absolute_error",
        rope=0.05,
        relative_rope=True,
        segments=np.arange(400) % 2 == 0,
        sample_weight=rng.uniform(1, 2, 400),
        time_ordered=True,
    )


@pytest.fixture(scope="module")
def many():
    segments = np.repeat(np.arange(30), 40)
    is_last = segments == 29
    wins = np.arange(1200) % 40 < np.where(is_last, 16, 30)
    return compare_per_example(wins & ~is_last, wins & is_last, segments=segments)


@pytest.fixture(params=["labels", "losses", "many"])
def result(request):
    return request.getfixturevalue(request.param)


def check_row(row, part, names, sign=1):
    low, high = sorted([sign * part.ttest.low, sign * part.ttest.high])
    assert row["rows"] == f"{part.n_rows:,}"
    assert [sign * part.ttest.mean_a, sign * part.ttest.mean_b] == [
        as_printed(row[x]) for x in names
    ]
    (interval,) = (cell for heading, cell in row.items() if "interval" in heading)
    if sign > 0:  # these metrics are scored out of 1
        low, high = max(low, -1), min(high, 1)
    assert [low, high] == list(map(as_printed, interval.split(" to ")))
    assert part.adjusted_pvalue == as_printed(
        row[f"adjusted p vs {'margin' if part.ttest.rope else 0}"]
    )
    otherwise = "good enough" if part.ttest.a_not_worse else "undecided"
    verdicts = {"a_better": "better", "b_better": "worse", "inconclusive": otherwise}
    assert row["answer"] == verdicts.get(part.verdict, part.verdict)


def test_the_tables_hold_the_results_numbers(labels):
    segments, _, scores, per_label = tables(labels)
    assert labels.ttests["jaccard_macro"].mean_b == as_printed(scores["old"]["macro Jaccard index"])
    assert list(segments) == ["<b>$x$", "north", "south", "None (missing)"]
    for name in ("north", "south", None):
        check_row(segments[name or "None (missing)"], labels.segments[name], labels.names)
    for label, part in labels.per_label.items():
        check_row(per_label[str(label)], part, labels.names)
    assert "90% interval" in per_label["0"]


def test_a_report_without_predicted_labels_still_counts_the_true_ones(tmp_path):
    y = np.repeat(["stay", "go"], [1200, 45])
    a, b = (y == "go") + np.random.default_rng(0).normal(size=(2, len(y)))
    weights = np.r_[2.0, np.ones(len(y) - 6), np.zeros(5)]
    result = compare_predictions(y, a, b, scoring="roc_auc", pos_label="go", sample_weight=weights)
    result.save(tmp_path / "result")
    assert "are 'go' (40 rows) and 'stay' (1,200 rows)." in words(load(tmp_path / "result"))


def test_a_loss_is_shown_as_the_loss(losses):
    _, segments = tables(losses)
    check_row(segments["True"], losses.segments[True], losses.names, sign=-1)
    display = SliceDisplay.from_result(losses)
    test = losses.segments[False].ttest
    assert display.bars_[0].get_xdata() == approx([-test.high, -test.low])
    assert "lower is better; right favours Ridge" in display.ax_.get_xlabel()
    assert [band.get_width() / 2 for band in display.ax_.patches] == approx(
        [-0.05 * part.ttest.mean_b for part in losses.segments.values()]
    )


def test_the_report_names_what_closed_the_gate_and_counts_the_segments(labels):
    assert (labels.verdict, labels.a_not_worse) == ("a_better", False)
    assert "than old on macro F1 in the segment 'north'" in str(labels).partition("\n")[0]
    tests = [part.ttest for part in labels.segments.values()]
    n_safe = sum(test.a_not_worse for test in tests if test is not None)
    assert n_safe in (1, 2)
    counts = f"1 of 5 segments, shown not worse in {n_safe} and undecided in {3 - n_safe}."
    assert f"On macro F1, new is shown worse in {counts}" in words(labels)
    assert "Not scored, for want of rows or labels: lone." in words(labels)
    assert "900 held-out rows in 450 groups" in words(labels)
    assert labels.to_metrics()["n_segments_b_better"] == 1


def test_of_many_segments_those_that_close_the_gate_come_first(many):
    segments, _ = tables(many)
    assert (len(segments), next(iter(segments))) == (20, "29")
    assert "Left out: 10 other segments" in words(many)
    assert "1,200 examples" in words(many)
    assert "20 of 30" in SliceDisplay.from_result(many).ax_.get_ylabel()


def test_long_names_give_way_to_letters_in_the_tables_of_slices():
    names = "a model with a long name", "another"
    rows = [0, 1] * 20, [0, 1] * 20, [1, 0] * 20
    result = compare_predictions(*rows, names=names, accept=["worse_than_chance"])
    check_row(tables(result)[1]["0"], result.per_label[0], "AB")
    assert "A is a model with a long name, and B is another." in words(result)


def test_methods_tell_what_was_done(labels, losses):
    for phrase in [
        "in macro F1 was estimated by the jackknife, deleting one group at a time",
        "macro Jaccard index was estimated by a paired bootstrap of groups",
        "5 resamples with the seed 7",
        f"{labels.ttest.df:.1f}".removesuffix(".0") + " degrees of freedom",
        "each of 5 segments",
        "90% interval",
    ]:
        assert phrase in labels.methods()
    for phrase in ["Ridge with alpha=2", "400 weighted", "10 blocks", "one block at a time"]:
        assert phrase in losses.methods()
    assert "disagreement" not in losses.methods()
    assert "bootstrap" not in losses.methods()


def test_every_format(result):
    assert (result.to_markdown() + result.to_latex()).isascii()
    assert "<b>$x$" not in result.to_html()
    assert not {"split", "splits", "repeats", "folds"} & set(words(result).split())
    data = json.loads(json.dumps(result.to_dict(), allow_nan=False))
    assert [part["verdict"] for part in data["segments"].values()] == [
        part.verdict for part in result.segments.values()
    ]
    assert (data["n_rows"], data["a_not_worse"]) == (result.n_rows, result.a_not_worse)
    assert result.to_frame().loc[result.metric, "low"] == result.ttest.low


def test_the_displays(labels):
    display = SliceDisplay.from_result(labels, which="labels", markersize=11)
    assert [marker.get_xdata()[0] for marker in display.markers_] == [
        part.ttest.mean_difference for part in labels.per_label.values()
    ]
    assert display.markers_[0].get_markersize() == 11
    assert not display.ax_.patches  # labels have no ROPE
    assert SliceDisplay.from_result(labels).ax_.get_yticklabels()[1].get_text() == "north (90)"
    assert PosteriorDisplay.from_result(labels).interval_.get_xdata()[0] == labels.ttest.low
    assert "macro F1" in RopeDisplay.from_result(labels).ax_.get_xlabel()
    assert len(labels.plot().axes) == 5  # both metrics fail in a segment


def test_a_very_wide_interval_is_cut_short():
    scores = np.random.default_rng(0).normal(size=602)
    result = compare_per_example(scores, 0 * scores, segments=np.arange(602) // 200)
    assert result.segments[3].ttest.high > 10
    assert max(SliceDisplay.from_result(result).bars_[3].get_xdata()) < 3


def test_a_result_without_slices_has_none_to_draw():
    result = compare_per_example([1, 0, 1], [0, 0, 1])
    with pytest.raises(ValueError, match="no segments or labels"):
        SliceDisplay.from_result(result)
    with pytest.raises(TypeError, match="HoldoutComparison"):
        SliceDisplay.from_result(result.ttest)
    assert len(result.plot().axes) == 2


def test_a_saved_result_answers_as_the_original_does(result, tmp_path):
    result.save(tmp_path / "result.npz")
    loaded = load(tmp_path / "result.npz")
    assert loaded == result == pickle.loads(pickle.dumps(result))
    assert (str(loaded), loaded.methods()) == (str(result), result.methods())
    question = {"metric": list(result.ttests)[-1], "rope": 0.2, "confidence_level": 0.8}
    assert loaded.retest(**question) == result.retest(**question) != result


def test_the_result_holds_no_rows():
    def size(n_rows):
        y = np.arange(n_rows) % 3
        options = {"groups": np.arange(n_rows) // 2, "segments": np.arange(n_rows) % 2}
        return len(pickle.dumps(compare_predictions(y, *noisy_copies(y, 3, [0.1, 0.2]), **options)))

    assert size(30_000) < size(300) + 100


def test_rows_needed_counts_held_out_rows(labels):
    half_width = labels.ttest.high - labels.ttest.mean_difference
    expected = 900 * ((1 + 0.841621 / 1.644854) * half_width / 0.01) ** 2
    assert labels.rows_needed(0.02) == approx(expected, abs=1)


def test_the_examples(capsys, monkeypatch):
    monkeypatch.setattr("sys.argv", ["example"])
    runpy.run_path(EXAMPLES / "graded_answers.py")
    assert "is worse than old in the segment 'legal'" in capsys.readouterr().out
    runpy.run_path(EXAMPLES / "predictions_csv.py")
    assert "Per-label F1" in capsys.readouterr().out
    runpy.run_path(EXAMPLES / "release_gate.py")
    assert "passes the gate" in capsys.readouterr().out
