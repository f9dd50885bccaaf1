"""A threshold on every held-out door, and the confusion counts that follow it."""

import numpy as np
import pytest
from pytest import approx
from sklearn.base import clone
from sklearn.datasets import make_classification
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import confusion_matrix, fbeta_score, make_scorer, recall_score
from sklearn.model_selection import FixedThresholdClassifier
from sklearn.multiclass import OutputCodeClassifier
from sklearn.neighbors import KNeighborsClassifier
from sklearn.svm import LinearSVC

from sklcompare import (
    Runs,
    compare_fitted,
    compare_predictions,
    load,
    rank_fitted,
    rank_predictions,
)
from tests.helpers import compare, words

pytestmark = pytest.mark.filterwarnings("ignore::sklcompare.ComparisonWarning")

CLINICAL = ["sensitivity", "specificity", "ppv", "npv"]
TRUTH = np.array([1, 1, 0, 1, 0, 1, 0, 0, 0, 0])
RISK = np.array([0.9, 0.8, 0.7, 0.5, 0.5, 0.25, 0.25, 0.2, 0.1, 0.05])
X, Y = make_classification(300, flip_y=0.2, random_state=0)
RNG = np.random.default_rng(0)
P, Q = (0.3 * Y + 0.7 * RNG.random((2, 300))).round(2)


def fitted(model, y=Y):
    return model.fit(X[:150], y[:150])


def scores_of(result, name):
    return [score.value for score in result.model_scores[name].values()]


def table_of(result, name):
    lines = result.to_frame("confusion").query("model == @name")
    return lines.pivot(index="true", columns="predicted", values="count").to_numpy()


def test_the_known_answers_and_the_rows_on_the_threshold():
    result = compare_predictions(TRUTH, RISK, RISK / 2, scoring=CLINICAL, threshold=0.5)
    assert scores_of(result, "A") == approx([3 / 4, 4 / 6, 3 / 5, 4 / 5])
    stated = (
        "A row is predicted 1 if its probability is at least 0.5. Rows exactly on the threshold: "
        "2 for A."
    )
    assert stated in " ".join(str(result).split())
    assert stated in result.methods()


@pytest.mark.parametrize(("dtype", "edge"), [(np.float32, 0.7), (np.float16, 0.2)])
def test_probabilities_are_cut_in_their_own_precision(dtype, edge):
    risk = RISK.astype(dtype)
    assert float(dtype(edge)) < edge
    result = compare_predictions(TRUTH, risk, RISK, threshold=np.float64(edge))
    assert table_of(result, "A") == approx(confusion_matrix(TRUTH, edge <= RISK))


@pytest.mark.parametrize(
    "form", [np.asarray, lambda p: np.c_[1 - p, p], lambda p: {"predict_proba": p}]
)
def test_a_threshold_answers_as_the_labels_that_it_makes(form):
    options = {
        "scoring": {"main": "npv", "auc": "roc_auc", "f2": make_scorer(fbeta_score, beta=2)},
        "sample_weight": np.arange(300) % 4,
        "segments": np.arange(300) % 3,
        "n_resamples": 5,
        "random_state": 0,
    }
    result = compare_predictions(Y, form(P), form(Q), threshold=0.3, **options)
    by_hand = ({"predict": 1 * (p >= 0.3), "predict_proba": p} for p in (P, Q))
    expected = compare_predictions(Y, *by_hand, **options)
    for part in ("ttests", "per_label", "segments", "diagnostics"):
        assert getattr(result, part) == getattr(expected, part)
    weighted = confusion_matrix(Y, P >= 0.3, sample_weight=options["sample_weight"])
    assert table_of(result, "A") == approx(weighted)


@pytest.mark.parametrize("positive", ["ill", "well"])
def test_fitted_models_match_a_fixed_threshold_classifier(positive):
    y = np.where(Y, "ill", "well")
    models = {
        "both": fitted(LogisticRegression(), y),
        "margins": fitted(LinearSVC(), y),
        "ties": fitted(KNeighborsClassifier(4), y),
    }
    each = dict.fromkeys(models, 0.25)
    board = rank_fitted(models, X[150:], y[150:], scoring="ppv", pos_label=positive, threshold=each)
    for name, model in models.items():
        fixed = FixedThresholdClassifier(model, threshold=0.25, pos_label=positive)
        predicted = fitted(fixed, y).predict(X[150:])
        assert table_of(board, name) == approx(confusion_matrix(y[150:], predicted))
    assert "its decision score is at least 0.25 for margins" in board.methods()
    assert "for ties." in board.compare("ties", "both").methods()


def test_a_dict_leaves_the_other_models_their_own_labels():
    models = {"A": P, "B": 1 * (Q > 0.6), 3: Runs([P, Q])}
    board = rank_predictions(Y, models, scoring="sensitivity", threshold={"A": 0.4, 3: 0.7})
    assert scores_of(board, "A") == approx([recall_score(Y, P >= 0.4)])
    assert scores_of(board, "B") == approx([recall_score(Y, Q > 0.6)])
    assert table_of(board, "3") == approx(sum(confusion_matrix(Y, p >= 0.7) for p in (P, Q)) / 2)
    assert "B keeps its own predictions." in board.methods()


def test_one_model_can_be_compared_at_two_thresholds_but_not_at_one():
    model, two = fitted(LogisticRegression()), {"A": 0.2, "B": 0.8}
    options = {"scoring": "sensitivity", "names": ("A", "B")}
    assert compare_fitted(model, model, X, Y, threshold=two, **options).verdict == "a_better"
    assert compare_predictions(Y, P, P, threshold=two, **options).verdict == "a_better"
    assert compare_predictions(Y, P, P, threshold=0.3).withheld == ("identical_predictions",)
    with pytest.raises(ValueError, match="one and the same model"):
        compare_fitted(model, model, X, Y, threshold=0.3)


