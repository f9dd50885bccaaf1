"""Any scorer honours pos_label, keeps its values with their rows, and shows its direction."""

import pickle
import time
from functools import partial

import numpy as np
import pandas as pd
import pytest
from pytest import approx
from sklearn import config_context, metrics
from sklearn.datasets import make_classification
from sklearn.dummy import DummyClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import get_scorer, make_scorer
from sklearn.naive_bayes import GaussianNB
from sklearn.utils.metadata_routing import get_routing_for_object

from sklcompare import ModelComparator, compare_fitted, compare_predictions
from sklcompare._metrics.probes import Probe
from sklcompare._metrics.stand_ins import score_rows

pytestmark = pytest.mark.filterwarnings("ignore::sklcompare.ComparisonWarning")

X, STAYS = make_classification(120, 4, weights=[0.3], flip_y=0.2, random_state=0)
INDEX = np.random.default_rng(0).permutation(120)
X = pd.DataFrame(X, INDEX)
CHURNS = STAYS == 0
Y = pd.Series(np.where(CHURNS, "churn", "stay"), INDEX, dtype=object)
MODELS = LogisticRegression().fit(X, Y), GaussianNB().fit(X, Y)
RISK, FLAGGED = MODELS[0].predict_proba(X)[:, 0], MODELS[0].predict(X) == "churn"
FEW = {"n_resamples": 3, "random_state": 0}
of_probabilities = partial(make_scorer, response_method="predict_proba")


def fitted(scorer, y=Y, **options):
    models = MODELS if y is Y else [LogisticRegression().fit(X, y), GaussianNB().fit(X, y)]
    return compare_fitted(*models, X, y, scoring=scorer, **FEW | options).ttest.mean_a


def predictions(scorer, y=Y, **options):
    models = MODELS if y is Y else [LogisticRegression().fit(X, y), GaussianNB().fit(X, y)]
    a, b = ({"predict": m.predict(X), "predict_proba": m.predict_proba(X)} for m in models)
    return compare_predictions(y, a, b, scoring=scorer, **FEW | options).ttest.mean_a


def prepared(scorer, y=Y, pos_label=None):
    """As cross-validation calls a scorer, with every row for a test row."""
    scorer = get_scorer(scorer)
    (ready,) = Probe(y, classification=True, X=X).prepare({"m": scorer}, pos_label).values()
    return score_rows(ready, np.arange(120), LogisticRegression().fit(X, y), X, y)


DOORS = pytest.mark.parametrize("door", [fitted, predictions, prepared])


def churn_precision(y, risk):
    return metrics.average_precision_score(y == "churn", risk)


def own_recall(y, predicted, pos_label):
    return np.mean(predicted[np.asarray(y == pos_label)] == pos_label)


AP, AUC = metrics.average_precision_score(CHURNS, RISK), metrics.roc_auc_score(CHURNS, RISK)
OF_CHURN = {
    "own function": (of_probabilities(churn_precision), AP),
    "own function of margins": (
        make_scorer(churn_precision, response_method=("decision_function", "predict_proba")),
        AP,
    ),
    "own parameter": (make_scorer(own_recall), metrics.recall_score(CHURNS, FLAGGED)),
    "wrapped AUC": (of_probabilities(lambda y, p: metrics.roc_auc_score(y, p)), AUC),
    "wrapped loss": (
        of_probabilities(lambda y, p: metrics.log_loss(y, p), greater_is_better=False),
        -metrics.log_loss(CHURNS, RISK),
    ),
    "log loss": (of_probabilities(metrics.log_loss), metrics.log_loss(CHURNS, RISK)),
    "partial": (
        make_scorer(partial(metrics.fbeta_score, beta=2)),
        metrics.fbeta_score(CHURNS, FLAGGED, beta=2),
    ),
    "macro": (
        make_scorer(metrics.fbeta_score, beta=2, average="macro"),
        metrics.fbeta_score(CHURNS, FLAGGED, beta=2, average="macro"),
    ),
    "partial AUC": (
        of_probabilities(metrics.roc_auc_score, max_fpr=0.1),
        metrics.roc_auc_score(CHURNS, RISK, max_fpr=0.1),
    ),
    "squared error": (
        of_probabilities(metrics.mean_squared_error, greater_is_better=False),
        -metrics.brier_score_loss(CHURNS, RISK),
    ),
    "the same label": (of_probabilities(metrics.average_precision_score, pos_label="churn"), AP),
    "f1": ("f1", metrics.f1_score(CHURNS, FLAGGED)),
    "jaccard": ("jaccard", metrics.jaccard_score(CHURNS, FLAGGED)),
    "AP": ("average_precision", AP),
    "Brier": ("neg_brier_score", -metrics.brier_score_loss(CHURNS, RISK)),
    "ratio": ("positive_likelihood_ratio", FLAGGED[CHURNS].mean() / FLAGGED[~CHURNS].mean()),
}


