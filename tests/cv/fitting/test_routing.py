import numpy as np
import pytest
from sklearn import config_context, get_config
from sklearn.base import clone
from sklearn.exceptions import UnsetMetadataPassedError
from sklearn.metrics import accuracy_score, f1_score, make_scorer
from sklearn.model_selection import GridSearchCV, GroupKFold, cross_validate
from sklearn.naive_bayes import GaussianNB
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import Normalizer

from tests.helpers import BAYES, GROUPS, TREE, X, codes, compare, y

WEIGHTS = np.random.default_rng(0).exponential(size=len(y))
PARAMS = {"sample_weight": WEIGHTS}


@pytest.fixture
def routing():
    with config_context(enable_metadata_routing=True):
        yield


def assert_scores_as_cross_validate(result, models, scoring, params):
    splits = list(result.record.splits)
    for scores, model in zip(result.record.scores[result.metric], models, strict=True):
        expected = cross_validate(model, X, y, cv=splits, scoring=scoring, params=params)
        np.testing.assert_array_equal(scores, expected["test_score"])


def assert_fscore_weights(result, weights):
    scores = [
        f1_score(y, predicted, average="macro", sample_weight=weights)
        for predicted in result.record.predictions[0]
    ]
    assert result.fscore_test.overall.score_a == pytest.approx(np.mean(scores))


def test_without_routing_weights_go_to_the_fits_and_the_scores():
    result = compare(params=PARAMS)
    with config_context(enable_metadata_routing=True):
        models = [clone(model).set_fit_request(sample_weight=True) for model in (BAYES, TREE)]
        scoring = make_scorer(accuracy_score).set_score_request(sample_weight=True)
        assert_scores_as_cross_validate(result, models, scoring, PARAMS)
    assert_fscore_weights(result, WEIGHTS)
    np.testing.assert_array_equal(result.record.sample_weight, WEIGHTS)


def test_without_routing_each_models_own_weights_go_to_fit_alone():
    result = compare(params={f"estimator_{side}__sample_weight": WEIGHTS for side in "ab"})
    assert_scores_as_cross_validate(result, (BAYES, TREE), None, PARAMS)
    assert_fscore_weights(result, None)
    assert result.record.sample_weight is None


def test_the_fscore_test_is_weighted_exactly_when_the_main_score_is(routing):
    models = [GaussianNB().set_fit_request(sample_weight=wanted) for wanted in (True, False)]
    weighted, plain = (
        make_scorer(accuracy_score).set_score_request(sample_weight=wanted)
        for wanted in (True, False)
    )
    result = compare(*models, scoring={"weighted": weighted, "plain": plain}, params=PARAMS)
    assert_scores_as_cross_validate(result, models, weighted, PARAMS)
    assert_fscore_weights(result, WEIGHTS)
    assert_fscore_weights(result.retest(metric="plain"), None)
    np.testing.assert_array_equal(result.record.sample_weight, WEIGHTS)


def test_the_default_score_follows_the_estimators_request(routing):
    models = [
        GaussianNB().set_fit_request(sample_weight=wanted).set_score_request(sample_weight="w")
        for wanted in ("w", False)
    ]
    result = compare(*models, params={"w": WEIGHTS})
    assert_scores_as_cross_validate(result, models, None, {"w": WEIGHTS})
    assert_fscore_weights(result, WEIGHTS)


@pytest.mark.parametrize("alias", ["w", "sample_weight"])
@pytest.mark.parametrize(
    "wrap",
    [
        make_pipeline,
        lambda model: make_pipeline(Normalizer(), make_pipeline(model)),
        lambda model: GridSearchCV(model, {"var_smoothing": [0.1]}, cv=2),
    ],
)
def test_the_request_is_followed_through_routers(wrap, alias, routing):
    request = alias if alias == "w" else True
    model = GaussianNB().set_fit_request(sample_weight=False)
    result = compare(
        wrap(model.set_score_request(sample_weight=request)), model, params={alias: WEIGHTS}
    )
    predicted, (_, test) = result.record.predictions[0, 0], result.record.splits[0]
    expected = accuracy_score(y[test], predicted[test], sample_weight=WEIGHTS[test])
    assert result.record.scores["accuracy"][0, 0] == pytest.approx(expected)
    assert_fscore_weights(result, WEIGHTS)


def test_a_pipeline_whose_request_differs_is_refused(routing):
    unweighted = GaussianNB().set_score_request(sample_weight=False)
    weighted = make_pipeline(GaussianNB().set_score_request(sample_weight="w"))
    with pytest.raises(ValueError, match="request different sample weights"):
        compare(weighted, unweighted, params={"w": WEIGHTS})


REQUESTS_UNASKED = "enable_metadata_auto_requests" in get_config()  # from scikit-learn 1.10


@pytest.mark.parametrize("scoring", [None, "accuracy"])
def test_weights_that_nobody_requested_go_as_in_cross_validate(scoring, routing):
    if REQUESTS_UNASKED:
        result = compare(params=PARAMS, scoring=scoring)
        assert_scores_as_cross_validate(result, (BAYES, TREE), scoring, PARAMS)
        assert_fscore_weights(result, WEIGHTS)
    else:
        with pytest.raises(UnsetMetadataPassedError):
            compare(params=PARAMS, scoring=scoring)


def test_a_misspelt_parameter_is_refused(routing):
    with pytest.raises(TypeError, match="sample_wieght"):
        compare(params={"sample_wieght": WEIGHTS})


SEARCH = GridSearchCV(TREE, {"max_depth": [1, 3]}, cv=GroupKFold(2))


def test_groups_reach_a_nested_search_with_routing(routing):
    assert codes(compare(SEARCH, groups=GROUPS)) == []


def test_without_routing_a_search_that_needs_groups_is_refused():
    with pytest.raises(ValueError, match="enable_metadata_routing"):
        compare(SEARCH, groups=GROUPS)
