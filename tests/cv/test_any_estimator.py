"""Whatever cross_val_score runs, runs here with the same scores, on the user's own X and y."""

import os
import threading

import joblib
import numpy as np
import pandas as pd
import polars as pl
import pytest
from scipy import sparse
from sklearn import config_context, metrics
from sklearn import model_selection as ms
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin, clone
from sklearn.cluster import KMeans
from sklearn.datasets import make_friedman1
from sklearn.dummy import DummyClassifier, DummyRegressor
from sklearn.exceptions import NotFittedError
from sklearn.linear_model import LinearRegression, LogisticRegression, Ridge, RidgeClassifier
from sklearn.metrics import make_scorer
from sklearn.mixture import GaussianMixture
from sklearn.multioutput import MultiOutputClassifier
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KernelDensity
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils import all_estimators
from sklearn.utils.validation import check_is_fitted

from sklcompare import (
    ComparisonWarning,
    ModelComparator,
    RacingGridSearchCV,
    compare_estimators,
    load,
)
from tests.helpers import BAYES, TARGET, TREE, X3, NeverFitted, X, codes, quietly, words, y, y3
from tests.helpers import compare as compare_with_halves
from tests.stand_ins import (
    EVENTS,
    GRADES,
    MISREADING_SCORERS,
    Hazards,
    Ordinal,
    Quantiles,
    Untagged,
    accuracy_less_size,
    column_loss,
    pinball,
)

QUICK = {"cv": 3, "n_repeats": 1, "ttest_method": "corrected"}


def compare(*arguments, **options):
    return compare_with_halves(*arguments, **QUICK | options)


def assert_scores_as_cross_val_score(result, models, X, y, **options):
    splits = list(result.record.splits)
    expected = [
        ms.cross_val_score(m, X, y, cv=splits, error_score="raise", **options) for m in models
    ]
    np.testing.assert_allclose(result.record.scores[result.metric], expected, rtol=1e-12)


def compared_as_cross_val_score(a, b, X, y, scoring=None, **options):
    result = compare(a, b, X, y, scoring=scoring, **options)
    assert_scores_as_cross_val_score(result, (a, b), X, y, scoring=scoring)
    return result


CONTAINERS = {
    "list": np.ndarray.tolist,
    "array": np.asarray,
    "floats": lambda y: y.astype(np.float32),
    "column": lambda y: y[:, np.newaxis],
    "Series": lambda y: pd.Series(y, index=np.arange(len(y))[::-1], name="y"),
    "categorical": lambda y: pd.Series(pd.Categorical(y, np.unique(y)[::-1], ordered=True)),
    "frame": lambda y: pd.DataFrame({"y": y}),
    "polars": pl.Series,
    "polars frame": lambda y: pl.DataFrame({"y": y}),
}


def describe(y):
    return type(y), np.shape(y)[1:], repr(getattr(y, "dtypes", getattr(y, "dtype", None)))


@pytest.mark.parametrize("container", CONTAINERS)
@pytest.mark.parametrize("base", [DummyClassifier, DummyRegressor])
def test_models_and_scorers_see_what_cross_val_score_shows_them(base, container):
    seen = set()

    class Spy(base):
        def fit(self, X, y):
            seen.add(("fit", type(X), *describe(y)))
            return super().fit(X, np.ravel(y))

    def error(true, predicted):
        seen.add(("score", *describe(true)))
        return -np.mean(np.ravel(true) != np.ravel(predicted))

    target, scoring = CONTAINERS[container](y3), make_scorer(error)
    with quietly():
        compare_with_halves(Spy(), Spy(), X3.tolist(), target, scoring=scoring, cv=3, n_repeats=1)
    ours = seen.copy()
    seen.clear()
    ms.cross_val_score(Spy(), X3.tolist(), target, scoring=scoring, cv=ms.KFold(2))
    assert ours == seen


def every_estimator():
    """Yield each of scikit-learn's with each container; by default, a sample of those pairs."""
    step = 1 if os.environ.get("SKLCOMPARE_EVERY_ESTIMATOR") else 23
    pairs = [
        pytest.param(build, kind, container, id=f"{name}-{container}")
        for kind in ("classifier", "regressor")
        for name, build in all_estimators(kind)
        for container in CONTAINERS
    ]
    return pairs[::step]


