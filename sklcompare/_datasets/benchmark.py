"""The ranking of models over many data sets."""

from __future__ import annotations

import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any

import numpy as np

from .._decision.diagnostics import Diagnostic, unsafe_first, warn_of_unsafe
from .._decision.result import Result
from .._report import data
from .._report.blocks import Block
from .._utils.text import counted, listed, shown
from .._utils.validation import Array, require
from .._version import versions
from . import wording
from .diagram import CriticalDifferenceDisplay
from .pairs import PairOptions, PairwiseTests, SignedRankResult
from .ranks import FriedmanResult, friedman_test, nemenyi_difference
from .table import DatasetScores

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.figure import Figure


MAX_SCALE_RATIO = 100
# These doubt the width of one data set's interval, which a ranking does not use.
OF_NOISE_ALONE = {
    "constant_difference",
    "few_disagreements",
    "few_groups",
    "serial_dependence",
    "time_ordered",
}


@dataclass(frozen=True, kw_only=True)
class BenchmarkRow:
    """One model of a :class:`Benchmark`.

    Attributes
    ----------
    name : str
    mean_rank : float
        Its mean rank over the data sets, where 1 is best.
    mean_score : float or None
        Its mean score; None if one is missing.
    adjusted_pvalue : float
        The test of trailing the leader by more than the ROPE, allowing for the leader having
        been picked as the best-looking of all.
    contender : bool
        True until that test shows it to trail.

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
    mean_rank: float
    mean_score: float | None
    adjusted_pvalue: float
    contender: bool


@dataclass(frozen=True, repr=False, kw_only=True)
class Benchmark(Result):
    """Models ranked over many data sets, and which of them differ on the typical one.

    ``print`` it, or end a notebook cell with it, for the report.

    Attributes
    ----------
    datasets, names : tuple
        The data sets and the models, in the order of the input.
    scores : ndarray of shape (n_datasets, n_models)
        Read-only, with NaN where a score is missing.
    metric : str
        That of the results given, or else "score".
    rows : tuple of BenchmarkRow
        The best mean rank first; ties go by mean score, and then by name.
    leader : BenchmarkRow
        The first row.
    contenders : tuple of BenchmarkRow
        The rows not shown to trail the leader by more than the ROPE, the leader included.
    friedman : object or None
        The `statistic` and `pvalue` of Friedman's test, corrected for ties; None for two
        models. Nothing else depends on it.
    critical_difference : float
        Nemenyi's, in mean ranks.
    diagnostics : tuple of Diagnostic
        Reasons to doubt the result.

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
    rows: tuple[BenchmarkRow, ...]
    leader: BenchmarkRow = field(init=False)
    contenders: tuple[BenchmarkRow, ...] = field(init=False)
    friedman: FriedmanResult | None
    critical_difference: float
    diagnostics: tuple[Diagnostic, ...]
    table: DatasetScores = field(compare=False, repr=False)
    options: PairOptions = field(repr=False)
    versions: dict[str, str] = field(compare=False, repr=False)
    pairs: PairwiseTests = field(init=False, compare=False, repr=False)

    def __post_init__(self) -> None:
        table = self.table
        table.scores.flags.writeable = False
        vars(self).update(
            datasets=table.datasets,
            names=table.names,
            scores=table.scores,
            metric=table.metric,
            leader=self.rows[0],
            contenders=tuple(row for row in self.rows if row.contender),
            pairs=_pairs(table, self.options),
        )

    def compare(self, a: BenchmarkRow | str, b: BenchmarkRow | str) -> SignedRankResult:
        """Test two models, by row or by name, with Holm's adjustment over all pairs."""
        first, second = self._find(a), self._find(b)
        if first == second:
            raise ValueError(
                f"compare needs two different models; got {self.names[first]!r} twice."
            )
        (test,) = self.pairs.against(first, np.array([second]), over_all_pairs=True)
        return replace(test, loss=self.table.loss)

    def against(self, name: BenchmarkRow | str) -> dict[str, SignedRankResult]:
        """Test one model, as A, against each other, with Holm's adjustment over those pairs.

        Choose the model before you see the scores: this does not allow for picking the leader.
        """
        model = self._find(name)
        rivals = np.array([self._find(row) for row in self.rows if row.name != self.names[model]])
        tests = self.pairs.against(model, rivals, over_all_pairs=False)
        return {test.names[1]: replace(test, loss=self.table.loss) for test in tests}

    def _find(self, key: BenchmarkRow | str) -> int:
        name = key.name if isinstance(key, BenchmarkRow) else str(key)
        if name not in self.names:
            known = listed(list(map(repr, self.names)))
            raise ValueError(f"No model has the name {name!r}. The models are {known}.")
        return self.names.index(name)

    def to_frame(self) -> pd.DataFrame:
        """Return the scores as a pandas data frame, with a row for each data set.

        ``pandas.DataFrame(benchmark.rows)`` is the ranking.
        """
        pandas = require("pandas")
        index = pandas.Index(self.datasets, name="dataset", tupleize_cols=False)
        return pandas.DataFrame(self.scores, index=index, columns=self.names, copy=True)

    def methods(self) -> str:
        """Return a paragraph for a paper: what was tested, with versions and citations."""
        return wording.methods(self)

    def plot(self) -> Figure:
        """Draw the critical difference diagram."""
        return CriticalDifferenceDisplay.from_result(self).figure_

    def _blocks(self) -> list[Block]:
        return wording.blocks(self)

    def _provenance(self) -> dict[str, Any]:
        sizes = {"n_datasets": len(self.datasets), "n_models": len(self.names)}
        return {**vars(self.options), **sizes, "versions": self.versions}

    def _metrics(self) -> dict[str, Any]:
        rows = {row.name: data.public_fields(row) | {"name": None} for row in self.rows}
        return {
            "n_datasets": len(self.datasets),
            "n_models": len(self.names),
            "n_contenders": len(self.contenders),
            "n_unsafe": sum(found.unsafe for found in self.diagnostics),
            "critical_difference": self.critical_difference,
            "friedman": vars(self.friedman) if self.friedman else {},
            "model": {name: rows[name] for name in self.names},
        }

    def __repr__(self) -> str:
        return (
            f"Benchmark(leader={self.leader.name!r}, n_datasets={len(self.datasets)}, "
            f"n_models={len(self.names)}, n_contenders={len(self.contenders)})"
        )


