"""What the held-out rows, and the estimates from them, give reason to doubt."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from itertools import chain, compress
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from scipy.optimize import linear_sum_assignment
from scipy.special import chdtri
from scipy.stats import rankdata

from .._decision import checks as shared
from .._decision.adjustments import level_among
from .._decision.catalogue import MAX_MAJORITY, Case, Findings
from .._decision.diagnostics import diagnose
from .._input.labels import Encoded
from .._metrics.estimate import t_quantile
from .._metrics.held_out import HoldoutEstimate
from .._metrics.jackknife import MAX_BLOCKS
from .._metrics.table import constant_score, known_of
from .._text import printable
from .._typing import Array, Label
from .held_out_set import HeldOutSet
from .layout import Layout
from .truth import Columns

if TYPE_CHECKING:
    from .evidence import HoldoutEvidence, OnHeldOutRows, Sample
    from .scored import MetricRows, ScoredRows

MIN_RECODED, RECODED_SHARE = 10, 0.05  # of the rows
MIN_HITS = 0.1  # of the rows, which a model under another coding of many labels does not reach
MIN_ERRORS = 3  # standard errors of a better order of two labels
MAX_LABELS = 200  # the search for a better order takes their cube
MIN_DESIGN_EFFECT = 1.44  # of grouping on the variance, which widens an interval by a fifth
MIN_DISAGREEMENTS = 20
MIX_UPS = ("worse_than_chance", "stray_labels")
MIN_EFFECTIVE_N, MIN_UNITS_TO_TELL = 5, 50
RARE_ROWS, RARE_SHARE = 5, 0.05  # of the rows of an average label
GLIMPSE = 5000  # rows, in which the signal of most models shows


class Signs(NamedTuple):
    """What one run's outputs show, whichever others they are compared with."""

    has_signal: bool = True
    has_own_classes: bool = False
    # Whether they would suit the true labels clearly better in another order.
    by_scores: bool = False
    by_labels: bool = False
    strays: tuple[Label, ...] = ()  # predicted, but never true
    n_stray_rows: int = 0
    seems_recoded: bool = False
    seems_unshuffled: bool = False


def of_pair(evidence: HoldoutEvidence, case: Case) -> Findings:
    findings, metrics = evidence.findings.copy(), evidence.metrics
    # A pair holds no rows, so it keeps its estimate on macro F1 for any later question.
    gaps = {}
    if "f1" in (balance := findings.get("imbalanced_accuracy", {})):
        difference, scale, df = balance["f1"]
        gaps[int(difference > 0)] = abs(difference), scale, df
    findings |= shared.of_hidden_loss(findings, case, lambda: _shown_to_trail(gaps, case))
    places = {f"for {printable(metric)}": metrics[metric].whole for metric in case.guarded}
    for metric in case.guarded if evidence.segments else ():
        parts = evidence.segments, metrics[metric].segments, case.segment_verdicts[metric]
        for name, estimate, verdict in zip(*parts, strict=True):
            if estimate and verdict in ("a_better", "b_better"):
                places[f"for {printable(metric)} in the segment {printable(name, 40)}"] = estimate
    estimates = {metric: [metrics[metric].whole] for metric in case.read}
    return _of_estimates(evidence, case, findings, estimates, places)


def of_ranking(scored: ScoredRows, case: Case) -> Findings:
    findings = scored.findings_of(range(len(case.names)))
    findings |= shared.of_hidden_loss(
        findings, case, lambda: _shown_to_trail(scored.gaps_to_best_f1(case.passing), case)
    )
    leader, *rivals = (contrast.b for contrast in case.ttests[case.metric])
    estimates = [scored.whole(case.metric, leader, rival) for rival in rivals]
    places = {
        f"({printable(case.names[leader], 40)} and {printable(case.names[rival], 40)})": estimate
        for rival, estimate in zip(rivals, estimates, strict=True)
    }
    return _of_estimates(scored, case, findings, {case.metric: estimates}, places)


