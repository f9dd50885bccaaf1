"""One metric's posterior by a paired bootstrap of the units, for any scorer."""

import math
from dataclasses import dataclass
from typing import Any, Protocol

import numpy as np
from joblib import Parallel, delayed

from ..._utils.validation import Array
from .jackknife import (
    MAX_BLOCKS,
    HoldoutEstimate,
    Influence,
    autocorrelation_of,
    check_units,
    difference_of,
    rounding_of,
    scale_and_df,
    segment_delta,
)
from .units import Rows, Undefined, Units

BATCH_DRAWS = 25  # it never depends on n_jobs, so results do not
MAX_FAILED_SHARE = 0.1


class Scorer(Protocol):
    """Scores one model's outputs."""

    @property
    def is_classification(self) -> bool: ...

    def score(self, truth: Any, output: Any, weights: Array | None) -> float: ...

    def misfit(self, truth: Any, output: Any) -> Array:
        """Return some measure of how wrong each row is."""


@dataclass(frozen=True)
class Bootstrap:
    scorer_a: Scorer
    scorer_b: Scorer
    n_resamples: int
    seed: int
    n_jobs: int | None

    def __call__(
        self, rows: Rows, units: Units, *, time_ordered: bool, unit_deviation: float = 0.0
    ) -> HoldoutEstimate:
        check_units(units)
        drawn = units.in_blocks(min(MAX_BLOCKS, units.count)) if time_ordered else units
        n_effective = max(2.0, min(drawn.effective_count, self._rarer_class(rows.truth, drawn)))
        try:
            score_a, score_b = self._scores(rows, units.weights)
        except ValueError as error:
            raise Undefined(f"the scorer raised: {str(error).rstrip('.')}") from error
        if not math.isfinite(score_a - score_b):
            raise Undefined(f"the scorer returned {score_a} and {score_b}")

        deviation = self._deviation(rows, drawn)
        if deviation <= rounding_of(score_a, score_b):
            deviation = 0.0
        scale = deviation * math.sqrt(n_effective / (n_effective - 1))
        df = min(n_effective, self.n_resamples) - 1
        if unit_deviation and not self.scorer_a.is_classification:
            influence = Influence(standard_error=scale, effective_n=df / 2)
            scale, df = map(
                float, scale_and_df(influence, segment_delta(unit_deviation, units), df + 1)
            )
        return HoldoutEstimate(
            score_a=score_a,
            score_b=score_b,
            difference=float(difference_of(score_a, score_b)),
            scale=scale,
            df=float(df),
            n_blocks=drawn.count if time_ordered else None,
            autocorrelation=self._autocorrelation(rows, units) if units.in_sequence else 0.0,
            n_disagreeing=units.count_holding(disagreements(rows)),
        )

    def _scores(self, rows: Rows, weights: Array | None) -> tuple[float, float]:
        return (
            self.scorer_a.score(rows.truth, rows.a, weights),
            self.scorer_b.score(rows.truth, rows.b, weights),
        )

    def _rarer_class(self, truth: Any, units: Units) -> float:
        """Return the units of the smaller class of a binary truth, and else infinity."""
        if truth.ndim > 1 or not self.scorer_a.is_classification:
            return math.inf
        labels = np.unique(truth)
        if len(labels) == 1:
            raise Undefined("every row holds the same label")
        if len(labels) > 2:
            return math.inf
        return min(units.count_holding(truth == label) for label in labels)

    def _deviation(self, rows: Rows, units: Units) -> float:
        batches = Parallel(self.n_jobs)(
            delayed(self._draw)(rows, units, start)
            for start in range(0, self.n_resamples, BATCH_DRAWS)
        )
        differences = np.concatenate(batches)
        kept = differences[np.isfinite(differences)]
        if (n_failed := self.n_resamples - len(kept)) > MAX_FAILED_SHARE * self.n_resamples:
            raise Undefined(
                f"the scorer failed on {n_failed:,} of {self.n_resamples:,} resamples, as it may "
                "where a label is rare"
            )
        largest = float(abs(kept).max()) or 1.0  # so that squares stay in range
        return largest * float((kept / largest).std(ddof=1))

    def _draw(self, rows: Rows, units: Units, start: int) -> Array:
        """Return the differences on one batch of resamples, with NaN where the scorer fails."""
        rng = np.random.default_rng([self.seed, start])
        differences = []
        for _ in range(min(BATCH_DRAWS, self.n_resamples - start)):
            copies = np.bincount(rng.integers(units.count, size=units.count), None, units.count)
            drawn = np.repeat(
                np.arange(units.n_rows), copies if units.codes is None else copies[units.codes]
            )
            weights = None if units.weights is None else units.weights[drawn]
            try:
                score_a, score_b = self._scores(rows.take(drawn), weights)
            except ValueError:
                score_a = score_b = math.nan
            differences.append(score_a - score_b)
        return np.array(differences)

    def _autocorrelation(self, rows: Rows, units: Units) -> float:
        # The scorer's own influences are unknown, so plain errors stand in for them.
        gaps = self.scorer_a.misfit(rows.truth, rows.a) - self.scorer_b.misfit(rows.truth, rows.b)
        return autocorrelation_of(units.sum(gaps - np.average(gaps, weights=units.weights)))


def disagreements(rows: Rows) -> Array:
    if rows.a.shape != rows.b.shape:
        return np.ones(rows.a.shape[0], bool)
    differs = rows.a != rows.b
    flags: Array = differs.sum(axis=1) > 0 if differs.ndim > 1 else differs
    return flags
