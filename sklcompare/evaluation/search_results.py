"""A search's results as columns and scores, whether it is at hand or was saved."""

import re
from collections import defaultdict
from collections.abc import Mapping
from typing import Any

import numpy as np
from scipy.stats import rankdata

from .._tables import (
    cells_of,
    column_names,
    read_columns,
    refuse_long_table,
    refuse_summary_rows,
    row_labels,
)
from .._text import listed
from .._validation import Array, as_floats, as_vector, float_or_nan

SPLIT_COLUMN = re.compile(r"split(\d+)_test_(.+)", re.DOTALL)


def read_results(search: Any) -> dict[str, Any]:
    """Return the columns, under the headings that cv_results_ gives them."""
    # From scikit-learn 1.10, a halving search's cv_results_ holds only the last round.
    results = getattr(search, "all_cv_results_", None) or getattr(search, "cv_results_", search)
    if column_names(results) is None:
        if hasattr(search, "fit"):
            raise ValueError(
                f"search ({type(search).__name__}) has no cv_results_. Pass a fitted search."
            )
        raise TypeError(
            "search must be a fitted search, or its cv_results_ as a dict or a data frame; "
            f"got {type(search).__name__}."
        )
    columns = {_usual_heading(key): x for key, x in read_columns("search", results).items()}
    if not any(map(SPLIT_COLUMN.fullmatch, columns)):
        _explain_missing_splits(results, columns)
    labels = [cell for key in ("Unnamed: 0", "params") for cell in cells_of(columns.get(key, ()))]
    refuse_summary_rows("search", [*row_labels(results), *labels])
    if trials := getattr(search, "trials_", None):  # Optuna's cv_results_ has no parameters
        columns["params"] = [trial.params for trial in trials]
        columns["state"] = [getattr(getattr(trial, "state", None), "name", "") for trial in trials]
    return columns


def _usual_heading(heading: Any) -> str:
    # These prefixes are those of Optuna's trials_dataframe.
    return re.sub("^params_", "param_", str(heading).strip().removeprefix("user_attrs_"))


def _explain_missing_splits(results: Any, columns: Mapping[str, Any]) -> None:
    for heading in columns:
        if re.match(r"split[\W_]*0[\W_]*test", heading, re.IGNORECASE):
            raise ValueError(
                f"search has the column {heading!r} where cv_results_ has one like "
                "'split0_test_score'. Give the columns their original names."
            )
    cells = (cell for column in columns.values() for cell in cells_of(column)[:20])
    if any("split0_test_" in cell for cell in cells if isinstance(cell, str)):
        raise ValueError(
            "search holds headings such as split0_test_score among its cells. If the file has "
            "lines above its header, give read_csv skiprows; if the table is on its side, turn it."
        )
    if not any(heading.startswith("mean_test_") for heading in columns):
        refuse_long_table("search", results, then=" Then pass that to compare_scores.")
    raise ValueError(
        "search has no columns such as split0_test_score; means alone cannot be tested. "
        f"Its columns are {listed(list(columns)) or 'none'}."
    )


def read_split_scores(columns: Mapping[str, Any]) -> dict[str, Array]:
    """Return {metric: (n_candidates, n_splits)}, with NaN for what is missing."""
    found: dict[str, dict[int, Array]] = defaultdict(dict)
    for name, values in columns.items():
        if match := SPLIT_COLUMN.fullmatch(name):
            found[match[2]][int(match[1])] = as_floats(name, as_vector(name, values))
    for metric, splits in found.items():
        if lost := set(range(max(splits))) - set(splits):
            raise ValueError(f"search lacks the column split{min(lost)}_test_{metric}.")
        if len(splits) < 2:
            raise ValueError("The search has one split, and the test needs at least two.")
    return {
        metric: np.column_stack([splits[number] for number in sorted(splits)])
        for metric, splits in found.items()
    }


def numbers_in(columns: Mapping[str, Any], heading: str, n_rows: int) -> Array:
    """Read a column that only informs, with NaN for each cell that is absent or no number."""
    cells = cells_of(columns.get(heading, ()))
    if len(cells) != n_rows:
        return np.full(n_rows, np.nan)
    return np.array(list(map(float_or_nan, cells)))


def ranks_lowest_first(columns: Mapping[str, Any], metric: str, scores: Array) -> bool:
    """Tell whether the search's own ranks show a metric to be a loss."""
    ranks = numbers_in(columns, f"rank_test_{metric}", len(scores))
    # The saved means are the ones that were ranked. Rounded splits may add up in another order.
    means = numbers_in(columns, f"mean_test_{metric}", len(scores))
    if np.isnan(means).all():
        means = np.where(np.isfinite(scores), scores, np.nan).mean(axis=1)
    known = np.isfinite(ranks) & np.isfinite(means)
    ranks, means = ranks[known], means[known]
    if len(set(ranks)) < 2 or np.ptp(means) <= 1e-12 * abs(means).max():
        return False
    # Short of 1, since a file may join several searches, each with ranks of its own.
    return bool(np.corrcoef(rankdata(ranks), rankdata(means))[0, 1] > 0.5)
