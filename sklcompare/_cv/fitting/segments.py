"""One fit's scores in each segment, from its outputs on all the test rows.

A metric with a closed form scores all the segments together. The scorer is called for any other
metric, and for the segments on which scikit-learn has a rule of its own.
"""

from collections.abc import Callable
from contextlib import suppress
from functools import cache, partial
from typing import TYPE_CHECKING, Any

import numpy as np

from ..._input.frames import take
from ..._input.labels import Encoded, encode_labels, join_labels
from ..._input.scorers import name_of, parts_of
from ..._input.validation import as_plain_array
from ..._metrics.closed_scores import Outputs, as_taken
from ..._metrics.segment_scores import segment_scores
from ..._metrics.table import known_of
from ..._typing import Array
from ..._warnings import collected_warnings
from .outputs import keep_outputs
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

    # `places` are positions among the test rows, and `rows` are positions in the data.
    members = work.segments.members(test)
    scores = {name: np.full(len(members), np.nan) for name in names}
    tested = np.flatnonzero(list(map(len, members)))
    for metric in work.scorers:
        left = tested
        if found := _together(work, metric, test, remembering, [members[x] for x in tested]):
            scores[metric][tested], left = found[0], tested[found[1]]
        for segment in left:
            rows = test[places := members[segment]]
            # The rows may be too few for the metric, or lack a label.
            with (
                suppress(ValueError, ArithmeticError, LookupError),
                collected_warnings(filters=[]) as caught,
            ):
                by_name = score_on(metric, rows, partial(output, places))
                # Without the positive label, recall and the like warn and give 0 instead.
                if caught and work.classification and _has_one_label(take(work.y, rows)):
                    continue
                for name, value in by_name.items():
                    scores[name][segment] = value
    if labels := work.segment_labels:
        scores |= substitute_scores(labels, work.scorers, test, members, remembering, whole)
    return scores


def _together(
    work: "Workload", metric: str, test: Array, model: Any, members: list[Array]
) -> tuple[Array, Array] | None:
    """Return `segment_scores` of a metric, or None if no closed form suits it or the outputs."""
    scorer, params = work.scorers[metric], work.routes.score[metric]
    known = known_of(name_of(scorer))
    if not (known.closed_form or known.of_columns) or params.keys() - {"sample_weight"}:
        return None
    method = next(x for x in parts_of(scorer).methods if hasattr(model, x))
    try:
        y, outputs = _truth_and_output(
            work, test, model, method, of_numbers=known.takes == "numbers"
        )
        weights = params.get("sample_weight")
        weights = None if weights is None else np.asarray(take(weights, test), float).ravel()
    except (TypeError, ValueError):  # the scorer may still make sense of them
        return None
    taken = as_taken(known, y, outputs, None)
    warns = parts_of(scorer).keywords.get("zero_division", "warn") == "warn"
    return taken and segment_scores(known, taken, members, weights, warns=warns)


def _truth_and_output(
    work: "Workload", test: Array, model: Any, method: str, *, of_numbers: bool
) -> tuple[Encoded | Array, Outputs]:
    """Return the truth of the test rows and a method's output, as `as_taken` takes them."""

    def as_labels(values: Array) -> Encoded:
        encoded = encode_labels("y", values)
        labels = join_labels(work.labels, encoded.values)
        return Encoded(labels, encoded.codes_in(labels))

    truth = as_plain_array(take(work.y, test))
    if not (of_numbers or work.labels):
        raise ValueError("The labels are unknown.")
    if method != "predict":
        return as_labels(truth), keep_outputs(model, [method], work.labels, truth.shape)
    if (predicted := as_plain_array(model.predict(None))).shape != truth.shape:
        raise ValueError("The predictions are not shaped like the truth.")
    if of_numbers:
        return truth.astype(float), {method: predicted.astype(float)}
    return as_labels(truth), {method: as_labels(predicted)}


def _has_one_label(y: Any) -> bool:
    return len(np.unique(as_plain_array(y))) < 2
