"""Intervals against their margins, by segment, label or metric, and the figure of all plots.

A pair's report embeds both Displays, and its ``plot`` returns `overview`. `slices_wording.py`
chooses the slices that are drawn.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Literal, Self

import numpy as np

from ..._decision.ttest_wording import ShownTest, answer
from ..._docstrings import fill_docstring
from ..._input.validation import check_choice
from ..._report.display import (
    COLOUR_A,
    GUIDE,
    MARK_A,
    MARK_B,
    NEUTRAL,
    Display,
    add_legend,
    better_to_the_right,
    label_rows,
    line_style,
    new_figure,
    require_result,
    size_for_rows,
)
from ..._text import MAX_NAME, level, printable, short_names, wrap
from ..pair import Pair
from ..slices_wording import ShownSlice, deciding_metrics, shown_labels, shown_segments
from ..wording import key
from .posterior import PosteriorDisplay, RopeDisplay, direction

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
BAND: dict[str, Any] = {"color": NEUTRAL, "alpha": 0.25}  # the ROPE
MAX_STRETCH = 3  # an interval may reach this many typical half-widths past the estimates


@fill_docstring()
@dataclass(eq=False, repr=False)
class SliceDisplay(Display):
    """Each segment's or label's interval of the difference, against the margin (the ROPE).

    The intervals are unadjusted, and the markers show the answers after Holm's adjustment.
    Of many slices, it draws those that A loses and those that differ most clearly. An
    interval that would squash the others is cut short, and ends in an arrow. Further right is
    always better for A.

    Attributes
    ----------
    slices : sequence of tuple
        The slices that are drawn, at most 20. Each has its ``name``, and its :class:`Slice` as
        ``part``.
    noun : {"segment", "label"}
        What one slice is.
    n_slices : int
        The number of slices in the comparison, drawn or not.
    bars_ : list of matplotlib Line2D
        The interval of each slice.
    markers_ : list of matplotlib Line2D
        The marker at each slice's difference.
    %(axes_and_figure)s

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
    @fill_docstring()
    def from_result(
        cls,
        result: Pair,
        *,
        which: Literal["segments", "labels"] | None = None,
        metric: str | None = None,
        ax: Axes | None = None,
        **style: Any,
    ) -> Self:
        """Draw the segments or the labels of a comparison.

        Parameters
        ----------
        result : Comparison or HoldoutComparison
            The comparison to draw.
        which : {"segments", "labels"}, optional
            Whether to draw a metric in each segment, or each label's F1. By default the
            segments are drawn if there are any. Only a held-out set has intervals for its labels;
            :class:`FScoreDisplay` draws the labels of a cross-validation.
        metric : str, optional
            The metric whose segments are drawn. By default it is the first that closed A's gate,
            or else the main one.
        %(ax)s
        %(style)s

        Returns
        -------
        SliceDisplay
            The display, which holds the data and the artists.

        Raises
        ------
        ValueError
            If no such slice has a test.
        """
        require_result(isinstance(result, Pair), "a Comparison or a HoldoutComparison", result)
        check_choice("which", which, ("segments", "labels", None))
        if which == "segments" or (which is None and result.segments):
            metric = check_choice("metric", metric or deciding_metrics(result)[0], [*result.ttests])
            display = cls(shown_segments(result, metric), "segment", len(result.segments))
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
            down, up = ("<", ">") if test.greater_is_better else (">", "<")
            for is_cut, end, arrow in [(low < left, left, down), (high > right, right, up)]:
                if is_cut:
                    ax.plot(end, place, color=mark["color"], marker=arrow, markersize=4)
        ax.axvline(0, **GUIDE)
        if ropes.any():
            # Each slice has its own band, since a relative ROPE differs from one to the next.
            ax.barh(range(len(ropes)), 2 * ropes, 1, -ropes, linewidth=0, zorder=0, **BAND)
        ax.use_sticky_edges = False
        self._label(ax, marks, has_rope=bool(ropes.any()))

    def _label(self, ax: Any, marks: dict[str, dict[str, Any]], *, has_rope: bool) -> None:
        """Add the legend, the slices' names and the titles of the axes."""
        first = self.slices[0].shown
        a = short_names(first.test.names)[0]
        words = {answer(row.shown.test, row.part.verdict) for row in self.slices}
        _add_answers(ax, a, {word: marks[word] for word in marks if word in words}, has_rope)
        label_rows(ax, [f"{name} ({part.n_rows:,})" for name, part, _ in self.slices])

        metric = printable(first.metric, MAX_NAME)
        better_to_the_right(ax, greater_is_better=first.test.greater_is_better)
        ax.set_xlabel(
            f"Difference in {metric}, with {level(first.test.confidence_level)} intervals\n"
            f"{direction(first.test)}"
        )
        rows = f"{self.noun.title()} (rows)"
        is_part = len(self.slices) < self.n_slices
        ax.set_ylabel(f"{rows}\n{len(self.slices)} of {self.n_slices:,}" if is_part else rows)
        ax.locator_params(axis="x", nbins=6)


