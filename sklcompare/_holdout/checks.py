"""What the held-out rows, and the estimates from them, give reason to doubt."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np
from scipy.optimize import linear_sum_assignment
from scipy.special import chdtri
from scipy.stats import rankdata

from .._decision import checks as shared
from .._decision.diagnostics import MAX_MAJORITY, Case, Findings, diagnose
from .._decision.ttest import t_quantile
from .._utils.labels import Encoded, Label, encode
from .._utils.metrics import constant_score
from .._utils.text import shown
from .._utils.validation import Array
from .held_out_set import HeldOutSet
from .layout import Layout
from .metrics.closed_forms import CLOSED_FORMS
from .metrics.jackknife import MAX_BLOCKS, HoldoutEstimate, jackknife
from .metrics.units import Rows, Undefined, Units
from .truth import Columns

if TYPE_CHECKING:
    from .evidence import HoldoutEvidence

Ids: TypeAlias = Iterable[tuple[str, Array]]  # each repeating index level's name and codes

MIN_RECODED, RECODED_SHARE = 10, 0.05  # of the rows
MIN_ERRORS = 3  # standard errors of a better order of two labels, or of an autocorrelation
MAX_LABELS = 200  # the search for a better order takes their cube
MIN_DESIGN_EFFECT = 1.44  # of grouping on the variance, which widens an interval by a fifth
MIN_DISAGREEMENTS = 20
MIX_UPS = ("worse_than_chance", "stray_labels")
MIN_EFFECTIVE_N, MIN_UNITS_TO_TELL = 5, 50


def findings_for(evidence: HoldoutEvidence, case: Case) -> Findings:
    sample, findings = evidence.sample, evidence.findings
    findings = findings | shared.of_groups(sample.n_groups, sample.n_effective)
    if "f1" in (balance := findings.get("imbalanced_accuracy", {})):
        difference, scale, df = balance["f1"]
        is_clear = abs(difference) > t_quantile(df, case.options.confidence_level) * scale
        worse = [int(difference > 0)] if is_clear else []
        findings["imbalanced_accuracy"] = {"share": balance["share"], "worse": worse}
    # Labels that are mixed up leave no signal, and are the cause to name.
    mix_ups = {code: findings[code] for code in MIX_UPS if code in findings}
    if any(found.unsafe and found.code in MIX_UPS for found in diagnose(case, mix_ups)):
        findings.pop("no_better_than_constant", None)
    return findings | _of_time(evidence, case) | _of_few_rows(evidence, case)


def _of_time(evidence: HoldoutEvidence, case: Case) -> Findings:
    sample = evidence.sample
    findings: Findings = {}
    estimates = [evidence.metrics[metric].whole for metric in case.read]
    n_blocks = min(estimate.n_blocks or MAX_BLOCKS for estimate in estimates)
    if n_blocks < MAX_BLOCKS:
        findings["few_blocks"] = {"n_blocks": n_blocks}
    autocorrelation = max(estimate.autocorrelation for estimate in estimates)
    is_serial = autocorrelation > MIN_ERRORS / math.sqrt(sample.n_groups or sample.n_rows)
    if is_serial and not sample.time_ordered:
        findings["serial_dependence"] = {"autocorrelation": autocorrelation, "is_widened": False}
    if sample.time_ordered and sample.dates == "unsorted":
        findings["serial_dependence"] = {"is_sorted": False}
    return findings


def _of_few_rows(evidence: HoldoutEvidence, case: Case) -> Findings:
    sample, metrics = evidence.sample, evidence.metrics
    unit = "group" if sample.n_groups else "row"
    findings: Findings = {}
    places = {f"for {shown(metric)}": metrics[metric].whole for metric in case.guarded}
    for metric in case.guarded if sample.segments else ():
        parts = sample.segments, metrics[metric].segments, case.segment_verdicts[metric]
        for name, estimate, verdict in zip(*parts, strict=True):
            if estimate and verdict in ("a_better", "b_better"):
                places[f"for {shown(metric)} in the segment {shown(name, 40)}"] = estimate
    for place, estimate in places.items():
        if (count := estimate.n_disagreeing) is not None and count < MIN_DISAGREEMENTS:
            findings.setdefault("few_disagreements", {"count": count, "unit": unit, "place": place})

    carried = {metric: metrics[metric].whole.effective_n for metric in case.read}
    dominated = [metric for metric, n in carried.items() if n is not None and n < MIN_EFFECTIVE_N]
    if dominated and (sample.n_groups or sample.n_rows) >= MIN_UNITS_TO_TELL:
        findings["few_rows_dominate"] = {"metrics": dominated, "unit": unit}
    return findings


def of_rows(
    layout: Layout,
    ids: Ids,
    estimate_with: Callable[[Units], HoldoutEstimate],
    whole: HoldoutEstimate,
) -> Findings:
    """`estimate_with` gives the main metric's estimate under other units than those of `whole`."""
    segments = layout.segments.values_by_argument() if layout.segments else {}
    findings = shared.of_spellings({"groups": layout.group_ids, **segments})
    for level, all_codes in ids if layout.groups is None else ():
        codes = encode("ids", layout.keep(all_codes)).codes
        units = Units(layout.n_rows, codes, layout.weights)
        with suppress(Undefined):
            by_chance = chdtri(units.count - 1, 0.05) / max(units.count - 1, 1)
            if (
                estimate_with(units).scale
                > math.sqrt(max(MIN_DESIGN_EFFECT, by_chance)) * whole.scale
            ):
                return findings | {"repeated_ids": {"level": level, "n_ids": units.count}}
    return findings