@DOORS
@pytest.mark.parametrize(("scorer", "expected"), OF_CHURN.values(), ids=OF_CHURN)
def test_pos_label_is_honoured(door, scorer, expected):
    assert door(scorer, pos_label="churn") == approx(expected)


@DOORS
@pytest.mark.parametrize("case", ["partial", "partial AUC", "jaccard", "ratio", "wrapped AUC"])
def test_zero_may_be_the_positive_label(door, case):
    scorer, expected = OF_CHURN[case]
    assert door(scorer, STAYS, pos_label=0) == approx(expected)


def test_one_column_of_the_first_labels_probabilities():
    scorer = of_probabilities(churn_precision)
    result = compare_predictions(Y, RISK, 1 - RISK, scoring=scorer, pos_label="churn", **FEW)
    assert result.ttest.mean_a == approx(AP)


def test_the_label_of_rows_that_weigh_nothing_does_not_hide_pos_label():
    y, predicted = np.r_[STAYS, -1], np.r_[1 - FLAGGED, 0]
    options = {"scoring": "jaccard", "pos_label": 0, "sample_weight": y >= 0, **FEW}
    result = compare_predictions(y, predicted, predicted, **options)
    assert result.ttest.mean_a == approx(metrics.jaccard_score(CHURNS, FLAGGED))


@DOORS
@pytest.mark.parametrize(
    ("scorer", "y", "pos_label", "cause"),
    [
        (make_scorer(metrics.f1_score, pos_label="stay"), Y, "churn", "conflicts"),
        (make_scorer(partial(metrics.f1_score, pos_label="stay")), Y, "churn", "conflicts"),
        (of_probabilities(lambda y, p: np.std(p)), Y, "churn", "unclear which label"),
        (make_scorer(lambda y, p: metrics.f1_score(y, p)), STAYS, 0, "seems to take 1"),
        (
            of_probabilities(lambda y, p: metrics.average_precision_score(y, p)),
            STAYS,
            0,
            "seems to take 1",
        ),
        (
            of_probabilities(lambda y, p: metrics.roc_auc_score(y, p, max_fpr=0.1)),
            Y,
            "churn",
            "seems to take 'stay'",
        ),
        ("f1", Y, None, "such as pos_label='stay'"),
        ("f1", Y, "Churn", "occurs nowhere"),
    ],
)
def test_a_label_that_cannot_be_honoured_is_refused(door, scorer, y, pos_label, cause):
    with pytest.raises(ValueError, match=cause):
        door(scorer, y, pos_label=pos_label)


@pytest.mark.parametrize("door", [fitted, prepared])
def test_a_plain_function_is_given_pos_label(door):
    def recall(model, X, y, pos_label="stay"):
        return own_recall(y, model.predict(X), pos_label)

    assert door(recall, pos_label="churn") == approx(metrics.recall_score(CHURNS, FLAGGED))


@DOORS
def test_squared_error_of_probabilities(door):
    scorer, expected = OF_CHURN["squared error"]
    assert door(scorer, STAYS) == approx(expected)


