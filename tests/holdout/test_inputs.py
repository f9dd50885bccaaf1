"""Data as people hold it, their slips, and fitted models."""

from collections import Counter
from types import SimpleNamespace

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from pytest import approx
from scipy.special import expit, softmax
from sklearn import metrics
from sklearn.datasets import load_diabetes, load_iris, make_classification
from sklearn.exceptions import NotFittedError
from sklearn.frozen import FrozenEstimator
from sklearn.linear_model import LinearRegression, LogisticRegression, Ridge, RidgeClassifier
from sklearn.metrics import get_scorer, make_scorer
from sklearn.model_selection import cross_validate
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from sklcompare import ComparisonWarning, compare_fitted, compare_per_example, compare_predictions

from .reference import summary

RNG = np.random.default_rng(0)
Y = np.arange(60) % 2
P, Q = expit(2 * Y - 1 + RNG.normal(size=(2, 60)))
A, B = 1 * (P > 0.5), 1 * (Q > 0.5)
WORDS = np.array(["no", "yes"])
Y3 = np.arange(60) % 3
P3, Q3 = softmax(np.eye(3)[Y3] + RNG.normal(size=(2, 60, 3)), axis=2)
SHARP = softmax(4 * np.eye(3)[Y3] + np.log(P3), axis=1)
PETS = np.array(["cat", "dog", "fish"])
CONTAINERS = {
    "list": np.ndarray.tolist,
    "column": lambda values: values.reshape(-1, 1),
    "object": lambda values: values.astype(object),
    "pandas": lambda values: pd.Series(values, index=np.arange(60) * 7),
    "nullable": lambda values: pd.Series(values).convert_dtypes(),
    "categorical": lambda values: pd.Series(values, dtype="category"),
    "polars": pl.Series,
    "arrow": pa.array,
}


def codes(result):
    return [found.code for found in result.diagnostics]


