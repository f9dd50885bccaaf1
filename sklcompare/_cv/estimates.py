"""How a record's differences are estimated, and when more repeats would change nothing."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Literal, TypeAlias

import numpy as np

from .._decision.corrected import corrected, mean_and_deviation, root_mean_square
from .._decision.options import Options
from .._decision.ttest import Estimate, TTestResult, claims, decide, t_quantile
from .._fscore.permutation import FScoreOptions
from .._fscore.predictions import check_label_count
from .._utils.labels import Encoded, check_labels_occur
from .._utils.validation import Array, check_choice
from .record import CVRecord, count_splits
from .splits import Splits

CVMethod: TypeAlias = Literal["corrected", "half_sample"]

INFLATION = 1.2  # empirical

MARGIN_LEVEL = 0.99


@dataclass(frozen=True, kw_only=True)
class CVTests:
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
