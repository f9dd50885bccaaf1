"""baycomp's test on a single data set.

The numbers come from the code behind `sklcompare.correlated_ttest`: see
"The correlated t-test" in docs/methods.md. That code tests A minus B, so `y` is passed as A and `x`
as B.
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Any, Literal, overload

from numpy.typing import ArrayLike

from .._decision.ttest import Criterion, TTestResult, decide
from .._docstrings import fill_docstring
from .._input.validation import check_rope
from .._metrics.corrected import corrected
from .._metrics.estimate import Estimate
from .._results.plots.posterior import PosteriorDisplay
from .._typing import Array
from ._arguments import check_count, check_folds, check_positive, folds_per_run, name_pair
from ._docstrings import TEXTS

if TYPE_CHECKING:
    from matplotlib.figure import Figure


__all__ = ["CorrelatedTTest", "Posterior", "two_on_single"]


@fill_docstring(**TEXTS)
class Posterior:
    """The posterior of ``y - x``, a Student's t, as :class:`CorrelatedTTest` returns it.

    Each parameter is kept as an attribute of the same name. Change any, and `probs` and `plot`
    follow.

    Parameters
    ----------
    mean : float
        The location, which is the mean difference.
    var : float
        The square of the scale. With 0, all the mass is at `mean`.
    df : float
        The degrees of freedom, which the test sets to the number of splits less 1.
    %(optional_rope)s
    meanx, meany : float, optional
        The two models' mean scores. They do not affect the probabilities.
    %(names)s
    nsamples : int, default=50000
        The number of draws in `sample`.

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
        """The square of the scale of the Student's t."""
        return self._scale * self._scale

    @var.setter
    def var(self, value: float) -> None:
        self._scale = math.sqrt(check_positive("var", value)) if value != 0 else 0.0

    @cached_property
    def sample(self) -> Array:
        """An array of `nsamples` differences from the posterior, drawn unseeded on first use."""
        return self._test().sample(check_count("nsamples", self.nsamples))

    @fill_docstring(**TEXTS)
    def probs(self) -> tuple[float, ...]:
        """Return the posterior's mass below the ROPE, inside it and above it.

        Returns
        -------
        %(probabilities)s
        """
        test = self._test()
        if test.rope:
            return test.prob_b_better, test.prob_equivalent, test.prob_a_better
        # Identical scores put all the mass at 0, which favours neither model.
        tied = test.prob_equivalent / 2
        return test.prob_b_better + tied, test.prob_a_better + tied

    @fill_docstring(**TEXTS)
    def plot(self, names: Sequence[str] | None = None) -> Figure:
        """Draw the posterior's density, with the ROPE.

        Parameters
        ----------
        %(other_names)s

        Returns
        -------
        %(figure)s
        """
        return PosteriorDisplay.from_result(self._test(names)).figure_

    def _test(self, names: Sequence[str] | None = None) -> TTestResult:
        """Return the attributes, as they stand now, as sklcompare's own t-test with `y` as A."""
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


@fill_docstring(**TEXTS)
class CorrelatedTTest:
    """The Bayesian correlated t-test of two models' cross-validation scores on one data set.

    It widens the variance to allow for the training rows that splits share. Calling the class
    returns the :class:`Posterior` of ``y - x``, and its class methods are shortcuts to that.

    Parameters
    ----------
    %(split_scores)s
    %(optional_rope)s
    %(runs)s
    %(names)s
    nsamples : int, default=50000
        The number of draws in the posterior's `sample`. The probabilities are exact, and need no
        draws.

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
    @fill_docstring(**TEXTS)
    def compute_statistics(
        cls, x: ArrayLike, y: ArrayLike, runs: int = 1
    ) -> tuple[float, float, float]:
        """Return the parameters of the posterior of ``y - x``, which is a Student's t.

        Parameters
        ----------
        %(split_scores)s
        %(runs)s

        Returns
        -------
        mean : float
            The mean difference.
        var : float
            The squared scale: the variance of that mean, corrected for shared training rows.
        df : float
            The degrees of freedom, which are the number of splits less 1.
        """
        posterior = _posterior(x, y, runs=runs)
        return posterior.mean, posterior.var, posterior.df

    @classmethod
    @fill_docstring(**TEXTS)
    def sample(cls, x: ArrayLike, y: ArrayLike, runs: int = 1, *, nsamples: int = 50000) -> Array:
        """Draw differences ``y - x`` from the posterior.

        Parameters
        ----------
        %(split_scores)s
        %(runs)s
        %(nsamples)s

        Returns
        -------
        ndarray of shape (nsamples,)
            The draws. They take no seed, and so differ from call to call.
        """
        return _posterior(x, y, runs=runs, nsamples=nsamples).sample

    @classmethod
    @fill_docstring(**TEXTS)
    def probs(cls, x: ArrayLike, y: ArrayLike, rope: float = 0, runs: int = 1) -> tuple[float, ...]:
        """Run the test, and return the posterior's mass below the ROPE, inside it and above it.

        Parameters
        ----------
        %(split_scores)s
        %(optional_rope)s
        %(runs)s

        Returns
        -------
        %(probabilities)s
        """
        return _posterior(x, y, rope=rope, runs=runs).probs()

    @classmethod
    @fill_docstring(**TEXTS)
    def plot(
        cls,
        x: ArrayLike,
        y: ArrayLike,
        rope: float = 0,
        runs: int = 1,
        *,
        names: Sequence[str] | None = None,
    ) -> Figure:
        """Run the test, and draw the posterior's density with the ROPE.

        Parameters
        ----------
        %(split_scores)s
        %(optional_rope)s
        %(runs)s
        %(names)s

        Returns
        -------
        %(figure)s
        """
        return _posterior(x, y, rope=rope, runs=runs, names=names).plot()


@overload
def two_on_single(
    x: ArrayLike,
    y: ArrayLike,
    rope: float = 0,
    runs: int = 1,
    *,
    names: Sequence[str] | None = None,
    plot: Literal[False] = False,
) -> tuple[float, ...]: ...
@overload
def two_on_single(
    x: ArrayLike,
    y: ArrayLike,
    rope: float = 0,
    runs: int = 1,
    *,
    names: Sequence[str] | None = None,
    plot: Literal[True],
) -> tuple[tuple[float, ...], Figure]: ...
@fill_docstring(**TEXTS)
def two_on_single(
    x: ArrayLike,
    y: ArrayLike,
    rope: float = 0,
    runs: int = 1,
    *,
    names: Sequence[str] | None = None,
    plot: bool = False,
) -> tuple[float, ...] | tuple[tuple[float, ...], Figure]:
    """Compare two models' cross-validation scores on one data set, by the correlated t-test.

    Parameters
    ----------
    %(split_scores)s
    %(optional_rope)s
    %(runs)s
    %(names)s
    plot : bool, default=False
        Whether to draw the posterior too.

    Returns
    -------
    tuple
        The posterior probabilities that `x` is better by more than the ROPE, that the difference
        lies inside it, and that `y` is better by more than it. With a ROPE of 0 the middle one is
        left out. With `plot`, that tuple and the figure.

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
    """Check the scores and test them. `rest` holds further keywords of `Posterior`."""
    scores_x, scores_y = check_folds(x, y)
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
