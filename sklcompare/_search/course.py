"""What a race keeps of its splits and its data, so that `compare_search` needs neither again."""

from __future__ import annotations

from collections.abc import Iterable
from contextlib import suppress
from typing import Any, NamedTuple

import joblib

from .._cv.fitting.cache import UNHASHABLE
from .._cv.fitting.fit import Workload
from .._cv.record import design_of
from .._cv.splits import Splits, collect_splits
from .._decision.catalogue import Findings
from .._input.dates import Timeline
from .._input.labels import Encoded
from .splitters import Splitting


class Course(NamedTuple):
    """The splits and the data that a race ran on. It holds no rows."""

    splitting: Splitting | None = None  # None where the splits allow no test
    why_no_test: str = "The race did not keep them. Fit it again."
    has_times: bool = False
    # Two races with equal digests ran on the same splits, and on the same rows and weights.
    splits_digest: str | None = None
    data_digest: str | None = None  # None where the data cannot be hashed

    def testable(self) -> Splitting:
        """Return what is known of the splits, or raise if no test can use them."""
        if self.splitting is None:
            raise ValueError(f"No test can use this race's splits. {self.why_no_test}")
        return self.splitting


def digest_of(splits: Splits) -> str:
    """Return a text that is equal for equal splits, in the same order."""
    return str(joblib.hash([splits.kept, [side.tobytes() for x in splits.packed for side in x]]))


def course_of(
    work: Workload,
    splits: Splits,
    findings: Findings,
    *,
    groups: Encoded | None,
    timeline: Timeline | None,
    is_checked: bool,
) -> Course:
    """Describe a race's splits. Unless `is_checked`, they are just as a splitter gave them."""
    if not is_checked:
        try:
            splits = collect_splits(splits.n_rows, groups, splits, splits.description)
        except ValueError as error:  # a search can use splits that a test cannot
            return Course(why_no_test=str(error))
    design = design_of(splits, groups, timeline)
    # The splits that the race drew itself have already lost their copies.
    kept = range(len(splits)) if is_checked else splits.kept
    return Course(
        splitting=Splitting(design, findings, splits.test_train_ratio, kept),
        has_times=timeline is not None,
        splits_digest=digest_of(splits),
        data_digest=_digest_of_data(work.X, work.y, work.routes.score.values()),
    )


def _digest_of_data(X: Any, y: Any, score_params: Iterable[dict[str, Any]]) -> str | None:
    """Hash the rows with what the scorers get, such as weights."""
    X = list(X) if isinstance(X, list | tuple) else X  # the same rows, in any kind of sequence
    with suppress(*UNHASHABLE):
        given = sorted({str(joblib.hash(params)) for params in score_params if params})
        return str(joblib.hash((joblib.hash(X, coerce_mmap=True), joblib.hash(y), given)))
    return None