def instance(build, kind):
    inner = LogisticRegression() if kind == "classifier" else Ridge()
    for arguments in ((), (inner,), ([("inner", inner)],)):
        try:
            model = build(*arguments)
            model._validate_params()
        except (TypeError, ValueError):
            continue
        seeded = {"random_state": 0, "n_estimators": 3, "max_subpopulation": 50}
        return model.set_params(**{k: x for k, x in seeded.items() if k in model.get_params()})
    pytest.skip("It takes other arguments.")


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize(("build", "kind", "container"), every_estimator())
def test_scikit_learns_own_estimators(build, kind, container):
    is_classifier = kind == "classifier"
    features = np.minimum(abs(X3), 2.5)  # some take only counts, or positive targets
    target = CONTAINERS[container](y3 + 1 if is_classifier else (1 + 3 * features[:, 0]).round(1))
    model, rival = instance(build, kind), DummyClassifier() if is_classifier else DummyRegressor()
    options = {"scoring": "accuracy" if is_classifier else "r2", "cv": ms.KFold(3)}
    try:
        expected = ms.cross_val_score(model, features, target, error_score="raise", **options)
    except Exception as error:  # noqa: BLE001 (what it cannot run, we need not)
        with pytest.raises(type(error)):
            compare(model, rival, features, target, n_repeats=None, **options)
    else:
        result = compare(model, rival, features, target, n_repeats=None, **options)
        np.testing.assert_allclose(result.record.scores[result.metric][0], expected, rtol=1e-9)


class NeedsColumn(RegressorMixin, BaseEstimator):
    """Takes gradient steps as a network does, where a flat target broadcasts in the loss."""

    def fit(self, X, y):
        self.weights_ = np.zeros((X.shape[1], 1))
        for _ in range(50):
            gaps = (X @ self.weights_ - y).mean(axis=1, keepdims=True)
            self.weights_ -= 0.1 * X.T @ gaps / len(X)
        return self

    def predict(self, X):
        return X @ self.weights_


def test_a_model_that_needs_a_column_gets_one():
    result = compared_as_cross_val_score(NeedsColumn(), DummyRegressor(), X, TARGET[:, np.newaxis])
    assert result.ttest.mean_a > 0.9
    assert result.record.predictions.shape == (2, 1, 120)


def test_a_loss_that_needs_a_column_gets_one():
    features, target = make_friedman1(200, random_state=0)
    scoring = make_scorer(column_loss, greater_is_better=False)
    models = Ridge(100), Ridge()
    result = compared_as_cross_val_score(*models, features, target[:, np.newaxis], scoring)
    assert (result.verdict, result.a_not_worse) == ("b_better", False)


def test_an_ordinal_model_reads_the_order_of_the_categories():
    result = compared_as_cross_val_score(Ordinal(), DummyClassifier(), X, GRADES)
    assert (result.verdict, set(result.fscore_test.per_label)) == ("a_better", set(GRADES))


def test_a_scorer_reads_a_polars_frame_by_name():
    def error_of_first(true, predicted):
        return -abs(true["first"].to_numpy() - predicted[:, 0]).mean()

    target = pl.DataFrame({"first": TARGET, "second": X[:, 0]})
    compared_as_cross_val_score(Ridge(), Ridge(100), X, target, make_scorer(error_of_first))


def test_a_sparse_target_which_cross_val_score_refuses():
    target = np.c_[y, TARGET > 0]
    assert compare(TREE, BY_ENTROPY, X, sparse.coo_matrix(target)) == compare(
        TREE, BY_ENTROPY, X, target
    )


@pytest.mark.parametrize("hold", [np.array, pd.Series, pd.DataFrame])
@pytest.mark.parametrize("labels", [y, y == 1])
def test_labels_held_as_objects_which_scikit_learn_refuses(hold, labels):
    assert compare(y=hold(labels.astype(object))).ttest == compare().ttest


def mean_error(true, predicted):
    return np.mean(np.abs(true - predicted))


def missed_ones(true, predicted):
    return np.sum((true == 1) & (predicted == 0))


def zeros_among_likeliest(true, chances):
    return np.mean(true[np.argsort(-chances)[:10]] == 0)


def brier(true, chances):
    return np.mean((true - chances) ** 2)


