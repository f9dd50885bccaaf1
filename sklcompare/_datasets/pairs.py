"""Pairs of models over many data sets: their differences, tests and verdicts.

A `Benchmark` keeps one `PairwiseTests`, which applies the statistics of `ranks` to its table and
makes the `SignedRankResult` that users get. The rules are the table under
"Many data sets" in docs/methods.md.

A *gain* is a score signed so that greater is better, and A's *lead* is its gain less B's. Only the
result turns a lead back into A minus B.
"""

import math
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np

from .._decision.adjustments import holm
from .._decision.options import Options
from .._decision.ttest import OneSidedTests, Verdict
from .._report import html, text
from .._typing import Array
from ..exceptions import NeitherTrueNorFalse
from . import pair_wording
from .ranks import Tails, hodges_lehmann, rank_models, signed_rank_tails
from .table import DatasetScores

# The differences that are tested at once, which bounds memory. A judgement.
BATCH_SIZE = 2**15


@dataclass(frozen=True, repr=False, kw_only=True)
class SignedRankResult(NeitherTrueNorFalse):
    """Wilcoxon's signed-rank test of two models over many data sets, A minus B.

    Returned by :meth:`Benchmark.compare` and :meth:`Benchmark.against`. ``print`` it for the answer
    in words.

    Attributes
    ----------
    names : tuple of str
        The names of A and B.
    difference : float
        The typical difference, by the Hodges-Lehmann estimate. With `relative`, it is a log ratio.
    low, high : float
        The ends of its interval at `confidence_level`, not adjusted for other pairs. They are
        infinite on too few data sets.
    pvalue, adjusted_pvalue : float
        The two-sided p-value of no difference, alone and adjusted by Holm's method. Both ignore the
        ROPE.
    wins, ties, losses : int
        The numbers of data sets on which A is better, level and worse.
    verdict : {"a_better", "b_better", "equivalent", "inconclusive"}
        Whether the interval lies beyond the ROPE, inside it, or neither. A winner also needs an
        `adjusted_pvalue` under ``1 - confidence_level``. It is "inconclusive" if the benchmark's
        answer is withheld.
    a_not_worse, b_not_worse : bool
        Whether the interval rules out the model typically trailing by more than the ROPE. Both are
        False if the benchmark's answer is withheld.
    rope : float
        The region of practical equivalence (ROPE): the largest typical difference that does not
        matter. With `relative`, it is a fraction.
    relative : bool
        Whether ratios were compared instead of differences.
    greater_is_better : bool
        Whether a higher score is better, and so whether a positive `difference` favours A.
    confidence_level : float
        The level of the interval and of the verdict.

    See Also
    --------
    compare_datasets : Runs these tests.

    Examples
    --------
    >>> from sklcompare import compare_datasets
    >>> scores = {task: {"new": 72 + 2 * task, "old": 70 + task} for task in range(8)}
    >>> test = compare_datasets(scores).compare("new", "old")
    >>> test.verdict, test.wins, test.difference, (test.low, test.high)
    ('a_better', 8, 5.5, (3.0, 8.0))
    """

    names: tuple[str, str]
    difference: float
    low: float
    high: float
    pvalue: float
    adjusted_pvalue: float
    wins: int
    ties: int
    losses: int
    verdict: Verdict
    a_not_worse: bool
    b_not_worse: bool
    rope: float
    relative: bool
    greater_is_better: bool
    confidence_level: float
    loss: str = field(default="", repr=False)  # what the scores negate, which its report shows
    withheld: tuple[str, ...] = field(default=(), repr=False)  # the benchmark's

    def __repr__(self) -> str:
        return (
            f"SignedRankResult(names={self.names}, verdict={self.verdict!r}, "
            f"difference={self.difference:.4g}, adjusted_pvalue={self.adjusted_pvalue:.3g})"
        )

    def __str__(self) -> str:
        return text.render(pair_wording.blocks(self))

    def _repr_html_(self) -> str:
        return html.render(pair_wording.blocks(self))


class SignedRankResults(dict[str, SignedRankResult]):
    """One model's tests by the rival's name, which print as one table."""

    def __str__(self) -> str:
        return text.render(pair_wording.against_blocks(list(self.values())))

    def _repr_html_(self) -> str:
        return html.render(pair_wording.against_blocks(list(self.values())))


