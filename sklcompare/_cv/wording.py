"""What the reports on a cross-validation say.

`blocks` and `methods` serve `Comparison`, and `ranking_text` serves the leaderboard. They add what
is particular to cross-validation to the shared wording in `_results`, and `_report` renders the
blocks in each format. Nothing here changes a decision.

An interval's kind says how its variance was found: see `_interval_kind`.
"""

from __future__ import annotations

import math
from collections import Counter, defaultdict
from collections.abc import Collection, Mapping
from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np

from .._decision import ttest_wording as ttest
from .._decision.ttest import TTestResult
from .._fscore import wording
from .._fscore.result import FScoreTestResult
from .._input.labels import Encoded, is_one_positive
from .._input.thresholds import describe_cuts
from .._metrics.corrected import CAUTIOUS_VARIANCE
from .._metrics.half_samples import MIN_HALVINGS, equivalent_folds, is_overwhelming
from .._metrics.table import known_of
from .._report.blocks import Block, Folded, Paragraph, Table
from .._results import pair_report as pair
from .._results.leaderboard import Leaderboard
from .._results.leaderboard_report import SettingText
from .._results.result import Answer
from .._results.scores_wording import shown_metrics
from .._results.wording import key, notes, software
from .._text import counted, duration, listed, printable, quoted
from . import search_wording
from .evidence import CVEvidence
from .record import CVRecord, size_of_board

if TYPE_CHECKING:
    from .comparison import Comparison


# These only keep a report readable, and are judgements. With more models than this, none is
# described.
MAX_MODELS = 10
# The most characters shown of an error, of the splits' description and of a model's.
MAX_ERROR_LENGTH, MAX_DESIGN_LENGTH, MAX_MODEL_TEXT = 160, 400, 600

# The units of a window's span, in seconds. It takes the largest of which it has at least two.
SPAN_UNITS = {"day": 86_400, "hour": 3600, "minute": 60, "second": 1}


def blocks(result: Comparison) -> list[Block]:
    """Return a comparison's report, from the answer at the top to the folded method at the end."""
    record = result.record
    disclosures = [*weights_note(record, _titles(result)), *cuts_note(record)]
    remarks = _check_paragraphs(result, result.evidence, _places_of_pair(result))
    scores = pair.metrics_table(
        result, title=title(record, result.ttest), notes=[*windows_note(record), *disclosures]
    )
    found = [
        *pair.opening(result),
        *_borderline(result),
        *map(Paragraph, remarks),
        *pair.evidence(result, scores),
    ]
    if result.fscore_test is not None:
        found.append(_fscore_table(result, result.fscore_test))
    if record.fit_times is not None:
        means = zip(result.shown().names, np.mean(record.fit_times, axis=1), strict=True)
        each = ", ".join(f"{name} {duration(seconds)}" for name, seconds in means)
        found.append(Paragraph(" ".join([f"Mean fit time: {each}.", *_early_stop(result)])))
    found.append(pair.curves(result))
    disclosures += pair.disclosures(result)
    return [
        *found,
        *notes(result),
        Folded("Method", methods(result), _recipes(record), disclosures),
    ]


def _titles(result: Answer) -> dict[str, str]:
    """Return what the report calls each scored metric, with the main one first."""
    return {metric.key: metric.title for metric in shown_metrics(result)}


def _borderline(result: Comparison) -> list[Block]:
    """Say so if the verdict or the gate would change with three times the variance."""
    if not (metrics := result.decision.borderline):
        return []
    subject = "This"
    if result.metric not in metrics:
        subject = f"The gate on {listed([result.shown(metric).metric for metric in metrics])}"
    return [Paragraph(ttest.borderline(subject=subject, confirm=_how_to_confirm(result.evidence)))]


