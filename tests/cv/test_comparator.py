import pickle

import numpy as np
import pandas as pd
import polars as pl
import pytest
from scipy import sparse
from sklearn import model_selection as ms
from sklearn.base import clone
from sklearn.cluster import KMeans
from sklearn.ensemble import RandomForestClassifier, StackingClassifier
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.frozen import FrozenEstimator
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.naive_bayes import BernoulliNB, GaussianNB, MultinomialNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC
from sklearn.tree import DecisionTreeRegressor
from sklearn.utils.estimator_checks import parametrize_with_checks

from sklcompare import ModelComparator, correlated_ttest, fscore_permutation_test
from tests.helpers import BAYES, GROUPS, TARGET, TREE, X3, NeverFitted, X, compare, quietly, y, y3

LOGISTIC, STUMP = LogisticRegression(), DecisionTreeRegressor(max_depth=1, random_state=0)
TEXTS = [" ".join(f"w{i}x{int(3 * v + 20)}" for i, v in enumerate(row)) for row in X]
KERNEL = SVC(kernel="precomputed")
CASES = {
    "binary": (BAYES, TREE, X, y, ["accuracy", "roc_auc", "neg_log_loss", "f1"]),
    "strings": (BAYES, TREE, X3, np.array(["z", "a", "m"])[y3], ["f1_macro", "roc_auc_ovr"]),
    "regression": (Ridge(), STUMP, X, TARGET, ["r2", "neg_mean_absolute_error"]),
    "two targets": (Ridge(), STUMP, X, np.c_[TARGET, y], ["r2"]),
    "multilabel": (KNeighborsClassifier(), TREE, X, np.c_[y, TARGET > 0], ["f1_micro"]),
    "sparse": (LOGISTIC, TREE, sparse.coo_matrix(X), y, ["accuracy"]),
    "kernel": (KERNEL, clone(KERNEL).set_params(C=0.01), X @ X.T, y, ["roc_auc"]),
    "texts": (
        *(make_pipeline(CountVectorizer(), nb) for nb in (MultinomialNB(), BernoulliNB())),
        *(TEXTS, y, ["accuracy"]),
    ),
    "nested": (ms.GridSearchCV(TREE, {"max_depth": [1, 3]}, cv=2), BAYES, X, y, ["roc_auc"]),
}


@pytest.mark.parametrize(("a", "b", "X", "y", "scoring"), CASES.values(), ids=CASES)
def test_scores_and_predictions_equal_scikit_learns(a, b, X, y, scoring):
    record = compare(a, b, X, y, scoring=scoring, cv=3, n_repeats=2).record
    for number, model in enumerate((a, b)):
        expected = ms.cross_validate(model, X, y, cv=list(record.splits), scoring=scoring)
        for metric in scoring:
            np.testing.assert_array_equal(record.scores[metric][number], expected[f"test_{metric}"])
        for repeat, folds in enumerate([record.splits[:3], record.splits[3:]]):
            predicted = ms.cross_val_predict(model, X, y, cv=folds)
            np.testing.assert_array_equal(record.predictions[number, repeat], predicted)
    np.testing.assert_array_equal(record.y, y)


def test_a_model_that_has_predict_only_once_fitted():
    stack = StackingClassifier([("bayes", BAYES)], cv=2)
    record = compare(stack).record
    expected = ms.cross_val_score(stack, X, y, cv=list(record.splits))
    np.testing.assert_array_equal(record.scores["accuracy"][0], expected)


def test_a_kernel_model_against_an_ordinary_one():
    record = compare(KERNEL, TREE, X @ X.T).record
    expected = [ms.cross_val_score(m, X @ X.T, y, cv=list(record.splits)) for m in (KERNEL, TREE)]
    np.testing.assert_array_equal(record.scores["accuracy"], expected)


