"""The plot of a leaderboard's best rows, and the labels that tell those rows apart.

`standings` chooses and names the rows, both for `LeaderboardDisplay` and for the table in
`leaderboard_report.py`.
"""

from __future__ import annotations

import math
import textwrap
from collections.abc import Sequence
from dataclasses import astuple, dataclass
from typing import TYPE_CHECKING, Any, NamedTuple, Self

import numpy as np

from ..._decision.adjustments import level_among
from ..._decision.ttest_wording import ShownTest, answer
from ..._docstrings import fill_docstring
from ..._metrics.estimate import t_quantile
from ..._metrics.own_score import Score
from ..._report.display import (
    COLOUR_B,
    GUIDE,
    MARK_A,
    NEUTRAL,
    Display,
    add_legend,
    better_to_the_right,
    keep_as_text,
    label_rows,
    line_style,
    mark_if_withheld,
    require_result,
    size_for_rows,
    split_axes,
)
from ..._text import MAX_NAME, MAX_TEXT, level, printable, short_names, without_shared_parts
from ..._typing import Array
from ..leaderboard import Leaderboard
from ..pair import Pair
from ..rows import LeaderboardRow
from ..scores_wording import shown_metric, shown_score

if TYPE_CHECKING:
    from matplotlib.axes import Axes


# The rows that are shown; the characters on one line of a row's label; and the characters of a
# label or of parameters that are written out whole.
MAX_ROWS, MAX_TICK, MAX_WHOLE = 20, 40, 20 * MAX_TEXT

# Where a row may stand against the leader.
WORDS = [
    *("leader", "good enough", "undecided", "worse"),
    *("worse on another metric", "worse in a segment"),
]
# Against a baseline: the main metric would let a model pass, but another or a segment does not.
HELD_BACK = "held back"
# The marker of each word, in the order of the legend.
MARKS: dict[str, dict[str, Any]] = {
    "leader": MARK_A | {"marker": "*", "markersize": 11},
    "baseline": {"color": NEUTRAL, "marker": "s", "linestyle": ""},
    "better": MARK_A | {"marker": "D"},
    "equivalent": MARK_A | {"marker": "s", "fillstyle": "none"},
    "good enough": MARK_A,
    "undecided": {"color": NEUTRAL, "marker": "o", "linestyle": "", "fillstyle": "none"},
    "worse": {"color": COLOUR_B, "marker": "X", "linestyle": ""},
    "worse on another metric": {"color": COLOUR_B, "marker": "x", "linestyle": ""},
    "worse in a segment": {"color": COLOUR_B, "marker": "+", "linestyle": ""},
    HELD_BACK: {"color": COLOUR_B, "marker": "x", "linestyle": ""},
    "no verdict": {"color": NEUTRAL, "marker": ".", "linestyle": ""},
}
LEGEND_COLUMNS = 3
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
    score: Score  # its own on the main metric, as it is shown
    against: ShownTest | None = None  # its test against the baseline, unless it is that
    baseline_word: str = ""  # what that test and the gate show


def standing_of(board: Leaderboard, row: LeaderboardRow) -> str:
    """Return the word for where a row stands, as in "Many models" in docs/decision.md."""
    if row is board.leader:
        return "leader"
    if (gate := board.decision.barred.get(row.name)) and gate.worse:
        return "worse on another metric"
    if gate and gate.segments:
        return "worse in a segment"
    return "good enough" if row.good_enough else "undecided" if row.contender else "worse"


def against_baseline(pair: Pair) -> str:
    """Return the word for how a model does against the baseline."""
    is_held_back = pair.ttest.a_not_worse and not pair.a_not_worse
    return HELD_BACK if is_held_back else answer(pair.ttest)