def _places_of_pair(result: Comparison) -> dict[str, str]:
    """Map each kind of interval in a pair's result to a phrase that says where it was used.

    A phrase, such as " on recall and in 2 segments", starts with a space. It is empty if there is
    only one kind.
    """
    places: dict[str, list[str]] = defaultdict(list)
    for metric, test in result.ttests.items():
        places[_interval_kind(test)].append(f"on {result.shown(metric).metric}")
    parts = (item for by_name in result.segments_by_metric.values() for item in by_name.items())
    segments = [
        (_interval_kind(part.ttest), name) for name, part in parts if part.ttest is not None
    ]
    kinds_of = Counter(name for _, name in set(segments))
    on_some = " on some metrics" if max(kinds_of.values(), default=1) > 1 else ""
    for kind, count in Counter(kind for kind, _ in dict.fromkeys(segments)).items():
        places[kind].append(f"in {counted(count, 'segment')}{on_some}")
    return {kind: f" {listed(where)}" if len(places) > 1 else "" for kind, where in places.items()}


def _interval_kind(test: TTestResult) -> str:
    """Return how a test's variance was found, for the report to explain.

    It is "checked" on halves, "overwhelming" if it was widened because no halves were needed,
    "widened" if they were lacking, or else the test's own method.
    """
    if test.method != "widened":
        return "checked" if test.method == "half_sample" else test.method
    if test.scale == 0:
        return "corrected"  # there was no noise to widen
    n_folds = equivalent_folds(test.n_folds, test.test_train_ratio)
    corrected_scale = test.scale / math.sqrt(CAUTIOUS_VARIANCE)
    is_spared = is_overwhelming(test.mean_difference, corrected_scale, n_folds)
    return "overwhelming" if is_spared else "widened"


def _check_paragraphs(result: Answer, evidence: CVEvidence, places: Mapping[str, str]) -> list[str]:
    """Say which intervals were checked and at what cost, and why the others were widened.

    `places` maps each kind of interval to the phrase that says where it was used.
    """
    if result.decision.withheld:
        return []
    halves, sentences = evidence.record.halves, []
    is_undecided = result.decision.verdict == "inconclusive"
    if "checked" in places and halves:
        n_fits = np.isfinite(next(iter(halves.scores.values()))).sum()
        sentences.append(
            f"The interval{places['checked']} was checked on halves of the data, which took "
            f"{n_fits:,} more fits."
        )
    if "overwhelming" in places:
        sentences.append(
            f"The difference{places['overwhelming']} is so steady over the splits that the check "
            "on halves of the data was skipped, and the interval widened instead."
        )
        if is_undecided and len(places) == 1:
            sentences.append("ttest_method='half_sample' checks it, which often narrows it.")
    if "widened" in places:
        sentences.append(
            f"The interval{places['widened']} could not be checked on halves of the data, so it "
            f"was widened; {_how_to_check(evidence)}."
        )
    return [" ".join(sentences)] if sentences else []


def _how_to_check(evidence: CVEvidence) -> str:
    """Return a clause that says what the check on halves lacked, or how to get it."""
    record = evidence.record
    if not record.run:
        return "compare_estimators can check it, by fitting the models again"
    if record.design.why_no_half_samples:
        return f"the check needs {record.design.why_no_half_samples}"
    errors = record.halves.errors if record.halves else {}
    for name, shown_name in zip(record.names, evidence.shown_names, strict=True):
        if name in errors:
            return (
                f"the check needs {printable(shown_name)} to work on half of the rows, where it "
                f"failed ({printable(errors[name].rstrip('.'), MAX_ERROR_LENGTH)})"
            )
    if record.segments and _has_all_halves(record):
        return "the check needs a segment to have scores within each half"
    if size_of_board(record) and evidence.tests.ttest_method == "auto":
        return "to check it, run ModelComparator on this pair"
    return "a new run with the default ttest_method='auto' checks it"


def _has_all_halves(record: CVRecord) -> bool:
    """Tell whether every model has scores on enough halves for the check."""
    if not record.halves or record.halves.n_halvings < MIN_HALVINGS:
        return False
    return bool(np.isfinite(next(iter(record.halves.scores.values()))).all())


def _early_stop(result: Comparison) -> list[str]:
    """Say how many repeats a run with ``adaptive_repeats`` took. Other runs get no sentence."""
    splits, n_planned = result.record.splits, result.record.design.n_planned_repeats
    if not (splits and splits.n_folds and n_planned):
        return []
    if splits.n_repeats == n_planned:
        return [f"The run was free to stop early, but took all {counted(n_planned, 'repeat')}."]
    per_repeat = len(result.names) * splits.n_folds
    return [
        f"The run stopped after {splits.n_repeats} of {n_planned} repeats, once its first "
        f"question was settled, which saved {per_repeat * (n_planned - splits.n_repeats)} "
        f"of {per_repeat * n_planned} fits."
    ]


