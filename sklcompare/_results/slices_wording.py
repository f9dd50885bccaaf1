"""The segments and the labels of a comparison, in words and tables.

A slice is a segment of the rows, or one label's F1; `_decision/slices.py` tests them. This module
chooses those that are shown, so that a report's table and its `SliceDisplay` agree.
"""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, NamedTuple

from .._decision import ttest_wording as ttest
from .._decision.ttest import TTestResult
from .._decision.ttest_wording import ShownTest, show_test
from .._report.blocks import Table
from .._text import counted, level, listed, p_title, printable, pvalue, short_names

if TYPE_CHECKING:
    from .._decision.slices import Key, Slice
    from .._input.segments import Segment
    from .pair import Pair


# The limits are judgements of what is easy to read.
MAX_ROWS = 20  # the slices in a table or a plot
MIN_TRAILING = 5  # of those, the places that are kept for slices in which A is behind
MAX_NAMES_WIDTH = 24  # of both models' names, which head two columns


class ShownSlice(NamedTuple):
    """One row of a table or a plot of slices: its short name, the slice, and its test as shown."""

    name: str
    part: Slice
    shown: ShownTest


def deciding_metrics(result: Pair) -> list[str]:
    """Return the metrics that closed A's gate, those of segments first, or else the main one."""
    gate = result.decision.gates[0]
    failed = [*(metric for metric, _ in gate.segments), *gate.worse, *gate.unproven]
    return list(dict.fromkeys(failed)) if failed and not result.withheld else [result.metric]


def shown_segments(result: Pair, metric: str) -> list[ShownSlice]:
    """Return the segments that a report shows, on one metric."""
    parts = result.segments_by_metric.get(metric, {})
    return _select_slices(parts, lambda test: result.shown(metric, test))


def shown_labels(result: Pair) -> list[ShownSlice]:
    """Return the labels that a report shows, each with the test of its F1."""
    names = result.evidence.shown_names
    return _select_slices(
        result.label_slices, lambda test: show_test(test, metric="F1", scorer="f1", names=names)
    )


def _select_slices(
    slices: Mapping[Key, Slice], show: Callable[[TTestResult], ShownTest]
) -> list[ShownSlice]:
    """Return the slices that have a test, in their own order.

    Of more than `MAX_ROWS`, those in which A is shown worse come first. Then come the clearest
    few in which A is behind, so that a winner's weak spots show, and then the smallest p-values.
    """
    rows = [(name, part, part.ttest) for name, part in slices.items() if part.ttest is not None]
    if len(rows) > MAX_ROWS:
        rows.sort(key=lambda row: row[2].pvalue)
        behind = [name for name, _, test in rows if test.gain < 0][:MIN_TRAILING]
        rows.sort(key=lambda row: (row[1].verdict != "b_better", row[0] not in behind))
    rows = rows[:MAX_ROWS]
    names = short_names([slice_name(name) for name, _, _ in rows])
    return [
        ShownSlice(name, part, show(test))
        for name, (_, part, test) in zip(names, rows, strict=True)
    ]


def slice_name(key: object) -> str:
    """Return the text for a label or a segment's key."""
    if isinstance(key, tuple):  # a column and its value
        return f"{key[0]}: {slice_name(key[1])}"
    return "None (missing)" if key is None else str(key)


def segments_sentence(result: Pair, metric: str) -> str:
    """Count the segments in which A is shown worse, shown not worse, and undecided.

    The undecided are counted, because a segment that raises no alarm has not been shown to be safe.
    """
    if result.withheld:
        return ""
    slices, shown = result.segments_by_metric[metric], result.shown(metric)
    parts = slices.values()
    n_worse = sum(part.verdict == "b_better" for part in parts)
    n_safe = sum(part.ttest.a_not_worse for part in parts if part.ttest is not None)
    n_unsure = sum(part.ttest is not None for part in parts) - n_worse - n_safe
    if not any(part.ttest is not None for part in parts):
        return " ".join(not_scored(slices, shown.on if len(result.ttests) > 1 else ""))
    start = f"On {shown.metric}, " if len(result.ttests) > 1 else ""
    counts = [f"shown worse in {n_worse:,} of {counted(len(parts), 'segment')}"]
    counts += [f"shown not worse in {n_safe:,}"] if n_safe else []
    counts += [f"undecided in {n_unsure:,}"] if n_unsure else []
    return f"{start}{shown.names[0]} is {listed(counts)}."


