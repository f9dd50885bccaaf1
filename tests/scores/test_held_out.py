"""A fitted model's own interval, against real deletions and scikit-learn's metrics."""

from functools import partial

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pytest import approx
from scipy.signal import lfilter
from scipy.special import expit
from scipy.stats import binomtest
from sklearn import metrics

import sklcompare as skc
from sklcompare import ComparisonWarning, Runs, rank_per_example, rank_predictions

from ..helpers import codes, quietly, words
from .reference import negated, numbers, of_anything, of_loss, of_share

RNG = np.random.default_rng(0)
N = 60
Y = RNG.integers(2, size=N)
CHANCES = expit(2 * Y - 1 + RNG.normal(size=(3, N)))
TARGET = RNG.normal(10, 2, N)
FORECASTS = TARGET + RNG.normal(size=(3, N))
GROUPS, WEIGHTS = RNG.integers(25, size=N), RNG.uniform(0.5, 2, N)
MAE, MSE, RMSE = (
    f"neg_{name}_error" for name in ("mean_absolute", "mean_squared", "root_mean_squared")
)


def alone(y, output, **options):
    options.setdefault("time_ordered", False)
    with quietly():
        return numbers(rank_predictions(y, {"only": output}, **options))


def right_on(flags):
    truth = np.arange(len(flags)) % 2
    return truth, np.where(flags, truth, 1 - truth)


def influences(metric, y, output, groups=None, weights=None):
    """Return the score, and the jackknife's u from really deleting each row or group."""
    groups = np.arange(len(y)) if groups is None else groups
    weights = np.ones(len(y)) if weights is None else weights
    kept = [groups != group for group in np.unique(groups)]
    without = np.array([metric(y[x], output[x], sample_weight=weights[x]) for x in kept])
    u = (without.mean() - without) * np.sqrt(1 - 1 / len(kept))
    return metric(y, output, sample_weight=weights), u


def satterthwaite(u, delta):
    return min(len(u) - 1, 2 * (u @ u + 2 * delta**2) ** 2 / ((u**4).sum() + 2 * delta**4))


