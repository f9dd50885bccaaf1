"""One model's own score, with its interval.

Each setting measures a score's noise as it does that of a difference, and hands it over as a
`ScoreEstimate`. The usual symmetric interval fails where a score is near the end of its
range, so `intervals` applies a rule for each kind of range. The formulas are those of "A model's
own score" in docs/methods.md.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, fields, replace
from typing import Any, Literal, TypeAlias

import numpy as np
from scipy.special import stdtrit

from .._text import number
from .._typing import Array
from .jackknife import Floats

# The range of a metric's scores, which decides the rule for their interval.
ScoreRange: TypeAlias = Literal[
    "share",  # from 0 to 1
    "correlation",  # from -1 to 1
    "loss",  # from 0 up
    "root_of_loss",  # the root of a mean loss, such as RMSE
    "explained",  # one minus a loss, such as R²
    "unknown",  # the scores themselves must tell
]

# A score may pass the end of its range by this much through rounding alone.
ROUNDING = 1e-9


@dataclass(frozen=True)
class Score:
    """One model's score on one metric, with the interval of what it would score on new rows.

    All three numbers have scikit-learn's sign, so those of a ``neg_`` metric are negative. The
    interval is at the result's ``confidence_level``, with no adjustment. Two models whose intervals
    overlap may still differ: only the test of their difference tells.

    Attributes
    ----------
    value : float
        The score: on the held-out rows, or the mean over the splits or the runs.
    low, high : float
        The ends of the interval. They are NaN where no noise can be measured, as for a loss that is
        0 on every row, and in a pair that an earlier release saved without its rows.

    Examples
    --------
    >>> from sklcompare import rank_predictions
    >>> board = rank_predictions([0, 1] * 100, {"model": [0, 1] * 85 + [1, 0] * 15})
    >>> score = board.model_scores["model"]["accuracy"]
    >>> score
    Score(value=0.85, low=0.793, high=0.8936)
    >>> print(score)
    0.850 (0.793 to 0.894)
    """

    value: float
    low: float
    high: float

    def __repr__(self) -> str:
        return f"Score(value={self.value:.4g}, low={self.low:.4g}, high={self.high:.4g})"

    def __str__(self) -> str:
        return f"{number(self.value, resolution_of(self))} ({ends_as_text(self)})"


def resolution_of(score: Score) -> float:
    """Return the size of a score's noise, by which it is rounded; 0 if that is unknown."""
    # A loss's interval may be far longer on one side, and a share's may end at the score.
    sides = [x for x in (score.value - score.low, score.high - score.value) if 0 < x < np.inf]
    return max(min(sides), max(sides) / 10) if sides else 0.0


def ends_as_text(score: Score) -> str:
    if np.isnan(score.low):
        return "no interval"
    ends = score.low, score.high
    return " to ".join(number(x, resolution_of(score)) if np.isfinite(x) else str(x) for x in ends)


@dataclass(frozen=True, kw_only=True)
class ScoreEstimate:
    """A score and its noise, in the score's own units and sign. Arrays hold many models at once."""

    value: Floats
    error: Floats  # the standard error, √V
    df: Floats
    step: Floats  # the δ of a share: what one more row could change
    loss_step: Floats  # the δ of a loss
    # The least and the greatest of what the score was made from: folds, examples or resamples.
    least: Floats
    greatest: Floats
    score_range: ScoreRange
    widened_by: str = ""  # what tied the rows together, for any model, though nobody declared it

    @classmethod
    def join(cls, parts: Sequence[ScoreEstimate]) -> ScoreEstimate:
        """Return the estimates of several models on one metric as one."""
        names = [field.name for field in fields(cls) if field.type == "Floats"]
        columns: dict[str, Any] = {x: np.array([getattr(part, x) for part in parts]) for x in names}
        widened_by = max(part.widened_by for part in parts)
        return cls(**columns, score_range=parts[0].score_range, widened_by=widened_by)

    def of_model(self, model: int) -> ScoreEstimate:
        """Return one of several models' estimates."""
        return replace(self, **{name: x[model] for name, x in vars(self).items() if np.ndim(x)})

    @classmethod
    def without_noise(cls, values: Array) -> ScoreEstimate:
        """Return scores of which nothing else is known, whose ends will be NaN."""
        unknown: dict[str, Any] = dict.fromkeys(["error", "df", "step", "loss_step"], np.nan)
        return cls(value=values, least=values, greatest=values, score_range="unknown", **unknown)


