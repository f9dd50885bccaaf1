"""The Bayesian hierarchical t-test of Corani et al. (2017), by quadrature.

With its variance integrated out, a data set's mean difference is a Student's t around its true
difference, and those follow a Student's t of their own: the population. Each t is a mixture of
normals, so the true differences integrate out too. That leaves the population's location, scale
and degrees of freedom, whose posterior is computed on a grid.

`HierarchicalTest.sample` calls `sample_population`, and turns its draws into the masses of the
three regions. The model and its symbols are under "Many data sets" in docs/methods.md.
"""

import math
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np
from scipy.special import gammainc, gammaln, stdtr

from .._typing import Array

# The sizes and ranges of the grids trade accuracy for time, and are judgements. The tests hold the
# posterior that they give to that of a slow sampler.
DF_EDGES = np.linspace(0, 1, 25)  # of the cells of 1/df, which covers every df from 1 upwards
COARSE, FINE = 24, 64  # cells of the location and of the scale: while focusing, and at the end
MAX_REFOCUSES = 60  # after so many, the grid is used as it stands
N_PRIOR_STEPS = 64  # values of alpha, and of beta, over which the prior of the df is averaged
MIN_LOCATION_BOUND = 1e-6  # in standard errors; leaves the prior a width if every difference is 0
LOG_SCALE_MARGIN = 10  # how far the log scale's grid goes below the smallest standard error

# The normals that add up to the population's t: the step between their log variances, and how far
# those go below the smallest variance on the grid and above the largest that matters.
VARIANCE_STEP = 0.2
LOG_VARIANCE_BELOW, LOG_VARIANCE_ABOVE = 4, 10
# The normals that add up to a data set's t: the step between their log variances, at most and in
# approximate deviations of those; the first and last steps; and the least relative weight kept.
MAX_MIXTURE_STEP, MIXTURE_STEP_IN_DEVIATIONS = 0.8, 1.3
MIXTURE_START, MIXTURE_STOP = -10, 50
MIN_MIXTURE_WEIGHT = 1e-8

# The floor on logarithms of densities. Smaller densities would multiply to subnormal numbers,
# which are slow.
NEGLIGIBLE = -200.0


@dataclass(frozen=True, kw_only=True)
class Prior:
    """The bounds of the model's uniform priors.

    The population's df, less 1, is Gamma(alpha, rate beta). `alpha` and `beta` hold the lower and
    upper bounds of those two.
    """

    alpha: tuple[float, float]
    beta: tuple[float, float]
    upper_sigma: float  # the population's largest scale, in deviations of the data sets' means

    def df_masses(self) -> Array:
        """Return the prior mass of each cell of `DF_EDGES`, with alpha and beta integrated out."""
        steps = (np.arange(N_PRIOR_STEPS) + 0.5) / N_PRIOR_STEPS
        alpha, beta = (low + (high - low) * steps for low, high in (self.alpha, self.beta))
        excess = np.concatenate([[np.inf], 1 / DF_EDGES[1:] - 1])
        below = gammainc(alpha[:, None, None], beta[:, None] * excess).mean(axis=(0, 1))
        masses: Array = abs(np.diff(below))
        return masses


class Population(NamedTuple):
    """Draws of the Student's t that the true differences follow."""

    location: Array
    scale: Array
    df: Array

    def region_masses(self, rope: float) -> Array:
        """Return each draw's mass below the ROPE, inside it and above it."""
        below, not_above = (
            stdtr(self.df, (edge - self.location) / self.scale) for edge in (-rope, rope)
        )
        return np.column_stack([below, not_above - below, 1 - not_above])