@pytest.mark.parametrize("container", CONTAINERS.values(), ids=CONTAINERS)
def test_every_container_gives_the_same_result(container):
    def run(hold):
        a, b = ({"predict": hold(WORDS[x]), "predict_proba": hold(p)} for x, p in [(A, P), (B, Q)])
        rows = {
            "groups": hold(np.arange(60) // 2),
            "sample_weight": hold(np.linspace(0, 2, 60)),
            "segments": hold(PETS[Y3]),
        }
        scoring = ["f1", "roc_auc", "neg_log_loss"]
        return (
            compare_predictions(hold(WORDS[Y]), a, b, scoring=scoring, pos_label="yes", **rows),
            compare_predictions(hold(P), hold(Q), hold(P**2), **rows),
            compare_per_example(hold(P), hold(Q), **rows),
        )

    assert run(container) == run(np.array)


@pytest.mark.parametrize("frame", [pd.DataFrame, pl.DataFrame, pa.table])
@pytest.mark.parametrize("labels", [PETS, np.array([1, 2, 10])])
def test_a_frame_is_read_by_its_column_names(frame, labels):
    named = frame({str(labels[column]): Q3[:, column] for column in (2, 0, 1)})
    result = compare_predictions(labels[Y3], P3, named, scoring="neg_log_loss")
    assert result.ttest.mean_b == approx(-metrics.log_loss(Y3, Q3))


def test_classes_name_the_columns_and_may_hold_a_label_that_no_row_has():
    rows = Y3 < 2
    a, b = P3[rows, ::-1], pd.DataFrame(Q3[rows, ::-1])
    for labels in (PETS, np.arange(3)):
        result = compare_predictions(
            labels[Y3[rows]],
            a,
            b,
            classes=labels[::-1],
            scoring=["neg_log_loss", "neg_brier_score"],
        )
        assert result.ttest.mean_b == approx(
            -metrics.log_loss(Y3[rows], Q3[rows], labels=[0, 1, 2])
        )
        errors = P3[rows] - np.eye(3)[Y3[rows]]
        assert result.ttests["neg_brier_score"].mean_a == approx(-(errors**2).sum(axis=1).mean())


@pytest.mark.parametrize(
    "metric", ["roc_auc", "average_precision", "neg_log_loss", "neg_brier_score"]
)
def test_every_way_to_give_binary_probabilities(metric):
    expected = approx(summary(compare_predictions(Y, P, Q, scoring=metric).ttest))
    both = [np.c_[1 - x, x] for x in (P, Q)]
    for rows, options in [
        ((Y == 1, P, Q), {}),
        ((2 * Y - 1, P, both[1]), {}),
        ((1 - Y, P, Q), {"pos_label": 0}),
        ((WORDS[1 - Y], P, Q), {"pos_label": "no"}),
        ((WORDS[Y], *both), {"pos_label": "yes"} if metric == "average_precision" else {}),
    ]:
        assert summary(compare_predictions(*rows, scoring=metric, **options).ttest) == expected


def test_the_same_scores_in_a_shorter_float_are_the_same():
    result = compare_per_example(P, P.astype(np.float32))
    assert (result.ttest.pvalue, codes(result)) == (1, ["identical_predictions"])


def test_log_loss_clips_both_models_at_the_coarser_float():
    a, b = np.r_[1, P[1:]], np.r_[1, Q[1:]].astype(np.float32)
    result = compare_predictions(Y, a, b, scoring="neg_log_loss")
    expected = [-metrics.log_loss(Y, x.astype(np.float32)) for x in (a, b)]
    assert (result.ttest.mean_a, result.ttest.mean_b) == approx(expected, rel=1e-5)


def test_one_models_junk_does_not_change_the_others_score():
    result = compare_predictions(PETS[Y3], PETS[Y3], ["?", "!", *PETS[Y3[2:]]], scoring="f1_macro")
    assert (result.ttest.mean_a, codes(result), list(result.per_label)) == (
        1,
        ["stray_labels"],
        [*PETS],
    )


NAN = np.r_[P[:-1], np.nan]
SHUFFLED = pd.Series(B)[::-1]
LOG_LOSS, AUC = {"scoring": "neg_log_loss"}, {"scoring": "roc_auc"}


@pytest.mark.parametrize(
    ("rows", "options", "cause"),
    [
        ((Y, P, Q), {"scoring": "f1"}, "pred_a holds continuous values"),
        ((Y3, P3, Q3), {"scoring": "accuracy"}, r"shape \(60, 3\).*probabilities"),
        ((Y, P, B), AUC, "pred_b holds predicted labels"),
        ((1.0 * Y, P, 1.0 * B), LOG_LOSS, "pred_b holds predicted labels"),
        ((Y, A, B), {"scoring": [make_scorer(metrics.f1_score)] * 2}, "different names"),
        ((Y, A, B), {"scoring": ["f1", metrics.f1_score]}, "bare function 'f1_score'"),
        ((WORDS[Y], WORDS[A], WORDS[B]), LOG_LOSS, "pred_a holds predicted labels"),
        ((Y, P, Q), {}, "so the metric is in doubt"),
        ((Y, 100 * P, Q), LOG_LOSS, "pred_a must hold probabilities, from 0 to 1"),
        ((Y3, P3, Q3 / 2), LOG_LOSS, "pred_b must hold probabilities that add up to 1"),
        ((Y, P3, Q3), LOG_LOSS, "3 columns, but y_true holds 2 labels"),
        ((Y3, P, Q), LOG_LOSS, "one column, but there are 3 classes"),
        ((Y3, P3, Q3), LOG_LOSS | {"classes": [1, 2, 3]}, "0, which is not among the classes"),
        ((PETS[Y3], P3, pd.DataFrame(Q3, columns=[*"ab", "cat"])), LOG_LOSS, "Only some columns"),
        ((Y, {"decision_function": np.c_[P, Q]}, Q), AUC, "has two columns"),
        ((Y, P, NAN), AUC, r"pred_b has 1 missing \(NaN\) value, the first at position 59"),
        ((NAN, P, Q), {}, "y_true has 1 missing"),
        ((Y, A, [*B[:-1], None]), {}, "pred_b has 1 missing"),
        ((Y, A, B[1:]), {}, "y_true and pred_b must have the same length"),
        ((Y, A, B), {"segments": Y[1:]}, "y_true and segments must have the same length"),
        ((pd.Series(Y), A, SHUFFLED), {}, "y_true and pred_b hold the same index values"),
        ((pd.Series(Y), A, {"predict": SHUFFLED}), {}, "same index values"),
        ((pd.Series(Y), A, B), {"segments": SHUFFLED}, "same index values"),
        ((WORDS[Y], A, B), {"scoring": "f1", "pos_label": "yes"}, "mix strings and numbers"),
        ((WORDS[Y], WORDS[A], np.char.upper(WORDS[B])), {}, "differ only in letter case"),
        ((WORDS[Y], WORDS[A], WORDS[B]), {"scoring": "f1"}, "such as pos_label='yes'"),
        ((Y + 1, P, Q), AUC, "such as pos_label=2"),
        ((WORDS[Y], P, Q), AUC | {"pos_label": "Yes"}, "pos_label='Yes' occurs nowhere"),
        ((WORDS[Y], WORDS[A], WORDS[B]), {"scoring": "jaccard"}, "such as pos_label='yes'"),
        ((Y3, Y3, Y3), {"scoring": "f1"}, "Use f1_macro"),
        ((Y3, P3, Q3), AUC, "Use roc_auc_ovr"),
        ((Y, P, Q), {"scoring": ["f1", "roc_auc"]}, "different kinds of prediction"),
        ((Y, {"predict": A}, {"predict": B}), AUC, "roc_auc needs 'decision_function' or"),
        ((Y, {"proba": P}, Q), AUC, "has the key 'proba'"),
        ((Y, A, B), {"scoring": metrics.f1_score}, "make_scorer"),
        ((Y, A, B), {"scoring": "f1-macro"}, "Did you mean 'f1_macro'"),
        ((Y, A, B), {"rope": {"f1": 0.1}}, "not scored"),
        ((Y, GaussianNB(), B), {}, "use compare_fitted"),
        ((Y, A, B), {"groups": "patient"}, "a value for each row"),
        ((Y, A, B), {"segments": np.arange(60)}, "pass them as groups"),
        ([np.arange(3003) % 2] * 3, {"segments": np.arange(3003) // 3}, "at most 1,000 segments"),
        (([1], [1], [0]), {}, "only one row"),
        ((Y, A, B), {"groups": [7] * 60}, "only one group"),
        ((Y, A, B), {"sample_weight": [1e18] + [1] * 59}, "nearly all the weight"),
        ((Y, P, Q), AUC | {"groups": Y * 99 + (1 - Y) * Y3}, "only one group"),
        ((0 * Y, A, B), {"scoring": "f1"}, "no row holds the positive label"),
        ((np.full(60, 0.1), P, Q), {}, "the target is constant"),
        (([0.1] * 59 + [0.7], P, Q), {}, "constant but for one row"),
        ((1e200 * P, -1e200 * P, Q), {"scoring": "neg_mean_squared_error"}, "too large"),
        ((1e200 * P, -1e200 * P, Q), {"scoring": "r2"}, "too large"),
        ((-P, P, Q), {"scoring": "neg_mean_gamma_deviance"}, "the scorer raised"),
        ((Y, A, B), {"n_resamples": 1}, "n_resamples must be from 2 to 1,000,000"),
        ((Y, A, B), {"time_ordered": "yes"}, "time_ordered must be True or False"),
    ],
)
def test_bad_input_is_refused_with_its_cause(rows, options, cause):
    with pytest.raises((ValueError, TypeError), match=cause):
        compare_predictions(*rows, **options)


@pytest.mark.parametrize(
    ("index", "cause"),
    [
        (["Fold 1", "Fold 2", "Fold 3"], "named like folds"),
        (pd.RangeIndex(3, name="fold"), "named like folds"),
        (["q1", "q2", "Mean"], "named like summaries"),
    ],
)
def test_scores_that_are_not_of_examples_are_withheld(index, cause):
    with pytest.warns(ComparisonWarning, match=f"{cause}.*suspect_name"):
        compare_per_example(pd.Series([0.8, 0.9, 0.7], index), [0.7, 0.7, 0.8])


def test_the_scores_of_cross_validate_are_withheld():
    scores = pd.DataFrame(cross_validate(GaussianNB(), P3, Y3))["test_score"]
    with pytest.warns(ComparisonWarning, match="like folds.*'test_score'"):
        compare_per_example(scores, scores**2)


def test_ids_that_have_slipped_are_refused_and_other_indexes_pass():
    a, b = pd.Series([1, None, 0, 1, 1]), pd.Series([1, 1, 0, None, 0])
    with pytest.raises(ValueError, match="same ids at different positions"):
        compare_per_example(a.dropna(), b.dropna())
    assert compare_per_example(a.dropna(), pd.Series([0, 1, 1, 0])).n_rows == 4
    assert compare_per_example(pd.Series([1, 0, 1], ["abs", "len", "count"]), [0, 1, 1]).n_rows == 3


@pytest.mark.parametrize(
    ("rows", "options", "code"),
    [
        ((Y, A, B), {"groups": np.arange(60) % 5}, "few_groups"),
        ((Y, A, B), {"groups": np.maximum(np.arange(60), 30)}, "few_groups"),
        ((P, P + 0.1, P + 0.3), {"scoring": "neg_mean_absolute_error"}, "constant_difference"),
        ((P, P + 0.1, P + 0.3), {"scoring": "neg_root_mean_squared_error"}, "constant_difference"),
        ((Y3 + 1, Y3, Q3.argmax(axis=1) + 1), {}, "stray_labels"),
        ((Y, 1 - P, 1 - Q), AUC, "worse_than_chance"),
        ((Y, Q, 1 - P), AUC, "worse_than_chance"),
        ((1 - Y, Y, np.where(Y3, Y, A)), {}, "worse_than_chance"),
        ((Y3, SHARP[:, [1, 2, 0]], Q3), LOG_LOSS, "worse_than_chance"),
        ((Y3, P3, SHARP), LOG_LOSS | {"classes": [0, 2, 1]}, "worse_than_chance"),
        ((Y3, (Y3 + 1) % 3, (Y3 + 2) % 3), {}, "worse_than_chance"),
        ((Y, np.c_[P, 1 - P], np.c_[Q, 1 - Q]), LOG_LOSS, "worse_than_chance"),
    ],
)
def test_unsafe_diagnostics(rows, options, code):
    with pytest.warns(ComparisonWarning, match=rf"\[{code}\]$") as caught:
        result = compare_predictions(*rows, **options)
    assert (codes(result), caught[0].filename) == ([code], __file__)
    assert codes(result.retest(rope=0.01)) == [code]  # and no second warning


@pytest.mark.parametrize(
    ("rows", "options", "notes"),
    [
        ((np.arange(60) < 5, A, B), {"scoring": "accuracy"}, ["no_better_than_constant"]),
        ((Y, A, B), {"groups": np.arange(60) % 20, "sample_weight": [0.1] * 60}, []),
        ((Y3, P3, np.full((60, 3), [0.1, 0.7, 0.2])), LOG_LOSS, []),
        ((P, Q, Y), {"scoring": "r2"}, []),
        ((Y, {"decision_function": A}, Q), AUC, []),
        ((Y, np.where(Y3, A, -1), B), {}, ["stray_labels"]),
        ((Y, 1.0 * A, 1.0 * B), LOG_LOSS, ["no_better_than_constant"]),
        (
            (P, Q, np.r_[9, Q[1:] + 0.01]),
            {"scoring": "neg_mean_squared_error"},
            ["few_rows_dominate"],
        ),
    ],
)
def test_right_input_raises_no_warning(rows, options, notes):
    assert codes(compare_predictions(*rows, **options)) == notes


def test_rounding_is_no_evidence():
    result = compare_predictions(P, Q, (Q + 0.1) - 0.1, scoring="neg_mean_squared_error")
    assert (result.verdict, result.ttest.scale, result.ttest.pvalue) == ("equivalent", 0, 1)


@pytest.fixture(scope="module")
def binary():
    X, y = make_classification(200, random_state=0, flip_y=0.2)
    y = WORDS[y]
    a, b = make_pipeline(StandardScaler(), LogisticRegression()), GaussianNB()
    return a.fit(X[:100], y[:100]), b.fit(X[:100], y[:100]), X[100:], y[100:]


def test_fitted_models_get_scikit_learns_scores_from_one_call_of_each_method(binary, monkeypatch):
    a, b, X, y = binary
    names = ["roc_auc", "accuracy", "neg_log_loss", "f1_macro", "roc_auc_ovr", "jaccard_macro"]
    expected = {name: [get_scorer(name)(model, X, y) for model in (a, b)] for name in names}
    calls = Counter()
    for method in ("fit", "predict", "predict_proba"):

        def counting(*rows, method=method, real=getattr(b, method)):  # noqa: B008
            calls[method] += 1
            return real(*rows)

        monkeypatch.setattr(b, method, counting, raising=False)
    result = compare_fitted(a, b, X, y, scoring=names, n_resamples=3)
    assert calls == {"predict": 1, "predict_proba": 1}
    assert result.names == ("LogisticRegression", "GaussianNB")
    for name, test in result.ttests.items():
        assert [test.mean_a, test.mean_b] == approx(expected[name])


def test_pos_label_picks_the_side_of_a_fitted_models_scores(binary):
    a, b, X, y = binary
    result = compare_fitted(
        a, FrozenEstimator(b), X, y, scoring="average_precision", pos_label="no"
    )
    expected = [
        metrics.average_precision_score(y == "no", m.predict_proba(X)[:, 0]) for m in (a, b)
    ]
    assert [result.ttest.mean_a, result.ttest.mean_b] == approx(expected)
    assert result.per_label == {}


def test_each_models_columns_follow_its_own_classes():
    X, y = load_iris(return_X_y=True)
    full, partial = GaussianNB().fit(X[::2], y[::2]), GaussianNB().fit(X[50::2], y[50::2])
    result = compare_fitted(full, partial, X[1::2], y[1::2], scoring="neg_log_loss")
    padded = np.c_[np.zeros(75), partial.predict_proba(X[1::2])]
    assert result.ttest.mean_b == approx(-metrics.log_loss(y[1::2], padded))


def test_the_estimators_kind_decides_the_default_metric():
    X, y = load_diabetes(return_X_y=True)  # whole numbers
    a, b = LinearRegression().fit(X[:200], y[:200]), Ridge().fit(X[:200], y[:200])
    result = compare_fitted(a, b, X[200:], y[200:])
    assert (result.metric, result.ttest.mean_b) == ("r2", approx(b.score(X[200:], y[200:])))


def test_a_model_from_outside_scikit_learn():
    class Rule:
        def __init__(self, factor):
            self.predict = lambda X: factor * X

    assert compare_fitted(Rule(1), Rule(2), P, P + Q / 9).verdict == "a_better"


def test_fitted_multilabel_models():
    X = np.random.default_rng(0).normal(size=(120, 3))
    y = 1 * (X[:, :2] + X[:, 2:] > 0)
    a, b = (KNeighborsClassifier(k).fit(X[:60], y[:60]) for k in (2, 9))
    result = compare_fitted(a, b, X[60:], y[60:], scoring="roc_auc", n_resamples=3)
    assert result.ttest.mean_a == approx(get_scorer("roc_auc")(a, X[60:], y[60:]))


def test_what_compare_fitted_refuses(binary):
    a, b, X, y = binary
    with pytest.raises(NotFittedError, match=r"estimator_b is not fitted.*ModelComparator"):
        compare_fitted(a, make_pipeline(StandardScaler(), GaussianNB()), X, y)
    with pytest.raises(ValueError, match="estimator_b is a regressor"):
        compare_fitted(a, Ridge().fit(X, y == "yes"), X, y)
    with pytest.raises(
        ValueError, match=r"needs predict_proba, which estimator_a \(RidgeClassifier"
    ):
        compare_fitted(RidgeClassifier().fit(X, y), b, X, y, scoring="neg_log_loss")
    with pytest.raises(TypeError, match="use compare_predictions"):
        compare_fitted(a.predict(X), b, X, y)
    with pytest.raises(ValueError, match="y and X must have the same length"):
        compare_fitted(a, b, X, y[1:])
    with pytest.raises(ValueError, match="y and X hold the same index values"):
        compare_fitted(a, b, pd.DataFrame(X), pd.Series(y)[::-1])
    with pytest.raises(ValueError, match="mix strings and numbers"):
        compare_fitted(a, b, X, 1 * (y == "yes"), scoring="roc_auc")


def test_fitted_models_that_are_worse_than_chance_are_a_slip(binary):
    a, b, X, y = binary
    swapped = np.where(y == "yes", "no", "yes")
    inverted = GaussianNB().fit(X, swapped)
    with pytest.warns(ComparisonWarning, match="worse_than_chance"):
        result = compare_fitted(a, inverted, X, y, scoring="roc_auc", names=("good", "inverted"))
    assert result.retest(accept=["worse_than_chance"]).verdict == "a_better"
    assert result.diagnostics[0].message.startswith("The predictions of inverted would")
    with pytest.warns(ComparisonWarning, match="worse_than_chance"):
        compare_fitted(a, b, X, swapped, scoring="roc_auc")


def test_a_model_trained_under_another_coding_is_noticed_from_its_scores(binary):
    _, _, X, y = binary
    y = 1 * (y == "yes")
    from_zero, from_one = GaussianNB().fit(X, y), LogisticRegression().fit(X, y + 1)
    with pytest.warns(ComparisonWarning, match=r"hold 2 .* of LogisticRegression.*stray_labels"):
        compare_fitted(from_zero, from_one, X, y, scoring="roc_auc")


def test_a_model_that_favours_a_rare_label_is_not_mismatched():
    truth = np.repeat([0, 1, 2], [8000, 1900, 100])
    eager = np.where((truth == 1) & (np.arange(10_000) % 10 < 7), 2, truth)
    assert codes(compare_predictions(truth, eager, truth, scoring="f1_macro")) == []


def test_a_wrapper_with_probabilities_is_a_classifier(binary):
    a, b, X, y = binary
    wrappers = [SimpleNamespace(predict=m.predict, predict_proba=m.predict_proba) for m in (a, b)]
    test = compare_fitted(*wrappers, X, y).ttest
    assert (test.mean_a, test.mean_b) == approx((a.score(X, y), b.score(X, y)))


@pytest.mark.parametrize(
    ("rows", "options", "cause"),
    [
        ((P, Q, Y), {}, "as if the truth came last"),
        ((P, Q, Y), AUC, "as if the truth came last"),
        ((Y, P, Q), {"scoring": make_scorer(metrics.roc_auc_score)}, "response_method="),
        ((Y, A, B), {"segments": np.arange(60) % 55}, "Cut a measurement into ranges"),
    ],
)
def test_a_hurried_call_is_refused_with_its_cause(rows, options, cause):
    with pytest.raises(ValueError, match=cause):
        compare_predictions(*rows, **options)


def test_dates_written_as_text_must_be_in_order_too():
    days = pd.date_range("2020-01-01", periods=60).strftime("%Y-%m-%d").to_numpy()
    assert "serial_dependence" not in codes(
        compare_predictions(Y, A, B, groups=days, time_ordered=True)
    )
    with pytest.warns(ComparisonWarning, match="not in order"):
        compare_predictions(Y, A, B, groups=np.roll(days, 7), time_ordered=True)


def test_every_front_door_asks_the_question_that_it_is_given():
    X, y = make_classification(200, 5, flip_y=0.2, random_state=0)
    models = LogisticRegression().fit(X, y), GaussianNB().fit(X, y)
    predictions = [model.predict(X) for model in models]
    options = {"rope": 0.1, "relative_rope": True, "confidence_level": 0.8, "alternative": "less"}
    for result in (
        compare_fitted(*models, X, y, **options),
        compare_predictions(y, *predictions, **options),
        compare_per_example(*(labels == y for labels in predictions), **options),
    ):
        test = result.ttest
        assert test.rope == approx(0.1 * models[1].score(X, y))
        assert (test.confidence_level, test.alternative) == (0.8, "less")
