"""The plot of a leaderboard's best rows, and the labels that tell those rows apart.

`standings` chooses and names the rows, both for `LeaderboardDisplay` and for the table in
`leaderboard_report.py`.
"""

from __future__ import annotations

import textwrap
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, NamedTuple, Self

import numpy as np

from ..._decision.adjustments import level_among
from ..._decision.ttest_wording import ShownTest
from ..._docstrings import fill_docstring
from ..._metrics.estimate import t_quantile
from ..._report.display import (
    COLOUR_B,
    GUIDE,
    MARK_A,
    NEUTRAL,
    Display,
    add_legend,
    label_rows,
    line_style,
    mark_if_withheld,
    require_result,
    size_for_rows,
)
from ..._text import MAX_NAME, MAX_TEXT, level, printable, short_names, without_shared_parts
from ..._typing import Array
from ..leaderboard import Leaderboard, LeaderboardRow

if TYPE_CHECKING:
    from matplotlib.axes import Axes


# The rows that are shown; the characters on one line of a row's label; and the characters of a
# label or of parameters that are written out whole.
MAX_ROWS, MAX_TICK, MAX_WHOLE = 20, 40, 20 * MAX_TEXT

# The marker of each standing, in the order of the legend.
MARKS: dict[str, dict[str, Any]] = {
    "leader": MARK_A | {"marker": "*", "markersize": 11},
    "good enough": MARK_A,
    "undecided": {"color": NEUTRAL, "marker": "o", "linestyle": "", "fillstyle": "none"},
    "worse": {"color": COLOUR_B, "marker": "X", "linestyle": ""},
    "worse on another metric": {"color": COLOUR_B, "marker": "x", "linestyle": ""},
    "worse in a segment": {"color": COLOUR_B, "marker": "+", "linestyle": ""},
}
WORDS = list(MARKS)
MAX_TICK_LINES = 5  # of one row's label
# The legend's entry for the ROPE.
BAND: dict[str, Any] = {"color": NEUTRAL, "alpha": 0.4, "marker": "s", "linestyle": ""}
MAX_STRETCH = 3  # how many times the contenders' span the axis may cover


class Standing(NamedTuple):
    """One row of a leaderboard as a report shows it."""

    row: LeaderboardRow
    shown: ShownTest  # of its test against the leader
    word: str  # where it stands
    name: str  # in sentences
    label: str  # in the table and the plot


def standing_of(board: Leaderboard, row: LeaderboardRow) -> str:
    """Return the word for where a row stands, as in "Many models" in docs/decision.md."""
    if row is board.leader:
        return "leader"
    if (gate := board.decision.barred.get(row.name)) and gate.worse:
        return "worse on another metric"
    if gate and gate.segments:
        return "worse in a segment"
    return "good enough" if row.good_enough else "undecided" if row.contender else "worse"


def standings(board: Leaderboard) -> list[Standing]:
    """Return the best `MAX_ROWS` rows, with names and labels that differ from one another."""
    rows = board.rows[:MAX_ROWS]
    shown_tests = list(map(board.shown, rows))
    labels = [shown.test.names[1] for shown in shown_tests]
    if max(map(len, labels)) > MAX_TICK:
        labels = without_shared_parts(labels)
    names = short_names(labels, MAX_TEXT)
    if max(map(len, labels)) > MAX_TICK and board.leader.params:
        # Such a name would swamp a sentence, so the index stands for it there.
        names = [f"candidate {row.index}" for row in rows]
        labels = [f"[{row.index}] {label}" for row, label in zip(rows, labels, strict=True)]
    words = [standing_of(board, row) for row in rows]
    return list(map(Standing, rows, shown_tests, words, names, short_names(labels, MAX_WHOLE)))