def _fscore_table(result: Comparison, test: FScoreTestResult) -> Table:
    """Return the F-score test's table, folded away if the main metric ignores predicted labels."""
    scorers = result.record.scorer_names
    free_of_thresholds = [
        result.shown(metric).metric
        for metric in result.ttests
        if not known_of(scorers.get(metric)).uses_predict
    ]
    legend = []
    if result.record.run and result.metric in result.record.run.weights:
        legend.append("Scores are weighted by sample_weight.")
    if free_of_thresholds:
        source = "labels at the threshold" if cuts_note(result.record) else "predicted labels"
        legend.append(f"Unlike {listed(free_of_thresholds)}, it uses the {source}.")
    table = wording.table(test, names=result.shown().test.names, notes=legend)
    return replace(table, is_folded=result.shown().metric in free_of_thresholds)


def methods(result: Comparison) -> str:
    """Return a comparison's paragraph for a paper: the design, the tests and the software."""
    record, shown = result.record, result.shown()
    sentences = [
        *key(result),
        evaluation(" and ".join(shown.names), record, shown.test, _titles(result)),
        *_early_stop(result),
        test_method(result.evidence, result.ttest, _places_of_pair(result)),
        *pair.decision_method(result),
    ]
    if result.segments:
        sentences.append(
            f"{'Each test' if len(result.ttests) > 1 else 'The test'} was repeated within each of "
            f"{counted(len(result.segments), 'segment')}, on "
            "the splits where its metric was defined, with Holm's adjustment (Holm 1979)."
        )
    # Where only a leaderboard picked the pair, `decision_method` has said so.
    picked_by = record.findings.get("selected_on_same_data", {}).get("by")
    n_models = size_of_board(record)
    if n_models and result.options.n_rivals == 1 and picked_by != "leaderboard":
        sentences.append(
            f"The pair was taken from {n_models:,} models, with no adjustment for that."
        )
    if result.fscore_test is not None and record.run:
        sentences.append(
            _fscore_method(
                result.fscore_test,
                name_a=shown.names[0],
                weighted=result.metric in record.run.weights,
                grouped=bool(record.run.groups),
            )
        )
    return " ".join([*sentences, *provenance(record)])


def _fscore_method(test: FScoreTestResult, *, name_a: str, weighted: bool, grouped: bool) -> str:
    """Describe the F-score test for a paper: what was swapped, and how p was found."""
    ways = {row.method for row in [*test.per_label.values(), test.overall] if row is not None}
    way = f"from {test.n_resamples:,} random swaps"
    if "exact" in ways:
        way = f"exact where cheap and otherwise {way}" if "sample" in ways else "exact"
    score = (
        f"weighted {wording.score_name(test.beta)}" if weighted else wording.score_name(test.beta)
    )
    average = f", with its {test.average} average," if test.average else ""
    swaps = "that swaps rows (Yeh 2000)"
    if grouped:
        swaps = "that swaps whole groups, where that of Yeh (2000) swaps rows"
    sentences = [
        f"The {score} of {counted(len(test.per_label), 'label')}{average} was compared on the "
        f"out-of-fold predictions with a paired permutation test {swaps}; p-values are "
        f"{pair.sides(test.alternative, name_a)}, and {way}.",
        wording.jackknife_method(test),
        "Each repeat was tested alone, and we report twice the mean p-value (Rüschendorf 1982; "
        "Vovk and Wang 2020), adjusted across labels by Holm's method (Holm 1979).",
    ]
    return " ".join(filter(None, sentences))


def title(record: CVRecord, test: TTestResult) -> str:
    """Return the title of a table of scores, which names the splits and the size of the data."""
    design, data = record.design, ""
    if design.n_rows:
        data = f", on {design.n_rows:,} rows"
        if design.n_groups:
            data += f" in {design.n_groups:,} groups"
    return f"Mean ± standard deviation over {ttest.design(test)}{data}"