def _shown_to_trail(gaps: Mapping[int, tuple[float, float, float]], case: Case) -> list[int]:
    """Return the models whose gap, given with its scale and degrees of freedom, is clear."""
    level = level_among(len(case.names) - 1, case.options.confidence_level)
    return [
        model for model, (gap, scale, df) in gaps.items() if gap > t_quantile(df, level) * scale
    ]


def _of_estimates(
    evidence: OnHeldOutRows,
    case: Case,
    findings: Findings,
    estimates: Mapping[str, Sequence[HoldoutEstimate]],
    places: Mapping[str, HoldoutEstimate],
) -> Findings:
    """`estimates` holds each metric's against every rival, and `places` those that decide."""
    sample = evidence.sample
    unit = "group" if sample.n_groups else "row"
    findings |= shared.of_groups(sample.n_groups, sample.n_effective)
    findings |= _of_time(sample, list(chain(*estimates.values()))) | _of_ids(sample, estimates)
    for place, estimate in places.items():
        if has_few_disagreements(estimate):
            values = {"count": estimate.n_disagreeing, "unit": unit, "place": place}
            findings.setdefault("few_disagreements", values)
    dominated = [
        metric
        for metric, found in estimates.items()
        if any((x.effective_n or math.inf) < MIN_EFFECTIVE_N for x in found)
    ]
    if dominated and (sample.n_groups or sample.n_rows) >= MIN_UNITS_TO_TELL:
        findings["few_rows_dominate"] = {"metrics": dominated, "unit": unit}

    if rare := findings.pop("rare_label", None):
        swayed = [
            metric
            for metric, found in estimates.items()
            if known_of(evidence.scorer_names.get(metric)).is_macro
            and min(x.scale for x in found) < rare["most_scale"]
        ]
        findings |= {"rare_label": {"labels": rare["labels"], "metrics": swayed}} if swayed else {}

    # Labels that are mixed up leave no signal, and are the cause to name.
    mix_ups = {code: findings[code] for code in MIX_UPS if code in findings}
    is_mixed_up = any(x.unsafe and x.code in MIX_UPS for x in diagnose(case, mix_ups))
    signal = findings.pop("no_better_than_constant", None)
    if signal and not is_mixed_up:
        findings |= _of_constant(evidence, case.metric, **signal)
    return findings


def has_few_disagreements(estimate: HoldoutEstimate) -> bool:
    return estimate.n_disagreeing is not None and estimate.n_disagreeing < MIN_DISAGREEMENTS


def _of_time(sample: Sample, estimates: Sequence[HoldoutEstimate]) -> Findings:
    findings: Findings = {}
    n_blocks = min(estimate.n_blocks or MAX_BLOCKS for estimate in estimates)
    if n_blocks < MAX_BLOCKS:
        findings["few_blocks"] = {"n_blocks": n_blocks}
    if widened := [estimate.autocorrelation for estimate in estimates if estimate.widened_by]:
        findings["serial_dependence"] = {"autocorrelation": max(widened)}
    if sample.time_ordered and sample.dates == "unsorted":
        findings["serial_dependence"] = {"is_sorted": False}
    return findings


def _of_ids(sample: Sample, estimates: Mapping[str, Sequence[HoldoutEstimate]]) -> Findings:
    tested = [x.design_effects for x in chain(*estimates.values()) if x.design_effects]
    for place, (level, n_ids) in enumerate(sample.ids.items() if tested else ()):
        # Each rival and metric is one more chance of a false sign.
        by_chance = chdtri(n_ids - 1, 0.05 / len(tested)) / (n_ids - 1)
        if max(effects[place] for effects in tested) > max(MIN_DESIGN_EFFECT, by_chance):
            return {"repeated_ids": {"level": level, "n_ids": n_ids}}
    return {}


def _of_constant(
    evidence: OnHeldOutRows, metric: str, scores: Mapping[str, float | None], has_signal: bool
) -> Findings:
    """`scores` holds what the best constant answer scores on each metric, where that is known."""
    constant, scorer = scores.get(metric), evidence.scorer_names.get(metric, "")
    is_beaten = constant is not None and evidence.scores(metric).max() > constant + 1e-12
    return shared.of_constant(scorer, constant, is_beaten=is_beaten, has_signal=has_signal)


