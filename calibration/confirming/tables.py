"""The kept results as the Markdown tables of the manual."""

import numpy as np

from .study import ADAPTIVE_ROPES, FOLDS

TESTS = {"corrected": "Corrected", "clear": "Not borderline", "half_sample": "Half-samples"}
PLANS = {"a_better": "A winner", "a_not_worse": "The gate opens", "equivalent": "Equivalence"}


def pages(results):
    def by_folds(kind, folds):
        return {
            f"{kind} {test} {n_folds}": f"{title}, {n_folds} folds"
            for n_folds in folds
            for test, title in TESTS.items()
        }

    tests = TESTS | {"5x2cv": "5x2cv"}
    five = {
        f"{kind} {test} 5": f"{heading}: {title}"
        for kind, heading in [("alarms", "False alarms"), ("power", "Power")]
        for test, title in tests.items()
    }
    others = [n_folds for n_folds in FOLDS if n_folds != 5]
    adaptive = {f"agreement {rope}": f"Agreement, ROPE {rope:g}" for rope in ADAPTIVE_ROPES}
    adaptive |= {"saved alarms": "Fits saved: equal models", "saved power": "Fits saved: B worse"}
    return {
        "confirming": _table(results, five),
        "folds_false_alarms": _table(results, by_folds("alarms", others)),
        "folds_power": _table(results, by_folds("power", others)),
        "adaptive": _table(results, adaptive),
        "plans": _table(results, {f"plan {goal}": title for goal, title in PLANS.items()}),
    }


def _table(results, columns):
    """Give per cents, and their mean over the scenarios that have every column."""
    rows = {
        result["title"]: [
            100 * np.divide(*result[key]) if key in result else None for key in columns
        ]
        for result in results
        if columns.keys() & result.keys()
    }
    whole = [row for row in rows.values() if None not in row]
    rows[f"Mean of the {len(whole)} full rows"] = np.mean(whole, axis=0)
    lines = [["Scenario", *columns.values()], [":--", *["--:"] * len(columns)]]
    for title, row in rows.items():
        lines.append([title, *("" if rate is None else f"{rate:.1f}" for rate in row)])
    return "".join(f"| {' | '.join(line)} |\n" for line in lines)
