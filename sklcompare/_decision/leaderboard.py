"""The ranking of many models, and which of them are still in the running."""

from __future__ import annotations

import numbers
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any

import numpy as np

from .._cv.checks import diagnose
from .._cv.comparison import Comparison, compare_pair
from .._cv.estimates import (
    CVMethod,
    CVTests,
    check_ttest_method,
    provenance,
    rope_of,
    ttests_against,
)
from .._cv.record import CVRecord, select_models, shown_names
from .._report import data, leaderboard
from .._report.blocks import Block
from .._report.plots.leaderboard import LeaderboardDisplay
from .._report.ttest import ShownTest, show_test
from .._utils.text import listed, one_line
from .._utils.validation import check_choice
from .diagnostics import Diagnostic, warn_of_unsafe
from .options import UNCHANGED, Options, Rope, check_rope_metrics, either
from .result import Result
from .ttest import TTestResult, adjust_for_leader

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
        The unadjusted test, with the leader as A and this model as B. Its `b_not_worse`
        says that this model is shown not to trail by more than the ROPE.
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

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, LeaderboardRow):
            return NotImplemented
        ours, theirs = (vars(row) | {"params": None} for row in (self, other))
        return ours == theirs and _is_same(self.params, other.params)

    def __repr__(self) -> str:
        return (
            f"LeaderboardRow(index={self.index}, name={self.name!r}, "
            f"mean_score={self.mean_score:.4g}, adjusted_pvalue={self.adjusted_pvalue:.3g}, "
            f"contender={self.contender})"
        )


def _is_same(first: Any, second: Any) -> bool:
    """Compare parameters, which may be arrays, NaN or estimators, or the text of a saved one."""
    first, second = (x.tolist() if isinstance(x, np.ndarray) else x for x in (first, second))
    if isinstance(first, dict) and isinstance(second, dict):
        return first.keys() == second.keys() and all(_is_same(first[k], second[k]) for k in first)
    if isinstance(first, list | tuple) and isinstance(second, list | tuple):
        return len(first) == len(second) and all(map(_is_same, first, second))
    if isinstance(first, numbers.Number) and isinstance(second, numbers.Number):
        return bool(first == second or (first != first and second != second))
    return one_line(first) == one_line(second)


