import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats
from sklearn.dummy import DummyClassifier
from sklearn.model_selection import RepeatedKFold, ShuffleSplit

from sklcompare._cv.stopping import EarlyStop
from sklcompare._decision.options import check_options
from tests.helpers import BAYES, X3, Logged, NeverFitted, calls, codes, compare, quietly, words, y3

GUESS = DummyClassifier(strategy="stratified")
ADAPTIVE = {"n_repeats": 5, "adaptive_repeats": True}


def early_stop(k=5, rope=0, level=0.95, **rule):
    options = check_options(rope=rope, relative_rope=False, confidence_level=level, accept=())
    stop = EarlyStop(options=options, n_folds=k, n_planned=5, **rule)
    return lambda a, b: stop({"score": np.array([a, b])})


def settled_by_the_formula(d, *, k, R, rope, level, factor=1):
    r, m, t = len(d) // k, d.mean(), stats.t.ppf
    by_repeat = d.reshape(r, k)
    W = by_repeat.var(axis=1, ddof=1).mean() / k
    B = by_repeat.mean(axis=1).var(ddof=1) if r > 1 else 0
    w, now = (
        t((1 + level) / 2, n - 1) * np.sqrt(factor * d.var(ddof=1) * (1 / n + 1 / (k - 1)))
        for n in (R * k, r * k)
    )
    s = np.sqrt(
        (W + (r - 1) * B) / r * (1 / r - 1 / R) + w**2 / 2 * (1 / (r * k - 1) - 1 / (R * k - 1))
    )
    edges = np.array([[-rope], [rope]])
    ends, present = m + np.array([-w, w]), m + np.array([-now, now])
    is_clear = (abs(ends - edges) > t(0.995, r * k - 1) * s).all()
    return bool(is_clear and ((ends > edges) == (present > edges)).all())


@given(
    st.integers(0, 999), st.integers(1, 4), st.sampled_from([3, 5]), st.sampled_from([0.8, 0.95])
)
def test_the_rule(seed, n_done, k, level):
    rng = np.random.default_rng(seed)
    b, noise = rng.normal(size=(2, n_done * k))
    for shift, rope in rng.uniform(0, 6, (8, 2)) * rng.integers(2, size=(8, 2)):
        a = b + shift + noise
        for factor in (1, 3):
            found = early_stop(k, rope, level, is_widened=factor == 3)(a, b)
            rule = {"k": k, "R": 5, "rope": rope, "level": level, "factor": factor}
            assert found == settled_by_the_formula(a - b, **rule)


def test_the_rule_waits_while_the_present_interval_is_much_wider_than_the_last():
    noise, b = np.array([-1.0, 1.0]), np.zeros(2)
    for a in noise + np.geomspace(1, 10_000, 30)[:, np.newaxis]:
        found = early_stop(2, level=0.999, is_widened=False)(a, b)
        assert found == settled_by_the_formula(a, k=2, R=5, rope=0, level=0.999)


def test_a_run_stops_at_the_first_repeat_that_settles_its_own_level():
    a, b = compare(n_repeats=5).record.scores["accuracy"]
    stops = []
    for level in (0.6, 0.999):
        rule = {"k": 5, "R": 5, "rope": 0.35, "level": level, "factor": 3}
        settled = (n for n in (5, 10, 15, 20) if settled_by_the_formula((a - b)[:n], **rule))
        stops.append(len(compare(rope=0.35, confidence_level=level, **ADAPTIVE).record.splits))
        assert stops[-1] == next(settled, 25)
    assert stops[0] < stops[1]


@pytest.mark.parametrize("n_jobs", [1, 2])
def test_a_stopped_run_is_a_shorter_one(n_jobs, tmp_path, capsys):
    result = compare(Logged(tmp_path), GUESS, X3, y3, n_jobs=n_jobs, verbose=1, **ADAPTIVE)
    n_done = len(result.record.splits) // 5
    n_fits = 5 * n_done + (60 if result.record.halves else 0)
    assert n_done < 5
    assert len(calls(tmp_path)) == n_fits
    assert f"{2 * n_fits}/{2 * n_fits}" in capsys.readouterr().err
    short = compare(BAYES, GUESS, X3, y3, names=result.names, n_repeats=n_done)
    assert (result.ttests, result.fscore_test) == (short.ttests, short.fscore_test)
    np.testing.assert_equal(list(result.record.splits), list(short.record.splits))
    np.testing.assert_equal(result.record.predictions, short.record.predictions)
    for text in (words(result), result.methods()):
        assert f"stopped after {n_done} of 5 repeats" in text
        assert f"saved {50 - 10 * n_done} of 50 fits" in text


def test_one_repeat_that_settles_it_is_not_too_few():
    options = {"rope": 0.9, "accept": ["wide_rope"], "adaptive_repeats": True}
    result = compare(cv=RepeatedKFold(n_splits=4, n_repeats=3), **options)
    assert (len(result.record.splits), result.verdict) == (4, "equivalent")
    assert codes(result) == ["wide_rope"]
    assert "few_splits" in codes(compare(n_repeats=1, **options))


def test_every_guarded_metric_must_be_settled():
    scoring = ["accuracy", "roc_auc"]
    on_the_edge = compare(scoring=scoring, n_repeats=5).ttests["roc_auc"].high
    options = {"scoring": scoring, "accept": ["wide_rope"]} | ADAPTIVE
    free = compare(rope={"accuracy": 0.9, "roc_auc": None}, **options)
    held = compare(rope={"accuracy": 0.9, "roc_auc": on_the_edge}, **options)
    assert (len(free.record.splits), len(held.record.splits)) == (5, 25)
    assert "took all 5 repeats" in words(held)


def test_a_relative_rope_is_a_share_of_the_baseline_so_far():
    options = {"scoring": lambda model, X, y: 100 * model.score(X, y), "rope": 0.9} | ADAPTIVE
    result = compare(relative_rope=True, ttest_method="corrected", accept=["wide_rope"], **options)
    assert len(result.record.splits) == 5
    assert len(compare(**options).record.splits) > 5


def test_no_spread_settles_nothing():
    with quietly():
        assert len(compare(BAYES, BAYES, rope=0.1, **ADAPTIVE).record.splits) == 25


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"cv": ShuffleSplit(10), "adaptive_repeats": True}, "repeats of folds"),
        ({"adaptive_repeats": "yes"}, "True or False"),
    ],
)
def test_refusals(options, cause):
    with pytest.raises((ValueError, TypeError), match=cause):
        compare(NeverFitted(), **options)


def test_a_retest_says_when_the_run_stopped_for_another_question():
    result = compare(BAYES, GUESS, X3, y3, **ADAPTIVE)
    assert len(result.record.splits) < 25
    assert codes(result) == codes(result.retest(rope=0.01)) == []
    assert codes(result.retest(rope=result.ttest.low)) == ["stopped_early"]


def test_a_run_goes_on_where_the_other_repeats_would_spare_it_the_halves():
    noise = np.array([-0.02, -0.01, 0, 0.01, 0.02])

    def stops(may_fit_halves):
        stop = early_stop(rope=0.9, is_widened=True, may_fit_halves=may_fit_halves)
        return [stop(lead + noise, 0 * noise) for lead in (0.065, 0.067, 0.081, 0.083)]

    # A difference is overwhelming from 0.0822 after one repeat, and from 0.0660 after five.
    assert stops(may_fit_halves=False) == [True] * 4
    assert stops(may_fit_halves=True) == [True, False, False, True]
