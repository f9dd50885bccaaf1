"""What the held-out rows, and the estimates from them, give reason to doubt.

A finding is a diagnostic's code with the values that its sentence needs. `_decision.catalogue`
words it and says whether it is unsafe; docs/diagnostics.md lists the codes.

The checks run in two stages. While the rows are at hand, `scoring` calls `of_layout`, `of_truth`
and `signs_of`, whose results are saved with the evidence. Each time a question is asked, `of_pair`
or `of_ranking` completes those with what depends on the estimates and the options.
"""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from functools import partial
from itertools import chain, compress
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from scipy import sparse
from scipy.optimize import linear_sum_assignment
from scipy.special import chdtri
from scipy.stats import rankdata

from .._decision import checks as shared
from .._decision.catalogue import Case, Findings
from .._decision.diagnostics import diagnose
from .._input.copies import hash_rows
from .._input.frames import place_in_memory
from .._input.labels import Encoded
from .._input.validation import to_numpy
from .._metrics.confusion import MAX_CONFUSION_LABELS
from .._metrics.held_out import MIN_DESIGN_EFFECT, HoldoutEstimate
from .._metrics.jackknife import MAX_BLOCKS
from .._metrics.table import constant_score, known_of
from .._metrics.units import sum_by_code
from .._text import printable
from .._typing import Array, Label
from .held_out_set import HeldOutSet
from .layout import Layout
from .truth import Columns

if TYPE_CHECKING:
    from .evidence import HoldoutEvidence, OnHeldOutRows, Sample
    from .scored import MetricRows, ScoredRows

# The thresholds below are judgements.

# Stray labels seem to replace true ones if they do so on this many rows, and this share of all.
MIN_RECODED, RECODED_SHARE = 10, 0.05
# A model that is right on more than this share of the rows is not using another coding for all of
# its labels.
MIN_HITS = 0.1
# The standard errors by which swapping two labels must improve a model's outputs.
MIN_STANDARD_ERRORS = 3
# With more labels no better order is looked for, since the search takes their cube.
MAX_LABELS = 200
# Repeated ids matter only if they raise the variance by more than chance would at this level.
DESIGN_EFFECT_ALPHA = 0.05
# The bootstrap has no δ, so it is trusted only if the models differ on this many units.
MIN_DISAGREEMENTS = 20
# One array that is given for both models is taken for a slip if it has this many distinct values.
# With fewer it may stand for two models that agree, as the truth does for two perfect ones.
MIN_DISTINCT = 20
# The codes that say that labels were mixed up.
MIX_UPS = ("worse_than_chance", "stray_labels")
# A few rows dominate if under 5 units in effect carry the variance, though there are 50 or more.
MIN_EFFECTIVE_N, MIN_UNITS_TO_TELL = 5, 50
# A label is rare with fewer rows than this, if that is also under this share of an average label's.
RARE_ROWS, RARE_SHARE = 5, 0.05
# Rare labels are blamed for a scale of up to this many times what they alone would give.
RARE_SCALE_FACTOR = 1.5
# The signal of most models shows in this many rows. So it is first looked for in a few subsamples
# of that size, if the data would fill at least MIN_SUBSAMPLE_STEP of them.
SUBSAMPLE_ROWS, N_SUBSAMPLES, MIN_SUBSAMPLE_STEP = 5000, 3, 10
# Predictions in other units differ from the truth by this factor, both in size and in spread.
MIN_SCALE_FACTOR = 3


class Signs(NamedTuple):
    """What one run's outputs show, whichever others they are compared with."""

    has_signal: bool = True  # whether they follow the truth at all; True if that cannot be told
    has_own_classes: bool = False  # whether an estimator's classes_ labelled its columns
    # Whether they would suit the true labels clearly better in another order.
    by_scores: bool = False
    by_labels: bool = False
    strays: tuple[Label, ...] = ()  # predicted, but never true
    n_stray_rows: int = 0
    seems_recoded: bool = False  # whether the strays take the place of true labels
    seems_unshuffled: bool = False  # whether a split of rows sorted by label would explain them
    source: int | None = None  # the first run that was given the very same array, if several were
    on_other_scale: bool = False  # whether its numbers follow the truth, but in other units