def of_layout(layout: Layout) -> Findings:
    segments = layout.segments.values_by_argument() if layout.segments else {}
    return shared.of_spellings({"groups": layout.group_ids, **segments})


def of_truth(held_out: HeldOutSet) -> Findings:
    """Return what holds for any models. The estimates decide later what some of it means."""
    findings: Findings = {"reversed_scorer": {"metrics": held_out.reversed_metrics()}}
    truth, weights = held_out.truth, held_out.truth.layout.weights
    if not held_out.is_plain:
        return findings
    takes_labels = _takes_labels(held_out)
    if takes_labels or any("predict" not in metric.methods for metric in held_out.metrics):
        findings |= shared.of_spellings({truth.name: truth.labels.values})
    if _can_show_signal(held_out):
        is_plain = weights is None and truth.pos_label is None
        target = truth.labels if takes_labels else truth.numbers
        scores = {
            metric.name: constant_score(metric.scorer_name, target)
            for metric in held_out.metrics
            if metric.scorer_name and is_plain
        }
        findings["no_better_than_constant"] = {"scores": scores}
    if not held_out.predicts_labels:
        return findings
    if held_out.metrics[0].is_default:
        balance = shared.of_balance(truth.labels.codes, weights)
        findings |= balance if MAX_MAJORITY < balance["imbalanced_accuracy"]["share"] < 1 else {}
    if any(known_of(metric.scorer_name).is_macro for metric in held_out.metrics):
        findings |= _of_rare_labels(truth.labels)
    return findings


def _of_rare_labels(labels: Encoded) -> Findings:
    support = np.bincount(labels.codes)
    rare = np.flatnonzero(support < min(RARE_ROWS, RARE_SHARE * support.mean()))
    # One of a label's n rows moves its score by about 1/n. A larger scale has other causes.
    most_scale = 1.5 * math.hypot(*(1 / support[rare])) / len(support)
    values = {"labels": [labels.values[code] for code in rare], "most_scale": most_scale}
    return {"rare_label": values} if len(rare) else {}


def of_signs(systems: Sequence[Sequence[Signs]], metrics: Mapping[str, MetricRows]) -> Findings:
    """`systems` holds the signs of each one's runs."""
    findings: Findings = {}
    runs = list(chain(*systems))
    of_labels = [name for name, metric in metrics.items() if metric.uses_predict]
    seem_recoded = any(run.seems_recoded for run in runs)
    if strays := tuple(dict.fromkeys(label for run in runs for label in run.strays)):
        findings["stray_labels"] = {
            "labels": strays,
            "n_rows": [max(run.n_stray_rows for run in system) for system in systems],
            "seem_recoded": seem_recoded,
            "seem_unshuffled": seem_recoded and all(run.seems_unshuffled for run in runs),
            "bootstrapped": [name for name in of_labels if metrics[name].resampled],
        }
    # Labels that stand in for the true ones are the cause, and are named as such.
    if any(run.by_scores or run.by_labels for run in runs) and not seem_recoded:
        findings["worse_than_chance"] = {
            "by_scores": [any(run.by_scores for run in system) for system in systems],
            "by_labels": [any(run.by_labels for run in system) for system in systems],
            "from_estimators": all(run.has_own_classes for run in runs),
            "label_metrics": of_labels,
        }
    return findings


def signs_of(held_out: HeldOutSet) -> tuple[Signs, ...]:
    if not held_out.is_plain:
        return ()
    of_scores = [metric for metric in held_out.metrics if "predict" not in metric.methods]
    found = []
    for run, model in enumerate(held_out.models):
        signs = Signs(has_own_classes=model.has_own_classes)
        columns = held_out.select([run]).columns(of_scores[0])[0] if of_scores else None
        if columns:
            signs = _with_scores(signs, held_out.truth.labels, columns)
        if held_out.predicts_labels:
            truth, predicted = held_out.truth.labels, held_out.label_codes[1 + run]
            is_mismatched = are_labels_mismatched(truth.codes, predicted, len(truth.values))
            signs = signs._replace(by_labels=is_mismatched)
            signs = _with_strays(signs, truth, held_out.known_labels, predicted)
        if _can_show_signal(held_out):
            signs = signs._replace(has_signal=_has_signal(held_out, run, columns))
        found.append(signs)
    return tuple(found)


