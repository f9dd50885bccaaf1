"""What the data, splits, models and scores of a cross-validation give reason to doubt.

Each ``of_*`` function returns findings: a dict from a diagnostic's code to the values for its
sentence. The catalogue in `_decision` words them, and decides whether each is shown and whether it
is unsafe; docs/diagnostics.md lists the codes.

`of_data` needs the rows, so it runs once, and its findings are kept in the record. `findings_for`
needs only the record, and runs for every question that is asked of it.
"""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from contextlib import suppress
from functools import partial
from typing import Any

import numpy as np

from .._decision import checks as shared
from .._decision.catalogue import Case, Findings
from .._decision.pair import A_MINUS_B
from .._fscore.result import FScoreTestResult
from .._fscore.wording import score_name
from .._input.dependence import (
    date_columns,
    effective_count,
    find_dates,
    find_ids,
    follows_ids,
    follows_time,
)
from .._input.frames import count_rows
from .._input.labels import Encoded
from .._metrics.counts import LabelTotals
from .._metrics.evidence import Contrast
from .._metrics.held_out import Order, jackknife
from .._metrics.labels import f1
from .._metrics.probes import Probe
from .._metrics.table import METRICS, constant_score
from .._metrics.units import Rows, Undefined, Units
from .._typing import Array
from .backtests import trains_on_past
from .duplicates import of_leaks
from .evidence import CVEvidence
from .record import CVRecord, ModelNotes, class_predictions, count_splits
from .row_losses import of_huge_losses
from .splits import Pairs, Splits
from .stopping import EarlyStop

# A model's scores are wild if their range is over this many times that of a steady model, and over
# this share of the size of that model's best score. Both are judgements.
MAX_SPREAD_RATIO, MAX_SPREAD_SHARE = 20, 0.5
# With n rows of a label all in one model's favour, the merged two-sided p is 4 / 2**n. This is the
# least n for which that is under 0.05.
MIN_LABEL_ROWS = 7
# Up to this many folds, a label should also have a row in each. A judgement.
MAX_FOLDS_TO_FILL = 20
# Repeats that test a smaller share of the rows leave the F-score test weak. A judgement.
MIN_TESTED_SHARE = 0.5
# A precision that is undefined on this share of the splits has a mean that misleads. A judgement.
MIN_UNDEFINED_SHARE = 0.1
# A score must beat a constant's by this much, so that rounding alone never does.
ROUNDING = 1e-12


def of_data(
    X: Any,
    y: Any,
    target: Encoded | Array | None,
    *,
    splits: Splits,
    groups: Encoded | None,
    is_default_accuracy: bool,
    is_shuffled_by_default: bool,
    has_times: bool = False,
) -> Findings:
    """Return the findings that need the rows: on labels, groups, copied rows and their order.

    `y` is as the user gave it, and `target` as it was read. `X` is None for a search that came
    without its data. With `has_times` the splits were drawn in time order, so that is not checked.
    """
    labels = target.values if isinstance(target, Encoded) else ()
    findings = shared.of_spellings({"y": labels, "groups": groups.values if groups else ()})
    if is_default_accuracy and isinstance(target, Encoded) and target.codes.ndim == 1:
        findings |= shared.of_balance(target.codes)
    if groups:
        findings |= of_groups(groups)
    if X is not None:
        values = target.codes if isinstance(target, Encoded) else target
        findings |= shared.of_copies(partial(of_leaks, X, values, splits))
    if has_times or X is None:
        return findings
    return findings | of_order(X, y, target, splits, groups, is_shuffled=is_shuffled_by_default)


