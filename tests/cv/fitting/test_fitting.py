import threading
import warnings
from concurrent.futures import ThreadPoolExecutor, wait

import joblib
import numpy as np
import pandas as pd
import pytest
from sklearn import config_context, get_config
from sklearn.linear_model import LogisticRegression, MultiTaskLasso, RidgeClassifier
from sklearn.metrics import average_precision_score, make_scorer
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.naive_bayes import GaussianNB
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVR

from sklcompare import ComparisonWarning
from sklcompare._warnings import collected_warnings
from tests.helpers import BAYES, TARGET, TREE, Logged, X, calls, codes, compare, y


def test_one_fit_and_one_call_to_each_method_per_split(tmp_path):
    scoring = ["accuracy", "f1", "roc_auc", "neg_log_loss"]
    compare(Logged(tmp_path), scoring=scoring, ttest_method="corrected")
    assert [len(calls(tmp_path, m)) for m in ("fit", "predict", "predict_proba")] == [10] * 3


def test_scorers_with_different_positive_labels_do_not_share_a_column():
    scoring = {
        f"ap{label}": make_scorer(
            average_precision_score, response_method="predict_proba", pos_label=label
        )
        for label in (0, 1)
    }
    record = compare(scoring=scoring).record
    for metric, scorer in scoring.items():
        alone = cross_val_score(BAYES, X, y, cv=list(record.splits), scoring=scorer)
        np.testing.assert_array_equal(record.scores[metric][0], alone)


def test_a_plain_callable_gets_the_real_estimator_and_may_return_a_dict():
    def scoring(model, X, y):
        assert type(model) in (type(BAYES), type(TREE))
        return {"right": model.score(X, y), "rows": len(y)}

    result = compare(scoring=scoring, rope={"rows": 1})
    assert (result.metric, result.ttests["rows"].mean_a) == ("right", 24)
    assert result.ttest == compare().ttest


@pytest.mark.parametrize("n_jobs", [1, 2])
def test_a_failed_fit_raises_its_own_error_with_a_note(n_jobs):
    with pytest.raises(ValueError, match="'C' parameter") as caught:
        compare(BAYES, LogisticRegression(C=-1), names=("good", "bad"), n_jobs=n_jobs)
    assert "model 'bad' on split" in caught.value.__notes__[0]


def test_a_missing_method_is_blamed_on_the_users_model():
    with pytest.raises(AttributeError, match="RidgeClassifier has none"):
        compare(RidgeClassifier(), scoring="neg_log_loss")


def test_a_nan_score_raises():
    with pytest.raises(ValueError, match="score is NaN") as caught:
        compare(scoring=lambda *_: np.nan)
    assert "'GaussianNB' on split 0" in caught.value.__notes__[0]


def test_nan_in_x_is_the_estimators_business():
    assert compare(TREE, TREE, np.where(X > 2, np.nan, X)).verdict == "equivalent"


class Grumbling(GaussianNB):
    def fit(self, X, y):
        warnings.warn(f"memory is {get_config()['working_memory']}", stacklevel=1)
        return super().fit(X, y)


def test_the_configuration_reaches_the_workers():
    with config_context(working_memory=77):
        assert "memory is 77" in compare(Grumbling(), n_jobs=2).diagnostics[0].message


def test_warning_filters_reach_the_workers():
    with (
        warnings.catch_warnings(action="error", category=UserWarning),
        pytest.raises(UserWarning, match="memory is"),
    ):
        compare(Grumbling(), n_jobs=2)


@pytest.mark.parametrize("scoring", [["roc_auc", "accuracy"], lambda m, X, y: m.score(X, y)])
def test_a_model_that_changes_its_input_is_scored_like_its_twin(scoring):
    twins = [make_pipeline(StandardScaler(copy=copy), BAYES) for copy in (False, True)]
    result = compare(*twins, 5 * X + 9, scoring=scoring)
    np.testing.assert_array_equal(*result.record.predictions)
    assert {test.pvalue for test in result.ttests.values()} == {1}


def test_threaded_fits_keep_their_own_warnings():
    with joblib.parallel_config(backend="threading"):
        result = compare(Grumbling(), BAYES, n_jobs=2)
    assert result.diagnostics[0].message.startswith("Grumbling warned in 10 of 10 fits (")


def test_a_fit_that_outlasts_a_failed_run_leaves_warnings_as_they_were():
    began, may_end, threads = threading.Event(), threading.Event(), []

    class Slow(GaussianNB):
        def fit(self, X, y):
            threads.append(threading.current_thread())
            began.set()
            may_end.wait(60)
            raise KeyError("late")

    class Broken(GaussianNB):
        def fit(self, X, y):
            began.wait(60)
            raise ValueError("broken")

    before = list(warnings.filters), warnings.showwarning
    with joblib.parallel_config(backend="threading"), pytest.raises(ValueError, match="broken"):
        compare(Broken(), Slow(), n_jobs=2)
    may_end.set()
    for thread in threads:
        thread.join(60)
    assert (warnings.filters, warnings.showwarning) == before