@dataclass(frozen=True, kw_only=True)
class _Axis:
    """One axis of the grid, from `low` to `high`.

    Its cells are narrow within about `spread` of `centre`, and widen to reach both ends of the
    prior. So a few cells resolve a sharp peak, and still cover the tails.
    """

    low: float
    high: float
    centre: float
    spread: float

    def at(self, fractions: Array) -> Array:
        """Return the points at these fractions of the axis, on which all cells are equally long."""
        first, last = np.arcsinh((np.array([self.low, self.high]) - self.centre) / self.spread)
        points: Array = self.centre + self.spread * np.sinh(first + (last - first) * fractions)
        return points

    def cells(self, count: int) -> tuple[Array, Array]:
        """Return the cells' middles, and their log widths up to a constant."""
        middles = self.at((np.arange(count) + 0.5) / count)
        return middles, np.log(np.hypot(self.spread, middles - self.centre))

    def focused(self, masses: Array) -> Self:
        """Return the axis centred on the median of the cells' `masses`, and spread as they are."""
        cumulative = np.concatenate([[0], masses.cumsum()])
        fractions = np.interp([0.25, 0.5, 0.75], cumulative, np.linspace(0, 1, len(cumulative)))
        lower, median, upper = self.at(fractions)
        return type(self)(low=self.low, high=self.high, centre=median, spread=(upper - lower) / 2)

    def is_near(self, other: Self) -> bool:
        """Tell whether two axes are so alike that focusing can stop."""
        moved = abs(self.centre - other.centre) + abs(self.spread - other.spread)
        return moved < self.spread / 2


def sample_population(
    differences: Array,
    *,
    slack: Array,
    correlation: float,
    rope: float,
    prior: Prior,
    n_draws: int,
    rng: np.random.Generator,
) -> Population:
    """Draw the population's location, scale and degrees of freedom from their posterior.

    `differences` has shape (n_datasets, n_splits). `slack` holds, for each data set, the range of
    differences that rounding alone could cause. `correlation` is that between two splits. The
    `rope` serves only to give a variance to a data set that has none.
    """
    n = differences.shape[1]
    # In this unit no square leaves the range of a float.
    unit = float(abs(differences).max()) or rope or 1.0
    differences, slack = differences / unit, slack / unit
    means = differences.mean(axis=1)
    variances = _variances(differences, slack, rope / unit)
    # The squared scale of each mean's t.
    errors = variances * (n - 1) / (n - 2) * (1 / n + correlation / (1 - correlation))
    # `upper_sigma` multiplies this. If the means are all equal, the spread within the data sets
    # stands in for theirs.
    between = means.std() if np.ptp(means) > slack.max() else np.sqrt(variances).mean()

    smallest_error = math.sqrt(errors.min())
    bound = max(abs(differences).max(), MIN_LOCATION_BOUND * smallest_error)
    log_largest = math.log(prior.upper_sigma * between)
    typical = np.median(abs(means - np.median(means))) + smallest_error
    location = _Axis(low=-bound, high=bound, centre=np.median(means), spread=min(typical, bound))
    log_scale = _Axis(
        low=min(math.log(smallest_error), log_largest) - LOG_SCALE_MARGIN,
        high=log_largest,
        centre=min(math.log(typical), log_largest),
        spread=1.0,
    )
    model = _Model(means=means, errors=errors, df=n - 2, df_masses=prior.df_masses())
    # The axes start from a robust guess. Cheap, coarse grids then move them to where the mass is.
    for _ in range(MAX_REFOCUSES):
        masses = model.posterior(location, log_scale, COARSE)
        before = location, log_scale
        location = location.focused(masses.sum(axis=(1, 2)))
        log_scale = log_scale.focused(masses.sum(axis=(0, 2)))
        if location.is_near(before[0]) and log_scale.is_near(before[1]):
            break

    masses = model.posterior(location, log_scale, FINE)
    # A draw picks a cell by its mass, and then a point inside it. No fraction is 0, so df is
    # finite.
    cells = np.unravel_index(rng.choice(masses.size, n_draws, p=masses.ravel()), masses.shape)
    fractions = [
        (cell + 1 - rng.random(n_draws)) / count
        for cell, count in zip(cells, masses.shape, strict=True)
    ]
    return Population(
        location=unit * location.at(fractions[0]),
        scale=unit * np.exp(log_scale.at(fractions[1])),
        df=1 / fractions[2],
    )


