"""Models, outputs and scorers of every kind get their right answer on a held-out set."""

from collections import Counter
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from pytest import approx
from scipy import sparse
from scipy.special import expit
from sklearn import metrics
from sklearn.base import BaseEstimator
from sklearn.datasets import make_classification
from sklearn.exceptions import NotFittedError
from sklearn.frozen import FrozenEstimator
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.metrics import get_scorer_names, make_scorer
from sklearn.model_selection import FixedThresholdClassifier
from sklearn.naive_bayes import GaussianNB

from sklcompare import ComparisonWarning, compare_fitted, compare_per_example, compare_predictions
from sklcompare._holdout import truth as truth_module
from sklcompare._holdout.closed_rows import for_closed_form
from sklcompare._holdout.inputs import read_given
from sklcompare._holdout.layout import RowOptions, read_layout

quiet = pytest.mark.filterwarnings("ignore::sklcompare.ComparisonWarning")
FEW = {"n_resamples": 4, "random_state": 0}
NO_OPTIONS = RowOptions(None, None, None, None)

X, Y = make_classification(200, 5, flip_y=0.3, random_state=0)
LINEAR, BAYES = LogisticRegression().fit(X, Y), GaussianNB().fit(X, Y)
P, Q = (model.predict_proba(X)[:, 1] for model in (LINEAR, BAYES))
A, B = LINEAR.predict(X), BAYES.predict(X)
WEIGHTS = 1.0 + np.arange(200) % 3


def scores_of(result):
    return [result.ttest.mean_a, result.ttest.mean_b]


def codes(result):
    return [found.code for found in result.diagnostics]


def untagged(predict, **attributes):
    return SimpleNamespace(predict=predict, **attributes)


@pytest.mark.parametrize("dtype", [np.float16, np.float32])
def test_a_shorter_float_never_replaces_the_other_models_outputs(dtype):
    saturated = expit(20 + 4 * P)
    rounded = saturated.astype(dtype)
    result = compare_predictions(Y, rounded, saturated, scoring="roc_auc")
    assert scores_of(result) == approx([0.5, metrics.roc_auc_score(Y, P)])

    target = 1e3 + P
    result = compare_predictions(
        target, target.astype(dtype), target, scoring="neg_mean_absolute_error"
    )
    assert scores_of(result) == approx([-abs(target.astype(dtype) - target).mean(), 0])


@quiet
def test_a_half_precision_rival_does_not_clip_a_models_log_loss():
    sharp = np.clip(expit(30 * (P - 0.5)), 1e-6, 1 - 1e-6)
    result = compare_predictions(Y, Q.astype(np.float16), sharp, scoring="neg_log_loss")
    assert result.ttest.mean_b == approx(-metrics.log_loss(Y, sharp))


@pytest.mark.parametrize("headings", [[1.0, 0.0], ["1.0", "0.0"], [True, False], [1, 0]])
@pytest.mark.parametrize("truth", [Y, Y == 1, 1.0 * Y])
def test_columns_are_read_by_the_labels_that_head_them(headings, truth):
    frame = pd.DataFrame(np.c_[P, 1 - P], columns=headings)
    given = compare_predictions(truth, frame, Q, scoring="neg_log_loss")
    fitted = compare_fitted(untagged(lambda _: frame), BAYES, X, truth, scoring="neg_log_loss")
    assert given.ttest.mean_a == fitted.ttest.mean_a == approx(-metrics.log_loss(Y, P))


class Unspecified(BaseEstimator):
    def fit(self, X, y):
        self.model_ = LogisticRegression().fit(X, y)
        return self

    def predict(self, X):
        return self.model_.predict(X)


@pytest.mark.parametrize("rival", [untagged(BAYES.predict), BAYES])
@pytest.mark.parametrize("model", [untagged(LINEAR.predict), Unspecified().fit(X, Y)])
def test_a_model_of_unknown_kind_is_judged_by_its_outputs(model, rival):
    assert (
        compare_fitted(model, rival, X, Y, names=("A", "B")).ttest
        == compare_predictions(Y, A, B).ttest
    )


def test_a_regressor_with_empty_classes():
    target = X[:, 0] + X[:, 1] ** 2
    line = LinearRegression().fit(X, target)
    result = compare_fitted(untagged(lambda X: X[:, 0], classes_=np.array([])), line, X, target)
    assert scores_of(result) == approx([metrics.r2_score(target, X[:, 0]), line.score(X, target)])


