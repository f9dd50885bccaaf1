"""The race on real grids: each is fitted once on 25 splits, and replayed in many orders.

`grids` holds the grids and their recorded scores. Halving and the coverage of `expected_score_`
take fits of their own.
"""

import warnings
from functools import partial

import numpy as np
from scipy.special import stdtrit
from sklearn.experimental import enable_halving_search_cv  # noqa: F401
from sklearn.model_selection import HalvingGridSearchCV, ParameterGrid

from sklcompare import RacingGridSearchCV, compare_search, refit_simplest
from sklcompare._search.picking import keeping_good_enough
from sklcompare._search.race import CONFIDENCE, PRIOR_DF, ROUNDING, run_race

from .grids import ALL, BACKTESTS, GRIDS, N_SPLITS, folds_for, recorded, sample, seconds
from .keeping import kept_results, write_tables
from .tables import markdown

N_ORDERS, N_HALVINGS, N_SAMPLES = 500, 10, 50
N_FEWER_ORDERS = 200  # for the pick of the simplest, and for the ideas
BEHIND, ROPE = 0.005, 0.01  # in the metric's units
MIN_WINDOWS = 12  # of a stretch of a backtest
METHODS = {
    "race": "The race",
    "tolerant": f"The race, `tolerance={BEHIND}`",
    "five": "`GridSearchCV` on 5 splits",
    "halving": "`HalvingGridSearchCV` on 5 splits",
}
# The ideas for fewer fits, as the options of `replay_idea`.
IDEAS = {
    "The race as it is": {},
    "A first round on one split, which drops the worst quarter": {"first_cut": 0.25},
    "The same, which drops the worst half": {"first_cut": 0.5},
    "The variance of a candidate's neighbours in the grid, for the median": {"is_shared": True},
    "One of the candidates that tie on the first 3 splits": {"ties_from": 3},
    "The same, on the first 8": {"ties_from": 8},
    "A level of 95%, for 99%": {"confidence": 0.95},
}


def orders(count):
    """Yield the splits as other seeds might have ordered them: repeats stay whole."""
    rng = np.random.default_rng(0)
    for _ in range(count):
        yield rng.permuted(rng.permutation(np.arange(N_SPLITS).reshape(5, 5)), axis=1).ravel()


def replay(scores, tolerance=0.0, **options):
    """Race on known scores. Return the winner, and the splits that each candidate ran."""
    _, n_run, means = run_race(
        lambda rows, splits, _: scores[rows, splits], *scores.shape, tolerance, **options
    )
    return np.argmax(np.where(n_run == scores.shape[1], means, -np.inf)), n_run


def finds_winner(scores, n_run):
    """Return whether a best candidate ran every split, and the share of the fits that were run."""
    means = scores.mean(axis=1)
    return means[n_run == scores.shape[1]].max() > means.max() - ROUNDING, n_run.sum() / scores.size


def replay_idea(scores, is_near, first_cut=0, is_shared=False, ties_from=None, confidence=None):
    """Race under a variant of the rule, and return the splits that each candidate ran."""
    n_run = np.ones(len(scores), int)
    alive = np.flatnonzero(scores[:, 0] >= np.quantile(scores[:, 0], first_cut))
    for n in range(2, N_SPLITS):
        n_run[alive], seen = n, scores[alive, :n]
        means = seen.mean(axis=1)
        gaps = seen[np.argmax(means >= means.max() - ROUNDING)] - seen
        variances = gaps.var(axis=1, ddof=1)
        stays, is_noisy = np.ones(len(alive), bool), variances > ROUNDING**2
        if is_noisy.any():
            prior, df = np.median(variances[is_noisy]), PRIOR_DF + n - 1
            if is_shared:
                near = is_near[np.ix_(alive, alive)] & is_noisy
                counts = near.sum(axis=1)
                prior = np.where(counts, near @ variances / np.maximum(counts, 1), prior)
            shrunk = (PRIOR_DF * prior + (n - 1) * variances) / df
            t = stdtrit(df, confidence or CONFIDENCE)
            stays = gaps.mean(axis=1) <= t * np.sqrt(shrunk * (1 / n - 1 / N_SPLITS))
        if ties_from and n >= ties_from:
            stays &= np.isin(np.arange(len(alive)), np.unique(seen, axis=0, return_index=True)[1])
        alive = alive[stays]
    n_run[alive] = N_SPLITS
    return n_run


