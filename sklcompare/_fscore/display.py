"""The F-score permutation test as a plot."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Self

import numpy as np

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
from .wording import score_name, telling_labels

if TYPE_CHECKING:
    from matplotlib.axes import Axes


@dataclass(eq=False)
class FScoreDisplay(Display):
    """Both models' F-scores on each label; of many labels, those that differ most clearly.

    Attributes
    ----------
    test, names
        The data.
    lines_ : list of matplotlib Line2D
        The markers of A and of B.
    ax_ : matplotlib Axes
    figure_ : matplotlib Figure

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
    def from_result(cls, result: Any, *, ax: Axes | None = None, **style: Any) -> Self:
        """Draw a comparison's F-score test, or such a test itself, on `ax` or on new axes."""
        if isinstance(result, FScoreTestResult):
            return cls(result, result.names).plot(ax, **style)
        require_result(
            hasattr(result, "fscore_test"), "a Comparison or an FScoreTestResult", result
        )
        if result.fscore_test is None:
            raise ValueError("This comparison has no class predictions, and so no F-scores.")
        return cls(result.fscore_test, result.shown().test.names).plot(ax, **style)

    def _size(self) -> tuple[float, float]:
        return size_for_rows(len(telling_labels(self.test)) + 1)

    def _draw(self, ax: Any, style: dict[str, Any]) -> None:
        rows, n_labels = telling_labels(self.test), len(self.test.per_label)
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
