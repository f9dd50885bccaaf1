"""Pairs of models over many data sets: their differences, tests and verdicts."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from .._decision.ttest import Verdict, holm
from .._utils.validation import Array
from .ranks import Tails, hodges_lehmann, rank_models, signed_rank_tails

BATCH_SIZE = 2**15  # differences that are tested at once


@dataclass(frozen=True, repr=False, kw_only=True)
class SignedRankResult:
    """Wilcoxon's signed-rank test of two models over many data sets, A minus B.

    Returned by :meth:`Benchmark.compare` and :meth:`Benchmark.against`. ``print`` it for the
    answer in words.

    Attributes
    ----------
    names : tuple of str
        The names of A and B.
    difference : float
        The typical difference (Hodges-Lehmann). With `relative`, it is a log ratio.
    low, high : float
        Its interval at `confidence_level`, not adjusted for other pairs. It is infinite on too
        few data sets.
    pvalue, adjusted_pvalue : float
        The two-sided test of no difference, alone and by Holm's method. It ignores the ROPE.
    wins, ties, losses : int
        The data sets on which A is better, level and worse.
    verdict : {"a_better", "b_better", "equivalent", "inconclusive"}
        Whether the interval lies beyond the ROPE, inside it, or neither. A winner also needs
        an `adjusted_pvalue` under ``1 - confidence_level``.
    a_not_worse, b_not_worse : bool
        Whether the interval rules out the model typically trailing by more than the ROPE.
    rope, relative, greater_is_better, confidence_level
        The options of the test.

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

    def __repr__(self) -> str:
        return (
            f"SignedRankResult(names={self.names}, verdict={self.verdict!r}, "
            f"difference={self.difference:.4g}, adjusted_pvalue={self.adjusted_pvalue:.3g})"
        )

    def __str__(self) -> str:
        from .._report import text
        from . import pair_wording

        return text.render(pair_wording.blocks(self))

    def _repr_html_(self) -> str:
        from .._report import html
        from . import pair_wording

        return html.render(pair_wording.blocks(self))


@dataclass(frozen=True, kw_only=True)
class PairOptions:
    rope: float
    relative: bool
    greater_is_better: bool
    confidence_level: float

    @property
    def edge(self) -> float:
        """The end of the ROPE, in the units of the differences."""
        return math.log1p(self.rope) if self.relative else self.rope