def _rows_to_show(board: Leaderboard) -> Sequence[LeaderboardRow]:
    """Return at most `MAX_ROWS` rows in their order: the best, and those that a baseline is about.

    An ablation is about the changes that cost most, which come last in the ranking.
    """
    if board.baseline is None:
        return board.rows[:MAX_ROWS]
    names = [row.name for row in board.rows]
    words = {name: against_baseline(pair) for name, pair in board.comparisons.items()}
    failing = [name for name in reversed(words) if words[name] in ("worse", HELD_BACK)]
    by_interest = dict.fromkeys([board.baseline, *names[: MAX_ROWS // 2], *failing, *names])
    shown = set(list(by_interest)[:MAX_ROWS])
    return [row for row in board.rows if row.name in shown]


def standings(board: Leaderboard) -> list[Standing]:
    """Return the rows to show, with names and labels that differ from one another."""
    rows = _rows_to_show(board)
    shown_tests = list(map(board.shown, rows))
    labels = [shown.test.names[1] for shown in shown_tests]
    if max(map(len, labels)) > MAX_TICK:
        labels = without_shared_parts(labels)
    names = short_names(labels, MAX_TEXT)
    if max(map(len, labels)) > MAX_TICK and board.leader.params:
        # Such a name would swamp a sentence, so the index stands for it there.
        names = [f"candidate {row.index}" for row in rows]
        labels = [f"[{row.index}] {label}" for row, label in zip(rows, labels, strict=True)]
    elif max(map(len, labels)) > MAX_TICK and board.evidence.shown_names != board.evidence.names:
        # So would a long name that was made up for a model. Its label is then the key.
        names = short_names([row.name for row in rows], MAX_TEXT)
        labels = [x if x == y else f"{x}: {y}" for x, y in zip(names, labels, strict=True)]
    words = [standing_of(board, row) for row in rows]
    metric = shown_metric(board, board.metric)
    scores = [shown_score(board, row.name, metric) for row in rows]
    labels = short_names(labels, MAX_WHOLE)
    found = list(map(Standing, rows, shown_tests, words, names, labels, scores))
    for place, row in enumerate(rows if board.comparisons else ()):
        if row.name == board.baseline:
            found[place] = found[place]._replace(baseline_word="baseline")
        else:
            pair = board.comparisons[row.name]
            word = against_baseline(pair)
            found[place] = found[place]._replace(against=pair.shown(), baseline_word=word)
    return found


@fill_docstring()
@dataclass(eq=False, repr=False)
class LeaderboardDisplay(Display):
    """The best rows' own scores and, on axes beside them, their gaps to the leader.

    Only the gaps tell where a row stands. Their dashed line is one ROPE behind the leader. A row
    is good enough if its bar lies wholly on the leader's side of it, worse if wholly on the other,
    and else undecided. A bar's end on the leader's side is widened as the adjusted p-value is. A
    row too far behind for an axis is an arrow, with its value. Further right is always better, so
    the axes of a loss run backwards.

    With a baseline, the gaps are the differences from that, and come first. Of over 20 rows, those
    that it beats by most are then drawn too. Axes that you pass are split in two, except for a
    board of one model, which has no gaps.

    Attributes
    ----------
    standings : sequence of tuple
        The rows that are drawn, the best first and at most 20. Each has its
        :class:`LeaderboardRow` as ``row``, where it stands as ``word``, and its ``label``.
    n_models : int
        The number of rows on the whole board.
    bars_ : list of matplotlib Line2D
        The interval of each row's own score, on `ax_`.
    markers_ : list of matplotlib Line2D
        The marker at each row's score.
    gap_ax_ : matplotlib Axes or None
        The axes of the gaps.
    gap_bars_, gap_markers_ : list of matplotlib Line2D
        The interval of each row's gap, and the marker at that gap.
    %(axes_and_figure)s

    See Also
    --------
    CriticalDifferenceDisplay : Ranks over many data sets.

    Examples
    --------
    >>> from sklcompare import LeaderboardDisplay, compare_scores
    >>> board = compare_scores({"a": [0.91, 0.94, 0.92], "b": [0.9, 0.91, 0.92]}, n_folds=3)
    >>> LeaderboardDisplay.from_result(board).gap_ax_.get_xlabel().splitlines()
    ['Gap to the leader', '95% interval']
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
        if self.n_models > 1:  # for the gaps, and their longer title
            width, height = width + 1, height + 0.3
        return width + 1 if max(map(len, ticks)) > 25 else width, height

    def _draw(self, ax: Any, style: dict[str, Any]) -> None:
        has_baseline = any(standing.against is not None for standing in self.standings)
        words = [x.baseline_word if has_baseline else x.word for x in self.standings]
        marks = {word: line_style(MARKS[word], style) for word in MARKS if word in words}
        # These rows decide the range of an axis, which a hopeless one would squash.
        is_close = np.array(
            [x.row.contender or x.baseline_word == "baseline" for x in self.standings]
        )
        is_close[:2] |= is_close.sum() == 1
        is_gain = self.standings[0].shown.test.greater_is_better
        rows = _Rows([marks[word] for word in words], is_close, is_gain)

        scores = np.array([astuple(standing.score) for standing in self.standings])
        self.bars_, self.markers_ = rows.draw(ax, scores[:, 0], scores[:, 1:])
        self._label_scores(ax)
        self.gap_ax_: Axes | None = None
        self.gap_bars_: list[Any] = []
        self.gap_markers_: list[Any] = []
        if self.n_models == 1:
            self._label_rows(ax)
            return
        self.gap_ax_ = gap_ax = split_axes(ax, new_on_left=has_baseline)
        margin = (self._draw_baseline if has_baseline else self._draw_leader)(gap_ax, rows)
        entries = [(word.capitalize(), mark) for word, mark in marks.items()]
        if margin[0] != margin[1]:
            gap_ax.axvspan(*margin, color=NEUTRAL, alpha=0.25, linewidth=0)
            entries.append(("Margin", BAND))
        left, right = (gap_ax, ax) if has_baseline else (ax, gap_ax)
        self._label_rows(left)
        self._add_legend(ax, right, entries)
        keep_as_text(gap_ax)

    def _draw_leader(self, ax: Any, rows: _Rows) -> tuple[float, float]:
        """Draw each row's gap to the leader, and return the ends of the margin."""
        leader = self.standings[0].shown.test
        # One ROPE behind the leader: the dashed line that the bars are read against.
        edge = -leader.rope if leader.greater_is_better else leader.rope
        adjusted = level_among(self.n_models - 1, leader.confidence_level)
        gaps = np.array([-x.shown.test.mean_difference for x in self.standings])
        bars = np.array([_bar(x.shown, adjusted) for x in self.standings])
        self.gap_bars_, self.gap_markers_ = rows.draw(ax, gaps, bars, also=[edge])
        ax.axvline(edge, **GUIDE)
        how = "\nright end corrected" if self.n_models > 2 else ""
        ax.set_xlabel(
            f"Gap to the leader\n{level(leader.confidence_level)} interval{',' * bool(how)}{how}"
        )
        return edge, 0.0

    def _draw_baseline(self, ax: Any, rows: _Rows) -> tuple[float, float]:
        """Draw each row's difference from the baseline, and return the ends of the margin."""
        tests = [standing.against for standing in self.standings]
        gaps = np.array([x.test.mean_difference if x else 0.0 for x in tests])
        bars = np.array([x.ends if x else (0.0, 0.0) for x in tests])
        test = next(filter(None, tests)).test
        margin = -test.rope, test.rope
        self.gap_bars_, self.gap_markers_ = rows.draw(ax, gaps, bars, also=margin)
        ax.axvline(0, **GUIDE)
        ax.set_xlabel(f"Difference from the baseline\n{level(test.confidence_level)} interval")
        return margin

    def _label_scores(self, ax: Any) -> None:
        first = self.standings[0].shown
        lines = [f"Mean {printable(first.metric, MAX_NAME)}"]
        lines.append(f"{level(first.test.confidence_level)} interval of each model")
        notes = [] if first.test.greater_is_better else ["lower is better, to the right"]
        if len(self.standings) < self.n_models:
            which = "" if self.standings[0].baseline_word else "best "
            notes.append(f"{which}{len(self.standings)} of {self.n_models:,}")
        ax.set_xlabel("\n".join([*lines, f"({'; '.join(notes)})"] if notes else lines))

    def _label_rows(self, ax: Any) -> None:
        label_rows(ax, ticks := self._ticks())
        if any("\n" in tick for tick in ticks):
            ax.tick_params(axis="y", labelsize="small")

    def _add_legend(self, ax: Any, right: Any, entries: list[tuple[str, dict[str, Any]]]) -> None:
        """Put one legend above both plots. It ends where the axes on the `right` do."""
        add_legend(ax, entries, n_columns=LEGEND_COLUMNS, side="right")
        is_withheld = all(x.row.ttest.is_withheld for x in self.standings[1:])
        mark_if_withheld(ax, is_withheld)
        legend = ax.get_legend()
        legend.set_bbox_to_anchor((1, 1), right.transAxes)
        legend.set_alignment("right")
        # The layout would push the plots apart to fit it, so a blank title keeps its room instead.
        legend.set_in_layout(False)
        n_lines = math.ceil(len(entries) / LEGEND_COLUMNS) + is_withheld
        right.set_title("\n".join(" " * n_lines))


class _Rows(NamedTuple):
    """How the rows are drawn, alike in both plots."""

    marks: Sequence[dict[str, Any]]
    is_close: Array  # whether a row must be on the axis
    greater_is_better: bool

    def draw(
        self, ax: Any, values: Array, bars: Array, also: Sequence[float] = ()
    ) -> tuple[list[Any], list[Any]]:
        """Draw each row's value and bar, and return the bars and the markers.

        `bars` has the shape (n_rows, 2), and the axis covers the values in `also` too.
        """
        bars = np.where(np.isfinite(bars), bars, values[:, np.newaxis])
        left, right = self._limits(bars, also)
        lines, markers = [], []
        for place, (mark, value) in enumerate(zip(self.marks, values, strict=True)):
            ends = np.clip(bars[place], left, right)
            lines += ax.plot(ends, [place] * 2, color=mark["color"], linewidth=1.5)
            if not left <= value <= right:
                # The row is off the axis, so an arrow points to it and its value is written out.
                is_on_left = (value < left) == self.greater_is_better
                mark = mark | {"marker": "<" if is_on_left else ">"}
                ax.annotate(
                    f"{value:.3g}",
                    (ends.min() if value < left else ends.max(), place),
                    xytext=(7 if is_on_left else -7, 0),
                    textcoords="offset points",
                    horizontalalignment="left" if is_on_left else "right",
                    verticalalignment="center" if ends[0] == ends[1] else "bottom",
                    fontsize="small",
                )
            markers += ax.plot(np.clip(value, left, right), place, **mark)
        ax.use_sticky_edges = False
        better_to_the_right(ax, greater_is_better=self.greater_is_better)
        ax.locator_params(axis="x", nbins=3)
        return lines, markers

    def _limits(self, bars: Array, also: Sequence[float]) -> tuple[float, float]:
        """Return the range to draw: the close rows' bars, and others that do not squash them."""
        close = np.append(bars[self.is_close], also)
        slack = (MAX_STRETCH - 1) * np.ptp(close) or np.inf
        is_below, is_above = bars[:, 0] < close.min() - slack, bars[:, 1] > close.max() + slack
        drawn = np.append(bars[~(is_below | is_above)], also)
        room = 0.3 * np.ptp(drawn)  # for the arrows
        return drawn.min() - room * is_below.any(), drawn.max() + room * is_above.any()


def _bar(shown: ShownTest, adjusted_level: float) -> list[float]:
    """Return the ends, the lower first, of a row's score minus the leader's."""
    test = shown.test
    # The near end rules a row out, so it is adjusted as "Contenders" in docs/methods.md adjusts the
    # p-value. The far end tells whether it is good enough, and is not adjusted.
    least = max(test.gain - t_quantile(test.df, adjusted_level) * test.scale, -shown.limit)
    sign = -1 if test.greater_is_better else 1
    return sorted(sign * gap for gap in (least, shown.lead[1]))
