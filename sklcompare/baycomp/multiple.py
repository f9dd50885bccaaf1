"""baycomp's tests on many data sets.

Each class checks its arguments and has its posterior drawn, by `_dirichlet` or `_hierarchical`. The
methods that sum up and plot the draws are inherited from `Test`.
"""

from __future__ import annotations

import numbers
from typing import TYPE_CHECKING, Any, Literal, overload

import numpy as np
from numpy.typing import ArrayLike

from .._docstrings import fill_docstring
from .._input.validation import as_array, check_int, check_rope, draw_seed
from .._metrics.corrected import ROUNDING
from .._typing import Array, Seed
from . import _dirichlet, _hierarchical
from ._arguments import (
    check_count,
    check_datasets,
    check_positive,
    check_range,
    folds_per_run,
    legacy_generator,
)
from ._docstrings import TEXTS
from ._sampled import Names, Posterior, Test

__all__ = ["HierarchicalTest", "Posterior", "SignTest", "SignedRankTest", "Test", "two_on_multiple"]

if TYPE_CHECKING:
    from matplotlib.figure import Figure


@fill_docstring(**TEXTS)
class SignTest(Test):
    """The Bayesian sign test of two models' scores, one for each data set.

    It counts the data sets on which ``y - x`` lies below the ROPE, inside it and above it. Calling
    the class returns a ``multiple.Posterior``, which holds the draws as ``sample`` and has the
    methods ``probs``, ``plot``, ``plot_simplex`` and ``plot_histogram``.

    Parameters
    ----------
    %(mean_scores)s
    %(optional_rope)s
    %(nsamples)s
    %(random_state)s
    **kwargs : dict
        `names` is what plots call the two models. `prior`, by default 1, is the strength of a prior
        inside the ROPE, or a pair of a strength and a place, such as ``(1.0, SignTest.LEFT)``.

    See Also
    --------
    SignedRankTest : Also weighs the size of each difference.

    References
    ----------
    Benavoli, Corani, Demšar and Zaffalon, "Time for a change", JMLR 18, 2017.

    Examples
    --------
    >>> from sklcompare import baycomp
    >>> x, y = [70, 80, 75, 90, 85], [74, 83, 75.5, 88, 89]
    >>> [round(p, 2) for p in baycomp.SignTest.probs(x, y, rope=1, random_state=0)]
    [0.08, 0.29, 0.64]
    """

    @classmethod
    @fill_docstring(**TEXTS)
    def sample(
        cls,
        x: ArrayLike,
        y: ArrayLike,
        rope: float = 0,
        *,
        prior: float | tuple[float, float] = 1,
        nsamples: int = 50000,
        random_state: Seed = None,
    ) -> Array:
        """Draw the masses of the three regions from the sign test's posterior.

        Parameters
        ----------
        %(mean_scores)s
        %(optional_rope)s
        prior : float or tuple, default=1
            The number of imaginary data sets that the prior puts inside the ROPE. A pair of that
            strength and a place puts them at ``SignTest.LEFT`` (`x` is better), ``ROPE`` or
            ``RIGHT``. The place may come first if the strength is a float.
        %(nsamples)s
        %(random_state)s

        Returns
        -------
        %(masses)s
        """
        strength, place = prior if isinstance(prior, tuple) else (prior, cls.ROPE)
        if not isinstance(place, numbers.Integral):  # the order that baycomp's manual gives
            strength, place = place, strength
        counts = np.zeros(3)
        if strength != 0:
            counts[check_int("The prior's place", place, 0, 2)] = check_positive("prior", strength)
        scores_x, scores_y = check_datasets(x, y, ndim=1)
        return _dirichlet.sign_sample(
            _differences(scores_x, scores_y),
            rope=check_rope(rope),
            prior=counts,
            n_draws=check_count("nsamples", nsamples),
            rng=legacy_generator(random_state),
        )


