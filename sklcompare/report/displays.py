"""Plots, in the manner of scikit-learn's Displays."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Self

import numpy as np
from scipy.special import stdtr

from .._text import MAX_NAME, counted, pvalue, short_names, shown
from ..stats import wording
from ..stats.fscore import FScoreTestResult
from ..stats.ttest import TTestResult
from .drawing import (
    COLOUR_A,
    COLOUR_B,
    NEUTRAL,
    add_legend,
    keep_as_text,
    label_rows,
    new_figure,
    prepared,
)

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

    from ..results.comparison import Comparison
    from ..results.leaderboard import Leaderboard, LeaderboardRow

MAX_BOARD_ROWS = 20
MARK_A: dict[str, Any] = {"color": COLOUR_A, "marker": "o", "linestyle": ""}
MARK_B = {"color": COLOUR_B, "marker": "D", "linestyle": "", "markersize": 5}
GUIDE = {"color": NEUTRAL, "linewidth": 1, "linestyle": "--", "zorder": 0.5}


@dataclass(eq=False)
class Display:
    ax_: Axes

    @property
    def figure_(self) -> Figure:
        """The figure that holds `ax_`."""
        return self.ax_.figure.figure

    @staticmethod
    def _size_for(n_rows: int) -> tuple[float, float]:
        return 5.8, 1.3 + 0.24 * n_rows


class PosteriorDisplay(Display):
    """The posterior of the difference, with the regions where each model is better.

    Attributes
    ----------
    ax_ : matplotlib Axes
    figure_ : matplotlib Figure

    Examples
    --------
    >>> from sklcompare import PosteriorDisplay, correlated_ttest
    >>> test = correlated_ttest([0.91, 0.94, 0.92], [0.9, 0.91, 0.92], n_folds=3, rope=0.01)
    >>> PosteriorDisplay.from_result(test).ax_.get_xlabel()
    'Difference in score: A minus B'
    """

    _size = 5.4, 2.7

    @classmethod
    def from_result(cls, result: Comparison | TTestResult, *, ax: Axes | None = None) -> Self:
        """Draw a comparison's main metric, or a t-test, on `ax` or on new axes."""
        test, metric = _ttest_of(result)
        axes = prepared(ax, cls._size)
        a, b = short_names(test.names)
        rope, centre, reach = test.rope, test.mean_difference, _reach(test)
        low, high = min(centre - reach, -rope), max(centre + reach, rope)
        margin = 0.06 * (high - low) or 0.01
        sides = [(b, test.prob_b_better, COLOUR_B), (a, test.prob_a_better, COLOUR_A)]
        left, right = (
            (f"{name} better: {wording.probability(test, mass)}", colour)
            for name, mass, colour in sides[:: 1 if test.greater_is_better else -1]
        )
        within = f"Equivalent (within {rope:.4g})" if rope else "Equal"
        middle = f"{within}: {wording.probability(test, test.prob_equivalent)}", NEUTRAL
        regions = [(*left, "<", low - margin, -rope), (*right, ">", rope, high + margin)]
        if rope or test.prob_equivalent:
            regions.insert(1, (*middle, "s", -rope, rope))

        if test.scale:
            # The second grid resolves a peak that is narrow beside the ROPE.
            x = np.linspace([low - margin, centre - reach], [high + margin, centre + reach], 90)
            x = np.union1d(x, [-rope, rope])
            density = (1 + ((x - centre) / test.scale) ** 2 / test.df) ** (-(test.df + 1) / 2)
            for _, colour, _, start, stop in regions:
                part = (start <= x) & (x <= stop)
                axes.fill_between(x[part], density[part], color=colour, alpha=0.75, linewidth=0)
        else:
            masses = test.prob_a_better, test.prob_b_better, test.prob_equivalent
            colour = (COLOUR_A, COLOUR_B, NEUTRAL)[masses.index(1)]
            axes.plot([centre] * 2, [0, 1], color=colour, linewidth=3, marker="o", markevery=[1])
        for edge in {-rope, rope}:
            axes.axvline(edge, **GUIDE | {"zorder": 2})
        add_legend(
            axes,
            [
                (text, {"color": colour, "marker": marker, "markersize": 8, "linestyle": ""})
                for text, colour, marker, _, _ in regions
            ],
        )
        pair = f": {a} minus {b}" if len(a + b + metric) < 42 else ""
        axes.set(xlim=(low - margin, high + margin), ylim=(0, 1.05), yticks=[])
        axes.set_xlabel(f"Difference in {metric}{pair}")
        axes.locator_params(axis="x", nbins=6)
        axes.spines["left"].set_visible(False)
        keep_as_text(axes)
        return cls(axes)


