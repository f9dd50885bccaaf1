"""A leaderboard's best rows, under labels that differ."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, NamedTuple, Self

import numpy as np

from ..._utils.text import MAX_NAME, MAX_TEXT, level, short_names, shown, without_shared_parts
from ..._utils.validation import Array
from ..ttest import ShownTest
from .base import (
    COLOUR_B,
    GUIDE,
    MARK_A,
    NEUTRAL,
    Display,
    add_legend,
    label_rows,
    line_style,
    require_result,
    size_for_rows,
)

if TYPE_CHECKING:
    from matplotlib.axes import Axes

    from ..._decision.leaderboard import Leaderboard, LeaderboardRow


MAX_ROWS, MAX_TICK, MAX_WHOLE = 20, 40, 20 * MAX_TEXT

BEHIND: dict[str, Any] = {"color": COLOUR_B, "marker": "X", "linestyle": ""}
BAND: dict[str, Any] = {"color": NEUTRAL, "alpha": 0.4, "marker": "s", "linestyle": ""}
MAX_STRETCH = 3  # how many times the contenders' span the axis may cover


class Standing(NamedTuple):
    row: LeaderboardRow
    reading: ShownTest  # of its test against the leader
    name: str  # in sentences
    label: str  # in the table
    tick: str  # in the plot


def standings(board: Leaderboard) -> list[Standing]:
    rows = board.rows[:MAX_ROWS]
    readings = list(map(board.shown, rows))
    labels = [reading.test.names[1] for reading in readings]
    if max(map(len, labels)) > MAX_TICK:
        labels = without_shared_parts(labels)
    names, ticks = short_names(labels, MAX_TEXT), labels
    if max(map(len, labels)) > MAX_TICK and board.leader.params:
        # The plot has room for the values alone, so the index ties its rows to the table's.
        names = [f"candidate {row.index}" for row in rows]
        labels = [f"[{row.index}] {label}" for row, label in zip(rows, labels, strict=True)]
        ticks = [re.sub(r"(?<= )\w+=", "", label) for label in labels]
    labels, ticks = short_names(labels, MAX_WHOLE), short_names(ticks, MAX_TICK)
    return list(map(Standing, rows, readings, names, labels, ticks))


@dataclass(eq=False)
class LeaderboardDisplay(Display):
    """The best rows' mean scores. A row is a contender if its bar reaches the band.

    Each bar is the interval of the difference from the leader, widened as the adjusted
    p-value is. The band runs from the leader's score to one ROPE behind it. A row too far
    behind for the axis is an arrow, with its score.

    Attributes
    ----------
    standings, n_models
        The data: the rows drawn, and how many the board has.
    bars_, markers_ : list of matplotlib Line2D
        One of each for every row.
    ax_ : matplotlib Axes
    figure_ : matplotlib Figure

    See Also
    --------
    CriticalDifferenceDisplay : Ranks over many data sets.

    Examples
    --------
    >>> from sklcompare import LeaderboardDisplay, compare_scores
    >>> board = compare_scores({"a": [0.91, 0.94, 0.92], "b": [0.9, 0.91, 0.92]}, n_folds=3)
    >>> LeaderboardDisplay.from_result(board).ax_.get_xlabel()
    'Mean score'
    """

    standings: Sequence[Standing]
    n_models: int

    @classmethod
    def from_result(cls, result: Leaderboard, *, ax: Axes | None = None, **style: Any) -> Self:
        """Draw a leaderboard on `ax` or on new axes."""
        require_result(hasattr(result, "excluded"), "a Leaderboard", result)
        return cls(standings(result), len(result.rows)).plot(ax, **style)

    def _size(self) -> tuple[float, float]:
        width, height = size_for_rows(len(self.standings) + 1)
        has_long_labels = max(len(row.tick) for row in self.standings) > 25
        return width + 1 if has_long_labels else width, height

    def _draw(self, ax: Any, style: dict[str, Any]) -> None:
        first = self.standings[0].reading
        leader, best = first.test, first.test.mean_a
        edge = best - leader.rope if leader.greater_is_better else best + leader.rope
        adjusted = 1 - (1 - leader.confidence_level) / max(self.n_models - 1, 1)
        bars = best - np.array([row.reading.test.interval(adjusted) for row in self.standings])
        left, right = self._limits(bars, edge)
        marks = {True: line_style(MARK_A, style), False: line_style(BEHIND, style)}
        self.bars_, self.markers_ = [], []
        for place, (row, reading, *_) in enumerate(self.standings):
            mark, score = marks[row.contender], reading.test.mean_b
            ends = np.clip(bars[place], left, right)
            self.bars_ += ax.plot(ends, [place] * 2, color=mark["color"], linewidth=1.5)
            if not left <= score <= right:
                mark = mark | {"marker": "<" if score < left else ">"}
                ax.annotate(
                    f"{score:.3g}",
                    (ends.min() if score < left else ends.max(), place),
                    xytext=(7 if score < left else -7, 0),
                    textcoords="offset points",
                    horizontalalignment="left" if score < left else "right",
                    verticalalignment="center" if ends[0] == ends[1] else "bottom",
                    fontsize="small",
                )
            self.markers_ += ax.plot(np.clip(score, left, right), place, **mark)
        ax.axvline(best, **GUIDE)
        entries = [("Contender", marks[True]), ("Ruled out", marks[False])]
        if leader.rope:
            ax.axvspan(edge, best, color=NEUTRAL, alpha=0.25, linewidth=0)
            entries.append(("ROPE", BAND))
        ax.use_sticky_edges = False
        self._label(ax, entries)

    def _limits(self, bars: Array, edge: float) -> tuple[float, float]:
        """Span the contenders, or else the runner-up, and what else does not squash them."""
        is_close = np.array([standing.row.contender for standing in self.standings])
        if is_close.sum() == 1:
            is_close[:2] = True
        close = np.append(bars[is_close], edge)
        slack = (MAX_STRETCH - 1) * np.ptp(close) or np.inf
        fits = ((bars >= close.min() - slack) & (bars <= close.max() + slack)).all(axis=1)
        drawn = np.append(bars[fits], edge)
        margin = 0 if fits.all() else 0.2 * np.ptp(drawn)  # for the arrows
        if self.standings[0].reading.test.greater_is_better:
            return drawn.min() - margin, drawn.max()
        return drawn.min(), drawn.max() + margin

    def _label(self, ax: Any, entries: list[tuple[str, dict[str, Any]]]) -> None:
        first, n_rows = self.standings[0].reading, len(self.standings)
        add_legend(ax, entries, n_columns=len(entries), side="right")
        # Long labels leave the axes narrow, so the legend grows to the left, over them.
        bars = f"Bars: {level(first.test.confidence_level)} interval of the gap to the leader"
        adjusted = ", adjusted" if self.n_models > 2 else ""
        ax.get_legend().set_title(bars + adjusted, prop={"size": "small"})
        ax.get_legend().set_alignment("right")
        label_rows(ax, [row.tick for row in self.standings])
        notes = [f"best {n_rows} of {self.n_models:,}"] if n_rows < self.n_models else []
        if not first.test.greater_is_better:
            notes.append("lower is better")
        note = f" ({'; '.join(notes)})" if notes else ""
        ax.set_xlabel(f"Mean {shown(first.metric, MAX_NAME)}{note}")
        ax.locator_params(axis="x", nbins=4)