def of_ideas(grid, scores):
    places = np.array(list(np.ndindex(*(len(grid.grid[name]) for name in sorted(grid.grid)))))
    is_near = abs(places[:, np.newaxis] - places).sum(axis=2) == 1
    return {
        title: mean_of(
            finds_winner(scores, replay_idea(scores[:, order], is_near, **options))
            for order in orders(N_FEWER_ORDERS)
        )
        for title, options in IDEAS.items()
    }


def of_simplest(grid, scores):
    """Return how often a race makes the full search's pick, and its share of the fits."""
    candidates = list(ParameterGrid(grid.grid))

    def pick(rows):
        results = {f"split{n}_test_{grid.metric}": scores[rows, n] for n in range(N_SPLITS)}
        results["params"] = [candidates[row] for row in rows]
        return rows[compare_search(results, n_folds=5, rope=ROPE).pick(grid.simplest).index]

    full = pick(np.arange(len(scores)))

    def outcome(order, tolerance):
        _, n_run = replay(scores[:, order], tolerance)
        return pick(np.flatnonzero(n_run == N_SPLITS)) == full, n_run.sum() / scores.size

    tolerances = {
        "simplest": keeping_good_enough(ROPE, N_SPLITS, 1 / 4),
        "half": -ROPE / 2,
        "zero": 0.0,
    }
    return {
        key: mean_of(outcome(order, tolerance) for order in orders(N_FEWER_ORDERS))
        for key, tolerance in tolerances.items()
    }


def of_backtest(scores):
    """Replay every stretch of a backtest's windows, in full and raced in two orders."""

    def spread(n):
        """Order n windows so that each next one halves a gap, with the latest first."""
        shares = [int(f"{step:06b}"[::-1], 2) / 64 for step in range(64)]
        return list(dict.fromkeys(n - 1 - int(n * share) for share in shares))

    stretches = [
        scores[:, start:end]
        for start in range(N_SPLITS)
        for end in range(start + MIN_WINDOWS, N_SPLITS + 1)
    ]
    ways = {
        "in_full": partial(replay, in_full=True),
        "in_time_order": replay,
        "spread": lambda part: replay(part[:, spread(part.shape[1])]),
    }
    return {
        key: mean_of(finds_winner(part, way(part)[1]) for part in stretches)
        for key, way in ways.items()
    }


def of_expected_score(grid):
    """Race on samples of the table, every other one for the simplest, and score on the rest."""
    (X, y), outcomes = grid.load(), []
    for seed in range(N_SAMPLES):
        rows, fresh = sample(grid, len(y), seed)
        refit = refit_simplest(grid.simplest, rope=ROPE) if seed % 2 else True
        # Real tables hold some equal rows, and the fresh rows hold their share of those too.
        options = {"refit": refit, "accept": ["duplicate_rows"], "random_state": seed}
        search = RacingGridSearchCV(grid.estimator, grid.grid, scoring=grid.metric, **options)
        expected, real = (
            search.fit(X[rows], y[rows]).expected_score_,
            search.score(X[fresh], y[fresh]),
        )
        covers = expected.low <= real <= expected.high
        outcomes.append((covers, expected.value - real, search.best_score_ - real))
    return mean_of(outcomes)


