"""What the plots share: colours, axes, and users' text that stays text."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Sequence
from contextlib import suppress
from functools import cache
from typing import TYPE_CHECKING, Any, Self

from .blocks import Picture
from .extras import require

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure


# Told apart with any colour vision, and visible on white and on black.
COLOUR_A, COLOUR_B, NEUTRAL = "#2f86d1", "#e08a1e", "#8c8c8c"
MARK_A: dict[str, Any] = {"color": COLOUR_A, "marker": "o", "linestyle": ""}
MARK_B: dict[str, Any] = {"color": COLOUR_B, "marker": "D", "linestyle": "", "markersize": 5}
GUIDE: dict[str, Any] = {"color": NEUTRAL, "linewidth": 1, "linestyle": "--", "zorder": 0.5}


class Display(ABC):
    """Keeps the data of one plot. Subclasses expose their artists with a trailing underscore."""

    ax_: Axes
    figure_: Figure

    @abstractmethod
    def _size(self) -> tuple[float, float]: ...

    @abstractmethod
    def _draw(self, ax: Any, style: dict[str, Any]) -> None: ...

    def plot(self, ax: Axes | None = None, **style: Any) -> Self:
        """Draw on `ax`, or on new axes. `style` goes to the artists that show the data."""
        axes = new_figure(self._size()).add_subplot() if ax is None else ax
        axes.spines[["top", "right"]].set_visible(False)
        self._draw(axes, style)
        _keep_as_text(axes)
        self.ax_, self.figure_ = axes, axes.figure.figure
        return self

    def picture(self, description: str) -> Picture:
        """Return the plot as a block of a report.

        :meta private:
        """
        return Picture(description, self.plot, self._size())


def size_for_rows(n_rows: int) -> tuple[float, float]:
    return 5.8, 1.4 + 0.24 * n_rows


def new_figure(size: tuple[float, float]) -> Any:
    pyplot = require("matplotlib.pyplot")
    from .figure import ShownOnce

    return pyplot.figure(figsize=size, layout="constrained", FigureClass=ShownOnce)


def line_style(default: dict[str, Any], style: dict[str, Any]) -> dict[str, Any]:
    """Let the user's style win, also where it is spelled as an alias such as ``lw``."""
    line = require("matplotlib.lines").Line2D
    return default | dict(require("matplotlib.cbook").normalize_kwargs(style, line))


def require_result(is_right: bool, expected: str, result: object) -> None:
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
    """A figure travels without its report, so it must say so itself."""
    if is_withheld:
        ax.get_legend().set_title("No verdict: see the warning", prop={"weight": "bold"})


def label_rows(ax: Any, names: Sequence[str]) -> None:
    ax.set_yticks(range(len(names)), names)
    ax.set_ylim(len(names) - 0.5, -0.5)
    ax.tick_params(axis="y", length=0)


def _keep_as_text(ax: Any) -> None:
    """Stop `$` from starting maths, and find fonts for scripts that the default one lacks."""
    legend = ax.get_legend()
    has_named_rows = isinstance(
        ax.yaxis.get_major_locator(), require("matplotlib.ticker").FixedLocator
    )
    texts = [ax.xaxis.label, ax.yaxis.label, *ax.texts, *(legend.texts if legend else [])]
    for text in [*texts, *ax.get_yticklabels()] if has_named_rows else texts:
        families = filter(None, (_font_with(char) for char in text.get_text() if ord(char) > 0x52F))
        text.set(
            parse_math=False,
            usetex=False,
            fontfamily=list(dict.fromkeys([*text.get_fontfamily(), *families])),
        )


@cache
def _font_with(char: str) -> str | None:
    fonts = require("matplotlib.font_manager")
    for font in sorted(fonts.fontManager.ttflist, key=lambda font: "Sans" not in font.name):
        # The Last Resort font holds a placeholder for every character.
        with suppress(OSError, RuntimeError):  # matplotlib still lists fonts that were removed
            if "Last" not in font.name and fonts.get_font(font.fname).get_char_index(ord(char)):
                return str(font.name)
    return None
