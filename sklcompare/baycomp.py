"""A stand-in for baycomp's test on a single data set: ``from sklcompare import baycomp``.

It keeps baycomp's conventions: the difference is ``y - x``, a run has ``len(x) / runs``
folds, and the probability that `x` is better comes first. It differs in three ways: NaN
and one fold per run raise, scores equal up to rounding are equal, and samples do not
follow ``numpy.random.seed``.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from typing import TYPE_CHECKING, Any

from numpy.typing import ArrayLike

from ._validation import Array, check_fold_scores, check_int, check_rope
from .report.plots.posterior import PosteriorDisplay
from .stats.decision import Question, TTestResult, decide
from .stats.ttest import corrected

if TYPE_CHECKING:
    from matplotlib.figure import Figure

__all__ = ["CorrelatedTTest", "Posterior", "two_on_single"]


class Posterior:
    """The posterior of ``y - x``, as :class:`CorrelatedTTest` returns it.

    Attributes
    ----------
    mean, var, df : float, float, int
        The location, squared scale and degrees of freedom of a Student's t.
    meanx, meany : float
        The mean scores.
    rope, names, nsamples
        As given.

    Examples
    --------
    >>> from sklcompare import baycomp
    >>> posterior = baycomp.CorrelatedTTest([0.8, 0.7, 0.9], [0.85, 0.8, 0.9])
    >>> round(posterior.mean, 3), posterior.df, posterior.sample.shape
    (0.05, 2, (50000,))
    """

    def __init__(self, test: TTestResult, names: Sequence[str] | None, nsamples: int) -> None:
        self._test = test
        self.mean, self.var, self.df = test.mean_difference, test.scale**2, test.df
        self.meanx, self.meany = test.mean_b, test.mean_a
        self.rope, self.names, self.nsamples = test.rope, names, nsamples

    @cached_property
    def sample(self) -> Array:
        """`nsamples` differences from the posterior, drawn once."""
        return self._test.sample(self.nsamples)

    def probs(self) -> tuple[float, ...]:
        """Return P(x is better), then with a ROPE P(equivalent), then P(y is better)."""
        test = self._test
        if test.rope:
            return test.prob_b_better, test.prob_equivalent, test.prob_a_better
        tied = test.prob_equivalent / 2
        return test.prob_b_better + tied, test.prob_a_better + tied

    def plot(self, names: Sequence[str] | None = None) -> Figure:
        """Draw the posterior, and return the figure."""
        given = self.names if names is None else names
        name_x, name_y = ("x", "y") if given is None else map(str, given)
        return PosteriorDisplay.from_result(replace(self._test, names=(name_y, name_x))).figure_


class CorrelatedTTest:
    """The Bayesian correlated t-test. Calling the class returns a :class:`Posterior`.

    Parameters
    ----------
    x, y : array-like of shape (n_splits,)
        Two models' scores on the same splits.
    rope : float, default=0
        The region of practical equivalence.
    runs : int, default=1
        The number of repeats of cross-validation.
    names : pair of str, optional
        The names of `x` and `y`, for the plot.
    nsamples : int, default=50000
        The size of the posterior's sample.

    Examples
    --------
    >>> from sklcompare import baycomp
    >>> probs = baycomp.CorrelatedTTest.probs([0.8, 0.7, 0.9], [0.85, 0.8, 0.9], rope=0.01)
    >>> [round(p, 3) for p in probs]
    [0.16, 0.077, 0.763]
    """

    def __new__(  # type: ignore[misc]
        cls,
        x: ArrayLike,
        y: ArrayLike,
        rope: float = 0,
        runs: int = 1,
        *,
        names: Sequence[str] | None = None,
        nsamples: int = 50000,
    ) -> Posterior:
        return Posterior(_test(x, y, rope, runs), names, check_int("nsamples", nsamples, 1))

    @classmethod
    def compute_statistics(
        cls, x: ArrayLike, y: ArrayLike, runs: int = 1
    ) -> tuple[float, float, float]:
        """Return the posterior's `mean`, `var` and `df`."""
        test = _test(x, y, 0, runs)
        return test.mean_difference, test.scale**2, test.df

    @classmethod
    def sample(cls, x: ArrayLike, y: ArrayLike, runs: int = 1, *, nsamples: int = 50000) -> Array:
        """Draw differences from the posterior."""
        return _test(x, y, 0, runs).sample(check_int("nsamples", nsamples, 1))

    @classmethod
    def probs(cls, x: ArrayLike, y: ArrayLike, rope: float = 0, runs: int = 1) -> tuple[float, ...]:
        """Return the probabilities, as :func:`two_on_single` does."""
        return Posterior(_test(x, y, rope, runs), None, 0).probs()

    @classmethod
    def plot(
        cls,
        x: ArrayLike,
        y: ArrayLike,
        rope: float = 0,
        runs: int = 1,
        *,
        names: Sequence[str] | None = None,
    ) -> Figure:
        """Draw the posterior, and return the figure."""
        return Posterior(_test(x, y, rope, runs), names, 0).plot()


def two_on_single(
    x: ArrayLike,
    y: ArrayLike,
    rope: float = 0,
    runs: int = 1,
    *,
    names: Sequence[str] | None = None,
    plot: bool = False,
) -> Any:
    """Compare two models' cross-validation scores on one data set.

    Parameters
    ----------
    x, y, rope, runs, names
        As in :class:`CorrelatedTTest`.
    plot : bool, default=False
        Also draw the posterior.

    Returns
    -------
    tuple
        P(x is better), then with a ROPE P(equivalent), then P(y is better). With `plot`,
        that tuple and the figure.

    Examples
    --------
    >>> from sklcompare import baycomp
    >>> [round(p, 3) for p in baycomp.two_on_single([0.8, 0.7, 0.9], [0.85, 0.8, 0.9])]
    [0.194, 0.806]
    """
    posterior = Posterior(_test(x, y, rope, runs), names, 0)
    return (posterior.probs(), posterior.plot()) if plot else posterior.probs()


def _test(x: ArrayLike, y: ArrayLike, rope: float, runs: int) -> TTestResult:
    scores_x, scores_y = check_fold_scores({"x": x, "y": y})
    n_folds, left_over = divmod(len(scores_x), check_int("runs", runs, 1))
    if left_over or n_folds < 2:
        raise ValueError(
            f"runs={runs} must divide the {len(scores_x)} scores into repeats of at least two "
            "folds. It counts the repeats of cross-validation, not the folds."
        )
    ratio, rope = 1 / (n_folds - 1), check_rope(rope)
    estimate = corrected(scores_y, scores_x, n_folds=n_folds, test_train_ratio=ratio, rope=rope)
    return decide(estimate, Question(rope=rope), [("y", "x")])[0]
