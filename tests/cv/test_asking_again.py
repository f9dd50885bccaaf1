"""A retest on other metrics, thresholds or segments gives a new run's answer, with no fit."""

import warnings
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import sklearn
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.datasets import make_classification, make_multilabel_classification
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.dummy import DummyClassifier
from sklearn.linear_model import LogisticRegression, Ridge, SGDClassifier
from sklearn.metrics import (
    fbeta_score,
    get_scorer,
    get_scorer_names,
    make_scorer,
    mean_absolute_error,
)
from sklearn.model_selection import (
    FixedThresholdClassifier,
    GridSearchCV,
    KFold,
    LeaveOneOut,
    ShuffleSplit,
    cross_validate,
)
from sklearn.multiclass import OneVsRestClassifier, OutputCodeClassifier
from sklearn.neighbors import KNeighborsClassifier
from sklearn.svm import LinearSVC
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

from sklcompare import (
    ComparisonWarning,
    ModelComparator,
    compare_estimators,
    compare_predictions,
    compare_scores,
    compare_search,
    load,
)
from sklcompare._metrics.table import METRICS

from ..helpers import (
    BAYES,
    GROUPS,
    TARGET,
    TREE,
    X3,
    Logged,
    NeverFitted,
    X,
    assert_holds,
    calls,
    codes,
    compare,
    quietly,
    words,
    y,
    y3,
)

LOGISTIC, SAVED = LogisticRegression(), Path(__file__).parents[1] / "storage" / "saved"
TEXT, REGION = np.array(["sick", "well"])[y], np.array(["north", "south"])[np.arange(len(y)) % 2]
WEIGHTS = np.random.default_rng(0).integers(4, size=len(y)).astype(float)
CLINICAL = ["sensitivity", "specificity", "ppv", "npv"]
REGRESSORS = {"a": Ridge(300), "b": DecisionTreeRegressor(random_state=0), "y": TARGET}
FOLDS = KFold(3, shuffle=True, random_state=0)


def run(segments=None, params=None, **options):
    options = {"a": BAYES, "b": LOGISTIC, "cv": 3, "n_repeats": 2} | options
    if options["cv"] != 3 or "times" in (params or ()):
        del options["n_repeats"]
    with quietly():
        return compare(params={"segments": segments} | (params or {}), **options)


def assert_same(again, new):
    found, expected = again.to_dict(), new.to_dict()
    for row in expected.get("rows", ()):
        del row["fit_time"]
    for key in {"leader", "contenders"} & expected.keys():
        del expected[key]  # they repeat the rows
    assert_holds(found, expected, rel=1e-9)
    assert_array_equal(again.record.predictions, new.record.predictions)
    assert again.methods() == new.methods()


@pytest.mark.parametrize(
    ("common", "asked"),
    [
        ({"rope": 0.01}, {"scoring": ["roc_auc", "neg_brier_score", "neg_log_loss"]}),
        ({}, {"scoring": CLINICAL, "threshold": 0.3, "segments": REGION}),
        ({"scoring": "f1", "segments": REGION}, {"threshold": {"GaussianNB": 0.8}}),
        ({"groups": GROUPS}, {"scoring": "average_precision", "segments": {"region": REGION}}),
        ({"params": {"sample_weight": WEIGHTS}}, {"scoring": ["f1", "roc_auc"], "threshold": 0.7}),
        ({"y": TEXT}, {"scoring": ["ppv", "roc_auc"], "pos_label": "sick", "threshold": 0.3}),
        ({"y": TEXT, "pos_label": "sick", "b": LinearSVC()}, {"threshold": {"LinearSVC": 0.2}}),
        ({"X": X3, "y": y3}, {"scoring": ["f1_macro", "roc_auc_ovo", "average_precision"]}),
        ({"params": {"times": np.arange(len(y))}}, {"scoring": "roc_auc", "threshold": 0.4}),
        ({"cv": ShuffleSplit(6, test_size=0.3, random_state=0)}, {"threshold": 0.2}),
        ({"ttest_method": "half_sample"}, {"scoring": make_scorer(fbeta_score, beta=2)}),
        ({}, {"scoring": ["roc_auc", "recall"], "segments": y}),  # segments of one label
        ({}, {"scoring": "precision", "threshold": {"LogisticRegression": 1}}),  # which warns
        (REGRESSORS, {"scoring": ["neg_mean_absolute_error", "r2"], "segments": REGION}),
    ],
)
def test_a_retest_is_a_new_run_even_after_loading(common, asked, tmp_path):
    first = run(**common)
    assert first.record.halves or first.record.design.time_ordered
    first.save(tmp_path / "file.npz")
    with quietly():
        again = load(tmp_path / "file.npz").retest(**asked)
    assert_same(again, run(**common | asked))
    again.save(tmp_path / "file.npz")
    assert load(tmp_path / "file.npz") == again


