"""The critical difference diagram, and where its parts go.

`Benchmark.plot` and the report draw it. `ranks` finds which models to join, `lay_out` places every
part without calling matplotlib, and the Display draws them. A *join* is a bar or a dashed link, and
a *lane* is one of the rows below the axis in which joins are drawn.

Lengths are in points: `x` from the left edge, and `y` down from the axis of ranks. The spacings are
judgements of what is easy to read.
"""

from __future__ import annotations

import itertools
import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, Literal, NamedTuple, Self

import numpy as np
from scipy.optimize import isotonic_regression

from .._docstrings import fill_docstring
from .._input.validation import check_choice
from .._report.display import NEUTRAL, NO_VERDICT, Display, line_style, require_result
from .._results.result import Result
from .._text import display_width, level, short_names
from .._typing import Array
from .ranks import pairs_outside, runs_without_difference

if TYPE_CHECKING:
    from matplotlib.axes import Axes

    from .benchmark import Benchmark


POINTS_PER_INCH = 72
COLUMN_WIDTH = 3.4  # in inches, of a two-column paper
# The heights of the axis with its title, of Nemenyi's ruler, and of the two lines of the note at
# the foot; and the least distance between two ticks.
AXIS_ROOM, RULER_ROOM, NOTE_ROOM, LEGEND_ROOM, TICK_ROOM = 24, 18, 14, 11, 16

PADDING, LANE, GAP = 4, 5.5, 6  # around texts, between bars, and between the models' lines
MIN_BEND_DEPTH = 12.0  # the room in which lines bend from their ranks to their spread places
LABEL_SHARE = 0.29  # the share of the width that the names may take on each side
MAX_LABEL = 48  # characters of a model's name
SMALL_FONT, LARGE_FONT, MIN_WIDTH_FOR_LARGE_FONT = 7.0, 9.0, 300
# A rough width of a character in ems, what a narrow one saves, and what wider ones add.
USUAL_EMS, NARROW_EMS, WIDE_EMS, WIDEST_EMS = 0.62, 0.26, 0.14, 0.24
# A line may end after a space or a mark, or between the words of a class name.
BREAK = re.compile(r"(?<=[ _,+/-])(?! )|(?<=[a-z])(?=[A-Z(])")