def _add_answers(ax: Any, name: str, marks: dict[str, dict[str, Any]], has_rope: bool) -> None:
    """Add a legend of the answers in `marks`, which are about the model called `name`."""
    entries = [
        (f"{name} {word}" if word in ("better", "worse") else word.capitalize(), mark)
        for word, mark in marks.items()
    ]
    if has_rope:
        entries.append(("Margin", BAND | {"marker": "s", "linestyle": "", "markersize": 10}))
    add_legend(ax, entries, n_columns=3 if len(name) < 12 else 2, side="right")


@fill_docstring()
@dataclass(eq=False, repr=False)
class MetricsDisplay(Display):
    """Each metric's interval against its margin (the ROPE).

    Each metric has a scale of its own, so the lengths of two bars cannot be compared. Further
    right is always better for A, also on a loss.

    Attributes
    ----------
    readings : sequence of object
        The data of each metric, the main one first. Each has its name as ``metric``, and its
        :class:`TTestResult` as ``test``, with a negated loss turned back into the loss.
    bars_ : list of matplotlib Line2D
        The interval of each metric.
    markers_ : list of matplotlib Line2D
        The marker at each metric's difference.
    %(axes_and_figure)s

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
    @fill_docstring()
    def from_result(cls, result: Pair, *, ax: Axes | None = None, **style: Any) -> Self:
        """Draw every metric of a comparison.

        Parameters
        ----------
        result : Comparison or HoldoutComparison
            The comparison to draw.
        %(ax)s
        %(style)s

        Returns
        -------
        MetricsDisplay
            The display, which holds the data and the artists.
        """
        require_result(isinstance(result, Pair), "a Comparison or a HoldoutComparison", result)
        return cls(list(map(result.shown, result.ttests))).plot(ax, **style)

    def _size(self) -> tuple[float, float]:
        return size_for_rows(2 * len(self.readings))

    def _draw(self, ax: Any, style: dict[str, Any]) -> None:
        marks = {word: line_style(mark, style) for word, mark in MARKS.items()}
        self.bars_, self.markers_ = [], []
        for place, shown in enumerate(self.readings):
            test, mark = shown.test, marks[answer(shown.test)]
            # In this unit both the interval and the ROPE fit between -1 and 1.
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
        SliceDisplay(shown_segments(result, metric), "segment", len(result.segments))
        for metric in deciding_metrics(result)
    ]
    slices.append(SliceDisplay(shown_labels(result), "label", len(result.label_slices)))
    second: Display = RopeDisplay(result.shown())
    if len(result.ttests) > 1:
        second = MetricsDisplay(list(map(result.shown, result.ttests)))
    displays = [PosteriorDisplay(result.shown()), second, *(x for x in slices if x.slices), *own]
    rows = [displays[start : start + 2] for start in range(0, len(displays), 2)]
    heights = [max(3.2, *(display._size()[1] + 0.2 for display in row)) for row in rows]
    figure: Figure = new_figure((11, sum(heights)))
    if sentences := key(result):
        figure.suptitle("\n".join(map(wrap, sentences)), size="medium", parse_math=False)
    panels: Any = figure.subfigures(len(rows), 1, height_ratios=heights, squeeze=False)
    for (panel,), row in zip(panels, rows, strict=True):
        for place, display in enumerate(row, start=1):
            display.plot(panel.add_subplot(1, len(row), place))
    return figure
