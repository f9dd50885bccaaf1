"""A model's curves under cross-validation, from the outputs that its record keeps.

The ROC and precision-recall curves are means over the splits, as the scores are, and calibration
pools the rows. `_metrics/curves.py` has the formulas.
"""

from dataclasses import replace

import numpy as np

from .._input.labels import Encoded
from .._metrics.curves import MAX_EXACT_POINTS, Curves, mean_curves, pooled_calibration, trace
from .._metrics.ranking import Ranked
from .._metrics.table import known_of
from .._metrics.units import Undefined, Units
from .._typing import Array
from .record import CVRecord, CVRun, why_not_kept

MAX_MEAN_POINTS = 100_000  # of the mean over the splits. It is a judgement of what draws quickly.


def curves_of(record: CVRecord, model: int) -> Curves:
    """Return a model's curves, or raise `Undefined` with the sentences on why it has none."""
    run, splits = record.run, record.splits
    if run is None or splits is None:
        raise Undefined(why_not_kept(record))
    if not isinstance(y := run.y, Encoded) or len(y.shape) > 1 or len(y.values) != 2:
        raise Undefined("They need a target of two labels.")
    labels = sorted(y.values)
    column = labels.index(run.pos_label) if run.pos_label in labels else 1
    scores, probabilities = _scores_and_probabilities(run, model, column)
    if scores is None:
        raise Undefined(why_not_kept(record) or "They need predict_proba or decision_function.")

    # The weights are those of a metric that is an area, or else of the main one.
    areas = (x for x in record.scores if known_of(record.scorer_names.get(x)).takes_ranks)
    weights = run.weights.get(next(areas, next(iter(record.scores))))
    units = Units(splits.n_rows, run.groups.codes if run.groups else None, weights).rescaled()
    is_positive = y.codes == y.values.index(labels[column])
    signed, each, tests = units.sign(is_positive), [], []
    for repeat, rows in zip(splits.repeat_of, splits.tests(), strict=True):
        tests.append(test := rows[signed[rows] != 0])
        if 0 < np.count_nonzero(is_positive[test]) < len(test):
            values = np.nan_to_num(scores[repeat, test])
            ranked = Ranked.of(values, signed[test])
            each.append(trace(ranked, labels[column], MAX_EXACT_POINTS, values))
    curves = mean_curves(each, MAX_MEAN_POINTS) if each else Curves(positive=labels[column])
    if probabilities is None:
        return curves
    # NaN stands for a label that a fit never saw, and so gave no probability.
    pooled = [np.nan_to_num(probabilities[x]) for x in zip(splits.repeat_of, tests, strict=True)]
    return replace(curves, calibration=pooled_calibration(is_positive, pooled, tests, units))


def _scores_and_probabilities(
    run: CVRun, model: int, column: int
) -> tuple[Array | None, Array | None]:
    """Return what ranks the rows for one of two labels, and its probabilities, by repeat and row.

    Decision scores rank the rows where they were kept, as they do in scikit-learn's scorers.
    """
    kept = run.outputs_of(model)
    both, margins = kept.get("predict_proba"), kept.get("decision_function")
    probabilities = both[..., column] if isinstance(both, np.ndarray) else None
    if isinstance(margins, np.ndarray):
        return margins if column else -margins, probabilities
    return probabilities, probabilities
