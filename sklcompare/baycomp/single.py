"""baycomp's test on a single data set."""

from __future__ import annotations

import math
from collections.abc import Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Any

from numpy.typing import ArrayLike

from .._decision.ttest import Criterion, TTestResult, decide
from .._input.tables import check_fold_scores
from .._input.validation import check_rope
from .._metrics.corrected import corrected
from .._metrics.estimate import Estimate
from .._results.plots.posterior import PosteriorDisplay
from .._typing import Array
from ._arguments import check_count, check_positive, folds_per_run, name_pair

if TYPE_CHECKING:
    from matplotlib.figure import Figure


__all__ = ["CorrelatedTTest", "Posterior", "two_on_single"]


class Posterior:
    """The posterior of ``y - x``, as :class:`CorrelatedTTest` returns it.

    Change any attribute, and `probs` and `plot` follow.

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

    def __init__(
        self,
        mean: float,
        var: float,
        df: float,
        rope: float = 0,
        meanx: float | None = None,
        meany: float | None = None,
        *,
        names: Sequence[str] | None = None,
        nsamples: int = 50000,
    ) -> None:
        self.mean, self.var, self.df, self.rope = mean, var, df, rope
        self.meanx, self.meany = meanx, meany
        self.names, self.nsamples = names, check_count("nsamples", nsamples)

    @property
    def var(self) -> float:
        """The squared scale."""
        return self._scale * self._scale

    @var.setter
    def var(self, value: float) -> None:
        self._scale = math.sqrt(check_positive("var", value)) if value != 0 else 0.0

    @cached_property
    def sample(self) -> Array:
        """`nsamples` differences from the posterior, drawn once."""
        return self._test().sample(check_count("nsamples", self.nsamples))

    def probs(self) -> tuple[float, ...]:
        """Return P(x is better), then with a ROPE P(equivalent), then P(y is better)."""
        test = self._test()
        if test.rope:
            return test.prob_b_better, test.prob_equivalent, test.prob_a_better
        tied = test.prob_equivalent / 2
        return test.prob_b_better + tied, test.prob_a_better + tied

    def plot(self, names: Sequence[str] | None = None) -> Figure:
        """Draw the posterior, and return the figure."""
        return PosteriorDisplay.from_result(self._test(names)).figure_

    def _test(self, names: Sequence[str] | None = None) -> TTestResult:
        mean, rope = self.mean, check_rope(self.rope)
        if not math.isfinite(mean):
            raise ValueError(f"mean must be finite; got {mean}.")
        if not self._scale and math.isclose(abs(mean), rope):
            mean = math.copysign(rope, mean)  # rounding must not carry it over the edge
        estimate = Estimate(
            mean_a=self.meany or 0.0,
            mean_b=self.meanx or 0.0,
            difference=mean,
            scale=self._scale,
            df=check_positive("df", self.df),
            method="corrected",
        )
        return decide(estimate, Criterion(rope=rope), [name_pair(names, self.names)[::-1]])[0]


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

    References
    ----------
    Corani and Benavoli, Machine Learning 100, 2015.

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
        return _posterior(x, y, rope=rope, runs=runs, names=names, nsamples=nsamples)

    @classmethod
    def compute_statistics(
        cls, x: ArrayLike, y: ArrayLike, runs: int = 1
    ) -> tuple[float, float, float]:
        """Return the posterior's `mean`, `var` and `df`."""
        posterior = _posterior(x, y, runs=runs)
        return posterior.mean, posterior.var, posterior.df

    @classmethod
    def sample(cls, x: ArrayLike, y: ArrayLike, runs: int = 1, *, nsamples: int = 50000) -> Array:
        """Draw differences from the posterior."""
        return _posterior(x, y, runs=runs, nsamples=nsamples).sample

    @classmethod
    def probs(cls, x: ArrayLike, y: ArrayLike, rope: float = 0, runs: int = 1) -> tuple[float, ...]:
        """Return the probabilities, as :func:`two_on_single` does."""
        return _posterior(x, y, rope=rope, runs=runs).probs()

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
        return _posterior(x, y, rope=rope, runs=runs, names=names).plot()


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

    See Also
    --------
    sklcompare.correlated_ttest : The same test, with a verdict.

    Examples
    --------
    >>> from sklcompare import baycomp
    >>> [round(p, 3) for p in baycomp.two_on_single([0.8, 0.7, 0.9], [0.85, 0.8, 0.9])]
    [0.194, 0.806]
    """
    posterior = _posterior(x, y, rope=rope, runs=runs, names=names)
    return (posterior.probs(), posterior.plot()) if plot else posterior.probs()


def _posterior(x: ArrayLike, y: ArrayLike, *, runs: int, rope: float = 0, **rest: Any) -> Posterior:
    scores_x, scores_y = check_fold_scores({"x": x, "y": y})
    n_folds, rope = folds_per_run(len(scores_x), runs), check_rope(rope)
    ratio = 1 / (n_folds - 1)
    estimate = corrected(scores_y, scores_x, n_folds=n_folds, test_train_ratio=ratio)
    (test,) = decide(estimate, Criterion(rope=rope), [("y", "x")])
    posterior = Posterior(
        test.mean_difference,
        var=0,
        df=test.df,
        rope=rope,
        meanx=test.mean_b,
        meany=test.mean_a,
        **rest,
    )
    posterior._scale = test.scale  # whose square may lie outside the range of a float
    return posterior