def of_winner(name, scores, costs, n_rows):
    """Return how each of the `METHODS` fares at finding the winner."""
    grid, lags = ALL[name], scores.mean(axis=1).max() - scores.mean(axis=1)

    def outcome(winner, n_fits, time):
        is_best, is_behind = lags[winner] < ROUNDING, lags[winner] > BEHIND
        return is_best, is_behind, n_fits / scores.size, time / (N_SPLITS * costs.sum())

    outcomes = {method: [] for method in METHODS}
    for order in orders(N_ORDERS):
        for method, tolerance in (("race", 0.0), ("tolerant", BEHIND)):
            winner, n_run = replay(scores[:, order], tolerance)
            outcomes[method].append(outcome(winner, n_run.sum(), n_run @ costs))
        winner = scores[:, order[:5]].mean(axis=1).argmax()
        outcomes["five"].append(outcome(winner, 5 * len(scores), 5 * costs.sum()))
    if n_rows >= 5000 and name in GRIDS:
        X, y = grid.load()
        options = {"scoring": grid.metric, "refit": False, "return_train_score": False}
        for seed in range(N_HALVINGS):
            cv = folds_for(grid.estimator, n_repeats=1, random_state=seed)
            halving = HalvingGridSearchCV(
                grid.estimator, grid.grid, cv=cv, random_state=seed, **options
            ).fit(X, y)
            rounds = getattr(halving, "all_cv_results_", halving.cv_results_)
            winner = list(ParameterGrid(grid.grid)).index(halving.best_params_)
            outcomes["halving"].append(
                outcome(winner, 5 * len(rounds["iter"]), 5 * seconds(rounds).sum())
            )
    return {key: mean_of(rows) for key, rows in outcomes.items() if rows}


def mean_of(outcomes):
    return np.mean(list(outcomes), axis=0).round(4).tolist()


def run(name):
    grid = ALL[name]
    with warnings.catch_warnings(action="ignore"):
        scores, costs, n_rows = recorded(name)
        result = {"title": grid.title, "n_rows": n_rows, "n_candidates": len(scores)}
        if name in BACKTESTS:
            return result | of_backtest(scores)
        result |= of_winner(name, scores, costs, n_rows)
        if name in GRIDS:
            result |= of_simplest(grid, scores) | {"ideas": of_ideas(grid, scores)}
        if grid.n_rows:
            result["expected"] = of_expected_score(grid)
    return result


def percents(rates):
    return [f"{rate:.1%}" for rate in rates]


def pooled(results, key):
    return percents(np.mean([result[key] for result in results], axis=0))


def main(rerun):
    results = kept_results(list(ALL), run, rerun=rerun, prefix="racing-")
    usual, large, sampled, backtests, raced = (
        [result for result in results if key in result]
        for key in ("simplest", "halving", "expected", "in_full", "race")
    )
    everyone = f"all {len(usual)} grids"
    summary = [
        [f"{title}, {which}", *pooled(some, method)]
        for which, some in ((everyone, usual), (f"the {len(large)} large", large))
        for method, title in METHODS.items()
        if all(method in result for result in some)
    ]
    by_grid = [
        [
            result["title"],
            f"{result['n_rows']:,}",
            str(result["n_candidates"]),
            *percents([*result["race"][:3], result["five"][0]]),
        ]
        for result in raced
    ]
    simplest = [
        [title, *pooled(some, "simplest"), *pooled(some, "half"), *pooled(some, "zero")]
        for title, some in [(everyone.capitalize(), usual), *((x["title"], [x]) for x in usual)]
    ]
    ideas = [[title, *pooled([result["ideas"] for result in usual], title)] for title in IDEAS]
    in_time = [
        [x["title"], *percents([x["in_full"][0], *x["in_time_order"], *x["spread"]])]
        for x in backtests
    ]
    expected = [
        [x["title"], f"{x['n_rows']:,}", f"{covers:.0%}", *(f"{gap:+.4f}" for gap in excess)]
        for x in sampled
        for covers, *excess in [x["expected"]]
    ]
    columns = ["The full search's winner", f"Over {BEHIND} behind it", "Fits"]
    write_tables(
        {
            "racing": markdown(["Search", *columns, "Time"], summary),
            "racing_grids": markdown(
                ["The race on", "Rows", "Candidates", *columns, "Winner by 5 splits"], by_grid
            ),
            "racing_simplest": markdown(
                [
                    "The race on",
                    "The full search's pick",
                    "Fits",
                    f"`tolerance={-ROPE / 2}`",
                    "Fits",
                    "`tolerance=0`",
                    "Fits",
                ],
                simplest,
            ),
            "racing_ideas": markdown(["Rule", columns[0], "Fits"], ideas),
            "racing_backtests": markdown(
                ["Backtest", "In full", "Raced in time order", "Fits", "Spread out", "Fits"],
                in_time,
            ),
            "racing_expected": markdown(
                ["The race on", "Rows", "Coverage", "Its excess", "That of `best_score_`"], expected
            ),
        }
    )