def of_order(
    X: Any,
    y: Any,
    target: Encoded | Array | None,
    splits: Pairs,
    groups: Encoded | None,
    *,
    is_shuffled: bool,
) -> Findings:
    """Find dates and ids in the data that the splits ignore.

    `is_shuffled` says that the rows were shuffled because `cv` is a number, and not by a splitter
    that the user chose. Only then is shuffling dated rows a finding.
    """
    findings: Findings = {}
    dates = find_dates(X, y, features=X)
    # Splits that follow the order of the rows are a sound backtest only if the dates do too.
    if trains_on_past(splits, np.arange(count_rows(X) or 0)):
        if not dates and target is not None:  # then a column that the target follows is the time
            dates = next((x for x in date_columns(X) if follows_time(target, x, None)), None)
        # A backtest trains on each series' own past, as it is meant to, so ids do no harm.
        is_sorted = not dates or trains_on_past(splits, dates.ranks)
        return {} if is_sorted else {"time_ordered": {"is_sorted": False}}
    if target is None or (dates and trains_on_past(splits, dates.ranks)):
        return {}
    if is_shuffled and dates and follows_time(target, dates, groups.codes if groups else None):
        findings["shuffled_time"] = {"dates": dates.source}
    # An id leaks if it stands on both sides of a split, and rows that share it have like targets.
    for level, codes in () if groups else find_ids(X, y):
        train, test = splits[0]
        if np.isin(codes[test], codes[train]).any() and follows_ids(target, codes):
            return findings | {"repeated_ids": {"level": level, "n_ids": int(codes.max()) + 1}}
    return findings


def of_scorers(probe: Probe | None, scorers: Mapping[str, Any]) -> Findings:
    """Find the scorers that rate perfect predictions worst, and those that cannot be tried."""
    if not probe:
        return {}
    return {
        "reversed_scorer": {"metrics": probe.reversed_metrics(scorers)},
        "unchecked_direction": {"metrics": probe.unchecked_metrics(scorers)},
    }


def of_single_rows(probe: Probe | None, scorers: Mapping[str, Any], splits: Splits) -> Findings:
    """Find the metrics that may mean nothing under leave-one-out.

    Only a mean over rows keeps its meaning there. The probe refuses the others, and returns those
    of which it cannot tell.
    """
    if not all(len(test) == 1 for test in splits.tests()):
        return {}
    unchecked = probe.check_single_rows(scorers) if probe else tuple(scorers)
    return {"single_row_folds": {"metrics": unchecked}} if unchecked else {}


def of_groups(groups: Encoded) -> Findings:
    """Find that there are few groups, where groups of unequal sizes count for less."""
    return shared.of_groups(len(groups.values), effective_count(np.bincount(groups.codes)))


def of_models(models: Sequence[ModelNotes]) -> Findings:
    """Find the models that came fitted, that tune across groups, or that have a frozen step."""
    flags = {
        "already_fitted": [model.was_fitted for model in models],
        "groups_not_routed": [model.tunes_across_groups for model in models],
        "frozen_step": [model.has_frozen_step for model in models],
    }
    return {code: {"models": np.flatnonzero(x).tolist()} for code, x in flags.items() if any(x)}


def findings_for(evidence: CVEvidence, case: Case) -> Findings:
    """Return all the findings on one question, those kept in the record included.

    `case` holds the question and its tests, for a pair or for a leaderboard.
    """
    record = evidence.record
    findings = (
        _of_time_order(evidence, case)
        | record.findings
        | _of_splits(record)
        | _of_direction(record, case)
    )
    findings |= _of_erratic_scores(record, case) | _of_early_stop(evidence, case)
    if record.run:
        findings |= of_models(record.run.models) | _of_fits(record) | _of_labels(record)
        findings |= _of_undefined_splits(record, case)
        findings |= _of_signal(record, case.metric) | of_huge_losses(record, case)
        findings |= shared.of_hidden_loss(findings, case, partial(_f1_gaps, record, case))
    if evidence.fscore_test is not None:
        findings |= _of_fscores(evidence.fscore_test, case)
    return findings


def _of_time_order(evidence: CVEvidence, case: Case) -> Findings:
    """Note that the splits form a backtest and, if it was tested in blocks, in how few."""
    if not evidence.has_time_blocks:
        return {"time_ordered": {}} if evidence.record.design.time_ordered else {}
    tests = case.ttests[case.metric].values()
    return {"time_ordered": {"n_blocks": int(min(test.df for test in tests)) + 1}}


