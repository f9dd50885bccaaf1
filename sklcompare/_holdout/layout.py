"""How the held-out rows are grouped, weighted, segmented and ordered."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import date
from typing import Any, Literal, NamedTuple, TypeAlias

import numpy as np

from .._decision.evidence import Segment
from .._utils.frames import check_same_order, has_sorted_dates
from .._utils.labels import Encoded, encode, encode_groups
from .._utils.validation import (
    Array,
    as_vector,
    check_flag,
    check_length,
    check_weights,
    is_missing,
)

DateOrder: TypeAlias = Literal["sorted", "unsorted"] | None

MAX_SEGMENTS = 1000
FEW_SEGMENTS = 50  # more must hold two rows on average
ISO_DATE = re.compile(r"\d{4}-\d\d(-\d\d([ T]\d\d:.*)?)?")


class RowOptions(NamedTuple):
    """As the user gave them."""

    groups: Any
    sample_weight: Any
    segments: Any
    time_ordered: Any


@dataclass(frozen=True, kw_only=True)
class Layout:
    """Every array describes the rows that are kept: those with a positive weight."""

    n_rows: int
    kept: Array | None  # their positions among the rows given, unless all are kept
    groups: Array | None  # numbered in order of appearance
    group_ids: tuple[Any, ...]
    weights: Array | None
    segments: Encoded | None  # with its values sorted, and None last
    time_ordered: bool
    dates: DateOrder  # of a pandas index, or of the groups

    def keep(self, values: Any) -> Any:
        return values if self.kept is None else values[self.kept]

    def keep_encoded(self, encoded: Encoded) -> Encoded:
        if self.kept is None:
            return encoded
        left = encode("codes", encoded.codes[self.kept])
        return Encoded(tuple(encoded.values[code] for code in left.values), left.codes)


def read_layout(n_rows: int, inputs: Mapping[str, Any], options: RowOptions) -> Layout:
    """`inputs` are the other arguments that have rows, by name, the first of `n_rows` rows."""
    groups, sample_weight, segments, time_ordered = options
    reference = next(iter(inputs))
    per_row = {"groups": groups, "sample_weight": sample_weight, "segments": segments}
    for name, values in per_row.items():
        if isinstance(values, str):
            raise TypeError(
                f"{name} takes a value for each row, such as X[{values!r}], not a name."
            )
        if hasattr(values, "__len__"):
            check_length(name, len(values), reference, n_rows)
    check_same_order(**inputs, **per_row)

    weights = None if sample_weight is None else check_weights(sample_weight, n_rows)
    kept = None if weights is None or weights.all() else np.flatnonzero(weights)
    rows = slice(None) if kept is None else kept
    grouped = None if groups is None else encode_groups(groups, n_rows)
    codes = grouped.codes[rows] if grouped else None
    return Layout(
        n_rows=n_rows if kept is None else len(kept),
        kept=kept,
        groups=codes if codes is None or kept is None else encode("groups", codes).codes,
        group_ids=grouped.values if grouped else (),
        weights=None if weights is None else weights[rows],
        segments=None
        if segments is None
        else _read_segments(as_vector("segments", segments)[rows]),
        time_ordered=check_flag("time_ordered", time_ordered),
        dates=_date_order([*inputs.values(), *per_row.values()], grouped),
    )


def _read_segments(values: Array) -> Encoded:
    is_known = ~_flag_missing(values)
    known = values[is_known]
    found = encode("segments", known) if len(known) else Encoded((), np.zeros(0, int))
    n_segments = len(found.values) + (not is_known.all())
    limit = min(MAX_SEGMENTS, max(FEW_SEGMENTS, len(values) // 2))
    if n_segments > limit or n_segments == len(values) > 1:
        raise ValueError(
            f"segments holds {n_segments:,} different values in {len(values):,} rows, but there "
            f"may be at most {MAX_SEGMENTS:,} segments, of several rows. Cut a measurement into "
            "ranges; if these are ids that tie rows together, pass them as groups."
        )

    order = sorted(range(len(found.values)), key=found.values.__getitem__)
    codes = np.full(len(values), len(order))
    codes[is_known] = np.argsort(order)[found.codes]
    names: list[Segment] = [_segment_name(found.values[code]) for code in order]
    return Encoded(tuple(names if is_known.all() else [*names, None]), codes)


def _flag_missing(values: Array) -> Array:
    if values.dtype.kind in "fmM":
        flags: Array = np.isnan(values)
        return flags
    if values.dtype.kind == "O":
        return np.fromiter(map(is_missing, values), bool, len(values))
    return np.zeros(len(values), bool)


def _segment_name(value: Any) -> Segment:
    """Turn dates, ranges and the like into text, which every report and file can hold."""
    if isinstance(value, np.datetime64):
        return str(np.datetime_as_string(value, unit="auto"))
    is_plain = isinstance(value, int | str) or (isinstance(value, float) and np.isfinite(value))
    return value if is_plain else str(value)


def _is_date(value: Any) -> bool:
    is_written = isinstance(value, str) and ISO_DATE.fullmatch(value) is not None
    return is_written or isinstance(value, date | np.datetime64)


def _date_order(inputs: Sequence[Any], groups: Encoded | None) -> DateOrder:
    if groups and all(map(_is_date, groups.values)):
        in_order = tuple(sorted(groups.values))
        if groups.values not in (in_order, in_order[::-1]):
            return "unsorted"
    if has_sorted_dates(*inputs):
        return "sorted"
    # Of pandas' indexes, only those of dates and of periods have months.
    indexes = [value.index for value in inputs if hasattr(value, "iloc")]
    is_dated = any(hasattr(index, "month") and index.nunique() > 1 for index in indexes)
    return "unsorted" if is_dated and not groups else None
