"""The options that turn a record into a result."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from typing import Any, TypeAlias

import numpy as np

from .._labels import Encoded, check_labels_occur
from .._text import listed
from .._validation import Array, check_flag, check_level, check_n_jobs, check_rope
from ..evaluation.splits import Splits
from ..stats.permutation import FScoreOptions
from ..stats.predictions import check_label_count

Rope: TypeAlias = float | Mapping[str, float]


@dataclass(frozen=True)
class Options:
    rope: float | dict[str, float]  # a float belongs to the main metric
    relative_rope: bool
    confidence_level: float
    fscore: FScoreOptions
    greater_is_better: bool
    n_jobs: int | None = field(compare=False)

    def ropes(self, main_metric: str) -> dict[str, float]:
        return self.rope if isinstance(self.rope, dict) else {main_metric: self.rope}

    def absolute_rope(self, metric: str, main_metric: str, baseline_scores: Array) -> float:
        rope = self.ropes(main_metric).get(metric, 0.0)
        return rope * abs(float(baseline_scores.mean())) if self.relative_rope else rope


def check_options(
    rope: Any,
    relative_rope: Any,
    confidence_level: Any,
    *,
    fscore: FScoreOptions | None = None,
    greater_is_better: Any = True,
    n_jobs: Any = None,
) -> Options:
    is_dict = isinstance(rope, Mapping)
    return Options(
        {key: check_rope(value) for key, value in rope.items()} if is_dict else check_rope(rope),
        check_flag("relative_rope", relative_rope),
        check_level("confidence_level", confidence_level),
        fscore or FScoreOptions(),
        check_flag("greater_is_better", greater_is_better),
        check_n_jobs(n_jobs),
    )


def check_rope_metrics(options: Options, metrics: Collection[str]) -> None:
    for metric in options.rope if isinstance(options.rope, dict) else ():
        if metric not in metrics:
            raise ValueError(
                f"rope has an entry for {metric!r}, which is not scored. "
                f"The metrics are {listed(list(map(repr, metrics)), 20)}."
            )


def check_fscore_labels(options: Options, y: Encoded | Array | None, splits: Splits | None) -> None:
    """Refuse what the F-score test would refuse only after all the fits."""
    wanted = options.fscore.labels or ()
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