def _of_splits(record: CVRecord) -> Findings:
    """Note the number of splits, which the catalogue may find too small, and any copies dropped."""
    design, n_splits = record.design, count_splits(record)
    findings: Findings = {}
    leaves_one_out = design.n_folds and design.n_folds == (design.n_groups or design.n_rows)
    if n_splits >= (design.n_planned_repeats or 0) * (design.n_folds or 0):  # no early stop
        findings["few_splits"] = {
            "n_splits": n_splits,
            "can_repeat": not (design.time_ordered or leaves_one_out),
            "is_search": design.is_search,
        }
    if design.n_dropped_repeats:
        findings["repeated_folds"] = {"n_dropped": design.n_dropped_repeats}
    return findings


def _of_direction(record: CVRecord, case: Case) -> Findings:
    """Find a metric that is ranked lowest first, although higher is better for its name."""
    known = METRICS.get(case.metric) if case.metric in case.options.losses else None
    # A column named neg_ that holds positive values has had its sign flipped back.
    if known and not (known.loss and record.scores[case.metric].max() > 0):
        return {"reversed_scorer": {"metrics": (), "flipped": case.metric}}
    return {}


def _of_erratic_scores(record: CVRecord, case: Case) -> Findings:
    """Find the models that always lose, and that only their own wild scores keep in the running."""
    scores = record.scores[case.metric] * (-1 if case.metric in case.options.losses else 1)
    worst, best = scores.min(axis=1), scores.max(axis=1)
    ttests = case.ttests[case.metric]
    # In a ranking, A is the leader. Of a pair, either model may be the one ahead.
    a, b, _ = next(iter(ttests))
    steady, ranges = b if worst[b] > worst[a] else a, best - worst
    # A dummy's scores hardly vary, so a wild range must also be large beside the scores.
    least_range = max(MAX_SPREAD_RATIO * ranges[steady], MAX_SPREAD_SHARE * abs(best[steady]))
    is_wild = (ranges > least_range) & (best < worst[steady])
    # On a leaderboard it takes more than the pair's verdict to rule a model out.
    erratic = [
        model
        for model in np.flatnonzero(is_wild & (ranges[steady] > 0)).tolist()
        if len(scores) * ttests[Contrast(a, b if model == a else model)].pvalue
        > 1 - case.options.confidence_level
    ]
    return {"erratic_scores": {"models": erratic}} if erratic else {}


def _of_early_stop(evidence: CVEvidence, case: Case) -> Findings:
    """Find that a run stopped early, and that its scores do not settle the present question."""
    record, is_widened = evidence.record, evidence.tests.ttest_method == "auto"
    n_folds, n_planned = record.design.n_folds, record.design.n_planned_repeats
    if not (n_folds and n_planned and count_splits(record) < n_folds * n_planned):
        return {}
    is_settled = EarlyStop(
        options=case.options, n_folds=n_folds, n_planned=n_planned, is_widened=is_widened
    )
    main_first = {case.metric: record.scores[case.metric]} | record.scores
    return {} if is_settled(main_first) else {"stopped_early": {}}


def _of_fits(record: CVRecord) -> Findings:
    """Find the models whose fits warned, and models that all predict the same on every row."""
    assert record.run
    findings: Findings = {}
    models = record.run.models
    if counts := {place: model.n_warned for place, model in enumerate(models) if model.n_warned}:
        first = models[min(counts)].first_warning
        findings["fit_warnings"] = {
            "counts": counts,
            "n_fits": count_splits(record),
            "first": first,
        }
    predicted = record.run.predictions
    values = predicted.codes if isinstance(predicted, Encoded) else predicted
    if (
        values is not None
        and len(models) > 1
        and all(np.array_equal(values[0], other) for other in values[1:])
    ):
        findings["identical_predictions"] = {}
    return findings


