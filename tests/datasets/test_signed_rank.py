"""The tests between models, against enumeration, scipy and published values."""

import itertools
import math
from fractions import Fraction

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pytest import approx
from scipy import stats

from sklcompare import CriticalDifferenceDisplay, compare_datasets
from sklcompare._datasets.ranks import hodges_lehmann, pairs_outside, runs_without_difference

from ..helpers import codes
from . import reference


def benchmark_of(columns, **options):
    return compare_datasets(pd.DataFrame(columns, dtype=float), **options)


def pair(a, b, **options):
    return benchmark_of({"A": a, "B": b}, **options).compare("A", "B")


def hundredths(min_models, max_models, max_datasets):
    """Tables of scores in hundredths, with many ties, and models that often differ."""

    @st.composite
    def tables(draw):
        shifts = draw(st.lists(st.integers(-4, 4), min_size=min_models, max_size=max_models))
        n = draw(st.integers(2, max_datasets))
        rng, spread = np.random.default_rng(draw(st.integers(0, 10**6))), draw(st.integers(0, 4))
        noise = rng.integers(-spread, spread + 1, (n, len(shifts)))
        return rng.integers(20, 90, (n, 1)) + noise + shifts

    return tables()


def named(scores):
    return {f"m{model}": column for model, column in enumerate(np.transpose(scores))}


def test_demsar(demsar):
    result = compare_datasets(demsar)
    assert result.friedman.statistic == approx(10.952381)
    assert result.friedman.pvalue == approx(0.011986, abs=1e-6)
    assert result.critical_difference == approx(1.253559, abs=1e-5)
    assert [row.name for row in result.contenders] == ["C4.5+m+cf", "C4.5+m", "C4.5+cf"]
    assert result.rows[-1].adjusted_pvalue == approx(0.033691, abs=1e-6)

    test = result.compare("C4.5+m", "C4.5")
    assert (test.wins, test.ties, test.losses, test.verdict) == (10, 2, 2, "a_better")
    assert (test.pvalue, test.adjusted_pvalue) == (1 / 128, 0.046875)
    assert (test.difference, test.low, test.high) == approx((0.013, 0.003, 0.0275))
    assert compare_datasets(demsar, rope=0.01).compare("C4.5+m", "C4.5").verdict == "inconclusive"

    display = CriticalDifferenceDisplay.from_result(result)
    assert display.groups_ == [("C4.5+m+cf", "C4.5+m", "C4.5+cf"), ("C4.5+cf", "C4.5")]
    assert display.links_ == [("C4.5+m+cf", "C4.5")]


def test_demsars_mean_ranks(demsar):
    demsar.loc[demsar.dataset == "voting", "C4.5+cf"] = 0.9751
    ranks = {row.name: round(row.mean_rank, 3) for row in compare_datasets(demsar).rows}
    assert ranks == {"C4.5": 3.143, "C4.5+m": 2.0, "C4.5+cf": 2.893, "C4.5+m+cf": 1.964}


@pytest.mark.parametrize("dtype", [np.float64, np.float32, "Float32"])
def test_rounding_splits_no_tie(dtype):
    scores = {"A": [0.7, 0.9, 0.3, 0.6, 0.85, 0.5], "B": [0.6, 0.8, 0.4, 0.4, 0.65, 0.45]}
    frame = pd.DataFrame(scores, dtype=dtype)
    rows = {row: dict(zip("AB", cells, strict=True)) for row, cells in enumerate(frame.to_numpy())}
    assert compare_datasets(frame).compare("A", "B").pvalue == 10 / 64
    if dtype != "Float32":
        assert compare_datasets(rows).compare("A", "B").pvalue == 10 / 64


def test_scores_equal_up_to_rounding_tie():
    result = benchmark_of({"A": [0.3] * 8, "B": [0.1 + 0.2] * 8})
    test = result.compare("A", "B")
    assert [row.mean_rank for row in result.rows] == [1.5, 1.5]
    assert (test.ties, test.pvalue, test.low, test.high) == (8, 1, 0, 0)
    assert (test.verdict, test.a_not_worse, test.b_not_worse) == ("equivalent", True, True)


def test_a_diverged_third_model_erases_no_difference(table):
    before = compare_datasets(table).compare("best", "poor")
    after = compare_datasets(table.assign(diverged=-1.5e14 - 0.5)).compare("best", "poor")
    assert (after.wins, after.pvalue) == (12, before.pvalue)