class PairwiseTests:
    """The ranks and signed-rank tests of a table's models, under one set of options.

    Models are given by their positions in the table. A missing score is worse than any other.
    Scores tie if they differ by no more than the table's `rounding`, which is relative to their
    size.
    """

    def __init__(self, table: DatasetScores, options: Options) -> None:
        self.names, rounding = table.names, table.rounding
        self.rope, self.relative = options.ropes(table.metric)[table.metric], options.relative_rope
        self.greater_is_better = table.metric not in options.losses
        self.confidence_level = options.confidence_level
        # The upper bound of the ROPE, in the units of the differences.
        self.edge = math.log1p(self.rope) if self.relative else self.rope
        scores = np.ascontiguousarray(table.scores.T)
        is_missing = np.isnan(scores)
        if self.relative:
            # The sign keeps the order of scores that are all negative. On logarithms, a relative
            # tolerance becomes an absolute one.
            scores = np.sign(scores) * np.log(abs(scores))
            tolerances = np.full(scores.shape, rounding)
        else:
            tolerances = rounding * abs(scores)
        gains = scores if self.greater_is_better else -scores
        # Both have shape (n_models, n_datasets), and a greater gain is always better.
        self._gains = np.where(is_missing, -np.inf, gains)
        self._tolerances = np.where(is_missing, 0.0, tolerances)

    @property
    def settings(self) -> dict[str, Any]:
        """The options of the tests, under the names that `SignedRankResult` gives them."""
        names = "rope", "relative", "greater_is_better", "confidence_level"
        return {name: getattr(self, name) for name in names}

    def ranks(self, datasets: slice = slice(None)) -> Array:
        """Return the models' ranks, with shape (n_datasets, n_models)."""
        return rank_models(self._gains.T[datasets], self._tolerances.T[datasets])

    def _leads(self, a: Array | int, b: Array | int) -> tuple[Array, Array]:
        """Return A's lead on each data set, NaN where both are missing, and its tolerance."""
        with np.errstate(invalid="ignore"):
            leads = self._gains[a] - self._gains[b]
        return leads, np.maximum(self._tolerances[a], self._tolerances[b])

    def tails(self, a: Array | int, b: Array, margin: float = 0.0) -> Tails:
        """Test whether each A's lead over its B lies above `margin`, and whether below it."""
        a = np.broadcast_to(a, b.shape)
        pairs_per_batch = max(BATCH_SIZE // self._gains.shape[1], 1)
        batches = []
        for start in range(0, len(b), pairs_per_batch):
            batch = slice(start, start + pairs_per_batch)
            leads, tolerances = self._leads(a[batch], b[batch])
            batches.append(signed_rank_tails(leads - margin, tolerances))
        return Tails(*np.concatenate(batches, axis=1))

    @cached_property
    def adjusted_pvalues(self) -> Array:
        """The symmetric matrix of two-sided p-values, adjusted over all pairs (Holm 1979)."""
        a, b = np.triu_indices(len(self.names), 1)
        matrix = np.ones((len(self.names), len(self.names)))
        matrix[a, b] = matrix[b, a] = holm(self.tails(a, b).two_sided)
        return matrix

    def beating(self, a: int, rivals: Array) -> list[int]:
        """Return the rivals that beat A by more than the ROPE, allowing for all pairs."""
        alpha = 1 - self.confidence_level
        ahead = rivals[self.tails(a, rivals, -self.edge).below < alpha / 2]
        return [b for b in ahead.tolist() if self.adjusted_pvalues[a, b] < alpha]

    def rope_lets_pass(self, order: Array) -> bool:
        """Tell whether some model is shown not to trail another only thanks to the ROPE.

        `order` holds the models, best first. All pairs would take too long on a large table, so
        each model meets the leader and the one just ahead of it, where it is likeliest to pass.
        """
        if not self.edge:
            return False
        ahead = np.concatenate([order[:-1], np.full(len(order) - 2, order[0])])
        behind = np.concatenate([order[1:], order[2:]])
        a, b = np.concatenate([ahead, behind]), np.concatenate([behind, ahead])
        alpha = (1 - self.confidence_level) / 2
        with_rope, without = (self.tails(a, b, margin).above < alpha for margin in (-self.edge, 0))
        return bool((with_rope & ~without).any())

    def against(self, a: int, rivals: Array, *, over_all_pairs: bool) -> list[SignedRankResult]:
        """Compare A with each rival, adjusting for all pairs or else for these alone."""
        edge = self.edge
        tails = {margin: self.tails(a, rivals, margin) for margin in {-edge, 0.0, edge}}
        pvalues = tails[0.0].two_sided
        adjusted = self.adjusted_pvalues[a, rivals] if over_all_pairs else holm(pvalues)

        # Two one-sided tests at each bound of the ROPE (Schuirmann 1987).
        alpha = (1 - self.confidence_level) / 2
        a_better = tails[edge].above < alpha
        b_better = tails[-edge].below < alpha
        # The tests at the two edges rank different values. Whatever they say, a model that is shown
        # to be better is also not worse, and its rival is worse.
        a_not_worse = ((tails[-edge].above < alpha) | a_better) & ~b_better
        b_not_worse = ((tails[edge].below < alpha) | b_better) & ~a_better
        at_edges = np.column_stack([a_better, b_better, a_not_worse, b_not_worse]).tolist()
        return [
            self._result(a, b, OneSidedTests(*at_edges[place]), pvalues[place], adjusted[place])
            for place, b in enumerate(rivals.tolist())
        ]

    def _result(
        self, a: int, b: int, at_edges: OneSidedTests, pvalue: float, adjusted_pvalue: float
    ) -> SignedRankResult:
        """Add the estimate and the verdict to one pair's p-values and tests at the ROPE's edges."""
        leads, tolerances = self._leads(a, b)
        is_known = ~np.isnan(leads)
        leads, tolerances = leads[is_known], tolerances[is_known]
        leads[abs(leads) <= tolerances] = 0.0

        lead, low, high = _estimate_lead(leads, tolerances, self.confidence_level)
        if not leads.any() and math.isfinite(low):  # enough data sets, and every one is a tie
            at_edges = at_edges._replace(a_not_worse=True, b_not_worse=True)
        lead, low, high = _agree_with_tests(lead, low, high, at_edges, self.edge)
        if not self.greater_is_better:
            lead, low, high = -lead, -high, -low

        verdict: Verdict = "inconclusive"
        is_significant = adjusted_pvalue < 1 - self.confidence_level
        if at_edges.a_not_worse and at_edges.b_not_worse:
            verdict = "equivalent"
        elif is_significant and at_edges.a_better:
            verdict = "a_better"
        elif is_significant and at_edges.b_better:
            verdict = "b_better"
        return SignedRankResult(
            names=(self.names[a], self.names[b]),
            difference=lead + 0.0,  # which turns -0.0 into 0.0
            low=low + 0.0,
            high=high + 0.0,
            pvalue=float(pvalue),
            adjusted_pvalue=float(adjusted_pvalue),
            wins=int(np.count_nonzero(leads > 0)),
            ties=int(np.count_nonzero(leads == 0)),
            losses=int(np.count_nonzero(leads < 0)),
            verdict=verdict,
            a_not_worse=at_edges.a_not_worse,
            b_not_worse=at_edges.b_not_worse,
            **self.settings,
        )


def _estimate_lead(leads: Array, tolerances: Array, confidence_level: float) -> list[float]:
    """Return the typical lead and the ends of its interval (Hodges and Lehmann 1963)."""
    estimates = hodges_lehmann(leads, confidence_level)
    # A win and a loss of one size average to 0 only up to rounding.
    tolerances = tolerances[np.isfinite(leads) & (leads != 0)]
    tolerance = tolerances.min() if len(tolerances) else 0.0
    return [0.0 if abs(estimate) <= tolerance else estimate for estimate in estimates]


def _agree_with_tests(
    lead: float, low: float, high: float, at_edges: OneSidedTests, edge: float
) -> tuple[float, float, float]:
    """Move each end of the interval to the side of the ROPE's bounds that the tests put it on.

    The interval assumes that there are no ties, and the tests do not.
    """
    low = max(low, -edge) if at_edges.a_not_worse else min(low, -edge)
    low = max(low, edge) if at_edges.a_better else min(low, edge)
    high = min(high, edge) if at_edges.b_not_worse else max(high, edge)
    high = min(high, -edge) if at_edges.b_better else max(high, -edge)
    if at_edges.a_not_worse:
        lead = max(lead, low)
    if at_edges.b_not_worse:
        lead = min(lead, high)
    return lead, min(low, lead), max(high, lead)
