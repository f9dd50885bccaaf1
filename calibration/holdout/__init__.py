"""Error rates on held-out sets: of pairs, rows in order, segments, many systems and runs."""

from ..keeping import kept_results, write_tables
from ..tables import coverages, false_alarms, gate_errors, table
from . import scenarios, study

SCENARIOS = {
    scenario.name: (run, scenario)
    for run, listed in [
        (study.run_pairs, scenarios.INDEPENDENT + scenarios.IN_ORDER),
        (study.run_segments, scenarios.SEGMENTED),
        (study.run_board, scenarios.BOARDS),
        (study.run_pairs, scenarios.RUNS),
    ]
    for scenario in listed
}

PAIRS = {
    "false_alarm": false_alarms("False alarms"),
    "gate_error": gate_errors("Gate's error"),
    "coverage": coverages("Coverage"),
    "power": "Power",
}
SEGMENTS = {
    "any_segment": false_alarms("Any false winner"),
    "closed_to_a": "Closes A's gate",
    "closed_to_b": "Closes B's gate",
}
PAGES = {
    "held_out": (scenarios.INDEPENDENT, PAIRS | {"withheld": "Withheld"}),
    "held_out_order": (scenarios.IN_ORDER, PAIRS),
    "held_out_segments": (scenarios.SEGMENTED, SEGMENTS),
    "held_out_boards": (scenarios.BOARDS, {"best_kept": coverages("Best kept")}),
    "held_out_runs": (
        scenarios.RUNS,
        PAIRS | {"one_run_false_alarm": false_alarms("False alarms, one run each")},
    ),
}


def run(name):
    run_scenario, scenario = SCENARIOS[name]
    return {"title": scenario.title, **run_scenario(scenario)}


def main(rerun=()):
    results = {x["title"]: x for x in kept_results(SCENARIOS, run, rerun=rerun, prefix="holdout-")}
    write_tables(
        {
            page: table([results[x.title] for x in listed if x.title in results], columns)
            for page, (listed, columns) in PAGES.items()
        }
    )