def test_no_bar_spans_the_one_pair_that_differs():
    a = np.arange(80, 90)
    result = benchmark_of({"A": a, "B": a - 1, "C": a + np.r_[-2:-9:-1, 9, 10, 11]})
    assert [row.mean_rank for row in result.rows] == [1.3, 2.3, 2.4]
    verdicts = [result.compare(*names).verdict for names in ("AB", "AC", "BC")]
    assert verdicts == ["a_better", "inconclusive", "inconclusive"]
    display = CriticalDifferenceDisplay.from_result(result)
    assert (display.groups_, display.links_) == ([("B", "C")], [("A", "C")])


@pytest.mark.parametrize(
    ("n_datasets", "n_models", "level", "enough"),
    [(5, 2, 0.95, False), (6, 2, 0.95, True), (5, 2, 0.9, True), (8, 5, 0.95, False),
     (9, 5, 0.95, True)],
)  # fmt: skip
def test_too_few_datasets(n_datasets, n_models, level, enough):
    scores = 100.5 - np.outer(np.arange(1, n_datasets + 1), np.arange(n_models))
    result = benchmark_of(named(scores), confidence_level=level)
    assert result.compare("m0", "m1").verdict == ("a_better" if enough else "inconclusive")
    assert codes(result) == ([] if enough else ["too_few_datasets"])


def test_five_datasets_give_no_interval():
    for b in ([0.5] * 5, [0.9] * 5):
        test = pair([0.9] * 5, b, rope=0.01)
        assert (test.low, test.high, test.verdict) == (-math.inf, math.inf, "inconclusive")
        assert not test.a_not_worse


@settings(max_examples=60)
@given(hundredths(2, 2, 10), st.integers(0, 3), st.booleans(), st.sampled_from([0.8, 0.95]))
def test_everything_equals_enumeration_of_the_signs(scores, rope, greater, level):
    result = benchmark_of(
        named(scores / 100), rope=rope / 100, greater_is_better=greater, confidence_level=level
    )
    test = result.compare("m0", "m1")
    leads = [int(a - b if greater else b - a) for a, b in scores]
    assert test.pvalue == approx(min(1, 2 * min(reference.enumerated_tails(leads))), rel=1e-12)
    assert (test.wins, test.ties) == (sum(d > 0 for d in leads), leads.count(0))

    tail = (1 - level) / 2
    a_ahead, b_safe = (p < tail for p in reference.enumerated_tails([d - rope for d in leads]))
    a_safe, b_ahead = (p < tail for p in reference.enumerated_tails([d + rope for d in leads]))
    if any(leads):
        assert (test.a_not_worse, test.b_not_worse) == (a_safe, b_safe)
        assert (test.verdict == "equivalent") == (a_safe and b_safe)
    assert (test.verdict == "a_better") == (a_ahead and test.pvalue < 1 - level)
    assert (test.verdict == "b_better") == (b_ahead and test.pvalue < 1 - level)

    sign = 1 if result.leader.name == "m0" else -1
    behind, _ = reference.enumerated_tails([sign * d - rope for d in leads])
    assert result.rows[1].adjusted_pvalue == approx(min(1, 2 * behind))
    assert result.rows[1].contender == (2 * behind >= 1 - level)


@settings(max_examples=50)
@given(hundredths(2, 6, 30), st.integers(0, 3), st.booleans())
def test_intervals_verdicts_and_bars_agree(scores, rope, greater):
    rope /= 100
    result = benchmark_of(named(scores / 100), rope=rope, greater_is_better=greater)
    display = CriticalDifferenceDisplay.of(result)
    for a, b in itertools.combinations([row.name for row in result.rows], 2):
        test, mirrored = result.compare(a, b), result.compare(b, a)
        assert (mirrored.difference, mirrored.low) == approx((-test.difference, -test.high))
        assert (mirrored.pvalue, mirrored.b_not_worse) == (test.pvalue, test.a_not_worse)
        assert test.low <= test.difference <= test.high
        low, high = (test.low, test.high) if greater else (-test.high, -test.low)
        assert low >= -rope if test.a_not_worse else low <= -rope
        assert high <= rope if test.b_not_worse else high >= rope
        assert low >= rope or test.verdict != "a_better"
        assert high <= -rope or test.verdict != "b_better"

        on_bar = any(a in group and b in group for group in display.groups_)
        assert on_bar + ((a, b) in display.links_) == (test.adjusted_pvalue >= 0.05)
        assert not (on_bar and test.verdict.endswith("better"))


@given(st.integers(2, 9), st.integers(0, 10**6), st.floats(0, 1))
def test_bars_are_the_maximal_runs(size, seed, share):
    differs = np.triu(np.random.default_rng(seed).random((size, size)) < share, 1)
    differs |= differs.T
    spans = itertools.combinations(range(size + 1), 2)
    clean = [range(a, b) for a, b in spans if b - a > 1 and not differs[a:b, a:b].any()]
    maximal = [run for run in clean if not any(set(run) < set(other) for other in clean)]
    assert runs_without_difference(differs) == maximal
    pairs = itertools.combinations(range(size), 2)
    rest = [(a, b) for a, b in pairs if not differs[a, b] and differs[a : b + 1, a : b + 1].any()]
    assert pairs_outside(maximal, differs) == rest


