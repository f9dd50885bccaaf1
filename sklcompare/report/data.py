"""Results as data for other programs: strict JSON, and data frames."""

from __future__ import annotations

import math
from collections.abc import Mapping
from dataclasses import fields, is_dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from .._optional import require
from .._text import one_line

if TYPE_CHECKING:
    import pandas as pd

    from ..results.comparison import Comparison
    from ..results.leaderboard import Leaderboard


def fields_of(result: Any) -> dict[str, Any]:
    return {
        field.name: _strict(getattr(result, field.name))
        for field in fields(result)
        if field.name != "record" and not field.name.startswith("_")
    }


def _strict(value: Any) -> Any:
    if isinstance(value, np.number | np.bool_):
        value = value.item()
    if isinstance(value, float):
        return value if math.isfinite(value) else None
    if isinstance(value, int | str | None):
        return value
    if isinstance(value, Mapping):
        return {str(key): _strict(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_strict(item) for item in value]
    if isinstance(value, np.ndarray):
        return _strict(value.tolist())
    if is_dataclass(value) and type(value).__module__.startswith("sklcompare."):
        return fields_of(value)
    return one_line(value)


def comparison_frame(result: Comparison) -> pd.DataFrame:
    pandas = require("pandas")
    index = pandas.Index(list(result.ttests), name="metric")
    return pandas.DataFrame(map(vars, result.ttests.values()), index=index)


def leaderboard_frame(board: Leaderboard) -> pd.DataFrame:
    frame = require("pandas").DataFrame({**vars(row), **vars(row.ttest)} for row in board.rows)
    # The pair's names and B's mean repeat the row's own.
    return frame.drop(columns=["ttest", "names", "mean_b"])
