"""Scorers without a closed form."""

import numpy as np
import pandas as pd
import pytest
from joblib import parallel_config
from pytest import approx
from scipy import sparse
from scipy.special import expit, softmax
from sklearn import metrics
from sklearn.metrics import make_scorer

from sklcompare import ComparisonWarning, compare_predictions

from .reference import resampled

quiet = pytest.mark.filterwarnings("ignore::sklcompare.ComparisonWarning")
FEW = {"n_resamples": 4, "random_state": 0}


def mean_error(y, predicted, sample_weight=None):
    return np.average(abs(y - predicted), weights=sample_weight)


MEAN_ERROR = make_scorer(mean_error, greater_is_better=False)


def numbers(n_rows):
    y, *errors = np.random.default_rng(0).normal(size=(3, n_rows))
    return y, y + errors[0], y + 1.2 * errors[1]


def scored(n_rows=80):
    rng = np.random.default_rng(0)
    is_spam = rng.random(n_rows) < 0.4
    return np.where(is_spam, "junk", "mail"), *(is_spam + rng.normal(size=(2, n_rows)))


def scores_of(result):
    return result.ttest.mean_a, result.ttest.mean_b


@pytest.mark.parametrize("grouped", [False, True])
def test_the_scale_is_the_standard_error_of_a_mean(grouped):
    y, a, b = numbers(30)
    copies = 3 if grouped else 1  # copies within a group add nothing
    rows = (np.repeat(values, copies) for values in (y, a, b))
    groups = np.repeat(np.arange(30), copies) if grouped else None
    test = compare_predictions(*rows, scoring=MEAN_ERROR, groups=groups, random_state=0).ttest
    gaps = abs(y - b) - abs(y - a)
    assert (test.method, test.df, test.mean_difference) == ("bootstrap", 29, approx(gaps.mean()))
    assert test.scale == approx(gaps.std(ddof=1) / np.sqrt(30), rel=0.06)


@quiet
def test_degrees_of_freedom():
    def df(*rows, scoring=MEAN_ERROR, **options):
        return compare_predictions(*rows, scoring=scoring, **{"n_resamples": 30} | options).ttest.df

    weights = np.r_[np.ones(18), 4, 0]
    assert df(*numbers(20), sample_weight=weights) == approx(22**2 / 34 - 1)
    assert df(*numbers(20), sample_weight=[1000] + [1] * 19) == 1
    assert df(*numbers(50)) == 29
    assert df(*numbers(50), time_ordered=True) == 9
    y = np.arange(60) < 7
    assert df(y, y, ~y, scoring=make_scorer(lambda y, predicted: np.mean(y == predicted))) == 6


def test_the_seed_decides_and_the_workers_do_not():
    def run(a, b, **options):
        options = {"scoring": MEAN_ERROR, "n_resamples": 60, "random_state": 0} | options
        return compare_predictions(y, a, b, **options)

    y, a, b = numbers(40)
    assert run(a, b) == run(a, b, n_jobs=2)
    with parallel_config("threading"):
        assert run(a, b) == run(a, b, n_jobs=3)
    assert run(a, b).ttest.scale != run(a, b, random_state=1).ttest.scale
    assert run(a, b).ttest.low == approx(-run(b, a).ttest.high)
    unseeded = run(a, b, random_state=None)
    assert unseeded == run(a, b, random_state=unseeded.to_dict()["seed"])


@pytest.mark.parametrize("method", ["predict_proba", "decision_function"])
@pytest.mark.parametrize("pos_label", ["junk", "mail"])
def test_one_column_belongs_to_pos_label_wherever_it_sorts(method, pos_label):
    y, a, b = scored()
    given = [x if pos_label == "junk" else -x for x in (a, b)]
    if method == "predict_proba":
        given = map(expit, given)
    scorer = make_scorer(metrics.average_precision_score, response_method=method)
    result = compare_predictions(y, *given, scoring=scorer, pos_label=pos_label, **FEW)
    sign = 1 if pos_label == "junk" else -1
    expected = [metrics.average_precision_score(y == pos_label, sign * x) for x in (a, b)]
    assert scores_of(result) == approx(expected)


@pytest.mark.parametrize(
    ("scoring", "metric"),
    {
        "top_k_accuracy": metrics.top_k_accuracy_score,
        "roc_auc_ovo": lambda *rows: metrics.roc_auc_score(*rows, multi_class="ovo"),
        "average_precision": metrics.average_precision_score,
    }.items(),
)
def test_columns_of_several_classes(scoring, metric):
    rng = np.random.default_rng(0)
    y = rng.integers(4, size=80)
    a, b = softmax(np.eye(4)[y] + rng.normal(size=(2, 80, 4)), axis=2)
    shuffled = pd.DataFrame(b)[[2, 0, 3, 1]]
    result = compare_predictions(y, a, shuffled, scoring=scoring, **FEW)
    assert scores_of(result) == approx([metric(y, a), metric(y, b)])