def _of_labels(record: CVRecord) -> Findings:
    """Find what leaves the F-score test weak: repeats that test few rows, and rare labels."""
    predictions, n_folds = class_predictions(record), record.design.n_folds
    if not (predictions and record.splits):
        return {}
    findings: Findings = {}
    if (share := record.splits.tested().mean()) < MIN_TESTED_SHARE:
        findings["partial_repeats"] = {"share": share}
    # Leave-one-out has more folds than any label has rows, to no harm.
    n_needed = max(MIN_LABEL_ROWS, n_folds if n_folds and n_folds <= MAX_FOLDS_TO_FILL else 0)
    truth = predictions.truth
    support = truth.sum(axis=0) if predictions.multilabel else np.bincount(truth)
    if rare := [predictions.labels[code] for code in np.flatnonzero(support < n_needed).tolist()]:
        findings["rare_label"] = {"labels": sorted(rare), "n_needed": n_needed}
    return findings


def _of_undefined_splits(record: CVRecord, case: Case) -> Findings:
    """Find models that predict a label in some splits only, where a guarded metric needs it in all.

    scikit-learn gives such a split a precision of 0, however right the model is when it does.
    """
    run, splits = record.run, record.splits
    if not (run and splits and isinstance(run.predictions, Encoded)):
        return {}
    labels, positive = run.predictions.values, 1 if run.pos_label is None else run.pos_label
    for metric in case.guarded:
        scorer = record.scorer_names.get(metric)
        if scorer not in ("precision", "ppv", "npv") or positive not in labels:
            continue
        is_said = (run.predictions.codes == labels.index(positive)) != (scorer == "npv")
        tests = zip(splits.repeat_of, splits.tests(), strict=True)
        shares = np.mean([~is_said[:, repeat, test].any(axis=1) for repeat, test in tests], axis=0)
        if models := np.flatnonzero((shares >= MIN_UNDEFINED_SHARE) & (shares < 1)).tolist():
            share = float(shares[models].max())
            return {"undefined_splits": {"metric": metric, "models": models, "share": share}}
    return {}


def _of_signal(record: CVRecord, metric: str) -> Findings:
    """Find that no model beats the best constant answer on `metric`, or does better than chance.

    Between two such models a verdict says little, and the cause is often a mistake in the data.
    """
    run = record.run
    assert run
    if (y := run.y) is None or run.predictions is None:
        return {}
    if isinstance(y, Encoded) and run.pos_label is not None and len(y.values) == 2:
        # Binary metrics take 1 as the positive label, so the user's own is renamed to that.
        y = Encoded(tuple(int(label == run.pos_label) for label in y.values), y.codes)
    # The constant's score is known only for scikit-learn's own metrics, and without weights.
    constants = {
        key: None if key in run.weights else constant_score(record.scorer_names.get(key, ""), y)
        for key in record.scores
    }

    def beats_constant(key: str) -> bool:
        """Tell whether some model's mean is above the constant's score by more than its noise."""
        scores, constant = record.scores[key], constants[key]
        # The corrected standard error: "The correlated t-test" in docs/methods.md.
        errors = scores.std(axis=1, ddof=1) * math.sqrt(
            1 / scores.shape[1] + record.test_train_ratio
        )
        least = scores.mean(axis=1) - shared.MIN_SIGNAL * errors
        return constant is not None and bool(least.max() >= constant + ROUNDING)

    scorer = record.scorer_names.get(metric, "")
    # An unknown scorer may find signal in probabilities, which are not looked at here.
    if scorer not in METRICS or beats_constant(metric):
        return {}
    has_signal = any(map(beats_constant, record.scores)) or _predictions_show_signal(record)
    if constants[metric] is None and not METRICS[scorer].uses_predict:
        return {}
    return shared.of_constant(scorer, constants[metric], is_beaten=False, has_signal=has_signal)