@pytest.mark.parametrize("cv", [5, ms.ShuffleSplit(10, test_size=0.25)])
def test_both_tests_get_the_record(cv):
    options = {"alternative": "less", "rope": 0.02, "confidence_level": 0.9}
    result = compare(
        cv=cv, ttest_method="corrected", fscore_beta=2, fscore_average="weighted", **options
    )
    record, ratio = result.record, 1 / 4 if cv == 5 else 1 / 3
    expected = correlated_ttest(*record.scores["accuracy"], test_train_ratio=ratio, **options)
    assert result.ttest.interval() == pytest.approx(expected.interval())
    assert (result.verdict, result.ttest.pvalue) == (expected.verdict, expected.pvalue)
    assert result.fscore_test == fscore_permutation_test(
        y,
        *record.predictions,
        out_of_fold=True,
        beta=2,
        average="weighted",
        alternative="less",
        names=result.names,
    )


def test_groups_reach_the_fscore_test():
    result = compare(groups=GROUPS)
    expected = fscore_permutation_test(
        y, *result.record.predictions, out_of_fold=True, groups=GROUPS, method="exact"
    )
    assert result.fscore_test.pvalues == expected.pvalues
    np.testing.assert_array_equal(result.record.groups, GROUPS)


def test_swapping_the_models_mirrors():
    forest = RandomForestClassifier(3)
    forth, back = (compare(*pair, X3, y3, rope=0.01) for pair in [(forest, BAYES), (BAYES, forest)])
    assert forth.ttest.prob_a_better == back.ttest.prob_b_better
    assert forth.ttest.mean_difference == -back.ttest.mean_difference != 0
    assert forth.fscore_test.pvalues == back.fscore_test.pvalues
    assert forth.fscore_test.overall.pvalue == back.fscore_test.overall.pvalue


@pytest.mark.parametrize("model", [BAYES, RandomForestClassifier(3)])
def test_a_model_is_equivalent_to_its_clone(model):
    result = compare(model, clone(model), X3, y3)
    pvalues = result.ttest.pvalue, result.fscore_test.overall.pvalue
    assert result.verdict == "equivalent"
    assert {*pvalues, *result.fscore_test.pvalues.values()} == {1}
    assert len(set(result.names)) == 2


@pytest.mark.parametrize("seed", [int, np.random.RandomState, np.random.default_rng])
def test_one_random_state_decides_everything(seed):
    before = np.random.get_state()  # noqa: NPY002
    first, again, other = (
        compare(RandomForestClassifier(2), random_state=seed(n)) for n in (1, 1, 2)
    )
    assert first == again != other
    np.testing.assert_equal(np.random.get_state(), before)  # noqa: NPY002


SHUFFLED = np.random.default_rng(0).permutation(len(y))
WORDS = np.array(["nö", "是"])[y]


@pytest.mark.parametrize(
    ("features", "labels"),
    [
        (X.tolist(), WORDS.tolist()),
        (X, y[:, np.newaxis]),
        (X, y.astype(float)),
        (X, y.astype(bool)),
        (pd.DataFrame(X, index=SHUFFLED), pd.Series(WORDS, index=SHUFFLED)),
        (pd.DataFrame(X), pd.Series(WORDS, dtype="category")),
        (X, pd.Series(y, dtype="Int64")),
        (X, pd.Series(y == 1, dtype="boolean")),
        (X, pd.Series(WORDS, dtype="string[pyarrow]")),
        (X, pd.DataFrame({"y": y})),
        (pl.DataFrame(X), pl.Series(WORDS)),
    ],
)
def test_data_as_people_hold_it(features, labels):
    result, expected = compare(X=features, y=labels), compare()
    assert result.ttest == expected.ttest
    assert [*result.fscore_test.per_label.values()] == [*expected.fscore_test.per_label.values()]


def test_it_is_a_meta_estimator_that_leaves_its_models_alone():
    pipeline = make_pipeline(StandardScaler(), RandomForestClassifier(2))
    comparator = clone(ModelComparator(pipeline, GaussianNB(), n_repeats=2, random_state=0))
    comparator.set_params(estimator_b__var_smoothing=0.1)
    before = pickle.dumps([comparator.estimator_a, comparator.estimator_b])
    result = comparator.fit(X, y).result_
    assert pickle.dumps([comparator.estimator_a, comparator.estimator_b]) == before
    assert result.names == ("RandomForestClassifier", "GaussianNB")
    assert pickle.loads(pickle.dumps(comparator)).result_ == result


