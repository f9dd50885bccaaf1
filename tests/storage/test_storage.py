import copy
import dataclasses
import functools
import io
import json
import operator
import os
import zipfile
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from pytest import approx
from scipy import stats
from sklearn.linear_model import Ridge
from sklearn.model_selection import GridSearchCV, ShuffleSplit
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import Pipeline

import sklcompare
from sklcompare import compare_estimators, compare_scores, compare_search, load
from sklcompare._decision.catalogue import unsafe_codes
from sklcompare._metrics.estimate import t_quantile
from sklcompare._storage import version2
from tests.helpers import (
    AWKWARD,
    BAYES,
    GROUPS,
    TARGET,
    TREE,
    X3,
    X,
    assert_holds,
    compare,
    quietly,
    y,
    y3,
)

RELEASED = Path(__file__).parent / "saved"
RESULTS = {
    "strings": lambda: compare(X=X3, y=np.array(AWKWARD)[y3], names=AWKWARD[3:5]),
    "bools": lambda: compare(y=y == 1, fscore_beta=np.inf, scoring=["f1", "roc_auc"]),
    "dates": lambda: compare(groups=pd.to_datetime(GROUPS, unit="D", utc=True)),
    "shuffled": lambda: compare(cv=ShuffleSplit(3)),
    "regression": lambda: compare(Ridge(), Ridge(100), X, TARGET),
    "multilabel": lambda: compare(KNeighborsClassifier(), TREE, X, np.c_[y, TARGET > 0]),
    "estimators": lambda: compare_estimators([BAYES, TREE], X3, y3, rope=0.01, random_state=0),
    "half-samples": lambda: compare(cv=3, n_repeats=3, ttest_method="half_sample"),
    "stopped": lambda: compare(n_repeats=5, rope={"accuracy": 0.5}, adaptive_repeats=True),
    "constant": lambda: compare_scores({"a": [1, 2], "b": [0, 1]}, n_folds=2),
}


@pytest.mark.parametrize("make", RESULTS.values(), ids=RESULTS)
def test_round_trip(make, tmp_path, monkeypatch):
    with quietly():
        result = make()
    result.save(tmp_path / "result")
    with monkeypatch.context() as patch:
        patch.setattr(sklcompare._cv.record, "compare_fscores", None)
        loaded = load(tmp_path / "result")
    assert loaded == result
    assert loaded.to_markdown() == result.to_markdown()
    assert json.dumps(loaded.to_dict()) == json.dumps(result.to_dict())
    for name in ("y", "predictions", "fit_times", "scores"):
        np.testing.assert_equal(getattr(loaded.record, name), getattr(result.record, name))
    np.testing.assert_equal(list(loaded.record.splits or ()), list(result.record.splits or ()))
    with quietly():
        ours, theirs = (r.compare(0, 1) if hasattr(r, "rows") else r for r in (loaded, result))
        assert ours.retest(fscore_beta=2, rope=0.1) == theirs.retest(fscore_beta=2, rope=0.1)


def test_parameters_beyond_json_are_kept_as_text(tmp_path):
    search = GridSearchCV(Pipeline([("model", BAYES)]), {"model": [BAYES, TREE]}).fit(X, y)
    compare_search(search).save(tmp_path / "board.npz")
    params = {row.index: row.params for row in load(tmp_path / "board.npz").rows}
    assert params[0] == {"model": "GaussianNB()"}


def test_a_failed_save_leaves_the_old_file(tmp_path, monkeypatch):
    def fill_the_disk(file, **arrays):
        file.write(b"half")
        raise OSError("No space left on device")

    (path := tmp_path / "result.npz").write_bytes(b"old")
    monkeypatch.setattr(np, "savez_compressed", fill_the_disk)
    with pytest.raises(OSError, match="No space"):
        compare().save(path)
    assert [file.read_bytes() for file in tmp_path.iterdir()] == [b"old"]


def header(**fields):
    text = json.dumps({"format": "sklcompare", "version": 1} | fields)
    return {"header": np.frombuffer(text.encode(), np.uint8)}


class Payload:
    def __reduce__(self):
        return pytest.fail, ("Loading ran code.",)


@pytest.mark.parametrize(
    ("arrays", "cause"),
    [
        ({"x": np.arange(3)}, "not a file that sklcompare saved"),
        (header(format="other"), "not a file that sklcompare saved"),
        (header(result={"Popen": {"args": "true"}}), "damaged"),
        (header(version=5), "version 5.* Upgrade"),
        ({"header": np.array([Payload()])}, "damaged"),
    ],
)
def test_foreign_files(arrays, cause, tmp_path):
    np.savez(tmp_path / "file.npz", **arrays)
    with pytest.raises(ValueError, match=cause):
        load(tmp_path / "file.npz")