def test_models_of_unknown_kind_that_predict_fractions_need_a_metric():
    with pytest.raises(ValueError, match="so the metric is in doubt"):
        compare_fitted(untagged(lambda _: P), untagged(lambda _: Q), X, Y)


@pytest.mark.parametrize("predicted", [P, P[:, np.newaxis], np.c_[1 - P, P]])
def test_predict_may_give_the_scores(predicted):
    scoring = ["roc_auc", "neg_log_loss"]
    result = compare_fitted(untagged(lambda _: predicted), BAYES, X, Y, scoring=scoring)
    assert scores_of(result) == approx([metrics.roc_auc_score(Y, x) for x in (P, Q)])
    assert result.ttests["neg_log_loss"].mean_a == approx(-metrics.log_loss(Y, P))


def test_a_regressor_may_rank_rows_but_labels_are_no_scores():
    line = LinearRegression().fit(X, Y)
    result = compare_fitted(line, BAYES, X, Y, scoring="roc_auc")
    assert result.ttest.mean_a == approx(metrics.roc_auc_score(Y, line.predict(X)))
    with pytest.raises(ValueError, match=r"estimator_a.predict\(X\) holds predicted labels"):
        compare_fitted(untagged(LINEAR.predict), BAYES, X, Y, scoring="roc_auc")


def test_a_fixed_threshold_around_a_frozen_model_needs_no_fit():
    model = FixedThresholdClassifier(FrozenEstimator(LINEAR), threshold=0.3)
    try:
        model.predict(X)
    except NotFittedError:
        pytest.skip("this scikit-learn cannot predict with it either")
    result = compare_fitted(model, BAYES, X, Y, scoring=["recall", "roc_auc"])
    assert result.ttest.mean_a == approx(metrics.recall_score(Y, P >= 0.3))
    assert result.ttests["roc_auc"].mean_a == approx(metrics.roc_auc_score(Y, P))
    with pytest.raises(NotFittedError, match="estimator_a is not fitted"):
        compare_fitted(FixedThresholdClassifier(GaussianNB()), BAYES, X, Y)


@pytest.mark.parametrize("fitted", [False, True])
def test_counts_need_a_metric_and_many_classes_do_not(fitted):
    def run(y, a, b):
        if fitted:
            return compare_fitted(untagged(lambda _: a), untagged(lambda _: b), y, y)
        return compare_predictions(y, a, b)

    rng = np.random.default_rng(0)
    y = rng.integers(100, size=600)
    guesses = [np.where(rng.random(600) < 0.5, y, rng.integers(100, size=600)) for _ in "ab"]
    assert run(y, *guesses).metric == "accuracy"
    with pytest.raises(ValueError, match="seem to be counts rather than classes"):
        run(y, guesses[0], y + rng.integers(-3, 4, size=600))


class Counting:
    def __init__(self, model):
        self.model, self.classes_, self.calls = model, model.classes_, Counter()

    def predict(self, X):
        self.calls["predict"] += 1
        return self.model.predict(X)

    def predict_proba(self, X):
        self.calls["predict_proba"] += 1
        return self.model.predict_proba(X)


def profit(model, X, y, sample_weight=None):
    is_called = model.predict_proba(X)[:, 1] * abs(X[:, 0]) > 0.3
    return np.average(is_called * (y * abs(X[:, 0]) - 0.3), weights=sample_weight)


@pytest.mark.parametrize("weights", [None, WEIGHTS - 1])
def test_a_plain_scorer_gets_predictions_made_once(weights):
    a, b = Counting(LINEAR), Counting(BAYES)
    options = {"scoring": [profit, "roc_auc"], "segments": X[:, 1] > 0, "sample_weight": weights}
    result = compare_fitted(a, b, X, Y, **options, **FEW)
    assert a.calls == b.calls == {"predict": 1, "predict_proba": 1}
    assert scores_of(result) == approx([profit(model, X, Y, weights) for model in (LINEAR, BAYES)])
    rows = X[:, 1] > 0
    expected = profit(LINEAR, X[rows], Y[rows], None if weights is None else weights[rows])
    assert result.segments[True].ttest.mean_a == approx(expected)


@quiet
def test_a_plain_scorer_is_resampled_as_any_other():
    def accuracy(y, predicted):
        return np.mean(y == predicted)

    expected = compare_fitted(LINEAR, BAYES, X, Y, scoring=make_scorer(accuracy), **FEW)
    for plain in (lambda m, X, y: accuracy(y, m.predict(X)), lambda m, X, y: m.score(X, y)):
        assert compare_fitted(LINEAR, BAYES, X, Y, scoring=plain, **FEW).ttest == expected.ttest
    assert (
        compare_fitted(LINEAR, BAYES, X, Y, scoring=plain, n_jobs=2, **FEW).ttest == expected.ttest
    )


