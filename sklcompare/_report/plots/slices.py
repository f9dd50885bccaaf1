"""The segments or the labels of a held-out set, and the figure of all its plots."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Literal, Self

import numpy as np

from ..._utils.text import MAX_NAME, level, short_names, shown
from ..._utils.validation import check_choice
from ..slices import ShownSlice, shown_labels, shown_segments
from .base import (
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
from .posterior import PosteriorDisplay, RopeDisplay

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

    from ..._decision.pair import Pair


MARKS: dict[str, dict[str, Any]] = {
    "a_better": MARK_A,
    "b_better": MARK_B,
    "equivalent": {"color": NEUTRAL, "marker": "s", "linestyle": "", "markersize": 5},
    "inconclusive": {"color": NEUTRAL, "marker": "o", "linestyle": "", "fillstyle": "none"},
}
BAND: dict[str, Any] = {"color": NEUTRAL, "alpha": 0.25}
MAX_STRETCH = 3  # an interval may reach this many typical half-widths past the estimates


@dataclass(eq=False)
class SliceDisplay(Display):
    """Each segment's or label's interval of the difference, against the ROPE.

    The intervals are unadjusted, and the markers show the verdicts after Holm's adjustment.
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
        require_result(hasattr(result, "ttests"), "a Comparison or a HoldoutComparison", result)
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
        tests = [row.reading.test for row in self.slices]
        centres, ropes = np.array([(test.mean_difference, test.rope) for test in tests]).T
        reach = MAX_STRETCH * np.median([test.high - test.mean_difference for test in tests])
        left, right = min(centres.min(), 0) - reach, max(centres.max(), 0) + reach
        marks = {verdict: line_style(mark, style) for verdict, mark in MARKS.items()}
        self.bars_, self.markers_ = [], []
        for place, (row, test) in enumerate(zip(self.slices, tests, strict=True)):
            mark = marks[row.part.verdict]
            ends = max(test.low, left), min(test.high, right)
            self.bars_ += ax.plot(ends, [place] * 2, color=mark["color"], linewidth=1.5)
            self.markers_ += ax.plot(test.mean_difference, place, **mark)
            for is_cut, end, arrow in [
                (test.low < left, left, "<"),
                (test.high > right, right, ">"),
            ]:
                if is_cut:
                    ax.plot(end, place, color=mark["color"], marker=arrow, markersize=4)
        ax.axvline(0, **GUIDE)
        if ropes.any():
            ax.barh(range(len(ropes)), 2 * ropes, 1, -ropes, linewidth=0, zorder=0, **BAND)
        ax.use_sticky_edges = False
        self._label(ax, marks, has_rope=bool(ropes.any()))

    def _label(self, ax: Any, marks: dict[str, dict[str, Any]], *, has_rope: bool) -> None:
        first = self.slices[0].reading
        a, b = short_names(first.test.names)
        texts = {"a_better": f"{a} better", "b_better": f"{b} better"}
        verdicts = {row.part.verdict for row in self.slices}
        entries = [(texts.get(key, key.title()), marks[key]) for key in marks if key in verdicts]
        if has_rope:
            entries.append(("ROPE", BAND | {"marker": "s", "linestyle": "", "markersize": 10}))
        add_legend(ax, entries, n_columns=2 if len(a + b) < 36 else 1, side="right")
        label_rows(ax, [f"{name} ({part.n_rows:,})" for name, part, _ in self.slices])

        metric, side = (
            shown(first.metric, MAX_NAME),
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


def overview(result: Pair) -> Figure:
    both = [
        SliceDisplay(shown_segments(result), "segment", len(result.segments)),
        SliceDisplay(shown_labels(result), "label", len(result.label_slices)),
    ]
    displays = [display for display in both if display.slices]
    heights = [3.6]
    if displays:
        heights.append(size_for_rows(max(len(display.slices) for display in displays) + 3)[1])
    figure: Figure = new_figure((11, sum(heights)))
    panels: Any = figure.subfigures(len(heights), 1, height_ratios=heights, squeeze=False)
    left, right = panels[0, 0].subplots(1, 2)
    PosteriorDisplay.from_result(result, ax=left)
    RopeDisplay.from_result(result, ax=right)
    for place, display in enumerate(displays):
        display.plot(panels[1, 0].add_subplot(1, len(displays), place + 1))
    return figure
