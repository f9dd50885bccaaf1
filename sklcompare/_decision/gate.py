"""The release gate: a model must be shown not worse on every guarded metric."""

from collections.abc import Collection, Mapping
from typing import Any, NamedTuple

from .ttest import TTestResult


class Gate(NamedTuple):
    """What closes one model's gate. All must pass, so their number needs no correction."""

    metrics: list[str]
    segments: list[Any]

    @property
    def is_open(self) -> bool:
        return not (self.metrics or self.segments)


def gates(
    ttests: Mapping[str, TTestResult], guarded: Collection[str], segments: Mapping[Any, str]
) -> tuple[Gate, Gate]:
    """Return the gates of A and of B. `segments` holds each segment's verdict."""
    tests = {metric: test for metric, test in ttests.items() if metric in guarded}
    return (
        Gate(
            metrics=[metric for metric, test in tests.items() if not test.a_not_worse],
            segments=[name for name, verdict in segments.items() if verdict == "b_better"],
        ),
        Gate(
            metrics=[metric for metric, test in tests.items() if not test.b_not_worse],
            segments=[name for name, verdict in segments.items() if verdict == "a_better"],
        ),
    )
