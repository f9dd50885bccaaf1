"""The Bayesian correlated t-test."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal, TypeAlias

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import stdtr, stdtrit

from .._validation import (
    Alternative,
    Array,
    Seed,
    check_alternative,
    check_flag,
    check_int,
    check_length,
    check_level,
    check_names,
    check_real,
    check_rope,
    check_same_order,
    check_scores,
    draw_seed,
)
from ..exceptions import warn
from . import wording

Verdict: TypeAlias = Literal["a_better", "b_better", "equivalent", "inconclusive"]

# Scores closer than this, relative to their size, differ by rounding alone.
ROUNDING = 1e-13


@dataclass(frozen=True, repr=False)
class TTestResult:
    """The posterior of a difference in scores, A minus B, and what follows from it.

    Returned by :func:`correlated_ttest`. ``print`` it for the answer in words.

    Attributes
    ----------
    names : tuple of str
        The names of A and B.
    mean_a, mean_b : float
        The mean scores.
    mean_difference, scale, df : float, float, int
        The location, scale and degrees of freedom of the posterior, a Student's t.
    statistic, pvalue : float
        The corrected resampled t-test of no difference. It ignores the ROPE.
    prob_a_better, prob_equivalent, prob_b_better : float
        The posterior mass beyond the ROPE on A's side, inside it, and on B's side.
    verdict : {"a_better", "b_better", "equivalent", "inconclusive"}
        Whether the interval at `confidence_level` lies wholly beyond the ROPE, wholly
        inside it, or neither.
    a_not_worse, b_not_worse : bool
        Whether that interval rules out the model trailing by more than the ROPE.
        Gate a release on this, not on the verdict.
    rope, n_folds, test_train_ratio, alternative, greater_is_better, confidence_level
        The options of the test. `rope` is in the metric's units.

    Examples
    --------
    >>> from sklcompare import correlated_ttest
    >>> result = correlated_ttest([0.91, 0.94, 0.92], [0.82, 0.86, 0.82], n_folds=3)
    >>> result.verdict, result.a_not_worse
    ('a_better', True)
    >>> [round(end, 3) for end in result.interval()]
    [0.051, 0.129]
    """

    names: tuple[str, str]
    mean_a: float
    mean_b: float
    mean_difference: float
    scale: float
    df: int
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

    def interval(self, level: float | None = None) -> tuple[float, float]:
        """Return the central interval of A minus B, by default at `confidence_level`."""
        level = self.confidence_level if level is None else check_level("level", level)
        half_width = -float(stdtrit(self.df, (1 - level) / 2)) * self.scale
        return self.mean_difference - half_width, self.mean_difference + half_width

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
        return wording.ttest_text(self)


def correlated_ttest(
    scores_a: ArrayLike,
    scores_b: ArrayLike,
    *,
    n_folds: int | None = None,
    test_train_ratio: float | None = None,
    rope: float = 0.0,
    alternative: Alternative = "two-sided",
    greater_is_better: bool = True,
    confidence_level: float = 0.95,
    names: Sequence[str] = ("A", "B"),
) -> TTestResult:
    """Compare two models' scores on the same cross-validation splits.

    Splits share training rows, so their scores are correlated and a plain paired t-test
    is far too sure. This test widens the variance by the test-to-train ratio (Nadeau and
    Bengio 2003) and reads the result as a posterior (Corani and Benavoli 2015).

    Parameters
    ----------
    scores_a, scores_b : array-like of shape (n_splits,)
        Each model's score on each split, in the same order.
    n_folds : int, optional
        The folds **per repeat**: 5, not 25, for five repeats of five folds.
    test_train_ratio : float, optional
        Test rows over training rows, for splits that are not folds. Give exactly one of
        `n_folds` and `test_train_ratio`.
    rope : float, default=0.0
        The region of practical equivalence: differences up to this size do not matter.
    alternative : {"two-sided", "greater", "less"}, default="two-sided"
        What the p-value tests about A minus B. It changes nothing else.
    greater_is_better : bool, default=True
        False for a loss.
    confidence_level : float, default=0.95
        The level of the interval that gives the verdict.
    names : pair of str, default=("A", "B")
        What the printout calls the models.

    Returns
    -------
    TTestResult

    Examples
    --------
    >>> from sklcompare import correlated_ttest
    >>> a = [0.82, 0.85, 0.81, 0.86, 0.83, 0.84]
    >>> b = [0.80, 0.82, 0.81, 0.82, 0.82, 0.81]
    >>> result = correlated_ttest(a, b, n_folds=3)
    >>> result.verdict, round(result.prob_a_better, 3)
    ('inconclusive', 0.934)
    """
    a, b = check_paired_scores(scores_a=scores_a, scores_b=scores_b)
    n_folds, ratio = check_design(len(a), n_folds, test_train_ratio)
    name_a, name_b = check_names(names)
    (result,) = ttests_against(
        a,
        b[np.newaxis],
        name_a,
        [name_b],
        n_folds=n_folds,
        test_train_ratio=ratio,
        rope=check_rope(rope),
        alternative=check_alternative(alternative),
        greater_is_better=check_flag("greater_is_better", greater_is_better),
        confidence_level=check_level("confidence_level", confidence_level),
    )
    if math.isinf(result.statistic):
        warn(wording.constant_difference(result))
    return result


def check_paired_scores(**inputs: ArrayLike) -> tuple[Array, Array]:
    (name_a, a), (name_b, b) = ((name, check_scores(name, x)) for name, x in inputs.items())
    check_length(name_b, len(b), name_a, len(a))
    check_same_order(**inputs)
    return a, b


def check_design(
    n_splits: int, n_folds: int | None, test_train_ratio: float | None
) -> tuple[int | None, float]:
    """Return the folds per repeat, if known, and the test-to-train ratio."""
    if n_splits < 2:
        raise ValueError(f"The test needs scores from at least two splits; got {n_splits}.")
    if (n_folds is None) == (test_train_ratio is None):
        raise ValueError(
            "Give exactly one of n_folds (the folds per repeat: 5 for five repeats of five "
            "folds) and test_train_ratio (test rows over training rows, for other splits)."
        )
    if n_folds is None:
        ratio = check_real("test_train_ratio", test_train_ratio)
        if not 0 < ratio < math.inf:
            raise ValueError(f"test_train_ratio must be positive and finite; got {ratio}.")
        return None, ratio
    n_folds = check_int("n_folds", n_folds, 2)
    if n_splits % n_folds:
        raise ValueError(
            f"n_folds={n_folds} does not divide the {n_splits} scores into whole repeats. "
            "It counts the folds per repeat; for other splits, give test_train_ratio."
        )
    return n_folds, 1 / (n_folds - 1)


def ttests_against(
    scores_a: Array,
    rivals: Array,
    name_a: str,
    rival_names: Sequence[str],
    *,
    n_folds: int | None,
    test_train_ratio: float,
    rope: float,
    alternative: Alternative = "two-sided",
    greater_is_better: bool = True,
    confidence_level: float = 0.95,
) -> list[TTestResult]:
    """Test checked scores against each row of `rivals`, all in one pass."""
    df = len(scores_a) - 1
    mean, deviation = _mean_and_deviation(scores_a, rivals, rope)
    scale = deviation * math.sqrt(1 / len(scores_a) + test_train_ratio)

    def mass_above(location: Array, bound: float) -> Array:
        # The lower tail of the mirror image keeps tiny masses precise.
        with np.errstate(divide="ignore", invalid="ignore"):
            return np.where(scale > 0, stdtr(df, (location - bound) / scale), location > bound)

    gain = mean if greater_is_better else -mean
    prob_a, prob_b = mass_above(gain, rope), mass_above(-gain, rope)
    inside = mass_above(-abs(gain), -rope) - mass_above(-abs(gain), rope)
    prob_equivalent = np.where(scale > 0, inside, abs(gain) <= rope)

    with np.errstate(divide="ignore", invalid="ignore"):
        statistic = np.where(mean == 0, 0.0, mean / scale)
    if alternative == "two-sided":
        pvalue = 2 * stdtr(df, -abs(statistic))
    else:
        pvalue = stdtr(df, -statistic if alternative == "greater" else statistic)
    pvalue[(mean == 0) & (scale == 0)] = 1.0

    # An end of the interval is past a bound exactly when the mass beyond it is under `tail`.
    tail = (1 - confidence_level) / 2
    a_not_worse, b_not_worse = prob_b <= tail, prob_a <= tail
    verdict = np.select(
        [
            prob_equivalent + prob_b < tail,
            prob_equivalent + prob_a < tail,
            a_not_worse & b_not_worse,
        ],
        ["a_better", "b_better", "equivalent"],
        "inconclusive",
    )

    mean_a = float(scores_a.mean(dtype=np.float64))
    options: list[Any] = [
        rope,
        n_folds,
        test_train_ratio,
        alternative,
        greater_is_better,
        confidence_level,
    ]
    columns = (
        *(rivals.mean(axis=1, dtype=np.float64), mean, scale, np.full(len(mean), df)),
        *(statistic, pvalue, prob_a, prob_equivalent, prob_b, verdict, a_not_worse, b_not_worse),
    )
    return [
        TTestResult((name_a, name_b), mean_a, *[*values, *options])
        for name_b, *values in zip(rival_names, *(c.tolist() for c in columns), strict=True)
    ]


def _mean_and_deviation(scores_a: Array, rivals: Array, rope: float) -> tuple[Array, Array]:
    """Summarise the differences, so that rounding never passes for evidence."""
    rounding = max(ROUNDING, *(2 * float(np.finfo(x.dtype).eps) for x in (scores_a, rivals)))
    differences = np.subtract(scores_a, rivals, dtype=np.float64)
    slack = rounding * np.maximum(abs(scores_a), abs(rivals), dtype=np.float64)
    # One constant explains every split if it lies between these two.
    low, high = (differences - slack).max(axis=1), (differences + slack).min(axis=1)

    mean = differences.mean(axis=1)
    for bound in (rope, -rope, 0.0):
        mean[(low <= bound) & (bound <= high)] = bound
    # Squares of very large or very small scores would leave the range of a float.
    unit = np.maximum(abs(differences).max(axis=1), np.finfo(float).tiny)
    deviation = unit * (differences / unit[:, np.newaxis]).std(axis=1, ddof=1)
    return mean, np.where(low <= high, 0.0, deviation)