@quiet
@pytest.mark.parametrize("in_place", [False, True])
def test_a_plain_scorer_that_changes_x_gets_new_predictions(in_place):
    def without_first(model, X, y):
        before = model.predict(X)
        X = X if in_place else X.copy()
        X[:, :3] = 0
        return np.mean(model.predict(X) == before)

    result = compare_fitted(LINEAR, BAYES, X, Y, scoring=without_first, **FEW)
    assert scores_of(result) == approx([without_first(m, X.copy(), Y) for m in (LINEAR, BAYES)])


def test_a_plain_scorer_takes_rows_of_any_sparse_matrix():
    def score(model, X, y):
        return -metrics.log_loss(y, model.predict_proba(X))

    rival = LogisticRegression().fit(X[:50], Y[:50])
    result = compare_fitted(LINEAR, rival, sparse.coo_matrix(X), Y, scoring=score, **FEW)
    assert result.ttest.mean_a == approx(-metrics.log_loss(Y, P))


def test_a_plain_scorer_with_the_wrong_sign_is_found():
    def loss(model, X, y):
        return metrics.log_loss(y, model.predict_proba(X))

    with pytest.warns(ComparisonWarning, match="reversed_scorer"):
        compare_fitted(LINEAR, BAYES, X, Y, scoring=loss, **FEW)


@quiet
def test_a_function_that_needs_no_index_pairs_by_position():
    def accuracy(y, predicted):
        return np.mean([y[row] == predicted[row] for row in range(len(y))])

    held, plain = (
        compare_predictions(y, A, B, scoring=make_scorer(accuracy), **FEW)
        for y in (pd.Series(Y), Y)
    )
    assert held == plain


def test_what_a_plain_function_cannot_be():
    with pytest.raises(TypeError, match="Pass them to compare_fitted"):
        compare_predictions(Y, A, B, scoring=profit)
    for function in (metrics.f1_score, lambda y_true, y_pred, sample_weight=None: 0):
        with pytest.raises(TypeError, match="bare function"):
            compare_fitted(LINEAR, BAYES, X, Y, scoring=function)


@quiet
@pytest.mark.parametrize(
    ("name", "expected"),
    {
        "neg_max_error": -1,
        "positive_likelihood_ratio": np.average(A[Y == 1], weights=WEIGHTS[Y == 1])
        / np.average(A[Y == 0], weights=WEIGHTS[Y == 0]),
        "neg_negative_likelihood_ratio": -np.average(1 - A[Y == 1], weights=WEIGHTS[Y == 1])
        / np.average(1 - A[Y == 0], weights=WEIGHTS[Y == 0]),
    }.items(),
)
def test_names_whose_scorers_drop_weights_take_them(name, expected):
    result = compare_predictions(Y, A, B, scoring=name, sample_weight=WEIGHTS, **FEW)
    assert result.ttest.mean_a == approx(expected)


@pytest.mark.parametrize(
    "scoring",
    [name for name in get_scorer_names() if "rand" in name or "mutual" in name]
    + [make_scorer(lambda y, predicted: 0)],
)
def test_a_metric_that_cannot_be_weighted_says_so(scoring):
    with pytest.raises(ValueError, match="cannot weight its rows"):
        compare_predictions(Y, A, B, scoring=scoring, sample_weight=WEIGHTS)


def test_weights_are_given_once():
    scorer = make_scorer(metrics.accuracy_score, sample_weight=WEIGHTS)
    with pytest.raises(ValueError, match="Give the weights once"):
        compare_predictions(Y, A, B, scoring=scorer, sample_weight=WEIGHTS[::-1])


@quiet
def test_a_division_by_zero_costs_one_resample_or_segment():
    def precision(y, predicted):
        return int(y[predicted == 1].sum()) / int(predicted.sum())

    a, b = 1 * (np.arange(200) < 4), B
    options = {"segments": np.arange(200) < 100, "n_resamples": 200, "random_state": 0}
    result = compare_predictions(Y, a, b, scoring=make_scorer(precision), **options)
    assert result.ttest.mean_a == Y[:4].mean()
    assert result.segments[False].ttest is None


