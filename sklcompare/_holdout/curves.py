"""What a held-out set keeps for its curves, and the curves that follow from it.

`scoring` calls `read_curve_rows`, and `ScoredRows` keeps the result. A pair keeps only the curves.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Annotated

import numpy as np

from .._input.frames import place_in_memory
from .._input.thresholds import CUT_METHODS
from .._metrics.curves import (
    MAX_EXACT_POINTS,
    Curves,
    calibration,
    mean_curves,
    pooled_calibration,
    trace,
)
from .._metrics.ranking import Ranked, pairs_won
from .._metrics.table import known_of
from .._metrics.units import Memo, Units
from .._storage.codecs import Numbers
from .._storage.layout import Length
from .._typing import Array, Label
from .held_out_set import HeldOutSet
from .thresholds import are_probabilities

if TYPE_CHECKING:
    from .scored import MetricRows

MAX_POINTS = 200  # of each curve, so that a pair stays small and reveals little of the rows


@dataclass(frozen=True, kw_only=True)
class CurveRows:
    """Each run's probabilities of the positive label or, lacking those, its decision scores."""

    positive: Label
    is_positive: Annotated[Array, Numbers("b", "rows")]
    metric: str | None  # one that is the area under a curve, whose scores then rank the rows
    # None where a run has none, or where they are those that the metric holds already.
    outputs: Annotated[tuple[Annotated[Array, Numbers("f", "rows")] | None, ...], Length("runs")]
    are_probabilities: Annotated[tuple[bool, ...], Length("runs")]

    def curves(
        self, runs: slice, metrics: Mapping[str, MetricRows], units: Units, memo: Memo | None = None
    ) -> Curves | None:
        """Return the mean curves of one system's runs, or None if they have no scores.

        Sorting is most of the cost of both the curves and the AUC. So `memo` is given what the AUC
        needs from each sort.
        """
        of_metric = metrics[self.metric].outputs[runs] if self.metric else self.outputs[runs]
        owns = [y if x is None else x for x, y in zip(self.outputs[runs], of_metric, strict=True)]
        signed, each, n_runs = units.sign(self.is_positive), [], len(owns)
        for scores, own in zip(of_metric, owns, strict=True):
            if scores is None or own is None:
                return None
            ranked = Ranked.of(scores, signed)
            if memo is not None:
                memo[place_in_memory(scores)] = pairs_won(ranked, units)
            # `threshold` cuts probabilities, so they name the points if they rank the rows alike.
            is_alike = own is scores or _rise_together(own, ranked)
            max_points = MAX_POINTS if n_runs == 1 else MAX_EXACT_POINTS
            each.append(trace(ranked, self.positive, max_points, own if is_alike else scores))
        curves = mean_curves(each, MAX_POINTS)
        if not all(self.are_probabilities[runs]):
            return curves
        if n_runs == 1 and is_alike and own is not None:
            return replace(curves, calibration=calibration(ranked, own, units, None))
        rows, pooled = [np.arange(units.n_rows)] * n_runs, [x for x in owns if x is not None]
        found = pooled_calibration(self.is_positive, pooled, rows, units)
        return replace(curves, calibration=found)


def _rise_together(values: Array, ranked: Ranked) -> bool:
    rising = values.take(ranked.order)
    return bool((rising[1:] >= rising[:-1]).all())


def read_curve_rows(held_out: HeldOutSet, metrics: Mapping[str, MetricRows]) -> CurveRows | None:
    """Return what the curves need, or None without two labels and some model's scores."""
    truth, models = held_out.truth, held_out.models
    has_scores = any(model.by_method.keys() & CUT_METHODS for model in models)
    takes_labels = any(metric.target == "labels" for metric in held_out.metrics)
    if not (has_scores and takes_labels and held_out.is_plain and len(truth.labels.values) == 2):
        return None
    positive = truth.default_positive()
    positive = max(truth.labels.values) if positive is None else positive
    areas = (x for x, rows in metrics.items() if known_of(rows.scorer_name).takes_ranks)
    is_positive = truth.is_label(positive)
    # A scorer may take the other label for the positive one.
    areas = (name for name in areas if np.array_equal(metrics[name].truth, is_positive))
    metric = next((name for name in areas if not metrics[name].resampled), None)
    held: Sequence[Array | None] = metrics[metric].outputs if metric else [None] * len(models)
    outputs: list[Array | None] = [None] * len(models)
    flags = [False] * len(models)
    for run, model in enumerate(models):
        for method in (x for x in CUT_METHODS if x in model.by_method):
            with suppress(TypeError, ValueError):  # no metric asked for it, so it may be anything
                scores = held_out.columns_of(model, method).of(positive)
                flags[run] = are_probabilities(model, method, scores)
                is_held = place_in_memory(scores) == place_in_memory(held[run])
                outputs[run] = None if is_held else scores
                break
    return CurveRows(
        positive=positive,
        is_positive=is_positive,
        metric=metric,
        outputs=tuple(outputs),
        are_probabilities=tuple(flags),
    )
