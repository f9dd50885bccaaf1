"""What a setting must offer, for its models to be compared, ranked and tested again."""

from __future__ import annotations

import math
from abc import ABC, abstractmethod
from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from .._storage.codecs import Fields
from .._utils.metrics import is_at_most_one
from .._utils.segments import Segment as Segment
from .._utils.validation import Array
from .diagnostics import Case, Findings
from .options import Options
from .ttest import Estimate, Question, TTestResult, decide

if TYPE_CHECKING:
    from .._report.leaderboard import SettingText
    from .leaderboard import Leaderboard
    from .pair import Pair


class Evidence(ABC):
    """The scores of any number of models, and how uncertain their differences are."""

    names: tuple[str, ...]
    shown_names: tuple[str, ...]  # what reports call the models
    metrics: Collection[str]
    scorer_names: Mapping[str, str]  # of the metrics that scikit-learn's names stand for
    segments: Mapping[Segment, int]  # the rows of each
    n_rows: int | None
    record: Any = None  # of a cross-validation

    @abstractmethod
    def scores(self, metric: str, *, by_segment: bool = False) -> Array:
        """Return shape (n_models,), or (n_segments, n_models) with NaN where it is undefined."""

    @abstractmethod
    def estimate(
        self,
        metric: str,
        question: Question,
        model: int,
        rivals: Sequence[int],
        segments: Sequence[int] | None = None,
    ) -> Estimate:
        """Estimate one model minus each rival, on all the rows or in defined segments.

        With `segments`, either they or the rivals are a single one, and the entries run over
        the others.
        """

    @abstractmethod
    def findings_for(self, case: Case) -> Findings:
        """Return what gives reason to doubt this answer."""

    @abstractmethod
    def provenance(self) -> dict[str, Any]:
        """Return the sizes, the seed and the versions."""

    @abstractmethod
    def schemas(self) -> Mapping[str, Fields]:
        """Return how each kind of result of this setting is saved."""

    def compare(self, metric: str, options: Options) -> Pair:
        """Return the result for evidence on two models."""
        raise NotImplementedError

    def select(self, a: int, b: int) -> Evidence:
        """Return the evidence on two of a leaderboard's models."""
        raise NotImplementedError

    def describe(self, board: Leaderboard) -> SettingText:
        """Return what a leaderboard's report says of this setting."""
        raise NotImplementedError

    def with_tests(self, **options: Any) -> Self:
        """Return the same evidence under other options of the setting's own tests."""
        for name in options:
            raise TypeError(f"retest() got an unexpected keyword argument {name!r}")
        return self

    def deviations(self, metric: str) -> Array | None:
        """Return each model's standard deviation over the splits or runs, if it has several."""
        return None

    def least_half_width(self, metric: str, level: float) -> float:
        """Return the half-width of a pair's interval that endless rows would leave."""
        return 0.0

    def is_out_of_one(self, metric: str) -> bool:
        # A saved table may be in per cent.
        is_bounded = is_at_most_one(self.scorer_names.get(metric, metric))
        return is_bounded and bool(self.scores(metric).max() <= 1)

    def with_least_scale(self, metric: str, estimate: Estimate) -> Estimate:
        """Give a constant difference the noise of one more row each way, where that is known."""
        is_constant = np.equal(estimate.scale, 0) & np.not_equal(estimate.difference, 0)
        if not (is_constant.any() and self.n_rows and self.is_out_of_one(metric)):
            return estimate
        least = math.sqrt(2) / (self.n_rows + 1)
        return replace(estimate, scale=np.where(is_constant, least, estimate.scale))

    def ttests(
        self,
        metric: str,
        question: Question,
        model: int,
        rivals: Sequence[int],
        segments: Sequence[int] | None = None,
    ) -> list[TTestResult]:
        """Test each entry of `estimate`."""
        estimate = self.estimate(metric, question, model, rivals, segments)
        names = [(self.names[model], self.names[rival]) for rival in rivals]
        names *= 1 if segments is None else len(segments)
        return decide(self.with_least_scale(metric, estimate), question, names)

    def case(self, metric: str, options: Options, **answer: Any) -> Case:
        return Case(
            names=self.shown_names,
            metric=metric,
            metrics=self.metrics,
            options=options,
            out_of_one=list(filter(self.is_out_of_one, self.metrics)),
            **answer,
        )
