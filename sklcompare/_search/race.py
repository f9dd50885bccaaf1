"""A race of candidates over splits: the rule that drops them, and the account of what it did.

The racing searches call `run_race` with a function that fits and scores, so nothing here knows of
estimators. The rule is "The race" in docs/methods.md, and "Races" in docs/trust.md tells how often
it finds a full search's winner. `Race` and `RaceDisplay` show the outcome to the user.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, field
from itertools import pairwise
from typing import TYPE_CHECKING, Any, NamedTuple, Self, TypeAlias

import numpy as np
from scipy.special import stdtrit

from .._cv.splits import Pairs
from .._docstrings import fill_docstring
from .._report.display import (
    COLOUR_A,
    COLOUR_B,
    NEUTRAL,
    Display,
    add_legend,
    line_style,
    require_result,
)
from .._text import MAX_NAME, counted, number, printable, short_names, wrap
from .._typing import Array
from .course import Course

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

# "Races" in docs/trust.md measures the race that the next two values give.
# The one-sided level of the test that drops a candidate.
CONFIDENCE = 0.99
# The degrees of freedom with which the survivors' median variance enters each one's own.
PRIOR_DF = 2
# Tukey's far fence: so many interquartile ranges below the lower quartile.
FAR_FENCE = 3
# Scores that are closer than this, relative to their size, differ by rounding alone.
ROUNDING = 1e-12

# Takes an array of candidates and one of splits, and returns the score of each such pair, with NaN
# for a failure. The last argument is the most fits still to come, for the progress bar.
Evaluate: TypeAlias = Callable[[Array, Array, int], Array]
# One for all the candidates, or a function of the variance of each one's gap to the leader.
Tolerance: TypeAlias = float | Callable[[Array], Array]


class Drop(NamedTuple):
    """The candidates that were dropped after one split, and the leader that they trailed."""

    leader: int
    candidates: Array
    gaps: Array  # how far each one's mean trailed the leader's


def is_backtest(splits: Pairs) -> bool:
    """Tell whether the splits could all train on the past only, in whatever order the rows are.

    Two folds each train on rows that the other tests. Two windows of a backtest never do, since
    each would have to lie before the other.
    """
    return len(splits) > 1 and not any(
        np.isin(test, next_train).any() and np.isin(next_test, train).any()
        for (train, test), (next_train, next_test) in pairwise(splits)
    )


def run_race(
    evaluate: Evaluate,
    n_candidates: int,
    n_splits: int,
    tolerance: Tolerance,
    *,
    in_full: bool = False,
) -> tuple[Array, Array, Array]:
    """Run the candidates split by split, and drop those that are unlikely to win.

    Return the scores, (n_candidates, n_splits) with NaN for a split that was not run; the number of
    splits that each candidate ran; and its final mean. A failed candidate's mean is NaN. A dropped
    one's is that of its leader, less the gap when it was dropped, since a plain mean over fewer and
    perhaps easier splits could outrank the winner's.

    With `in_full` nobody is dropped. That is for a backtest, where some windows do not predict the
    others: the models learn at different speeds, and the data drift.
    """
    scores = np.full((n_candidates, n_splits), np.nan)
    n_run, failed = np.zeros(n_candidates, int), np.zeros(n_candidates, bool)
    survivors, n = np.arange(n_candidates), 0
    drops: list[Drop] = []
    while n < n_splits and len(survivors):
        # Splits go out together where no decision lies between them: the first two, since a
        # variance needs both, and all the rest once none can be dropped.
        n = n_splits if in_full or len(survivors) == 1 else min(max(n + 1, 2), n_splits)
        # The pairs among the first n splits that have not been run yet.
        splits, rows = np.nonzero(np.arange(n)[:, np.newaxis] >= n_run[survivors])
        n_to_come = int((n_splits - n_run[survivors]).sum())
        scores[survivors[rows], splits] = evaluate(survivors[rows], splits, n_to_come)
        n_run[survivors] = np.maximum(n_run[survivors], n)
        failed[survivors] = np.isnan(scores[survivors, :n]).any(axis=1)
        survivors = survivors[~failed[survivors]]
        if any(failed[drop.leader] for drop in drops):
            # A leader that has failed cannot justify its drops. The race starts again without it,
            # and reuses the scores that are known.
            survivors, n, drops = np.flatnonzero(~failed), 0, []
        elif n < n_splits and len(survivors) > 1:
            leader, gaps, is_out = find_losers(scores[survivors, :n], n_splits, tolerance)
            if is_out.any():
                drops.append(Drop(survivors[leader], survivors[is_out], gaps[is_out]))
                survivors = survivors[~is_out]

    if len(again := _owed_a_full_run(scores, n_run, failed)):
        splits, rows = np.nonzero(np.arange(n_splits)[:, np.newaxis] >= n_run[again])
        scores[again[rows], splits] = evaluate(again[rows], splits, len(rows))
        n_run[again] = n_splits
    means = scores.mean(axis=1)
    # The latest drop comes first, since a leader may itself have been dropped later.
    for leader, candidates, gaps in reversed(drops):
        is_partial = n_run[candidates] < n_splits
        means[candidates[is_partial]] = means[leader] - gaps[is_partial]
    return scores, n_run, means


def _owed_a_full_run(scores: Array, n_run: Array, failed: Array) -> Array:
    """Return the dropped candidates whose own mean beats that of a winner that has collapsed.

    The drops assumed no outliers. A winner has collapsed if a few splits, such as those that test
    one wild row, pull its very mean beyond Tukey's far fence, 3 interquartile ranges down.
    """
    dropped = np.flatnonzero(~failed & (n_run < scores.shape[1]))
    if not len(dropped):
        return dropped
    winner = scores[np.nanargmax(scores.mean(axis=1))]
    low, high = np.quantile(winner, [0.25, 0.75])
    if winner.mean() >= low - FAR_FENCE * (high - low):
        return dropped[:0]
    return np.compress(np.nanmean(scores[dropped], axis=1) > winner.mean(), dropped)


def find_losers(scores: Array, n_splits: int, tolerance: Tolerance) -> tuple[int, Array, Array]:
    """Return the leader, each row's gap to it, and whether the row is out of the race.

    `scores` is (n_survivors, n), on the first n of `n_splits`. The formula is that of "The race" in
    docs/methods.md. The test predicts the mean over all the splits, so it has the finite population
    correction, 1/n - 1/N. Two or three splits say little of a variance, so each is shrunk towards
    the median, as in a moderated t-test.
    """
    n, means = scores.shape[1], scores.mean(axis=1)
    # The first of the rows that tie for the best mean, so that rounding never picks the leader.
    leader = int(np.argmax(means >= means.max() - ROUNDING * abs(means.max())))
    gaps = np.maximum(means[leader] - means, 0)
    variances = (scores[leader] - scores).var(axis=1, ddof=1)
    magnitudes = np.maximum(abs(scores).max(axis=1), abs(scores[leader]).max())
    variances[np.sqrt(variances) <= ROUNDING * magnitudes] = 0
    # With no noise anywhere there is nothing to judge a gap by, so every row stays.
    if not variances.any():
        return leader, gaps, np.zeros(len(scores), bool)
    df = PRIOR_DF + n - 1
    shrunk = (PRIOR_DF * np.median(variances[variances > 0]) + (n - 1) * variances) / df
    margins = stdtrit(df, CONFIDENCE) * np.sqrt(shrunk * (1 / n - 1 / n_splits))
    is_out = gaps + (tolerance(shrunk) if callable(tolerance) else tolerance) > margins
    is_out[leader] = False
    return leader, gaps, is_out


@dataclass(frozen=True, eq=False, repr=False)
class Race:
    """What a racing search did, kept as its ``race_``. Print it, or call `plot`.

    A race predicts the winner of a full search. It does not show that the candidates that it
    dropped are worse; :func:`compare_search` on a full search tests that.

    Attributes
    ----------
    names : tuple of str
        The candidates, in the order of ``cv_results_``.
    metric : str
        The name of the metric that decided the race, or "score" if it has none.
    scores : ndarray of shape (n_candidates, n_splits)
        Each candidate's score on each split, with NaN where a split was not run, or failed.
    n_splits_run : ndarray of shape (n_candidates,)
        The number of splits that each candidate ran, counting any that failed.
    winner : int
        The winner's position in `names`, which has the best mean.
    is_shuffled : bool
        Whether the race shuffled the rows into folds, as it does where ``cv`` is a number.
    is_backtest : bool
        Whether the splits were those of a backtest, so that no candidate was dropped.
    picked : int or None
        The position of the candidate that :func:`refit_simplest` took, if that was the ``refit``.
        It is then the search's ``best_index_``, which `winner` otherwise is.

    See Also
    --------
    RacingGridSearchCV : Runs a race.

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> from sklearn.tree import DecisionTreeClassifier
    >>> from sklcompare import RacingGridSearchCV
    >>> search = RacingGridSearchCV(DecisionTreeClassifier(), {"max_depth": [1, 3]}, random_state=0)
    >>> search.fit(*load_iris(return_X_y=True)).race_
    Winner: max_depth=3, with a mean accuracy of ...
    """

    names: tuple[str, ...]
    metric: str
    scores: Array
    n_splits_run: Array
    winner: int
    is_shuffled: bool = False
    is_backtest: bool = False
    picked: int | None = None
    course: Course = field(default=Course(), repr=False)

    @property
    def failed(self) -> Array:
        """Whether each candidate left because a fit or its scoring failed, as a boolean array."""
        return np.asarray(np.isfinite(self.scores).sum(axis=1) < self.n_splits_run)

    @property
    def dropped(self) -> Array:
        """Whether each candidate was dropped as unlikely to win, as a boolean array."""
        return np.asarray(~self.failed & (self.n_splits_run < self.scores.shape[1]))

    def plot(self) -> Figure:
        """Draw the candidates' running scores, and where each was dropped.

        To draw on axes of your own, use :class:`RaceDisplay`.

        Returns
        -------
        matplotlib.figure.Figure
            A new figure that holds the plot.

        Raises
        ------
        ImportError
            If matplotlib is not installed.
        """
        return RaceDisplay.from_result(self).figure_

    def _savings(self) -> str:
        """Say how many fits the race took, of those that a full search would."""
        n_fits, n_full = int(self.n_splits_run.sum()), self.scores.size
        return f"{n_fits:,} of {counted(n_full, 'fit')}, which saved {1 - n_fits / n_full:.0%}"

    def __repr__(self) -> str:
        (n_candidates, n_splits), best = self.scores.shape, self.scores[self.winner]
        fates = [f"{n_candidates - self.dropped.sum() - self.failed.sum():,} ran every split"]
        if len(stops := self.n_splits_run[self.dropped]):
            # The lower median, so that at least half had left by then.
            by = counted(int(np.sort(stops)[(len(stops) - 1) // 2]), "split")
            when = f"after {by}" if np.ptp(stops) == 0 else f"(half or more within {by})"
            fates.append(f"{len(stops):,} dropped out {when}")
        if self.failed.any():
            fates.append(f"{self.failed.sum():,} failed")
        lines = [
            f"Winner: {printable(self.names[self.winner])}, with a mean "
            f"{printable(self.metric)} of {number(best.mean(), best.std() / 10)} on "
            f"{counted(n_splits, 'split')}.",
            f"Of {counted(n_candidates, 'candidate')}, {', '.join(fates)}.",
            f"The race took {self._savings()}.",
            "The winner's score is optimistic, and the others are not shown to be worse.",
        ]
        if self.picked is not None:
            simplest = f"{printable(self.names[self.picked])}, with a mean of "
            simplest += number(self.scores[self.picked].mean(), best.std() / 10)
            if self.picked == self.winner:
                simplest = "the winner"
            lines.insert(1, f"The simplest that is shown to be good enough is {simplest}.")
        if self.is_shuffled:
            lines.append("The folds were shuffled. Rows in time order need times= in fit.")
        if self.is_backtest:
            lines.append("A backtest is run in full, since some windows do not predict the others.")
        return "\n".join(map(wrap, lines))


@fill_docstring()
@dataclass(eq=False, repr=False)
class RaceDisplay(Display):
    """Each candidate's running mean score less the winner's, up to where it left the race.

    The axis is linear near zero and logarithmic beyond, so that hopeless candidates leave room.

    Attributes
    ----------
    race : Race
        The race that is drawn.
    lines_ : list of matplotlib Line2D
        Four artists: the dropped and failed candidates, the marks at their last splits, the
        other survivors, and the winner.
    %(axes_and_figure)s

    See Also
    --------
    Race : The same in words.

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> from sklearn.tree import DecisionTreeClassifier
    >>> from sklcompare import RaceDisplay, RacingGridSearchCV
    >>> search = RacingGridSearchCV(DecisionTreeClassifier(), {"max_depth": [1, 3]})
    >>> RaceDisplay.from_result(search.fit(*load_iris(return_X_y=True)).race_).ax_.get_xlabel()
    'Splits run (... of 50 fits, which saved ...%)'
    """

    race: Race

    @classmethod
    @fill_docstring()
    def from_result(cls, result: Race, *, ax: Axes | None = None, **style: Any) -> Self:
        """Draw the course of a race.

        Parameters
        ----------
        result : Race
            The ``race_`` of a fitted racing search.
        %(ax)s
        %(style)s

        Returns
        -------
        RaceDisplay
            The display, which holds the race, the axes and the artists.

        Raises
        ------
        TypeError
            If `result` is no :class:`Race`.
        """
        require_result(isinstance(result, Race), "a racing search's race_", result)
        return cls(result).plot(ax, **style)

    def _size(self) -> tuple[float, float]:
        return 6.4, 4.2

    def _draw(self, ax: Any, style: dict[str, Any]) -> None:
        race = self.race
        splits = np.arange(1, race.scores.shape[1] + 1)
        # NaN carries on through the running sum, so a line ends where its candidate left.
        gaps = np.cumsum(race.scores - race.scores[race.winner], axis=1) / splits
        n_scored, has_left = np.isfinite(gaps).sum(axis=1), race.dropped | race.failed
        last = np.where(splits == n_scored[:, np.newaxis], gaps, np.nan)
        is_winner = np.arange(len(gaps)) == race.winner
        winner = f"Winner: {short_names(race.names)[race.winner]}"
        layers: list[tuple[str, Array, dict[str, Any]]] = [
            ("", gaps[has_left], {"color": NEUTRAL, "linewidth": 0.7, "alpha": 0.6}),
            ("Left the race", last[has_left], {"color": NEUTRAL, "marker": "x", "linestyle": ""}),
            ("Ran every split", gaps[~has_left & ~is_winner], {"color": COLOUR_B}),
            (winner, gaps[is_winner], {"color": COLOUR_A, "linewidth": 2.5}),
        ]
        self.lines_ = []
        for _, rows, default in layers:
            # One line, broken by NaN after each candidate, draws thousands quickly.
            x, y = (np.insert(z, len(splits), np.nan, axis=-1) for z in (splits * 1.0, rows))
            self.lines_ += ax.plot(np.tile(x, len(rows)), y.ravel(), **line_style(default, style))
        # The axis is linear up to the power of ten at or below the lower quartile of the gaps.
        if len(sizes := abs(gaps[abs(gaps) > ROUNDING * abs(race.scores[race.winner]).max()])):
            ax.set_yscale("symlog", linthresh=10 ** np.floor(np.log10(np.quantile(sizes, 0.25))))
            ax.yaxis.get_major_locator().set_params(subs=[1, 3])
            ax.yaxis.set_major_formatter("{x:g}")
        legend = [
            (text, line_style(line, style)) for text, rows, line in layers[:0:-1] if len(rows)
        ]
        add_legend(ax, legend)
        ax.set_xlabel(f"Splits run ({race._savings()})")
        ax.set_ylabel(f"Running mean {printable(race.metric, MAX_NAME)},\nless the winner's")
        ax.locator_params(axis="x", integer=True)
