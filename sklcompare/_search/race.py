"""A race of candidates over splits: the rule that drops them, and what it says of itself."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, NamedTuple, Self, TypeAlias

import numpy as np
from scipy.special import stdtrit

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

if TYPE_CHECKING:
    from matplotlib.axes import Axes

CONFIDENCE = 0.99
PRIOR_DF = 2  # the weight of the field's typical variance in each candidate's own
ROUNDING = 1e-12

# Scores (candidate, split) pairs, with NaN for a failure. It is also told the most fits to come.
Evaluate: TypeAlias = Callable[[Array, Array, int], Array]


class Drop(NamedTuple):
    leader: int
    candidates: Array
    gaps: Array  # how far each one's mean trailed the leader's


def run_race(
    evaluate: Evaluate, n_candidates: int, n_splits: int, tolerance: float
) -> tuple[Array, Array, Array]:
    """Return the scores (n_candidates, n_splits), and each candidate's splits run and final mean.

    A failed candidate's mean is NaN. A dropped one's is that of its leader, less the gap.
    """
    scores = np.full((n_candidates, n_splits), np.nan)
    n_run, failed = np.zeros(n_candidates, int), np.zeros(n_candidates, bool)
    survivors, n = np.arange(n_candidates), 0
    drops: list[Drop] = []
    while n < n_splits and len(survivors):
        # Splits go out together where no decision lies between them.
        n = n_splits if len(survivors) == 1 else min(max(n + 1, 2), n_splits)
        splits, rows = np.nonzero(np.arange(n)[:, np.newaxis] >= n_run[survivors])
        n_to_come = int((n_splits - n_run[survivors]).sum())
        scores[survivors[rows], splits] = evaluate(survivors[rows], splits, n_to_come)
        n_run[survivors] = np.maximum(n_run[survivors], n)
        failed[survivors] = np.isnan(scores[survivors, :n]).any(axis=1)
        survivors = survivors[~failed[survivors]]
        if any(failed[drop.leader] for drop in drops):  # race again, on the scores known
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
    if winner.mean() >= low - 3 * (high - low):
        return dropped[:0]
    return np.compress(np.nanmean(scores[dropped], axis=1) > winner.mean(), dropped)


def find_losers(scores: Array, n_splits: int, tolerance: float) -> tuple[int, Array, Array]:
    """Return the leader, each row's gap to it, and whether the row is out of the race.

    `scores` is (n_survivors, n), on the first n of `n_splits`. The test predicts the mean over
    all the splits, so it has the finite population correction, 1/n - 1/N. Two or three splits
    say little of a variance, so each is shrunk towards the median, as in a moderated t-test.
    """
    n, means = scores.shape[1], scores.mean(axis=1)
    leader = int(np.argmax(means >= means.max() - ROUNDING * abs(means.max())))
    gaps = np.maximum(means[leader] - means, 0)
    variances = (scores[leader] - scores).var(axis=1, ddof=1)
    magnitudes = np.maximum(abs(scores).max(axis=1), abs(scores[leader]).max())
    variances[np.sqrt(variances) <= ROUNDING * magnitudes] = 0
    if not variances.any():
        return leader, gaps, np.zeros(len(scores), bool)
    df = PRIOR_DF + n - 1
    shrunk = (PRIOR_DF * np.median(variances[variances > 0]) + (n - 1) * variances) / df
    margins = stdtrit(df, CONFIDENCE) * np.sqrt(shrunk * (1 / n - 1 / n_splits))
    is_out = gaps + tolerance > margins
    is_out[leader] = False
    return leader, gaps, is_out


@dataclass(frozen=True, eq=False, repr=False)
class Race:
    """What a racing search did, kept as its ``race_``. Print it, or call `plot`.

    Attributes
    ----------
    names : tuple of str
        The candidates, in the order of ``cv_results_``.
    metric : str
    scores : ndarray of shape (n_candidates, n_splits)
        NaN where a split was not run, or failed.
    n_splits_run : ndarray of shape (n_candidates,)
    winner : int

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

    @property
    def failed(self) -> Array:
        """Flag the candidates that left because a fit failed."""
        return np.asarray(np.isfinite(self.scores).sum(axis=1) < self.n_splits_run)

    @property
    def dropped(self) -> Array:
        """Flag the candidates that the race dropped."""
        return np.asarray(~self.failed & (self.n_splits_run < self.scores.shape[1]))

    def plot(self, ax: Axes | None = None, **style: Any) -> RaceDisplay:
        """Draw the candidates' running scores, and where each was dropped."""
        return RaceDisplay.from_result(self, ax=ax, **style)

    def _savings(self) -> str:
        n_fits, n_full = int(self.n_splits_run.sum()), self.scores.size
        return f"{n_fits:,} of {counted(n_full, 'fit')}, which saved {1 - n_fits / n_full:.0%}"

    def __repr__(self) -> str:
        (n_candidates, n_splits), best = self.scores.shape, self.scores[self.winner]
        fates = [f"{n_candidates - self.dropped.sum() - self.failed.sum():,} ran every split"]
        if len(stops := self.n_splits_run[self.dropped]):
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
        return "\n".join(map(wrap, lines))


@dataclass(eq=False)
class RaceDisplay(Display):
    """Each candidate's running mean score less the winner's, up to where it left the race.

    The axis is linear near zero and logarithmic beyond, so that hopeless candidates leave room.

    Attributes
    ----------
    race : Race
    lines_ : list of matplotlib Line2D
        The dropped and failed candidates, their last splits, the other survivors, and the winner.
    ax_ : matplotlib Axes
    figure_ : matplotlib Figure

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
    def from_result(cls, result: Race, *, ax: Axes | None = None, **style: Any) -> Self:
        """Draw a search's ``race_``, on `ax` or on new axes."""
        require_result(isinstance(result, Race), "a racing search's race_", result)
        return cls(result).plot(ax, **style)

    def _size(self) -> tuple[float, float]:
        return 6.4, 4.2

    def _draw(self, ax: Any, style: dict[str, Any]) -> None:
        race = self.race
        splits = np.arange(1, race.scores.shape[1] + 1)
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
