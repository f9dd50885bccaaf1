"""The permutation test and the jackknife done slowly and plainly, to hold the fast paths to."""

import math
from fractions import Fraction
from itertools import product

import numpy as np
from scipy import stats

from tests.holdout.reference import rms, scale_and_df

# The truth and both models' predictions, with the counts that are quoted from Yeh (2000).
YEH = np.repeat(
    [[1, 1, 1, 1, 0, 0, 0], [1, 1, 0, 0, 1, 1, 0], [1, 0, 1, 0, 1, 0, 1]],
    [19, 28, 6, 50, 5, 43, 9],
    axis=1,
)


def as_sets(values):
    values = np.asarray(values)
    return [set(np.flatnonzero(row)) if values.ndim == 2 else {row} for row in values.tolist()]


def fbeta(true, false, missed, beta):
    if beta == math.inf:
        top, bottom = true, true + missed
    else:
        square = Fraction(beta) ** 2
        top, bottom = (1 + square) * true, (1 + square) * true + square * missed + false
    return Fraction(top) / bottom if bottom else Fraction(0)


def scores(truth, predicted, weights, labels, beta, average):
    """Return each label's F-score, then the average, as exact fractions."""
    rows = list(zip(truth, predicted, weights, strict=True))
    counts = [
        [
            sum(w for t, p, w in rows if label in t and label in p),
            sum(w for t, p, w in rows if label not in t and label in p),
            sum(w for t, p, w in rows if label in t and label not in p),
        ]
        for label in labels
    ]
    each = [fbeta(*count, beta) for count in counts]
    support = [true + missed for true, _, missed in counts]
    if average == "micro":
        return [*each, fbeta(*map(sum, zip(*counts, strict=True)), beta)]
    shares = support if average == "weighted" and any(support) else [1] * len(labels)
    return [*each, sum(s * f for s, f in zip(shares, each, strict=True)) / sum(shares)]


def enumerated_pvalues(
    truth, a, b, *, labels, beta, average, alternative, groups=None, sample_weight=None
):
    truth, a, b = map(as_sets, (truth, a, b))
    groups = range(len(truth)) if groups is None else groups
    weights = [1] * len(truth) if sample_weight is None else list(map(Fraction, sample_weight))
    units = sorted(set(groups))

    def differences(flips):
        rows = zip(a, b, groups, strict=True)
        pairs = [(y, x) if flips[units.index(group)] else (x, y) for x, y, group in rows]
        first, second = (
            scores(truth, side, weights, labels, beta, average) for side in zip(*pairs, strict=True)
        )
        signed = np.subtract(first, second)
        return {"greater": signed, "less": -signed, "two-sided": abs(signed)}[alternative]

    outcomes = np.array([differences(flips) for flips in product([0, 1], repeat=len(units))])
    return (outcomes >= outcomes[0]).mean(axis=0)


def sampled_pvalues(truth, a, b, n_resamples, groups=None, sample_weight=None):
    """Return two-sided p-values of each label's F1 and their mean, for inputs too big to list."""
    if truth.ndim == 1:
        truth, a, b = (np.eye(truth.max() + 1)[values] for values in (truth, a, b))
    groups = np.arange(len(truth)) if groups is None else groups
    weights = np.ones(len(truth)) if sample_weight is None else sample_weight
    flips = np.random.default_rng(0).random((n_resamples + 1, groups.max() + 1)) < 0.5
    flips[0] = False
    swapped, kept = flips[:, groups] * weights, ~flips[:, groups] * weights

    def f1(own, other):
        true = kept @ (own * truth) + swapped @ (other * truth)
        each = 2 * true / (kept @ own + swapped @ other + weights @ truth)
        return np.column_stack([each, each.mean(axis=1)])

    outcomes = abs(f1(a, b) - f1(b, a))
    return (outcomes >= outcomes[0] - 1e-12).mean(axis=0)


def jackknife_pvalues(
    truth, a, b, *, labels, beta, average, alternative, groups=None, sample_weight=None
):
    """Really delete each unit, and really add the row of δ. Weights are whole numbers."""
    is_multilabel, n_rows = np.ndim(truth) == 2, len(truth)
    truth, a, b = map(as_sets, (truth, a, b))
    groups = np.arange(n_rows) if groups is None else groups
    weights = np.ones(n_rows, int) if sample_weight is None else sample_weight
    units = np.unique(groups[weights > 0])

    def difference(weights):
        both = (scores(truth, x, weights.tolist(), labels, beta, average) for x in (a, b))
        return np.subtract(*both).astype(float)

    def holding(label):
        return np.array([label in row for row in truth])

    def gap(true, right, wrong, like):
        """Add a row to a model that is half A and half B, which gets it right or else wrong."""
        amounts = [Fraction(w, 2) for w in weights.tolist() * 2]
        amounts.append(Fraction(rms(weights[like & (weights > 0)])))
        both = (
            scores([*truth, *truth, true], [*a, *b, guess], amounts, labels, beta, average)
            for guess in (right, wrong)
        )
        return abs(np.subtract(*both).astype(float))

    gaps = [gap({x}, {x}, set(), holding(x)) for x in labels]
    gaps += [gap(set(), set(), {x}, ~holding(x)) for x in labels]
    deltas = np.max(gaps, axis=0)
    if not is_multilabel:
        by_size = sorted(labels, key=lambda x: -weights[holding(x)].sum())
        deltas[-1] = max(
            gap({x}, {x}, {next(rival for rival in by_size if rival != x)}, holding(x))[-1]
            for x in set().union(*truth)
        )
    without = np.array([difference(weights * (groups != unit)) for unit in units])
    u = (without.mean(axis=0) - without) * np.sqrt(1 - 1 / len(units))
    scale, df = np.transpose(list(map(scale_and_df, u.T, deltas)))
    holders = [len(set(groups[holding(x) & (weights > 0)])) for x in labels]
    t = stats.t(np.minimum(df, np.array([*holders, len(units)]) - 1), scale=scale)
    found = difference(weights)
    sides = {"greater": t.sf(found), "less": t.cdf(found), "two-sided": 2 * t.sf(abs(found))}
    return sides[alternative]
