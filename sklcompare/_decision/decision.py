"""The decision: the verdict, the gates and what is withheld. Reports word it, and files store it.

`pair.py` and `ranking.py` reach one. A loaded result keeps the decision that it was saved with,
whatever the rules of the release that reads it.
"""

from dataclasses import dataclass, field
from typing import TypeAlias

from .._input.segments import Segment
from .catalogue import unsafe_codes
from .ttest import TTestResult, Verdict

# Each segment in which a board's leader is shown worse on one metric, and the best row there.
LostSegments: TypeAlias = tuple[tuple[Segment, str], ...]


@dataclass(frozen=True, kw_only=True)
class Gate:
    """What closes one model's gate; see "The gate" in docs/decision.md.

    Every condition must hold for it to open, so their number needs no correction.
    """

    worse: tuple[str, ...]  # the metrics on which it is shown worse
    unproven: tuple[str, ...]  # the other guarded metrics on which it may trail by over the ROPE
    segments: tuple[tuple[str, Segment], ...]  # each metric and segment that shows it worse

    @property
    def is_open(self) -> bool:
        return not (self.worse or self.unproven or self.segments)


@dataclass(frozen=True, kw_only=True)
class Decision:
    """The answer to one question. Of a ranking, A is the leader and B the other contenders."""

    verdict: Verdict
    withheld: tuple[str, ...]  # the codes of the unsafe diagnostics that were not accepted
    gates: tuple[Gate, ...] = ()  # those of A and B, whatever is withheld; a ranking has none
    # The metrics on which a call would change with the variance of unstable models.
    borderline: tuple[str, ...] = ()
    # Of a ranking. By name, the rows that another metric or a segment keeps from being good enough.
    barred: dict[str, Gate] = field(default_factory=dict)
    # By each other metric, the test of the row that beats the leader on it by the most.
    leader_beaten: dict[str, TTestResult] = field(default_factory=dict)
    leader_lost: LostSegments = ()  # on the main metric
    leader_lost_on: dict[str, LostSegments] = field(default_factory=dict)  # by each other metric

    def passes(self, side: int) -> bool:
        """Tell whether A (side 0) or B (side 1) has an open gate, with nothing withheld."""
        return not self.withheld and self.gates[side].is_open

    def _is_consistent(self) -> bool:
        return set(self.withheld) <= set(unsafe_codes())
