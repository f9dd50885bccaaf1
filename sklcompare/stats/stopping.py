"""Whether the remaining repeats of a cross-validation could still change its answer."""

import math

from .._validation import Array
from .decision import claims, t_quantile
from .ttest import mean_and_deviation, root_mean_square

MARGIN_LEVEL = 0.99


def is_settled(
    scores_a: Array,
    scores_b: Array,
    *,
    n_folds: int,
    n_planned: int,
    rope: float,
    confidence_level: float,
) -> bool:
    """Tell whether the interval after all `n_planned` repeats is foreseen well enough."""
    n_done, ratio = len(scores_a) // n_folds, 1 / (n_folds - 1)
    df, final_df = n_done * n_folds - 1, n_planned * n_folds - 1
    mean, deviation = map(float, mean_and_deviation(scores_a, scores_b, rope))

    def half_width(df: int) -> float:
        return t_quantile(df, confidence_level) * deviation * math.sqrt(1 / (df + 1) + ratio)

    repeats_a, repeats_b = (scores.reshape(n_done, n_folds) for scores in (scores_a, scores_b))
    within = root_mean_square(mean_and_deviation(repeats_a, repeats_b)[1]) / math.sqrt(n_folds)
    between = 0.0
    if n_done > 1:
        between = float(mean_and_deviation(repeats_a.mean(axis=1), repeats_b.mean(axis=1))[1])
    per_repeat = math.hypot(within, math.sqrt(n_done - 1) * between) / math.sqrt(n_done)
    reach = half_width(final_df)
    # How far the ends may still move: with the mean, and with the width.
    drift = math.hypot(
        per_repeat * math.sqrt(1 / n_done - 1 / n_planned),
        reach * math.sqrt((1 / df - 1 / final_df) / 2),
    )
    clearance = min(abs(abs(end) - rope) for end in (mean - reach, mean + reach))
    return (
        drift > 0
        and clearance > t_quantile(df, MARGIN_LEVEL) * drift
        and claims(mean, half_width(df), rope) == claims(mean, reach, rope)
    )
