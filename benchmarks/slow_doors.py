"""Metrics that are given as scorers or are less common, and many segments of a cross-validation."""

from functools import partial

import numpy as np
from scipy import special
from sklearn import metrics
from sklearn.datasets import make_classification
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import get_scorer, make_scorer
from sklearn.model_selection import RepeatedStratifiedKFold, cross_validate
from sklearn.naive_bayes import GaussianNB

from sklcompare import ModelComparator, compare_predictions

from .fscore import labelled
from .holdout import measured, three_columns
from .measuring import best_times, cost

N_ROWS = 20_000


def multilabel(n_rows, n_labels):
    rng = np.random.default_rng(0)
    truth = rng.random((n_rows, n_labels)) < 0.2
    return truth.astype(int), *(truth ^ (rng.random((2, n_rows, n_labels)) < 0.1)).astype(int)


def several_outputs(n_rows):
    return [values.reshape(n_rows, 3) for values in measured(3 * n_rows)]


def scorers(n_rows=N_ROWS):
    five, two = labelled(n_rows, 5), labelled(n_rows, 2)
    for work, data, scoring, name in [
        (
            "`make_scorer` of macro F1",
            five,
            make_scorer(metrics.f1_score, average="macro"),
            "f1_macro",
        ),
        ('`get_scorer("f1_macro")`', five, get_scorer("f1_macro"), "f1_macro"),
        (
            "`make_scorer` of label 0's recall",
            two,
            make_scorer(metrics.recall_score, pos_label=0),
            "specificity",
        ),
        ("`roc_auc_ovr_weighted`", three_columns(n_rows), "roc_auc_ovr_weighted", "roc_auc_ovr"),
    ]:
        ours, theirs = (partial(compare_predictions, *data, scoring=x) for x in (scoring, name))
        yield cost(f"{work}, {n_rows:,} rows", *best_times(ours, theirs), f"`{name}`", 2)


def closed_forms(n_rows=N_ROWS):
    def against_one_call(work, data, function, target=10, segments=None, **keywords):
        is_loss = function.__name__.endswith(("error", "deviance", "loss"))
        method = "predict_proba" if function is metrics.top_k_accuracy_score else "predict"
        scoring = make_scorer(
            function, greater_is_better=not is_loss, response_method=method, **keywords
        )
        ours = partial(compare_predictions, *data, scoring=scoring, segments=segments)
        theirs = partial(function, *data[:2], **keywords)
        np.testing.assert_allclose(abs(ours().ttest.mean_a), theirs())
        work = f"{work}, {len(data[0]):,} rows"
        return cost(work, *best_times(ours, theirs), f"`{function.__name__}`", target)

    five, two, numbers = labelled(n_rows, 5), labelled(n_rows, 2), measured(n_rows)
    tenths, tags = np.random.default_rng(3).integers(10, size=n_rows), multilabel(n_rows // 10, 20)
    yield against_one_call("Cohen's kappa", five, metrics.cohen_kappa_score, 5)
    yield against_one_call("The same in ten segments", five, metrics.cohen_kappa_score, 15, tenths)
    for average in ("micro", "macro"):
        work = f"Multilabel {average} F1, 20 labels"
        yield against_one_call(work, tags, metrics.f1_score, average=average)
    yield against_one_call("F2", two, metrics.fbeta_score, beta=2)
    yield against_one_call("Jaccard", two, metrics.jaccard_score)
    yield against_one_call("Top-2 accuracy", three_columns(n_rows), metrics.top_k_accuracy_score)
    yield against_one_call("MSLE", numbers, metrics.mean_squared_log_error)
    yield against_one_call("RMSLE", numbers, metrics.root_mean_squared_log_error)
    yield against_one_call("Poisson deviance", numbers, metrics.mean_poisson_deviance)
    yield against_one_call("Gamma deviance", numbers, metrics.mean_gamma_deviance)
    yield against_one_call("Tweedie deviance", numbers, metrics.mean_tweedie_deviance, power=1.5)
    yield against_one_call("Pinball loss", numbers, metrics.mean_pinball_loss, alpha=0.9)
    yield against_one_call("MSE of 3 outputs", several_outputs(n_rows), metrics.mean_squared_error)


def bootstrap(n_rows=N_ROWS):
    """A metric of the user's own has no closed form, so this is about two calls for each draw."""

    def huber(truth, predicted):
        return special.huber(1, truth - predicted).mean()

    data = measured(n_rows)
    scoring = make_scorer(huber, greater_is_better=False)
    ours = partial(compare_predictions, *data, scoring=scoring, random_state=0)
    times = best_times(ours, partial(huber, *data[:2]))
    yield cost(f"Bootstrap of a Huber loss, {n_rows:,} rows", *times, "one call of it", 10_000)


def many_segments(n_rows=N_ROWS):
    X, y = make_classification(n_rows, random_state=0)
    models = LogisticRegression(), GaussianNB()
    options = {"scoring": "roc_auc", "cv": RepeatedStratifiedKFold(n_repeats=5, random_state=0)}
    comparator = ModelComparator(*models, ttest_method="corrected", random_state=0, **options)

    def theirs():
        return [cross_validate(model, X, y, **options) for model in models]

    for n_segments, target in [(20, 2), (200, 3)]:
        segments = np.random.default_rng(0).integers(n_segments, size=n_rows)
        times = best_times(partial(comparator.fit, X, y, segments=segments), theirs)
        work = f'AUC in {n_segments} segments, `"corrected"`, {n_rows:,} rows'
        yield cost(work, *times, "two `cross_validate` calls", target)
