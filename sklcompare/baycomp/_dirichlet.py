"""The posteriors of the Bayesian sign and signed-rank tests (Benavoli et al. 2017).

`multiple` passes in the differences ``y - x``, one for each data set, and gets back draws of shape
(n_draws, 3): the mass below the ROPE, inside it and above it. Draws come from
``RandomState.dirichlet``, so that a seed gives the sample that it gives in baycomp.
"""

import numpy as np

from .._typing import Array

# The weights that are drawn at once: few enough to stay in the processor's cache.
BATCH_SIZE = 2**15
MIN_DRAWS_PER_BATCH = 16  # however many data sets there are; a judgement
# Added to every count, which keeps the Dirichlet's parameters positive where a region is empty.
# With another value, seeded samples would no longer equal baycomp's.
EMPTY_REGION = 1e-4
TIE = 1e-12  # masses closer than this are equal but for rounding


def sign_sample(
    differences: Array, *, rope: float, prior: Array, n_draws: int, rng: np.random.RandomState
) -> Array:
    """Draw from the Dirichlet whose parameters count the differences in the three regions.

    `prior` holds a pseudo-count for each region. A difference on an edge of the ROPE is inside it.
    """
    below, above = np.sum(differences < -rope), np.sum(differences > rope)
    counts: Array = np.array([below, len(differences) - below - above, above], dtype=float)
    return rng.dirichlet(counts + EMPTY_REGION + prior, n_draws)


def signed_rank_sample(
    differences: Array, *, rope: float, prior: float, n_draws: int, rng: np.random.RandomState
) -> Array:
    """Draw the masses that the averages of all pairs of differences put in the three regions.

    A draw gives Dirichlet weights to the differences and to a pseudo-observation at 0, whose
    strength is `prior`. A pair weighs the product of its two weights. Once the values are sorted,
    the partners that keep a sum below an edge come first, so cumulative sums give a draw's masses
    in linear time.
    """
    values = np.concatenate([[0.0], differences])
    strengths = np.concatenate([[prior], np.ones(len(differences))])
    order = np.argsort(values)
    # A pair's average is compared with the ROPE as its sum with twice the ROPE. Without a ROPE
    # there is only one edge.
    edges = [_partners_below(values[order], edge) for edge in np.unique([-2 * rope, 2 * rope])]

    masses = np.empty((len(edges), n_draws))
    step = max(BATCH_SIZE // len(values), MIN_DRAWS_PER_BATCH)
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
    """Count, for each value, the partners whose sum with it is under `edge`, and at most `edge`."""
    # The sums are really taken: `edge - value` would round differently.
    strictly = [np.searchsorted(value + ordered, edge, "left") for value in ordered]
    weakly = [np.searchsorted(value + ordered, edge, "right") for value in ordered]
    return np.array(strictly), np.array(weakly)


def shares_of_wins(sample: Array) -> Array:
    """Return the share of draws in which each region is the largest; ties split their draw."""
    regions = np.ascontiguousarray(sample.T)
    largest = regions >= regions.max(axis=0) - TIE
    shares: Array = (largest / largest.sum(axis=0)).mean(axis=1)
    return shares