@settings(max_examples=30)
@given(hundredths(3, 5, 15), st.randoms())
def test_the_order_of_rows_and_columns_changes_nothing(scores, random):
    frame = pd.DataFrame(named(scores / 100))
    rows, columns = (random.sample(list(axis), len(axis)) for axis in frame.axes)
    first, second = (compare_datasets(x, rope=0.01) for x in (frame, frame.loc[rows, columns]))
    assert first.rows == second.rows
    assert first.friedman.statistic == approx(second.friedman.statistic)
    assert first.against("m0") == second.against("m0")
    assert first.compare("m1", "m2") == second.compare("m1", "m2")


@settings(max_examples=30)
@given(hundredths(3, 5, 12))
def test_ranks_friedman_and_holm(scores):
    result = benchmark_of(named(scores / 100))
    ranks = stats.rankdata(-scores, axis=1).mean(axis=0)
    assert {row.name: row.mean_rank for row in result.rows} == approx(named(ranks))
    order = [(row.mean_rank, -row.mean_score) for row in result.rows]
    assert order == sorted(order)
    if np.ptp(scores, axis=1).any():
        expected = stats.friedmanchisquare(*scores.T)
        assert result.friedman.statistic == approx(expected.statistic, abs=1e-9)
    else:
        assert (result.friedman.statistic, result.friedman.pvalue) == (0, 1)

    every_pair = [result.compare(*names) for names in itertools.combinations(result.names, 2)]
    for family in (every_pair, result.against("m1").values()):
        expected = reference.holm([test.pvalue for test in family])
        assert [test.adjusted_pvalue for test in family] == approx(expected)


@pytest.mark.parametrize(("n", "method"), [(40, "exact"), (200, "exact"), (201, "approx")])
def test_untied_pvalues_equal_scipys(n, method):
    a, b = np.random.default_rng(n).normal([[10.2], [10]], 1, (2, n))
    expected = stats.wilcoxon(a, b, method=method, correction=True).pvalue
    assert pair(a, b).pvalue == approx(expected, rel=1e-8)


def test_the_normal_approximation_handles_ties_as_pratt_does():
    a, b = np.random.default_rng(0).integers(50, 56, (2, 500))
    expected = stats.wilcoxon(a, b, zero_method="pratt", method="approx", correction=True)
    assert pair(a / 100, b / 100).pvalue == approx(expected.pvalue)
    assert pair(a / 100, a / 100).pvalue == 1


@pytest.mark.parametrize("n", [6, 25, 90, 260])
@pytest.mark.parametrize("level", [0.8, 0.95])
def test_the_interval_holds_the_shifts_that_scipy_accepts(n, level):
    d = np.random.default_rng(n).standard_t(2, n)
    test = pair(100 + d, [100] * n, confidence_level=level)
    assert test.difference == approx(np.median(reference.walsh_averages(d)))
    method = "exact" if n <= 200 else "approx"
    for inside, outside in (test.low + np.r_[1e-9, -1e-9], test.high + np.r_[-1e-9, 1e-9]):
        p = [stats.wilcoxon(d - x, method=method, correction=True)[1] for x in (inside, outside)]
        assert p[1] < 1 - level <= p[0]


@settings(max_examples=40)
@given(
    st.lists(st.sampled_from([0, 1, 2, -3, 0.1, 1e9, 1e-9, np.inf, -np.inf]), min_size=1),
    st.sampled_from([1, 2, 5, 120]),
)
def test_the_median_among_ties_and_infinities(values, size):
    differences = np.resize(values, size).tolist()
    expected = np.median(reference.walsh_averages(differences))
    assert hodges_lehmann(np.array(differences, float), 0.95)[0] == approx(expected, abs=0)


@pytest.mark.parametrize(("sign", "greater"), [(1, False), (-1, True)])
def test_relative_tests_log_ratios(sign, greater):
    rng = np.random.default_rng(0)
    b = 10.0 ** np.arange(-4, 8)
    a = b * rng.uniform(0.85, 0.93, 12)
    options = {"relative": True, "greater_is_better": greater}
    test = pair(sign * a, sign * b, **options)
    assert test.difference == approx(sign * np.median(reference.walsh_averages(np.log(a / b))))
    assert (test.wins, test.verdict) == (12, "a_better")
    # A is 8% to 18% ahead, and the edge is log(1 + rope).
    edge = math.expm1(min(abs(test.low), abs(test.high)))
    verdicts = [
        pair(sign * a, sign * b, rope=r, **options).verdict for r in (edge - 1e-6, edge + 1e-6, 0.2)
    ]
    assert verdicts == ["a_better", "inconclusive", "equivalent"]
    assert codes(benchmark_of({"A": a, "B": b}, relative=True)) == []
    assert codes(benchmark_of({"A": a, "B": b})) == ["mixed_scales"]


