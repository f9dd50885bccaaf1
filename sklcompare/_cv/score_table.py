"""Reads the table of fold scores that `compare_scores` is given, wide or long.

A wide table has a column for each model and a row for each split. The names and scores that come
out go into a `CVRecord`.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np

from .._input import words
from .._input.frames import row_labels
from .._input.long_tables import read_long_table
from .._input.reading import Reading
from .._input.tables import (
    check_orientation,
    column_names,
    layouts,
    list_columns,
    read_columns,
    read_fold_scores,
    without_padding,
)
from .._input.validation import check_model_names
from .._text import listed, quoted
from .._typing import Array


def read_score_table(scores: Any, reading: Reading) -> tuple[tuple[str, ...], Array, Any]:
    """Return the models' names, their (n_models, n_splits) scores, and the splits' labels."""
    if column_names(scores) is None:
        raise TypeError(
            "scores must be a dict or a data frame, with one entry or column for each model; "
            f"got {type(scores).__name__}."
        )
    columns = without_padding(read_columns("scores", scores))
    names = check_model_names("scores", columns)
    advice = (
        f"{layouts('compare_scores', 'split', columns)} The splits' labels belong in the index. "
        "Of cross_validate's results, pass each model's ['test_score']; a search's go to "
        "compare_search."
    )
    inputs = {f"scores[{key!r}]": column for key, column in columns.items()}
    arrays, labels = read_fold_scores(inputs, reading, advice)
    check_orientation(scores, reading)
    # pandas numbers the columns of a table that was made from a list of scores for each model.
    has_names = any(isinstance(x, str) and not x[-1:].isdigit() for x in row_labels(scores))
    if has_names and all(map(str.isdigit, names)) and {"1", "2"} <= set(names):
        reading.suspect("folds", names)
    return names, np.array(arrays), labels


def read_long_scores(
    table: Any, reading: Reading, **headings: Any
) -> tuple[tuple[str, ...], Array, Any]:
    """Return the same from a long table, given its `model`, `split` and `score` columns."""
    long = read_long_table(table, "split", reading, **headings)
    if long.counts.max() > 1:
        model, split = np.argwhere(long.counts > 1)[0]
        raise ValueError(
            f"{quoted(long.names[model])} has {long.counts[model, split]:,} rows for the split "
            f"{quoted(long.units[split])}. Name all the columns that tell splits or models apart, "
            "as in split=['repeat', 'fold']; for several data sets, use compare_datasets. "
            f"{list_columns(long.columns)}"
        )
    long.refuse_missing("Score it there, or drop that model's rows.")
    return long.names, long.scores, long.units


def check_folds_per_repeat(n_folds: int | None, labels: Any, headings: Sequence[Any]) -> None:
    """Refuse an `n_folds` that the splits' labels contradict, where those have several parts.

    `headings` name the parts, such as "repeat" and "fold". If none is named as the folds, any may
    count them.
    """
    if n_folds is None or len(headings) < 2:
        return
    parts = [part for part, x in enumerate(headings) if words.mentions(x, {"fold", "folds"})]
    # With the folds' own part taken out, the labels that are left tell the repeats apart.
    sizes = {
        len(labels) // len({label[:part] + label[part + 1 :] for label in labels})
        for part in parts or range(len(headings))
    } - {1}
    if sizes and n_folds not in sizes:
        raise ValueError(
            f"n_folds={n_folds} counts the folds per repeat, but by their labels the {len(labels)} "
            f"splits come in repeats of {listed(sorted(sizes)).replace(' and ', ' or ')}. Pass "
            "that or, if they are not repeated folds, give test_train_ratio."
        )
