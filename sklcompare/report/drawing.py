"""What the plots share: colours, axes, and users' text that stays text."""

from collections.abc import Sequence
from functools import cache
from typing import Any

from .._optional import require

# Told apart with any colour vision, and visible on white and on black.
COLOUR_A, COLOUR_B, NEUTRAL = "#2f86d1", "#e08a1e", "#8c8c8c"


def new_figure(size: tuple[float, float]) -> Any:
    return require("matplotlib.pyplot").figure(figsize=size, layout="constrained")


def prepared(ax: Any, size: tuple[float, float]) -> Any:
    ax = new_figure(size).add_subplot() if ax is None else ax
    ax.spines[["top", "right"]].set_visible(False)
    return ax


def add_legend(ax: Any, entries: Sequence[tuple[str, dict[str, Any]]], n_columns: int = 1) -> None:
    """Put a legend above the axes. An entry is a text and the style of its line or marker."""
    line = require("matplotlib.lines").Line2D
    legend = ax.legend(
        [line([], [], **style) for _, style in entries],
        # matplotlib drops a label that starts with an underscore, so the texts come after.
        ["-"] * len(entries),
        loc="lower left",
        bbox_to_anchor=(0, 1),
        ncols=n_columns,
        frameon=False,
        borderpad=0,
        labelspacing=0.3,
        handletextpad=0.4,
    )
    for artist, (text, _) in zip(legend.get_texts(), entries, strict=True):
        artist.set_text(text)


def label_rows(ax: Any, names: Sequence[str]) -> None:
    ax.set_yticks(range(len(names)), names)
    ax.set_ylim(len(names) - 0.5, -0.5)
    ax.tick_params(axis="y", length=0)


def keep_as_text(ax: Any, *tick_labels: Any) -> None:
    """Stop `$` from starting maths, and find fonts for scripts that the default one lacks."""
    legend = ax.get_legend()
    for text in [ax.xaxis.label, ax.yaxis.label, *tick_labels, *(legend.texts if legend else [])]:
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
        if "Last" not in font.name and fonts.get_font(font.fname).get_char_index(ord(char)):
            return str(font.name)
    return None
