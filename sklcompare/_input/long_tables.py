"""Long tables, which have a row for each score, read by the names of their columns.

`read_long_table` widens one into a `LongTable`, with a row for each model or run and a column for
each *unit*: a split, an example or a data set. Rows that share a cell are averaged. The readers of
those three settings call it, and each decides what a missing cell means.
"""

import unicodedata
from collections.abc import Hashable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from itertools import compress
from typing import Any

import numpy as np

from .._text import counted, listed, quoted
from .._typing import Array
from . import words
from .frames import index_levels
from .reading import N_LAST, Reading
from .tables import list_columns, read_columns
from .validation import (
    as_floats,
    as_vector,
    check_length,
    check_model_names,
    is_missing,
    refuse_flagged,
)

MAX_SPARSE_CELLS = 10**7  # beyond this, a tenth of the wide table must be filled
# If chance would have two models share this many examples, they share none under 1% of the time.
MIN_SHARED_BY_CHANCE = 5


@dataclass(frozen=True, kw_only=True)
class LongTable:
    """A long table made wide. Its units are the examples, the splits or the data sets."""

    names: tuple[str, ...]  # of the models, sorted
    units: tuple[Any, ...]  # sorted; tuples where several columns name them
    run_models: Array  # (n_runs,): the model of each run. Without `run`, each has one
    scores: Array  # (n_runs, n_units): the mean of each cell's rows; NaN if any is missing
    counts: Array  # (n_runs, n_units): the rows in each cell
    is_missing: Array  # (n_runs, n_units): cells with no row or a missing score, even if filled
    deviations: Array | None  # (n_runs, n_units) over a cell's rows; None if no cell has several
    unit: str  # the argument that names the units
    columns: Mapping[Any, Any]
    rows: Array | slice  # those of `columns` that were read, which are all but summaries
    row_cells: Array  # (n_rows,): positions in the flattened `scores`
    row_scores: Array  # (n_rows,)

    def refuse_missing(self, advice: str) -> None:
        """Refuse models that lack a unit, with their counts and the first units lacking."""
        lacking = []
        for model in np.unique(self.run_models[self.is_missing.any(axis=1)]):
            units = np.flatnonzero(self.is_missing[self.run_models == model].any(axis=0))
            first = ", ".join(quoted(self.units[unit]) for unit in units[:3])
            more = ", ..." if len(units) > 3 else ""
            lacking.append(f"{quoted(self.names[model])} lacks {len(units):,} ({first}{more})")
        if lacking:
            raise ValueError(
                f"Every model needs a score on each of the {counted(len(self.units), self.unit)}, "
                f"but {listed(lacking)}. {advice}"
            )

    def per_unit(self, argument: str, heading: Any) -> list[Any]:
        """Read a column that describes the units, with None where no row of one has a value."""
        values, codes = _sorted_codes(heading, _column(self.columns, argument, heading))
        codes = codes[self.rows]
        unit_codes, row_units = np.full(len(self.units), -1), self.row_cells % len(self.units)
        np.maximum.at(unit_codes, row_units, codes)
        if (conflicts := (codes >= 0) & (codes != unit_codes[row_units])).any():
            unit = row_units[conflicts].min()
            found = [values[code] for code in np.unique(codes[row_units == unit]) if code >= 0]
            raise ValueError(
                f"{argument}={heading!r} must have one value for each {self.unit}, but "
                f"{quoted(self.units[unit])} has {listed(list(map(quoted, found)), 3)}. If those "
                f"are different {self.unit}s, give {self.unit} a list of both columns."
            )
        return [values[code] if code >= 0 else None for code in unit_codes.tolist()]

    def listed_order(self) -> Array | None:
        """Return the units in the order of the table's rows, if that is the same in every run."""
        first_rows, is_present = np.full_like(self.counts, len(self.row_cells)), self.counts > 0
        np.minimum.at(first_rows.ravel(), self.row_cells, np.arange(len(self.row_cells)))
        fullest = is_present.sum(axis=1).argmax()
        order = np.argsort(first_rows[fullest], kind="stable")
        for rows, has_row in zip(first_rows, is_present & is_present[fullest], strict=True):
            if (np.diff(rows[order][has_row[order]]) < 0).any():
                return None
        return order

    @cached_property
    def repeat_labels(self) -> list[tuple[Any, list[Any], Array]]:
        """The heading, values and codes of each column that tells a cell's rows apart."""
        most, found = int(self.counts.max()), []
        for heading, column in self.columns.items() if most > 1 else ():
            with suppress(ValueError):  # it holds lists, say, and nothing names it
                values, codes = _factorize(heading, column)
                used, codes = np.unique(codes[self.rows], return_inverse=True)
                is_few = most <= len(used) <= most * len(self.run_models) + 1
                if is_few and len(np.unique(self.row_cells * len(used) + codes)) == len(codes):
                    found.append((heading, [values[code] for code in used], codes))
        return found

    def count_samples(self) -> dict[str, Any]:
        """Return the values of the finding `unlike_samples`, on the rows that were averaged.

        They name the model with the fewest rows, if models have different numbers for one unit.
        """
        values: dict[str, Any] = {}
        if self.deviations is not None:
            values["counts"] = [int(self.counts[self.counts > 0].min()), int(self.counts.max())]
            shortfalls = np.where(self.counts > 0, self.counts.max(axis=0) - self.counts, 0)
            if shortfalls.any():
                values["lacking"] = self.names[self.run_models[shortfalls.sum(axis=1).argmax()]]
        return values