def of_pair(evidence: HoldoutEvidence, case: Case) -> Findings:
    """Return all the findings for one question about two systems."""
    findings, metrics = evidence.findings.copy(), evidence.metrics
    findings |= shared.of_hidden_loss(findings, case, partial(_f1_gap_of_pair, evidence))
    # The estimates that decide: each guarded metric's, and those of its segments with a winner.
    places = {f"(metric: {printable(metric)})": metrics[metric].whole for metric in case.guarded}
    for metric in case.guarded if evidence.segments else ():
        parts = evidence.segments, metrics[metric].segments, case.segment_verdicts[metric]
        for name, estimate, verdict in zip(*parts, strict=True):
            if estimate and verdict in ("a_better", "b_better"):
                places[f"(metric: {printable(metric)}, segment: {printable(name, 40)})"] = estimate
    estimates = {metric: [metrics[metric].whole] for metric in case.read}
    return _of_estimates(evidence, case, findings, estimates, places)


def of_ranking(scored: ScoredRows, case: Case) -> Findings:
    """Return all the findings for a leaderboard, whose estimates are those against its leader."""
    findings = scored.findings_of(range(len(case.names)))
    findings |= shared.of_hidden_loss(findings, case, partial(_f1_gaps, scored, case.passing))
    leader, *rivals = (contrast.b for contrast in case.ttests[case.metric])
    estimates = [scored.whole(case.metric, leader, rival) for rival in rivals]
    places = {
        f"({printable(case.names[leader], 40)} and {printable(case.names[rival], 40)})": estimate
        for rival, estimate in zip(rivals, estimates, strict=True)
    }
    estimates = estimates or [scored.alone(case.metric, leader)]
    return _of_estimates(scored, case, findings, {case.metric: estimates}, places)


def _f1_gap_of_pair(evidence: HoldoutEvidence) -> dict[int, shared.F1Gap]:
    """Return the gap of the model that trails on macro F1.

    A pair holds no rows, so it keeps that estimate in the finding, for any later question.
    """
    estimate, by_label = (
        evidence.findings["imbalanced_accuracy"].get("f1"),
        evidence.label_estimates,
    )
    if not (estimate and by_label):
        return {}
    difference, scale, df = estimate
    model, scores = (1, by_label.score_b) if difference > 0 else (0, by_label.score_a)
    return {model: shared.F1Gap(abs(difference), scale, df, bool(np.sum(scores > 0) <= 1))}


def _f1_gaps(scored: ScoredRows, models: Collection[int]) -> dict[int, shared.F1Gap]:
    """Return how far these models of a leaderboard trail the best one on macro F1."""
    if not (predicted := scored.predicted):
        return {}
    bounds, gaps = np.cumsum([0, *scored.origin.n_runs]), {}
    for model, gap in scored.gaps_to_best_f1(models).items():
        runs = predicted.outputs[bounds[model] : bounds[model + 1]]
        found = np.concatenate([labels[labels == predicted.truth] for labels in runs])
        gaps[model] = shared.F1Gap(*gap, has_one_label=bool((found == found[:1]).all()))
    return gaps


def _of_estimates(
    evidence: OnHeldOutRows,
    case: Case,
    findings: Findings,
    estimates: Mapping[str, Sequence[HoldoutEstimate]],
    places: Mapping[str, HoldoutEstimate],
) -> Findings:
    """Complete `findings` with what the estimates show, for a pair or a ranking.

    `estimates` holds each metric's estimates against every rival. `places` holds those on which the
    answer rests, keyed by the words that a diagnostic uses to point at them.
    """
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

    # Rare labels are reported only for macro averages whose noise they could explain.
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
    """Tell whether a bootstrap rests on too few units on which the models differ."""
    return estimate.n_disagreeing is not None and estimate.n_disagreeing < MIN_DISAGREEMENTS


