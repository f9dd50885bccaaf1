"""The F-score permutation test as a plot.

Users call `FScoreDisplay.from_result`, and a cross-validated comparison's plots include it. It
shows the same labels as the table in `wording`.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from .._docstrings import fill_docstring
from .._report.display import (
    MARK_A,
    MARK_B,
    NEUTRAL,
    Display,
    add_legend,
    label_rows,
    line_style,
    require_result,
    size_for_rows,
)
from .._text import counted, pvalue, short_names
from .result import FScoreTestResult
from .wording import score_name, shown_labels

if TYPE_CHECKING:
    from matplotlib.axes import Axes


@fill_docstring()
@dataclass(eq=False, repr=False)
class FScoreDisplay(Display):
    """Both models' F-scores on each label, with the label's adjusted p-value beside them.

    Of more than 20 labels, it shows the 20 with the smallest p-values. Make one with `from_result`.

    Attributes
    ----------
    test : FScoreTestResult
        The test that is drawn.
    names : pair of str
        What the legend calls A and B.
    lines_ : list of matplotlib Line2D
        The markers of A and of B.
    %(axes_and_figure)s

    See Also
    --------
    SliceDisplay : Each label's interval, on a held-out set.

    Examples
    --------
    >>> from sklcompare import FScoreDisplay, fscore_permutation_test
    >>> test = fscore_permutation_test([1, 1, 0], [1, 1, 0], [0, 0, 0])
    >>> FScoreDisplay.from_result(test).ax_.get_xlabel()
    'F1'
    """

    test: FScoreTestResult
    names: Sequence[str]

    @classmethod
    @fill_docstring()
    def from_result(cls, result: Any, *, ax: Axes | None = None, **style: Any) -> Self:
        """Draw a comparison's F-score test, or such a test itself.

        Parameters
        ----------
        result : Comparison or FScoreTestResult
            A cross-validated comparison of two classifiers, or the result of
            :func:`fscore_permutation_test`.
        %(ax)s
        **style : dict
            Keywords of matplotlib's ``Line2D``, such as ``markersize``, for both models' markers.

        Returns
        -------
        FScoreDisplay
            The display, which holds the figure and its artists.

        Raises
        ------
        TypeError
            If `result` is of another kind.
        ValueError
            If the comparison has no class predictions.
        """
        if isinstance(result, FScoreTestResult):
            return cls(result, result.names).plot(ax, **style)
        # `Comparison` is known by its attribute, since its package imports this one.
        require_result(
            hasattr(result, "fscore_test"), "a Comparison or an FScoreTestResult", result
        )
        if result.fscore_test is None:
            raise ValueError("This comparison has no class predictions, and so no F-scores.")
        return cls(result.fscore_test, result.shown().test.names).plot(ax, **style)

    def _size(self) -> tuple[float, float]:
        return size_for_rows(len(shown_labels(self.test)) + 1)

    def _draw(self, ax: Any, style: dict[str, Any]) -> None:
        rows, n_labels = shown_labels(self.test), len(self.test.per_label)
        both = np.array([(row.score_a, row.score_b) for row in rows.values()]).T
        places = np.arange(len(rows))
        marks = [line_style(MARK_A | {"markersize": 8}, style), line_style(MARK_B, style)]
        ax.hlines(places, *both, color=NEUTRAL, linewidth=1)
        self.lines_ = [
            ax.plot(scores, places, **mark)[0] for scores, mark in zip(both, marks, strict=True)
        ]
        label_rows(ax, short_names(list(rows)))
        beside = ax.secondary_yaxis("right")
        beside.set_yticks(places, [pvalue(row.adjusted_pvalue) for row in rows.values()])
        beside.set_ylabel("Adjusted p")
        beside.tick_params(length=0)
        add_legend(ax, list(zip(short_names(self.names), marks, strict=True)))
        part = f" ({len(rows)} of {counted(n_labels, 'label')})" if len(rows) < n_labels else ""
        ax.set_xlabel(score_name(self.test.beta) + part)
        ax.locator_params(axis="x", nbins=5)
