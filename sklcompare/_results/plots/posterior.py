"""The posterior of a difference, and its probabilities against the width of the ROPE.

Both Displays draw one `TTestResult`, as reports show it. A pair's report embeds the first, and its
``plot`` draws them through `overview` in `slices.py`.
"""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, NamedTuple, Self

import numpy as np
from scipy.special import stdtr

from ..._decision.ttest import TTestResult
from ..._decision.ttest_wording import ShownTest, show_test
from ..._docstrings import fill_docstring
from ..._report.display import (
    COLOUR_A,
    COLOUR_B,
    GUIDE,
    NEUTRAL,
    Display,
    add_legend,
    better_to_the_right,
    line_style,
    mark_if_withheld,
    require_result,
)
from ..._text import MAX_NAME, level, printable, short_names
from ..pair import Pair

if TYPE_CHECKING:
    from matplotlib.axes import Axes


INTERVAL_HEIGHT = -0.09  # below the density, whose peak is 1
# A posterior is drawn over this much of its mass, but with heavy tails only so many scales out.
DRAWN_MASS, MAX_DRAWN_SCALES = 0.999, 8
MAX_AXIS_NAMES = 42  # from so many characters of names and metric, the axis omits the names

TEXTS = {
    "reading": """
        reading : object
            The data. Its ``test`` is the :class:`TTestResult` as drawn, with a negated loss
            turned back into the loss, and its ``metric`` is the name on the axis.
        """,
    "result": """
        result : Comparison, HoldoutComparison or TTestResult
            The test to draw. Of a comparison, that is the test of its main metric.
        """,
}


class _Region(NamedTuple):
    """A stretch of the axis on which A is better, B is better, or they are equivalent."""

    text: str
    colour: str
    marker: str
    start: float
    stop: float


@fill_docstring(**TEXTS)
@dataclass(eq=False, repr=False)
class PosteriorDisplay(Display):
    """The posterior of the difference, its interval, and where each model is better.

    Further right is always better for A, so the axis of a loss runs backwards. A withheld result
    is drawn in grey, without its probabilities.

    Attributes
    ----------
    %(reading)s
    regions_ : list of matplotlib artists
        The shaded regions from left to right, or the one stem of a point posterior.
    interval_ : matplotlib Line2D
        The bar under the density, which spans the interval that gives the verdict.
    %(axes_and_figure)s

    See Also
    --------
    RopeDisplay : How the probabilities depend on the ROPE.

    Examples
    --------
    >>> from sklcompare import PosteriorDisplay, correlated_ttest
    >>> test = correlated_ttest([0.91, 0.94, 0.92], [0.9, 0.91, 0.92], n_folds=3, rope=0.01)
    >>> PosteriorDisplay.from_result(test).ax_.get_xlabel().splitlines()
    ['Difference in score: A minus B', '(right favours A)']
    """

    reading: ShownTest

    @classmethod
    @fill_docstring(**TEXTS)
    def from_result(
        cls, result: Pair | TTestResult, *, ax: Axes | None = None, **style: Any
    ) -> Self:
        """Draw the posterior of a difference, A minus B.

        Parameters
        ----------
        %(result)s
        %(ax)s
        %(style)s

        Returns
        -------
        PosteriorDisplay
            The display, which holds the data and the artists.
        """
        return cls(show_result(result)).plot(ax, **style)

    def _size(self) -> tuple[float, float]:
        return 5.4, 3.1

    def _regions(self, left_end: float, right_end: float) -> list[_Region]:
        """Split the axis at the edges of the ROPE, and return the regions, with B's first."""
        shown, test = self.reading, self.reading.test
        a, b = short_names(test.names)
        beyond = f" by over {shown.rope}" if test.rope else ""
        sides = [
            (f"{b} better{beyond}: {shown.percent(test.prob_b_better)}", COLOUR_B, "<"),
            (f"{a} better{beyond}: {shown.percent(test.prob_a_better)}", COLOUR_A, ">"),
        ]
        lower, upper = sides if test.greater_is_better else sides[::-1]
        regions = [
            _Region(*lower, start=left_end, stop=-test.rope),
            _Region(*upper, start=test.rope, stop=right_end),
        ]
        if test.rope or test.prob_equivalent:
            within = f"Equivalent, within {shown.rope}" if test.rope else "Equal"
            text = f"{within}: {shown.percent(test.prob_equivalent)}"
            regions.insert(1, _Region(text, NEUTRAL, marker="s", start=-test.rope, stop=test.rope))
        regions = regions if test.greater_is_better else regions[::-1]
        return [x._replace(colour=NEUTRAL) for x in regions] if test.is_withheld else regions

    def _draw(self, ax: Any, style: dict[str, Any]) -> None:
        test = self.reading.test
        rope, centre, extent = test.rope, test.mean_difference, drawn_extent(test)
        low, high = min(centre - extent, -rope), max(centre + extent, rope)
        margin = 0.06 * (high - low) or 0.01
        regions = self._regions(low - margin, high + margin)
        if test.scale:
            # The second grid resolves a peak that is narrow beside the ROPE.
            x = np.linspace([low - margin, centre - extent], [high + margin, centre + extent], 90)
            x = np.union1d(x, [-rope, rope])
            # Student's t density, scaled to a peak of 1.
            density = (1 + ((x - centre) / test.scale) ** 2 / test.df) ** (-(test.df + 1) / 2)
            self.regions_ = []
            for region in regions:
                part = (region.start <= x) & (x <= region.stop)
                shade = {"color": region.colour, "alpha": 0.75, "linewidth": 0}
                self.regions_.append(ax.fill_between(x[part], density[part], **shade))
        else:
            # With no noise, all the mass is at one point.
            colour = COLOUR_A if test.prob_a_better else COLOUR_B if test.prob_b_better else NEUTRAL
            stem = {"color": NEUTRAL if test.is_withheld else colour, "linewidth": 3, "marker": "o"}
            self.regions_ = ax.plot([centre] * 2, [0, 1], markevery=[1], **stem)
        for artist in self.regions_:
            artist.set(**style)
        for edge in {-rope, rope}:
            ax.axvline(edge, ymin=0.14, **GUIDE | {"zorder": 2})
        self._mark_interval(ax, is_on_left=(centre < (low + high) / 2) == test.greater_is_better)
        entries = [
            (text, {"color": colour, "marker": marker, "markersize": 8, "linestyle": ""})
            for text, colour, marker, _, _ in regions
        ]
        add_legend(ax, [] if test.is_withheld else entries)
        mark_if_withheld(ax, test.is_withheld)
        metric, (a, b) = printable(self.reading.metric, MAX_NAME), short_names(test.names)
        pair = f": {a} minus {b}" if len(a + b + metric) < MAX_AXIS_NAMES else ""
        ax.set(xlim=(low - margin, high + margin), ylim=(-0.32, 1.05), yticks=[])
        better_to_the_right(ax, greater_is_better=test.greater_is_better)
        ax.set_xlabel(f"Difference in {metric}{pair}\n{direction(test)}")
        ax.locator_params(axis="x", nbins=6)
        ax.spines["left"].set_visible(False)

    def _mark_interval(self, ax: Any, *, is_on_left: bool) -> None:
        """Draw the interval under the density, with a caption that runs towards the middle."""
        test, ink = self.reading.test, ax.xaxis.label.get_color()
        (self.interval_,) = ax.plot(
            [test.low, test.high], [INTERVAL_HEIGHT] * 2, color=ink, linewidth=1.5, marker="|"
        )
        ax.text(
            test.low if is_on_left == test.greater_is_better else test.high,
            1.6 * INTERVAL_HEIGHT,
            f"{level(test.confidence_level)} interval",
            horizontalalignment="left" if is_on_left else "right",
            verticalalignment="top",
            fontsize="small",
        )


