"""The scores split by split, and all the plots of a comparison in one figure."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from .._fscore.wording import FScoreDisplay, telling_labels
from .._report.plots.base import (
    MARK_A,
    MARK_B,
    NEUTRAL,
    Display,
    add_legend,
    line_style,
    new_figure,
    require_result,
    size_for_rows,
)
from .._report.plots.posterior import PosteriorDisplay, RopeDisplay
from .._utils.text import MAX_NAME, short_names, shown
from .._utils.validation import Array

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

    from .comparison import Comparison


@dataclass(eq=False)
class FoldScoresDisplay(Display):
    """Both models' scores on each split, as pairs.

    Attributes
    ----------
    scores, names, metric
        The data as drawn, with a negated loss turned back.
    lines_ : list of matplotlib Line2D
        The markers of A and of B.
    ax_ : matplotlib Axes
    figure_ : matplotlib Figure

    See Also
    --------
    PosteriorDisplay : What the test makes of them.

    Examples
    --------
    >>> from sklcompare import FoldScoresDisplay, compare_scores
    >>> board = compare_scores({"a": [0.91, 0.94, 0.92], "b": [0.9, 0.91, 0.92]}, n_folds=3)
    >>> FoldScoresDisplay.from_result(board.compare("a", "b")).ax_.get_xlabel()
    'Split'
    """

    scores: Array
    names: Sequence[str]
    metric: str

    @classmethod
    def from_result(cls, result: Comparison, *, ax: Axes | None = None, **style: Any) -> Self:
        """Draw a comparison's main metric, on `ax` or on new axes."""
        require_result(hasattr(result, "fscore_test"), "a Comparison", result)
        reading = result.shown()
        scores = reading.sign * result.record.scores[result.metric]
        return cls(scores, reading.test.names, reading.metric).plot(ax, **style)

    def _size(self) -> tuple[float, float]:
        return 5.4, 3.2

    def _draw(self, ax: Any, style: dict[str, Any]) -> None:
        splits = np.arange(self.scores.shape[1])
        size = 6 if len(splits) <= 40 else 3
        marks = [
            line_style(MARK_A | {"markersize": size + 1}, style),
            line_style(MARK_B | {"markersize": size - 2}, style),
        ]
        ax.vlines(splits, *self.scores, color=NEUTRAL, linewidth=1)
        self.lines_ = [
            ax.plot(splits, scores, **mark)[0]
            for scores, mark in zip(self.scores, marks, strict=True)
        ]
        add_legend(ax, list(zip(short_names(self.names), marks, strict=True)))
        ax.set(xlabel="Split", ylabel=shown(self.metric, MAX_NAME))
        ax.locator_params(axis="x", integer=True)


def overview(result: Comparison) -> Figure:
    rows: list[list[Any]] = [[PosteriorDisplay, RopeDisplay], [FoldScoresDisplay]]
    heights = [3.6, 3.2]
    if result.fscore_test:
        rows[1].append(FScoreDisplay)
        heights[1] = max(heights[1], size_for_rows(len(telling_labels(result.fscore_test)))[1])
    figure: Figure = new_figure((11, sum(heights)))
    panels: Any = figure.subfigures(len(rows), 1, height_ratios=heights)
    for panel, displays in zip(panels, rows, strict=True):
        (axes,) = panel.subplots(1, len(displays), squeeze=False)
        for display, ax in zip(displays, axes, strict=True):
            display.from_result(result, ax=ax)
    return figure
