"""The leaderboard of a cross-validation, which builds its pairs from the fold scores.

`compare_estimators`, `compare_scores` and `compare_search` all return a `CVLeaderboard`. Users know
it as `Leaderboard`, whose docstrings it takes; this subclass supplies the checks, the wording and
the pairs that are particular to cross-validation.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any, ClassVar, Self

import numpy as np

from .._decision.options import Options
from .._input.scorers import UNNAMED
from .._metrics.confusion import Confusion
from .._metrics.evidence import Evidence
from .._report.blocks import Block
from .._results import leaderboard_report
from .._results.leaderboard import Leaderboard
from .._results.plots.leaderboard import LeaderboardDisplay
from .._results.rows import LeaderboardRow, RowKey
from . import checks, frames, wording
from .comparison import Comparison
from .constants import seems_constant, smallest_fold
from .evidence import CVEvidence
from .record import CVRecord, select_models, with_whole_metrics
from .rescoring import rescore

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.figure import Figure


@dataclass(frozen=True, repr=False, kw_only=True)
class CVLeaderboard(Leaderboard):
    __doc__ = Leaderboard.__doc__

    record: CVRecord = field(init=False, compare=False, repr=False)
    evidence: CVEvidence = field(compare=False, repr=False)
    _kind: ClassVar[str] = "leaderboard"
    _find = staticmethod(checks.findings_for)

    def __post_init__(self) -> None:
        super().__post_init__()
        vars(self).update(record=self.evidence.record)

    @property
    def n_tried(self) -> int:
        return len(self.rows) + (self.record.search.n_dropped if self.record.search else 0)

    @staticmethod
    def _pair_of(evidence: CVEvidence, a: int, b: int, /) -> CVEvidence:
        record, tests = with_whole_metrics(select_models(evidence.record, (a, b))), evidence.tests
        # A search's rows keep the published test, but a verdict on two of them cannot rest on it.
        return CVEvidence(record, replace(tests, ttest_method=tests.ttest_method or "auto"))

    def _compare(self, a: int, b: int, options: Options) -> Comparison:
        evidence = self._pair_of(self.evidence, a, b)
        record = evidence.record
        options = replace(
            options, reported=tuple(x for x in options.reported if x in record.scores)
        )
        if self.n_tried > 2:
            # Where a search chose the candidates by their scores, that is the graver cause.
            picked = record.findings.get("selected_on_same_data", {"by": "leaderboard"})
            found = {"selected_on_same_data": picked | {"n_models": self.n_tried}}
            evidence = replace(evidence, record=replace(record, findings=record.findings | found))
        return Comparison.from_evidence(evidence, self.metric, options)

    def _ask(self, evidence: Evidence, metric: str, options: Options) -> Self:
        if not np.isfinite(evidence.scores(metric)).all():
            raise ValueError(
                f"Some candidates have no finite score on {metric!r}. To rank the others by it, "
                f"call compare_search with metric={metric!r}."
            )
        return super()._ask(evidence, metric, options)

    def _rescored(self, **changes: Any) -> CVEvidence:
        return rescore(self.evidence, **changes)

    def _confusion(self) -> Confusion:
        return frames.confusion_of(self.record, self.metric)

    def _folds_frame(self) -> pd.DataFrame:
        return frames.folds_frame(self.record, self._names_in_order)

    def _first_constant(self, rows: Sequence[LeaderboardRow]) -> LeaderboardRow | None:
        record = self.record
        scores = record.scores[self.metric]
        if record.scorer_names.get(self.metric, self.metric) not in ("accuracy", UNNAMED):
            return None
        n_rows = min(map(len, record.splits.tests())) if record.splits else smallest_fold(scores)
        by_name = dict(zip(record.names, scores, strict=True))
        return next((x for x in rows if n_rows and seems_constant(by_name[x.name], n_rows)), None)

    def methods(self) -> str:
        return leaderboard_report.methods(self, wording.ranking_text(self, self.evidence))

    def plot(self) -> Figure:
        return LeaderboardDisplay.from_result(self).figure_

    def _blocks(self) -> list[Block]:
        return leaderboard_report.blocks(self, wording.ranking_text(self, self.evidence))


def rank_fits(
    evidence: CVEvidence, options: Options, baseline: RowKey | None = None
) -> CVLeaderboard:
    """Rank the models of our own cross-validation by its first metric, with their fit times."""
    seconds = evidence.record.fit_times
    fit_times = None if seconds is None else seconds.mean(axis=1).tolist()
    metric = next(iter(evidence.metrics))
    return CVLeaderboard.from_evidence(
        evidence, metric, options, fit_times=fit_times, baseline=baseline
    )
