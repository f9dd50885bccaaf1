"""What the held-out rows show of likely slips, kept because the rows are not."""

import math
from dataclasses import dataclass, replace

import numpy as np

from ..._labels import Label
from ..._validation import Array
from ..probes import Probe
from .paired import PairedOutputs

MIN_ERRORS = 3  # standard errors below no correlation, for a model to be worse than chance
MIN_RECODED, RECODED_SHARE = 10, 0.05  # of the rows


@dataclass(frozen=True, kw_only=True)
class Findings:
    identical: bool  # whether the models' outputs are
    majority_share: float = 0.0  # of the commonest label, where accuracy was never chosen
    stray_labels: tuple[Label, ...] = ()  # predicted, but never true
    n_stray_rows: tuple[int, int] = (0, 0)
    seem_recoded: bool = False  # whether a model has many of them, and lacks a common true label
    worse_than_chance: bool = False  # whether both models' scores favour the wrong label
    reversed_metrics: tuple[str, ...] = ()


def find(pair: PairedOutputs, *, identical: bool, default_scoring: bool) -> Findings:
    findings = Findings(
        identical=identical,
        worse_than_chance=_are_worse_than_chance(pair),
        reversed_metrics=_reversed_metrics(pair),
    )
    if pair.is_multioutput or not pair.predicts_labels:
        return findings
    n_true = len(pair.truth.labels.values)
    truth, a, b = pair.label_codes
    if default_scoring and n_true > 1:
        support = np.bincount(truth, pair.truth.layout.weights)
        findings = replace(findings, majority_share=float(support.max() / support.sum()))
    if strays := pair.known_labels[n_true:]:
        counts_a, counts_b = (np.bincount(codes, minlength=n_true) for codes in (a, b))
        findings = replace(
            findings,
            stray_labels=strays,
            n_stray_rows=(int(counts_a[n_true:].sum()), int(counts_b[n_true:].sum())),
            seem_recoded=any(_seems_recoded(np.bincount(truth), x) for x in (counts_a, counts_b)),
        )
    return findings


def _seems_recoded(support: Array, predicted: Array) -> bool:
    """Tell whether stray labels stand in for true ones, as positions do for labels from 1."""
    n_unpredicted = support[predicted[: len(support)] == 0].sum()
    n_stray = predicted[len(support) :].sum()
    return bool(min(n_unpredicted, n_stray) >= max(MIN_RECODED, RECODED_SHARE * support.sum()))


def _are_worse_than_chance(pair: PairedOutputs) -> bool:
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


def _reversed_metrics(pair: PairedOutputs) -> tuple[str, ...]:
    found: list[str] = []
    for metric in pair.metrics:
        if metric.scorer_name is None:
            (truth, _, _), scorer, _ = pair.for_scorer(metric)
            probe = Probe(truth, classification=scorer.is_classification)
            found += probe.reversed_metrics({metric.name: metric.scorer})
    return tuple(found)
