"""The manual's formulas of the check, written plainly on scikit-learn's own fold scores."""

import numpy as np
from sklearn.model_selection import cross_validate


def checked_posterior(record, models, X, y, *, n_units, k, n_halvings=6, **options):
    """Return the location, scale and degrees of freedom. `options` are for cross_validate."""

    def differences(splits):
        a, b = (cross_validate(m, X, y, cv=list(splits), **options)["test_score"] for m in models)
        return a - b

    d = differences(record.splits)
    halves = differences(record.halves.splits).reshape(n_halvings, 2, min(k, 10))
    a, b = halves.mean(axis=2).T
    Vc = d.var(ddof=1) * (1 / len(d) + record.test_train_ratio)
    W = d.var(ddof=1) * (1 / k + 1 / len(d))
    if record.splits.n_folds:
        W = d.reshape(-1, k).var(axis=1, ddof=1).mean() / k
    Wh = halves.var(axis=2, ddof=1).mean() / (2 * min(k, 10))
    H, G = np.mean((a - b) ** 2) / 4, np.var((a + b) / 2, ddof=1)
    V = max(Vc, 1.9 * (H + min(k, 10) * G / 25) * W / Wh - Vc)
    if k > 10:
        V += (d.mean() - halves.mean()) ** 2 / 4
    return d.mean(), np.sqrt(V), 1 / (1 / (len(d) - 1) + 1 / (n_units - 1))