@pytest.mark.parametrize("share", [0, 0.01, 0.5, 0.99])
def test_truncated_files(share, tmp_path):
    whole = (RELEASED / "v1_comparison.npz").read_bytes()
    (tmp_path / "cut.npz").write_bytes(whole[: int(share * len(whole))])
    with pytest.raises(ValueError, match="truncated"):
        load(tmp_path / "cut.npz")


@pytest.mark.parametrize("name", sorted(path.stem for path in RELEASED.glob("*.npz")))
def test_released_files_open_with_every_value(name, tmp_path):
    """The files and what they held when saved. Never regenerate either."""
    result = load(RELEASED / f"{name}.npz")
    assert_holds(result.to_dict(), json.loads((RELEASED / f"{name}.json").read_text()))
    assert "We used sklcompare 0." in result.to_html()
    result.save(tmp_path / "again")
    assert load(tmp_path / "again") == result


V1_RECORDS = json.loads((RELEASED / "v1_records.json").read_text())


@pytest.mark.parametrize("kind", V1_RECORDS)
def test_records_of_format_1_are_whole_and_answer_new_questions(kind):
    result, old = load(RELEASED / f"v1_{kind}.npz"), V1_RECORDS[kind]
    record = result.record
    assert (list(record.names), record.test_train_ratio) == (old["names"], old["test_train_ratio"])
    assert {metric: scores.tolist() for metric, scores in record.scores.items()} == old["scores"]
    assert (record.splits and [[x.tolist() for x in pair] for pair in record.splits]) == old[
        "splits"
    ]
    for name in ("fit_times", "y", "groups", "sample_weight", "predictions"):
        array = getattr(record, name)
        assert (None if array is None else array.tolist()) == old[name]
    with quietly():
        again = result.retest()
        pair = result.compare(0, 1) if hasattr(result, "rows") else result
        assert pair.retest(rope=1e6, fscore_beta=2, accept=unsafe_codes()).verdict == "equivalent"
    key = "rows" if hasattr(result, "rows") else "ttests"
    assert_holds(again.to_dict()[key], result.to_dict()[key], rel=1e-9)


def test_format_1_gains_what_can_be_derived_and_guards_only_the_main_metric():
    result = load(RELEASED / "v1_weighted.npz")
    test = result.ttest
    assert (test.method, test.n_splits) == ("corrected", 4)
    assert (test.low, test.high) == approx(
        stats.t.interval(0.95, 3, test.mean_difference, test.scale)
    )
    assert not result.ttests["neg_mean_absolute_error"].b_not_worse
    assert result.b_not_worse
    assert {found.code: found.unsafe for found in result.diagnostics} == {
        "few_groups": True,
        "few_splits": False,
    }


def rewritten(source, target, change=None, **entries):
    """Copy a file, with a change to its header's result or to the bytes of some entries."""
    with zipfile.ZipFile(source) as old, zipfile.ZipFile(target, "w") as new:
        if change:
            header = json.loads(np.load(source)["header"].tobytes())
            text = change(json.dumps(header))
            assert text != json.dumps(header)
            entries["header"] = npy(np.frombuffer(text.encode(), np.uint8))
        for name in old.namelist():
            new.writestr(name, entries.get(name.removesuffix(".npy")) or old.read(name))
    return target


def npy(array, claimed_shape=None):
    file = io.BytesIO()
    header = np.lib.format.header_data_from_array_1_0(array)
    np.lib.format.write_array_header_1_0(file, header | {"shape": claimed_shape or array.shape})
    return file.getvalue() + array.tobytes()


@pytest.mark.parametrize("version", [1, 3])
@pytest.mark.parametrize(
    "damage",
    [
        {"array0": npy(np.zeros((2, 10)), (2, 5 * 10**12))},
        {"header": npy(np.zeros(9, np.uint8), (10**13,))},
        {"array0": npy(np.zeros((2, 9)))},
        {"array0": npy(np.zeros((3, 10)))},
        {"array0": npy(np.zeros(20))},
        {"array0": npy(np.zeros((2, 10), "U1"))},
        {"array2": npy(np.zeros(3, np.uint8))},
        {"array2": npy(np.array([10**9], np.uint32))},
        {"array23": npy(np.full(150, 3, np.uint8))},
        {"change": lambda text: text.replace('"n_rows": 150', f'"n_rows": {10**13}')},
        {"change": lambda text: text.replace("1, 1, 1, 1]", f"1, 1, 1, {10**13}]")},
        {"change": lambda text: text.replace('"df": 9', '"df": "9"')},
        {"change": lambda text: text.replace('"df": 9', '"df": 0')},
        {"change": lambda text: text.replace('"scale": 0', '"scale": -0')},
        {"change": lambda text: text.replace('"metric": "accuracy"', '"metric": "f1"')},
    ],
)
def test_sizes_that_do_not_fit_are_refused_before_allocating(version, damage, tmp_path):
    source = RELEASED / "v1_comparison.npz"
    if version == 3:
        load(source).save(source := tmp_path / "good.npz")
    assert load(rewritten(source, tmp_path / "copy.npz")) == load(source)
    with pytest.raises(ValueError, match="truncated, damaged"):
        load(rewritten(source, tmp_path / "bad.npz", **damage))