@np.errstate(all="ignore")  # every rule is worked out for every model, and one is then chosen
def intervals(estimate: ScoreEstimate, level: float, *, greater_is_better: bool) -> list[Score]:
    """Return each model's score, with its interval at this confidence level.

    A metric's own rule applies only to scores within its range. Others are treated as the scores of
    an unknown metric are.
    """
    kind, error, step = estimate.score_range, estimate.error, estimate.step
    value, least, greatest = map(np.atleast_1d, (estimate.value, estimate.least, estimate.greatest))
    t = stdtrit(estimate.df, (1 + level) / 2)
    is_positive, is_negative = least >= -ROUNDING, greatest <= 0
    is_at_most_one = (least >= -1 - ROUNDING) & (greatest <= 1 + ROUNDING)
    # The rules take the size of a negated loss, such as Brier's, and their ends are negated back.
    sign, size = np.where(is_negative & (least < 0), -1, 1), abs(value)

    if kind == "correlation":
        fits, ends = is_at_most_one, 2 * _of_share((value + 1) / 2, error / 2, step / 2, t) - 1
    elif kind == "explained":
        fits, ends = greatest <= 1, 1 - _of_loss(1 - value, error, estimate.loss_step, t)
    elif kind == "root_of_loss":
        # The square's noise, in units of the square itself, is twice that of the root.
        of_square = _of_loss(1.0, 2 * error / size, 2 * estimate.loss_step / size, t)
        fits, ends = is_positive | is_negative, sign * size * np.sqrt(of_square)
    elif kind == "loss":
        fits, ends = is_positive | is_negative, sign * _of_loss(size, error, estimate.loss_step, t)
    else:
        # Gains are taken for per cents if their metric runs from 0 to 1, or if they end at 100.
        may_be_per_cent = (greatest > 1) & (greatest <= 100) if kind == "share" else greatest == 100
        is_per_cent = may_be_per_cent & ~is_at_most_one & is_positive & greater_is_better
        whole = np.where(is_per_cent, 100, 1)
        fits = is_per_cent | (is_at_most_one & (is_positive | (is_negative & (kind == "share"))))
        ends = sign * whole * _of_share(size / whole, error / whole, step, t)

    is_loss = is_negative if greater_is_better else is_positive
    half_width = t * np.hypot(error, np.sqrt(2) * step * (greatest - least))
    plain = value + np.multiply.outer([-1, 1], np.where(half_width > 0, half_width, np.nan))
    otherwise = np.where(is_loss, sign * _of_loss(size, error, estimate.loss_step, t), plain)
    # Adding 0.0 turns -0.0 into 0.0.
    low, high = np.sort(np.where(fits, ends, otherwise), axis=0) + 0.0
    return list(map(Score, value.tolist(), low.tolist(), high.tolist()))


def _of_share(share: Array, error: Floats, step: Floats, t: Floats) -> Array:
    """Return both ends for scores from 0 to 1: Agresti and Coull's (1998), on an effective size."""
    variance = np.square(error) + np.square(step)
    size = np.where(variance > 0, (share * (1 - share) + step) / variance, np.nan)
    centre = (size * share + t**2 / 2) / (size + t**2)
    half_width = t * np.sqrt(centre * (1 - centre) / (size + t**2))
    return np.array([centre - half_width, centre + half_width]).clip(0, 1)


def _of_loss(loss: Floats, error: Floats, step: Floats, t: Floats) -> Array:
    """Return both ends for losses, on a log scale, with one more costly unit at the high end."""
    low = np.where(loss > 0, loss * np.exp(-t * error / loss), 0.0)
    high = (loss + step) * np.exp(t * np.hypot(error, step) / (loss + step))
    return np.where(np.hypot(error, step) > 0, [low, high], np.nan)
