"""What the plots share: colours, axes, and users' text that stays text.

Every Display subclasses `Display`, and draws with these helpers. matplotlib is imported only when
something is drawn.
"""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Sequence
from contextlib import suppress
from functools import cache
from typing import TYPE_CHECKING, Any, Self

from .._docstrings import fill_docstring
from .blocks import Picture
from .extras import require

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure


# Told apart with any colour vision, and visible on white and on black.
COLOUR_A, COLOUR_B, NEUTRAL = "#2f86d1", "#e08a1e", "#8c8c8c"
# Keywords of matplotlib: the markers of A and B, which differ in shape too, and a reference line.
MARK_A: dict[str, Any] = {"color": COLOUR_A, "marker": "o", "linestyle": ""}
MARK_B: dict[str, Any] = {"color": COLOUR_B, "marker": "D", "linestyle": "", "markersize": 5}
GUIDE: dict[str, Any] = {"color": NEUTRAL, "linewidth": 1, "linestyle": "--", "zorder": 0.5}
NO_VERDICT = "No verdict: see the warning"  # on the plot of a withheld result
# The end of Unicode's Cyrillic Supplement. For any later character, a font that has it is sought.
LAST_COMMON_CHARACTER = 0x52F


class Display(ABC):
    """The base of the plots. A Display keeps its data, so that it can be drawn again.

    A subclass is a dataclass of that data. It implements `_size` and `_draw`, and exposes its
    artists as attributes with a trailing underscore. `plot` makes the axes and tidies the text.
    """

    ax_: Axes
    figure_: Figure

    @abstractmethod
    def _size(self) -> tuple[float, float]:
        """Return the width and height, in inches, of a figure that holds this plot alone."""

    @abstractmethod
    def _draw(self, ax: Any, style: dict[str, Any]) -> None:
        """Draw on `ax`, and keep the artists. `style` holds the user's keywords of matplotlib."""

    @fill_docstring()
    def plot(self, ax: Axes | None = None, **style: Any) -> Self:
        """Draw the data that the display holds, such as again on other axes or in another style.

        Parameters
        ----------
        %(ax)s
        %(style)s

        Returns
        -------
        object
            The display itself, whose ``ax_``, ``figure_`` and artists are now those of this
            drawing.

        Raises
        ------
        ImportError
            If matplotlib is not installed.
        """
        axes = new_figure(self._size()).add_subplot() if ax is None else ax
        axes.spines[["top", "right"]].set_visible(False)
        self._draw(axes, style)
        keep_as_text(axes)
        # The axes may lie in a subfigure, whose own `figure` is the whole one.
        self.ax_, self.figure_ = axes, axes.figure.figure
        return self

    def picture(self, description: str) -> Picture:
        """Return the plot as a block of a report.

        :meta private:
        """
        return Picture(description, self.plot, self._size())


def size_for_rows(n_rows: int) -> tuple[float, float]:
    """Return the size, in inches, of a plot with so many labelled rows."""
    return 5.8, 1.4 + 0.24 * n_rows


def new_figure(size: tuple[float, float]) -> Any:
    """Return a pyplot figure of this size in inches, which a notebook shows only once."""
    pyplot = require("matplotlib.pyplot")
    from .figure import ShownOnce

    return pyplot.figure(figsize=size, layout="constrained", FigureClass=ShownOnce)


def split_axes(ax: Any, *, new_on_left: bool) -> Any:
    """Give half of an axes' room to a new one beside it, which shares its rows, and return that."""
    if (place := ax.get_subplotspec()) is not None:
        halves = list(place.subgridspec(1, 2, wspace=0.06))[:: -1 if new_on_left else 1]
        ax.set_subplotspec(halves[0])
        other = ax.figure.add_subplot(halves[1], sharey=ax)
    else:  # the user placed it by hand
        halves = list(ax.get_position().splitx(0.47, 0.53))[:: -2 if new_on_left else 2]
        ax.set_position(halves[0])
        other = ax.figure.add_axes(halves[1].bounds, sharey=ax)
    other.spines[["top", "right"]].set_visible(False)
    (ax if new_on_left else other).tick_params(axis="y", labelleft=False, length=0)
    return other


