"""The three probabilities against the width of the ROPE."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Self

import numpy as np
from scipy.special import stdtr

from ..._text import MAX_NAME, level, short_names, shown
from ...stats.decision import TTestResult, gain
from ..reading import Reading
from .base import COLOUR_A, COLOUR_B, GUIDE, NEUTRAL, Display, add_legend, line_style
from .posterior import drawn_reach, reading_of

if TYPE_CHECKING:
    from matplotlib.axes import Axes

    from ...results.pair import Pair


@dataclass(eq=False)
class RopeDisplay(Display):
    """The three probabilities against the width of the ROPE: how much does the choice matter?

    Attributes
    ----------
    reading : object
        The data, as in :class:`PosteriorDisplay`.
    lines_ : list of matplotlib Line2D
        The curves of A being better, of equivalence, and of B being better.
    threshold_ : matplotlib Line2D
        The probability that a winner needs.
    ax_ : matplotlib Axes
    figure_ : matplotlib Figure

    See Also
    --------
    PosteriorDisplay : The posterior itself.

    Examples
    --------
    >>> from sklcompare import RopeDisplay, correlated_ttest
    >>> test = correlated_ttest([0.91, 0.94, 0.92], [0.9, 0.91, 0.92], n_folds=3, rope=0.01)
    >>> RopeDisplay.from_result(test).ax_.get_ylabel()
    'Probability'
    """

    reading: Reading

    @classmethod
    def from_result(
        cls, result: Pair | TTestResult, *, ax: Axes | None = None, **style: Any
    ) -> Self:
        """Draw a comparison's main metric, or a t-test, on `ax` or on new axes."""
        return cls(reading_of(result)).plot(ax, **style)

    def _size(self) -> tuple[float, float]:
        return 5.4, 3.6

    def _draw(self, ax: Any, style: dict[str, Any]) -> None:
        test = self.reading.test
        a, b = short_names(test.names)
        widest = 1.15 * max(abs(gain(test)) + drawn_reach(test), test.rope) or 0.01
        ropes = np.linspace(0, widest, 300)
        prob_a, prob_b = (
            stdtr(test.df, (lead - ropes) / test.scale) if test.scale else 1.0 * (lead > ropes)
            for lead in (gain(test), -gain(test))
        )
        curves: list[tuple[str, Any, dict[str, Any]]] = [
            (f"{a} better", prob_a, {"color": COLOUR_A}),
            ("Equivalent", 1 - prob_a - prob_b, {"color": NEUTRAL, "linestyle": ":"}),
            (f"{b} better", prob_b, {"color": COLOUR_B, "linestyle": "-."}),
        ]
        entries, self.lines_ = [], []
        for text, probabilities, default in curves:
            entries.append((text, line_style(default | {"linewidth": 2}, style)))
            self.lines_ += ax.plot(ropes, probabilities, **entries[-1][1])
        needed = (1 + test.confidence_level) / 2
        self.threshold_ = ax.axhline(needed, **GUIDE | {"linestyle": "-", "linewidth": 0.8})
        ax.text(0, 1.04, f" Grey line: a winner takes {level(needed)}", fontsize="small")
        if test.rope:
            ax.axvline(test.rope, ymax=0.88, **GUIDE)
            entries.append((f"The chosen ROPE, {self.reading.rope}", GUIDE))
        add_legend(ax, entries)
        ax.set(xlim=(0, widest), ylim=(-0.02, 1.14), ylabel="Probability")
        metric = shown(self.reading.metric, MAX_NAME)
        ax.set_xlabel(f"ROPE: the difference in {metric} that does not matter")
        ax.locator_params(axis="x", nbins=6)