def windows_note(record: CVRecord) -> list[str]:
    """Say how long a backtest's test windows are, since a splitter's sizes have no unit."""
    windows = record.design.windows
    if windows is None or not record.design.time_ordered:
        return []
    unit = "distinct time" if windows.has_times else "row"
    size = f"Each test window holds {_from_to(*windows.n_times, unit)}"
    if windows.seconds is None or windows.total_seconds is None:
        return [f"{size}."]
    total = _span(windows.total_seconds, windows.total_seconds)
    return [f"{size} and spans {_span(*windows.seconds)}; together they span {total}."]


def _span(least: float, most: float) -> str:
    """Word a range of seconds in the unit that suits it, such as "28 hours" or "38 to 40 days"."""
    unit = next((unit for unit, size in SPAN_UNITS.items() if most >= 2 * size), "second")
    return _from_to(least / SPAN_UNITS[unit], most / SPAN_UNITS[unit], unit)


def _from_to(least: float, most: float, unit: str) -> str:
    """Word a range of some unit, with one number if both ends round to it."""
    low, high = (f"{x:,.0f}" if x >= 10 else f"{x:.2g}" for x in (least, most))
    return f"{high if low == high else f'{low} to {high}'} {unit}{'' if high == '1' else 's'}"


def weights_note(record: CVRecord, titles: Mapping[str, str]) -> list[str]:
    """Name the metrics that were weighted, if any were, for a note under the table."""
    weights = record.run.weights if record.run else {}
    weighted = [name for metric, name in titles.items() if metric in weights]
    return [f"Rows are weighted by sample_weight in {listed(weighted)}."] if weighted else []


def cuts_note(record: CVRecord) -> list[str]:
    """State any thresholds, or else the positive label if a reader could doubt it."""
    if not (run := record.run):
        return []
    names, cuts = [printable(x.shown_name) for x in run.models], [x.cut for x in run.models]
    positive = 1 if run.pos_label is None else run.pos_label
    if text := describe_cuts(names, cuts, positive):
        return [text]
    is_binary = any(known_of(x).takes == "binary_labels" for x in record.scorer_names.values())
    is_in_doubt = is_binary and isinstance(run.y, Encoded) and not is_one_positive(run.y.values)
    is_told = is_in_doubt or run.pos_label is not None
    return [f"The positive label is {quoted(positive)}."] if is_told else []


def _how_to_confirm(evidence: CVEvidence) -> str:
    """Say how to confirm a borderline call."""
    if evidence.record.design.time_ordered:
        return "a later period can confirm it"
    if _has_all_halves(evidence.record):
        return "retest(ttest_method='auto') checks it, with no further fit"
    return _how_to_check(evidence)


def evaluation(models: str, record: CVRecord, first: TTestResult, titles: Mapping[str, str]) -> str:
    """Open the paragraph for a paper: the `models` compared, the splits and the metrics.

    `first` is a test of the main metric as it is shown, and that metric comes first in `titles`.
    """
    design, run = record.design, record.run
    details = [design.description] if design.description else []
    if design.n_groups:
        details.append(f"keeping each of {design.n_groups:,} groups whole")
    if design.n_dropped_repeats:
        details.append(f"after dropping {counted(design.n_dropped_repeats, 'duplicate repeat')}")
    if design.halving:
        details.append("in one round of successive halving")
    how = f" ({printable(', '.join(details), MAX_DESIGN_LENGTH)})" if details else ""
    rows = f" of {design.n_rows:,} rows" if design.n_rows else ""
    main, *others = (
        f"{name} (weighted by sample)" if run and metric in run.weights else name
        for metric, name in titles.items()
    )
    if not first.greater_is_better:
        main += ", of which lower is better"
    metrics = f"The metric was {main}."
    if others:
        metrics = f"The main metric was {main}, and we also scored {listed(others, 20)}."
    if run and run.pos_label is not None:
        metrics += f" The positive label was {quoted(run.pos_label)}."
    verb, same = ("evaluated", "") if len(record.names) == 1 else ("compared", "the same ")
    opening = f"We {verb} {models} by cross-validation{rows}, on {same}{ttest.design(first)}"
    return " ".join([f"{opening}{how}.", *windows_note(record), metrics, *cuts_note(record)])