def line_style(default: dict[str, Any], style: dict[str, Any]) -> dict[str, Any]:
    """Return a line's default keywords, overridden by the user's, aliases such as ``lw`` too."""
    line = require("matplotlib.lines").Line2D
    return default | dict(require("matplotlib.cbook").normalize_kwargs(style, line))


def require_result(is_right: bool, expected: str, result: object) -> None:
    """Refuse a wrong argument to ``from_result``. `expected` names what it takes."""
    if not is_right:
        raise TypeError(f"result must be {expected}; got {type(result).__name__}.")


def add_legend(
    ax: Any,
    entries: Sequence[tuple[str, dict[str, Any]]],
    *,
    n_columns: int = 1,
    side: str = "left",
) -> None:
    """Put a legend above the axes. An entry is a text and the style of its line or marker."""
    line = require("matplotlib.lines").Line2D
    legend = ax.legend(
        [line([], [], **style) for _, style in entries],
        # matplotlib drops a label that starts with an underscore, so the texts come after.
        ["-"] * len(entries),
        loc=f"lower {side}",
        bbox_to_anchor=(0 if side == "left" else 1, 1),
        ncols=n_columns,
        frameon=False,
        borderpad=0,
        labelspacing=0.3,
        handletextpad=0.4,
        columnspacing=1,
    )
    for artist, (text, _) in zip(legend.get_texts(), entries, strict=True):
        artist.set_text(text)


def mark_if_withheld(ax: Any, is_withheld: bool) -> None:
    """Title the legend "No verdict" if it is so, since a figure travels without its report."""
    if is_withheld:
        ax.get_legend().set_title(NO_VERDICT, prop={"weight": "bold"})


def better_to_the_right(ax: Any, *, greater_is_better: bool) -> None:
    """Turn the axis of a loss round, so that better lies the same way in every plot."""
    ax.xaxis.set_inverted(not greater_is_better)


def label_rows(ax: Any, names: Sequence[str]) -> None:
    """Name the rows that are drawn at heights 0, 1, 2 and so on, with the first at the top."""
    ax.set_yticks(range(len(names)), names)
    ax.set_ylim(len(names) - 0.5, -0.5)
    ax.tick_params(axis="y", length=0)


def keep_as_text(ax: Any) -> None:
    """Stop `$` from starting maths, and find fonts for scripts that the default one lacks."""
    legend = ax.get_legend()
    # Ticks that name rows hold the user's text. Numeric ticks are left to matplotlib.
    has_named_rows = isinstance(
        ax.yaxis.get_major_locator(), require("matplotlib.ticker").FixedLocator
    )
    texts = [ax.xaxis.label, ax.yaxis.label, *ax.texts, *(legend.texts if legend else [])]
    for text in [*texts, *ax.get_yticklabels()] if has_named_rows else texts:
        families = filter(
            None,
            (_font_with(char) for char in text.get_text() if ord(char) > LAST_COMMON_CHARACTER),
        )
        text.set(
            parse_math=False,
            usetex=False,
            fontfamily=list(dict.fromkeys([*text.get_fontfamily(), *families])),
        )


@cache
def _font_with(char: str) -> str | None:
    """Return the name of an installed font that has this character, sans-serif if possible."""
    fonts = require("matplotlib.font_manager")
    for font in sorted(fonts.fontManager.ttflist, key=lambda font: "Sans" not in font.name):
        # The Last Resort font holds a placeholder for every character.
        with suppress(OSError, RuntimeError):  # matplotlib still lists fonts that were removed
            if "Last" not in font.name and fonts.get_font(font.fname).get_char_index(ord(char)):
                return str(font.name)
    return None