def _pairs(table: DatasetScores, options: PairOptions) -> PairwiseTests:
    return PairwiseTests(table.scores, names=table.names, rounding=table.rounding, options=options)


def rank_over_datasets(
    table: DatasetScores, options: PairOptions, *, doubts: Mapping[str, list[Any]]
) -> Benchmark:
    """`doubts` lists the data sets whose own results have each unsafe diagnostic."""
    pairs, (n_datasets, n_models) = _pairs(table, options), table.scores.shape
    ranks = pairs.ranks()
    mean_ranks = ranks.mean(axis=0)
    # An exact sum does not depend on the order of the data sets.
    means = np.array([math.fsum(column) / n_datasets for column in table.scores.T.tolist()])
    losses = -means if options.greater_is_better else means
    order = np.lexsort([np.array(table.names), losses, mean_ranks])

    behind = pairs.tails(order[0], order[1:], options.edge).above
    pvalues = [1.0, *np.minimum(2 * (n_models - 1) * behind, 1.0).tolist()]
    rows = tuple(
        BenchmarkRow(
            name=table.names[model],
            mean_rank=float(mean_ranks[model]),
            mean_score=None if np.isnan(means[model]) else float(means[model]),
            adjusted_pvalue=pvalue,
            contender=pvalue >= 1 - options.confidence_level,
        )
        for model, pvalue in zip(order, pvalues, strict=True)
    )
    benchmark = Benchmark(
        rows=rows,
        friedman=friedman_test(ranks),
        critical_difference=nemenyi_difference(
            n_models=n_models, n_datasets=n_datasets, confidence_level=options.confidence_level
        ),
        diagnostics=diagnose(table, pairs, order=order, doubts=doubts),
        table=table,
        options=options,
        versions=versions(),
    )
    warn_of_unsafe(benchmark.diagnostics)
    return benchmark


def diagnose(
    table: DatasetScores, pairs: PairwiseTests, *, order: Array, doubts: Mapping[str, list[Any]]
) -> tuple[Diagnostic, ...]:
    """`order` holds the models, the leader first."""
    found = (
        *_dropped(table),
        *_inherited(doubts, len(table.datasets) + len(table.dropped)),
        *_leader_beaten(table, pairs, order),
        *_too_few(table, pairs.options.confidence_level),
        *(() if pairs.options.relative else _mixed_scales(table)),
    )
    return unsafe_first(found)


def _dropped(table: DatasetScores) -> Iterator[Diagnostic]:
    if table.dropped:
        yield Diagnostic(
            "dropped_datasets",
            f"Leaving out {counted(len(table.dropped), 'data set')} with a missing score "
            f"({listed(table.dropped)}) flatters a model that fails where it would do badly; "
            "missing='worst' counts a failure against it.",
            unsafe=True,
        )


def _inherited(doubts: Mapping[str, list[Any]], n_datasets: int) -> Iterator[Diagnostic]:
    """Pass on the results' own warnings under their codes, which the user may have accepted."""
    for code, datasets in doubts.items():
        if code not in OF_NOISE_ALONE:
            yield Diagnostic(
                code,
                f"The scores of {counted(len(datasets), 'data set')} ({listed(datasets)}) come "
                f"from results with the warning {code}; read it before you rely on the ranking.",
                unsafe=2 * len(datasets) >= n_datasets,  # then it is the typical data set's
            )


def _leader_beaten(
    table: DatasetScores, pairs: PairwiseTests, order: Array
) -> Iterator[Diagnostic]:
    if winners := [table.labels[model] for model in pairs.beating(order[0], order[1:])]:
        yield Diagnostic(
            "leader_beaten",
            f"{shown(table.labels[order[0]])} has the best mean rank, but loses to "
            f"{listed(winners)} in a test that also weighs the size of each win; look at the "
            "scores before you choose.",
        )


def _too_few(table: DatasetScores, confidence_level: float) -> Iterator[Diagnostic]:
    n_datasets, n_models = table.scores.shape
    n_pairs = math.comb(n_models, 2)
    n_needed = math.floor(math.log2(n_pairs / (1 - confidence_level))) + 2
    if n_datasets < n_needed:
        among = f" among all {n_pairs:,} pairs" if n_pairs > 1 else ""
        yield Diagnostic(
            "too_few_datasets",
            f"On {n_datasets} data sets no difference{among} can be significant, even for a "
            f"model that wins every time; that takes at least {n_needed}.",
        )


def _mixed_scales(table: DatasetScores) -> Iterator[Diagnostic]:
    sizes = np.nan_to_num(abs(table.scores)).max(axis=1)
    small, large = np.where(sizes > 0, sizes, np.inf).argmin(), sizes.argmax()
    if sizes[large] > MAX_SCALE_RATIO * sizes[small]:
        yield Diagnostic(
            "mixed_scales",
            f"Scores reach {sizes[large]:.3g} on {shown(table.datasets[large])} but only "
            f"{sizes[small]:.3g} on {shown(table.datasets[small])}, so the data sets on a large "
            "scale count for more and no one ROPE fits all; relative=True compares ratios.",
        )
