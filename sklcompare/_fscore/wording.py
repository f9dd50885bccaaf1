"""The F-score permutation test in words and in a table.

`FScoreTestResult` renders `blocks` when it is printed. A cross-validated comparison's report takes
the `table` alone.
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import TYPE_CHECKING

from .._decision.catalogue import strays_lower_the_average, uneven_rates
from .._report.blocks import Block, Headline, Remarks, Table
from .._text import counted, fixed, number, p_title, printable, pvalue, quoted, short_names
from .._typing import Label

if TYPE_CHECKING:
    from .result import FScoreDifference, FScoreTestResult


# The labels that a table or a plot shows, and the characters of each in a table. Judgements.
MAX_LABEL_ROWS = 20
MAX_LABEL_LENGTH = 120


def blocks(test: FScoreTestResult) -> list[Block]:
    """Return the report of a test that stands alone: its hypotheses, its table and any caveats."""
    a, b = map(printable, test.names)
    score = score_name(test.beta)
    alternative = {
        "two-sided": f"{a} and {b} differ in {score}",
        "greater": f"{a} has a higher {score} than {b}",
        "less": f"{a} has a lower {score} than {b}",
    }[test.alternative]
    null = f"Null hypothesis: {a} and {b} have the same {score}."
    notes = []
    if test.stray_labels:
        notes.append(strays_lower_the_average(test.stray_labels, argument="labels"))
    if test.uneven_labels:
        notes.append(_uneven_note(test))
    return [
        Headline(null, f"Alternative: {alternative}."),
        table(test, names=test.names),
        Remarks("Note", notes),
    ]


def _uneven_note(test: FScoreTestResult) -> str:
    """Say that swapping fails at uneven rates, and which p-value is given in its place."""
    label, counts = next(iter(test.uneven_labels.items()))
    if not test.jackknifed:
        return (
            f"The models predict {quoted(label)} for {counts[0]:,.0f} and {counts[1]:,.0f} rows. "
            "At such different rates swapping finds differences too often, and these p-values "
            "come from swapping alone."
        )
    used = "jackknife's" if _is_raised(test.per_label[label]) else "permutation's"
    rates = uneven_rates(test.names, label, counts)
    return f"{rates}. For the label {quoted(label)}, that is the {used}."


def jackknife_method(test: FScoreTestResult) -> str:
    """Return the sentence for a paper on the labels with uneven rates, or "" if there is none."""
    if not test.jackknifed:
        return ""
    average = ", and for the average," if test.average else ","
    return (
        f"For {counted(len(test.uneven_labels), 'label')} that the models predicted at very "
        f"different rates{average} we took the larger of the permutation's p-value and that of a "
        "jackknife t-test of equal scores (Efron and Stein 1981)."
    )


def score_name(beta: float) -> str:
    return {0: "precision", math.inf: "recall"}.get(beta, f"F{beta:g}")


def shown_labels(test: FScoreTestResult) -> dict[Label, FScoreDifference]:
    """Return the labels in order or, of many, those with the clearest differences."""
    rows = list(test.per_label.items())
    if len(rows) > MAX_LABEL_ROWS:
        rows.sort(key=lambda row: (row[1].pvalue, -abs(row[1].difference)))
    return dict(rows[:MAX_LABEL_ROWS])


def table(test: FScoreTestResult, *, names: Sequence[str], notes: Sequence[str] = ()) -> Table:
    """Return a row for each label that is shown, and one for any average.

    `names` head the two models' columns, and `notes` are added to the legend.
    """
    shown_rows = shown_labels(test)
    rows = [
        [caption, f"{test.support[label]:,.0f}" if test.support else "-", *_cells(row)]
        for caption, (label, row) in zip(
            short_names(list(shown_rows), MAX_LABEL_LENGTH), shown_rows.items(), strict=True
        )
    ]
    if test.overall is not None:
        rows.append([f"{test.average} average", "-", *_cells(test.overall)])
    legend = [
        f"Permutation test ({test.alternative}). Adjusted p is corrected for "
        f"{counted(len(test.per_label), 'label')}."
    ]
    if any(_is_raised(row) for row in [*shown_rows.values(), test.overall] if row is not None):
        where = " in at least one repeat" if test.n_repeats > 1 else ""
        legend.append(f"Where the method is jackknife, that test gave the larger p{where}.")
    if left_out := len(test.per_label) - len(shown_rows):
        legend.append(f"Left out: {counted(left_out, 'label')} with larger p-values.")
    p_titles = p_title(adjusted=False), p_title(adjusted=True)
    return Table(
        title=f"Per-label {score_name(test.beta)}",
        header=["label", "rows", *short_names(names), "difference", *p_titles, "method"],
        rows=rows,
        note=" ".join([*legend, *notes]),
    )


def _is_raised(row: FScoreDifference) -> bool:
    """Tell whether the jackknife made this p-value larger than the permutation's."""
    return row.pvalue > row.permutation_pvalue


def _cells(row: FScoreDifference) -> list[str]:
    swaps = "exact" if row.method == "exact" else "sampled"
    return [
        fixed(row.score_a, 3),
        fixed(row.score_b, 3),
        number(row.difference, 0.01, signed=True),
        pvalue(row.pvalue),
        pvalue(row.adjusted_pvalue),
        "jackknife" if _is_raised(row) else swaps,
    ]