def with_value(path, value):
    """Return a change to a header's text, at a path of keys and positions in its result."""

    def change(text):
        header = json.loads(text)
        *steps, last = ["result", *(int(x) if x.isdigit() else x for x in path.split("."))]
        functools.reduce(operator.getitem, steps, header)[last] = value
        return json.dumps(header)

    return change


@pytest.mark.parametrize(
    ("name", "path", "value"),
    [
        *[
            (name, path, value)
            for name in ("checked", "leaderboard", "runs", "holdout_board", "benchmark")
            for path, value in [
                ("decision.withheld", ["zzz"]),
                ("decision.withheld", ["wide_rope"]),  # with no such diagnostic
                ("options.confidence_level", 95),
                ("options.rope", -1),
                ("diagnostics", [[]]),
            ]
        ],
        ("checked", "evidence.record.scores", []),
        ("checked", "evidence.record.findings", [["zzz", []]]),
        ("checked", "evidence.record.findings", [["duplicate_rows", [["portion", 0.5]]]]),
        ("checked", "evidence.record.design.n_folds", 95),
        ("checked", "evidence.record.halves.scores", []),
        ("checked", "decision.gates", []),
        ("checked", "decision.gates.0.worse", ["zzz"]),
        ("checked", "ttests.0.1.confidence_level", 95),
        ("checked", "ttests.0.1.mean_a", "nan"),
        ("checked", "ttests.0.0", []),
        ("leaderboard", "rows.0.name", "zzz"),
        ("leaderboard", "rows.0.ttest.names.1", "zzz"),
        ("leaderboard", "segments.0.1", ["zzz"]),
        ("runs", "evidence.origin.n_runs.0", 0),
        ("holdout_board", "evidence.metrics", []),
        ("benchmark", "rows.0.name", "zzz"),
    ],
)
def test_a_damaged_header_is_refused_on_loading(name, path, value, tmp_path):
    source = RELEASED / f"v3_{name}.npz"
    with pytest.raises(ValueError, match="truncated, damaged"):
        load(rewritten(source, tmp_path / "bad.npz", with_value(path, value)))


@pytest.mark.parametrize("error", [AttributeError, TypeError, ValueError, OSError, RuntimeError])
def test_a_good_file_is_not_blamed_for_another_error(error, monkeypatch):
    def fail(*_):
        raise error("unrelated")

    monkeypatch.setattr("sklcompare._metrics.estimate.stdtrit", fail)
    t_quantile.cache_clear()
    with pytest.raises(error, match=r"^unrelated$"):
        load(RELEASED / "v3_checked.npz")


def test_a_missing_file_is_named_as_such(tmp_path):
    with pytest.raises(FileNotFoundError):
        load(tmp_path / "absent.npz")


@pytest.mark.skipif(os.name == "nt", reason="Windows has no such permissions.")
@pytest.mark.parametrize("mode", [0o600, 0o664])
def test_saving_over_a_file_keeps_its_permissions(mode, tmp_path):
    (path := tmp_path / "result.npz").touch()
    path.chmod(mode)
    compare().save(path)
    assert path.stat().st_mode & 0o777 == mode


def test_array_parameters_are_saved_whole_and_compare_equal(tmp_path):
    words = np.array(["a"] + ["b"] * 2000)
    params = [{"columns": words, "x": np.nan}, {"columns": np.arange(2000), "x": (1, {2: None})}]
    results = {"params": params, "split0_test_score": [0.9, 0.7], "split1_test_score": [0.8, 0.7]}
    board = compare_search(results, n_folds=2)
    assert board == compare_search(copy.deepcopy(results), n_folds=2)
    board.save(tmp_path / "board")
    loaded = load(tmp_path / "board")
    assert loaded.leader.params["columns"] == words.tolist()
    np.testing.assert_equal(loaded.rows[1].params, params[1])
    changed = copy.deepcopy(results)
    changed["params"][1]["columns"][1000] = -1
    assert loaded == board != compare_search(changed, n_folds=2)


def test_any_other_unknown_value_is_an_error(tmp_path):
    result = compare()
    with pytest.raises(TypeError, match=r"cannot be saved.* ndarray"):
        dataclasses.replace(result, diagnostics=np.array([])).save(tmp_path / "result")
    assert not list(tmp_path.iterdir())