@fill_docstring()
@dataclass(eq=False, repr=False, kw_only=True)
class CriticalDifferenceDisplay(Display):
    """Models' mean ranks, with those that are not shown to differ joined.

    No two models under one bar are shown to differ. A dashed link joins its filled dot to each of
    its open ones: those pairs are not shown to differ either, but a bar would span a pair that is.
    New figures are one column of a paper wide; where their lines would crowd, the models are
    numbered. Make one with `from_result`.

    Attributes
    ----------
    names : list of str
        The models' names, with the best mean rank first. The other data are in this order too.
    labels : list of str
        What the diagram calls the models.
    mean_ranks : ndarray of shape (n_models,)
        Each model's mean rank over the data sets, where 1 is best.
    differs : ndarray of bool, of shape (n_models, n_models)
        Whether the test separates each pair. It ignores the ROPE.
    confidence_level : float
        One minus the significance level of that test.
    critical_difference : float or None
        The length of the ruler, in mean ranks; None unless the test is Nemenyi's.
    width : float
        The width of a new figure, in inches.
    groups_, links_ : list of tuple of str
        The names of the models under each bar, and of each linked pair.
    bars_, dashes_, lines_ : list of matplotlib Line2D
        The bars, the links, and each model's line.
    texts_ : list of matplotlib Text
        The models' labels, each with its mean rank.
    %(axes_and_figure)s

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
    _title: str = field(default="Mean rank", repr=False)

    def __post_init__(self) -> None:
        self._runs = runs_without_difference(self.differs)
        pairs = pairs_outside(self._runs, self.differs)
        self.groups_ = [tuple(self.names[model] for model in run) for run in self._runs]
        self.links_ = [(self.names[a], self.names[b]) for a, b in pairs]
        # Pairs that share their better model are drawn as one link, which starts at that model.
        by_first = itertools.groupby(pairs, key=lambda pair: pair[0])
        self._link_groups = [[first, *(b for _, b in group)] for first, group in by_first]

    @classmethod
    @fill_docstring()
    def from_result(
        cls,
        result: Benchmark,
        *,
        test: Literal["wilcoxon", "nemenyi"] = "wilcoxon",
        ax: Axes | None = None,
        **style: Any,
    ) -> Self:
        """Draw a benchmark's critical difference diagram.

        Parameters
        ----------
        result : Benchmark
            The result of :func:`compare_datasets`.
        test : {"wilcoxon", "nemenyi"}, default="wilcoxon"
            What decides whether two models differ. "wilcoxon" is the signed-rank test, adjusted
            over all pairs by Holm's method. "nemenyi" draws the classic figure with its ruler, for
            reproducing papers; its test of two models depends on which others take part.
        %(ax)s
        **style : dict
            Keywords of matplotlib's ``Line2D``, such as ``color``, for the bars. The links take the
            same colour.

        Returns
        -------
        CriticalDifferenceDisplay
            The display, which holds the figure and its artists.
        """
        # `Benchmark` is known by its kind, since its module imports this one.
        require_result(
            isinstance(result, Result) and result._kind == "benchmark", "a Benchmark", result
        )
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
            # A figure travels without its report.
            _title=f"Mean rank. {NO_VERDICT}" if result.withheld else "Mean rank",
        )

    def _layout(self, width: float) -> DiagramLayout:
        """Place the parts in this width, leaving room for a ruler that outruns the last rank."""
        return lay_out(
            self.labels,
            self.mean_ranks,
            joins=[self._runs, self._link_groups],
            last_rank=max(len(self.names), 1 + (self.critical_difference or 0)),
            width=width,
        )

    def _top(self) -> float:
        return -AXIS_ROOM - (RULER_ROOM if self.critical_difference else 0)

    def _bottom(self, layout: DiagramLayout) -> float:
        return layout.bottom + NOTE_ROOM + (LEGEND_ROOM if self.links_ else 0)

    def _size(self) -> tuple[float, float]:
        bottom = self._bottom(self._layout(POINTS_PER_INCH * self.width - 2 * PADDING))
        return self.width, (bottom - self._top() + 2 * PADDING) / POINTS_PER_INCH

    def _draw(self, ax: Any, style: dict[str, Any]) -> None:
        figure = ax.figure.figure
        # A layout engine has yet to give lone axes the whole figure.
        will_fill = figure.get_layout_engine() and len(figure.axes) == 1
        width = (
            POINTS_PER_INCH * (figure if will_fill else ax).bbox.width / figure.dpi - 2 * PADDING
        )
        layout = self._layout(width)

        # The axes count ranks across and points down, so only `x` needs converting.
        def rank(x: Any) -> Any:
            return 1 + (x - layout.start) / layout.step

        ax.set(xlim=(rank(0), rank(width)), ylim=(self._bottom(layout), self._top()))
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
        """Draw the bars and then the links. `places` is in ranks, and `depths` in points."""
        ink = ax.xaxis.label.get_color()
        bar = line_style({"color": ink, "linewidth": 2.6, "solid_capstyle": "round"}, style)
        dot = {"color": bar["color"], "marker": "o", "markersize": 3, "markeredgewidth": 0.6}
        link = dot | {"linewidth": 0.7, "dashes": (3, 2), "fillstyle": "none"}
        self.bars_, self.dashes_ = [], []
        for run, y in zip(self._runs, depths, strict=False):
            self.bars_ += ax.plot(places[[run[0], run[-1]]], [y, y], **bar)
        for models, y in zip(self._link_groups, depths[len(self._runs) :], strict=True):
            self.dashes_ += ax.plot(places[models], [y] * len(models), **link)
            ax.plot(places[models[0]], y, **dot)

    def _draw_axis(self, ax: Any, layout: DiagramLayout) -> None:
        """Draw the axis of ranks, any ruler above it, and the note that names the test."""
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
        ax.text((1 + n_models) / 2, -AXIS_ROOM, self._title, size=size, ha="center", va="top")
        test = "Wilcoxon-Holm"
        if distance := self.critical_difference:
            y, test = -AXIS_ROOM - PADDING, "Nemenyi"
            ax.plot([1, 1 + distance], [y, y], color=ink, linewidth=0.8, marker="|", markersize=4)
            ax.text(1, y - 3, f"CD = {distance:.2f}", size=size, va="bottom")
        note = f"Joined: not shown to differ ({test}, {level(1 - self.confidence_level)} level)"
        if self.links_:
            note += "\nDashed: joins only the filled dot to each open one"
        ax.text(0.5, 0, note, transform=ax.transAxes, size=size - 0.5, ha="center", va="bottom")


class PlacedText(NamedTuple):
    """A text with its anchor, and its horizontal alignment as matplotlib names it."""

    x: float
    y: float
    text: str
    alignment: str


@dataclass(frozen=True, kw_only=True)
class DiagramLayout:
    """Where each part of a diagram goes."""

    font_size: float
    start: float  # the x of rank 1
    step: float  # from one rank to the next
    places: Array  # the x at which the bars cross each model's line
    depths: list[float]  # the y of each bar, and then of each link
    paths: list[list[tuple[float, float]]]  # from each model's rank to its label
    labels: list[PlacedText]  # the models', and then any numbers that stand for them
    bottom: float


def lay_out(
    names: Sequence[str],
    ranks: Array,
    *,
    joins: Sequence[Sequence[Sequence[int]]],
    last_rank: float,
    width: float,
) -> DiagramLayout:
    """Put names at the ends of the models' lines or, if those would crowd, in a numbered list.

    `joins` holds the bars and then the links, each as the positions of its models.
    """
    n_models, size = len(names), SMALL_FONT if width < MIN_WIDTH_FOR_LARGE_FONT else LARGE_FONT
    n_left, is_list = (n_models + 1) // 2, n_models * size > (1 - 2 * LABEL_SHARE) * width
    texts = [
        f"{x} ({rank:.2f})" for x, rank in zip(short_names(names, MAX_LABEL), ranks, strict=True)
    ]
    room = width / 2 - 2.5 * size if is_list else LABEL_SHARE * width
    texts = [_wrapped(text, room / size) for text in texts]
    # The margins beside the axis are as wide as the longest line of text on their side.
    left, right = (
        size if is_list else 2 * PADDING + size * max(map(_ems, "\n".join(side).split("\n")))
        for side in (texts[:n_left], texts[n_left:])
    )
    step = max(width - left - right, width / 5) / (last_rank - 1)
    exact, span = left + step * (ranks - 1), step * (n_models - 1)
    places = _spread(
        exact, gap=min(2 * GAP if is_list else GAP, step), start=left, stop=left + span
    )

    # Bars take the upper lanes, and links those below.
    bend_depth = depth = max(MIN_BEND_DEPTH, abs(places - exact).max() / 2)
    depths = []
    for lanes in map(_lanes, joins):
        depths += [depth + LANE * (lane + 1) for lane in lanes]
        depth += LANE * (max(lanes, default=-1) + 1)
    depth += PADDING

    paths = [
        [(x, 0.0), (x, 3.0), (place, bend_depth)] for x, place in zip(exact, places, strict=True)
    ]
    heights = np.array(
        [size * (1.2 * text.count("\n") + (1.4 if is_list else 1.8)) for text in texts]
    )
    if is_list:
        labels = _numbered_list(texts, heights, top=depth + 2 * size, width=width, size=size)
        for model, path in enumerate(paths):
            path.append((places[model], depth))
            labels.append(PlacedText(places[model], depth + 0.7 * size, str(model + 1), "center"))
    else:
        # On each side the outermost model comes first, so that no lines cross.
        ends = np.concatenate(
            [heights[:n_left].cumsum(), heights[: n_left - 1 : -1].cumsum()[::-1]]
        )
        labels = []
        for model, (path, y) in enumerate(zip(paths, depth + ends - heights / 2, strict=True)):
            side, edge = (-1, left) if model < n_left else (1, left + step * (last_rank - 1))
            path += [(places[model], y), (edge + side * PADDING, y)]
            alignment = "right" if side < 0 else "left"
            labels.append(PlacedText(edge + side * 1.5 * PADDING, y, texts[model], alignment))
    return DiagramLayout(
        font_size=size,
        start=left,
        step=step,
        places=places,
        depths=depths,
        paths=paths,
        labels=labels,
        bottom=max(label.y + height / 2 for label, height in zip(labels, heights, strict=False)),
    )


def _numbered_list(
    texts: Sequence[str], heights: Array, *, top: float, width: float, size: float
) -> list[PlacedText]:
    """Set the texts in two columns, each with its number beside its first line."""
    names, numbers = [], []
    for x, models in zip((0, width / 2), np.array_split(np.arange(len(texts)), 2), strict=True):
        for model, end in zip(models, top + heights[models].cumsum(), strict=True):
            names.append(PlacedText(x + 2 * size, end - heights[model] / 2, texts[model], "left"))
            numbers.append(
                PlacedText(
                    x + 1.6 * size, end - heights[model] + 0.7 * size, str(model + 1), "right"
                )
            )
    return names + numbers


def _ems(text: str) -> float:
    """Estimate a text's width, since a browser may draw it in another font."""
    narrow = sum(char in " .,:;()[]'fijlrtI" for char in text)
    wide = sum(char.isupper() or char in "mw+=#%&@" for char in text)
    widest = sum(char in "MWm@%" for char in text)
    return (
        USUAL_EMS * display_width(text)
        - NARROW_EMS * narrow
        + WIDE_EMS * wide
        + WIDEST_EMS * widest
    )


