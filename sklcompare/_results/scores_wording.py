"""What reports say of each model's own score: its cells, its tables and its method.

The reports of pairs and of leaderboards both use these, and so does the leaderboard's plot. A
negated loss is shown as the loss, as in the tests' own wording.
"""

from __future__ import annotations

import math
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from .._decision.metric_wording import metric_title
from .._decision.ttest_wording import shown_loss
from .._input.scorers import UNNAMED
from .._metrics.own_score import Score, ends_as_text, resolution_of
from .._report.blocks import Table
from .._text import counted, level, listed, number, short_names
from .slices_wording import MAX_ROWS, slice_name

if TYPE_CHECKING:
    from .leaderboard import Leaderboard
    from .result import Answer

# The columns of scores with their intervals that fit across a page.
MAX_COLUMNS = 3
MAX_BARE_COLUMNS = 8  # and those of scores alone

OVERLAP = "Overlapping intervals of two models do not mean a tie: what counts is their difference."
WHY_WIDENED = {
    "ids": "rows that share an id score alike",
    "dates": "rows that share a date score alike",
    "blocks": "neighbouring rows score alike; if they have no order, pass time_ordered=False",
}


class ShownMetric(NamedTuple):
    """A metric as reports show it."""

    key: str
    title: str
    is_negated: bool  # whether it is minus the loss that `title` names
    greater_is_better: bool  # of what is shown

    def of(self, score: Score) -> Score:
        """Return a score on this metric as it is shown."""
        return Score(-score.value, -score.high, -score.low) if self.is_negated else score


def shown_metric(result: Answer, metric: str) -> ShownMetric:
    is_gain, scorer = metric not in result.options.losses, result.evidence.scorer_names.get(metric)
    highest = float(np.fmax.reduce(result.own_estimates[metric].value))
    loss = shown_loss(metric, scorer, highest, greater_is_better=is_gain)
    return ShownMetric(metric, metric_title(metric, loss), bool(loss), is_gain and not loss)


def shown_metrics(result: Answer) -> list[ShownMetric]:
    """Return every scored metric, with the main one first."""
    return [shown_metric(result, metric) for metric in result.own_estimates]


def shown_score(result: Answer, name: str, metric: ShownMetric) -> Score:
    return metric.of(result.model_scores[name][metric.key])


def has_intervals(result: Answer) -> bool:
    """Tell whether any score has an interval. None does in a pair that an older release saved."""
    return any(not np.isnan(found.error).all() for found in result.own_estimates.values())


def interval_title(result: Answer) -> str:
    return f"{level(result.options.confidence_level)} interval"


def value_of(score: Score, like: Score | None = None) -> str:
    """Format a score to the digits that its noise warrants, or the noise of another."""
    return number(score.value, resolution_of(like or score))


def ends(result: Answer, name: str, metric: ShownMetric) -> str:
    return ends_as_text(shown_score(result, name, metric))


def _cell(score: Score) -> str:
    return str(score) if math.isfinite(score.value) else "not scored"


def notes(result: Answer) -> list[str]:
    """Return the sentences that go under a table of the models' own intervals."""
    sentences = [OVERLAP] if len(result.evidence.names) > 1 else []
    if cause := max(found.widened_by for found in result.own_estimates.values()):
        sentences.append(f"A model's own interval was widened where {WHY_WIDENED[cause]}.")
    return sentences


def _direction(metrics: Sequence[ShownMetric]) -> list[str]:
    losses = [metric.title for metric in metrics if not metric.greater_is_better]
    return [f"Lower is better on {listed(losses, len(losses))}."] if losses else []


def table_of_one(board: Leaderboard, title: str, legend: Sequence[str]) -> Table:
    """Return the table of a single model, with a line for each metric."""
    name, metrics, rows = board.leader.name, shown_metrics(board), []
    for metric in metrics:
        score, spreads = shown_score(board, name, metric), board.evidence.deviations(metric.key)
        cell = value_of(score) if math.isfinite(score.value) else "not scored"
        if spreads is not None and math.isfinite(spreads[0]):
            cell += f" ± {number(spreads[0], resolution_of(score))}"
        rows.append([metric.title, cell, ends_as_text(score)])
    note = " ".join([*notes(board), *_direction(metrics), *legend])
    return Table(title, ["metric", "score", interval_title(board)], rows, note, part="scores")


def tables(
    board: Leaderboard, labels: Mapping[str, str], metrics: Sequence[ShownMetric]
) -> list[Table]:
    """Return some models' scores on some metrics. `labels` holds what each model is called."""
    return [
        Table(
            title=f"Other scores, with {interval_title(board)}s",
            header=["model", *(metric.title for metric in some)],
            rows=[
                [label, *(_cell(shown_score(board, name, metric)) for metric in some)]
                for name, label in labels.items()
            ],
            note=" ".join(_direction(some)),
            part="scores",
        )
        for some in (metrics[x : x + MAX_COLUMNS] for x in range(0, len(metrics), MAX_COLUMNS))
    ]


