"""A record of fold scores as evidence: which tests it gets, and their estimates."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any, Literal, Self, TypeAlias, get_args

import numpy as np

from .._decision.corrected import corrected, deviation
from .._decision.diagnostics import Case, Findings
from .._decision.evidence import Evidence
from .._decision.leaderboard import Leaderboard, rank
from .._decision.options import Options
from .._decision.pair import compare_pair
from .._decision.ttest import N_HALVINGS, Estimate, Question
from .._fscore.permutation import FScoreOptions, check_fscore_options
from .._fscore.predictions import check_label_count
from .._fscore.result import FScoreTestResult
from .._storage.codecs import Fields
from .._utils.labels import Encoded, check_labels_occur
from .._utils.validation import Array, check_choice
from . import checks, wording
from .backtests import blocks
from .comparison import Comparison
from .estimates import check, widen
from .record import CVRecord, Halves, count_splits, fscore_test, select_models, shown_names
from .splits import Splits

if TYPE_CHECKING:
    from .._report.leaderboard import SettingText

CVMethod: TypeAlias = Literal["auto", "corrected", "half_sample"]

MAX_UNDEFINED_SHARE = 0.2  # of the splits, for a segment to be scored


@dataclass(frozen=True, kw_only=True)
class CVTests:
    """Which tests a record gets."""

    # None where nothing can be refitted: the corrected test as published, or blocks of time.
    ttest_method: CVMethod | None = None
    fscore: FScoreOptions = field(default_factory=FScoreOptions)
    n_jobs: int | None = None


@dataclass(eq=False)
class CVEvidence(Evidence):
    record: CVRecord = field()
    tests: CVTests = field(default_factory=CVTests)
    picked_from: int = 0  # the size of a pair's leaderboard
    fscore_test: FScoreTestResult | None = None  # of a pair, once it has been compared

    def __post_init__(self) -> None:
        record = self.record
        self.names, self.shown_names = record.names, shown_names(record)
        self.metrics, self.n_rows = list(record.scores), record.design.n_rows
        self.scorer_names = record.scorer_names
        self.segments = record.segments

    def scores(self, metric: str, *, by_segment: bool = False) -> Array:
        with np.errstate(over="ignore", invalid="ignore"):  # the test refuses what overflowed
            if not by_segment:
                return np.asarray(self.record.scores[metric].mean(axis=1, dtype=np.float64))
            scores = self.record.segment_scores[metric]
            is_defined = ~np.isnan(scores).any(axis=0)
            means = scores.sum(axis=2, where=is_defined) / is_defined.sum(axis=1)
        return np.where((~is_defined).mean(axis=1) <= MAX_UNDEFINED_SHARE, means, np.nan).T

    def deviations(self, metric: str) -> Array:
        return deviation(self.record.scores[metric])

    @property
    def has_blocks(self) -> bool:
        return self.record.design.time_ordered and self.tests.ttest_method in ("auto", None)

    def estimate(
        self,
        metric: str,
        question: Question,
        model: int,
        rivals: Sequence[int],
        segments: Sequence[int] | None = None,
    ) -> Estimate:
        record, method, rivals = self.record, self.tests.ttest_method, list(rivals)
        n_units: int | Array = record.design.n_groups or self.n_rows or 0
        if segments is None:
            estimate = self._from_folds(record.scores[metric], model, rivals, float(question.rope))
            estimate = self.with_least_scale(metric, estimate)
        else:
            n_rows = np.array(list(self.segments.values()))[list(segments)]
            estimate = self._from_segments(metric, question, model, rivals, segments, n_rows)
            n_units = np.minimum(n_units, n_rows)
        if self.has_blocks or method in ("corrected", None):
            return estimate
        if not record.halves:
            return widen(estimate)

        def differences(source: CVRecord | Halves) -> Array:
            scores = source.scores[metric]
            if segments is not None:
                scores = source.segment_scores[metric][:, list(segments)]
            return np.reshape(scores[model] - scores[rivals], (-1, scores.shape[-1]))

        main = differences(record)
        halves = differences(record.halves).reshape(len(main), record.halves.n_halvings, 2, -1)
        return check(estimate, main, halves, n_units=n_units, always=method == "half_sample")

    def _from_folds(
        self, scores: Array, model: int, rivals: list[int], rope: float, used: Array | None = None
    ) -> Estimate:
        """Estimate from the main splits, or from those that are flagged as `used`."""
        design = self.record.design
        if self.has_blocks and design.time_order:
            order = list(design.time_order)
            scores, used = scores[:, order], None if used is None else used[order]
        if used is not None:
            scores = scores[:, used]
        pair = scores[model], scores[rivals]
        estimate = corrected(
            *pair, n_folds=design.n_folds, test_train_ratio=self.record.test_train_ratio, rope=rope
        )
        return blocks(estimate, *pair, design.max_blocks) if self.has_blocks else estimate

    def _from_segments(
        self,
        metric: str,
        question: Question,
        model: int,
        rivals: list[int],
        segments: Sequence[int],
        n_rows: Array,
    ) -> Estimate:
        scores, ropes = self.record.segment_scores[metric], np.resize(question.rope, len(segments))
        is_defined = ~np.isnan(scores.sum(axis=0))
        parts = [
            self._from_folds(scores[:, segment], model, rivals, rope, is_defined[segment])
            for segment, rope in zip(segments, ropes.tolist(), strict=True)
        ]
        names = "mean_a", "mean_b", "difference", "scale", "df"
        joined: dict[str, Any] = {x: np.hstack([getattr(part, x) for part in parts]) for x in names}
        estimate = replace(parts[0], n_splits=scores.shape[2], **joined)
        if not self.is_out_of_one(metric):
            return estimate
        # As in `with_least_scale`, but one more row counts for more in a segment.
        is_constant = (joined["scale"] == 0) & (joined["difference"] != 0)
        return replace(
            estimate, scale=np.where(is_constant, math.sqrt(2) / (n_rows + 1), estimate.scale)
        )

    def findings_for(self, case: Case) -> Findings:
        return checks.findings_for(self, case)

    def compare(self, metric: str, options: Options) -> Comparison:
        record, old = self.record, self.fscore_test
        fscore = replace(self.tests.fscore, alternative=options.alternative)
        # The F-score test is weighted as the main metric is.
        is_weighted = bool(record.run and record.run.weights)
        if old is None or is_weighted or fscore != self.tests.fscore:
            old = fscore_test(record, fscore, metric=metric, n_jobs=self.tests.n_jobs)
        evidence = replace(self, tests=replace(self.tests, fscore=fscore), fscore_test=old)
        return Comparison(**compare_pair(evidence, metric, options))

    def rank(self, metric: str, options: Options, **candidates: Any) -> Leaderboard:
        if self.record.fit_times is not None:
            candidates["fit_times"] = self.record.fit_times.mean(axis=1).tolist()
        return rank(self, metric, options, **candidates)

    def select(self, a: int, b: int) -> CVEvidence:
        return CVEvidence(select_models(self.record, [a, b]), self.tests, len(self.names))

    def with_tests(self, **options: Any) -> Self:
        record, old = self.record, self.tests
        method = old.ttest_method
        if "ttest_method" in options:
            method = check_ttest_method(options.pop("ttest_method"), record)
        fscore = check_fscore_options(
            beta=options.pop("fscore_beta", old.fscore.beta),
            labels=options.pop("fscore_labels", old.fscore.labels),
            average=options.pop("fscore_average", old.fscore.average),
            alternative=old.fscore.alternative,
            n_resamples=options.pop("n_resamples", old.fscore.n_resamples),
            prefix="fscore_",
        )
        super().with_tests(**options)
        check_fscore_labels(fscore, record.run.y if record.run else None, record.splits)
        return replace(
            self,
            tests=replace(old, ttest_method=method, fscore=fscore),
            fscore_test=self.fscore_test if fscore == old.fscore else None,
        )

    def describe(self, board: Leaderboard) -> SettingText:
        return wording.ranking_text(board, self)

    def provenance(self) -> dict[str, Any]:
        record = self.record
        return {
            "n_rows": record.design.n_rows,
            "n_groups": record.design.n_groups,
            "n_splits": count_splits(record),
            "seed": record.run.seed if record.run else None,
            "versions": record.versions,
        }

    def schemas(self) -> Mapping[str, Fields]:
        from .schema import KINDS  # which builds this class

        return KINDS


def check_ttest_method(value: Any, record: CVRecord | None = None) -> CVMethod:
    method: CVMethod = check_choice("ttest_method", value, get_args(CVMethod))
    n_halvings = record.halves.n_halvings if record and record.halves else 0
    if method == "half_sample" and record and n_halvings < N_HALVINGS["half_sample"]:
        raise ValueError(
            "This result holds no full set of half-samples, which take fits of their own. Run the "
            "comparison again with ttest_method='half_sample'; with memory, only they are fitted."
        )
    return method


def check_fscore_labels(
    options: FScoreOptions, y: Encoded | Array | None, splits: Splits | None
) -> None:
    """Refuse what the F-score test would refuse only after all the fits."""
    wanted = options.labels or ()
    if not (splits and isinstance(y, Encoded)):
        if wanted:
            raise ValueError("fscore_labels needs class predictions, and there are none here.")
    elif y.codes.ndim == 2:
        check_label_count(y.codes.shape[1])
        check_labels_occur("fscore_labels", wanted, range(y.codes.shape[1]))
    else:
        check_label_count(len(y.values))
        if wanted:
            tested = np.unique(y.codes[splits.tested().any(axis=0)])
            check_labels_occur("fscore_labels", wanted, (y.values[code] for code in tested))
