"""Slips in what is cross-validated, and the right input that looks like them."""

import numpy as np
import pandas as pd
import pytest
from sklearn import metrics
from sklearn import model_selection as ms
from sklearn.base import clone
from sklearn.dummy import DummyClassifier, DummyRegressor
from sklearn.linear_model import Ridge
from sklearn.metrics import get_scorer, make_scorer
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import sklcompare as skc
from sklcompare import ComparisonWarning
from sklcompare._metrics.probes import Probe
from sklcompare._metrics.table import METRICS
from tests.helpers import (
    BAYES,
    TARGET,
    TREE,
    X3,
    NeverFitted,
    X,
    codes,
    compare,
    quietly,
    words,
    y,
    y3,
)

REGRESSION = {"a": Ridge(), "b": DummyRegressor(), "y": TARGET}


def unsafe(code):
    return pytest.warns(ComparisonWarning, match=rf"\[{code}\]$")


@pytest.mark.parametrize("model", [BAYES, make_pipeline(StandardScaler(), BAYES)])
def test_fitted_models_are_sent_to_compare_fitted(model):
    fitted = [clone(model).fit(X, labels) for labels in (1 - y, y)]
    with unsafe("already_fitted"):
        result = compare(*fitted, rope=0.01)
    assert "compare_fitted" in result.diagnostics[0].message
    assert words(result).startswith("No verdict: the models came fitted")
    with unsafe("already_fitted"):
        skc.compare_estimators(fitted, X, y, n_repeats=2)


def test_a_best_estimator_against_an_unfitted_baseline_is_only_a_note():
    best = ms.GridSearchCV(TREE, {"max_depth": [2]}).fit(X, y).best_estimator_
    (found,) = compare(best, BAYES).diagnostics
    assert (found.code, found.unsafe) == ("already_fitted", False)
    assert found.message.startswith("DecisionTreeClassifier came fitted")


class SetsAttributeEarly(GaussianNB):
    def __init__(self, *, priors=None, var_smoothing=1e-9):
        super().__init__(priors=priors, var_smoothing=var_smoothing)
        self.model_ = None


def test_an_estimator_that_only_looks_fitted():
    assert codes(compare(SetsAttributeEarly())) == []


def false_positives(truth, predicted):
    return np.mean((predicted == 1) & (truth == 0))


@pytest.mark.parametrize(
    ("loss", "how", "data"),
    [
        (metrics.mean_squared_error, {}, REGRESSION),
        (metrics.median_absolute_error, {}, REGRESSION),
        (metrics.zero_one_loss, {}, {"X": X3, "y": np.array(list("cab"))[y3]}),
        (metrics.log_loss, {"response_method": "predict_proba"}, {}),
        (metrics.hamming_loss, {}, {"a": TREE, "y": np.c_[y, TARGET > 0]}),
        (false_positives, {}, {"y": pd.Series(y)}),
    ],
)
def test_a_loss_scored_as_a_gain(loss, how, data):
    with unsafe("reversed_scorer"):
        compare(scoring=make_scorer(loss, **how), **data)
    right = compare(scoring=make_scorer(loss, greater_is_better=False, **how), **data)
    assert "reversed_scorer" not in codes(right)


def test_a_gain_scored_as_a_loss_is_unsafe_only_where_it_decides():
    backwards = make_scorer(metrics.f1_score, greater_is_better=False)
    result = compare(scoring={"accuracy": "accuracy", "f": backwards}, rope={"f": None})
    assert codes(result) == ["reversed_scorer"]
    for change in ({"metric": "f"}, {"rope": {"f": 0.1}}, {"rope": 0}):
        with unsafe("reversed_scorer"):
            result.retest(**change)


@pytest.mark.parametrize("data", [(), (X, TARGET)])
def test_a_search_that_maximised_a_loss(data):
    scorer = make_scorer(metrics.mean_squared_error)
    search = ms.GridSearchCV(Ridge(), {"alpha": [1, 1e4]}, scoring=scorer).fit(X, TARGET)
    with unsafe("reversed_scorer"):
        skc.compare_search(search, *data)
    assert skc.compare_search(search, *data, greater_is_better=False).leader.name == "alpha=1"


def test_a_negated_loss_is_not_flipped_twice():
    search = ms.GridSearchCV(Ridge(), {"alpha": [1, 1e4]}, scoring="neg_mean_squared_error")
    with unsafe("reversed_scorer"):
        skc.compare_search(search.fit(X, TARGET), greater_is_better=False)


@pytest.mark.parametrize(("features", "labels"), [(X, y), (X3, y3)])
def test_a_fairness_scorer_that_prefers_constants_is_quiet(features, labels):
    in_group = pd.Series(labels == 1) ^ (np.arange(len(labels)) % 5 == 0)

    def parity_gap(truth, predicted):
        members = in_group[truth.index].to_numpy()
        return abs(np.mean(predicted[members] == 1) - np.mean(predicted[~members] == 1))

    scorer = make_scorer(parity_gap, greater_is_better=False)
    result = compare(DummyClassifier(), BAYES, features, pd.Series(labels), scoring=scorer)
    assert (result.verdict, "reversed_scorer" in codes(result)) == ("a_better", False)


