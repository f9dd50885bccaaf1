"""The scores split by split, and all the plots of a comparison in one figure.

`Comparison.plot` calls `overview`. The Displays that other kinds of result have too are in
`_results.plots`.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from .._docstrings import fill_docstring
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

# With more splits than this the markers are drawn smaller, so as not to overlap; a judgement.
MAX_SPLITS_FOR_LARGE_MARKERS = 40


@fill_docstring()
@dataclass(eq=False, repr=False)
class FoldScoresDisplay(Display):
    """Both models' scores on each split, as pairs.

    A line joins the two scores of a split, so that a steady lead shows even where the splits
    differ more than the models do. Make one with `from_result`.

    Attributes
    ----------
    scores : ndarray of shape (2, n_splits)
        The scores of A and of B as drawn: those of a ``neg_`` metric are turned back into losses.
    names : sequence of str
        The names of A and B, for the legend.
    metric : str
        The name of the metric, for the vertical axis.
    lines_ : list of matplotlib Line2D
        The markers of A and of B.
    %(axes_and_figure)s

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
    @fill_docstring()
    def from_result(cls, result: Comparison, *, ax: Axes | None = None, **style: Any) -> Self:
        """Draw the fold scores of a comparison's main metric.

        Parameters
        ----------
        result : Comparison
            Two models, compared by cross-validation.
        %(ax)s
        %(style)s

        Returns
        -------
        FoldScoresDisplay
            The display, which holds the data, the axes and the artists.

        Raises
        ------
        TypeError
            If `result` is no :class:`Comparison`. One on a held-out set has no folds.
        """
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
        size = 6 if len(splits) <= MAX_SPLITS_FOR_LARGE_MARKERS else 3
        # B's marker is the smaller and is drawn last, so both show where the scores tie.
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
    """Draw the plots that any pair has, and then the fold scores and any F-score test."""
    displays: list[Display] = [FoldScoresDisplay.of(result)]
    if result.fscore_test is not None:
        displays.append(FScoreDisplay(result.fscore_test, result.shown().test.names))
    return slices.overview(result, *displays)
