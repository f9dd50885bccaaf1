"""The critical difference diagram."""

from __future__ import annotations

import itertools
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Literal, Self

import numpy as np

from ..._text import level
from ..._validation import Array, check_choice
from ...stats.ranks import pairs_outside, runs_without_difference
from .base import NEUTRAL, Display, line_style, require_result
from .rank_layout import PADDING, Layout, lay_out

if TYPE_CHECKING:
    from matplotlib.axes import Axes

    from ...results.benchmark import Benchmark

COLUMN_WIDTH = 3.4  # in inches, of a two-column paper
AXIS_ROOM, RULER_ROOM, NOTE_ROOM, TICK_ROOM = 24, 18, 14, 16  # in points


@dataclass(eq=False, kw_only=True)
class CriticalDifferenceDisplay(Display):
    """Models' mean ranks, with those that are not shown to differ joined.

    No two models under one bar differ. A dashed link joins its filled dot to each of its open
    ones: those pairs do not differ either, but a bar would span a pair that does. New figures
    are one column of a paper wide; where their lines would crowd, the models are numbered.

    Attributes
    ----------
    names, labels, mean_ranks, differs, confidence_level, critical_difference, width
        The data, best model first. `differs` is a matrix of flags, `critical_difference` is
        None unless the test is Nemenyi's, and `width` is in inches.
    groups_, links_ : list of tuple of str
        The models under each bar, and each linked pair.
    bars_, dashes_, lines_ : list of matplotlib Line2D
        The bars, the links, and each model's line.
    texts_ : list of matplotlib Text
        The models' names.
    ax_ : matplotlib Axes
    figure_ : matplotlib Figure

    See Also
    --------
    compare_datasets : Makes the result that it draws.

    References
    ----------
    Demšar, "Statistical comparisons of classifiers over multiple data sets", JMLR 7, 2006.

    Examples
    --------
    >>> from sklcompare import CriticalDifferenceDisplay, compare_datasets
    >>> scores = {n: {"a": 80 + n, "b": 79 + n + n % 3, "c": 70 + n // 2} for n in range(10)}
    >>> CriticalDifferenceDisplay.from_result(compare_datasets(scores)).groups_
    [('a', 'b')]
    """

    names: Sequence[str]
    labels: Sequence[str]
    mean_ranks: Array
    differs: Array
    confidence_level: float
    critical_difference: float | None
    width: float = COLUMN_WIDTH

    def __post_init__(self) -> None:
        self._runs = runs_without_difference(self.differs)
        pairs = pairs_outside(self._runs, self.differs)
        self.groups_ = [tuple(self.names[model] for model in run) for run in self._runs]
        self.links_ = [(self.names[a], self.names[b]) for a, b in pairs]
        by_first = itertools.groupby(pairs, key=lambda pair: pair[0])
        self._fans = [[first, *(b for _, b in group)] for first, group in by_first]

    @classmethod
    def from_result(
        cls,
        result: Benchmark,
        *,
        test: Literal["wilcoxon", "nemenyi"] = "wilcoxon",
        ax: Axes | None = None,
        **style: Any,
    ) -> Self:
        """Draw a benchmark on `ax` or on new axes. `style` goes to the bars.

        ``test="nemenyi"`` draws the classic figure with its ruler, for reproducing papers.
        That test of two models depends on which others take part.
        """
        require_result(hasattr(result, "datasets"), "a Benchmark", result)
        check_choice("test", test, ("wilcoxon", "nemenyi"))
        return cls.of(result, test=test).plot(ax, **style)

    @classmethod
    def of(cls, result: Benchmark, *, test: str = "wilcoxon", width: float = COLUMN_WIDTH) -> Self:
        """Hold a benchmark's data, without drawing it.

        :meta private:
        """
        order = [result.names.index(row.name) for row in result.rows]
        ranks = np.array([row.mean_rank for row in result.rows])
        confidence_level = result.options.confidence_level
        if test == "nemenyi":
            differs = abs(ranks[:, None] - ranks) > result.critical_difference
        else:
            differs = result.pairs.adjusted_pvalues[np.ix_(order, order)] < 1 - confidence_level
        return cls(
            names=[row.name for row in result.rows],
            labels=[result.table.labels[model] for model in order],
            mean_ranks=ranks,
            differs=differs,
            confidence_level=confidence_level,
            critical_difference=result.critical_difference if test == "nemenyi" else None,
            width=width,
        )

    def _layout(self, width: float) -> Layout:
        return lay_out(
            self.labels,
            self.mean_ranks,
            joins=[self._runs, self._fans],
            last_rank=max(len(self.names), 1 + (self.critical_difference or 0)),
            width=width,
        )

    def _top(self) -> float:
        return -AXIS_ROOM - (RULER_ROOM if self.critical_difference else 0)

    def _size(self) -> tuple[float, float]:
        bottom = self._layout(72 * self.width - 2 * PADDING).bottom + NOTE_ROOM
        return self.width, (bottom - self._top() + 2 * PADDING) / 72

    def _draw(self, ax: Any, style: dict[str, Any]) -> None:
        figure = ax.figure.figure
        # A layout engine has yet to give lone axes the whole figure.
        will_fill = figure.get_layout_engine() and len(figure.axes) == 1
        width = 72 * (figure if will_fill else ax).bbox.width / figure.dpi - 2 * PADDING
        layout = self._layout(width)

        def rank(x: Any) -> Any:
            return 1 + (x - layout.start) / layout.step

        ax.set(xlim=(rank(0), rank(width)), ylim=(layout.bottom + NOTE_ROOM, self._top()))
        self._draw_axis(ax, layout)
        self.lines_ = []
        for x, y in map(np.transpose, layout.paths):
            self.lines_ += ax.plot(rank(x), y, color=NEUTRAL, linewidth=0.6)
        self.texts_ = []
        for place, (x, y, text, side) in enumerate(layout.labels):
            is_name = place < len(self.names)
            size = layout.font_size if is_name else layout.font_size - 1.5
            artist = ax.text(rank(x), y, text, size=size, ha=side, va="center")
            self.texts_ += [artist] if is_name else []
        self._draw_joins(ax, rank(layout.places), layout.depths, style)

    def _draw_joins(
        self, ax: Any, places: Array, depths: list[float], style: dict[str, Any]
    ) -> None:
        ink = ax.xaxis.label.get_color()
        bar = line_style({"color": ink, "linewidth": 2.6, "solid_capstyle": "round"}, style)
        dot = {"color": bar["color"], "marker": "o", "markersize": 3, "markeredgewidth": 0.6}
        link = dot | {"linewidth": 0.7, "dashes": (3, 2), "fillstyle": "none"}
        self.bars_, self.dashes_ = [], []
        for run, y in zip(self._runs, depths, strict=False):
            self.bars_ += ax.plot(places[[run[0], run[-1]]], [y, y], **bar)
        for models, y in zip(self._fans, depths[len(self._runs) :], strict=True):
            self.dashes_ += ax.plot(places[models], [y] * len(models), **link)
            ax.plot(places[models[0]], y, **dot)

    def _draw_axis(self, ax: Any, layout: Layout) -> None:
        ink, size, n_models = ax.xaxis.label.get_color(), layout.font_size, len(self.names)
        every = next((n for n in (1, 2, 5, 10, 20, 50) if n * layout.step >= TICK_ROOM), 100)
        ticks = (
            range(1, n_models + 1, every) if every < 5 else [1, *range(every, n_models + 1, every)]
        )
        ax.set(xticks=ticks, yticks=[])
        ax.spines[["left", "bottom"]].set_visible(False)
        ax.spines["top"].set(visible=True, position=("data", 0), bounds=(1, n_models))
        ax.xaxis.tick_top()
        ax.tick_params(labelsize=size, length=2.5, pad=1)
        ax.text((1 + n_models) / 2, -AXIS_ROOM, "Mean rank", size=size, ha="center", va="top")
        test = "Wilcoxon-Holm"
        if reach := self.critical_difference:
            y, test = -AXIS_ROOM - PADDING, "Nemenyi"
            ax.plot([1, 1 + reach], [y, y], color=ink, linewidth=0.8, marker="|", markersize=4)
            ax.text(1, y - 3, f"CD = {reach:.2f}", size=size, va="bottom")
        note = f"Joined: not shown to differ ({test}, {level(1 - self.confidence_level)} level)"
        ax.text(0.5, 0, note, transform=ax.transAxes, size=size - 0.5, ha="center", va="bottom")
