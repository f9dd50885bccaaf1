"""The rates of one scenario. Each is kept as [count, out of]."""

import zlib
from collections import defaultdict
from dataclasses import replace
from functools import partial

import numpy as np
from scipy import optimize, stats

from sklcompare import compare_predictions
from sklcompare._cv.estimates import EarlyStop

from ..study import NOISE
from .scenarios import SCENARIOS
from .trial import compare, cross_validate, options

FOLDS, N_REPEATS = (3, 5, 10), 5
ADAPTIVE_ROPES = 0.0, 0.01, 0.05
PLANNED = "centroid", "regression", "neighbour", "stump", "groups-30", "held-out", "held-out-auc"
MAX_GROWTH = 4


def draw(scenario, key, *, noise=0.0, size=None):
    """Return a data set, and a seed for its splits."""
    rng = np.random.default_rng([zlib.crc32(scenario.title.encode()), *key])
    blocks, y, groups = scenario.world(rng, size or scenario.size)
    blocks[1] += noise * rng.normal(size=blocks[1].shape)
    return (blocks, y, groups), int(rng.integers(2**31))


def result_of(scenario, key, *, noise, rope=0.0, size=None, **splits):
    data, seed = draw(scenario, key, noise=noise, size=size)
    if not scenario.held_out:
        return compare(cross_validate(scenario, data, seed=seed, **{"n_folds": 5} | splits), rope)
    blocks, y, _ = data
    return compare_predictions(
        y, *map(scenario.learner, blocks), scoring=scenario.held_out, rope=rope
    )


def mean_difference(scenario, *, n_folds=5, noise=0.0, n_data_sets=600):
    """Estimate the true difference, on data sets that no rate is counted on."""
    results = (
        result_of(scenario, (9, number), noise=noise, n_folds=n_folds, n_repeats=1)
        for number in range(n_data_sets)
    )
    return float(np.mean([result.ttest.mean_difference for result in results]))


def tuned(scenario, n_folds):
    """Set the world so that two different learners are equally good at this training size."""
    if not scenario.rival:
        return scenario

    def at(spread):
        return replace(scenario, world=partial(scenario.world, spread=spread))

    gap = lambda spread: mean_difference(at(spread), n_folds=n_folds)  # noqa: E731
    return at(optimize.brentq(gap, 1, 3, xtol=0.005))


def winners(scenario, data, seed, n_folds):
    """Return the record, and each test's winner: 1 for A, -1 for B, or 0."""
    _, _, groups = data
    has_halves = not scenario.time_ordered and (groups is None or len(set(groups)) >= 2 * n_folds)
    record = cross_validate(scenario, data, n_folds=n_folds, seed=seed, halves=has_halves)

    def winner(test):
        return {"a_better": 1, "b_better": -1}.get(test.verdict, 0)

    test = compare(record).ttest
    found = {"corrected": winner(test), "clear": 0 if test.borderline else winner(test)}
    if has_halves:
        found["half_sample"] = winner(compare(record, method="half_sample").ttest)
    if n_folds == 5 and not scenario.time_ordered:
        found["5x2cv"] = five_by_two(cross_validate(scenario, data, n_folds=2, seed=seed))
    return record, found


def five_by_two(record):
    """Dietterich's t-test: the first difference, over the spread within the repeats."""
    differences = np.subtract(*record.scores["score"]).reshape(-1, 2)
    reach = stats.t.ppf(0.975, len(differences)) * np.sqrt(differences.var(axis=1, ddof=1).mean())
    return int(np.sign(differences[0, 0])) if abs(differences[0, 0]) > reach else 0


def stopped_early(record, rope):
    """Return whether an adaptive run agrees with the full one, and the repeats that it saves."""
    n_folds, scores = record.design.n_folds, record.scores["score"]
    n_planned = scores.shape[1] // n_folds
    stop = EarlyStop(options=options(rope), n_folds=n_folds, n_planned=n_planned)
    for n_done in range(1, n_planned):
        if stop(so_far := {"score": scores[:, : n_done * n_folds]}):
            early, full = (compare(x, rope) for x in (replace(record, scores=so_far), record))
            flags = [(x.verdict, x.a_not_worse, x.b_not_worse) for x in (early, full)]
            return flags[0] == flags[1], n_planned - n_done
    return True, 0


def run(name, n_null=1000, n_unequal=400):
    rates = defaultdict(lambda: np.zeros(2, int))
    for n_folds in () if SCENARIOS[name].held_out else FOLDS:
        scenario = tuned(SCENARIOS[name], n_folds)
        for kind, noise, count in [("alarms", 0, n_null), ("power", NOISE, n_unequal)]:
            for number in range(count):
                data, seed = draw(scenario, (noise > 0, number), noise=noise)
                record, found = winners(scenario, data, seed, n_folds)
                for test, winner in found.items():
                    rates[f"{kind} {test} {n_folds}"] += [winner > 0 if noise else winner != 0, 1]
                for rope in ADAPTIVE_ROPES if record.design.n_folds == 5 else ():
                    agrees, n_saved = stopped_early(record, rope)
                    rates[f"agreement {rope}"] += [agrees, 1]
                    rates[f"saved {kind}"] += [n_saved, N_REPEATS]
    plans = run_plans(SCENARIOS[name]) if name in PLANNED else {}
    counts = {key: rate.tolist() for key, rate in rates.items()}
    return {"title": SCENARIOS[name].title, **counts, **plans}


def run_plans(scenario, n_data_sets=400):
    """Plan on a pilot, draw that many fresh rows, and count how often the outcome comes."""

    def pilot(number, noise, rope):
        return result_of(scenario, (2, number), noise=noise, rope=rope)

    # Each question is set so that its answer takes about twice the pilot's rows.
    width = float(np.mean([pilot(number, 0, 0).ttest.scale for number in range(50)]))
    noises = np.array([0.5, 1, 1.5, 2.5])
    gaps = [mean_difference(scenario, noise=x, n_data_sets=100) for x in noises]
    noise = float(np.interp(2 * width, gaps, noises))
    questions = {
        "a_better": (noise, mean_difference(scenario, noise=noise), 0.0),
        "a_not_worse": (0, 0.0, 2 * width),
        "equivalent": (0, 0.0, 2.4 * width),
    }
    rates = {}
    for goal, (noise, difference, rope) in questions.items():
        outcome, kept = "a_not_worse" if goal == "a_not_worse" else "verdict", []
        for number in range(n_data_sets):
            first = pilot(number, noise, rope)
            growth = first.rows_needed(difference, outcome=outcome) / first.to_dict()["n_rows"]
            if growth <= MAX_GROWTH:
                size = round(growth * scenario.size)
                second = result_of(scenario, (3, number), noise=noise, rope=rope, size=size)
                kept.append(second.a_not_worse if goal == outcome else second.verdict == goal)
        rates[f"plan {goal}"] = [sum(kept), len(kept)]
    return rates