def refuse_unshared(names: Sequence[str], is_missing: Array) -> None:
    """Refuse two models that have no example in common, though each has many.

    `is_missing` has a row of flags for each of `names`.
    """
    if not is_missing.any():
        return
    has_score = (~is_missing).astype(np.float32)
    shared = has_score @ has_score.T
    by_chance = np.outer(shared.diagonal(), shared.diagonal()) / is_missing.shape[1]
    for first, second in np.argwhere((shared == 0) & (by_chance >= MIN_SHARED_BY_CHANCE))[:1]:
        raise ValueError(
            f"{quoted(names[first])} and {quoted(names[second])} have no example in common. Check "
            "that their ids are written alike, and of one type."
        )


def read_long_table(
    table: Any,
    unit: str,
    reading: Reading,
    *,
    run: Any = None,
    fill: float | None = None,
    **headings: Any,
) -> LongTable:
    """Widen a table so that the order of its rows changes no score.

    `headings` are the user's `model`, `score` and the argument called `unit`. All but `score`
    may be lists of columns. `fill` stands in for each missing score, and for a cell with no row.
    """
    levels = {heading: level for heading, level in index_levels(table) if heading is not None}
    columns = levels | read_columns("scores", table)
    _check_headings(columns, headings if run is None else headings | {"run": run})
    values = _read_scores(headings["score"], _column(columns, "score", headings["score"]))
    models, row_models = _read_keys(columns, "model", headings["model"], len(values))
    units, row_units = _read_keys(columns, unit, headings[unit], len(values))
    names = [", ".join(map(str, key)) if isinstance(key, tuple) else key for key in models]
    run_models, row_runs = np.arange(len(models)), row_models
    if run is not None:
        runs, codes = _read_keys(columns, "run", run, len(values))
        pairs, row_runs = np.unique(row_models * len(runs) + codes, return_inverse=True)
        run_models = pairs // len(runs)

    shape = len(run_models), len(units)
    unpaired = (
        f"The models in {headings['model']!r} share hardly any {unit}s in {headings[unit]!r}, so "
        f"their scores cannot be paired. Name the column that identifies each {unit} for them all."
    )
    if shape[0] * shape[1] > max(MAX_SPARSE_CELLS, 10 * len(values)):
        raise ValueError(unpaired)
    cells, counts, means, deviations = _average(row_runs, row_units, values, shape)
    if np.count_nonzero(counts) == len(units) and len(models) > 1:
        raise ValueError(unpaired)
    if not counts.all():
        _refuse_respellings(headings["model"], [models[model] for model in run_models], counts > 0)
        _refuse_respellings(headings[unit], units, counts.T > 0)

    kept = reading.rows_to_keep(units, means.T, last=row_units[-N_LAST:].tolist())
    rows = slice(None) if kept.all() else kept[row_units]
    is_absent = np.isnan(means[:, kept])
    if not kept.all() or (fill is not None and is_absent.any()):
        units, row_units = list(compress(units, kept)), (kept.cumsum() - 1)[row_units[rows]]
        values = values[rows] if fill is None else np.where(np.isnan(values), fill, values)[rows]
        cells, counts, means, deviations = _average(
            row_runs[rows], row_units, values, is_absent.shape
        )
        means[counts == 0] = np.nan if fill is None else fill
    long = LongTable(
        names=check_model_names(f"The column {headings['model']!r}", names),
        units=tuple(units),
        run_models=run_models,
        scores=means.astype(values.dtype, copy=False),  # its type tells how it was rounded
        counts=counts,
        is_missing=is_absent,
        deviations=deviations,
        unit=unit,
        columns=columns,
        rows=rows,
        row_cells=cells,
        row_scores=values,
    )
    _look_for_metrics(long, headings, reading)
    return long