def test_squared_error_of_probabilities_beside_accuracy():
    scorer, expected = OF_CHURN["squared error"]
    assert fitted({"mse": scorer, "accuracy": "accuracy"}, STAYS) == approx(expected)


def test_a_prepared_scorer_pickles_keeps_its_requests_and_leaves_the_users_alone():
    with config_context(enable_metadata_routing=True):
        scorer = get_scorer("roc_auc").set_score_request(sample_weight=True)
        before = repr(scorer)
        ready = Probe(Y, classification=True).prepare({"auc": scorer}, "churn")["auc"]
        ready = pickle.loads(pickle.dumps(ready))
        assert get_routing_for_object(ready).consumes("score", ["sample_weight"])
        expected = metrics.roc_auc_score(CHURNS, RISK, sample_weight=INDEX)
        assert ready(MODELS[0], X, Y, sample_weight=INDEX) == approx(expected)
    assert repr(scorer) == before


AMOUNT = np.random.default_rng(1).lognormal(size=120)
LABELLED = pd.Series(AMOUNT, INDEX)
as_loss = partial(make_scorer, greater_is_better=False)


def cost(y, predicted, amount):
    return np.mean(np.asarray(y != predicted) * amount)


def zipped_cost(y, predicted, amount):
    return np.mean([each * (a != b) for a, b, each in zip(y, predicted, amount, strict=False)])


def looked_up_cost(y, predicted, amount):
    return amount[y.index[y != predicted]].sum() / len(y)


COSTS = {
    "array": as_loss(cost, amount=AMOUNT),
    "list": as_loss(zipped_cost, amount=AMOUNT.tolist()),
    "Series": as_loss(cost, amount=LABELLED),
    "partial": as_loss(partial(cost, amount=AMOUNT)),
    "aligned": as_loss(lambda y, p, amount: ((y != p) * amount).mean(), amount=LABELLED),
    "looked up": as_loss(looked_up_cost, amount=LABELLED),
    "looked up in another order": as_loss(looked_up_cost, amount=LABELLED.sort_index()),
    "looked up in an array": as_loss(looked_up_cost, amount=LABELLED.sort_index().to_numpy()),
    "by the index": as_loss(lambda y, p: cost(y, p, LABELLED[y.index])),
    "plain": lambda model, X, y: -cost(y, model.predict(X), LABELLED[X.index]),
    "plain partial": partial(lambda m, X, y, amount: -cost(y, m.predict(X), amount), amount=AMOUNT),
}


@pytest.mark.parametrize("scorer", COSTS.values(), ids=COSTS)
def test_values_follow_their_rows_into_resamples_and_segments(scorer):
    options = {"segments": INDEX % 2, "n_resamples": 5, "random_state": 0}
    result = compare_fitted(*MODELS, X, Y, scoring=scorer, **options)
    # The same resamples, of costs worked out beforehand.
    a, b = (AMOUNT * (model.predict(X) != Y.to_numpy()) for model in MODELS)
    mean = as_loss(lambda _, costs: costs.mean())
    expected = compare_predictions(AMOUNT, a, b, scoring=mean, **options)
    assert result.ttest.mean_a == approx(-a.mean())
    assert result.segments[1].ttest.mean_b == approx(-b[INDEX % 2 == 1].mean())
    n_churns = CHURNS.sum()  # the rarer class decides the small-sample factor
    factor = np.sqrt(n_churns / (n_churns - 1) * 119 / 120)
    assert result.ttest.scale == approx(factor * expected.ttest.scale)


@pytest.mark.parametrize("scorer", COSTS.values(), ids=COSTS)
def test_values_follow_their_rows_into_a_split(scorer):
    ready = Probe(Y, classification=True, X=X).prepare({"cost": scorer})["cost"]
    score = score_rows(ready, np.arange(60, 120), MODELS[0], X[60:], Y[60:])
    assert score == approx(-(AMOUNT * (FLAGGED != CHURNS))[60:].mean())


