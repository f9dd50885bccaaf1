"""The scores of models on many data sets, checked."""

import numbers
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from .._metrics import UNNAMED
from .._text import counted, listed, quoted
from .._validation import LARGEST_SCORE, Array, as_floats, check_model_names, is_missing
from .dataset_slips import check_columns, check_labels

MAX_MODELS, MAX_DATASETS, MAX_SCORES = 500, 100_000, 10_000_000
ROUNDING = 1e-12  # relative to a score, unless its dtype is coarser


@dataclass(frozen=True, eq=False, kw_only=True)
class DatasetScores:
    datasets: tuple[Any, ...]
    names: tuple[str, ...]
    labels: tuple[str, ...]  # what reports call the models
    scores: Array  # (n_datasets, n_models), with NaN where one is missing
    rounding: float
    metric: str = UNNAMED
    loss: str = ""  # the name of the loss that the metric negates
    deviations: Array | None = None  # over the splits, with NaN where unknown
    dropped: tuple[Any, ...] = ()

    def cell(self, flagged: Array) -> str:
        """Say where the first flagged score is."""
        row, column = np.argwhere(flagged)[0]
        return f"{quoted(self.names[column])} on {quoted(self.datasets[row])}"


def check_size(*, n_datasets: int, n_models: int) -> None:
    if n_models > MAX_MODELS or n_datasets > MAX_DATASETS or n_models * n_datasets > MAX_SCORES:
        raise ValueError(
            f"scores holds {counted(n_models, 'model')} on {counted(n_datasets, 'data set')}. The "
            f"limits are {MAX_MODELS} models, {MAX_DATASETS:,} data sets and {MAX_SCORES:,} scores."
        )


def from_columns(datasets: Sequence[Any], columns: Mapping[Any, Array]) -> DatasetScores:
    """Check the labels and the numbers of a table, given as {model: its scores}."""
    datasets = [label.item() if isinstance(label, np.generic) else label for label in datasets]
    if len(datasets) < 2:
        raise ValueError(
            f"scores must hold at least two data sets; got {len(datasets)}. On one data set, use "
            "compare_estimators or compare_scores."
        )
    check_size(n_datasets=len(datasets), n_models=len(columns))
    check_labels(datasets, models=columns)
    names = check_model_names("scores", columns)
    floats = [as_floats(f"scores of {quoted(name)}", cells) for name, cells in columns.items()]
    table = DatasetScores(
        datasets=tuple(datasets),
        names=names,
        labels=names,
        scores=np.column_stack(floats).astype(np.float64),
        rounding=max(ROUNDING, *(2 * float(np.finfo(cells.dtype).eps) for cells in floats)),
    )
    if (huge := abs(table.scores) > LARGEST_SCORE).any():
        raise ValueError(
            f"The score of {table.cell(huge)} is {table.scores[huge][0]:g}. To rank a failed run "
            "last, make its score NaN and pass missing='worst'."
        )
    are_integers = [cells.dtype.kind in "iu" for cells in columns.values()]
    check_columns(names, table.scores, are_integers=are_integers)
    return table


def from_rows(rows: Mapping[Any, Mapping[Any, Any]], *, allow_absent: bool) -> DatasetScores:
    """Read {data set: {model: score}}."""
    models = list(dict.fromkeys(model for row in rows.values() for model in row))
    check_size(n_datasets=len(rows), n_models=len(models))
    for dataset, row in rows.items():
        if len(row) < len(models) and not allow_absent:
            absent = [quoted(model) for model in models if model not in row]
            raise ValueError(
                f"Every data set must have the same models, but {quoted(dataset)} lacks "
                f"{listed(absent)}. Name the models alike; if one failed, pass missing='worst'."
            )
        for model, score in row.items():
            if not (score is None or isinstance(score, numbers.Number) or _is_na(score)):
                raise ValueError(
                    f"The score of {quoted(model)} on {quoted(dataset)} must be one number, such "
                    f"as the mean over the folds; got {quoted(score)}."
                )
    columns = {model: _column([row.get(model) for row in rows.values()]) for model in models}
    return from_columns(list(rows), columns)


def _is_na(value: Any) -> bool:
    return not isinstance(value, Collection) and is_missing(value)


def _column(cells: list[Any]) -> Array:
    """Keep the coarsest float type, which tells how far the scores are rounded."""
    if all(isinstance(cell, numbers.Integral) for cell in cells):
        return np.array(cells)
    kinds = {type(cell) for cell in cells if isinstance(cell, np.floating)}
    coarsest = max(kinds, key=lambda kind: np.finfo(kind).eps, default=np.float64)
    return np.array([np.nan if is_missing(cell) else cell for cell in cells], dtype=coarsest)


def resolve_missing(table: DatasetScores, missing: str) -> DatasetScores:
    absent = np.isnan(table.scores)
    if missing == "worst" or not absent.any():
        return table
    if missing == "raise":
        raise ValueError(
            f"scores has {counted(int(absent.sum()), 'missing score')}, the first that of "
            f"{table.cell(absent)}. If the model failed there, pass missing='worst' to rank it "
            "last; missing='drop' leaves those data sets out, which flatters it."
        )
    kept = ~absent.any(axis=1)
    if kept.sum() < 2:
        raise ValueError(
            f"missing='drop' leaves {counted(int(kept.sum()), 'data set')}, and at least two are "
            "needed. Drop the models with the most missing scores, or pass missing='worst'."
        )
    return replace(
        table,
        datasets=tuple(table.datasets[row] for row in np.flatnonzero(kept)),
        scores=table.scores[kept],
        deviations=None if table.deviations is None else table.deviations[kept],
        dropped=tuple(table.datasets[row] for row in np.flatnonzero(~kept)),
    )


def check_one_sign(table: DatasetScores) -> None:
    positive, negative = table.scores > 0, table.scores < 0
    odd = (table.scores == 0) | (negative if positive.sum() >= negative.sum() else positive)
    if odd.any():
        raise ValueError(
            "relative=True compares ratios, so the scores must be all positive or all negative; "
            f"that of {table.cell(odd)} is {table.scores[odd][0]:g}."
        )
