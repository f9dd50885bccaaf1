"""From any method's estimate of a difference to its probabilities and its verdict."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field, fields, replace
from functools import lru_cache
from typing import Any, Literal, TypeAlias

import numpy as np
from scipy.special import stdtr, stdtrit

from .._utils.validation import LARGEST_SCORE, Alternative, Array, Seed, check_level, draw_seed

Verdict: TypeAlias = Literal["a_better", "b_better", "equivalent", "inconclusive"]
TTestMethod: TypeAlias = Literal[
    "corrected", "checked", "widened", "half_sample", "blocks", "jackknife", "bootstrap"
]

# Unstable learners make the corrected test's variance too small by up to about this factor.
CAUTIOUS_VARIANCE = 3
# The halvings of the data on which each method measures the variance; chosen by simulation.
N_HALVINGS: dict[TTestMethod, int] = {"checked": 6, "half_sample": 10}


@dataclass(frozen=True, kw_only=True)
class Estimate:
    """A Student's t posterior of A minus B, and how it came about. Arrays hold many at once."""

    mean_a: float | Array
    mean_b: float | Array
    difference: float | Array
    scale: float | Array
    df: float | Array
    method: TTestMethod | Array
    n_splits: int | None = None
    n_folds: int | None = None
    test_train_ratio: float = 0.0


@dataclass(frozen=True, kw_only=True)
class Question:
    rope: float | Array = 0.0
    confidence_level: float = 0.95
    alternative: Alternative = "two-sided"
    greater_is_better: bool = True


@dataclass(frozen=True, repr=False)
class TTestResult:
    """The posterior of a difference in scores, A minus B, and what follows from it.

    Returned by :func:`correlated_ttest`, and held by every comparison of two models.
    ``print`` it for the answer in words.

    Attributes
    ----------
    names : tuple of str
        The names of A and B.
    mean_a, mean_b : float
        The mean scores.
    mean_difference, scale, df : float
        The location, scale and degrees of freedom of the posterior, a Student's t.
    statistic, pvalue : float
        The t-test of no difference. It ignores the ROPE.
    prob_a_better, prob_equivalent, prob_b_better : float
        The posterior mass beyond the ROPE on A's side, inside it, and on B's side.
    verdict : {"a_better", "b_better", "equivalent", "inconclusive"}
        Whether the interval at `confidence_level` lies wholly beyond the ROPE, wholly
        inside it, or neither. In a withheld result it is "inconclusive".
    a_not_worse, b_not_worse : bool
        Whether that interval rules out the model trailing by more than the ROPE.
    rope, n_folds, test_train_ratio, alternative, greater_is_better, confidence_level
        The options of the test. `rope` is in the metric's units.
    method : {"corrected", "checked", "widened", "half_sample", "blocks", "jackknife", "bootstrap"}
        Where the scale comes from. By default the corrected test's is "checked" on halves of the
        data. It is "widened" where the difference is overwhelming, or where there can be no
        halves. A backtest is tested in "blocks".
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
    mean_a: float
    mean_b: float
    mean_difference: float
    scale: float
    df: float
    statistic: float
    pvalue: float
    prob_a_better: float
    prob_equivalent: float
    prob_b_better: float
    verdict: Verdict
    a_not_worse: bool
    b_not_worse: bool
    rope: float
    n_folds: int | None
    test_train_ratio: float
    alternative: Alternative
    greater_is_better: bool
    confidence_level: float
    method: TTestMethod
    n_splits: int | None
    is_withheld: bool = field(repr=False)
    borderline: bool = field(init=False)
    low: float = field(init=False)
    high: float = field(init=False)

    def __post_init__(self) -> None:
        centre, reach = self.mean_difference, half_width(self)
        borderline = self.method == "corrected" and not self.is_withheld
        if borderline:
            wary_reach = reach * math.sqrt(CAUTIOUS_VARIANCE)
            borderline = claims(centre, reach, self.rope) != claims(centre, wary_reach, self.rope)
        # vars(self) would build a dict for each of a search's many tests.
        object.__setattr__(self, "borderline", borderline)
        object.__setattr__(self, "low", centre - reach)
        object.__setattr__(self, "high", centre + reach)

    def interval(self, level: float | None = None) -> tuple[float, float]:
        """Return the central interval of A minus B, by default at `confidence_level`."""
        level = self.confidence_level if level is None else check_level("level", level)
        reach = t_quantile(self.df, level) * self.scale
        return self.mean_difference - reach, self.mean_difference + reach

    def sample(self, size: int, random_state: Seed = None) -> Array:
        """Draw `size` differences from the posterior."""
        rng = np.random.default_rng(draw_seed(random_state))
        return self.mean_difference + self.scale * rng.standard_t(self.df, size)

    def __repr__(self) -> str:
        return (
            f"TTestResult(names={self.names}, verdict={self.verdict!r}, "
            f"mean_difference={self.mean_difference:.4g}, pvalue={self.pvalue:.3g})"
        )

    def __str__(self) -> str:
        from .._report import text, ttest

        return text.render(ttest.blocks(self))

    def _repr_html_(self) -> str:
        from .._report import html, ttest

        return html.render(ttest.blocks(self))


@lru_cache(maxsize=64)
def t_quantile(df: float, level: float) -> float:
    """Return the half-width of the standard t's central interval."""
    return -float(stdtrit(df, (1 - level) / 2))