def test_a_board_and_its_pairs_are_those_of_a_new_run():
    models = {"bayes": BAYES, "logistic": LOGISTIC, "tree": TREE, "dummy": DummyClassifier()}
    options = {"cv": 3, "n_repeats": 2, "random_state": 0, "baseline": "tree"}
    asked = {"scoring": ["roc_auc", "accuracy"], "threshold": {"tree": 0.9, "bayes": 0.2}}
    first = compare_estimators(models, X, y, segments=REGION, **options)
    again = first.retest(segments=None, **asked)
    new = compare_estimators(models, X, y, **options, **asked)
    assert_same(again, new)
    assert_same(again.compare("tree", "bayes"), new.compare("tree", "bayes"))
    assert_same(first.compare("tree", "bayes").retest(segments=None, **asked), new.compare(2, 0))


def test_nothing_is_fitted_or_predicted(tmp_path):
    result = run(a=Logged(str(tmp_path)))
    before = sorted(tmp_path.iterdir())
    assert len(calls(tmp_path, "predict_proba")) == len(calls(tmp_path, "fit"))
    result.retest(scoring=["roc_auc", "f1"], threshold=0.3, segments=REGION)
    assert sorted(tmp_path.iterdir()) == before


def assert_like_cross_validate(result, models, X, y, scoring):
    for model, estimator in enumerate(models):
        expected = cross_validate(estimator, X, y, cv=list(result.record.splits), scoring=scoring)
        for metric in scoring:
            assert_allclose(result.record.scores[metric][model], expected[f"test_{metric}"], 1e-12)


def test_every_closed_form_gives_the_scores_of_cross_validate():
    closed = [x for x in get_scorer_names() if x in METRICS and METRICS[x].closed_form]
    of_numbers = [x for x in closed if METRICS[x].takes == "numbers"]
    of_many = [x for x in closed if METRICS[x].takes in ("labels", "scores", "probabilities")]
    for models, features, target, scoring in [
        (
            (BAYES, LOGISTIC),
            X,
            y,
            [x for x in closed if METRICS[x].takes not in ("numbers", "scores")],
        ),
        ((BAYES, TREE), X3, y3, [x for x in of_many if x != "neg_brier_score"]),
        ((Ridge(), Ridge(99)), X, TARGET + 10 * abs(TARGET).max(), of_numbers),
    ]:
        first = compare(*models, features, target, cv=FOLDS, ttest_method="corrected")
        assert_like_cross_validate(first.retest(scoring=scoring), models, features, target, scoring)


@pytest.mark.parametrize("pos_label", ["sick", "well"])
def test_a_threshold_is_that_of_scikit_learn(pos_label):
    models, scoring = (KNeighborsClassifier(4), LinearSVC()), ["accuracy", "f1_macro"]
    fixed = [FixedThresholdClassifier(x, threshold=0.5, pos_label=pos_label) for x in models]
    options = {"y": TEXT, "cv": FOLDS, "pos_label": pos_label, "scoring": scoring}
    each = {"KNeighborsClassifier": 0.5, "LinearSVC": 0.5}
    new = compare(*models, threshold=each, **options)
    for result in new, compare(*models, **options).retest(threshold=each):
        assert_like_cross_validate(result, fixed, X, TEXT, scoring)
        n_tied = np.sum(result.record.outputs["predict_proba"][0, ..., 0] == 0.5)
        assert n_tied > 10
        assert f"{n_tied} for KNeighborsClassifier" in words(result)
        assert f"predicted '{pos_label}' if its probability is at least 0.5" in result.methods()
    assert_like_cross_validate(new.retest(threshold=None), models, X, TEXT, scoring)


