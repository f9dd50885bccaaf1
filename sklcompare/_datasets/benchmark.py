"""The ranking of models over many data sets: `Benchmark`, and the function that makes one.

`compare_datasets` and `Benchmark.retest` both call `rank_over_datasets` with a checked table. The
tests come from `pairs` and `ranks`, and the report from `wording`.
"""

from __future__ import annotations

import math
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Annotated, Any, ClassVar

import numpy as np

from .._decision.adjustments import find_contenders
from .._decision.catalogue import Case, Findings
from .._decision.decision import Decision
from .._decision.diagnostics import Diagnostic, diagnose, unsafe_first, withholding
from .._decision.options import UNCHANGED, Options
from .._decision.ranking import decide_ranking
from .._input.validation import check_choice, check_rope
from .._metrics.table import is_at_most_one
from .._report import data
from .._report.blocks import Block, part_of_report
from .._report.extras import require
from .._results.result import Result
from .._storage.layout import Finite, Length, Probability
from .._text import listed
from .._typing import Array
from .._version import versions
from . import wording
from .diagram import CriticalDifferenceDisplay
from .pairs import PairwiseTests, SignedRankResult, SignedRankResults
from .ranks import FriedmanResult, friedman_test, nemenyi_difference
from .table import DatasetScores

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.figure import Figure


# If one data set's largest score is over so many times another's, the diagnostic `mixed_scales`
# says that no one ROPE fits them all. A judgement.
MAX_SCALE_RATIO = 100


@dataclass(frozen=True, kw_only=True)
class BenchmarkRow:
    """One model of a :class:`Benchmark`.

    Attributes
    ----------
    name : str
        The model's name.
    mean_rank : float
        Its mean rank over the data sets, where 1 is best.
    mean_score : float or None
        Its mean score; None if one is missing.
    adjusted_pvalue : float
        The p-value of its trailing the leader by more than the ROPE, adjusted for the leader having
        been picked as the best-looking of all. It is 1 for the leader.
    contender : bool
        Whether it could still be the best: False only if that test shows it to trail, and the
        answer is not withheld.

    See Also
    --------
    Benchmark.compare : Tests any two rows.

    Examples
    --------
    >>> from sklcompare import compare_datasets
    >>> compare_datasets({"iris": {"a": 96, "b": 94}, "wine": {"a": 98, "b": 91}}).leader
    BenchmarkRow(name='a', mean_rank=1.0, mean_score=97.0, adjusted_pvalue=1.0, contender=True)
    """

    name: str
    mean_rank: Finite
    mean_score: Finite | None
    adjusted_pvalue: Probability
    contender: bool


