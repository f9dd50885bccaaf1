"""Class labels and group ids, however they are held, as small integer codes.

Targets, predictions, groups and segments all pass through `encode`, so that the statistics count
codes and a file stores each value once. The checks at the end catch labels that can never match,
such as 1 and "1", or "Spam" and "spam".
"""

import math
import numbers
import unicodedata
from collections.abc import Iterable, Sequence, Set
from dataclasses import dataclass
from functools import cached_property
from typing import Annotated, Any

import numpy as np
from scipy import sparse

from .._storage.codecs import Numbers
from .._text import listed
from .._typing import Array, Label
from ..exceptions import warn
from .tables import column_names
from .validation import as_vector, check_length, is_missing, refuse_flagged

Time = np.datetime64 | np.timedelta64

# So many distinct whole numbers are taken for labels, however few the rows. A judgement.
FEW_LABELS = 20
# Labels with more characters are kept as objects, since numpy pads every text in an array to the
# longest. A judgement.
MAX_PADDED_TEXT = 100
# The entries in which to look for the distinct values before reading all: the first so many, or so
# many at even steps. Both are judgements, and affect only the speed.
N_FIRST_ENTRIES, N_SAMPLED_ENTRIES = 1024, 256


@dataclass(frozen=True)
class Encoded:
    """An array held as its distinct values and each entry's position among them.

    Values come in order of first appearance, so that the codes, and every random draw
    that depends on them, stay the same however the values are spelled.
    """

    values: tuple[Any, ...]
    codes: Annotated[Array, Numbers("u", ...)]
    columns: tuple[Label, ...] = ()  # the names of a target's columns, if it came in a frame

    def _is_consistent(self) -> bool:
        if self.columns and self.codes.shape[1:] != (len(set(self.columns)),):
            return False
        return bool(self.codes.max() < len(self.values) == len(set(self.values)))

    @property
    def shape(self) -> tuple[int, ...]:
        return self.codes.shape

    @cached_property
    def counts(self) -> Array:
        """How often each value occurs, up to the last one that does."""
        return np.bincount(self.codes.ravel())

    def decode(self) -> Array:
        """Return the array of values that the codes stand for."""
        decoded: Array = label_array(self.values)[self.codes]
        return decoded

    def codes_in(self, values: Sequence[Any]) -> Array:
        """Return the codes that the entries have in a longer list of values."""
        if tuple(values[: len(self.values)]) == self.values:
            return self.codes
        position = {value: code for code, value in enumerate(values)}
        table = np.array([position[value] for value in self.values], code_type(len(values)))
        return table.take(self.codes)


def label_array(values: Sequence[Any]) -> Array:
    """Return distinct values as an array that changes none of them."""
    if all(isinstance(value, int) and 0 <= value < 2**64 for value in values):
        # numpy would make floats of small and very large integers together.
        return np.array(values, np.uint64 if max(values) >= 2**63 else None)
    is_long = any(isinstance(value, str) and len(value) > MAX_PADDED_TEXT for value in values)
    if not is_long and all(isinstance(value, int | float | str | Time) for value in values):
        return np.array(values)
    return np.fromiter(values, dtype=object)


def code_type(n_values: int) -> np.dtype[Any]:
    """Return the smallest unsigned type that holds every code, and `n_values` itself."""
    return np.min_scalar_type(n_values)


def encode(name: str, array: Array) -> Encoded:
    """Encode an array of any shape, refusing missing values and strings among other values.

    The codes have the array's shape, and the type that `code_type` gives. `name` is what messages
    call the array.
    """
    flat = array.ravel()
    if array.dtype.kind in "fmM":
        refuse_flagged(name, np.isnan(array), "missing (NaN)")
    values, codes = _factorize(flat) if array.dtype.kind in "biufUmM" else _hash(name, flat)
    codes = codes.reshape(array.shape)
    if array.dtype.kind not in "biuU":
        refuse_flagged(name, np.array([is_missing(value) for value in values])[codes])
        values = [_plain(value) for value in values]
        if len({isinstance(value, str) for value in values}) > 1:
            text = next(value for value in values if isinstance(value, str))
            other = next(value for value in values if not isinstance(value, str))
            raise ValueError(
                f"{name} mixes strings with other values, such as {text!r} and {other!r}. "
                "Convert them to one type."
            )
    return Encoded(tuple(values), codes)


def _plain(value: Any) -> Any:
    """Return a value as Python's own type, with 1.0 as 1; numpy's times stay as they are."""
    if isinstance(value, np.generic) and not isinstance(value, Time):
        value = value.item()
    return int(value) if isinstance(value, float) and value.is_integer() else value


