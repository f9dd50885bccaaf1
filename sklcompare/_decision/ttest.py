"""From any method's estimate of a difference to its probabilities and its verdict.

Whatever measured the noise, an `Estimate` is a Student's t. `decide` reads it against the ROPE, and
returns the `TTestResult` on which pairs, rankings and slices are built. See "The correlated t-test"
in docs/methods.md, and the table of verdicts that opens docs/decision.md.
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass, field, fields, replace
from typing import Any, Literal, NamedTuple, TypeAlias

import numpy as np
from scipy.special import stdtr

from .._input.validation import LARGEST_SCORE, check_level, draw_seed
from .._metrics.corrected import CAUTIOUS_VARIANCE
from .._metrics.estimate import Estimate, TTestMethod, t_quantile
from .._metrics.evidence import Contrast, Evidence
from .._report import html, text
from .._storage.layout import Count, Finite, Level, NotNegative, Positive, Probability
from .._typing import Alternative, Array, Seed
from ..exceptions import NeitherTrueNorFalse
from . import ttest_wording

Verdict: TypeAlias = Literal["a_better", "b_better", "equivalent", "inconclusive"]


@dataclass(frozen=True, kw_only=True)
class Criterion:
    """What an estimate is judged by. `rope` is in the metric's units, and may differ by test."""

    rope: float | Array = 0.0
    confidence_level: float = 0.95
    alternative: Alternative = "two-sided"
    greater_is_better: bool = True


class OneSidedTests(NamedTuple):
    """What an interval shows at the two edges of the ROPE. A verdict and a gate follow from it."""

    a_better: bool  # by more than the ROPE
    b_better: bool
    a_not_worse: bool
    b_not_worse: bool


def one_sided_tests(gain: float, half_width: float, rope: float) -> OneSidedTests:
    """Place the interval of how far A is ahead against the edges of the ROPE."""
    low, high = gain - half_width, gain + half_width
    return OneSidedTests(low > rope, high < -rope, low >= -rope, high <= rope)