def _takes_labels(held_out: HeldOutSet) -> bool:
    return held_out.metrics[0].target == "labels" or held_out.predicts_labels


def _can_show_signal(held_out: HeldOutSet) -> bool:
    if held_out.metrics[0].takes_model:  # such a function may read anything of a model
        return False
    if _takes_labels(held_out):
        return len(held_out.truth.labels.values) > 1
    return "predict" in held_out.metrics[0].methods


def _has_signal(held_out: HeldOutSet, run: int, columns: Columns | None) -> bool:
    def in_rows(rows: slice) -> Iterator[bool]:
        """Yield the cheapest sign first, since one is enough."""
        truth = held_out.truth
        if not _takes_labels(held_out):
            values, output = (x[rows] for x in held_out.select([run]).numbers())
            # Nothing can correlate with a constant target.
            yield shared.numbers_show_signal(values, output) or np.ptp(truth.numbers) == 0
            yield shared.numbers_show_signal(rankdata(values), rankdata(output))
            return
        codes = truth.labels.codes[rows]
        if held_out.predicts_labels:
            yield shared.labels_show_signal(codes, held_out.label_codes[1 + run][rows])
        for transform in (np.asarray, rankdata):
            for code, label in enumerate(truth.labels.values):
                if columns and label in columns.classes:
                    scores = columns.values[rows, columns.classes.index(label)]
                    yield shared.numbers_show_signal(codes == code, transform(scores))

    # What shows in each of three separate samples is no chance, and saves a pass over all the rows.
    step = held_out.truth.layout.n_rows // GLIMPSE
    if step >= 10 and all(next(in_rows(slice(first, None, step)), False) for first in range(3)):
        return True
    return any(in_rows(slice(None)))


def _with_scores(signs: Signs, truth: Encoded, columns: Columns) -> Signs:
    if set(truth.values) <= set(columns.classes):
        codes = truth.codes_in(columns.classes)
        return signs._replace(by_scores=are_scores_mismatched(codes, columns.values))
    # A model that lacks a true label may have been trained under another coding.
    known = (*truth.values, *sorted(set(columns.classes) - set(truth.values)))
    likeliest = Encoded(columns.classes, columns.values.argmax(axis=1)).codes_in(known)
    found = _with_strays(signs, truth, known, likeliest)
    return found if found.seems_recoded else signs


def _with_strays(signs: Signs, truth: Encoded, known: Sequence[Label], predicted: Array) -> Signs:
    """Describe the predicted labels that are never true, which follow the true ones in `known`."""
    n_true = len(truth.values)
    if len(known) == n_true:
        return signs
    support, counts = np.bincount(truth.codes), np.bincount(predicted, minlength=n_true)
    # Stray labels stand in for true ones where both are common, as with positions for labels.
    is_lacking = counts[:n_true] == 0
    if np.mean(predicted == truth.codes) > MIN_HITS:  # then rare answers are just missed
        is_lacking &= support >= MIN_RECODED
    n_replaced = min(support[is_lacking].sum(), counts[n_true:].sum())
    is_sorted = bool((truth.codes[1:] >= truth.codes[:-1]).all())
    return signs._replace(
        strays=tuple(compress(known[n_true:], counts[n_true:])),
        n_stray_rows=int(counts[n_true:].sum()),
        seems_recoded=bool(n_replaced >= max(MIN_RECODED, RECODED_SHARE * support.sum())),
        seems_unshuffled=is_sorted and not _could_be_recoded(truth.codes, predicted),
    )


def _could_be_recoded(truth: Array, predicted: Array) -> bool:
    """Tell whether each of several true labels, in sorted rows, gets one other label of its own."""
    starts = np.flatnonzero(np.diff(truth)) + 1
    commonest = [np.bincount(part).argmax() for part in np.split(predicted, starts)]
    if (truth[[0, *starts]] == commonest).any():
        return False
    return 1 < len(commonest) == len(set(commonest)) == len(np.unique(predicted))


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
