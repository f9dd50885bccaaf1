"""What half-samples show of a difference's noise, and when more fits would change nothing."""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from scipy.special import fdtri

from .._decision.corrected import ROUNDING, mean_and_deviation, root_mean_square
from .._decision.options import Options
from .._decision.ttest import CAUTIOUS_VARIANCE, Estimate, claims, t_quantile
from .._utils.validation import LARGEST_SCORE, Array

HALF_SAMPLE_INFLATION, CHECK_INFLATION = 1.2, 1.75  # empirical
MAX_HALVINGS, MAX_FOLDS = 20, 10  # of the check, and in each of its halves
MARGIN_LEVEL = 0.99


@dataclass(frozen=True, kw_only=True)
class EarlyStop:
    """Tells from a pair's scores so far whether every metric that the gate reads is settled."""

    options: Options
    n_folds: int
    n_planned: int
    is_checked: bool = False  # whether a close call goes on to half-samples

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
                is_checked=self.is_checked,
            ):
                return False
        return True


def equivalent_folds(n_folds: int | None, test_train_ratio: float) -> int:
    """Return the number of folds, or of those that would test as large a share of the rows."""
    return n_folds or max(2, round(1 + 1 / test_train_ratio))


def worst_widening(n_folds: int) -> float:
    """Return the factor on the corrected scale that a call must survive to need no check."""
    return math.sqrt(2 * n_folds)


class HalfSamples(NamedTuple):
    """What the halvings show of the noise in each difference, as standard errors on all rows."""

    n_halvings: Array
    between_halves: Array
    across_halvings: Array


@np.errstate(all="ignore")
def measure_halves(main: Array, halves: Array, *, size: Array, corrected: Estimate) -> HalfSamples:
    """Summarise differences of scores, in which NaN stands for a split with none.

    `main` has shape (n, n_splits) and `halves` (n, n_halvings, 2, n_half_folds). `size` is that of
    each row's scores, against which a spread can be mere rounding.
    """
    size = np.maximum(size, np.finfo(float).tiny)
    means, variances = _moments(halves / size.reshape(-1, 1, 1, 1))
    is_whole = np.isfinite(variances).all(axis=2)
    means[~is_whole] = variances[~is_whole] = np.nan
    first, second = np.moveaxis(means, 2, 0)
    # Twice the data halves the variance that shows between two halves (Nadeau and Bengio 2003).
    between = _moments(np.square(first - second))[0] / 4
    across = _moments((first + second) / 2)[1]

    # How much noisier folds of all the rows are than those of the halves would lead one to expect.
    in_halves = _moments(variances.reshape(len(main), -1))[0] / (2 * halves.shape[-1])
    n_folds, n_splits = corrected.n_folds, main.shape[1]
    repeats = (main / size[:, np.newaxis]).reshape(len(main), -1, n_folds or n_splits)
    share = 1 / equivalent_folds(n_folds, corrected.test_train_ratio)
    in_main = _moments(_moments(repeats)[1])[0] * (share if n_folds else share + 1 / n_splits)
    has_spread = (in_main > ROUNDING**2) & (in_halves > ROUNDING**2)
    ratio = np.where(has_spread, in_main / in_halves, 1)
    errors = (np.where(x > ROUNDING**2, size * np.sqrt(x * ratio), 0) for x in (between, across))
    return HalfSamples(is_whole.sum(axis=1), *errors)


def _moments(values: Array) -> tuple[Array, Array]:
    """Return the mean and variance of the last axis, skipping NaN; NaN where too few are left."""
    count = np.count_nonzero(~np.isnan(values), axis=-1)
    mean = np.nansum(values, axis=-1) / count
    squares = np.nansum(np.square(values - mean[..., np.newaxis]), axis=-1)
    return mean, squares / np.maximum(count - 1, 0)


def half_sample(corrected: Estimate, measured: HalfSamples, n_units: int | Array) -> Estimate:
    """Replace the corrected test's scale, except where the halves show no variance."""
    scale = math.sqrt(HALF_SAMPLE_INFLATION) * measured.between_halves
    df = 1 / (1 / np.maximum(measured.n_halvings, 1) + 1 / np.maximum(n_units - 1, 1))
    return replace(
        corrected,
        scale=np.where(scale > 0, scale, corrected.scale),
        df=np.where(scale > 0, df, corrected.df),
        method=np.where(scale > 0, "half_sample", "corrected"),
    )


def check(
    corrected: Estimate,
    calls: Callable[[Estimate], Array],
    measure: Callable[[], HalfSamples | None],
    n_units: int | Array,
) -> tuple[Estimate, Array]:
    """Check the corrected test wherever that could change a call. All constants are empirical.

    `calls` gives a row of flags for each entry of an estimate. Return the estimate, and flag the
    entries whose calls more halvings could still change.
    """

    def differ(first: Estimate, second: Estimate) -> Array:
        flags: Array = (calls(first) != calls(second)).any(axis=1)
        return flags

    scale, n_folds = (
        corrected.scale,
        equivalent_folds(corrected.n_folds, corrected.test_train_ratio),
    )
    is_close = differ(corrected, replace(corrected, scale=scale * worst_widening(n_folds)))
    widened = replace(
        corrected,
        scale=np.where(is_close, math.sqrt(CAUTIOUS_VARIANCE) * scale, scale),
        method=np.where(is_close, "widened", "corrected"),
    )
    if not (is_close.any() and (measured := measure())):
        return widened, is_close

    n_done, between, across = measured
    error = np.hypot(between, math.sqrt(min(n_folds, MAX_FOLDS) / 25) * across)
    is_checked = is_close & (n_done >= 2) & (error < LARGEST_SCORE / 100)
    df = 1 / (1 / corrected.df + 1 / np.maximum(n_units - 1, 1))

    @np.errstate(all="ignore")
    def checked(factor: float | Array) -> Estimate:
        """V = max(Vc, 1.75 f Vh - Vc), without squaring what could overflow."""
        wide = np.sqrt(CHECK_INFLATION * factor) * error
        new_scale = np.fmax(scale, np.sqrt(wide - scale) * np.sqrt(wide + scale))
        return replace(
            widened,
            scale=np.where(is_checked, new_scale, widened.scale),
            df=np.where(is_checked, df, widened.df),
            method=np.where(is_checked, "checked", widened.method),
        )

    # The variance that all the halvings would show, over that of those done, follows an F law.
    n_left = MAX_HALVINGS - n_done
    low, high = (
        (n_done + n_left * fdtri(np.maximum(n_left, 1), n_done, level)) / MAX_HALVINGS
        for level in (0.025, 0.9)
    )
    return checked(1.0), is_close & (~is_checked | differ(checked(low), checked(high)))


def is_settled(
    scores_a: Array,
    scores_b: Array,
    *,
    n_folds: int,
    n_planned: int,
    rope: float,
    confidence_level: float,
    is_checked: bool = False,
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

    def is_close(width: float) -> bool:
        return claims(mean, width, rope) != claims(mean, width * worst_widening(n_folds), rope)

    if is_checked and is_close(half_width(df)) and not is_close(reach):
        return False  # more repeats cost fewer fits than the check that they would spare
    clearance = min(abs(abs(end) - rope) for end in (mean - reach, mean + reach))
    return (
        drift > 0
        and clearance > t_quantile(df, MARGIN_LEVEL) * drift
        and claims(mean, half_width(df), rope) == claims(mean, reach, rope)
    )