PROBA = {"response_method": "predict_proba"}


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.DataConversionWarning")
@pytest.mark.parametrize("is_plain_function", [False, True])
@pytest.mark.parametrize(
    ("loss", "how", "container"),
    [
        (mean_error, {}, "column"),
        (mean_error, {}, "frame"),
        (missed_ones, {}, "list"),
        (zeros_among_likeliest, PROBA, "Series"),
        (zeros_among_likeliest, PROBA, "list"),
        (brier, PROBA, "column"),
    ],
)
def test_a_loss_that_misreads_the_container_scores_as_on_arrays(
    loss, how, container, is_plain_function
):
    def function(model, X, y):
        return -loss(y, model.predict_proba(X)[:, 1] if how else model.predict(X))

    scoring = function if is_plain_function else make_scorer(loss, greater_is_better=False, **how)
    result = compare(y=CONTAINERS[container](y), scoring=scoring)
    assert_scores_as_cross_val_score(result, (BAYES, TREE), X, y, scoring=scoring)


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.DataConversionWarning")
@pytest.mark.filterwarnings("ignore:divide by zero")
@pytest.mark.parametrize("container", ["column", "frame", "Series"])
@pytest.mark.parametrize("scorer", MISREADING_SCORERS)
def test_a_scorer_that_partly_misreads_or_cannot_be_tried_scores_as_on_arrays(scorer, container):
    result = compare(y=CONTAINERS[container](y), scoring=scorer)
    assert_scores_as_cross_val_score(result, (BAYES, TREE), X, y, scoring=scorer)


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.DataConversionWarning")
@pytest.mark.parametrize("container", ["column", "frame", "list"])
def test_a_dict_of_scores_that_misread_the_container_is_as_on_arrays(container):
    def scorer(model, X, y):
        predicted = model.predict(X)
        return {"hits": np.mean(predicted == y), "misses": -missed_ones(y, predicted)}

    result = compare(y=CONTAINERS[container](y), scoring=scorer)
    expected = ms.cross_validate(BAYES, X, y, cv=list(result.record.splits), scoring=scorer)
    for metric in ("hits", "misses"):
        np.testing.assert_array_equal(result.record.scores[metric][0], expected[f"test_{metric}"])


@pytest.mark.parametrize(
    "error",
    [lambda y, p: y - p.reshape(-1, 1), lambda y, p: y[:, 0] - p],
    ids=["reshapes", "picks"],
)
def test_a_scorer_that_cannot_be_tried_keeps_the_column_that_it_needs(error):
    def scorer(model, X, y):
        return -abs(error(y, model.predict(X))).mean() - abs(model.coef_).sum() / 100

    compared_as_cross_val_score(Ridge(), Ridge(100), X, TARGET[:, np.newaxis], scorer)


def test_terms_that_pull_apart_are_no_sign_of_a_misreading():
    def score(true, predicted):
        return metrics.accuracy_score(true, predicted) - np.mean(true * predicted)

    compared_as_cross_val_score(BAYES, TREE, X, y, make_scorer(score))


def test_a_scorer_that_cannot_be_tried_gets_an_array_for_a_list():
    result = compare(y=y.tolist(), scoring=accuracy_less_size)
    assert_scores_as_cross_val_score(result, (BAYES, TREE), X, y, scoring=accuracy_less_size)


def test_a_model_that_predicts_a_column_for_a_flat_target():
    class InColumn(LinearRegression):
        def predict(self, X):
            return super().predict(X)[:, np.newaxis]

    result = compare(
        InColumn(), Ridge(), X, TARGET, scoring=make_scorer(mean_error, greater_is_better=False)
    )
    scoring = "neg_mean_absolute_error"
    assert_scores_as_cross_val_score(
        result, (LinearRegression(), Ridge()), X, TARGET, scoring=scoring
    )


def test_quantiles_are_scored_and_not_kept(tmp_path):
    scoring = make_scorer(pinball, greater_is_better=False)
    options = {"ttest_method": "auto", "memory": tmp_path / "cache"}
    result = compared_as_cross_val_score(Quantiles(), Quantiles(1e4), X, TARGET, scoring, **options)
    assert (result.verdict, result.record.predictions) == ("a_better", None)
    np.testing.assert_array_equal(result.record.y, TARGET)
    assert result == compare(Quantiles(), Quantiles(1e4), X, TARGET, scoring=scoring, **options)
    result.save(tmp_path / "result")
    assert load(tmp_path / "result").retest() == result


def test_a_loss_of_quantiles_that_was_not_negated_is_withheld():
    with pytest.warns(ComparisonWarning, match="reversed_scorer"):
        result = compare(Quantiles(1e4), Quantiles(), X, TARGET, scoring=make_scorer(pinball))
    assert result.verdict == "inconclusive"


def passthrough_search(*candidates, scoring="accuracy"):
    pipeline = Pipeline([("m", "passthrough")])
    return ms.GridSearchCV(pipeline, {"m": list(candidates)}, scoring=scoring, cv=2)


