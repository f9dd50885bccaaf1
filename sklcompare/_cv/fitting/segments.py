"""One fit's scores in each segment, from its outputs on all the test rows."""

from collections.abc import Callable
from contextlib import suppress
from functools import cache, partial
from typing import TYPE_CHECKING, Any

import numpy as np

from ..._input.frames import take
from ..._input.validation import as_plain_array
from ..._typing import Array
from ..._warnings import collected_warnings
from .substitutes import substitute_scores

if TYPE_CHECKING:
    from .fit import Workload


def score_segments(
    work: "Workload",
    test: Array,
    remembering: Any,
    score_on: Callable[[str, Array, Callable[[str], Any]], dict[str, float]],
    names: list[str],
) -> dict[str, Array]:
    """Score each segment's test rows, from the outputs on all of them.

    Return shape (n_segments,) for each of the metrics in `names`, with NaN where a segment has no
    test rows or the metric is undefined on them.
    """
    if not work.segments:
        return {}
    whole = cache(lambda method: getattr(remembering, method)(None))

    def output(places: Array, method: str) -> Any:
        if isinstance(whole(method), list) and method != "predict":  # an entry for each target
            return [take(part, places) for part in whole(method)]
        return take(whole(method), places)

    scores = {name: np.full(len(work.segments.names), np.nan) for name in names}
    # `places` are positions among the test rows, and `rows` are positions in the data.
    members = work.segments.members(test)
    for segment, places in enumerate(members):
        rows = test[places]
        for metric in work.scorers if len(rows) else ():
            # The rows may be too few for the metric, or lack a label.
            with (
                suppress(ValueError, ArithmeticError, LookupError),
                collected_warnings(filters=[]) as caught,
            ):
                found = score_on(metric, rows, partial(output, places))
                # Without the positive label, recall and the like warn and give 0 instead.
                if caught and work.classification and _has_one_label(take(work.y, rows)):
                    continue
                for name, value in found.items():
                    scores[name][segment] = value
    if labels := work.segment_labels:
        scores |= substitute_scores(labels, work.scorers, test, members, remembering, whole)
    return scores


def _has_one_label(y: Any) -> bool:
    return len(np.unique(as_plain_array(y))) < 2