def _predictions_show_signal(record: CVRecord) -> bool:
    """Tell whether some model's predictions of some output beat chance in half of the repeats."""
    run, splits = record.run, record.splits
    assert run is not None
    assert splits is not None
    assert run.y is not None
    assert run.predictions is not None
    truth, predicted = (x.codes if isinstance(x, Encoded) else x for x in (run.y, run.predictions))
    test = shared.labels_show_signal if isinstance(run.y, Encoded) else shared.numbers_show_signal
    tested = splits.tested()
    if splits.n_folds is None:
        # A repeat may hold few rows, so each row's last prediction stands for them all.
        rows = np.flatnonzero(tested.any(axis=0))
        last = len(tested) - 1 - tested[::-1, rows].argmax(axis=0)
        truth, predicted = truth[rows], predicted[:, last, rows][:, np.newaxis]
    truth = truth.reshape(len(truth), -1)
    return any(
        np.mean([test(column, repeat[:, output]) for repeat in repeats]) >= 0.5
        for repeats in predicted.reshape(*predicted.shape[:2], *truth.shape)
        for output, column in enumerate(truth.T)
    )


def _f1_gaps(record: CVRecord, case: Case) -> dict[int, shared.F1Gap]:
    """Estimate how far each passing model trails the best on macro F1, from out-of-fold labels.

    Each repeat is taken as a held-out set. Repeats test the same rows again, so their scales are
    averaged and do not shrink.
    """
    run, splits = record.run, record.splits
    if not (run and splits and isinstance(run.y, Encoded) and isinstance(run.predictions, Encoded)):
        return {}
    truth, predicted, weights = run.y.codes, run.predictions.codes, run.weights.get(case.metric)
    units = Units(len(truth), run.groups.codes if run.groups else None, weights)
    tested = splits.tested() if weights is None else splits.tested() & (weights > 0)
    repeats = [
        (repeat, np.flatnonzero(flags)) for repeat, flags in enumerate(tested) if flags.any()
    ]
    macro_f1 = METRICS["f1_macro"].closed_form
    assert macro_f1
    pooled = np.broadcast_to(truth, tested.shape)[tested]
    scores = [_macro_f1(pooled, labels[tested]) for labels in predicted]
    best, gaps = int(np.argmax(scores)), {}
    for model in sorted(set(case.passing) - {best}):
        estimates = []
        for repeat, rows in repeats:
            with suppress(Undefined):  # as on a single group
                pair = Rows(truth, [predicted[best, repeat]], [predicted[model, repeat]]).take(rows)
                estimates.append(jackknife(macro_f1, pair, units.take(rows), Order(False)))
        if estimates:
            means = np.mean([(x.difference, x.scale, x.df) for x in estimates], axis=0).tolist()
            has_one_label = not np.ptp(predicted[model][tested])
            gaps[model] = shared.F1Gap._make([*means, has_one_label])
    return gaps


def _macro_f1(truth: Array, predicted: Array) -> float:
    """Return the mean F1 of the true labels. Both arrays hold label codes."""
    support = np.bincount(truth)
    counts = np.bincount(predicted, minlength=len(support))[: len(support)]
    totals = LabelTotals(
        hits=np.bincount(truth, truth == predicted), predicted=counts, true=support
    )
    return float(f1(totals)[support > 0].mean())


def _of_fscores(test: FScoreTestResult, case: Case) -> Findings:
    """Find what the F-score test shows to be amiss.

    That is a predicted label that is never a true one, a label that one model predicts far more
    often than the other, or a significant difference that the main verdict contradicts.
    """
    findings: Findings = {}
    if test.stray_labels:
        findings["stray_labels"] = {"labels": test.stray_labels}
    if test.uneven_labels:
        label, counts = next(iter(test.uneven_labels.items()))
        findings["different_operating_points"] = {"label": label, "counts": counts}
    if test.overall is not None and test.overall.pvalue < 1 - case.options.confidence_level:
        ahead, opposite = (0, "b_better") if test.overall.difference > 0 else (1, "a_better")
        if case.ttests[case.metric][A_MINUS_B].verdict in ("equivalent", opposite):
            score = f"{test.average} {score_name(test.beta)}"
            findings["tests_disagree"] = {"ahead": ahead, "score": score}
    return findings