def _of_time(sample: Sample, estimates: Sequence[HoldoutEstimate]) -> Findings:
    """Find too few blocks of time, an interval that the order widened, or dates out of order."""
    findings: Findings = {}
    n_blocks = min(estimate.n_blocks or MAX_BLOCKS for estimate in estimates)
    if n_blocks < MAX_BLOCKS:
        findings["few_blocks"] = {"n_blocks": n_blocks}
    if widened := [x.autocorrelation for x in estimates if x.widened_by in ("dates", "blocks")]:
        findings["serial_dependence"] = {"autocorrelation": max(widened)}
    if sample.time_ordered and sample.dates == "unsorted":
        findings["serial_dependence"] = {"is_sorted": False}
    return findings


def _of_ids(sample: Sample, estimates: Mapping[str, Sequence[HoldoutEstimate]]) -> Findings:
    """Find the first kind of id whose rows are so alike that it should have been the groups."""
    tested = [x.design_effects for x in chain(*estimates.values()) if x.design_effects]
    for place, (level, n_ids) in enumerate(sample.ids.items() if tested else ()):
        # Each rival and metric is one more chance of a false sign.
        by_chance = chdtri(n_ids - 1, DESIGN_EFFECT_ALPHA / len(tested)) / (n_ids - 1)
        if max(effects[place] for effects in tested) > max(MIN_DESIGN_EFFECT, by_chance):
            return {"repeated_ids": {"level": level, "n_ids": n_ids}}
    return {}


def _of_constant(
    evidence: OnHeldOutRows, metric: str, scores: Mapping[str, float | None], has_signal: bool
) -> Findings:
    """Find that no model beats the best constant answer, or chance, on the main metric.

    `scores` holds what that answer scores on each metric, where it is known.
    """
    constant, scorer = scores.get(metric), evidence.scorer_names.get(metric, "")
    is_beaten = constant is not None and evidence.scores(metric).max() > constant + 1e-12
    return shared.of_constant(scorer, constant, is_beaten=is_beaten, has_signal=has_signal)


def of_layout(layout: Layout) -> Findings:
    """Find groups or segments whose names differ only in spelling."""
    segments = layout.segments.values_by_argument() if layout.segments else {}
    return shared.of_spellings({"groups": layout.group_ids, **segments})


def of_truth(held_out: HeldOutSet) -> Findings:
    """Return the findings in the truth and the scorers, which hold for any of the models.

    Some are provisional: the estimates later decide whether a constant's score, unequal labels or
    rare labels are worth a diagnostic.
    """
    own = held_out.own_scorers()
    findings: Findings = {
        "reversed_scorer": {"metrics": tuple(x.name for x in own if x.is_reversed)},
        "unchecked_direction": {"metrics": tuple(x.name for x in own if x.is_unchecked)},
    }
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
    if held_out.metrics[0].is_default and len(truth.labels.values) > 1:
        findings |= shared.of_balance(truth.labels.codes, weights)
    if any(known_of(metric.scorer_name).is_macro for metric in held_out.metrics):
        findings |= _of_rare_labels(truth.labels)
    return findings


def _of_rare_labels(labels: Encoded) -> Findings:
    """Find the labels with very few rows, and the largest scale that they could explain."""
    support = labels.counts
    rare = np.flatnonzero(support < min(RARE_ROWS, RARE_SHARE * support.mean()))
    # One of a label's n rows moves its score by about 1/n. A larger scale has other causes.
    most_scale = RARE_SCALE_FACTOR * math.hypot(*(1 / support[rare])) / len(support)
    values = {"labels": [labels.values[code] for code in rare], "most_scale": most_scale}
    return {"rare_label": values} if len(rare) else {}


