"""The answer about two models: a test of each metric and segment, the verdict and the gates.

Each setting's comparison calls `judge_pair`, and `_results/pair.py` holds the answer for the user.
The rules are those of "The gate", "Segments" and "Withheld answers" in docs/decision.md.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

from .._input.segments import Segment
from .._metrics.estimate import Estimate
from .._metrics.evidence import Contrast, Evidence
from .catalogue import Case, Findings
from .checks import of_noise
from .decision import Decision, Gate
from .diagnostics import Diagnostic, diagnose, withholding
from .options import Options, check_rope_metrics
from .slices import (
    SegmentTests,
    Slice,
    judge_segments,
    lost_by_substitute,
    of_lost_segments,
    withhold_slices,
)
from .ttest import TTestResult, Verdict, decide, withhold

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
    # Reports and frames follow this order, with the main metric first.
    metrics = list(dict.fromkeys([metric, *evidence.metrics]))
    estimates = {key: evidence.estimate(key, [A_MINUS_B]) for key in metrics}
    by_segment = {
        key: judge_segments(evidence, key, main=metric, options=options)
        for key in (metrics if evidence.segments else ())
    }
    segments = {key: tests.slices for key, tests in by_segment.items()}
    guarded, read = options.guarded(metric, metrics), options.read(metric, metrics)

    def test_all() -> tuple[dict[str, TTestResult], tuple[Gate, Gate], Case]:
        ttests = {key: _test(evidence, key, estimates[key], metric, options) for key in metrics}
        gates = _find_gates(ttests, segments, metric, options)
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
        return ttests, gates, case

    ttests, gates, case = test_all()
    findings = find(case)
    if "identical_predictions" in findings and "identical_predictions" in options.accept:
        # The user vouches that the models are the same, so no unseen row can part them.
        for key, estimate in estimates.items():
            estimates[key] = replace(estimate, scale=estimate.scale * (estimate.difference != 0))
        ttests, gates, case = test_all()
        findings = find(case)
    findings |= of_noise(case) | _of_unscored([by_segment[x] for x in read if by_segment], case)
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


def _test(
    evidence: Evidence, metric: str, estimate: Estimate, main: str, options: Options
) -> TTestResult:
    """Test one metric on all the rows, at the level that allows for any picking of the pair."""
    criterion = options.criterion(metric, main=main, baseline=evidence.scores(metric)[1])
    criterion = replace(criterion, confidence_level=options.adjusted_level)
    return decide(estimate, criterion, [(evidence.names[0], evidence.names[1])])[0]


def _of_unscored(by_metric: Sequence[SegmentTests], case: Case) -> Findings:
    """Find the segments that the gate cannot read, given the tests of the metrics that it reads."""
    own_tests = (part.ttest for tests in by_metric for part in tests.slices.values())
    if by_metric and all(test is None for test in own_tests):
        return {"unscored_segments": {}}
    # A model that would pass comes first, since only its loss withholds the answer.
    for model in sorted([0, 1], key=lambda model: model not in case.passing):
        if lost := lost_by_substitute(by_metric, against=("b_better", "a_better")[model]):
            return of_lost_segments(lost, model)
    return {}


def _find_gates(
    ttests: Mapping[str, TTestResult],
    segments: Mapping[str, Mapping[Segment, Slice]],
    main: str,
    options: Options,
) -> tuple[Gate, Gate]:
    """Return the gates of A and of B."""
    guarded, read = options.guarded(main, ttests), options.read(main, ttests)
    verdicts = {metric: ttests[metric].verdict for metric in read}
    # A wider interval must open no gate, so what closes one by being worse keeps the plain level.
    for metric in set(read) - set(guarded) if options.n_rivals > 1 else ():
        plain = ttests[metric].at_level(options.confidence_level)
        if plain.a_better or plain.b_better:
            verdicts[metric] = "a_better" if plain.a_better else "b_better"

    def gate(against: Verdict, not_worse: Mapping[str, bool]) -> Gate:
        """Return one model's gate. `against` is the verdict that shows this model worse."""
        worse = tuple(metric for metric in read if verdicts[metric] == against)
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
