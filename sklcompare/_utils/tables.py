"""Tables of scores as people hold them, and the layouts that would be misread."""

import re
from collections import Counter
from collections.abc import Collection, Iterable, Mapping
from typing import Any

import numpy as np

from .frames import check_same_order, index_levels, row_labels
from .text import listed, quoted
from .validation import Array, check_length, check_numbers

SEPARATORS = {"\t": "tabs", ";": "semicolons", "|": "bars", ",": "commas"}

_SPLIT = r"(cv|k|outer)?[\W_]*(fold|split|resample|rep|repeat|repetition|run|seed|iter|iteration)"
# "Fold 3", "rep2", "Fold01.Rep2", "split0_test_score"; but not "5-fold stack".
SPLIT_LABEL = re.compile(rf"([\W_]*{_SPLIT}[\W_]*\d+)+(_test_.+)?", re.IGNORECASE)
# The heading of a column that tells which split a row is of.
SPLIT_HEADING = re.compile(rf"{_SPLIT}s?([\W_]*(id|idx|index|no|num|number))?", re.IGNORECASE)
MODEL_HEADING = re.compile(
    "model|method|algo|classifier|regressor|learner|estimator|framework|system", re.IGNORECASE
)
MODELS_HEADING = re.compile(
    rf"({MODEL_HEADING.pattern})(rithm)?s?([\W_]*(name|id))?", re.IGNORECASE
)
METRIC_HEADING = re.compile(
    r"((test|train|val|cv|mean|neg|balanced)[\W_]*)*"
    r"(score|result|value|acc|accuracy|(roc[\W_]*)?auc|f1|precision|prec|recall|kappa|mcc"
    r"|r?mse|rmsle|mae|mape|r2|(log[\W_]*)?loss|error)([\W_]*(score|macro|micro|weighted))?\.?",
    re.IGNORECASE,
)
SUMMARY_LABEL = re.compile(
    r"(mean|average|avg|median|total|overall)([\W_]+(rank|score|accuracy)s?)?"
    r"|(std?|standard)[\W_]*(dev|deviation|err|error)|std|sd|sem|var|variance"
    r"|min|max|minimum|maximum|sum|count|mean[\W_]+(std|sd)",
    re.IGNORECASE,
)
TOTALS = {"mean", "std", "average", "avg", "total", "overall", "all"}


def column_names(table: Any) -> list[Any] | None:
    """Return the keys of a dict or the headings of a pandas, polars or Arrow table, else None."""
    if isinstance(table, Mapping):
        return list(table)
    # Arrow's `columns` are the columns themselves.
    names = getattr(table, "column_names" if hasattr(table, "num_columns") else "columns", None)
    return None if names is None else list(names)


def read_columns(name: str, table: Any) -> dict[Any, Any]:
    """Return {heading: column}, each column in the table's own container."""
    names = column_names(table)
    if names is None:
        raise TypeError(f"{name} must be a dict or a data frame; got {type(table).__name__}.")
    if len(set(names)) < len(names):
        twice = Counter(names).most_common(1)[0][0]
        raise ValueError(f"{name} holds the name {twice!r} twice; make the names differ.")
    if names and str(names[0]).startswith("sep=") and not isinstance(table, Mapping):
        raise ValueError(f"{name}'s file starts with a 'sep=' line. Give read_csv skiprows=1.")
    if len(names) == 1 and not isinstance(table, Mapping):
        _refuse_unsplit_heading(name, str(names[0]))
    return {key: table[key] for key in names}


def _refuse_unsplit_heading(name: str, heading: str) -> None:
    separator = max(SEPARATORS, key=heading.count)
    if separator in heading:
        raise ValueError(
            f"{name} has one column, {quoted(heading)}, so its file seems to be separated "
            f"by {SEPARATORS[separator]}. Read it with pandas.read_csv(path, sep={separator!r})."
        )


def check_same_columns(inputs: Iterable[Any]) -> None:
    orders = {tuple(names) for part in inputs if (names := column_names(part))}
    if len(set(map(frozenset, orders))) < len(orders):
        raise ValueError(
            "y_true and the predictions hold the same columns in different orders, so it is "
            "ambiguous which labels belong together. Select them in one order."
        )


def is_fold(label: Any) -> bool:
    # "run 1" and "iter 100" may as well be models.
    is_split = SPLIT_LABEL.fullmatch(str(label).strip())
    return bool(is_split and re.search("fold|split|resample", str(label), re.IGNORECASE))


def is_metric(label: Any) -> bool:
    return METRIC_HEADING.fullmatch(str(label).strip()) is not None


def is_split_heading(label: Any) -> bool:
    return SPLIT_HEADING.fullmatch(str(label).strip()) is not None


def is_summary(label: Any) -> bool:
    if isinstance(label, tuple):  # of a MultiIndex
        return any(map(is_summary, label))
    return isinstance(label, str) and SUMMARY_LABEL.fullmatch(label.strip(" .:")) is not None


