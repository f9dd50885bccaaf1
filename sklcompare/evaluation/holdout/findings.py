"""What the held-out rows show of likely slips, kept because the rows are not."""

import math
from dataclasses import dataclass

import numpy as np

from ..._labels import Label
from ..._validation import Array
from ..probes import Probe
from .pair import Pair

MIN_ERRORS = 3  # standard errors below no correlation, for a model to be worse than chance


@dataclass(frozen=True, kw_only=True)
class Findings:
    identical: bool  # whether the models' outputs are
    majority_share: float = 0.0  # of the commonest label, where accuracy was never chosen
    stray_labels: tuple[Label, ...] = ()  # predicted, but never true
    n_stray_rows: tuple[int, int] = (0, 0)
    worse_than_chance: bool = False  # whether both models' scores favour the wrong label
    reversed_metrics: tuple[str, ...] = ()


def find(pair: Pair, *, identical: bool, default_scoring: bool) -> Findings:
    strays: tuple[Label, ...] = ()
    n_stray_rows, majority_share = (0, 0), 0.0
    if pair.predicts_labels and not pair.is_multioutput:
        n_true = len(pair.truth.labels.values)
        truth, a, b = pair.label_codes
        if strays := pair.known_labels[n_true:]:
            n_stray_rows = int(np.count_nonzero(a >= n_true)), int(np.count_nonzero(b >= n_true))
        if default_scoring and n_true > 1:
            support = np.bincount(truth, pair.truth.layout.weights)
            majority_share = float(support.max() / support.sum())
    return Findings(
        identical=identical,
        majority_share=majority_share,
        stray_labels=strays,
        n_stray_rows=n_stray_rows,
        worse_than_chance=_are_worse_than_chance(pair),
        reversed_metrics=_reversed_metrics(pair),
    )


def _are_worse_than_chance(pair: Pair) -> bool:
    """One bad model is a finding. Two are more likely the scores of the other label."""
    metric = next((metric for metric in pair.metrics if "predict" not in metric.methods), None)
    if metric is None or pair.is_multioutput or len(pair.truth.labels.values) != 2:
        return False
    label = pair.truth.labels.values[0]
    is_label = pair.truth.is_label(label)
    return all(
        label in columns.classes and _is_clearly_lower(columns.of(label), is_label)
        for columns in pair.columns(metric)
    )


@np.errstate(over="ignore", invalid="ignore")
def _is_clearly_lower(scores: Array, flagged: Array) -> bool:
    centred = scores - scores.mean(dtype=float)
    covariance = centred @ (flagged - flagged.mean())
    return bool(covariance < -MIN_ERRORS * math.sqrt(centred @ centred * flagged.var()) < 0)


def _reversed_metrics(pair: Pair) -> tuple[str, ...]:
    found: list[str] = []
    for metric in pair.metrics:
        if metric.scorer_name is None:
            (truth, _, _), scorer, _ = pair.for_scorer(metric)
            probe = Probe(truth, classification=scorer.is_classification)
            found += probe.reversed_metrics({metric.name: metric.scorer})
    return tuple(found)
