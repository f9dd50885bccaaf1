"""The scores of models on many data sets, checked.

`compare_datasets` reads a dict or a long table here, and a wide frame in `frames`. All end in
`from_columns`, which makes the `DatasetScores` that a benchmark ranks and saves. The rest of the
module looks for tables that would give a confident wrong answer: rows that are folds, summaries or
models, and columns that are metrics, ids or deviations.
"""

import numbers
import re
from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Annotated, Any

import numpy as np

from .._input.long_tables import as_list, read_long_table
from .._input.scorers import UNNAMED
from .._input.tables import (
    are_folds,
    as_words,
    is_metric,
    is_split_heading,
    is_summary,
    refuse_mixed_metrics,
    refuse_summary_rows,
)
from .._input.validation import LARGEST_SCORE, as_floats, check_model_names, is_missing
from .._storage.codecs import Numbers
from .._storage.layout import Length
from .._text import counted, listed, quoted
from .._typing import Array

# Limits on time and memory, since every pair of models may be tested. They are judgements.
MAX_MODELS, MAX_DATASETS, MAX_SCORES = 500, 100_000, 10_000_000
# Scores tie within this share of their size, unless their dtype is coarser: see the row "Ties"
# under "Many data sets" in docs/methods.md.
ROUNDING = 1e-12

# The thresholds of the guesses at a table's layout, all of them judgements.
MIN_NAME_EVIDENCE = 0.5  # the balance of known names that settles which way round a table is
MIN_SPREAD_RATIO = 2  # else it is transposed if its columns differ so many times more than its rows
ID_MARGIN = 1.5  # whole numbers beyond a row's other scores by this factor are unlike them

# The rows that papers put under their tables, beside the usual means.
TALLY_LABEL = re.compile(
    r"(no|n|num|number|total)?[\W_]*(of )?(wins?|best|1st)|ranks?|ranking|all( data ?sets)?"
    r"|(avg|average|geo\w*|mean)[\W_]*(mean|ranks?|ranking|acc\w*|auc|error|rmse)"
    r"|w(ins?)?\W+(t|d|ties?|draws?)\W+l(oss(es)?)?",
    re.IGNORECASE,
)
# The heading of a column of deviations. "SE-ResNet", "ResNet+SE" and "SD 1.5" are models.
DEVIATION_HEADING = re.compile(
    r"(?<![a-z])(std|stdev|stddev)(?![a-z])|(^|[ _.(])(sd|se|sem)\W*$|^(?-i:sd|se|sem)[ _.]",
    re.IGNORECASE,
)
# Words that are common in the names of data sets, and of models, for `looks_transposed`.
DATASET_WORD = re.compile(
    r"\b(data ?sets?|tasks?|benchmarks?|iris|wine|digits|adult|diabetes|mnist|cifar)(?![a-z])"
)
MODEL_WORD = re.compile(
    r"\b(models?|methods?|baseline|ours|dummy|sv[mcr]|k ?nn|rf|random ?forest|forest$|trees?"
    r"|xgb\w*|l(ight)?gbm?|\w*boost\w*|logistic|logreg|lr|ridge|lasso|bayes|nb|lda|mlp|cnn|lstm"
    r"|\w*bert|gpt|llama|res ?net)(?![a-z])"
)
# Advice that several messages end with.
IF_FAILED = (
    "If the model failed there, pass missing='worst' to rank it last; missing='drop' leaves those "
    "data sets out, which flatters it."
)
FOLDS = (
    "Folds share their rows, so they are not independent data sets. On one data set, use "
    "compare_scores, with a column for each model and a row for each fold."
)


@dataclass(frozen=True, eq=False, kw_only=True)
class DatasetScores:
    """A checked table with a row for each data set and a column for each model.

    `rounding` is the share of a score's size within which another ties with it. `dropped` holds the
    data sets that were left out for a missing score.
    """

    datasets: Annotated[tuple[Any, ...], Length("data sets")]
    names: Annotated[tuple[str, ...], Length("models")]
    labels: Annotated[tuple[str, ...], Length("models")]  # what reports call the models
    scores: Annotated[Array, Numbers("f", "data sets", "models")]  # NaN where one is missing
    rounding: float
    metric: str = UNNAMED
    loss: str = ""  # the name of the loss that the metric negates
    # Each score's standard deviation over its splits or runs, with NaN where it is unknown.
    deviations: Annotated[Array, Numbers("f", "data sets", "models")] | None = None
    dropped: tuple[Any, ...] = ()

    def _is_consistent(self) -> bool:
        check_size(n_datasets=len(self.datasets), n_models=len(self.names))
        return min(self.scores.shape) >= 2 and 0 <= self.rounding < 1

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


