"""What every report on two models says: what to do, and what holds each gate shut."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

from .._decision.gate import Gate
from .._utils.text import Table, level, listed, shown
from . import ttest
from .blocks import HEED_WARNINGS, Block, Headline, Picture, remarks
from .plots.posterior import PosteriorDisplay
from .ttest import Advice

if TYPE_CHECKING:
    from .._decision.pair import Pair


VERDICT_AGAINST = "b_better", "a_better"  # A, and B


def opening(result: Pair, *, n_rows: int | None) -> list[Block]:
    """Return the headline, and any warnings."""
    advice = _advice(result)
    if any(found.unsafe for found in result.diagnostics):
        advice = Advice(HEED_WARNINGS, advice.finding)
    text = " ".join([str(advice), *_unguarded_losses(result)])
    detail = ttest.explanation(result.reading(), n_rows)
    return [Headline(text, detail), *remarks(result.diagnostics, unsafe=True)]


def _advice(result: Pair) -> Advice:
    """Return the main metric's advice, unless something else closes a gate that it opens."""
    reading, gates = result.reading(), result.gates()
    advice = ttest.advice(reading)
    held = [
        side
        for side, gate in enumerate(gates)
        if result.metric not in gate.metrics and not gate.is_open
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
    worse = [key for key in gate.metrics if result.ttests[key].verdict == VERDICT_AGAINST[side]]
    unsure = [key for key in gate.metrics if key not in worse]
    parts = []
    if worse:
        parts.append(f"is worse on {_titles(result, worse)}")
    if gate.segments:
        parts.append(f"is worse in {_segments(gate)}")
    if unsure:
        parts.append(f"may be worse on {_titles(result, unsure)}")
    return f"{result.reading().names[side]} {' and '.join(parts)}"


def _unguarded_losses(result: Pair) -> list[str]:
    """Name the other metrics on which a model that passes its gate is shown worse."""
    names, sentences = result.reading().names, []
    for side, gate in enumerate(result.gates()):
        lost = [key for key, test in result.ttests.items() if test.verdict == VERDICT_AGAINST[side]]
        if gate.is_open and lost:
            sentences.append(f"Mind that {names[side]} is worse on {_titles(result, lost)}.")
    return sentences


def _titles(result: Pair, metrics: Sequence[str]) -> str:
    return listed([result.reading(metric).metric for metric in metrics])


def _segments(gate: Gate) -> str:
    noun = "segment" if len(gate.segments) == 1 else "segments"
    names = ["of missing values" if x is None else repr(shown(x, 60)) for x in gate.segments]
    return f"the {noun} {listed(names)}"


def gate_sentence(result: Pair) -> str:
    """Say whether A, the candidate, passes the gate, and if not what closed it."""
    (gate, _), name = result.gates(), result.reading().names[0]
    if gate.is_open:
        guarded = [key for key in result.ttests if key in result.options.guarded(result.metric)]
        on = f" on {_titles(result, guarded)}" if len(result.ttests) > 1 else ""
        return f"The gate for {name} (a_not_worse) is open{on}."
    causes = [_titles(result, gate.metrics)] if gate.metrics else []
    if gate.segments:
        causes.append(_segments(gate))
    return f"The gate for {name} (a_not_worse) is closed by {' and '.join(causes)}."


def posterior(result: Pair) -> Picture:
    return PosteriorDisplay(result.reading()).picture(
        "The posterior of the difference, split into the regions where each model is better"
    )


def metrics_table(
    result: Pair,
    *,
    title: str,
    deviations: Sequence[Sequence[float]] | None = None,
    notes: Sequence[str] = (),
) -> Table:
    readings = [result.reading(metric) for metric in result.ttests]
    notes = [*notes, gate_sentence(result)]
    return ttest.table(readings, title=title, deviations=deviations, notes=notes)


def decision_method(result: Pair) -> list[str]:
    """Return the sentences of a methods paragraph that tell how the verdict was read."""
    reading, test = result.reading(), result.reading().test
    a, b = reading.names
    rope = "no region of practical equivalence (ROPE)"
    if test.rope:
        rope = f"a region of practical equivalence (ROPE; Benavoli et al. 2017) of {reading.rope}"
    sentences = [
        f"The verdict reads the central {level(test.confidence_level)} interval, with {rope}, and "
        f"the p-value is {sides(test.alternative, a)}."
    ]
    others = [result.reading(metric) for metric in result.ttests if metric != result.metric]
    sentences += [f"The ROPE of {x.metric} was {x.rope}." for x in others if x.test.rope]
    if result.options.relative_rope:
        sentences.append(f"ROPEs were set relative to the score of {b}.")
    return sentences


def sides(alternative: str, name_a: str) -> str:
    if alternative == "two-sided":
        return alternative
    return f"one-sided, for {name_a} scoring {'higher' if alternative == 'greater' else 'lower'}"
