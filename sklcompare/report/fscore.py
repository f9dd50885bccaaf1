"""The F-score permutation test in words and in a table."""

import math
from collections.abc import Sequence

from .._labels import Label
from .._text import Table, counted, listed, number, pvalue, quoted, short_names, shown
from ..stats.fscore import FScoreDifference, FScoreTestResult
from .blocks import Block, Headline, Remarks

MAX_LABEL_ROWS = 20


def blocks(test: FScoreTestResult) -> list[Block]:
    a, b = map(shown, test.names)
    score = score_name(test.beta)
    claim = {
        "two-sided": f"{a} and {b} differ in {score}",
        "greater": f"{a} has a higher {score} than {b}",
        "less": f"{a} has a lower {score} than {b}",
    }[test.alternative]
    null = f"Null hypothesis: the predictions of {a} and {b} are interchangeable."
    notes = []
    if test.stray_labels:
        notes.append(stray_labels(test, argument="labels"))
    if test.uneven_labels:
        notes.append(
            f"{uneven_rates(test, test.names)}; on a held-out set, compare_predictions has no "
            "such fault."
        )
    return [
        Headline(null, f"Alternative: {claim}."),
        table(test, names=test.names),
        Remarks("Note", notes),
    ]


def score_name(beta: float) -> str:
    return {0: "precision", math.inf: "recall"}.get(beta, f"F{beta:g}")


def stray_labels(test: FScoreTestResult, *, argument: str) -> str:
    labels = listed([quoted(label) for label in test.stray_labels])
    return (
        f"The predictions hold {labels}, which the true labels never do, and each such label "
        f"scores 0 for both models, which lowers a macro average; pass the real ones as "
        f"{argument}= to leave the rest out."
    )


def uneven_rates(test: FScoreTestResult, names: Sequence[str]) -> str:
    label, (count_a, count_b) = next(iter(test.uneven_labels.items()))
    a, b = map(shown, names)
    return (
        f"{a} predicts {quoted(label)} for {count_a:,.0f} rows and {b} for {count_b:,.0f}, "
        "and at such different rates the F-score test finds differences too often"
    )


def telling_labels(test: FScoreTestResult) -> dict[Label, FScoreDifference]:
    """Return the labels in order or, of many, those with the clearest differences."""
    rows = list(test.per_label.items())
    if len(rows) > MAX_LABEL_ROWS:
        rows.sort(key=lambda row: (row[1].pvalue, -abs(row[1].difference)))
    return dict(rows[:MAX_LABEL_ROWS])


def table(test: FScoreTestResult, *, names: Sequence[str], notes: Sequence[str] = ()) -> Table:
    shown_rows = telling_labels(test)
    rows = [
        [caption, f"{test.support[label]:,.0f}" if test.support else "-", *_cells(row)]
        for caption, (label, row) in zip(
            short_names(list(shown_rows), 120), shown_rows.items(), strict=True
        )
    ]
    if test.overall:
        rows.append([f"{test.average} average", "-", *_cells(test.overall)])
    legend = [
        f"Permutation test ({test.alternative}). Adjusted p allows for testing "
        f"{counted(len(test.per_label), 'label')}."
    ]
    if left_out := len(test.per_label) - len(shown_rows):
        legend.append(f"Left out: {counted(left_out, 'label')} with larger p-values.")
    return Table(
        title=f"Per-label {score_name(test.beta)}",
        header=["label", "rows", *short_names(names), "difference", "p", "adjusted p", "method"],
        rows=rows,
        note=" ".join([*legend, *notes]),
    )


def _cells(row: FScoreDifference) -> list[str]:
    return [
        f"{row.score_a:.3f}",
        f"{row.score_b:.3f}",
        number(row.difference, 0.01, signed=True),
        pvalue(row.pvalue),
        pvalue(row.adjusted_pvalue),
        "exact" if row.method == "exact" else "sampled",
    ]