@pytest.mark.parametrize("greater", [True, False])
def test_missing_scores_rank_last(greater):
    nan, sign = np.nan, 1 if greater else -1
    scores = {
        "A": sign * np.array([9, nan, nan, 5, 6, 7, 8, 5.5]),
        "B": sign * np.array([nan, 3, nan, 4, 4, 4, 4, 6]),
        "C": sign * np.full(8, 0.5),
    }
    result = benchmark_of(scores, missing="worst", greater_is_better=greater, accept="other_scale")
    rows = {row.name: row for row in result.rows}
    assert [8 * rows[name].mean_rank for name in "ABC"] == [12.5, 15.5, 20]
    assert [rows[name].mean_score for name in "ABC"] == [None, None, sign * 0.5]
    assert np.isnan(result.scores).sum() == 4
    test, leads = result.compare("A", "B"), [math.inf, -math.inf, 1, 2, 3, 4, Fraction(-1, 2)]
    assert (test.wins, test.ties, test.losses) == (5, 0, 2)
    assert test.pvalue == 2 * reference.enumerated_tails(leads)[0]
    assert test.difference == sign * np.median(reference.walsh_averages(list(map(float, leads))))


def test_dropping_datasets_is_noted(table):
    expected = compare_datasets(table.drop("task c"))
    table.loc["task c", "poor"] = np.nan
    result = compare_datasets(table, missing="drop")
    assert [(x.code, "task c" in x.message) for x in result.diagnostics] == [
        ("dropped_datasets", True)
    ]
    assert (result.rows, result.datasets) == (expected.rows, expected.datasets)


def test_a_few_large_wins_can_beat_the_leader():
    # The leader is a hair ahead on 54 data sets, and far behind on the other 46.
    gaps = np.r_[-np.linspace(0.001, 0.002, 54), np.linspace(0.1, 0.2, 46)]
    result = benchmark_of({"steady": np.full(100, 0.5), "bold": 0.5 + gaps})
    assert (result.leader.name, codes(result)) == ("steady", ["leader_beaten"])
    assert "bold" in str(result).partition("\n")[0]
    assert result.compare("bold", "steady").verdict == "a_better"


def test_a_winner_needs_the_adjusted_pvalue():
    a = np.linspace(0.6, 0.9, 7)
    result = benchmark_of({name: a - 0.01 * place * a for place, name in enumerate("ABCD")})
    alone, among_all = result.against("A")["B"], result.compare("A", "B")
    assert (alone.adjusted_pvalue, alone.verdict) == (3 / 64, "a_better")
    assert (among_all.adjusted_pvalue, among_all.verdict) == (6 / 64, "inconclusive")
    assert among_all.a_not_worse


def test_the_leader_is_beaten_exactly_when_compare_says_so():
    seen = set()
    cases = itertools.product((54, 61), (0, 0.058, 0.06), (0, 9), (0.95, 0.999))
    for n_small, rope, n_copies, level in cases:
        gaps = np.r_[-np.linspace(0.001, 0.002, n_small), np.linspace(0.1, 0.2, 100 - n_small)]
        steady = np.full(100, 0.5)
        copies = {f"copy {n}": steady - 0.4 for n in range(n_copies)}
        scores = {"steady": steady, "bold": steady + gaps, **copies}
        result = benchmark_of(scores, rope=rope, confidence_level=level)
        is_beaten = result.compare("bold", "steady").verdict == "a_better"
        assert ("leader_beaten" in codes(result)) == is_beaten
        seen.add(is_beaten)
    assert seen == {True, False}


def test_a_win_and_a_loss_of_one_size_average_to_zero():
    assert pair([0.7, 0.3], [0.6, 0.4]).difference == 0


@pytest.mark.parametrize(("greater", "expected"), [(True, "cab"), (False, "abc")])
def test_tied_ranks_go_by_mean_score_and_then_by_name(greater, expected):
    result = benchmark_of({"c": [9, 1], "b": [3, 2], "a": [3, 2]}, greater_is_better=greater)
    assert "".join(row.name for row in result.rows) == expected


def test_the_critical_difference_follows_the_level(table):
    # For two models the studentised range is a normal's quantile times the root of 2.
    result = compare_datasets(table[["best", "poor"]], confidence_level=0.8)
    assert result.critical_difference == approx(stats.norm.ppf(0.9) / math.sqrt(12))
    assert result.friedman is None