def are_folds(labels: Collection[Any]) -> bool:
    """Tell whether at least half of the labels name folds, the first ones among them."""
    folds = list(filter(is_fold, labels))
    has_number_one = any(re.search(r"\D0*1(?!\d)", fold) for fold in folds)
    return has_number_one and len(folds) >= max(2, len(labels) / 2)


def refuse_summary_rows(name: str, labels: Iterable[Any]) -> None:
    _refuse_summaries(name, list(dict.fromkeys(filter(is_summary, labels))))


def _refuse_summaries(name: str, found: list[Any]) -> None:
    if found:
        raise ValueError(
            f"{name} has rows that sum up the others, labelled {listed(list(map(repr, found)))}, "
            "which would be tested as if they were scores. Drop them."
        )


def is_total(label: Any) -> bool:
    """Tell the label of an evaluation tool's last row. "max" or "count" may name an example."""
    if isinstance(label, tuple):  # of several columns
        return any(map(is_total, label))
    return isinstance(label, str) and label.strip().lower() in TOTALS


def refuse_total_row(name: str, scores: Any) -> None:
    """Refuse per-example scores in pandas whose last row sums up the others."""
    for _, labels in index_levels(scores):
        if len(labels) > 2 and is_total(labels[-1]) and not is_total(labels[0]):
            _refuse_summaries(name, list(filter(is_total, labels[-2:])))


def list_columns(headings: Iterable[Any]) -> str:
    return f"Its columns are {listed(list(map(quoted, headings)), 20)}."


def refuse_long_table(
    name: str, table: Any, *, function: str = "compare_scores", unit: str = "split"
) -> None:
    """Refuse a table with a row for each score, and show the arguments that read it."""
    columns = read_columns(name, table)
    n_numeric = sum(np.asarray(column).dtype.kind in "biuf" for column in columns.values())
    # Repeats in an index may also name the site or the year that each split held out.
    has_long_headings = n_numeric == 1 or any(map(is_split_heading, columns))
    has_long_headings |= any(map(is_metric, columns))
    levels = [
        (heading, level)
        for heading, level in index_levels(table)
        if has_long_headings or MODEL_HEADING.search(str(heading))
    ]
    if any(_names_models(heading, column) for heading, column in [*columns.items(), *levels]):
        headings = [heading for heading, _ in index_levels(table) if heading is not None]
        raise ValueError(
            f"{name} seems to be a long table, with a row for each score. Name its columns, as in "
            f"{function}(table, model=..., {unit}=..., score=...). "
            f"{list_columns([*headings, *columns])}"
        )


def _names_models(heading: Any, column: Any) -> bool:
    """Tell a column of a few names that recur, other than those of splits."""
    cells = np.asarray(column)
    if cells.ndim != 1 or is_split_heading(heading):
        return False
    if cells.dtype.kind in "iu" and MODELS_HEADING.fullmatch(str(heading)):
        counts = np.unique(cells, return_counts=True)[1]  # numbered models have equal shares
        return bool(cells.max() > 1 and len(counts) > 1 and counts.min() == counts.max() > 1)
    if cells.dtype.kind not in "OU":
        return False
    # Numbers that were read as text, such as "0,85" and "85%", are no names.
    names = {cell if isinstance(cell, str) else "" for cell in cells.tolist()}
    return (
        2 <= len(names) <= 0.6 * len(cells)
        and all(re.search(r"[^\W\d]", name) for name in names)
        and not all(map(SPLIT_LABEL.fullmatch, names))
    )


def cells_of(column: Any) -> list[Any]:
    cells: list[Any] = np.asarray(column, dtype=object).ravel().tolist()
    return cells


def _check_scores(name: str, values: Any) -> Array:
    """Read one model's scores on the splits."""
    refuse_summary_rows(name, row_labels(values))
    return check_numbers(name, values)


def check_fold_scores(inputs: Mapping[str, Any]) -> list[Array]:
    """Read several models' scores on the same splits."""
    scores = {name: _check_scores(name, values) for name, values in inputs.items()}
    first = next(iter(scores))
    for name, values in scores.items():
        check_length(name, len(values), first, len(scores[first]))
    check_same_order(**inputs)
    if all(map(_ends_in_mean_and_deviation, scores.values())):
        raise ValueError(
            f"The last two values of {first} are the mean and the standard deviation of those "
            "before them, and would be tested as if they were scores. Drop them for every model."
        )
    return list(scores.values())


def _ends_in_mean_and_deviation(values: Array) -> bool:
    """Recognise summary rows that have lost their labels."""
    if len(values) < 5 or not values.any():
        return False
    *scores, mean, deviation = values / abs(values).max()
    spreads = np.array([np.std(scores), np.std(scores, ddof=1)])
    slack = 0.02 * spreads[0]  # for the rounding of a printed table
    return bool(abs(mean - np.mean(scores)) < slack and abs(deviation - spreads).min() < slack)
