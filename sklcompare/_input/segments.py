"""Which rows form each segment, from one column of values or from several.

Cross-validation and held-out sets read their `segments` argument with `read_segments`, and then
score each segment on the rows that `Segments.members` gives. A segment is named by its value or, if
the columns came in a frame or a dict, by the pair (column, value). Where there is an
``X``, `select_segments` first replaces names by its columns.
"""

from dataclasses import dataclass
from typing import Annotated, Any, TypeAlias

import numpy as np

from .._storage.codecs import USERS_VALUE
from .._text import listed, quoted
from .._typing import Array
from .frames import count_rows, refuse_lazy
from .labels import Encoded, code_type, encode
from .tables import column_names
from .validation import as_vector, check_length, flag_missing, to_numpy

SegmentValue: TypeAlias = bool | int | float | str | None
Segment: TypeAlias = Annotated[SegmentValue | tuple[Any, Any], USERS_VALUE]  # or (column, value)

# These catch ids, measurements and column names that were passed as segments. All are judgements.
MAX_SEGMENTS = 1000
FEW_SEGMENTS = 50  # a column with more segments must have two rows in each, on average
FEW_ROWS = 10  # and if it holds numbers, at least so many in half of them
FEW_NAMES = 10  # fewer strings than this, and than the rows, are taken for names of columns


@dataclass(frozen=True)
class Segments:
    """One or more columns, each of which puts every row in exactly one segment.

    A column's values are sorted, with None last for the rows that have no value.
    """

    columns: tuple[Encoded, ...]

    @property
    def names(self) -> tuple[Segment, ...]:
        """The name of every segment, column after column."""
        return tuple(name for column in self.columns for name in column.values)

    def values_by_argument(self) -> dict[str, list[SegmentValue]]:
        """Return the values that are not missing, by what messages call their column."""
        found: dict[str, list[SegmentValue]] = {}
        for name in self.names:
            argument = f"segments[{name[0]!r}]" if isinstance(name, tuple) else "segments"
            if (value := name[1] if isinstance(name, tuple) else name) is not None:
                found.setdefault(argument, []).append(value)
        return found

    def members(self, rows: Array | None = None) -> list[Array]:
        """Return the positions of each segment's rows, in the order of `names`.

        Positions rise, and count among `rows` if those are given. A segment may have none.
        """
        members = []
        for column in self.columns:
            codes = column.codes if rows is None else column.codes[rows]
            sizes = np.bincount(codes, minlength=len(column.values))
            members += np.split(np.argsort(codes, kind="stable"), np.cumsum(sizes)[:-1])
        return members


def select_segments(segments: Any, X: Any, n_rows: int) -> Any:
    """Return the columns of `X` that `segments` names, or else `segments` as it is.

    One name stands for ``X[name]``, and a list of names for a frame of those columns. Anything with
    an entry for each row holds values, not names. `X` is None where there are only predictions.
    """
    refuse_lazy(X=X, segments=segments)
    is_one = isinstance(segments, str | int)
    is_short = 0 < (count_rows(segments) or 0) < n_rows and column_names(segments) is None
    if not (is_one or is_short):
        return segments
    names, headings = to_numpy([segments] if is_one else segments).tolist(), column_names(X) or []
    unknown = [name for name in names if name not in headings]
    # A name is listed once, unlike the values 0 and 1, which may also number the columns.
    if not unknown and len(set(names)) == len(names):
        return X[segments] if is_one else {name: X[name] for name in names}
    if not is_one and not (0 < len(unknown) < FEW_NAMES and isinstance(unknown[0], str)):
        return segments  # values of the wrong length, which `read_segments` refuses
    if not headings:
        raise ValueError(
            f"segments takes a value for each row, such as X[{segments if is_one else names!r}]. "
            "A name serves only in a call that is given X, as a data frame."
        )
    raise ValueError(
        f"segments names {quoted(unknown[0])}, which is no column of X. Its columns are "
        f"{listed(list(map(quoted, headings)), 20)}."
    )


def segment_inputs(segments: Any) -> dict[str, Any]:
    """Return each column by what messages call it, as `check_same_order` takes them."""
    if (headings := column_names(segments)) is None:
        return {"segments": segments}
    return {f"segments[{heading!r}]": segments[heading] for heading in headings}


def read_segments(segments: Any, n_rows: int, kept: Array | None = None) -> Segments:
    """Read a value for each of `n_rows` rows, or a frame or dict of such columns.

    If `kept` picks some of the rows, the result covers only those, and a value that occurs only on
    the others makes no segment.
    """
    headings, columns = column_names(segments), []
    for number, (name, given) in enumerate(segment_inputs(segments).items()):
        values = as_vector(name, given)
        check_length(name, len(values), "the labels", n_rows)
        column = _read_column(name, values if kept is None else values[kept])
        if headings is not None:
            heading = _plain_name(headings[number])
            column = Encoded(tuple((heading, value) for value in column.values), column.codes)
        columns.append(column)
    found = Segments(tuple(columns))
    if not 0 < len(found.names) <= MAX_SEGMENTS:
        raise ValueError(
            f"The columns of segments hold {len(found.names):,} segments, but there must be from "
            f"1 to {MAX_SEGMENTS:,}. Pass the few columns that matter."
        )
    return found


def _read_column(name: str, values: Array) -> Encoded:
    """Encode one column with its values sorted, and its missing values as a last segment."""
    is_known = ~flag_missing(values)
    if not is_known.any():
        raise ValueError(
            f"{name} is missing on every row, so no segment can be checked. A join or an "
            "assignment between frames with different indexes leaves such a column."
        )
    found = encode(name, values[is_known])
    n_segments = len(found.values) + (not is_known.all())
    limit = min(MAX_SEGMENTS, max(FEW_SEGMENTS, len(values) // 2))
    if n_segments > limit or n_segments == len(values) > 1:
        raise ValueError(
            f"{name} holds {n_segments:,} different values in {len(values):,} rows, but there "
            f"may be at most {MAX_SEGMENTS:,} segments, of several rows. Cut a measurement into "
            "ranges, as with pandas.qcut(values, 5); if these are ids that tie rows together, pass "
            "them as groups."
        )
    # Categories such as countries may have a long tail of rare ones, so only numbers are held to
    # this. A rounded measurement repeats each value a few times, and so passes the limit above.
    is_numeric = isinstance(found.values[0], int | float)
    if is_numeric and n_segments > FEW_SEGMENTS and np.median(np.bincount(found.codes)) < FEW_ROWS:
        raise ValueError(
            f"{name} holds {len(found.values):,} different numbers, most of them on fewer than "
            f"{FEW_ROWS} rows, which is too few to test. Cut a measurement into ranges, as with "
            "pandas.qcut(values, 5); if the numbers are codes of categories, pass them as text."
        )

    # `encode` numbers the values by first appearance, so they are numbered again in sorted order.
    order = sorted(range(len(found.values)), key=found.values.__getitem__)
    codes = np.full(len(values), len(order), code_type(len(order)))
    codes[is_known] = np.argsort(order)[found.codes]
    names = [_plain_name(found.values[code]) for code in order]
    return Encoded(tuple(names if is_known.all() else [*names, None]), codes)


def _plain_name(value: Any) -> SegmentValue:
    """Turn dates, ranges and the like into text, which every report and file can hold."""
    if isinstance(value, np.datetime64):
        return str(np.datetime_as_string(value, unit="auto"))
    is_plain = isinstance(value, int | str) or (isinstance(value, float) and np.isfinite(value))
    return value if is_plain else str(value)
