"""A long table of per-example scores: its runs, its samples, and the order of its examples.

`rank_per_example` calls `read_long_examples` when the user names the table's columns. It has
`_input.long_tables` widen the table, and returns each run's scores with the examples' groups,
weights, segments, dates and ids. Repeated rows of one system and example are samples, which are
averaged; it refuses or flags those that look like training runs instead.
"""

import numbers
import re
from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np
from scipy.special import fdtrc

from .._decision.catalogue import Findings
from .._input.dependence import date_ranks
from .._input.labels import encode
from .._input.long_tables import LongTable, as_list, read_long_table
from .._input.tables import as_words, is_split_heading
from .._typing import Array
from .evidence import Origin
from .layout import RowOptions

FILL_ADVICE = (
    "If a missing answer is a failure, give rank_per_example its score: missing=0 for a grade, or "
    "a large value for a loss."
)
RUN_WORD = re.compile(r"\b(seeds?|runs?|random state)\b")
SAMPLE_HEADINGS = ("sample", "attempt", "epoch", "trial")
MIN_IDS = 20  # fewer values of a column that names examples are topics, which are not drawn
UNLIKE_PVALUE = 0.01


class LongExamples(NamedTuple):
    origin: Origin
    runs: dict[str, Array]
    per_row: RowOptions  # with the values of the columns that it named
    findings: Findings
    dates: Array | None  # the ranks of any among the columns that name the examples
    ids: dict[str, Array]  # the codes of the other such columns


def read_long_examples(
    table: Any, headings: Mapping[str, Any], per_row: RowOptions, fill: float | None
) -> LongExamples:
    """`headings` holds the user's `model`, `example`, `score` and `run`."""
    long = read_long_table(table, "example", fill=fill, **headings)
    if fill is None:
        long.refuse_missing(FILL_ADVICE)
    key_headings = as_list(headings["example"])
    _refuse_other_units(key_headings)
    findings = _of_samples(long, has_runs=headings["run"] is not None)

    keys = list(zip(*long.units, strict=True)) if len(key_headings) > 1 else [long.units]
    groups = () if per_row.groups is None else long.per_unit("groups", per_row.groups)
    key_dates = list(map(date_ranks, keys))
    dates = next((ranks for ranks in [*key_dates, date_ranks(groups)] if ranks is not None), None)
    order = _order(long, dates, per_row.time_ordered)

    def column(argument: str, heading: Any) -> Any:
        if argument == "segments" and isinstance(heading, list):
            return {each: column("segments", each) for each in heading}
        values = None if heading is None else long.per_unit(argument, heading)
        return values and [values[unit] for unit in order.tolist()]

    ids = {}
    for heading, key, ranks in zip(key_headings, keys, key_dates, strict=True):
        if len(keys) > 1 and ranks is None and heading not in as_list(per_row.segments):
            found = encode(str(heading), np.fromiter(key, object))
            if len(found.values) >= MIN_IDS:
                ids[str(heading)] = found.codes[order]
    origin = Origin(
        names=long.names,
        shown_names=long.names,
        n_runs=tuple(np.bincount(long.run_models).tolist()),
    )
    named = {x: column(x, getattr(per_row, x)) for x in ("groups", "sample_weight", "segments")}
    return LongExamples(
        origin=origin.with_missing(long.is_missing.sum(axis=1)),
        runs={f"run {place} of scores": scores[order] for place, scores in enumerate(long.scores)},
        per_row=per_row._replace(**named),
        findings=findings,
        dates=None if dates is None else dates[order],
        ids=ids,
    )


def _order(long: LongTable, dates: Array | None, time_ordered: bool | None) -> Array:
    """Order the examples by time. Ids that are no dates or numbers leave it to the table's rows."""
    by_key, is_number = np.arange(len(long.units)), isinstance(long.units[0], numbers.Real)
    if dates is not None:
        return np.argsort(dates, kind="stable") if time_ordered else by_key
    if not time_ordered and (is_number or time_ordered is not None):
        return by_key
    listed = long.listed_order()
    if listed is None and time_ordered and not is_number:
        raise ValueError(
            "time_ordered=True needs the examples' order, but they are not named by dates, and "
            "the models list them in different orders. Sort the table by time, then by example."
        )
    return by_key if listed is None else listed


def _refuse_other_units(key_headings: list[Any]) -> None:
    """Refuse folds or samples that would count as examples."""
    for heading in key_headings:
        is_unit = is_split_heading(heading)
        if len(key_headings) > 1:  # beside an id, "split" names a part of a data set
            is_unit = (is_unit and heading != "split") or heading in SAMPLE_HEADINGS
        if is_unit:
            raise ValueError(
                f"The values of {heading!r} seem not to be independent examples. Folds go to "
                "compare_scores, and seeds to run=; samples are averaged if example leaves them "
                "out. If they are examples after all, rename the column."
            )


def _of_samples(long: LongTable, *, has_runs: bool) -> Findings:
    """Look at what the rows of one model and example are averaged over."""
    findings: Findings = {}
    for heading, _, codes in long.repeat_labels:
        if RUN_WORD.search(as_words(heading)) and not has_runs:
            raise ValueError(
                f"The rows of one model and example would be averaged over {heading!r}. If those "
                f"are training runs, that hides their noise: pass run={heading!r}. If they are "
                "samples from one model, drop the column."
            )
        if not findings and _interaction_pvalue(long, codes) < UNLIKE_PVALUE:
            findings["unlike_samples"] = {"column": str(heading)}
    return findings


def _interaction_pvalue(long: LongTable, codes: Array) -> float:
    """Test whether the models' gaps depend on a column, by the F-test of a two-way ANOVA.

    Samples of one model are alike. Training runs are not: each is better or worse throughout.
    """
    residuals = long.row_scores - long.scores.ravel()[long.row_cells]
    n_codes, row_runs = codes.max() + 1, long.row_cells // len(long.units)
    pairs, row_pairs = np.unique(row_runs * n_codes + codes, return_inverse=True)
    # Models may have different values, so each numbers its own.
    levels = np.arange(len(pairs)) - np.searchsorted(pairs // n_codes, pairs // n_codes)
    sizes, sums = np.bincount(row_pairs), np.bincount(row_pairs, residuals)
    level_means = np.bincount(levels, sums) / np.bincount(levels, sizes)
    between = sizes @ np.square(sums / sizes - level_means[levels])
    within = np.square(residuals - (sums / sizes)[row_pairs]).sum()
    df_between = len(pairs) - len(long.run_models) - levels.max()
    df_within = len(residuals) - np.count_nonzero(long.counts) - len(pairs) + len(long.run_models)
    if min(df_between, df_within) < 1 or between <= 1e-12 * np.square(long.row_scores).mean():
        return 1.0
    ratio = between / df_between * df_within / max(within, 1e-12 * between)
    return float(fdtrc(df_between, df_within, ratio))
