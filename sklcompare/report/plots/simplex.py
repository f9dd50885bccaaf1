"""Draws of three masses: for x, for the ROPE and for y."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from ..._text import short_names
from ..._validation import Array
from .base import COLOUR_A, COLOUR_B, GUIDE, Display

CORNERS = np.array([[0, 0], [0.5, math.sqrt(3) / 2], [1, 0]])


@dataclass(eq=False)
class SimplexDisplay(Display):
    """The draws' density on a triangle, cut into the parts where each mass is the largest."""

    sample: Array
    probs: Sequence[float]
    names: tuple[str, str]

    def _size(self) -> tuple[float, float]:
        return 4.4, 4.2

    def _draw(self, ax: Any, style: dict[str, Any]) -> None:
        cells = {"gridsize": 50, "extent": (0, 1, 0, CORNERS[1, 1]), "mincnt": 1, "linewidths": 0}
        look = {"cmap": "Blues", "bins": "log", "vmin": 0.3}
        self.density_ = ax.hexbin(*(self.sample @ CORNERS).T, **cells | look | style)
        ax.plot(*CORNERS[[0, 1, 2, 0]].T, color=ax.xaxis.label.get_color(), linewidth=1)
        for middle in (CORNERS.sum(axis=0) - CORNERS) / 2:
            ax.plot(*np.transpose([CORNERS.mean(axis=0), middle]), **GUIDE | {"zorder": 2})
        name_x, name_y = short_names(self.names, 24)
        left, rope, right = self.probs
        ax.text(0, -0.03, f"p({name_x})\n{left:.3f}", ha="left", va="top")
        ax.text(0.5, CORNERS[1, 1] + 0.03, f"p(rope)\n{rope:.3f}", ha="center", va="bottom")
        ax.text(1, -0.03, f"p({name_y})\n{right:.3f}", ha="right", va="top")
        ax.set(xlim=(-0.03, 1.03), ylim=(-0.14, 1.02), aspect="equal")
        ax.set_axis_off()


@dataclass(eq=False)
class HistogramDisplay(Display):
    """The share that y has of the mass outside the ROPE."""

    sample: Array
    probs: Sequence[float]
    names: tuple[str, str]

    def _size(self) -> tuple[float, float]:
        return 5.4, 2.9

    def _draw(self, ax: Any, style: dict[str, Any]) -> None:
        left, _, right = self.sample.T
        shares = np.divide(right, left + right, out=np.full(len(left), 0.5), where=left + right > 0)
        counts, edges = np.histogram(shares, bins=50, range=(0, 1))
        look = {"color": np.where(edges[:-1] < 0.499, COLOUR_B, COLOUR_A), "align": "edge"}
        self.bars_ = ax.bar(edges[:-1], counts, np.diff(edges), **look | style)
        ax.axvline(0.5, **GUIDE)
        names = short_names(self.names, 24)
        for x, side, name, prob in zip((0, 1), ("left", "right"), names, self.probs, strict=True):
            ax.text(x, 1.02, f"p({name}) = {prob:.3f}", ha=side, transform=ax.transAxes)
        ax.set(xlim=(0, 1), yticks=[], xlabel=f"Share of the mass that favours {names[1]}")
        ax.spines["left"].set_visible(False)
