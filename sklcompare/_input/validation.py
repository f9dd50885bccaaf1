"""Checks of options, and of numbers and weights in any container.

The public functions and the other readers call these first. A `check_` function raises an error
that names the user's argument, which most take as `name`; if it returns, it gives the value as a
plain Python or numpy type. An `as_` function converts a container to an array.
"""

import math
import numbers
import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence, Set
from typing import Any, get_args

import numpy as np
from scipy import sparse

from .._text import counted
from .._typing import Alternative, Array, Seed
from .frames import refuse_lazy

LARGEST_SCORE = 1e300  # leaves room for sums and intervals within the range of a float

MEND_ROWS = "Correct or drop those rows."  # the usual advice on missing or infinite values


def check_choice(name: str, value: Any, choices: Sequence[str | None]) -> Any:
    """Return the entry of `choices` that equals `value`, so that numpy's strings become plain."""
    if not isinstance(value, str | None) or value not in choices:
        allowed = ", ".join(map(repr, choices))
        raise ValueError(f"{name} must be one of {allowed}; got {value!r}.")
    return choices[choices.index(value)]


def check_alternative(value: Any) -> Alternative:
    alternative: Alternative = check_choice("alternative", value, get_args(Alternative))
    return alternative


def check_flag(name: str, value: Any) -> bool:
    if not isinstance(value, bool | np.bool_):
        raise TypeError(f"{name} must be True or False; got {value!r}.")
    return bool(value)


def check_int(name: str, value: Any, low: int, high: float = math.inf) -> int:
    """Return an integer from `low` to `high`, both included. True and False are refused."""
    if isinstance(value, bool) or not isinstance(value, numbers.Integral):
        raise TypeError(f"{name} must be an integer; got {value!r}.")
    if not low <= int(value) <= high:
        bounds = f"at least {low}" if high == math.inf else f"from {low} to {high:,}"
        raise ValueError(f"{name} must be {bounds}; got {value}.")
    return int(value)


def check_real(name: str, value: Any) -> float:
    """Return a real number as a float. True and False are refused, but NaN and infinity are not."""
    if isinstance(value, bool) or not isinstance(value, numbers.Real):
        raise TypeError(f"{name} must be a number; got {value!r}.")
    return float(value)


def check_rope(value: Any) -> float:
    rope = check_real("rope", value)
    if not 0 <= rope < math.inf:
        raise ValueError(
            f"rope must be finite and not negative; got {value}. It is the largest "
            "difference that does not matter, in the metric's units, such as 0.01."
        )
    return rope


def check_level(name: str, value: Any) -> float:
    """Return a probability that lies strictly between 0 and 1."""
    level = check_real(name, value)
    if not 0 < level < 1:
        raise ValueError(f"{name} must lie between 0 and 1, such as 0.95; got {value}.")
    return level


def check_n_jobs(value: Any) -> int | None:
    if value is None:
        return None
    if not isinstance(value, numbers.Integral) or value == 0:
        raise ValueError(f"n_jobs must be None or an integer other than 0; got {value!r}.")
    return int(value)


def check_names(names: Any) -> tuple[str, str]:
    """Return the names of A and B, as two different strings. A set has no order, and is refused."""
    if isinstance(names, str | Set) or not isinstance(names, Iterable):
        raise TypeError(f"names must be a pair, such as ('new', 'old'); got {names!r}.")
    texts = [str(name) for name in names]
    if len(texts) != 2 or texts[0] == texts[1]:
        raise ValueError(f"names must be two different names; got {texts}.")
    return texts[0], texts[1]


def check_model_names(argument: str, names: Iterable[Any]) -> tuple[str, ...]:
    """Return the names of one or more models, as strings that all differ."""
    texts = tuple(map(str, names))
    if not texts:
        raise ValueError(f"{argument} must hold at least one model.")
    if len(set(texts)) < len(texts):
        twice = Counter(texts).most_common(1)[0][0]
        raise ValueError(f"{argument} holds the name {twice!r} twice; make the names differ.")
    return texts


