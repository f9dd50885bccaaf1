"""The answer about two models: a test of each metric and segment, the verdict and the gates.

Each setting's comparison calls `judge_pair`, and `_results/pair.py` holds the answer for the user.
The rules are those of "The gate", "Segments" and "Withheld answers" in docs/decision.md.
"""

from collections.abc import Callable, Collection, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from .._input.segments import Segment
from .._metrics.evidence import Contrast, Evidence
from .catalogue import Case, Findings
from .checks import of_noise
from .decision import Decision, Gate
from .diagnostics import Diagnostic, diagnose, withholding
from .options import Options, check_rope_metrics
from .slices import Slice, adjusted_slices, withhold_slices
from .ttest import TTestResult, Verdict, ttests_of, withhold

A_MINUS_B = Contrast(0, 1)


class PairAnswer(NamedTuple):
    """The fields that a result takes from `judge_pair`."""

    ttests: dict[str, TTestResult]
    segments_by_metric: dict[str, dict[Segment, Slice]]
    diagnostics: tuple[Diagnostic, ...]
    decision: Decision


def judge_pair(
    evidence: Evidence, metric: str, options: Options, find: Callable[[Case], Findings]
) -> PairAnswer:
    """Test two models on every metric and segment, and decide.

    `find` runs the setting's own checks. Some of them are unsafe only if a gate would open, so the
    tests and the gates come first, and are withheld afterwards if need be.
    """
    check_rope_metrics(options, evidence.metrics, metric)
    ttests, segments = {}, {}
    # Reports and frames follow this order, with the main metric first.
    for key in dict.fromkeys([metric, *evidence.metrics]):
        criterion = options.criterion(key, main=metric, baseline=evidence.scores(key)[1])
        (ttests[key],) = ttests_of(evidence, key, [A_MINUS_B], criterion)
        if evidence.segments:
            segments[key] = _test_segments(evidence, key, main=metric, options=options)

    guarded, read = options.guarded(metric, ttests), options.read(metric, ttests)
    gates = _find_gates(ttests, segments, guarded=guarded, read=read)
    case = Case.of(
        evidence,
        metric,
        options,
        ttests={key: {A_MINUS_B: test} for key, test in ttests.items()},
        segment_verdicts={
            key: [x.verdict for x in parts.values()] for key, parts in segments.items()
        },
        passing=[side for side, gate in enumerate(gates) if gate.is_open],
    )
    findings = find(case) | of_noise(case)
    if segments and not any(
        part.ttest is not None for key in read for part in segments[key].values()
    ):
        findings["unscored_segments"] = {}
    diagnostics = diagnose(case, findings)
    if withheld := withholding(diagnostics, options.accept):
        ttests = {key: withhold(test) for key, test in ttests.items()}
        segments = {key: withhold_slices(parts) for key, parts in segments.items()}
    decision = Decision(
        verdict=ttests[metric].verdict,
        withheld=withheld,
        gates=gates,
        borderline=() if withheld else _borderline_metrics(ttests, gates, guarded),
    )
    return PairAnswer(ttests, segments, diagnostics, decision)


def _test_segments(
    evidence: Evidence, metric: str, *, main: str, options: Options
) -> dict[Segment, Slice]:
    """Test a pair in each segment. A relative ROPE is a share of the segment's own baseline."""
    scores = evidence.scores(metric, by_segment=True)
    is_defined = np.isfinite(scores[:, 0] + scores[:, 1])
    contrasts = [Contrast(0, 1, segment) for segment in np.flatnonzero(is_defined).tolist()]
    criterion = options.criterion(metric, main=main, baseline=scores[is_defined, 1])
    tests = ttests_of(evidence, metric, contrasts, criterion)
    slices = adjusted_slices(tests, is_defined.tolist(), list(evidence.segments.values()))
    return dict(zip(evidence.segments, slices, strict=True))


def _find_gates(
    ttests: Mapping[str, TTestResult],
    segments: Mapping[str, Mapping[Segment, Slice]],
    *,
    guarded: Collection[str],
    read: Collection[str],
) -> tuple[Gate, Gate]:
    """Return the gates of A and of B. `guarded` and `read` are the metrics that `Options` names."""

    def gate(against: Verdict, not_worse: Mapping[str, bool]) -> Gate:
        """Return one model's gate. `against` is the verdict that shows this model worse."""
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


def _borderline_metrics(
    ttests: Mapping[str, TTestResult], gates: tuple[Gate, Gate], guarded: Sequence[str]
) -> tuple[str, ...]:
    """Return the metrics on which a call would change with the variance of unstable models.

    That is the main metric if its own call would. Otherwise it is the guarded metrics that would
    close a gate which is now open.
    """
    if ttests[guarded[0]].borderline:
        return (guarded[0],)
    cautious = {metric: ttests[metric].cautiously() for metric in guarded}
    of_a = [metric for metric in guarded if gates[0].is_open and not cautious[metric].a_not_worse]
    of_b = [metric for metric in guarded if gates[1].is_open and not cautious[metric].b_not_worse]
    return tuple(dict.fromkeys(of_a + of_b))
