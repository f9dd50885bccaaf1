"""How a record's differences are estimated, and when more repeats would change nothing."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np

from .._decision.corrected import mean_and_deviation, root_mean_square
from .._decision.options import Options
from .._decision.ttest import Estimate, claims, t_quantile
from .._utils.validation import Array

INFLATION = 1.2  # empirical

MARGIN_LEVEL = 0.99


@dataclass(frozen=True, kw_only=True)
class EarlyStop:
    """Tells from a pair's scores so far whether every metric that the gate reads is settled."""

    options: Options
    n_folds: int
    n_planned: int

    def __call__(self, scores: Mapping[str, Array]) -> bool:
        main = next(iter(scores))
        for metric in self.options.read(main, scores):
            a, b = scores[metric]
            question = self.options.question(metric, main=main, baseline=float(b.mean()))
            if not is_settled(
                a,
                b,
                n_folds=self.n_folds,
                n_planned=self.n_planned,
                rope=float(question.rope),
                confidence_level=question.confidence_level,
            ):
                return False
        return True


def half_sample(
    corrected: Estimate, *, main: tuple[Array, Array], halves: tuple[Array, Array], n_units: int
) -> Estimate:
    """Replace the corrected test's scale, except where the halves show no variance.

    `main` and `halves` each hold A's scores, then a row of scores for each rival. Those of
    the halves run over the dealings, within that over the two halves, then over the folds.
    """
    n_folds = corrected.n_folds
    assert n_folds is not None

    def within(pair: tuple[Array, Array]) -> Array:
        """Return the pooled deviation of the differences within each run of folds."""
        a, b = (scores.reshape(*scores.shape[:-1], -1, n_folds) for scores in pair)
        return root_mean_square(mean_and_deviation(a, b)[1])

    half_a, half_b = (x.reshape(*x.shape[:-1], -1, 2, n_folds).mean(axis=-1) for x in halves)
    n_dealings = half_a.shape[-2]
    # Twice the data halves the variance that shows between the two halves.
    between = root_mean_square(mean_and_deviation(half_a, half_b)[1]) / math.sqrt(2)
    in_main, in_halves = within(main), within(halves) / math.sqrt(2)
    ratio = np.ones_like(between)
    np.divide(in_main, in_halves, out=ratio, where=(in_main > 0) & (in_halves > 0))
    scale = math.sqrt(INFLATION) * between * ratio
    return replace(
        corrected,
        scale=np.where(scale > 0, scale, corrected.scale),
        df=np.where(scale > 0, 1 / (1 / n_dealings + 1 / (n_units - 1)), corrected.df),
        method=np.where(scale > 0, "half_sample", "corrected"),
    )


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
