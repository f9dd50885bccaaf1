"""What the reports on a held-out set say.

`comparison` and `leaderboard` call this for the parts that are the setting's own: the rows, the
runs and the method. The rest comes from `_results`, and `_report` renders the blocks in each
format.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, TypeAlias

from .._decision.diagnostics import averaged
from .._input.scorers import UNNAMED
from .._input.thresholds import describe_cuts
from .._metrics.jackknife import deviation_of
from .._report.blocks import Block, Folded, Paragraph
from .._results import pair_report as pair
from .._results import slices_wording as slices
from .._results.leaderboard import Leaderboard
from .._results.leaderboard_report import SettingText
from .._results.scores_wording import shown_metrics
from .._results.wording import key, notes, software
from .._text import MAX_TEXT, counted, listed, quoted, short_names

if TYPE_CHECKING:
    from .._metrics.held_out import HoldoutEstimate
    from .comparison import HoldoutComparison
    from .evidence import OnHeldOutRows
    from .scored import ScoredRows

    ByMetric: TypeAlias = Mapping[str, Sequence[HoldoutEstimate]]  # by the metric's title


MAX_LABELS = 10  # the most labels or systems that a sentence lists
# With the rows' share of the noise between these, the report advises more of both rows and runs.
# They are judgements.
MOSTLY_RUNS, MOSTLY_ROWS = 0.4, 0.6


def blocks(result: HoldoutComparison) -> list[Block]:
    """Return the parts of a pair's report, in the order in which they are shown."""
    evidence = result.evidence
    free_of_thresholds = [name for name, x in evidence.metrics.items() if not x.uses_predict]
    scores = pair.metrics_table(result, title=_title(evidence), notes=_legend(evidence))
    disclosures = [*pair.disclosures(result), *_disclosures(evidence)]
    return [
        *pair.opening(result),
        *map(Paragraph, [*_runs(result), *_missing(evidence), *averaged(evidence.findings)]),
        *pair.evidence(result, scores),
        *slices.labels_table(result, free_of_thresholds),
        pair.curves(result),
        *notes(result),
        Folded("Method", methods(result), _recipes(evidence), disclosures),
    ]


def methods(result: HoldoutComparison) -> str:
    """Return a pair's paragraph of methods, for its report and for a paper."""
    evidence, test = result.evidence, result.shown()
    titles = {metric: result.shown(metric).metric for metric in result.ttests}
    estimates = {titles[metric]: [evidence.metrics[metric].whole] for metric in titles}
    sentences = [
        *key(result),
        *_how_scored(evidence, " and ".join(test.names), estimates),
        f"The posterior of the difference{test.on} is a Student's t, with "
        f"{round(result.ttest.df, 1):,.10g} degrees of freedom.",
        *pair.decision_method(result),
    ]
    if result.segments:
        sentences.append(
            f"{'Each test' if len(titles) > 1 else 'The test'} was repeated within each of "
            f"{counted(len(result.segments), 'segment')}, with Holm's adjustment (Holm 1979)."
        )
    if result.per_label:
        sentences.append(
            f"The F1 of each of {counted(len(result.per_label), 'label')} was tested against the "
            "rest by the jackknife, with Holm's adjustment (Holm 1979)."
        )
    return " ".join([*sentences, software(evidence.origin.versions)])


def ranking_text(board: Leaderboard, scored: ScoredRows) -> SettingText:
    """Return the parts of a leaderboard's report that are particular to a held-out set."""
    leader, *rivals = (scored.names.index(row.name) for row in board.rows)
    titles = {metric.key: metric.title for metric in shown_metrics(board)}
    estimates = {x: [scored.whole(x, leader, rival) for rival in rivals] for x in titles}
    remarks = [*_missing(scored), *averaged(scored.findings)]
    if max(scored.origin.n_runs) > 1:
        spreads = [float(deviation_of(runs)) for runs in scored.run_scores(board.metric)]
        sentence = _run_counts(scored, spreads, [leader, *rivals])
        if rivals and max(scored.origin.n_runs[model] for model in (leader, rivals[0])) > 1:
            sentence += f" Between the first two, {_shares(estimates[board.metric][0])}"
        remarks.insert(0, sentence)
    if rivals:
        by_title = {titles[metric]: found for metric, found in estimates.items()}
        method = _how_scored(scored, f"{len(board.rows):,} models", by_title)
    else:
        alone = {title: [scored.alone(metric, leader)] for metric, title in titles.items()}
        method = _how_scored(scored, _names(scored)[0], alone)
    return SettingText(
        title=_title(scored),
        notes=_legend(scored),
        method=method,
        provenance=[software(scored.origin.versions)],
        recipes=_recipes(scored),
        remarks=remarks,
        disclosures=_disclosures(scored),
    )