class RopeDisplay(Display):
    """The three probabilities against the width of the ROPE: how much does the choice matter?

    Attributes
    ----------
    ax_ : matplotlib Axes
    figure_ : matplotlib Figure

    Examples
    --------
    >>> from sklcompare import RopeDisplay, correlated_ttest
    >>> test = correlated_ttest([0.91, 0.94, 0.92], [0.9, 0.91, 0.92], n_folds=3, rope=0.01)
    >>> RopeDisplay.from_result(test).ax_.get_ylabel()
    'Probability'
    """

    @classmethod
    def from_result(cls, result: Comparison | TTestResult, *, ax: Axes | None = None) -> Self:
        """Draw a comparison's main metric, or a t-test, on `ax` or on new axes."""
        test, metric = _ttest_of(result)
        axes = prepared(ax, (5.4, 3.4))
        a, b = short_names(test.names)
        gain = test.mean_difference * (1 if test.greater_is_better else -1)
        widest = 1.15 * max(abs(gain) + _reach(test), test.rope) or 0.01
        ropes = np.linspace(0, widest, 300)
        prob_a, prob_b = (
            stdtr(test.df, (lead - ropes) / test.scale) if test.scale else 1.0 * (lead > ropes)
            for lead in (gain, -gain)
        )
        curves: list[tuple[str, Any, dict[str, Any]]] = [
            (f"{a} better", prob_a, {"color": COLOUR_A}),
            ("Equivalent", 1 - prob_a - prob_b, {"color": NEUTRAL, "linestyle": ":"}),
            (f"{b} better", prob_b, {"color": COLOUR_B, "linestyle": "-."}),
        ]
        for _, probabilities, style in curves:
            axes.plot(ropes, probabilities, linewidth=2, **style)
        entries = [(text, style | {"linewidth": 2}) for text, _, style in curves]
        if test.rope:
            axes.axvline(test.rope, **GUIDE)
            entries.append((f"The chosen ROPE, {test.rope:.4g}", GUIDE))
        add_legend(axes, entries)
        axes.set(xlim=(0, widest), ylim=(-0.02, 1.02), ylabel="Probability")
        axes.set_xlabel(f"ROPE: the difference in {metric} that does not matter")
        axes.locator_params(axis="x", nbins=6)
        keep_as_text(axes)
        return cls(axes)


class FoldScoresDisplay(Display):
    """Both models' scores on each split, as pairs.

    Attributes
    ----------
    ax_ : matplotlib Axes
    figure_ : matplotlib Figure

    Examples
    --------
    >>> from sklcompare import FoldScoresDisplay, compare_scores
    >>> board = compare_scores({"a": [0.91, 0.94, 0.92], "b": [0.9, 0.91, 0.92]}, n_folds=3)
    >>> FoldScoresDisplay.from_result(board.compare("a", "b")).ax_.get_xlabel()
    'Split'
    """

    @classmethod
    def from_result(cls, result: Comparison, *, ax: Axes | None = None) -> Self:
        """Draw a comparison's main metric, on `ax` or on new axes."""
        _require(hasattr(result, "ttests"), "a Comparison", result)
        axes = prepared(ax, (5.4, 3.2))
        scores_a, scores_b = result.record.scores[result.metric]
        splits = np.arange(len(scores_a))
        size = 6 if len(splits) <= 40 else 3
        axes.vlines(splits, scores_a, scores_b, color=NEUTRAL, linewidth=1)
        axes.plot(splits, scores_a, **MARK_A | {"markersize": size + 1})
        axes.plot(splits, scores_b, **MARK_B | {"markersize": size - 2})
        add_legend(axes, list(zip(short_names(result.names), [MARK_A, MARK_B], strict=True)))
        axes.set(xlabel="Split", ylabel=shown(result.metric, MAX_NAME))
        axes.locator_params(axis="x", integer=True)
        keep_as_text(axes)
        return cls(axes)


class FScoreDisplay(Display):
    """Both models' F-scores on each label; of many labels, those that differ most clearly.

    Attributes
    ----------
    ax_ : matplotlib Axes
    figure_ : matplotlib Figure

    Examples
    --------
    >>> from sklcompare import FScoreDisplay, fscore_permutation_test
    >>> test = fscore_permutation_test([1, 1, 0], [1, 1, 0], [0, 0, 0])
    >>> FScoreDisplay.from_result(test).ax_.get_xlabel()
    'F1'
    """

    @classmethod
    def from_result(cls, result: Comparison | FScoreTestResult, *, ax: Axes | None = None) -> Self:
        """Draw a comparison's F-score test, or such a test itself, on `ax` or on new axes."""
        test: Any = getattr(result, "fscore_test", result)
        if test is None:
            raise ValueError("This comparison has no class predictions, and so no F-scores.")
        _require(isinstance(test, FScoreTestResult), "a Comparison or an FScoreTestResult", result)
        rows = wording.telling_labels(test)
        axes = prepared(ax, cls._size_for(len(rows) + 1))
        scores_a, scores_b = np.array([(row.score_a, row.score_b) for row in rows.values()]).T
        places = np.arange(len(rows))
        axes.hlines(places, scores_a, scores_b, color=NEUTRAL, linewidth=1)
        axes.plot(scores_a, places, **MARK_A | {"markersize": 8})
        axes.plot(scores_b, places, **MARK_B)
        label_rows(axes, short_names(list(rows)))
        beside = axes.secondary_yaxis("right")
        beside.set_yticks(places, [pvalue(row.adjusted_pvalue) for row in rows.values()])
        beside.set_ylabel("Adjusted p")
        beside.tick_params(length=0)
        add_legend(axes, list(zip(short_names(test.names), [MARK_A, MARK_B], strict=True)))
        part = f" ({len(rows)} of {counted(len(test.per_label), 'label')})"
        axes.set_xlabel(wording.fscore_name(test.beta) + part * (len(rows) < len(test.per_label)))
        axes.locator_params(axis="x", nbins=5)
        keep_as_text(axes, *axes.get_yticklabels())
        return cls(axes)


