"""The default test: the corrected one, checked on halves of the data, whatever is asked."""

import warnings
from collections import Counter
from functools import cache
from itertools import chain, cycle

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pytest import approx
from sklearn import model_selection as ms
from sklearn.datasets import load_breast_cancer
from sklearn.dummy import DummyClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.tree import DecisionTreeClassifier, ExtraTreeClassifier

from sklcompare import ModelComparator, compare_estimators, load
from tests.cv.reference import checked_posterior
from tests.helpers import BAYES, GROUPS, TREE, Logged, X, calls, compare, quietly, words, y

MAIN, ZEROS = np.array([0.05, 0.02, 0.04, 0.03, 0.06, 0.04]), np.zeros(6)
CALM = np.array([0.05, 0.03, 0.04, 0.02, 0.05, 0.02])
WILD = np.array([0.09, 0.07, 0.08, -0.01, 0.01, -0.03])
FOLDS = {"cv": 3, "n_repeats": 2}
STUMP = DecisionTreeClassifier(max_depth=1, random_state=0)


class Named(GaussianNB):
    def __init__(self, name=""):
        super().__init__()
        self.name = name


def planted(*metrics, **options):
    """Run on given scores, and return the answer and each model's number of fits on halves.

    Each metric is {model: (the main scores, those of every halving)}. None fails on the halves.
    """
    n_scored = Counter()

    def scorer(number, scores):
        def halving(values):
            return () if values is None else cycle(values)

        left = {name: chain(main, halving(halves)) for name, (main, halves) in scores.items()}

        def score(model, X, y):
            n_scored[model.name] += number == 0
            return next(left[model.name])

        return score

    models = {name: Named(name) for name in metrics[0]}
    options |= FOLDS | {"scoring": {f"m{n}": scorer(n, x) for n, x in enumerate(metrics)}}
    if len(models) == 2:
        result = compare(*models.values(), X[:100], y[:100], names=tuple(models), **options)
    else:
        result = compare_estimators(models, X[:100], y[:100], random_state=0, **options)
    return result, {name: count - 6 for name, count in n_scored.items()}


@pytest.mark.parametrize(
    ("main", "halving", "n_fits", "expected"),
    [
        (MAIN, CALM, 36, (0.011547, 4.759615, "a_better", "checked")),
        (MAIN, WILD, 36, (0.083956, 4.759615, "inconclusive", "checked")),
        (MAIN, None, 36, (0.02, 5, "inconclusive", "widened")),
        (MAIN + 0.1, WILD, 0, (0.02, 5, "a_better", "widened")),
    ],
)
@pytest.mark.parametrize("unit", [1, 1e-200, 1e100])
def test_known_answers(main, halving, n_fits, expected, unit):
    halving = None if halving is None else unit * halving
    result, fitted = planted({"a": (unit * main, halving), "b": (ZEROS, ZEROS)})
    test = result.ttest
    assert (test.scale / unit, test.df, test.verdict, test.method) == approx(expected, abs=1e-6)
    assert fitted == {"a": n_fits, "b": n_fits}
    assert result.retest(rope=0.03 * unit).ttest.scale == test.scale
    assert not test.borderline
    assert "borderline" not in words(result)


@pytest.mark.parametrize("sign", [1, -1])
@pytest.mark.parametrize(("shift", "method"), [(0.0292, "checked"), (0.0294, "widened")])
def test_a_difference_is_overwhelming_from_six_standard_errors_on_three_folds(shift, method, sign):
    result, fitted = planted({"a": (sign * (MAIN + shift), CALM), "b": (ZEROS, ZEROS)})
    assert (result.ttest.method, fitted["a"]) == (method, 36 * (method == "checked"))
    assert ("so steady over the splits" in words(result)) == (method == "widened")


def test_an_undecided_difference_that_was_spared_its_halves_says_how_to_check_it():
    scores, hint = {"a": (MAIN + 0.1, CALM), "b": (ZEROS, ZEROS)}, "'half_sample' checks it"
    assert hint in words(planted(scores, rope=0.12)[0])
    assert hint not in words(planted(scores)[0])


def test_an_overwhelming_metric_is_widened_even_where_halves_exist():
    metrics = [{"a": (main, WILD), "b": (ZEROS, ZEROS)} for main in (MAIN + 0.1, MAIN)]
    result, fitted = planted(*metrics, rope={"m0": 0.4})
    assert fitted == {"a": 36, "b": 36}
    assert [test.scale for test in result.ttests.values()] == approx([0.02, 0.083956], abs=1e-6)
    assert "The interval on m1 was checked on halves of the data, which took 72" in words(result)
    assert "The difference on m0 is so steady over the splits" in words(result)
    assert "Where a difference was far beyond its noise, the corrected" in result.methods()


