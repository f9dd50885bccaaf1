"""sklcompare itself, with only its fitting and scoring replaced by NumPy's, many splits at once."""

from contextlib import contextmanager
from functools import partial
from unittest.mock import patch

import numpy as np

from sklcompare._cv import evidence, experiment
from sklcompare._cv.fitting.fit import NOTHING, Fit
from sklcompare._cv.fitting.runner import Runner
from sklcompare._cv.splits import unpack
from sklcompare._input.labels import Encoded

# Each metric takes outputs and test masks shaped (n_splits, n_rows), and scores each split.


def accuracy(y, outputs, test):
    return ((labels(outputs) == y) & test).sum(axis=1) / test.sum(axis=1)


def f1(y, margins, test):
    predicted, true = (margins > 0) & test, (y == 1) & test
    sizes = predicted.sum(axis=1) + true.sum(axis=1)
    return 2 * (predicted & true).sum(axis=1) / np.maximum(sizes, 1)


def roc_auc(y, margins, test):
    """Take the margins to have no ties."""
    order = np.argsort(margins, axis=1)
    tested = np.take_along_axis(test, order, axis=1)
    ones, zeros = tested & (y[order] == 1), tested & (y[order] == 0)
    return (ones * zeros.cumsum(axis=1)).sum(axis=1) / (ones.sum(axis=1) * zeros.sum(axis=1))


def neg_mean_squared_error(y, predictions, test):
    return -(test * (y - predictions) ** 2).sum(axis=1) / test.sum(axis=1)


def neg_mean_absolute_error(y, predictions, test):
    return -(test * abs(y - predictions)).sum(axis=1) / test.sum(axis=1)


def r2(y, predictions, test):
    error = partial(neg_mean_squared_error, y, test=test)
    return 1 - error(predictions) / error((test @ y / test.sum(axis=1))[:, np.newaxis])


METRICS = {
    metric.__name__: metric
    for metric in (accuracy, f1, roc_auc, neg_mean_squared_error, neg_mean_absolute_error, r2)
}


def labels(outputs):
    return outputs if outputs.dtype.kind == "i" else (outputs > 0).astype(int)


@contextmanager
def quick_fits(learners):
    """Fit a comparison's models by `learners`, one for each."""

    def run(runner, tasks, **_):
        fits = {}
        for model, learner in enumerate(learners):
            if own := [task for task in tasks if task.model == model]:
                fits.update(zip(own, _fit(runner.work, learner, own), strict=True))
        return [fits[task] for task in tasks]

    with patch.object(Runner, "_run", run), without_extras():
        yield


@contextmanager
def without_extras():
    """Skip the F-score test and the models' descriptions: half the time, and no call reads them."""
    with (
        patch.object(evidence, "fscore_test", lambda *_, **__: None),
        patch.multiple(experiment, recipe=lambda _: "", in_words=lambda _: ""),
    ):
        yield


def _fit(work, learner, tasks):
    y = np.asarray(work.y)
    train, test = np.zeros((2, len(tasks), len(y)), bool)
    for place, task in enumerate(tasks):
        train[place, unpack(task.train)] = test[place, unpack(task.test)] = True
    outputs = learner.fit_all(work.estimators[tasks[0].model].columns(work.X), y, train)
    scores = {metric: METRICS[metric](y, outputs, test).tolist() for metric in work.scorers}
    by_segment = _score_segments(work, y, outputs, test) if work.segments else {}
    # A model's own AUC takes the floor of its interval from the margins that a fit keeps.
    margins = {"decision_function": outputs} if "roc_auc" in work.scorers else {}
    if work.classification:
        outputs, values = labels(outputs), tuple(range(y.max() + 1))
    for place, rows in enumerate(test):
        predictions = outputs[place, rows]
        yield Fit(
            scores={metric: scores[metric][place] for metric in scores},
            predictions=Encoded(values, predictions) if work.classification else predictions,
            seconds=0.0,
            score_seconds=0.0,
            train_scores={},
            outputs=NOTHING,
            kept={method: x[place, rows] for method, x in margins.items()},
            segment_scores={metric: by_segment[metric][:, place] for metric in by_segment},
        )


def _score_segments(work, y, outputs, test):
    """Return each metric's scores shaped (n_segments, n_splits), NaN where no row is tested."""
    scores = {metric: [] for metric in work.scorers}
    for rows in work.segments.members():
        for metric, found in scores.items():
            with np.errstate(invalid="ignore"):
                found.append(METRICS[metric](y[rows], outputs[:, rows], test[:, rows]))
    return {metric: np.array(found) for metric, found in scores.items()}
