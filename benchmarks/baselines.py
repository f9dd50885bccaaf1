"""The F-score permutation test as people write it without sklcompare."""

import random

import numpy as np
from scipy.stats import permutation_test
from sklearn.metrics import precision_recall_fscore_support

from .measuring import best_times

N_RESAMPLES = 9999


def textbook_loop(truth, pred_a, pred_b, n_resamples):
    """Swap row by row in Python, and call scikit-learn twice. Returns each label's p-value."""

    def difference(a, b):
        scores = [
            precision_recall_fscore_support(truth, x, average=None, zero_division=0)[2]
            for x in (a, b)
        ]
        return abs(scores[0] - scores[1])

    coin, observed, hits = random.Random(0), difference(pred_a, pred_b), 0
    pairs = list(zip(pred_a.tolist(), pred_b.tolist(), strict=True))
    for _ in range(n_resamples):
        swapped = [(b, a) if coin.random() < 0.5 else (a, b) for a, b in pairs]
        hits += difference(*zip(*swapped, strict=True)) >= observed - 1e-12
    return (hits + 1) / (n_resamples + 1)


def scipy_test(truth, pred_a, pred_b, n_resamples, batch):
    """Return the absolute differences and p-values of each label's F1, then of their mean."""
    if truth.ndim == 1:
        samples, scores = (pred_a, pred_b), _label_f1(truth)
    else:
        # Permuting row numbers keeps a row's labels together.
        samples = np.arange(2 * len(truth)).reshape(2, -1)
        scores = _indicator_f1(truth, np.vstack([pred_a, pred_b]))

    def statistic(a, b, axis):
        shape = a.shape[:-1]
        per_label = scores(a.reshape(-1, len(truth))) - scores(b.reshape(-1, len(truth)))
        return abs(np.column_stack([per_label, per_label.mean(axis=1)])).reshape(*shape, -1)

    result = permutation_test(
        samples,
        statistic,
        permutation_type="samples",
        vectorized=True,
        n_resamples=n_resamples,
        batch=batch,
        alternative="greater",
        random_state=np.random.default_rng(0),
    )
    return result.statistic, result.pvalue


def _label_f1(truth):
    support = np.bincount(truth)
    width = 2 * len(support)

    def scores(predictions):
        offsets = width * np.arange(len(predictions))[:, np.newaxis]
        cells = 2 * predictions + (predictions == truth) + offsets
        counts = np.bincount(cells.ravel(), minlength=width * len(cells))
        false, true = counts.reshape(len(cells), -1, 2).transpose(2, 0, 1)
        return 2 * true / (true + false + support)

    return scores


def _indicator_f1(truth, predictions):
    support = truth.sum(axis=0)
    effects = np.hstack([predictions & np.tile(truth, (2, 1)), predictions]).astype(np.float32)

    def scores(rows):
        chosen = np.zeros((len(rows), len(effects)), np.float32)
        np.put_along_axis(chosen, rows, 1, axis=1)
        true, predicted = np.hsplit((chosen @ effects).astype(float), 2)
        return 2 * true / (predicted + support)

    return scores


def scipy_time(data):
    """Time scipy at its fastest batch size, on two batches or more, scaled to 9,999 resamples."""
    n_rows = len(data[0])
    batches = [batch for batch in (8, 32, 128, 512, 2048) if 2e5 <= batch * n_rows <= 6e7]
    times = []
    for batch in batches:
        count = min(N_RESAMPLES, max(2 * batch, 10**7 // n_rows))
        (seconds,) = best_times(lambda b=batch, n=count: scipy_test(*data, n, b), rounds=2)
        times.append(seconds * N_RESAMPLES / count)
    return min(times)
