"""What a setting must offer, for its models to be compared, ranked and tested again.

The primitive is a contrast: one model minus another, on all the rows or in a segment. A pair, its
segments and a ranking are all lists of contrasts. `Evidence` estimates them, and each model alone.
It does nothing but statistics: `_decision` judges the estimates, and `_results` words and saves the
answer.
"""

import math
from abc import ABC, abstractmethod
from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from typing import Any, NamedTuple, Self

import numpy as np

from .._input.segments import Segment
from .._typing import Array
from .curves import Curves
from .estimate import Estimate
from .own_score import ScoreEstimate
from .table import is_at_most_one
from .units import Undefined


class Contrast(NamedTuple):
    """Model `a` minus model `b`, by their positions in the evidence."""

    a: int
    b: int
    segment: int | None = None  # its position; None for all the rows


class Evidence(ABC):
    """The scores of any number of models, and how uncertain their differences are."""

    names: tuple[str, ...]
    shown_names: tuple[str, ...]  # what reports call the models
    metrics: Collection[str]
    scorer_names: Mapping[str, str]  # of the metrics that scikit-learn's names stand for
    segments: Mapping[Segment, int]  # the rows of each
    # What the scores came from, with None for what is unknown or does not apply.
    n_rows: int | None
    n_groups: int | None
    n_splits: int | None
    seed: int | None
    versions: dict[str, str]

    @abstractmethod
    def scores(self, metric: str, *, by_segment: bool = False) -> Array:
        """Return each model's mean score, of shape (n_models,).

        With `by_segment` the shape is (n_segments, n_models), with NaN where the metric is
        undefined.
        """

    @abstractmethod
    def estimate(self, metric: str, contrasts: Sequence[Contrast]) -> Estimate:
        """Return an entry for each contrast. The metric must be defined in their segments."""

    @abstractmethod
    def estimate_alone(self, metric: str, segment: int | None = None) -> ScoreEstimate:
        """Return an entry for each model, with NaN where the metric is undefined."""

    def score_of_best(self, metric: str, *, greater_is_better: bool) -> float:
        """Estimate what the best-looking model would score on other rows; see `winner.py`.

        It is asked only of a leaderboard's evidence, and only if `why_no_score_of_best` is empty.
        """
        raise NotImplementedError

    @property
    def why_no_score_of_best(self) -> str:
        """The cause, as a clause for a report, if the luck of the best cannot be measured."""
        return ""

    @abstractmethod
    def deviations(self, metric: str) -> Array | None:
        """Return each model's standard deviation over the splits or runs, if it has several."""

    def curves(self, model: int) -> Curves:
        """Return a model's curves, or raise `Undefined` with the sentences on why it has none."""
        raise Undefined("This result holds only scores.")

    def can_rule_out(self, metric: str, contrast: Contrast) -> bool:
        """Tell whether a contrast in a segment is estimated well enough to drop a contender."""
        return True

    def substitute(self, metric: str, segment: int) -> tuple[str, Estimate] | None:
        """Estimate a pair in a segment that the metric cannot score, on a substitute metric.

        Return that metric's name with the estimate, or None where there is none. See
        `substitutes.py`.
        """
        return None

    def with_tests(self, **options: Any) -> Self:
        """Return the same evidence under other options of the setting's own tests."""
        for name in options:
            raise TypeError(f"retest() takes {name} only for a cross-validation.")
        return self

    def least_half_width(self, metric: str, level: float) -> float:
        """Return the half-width of a pair's interval that endless rows would leave."""
        return 0.0

    def is_out_of_one(self, metric: str) -> bool:
        """Tell whether a metric's scores are at most 1. Those of a saved table may be per cents."""
        is_bounded = is_at_most_one(self.scorer_names.get(metric, metric))
        return is_bounded and bool(np.nanmax(self.scores(metric)) <= 1)

    def with_least_scale(self, metric: str, estimate: Estimate, n_rows: int | Array) -> Estimate:
        """Give a constant difference the noise of one more row each way, where that is known.

        A scale of 0 would make such a difference certain. The floor needs a metric that is scored
        out of 1, and the number of rows. See "The correlated t-test" in docs/methods.md.
        """
        is_constant = np.equal(estimate.scale, 0) & np.not_equal(estimate.difference, 0)
        if not (is_constant.any() and self.n_rows and self.is_out_of_one(metric)):
            return estimate
        least = math.sqrt(2) / (n_rows + 1)
        return replace(estimate, scale=np.where(is_constant, least, estimate.scale))
