"""Intervals against their margins, by segment, label or metric, and the figure of all plots."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Literal, Self

import numpy as np

from ..._decision.ttest_wording import ShownTest, answer
from ..._input.validation import check_choice
from ..._report.display import (
    COLOUR_A,
    GUIDE,
    MARK_A,
    MARK_B,
    NEUTRAL,
    Display,
    add_legend,
    label_rows,
    line_style,
    new_figure,
    require_result,
    size_for_rows,
)
from ..._text import MAX_NAME, level, printable, short_names
from ..pair import Pair
from ..slices_wording import ShownSlice, shown_labels, shown_segments
from .posterior import PosteriorDisplay, RopeDisplay

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure


HOLLOW: dict[str, Any] = {"color": NEUTRAL, "marker": "o", "linestyle": "", "fillstyle": "none"}
MARKS: dict[str, dict[str, Any]] = {  # by the answer about A
    "better": MARK_A,
    "good enough": HOLLOW | {"color": COLOUR_A},
    "equivalent": {"color": NEUTRAL, "marker": "s", "linestyle": "", "markersize": 5},
    "undecided": HOLLOW,
    "worse": MARK_B,
    "no verdict": HOLLOW,
}
BAND: dict[str, Any] = {"color": NEUTRAL, "alpha": 0.25}
MAX_STRETCH = 3  # an interval may reach this many typical half-widths past the estimates


@dataclass(eq=False)
class SliceDisplay(Display):
    """Each segment's or label's interval of the difference, against the margin (the ROPE).

    The intervals are unadjusted, and the markers show the answers after Holm's adjustment.
    Of many slices, it draws those that A loses and those that differ most clearly. An
    interval that would squash the others is cut short, and ends in an arrow.

    Attributes
    ----------
    slices, noun, n_slices
        The data: the slices drawn, what one is called, and how many there are in all.
    bars_, markers_ : list of matplotlib Line2D
        One of each for every slice.
    ax_ : matplotlib Axes
    figure_ : matplotlib Figure

    See Also
    --------
    PosteriorDisplay : The difference on all the rows.

    Examples
    --------
    >>> from sklcompare import SliceDisplay, compare_per_example
    >>> result = compare_per_example([1, 1, 0, 1] * 9, [0, 1, 0, 0] * 9, segments=[*"abc"] * 12)
    >>> [label.get_text() for label in SliceDisplay.from_result(result).ax_.get_yticklabels()]
    ['a (12)', 'b (12)', 'c (12)']
    """

    slices: Sequence[ShownSlice]
    noun: str
    n_slices: int

    @classmethod
    def from_result(
        cls,
        result: Pair,
        *,
        which: Literal["segments", "labels"] | None = None,
        ax: Axes | None = None,
        **style: Any,
    ) -> Self:
        """Draw on `ax` or on new axes. `which` is by default the segments, if there are any."""
        require_result(isinstance(result, Pair), "a Comparison or a HoldoutComparison", result)
        check_choice("which", which, ("segments", "labels", None))
        if which == "segments" or (which is None and result.segments):
            display = cls(shown_segments(result), "segment", len(result.segments))
        else:
            display = cls(shown_labels(result), "label", len(result.label_slices))
        if not display.slices:
            raise ValueError(
                f"This comparison has no {which or 'segments or labels'} with a test to draw. "
                "Pass segments, or score predicted labels."
            )
        return display.plot(ax, **style)

    def _size(self) -> tuple[float, float]:
        return size_for_rows(len(self.slices) + 2)

    def _draw(self, ax: Any, style: dict[str, Any]) -> None:
        tests = [row.shown.test for row in self.slices]
        centres, ropes = np.array([(test.mean_difference, test.rope) for test in tests]).T
        extent = MAX_STRETCH * np.median([test.high - test.mean_difference for test in tests])
        left, right = min(centres.min(), 0) - extent, max(centres.max(), 0) + extent
        marks = {word: line_style(mark, style) for word, mark in MARKS.items()}
        self.bars_, self.markers_ = [], []
        for place, (row, test) in enumerate(zip(self.slices, tests, strict=True)):
            mark = marks[answer(test, row.part.verdict)]
            low, high = row.shown.ends
            ends = max(low, left), min(high, right)
            self.bars_ += ax.plot(ends, [place] * 2, color=mark["color"], linewidth=1.5)
            self.markers_ += ax.plot(test.mean_difference, place, **mark)
            for is_cut, end, arrow in [(low < left, left, "<"), (high > right, right, ">")]:
                if is_cut:
                    ax.plot(end, place, color=mark["color"], marker=arrow, markersize=4)
        ax.axvline(0, **GUIDE)
        if ropes.any():
            ax.barh(range(len(ropes)), 2 * ropes, 1, -ropes, linewidth=0, zorder=0, **BAND)
        ax.use_sticky_edges = False
        self._label(ax, marks, has_rope=bool(ropes.any()))

    def _label(self, ax: Any, marks: dict[str, dict[str, Any]], *, has_rope: bool) -> None:
        first = self.slices[0].shown
        a = short_names(first.test.names)[0]
        words = {answer(row.shown.test, row.part.verdict) for row in self.slices}
        _add_answers(ax, a, {word: marks[word] for word in marks if word in words}, has_rope)
        label_rows(ax, [f"{name} ({part.n_rows:,})" for name, part, _ in self.slices])

        metric, side = (
            printable(first.metric, MAX_NAME),
            "right" if first.test.greater_is_better else "left",
        )
        ax.set_xlabel(
            f"Difference in {metric}, with {level(first.test.confidence_level)} intervals\n"
            f"({side} favours {a})"
        )
        rows = f"{self.noun.title()} (rows)"
        is_part = len(self.slices) < self.n_slices
        ax.set_ylabel(f"{rows}\n{len(self.slices)} of {self.n_slices:,}" if is_part else rows)
        ax.locator_params(axis="x", nbins=6)


def _add_answers(ax: Any, name: str, marks: dict[str, dict[str, Any]], has_rope: bool) -> None:
    entries = [
        (f"{name} {word}" if word in ("better", "worse") else word.capitalize(), mark)
        for word, mark in marks.items()
    ]
    if has_rope:
        entries.append(("Margin", BAND | {"marker": "s", "linestyle": "", "markersize": 10}))
    add_legend(ax, entries, n_columns=3 if len(name) < 12 else 2, side="right")


@dataclass(eq=False)
class MetricsDisplay(Display):
    """Each metric's interval against its margin, on a scale of its own, with A's side right.

    Attributes
    ----------
    readings
        The data: each metric's test.
    bars_, markers_ : list of matplotlib Line2D
        One of each for every metric.
    ax_ : matplotlib Axes
    figure_ : matplotlib Figure

    See Also
    --------
    SliceDisplay : The same for the segments or labels of one metric.

    Examples
    --------
    >>> from sklcompare import MetricsDisplay, compare_predictions
    >>> truth, new, old = [1, 0] * 20, [1, 0] * 20, [1, 0, 0, 0] * 10
    >>> result = compare_predictions(truth, new, old, scoring=["recall", "precision"])
    >>> [label.get_text() for label in MetricsDisplay.from_result(result).ax_.get_yticklabels()]
    ['recall', 'precision']
    """

    readings: Sequence[ShownTest]

    @classmethod
    def from_result(cls, result: Pair, *, ax: Axes | None = None, **style: Any) -> Self:
        """Draw on `ax` or on new axes."""
        require_result(isinstance(result, Pair), "a Comparison or a HoldoutComparison", result)
        return cls(list(map(result.shown, result.ttests))).plot(ax, **style)

    def _size(self) -> tuple[float, float]:
        return size_for_rows(2 * len(self.readings))

    def _draw(self, ax: Any, style: dict[str, Any]) -> None:
        marks = {word: line_style(mark, style) for word, mark in MARKS.items()}
        self.bars_, self.markers_ = [], []
        for place, shown in enumerate(self.readings):
            test, mark = shown.test, marks[answer(shown.test)]
            unit = max(*map(abs, shown.lead), test.rope) or 1.0
            ends, margin = np.divide(shown.lead, unit), test.rope / unit
            self.bars_ += ax.plot(ends, [place] * 2, color=mark["color"], linewidth=1.5)
            self.markers_ += ax.plot(test.gain / unit, place, **mark)
            ax.barh(place, 2 * margin, 0.8, -margin, linewidth=0, zorder=0, **BAND)
            scores = f"{shown.number(test.mean_a)} against {shown.number(test.mean_b)}"
            side = "left" if test.gain < 0 else "right"
            ax.text(-1 if side == "left" else 1, place - 0.14, scores, ha=side, size="small")
        ax.axvline(0, **GUIDE)
        first = self.readings[0].test
        a, words = short_names(first.names)[0], {answer(x.test) for x in self.readings}
        has_rope = any(shown.test.rope for shown in self.readings)
        _add_answers(ax, a, {word: marks[word] for word in marks if word in words}, has_rope)
        label_rows(ax, short_names([shown.metric for shown in self.readings]))
        ax.set(xlim=(-1.08, 1.08))
        ax.set_xticks([-0.6, 0, 0.6], ["worse", "0", "better"])
        ax.tick_params(axis="x", length=0)
        ax.set_xlabel(f"{level(first.confidence_level)} intervals, each on its own scale")


def overview(result: Pair, *own: Display) -> Figure:
    """Draw the answer, any segments and labels, and a setting's `own` plots, two to a row."""
    slices = [
        SliceDisplay(shown_segments(result), "segment", len(result.segments)),
        SliceDisplay(shown_labels(result), "label", len(result.label_slices)),
    ]
    second: Display = RopeDisplay(result.shown())
    if len(result.ttests) > 1:
        second = MetricsDisplay(list(map(result.shown, result.ttests)))
    displays = [PosteriorDisplay(result.shown()), second, *(x for x in slices if x.slices), *own]
    rows = [displays[start : start + 2] for start in range(0, len(displays), 2)]
    heights = [max(3.2, *(display._size()[1] + 0.2 for display in row)) for row in rows]
    figure: Figure = new_figure((11, sum(heights)))
    panels: Any = figure.subfigures(len(rows), 1, height_ratios=heights, squeeze=False)
    for (panel,), row in zip(panels, rows, strict=True):
        for place, display in enumerate(row, start=1):
            display.plot(panel.add_subplot(1, len(row), place))
    return figure
