"""baycomp's tests on many data sets."""

from __future__ import annotations

import numbers
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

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
from ._sampled import Names, Posterior, Test

__all__ = ["HierarchicalTest", "Posterior", "SignTest", "SignedRankTest", "Test", "two_on_multiple"]


class SignTest(Test):
    """The Bayesian sign test of two models' scores, one for each data set.

    `prior` is the strength of a prior inside the ROPE, or a pair of a strength and a place,
    such as ``(1.0, SignTest.LEFT)``.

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
        """Draw the masses of the three regions."""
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


class SignedRankTest(Test):
    """The Bayesian signed-rank test of two models' scores, one for each data set.

    `prior` is the strength of a pseudo-observation of no difference.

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
        """Draw the masses of the three regions."""
        scores_x, scores_y = check_datasets(x, y, ndim=1)
        return _dirichlet.signed_rank_sample(
            _differences(scores_x, scores_y),
            rope=check_rope(rope),
            prior=check_positive("prior", prior),
            n_draws=check_count("nsamples", nsamples),
            rng=legacy_generator(random_state),
        )


class HierarchicalTest(Test):
    """The Bayesian hierarchical t-test of two models' fold scores, a row for each data set.

    A draw holds the chances of each region on the next data set. The posterior comes from
    quadrature, so draws are independent, and `chains` only multiplies their number.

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
        """Draw the masses of the three regions, `nsamples` times for each of `chains`."""
        scores_x, scores_y = check_datasets(x, y, ndim=2)
        n_scores, rope = scores_x.shape[1], check_rope(rope)
        if n_scores < 3:
            raise ValueError(
                f"The hierarchical test needs at least three scores on each data set; got "
                f"{n_scores}. For one score on each, use SignedRankTest on 1-D arrays."
            )
        population = _hierarchical.sample_population(
            _differences(scores_x, scores_y),
            slack=2 * _slack(scores_x, scores_y).max(axis=1),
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


def two_on_multiple(
    x: ArrayLike,
    y: ArrayLike,
    rope: float = 0,
    *,
    runs: int = 1,
    names: Names = None,
    plot: bool = False,
    **kwargs: Any,
) -> Any:
    """Compare two models on many data sets.

    Parameters
    ----------
    x, y : array-like of shape (n_datasets,) or (n_datasets, n_splits)
        Mean scores get :class:`SignedRankTest`, and fold scores :class:`HierarchicalTest`.
    rope : float, default=0
        The region of practical equivalence.
    runs : int, default=1
        The number of repeats of cross-validation behind fold scores.
    names : pair of str, optional
        The names of `x` and `y`, for the plot.
    plot : bool, default=False
        Also draw the posterior.
    **kwargs
        For that test, such as `nsamples` and `random_state`.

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


def _slack(x: Array, y: Array) -> Array:
    rounding = max(ROUNDING, *(2 * float(np.finfo(scores.dtype).eps) for scores in (x, y)))
    slack: Array = rounding * np.maximum(abs(x), abs(y), dtype=np.float64)
    return slack


def _differences(x: Array, y: Array) -> Array:
    """Return ``y - x``, as 0 where it is only rounding."""
    differences = np.subtract(y, x, dtype=np.float64)
    return np.where(abs(differences) <= _slack(x, y), 0.0, differences)