@pytest.mark.parametrize(
    ("a", "b", "target", "metric"),
    [
        (passthrough_search(BAYES, TREE), BAYES, y, "accuracy"),
        (passthrough_search(BAYES), passthrough_search(TREE), y, "accuracy"),
        (Untagged(BAYES), Untagged(TREE), np.array(["no", "yes"])[y], "accuracy"),
        (Ridge(), Untagged(Ridge(100)), y, "r2"),
        (Untagged(Ridge()), Untagged(Ridge(100)), TARGET, "r2"),
        # Whole numbers may be counts or grades, so each model's own score serves.
        (Untagged(Ridge()), Untagged(Ridge(100)), (9 * TARGET).round(), "score"),
        (Untagged(Ridge()), Untagged(Ridge(100)), (TARGET / 9).round(), "score"),
        (*(passthrough_search(Ridge(x), scoring="r2") for x in (1, 100)), TARGET.round(), "r2"),
    ],
)
def test_models_whose_tags_name_no_task(a, b, target, metric):
    result = compared_as_cross_val_score(a, b, X, target)
    assert (result.metric, result.fscore_test is not None) == (metric, metric == "accuracy")


def test_the_metric_tells_the_task_of_untagged_models():
    models = Untagged(Ridge()), Untagged(Ridge(100))
    result = compared_as_cross_val_score(*models, X, y, "neg_mean_squared_error")
    assert result.record.predictions.dtype == float


@pytest.mark.parametrize("pos_label", [0, 1])
def test_an_untagged_classifier_gives_the_positive_labels_probability(pos_label):
    options = {"scoring": "average_precision", "pos_label": pos_label, "names": ("a", "b")}
    assert compare(Untagged(BAYES), TREE, **options).ttest == compare(**options).ttest


def test_survival_models_are_judged_by_their_own_score(tmp_path):
    result = compared_as_cross_val_score(Hazards(6), Hazards(1), X, EVENTS, ttest_method="auto")
    assert (result.verdict, result.record.y, result.record.predictions) == ("a_better", None, None)
    assert "A higher score counts as better" in words(result)
    result.save(tmp_path / "result")
    assert load(tmp_path / "result") == result
    board = compare_estimators([Hazards(n) for n in (1, 2, 6)], X, EVENTS, random_state=0, **QUICK)
    assert board.compare(2, 0).ttest.mean_difference == result.ttest.mean_difference


def test_a_race_of_survival_regressors():
    class Tagged(RegressorMixin, Hazards):
        score = Hazards.score

    scoring = lambda model, X, y: model.score(X, y)  # noqa: E731
    race = RacingGridSearchCV(Tagged(), {"n_features": [1, 6]}, scoring=scoring, random_state=0)
    assert race.fit(X, EVENTS).best_params_ == {"n_features": 6}


def test_several_outputs_of_three_labels():
    models = MultiOutputClassifier(BAYES), MultiOutputClassifier(TREE)
    result = compared_as_cross_val_score(*models, X3, np.c_[y3, (y3 + (X3[:, 0] > 0)) % 3])
    assert (result.record.predictions.shape, result.fscore_test) == ((2, 1, 150, 2), None)


def test_models_with_no_target():
    models = KernelDensity(bandwidth=1), KernelDensity(bandwidth=30)
    assert compared_as_cross_val_score(*models, X, None).verdict == "a_better"
    clusterers = KMeans(3, random_state=0), KMeans(20, random_state=0)
    compared_as_cross_val_score(*clusterers, X3, y3, "adjusted_rand_score")


def tuned(model, **grid):
    return ms.GridSearchCV(model, grid, cv=2)


@pytest.mark.parametrize("target", [None, y])
@pytest.mark.parametrize("wrap", [clone, tuned, make_pipeline, lambda x: tuned(make_pipeline(x))])
def test_a_total_is_not_compared_with_a_mean(wrap, target):
    with pytest.raises(ValueError, match="own score methods may measure different things"):
        compare(wrap(KernelDensity()), wrap(GaussianMixture()), X, target)


def test_a_tuned_density_against_a_plain_one():
    compared_as_cross_val_score(tuned(KernelDensity(), bandwidth=[1, 2]), KernelDensity(), X, None)


@pytest.mark.parametrize("model", [GaussianMixture(), KMeans(2)])
def test_own_scores_of_the_features_are_not_compared_across_units(model):
    with pytest.raises(ValueError, match="score the features after different steps"):
        compare(make_pipeline(StandardScaler(), model), model, X, None)