@dataclass(frozen=True, repr=False)
class TTestResult(NeitherTrueNorFalse):
    """The posterior of a difference in scores, A minus B, and what follows from it.

    Returned by :func:`correlated_ttest`, and held by every comparison of two models.
    ``print`` it for the answer in words.

    Attributes
    ----------
    names : tuple of str
        The names of A and B.
    mean_a, mean_b : float
        The scores of A and of B: their means over the splits, or those on the held-out rows.
    mean_difference, scale, df : float
        The location, scale and degrees of freedom of the posterior, a Student's t.
    statistic, pvalue : float
        The statistic and p-value of the t-test of no difference, which ignores the ROPE.
    prob_a_better, prob_equivalent, prob_b_better : float
        The posterior mass beyond the ROPE on A's side, inside it, and on B's side.
    verdict : {"a_better", "b_better", "equivalent", "inconclusive"}
        Whether the interval at `confidence_level` lies wholly beyond the ROPE, wholly
        inside it, or neither. In a withheld result it is "inconclusive".
    a_not_worse, b_not_worse : bool
        Whether that interval rules out the model trailing by more than the ROPE.
    rope : float
        The largest difference that does not matter. It is in the metric's units, even if it was
        given as a relative ROPE.
    n_folds : int or None
        The number of folds per repeat; None for other splits, and on a held-out set.
    test_train_ratio : float
        The number of test rows over the number of training rows; 0 on a held-out set.
    alternative : {"two-sided", "greater", "less"}
        What `pvalue` tests about A minus B.
    greater_is_better : bool
        Whether a higher score is better, so that a positive difference favours A.
    confidence_level : float
        The level of the interval that gives the verdict.
    method : {"corrected", "checked", "widened", "half_sample", "blocks", "jackknife", "bootstrap"}
        Where the scale comes from. By default the corrected test's is "checked" on halves of the
        data. It is "widened" where the difference is overwhelming, or where there can be no
        halves. "half_sample" always measures the variance on halves. A backtest is tested in
        "blocks". A held-out set takes the "jackknife" or, for a metric with no closed form, the
        "bootstrap".
    n_splits : int or None
        The number of cross-validation scores of each model; None on a held-out set.
    borderline : bool
        Whether a corrected test's verdict or either flag would change with three times
        the variance.
    low, high : float
        The ends of the interval at `confidence_level`.

    See Also
    --------
    PosteriorDisplay, RopeDisplay : Draw it.

    Examples
    --------
    >>> from sklcompare import correlated_ttest
    >>> result = correlated_ttest([0.91, 0.94, 0.92], [0.82, 0.86, 0.82], n_folds=3)
    >>> result.verdict, result.a_not_worse
    ('a_better', True)
    >>> round(result.low, 3), round(result.high, 3)
    (0.051, 0.129)
    """

    names: tuple[str, str]
    mean_a: Finite
    mean_b: Finite
    mean_difference: Finite
    scale: NotNegative
    df: Positive
    statistic: float
    pvalue: Probability
    prob_a_better: Probability
    prob_equivalent: Probability
    prob_b_better: Probability
    verdict: Verdict
    a_not_worse: bool
    b_not_worse: bool
    rope: NotNegative
    n_folds: Count | None
    test_train_ratio: float
    alternative: Alternative
    greater_is_better: bool
    confidence_level: Level
    method: TTestMethod
    n_splits: int | None
    is_withheld: bool = field(repr=False)
    borderline: bool = field(init=False)
    low: float = field(init=False)
    high: float = field(init=False)

    def __post_init__(self) -> None:
        half_width = self.half_width
        borderline = self.method == "corrected" and not self.is_withheld
        if borderline:
            borderline = one_sided_tests(self.gain, half_width, self.rope) != self.cautiously()
        # The class is frozen, and vars(self) would build a dict for each of a search's many tests.
        object.__setattr__(self, "borderline", borderline)
        object.__setattr__(self, "low", self.mean_difference - half_width)
        object.__setattr__(self, "high", self.mean_difference + half_width)

    @property
    def half_width(self) -> float:
        """Half of the interval at `confidence_level`.

        :meta private:
        """
        return t_quantile(self.df, self.confidence_level) * self.scale

    @property
    def gain(self) -> float:
        """By how much A is ahead, whichever way the metric points.

        :meta private:
        """
        return self.mean_difference if self.greater_is_better else -self.mean_difference

    def cautiously(self, level: float | None = None) -> OneSidedTests:
        """Return what the test would show with the variance of unstable models.

        A verdict, a gate or a contender is borderline if this would change it. Only the corrected
        test is widened here, since the others have measured their variance.

        :meta private:
        """
        factor = math.sqrt(CAUTIOUS_VARIANCE) if self.method == "corrected" else 1
        half_width = t_quantile(self.df, level or self.confidence_level) * self.scale * factor
        return one_sided_tests(self.gain, half_width, self.rope)

    def at_level(self, level: float) -> OneSidedTests:
        """Return what the interval at another level would show.

        :meta private:
        """
        return one_sided_tests(self.gain, t_quantile(self.df, level) * self.scale, self.rope)

    def interval(self, level: float | None = None) -> tuple[float, float]:
        """Return a central interval of the posterior of A minus B.

        Parameters
        ----------
        level : float, optional
            The probability that the interval holds, between 0 and 1. By default it is
            `confidence_level`.

        Returns
        -------
        tuple of float
            The lower and the upper end.
        """
        level = self.confidence_level if level is None else check_level("level", level)
        half_width = t_quantile(self.df, level) * self.scale
        return self.mean_difference - half_width, self.mean_difference + half_width

    def sample(self, size: int, random_state: Seed = None) -> Array:
        """Draw differences, A minus B, from the posterior.

        Parameters
        ----------
        size : int
            The number of draws.
        random_state : int, numpy.random.RandomState or numpy.random.Generator, optional
            The source of randomness. Pass an int for the same draws in every call.

        Returns
        -------
        ndarray of shape (size,)
            The draws.
        """
        rng = np.random.default_rng(draw_seed(random_state))
        return self.mean_difference + self.scale * rng.standard_t(self.df, size)

    def __repr__(self) -> str:
        return (
            f"TTestResult(names={self.names}, verdict={self.verdict!r}, "
            f"mean_difference={self.mean_difference:.4g}, pvalue={self.pvalue:.3g})"
        )

    def __str__(self) -> str:
        return text.render(ttest_wording.blocks(self))

    def _repr_html_(self) -> str:
        return html.render(ttest_wording.blocks(self))