class PairwiseTests:
    """Tests between the columns of a table of scores, in which NaN is the worst score."""

    def __init__(
        self, scores: Array, *, names: Sequence[str], rounding: float, options: PairOptions
    ) -> None:
        self.names, self.options = names, options
        absent, scores = np.isnan(scores.T), np.ascontiguousarray(scores.T)
        sizes = np.ones(scores.shape) if options.relative else abs(scores)
        if options.relative:
            scores = np.sign(scores) * np.log(abs(scores))
        # A row for each model, turned so that more is better.
        self._gains = np.where(absent, -np.inf, scores if options.greater_is_better else -scores)
        self._slack = np.where(absent, 0.0, rounding * sizes)

    def ranks(self) -> Array:
        return rank_models(self._gains.T, self._slack.T)

    def _leads(self, a: Array | int, b: Array | int) -> tuple[Array, Array]:
        """Return how far A is ahead, and to within what. It is NaN where both are missing."""
        with np.errstate(invalid="ignore"):
            return self._gains[a] - self._gains[b], np.maximum(self._slack[a], self._slack[b])

    def tails(self, a: Array | int, b: Array, margin: float = 0.0) -> Tails:
        """Test each A's lead over its B against `margin`."""
        step = max(BATCH_SIZE // self._gains.shape[1], 1)
        a, batches = np.broadcast_to(a, b.shape), []
        for start in range(0, len(b), step):
            leads, slack = self._leads(a[start : start + step], b[start : start + step])
            batches.append(signed_rank_tails(leads - margin, slack))
        return Tails(*np.concatenate(batches, axis=1))

    @cached_property
    def adjusted_pvalues(self) -> Array:
        """The symmetric matrix of two-sided p-values, by Holm's method over all pairs."""
        a, b = np.triu_indices(len(self.names), 1)
        matrix = np.ones((len(self.names), len(self.names)))
        matrix[a, b] = matrix[b, a] = holm(self.tails(a, b).two_sided)
        return matrix

    def beating(self, a: int, rivals: Array) -> list[int]:
        """Find the rivals that beat A, when all pairs are allowed for."""
        alpha = 1 - self.options.confidence_level
        ahead = rivals[self.tails(a, rivals, -self.options.edge).below < alpha / 2]
        return [b for b in ahead.tolist() if self.adjusted_pvalues[a, b] < alpha]

    def against(self, a: int, rivals: Array, *, over_all_pairs: bool) -> list[SignedRankResult]:
        """Compare A with each rival, adjusting for all pairs or else for these alone."""
        edge, tail = self.options.edge, (1 - self.options.confidence_level) / 2
        tails = {margin: self.tails(a, rivals, margin) for margin in {-edge, 0.0, edge}}
        pvalues = tails[0.0].two_sided
        adjusted = self.adjusted_pvalues[a, rivals] if over_all_pairs else holm(pvalues)
        return [
            self._result(
                a,
                b,
                pvalue=float(pvalues[place]),
                adjusted_pvalue=float(adjusted[place]),
                above={bound: bool(tails[bound].above[place] < tail) for bound in (-edge, edge)},
                below={bound: bool(tails[bound].below[place] < tail) for bound in (-edge, edge)},
            )
            for place, b in enumerate(rivals.tolist())
        ]

    def _result(
        self,
        a: int,
        b: int,
        *,
        pvalue: float,
        adjusted_pvalue: float,
        above: dict[float, bool],
        below: dict[float, bool],
    ) -> SignedRankResult:
        """`above` and `below` tell whether A's lead is shown to lie so of each edge."""
        options, edge = self.options, self.options.edge
        leads, slack = self._leads(a, b)
        leads, slack = leads[~np.isnan(leads)], slack[~np.isnan(leads)]
        leads[abs(leads) <= slack] = 0.0
        estimates = np.array(hodges_lehmann(leads, options.confidence_level))
        # A win and a loss of one size average to 0 only up to rounding.
        finite = np.isfinite(leads) & (leads != 0)
        estimates[abs(estimates) <= min(slack[finite].tolist(), default=0.0)] = 0.0
        lead, low, high = estimates.tolist()

        a_ahead, b_ahead = above[edge], below[-edge]
        a_not_worse = (above[-edge] or a_ahead) and not b_ahead
        b_not_worse = (below[edge] or b_ahead) and not a_ahead
        if not leads.any() and math.isfinite(low):
            a_not_worse = b_not_worse = True
        # The interval assumes no ties, so the tests overrule it at the edges.
        low = _clip_to_side(_clip_to_side(low, -edge, a_not_worse), edge, a_ahead)
        high = -_clip_to_side(_clip_to_side(-high, -edge, b_not_worse), edge, b_ahead)
        lead = max(lead, low) if a_not_worse else lead
        lead = min(lead, high) if b_not_worse else lead
        low, high = min(low, lead), max(high, lead)

        verdict: Verdict = "inconclusive"
        if a_not_worse and b_not_worse:
            verdict = "equivalent"
        elif (a_ahead or b_ahead) and adjusted_pvalue < 1 - options.confidence_level:
            verdict = "a_better" if a_ahead else "b_better"
        if not options.greater_is_better:
            lead, low, high = -lead, -high, -low
        return SignedRankResult(
            names=(self.names[a], self.names[b]),
            difference=lead + 0.0,  # which turns -0.0 into 0.0
            low=low + 0.0,
            high=high + 0.0,
            pvalue=pvalue,
            adjusted_pvalue=adjusted_pvalue,
            wins=int(np.count_nonzero(leads > 0)),
            ties=int(np.count_nonzero(leads == 0)),
            losses=int(np.count_nonzero(leads < 0)),
            verdict=verdict,
            a_not_worse=a_not_worse,
            b_not_worse=b_not_worse,
            **vars(options),
        )


def _clip_to_side(end: float, edge: float, is_above: bool) -> float:
    return max(end, edge) if is_above else min(end, edge)
