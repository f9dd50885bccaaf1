import warnings

import numpy as np
import pandas as pd
import polars as pl
import pytest
from scipy import sparse
from sklearn import datasets
from sklearn import model_selection as ms
from sklearn.dummy import DummyClassifier, DummyRegressor
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.frozen import FrozenEstimator
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.metrics import get_scorer
from sklearn.multioutput import RegressorChain
from sklearn.naive_bayes import GaussianNB, MultinomialNB
from sklearn.neighbors import KNeighborsRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler

from sklcompare import ComparisonWarning, compare_estimators, compare_search
from sklcompare._cv.target import read_target
from sklcompare._metrics.table import constant_score
from tests.helpers import BAYES, GROUPS, TARGET, TREE, X, codes, compare, quietly, words, y

RARE_X, RARE_Y = datasets.make_classification(600, weights=[0.9], class_sep=1.5, random_state=0)
TWICE = np.repeat(np.arange(len(y)), 2)
NOISE = np.random.default_rng(0).normal(size=X.shape)
RARE = {"X": RARE_X, "y": RARE_Y}

UNSAFE = {
    "imbalanced_accuracy": RARE | {"b": DummyClassifier(), "rope": 0.2},
    "duplicate_rows": {"X": X[TWICE], "y": y[TWICE]},
    "few_groups": {"groups": np.arange(len(y)) // 24},
    "frozen_step": {"a": make_pipeline(FrozenEstimator(StandardScaler().fit(X)), BAYES)},
    "time_ordered": {"cv": ms.TimeSeriesSplit(), "ttest_method": "corrected"},
    "constant_difference": {"scoring": lambda model, X, y: float(isinstance(model, GaussianNB))},
}
NOTES = {
    "groups_not_routed": {"a": ms.GridSearchCV(TREE, {"max_depth": [2]}, cv=2), "groups": GROUPS},
    "rare_label": {"y": np.where(np.arange(len(y)) < 3, 2, y)},
    "few_splits": {"n_repeats": 1},
    "partial_repeats": {"cv": ms.ShuffleSplit(10)},
    "repeated_folds": {"cv": [*ms.KFold().split(X)] * 2},
    "different_operating_points": {"a": GaussianNB(priors=[0.999, 0.001])},
    "identical_predictions": {"b": BAYES},
    "no_better_than_constant": {"X": NOISE},
    "fit_warnings": {"a": LogisticRegression(max_iter=1)},
    "tests_disagree": RARE | {"b": DummyClassifier(), "scoring": "accuracy", "rope": 0.2},
}


@pytest.mark.parametrize(("code", "options"), (UNSAFE | NOTES).items(), ids=UNSAFE | NOTES)
def test_each_is_found_and_reported_and_only_the_unsafe_warn(code, options):
    with warnings.catch_warnings(record=True, action="always") as caught:
        result = compare(**options)
    (message,) = [found.message for found in result.diagnostics if found.code == code]
    expected = [(ComparisonWarning, f"{message} [{code}]", "helpers.py")] * (code in UNSAFE)
    assert [(w.category, str(w.message), w.filename[-10:]) for w in caught] == expected
    assert f"{'Warning' if code in UNSAFE else 'Note'}: {message}" in words(result)
    assert [found.unsafe for found in result.diagnostics if found.code == code] == [code in UNSAFE]


@pytest.mark.parametrize("name", ["iris", "wine", "breast_cancer", "digits"])
def test_a_clean_comparison_has_none(name):
    assert codes(compare(BAYES, TREE, *getattr(datasets, f"load_{name}")(return_X_y=True))) == []


def test_a_clean_regression_has_none():
    assert codes(compare(Ridge(), KNeighborsRegressor(), X, TARGET)) == []


def test_chosen_accuracy_is_not_second_guessed():
    assert codes(compare(**RARE, scoring="accuracy")) == []


@pytest.mark.parametrize("hold", [pd.DataFrame, pl.DataFrame, sparse.csr_array, np.ndarray.tolist])
def test_duplicates_are_found_in_any_container(hold):
    with quietly():
        assert "duplicate_rows" in codes(compare(TREE, TREE, hold(X[TWICE]), y[TWICE]))
    assert "duplicate_rows" not in codes(compare(TREE, TREE, hold(X), y))


def test_duplicate_texts_are_found():
    model = make_pipeline(CountVectorizer(), MultinomialNB())
    with pytest.warns(ComparisonWarning, match="duplicate_rows"):
        compare(model, model, [f"text number{row}" for row in TWICE], y[TWICE])


def test_duplicate_texts_are_found_in_a_frame():
    frame = pd.DataFrame({"text": [f"this is text {row}" for row in TWICE], "flag": TWICE % 2})
    with pytest.warns(ComparisonWarning, match="duplicate_rows"):
        compare(
            DummyClassifier(),
            DummyClassifier(),
            frame,
            y[TWICE],
            accept=["no_better_than_constant"],
        )


@pytest.mark.parametrize("is_sparse", [False, True])
def test_one_hot_categories_are_not_duplicates(is_sparse):
    categories = np.random.default_rng(0).integers([2, 3, 3, 2, 2, 2, 2, 2], size=(900, 8))
    one_hot = OneHotEncoder(sparse_output=is_sparse).fit_transform(categories)
    assert "duplicate_rows" not in codes(compare(TREE, TREE, one_hot, categories[:, 0]))


@pytest.mark.parametrize("hold", [np.asarray, sparse.csr_array])
def test_copies_among_many_possible_binary_rows_are_found(hold):
    flags = np.random.default_rng(0).integers(2, size=(len(y), 16))
    with pytest.warns(ComparisonWarning, match="duplicate_rows"):
        compare(TREE, TREE, hold(flags[TWICE]), y[TWICE])


def test_categories_of_several_words_are_not_texts():
    jobs = np.random.default_rng(0).integers(120, size=2000)
    frame = pd.DataFrame({"job": [f"analyst of grade {job}" for job in jobs]})
    assert "duplicate_rows" not in codes(
        compare(
            DummyClassifier(),
            DummyClassifier(),
            frame,
            jobs % 2,
            accept=["no_better_than_constant"],
        )
    )


def test_a_chain_without_cv_splits_no_groups():
    assert codes(compare(RegressorChain(Ridge()), Ridge(9), X, np.c_[TARGET, y], GROUPS)) == []


def test_grouped_copies_and_few_possible_rows_are_not_duplicates():
    assert codes(compare(X=X[TWICE], y=y[TWICE], groups=TWICE)) == []
    categories = np.random.default_rng(0).integers(3, size=(600, 4))
    for hold in (np.asarray, sparse.csr_array):
        result = compare(TREE, TREE, hold(categories), categories[:, 0] > 0)
        assert "duplicate_rows" not in codes(result)


@pytest.mark.parametrize("n_jobs", [1, 2])
def test_fit_warnings_become_one_line(n_jobs, capfd):
    (found,) = compare(LogisticRegression(max_iter=1), n_jobs=n_jobs).diagnostics
    assert "LogisticRegression warned in 10 of 10 fits (ConvergenceWarning" in found.message
    assert capfd.readouterr().err == ""


def test_leaderboards_are_diagnosed_too():
    models = [BAYES, DummyClassifier()]
    with pytest.warns(ComparisonWarning, match="imbalanced_accuracy"):
        compare_estimators(models, RARE_X, RARE_Y, n_repeats=2, rope=0.2, random_state=0)
    search = ms.GridSearchCV(TREE, {"max_depth": [1, 2]}).fit(RARE_X, RARE_Y)
    assert "imbalanced_accuracy" in codes(compare_search(search, RARE_X, RARE_Y))


@pytest.mark.parametrize(
    "metric",
    """accuracy balanced_accuracy f1 f1_micro f1_macro f1_weighted roc_auc average_precision
    neg_log_loss neg_brier_score matthews_corrcoef r2 neg_mean_squared_error
    neg_root_mean_squared_error neg_mean_absolute_error""".split(),  # noqa: SIM905
)
def test_the_constant_score_is_the_best_dummys(metric):
    classification = not metric.endswith(("r2", "error"))
    target = RARE_Y if classification else RARE_X[:, 0] ** 2
    dummies = (
        [DummyClassifier(), DummyClassifier(strategy="constant", constant=1)]
        if classification
        else [DummyRegressor(), DummyRegressor(strategy="median")]
    )
    best = max(get_scorer(metric)(d.fit(RARE_X, target), RARE_X, target) for d in dummies)
    found = constant_score(metric, read_target(target, classification=classification).values)
    assert found == pytest.approx(best)


def message(result, code):
    (found,) = [found.message for found in result.diagnostics if found.code == code]
    return found


def test_the_tests_disagree_only_at_the_results_level():
    result = compare(rope=0.4)
    pvalue = result.fscore_test.overall.pvalue
    assert "tests_disagree" in codes(result.retest(confidence_level=1 - 1.1 * pvalue))
    assert "tests_disagree" not in codes(result.retest(confidence_level=1 - 0.9 * pvalue))


@pytest.mark.parametrize("order", [1, -1])
def test_messages_name_the_right_model(order):
    pair, names = (BAYES, DummyClassifier())[::order], ("good", "blind")[::order]
    result = compare(*pair, **RARE, names=names, scoring="accuracy", rope=0.2)
    assert message(result, "tests_disagree").startswith("good is significantly ahead")
    pair, names = (GaussianNB(priors=[0.999, 0.001]), TREE)[::order], ("shy", "tree")[::order]
    result = compare(*pair, names=names)
    first, second = (result.record.predictions == 1).sum(axis=2).mean(axis=1)
    assert message(result, "different_operating_points").startswith(
        f"{names[0]} predicts 1 for {first:.0f} rows and {names[1]} for {second:.0f}"
    )


@pytest.mark.parametrize(
    ("code", "found", "clean"),
    [
        ("few_groups", {"groups": np.arange(120) % 19}, {"groups": np.arange(120) % 20}),
        ("few_splits", {"cv": 3, "n_repeats": 3}, {"cv": 5, "n_repeats": 2}),
        ("rare_label", *({"y": np.where(np.arange(120) < n, 2, y)} for n in (6, 7))),
        ("imbalanced_accuracy", *({"y": np.arange(120) < n} for n in (23, 25))),
        ("partial_repeats", *({"cv": ms.ShuffleSplit(3, test_size=n)} for n in (59, 61))),
    ],
)
def test_each_threshold_is_the_documented_one(code, found, clean):
    with quietly():
        assert code in codes(compare(**found))
        assert code not in codes(compare(**clean))


def test_one_useful_model_is_better_than_a_constant():
    assert "no_better_than_constant" not in codes(compare(BAYES, DummyClassifier()))
