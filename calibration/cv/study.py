"""The rates of one scenario. Each is kept as [count, data sets]."""

import zlib
from dataclasses import replace
from functools import partial

import numpy as np
from scipy import optimize

from sklcompare import ModelComparator, compare_estimators

from ..outcomes import EVERY_CODE, among_segments, has_winner, is_contender, would_be_withheld
from ..tables import tally
from ..worlds import NOISE, OnBlock
from .quick import quick_fits, without_extras

N_EQUAL, N_UNEQUAL, N_PILOTS = 1000, 400, 300
EQUAL, UNEQUAL, FAR_APART, TUNING, PILOT, PLANNED = range(6)  # each has data sets of its own


def compare(scenario, key, *, noise=0.0, fitting=quick_fits, **options):
    """Draw a data set. Return its comparison or leaderboard."""
    rng = np.random.default_rng([zlib.crc32(scenario.title.encode()), *key])
    blocks, y, keywords = scenario.world(rng, scenario.size)
    blocks[1] += noise * rng.normal(size=blocks[1].shape)
    learners = [scenario.learner] + [scenario.rival or scenario.learner] * (len(blocks) - 1)
    models = {
        "ABCDEFGHIJ"[block]: OnBlock(learner.twin, block, len(blocks))
        for block, learner in enumerate(learners)
    }
    options = scenario.options | options | {"scoring": scenario.scoring, "accept": EVERY_CODE}
    X, options["random_state"] = np.hstack(blocks), int(rng.integers(2**31))
    with fitting(learners):
        if len(models) > 2:
            result = compare_estimators(models, X, y, **keywords, **options)
        else:
            comparator = ModelComparator(*models.values(), names=tuple(models), **options)
            result = comparator.fit(X, y, **keywords).result_
    return result


def compare_many(scenario, purpose, count, **options):
    return [compare(scenario, (purpose, number), **options) for number in range(count)]


def mean_difference(results):
    return float(np.mean([result.ttest.mean_difference for result in results]))


def true_difference(scenario, *, noise=0.0, count=600):
    """Estimate it on data sets that no rate is counted on."""
    options = {"noise": noise, "n_repeats": 1, "ttest_method": "corrected"}
    return mean_difference(compare_many(scenario, TUNING, count, **options))


def tuned(scenario):
    """Set the world so that two different learners are equally good at this training size."""
    if not scenario.rival:
        return scenario

    def at(spread):
        return replace(scenario, world=partial(scenario.world, spread=spread))

    return at(optimize.brentq(lambda spread: true_difference(at(spread)), 1, 2, xtol=0.005))


def retest(result, **options):
    with without_extras():
        return result.retest(**options)


def corrected(result):
    return retest(result, ttest_method="corrected")


def among_equals(scenario, count=N_EQUAL):
    results = compare_many(scenario, EQUAL, count)
    flags = [
        {
            "false_alarm": has_winner(result),
            "corrected_false_alarm": has_winner(corrected(result)),
            "withheld": would_be_withheld(result),
        }
        for result in results
    ]
    return tally(flags)


def with_b_worse(scenario, count=N_UNEQUAL, *, with_halves=False):
    """Take the mean over the data sets as the true difference.

    The gate errs if it passes B, which trails by exactly the ROPE.
    """
    run = partial(compare_many, scenario, UNEQUAL, count, noise=NOISE)
    results = run()
    truth = mean_difference(results)

    def outcomes(result, prefix=""):
        return {
            f"{prefix}power": result.verdict == "a_better",
            f"{prefix}coverage": result.ttest.low <= truth <= result.ttest.high,
        }

    flags = [outcomes(result) | outcomes(corrected(result), "corrected_") for result in results]
    # Only an adaptive run depends on the ROPE; any other can be asked again.
    if scenario.options.get("adaptive_repeats"):
        at_the_edge = run(rope=truth)
    else:
        at_the_edge = [retest(result, rope=truth) for result in results]
    flags += [{"gate_error": result.b_not_worse} for result in at_the_edge]
    if with_halves:
        flags += [outcomes(result, "half_") for result in run(ttest_method="half_sample")]
    return tally(flags) | {"difference": round(truth, 4)}


def run_splits(scenario):
    return among_equals(scenario) | with_b_worse(scenario)


def run_folds(scenario):
    """Count false alarms with 3, 5 and 10 folds, and all else with the default 5."""
    rates = {}
    for n_folds in (3, 10) if scenario.in_full else ():
        other = among_equals(replace(scenario, options=scenario.options | {"cv": n_folds}))
        rates |= {f"{key}_{n_folds}": rate for key, rate in other.items()}
    scenario = tuned(scenario)
    return rates | among_equals(scenario) | with_b_worse(scenario, with_halves=scenario.in_full)


def run_far_apart(scenario, count=N_UNEQUAL):
    """Let B see only noise, so that many differences are overwhelming, and are not checked."""
    results = compare_many(scenario, FAR_APART, count, noise=100)
    measured = compare_many(scenario, FAR_APART, count, noise=100, ttest_method="half_sample")
    truth = mean_difference(results)
    flags = [{"half_coverage": x.ttest.low <= truth <= x.ttest.high} for x in measured]
    flags += [
        {
            "spared": result.record.halves is None,
            "coverage": result.ttest.low <= truth <= result.ttest.high,
            "gate_error": retest(result, rope=truth).b_not_worse,
        }
        for result in results
    ]
    return tally(flags)


def run_segments(scenario, count=N_EQUAL):
    results = compare_many(scenario, EQUAL, count)
    flags = [
        among_segments(result)
        | {"corrected_any_segment": among_segments(corrected(result))["any_segment"]}
        | {"withheld": would_be_withheld(result)}
        for result in results
    ]
    return tally(flags)


def run_board(scenario, count=N_EQUAL):
    """Among equals A is a best model, and the hardest one to keep."""
    boards = compare_many(scenario, EQUAL, count)
    flags = [
        {
            "best_kept": is_contender(board, "A"),
            "corrected_best_kept": is_contender(corrected(board), "A"),
            "withheld": would_be_withheld(board),
        }
        for board in boards
    ]
    return tally(flags)


def run_plans(scenario, count=N_PILOTS):
    """Plan on a pilot, draw that many fresh rows, and count how often the outcome comes."""
    # Each question is set so that its answer takes about twice the pilot's rows. Every pilot
    # counts, since those with the smallest plans are the ones whose variance came out too low.
    scale = np.mean([result.ttest.scale for result in compare_many(scenario, PILOT, 50)])
    noises = [0.5, 1, 1.5, 2.5]
    differences = [true_difference(scenario, noise=noise, count=100) for noise in noises]
    noise = float(np.interp(2 * scale, differences, noises))
    questions = {
        "a_better": ("verdict", true_difference(scenario, noise=noise), {"noise": noise}),
        "a_not_worse": ("a_not_worse", 0.0, {"rope": 2 * scale}),
    }
    flags = []
    for goal, (outcome, difference, options) in questions.items():
        for number, pilot in enumerate(compare_many(scenario, PILOT, count, **options)):
            growth = pilot.rows_needed(difference, outcome=outcome) / pilot.to_dict()["n_rows"]
            planned = replace(scenario, size=round(growth * scenario.size))
            result = compare(planned, (PLANNED, number), **options)
            flags.append({goal: getattr(result, outcome) in (goal, True)})
    return tally(flags)