def _wrapped(text: str, ems: float) -> str:
    """Wrap a text to a width in ems, at a `BREAK` where it can and else inside a word."""
    lines = [""]
    for word in BREAK.split(text):
        if _ems((lines[-1] + word).rstrip()) > ems and lines[-1]:
            lines.append("")
        for char in word:
            if char != " " and _ems(lines[-1] + char) > ems and lines[-1]:
                lines.append("")
            lines[-1] += char
    return "\n".join(line.strip() for line in lines)


def _lanes(joins: Sequence[Sequence[int]]) -> list[int]:
    """Return each join's lane: the first in which a model parts it from the join before it."""
    ends: dict[int, int] = {}
    lanes = []
    for models in joins:
        lane = next(lane for lane in itertools.count() if ends.get(lane, -2) < models[0] - 1)
        ends[lane] = models[-1]
        lanes.append(lane)
    return lanes


def _spread(exact: Array, *, gap: float, start: float, stop: float) -> Array:
    """Move crowded models apart, by as little as will do, so that a bar's ends are plain."""
    # Less these offsets, "at least `gap` apart" becomes "in rising order", and the closest such
    # places are an isotonic regression.
    offsets = gap * np.arange(len(exact))
    places: Array = isotonic_regression(exact - offsets).x.clip(start, stop - offsets[-1]) + offsets
    return places