def draw_seed(random_state: Seed) -> int:
    """Reduce any `random_state` to one integer, without touching numpy's global state.

    An integer is returned as it is. A generator gives 32 bits, and so moves on; None gives fresh
    entropy.
    """
    if random_state is None:
        random_state = np.random.default_rng()
    if isinstance(random_state, np.random.Generator | np.random.RandomState):
        return int.from_bytes(random_state.bytes(4))
    return check_int("random_state", random_state, 0)


def check_length(name: str, length: int, reference: str, expected: int) -> None:
    """Refuse the input `name` unless it is as long as the input that messages call `reference`."""
    if length != expected:
        raise ValueError(
            f"{reference} and {name} must have the same length; got {expected} and {length}."
        )


def is_missing(value: Any) -> bool:
    """Tell whether one value is None, NaN, NaT or pandas' NA."""
    # NaN and NaT differ from themselves, and pandas' NA answers with NA.
    same = value == value
    return value is None or not (same is True or same is np.True_)


def flag_missing(values: Array) -> Array:
    """Flag the missing entries of a one-dimensional array of any dtype."""
    if values.dtype.kind in "fmM":
        flags: Array = np.isnan(values)
        return flags
    if values.dtype.kind == "O":
        return np.fromiter(map(is_missing, values), bool, len(values))
    return np.zeros(len(values), bool)


def refuse_flagged(
    name: str, flagged: Array, what: str = "missing", advice: str = MEND_ROWS
) -> None:
    """Refuse an input if any entry is flagged, with their count and the first position.

    `what` is the adjective for such values in the message, such as "negative".
    """
    if count := int(np.count_nonzero(flagged)):
        first = np.argwhere(flagged)[0].tolist()
        raise ValueError(
            f"{name} has {counted(count, f'{what} value')}, the first at position "
            f"{first[0] if len(first) == 1 else tuple(first)}. {advice}"
        )


def as_array(name: str, values: Any) -> Array:
    """Read any container as an array with at least one entry, none of them masked.

    Lists, numpy arrays, and the columns and tables of pandas, polars and Arrow are all taken. NaN
    and None pass through, for the caller to judge. The result may share the input's memory.
    """
    refuse_lazy(**{name: values})
    if isinstance(values, np.ma.MaskedArray):
        refuse_flagged(name, np.ma.getmaskarray(values), "missing (masked)")
    try:
        array = to_numpy(values)
    except ValueError as error:
        raise ValueError(f"{name} has rows of different lengths.") from error
    if array.ndim == 0 or isinstance(values, Mapping):
        raise TypeError(f"{name} must be a list, array or Series; got {type(values).__name__}.")
    if array.size == 0:
        raise ValueError(f"{name} is empty: there are no rows to compare on.")
    if array.dtype.kind == "c":
        raise ValueError(f"Complex data not supported: {name} must hold real numbers or labels.")
    return array


def to_numpy(values: Any) -> Array:
    """Convert to an array, of Python objects wherever numpy's own types would change an entry."""
    if type(values).__module__.startswith("pyarrow"):
        if hasattr(values, "columns") and any(column.null_count for column in values.columns):
            return np.column_stack([to_numpy(column).astype(object) for column in values.columns])
        if getattr(values, "null_count", 0):  # in a categorical, they would join a real category
            return np.array(values.to_pylist(), dtype=object)
    # numpy makes text of numbers among text, and pads every text to the longest.
    if _holds_text(values):
        return np.asarray(values, dtype=object)
    array = np.asarray(values)
    if array.dtype.kind == "U" and isinstance(values, list | tuple):  # of rows
        return np.array(values, dtype=object)
    # Integers become floats beside a missing value, and long ids then lose their last digits.
    is_converted = not isinstance(getattr(values, "dtype", None), np.dtype)
    if is_converted and array.dtype == np.float64 and (abs(array) >= 2**53).any():
        return np.array(values.to_list() if hasattr(values, "to_list") else values, dtype=object)
    return array