@fill_docstring()
@dataclass(eq=False)
class LeaderboardDisplay(Display):
    """The best rows' scores, and where each stands.

    The dashed line is one ROPE behind the leader. A row is good enough if its bar lies wholly on
    the leader's side of it, worse if wholly on the other, and else undecided. A bar is the
    interval of the gap to the leader; its end on the leader's side is widened as the adjusted
    p-value is. A row too far behind for the axis is an arrow, with its score.

    Attributes
    ----------
    standings : sequence of tuple
        The rows that are drawn, the best first and at most 20. Each has its
        :class:`LeaderboardRow` as ``row``, where it stands as ``word``, and its ``label``.
    n_models : int
        The number of rows on the whole board.
    bars_ : list of matplotlib Line2D
        The interval of each row.
    markers_ : list of matplotlib Line2D
        The marker at each row's score.
    %(axes_and_figure)s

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
    @fill_docstring()
    def from_result(cls, result: Leaderboard, *, ax: Axes | None = None, **style: Any) -> Self:
        """Draw the best rows of a leaderboard.

        Parameters
        ----------
        result : Leaderboard
            The ranking to draw.
        %(ax)s
        %(style)s

        Returns
        -------
        LeaderboardDisplay
            The display, which holds the data and the artists.
        """
        require_result(isinstance(result, Leaderboard), "a Leaderboard", result)
        return cls(standings(result), len(result.rows)).plot(ax, **style)

    def _ticks(self) -> list[str]:
        """Return each row's label, wrapped for the axis."""
        labels = short_names([row.label for row in self.standings], MAX_TICK * MAX_TICK_LINES)
        return [textwrap.fill(label, MAX_TICK, break_on_hyphens=False) for label in labels]

    def _size(self) -> tuple[float, float]:
        ticks = self._ticks()
        n_lines = max(tick.count("\n") for tick in ticks) + 1
        width, height = size_for_rows(round(len(ticks) * max(1, 0.62 * n_lines + 0.25)) + 1)
        return width + 1 if max(map(len, ticks)) > 25 else width, height

    def _draw(self, ax: Any, style: dict[str, Any]) -> None:
        first = self.standings[0].shown
        leader, best = first.test, first.test.mean_a
        # One ROPE behind the leader: the dashed line that the bars are read against.
        edge = best - leader.rope if leader.greater_is_better else best + leader.rope
        adjusted = level_among(self.n_models - 1, leader.confidence_level)
        bars = np.array([_bar(row.shown, adjusted) for row in self.standings])
        left, right = self._limits(bars, edge)
        marks = {word: line_style(mark, style) for word, mark in MARKS.items()}
        self.bars_, self.markers_ = [], []
        for place, (_, shown, word, *_) in enumerate(self.standings):
            mark, score = marks[word], shown.test.mean_b
            ends = np.clip(bars[place], left, right)
            self.bars_ += ax.plot(ends, [place] * 2, color=mark["color"], linewidth=1.5)
            if not left <= score <= right:
                # The row is off the axis, so an arrow points to it and its score is written out.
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
        ax.axvline(edge, **GUIDE)
        words = {standing.word for standing in self.standings}
        entries = [(word.capitalize(), marks[word]) for word in WORDS if word in words]
        if leader.rope:
            ax.axvspan(edge, best, color=NEUTRAL, alpha=0.25, linewidth=0)
            entries.append(("Margin", BAND))
        ax.use_sticky_edges = False
        self._label(ax, entries)

    def _limits(self, bars: Array, edge: float) -> tuple[float, float]:
        """Return the range of scores to draw. `bars` has the shape (n_rows, 2).

        It spans the contenders' bars, with the runner-up's if the leader stands alone, and any
        other bar that is near enough not to squash them.
        """
        is_close = np.array([standing.row.contender for standing in self.standings])
        if is_close.sum() == 1:
            is_close[:2] = True
        close = np.append(bars[is_close], edge)
        slack = (MAX_STRETCH - 1) * np.ptp(close) or np.inf
        fits = ((bars >= close.min() - slack) & (bars <= close.max() + slack)).all(axis=1)
        drawn = np.append(bars[fits], edge)
        margin = 0 if fits.all() else 0.2 * np.ptp(drawn)  # for the arrows
        if self.standings[0].shown.test.greater_is_better:
            return drawn.min() - margin, drawn.max()
        return drawn.min(), drawn.max() + margin

    def _label(self, ax: Any, entries: list[tuple[str, dict[str, Any]]]) -> None:
        """Add the legend, the rows' labels and the title of the axis."""
        first, n_rows = self.standings[0].shown, len(self.standings)
        add_legend(ax, entries, n_columns=3, side="right")
        # Long labels leave the axes narrow, so the legend grows to the left, over them.
        bars = f"Bars: {level(first.test.confidence_level)} interval of the gap to the leader"
        bars += ", adjusted on its side" if self.n_models > 2 else ""
        ax.get_legend().set_title(bars, prop={"size": "small"})
        mark_if_withheld(
            ax, n_rows > 1 and all(x.row.ttest.is_withheld for x in self.standings[1:])
        )
        ax.get_legend().set_alignment("right")
        label_rows(ax, ticks := self._ticks())
        if any("\n" in tick for tick in ticks):
            ax.tick_params(axis="y", labelsize="small")
        notes = [f"best {n_rows} of {self.n_models:,}"] if n_rows < self.n_models else []
        if not first.test.greater_is_better:
            notes.append("lower is better")
        note = f" ({'; '.join(notes)})" if notes else ""
        ax.set_xlabel(f"Mean {printable(first.metric, MAX_NAME)}{note}")
        ax.locator_params(axis="x", nbins=4)


def _bar(shown: ShownTest, adjusted_level: float) -> list[float]:
    """Return the scores, the lower first, that bound how far a row may trail the leader."""
    test = shown.test
    # The near end rules a row out, so it is adjusted as "Contenders" in docs/methods.md adjusts the
    # p-value. The far end tells whether it is good enough, and is not adjusted.
    least = max(test.gain - t_quantile(test.df, adjusted_level) * test.scale, -shown.limit)
    sign = -1 if test.greater_is_better else 1
    return sorted(test.mean_a + sign * gap for gap in (least, shown.lead[1]))
