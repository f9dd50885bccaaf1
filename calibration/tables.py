"""The kept results as the Markdown tables of the manual."""

from scipy.stats import binomtest

NULL = {
    "verdict": "Verdict",
    "fscore": "F-score test",
    "plain_ttest": "Plain t-test",
    "stacked": "Stacked repeats",
}
UNEQUAL = {
    "difference": "True difference",
    "verdict_power": "Power: verdict",
    "fscore_power": "Power: F-score test",
    "coverage": "Coverage",
    "equivalent": 'Wrongly "equivalent"',
}


def table(results, columns):
    lines = [["Scenario", *columns.values()], [":--", *["--:"] * len(columns)]]
    lines += [
        [result["title"], *(_cell(result.get(key)) for key in columns)]
        for result in results
        if columns.keys() & result.keys()
    ]
    return "".join(f"| {' | '.join(line)} |\n" for line in lines)


def _cell(value):
    if not isinstance(value, list):
        return "" if value is None else f"{value:.3f}"
    test = binomtest(*value)
    low, high = test.proportion_ci()
    return f"{100 * test.statistic:.1f} ({100 * low:.1f}\N{NON-BREAKING HYPHEN}{100 * high:.1f})"