@dataclass(frozen=True, repr=False, kw_only=True)
class Benchmark(Result):
    """Models ranked over many data sets, and which of them differ on the typical one.

    :func:`compare_datasets` returns one. ``print`` it, or end a notebook cell with it, for the
    report.

    Attributes
    ----------
    datasets : tuple
        The labels of the data sets, without any that ``missing="drop"`` left out. They are the rows
        of `scores`.
    names : tuple of str
        The names of the models. They are the columns of `scores`.
    scores : ndarray of shape (n_datasets, n_models)
        The scores that were ranked. They are read-only, with NaN where one is missing.
    metric : str
        The metric of the results that were given, or "score" for bare scores.
    rows : tuple of BenchmarkRow
        The ranking, with the best mean rank first. Ties go by mean score, and then by name.
    leader : BenchmarkRow
        The first row.
    contenders : tuple of BenchmarkRow
        The rows not shown to trail the leader by more than the ROPE, the leader included.
    friedman : object or None
        The `statistic` and `pvalue` of Friedman's test that all models rank alike, corrected for
        ties; None for two models. Nothing else depends on it.
    critical_difference : float
        The gap between two mean ranks beyond which Nemenyi's test separates the models. No verdict
        depends on it.
    withheld : tuple of str
        The codes of the unsafe diagnostics that were not accepted. If there are any, every row is a
        contender, and every pair "inconclusive".
    diagnostics : tuple of Diagnostic
        Reasons to doubt the result, the unsafe ones first.

    See Also
    --------
    compare_datasets : Makes one.
    CriticalDifferenceDisplay : Draws it.

    Examples
    --------
    >>> from sklcompare import compare_datasets
    >>> scores = {n: {"mine": 80 + n, "a": 75 + n // 2, "b": 79 + n + n % 3} for n in range(10)}
    >>> tests = compare_datasets(scores).against("mine")
    >>> {name: test.verdict for name, test in tests.items()}
    {'b': 'inconclusive', 'a': 'a_better'}
    """

    datasets: tuple[Any, ...] = field(init=False)
    names: tuple[str, ...] = field(init=False)
    scores: Array = field(init=False, compare=False)
    metric: str = field(init=False)
    rows: Annotated[tuple[BenchmarkRow, ...], Length("models")]
    leader: BenchmarkRow = field(init=False)
    contenders: tuple[BenchmarkRow, ...] = field(init=False)
    friedman: FriedmanResult | None
    critical_difference: float
    withheld: tuple[str, ...] = field(init=False)
    diagnostics: tuple[Diagnostic, ...]
    decision: Decision = field(repr=False)
    findings: Findings = field(repr=False)
    inherited: tuple[Diagnostic, ...] = field(repr=False)
    table: DatasetScores = field(compare=False, repr=False)
    options: Options = field(repr=False)
    versions: dict[str, str] = field(compare=False, repr=False)
    pairs: PairwiseTests = field(init=False, compare=False, repr=False)
    _kind: ClassVar[str] = "benchmark"

    def __post_init__(self) -> None:
        table = self.table
        table.scores.flags.writeable = False
        # These fields follow from the others, and so are not saved. The class is frozen, which
        # rules out plain assignment.
        vars(self).update(
            datasets=table.datasets,
            names=table.names,
            scores=table.scores,
            metric=table.metric,
            withheld=self.decision.withheld,
            leader=self.rows[0],
            contenders=tuple(row for row in self.rows if row.contender),
            pairs=PairwiseTests(table, self.options),
        )

    def _is_consistent(self) -> bool:
        return (
            super()._is_consistent()
            and sorted(row.name for row in self.rows) == sorted(set(self.table.names))
            and not isinstance(self.options.rope, dict)
        )

    def compare(self, a: BenchmarkRow | str, b: BenchmarkRow | str) -> SignedRankResult:
        """Test two models, with Holm's adjustment over all pairs.

        The adjustment lets you choose the pair after seeing the scores.

        Parameters
        ----------
        a, b : str or BenchmarkRow
            The two models, each by its name or its row. The difference is A minus B.

        Returns
        -------
        SignedRankResult
            The test, with the typical difference, its interval and a verdict.

        Raises
        ------
        ValueError
            If a name is unknown, or both are the same model.
        """
        first, second = self._position_of(a), self._position_of(b)
        if first == second:
            raise ValueError(
                f"compare needs two different models; got {self.names[first]!r} twice."
            )
        return self.tests_of(first, np.array([second]), over_all_pairs=True)[0]

    def against(self, name: BenchmarkRow | str) -> dict[str, SignedRankResult]:
        """Test one model against each other, with Holm's adjustment over those pairs alone.

        Choose the model before you see the scores: this does not allow for picking the leader.

        Parameters
        ----------
        name : str or BenchmarkRow
            The model that is A in every test, by its name or its row.

        Returns
        -------
        dict of {str: SignedRankResult}
            The tests by the rival's name, in the order of the ranking. It prints as one table.

        Raises
        ------
        ValueError
            If the name is unknown.
        """
        model = self._position_of(name)
        rivals = np.array(
            [self._position_of(row) for row in self.rows if row.name != self.names[model]]
        )
        tests = self.tests_of(model, rivals, over_all_pairs=False)
        return SignedRankResults({test.names[1]: test for test in tests})

    def retest(
        self,
        *,
        rope: float = UNCHANGED,
        confidence_level: float = UNCHANGED,
        accept: Collection[str] = UNCHANGED,
    ) -> Benchmark:
        """Rank the same scores again. Options that are left out stay as they are.

        Parameters
        ----------
        rope : float, optional
            The region of practical equivalence (ROPE): the largest typical difference that does not
            matter. It is a fraction if the benchmark was made with ``relative=True``.
        confidence_level : float, optional
            The level of the verdicts, the intervals and the set of contenders.
        accept : collection of str, optional
            The codes of unsafe diagnostics that you have looked into. Any other unsafe diagnostic
            withholds the answer.

        Returns
        -------
        Benchmark
            A new benchmark. This one does not change.
        """
        options = self.options.updated(
            rope=rope if rope is UNCHANGED else check_rope(rope),  # which refuses a dict
            confidence_level=confidence_level,
            accept=accept,
        )
        result = rank_over_datasets(self.table, options, self.findings, self.inherited)
        return self._warn_of_new(result)

    def tests_of(self, a: int, rivals: Array, *, over_all_pairs: bool) -> list[SignedRankResult]:
        """Test models by their positions, and withhold what the benchmark withholds.

        :meta private:
        """
        changes: dict[str, Any] = {"loss": self.table.loss, "withheld": self.withheld}
        if self.withheld:
            changes |= {"verdict": "inconclusive", "a_not_worse": False, "b_not_worse": False}
        tests = self.pairs.against(a, rivals, over_all_pairs=over_all_pairs)
        return [replace(test, **changes) for test in tests]

    def _position_of(self, key: BenchmarkRow | str) -> int:
        name = key.name if isinstance(key, BenchmarkRow) else str(key)
        if name not in self.names:
            known = listed(list(map(repr, self.names)))
            raise ValueError(f"No model has the name {name!r}. The models are {known}.")
        return self.names.index(name)

    def to_frame(self) -> pd.DataFrame:
        """Return the scores as a table. This needs pandas.

        For the ranking, use ``pandas.DataFrame(benchmark.rows)``.

        Returns
        -------
        pandas.DataFrame
            A copy of `scores`, with a row for each data set and a column for each model.
        """
        pandas = require("pandas")
        index = pandas.Index(self.datasets, name="dataset", tupleize_cols=False)
        return pandas.DataFrame(self.scores, index=index, columns=self.names, copy=True)

    def methods(self) -> str:
        """Describe the analysis for the methods section of a paper.

        Returns
        -------
        str
            One paragraph that says what was tested and how, with versions and citations.
        """
        return wording.methods(self)

    def plot(self) -> Figure:
        """Draw the critical difference diagram. This needs matplotlib.

        For your own axes, or for Nemenyi's test, use :class:`CriticalDifferenceDisplay`.

        Returns
        -------
        matplotlib Figure
            A new figure, as wide as one column of a two-column paper.
        """
        return CriticalDifferenceDisplay.from_result(self).figure_

    def _paper_blocks(self, part: str | None) -> Sequence[Block]:
        part = check_choice("part", part, (None, "scores", "ranks", "pairs", "methods"))
        if part == "methods":
            return part_of_report(self._blocks(), part)
        return wording.blocks(self, in_full=True) if part is None else wording.part(self, part)

    def _blocks(self) -> list[Block]:
        return wording.blocks(self)

    def _provenance(self) -> dict[str, Any]:
        sizes = {"n_datasets": len(self.datasets), "n_models": len(self.names)}
        return {**self.pairs.settings, **sizes, "versions": self.versions}

    def _metrics(self) -> dict[str, Any]:
        rows = {row.name: data.public_fields(row) | {"name": None} for row in self.rows}
        return {
            "n_datasets": len(self.datasets),
            "n_models": len(self.names),
            "n_contenders": len(self.contenders),
            "critical_difference": self.critical_difference,
            "friedman": vars(self.friedman) if self.friedman else {},
            "model": {name: rows[name] for name in self.names},
        }

    def __repr__(self) -> str:
        return (
            f"Benchmark(leader={self.leader.name!r}, n_datasets={len(self.datasets)}, "
            f"n_models={len(self.names)}, n_contenders={len(self.contenders)})"
        )


