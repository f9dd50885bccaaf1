"""The kept results as the Markdown tables of the manual."""

from typing import NamedTuple

import numpy as np
from scipy.stats import binomtest


class Column(NamedTuple):
    """A column's heading, and the range in which its rates are promised to lie."""

    heading: str
    least: float = 0.0
    most: float = 1.0


def false_alarms(heading):
    return Column(heading, most=0.05)


def gate_errors(heading):
    return Column(heading, most=0.025)


def coverages(heading):
    return Column(heading, least=0.95)


def tally(flags):
    """Turn each data set's {name: flag} into {name: [count, data sets]}."""
    names = dict.fromkeys(name for row in flags for name in row)
    columns = {name: [row[name] for row in flags if name in row] for name in names}
    return {name: [int(np.count_nonzero(column)), len(column)] for name, column in columns.items()}


def table(results, columns):
    """Give a row to each result that has any of `columns`.

    That maps a result's keys to Columns or, where nothing is promised, to plain headings.
    """
    columns = {key: Column(x) if isinstance(x, str) else x for key, x in columns.items()}
    rows = [
        [result["title"], *(_cell(result.get(key), column) for key, column in columns.items())]
        for result in results
        if columns.keys() & result.keys()
    ]
    return markdown(["Scenario", *(column.heading for column in columns.values())], rows)


def markdown(header, rows):
    lines = [header, [":--", *["--:"] * (len(header) - 1)], *rows]
    return "".join(f"| {' | '.join(line)} |\n" for line in lines)


def _cell(value, column):
    """Write a number, or a rate in per cent: in bold if its 95% interval misses the promise."""
    if value is None:
        return ""
    if not isinstance(value, list):
        return f"{value:.2f}"
    count, total = value
    low, high = binomtest(count, total).proportion_ci()
    rate = f"{100 * count / total:.1f}"
    return f"**{rate}**" if low > column.most or high < column.least else rate
