"""What closed a model's gate, in words: for a report, and for ``assert_not_worse``.

The `Gate` itself comes from `_decision/pair.py`. Nothing is decided here.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

from .._decision import ttest_wording as ttest
from .._decision.decision import Gate
from .._text import listed, printable
from .slices_wording import slice_name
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
    return " ".join(
        [start, f"{objection(result, gate)}.", *intervals, *how_to_choose_metrics(result)]
    )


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
        names = [
            "of missing values" if x is None else repr(printable(slice_name(x), 60)) for x in lost
        ]
        on = f"on {result.shown(metric).metric} " if len(result.ttests) > 1 else ""
        places.append(f"{on}in the {'segment' if len(lost) == 1 else 'segments'} {listed(names)}")
    return places


def how_to_choose_metrics(result: Pair) -> list[str]:
    """Explain the ``rope`` dict, if a metric that the user never chose has closed A's gate."""
    gate = result.decision.gates[0]
    closing = {*gate.worse, *(metric for metric, _ in gate.segments)} - {result.metric}
    if not closing or result.options.chosen is not None:
        return []
    return [
        "The gate reads every metric that is scored. To choose them, pass rope as a dict that "
        "gives each its margin."
    ]


def metric_titles(result: Pair, metrics: Sequence[str]) -> str:
    """List metrics under the names that reports give them, with a negated loss as the loss."""
    return listed([result.shown(metric).metric for metric in metrics])
