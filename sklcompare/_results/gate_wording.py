"""What closed a model's gate, in words: for a report, and for ``assert_not_worse``.

The `Gate` itself comes from `_decision/pair.py`. Nothing is decided here.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

from .._decision import ttest_wording as ttest
from .._decision.decision import Gate
from .._text import listed, percent
from .slices_wording import in_segments
from .wording import withheld_sentence

if TYPE_CHECKING:
    from .pair import Pair


def gate_sentence(result: Pair) -> str:
    """Say what closed A's gate."""
    start = f"{result.shown().names[0]} does not pass the gate."
    if result.withheld:
        return f"{start} {withheld_sentence(result)}"
    gate = result.decision.gates[0]
    metrics = [*gate.worse, *gate.unproven]
    intervals = [
        f"The difference in {x.metric} is {ttest.interval(x)}, with a margin of {x.rope}."
        for x in map(result.shown, metrics)
    ]
    advice = [*unseen_differences(result), *how_to_give_margins(result)]
    return " ".join([start, f"{objection(result, gate)}.", *intervals, *advice])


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
        f"The gate reads every metric that is scored. If a small loss on "
        f"{metric_titles(result, unguarded)} would not matter, give it a margin in a rope dict."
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
    return listed([result.shown(metric).metric for metric in metrics])