def _hash(name: str, flat: Array) -> tuple[list[Any], Array]:
    """Return the distinct values and the codes of Python objects, which may not be sortable."""
    items = flat.tolist()
    try:
        position = {value: code for code, value in enumerate(dict.fromkeys(items))}
    except TypeError as error:
        raise TypeError(f"{name} must hold one value in each entry: {error}.") from error
    codes = np.fromiter(map(position.__getitem__, items), code_type(len(position)), len(items))
    return list(position), codes


def _factorize(flat: Array) -> tuple[list[Any], Array]:
    """Return the distinct values, by first appearance, and the codes of an array of plain dtype."""
    slots, n_slots = _slots(flat)
    # The first rows usually show every label, which saves a pass over the rest.
    for n_seen in (min(N_FIRST_ENTRIES, flat.size), flat.size):
        first_row = np.full(n_slots, flat.size)
        np.minimum.at(first_row, slots[:n_seen], np.arange(n_seen))
        if first_row.max() < flat.size:
            break
    first_rows = np.sort(first_row[first_row < flat.size])
    # The table maps each slot to its code, which is its place in the order of first appearance.
    table = np.zeros(n_slots, code_type(len(first_rows)))
    table[slots[first_rows]] = np.arange(len(first_rows))
    distinct = flat[first_rows]
    # tolist() would turn nanosecond dates into integers.
    return list(distinct) if flat.dtype.kind in "mM" else distinct.tolist(), table.take(slots)