def _variances(differences: Array, slack: Array, rope: float) -> Array:
    """Return each row's variance, with a stand-in where it has none."""
    variances = differences.var(axis=1, ddof=1)
    varies = np.ptp(differences, axis=1) > slack
    if not rope and not varies.any():
        raise ValueError(
            "On every data set the difference is the same in all splits, so its noise is "
            "unknown. Give a rope, or pass the mean scores to SignedRankTest."
        )
    # rope²/3 is the variance of a difference that is uniform over the ROPE.
    return np.where(varies, variances, rope**2 / 3 if rope else variances[varies].min())


@dataclass(frozen=True, kw_only=True)
class _Model:
    """The data sets' means and errors, from which the posterior on any grid follows."""

    means: Array
    errors: Array  # the squared scale of each mean's t
    df: int  # the degrees of freedom of each mean's t
    df_masses: Array  # the prior of the population's degrees of freedom

    def posterior(self, location: _Axis, log_scale: _Axis, n_cells: int) -> Array:
        """Return the posterior masses, with shape (locations, scales, degrees of freedom)."""
        locations, location_widths = location.cells(n_cells)
        log_scales, scale_widths = log_scale.cells(n_cells)
        # In units of the largest difference, no mean is further than 2 from a location.
        widest = math.log(max(4, self.errors.max(), math.exp(2 * log_scales[-1])))
        log_variances = np.arange(
            2 * log_scales[0] - LOG_VARIANCE_BELOW, widest + LOG_VARIANCE_ABOVE, VARIANCE_STEP
        )
        # The weight of each normal in the population's t, for each pair of a scale and a df.
        population = VARIANCE_STEP * _mixing_density(
            log_variances[:, None, None] - 2 * log_scales[:, None],
            df=2 / (DF_EDGES[:-1] + DF_EDGES[1:]),
        ).reshape(len(log_variances), -1)
        factors, weights = _mixture(self.df)

        total = np.zeros((n_cells, population.shape[1]))
        for mean, error in zip(self.means, self.errors, strict=True):
            # Given one normal of each mixture, a mean is normal with the sum of their variances.
            # The axes are l for locations, v for the population's variances and f for the factors.
            variances = np.exp(log_variances)[:, None] + error * factors
            exponents = (locations - mean)[:, None, None] ** 2 * (-0.5 / variances)
            normals = np.exp(np.maximum(exponents, NEGLIGIBLE, out=exponents), out=exponents)
            likelihood = np.einsum("lvf,vf->lv", normals, weights / np.sqrt(variances))
            total += np.log(likelihood @ population)

        total = total.reshape(n_cells, n_cells, -1) + location_widths[:, None, None]
        total += (scale_widths + log_scales)[:, None]  # the scale is uniform, not its logarithm
        with np.errstate(divide="ignore"):
            total += np.log(self.df_masses)
        masses: Array = np.exp(total - total.max())
        return masses / float(masses.sum())


def _mixing_density(log_factor: Array, df: Array | int) -> Array:
    """Return the density of the log of the factor on a normal's variance that makes it a t."""
    half = df / 2
    exponent = -half * (log_factor + np.exp(np.minimum(-log_factor, 50)))
    density: Array = np.exp(np.maximum(half * np.log(half) - gammaln(half) + exponent, NEGLIGIBLE))
    return density


def _mixture(df: int) -> tuple[Array, Array]:
    """Return the factors on the variance, and the weights, of normals that add up to a t."""
    log_factors = min(MAX_MIXTURE_STEP, MIXTURE_STEP_IN_DEVIATIONS * math.sqrt(2 / df)) * np.arange(
        MIXTURE_START, MIXTURE_STOP
    )
    weights = _mixing_density(log_factors, df)
    kept = weights > MIN_MIXTURE_WEIGHT * weights.max()
    return np.exp(log_factors[kept]), weights[kept] / weights.sum()
