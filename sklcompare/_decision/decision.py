"""The decision: the verdict, the gates and the contenders. Reports word it, and files store it."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from .._utils.validation import Array
from .evidence import Segment
from .slices import Slice
from .ttest import TTestResult, Verdict, cautious


@dataclass(frozen=True, kw_only=True)
class Gate:
    """What closes one model's gate. All must pass, so their number needs no correction."""

    worse: tuple[str, ...]  # the metrics on which it is shown worse
    unproven: tuple[str, ...]  # the other guarded metrics on which it may trail by over the ROPE
    segments: tuple[tuple[str, Segment], ...]  # each metric and segment that shows it worse

    @property
    def is_open(self) -> bool:
        return not (self.worse or self.unproven or self.segments)


@dataclass(frozen=True, kw_only=True)
class Decision:
    """Of a ranking, A is the leader and B the other contenders."""

    verdict: Verdict
    withheld: tuple[str, ...]  # the codes
    gates: tuple[Gate, ...] = ()  # those of A and B, whatever is withheld; a ranking has none
    # The metrics on which a call would change with the variance of a `cautious` test.
    borderline: tuple[str, ...] = ()

    def passes(self, side: int) -> bool:
        return not self.withheld and self.gates[side].is_open


def find_gates(
    ttests: Mapping[str, TTestResult],
    segments: Mapping[str, Mapping[Segment, Slice]],
    *,
    guarded: Collection[str],
    read: Collection[str],
) -> tuple[Gate, Gate]:
    def gate(against: Verdict, not_worse: Mapping[str, bool]) -> Gate:
        worse = tuple(metric for metric in read if ttests[metric].verdict == against)
        return Gate(
            worse=worse,
            unproven=tuple(x for x in guarded if not not_worse[x] and x not in worse),
            segments=tuple(
                (metric, name)
                for metric in read
                for name, part in segments.get(metric, {}).items()
                if part.verdict == against
            ),
        )

    return (
        gate("b_better", {metric: test.a_not_worse for metric, test in ttests.items()}),
        gate("a_better", {metric: test.b_not_worse for metric, test in ttests.items()}),
    )


def decide_pair(
    ttests: Mapping[str, TTestResult],
    gates: tuple[Gate, Gate],
    *,
    guarded: Sequence[str],
    withheld: tuple[str, ...],
) -> Decision:
    """`guarded` starts with the main metric."""
    if withheld:
        return Decision(verdict="inconclusive", withheld=withheld, gates=gates)
    main = ttests[guarded[0]]
    borderline = [guarded[0]] if main.borderline else []
    if not borderline:
        wary = {metric: cautious(ttests[metric]) for metric in guarded}
        wary_gates = find_gates(wary, {}, guarded=guarded, read=())
        for gate, wary_gate in zip(gates, wary_gates, strict=True):
            borderline += wary_gate.unproven if gate.is_open else ()
    return Decision(
        verdict=main.verdict, withheld=(), gates=gates, borderline=tuple(dict.fromkeys(borderline))
    )


def find_contenders(
    not_trailing: Array, *, n_models: int, confidence_level: float
) -> tuple[Array, Array]:
    """Return the rivals' adjusted p-values, and flag those that cannot be ruled out as the best.

    `not_trailing` holds each one's one-sided p-value of trailing the leader by over the ROPE.
    The leader was picked for looking best, so Bonferroni's factor counts every rival, twice.
    """
    pvalues = np.minimum(2 * (n_models - 1) * not_trailing, 1.0)
    return pvalues, pvalues >= 1 - confidence_level


def decide_ranking(
    good_enough: Sequence[bool], *, withheld: tuple[str, ...], borderline: tuple[str, ...] = ()
) -> Decision:
    """`good_enough` has a flag for each contender but the leader."""
    if withheld:
        return Decision(verdict="inconclusive", withheld=withheld)
    verdict: Verdict = "a_better"
    if good_enough:
        verdict = "equivalent" if all(good_enough) else "inconclusive"
    return Decision(verdict=verdict, withheld=(), borderline=borderline)