def test_a_threshold_reaches_plain_scorers_and_needs_nothing_kept():
    options = {"threshold": 0.9, "cv": FOLDS, "keep_probabilities": False}
    result = compare(scoring=lambda model, X, y: model.score(X, y), **options)
    fixed = FixedThresholdClassifier(BAYES, threshold=0.9)
    assert_allclose(
        result.record.scores["score"][0], cross_validate(fixed, X, y, cv=FOLDS)["test_score"]
    )
    # The labels at that threshold were kept, and serve any metric of labels.
    assert_same(result.retest(scoring="f1"), compare(scoring="f1", **options))


def test_auc_is_not_taken_from_probabilities_that_round_to_one():
    wide, labels = make_classification(90, 50, random_state=0)
    models = LinearDiscriminantAnalysis(), SGDClassifier(loss="log_loss", random_state=0)
    result = run(a=models[0], b=models[1], X=wide, y=labels, cv=FOLDS)
    assert np.sum(result.record.outputs["predict_proba"] == 1) > 10
    with quietly():
        again = result.retest(scoring="roc_auc")
    assert_like_cross_validate(again, models, wide, labels, ["roc_auc"])


def test_multilabel_probabilities_are_kept():
    features, target = make_multilabel_classification(90, 8, n_classes=3, random_state=0)
    models, scoring = (OneVsRestClassifier(LOGISTIC), TREE), ["roc_auc", "f1_micro"]
    result = compare(*models, features, target, cv=FOLDS).retest(scoring=scoring)
    assert_like_cross_validate(result, models, features, target, scoring)


def test_a_fold_that_lacks_a_label_is_handled_as_in_a_new_run():
    rare = np.where(np.arange(len(y)) == 0, 2, y)
    options = {"a": TREE, "y": rare, "cv": FOLDS}
    first = run(**options)
    assert_same(first.retest(scoring="f1_macro"), run(scoring="f1_macro", **options))
    with pytest.raises(ValueError, match=r"label|class") as new:
        run(scoring="neg_log_loss", **options)
    with pytest.raises(ValueError, match=r"label|class") as again:
        first.retest(scoring="neg_log_loss")
    assert (str(again.value), again.value.__notes__) == (str(new.value), new.value.__notes__)


def test_a_metric_that_fails_on_the_halves_is_widened():
    def needs_rows(truth, predicted):
        if len(truth) < 30:
            raise ValueError("too few")
        return np.mean(truth == predicted)

    again = run().retest(scoring=make_scorer(needs_rows))
    assert again.ttest.method == "widened"
    assert "too few" in words(again)
    assert_same(again.retest(scoring="f1"), run(scoring="f1"))


def test_a_run_without_halves_is_widened():
    result = run(ttest_method="corrected")
    assert result.record.halves is None
    again = result.retest(scoring="recall", ttest_method="auto")
    assert again.ttest.method == "widened"
    assert "a new run with the default ttest_method='auto' checks it" in words(again)


def test_weights_reach_a_new_metric_unless_it_declines_them():
    options = REGRESSORS | {"params": {"sample_weight": WEIGHTS + 1}}
    with pytest.warns(UserWarning, match="does not support sample_weight"):
        first = run(scoring="neg_max_error", **options)
    assert_same(first.retest(scoring="r2"), run(scoring="r2", **options))
    with sklearn.config_context(enable_metadata_routing=True):
        scorer = get_scorer("r2").set_score_request(sample_weight=False)
        assert first.retest(scoring=scorer).record.sample_weight is None


def test_a_rope_stays_in_its_units():
    result = run(scoring="neg_mean_squared_error", rope=0.3, **REGRESSORS)
    again = result.retest(scoring=["r2", "neg_mean_squared_error"])
    assert [test.rope for test in again.ttests.values()] == [0, 0.3]
    assert result.retest(scoring="r2", rope=0.1).ttest.rope == 0.1
    assert result.retest(scoring="neg_mean_absolute_error").ttest.rope == 0
    by_dict = run(scoring=["f1", "recall", "ppv"], rope={"f1": 0.1, "recall": 0.2, "ppv": None})
    assert_same(by_dict.retest(scoring="recall"), run(scoring="recall", rope={"recall": 0.2}))


def test_the_scorers_are_checked_again():
    result = run(**REGRESSORS)
    with pytest.warns(ComparisonWarning, match="reversed_scorer"):
        backwards = result.retest(scoring=make_scorer(mean_absolute_error))
    assert "reversed_scorer" not in codes(backwards.retest(scoring="r2"))
    with pytest.raises(ValueError, match=r"cannot score 'score' again. Pass scoring"):
        backwards.retest(segments=REGION)
    with pytest.raises(ValueError, match="Each split tests one row"):
        run(X=X[:20], y=y[:20], cv=LeaveOneOut()).retest(scoring="f1")


