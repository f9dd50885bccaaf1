"""The estimate of a difference: a Student's t, whichever method measured its noise.

Every setting hands its statistics to `_decision` in this form. An estimate follows from the scores
alone, and knows neither the ROPE nor the confidence level.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Any, Literal, TypeAlias

import numpy as np
from scipy.special import stdtrit

from .._typing import Array

TTestMethod: TypeAlias = Literal[
    "corrected", "checked", "widened", "half_sample", "blocks", "jackknife", "bootstrap"
]


@dataclass(frozen=True, kw_only=True)
class Estimate:
    """A Student's t posterior of A minus B, and how it came about. Arrays hold many at once.

    The posterior has the location `difference`, the scale `scale` and `df` degrees of freedom. The
    last three fields describe the splits of a cross-validation, and keep their defaults elsewhere.
    """

    mean_a: float | Array
    mean_b: float | Array
    difference: float | Array
    scale: float | Array
    df: float | Array
    method: TTestMethod | Array
    # A difference that is the same on every split could, but for rounding, be any in this range.
    constant_from: float | Array = math.nan
    constant_to: float | Array = math.nan
    n_splits: int | None = None
    n_folds: int | None = None
    test_train_ratio: float = 0.0


def join_estimates(parts: Sequence[Estimate]) -> Estimate:
    """Return the entries of several estimates as one. They share their method and their splits."""
    columns: dict[str, Any] = {
        name: np.hstack([np.full(np.size(x.difference), getattr(x, name)) for x in parts])
        for name in (
            "mean_a",
            "mean_b",
            "difference",
            "scale",
            "df",
            "constant_from",
            "constant_to",
        )
    }
    return replace(parts[0], **columns)


@lru_cache(maxsize=64)
def t_quantile(df: float, level: float) -> float:
    """Return the half-width of the standard t's central interval."""
    return -float(stdtrit(df, (1 - level) / 2))