def _holds_text(values: Any) -> bool:
    """Tell whether a list or tuple holds any string, or a polars column is one of strings."""
    if isinstance(values, list | tuple):
        return any(issubclass(kind, str) for kind in set(map(type, values)))
    return str(getattr(values, "dtype", "")).startswith(("String", "Categorical", "Enum"))


def as_plain_array(values: Any) -> Array:
    """Return any container as an array, flat if it has one column, or empty if that fails."""
    try:
        return flatten_column(np.asarray(values.toarray() if sparse.issparse(values) else values))
    except (TypeError, ValueError):
        return np.empty(0)


def flatten_column(array: Array) -> Array:
    """Turn shape (n, 1) into (n,), and leave any other as it is."""
    return array[:, 0] if array.shape[1:] == (1,) else array


def as_vector(name: str, values: Any) -> Array:
    """Read any container as a one-dimensional array. A table of one column counts as one."""
    array = flatten_column(as_array(name, values))
    if array.ndim != 1:
        raise ValueError(f"{name} must be one-dimensional; got shape {array.shape}.")
    return array


def as_floats(name: str, array: Array) -> Array:
    """Convert to floats, with NaN for whatever is missing.

    Floats keep their own dtype, which tells how finely they were rounded.
    """
    if array.dtype.kind == "f":
        return array
    if array.dtype.kind == "M":  # as objects, the finest dates would become integers
        raise ValueError(f"{name} must hold real numbers; found dates.")
    if array.dtype.kind not in "biu":
        array = array.astype(object)
        array[flag_missing(array.ravel()).reshape(array.shape)] = np.nan
        if others := [value for value in array.flat if not _is_real(value)]:
            raise ValueError(f"{name} must hold real numbers; {_explain_non_numbers(others)}")
    return array.astype(np.float64)


def _is_real(value: Any) -> bool:
    return isinstance(value, numbers.Number | np.bool_) and not isinstance(value, complex)


def _explain_non_numbers(values: list[Any]) -> str:
    """Return the end of a message that shows the cell to blame, with advice where there is any."""
    # One cell of text makes text of a whole column of a file, so look for that cell.
    culprit = next((value for value in values if math.isnan(float_or_nan(value))), None)
    if culprit is None:
        return f"found text, such as {values[0]!r}. Convert it to numbers."
    if re.fullmatch(r"\s*-?\d+,\d+([eE][-+]?\d+)?\s*", str(culprit)):
        return f"found {culprit!r}. For decimal commas, give read_csv decimal=','."
    return f"found {culprit!r}."


def float_or_nan(value: Any) -> float:
    """Read a cell of a table, which may be a number written as text."""
    try:
        # float comes first because the check for Real is slow, and a search has many cells.
        return float(value) if isinstance(value, float | str | numbers.Real) else math.nan
    except ValueError:
        return math.nan


def check_finite(name: str, array: Array, if_missing: str = MEND_ROWS) -> Array:
    """Return an array as floats, refusing missing and infinite values.

    `if_missing` is the advice that ends the message about a missing one.
    """
    floats = as_floats(name, array)
    refuse_flagged(name, np.isnan(floats), "missing (NaN)", if_missing)
    refuse_flagged(name, np.isinf(floats), "infinite")
    return floats


def check_numbers(name: str, values: Any) -> Array:
    """Read any container as a vector of finite floats."""
    return check_finite(name, as_vector(name, values))


def check_weights(values: Any, n_rows: int) -> Array:
    """Return `sample_weight` as float64: one for each row, none negative, and not all zero."""
    weights = check_numbers("sample_weight", values).astype(np.float64)
    check_length("sample_weight", len(weights), "the labels", n_rows)
    refuse_flagged("sample_weight", weights < 0, "negative")
    if not weights.any():
        raise ValueError("sample_weight is zero on every row, so there is nothing to compare.")
    return weights