def rank_over_datasets(
    table: DatasetScores, options: Options, findings: Findings, inherited: tuple[Diagnostic, ...]
) -> Benchmark:
    """Rank the models, diagnose the table, and find the contenders.

    `findings` are those that were made on reading the input, and `inherited` holds the diagnostics
    of the data sets' own results. The benchmark keeps both, so that `retest` can pass them again.
    """
    pairs, (n_datasets, n_models) = PairwiseTests(table, options), table.scores.shape
    ranks = pairs.ranks()
    mean_ranks = ranks.mean(axis=0)
    # An exact sum does not depend on the order of the data sets.
    means = np.array([math.fsum(column) / n_datasets for column in table.scores.T.tolist()])
    losses = -means if pairs.greater_is_better else means
    order = np.lexsort([np.array(table.names), losses, mean_ranks])

    is_out_of_one = is_at_most_one(table.metric) and np.nanmax(table.scores) <= 1
    is_out_of_one |= not (abs(table.scores) > 1).any()
    case = Case(
        names=table.labels,
        metric=table.metric,
        metrics=[table.metric],
        options=options,
        out_of_one=[table.metric] if is_out_of_one else [],
    )
    diagnostics = unsafe_first(
        [*inherited, *diagnose(case, findings | _findings_of(table, pairs, order))]
    )
    withheld = withholding(diagnostics, options.accept)

    leader, rivals = order[0], order[1:]
    # The rule is the row "A contender" under "Many data sets" in docs/methods.md.
    pvalues, contenders = find_contenders(
        pairs.tails(leader, rivals, pairs.edge).above,
        n_models=n_models,
        confidence_level=options.confidence_level,
    )
    rows = tuple(
        BenchmarkRow(
            name=table.names[model],
            mean_rank=float(mean_ranks[model]),
            mean_score=None if np.isnan(means[model]) else float(means[model]),
            adjusted_pvalue=float(pvalue),
            contender=bool(contender or withheld),
        )
        for model, pvalue, contender in zip(order, [1, *pvalues], [True, *contenders], strict=True)
    )
    # The decision needs to know whether each remaining rival is equivalent to the leader.
    close = rivals[contenders]
    tests = pairs.against(leader, close, over_all_pairs=False) if len(close) else []
    return Benchmark(
        rows=rows,
        friedman=friedman_test(ranks),
        critical_difference=nemenyi_difference(
            n_models=n_models, n_datasets=n_datasets, confidence_level=options.confidence_level
        ),
        diagnostics=diagnostics,
        decision=decide_ranking([x.verdict == "equivalent" for x in tests], withheld=withheld),
        table=table,
        options=options,
        findings=findings,
        inherited=inherited,
        versions=versions(),
    )