def test_own_scores_of_the_features_after_the_same_steps():
    a, b = (make_pipeline(StandardScaler(), KernelDensity(bandwidth=width)) for width in (1, 3))
    compared_as_cross_val_score(a, b, X, None)


def test_a_clusterer_against_a_mixture_by_a_named_metric():
    models = KMeans(3, random_state=0), GaussianMixture(3, random_state=0)
    compared_as_cross_val_score(*models, X3, y3, "adjusted_rand_score")


def search(model=TREE, **options):
    return ms.GridSearchCV(model, {"max_depth": [1, 3]}, cv=2, **options)


def two_metrics(model, X, y):
    return {"accuracy": model.score(X, y), "auc": metrics.get_scorer("roc_auc")(model, X, y)}


AUC = make_scorer(metrics.roc_auc_score, response_method="predict_proba")
BY_ENTROPY = clone(TREE).set_params(criterion="entropy")


@pytest.mark.parametrize(
    ("options", "metric"),
    [
        ({"scoring": "roc_auc"}, "roc_auc"),
        ({"scoring": ["accuracy", "roc_auc"], "refit": "roc_auc"}, "roc_auc"),
        ({"scoring": {"f": "f1", "auc": AUC}, "refit": "auc"}, "auc"),
        ({"scoring": two_metrics, "refit": "auc"}, "auc"),
        ({"scoring": AUC}, "score"),
    ],
)
def test_fitted_searches_are_run_again_and_scored_by_their_own_metric(options, metric):
    searches = [clone(search(model, **options)).fit(X, y) for model in (TREE, BY_ENTROPY)]
    result = compare(*searches)
    assert (result.metric, codes(result)) == (metric, ["few_splits"])
    assert_scores_as_cross_val_score(result, searches, X, y, scoring="roc_auc")


def test_one_search_names_the_metric_for_a_plain_model_too():
    tuned = make_pipeline(StandardScaler(), search(scoring="f1"))
    assert compare(BAYES, tuned).metric == "f1"
    assert compare(BAYES, tuned, scoring="recall").metric == "recall"
    assert compare(search(), search(BY_ENTROPY, scoring="accuracy")).metric == "accuracy"


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"scoring": "f1"}, r"is tuned for roc_auc and GridSearchCV \(2\) for f1"),
        ({}, "for accuracy, so it is unclear"),
        ({"scoring": ["roc_auc", "f1"], "refit": np.argmax}, "refit names none of them"),
    ],
)
def test_searches_with_different_metrics_are_refused(options, cause):
    with pytest.raises(ValueError, match=cause):
        compare(search(NeverFitted(), scoring="roc_auc"), search(**options))


def test_a_scorer_and_its_name_are_one_metric():
    searches = search(scoring="roc_auc"), search(scoring=metrics.get_scorer("roc_auc"))
    assert compare(*searches).metric == "roc_auc"


def test_a_searchs_metric_that_the_other_model_cannot_give_is_named():
    with pytest.raises(ValueError, match=r"tuned for neg_log_loss, .* RidgeClassifier lacks that"):
        compare(search(scoring="neg_log_loss"), RidgeClassifier())


WEIGHTS = np.where(y, 10.0, 1.0)
SCALED = make_pipeline(StandardScaler(), LogisticRegression())


def fold_scores(model, result, **params):
    return ms.cross_val_score(model, X, y, cv=list(result.record.splits), params=params)


def weighted_fold_scores(model, result, name, fit_weights=WEIGHTS):
    """Return the accuracies, by WEIGHTS, of a model whose fit takes its own weights as `name`."""
    scores = []
    for train, test in result.record.splits:
        fitted = clone(model).fit(X[train], y[train], **{name: fit_weights[train]})
        predicted = fitted.predict(X[test])
        scores.append(metrics.accuracy_score(y[test], predicted, sample_weight=WEIGHTS[test]))
    return scores


@pytest.mark.parametrize(
    ("model", "name"),
    [
        (SCALED, "logisticregression__sample_weight"),
        (make_pipeline(SCALED), "pipeline__logisticregression__sample_weight"),
        (ms.GridSearchCV(SCALED, {}, cv=2), "logisticregression__sample_weight"),
    ],
)
def test_a_pipeline_takes_weights_in_its_last_step(model, name):
    result = compare(model, BAYES, params={"sample_weight": WEIGHTS})
    expected = [
        weighted_fold_scores(model, result, name),
        weighted_fold_scores(BAYES, result, "sample_weight"),
    ]
    np.testing.assert_array_equal(result.record.scores["accuracy"], expected)