def from_long_table(table: Any, *, allow_absent: bool, **headings: Any) -> DatasetScores:
    """Read a long table, given its `model`, `dataset` and `score` columns."""
    if any(map(is_split_heading, as_list(headings["dataset"]))):
        raise ValueError(
            f"dataset={headings['dataset']!r} seems to name splits. {FOLDS} On several, name the "
            "data sets' column alone, and their folds are averaged."
        )
    long = read_long_table(table, "dataset", **headings)
    if not allow_absent:
        long.refuse_missing(IF_FAILED)
    wide = from_columns(long.units, dict(zip(long.names, long.scores, strict=True)))
    return replace(wide, deviations=None if long.deviations is None else long.deviations.T)


def from_rows(rows: Mapping[Any, Mapping[Any, Any]], *, allow_absent: bool) -> DatasetScores:
    """Read ``{data set: {model: score}}``. With `allow_absent`, a data set may lack a model."""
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
    """Tell whether a cell is one missing value, and not a collection of values."""
    return not isinstance(value, Collection) and is_missing(value)


def _column(cells: list[Any]) -> Array:
    """Return cells as an array of their coarsest float type, which tells how they are rounded.

    Integers stay integers, which helps `check_columns` to tell ids from scores.
    """
    if all(isinstance(cell, numbers.Integral) for cell in cells):
        return np.array(cells)
    kinds = {type(cell) for cell in cells if isinstance(cell, np.floating)}
    coarsest = max(kinds, key=lambda kind: np.finfo(kind).eps, default=np.float64)
    return np.array([np.nan if is_missing(cell) else cell for cell in cells], dtype=coarsest)


