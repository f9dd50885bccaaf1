import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn import model_selection as ms
from sklearn.dummy import DummyClassifier
from sklearn.linear_model import SGDClassifier

from sklcompare._cv.splits import repeated_folds
from tests.helpers import X, codes, compare, quietly, y


def partitions(splits, n_folds=5):
    tests = [frozenset(test.tolist()) for _, test in splits]
    return {frozenset(tests[start : start + n_folds]) for start in range(0, len(tests), n_folds)}


@given(st.lists(st.integers(5, 30), min_size=2, max_size=4), st.integers(2, 5), st.integers(0, 99))
def test_folds_are_stratified_partitions(sizes, n_folds, seed):
    classes = np.repeat(np.arange(len(sizes)), sizes)
    trains, tests = zip(*repeated_folds(len(classes), n_folds, 1, classes, None, seed), strict=True)
    np.testing.assert_array_equal(trains, np.logical_not(tests))
    assert (np.sum(tests, axis=0) == 1).all()
    counts = np.array([np.bincount(classes[test]) for test in tests])
    assert np.ptp(counts, axis=0).max() <= 1
    assert np.ptp(counts.sum(axis=1)) <= 1


@pytest.mark.parametrize("n_groups", [30, 700])
def test_unequal_groups_give_five_different_balanced_partitions(n_groups):
    rng = np.random.default_rng(0)
    groups = np.repeat(np.arange(n_groups), rng.integers(5, 201, n_groups))
    labels = rng.random(len(groups)) < rng.uniform(0.1, 0.7, n_groups)[groups]
    models = DummyClassifier(), DummyClassifier(strategy="uniform")
    with quietly():
        splits = compare(*models, groups[:, None], labels, groups, cv=5).record.splits
    assert (len(splits), len(partitions(splits))) == (25, 5)
    for train, test in splits:
        assert not set(groups[train]) & set(groups[test])
        assert len(test) / len(groups) == pytest.approx(0.2, abs=0.05)
        assert labels[test].mean() == pytest.approx(labels.mean(), abs=0.12)


def test_a_repeat_with_the_same_folds_is_dropped():
    folds = list(ms.StratifiedKFold().split(X, y))
    once, thrice = compare(cv=folds), compare(cv=folds + folds[::-1] + folds)
    assert thrice.ttest == once.ttest
    assert "repeated_folds" in codes(thrice)


@pytest.mark.parametrize(
    ("cv", "n_repeats"), [(ms.ShuffleSplit(6, test_size=50), 6), (ms.TimeSeriesSplit(4), 1)]
)
def test_untested_rows_are_masked(cv, n_repeats):
    with quietly():
        result = compare(cv=cv)
    record = result.record
    n_train, n_test = np.sum([list(map(len, split)) for split in record.splits], axis=0)
    assert record.test_train_ratio == n_test / n_train
    assert record.predictions.shape == (2, n_repeats, len(y))
    assert record.predictions[0].count() == n_test
    assert result.ttest.n_folds is None


def test_an_unseeded_splitter_is_seeded_on_a_copy():
    cv = ms.RepeatedKFold(n_splits=3, n_repeats=2)
    assert compare(cv=cv) == compare(cv=cv) != compare(cv=cv, random_state=1)
    assert cv.random_state is None


def test_the_order_of_training_rows_is_kept():
    model, cv = SGDClassifier(random_state=0), ms.ShuffleSplit(4, test_size=0.5, random_state=3)
    scores = compare(model, cv=cv, scoring="roc_auc").record.scores["roc_auc"][0]
    np.testing.assert_array_equal(scores, ms.cross_val_score(model, X, y, cv=cv, scoring="roc_auc"))


def test_copies_of_a_split_are_dropped_in_any_order():
    folds = list(ms.StratifiedKFold().split(X, y))
    result = compare(cv=[fold for fold in folds for _ in range(3)])
    assert result.ttest.interval() == compare(cv=folds).ttest.interval()
    assert "repeated_folds" in codes(result)
