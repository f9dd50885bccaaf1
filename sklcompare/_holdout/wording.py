"""What the report on two models and a held-out set says."""

from __future__ import annotations

from typing import TYPE_CHECKING

from .._report import pair, slices
from .._report.blocks import Block, Folded, Paragraph, notes, software
from .._report.plots.slices import SliceDisplay
from .._utils.text import counted, listed, quoted

if TYPE_CHECKING:
    from .comparison import HoldoutComparison


MAX_LABELS = 10


def blocks(result: HoldoutComparison) -> list[Block]:
    scores = "Mean scores" if result.evidence.is_per_example else "Scores"
    found = [
        *pair.opening(result),
        pair.posterior(result),
        pair.metrics_table(result, title=f"{scores} on {_rows(result)}", notes=_notes(result)),
    ]
    if result.segments:
        found.append(Paragraph(slices.segments_sentence(result)))
    if rows := slices.shown_segments(result):
        display = SliceDisplay(rows, "segment", len(result.segments))
        found.append(display.picture("Each segment's interval of the difference, against the ROPE"))
    free_of_thresholds = [key for key, x in result.evidence.metrics.items() if not x.uses_predict]
    recipes = zip(result.shown().names, result.evidence.origin.recipes, strict=False)
    return [
        *found,
        *slices.segments_table(result),
        *slices.labels_table(result, free_of_thresholds),
        *notes(result),
        Folded("Method", methods(result), [f"{name}: {recipe}" for name, recipe in recipes]),
    ]


def _rows(result: HoldoutComparison) -> str:
    """Say how many rows there are, and what is taken to be independent."""
    sample = result.evidence.sample
    words = ["weighted"] if sample.is_weighted else []
    if not result.evidence.is_per_example:
        words.append("held-out row")
    elif sample.n_groups or sample.time_ordered:
        words.append("example")
    else:
        words.append("independent example")
    rows = counted(sample.n_rows, " ".join(words))
    if sample.n_groups:
        rows += f" in {counted(sample.n_groups, 'group')}"
    return f"{rows}, in order of time" if sample.time_ordered else rows


def _notes(result: HoldoutComparison) -> list[str]:
    legend = []
    if support := result.evidence.support:
        rarest_first = sorted(support.items(), key=lambda item: item[1])
        counts = [f"{quoted(label)} ({counted(count, 'row')})" for label, count in rarest_first]
        legend.append(f"The true labels are {listed(counts, MAX_LABELS)}.")
    if (positive := result.evidence.pos_label) is not None:
        legend.append(f"The positive label is {quoted(positive)}.")
    if not result.evidence.is_per_example:
        legend.append(
            "This holds for these two models; training them again may give another result."
        )
    return legend


def methods(result: HoldoutComparison) -> str:
    evidence, names = result.evidence, result.shown().names
    both, metrics = " and ".join(names), _titles(result, list(result.ttests))
    if evidence.is_per_example:
        opening = f"We compared the mean scores of {both} on the same {_rows(result)}."
    else:
        opening = (
            f"We compared the predictions of {both} by {metrics} on the same {_rows(result)}. The "
            "models were held fixed, so the intervals leave out the variation from training."
        )
    descriptions = zip(names, result.evidence.origin.descriptions, strict=False)
    sentences = [
        opening,
        *(f"{name} was {words}." for name, words in descriptions if words != name),
        *_blocks_of_time(result),
        *_variance(result),
        *pair.decision_method(result),
    ]
    if result.segments:
        sentences.append(
            f"The test{result.shown().on} was repeated within each of "
            f"{counted(len(result.segments), 'segment')}, with Holm's adjustment (Holm 1979)."
        )
    if result.per_label:
        sentences.append(
            f"The F1 of each of {counted(len(result.per_label), 'label')} was tested against the "
            "rest by the jackknife, with Holm's adjustment (Holm 1979)."
        )
    return " ".join([*sentences, software(result.evidence.origin.versions)])


def _blocks_of_time(result: HoldoutComparison) -> list[str]:
    if not result.evidence.sample.time_ordered:
        return []
    counts = [
        f"{result.evidence.metrics[metric].whole.n_blocks} blocks{result.shown(metric).on}"
        for metric in result.ttests
    ]
    units = "groups" if result.n_groups else "rows"
    return [f"To allow for dependence in time, neighbouring {units} formed {listed(counts, 20)}."]


def _variance(result: HoldoutComparison) -> list[str]:
    evidence, sample = result.evidence, result.evidence.sample
    unit = "block" if sample.time_ordered else "group" if sample.n_groups else "row"
    by_method = {
        method: [metric for metric, test in result.ttests.items() if test.method == method]
        for method in ("jackknife", "bootstrap")
    }
    sentences = []
    if metrics := by_method["jackknife"]:
        stepped = [
            metric for metric in metrics if evidence.metrics[metric].whole.effective_n is None
        ]
        where = "" if stepped == metrics else f" for {_titles(result, stepped)}"
        widened = f", widened{where} by one more disagreement each way" if stepped else ""
        sentences.append(
            f"The variance of the difference in {_titles(result, metrics)} was estimated by the "
            f"jackknife, deleting one {unit} at a time (Efron and Stein 1981){widened}, with "
            "degrees of freedom after Satterthwaite (1946)."
        )
    if metrics := by_method["bootstrap"]:
        sentences.append(
            f"The variance of the difference in {_titles(result, metrics)} was estimated by a "
            f"paired bootstrap of {unit}s (Efron 1979), from {evidence.n_resamples:,} resamples "
            f"with the seed {evidence.seed}."
        )
    sentences.append(
        f"The posterior of the difference{result.shown().on} is a Student's t, with "
        f"{round(result.ttest.df, 1):,.10g} degrees of freedom."
    )
    return sentences


def _titles(result: HoldoutComparison, metrics: list[str]) -> str:
    return listed([result.shown(metric).metric for metric in metrics], 20)