@fill_docstring(**TEXTS)
class SignedRankTest(Test):
    """The Bayesian signed-rank test of two models' scores, one for each data set.

    It asks where the averages of two differences ``y - x`` lie, so their sizes count too. Calling
    the class returns a ``multiple.Posterior``, which holds the draws as ``sample`` and has the
    methods ``probs``, ``plot``, ``plot_simplex`` and ``plot_histogram``.

    Parameters
    ----------
    %(mean_scores)s
    %(optional_rope)s
    %(nsamples)s
    %(random_state)s
    **kwargs : dict
        `names` is what plots call the two models. `prior`, by default 0.5, is the strength of a
        pseudo-observation of no difference.

    See Also
    --------
    sklcompare.compare_datasets : Verdicts with a known error rate, for any number of models.

    References
    ----------
    Benavoli, Corani, Demšar and Zaffalon, "Time for a change", JMLR 18, 2017.

    Examples
    --------
    >>> from sklcompare import baycomp
    >>> x, y = [70, 80, 75, 90, 85], [74, 83, 75.5, 88, 89]
    >>> [round(p, 2) for p in baycomp.SignedRankTest.probs(x, y, rope=1, random_state=0)]
    [0.02, 0.16, 0.82]
    """

    @classmethod
    @fill_docstring(**TEXTS)
    def sample(
        cls,
        x: ArrayLike,
        y: ArrayLike,
        rope: float = 0,
        *,
        prior: float = 0.5,
        nsamples: int = 50000,
        random_state: Seed = None,
    ) -> Array:
        """Draw the masses of the three regions from the signed-rank test's posterior.

        Parameters
        ----------
        %(mean_scores)s
        %(optional_rope)s
        prior : float, default=0.5
            The strength of a pseudo-observation of no difference, where each data set has a
            strength of 1. It must be positive.
        %(nsamples)s
        %(random_state)s

        Returns
        -------
        %(masses)s
        """
        scores_x, scores_y = check_datasets(x, y, ndim=1)
        return _dirichlet.signed_rank_sample(
            _differences(scores_x, scores_y),
            rope=check_rope(rope),
            prior=check_positive("prior", prior),
            n_draws=check_count("nsamples", nsamples),
            rng=legacy_generator(random_state),
        )


@fill_docstring(**TEXTS)
class HierarchicalTest(Test):
    """The Bayesian hierarchical t-test of two models' fold scores, a row for each data set.

    The data sets' true differences ``y - x`` follow a Student's t, and a draw holds the chances of
    each region on the next data set. The posterior comes from quadrature, so draws are independent,
    and `chains` only multiplies their number.

    Calling the class returns a ``multiple.Posterior``, which holds the draws as ``sample`` and has
    the methods ``probs``, ``plot``, ``plot_simplex`` and ``plot_histogram``.

    Parameters
    ----------
    %(fold_scores)s
    %(optional_rope)s
    nsamples : int, default=50000
        The number of draws for each of the `chains`, of which there are 4 by default.
    %(random_state)s
    **kwargs : dict
        `names` is what plots call the two models. `runs`, by default 1, is the number of repeats of
        cross-validation. `chains` and the bounds of the priors go to `sample`.

    See Also
    --------
    CorrelatedTTest : The test of one row.

    References
    ----------
    Corani, Benavoli, Demšar, Mangili and Zaffalon, "Statistical comparison of classifiers
    through Bayesian hierarchical modelling", Machine Learning 106, 2017.

    Examples
    --------
    >>> import numpy as np
    >>> from sklcompare import baycomp
    >>> x, y = np.random.default_rng(0).normal([[[80]], [[83]]], 1, (2, 8, 10))
    >>> [round(p, 2) for p in baycomp.HierarchicalTest.probs(x, y, rope=1, random_state=0)]
    [0.0, 0.0, 1.0]
    """

    @classmethod
    @fill_docstring(**TEXTS)
    def sample(
        cls,
        x: ArrayLike,
        y: ArrayLike,
        rope: float,
        *,
        runs: int = 1,
        lower_alpha: float = 1,
        upper_alpha: float = 2,
        lower_beta: float = 0.01,
        upper_beta: float = 0.1,
        upper_sigma: float = 1000,
        chains: int = 4,
        nsamples: int = 10000,
        random_state: Seed = None,
    ) -> Array:
        """Draw the chances of the three regions on the next data set.

        Parameters
        ----------
        %(fold_scores)s
        %(required_rope)s
        %(runs)s
        lower_alpha : float, default=1
            The lower bound of the uniform prior on alpha. The true differences follow a Student's t
            whose degrees of freedom, less 1, are Gamma with shape alpha and rate beta.
        upper_alpha : float, default=2
            The upper bound of the prior on alpha.
        lower_beta : float, default=0.01
            The lower bound of the uniform prior on beta.
        upper_beta : float, default=0.1
            The upper bound of the prior on beta.
        upper_sigma : float, default=1000
            The upper bound of the uniform prior on that t's scale, in standard deviations of the
            data sets' mean differences.
        chains : int, default=4
            A factor on the number of draws. No Markov chain is run.
        nsamples : int, default=10000
            The number of draws for each of the `chains`.
        %(random_state)s

        Returns
        -------
        ndarray of shape (chains * nsamples, 3)
            Each draw's masses below the ROPE (`x` is better), inside it and above it (`y` is
            better). A row adds up to 1.

        Raises
        ------
        ValueError
            If `rope` is 0 and on no data set does the difference vary between the splits.
        """
        scores_x, scores_y = check_datasets(x, y, ndim=2)
        n_scores, rope = scores_x.shape[1], check_rope(rope)
        if n_scores < 3:
            raise ValueError(
                f"The hierarchical test needs at least three scores on each data set; got "
                f"{n_scores}. For one score on each, use SignedRankTest on 1-D arrays."
            )
        population = _hierarchical.sample_population(
            _differences(scores_x, scores_y),
            slack=2 * _rounding_error(scores_x, scores_y).max(axis=1),
            correlation=1 / folds_per_run(n_scores, runs),
            rope=rope,
            prior=_hierarchical.Prior(
                alpha=check_range("alpha", lower_alpha, upper_alpha),
                beta=check_range("beta", lower_beta, upper_beta),
                upper_sigma=check_positive("upper_sigma", upper_sigma),
            ),
            n_draws=check_count("chains", chains) * check_count("nsamples", nsamples),
            rng=np.random.default_rng(draw_seed(random_state)),
        )
        return population.region_masses(rope)


