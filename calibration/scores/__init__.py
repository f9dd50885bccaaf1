"""Coverage of a model's own interval, and of what the winner is expected to score."""

import re
from functools import partial

from ..keeping import kept_results, write_tables
from ..tables import coverages, false_alarms, gate_errors, table
from . import folds, held_out, threshold, winner

SIZES = {str(size): coverages(f"{size:,} rows") for size in held_out.SIZES}
FOLDS = {
    "folds_5": coverages("5 folds"),
    "folds_3": coverages("3 folds"),
    "folds_10": coverages("10 folds"),
    "once": coverages("5 folds, once"),
    "scores_alone": coverages("Fold scores alone"),
}
THRESHOLD = {
    "own_fitted": coverages("Fitted model"),
    "own_recipe": coverages("Recipe"),
    "difference_fitted": coverages("Difference, fitted models"),
    "difference_recipe": coverages("Difference, recipes"),
    "wrong_winner": gate_errors("Worse recipe wins"),
    "false_alarm": false_alarms("False alarms"),
}
WINNER = {
    "coverage": coverages("Coverage"),
    "own_coverage": coverages("Coverage, its own"),
    "optimism": "Optimism",
    "own_optimism": "Optimism, its own",
}
PAGES = {
    "scores_held_out": (held_out.run, held_out.SCENARIOS, SIZES | {"width": "Width"}),
    "scores_folds": (folds.run, folds.SCENARIOS, FOLDS),
    "scores_threshold": (threshold.run, threshold.SCENARIOS, THRESHOLD),
    "scores_winner": (winner.run, winner.SCENARIOS, WINNER),
}


def name_of(page, scenario):
    return re.sub(r"\W+", "-", f"{page.removeprefix('scores_')} {scenario.title}".lower()).strip(
        "-"
    )


RUNS = {
    name_of(page, scenario): (scenario.title, partial(run, scenario))
    for page, (run, scenarios, _) in PAGES.items()
    for scenario in scenarios
}


def run(name):
    title, run_scenario = RUNS[name]
    return {"name": name, "title": title, **run_scenario()}


def main(rerun=()):
    results = {x["name"]: x for x in kept_results(RUNS, run, rerun=rerun, prefix="scores-")}
    for page, (_, scenarios, columns) in PAGES.items():
        names = [name_of(page, scenario) for scenario in scenarios]
        write_tables({page: table([results[x] for x in names if x in results], columns)})
