"""The ranking of many models, and which of them are still in the running."""

from __future__ import annotations

import numbers
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any

import numpy as np

from .._text import listed
from ..evaluation.record import CVRecord, select_models
from ..report import contents, data, displays, methods
from ..report.blocks import Block
from ..stats.adjust import adjust_for_leader
from ..stats.ttest import TTestResult, ttests_against
from .base import Result
from .comparison import Comparison, compare_pair
from .diagnostics import Diagnostic, diagnose, warn_of_unsafe
from .options import Options, check_rope_metrics

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.figure import Figure


@dataclass(frozen=True, repr=False)
class LeaderboardRow:
    """One model of a :class:`Leaderboard`.

    Attributes
    ----------
    index : int
        Its position in the input.
    name : str
        Unique on the board.
    params : dict
        A search candidate's parameters; empty for other models.
    mean_score : float
        Its mean over the splits.
    ttest : TTestResult
        The unadjusted test, with the leader as A and this model as B.
    adjusted_pvalue : float
        The test of trailing by more than the ROPE, allowing for the leader having been
        picked as the best-looking of all.
    contender : bool
        True until that test shows it to trail.

    Examples
    --------
    >>> from sklcompare import compare_scores
    >>> compare_scores({"a": [0.7, 0.6, 0.8], "b": [0.8, 0.9, 0.7]}, n_folds=3).leader
    LeaderboardRow(index=1, name='b', mean_score=0.8, adjusted_pvalue=1, contender=True)
    """

    index: int
    name: str
    params: dict[str, Any]
    mean_score: float
    ttest: TTestResult
    adjusted_pvalue: float
    contender: bool

    def __repr__(self) -> str:
        return (
            f"LeaderboardRow(index={self.index}, name={self.name!r}, "
            f"mean_score={self.mean_score:.4g}, adjusted_pvalue={self.adjusted_pvalue:.3g}, "
            f"contender={self.contender})"
        )


@dataclass(frozen=True, repr=False)
class Leaderboard(Result):
    """Many models ranked by mean score, and which cannot be told apart from the best.

    ``print`` it, or end a notebook cell with it, for the report.

    Attributes
    ----------
    rows : tuple of LeaderboardRow
        The best mean first.
    leader : LeaderboardRow
        The first row.
    contenders : tuple of LeaderboardRow
        The rows not shown to trail the leader by more than the ROPE, the leader included.
        They hold the truly best row with at least `confidence_level`.
    excluded : dict of {index: str}
        The candidates that were not ranked, and why.
    metric : str
        The metric of the ranking.
    diagnostics : tuple of Diagnostic
        Reasons to doubt the result.
    record : CVRecord
        The scores of the ranked models, in the order of the input.

    Examples
    --------
    >>> from sklcompare import compare_scores
    >>> scores = {"a": [0.91, 0.94, 0.92], "b": [0.92, 0.92, 0.91], "c": [0.6, 0.62, 0.59]}
    >>> board = compare_scores(scores, n_folds=3)
    >>> [row.name for row in board.contenders], board.compare("b", "c").verdict
    (['a', 'b'], 'a_better')
    """

    rows: tuple[LeaderboardRow, ...]
    leader: LeaderboardRow = field(init=False)
    contenders: tuple[LeaderboardRow, ...] = field(init=False)
    excluded: dict[int, str]
    metric: str
    diagnostics: tuple[Diagnostic, ...]
    record: CVRecord = field(compare=False)
    _options: Options

    def __post_init__(self) -> None:
        object.__setattr__(self, "leader", self.rows[0])
        object.__setattr__(self, "contenders", tuple(row for row in self.rows if row.contender))

    def compare(self, a: str | int, b: str | int) -> Comparison:
        """Compare two rows, by name or by index, under the board's ROPE. Nothing is fitted."""
        models = [self.record.names.index(self._find(key).name) for key in (a, b)]
        if models[0] == models[1]:
            raise ValueError(f"compare needs two different rows; got {a!r} and {b!r}.")
        pair = select_models(self.record, models)
        result = compare_pair(pair, self.metric, self._options, len(self.rows))
        warn_of_unsafe(result.diagnostics, known=self.diagnostics)
        return result

    def _find(self, key: str | int) -> LeaderboardRow:
        if isinstance(key, bool) or not isinstance(key, str | numbers.Integral):
            raise TypeError(f"compare takes a row's name or index; got {key!r}.")
        for row in self.rows:
            if key in (row.name, row.index):
                return row
        if not isinstance(key, str) and key in self.excluded:
            raise ValueError(f"Candidate {key} is excluded: {self.excluded[key]}.")
        known = listed([f"{row.name!r} ({row.index})" for row in self.rows])
        raise ValueError(f"No row has the name or index {key!r}. The rows are {known}.")

    def to_frame(self) -> pd.DataFrame:
        """Return a pandas data frame with a row for each model, the best first."""
        return data.leaderboard_frame(self)

    def methods(self) -> str:
        """Return a paragraph for a paper: what was run, with seeds, versions and citations."""
        return methods.of_leaderboard(self)

    def plot(self) -> Figure:
        """Draw the best rows with their intervals."""
        return displays.LeaderboardDisplay.from_result(self).figure_

    def _blocks(self) -> list[Block]:
        return contents.of_leaderboard(self)

    def __repr__(self) -> str:
        return (
            f"Leaderboard(leader={self.leader.name!r}, metric={self.metric!r}, "
            f"n_rows={len(self.rows)}, n_contenders={len(self.contenders)})"
        )


def rank(
    record: CVRecord,
    metric: str,
    options: Options,
    candidates: Mapping[int, dict[str, Any]] | None = None,
    excluded: Mapping[int, str] | None = None,
    favoured: Sequence[bool] | None = None,
) -> Leaderboard:
    """Rank a record's models. `candidates` maps their indexes to their parameters.

    Ties go to a `favoured` model, and then to the earlier one.
    """
    check_rope_metrics(options, record.scores)
    scores, n_models = record.scores[metric], len(record.names)
    entries = list((candidates or {index: {} for index in range(n_models)}).items())
    means = scores.mean(axis=1, dtype=np.float64)
    tie_break = np.logical_not(favoured or [True] * n_models)
    order = np.lexsort([tie_break, -means if options.greater_is_better else means]).tolist()
    ropes = {
        key: options.absolute_rope(key, metric, record.scores[key][order[0]])
        for key in options.ropes(metric)
    }
    ttests = ttests_against(
        scores[order[0]],
        scores[order],
        record.names[order[0]],
        [record.names[model] for model in order],
        n_folds=record._design.n_folds,
        test_train_ratio=record.test_train_ratio,
        rope=ropes.get(metric, 0.0),
        greater_is_better=options.greater_is_better,
        confidence_level=options.confidence_level,
    )
    rows: list[LeaderboardRow] = []
    for model, test in zip(order, ttests, strict=True):
        index, params = entries[model]
        not_behind = test.prob_equivalent + test.prob_b_better
        pvalue = adjust_for_leader(not_behind, n_models) if rows else 1.0
        contender = pvalue >= 1 - options.confidence_level
        rows.append(
            LeaderboardRow(index, test.names[1], params, test.mean_b, test, pvalue, contender)
        )
    board = Leaderboard(
        rows=tuple(rows),
        excluded=dict(excluded or {}),
        metric=metric,
        diagnostics=diagnose(record, metric, ttests),
        record=record,
        _options=replace(options, rope=ropes, relative_rope=False),
    )
    warn_of_unsafe(board.diagnostics)
    return board