def _check_headings(columns: Mapping[Any, Any], headings: Mapping[str, Any]) -> None:
    if absent := [argument for argument, heading in headings.items() if heading is None]:
        raise ValueError(f"A long table also needs {listed(absent)}. {list_columns(columns)}")
    named = [x for heading in headings.values() for x in as_list(heading) if isinstance(x, str)]
    if len(set(named)) < len(named):
        raise ValueError(f"{listed(list(headings))} must name different columns; got {named}.")


def as_list(heading: Any) -> list[Any]:
    return heading if isinstance(heading, list) and heading else [heading]


def _column(columns: Mapping[Any, Any], argument: str, heading: Any) -> Any:
    if not isinstance(heading, str | int | tuple):
        raise TypeError(f"{argument} takes the name of a column; got {type(heading).__name__}.")
    if heading not in columns:
        raise ValueError(f"{argument}={heading!r} is not in the table. {list_columns(columns)}")
    return columns[heading]


def _read_scores(heading: Any, column: Any) -> Array:
    name = f"The column {heading!r}"
    values = as_floats(name, as_vector(name, column))
    refuse_flagged(name, np.isinf(values), "infinite")
    return values


def _read_keys(
    columns: Mapping[Any, Any], argument: str, headings: Any, n_rows: int
) -> tuple[list[Any], Array]:
    """Return the sorted distinct keys that these columns make, and each row's among them."""
    parts = []
    for heading in as_list(headings):
        values, codes = _sorted_codes(heading, _column(columns, argument, heading))
        check_length(f"the column {heading!r}", len(codes), "The scores", n_rows)
        if argument == "run" and (codes < 0).any():  # a deterministic baseline has no seed
            values, codes = [None, *values], codes + 1
        refuse_flagged(f"The column {heading!r}", codes < 0)
        parts.append((values, codes))
    if len(parts) == 1:
        return parts[0]
    row_keys = np.zeros(n_rows, dtype=np.intp)
    for values, codes in parts:
        joined = row_keys * len(values) + codes
        _, rows, row_keys = np.unique(joined, return_index=True, return_inverse=True)
    levels = ([values[code] for code in codes[rows].tolist()] for values, codes in parts)
    return list(zip(*levels, strict=True)), row_keys


def _sorted_codes(heading: Any, column: Any) -> tuple[list[Any], Array]:
    """Return a column's sorted distinct values, and each row's among them, or -1 if missing."""
    values, codes = _factorize(heading, column)
    known = [place for place, value in enumerate(values) if not is_missing(value)]
    totals = []
    if len({type(values[place]) for place in known}) > 1:  # "Total" may stand under numbers
        totals = [place for place in known if words.statistics_named(values[place])]
        known = [place for place in known if place not in totals]
    try:
        known.sort(key=values.__getitem__)
    except TypeError as error:
        kinds = {type(values[place]): quoted(values[place]) for place in known}
        raise ValueError(
            f"The column {heading!r} mixes kinds of values, such as "
            f"{listed(list(kinds.values()))}. Convert them to one type."
        ) from error
    known += sorted(totals, key=lambda place: str(values[place]))
    positions = np.full(len(values), -1)
    positions[known] = np.arange(len(known))
    return [values[place] for place in known], positions[codes]