def not_scored(slices: Mapping[Key, Slice], on: str = "") -> list[str]:
    """Return the sentence that names the slices in which the metric is undefined, if any."""
    names = [printable(slice_name(name), 40) for name, part in slices.items() if part.ttest is None]
    return [f"Not scored{on}, for want of rows or labels: {listed(names)}."] if names else []


def segments_table(result: Pair, rows: Sequence[ShownSlice]) -> Table:
    """Return the table of one metric's segments, folded away unless that metric decided."""
    shown = result.shown(rows[0].shown.key)
    slices, notes = result.segments_by_metric[shown.key], []
    if shown.rope_share:
        notes.append(f"The margin is {level(shown.rope_share)} of each segment's own baseline.")
    elif shown.test.rope:
        notes.append(f"The margin is {shown.rope}.")
    is_folded = shown.key not in deciding_metrics(result)
    table = _table(f"Per-segment {shown.metric}", "segment", rows, slices, notes)
    return replace(table, part="segments", is_folded=is_folded)


def column_names(shown: ShownTest) -> tuple[str, str, list[str]]:
    """Return the headings of two models' columns, and the key to them if they are letters."""
    a, b = shown.names
    return ("A", "B", [f"A is {a}, and B is {b}."]) if len(a + b) > MAX_NAMES_WIDTH else (a, b, [])


def labels_table(result: Pair, free_of_thresholds: Sequence[str]) -> list[Table]:
    """Return the table of each label's F1, or nothing if no label has a test.

    `free_of_thresholds` holds the metrics that do not use predicted labels, such as the AUC. If the
    main metric is one of them, the table is beside the point, and is folded away.
    """
    if not (rows := shown_labels(result)):
        return []
    notes = ["No margin applies, and the gate does not read this table."]
    if titles := [result.shown(metric).metric for metric in free_of_thresholds]:
        notes.append(f"Unlike {listed(titles)}, it uses the predicted labels.")
    table = _table("Per-label F1", "label", rows, result.label_slices, notes)
    return [replace(table, is_folded=result.metric in free_of_thresholds)]


def _table(
    title: str,
    noun: str,
    rows: Sequence[ShownSlice],
    slices: Mapping[Key, Slice],
    notes: Sequence[str],
) -> Table:
    """Lay out the chosen `rows`. `slices` holds them all, for the counts in the note."""
    first = rows[0].shown
    a, b, legend = column_names(first)
    n_tested = sum(part.ttest is not None for part in slices.values())
    margin = max(row.shown.test.rope for row in rows)
    legend.append(f"Intervals are of {a} minus {b}.")
    if margin:
        legend.append("P-values test for a difference larger than the margin.")
    if n_tested > 1:
        legend.append(
            f"P-values and answers are corrected for {n_tested:,} tests; intervals are not."
        )
    if left_out := n_tested - len(rows):
        legend.append(f"Left out: {counted(left_out, f'other {noun}')}.")
    return Table(
        title=title,
        header=[
            *(noun, "rows", a, b),
            f"{level(first.test.confidence_level)} interval",
            *(p_title(adjusted=True, margin=margin), "answer"),
        ],
        rows=[
            [
                *(name, f"{part.n_rows:,}"),
                *map(shown.number, (shown.test.mean_a, shown.test.mean_b)),
                ttest.interval(shown),
                pvalue(part.adjusted_pvalue),
                ttest.answer(shown.test, part.verdict),
            ]
            for name, part, shown in rows
        ],
        note=" ".join([*legend, *ttest.direction([first]), *notes, *not_scored(slices)]),
    )


def in_segments(segments: Sequence[Segment]) -> str:
    """Return the phrase that names some segments, such as "in the segment 'north'"."""
    names = [
        "of missing values" if x is None else repr(printable(slice_name(x), 60)) for x in segments
    ]
    return f"in the {'segment' if len(names) == 1 else 'segments'} {listed(names)}"
