"""The ranking of many models, and which of them are still in the running.

`Leaderboard` holds what `judge_ranking` in `_decision/ranking.py` decided, and
`leaderboard_report.py` words it. It is abstract: cross-validation and held-out sets each have a
private subclass, which runs the setting's checks and builds its pairs.
"""

from __future__ import annotations

import math
from abc import abstractmethod
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from itertools import chain, product
from typing import TYPE_CHECKING, Annotated, Any, Literal, Self, TypeAlias, get_args

from .._decision.catalogue import Case, Findings
from .._decision.decision import Decision
from .._decision.diagnostics import Diagnostic
from .._decision.options import Options
from .._decision.ranking import judge_ranking
from .._decision.ttest import TTestResult
from .._decision.ttest_wording import ShownTest
from .._input.segments import Segment
from .._input.validation import check_choice, check_flag, is_missing
from .._metrics.evidence import Evidence
from .._metrics.own_score import Score
from .._report import data
from .._report.blocks import Block, part_of_report
from .._storage.layout import Length
from .._text import printable
from ..exceptions import notify
from .baseline import Comparisons
from .columns import baseline_columns, score_columns, ttest_columns, ttest_metrics
from .pair import Pair
from .result import Answer
from .rows import LeaderboardRow, Origin, RowKey, cost_of_parameter, name_of_row, search_columns
from .wording import withheld_sentence

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.figure import Figure


Which: TypeAlias = Literal["ranking", "scores", "segments", "baseline", "confusion", "folds"]

# These repeat the row's own columns, or would be read as the row's while they are the leader's.
LEFT_OUT_OF_FRAME = [
    *("ttest", "names", "mean_a", "mean_b", "verdict", "a_not_worse", "b_not_worse"),
    *("prob_a_better", "prob_equivalent", "prob_b_better"),
]

PARTS = ("scores", "segments", "baseline", "methods", None)  # of `to_latex`
SEGMENT_COLUMNS = ["model", "metric", "segment", "n_rows", "score", "low", "high"]