@parametrize_with_checks(
    [
        ModelComparator(BAYES, TREE, cv=2, n_repeats=1, n_resamples=9),
        ModelComparator(Ridge(), STUMP, cv=2, n_repeats=1),
    ]
)
def test_scikit_learns_checks(estimator, check):
    with quietly():
        check(estimator)


def test_the_record_holds_no_features():
    wide = np.random.default_rng(0).normal(size=(len(y), 1000))
    assert len(pickle.dumps(compare(X=wide, keep_probabilities=False).record)) < wide.nbytes / 50
    assert len(pickle.dumps(compare(X=wide).record)) < wide.nbytes / 20


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"y": y[:-1]}, "same length"),
        ({"y": np.where(np.arange(120) == 7, np.nan, y)}, "1 missing .* position 7"),
        ({"X": X[:0], "y": y[:0]}, "no rows"),
        ({"y": 0 * y}, "one class"),
        ({"y": TARGET}, "continuous"),
        ({"y": np.arange(120)}, "column of ids"),
        ({"X": pd.DataFrame(X), "y": pd.Series(y)[::-1]}, "ambiguous"),
        ({"b": Ridge()}, "classifier and Ridge is a regressor"),
        ({"b": GaussianNB}, "is a class"),
        ({"b": KMeans()}, "a classifier and KMeans is a clusterer"),
        ({"b": make_pipeline(StandardScaler())}, "StandardScaler can neither predict nor score"),
        ({"y": None}, "requires y"),
        ({"b": "tree"}, "must be a scikit-learn estimator"),
        ({"b": KERNEL}, "square"),
        ({"b": FrozenEstimator(GaussianNB().fit(X, y))}, "compare_fitted"),
        ({"scoring": "acuracy"}, "unknown metric 'acuracy'. Did you mean 'accuracy'"),
        ({"scoring": {"f1", "accuracy"}}, "is a set"),
        ({"rope": -0.01}, "rope must be"),
        ({"rope": {"f1": 0.01}}, "'f1', which is not scored"),
        ({"fscore_labels": [2]}, "occurs nowhere"),
        ({"fscore_beta": -1}, "fscore_beta"),
        ({"confidence_level": 1}, "confidence_level"),
        ({"n_jobs": 0}, "n_jobs"),
        ({"verbose": "yes"}, "verbose"),
        ({"memory": 3}, "memory"),
        ({"random_state": "seed"}, "random_state"),
        ({"groups": GROUPS[1:]}, "groups must have the same length"),
        ({"params": {"sample_weight": -np.ones(120)}}, "negative"),
        ({"cv": 1}, "cv must be from 2 to"),
        ({"cv": ms.KFold}, "splitter instance"),
        ({"cv": ms.KFold(), "n_repeats": 2}, "n_repeats applies only"),
        ({"cv": ms.LeaveOneOut(), "scoring": "f1"}, "one row, on which f1 has no meaning"),
        ({"cv": ms.LeaveOneOut(), "scoring": "neg_root_mean_squared_error"}, "one row"),
        ({"cv": ms.ShuffleSplit(1)}, "at least two"),
        ({"cv": ms.KFold(shuffle=True), "groups": GROUPS}, "on both sides"),
        ({"groups": np.arange(120) % 3}, "at least 5 groups"),
        ({"cv": [([0, 1], [1, 2])] * 2}, "also trains on"),
        ({"cv": [([0, 1], [500])] * 2}, "positions from 0 to 119"),
    ],
)
def test_bad_input_is_refused_before_any_fit(change, cause):
    with pytest.raises((ValueError, TypeError), match=cause):
        compare(NeverFitted(), **change)
