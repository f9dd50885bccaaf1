"""A long table of per-example scores: its runs, its samples, and the order of its examples.

`rank_per_example` calls `read_long_examples` when the user names the table's columns. It has
`_input.long_tables` widen the table, and returns each run's scores with the examples' groups,
weights, segments, dates and ids. Repeated rows of one system and example are samples, which are
averaged; it flags those that are uneven, or look like training runs instead.
"""

import numbers
from collections.abc import Mapping
from contextlib import suppress
from typing import Any, NamedTuple

import numpy as np
from scipy.special import fdtrc

from .._decision.catalogue import Findings
from .._input import words
from .._input.dependence import date_ranks, refuse_text_keys
from .._input.labels import encode
from .._input.long_tables import LongTable, as_list, read_long_table, refuse_unshared
from .._input.reading import Reading
from .._input.validation import as_floats, as_vector
from .._typing import Array
from .evidence import Origin
from .layout import RowOptions

FILL_ADVICE = (
    "If a missing answer is a failure, give rank_per_example its score: missing=0 for a grade, or "
    "a large value for a loss."
)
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
    table: Any,
    headings: Mapping[str, Any],
    per_row: RowOptions,
    fill: float | None,
    reading: Reading,
) -> LongExamples:
    """`headings` holds the user's `model`, `example`, `score` and `run`."""
    long = read_long_table(table, "example", reading, fill=fill, **headings)
    refuse_unshared([long.names[model] for model in long.run_models], long.is_missing)
    if fill is None:
        long.refuse_missing(FILL_ADVICE)
    key_headings = as_list(headings["example"])
    _check_names(long, headings, reading)
    findings = _of_samples(long, key_headings)

    keys = list(zip(*long.units, strict=True)) if len(key_headings) > 1 else [long.units]
    groups = () if per_row.groups is None else long.per_unit("groups", per_row.groups)
    if per_row.time_ordered:
        refuse_text_keys(dict(zip(key_headings, keys, strict=True)), groups)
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
        is_text = isinstance(long.units[0], str)  # which need not sort as its dates do
        return np.argsort(dates, kind="stable") if time_ordered or is_text else by_key
    if not time_ordered and (is_number or time_ordered is not None):
        return by_key
    listed = long.listed_order()
    if listed is None and time_ordered and not is_number:
        raise ValueError(
            "time_ordered=True needs the examples' order, but they are not named by dates, and "
            "the models list them in different orders. Sort the table by time, then by example."
        )
    return by_key if listed is None else listed


def _check_names(long: LongTable, headings: Mapping[str, Any], reading: Reading) -> None:
    """Look for folds or samples that count as examples, runs that are averaged, and predictions."""
    keys = as_list(headings["example"])
    if len(keys) > 1:  # beside an id, "split" names a part of a data set, and "sample" no example
        keys = [heading for heading in keys if heading != "split"]
        reading.suspect("dependent", (heading for heading in keys if heading in words.SAMPLES))
    reading.check_independent(keys, long.units)
    if headings["run"] is None:
        averaged = (heading for heading, _, _ in long.repeat_labels)
        reading.suspect("runs", (x for x in averaged if words.mentions(x, words.RUNS)))
    if not any(words.is_among(name, words.GAINS) for name in reading.score_names):
        truths = filter(words.is_truth, long.columns)
        reading.suspect("truth", (heading for heading in truths if _is_predicted(long, heading)))


def _is_predicted(long: LongTable, heading: Any) -> bool:
    """Tell whether the scores lie nearer to a column than its own mean does, as predictions do."""
    with suppress(TypeError, ValueError):  # it holds no numbers, and nothing names it
        truth = as_floats("", as_vector("", long.columns[heading]))[long.rows]
        truth, scores = np.ma.masked_invalid([truth, long.row_scores])
        # Scores of 0 and 1 may agree with such labels by chance.
        has_levels = not np.isin(truth.compressed(), (0, 1)).all()
        return has_levels and bool(abs(truth - scores).mean() < abs(truth - truth.mean()).mean())
    return False


def _of_samples(long: LongTable, key_headings: list[Any]) -> Findings:
    """Look at the rows of one model and example: how many there are, and what tells them apart."""
    values = long.count_samples()
    for heading, _, codes in long.repeat_labels:
        if not words.mentions(heading, words.SPLITS | words.SAMPLES) or heading == "split":
            values.setdefault("example", [str(key) for key in (heading, *key_headings)])
        if "column" not in values and _interaction_pvalue(long, codes) < UNLIKE_PVALUE:
            values["column"] = str(heading)
    return {"unlike_samples": values} if values else {}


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