def segment_tables(
    board: Leaderboard, labels: Mapping[str, str], deciding: Collection[str] = ()
) -> list[Table]:
    """Return each shown model's score in each segment. `labels` holds what each is called.

    Several models take a table for each metric, which is folded away unless it is the main one or
    among the `deciding`. A single model has its metrics side by side.
    """
    if not board.evidence.segments:
        return []
    metrics = shown_metrics(board)
    if len(labels) == 1:
        columns = [(x.title, _by_segment(board, labels, x)[0]) for x in metrics]
        bands = [slice(x, x + MAX_COLUMNS) for x in range(0, len(metrics), MAX_COLUMNS)]
        return [_down_segments(board, "Scores", columns[x], metrics[x]) for x in bands]
    found = []
    for metric in metrics:
        scores = _by_segment(board, labels, metric)
        if len(labels) <= MAX_COLUMNS:
            columns = list(zip(short_names(list(labels.values())), scores, strict=True))
            own_tables = [_down_segments(board, _heading(metric), columns, [metric])]
        else:
            own_tables = _down_models(
                board, dict(zip(labels.values(), scores, strict=True)), metric
            )
        is_folded = metric.key not in (board.metric, *deciding)
        found += [replace(table, is_folded=is_folded) for table in own_tables]
    return found


def _heading(metric: ShownMetric) -> str:
    return "Scores" if metric.key == UNNAMED else metric.title


def _by_segment(board: Leaderboard, names: Iterable[str], metric: ShownMetric) -> list[list[Score]]:
    """Return each of these models' scores in each segment, as they are shown."""
    by_segment = board.segment_scores(metric.key)
    return [[metric.of(scores[name]) for scores in by_segment] for name in names]


def _down_segments(
    board: Leaderboard,
    title: str,
    columns: Sequence[tuple[str, Sequence[Score]]],
    metrics: Sequence[ShownMetric],
) -> Table:
    """Return a table with a row for each segment. A column is a heading and its scores."""
    segments = board.evidence.segments
    captions = short_names(list(map(slice_name, segments)))
    rows = [
        [caption, f"{n_rows:,}", *(_cell(scores[place]) for _, scores in columns)]
        for place, (caption, n_rows) in enumerate(zip(captions, segments.values(), strict=True))
    ]
    return Table(
        title=f"{title} by segment, with {interval_title(board)}s",
        header=["segment", "rows", *(heading for heading, _ in columns)],
        rows=rows,
        note=" ".join(_direction(metrics)),
        max_rows=MAX_ROWS,
        part="segments",
    )


def _down_models(
    board: Leaderboard, scores: Mapping[str, Sequence[Score]], metric: ShownMetric
) -> list[Table]:
    """Return tables with a row for each model, and with intervals if the segments are few."""
    segments = board.evidence.segments
    names = short_names(list(map(slice_name, segments))[:MAX_ROWS])
    headings = [
        f"{x} ({counted(n, 'row')})" for x, n in zip(names, segments.values(), strict=False)
    ]
    title, legend = f"{_heading(metric)} by segment", _direction([metric])
    if has_room := len(segments) <= MAX_COLUMNS:
        title += f", with {interval_title(board)}s"
    else:
        legend.append("to_frame('segments') has the intervals.")
    if left_out := len(segments) - len(names):
        legend.insert(0, f"Left out: {counted(left_out, 'segment')}.")

    def cell(score: Score, like: Score) -> str:
        is_bare = not has_room and math.isfinite(score.value)
        return value_of(score, like) if is_bare else _cell(score)

    first = next(iter(scores.values()))  # whose digits each column takes
    bands = np.array_split(np.arange(len(names)), math.ceil(len(names) / MAX_BARE_COLUMNS))
    return [
        Table(
            title=f"{title}{', continued' if band[0] else ''}",
            header=["model", *(headings[x] for x in band)],
            rows=[[name, *(cell(own[x], first[x]) for x in band)] for name, own in scores.items()],
            note=" ".join(legend),
            part="segments",
        )
        for band in bands
    ]


def method(result: Answer) -> list[str]:
    """Return the sentence of a methods paragraph on the models' own intervals."""
    if not has_intervals(result):
        return []
    variance = "the variance of that score alone, estimated in the same way"
    if len(result.evidence.names) == 1:
        variance = "that variance"
    if result.evidence.n_splits:
        variance = (
            "the variance of its fold scores, corrected for overlapping training sets (Nadeau and "
            "Bengio 2003) and enlarged by empirical rules of sklcompare's own"
        )
    return [
        f"A model's own {interval_title(result)} is unadjusted, and rests on {variance}. For a "
        "score from 0 to 1, it is that of Agresti and Coull (1998) on an effective sample size; "
        "for a loss, it is taken on a log scale."
    ]
