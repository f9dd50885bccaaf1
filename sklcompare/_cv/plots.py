"""The scores split by split, and all the plots of a comparison in one figure."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from .._fscore.display import FScoreDisplay
from .._report.display import (
    MARK_A,
    MARK_B,
    NEUTRAL,
    Display,
    add_legend,
    line_style,
    require_result,
)
from .._results.pair import Pair
from .._results.plots import slices
from .._text import MAX_NAME, printable, short_names
from .._typing import Array
from .evidence import CVEvidence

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
        is_pair_of_folds = isinstance(result, Pair) and isinstance(result.evidence, CVEvidence)
        require_result(is_pair_of_folds, "a Comparison", result)
        return cls.of(result).plot(ax, **style)

    @classmethod
    def of(cls, result: Comparison) -> Self:
        """Hold a comparison's data, without drawing it.

        :meta private:
        """
        shown = result.shown()
        scores = shown.sign * result.record.scores[result.metric]
        return cls(scores, shown.test.names, shown.metric)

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
        ax.set(xlabel="Split", ylabel=printable(self.metric, MAX_NAME))
        ax.locator_params(axis="x", integer=True)


def overview(result: Comparison) -> Figure:
    displays: list[Display] = [FoldScoresDisplay.of(result)]
    if result.fscore_test:
        displays.append(FScoreDisplay(result.fscore_test, result.shown().test.names))
    return slices.overview(result, *displays)