def test_method(evidence: CVEvidence, test: TTestResult, kinds: Collection[str]) -> str:
    """Describe the t-test for a paper, saying which parts are published and which are our own.

    `kinds` holds the kinds of interval that occur among the result's tests.
    """
    if evidence.has_time_blocks:
        return (
            "The splits form a backtest, so neighbouring folds were joined into at "
            f"most {min(evidence.record.design.max_blocks, test.n_splits or 0)} blocks, fewer "
            "where the folds were correlated, and their mean difference was read as a "
            "Student's t posterior with 1.5 times the variance that the blocks' means give. That "
            "factor and the rule for the number of blocks are sklcompare's own, and empirical."
        )
    repeated = ", in its form for repeated folds (Bouckaert and Frank 2004)" if test.n_folds else ""
    published = (
        "Fold scores were compared with a t-test whose variance is corrected for overlapping "
        f"training sets (Nadeau and Bengio 2003){repeated}, with a test-to-train ratio of "
        f"{test.test_train_ratio:.3g}, and read as a Bayesian posterior (Corani and Benavoli 2015)."
    )
    sentences, halves = [published], evidence.record.halves
    if "checked" in kinds and halves:
        sentences.append(
            "That variance was revised by the noise that half-samples showed: "
            f"{halves.n_halvings} times, the data were dealt into two disjoint halves, with a "
            f"{len(halves.splits) // halves.splits.n_repeats}-fold cross-validation inside each. "
            "This builds on the half-sample variance of Nadeau and Bengio (2003); its scaling to "
            "the full data is sklcompare's own, and empirical."
        )
    reasons = {
        "overwhelming": "a difference was far beyond its noise",
        "widened": "half-samples were lacking",
    }
    if cases := [reason for kind, reason in reasons.items() if kind in kinds]:
        sentences.append(
            f"Where {' or '.join(cases)}, the corrected variance was tripled; that factor is "
            "sklcompare's own, and empirical."
        )
    return " ".join(sentences)


def provenance(record: CVRecord) -> list[str]:
    """Return the sentences that let a run be repeated: the models, the seed and the versions."""
    sentences = []
    if run := record.run:
        if len(run.models) <= MAX_MODELS:
            sentences += [
                f"{printable(model.shown_name)} was {printable(model.description, MAX_MODEL_TEXT)}."
                for model in run.models
                if model.description not in ("", model.shown_name)
            ]
        sentences.append(f"The seed was random_state={run.seed}.")
    return [*sentences, software(record.versions)]


def _recipes(record: CVRecord) -> list[str]:
    """Return each estimator's repr beside its name, unless there are too many to list."""
    models = record.run.models if record.run and len(record.names) <= MAX_MODELS else ()
    return [f"{printable(model.shown_name)}: {model.recipe}" for model in models]


def ranking_text(board: Leaderboard, evidence: CVEvidence) -> SettingText:
    """Return what a leaderboard's report says of its cross-validation."""
    record, titles = evidence.record, _titles(board)
    disclosures = [*weights_note(record, titles), *cuts_note(record)]
    shown_name = dict(zip(evidence.names, evidence.shown_names, strict=True))
    # The rivals' names, by the kind of their interval against the leader.
    rivals: dict[str, list[str]] = defaultdict(list)
    for row in board.rows[1:]:
        rivals[_interval_kind(row.ttest)].append(shown_name[row.name])
    places = {
        kind: f" between the leader and {'each of ' if names[1:] else ''}{listed(names)}"
        for kind, names in rivals.items()
    }
    if len(places) == 1:
        places = dict.fromkeys(places, " between the leader and each other model")
    if board.segments and record.halves and evidence.tests.ttest_method != "corrected":
        places.setdefault("checked", " in each segment")
    leader = board.shown(board.leader).test
    method = [evaluation(counted(len(board.rows), "model"), record, leader, titles)]
    if len(board.rows) > 1:
        method.append(test_method(evidence, board.leader.ttest, places))
    return SettingText(
        title=title(record, board.leader.ttest),
        notes=[*windows_note(record), *disclosures],
        method=method,
        provenance=provenance(record),
        recipes=_recipes(record),
        confirm=_how_to_confirm(evidence),
        remarks=_check_paragraphs(board, evidence, places) + search_wording.remarks(board, record),
        disclosures=disclosures,
    )