def of_balance(labels: Rows, units: Units, layout: Layout) -> Findings:
    """Keep the estimate of macro F1, where a default accuracy could hide a loss on it."""
    findings = shared.of_balance(labels.truth, layout.weights)
    values: dict[str, Any] = findings["imbalanced_accuracy"]
    if not MAX_MAJORITY < values["share"] < 1:
        return {}
    with suppress(Undefined):
        f1 = jackknife(
            CLOSED_FORMS["f1_macro"][1], labels, units, time_ordered=bool(layout.time_ordered)
        )
        values["f1"] = f1.difference, f1.scale, f1.df
    return findings


def of_signal(pair: HeldOutSet, whole: HoldoutEstimate) -> Findings:
    """`whole` is the estimate of the main metric."""
    main, truth = pair.metrics[0], pair.truth
    if pair.is_text or main.takes_model:  # such a function may read anything of a model
        return {}
    takes_labels = main.target == "labels" or pair.predicts_labels
    if pair.is_multioutput or (takes_labels and len(truth.labels.values) < 2):
        return {}
    constant = None
    if main.scorer_name and truth.layout.weights is None and truth.pos_label is None:
        constant = constant_score(main.scorer_name, truth.labels if takes_labels else truth.numbers)
    has_signal = any(_signs_of_signal(pair, takes_labels))
    if has_signal and (constant is None or max(whole.score_a, whole.score_b) > constant + 1e-12):
        return {}
    return shared.of_constant(main.scorer_name or "", constant, has_signal=has_signal)


def _signs_of_signal(pair: HeldOutSet, takes_labels: bool) -> Iterator[bool]:
    """Yield the cheapest first, since one is enough."""
    if not takes_labels:
        truth, *outputs = pair.numbers(pair.metrics[0])
        yield truth.min() == truth.max()  # nothing can correlate with it
        yield from (shared.numbers_show_signal(truth, output) for output in outputs)
        yield from (shared.numbers_show_signal(rankdata(truth), rankdata(x)) for x in outputs)
        return
    if pair.predicts_labels:
        truth, *outputs = pair.label_codes
        yield from (shared.labels_show_signal(truth, output) for output in outputs)
    of_scores = [metric for metric in pair.metrics if "predict" not in metric.methods]
    for transform in (np.asarray, rankdata) if of_scores else ():
        for columns in pair.columns(of_scores[0]):
            for label in set(columns.classes) & set(pair.truth.labels.values):
                flags = pair.truth.is_label(label)
                yield shared.numbers_show_signal(flags, transform(columns.of(label)))


