"""Error rates under cross-validation: of folds, other splits, backtests, segments and boards."""

from ..keeping import kept_results, write_tables
from ..tables import table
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
    "false_alarm": "**5 folds**",
    "false_alarm_3": "3 folds",
    "false_alarm_10": "10 folds",
    "corrected_false_alarm": "Corrected, 5 folds",
    "corrected_false_alarm_10": "Corrected, 10 folds",
    "withheld": "Withheld",
}
POWER = {
    "power": "**Power**",
    "corrected_power": "Power, corrected",
    "half_power": "Power, half-samples",
    "gate_error": "Gate's error",
    "coverage": "Coverage",
    "half_coverage": "Coverage, half-samples",
}
SPLITS = {
    "false_alarm": "**False alarms**",
    "corrected_false_alarm": "Corrected",
    "power": "Power",
    "corrected_power": "Power, corrected",
    "gate_error": "Gate's error",
}
SEGMENTS = {"any_segment": "**Any false winner**", "corrected_any_segment": "Corrected"}
BOARDS = {"best_kept": "**Best kept**", "corrected_best_kept": "Corrected"}
FAR_APART = {
    "spared": "No halves",
    "coverage": "**Coverage**",
    "gate_error": "Gate's error",
    "half_coverage": "Coverage, half-samples",
}
WITHHELD = {"withheld": "Withheld"}
PAGES = {
    "cv_false_alarms": (scenarios.FOLDS, FALSE_ALARMS),
    "cv_power": (scenarios.FOLDS, POWER),
    "cv_far_apart": (scenarios.FAR_APART, FAR_APART),
    "cv_other": (scenarios.OTHER_SPLITS, SPLITS | {"coverage": "Coverage"} | WITHHELD),
    "cv_segments": (scenarios.SEGMENTS, SEGMENTS | WITHHELD),
    "cv_boards": (scenarios.BOARDS, BOARDS | WITHHELD),
    "backtests": (scenarios.BACKTESTS, SPLITS | {"coverage": "Coverage"} | WITHHELD),
    "plans": (scenarios.PLANS, {"a_better": "A winner", "a_not_worse": "The gate opens"}),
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