@pytest.mark.parametrize("container", [np.array, sparse.csr_matrix, pd.DataFrame])
def test_multilabel(container):
    rng = np.random.default_rng(0)
    y = rng.integers(2, size=(60, 2))
    chances = expit(y + rng.normal(-0.5, size=(2, 60, 2)))
    a, b = ({"predict": container(x > 0.5), "predict_proba": x} for x in chances)
    result = compare_predictions(container(y), a, b, scoring=["f1_macro", "roc_auc"], **FEW)
    assert scores_of(result) == approx(
        [metrics.f1_score(y, x > 0.5, average="macro") for x in chances]
    )
    assert result.ttests["roc_auc"].mean_a == approx(metrics.roc_auc_score(y, chances[0]))
    assert (result.ttests["roc_auc"].method, result.per_label) == ("bootstrap", {})


def test_several_outputs_default_to_r2():
    y, a, b = (values.reshape(40, 2) for values in numbers(80))
    weights = np.linspace(1, 2, 40)
    result = compare_predictions(y, a, b, sample_weight=weights, **FEW)
    assert scores_of(result) == approx(
        [metrics.r2_score(y, x, sample_weight=weights) for x in (a, b)]
    )


@pytest.mark.parametrize("failure", ["raise", "nan"])
def test_a_few_failed_draws_are_dropped_and_many_are_an_error(failure):
    y, a, b = numbers(40)

    def run(n_needed):
        def picky(drawn, predicted):
            if np.isin(y[:n_needed], drawn).any():
                return -mean_error(drawn, predicted)
            if failure == "raise":
                raise ValueError("none of the rows")
            return np.nan

        return compare_predictions(
            y, a, b, scoring=make_scorer(picky), n_resamples=100, random_state=0
        )

    assert 0 < run(3).ttest.scale < 1  # about 4% fail
    with pytest.raises(ValueError, match=r"undefined here: the scorer failed on \d\d of 100"):
        run(1)


def test_a_scorer_cannot_spoil_the_rows():
    def spoiling(y, predicted):
        y -= predicted
        predicted *= 0
        return -abs(y).mean()

    y, a, b = numbers(30)
    spoiled, clean = (
        compare_predictions(y, a, b, scoring=scorer, **FEW)
        for scorer in (make_scorer(spoiling), MEAN_ERROR)
    )
    assert spoiled == clean


def test_a_segment_without_the_rare_counts_shows_no_winner():
    y = (np.arange(200) % 18 == 0) & (np.arange(200) >= 30)
    exposure = np.linspace(0.9, 1.1, 200)
    rows = y, 0.1 * exposure, 0.02 * exposure  # about equally far from the rate of 0.05
    options = {"scoring": "neg_mean_poisson_deviance", "n_resamples": 20, "random_state": 0}
    result = compare_predictions(*rows, segments=np.arange(200) < 30, **options)
    part = result.segments[True]
    assert (part.verdict, part.ttest.df) == ("inconclusive", approx(4, rel=0.01))
    assert part.ttest.scale == approx(2**0.5 * 3 * 200**0.5 * result.ttest.scale / 30, rel=0.01)


def test_scorers_in_a_list_are_named_after_their_functions():
    result = compare_predictions(*numbers(30), scoring=[MEAN_ERROR, "r2"], **FEW)
    assert {metric: test.method for metric, test in result.ttests.items()} == {
        "mean_error": "bootstrap",
        "r2": "jackknife",
    }


def test_counts_are_not_labels():
    y = np.arange(60)
    for scorer in (MEAN_ERROR, make_scorer(metrics.mean_squared_error, greater_is_better=False)):
        result = compare_predictions(y, y + y % 3, y + y % 5, scoring=scorer, **FEW)
        assert (result.per_label, result.diagnostics) == ({}, ())


def test_a_loss_with_the_wrong_sign_is_unsafe():
    with pytest.warns(ComparisonWarning, match=r"\[reversed_scorer\]$"):
        compare_predictions(*numbers(30), scoring=make_scorer(metrics.mean_squared_error), **FEW)


def test_few_disagreements_are_unsafe_on_a_guarded_metric():
    y = np.arange(100) % 2
    a, b = y, np.r_[1 - y[:19], y[19:]]
    jaccard = resampled(metrics.jaccard_score)
    result = compare_predictions(y, a, b, scoring={"f1": "f1", "jaccard": jaccard}, **FEW)
    with pytest.warns(ComparisonWarning, match=r"differ on 19 rows.*\[few_disagreements\]$"):
        result.retest(metric="jaccard")
    compare_predictions(y, a, np.r_[1 - y[:20], y[20:]], scoring=jaccard, **FEW)


def test_stray_labels_are_unsafe_where_the_scorer_picks_its_labels():
    y = np.arange(90) % 3
    a, b = np.r_[7, y[1:]], np.r_[y[:50], y[49:-1]]
    jaccard = resampled(metrics.jaccard_score, average="macro")
    options = {"scoring": {"f1_macro": "f1_macro", "jaccard_macro": jaccard}, "time_ordered": False}
    result = compare_predictions(y, a, b, rope={"jaccard_macro": None}, **options, **FEW)
    assert [(found.code, found.unsafe) for found in result.diagnostics] == [("stray_labels", False)]
    with pytest.warns(ComparisonWarning, match=r"hold 7 \(1 row of A\).*\[stray_labels\]$"):
        result.retest(metric="jaccard_macro")