def test_values_looked_up_for_the_riskiest_rows_stay_whole():
    def saved(y, stays, amount):
        riskiest = y.iloc[np.argsort(stays)[: len(y) // 4]]
        return amount[riskiest.index[riskiest == "churn"]].sum()

    keyword = fitted(of_probabilities(saved, amount=LABELLED.sort_index()))
    assert keyword == approx(saved(Y, 1 - RISK, LABELLED))


def test_values_follow_the_rows_that_weigh_something():
    def weighted_cost(y, predicted, amount, sample_weight):
        return np.average((y != predicted) * amount, weights=sample_weight)

    score = fitted(as_loss(weighted_cost, amount=AMOUNT), sample_weight=INDEX % 3)
    assert score == approx(-np.average((FLAGGED != CHURNS) * AMOUNT, weights=INDEX % 3))


def test_a_keyword_that_pairs_with_no_rows_stays_whole():
    scorer = as_loss(lambda y, p, history: np.mean(y != p) / history.mean(), history=AMOUNT)
    ready = Probe(Y, classification=True).prepare({"scaled": scorer})["scaled"]
    score = score_rows(ready, np.arange(60), MODELS[0], X[:60], Y[:60])
    assert score == approx(-(FLAGGED != CHURNS)[:60].mean() / AMOUNT.mean())


@pytest.mark.parametrize(
    ("scorer", "cause"),
    [
        (as_loss(lambda y, p: cost(y, p, AMOUNT)), "an array of its own"),
        (as_loss(lambda y, p: zipped_cost(y, p, AMOUNT)), "an array of its own"),
        (lambda m, X, y: -cost(y, m.predict(X), AMOUNT), "an array of its own"),
        (as_loss(cost, amount=LABELLED.sort_index()), "the scorer's amount hold"),
    ],
)
def test_values_that_cannot_follow_their_rows_are_refused(scorer, cause):
    with pytest.raises(ValueError, match=cause):
        fitted(scorer)


def parity_gap(model, X, y):
    flagged, group = model.predict(X) == "churn", X[0].to_numpy() > 0
    return -abs(flagged[group].mean() - flagged[~group].mean())


def parity_ratio(model, X, y):
    flagged, group = model.predict(X) == "churn", X[0].to_numpy() > 0
    rates = flagged[group].mean(), flagged[~group].mean()
    return min(rates) / max(rates)


def speed(model, X, y):
    start = time.perf_counter()
    model.predict(X)
    return start - time.perf_counter()


@pytest.mark.parametrize(
    ("function", "found"),
    [
        (lambda m, X, y: metrics.zero_one_loss(y, m.predict(X)), ("score",)),
        (lambda m, X, y: metrics.log_loss(y, m.predict_proba(X)), ("score",)),
        (lambda m, X, y: cost(y, m.predict(X), abs(X[1])), ("score",)),
        (lambda m, X, y: {"right": 1, "wrong": np.mean(m.predict(X) != y)}, ("wrong",)),
        (lambda m, X, y: -metrics.zero_one_loss(y, m.predict(X)), ()),
        (lambda m, X, y: -abs(m.coef_).sum(), ()),
        (parity_gap, ()),
        (parity_ratio, ()),
        (speed, ()),
    ],
)
def test_plain_functions_are_probed_for_their_direction(function, found):
    assert Probe(Y, classification=True, X=X).reversed_metrics({"score": function}) == found


@pytest.mark.parametrize("is_held_out", [False, True])
def test_a_plain_loss_cannot_crown_the_dummy(is_held_out):
    models = DummyClassifier(), GaussianNB()
    scoring = {"error": lambda m, X, y: metrics.zero_one_loss(y, m.predict(X))}
    if is_held_out:
        result = compare_fitted(*(m.fit(X, Y) for m in models), X, Y, scoring=scoring, **FEW)
    else:
        result = ModelComparator(*models, scoring=scoring, n_repeats=2).fit(X, Y).result_
    assert "reversed_scorer" in result.withheld
