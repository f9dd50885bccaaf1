"""What every report on two models says: what to do, and what holds each gate shut."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

from .._utils.text import Table, level, listed, shown
from . import ttest
from .blocks import Block, Picture, headline, withheld_sentence
from .plots.posterior import PosteriorDisplay
from .slices import slice_name
from .ttest import Advice

if TYPE_CHECKING:
    from .._decision.decision import Gate
    from .._decision.pair import Pair


VERDICT_AGAINST = "b_better", "a_better"  # A, and B


def opening(result: Pair) -> list[Block]:
    text = " ".join([str(_advice(result)), *_unread_losses(result)])
    return headline(result, text, ttest.explanation(result.shown(), result.evidence.n_rows))


def _advice(result: Pair) -> Advice:
    """Return the main metric's advice, unless something else closes a gate that it opens."""
    reading, gates = result.shown(), result.decision.gates
    advice = ttest.advice(reading)
    held = [
        side
        for side, gate in enumerate(gates)
        if result.metric not in gate.worse + gate.unproven and not gate.is_open
    ]
    if not held:
        return advice
    objections = ", and ".join(_objection(result, side, gates[side]) for side in held)
    if len(held) == 2:
        return Advice("Weigh the trade-off", f"{objections}, although {advice.finding}")
    name, other = reading.names[held[0]], reading.names[1 - held[0]]
    finding = f"{objections}, although {ttest.with_pronoun(advice.finding, name)}"
    if gates[1 - held[0]].is_open:
        return Advice(f"{other} is the safe choice", finding)
    return Advice(f"Hold {name} back", finding, name)


def _objection(result: Pair, side: int, gate: Gate) -> str:
    parts = []
    if gate.worse:
        parts.append(f"is worse on {_titles(result, gate.worse)}")
    if gate.segments:
        parts.append(f"is worse {_segments(result, gate)}")
    if gate.unproven:
        parts.append(f"may be worse on {_titles(result, gate.unproven)}")
    return f"{result.shown().names[side]} {' and '.join(parts)}"


def _unread_losses(result: Pair) -> list[str]:
    """Name the other metrics on which a model that passes its gate is shown worse."""
    names, sentences = result.shown().names, []
    for side, gate in enumerate(result.decision.gates):
        lost = [key for key, test in result.ttests.items() if test.verdict == VERDICT_AGAINST[side]]
        if gate.is_open and lost:
            sentences.append(f"Mind that {names[side]} is worse on {_titles(result, lost)}.")
    return sentences


def _titles(result: Pair, metrics: Sequence[str]) -> str:
    return listed([result.shown(metric).metric for metric in metrics])


def _segments(result: Pair, gate: Gate) -> str:
    places = []
    for metric in dict.fromkeys(metric for metric, _ in gate.segments):
        lost = [name for key, name in gate.segments if key == metric]
        names = ["of missing values" if x is None else repr(shown(slice_name(x), 60)) for x in lost]
        on = f"on {result.shown(metric).metric} " if len(result.ttests) > 1 else ""
        places.append(f"{on}in the {'segment' if len(lost) == 1 else 'segments'} {listed(names)}")
    return ", and ".join(places)


def gate_sentence(result: Pair) -> str:
    """Say whether A, the candidate, passes the gate, and if not what closed it."""
    gate, name = result.decision.gates[0], result.shown().names[0]
    subject = f"The gate for {name} (a_not_worse)"
    if result.withheld:
        return f"{subject} is closed. {withheld_sentence(result)}"
    if gate.is_open:
        read = result.options.read(result.metric, result.ttests)
        on = f" on {_titles(result, read)}" if len(result.ttests) > 1 else ""
        return f"{subject} is open{on}."
    reason = ttest.with_pronoun(_objection(result, 0, gate), name)
    closing = {*gate.worse, *(metric for metric, _ in gate.segments)} - {result.metric}
    if closing and result.options.chosen is None:
        reason += "; it reads every metric, unless the keys of a rope dict choose some"
    return f"{subject} is closed: {reason}."


def posterior(result: Pair) -> Picture:
    return PosteriorDisplay(result.shown()).picture(
        "The posterior of the difference, split into the regions where each model is better"
    )


def metrics_table(result: Pair, *, title: str, notes: Sequence[str] = ()) -> Table:
    readings = [result.shown(metric) for metric in result.ttests]
    deviations = [result.evidence.deviations(metric) for metric in result.ttests]
    notes = [*notes, *([] if result.withheld else [gate_sentence(result)])]
    known = [spreads.tolist() for spreads in deviations if spreads is not None]
    return ttest.table(readings, title=title, deviations=known, notes=notes)


def decision_method(result: Pair) -> list[str]:
    """Return the sentences of a methods paragraph that tell how the verdict was read."""
    reading, test = result.shown(), result.shown().test
    a, b = reading.names
    rope = "no region of practical equivalence (ROPE)"
    if test.rope:
        rope = f"a region of practical equivalence (ROPE; Benavoli et al. 2017) of {reading.rope}"
    sentences = [
        f"The verdict reads the central {level(test.confidence_level)} interval, with {rope}, and "
        f"the p-value is {sides(test.alternative, a)}."
    ]
    others = [result.shown(metric) for metric in result.ttests if metric != result.metric]
    sentences += [f"The ROPE of {x.metric} was {x.rope}." for x in others if x.test.rope]
    if result.options.relative_rope:
        sentences.append(f"ROPEs were set relative to the score of {b}.")
    return sentences


def sides(alternative: str, name_a: str) -> str:
    if alternative == "two-sided":
        return alternative
    return f"one-sided, for {name_a} scoring {'higher' if alternative == 'greater' else 'lower'}"
