"""Results as data for other programs: strict JSON, flat metrics, and data frames.

These serve ``to_dict``, ``to_metrics`` and ``to_frame``. The data are for reading, and cannot be
loaded again; `_storage` writes the files that can.
"""

from __future__ import annotations

import math
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import fields, is_dataclass
from functools import cache
from typing import TYPE_CHECKING, Any

import numpy as np

from .._text import make_distinct, one_line
from .extras import require

if TYPE_CHECKING:
    import pandas as pd


# The types that JSON holds as they are. A float is not one, since it may be infinite or NaN.
PLAIN = {str, int, bool, type(None)}
MAX_KEY_PART = 60  # MLflow takes keys of up to 250 characters


def public_fields(result: Any) -> dict[str, Any]:
    """Return a dataclass's fields by name, without the private ones, which have ``repr=False``."""
    return {name: getattr(result, name) for name in _public_names(result.__class__)}


@cache
def _public_names(kind: type) -> list[str]:
    return [field.name for field in fields(kind) if field.repr]


def strict(value: Any) -> Any:
    """Return a value as data that strict JSON holds.

    Infinity and NaN become None, arrays and tuples become lists, and keys become text. So does any
    other object, such as an estimator. The commonest types are tried first, for speed.
    """
    kind: type = type(value)
    if kind in PLAIN:
        return value
    # Only our own dataclasses are opened. One among a user's parameters becomes text.
    if _is_own_dataclass(kind):
        return _strict_values(public_fields(value))
    if kind is dict and set(map(type, value)) <= {str}:
        return _strict_values(value)
    if isinstance(value, float):
        return float(value) if math.isfinite(value) else None
    if isinstance(value, list | tuple):
        return [strict(item) for item in value]
    if isinstance(value, Mapping):
        # The keys None and "None" must not merge.
        keys = list(map(str, value))
        if len(set(keys)) < len(keys):
            keys = make_distinct(keys, (f"({place})" for place in range(len(keys))))
        return dict(zip(keys, map(strict, value.values()), strict=True))
    if isinstance(value, np.ndarray | np.number | np.bool_):
        return strict(value.tolist())
    return value if isinstance(value, int | str) else one_line(value)


@cache
def _is_own_dataclass(kind: type) -> bool:
    return is_dataclass(kind) and kind.__module__.startswith("sklcompare.")


def _strict_values(entries: dict[str, Any]) -> dict[str, Any]:
    """Apply `strict` to each value, but spare the call for the millions that a search may hold."""
    return {
        key: x if type(x) in PLAIN or (type(x) is float and math.isfinite(x)) else strict(x)
        for key, x in entries.items()
    }


def flat_metrics(numbers: Mapping[str, Any]) -> dict[str, float]:
    """Join nested keys into names that trackers accept, and leave out what is not finite.

    Every name starts with a letter. One that is already taken gains underscores at its end.
    """
    flat: dict[str, float] = {}
    for key, value in _flatten(numbers):
        key = key if key[0].isalpha() else f"metric_{key}"
        if value is not None and math.isfinite(value):
            while key in flat:
                key += "_"
            flat[key] = float(value)
    return flat


def _flatten(numbers: Mapping[Any, Any]) -> Iterator[tuple[str, Any]]:
    """Yield each number with its nested keys joined by underscores.

    A key that is empty or taken, once cut to ASCII letters and digits, gains its position.
    """
    used = set()
    for place, (name, value) in enumerate(numbers.items()):
        key = re.sub("[^A-Za-z0-9]+", "_", str(name)).strip("_")[:MAX_KEY_PART]
        if not key or key in used:
            key = f"{key or 'unnamed'}_{place}"
        used.add(key)
        if isinstance(value, Mapping):
            yield from ((f"{key}_{inner}", item) for inner, item in _flatten(value))
        else:
            yield key, value


def frame(
    rows: Iterable[Mapping[str, Any]], columns: Sequence[str] | None = None, **index: Sequence[Any]
) -> pd.DataFrame:
    """Return a data frame. Each further keyword gives a level of its index, under that name."""
    pandas = require("pandas")
    # A segment's key may be a tuple, which must not be split into further levels.
    levels = [pandas.Index(x, name=name, tupleize_cols=False) for name, x in index.items()]
    table = pandas.DataFrame(list(rows), columns=columns)
    return table.set_index(levels) if levels else table
