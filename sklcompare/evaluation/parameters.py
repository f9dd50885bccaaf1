"""Search candidates' parameters: read back from text, and turned into short names."""

import ast
from collections import Counter
from collections.abc import Mapping
from contextlib import suppress
from typing import Any

import numpy as np

from .._text import make_distinct, one_line, shortened
from .._validation import is_missing

MAX_VALUE_LENGTH = 50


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
    """Return each value once: a grid repeats a few objects, and estimators are slow to inspect."""
    return {id(value): value for entry in params.values() for value in entry.values()}


def candidate_names(params: Mapping[int, Mapping[str, Any] | None]) -> dict[int, str]:
    """Name each candidate by the parameters that vary, or else by its position."""
    named = _names_of_known({index: entry for index, entry in params.items() if entry is not None})
    return {index: named.get(index, f"candidate {index}") for index in params}


def _names_of_known(params: Mapping[int, Mapping[str, Any]]) -> dict[int, str]:
    texts = {key: _brief(value) for key, value in values_by_id(params).items()}
    seen: dict[str, list[str]] = {}
    for entry in params.values():
        for key, value in entry.items():
            seen.setdefault(key, []).append(texts[id(value)])
    varying = [key for key, used in seen.items() if len(set(used)) > 1 or len(used) < len(params)]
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
    if isinstance(value, float | np.floating):
        return str(float(f"{value:.4g}"))
    text = value if isinstance(value, str) else getattr(value, "__name__", None) or one_line(value)
    return shortened(str(text), MAX_VALUE_LENGTH)
