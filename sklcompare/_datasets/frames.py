"""A data frame with a row for each data set.

`compare_datasets` calls `from_frame`, which finds the column or index that names the data sets, and
passes the other columns to `table.from_columns`.
"""

import re
from numbers import Number
from typing import Any

import numpy as np

from .._input import words
from .._input.frames import index_levels, row_labels
from .._input.reading import Reading
from .._input.tables import check_orientation, layouts, read_columns, without_padding
from .._input.validation import flag_missing, is_missing
from .._typing import Array
from .table import DatasetScores, check_size, from_columns

# A number with decimals, or with a per cent sign or a deviation, unlike "20news" and "3.5k".
SCORE_AS_TEXT = re.compile(r"\W*(\d*[.,]\d+(?![^\W\d_eE]|_)|\d+\s*(%|\u00b1|\+/?-|\())")


def from_frame(frame: Any, reading: Reading) -> tuple[DatasetScores, list[Any]]:
    """Return the table, and the headings over the names of its rows."""
    check_size(n_datasets=len(frame), n_models=frame.shape[1] - 1)
    given = without_padding(read_columns("scores", frame))
    columns = {key: np.asarray(cells) for key, cells in given.items()}
    titles = [heading for heading, _ in index_levels(frame) if heading is not None]
    advice = layouts("compare_datasets", "data set", [*titles, *columns])
    datasets = row_labels(frame) or list(range(len(frame)))
    empty = [flag_missing(cells) for cells in columns.values()]
    if texts := [key for key, cells in columns.items() if _holds_names(cells)]:
        datasets, titles = columns.pop(texts[0]).tolist(), texts[:1]

    # Spreadsheets leave empty rows around a table.
    unnamed = np.array([is_missing(label) for label in datasets], dtype=bool)
    filled = ~np.all([*empty, unnamed], axis=0)
    datasets = [datasets[row] for row in np.flatnonzero(filled)]
    if (unnamed & filled).any():
        raise ValueError(
            f"Row {np.argmax(unnamed & filled)} of scores has scores but no data set's name. Name "
            "it, or drop it if it sums up the others."
        )
    check_orientation(frame, reading)
    reading.check_independent(titles, ())
    reading.suspect("models", (x for x in titles if words.is_heading_of(x, words.MODELS)))
    return from_columns(datasets, {key: x[filled] for key, x in columns.items()}, advice), titles


def _holds_names(column: Array) -> bool:
    """Tell the names of data sets from numbers, and from scores that were read as text."""
    if column.dtype.kind in "biufc":
        return False
    cells = column[~flag_missing(column)]
    is_score = [isinstance(x, Number) or bool(SCORE_AS_TEXT.match(str(x))) for x in cells]
    return sum(is_score) < len(cells) / 3
