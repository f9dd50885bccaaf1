"""The answer about many models: each against the leader, and which may still be the best.

The formulas are those of "Contenders" in docs/methods.md, and the words those of "Many models" in
docs/decision.md. `_results/leaderboard.py` calls `judge_ranking`, and holds the answer for the
user. A rival is any model but the leader.
"""

from collections.abc import Callable, Sequence
from dataclasses import replace
from itertools import compress
from typing import NamedTuple

import numpy as np

from .._input.segments import Segment
from .._metrics.evidence import Contrast, Evidence
from .._typing import Array
from .adjustments import find_contenders, level_among
from .catalogue import Case, Findings
from .checks import of_noise
from .decision import Decision, Gate, LostSegments
from .diagnostics import Diagnostic, diagnose, withholding
from .options import Options, check_rope_metrics
from .slices import SegmentTests, judge_segments, lost_by_substitute, of_lost_segments
from .ttest import TTestResult, Verdict, is_constant, ttests_of, withhold


class Ranking(NamedTuple):
    """What a leaderboard takes from `judge_ranking`. Each list has the best model first."""

    models: list[int]  # their positions in the evidence
    ttests: list[TTestResult]  # with the leader as A
    adjusted_pvalues: list[float]
    contenders: list[bool]
    good_enough: list[bool]
    segments: dict[Segment, tuple[str, ...]]  # the names of each one's contenders
    diagnostics: tuple[Diagnostic, ...]
    decision: Decision


def judge_ranking(
    evidence: Evidence,
    metric: str,
    options: Options,
    find: Callable[[Case], Findings],
    pair_of: Callable[[int, int], Evidence],
    favoured: Sequence[int] | None = None,
) -> Ranking:
    """Test each model against the best. `find` runs the setting's own checks.

    `pair_of` returns the evidence of just two models. A tie goes to the model with the greater
    number in `favoured`, and then to the earlier one.
    """
    check_rope_metrics(options, evidence.metrics, metric)
    scores = evidence.scores(metric)
    models = _best_first(scores, is_loss=metric in options.losses, favoured=favoured)
    # The leader is tested against itself too, so that every row has a test.
    contrasts = [Contrast(models[0], model) for model in models]
    ttests = _test_against_leader(evidence, metric, metric, options, contrasts, scores[models[0]])
    pvalues, contenders = _adjust(ttests[1:], len(models), options)
    is_borderline = _is_closest_borderline(ttests[1:], pvalues, contenders)

    # The models that could be chosen, which some diagnostics need in order to be unsafe.
    candidates = list(compress(models[1:], (test.b_not_worse for test in ttests[1:])))
    worse, unproven, leader_beaten = _read_other_metrics(
        evidence, metric, options, contrasts, candidates
    )
    lost, of_segments = _read_segments(evidence, metric, options, pair_of, models, candidates)
    barred = {
        evidence.names[model]: Gate(
            worse=tuple(worse.get(model, ())),
            unproven=tuple(unproven.get(model, ())),
            segments=lost.get(model, ()),
        )
        for model in candidates
        if model in worse or model in unproven or lost.get(model)
    }
    good_enough = [test.b_not_worse and test.names[1] not in barred for test in ttests]
    passing = list(compress(models, good_enough))
    if passing == models[:1] and not (ttests[1:] and all(test.a_not_worse for test in ttests)):
        passing = []  # the leader is good enough only against itself
    by_contrast = dict(zip(contrasts, ttests, strict=True))
    case = Case.of(evidence, metric, options, ttests={metric: by_contrast}, passing=passing)
    diagnostics = diagnose(case, find(case) | of_segments | of_noise(case, costs_one_row=True))
    if withheld := withholding(diagnostics, options.accept):
        # With no answer, nobody is ruled out, and no rival is good enough.
        ttests, contenders = [ttests[0], *map(withhold, ttests[1:])], [True] * len(contenders)

    good_enough = [is_good and not withheld for is_good in good_enough[1:]]
    decision = decide_ranking(
        list(compress(good_enough, contenders)),
        withheld=withheld,
        borderline=(metric,) if is_borderline else (),
    )
    if not withheld:
        lost_on = {
            key: segments
            for key in options.read(metric, evidence.metrics)
            if (segments := _lost_by_leader(evidence, key, metric, options, pair_of, models[0]))
        }
        decision = replace(
            decision,
            barred=barred,
            leader_beaten=leader_beaten,
            leader_lost=lost_on.pop(metric, ()),
            leader_lost_on=lost_on,
        )
    return Ranking(
        models=models,
        ttests=ttests,
        adjusted_pvalues=[1.0, *pvalues],
        contenders=[True, *contenders],
        good_enough=[True, *good_enough],
        segments=_segment_contenders(evidence, metric, options, is_withheld=bool(withheld)),
        diagnostics=diagnostics,
        decision=decision,
    )


