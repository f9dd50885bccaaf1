"""Tables of scores as people hold them, and the layouts that would be misread."""

import numbers
import re
from collections import Counter
from collections.abc import Collection, Iterable, Mapping
from typing import Any

import numpy as np

from .frames import check_same_order, row_labels
from .text import listed, quoted
from .validation import Array, check_length, check_numbers

SEPARATORS = {"\t": "tabs", ";": "semicolons", "|": "bars", ",": "commas"}

_SPLIT = r"(cv|k|outer)?[\W_]*(fold|split|resample|rep|repeat|repetition|run|seed|iter|iteration)"
# "Fold 3", "rep2", "Fold01.Rep2", "split0_test_score"; but not "5-fold stack".
SPLIT_LABEL = re.compile(rf"([\W_]*{_SPLIT}[\W_]*\d+)+(_test_.+)?", re.IGNORECASE)
# The heading of a column that tells which split a row is of.
SPLIT_HEADING = re.compile(rf"{_SPLIT}s?([\W_]*(id|idx|index|no|num|number))?", re.IGNORECASE)
MODEL_HEADING = re.compile(
    "model|method|algo|classifier|regressor|learner|estimator|framework", re.IGNORECASE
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
    if found := list(dict.fromkeys(filter(is_summary, labels))):
        raise ValueError(
            f"{name} has rows that sum up the others, labelled {listed(list(map(repr, found)))}, "
            "which would be tested as if they were scores. Drop them."
        )


def refuse_long_table(
    name: str, table: Any, *, average_splits: bool = False, then: str = ""
) -> None:
    """Refuse a table with a row for each model and split, and show the call that widens it.

    With `average_splits`, that call leaves one row for each data set. `then` ends the message.
    """
    levels = _index_levels(table)
    columns = levels | {key: cells_of(cells) for key, cells in read_columns(name, table).items()}
    if len(set(map(len, columns.values()))) != 1:
        return
    keys = {key: cells for key, cells in columns.items() if _is_key(key, cells)}
    splits = [key for key, cells in keys.items() if _tells_splits(key, cells)]
    models = [key for key in keys if key not in splits]
    scores = [key for key, cells in columns.items() if key not in keys and _is_numeric(cells)]
    if not models or not scores:
        return
    model = min(models, key=lambda key: (not MODEL_HEADING.search(str(key)), len(set(keys[key]))))
    score = min(scores, key=lambda key: not is_metric(key))
    has_long_headings = set(splits) - set(levels) or len(scores) == 1 or is_metric(score)
    if model in levels and not (has_long_headings or MODEL_HEADING.search(str(model))):
        return  # such an index may name the site or the year that each split held out
    others = [key for key in models if key != model]
    index, is_unique = _row_keys(keys, model, others if average_splits else splits + others)

    call = f"{name}.reset_index()" if levels.keys() & {model, *index} else name
    if not index and not is_unique:
        call += f".assign(row=lambda table: table.groupby({model!r}).cumcount())"
        index, is_unique = ["row"], True
    method = "pivot_table" if average_splits and not is_unique else "pivot"
    rows = index[0] if len(index) == 1 else index
    raise ValueError(
        f"{name} seems to be a long table, whose {model!r} tells which model a row is of. Give "
        f"each model a column; in pandas, {call}.{method}(index={rows!r}, columns={model!r}, "
        f"values={score!r}).{then}"
    )


def _index_levels(table: Any) -> dict[Any, list[Any]]:
    """Return a pandas index as the columns that reset_index makes of it."""
    if not hasattr(table, "iloc"):
        return {}
    names = table.index.names
    return {
        name or ("index" if len(names) == 1 else f"level_{level}"): cells_of(
            table.index.get_level_values(level)
        )
        for level, name in enumerate(names)
    }


def cells_of(column: Any) -> list[Any]:
    cells: list[Any] = np.asarray(column, dtype=object).ravel().tolist()
    return cells


def _is_numeric(cells: list[Any]) -> bool:
    return any(isinstance(cell, numbers.Real) and cell == cell for cell in cells)


def _is_key(heading: Any, cells: list[Any]) -> bool:
    """Tell a column that says what a row is of: a few names or split numbers, each recurring."""
    if is_split_heading(heading):
        values = [cell for cell in cells if isinstance(cell, str | numbers.Real)]
    else:
        # Numbers that were read as text, such as "0,85" and "85%", are no names.
        values = [cell for cell in cells if isinstance(cell, str) and re.search(r"[^\W\d]", cell)]
    return len(values) == len(cells) and 2 <= len(set(values)) <= 0.6 * len(cells)


def _tells_splits(heading: Any, cells: list[Any]) -> bool:
    return is_split_heading(heading) or all(SPLIT_LABEL.fullmatch(str(cell)) for cell in cells)


def _row_keys(
    keys: Mapping[Any, list[Any]], model: Any, candidates: Iterable[Any]
) -> tuple[list[Any], bool]:
    """Pick the keys that tell one model's rows apart, and say whether they do so fully."""
    chosen: list[Any] = []
    n_distinct = len(set(keys[model]))
    for candidate in candidates:
        n_with = len(set(zip(*(keys[key] for key in (model, *chosen, candidate)), strict=True)))
        if n_with > n_distinct:
            chosen, n_distinct = [*chosen, candidate], n_with
    return chosen, n_distinct == len(keys[model])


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
