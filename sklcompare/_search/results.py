"""A search's results as columns, scores and parameters, whether it is at hand or was saved.

This is the first step of `compare_search`, and `candidates` takes it from here. The results may be
a live ``cv_results_``, a table read back from a CSV file, or those of Optuna. The racing searches
use only `candidate_names`.
"""

import ast
import re
from collections import Counter, defaultdict
from collections.abc import Mapping
from contextlib import suppress
from typing import Any

import numpy as np
from scipy.stats import rankdata

from .._input.tables import cells_of, column_names, read_columns
from .._input.validation import as_floats, as_vector, float_or_nan, is_missing
from .._text import listed, make_distinct, one_line, shortened
from .._typing import Array

# A heading such as split0_test_score. The groups are the split's number and the metric.
SPLIT_COLUMN = re.compile(r"split(\d+)_test_(.+)", re.DOTALL)

# The limits below are judgements.
# The most characters of a parameter's value in a candidate's name.
MAX_VALUE_LENGTH = 50
# The rows in which a misplaced header is looked for.
N_HEADER_ROWS = 20
# Means that are closer than this, relative to their size, differ by rounding alone.
ROUNDING = 1e-12
# Ranks that rise with the means at least so closely put the lowest first. It is short of 1, since
# a file may join several searches, each with ranks of its own.
MIN_RANK_CORRELATION = 0.5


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
        _explain_missing_splits(columns)
    if trials := getattr(search, "trials_", None):  # Optuna's cv_results_ has no parameters
        columns["params"] = [trial.params for trial in trials]
        columns["state"] = [getattr(getattr(trial, "state", None), "name", "") for trial in trials]
    return columns


def _usual_heading(heading: Any) -> str:
    # These prefixes are those of Optuna's trials_dataframe.
    return re.sub("^params_", "param_", str(heading).strip().removeprefix("user_attrs_"))


def _explain_missing_splits(columns: Mapping[str, Any]) -> None:
    """Raise the error that best explains why no column holds the scores of a split."""
    for heading in columns:
        if re.match(r"split[\W_]*0[\W_]*test", heading, re.IGNORECASE):
            raise ValueError(
                f"search has the column {heading!r} where cv_results_ has one like "
                "'split0_test_score'. Give the columns their original names."
            )
    cells = (cell for column in columns.values() for cell in cells_of(column)[:N_HEADER_ROWS])
    if any("split0_test_" in cell for cell in cells if isinstance(cell, str)):
        raise ValueError(
            "search holds headings such as split0_test_score among its cells. If the file has "
            "lines above its header, give read_csv skiprows; if the table is on its side, turn it."
        )
    raise ValueError(
        "search has no columns such as split0_test_score, and means alone cannot be tested. If "
        "it has one score for each trial, run the best few through compare_estimators. If it has "
        "a row for each candidate and split, give compare_scores its model=, split= and score=. "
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
    if len(set(ranks)) < 2 or np.ptp(means) <= ROUNDING * abs(means).max():
        return False
    return bool(np.corrcoef(rankdata(ranks), rankdata(means))[0, 1] > MIN_RANK_CORRELATION)


def read_params(columns: Mapping[str, Any], n_candidates: int) -> list[dict[str, Any] | None]:
    """Return each candidate's parameters, or None where they are unknown."""
    given = _entries(columns["params"]) if "params" in columns else [None] * n_candidates
    if len(given) != n_candidates:
        raise ValueError(f"search holds {len(given)} params, but scores for {n_candidates}.")
    params = [dict(entry) if isinstance(entry, Mapping) else _parse(entry) for entry in given]
    if None not in params or not any(name.startswith("param_") for name in columns):
        return params
    # These columns lose None and turn 2 into 2.0, so they are the second choice.
    single = {
        name.removeprefix("param_"): _entries(values)
        for name, values in columns.items()
        if name.startswith("param_")
    }
    return [
        {key: values[row] for key, values in single.items() if not _is_blank(values[row])}
        if entry is None
        else entry
        for row, entry in enumerate(params)
    ]


def _entries(column: Any) -> list[Any]:
    return list(column.to_pylist() if hasattr(column, "to_pylist") else column)  # Arrow


def _is_blank(value: Any) -> bool:
    """Tell whether a cell of a ``param_`` column is empty, as for a parameter that is not set."""
    return value is np.ma.masked or (not isinstance(value, np.ndarray) and is_missing(value))


def _parse(text: Any) -> dict[str, Any] | None:
    """Read a dict's repr without running it. A value that is no literal stays text."""
    with suppress(SyntaxError, ValueError):
        tree = ast.parse(str(text).strip(), mode="eval").body
        if isinstance(tree, ast.Dict):
            pairs = zip(tree.keys, tree.values, strict=True)
            return {str(_literal(key)): _literal(value) for key, value in pairs if key}
    return None


def _literal(node: ast.expr) -> Any:
    """Return the value that a piece of a repr stands for, or its text if it is no literal.

    NumPy's scalars, such as ``np.float64(0.1)``, and a bare ``inf`` or ``nan`` count as literals.
    """
    match node:
        case ast.Call(func=ast.Attribute(value=ast.Name(id="np")), args=[scalar], keywords=[]):
            return _literal(scalar)
        case ast.Attribute(value=ast.Name(id="np"), attr="True_" | "False_" as flag):
            return flag == "True_"
        case ast.Name(id="inf" | "nan" as name):
            return float(name)
    try:
        return ast.literal_eval(node)
    except (TypeError, ValueError):
        return ast.unparse(node)


def values_by_id(params: Mapping[int, Mapping[str, Any]]) -> dict[int, Any]:
    """Return each distinct object among the parameters' values once, keyed by its id.

    A grid repeats a few objects, and estimators are slow to inspect.
    """
    return {id(value): value for entry in params.values() for value in entry.values()}


def candidate_names(params: Mapping[int, Mapping[str, Any] | None]) -> dict[int, str]:
    """Name each candidate by the parameters that vary, or else by its position."""
    named = _names_of_known({index: entry for index, entry in params.items() if entry is not None})
    return {index: named.get(index, f"candidate {index}") for index in params}


def _names_of_known(params: Mapping[int, Mapping[str, Any]]) -> dict[int, str]:
    """Return a distinct name for each candidate, such as "C=1, kernel=rbf".

    A name holds the parameters that differ between the candidates, or all if none does.
    """
    texts = {key: _brief(value) for key, value in values_by_id(params).items()}
    seen: dict[str, list[str]] = {}
    for entry in params.values():
        for key, value in entry.items():
            seen.setdefault(key, []).append(texts[id(value)])
    varying = [key for key, used in seen.items() if len(set(used)) > 1 or len(used) < len(params)]
    # A step's prefix, as in svc__C, is dropped unless two parameters would then share a name.
    last_part = {key: key.rpartition("__")[2] for key in varying or seen}
    counts = Counter(last_part.values())
    short = {key: part if counts[part] == 1 else key for key, part in last_part.items()}
    names = [
        ", ".join(
            f"{short[key]}={texts[id(value)]}" for key, value in entry.items() if key in short
        )
        or "defaults"
        for entry in params.values()
    ]
    return dict(zip(params, make_distinct(names, [f"#{index}" for index in params]), strict=True))


def _brief(value: Any) -> str:
    """Return a parameter's value as a short text, with floats to four significant digits."""
    if isinstance(value, float | np.floating):
        return str(float(f"{value:.4g}"))
    text = value if isinstance(value, str) else getattr(value, "__name__", None) or one_line(value)
    return shortened(str(text), MAX_VALUE_LENGTH)
