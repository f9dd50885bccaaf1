"""Tables as people hold them: a frame or a dict, read into columns.

Every function that takes scores instead of models comes here. What has no sensible reading is
refused, with what was found and the layouts that the function takes. What is only in doubt goes
into a `Reading`.
"""

from collections import Counter
from collections.abc import Collection, Iterable, Mapping
from typing import Any

import numpy as np

from .._text import listed, quoted
from .._typing import Array
from . import words
from .frames import check_same_order, has_index, index_levels, refuse_lazy
from .reading import Reading
from .validation import as_floats, as_vector, check_finite, check_length, is_missing

SEPARATORS = {"\t": "tabs", ";": "semicolons", "|": "bars", ",": "commas"}


def column_names(table: Any) -> list[Any] | None:
    """Return the keys of a dict or the headings of a pandas, polars or Arrow table, else None."""
    refuse_lazy(**{"The table": table})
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
    if len(names) == 1 and not isinstance(table, Mapping):
        _refuse_unsplit_heading(name, str(names[0]))
    return {key: table[key] for key in names}


def without_padding(columns: Mapping[Any, Any]) -> dict[Any, Any]:
    """Drop the columns with no heading and no value, which spreadsheets leave beside a table."""
    return {
        heading: column
        for heading, column in columns.items()
        if not (words.is_blank(heading) and all(map(is_missing, cells_of(column))))
    }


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


def cells_of(column: Any) -> list[Any]:
    cells: list[Any] = np.asarray(column, dtype=object).ravel().tolist()
    return cells


def list_columns(headings: Collection[Any]) -> str:
    """Return the sentence on a table's columns that ends a message."""
    found = f"Its columns are {listed(list(map(quoted, headings)), 20) or 'none'}."
    if sum(map(words.is_blank, headings)) >= max(1, len(headings) / 2):
        return f"{found} If its file has lines above the headings, read it with skiprows."
    return found


def layouts(function: str, unit: str, headings: Collection[Any]) -> str:
    """Return the sentences that end a message about a table which `function` cannot read."""
    return (
        f"{list_columns(headings)} {function} takes a column of scores for each model and a row "
        f"for each {unit}, or a long table as {function}(table, model=..., "
        f"{unit.replace(' ', '')}=..., score=...). Predictions, such as forecasts, are no scores: "
        "they go to rank_predictions(y_true, predictions)."
    )


def read_scores(inputs: Mapping[str, Any], advice: str = "") -> list[Array]:
    """Read columns of one length as floats, with NaN where a score is missing.

    `inputs` is keyed by what messages call each. `advice` ends that about one with no numbers.
    """
    try:
        arrays = [as_floats(name, as_vector(name, values)) for name, values in inputs.items()]
    except (TypeError, ValueError) as error:
        raise type(error)(f"{error} {advice}".strip()) from None
    for name, array in zip(inputs, arrays, strict=True):
        check_length(name, len(array), next(iter(inputs)), len(arrays[0]))
    return arrays


def index_of(inputs: Iterable[Any], n_rows: int) -> Any:
    """Return the rows' labels: the first pandas index among the inputs, or else their positions."""
    return next((values.index for values in inputs if has_index(values)), range(n_rows))


def own_name(column: Any) -> Any:
    """Return the name of a Series or the heading of a table of one column, if there is one."""
    headings = column_names(column)
    if headings is None:
        return getattr(column, "name", None)
    return headings[0] if len(headings) == 1 else None


def check_orientation(table: Any, reading: Reading) -> None:
    """Look for signs that a frame's rows are models, its columns folds, or its scores losses."""
    headings = list(map(str, column_names(table) or ()))
    over_rows = [heading for heading, _ in index_levels(table)]
    reading.suspect("models", (x for x in over_rows if words.is_heading_of(x, words.MODELS)))
    # A plain "fold" beside the numbers titles the rows, and "folds:" the columns.
    titles = [x for x in [*headings, *map(str, over_rows)] if x.strip().endswith(("s", ":"))]
    over_columns = getattr(getattr(table, "columns", None), "names", [])
    titles += over_columns
    # Such a title mostly names what the columns are, so only that of a known loss counts.
    reading.score_names += [str(x) for x in over_columns if words.shared_loss([x])]
    numbered = [heading for heading in headings if heading.strip().isdigit()]
    if len(numbered) >= max(2, len(headings) / 2):
        is_titled = any(words.is_heading_of(title, words.SPLITS) for title in titles)
        reading.suspect("folds", numbered if is_titled else ())


def read_fold_scores(
    inputs: Mapping[str, Any], reading: Reading, advice: str = ""
) -> tuple[list[Array], Any]:
    """Return several models' scores on the same splits, and those splits' labels."""
    arrays = read_scores(inputs, advice)
    check_same_order(**inputs)
    arrays = list(map(check_finite, inputs, arrays))
    reading.own_names = list(map(own_name, inputs.values()))
    labels = index_of(inputs.values(), len(arrays[0]))
    kept = reading.rows_to_keep(labels, np.array(arrays).T)
    return [array[kept] for array in arrays], labels if kept.all() else labels[kept]