@dataclass(frozen=True, repr=False)
class Leaderboard(Result):
    """Many models ranked by mean score, and which of them cannot be ruled out as the best.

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

    See Also
    --------
    compare_estimators, compare_search, compare_scores : Make one.
    compare_datasets : Joins the leaderboards of many data sets.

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
    record: CVRecord = field(compare=False, repr=False)
    options: Options = field(repr=False)
    tests: CVTests = field(repr=False)

    def __post_init__(self) -> None:
        contenders = tuple(row for row in self.rows if row.contender)
        vars(self).update(leader=self.rows[0], contenders=contenders)

    def compare(self, a: LeaderboardRow | str | int, b: LeaderboardRow | str | int) -> Comparison:
        """Compare two rows under the board's ROPE. Nothing is fitted.

        Each is one of `rows`, or its name or index. A relative ROPE becomes the absolute one
        that it is on the board.
        """
        record, main = self.record, self.metric
        models = [record.names.index(self._find(key).name) for key in (a, b)]
        if models[0] == models[1]:
            raise ValueError(f"compare needs two different rows; got {a!r} and {b!r}.")
        leader = record.names.index(self.leader.name)
        ropes = {
            key: rope_of(record.scores[key][leader], key, main=main, options=self.options)
            for key in self.options.ropes(main)
        }
        options = replace(self.options, rope=ropes, relative_rope=False)
        pair = select_models(record, models)
        result = compare_pair(pair, main, options, self.tests, picked_from=len(self.rows))
        warn_of_unsafe(result.diagnostics, known=self.diagnostics)
        return result

    def retest(
        self,
        *,
        metric: str = UNCHANGED,
        rope: Rope = UNCHANGED,
        relative_rope: bool = UNCHANGED,
        confidence_level: float = UNCHANGED,
        ttest_method: CVMethod = UNCHANGED,
    ) -> Leaderboard:
        """Rank the same rows again, without fitting. The options are as in `Comparison.retest`."""
        record, method = self.record, either(ttest_method, self.tests.ttest_method)
        places = {row.name: place for place, row in enumerate(self.rows)}
        rows = [self.rows[places[name]] for name in record.names]
        return rank(
            record,
            check_choice("metric", either(metric, self.metric), list(record.scores)),
            self.options.changed(
                main=self.metric,
                rope=rope,
                relative_rope=relative_rope,
                confidence_level=confidence_level,
            ),
            tests=replace(self.tests, ttest_method=check_ttest_method(method, record)),
            candidates={row.index: row.params for row in rows},
            excluded=self.excluded,
            favoured=[-places[name] for name in record.names],
            known=self.diagnostics,
        )

    def _find(self, key: LeaderboardRow | str | int) -> LeaderboardRow:
        if isinstance(key, LeaderboardRow):
            if not any((row.index, row.name) == (key.index, key.name) for row in self.rows):
                raise ValueError(f"The row {key.name!r} comes from another leaderboard.")
            return key
        if isinstance(key, bool) or not isinstance(key, str | numbers.Integral):
            raise TypeError(f"compare takes a row, or its name or index; got {key!r}.")
        for row in self.rows:
            if key in (row.name, row.index):
                return row
        if not isinstance(key, str) and key in self.excluded:
            raise ValueError(f"Candidate {key} is excluded: {self.excluded[key]}.")
        known = listed([f"{row.name!r} ({row.index})" for row in self.rows])
        raise ValueError(f"No row has the name or index {key!r}. The rows are {known}.")

    def to_frame(self) -> pd.DataFrame:
        """Return a pandas data frame with a row for each model, the best first."""
        rows = ({**data.public_fields(row), **data.public_fields(row.ttest)} for row in self.rows)
        # The pair's names and B's mean repeat the row's own.
        return data.frame(rows).drop(columns=["ttest", "names", "mean_b"])

    def methods(self) -> str:
        """Return a paragraph for a paper: what was run, with seeds, versions and citations."""
        return leaderboard.methods(self)

    def plot(self) -> Figure:
        """Draw the best rows with their intervals."""
        return LeaderboardDisplay.from_result(self).figure_

    def _blocks(self) -> list[Block]:
        return leaderboard.blocks(self)

    def reading(self, row: LeaderboardRow) -> ShownTest:
        """Return a row's test as reports show it.

        :meta private:
        """
        record, options = self.record, self.options
        names: Sequence[str] = row.ttest.names
        if record.run:
            names = [shown_names(record)[record.names.index(name)] for name in names]
        share = options.ropes(self.metric).get(self.metric) if options.relative_rope else None
        scorer = record.run.scorer_names.get(self.metric) if record.run else None
        return show_test(
            row.ttest, metric=self.metric, scorer=scorer, names=names, rope_share=share
        )

    def _provenance(self) -> dict[str, Any]:
        return provenance(self.record)

    def _metrics(self) -> dict[str, Any]:
        numbers: dict[str, Any] = {
            "leader_index": self.leader.index,
            "leader_mean_score": self.leader.mean_score,
            "n_models": len(self.rows),
            "n_contenders": len(self.contenders),
            "n_not_trailing": sum(row.ttest.b_not_worse for row in self.rows),
            "n_excluded": len(self.excluded),
            "n_unsafe": sum(found.unsafe for found in self.diagnostics),
            "n_rows": self.record.design.n_rows,
        }
        if len(self.rows) > 1:
            second = self.rows[1]
            adjusted = {"adjusted_pvalue": second.adjusted_pvalue}
            numbers["runner_up"] = data.ttest_metrics(second.ttest) | adjusted
        return numbers

    def __repr__(self) -> str:
        return (
            f"Leaderboard(leader={self.leader.name!r}, metric={self.metric!r}, "
            f"n_rows={len(self.rows)}, n_contenders={len(self.contenders)})"
        )


def rank(
    record: CVRecord,
    metric: str,
    options: Options,
    *,
    tests: CVTests | None = None,
    candidates: Mapping[int, dict[str, Any]] | None = None,
    excluded: Mapping[int, str] | None = None,
    favoured: Sequence[int] | None = None,
    known: Sequence[Diagnostic] = (),
) -> Leaderboard:
    """Rank a record's models. `candidates` maps their indexes to their parameters.

    Ties go to the more `favoured` model, and then to the earlier one.
    """
    check_rope_metrics(options, record.scores)
    scores, n_models, tests = record.scores[metric], len(record.names), tests or CVTests()
    entries = list((candidates or {index: {} for index in range(n_models)}).items())
    with np.errstate(over="ignore", invalid="ignore"):  # the test refuses what overflowed
        means = scores.mean(axis=1, dtype=np.float64)
    tie_break = -np.array(favoured or [0] * n_models, int)
    order = np.lexsort([tie_break, means if metric in options.losses else -means]).tolist()
    ttests = ttests_against(
        record,
        metric,
        model=order[0],
        rivals=order,
        rope=rope_of(scores[order[0]], metric, main=metric, options=options),
        options=options,
        method=tests.ttest_method,
    )
    ttests[0] = replace(ttests[0], method=tests.ttest_method)  # against itself, it is no fallback
    rows: list[LeaderboardRow] = []
    for model, test in zip(order, ttests, strict=True):
        index, params = entries[model]
        pvalue = adjust_for_leader(test, n_models) if rows else 1.0
        rows.append(
            LeaderboardRow(
                index=index,
                name=record.names[model],
                params=params,
                mean_score=test.mean_b,
                ttest=test,
                adjusted_pvalue=pvalue,
                contender=pvalue >= 1 - options.confidence_level,
            )
        )
    board = Leaderboard(
        rows=tuple(rows),
        excluded=dict(excluded or {}),
        metric=metric,
        diagnostics=diagnose(record, metric, options, ttests=ttests),
        record=record,
        options=options,
        tests=tests,
    )
    warn_of_unsafe(board.diagnostics, known=known)
    return board