def test_half_samples_are_used_for_an_overwhelming_difference_too():
    scores = {"a": (MAIN + 0.1, WILD + 0.1), "b": (ZEROS, ZEROS)}
    result, fitted = planted(scores, ttest_method="half_sample")
    assert (result.ttest.method, result.ttest.scale) == ("half_sample", approx(0.083956, abs=1e-6))
    assert fitted == {"a": 60, "b": 60}
    assert result.retest(ttest_method="auto").ttest.scale == approx(0.02)


BOARD = {
    "far": (-MAIN - 0.6, -CALM),
    "calm": (-MAIN, -CALM),
    "leader": (ZEROS, ZEROS),
    "wild": (-MAIN[::-1] - 0.001, -WILD),
    "broken": (-MAIN - 0.002, None),
}


def test_a_leaderboard_spares_the_rows_that_trail_overwhelmingly():
    board, fitted = planted(BOARD)
    assert fitted == {"far": 0, "calm": 36, "leader": 36, "wild": 36, "broken": 36}
    assert {row.name: (row.ttest.method, row.ttest.scale) for row in board.rows[1:]} == {
        "calm": ("checked", approx(0.011547, abs=1e-6)),
        "wild": ("checked", approx(0.083956, abs=1e-6)),
        "broken": ("widened", approx(0.02)),
        "far": ("widened", approx(0.02)),
    }
    assert "between the leader and each of calm and wild was checked" in words(board)
    assert "between the leader and far is so steady over the splits" in words(board)
    assert "the check needs broken to work on half of the rows" in words(board)
    assert board.compare("leader", "wild", adjust=False).ttest == board.rows[2].ttest
    assert board.compare("calm", "wild").ttest.method == "checked"
    assert board.compare("wild", "broken").ttest.method == "widened"


def test_the_leader_is_spared_if_every_row_is():
    scores = {"a": (MAIN + 0.6, CALM), "b": (ZEROS, ZEROS), "c": (MAIN[::-1] - 0.05, CALM)}
    board, fitted = planted(scores)
    assert (board.record.halves, set(fitted.values())) == (None, {0})
    pair = board.compare("b", "c")
    assert pair.ttest.method == "widened"
    assert "to check it, run ModelComparator on this pair" in words(pair)


@pytest.mark.parametrize("other", [-MAIN, MAIN + 0.6], ids=["close", "far ahead"])
def test_a_row_is_spared_only_if_it_trails_so_on_every_metric(other):
    main = {"a": (ZEROS, ZEROS), "b": (-MAIN - 0.6, CALM), "c": (-MAIN - 0.7, CALM)}
    _, fitted = planted(main, main | {"b": (other, CALM)})
    assert fitted == {"a": 36, "b": 36, "c": 0}