def test_overlapping_fits_may_end_in_the_order_they_began():
    before = list(warnings.filters), warnings.showwarning
    first, second = collected_warnings(), collected_warnings()
    with ThreadPoolExecutor(1) as one, ThreadPoolExecutor(1) as other:
        one.submit(first.__enter__).result()
        caught = other.submit(second.__enter__).result()
        one.submit(first.__exit__, None, None, None).result()
        other.submit(warnings.warn, "still mine").result()
        other.submit(second.__exit__, None, None, None).result()
    assert caught == ["UserWarning: still mine"]
    assert (warnings.filters, warnings.showwarning) == before


class Validating(GaussianNB):
    def fit(self, X, y, eval_set, eval_sample_weight):
        assert [len(eval_set[0][1]), len(eval_sample_weight[0])] == [7, 7]
        return super().fit(X, y)


def test_the_weights_of_a_validation_set_are_passed_on_whole():
    params = {"eval_set": [(X[:7], y[:7])], "eval_sample_weight": [np.ones(7)]}
    result = compare(Validating(), Validating(), params=params)
    assert result.ttest.mean_a == compare().ttest.mean_a


@pytest.mark.parametrize("hold", [np.array, pd.DataFrame, np.ndarray.tolist])
def test_a_loss_that_would_broadcast_against_a_column_target_pairs_the_rows(hold):
    def error(true, predicted):
        return -np.mean((true - predicted) ** 2)  # broadcasts if the shapes differ

    column, models = TARGET[:, np.newaxis], [make_pipeline(MultiTaskLasso()), SVR()]
    result = compare(*models, y=hold(column), scoring=make_scorer(error), ttest_method="corrected")
    options = {"cv": list(result.record.splits), "scoring": "neg_mean_squared_error"}
    expected = [
        cross_val_score(m, X, t, **options) for m, t in zip(models, (column, TARGET), strict=True)
    ]
    np.testing.assert_allclose(result.record.scores["score"], expected)
    assert codes(result) == ["fit_warnings"]  # SVR's own, of the column


@pytest.mark.parametrize("filters", [None, []])
def test_a_users_filter_holds_while_another_thread_collects(filters):
    collecting = collected_warnings(filters)
    with warnings.catch_warnings(), ThreadPoolExecutor(1) as other:
        warnings.simplefilter("error", ComparisonWarning)
        other.submit(collecting.__enter__).result()
        with pytest.raises(ComparisonWarning):
            warnings.warn("set before", ComparisonWarning, stacklevel=1)
        warnings.simplefilter("error", BytesWarning)
        other.submit(collecting.__exit__, None, None, None).result()
        with pytest.raises(BytesWarning):
            warnings.warn("set meanwhile", BytesWarning, stacklevel=1)


@pytest.mark.parametrize("work", [lambda: compare().to_html(), lambda: compare(Grumbling())])
def test_a_users_filter_holds_while_another_thread_renders_or_fits(work):
    n_tries = 0
    with warnings.catch_warnings(), ThreadPoolExecutor(1) as other:
        warnings.simplefilter("error", ComparisonWarning)
        busy = other.submit(work)
        while not wait([busy], timeout=0.001).done:
            n_tries += 1
            with pytest.raises(ComparisonWarning):
                warnings.warn("unsafe", ComparisonWarning, stacklevel=1)
    assert busy.result() is not None
    assert n_tries


@pytest.mark.parametrize(
    ("options", "is_ignored"),
    [
        ({"message": "memory is"}, True),
        ({"message": "other"}, False),
        ({"module": ".*test_fitting"}, True),
        ({"module": "sklearn"}, False),
        ({"category": FutureWarning}, False),
    ],
)
def test_what_the_user_ignores_is_not_collected(options, is_ignored):
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", **options)
        with collected_warnings() as caught:
            Grumbling().fit(X, y)
    assert bool(caught) != is_ignored


def test_a_warning_that_was_shown_before_is_still_collected():
    def grumble():
        warnings.warn("again", stacklevel=1)

    with warnings.catch_warnings(record=True, action="default") as shown:
        grumble()
        with collected_warnings() as caught:
            grumble()
        with collected_warnings([], message="other"):
            grumble()
    assert (caught, len(shown)) == (["UserWarning: again"], 2)


def test_a_model_may_start_workers_of_its_own():
    search = GridSearchCV(BAYES, {"var_smoothing": [1e-9]}, cv=2, n_jobs=2)
    assert compare(search, n_repeats=1).ttest.mean_a == compare(n_repeats=1).ttest.mean_a