def decide_ranking(
    good_enough: Sequence[bool], *, withheld: tuple[str, ...], borderline: tuple[str, ...] = ()
) -> Decision:
    """Return the decision of a ranking. `good_enough` has a flag for each contender but the leader.

    The verdict is "a_better" if the leader is the only contender, "equivalent" if all the others
    are good enough, and otherwise "inconclusive".
    """
    if withheld:
        return Decision(verdict="inconclusive", withheld=withheld)
    verdict: Verdict = "a_better"
    if good_enough:
        verdict = "equivalent" if all(good_enough) else "inconclusive"
    return Decision(verdict=verdict, withheld=(), borderline=borderline)


def _best_first(
    scores: Array, *, is_loss: bool, favoured: Sequence[int] | None = None
) -> list[int]:
    """Return the models' positions by score. Ties go to the more favoured, then to the earlier."""
    tie_break = -np.array(favoured or [0] * len(scores), int)
    order: list[int] = np.lexsort([tie_break, scores if is_loss else -scores]).tolist()
    return order


def _test_against_leader(
    evidence: Evidence,
    metric: str,
    main: str,
    options: Options,
    contrasts: Sequence[Contrast],
    leader_score: float,
) -> list[TTestResult]:
    """Test each contrast, unadjusted. A relative ROPE is a share of `leader_score`."""
    criterion = options.criterion(metric, main=main, baseline=leader_score)
    ttests = ttests_of(evidence, metric, contrasts, criterion)
    if "constant_difference" in options.accept:
        return ttests
    # There is no noise to judge such a difference by, so that row stays in the running.
    return [withhold(test) if is_constant(test) else test for test in ttests]


def _read_other_metrics(
    evidence: Evidence,
    main: str,
    options: Options,
    contrasts: Sequence[Contrast],
    candidates: Sequence[int],
) -> tuple[dict[int, list[str]], dict[int, list[str]], dict[str, TTestResult]]:
    """Hold the `candidates` to the other metrics as a pair's gate would, against the leader.

    Return a `Gate`'s `worse` and `unproven` metrics for the models that have any, and then
    `Decision`'s `leader_beaten`. The first of the `contrasts` is the leader's.
    """
    leader, guarded = contrasts[0].a, options.guarded(main, evidence.metrics)
    worse: dict[int, list[str]] = {}
    unproven: dict[int, list[str]] = {}
    leader_beaten = {}
    for metric in options.read(main, evidence.metrics)[1:]:
        scores = evidence.scores(metric)  # NaN for a search's candidate that lacks the metric
        has_both = np.isfinite(scores + scores[leader])
        criterion = options.criterion(metric, main=main, baseline=scores[leader])
        tests = ttests_of(evidence, metric, [x for x in contrasts[1:] if has_both[x.b]], criterion)
        by_name = {test.names[1]: test for test in tests}
        for model in candidates:
            test = by_name.get(evidence.names[model])
            if test is not None and test.verdict == "a_better":
                worse.setdefault(model, []).append(metric)
            elif metric in guarded and (test is None or not test.b_not_worse):
                unproven.setdefault(model, []).append(metric)
        # Any of the rivals might have come out ahead by chance.
        level = level_among(len(tests), options.confidence_level)
        ahead = [x for x in tests if x.verdict == "b_better" and x.at_level(level).b_better]
        if ahead:
            leader_beaten[metric] = min(ahead, key=lambda test: test.gain)
    return worse, unproven, leader_beaten


def _read_segments(
    evidence: Evidence,
    main: str,
    options: Options,
    pair_of: Callable[[int, int], Evidence],
    models: Sequence[int],
    candidates: Sequence[int],
) -> tuple[dict[int, tuple[tuple[str, Segment], ...]], Findings]:
    """Test the rivals against the leader in each segment, as a pair's gate would.

    Return each metric and segment that shows one of the `candidates` worse. Return too the finding
    that the leader is worse in segments that cannot be scored, which no table of the board shows.
    """
    if not evidence.segments:
        return {}, {}
    leader, *rivals = models
    read = options.read(main, evidence.metrics)
    has_unscored = any(np.isnan(evidence.scores(x, by_segment=True)).any() for x in read)
    # Any of the rivals might have come out ahead of the leader by chance.
    strict = replace(options, confidence_level=level_among(len(rivals), options.confidence_level))
    lost = {}
    leader_lost: dict[Segment, str] = {}
    for rival in rivals if has_unscored else candidates:
        pair = pair_of(rival, leader)
        if rival in candidates:
            tests = {x: judge_segments(pair, x, main=main, options=options) for x in read}
            lost[rival] = tuple((x, name) for x in read for name in _lost_by_a(tests[x], options))
        if has_unscored:
            by_metric = (judge_segments(pair, x, main=main, options=strict) for x in read)
            leader_lost |= lost_by_substitute(by_metric, against="a_better")
    return lost, of_lost_segments(leader_lost, leader) if leader_lost else {}


