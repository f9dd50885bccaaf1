"""Rows in any container: how they are counted and taken, and what a pandas index says of them."""

from collections.abc import Mapping
from typing import Any

from .validation import (
    Array,
)


def count_rows(data: Any) -> int | None:
    """Return the length of anything that has rows, else None."""
    if hasattr(data, "shape"):
        return int(data.shape[0]) if data.shape else None
    if hasattr(data, "__len__") and not isinstance(data, str | bytes | Mapping):
        return len(data)
    return None


def take(data: Any, rows: Array) -> Any:
    if hasattr(data, "iloc"):
        return data.iloc[rows]
    # Only Arrow's take picks rows: that of arrays and tensors picks single numbers.
    if hasattr(data, "take") and (hasattr(data, "num_rows") or not hasattr(data, "shape")):
        return data.take(rows)
    if hasattr(data, "shape"):
        return data[rows]
    return [data[row] for row in rows.tolist()]


def take_params(params: Mapping[str, Any], rows: Array, n_rows: int) -> dict[str, Any]:
    """Slice the parameters that hold one entry a row, and pass the others on whole."""
    return {
        name: take(value, rows) if count_rows(value) == n_rows else value
        for name, value in params.items()
    }


def check_same_order(**inputs: Any) -> None:
    """Refuse pandas inputs that would pair up differently by position and by index."""
    distinct: dict[str, Any] = {}
    for name, value in inputs.items():
        if not hasattr(value, "iloc") or any(map(value.index.equals, distinct.values())):
            continue
        for earlier_name, earlier in distinct.items():
            if is_reordered(value.index, earlier):
                raise ValueError(
                    f"{earlier_name} and {name} hold the same index values in different "
                    "orders, so it is ambiguous which rows belong together. Align them with "
                    ".loc or .reindex, or pass .to_numpy() to pair them by position."
                )
        distinct[name] = value.index


def is_reordered(first: Any, second: Any) -> bool:
    """Tell whether two pandas indexes hold the same values in different orders."""
    return (
        len(first) == len(second)
        and first.nlevels == second.nlevels
        and not first.equals(second)
        and bool(first.isin(second).all() and second.isin(first).all())
    )


def row_labels(data: Any) -> list[Any]:
    """Return the index of a pandas frame or Series; nothing else has row labels."""
    return list(data.index) if hasattr(data, "iloc") else []


def has_sorted_dates(*inputs: Any) -> bool:
    """Tell whether a pandas input is indexed by dates or periods, in either order."""
    indexes = [value.index for value in inputs if hasattr(value, "iloc")]
    levels = (index.get_level_values(n) for index in indexes for n in range(index.nlevels))
    return any(
        (level.dtype.kind == "M" or level.inferred_type in ("date", "datetime", "period"))
        and level.is_monotonic_increasing != level.is_monotonic_decreasing
        for level in levels
    )


def index_levels(data: Any) -> list[tuple[Any, Any]]:
    """Return the name, or None, and the values of each level of a pandas index."""
    if not hasattr(data, "iloc"):
        return []
    index = data.index
    return [(name, index.get_level_values(level)) for level, name in enumerate(index.names)]