def overlap(references, answers):
    shared = sum(len({*x.split()} & {*y.split()}) for x, y in zip(references, answers, strict=True))
    return shared / sum(len(reference.split()) for reference in references)


REFERENCES = [f"Sentence {n} is short" for n in range(60)]
CLOSE = [text.lower() if n % 2 else text for n, text in enumerate(REFERENCES)]
FAR = [f"A sentence {n}" for n in range(60)]


@pytest.mark.parametrize("copies", [1, 3])
@pytest.mark.parametrize("fitted", [False, True])
def test_free_text_is_not_labels(copies, fitted):
    y, a, b = (texts * copies for texts in (REFERENCES, CLOSE, FAR))
    options = {"scoring": make_scorer(overlap), "accept": ["duplicate_rows"], **FEW}
    if fitted:
        result = compare_fitted(untagged(lambda _: a), untagged(lambda _: b), y, y, **options)
    else:
        result = compare_predictions(y, a, b, **options)
    assert scores_of(result) == [7 / 8, 1 / 4]
    assert (result.verdict, result.per_label) == ("a_better", {})
    assert "stray_labels" not in codes(result)


def test_a_text_metric_with_the_wrong_sign_is_found():
    scorer = make_scorer(overlap, greater_is_better=False)
    with pytest.warns(ComparisonWarning, match="reversed_scorer"):
        compare_predictions(REFERENCES, CLOSE, FAR, scoring=scorer, **FEW)


def test_many_labels_under_another_coding_are_not_free_text():
    ids = np.arange(300) % 30
    y, recoded = ([f"{prefix}{id_}" for id_ in ids] for prefix in ("", "LABEL_"))
    scorer = make_scorer(lambda y, predicted: np.mean(y == predicted))
    with pytest.warns(ComparisonWarning, match="stray_labels"):
        compare_predictions(y, recoded, y[:200] + y[199:-1], scoring=scorer, **FEW)


@pytest.mark.parametrize("copies", [1, 3])
def test_exact_matches_of_free_text(copies):
    rows = REFERENCES, REFERENCES[:40] + FAR[40:], FAR
    result = compare_predictions(*(texts * copies for texts in rows), time_ordered=False)
    assert (scores_of(result), result.per_label, codes(result)) == ([2 / 3, 0], {}, [])


def test_each_of_many_models_is_read_once_and_any_two_are_as_if_alone(monkeypatch):
    def read(outputs):
        options = {"scoring": ["f1_macro", "roc_auc"], "pos_label": None, "classes": None}
        return read_given(Y, outputs, NO_OPTIONS, **options)

    outputs = {
        name: {"predict": labels, "predict_proba": scores}
        for name, labels, scores in [("a", A, P), ("stray", 2 * B, Q), ("b", B, Q)]
    }
    alone, board = read({name: outputs[name] for name in "ba"}), read(outputs)
    expected = [*alone.label_codes, *for_closed_form(alone, alone.metrics[1])]
    assert (
        board.known_labels[2:],
        len(for_closed_form(board, board.metrics[1])),
    ) == ((2,), 4)

    monkeypatch.delattr(truth_module, "read_array")  # so that a second reading fails
    pair = board.select([2, 0])
    found = [*pair.label_codes, *for_closed_form(pair, pair.metrics[1])]
    assert pair.known_labels == alone.known_labels
    np.testing.assert_array_equal(found, expected)


def test_the_layout_describes_the_rows_that_are_kept():
    scores = pd.Series([1.0, 2, 3, 4], pd.Index(list("wxyz"), name="question"))
    options = RowOptions(["p", "q", "r", "q"], [0, 1, 1, 1], {"plan": [9, 5, 5, 5]}, None)
    layout = read_layout(4, {"a": scores}, options)
    arrays = [layout.keep(scores.to_numpy() + n) for n in range(3)]
    assert [array.tolist() for array in arrays] == [[2, 3, 4], [3, 4, 5], [4, 5, 6]]
    assert (layout.group_ids, layout.groups.tolist()) == (("q", "r"), [0, 1, 0])
    assert (layout.segments.names, layout.time_ordered) == ((("plan", 5),), None)


def test_each_segment_column_is_tested_as_if_alone():
    columns = pd.DataFrame({"left, or right": X[:, 0] > 0, "third": np.arange(200) % 3})
    result = compare_per_example(P, Q, segments=columns)
    alone = compare_per_example(P, Q, segments=columns["third"])
    assert len(result.segments) == 5
    assert result.segments["third", 2].ttest == alone.segments[2].ttest