@pytest.mark.parametrize("name", sorted(METRICS.keys() & set(metrics.get_scorer_names())))
def test_the_table_of_metrics_agrees_with_their_behaviour(name):
    is_numeric = any(word in name for word in ("error", "r2", "variance", "deviance"))
    target = np.exp(TARGET / 9) if is_numeric else y
    if name.endswith("_samples"):
        target = np.c_[y, TARGET > 0, X[:, 0] > 0].astype(int)
    probe, scorer = Probe(target, classification=not is_numeric), {name: get_scorer(name)}
    assert probe.reversed_metrics(scorer) == ()
    # scikit-learn cannot compute these on one row, whose label is the only one.
    if METRICS[name].row_mean and name not in ("neg_log_loss", "top_k_accuracy"):
        assert probe.check_single_rows(scorer) == ()
    elif not METRICS[name].row_mean:
        with pytest.raises(ValueError, match="has no meaning"):
            probe.check_single_rows(scorer)


LOO = {"X": X[:30], "y": y[:30], "cv": ms.LeaveOneOut()}


def test_leave_one_out_goes_by_behaviour_and_not_by_name():
    def my_f(truth, predicted):
        return metrics.f1_score(truth, predicted, zero_division=0)

    def median_free_accuracy(truth, predicted):
        return np.mean(truth == predicted)

    with pytest.raises(ValueError, match="one row"):
        compare(NeverFitted(), scoring=make_scorer(my_f), **LOO)
    assert compare(scoring=make_scorer(median_free_accuracy), **LOO).ttest == compare(**LOO).ttest


@pytest.mark.parametrize("total", [np.mean, np.sum])
def test_a_cost_per_row_is_quiet_under_leave_one_out(total):
    def cost(truth, predicted):
        return total(np.where(truth == 1, 5, 1) * (truth != predicted))

    assert codes(compare(scoring=make_scorer(cost, greater_is_better=False), **LOO)) == []


def test_a_plain_function_cannot_be_judged():
    with unsafe("single_row_folds"):
        compare(scoring=lambda model, X, y: model.score(X, y), **LOO)


WALK = np.random.default_rng(0).normal(size=120).cumsum()
DAYS = pd.date_range("2020-01-01", periods=120)


def dated(index, target=WALK, **options):
    features = pd.DataFrame({"step": np.arange(120.0)}, index=index)
    models = (BAYES, TREE) if target.dtype == bool else (KNeighborsRegressor(), Ridge())
    return compare(*models, features, target, **options)


@pytest.mark.parametrize(
    "index",
    [
        DAYS,
        DAYS[::-1],
        DAYS.to_period(),
        DAYS.tz_localize("UTC"),
        pd.Index(DAYS.date),
        pd.MultiIndex.from_arrays([DAYS, np.zeros(120)]),
    ],
)
def test_shuffled_folds_on_a_time_series(index):
    with unsafe("shuffled_time"):
        dated(index)


def test_runs_of_one_label_are_a_time_series_too():
    with unsafe("shuffled_time"):
        dated(DAYS, np.median(WALK) < WALK)


@pytest.mark.parametrize(
    "options",
    [
        {"index": DAYS, "target": TARGET},
        {"index": DAYS, "target": y == 1},
        {"index": DAYS, "cv": ms.KFold(shuffle=True)},
        {"index": pd.RangeIndex(120)},
        {"index": DAYS, "target": TARGET[:30].repeat(4), "groups": np.arange(120) // 4},
    ],
)
def test_dates_alone_are_no_time_series(options):
    with quietly():
        assert "shuffled_time" not in codes(dated(**options))


def test_per_example_scores_are_not_folds():
    a, b = np.random.default_rng(0).normal(size=(2, 1005))
    with pytest.raises(ValueError, match="compare_per_example"):
        skc.correlated_ttest(a, b)
    with pytest.warns(ComparisonWarning, match=r"201 repeats.* compare_per_example"):
        skc.correlated_ttest(a, b, n_folds=5)
    with unsafe("many_repeats"):
        skc.compare_scores({"a": a, "b": b}, n_folds=5)
    assert skc.correlated_ttest(a[:1000], b[:1000], n_folds=5).n_splits == 1000


@pytest.mark.parametrize("sign", [1, -1])
def test_scores_that_overflow_are_refused(sign):
    a, b = np.array([[1.7, 1.6, 1.5], [1.0, 1.4, 1.45]]) * 1e308
    with pytest.raises(ValueError, match="overflows"):
        skc.correlated_ttest(a, sign * b, n_folds=3)
    with pytest.raises(ValueError, match="overflows"):
        skc.compare_scores({"a": a, "b": sign * b}, n_folds=3)


def test_stray_labels_are_named_and_change_no_number():
    truth = np.array(["x", "y", "z"] * 100)
    junk = np.array([*truth[4:8], *truth[4:]], object)
    junk[:4] = ["", "n/a", "x or y", "?"]
    test = skc.fscore_permutation_test(truth, truth, junk)
    assert test.overall.score_a == pytest.approx(3 / 7)
    assert "hold '', '?', 'n/a' and 'x or y', which the true labels never do" in words(test)
    assert "labels=" in words(test)
    chosen = skc.fscore_permutation_test(truth, truth, junk, labels=["x", "y", "z", "?"])
    assert "Note" not in words(chosen)


class Abstains(GaussianNB):
    def predict(self, X):
        return np.where(X[:, 0] > 2, -1, super().predict(X))


def test_stray_labels_in_a_comparison():
    assert codes(compare(Abstains())) == ["stray_labels"]
    assert codes(compare(Abstains(), fscore_labels=[0, 1])) == []


def test_uneven_rates_say_which_pvalue_was_used():
    truth = np.arange(200) < 40
    assert "jackknife" in words(
        skc.fscore_permutation_test(truth, np.arange(200) < 20, np.arange(200) < 80)
    )
    assert "Note" not in words(skc.fscore_permutation_test(truth, truth, np.arange(200) < 80))