def _names(evidence: OnHeldOutRows) -> list[str]:
    return short_names(evidence.shown_names, MAX_TEXT)


def _recipes(evidence: OnHeldOutRows) -> list[str]:
    recipes = zip(_names(evidence), evidence.origin.recipes, strict=False)
    return [f"{name}: {recipe}" for name, recipe in recipes]


def _title(evidence: OnHeldOutRows) -> str:
    return f"{'Mean scores' if evidence.is_per_example else 'Scores'} on {_rows(evidence)}"


def _rows(evidence: OnHeldOutRows) -> str:
    """Describe the sample, such as "500 held-out rows in 40 groups"."""
    sample = evidence.sample
    noun = "example" if evidence.is_per_example else "held-out row"
    rows = counted(sample.n_rows, f"weighted {noun}" if sample.is_weighted else noun)
    if sample.n_groups:
        rows += f" in {counted(sample.n_groups, 'group')}"
    return f"{rows}, in order of time" if sample.time_ordered else rows


def _legend(evidence: OnHeldOutRows) -> list[str]:
    """Return the notes under the table of scores: the labels, and what the scores hold for."""
    legend, n_runs = [], evidence.origin.n_runs
    if support := evidence.support:
        rarest_first = sorted(support.items(), key=lambda item: item[1])
        counts = [f"{quoted(label)} ({counted(count, 'row')})" for label, count in rarest_first]
        legend.append(f"The true labels are {listed(counts, MAX_LABELS)}.")
    if (positive := evidence.pos_label) is not None:
        legend.append(f"The positive label is {quoted(positive)}.")
    legend += _thresholds(evidence)
    if n_runs == (1,):
        legend.append("The scores are for this model; training it again may give another result.")
    elif max(n_runs) == 1:
        models = "these two models" if len(n_runs) == 2 else "these models"
        legend.append(f"The scores are for {models}; training them again may give another result.")
    elif single := [name for name, n in zip(_names(evidence), n_runs, strict=True) if n == 1]:
        legend.append(f"Training {listed(single)} again may give another result.")
    else:
        legend.append("Scores are the mean and standard deviation over the runs.")
    return legend


def _thresholds(evidence: OnHeldOutRows) -> list[str]:
    if evidence.cut_label is None:
        return []
    return [describe_cuts(_names(evidence), evidence.origin.cuts, evidence.cut_label)]


def _missing(evidence: OnHeldOutRows) -> list[str]:
    each = zip(_names(evidence), evidence.origin.n_missing, strict=False)
    counts = [f"{count:,} of {name}" for name, count in each if count]
    # A file from an earlier release does not hold the score.
    how = f"scored as {evidence.origin.fills[0]:g}" if evidence.origin.fills else "filled in"
    return [f"Missing answers were {how}: {listed(counts, MAX_LABELS)}."] if counts else []


def _disclosures(evidence: OnHeldOutRows) -> list[str]:
    """Say what was done to the rows or the outputs, which a table printed alone must repeat."""
    sentences = [*_missing(evidence), *averaged(evidence.findings), *_thresholds(evidence)]
    if evidence.sample.is_weighted:
        sentences.append("The rows are weighted.")
    if max(evidence.origin.n_runs) > 1:
        sentences.append(f"Scores are means over {_numbers_of_runs(evidence)} training runs.")
    return sentences


def _numbers_of_runs(evidence: OnHeldOutRows) -> str:
    return listed([f"{count:,}" for count in dict.fromkeys(evidence.origin.n_runs)])


def _runs(result: HoldoutComparison) -> list[str]:
    evidence, estimate = result.evidence, result.evidence.metrics[result.metric].whole
    if max(evidence.origin.n_runs) == 1:
        return []
    return [f"{_run_counts(evidence, estimate.deviations, [0, 1])} Here {_shares(estimate)}"]


def _run_counts(evidence: OnHeldOutRows, spreads: Sequence[float], order: Sequence[int]) -> str:
    """Say how many runs each system has and how much they vary, listing the systems in `order`."""
    names, n_runs = _names(evidence), evidence.origin.n_runs
    parts = [
        f"{names[x]} has {counted(n_runs[x], 'run')}"
        + (f" (standard deviation {spreads[x]:.2g})" if n_runs[x] > 1 else "")
        for x in order
    ]
    return f"{listed(parts, MAX_LABELS)}."


def _shares(estimate: HoldoutEstimate) -> str:
    """Say whether to label more rows or to train more runs."""
    if not estimate.scale:
        return "neither the rows nor the runs show any noise."
    of_rows = (estimate.rows_scale / estimate.scale) ** 2
    wanted = "rows" if of_rows > MOSTLY_ROWS else "runs" if of_rows < MOSTLY_RUNS else "of both"
    return (
        f"{of_rows:.0%} of the noise comes from the rows and {1 - of_rows:.0%} from the runs, so "
        f"more {wanted} would narrow the interval most."
    )