@pytest.mark.parametrize(
    ("options", "k"),
    [
        (FOLDS, 3),
        (FOLDS | {"groups": GROUPS, "scoring": "roc_auc"}, 3),
        ({"cv": ms.GroupKFold(4), "groups": GROUPS}, 4),
        ({"cv": ms.ShuffleSplit(6, test_size=0.25)}, 4),
        ({"cv": ms.LeaveOneGroupOut(), "groups": np.arange(120) // 5}, 24),
    ],
)
def test_it_equals_the_slow_version(options, k):
    result = compare(BAYES, STUMP, **options)
    n_units = len(set(options.get("groups", range(120))))
    expected = checked_posterior(
        result.record, (BAYES, STUMP), X, y, n_units=n_units, k=k, scoring=options.get("scoring")
    )
    test = result.ttest
    assert (test.mean_difference, test.scale, test.df) == approx(expected)
    assert test.method == "checked"
    assert f"took {2 * 12 * min(k, 10)} more fits" in words(result)
    assert "6 times, the data were dealt" in result.methods()


DESIGNS = {
    "3 folds": {"cv": 3, "n_repeats": 2},
    "5 folds, one repeat": {"cv": 5, "n_repeats": 1},
    "10 folds": {"cv": 10, "n_repeats": 1},
    "groups": FOLDS | {"groups": GROUPS},
    "segments": FOLDS | {"segments": np.arange(120) % 2},
    "two metrics": FOLDS | {"scoring": ["accuracy", "recall"]},
}
MODELS = {"bayes": BAYES, "stump": STUMP, "dummy": DummyClassifier()}


def run(names, design, **question):
    options = DESIGNS[design] | question | {"random_state": 0, "n_resamples": 9}
    if len(names) > 2:
        return compare_estimators(MODELS, X, y, **options)
    rows = {name: options.pop(name, None) for name in ("groups", "segments")}
    return ModelComparator(*map(MODELS.get, names), **options).fit(X, y, **rows).result_


run_with_no_question = cache(run)


@pytest.mark.parametrize("names", [("bayes", "stump"), ("dummy", "bayes"), tuple(MODELS)], ids=str)
@settings(max_examples=10)
@given(
    design=st.sampled_from(list(DESIGNS)),
    rope=st.floats(0, 0.45),
    relative_rope=st.booleans(),
    confidence_level=st.floats(0.5, 0.999),
)
def test_fit_with_a_question_equals_retest_with_it(names, design, **question):
    with quietly():
        asked, plain = run(names, design, **question), run_with_no_question(names, design)
        assert asked == plain.retest(**question)
        assert asked.retest(rope=0, relative_rope=False, confidence_level=0.95) == plain
    halves = [x.record.halves and x.record.halves.scores for x in (asked, plain)]
    np.testing.assert_equal(*halves)


def test_a_rope_opens_the_same_gate_at_first_and_later():
    models = LogisticRegression(), KNeighborsClassifier()
    pair = (make_pipeline(StandardScaler(), model) for model in models)
    comparator = ModelComparator(*pair, random_state=0)
    data = load_breast_cancer(return_X_y=True)
    later = comparator.fit(*data).result_.retest(rope=0.02)
    assert later == comparator.set_params(rope=0.02).fit(*data).result_
    assert later.a_not_worse


def test_thirty_segments_take_no_more_fits_than_none(tmp_path):
    segments = np.random.default_rng(0).integers(30, size=1500)
    features = np.random.default_rng(1).normal(size=(1500, 2))
    comparator = ModelComparator(Logged(tmp_path), DummyClassifier(), random_state=0)
    result = comparator.fit(features, features[:, 0] > 0, segments=segments).result_
    assert len(calls(tmp_path)) == 25 + 60  # though the difference is overwhelming
    assert result.ttest.method == "widened"


def test_workers_files_and_retest(tmp_path):
    pair = ExtraTreeClassifier(), BAYES
    result, plain = compare(*pair, **FOLDS), compare(*pair, ttest_method="corrected", **FOLDS)
    assert result == compare(*pair, n_jobs=2, **FOLDS)
    assert result.retest(ttest_method="corrected").ttests == plain.ttests
    assert result.fscore_test == plain.fscore_test
    result.save(tmp_path / "result")
    assert load(tmp_path / "result").retest().ttests == result.ttests
    widened = plain.retest(ttest_method="auto")
    assert widened.ttest.scale == approx(3**0.5 * plain.ttest.scale)
    assert "so it was widened; a new run with the default ttest_method" in words(widened)
    with pytest.raises(ValueError, match="no full set of half-samples"):
        result.retest(ttest_method="half_sample")


def test_progress_and_memory(tmp_path, capsys):
    options = FOLDS | {"memory": tmp_path / "cache", "verbose": 1}
    compare(Logged(tmp_path), **options)
    printed = capsys.readouterr().err
    assert len(calls(tmp_path)) == 6 + 36
    assert " 0/84 " in printed
    assert " 84/84 " in printed
    compare(Logged(tmp_path), rope=0.1, **options)
    assert len(calls(tmp_path)) == 6 + 36 + 1  # which checks the cache


def test_the_bar_ends_full_where_the_halves_are_spared(capsys):
    assert (
        compare(
            BAYES, DummyClassifier(), X + 9 * y[:, np.newaxis], verbose=1, **FOLDS
        ).record.halves
        is None
    )
    assert " 12/12 " in capsys.readouterr().err.rpartition("\r")[2]


@pytest.mark.parametrize(
    ("change", "advice"),
    [
        (
            {"a": KNeighborsClassifier(45)},
            "to work on half of the rows, where it failed (ValueError",
        ),
        ({"cv": 2}, "needs 3 folds or more"),
        ({"y": np.where(np.arange(120) < 5, 2, y)}, "needs 6 rows or more of each label"),
        ({"cv": list(ms.KFold().split(X)), "n_repeats": None}, "needs cv to be a number"),
        ({"cv": ms.PredefinedSplit(np.arange(120) % 4), "n_repeats": None}, "needs cv to be"),
    ],
)
def test_an_interval_that_cannot_be_checked_is_widened(change, advice):
    options = FOLDS | change
    plain = compare(ttest_method="corrected", **options).ttest
    result = compare(**options)
    test = result.ttest
    assert (test.method, test.scale, test.df) == ("widened", approx(3**0.5 * plain.scale), plain.df)
    assert advice in words(result)
    assert "tripled" in result.methods()


class WarnsOnFewRows(GaussianNB):
    def fit(self, X, y):
        if len(y) < 60:
            warnings.warn("These are few rows.", stacklevel=2)
        return super().fit(X, y)


@pytest.mark.filterwarnings("error")
def test_a_warning_on_half_the_rows_is_no_failure():
    result = compare(WarnsOnFewRows(), **FOLDS)
    assert result.ttest.method == "checked"


def test_a_real_leaderboard_agrees_with_the_pair(tmp_path):
    models = {"bayes": GaussianNB(), "tree": TREE, "dummy": DummyClassifier()}
    board = compare_estimators(models, X, y, random_state=0, **FOLDS)
    first, second = (row.name for row in board.rows[:2])
    assert board.rows[1].ttest.method == "checked"
    assert board.compare(first, second, adjust=False).ttest == board.rows[1].ttest
    board.save(tmp_path / "board")
    assert load(tmp_path / "board").retest().rows == board.rows