def test_format_2_keeps_its_open_gates_and_a_retest_takes_the_new_rules():
    unsafe, unguarded = (load(RELEASED / f"v2_{name}.npz") for name in ("unsafe_gate", "unguarded"))
    assert (unsafe.a_not_worse, unsafe.withheld, unsafe.diagnostics[0].unsafe) == (True, (), True)
    assert unsafe.retest().a_not_worse
    with pytest.warns(sklcompare.ComparisonWarning, match="reversed_scorer"):
        assert not unsafe.retest(accept=[]).a_not_worse
    assert unguarded.ttests["recall"].verdict == "b_better"
    assert (unguarded.a_not_worse, unguarded.retest().a_not_worse) == (True, False)
    board = load(RELEASED / "v2_unsafe_board.npz")
    assert_holds(board.retest().to_dict()["rows"], board.to_dict()["rows"], rel=1e-8)
    assert [row.fit_time for row in sorted(board.rows, key=lambda row: row.index)] == approx(
        board.record.fit_times.mean(axis=1)
    )


def test_a_metric_that_an_old_rope_dict_left_out_stays_out_of_the_gate():
    result = load(RELEASED / "v2_holdout.npz")
    rope = {"f1_macro": 0.02, "neg_log_loss": 0.05}  # as it was given
    assert result.ttests["jaccard_macro"].verdict == "a_better"
    assert result.options == result.retest(rope=rope | {"jaccard_macro": None}).options
    assert result.retest().decision == result.decision
    # Each is B's gate. The same dict, given today, has it read every scored metric.
    kept, renewed = (x.decision.gates[1] for x in (result.retest(), result.retest(rope=rope)))
    assert (kept.worse, renewed.worse) == (tuple(rope), (*rope, "jaccard_macro"))


def test_format_3_keeps_what_it_withheld_and_answers_new_questions():
    withheld = load(RELEASED / "v3_withheld.npz")
    assert (withheld.withheld, withheld.a_not_worse) == (("reversed_scorer",), False)
    assert withheld.retest(accept=withheld.withheld, ttest_method="corrected").a_not_worse
    for name in ("backtest", "runs"):
        result = load(RELEASED / f"v3_{name}.npz")
        assert_holds(result.retest().to_dict()["ttests"], result.to_dict()["ttests"], rel=1e-9)
    for name in ("leaderboard", "holdout_board", "long_table"):
        board = load(RELEASED / f"v3_{name}.npz")
        pair, last = board.compare(board.leader, board.rows[-1]), board.rows[-1].ttest
        assert pair.ttest.mean_difference == approx(last.mean_difference)
        assert list(pair.segments) == list(board.segments) == ["x", "y"]


@pytest.mark.parametrize(
    ("name", "cause"), [("picked", "a leaderboard of 4,"), ("picked_halving", "Halving kept")]
)
def test_format_3_remembers_the_board_that_a_pair_was_picked_from(name, cause):
    result = load(RELEASED / f"v3_{name}.npz")
    for pair in (result, result.retest(rope=0.01)):
        assert cause in str([found.message for found in pair.diagnostics])
        assert cause in pair.methods()
        assert ("was taken from 4 models" in pair.methods()) == (name == "picked_halving")


def test_format_3_keeps_the_options_of_a_benchmark():
    benchmark = load(RELEASED / "v3_benchmark_of_losses.npz")
    assert_holds(benchmark.retest().to_dict()["rows"], benchmark.to_dict()["rows"], rel=1e-9)
    test = benchmark.compare("tree", "forest")
    assert (test.verdict, test.rope, test.relative) == ("a_better", 0.02, True)


@pytest.mark.parametrize(
    ("name", "n_halvings", "method"),
    [("v3_checked", 2, "widened"), ("v2_half_samples", 10, "checked")],
)
def test_a_retest_of_an_old_file_uses_its_halvings_if_there_are_six(name, n_halvings, method):
    result = load(RELEASED / f"{name}.npz")
    assert (result.record.halves.n_halvings, result.ttest.method != method) == (n_halvings, True)
    assert result.retest(ttest_method="auto").ttest.method == method


@pytest.mark.parametrize("sign", [1, -1])
def test_format_2s_borderline_gate_is_that_of_the_model_that_passes(sign):
    def test(lead):
        scores = sign * (lead + np.array([-0.02, 0.02] * 5)), np.zeros(10)
        return vars(sklcompare.correlated_ttest(*scores, n_folds=5, rope=0.05))

    # The winner of "main" trails on "side" by nearly the ROPE.
    tests = [["main", test(0.3)], ["side", test(-0.015)]]
    old = {"metric": "main", "options": {"guarded": ["side"]}, "ttests": tests, "verdict": None}
    assert version2._decide_pair(old)["borderline"] == ["side"]