def of_signs(systems: Sequence[Sequence[Signs]], metrics: Mapping[str, MetricRows]) -> Findings:
    """Find stray or mixed-up labels, other units, or that all the systems are one array.

    `systems` holds the signs of each one's runs.
    """
    findings: Findings = {}
    runs = list(chain(*systems))
    first, *others = ([run.source for run in system] for system in systems)
    if None not in first and all(sources == first for sources in others):
        findings["identical_predictions"] = {"is_one_array": True}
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
    if flagged := [n for n, system in enumerate(systems) if any(x.on_other_scale for x in system)]:
        findings["unlike_target"] = {"models": flagged}
    return findings


def signs_of(held_out: HeldOutSet) -> tuple[Signs, ...]:
    """Return the signs of each run, or none unless each row holds one label or number."""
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
            is_counted = len(held_out.known_labels) <= MAX_CONFUSION_LABELS
            counts = held_out.confusion(run) if is_counted else None
            is_mismatched = are_labels_mismatched(truth.codes, predicted, len(truth.values), counts)
            signs = signs._replace(by_labels=is_mismatched)
            signs = _with_strays(signs, truth, held_out.known_labels, predicted)
        if _can_show_signal(held_out):
            signs = signs._replace(has_signal=_has_signal(held_out, run, columns))
            if signs.has_signal and _aims_at_the_centre(held_out):
                numbers = held_out.select([run]).numbers()
                signs = signs._replace(on_other_scale=_are_in_other_units(*numbers))
        found.append(signs)
    return tuple(found)


def with_sources(signs: tuple[Signs, ...], given: Sequence[Sequence[Any]]) -> tuple[Signs, ...]:
    """Mark the runs that were given the very same arrays. `given` holds those of each run.

    `signs` may be empty, and stays so unless there is something to mark.
    """
    places = [tuple(map(place_in_memory, arrays)) for arrays in given]
    counts = Counter(places)
    for run, place in enumerate(places):
        if counts[place] > 1 and any(map(_is_varied, given[run])):
            signs = signs or (Signs(),) * len(given)
            marked = signs[run]._replace(source=places.index(place))
            signs = (*signs[:run], marked, *signs[run + 1 :])
    return signs


def _is_varied(output: Any) -> bool:
    values = output.data if sparse.issparse(output) else to_numpy(output)
    return len(np.unique(hash_rows([values.ravel()]))) >= MIN_DISTINCT


def _takes_labels(held_out: HeldOutSet) -> bool:
    return held_out.metrics[0].target == "labels" or held_out.predicts_labels


def _can_show_signal(held_out: HeldOutSet) -> bool:
    """Tell whether a lack of association between the truth and the outputs would mean anything."""
    if held_out.metrics[0].takes_model:  # such a function may read anything of a model
        return False
    if _takes_labels(held_out):
        return len(held_out.truth.labels.values) > 1
    return "predict" in held_out.metrics[0].methods


def _has_signal(held_out: HeldOutSet, run: int, columns: Columns | None) -> bool:
    """Tell whether a run's outputs, or their ranks, follow the truth more than chance would."""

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

    # What shows in every one of the subsamples is no chance, and saves a pass over all the rows.
    step = held_out.truth.layout.n_rows // SUBSAMPLE_ROWS
    if step >= MIN_SUBSAMPLE_STEP and all(
        next(in_rows(slice(first, None, step)), False) for first in range(N_SUBSAMPLES)
    ):
        return True
    return any(in_rows(slice(None)))


def _aims_at_the_centre(held_out: HeldOutSet) -> bool:
    """Tell a known metric of a regression, but not one for a quantile, which may lie far out."""
    name = held_out.metrics[0].scorer_name
    return not _takes_labels(held_out) and name is not None and "pinball" not in name


