"""What the held-out rows give reason to doubt."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy.optimize import linear_sum_assignment

from .._utils.labels import Encoded, Label
from .._utils.probes import Probe
from .._utils.validation import Array
from .paired import PairedOutputs
from .truth import Columns

MIN_RECODED, RECODED_SHARE = 10, 0.05  # of the rows

MIN_ERRORS = 3  # standard errors, for two labels
MAX_LABELS = 200  # the search takes their cube


@dataclass(frozen=True, kw_only=True)
class Findings:
    identical: bool  # whether the models' outputs are
    majority_share: float = 0.0  # of the commonest label, where accuracy was never chosen
    stray_labels: tuple[Label, ...] = ()  # predicted, but never true
    n_stray_rows: tuple[int, int] = (0, 0)
    seem_recoded: bool = False  # whether a model has many of them, and lacks a common true label
    # Whether each model's outputs would suit the true labels clearly better in another order.
    mismatched_scores: tuple[bool, bool] = (False, False)
    mismatched_labels: tuple[bool, bool] = (False, False)
    from_estimators: bool = False  # whose classes_ leave no doubt which column is which
    reversed_metrics: tuple[str, ...] = ()


def find(pair: PairedOutputs, *, identical: bool, default_scoring: bool) -> Findings:
    findings = Findings(
        identical=identical,
        from_estimators=pair.models[0].is_fitted,
        reversed_metrics=_reversed_metrics(pair),
    )
    if pair.is_multioutput:
        return findings
    if of_scores := [metric for metric in pair.metrics if "predict" not in metric.methods]:
        findings = _with_scores(findings, pair.truth.labels, pair.columns(of_scores[0]))
    if not pair.predicts_labels:
        return findings
    n_true = len(pair.truth.labels.values)
    truth, a, b = pair.label_codes
    if default_scoring and n_true > 1:
        support = np.bincount(truth, pair.truth.layout.weights)
        findings = replace(findings, majority_share=float(support.max() / support.sum()))
    of_a, of_b = (are_labels_mismatched(truth, codes, n_true) for codes in (a, b))
    findings = replace(findings, mismatched_labels=(of_a, of_b))
    return _with_strays(findings, pair.truth.labels, pair.known_labels[n_true:], (a, b))


def _with_scores(findings: Findings, truth: Encoded, models: Sequence[Columns]) -> Findings:
    labels = truth.values
    of_a, of_b = (
        set(labels) <= set(columns.classes)
        and are_scores_mismatched(truth.codes_in(columns.classes), columns.values)
        for columns in models
    )
    findings = replace(findings, mismatched_scores=(of_a, of_b))
    if all(set(labels) <= set(columns.classes) for columns in models):
        return findings
    # A model lacks a true label, and may have been trained under another coding.
    strays = tuple(sorted({label for columns in models for label in columns.classes} - {*labels}))
    likeliest = [
        Encoded(columns.classes, columns.values.argmax(axis=1)).codes_in((*labels, *strays))
        for columns in models
    ]
    found = _with_strays(findings, truth, strays, likeliest)
    return found if found.seem_recoded else findings


def _with_strays(
    findings: Findings, truth: Encoded, strays: tuple[Label, ...], predicted: Sequence[Array]
) -> Findings:
    if not strays:
        return findings
    n_true, support = len(truth.values), np.bincount(truth.codes)
    counts_a, counts_b = (np.bincount(codes, minlength=n_true) for codes in predicted)
    return replace(
        findings,
        stray_labels=strays,
        n_stray_rows=(int(counts_a[n_true:].sum()), int(counts_b[n_true:].sum())),
        seem_recoded=any(_seems_recoded(support, counts) for counts in (counts_a, counts_b)),
    )


def _seems_recoded(support: Array, predicted: Array) -> bool:
    """Tell whether stray labels stand in for true ones, as positions do for labels from 1."""
    n_unpredicted = support[predicted[: len(support)] == 0].sum()
    n_stray = predicted[len(support) :].sum()
    return bool(min(n_unpredicted, n_stray) >= max(MIN_RECODED, RECODED_SHARE * support.sum()))


def _reversed_metrics(pair: PairedOutputs) -> tuple[str, ...]:
    found: list[str] = []
    for metric in pair.metrics:
        if metric.scorer_name is None:
            (truth, _, _), scorer, _ = pair.for_scorer(metric)
            probe = Probe(truth, classification=scorer.is_classification)
            found += probe.reversed_metrics({metric.name: metric.scorer})
    return tuple(found)


@np.errstate(over="ignore", invalid="ignore")
def are_scores_mismatched(truth: Array, scores: Array) -> bool:
    """`truth` holds each row's own column among the `scores`."""
    n_rows, n_labels = scores.shape
    if n_labels > MAX_LABELS:
        return False
    sums = np.column_stack([np.bincount(truth, column, n_labels) for column in scores.T])
    return _is_mismatched(truth, sums, lambda columns: scores[np.arange(n_rows), columns])


def are_labels_mismatched(truth: Array, predicted: Array, n_labels: int) -> bool:
    """Both hold codes. Predictions from `n_labels` on are stray."""
    if n_labels > MAX_LABELS:
        return False
    width = n_labels + 1
    cells = truth * np.uint16(width) + np.minimum(predicted, n_labels)
    sums = np.bincount(cells, minlength=n_labels * width).reshape(n_labels, width)
    return _is_mismatched(truth, sums[:, :-1], lambda labels: predicted == labels, sums.sum(axis=1))


def _is_mismatched(
    truth: Array, sums: Array, output_for: Callable[[Array], Array], support: Array | None = None
) -> bool:
    """`sums` holds each label's output, added up over the rows of each true label."""
    n_labels, means = len(sums), sums.sum(axis=0) / len(truth)
    if n_labels < 2 or not np.isfinite(means).all():
        return False
    support = np.bincount(truth, minlength=n_labels) if support is None else support
    _, best = linear_sum_assignment(sums - np.outer(support, means), maximize=True)
    # A model that favours rare labels is calibrated for labels of equal size instead.
    by_label = sums / np.maximum(support, 1)[:, np.newaxis]
    if by_label[:, best].trace() <= by_label.trace():
        return False
    other = best[truth]
    gains = (output_for(other) - means[other]) - (output_for(truth) - means[truth])
    # The best of all the other orders gains something by chance, so more labels take more.
    needed = MIN_ERRORS**2 + 2 * math.log(math.factorial(n_labels) - 1)
    is_rounding = abs(gains).max() <= 1e-9 * abs(means).max()
    return bool(gains.sum() > math.sqrt(needed * (gains @ gains)) and not is_rounding)
