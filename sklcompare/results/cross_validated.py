"""How a cross-validation record is tested, for pairs and leaderboards alike."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal, TypeAlias

import numpy as np

from .._labels import Encoded, check_labels_occur
from .._validation import Array, check_choice
from ..evaluation.record import CVRecord, count_splits
from ..evaluation.splits import Splits
from ..stats.decision import TTestResult, decide
from ..stats.half_sample import half_sample
from ..stats.permutation import FScoreOptions
from ..stats.predictions import check_label_count
from ..stats.stopping import is_settled
from ..stats.ttest import corrected
from .options import Options

CVMethod: TypeAlias = Literal["corrected", "half_sample"]


@dataclass(frozen=True, kw_only=True)
class Tests:
    """Which tests a record gets."""

    ttest_method: CVMethod = "corrected"
    fscore: FScoreOptions = field(default_factory=FScoreOptions)
    n_jobs: int | None = field(default=None, compare=False)


def check_ttest_method(value: Any, record: CVRecord | None = None) -> CVMethod:
    method: CVMethod = check_choice("ttest_method", value, ("corrected", "half_sample"))
    if method == "half_sample" and record and not record.halves:
        raise ValueError(
            "This result holds no half-samples, which take fits of their own. Run the comparison "
            "again with ttest_method='half_sample'; with memory, only they are fitted."
        )
    return method


def ttests_against(
    record: CVRecord,
    metric: str,
    *,
    model: int,
    rivals: Sequence[int],
    rope: float,
    options: Options,
    method: CVMethod,
) -> list[TTestResult]:
    """Test one model of a record, as A, against each of its rivals."""
    scores, rivals = record.scores[metric], list(rivals)
    main = scores[model], scores[rivals]
    estimate = corrected(
        *main, n_folds=record.design.n_folds, test_train_ratio=record.test_train_ratio, rope=rope
    )
    if method == "half_sample" and record.halves:
        halves = record.halves.scores[metric]
        estimate = half_sample(
            estimate,
            main=main,
            halves=(halves[model], halves[rivals]),
            n_units=record.design.n_groups or record.halves.splits.n_rows,
        )
    names = [(record.names[model], record.names[rival]) for rival in rivals]
    return decide(estimate, options.question(metric, rope), names)


def rope_of(scores: Array, metric: str, *, main: str, options: Options) -> float:
    """Return a metric's absolute ROPE, given the baseline's scores on it."""
    baseline = float(scores.mean()) if options.relative_rope else 0.0
    return float(options.absolute_rope(metric, main=main, baseline=baseline))


@dataclass(frozen=True, kw_only=True)
class EarlyStop:
    """Tells from a pair's scores so far whether every guarded metric is settled."""

    options: Options
    n_folds: int
    n_planned: int

    def __call__(self, scores: Mapping[str, Array]) -> bool:
        main, guarded = next(iter(scores)), self.options.guarded(next(iter(scores)))
        return all(
            is_settled(
                a,
                b,
                n_folds=self.n_folds,
                n_planned=self.n_planned,
                rope=rope_of(b, metric, main=main, options=self.options),
                confidence_level=self.options.confidence_level,
            )
            for metric, (a, b) in scores.items()
            if metric in guarded
        )


def provenance(record: CVRecord) -> dict[str, Any]:
    return {
        "n_rows": record.design.n_rows,
        "n_groups": record.design.n_groups,
        "n_splits": count_splits(record),
        "seed": record.run.seed if record.run else None,
        "versions": record.versions,
    }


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