def _how_scored(evidence: OnHeldOutRows, who: str, estimates: ByMetric) -> list[str]:
    """Return the sentences on what was compared, and on how its noise was measured.

    `who` names the systems. `estimates` holds those against each rival, by the metric's title.
    """
    origin, rows = evidence.origin, _rows(evidence)
    is_alone = len(origin.names) == 1
    verb, rows = ("evaluated", rows) if is_alone else ("compared", f"the same {rows}")
    sentences = [f"We {verb} the mean scores of {who} on {rows}."]
    if not evidence.is_per_example:
        metrics = listed(list(estimates), 20)
        sentences = [f"We {verb} the predictions of {who} by {metrics} on {rows}."]
        sentences += _thresholds(evidence)
    sentences += [*_missing(evidence), *averaged(evidence.findings)]
    if max(origin.n_runs) == 1:
        sentences.append(
            f"The {'model was' if is_alone else 'models were'} held fixed, so the intervals leave "
            "out the variation from training."
        )
    for name, words, n in zip(_names(evidence), origin.descriptions, origin.n_runs, strict=False):
        if words != name:
            sentences.append(f"{'The first run of ' * (n > 1)}{name} was {words}.")
    sentences += _variance(evidence, estimates)
    if max(origin.n_runs) > 1:
        counts = _numbers_of_runs(evidence)
        sentences.append(
            f"Scores are means over {counts} training runs, and the variance of each such mean was "
            "added, with degrees of freedom after Welch (1947)."
        )
    return sentences


def _variance(evidence: OnHeldOutRows, estimates: ByMetric) -> list[str]:
    """Say which metrics took the jackknife or the bootstrap, and what their units were."""
    sample, sentences = evidence.sample, []
    resampled = [title for title, found in estimates.items() if found[0].is_resampled]
    unit = "group" if sample.n_groups else "row"
    if sample.time_ordered:
        sentences.append(
            f"To allow for dependence in time, neighbouring {unit}s formed "
            f"{_time_blocks(estimates)}."
        )
        unit = "block"
    is_alone = len(evidence.names) == 1
    subject = "The variance of" if is_alone else "The variance of the difference in"
    if metrics := [title for title in estimates if title not in resampled]:
        # Only a jackknife with no δ has an `effective_n`.
        stepped = [x for x in metrics if estimates[x][0].effective_n is None and not is_alone]
        where = "" if stepped == metrics else f" for {listed(stepped, 20)}"
        widened = f", widened{where} by one more disagreement each way" if stepped else ""
        sentences.append(
            f"{subject} {listed(metrics, 20)} was estimated by the "
            f"jackknife, deleting one {unit} at a time (Efron and Stein 1981){widened}, with "
            "degrees of freedom after Satterthwaite (1946)."
        )
    if resampled:
        sentences.append(
            f"{subject} {listed(resampled, 20)} was estimated by a {'paired ' * (not is_alone)}"
            f"bootstrap of {unit}s (Efron 1979), from {evidence.n_resamples:,} resamples "
            f"with the seed {evidence.seed}."
        )
    if dated := _widened(estimates, "dates"):
        where = _among(dated, estimates)
        sentences.append(f"Rows that share a date were one unit{where}, for a wider interval.")
    if blocked := _widened(estimates, "blocks"):
        sentences.append(
            f"Since neighbouring {unit}s were correlated{_among(blocked, estimates)}, the variance "
            f"there was taken instead from their summed influences in {_time_blocks(blocked)}."
        )
    return sentences


def _widened(estimates: ByMetric, cause: str) -> ByMetric:
    """Return the estimates that this cause widened, by the metrics that have any."""
    chosen = {name: [x for x in own if x.widened_by == cause] for name, own in estimates.items()}
    return {title: found for title, found in chosen.items() if found}


def _among(some: ByMetric, estimates: ByMetric) -> str:
    """Return a phrase such as " in 1 of the 4 comparisons", or nothing if `some` are all."""
    n_some, n_all = (sum(map(len, x.values())) for x in (some, estimates))
    return f" in {n_some:,} of the {n_all:,} comparisons" if n_some < n_all else ""


def _time_blocks(estimates: ByMetric) -> str:
    """Say how many blocks of time each metric took, as a range where the rivals differ."""
    parts = []
    for title, found in estimates.items():
        if counts := sorted({x.n_blocks for x in found if x.n_blocks}):
            span = f"{counts[0]} to {counts[-1]}" if len(counts) > 1 else counts[0]
            parts.append(f"{span} blocks{'' if title == UNNAMED else f' on {title}'}")
    return listed(parts, 20)