def test_a_bare_array_beyond_0_and_1_holds_decision_scores():
    result = compare_predictions(Y, 10 * P, 10 * Q, scoring="sensitivity", threshold=4)
    assert result.ttest.mean_a == approx(recall_score(Y, 10 * P >= 4))
    assert "its decision score is at least 4." in result.methods()
    declared = compare_predictions(
        Y, {"decision_function": P - 0.5}, Q, threshold={"A": 0.25, "B": 0.5}
    )
    assert table_of(declared, "A") == approx(confusion_matrix(Y, P - 0.5 >= 0.25))


@pytest.mark.parametrize("make", [compare_predictions, rank_predictions])
def test_the_threshold_and_the_counts_are_saved(make, tmp_path):
    given = (P, Q) if make is compare_predictions else ({"A": P, "B": Q},)
    result = make(Y, *given, scoring=CLINICAL, threshold={"A": 0.3, "B": 0.45})
    result.save(tmp_path / "result")
    loaded = load(tmp_path / "result").retest(rope=0.01)
    assert "at least 0.45 for B" in loaded.methods()
    assert table_of(loaded, "B") == approx(confusion_matrix(Y, Q >= 0.45))


@pytest.mark.parametrize(
    ("given", "scoring"),
    [
        (P, None),
        (P, "sensitivity"),
        (P, ["roc_auc", "f1"]),
        (P, make_scorer(fbeta_score, beta=2)),
        (np.c_[1 - P, P], "f1"),
        ({"predict_proba": P}, "ppv"),
    ],
)
def test_probabilities_for_a_metric_of_labels_name_the_option(given, scoring):
    with pytest.raises(ValueError, match=r"(with|a) threshold"):
        compare_predictions(Y, given, given, scoring=scoring)


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"threshold": 30}, "from 0 to 1.*pred_a; got 30"),
        ({"threshold": -0.1}, "from 0 to 1"),
        ({"threshold": np.nan}, "finite"),
        ({"threshold": [0.3, 0.4]}, "one number"),
        ({"threshold": "0.3"}, "must be a number"),
        ({"threshold": {"new": 0.3}}, "'new', which is no model's name"),
        ({"y_true": np.arange(300) % 3}, "two labels, and y_true holds 3"),
        ({"y_true": np.where(Y, "ill", "well")}, "Say which is the positive one"),
        ({"y_true": Q + 1}, "metric of a regression"),
        ({"pred_a": 100 * P}, "looks like a probability, but pred_a runs from"),
        ({"pred_b": Q - 0.5}, "looks like a probability, but pred_b runs from"),
        ({"pred_a": Y}, "holds predicted labels.*no threshold"),
        ({"pred_a": {"predict": Y}}, "pred_a has neither"),
    ],
)
def test_a_threshold_that_makes_no_sense_is_refused(changes, message):
    with pytest.raises((ValueError, TypeError), match=message):
        compare_predictions(**{"y_true": Y, "pred_a": P, "pred_b": Q, "threshold": 0.3} | changes)


def test_a_threshold_that_cannot_reach_a_model_or_a_scorer_is_refused():
    a, b = fitted(LogisticRegression()), fitted(OutputCodeClassifier(LinearSVC()))
    with pytest.raises(ValueError, match="estimator_b has neither"):
        compare_fitted(a, b, X, Y, threshold=0.3)
    with pytest.raises(ValueError, match="asks the model itself"):
        compare_fitted(a, b, X, Y, threshold=0.3, scoring=lambda model, X, y: model.score(X, y))


def test_a_pair_counts_only_the_labels_that_it_meets():
    y = np.array(list("cab") * 20)
    board = rank_predictions(
        y, {"A": np.roll(y, 3), "B": np.where(y == "c", "a", y), "C": np.r_[y[:-1], ["z"]]}
    )
    assert table_of(board, "C")[1].tolist() == [0, 19, 0, 1]
    assert table_of(board.compare("B", "A"), "B").tolist() == [[20, 0, 0], [0, 20, 0], [20, 0, 0]]


@pytest.mark.parametrize(
    ("y", "a", "scoring"),
    [(Y, P, "roc_auc"), (np.arange(603) % 201, np.arange(603) % 200, "f1_macro")],
)
def test_confusion_counts_that_were_not_kept_are_explained(y, a, scoring):
    with pytest.raises(ValueError, match="one predicted label a row, of at most 200 labels"):
        compare_predictions(y, a, a[::-1], scoring=scoring).to_frame("confusion")


@pytest.mark.parametrize(
    "door",
    [
        lambda a, b, **options: compare_fitted(a, b, X, Y, **options),
        lambda a, b, **options: rank_fitted([a, b], X, Y, **options),
        lambda a, b, **options: compare(clone(a), clone(b), X, Y, cv=3, **options),
        lambda a, b, **options: compare(clone(a), clone(b), X, Y, cv=3).retest(**options),
    ],
)
def test_one_number_cannot_cut_both_probabilities_and_decision_scores(door):
    models = LogisticRegression().fit(X, Y), LinearSVC().fit(X, Y)
    with pytest.raises(ValueError, match="would cut the decision scores"):
        door(*models, threshold=0.2)
    result = door(*models, threshold={"LogisticRegression": 0.2, "LinearSVC": -0.5})
    assert "decision score is at least -0.5 for LinearSVC" in words(result)