class LeaderboardDisplay(Display):
    """The best rows' mean scores. A row is a contender if its interval reaches the band.

    Each interval is that of the difference from the leader, widened as the adjusted
    p-value is. The band runs from the leader's score to one ROPE behind it.

    Attributes
    ----------
    ax_ : matplotlib Axes
    figure_ : matplotlib Figure

    Examples
    --------
    >>> from sklcompare import LeaderboardDisplay, compare_scores
    >>> board = compare_scores({"a": [0.91, 0.94, 0.92], "b": [0.9, 0.91, 0.92]}, n_folds=3)
    >>> LeaderboardDisplay.from_result(board).ax_.get_xlabel()
    'Mean score'
    """

    @classmethod
    def from_result(cls, result: Leaderboard, *, ax: Axes | None = None) -> Self:
        """Draw a leaderboard on `ax` or on new axes."""
        _require(hasattr(result, "contenders"), "a Leaderboard", result)
        rows, test = top_rows(result), result.leader.ttest
        axes = prepared(ax, cls._size_for(len(rows)))
        adjusted_level = 1 - (1 - test.confidence_level) / max(len(result.rows) - 1, 1)
        marks = {True: MARK_A, False: {"color": COLOUR_B, "marker": "X", "linestyle": ""}}
        for place, row in enumerate(rows):
            ends = test.mean_a - np.array(row.ttest.interval(adjusted_level))
            axes.plot(ends, [place, place], color=marks[row.contender]["color"], linewidth=1.5)
            axes.plot(row.mean_score, place, **marks[row.contender])
        axes.axvline(test.mean_a, **GUIDE)
        entries = [("Contender", marks[True]), ("Behind", marks[False])]
        if test.rope:
            edge = test.mean_a - test.rope * (1 if test.greater_is_better else -1)
            axes.axvspan(edge, test.mean_a, color=NEUTRAL, alpha=0.25, linewidth=0)
            entries.append(
                ("ROPE", {"color": NEUTRAL, "alpha": 0.4, "marker": "s", "linestyle": ""})
            )
        axes.use_sticky_edges = False
        add_legend(axes, entries, n_columns=3)
        label_rows(axes, short_names([row.name for row in rows]))
        part = f" (best {len(rows)} of {len(result.rows):,})" * (len(rows) < len(result.rows))
        axes.set_xlabel(f"Mean {shown(result.metric, MAX_NAME)}{part}")
        axes.locator_params(axis="x", nbins=4)
        keep_as_text(axes, *axes.get_yticklabels())
        return cls(axes)


def top_rows(board: Leaderboard) -> tuple[LeaderboardRow, ...]:
    return board.rows[:MAX_BOARD_ROWS]


def overview(result: Comparison) -> Figure:
    displays: list[Any] = [PosteriorDisplay, RopeDisplay, FoldScoresDisplay]
    n_labels = len(wording.telling_labels(result.fscore_test)) if result.fscore_test else 0
    heights = [3.4, max(3.2, Display._size_for(n_labels)[1])]
    figure: Figure = new_figure((11, sum(heights)))
    panels: Any = figure.subfigures(2, 1, height_ratios=heights)
    axes = [*panels[0].subplots(1, 2), *np.ravel(panels[1].subplots(1, 2 if n_labels else 1))]
    for display, ax in zip([*displays, FScoreDisplay], axes, strict=False):
        display.from_result(result, ax=ax)
    return figure


def _require(is_right: bool, expected: str, result: object) -> None:
    if not is_right:
        raise TypeError(f"result must be {expected}; got {type(result).__name__}.")


def _ttest_of(result: Any) -> tuple[TTestResult, str]:
    test = getattr(result, "ttest", result)
    _require(isinstance(test, TTestResult), "a Comparison or a TTestResult", result)
    return test, shown(getattr(result, "metric", "score"), MAX_NAME)


def _reach(test: TTestResult) -> float:
    """Return how far from its centre the posterior is worth drawing."""
    return min(test.interval(0.999)[1] - test.mean_difference, 8 * test.scale)