def test_a_race_gives_weights_to_the_last_step():
    race = RacingGridSearchCV(SCALED, {"logisticregression__C": [1]}, n_repeats=1, random_state=0)
    expected = clone(SCALED).fit(X, y, logisticregression__sample_weight=WEIGHTS)[-1].coef_
    found = race.fit(X, y, sample_weight=WEIGHTS).best_estimator_[-1].coef_
    np.testing.assert_allclose(found, expected)


@pytest.mark.parametrize("routing", [False, True])
@pytest.mark.parametrize("side", ["a", "b"])
def test_a_parameter_for_one_model(side, routing):
    with config_context(enable_metadata_routing=routing):
        result = compare(BAYES, BAYES, params={f"estimator_{side}__sample_weight": WEIGHTS})
    scores = dict(zip("ab", result.record.scores["accuracy"], strict=True))
    np.testing.assert_array_equal(
        scores.pop(side), fold_scores(BAYES, result, sample_weight=WEIGHTS)
    )
    np.testing.assert_array_equal(*scores.values(), fold_scores(BAYES, result))


def test_a_parameter_that_one_model_refuses_shows_how_to_give_it_to_the_other():
    with pytest.raises(TypeError, match="its name starts with estimator_a__"):
        compare(TREE, BAYES, params={"check_input": True})


def test_a_parameter_for_an_unknown_model_lists_the_prefixes():
    params = {"estimator_new__sample_weight": np.ones(len(y))}
    with pytest.raises(ValueError, match="prefixes are estimator_a__ and estimator_b__"):
        compare(NeverFitted(), names=("new", "old"), params=params)
    steps = [Pipeline([("estimator_new", model)]) for model in (BAYES, TREE)]
    assert compare(*steps, params=params).ttest.mean_a == compare().ttest.mean_a


def test_a_parameter_for_one_model_of_a_board_replaces_the_shared_one():
    params = {"sample_weight": WEIGHTS, "estimator_scaled__sample_weight": 1 / WEIGHTS}
    models = {"scaled": SCALED, "bayes": BAYES}
    # Under such lopsided weights, each model gives nearly one answer.
    options = {"accept": ["no_better_than_constant"], "random_state": 0} | QUICK
    board = compare_estimators(models, X, y, params=params, **options)
    expected = [
        weighted_fold_scores(SCALED, board, "logisticregression__sample_weight", 1 / WEIGHTS),
        weighted_fold_scores(BAYES, board, "sample_weight"),
    ]
    np.testing.assert_array_equal(board.record.scores["accuracy"], expected)


class Boosted(ClassifierMixin, BaseEstimator):
    def fit(self, X, y, callbacks, eval_set, lock):
        assert eval_set[0][0] is X3  # data is shared, not copied
        callbacks[0].append(self)
        self.model_ = GaussianNB(var_smoothing=len(callbacks[0]) - 1).fit(X, y)
        return self

    def predict(self, X):
        return self.model_.predict(X)


class Callback(list):
    pass


@pytest.mark.parametrize("n_jobs", [1, 2])
def test_each_fit_gets_its_own_callback(n_jobs):
    params = {"callbacks": [Callback()], "eval_set": [(X3, y3)], "lock": threading.Lock()}
    with joblib.parallel_config(backend="threading"):
        result = compare(Boosted(), Boosted(), params=params, n_jobs=n_jobs)
    assert_scores_as_cross_val_score(result, [GaussianNB(var_smoothing=0)] * 2, X, y)
    assert params["callbacks"] == [[]]


@pytest.mark.parametrize("change", [{"y": y[1:]}, {"X": np.full((120, 2), np.nan)}])
@pytest.mark.parametrize(
    "estimator",
    [ModelComparator(BAYES, TREE, **QUICK), RacingGridSearchCV(BAYES, {}, cv=2, n_repeats=1)],
    ids=["comparator", "race"],
)
def test_a_second_fit_that_raises_leaves_it_unfitted(estimator, change):
    estimator = clone(estimator).fit(pd.DataFrame(X, columns=list("abcdef")), y)
    with pytest.raises(ValueError, match=r"NaN|same length|inconsistent"):
        estimator.fit(**{"X": X, "y": y} | change)
    with pytest.raises(NotFittedError):
        check_is_fitted(estimator)
    assert not [name for name in vars(estimator) if name.endswith("_")]
