"""The default test: the corrected one, checked on half-samples where that could change a call."""

import warnings

import numpy as np
import pytest
from pytest import approx
from scipy import stats
from sklearn import model_selection as ms
from sklearn.dummy import DummyClassifier
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.tree import DecisionTreeClassifier, ExtraTreeClassifier

from sklcompare import compare_estimators, load
from sklcompare._cv.evidence import CVEvidence, CVTests
from sklcompare._cv.experiment import Experiment
from sklcompare._cv.record import CVRecord, Halves
from sklcompare._cv.setup import prepare
from sklcompare._decision.options import check_options
from tests.helpers import BAYES, GROUPS, TREE, Logged, X, calls, compare, words, y

MAIN = [0.05, 0.02, 0.04, 0.03, 0.06, 0.04]
FOLDS = {"cv": 3, "n_repeats": 2}


def planted(main, halving, *, cv=3, is_ranking=False, rope=0.0):
    """Run the real loop on given scores. Return the answer, and the models of each step."""
    names = tuple("abcd"[: len(main)])
    data = np.zeros((100, 1)), np.arange(100) % 2
    models = dict.fromkeys(names, DummyClassifier())
    setup = prepare(models, *data, groups=None, params={}, scoring=None, cv=cv)
    plan = Experiment(setup, cv=cv, n_repeats=2, ttest_method="auto", random_state=0)
    record = CVRecord(names, {"score": np.array(main)}, 0.5, design=plan.design)
    options = check_options(rope=rope, relative_rope=False, confidence_level=0.95, accept=())
    steps = []

    def score(splits, models):
        steps.append(models)
        return Halves(splits=splits, scores={"score": np.tile(halving, 2)[models]})

    if halving is not None:
        record = plan.add_halves(record, options, score, is_ranking=is_ranking)
    evidence = CVEvidence(record, CVTests(ttest_method="auto"))
    return (evidence.rank if is_ranking else evidence.compare)("score", options), steps


@pytest.mark.parametrize(
    ("halving", "n_halvings", "expected"),
    [
        ([0.05, 0.03, 0.04, 0.02, 0.05, 0.02], 4, (0.011547, 4.759615, "a_better", "checked")),
        (
            [0.09, 0.07, 0.08, -0.01, 0.01, -0.03],
            2,
            (0.080509, 4.759615, "inconclusive", "checked"),
        ),
        (None, 0, (0.02, 5, "inconclusive", "widened")),
    ],
)
@pytest.mark.parametrize("unit", [1, 1e-200, 1e100])
def test_known_answers(halving, n_halvings, expected, unit):
    halving = halving and unit * np.array([halving, [0] * 6])
    result, steps = planted(unit * np.array([MAIN, [0] * 6]), halving)
    test = result.ttest
    assert (test.scale / unit, test.df, test.verdict, test.method) == approx(expected, abs=1e-6)
    assert 2 * len(steps) == n_halvings
    assert not test.borderline
    assert "borderline" not in words(result)


def test_a_leaderboard_fits_only_the_leader_and_the_unsettled_rows():
    main = 1 - np.array([np.add(MAIN, 0.6), np.add(MAIN, 0.005), [0] * 6, np.add(MAIN, 0.01)])
    calm, wild = [0.05, 0.03, 0.04, 0.02, 0.05, 0.02], [0.09, 0.07, 0.08, -0.01, 0.01, -0.03]
    board, steps = planted(main, -np.array([calm, calm, [0] * 6, wild]), is_ranking=True)
    assert steps[0] == [1, 2, 3]
    assert steps[1:] == [[1, 2]] * (len(steps) - 1) != []
    assert {row.name: (row.ttest.method, row.contender) for row in board.rows} == {
        "a": ("corrected", False),
        "b": ("checked", False),
        "c": ("corrected", True),
        "d": ("checked", True),
    }
    assert "The call on b and d was checked" in words(board)
    assert f"took {12 * sum(map(len, steps))} more fits" in words(board)
    assert "borderline" not in words(board)
    assert board.compare("c", "d").ttest.scale == approx(0.080509, abs=1e-6)
    assert board.compare("a", "c").ttest.method == "corrected"


def slow_posterior(result, models, *, n_units, k, rope, scoring=None):
    def differences(splits):
        a, b = (ms.cross_validate(m, X, y, cv=list(splits), scoring=scoring) for m in models)
        return a["test_score"] - b["test_score"]

    record = result.record
    main, ratio = differences(record.splits), record.test_train_ratio
    corrected = main.var(ddof=1) * (1 / len(main) + ratio)
    within = main.var(ddof=1) * (1 / k + 1 / len(main))
    if record.splits.n_folds:
        within = main.reshape(-1, k).var(axis=1, ddof=1).mean() / k
    df = 1 / (1 / (len(main) - 1) + 1 / (n_units - 1))

    def claims(variance):
        low, high = stats.t.interval(0.95, df, main.mean(), np.sqrt(variance))
        return low > rope, high < -rope, low >= -rope, high <= rope

    everything = differences(record.halves.splits).reshape(-1, 2, min(k, 10))
    for n in range(2, 21, 2):
        halves = everything[:n]
        a, b = halves.mean(axis=2).T
        spread = np.mean((a - b) ** 2) / 4 + min(k, 10) * np.var((a + b) / 2, ddof=1) / 25
        spread *= within / (halves.var(axis=2, ddof=1).mean() / (2 * halves.shape[2]))
        factors = (n + (20 - n) * stats.f.ppf([0.025, 0.9], max(20 - n, 1), n)) / 20
        if len({claims(max(corrected, 1.75 * f * spread - corrected)) for f in factors}) == 1:
            break
    assert n == len(everything)
    return main.mean(), np.sqrt(max(corrected, 1.75 * spread - corrected)), df