def decide(
    estimate: Estimate, criterion: Criterion, names: Sequence[tuple[str, str]]
) -> list[TTestResult]:
    """Judge an estimate, and return one test for each pair of `names`.

    The estimate's arrays, and the ROPE if it is one, have the shape (len(names),). A scale of 0 is
    a posterior with all its mass at one point.
    """
    each: dict[str, Any] = {
        "mean_a": estimate.mean_a,
        "mean_b": estimate.mean_b,
        "mean_difference": _on_edge_if_rounded(estimate, criterion.rope),
        "scale": estimate.scale,
    }
    if not all(np.all(np.abs(values) < LARGEST_SCORE) for values in each.values()):
        raise ValueError(
            f"The scores reach {LARGEST_SCORE:.0e} or more, where arithmetic overflows. Rescale "
            "them, or replace the number that stands for a failure."
        )
    each |= {"df": estimate.df, "method": estimate.method, "rope": criterion.rope}
    columns = {name: np.broadcast_to(values, len(names)) for name, values in each.items()}
    posterior = columns["mean_difference"], columns["scale"], columns["df"]
    # A scale of 0 divides by zero here, and both functions allow for that.
    with np.errstate(divide="ignore", invalid="ignore", over="ignore"):
        columns |= _significance(*posterior, criterion.alternative)
        columns |= _read_against_rope(*posterior, criterion)
    shared = {
        "n_splits": estimate.n_splits,
        "n_folds": estimate.n_folds,
        "test_train_ratio": estimate.test_train_ratio,
        "alternative": criterion.alternative,
        "greater_is_better": criterion.greater_is_better,
        "confidence_level": criterion.confidence_level,
        "is_withheld": False,
    }
    lists = {"names": names} | {name: column.tolist() for name, column in columns.items()}
    lists |= {name: [value] * len(names) for name, value in shared.items()}
    # A search may have 100,000 rows, too many for a dict of keywords each.
    return list(map(TTestResult, *(lists[part.name] for part in fields(TTestResult) if part.init)))


def _on_edge_if_rounded(estimate: Estimate, rope: float | Array) -> float | Array:
    """Put a constant difference on the ROPE's edge, where only rounding carries it to one side."""
    difference = estimate.difference
    for edge in (rope, -rope):
        is_on_edge = (estimate.constant_from <= edge) & (edge <= estimate.constant_to)
        difference = np.where(is_on_edge & (difference != 0), edge, difference)
    return difference


def ttests_of(
    evidence: Evidence, metric: str, contrasts: Sequence[Contrast], criterion: Criterion
) -> list[TTestResult]:
    """Estimate and test each contrast, with no adjustment for their number."""
    if not contrasts:
        return []
    names = [(evidence.names[a], evidence.names[b]) for a, b, _ in contrasts]
    return decide(evidence.estimate(metric, contrasts), criterion, names)


def is_constant(test: TTestResult) -> bool:
    """Tell a difference that is not zero, and yet shows no noise to judge it by."""
    return math.isinf(test.statistic)


def withhold(test: TTestResult) -> TTestResult:
    """Return the test with its numbers, but with no verdict and with both flags false."""
    return replace(
        test, verdict="inconclusive", a_not_worse=False, b_not_worse=False, is_withheld=True
    )


def _significance(
    difference: Array, scale: Array, df: Array, alternative: Alternative
) -> dict[str, Array]:
    """Return the columns of the t-test of no difference. Equal scores have a p-value of 1."""
    statistic = np.where(difference == 0, 0.0, difference / scale)
    if alternative == "two-sided":
        pvalue = 2 * stdtr(df, -abs(statistic))
    else:
        pvalue = stdtr(df, -statistic if alternative == "greater" else statistic)
    pvalue[(difference == 0) & (scale == 0)] = 1.0
    return {"statistic": statistic, "pvalue": pvalue}


def _read_against_rope(
    difference: Array, scale: Array, df: Array, criterion: Criterion
) -> dict[str, Array]:
    """Return the columns of the posterior's three masses, the verdict and the two flags."""

    def mass_above(location: Array, bound: float | Array) -> Array:
        # The lower tail of the mirror image keeps tiny masses precise.
        return np.where(scale > 0, stdtr(df, (location - bound) / scale), location > bound)

    lead, rope = difference if criterion.greater_is_better else -difference, criterion.rope
    prob_a, prob_b = mass_above(lead, rope), mass_above(-lead, rope)
    # The ROPE is symmetric. With the centre put below zero, a tiny mass is the difference of two
    # tiny tails, and so stays precise.
    inside = mass_above(-abs(lead), -rope) - mass_above(-abs(lead), rope)
    prob_equivalent = np.where(scale > 0, inside, abs(lead) <= rope)

    # An end of the interval is past a bound exactly when the mass beyond it is under `tail`.
    tail = (1 - criterion.confidence_level) / 2
    a_not_worse, b_not_worse = prob_b <= tail, prob_a <= tail
    verdicts = {
        "a_better": prob_equivalent + prob_b < tail,
        "b_better": prob_equivalent + prob_a < tail,
        "equivalent": a_not_worse & b_not_worse,
    }
    return {
        "prob_a_better": prob_a,
        "prob_equivalent": prob_equivalent,
        "prob_b_better": prob_b,
        "verdict": np.select(list(verdicts.values()), list(verdicts), "inconclusive"),
        "a_not_worse": a_not_worse,
        "b_not_worse": b_not_worse,
    }