@pytest.mark.parametrize(
    ("data", "options", "expected"),
    [
        (right_on(np.arange(10) > 0), {}, (0.9, 0.515814, 1)),
        (right_on(np.ones(20, bool)), {}, (1, 0.797037, 1)),
        (right_on(np.arange(200) >= 30), {}, (0.85, 0.792977, 0.893612)),
        (([0, 0, 0, 1, 0, 1, 1, 1], range(8)), {"scoring": "roc_auc"}, (0.9375, 0.465475, 1)),
        (
            right_on([1, 1, 1, 1, 1, 0, 1, 1, 1, 0, 0, 1]),
            {"groups": np.arange(12) // 3},
            (0.75, 0.253778, 0.973296),
        ),
        (([0.0] * 5, [1, 2, 3, 4, 10]), {"scoring": MAE}, (-4, -15.695261, -1.334836)),
    ],
)
def test_known_answers(data, options, expected):
    assert alone(*data, **options) == approx(expected, abs=1e-6)


@pytest.mark.parametrize("groups", [None, GROUPS])
@pytest.mark.parametrize("level", [0.95, 0.8])
def test_scores_from_0_to_1(groups, level):
    n_positive = Y.sum()
    for scoring, metric, delta in [
        ("roc_auc", metrics.roc_auc_score, 0.5 / min(n_positive, N - n_positive)),
        ("average_precision", metrics.average_precision_score, 0.5 / n_positive),
        ("neg_brier_score", metrics.brier_score_loss, 1 / (N + 1)),
    ]:
        score, u = influences(metric, Y, CHANCES[0], groups)
        is_brier = scoring == "neg_brier_score"
        is_plain = groups is None and scoring != "average_precision"
        df = N - 1 if is_plain else satterthwaite(u, 0 if is_brier else delta)
        expected = of_share(score, u @ u, delta, df, level)
        found = alone(Y, CHANCES[0], scoring=scoring, groups=groups, confidence_level=level)
        assert found == approx(negated(expected) if is_brier else expected)


@pytest.mark.parametrize(("groups", "weights"), [(None, None), (GROUPS, None), (None, WEIGHTS)])
def test_losses(groups, weights):
    def expected(metric, y, output, least_delta=0.0):
        loss, u = influences(metric, y, output, groups, weights)
        df = N - 1 if groups is weights is None else satterthwaite(u, 0)
        return np.array(of_loss(loss, u @ u, max(abs(u).max(), least_delta), df))

    def unexplained(*rows, **more):
        return 1 - metrics.r2_score(*rows, **more)

    def found(scoring, y=TARGET, output=FORECASTS[0]):
        return alone(y, output, scoring=scoring, groups=groups, sample_weight=weights)

    squares = expected(metrics.mean_squared_error, TARGET, FORECASTS[0])
    assert found(MSE) == approx(negated(squares))
    assert found(RMSE) == approx(negated(np.sqrt(squares)))
    assert found("r2") == approx(negated(expected(unexplained, TARGET, FORECASTS[0]) - 1))
    if weights is None:
        # So timid a model has no row with the influence of one confident mistake.
        timid = 0.45 + 0.1 * CHANCES[0]
        of_log = expected(metrics.log_loss, Y, timid, 1 / (N + 1))
        assert found("neg_log_loss", Y, timid) == approx(negated(of_log))


def test_matthews_correlation_is_mapped_onto_0_to_1():
    value, low, high = alone(Y, Y.copy(), scoring="matthews_corrcoef")
    assert value == high == 1
    assert 0.8 < low < 0.9
    value, low, high = alone(Y, 1 - Y, scoring="matthews_corrcoef")
    assert value == low == -1
    assert -0.9 < high < -0.8


@pytest.mark.parametrize("n_right", [100, 150, 180])
def test_an_accuracys_interval_is_about_as_wide_as_wilsons(n_right):
    _, low, high = alone(*right_on(np.arange(200) < n_right))
    assert high - low == approx(np.ptp(binomtest(n_right, 200).proportion_ci(0.95, "wilson")), 0.05)


def test_bare_scores_take_the_rule_that_their_values_allow():
    grades, n = RNG.integers(1, 6, N).astype(float), N
    variance, largest = grades.var(ddof=1) / n, abs(grades - grades.mean()).max() / (n - 1)
    delta = largest * np.sqrt(1 - 1 / n)

    def found(scores, **options):
        return numbers(rank_per_example({"only": scores}, time_ordered=False, **options))

    assert found(grades / 5) == approx(
        of_share(grades.mean() / 5, variance / 25, 1 / (n + 1), n - 1)
    )
    assert found(grades) == approx(of_anything(grades.mean(), variance, 4 / (n + 1), n - 1))
    as_loss = of_loss(grades.mean(), variance, delta, n - 1)
    assert found(grades, greater_is_better=False) == approx(as_loss)
    assert found(-grades, greater_is_better=True) == approx(negated(as_loss))


def test_right_and_wrong_per_example_is_accuracy():
    flags = CHANCES[0].round() == Y
    board = rank_per_example({"only": flags}, groups=GROUPS, time_ordered=False)
    assert numbers(board) == approx(alone(*right_on(flags), groups=GROUPS))


def test_per_cents_that_reach_100_get_the_interval_of_fractions():
    flags = (np.arange(50) != 20).astype(float)
    in_per_cent = numbers(rank_per_example({"only": 100 * flags}))
    assert in_per_cent == approx(100 * np.array(alone(*right_on(flags))))
    assert numbers(skc.compare_scores({"only": [98, 100, 100, 96, 100]}, n_folds=5))[2] == 100


def test_one_models_column_may_be_named_for_its_metric():
    column = pd.DataFrame({"correct": CHANCES[0].round() == Y})
    assert rank_per_example(column).diagnostics == ()
    folds = pd.DataFrame({"test_score": [0.8, 0.9, 0.7]})
    assert not skc.compare_scores(folds, n_folds=3).withheld


def test_a_table_on_its_side_or_titled_as_a_loss_gets_no_winner():
    errors = pd.DataFrame(abs(FORECASTS - TARGET).T, columns=["linear", "tree", "forest"])
    with pytest.warns(ComparisonWarning, match="far more columns than rows"):
        rank_per_example(errors.T, greater_is_better=False)
    for door in (rank_per_example, skc.compare_datasets, partial(skc.compare_scores, n_folds=5)):
        with pytest.warns(ComparisonWarning, match="looks_like_loss"):
            door(errors.rename_axis(columns="MAE"))
        assert not door(errors.rename_axis(columns="learner")).withheld


def test_a_loss_of_0_everywhere_has_no_interval():
    board = rank_predictions(TARGET, {"only": TARGET + 0}, scoring=MAE)
    value, low, high = numbers(board)
    assert value == 0
    assert np.isnan([low, high]).all()
    assert "no interval" in words(board)
    assert board.to_dict()["model_scores"]["only"][MAE] == {"value": 0, "low": None, "high": None}


def test_runs_add_the_variance_of_their_mean():
    scores = np.array([RNG.normal(shift, 1, N) for shift in (4.0, 5.0, 5.5, 4.2, 6.0)])
    variance = scores.mean(axis=0).var(ddof=1) / N + scores.mean(axis=1).var(ddof=1) / 5
    value, low, high = numbers(rank_per_example({"only": Runs(list(scores))}, time_ordered=False))
    delta = np.ptp(scores) / (N + 1)
    # The runs carry most of the noise, so the degrees of freedom are a little over their four.
    narrowest, widest = (of_anything(value, variance, delta, df)[2] for df in (6, 4))
    assert value == approx(scores.mean()) == (low + high) / 2
    assert narrowest < high < widest


def test_the_bootstrap_agrees_with_the_jackknife():
    scorer = metrics.make_scorer(lambda y, predicted: np.mean(y == predicted))
    data = right_on(RNG.random(400) < 0.8)
    assert alone(*data, scoring=scorer, random_state=0) == approx(alone(*data), abs=0.005)
    assert alone(data[0], data[0].copy(), scoring=scorer, n_resamples=20)[1] < 0.99


def test_time_ordered_rows_form_blocks():
    errors = np.abs(RNG.normal(size=400))
    means = errors.reshape(10, -1).mean(axis=1)
    u = (means - means.mean()) / np.sqrt(90)
    expected = of_loss(errors.mean(), u @ u, abs(u).max(), satterthwaite(u, 0))
    assert alone(0 * errors, errors, scoring=MAE, time_ordered=True) == approx(negated(expected))


def test_what_cancels_in_the_difference_still_widens_each_models_interval():
    rng = np.random.default_rng(1)
    streaks = lfilter([1], [1, -0.95], rng.normal(size=600))
    by_patient = np.repeat(rng.normal(size=60), 10)
    shuffled = rng.permutation(600)
    patients = pd.Index(np.repeat(range(60), 10)[shuffled], name="patient")
    for shared, index, cause in [
        (streaks, None, "neighbouring rows score alike"),
        (3 * by_patient[shuffled], patients, "rows that share an id score alike"),
    ]:
        a, b = (pd.Series(shared + rng.normal(size=600), index) for _ in "ab")
        result = skc.compare_per_example(a, b)
        _, low, high = numbers(result)
        assert result.diagnostics == ()
        assert high - low > 2 * (2 * 1.96 * a.std() / np.sqrt(600))
        assert cause in words(result)
    with pytest.warns(ComparisonWarning, match="repeated_ids"):
        rank_per_example({"only": a})


@pytest.mark.parametrize("scoring", ["roc_auc", "average_precision", "neg_log_loss"])
def test_a_score_is_the_same_on_every_door_and_after_saving(scoring, tmp_path):
    options = {"scoring": scoring, "groups": GROUPS, "confidence_level": 0.9}
    board = rank_predictions(Y, dict(zip("ABC", CHANCES, strict=True)), **options)
    pair = skc.compare_predictions(Y, *CHANCES[:2], **options)
    for result in [board, pair, board.compare("B", "A"), board.retest(rope=0.05)]:
        result.save(tmp_path / "file.npz")
        assert skc.load(tmp_path / "file.npz").model_scores == result.model_scores
        assert numbers(result, "B") == approx(alone(Y, CHANCES[1], time_ordered=None, **options))
    plain = alone(Y, CHANCES[1], scoring=scoring, groups=GROUPS, time_ordered=None)
    assert numbers(pair.retest(confidence_level=0.95), "B") == approx(plain)


def test_each_segment_is_scored_as_its_rows_alone_would_be():
    segments = np.where(np.arange(N) < 25, "north", "south").astype(object)
    segments[np.flatnonzero(Y)[:3]] = "all positive"
    models = dict(zip("AB", CHANCES, strict=False))
    options = {"scoring": ["roc_auc", "neg_log_loss"], "time_ordered": False}
    frame = rank_predictions(Y, models, segments=segments, **options).to_frame("segments")
    assert list(frame) == ["model", "metric", "segment", "n_rows", "score", "low", "high"]
    assert len(frame) == 2 * 2 * 3
    for line in frame.itertuples():
        rows, found = segments == line.segment, (line.score, line.low, line.high)
        assert line.n_rows == rows.sum()
        if line.segment != "all positive":
            assert found == approx(alone(Y[rows], models[line.model][rows], scoring=line.metric))
        else:
            assert np.isnan(found).all() == (line.metric == "roc_auc")
    assert rank_predictions(Y, models, **options).to_frame("segments").shape == (0, 7)


def test_a_withheld_result_keeps_its_scores():
    with pytest.warns(ComparisonWarning):
        board = rank_predictions(Y, {"A": CHANCES[0], "B": 1 - CHANCES[1]}, scoring="roc_auc")
    assert "worse_than_chance" in codes(board)
    assert numbers(board, "A") == approx(alone(Y, CHANCES[0], scoring="roc_auc"))
    assert board.expected_score is None
    assert words(board).startswith("No verdict")
    assert "Expect" not in words(board)


@given(
    st.lists(st.tuples(st.booleans(), st.floats(0.01, 0.99)), min_size=1, max_size=30),
    st.sampled_from(["roc_auc", "average_precision", "neg_brier_score", "neg_log_loss"]),
)
def test_an_interval_holds_its_score_and_stays_in_range(rows, scoring):
    y, chances = map(np.array, zip(*rows, *[(False, 0.3), (True, 0.6)] * 2, strict=True))
    value, low, high = alone(y, chances, scoring=scoring)
    least, most = {"neg_brier_score": (-1, 0), "neg_log_loss": (-np.inf, 0)}.get(scoring, (0, 1))
    assert least <= low <= value + 1e-12
    assert value - 1e-12 <= high <= most
    assert low < high
