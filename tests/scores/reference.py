"""The rules for a model's own interval, as the manual states them, on single numbers."""

from math import exp, sqrt

from scipy.stats import t as student


def of_share(p, variance, delta, df, level=0.95):
    t = student.ppf((1 + level) / 2, df)
    n = (p * (1 - p) + delta) / (variance + delta**2)
    centre = (n * p + t**2 / 2) / (n + t**2)
    half_width = t * sqrt(centre * (1 - centre) / (n + t**2))
    return p, max(centre - half_width, 0), min(centre + half_width, 1)


def of_loss(loss, variance, delta, df, level=0.95):
    t = student.ppf((1 + level) / 2, df)
    high = (loss + delta) * exp(t * sqrt(variance + delta**2) / (loss + delta))
    return loss, loss * exp(-t * sqrt(variance) / loss), high


def of_anything(score, variance, delta, df, level=0.95):
    half_width = student.ppf((1 + level) / 2, df) * sqrt(variance + 2 * delta**2)
    return score, score - half_width, score + half_width


def negated(ends):
    value, low, high = ends
    return -value, -high, -low


def numbers(result, name=None, metric=None):
    """Return a model's value, low and high; by default the first model's, on the main metric."""
    score = result.model_scores[name or next(iter(result.model_scores))][metric or result.metric]
    return score.value, score.low, score.high
