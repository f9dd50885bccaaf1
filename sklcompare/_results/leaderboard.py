"""The ranking of many models, and which of them are still in the running.

`Leaderboard` holds what `judge_ranking` in `_decision/ranking.py` decided, and
`leaderboard_report.py` words it. It is abstract: cross-validation and held-out sets each have a
private subclass, which runs the setting's checks and builds its pairs.
"""

from __future__ import annotations

import math
import numbers
from abc import abstractmethod
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import chain
from typing import TYPE_CHECKING, Annotated, Any, Self

import numpy as np

from .._decision.catalogue import Case, Findings
from .._decision.decision import Decision
from .._decision.diagnostics import Diagnostic
from .._decision.options import Options
from .._decision.ranking import judge_ranking
from .._decision.ttest import TTestResult
from .._decision.ttest_wording import ShownTest
from .._input.segments import Segment
from .._input.validation import check_flag, is_missing
from .._metrics.evidence import Evidence
from .._report import data
from .._storage.layout import Finite, Length, Probability
from .._text import listed, one_line, printable, quoted
from ..exceptions import notify
from .columns import ttest_columns, ttest_metrics
from .pair import Pair
from .result import Answer
from .wording import withheld_sentence

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.figure import Figure


# These repeat the row's own columns, or would be read as the row's while they are the leader's.
LEFT_OUT_OF_FRAME = [
    *("ttest", "names", "mean_a", "mean_b", "verdict", "a_not_worse", "b_not_worse"),
    *("prob_a_better", "prob_equivalent", "prob_b_better"),
]

# scikit-learn's parameters that take an integer as a count, and a float as a share.
COUNTS_OR_SHARES = {
    *("max_features", "max_samples", "min_samples", "min_samples_leaf", "min_samples_split"),
    *("max_df", "min_df", "min_frequency", "n_components", "n_features_to_select"),
}


@dataclass(frozen=True, repr=False)
class LeaderboardRow:
    """One model of a :class:`Leaderboard`.

    Attributes
    ----------
    index : int
        Its position in the input.
    name : str
        Its name, which is unique on the board.
    params : dict
        A search candidate's parameters; empty for other models.
    mean_score : float
        Its mean over the splits, or its score on the held-out rows.
    ttest : TTestResult
        The unadjusted test, with the leader as A and this model as B.
    adjusted_pvalue : float
        The p-value of its trailing the leader by more than the ROPE, adjusted for the leader
        having been picked as the best-looking of all. It is 1 for the leader.
    contender : bool
        Whether it may still be the best, which it may unless that test shows it to trail.
    good_enough : bool
        Whether it is shown not to trail the leader by more than the ROPE, on the main metric and
        any other that has a margin, and no other scored metric and no segment shows it worse. The
        leader is.
    fit_time : float or None
        Its mean seconds for a fit, where that is known.

    Examples
    --------
    >>> from sklcompare import compare_scores
    >>> compare_scores({"a": [0.7, 0.6, 0.8], "b": [0.8, 0.9, 0.7]}, n_folds=3).leader
    LeaderboardRow(index=1, name='b', mean_score=0.8, adjusted_pvalue=1, contender=True)
    """

    index: int
    name: str
    params: dict[Any, Any]
    mean_score: Finite
    ttest: TTestResult
    adjusted_pvalue: Probability
    contender: bool
    good_enough: bool
    fit_time: float | None

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, LeaderboardRow):
            return NotImplemented
        # Fit times vary from run to run, and parameters cannot be compared with ==.
        ours, theirs = (vars(row) | {"params": None, "fit_time": None} for row in (self, other))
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


