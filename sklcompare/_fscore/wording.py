"""The F-score permutation test in words, in a table and in a plot."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from .._decision.diagnostics import strays_lower_the_average, uneven_rates
from .._report.blocks import Block, Headline, Remarks
from .._report.plots.base import (
    MARK_A,
    MARK_B,
    NEUTRAL,
    Display,
    add_legend,
    label_rows,
    line_style,
    require_result,
    size_for_rows,
)
from .._utils.labels import Label
from .._utils.text import Table, counted, number, pvalue, short_names, shown
from .result import FScoreDifference, FScoreTestResult

if TYPE_CHECKING:
    from matplotlib.axes import Axes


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
        notes.append(strays_lower_the_average(test.stray_labels, argument="labels"))
    if test.uneven_labels:
        rates = uneven_rates(test.names, *next(iter(test.uneven_labels.items())))
        notes.append(f"{rates}; on a held-out set, compare_predictions has no such fault.")
    return [
        Headline(null, f"Alternative: {claim}."),
        table(test, names=test.names),
        Remarks("Note", notes),
    ]


def score_name(beta: float) -> str:
    return {0: "precision", math.inf: "recall"}.get(beta, f"F{beta:g}")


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


@dataclass(eq=False)
class FScoreDisplay(Display):
    """Both models' F-scores on each label; of many labels, those that differ most clearly.

    Attributes
    ----------
    test, names
        The data.
    lines_ : list of matplotlib Line2D
        The markers of A and of B.
    ax_ : matplotlib Axes
    figure_ : matplotlib Figure

    See Also
    --------
    SliceDisplay : Each label's interval, on a held-out set.

    Examples
    --------
    >>> from sklcompare import FScoreDisplay, fscore_permutation_test
    >>> test = fscore_permutation_test([1, 1, 0], [1, 1, 0], [0, 0, 0])
    >>> FScoreDisplay.from_result(test).ax_.get_xlabel()
    'F1'
    """

    test: FScoreTestResult
    names: Sequence[str]

    @classmethod
    def from_result(cls, result: Any, *, ax: Axes | None = None, **style: Any) -> Self:
        """Draw a comparison's F-score test, or such a test itself, on `ax` or on new axes."""
        if isinstance(result, FScoreTestResult):
            return cls(result, result.names).plot(ax, **style)
        require_result(
            hasattr(result, "fscore_test"), "a Comparison or an FScoreTestResult", result
        )
        if result.fscore_test is None:
            raise ValueError("This comparison has no class predictions, and so no F-scores.")
        return cls(result.fscore_test, result.shown().test.names).plot(ax, **style)

    def _size(self) -> tuple[float, float]:
        return size_for_rows(len(telling_labels(self.test)) + 1)

    def _draw(self, ax: Any, style: dict[str, Any]) -> None:
        rows, n_labels = telling_labels(self.test), len(self.test.per_label)
        both = np.array([(row.score_a, row.score_b) for row in rows.values()]).T
        places = np.arange(len(rows))
        marks = [line_style(MARK_A | {"markersize": 8}, style), line_style(MARK_B, style)]
        ax.hlines(places, *both, color=NEUTRAL, linewidth=1)
        self.lines_ = [
            ax.plot(scores, places, **mark)[0] for scores, mark in zip(both, marks, strict=True)
        ]
        label_rows(ax, short_names(list(rows)))
        beside = ax.secondary_yaxis("right")
        beside.set_yticks(places, [pvalue(row.adjusted_pvalue) for row in rows.values()])
        beside.set_ylabel("Adjusted p")
        beside.tick_params(length=0)
        add_legend(ax, list(zip(short_names(self.names), marks, strict=True)))
        part = f" ({len(rows)} of {counted(n_labels, 'label')})" if len(rows) < n_labels else ""
        ax.set_xlabel(score_name(self.test.beta) + part)
        ax.locator_params(axis="x", nbins=5)