def of_outputs(pair: HeldOutSet, *, identical: bool) -> Findings:
    findings: Findings = {"reversed_scorer": {"metrics": pair.reversed_metrics()}}
    if identical:
        findings["identical_predictions"] = {}
    of_scores = [metric for metric in pair.metrics if "predict" not in metric.methods]
    if pair.is_multioutput or not (of_scores or pair.predicts_labels):
        return findings

    truth, by_scores, by_labels, strays = pair.truth.labels, [False] * 2, [False] * 2, {}
    findings |= shared.of_spellings({pair.truth.name: truth.values})
    if of_scores:
        models = pair.columns(of_scores[0])
        by_scores = [
            set(truth.values) <= set(columns.classes)
            and are_scores_mismatched(truth.codes_in(columns.classes), columns.values)
            for columns in models
        ]
        strays = _strays_in_scores(truth, models)
    of_labels = [metric for metric in pair.metrics if "predict" in metric.methods]
    if pair.predicts_labels:
        codes, *predicted = pair.label_codes
        by_labels = [are_labels_mismatched(codes, x, len(truth.values)) for x in predicted]
        strays = _strays(truth, pair.known_labels[len(truth.values) :], predicted) or strays
    if strays:
        bootstrapped = [x.name for x in of_labels if x.scorer_name not in CLOSED_FORMS]
        findings["stray_labels"] = strays | {"bootstrapped": bootstrapped}
    # Labels that stand in for the true ones are the cause, and are named as such.
    if any(by_scores + by_labels) and not strays.get("seem_recoded"):
        findings["worse_than_chance"] = {
            "by_scores": by_scores,
            "by_labels": by_labels,
            "from_estimators": all(model.has_own_classes for model in pair.models),
            "label_metrics": [metric.name for metric in of_labels],
        }
    return findings


def _strays_in_scores(truth: Encoded, models: Sequence[Columns]) -> dict[str, Any]:
    """A model that lacks a true label may have been trained under another coding."""
    labels = truth.values
    if all(set(labels) <= set(columns.classes) for columns in models):
        return {}
    strays = tuple(sorted({label for columns in models for label in columns.classes} - {*labels}))
    likeliest = [
        Encoded(columns.classes, columns.values.argmax(axis=1)).codes_in((*labels, *strays))
        for columns in models
    ]
    found = _strays(truth, strays, likeliest)
    return found if found.get("seem_recoded") else {}


def _strays(
    truth: Encoded, strays: tuple[Label, ...], predicted: Sequence[Array]
) -> dict[str, Any]:
    """Describe the predicted labels that are never true, whose codes follow the true ones'."""
    if not strays:
        return {}
    n_true, support = len(truth.values), np.bincount(truth.codes)
    counts = [np.bincount(codes, minlength=n_true) for codes in predicted]
    # Stray labels stand in for true ones where both are common, as with positions for labels.
    n_replaced = max(min(support[x[:n_true] == 0].sum(), x[n_true:].sum()) for x in counts)
    seem_recoded = bool(n_replaced >= max(MIN_RECODED, RECODED_SHARE * support.sum()))
    is_sorted = bool((truth.codes[1:] >= truth.codes[:-1]).all())
    return {
        "labels": strays,
        "n_rows": [int(count[n_true:].sum()) for count in counts],
        "seem_recoded": seem_recoded,
        # Under another coding, every model would still tell the true labels apart.
        "seem_unshuffled": seem_recoded
        and is_sorted
        and (n_true == 1 or all(_merges_labels(truth.codes, codes) for codes in predicted)),
    }


def _merges_labels(truth: Array, predicted: Array) -> bool:
    """Tell whether two true labels, in sorted rows, mostly get the same prediction."""
    runs = np.split(predicted, np.flatnonzero(np.diff(truth)) + 1)
    return len({np.bincount(run).argmax() for run in runs}) < len(runs)


# A calibrated model's covariances with the labels form a positive semi-definite matrix, and no
# other pairing of rows and columns gives that a larger trace.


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
