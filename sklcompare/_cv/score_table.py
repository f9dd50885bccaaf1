"""Reads the table of fold scores that `compare_scores` is given, wide or long.

A wide table must have a column for each model and a row for each split. Any grid of numbers would
give a ranking, so one whose labels show another layout is refused, with advice. The names and
scores that come out go into a `CVRecord`.
"""

import re
from collections.abc import Mapping
from typing import Any

import numpy as np

from .._input.frames import row_labels
from .._input.long_tables import read_long_table
from .._input.tables import (
    SPLIT_LABEL,
    are_folds,
    cells_of,
    check_fold_scores,
    column_names,
    has_numbered_folds,
    is_metric,
    is_split_heading,
    is_word,
    list_columns,
    read_score_columns,
    refuse_long_table,
    refuse_mixed_metrics,
    refuse_summary_rows,
)
from .._input.validation import check_model_names, float_or_nan, is_missing
from .._text import listed, quoted
from .._typing import Array

ONE_ENTRY_EACH = (
    "Pass one entry for each model, such as {'new': cross_validate(new, ...)['test_score'], "
    "'old': cross_validate(old, ...)['test_score']}."
)


def read_score_table(scores: Any) -> tuple[tuple[str, ...], Array]:
    """Return the models' names, and their scores with shape (n_models, n_splits)."""
    if column_names(scores) is None:
        raise TypeError(
            "scores must be a dict or a data frame, with one entry or column for each model; "
            f"got {type(scores).__name__}."
        )
    columns = read_score_columns("scores", scores)
    is_frame = not isinstance(scores, Mapping)
    if "params" in columns and any(str(key).startswith("split0_test_") for key in columns):
        raise ValueError("scores holds a search's cv_results_; pass it to compare_search.")
    _refuse_models_as_rows(scores, list(columns))
    refuse_long_table("scores", scores)
    _refuse_cross_validate_results(columns)
    if is_frame:
        columns = {key: column for key, column in columns.items() if not _is_padding(key, column)}
    names = check_model_names("scores", columns)
    refuse_mixed_metrics("scores", columns)
    if is_frame:
        refuse_summary_rows("scores", row_labels(scores))
        _refuse_columns_that_are_no_models(columns)
    table = np.array(check_fold_scores({f"scores[{key!r}]": x for key, x in columns.items()}))
    return names, table


def read_long_scores(table: Any, **headings: Any) -> tuple[tuple[str, ...], Array]:
    """Return the same from a long table, given its `model`, `split` and `score` columns."""
    long = read_long_table(table, "split", **headings)
    refuse_summary_rows("scores", long.units)
    if long.counts.max() > 1:
        model, split = np.argwhere(long.counts > 1)[0]
        raise ValueError(
            f"{quoted(long.names[model])} has {long.counts[model, split]:,} rows for the split "
            f"{quoted(long.units[split])}. Name all the columns that tell splits or models apart, "
            "as in split=['repeat', 'fold']; for several data sets, use compare_datasets. "
            f"{list_columns(long.columns)}"
        )
    long.refuse_missing("Score it there, or drop that model's rows.")
    return long.names, long.scores


def _refuse_cross_validate_results(columns: Mapping[Any, Any]) -> None:
    headings = list(map(str, columns))
    if "fit_time" in headings or (headings and all(map(_is_result_key, headings))):
        raise ValueError(
            f"scores is one result of cross_validate, whose {listed(headings, 3)} would be ranked "
            f"as models. {ONE_ENTRY_EACH}"
        )
    for key, values in columns.items():
        if "fit_time" in (column_names(values) or ()):
            raise TypeError(
                f"scores[{key!r}] is a whole result of cross_validate. {ONE_ENTRY_EACH}"
            )


def _is_result_key(heading: str) -> bool:
    return heading.startswith(("test_", "train_")) and is_metric(heading)


def _refuse_models_as_rows(scores: Any, headings: list[Any]) -> None:
    labels = row_labels(scores)
    rows_are_named = bool(labels) and all(
        isinstance(label, str) and not SPLIT_LABEL.fullmatch(label) for label in labels
    )
    columns_are_numbered = all(str(heading).isdigit() for heading in headings)
    counts_from_start = columns_are_numbered and {"1", "2"} <= set(map(str, headings))
    if are_folds(headings) or has_numbered_folds(scores) or (rows_are_named and counts_from_start):
        raise ValueError(
            f"The columns of scores ({listed(headings, 3)}) seem to be folds, and would be ranked "
            "as models. Give each model a column: in pandas, scores.T, with the models' names as "
            "the index. If they are models, rename them."
        )


def _is_padding(heading: Any, column: Any) -> bool:
    """Tell the empty column that a separator at the end of each line makes."""
    return str(heading).startswith("Unnamed: ") and all(map(is_missing, cells_of(column)))


def _refuse_columns_that_are_no_models(columns: Mapping[Any, Any]) -> None:
    """A dict is spared these checks, since its entries were named one by one."""
    for key, column in columns.items():
        cells = cells_of(column)
        refuse_summary_rows("scores", cells)
        values = np.array(list(map(float_or_nan, cells)))
        is_text = all(map(is_word, cells))
        if cells and (is_text or _numbers_the_splits(str(key), values)):
            raise ValueError(
                f"scores[{key!r}] seems to {'label' if is_text else 'number'} the splits, and "
                "would be ranked as a model. Drop it (read_csv takes index_col=0), or pass a dict "
                "if it does hold scores."
            )
    if all(map(is_metric, columns)):
        raise ValueError(
            f"The columns of scores ({listed(list(columns), 3)}) seem to be metrics, and would be "
            "ranked as models. Pass one metric, with a column for each model and a row for each "
            "split; or pass a dict if they are models."
        )


def _numbers_the_splits(heading: str, values: Array) -> bool:
    if not np.isfinite(values).all() or (values % 1).any():
        return False
    # Scores of 0 and 1 are whole numbers too, and a model may be called "5-fold stack".
    hints = re.search("unnamed|index|fold|split|repeat|seed|(?<![a-z])run", heading, re.IGNORECASE)
    counts_up = len(values) > 3 and (np.diff(values) == 1).all()
    return bool(is_split_heading(heading) or (hints and values.max() > 1) or counts_up)