def _are_in_other_units(truth: Array, predicted: Array) -> bool:
    """Tell whether predictions have the size and the spread of other units, such as logarithms.

    A model that is only biased keeps the truth's spread, and one that is only cautious its size.
    """
    rows = slice(None, None, max(1, len(truth) // SUBSAMPLE_ROWS))
    truth, predicted = truth[rows], predicted[rows]
    lower, upper = np.quantile(truth, [0.25, 0.75])
    # Even a poor model puts some predictions among the middle half of the true values.
    if max(np.mean(predicted < lower), np.mean(predicted > upper)) < 0.95:
        return False
    sizes = [(abs(x).mean(), abs(x - x.mean()).mean()) for x in (truth, predicted)]
    smaller, larger = np.array(sorted(sizes))
    return bool((MIN_SCALE_FACTOR * smaller < larger).all())


def _with_scores(signs: Signs, truth: Encoded, columns: Columns) -> Signs:
    """Add what a run's columns show: that they are in the wrong order, or coded otherwise."""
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
    support, counts = truth.counts, np.bincount(predicted, minlength=n_true)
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


@np.errstate(over="ignore", invalid="ignore")
def are_scores_mismatched(truth: Array, scores: Array) -> bool:
    """Tell whether the columns of `scores` would suit the truth clearly better in another order.

    `scores` has shape (n_rows, n_labels), and `truth` holds the column of each row's label.
    """
    n_rows, n_labels = scores.shape
    if n_labels > MAX_LABELS:
        return False
    if n_labels > 2:
        truth = truth.astype(np.intp)  # once, and not in each count and lookup
    sums = np.column_stack([sum_by_code(truth, column, n_labels) for column in scores.T])
    support = sum_by_code(truth, None, n_labels)
    return _is_mismatched(truth, sums, lambda columns: scores[np.arange(n_rows), columns], support)


def are_labels_mismatched(
    truth: Array, predicted: Array, n_labels: int, counts: Array | None = None
) -> bool:
    """Tell whether predicted labels would suit the truth clearly better if they were permuted.

    Both arrays hold codes. Predictions from `n_labels` on are stray. `counts` holds the rows by
    true and predicted label, if they were counted already.
    """
    if n_labels > MAX_LABELS:
        return False
    if counts is None:  # all the strays count as one
        width = n_labels + 1
        cells = truth * np.uint16(width) + np.minimum(predicted, n_labels)
        counts = np.bincount(cells, minlength=n_labels * width).reshape(n_labels, width)
    sums, support = counts[:n_labels, :n_labels], counts[:n_labels].sum(axis=1)
    return _is_mismatched(truth, sums, lambda labels: predicted == labels, support)


def _is_mismatched(
    truth: Array, sums: Array, output_for: Callable[[Array], Array], support: Array
) -> bool:
    """Tell whether another pairing of outputs with true labels is clearly better than the given.

    A calibrated model's covariances with the labels form a positive semi-definite matrix, and no
    other pairing of its rows and columns has a larger trace. So the pairing with the largest trace
    is found, and its gain is tested over the rows.

    ``sums[i, j]`` is the output for label j, added up over the rows whose true label is i.
    `output_for` takes a label for each row, and returns that row's output for it. `support` holds
    the rows of each true label.
    """
    n_labels, means = len(sums), sums.sum(axis=0) / len(truth)
    if n_labels < 2 or not np.isfinite(means).all():
        return False
    _, best = linear_sum_assignment(sums - np.outer(support, means), maximize=True)
    # A model that favours rare labels is calibrated for labels of equal size instead.
    by_label = sums / np.maximum(support, 1)[:, np.newaxis]
    if by_label[:, best].trace() <= by_label.trace():
        return False
    other = best[truth]
    gains = (output_for(other) - means[other]) - (output_for(truth) - means[truth])
    # The best of all the other orders gains something by chance, so more labels take more.
    needed = MIN_STANDARD_ERRORS**2 + 2 * math.log(math.factorial(n_labels) - 1)
    is_rounding = abs(gains).max() <= 1e-9 * abs(means).max()
    return bool(gains.sum() > math.sqrt(needed * (gains @ gains)) and not is_rounding)