def resolve_missing(table: DatasetScores, missing: str) -> DatasetScores:
    """Apply the option `missing`. Under "worst" the NaNs stay, and the tests rank them last."""
    absent = np.isnan(table.scores)
    if missing == "worst" or not absent.any():
        return table
    if missing == "raise":
        raise ValueError(
            f"scores has {counted(int(absent.sum()), 'missing score')}, the first that of "
            f"{table.cell(absent)}. {IF_FAILED}"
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
    """Refuse scores that have no log ratios, and name a zero or one of the rarer sign."""
    positive, negative = table.scores > 0, table.scores < 0
    odd = (table.scores == 0) | (negative if positive.sum() >= negative.sum() else positive)
    if odd.any():
        raise ValueError(
            "relative=True compares ratios, so the scores must be all positive or all negative; "
            f"that of {table.cell(odd)} is {table.scores[odd][0]:g}."
        )


def looks_transposed(table: DatasetScores, *, is_dict: bool) -> bool:
    """Tell whether the rows are the models, by their names or else by how the scores vary."""
    if not all(isinstance(label, str) for label in table.datasets):
        return False
    # Each word for a model among the rows, or for a data set among the columns, says so.
    evidence = _share_of_models(table.datasets[:MAX_MODELS]) - _share_of_models(table.names)
    n_datasets, n_models = table.scores.shape
    if abs(evidence) >= MIN_NAME_EVIDENCE or n_models <= n_datasets:
        return evidence >= MIN_NAME_EVIDENCE
    if is_dict and table.names == tuple(map(str, range(n_models))):  # a frame's default index
        return True
    # Data sets usually differ far more than models do.
    across_models, across_datasets = (
        np.nanmedian(abs(table.scores - np.nanmedian(table.scores, axis=axis, keepdims=True)))
        for axis in (1, 0)
    )
    return bool(across_models > MIN_SPREAD_RATIO * across_datasets)


def _share_of_models(labels: Sequence[str]) -> float:
    """Return the share of labels that name a model, less the share that name a data set."""
    texts = list(map(as_words, labels))
    votes = [bool(MODEL_WORD.search(text)) - bool(DATASET_WORD.search(text)) for text in texts]
    return sum(votes) / len(votes)


def check_labels(datasets: Sequence[Any], models: Collection[Any]) -> None:
    """Refuse labels that show folds, metrics, summary rows or a repeated data set."""
    for where, labels in [("rows", datasets), ("columns", models)]:
        if are_folds(labels):
            example = quoted(next(iter(labels)))
            raise ValueError(f"The {where} of scores are folds, such as {example}. {FOLDS}")
    if len(models) > 1 and all(map(is_metric, models)):
        raise ValueError(
            f"The columns of scores are metrics ({listed(list(models))}), and would be "
            "ranked as models. Choose one metric, and give each model a column."
        )
    refuse_mixed_metrics("scores", models)
    refuse_summary_rows("scores", datasets)
    texts = [str(label).strip() for label in datasets]
    if tallies := [quoted(text) for text in texts if TALLY_LABEL.fullmatch(text.strip("#.: "))]:
        raise ValueError(
            f"scores has rows that sum up the others, labelled {listed(tallies)}, which would be "
            "tested as if they were data sets. Drop them, or rename a data set of that name."
        )
    for label, count in Counter(texts).most_common(1):
        if count > 1:
            raise ValueError(
                f"scores holds the data set {quoted(label)} {count} times, and each may count only "
                "once. Drop the repeats, or average its folds or runs, as with groupby(...).mean()."
                " If this is a long table, name its columns with model, dataset and score."
            )


def check_columns(names: Sequence[str], scores: Array, *, are_integers: Sequence[bool]) -> None:
    """Refuse ids, sizes, deviations and summaries, any of which could lead the ranking."""
    is_absent = np.isnan(scores)
    if empty := [name for name, cells in zip(names, is_absent.T, strict=True) if cells.all()]:
        raise ValueError(f"scores has no score at all for {quoted(empty[0])}. Drop that column.")
    if len(scores := scores[~is_absent.any(axis=1)]) < 2:
        return
    is_whole = (scores == scores.round()).all(axis=0)
    is_named = np.array([is_summary(name) or name.lower() == "best" for name in names])
    for column, (name, values) in enumerate(zip(names, scores.T, strict=True)):
        advice = "Drop that column."
        if is_whole[column] and _are_ids(values, scores[:, ~is_whole], are_integers[column]):
            what = "whole numbers beside fractional scores, as ids and sizes do"
            advice = "Drop that column, or make it the index; if they are scores, give floats."
        elif DEVIATION_HEADING.search(name) and _are_small(values, scores):
            what = "standard deviations"
        elif is_named[column] and (
            _is_summary_of(values, np.delete(scores, column, axis=1))
            or _is_summary_of(values, scores[:, ~is_named])
        ):
            what = "a summary of the other columns"
        else:
            continue
        raise ValueError(f"{quoted(name)} would be ranked as a model, but holds {what}. {advice}")


def _are_ids(values: Array, fractional: Array, is_integer: bool) -> bool:
    """Tell whether a column of whole numbers holds ids or sizes rather than scores.

    `fractional` holds the table's columns that are not whole, which show what a score looks like.
    `is_integer` says whether the column came with an integer dtype.
    """
    if not fractional.size or values.max() <= 1:  # a model may score 0 or 1 every time
        return False
    low, high = abs(fractional).min(axis=1) / ID_MARGIN, abs(fractional).max(axis=1) * ID_MARGIN
    # Values that repeat are no ids, but they are sizes if most are far above the scores.
    if len(set(values)) < len(values):
        return bool(np.mean(values > high) > 0.5)
    return is_integer or bool(np.mean((values < low) | (values > high)) >= 0.5)


def _are_small(values: Array, scores: Array) -> bool:
    """Tell whether a column could be deviations: not negative, and mostly far under the scores."""
    return bool(values.min() >= 0 and np.mean(values < abs(scores).max(axis=1) / 2) > 0.5)


def _is_summary_of(values: Array, scores: Array) -> bool:
    """Tell whether a column is each row's mean, median, maximum, minimum or sum of `scores`."""
    if scores.shape[1] < 2 or len(values) < 3:
        return False
    # A printed table is rounded in its last decimal. The tolerance must still be small beside the
    # gaps between the models, or any of them would pass for their mean.
    decimals = next((n for n in range(9) if (values == values.round(n)).all()), 9)
    tolerance = min(10.0**-decimals, np.median(np.ptp(scores, axis=1)) / 4)
    summaries = np.mean, np.median, np.max, np.min, np.sum
    return any(abs(values - summary(scores, axis=1)).max() < tolerance for summary in summaries)
