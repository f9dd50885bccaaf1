"""A data frame with a row for each data set, and the layouts that are not that.

`compare_datasets` calls `from_frame`, which finds the column or index that names the data sets, and
passes the other columns to `table.from_columns`. It refuses long tables, tables whose rows are
folds or models, and scores that were read as text.
"""

import numbers
import re
from collections.abc import Mapping
from typing import Any

import numpy as np

from .._input.frames import index_levels, row_labels
from .._input.tables import (
    MODELS_HEADING,
    NO_HEADING,
    has_numbered_folds,
    is_split_heading,
    read_score_columns,
    refuse_long_table,
)
from .._input.validation import float_or_nan, is_missing
from .._text import quoted
from .._typing import Array
from .table import FOLDS, DatasetScores, check_labels, check_size, from_columns

SCORE_AS_TEXT = re.compile(r"\W*(\d*[.,]\d+(?![^\W\d_eE]|_)|\d+\s*(%|\u00b1|\+/?-|\())")


def from_frame(frame: Any) -> DatasetScores:
    check_size(n_datasets=len(frame), n_models=frame.shape[1] - 1)
    columns = {key: np.asarray(cells) for key, cells in read_score_columns("scores", frame).items()}
    if has_numbered_folds(frame):
        raise ValueError(f"The numbered columns of scores are folds, not models. {FOLDS}")
    # Spreadsheets leave empty columns and rows around a table.
    empty = {key: _missing(cells) for key, cells in columns.items()}
    for key in [key for key in columns if NO_HEADING.fullmatch(str(key)) and empty[key].all()]:
        del columns[key]
    texts = [key for key, cells in columns.items() if not _is_numeric(cells[~empty[key]])]
    labels = [key for key in texts if not _holds_scores(columns[key][~empty[key]])]

    index = row_labels(frame) or list(range(len(frame)))
    index_headings = [heading for heading, _ in index_levels(frame)]
    index_names_rows = any(index_headings) or not _is_numeric(np.array(index, dtype=object))
    _refuse_if_long(frame, columns, labels, index_headings if index_names_rows else [])
    datasets = columns.pop(labels[0]).tolist() if labels else index
    _refuse_other_rows(headings=labels[:1] or index_headings, models=columns)

    unnamed = np.array([is_missing(label) for label in datasets], dtype=bool)
    filled = ~np.all([*empty.values(), unnamed], axis=0)
    check_labels([datasets[row] for row in np.flatnonzero(~unnamed)], models=columns)
    if (unnamed & filled).any():
        raise ValueError(
            f"Row {np.argmax(unnamed & filled)} of scores has scores but no data set's name. Name "
            "it, or drop it if it sums up the others."
        )
    for key in texts:
        if key in columns:
            _refuse_text(key, columns[key][~empty[key]], is_label=key in labels)
    return from_columns(
        [datasets[row] for row in np.flatnonzero(filled)],
        {key: cells[filled] for key, cells in columns.items()},
    )


def _missing(cells: Array) -> Array:
    if cells.dtype == object:
        return np.array([is_missing(cell) for cell in cells], dtype=bool)
    return np.asarray(cells != cells)


def _is_numeric(cells: Array) -> bool:
    if cells.dtype == object:
        return all(isinstance(cell, numbers.Number) for cell in cells)
    return cells.dtype.kind in "iufc"


def _holds_scores(cells: Array) -> bool:
    """Tell scores that were read as text from the names of data sets, such as "20news"."""
    n_scores = sum(
        isinstance(cell, float) or bool(SCORE_AS_TEXT.match(str(cell))) for cell in cells
    )
    return n_scores >= len(cells) / 3


def _refuse_if_long(
    frame: Any, columns: Mapping[Any, Array], labels: list[Any], index_headings: list[Any]
) -> None:
    """`labels` head the columns of text, and `index_headings` the levels that name rows."""
    if any(len(set(map(str, columns[key]))) == len(frame) for key in labels):
        return
    headings = [*labels, *index_headings]
    # With one kind of label, a repeated one is a data set; an index may have levels of them.
    is_plausible = len(headings) > 1 and not (index_headings and len(columns) - len(labels) > 1)
    if is_plausible or any(MODELS_HEADING.fullmatch(str(key)) for key in [*headings, *columns]):
        refuse_long_table("scores", frame, function="compare_datasets", unit="dataset")


def _refuse_other_rows(headings: list[Any], models: Mapping[Any, Array]) -> None:
    for heading in [*headings, *models]:
        if is_split_heading(heading):
            raise ValueError(
                f"scores has a row for each {quoted(heading)}, and needs one for each data set: "
                f"average each data set's rows, as with groupby(...).mean(). {FOLDS}"
            )
    for heading in headings:
        if MODELS_HEADING.fullmatch(str(heading).strip()):
            raise ValueError(
                f"scores has a row for each {quoted(heading)}, and needs one for each data set. "
                "Transpose it: in pandas, make that column the index and take .T."
            )


def _refuse_text(heading: Any, cells: Array, *, is_label: bool) -> None:
    odd = next((cell for cell in cells.tolist() if np.isnan(float_or_nan(cell))), cells[0])
    advice = (
        "Give plain numbers, with no deviation or per cent sign. read_csv takes decimal=',' for "
        "decimal commas, and na_values for the marks of failed runs."
    )
    if is_label and np.isnan(float_or_nan(odd)):
        advice = "Only one column may name the data sets; drop the others."
    raise ValueError(
        f"The column {quoted(heading)} must hold numbers; found the text {quoted(odd)}. {advice}"
    )
