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

N_EQUAL, N_UNEQUAL, N_CLEAR, N_PILOTS = 1000, 400, 20, 300
EQUAL, UNEQUAL, CLEAR, TUNING, PILOT, PLANNED = range(6)  # each has data sets of its own
MAX_GROWTH = 4


def compare(scenario, key, *, noise=0.0, fitting=quick_fits, **options):
    """Draw a data set. Return its comparison or leaderboard, and the extra fits per main fit."""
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
    with fitting(learners) as fitted:
        if len(models) > 2:
            result = compare_estimators(models, X, y, **keywords, **options)
        else:
            comparator = ModelComparator(*models.values(), names=tuple(models), **options)
            result = comparator.fit(X, y, **keywords).result_
    return result, len(fitted) / result.record.scores[result.metric].size - 1


def compare_many(scenario, purpose, count, **options):
    """Return the results on so many data sets, and their mean extra fits."""
    results, extra_fits = zip(
        *(compare(scenario, (purpose, number), **options) for number in range(count)), strict=True
    )
    return results, round(float(np.mean(extra_fits)), 3)


def mean_difference(results):
    return float(np.mean([result.ttest.mean_difference for result in results]))


def true_difference(scenario, *, noise=0.0, count=600):
    """Estimate it on data sets that no rate is counted on."""
    options = {"noise": noise, "n_repeats": 1, "ttest_method": "corrected"}
    return mean_difference(compare_many(scenario, TUNING, count, **options)[0])


def tuned(scenario):
    """Set the world so that two different learners are equally good at this training size."""
    if not scenario.rival:
        return scenario

    def at(spread):
        return replace(scenario, world=partial(scenario.world, spread=spread))

    return at(optimize.brentq(lambda spread: true_difference(at(spread)), 1, 2, xtol=0.005))


def corrected(result):
    with without_extras():
        return result.retest(ttest_method="corrected")


def among_equals(scenario, count=N_EQUAL):
    results, extra_fits = compare_many(scenario, EQUAL, count)
    flags = [
        {
            "false_alarm": has_winner(result),
            "corrected_false_alarm": has_winner(corrected(result)),
            "withheld": would_be_withheld(result),
        }
        for result in results
    ]
    return tally(flags) | {"extra_fits": extra_fits}


def with_b_worse(scenario, count=N_UNEQUAL, *, with_halves=False):
    """Take the mean over the data sets as the true difference.

    The gate errs if it passes B, which trails by exactly the ROPE.
    """
    run = partial(compare_many, scenario, UNEQUAL, count, noise=NOISE)
    results, extra_fits = run()
    truth = mean_difference(results)

    def outcomes(result, prefix=""):
        return {
            f"{prefix}power": result.verdict == "a_better",
            f"{prefix}coverage": result.ttest.low <= truth <= result.ttest.high,
        }

    flags = [outcomes(result) | outcomes(corrected(result), "corrected_") for result in results]
    flags += [{"gate_error": result.b_not_worse} for result in run(rope=truth)[0]]
    if with_halves:
        flags += [outcomes(result, "half_") for result in run(ttest_method="half_sample")[0]]
    return tally(flags) | {"difference": round(truth, 4), "extra_fits_unequal": extra_fits}


def run_splits(scenario):
    return among_equals(scenario) | with_b_worse(scenario)


def run_folds(scenario):
    """Count false alarms with 3, 5 and 10 folds, and all else with the default 5."""
    rates = {}
    for n_folds in (3, 10) if scenario.in_full else ():
        other = among_equals(replace(scenario, options=scenario.options | {"cv": n_folds}))
        rates |= {f"{key}_{n_folds}": rate for key, rate in other.items()}
    scenario = tuned(scenario)
    with_halves = scenario.in_full and "n_repeats" not in scenario.options  # they need three
    rates |= among_equals(scenario) | with_b_worse(scenario, with_halves=with_halves)
    # A clear difference: B sees only noise, on five times the data.
    larger = replace(scenario, size=5 * scenario.size)
    return rates | {"extra_fits_clear": compare_many(larger, CLEAR, N_CLEAR, noise=100)[1]}


def run_segments(scenario, count=N_EQUAL):
    results, extra_fits = compare_many(scenario, EQUAL, count)
    flags = [
        among_segments(result)
        | {"corrected_any_segment": among_segments(corrected(result))["any_segment"]}
        | {"withheld": would_be_withheld(result)}
        for result in results
    ]
    return tally(flags) | {"extra_fits": extra_fits}


def run_board(scenario, count=N_EQUAL):
    """Among equals A is a best model, and the hardest one to keep."""
    boards, extra_fits = compare_many(scenario, EQUAL, count)
    flags = [
        {
            "best_kept": is_contender(board, "A"),
            "corrected_best_kept": is_contender(corrected(board), "A"),
            "withheld": would_be_withheld(board),
        }
        for board in boards
    ]
    return tally(flags) | {"extra_fits": extra_fits}


def run_plans(scenario, count=N_PILOTS):
    """Plan on a pilot, draw that many fresh rows, and count how often the outcome comes."""
    # Each question is set so that its answer takes about twice the pilot's rows.
    scale = np.mean([result.ttest.scale for result in compare_many(scenario, PILOT, 50)[0]])
    noises = [0.5, 1, 1.5, 2.5]
    differences = [true_difference(scenario, noise=noise, count=100) for noise in noises]
    noise = float(np.interp(2 * scale, differences, noises))
    questions = {
        "a_better": ("verdict", true_difference(scenario, noise=noise), {"noise": noise}),
        "a_not_worse": ("a_not_worse", 0.0, {"rope": 2 * scale}),
    }
    flags = []
    for goal, (outcome, difference, options) in questions.items():
        for number, pilot in enumerate(compare_many(scenario, PILOT, count, **options)[0]):
            growth = pilot.rows_needed(difference, outcome=outcome) / pilot.to_dict()["n_rows"]
            if growth <= MAX_GROWTH:
                planned = replace(scenario, size=round(growth * scenario.size))
                result, _ = compare(planned, (PLANNED, number), **options)
                flags.append({goal: getattr(result, outcome) in (goal, True)})
    return tally(flags)
