"""The critical difference diagram."""

from __future__ import annotations

import itertools
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Literal, NamedTuple, Self

import numpy as np
from scipy.optimize import isotonic_regression

from ..._text import display_width, level, short_names
from ..._validation import Array, check_choice
from ...stats.ranks import pairs_outside, runs_without_difference
from .base import NEUTRAL, Display, line_style, require_result

if TYPE_CHECKING:
    from matplotlib.axes import Axes

    from ...results.benchmark import Benchmark

COLUMN_WIDTH = 3.4  # in inches, of a two-column paper
MAX_LABEL = 48  # characters
LABEL_SHARE = 0.29  # of the width, on each side
# In points:
PADDING, AXIS_ROOM, RULER_ROOM, FAN, LANE, MAX_GAP = 4, 24, 16, 12, 5.5, 6
# A line may end after a space or a mark, or between the words of a class name.
BREAK = re.compile(r"(?<=[ _,+/-])(?! )|(?<=[a-z])(?=[A-Z(])")


class _Layout(NamedTuple):
    font_size: float
    texts: list[str]
    margins: tuple[float, float]  # for the texts on the left and on the right
    joins: list[tuple[Sequence[int], float]]  # the models of each bar, then link, and its depth
    elbows: list[float]  # the depth of each model's text
    top: float
    bottom: float


