"""Error rates under cross-validation: of folds, other splits, backtests, segments and boards."""

from ..keeping import kept_results, write_tables
from ..tables import Column, coverages, false_alarms, gate_errors, table
from . import scenarios, study

SCENARIOS = {
    name: (run, scenario)
    for run, named in [
        (study.run_folds, scenarios.FOLDS),
        (study.run_splits, scenarios.OTHER_SPLITS | scenarios.BACKTESTS),
        (study.run_segments, scenarios.SEGMENTS),
        (study.run_board, scenarios.BOARDS),
        (study.run_far_apart, scenarios.FAR_APART),
        (study.run_plans, scenarios.PLANS),
    ]
    for name, scenario in named.items()
}

FALSE_ALARMS = {
    "false_alarm": false_alarms("5 folds"),
    "false_alarm_3": false_alarms("3 folds"),
    "false_alarm_10": false_alarms("10 folds"),
    "corrected_false_alarm": false_alarms("Published, 5 folds"),
    "corrected_false_alarm_10": false_alarms("Published, 10 folds"),
    "withheld": "Withheld",
}
POWER = {
    "power": "Power",
    "corrected_power": "Power, published",
    "half_power": "Power, half-samples",
    "gate_error": gate_errors("Gate's error"),
    "coverage": coverages("Coverage"),
    "half_coverage": coverages("Coverage, half-samples"),
}
SPLITS = {
    "false_alarm": false_alarms("False alarms"),
    "corrected_false_alarm": false_alarms("Published"),
    "power": "Power",
    "corrected_power": "Power, published",
    "gate_error": gate_errors("Gate's error"),
    "coverage": coverages("Coverage"),
}
SEGMENTS = {
    "any_segment": false_alarms("Any false winner"),
    "corrected_any_segment": false_alarms("Published"),
}
BOARDS = {"best_kept": coverages("Best kept"), "corrected_best_kept": coverages("Published")}
FAR_APART = {
    "spared": "No halves",
    "coverage": coverages("Coverage"),
    "gate_error": gate_errors("Gate's error"),
    "half_coverage": coverages("Coverage, half-samples"),
}
PLANS = {
    "a_better": Column("A winner", least=0.8),
    "a_not_worse": Column("The gate opens", least=0.8),
}
WITHHELD = {"withheld": "Withheld"}
PAGES = {
    "cv_false_alarms": (scenarios.FOLDS, FALSE_ALARMS),
    "cv_power": (scenarios.FOLDS, POWER),
    "cv_far_apart": (scenarios.FAR_APART, FAR_APART),
    "cv_other": (scenarios.OTHER_SPLITS, SPLITS | WITHHELD),
    "cv_segments": (scenarios.SEGMENTS, SEGMENTS | WITHHELD),
    "cv_boards": (scenarios.BOARDS, BOARDS | WITHHELD),
    "backtests": (scenarios.BACKTESTS, SPLITS | WITHHELD),
    "plans": (scenarios.PLANS, PLANS),
}


def run(name):
    run_scenario, scenario = SCENARIOS[name]
    return {"name": name, "title": scenario.title, **run_scenario(scenario)}


def main(rerun=()):
    results = kept_results(SCENARIOS, run, rerun=rerun, prefix="cv-")
    write_tables(
        {
            page: table([result for result in results if result["name"] in named], columns)
            for page, (named, columns) in PAGES.items()
        }
    )
