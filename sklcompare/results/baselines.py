"""What the best constant answer scores, for the metrics where that has a closed form."""

import numpy as np

from .._labels import Encoded
from .._validation import Array


def constant_score(scorer: str, y: Encoded | Array) -> float | None:
    if scorer.startswith("roc_auc"):
        return 0.5
    if scorer in ("r2", "explained_variance", "matthews_corrcoef"):
        return 0.0
    if not isinstance(y, Encoded):
        return _regression_score(scorer, y)
    if y.codes.ndim > 1:
        return None
    shares = np.bincount(y.codes) / len(y.codes)
    f1_if_always = 2 * shares / (1 + shares)
    scores = {
        "accuracy": shares.max(),
        "f1_micro": shares.max(),
        "balanced_accuracy": 1 / len(shares),
        "f1_macro": f1_if_always.max() / len(shares),
        "f1_weighted": (shares * f1_if_always).max(),
        "neg_log_loss": shares @ np.log(shares),
    }
    if len(shares) == 2:
        scores["neg_brier_score"] = -shares.prod()
        if 1 in y.values:
            scores["f1"] = f1_if_always[y.values.index(1)]
            scores["average_precision"] = shares[y.values.index(1)]
    return float(scores[scorer]) if scorer in scores else None


def _regression_score(scorer: str, y: Array) -> float | None:
    if scorer == "neg_mean_squared_error":
        return -float(y.var(axis=0).mean())
    if scorer == "neg_root_mean_squared_error":
        return -float(y.std(axis=0).mean())
    if scorer == "neg_mean_absolute_error":
        return -float(abs(y - np.median(y, axis=0)).mean())
    return None