def _slots(flat: Array) -> tuple[Array, int]:
    """Give equal entries the same small integer, without sorting the entries.

    Return those integers, and a bound on them. Some below the bound may be unused.
    """
    if flat.dtype.kind in "biu":
        low, high = int(flat.min()), int(flat.max())
        # Integers in a narrow range serve as their own slots.
        if high - low <= flat.size and high < 2**63:
            slots = flat.astype(np.intp, copy=False)
            return slots - low if low else slots, high - low + 1
    # A sample finds the common values cheaply, and a second pass adds any that it missed.
    known = np.unique(flat[:: flat.size // N_SAMPLED_ENTRIES + 1])
    slots = np.searchsorted(known, flat)
    missed = known.take(slots, mode="clip") != flat
    if missed.any():
        known = np.union1d(known, flat[missed])
        slots = np.searchsorted(known, flat)
    return slots, len(known)


def encode_labels(name: str, array: Array, if_fractions: str = "threshold them first") -> Encoded:
    """Encode class labels, which must be ints, strings or bools; dates become text."""
    encoded = encode(name, array)
    if array.dtype.kind in "mM":
        return Encoded(tuple(map(str, encoded.values)), encoded.codes)
    for value in encoded.values:
        if isinstance(value, numbers.Real) and not isinstance(value, int):
            raise ValueError(
                f"{name} holds continuous values, such as {value:.6g}, where class labels "
                f"are needed. If they are probabilities or scores, {if_fractions}, or set "
                "scoring to a metric of those, such as 'roc_auc'."
            )
        if not isinstance(value, Label):
            raise TypeError(f"{name} must hold ints, strings or bools; found {value!r}.")
    return encoded


def column_labels(target: Any) -> tuple[Label, ...]:
    """Return the labels that the columns of a multilabel frame stand for: their names.

    There are none for an array, for a single column, or where two columns share a name. Names
    become text unless they are all integers.
    """
    names = [_plain(name) for name in column_names(target) or ()]
    labels = tuple(names if all(isinstance(name, int) for name in names) else map(str, names))
    return labels if len(set(labels)) == len(labels) > 1 else ()


def has_fractions(array: Any) -> bool:
    """Tell whether an unchecked array holds any number that is not whole."""
    entries = array.data if sparse.issparse(array) else array
    if entries.dtype.kind == "O":
        entries = np.array([value for value in entries.flat if isinstance(value, float)])
    return entries.dtype.kind == "f" and bool((np.floor(entries) < entries).any())


def seem_labels(target: Any) -> bool:
    """Guess whether a target holds class labels rather than counts or measurements.

    Counts take many values, and labels few. Several columns are labels if they hold text, or only 0
    and 1.
    """
    if has_fractions(target):
        return False
    if target.ndim > 1:
        return bool(isinstance(target[0, 0], str) or (target.min() >= 0 and target.max() <= 1))
    values = encode("y", target).values
    return isinstance(values[0], str) or len(values) <= max(FEW_LABELS, math.sqrt(len(target)))


def encode_groups(groups: Any, n_rows: int) -> Encoded:
    """Read the argument `groups`, which must hold an id for each of `n_rows` rows."""
    if hasattr(getattr(groups, "dtype", None), "tz") and not getattr(groups, "hasnans", True):
        # As an array, pandas' dates with a time zone would be one slow object for each row.
        codes, dates = groups.factorize()
        encoded = Encoded(tuple(dates), codes.astype(code_type(len(dates))))
    else:
        encoded = encode("groups", as_vector("groups", groups))
    check_length("groups", len(encoded.codes), "the labels", n_rows)
    return encoded


def join_labels(
    truth: Sequence[Label],
    predicted: Iterable[Label],
    intended: Sequence[Label] = (),
    advice: str = "Clean them.",
) -> tuple[Label, ...]:
    """Return the true labels, followed by those that only the predictions hold, sorted.

    A predicted label that nearly matches a true one is refused with `advice`, unless the user
    listed both in `intended`.
    """
    known = set(truth)
    extra = [label for label in dict.fromkeys(predicted) if label not in known]
    spellings = {_normalised(label): label for label in truth} if extra else {}
    for label in extra:
        if isinstance(label, str) != isinstance(truth[0], str):
            raise ValueError(
                f"The true labels and the predictions mix strings and numbers, such as "
                f"{truth[0]!r} and {label!r}, so they never match. Convert them to one type."
            )
        twin = spellings.get(_normalised(label))
        if twin is not None and not (label in intended and twin in intended):
            raise ValueError(
                f"The predictions hold {label!r} where the true labels hold {twin!r}. "
                f"{_NEAR_MISS} {advice}"
            )
    return (*truth, *sorted(extra))


def similar_spellings(values: Sequence[Any]) -> tuple[str, str] | None:
    """Find two distinct values that differ only in case, surrounding spaces or Unicode form."""
    if not values or not isinstance(values[0], str):
        return None
    spellings: dict[Any, str] = {}
    for value in values:
        if (twin := spellings.setdefault(_normalised(value), value)) != value:
            return twin, value
    return None


def warn_of_near_misses(name: str, values: Sequence[Any]) -> None:
    """Warn of two values that are spelled nearly alike, for a test that keeps no diagnostics."""
    if twins := similar_spellings(values):
        warn(
            f"{name} holds both {twins[0]!r} and {twins[1]!r}, which are kept apart. {_NEAR_MISS} "
            "[similar_spellings]"
        )


_NEAR_MISS = "They differ only in letter case, surrounding spaces or Unicode form."


def _normalised(label: Any) -> Any:
    """Return a label without its letter case, surrounding spaces or choice of Unicode form."""
    if isinstance(label, str):
        return unicodedata.normalize("NFC", label).strip().casefold()
    return label


def check_label_list(name: str, labels: Any) -> tuple[Label, ...] | None:
    """Return the labels that the user listed, in their order; a set is sorted."""
    if labels is None:
        return None
    if isinstance(labels, Set):
        labels = sorted(labels)
    encoded = encode_labels(name, as_vector(name, labels))
    if len(encoded.values) < len(encoded.codes):
        raise ValueError(f"{name} lists a label twice: {encoded.decode().tolist()}.")
    return encoded.values


def is_one_positive(labels: Iterable[Label]) -> bool:
    """Tell whether 1 is plainly the positive label, as of 0/1, -1/1 and bools, and not of 1/2."""
    found = set(labels)
    return found <= {0, 1} or found <= {-1, 1}


def check_pos_label(pos_label: Any, name: str, labels: Sequence[Label]) -> Label | None:
    """Return `pos_label` as the `labels` of the argument `name` spell it."""
    if pos_label is None:
        return None
    given: Label = encode_labels("pos_label", as_vector("pos_label", [pos_label])).values[0]
    if given in labels:
        return labels[labels.index(given)]
    # A set with one true label may lack the positive one.
    if len(labels) > 1 or isinstance(given, str) != isinstance(labels[0], str):
        raise ValueError(
            f"pos_label={given!r} occurs nowhere in {name}, whose labels are "
            f"{listed(list(map(repr, sorted(labels))))}."
        )
    return given


def check_labels_occur(name: str, wanted: Sequence[Label], present: Iterable[Label]) -> None:
    """Refuse a label that the user asked for if the data lack it, and list some that they hold."""
    known = set(present)
    for label in wanted:
        if label not in known:
            examples = listed(list(map(repr, sorted(known))), 10)
            raise ValueError(
                f"{name} holds {label!r}, which occurs nowhere in the data. "
                f"The labels there are {examples}."
            )
