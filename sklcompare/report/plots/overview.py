"""All the plots of a cross-validated comparison in one figure."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from ..fscore import telling_labels
from .base import new_figure, size_for_rows
from .fold_scores import FoldScoresDisplay
from .fscore import FScoreDisplay
from .posterior import PosteriorDisplay
from .rope import RopeDisplay

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from ...results.comparison import Comparison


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