def _refuse_counts_with_shares(name: str, values: Sequence[Any]) -> None:
    """Refuse values such as 2 and 1.0 of ``max_features``, whose order depends on the data."""
    shares = [x for x in values if not isinstance(x, numbers.Integral) and x <= 1]
    counts = [x for x in values if isinstance(x, numbers.Integral) or x > 1]
    if shares and counts:
        raise ValueError(
            f"{name} holds both counts, such as {counts[0]}, and shares, such as {shares[0]}, so "
            "their order is unknown. Pass a function of the row that turns both into counts."
        )


@dataclass(frozen=True, repr=False, kw_only=True)
class Leaderboard(Answer):
    """Many models ranked by mean score, and which of them cannot be ruled out as the best.

    ``print`` it, or end a notebook cell with it, for the report.

    Attributes
    ----------
    rows : tuple of LeaderboardRow
        A row for each ranked model, with the best mean score first.
    leader : LeaderboardRow
        The first row.
    contenders : tuple of LeaderboardRow
        The rows not shown to trail the leader by more than the ROPE, the leader included.
        They hold the truly best row with at least `confidence_level`.
    excluded : dict of {index: str}
        The candidates of a search that were not ranked, each with the reason.
    metric : str
        The metric of the ranking.
    withheld : tuple of str
        The codes of the unsafe diagnostics that were not accepted. If there are any, every row
        is a contender, and only the leader is good enough.
    diagnostics : tuple of Diagnostic
        Reasons to doubt the result.
    segments : dict of {segment: tuple of str}
        The names of each segment's contenders, its leader first; none where it is not scored.
    record : CVRecord or None
        The fold scores of the ranked models, in the order of the input; None on a held-out set.

    See Also
    --------
    compare_estimators, compare_search, compare_scores : Make one.
    rank_fitted, rank_predictions, rank_per_example : Make one on a held-out set.
    compare_datasets : Joins the leaderboards of many data sets.

    Examples
    --------
    >>> from sklcompare import compare_scores
    >>> scores = {"a": [0.91, 0.94, 0.92], "b": [0.92, 0.92, 0.91], "c": [0.6, 0.62, 0.59]}
    >>> board = compare_scores(scores, n_folds=3)
    >>> [row.name for row in board.contenders], board.compare("b", "c").verdict
    (['a', 'b'], 'a_better')
    """

    rows: Annotated[tuple[LeaderboardRow, ...], Length("models")]
    leader: LeaderboardRow = field(init=False)
    contenders: tuple[LeaderboardRow, ...] = field(init=False)
    excluded: dict[int, str]
    metric: str
    withheld: tuple[str, ...] = field(init=False)
    diagnostics: tuple[Diagnostic, ...]
    segments: dict[Segment, tuple[str, ...]]
    record: Any = field(default=None, init=False, compare=False, repr=False)
    decision: Decision = field(repr=False)
    options: Options = field(repr=False)
    evidence: Evidence = field(compare=False, repr=False)

    def __post_init__(self) -> None:
        vars(self).update(
            leader=self.rows[0],
            contenders=tuple(row for row in self.rows if row.contender),
            withheld=self.decision.withheld,
        )

    def _is_consistent(self) -> bool:
        evidence = self.evidence
        gates = self.decision.barred.values()
        barring = [x for gate in gates for x in gate.worse + gate.unproven]
        return (
            super()._is_consistent()
            and self._fits_evidence(row.ttest for row in self.rows)
            and sorted(row.name for row in self.rows) == sorted(set(evidence.names))
            and len({row.index for row in self.rows}) == len(self.rows)
            and self._fits_evidence(self.decision.leader_beaten.values())
            and {*self.decision.leader_beaten, *barring} <= set(evidence.metrics)
            and set(self.decision.barred) <= set(evidence.names)
            and self.rows[0].contender
            and set(self.segments) <= set(evidence.segments)
            and all(name in evidence.segments for gate in gates for _, name in gate.segments)
            and set(chain(*self.segments.values())) <= set(evidence.names)
        )

    @classmethod
    def from_evidence(
        cls,
        evidence: Evidence,
        metric: str,
        options: Options,
        *,
        candidates: Mapping[int, dict[str, Any]] | None = None,
        fit_times: Sequence[float | None] | None = None,
        excluded: Mapping[int, str] | None = None,
        favoured: Sequence[int] | None = None,
    ) -> Self:
        """Rank the evidence's models.

        `candidates` maps each model's index in the input to its parameters. It, `fit_times` and
        `favoured` follow the order of the evidence. A tie goes to the greater number in `favoured`.

        :meta private:
        """
        find, pair_of = partial(cls._find, evidence), partial(cls._pair_of, evidence)
        ranking = judge_ranking(evidence, metric, options, find, pair_of, favoured)
        entries = list((candidates or {index: {} for index in range(len(evidence.names))}).items())
        # A place counts down the ranking, and a model is a position in the evidence.
        rows = tuple(
            LeaderboardRow(
                index=entries[model][0],
                name=evidence.names[model],
                params=entries[model][1],
                mean_score=ranking.ttests[place].mean_b,
                ttest=ranking.ttests[place],
                adjusted_pvalue=ranking.adjusted_pvalues[place],
                contender=ranking.contenders[place],
                good_enough=ranking.good_enough[place],
                fit_time=None if fit_times is None else fit_times[model],
            )
            for place, model in enumerate(ranking.models)
        )
        return cls(
            rows=rows,
            excluded=dict(excluded or {}),
            metric=metric,
            diagnostics=ranking.diagnostics,
            segments=ranking.segments,
            decision=ranking.decision,
            options=options,
            evidence=evidence,
        )

    @staticmethod
    @abstractmethod
    def _find(evidence: Any, case: Case, /) -> Findings:
        """Run the setting's own checks, on evidence of its own class."""

    @staticmethod
    @abstractmethod
    def _pair_of(evidence: Any, a: int, b: int, /) -> Evidence:
        """Return the evidence of just two of the models, by their positions."""

    @abstractmethod
    def compare(
        self, a: LeaderboardRow | str | int, b: LeaderboardRow | str | int, *, adjust: bool = True
    ) -> Pair:
        """Compare two of the models under the board's options, without fitting anything.

        The comparison has a verdict and a gate. It allows for the pair having been picked for its
        scores, as the best of many challengers is. A relative ROPE is a share of `b`'s score.

        Parameters
        ----------
        a : LeaderboardRow, str or int
            The candidate: one of `rows`, or its ``name`` or its ``index`` in the input.
        b : LeaderboardRow, str or int
            The baseline: another of `rows`, or its ``name`` or ``index``.
        adjust : bool, default=True
            Whether to allow for that picking. On a board of ``m`` rows, the intervals are then at
            the level ``1 - (1 - confidence_level) / (m - 1)``. The p-values stay the pair's own,
            and whatever is shown worse at `confidence_level` still closes the gate. Segments and
            labels keep `confidence_level`. Pass False only for a pair that you chose before seeing
            the scores.

        Returns
        -------
        Comparison or HoldoutComparison
            The comparison of `a` with `b`, which is a :class:`HoldoutComparison` if the board comes
            from a held-out set.

        Raises
        ------
        ValueError
            If either is not on the board, if both are the same row, or if a number is the name of
            one row and the index of another.
        """

    def _positions(
        self, a: LeaderboardRow | str | int, b: LeaderboardRow | str | int
    ) -> tuple[int, int]:
        """Return where two different rows stand in the evidence."""
        first, second = (self.evidence.names.index(self._row(key).name) for key in (a, b))
        if first == second:
            raise ValueError(f"compare needs two different rows; got {a!r} and {b!r}.")
        return first, second

    def _options_of_pair(self, adjust: bool) -> Options:
        """Return the board's options, with the allowance for a pair that was picked from it."""
        n_rivals = len(self.rows) - 1 if check_flag("adjust", adjust) else 1
        return replace(self.options, n_rivals=n_rivals)

    def pick(self, by: str | Callable[[LeaderboardRow], Any]) -> LeaderboardRow:
        """Return the simplest or cheapest of the models that are good enough.

        Only the rows that are `good_enough` take part, so weak evidence leaves you with the leader.
        So does a ROPE that even a model of one constant answer passes, with a warning.

        Parameters
        ----------
        by : str or callable
            The cost to minimise: "fit_time", a numeric parameter's name, or a function of the
            :class:`LeaderboardRow`. The name of a step's parameter may be cut to its last part,
            such as "C" for "svc__C", if that is unambiguous. None and infinity count as the
            greatest cost, and so do 0 and -1 for a cap such as ``max_depth``.

        Returns
        -------
        LeaderboardRow
            The good-enough row with the least cost. Ties go to the better score.

        Raises
        ------
        ValueError
            If the board's answer is withheld, or if `by` names neither a numeric parameter nor
            known fit times, or a parameter such as ``max_features`` that mixes counts and shares.
        """
        if self.withheld:
            raise ValueError(f"No row can be picked. {withheld_sentence(self)}")
        cost = by if callable(by) else self._cost_named(by)

        def order(row: LeaderboardRow) -> tuple[Any, ...]:
            value = cost(row)
            return (True,) if is_missing(value) or value == math.inf else (False, value)

        # The rows run from the best score down, and min keeps the first of a tie.
        good_enough = [row for row in self.rows if row.good_enough]
        picked = min(good_enough, key=order)
        if picked is not self.leader and (constant := self._first_constant(good_enough[1:])):
            notify(
                f"{printable(constant.name)} seems to give one answer for every row, and is still "
                "good enough, so the ROPE covers all that the models have learned. The leader was "
                "picked. Use a smaller ROPE, or a metric such as 'balanced_accuracy'."
            )
            return self.leader
        return picked

    def _first_constant(self, rows: Sequence[LeaderboardRow]) -> LeaderboardRow | None:
        """Return the first of these rows that the scores show to give one answer, if any."""
        return None

    def _cost_named(self, name: str) -> Callable[[LeaderboardRow], Any]:
        """Return the function that reads a row's fit time, or its parameter of that name."""
        if name == "fit_time":
            if all(row.fit_time is None for row in self.rows):
                raise ValueError("The fit times of these models are unknown.")
            return lambda row: row.fit_time
        known = list(dict.fromkeys(key for row in self.rows for key in row.params))
        # The board shows a step's parameter by its last part.
        keys = [name] if name in known else [x for x in known if str(x).endswith(f"__{name}")]
        if len(keys) != 1:
            choices = ", ".join(map(repr, [*known, "fit_time"]))
            raise ValueError(
                f"by must be a function of the row, or one of {choices}; got {name!r}."
            )
        # Many estimators take 0 or -1 for "no limit", which is the most complex choice.
        is_cap = keys[0].rpartition("__")[2].startswith("max_")

        def cost(row: LeaderboardRow) -> Any:
            value = row.params.get(keys[0])
            return None if is_cap and value is not None and value <= 0 else value

        for value in (row.params.get(keys[0]) for row in self.rows):
            if not isinstance(value, numbers.Real | None):
                raise ValueError(
                    f"{name} holds {quoted(value)}, which is no number. Pass a function of the row "
                    "that tells how complex it is."
                )
        if keys[0].rpartition("__")[2] in COUNTS_OR_SHARES:
            _refuse_counts_with_shares(name, [x for x in map(cost, self.rows) if x is not None])
        return cost

    def _ask(self, evidence: Evidence, metric: str, options: Options) -> Self:
        # Models that tie under the new question keep their present order.
        places = {row.name: place for place, row in enumerate(self.rows)}
        rows = [self.rows[places[name]] for name in evidence.names]
        return self.from_evidence(
            evidence,
            metric,
            options,
            candidates={row.index: row.params for row in rows},
            fit_times=[row.fit_time for row in rows],
            excluded=self.excluded,
            favoured=[-places[name] for name in evidence.names],
        )

    def _row(self, key: LeaderboardRow | str | int) -> LeaderboardRow:
        """Return the row that a user means by a row, a name or an index."""
        if isinstance(key, LeaderboardRow):
            if not any((row.index, row.name) == (key.index, key.name) for row in self.rows):
                raise ValueError(f"The row {key.name!r} comes from another leaderboard.")
            return key
        if isinstance(key, bool) or not isinstance(key, str | numbers.Integral):
            raise TypeError(f"compare takes a row, or its name or index; got {key!r}.")
        # Models are often keyed by a number, such as their epoch, and are then named by its text.
        found = [row for row in self.rows if {key, str(key)} & {row.name, row.index}]
        if len(found) > 1:
            raise ValueError(
                f"{key} is the name of one row and the index of another. Pass the name as text, "
                f"{str(key)!r}, or the row itself."
            )
        if found:
            return found[0]
        if not isinstance(key, str) and key in self.excluded:
            raise ValueError(f"Candidate {key} is excluded: {self.excluded[key]}.")
        known = listed([f"{row.name!r} ({row.index})" for row in self.rows])
        raise ValueError(f"No row has the name or index {key!r}. The rows are {known}.")

    def to_frame(self) -> pd.DataFrame:
        """Return the ranking as a pandas data frame.

        Returns
        -------
        pandas.DataFrame
            A row for each model, the best first, with the attributes of its :class:`LeaderboardRow`
            and the numbers of its test. The difference and its interval are of the leader minus
            that model.

        Raises
        ------
        ImportError
            If pandas is not installed.
        """
        rows = ({**data.public_fields(row), **ttest_columns(row.ttest)} for row in self.rows)
        return data.frame(rows).drop(columns=LEFT_OUT_OF_FRAME)

    @abstractmethod
    def methods(self) -> str:
        """Return a paragraph for the methods section of a paper.

        Returns
        -------
        str
            How the models were scored, tested and ranked, with seeds, versions and citations.
        """

    @abstractmethod
    def plot(self) -> Figure:
        """Draw the scores of the best 20 rows, with the interval of each one's gap to the leader.

        To draw on axes of your own, use :class:`LeaderboardDisplay`.

        Returns
        -------
        matplotlib.figure.Figure
            A new figure that holds the plot.

        Raises
        ------
        ImportError
            If matplotlib is not installed.
        """

    def shown(self, row: LeaderboardRow) -> ShownTest:
        """Return a row's test as reports show it.

        :meta private:
        """
        return self.shown_on(self.metric, row.ttest)

    def shown_on(self, metric: str, test: TTestResult) -> ShownTest:
        """Return a test of two rows on any of the metrics, as reports show it.

        :meta private:
        """
        evidence = self.evidence
        names = [evidence.shown_names[evidence.names.index(name)] for name in test.names]
        return self._show(test, metric, names)

    def _metrics(self) -> dict[str, Any]:
        numbers: dict[str, Any] = {
            "leader_index": self.leader.index,
            "leader_mean_score": self.leader.mean_score,
            "n_models": len(self.rows),
            "n_contenders": len(self.contenders),
            "n_not_trailing": sum(row.good_enough for row in self.rows),
            "n_excluded": len(self.excluded),
            "n_rows": self.evidence.n_rows,
        }
        if len(self.rows) > 1:
            second = self.rows[1]
            adjusted = {"adjusted_pvalue": second.adjusted_pvalue}
            numbers["runner_up"] = ttest_metrics(second.ttest) | adjusted
        return numbers

    def __repr__(self) -> str:
        return (
            f"Leaderboard(leader={self.leader.name!r}, metric={self.metric!r}, "
            f"n_rows={len(self.rows)}, n_contenders={len(self.contenders)})"
        )
