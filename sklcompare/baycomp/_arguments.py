"""Checks of the arguments that only baycomp's signatures have.

`single` and `multiple` call these before they compute anything. They build on `_input`.
"""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from .._decision.catalogue import suspect_name
from .._decision.diagnostics import Diagnostic, announce
from .._input.frames import check_same_order
from .._input.reading import Reading
from .._input.tables import index_of, read_fold_scores
from .._input.validation import (
    LARGEST_SCORE,
    as_array,
    check_finite,
    check_int,
    check_real,
    draw_seed,
)
from .._typing import Array, Seed


def check_count(name: str, value: Any) -> int:
    """Return a positive integer, accepting 2.0 for 2 as baycomp does."""
    is_whole = isinstance(value, float | np.floating) and float(value).is_integer()
    return check_int(name, int(value) if is_whole else value, 1)


def check_positive(name: str, value: Any) -> float:
    if not 0 < check_real(name, value) < math.inf:
        raise ValueError(f"{name} must be positive and finite; got {value}.")
    return float(value)


def check_range(name: str, lower: Any, upper: Any) -> tuple[float, float]:
    """Return the bounds of a uniform prior, given as ``lower_<name>`` and ``upper_<name>``."""
    low, high = check_positive(f"lower_{name}", lower), check_positive(f"upper_{name}", upper)
    if low > high:
        raise ValueError(f"lower_{name} must not exceed upper_{name}; got {lower} and {upper}.")
    return low, high


def folds_per_run(n_scores: int, runs: Any) -> int:
    """Return the number of folds in each of `runs` repeats of cross-validation."""
    n_folds, left_over = divmod(n_scores, check_count("runs", runs))
    if left_over or n_folds < 2:
        raise ValueError(
            f"runs={runs} must divide the {n_scores} scores into repeats of at least two "
            "folds. It counts the repeats of cross-validation, not the folds."
        )
    return n_folds


def check_datasets(x: Any, y: Any, *, ndim: int) -> tuple[Array, Array]:
    """Read two models' scores, whose first axis runs over the data sets."""
    arrays = []
    for name, values in [("x", x), ("y", y)]:
        array = as_array(name, values)
        if array.ndim != ndim:
            layout = "one score" if ndim == 1 else "a row of fold scores"
            raise ValueError(
                f"{name} must hold {layout} for each data set; got shape {array.shape}."
            )
        if abs(array := check_finite(name, array)).max() > np.float64(LARGEST_SCORE):
            raise ValueError(
                f"{name} reaches {LARGEST_SCORE:.0e}, where arithmetic overflows. Rescale it."
            )
        arrays.append(array)
    if arrays[0].shape != arrays[1].shape:
        raise ValueError(
            f"x and y must have one shape; got {arrays[0].shape} and {arrays[1].shape}."
        )
    check_same_order(x=x, y=y)
    reading = Reading()
    kept = reading.rows_to_keep(index_of([x, y], len(arrays[0])), np.column_stack(arrays))
    warn_of_names(reading)
    return arrays[0][kept], arrays[1][kept]


def check_folds(x: Any, y: Any) -> tuple[Array, Array]:
    """Read two models' scores on the same splits."""
    reading = Reading()
    (scores_x, scores_y), _ = read_fold_scores({"x": x, "y": y}, reading)
    warn_of_names(reading)
    return scores_x, scores_y


def warn_of_names(reading: Reading) -> None:
    """Warn of rows that were left out or are in doubt, since baycomp has no answer to withhold."""
    for code, values in reading.of_names().items():
        announce([Diagnostic(code, *suspect_name(None, **values))], accept=())


def legacy_generator(random_state: Seed) -> np.random.RandomState:
    """Return a ``RandomState``, the kind of generator whose seeded draws equal baycomp's."""
    return np.random.RandomState(draw_seed(random_state))


def name_pair(*choices: Sequence[str] | None) -> tuple[str, str]:
    """Return the first pair of names that is not None, or else "x" and "y"."""
    name_x, name_y = next((names for names in choices if names is not None), ("x", "y"))
    return str(name_x), str(name_y)