def direction(test: TTestResult) -> str:
    """Return the line of an axis's title that says which way is better."""
    loss = "" if test.greater_is_better else "lower is better; "
    return f"({loss}right favours {short_names(test.names)[0]})"


def show_result(result: Any) -> ShownTest:
    """Return the test that a Display draws of a result, or raise if the result has none."""
    test = getattr(result, "ttest", result)
    require_result(isinstance(test, TTestResult), "a Comparison or a TTestResult", result)
    # A leaderboard's row and a slice hold a test, but know no metric.
    shown: ShownTest = result.shown() if isinstance(result, Pair) else show_test(test)
    return shown


def drawn_extent(test: TTestResult) -> float:
    """Return how far from its centre the posterior is worth drawing."""
    tail = min(test.interval(DRAWN_MASS)[1] - test.mean_difference, MAX_DRAWN_SCALES * test.scale)
    return max(tail, test.high - test.mean_difference)


@fill_docstring(**TEXTS)
@dataclass(eq=False, repr=False)
class RopeDisplay(Display):
    """The three probabilities against the width of the ROPE.

    The curves give the probability that A is better, that the models are equivalent, and that B
    is better, for each ROPE that could have been chosen. They show how much that choice matters.
    Those of a withheld result are hidden.

    Attributes
    ----------
    %(reading)s
    lines_ : list of matplotlib Line2D
        The curves of A being better, of equivalence, and of B being better.
    threshold_ : matplotlib Line2D
        The horizontal line at the probability that a winner needs.
    %(axes_and_figure)s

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

    reading: ShownTest

    @classmethod
    @fill_docstring(**TEXTS)
    def from_result(
        cls, result: Pair | TTestResult, *, ax: Axes | None = None, **style: Any
    ) -> Self:
        """Draw the probabilities of a test for every width of the ROPE.

        Parameters
        ----------
        %(result)s
        %(ax)s
        %(style)s

        Returns
        -------
        RopeDisplay
            The display, which holds the data and the artists.
        """
        return cls(show_result(result)).plot(ax, **style)

    def _size(self) -> tuple[float, float]:
        return 5.4, 3.6

    def _draw(self, ax: Any, style: dict[str, Any]) -> None:
        test = self.reading.test
        a, b = short_names(test.names)
        # The axis runs a little past the ROPE that would hold the whole of the drawn posterior.
        widest = 1.15 * max(abs(test.gain) + drawn_extent(test), test.rope) or 0.01
        ropes = np.linspace(0, widest, 300)
        prob_a, prob_b = (
            stdtr(test.df, (lead - ropes) / test.scale) if test.scale else 1.0 * (lead > ropes)
            for lead in (test.gain, -test.gain)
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
            self.lines_[-1].set_visible(not test.is_withheld)
        needed = (1 + test.confidence_level) / 2
        self.threshold_ = ax.axhline(needed, **GUIDE | {"linestyle": "-", "linewidth": 0.8})
        ax.text(0, 1.04, f" Grey line: a winner needs {level(needed)}", fontsize="small")
        if test.rope:
            ax.axvline(test.rope, ymax=0.88, **GUIDE)
            entries.append((f"The chosen margin, {self.reading.rope}", GUIDE))
        add_legend(ax, [] if test.is_withheld else entries)
        mark_if_withheld(ax, test.is_withheld)
        ax.set(xlim=(0, widest), ylim=(-0.02, 1.14), ylabel="Probability")
        metric = printable(self.reading.metric, MAX_NAME)
        ax.set_xlabel(f"Margin: the difference in {metric} that does not matter")
        ax.locator_params(axis="x", nbins=6)