@dataclass(frozen=True, repr=False, kw_only=True)
class Leaderboard(Answer):
    """Many models ranked by mean score, and which of them cannot be ruled out as the best.

    ``print`` it, or end a notebook cell with it, for the report. `model_scores` tells what each
    model scores, `expected_score` what to expect of the leader, and `comparisons` how each does
    against a baseline. A board of one model reports only its scores.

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
    baseline : str or None
        The name of the row that the others are compared with, if one was given.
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
    baseline: str | None = None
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
        lost_on = self.decision.leader_lost_on
        return (
            super()._is_consistent()
            and self._fits_evidence(row.ttest for row in self.rows)
            and sorted(row.name for row in self.rows) == sorted(set(evidence.names))
            and len({row.index for row in self.rows}) == len(self.rows)
            and self._fits_evidence(self.decision.leader_beaten.values())
            and {*self.decision.leader_beaten, *lost_on, *barring} <= set(evidence.metrics)
            and set(self.decision.barred) <= set(evidence.names)
            and self.rows[0].contender
            and self.baseline in (None, *evidence.names)
            and set(self.segments) <= set(evidence.segments)
            and all(name in evidence.segments for gate in gates for _, name in gate.segments)
            and set(chain(*self.segments.values())) <= set(evidence.names)
            and all(name in self.segments.get(x, ()) for x, name in self.decision.leader_lost)
            and all(x in self.segments and y in evidence.names for x, y in chain(*lost_on.values()))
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
        baseline: RowKey | None = None,
        origins: Mapping[int, Origin] | None = None,
    ) -> Self:
        """Rank the evidence's models.

        `candidates` maps each model's index in the input to its parameters. It, `fit_times` and
        `favoured` follow the order of the evidence. A tie goes to the greater number in `favoured`.
        `origins` tells, by index, which search each candidate comes from.

        :meta private:
        """
        entries = list((candidates or {index: {} for index in range(len(evidence.names))}).items())
        if baseline is not None:
            names = {index: name for (index, _), name in zip(entries, evidence.names, strict=True)}
            baseline = name_of_row("baseline", baseline, names, excluded)
        find, pair_of = partial(cls._find, evidence), partial(cls._pair_of, evidence)
        ranking = judge_ranking(evidence, metric, options, find, pair_of, favoured)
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
            ).coming_from(origins[entries[model][0]] if origins else Origin())
            for place, model in enumerate(ranking.models)
        )
        return cls(
            rows=rows,
            excluded=dict(excluded or {}),
            metric=metric,
            baseline=baseline,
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
    def _compare(self, a: int, b: int, options: Options) -> Pair:
        """Compare two of the models, by their positions in the evidence, and warn of nothing."""

    def compare(self, a: RowKey, b: RowKey, *, adjust: bool = True) -> Pair:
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
            the scores. The candidates that a race dropped count in ``m``.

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
        names = {row.index: row.name for row in self.rows}
        first, second = (name_of_row("compare", key, names, self.excluded) for key in (a, b))
        if first == second:
            raise ValueError(f"compare needs two different rows; got {a!r} and {b!r}.")
        return self._warn_of_new(self._compare_named(first, second, check_flag("adjust", adjust)))

    def _compare_named(self, a: str, b: str, adjust: bool = True) -> Pair:
        options = replace(self.options, n_rivals=self.n_tried - 1 if adjust else 1)
        return self._compare(self._positions[a], self._positions[b], options)

    @property
    def n_tried(self) -> int:
        """The number of models that the leader was picked from, with any that a race dropped.

        :meta private:
        """
        return len(self.rows)

    @cached_property
    def _positions(self) -> dict[str, int]:
        """Where each model stands in the evidence, by its name."""
        return {name: position for position, name in enumerate(self.evidence.names)}

    @property
    def _names_in_order(self) -> Sequence[str]:
        return [row.name for row in self.rows]

    @cached_property
    def comparisons(self) -> Mapping[str, Pair]:
        """Each other model's comparison with the baseline, by name, with the best model first.

        An entry is ``compare(name, baseline)``, so it allows for the number of models, and its
        ``a_not_worse`` tells whether that model may replace the baseline. It is worked out when it
        is first read. Without a baseline there are none.
        """
        if self.baseline is None:
            return {}
        names = [name for name in self._names_in_order if name != self.baseline]
        return Comparisons(names, partial(self._compare_named, b=self.baseline))

    @cached_property
    def expected_score(self) -> Score | None:
        """What to expect of the leader on new rows, as a :class:`Score` on the main metric.

        The leader's own score is too good, since it was picked for it. This one allows for that,
        and is never better. It is None if the answer is withheld, after a halving or Optuna search,
        and for splits that are not folds, such as a backtest's. Nested cross-validation then gives
        an honest score.
        """
        if self.withheld or self.evidence.why_no_score_of_best:
            return None
        metric, own = self.metric, self.model_scores[self.leader.name][self.metric]
        if self.n_tried == 1:
            return own
        is_gain = metric not in self.options.losses
        estimate = self.own_estimates[metric].of_model(self._positions[self.leader.name])
        value = self.evidence.score_of_best(metric, greater_is_better=is_gain)
        value = min(value, own.value) if is_gain else max(value, own.value)
        if estimate.least >= 0:  # the noise that was added knows no bounds
            value = max(value, 0.0)
        (shifted,) = self._intervals(metric, replace(estimate, value=value))
        # The leader may also be the best by far, so the good end stays its own.
        return replace(shifted, high=own.high) if is_gain else replace(shifted, low=own.low)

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
            greatest cost, and so do 0 and -1 for a cap such as ``max_depth``. Of a well-known
            regulariser, such as ``alpha``, ``min_samples_leaf`` or ``n_neighbors``, the largest
            value is the simplest.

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
        return cost_of_parameter(name, [row.params for row in self.rows])

    def _with_baseline(self, baseline: RowKey | None) -> Self:
        if baseline is not None:
            names = {row.index: row.name for row in self.rows}
            baseline = name_of_row("baseline", baseline, names, self.excluded)
        return replace(self, baseline=baseline)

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
            origins={row.index: row.origin for row in rows},
            excluded=self.excluded,
            favoured=[-places[name] for name in evidence.names],
            baseline=self.baseline,
        )

    def to_frame(self, which: Which = "ranking") -> pd.DataFrame:
        """Return the ranking, or another of the board's tables, as a pandas data frame.

        Models come best first, and a ``neg_`` metric keeps scikit-learn's sign.

        Parameters
        ----------
        which : {"ranking", "scores", "segments", "baseline", "confusion", "folds"}
            The table to return, by default "ranking".

            - "ranking" has the attributes of each :class:`LeaderboardRow` and the numbers of its
              test. The difference and its interval are of the leader minus that model. A search
              adds a column such as ``param_C`` for each parameter, and several add ``search``.
            - "scores" has `model_scores`, in the columns ``model``, ``metric``, ``score``, ``low``
              and ``high``.
            - "segments" has the same within each segment, with ``segment`` and ``n_rows`` too. The
              numbers are NaN where the metric is undefined.
            - "baseline" has the main metric's test of each of the `comparisons`, as that model
              minus the baseline, with the comparison's gates and what it withholds.
            - "confusion" has the columns ``model``, ``true``, ``predicted`` and ``count``, for up
              to 200 labels. Counts follow the weights and any threshold, and are means over the
              repeats or runs.
            - "folds", of a cross-validation, has the columns ``model``, ``repeat``, ``fold``,
              ``metric`` and ``score``.

        Returns
        -------
        pandas.DataFrame
            The table, with a default index.

        Raises
        ------
        ValueError
            If "baseline" is asked of a board that has none, or if the board does not hold the
            folds or the predictions that the table needs.
        ImportError
            If pandas is not installed.
        """
        if str(which) == "rows":
            raise ValueError("to_frame('rows') is for a pair, such as board.compare(a, b).")
        match check_choice("which", which, get_args(Which)):
            case "confusion":
                return self._confusion_frame()
            case "folds":
                return self._folds_frame()
            case "scores":
                return self._scores_frame()
            case "segments":
                return data.frame(self._segment_lines(), columns=SEGMENT_COLUMNS)
            case "baseline":
                self._require_baseline()
                return data.frame(map(baseline_columns, self.comparisons.values()))
        rows = ({**data.public_fields(row), **ttest_columns(row.ttest)} for row in self.rows)
        return data.frame(rows).drop(columns=LEFT_OUT_OF_FRAME).assign(**search_columns(self.rows))

    def _segment_lines(self) -> Iterator[dict[str, Any]]:
        """Yield each model's score on each metric, in each segment."""
        segments = self.evidence.segments
        by_metric = {metric: self.segment_scores(metric) for metric in self.own_estimates}
        for name, (metric, by_segment) in product(self._names_in_order, by_metric.items()):
            for (segment, n_rows), scores in zip(segments.items(), by_segment, strict=True):
                yield score_columns(name, metric, scores[name]) | {
                    "segment": segment,
                    "n_rows": n_rows,
                }

    def segment_scores(self, metric: str) -> list[dict[str, Score]]:
        """Return each segment's scores on a metric, by model.

        :meta private:
        """
        evidence = self.evidence
        estimates = (evidence.estimate_alone(metric, x) for x in range(len(evidence.segments)))
        return [
            dict(zip(evidence.names, self._intervals(metric, x), strict=True)) for x in estimates
        ]

    def _paper_blocks(self, part: str | None) -> Sequence[Block]:
        if check_choice("part", part, PARTS) == "baseline":
            self._require_baseline()
        return part_of_report(self._blocks(), part)

    def _require_baseline(self) -> None:
        if not self.comparisons:
            raise ValueError(
                "This board compares no model with a baseline. If it has several models, name one "
                "with retest(baseline=...)."
            )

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
        """Draw the best 20 rows: each one's own score, and beside it its gap to the leader.

        With a baseline, the gaps are to that. To draw on axes of your own, use
        :class:`LeaderboardDisplay`.

        Returns
        -------
        matplotlib.figure.Figure
            A new figure that holds both plots.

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
        names = [evidence.shown_names[self._positions[name]] for name in test.names]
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
        numbers["leader"] = {
            metric: {"score": score.value, "low": score.low, "high": score.high}
            for metric, score in self.model_scores[self.leader.name].items()
        }
        if expected := self.expected_score:
            ends = {"low": expected.low, "high": expected.high}
            numbers["expected"] = {"score": expected.value, **ends}
        if pairs := list(self.comparisons.values()):
            numbers["baseline"] = {
                "n_better": sum(pair.verdict == "a_better" for pair in pairs),
                "n_worse": sum(pair.verdict == "b_better" for pair in pairs),
                "n_not_worse": sum(pair.a_not_worse for pair in pairs),
            }
        return numbers

    def _derived(self) -> dict[str, Any]:
        comparisons = {name: baseline_columns(pair) for name, pair in self.comparisons.items()}
        own = {"expected_score": self.expected_score, "comparisons": comparisons}
        return super()._derived() | own | {"contenders": ()}  # which `to_dict` fills in

    def to_dict(self) -> dict[str, Any]:
        found = super().to_dict()
        # Every row of a large search may be a contender, and is not converted a second time.
        return found | {"contenders": [dict(row) for row in found["rows"] if row["contender"]]}

    to_dict.__doc__ = Answer.to_dict.__doc__

    def __repr__(self) -> str:
        return (
            f"Leaderboard(leader={self.leader.name!r}, metric={self.metric!r}, "
            f"n_rows={len(self.rows)}, n_contenders={len(self.contenders)})"
        )
