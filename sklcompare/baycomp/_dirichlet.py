"""The Bayesian sign and signed-rank tests.

A draw is the mass below the ROPE, inside it and above it. Draws come from
``RandomState.dirichlet``, so that a seed gives the sample that it gives in baycomp.
"""

import numpy as np

from .._typing import Array

BATCH_SIZE = 2**15  # numbers, which then stay in the processor's cache
EMPTY_REGION = 1e-4  # keeps every parameter of the Dirichlet positive


def sign_sample(
    differences: Array, *, rope: float, prior: Array, n_draws: int, rng: np.random.RandomState
) -> Array:
    """Draw from the counts of the three regions, to each of which `prior` adds its own."""
    below, above = np.sum(differences < -rope), np.sum(differences > rope)
    counts: Array = np.array([below, len(differences) - below - above, above], dtype=float)
    return rng.dirichlet(counts + EMPTY_REGION + prior, n_draws)


def signed_rank_sample(
    differences: Array, *, rope: float, prior: float, n_draws: int, rng: np.random.RandomState
) -> Array:
    """Draw weights for the differences and a pseudo-observation at 0, and weigh their pairs."""
    values = np.concatenate([[0.0], differences])
    strengths = np.concatenate([[prior], np.ones(len(differences))])
    order = np.argsort(values)
    edges = [_partners_below(values[order], edge) for edge in np.unique([-2 * rope, 2 * rope])]

    masses = np.empty((len(edges), n_draws))
    step = max(BATCH_SIZE // len(values), 16)
    for start in range(0, n_draws, step):
        weights = rng.dirichlet(strengths, min(step, n_draws - start)).T[order]
        cumulative = np.zeros((len(values) + 1, weights.shape[1]))
        np.cumsum(weights, axis=0, out=cumulative[1:])
        for mass, (strictly, weakly) in zip(masses, edges, strict=True):
            partners = cumulative[strictly]
            # A pair that lies on the edge counts half.
            on_edge = np.flatnonzero(strictly != weakly)
            partners[on_edge] = (partners[on_edge] + cumulative[weakly[on_edge]]) / 2
            mass[start : start + step] = np.einsum("ij,ij->j", weights, partners)
    lower, upper = masses[0], masses[-1]
    return np.column_stack([lower, upper - lower, 1 - upper]).clip(0, 1)


def _partners_below(ordered: Array, edge: float) -> tuple[Array, Array]:
    """Count, for each value, the partners that put their sum below `edge`, and not above it."""
    # The sums are really taken: `edge - value` would round differently.
    strictly = [np.searchsorted(value + ordered, edge, "left") for value in ordered]
    weakly = [np.searchsorted(value + ordered, edge, "right") for value in ordered]
    return np.array(strictly), np.array(weakly)


def shares_of_wins(sample: Array) -> Array:
    """Return how often each region is the largest. Those that tie share the draw."""
    regions = np.ascontiguousarray(sample.T)
    largest = regions >= regions.max(axis=0) - 1e-12
    shares: Array = (largest / largest.sum(axis=0)).mean(axis=1)
    return shares
