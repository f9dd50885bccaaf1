"""What closed a model's gate, in words: for a report, and for ``assert_not_worse``.

The `Gate` itself comes from `_decision/pair.py`. Nothing is decided here.
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import TYPE_CHECKING, NamedTuple

from .._decision import planning
from .._decision import ttest_wording as ttest
from .._decision.decision import Gate
from .._decision.ttest_wording import ShownTest
from .._input.segments import Segment
from .._text import counted, level, listed, percent
from .slices_wording import MAX_ROWS, in_segments
from .wording import key, rare_labels, why_withheld

if TYPE_CHECKING:
    from .pair import Pair

# Beyond this factor on the rows, an estimate of them says only that there will never be enough.
MAX_GROWTH = 1000


class Failure(NamedTuple):
    """One test that closed A's gate."""

    shown: ShownTest
    is_worse: bool  # or else there are too few rows to tell
    segments: tuple[Segment, ...] = ()  # the one in which it failed; none for all the rows

    @property
    def where(self) -> str:
        """The phrase " in the segment 'north'", or nothing for all the rows."""
        return f" {in_segments(self.segments)}" if self.segments else ""


def failures(result: Pair) -> list[Failure]:
    """Return what closed A's gate: the metrics that show it worse, the segments, and the doubts.

    The segments in which it most surely trails come first.
    """
    gate = result.decision.gates[0]
    lost = [(x, name, result.segments_by_metric[x][name]) for x, name in gate.segments]
    lost.sort(key=lambda item: item[2].adjusted_pvalue)
    return [
        *(Failure(result.shown(metric), True) for metric in gate.worse),
        *(Failure(result.shown(metric, part.ttest), True, (name,)) for metric, name, part in lost),
        *(Failure(result.shown(metric), False) for metric in gate.unproven),
    ]


def gate_message(result: Pair) -> str:
    """Say what closed A's gate, with a line for each cause, for a log that shows nothing else."""
    a, b = result.shown().names
    lines = [" ".join([f"{a} does not pass the gate against {b}.", *key(result)])]
    if result.withheld:
        lines.append(f"{why_withheld(result)} [{', '.join(result.withheld)}]")
    else:
        found = failures(result)
        lines += [f"- {_reason(result, failure)}" for failure in found[:MAX_ROWS]]
        if n_more := len(found[MAX_ROWS:]):
            lines.append(f"- And {n_more:,} more, which to_frame('segments') shows.")
        lines += [*(rare_labels(result) if not found[-1].is_worse else ())]
        lines += unseen_differences(result)
    if reported := result.options.reported:
        lines.append(f"Unchecked, and only reported: {metric_titles(result, reported)}.")
    return "\n".join(lines)


def _reason(result: Pair, failure: Failure) -> str:
    """Return the sentences on one failure: what it is, its numbers, and any rows needed."""
    shown, a = failure.shown, failure.shown.names[0]
    if failure.is_worse:
        size = "".join(
            f" ({counted(result.evidence.segments[x], 'row')})" for x in failure.segments
        )
        return f"{a} is worse{shown.on}{failure.where}{size}: {numbers(shown)}"
    claim = f"more than {shown.rope} worse" if shown.test.rope else "worse"
    doubt = f"Too few rows to tell: {a} may be {claim}{shown.on}"
    return f"{doubt}. It scores {numbers(shown)} {_rows_needed(result, shown.key)}"


def numbers(shown: ShownTest) -> str:
    """Return the end of a sentence with both scores, the interval, the margin and the direction."""
    test = shown.test
    return (
        f"{shown.number(test.mean_a)} against {shown.number(test.mean_b)}"
        f"{'' if test.greater_is_better else ', where lower is better'}. The difference is "
        f"{ttest.interval(shown)} ({level(test.confidence_level)} interval), with a margin of "
        f"{shown.rope}."
    )


def _rows_needed(result: Pair, metric: str) -> str:
    """Say about how many rows would settle a metric, if its true difference is the measured one."""
    test, n_rows = result.ttests[metric], result.evidence.n_rows
    distance = test.gain + test.rope  # from the edge that the interval must clear
    growth = math.inf
    if distance:
        growth = planning.growth_to_clear(test, abs(distance), planning.USUAL_POWER)
    if growth > MAX_GROWTH:
        return "The difference lies so near the margin that more rows are unlikely to settle it."
    least = result.evidence.least_half_width(metric, test.confidence_level)
    if math.isinf(growth := planning.growth_with_floor(test, growth, least)):
        return "More rows alone cannot settle it, since the runs vary too much: train more runs."
    needed = f"{_roughly(growth):,g} times as many rows"
    if n_rows:
        needed = f"{_roughly(growth * n_rows):,.0f} rows in all (there are {n_rows:,})"
    outcome = "passing" if distance > 0 else "showing that it is worse"
    return f"If the true difference is as measured, about {needed} give an 80% chance of {outcome}."


def _roughly(value: float) -> float:
    return float(f"{value:.2g}")


def objection(result: Pair, gate: Gate) -> str:
    """Return the clause that says where A is shown worse or, failing that, where it may be."""
    a, b = result.shown().names
    places = [f"on {metric_titles(result, gate.worse)}"] if gate.worse else []
    places += _lost_segments(result, gate)
    if not places:
        return f"{a} may be worse than {b} on {metric_titles(result, gate.unproven)}"
    return f"{a} is worse than {b} {', and '.join(places)}"


def _lost_segments(result: Pair, gate: Gate) -> list[str]:
    """Return a phrase for each metric, naming the segments in which A is shown worse.

    A metric that shows A worse on all the rows is left out, since it has been named already.
    """
    places = []
    for metric in dict.fromkeys(metric for metric, _ in gate.segments if metric not in gate.worse):
        lost = [name for key, name in gate.segments if key == metric]
        on = f"on {result.shown(metric).metric} " if len(result.ttests) > 1 else ""
        places.append(f"{on}{in_segments(lost)}")
    return places


def how_to_give_margins(result: Pair) -> list[str]:
    """Explain the ``rope`` dict, if a metric with no margin has closed A's gate."""
    gate = result.decision.gates[0]
    closing = dict.fromkeys([*gate.worse, *(metric for metric, _ in gate.segments)])
    guarded = result.options.guarded(result.metric, result.ttests)
    if not (unguarded := [metric for metric in closing if metric not in guarded]):
        return []
    return [
        f"If a small loss on {metric_titles(result, unguarded)} would not matter, give it a margin "
        "in a rope dict."
    ]


def unseen_differences(result: Pair) -> list[str]:
    """Say how often models whose outputs were all equal may still differ, by the rule of three."""
    codes, n_rows = {found.code for found in result.diagnostics}, result.evidence.n_rows
    if "identical_predictions" not in codes - set(result.options.accept) or not n_rows:
        return []
    n_units, unit = (n, "groups") if (n := result.evidence.n_groups) else (n_rows, "rows")
    return [
        f"Their predictions are equal on all {n_rows:,} rows, but may still differ on up to "
        f"{percent(min(3 / n_units, 1))} of such {unit}."
    ]


def metric_titles(result: Pair, metrics: Sequence[str]) -> str:
    """List metrics under the names that reports give them, with a negated loss as the loss."""
    return listed([result.shown(metric).metric for metric in metrics], MAX_ROWS)