def barely_equivalent(*models, **options):
    """Return a ROPE at which the corrected test only just makes a call."""
    test = compare(*models, ttest_method="corrected", **options).ttest
    return 1.02 * max(-test.low, test.high)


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
    models = BAYES, DecisionTreeClassifier(max_depth=1, random_state=0)
    rope = barely_equivalent(*models, **options)
    result = compare(*models, rope=rope, **options)
    n_units = len(set(options.get("groups", range(120))))
    expected = slow_posterior(
        result, models, n_units=n_units, k=k, rope=rope, scoring=options.get("scoring")
    )
    test = result.ttest
    assert (test.mean_difference, test.scale, test.df) == approx(expected)
    assert test.method == "checked"
    assert f"took {2 * len(result.record.halves.splits)} more fits" in words(result)
    assert "sklcompare's own, and empirical" in result.methods()


def test_workers_files_and_retest(tmp_path):
    pair = ExtraTreeClassifier(), BAYES
    options = FOLDS | {"rope": barely_equivalent(*pair, **FOLDS)}
    result, plain = compare(*pair, **options), compare(*pair, ttest_method="corrected", **options)
    assert result == compare(*pair, n_jobs=2, **options)
    assert result.retest(ttest_method="corrected").ttests == plain.ttests
    assert result.fscore_test == plain.fscore_test
    assert "borderline" in words(plain)
    result.save(tmp_path / "result")
    assert load(tmp_path / "result").retest().ttests == result.ttests
    widened = plain.retest(ttest_method="auto").ttest
    assert (widened.method, widened.scale) == ("widened", approx(3**0.5 * plain.ttest.scale))
    with pytest.raises(ValueError, match="no full set of half-samples"):
        result.retest(ttest_method="half_sample")


def test_only_a_close_call_that_the_gate_reads_costs_fits(tmp_path):
    options = FOLDS | {"scoring": ["accuracy", "roc_auc"]}
    close = barely_equivalent(BAYES, TREE, **FOLDS, scoring="roc_auc")
    clear = compare(Logged(tmp_path), rope={"accuracy": 0.9}, **options)
    assert (len(calls(tmp_path)), clear.record.halves) == (6, None)
    assert "checked" not in words(clear).partition("Method")[0].replace("be checked", "")
    later = clear.retest(rope={"accuracy": 0.9, "roc_auc": close})
    assert later.ttests["roc_auc"].method == "widened"
    assert "a new run can check it" in words(later)
    fresh = compare(rope={"accuracy": 0.9, "roc_auc": close}, **options)
    assert [test.method for test in fresh.ttests.values()] == ["corrected", "checked"]


def test_progress_memory_and_early_stopping(tmp_path, capsys):
    options = FOLDS | {"rope": barely_equivalent(BAYES, TREE, **FOLDS), "memory": tmp_path / "c"}
    result = compare(Logged(tmp_path), verbose=1, **options)
    n_fits = 6 + len(result.record.halves.splits)
    assert len(calls(tmp_path)) == n_fits
    assert f"{2 * n_fits}/{2 * n_fits}" in capsys.readouterr().err
    assert compare(Logged(tmp_path), adaptive_repeats=True, **options).ttest.method == "checked"
    assert len(calls(tmp_path)) == n_fits + 1  # which checks the cache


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
def test_a_call_that_cannot_be_checked_is_widened(change, advice):
    options = FOLDS | change
    plain = compare(ttest_method="corrected", **options).ttest
    result = compare(rope=barely_equivalent(**options), **options)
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
    result = compare(WarnsOnFewRows(), rope=barely_equivalent(**FOLDS), **FOLDS)
    assert result.ttest.method == "checked"


def test_a_real_leaderboard_agrees_with_the_pair(tmp_path):
    models = {"bayes": GaussianNB(), "tree": TREE, "dummy": DummyClassifier()}
    rope = barely_equivalent(BAYES, TREE, **FOLDS)
    board = compare_estimators(models, X, y, rope=rope, random_state=0, **FOLDS)
    first, second = (row.name for row in board.rows[:2])
    assert board.rows[1].ttest.method == "checked"
    assert board.compare(first, second).ttest == board.rows[1].ttest
    board.save(tmp_path / "board")
    assert load(tmp_path / "board").retest().rows == board.rows
