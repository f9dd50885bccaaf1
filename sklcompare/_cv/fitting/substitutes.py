"""One fit's substitute scores, for the segments that a metric may be unable to score.

`_metrics/substitutes.py` says what they are. They are kept among a record's segment scores, under
the keys of `key_of`, so that they are checked on halves as any others are.
"""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from ..._input.labels import Encoded
from ..._input.scorers import Scorer, parts_of
from ..._input.segments import Segments
from ..._metrics.substitutes import AUC, ERROR_RATE, commonest_label, shares_outranked
from ..._typing import Array, Label

# A segment with this many rows of every label has them all in nearly every fold, and needs none.
ENOUGH_ROWS = 100


class SegmentLabels(NamedTuple):
    """The true labels, and the one whose rows are scored in each segment that may need it."""

    y: Encoded
    by_segment: dict[int, int]  # from a segment's position to its label's code


def find_segment_labels(
    y: Encoded | Array | None, segments: Segments | None
) -> SegmentLabels | None:
    """Return what `substitute_scores` needs, or None where no segment may need them."""
    if not (segments and isinstance(y, Encoded) and y.codes.ndim == 1):
        return None
    by_segment = {}
    for segment, rows in enumerate(segments.members()):
        codes = y.codes[rows]
        is_lacking = np.bincount(codes, minlength=len(y.values)).min() < ENOUGH_ROWS
        if is_lacking and (label := commonest_label(codes)) is not None:
            by_segment[segment] = label
    return SegmentLabels(y, by_segment) if by_segment else None


def key_of(metric: str, substitute: str) -> str:
    return f"{metric} by {substitute}"


def substitute_scores(
    labels: SegmentLabels,
    scorers: Mapping[str, Scorer],
    test: Array,
    members: Sequence[Array],
    estimator: Any,
    output: Callable[[str], Any],
) -> dict[str, Array]:
    """Return each metric's substitute scores, (n_segments,), with NaN where there are none.

    `members` holds each segment's positions among the `test` rows, and `output` gives what a
    prediction method returns on those rows.
    """
    truth, found = labels.y.codes[test], {}
    scored_labels = np.full(len(members), -1)
    scored_labels[list(labels.by_segment)] = list(labels.by_segment.values())
    # Each pair of a segment and one of its rows that holds the segment's label.
    places = np.concatenate(members)
    segments = np.repeat(np.arange(len(members)), list(map(len, members)))
    is_scored = truth[places] == scored_labels[segments]
    places, segments = places[is_scored], segments[is_scored]
    for metric, scorer in scorers.items():
        wanted = parts_of(scorer).methods or ("predict",)
        methods = [method for method in wanted if hasattr(estimator, method)]
        takes_scores = "predict" not in wanted
        totals, sizes = np.zeros((2, len(members)))
        for label in set(labels.by_segment.values()) if methods else ():
            value, is_label = labels.y.values[label], truth == label
            if takes_scores:
                merits = _outranked(
                    output(methods[0]), getattr(estimator, "classes_", ()), value, is_label
                )
            else:
                merits = 1.0 * (
                    np.asarray(output("predict"), object).reshape(len(test), -1)[:, 0] == value
                )
            own = is_label[places]
            totals += np.bincount(segments[own], merits[places[own]], len(members))
            sizes += np.bincount(segments[own], minlength=len(members))
        scores = totals / np.where(sizes > 0, sizes, np.nan)
        found[key_of(metric, AUC if takes_scores else ERROR_RATE)] = scores
    return found


def _outranked(output: Any, classes: Any, label: Label, is_label: Array) -> Array:
    """Return the share of other labels' rows that each row outranks, by its score for `label`."""
    output, classes = np.asarray(output, float), np.asarray(classes).tolist()
    if label not in classes or is_label.all():
        return np.full(len(is_label), np.nan)
    column = classes.index(label)
    # One column of scores belongs to the second class.
    scores = output[:, column] if output.ndim > 1 else output if column else -output
    return shares_outranked(scores, scores[~is_label])
