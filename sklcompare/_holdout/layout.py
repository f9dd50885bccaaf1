"""How the held-out rows are grouped, weighted, segmented and ordered.

Every held-out function passes its `RowOptions` to `read_layout`. The `Layout` then drops the rows
of weight 0 from any other array, and `scoring` turns it into the units and order of `_metrics`.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from .._input.dependence import refuse_unsorted_text
from .._input.frames import check_same_order
from .._input.labels import Encoded, encode, encode_groups
from .._input.segments import Segments, read_segments, segment_inputs, select_segments
from .._input.validation import check_flag, check_length, check_weights
from .._typing import Array


class RowOptions(NamedTuple):
    """The arguments that describe the rows, as the user gave them."""

    groups: Any
    sample_weight: Any
    segments: Any
    time_ordered: Any


@dataclass(frozen=True, kw_only=True)
class Layout:
    """The checked row options. Arrays describe the rows that are kept: those of positive weight."""

    n_rows: int
    kept: Array | None  # their positions among the rows given, unless all are kept
    groups: Array | None  # numbered in order of appearance
    group_ids: tuple[Any, ...]  # what those numbers stand for
    weights: Array | None
    segments: Segments | None
    time_ordered: bool | None
    inputs: Mapping[str, Any]  # every argument that has rows, as given

    def keep(self, values: Any) -> Any:
        """Return the kept rows of an array that has all the rows given."""
        return values if self.kept is None else values[self.kept]

    def keep_encoded(self, encoded: Encoded) -> Encoded:
        return _keep_encoded(encoded, self.kept)


def read_layout(n_rows: int, inputs: Mapping[str, Any], options: RowOptions) -> Layout:
    """Check the row options against the data, and find the rows to keep.

    `inputs` holds the other arguments that have rows, by name. The first has `n_rows` rows, and
    messages about lengths refer to it. `segments` may name columns of the one called "X".
    """
    groups, sample_weight, segments, time_ordered = options
    reference = next(iter(inputs))
    segments = select_segments(segments, inputs.get("X"), n_rows)
    per_row = {"groups": groups, "sample_weight": sample_weight, **segment_inputs(segments)}
    for name, values in per_row.items():
        if isinstance(values, str):
            raise TypeError(
                f"{name} takes a value for each row, such as X[{values!r}], not a name."
            )
        if hasattr(values, "__len__"):
            check_length(name, len(values), reference, n_rows)
    inputs = {**inputs, **per_row}
    check_same_order(**inputs)

    weights = None if sample_weight is None else check_weights(sample_weight, n_rows)
    kept = None if weights is None or weights.all() else np.flatnonzero(weights)
    grouped = None if groups is None else _keep_encoded(encode_groups(groups, n_rows), kept)
    if time_ordered is not None and (time_ordered := check_flag("time_ordered", time_ordered)):
        refuse_unsorted_text(*inputs.values(), groups=grouped.values if grouped else ())
    return Layout(
        n_rows=n_rows if kept is None else len(kept),
        kept=kept,
        groups=grouped.codes if grouped else None,
        group_ids=grouped.values if grouped else (),
        weights=weights if weights is None or kept is None else weights[kept],
        segments=None if segments is None else read_segments(segments, n_rows, kept),
        time_ordered=time_ordered,
        inputs=inputs,
    )


def _keep_encoded(encoded: Encoded, kept: Array | None) -> Encoded:
    """Return the kept rows' codes, numbered afresh so that values of dropped rows vanish."""
    if kept is None:
        return encoded
    left = encode("codes", encoded.codes[kept])
    return Encoded(tuple(encoded.values[code] for code in left.values), left.codes)
