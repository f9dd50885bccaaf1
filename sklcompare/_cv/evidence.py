"""A record of fold scores as evidence: which tests it gets, and their estimates."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any, Literal, Self, TypeAlias

import numpy as np

from .._decision.corrected import corrected, deviation
from .._decision.diagnostics import Case, Findings
from .._decision.evidence import Evidence
from .._decision.leaderboard import Leaderboard, rank
from .._decision.options import Options
from .._decision.pair import compare_pair
from .._decision.ttest import Estimate, Question
from .._fscore.permutation import FScoreOptions, check_fscore_options
from .._fscore.predictions import check_label_count
from .._fscore.result import FScoreTestResult
from .._storage.codecs import Fields
from .._utils.labels import Encoded, check_labels_occur
from .._utils.validation import Array, check_choice
from . import checks, wording
from .comparison import Comparison
from .estimates import half_sample
from .record import CVRecord, count_splits, fscore_test, select_models, shown_names
from .splits import Splits

if TYPE_CHECKING:
    from .._report.leaderboard import SettingText

CVMethod: TypeAlias = Literal["corrected", "half_sample"]


@dataclass(frozen=True, kw_only=True)
class CVTests:
    """Which tests a record gets."""

    ttest_method: CVMethod = "corrected"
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
        self.segments = {}

    def scores(self, metric: str, *, by_segment: bool = False) -> Array:
        with np.errstate(over="ignore", invalid="ignore"):  # the test refuses what overflowed
            means: Array = self.record.scores[metric].mean(axis=1, dtype=np.float64)
        return means

    def deviations(self, metric: str) -> Array:
        return deviation(self.record.scores[metric])

    def estimate(
        self,
        metric: str,
        question: Question,
        model: int,
        rivals: Sequence[int],
        segments: Sequence[int] | None = None,
    ) -> Estimate:
        record, rivals = self.record, list(rivals)
        main = record.scores[metric][model], record.scores[metric][rivals]
        estimate = corrected(
            *main,
            n_folds=record.design.n_folds,
            test_train_ratio=record.test_train_ratio,
            rope=float(question.rope),
        )
        if self.tests.ttest_method == "half_sample" and record.halves:
            halves = record.halves.scores[metric]
            estimate = half_sample(
                estimate,
                main=main,
                halves=(halves[model], halves[rivals]),
                n_units=record.design.n_groups or record.halves.splits.n_rows,
            )
            # A leader's test against itself has no variance, and is no fallback.
            methods = np.where(np.equal(rivals, model), "half_sample", estimate.method)
            estimate = replace(estimate, method=methods)
        return estimate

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
        method = check_ttest_method(options.pop("ttest_method", old.ttest_method), record)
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
    method: CVMethod = check_choice("ttest_method", value, ("corrected", "half_sample"))
    if method == "half_sample" and record and not record.halves:
        raise ValueError(
            "This result holds no half-samples, which take fits of their own. Run the comparison "
            "again with ttest_method='half_sample'; with memory, only they are fitted."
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
