"""A record's folds, rows and confusion counts, for ``to_frame`` of a pair or a leaderboard."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import product
from typing import TYPE_CHECKING, Any

import numpy as np

from .._input.labels import Encoded
from .._metrics.confusion import Confusion, count_confusion
from .._report import data
from .._report.extras import require
from .._typing import Array
from .record import CVRecord, CVRun, count_splits, why_not_kept
from .row_losses import row_losses

if TYPE_CHECKING:
    import pandas as pd


def folds_frame(record: CVRecord, names: Sequence[str]) -> pd.DataFrame:
    """Return a line for each of the models `names`, each split and each metric."""
    n_splits, design = count_splits(record), record.design
    # Splits that are known by their scores alone are folds, one backtest, or each a random draw.
    per_repeat = design.n_folds or (n_splits if design.time_ordered else 1)
    repeats = (
        np.array(record.splits.repeat_of) if record.splits else np.arange(n_splits) // per_repeat
    )
    folds = np.arange(n_splits) - repeats.searchsorted(repeats)
    position = {name: model for model, name in enumerate(record.names)}
    return data.frame(
        {
            "model": name,
            "repeat": repeats[split],
            "fold": folds[split],
            "metric": metric,
            "score": record.scores[metric][position[name], split],
        }
        for name, split, metric in product(names, range(n_splits), record.scores)
    )


def _run_with_predictions(record: CVRecord, which: str) -> CVRun:
    if record.run and record.run.predictions is not None:
        return record.run
    cause = "They are kept only where they are labels or numbers shaped like y."
    cause = cause if record.run else why_not_kept(record)
    raise ValueError(f"to_frame({which!r}) needs the predictions. {cause}")


def confusion_of(record: CVRecord, metric: str) -> Confusion:
    """Return each model's counts in the mean repeat, under the weights of `metric`."""
    run = _run_with_predictions(record, "confusion")
    y, predicted = run.y, run.predictions
    if not (isinstance(y, Encoded) and isinstance(predicted, Encoded)) or y.codes.ndim > 1:
        raise ValueError("to_frame('confusion') needs classifiers that predict one label a row.")
    assert record.splits
    weights = record.splits.tested() * run.weights.get(metric, 1)
    counts = {
        name: count_confusion(y.codes, zip(repeats, weights, strict=True), len(predicted.values))
        for name, repeats in zip(record.names, predicted.codes, strict=True)
    }
    return Confusion(predicted.values, counts)


def rows_frame(record: CVRecord, metric: str) -> pd.DataFrame:
    """Return a line for each row of a pair's data, with both models' predictions and losses."""
    run, pandas = _run_with_predictions(record, "rows"), require("pandas")
    assert record.splits
    tested, columns = record.splits.tested(), dict[str, Any]()
    if (y := np.asarray(record.y)).ndim == 1:
        columns["true"] = y
        for model, column in enumerate(["predicted_a", "predicted_b"]):
            typical = pandas.Series(_typical(run.outputs_of(model)["predict"], tested))
            columns[column] = typical.where(tested.any(axis=0))
    a, b = (row_losses(record, metric, model) for model in (0, 1))
    table = pandas.DataFrame(columns | {"loss_a": a, "loss_b": b, "difference": a - b})
    return table if run.index is None else table.set_axis(run.index)


def _typical(predicted: Encoded | Array, tested: Array) -> Array:
    """Return each row's mean number, or its commonest label, over the repeats that tested it.

    Of labels that are as common, the one from the earliest repeat is taken.
    """
    if not isinstance(predicted, Encoded):
        return np.asarray(predicted.sum(axis=0, where=tested) / np.maximum(tested.sum(axis=0), 1))
    codes = predicted.codes
    commonest, most = np.zeros_like(codes[0]), np.zeros(codes.shape[1], int)
    for labels, flags in zip(codes, tested, strict=True):
        votes = ((codes == labels) & tested).sum(axis=0) * flags
        commonest, most = np.where(votes > most, labels, commonest), np.maximum(votes, most)
    return Encoded(predicted.values, commonest).decode()