def test_segments_are_paired_with_the_rows_of_x():
    frame = pd.DataFrame(X, index=np.arange(len(X)) * 3)
    result, region = run(X=frame), pd.Series(REGION, frame.index)
    assert list(result.retest(segments=region).segments) == ["north", "south"]
    with pytest.raises(ValueError, match="different orders"):
        result.retest(scoring="f1").retest(segments=region.sort_values())
    with pytest.raises(ValueError, match=r"such as X\['region'\]"):
        result.retest(segments="region")


@pytest.mark.parametrize(
    ("options", "asked", "message"),
    [
        ({"keep_probabilities": False}, {"scoring": "roc_auc"}, "keep_probabilities=False"),
        ({"keep_probabilities": False}, {"threshold": 0.3}, "keep_probabilities=False"),
        (
            {"keep_probabilities": False, "threshold": 0.9},
            {"threshold": 0.3},
            "keep_probabilities=False",
        ),
        ({"b": LinearSVC()}, {"scoring": "neg_log_loss"}, "predict_proba.* for LinearSVC"),
        ({}, {"scoring": lambda model, X, y: 1}, "neither the models nor X"),
        ({}, {"scoring": "auc"}, "unknown metric"),
        ({}, {"threshold": 30}, "from 0 to 1"),
        ({}, {"segments": REGION[1:]}, "119"),
        ({"y": TEXT}, {"threshold": 0.3}, "pos_label='well'"),
        ({"X": X3, "y": y3}, {"threshold": 0.3}, "two labels"),
        (REGRESSORS, {"threshold": 0.3}, "two labels"),
        (REGRESSORS, {"scoring": "roc_auc"}, "only for classifiers"),
    ],
)
def test_what_cannot_be_asked_says_why(options, asked, message):
    with pytest.raises((ValueError, TypeError), match=message):
        run(ttest_method="corrected", **options).retest(**asked)


@pytest.mark.parametrize(
    ("rival", "threshold", "message"),
    [
        (TREE, 30, "from 0 to 1"),
        (TREE, {"tree": 0.3}, "no model's name"),
        (OutputCodeClassifier(TREE), 0.3, "OutputCodeClassifier has neither"),
    ],
)
def test_a_bad_threshold_costs_no_fit(rival, threshold, message):
    with pytest.raises(ValueError, match=message):
        ModelComparator(NeverFitted(), rival, threshold=threshold).fit(X, y)


def test_results_without_outputs_say_why():
    search = GridSearchCV(DecisionTreeClassifier(), {"max_depth": [1, 2]}).fit(X, y)
    with quietly():
        boards = compare_search(search), compare_scores({"a": [1, 2], "b": [2, 4]}, n_folds=2)
    for board in boards:
        with pytest.raises(ValueError, match=r"scores alone.* compare_estimators"):
            board.retest(scoring="f1")
    with pytest.raises(TypeError, match="call the function again"):
        compare_predictions(y, y, np.maximum(y, X[:, 0] > 0)).retest(threshold=0.3)


def test_an_old_file_answers_from_its_labels_alone():
    old = load(SAVED / "v3_checked.npz")
    segments = {"segments": None} if old.segments else {}
    assert list(old.record.outputs) == ["predict"]
    with warnings.catch_warnings(action="ignore"):
        assert old.retest(scoring="f1_macro", **segments).ttest.method == "widened"
    with pytest.raises(ValueError, match=r"earlier release.* Run the comparison again"):
        old.retest(scoring="neg_log_loss", **segments)


def test_scores_of_three_labels_are_scored_again_without_the_scorer(monkeypatch):
    result = compare(BAYES, LOGISTIC, X3, y3, cv=FOLDS, ttest_method="corrected")
    expected = cross_validate(BAYES, X3, y3, cv=FOLDS, scoring="top_k_accuracy")["test_score"]
    monkeypatch.setattr("sklcompare._cv.fitting.fit.OnSplit.score_on", None)
    scores = result.retest(scoring="top_k_accuracy").record.scores["top_k_accuracy"]
    np.testing.assert_allclose(scores[0], expected)