def _lost_by_leader(
    evidence: Evidence,
    metric: str,
    main: str,
    options: Options,
    pair_of: Callable[[int, int], Evidence],
    leader: int,
) -> LostSegments:
    """Return each segment that shows the leader worse than its own best row, with that row's name.

    Unlike each segment's contenders, this allows for the number of segments.
    """
    if not evidence.segments:
        return ()
    level = level_among(len(evidence.names) - 1, options.confidence_level)
    strict = replace(options, confidence_level=level)
    # Allowing for their number takes a test in every segment, so only suspects get that far.
    suspects: dict[Segment, int] = {}
    by_segment = evidence.scores(metric, by_segment=True)
    for segment, (name, scores) in enumerate(zip(evidence.segments, by_segment, strict=True)):
        if np.isnan(scores).any():
            continue
        best = _best_first(scores, is_loss=metric in options.losses)[0]
        contrast = Contrast(best, leader, segment)
        if best == leader or not evidence.can_rule_out(metric, contrast):
            continue
        (test,) = _test_against_leader(evidence, metric, main, strict, [contrast], scores[leader])
        if test.verdict == "a_better":
            suspects[name] = best
    tests = {
        rival: judge_segments(pair_of(rival, leader), metric, main=main, options=strict).slices
        for rival in set(suspects.values())
    }
    return tuple(
        (name, evidence.names[rival])
        for name, rival in suspects.items()
        if tests[rival][name].verdict == "a_better"
    )


def _lost_by_a(tests: SegmentTests, options: Options) -> list[Segment]:
    """Return the segments that show A worse, on the metric itself or on its substitute."""
    lost = [name for name, part in tests.slices.items() if part.verdict == "b_better"]
    if "unscored_segments" not in options.accept:
        lost += lost_by_substitute([tests], against="b_better")
    return lost


def _adjust(
    ttests: Sequence[TTestResult], n_models: int, options: Options
) -> tuple[list[float], list[bool]]:
    """Return the rivals' adjusted p-values, and whether each is still a contender."""
    pvalues, contenders = find_contenders(
        # The probability that the rival trails by no more than the ROPE.
        np.array([1.0 if x.is_withheld else x.prob_equivalent + x.prob_b_better for x in ttests]),
        n_models=n_models,
        confidence_level=options.confidence_level,
    )
    return pvalues.tolist(), contenders.tolist()


def _is_closest_borderline(
    ttests: Sequence[TTestResult], pvalues: Sequence[float], contenders: Sequence[bool]
) -> bool:
    """Tell whether the closest of the rivals that the corrected test rules out is borderline.

    It is if it would still be a contender with the variance of unstable models.
    """
    ruled_out = [
        rival
        for rival, test in enumerate(ttests)
        if not contenders[rival] and test.method == "corrected"
    ]
    if not ruled_out:
        return False
    closest = ttests[max(ruled_out, key=pvalues.__getitem__)]
    return not closest.cautiously(level_among(len(ttests), closest.confidence_level)).a_better


def _segment_contenders(
    evidence: Evidence, metric: str, options: Options, *, is_withheld: bool
) -> dict[Segment, tuple[str, ...]]:
    """Return the names of each segment's contenders, with its leader first.

    Each segment is ranked alone, with no allowance for their number. One in which the metric is
    undefined gets no names.
    """
    if not evidence.segments:
        return {}
    found: dict[Segment, tuple[str, ...]] = dict.fromkeys(evidence.segments, ())
    by_segment = evidence.scores(metric, by_segment=True)
    for segment, (name, scores) in enumerate(zip(found, by_segment, strict=True)):
        if np.isnan(scores).any():
            continue
        leader, *rivals = models = _best_first(scores, is_loss=metric in options.losses)
        # A rival that is not tested stays a contender.
        contrasts = [Contrast(leader, rival, segment) for rival in rivals if not is_withheld]
        contrasts = [x for x in contrasts if evidence.can_rule_out(metric, x)]
        ttests = _test_against_leader(evidence, metric, metric, options, contrasts, scores[leader])
        _, contenders = _adjust(ttests, len(models), options)
        ruled_out = {x.b for x, is_in in zip(contrasts, contenders, strict=True) if not is_in}
        found[name] = tuple(evidence.names[model] for model in models if model not in ruled_out)
    return found