@overload
def two_on_multiple(
    x: ArrayLike,
    y: ArrayLike,
    rope: float = 0,
    *,
    runs: int = 1,
    names: Names = None,
    plot: Literal[False] = False,
    **kwargs: Any,
) -> tuple[float, ...]: ...
@overload
def two_on_multiple(
    x: ArrayLike,
    y: ArrayLike,
    rope: float = 0,
    *,
    runs: int = 1,
    names: Names = None,
    plot: Literal[True],
    **kwargs: Any,
) -> tuple[tuple[float, ...], Figure]: ...
@fill_docstring(**TEXTS)
def two_on_multiple(
    x: ArrayLike,
    y: ArrayLike,
    rope: float = 0,
    *,
    runs: int = 1,
    names: Names = None,
    plot: bool = False,
    **kwargs: Any,
) -> tuple[float, ...] | tuple[tuple[float, ...], Figure]:
    """Compare two models on many data sets, by a Bayesian test that suits the scores.

    Parameters
    ----------
    x, y : array-like of shape (n_datasets,) or (n_datasets, n_splits)
        The two models' scores, where higher is better. Mean scores get :class:`SignedRankTest`, and
        fold scores :class:`HierarchicalTest`.
    %(optional_rope)s
    runs : int, default=1
        The number of repeats of cross-validation behind fold scores. Mean scores ignore it.
    %(names)s
    plot : bool, default=False
        Whether to draw the posterior too.
    **kwargs : dict
        Keywords of that test's `sample` method, such as `random_state`, or `nsamples`, which is
        50000 by default.

    Returns
    -------
    tuple
        The shares of draws in which `x` being better, the ROPE, and `y` being better is the
        most likely; as in baycomp, three even without a ROPE. With `plot`, that tuple and
        the figure.

    See Also
    --------
    sklcompare.compare_datasets : Verdicts with a known error rate, for any number of models.

    Examples
    --------
    >>> from sklcompare import baycomp
    >>> x, y = [70, 80, 75, 90, 85], [74, 83, 75.5, 88, 89]
    >>> [round(p, 2) for p in baycomp.two_on_multiple(x, y, rope=1, random_state=0)]
    [0.02, 0.16, 0.82]
    """
    kwargs.setdefault("nsamples", 50000)
    if as_array("x", x).ndim == 1:
        posterior = Posterior(SignedRankTest.sample(x, y, rope, **kwargs))
    else:
        posterior = Posterior(HierarchicalTest.sample(x, y, rope, runs=runs, **kwargs))
    return (posterior.probs(), posterior.plot(names)) if plot else posterior.probs()


def _rounding_error(x: Array, y: Array) -> Array:
    """Return the largest difference that rounding alone could put between each pair of scores."""
    rounding = max(ROUNDING, *(2 * float(np.finfo(scores.dtype).eps) for scores in (x, y)))
    slack: Array = rounding * np.maximum(abs(x), abs(y), dtype=np.float64)
    return slack


def _differences(x: Array, y: Array) -> Array:
    """Return ``y - x``, as 0 where it is only rounding."""
    differences = np.subtract(y, x, dtype=np.float64)
    return np.where(abs(differences) <= _rounding_error(x, y), 0.0, differences)