def _factorize(heading: Any, column: Any) -> tuple[list[Any], Array]:
    """Return a column's distinct values, and each row's position among them."""
    message = f"The column {heading!r} must hold one name or number in each row."
    try:
        values, codes = _distinct(column)
    except Exception as error:  # each library has its own
        raise ValueError(message) from error
    if not all(issubclass(kind, Hashable) for kind in set(map(type, values))):
        raise ValueError(message)
    return values, codes


def _distinct(column: Any) -> tuple[list[Any], Array]:
    """Let a column's own library do it, which makes no Python object for each row."""
    if hasattr(column, "factorize"):  # pandas
        codes, distinct = column.factorize(use_na_sentinel=False)
        return distinct.tolist(), codes
    if hasattr(column, "replace_strict"):  # polars
        distinct = column.unique()
        codes = column.replace_strict(distinct, np.arange(len(distinct)))
        return distinct.to_list(), codes.to_numpy()
    if hasattr(column, "dictionary_encode"):  # Arrow, whose own dictionaries may hold unused values
        plain = column.cast(getattr(column.type, "value_type", column.type))
        encoded = plain.dictionary_encode(null_encoding="encode")
        encoded = encoded.combine_chunks() if hasattr(encoded, "chunks") else encoded
        return encoded.dictionary.to_pylist(), encoded.indices.to_numpy()
    cells = as_vector("A column of scores", column).tolist()
    positions = {cell: place for place, cell in enumerate(dict.fromkeys(cells))}
    return list(positions), np.fromiter(map(positions.__getitem__, cells), np.intp, len(cells))


def _average(
    row_runs: Array, row_units: Array, values: Array, shape: tuple[int, ...]
) -> tuple[Array, Array, Array, Array | None]:
    """Return each row's cell, and each cell's count, mean and standard deviation.

    The last is None unless some cell has several rows.
    """
    cells = row_runs * shape[1] + row_units
    counts = np.bincount(cells, minlength=shape[0] * shape[1])
    # Adding from the smallest up rounds alike in any order of the rows.
    order = values.argsort() if counts.max() > 1 else slice(None)
    means = np.bincount(cells[order], values[order], len(counts)) / np.where(counts, counts, np.nan)
    deviations = None
    if counts.max() > 1:
        squares = np.bincount(cells[order], np.square(values - means[cells])[order], len(counts))
        deviations = np.sqrt(squares / np.where(counts > 1, counts - 1, np.nan)).reshape(shape)
    return cells, counts.reshape(shape), means.reshape(shape), deviations


def _look_for_metrics(long: LongTable, headings: Mapping[str, Any], reading: Reading) -> None:
    """Note what the scores are called, and any column that shows one unit to have several."""
    score = headings["score"]
    reading.score_names = [score] if isinstance(score, str) else []
    for heading, column in long.columns.items():
        is_headed = words.is_heading_of(heading, words.METRICS)
        if heading in (score, *as_list(headings["model"])) or not (
            is_headed or heading == "variable"
        ):
            continue
        with suppress(ValueError):  # it holds lists, say
            values, codes = _factorize(heading, column)
            names = sorted(value for value in values if isinstance(value, str))
            # What melt calls "variable" may hold anything, but a single value names the scores.
            reading.score_names += names if is_headed or len(names) == 1 else []
            if is_headed and len(names) > 1:
                pairs = codes[long.rows] * len(long.units) + long.row_cells % len(long.units)
                if len(np.unique(pairs)) > len(long.units):
                    reading.suspect("mixed", [heading])
    for heading, values, _ in long.repeat_labels:
        if any(isinstance(value, str) and words.is_metric(value) for value in values):
            reading.suspect("mixed", [heading])


def _refuse_respellings(heading: Any, keys: list[Any], is_present: Array) -> None:
    """Refuse "Iris" and "iris " if each has rows only where the other has none."""
    first_places: dict[str, int] = {}
    for place, key in enumerate(keys):
        spelling = " ".join(unicodedata.normalize("NFKC", str(key)).casefold().split())
        twin = first_places.setdefault(spelling, place)
        if keys[twin] != key and not (is_present[twin] & is_present[place]).any():
            raise ValueError(
                f"The column {heading!r} holds both {quoted(keys[twin])} and {quoted(key)}, which "
                "differ only in letter case, spaces or Unicode form. Spell them alike."
            )
