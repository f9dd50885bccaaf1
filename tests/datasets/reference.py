"""Slow and plain versions of the tests, which share no code with the package."""

import itertools
from fractions import Fraction

import numpy as np
from scipy import stats
from scipy.special import gammaln


def midranks(values):
    return [
        sum(other < value for other in values) + Fraction(values.count(value) + 1, 2)
        for value in values
    ]


def enumerated_tails(differences):
    """Return P(T >= t) and P(T <= t) over every choice of signs, for exact differences."""
    ranks = midranks([abs(d) for d in differences])
    doubled = [int(2 * rank) for rank, d in zip(ranks, differences, strict=True) if d]
    observed = sum(2 * rank for rank, d in zip(ranks, differences, strict=True) if d > 0)
    totals = [sum(kept) for kept in itertools.product(*[(0, rank) for rank in doubled])]
    return (
        sum(total >= observed for total in totals) / len(totals),
        sum(total <= observed for total in totals) / len(totals),
    )


def walsh_averages(differences):
    pairs = itertools.combinations_with_replacement(differences, 2)
    return sorted(0.0 if a == -b else (a + b) / 2 for a, b in pairs)


def holm(pvalues):
    ordered = sorted(pvalues)
    steps = [(len(ordered) - place) * p for place, p in enumerate(ordered)]
    return [min(1, max(steps[: ordered.index(p) + 1])) for p in pvalues]


def hierarchical_draws(differences, *, correlation, bound, largest_scale, alpha, beta, n_steps=280):
    """Run Metropolis chains on the whole model, with nothing integrated out.

    Return draws of the population's location, scale and degrees of freedom.
    """
    rng, n_chains = np.random.default_rng(0), 200
    n_datasets, n = differences.shape
    precision = np.linalg.inv((1 - correlation) * np.eye(n) + correlation)
    squares = np.einsum("ij,jk,ik->i", differences, precision, differences)
    linear, constant = differences @ precision.sum(axis=1), precision.sum()

    def of_datasets(s):
        """Return the log density that depends on each data set. Scales are kept as logs."""
        quadratic = squares - 2 * s["delta"] * linear + s["delta"] ** 2 * constant
        df, z = 1 + np.exp(s["excess"]), (s["delta"] - s["location"]) / np.exp(s["scale"])
        return (
            (1 - n) * s["sigma"]
            - quadratic / 2 * np.exp(-2 * s["sigma"])
            + (gammaln((df + 1) / 2) - gammaln(df / 2) - np.log(df) / 2 - s["scale"])
            - (df + 1) / 2 * np.log1p(z**2 / df)
        )

    def of_all(s):
        inside = (abs(s["location"]) <= bound) & (s["scale"] < np.log(largest_scale))
        of_df = s["alpha"] * (np.log(s["beta"]) + s["excess"]) - s["beta"] * np.exp(s["excess"])
        prior = np.where(inside, s["scale"] + of_df - gammaln(s["alpha"]), -np.inf)
        return prior + of_datasets(s).sum(axis=1, keepdims=True)

    def move(density, log_jacobian=0.0, **proposal):
        ratio = density(state | proposal) - density(state) + log_jacobian
        accepted = np.log(rng.random(ratio.shape)) < ratio
        state.update({key: np.where(accepted, new, state[key]) for key, new in proposal.items()})

    def step(width=1):
        return rng.normal(size=(n_chains, width)) * np.exp(rng.uniform(-2, 1, (n_chains, width)))

    ones, deviations = np.ones((n_chains, 1)), differences.std(axis=1)
    state = {
        "delta": ones * differences.mean(axis=1),
        "sigma": ones * np.log(deviations),
        "location": ones * np.clip(differences.mean(), -bound, bound),
        "scale": ones * np.log(min(differences.std(), largest_scale / 2)),
        "excess": ones * 2,
        "alpha": ones * np.mean(alpha),
        "beta": ones * np.mean(beta),
    }
    draws = []
    for _ in range(n_steps):
        move(of_datasets, delta=state["delta"] + deviations * step(n_datasets))
        move(of_datasets, sigma=state["sigma"] + step(n_datasets) / 2)
        move(of_all, location=state["location"] + np.exp(state["scale"]) * step())
        move(of_all, scale=state["scale"] + step())
        move(of_all, excess=state["excess"] + step())
        move(of_all, alpha=rng.uniform(*alpha, ones.shape), beta=rng.uniform(*beta, ones.shape))
        # Where the scale is small, the data sets can only move with the population.
        shift, stretch = deviations.min() * step(), step()
        move(of_all, location=state["location"] + shift, delta=state["delta"] + shift)
        stretched = state["location"] + (state["delta"] - state["location"]) * np.exp(stretch)
        move(of_all, n_datasets * stretch, scale=state["scale"] + stretch, delta=stretched)
        draws.append([state["location"], np.exp(state["scale"]), 1 + np.exp(state["excess"])])
    return np.hstack(draws[n_steps // 4 :: 3]).reshape(3, -1)


def region_masses(location, scale, df, rope):
    below, above = stats.t.cdf(-rope, df, location, scale), stats.t.sf(rope, df, location, scale)
    return np.column_stack([below, 1 - below - above, above])