@dataclass(eq=False, kw_only=True)
class CriticalDifferenceDisplay(Display):
    """Models' mean ranks, with those that are not shown to differ joined.

    No two models under one bar differ. A dashed link joins its filled dot to each of its open
    ones: those pairs do not differ either, but a bar would span a pair that does. New figures
    are one column of a paper wide.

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

    def _size(self) -> tuple[float, float]:
        layout = self._layout(72 * self.width - 2 * PADDING)
        return self.width, (layout.bottom - layout.top + 2 * PADDING) / 72

    def _layout(self, width: float) -> _Layout:
        """Place everything, in points down from the axis of ranks."""
        n_left, size = (len(self.names) + 1) // 2, 7.0 if width < 300 else 9.0
        labels = zip(short_names(self.labels, MAX_LABEL), self.mean_ranks, strict=True)
        texts = [_wrapped(f"{x} ({rank:.2f})", LABEL_SHARE * width / size) for x, rank in labels]
        left, right = (
            PADDING * 2 + size * max(_ems(line) for text in side for line in text.split("\n"))
            for side in (texts[:n_left], texts[n_left:])
        )
        joins: list[tuple[Sequence[int], float]] = []
        depth: float = FAN
        for kind in (self._runs, self._fans):
            lanes = _lanes(kind)
            joins += zip(kind, [depth + LANE * (lane + 1) for lane in lanes], strict=True)
            depth += LANE * (max(lanes, default=-1) + 1)
        # On each side the outermost model comes first, so that no lines cross.
        heights = np.array([size * (1.15 * text.count("\n") + 1.6) for text in texts])
        ends = np.concatenate(
            [heights[:n_left].cumsum(), heights[: n_left - 1 : -1].cumsum()[::-1]]
        )
        ends += depth + PADDING
        return _Layout(
            font_size=size,
            texts=texts,
            margins=(left, right),
            joins=joins,
            elbows=(ends - heights / 2).tolist(),
            top=-AXIS_ROOM - (RULER_ROOM if self.critical_difference else 0),
            bottom=ends.max() + 2 * size,
        )

    def _draw(self, ax: Any, style: dict[str, Any]) -> None:
        ink, n_models = ax.xaxis.label.get_color(), len(self.names)
        width = 72 * ax.bbox.width / ax.figure.dpi
        if ax.figure.figure.get_layout_engine() and len(ax.figure.figure.axes) == 1:
            width = 72 * ax.figure.bbox.width / ax.figure.dpi - 2 * PADDING  # once it has run
        layout = self._layout(width)
        last = max(n_models, 1 + (self.critical_difference or 0))
        point = (last - 1) / max(width - sum(layout.margins), width / 5)  # in ranks
        ax.set_xlim(1 - layout.margins[0] * point, last + layout.margins[1] * point)
        ax.set_ylim(layout.bottom, layout.top)
        self._draw_axis(ax, layout, n_ticks=int((n_models - 1) / point / 20))

        places = _spread(self.mean_ranks, min(MAX_GAP * point, 0.9), n_models)
        self.lines_, self.texts_ = [], []
        for model, (rank, x, y) in enumerate(
            zip(self.mean_ranks, places, layout.elbows, strict=True)
        ):
            side, edge = (-1, 1) if model < (n_models + 1) // 2 else (1, last)
            path = [rank, rank, x, x, edge + side * PADDING * point], [0, 3, FAN, y, y]
            self.lines_ += ax.plot(*path, color=NEUTRAL, linewidth=0.6)
            look = {"size": layout.font_size, "va": "center", "ha": "right" if side < 0 else "left"}
            self.texts_.append(
                ax.text(edge + side * 1.5 * PADDING * point, y, layout.texts[model], **look)
            )

        bar = line_style({"color": ink, "linewidth": 2.6, "solid_capstyle": "round"}, style)
        dashes = {"color": bar["color"], "linewidth": 0.7, "marker": "o", "markersize": 2.8}
        self.bars_, self.dashes_ = [], []
        for models, y in layout.joins[: len(self._runs)]:
            self.bars_ += ax.plot(places[[models[0], models[-1]]], [y, y], **bar)
        for models, y in layout.joins[len(self._runs) :]:
            look = dashes | {"dashes": (3, 2), "fillstyle": "none", "markeredgewidth": 0.6}
            self.dashes_ += ax.plot(places[list(models)], [y] * len(models), **look)
            ax.plot(places[models[0]], y, **dashes)

    def _draw_axis(self, ax: Any, layout: _Layout, *, n_ticks: int) -> None:
        ink, size, n_models = ax.xaxis.label.get_color(), layout.font_size, len(self.names)
        step = next(
            s for s in (1, 2, 5, 10, 20, 50, 100, 1000) if (n_models - 1) / s <= max(n_ticks, 2)
        )
        ax.set(xticks=sorted({1, *range(step if step > 2 else 1, n_models + 1, step)}), yticks=[])
        ax.spines[["left", "bottom"]].set_visible(False)
        ax.spines["top"].set(visible=True, position=("data", 0), bounds=(1, n_models))
        ax.tick_params(
            top=True,
            labeltop=True,
            bottom=False,
            labelbottom=False,
            labelsize=size,
            length=2.5,
            pad=1,
        )
        ax.text((1 + n_models) / 2, -AXIS_ROOM, "Mean rank", size=size, ha="center", va="top")
        test = "Wilcoxon-Holm"
        if reach := self.critical_difference:
            y, test = layout.top + RULER_ROOM - PADDING, "Nemenyi"
            ax.plot([1, 1 + reach], [y, y], color=ink, linewidth=0.8, marker="|", markersize=4)
            ax.text(1 + reach / 2, y - 2, f"CD = {reach:.2f}", size=size, ha="center", va="bottom")
        note = f"Joined: not shown to differ ({test}, {level(1 - self.confidence_level)} level)"
        ax.text(0.5, 0, note, transform=ax.transAxes, size=size - 0.5, ha="center", va="bottom")


def _ems(text: str) -> float:
    """Estimate a text's width, since a browser may draw it in another font."""
    narrow = sum(char in " .,:;()[]'fijlrtI" for char in text)
    wide = sum(char.isupper() or char in "mw+=#%&@" for char in text)
    return 0.62 * display_width(text) - 0.26 * narrow + 0.16 * wide


def _wrapped(text: str, ems: float) -> str:
    lines = [""]
    for word in BREAK.split(text):
        if _ems((lines[-1] + word).rstrip()) > ems and lines[-1]:
            lines.append("")
        for char in word:
            if char != " " and _ems(lines[-1] + char) > ems and lines[-1]:
                lines.append("")
            lines[-1] += char
    return "\n".join(line.strip() for line in lines)


def _lanes(joins: Iterable[Sequence[int]]) -> list[int]:
    """Give each join the first lane in which a model lies between it and the one before."""
    ends: dict[int, int] = {}
    lanes = []
    for models in joins:
        lane = next(lane for lane in itertools.count() if ends.get(lane, -2) < models[0] - 1)
        ends[lane] = models[-1]
        lanes.append(lane)
    return lanes


def _spread(ranks: Array, gap: float, last: int) -> Array:
    """Move crowded models apart, by as little as will do, so that a bar's ends are plain."""
    steps = gap * np.arange(len(ranks))
    places: Array = isotonic_regression(ranks - steps).x.clip(1, last - steps[-1]) + steps
    return places