def _findings_of(table: DatasetScores, pairs: PairwiseTests, order: Array) -> Findings:
    """Return the findings that the scores and their ranking give rise to.

    `order` holds the models' positions, the leader's first. The catalogue decides whether the data
    sets really are too few.
    """
    findings: Findings = {"too_few_datasets": {"n_datasets": len(table.datasets)}}
    if table.dropped:
        findings["dropped_datasets"] = {"datasets": table.dropped}
    if winners := pairs.beating(order[0], order[1:]):
        findings["leader_beaten"] = {"leader": order[0], "winners": winners}
    sizes = np.nan_to_num(abs(table.scores)).max(axis=1)
    small, large = np.where(sizes > 0, sizes, np.inf).argmin(), sizes.argmax()
    if sizes[large] > MAX_SCALE_RATIO * sizes[small] and not pairs.relative:
        # Gains of at most 1, such as F1, share one scale even where a data set scores near 0.
        are_shares = pairs.greater_is_better and 0 < np.nanmax(table.scores) <= 1
        findings["mixed_scales"] = {
            "datasets": [table.datasets[large], table.datasets[small]],
            "sizes": [sizes[large], sizes[small]],
            "has_one_sign": np.nanmin(table.scores) > 0 or np.nanmax(table.scores) < 0,
            "rope_decides": not are_shares and pairs.rope_lets_pass(order),
        }
    return findings