def half_width(test: TTestResult) -> float:
    return t_quantile(test.df, test.confidence_level) * test.scale


def gain(test: TTestResult) -> float:
    """Return by how much A is ahead, whichever way the metric points."""
    return test.mean_difference if test.greater_is_better else -test.mean_difference


def claims(centre: float, reach: float, rope: float) -> tuple[bool, ...]:
    """Place an interval's ends against the ROPE's edges, which decides the verdict and flags."""
    low, high = centre - reach, centre + reach
    return low > rope, high < -rope, low >= -rope, high <= rope


def decide(
    estimate: Estimate, question: Question, names: Sequence[tuple[str, str]]
) -> list[TTestResult]:
    """Return one test for each pair of `names`. A scale of 0 is a point posterior."""
    each: dict[str, Any] = {
        "mean_a": estimate.mean_a,
        "mean_b": estimate.mean_b,
        "mean_difference": estimate.difference,
        "scale": estimate.scale,
    }
    if not all(np.all(np.abs(values) < LARGEST_SCORE) for values in each.values()):
        raise ValueError(
            f"The scores reach {LARGEST_SCORE:.0e} or more, where arithmetic overflows. Rescale "
            "them, or replace the number that stands for a failure."
        )
    each |= {"df": estimate.df, "method": estimate.method, "rope": question.rope}
    columns = {name: np.broadcast_to(values, len(names)) for name, values in each.items()}
    posterior = columns["mean_difference"], columns["scale"], columns["df"]
    with np.errstate(divide="ignore", invalid="ignore", over="ignore"):
        columns |= _significance(*posterior, question.alternative)
        columns |= _decision(*posterior, question)
    shared = {
        "n_splits": estimate.n_splits,
        "n_folds": estimate.n_folds,
        "test_train_ratio": estimate.test_train_ratio,
        "alternative": question.alternative,
        "greater_is_better": question.greater_is_better,
        "confidence_level": question.confidence_level,
        "is_withheld": False,
    }
    lists = {"names": names} | {name: column.tolist() for name, column in columns.items()}
    lists |= {name: [value] * len(names) for name, value in shared.items()}
    # A search may have 100,000 rows, too many for a dict of keywords each.
    return list(map(TTestResult, *(lists[part.name] for part in fields(TTestResult) if part.init)))


def withhold(test: TTestResult) -> TTestResult:
    """Keep the numbers, and say yes to nothing."""
    return replace(
        test, verdict="inconclusive", a_not_worse=False, b_not_worse=False, is_withheld=True
    )


def cautious(test: TTestResult) -> TTestResult:
    """Decide a corrected test again, with the variance that makes a call borderline."""
    if test.method != "corrected":
        return test
    estimate = Estimate(
        mean_a=test.mean_a,
        mean_b=test.mean_b,
        difference=test.mean_difference,
        scale=test.scale * math.sqrt(CAUTIOUS_VARIANCE),
        df=test.df,
        method=test.method,
    )
    question = Question(
        rope=test.rope,
        confidence_level=test.confidence_level,
        greater_is_better=test.greater_is_better,
    )
    return decide(estimate, question, [test.names])[0]


def _significance(
    difference: Array, scale: Array, df: Array, alternative: Alternative
) -> dict[str, Array]:
    statistic = np.where(difference == 0, 0.0, difference / scale)
    if alternative == "two-sided":
        pvalue = 2 * stdtr(df, -abs(statistic))
    else:
        pvalue = stdtr(df, -statistic if alternative == "greater" else statistic)
    pvalue[(difference == 0) & (scale == 0)] = 1.0
    return {"statistic": statistic, "pvalue": pvalue}


def _decision(difference: Array, scale: Array, df: Array, question: Question) -> dict[str, Array]:
    def mass_above(location: Array, bound: float | Array) -> Array:
        # The lower tail of the mirror image keeps tiny masses precise.
        return np.where(scale > 0, stdtr(df, (location - bound) / scale), location > bound)

    lead, rope = difference if question.greater_is_better else -difference, question.rope
    prob_a, prob_b = mass_above(lead, rope), mass_above(-lead, rope)
    inside = mass_above(-abs(lead), -rope) - mass_above(-abs(lead), rope)
    prob_equivalent = np.where(scale > 0, inside, abs(lead) <= rope)

    # An end of the interval is past a bound exactly when the mass beyond it is under `tail`.
    tail = (1 - question.confidence_level) / 2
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


def holm(pvalues: Array) -> Array:
    """Adjust by Holm's step-down method, which is valid under any dependence."""
    order = np.argsort(pvalues, kind="stable")
    adjusted = np.empty_like(pvalues)
    adjusted[order] = np.maximum.accumulate(pvalues[order] * np.arange(len(order), 0, -1))
    capped: Array = np.minimum(adjusted, 1.0)
    return capped


def merge_repeats(pvalues: Array) -> Array:
    """Merge along the first axis: twice the mean is valid under any dependence."""
    merged: Array = np.minimum(2 * pvalues.mean(axis=0), 1.0)
    return merged
